// Calls to functions and intrinsics.

#include <fmt/core.h>

#include <algorithm>

#include "tenon/frontends/llvm/translate/expansions.h"
#include "tenon/frontends/llvm/translate/translator.h"
#include "tenon/frontends/llvm/translate/vector_intrinsics.h"
#include "tenon/ir/limits.h"

namespace tenon::ll {

using Kind = LlType::Kind;

void Translator::checkAttributes(const CallSite& site) const {
  const Refusal* refusal = site.attributes.refusal;
  if (refusal && refusal->concernsCalls()) in_.failAt(site.at, refusal->cause);
}

void Translator::refuseVectorsOver(unsigned bits, const CallSite& site) const {
  const auto check = [&](LlType leaf, uint64_t /*offset*/) {
    if (isVectorOver(bits, leaf)) in_.failAt(site.at, kWideVectorRefusal);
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
  if (const auto bits = attributes_.mostPassedBits(dialect().system);
      bits && !(global.hasPrivateAbi && global.definition)) {
    refuseVectorsOver(*bits, site);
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
  if (function_.hasPromises) function_[call].promise(attributes.flags >> attribute::kPromiseShift);
  if (result.is(Kind::Void) || travelsAsItself(result)) return whole(result, call);
  values_.assign(1, call);
  for (uint32_t index = 1; index < results_.size(); ++index) {
    values_.push_back(builder_.result(call, index, results_[index].type));
  }
  std::span<const Value> carriers = values_;
  const Operand unpacked = fromCarriers(result, position, carriers);
  if ((flags & call::kMustBeTail) != 0 && !results_.empty())
    tailCall_ = {call, builder_.latest(), unpacked};
  return unpacked;
}

void Translator::warnOfCall(const CallSite& site, const Global& callee, Location origin) {
  const std::string* text = site.attributes[Request::CallWarning];
  if (text == nullptr) return;
  function_.warnings.push_back({origin, "attribute-warning",
                                "this call is to a function with the attribute 'warning': " + *text,
                                callee.symbol});
}

void Translator::checkDialect(const AssemblySource& source, bool isIntel, bool mayUnwind,
                              const char* at) const {
  if (mayUnwind) in_.failAt(at, "inline assembly that may unwind is not supported");
  if (isIntel && !isBlankAssembly(source.text))
    in_.failAt(at, "inline assembly in Intel's syntax is not supported");
}

bool Translator::readsOuterReturnAddress(const CallSite& site, const IntrinsicUse& use) const {
  return readsReturnAddress(*use.intrinsic) && !site.arguments.empty() &&
         site.arguments[0].operand.type.isScalar() &&
         function_[site.arguments[0].operand.value()].bits() != 0;
}

Operand Translator::callIntrinsic(CallSite& site, const IntrinsicUse& use) {
  checkAttributes(site);
  const auto checked = [&](const std::optional<Operand>& value) {
    if (!value)
      in_.failAt(site.at,
                 fmt::format("'{}' does not take or return these types", in_.nameAt(site.at)));
    return *value;
  };
  if (use.ofTarget) return checked(callTargetIntrinsic(*use.ofTarget, site));
  if (const VectorIntrinsic* ofVectors = use.ofVectors)
    return checked(expandVectorIntrinsic(*this, *ofVectors, site));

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
  const bool isWhole = site.result.isVector() && site.result.isWhole() && !site.result.isMask() &&
                       !use.isStrict && takesWholeVectors(*use.intrinsic);
  const Operand value =
      checked(accessesRegister(*use.intrinsic) ? accessRegister(call.metadata, site)
              : use.isReduction || takesAllLanes(*use.intrinsic) ? reduce(call, site)
              : isWhole                                          ? expandWhole(call, site)
                                                                 : expandLanes(call, site));
  if (isExpectation(*use.intrinsic) && site.result.isScalar()) {
    const Instruction& expected = function_[site.arguments[1].operand.value()];
    if (expected.is(Opcode::Constant)) {
      expectation_.holds = expected.bits() != 0;
      expectation_.condition = builder_.compare(Condition::Ne, value.value(), 0);
    }
  }
  return value;
}

/// For a global register variable.
std::optional<Operand> Translator::accessRegister(std::string_view name, const CallSite& site) {
  const bool writes = site.result.is(Kind::Void);
  const LlType type =
      writes && site.arguments.size() == 1 ? site.arguments[0].operand.type : site.result;
  if (name.empty() || !type.isScalar() || !type.scalar.isInteger()) return {};
  if (const Value value = writes ? Value() : readRegister(name)) {
    return whole(type, builder_.resize(value, type.scalar, Extension::Zero));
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

std::optional<Operand> Translator::callTargetIntrinsic(const TargetIntrinsic& intrinsic,
                                                       const CallSite& site) {
  if (!intrinsic.assembly.empty()) {
    return callAssembly(site, {.text = std::string(intrinsic.assembly),
                               .constraints = std::string(intrinsic.constraints),
                               .origin = function_.origin,
                               .isIntrinsic = true})
        .result;
  }
  // A vector of one lane is that lane.
  const auto typeOf = [](LlType type) { return type.isWhole() ? type.whole() : type.scalar; };
  const auto fits = [&](char letter, LlType type) {
    if (!(type.isScalar() || type.isVector()) || type.isBitPacked() ||
        (!type.isWhole() && type.lanes() != 1))
      return false;
    const Type own = typeOf(type);
    const bool isOneLane = std::has_single_bit(own.bits()) && own.bits() >= 8 && own.bits() <= 64;
    return letter == 'v' ? own.isVector() || isOneLane : own.isInteger() && isOneLane;
  };
  const std::string_view letters = intrinsic.types.substr(2);
  if (site.arguments.size() != letters.size() || !fits(intrinsic.types[0], site.result)) return {};
  const Value unused = function_.constant(kI32, 0);
  Instruction made{Opcode::Intrinsic,
                   0,
                   typeOf(site.result),
                   {unused, unused, unused},
                   static_cast<int32_t>(&intrinsic - dialect().system->intrinsics.data())};
  for (size_t i = 0; i < letters.size(); ++i) {
    if (!fits(letters[i], site.arguments[i].operand.type)) return {};
    made.operands[i] = partOf(site.arguments[i].operand, 0);
    if (letters[i] == 'c' && !function_[made.operands[i]].is(Opcode::Constant)) return {};
  }
  return gather(site.result, std::array{builder_.emit(made)});
}

std::optional<Operand> Translator::reduce(IntrinsicCall call, const CallSite& site) {
  const LlType result = site.result;
  const auto reduction = reductionOf(call.intrinsic);
  if (const Operand vector = site.arguments.empty() ? Operand() : site.arguments[0].operand;
      reduction && site.arguments.size() == 1 && vector.type.isVector() && vector.type.isWhole() &&
      vector.type.holdsIntegers() && result.isIdenticalTo(vector.type.lane())) {
    const Type type = function_.typeOf(vector.value());
    if (vector.type.isMask() && (reduction == Reduction::And || reduction == Reduction::Or)) {
      const Value bits = builder_.emit(
          {Opcode::SignBits, 0, Type::integer(alignUp(type.lanes(), 32)), {vector.value()}});
      if (reduction == Reduction::Or)
        return whole(result, builder_.compare(Condition::Ne, bits, 0));
      const Value all = Expansion{builder_, call}.mask(function_.typeOf(bits), 0, type.lanes());
      return whole(result, builder_.compare(Condition::Eq, bits, all));
    }
    const Value sum = builder_.emit(
        {Opcode::Reduce, static_cast<uint8_t>(*reduction), type.lane(), {vector.value()}});
    return whole(result, builder_.convert(Opcode::Truncate, sum, result.scalar));
  }
  // A floating-point sum or product has its first term as an argument of its own.
  values_.clear();
  for (const Argument& argument : site.arguments) appendTo(values_, lanesOf(argument.operand));
  if (values_.empty() || !result.isScalar()) return {};
  call.results = {result.scalar};
  if (takesAllLanes(call.intrinsic)) {
    call.arguments = values_;
    return isWellTyped(call) ? whole(result, expand(call)[0]) : std::optional<Operand>();
  }
  if (function_.typeOf(values_[0]) != result.scalar) return {};
  std::array<Value, 2> pair{values_[0]};
  call.arguments = pair;
  for (const Value term : std::span(values_).subspan(1)) {
    pair[1] = term;
    if (!isWellTyped(call)) return {};
    pair[0] = expand(call)[0];
  }
  return whole(result, pair[0]);
}

std::optional<Operand> Translator::expandWhole(IntrinsicCall call, const CallSite& site) {
  values_.clear();
  for (const Argument& argument : site.arguments) {
    if (!argument.operand.type.isWhole() || argument.operand.type.isMask()) return {};
    values_.push_back(argument.operand.value());
  }
  call.arguments = values_;
  call.results = {site.result.whole()};
  return isWellTyped(call) ? whole(site.result, expand(call)[0]) : std::optional<Operand>();
}

std::optional<Operand> Translator::expandLanes(IntrinsicCall call, const CallSite& site) {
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
    for (size_t i = 0; i < count; ++i) values_[i] = laneOf(site.arguments[i].operand, lane);
    if (!isWellTyped(call)) return {};
    const std::array<Value, 2> made = expand(call);
    values_[count + lane] = made[0];
    values_[count + lanes + lane] = made[1];
  }
  if (result.is(Kind::Void)) return Operand();
  if (result.isScalar()) return whole(result, values_[count]);
  size_t next = count;
  return mapLeaves(result, [&](LlType leaf, uint64_t /*offset*/) {
    return fromLanes(leaf, std::span(values_).subspan(std::exchange(next, next + lanes)));
  });
}

}  // namespace tenon::ll
