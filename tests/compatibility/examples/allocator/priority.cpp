// A register allocator that lives outside Tenon. This program is all of `tenon`, with one more
// choice: `--regalloc priority`.
//
// Lifetimes choose in order of their weight: cost for each position that they occupy. One that
// finds no free register evicts lighter ones. Failing that, the loop around its hottest use is
// split off to compete alone. Failing that, it is spilled.
#include <tenon/tenon.h>

#include <algorithm>
#include <limits>
#include <queue>

namespace {

using namespace tenon;

class PriorityAllocator {
 public:
  explicit PriorityAllocator(AllocationProblem& problem) : problem_(problem) {}

  void run() {
    enqueue(problem_.waiting());
    while (!queue_.empty()) {
      const LifetimeId id = queue_.top().second;
      queue_.pop();
      if (takeFreeRegister(id) || evictLighter(id) || splitAroundLoop(id)) continue;
      if (!problem_[id].isTemporary) enqueue(problem_.spill(id));
    }
  }

 private:
  float weightOf(LifetimeId id) const {
    constexpr float kShortest = 50;  // Among short lifetimes, cost alone decides.
    if (problem_[id].isTemporary) return std::numeric_limits<float>::infinity();
    float length = kShortest;
    for (const Range& range : problem_.rangesOf(id)) length += range.end - range.start;
    return problem_[id].cost / length;
  }

  void enqueue(std::span<const LifetimeId> ids) {
    for (const LifetimeId id : ids) queue_.emplace(weightOf(id), id);
  }

  bool takeFreeRegister(LifetimeId id) {
    const RegisterSet free = problem_.freeFor(id);
    if (free.empty() || problem_.usesOf(id).empty()) return false;
    problem_.assign(id, problem_.bestOf(id, free));
    return true;
  }

  /// Only the strictly lighter are evicted, so two lifetimes never take turns for ever.
  bool evictLighter(LifetimeId id) {
    Register best;
    float lightest = weightOf(id);
    for (const Register reg : problem_[id].allowed) {
      float heaviest = 0;
      for (const LifetimeId rival : problem_.rivalsFor(id, reg))
        heaviest = std::max(heaviest, weightOf(rival));
      if (heaviest >= lightest) continue;
      best = reg;
      lightest = heaviest;
    }
    if (!best) return false;
    const std::vector<LifetimeId> rivals = problem_.rivalsFor(id, best);
    for (const LifetimeId rival : rivals) problem_.unassign(rival);
    enqueue(rivals);
    problem_.assign(id, best);
    return true;
  }

  /// The blocks of a loop lie together, so it takes one cut on each side. This makes one of them.
  bool splitAroundLoop(LifetimeId id) {
    if (problem_[id].isTemporary || problem_.usesOf(id).empty()) return false;
    const Positions& positions = problem_.positions();
    const auto& blocks = problem_.function().blocks;
    const Use hottest = std::ranges::max(problem_.usesOf(id), {}, &Use::frequency);
    const BlockId header = blocks[positions.blockAt(hottest.position)].loopHeader;
    if (!header) return false;
    const BlockId last(blocks[header].loopEnd.index - 1);
    for (const Position cut : {positions.rangeOf(header).start, positions.rangeOf(last).end}) {
      if (cut <= problem_[id].start || cut >= problem_[id].end) continue;
      enqueue(problem_.split(id, instructionAt(cut)));
      return true;
    }
    return false;
  }

  AllocationProblem& problem_;
  std::priority_queue<std::pair<float, LifetimeId>> queue_;
};

}  // namespace

int main(int argc, char** argv) {
  Extensions extensions;
  extensions.addAllocator("priority",
                          [](AllocationProblem& problem) { PriorityAllocator(problem).run(); });
  return runCommandLine(argc, argv, extensions);
}
