// The syntax of the operations that only compute a value.

#include "tenon/frontends/llvm/text/values.h"

namespace tenon::ll {
namespace {

constexpr auto kFloatConditions = keywordsInOrder<uint8_t>(kFloatConditionNames);

}  // namespace

uint8_t ValueReader::readListedFlags() {
  constexpr uint8_t kHasRange = 128;
  static constexpr auto kFlags = keywords<uint8_t>({
      {"inbounds"},
      {"nsw", kIsNoSignedWrap},
      {"nuw"},
      {"nusw"},
      {"nneg", kIsNonNegative},
      {"samesign"},
      {"fast"},
      {"nnan"},
      {"ninf"},
      {"nsz"},
      {"arcp"},
      {"contract"},
      {"afn"},
      {"reassoc"},
      {"weak"},
      {"exact", kIsExact},
      {"disjoint", kIsDisjoint},
      {"volatile", kIsVolatile},
      {"atomic", kIsAtomic},
      {"inrange", kHasRange},
  });
  uint8_t flags = 0;
  if (in_.acceptVerbatim("inbounds ") && isDigit(in_.peek(1))) return flags;
  while (const uint8_t* flag = in_.accept(kFlags)) {
    flags |= *flag;
    if (*flag == kHasRange) in_.skipParentheses();
  }
  return flags;
}

Operand ValueReader::readPure(Operation operation, bool isConstant) {
  using enum Operation::Form;
  uint8_t detail = readFlags();
  if (operation.form == IntegerCompare) detail = in_.expect(kConditions, "a condition");
  if (operation.form == FloatCompare) detail = in_.expect(kFloatConditions, "a condition");
  if (isConstant) in_.expect('(');
  const Operand result = operation.form == ElementPointer
                             ? readElementPointer(isConstant)
                             : readOperation(operation, detail, isConstant);
  if (isConstant) in_.expect(')');
  return result;
}

/// The `detail` is a comparison's condition, or any other operation's flags.
inline Operand ValueReader::readOperation(Operation operation, uint8_t detail, bool isConstant) {
  using enum Operation::Form;
  const char* start = in_.position();
  const Operand first = readTyped();
  const LlType type = first.type;
  switch (operation.form) {
    case Convert:
    case PointerToInteger:
    case IntegerToPointer:
    case Bitcast:
      in_.expect("to");
      return out_.convert(operation, detail, first, types_.read(in_), start);
    case FloatNegate: return out_.arithmetic(operation, detail, first, {}, start);
    case Freeze: return out_.freeze(first);
    case ExtractValue: return out_.extractValue(first, readIndices(type));
    case ExtractElement:
    case InsertElement:
    case Shuffle:
      if (!type.isVector()) out_.failType(start, type, "a vector");
      break;
    default: break;
  }

  in_.expect(',');
  const char* next = in_.position();
  switch (operation.form) {
    case Select: {
      const Operand ifTrue = readTyped();
      in_.expect(',');
      return out_.select(first, ifTrue, readTyped(ifTrue.type), start);
    }
    case InsertValue: {
      const Operand inserted = readTyped();
      return out_.insertValue(first, readIndices(type), inserted, next);
    }
    case ExtractElement: return out_.extractElement(first, readTypedInteger());
    case InsertElement: {
      const Value element = readTyped(type.lane()).value();
      in_.expect(',');
      return out_.insertElement(first, element, readTypedInteger());
    }
    case Shuffle: {
      const Operand second = readTyped(type);
      in_.expect(',');
      return out_.shuffle(first, second, readPicks(2 * type.lanes()));
    }
    default: break;
  }

  if (isConstant) expectType(type);
  const Operand second = readValue(type);
  if (operation.form == IntegerCompare || operation.form == FloatCompare) {
    return out_.compare(operation.form == FloatCompare, detail, first, second, start);
  }
  return out_.arithmetic(operation, detail, first, second, start);
}

/// A constant vector would forget which of its lanes are undefined.
std::vector<int32_t> ValueReader::readPicks(uint32_t lanes) {
  const char* start = in_.position();
  const LlType type = types_.read(in_);
  if (!type.isVector() || type.scalar != kI32) out_.failType(start, type, "a mask of i32");
  std::vector<int32_t> picks;
  const auto add = [&](Value lane) { picks.push_back(out_.pickOf(lane, lanes, start)); };
  if (in_.peek() == '<') {
    readMembers(type,
                [&](const TypeTable::Member& member) { add(readValue(member.type).value()); });
  } else {
    std::ranges::for_each(out_.lanesOf(readValue(type)), add);
  }
  return picks;
}

Operand ValueReader::readElementPointer(bool isConstant) {
  LlType type = LlType::of(kI8);
  if (!in_.acceptVerbatim("i8, ")) {
    type = types_.readSized(in_);
    in_.expect(',');
  }
  const char* start = in_.position();
  ElementPointer pointer = out_.startElementPointer(type, readTyped(), start);
  while (in_.acceptOperandComma()) {
    if (in_.peek(1) == 'n') in_.accept("inrange");
    start = in_.position();
    const LlType indexType = types_.read(in_);
    if (indexType.isScalar() && atInteger()) {
      out_.addIndex(pointer, {indexType}, readInteger(), start);
    } else {
      out_.addIndex(pointer, readValue(indexType), {}, start);
    }
  }
  return out_.finishElementPointer(pointer, isConstant);
}

TypeTable::Member ValueReader::readIndices(LlType type) {
  TypeTable::Member part{type};
  in_.expect(',');
  do {
    const char* start = in_.position();
    part = out_.memberOf(part, in_.readUnsigned(), start);
  } while (in_.acceptOperandComma());
  return part;
}

}  // namespace tenon::ll
