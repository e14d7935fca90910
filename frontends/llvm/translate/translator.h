// Translates LLVM's instructions into Tenon's IR, whatever form they were read from.
//
// A reader decodes each instruction's operands, types and attributes, and calls one function here,
// which checks them and builds the code. An `at` is the position to blame if they are wrong. For a
// function the order is: enter(); startBlock() and the instructions of each block; endBlocks();
// PhiInputs; finish(). The operations that only compute need none of that, so they serve constant
// expressions too.
//
// Blocks get their ids in the order of the input, so an edge first holds the key of a name, and
// endBlocks() points it at its block.
#pragma once

#include <optional>

#include "tenon/frontends/llvm/translate/assembly_syntax.h"
#include "tenon/frontends/llvm/translate/attributes.h"
#include "tenon/frontends/llvm/translate/intrinsics.h"
#include "tenon/frontends/llvm/translate/lanes.h"
#include "tenon/frontends/llvm/translate/operations.h"
#include "tenon/frontends/llvm/translate/values.h"

namespace tenon::ll {

/// Whatever an `@name` stands for.
struct Global {
  SymbolId symbol;      ///< None for LLVM's own names, which begin with `llvm.`.
  SymbolId definition;  ///< Under which the module takes this file's definition, if it does.
  FunctionAttributes attributes;
  IntrinsicUse intrinsic;
  /// Of a function whose prototype says how to pass something: its position.
  const char* passingPrototype = nullptr;
  bool isThreadLocal = false;
  /// Its vectors travel in a way that only this module knows.
  bool hasPrivateAbi = false;
};

struct Argument {
  Operand operand;
  ValueAttributes attributes;
  std::string_view text;  ///< Of a metadata string.
};

/// A call, or the prototype of the function that is being translated.
struct CallSite {
  const char* at;
  ConventionName convention;
  LlType result;
  ValueAttributes ofResult;
  Vector<Argument> arguments;
  FunctionAttributes attributes;  ///< With those of the callee.

  /// As in LLVM, what the callee's declaration says of passing holds for a call that says nothing.
  bool saysHowToPass() const {
    return ofResult.changePassing() || std::ranges::any_of(arguments, [](const Argument& each) {
             return each.attributes.changePassing();
           });
  }
};

/// A getelementptr, some way through its indices.
struct ElementPointer {
  Operand address;
  LlType type;  ///< What the address points to.
  /// Constant parts are summed and added last, where a load or a store can absorb them.
  uint64_t offset = 0;
  bool isFirst = true;
};

struct AssemblySource {
  std::string text;
  std::string constraints;
  bool alignsStack = false;
  /// One for each label of an `asm goto`: its symbol, if its address is taken.
  std::vector<SymbolId> labels;
  Location origin;
  bool isIntrinsic = false;  ///< The text is the target's own, so it is never for Thumb.
};

struct AssemblyOutcome {
  Operand result;
  Value exit;  ///< Which label it took, counting from 1. None if it always falls through.
};

class Translator : public Values {
 public:
  using Values::Values;

  // operations.cpp: what only computes a value.
  Value addressOf(const Global& global, const char* at);
  /// Of a block of `owner`, which has that `label` unless another file's definition has won.
  Value addressOfLabel(SymbolId label, const Global& owner, const char* at);
  /// For a negation, `right` is ignored.
  Operand arithmetic(Operation operation, uint8_t flags, Operand left, Operand right,
                     const char* at);
  Operand compare(bool isFloat, uint8_t condition, Operand left, Operand right, const char* at);
  Operand select(Operand condition, Operand ifTrue, Operand ifFalse, const char* at);
  Operand convert(Operation operation, uint8_t flags, Operand from, LlType to, const char* at);
  Operand freeze(Operand operand);
  ElementPointer startElementPointer(LlType type, Operand address, const char* at) const;
  /// A `literal` takes the place of the index's value, which then need not be made.
  void addIndex(ElementPointer& pointer, Operand index, std::optional<uint64_t> literal,
                const char* at);
  Operand finishElementPointer(const ElementPointer& pointer, bool isConstant);
  /// Goes one index deeper into an aggregate. The first `part` is the whole.
  TypeTable::Member memberOf(TypeTable::Member part, uint64_t index, const char* at) const;
  Operand extractValue(Operand aggregate, TypeTable::Member part);
  Operand insertValue(Operand aggregate, TypeTable::Member part, Operand inserted, const char* at);

