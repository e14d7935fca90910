// The formats' names (CR, CI, CA, ...) are those of the ISA manual's chapter on the C extension.
#include "tenon/targets/riscv64/compress.h"

#include <utility>

namespace tenon::riscv64 {
namespace {

using Compressed = std::optional<uint16_t>;

constexpr uint16_t kCompressedMove = 0x8002;
constexpr uint16_t kCompressedAdd = 0x9002;
constexpr uint16_t kCompressedLi = 0x4001;

constexpr bool isSmall(int64_t immediate) { return fitsSigned(immediate, 6); }

constexpr Compressed onlyIf(bool fits, uint32_t bits) {
  return fits ? Compressed(bits) : std::nullopt;
}

constexpr uint16_t formatCr(uint16_t bits, Register first, Register second = kZero) {
  return bits | hardwareNumberOf(first) << 7 | hardwareNumberOf(second) << 2;
}

constexpr uint16_t formatCi(uint16_t bits, unsigned number, int64_t immediate) {
  return bits | slice(immediate, 5, 5, 12) | number << 7 | slice(immediate, 4, 0, 2);
}

Compressed formatCa(const Operation& op, uint16_t bits, bool commutes) {
  auto [to, left, right, unused] = op.registers;
  if (commutes && to != left) std::swap(left, right);
  return onlyIf(to == left && isCompressible(to) && isCompressible(right),
                bits | to.number() << 7 | right.number() << 2);
}

Compressed compressAdd(const Operation& op) {
  if (op.width == 4) return formatCa(op, 0x9C21, true);
  auto [to, left, right, unused] = op.registers;
  if (left == kZero) return onlyIf(right != kZero, formatCr(kCompressedMove, to, right));
  if (to != left) std::swap(left, right);
  return onlyIf(to == left && right != kZero, formatCr(kCompressedAdd, to, right));
}

Compressed compressAddi(const Operation& op) {
  const Register to = op.registers[0], from = op.registers[1];
  const int64_t amount = op.immediate;
  if (op.width == 4) {
    return onlyIf(to == from && isSmall(amount), formatCi(0x2001, hardwareNumberOf(to), amount));
  }
  if (from == kZero)
    return onlyIf(isSmall(amount), formatCi(kCompressedLi, hardwareNumberOf(to), amount));
  if (amount == 0) return formatCr(kCompressedMove, to, from);
  if (to == from && isSmall(amount)) return formatCi(0x0001, hardwareNumberOf(to), amount);
  if (from != kStackPointer) return std::nullopt;
  if (to == kStackPointer) {
    return onlyIf(amount % 16 == 0 && fitsSigned(amount, 10),
                  0x6101 | slice(amount, 9, 9, 12) | slice(amount, 4, 4, 6) |
                      slice(amount, 6, 6, 5) | slice(amount, 8, 7, 3) | slice(amount, 5, 5, 2));
  }
  return onlyIf(isCompressible(to) && amount % 4 == 0 && fitsUnsigned(amount, 10),
                slice(amount, 5, 4, 11) | slice(amount, 9, 6, 7) | slice(amount, 2, 2, 6) |
                    slice(amount, 3, 3, 5) | to.number() << 2);
}

Compressed compressShift(const Operation& op, uint16_t bits) {
  const Register to = op.registers[0];
  const bool isLeft = op.opcode == kSlli;
  return onlyIf(
      op.width == 8 && to == op.registers[1] && op.immediate != 0 && (isLeft || isCompressible(to)),
      formatCi(bits, isLeft ? hardwareNumberOf(to) : to.number(), op.immediate));
}

/// A word or a double word, from the stack pointer or between two compressible registers. The high
/// bits of the offset wrap around into the low ones, which alignment leaves free.
Compressed compressAccess(const Operation& op, bool isStore) {
  const Register reg = op.registers[0];
  const int32_t offset = op.offset;
  if (op.width < (reg.isFloat() ? 8 : 4) || offset < 0 || (offset & (op.width - 1)) != 0) {
    return std::nullopt;
  }
  const unsigned kind = (reg.isFloat() ? 1 : op.width == 4 ? 2 : 3) | (isStore ? 4 : 0);
  const bool isWord = op.width == 4;
  if (op.base != kStackPointer) {
    const uint32_t wrapped =
        isWord ? slice(offset, 2, 2, 6) | slice(offset, 6, 6, 5) : slice(offset, 7, 6, 5);
    return onlyIf(
        isCompressible(reg) && isCompressible(op.base) && offset < 32 * op.width,
        kind << 13 | slice(offset, 5, 3, 10) | op.base.number() << 7 | wrapped | reg.number() << 2);
  }
  if (offset >= 64 * op.width) return std::nullopt;
  const int32_t wrapped = (offset & 0x3F) | offset >> 6;
  if (isStore) return kind << 13 | wrapped << 7 | hardwareNumberOf(reg) << 2 | 2;
  return onlyIf(reg != kZero, formatCi(kind << 13 | 2, hardwareNumberOf(reg), wrapped));
}

}  // namespace

std::optional<uint16_t> compress(const Operation& op) {
  const Register to = op.registers[0], from = op.registers[1];
  switch (op.opcode) {
    case kAdd: return compressAdd(op);
    case kSub: return formatCa(op, op.width == 4 ? 0x9C01 : 0x8C01, false);
    case kXor: return formatCa(op, 0x8C21, true);
    case kOr: return formatCa(op, 0x8C41, true);
    case kAnd: return formatCa(op, 0x8C61, true);
    case kAddi: return compressAddi(op);
    case kSlli: return compressShift(op, 0x0002);
    case kSrli: return compressShift(op, 0x8001);
    case kSrai: return compressShift(op, 0x8401);
    case kAndi:
      return onlyIf(to == from && isCompressible(to) && isSmall(op.immediate),
                    formatCi(0x8801, to.number(), op.immediate));
    case kLi:
      return onlyIf(isSmall(op.immediate),
                    formatCi(kCompressedLi, hardwareNumberOf(to), op.immediate));
    case kLui:
      return onlyIf(isSmall(signExtend(op.immediate, 20)) && op.immediate != 0,
                    formatCi(0x6001, hardwareNumberOf(to), op.immediate));
    case kMv: return onlyIf(from != kZero, formatCr(kCompressedMove, to, from));
    case kSextW: return onlyIf(to == from, formatCi(0x2001, hardwareNumberOf(to), 0));
    case kLoad:
    case kFload: return compressAccess(op, false);
    case kStore:
    case kFstore: return compressAccess(op, true);
    case kJalr: return formatCr(kCompressedAdd, op.registers[0]);
    case kJr: return formatCr(kCompressedMove, op.registers[0]);
    case kRet: return formatCr(kCompressedMove, kLink);
    case kUnimp: return 0;
    case kEbreak: return 0x9002;
    default: return std::nullopt;
  }
}

uint16_t compressBranch(Cond cond, Register tested, int64_t distance) {
  return (cond == kEq ? 0xC001 : 0xE001) | slice(distance, 8, 8, 12) | slice(distance, 4, 3, 10) |
         tested.number() << 7 | slice(distance, 7, 6, 5) | slice(distance, 2, 1, 3) |
         slice(distance, 5, 5, 2);
}

uint16_t compressJump(int64_t distance) {
  return 0xA001 | slice(distance, 11, 11, 12) | slice(distance, 4, 4, 11) |
         slice(distance, 9, 8, 9) | slice(distance, 10, 10, 8) | slice(distance, 6, 6, 7) |
         slice(distance, 7, 7, 6) | slice(distance, 3, 1, 3) | slice(distance, 5, 5, 2);
}

}  // namespace tenon::riscv64
