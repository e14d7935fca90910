// What selection knows about the bits of a register above its value, and the conversions that this
// makes free.
#include <algorithm>

#include "tenon/targets/select/selector.h"

namespace tenon {
namespace {

constexpr unsigned kUnknown = 64;
constexpr unsigned kSearchDepth = 3;
constexpr size_t kWidestPhiSearched = 4;

}  // namespace

bool Selector::clearsUpperHalf(const Instruction& instruction) const {
  using enum Opcode;
  return (instruction.opcode >= Add && instruction.opcode <= SignExtend) || instruction.is(Load);
}

unsigned Selector::significantBits(Value value, unsigned depth) const {
  const Instruction& instruction = at(value);
  const unsigned width = instruction.type.bits();
  if (width == 1) return 1;
  if (depth == 0) return kUnknown;
  const bool isWhole =
      width == function_.pointerType().bits() || (width == 32 && clearsUpperHalf(instruction));
  switch (instruction.opcode) {
    case Opcode::Constant: return std::bit_width(instruction.bits());
    case Opcode::Undefined: return 0;
    case Opcode::Load: return width;
    case Opcode::ZeroExtend: return at(instruction.operands[0]).type.bits();
    case Opcode::Truncate: return significantBits(instruction.operands[0], depth - 1);
    case Opcode::And:
    case Opcode::LShr: {
      const Instruction& right = at(instruction.operands[1]);
      if (!right.is(Opcode::Constant) || !(isWhole || width < 32)) break;
      if (instruction.is(Opcode::And)) return std::bit_width(right.bits());
      return right.bits() < width ? width - right.bits() : kUnknown;
    }
    case Opcode::Phi: {
      const auto inputs = function_.operands(value);
      if (inputs.size() > kWidestPhiSearched) break;
      unsigned most = 0;
      for (const Value input : inputs) most = std::max(most, significantBits(input, depth - 1));
      return most;
    }
    default: break;
  }
  return isWhole ? width : kUnknown;
}

bool Selector::isExtended(Value value, Extension extension, unsigned toBits) const {
  const Instruction& instruction = at(value);
  const unsigned width = instruction.type.bits();
  if (width >= toBits) return true;
  if (toBits <= 32 && width > 1) {
    if (instruction.is(Opcode::SignExtend) && extension == Extension::Sign) return true;
    if (instruction.is(Opcode::Parameter)) {
      const Piece& piece = placement_.arguments[instruction.immediate];
      return piece.extension == extension && piece.place == Piece::Place::Register;
    }
  }
  // With its sign bit clear, a value is extended both ways.
  return significantBits(value, kSearchDepth) + (extension == Extension::Sign) <= width;
}

Value Selector::skipFreeConversions(Value value) const {
  for (;; value = at(value).operands[0]) {
    const Instruction& instruction = at(value);
    const unsigned width = instruction.type.bits();
    const Value operand = instruction.operands[0];
    switch (instruction.opcode) {
      case Opcode::Truncate:
        if (width > 1 || significantBits(operand, kSearchDepth) <= 1) continue;
        break;
      case Opcode::ZeroExtend:
        if (isExtended(operand, Extension::Zero, kUnknown)) continue;
        break;
      case Opcode::SignExtend:
        // Sign-extending to 32 bits promises clearsUpperHalf() as well.
        if (significantBits(operand, kSearchDepth) < at(operand).type.bits()) continue;
        break;
      default: break;
    }
    return value;
  }
}

VirtualId Selector::useExtended(Value value, Extension extension, unsigned toBits) {
  if (extension == Extension::None || isExtended(value, extension, toBits)) return use(value);
  if (const auto known = constantOf(value)) return constant(Type::integer(toBits), *known);
  const VirtualId extended = temporary();
  emitExtension(extended, use(value), at(value).type.bits(), toBits, extension);
  return extended;
}

void Selector::selectExtension(Value value) {
  const Instruction& instruction = at(value);
  const Value operand = instruction.operands[0];
  emitExtension(def(value), use(operand), at(operand).type.bits(), instruction.type.bits(),
                instruction.is(Opcode::SignExtend) ? Extension::Sign : Extension::Zero);
}

}  // namespace tenon
