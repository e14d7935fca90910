// Calls to functions and intrinsics.

#include <fmt/core.h>

#include <algorithm>

#include "tenon/frontends/llvm/translate/translator.h"
#include "tenon/ir/limits.h"

namespace tenon::ll {

using Kind = LlType::Kind;

void Translator::checkAttributes(const CallSite& site) const {
  const Refusal* refusal = site.attributes.refusal;
  if (refusal && refusal->concernsCalls()) in_.failAt(site.at, refusal->cause);
}

void Translator::refuseWideVectors(const CallSite& site) const {
  const auto check = [&](LlType leaf, uint64_t /*offset*/) {
    if (isWideVector(leaf)) in_.failAt(site.at, kWideVectorRefusal);
  };
  if (site.result.isData()) types_.forEachLeaf(site.result, check);
  for (const Argument& argument : site.arguments) {
    if (argument.operand.type.isData()) types_.forEachLeaf(argument.operand.type, check);
  }
}

/// Gives how many arguments come before the "...", if the callee's type has one.
uint32_t Translator::checkArguments(const CallSite& site, LlType callee) const {
  if (!callee.is(Kind::Function)) return Signature::kNotVariadic;
  const TypeTable::Composite& shape = types_.composite(callee);
  bool agree = shape.isVariadic ? site.arguments.size() >= shape.count
                                : site.arguments.size() == shape.count;
  for (size_t index = 0; agree && index < shape.count; ++index) {
    agree =
        types_.areEqual(site.arguments[index].operand.type, types_.member(callee, index + 1).type);
  }
  if (!agree) in_.failAt(site.at, "the arguments do not match the type of the callee");
  return shape.isVariadic ? shape.count : Signature::kNotVariadic;
}

Operand Translator::call(const CallSite& site, Value callee, const Global& global, LlType type,
                         uint8_t flags) {
  const auto& [at, convention, result, ofResult, arguments, attributes] = site;
  const uint32_t fixedArguments = checkArguments(site, type);
  checkAttributes(site);
  flags |= attributes.flags;
  if (attributes.has(attribute::kUntracked) && !global.symbol &&
      function_.module->demands.marksBranchTargets)
    in_.failAt(at, "attribute 'nocf_check' is not supported on an indirect call");
  function_.forbidsBuiltins |=
      attributes.has(attribute::kNoBuiltins) && !attributes.has(attribute::kBuiltin);
  if (attributes_.passesWideVectors() && !(global.hasPrivateAbi && global.definition)) {
    refuseWideVectors(site);
  }

  uint32_t fixedCount = fixedArguments;
  bool mayBeTail = !attributes_.has(attribute::kNoTailCalls);
  parameters_.clear();
  values_.clear();
  for (size_t index = 0; index < arguments.size(); ++index) {
    const Argument& argument = arguments[index];
    addParameters(parameters_, argument.operand.type, argument.attributes, Position::Argument);
    addCarriers(argument.operand, Position::Argument);
    if (index + 1 == fixedArguments) fixedCount = parameters_.size();
    // LLVM's `tail` allows a copy to be made from the caller's frame.
    mayBeTail &= argument.attributes.passing != Passing::Copy;
  }
  if (!mayBeTail && !(flags & call::kMustBeTail)) flags &= ~call::kMayBeTail;
  const Position position = addResults(result, ofResult);

  const Value call =
      builder_.call(callee, {parameters_, results_, fixedCount, convention}, values_, flags);
  if (result.is(Kind::Void) || travelsAsItself(result)) return scalar(result, call);
  values_.assign(1, call);
  for (uint32_t index = 1; index < results_.size(); ++index) {
    values_.push_back(builder_.result(call, index, results_[index].type));
  }
  std::span<const Value> carriers = values_;
  return fromCarriers(result, position, carriers);
}

bool Translator::readsOuterReturnAddress(const CallSite& site, const IntrinsicUse& use) const {
  return readsReturnAddress(*use.intrinsic) && !site.arguments.empty() &&
         site.arguments[0].operand.type.isScalar() &&
         function_[site.arguments[0].operand.value()].bits() != 0;
}

Operand Translator::callIntrinsic(CallSite& site, const IntrinsicUse& use) {
  checkAttributes(site);

  if (function_.module->demands.signsAnywhere && readsOuterReturnAddress(site, use)) {
    in_.failAt(site.at,
               "the return address of an outer frame is not supported where it may be signed");
  }

  IntrinsicCall call{builder_, *use.intrinsic};
  call.isStrict = use.isStrict;
  call.showsExceptions =
      use.isStrict && !site.arguments.empty() && site.arguments.back().text != "fpexcept.ignore";
  function_.isStrictFloat |= use.isStrict;
  if (!site.arguments.empty()) call.alignment = kLargestAlignment;
  for (const Argument& argument : site.arguments) {
    if (argument.operand.type.isPointer) {
      call.alignment = std::min(call.alignment, std::max(argument.attributes.alignment, 1U));
    }
    if (call.metadata.empty()) call.metadata = argument.text;
  }
  eraseIf(site.arguments, [](const Argument& one) { return one.operand.type.is(Kind::Metadata); });
  const std::optional<Operand> value =
      accessesRegister(*use.intrinsic)                   ? accessRegister(call.metadata, site)
      : use.isReduction || takesAllLanes(*use.intrinsic) ? reduce(call, site)
                                                         : expandLanes(call, site, use.isPairwise);
  if (!value) {
    in_.failAt(site.at,
               fmt::format("'{}' does not take or return these types", in_.nameAt(site.at)));
  }
  if (isExpectation(*use.intrinsic) && site.result.isScalar()) {
    const Instruction& expected = function_[site.arguments[1].operand.value()];
    if (expected.is(Opcode::Constant)) {
      expectation_.holds = expected.bits() != 0;
      expectation_.condition = builder_.compare(Condition::Ne, value->value(), 0);
    }
  }
  return *value;
}

/// For a global register variable.
std::optional<Operand> Translator::accessRegister(std::string_view name, const CallSite& site) {
  const bool writes = site.result.is(Kind::Void);
  const LlType type =
      writes && site.arguments.size() == 1 ? site.arguments[0].operand.type : site.result;
  if (name.empty() || !type.isScalar() || !type.scalar.isInteger()) return {};
  if (const Value value = writes ? Value() : readRegister(name)) {
    return scalar(type, builder_.resize(value, type.scalar, Extension::Zero));
  }
  if (!writes || !dialect().system || !dialect().system->stackPointer.contains(name)) {
    if (site.arguments.size() == (writes ? 1 : 0)) {
      if (const auto value = accessFixedRegister(name, site)) return value;
    }
    in_.failAt(site.at, fmt::format("{} the register variable '{}' is not supported",
                                    writes ? "writing" : "reading", name));
  }
  const Value top =
      builder_.resize(site.arguments[0].operand.value(), function_.pointerType(), Extension::Zero);
  builder_.emit({Opcode::StackRestore, 0, kVoid, {top}});
  return Operand();
}

std::optional<Operand> Translator::reduce(IntrinsicCall call, const CallSite& site) {
  const LlType result = site.result;
  // A floating-point sum or product has its first term as an argument of its own.
  values_.clear();
  for (const Argument& argument : site.arguments) appendTo(values_, scalarsOf(argument.operand));
  if (values_.empty() || !result.isScalar()) return {};
  call.results = {result.scalar};
  if (takesAllLanes(call.intrinsic)) {
    call.arguments = values_;
    return isWellTyped(call) ? scalar(result, expand(call)[0]) : std::optional<Operand>();
  }
  if (function_.typeOf(values_[0]) != result.scalar) return {};
  std::array<Value, 2> pair{values_[0]};
  call.arguments = pair;
  for (const Value term : std::span(values_).subspan(1)) {
    pair[1] = term;
    if (!isWellTyped(call)) return {};
    pair[0] = expand(call)[0];
  }
  return scalar(result, pair[0]);
}

std::optional<Operand> Translator::expandLanes(IntrinsicCall call, const CallSite& site,
                                               bool isPairwise) {
  const LlType result = site.result;
  // The result is nothing, a scalar or a vector, or a pair of them.
  std::array<LlType, 2> parts{result};
  if (result.is(Kind::Struct) && types_.memberCount(result) == parts.size()) {
    parts = {types_.member(result, 0).type, types_.member(result, 1).type};
  }
  const uint32_t lanes = parts[0].isVector() ? parts[0].lanes() : 1;
  const auto fits = [&](LlType type) {
    return type.is(Kind::Void) || ((type.isScalar() || type.isVector()) && type.lanes() == lanes);
  };
  if (!fits(parts[0]) || !fits(parts[1])) return {};
  for (const Argument& argument : site.arguments) {
    if (!argument.operand.type.isScalar() && !fits(argument.operand.type)) return {};
  }

  call.results = {parts[0].scalar, parts[1].scalar};
  const size_t count = site.arguments.size();
  values_.resize(count + 2 * lanes);
  call.arguments = std::span(values_).first(count);
  for (uint32_t lane = 0; lane < lanes; ++lane) {
    for (size_t i = 0; i < count; ++i) {
      const size_t ofAll = isPairwise ? lane * count + i : i * lanes + lane;
      values_[i] = scalarOf(site.arguments[ofAll / lanes].operand, ofAll % lanes);
    }
    if (!isWellTyped(call)) return {};
    const std::array<Value, 2> made = expand(call);
    values_[count + lane] = made[0];
    values_[count + lanes + lane] = made[1];
  }
  return result.is(Kind::Void) ? Operand() : gather(result, std::span(values_).subspan(count));
}

}  // namespace tenon::ll
