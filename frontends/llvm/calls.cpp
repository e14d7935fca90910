// Calls to functions and intrinsics.

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "tenon/frontends/llvm/body.h"
#include "tenon/frontends/llvm/lanes.h"

namespace tenon::ll {

using Kind = LlType::Kind;

void BodyReader::readArguments() {
  arguments_.clear();
  in_.readList('(', ')', [&] {
    // A thunk passes on its own, as every guaranteed tail call from a variadic function does.
    if (in_.peek() == '.' && in_.accept("...")) return;
    const LlType type = types_.read(in_);
    if (type.is(Kind::Metadata)) {
      const char* start = in_.position();
      in_.skipItem();
      return arguments_.push_back({{type}, {}, {start, in_.position()}});
    }
    const ValueAttributes attributes = readValueAttributes(in_, types_);
    arguments_.push_back({readValue(type), attributes});
  });
}

FunctionAttributes BodyReader::readCallAttributes(FunctionAttributes ofCallee, const char* at) {
  // An instruction may follow on the same line, and `to` belongs to a callbr.
  while (!kOperations.match(in_.position()) && std::memcmp(in_.position(), "to ", 3) != 0 &&
         attributeReader_.read(in_, ofCallee)) {
  }
  if (in_.peek() == '[') in_.fail("operand bundles are not supported");
  if (ofCallee.refusal && ofCallee.refusal->concernsCalls())
    in_.failAt(at, ofCallee.refusal->cause);
  return ofCallee;
}

/// As in LLVM, what the callee's declaration says of passing holds for a call that says nothing.
void BodyReader::takeDeclaredAttributes(const char* prototype, ValueAttributes& ofResult) {
  const auto saysHow = [](const Argument& argument) { return argument.attributes.changePassing(); };
  if (ofResult.changePassing() || std::ranges::any_of(arguments_, saysHow)) return;
  Scanner in = in_;
  in.moveTo(prototype);
  readConvention(in);
  ofResult.extension = readValueAttributes(in, types_).extension;
  types_.read(in);
  in.readName('@');
  size_t index = 0;
  in.readList('(', ')', [&] {
    if (index < arguments_.size() && !in.accept("...") &&
        types_.areEqual(types_.read(in), arguments_[index].operand.type)) {
      arguments_[index].attributes = readValueAttributes(in, types_);
    }
    in.skipItem();
    ++index;
  });
}

void BodyReader::refuseWideVectors(LlType result, const char* at) const {
  const auto check = [&](LlType leaf, uint64_t /*offset*/) {
    if (isWideVector(leaf)) in_.failAt(at, kWideVectorRefusal);
  };
  if (result.isData()) types_.forEachLeaf(result, check);
  for (const Argument& argument : arguments_) {
    if (argument.operand.type.isData()) types_.forEachLeaf(argument.operand.type, check);
  }
}

/// Gives how many arguments come before the "...", if the callee's type has one.
uint32_t BodyReader::checkArguments(LlType callee, const char* at) const {
  if (!callee.is(Kind::Function)) return Signature::kNotVariadic;
  const TypeTable::Composite& shape = types_.composite(callee);
  bool agree =
      shape.isVariadic ? arguments_.size() >= shape.count : arguments_.size() == shape.count;
  for (size_t index = 0; agree && index < shape.count; ++index) {
    agree = types_.areEqual(arguments_[index].operand.type, types_.member(callee, index + 1).type);
  }
  if (!agree) in_.failAt(at, "the arguments do not match the type of the callee");
  return shape.isVariadic ? shape.count : Signature::kNotVariadic;
}

Operand BodyReader::readCall(uint8_t flags) {
  readFlags();
  const ConventionName convention = readConvention(in_);
  ValueAttributes ofResult = readValueAttributes(in_, types_);
  const LlType written = types_.read(in_);
  const LlType result = written.is(Kind::Function) ? types_.member(written, 0).type : written;

  const char* start = in_.position();
  Global unknown;
  const Global& global = *start == '@' ? file_.readCallee(in_, unknown) : unknown;
  Value callee;
  if (*start == '@') {
    if (!global.symbol) return readIntrinsicCall(global.intrinsic, result, start);
    callee = function_.address(global.symbol);
  } else if (in_.accept("asm")) {
    return readInlineAssembly(result);
  } else {
    callee = readValue(types_.pointer()).value();
  }
  readArguments();
  const uint32_t fixedArguments = checkArguments(written, start);
  const FunctionAttributes attributes = readCallAttributes(global.attributes, start);
  flags |= attributes.flags;
  function_.forbidsBuiltins |=
      attributes.has(attribute::kNoBuiltins) && !attributes.has(attribute::kBuiltin);
  if (global.passingPrototype) takeDeclaredAttributes(global.passingPrototype, ofResult);
  if (attributes_.passesWideVectors() && !(global.hasPrivateAbi && global.definition)) {
    refuseWideVectors(result, start);
  }

  uint32_t fixedCount = fixedArguments;
  bool mayBeTail = !attributes_.has(attribute::kNoTailCalls);
  parameters_.clear();
  values_.clear();
  for (size_t index = 0; index < arguments_.size(); ++index) {
    const Argument& argument = arguments_[index];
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

Operand BodyReader::readIntrinsicCall(const IntrinsicUse& use, LlType result, const char* at) {
  if (!use.intrinsic) in_.refuse(at, "intrinsic");
  if (isHint(*use.intrinsic) && result.is(Kind::Void)) {
    in_.moveTo(std::min(in_.restOfLine().end(), body_.close));
    return {};
  }
  readArguments();
  readCallAttributes({}, at);
  if (accessesRegister(*use.intrinsic)) return accessRegister(result, at);

  IntrinsicCall call{builder_, *use.intrinsic};
  call.isStrict = use.isStrict;
  call.showsExceptions = use.isStrict && !arguments_.empty() &&
                         arguments_.back().text.find("fpexcept.ignore") == std::string_view::npos;
  function_.isStrictFloat |= use.isStrict;
  if (!arguments_.empty()) call.alignment = kLargestAlignment;
  for (const Argument& argument : arguments_) {
    if (argument.operand.type.isPointer) {
      call.alignment = std::min(call.alignment, std::max(argument.attributes.alignment, 1U));
    }
    if (call.metadata.empty()) call.metadata = argument.text;
  }
  eraseIf(arguments_, [](const Argument& one) { return one.operand.type.is(Kind::Metadata); });
  const std::optional<Operand> value = use.isReduction || takesAllLanes(*use.intrinsic)
                                           ? reduce(call, result)
                                           : expandLanes(call, result);
  if (!value) {
    in_.failAt(at, fmt::format("'{}' does not take or return these types", wordAt(at)));
  }
  if (isExpectation(*use.intrinsic) && result.isScalar()) {
    const Instruction& expected = function_[arguments_[1].operand.value()];
    if (expected.is(Opcode::Constant)) {
      expectation_.holds = expected.bits() != 0;
      expectation_.condition = builder_.compare(Condition::Ne, value->value(), 0);
    }
  }
  return *value;
}

/// For a global register variable.
Operand BodyReader::accessRegister(LlType result, const char* at) {
  const bool writes = result.is(Kind::Void);
  const auto names = file_.metadata.fieldsOf(arguments_.empty() ? "" : arguments_[0].text);
  const LlType type = writes && arguments_.size() == 2 ? arguments_[1].operand.type : result;
  if (names.size() != 1 || !type.isScalar() || !type.scalar.isInteger()) {
    in_.failAt(at, fmt::format("'{}' does not take or return these types", wordAt(at)));
  }
  if (const Value value = writes ? Value() : readRegister(names[0])) {
    return scalar(type, builder_.resize(value, type.scalar, Extension::Zero));
  }
  if (!writes || !dialect().system || !dialect().system->stackPointer.contains(names[0])) {
    in_.failAt(at, fmt::format("{} the register variable '{}' is not supported",
                               writes ? "writing" : "reading", names[0]));
  }
  const Value top =
      builder_.resize(arguments_[1].operand.value(), function_.pointerType(), Extension::Zero);
  builder_.emit({Opcode::StackRestore, 0, kVoid, {top}});
  return {};
}

std::optional<Operand> BodyReader::reduce(IntrinsicCall call, LlType result) {
  // A floating-point sum or product has its first term as an argument of its own.
  values_.clear();
  for (const Argument& argument : arguments_) appendTo(values_, scalarsOf(argument.operand));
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

std::optional<Operand> BodyReader::expandLanes(IntrinsicCall call, LlType result) {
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
  for (const Argument& argument : arguments_) {
    if (!argument.operand.type.isScalar() && !fits(argument.operand.type)) return {};
  }

  call.results = {parts[0].scalar, parts[1].scalar};
  const size_t count = arguments_.size();
  values_.resize(count + 2 * lanes);
  call.arguments = std::span(values_).first(count);
  for (uint32_t lane = 0; lane < lanes; ++lane) {
    for (size_t i = 0; i < count; ++i) values_[i] = scalarOf(arguments_[i].operand, lane);
    if (!isWellTyped(call)) return {};
    const std::array<Value, 2> made = expand(call);
    values_[count + lane] = made[0];
    values_[count + lanes + lane] = made[1];
  }
  return result.is(Kind::Void) ? Operand() : gather(result, std::span(values_).subspan(count));
}

}  // namespace tenon::ll
