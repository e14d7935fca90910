// Where an unoptimised function assigns its variables, and so which of them change between two
// places in its source.
//
//   1  x = a;          x@1 -- y@2
//   2  if (c) y = b;    |
//   3  f(x);            +--- y@3 (a dead merge)
//
// Each assignment is a node, whose parent is the one that dominates it most closely. So is each
// join where assignments of a variable merge. A merge is *dead* if nothing reads the variable from
// there on: pruned SSA form has no phi there, and so nothing to say that the variable has changed.
#pragma once

#include <unordered_map>
#include <unordered_set>

#include "tenon/ir/function.h"

namespace tenon {

/// A variable by its name and line, which are the same before and after optimising.
using VariableKey = uint64_t;
VariableKey keyOfVariable(const Descriptions& descriptions, DebugId entry);

/// How far `value` shifts to the left, if it is a shift by a constant; or else 0.
int constantShiftOf(const Function& function, Value value);

class AssignmentTree {
 public:
  struct Node;
  using NodeId = Id<Node>;
  /// No binding stands for a dead merge, or for a store at an index.
  enum class Kind : uint8_t { Store, Merge, Unrecorded };
  struct Node {
    VariableKey variable = 0;
    Fragment fragment;
    Kind kind = Kind::Store;
    NodeId parent;
    uint32_t depth = 0;
  };
  struct Place {
    NodeId latest;  ///< The last that has run, whenever control is there.
    /// More may have run, since instructions on both sides of them have this place, as in a macro.
    bool isVague = false;
    int shift = 0;  ///< That of its instructions.
  };

  static constexpr NodeId kRoot{0};

  explicit AssignmentTree(const Function& unoptimized);

  /// False if the variable's address is taken, so that it may change where there is no node.
  bool isComplete(VariableKey variable) const { return !escaping_.contains(variable); }
  bool dominates(NodeId first, NodeId second) const {
    return commonAncestor(first, second) == first;
  }
  /// Null if no instruction has that line and column.
  const Place* find(Location location) const {
    const auto found = places_.find(keyOf(location));
    return found == places_.end() ? nullptr : &found->second;
  }
  /// Visits those that dominate `to` but not `from`, the latest first.
  void forEachBetween(NodeId from, NodeId to, auto visit) const {
    for (const NodeId common = commonAncestor(from, to); to != common; to = nodes_[to].parent)
      visit(nodes_[to]);
  }

 private:
  static uint64_t keyOf(Location location) {
    return uint64_t{location.line} << 32 | location.column;
  }
  NodeId commonAncestor(NodeId first, NodeId second) const;
  NodeId add(NodeId parent, Node node);

  IdVector<NodeId, Node> nodes_;
  std::unordered_map<uint64_t, Place> places_;
  std::unordered_set<VariableKey> escaping_;
};

}  // namespace tenon
