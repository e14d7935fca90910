#include "tenon/frontends/llvm/bitcode/values.h"

#include <fmt/core.h>

#include "tenon/frontends/llvm/translate/keywords.h"

namespace tenon::ll::bc {
namespace {

template <size_t kCount>
constexpr auto meaningsOf(const auto& table, const std::string_view (&words)[kCount]) {
  std::array<std::remove_cvref_t<decltype(*table.find(""))>, kCount> meanings{};
  for (size_t i = 0; i < kCount; ++i) meanings[i] = *table.find(words[i]);
  return meanings;
}

// Each by its number.
constexpr auto kIntegerOperations =
    meaningsOf(kOperations, {"add", "sub", "mul", "udiv", "sdiv", "urem", "srem", "shl", "lshr",
                             "ashr", "and", "or", "xor"});
/// Floats have no unsigned operations, which the translator therefore rejects.
constexpr auto kFloatOperations =
    meaningsOf(kOperations, {"fadd", "fsub", "fmul", "udiv", "fdiv", "urem", "frem"});
constexpr auto kCasts = meaningsOf(
    kOperations, {"trunc", "zext", "sext", "fptoui", "fptosi", "uitofp", "sitofp", "fptrunc",
                  "fpext", "ptrtoint", "inttoptr", "bitcast", "bitcast", "ptrtoaddr"});
constexpr uint64_t kFirstIntegerCondition = 32;
constexpr auto kIntegerConditions =
    meaningsOf(kConditions, {"eq", "ne", "ugt", "uge", "ult", "ule", "sgt", "sge", "slt", "sle"});

}  // namespace

InlineAssemblyRecord::InlineAssemblyRecord(Operands<uint64_t> record) {
  record.take();
  const uint64_t flags = record.take();
  source.alignsStack = (flags & 2) != 0;
  isIntel = (flags & 4) != 0;
  mayUnwind = (flags & 8) != 0;
  source.text = record.takeText(record.take());
  source.constraints = record.takeText(record.take());
}

ValueReader::ValueReader(const File& file, Function& function, const Body& body)
    : file_(file),
      body_(body),
      function_(function),
      in_(file.source),
      types_(&file.types),
      out_(in_, types_, function) {}

const Constant& ValueReader::constantNumbered(uint64_t value) const {
  const Constant* constant = file_.constantOf(value, body_);
  if (constant == nullptr) in_.failDamaged("a constant is not defined");
  return *constant;
}

Operand ValueReader::makeInner(uint64_t value) {
  const Cursor::Nesting nesting(in_);
  if (budget_-- == 0) in_.fail("a constant of over a million parts is not supported in code");
  const Constant& constant = constantNumbered(value);
  return makeAny(constant, typeOf(constant));
}

Operand ValueReader::makeAny(const Constant& constant, LlType type) {
  using enum ConstantCode;
  switch (constant.code) {
    case Global:
      in_.named = file_.prototypes[constant.payload].name;
      return whole(type, out_.addressOf(file_.globals[constant.payload], in_.position()));
    case Null: return out_.fill(type, [&](Type part) { return function_.constant(part, 0); });
    case Undefined:
    case Poison: return out_.fill(type, [&](Type part) { return function_.undefined(part); });
    case Integer:
    case WideInteger:
    case Float: {
      const Value lane = makeNumber(constant, type);
      return out_.mapLanes(type, [&](uint32_t) { return lane; });
    }
    case Aggregate:
    case Data:
    case String:
    case CString: return makeCompound(constant, type);
    default: return checked(makeExpression(constant, type), type);
  }
}

/// Of a scalar, or of each lane of a vector.
Value ValueReader::makeNumber(const Constant& constant, LlType type) {
  const Type own = type.scalar;
  if (constant.code == ConstantCode::Float ? !own.isFloat() : !type.holdsIntegers())
    in_.failDamaged("a number has the wrong type");
  if (constant.code == ConstantCode::Integer) return function_.constant(own, constant.payload);
  const auto operands = file_.constants.operandsOf(constant);
  Vector<uint64_t> words(operands.begin(), operands.end());
  if (constant.code == ConstantCode::WideInteger)
    std::ranges::transform(words, words.begin(), unrotated);
  // The first word has the highest 64 bits.
  if (own == kF80 && words.size() == 2)
    words = {words[0] << 16 | (words[1] & UINT16_MAX), words[0] >> 48};
  return function_.constant(own, words);
}

std::span<const uint64_t> ValueReader::membersOf(const Constant& constant, LlType type) const {
  const auto members = file_.constants.operandsOf(constant);
  if (!(type.isVector() || type.isAggregate()) || members.size() != types_.memberCount(type))
    in_.failDamaged("a constant has the wrong number of elements");
  if (constant.code != ConstantCode::Data || members.empty()) return members;
  const LlType element = types_.member(type, 0).type;
  if (type.is(LlType::Kind::Struct) || !element.isScalar() || element.scalar.bits() > 64)
    in_.failDamaged("a list of numbers has the wrong type");
  return members;
}

std::string_view ValueReader::textOf(const Constant& constant, LlType type) const {
  const std::string_view text = file_.constants.textOf(constant);
  if (!type.is(LlType::Kind::Array) || types_.member(type, 0).type.scalar != kI8 ||
      !types_.member(type, 0).type.isScalar() ||
      types_.memberCount(type) != text.size() + (constant.code == ConstantCode::CString))
    in_.failDamaged("a string has the wrong type");
  return text;
}

Operand ValueReader::makeCompound(const Constant& constant, LlType type) {
  out_.requireSplittable(type);
  std::vector<Value> parts;
  if (constant.isText()) {
    for (const uint8_t byte : textOf(constant, type))
      parts.push_back(function_.constant(kI8, byte));
    if (constant.code == ConstantCode::CString) parts.push_back(function_.constant(kI8, 0));
    return out_.gather(type, parts);
  }
  uint64_t index = 0;
  for (const uint64_t member : membersOf(constant, type)) {
    const LlType wanted = types_.member(type, index++).type;
    out_.appendParts(parts, constant.code == ConstantCode::Data
                                ? whole(wanted, function_.constant(wanted.scalar, member))
                                : checked(makeInner(member), wanted));
  }
  return type.isVector() ? out_.fromLanes(type, parts) : out_.gather(type, parts);
}

Operand ValueReader::makeExpression(const Constant& constant, LlType type) {
  using enum ConstantCode;
  const char* at = in_.position();
  Operands record(in_, file_.constants.operandsOf(constant));
  const auto take = [&] { return makeInner(record.take()); };
  const auto takeAfterType = [&] { return makeInner(record.take(2)[1]); };
  switch (constant.code) {
    case LocalEquivalent:
    case NoCfi: return takeAfterType();
    case BlockAddress: {
      const Constant& owner = constantNumbered(record.take(2)[1]);
      if (owner.code != Global) in_.failDamaged("a label has no function");
      const auto label = file_.labels.find({owner.payload, record.take()});
      return whole(types_.pointer(),
                   out_.addressOfLabel(label != file_.labels.end() ? label->second : SymbolId(),
                                       file_.globals[owner.payload], at));
    }
    case PlainElementPointer:
    case InBoundsElementPointer:
    case IndexedElementPointer:
    case RangedElementPointer:
    case ElementPointer: return makeElementPointer(constant);
    case Cast: {
      const uint64_t number = record.take();
      return cast(number, 0, takeAfterType(), type);
    }
    case Negate: return out_.arithmetic({Operation::Form::FloatNegate}, 0, takeAfterType(), {}, at);
    case Binary: {
      const uint64_t number = record.take();
      const Operand left = take(), right = checked(take(), left.type);
      return binary(number, record.takeIfAny(), left, right);
    }
    case Compare: {
      const Operand left = takeAfterType(), right = checked(take(), left.type);
      return compare(record.take(), left, right);
    }
    case Select: {
      const Operand condition = take(), ifTrue = take();
      return out_.select(condition, ifTrue, checked(take(), ifTrue.type), at);
    }
    case ExtractElement: {
      const Operand vector = requireVector(takeAfterType());
      return out_.extractElement(vector, requireInteger(takeAfterType()));
    }
    case InsertElement: {
      const Operand vector = requireVector(take()), lane = checked(take(), vector.type.lane());
      return out_.insertElement(vector, lane.value(), requireInteger(takeAfterType()));
    }
    case ResizingShuffle: record.take(); [[fallthrough]];
    case Shuffle: {
      const Operand first = requireVector(take()), second = checked(take(), first.type);
      return out_.shuffle(first, second,
                          picksIn(constantNumbered(record.take()), 2 * first.type.lanes()));
    }
    default:
      in_.fail(
          fmt::format("constant number {} is not supported", static_cast<uint32_t>(constant.code)));
  }
}

Operand ValueReader::makeElementPointer(const Constant& constant) {
  const char* at = in_.position();
  auto [type, pairs] = elementPointerIn(constant.code, {in_, file_.constants.operandsOf(constant)});
  const LlType element = file_.types.sizedAt(in_, type);
  ElementPointer pointer = out_.startElementPointer(element, makeInner(pairs.take(2)[1]), at);
  while (!pairs.empty()) {
    const uint64_t value = pairs.take(2)[1];
    const Constant& index = constantNumbered(value);
    const auto literal = literalIn(index, typeOf(index));
    out_.addIndex(pointer, literal ? Operand{typeOf(index)} : makeInner(value), literal, at);
  }
  return out_.finishElementPointer(pointer, true);
}

std::optional<uint64_t> ValueReader::literalIn(const Constant& constant, LlType type) const {
  if (!type.isScalar() || type.scalar == kI1) return {};
  if (constant.code == ConstantCode::Integer) return constant.payload;
  return constant.code == ConstantCode::Null ? std::optional<uint64_t>(0) : std::nullopt;
}

/// A constant vector would forget which of its lanes are undefined.
std::vector<int32_t> ValueReader::picksIn(const Constant& mask, uint32_t lanes) {
  const LlType type = typeOf(mask);
  if (!type.isVector() || type.scalar != kI32) out_.failType(in_.position(), type, "a mask of i32");
  std::vector<int32_t> picks;
  const auto add = [&](Value lane) { picks.push_back(out_.pickOf(lane, lanes, in_.position())); };
  if (mask.code == ConstantCode::Data) {
    for (const uint64_t lane : membersOf(mask, type)) add(function_.constant(kI32, lane));
  } else if (mask.code == ConstantCode::Aggregate) {
    for (const uint64_t lane : membersOf(mask, type))
      add(checked(makeInner(lane), type.lane()).value());
  } else {
    const Cursor::Nesting nesting(in_);
    std::ranges::for_each(out_.lanesOf(makeAny(mask, type)), add);
  }
  return picks;
}

Operand ValueReader::binary(uint64_t number, uint64_t flags, Operand left, Operand right) {
  const bool isFloat = left.type.scalar.isFloat();
  if (number >= (isFloat ? kFloatOperations.size() : kIntegerOperations.size()))
    in_.failDamaged("an operation is not known");
  const Operation operation = isFloat ? kFloatOperations[number] : kIntegerOperations[number];
  // The translator heeds each of the first two only where the other has no meaning.
  const uint8_t own =
      ((flags & 1) != 0 ? kIsExact | kIsDisjoint : 0) | ((flags & 2) != 0 ? kIsNoSignedWrap : 0);
  return out_.arithmetic(operation, own, left, right, in_.position());
}

Operand ValueReader::cast(uint64_t number, uint64_t flags, Operand from, LlType to) {
  if (number >= kCasts.size()) in_.failDamaged("a conversion is not known");
  return out_.convert(kCasts[number], (flags & 1) != 0 ? kIsNonNegative : 0, from, to,
                      in_.position());
}

Operand ValueReader::compare(uint64_t number, Operand left, Operand right) {
  const bool isFloat = number < std::size(kFloatConditionNames);
  if (!isFloat && number - kFirstIntegerCondition >= kIntegerConditions.size())
    in_.failDamaged("a condition is not known");
  return out_.compare(isFloat,
                      isFloat ? number : kIntegerConditions[number - kFirstIntegerCondition], left,
                      right, in_.position());
}

Operand ValueReader::requireVector(Operand operand) const {
  if (!operand.type.isVector()) out_.failType(in_.position(), operand.type, "a vector");
  return operand;
}

Value ValueReader::requireInteger(Operand operand) const {
  if (!operand.type.isScalar() || !operand.type.holdsIntegers())
    out_.failType(in_.position(), operand.type, "an integer");
  return operand.value();
}

}  // namespace tenon::ll::bc
