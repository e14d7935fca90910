// Interprocedural register allocation (Chow 1988; Wall 1986): each function tells its callers what
// it really needs and clobbers.
//
// Functions are compiled callees first. Once one has its frame, it publishes an *exact* convention,
// whose preserved set is all the registers that a call leaves alone. Callers that waited for it
// take their calls' clobber masks from that, in place of the declared convention.
//
// A function whose callers all wait for it is *free*. It starts from a draft that promises only the
// frame pointer. Allocation then chooses the registers that its arguments arrive in, and frame
// placement chooses which others it saves and which it leaves to its callers.
#pragma once

#include <forward_list>
#include <memory>
#include <optional>

#include "tenon/frames/placement.h"
#include "tenon/pipeline/ipra/call_graph.h"
#include "tenon/pipeline/ipra/inline_leaves.h"
#include "tenon/pipeline/pipeline.h"

namespace tenon {

class Ipra {
 public:
  /// `graph` covers all of the module's functions, of which some `mayBeFree`.
  Ipra(const Module& module, const CompileOptions& options, CallGraph graph, bool mayBeFree);

  const CallGraph& graph() const { return graph_; }

  // For the thread that compiles the function, in this order.

  void inlineLeavesInto(Function& function) const;
  /// Decides whether `function` is free.
  void open(const Function& function, const Convention& declared);
  void publish(const MachineFunction& function, const Frame& frame, const Convention& convention);

  /// These give nothing where the declared convention holds.
  const Convention* ofFunction(const Function& function) const;
  const Convention* published(const Function& function) const;
  std::optional<Callee> ofCall(const Function& caller, Value call) const;
  Negotiation negotiationOf(const Function& function) const;

 private:
  struct Terms {
    /// Of a free function, while it is compiled.
    std::unique_ptr<Convention> draft;
    /// What it must leave to its callers as the platform's convention does. One of them may be an
    /// interpreter's loop, which loses far more by a preserved register than any callee gains.
    RegisterSet spared;
    std::unique_ptr<Convention> exact;
    /// Made for its calls: what the targets of an indirect one have in common, or what is left of
    /// a callee that returns twice.
    mutable std::forward_list<Convention> shared;
    /// Of a leaf that callers may copy.
    std::unique_ptr<InlineBody> body;
    /// It may hand over, by tail calls alone, to code that the graph does not order before it.
    bool mayJumpAnywhere = false;
  };

  FunctionId idOf(SymbolId symbol) const {
    return symbol.index < ids_.size() ? ids_[symbol] : FunctionId();
  }
  /// Null unless `caller` has waited for `callee`.
  const Terms* termsFor(FunctionId caller, SymbolId callee) const;
  std::optional<Callee> ofIndirectCall(const Function& caller, Value call) const;
  Convention draftFor(const Function& function, const Convention& platform,
                      RegisterSet spared) const;

  const Target& target_;
  const bool freesAll_;
  const bool divertsPointers_;  ///< Glue takes the target of each call in a scratch register.
  const CallGraph graph_;
  IdVector<SymbolId, FunctionId> ids_;
  IdVector<FunctionId, Flag> mayBeFree_;
  IdVector<FunctionId, Terms> terms_;
};

/// Whether all that calls a function waits for it, apart from code outside the module.
bool hasOnlyKnownCallers(const Symbol& symbol, const CallGraph::Node& node);

}  // namespace tenon
