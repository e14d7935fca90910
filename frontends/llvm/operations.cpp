// The operations that only compute a value: arithmetic, conversions, addresses and shuffles.

#include <fmt/core.h>

#include "tenon/frontends/llvm/lanes.h"
#include "tenon/frontends/llvm/values.h"

namespace tenon::ll {
namespace {

using Form = Operation::Form;

/// As far as folding moves an offset into a load or a store.
constexpr unsigned kDeferredOffsetBits = 24;

constexpr auto kConditions = [] {
  using enum Condition;
  return keywords<Condition>({{"eq", Eq},
                              {"ne", Ne},
                              {"slt", Slt},
                              {"sge", Sge},
                              {"sgt", Sgt},
                              {"sle", Sle},
                              {"ult", Ult},
                              {"uge", Uge},
                              {"ugt", Ugt},
                              {"ule", Ule}});
}();

bool haveOneShape(LlType left, LlType right) {
  return left.kind == right.kind && left.lanes() == right.lanes();
}

bool isValidCast(Operation operation, LlType from, LlType to) {
  if (from.scalar.isVoid() || to.scalar.isVoid()) return false;
  if (operation.form == Form::Bitcast) {
    return from.isPointer == to.isPointer &&
           from.scalar.bits() * from.lanes() == to.scalar.bits() * to.lanes();
  }
  if (!haveOneShape(from, to)) return false;
  if (operation.form == Form::PointerToInteger) return from.isPointer && to.holdsIntegers();
  if (operation.form == Form::IntegerToPointer) return from.holdsIntegers() && to.isPointer;
  return !from.isPointer && !to.isPointer &&
         isValidConversion(operation.opcode, from.scalar, to.scalar);
}

}  // namespace

uint8_t ValueReader::readListedFlags() {
  constexpr uint8_t kHasRange = 128;
  static constexpr auto kFlags = keywords<uint8_t>({
      {"inbounds"},
      {"nsw"},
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
  const uint8_t flags = readFlags();
  const bool isCompare =
      operation.form == Form::IntegerCompare || operation.form == Form::FloatCompare;
  if (isConstant && !isCompare) in_.expect('(');
  const auto read = [&]() -> Operand {
    switch (operation.form) {
      case Form::ElementPointer: return readElementPointer(isConstant);
      case Form::IntegerCompare: return readCompare(false, isConstant);
      case Form::FloatCompare: return readCompare(true, isConstant);
      case Form::Select: return readSelect();
      case Form::Convert:
      case Form::PointerToInteger:
      case Form::IntegerToPointer:
      case Form::Bitcast: return readConversion(operation, flags);
      case Form::ExtractValue: return readExtractValue();
      case Form::InsertValue: return readInsertValue();
      case Form::ExtractElement: return readExtractElement();
      case Form::InsertElement: return readInsertElement();
      case Form::Shuffle: return readShuffle();
      case Form::Freeze: {
        const Operand operand = readTyped();
        return mapLanes(operand.type, [&](uint32_t index) {
          const Value value = scalarOf(operand, index);
          const bool isUndefined = function_[value].is(Opcode::Undefined);
          return isUndefined ? function_.constant(function_.typeOf(value), 0) : value;
        });
      }
      default: return readBinary(operation, flags, isConstant);
    }
  };
  const Operand result = read();
  if (isConstant) in_.expect(')');
  return result;
}

Operand ValueReader::readSecond(LlType type, bool isConstant) {
  in_.expect(',');
  if (isConstant) expectType(type);
  return readValue(type);
}

Operand ValueReader::readBinary(Operation operation, uint8_t flags, bool isConstant) {
  const char* start = in_.position();
  const Operand left = readTyped();
  const LlType type = left.type;
  if (operation.form == Form::IntegerBinary) {
    if (!type.holdsIntegers()) failType(start, type, "an integer");
  } else if (!type.scalar.isFloat()) {
    failType(start, type, "a floating-point value");
  }
  if (operation.form == Form::FloatNegate) {
    return mapLanes(type,
                    [&](uint32_t i) { return builder_.unary(Opcode::FNeg, scalarOf(left, i)); });
  }
  const Operand right = readSecond(type, isConstant);
  if (operation.form == Form::FloatRemainder) {
    return mapLanes(type, [&](uint32_t i) {
      const std::array arguments{scalarOf(left, i), scalarOf(right, i)};
      return callLibm(builder_, "fmod", type.scalar, arguments);
    });
  }
  // An addition folds into addresses, where an Or would not.
  const bool adds = operation.opcode == Opcode::Or && (flags & kIsDisjoint) && type.scalar != kI1;
  const Opcode opcode = adds ? Opcode::Add : operation.opcode;
  const bool divides = opcode == Opcode::SDiv || opcode == Opcode::UDiv;
  const uint8_t detail = divides && (flags & kIsExact) ? kExact : 0;
  return mapLanes(type, [&](uint32_t i) {
    return builder_.binary(opcode, scalarOf(left, i), scalarOf(right, i), detail);
  });
}

Operand ValueReader::readCompare(bool isFloat, bool isConstant) {
  const uint8_t condition = isFloat
                                ? static_cast<uint8_t>(in_.expect(kFloatConditions, "a condition"))
                                : static_cast<uint8_t>(in_.expect(kConditions, "a condition"));
  if (isConstant) in_.expect('(');
  const char* start = in_.position();
  const Operand left = readTyped();
  if (isFloat ? !left.type.scalar.isFloat() : !left.type.scalar.isInteger()) {
    failType(start, left.type, isFloat ? "a floating-point value" : "an integer or a pointer");
  }
  const Operand right = readSecond(left.type, isConstant);
  const Opcode opcode = isFloat ? Opcode::FCompare : Opcode::Compare;
  return mapLanes(left.type.withLane(LlType::of(kI1)), [&](uint32_t i) {
    return builder_.emit({opcode, condition, kI1, {scalarOf(left, i), scalarOf(right, i)}});
  });
}

Operand ValueReader::readSelect() {
  const char* start = in_.position();
  const Operand condition = readTyped();
  in_.expect(',');
  const Operand ifTrue = readTyped();
  in_.expect(',');
  const Operand ifFalse = readTyped(ifTrue.type);
  if (condition.type.scalar != kI1 ||
      (condition.type.isVector() && !haveOneShape(condition.type, ifTrue.type))) {
    failType(start, condition.type, "i1, or one i1 for each lane");
  }
  return mapLanes(ifTrue.type, [&](uint32_t i) {
    return builder_.select(scalarOf(condition, i), scalarOf(ifTrue, i), scalarOf(ifFalse, i));
  });
}

Operand ValueReader::readConversion(Operation operation, uint8_t flags) {
  const char* start = in_.position();
  const Operand from = readTyped();
  in_.expect("to");
  const LlType to = types_.read(in_);
  if (!isValidCast(operation, from.type, to)) {
    in_.failAt(start, fmt::format("this instruction cannot convert {} to {}",
                                  types_.describe(from.type), types_.describe(to)));
  }
  if (operation.form == Form::Bitcast && from.type.lanes() != to.lanes()) {
    return gather(to, regroup(builder_, scalarsOf(from), to.scalar, to.lanes()));
  }
  if ((flags & kIsNonNegative) != 0 && dialect().keepsWordsSigned &&
      operation.opcode == Opcode::ZeroExtend && from.type.scalar == kI32) {
    operation.opcode = Opcode::SignExtend;
  }
  return mapLanes(to, [&](uint32_t i) {
    const Value lane = scalarOf(from, i);
    if (operation.form == Form::Convert) return builder_.convert(operation.opcode, lane, to.scalar);
    if (operation.form == Form::Bitcast) return builder_.convert(Opcode::Bitcast, lane, to.scalar);
    return builder_.resize(lane, to.scalar, Extension::Zero);
  });
}

Operand ValueReader::readElementPointer(bool isConstant) {
  LlType type = LlType::of(kI8);
  if (!in_.acceptVerbatim("i8, ")) {
    type = types_.readSized(in_);
    in_.expect(',');
  }
  const char* start = in_.position();
  Operand address = readTyped();
  if (!address.type.isPointer) failType(start, address.type, "a pointer");

  // Constant parts are summed and added last, where a load or a store can absorb them.
  uint64_t offset = 0;
  for (bool isFirst = true; in_.acceptOperandComma(); isFirst = false) {
    if (in_.peek(1) == 'n') in_.accept("inrange");
    start = in_.position();
    const LlType indexType = types_.read(in_);
    if (!indexType.holdsIntegers()) failType(start, indexType, "an integer index");
    if (!isFirst && !type.isAggregate() && !type.isVector()) {
      in_.failAt(start, fmt::format("type {} has no elements", types_.describe(type)));
    }
    const bool isField = !isFirst && type.is(LlType::Kind::Struct);
    if (!isFirst && !isField) type = types_.member(type, 0).type;

    uint64_t number = 0;
    if (indexType.isScalar() && atInteger()) {
      number = signExtend(readInteger(), std::min(indexType.scalar.bits(), 64U));
    } else if (const Operand index = readValue(indexType); isField) {
      const Instruction& first = function_[scalarOf(index, 0)];
      number = first.is(Opcode::Constant) ? first.bits() : UINT64_MAX;
      address = addScaled(address, index, 0);
    } else {
      address = addScaled(address, index, types_.sizeOf(type));
    }

    if (isField) {
      if (number >= types_.memberCount(type)) {
        in_.failAt(start, fmt::format("type {} has no such field", types_.describe(type)));
      }
      const TypeTable::Member field = types_.member(type, number);
      offset += field.offset;
      type = field.type;
    } else if (number != 0) {
      offset += number * types_.sizeOf(type);
    }
  }
  if (!isConstant && address.type.isScalar() && fitsSigned(offset, kDeferredOffsetBits)) {
    return {address.type, address.index, static_cast<int32_t>(offset)};
  }
  return mapLanes(address.type, [&](uint32_t i) { return offsetBy(scalarOf(address, i), offset); });
}

Operand ValueReader::addScaled(Operand address, Operand index, uint64_t scale) {
  const LlType type = index.type.isVector() ? index.type.withLane(types_.pointer()) : address.type;
  if (address.type.isVector() && !haveOneShape(address.type, type)) {
    in_.fail("the vectors of a getelementptr differ in length");
  }
  return mapLanes(type, [&](uint32_t i) {
    if (scale == 0) return scalarOf(address, i);
    Value step = builder_.resize(scalarOf(index, i), type.scalar, Extension::Sign);
    if (scale != 1) step = builder_.binary(Opcode::Mul, step, static_cast<int64_t>(scale));
    return builder_.binary(Opcode::Add, scalarOf(address, i), step);
  });
}

TypeTable::Member ValueReader::readIndices(LlType type) {
  TypeTable::Member part{type};
  in_.expect(',');
  do {
    const char* start = in_.position();
    const uint64_t index = in_.readUnsigned();
    if (!part.type.isAggregate() || index >= types_.memberCount(part.type)) {
      in_.failAt(start, fmt::format("type {} has no member {}", types_.describe(part.type), index));
    }
    const uint32_t before = part.firstScalar;
    part = types_.member(part.type, index);
    part.firstScalar += before;
  } while (in_.acceptOperandComma());
  return part;
}

Operand ValueReader::readExtractValue() {
  const Operand whole = readTyped();
  const TypeTable::Member part = readIndices(whole.type);
  if (part.type.isScalar()) return scalar(part.type, scalarOf(whole, part.firstScalar));
  return {part.type, whole.index + part.firstScalar};
}

Operand ValueReader::readInsertValue() {
  const Operand whole = readTyped();
  in_.expect(',');
  const char* start = in_.position();
  const Operand inserted = readTyped();
  const TypeTable::Member part = readIndices(whole.type);
  if (!types_.areEqual(inserted.type, part.type)) {
    failType(start, inserted.type, types_.describe(part.type));
  }
  const uint32_t count = types_.scalarCount(part.type);
  return mapLanes(whole.type, [&](uint32_t i) {
    const uint32_t inPart = i - part.firstScalar;
    return inPart < count ? scalarOf(inserted, inPart) : scalarOf(whole, i);
  });
}

Operand ValueReader::readVector() {
  const char* start = in_.position();
  const Operand vector = readTyped();
  if (!vector.type.isVector()) failType(start, vector.type, "a vector");
  in_.expect(',');
  return vector;
}

Value ValueReader::isLane(Value index, uint32_t lane) {
  if (!fitsUnsigned(lane, function_.typeOf(index).bits())) return function_.constant(kI1, 0);
  return builder_.compare(Condition::Eq, index, lane);
}

Operand ValueReader::readExtractElement() {
  const Operand vector = readVector();
  const Value index = readTypedInteger();
  const LlType type = vector.type;
  if (function_[index].is(Opcode::Constant) && function_[index].bits() < type.lanes()) {
    return scalar(type.lane(), scalarOf(vector, function_[index].bits()));
  }
  Value chosen = scalarOf(vector, 0);
  for (uint32_t lane = 1; lane < type.lanes(); ++lane) {
    chosen = builder_.select(isLane(index, lane), scalarOf(vector, lane), chosen);
  }
  return scalar(type.lane(), chosen);
}

Operand ValueReader::readInsertElement() {
  const Operand vector = readVector();
  const Value element = readTyped(vector.type.lane()).value();
  in_.expect(',');
  const Value index = readTypedInteger();
  return mapLanes(vector.type, [&](uint32_t lane) {
    const Value old = scalarOf(vector, lane);
    if (function_[index].is(Opcode::Constant))
      return function_[index].bits() == lane ? element : old;
    return builder_.select(isLane(index, lane), element, old);
  });
}

Operand ValueReader::readShuffle() {
  const Operand first = readVector();
  const Operand second = readTyped(first.type);
  in_.expect(',');
  const char* start = in_.position();
  const Operand mask = readTyped();
  if (!mask.type.isVector() || mask.type.scalar != kI32)
    failType(start, mask.type, "a mask of i32");
  const uint32_t lanes = first.type.lanes();
  return mapLanes(mask.type.withLane(first.type), [&](uint32_t i) {
    const Instruction& choice = function_[scalarOf(mask, i)];
    if (choice.is(Opcode::Undefined)) return function_.undefined(first.type.scalar);
    if (!choice.is(Opcode::Constant) || choice.bits() >= 2 * lanes) {
      in_.failAt(start, "a shuffle's mask must hold constants that name lanes");
    }
    return scalarOf(choice.bits() < lanes ? first : second, choice.bits() % lanes);
  });
}

}  // namespace tenon::ll
