// Signatures, and calls to functions, intrinsics and inline assembly.

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <utility>

#include "tenon/frontends/llvm/body.h"
#include "tenon/frontends/llvm/lanes.h"

namespace tenon::ll {
namespace {

using Kind = LlType::Kind;

constexpr uint32_t kMaxAlignment = 1U << 15;

constexpr auto kAssemblyFlags =
    keywords<bool>({{"sideeffect"}, {"alignstack"}, {"inteldialect"}, {"unwind"}});

/// For each output that the assembly returns, the number of the argument that is tied to it.
std::vector<size_t> tiedArguments(std::string_view constraints) {
  constexpr size_t kNone = SIZE_MAX;
  std::vector<size_t> tied;
  std::vector<size_t> resultOfOutput;
  size_t argument = 0;
  while (!constraints.empty()) {
    const std::string_view one = constraints.substr(0, constraints.find(','));
    constraints.remove_prefix(std::min(constraints.size(), one.size() + 1));
    if (one.starts_with('~') || one.starts_with('!')) continue;
    if (one.starts_with('=')) {
      // An output in memory is an argument, not a result.
      const bool isIndirect = one.starts_with("=*");
      resultOfOutput.push_back(isIndirect ? kNone : tied.size());
      isIndirect ? static_cast<void>(++argument) : tied.push_back(kNone);
      continue;
    }
    size_t output = kNone;
    const size_t digits = one.starts_with('%') ? 1 : 0;
    std::from_chars(one.begin() + digits, one.end(), output);
    if (output < resultOfOutput.size() && resultOfOutput[output] != kNone) {
      tied[resultOfOutput[output]] = argument;
    }
    ++argument;
  }
  return tied;
}

}  // namespace

void BodyReader::addParameters(Vector<Parameter>& list, LlType type,
                               const ValueAttributes& attributes) {
  if (attributes.passing != Passing::Value && !type.isIdenticalTo(types_.pointer())) {
    in_.fail("only a pointer can be 'byval' or 'sret'");
  }
  const bool isCopy = attributes.passing == Passing::Copy;
  const uint32_t alignment =
      isCopy && attributes.stackAlignment == 0 ? attributes.alignment : attributes.stackAlignment;
  if (alignment > kMaxAlignment || attributes.copiedBytes > INT32_MAX) {
    in_.fail("an argument of over 2 GiB, or aligned to over 32 KiB, is not supported");
  }
  if (type.isScalar()) {
    list.push_back({.type = type.scalar,
                    .extension = type.holdsIntegers() ? attributes.extension : Extension::None,
                    .passing = attributes.passing,
                    .alignment = static_cast<uint16_t>(alignment),
                    .bytes = static_cast<uint32_t>(attributes.copiedBytes)});
    return;
  }

  requireSplittable(type);
  const size_t first = list.size();

  types_.forEachLeaf(type, [&](LlType leaf, uint64_t /*offset*/) {
    if (leaf.isScalar()) return list.push_back({leaf.scalar});
    const Carrier carrier = carrierOf(leaf, dialect());
    list.resize(list.size() + carrier.count, {carrier.type});
  });
  if (list.size() == first || type.isVector()) return;
  for (size_t index = first; index < list.size(); ++index) list[index].members = 0;
  list[first].members = list.size() - first;
  list[first].alignment = alignment;
}

void BodyReader::addCarriers(Operand operand) {
  if (operand.type.isScalar()) return values_.push_back(operand.value());
  std::span<const Value> rest = scalarsOf(operand);
  types_.forEachLeaf(operand.type, [&](LlType leaf, uint64_t /*offset*/) {
    const std::span<const Value> lanes = rest.first(leaf.lanes());
    rest = rest.subspan(leaf.lanes());
    if (leaf.isScalar()) return values_.push_back(lanes[0]);
    appendTo(values_, pack(builder_, lanes, carrierOf(leaf, dialect())));
  });
}

Operand BodyReader::fromCarriers(LlType type, std::span<const Value>& carriers) {
  const auto take = [&](size_t count) {
    return std::exchange(carriers, carriers.subspan(count)).first(count);
  };
  if (type.isScalar()) return scalar(type, take(1)[0]);
  std::vector<Value> scalars;
  types_.forEachLeaf(type, [&](LlType leaf, uint64_t /*offset*/) {
    if (leaf.isScalar()) return scalars.push_back(take(1)[0]);
    const Carrier carrier = carrierOf(leaf, dialect());
    appendTo(scalars, unpack(builder_, take(carrier.count), carrier, leaf));
  });
  return gather(type, scalars);
}

void BodyReader::readArguments() {
  arguments_.clear();
  in_.readList('(', ')', [&] {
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

FunctionAttributes BodyReader::readCallAttributes() {
  FunctionAttributes attributes = 0;
  // An instruction may follow on the same line, and `to` belongs to a callbr.
  while (!kOperations.match(in_.position()) && std::memcmp(in_.position(), "to ", 3) != 0 &&
         file_.attributeGroups.readAttribute(in_, attributes)) {
  }
  if (in_.peek() == '[') in_.fail("operand bundles are not supported");
  return attributes;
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
  const ValueAttributes ofResult = readValueAttributes(in_, types_);
  const LlType written = types_.read(in_);
  const LlType result = written.is(Kind::Function) ? types_.member(written, 0).type : written;

  const char* start = in_.position();
  FunctionAttributes attributes = 0;
  Value callee;
  if (*start == '@') {
    const Global global = file_.readCallee(in_);
    if (!global.symbol) return readIntrinsicCall(global.intrinsic, result, start);
    attributes = global.attributes;
    callee = function_.address(global.symbol);
  } else if (in_.accept("asm")) {
    return readInlineAssembly(result);
  } else {
    callee = readValue(types_.pointer()).value();
  }
  readArguments();
  const uint32_t fixedArguments = checkArguments(written, start);
  flags |= attributes | readCallAttributes();

  uint32_t fixedCount = fixedArguments;
  bool mayBeTail = !(attributes_ & attribute::kNoTailCalls);
  parameters_.clear();
  values_.clear();
  for (size_t index = 0; index < arguments_.size(); ++index) {
    const Argument& argument = arguments_[index];
    addParameters(parameters_, argument.operand.type, argument.attributes);
    addCarriers(argument.operand);
    if (index + 1 == fixedArguments) fixedCount = parameters_.size();
    // LLVM's `tail` allows a copy to be made from the caller's frame.
    mayBeTail &= argument.attributes.passing != Passing::Copy;
  }
  if (!mayBeTail && !(flags & call::kMustBeTail)) flags &= ~call::kMayBeTail;
  results_.clear();
  if (!result.is(Kind::Void)) addParameters(results_, result, ofResult);

  const Value call =
      builder_.call(callee, {parameters_, results_, fixedCount, convention}, values_, flags);
  if (result.is(Kind::Void) || result.isScalar()) return scalar(result, call);
  values_.assign(1, call);
  for (uint32_t index = 1; index < results_.size(); ++index) {
    values_.push_back(builder_.result(call, index, results_[index].type));
  }
  std::span<const Value> carriers = values_;
  return fromCarriers(result, carriers);
}

Operand BodyReader::readIntrinsicCall(const IntrinsicUse& use, LlType result, const char* at) {
  if (!use.intrinsic) in_.refuse(at, "intrinsic");
  if (isHint(*use.intrinsic) && result.is(Kind::Void)) {
    in_.moveTo(std::min(in_.restOfLine().end(), body_.close));
    return {};
  }
  readArguments();
  readCallAttributes();

  IntrinsicCall call{builder_, *use.intrinsic};
  call.isStrict = use.isStrict;
  if (!arguments_.empty()) call.alignment = kMaxAlignment;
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

Operand BodyReader::readInlineAssembly(LlType result) {
  while (in_.accept(kAssemblyFlags)) {
  }
  const char* start = in_.position();
  if (unescaped(in_.readString()).find_first_not_of(" \t\n") != std::string::npos) {
    in_.failAt(start, "inline assembly is not supported, unless it is empty");
  }
  in_.expect(',');
  start = in_.position();
  const std::vector<size_t> tied = tiedArguments(in_.readString());
  readArguments();
  readCallAttributes();
  const bool isStruct = result.is(Kind::Struct) && tied.size() > 1;
  if (tied.size() != (isStruct ? types_.memberCount(result) : result.isData() ? 1 : 0)) {
    in_.failAt(start, "these constraints do not match the results");
  }

  // Every input counts as used, and an output that is tied to none may be anything.
  std::vector<std::vector<Value>> hidden;
  for (const Argument& argument : arguments_) {
    std::vector<Value>& scalars = hidden.emplace_back();
    for (const Value value : scalarsOf(argument.operand)) {
      scalars.push_back(builder_.unary(Opcode::Opaque, value));
    }
  }
  if (hidden.empty()) builder_.unary(Opcode::Opaque, function_.constant(kI32, 0));
  std::vector<Value> outputs;
  for (size_t index = 0; index < tied.size(); ++index) {
    const LlType type = isStruct ? types_.member(result, index).type : result;
    if (type.isAggregate()) in_.failAt(start, "an aggregate cannot be an output of assembly");
    if (tied[index] < hidden.size() && !hidden[tied[index]].empty()) {
      appendTo(outputs, regroup(builder_, hidden[tied[index]], type.scalar, type.lanes()));
    } else {
      const Value any = builder_.unary(Opcode::Opaque, function_.constant(type.scalar, 0));
      outputs.insert(outputs.end(), type.lanes(), any);
    }
  }
  return tied.empty() ? Operand() : gather(result, outputs);
}

}  // namespace tenon::ll
