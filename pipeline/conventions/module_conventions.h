// Decides the convention of every function and call in a module, and keeps the boundary safe.
//
// A function takes the chosen convention unless something ties it to the platform's. If outside
// code can reach it, its name and address then pass to an entry bridge. So every function pointer
// still leads to the platform's convention, and no analysis need follow pointers through the heap.
// A direct call goes past the bridge only if no linker can give the name to another function.
//
// In a whole program, the entry bridges of each prototype lie side by side, each marked with the
// distance to its function. An indirect call goes to its prototype's dispatcher, which tests the
// pointer against that range and jumps past the bridge; any other pointer takes an exit bridge.
#pragma once

#include <deque>

#include "tenon/frames/placement.h"
#include "tenon/pipeline/conventions/choice.h"
#include "tenon/pipeline/conventions/survey.h"
#include "tenon/pipeline/ipra/ipra.h"

namespace tenon {

class ModuleConventions final : public ConventionSource {
 public:
  /// Adds the bridges to `module`. Reads no body if the options choose the platform's convention.
  ModuleConventions(Module& module, const CompileOptions& options)
      : ModuleConventions(module, options, chooseConvention(options), nullptr) {}
  /// `system`, if there is one, answers wherever a function or a call is as its source says.
  ModuleConventions(Module& module, const CompileOptions& options, ConventionChoice choice,
                    const ConventionSource* system);

  /// Whether any function has a convention that the options chose.
  bool hasChosen() const { return !routes_.empty(); }
  /// Null unless functions are compiled callees first.
  Ipra* ipra() const { return ipra_.get(); }
  /// Sends the calls of a function that was just read to where its callees now are.
  void apply(Function& function, const Definition& definition) const;

  const Convention& ofFunction(const Function& function) const override;
  Callee ofCall(const Function& caller, Value call) const override;

 private:
  /// What a symbol stands for. The conventions are null if they are as the source says.
  struct Route {
    SymbolId body;  ///< Where a direct call of the chosen convention goes.
    const Convention* own = nullptr;
    const Convention* forCallers = nullptr;  ///< A dispatcher's differs from its own.
  };

  const Convention& named(const Signature& signature, const Function& user) const;
  const Route& routeOf(SymbolId symbol) const;
  const Convention* keep(Convention convention);
  const Convention* preservingFramePointer(const Convention* convention);

  const char* obstacleFor(SymbolId function) const;
  void warnOfUnusedOverrides() const;
  const Convention* wantedFor(SymbolId function) const;
  bool isDispatched(SymbolId function) const;
  void chooseFunctions();
  SymbolId addSymbol(const std::string& name, const Convention* convention);
  void addEntryBridge(SymbolId function, Location location);
  void addDispatcher(PrototypeId prototype, std::span<const Definition> members);
  void dispatch(Function& function, Value call, PrototypeId prototype) const;

  Module& module_;
  const CompileOptions& options_;
  const Target& target_;
  const ConventionChoice choice_;
  const ConventionSource* system_;
  /// The choice is the platform's convention, less the registers that the machine lacks.
  bool isOnlyShrunk_ = false;
  std::deque<Convention> derived_;
  Survey survey_;
  IdVector<SymbolId, Route> routes_;
  IdVector<PrototypeId, SymbolId> dispatchers_;
  std::unique_ptr<Ipra> ipra_;
};

}  // namespace tenon
