// Encodes a row as: prefixes and REX, or VEX; opcode, ModRM, SIB, displacement, immediate. Where
// there is a choice it takes the form that GNU as takes.
#include <algorithm>

#include "tenon/targets/emit/encoding.h"
#include "tenon/targets/x86_64/instructions.h"
#include "tenon/targets/x86_64/target.h"

namespace tenon::x86_64 {
namespace {

constexpr uint8_t kOperandSizePrefix = 0x66;
constexpr uint8_t kVex2 = 0xC5, kVex3 = 0xC4;
constexpr uint8_t kRex2 = 0xD5, kRex = 0x40, kRexW = 8, kRexR = 4, kRexX = 2, kRexB = 1;
/// As a base: "a SIB byte follows". As an index: none.
constexpr unsigned kEscape = 4;
/// As a base with no displacement: none, or the instruction pointer.
constexpr unsigned kNoBase = 5;

constexpr unsigned low(Register reg) { return reg.index & 7; }
/// Whether it is one of r8 to r15 or xmm8 to xmm15, and so not none.
constexpr bool isHigh(Register reg) { return (reg.index & 0x88) == 8; }
/// Whether it is one of r16 to r31.
constexpr bool isApx(Register reg) { return (reg.index & 0xF0) == 16; }
/// Without REX these four would mean ah, ch, dh and bh.
constexpr bool needsRexAsByte(Register reg) { return (reg.index & ~3) == 4; }
constexpr uint8_t fields(unsigned top, unsigned middle, unsigned bottom) {
  return static_cast<uint8_t>(top << 6 | middle << 3 | bottom);
}

/// Up to three bytes, first one lowest.
struct ByteRun {
  uint32_t bytes = 0;
  uint32_t count = 0;
};

/// `bytes` has its first one highest, and no leading zeros.
constexpr ByteRun runOf(uint32_t bytes) {
  ByteRun run;
  for (; bytes != 0; bytes >>= 8) run = {run.bytes << 8 | (bytes & 0xFF), run.count + 1};
  return run;
}

/// By Register::index: its bit for REX in the place of B, and four higher, its bit for REX2.
constexpr auto kUpperBits = [] {
  std::array<uint8_t, Register::kNone + 1> bits{};
  for (unsigned index = 0; index < kRegisterCount; ++index)
    bits[index] = isHigh(Register::general(index)) | isApx(Register::general(index)) << 4;
  return bits;
}();
constexpr unsigned kRexBits = kRexR | kRexX | kRexB;

/// R, X and B as REX2 has them. REX takes the kRexBits.
unsigned upperBitsOf(const Operation& operation, ModRmRegisters registers) {
  return kUpperBits[registers.reg.index] * kRexR + kUpperBits[operation.index.index] * kRexX +
         (kUpperBits[registers.rm.index] | kUpperBits[operation.base.index]) * kRexB;
}

void putMemory(const Operation& operation, unsigned reg, uint8_t relocation,
               unsigned immediateBytes, Encoding& out) {
  const Register base = operation.base;
  const Register index = operation.index;
  const int32_t offset = operation.offset;
  if (operation.symbolic && !base && relocation != R_X86_64_TPOFF32) {
    // Relative to the end of the instruction.
    out.put(fields(0, reg, kNoBase));
    out.relocate(relocation, operation.symbolic, offset - 4 - static_cast<int32_t>(immediateBytes));
    return out.put<int32_t>(0);
  }
  if (base && !index && !operation.symbolic) [[likely]] {
    const bool isLong = !fitsSigned(offset, 8);
    const bool isThere = (offset != 0) | (low(base) == kNoBase);
    out.put(fields(isThere + isLong, reg, low(base)));
    out.putLow(fields(operation.scale, kEscape, kEscape), low(base) == kEscape);
    return out.putLow(offset, isThere + 3 * isLong);
  }
  const bool isLong = !base | static_cast<bool>(operation.symbolic) | !fitsSigned(offset, 8);
  const bool isShort = (!isLong) & ((offset != 0) | (low(base) == kNoBase));
  const unsigned mode = static_cast<bool>(base) * (2 * isLong + isShort);
  const bool hasSib = static_cast<bool>(index) | !base | (low(base) == kEscape);
  out.put(fields(mode, reg, hasSib ? kEscape : low(base)));
  out.putLow(fields(operation.scale, index ? low(index) : kEscape, base ? low(base) : kNoBase),
             hasSib);
  if (operation.symbolic) out.relocate(relocation, operation.symbolic, offset);
  out.putLow(operation.symbolic ? 0 : offset, 4 * isLong + isShort);
}

/// Intel SDM volume 2, 2.3.5. `rex` has the W, R, X and B bits.
void putVex(uint32_t escape, uint32_t prefix, unsigned rex, Register v, bool isLong,
            Encoding& out) {
  const unsigned map = escape == 0x0F ? 1 : escape == 0x0F38 ? 2 : 3;
  const unsigned implied = prefix == 0x66 ? 1 : prefix == 0xF3 ? 2 : prefix == 0xF2 ? 3 : 0;
  const unsigned last = (v ? ~v.index & 15 : 15) << 3 | isLong << 2 | implied;
  if (map == 1 && (rex & ~kRexR) == 0) {
    out.put(kVex2);
    return out.put<uint8_t>((rex == 0) << 7 | last);
  }
  out.put(kVex3);
  out.put<uint8_t>((~rex & 7) << 5 | map);
  out.put<uint8_t>((rex & kRexW) << 4 | last);
}

/// For the rows with a vector register or a VEX prefix, which are many, and seldom used.
void encodeVector(const Operation& operation, Encoding& out) {
  const Row& row = rowOf(operation.opcode);
  const bool hasVex = isVex(operation, row);
  ModRmRegisters registers = modRmRegistersOf(operation, row);
  uint8_t opcode = row.opcode;
  if (operation.hasMemory()) registers.rm = {};
  if (hasVex && operation.is(op::Movaps) && isHigh(registers.rm) && !isHigh(registers.reg)) {
    ++opcode;  // As a store it takes the shorter prefix.
    std::swap(registers.reg, registers.rm);
  }
  const auto [reg, rm, v] = registers;
  const bool isSizedByPrefix = row.has(kScalar) && !row.has(kVex);
  const uint32_t prefix = isSizedByPrefix ? 0xF2 + (operation.width == 4) : row.prefixes;
  const bool isSized = row.has(kSized) || (row.has(kScalar) && !isSizedByPrefix);
  const unsigned upper = upperBitsOf(operation, registers);
  const unsigned rex =
      (row.has(kQuad) || (isSized && operation.width == 8)) * kRexW | (upper & kRexBits);
  // With APX's registers it would be about a byte longer. Such code is only measured.
  out.putLow(0, (upper > kRexBits) | isApx(v));
  if (hasVex) {
    putVex(row.opcode >> 8, prefix, rex, v, operation.width == kYmmBytes, out);
  } else {
    const ByteRun escape = runOf(row.opcode >> 8);
    out.putLow(prefix, prefix != 0);
    out.putLow(kRex | rex, rex != 0);
    out.putLow(escape.bytes, escape.count);
  }
  out.put(opcode);
  const bool namesFourth = row.format == Format::RegRmReg;
  const unsigned immediateBytes = row.hasImm8() || namesFourth;
  const unsigned field = reg ? low(reg) : row.digit;
  rm ? out.put(fields(3, field, low(rm)))
     : putMemory(operation, field, row.relocation, immediateBytes, out);
  out.putLow(namesFourth ? operation.registers[3].number() << 4 : operation.immediate,
             immediateBytes);
}

/// There is one for each other row, so that all that the row decides is decided when Tenon is
/// built.
template <size_t kRowNumber>
class Encoder {
 public:
  [[gnu::flatten]] static void encode(const Operation& operation, Encoding& out) {
    Encoding own = out;  // No byte that is put can overwrite this one's cursor.
    Encoder(operation, own).run();
    out.catchUpWith(own);
  }

