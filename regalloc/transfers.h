// Resolution (Traub, Holloway and Smith 1998): finds the moves that carry each web from one of its
// places to the next, and the copies of phis. Where a segment starts and the web was in its slot,
// that is a reload; where one ends and the web lives on, it may be a store.
//
// A web's slot is kept valid in whichever way runs least often: by a store after each definition;
// by a store wherever the web leaves a register that may hold something newer than the slot; or, if
// it has one definition, by one store in a block that dominates all those exits. So a value that is
// made at the entry, and leaves its register around a call in a loop that few runs reach, is stored
// just before that loop.
#pragma once

#include "tenon/regalloc/homes.h"

namespace tenon {

struct Transfers {
  /// Made before the instruction at `position`. One at a write position is a store from a register
  /// that the instruction may overwrite, and comes after those at its read position.
  struct InBlock {
    Position position;
    Move move;
  };
  struct OnEdge {
    BlockId from;
    BlockId to;
    Move move;
  };
  Vector<InBlock> inBlocks;  ///< By position.
  Vector<OnEdge> onEdges;    ///< By source, then by target.
  IdVector<VirtualId, Flag> storesAtDefinitions;
};

Transfers findTransfers(const MachineFunction& function, const Predecessors& predecessors,
                        const Positions& positions, const Webs& webs, const Allocation& allocation,
                        const Homes& homes);

}  // namespace tenon
