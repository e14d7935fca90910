// Makes the code of an imagined system run on the real one. It changes each function only after
// that has been counted, and what it adds is not counted.
//
//   as it is counted     as it runs
//   call f               call f.body
//   call strlen          call an exit bridge
//   call *rbx            r11 = rbx; call a dispatcher
//
// Every name and every pointer leads to the real convention: a function's name passes to an entry
// bridge. The entry bridges of one family of conventions lie side by side, so a dispatcher knows a
// pointer to one by its address, and jumps past it; any other pointer takes an exit bridge. A
// bridge between equal conventions is a jump.
//
// What a call needs is known when it is selected, but what its callee is only when all are
// compiled. So each call is sent to a symbol of its own kind, a route, which is defined at the end.
#pragma once

#include <map>

#include "tenon/pipeline/boundary/imagined_system.h"
#include "tenon/targets/emit/assembler.h"

namespace tenon {

class Glue final : public ConventionSource {
 public:
  Glue(Module& module, const CompileOptions& options, const ImaginedSystem& system);

  /// After selection: gives each call its route.
  void planCalls(MachineFunction& function, const ConventionSource& conventions);
  /// After counting. Callers were told that the function has `published`, in place of `declared`.
  void divertCalls(CodeList& code, const Frame& frame, const Convention& declared,
                   const Convention& published);
  /// After that: the code gets a name of its own, and leaves the old one to its entry bridge.
  void giveUpName(Function& function);
  /// Adds to the module what the code so far needs, and says whether that was anything.
  bool defineBridges();

  // The conventions of what defineBridges() adds.
  const Convention& ofFunction(const Function& function) const override;
  Callee ofCall(const Function& caller, Value call) const override;

 private:
  struct Route {
    SymbolId callee;  ///< None if its address comes in the convention's scratch register.
    const Convention* convention;
    const Convention* family;  ///< Null if it and its callee have agreed on one of their own.
    ConventionName name;
    Prototype prototype;  ///< Empty where nothing has to be moved.
    bool isTransparent;
    /// The caller needs its frame pointer afterwards, which the convention does not preserve.
    bool keepsFramePointer;
    bool operator==(const Route&) const = default;
  };
  struct Body {
    uint32_t number = 0;  ///< In Module::functions.
    const Convention* convention = nullptr;
    const Convention* family = nullptr;
    ConventionName name = ConventionName::Platform;
    Prototype prototype;
    SymbolId symbol;
    bool hasEntry = false;
  };
  struct Crossing {
    const Convention* own;
    const Convention* callee;
  };
  struct EntryRange {
    SymbolId first;
    SymbolId last;
  };

  // glue.cpp
  SymbolId addSymbol(std::string_view name);
  bool isOurs(SymbolId callee) const;
  SymbolId symbolOf(const Route& route);
  RegisterSet lostOnTheWay(const CallFacts& call, const MachineFunction& function) const;
  void addKeepsake(CallFacts& call, MachineFunction& function, SlotId& shared) const;
  std::array<Register, 2> realCarriers() const;
  void addLandingPad(CallFacts& call, const Frame& frame, CodeList& code) const;
  void transferKeepsake(MachineOpcode opcode, const CallFacts& call, const Frame& frame,
                        CodeList& code) const;
  void divert(Operation call, const CallFacts& facts, CodeList& code) const;

  // define_bridges.cpp
  const Convention* keep(Convention convention);
  const Convention* jumping(Register scratch);
  void define(Function function, Crossing crossing, Function::Glue role = Function::Glue::Inner);
  void defineJump(SymbolId name, SymbolId target);
  void defineEntries(bool areDispatchedTo);
  SymbolId defineEntry(SymbolId function);
  void defineRoute(SymbolId name, Route route);
  void defineExit(SymbolId name, const Route& route);

  Module& module_;
  const ImaginedSystem& system_;
  const Target& target_;
  const bool isWholeProgram_;
  SymbolId cells_;  ///< Where the imaginary registers live, if there are any.

  std::map<SymbolId, Route> routes_;
  std::multimap<SymbolId, SymbolId> routesByCallee_;
  std::map<SymbolId, Body> bodies_;  ///< By the names that they had.
  std::vector<SymbolId> mentioned_;  ///< Since the last entry bridges were defined.
  std::map<SymbolId, Crossing> crossings_;
  std::map<const Convention*, EntryRange> entries_;  ///< By family.
  std::deque<Convention> conventions_;
  bool hasBridges_ = false;
};

}  // namespace tenon
