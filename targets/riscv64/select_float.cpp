// Selects floating-point instructions, on f32 and f64. An f16 or an f128 is an integer by now.
#include "tenon/targets/riscv64/selector.h"

namespace tenon::riscv64 {
namespace {

/// By Rounding.
constexpr std::array kModes{kDown, kUp, kTowardZero, kNearestAway, kNearestEven};

bool isZero(const Instruction& number) { return number.is(Opcode::Constant) && number.bits() == 0; }

}  // namespace

VirtualId Selector::emitOrderedCompare(const Instruction& compare, FloatCondition condition,
                                       VirtualId to) {
  using enum FloatCondition;
  const VirtualId left = use(compare.operands[0]), right = use(compare.operands[1]);
  const auto ask = [&](MachineOpcode opcode, VirtualId first, VirtualId second,
                       VirtualId answer = {}) {
    return emitBinary(opcode, first, second, answer, widthOf(compare.operands[0]));
  };
  switch (condition) {
    case Oeq: return ask(kFeq, left, right, to);
    case Olt: return ask(kFlt, left, right, to);
    case Ole: return ask(kFle, left, right, to);
    case Ogt: return ask(kFlt, right, left, to);
    case Oge: return ask(kFle, right, left, to);
    case One: {
      const VirtualId isLess = ask(kFlt, left, right);
      return emitBinary(kOr, isLess, ask(kFlt, right, left), to);
    }
    case Ord: {
      if (left == right || isZero(at(compare.operands[1]))) return ask(kFeq, left, left, to);
      const VirtualId isLeftANumber = ask(kFeq, left, left);
      return emitBinary(kAnd, isLeftANumber, ask(kFeq, right, right), to);
    }
    default: emit(kLi, 8, {to}); return to;
  }
}

/// Through an i64, unless the number is a NaN or too large to have a fraction.
void Selector::selectRound(Value value) {
  const Type type = at(value).type;
  const unsigned width = widthOf(value);
  const uint64_t firstWhole =
      width == 8 ? std::bit_cast<uint64_t>(0x1p52) : std::bit_cast<uint32_t>(0x1p23F);
  const VirtualId number = use(at(value).operands[0]);
  const VirtualId size = temporary(type), integer = temporary(), whole = temporary(type);
  emit(kFabs, width, {size, number});
  const VirtualId isSmall = emitBinary(kFlt, size, constant(type, firstWhole), {}, width);
  emit(kToL, width, {integer, number}).modifier = kModes[at(value).detail];
  emit(kFromL, width, {whole, integer});
  const VirtualId rounded = emitBinary(kFsgnj, whole, number, temporary(type), width);
  emitChoice(def(value), {kNe, isSmall}, rounded, number, 0, width);
}

void Selector::selectToFloat(Value value) {
  if (at(value).is(Opcode::SignedToFloat)) return selectPlain(value, kFromL);
  if (at(at(value).operands[0]).type == kI64) return selectPlain(value, kFromLu);
  selectPlain(value, at(value).type == kF64 ? kDFromWu : kSFromWu);
}

void Selector::selectToInteger(Value value) {
  Value operand = at(value).operands[0];
  RoundingMode mode = kTowardZero;
  if (at(operand).is(Opcode::FRound)) {
    mode = kModes[at(operand).detail];
    operand = at(operand).operands[0];
  }
  const bool isSigned = at(value).is(Opcode::FloatToSigned);
  const MachineOpcode opcode =
      at(value).type == kI64 ? (isSigned ? kToL : kToLu) : (isSigned ? kToW : kToWu);
  emit(opcode, widthOf(operand), {def(value), use(operand)}).modifier = mode;
}

void Selector::selectBitcast(Value value) {
  const bool isToFloat = at(value).type.isFloat();
  const Value operand = at(value).operands[0];
  if (foldLoad(isToFloat ? kFload : kLoad, def(value), operand)) return;
  emit(bitcastOf(isToFloat, widthOf(value)), 8, {def(value), useLow(operand)});
}

}  // namespace tenon::riscv64
