// The shared half of instruction selection.
//
// It walks the blocks, and each block's instructions, backwards. An instruction is selected only if
// it has an effect or something selected before has asked for its register with use(). So a target
// folds an operand just by reading the operand's own operands instead: the operand then has no user
// and produces no code. Within one IR instruction, code is emitted in the order in which it runs.
//
// Shared code handles phis, parameters, calls, returns, jumps, constants and the stack arguments.
// Selection adds no blocks: whatever needs a loop is one pseudo-instruction until it is expanded.
//
// What a general register holds above its value's width is unknown, with these exceptions, which
// every target keeps: an i1 is 0 or 1; a constant, a selected Load and a ZeroExtend are
// zero-extended to the whole register; a SignExtend fills at least 32 bits; and And or LShr by a
// constant on i8 or i16 gives a zero-extended result. A target that `keepsWordsSigned` holds
// every i32, constants and loads too, with its sign extended instead.
#pragma once

#include <initializer_list>
#include <optional>

#include "tenon/frames/placement.h"
#include "tenon/ir/analysis/control_flow.h"
#include "tenon/ir/analysis/scan.h"
#include "tenon/ir/passes/passes.h"
#include "tenon/targets/target.h"

namespace tenon {

inline constexpr std::string_view kFloatRefusal =
    "floating point is not supported in a function that may use only general registers";

struct SelectionInput {
  const Target& target;
  const Function& function;
  const ControlFlow& flow;
  const UseCounts& uses;
  const ConventionSource& conventions;
  bool isPositionIndependent = false;
  bool keepsFramePointer = false;
  bool makesTailCalls = true;  ///< Guaranteed ones are made regardless.
  std::span<const Value> references;
  Negotiation negotiation;
};

/// What a move or a spill of a float or a vector carries.
constexpr unsigned floatRegisterBytes(Type type) {
  return std::bit_ceil(std::max(type.bytes(), type.isVector() ? 16U : 4U));
}

/// An address in terms of IR values: base + (index << scale) + symbolic + offset.
struct AddressParts {
  Value base;
  Value index;
  uint8_t scale = 0;
  Symbolic symbolic;  ///< A slot or a symbol. With one, there is no base.
  int32_t offset = 0;
};

/// The same in terms of registers.
struct Memory {
  Operand base;
  Operand index;
  uint8_t scale = 0;
  Symbolic symbolic;
  int32_t offset = 0;
  bool isNonLocal = false;  ///< That of the Access that it is for.
};

/// What shared code has worked out about a call.
struct CallSite {
  SymbolId callee;  ///< None if the call is indirect.
  Operand target;   ///< Then, its target; a physical register, for a tail call.
  bool isTail = false;
  /// Set instead of `target` if foldsCallTarget() agrees: the Load that gives the target.
  Value targetLoad;
};

class Selector {
 public:
  explicit Selector(const SelectionInput& input);
  virtual ~Selector() = default;
  MachineFunction run();

 protected:
  // What a target supplies.

  /// Selects an instruction, leaving its value in def(value). Never sees a Phi, Parameter, Call,
  /// Assembly, Result, Return, Jump, Invoke, LandingPad, Unreachable, Opaque, StackSave,
  /// StackRestore, FrameAddress, OutgoingAddress, CallFrameAddress, SaveRegisters or ReturnAddress;
  /// nor a Truncate, but for one to i32 where words are kept signed. For an extension that it has
  /// no better code for, it calls selectExtension().
  virtual void select(Value value) = 0;
  /// Takes its place for work on vectors. Gives a register with the value, if there is one.
  virtual VirtualId selectVector(Value value) { throw noInstructionFor(value); }
  /// Extends the low `fromBits` (1, 8, 16 or 32) of `from`: with zeros to the whole register, with
  /// the sign to at least `toBits` and at least 32 bits.
  virtual void emitExtension(VirtualId to, VirtualId from, unsigned fromBits, unsigned toBits,
                             Extension extension) = 0;
  /// Each emits one instruction last, to which shared code then adds the fixed operands.
  virtual void emitCall(const CallSite& site) = 0;
  virtual void emitReturn() = 0;
  /// Stores the argument registers that the fixed parameters left, for VaStart to find. Called
  /// after the body is selected, and only if the body has a VaStart. By default the general ones go
  /// just below the stack arguments, for a va_list that is only firstUnnamedArgument().
  virtual void saveVariadicRegisters(const PerClass<std::vector<VirtualId>>& unnamed);
  /// Whether the code for this i32 instruction clears the upper half of a 64-bit register.
  virtual bool clearsUpperHalf(const Instruction& instruction) const;
  /// Whether a call can take its target straight from memory.
  virtual bool foldsCallTarget() const { return false; }
  /// For targets with Piece::Place::UpperHalf. `low` may be none.
  virtual VirtualId joinFloatHalves(VirtualId low, VirtualId high);
  virtual void extractUpperHalf(VirtualId to, VirtualId from);
  /// For targets with Piece::Place::FloatStack. `to` may be none.
  virtual void pushFloatStack(Value value);
  virtual void popFloatStack(VirtualId to);
  /// For a target that can sign return addresses: `to` is `from` without its signature.
  virtual void stripSignature(VirtualId to, VirtualId from) { emit(generic::kTie, 0, {to, from}); }

