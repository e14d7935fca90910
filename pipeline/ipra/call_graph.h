// Which of a module's functions call which, and an order that has callees first.
//
// The order is that in which a depth-first search finishes with them. A call that closes a cycle
// goes to a function that comes later, and is left out, so what remains is free of cycles.
#pragma once

#include <functional>
#include <vector>

#include "tenon/frames/nesting/lower_nesting.h"
#include "tenon/ir/module.h"

namespace tenon {

/// An index in Module::functions.
using FunctionId = Id<Definition>;

/// Whether this name certainly means this module's definition, which lies with the rest of it.
bool isFinal(const Symbol& symbol, const Surroundings& surroundings);

class CallGraph {
 public:
  struct Node {
    Slice callees;
    uint32_t size = 1;      ///< As in its Definition.
    uint32_t mentions = 0;  ///< In all bodies, or perhaps more.
    /// Some function waits for this one.
    bool hasCallers = false;
    bool hasBridge = false;  ///< Outside code reaches it through one.
    bool isTailCalled = false;
    /// It may be called by code that does not wait for it: through a pointer, or around a cycle.
    bool hasBlindCallers = false;
  };

  /// Parses no body whose source can list its mentions.
  /// If it `followsPointers`, a function also waits for those whose addresses it takes or looks up.
  /// Functions wait only for those that are `isAwaited`; by default, for the final ones.
  CallGraph(Module& module, const Surroundings& surroundings, bool followsPointers,
            unsigned threads = 1, const std::function<bool(const Definition&)>& isAwaited = {});
  /// For a function that was added to the module since, with its one callee if it waits for that.
  void append(FunctionId callee = {});

  void addBlindCaller(FunctionId function) { nodes_[function].hasBlindCallers = true; }

  size_t size() const { return nodes_.size(); }
  const Node& operator[](FunctionId function) const { return nodes_[function]; }
  /// The final functions that it may call and that come before it in order(), by rising id.
  std::span<const FunctionId> calleesOf(FunctionId function) const {
    return nodes_[function].callees.in(callees_);
  }
  std::span<const FunctionId> order() const { return order_; }
  /// The entries of `symbol`, if it is a short constant array of final functions and nulls.
  std::span<const DataAddress> tableAt(SymbolId symbol) const {
    return symbol.index < tables_.size() ? tables_[symbol] : std::span<const DataAddress>();
  }

  FunctionId finalFunctionAt(SymbolId symbol) const {
    return symbol.index < finalFunctions_.size() ? finalFunctions_[symbol] : FunctionId();
  }

 private:
  void findTables(const Module& module, const Surroundings& surroundings);
  void addCallees(FunctionId caller, std::span<const Mention> mentions);
  void orderCalleesFirst();

  IdVector<FunctionId, Node> nodes_;
  IdVector<SymbolId, FunctionId> finalFunctions_;
  /// Empty unless pointers are followed.
  IdVector<SymbolId, std::span<const DataAddress>> tables_;
  std::vector<FunctionId> callees_;
  std::vector<FunctionId> order_;
};

}  // namespace tenon
