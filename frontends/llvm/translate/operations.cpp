// The operations that only compute a value: arithmetic, conversions and addresses.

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

Value Translator::addressOfLabel(SymbolId label, const Global& owner, const char* at) {
  if (label) return function_.address(label);
  if (!owner.symbol || function_.module->symbols[owner.symbol].kind != SymbolKind::Function)
    in_.failAt(at, fmt::format("'{}' is not a function", in_.nameAt(at)));
  return function_.constant(function_.pointerType(), 1);  // Nothing can jump there.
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
    return mapParts(type,
                    [&](uint32_t i) { return builder_.unary(Opcode::FNeg, partOf(left, i)); });
  }
  if (operation.form == Form::FloatRemainder) {
    return mapLanes(type, [&](uint32_t i) {
      const std::array arguments{laneOf(left, i), laneOf(right, i)};
      return callLibm(builder_, "fmod", type.scalar, arguments);
    });
  }
  if (type.isMask()) return combineMasks(operation.opcode, left, right);
  // An addition folds into addresses, where an Or would not.
  const bool adds = operation.opcode == Opcode::Or && (flags & kIsDisjoint) && type.scalar != kI1 &&
                    !type.isVector();
  const Opcode opcode = adds ? Opcode::Add : operation.opcode;
  const bool divides = opcode == Opcode::SDiv || opcode == Opcode::UDiv;
  const uint8_t detail = divides && (flags & kIsExact) ? kExact : 0;
  if (type.isScalar()) {
    const uint8_t promise =
        (function_.hasPromises & ((flags & kIsNoSignedWrap) != 0)) != 0 ? kNoSignedWrap : 0;
    return whole(type, builder_.binary(opcode, left.value(), right.value(), detail | promise));
  }
  return mapParts(type, [&](uint32_t i) {
    const Value second = partOf(right, i);
    return builder_.binary(opcode, partOf(left, i), second, detail);
  });
}

Operand Translator::compare(bool isFloat, uint8_t condition, Operand left, Operand right,
                            const char* at) {
  if (isFloat ? !left.type.scalar.isFloat() : !left.type.scalar.isInteger()) {
    failType(at, left.type, isFloat ? "a floating-point value" : "an integer or a pointer");
  }
  const Opcode opcode = isFloat ? Opcode::FCompare : Opcode::Compare;
  const LlType type = left.type.withLane(LlType::of(kI1));
  const auto test = [&](Value x, Value y) {
    return builder_.emit({opcode, condition, function_.typeOf(x).truth(), {x, y}});
  };
  if (type.isScalar()) return whole(type, test(left.value(), right.value()));
  if (left.type.isWhole() && type.isWhole()) {
    const Value first = wholeOf(left);
    return whole(type, test(first, wholeOf(right)));
  }
  return mapLanes(type, [&](uint32_t i) {
    const Value first = laneOf(left, i);
    return test(first, laneOf(right, i));
  });
}

Operand Translator::select(Operand condition, Operand ifTrue, Operand ifFalse, const char* at) {
  if (condition.type.scalar != kI1 ||
      (condition.type.isVector() && !haveOneShape(condition.type, ifTrue.type))) {
    failType(at, condition.type, "i1, or one i1 for each lane");
  }
  if (condition.type.isVector()) return blend(condition, ifTrue, ifFalse);
  return mapParts(ifTrue.type, [&](uint32_t i) {
    const Value first = partOf(ifTrue, i);
    return builder_.select(condition.value(), first, partOf(ifFalse, i));
  });
}

