#include "tenon/regalloc/webs.h"

#include <utility>

namespace tenon {
namespace {

constexpr unsigned kPlainReads =
    bitOf(Role::Use) | bitOf(Role::Foldable) | bitOf(Role::Base) | bitOf(Role::Index);
constexpr unsigned kRegisterRoles =
    (kPlainReads & ~bitOf(Role::Foldable)) | bitOf(Role::Def) | bitOf(Role::EarlyDef);

/// Reads the operands once, in order. Uses are dealt out only when the webs are known, so that none
/// need be sorted.
class UseCollector {
 public:
  UseCollector(const MachineFunction& function, Webs& webs) : function_(function), webs_(webs) {}

  Mentions collect() {
    mentions_.values.resize(function_.virtuals.size());
    mentions_.inBlocks.reserve(function_.virtuals.size());
    webs_.byStart.reserve(function_.virtuals.size());
    uses_.resizeUnset(function_.operandPool.size());
    ValueUse* next = uses_.data();
    Position position = 0;
    for (const BlockId block : function_.blocks.ids()) {
      const Position start = position;
      VirtualId latestPhi;
      for (const PhiInput& input : function_.phiInputs(block)) {
        if (std::exchange(latestPhi, input.to) != input.to) define(input.to, start);
      }
      const float frequency = function_.blocks[block].frequency;
      for (const MachineInstruction& instruction : function_.code(block)) {
        next = collectOperands(instruction, position, start, frequency, next);
        position += 2;
      }
    }
    uses_.resizeUnset(next - uses_.data());
    linkPhiInputs();
    return std::move(mentions_);
  }

  void dealOut() {
    uint32_t total = 0;
    for (Web& web : webs_.all) total += std::exchange(web.uses, {total, 0}).count;
    webs_.uses.reserve(total * 3 / 2);
    webs_.uses.resizeUnset(total);
    Use* const pool = webs_.uses.data();
    Web* const all = webs_.all.data();
    const VirtualId* const webOf = webs_.webOf.data();
    for (const ValueUse& each : uses_) {
      Slice& uses = all[webOf[each.value.index].index].uses;
      // An instruction lists its results first, and one may be in the web of a later operand.
      Use* const first = pool + uses.first;
      Use* place = first + uses.count++;
      for (; place != first && place[-1].position > each.use.position; --place) *place = place[-1];
      *place = each.use;
    }
  }

 private:
  struct ValueUse {
    Use use;
    VirtualId value;
  };

  void define(VirtualId value, Position position) {
    mentions_.values[value].definition = position;
    mentions_.values[value].last.end = position + 1;
    webs_.byStart.push_back(value);
  }

  void read(VirtualId value, Position position, Position blockStart) {
    Mentions::InBlock& last = mentions_.values[value].last;
    if (last.end <= blockStart) {
      mentions_.inBlocks.push_back(last);
      last.earlier = static_cast<uint32_t>(mentions_.inBlocks.size() - 1);
    }
    last.end = position + 1;
  }

  /// Writes the uses from `first` on, and gives their end.
  ValueUse* collectOperands(const MachineInstruction& instruction, Position position,
                            Position blockStart, float frequency, ValueUse* first) {
    ValueUse* next = first;
    unsigned roles = 0;
    for (const Operand& operand : function_.operands(instruction)) {
      const unsigned role = bitOf(operand.role);
      roles |= role;
      if (!operand.value) continue;
      const Virtual& value = function_.virtuals[operand.value];
      if (!value.isDefined) continue;
      const bool isWrite = isDefinition(operand.role);
      isWrite ? define(operand.value, position + 1) : read(operand.value, position, blockStart);
      ++webs_.all[operand.value].uses.count;
      Use& use = next->use;
      next++->value = operand.value;
      use.position = position + isWrite;
      use.frequency = frequency;
      use.role = operand.role;
      use.fixed = operand.reg;
      use.isLate = use.isTied = false;
      use.needsRegister = (role & (value.isConstant ? kPlainReads : kRegisterRoles)) != 0;
    }
    if (roles & (bitOf(Role::Tied) | bitOf(Role::EarlyDef)))
      amendUses(instruction, roles, {first, next});
    return next;
  }

  /// A tied or early result takes its register before the other operands have been read.
  void amendUses(const MachineInstruction& instruction, unsigned roles, std::span<ValueUse> uses) {
    const auto operands = function_.operands(instruction);
    VirtualId tied;
    for (const Operand& operand : operands)
      tied = choose(operand.role == Role::Tied, operand.value, tied);
    const bool writesEarly = (roles & bitOf(Role::EarlyDef)) != 0;
    const bool commutes = !writesEarly && mayCommute(function_, instruction);
    const VirtualId result = roles & bitOf(Role::Tied) ? operands[0].value : VirtualId();
    for (auto& [use, value] : uses) {
      use.isTied =
          use.role == Role::Tied || value == result || (commutes && use.role == Role::Foldable);
      if (!(bitOf(use.role) & kPlainReads)) continue;
      use.isLate = writesEarly || (!use.isTied && tied != value);
      if (use.isLate) mentions_.values[value].last.end = use.extent().end;
    }
  }

  void linkPhiInputs() {
    mentions_.nextPhiInput.resizeUnset(function_.phiInputPool.size());
    for (uint32_t i = 0; i < function_.phiInputPool.size(); ++i) {
      mentions_.nextPhiInput[i] =
          std::exchange(mentions_.values[function_.phiInputPool[i].from].firstPhiInput, i);
    }
  }

  const MachineFunction& function_;
  Webs& webs_;
  Mentions mentions_;
  Vector<ValueUse> uses_;
};

}  // namespace

Webs buildWebs(const MachineFunction& function, const Predecessors& predecessors,
               const Positions& positions) {
  Webs webs;
  webs.all.resize(function.virtuals.size());
  webs.webOf.resizeUnset(function.virtuals.size());
  for (const VirtualId value : webs.webOf.ids()) webs.webOf[value] = value;
  UseCollector uses(function, webs);
  findLiveRanges(function, predecessors, positions, uses.collect(), webs);
  coalescePhis(function, webs);
  uses.dealOut();
  assert(std::ranges::all_of(webs.byStart, [&](VirtualId value) {
    return areCovered(webs.usesOf(value), webs.rangesOf(value));
  }));
  return webs;
}

}  // namespace tenon
