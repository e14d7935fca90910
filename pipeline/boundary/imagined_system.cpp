#include "tenon/pipeline/boundary/imagined_system.h"

#include <algorithm>

#include "tenon/ir/analysis/calls.h"
#include "tenon/ir/library_names.h"
#include "tenon/pipeline/conventions/bridges.h"
#include "tenon/pipeline/conventions/choice.h"

namespace tenon {
namespace {

using enum ConventionName;
constexpr ConventionName kPlain = ConventionName::Platform;

bool isCallWith(const Instruction& each, uint8_t flag) {
  return each.is(Opcode::Call) && each.block && (each.detail & flag) != 0;
}

bool isGuaranteedTailCall(const Instruction& each) { return isCallWith(each, call::kMustBeTail); }

Signature withoutEllipsis(Signature signature) {
  signature.fixedCount = Signature::kNotVariadic;
  return signature;
}

/// Outside code reaches a variadic function through a copy of it, which these cannot have: one
/// whose labels have addresses, and a thunk.
bool cannotBeCopied(const Function& function) {
  return function.signature().isVariadic() &&
         (!function.labels.empty() ||
          std::ranges::any_of(function.instructions, isGuaranteedTailCall));
}

}  // namespace

ImaginedSystem::ImaginedSystem(Module& module, const CompileOptions& options,
                               const Convention& chosen)
    : module_(module), real_(options.target->variant()), imagined_(options.target->variant()) {
  real_->registers.absent = {};
  real_->registers.hasVeneers = false;  // Glue lies beside what it joins.
  imagined_->physical = real_.get();
  if (options.boundary == Boundary::Real) return;
  differs_ = !areAlike(chosen, realConvention(kPlain));
  if (!differs_) return;
  imagined_->offer(kPlain, chosen);
  if (const Convention* real = real_->convention(SoftFloat)) {
    Convention soft = chosen;
    soft.arguments.floating = soft.results.floating = {};
    soft.packsFloatHalves = real->packsFloatHalves;
    soft.softFloats = real->softFloats;
    imagined_->offer(SoftFloat, std::move(soft));
  }
  // `preserve_none` is for the handlers of an interpreter, whose values then outlast its other
  // calls in the registers that brought them. It goes where a programmer would write it.
  isOnlyForTailCalls_ = options.convention == "preserve-none";
  // A tail call fills its argument registers for good.
  forTailCalls_ = forHiddenResults_ = chosen;
  for (const RegisterClass kind : {RegisterClass::General, RegisterClass::Float}) {
    for (const Register reg : chosen.arguments[kind]) forTailCalls_.preserved.remove(reg);
  }
  forTailCalls_.preserved = forTailCalls_.preserved - RegisterSet::of({chosen.resultAddress});
  if (isOnlyForTailCalls_ || forTailCalls_ != chosen || module.usesReferences) findSpecialCalls();
}

void ImaginedSystem::findSpecialCalls() {
  for (const Definition& definition : module_.functions) {
    const Function function = module_.bodyOf(definition);
    if (std::ranges::any_of(function.instructions, isGuaranteedTailCall))
      tailCalledTypes_.intern(function.signature());
    for (const Value value : function.instructions.ids()) {
      if (isCallWith(function[value], call::kCollects))
        collectors_.insert(directCalleeOf(function, value));
    }
  }
}

const Convention& ImaginedSystem::derive(Convention convention, const Convention& family) const {
  // NOLINTNEXTLINE(bugprone-return-const-ref-from-parameter): a family outlives its members.
  if (convention == family) return family;
  for (const Derived& known : derived_) {
    if (known.family == &family && known.convention == convention) return known.convention;
  }
  return derived_.emplace_back(std::move(convention), &family).convention;
}

const Convention& ImaginedSystem::forVariadic(const Signature& signature,
                                              const Convention& family) const {
  const Convention& real = realConvention(signature.convention);
  if (family.rules.routeOf != real.rules.routeOf) return real;  // Its `va_list` is another.
  Placement named;
  place({signature.parameters.first(signature.fixedCount), signature.results, signature.fixedCount},
        family, module_, named);
  Convention convention = family;
  for (const RegisterClass kind : {RegisterClass::General, RegisterClass::Float}) {
    std::vector<Register>& registers = convention.arguments[kind];
    const size_t taken = named.registersTaken[kind];
    size_t count = std::min(registers.size(), taken + real.arguments[kind].size());
    // `va_arg` aligns a pair by its distance from the last register.
    if (kind == RegisterClass::General && real.rules.evenPairs != PassingRules::EvenPairs::None)
      count -= count % 2;
    registers.resize(std::max(count, taken));
  }
  // It goes in the first result register, whatever that is called.
  const auto& results = family.results.general;
  if (convention.floatCount) convention.floatCount = results.empty() ? Register() : results[0];
  if (std::ranges::count(convention.arguments.general, convention.floatCount) != 0)
    convention.floatCount = {};
  return derive(std::move(convention), family);
}

/// Where the real system would not. Programs call such functions as if they returned nothing.
bool ImaginedSystem::returnsInMemory(const Signature& signature, const Convention& family) const {
  if (&family != imagined_->convention(kPlain) || family.results == realConvention(kPlain).results)
    return false;
  Placement placement;
  place({{}, signature.results}, family, module_, placement);
  return placement.hasResultsInMemory;
}

const Convention& ImaginedSystem::ofSignature(const Signature& signature) const {
  const Convention& family = *imagined_->convention(signature.convention);
  if (!isChosen(&family)) return family;
  const bool isTailCalled = static_cast<bool>(tailCalledTypes_.find(withoutEllipsis(signature)));
  const bool isLeftOut = isOnlyForTailCalls_ && tailCalledTypes_.size() != 0 && !isTailCalled;
  // A bridge that realigns the stack needs its frame pointer back.
  if (isLeftOut || extraAlignmentOf(signature, family, module_) != 0)
    return realConvention(signature.convention);
  const Convention& own = isTailCalled                         ? forTailCalls_
                          : returnsInMemory(signature, family) ? forHiddenResults_
                                                               : family;
  return signature.isVariadic() ? forVariadic(signature, own) : own;
}

const Convention& ImaginedSystem::ofFunction(const Function& function) const {
  const Signature signature = function.signature();
  return cannotBeCopied(function) || function.isNaked || collectors_.contains(function.symbol)
             ? realConvention(signature.convention)
             : ofSignature(signature);
}

Callee ImaginedSystem::ofCall(const Function& caller, Value call) const {
  const Signature signature = caller.signatureOf(call);
  const Convention& real = realConvention(signature.convention);
  if (isGuaranteedTailCall(caller[call]) && caller.signature().isVariadic()) return {real};
  if (isCallWith(caller[call], call::kCollects)) return {real};
  const Convention& own = ofSignature(signature);
  const SymbolId callee = directCalleeOf(caller, call);
  if (isCallWith(caller[call], call::kReturnsTwice) ||
      (callee && resumesUnwinding(module_.symbols[callee].name))) {
    Convention hybrid = real;
    hybrid.preserved = own.preserved;
    hybrid.preservedFloatBytes = own.preservedFloatBytes;
    return {derive(std::move(hybrid), real)};
  }
  if (!isChosen(familyOf(own))) return {own};
  if (!callee) return {suitsExitBridge(signature, module_) ? own : real};
  if (!mayBeLibraryName(module_.symbols[callee].name)) return {own};
  // Lowering makes such calls after arguments have been cut into pieces.
  Placement placement;
  place(signature, own, module_, placement);
  return {placement.isDirect && !placement.hasResultsInMemory ? own : real};
}

const Convention* ImaginedSystem::familyOf(const Convention& convention) const {
  if (&convention == &forTailCalls_ || &convention == &forHiddenResults_) return &convention;
  for (const Derived& known : derived_) {
    if (&known.convention == &convention) return known.family;
  }
  for (const ConventionName name :
       {kPlain, SoftFloat, Win64, PreserveMost, PreserveAll, PreserveNone, NoCallerSaved}) {
    if (&convention == real_->convention(name)) return &convention;
    if (&convention != imagined_->convention(name)) continue;
    return isChosen(&convention) ? &convention : real_->convention(name);
  }
  return nullptr;
}

bool ImaginedSystem::isChosen(const Convention* family) const {
  return differs_ && family != nullptr &&
         (family == &forTailCalls_ || family == &forHiddenResults_ ||
          family == imagined_->convention(kPlain) || family == imagined_->convention(SoftFloat));
}

}  // namespace tenon
