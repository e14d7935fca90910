#include "tenon/pipeline/ipra/ipra.h"

#include <fmt/core.h>

#include <algorithm>

#include "tenon/ir/analysis/calls.h"
#include "tenon/ir/cost_model.h"
#include "tenon/ir/library_names.h"
#include "tenon/pipeline/conventions/choice.h"
#include "tenon/pipeline/conventions/machine.h"
#include "tenon/pipeline/ipra/indirect_targets.h"

namespace tenon {
namespace {

/// The registers that an argument may arrive in.
RegisterSet carriersOf(const RegisterFile& file, const Convention& platform) {
  return file.allocatable.general() - file.veneerScratch() - platform.reserved - file.absent -
         RegisterSet::of({file.linkRegister, file.framePointer, platform.resultAddress});
}

/// Puts each argument where it arrives. Those that the function ignores get what is left, by
/// preference a register that callers lose anyway.
void moveArguments(Convention& exact, RegisterSet carriers, std::span<const Arrival> arrivals) {
  RegisterSet rest = carriers;
  for (const Arrival& arrival : arrivals) rest.remove(arrival.taken);
  for (Register& reg : exact.arguments.general) {
    const auto arrival = std::ranges::find(arrivals, reg, &Arrival::offered);
    const RegisterSet lost = rest - exact.preserved;
    reg = arrival != arrivals.end() ? arrival->taken : (lost.empty() ? rest : lost).lowest();
    rest.remove(reg);
  }
}

}  // namespace

bool hasOnlyKnownCallers(const Symbol& symbol, const CallGraph::Node& node) {
  return node.hasCallers && !node.hasBlindCallers && !mayBeLibraryName(symbol.name);
}

Ipra::Ipra(const Module& module, const CompileOptions& options, CallGraph graph, bool mayBeFree)
    : target_(*options.target),
      freesAll_(options.convention == kPerFunction),
      divertsPointers_(isImagined(options)),
      graph_(std::move(graph)),
      ids_(module.symbols.size()),
      mayBeFree_(module.functions.size()),
      terms_(module.functions.size()) {
  for (const FunctionId id : terms_.ids()) {
    const SymbolId symbol = module.functions[id.index].symbol;
    ids_[symbol] = id;
    mayBeFree_[id] = mayBeFree && module.symbols[symbol].isModuleLocal() &&
                     hasOnlyKnownCallers(module.symbols[symbol], graph_[id]);
  }
}

const Ipra::Terms* Ipra::termsFor(FunctionId caller, SymbolId callee) const {
  const FunctionId id = idOf(callee);
  return id && std::ranges::binary_search(graph_.calleesOf(caller), id) ? &terms_[id] : nullptr;
}

void Ipra::inlineLeavesInto(Function& function) const {
  const FunctionId id = idOf(function.symbol);
  const auto hasBody = [&](FunctionId callee) { return terms_[callee].body != nullptr; };
  if (function.isBridge || std::ranges::none_of(graph_.calleesOf(id), hasBody)) return;
  inlineLeaves(function, [&](SymbolId callee) {
    const Terms* terms = termsFor(id, callee);
    return terms != nullptr ? terms->body.get() : nullptr;
  });
}

void Ipra::open(const Function& function, const Convention& declared) {
  const FunctionId id = idOf(function.symbol);
  if (!graph_[id].hasCallers) return;
  Terms& terms = terms_[id];
  terms.body = asInlinableLeaf(function);
  bool mustJump = false;
  for (const BlockId block : function.blocks.ids()) {
    const Value call = lastCallOf(function, block);
    if (!call) continue;
    const Terms* callee = termsFor(id, directCalleeOf(function, call));
    terms.mayJumpAnywhere |= callee == nullptr || callee->mayJumpAnywhere;
    mustJump |= (function[call].detail & call::kMustBeTail) != 0;
  }
  // A cycle of tail calls needs no stack only if all its members keep the same registers.
  const bool mayCloseCycle = terms.mayJumpAnywhere && graph_[id].isTailCalled;
  // What a function that calls leaves to its callers makes them split more values, which takes time
  // to compile and pays well only where the frequencies are known.
  const auto isCall = [](const Instruction& each) { return each.is(Opcode::Call) && each.block; };
  const bool surelyPays =
      function.entryCount.value_or(0) != 0 ||
      (!graph_[id].hasBridge && ((function.isCold && !function.entryCount) ||
                                 std::ranges::none_of(function.instructions, isCall)));
  const bool mayPay = freesAll_ && function.instructions.size() <= cost::kLargestWhoseEntryMatters;
  const bool isFree = mayBeFree_[id] && (surelyPays || mayPay) && !mustJump && !mayCloseCycle &&
                      &declared == target_.convention(ConventionName::Platform) &&
                      !function.signature().isVariadic();
  if (!isFree) return;
  terms.spared = surelyPays ? RegisterSet() : declared.preserved;
  terms.draft = std::make_unique<Convention>(draftFor(function, declared, terms.spared));
}

Convention Ipra::draftFor(const Function& function, const Convention& platform,
                          RegisterSet spared) const {
  // What is left carries the result, and lets callers shuffle.
  constexpr unsigned kSpareRegisters = 3;
  const RegisterFile& file = target_.registers;
  Convention draft = platform;
  if (!file.absent.empty()) shrinkToFit(draft, target_);
  draft.name = "per-function";
  draft.preserved |=
      file.allocatable.general() - file.veneerScratch() - RegisterSet::of({file.linkRegister});
  draft.floatCount = {};

  std::vector<Register>& arguments = draft.arguments.general;
  RegisterSet rest = carriersOf(file, platform);
  for (const Register reg : arguments) rest.remove(reg);
  // An argument may take two registers, and skip a third.
  const size_t wanted = 2 * function.signature().parameters.size() + 1;
  for (; arguments.size() < wanted && rest.size() > kSpareRegisters && !(rest - spared).empty();
       rest.remove(arguments.back())) {
    arguments.push_back((rest - spared).lowest());
  }
  return draft;
}

void Ipra::publish(const MachineFunction& function, const Frame& frame,
                   const Convention& convention) {
  const FunctionId id = idOf(function.source->symbol);
  if (!graph_[id].hasCallers) return;
  auto exact = std::make_unique<Convention>(convention);
  exact->preserved = target_.registers.allocatable - frame.clobberedRegisters();
  if (terms_[id].draft) moveArguments(*exact, function.negotiation.carriers, function.arrivals);
  terms_[id].exact = std::move(exact);
}

const Convention* Ipra::ofFunction(const Function& function) const {
  return terms_[idOf(function.symbol)].draft.get();
}

Negotiation Ipra::negotiationOf(const Function& function) const {
  const Convention* draft = ofFunction(function);
  if (draft == nullptr) return {};
  const Convention& platform = *target_.convention(ConventionName::Platform);
  const RegisterSet spared = terms_[idOf(function.symbol)].spared;
  RegisterSet carriers = carriersOf(target_.registers, platform) - spared;
  for (const Register reg : draft->arguments.general) carriers.add(reg);
  return {
      .negotiable = draft->preserved - spared - RegisterSet::of({target_.registers.framePointer}),
      .disposable = draft->preserved - platform.preserved,
      .carriers = carriers};
}

const Convention* Ipra::published(const Function& function) const {
  return terms_[idOf(function.symbol)].exact.get();
}

std::optional<Callee> Ipra::ofIndirectCall(const Function& caller, Value call) const {
  const FunctionId id = idOf(caller.symbol);
  if (graph_.calleesOf(id).empty() ||
      caller.signatureOf(call).convention != ConventionName::Platform)
    return std::nullopt;
  const std::vector<SymbolId> targets = targetsOf(caller, call, graph_);
  if (targets.empty()) return std::nullopt;
  Convention shared = *target_.convention(ConventionName::Platform);
  shared.preserved = target_.registers.allocatable;
  if (divertsPointers_) shared.preserved.remove(shared.tailCallTarget);
  for (const SymbolId target : targets) {
    const Terms* terms = termsFor(id, target);
    // Under a chosen convention the address may be a bridge's, which publishes nothing.
    if (terms == nullptr || !terms->exact || terms->exact->arguments != shared.arguments)
      return std::nullopt;
    shared.preserved = shared.preserved & terms->exact->preserved;
  }
  return Callee{terms_[id].shared.emplace_front(std::move(shared)), true};
}

std::optional<Callee> Ipra::ofCall(const Function& caller, Value call) const {
  const SymbolId callee = directCalleeOf(caller, call);
  const bool returnsTwice = (caller[call].detail & call::kReturnsTwice) != 0;
  if (!callee) return returnsTwice ? std::nullopt : ofIndirectCall(caller, call);
  const Terms* terms = termsFor(idOf(caller.symbol), callee);
  if (terms == nullptr) {
    if (!idOf(callee) || !mayBeFree_[idOf(callee)]) return std::nullopt;
    throw caller.error(
        fmt::format("generated code needs the library's '{}', but the module has a "
                    "local function of that name",
                    caller.module->symbols[callee].name));
  }
  if (!terms->exact) return std::nullopt;
  if (!returnsTwice) return Callee{*terms->exact, true, terms->draft != nullptr};
  // Any code may run before the second return, which restores only what the platform preserves.
  Convention& narrowed = terms_[idOf(caller.symbol)].shared.emplace_front(*terms->exact);
  narrowed.preserved = narrowed.preserved & target_.convention(ConventionName::Platform)->preserved;
  return Callee{narrowed, true, terms->draft != nullptr};
}

}  // namespace tenon
