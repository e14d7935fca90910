#include "tenon/pipeline/optimizer/steps.h"

#include <array>

#include "tenon/ir/passes/passes.h"

namespace tenon {
namespace {

using enum Step::When;

void tidy(StepContext& s) {
  if (std::exchange(s.isUntidy, false)) simplify(s.function, s.facts);
}

void makeScalars(StepContext& s) {
  promoteLocals(s.function);
  splitAggregates(s.function);
  promoteLocals(s.function);
}

/// Runs `pass`, and cleans up after it if it has changed anything.
template <bool (*kPass)(Function&)>
void thenTidy(StepContext& s) {
  s.isUntidy |= kPass(s.function);
  tidy(s);
}

void inlineCallees(StepContext& s) {
  applyEffects(s.function, [&](SymbolId symbol) {
    const Summary* callee = s.lookUp(symbol);
    return callee != nullptr ? callee->effects : CallEffects();
  });
  simplifyControlFlow(s.function);
  if (inlineWhatPays(s.function, s.lookUp, s.keepsCalls)) {
    simplifyControlFlow(s.function);
    makeScalars(s);
    s.isUntidy = true;
  }
}

void thread(StepContext& s) {
  constexpr int kMostRounds = 2;
  for (int round = 0; round < kMostRounds && threadJumps(s.function); ++round)
    simplify(s.function, s.facts);
}

void convert(StepContext& s) {
  constexpr int kMostRounds = 3;
  for (int round = 0; round < kMostRounds && convertIfs(s.function); ++round) {
    simplifyControlFlow(s.function);
    s.isUntidy = true;
  }
}

void unroll(StepContext& s) {
  constexpr int kDeepestNest = 3;
  for (int round = 0; round < kDeepestNest && unrollLoops(s.function); ++round) {
    simplify(s.function, s.facts);
    makeScalars(s);
    s.isUntidy = true;
  }
}

// clang-format off
constexpr auto kBeforeCallers = std::to_array<Step>({
  {"split aggregates",   Required,   makeScalars},
  {"inline calls",       Required,   inlineCallees},
  {"simplify",           Optimizing, tidy},
  {"thread jumps",       Optimizing, thread},
  {"convert ifs",        Optimizing, convert},
  {"find tail calls",    Optimizing, [](StepContext& s) { if (!s.keepsCalls && findTailCalls(s.function, s.facts, s.isExact)) simplify(s.function, s.facts); }},
  {"rotate loops",       InLoops,    thenTidy<rotateLoops>},
  {"hoist loads",        InLoops,    [](StepContext& s) { s.isUntidy |= hoistLoads(s.function, s.facts); }},
  {"unroll loops",       InLoops,    unroll},
  {"widen counters",     InLoops,    thenTidy<widenCounters>},
  {"collapse loops",     InLoops,    [](StepContext& s) { s.isUntidy |= collapseLoops(s.function, s.facts); }},
  {"simplify",           Optimizing, tidy},
  {"remove dead stores", Optimizing, [](StepContext& s) { removeDeadStores(s.function, s.facts); removeDeadCode(s.function); }},
  {"compact",            Required,   [](StepContext& s) { s.function = compacted(s.function); }},
});

constexpr auto kBeforeBackEnd = std::to_array<Step>({
  {"close queries",      Required,   [](StepContext& s) { if (closeQueries(s.function)) { simplify(s.function, s.facts); } }},
  {"drop promises",      Required,   [](StepContext& s) { dropPromises(s.function); }},
});
// clang-format on

}  // namespace

std::span<const Step> stepsBeforeCallers() { return kBeforeCallers; }
std::span<const Step> stepsBeforeBackEnd() { return kBeforeBackEnd; }

}  // namespace tenon
