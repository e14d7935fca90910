// `long double`. An expression is evaluated on the x87 stack, which is empty again afterwards, so
// the allocator never hears of it. Values come and go through one scratch slot.
#include "tenon/targets/x86_64/selector.h"

namespace tenon::x86_64 {
namespace {

/// Keeps an expression within the stack's eight registers.
constexpr unsigned kDeepest = 5;
constexpr int32_t kOldControlWord = 8;
constexpr int32_t kNewControlWord = 12;
constexpr int64_t kRoundTowardZero = 0x0C00;

std::optional<MachineOpcode> x87RowOf(Opcode opcode) {
  switch (opcode) {
    case Opcode::FAdd: return op::Faddp;
    case Opcode::FSub: return op::Fsubp;
    case Opcode::FMul: return op::Fmulp;
    case Opcode::FDiv: return op::Fdivp;
    case Opcode::FNeg: return op::Fchs;
    case Opcode::FAbs: return op::Fabs;
    case Opcode::FSqrt: return op::Fsqrt;
    default: return std::nullopt;
  }
}

}  // namespace

Memory Selector::x87Scratch(int32_t offset) {
  if (function_.forbidsFloatRegisters) throw function_.error(std::string(kFloatRefusal));
  if (!x87Scratch_) x87Scratch_ = machine_.slots.add({Slot::Kind::Local, 16, 16});
  return {.symbolic = x87Scratch_, .offset = offset};
}

void Selector::pushX87(Value value, unsigned depth, const std::vector<Value>& below) {
  x87Scratch();  // Even if nothing passes through it, this checks that the x87 may be used.
  // To load all 80 bits is slow, so copy what is near the top, and convert again what was narrower.
  if (const auto place = std::find(below.rbegin(), below.rend(), value) - below.rbegin();
      place < std::min<ptrdiff_t>(std::ssize(below), 2)) {
    emit(op::FldTop + place, 0);
    return;
  }
  const Opcode opcode = at(value).opcode;
  if (opcode == Opcode::FConvert && isInThisBlock(value))
    return pushFloatStack(at(value).operands[0]);
  const bool isComputable = x87RowOf(opcode) || opcode == Opcode::SignedToFloat;
  if (isComputable && isFoldable(value, opcode) && depth < kDeepest)
    return computeX87(value, depth + 1, below);
  if (isFoldableLoad(value)) {
    emit(op::Fld80, 0, {}, memoryOf(value));
  } else if (opcode == Opcode::WideConstant) {
    emit(op::Fld80, 0, {}, {.symbolic = literalOf(value)});
  } else {
    emit(op::StoreWhole, 16, {use(value)}, x87Scratch());
    emit(op::Fld80, 0, {}, x87Scratch());
  }
}

void Selector::computeX87(Value value, unsigned depth, std::vector<Value> below) {
  const Value operand = at(value).operands[0];
  const Type from = at(operand).type;
  if (const auto row = x87RowOf(at(value).opcode)) {
    for (const Value each : function_.operands(value)) {
      pushX87(each, depth, below);
      below.push_back(each);
    }
    emit(*row, 0);
  } else if (from.isFloat()) {
    pushFloatStack(operand);
  } else {
    emit(op::Store, 8, {useExtended(operand, Extension::Sign, 64)}, x87Scratch());
    emit(op::Fild64, 0, {}, x87Scratch());
  }
}

void Selector::pushFloatStack(Value value) {
  const Type type = at(value).type;
  if (type == kF80) return pushX87(value, 0);
  emit(op::StoreFloat, type.bytes(), {use(value)}, x87Scratch());
  emit(type == kF64 ? op::Fld64 : op::Fld32, 0, {}, x87Scratch());
}

void Selector::popFloatStack(VirtualId to) {
  if (!to) {
    emit(op::Fpop, 0);
    return;
  }
  const unsigned bytes = machine_.virtuals[to].bytes;
  emit(bytes == 16 ? op::Fstp80 : bytes == 8 ? op::Fstp64 : op::Fstp32, 0, {}, x87Scratch());
  // A load that is wider than the store would wait for that to reach the cache.
  const VirtualId low = bytes == 16 ? temporary(kF80) : to;
  emit(op::LoadFloat, std::min(bytes, 8U), {low}, x87Scratch());
  if (bytes == 16) emit(op::Pinsrw, kXmmBytes, {to, low}, x87Scratch(8)).immediate = 4;
}

void Selector::selectX87(Value value) {
  const Type to = at(value).type;
  if (to == kF80) {
    computeX87(value, 0, {});
    return popFloatStack(def(value));
  }
  pushX87(at(value).operands[0], 0);
  if (to.isFloat()) return popFloatStack(def(value));
  const VirtualId old = temporary();
  const VirtualId truncating = temporary();
  emit(op::Fnstcw, 0, {}, x87Scratch(kOldControlWord));
  emit(op::Movzx16, 4, {old}, x87Scratch(kOldControlWord));
  emit(op::OrImm, 4, {truncating, old}).immediate = kRoundTowardZero;
  emit(op::Store, 2, {truncating}, x87Scratch(kNewControlWord));
  emit(op::Fldcw, 0, {}, x87Scratch(kNewControlWord));
  emit(op::Fistp64, 0, {}, x87Scratch());
  emit(op::Fldcw, 0, {}, x87Scratch(kOldControlWord));
  emit(op::Mov, widthOf(to), {def(value)}, x87Scratch());
}

}  // namespace tenon::x86_64
