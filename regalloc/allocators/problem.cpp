#include "tenon/regalloc/allocators/problem.h"

#include <fmt/core.h>

#include <algorithm>
#include <limits>
#include <utility>

namespace tenon {

AllocationProblem::AllocationProblem(const MachineFunction& function, const Positions& positions,
                                     const Webs& webs, const RegisterBudget& budget)
    : function_(function),
      positions_(positions),
      webs_(webs),
      budget_(budget),
      unpaid_(budget.costly - budget.alreadySaved),
      wholeOf_(webs.all.size()),
      ownerOfUse_(webs.uses.size()),
      occupancy_(positions.end()),
      holdings_(positions.end() / kStretch + 1) {
  for (const RegisterClass kind : {RegisterClass::General, RegisterClass::Float}) {
    for (const Register reg : budget.order[kind]) available_[kind].add(reg);
  }
  for (const VirtualId value : webs.byStart) {
    const VirtualId web = webs.webOf[value];
    if (!wholeOf_[web]) wholeOf_[web] = add(web, webs.rangesOf(web), webs.all[web].uses, false);
  }
}

LifetimeId AllocationProblem::add(VirtualId web, std::span<const Range> ranges, Slice uses,
                                  bool isTemporary) {
  const Virtual& value = function_.virtuals[web];
  Lifetime lifetime{.web = web,
                    .registerClass = value.registerClass,
                    .start = ranges.front().start,
                    .end = ranges.back().end,
                    .allowed = available_[value.registerClass],
                    .isTemporary = isTemporary};
  RegisterSet barred;
  if (value.bytes > budget_.preservedFloatBytes) barred = budget_.partlyPreserved;
  for (const Use& use : uses.in(webs_.uses)) {
    lifetime.cost += use.frequency;
    if (!use.fixed && use.role != Role::Tied)
      barred |= positions_.fixedAt(instructionAt(use.position));
  }
  for (const Range& range : ranges) {
    barred |= positions_.clobberedAcross(range);
    lifetime.crossesCall |= positions_.callsAcross(range) > 0;
  }
  lifetime.allowed = lifetime.allowed - barred;
  // A constant is never stored, and is rematerialised without a memory access.
  if (value.isConstant) lifetime.cost /= 2;
  const LifetimeId id = entries_.add({lifetime, appendTo(ranges_, ranges), uses});
  std::ranges::fill(uses.in(ownerOfUse_), id);
  return id;
}

std::vector<LifetimeId> AllocationProblem::waiting() const {
  std::vector<LifetimeId> ids;
  for (const LifetimeId id : entries_.ids()) {
    if (!entries_[id].reg && !entries_[id].isReplaced) ids.push_back(id);
  }
  std::ranges::sort(ids, {}, [&](LifetimeId id) { return std::pair(entries_[id].start, id); });
  return ids;
}

/// None if the value is in no lifetime's care there.
LifetimeId AllocationProblem::ownerAt(VirtualId value, Position position) const {
  const auto uses = webs_.usesOf(webs_.webOf[value]);
  const auto use = std::ranges::lower_bound(uses, position, {}, &Use::position);
  return use == uses.end() ? LifetimeId() : ownerOfUse_[&*use - webs_.uses.data()];
}

const AllocationProblem::Entry& AllocationProblem::entryOf(LifetimeId id) const {
  if (id.index < entries_.size()) return entries_[id];
  throw function_.source->error(fmt::format(
      "the allocator names lifetime {}, but there are only {}", id.index, entries_.size()));
}

std::vector<Wish> AllocationProblem::wishesOf(LifetimeId id) const {
  entryOf(id);
  std::vector<Wish> wishes;
  const auto wishFor = [&](LifetimeId other, float frequency) {
    if (other && other != id && !entries_[other].isReplaced)
      wishes.push_back({other, {}, frequency});
  };
  for (const Use& use : usesOf(id)) {
    if (use.fixed) wishes.push_back({{}, use.fixed, use.frequency});
    if (!use.isTied) continue;
    const uint32_t index = instructionAt(use.position);
    const MachineInstruction& instruction = function_.instructions[index];
    const auto operands = function_.operands(instruction);
    if (!isDefinition(use.role)) {
      wishFor(ownerAt(operands[0].value, writePosition(index)), use.frequency);
      continue;
    }
    for (const Operand& operand : operands) {
      const bool mayBeTied = operand.role == Role::Tied ||
                             (operand.role == Role::Foldable && mayCommute(function_, instruction));
      if (mayBeTied && operand.value)
        wishFor(ownerAt(operand.value, readPosition(index)), use.frequency);
    }
  }
  if (const VirtualId web = entries_[id].web; wholeOf_[web] == id) {
    for (uint32_t i = webs_.all[web].firstAffinity; i != Web::kNoAffinity;
         i = webs_.affinities[i].next) {
      wishFor(wholeOf_[webs_.affinities[i].other], webs_.affinities[i].frequency);
    }
  }
  return wishes;
}

RegisterSet AllocationProblem::freeFor(LifetimeId id) const {
  RegisterSet free = entryOf(id).allowed;
  for (const Range& range : rangesOf(id)) free = free - occupancy_.takenAmong(free, range);
  return free;
}

std::vector<LifetimeId> AllocationProblem::rivalsFor(LifetimeId id, Register reg) const {
  std::vector<LifetimeId> rivals;
  for (const Range& range : rangesOf(id)) {
    for (Position stretch = range.start / kStretch; stretch * kStretch < range.end; ++stretch) {
      for (const auto& [held, holder] : holdings_[stretch][reg.index]) {
        if (held.start < range.end && range.start < held.end) rivals.push_back(holder);
      }
    }
  }
  std::sort(rivals.begin(), rivals.end());
  rivals.erase(std::unique(rivals.begin(), rivals.end()), rivals.end());
  return rivals;
}

Register AllocationProblem::bestOf(LifetimeId id, RegisterSet among) const {
  const Lifetime& lifetime = entryOf(id);
  if (lifetime.crossesCall && !(among & budget_.bestAcrossCalls).empty())
    among = among & budget_.bestAcrossCalls;
  if (!(among - unpaid_).empty()) among = among - unpaid_;
  std::array<float, kRegisterCount> savedMoves{};
  for (const Wish& wish : wishesOf(id)) {
    if (const Register reg = wish.other ? entries_[wish.other].reg : wish.fixed)
      savedMoves[reg.index] += wish.frequency;
  }
  Register best;
  for (const Register reg : budget_.order[lifetime.registerClass]) {
    if (among.contains(reg) && (!best || savedMoves[reg.index] > savedMoves[best.index]))
      best = reg;
  }
  return best;
}

void AllocationProblem::refuse(LifetimeId id, std::string_view request) const {
  throw function_.source->error(fmt::format("the allocator cannot {} (v{}, positions {} to {})",
                                            request, entries_[id].web.index, entries_[id].start,
                                            entries_[id].end));
}

void AllocationProblem::assign(LifetimeId id, Register reg) {
  entryOf(id);
  Entry& entry = entries_[id];
  if (entry.reg || entry.isReplaced) refuse(id, "assign a lifetime that is not waiting");
  if (!reg || !entry.allowed.contains(reg)) refuse(id, "assign a register that is not allowed");
  if (!std::ranges::all_of(rangesOf(id),
                           [&](Range range) { return occupancy_.isFree(reg, range); })) {
    refuse(id, fmt::format("assign {}, which is taken", function_.registerFile->names[reg.index]));
  }
  for (const Range& range : rangesOf(id)) {
    occupancy_.toggle(reg, range);
    for (Position stretch = range.start / kStretch; stretch * kStretch < range.end; ++stretch) {
      holdings_[stretch][reg.index].push_back({range, id});
    }
  }
  entry.reg = reg;
  unpaid_.remove(reg);
}

void AllocationProblem::unassign(LifetimeId id) {
  if (!entryOf(id).reg) return;
  const Register reg = std::exchange(entries_[id].reg, {});
  for (const Range& range : rangesOf(id)) {
    occupancy_.toggle(reg, range);
    for (Position stretch = range.start / kStretch; stretch * kStretch < range.end; ++stretch) {
      std::erase_if(holdings_[stretch][reg.index],
                    [&](const Holding& each) { return each.holder == id; });
    }
  }
}

void AllocationProblem::startOver() {
  for (const LifetimeId id : entries_.ids()) unassign(id);
  unpaid_ = budget_.costly - budget_.alreadySaved;
}

void AllocationProblem::note(Decision::Kind kind, LifetimeId id) const {
  if (budget_.decisions == nullptr) return;
  budget_.decisions->all.push_back({kind, entries_[id].web, entries_[id].cost});
}

void AllocationProblem::replace(LifetimeId id) {
  if (entries_[id].isTemporary) refuse(id, "spill or split a temporary");
  if (entries_[id].isReplaced) refuse(id, "spill or split a lifetime twice");
  unassign(id);
  entries_[id].isReplaced = true;
}

std::vector<LifetimeId> AllocationProblem::spill(LifetimeId id) {
  entryOf(id);
  note(Decision::Kind::Spilled, id);
  replace(id);
  std::vector<LifetimeId> temporaries;
  const Slice all = entries_[id].uses;
  for (uint32_t first = all.first, next = first; first < all.first + all.count; first = next) {
    Range range = webs_.uses[first].extent();
    bool needsRegister = false;
    for (; next < all.first + all.count && webs_.uses[next].position == range.start; ++next) {
      range.end = std::max(range.end, webs_.uses[next].extent().end);
      needsRegister |= webs_.uses[next].needsRegister;
    }
    if (needsRegister)
      temporaries.push_back(add(entries_[id].web, {&range, 1}, {first, next - first}, true));
  }
  return temporaries;
}

std::array<LifetimeId, 2> AllocationProblem::split(LifetimeId id, uint32_t instruction) {
  const Entry whole = entryOf(id);
  const Position cut = readPosition(instruction);
  if (cut <= whole.start || cut >= whole.end) refuse(id, "split a lifetime outside its extent");
  note(Decision::Kind::Cut, id);
  replace(id);
  std::vector<Range> before;
  std::vector<Range> after;
  for (const auto [start, end] : rangesOf(id)) {
    if (start < cut) before.push_back({start, std::min(end, cut)});
    if (end > cut) after.push_back({std::max(start, cut), end});
  }
  const auto uses = usesOf(id);
  const auto count =
      static_cast<uint32_t>(std::ranges::lower_bound(uses, cut, {}, &Use::position) - uses.begin());
  return {add(whole.web, before, {whole.uses.first, count}, false),
          add(whole.web, after, {whole.uses.first + count, whole.uses.count - count}, false)};
}

/// Spills the cheapest holders of one register. Gives their temporaries.
std::vector<LifetimeId> AllocationProblem::makeRoomFor(LifetimeId temporary) {
  constexpr float kImpossible = std::numeric_limits<float>::infinity();
  float least = kImpossible;
  std::vector<LifetimeId> victims;
  for (const Register reg : entries_[temporary].allowed) {
    std::vector<LifetimeId> rivals = rivalsFor(temporary, reg);
    float cost = 0;
    for (const LifetimeId rival : rivals)
      cost += entries_[rival].isTemporary ? kImpossible : entries_[rival].cost;
    if (cost >= least) continue;
    least = cost;
    victims = std::move(rivals);
  }
  if (victims.empty())
    throw function_.source->internalError("an instruction needs more registers than there are");
  std::vector<LifetimeId> temporaries;
  for (const LifetimeId victim : victims) appendTo(temporaries, spill(victim));
  return temporaries;
}

void AllocationProblem::complete() {
  for (const LifetimeId id : waiting()) {
    if (!entries_[id].isTemporary) spill(id);
  }
  std::vector<LifetimeId> pending = waiting();
  for (size_t next = 0; next < pending.size(); ++next) {
    const LifetimeId id = pending[next];
    if (freeFor(id).empty()) appendTo(pending, makeRoomFor(id));
    assign(id, bestOf(id, freeFor(id)));
  }
}

Allocation AllocationProblem::solve(const Allocator& allocator) {
  allocator(*this);
  complete();
  Allocation allocation{.wholeRegisters = IdVector<VirtualId, Register>(webs_.all.size()),
                        .occupancy = std::move(occupancy_),
                        .borrowable = (available_.general | available_.floating) - budget_.costly};
  for (const LifetimeId id : entries_.ids()) {
    const Lifetime& lifetime = entries_[id];
    if (!lifetime.reg) continue;
    if (wholeOf_[lifetime.web] == id) {
      allocation.wholeRegisters[lifetime.web] = lifetime.reg;
      continue;
    }
    for (const Range& range : rangesOf(id)) {
      allocation.segments.push_back({lifetime.web, range, lifetime.reg, allocation.pieceCount});
    }
    ++allocation.pieceCount;
  }
  std::ranges::sort(allocation.segments, {},
                    [](const Segment& each) { return std::pair(each.web, each.range.start); });
  return allocation;
}

}  // namespace tenon
