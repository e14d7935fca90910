// What linear scan hands registers to: a whole web at first, and pieces of it once it is split.
#pragma once

#include "tenon/regalloc/webs.h"

namespace tenon {

struct Interval {
  /// How it is split if it finds no register. A piece is smaller than its parent, or at a later
  /// stage.
  enum class Stage : uint8_t {
    Whole,       ///< Into a region, then at loops, then into runs of uses.
    Region,      ///< Likewise.
    LastRegion,  ///< Into runs of uses.
    Loop,        ///< Likewise.
    Run,         ///< At its widest gaps.
    Minimal,     ///< It must get one.
  };

  VirtualId web;
  Stage stage = Stage::Whole;
  Register reg;
  bool hasHints = false;  ///< Whether some register might save it a move.
  /// The greatest chance that a run of the function meets it: as one of a few tiers, and exactly.
  uint8_t tier = 0;
  float chance = 0;
  Slice ranges;
  Slice uses;
  /// The accesses that it would cost in a slot, by frequency.
  float cost = 0;
  /// Cost for each position that it holds a register. The heavier of two intervals wins.
  float weight = 0;
  mutable float calls = -1;  ///< Assignment::callsAcross(), once that is known.
  RegisterSet usable;        ///< Those that its operands can be in.
  RegisterSet allowed;       ///< Those of them that nothing clobbers while it is live.
  /// The fixed registers of instructions in which it is tied. It avoids them if it can.
  RegisterSet shunned;
  RegisterSet fixed;  ///< Those that its fixed operands name.
};
using IntervalId = Id<Interval>;

/// An interval's ranges and uses while it is being cut up.
struct Cutting {
  Vector<Range> ranges;
  Vector<Use> uses;

  void clear() {
    ranges.clear();
    uses.clear();
  }
};

}  // namespace tenon
