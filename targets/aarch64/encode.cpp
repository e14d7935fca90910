// Encodes the rows of the instruction table: one case for each format.
#include <elf.h>

#include <bit>

#include "tenon/targets/aarch64/immediates.h"
#include "tenon/targets/aarch64/instructions.h"
#include "tenon/targets/aarch64/target.h"
#include "tenon/targets/emit/encoding.h"

namespace tenon::aarch64 {
namespace {

constexpr uint32_t kVectorAccess = 1 << 26;

constexpr uint32_t field(int64_t value, unsigned bits, unsigned position) {
  return (value & lowMask(bits)) << position;
}
constexpr uint32_t floatType(unsigned width) { return width == 2 ? 3 : width / 8; }
constexpr uint32_t sizeBits(Register reg, unsigned width) {
  return reg.isFloat() ? floatType(width) << 22 : width / 8 << 31;
}

uint32_t registerFields(const Operation& op, const Row& row) {
  constexpr std::array<uint8_t, 5> kPositions{0, 5, 16, 10};  // Rd, Rn, Rm, Ra
  const unsigned first = row.shape.resultCount == 0 ? 1 : 0;
  uint32_t fields = 0;
  for (unsigned n = 0; n < row.shape.registerCount; ++n) {
    fields |= op.registers[n].number() << kPositions[first + n];
  }
  return fields;
}

uint32_t sizedRegisters(const Operation& op, const Row& row) {
  return sizeBits(op.registers[0], op.width) | registerFields(op, row);
}

/// ubfm, sbfm and bfm rotate the source right, and keep its bits up to `top`.
uint32_t bitField(const Operation& op, int64_t rotation, int64_t top) {
  return op.width / 8 << 22 | (rotation & (op.width * 8 - 1)) << 16 | top << 10;
}

uint32_t conversion(const Operation& op) {
  const Register to = op.registers[0], from = op.registers[1];
  const bool isBetweenFloats = to.isFloat() && from.isFloat();
  return sizeBits(from, op.modifier) |
         (isBetweenFloats ? floatType(op.width) << 15 : sizeBits(to, op.width));
}

uint32_t pageRelocation(uint8_t addressing) {
  switch (addressing) {
    case kGot: return R_AARCH64_ADR_GOT_PAGE;
    case kInitialExec: return R_AARCH64_TLSIE_ADR_GOTTPREL_PAGE21;
    case kDescriptor: return R_AARCH64_TLSDESC_ADR_PAGE21;
    default: return R_AARCH64_ADR_PREL_PG_HI21;
  }
}

uint32_t addRelocation(uint8_t addressing) {
  switch (addressing) {
    case kDescriptor: return R_AARCH64_TLSDESC_ADD_LO12;
    case kLocalExecHigh: return R_AARCH64_TLSLE_ADD_TPREL_HI12;
    case kLocalExecLow: return R_AARCH64_TLSLE_ADD_TPREL_LO12_NC;
    default: return R_AARCH64_ADD_ABS_LO12_NC;
  }
}

uint32_t accessRelocation(uint8_t addressing, unsigned width) {
  constexpr std::array<uint32_t, 5> kByWidth{
      R_AARCH64_LDST8_ABS_LO12_NC, R_AARCH64_LDST16_ABS_LO12_NC, R_AARCH64_LDST32_ABS_LO12_NC,
      R_AARCH64_LDST64_ABS_LO12_NC, R_AARCH64_LDST128_ABS_LO12_NC};
  switch (addressing) {
    case kGot: return R_AARCH64_LD64_GOT_LO12_NC;
    case kInitialExec: return R_AARCH64_TLSIE_LD64_GOTTPREL_LO12_NC;
    case kDescriptor: return R_AARCH64_TLSDESC_LD64_LO12;
    default: return kByWidth[std::countr_zero(width)];
  }
}

uint32_t addImmediate(const Operation& op, Encoding& out) {
  constexpr uint32_t kShifted = 1 << 22;
  if (op.symbolic) {
    out.relocate(addRelocation(op.modifier), op.symbolic, op.offset);
    return op.modifier == kLocalExecHigh ? kShifted : 0;
  }
  return op.immediate < 4096 ? op.immediate << 10 : kShifted | op.immediate >> 12 << 10;
}

uint32_t addressingMode(const Operation& op, Encoding& out) {
  constexpr uint32_t kScaled = 1 << 24, kIndexed = 1 << 21 | 2 << 10;
  if (op.symbolic) {
    out.relocate(accessRelocation(op.modifier, op.width), op.symbolic, op.offset);
    return kScaled;
  }
  if (op.index) {
    const Extend extend = op.modifier == kDirect        ? kUxtX
                          : op.modifier == kSignedIndex ? kSxtW
                                                        : kUxtW;
    return kIndexed | op.index.number() << 16 | extend << 13 | (op.scale != 0 ? 1 << 12 : 0);
  }
  if (op.modifier == kPreIndex) return field(op.offset, 9, 12) | 3 << 10;
  if (op.modifier == kPostIndex) return field(op.offset, 9, 12) | 1 << 10;
  if (!isScaledOffset(op.offset, op.width)) return field(op.offset, 9, 12);
  return kScaled | op.offset >> std::countr_zero(op.width) << 10;
}

uint32_t access(const Operation& op, Encoding& out) {
  const uint32_t size = op.width == 16 ? 1 << 23 : field(std::countr_zero(op.width), 2, 30);
  return size | (op.registers[0].isFloat() ? kVectorAccess : 0) | addressingMode(op, out) |
         op.base.number() << 5 | op.registers[0].number();
}

uint32_t accessPair(const Operation& op) {
  const uint32_t size =
      op.registers[0].isFloat() ? op.width / 8U << 30 | kVectorAccess : op.width / 8U << 31;
  const uint32_t mode = op.modifier == kPreIndex ? 3 : op.modifier == kPostIndex ? 1 : 2;
  return size | mode << 23 | field(op.offset / op.width, 7, 15) | op.registers[1].number() << 10 |
         op.base.number() << 5 | op.registers[0].number();
}

uint32_t ordered(const Operation& op, const Row& row) {
  const uint32_t status = row.shape.registerCount == 2 ? op.registers[0].number() << 16 : 0;
  return field(std::countr_zero(op.width), 2, 30) | status | op.base.number() << 5 |
         op.registers[row.shape.registerCount - 1].number();
}

/// `cas` has its result in Rs, and its two bits of order elsewhere.
uint32_t atomic(const Operation& op) {
  const bool isCas = op.opcode == kCas;
  const auto ordering = static_cast<Ordering>(op.modifier);
  return field(std::countr_zero(op.width), 2, 30) | acquires(ordering) << (isCas ? 22 : 23) |
         releases(ordering) << (isCas ? 15 : 22) | op.registers[!isCas].number() << 16 |
         op.base.number() << 5 | op.registers[isCas].number();
}

uint32_t jump(const Operation& op, Encoding& out) {
  if (op.symbolic.isLabel()) return field(out.labelDistance / 4, 26, 0);
  out.relocate(op.opcode == kBl ? R_AARCH64_CALL26 : R_AARCH64_JUMP26, op.symbolic, 0);
  return 0;
}

uint32_t vectorImmediate(uint64_t word) {
  const auto [byte, bytes, shift, isInverted, isFloat] = encodeVector(word).value();
  const unsigned mode = isFloat ? 15 : bytes == 2 ? 8 + shift / 4 : bytes == 4 ? shift / 4 : 14;
  return (isInverted || bytes == 8) << 29 | byte >> 5 << 16 | mode << 12 | (byte & 31) << 5;
}

uint32_t vectorFields(const Operation& op, const Row& row) {
  const uint32_t size = op.modifier, laneBits = 8 << size;
  const auto immediate = static_cast<uint32_t>(op.immediate);
  const uint32_t lane = (2 * immediate + 1) << size << 16;
  const bool isWhole = op.is(kVUmov) ? size == 3 : op.width == 16 && !op.is(kVSmov);
  const uint32_t common = isWhole << 30 | registerFields(op, row);
  switch (row.format) {
    case Format::VectorSized: return common | size << 22;
    case Format::VectorFloat: return common | (size & 1) << 22;
    case Format::VectorShiftLeft: return common | (laneBits + immediate) << 16;
    case Format::VectorShiftRight: return common | (2 * laneBits - immediate) << 16;
    case Format::VectorLane: return common | lane;
    case Format::VectorTwoLanes: return common | lane | op.scale << size << 11;
    case Format::VectorByElement:
      return common |
             (size == 3 ? 1 << 22 | immediate << 11 : immediate / 2 << 11 | immediate % 2 << 21);
    case Format::VectorExtract: return common | immediate << 11;
    case Format::VectorImmediate: return common | vectorImmediate(op.immediate);
    default: return common;
  }
}

/// Everything but the row's own bits.
uint32_t operandFields(const Operation& op, const Row& row, Encoding& out) {
  const uint32_t first = op.registers[0].number();
  const uint32_t size = sizeBits(op.registers[0], op.width);
  const int64_t immediate = op.immediate;
  const uint32_t modifier = op.modifier;
  switch (row.format) {
    case Format::Fixed: return registerFields(op, row);
    case Format::Registers:
    case Format::FloatCompareZero: return sizedRegisters(op, row);
    case Format::Shifted: return sizedRegisters(op, row) | modifier << 22 | immediate << 10;
    case Format::ShiftedUnary:
      return size | modifier << 22 | op.registers[1].number() << 16 | immediate << 10 | first;
    case Format::Extended: return sizedRegisters(op, row) | modifier << 13 | immediate << 10;
    case Format::AddImmediate: return sizedRegisters(op, row) | addImmediate(op, out);
    case Format::LogicalImmediate:
      return sizedRegisters(op, row) | encodeLogical(immediate, op.width).value();
    case Format::MoveImmediate: return size | encodeMove(immediate, op.width).value() | first;
    case Format::MoveKeep: return size | modifier / 16 << 21 | immediate << 5 | first;
    case Format::ShiftLeft:
      return sizedRegisters(op, row) | bitField(op, -immediate, op.width * 8 - 1 - immediate);
    case Format::ShiftRight:
      return sizedRegisters(op, row) | bitField(op, immediate, op.width * 8 - 1);
    case Format::Extract: return sizedRegisters(op, row) | bitField(op, 0, immediate);
    case Format::FieldExtract:
      return sizedRegisters(op, row) | bitField(op, modifier, modifier + immediate - 1);
    case Format::FieldInsert:
      return sizedRegisters(op, row) | bitField(op, -int64_t{modifier}, immediate - 1);
    case Format::SignExtend: return sizedRegisters(op, row) | bitField(op, 0, 0);
    case Format::Choose: return sizedRegisters(op, row) | modifier << 12;
    case Format::Set: return size | negated(static_cast<Cond>(modifier)) << 12 | first;
    case Format::CompareIf: return sizedRegisters(op, row) | conditionOf(op) << 12 | flagsOf(op);
    case Format::CompareIfImmediate:
      return sizedRegisters(op, row) | immediate << 16 | conditionOf(op) << 12 | flagsOf(op);
    case Format::Convert: return registerFields(op, row) | conversion(op);
    case Format::FloatImmediate:
      return size | encodeFloat(immediate, op.width).value() << 13 | first;
    case Format::Page: out.relocate(pageRelocation(modifier), op.symbolic, op.offset); return first;
    case Format::Access: return access(op, out);
    case Format::AccessPair: return accessPair(op);
    case Format::Ordered: return ordered(op, row);
    case Format::Atomic: return atomic(op);
    case Format::Jump: return jump(op, out);
    case Format::BranchIf: return field(out.labelDistance / 4, 19, 5) | modifier;
    case Format::BranchOnZero: return size | field(out.labelDistance / 4, 19, 5) | first;
    case Format::BranchOnBit:
      return modifier / 32 << 31 | modifier % 32 << 19 | field(out.labelDistance / 4, 14, 5) |
             first;
    case Format::DescriptorCall:
      out.relocate(R_AARCH64_TLSDESC_CALL, op.symbolic, 0);
      return registerFields(op, row);
    case Format::Pseudo: break;
    default: return vectorFields(op, row);
  }
  throw InternalError("the pseudo-instruction '" + std::string(row.mnemonic) +
                      "' was not expanded");
}

void encodeWord(const Operation& op, Encoding& out) {
  const Row& row = rowOf(op.opcode);
  out.put<uint32_t>(row.bits | operandFields(op, row, out));
}

}  // namespace

bool Aarch64::reaches(const Operation& operation, int64_t distance) const {
  const Format kind = rowOf(operation.opcode).format;
  return kind == Format::Jump || fitsSigned(distance, kind == Format::BranchOnBit ? 16 : 21);
}

void Aarch64::encode(const Operation& operation, Encoding& out) const {
  if (!operation.has(machine_trait::kFar)) return encodeWord(operation, out);
  // The opposite branch skips a jump.
  const int64_t distance = out.labelDistance;
  out.labelDistance = 8;
  encodeWord(inverted(operation), out);
  out.labelDistance = distance - 4;
  encodeWord({.opcode = kB, .symbolic = operation.symbolic}, out);
}

void Aarch64::encodePadding(unsigned bytes, Encoding& out) const {
  for (unsigned done = 0; done < bytes; done += 4) out.put(rowOf(kNop).bits);
}

}  // namespace tenon::aarch64
