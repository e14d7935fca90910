// One machine instruction over physical registers. What its opcode means is the target's business,
// except for the few generic ones here.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>

#include "tenon/ir/instruction.h"
#include "tenon/ir/machine/registers.h"

namespace tenon {

using MachineOpcode = uint16_t;

namespace generic {
enum : MachineOpcode {
  // The target expands these into its own instructions, after allocation. An expansion writes no
  // allocatable register but its destination, and keeps the condition flags.
  kMove,         ///< registers[0] = registers[1], of one class and `width` bytes.
  kMaterialize,  ///< registers[0] = the address of `symbolic` + offset (or, for a slot, of the
  ///< memory operand); with no symbolic part, the bits in `immediate`. A float register
  ///< with a Literal symbolic part gets that literal's contents.
  kLoadSlot,   ///< registers[0] = `width` bytes at the memory operand.
  kStoreSlot,  ///< The reverse.
  kJump,       ///< To the block's only edge; after layout, to the label in `symbolic`.
  kExchange,   ///< Swaps two general registers. Only for want of a free scratch register.

  // These never reach the target.
  kEntry,        ///< Defines the values that arrive in registers.
  kTie,          ///< Gives its operand a new name.
  kClobber,      ///< Counts as writing its fixed definitions.
  kAssembly,     ///< The inline assembly in `symbolic`. It becomes Target::assemblyRow.
  kInvoke,       ///< Ends the block of a call that may unwind. Layout makes it a kJump.
  kLandingPad,   ///< Defines the values that the unwinder leaves in registers.
  kUnreachable,  ///< Ends a block that has no edges.
  kEnterFrame,   ///< Becomes the prologue.
  kLeaveFrame,   ///< Becomes the epilogue.
  kLabel,        ///< Binds the label in `symbolic`, aligned to `immediate` bytes if that is not 0.
  kUnwind,       ///< From here on an UnwindRule holds.

  kErased,  ///< A peephole has removed it, and CodeList::dropErased() will.
  kFirstTargetOpcode,
};
}

/// The generic opcodes come first, and then the rows of the target's table. No other order counts.
constexpr bool isGeneric(MachineOpcode opcode) { return opcode < generic::kFirstTargetOpcode; }

/// Facts about one instruction. What holds for all of an opcode is in its row (targets/shape.h).
using Traits = uint32_t;
namespace machine_trait {
enum : Traits {
  kCommutative = 1 << 0,  ///< Its tied operand and the next may be swapped.
  kCall = 1 << 1,         ///< It calls, and comes back.
  kExit = 1 << 2,         ///< Leaves the function: a return or a tail call.
  kBranch = 1 << 3,       ///< Takes edge 0 if its condition holds, else edge 1.
  kFar = 1 << 4,          ///< It has its longest form, which reaches any label.
  kUnique = 1 << 5,       ///< Must not be duplicated.

  kMemory = 1 << 6,     ///< Has a memory operand, of which the rest tell.
  kPinned = 1 << 7,     ///< The access must stay as and where it is.
  kPairable = 1 << 8,   ///< It is of an aligned word, and may be merged with its neighbour.
  kSpill = 1 << 9,      ///< After layout: it is to a spill slot, which no pointer reaches.
  kPressure = 1 << 10,  ///< A reload for want of registers, and not because of a call.
  kLastUse = 1 << 11,   ///< A store after which nothing reads its register.

  kFirstTargetTrait = 1 << 24,  ///< This and the higher ones are each target's own.
};
}

/// Why an instruction exists, if it is there to manage the frame or the registers. It is only ever
/// reported, in comments and counts.
enum class Cause : uint8_t {
  Program,
  Local,  ///< The program's own access to a variable in its frame.
  Move,
  CalleeSave,
  CalleeRestore,
  CallerSave,
  CallerRestore,
  ArgumentSave,   ///< A CallerSave of an incoming argument.
  ArgumentSpill,  ///< Likewise, a Spill.
  Spill,
  Reload,
  VectorSpill,  ///< A move to or from a vector register that stands in for a slot.
  Rematerialize,
  ReturnAddress,
  FramePointer,
  StackArgument,
  StackAdjust,
  NonLocal,  ///< An access to a captured variable outside the frame, or on the way to one.
  Bridge,    ///< Every instruction of a bridge, its calls and its return included.
};

constexpr std::string_view nameOf(Cause cause) {
  constexpr std::array<std::string_view, 19> kNames{"",
                                                    "local",
                                                    "move",
                                                    "callee save",
                                                    "callee restore",
                                                    "caller save",
                                                    "caller restore",
                                                    "caller save of an argument",
                                                    "spill of an argument",
                                                    "spill",
                                                    "reload",
                                                    "vector spill",
                                                    "rematerialise",
                                                    "return address",
                                                    "frame pointer",
                                                    "stack argument",
                                                    "stack adjust",
                                                    "non-local",
                                                    "bridge"};
  return kNames[static_cast<size_t>(cause)];
}

using SlotId = Id<struct Slot>;
using LiteralId = Id<struct Literal>;
using CallId = Id<struct CallFacts>;
using AssemblyId = Id<struct MachineAssembly>;
using TableId = Id<struct JumpTable>;
/// Label n is the start of block n. Labels inside expansions come after those.
using LabelId = Id<struct LabelTag>;

/// The symbolic part of an address: something whose place is not known yet.
class Symbolic {
 public:
  enum class Kind : uint8_t { None, Symbol, Slot, Literal, Table, Label, Assembly };

