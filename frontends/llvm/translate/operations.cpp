// The operations that only compute a value: arithmetic, conversions, addresses and shuffles.

#include <fmt/core.h>

#include "tenon/frontends/llvm/translate/translator.h"

namespace tenon::ll {
namespace {

using Form = Operation::Form;

/// As far as folding moves an offset into a load or a store.
constexpr unsigned kDeferredOffsetBits = 24;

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

Value Translator::addressOf(const Global& global, const char* at) {
  if (!global.symbol) in_.failAt(at, fmt::format("'{}' has no address", in_.nameAt(at)));
  if (global.hasPrivateAbi) in_.failAt(at, kWideVectorRefusal);
  const Value address = function_.address(global.symbol);
  return global.isThreadLocal ? builder_.unary(Opcode::ThreadAddress, address) : address;
}

Operand Translator::arithmetic(Operation operation, uint8_t flags, Operand left, Operand right,
                               const char* at) {
  const LlType type = left.type;
  if (operation.form == Form::IntegerBinary) {
    if (!type.holdsIntegers()) failType(at, type, "an integer");
  } else if (!type.scalar.isFloat()) {
    failType(at, type, "a floating-point value");
  }
  if (operation.form == Form::FloatNegate) {
    return mapLanes(type,
                    [&](uint32_t i) { return builder_.unary(Opcode::FNeg, scalarOf(left, i)); });
  }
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

Operand Translator::compare(bool isFloat, uint8_t condition, Operand left, Operand right,
                            const char* at) {
  if (isFloat ? !left.type.scalar.isFloat() : !left.type.scalar.isInteger()) {
    failType(at, left.type, isFloat ? "a floating-point value" : "an integer or a pointer");
  }
  const Opcode opcode = isFloat ? Opcode::FCompare : Opcode::Compare;
  return mapLanes(left.type.withLane(LlType::of(kI1)), [&](uint32_t i) {
    return builder_.emit({opcode, condition, kI1, {scalarOf(left, i), scalarOf(right, i)}});
  });
}

Operand Translator::select(Operand condition, Operand ifTrue, Operand ifFalse, const char* at) {
  if (condition.type.scalar != kI1 ||
      (condition.type.isVector() && !haveOneShape(condition.type, ifTrue.type))) {
    failType(at, condition.type, "i1, or one i1 for each lane");
  }
  return mapLanes(ifTrue.type, [&](uint32_t i) {
    return builder_.select(scalarOf(condition, i), scalarOf(ifTrue, i), scalarOf(ifFalse, i));
  });
}

Operand Translator::convert(Operation operation, uint8_t flags, Operand from, LlType to,
                            const char* at) {
  if (!isValidCast(operation, from.type, to)) {
    in_.failAt(at, fmt::format("this instruction cannot convert {} to {}",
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

Operand Translator::freeze(Operand operand) {
  return mapLanes(operand.type, [&](uint32_t index) {
    const Value value = scalarOf(operand, index);
    const bool isUndefined = function_[value].is(Opcode::Undefined);
    return isUndefined ? function_.constant(function_.typeOf(value), 0) : value;
  });
}

ElementPointer Translator::startElementPointer(LlType type, Operand address, const char* at) const {
  if (!address.type.isPointer) failType(at, address.type, "a pointer");
  return {address, type};
}

void Translator::addIndex(ElementPointer& pointer, Operand index, std::optional<uint64_t> literal,
                          const char* at) {
  auto& [address, type, offset, isFirst] = pointer;
  if (!index.type.holdsIntegers()) failType(at, index.type, "an integer index");
  if (!isFirst && !type.isAggregate() && !type.isVector()) {
    in_.failAt(at, fmt::format("type {} has no elements", types_.describe(type)));
  }
  const bool isField = !isFirst && type.is(LlType::Kind::Struct);
  if (!isFirst && !isField) type = types_.member(type, 0).type;
  isFirst = false;

  uint64_t number = 0;
  if (literal) {
    number = signExtend(*literal, std::min(index.type.scalar.bits(), 64U));
  } else if (isField) {
    const Instruction& first = function_[scalarOf(index, 0)];
    number = first.is(Opcode::Constant) ? first.bits() : UINT64_MAX;
    address = addScaled(address, index, 0);
  } else {
    address = addScaled(address, index, types_.sizeOf(type));
  }

  if (isField) {
    if (number >= types_.memberCount(type)) {
      in_.failAt(at, fmt::format("type {} has no such field", types_.describe(type)));
    }
    const TypeTable::Member field = types_.member(type, number);
    offset += field.offset;
    type = field.type;
  } else if (number != 0) {
    offset += number * types_.sizeOf(type);
  }
}

Operand Translator::finishElementPointer(const ElementPointer& pointer, bool isConstant) {
  const Operand address = pointer.address;
  const uint64_t offset = pointer.offset;
  if (!isConstant && address.type.isScalar() && fitsSigned(offset, kDeferredOffsetBits)) {
    return {address.type, address.index, static_cast<int32_t>(offset)};
  }
  return mapLanes(address.type, [&](uint32_t i) { return offsetBy(scalarOf(address, i), offset); });
}

Operand Translator::addScaled(Operand address, Operand index, uint64_t scale) {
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

TypeTable::Member Translator::memberOf(TypeTable::Member part, uint64_t index,
                                       const char* at) const {
  if (!part.type.isAggregate() || index >= types_.memberCount(part.type)) {
    in_.failAt(at, fmt::format("type {} has no member {}", types_.describe(part.type), index));
  }
  TypeTable::Member inner = types_.member(part.type, index);
  inner.firstScalar += part.firstScalar;
  return inner;
}

Operand Translator::extractValue(Operand whole, TypeTable::Member part) const {
  if (part.type.isScalar()) return scalar(part.type, scalarOf(whole, part.firstScalar));
  return {part.type, whole.index + part.firstScalar};
}

Operand Translator::insertValue(Operand whole, TypeTable::Member part, Operand inserted,
                                const char* at) {
  if (!types_.areEqual(inserted.type, part.type)) {
    failType(at, inserted.type, types_.describe(part.type));
  }
  const uint32_t count = types_.scalarCount(part.type);
  return mapLanes(whole.type, [&](uint32_t i) {
    const uint32_t inPart = i - part.firstScalar;
    return inPart < count ? scalarOf(inserted, inPart) : scalarOf(whole, i);
  });
}

Value Translator::isLane(Value index, uint32_t lane) {
  if (!fitsUnsigned(lane, function_.typeOf(index).bits())) return function_.constant(kI1, 0);
  return builder_.compare(Condition::Eq, index, lane);
}

Operand Translator::extractElement(Operand vector, Value index) {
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

Operand Translator::insertElement(Operand vector, Value element, Value index) {
  return mapLanes(vector.type, [&](uint32_t lane) {
    const Value old = scalarOf(vector, lane);
    if (function_[index].is(Opcode::Constant))
      return function_[index].bits() == lane ? element : old;
    return builder_.select(isLane(index, lane), element, old);
  });
}

Operand Translator::shuffle(Operand first, Operand second, Operand mask, const char* at) {
  if (!mask.type.isVector() || mask.type.scalar != kI32) failType(at, mask.type, "a mask of i32");
  const uint32_t lanes = first.type.lanes();
  return mapLanes(mask.type.withLane(first.type), [&](uint32_t i) {
    const Instruction& choice = function_[scalarOf(mask, i)];
    if (choice.is(Opcode::Undefined)) return function_.undefined(first.type.scalar);
    if (!choice.is(Opcode::Constant) || choice.bits() >= 2 * lanes) {
      in_.failAt(at, "a shuffle's mask must hold constants that name lanes");
    }
    return scalarOf(choice.bits() < lanes ? first : second, choice.bits() % lanes);
  });
}

}  // namespace tenon::ll
