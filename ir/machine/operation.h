// One machine instruction over physical registers. What its opcode means is the target's business,
// except for the few generic ones here.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>

#include "tenon/ir/instruction.h"
#include "tenon/ir/machine/registers.h"

namespace tenon {

using MachineOpcode = uint8_t;

namespace generic {
enum : MachineOpcode {
  // The target expands these into its own instructions, after allocation. An expansion writes no
  // allocatable register but its destination, and keeps the condition flags.
  kMove,         ///< registers[0] = registers[1], of one class and `width` bytes.
  kMaterialize,  ///< registers[0] = the address of `reference` + offset (or, for a slot, of the
                 ///< memory operand); with no reference, the bits in `immediate`. A float register
                 ///< with a Literal reference gets that literal's contents.
  kLoadSlot,     ///< registers[0] = `width` bytes at the memory operand.
  kStoreSlot,    ///< The reverse.
  kJump,         ///< To the block's only edge; after layout, to the label in `reference`.

  // These never reach the target.
  kEntry,        ///< Defines the values that arrive in registers.
  kTie,          ///< Gives its operand a new name.
  kClobber,      ///< Counts as writing its fixed definitions.
  kUnreachable,  ///< Ends a block that has no edges.
  kEnterFrame,   ///< Becomes the prologue.
  kLeaveFrame,   ///< Becomes the epilogue.
  kLabel,        ///< Binds the label in `reference`, aligned to `immediate` bytes if that is not 0.
  kUnwind,       ///< From here on an UnwindRule holds.

  kErased,  ///< A peephole has removed it, and CodeList::dropErased() will.
  kFirstTargetOpcode,
};
}

namespace machine_trait {
enum : uint8_t {
  kCommutative = 1,  ///< Its tied operand and the next may be swapped.
  kCall = 2,         ///< `immediate` is the mask of the registers that it clobbers.
  kExit = 4,         ///< Leaves the function: a return or a tail call.
  kBranch = 8,       ///< Takes edge 0 if its condition holds, else edge 1.
  kMemory = 16,      ///< Has a memory operand.
  kFar = 32,         ///< Its label is beyond the reach of its short form.
  kUnique = 64,      ///< Must not be duplicated.
  kLastUse = 128,    ///< A kStoreSlot after which nothing reads its register.
  kChosen = 128,     ///< A call or tail call under the chosen convention, not the platform's.
};
}

/// Why an instruction exists, if it is there to manage the frame or the registers.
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
using TableId = Id<struct JumpTable>;
/// Label n is the start of block n. Labels inside expansions come after those.
using LabelId = Id<struct LabelTag>;

/// Something whose address is not known yet.
class Reference {
 public:
  enum class Kind : uint8_t { None, Symbol, Slot, Literal, Table, Label };

  constexpr Reference() = default;
  constexpr Reference(SymbolId id) : Reference(Kind::Symbol, id.index) {}
  constexpr Reference(SlotId id) : Reference(Kind::Slot, id.index) {}
  constexpr Reference(LiteralId id) : Reference(Kind::Literal, id.index) {}
  constexpr Reference(TableId id) : Reference(Kind::Table, id.index) {}
  constexpr Reference(LabelId id) : Reference(Kind::Label, id.index) {}

  constexpr Kind kind() const { return static_cast<Kind>(bits_ & 7); }
  constexpr bool is(Kind other) const { return kind() == other; }
  constexpr uint32_t index() const { return bits_ >> 3; }
  constexpr SymbolId symbol() const { return SymbolId(index()); }
  constexpr SlotId slot() const { return SlotId(index()); }
  constexpr LabelId label() const { return LabelId(index()); }
  constexpr explicit operator bool() const { return bits_ != 0; }
  constexpr bool operator==(const Reference&) const = default;

 private:
  constexpr Reference(Kind kind, uint32_t index)
      : bits_(index << 3 | static_cast<uint32_t>(kind)) {}
  uint32_t bits_ = 0;
};

struct Operation {
  MachineOpcode opcode;
  uint8_t width = 0;  ///< The operand size in bytes.
  /// Destinations first. Tied and fixed operands are implied, and so left out.
  std::array<Register, 4> registers;
  uint8_t modifier = 0;  ///< The target's own: a condition, a kind of shift or of relocation.
  uint8_t traits = 0;

  // The memory operand: base + (index << scale) + reference + offset. A slot has become a base and
  // an offset by the time that the target sees it.
  Register base;
  Register index;
  uint8_t scale = 0;
  Cause cause = Cause::Program;
  Reference reference;
  int32_t offset = 0;

  Value source;  ///< The IR instruction that it comes from, for line tables.
  int64_t immediate = 0;

  bool has(uint8_t trait) const { return (traits & trait) != 0; }
  bool hasMemory() const { return has(machine_trait::kMemory); }
  RegisterSet clobbers() const {
    return {has(machine_trait::kCall) ? static_cast<uint64_t>(immediate) : 0};
  }
};
static_assert(sizeof(Operation) == 32);

}  // namespace tenon
