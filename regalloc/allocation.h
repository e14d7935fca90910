// What an allocator decides.
#pragma once

#include "tenon/regalloc/occupancy.h"
#include "tenon/regalloc/webs.h"

namespace tenon {

/// A part of one range of a web, spent in a register. It starts where that range does, or at a
/// read position.
struct Segment {
  VirtualId web;
  Range range;
  Register reg;
  /// Segments that were given their register together, and between which no move is needed.
  uint32_t piece;
};

struct Allocation {
  /// The register of each web that keeps one throughout. Any other web is in its slot wherever it
  /// has no segment; a constant is then nowhere, and is rematerialised.
  IdVector<VirtualId, Register> wholeRegisters;
  Vector<Segment> segments;  ///< By web, then by position.
  uint32_t pieceCount = 0;
  Occupancy occupancy;
  /// Registers that may be borrowed, where they are free, at no cost.
  RegisterSet borrowable;
};

}  // namespace tenon
