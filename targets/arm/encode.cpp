// Turns a row of the instruction table into its 32 bits. Relocations are REL, so each addend also
// goes where the linker will write the result.
#include <elf.h>

#include <cstdlib>

#include "tenon/targets/arm/immediates.h"
#include "tenon/targets/arm/instructions.h"
#include "tenon/targets/arm/target.h"
#include "tenon/targets/emit/encoding.h"

namespace tenon::arm {
namespace {

constexpr uint32_t bitIf(bool isSet, unsigned position) { return uint32_t{isSet} << position; }

uint32_t flexibleOperand(const Operation& operation, unsigned firstRegister) {
  const Register value = operation.registers[firstRegister];
  const Register amount = operation.registers[firstRegister + 1];
  const uint32_t bits = bitIf((operation.modifier & kSetsFlags) != 0, 20);
  if (!value) return bits | 1U << 25 | immediateField(operation.immediate);
  return bits | value.number() | static_cast<uint32_t>(shiftOf(operation)) << 5 |
         (amount ? amount.number() << 8 | 1U << 4 : operation.scale << 7);
}

uint32_t wideOperand(const Operation& operation, Encoding& out) {
  auto half = static_cast<uint32_t>(operation.immediate);
  if (operation.symbolic) {
    const int32_t addend = operation.offset - distanceToPc(operation.opcode);
    out.relocate(operation.opcode == kMovw ? R_ARM_MOVW_PREL_NC : R_ARM_MOVT_PREL,
                 operation.symbolic, addend);
    half = addend;
  }
  return (half & 0xF000) << 4 | (half & 0xFFF);
}

/// The base, and the bits that say whether the rest is added and what becomes of the sum.
uint32_t addressing(const Operation& operation) {
  return bitIf(updateOf(operation) != Update::After, 24) | bitIf(operation.offset >= 0, 23) |
         bitIf(updateOf(operation) == Update::Before, 21) | operation.base.number() << 16;
}

uint32_t targetOperand(const Operation& operation, Encoding& out) {
  int64_t distance = out.labelDistance;
  if (!operation.symbolic.isLabel()) {
    // The linker reaches Thumb code by making a call a blx, and by giving a jump a veneer.
    out.relocate(operation.opcode == kBl ? R_ARM_CALL : R_ARM_JUMP24, operation.symbolic, -kPcBias);
    distance = 0;
  }
  return (distance - kPcBias) >> 2 & 0xFFFFFF;
}

uint32_t lastOperand(const Operation& operation, const Row& row, Encoding& out) {
  const uint32_t offset = std::abs(operation.offset);
  const Register index = operation.index;
  switch (row.format) {
    case Format::Plain: return 0;
    case Format::Flexible: return flexibleOperand(operation, row.fields.count);
    case Format::Rotation: return operation.scale / 8 << 10;
    case Format::Extract: return (operation.immediate - 1) << 16 | operation.scale << 7;
    case Format::Insert:
      return (operation.scale + operation.immediate - 1) << 16 | operation.scale << 7;
    case Format::Saturate:
      return (operation.immediate - (operation.opcode == kSsat ? 1 : 0)) << 16 |
             operation.registers[1].number();
    case Format::Wide: return wideOperand(operation, out);
    case Format::Offset12:
      return addressing(operation) |
             (index ? 1U << 25 | operation.scale << 7 | index.number() : offset);
    case Format::Offset8:
      return addressing(operation) |
             (index ? index.number() : 1U << 22 | (offset & 0xF0) << 4 | (offset & 0xF));
    case Format::Words8: return addressing(operation) | offset / kWordBytes;
    case Format::BaseOnly: return operation.base.number() << 16;
    case Format::List: return listOf(operation).mask;
    case Format::Range:
      return listOf(operation).lowest().number() << 12 | listOf(operation).size() * 2;
    case Format::Target: return targetOperand(operation, out);
    case Format::Float: {
      const uint32_t field = floatImmediateField(operation.immediate, operation.width).value_or(0);
      return (field & 0xF0) << 12 | (field & 0xF);
    }
    case Format::Pseudo: break;
  }
  throw InternalError("the pseudo-instruction " + std::string(row.mnemonic) + " has no encoding");
}

}  // namespace

void ArmTarget::encode(const Operation& operation, Encoding& out) const {
  const Row& row = rowOf(operation.opcode);
  uint32_t bits = row.bits | static_cast<uint32_t>(conditionOf(operation)) << 28 |
                  bitIf(row.fields.isSized && operation.width == 8, 8);
  // A D register and its lower half have the same number in a field; the row marks an upper half.
  for (unsigned n = 0; n < row.fields.count; ++n) {
    bits |= operation.registers[n].number() << row.fields.fields[n].shift;
  }
  bits |= lastOperand(operation, row, out);
  out.put(bits);
}

void ArmTarget::encodePadding(unsigned bytes, Encoding& out) const {
  for (unsigned done = 0; done < bytes; done += kWordBytes) encode({.opcode = kNop}, out);
}

}  // namespace tenon::arm
