// Floating-point operations that a target lacks: by their bits, in a wider type, or in a library.
#include <string>

#include "tenon/ir/lower/expansions.h"

namespace tenon {
namespace {

using enum Opcode;

Value changeSign(Lowering& b, const Instruction& instruction) {
  const Value bits = b.asIntegers(instruction.operands[0]);
  const Value sign = b.shl(b.constant(b.typeOf(bits), 1), instruction.type.laneBits() - 1);
  return b.as(instruction.type,
              instruction.is(FNeg) ? b.bitXor(bits, sign) : b.bitAnd(bits, b.add(sign, -1)));
}

/// An f32 has more than twice the precision of an f16, so rounding twice does no harm.
Value computeInF32(Lowering& b, const Instruction& instruction) {
  Instruction wide{instruction.opcode, instruction.detail, instruction.is(FCompare) ? kI1 : kF32};
  for (unsigned i = 0; i < infoOf(instruction.opcode).operandCount; ++i) {
    wide.operands[i] = b.convert(FConvert, instruction.operands[i], kF32);
  }
  return b.convert(FConvert, b.emit(wide), instruction.type);
}

Value expandComparison(Lowering& b, FloatCondition condition, Value x, Value y) {
  using enum FloatCondition;
  const auto either = [&](FloatCondition first, FloatCondition second) {
    const Value holds = b.compare(first, x, y);
    return b.bitOr(holds, b.compare(second, x, y));
  };
  // A helper's result stands to zero as x does to y. For a NaN it makes its own relation false.
  const auto ask = [&](FloatCondition relation, const char* name, Condition test) {
    const std::string helper = std::string("__") + name + modeName(b.typeOf(x)) + "2";
    const Value answer = b.callHelper(helper, kI32, {x, y});
    return b.compare(condition == relation ? test : negated(test), answer, 0);
  };
  // clang-format off
  switch (condition) {
    case False: case True: return b.constant(kI1, condition == True);
    case One: return either(Olt, Ogt);
    case Ueq: return either(Uno, Oeq);
    case Oeq: case Une: return ask(Oeq, "eq", Condition::Eq);
    case Ogt: case Ule: return ask(Ogt, "gt", Condition::Sgt);
    case Oge: case Ult: return ask(Oge, "ge", Condition::Sge);
    case Olt: case Uge: return ask(Olt, "lt", Condition::Slt);
    case Ole: case Ugt: return ask(Ole, "le", Condition::Sle);
    default: return ask(Uno, "unord", Condition::Ne);
  }
  // clang-format on
}

Value expandBitcast(Lowering& b, Value x, Type to) {
  const Type from = b.typeOf(x);
  if (to == b.doubleWord() && b.selects(FloatHalf, b.word, from)) {
    const Value low = b.emit({FloatHalf, 0, b.word, {x}});
    return b.concatenate(low, b.emit({FloatHalf, 1, b.word, {x}}));
  }
  if (from == b.doubleWord() && b.selects(JoinHalves, to, b.word)) {
    return b.emit({JoinHalves, 0, to, {b.fit(x, b.word), b.bitField(x, b.word.bits(), b.word)}});
  }
  b.store(b.scratch(to), 0, x, b.scratchAccess(to));
  return b.load(to, b.scratch(to), 0, b.scratchAccess(to));
}

/// An f16 is computed as a double.
Value callFma(Lowering& b, Value x, Value y, Value z) {
  const Type type = b.typeOf(x) == kF16 ? kF64 : b.typeOf(x);
  const auto widened = [&](Value value) { return b.convert(FConvert, value, type); };
  const Value result =
      b.callLibrary(std::string("fma") + b.target.dialect.libmSuffix(type), type,
                    {widened(x), widened(y), widened(z)}, call::kReadsOnly | call::kMayBeTail);
  return b.convert(FConvert, result, b.typeOf(x));
}

}  // namespace

const char* modeName(Type type) {
  switch (type.bits()) {
    case 16: return "hf";
    case 32: return type.isFloat() ? "sf" : "si";
    case 64: return type.isFloat() ? "df" : "di";
    case 80: return "xf";
    default: return type.isFloat() ? "tf" : "ti";
  }
}

const char* libmName(Rounding rounding) {
  constexpr std::array kNames{"floor", "ceil", "trunc", "round", "roundeven", "nearbyint", "rint"};
  return kNames[static_cast<size_t>(rounding)];
}

Value expandFloatOperation(Lowering& b, const Instruction& instruction) {
  const auto [x, y, z] = instruction.operands;
  const Type type = b.typeOf(x);
  if (instruction.is(FMulAdd) && instruction.detail == kFused) return callFma(b, x, y, z);
  if (instruction.is(FMulAdd)) return b.binary(FAdd, b.binary(FMul, x, y), z);
  if (instruction.is(FNeg) || instruction.is(FAbs)) return changeSign(b, instruction);
  if (type == kF16) return computeInF32(b, instruction);
  if (instruction.is(FCompare)) return expandComparison(b, instruction.floatCondition(), x, y);
  if (instruction.is(FMin) || instruction.is(FMax)) {
    return b.callLibrary(
        std::string(infoOf(instruction.opcode).text) + b.target.dialect.libmSuffix(type), type,
        {x, y}, call::kReadsOnly | call::kMayBeTail);
  }
  if (instruction.is(FSqrt) || instruction.is(FRound)) {
    const std::string name =
        instruction.is(FSqrt) ? "sqrt" : libmName(static_cast<Rounding>(instruction.detail));
    return b.callLibrary(name + b.target.dialect.libmSuffix(type), type, {x},
                         call::kReadsOnly | call::kMayBeTail);
  }
  const std::string operation(infoOf(instruction.opcode).text.substr(1));  // "fadd" is "__addtf3".
  return b.callHelper("__" + operation + modeName(type) + "3", type, {x, y});
}

Value expandReinterpretation(Lowering& b, const Instruction& instruction) {
  const Value x = instruction.operands[0];
  const Type type = instruction.type;
  if (instruction.is(Bitcast)) return expandBitcast(b, x, type);
  if (instruction.is(JoinHalves)) return b.as(type, b.concatenate(x, instruction.operands[1]));
  return b.bitField(b.asInteger(x), instruction.detail * type.bits(), type);
}

}  // namespace tenon
