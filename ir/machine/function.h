// A function in machine instructions, from selection until layout.
//
// Until allocation it is in SSA form over virtual registers. Nothing in it names a target: the
// allocator sees operand roles, fixed registers and the mask that each call clobbers.
//
// Every block ends in exactly one terminator. Condition flags are never live between blocks.
#pragma once

#include <span>

#include "tenon/ir/function.h"
#include "tenon/ir/machine/assembly.h"
#include "tenon/ir/machine/operation.h"
#include "tenon/ir/machine/policy.h"

namespace tenon {

/// A value that needs a register or a slot.
struct Virtual {
  RegisterClass registerClass;
  uint8_t bytes;  ///< What a move or a spill carries. A whole word, for a general register.
  /// Whether generic::kMaterialize makes it from the two fields below, so that it needs no slot.
  bool isConstant = false;
  /// False for a constant that is made on the spot, wherever a fixed or tied operand or a phi
  /// wants it.
  bool isDefined = true;
  /// A constant that is what the symbolic part holds, not its address: an argument on the stack.
  bool isLoaded = false;
  /// A collector may change it during any call, and so must be able to find it.
  bool isReference = false;
  Symbolic symbolic;
  int64_t bits = 0;  ///< With a symbolic part, the offset from it.
};
using VirtualId = Id<Virtual>;

enum class Role : uint8_t {
  Use,       ///< Read from a register.
  Foldable,  ///< Read from a register, or from a slot as the memory operand. The last operand.
  Tied,      ///< Read from the register of operand 0, where it is copied first if need be.
  Base,      ///< Of the memory operand.
  Index,     ///< Of the memory operand.
  FixedUse,  ///< Copied to `reg` first, from anywhere. To overwrite it takes a FixedDef too.
  Def,       ///< Written after all operands are read.
  EarlyDef,  ///< Written while operands are still needed, so it shares no register with one.
  FixedDef,  ///< Written to `reg`, then copied to anywhere.
};
constexpr bool isDefinition(Role role) { return role >= Role::Def; }
constexpr bool isFixed(Role role) { return role == Role::FixedUse || role == Role::FixedDef; }

struct Operand {
  VirtualId value;  ///< None for a register outside allocation, or for a FixedDef that is unused.
  Register reg;     ///< Set from the start if fixed, else by allocation. None if folded.
  Role role = Role::Use;

  constexpr Operand() = default;
  constexpr Operand(VirtualId id) : value(id) {}
  constexpr Operand(Register physical) : reg(physical) {}
  constexpr Operand(VirtualId id, Register physical, Role kind)
      : value(id), reg(physical), role(kind) {}
};

/// Allocation fills the Operation's registers from `operands`. The moves that it adds have none.
struct MachineInstruction : Operation {
  uint32_t firstOperand = 0;
  uint16_t operandCount = 0;
  /// Neighbours of one group are the code of one IR instruction, and the condition flags may be
  /// live between them. The allocator's moves are in none, which is 0.
  uint16_t group = 0;