Operand Translator::convert(Operation operation, uint8_t flags, Operand from, LlType to,
                            const char* at) {
  if (!isValidCast(operation, from.type, to)) {
    in_.failAt(at, fmt::format("this instruction cannot convert {} to {}",
                               types_.describe(from.type), types_.describe(to)));
  }
  if (operation.form == Form::Bitcast && (from.type.isVector() || to.isVector()))
    return recast(from, to);
  // LLVM folds this when it makes bitcode of text.
  if (operation.form == Form::Bitcast && function_[from.value()].is(Opcode::WideConstant)) {
    const std::span<const uint64_t> words = function_.words(from.value());
    return whole(to, function_.constant(to.scalar, Vector<uint64_t>(words.begin(), words.end())));
  }
  if ((flags & kIsNonNegative) != 0 && dialect().keepsWordsSigned &&
      operation.opcode == Opcode::ZeroExtend && from.type.scalar == kI32) {
    operation.opcode = Opcode::SignExtend;
  }
  const auto converted = [&](Value value, Type type) {
    if (operation.form == Form::Convert) return builder_.convert(operation.opcode, value, type);
    if (operation.form == Form::Bitcast) return builder_.convert(Opcode::Bitcast, value, type);
    return builder_.resize(value, type, Extension::Zero);
  };
  if (to.isScalar()) return whole(to, converted(from.value(), to.scalar));
  if (!from.type.isWhole() || !to.isWhole())
    return mapLanes(to, [&](uint32_t i) { return converted(laneOf(from, i), to.scalar); });
  if (from.type.isMask()) return whole(to, widenMask(from, operation.opcode, to.whole()));
  if (!to.isMask()) return whole(to, converted(from.value(), to.whole()));
  const Value integers = from.type.scalar.isFloat()
                             ? converted(from.value(), from.type.whole().truth())
                             : from.value();
  return whole(to, builder_.compare(Condition::Eq, builder_.binary(Opcode::And, integers, 1), 1));
}

Operand Translator::freeze(Operand operand) {
  return mapParts(operand.type, [&](uint32_t index) {
    const Value value = operand.type.isWhole() ? operand.value() : partOf(operand, index);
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
    const Instruction& first = function_[laneOf(index, 0)];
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
  return mapParts(address.type, [&](uint32_t i) { return offsetBy(partOf(address, i), offset); });
}

Operand Translator::addScaled(Operand address, Operand index, uint64_t scale) {
  const LlType type = index.type.isVector() ? index.type.withLane(types_.pointer()) : address.type;
  if (address.type.isVector() && !haveOneShape(address.type, type)) {
    in_.fail("the vectors of a getelementptr differ in length");
  }
  const auto sum = [&](Value base, Value number) {
    if (scale == 0) return base;
    Value step = builder_.resize(number, function_.typeOf(base), Extension::Sign);
    if (scale != 1) step = builder_.binary(Opcode::Mul, step, static_cast<int64_t>(scale));
    return builder_.binary(Opcode::Add, base, step, function_.hasPromises ? kWithinObject : 0);
  };
  if (type.isScalar()) return whole(type, sum(address.value(), index.value()));
  return mapLanes(type, [&](uint32_t i) {
    const Value base = laneOf(address, i);
    return sum(base, laneOf(index, i));
  });
}

TypeTable::Member Translator::memberOf(TypeTable::Member part, uint64_t index,
                                       const char* at) const {
  if (!part.type.isAggregate() || index >= types_.memberCount(part.type)) {
    in_.failAt(at, fmt::format("type {} has no member {}", types_.describe(part.type), index));
  }
  TypeTable::Member inner = types_.member(part.type, index);
  inner.firstPart += part.firstPart;
  return inner;
}

Operand Translator::extractValue(Operand aggregate, TypeTable::Member part) {
  if (part.type.isWhole()) return whole(part.type, partOf(aggregate, part.firstPart));
  return {part.type, aggregate.index + part.firstPart};
}

Operand Translator::insertValue(Operand aggregate, TypeTable::Member part, Operand inserted,
                                const char* at) {
  if (!types_.areEqual(inserted.type, part.type)) {
    failType(at, inserted.type, types_.describe(part.type));
  }
  const uint32_t count = types_.partCount(part.type);
  return mapParts(aggregate.type, [&](uint32_t i) {
    const uint32_t inPart = i - part.firstPart;
    return inPart < count ? partOf(inserted, inPart) : partOf(aggregate, i);
  });
}

}  // namespace tenon::ll