  // vectors.cpp
  Operand extractElement(Operand vector, Value index);
  Operand insertElement(Operand vector, Value element, Value index);
  /// For one lane of a mask, which chooses among so many `lanes`.
  int32_t pickOf(Value lane, uint32_t lanes, const char* at) const;
  /// Each pick is a lane of the two, counted end to end; or is kAnyLane.
  Operand shuffle(Operand first, Operand second, std::span<const int32_t> picks);

  // control.cpp: the function, its blocks and their terminators.
  /// Gives each argument of `prototype` its value. `size` guesses the number of instructions.
  void enter(CallSite& prototype, bool isVariadic, size_t size);
  bool isBlockOpen() const { return isBlockOpen_; }
  void startBlock(LocalName name, const char* at);
  /// Its inputs come later, through PhiInputs.
  Operand phi(LlType type, const char* at);
  Edge edgeTo(LocalName name, const char* at);
  void jump(Edge edge);
  void branch(Value condition, std::span<Edge, 2> edges, bool isWeighed);
  void startSwitch(Value operand);
  void addCase(Value value, const char* at);
  /// The default's edge comes first.
  void finishSwitch(std::span<const Edge> edges, const char* at);
  void branchIndirectly(Value address, std::span<const Edge> edges);
  /// Ends a callbr. The edge on which it falls through comes first.
  void leaveAssembly(Value exit, std::span<const Edge> edges);
  void returnValue(Operand operand);
  void unreachable();
  void endBlocks(const char* at);
  /// Gives the block that a `blockaddress` names its symbol.
  void bindLabel(SymbolId symbol, LocalName name, const char* at);
  /// `mayWalkStack` if the file declares an intrinsic that does.
  void finish(bool mayWalkStack);

  // exceptions.cpp
  /// For the address of a personality or of a type's description. None for null.
  SymbolId symbolOf(Value address, const char* at) const;
  /// Ends the block after a call that was translated since the instruction `before`.
  void invoke(Value before, Edge returned, Edge unwound);
  void addClause(Handler& handler, bool isFilter, Operand types, const char* at);
  Operand landingPad(LlType type, Handler handler, const char* at);
  void resume(Operand exception, const char* at);

  // memory.cpp. An alignment of 0 is the type's own.
  Operand allocateLocal(LlType type, Value count, uint32_t alignment, std::string_view name,
                        const char* at);
  /// Of an atomic load or store.
  Ordering checkOrdering(Ordering ordering, bool stores, const char* at) const;
  Access accessTo(LlType type, uint8_t flags, uint32_t alignment, Ordering ordering) const;
  Operand load(LlType type, Operand place, Access access);
  void store(Operand operand, Operand place, Access access);
  /// For the scalar load or store that was just made.
  void tagAccess(AliasTag tag);
  Operand updateAtomically(Update update, Value address, Operand operand, Access access,
                           const char* at);
  Operand compareExchange(Value address, Operand expected, Value wanted, Access access,
                          Ordering onFailure, const char* at);
  void fence(Ordering ordering, bool isForSignals);
  Operand takeVariadic(Value list, LlType type, const char* at);

  // calls.cpp, and inline_assembly.cpp for the last
  /// `global` is an empty one if the call is indirect. `type` is that of the callee or its result.
  Operand call(const CallSite& site, Value callee, const Global& global, LlType type,
               uint8_t flags);
  /// If it has the attribute that asks for that.
  void warnOfCall(const CallSite& site, const Global& callee, Location origin);
  Operand callIntrinsic(CallSite& site, const IntrinsicUse& use);
  void checkDialect(const AssemblySource& source, bool isIntel, bool mayUnwind,
                    const char* at) const;
  AssemblyOutcome callAssembly(const CallSite& site, const AssemblySource& source);

