// The instruction table for ARMv7-A in ARM state, with VFPv3-D16.
//
// An instruction is its row's bits, a condition, the registers that the row's fields list, and one
// last operand of the row's format. Any instruction may have a condition, so that is not in the
// table but in Operation::modifier, with the other options that functions at the end read and set.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>

#include "tenon/targets/arm/registers.h"
#include "tenon/targets/arm_conditions.h"
#include "tenon/targets/shape.h"

namespace tenon::arm {

/// What follows an instruction's listed registers.
enum class Format : uint8_t {
  Plain,     ///< Nothing, or text that is part of the mnemonic.
  Flexible,  ///< `immediate`; or one more register, shifted by `scale` or by yet another.
  Rotation,  ///< Of the last register, to the right by `scale`.
  Extract,   ///< A field of `immediate` bits from bit `scale`, encoded by its width.
  Insert,    ///< The same, encoded by its highest bit.
  Saturate,  ///< A width of `immediate` bits, then one more register.
  /// 16 bits of `immediate`; or of the distance to `symbolic` + `offset` from the pc, as it is
  /// read by the instruction that follows a consecutive kMovw and kMovt.
  Wide,
  Offset12,  ///< Memory: the base, and an offset up to 4095 or a shifted index.
  Offset8,   ///< Memory: the base, and an offset up to 255 or an index.
  Words8,    ///< Memory: the base, and an offset up to 255 words.
  BaseOnly,  ///< Memory: the base.
  List,      ///< The general registers of the RegisterSet in `immediate`.
  Range,     ///< Its float registers, which are consecutive.
  Target,    ///< A label or a symbol.
  Float,     ///< The float whose bits are `immediate`.
  Pseudo,    ///< No instruction: expand() replaces it.
};

/// Where an instruction holds one register, and how that is written.
struct Field {
  enum class Kind : uint8_t { General, Sized, Double, Single, UpperSingle };
  Kind kind;
  uint8_t shift;
};

struct Fields {
  std::array<Field, 4> fields{};
  uint8_t count = 0;
  /// Whether the instruction has a form for f32 and one for f64, which `width` chooses between.
  bool isSized = false;