 private:
  static constexpr Row kRow = kRows[kRowNumber];
  static constexpr ByteRun kPrefixes = runOf(kRow.prefixes);
  static constexpr ByteRun kEscapeBytes = runOf(kRow.opcode >> 8);

  Encoder(const Operation& operation, Encoding& out)
      : operation_(operation),
        out_(out),
        opcode_(kRow.opcode + has(kConditional) * operation.modifier -
                (has(kByteForm) & (operation.width == 1))),
        registers_(modRmRegistersOf(operation, kRow.format)) {
    if (operation.hasMemory()) registers_.rm = {};
  }

  void run() {
    switch (kRow.format) {
      case Format::Plain: put(kPrefixes); return putOpcode();
      case Format::Target: return encodeTarget();
      case Format::RegImm: immediateBytes_ = operation_.width; [[fallthrough]];
      case Format::Reg: opcode_ += low(registers_.rm); return encodeWithoutModRm();
      case Format::RegRm:
        if (has(kReversible) && registers_.rm) {
          opcode_ -= 2;
          std::swap(registers_.reg, registers_.rm);
        }
        break;
      case Format::RmReg:
        if (kRowNumber + generic::kFirstTargetOpcode == op::Swap &&
            (registers_.reg == rax || registers_.rm == rax) && registers_.rm) {
          // The accumulator has a form of its own.
          registers_ = {{}, registers_.reg == rax ? registers_.rm : registers_.reg};
          opcode_ = 0x90 + low(registers_.rm);
          return encodeWithoutModRm();
        }
        break;
      case Format::RegRmImm8:
      case Format::RmImm8:
        immediateBytes_ = 1;
        if (has(kByteForm) && operation_.immediate == 1) {
          opcode_ += 0x10;  // The shifts by one have opcodes of their own.
          immediateBytes_ = 0;
        }
        break;
      case Format::RmImm:
      case Format::RegRmImm:
        immediateBytes_ = std::min<unsigned>(operation_.width, 4);
        if (has(kShortImm) && operation_.width > 1 && fitsSigned(operation_.immediate, 8)) {
          opcode_ += 2;
          immediateBytes_ = 1;
        } else if (registers_.rm == rax && kRow.format == Format::RmImm &&
                   kRow.shape.has(effect::kWritesFlags)) {
          // So does the accumulator with an immediate.
          opcode_ = (has(kShortImm) ? kRow.digit * 8 + 5 : 0xA9) - (operation_.width == 1);
          return encodeWithoutModRm();
        }
        break;
      default: break;
    }
    putPrefixesAndOpcode();
    const unsigned reg = registers_.reg ? low(registers_.reg) : kRow.digit;
    registers_.rm ? out_.put(fields(3, reg, low(registers_.rm)))
                  : putMemory(operation_, reg, kRow.relocation, immediateBytes_, out_);
    out_.putLow(operation_.immediate, immediateBytes_);
  }