  const Shape& shapeOf(MachineOpcode opcode) const { return shapes_[opcode]; }
  /// Whether this function's processor has that row.
  bool has(MachineOpcode opcode) const { return shapes_[opcode].runsWith(function_.features); }

  // Questions about the IR.

  const Instruction& at(Value value) const { return function_[value]; }
  /// The value of an integer Constant, sign-extended.
  std::optional<int64_t> constantOf(Value value) const {
    if (!at(value).is(Opcode::Constant) || !at(value).type.isInteger()) return std::nullopt;
    return at(value).signedValue();
  }
  bool isConstant(Value value, int64_t expected) const { return constantOf(value) == expected; }
  /// The second operand of `value`, zero-extended, if that is a constant and `value` an `opcode`.
  std::optional<uint64_t> constantOperand(Value value, Opcode opcode) const {
    if (!at(value).is(opcode) || !constantOf(at(value).operands[1])) return std::nullopt;
    return at(at(value).operands[1]).bits();
  }
  /// What `value` is the complement of, if that is worth folding; or none.
  Value complemented(Value value) const {
    const bool isNot = isFoldable(value, Opcode::Xor) && isConstant(at(value).operands[1], -1);
    return isNot && at(value).type != kI1 ? at(value).operands[0] : Value();
  }
  bool isInThisBlock(Value value) const { return at(value).block == currentBlock(); }
  /// Whether `value` is an `opcode` in this block with no other user, and so worth folding.
  bool isFoldable(Value value, Opcode opcode) const {
    return at(value).is(opcode) & (input_.uses[value] == 1) & isInThisBlock(value);
  }
  /// Likewise for a plain Load, with no write to memory between it and the current instruction.
  /// The instruction that folds it may stand for several of its `uses`.
  bool isFoldableLoad(Value value, uint32_t uses = 1) const {
    return at(value).is(Opcode::Load) && useCount(value) == uses && canSinkHere(value);
  }
  BlockId currentBlock() const { return at(current_).block; }
  uint32_t useCount(Value value) const { return input_.uses[value]; }
  /// Whether something has asked for the register of `value` so far.
  bool isDemanded(Value value) const { return static_cast<bool>(registers_[value]); }
  /// Whether doing the work of `value` as part of its user, at no cost, may save computing it.
  bool isAbsorbable(Value value) const { return isInThisBlock(value) && !isDemanded(value); }
  /// Whether a constant that the current instruction needs will be made outside a loop around it.
  bool hoistsConstants() const;
  /// Whether the register of `value` is known to hold zeros, or copies of the sign, from the
  /// value's own width up to bit `toBits`.
  bool isExtended(Value value, Extension extension, unsigned toBits) const;
  /// What both operands of `compare` need before all 32 bits of their registers are compared.
  Extension extensionToCompare(const Instruction& compare) const;
  /// The value of an integer Constant, once it is so extended.
  std::optional<int64_t> comparedConstant(Value value, Extension extension) const;
  bool bindsLocally(SymbolId symbol) const;
  ThreadModel threadModelOf(SymbolId variable) const;
  /// Takes `address + offset` apart, as far as is free. An index is taken only if `scales` has bit
  /// n set for its shift n. A symbol becomes the symbolic part only if it binds locally and there
  /// is no index. The target puts back together whatever it cannot encode.
  AddressParts matchAddress(Value address, int32_t offset, unsigned scales) const {
    using enum Opcode;
    static constexpr OpcodeSet kWithParts{Add, Address, LocalAddress, OutgoingAddress, Parameter};
    return kWithParts.contains(at(address).opcode)
               ? takeApart(address, offset, scales)
               : AddressParts{.base = address, .offset = offset};
  }
  /// The slot and offset, if `value` is the address of a local or of a block in an argument area.
  AddressParts matchFrameAddress(Value value) const;
  /// An `opcode` on these operands, shortly before `from`; or none.
  Value findEarlier(Value from, Opcode opcode, Value left, Value right) const;
  /// Whether `earlier` is near, and nothing but `reader` wants it before `later` is done.
  bool canComputeAt(Value earlier, Value later, Value reader = {}) const;
  struct LowWord {
    Value left, right;
    Value result;  ///< None unless the high word's code may take over its job.
  };
  /// The sum or difference whose `carry` the Add or Sub `value` takes: `zext (low + x) < x`, or
  /// `zext x < y`.
  std::optional<LowWord> matchCarry(Value value, Value carry) const;

