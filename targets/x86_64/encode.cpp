// Encodes a row as: prefixes and REX, or VEX; opcode, ModRM, SIB, displacement, immediate. Where
// there is a choice it takes the form that GNU as takes.
#include <algorithm>

#include "tenon/targets/emit/encoding.h"
#include "tenon/targets/x86_64/instructions.h"
#include "tenon/targets/x86_64/target.h"

namespace tenon::x86_64 {
namespace {

constexpr uint8_t kOperandSizePrefix = 0x66;
constexpr uint8_t kVex3 = 0xC4;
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
constexpr bool isAnyApx(std::array<Register, 4> registers) {
  const auto indices = std::bit_cast<uint32_t>(registers);
  return (indices & ~(indices >> 1) & 0x10101010) != 0;
}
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

/// There is one for each row, so that all that the row decides is decided when Tenon is built.
template <size_t kRowNumber>
class Encoder {
 public:
  [[gnu::flatten]] static void encode(const Operation& operation, Encoding& out) {
    Encoding own = out;  // No byte that is put can overwrite this one's cursor.
    Encoder(operation, own).run();
    out.skip(own.size() - out.size());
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
    registers_.rm ? out_.put(fields(3, reg, low(registers_.rm))) : putMemory(reg);
    out_.putLow(operation_.immediate, immediateBytes_);
  }

  static constexpr bool has(uint16_t flag) { return (kRow.flags & flag) != 0; }

  void put(ByteRun run) {
    if (run.count != 0) out_.putLow(run.bytes, run.count);
  }
  void putOpcode() {
    put(kEscapeBytes);
    out_.put(opcode_);
  }

  void putPrefixesAndOpcode() {
    if (has(kVex)) return putVexAndOpcode();
    const unsigned width = operation_.width;
    out_.putLow(kOperandSizePrefix, has(kSized) & (width == 2));
    if (has(kScalar)) out_.put<uint8_t>(0xF2 + (width == 4));
    put(kPrefixes);

    const auto [reg, rm, unused] = registers_;
    const unsigned rex = (has(kSized) & (width == 8)) * kRexW | highRegisters();
    if (isAnyApx({reg, rm, operation_.base, operation_.index})) [[unlikely]]
      return putRex2AndOpcode(rex);
    const bool onBytes = has(kByteForm) & (width == 1);
    out_.putLow(kRex | rex, (rex != 0) | (onBytes & needsRexAsByte(reg)) |
                                ((onBytes | (kRow.rmBytes == 1)) & needsRexAsByte(rm)));
    putOpcode();
  }

  unsigned highRegisters() const {
    return isHigh(registers_.reg) * kRexR | isHigh(operation_.index) * kRexX |
           (isHigh(registers_.rm) | isHigh(operation_.base)) * kRexB;
  }

  /// Intel SDM volume 2, 2.3.5. Only opcodes with one escape byte could take its two-byte form.
  void putVexAndOpcode() {
    constexpr unsigned kMap = kRow.opcode >> 8 == 0x0F38 ? 2 : 3;
    constexpr unsigned kPrefix = kRow.prefixes == 0x66   ? 1
                                 : kRow.prefixes == 0xF3 ? 2
                                 : kRow.prefixes == 0xF2 ? 3
                                                         : 0;
    const auto [reg, rm, v] = registers_;
    // With APX's registers it would be EVEX, which is a byte longer.
    out_.putLow(0, isAnyApx({reg, rm, operation_.base, operation_.index}) | isApx(v));
    out_.put(kVex3);
    out_.put<uint8_t>((~highRegisters() & 7) << 5 | kMap);
    out_.put<uint8_t>((operation_.width == 8) << 7 | (v ? ~v.index & 15 : 15) << 3 | kPrefix);
    out_.put(opcode_);
  }

  /// Intel APX, 3.1.2.1. Such code is only measured: emulate_registers.cpp replaces it.
  void putRex2AndOpcode(unsigned rex) {
    const unsigned high = isApx(registers_.reg) * kRexR | isApx(operation_.index) * kRexX |
                          (isApx(registers_.rm) | isApx(operation_.base)) * kRexB;
    out_.put(kRex2);
    out_.put<uint8_t>((kEscapeBytes.count != 0) << 7 | high << 4 | rex);
    out_.put(opcode_);
  }

  void encodeWithoutModRm() {
    putPrefixesAndOpcode();
    out_.putLow(operation_.immediate, immediateBytes_);
  }

  void putMemory(unsigned reg) {
    const Register base = operation_.base;
    const Register index = operation_.index;
    const int32_t offset = operation_.offset;
    if (operation_.symbolic && !base && kRow.relocation != R_X86_64_TPOFF32) {
      // Relative to the end of the instruction.
      out_.put(fields(0, reg, kNoBase));
      out_.relocate(kRow.relocation, operation_.symbolic,
                    offset - 4 - static_cast<int32_t>(immediateBytes_));
      return out_.put<int32_t>(0);
    }
    const bool isLong = !base | static_cast<bool>(operation_.symbolic) | !fitsSigned(offset, 8);
    const bool isShort = (!isLong) & ((offset != 0) | (low(base) == kNoBase));
    const unsigned mode = static_cast<bool>(base) * (2 * isLong + isShort);
    const bool hasSib = static_cast<bool>(index) | !base | (low(base) == kEscape);
    out_.put(fields(mode, reg, hasSib ? kEscape : low(base)));
    out_.putLow(fields(operation_.scale, index ? low(index) : kEscape, base ? low(base) : kNoBase),
                hasSib);
    if (operation_.symbolic) out_.relocate(kRow.relocation, operation_.symbolic, offset);
    out_.putLow(operation_.symbolic ? 0 : offset, 4 * isLong + isShort);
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

}  // namespace

void X86Target::encode(const Operation& operation, Encoding& out) const {
  static constexpr auto kEncoders = []<size_t... kNumbers>(std::index_sequence<kNumbers...>) {
    return std::array{&Encoder<kNumbers>::encode...};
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