  /// Whether it is a move, a reload, a spill or a rematerialisation that came after selection.
  bool isAddedCopy() const {
    using namespace generic;
    return operandCount == 0 && is(kMove, kMaterialize, kLoadSlot, kStoreSlot, kExchange);
  }
};

/// An access to a slot, such as the allocator adds.
inline MachineInstruction slotAccess(MachineOpcode opcode, Register reg, SlotId slot,
                                     unsigned bytes, Cause cause) {
  MachineInstruction access{memoryAccess(opcode, bytes, reg, {}, 0, cause)};
  access.symbolic = slot;
  return access;
}

/// Makes `added` part of the code of the same IR instruction as `host`.
inline MachineInstruction& joinGroup(MachineInstruction& added, const MachineInstruction& host) {
  added.source = host.source;
  added.group = host.group;
  return added;
}

struct CallFacts {
  RegisterSet clobbers;  ///< None for a tail call.
  /// The IR's Call. None for one that selection made, which cannot lead to a collection.
  Value instruction;
  bool isTail = false;
  bool isUnderConvention = false;  ///< Under the chosen one, and not the platform's.
  /// At an ideal boundary: what it is sent to once it is counted, if not to its callee;
  SymbolId glue;
  /// and where the registers wait that the real `longjmp` or unwinder does not bring back.
  SlotId keepsake;
  LabelId landingPad;  ///< From layout on.
};

/// What a landing pad finds in the registers.
struct Landing {
  std::array<Register, 2> carriers;  ///< Of the exception and of its selector.
  /// What they hold, under names that no instruction defines.
  std::array<VirtualId, 2> carried;
  /// The unwinder brings these back as they were at the call, unless that clobbers them.
  RegisterSet restored;
};

/// A place in the frame.
struct Slot {
  enum class Kind : uint8_t {
    Local,
    Guard,  ///< The stack protector's, which lies above every Local.
    Spill,
    Save,      ///< Of a callee-saved register that is saved separately.
    Keepsake,  ///< See CallFacts. No instruction names it before the frame is laid out.
    Incoming,  ///< The caller's argument area. Offset 0 is the stack pointer before the call.
    Outgoing,  ///< This function's argument area. Offset 0 is the stack pointer.
    Dynamic,   ///< Just above the outgoing area: where the latest StackAllocate begins.
  };
  Kind kind;
  uint32_t alignment = 1;
  uint64_t bytes = 0;
  bool isPinned = false;  ///< It has room even if no instruction names it.
};
/// Every function has these three slots, first.
inline constexpr SlotId kIncomingSlot{0};
inline constexpr SlotId kOutgoingSlot{1};
inline constexpr SlotId kDynamicSlot{2};
/// The slots of its locals follow them.
constexpr SlotId slotOf(LocalId local) { return SlotId(kDynamicSlot.index + 1 + local.index); }

/// A read-only constant of 4 to 32 bytes, aligned to its size.
struct Literal {
  std::array<uint64_t, 4> words;
  uint8_t bytes;
  /// With a symbol, it is 4 bytes that the linker fills by the ELF relocation of this type.
  SymbolId symbol;
  uint32_t relocation = 0;
  bool operator==(const Literal&) const = default;
};

/// In memory, 32-bit entries that hold the address of a block less the address of the table.
struct JumpTable {
  BlockId block;             ///< The block that jumps through it.
  Vector<uint32_t> entries;  ///< Which of that block's edges each entry takes.
};

struct MachineEdge {
  BlockId target;
  float probability;
};

/// On the way from `predecessor`, `to` takes the value of `from`.
struct PhiInput {
  VirtualId to;
  VirtualId from;
  BlockId predecessor;
};

struct MachineBlock {
  Slice code;
  Slice edges;      ///< Their targets differ.
  Slice phiInputs;  ///< Those of one phi lie together.
  float frequency = 1;
  float chance = 1;    ///< That a run of the function reaches it at all.
  BlockId origin;      ///< The IR block; none for a block that splits an edge.
  BlockId dominator;   ///< The immediate one; none for the entry, or a block that splits an edge.
  BlockId edgeSource;  ///< For one that splits an edge: the predecessor that phis know it by.
  /// The header of the innermost loop around it, which for a header is itself.
  BlockId loopHeader;
  /// For a header: the header of the next loop out, and the first block after its loop.
  BlockId outerHeader;
  BlockId loopEnd;
  bool neverReturns = false;        ///< No exit can follow it.
  bool endsInIndirectJump = false;  ///< Its edges lead to the blocks of `labels`.
  bool isInsideFrame = true;        ///< Whether the prologue has run when it starts.
  /// Which of MachineFunction::separateSaves are in their slots when it starts.
  RegisterSet savedSeparately;
};

/// A preserved register that is saved only around the blocks that write it, not by the prologue.
struct SeparateSave {
  Register reg;
  SlotId slot;
};

/// An argument that was `offered` one register by the convention, and has `taken` another.
struct Arrival {
  Register offered;
  Register taken;
};

struct MachineFunction {
  std::span<MachineInstruction> code(BlockId block) { return blocks[block].code.in(instructions); }
  std::span<const MachineInstruction> code(BlockId block) const {
    return blocks[block].code.in(instructions);
  }
  std::span<MachineEdge> edges(BlockId block) { return blocks[block].edges.in(edgePool); }
  std::span<const MachineEdge> edges(BlockId block) const {
    return blocks[block].edges.in(edgePool);
  }
  /// It relies on each block following its dominators.
  BlockId commonDominator(BlockId first, BlockId second) const {
    while (first != second) {
      BlockId& later = first > second ? first : second;
      later = blocks[later].dominator;
    }
    return first;
  }
  std::span<Operand> operands(const MachineInstruction& of) {
    return {operandPool.data() + of.firstOperand, of.operandCount};
  }
  std::span<const Operand> operands(const MachineInstruction& of) const {
    return {operandPool.data() + of.firstOperand, of.operandCount};
  }
  std::span<const PhiInput> phiInputs(BlockId block) const {
    return blocks[block].phiInputs.in(phiInputPool);
  }

