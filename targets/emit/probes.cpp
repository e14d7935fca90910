#include "tenon/targets/emit/probes.h"

#include <algorithm>
#include <limits>
#include <tuple>
#include <utility>

namespace tenon {
namespace {

using Flow = Behaviour::Flow;
using Seam = Behaviour::Seam;
using Direction = Runs::Direction;

/// How much more a counter costs if it has to keep the flags, or needs a detour.
constexpr float kAwkward = 4;
constexpr float kImpossible = std::numeric_limits<float>::infinity();

}  // namespace

std::vector<uint64_t> TallyReader::read(std::span<const uint64_t> counters) const {
  std::vector<uint64_t> tallies = deriver.derive(counters);
  const auto others = counters.first(counterCount).subspan(deriver.counted().size());
  tallies.insert(tallies.end(), others.begin(), others.end());
  return tallies;
}

Probes::Probes(CodeList& code, const Runs& runs, const Target& target)
    : code_(code), runs_(runs), target_(target), conditionTallies_(code.operations.size()) {
  findLiveFlags();
  planRuns();
  planConditions();
  planCallFree();
  planStackChecks();
}

TallyId Probes::tallyOfCounter(uint32_t counter) const {
  return TallyId(runs_.size() + counter - reader_.deriver.counted().size());
}

TallyId Probes::tallyOfEffect(RunId run, uint32_t index) const {
  return conditionTallies_[index] ? conditionTallies_[index] : tallyOf(run);
}

void Probes::findLiveFlags() {
  areFlagsLive_.resize(code_.operations.size() + 1);
  for (bool hasGrown = true; std::exchange(hasGrown, false);) {
    for (size_t number = runs_.size(); number-- > 0;) {
      const Run& run = runs_[RunId(number)];
      bool isLive = (run.fallsThrough && areFlagsLive_[runs_[RunId(number + 1)].first]) ||
                    (run.target && areFlagsLive_[runs_[run.target].first]);
      if (run.flow == Flow::Next) areFlagsLive_[run.end] = isLive;
      for (uint32_t i = run.end; i-- > run.first;) {
        const Behaviour& behaviour = runs_.behaviourOf(i);
        isLive = behaviour.readsFlags || (isLive && !behaviour.writesFlags);
        hasGrown |= isLive && !areFlagsLive_[i];
        areFlagsLive_[i] = isLive;
      }
    }
  }
}

void Probes::planRuns() {
  IdVector<RunId, float> costs(runs_.size(), kImpossible);
  IdVector<RunId, uint32_t> places(runs_.size());
  for (const RunId id : runs_.ids()) {
    const Run& run = runs_[id];
    for (uint32_t i = run.first; i < run.end + (run.flow == Flow::Next ? 1 : 0); ++i) {
      const Seam seam = i < run.end ? runs_.behaviourOf(i).seam : Seam::Open;
      const float cost = run.frequency * (seam == Seam::Detour || areFlagsLive_[i] ? kAwkward : 1);
      if (seam == Seam::Closed || cost >= costs[id]) continue;
      costs[id] = cost;
      places[id] = i;
    }
  }
  reader_.deriver = CountDeriver(runs_, costs);
  for (const RunId id : reader_.deriver.counted()) {
    if (costs[id] == kImpossible) {
      throw code_.function->source->internalError("a counter has nowhere to go");
    }
    probes_.push_back({places[id], Kind::Count, reader_.counterCount++});
  }
}

void Probes::planConditions() {
  for (uint32_t i = 0; i < code_.operations.size(); ++i) {
    const Behaviour& behaviour = runs_.behaviourOf(i);
    const Cause cause = code_.operations[i].cause;
    const bool matters = behaviour.exits() || behaviour.instructionsIfTaken != 0 ||
                         cause == Cause::Move || (behaviour.values != 0 && cause != Cause::Program);
    if (!behaviour.isConditional || !matters) continue;
    conditionTallies_[i] = tallyOfCounter(reader_.counterCount);
    probes_.push_back({i, Kind::Count, reader_.counterCount++, true});
  }
}

void Probes::planCallFree() {
  std::vector<RunId> afterCalls = runs_.afterCalls();
  for (const RunId id : runs_.ids()) {
    if (runs_[id].isLandingPad) afterCalls.push_back(id);
  }
  if (afterCalls.empty()) return callFreeTallies_.push_back(tallyOf(kEntryRun));
  const auto withoutCall = runs_.nearest({&kEntryRun, 1}, Direction::Forward);
  const auto withCall = runs_.nearest(afterCalls, Direction::Forward);
  std::vector<RunId> doubtfulExits;
  for (const RunId id : runs_.ids()) {
    if (!runs_[id].exits() || !withoutCall[id]) continue;
    if (withCall[id]) {
      doubtfulExits.push_back(id);
    } else {
      callFreeTallies_.push_back(tallyOfEffect(id, runs_[id].last()));
    }
  }
  if (doubtfulExits.empty()) return;

  markCounter_ = reader_.counterCount++;
  const uint32_t sum = reader_.counterCount++;
  callFreeTallies_.push_back(tallyOfCounter(sum));
  probes_.push_back({0, Kind::Mark, markCounter_});
  const auto leadsToDoubt = runs_.nearest(doubtfulExits, Direction::Backward);
  for (const RunId id : afterCalls) {
    if (leadsToDoubt[id]) probes_.push_back({runs_[id].first, Kind::Unmark, markCounter_});
  }
  for (const RunId id : doubtfulExits) {
    const uint32_t exit = runs_[id].last();
    probes_.push_back({exit, Kind::AddMark, sum, runs_.behaviourOf(exit).isConditional});
  }
}

void Probes::planStackChecks() {
  probes_.push_back({0, Kind::CheckStack});
  bool isDue = false;
  for (uint32_t i = 0; i < code_.operations.size(); ++i) {
    const Behaviour& behaviour = runs_.behaviourOf(i);
    if (behaviour.lowersStack) {
      isDue = true;
    } else if (isDue && behaviour.seam == Seam::Open && !areFlagsLive_[i]) {
      probes_.push_back({i, Kind::CheckStack});
      isDue = false;
    }
  }
}

void Probes::planCallSequence() {
  probes_.push_back({0, Kind::Enter});
  for (const RunId id : runs_.ids()) {
    const Run& run = runs_[id];
    if (run.isLandingPad) probes_.push_back({run.first, Kind::Resume});
    if (run.exits()) {
      probes_.push_back({run.last(), Kind::Leave, 0, runs_.behaviourOf(run.last()).isConditional});
    } else if (run.flow == Flow::Call && code_.function->callsReturnsTwice) {
      probes_.push_back({run.end, Kind::Resume});
    }
  }
}

void Probes::write(const Probe& probe, const Operation* next, const ProbeSymbols& symbols,
                   ProbeCode& out) const {
  const Counters& counters = *target_.counters();
  const auto offsetOf = [&](uint32_t counter) {
    return CounterOffset{first_.bytes + static_cast<int32_t>(counter * sizeof(uint64_t))};
  };
  const CounterOffset counter = offsetOf(probe.counter);
  const LabelId skip = probe.sharesCondition ? out.code.newLabel() : LabelId();
  if (skip) counters.skipUnless(*next, skip, out.code);
  switch (probe.kind) {
    case Kind::CheckStack: counters.checkStack(symbols.deeper, out); break;
    case Kind::Enter: counters.callStub(symbols.enter, out); break;
    case Kind::Resume: counters.callStub(symbols.resume, out); break;
    case Kind::Leave: counters.callStub(symbols.leave, out); break;
    case Kind::Mark: counters.set(counter, true, out); break;
    case Kind::Unmark: counters.set(counter, false, out); break;
    case Kind::AddMark: counters.add(counter, offsetOf(markCounter_), out); break;
    case Kind::Count: counters.increment(counter, areFlagsLive_[probe.before] != 0, out); break;
  }
  if (skip) out.code.bind(skip);
}

void Probes::insert(CounterOffset first, const ProbeSymbols& symbols) {
  first_ = first;
  if (symbols.enter) planCallSequence();
  std::sort(probes_.begin(), probes_.end(), [](const Probe& a, const Probe& b) {
    return std::tie(a.before, a.kind, a.counter) < std::tie(b.before, b.kind, b.counter);
  });

  const Vector<Operation> original = std::exchange(code_.operations, {});
  code_.cause = Cause::Program;
  code_.source = {};
  CodeList cold{.function = code_.function};
  ProbeCode out{code_, cold, symbols.block, symbols.stackLimit};
  auto probe = probes_.begin();
  for (uint32_t i = 0; i <= original.size(); ++i) {
    const Operation* next = i < original.size() ? &original[i] : nullptr;
    const bool takesDetour = next != nullptr && runs_.behaviourOf(i).seam == Seam::Detour &&
                             probe != probes_.end() && probe->before == i;
    if (takesDetour) {
      const LabelId detour = code_.newLabel();
      target_.expand({.opcode = generic::kJump, .symbolic = detour}, code_);
      std::swap(code_.operations, cold.operations);
      code_.bind(detour);
    }
    for (; probe != probes_.end() && probe->before == i; ++probe) write(*probe, next, symbols, out);
    if (next != nullptr) code_.operations.push_back(*next);
    if (takesDetour) std::swap(code_.operations, cold.operations);
  }
  appendTo(code_.operations, cold.operations);
}

}  // namespace tenon
