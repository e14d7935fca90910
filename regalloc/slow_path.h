// Splits a web where the paths that call begin, so that shrink-wrapping can spare the others its
// callee-saved register.
//
//   entry:  v = argument; if (cached) return v.hit;      v stays in the register that brought it
//   miss:   call f; use v; call g; use v                 and only here moves to rbx
//
// The slow part is every block that a run is no likelier to reach than one of the web's calls. A
// loop goes to one part whole, so that no border runs more often than the function.
#pragma once

#include <optional>

#include "tenon/regalloc/assignment.h"

namespace tenon {

class SlowPathSplitter {
 public:
  SlowPathSplitter(const MachineFunction& function, const Positions& positions,
                   const Assignment& assignment)
      : function_(function), positions_(positions), assignment_(assignment) {}

  /// Whether to split `id`. If so, it fills the two parts.
  bool split(IntervalId id, Cutting& fast, Cutting& slow);

 private:
  BlockId outermostAt(Position position) const;
  float chanceOfLikeliestCall(IntervalId id, float limit) const;
  bool isReducible();

  const MachineFunction& function_;
  const Positions& positions_;
  const Assignment& assignment_;
  std::optional<bool> isReducible_;
};

}  // namespace tenon
