// Encodes the rows of the instruction table: one case for each format. Also says how far each form
// of a branch reaches.
#include <elf.h>

#include <bit>

#include "tenon/targets/emit/encoding.h"
#include "tenon/targets/riscv64/compress.h"
#include "tenon/targets/riscv64/target.h"

namespace tenon::riscv64 {
namespace {

constexpr uint32_t kAuipc = 0x17;

constexpr uint32_t rd(Register reg) { return hardwareNumberOf(reg) << 7; }
constexpr uint32_t rs1(Register reg) { return hardwareNumberOf(reg) << 15; }
constexpr uint32_t rs2(Register reg) { return hardwareNumberOf(reg) << 20; }

uint32_t sizeBits(const Row& row, unsigned width) {
  switch (row.sizing) {
    case Sizing::Word: return width == 4 ? 8 : 0;
    case Sizing::Float: return width / 8 << 25;
    case Sizing::Bytes: return std::countr_zero(width) << 12;
    default: return 0;
  }
}

uint32_t registerFields(const Operation& op, const Row& row) {
  constexpr std::array<uint8_t, 5> kPositions{7, 15, 20, 27};
  const unsigned first = row.shape.resultCount != 0 ? 0 : 1;
  uint32_t fields = 0;
  for (unsigned n = 0; n < row.shape.count; ++n) {
    fields |= hardwareNumberOf(op.registers[n]) << kPositions[first + n];
  }
  return fields;
}

/// Puts the auipc of a pair, and relocates both. The second's relocation names the first.
void putAuipc(const Operation& op, Register to, Encoding& out) {
  const bool isCall = op.opcode == kCall || op.opcode == kTail;
  const uint32_t type = isCall                  ? R_RISCV_CALL_PLT
                        : op.opcode == kLa      ? R_RISCV_GOT_HI20
                        : op.opcode == kLaTlsIe ? R_RISCV_TLS_GOT_HI20
                        : op.opcode == kLaTlsGd ? R_RISCV_TLS_GD_HI20
                                                : R_RISCV_PCREL_HI20;
  out.relocate(type, op.symbolic, op.offset);
  out.put(kAuipc | rd(to));
  if (isCall) return;
  const bool isStore = rowOf(op.opcode).format == Format::Store;
  out.relocateToCode(isStore ? R_RISCV_PCREL_LO12_S : R_RISCV_PCREL_LO12_I, -4);
}

/// Everything but the row's own bits and its size.
uint32_t operandFields(const Operation& op, const Row& row, Encoding& out) {
  const Register first = op.registers[0];
  switch (row.format) {
    case Format::Registers: return registerFields(op, row);
    case Format::Sign: return registerFields(op, row) | rs2(op.registers[1]);
    case Format::Rounded: return registerFields(op, row) | op.modifier << 12;
    case Format::Immediate:
      if (op.symbolic) out.relocate(R_RISCV_TPREL_LO12_I, op.symbolic, op.offset);
      return registerFields(op, row) | slice(op.immediate, 11, 0, 20);
    case Format::Upper:
      if (op.symbolic) out.relocate(R_RISCV_TPREL_HI20, op.symbolic, op.offset);
      return rd(first) | slice(op.immediate, 19, 0, 12);
    case Format::Load:
    case Format::Store: {
      if (op.symbolic) putAuipc(op, op.base, out);
      const int32_t offset = op.symbolic ? 0 : op.offset;
      if (row.format == Format::Load) return rd(first) | rs1(op.base) | slice(offset, 11, 0, 20);
      return rs2(first) | rs1(op.base) | slice(offset, 11, 5, 25) | slice(offset, 4, 0, 7);
    }
    case Format::Atomic:
      return rd(first) | rs1(op.base) | (row.shape.count == 2 ? rs2(op.registers[1]) : 0) |
             op.modifier << 25;
    case Format::Relative: {
      const Register through = op.opcode == kCall ? kLink : op.opcode == kTail ? kScratch : first;
      putAuipc(op, through, out);
      return registerFields(op, row) | rs1(through);
    }
    default:
      throw InternalError("the pseudo-instruction '" + std::string(row.mnemonic) +
                          "' was not expanded");
  }
}

// Branches.

void putBranch(const Operation& op, Cond cond, int64_t distance, bool compresses, Encoding& out) {
  if (compresses) return out.put(compressBranch(cond, op.registers[0], distance));
  out.put(rowOf(kBranch).bits | cond << 12 | rs1(op.registers[0]) | rs2(op.registers[1]) |
          slice(distance, 12, 12, 31) | slice(distance, 10, 5, 25) | slice(distance, 4, 1, 8) |
          slice(distance, 11, 11, 7));
}

void putJump(Reach reach, int64_t distance, Encoding& out) {
  if (reach == kCompressed) return out.put(compressJump(distance));
  if (reach == kByJal) {
    return out.put(rowOf(kJ).bits | slice(distance, 20, 20, 31) | slice(distance, 10, 1, 21) |
                   slice(distance, 11, 11, 20) | slice(distance, 19, 12, 12));
  }
  out.put(kAuipc | rd(kScratch) | slice(distance - lowPartOf(distance), 31, 12, 12));
  out.put(rowOf(kJr).bits | rs1(kScratch) | slice(distance, 11, 0, 20));
}

void encodeBranch(const Operation& op, Encoding& out) {
  const auto reach = reachOf(op);
  const auto cond = static_cast<Cond>(op.modifier);
  const bool compresses = isCompressibleBranch(op) && reach != kByBranch;
  if (reach <= kByBranch) return putBranch(op, cond, out.labelDistance, compresses, out);
  putBranch(op, negated(cond), bytesOfFarBranch(op), compresses, out);
  putJump(reach, out.labelDistance - bytesOfSkip(op), out);
}

}  // namespace

bool Riscv64::reaches(const Operation& operation, int64_t distance) const {
  const bool isJump = operation.opcode == kJ;
  if (reachOf(operation) == kByJal) {
    return fitsSigned(distance - (isJump ? 0 : bytesOfSkip(operation)), 21);
  }
  const bool isCompressed = reachOf(operation) == kCompressed && isCompressibleBranch(operation);
  return fitsSigned(distance, isJump ? 12 : isCompressed ? 9 : 13);
}

void Riscv64::lengthen(Operation& operation) const {
  const Traits steps = operation.is(kJ) && reachOf(operation) == kCompressed ? 2 : 1;
  operation.traits += steps * machine_trait::kFirstTargetTrait;
  if (reachOf(operation) == kByAuipc) operation.traits |= machine_trait::kFar;
}

void Riscv64::encode(const Operation& operation, Encoding& out) const {
  if (operation.opcode == kBranch) return encodeBranch(operation, out);
  if (operation.opcode == kJ) return putJump(reachOf(operation), out.labelDistance, out);
  if (const auto compressed = operation.symbolic ? std::nullopt : compress(operation)) {
    return out.put(*compressed);
  }
  const Row& row = rowOf(operation.opcode);
  const uint32_t fields = operandFields(operation, row, out);
  out.put(row.bits | sizeBits(row, operation.width) | fields);
}

void Riscv64::encodePadding(unsigned bytes, Encoding& out) const {
  constexpr uint16_t kCompressedNop = 1;
  if (bytes % 4 != 0) out.put(kCompressedNop);
  for (; bytes >= 4; bytes -= 4) out.put(rowOf(kAddi).bits);
}

}  // namespace tenon::riscv64
