// The part of the glue that lies between functions.
#include <algorithm>
#include <utility>

#include "tenon/pipeline/boundary/glue.h"
#include "tenon/pipeline/conventions/bridges.h"
#include "tenon/pipeline/conventions/choice.h"

namespace tenon {

const Convention& Glue::ofFunction(const Function& function) const {
  return *crossings_.at(function.symbol).own;
}

/// A bridge's other calls are those that copy its arguments.
Callee Glue::ofCall(const Function& caller, Value call) const {
  if (!caller.isBridge || (caller[call].detail & call::kChosen) == 0)
    return {system_.realConvention(caller.signatureOf(call).convention)};
  // No linker's stub lies in the way of a jump, and its caller has allowed for any.
  return {*crossings_.at(caller.symbol).callee, (caller[call].detail & call::kMustBeTail) != 0};
}

const Convention* Glue::keep(Convention convention) {
  const auto known = std::ranges::find(conventions_, convention);
  return known != conventions_.end() ? &*known : &conventions_.emplace_back(std::move(convention));
}

/// For what passes a call on as it finds it, with any address that comes in `scratch`.
const Convention* Glue::jumping(Register scratch) {
  Convention convention = system_.realConvention(ConventionName::Platform);
  const RegisterFile& file = target_.registers;
  convention.preserved = file.allocatable - RegisterSet::of({file.linkRegister, scratch});
  convention.passesCallee = static_cast<bool>(scratch);
  if (scratch) convention.tailCallTarget = scratch;
  return keep(std::move(convention));
}

void Glue::define(Function function, Crossing crossing, Function::Glue role) {
  function.glue = role;
  crossings_[function.symbol] = crossing;
  module_.define(std::move(function));
}

void Glue::defineJump(SymbolId name, SymbolId target) {
  define(makeEntryBridge(module_, name, {}, target, call::kMustBeTail), {jumping({}), jumping({})});
}

/// The function's name becomes an alias of the bridge, which thus has a local name to be found by.
SymbolId Glue::defineEntry(SymbolId function) {
  const Body& body = bodies_.at(function);
  const SymbolId entry = addSymbol(module_.symbols[function].name + ".entry");
  Symbol& symbol = module_.symbols[function];
  Symbol& own = module_.symbols[entry];
  own.alignment = symbol.alignment;
  own.prefix = symbol.prefix;
  own.section = symbol.section;
  if (!std::exchange(symbol.comdat, {}).empty() && !symbol.isModuleLocal())
    symbol.linkage = Linkage::Weak;
  module_.aliases.push_back({function, entry});

  // A signal's handler must leave the imaginary registers as it finds them.
  Convention outer = system_.realConvention(body.name);
  outer.preserved |= target_.registers.allocatable & target_.registers.imaginary;
  Convention promised = *body.convention;
  if ((outer.preserved - promised.preserved).empty()) promised.preserved = outer.preserved;
  if (areAlike(promised, outer)) {
    defineJump(entry, body.symbol);
  } else if (!body.prototype.view().isVariadic()) {
    define(makeEntryBridge(module_, entry, body.prototype, body.symbol),
           {keep(std::move(outer)), body.convention});
  } else if (Function copy = module_.bodyOf(module_.functions[body.number]); copy.labels.empty()) {
    // No bridge can know how many arguments there are.
    copy.symbol = entry;
    copy.isCold = false;
    define(std::move(copy), {keep(std::move(outer)), nullptr});
  } else {
    defineJump(entry, body.symbol);
  }
  return entry;
}

void Glue::defineEntries(bool areDispatchedTo) {
  std::vector<std::pair<const Convention*, SymbolId>> wanted;
  for (const SymbolId function : std::exchange(mentioned_, {})) {
    const auto body = bodies_.find(function);
    if (body == bodies_.end() || std::exchange(body->second.hasEntry, true)) continue;
    const Symbol& symbol = module_.symbols[function];
    const bool liesWithOthers = areDispatchedTo && symbol.section.empty() && symbol.prefix == 0;
    wanted.emplace_back(liesWithOthers ? body->second.family : nullptr, function);
  }
  // Family by family, in an order that does not depend on their addresses.
  for (auto first = wanted.begin(); first != wanted.end();) {
    const Convention* family = first->first;
    const auto last = std::stable_partition(first, wanted.end(),
                                            [&](const auto& each) { return each.first == family; });
    for (; first != last; ++first) {
      const SymbolId entry = defineEntry(first->second);
      if (family == nullptr) continue;
      module_.functions.back().companion = bodies_.at(first->second).symbol;
      entries_.try_emplace(family, entry).first->second.last = entry;
    }
  }
}

void Glue::defineExit(SymbolId name, const Route& route) {
  const Convention* real = &system_.realConvention(route.name);
  if (route.callee) {
    if (route.isTransparent) return defineJump(name, route.callee);
    return define(makeEntryBridge(module_, name, route.prototype, route.callee),
                  {route.convention, real});
  }
  Convention own = *route.convention;
  own.passesCallee = true;
  const Convention* jumps = jumping(own.tailCallTarget);
  const uint8_t flags = call::kChosen | (route.isTransparent ? call::kMustBeTail : 0);
  Convention onward = *jumps;
  onward.passesCallee = false;
  define(makeExitBridge(module_, name, route.prototype, flags),
         route.isTransparent ? Crossing{jumps, keep(onward)} : Crossing{keep(own), real},
         Function::Glue::Exit);
}

void Glue::defineRoute(SymbolId name, Route route) {
  if (std::exchange(route.keepsFramePointer, false)) {
    Convention inner = *route.convention;
    inner.passesCallee = !route.callee;
    Convention outer = inner;
    outer.preserved.add(target_.registers.framePointer);
    const SymbolId onward = addSymbol("glue.onward");
    const Prototype own = route.callee ? route.prototype : withCallee(route.prototype, module_);
    define(makeEntryBridge(module_, name, own, onward, 0), {keep(outer), keep(inner)});
    name = onward;
  }
  if (!route.callee) {
    const auto range = entries_.find(route.family);
    if (range == entries_.end()) return defineExit(name, route);
    const SymbolId exit = addSymbol("glue.exit");
    const Convention* jumps = jumping(route.convention->tailCallTarget);
    define(makeDispatcher(module_, name, range->second.first, range->second.last, exit),
           {jumps, jumps});
    return defineExit(exit, route);
  }
  SymbolId callee = route.callee;
  for (auto alias = module_.aliases.begin(); !bodies_.contains(callee) && isOurs(callee);) {
    alias = std::ranges::find(module_.aliases, callee, &SymbolAlias::symbol);
    if (alias == module_.aliases.end() || alias->offset != 0 || module_.symbols[callee].isIndirect)
      break;
    callee = alias->target;
  }
  const auto body = bodies_.find(callee);
  const bool suitsBody = body != bodies_.end() && isOurs(route.callee) &&
                         (route.family == nullptr || route.family == body->second.family);
  suitsBody ? module_.aliases.push_back({name, body->second.symbol}) : defineExit(name, route);
}

void Glue::giveUpName(Function& function) {
  if (function.glue != Function::Glue::None) return;
  const SymbolId body = addSymbol(module_.symbols[function.symbol].name + std::string(kBodySuffix));
  module_.symbols[body].origin = module_.symbols[function.symbol].origin;
  bodies_.at(function.symbol).symbol = body;
  function.symbol = body;
  function.isCold = false;  // It lies in the section of its entry bridge.
}

bool Glue::defineBridges() {
  const size_t before = module_.functions.size();
  const bool isFirst = !std::exchange(hasBridges_, true);
  if (isFirst) {
    module_.forEachAddressInData([&](SymbolId symbol) { mentioned_.push_back(symbol); });
    for (uint32_t number = 0; const Definition& definition : module_.functions) {
      bodies_.at(definition.symbol).number = number++;
      const Symbol& symbol = module_.symbols[definition.symbol];
      if (!symbol.isModuleLocal() || symbol.isKept) mentioned_.push_back(definition.symbol);
    }
  }
  defineEntries(isFirst);
  if (isFirst) {
    for (const auto& [name, route] : routes_) defineRoute(name, route);
  }
  return module_.functions.size() != before;
}

}  // namespace tenon
