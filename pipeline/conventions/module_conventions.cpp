#include "tenon/pipeline/conventions/module_conventions.h"

#include <fmt/core.h>

#include <algorithm>

#include "tenon/ir/analysis/calls.h"
#include "tenon/ir/library_names.h"
#include "tenon/pipeline/conventions/bridges.h"
#include "tenon/pipeline/conventions/machine.h"

namespace tenon {
namespace {

bool isPlatform(const Convention& convention, const Target& target) {
  return areAlike(convention, *target.convention(ConventionName::Platform));
}

bool isShrunkPlatform(const Convention& convention, const Target& target) {
  Convention shrunk = *target.convention(ConventionName::Platform);
  shrinkToFit(shrunk, target);
  return areAlike(shrunk, convention);
}

bool travelsAlike(const Prototype& prototype, const Convention& first, const Convention& second,
                  const Module& module) {
  Placement one, other;
  place(prototype.view(), first, module, one);
  place(prototype.view(), second, module, other);
  const auto whereIs = [](const Piece& piece) { return std::pair(piece.reg, piece.stackOffset); };
  return std::ranges::equal(one.arguments, other.arguments, {}, whereIs, whereIs) &&
         std::ranges::equal(one.results, other.results, {}, whereIs, whereIs);
}

}  // namespace

ModuleConventions::ModuleConventions(Module& module, const CompileOptions& options,
                                     ConventionChoice choice, const ConventionSource* system)
    : module_(module),
      options_(options),
      target_(*options.target),
      choice_(std::move(choice)),
      system_(system) {
  // The text of the IR has no way to say which convention was chosen.
  if (options.emit == Emit::Ir) return;
  const bool isPlain = choice_.overrides.empty() && isPlatform(choice_.convention, target_);
  std::optional<CallGraph> graph;
  if (looksAcrossCalls(options))
    graph.emplace(module, options.surroundings(), options.convention == kPerFunction,
                  options.threads);
  if (!isPlain) {
    isOnlyShrunk_ = choice_.overrides.empty() && isShrunkPlatform(choice_.convention, target_);
    survey_ = survey(module, *target_.convention(ConventionName::Platform));
    routes_.resize(module.symbols.size());
    dispatchers_.resize(survey_.prototypes.size());
    if (options.warn) warnOfUnusedOverrides();
    chooseFunctions();
  }
  if (!graph) return;
  const bool mayBeFree = (isPlain || isOnlyShrunk_) && freesFunctions(options);
  for (const FunctionId id : IdRange<FunctionId>{static_cast<uint32_t>(graph->size())}) {
    if (routeOf(module.functions[id.index].symbol).own != nullptr) graph->addBlindCaller(id);
  }
  while (graph->size() < module.functions.size()) graph->append();
  if (mayBeFree && options.convention == kPerFunction) bridgeVisibleFunctions(module, *graph);
  ipra_ = std::make_unique<Ipra>(module, options, std::move(*graph), mayBeFree);
}

// Planning.

const Convention* ModuleConventions::keep(Convention convention) {
  return &derived_.emplace_back(std::move(convention));
}

/// A caller that finds its frame through the frame pointer cannot lose that register in a call.
const Convention* ModuleConventions::preservingFramePointer(const Convention* convention) {
  if (convention->preserved.contains(target_.registers.framePointer)) return convention;
  Convention wider = *convention;
  wider.preserved.add(target_.registers.framePointer);
  return keep(std::move(wider));
}

/// Why `function` can take no chosen convention, as a clause; or null.
const char* ModuleConventions::obstacleFor(SymbolId function) const {
  const Symbol& symbol = module_.symbols[function];
  const SymbolUsage& usage = survey_.symbols[function];
  if (usage.obstacle != nullptr) return usage.obstacle;
  if (!usage.prototype) return "it is an alias or a variable";
  if (symbol.linkage == Linkage::Weak) return "it is weak";
  if (!symbol.comdat.empty()) return "it is in a comdat";
  if (!symbol.section.empty()) return "it is in a named section";
  if (!bindsLocally(symbol, options_.isPositionIndependent)) return "it is replaceable under -fPIC";
  return nullptr;
}

void ModuleConventions::warnOfUnusedOverrides() const {
  for (const auto& [name, convention] : choice_.overrides) {
    const SymbolId function = module_.find(name);
    const char* obstacle = nullptr;
    if (function && module_.symbols[function].isDefined) {
      const bool asksForWhatItHas =
          isPlatform(convention, target_) && !survey_.symbols[function].namesConvention;
      if (!asksForWhatItHas) obstacle = obstacleFor(function);
    } else if (options_.isWholeProgram) {  // Otherwise the entry may be for another module.
      obstacle = "the program has no function of that name, or it was inlined away";
    }
    if (obstacle == nullptr) continue;
    options_.warn(fmt::format("{}: warning: the entry for '{}' has no effect: {}",
                              choice_.origins.at(name), name, obstacle));
  }
}

/// Null for a function that keeps the platform's.
const Convention* ModuleConventions::wantedFor(SymbolId function) const {
  if (obstacleFor(function) != nullptr) return nullptr;
  const auto found = choice_.overrides.find(module_.symbols[function].name);
  const Convention& wanted = found == choice_.overrides.end() ? choice_.convention : found->second;
  const bool needsNoMore =
      isOnlyShrunk_ && travelsAlike(survey_.prototypes[survey_.symbols[function].prototype], wanted,
                                    *target_.convention(ConventionName::Platform), module_);
  return needsNoMore || isPlatform(wanted, target_) ? nullptr : &wanted;
}

bool ModuleConventions::isDispatched(SymbolId function) const {
  const SymbolUsage& usage = survey_.symbols[function];
  const Symbol& symbol = module_.symbols[function];
  // A cold or retained function lies in another section than its bridge, and a prefix where the
  // distance would.
  // In an imagined system, pointers lead to its glue and not to these bridges.
  return options_.isWholeProgram && system_ == nullptr && usage.isAddressTaken && !usage.isCold &&
         !symbol.isRetained && symbol.prefix == 0 && wantedFor(function) == &choice_.convention &&
         survey_.indirectCalls[usage.prototype].isCalled &&
         suitsExitBridge(survey_.prototypes[usage.prototype].view(), module_);
}

SymbolId ModuleConventions::addSymbol(const std::string& name, const Convention* convention) {
  const SymbolId id = module_.addInternal(name, SymbolKind::Function);
  routes_.resize(module_.symbols.size());
  routes_[id] = {id, convention, convention};
  return id;
}

void ModuleConventions::chooseFunctions() {
  std::vector<Definition> entries;
  IdVector<PrototypeId, std::vector<Definition>> dispatched(survey_.prototypes.size());
  for (Definition& definition : module_.functions) {
    const SymbolId name = definition.symbol;
    const Convention* convention = wantedFor(name);
    if (convention == nullptr) continue;
    const SymbolUsage& usage = survey_.symbols[name];
    const bool isMember = isDispatched(name);
    if (usage.isCalledWithFramePointer ||
        (isMember && survey_.indirectCalls[usage.prototype].isCalledWithFramePointer)) {
      convention = preservingFramePointer(convention);
    }
    const Symbol& symbol = module_.symbols[name];
    // The survey cannot see the calls that lowering will add.
    if (symbol.isModuleLocal() && !symbol.isKept && !usage.isAddressTaken &&
        !usage.hasPlatformCall && !mayBeLibraryName(symbol.name)) {
      routes_[name] = {name, convention, convention};
      continue;
    }
    (isMember ? dispatched[usage.prototype] : entries).push_back(definition);
    definition.symbol = addSymbol(symbol.name + std::string(kBodySuffix), convention);
    routes_[name].body = definition.symbol;
  }
  for (const Definition& entry : entries) addEntryBridge(entry.symbol, entry.location);
  for (const PrototypeId prototype : dispatched.ids()) {
    if (!dispatched[prototype].empty()) addDispatcher(prototype, dispatched[prototype]);
  }
}

void ModuleConventions::addEntryBridge(SymbolId function, Location location) {
  const Prototype& prototype = survey_.prototypes[survey_.symbols[function].prototype];
  module_.define(makeEntryBridge(module_, function, prototype, routes_[function].body), location);
}

void ModuleConventions::addDispatcher(PrototypeId prototype, std::span<const Definition> members) {
  for (const Definition& member : members) {
    addEntryBridge(member.symbol, member.location);
    module_.functions.back().companion = routes_[member.symbol].body;
  }

  const bool keepsFramePointer = survey_.indirectCalls[prototype].isCalledWithFramePointer;
  Convention outer =
      keepsFramePointer ? *preservingFramePointer(&choice_.convention) : choice_.convention;
  Placement placement;
  place(survey_.prototypes[prototype].view(), outer, module_, placement);
  outer.passesCallee = true;

  // The dispatcher itself must leave the arguments alone, as well as what its caller relies on.
  Convention inner = *target_.convention(ConventionName::Platform);
  inner.preserved = outer.preserved;
  inner.reserved = outer.reserved;
  inner.tailCallTarget = outer.tailCallTarget;
  inner.passesCallee = true;
  for (const Piece& piece : placement.results) {
    inner.preserved = inner.preserved - RegisterSet::of({piece.reg});
  }
  for (const Piece& piece : placement.arguments) inner.preserved |= RegisterSet::of({piece.reg});

  const Convention* forCallers = keep(std::move(outer));
  const SymbolId exit = addSymbol(fmt::format("bridge.exit.{}", prototype.index), forCallers);
  const SymbolId dispatcher =
      addSymbol(fmt::format("bridge.dispatch.{}", prototype.index), keep(std::move(inner)));
  routes_[dispatcher].forCallers = forCallers;
  dispatchers_[prototype] = dispatcher;
  module_.define(
      makeDispatcher(module_, dispatcher, members.front().symbol, members.back().symbol, exit));
  module_.define(makeExitBridge(module_, exit, survey_.prototypes[prototype]));
}

// Rewriting calls.

void ModuleConventions::apply(Function& function, const Definition& definition) const {
  if (!hasChosen() || function.isBridge) return;
  function.symbol = definition.symbol;
  for (const Value call : function.instructions.ids()) {
    const Instruction& instruction = function[call];
    if (!instruction.is(Opcode::Call) || !instruction.block || mustStayPlatformCall(instruction)) {
      continue;
    }
    const PrototypeId prototype = survey_.prototypes.find(function.signatureOf(call));
    if (!prototype) continue;
    const SymbolId callee = directCalleeOf(function, call);
    if (!callee) {
      if (dispatchers_[prototype]) dispatch(function, call, prototype);
    } else if (routes_[callee].body && survey_.symbols[callee].prototype == prototype &&
               options_.surroundings().isFinal(module_.symbols[callee])) {
      const Value body = function.address(routes_[callee].body);
      function.operands(call)[0] = body;
      function[call].detail |= call::kChosen;
    }
  }
}

void ModuleConventions::dispatch(Function& function, Value call, PrototypeId prototype) const {
  const auto operands = function.operands(call);
  std::vector<Value> arguments(operands.begin() + 1, operands.end());
  arguments.push_back(operands[0]);
  function.setCallOperands(call, function.address(dispatchers_[prototype]), arguments);
  const SignatureId signature =
      function.addSignature(withCallee(survey_.prototypes[prototype], module_).view());
  function[call].immediate = static_cast<int32_t>(signature.index);
  function[call].detail |= call::kChosen;
}

// Answering.

const ModuleConventions::Route& ModuleConventions::routeOf(SymbolId symbol) const {
  static constexpr Route kAsTheSourceSays{};
  return symbol.index < routes_.size() ? routes_[symbol] : kAsTheSourceSays;
}

const Convention& ModuleConventions::named(const Signature& signature, const Function& user) const {
  const Convention* convention = target_.convention(signature.convention);
  if (convention == nullptr) {
    constexpr std::array kNames{"platform",
                                "soft-float",
                                "win64",
                                "preserve_most",
                                "preserve_all",
                                "preserve_none",
                                "no_caller_saved_registers"};
    throw user.error(fmt::format("the {} calling convention is not supported on {}",
                                 kNames[static_cast<size_t>(signature.convention)],
                                 target_.platform.name));
  }
  if (signature.convention == ConventionName::PreserveNone && signature.isVariadic()) {
    throw user.error("a variadic function cannot have the preserve_none calling convention");
  }
  return *convention;
}

const Convention& ModuleConventions::ofFunction(const Function& function) const {
  const Convention* chosen = ipra_ ? ipra_->ofFunction(function) : nullptr;
  if (chosen == nullptr) chosen = routeOf(function.symbol).own;
  if (chosen != nullptr) return *chosen;
  const Convention& declared = named(function.signature(), function);
  return system_ != nullptr ? system_->ofFunction(function) : declared;
}

Callee ModuleConventions::ofCall(const Function& caller, Value call) const {
  if (const auto exact = ipra_ ? ipra_->ofCall(caller, call) : std::nullopt) return *exact;
  if (hasChosen()) {
    const Route& own = routeOf(caller.symbol);
    const bool isDispatcher = own.own != own.forCallers;
    if (isDispatcher) return {*own.own};
    const Convention* chosen = routeOf(directCalleeOf(caller, call)).forCallers;
    if (chosen != nullptr) return {*chosen};
  }
  const Convention& declared = named(caller.signatureOf(call), caller);
  return system_ != nullptr ? system_->ofCall(caller, call) : Callee{declared};
}

}  // namespace tenon
