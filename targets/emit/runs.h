// Cuts a function's finished code into runs: stretches that execute from end to end or not at all.
//
// A run ends at each label that something jumps to, and after each jump, exit and call. So a call
// that never returns, or that returns twice, leaves no count wrong. A run may be empty.
#pragma once

#include <span>
#include <vector>

#include "tenon/targets/emit/counters.h"
#include "tenon/targets/target.h"

namespace tenon {

using RunId = Id<struct Run>;
inline constexpr RunId kEntryRun{0};

struct Run {
  uint32_t first = 0;  ///< Its operations, up to but not including `end`.
  uint32_t end = 0;
  uint32_t instructions = 0;  ///< With the padding that it falls through.
  float frequency = 1;        ///< An estimate.
  Behaviour::Flow flow = Behaviour::Flow::Next;
  RunId target;              ///< Of a branch or a jump.
  bool fallsThrough = true;  ///< To the next run: perhaps by way of a call.
  bool isUnreachable = false;
  bool isIndirectTarget = false;
  bool isLandingPad = false;  ///< One kind of that.

  bool exits() const { return flow >= Behaviour::Flow::Return; }
  uint32_t last() const { return end - 1; }
};

class Runs {
 public:
  enum class Direction : uint8_t { Forward, Backward };

  /// assemble() has settled which of the branches in `code` are far.
  Runs(const CodeList& code, const Target& target);

  const Run& operator[](RunId id) const { return runs_[id]; }
  IdRange<RunId> ids() const { return runs_.ids(); }
  size_t size() const { return runs_.size(); }
  /// Those at which a call returns.
  std::vector<RunId> afterCalls() const;

  const Behaviour& behaviourOf(uint32_t operation) const { return behaviours_[operation]; }
  /// In bytes from the start of the function.
  uint32_t offsetOf(uint32_t operation) const { return offsets_[operation]; }
  uint32_t codeBytes() const { return offsets_.back(); }

  /// For each run, the nearest of `seeds` that leads to it without a call in between, or none.
  /// Backward, the nearest that it leads to.
  IdVector<RunId, RunId> nearest(std::span<const RunId> seeds, Direction direction) const;

 private:
  void measure(const CodeList& code, const Target& target);
  void cut(const CodeList& code, unsigned longestNopBytes);
  void connect();

  std::vector<Behaviour> behaviours_;
  std::vector<uint32_t> offsets_;
  IdVector<RunId, Run> runs_;
  /// By Direction. An extra node, last, lies between all indirect jumps and all their targets.
  std::array<IdVector<RunId, std::vector<RunId>>, 2> neighbours_;
};

}  // namespace tenon