  // Registers.

  /// The register that holds `value`. Asking makes sure that it is computed.
  VirtualId use(Value value) { return registers_[value] ? registers_[value] : demand(value); }
  /// The register in which to leave `value`.
  VirtualId def(Value value) {
    return registers_[value] ? registers_[value] : registers_[value] = temporary(at(value).type);
  }
  /// A register with `value` extended to at least 32 bits, or to `toBits`.
  VirtualId useExtended(Value value, Extension extension, unsigned toBits = 32) {
    return extension == Extension::None ? use(value) : extend(value, extension, toBits);
  }
  VirtualId temporary(Type type);
  VirtualId temporary() { return temporary(function_.pointerType()); }
  /// Constants that the IR does not have. They are placed, hoisted and rematerialised like its own.
  VirtualId constant(Type type, uint64_t bits);
  VirtualId addressOf(Symbolic symbolic, int32_t offset = 0);
  /// Whether `vector` inverts every bit of its first operand, and its user may do that instead.
  bool isAbsorbableNot(Value vector) const;
  /// Whether `vector` is a Shuffle that takes the upper half of 16 bytes.
  bool isUpperHalf(Value vector) const;
  /// For a whole vector register.
  VirtualId constant(const Literal& contents);
  /// The literal that holds a float or a vector. A short vector is repeated until it fills 16
  /// bytes.
  LiteralId literalOf(Value value);
  Memory use(const AddressParts& parts) {
    return {parts.base ? use(parts.base) : Operand(), parts.index ? use(parts.index) : Operand(),
            parts.scale, parts.symbolic, parts.offset};
  }

  // Emitting. The result is for setting further fields, and is good until the next emit().

  /// `operands` take their roles from the instruction table.
  MachineInstruction& emit(MachineOpcode opcode, unsigned width,
                           std::initializer_list<Operand> operands = {}) {
    return emit(opcode, width, std::span(operands.begin(), operands.size()));
  }
  MachineInstruction& emit(MachineOpcode opcode, unsigned width,
                           std::span<const Operand> operands) {
    return emit(opcode, shapes_[opcode], width, operands);
  }
  /// Or from another `shape`.
  MachineInstruction& emit(MachineOpcode opcode, const Shape& shape, unsigned width,
                           std::span<const Operand> operands);
  /// The same with a memory operand, which takes the place of a Foldable one.
  MachineInstruction& emit(MachineOpcode opcode, unsigned width,
                           std::initializer_list<Operand> operands, const Memory& memory) {
    return emit(opcode, width, std::span(operands.begin(), operands.size()), memory);
  }
  MachineInstruction& emit(MachineOpcode opcode, unsigned width, std::span<const Operand> operands,
                           const Memory& memory);
  /// Add operands to the instruction just emitted. A FixedDef with no value is a clobber.
  void addFixedUse(VirtualId value, Register reg);
  void addFixedDef(VirtualId value, Register reg);
  /// Makes the instruction just emitted a call of the platform's convention, as for __tls_get_addr.
  void markAsCall();
  void callTlsGetAddress(VirtualId address, VirtualId entry);
  /// One instruction on the one or two operands of `value`, as its row has them.
  void emitPlain(MachineOpcode opcode, unsigned width, Value value);
  /// The operands of an FMulAdd, less their negations. Those choose its `form`, from ab + c,
  /// -ab + c, ab - c and -ab - c.
  struct FusedMultiply {
    Value left, right, addend;
    unsigned form;
  };
  FusedMultiply matchFusedMultiply(Value value) const;
  /// `opcodes` are by form.
  void selectFusedMultiply(Value value, const std::array<MachineOpcode, 4>& opcodes);
  void selectExtension(Value value);
  /// Of the Intrinsic that is being selected.
  Error refuseIntrinsic(std::string_view why) const;
  /// `growStack` lowers the stack pointer by its one operand.
  void selectStackAllocate(Value value, MachineOpcode growStack);
  VirtualId firstUnnamedArgument();
  InternalError noInstructionFor(Value value) const;
  /// The table for the JumpTable that is being selected.
  TableId addJumpTable();
  /// Says that a later instruction's code does the whole job of `value`, effect and all.
  void markCovered(Value value) { isCovered_[value] = true; }
  bool isCovered(Value value) const { return isCovered_[value] != 0; }