  static constexpr bool has(uint32_t flag) { return (kRow.flags & flag) != 0; }

  void put(ByteRun run) {
    if (run.count != 0) out_.putLow(run.bytes, run.count);
  }
  void putOpcode() {
    put(kEscapeBytes);
    out_.put(opcode_);
  }

  void putPrefixesAndOpcode() {
    const unsigned width = operation_.width;
    out_.putLow(kOperandSizePrefix, has(kSized) & (width == 2));
    put(kPrefixes);

    const auto [reg, rm, unused] = registers_;
    const unsigned rex = (has(kSized) & (width == 8)) * kRexW | upperBitsOf(operation_, registers_);
    if (rex > (kRexW | kRexBits)) [[unlikely]]
      return putRex2AndOpcode(rex);
    const bool onBytes = has(kByteForm) & (width == 1);
    constexpr bool kHasWholeReg = kRowNumber + generic::kFirstTargetOpcode == op::Crc32;
    out_.putLow(kRex | rex, (rex != 0) | ((onBytes && !kHasWholeReg && needsRexAsByte(reg)) ||
                                          ((onBytes || kRow.rmBytes == 1) && needsRexAsByte(rm))));
    putOpcode();
  }

  /// Intel APX, 3.1.2.1. Such code is only measured: emulate_registers.cpp replaces it.
  void putRex2AndOpcode(unsigned rex) {
    out_.put(kRex2);
    out_.put<uint8_t>((kEscapeBytes.count != 0) << 7 | rex);
    out_.put(opcode_);
  }

  void encodeWithoutModRm() {
    putPrefixesAndOpcode();
    out_.putLow(operation_.immediate, immediateBytes_);
  }

  void encodeTarget() {
    const bool isLabel = operation_.symbolic.isLabel();
    if (isLabel && !operation_.has(machine_trait::kFar)) {
      out_.put<uint8_t>(has(kConditional) ? 0x70 + operation_.modifier : 0xEB);
      return out_.put<int8_t>(out_.labelDistance - 2);
    }
    const uint32_t start = out_.size();
    put(kPrefixes);
    putOpcode();
    if (!isLabel) out_.relocate(R_X86_64_PLT32, operation_.symbolic, -4);
    out_.put<int32_t>(isLabel ? out_.labelDistance - (out_.size() + 4 - start) : 0);
  }

  const Operation& operation_;
  Encoding& out_;
  uint8_t opcode_;  ///< Its last byte.
  ModRmRegisters registers_;
  unsigned immediateBytes_ = 0;
};

template <size_t kRowNumber>
constexpr auto encoderOf() {
  if constexpr ((kRows[kRowNumber].flags & (kXmm | kVex)) != 0) {
    return &encodeVector;
  } else {
    return &Encoder<kRowNumber>::encode;
  }
}

}  // namespace

void X86Target::encode(const Operation& operation, Encoding& out) const {
  static constexpr auto kEncoders = []<size_t... kNumbers>(std::index_sequence<kNumbers...>) {
    return std::array<void (*)(const Operation&, Encoding&), kRows.size()>{
        encoderOf<kNumbers>()...};
  }(std::make_index_sequence<kRows.size()>());
  kEncoders[operation.opcode - generic::kFirstTargetOpcode](operation, out);
}

void X86Target::encodePadding(unsigned bytes, Encoding& out) const {
  using namespace std::string_view_literals;
  constexpr std::array<std::string_view, kLongestNopBytes> kNops{
      "\x90"sv,
      "\x66\x90"sv,
      "\x0F\x1F\0"sv,
      "\x0F\x1F\x40\0"sv,
      "\x0F\x1F\x44\0\0"sv,
      "\x66\x0F\x1F\x44\0\0"sv,
      "\x0F\x1F\x80\0\0\0\0"sv,
      "\x0F\x1F\x84\0\0\0\0\0"sv,
      "\x66\x0F\x1F\x84\0\0\0\0\0"sv,
      "\x66\x2E\x0F\x1F\x84\0\0\0\0\0"sv,
      "\x66\x66\x2E\x0F\x1F\x84\0\0\0\0\0"sv};
  while (bytes != 0) {
    const std::string_view nop = kNops[std::min<size_t>(bytes, kNops.size()) - 1];
    for (const char byte : nop) out.put(byte);
    bytes -= nop.size();
  }
}

}  // namespace tenon::x86_64
