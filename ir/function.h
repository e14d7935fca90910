// A function in SSA form.
//
// Instructions live in one array and are linked into their blocks by index. There are no use
// lists: replacing a value leaves an Alias, which readers see through with resolve(). A pass that
// replaces values calls resolveAliases() before it ends, so the next pass meets none.
//
// Adding an instruction or a list may move the arrays: hold ids across such calls, not references.
#pragma once

#include <optional>
#include <span>

#include "tenon/ir/debug/source_view.h"
#include "tenon/ir/exceptions.h"
#include "tenon/ir/inline_assembly.h"
#include "tenon/ir/instruction.h"
#include "tenon/ir/module.h"
#include "tenon/ir/signature.h"

namespace tenon {

struct Edge {
  BlockId target;
  /// Relative to the block's other edges. All zero when the source gives no hint.
  uint32_t weight = 0;
};

struct Block {
  Value first;  ///< None once the block is removed.
  Value last;
  Slice edges;
};

/// A variable that lives in the frame.
struct Local {
  uint64_t bytes;
  uint32_t alignment;
  /// The stack protector's copy of its secret, which lies above every other local.
  bool isGuard = false;
  /// It is in the frame because a nested function uses it.
  bool isCaptured = false;
  /// How many words at its end are references. Every stack map of the function lists them.
  uint16_t references = 0;
  bool isArray = false;  ///< In the source.
  /// Promotion left it in the frame: it is live over too much of a huge function for its few uses.
  bool isLiveTooWidely = false;
  bool isPinned = false;  ///< It has its own place in the frame, for a debugger.
};

/// The alignment of a scalar in C, which on every target is its size, up to that of two pointers.
constexpr uint32_t naturalAlignment(Type type, Type pointer) {
  const uint32_t size = std::bit_ceil(type.bytes());
  return size < 2 * pointer.bytes() ? size : 2 * pointer.bytes();
}

/// Room for one value of `type`.
inline Local localFor(Type type, const Module& module) {
  return {.bytes = type.bytes(),
          .alignment = naturalAlignment(type, module.pointerType),
          .references = type.isReference()};
}

/// `symbol` names the start of `block`, for an IndirectJump.
struct Label {
  SymbolId symbol;
  BlockId block;
};

/// What a front end or a pass has to tell the user, who may turn it off by its `group`.
struct Warning {
  Location origin;  ///< In Tenon's own input.
  std::string_view group;
  std::string cause;
  SymbolId callee;  ///< If there is one, the warning holds only while that is called.
};

/// Where a lane of a Shuffle comes from: a lane of its two operands, which are counted end to end.
using Pick = int16_t;
inline constexpr Pick kAnyLane = -1;

/// Which edge of an Invoke is which.
inline constexpr size_t kReturnEdge = 0;
inline constexpr size_t kUnwindEdge = 1;

/// Block 0. No edge leads to it.
inline constexpr BlockId kEntryBlock{0};

/// What ir/analysis/notes.h has found among the first `covered` instructions.
struct Notes {
  Vector<Value> notable;
  uint32_t covered = 0;
};

/// All that is known of a function, apart from its code.
struct FunctionProperties {
  Module* module;
  SymbolId symbol;
  Location origin;          ///< In Tenon's own input, for errors.
  Location sourceLocation;  ///< In the user's source, for line tables.
  SymbolId personality;     ///< Reads its exception table for the unwinder.
  std::vector<SymbolId> caughtTypes;
  Features features = module->features;
  std::string assemblerDirectives;  ///< They let GNU as accept its processor's instructions.
  std::vector<Warning> warnings;
  std::optional<uint64_t> frameLimit;  ///< A frame of more bytes gets a warning.
  /// How often a profile saw it entered. If there is one, the edges' weights are the profile's too.
  std::optional<uint64_t> entryCount;
  /// Its entries for each branch in the whole profile, which makes frequencies comparable between
  /// functions. 0 if it has no counts.
  float prominence = 0;
  bool isCold = false;
  bool needsFramePointer = false;
  bool needsStackProtector = false;
  bool mayHaveStackProtector = true;
  /// It needs that only for as long as it has locals.
  bool protectsOnlyLocals = false;
  bool forbidsRedZone = false;
  bool forbidsInlining = false;
  /// What the source asks of the optimiser, at every call.
  enum class Inlining : uint8_t { ByCost, Hinted, Always } inlining = Inlining::ByCost;
  /// How often the most travelled of its code has moved into a caller with a large function.
  unsigned timesMoved = 0;
  bool forbidsOptimizing = false;
  bool forbidsTailCalls = false;
  bool prefersSmallCode = false;
  /// It comes from a language in which no access strays from one object to another.
  bool hasPromises = false;
  std::vector<ParameterPromise> parameterPromises;  ///< Later parameters have none.
  bool forbidsJumpTables = false;
  bool forbidsFloatRegisters = false;
  /// Its caller may have left the stack aligned only to a word.
  bool realignsStack = false;
  /// Its inline assembly is all its code, and keeps to the platform's convention by itself.
  bool isNaked = false;
  bool marksBranchTargets = false;  ///< Even if the module's Demands do not ask for them.
  std::optional<ReturnSigning> ownSigning;
  /// What it calls may differ from the C library's function of that name.
  bool forbidsBuiltins = false;
  /// The program can see which floating-point exceptions it raises.
  bool isStrictFloat = false;
  /// The text form's `checks`, which is read and printed. No pass looks at it.
  bool hasChecks = false;
  /// The front end promises that it is called at most once in the life of the process.
  bool runsOnce = false;
  /// How many of its parameters are variables of enclosing functions, or their addresses.
  uint32_t liftedParameters = 0;
  /// It only carries calls from one convention to another.
  bool isBridge = false;
  /// Whether it was added to make a boundary ideal; an Exit takes a call by pointer to outside
  /// code.
  enum class Glue : uint8_t { None, Inner, Exit } glue = Glue::None;
  /// Parameters, arguments and results have become the pieces that conventions place.
  bool isSplitIntoPieces = false;
};

class Function : public FunctionProperties {
 public:
  /// Has an empty entry block, and the signature `void()`.
  Function(Module& owner, SymbolId name);

