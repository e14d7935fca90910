// Induction variables, and the values that are linear functions of them.
#pragma once

#include <array>
#include <optional>

#include "tenon/ir/analysis/control_flow.h"

namespace tenon {

/// The one block outside `loop` that leads to it, if it leads nowhere else; or none.
BlockId preheaderOf(const LoopNest& flow, LoopId loop);

inline bool isInvariant(const Function& function, const LoopNest& flow, LoopId loop, Value value) {
  return !function[value].block || !flow.loops.contains(loop, function[value].block);
}

/// If `phi` heads a loop and every back edge brings it the same `phi + invariant`, that Add.
Value incrementOf(const Function& function, const LoopNest& flow, Value phi);

struct Induction {
  Value phi;
  Value start;
  Value step;
  Value increment;
};

/// `variable * scale * factor + terms + offset`, wrapping like the type of the variable.
struct Linear {
  struct Term {
    Value invariant;
    uint64_t coefficient = 0;
    bool hasFactor = false;  ///< It too is multiplied by `factor`.
    bool operator==(const Term&) const = default;
  };
  uint32_t variable = 0;  ///< Its number among the loop's variables.
  uint64_t scale = 1;
  Value factor;               ///< An invariant, or none for 1.
  std::array<Term, 3> terms;  ///< By rising id; those not in use have no invariant.
  uint64_t offset = 0;

  bool isScaled() const { return scale != 1 || factor; }
  bool hasTerms() const { return static_cast<bool>(terms[0].invariant); }
  bool hasStrideOf(const Linear& other) const {
    return variable == other.variable && scale == other.scale && factor == other.factor;
  }
  bool isParallelTo(const Linear& other) const {
    return hasStrideOf(other) && terms == other.terms;
  }
};

/// The induction variables of `loop`, which has a preheader.
Vector<Induction> findInductions(const Function& function, const LoopNest& flow, LoopId loop);

/// What `instruction` computes from an operand that is `linear` in `variable` and one that is the
/// invariant `other`, if that is linear too.
std::optional<Linear> combine(const Function& function, const Instruction& instruction,
                              const Induction& variable, Linear linear, Value other);

}  // namespace tenon
