#include "tenon/regalloc/reuse_reloads.h"

#include <algorithm>

namespace tenon {
namespace {

/// Registers that are known to equal slots. Only the latest few are remembered.
class Copies {
 public:
  Register holderOf(SlotId slot, RegisterSet avoided = {}) const {
    for (const Copy& copy : all()) {
      if (copy.slot == slot && !avoided.contains(copy.reg)) return copy.reg;
    }
    return {};
  }
  bool has(Register reg, SlotId slot) const {
    return std::ranges::count(all(), Copy{reg, slot}) != 0;
  }
  bool empty() const { return count_ == 0; }
  void clear() {
    count_ = 0;
    mentioned_ = {};
  }

  void add(Register reg, SlotId slot) {
    if (count_ == copies_.size()) std::shift_left(copies_.begin(), copies_.begin() + count_--, 1);
    copies_[count_++] = {reg, slot};
    mentioned_.add(reg);
  }
  void forget(RegisterSet written) {
    if ((written & mentioned_).empty()) return;
    forgetIf([&](Copy copy) { return written.contains(copy.reg); });
    mentioned_ = mentioned_ - written;
  }
  void forget(SlotId slot) {
    forgetIf([&](Copy copy) { return copy.slot == slot; });
  }
  void keepCommon(const Copies& other) {
    forgetIf([&](Copy copy) { return !other.has(copy.reg, copy.slot); });
  }

 private:
  struct Copy {
    Register reg;
    SlotId slot;
    bool operator==(const Copy&) const = default;
  };
  std::span<const Copy> all() const { return {copies_.data(), count_}; }
  void forgetIf(auto isLost) {
    count_ = std::remove_if(copies_.begin(), copies_.begin() + count_, isLost) - copies_.begin();
  }

  std::array<Copy, 7> copies_;
  size_t count_ = 0;
  RegisterSet mentioned_;  ///< At least those.
};

class Reuser {
 public:
  explicit Reuser(MachineFunction& function)
      : function_(function), onEntry_(function.blocks.size(), kUnreached) {}

  /// Blocks follow their dominators, apart from those on edges, which are visited with their
  /// source.
  void run() {
    for (const BlockId block : function_.blocks.ids()) {
      const BlockId source = function_.blocks[block].edgeSource;
      for (const MachineEdge& edge : function_.edges(block)) {
        if (edge.target <= (source ? source : block)) onEntry_[edge.target] = kNothing;
      }
    }
    for (const BlockId block : function_.blocks.ids()) {
      if (!function_.blocks[block].edgeSource) visit(block);
    }
  }

 private:
  static constexpr uint32_t kUnreached = UINT32_MAX;
  static constexpr uint32_t kNothing = UINT32_MAX - 1;

  void visit(BlockId block) {
    onEntry_[block] < kNothing ? void(known_ = states_[onEntry_[block]]) : known_.clear();
    const auto code = function_.code(block);
    bool dropsAny = false;
    for (MachineInstruction& instruction : code) {
      if (step(instruction)) continue;
      instruction = {{.opcode = generic::kErased}};
      dropsAny = true;
    }
    if (dropsAny) dropErased(block);
    bool leadsToEdgeBlock = false;
    for (const MachineEdge& edge : function_.edges(block)) {
      passOn(onEntry_[edge.target]);
      leadsToEdgeBlock |= static_cast<bool>(function_.blocks[edge.target].edgeSource);
    }
    if (!leadsToEdgeBlock) return;
    for (const MachineEdge& edge : function_.edges(block)) {
      if (function_.blocks[edge.target].edgeSource) visit(edge.target);
    }
  }

  void dropErased(BlockId block) {
    const auto code = function_.code(block);
    const auto rest = std::ranges::remove(code, generic::kErased, &Operation::opcode);
    std::ranges::fill(rest, MachineInstruction{{.opcode = generic::kErased}});
    function_.blocks[block].code.count -= rest.size();
  }

  void passOn(uint32_t& state) {
    if (known_.empty()) {
      state = kNothing;
    } else if (state == kUnreached) {
      state = static_cast<uint32_t>(states_.size());
      states_.push_back(known_);
    } else if (state != kNothing) {
      states_[state].keepCommon(known_);
    }
  }

  /// Gives whether the instruction is still needed.
  bool step(MachineInstruction& instruction) {
    if (function_.accesses(instruction, Slot::Kind::Spill)) {
      if (instruction.isAddedCopy()) return stepOverAccess(instruction);
      unfold(instruction);
    }
    if (known_.empty()) return true;
    // A callee may preserve only part of a float register.
    const bool isCall = instruction.has(machine_trait::kCall);
    known_.forget(function_.registersWritten(instruction) |
                  (isCall ? RegisterSet::all(RegisterClass::Float) : RegisterSet()));
    return true;
  }

  bool stepOverAccess(MachineInstruction& access) {
    const SlotId slot = access.symbolic.slot();
    const Register reg = access.registers[0];
    if (known_.has(reg, slot)) return false;
    const bool isWhole = access.width == function_.slots[slot].bytes;
    if (access.is(generic::kStoreSlot)) {
      known_.forget(slot);
    } else {
      const Register holder = known_.holderOf(slot);
      if (holder && holder.registerClass() == reg.registerClass())
        access = {{.opcode = generic::kMove,
                   .width = access.width,
                   .registers = {reg, holder},
                   .cause = Cause::Move}};
      known_.forget(RegisterSet::of({reg}));
    }
    // Calls and expansions overwrite the scratch register without saying so.
    if (isWhole && !access.has(machine_trait::kLastUse) && reg != function_.registerFile->scratch)
      known_.add(reg, slot);
    return true;
  }

  /// Gives a foldable operand, which is the last that has a field, a register in place of its slot.
  void unfold(MachineInstruction& instruction) const {
    const auto operands = function_.operands(instruction);
    const auto folded = std::ranges::find(operands, Role::Foldable, &Operand::role);
    if (folded == operands.end() || folded->reg) return;
    const Register holder =
        known_.holderOf(instruction.symbolic.slot(), function_.registersWritten(instruction));
    if (!holder || holder.registerClass() != function_.virtuals[folded->value].registerClass)
      return;
    folded->reg = *std::ranges::find(instruction.registers, Register()) = holder;
    instruction.traits &= ~(machine_trait::kMemory | machine_trait::kPressure);
    instruction.symbolic = {};
    instruction.cause = Cause::Program;
  }

  MachineFunction& function_;
  IdVector<BlockId, uint32_t> onEntry_;  ///< In `states_`, if anything is known.
  Vector<Copies> states_;
  Copies known_;
};

}  // namespace

void reuseReloads(MachineFunction& function) {
  const auto isSpill = [](const Slot& slot) { return slot.kind == Slot::Kind::Spill; };
  // After a longjmp no register holds what it did, and hidden clobbers lose registers unseen.
  const FunctionPolicy& policy = function.policy;
  if (policy.sharesSlots && policy.splitsAtCalls && std::ranges::any_of(function.slots, isSpill))
    Reuser(function).run();
}

}  // namespace tenon
