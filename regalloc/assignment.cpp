#include "tenon/regalloc/assignment.h"

#include <algorithm>
#include <limits>
#include <utility>

#include "tenon/ir/cost_model.h"
#include "tenon/ir/support/bits.h"
#include "tenon/ir/support/sort.h"

namespace tenon {
namespace {

constexpr float kInfinite = std::numeric_limits<float>::infinity();

/// A long range is listed again at each multiple of this, so that tenantAt() never looks far back.
constexpr Position kTenancyStride = 16 * Occupancy::kWordBits;

/// A factor so near to 1 that it only parts costs that are as good as equal.
float tieBreaker(uint32_t seed, VirtualId web) {
  constexpr float kWidth = 0.02F;
  uint64_t hash = (uint64_t{seed} << 32 | web.index) * kGoldenRatio;
  hash = (hash ^ hash >> 29) * kGoldenRatio;
  return 1 + kWidth * (static_cast<float>(hash >> 48) / 65536 - 0.5F);
}

float costOf(const Use& use) {
  static constexpr std::array kDiscounts{1.0F, cost::kFoldedDiscount};
  return use.frequency * kDiscounts[use.role == Role::Foldable];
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
      wholeRegisters_(webs.all.size()),
      latest_(webs.all.size()),
      occupancy_(positions.end()),
      firstTenancy_(tenancyKey({0}, positions.end()) + kRegisterCount, kNoTenancy) {
  for (const RegisterClass kind : {RegisterClass::General, RegisterClass::Float}) {
    for (const Register reg : budget.order[kind]) available_[kind].add(reg);
  }
  intervals_.reserve(webs.byStart.size());
  tenancies_.reserve(webs.byStart.size() * 3);
  for (const Claim& claim : positions.claimsAcross({writePosition(0), positions.end()})) {
    if ((claim.clobbered - written_[0]).empty()) continue;
    for (size_t tier = tierOf(chanceAt(readPosition(claim.instruction))); tier < kTiers; ++tier) {
      written_[tier] |= claim.clobbered;
    }
  }
}

uint8_t Assignment::tierOf(float chance) {
  uint8_t tier = 0;
  for (const float least : cost::kLeastChances) tier += chance < least;
  return tier;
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

/// Works out what the operands of `interval` ask of its register.
[[gnu::always_inline]] inline void Assignment::constrain(Interval& interval) const {
  const Virtual& value = function_.virtuals[interval.web];
  RegisterSet usable = available_[value.registerClass];
  if (value.bytes > budget_.preservedFloatBytes) usable = usable - budget_.partlyPreserved;
  bool hasHints = interval.hasHints;
  for (const Use& use : interval.uses.in(webs_.uses)) {
    hasHints |= use.isTied;
    if (use.fixed) {
      interval.fixed.add(use.fixed);
      continue;
    }
    const RegisterSet fixed = positions_.fixedAt(instructionAt(use.position));
    if (use.role == Role::Tied) {
      interval.shunned |= fixed;
    } else {
      usable = usable - fixed;
    }
  }
  interval.usable = usable;
  interval.hasHints = hasHints || !interval.fixed.empty();
}

IntervalId Assignment::add(VirtualId web, Interval::Stage stage, Slice ranges, Slice uses) {
  assert(areCovered(uses.in(webs_.uses), ranges.in(webs_.ranges)));
  Interval& interval = intervals_.emplace_back();
  interval.web = web;
  interval.stage = stage;
  interval.ranges = ranges;
  interval.uses = uses;
  interval.hasHints = interval.stage != Interval::Stage::Whole ||
                      webs_.all[interval.web].firstAffinity != Web::kNoAffinity;
  constrain(interval);
  for (const Use& use : interval.uses.in(webs_.uses)) interval.cost += costOf(use);
  if (interval.stage == Interval::Stage::Whole) {
    for (uint32_t i = webs_.all[interval.web].firstAffinity; i != Web::kNoAffinity;
         i = webs_.affinities[i].next) {
      interval.cost += webs_.affinities[i].frequency / 2;
    }
  }
  if (function_.virtuals[web].isConstant) interval.cost *= cost::kConstantDiscount;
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
  if (!(interval.fixed - interval.allowed).empty()) interval.allowed |= keptByClaims(interval);
  interval.weight = interval.stage == Interval::Stage::Minimal
                        ? kInfinite
                        : interval.cost / (static_cast<float>(length) + tactics_.lengthBias);
  return IntervalId(intervals_.size() - 1);
}

/// The registers that are claimed across `interval` only by instructions that read it from there
/// and leave it be.
RegisterSet Assignment::keptByClaims(const Interval& interval) const {
  RegisterSet kept = interval.fixed & (interval.usable - interval.allowed);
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

[[gnu::always_inline]] inline void Assignment::occupy(Register reg, Range range, VirtualId web,
                                                      IntervalId id) {
  occupancy_.toggle(reg, range);
  for (Position at = range.start; at < range.end; at = (at | (kTenancyStride - 1)) + 1) {
    const auto index = static_cast<uint32_t>(tenancies_.size());
    tenancies_.push_back(
        {range, web, id, std::exchange(firstTenancy_[tenancyKey(reg, at)], index)});
  }
}

void Assignment::noteWrite(Register reg, const Interval& interval) {
  latest_[interval.web] = reg;
  if (written_[interval.tier].contains(reg)) return;
  for (size_t tier = interval.tier; tier < kTiers; ++tier) written_[tier].add(reg);
}

void Assignment::assign(IntervalId id, Register reg) {
  assert(intervals_[id].allowed.contains(reg) &&
         freeAmong(id, RegisterSet::of({reg})).contains(reg));
  for (const Range& range : rangesOf(id)) {
    occupy(reg, range, intervals_[id].web, id);
    if (recordsChanges_) changes_.push_back({range, reg, true});
  }
  intervals_[id].reg = reg;
  noteWrite(reg, intervals_[id]);
}

void Assignment::release(IntervalId id) {
  const Register reg = std::exchange(intervals_[id].reg, {});
  for (const Range& range : rangesOf(id)) {
    occupancy_.toggle(reg, range);
    if (recordsChanges_) changes_.push_back({range, reg, false});
  }
}

bool Assignment::takeForLocal(VirtualId web) {
  assert(!recordsChanges_);
  const Web& whole = webs_.all[web];
  const Range range = webs_.ranges[whole.ranges.first];
  // With one tenancy, there is one place to note the interval that it may get.
  if (whole.ranges.count != 1 || whole.hasSeveralValues || budget_.keepsArguments ||
      range.start / kTenancyStride != (range.end - 1) / kTenancyStride ||
      !positions_.claimsAcross(range).empty()) {
    return false;
  }
  Interval local{.web = web,
                 .hasHints = whole.firstAffinity != Web::kNoAffinity,
                 .tier = tierOf(chanceAt(range.start)),
                 .uses = whole.uses};
  constrain(local);
  const RegisterSet paid = local.usable - unpaid(local);
  const RegisterSet free = paid - occupancy_.takenAmong(paid, range);
  if (free.empty()) return false;
  const Register reg = wholeRegisters_[web] = chooseAmong(free, local);
  occupy(reg, range, web, {});
  noteWrite(reg, local);
  return true;
}

Register Assignment::bestHint(const Interval& interval, RegisterSet among) const {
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

  for (const Use& use : interval.uses.in(webs_.uses)) {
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

[[gnu::always_inline]] inline Register Assignment::chooseAmong(RegisterSet free,
                                                               const Interval& interval) const {
  if (const Register hint = interval.hasHints ? bestHint(interval, free) : Register()) return hint;
  const RegisterSet cheap = free - budget_.costly - interval.shunned;
  const RegisterSet written = cheap & writtenFor(interval);
  return firstOf(std::array{written, cheap, free}[written.empty() + cheap.empty()], interval);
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
  if (!free.empty()) return take(chooseAmong(free, interval));
  const RegisterSet fresh = interval.allowed & unpaid(interval);
  return !fresh.empty() && isWorthFirstUse(id) && take(firstOf(freeAmong(id, fresh), interval));
}

bool Assignment::needsFirstUse(IntervalId id) const {
  const Interval& interval = intervals_[id];
  return (interval.allowed - costly_).empty() && !(interval.allowed & unpaid(interval)).empty() &&
         freeAmong(id, interval.allowed - unpaid(interval)).empty();
}

/// May add an interval, so no reference to one outlasts it.
Assignment::Tenancy Assignment::tenantAt(Register reg, Position position) {
  for (size_t key = tenancyKey(reg, position);; key -= kRegisterCount) {
    for (uint32_t i = firstTenancy_[key]; i != kNoTenancy; i = tenancies_[i].next) {
      Tenancy& tenancy = tenancies_[i];
      if (!tenancy.range.contains(position)) continue;
      if (!tenancy.interval) {
        tenancy.interval = addWhole(tenancy.web);
        intervals_[tenancy.interval].reg = std::exchange(wholeRegisters_[tenancy.web], {});
      }
      if (intervals_[tenancy.interval].reg == reg) return tenancy;
    }
  }
}

/// Visits the intervals in the way, some more than once, until `visit` says false.
template <class Visit>
bool Assignment::everyConflict(IntervalId id, Register reg, Visit visit) {
  for (Range rest : rangesOf(id)) {
    while (rest.start < rest.end && (rest.start = occupancy_.firstTaken(reg, rest)) < rest.end) {
      const Tenancy tenancy = tenantAt(reg, rest.start);
      if (!visit(tenancy.interval, tenancy.range)) return false;
      rest.start = tenancy.range.end;
    }
  }
  return true;
}

/// A holder that is lighter only for being longer would come back as a piece of the same loop and
/// evict the next, until every one had changed registers by way of its slot.
bool Assignment::gainsAsMuchIn(IntervalId holder, IntervalId piece) const {
  if (intervals_[holder].stage > Interval::Stage::Region) return false;
  const Range loop{rangesOf(piece).front().start, rangesOf(piece).back().end};
  const auto uses = usesOf(holder);
  const float discount =
      function_.virtuals[intervals_[holder].web].isConstant ? cost::kConstantDiscount : 1;
  float gain = 0;
  for (size_t i = countLeading(uses, [&](const Use& use) { return use.position < loop.start; });
       i < uses.size() && uses[i].position < loop.end; ++i) {
    gain += costOf(uses[i]);
    if (gain * discount >= intervals_[piece].cost) return true;
  }
  return false;
}

bool Assignment::takeByEviction(IntervalId id, Vector<IntervalId>& evicted) {
  const Interval interval = intervals_[id];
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
             (intervals_[other].cost <= mostLoss || costWithout(other) <= mostLoss) &&
             (interval.stage != Interval::Stage::Loop || !gainsAsMuchIn(other, id));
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
  const Interval interval = intervals_[id];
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
    if (!interval.allowed.contains(reg) || occupancy_.isFreeAt(reg, loop.start)) continue;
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
  const Interval interval = intervals_[id];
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
  Allocation allocation{.wholeRegisters = std::move(wholeRegisters_),
                        .occupancy = std::move(occupancy_),
                        .borrowable = (available_.general | available_.floating) - budget_.costly};
  Vector<IntervalId> pieces;
  for (const IntervalId id : intervals_.ids()) {
    const Interval& interval = intervals_[id];
    if (interval.stage == Interval::Stage::Whole) {
      allocation.wholeRegisters[interval.web] = interval.reg;
    } else if (interval.reg) {
      pieces.push_back(id);
    }
  }
  sortBy(pieces, [&](IntervalId id) { return intervals_[id].web.index; });
  Vector<Segment>& segments = allocation.segments;
  for (auto piece = pieces.begin(); piece != pieces.end();) {
    const VirtualId web = intervals_[*piece].web;
    const size_t first = segments.size();
    for (; piece != pieces.end() && intervals_[*piece].web == web; ++piece) {
      for (const Range& range : rangesOf(*piece))
        segments.push_back({web, range, intervals_[*piece].reg, allocation.pieceCount});
      ++allocation.pieceCount;
    }
    const auto own = std::span(segments).subspan(first);
    const auto startOf = [](const Segment& segment) { return segment.range.start; };
    if (!std::ranges::is_sorted(own, {}, startOf)) sortBy(own, startOf);
  }
  return allocation;
}

}  // namespace tenon
