#include "tenon/regalloc/assignment.h"

#include <algorithm>
#include <limits>
#include <utility>

#include "tenon/ir/cost_model.h"
#include "tenon/ir/support/sort.h"

namespace tenon {
namespace {

constexpr float kInfinite = std::numeric_limits<float>::infinity();

/// A long range is listed again at each multiple of this, so that tenantAt() never looks far back.
constexpr Position kTenancyStride = 16 * Occupancy::kWordBits;

/// A factor so near to 1 that it only parts costs that are as good as equal.
float tieBreaker(uint32_t seed, VirtualId web) {
  constexpr uint64_t kGoldenRatio = 0x9E3779B97F4A7C15;
  constexpr float kWidth = 0.02F;
  uint64_t hash = (uint64_t{seed} << 32 | web.index) * kGoldenRatio;
  hash = (hash ^ hash >> 29) * kGoldenRatio;
  return 1 + kWidth * (static_cast<float>(hash >> 48) / 65536 - 0.5F);
}

size_t tenancyKey(Register reg, Position position) {
  return size_t{position / Occupancy::kWordBits} * kRegisterCount + reg.index;
}

}  // namespace

Assignment::Assignment(const MachineFunction& function, const Positions& positions, Webs& webs,
                       const RegisterBudget& budget, const Tactics& tactics)
    : function_(function),
      positions_(positions),
      webs_(webs),
      budget_(budget),
      tactics_(tactics),
      costly_(budget.costly - budget.alreadySaved),
      latest_(webs.all.size()),
      occupancy_(positions.end()),
      firstTenancy_(tenancyKey({0}, positions.end()) + kRegisterCount, kNoTenancy) {
  for (const RegisterClass kind : {RegisterClass::General, RegisterClass::Float}) {
    for (const Register reg : budget.order[kind]) available_[kind].add(reg);
  }
  intervals_.reserve(webs.byStart.size() * 3 / 2);
  tenancies_.reserve(webs.byStart.size() * 3);
  for (const Claim& claim : positions.claimsAcross({writePosition(0), positions.end()})) {
    if ((claim.clobbered - written_[0]).empty()) continue;
    for (size_t tier = tierOf(chanceAt(readPosition(claim.instruction))); tier < kTiers; ++tier) {
      written_[tier] |= claim.clobbered;
    }
  }
}

uint8_t Assignment::tierOf(float chance) {
  return std::ranges::count_if(cost::kLeastChances, [&](float least) { return chance < least; });
}

/// The register that the web's last use wants it in: a fixed operand's, or that of something
/// further along a chain of tied operands.
Register Assignment::hintOf(VirtualId web) const {
  constexpr unsigned kLongestChain = 4;
  for (unsigned step = 0; step < kLongestChain; ++step) {
    if (latest_[web]) return latest_[web];
    const auto uses = webs_.usesOf(web);
    if (uses.empty()) break;
    if (!uses.back().isTied || isDefinition(uses.back().role))
      return uses.back().fixed ? uses.back().fixed : uses.front().fixed;
    const MachineInstruction& instruction =
        function_.instructions[instructionAt(uses.back().position)];
    web = webs_.webOf[function_.operands(instruction)[0].value];
  }
  return {};
}

IntervalId Assignment::addWhole(VirtualId web) {
  return add(web, Interval::Stage::Whole, webs_.all[web].ranges, webs_.all[web].uses);
}

IntervalId Assignment::addPiece(VirtualId web, Interval::Stage stage, std::span<const Range> ranges,
                                std::span<const Use> uses) {
  return add(web, stage, appendTo(webs_.ranges, ranges), appendTo(webs_.uses, uses));
}

IntervalId Assignment::add(VirtualId web, Interval::Stage stage, Slice ranges, Slice uses) {
  assert(areCovered(uses.in(webs_.uses), ranges.in(webs_.ranges)));
  Interval& interval = intervals_.emplace_back();
  interval.web = web;
  interval.stage = stage;
  interval.ranges = ranges;
  interval.uses = uses;
  const Virtual& value = function_.virtuals[interval.web];
  interval.usable = available_[value.registerClass];
  interval.hasHints = interval.stage != Interval::Stage::Whole ||
                      webs_.all[interval.web].firstAffinity != Web::kNoAffinity;
  if (value.bytes > budget_.preservedFloatBytes) {
    interval.usable = interval.usable - budget_.partlyPreserved;
  }
  for (const Use& use : interval.uses.in(webs_.uses)) {
    static constexpr std::array kDiscounts{1.0F, cost::kFoldedDiscount};
    interval.cost += use.frequency * kDiscounts[use.role == Role::Foldable];
    const bool avoidsFixed = !use.fixed & (use.role != Role::Tied);
    const RegisterSet fixed = positions_.fixedAt(instructionAt(use.position));
    interval.usable.mask &= ~(fixed.mask * avoidsFixed);
    interval.shunned.mask |= fixed.mask * (use.role == Role::Tied);
    interval.hasHints |= !avoidsFixed | use.isTied;
  }
  if (interval.stage == Interval::Stage::Whole) {
    for (uint32_t i = webs_.all[interval.web].firstAffinity; i != Web::kNoAffinity;
         i = webs_.affinities[i].next) {
      interval.cost += webs_.affinities[i].frequency / 2;
    }
  }
  if (value.isConstant) interval.cost *= cost::kConstantDiscount;
  if (budget_.seed != 0) interval.cost *= tieBreaker(budget_.seed, web);

  Position length = 0;
  interval.allowed = interval.usable;
  for (const Range& range : interval.ranges.in(webs_.ranges)) {
    length += range.end - range.start;
    interval.chance = std::max(interval.chance, chanceAt(range.start));
    interval.allowed = interval.allowed - positions_.clobberedAcross(range);
  }
  // A value is met no more often than its definition, but phis can lead to likelier blocks.
  if (webs_.all[interval.web].hasSeveralValues) {
    interval.chance =
        std::max(interval.chance, chanceAt(interval.ranges.in(webs_.ranges).back().end - 1));
  }
  interval.tier = tierOf(interval.chance);
  if (interval.hasHints && interval.allowed != interval.usable)
    interval.allowed |= keptByClaims(interval);
  interval.weight = interval.stage == Interval::Stage::Minimal
                        ? kInfinite
                        : interval.cost / (static_cast<float>(length) + tactics_.lengthBias);
  return IntervalId(intervals_.size() - 1);
}

/// The registers that are claimed across `interval` only by instructions that read it from there
/// and leave it be.
RegisterSet Assignment::keptByClaims(const Interval& interval) const {
  RegisterSet kept;
  for (const Use& use : interval.uses.in(webs_.uses)) kept |= RegisterSet::of({use.fixed});
  kept = kept & (interval.usable - interval.allowed);
  for (const Range& range : interval.ranges.in(webs_.ranges)) {
    for (const Claim& claim : positions_.claimsAcross(range)) {
      if (kept.empty()) return kept;
      const MachineInstruction& instruction = function_.instructions[claim.instruction];
      RegisterSet lost = function_.clobbersOf(instruction);
      for (const Operand& operand : function_.operands(instruction)) {
        const bool passesIt =
            operand.role == Role::FixedUse && webs_.webOf[operand.value] == interval.web;
        if (isFixed(operand.role) && !passesIt) lost.add(operand.reg);
      }
      kept = kept - lost;
    }
  }
  return kept;
}

/// An argument that stays in the callee-saved register that brought it costs no save, so that
/// register is still unpaid for.
bool Assignment::takeRegisterOfArrival(IntervalId id) {
  const auto uses = usesOf(id);
  if (uses.empty() || instructionAt(uses.front().position) != 0) return false;
  const Register reg = uses.front().fixed;
  if (freeAmong(id, intervals_[id].allowed & costly_ & RegisterSet::of({reg})).empty())
    return false;
  const auto written = written_;
  assign(id, reg);
  if (!webs_.all[intervals_[id].web].hasSeveralValues) written_ = written;
  return true;
}

bool Assignment::takeBestAcrossCalls(IntervalId id) {
  if (callsAcross(id) == 0) return false;
  const RegisterSet best = freeAmong(id, intervals_[id].allowed & budget_.bestAcrossCalls);
  Register reg = firstOf(best - unpaid(intervals_[id]), intervals_[id]);
  if (!reg && isWorthFirstUse(id)) reg = firstOf(best, intervals_[id]);
  if (reg) assign(id, reg);
  return static_cast<bool>(reg);
}

RegisterSet Assignment::freeAmong(IntervalId id, RegisterSet candidates) const {
  for (const Range& range : rangesOf(id)) {
    if (candidates.empty()) break;
    candidates = candidates - occupancy_.takenAmong(candidates, range);
  }
  return candidates;
}

void Assignment::assign(IntervalId id, Register reg) {
  assert(intervals_[id].allowed.contains(reg) &&
         freeAmong(id, RegisterSet::of({reg})).contains(reg));
  for (const Range& range : rangesOf(id)) {
    occupancy_.toggle(reg, range);
    for (Position at = range.start; at < range.end; at = (at | (kTenancyStride - 1)) + 1) {
      const auto index = static_cast<uint32_t>(tenancies_.size());
      tenancies_.push_back({range, id, std::exchange(firstTenancy_[tenancyKey(reg, at)], index)});
    }
  }
  if (recordsChanges_) appendTo(changes_, rangesOf(id));
  intervals_[id].reg = latest_[intervals_[id].web] = reg;
  if (written_[intervals_[id].tier].contains(reg)) return;
  for (size_t tier = intervals_[id].tier; tier < kTiers; ++tier) written_[tier].add(reg);
}

void Assignment::release(IntervalId id) {
  for (const Range& range : rangesOf(id)) occupancy_.toggle(intervals_[id].reg, range);
  if (recordsChanges_) appendTo(changes_, rangesOf(id));
  intervals_[id].reg = {};
}

Register Assignment::bestHint(IntervalId id, RegisterSet among) const {
  std::array<float, kRegisterCount> savings;  // Only those of `hinted` are set.
  RegisterSet hinted;
  Register best;
  const auto hint = [&](Register reg, float frequency) {
    if (!reg || !among.contains(reg)) return;
    savings[reg.index] = frequency + (hinted.contains(reg) ? savings[reg.index] : 0);
    hinted.add(reg);
    if (!best || savings[reg.index] > savings[best.index]) best = reg;
  };
  const auto hintAt = [&](VirtualId value, float frequency) {
    const VirtualId other = webs_.webOf[value];
    latest_[other] ? hint(latest_[other], frequency) : hint(hintOf(other), frequency / 2);
  };

  const Interval& interval = intervals_[id];
  for (const Use& use : usesOf(id)) {
    if (!(use.isTied | static_cast<bool>(use.fixed))) continue;
    hint(use.fixed, use.frequency);
    if (!use.isTied) continue;
    const MachineInstruction& instruction = function_.instructions[instructionAt(use.position)];
    const auto operands = function_.operands(instruction);
    if (!isDefinition(use.role)) {
      hintAt(operands[0].value, use.frequency);
      continue;
    }
    for (const Operand& operand : operands) {
      if (operand.role == Role::Tied) hintAt(operand.value, use.frequency);
    }
    if (mayCommute(function_, instruction)) hintAt(operands[2].value, use.frequency);
  }
  if (interval.stage <= Interval::Stage::Loop) {
    for (uint32_t i = webs_.all[interval.web].firstAffinity; i != Web::kNoAffinity;
         i = webs_.affinities[i].next) {
      hintAt(webs_.affinities[i].other, webs_.affinities[i].frequency);
    }
  }
  hint(latest_[interval.web], 0);
  return best;
}

float Assignment::callsAcross(IntervalId id) const {
  float& calls = intervals_[id].calls;
  if (calls >= 0) return calls;
  calls = 0;
  for (const Range& range : rangesOf(id)) calls += positions_.callsAcross(range);
  return calls;
}

float Assignment::costWithout(IntervalId id) const {
  const float calls = callsAcross(id);
  return calls > 0 ? std::min(intervals_[id].cost, 2 * calls) : intervals_[id].cost;
}

bool Assignment::isWorthFirstUse(IntervalId id) const {
  const Interval& interval = intervals_[id];
  return interval.stage == Interval::Stage::Minimal || costWithout(id) >= firstUseCost(interval);
}

bool Assignment::takeFreeRegister(IntervalId id) {
  if (budget_.keepsArguments && takeRegisterOfArrival(id)) return true;
  if (!budget_.bestAcrossCalls.empty() && takeBestAcrossCalls(id)) return true;
  const Interval& interval = intervals_[id];
  const auto take = [&](Register reg) {
    if (reg) assign(id, reg);
    return static_cast<bool>(reg);
  };
  const RegisterSet free = freeAmong(id, interval.allowed - unpaid(interval));
  if (!free.empty()) {
    if (interval.hasHints && take(bestHint(id, free))) return true;
    const RegisterSet cheap = free - budget_.costly - interval.shunned;
    const RegisterSet written = cheap & writtenFor(interval);
    return take(
        firstOf(std::array{written, cheap, free}[written.empty() + cheap.empty()], interval));
  }
  const RegisterSet fresh = interval.allowed & unpaid(interval);
  return !fresh.empty() && isWorthFirstUse(id) && take(firstOf(freeAmong(id, fresh), interval));
}

bool Assignment::needsFirstUse(IntervalId id) const {
  const Interval& interval = intervals_[id];
  return (interval.allowed - costly_).empty() && !(interval.allowed & unpaid(interval)).empty() &&
         freeAmong(id, interval.allowed - unpaid(interval)).empty();
}

Assignment::Tenancy Assignment::tenantAt(Register reg, Position position) const {
  for (size_t key = tenancyKey(reg, position);; key -= kRegisterCount) {
    for (uint32_t i = firstTenancy_[key]; i != kNoTenancy; i = tenancies_[i].next) {
      const Tenancy& tenancy = tenancies_[i];
      if (tenancy.range.contains(position) && intervals_[tenancy.interval].reg == reg)
        return tenancy;
    }
  }
}

/// Visits the intervals in the way, some more than once, until `visit` says false.
template <class Visit>
bool Assignment::everyConflict(IntervalId id, Register reg, Visit visit) const {
  for (Range rest : rangesOf(id)) {
    while (rest.start < rest.end && (rest.start = occupancy_.firstTaken(reg, rest)) < rest.end) {
      const Tenancy tenancy = tenantAt(reg, rest.start);
      if (!visit(tenancy.interval, tenancy.range)) return false;
      rest.start = tenancy.range.end;
    }
  }
  return true;
}

bool Assignment::takeByEviction(IntervalId id, Vector<IntervalId>& evicted) {
  const Interval& interval = intervals_[id];
  const bool mustSucceed = interval.stage == Interval::Stage::Minimal;
  const RegisterSet candidates =
      interval.allowed - (mustSucceed ? RegisterSet() : unpaid(interval));
  if (candidates.empty()) return false;
  const bool canDoWithout = !mustSucceed && callsAcross(id) > 0;
  const float mostLoss = canDoWithout ? cost::kMostLossByEviction * costWithout(id) : kInfinite;
  Register best;
  float lightest = interval.weight;
  for (const Register reg : inOrder(interval)) {
    if (!candidates.contains(reg)) continue;
    float heaviest = 0;
    const bool isLighter = everyConflict(id, reg, [&](IntervalId other, Range) {
      heaviest = std::max(heaviest, intervals_[other].weight);
      return heaviest < lightest &&
             (intervals_[other].cost <= mostLoss || costWithout(other) <= mostLoss);
    });
    if (!isLighter) continue;
    best = reg;
    lightest = heaviest;
  }
  if (!best) return false;
  everyConflict(id, best, [&](IntervalId other, Range) {
    release(other);
    evicted.push_back(other);
    return true;
  });
  assign(id, best);
  return true;
}

bool Assignment::takeFromIdleHolder(IntervalId id, Vector<IntervalId>& evicted) {
  const Interval& interval = intervals_[id];
  const Range loop{rangesOf(id).front().start, rangesOf(id).back().end};
  // How often the holder would have to be fetched back, if it left the widest loop that it can.
  const auto reloadsOf = [&](Tenancy tenancy) {
    const auto uses = usesOf(tenancy.interval);
    float reloads = kInfinite;
    for (BlockId header = function_.blocks[positions_.blockAt(loop.start)].loopHeader;
         header && header != kEntryBlock; header = function_.blocks[header].outerHeader) {
      const Range around = reloads == kInfinite ? loop : positions_.rangeOfLoop(header, function_);
      const size_t next =
          countLeading(uses, [&](const Use& use) { return use.position < around.start; });
      if (tenancy.range.end < around.end ||
          (next != uses.size() && uses[next].position < around.end))
        break;
      reloads = function_.blocks[function_.blocks[header].dominator].frequency;
    }
    return reloads;
  };
  IntervalId lightest;
  std::pair least{kInfinite, 0.0F};
  for (const Register reg : inOrder(interval)) {
    if (!interval.allowed.contains(reg) || occupancy_.isFree(reg, {loop.start, loop.start + 1}))
      continue;
    const Tenancy tenancy = tenantAt(reg, loop.start);
    const Interval& holder = intervals_[tenancy.interval];
    if (holder.stage > Interval::Stage::Region) continue;
    if (const std::pair loss{reloadsOf(tenancy), holder.weight}; loss < least) {
      least = loss;
      lightest = tenancy.interval;
    }
  }
  if (!lightest) return false;
  const Register reg = intervals_[lightest].reg;
  release(lightest);
  evicted.push_back(lightest);
  assign(id, reg);
  return true;
}

void Assignment::outbid(IntervalId id, Vector<IntervalId>& evicted) {
  const Interval& interval = intervals_[id];
  const RegisterSet candidates = interval.allowed - unpaid(interval);
  Register best;
  float least = costWithout(id) / cost::kLeastGainByOutbidding;
  for (const Register reg : inOrder(interval)) {
    if (!candidates.contains(reg)) continue;
    float loss = 0;
    IntervalId latest;
    const bool isCheaper = everyConflict(id, reg, [&](IntervalId other, Range range) {
      if (callsAcross(other) == 0) {
        loss += (1 + cost::kSingleStoreCost) *
                function_.blocks[positions_.blockAt(range.start)].frequency;
      } else if (std::exchange(latest, other) != other) {
        loss += std::max(costWithout(other), cost::kLeastLossOfAHolder * intervals_[other].cost);
      }
      return loss < least;
    });
    if (!isCheaper) continue;
    best = reg;
    least = loss;
  }
  if (!best) return;
  latest_[interval.web] = best;
  everyConflict(id, best, [&](IntervalId other, Range) {
    if (callsAcross(other) == 0) return true;
    release(other);
    evicted.push_back(other);
    return true;
  });
}

Allocation Assignment::finish() {
  Allocation allocation{.wholeRegisters = IdVector<VirtualId, Register>(webs_.all.size()),
                        .occupancy = std::move(occupancy_),
                        .borrowable = (available_.general | available_.floating) - budget_.costly};
  for (const IntervalId id : intervals_.ids()) {
    const Interval& interval = intervals_[id];
    if (!interval.reg) continue;
    if (interval.stage == Interval::Stage::Whole) {
      allocation.wholeRegisters[interval.web] = interval.reg;
      continue;
    }
    for (const Range& range : rangesOf(id)) {
      allocation.segments.push_back({interval.web, range, interval.reg, allocation.pieceCount});
    }
    ++allocation.pieceCount;
  }
  sortBy(allocation.segments, [](const Segment& segment) { return segment.range.start; });
  sortBy(allocation.segments, [](const Segment& segment) { return segment.web.index; });
  return allocation;
}

}  // namespace tenon
