#include "tenon/frames/spill_to_vectors.h"

#include <algorithm>
#include <tuple>

#include "tenon/frames/register_flow.h"
#include "tenon/ir/cost_model.h"
#include "tenon/ir/support/sort.h"

namespace tenon {
namespace {

constexpr double kNever = 1e30;
constexpr unsigned kMostLoopsTried = 3;

/// The blocks of a loop, or all blocks.
struct Stretch {
  uint32_t first;
  uint32_t end;
  bool contains(uint32_t place) const { return first <= place && place < end; }
  bool overlaps(Stretch other) const { return first < other.end && other.first < end; }
  auto operator<=>(const Stretch&) const = default;
};

/// Events by their places, with running totals of their frequencies.
class Timeline {
 public:
  struct Sum {
    double frequency;
    size_t count;
  };
  /// Events are filed under a `key`.
  void add(uint32_t key, uint32_t place, float frequency) {
    events_.push_back({keyOf(key, place), frequency});
  }
  void finish() {
    sortBy(events_, [](const Event& event) { return static_cast<uint32_t>(event.first); });
    sortBy(events_, [](const Event& event) { return static_cast<uint32_t>(event.first >> 32); });
    events_.emplace_back(UINT64_MAX, 0);
    double total = 0;
    for (auto& [key, before] : events_) total += std::exchange(before, total);
  }
  Sum sum(uint32_t key, Stretch stretch) const {
    const auto at = [&](uint32_t place) {
      const auto isEarlier = [&](const Event& event) { return event.first < keyOf(key, place); };
      return events_.begin() + countLeading(std::span(events_), isEarlier);
    };
    const auto first = at(stretch.first);
    const auto end = at(stretch.end);
    return {end->second - first->second, static_cast<size_t>(end - first)};
  }

 private:
  using Event = std::pair<uint64_t, double>;
  static uint64_t keyOf(uint32_t key, uint32_t place) { return uint64_t{key} << 32 | place; }
  Vector<Event> events_;
};

struct Lease {
  SlotId slot;
  Stretch stretch;
  double gain = 0;
  bool isStoredTo = false;
  Register reg;
};
/// One bit for each lease.
using LeaseSet = RegisterSet;

class VectorSpiller {
 public:
  VectorSpiller(MachineFunction& function, RegisterSet vectors)
      : function_(function),
        idle_(vectors),
        whole_{0, static_cast<uint32_t>(function.blocks.size())},
        places_(function.blocks.size()) {}

  void run() {
    findAccesses();
    if (candidates_.empty()) return;
    findIdle();
    findBorders();
    chooseLeases();
    if (leases_.empty()) return;
    IdVector<BlockId, LeaseSet> held(places_.size());
    for (const BlockId block : held.ids()) {
      for (unsigned i = 0; i < leases_.size(); ++i) {
        if (leases_[i].stretch.contains(places_[block])) held[block].add(Register::general(i));
      }
      if (!held[block].empty()) rewrite(block, held[block]);
    }
    for (const BlockId block : held.ids()) crossBorders(block, held);
  }

 private:
  Stretch loopAt(BlockId header) const {
    return {header.index, function_.blocks[header].loopEnd.index};
  }

  /// Where a block stands among the loops. One on an edge stands with the header of the innermost
  /// loop around both its ends.
  uint32_t placeOf(BlockId block) const {
    const BlockId source = function_.blocks[block].edgeSource;
    if (!source) return block.index;
    BlockId header = function_.blocks[source].loopHeader;
    while (header && !loopAt(header).contains(function_.edges(block)[0].target.index)) {
      header = function_.blocks[header].outerHeader;
    }
    return header ? header.index : 0;
  }

  bool isSpill(Symbolic symbolic) const {
    if (!symbolic.isSlot()) return false;
    const Slot& slot = function_.slots[symbolic.slot()];
    return slot.kind == Slot::Kind::Spill && slot.bytes == function_.registerFile->wordBytes;
  }

  void findAccesses() {
    for (const BlockId block : function_.blocks.ids()) {
      places_[block] = placeOf(block);
      for (const MachineInstruction& instruction : function_.code(block)) {
        if (isSpill(instruction.symbolic)) noteAccess(instruction, block);
        if (instruction.has(machine_trait::kCall))
          clobbers_.emplace_back(block, function_.clobbersOf(instruction));
      }
    }
  }