  /// Two letters for each register. The first is its Kind: `r`, `f` (sized), `d`, `s` or `u`. The
  /// second is its place, by the architecture manual's usual name: Rm, Rs, Rd or Rn.
  constexpr Fields(std::string_view text) {
    constexpr std::string_view kKinds = "rfdsu";
    constexpr std::string_view kPlaces = "m.sdn";
    for (size_t at = 0; at < text.size(); at += 3) {
      const auto kind = static_cast<Field::Kind>(kKinds.find(text[at]));
      fields.at(count++) = {kind, static_cast<uint8_t>(4 * kPlaces.find(text[at + 1]))};
      isSized |= kind == Field::Kind::Sized;
    }
  }
};

// X(name, mnemonic, fields, format, bits, the Shape's arguments). The condition goes before the
// mnemonic's first dot or space, and `%` stands for the bits in `width`. Rows whose bits have a
// condition take no other. A shape lists the most operands that the row can have.
// clang-format off
#define TENON_ARM_INSTRUCTIONS(X) \
  X(And,     "and",     "rd rn",       Flexible, 0x00000000, "duuu") \
  X(Eor,     "eor",     "rd rn",       Flexible, 0x00200000, "duuu") \
  X(Sub,     "sub",     "rd rn",       Flexible, 0x00400000, "duuu") \
  X(Rsb,     "rsb",     "rd rn",       Flexible, 0x00600000, "duuu") \
  X(Add,     "add",     "rd rn",       Flexible, 0x00800000, "duuu") \
  X(Adc,     "adc",     "rd rn",       Flexible, 0x00A00000, "duuu", kReadsFlags) \
  X(Sbc,     "sbc",     "rd rn",       Flexible, 0x00C00000, "duuu", kReadsFlags) \
  X(Rsc,     "rsc",     "rd rn",       Flexible, 0x00E00000, "duuu", kReadsFlags) \
  X(Tst,     "tst",     "rn",          Flexible, 0x01100000, "uuu", kCompares) \
  X(Cmp,     "cmp",     "rn",          Flexible, 0x01500000, "uuu", kCompares) \
  X(Cmn,     "cmn",     "rn",          Flexible, 0x01700000, "uuu", kCompares) \
  X(Orr,     "orr",     "rd rn",       Flexible, 0x01800000, "duuu") \
  X(Mov,     "mov",     "rd",          Flexible, 0x01A00000, "duu") \
  X(Bic,     "bic",     "rd rn",       Flexible, 0x01C00000, "duuu") \
  X(Mvn,     "mvn",     "rd",          Flexible, 0x01E00000, "duu") \
  X(Movw,    "movw",    "rd",          Wide,     0x03000000, "d") \
  X(Movt,    "movt",    "rd",          Wide,     0x03400000, "dt") \
  X(Mul,     "mul",     "rn rm rs",    Plain,    0x00000090, "duu") \
  X(Mla,     "mla",     "rn rm rs rd", Plain,    0x00200090, "duuu") \
  X(Mls,     "mls",     "rn rm rs rd", Plain,    0x00600090, "duuu") \
  X(Umull,   "umull",   "rd rn rm rs", Plain,    0x00800090, "dduu") \
  X(Smull,   "smull",   "rd rn rm rs", Plain,    0x00C00090, "dduu") \
  X(Smmul,   "smmul",   "rn rm rs",    Plain,    0x0750F010, "duu") \
  X(Smmla,   "smmla",   "rn rm rs rd", Plain,    0x07500010, "duuu") \
  /* Products of signed halves, each the bottom or the top of its register. */ \
  X(Smulbb,  "smulbb",  "rn rm rs",    Plain,    0x01600080, "duu") \
  X(Smultb,  "smultb",  "rn rm rs",    Plain,    0x016000A0, "duu") \
  X(Smultt,  "smultt",  "rn rm rs",    Plain,    0x016000E0, "duu") \
  X(Smlabb,  "smlabb",  "rn rm rs rd", Plain,    0x01000080, "duuu") \
  X(Smlatb,  "smlatb",  "rn rm rs rd", Plain,    0x010000A0, "duuu") \
  X(Smlatt,  "smlatt",  "rn rm rs rd", Plain,    0x010000E0, "duuu") \
  X(Clz,     "clz",     "rd rm",       Plain,    0x016F0F10, "du") \
  X(Rbit,    "rbit",    "rd rm",       Plain,    0x06FF0F30, "du") \
  X(Rev,     "rev",     "rd rm",       Plain,    0x06BF0F30, "du") \
  X(Rev16,   "rev16",   "rd rm",       Plain,    0x06BF0FB0, "du") \
  X(Revsh,   "revsh",   "rd rm",       Plain,    0x06FF0FB0, "du") \
  X(Sxtb,    "sxtb",    "rd rm",       Rotation, 0x06AF0070, "du") \
  X(Sxth,    "sxth",    "rd rm",       Rotation, 0x06BF0070, "du") \
  X(Uxtb,    "uxtb",    "rd rm",       Rotation, 0x06EF0070, "du") \
  X(Uxth,    "uxth",    "rd rm",       Rotation, 0x06FF0070, "du") \
  X(Sxtab,   "sxtab",   "rd rn rm",    Rotation, 0x06A00070, "duu") \
  X(Sxtah,   "sxtah",   "rd rn rm",    Rotation, 0x06B00070, "duu") \
  X(Uxtab,   "uxtab",   "rd rn rm",    Rotation, 0x06E00070, "duu") \
  X(Uxtah,   "uxtah",   "rd rn rm",    Rotation, 0x06F00070, "duu") \
  X(Sbfx,    "sbfx",    "rd rm",       Extract,  0x07A00050, "du") \
  X(Ubfx,    "ubfx",    "rd rm",       Extract,  0x07E00050, "du") \
  X(Bfc,     "bfc",     "rd",          Insert,   0x07C0001F, "dt") \
  X(Ssat,    "ssat",    "rd",          Saturate, 0x06A00010, "du") \
  X(Usat,    "usat",    "rd",          Saturate, 0x06E00010, "du") \
  X(Ldr,     "ldr",     "rd",          Offset12, 0x04100000, "d", kLoads) \
  X(Ldrb,    "ldrb",    "rd",          Offset12, 0x04500000, "d", kLoads) \
  X(Ldrh,    "ldrh",    "rd",          Offset8,  0x001000B0, "d", kLoads) \
  X(Ldrsb,   "ldrsb",   "rd",          Offset8,  0x001000D0, "d", kLoads) \
  X(Ldrsh,   "ldrsh",   "rd",          Offset8,  0x001000F0, "d", kLoads) \
  X(Ldrd,    "ldrd",    "rd",          Offset8,  0x000000D0, "d", kLoads) /* even; and the next */ \
  X(Str,     "str",     "rd",          Offset12, 0x04000000, "u", kStores) \
  X(Strb,    "strb",    "rd",          Offset12, 0x04400000, "u", kStores) \
  X(Strh,    "strh",    "rd",          Offset8,  0x000000B0, "u", kStores) \
  X(Strd,    "strd",    "rd",          Offset8,  0x000000F0, "u", kStores) /* even; and the next */ \
  X(Pld,     "pld",     "",            Offset12, 0xF450F000, "") \
  X(Ldrex,   "ldrex",   "rd",          BaseOnly, 0x01900F9F, "d", kLoadsExclusive) \
  X(Ldrexb,  "ldrexb",  "rd",          BaseOnly, 0x01D00F9F, "d", kLoadsExclusive) \
  X(Ldrexh,  "ldrexh",  "rd",          BaseOnly, 0x01F00F9F, "d", kLoadsExclusive) \
  X(Ldrexd,  "ldrexd",  "rd",          BaseOnly, 0x01B00F9F, "d") /* even; and the next */ \
  X(Strex,   "strex",   "rd rm",       BaseOnly, 0x01800F90, "eu", kStoresExclusive) \
  X(Strexb,  "strexb",  "rd rm",       BaseOnly, 0x01C00F90, "eu", kStoresExclusive) \
  X(Strexh,  "strexh",  "rd rm",       BaseOnly, 0x01E00F90, "eu", kStoresExclusive) \
  X(Ldm,     "ldm",     "rn",          List,     0x08900000, "u", kLoads) \
  X(Stm,     "stm",     "rn",          List,     0x08800000, "u", kStores) \
  X(Push,    "push",    "",            List,     0x092D0000, "", kStores) /* two or more */ \
  X(Pop,     "pop",     "",            List,     0x08BD0000, "", kLoads) /* two or more */ \
  X(Dmb,     "dmb ish", "",            Plain,    0xF57FF05B, "") \
  X(Isb,     "isb sy",  "",            Plain,    0xF57FF06F, "") \
  X(Nop,     "nop",     "",            Plain,    0x0320F000, "") \
  X(Udf,     "udf #0",  "",            Plain,    0xE7F000F0, "") \
  X(Bkpt,    "bkpt #0", "",            Plain,    0xE1200070, "") \
  X(ReadTp,  "mrc p15, 0, ip, c13, c0, 3", "", Plain, 0x0E1DCF70, "") \
  X(ReadFlags,  "mrs ip, APSR",       "", Plain, 0x010FC000, "", kReadsFlags) \
  X(WriteFlags, "msr APSR_nzcvq, ip", "", Plain, 0x0128F00C, "", kWritesFlags) \
  X(B,       "b",       "",            Target,   0x0A000000, "", kBranches) \
  X(TableEntry, "b",    "",            Target,   0x0A000000, "", kJumps) /* of a jump table */ \
  X(Tail,    "b",       "",            Target,   0x0A000000, "", kJumps) \
  X(Bl,      "bl",      "",            Target,   0x0B000000, "", kCalls) \
  X(Blx,     "blx",     "rm",          Plain,    0x012FFF30, "u", kCalls) \
  X(Bx,      "bx",      "rm",          Plain,    0x012FFF10, "u", kJumpsIndirectly) \
  X(Return,  "bx lr",   "",            Plain,    0x012FFF1E, "", kReturns) \
  X(Vadd,    "vadd.f%",      "fd fn fm", Plain,  0x0E300A00, "duu") \
  X(Vsub,    "vsub.f%",      "fd fn fm", Plain,  0x0E300A40, "duu") \
  X(Vmul,    "vmul.f%",      "fd fn fm", Plain,  0x0E200A00, "duu") \
  X(Vnmul,   "vnmul.f%",     "fd fn fm", Plain,  0x0E200A40, "duu") \
  X(Vdiv,    "vdiv.f%",      "fd fn fm", Plain,  0x0E800A00, "duu") \
  X(Vmla,    "vmla.f%",      "fd fn fm", Plain,  0x0E000A00, "dtuu") \
  X(Vmls,    "vmls.f%",      "fd fn fm", Plain,  0x0E000A40, "dtuu") \
  X(Vnmls,   "vnmls.f%",     "fd fn fm", Plain,  0x0E100A00, "dtuu") \
  X(Vmov,    "vmov.f%",      "fd fm",    Plain,  0x0EB00A40, "du") \
  X(Vconst,  "vmov.f%",      "fd",       Float,  0x0EB00A00, "d") \
  X(Vabs,    "vabs.f%",      "fd fm",    Plain,  0x0EB00AC0, "du") \
  X(Vneg,    "vneg.f%",      "fd fm",    Plain,  0x0EB10A40, "du") \
  X(Vsqrt,   "vsqrt.f%",     "fd fm",    Plain,  0x0EB10AC0, "du") \
  X(Vcmp,    "vcmp.f%",      "fd fm",    Plain,  0x0EB40A40, "uu") \
  X(Vcmpz,   "vcmp.f%",      "fd",       Float,  0x0EB50A40, "u") /* with zero */ \
  X(Vmrs,    "vmrs APSR_nzcv, fpscr", "", Plain, 0x0EF1FA10, "", kWritesFlags) \
  X(Widen,   "vcvt.f64.f32", "dd sm",    Plain,  0x0EB70AC0, "du") \
  X(Narrow,  "vcvt.f32.f64", "sd dm",    Plain,  0x0EB70BC0, "du") \
  X(FromS32, "vcvt.f%.s32",  "fd sm",    Plain,  0x0EB80AC0, "du") \
  X(FromU32, "vcvt.f%.u32",  "fd sm",    Plain,  0x0EB80A40, "du") \
  X(ToS32,   "vcvt.s32.f%",  "sd fm",    Plain,  0x0EBD0AC0, "du") \
  X(ToU32,   "vcvt.u32.f%",  "sd fm",    Plain,  0x0EBC0AC0, "du") \
  X(SetUpper,   "vmov.f32",  "ud sm",    Plain,  0x0EF00A40, "dtu") \
  X(GetUpper,   "vmov.f32",  "sd um",    Plain,  0x0EB00A60, "du") \
  X(ToSingle,   "vmov",      "sn rd",    Plain,  0x0E000A10, "du") \
  X(FromSingle, "vmov",      "rd sn",    Plain,  0x0E100A10, "du") \
  X(FromUpper,  "vmov",      "rd un",    Plain,  0x0E100A90, "du") \
  X(ToDouble,   "vmov",      "dm rd rn", Plain,  0x0C400B10, "duu") \
  X(FromDouble, "vmov",      "rd rn dm", Plain,  0x0C500B10, "ddu") \
  X(Vldr,    "vldr",         "fd",       Words8, 0x0D100A00, "d", kLoads) \
  X(Vstr,    "vstr",         "fd",       Words8, 0x0D000A00, "u", kStores) \
  X(Vpush,   "vpush",        "",         Range,  0x0D2D0B00, "", kStores) \
  X(Vpop,    "vpop",         "",         Range,  0x0CBD0B00, "", kLoads) \
  X(InlineAssembly,  "asm",              "", Pseudo, 0, "", kBarrier | kWritesFlags) \
  /* Calls the profiler in `symbolic`, which pops the return address that r0 holds. */ \
  X(CallProfiler,    "call_profiler",    "", Pseudo, 0, "") \
  /* Takes the entry of the table in `symbolic` that its operand numbers. */ \
  X(JumpTable,       "jump_table",       "", Pseudo, 0, "u") \
  /* Jumps to the address that its memory operand holds. */ \
  X(JumpThrough,     "jump_through",     "", Pseudo, 0, "") \
  /* Lowers the stack pointer by its operand, and touches each page on the way. */ \
  X(GrowStack,       "grow_stack",       "", Pseudo, 0, "u") \
  /* The thread pointer plus its operand. */ \
  X(ThreadAddress,   "thread_address",   "", Pseudo, 0, "du") \
  /* Loads r0 and r1 at once from the address in its operand. */ \
  X(AtomicLoadPair,  "atomic_load_pair", "", Pseudo, 0, "u") \
  /* Old value, scratch, address, operand. `immediate` is the AtomicOperation. */ \
  X(AtomicUpdate,    "atomic_update",    "", Pseudo, 0, "eeuu") \
  /* Old value, address, expected value (zero-extended), new value. */ \
  X(CompareExchange, "compare_exchange", "", Pseudo, 0, "euuu")
// clang-format on

enum : MachineOpcode {
  kBeforeFirstOpcode = generic::kFirstTargetOpcode - 1,
#define TENON_NAME(name, ...) k##name,
  TENON_ARM_INSTRUCTIONS(TENON_NAME)
#undef TENON_NAME
};

struct Row {
  std::string_view mnemonic;
  Fields fields;
  Format format;
  uint32_t bits;
  Shape shape;
};

inline constexpr auto kRows = [] {
  using namespace effect;
#define TENON_ROW(name, mnemonic, fields, format, bits, ...) \
  Row{mnemonic, Fields(fields), Format::format, bits, Shape(__VA_ARGS__)},
  return std::array{TENON_ARM_INSTRUCTIONS(TENON_ROW)};
#undef TENON_ROW
}();
inline constexpr auto kShapes = shapesOf(kRows);
/// Of any row with a condition: where that fails, its result is the tied operand.
inline constexpr Shape kConditionalShape("dtuuu");

constexpr const Row& rowOf(MachineOpcode opcode) {
  return kRows[opcode - generic::kFirstTargetOpcode];
}

/// The largest offset, up or down, in the memory operand of `opcode`.
constexpr int32_t reachOf(MachineOpcode opcode) {
  switch (rowOf(opcode).format) {
    case Format::Offset12: return 4095;
    case Format::Offset8: return 255;
    case Format::Words8: return 1020;
    default: return 0;
  }
}
constexpr bool fitsOffset(MachineOpcode opcode, int64_t offset) {
  if (rowOf(opcode).format == Format::Words8 && offset % kWordBytes != 0) return false;
  return offset >= -reachOf(opcode) && offset <= reachOf(opcode);
}

// The options in Operation::modifier. All zeros is an unconditional instruction without any.

using namespace nzcv;
using nzcv::negated;

enum class Shift : uint8_t { Lsl, Lsr, Asr, Ror };
/// Whether a load or store also adds the offset to its base, and when. Such an instruction's index
/// is only ever shifted left, so this shares the bits of Shift.
enum class Update : uint8_t { None, Before, After };

inline constexpr uint8_t kConditionBits = 0x0F;
inline constexpr uint8_t kSetsFlags = 0x10;

constexpr uint8_t option(Cond condition) {
  return static_cast<uint8_t>(condition) ^ static_cast<uint8_t>(kAlways);
}
constexpr uint8_t option(Shift shift) { return static_cast<uint8_t>(shift) << 5; }
constexpr uint8_t option(Update update) { return static_cast<uint8_t>(update) << 5; }

constexpr Cond conditionOf(const Operation& operation) {
  return static_cast<Cond>((operation.modifier & kConditionBits) ^ option(kEq));
}
constexpr void setCondition(Operation& operation, Cond condition) {
  operation.modifier = (operation.modifier & ~kConditionBits) | option(condition);
}
constexpr Shift shiftOf(const Operation& operation) {
  return static_cast<Shift>(operation.modifier >> 5 & 3);
}
constexpr Update updateOf(const Operation& operation) {
  return static_cast<Update>(operation.modifier >> 5 & 3);
}
constexpr RegisterSet listOf(const Operation& operation) {
  return {static_cast<uint64_t>(operation.immediate)};
}
/// How far the pc that a kMovw or kMovt with a symbolic part is meant for lies beyond it.
constexpr int32_t distanceToPc(MachineOpcode opcode) {
  return kPcBias + (opcode == kMovw ? 2 : 1) * kWordBytes;
}

/// Whether it transfers the register after its first operand as well.
constexpr bool movesPair(MachineOpcode opcode) {
  return opcode == kLdrd || opcode == kStrd || opcode == kLdrexd;
}

}  // namespace tenon::arm