  RegisterSet clobbersOf(const Operation& operation) const {
    return operation.has(machine_trait::kCall) ? calls[operation.call].clobbers : RegisterSet();
  }
  bool invokes(BlockId block) const { return code(block).back().is(generic::kInvoke); }
  /// The place in `block` of its last call.
  uint32_t lastCallIn(BlockId block) const {
    uint32_t place = blocks[block].code.count - 1;
    while (!code(block)[place].has(machine_trait::kCall)) --place;
    return place;
  }
  bool accesses(const Operation& operation, Slot::Kind kind) const {
    return operation.symbolic.isSlot() && slots[operation.symbolic.slot()].kind == kind;
  }

  /// After allocation. A call writes all that it clobbers; the entry writes nothing.
  RegisterSet registersWritten(const MachineInstruction& instruction) const {
    using namespace generic;
    if (instruction.operandCount == 0) {
      if (instruction.is(kExchange)) return registersRead(instruction);
      return instruction.is(kMove, kMaterialize, kLoadSlot)
                 ? RegisterSet::of({instruction.registers[0]})
                 : clobbersOf(instruction);
    }
    if (instruction.is(kEntry)) return {};
    RegisterSet written = clobbersOf(instruction);
    for (const Operand& operand : operands(instruction)) {
      if (isDefinition(operand.role) && operand.reg) written.add(operand.reg);
    }
    return written;
  }
  /// After allocation.
  RegisterSet registersRead(const MachineInstruction& instruction) const {
    RegisterSet read;
    for (const Operand& operand : operands(instruction)) {
      if (!isDefinition(operand.role) && operand.reg) read.add(operand.reg);
    }
    if (instruction.operandCount != 0) return read;
    if (instruction.is(generic::kMove, generic::kExchange)) read.add(instruction.registers[1]);
    if (instruction.is(generic::kStoreSlot, generic::kExchange)) read.add(instruction.registers[0]);
    return read;
  }

  /// Puts a block that runs `body`, then jumps, on edge number `edge` of `from`.
  BlockId splitEdge(BlockId from, uint32_t edge, std::span<const MachineInstruction> body);
  /// The generic instruction that puts `constant` in `to`.
  MachineInstruction materialize(VirtualId constant, Register to) const;
  /// Equal literals are one.
  LiteralId literal(const Literal& contents);

  const Function* source = nullptr;
  const RegisterFile* registerFile = nullptr;
  FunctionPolicy policy;
  Negotiation negotiation;

  /// Selection numbers blocks so that each follows its dominators and every loop's are together,
  /// and leaves `instructions` in that order.
  IdVector<BlockId, MachineBlock> blocks;
  Vector<MachineInstruction> instructions;
  Vector<Operand> operandPool;
  Vector<MachineEdge> edgePool;
  Vector<PhiInput> phiInputPool;
  IdVector<VirtualId, Virtual> virtuals;
  IdVector<SlotId, Slot> slots{
      {Slot::Kind::Incoming}, {Slot::Kind::Outgoing}, {Slot::Kind::Dynamic}};
  IdVector<CallId, CallFacts> calls;
  IdVector<LiteralId, Literal> literals;
  IdVector<TableId, JumpTable> tables;
  IdVector<AssemblyId, MachineAssembly> assemblies;
  Vector<Label> labels;
  Vector<SeparateSave> separateSaves;
  std::optional<Landing> landing;  ///< If it has a landing pad.
  /// Those that carry its results, and which it therefore does not preserve.
  RegisterSet resultRegisters;
  /// What its tail calls clobber, and the negotiable registers that it has chosen not to save.
  RegisterSet leftToCallers;
  std::vector<Arrival> arrivals;
  /// For debug information only: the virtual of each value that has one,
  IdVector<Value, VirtualId> virtualOf;
  /// and where each parameter comes in, whether or not anything wants it.
  struct Incoming {
    enum class Kind : uint8_t { Elsewhere, Register, Stack, StackAddress } kind = Kind::Elsewhere;
    Register reg;
    uint32_t offset = 0;
  };
  Vector<Incoming> incoming;

  /// How far the frame extends the incoming area downward, for a variadic function whose register
  /// arguments must lie just below its stack arguments.
  uint32_t argumentSaveBytes = 0;
  bool makesCalls = false;    ///< Tail calls do not count.
  bool callsExactly = false;  ///< Some call clobbers only what its callee really writes.
  bool callsReturnsTwice = false;
  bool savesEverything = false;    ///< Its callees may look in its frame for what registers held.
  bool movesStackPointer = false;  ///< In its body, by StackAllocate or StackRestore.
  bool usesFramePointer = false;
};

}  // namespace tenon