  constexpr Symbolic() = default;
  constexpr Symbolic(SymbolId id) : Symbolic(Kind::Symbol, id.index) {}
  constexpr Symbolic(SlotId id) : Symbolic(Kind::Slot, id.index) {}
  constexpr Symbolic(LiteralId id) : Symbolic(Kind::Literal, id.index) {}
  constexpr Symbolic(TableId id) : Symbolic(Kind::Table, id.index) {}
  constexpr Symbolic(LabelId id) : Symbolic(Kind::Label, id.index) {}
  constexpr Symbolic(AssemblyId id) : Symbolic(Kind::Assembly, id.index) {}

  constexpr Kind kind() const { return static_cast<Kind>(bits_ & 7); }
  constexpr bool is(Kind other) const { return kind() == other; }
  constexpr bool isSlot() const { return is(Kind::Slot); }
  constexpr bool isLabel() const { return is(Kind::Label); }
  constexpr bool isAssembly() const { return is(Kind::Assembly); }
  constexpr uint32_t index() const { return bits_ >> 3; }
  constexpr SymbolId symbol() const { return SymbolId(index()); }
  constexpr SlotId slot() const { return SlotId(index()); }
  constexpr LabelId label() const { return LabelId(index()); }
  constexpr AssemblyId assembly() const { return AssemblyId(index()); }
  constexpr explicit operator bool() const { return bits_ != 0; }
  constexpr bool operator==(const Symbolic&) const = default;

 private:
  constexpr Symbolic(Kind kind, uint32_t index) : bits_(index << 3 | static_cast<uint32_t>(kind)) {}
  uint32_t bits_ = 0;
};

struct Operation {
  MachineOpcode opcode;
  uint8_t width = 0;  ///< The operand size in bytes.
  /// Destinations first. Tied and fixed operands are implied, and so left out.
  std::array<Register, 4> registers;
  uint8_t modifier = 0;  ///< As its row's format says: a condition, a kind of shift or relocation.
  Traits traits = 0;

  // The memory operand: base + (index << scale) + symbolic + offset. A slot has become a base and
  // an offset by the time that the target sees it.
  Register base;
  Register index;
  uint8_t scale = 0;  ///< A number of bits to shift by: the index, or on ARM any last register.
  Cause cause = Cause::Program;
  Symbolic symbolic;
  int32_t offset = 0;

  Value source;  ///< The IR instruction that it comes from. Like the cause, it is only reported.
  CallId call;   ///< Of a call or a tail call: its entry in MachineFunction::calls.
  int64_t immediate = 0;  ///< Its constant operand.

  bool has(Traits trait) const { return (traits & trait) != 0; }
  bool hasMemory() const { return has(machine_trait::kMemory); }
  template <class... Opcodes>
  bool is(Opcodes... any) const {
    return ((opcode == any) || ...);
  }
};
static_assert(sizeof(Operation) == 40);

/// `opcode` on `reg` and the `bytes` bytes at `base` + `offset`.
constexpr Operation memoryAccess(MachineOpcode opcode, unsigned bytes, Register reg, Register base,
                                 int64_t offset = 0, Cause cause = Cause::Program) {
  return {.opcode = opcode,
          .width = static_cast<uint8_t>(bytes),
          .registers = {reg},
          .traits = machine_trait::kMemory,
          .base = base,
          .cause = cause,
          .offset = static_cast<int32_t>(offset)};
}

/// One instruction can report only one cause, so two are merged only if they have the same.
inline bool reportAlike(const Operation& a, const Operation& b) { return a.cause == b.cause; }

}  // namespace tenon