  const SelectionInput& input_;
  const Function& function_;
  const Convention& convention_;
  /// Of the function's own signature.
  Placement placement_;
  MachineFunction machine_;

 private:
  // selector.cpp
  void createBlocks();
  void collectPhiInputs(BlockId block);
  void selectBlocks();
  void selectShared(Value value);
  void selectSaveRegisters();
  void finishInstruction(size_t start);
  void putInOrder();
  void noteValuesForDebuggers();
  /// use(), for a value that has no register yet.
  VirtualId demand(Value value);
  VirtualId makeConstant(Value value);
  MachineInstruction& append(MachineOpcode opcode, const Shape& shape, unsigned width,
                             std::span<const Operand> operands);
  void addOperand(Operand operand);

  // addresses.cpp
  bool canSinkHere(Value load) const;
  AddressParts takeApart(Value address, int32_t offset, unsigned scales) const;

  // vectors.cpp
  /// For what takes or gives a vector, other than to load, store or choose it whole.
  void selectOnVectors(Value value);
  /// Whether a Bitcast or a Shuffle leaves its operand's register as it is.
  bool keepsRegister(const Instruction& instruction) const;
  Literal contentsOf(Value constant) const;

  // assembly.cpp
  void selectAssembly(Value value);
  /// Gives the register that holds the address, if the operand needs one.
  VirtualId bindAddress(Value address, MachineAssembly::Binding& binding);
  void nameSlot(SlotId slot);

  // extensions.cpp
  VirtualId extend(Value value, Extension extension, unsigned toBits);
  /// From this bit up, the register of `value` is known to hold zeros.
  unsigned significantBits(Value value, unsigned depth) const;
  /// The same, were a 32-bit result zero-extended.
  unsigned bitsComputed(Value value, unsigned depth) const;
  /// Whether the i64 `value` is its own low half, with the sign extended.
  bool isSignedWord(Value value, unsigned depth) const;
  bool isNarrowRangeCheck(const Instruction& compare) const;
  Value skipFreeConversions(Value value) const;
  /// How much of a register an extended argument or result fills.
  unsigned extendedBits() const { return keepsWordsSigned_ ? 64 : 32; }

  // calls.cpp
  void leaveArgumentsOnStack();
  void selectEntry();
  const PerClass<std::vector<VirtualId>>& unnamedArguments();
  void forwardUnnamedArguments();
  void selectCall(Value call, bool isTail);
  void selectPlainCall(Value call, const Signature& signature, const Callee& terms);
  CallFacts& finishCall(Value call, const Callee& terms, bool isTail);
  void selectInvoke(Value value);
  void selectLandingPad(Value value);
  void selectReturn(Value value);
  void selectReturnAddress(Value value);
  Value tailCallBefore(Value exit);
  /// The registers that this function must preserve, whatever it negotiates.
  RegisterSet promisedToCallers() const;
  CallFacts& noteCall(const Callee& callee, bool isTail);
  void emitArgumentAccess(MachineOpcode opcode, VirtualId value, unsigned bytes, SlotId area,
                          uint32_t offset);
  void passPieces(std::span<const Piece> pieces, std::span<const Value> values, SlotId area);
  void receiveInRegisters(std::span<const Piece> pieces, std::span<const Value> values);
  void finishReceiving(std::span<const Piece> pieces, std::span<const Value> values);
  void addPendingOperands();

  /// Whether what lies above the piece in its register breaks this file's rules for its type.
  bool needsCleaning(const Piece& piece) const;
  int32_t unnamedRegisterBytes() const;

  const Shape* shapes_ = input_.target.shapesFor(function_.features).data();
  const bool keepsWordsSigned_ = input_.target.dialect.keepsWordsSigned;
  Value current_;
  IdVector<Value, VirtualId> registers_;
  IdVector<Value, Flag> isCovered_;
  IdVector<BlockId, BlockId> machineBlocks_;
  Vector<BlockId> constantUsers_;  ///< For placeConstants().
  Placement callPlacement_;
  Vector<Operand> pendingOperands_;
  Vector<Value> receivedValues_;
  Vector<VirtualId> receivedRegisters_;
  VirtualId returnAddress_;
  /// What arrives in the argument registers that the fixed parameters leave, once it is asked for.
  std::optional<PerClass<std::vector<VirtualId>>> unnamedArguments_;
  VirtualId floatCount_;
  bool hasVaStart_ = false;
};

}  // namespace tenon