  void findIdle() {
    const auto isFloat = [](const Virtual& value) {
      return value.registerClass == RegisterClass::Float;
    };
    for (const Operand& operand : function_.operandPool)
      idle_ = idle_ - RegisterSet::of({operand.reg});
    if (std::ranges::none_of(function_.virtuals, isFloat)) return;
    for (const Operation& each : function_.instructions)
      idle_ = idle_ - RegisterSet::of({each.registers[0]});
  }

  void noteAccess(const MachineInstruction& access, BlockId block) {
    const SlotId slot = access.symbolic.slot();
    const uint32_t place = places_[block];
    const float frequency = function_.blocks[block].frequency;
    const auto operands = function_.operands(access);
    if (!access.isAddedCopy()) {
      folds_.add(slot.index, place, frequency);
      const auto isFolded = [](const Operand& each) {
        return each.role == Role::Foldable && !each.reg;
      };
      if (std::ranges::none_of(operands, isFolded)) stores_.add(slot.index, place, frequency);
    } else if (access.opcode == generic::kStoreSlot) {
      stores_.add(slot.index, place, frequency);
    } else {
      loads_.add(slot.index, place, frequency);
      if (frequency < cost::kLeastLeaseFrequency) return;
      candidates_.emplace_back(slot, whole_);
      BlockId header = function_.blocks[BlockId(place)].loopHeader;
      for (unsigned depth = 0; header && depth < kMostLoopsTried; ++depth) {
        candidates_.emplace_back(slot, loopAt(header));
        header = function_.blocks[header].outerHeader;
      }
    }
  }

  bool clobbersIdle(const MachineInstruction& instruction) const {
    return !(function_.clobbersOf(instruction) & idle_).empty();
  }

  void findBorders() {
    for (const auto& [block, clobbered] : clobbers_) {
      if (!(clobbered & idle_).empty())
        calls_.add(0, places_[block], function_.blocks[block].frequency);
    }
    entries_.resize(places_.size());
    for (const BlockId id : function_.blocks.ids()) {
      const MachineBlock& block = function_.blocks[id];
      if (block.endsInIndirectJump) indirectJumps_.add(0, places_[id], 1);
      for (const MachineEdge& edge : function_.edges(id)) {
        const BlockId to = edge.target;
        if (function_.blocks[to].loopHeader != to || loopAt(to).contains(places_[id])) continue;
        // Code on the edge of an indirect jump would move a label.
        entries_[to] += block.endsInIndirectJump ? kNever : block.frequency * edge.probability;
      }
    }
    for (Timeline* each : {&loads_, &stores_, &folds_, &calls_, &indirectJumps_}) each->finish();
  }

  Lease appraise(SlotId slot, Stretch stretch) const {
    const auto stores = stores_.sum(slot.index, stretch);
    const auto calls = calls_.sum(0, stretch);
    Lease lease{slot, stretch, 0, stores.count != 0};
    if (lease.isStoredTo && (folds_.sum(slot.index, stretch).count != 0 ||
                             (stretch != whole_ && indirectJumps_.sum(0, stretch).count != 0))) {
      return lease;
    }
    const double loads = loads_.sum(slot.index, stretch).frequency;
    const double borders =
        cost::kBorderCost * (entries_[BlockId(stretch.first)] + calls.frequency) +
        cost::kBorderSiteCost * static_cast<double>(calls.count);
    lease.gain = loads + stores.frequency - (lease.isStoredTo ? 2 : 1) * borders;
    return lease;
  }

  void chooseLeases() {
    std::ranges::sort(candidates_);
    candidates_.erase(std::unique(candidates_.begin(), candidates_.end()), candidates_.end());
    Vector<Lease> offers;
    for (const auto& [slot, stretch] : candidates_) {
      if (const Lease offer = appraise(slot, stretch); offer.gain > 0) offers.push_back(offer);
    }
    std::ranges::stable_sort(offers, std::greater(), &Lease::gain);
    for (Lease& offer : offers) {
      RegisterSet free = idle_;
      for (const Lease& lease : leases_) {
        if (!lease.stretch.overlaps(offer.stretch)) continue;
        free = lease.slot == offer.slot ? RegisterSet() : free - RegisterSet::of({lease.reg});
      }
      offer.reg = free.lowest();
      if (offer.reg) leases_.push_back(offer);
      if (leases_.size() == kRegisterCount) return;
    }
  }

