// Chooses the runs that need no counter, and works their counts out from the others.
//
// Knuth's method. Take each run as an edge between the places where control splits or joins. As
// much flows into a place as out of it, so the edges of a spanning tree follow from the rest; the
// tree that is taken holds the runs that would cost most to count. Calls, exits and indirect jumps
// all lead to one place, the outside, of which nothing is assumed.
#pragma once

#include "tenon/targets/emit/runs.h"

namespace tenon {

class CountDeriver {
 public:
  CountDeriver() = default;
  /// `costs` says what it would cost to count each run.
  CountDeriver(const Runs& runs, const IdVector<RunId, float>& costs);

  /// The runs that need counters.
  std::span<const RunId> counted() const { return counted_; }
  /// From a count for each of counted(), a count for each run. One that executes no instruction,
  /// unless it is the entry, gets 0.
  std::vector<uint64_t> derive(std::span<const uint64_t> counts) const;

 private:
  /// Places are numbered by the runs that start there.
  struct Edge {
    RunId from;
    RunId to;
  };
  /// All the other runs at `place` are known by the time that `run` is derived.
  struct Step {
    RunId run;
    RunId place;
  };
  void orderSteps(std::span<const RunId> tree, RunId outside);

  IdVector<RunId, Edge> edges_;
  std::vector<RunId> counted_;
  std::vector<Step> steps_;
};

}  // namespace tenon
