// Says where each web is at each position, and gives slots to those that need one.
//
// Webs share a slot if one has ended before the other starts.
#pragma once

#include "tenon/regalloc/parallel_move.h"

namespace tenon {

class Homes {
 public:
  Homes(MachineFunction& function, const Positions& positions, const Webs& webs,
        const Allocation& allocation);

  /// The webs that have no one register, in order of their starts.
  std::span<const VirtualId> splitWebs() const { return splitWebs_; }
  std::span<const Segment> segmentsOf(VirtualId web) const {
    return homes_[web].segments.in(allocation_.segments);
  }
  /// Null where the web is in no register, and for one that keeps a register throughout.
  const Segment* segmentAt(VirtualId web, Position position) const;
  Storage placeAt(VirtualId web, Position position) const {
    Register reg = allocation_.wholeRegisters[web];
    if (const Segment* segment = reg ? nullptr : segmentAt(web, position)) reg = segment->reg;
    return {reg, choose(!reg, homes_[web].slot, SlotId())};
  }
  Storage slotOf(VirtualId web) const { return {{}, homes_[web].slot}; }
  /// Only of a split web.
  bool crossesCall(VirtualId web) const { return homes_[web].crossesCall; }

 private:
  struct Home {
    Slice segments;
    SlotId slot;
    bool crossesCall = false;
  };
  void assignSlots(MachineFunction& function, const Webs& webs);

  const Allocation& allocation_;
  IdVector<VirtualId, Home> homes_;
  Vector<VirtualId> splitWebs_;
};

}  // namespace tenon
