// What the optimiser adds to value numbering: constants that follow from the branches taken, loads
// whose values are known, and algebra that pays only on code that no optimiser has seen.
//
// Blocks are visited in a preorder of the dominator tree. One that no live edge has reached by then
// is skipped, and phis ignore the edges from it: conditional constant propagation (Wegman and
// Zadeck 1991) that takes every back edge to be live.
#pragma once

#include "tenon/ir/analysis/uses.h"
#include "tenon/ir/optimize/conditions.h"
#include "tenon/ir/optimize/load_forwarding.h"

namespace tenon {

class Insight {
 public:
  Insight(Function& function, const Dominance& flow, const ModuleFacts& facts);

  /// False if the block is dead.
  bool enter(BlockId block);
  /// Of a block that was entered, once its instructions are visited.
  void leave(BlockId block);
  /// Whether control may pass from `from` to the block that is entered.
  bool isLive(BlockId from) const;
  /// A value that does the job of `value`, or none. It may also add instructions before `value`,
  /// give it other operands, or remove it if it has no result.
  Value simplify(Value value);
  void noteReplaced(Value value, Value replacement);

  /// Whether a terminator now has a constant to choose by.
  bool hasSettledBranches() const { return hasSettledBranches_; }

 private:
  Value simplifyCall(Value call);

  Function& function_;
  const Dominance& flow_;
  const ModuleFacts& facts_;
  UseCounts uses_;  ///< Only roughly right.
  Aliases aliases_;
  Conditions conditions_;
  LoadForwarder loads_;
  Builder builder_;
  BlockId block_;
  enum class State : uint8_t { Unseen, Dead, Live };
  IdVector<BlockId, State> states_;
  IdVector<BlockId, BlockId> onlyWayOut_;
  Vector<Value> constantCalls_;  ///< The latest that read no memory.
  bool hasSettledBranches_ = false;
};

/// Value numbering, in ir/passes/number_values.cpp.
void numberValues(Function& function, const Dominance& flow, Insight& insight);

/// A simpler value for the pure, scalar `value`, which `builder` inserts before; or none.
Value applyAlgebra(Builder& builder, Value value, const UseCounts& uses,
                   const Conditions& conditions);

/// Likewise for a call to the C library. Only the last instruction that it inserts may have an
/// effect.
Value foldLibraryCall(Builder& builder, Value call, const ModuleFacts& facts);
/// The answer to a Query of an object's size, if it is known; or none.
Value foldObjectSize(Function& function, Value query, const ModuleFacts& facts);

}  // namespace tenon