  Instruction& operator[](Value value) { return instructions[value]; }
  const Instruction& operator[](Value value) const { return instructions[value]; }
  Type typeOf(Value value) const { return instructions[value].type; }
  Type pointerType() const { return module->pointerType; }
  ReturnSigning signing() const { return ownSigning.value_or(module->demands.signing); }
  /// An error that names this function and points at its definition.
  Error error(const std::string& cause) const;
  InternalError internalError(const std::string& cause) const {
    return InternalError(error(InternalError::describe(cause)));
  }

  // Reading.

  std::span<Value> operands(Value value) { return operandsIn(*this, value); }
  std::span<const Value> operands(Value value) const { return operandsIn(*this, value); }
  /// The predecessor that each operand of `phi` comes from.
  std::span<BlockId> phiBlocks(Value phi) { return phiBlocksIn(*this, phi); }
  std::span<const BlockId> phiBlocks(Value phi) const { return phiBlocksIn(*this, phi); }
  /// A WideConstant's bits, lowest word first; a Switch's cases; a JumpTable's entries.
  std::span<const uint64_t> words(Value value) const { return (*this)[value].slice().in(words_); }
  std::span<const Pick> picksOf(const Instruction& shuffle) const {
    return Slice{static_cast<uint32_t>(shuffle.immediate), shuffle.type.lanes()}.in(picks_);
  }
  std::span<Edge> edges(BlockId block) { return blocks[block].edges.in(edges_); }
  std::span<const Edge> edges(BlockId block) const { return blocks[block].edges.in(edges_); }
  Signature signature() const { return signatureAt(ownSignature_); }
  Signature signatureOf(Value call) const {
    return signatureAt(SignatureId((*this)[call].immediate));
  }
  Location locationOf(Value value) const {
    return value.index < locations_.size() ? locations_[value] : Location();
  }
  /// `value` itself, unless it is an Invoke: then its call, since nothing may come between them.
  Value startOf(Value value) const {
    if (!instructions[value].is(Opcode::Invoke)) [[likely]]
      return value;
    do {
      value = instructions[value].previous;
    } while (instructions[value].is(Opcode::Result));
    return value;
  }
  /// What follows `value` and its Results.
  Value pastResults(Value value) const {
    do {
      value = instructions[value].next;
    } while (value && instructions[value].is(Opcode::Result));
    return value;
  }
  /// Whether `call` has a landing pad.
  bool isInvoked(Value call) const {
    const Value next = handlers.empty() ? Value() : pastResults(call);
    return next && instructions[next].is(Opcode::Invoke);
  }
  /// What the source calls `local`; empty if that is not known.
  std::string_view nameOf(LocalId local) const {
    return local.index < localNames_.size() ? localNames_[local] : std::string_view();
  }

  /// Walks a block. The loop's body may remove the current instruction, or insert around it; what
  /// it inserts directly after it is not visited.
  struct BlockRange {
    struct Iterator {
      const Function& function;
      Value current;
      Value following = current ? function[current].next : Value();
      Value operator*() const { return current; }
      void operator++() {
        current = following;
        if (current) following = function[current].next;
      }
      bool operator==(Value end) const { return current == end; }
    };
    const Function& function;
    Value first;
    Iterator begin() const { return {function, first}; }
    Value end() const { return {}; }
  };
  BlockRange instructionsOf(BlockId block) const { return {*this, blocks[block].first}; }

  // Unplaced values. Equal ones are one Value.

  /// An integer, or a float's bit pattern: cut to the type, or zero-extended to a wide one. A
  /// vector has it in every lane, and is a WideConstant however small it is.
  Value constant(Type type, uint64_t bits);
  /// All its bits, from 64-bit words, lowest first. Wide constants are not shared.
  Value constant(Type type, std::span<const uint64_t> words);
  /// Sign-extended to a type of any width.
  Value signedConstant(Type type, int64_t value);
  Value undefined(Type type);
  Value address(SymbolId symbol, int32_t offset = 0);
  Value address(LocalId local, int32_t offset = 0);
  /// Of a local of `owner`, which is a function that encloses this one.
  Value address(SymbolId owner, LocalId local, int32_t offset = 0);
  /// Stands for a value that is not built yet, until replace() says which.
  Value placeholder(Type type);

