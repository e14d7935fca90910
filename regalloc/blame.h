// Says whether a call or a lack of registers is the cause of each load from a slot and store to
// one.
//
// A load is a caller restore if, on some path back to where its value last had a register, there is
// a call that clobbers that register. A store takes the cause of its web's hottest load.
#pragma once

#include "tenon/regalloc/homes.h"

namespace tenon {

class Blame {
 public:
  Blame(const MachineFunction& function, const Predecessors& predecessors,
        const Positions& positions, const Webs& webs, const Homes& homes);

  /// Of a load that comes just after position `previous`, and runs this often.
  bool isLoadForCall(VirtualId web, Position previous, float frequency);
  /// Whether `web` holds one of the function's arguments at `position`.
  bool holdsArgument(VirtualId web, Position position) const;
  /// Once all the loads are known. `webs` has an entry for each store that allocation has added.
  void settleStores(std::span<MachineInstruction> instructions,
                    std::span<const VirtualId> webs) const;

 private:
  struct HottestLoad {
    float frequency = -1;
    bool isForCall = false;
  };
  RegisterSet clobberedAtCalls(VirtualId web);
  bool leftAtCall(VirtualId web, Position previous);
  Register lastRegister(VirtualId web, Position previous) const;

  const Predecessors& predecessors_;
  const Positions& positions_;
  const Webs& webs_;
  const Homes& homes_;
  Position arrival_;  ///< Where the arguments are defined.
  IdVector<VirtualId, HottestLoad> hottest_;
  IdVector<VirtualId, RegisterSet> clobberedAtCalls_;  ///< Empty until it is asked for.
  IdVector<BlockId, uint32_t> searchedBy_;
  uint32_t search_ = 0;
};

}  // namespace tenon
