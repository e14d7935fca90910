// Which of a module's functions call which, and an order that has callees first.
//
// The order is that in which a depth-first search finishes with them. A call that closes a cycle
// goes to a function that comes later, and is left out, so what remains is free of cycles.
#pragma once

#include <vector>

#include "tenon/ir/module.h"

namespace tenon {

/// An index in Module::functions.
using FunctionId = Id<Definition>;

/// Whether every call by this name certainly reaches this module's definition, wherever that is.
bool isFinal(const Symbol& symbol, bool isPositionIndependent);

class CallGraph {
 public:
  struct Node {
    Slice callees;
    /// Some function waits for this one.
    bool hasCallers = false;
    bool isTailCalled = false;
    /// It may be called by code that does not wait for it: through a pointer, or around a cycle.
    bool hasBlindCallers = false;
  };

  /// Parses no body whose source can list its mentions.
  CallGraph(Module& module, bool isPositionIndependent);
  /// For a function that was added to the module since, with its one callee if it waits for that.
  void append(FunctionId callee = {});

  size_t size() const { return nodes_.size(); }
  const Node& operator[](FunctionId function) const { return nodes_[function]; }
  /// The final functions that it may call and that come before it in order(), by rising id.
  std::span<const FunctionId> calleesOf(FunctionId function) const {
    return nodes_[function].callees.in(callees_);
  }
  std::span<const FunctionId> order() const { return order_; }

 private:
  void addCallees(FunctionId caller, std::span<const Mention> mentions);
  void orderCalleesFirst();

  IdVector<FunctionId, Node> nodes_;
  IdVector<SymbolId, FunctionId> finalFunctions_;
  std::vector<FunctionId> callees_;
  std::vector<FunctionId> order_;
};

}  // namespace tenon