 private:
  friend class AssemblyTranslator;
  friend class PhiInputs;
  friend class VectorIntrinsics;
  /// One of LLVM's blocks, which may become several.
  struct LabelledBlock {
    BlockId first;
    BlockId last;
    BlockId invoking;  ///< The one that ends in an Invoke, if any does.
  };
  /// A condition that `llvm.expect` has made a promise about.
  struct Expectation {
    Value condition;
    bool holds = false;
  };
  /// A guaranteed tail call whose result was taken out of its carriers.
  struct UnpackedTailCall {
    Value call;
    Value last;  ///< Of the instructions that unpack.
    Operand result;
  };

  Operand addScaled(Operand address, Operand index, uint64_t scale);

  // vectors.cpp
  Type commonMask(Operand left, Operand right) const;
  Operand combineMasks(Opcode opcode, Operand left, Operand right);
  Operand blend(Operand mask, Operand ifTrue, Operand ifFalse);
  Value widenMask(Operand mask, Opcode conversion, Type to);
  /// Between scalars or vectors. Missing bits are zero, and spare ones are dropped.
  Operand recast(Operand from, LlType to);
  Value isLane(Value index, uint32_t lane);
  std::pair<Value, Value> spillForIndexing(Value vector, Value index);

  const LabelledBlock& blockNamed(LocalName name, const char* at);
  void closeBlock();
  bool forwardTailCall(Operand returned);
  void weighByExpectation(Value condition, std::span<Edge, 2> edges) const;
  void takeHints();
  bool needsStackProtector() const;
  void callProfiler(std::string_view name);

  template <class MakeValue>
  Value updateInLoop(Value address, Type type, Access access, MakeValue update);

  // signatures.cpp
  bool travelsAsItself(LlType type) const;
  Carrier carrierFor(LlType leaf, Position position) const;
  void addParameters(Vector<Parameter>& list, LlType type, const ValueAttributes& attributes,
                     Position position);
  /// Fills results_.
  Position addResults(LlType type, const ValueAttributes& attributes);
  void spaceResults(LlType type, Position position);
  void addCarriers(Operand operand, Position position);
  Operand fromCarriers(LlType type, Position position, std::span<const Value>& carriers);

  void checkExceptionType(LlType type, const char* at) const;
  void checkUnwinding(const char* at) const;

  void checkAttributes(const CallSite& site) const;
  void refuseVectorsOver(unsigned bits, const CallSite& site) const;
  bool readsOuterReturnAddress(const CallSite& site, const IntrinsicUse& use) const;
  uint32_t checkArguments(const CallSite& site, LlType callee) const;
  /// These give nothing if the types are wrong.
  std::optional<Operand> reduce(IntrinsicCall call, const CallSite& site);
  std::optional<Operand> expandLanes(IntrinsicCall call, const CallSite& site);
  std::optional<Operand> expandWhole(IntrinsicCall call, const CallSite& site);
  std::optional<Operand> callTargetIntrinsic(const TargetIntrinsic& intrinsic,
                                             const CallSite& site);
  std::optional<Operand> accessRegister(std::string_view name, const CallSite& site);

  // inline_assembly.cpp and blank_assembly.cpp
  std::optional<Operand> accessFixedRegister(std::string_view name, const CallSite& site);
  LlType assemblyResultType(const CallSite& site, const Constraints& constraints,
                            size_t index) const;
  /// Whether an output is a named register that has no input, and no known role.
  bool readsWhatWasLeft(const Constraints& constraints) const;
  Operand callBlankAssembly(const CallSite& site, const Constraints& constraints);
  /// None unless the register has a known role.
  Value readRegister(std::string_view name);

  FunctionAttributes attributes_;
  Position resultPosition_ = Position::Result;
  Vector<LabelledBlock> labels_;
  bool isBlockOpen_ = false;  ///< The last of them.
  Vector<std::pair<LocalName, const char*>> labelUses_;
  Expectation expectation_;
  UnpackedTailCall tailCall_;
  bool hasInvokes_ = false;
  bool hasArrays_ = false;
  bool hasBuffers_ = false;

  // For the current instruction.
  Value switched_;
  Value selector_;  ///< `switched_`, or the number of its case if it is over 64 bits wide.
  Vector<uint64_t> cases_;
  Vector<Value> values_;
  Vector<Parameter> parameters_;
  Vector<Parameter> results_;
};

}  // namespace tenon::ll