  // Editing. Builder is the friendlier way to add instructions.

  /// Adds an instruction that is in no block yet.
  [[gnu::always_inline]] Value create(const Instruction& instruction) {
    return instructions.add(instruction);
  }
  /// Links `value` into `block` before `before`, or at the end if that is none.
  void insert(Value value, BlockId block, Value before = {}) {
    Instruction& instruction = instructions[value];
    Value& successorLink = backwardLink(before, block);
    const Value previous = successorLink;
    instruction.block = block;
    instruction.previous = previous;
    instruction.next = before;
    successorLink = value;
    forwardLink(previous, block) = value;
  }
  /// Unlinks `value`; it may be inserted again.
  void remove(Value value);
  /// Removes `value`, and makes it an Alias of `replacement`. If that is Undefined it becomes zero
  /// instead: all uses of an instruction see one value, which those of an Undefined need not.
  void replace(Value value, Value replacement);
  Value resolve(Value value) const {
    while (instructions[value].is(Opcode::Alias)) value = instructions[value].operands[0];
    return value;
  }
  /// Rewrites every operand past its aliases. Free when nothing was replaced.
  void resolveAliases();
  /// For a pass that has itself resolved every operand.
  void noteAliasesResolved() { hasAliases_ = false; }

  /// The spans given to these setters must not point into this function.
  void setOperandList(Value value, std::span<const Value> list);
  void setCallOperands(Value call, Value callee, std::span<const Value> arguments);
  void setPhiInputs(Value phi, std::span<const Value> values, std::span<const BlockId> from);
  void setWords(Value value, std::span<const uint64_t> words);
  void setEdges(BlockId block, std::span<const Edge> edges);
  /// Gives the immediate of a Shuffle, which is mostly the same for equal lists.
  int32_t addPicks(std::span<const Pick> picks);
  SignatureId addSignature(const Signature& signature);
  void setSignature(const Signature& signature) { ownSignature_ = addSignature(signature); }
  void setLocation(Value value, Location location);
  void setName(LocalId local, std::string_view name);
  /// For the address of a type's description, or for none, which matches any exception.
  TypeSelector selectorOf(SymbolId type);

  SparedVector<Value, Instruction> instructions;  ///< The spare one is a constant.
  IdVector<BlockId, Block> blocks;
  IdVector<LocalId, Local> locals;
  Vector<Label> labels;
  std::vector<InlineAssembly> assemblies;
  std::vector<Handler> handlers;
  /// Instructions that folding has not seen as they are now.
  Vector<Value> unfolded;
  /// The frequencies that the profile measured, by block; 0, or past the end, where it has none.
  IdVector<BlockId, float> countedFrequencies;
  SourceView view;
  Notes notes;

 private:
  struct StoredSignature {
    Slice parameters;
    Slice results;
    uint32_t fixedCount;
    ConventionName convention;
  };

  template <class Self>
  static auto operandsIn(Self& self, Value value)
      -> std::span<std::remove_reference_t<decltype(self[value].operands[0])>> {
    auto& instruction = self[value];
    if (instruction.has(trait::kList)) return instruction.slice().in(self.operandLists_);
    return {instruction.operands.data(), infoOf(instruction.opcode).operandCount};
  }
  template <class Self>
  static auto phiBlocksIn(Self& self, Value phi) -> decltype(Slice().in(self.phiBlocks_)) {
    const Instruction& instruction = self[phi];
    return Slice{static_cast<uint32_t>(instruction.immediate), instruction.slice().count}.in(
        self.phiBlocks_);
  }
  Signature signatureAt(SignatureId id) const {
    const StoredSignature& stored = signatures_[id];
    return {stored.parameters.in(parameters_), stored.results.in(parameters_), stored.fixedCount,
            stored.convention};
  }
  /// The link that leads on from `value`, or from the start of `block` if that is none.
  Value& forwardLink(Value value, BlockId block) {
    return *std::array{&blocks[block].first, &instructions[value].next}[static_cast<bool>(value)];
  }
  Value& backwardLink(Value value, BlockId block) {
    return value ? instructions[value].previous : blocks[block].last;
  }
  Value internUnplaced(Opcode opcode, Type type, uint64_t payload, int32_t immediate);
  void growUnplacedTable();

  Vector<Value> operandLists_;
  Vector<BlockId> phiBlocks_;
  Vector<uint64_t> words_;
  Vector<Pick> picks_;
  Vector<Edge> edges_;
  Vector<Parameter> parameters_;
  IdVector<SignatureId, StoredSignature> signatures_;
  IdVector<Value, Location> locations_;
  IdVector<LocalId, std::string> localNames_;
  SignatureId ownSignature_;
  Vector<Value> unplacedTable_;  ///< Open addressing; at most half full.
  uint32_t unplacedCount_ = 0;
  bool hasAliases_ = false;
};

}  // namespace tenon
