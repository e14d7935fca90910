#include "tenon/targets/debug/location_expression.h"

namespace tenon {

using dwarf::Op;

Slice ExpressionWriter::take() {
  const uint32_t first = std::exchange(taken_, bytes_.size());
  return {first, taken_ - first};
}

void ExpressionWriter::putNumbered(Op first, Op extended, Register reg) {
  constexpr unsigned kShortForms = 32;
  const unsigned number = registers_.dwarfNumbers[reg.index];
  if (number < kShortForms) return bytes_.putByte(static_cast<unsigned>(first) + number);
  putStep({extended, number});
}

void ExpressionWriter::putRegister(Register reg) { putNumbered(Op::Register0, Op::Register, reg); }

void ExpressionWriter::putStep(ExpressionStep step) {
  using enum Op;
  if (step.op == ZeroExtend || step.op == SignExtend) {
    const int64_t spare = 8 * int64_t{registers_.wordBytes} - step.operand;
    if (spare <= 0) return;
    for (const ExpressionStep each : {ExpressionStep{Unsigned, spare},
                                      {Shl},
                                      {Unsigned, spare},
                                      {step.op == SignExtend ? Shra : Shr}})
      putStep(each);
    return;
  }
  bytes_.put(step.op);
  if (step.op == Signed || step.op == FrameBase) bytes_.putSleb128(step.operand);
  if (step.op == Unsigned || step.op == PlusUnsigned || step.op == DerefSize || step.op == Piece ||
      step.op == Register || step.op == Base || step.op == ImplicitValue || step.op == EntryValue)
    bytes_.putUleb128(step.operand);
}

void ExpressionWriter::push(const Thing& cell) {
  using enum Thing::Kind;
  const tenon::Register reg = tenon::Register::general(cell.index);
  switch (cell.kind) {
    case Constant: return putStep({Op::Signed, cell.bits});
    case FrameAddress: return putStep({Op::FrameBase, cell.bits});
    case Symbol:
      putStep({Op::Address});
      out_.addresses.push_back(bytes_.size());
      bytes_.putSized(cell.index, registers_.wordBytes);
      if (cell.bits == 0) return;
      putStep({Op::Signed, cell.bits});
      return putStep({Op::Plus});
    case Slot: putStep({Op::FrameBase, cell.bits}); return putStep({Op::Deref});
    case EntryValue: putStep({Op::EntryValue, 1}); return putRegister(reg);
    default: putNumbered(Op::Base0, Op::Base, reg); return bytes_.putSleb128(0);
  }
}

void ExpressionWriter::putLocation(const Thing& cell, std::span<const ExpressionStep> steps,
                                   bool isAddress, unsigned bytes) {
  using enum Thing::Kind;
  if (steps.empty() && !isAddress) {
    if (cell.is(Register)) return putRegister(tenon::Register::general(cell.index));
    if (cell.is(Slot)) return putStep({Op::FrameBase, cell.bits});
    if (cell.is(Constant) && bytes > registers_.wordBytes) {
      putStep({Op::ImplicitValue, sizeof cell.bits});
      return bytes_.put(cell.bits);
    }
  }
  push(cell);
  for (const ExpressionStep step : steps) putStep(step);
  if (!isAddress) putStep({Op::StackValue});
}

void ExpressionWriter::endPiece(uint32_t bytes) { putStep({Op::Piece, bytes}); }

}  // namespace tenon