  void addAccesses(MachineOpcode opcode, LeaseSet leases, Cause cause) {
    for (const auto [index] : leases) {
      const Lease& lease = leases_[index];
      if (opcode == generic::kStoreSlot && !lease.isStoredTo) continue;
      code_.push_back(
          slotAccess(opcode, lease.reg, lease.slot, function_.slots[lease.slot].bytes, cause));
    }
  }

  void turnIntoMove(MachineInstruction& access, LeaseSet held) const {
    for (const auto [index] : held) {
      const Lease& lease = leases_[index];
      if (lease.slot != access.symbolic.slot()) continue;
      const Register own = access.registers[0];
      const bool isLoad = access.opcode == generic::kLoadSlot;
      access = {{.opcode = generic::kMove,
                 .width = access.width,
                 .registers = {isLoad ? own : lease.reg, isLoad ? lease.reg : own},
                 .cause = Cause::VectorSpill}};
      return;
    }
  }

  void rewrite(BlockId block, LeaseSet held) {
    code_.clear();
    for (MachineInstruction& instruction : function_.code(block)) {
      if (instruction.isAddedCopy() && isSpill(instruction.symbolic)) {
        turnIntoMove(instruction, held);
      }
      LeaseSet lost;
      for (const Register bit : clobbersIdle(instruction) ? held : LeaseSet()) {
        if (function_.clobbersOf(instruction).contains(leases_[bit.index].reg)) lost.add(bit);
      }
      addAccesses(generic::kStoreSlot, lost, Cause::CallerSave);
      code_.push_back(instruction);
      addAccesses(generic::kLoadSlot, lost, Cause::CallerRestore);
    }
    Slice& code = function_.blocks[block].code;
    if (code_.size() != code.count) code = appendTo(function_.instructions, code_);
  }

  void crossBorders(BlockId block, const IdVector<BlockId, LeaseSet>& held) {
    for (uint32_t number = 0; number < function_.edges(block).size(); ++number) {
      const BlockId to = function_.edges(block)[number].target;
      code_.clear();
      addAccesses(generic::kStoreSlot, held[block] - held[to], Cause::Spill);
      addAccesses(generic::kLoadSlot, held[to] - held[block], Cause::Reload);
      if (code_.empty()) continue;
      if (function_.code(block).back().opcode == generic::kJump) {
        insertAt(function_, block, function_.code(block).size() - 1, code_);
      } else if (function_.blocks[to].edgeSource) {
        insertAt(function_, to, 0, code_);
      } else {
        function_.splitEdge(block, number, code_);
      }
    }
  }

  MachineFunction& function_;
  RegisterSet idle_;
  const Stretch whole_;
  IdVector<BlockId, uint32_t> places_;
  /// How often each loop is entered, by its header.
  IdVector<BlockId, double> entries_;
  Timeline loads_;
  Timeline stores_;
  Timeline folds_;
  Timeline calls_;
  Timeline indirectJumps_;
  Vector<std::pair<SlotId, Stretch>> candidates_;
  Vector<std::pair<BlockId, RegisterSet>> clobbers_;
  Vector<Lease> leases_;
  Vector<MachineInstruction> code_;
};

/// Values that only calls drive out of registers would lose a vector register to them too.
bool runsShortOfRegisters(const MachineFunction& function) {
  // Without a profile, only a loop or the straight path is trusted to be hot.
  const float least = function.source->entryCount ? cost::kLeastLeaseFrequency : 1;
  return std::ranges::any_of(function.blocks, [&](const MachineBlock& block) {
    const auto isForPressure = [](const Operation& each) {
      return each.has(machine_trait::kPressure);
    };
    return block.frequency >= least &&
           std::ranges::any_of(block.code.in(function.instructions), isForPressure);
  });
}

}  // namespace

void spillToVectors(MachineFunction& function, RegisterSet vectors) {
  if (vectors.empty() || !function.policy.spillsToVectors ||
      std::ranges::count(function.slots, Slot::Kind::Spill, &Slot::kind) == 0 ||
      !runsShortOfRegisters(function)) {
    return;
  }
  VectorSpiller(function, vectors).run();
}

}  // namespace tenon
