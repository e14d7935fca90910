// What an allocator decided against a web, and why. It is kept only for `tenon explain`.
#pragma once

#include <vector>

#include "tenon/ir/machine/function.h"

namespace tenon {

struct Decision {
  enum class Kind : uint8_t {
    Clobbered,        ///< Set aside: no register lasts as long as it does.
    NotWorthIt,       ///< Set aside: doing without costs only `amount`, which is less than a save.
    Outweighed,       ///< Set aside: heavier webs hold all its registers. `amount` is its weight.
    Evicted,          ///< `rival`, of weight `rivalAmount`, took `reg` from it, of weight `amount`.
    Outbidden,        ///< `rival` gained more from its register than all who held that.
    Displaced,        ///< `rival` took its register for a loop that it only passes through.
    SplitAtSlowPath,  ///< The paths with its calls, and `amount` of its uses, are a piece.
    SplitAtLoop,      ///< A loop with `amount` of its uses is a piece.
    GivenRegion,      ///< It got `reg` in a region that has `amount` of its uses.
    CutIntoRuns,      ///< The `amount` uses that were left compete for registers block by block.
    Spilled,          ///< By an allocator that gives no reason. `amount` is its accesses.
    Cut,              ///< Likewise, into two.
  };
  Kind kind;
  VirtualId web;
  float amount = 0;
  Register reg;
  VirtualId rival;
  float rivalAmount = 0;
};

struct Decisions {
  std::vector<Decision> all;  ///< In the order in which they were made.
  IdVector<VirtualId, VirtualId> webOf;
};

}  // namespace tenon
