// The x86-64 instruction table. The selector reads each row's shape; the encoder and the printer
// read the rest.
#pragma once

#include <elf.h>

#include <utility>

#include "tenon/targets/shape.h"
#include "tenon/targets/x86_64/registers.h"
#include "tenon/targets/x86_64/vector_instructions.h"

namespace tenon::x86_64 {

/// "r/m" is the memory operand if the operation has one, and otherwise a register.
enum class Format : uint8_t {
  Plain,      ///< No operands.
  RegRm,      ///< register, r/m
  RmReg,      ///< r/m, register
  Rm,         ///< r/m
  RmCl,       ///< r/m, cl
  RmImm,      ///< r/m, immediate of the operand size, up to 32 bits
  RmImm8,     ///< r/m, 8-bit immediate
  RegRmImm,   ///< register, r/m, immediate
  RegRmImm8,  ///< register, r/m, 8-bit immediate
  RmRegImm8,  ///< r/m, register, 8-bit immediate
  RegRmReg,   ///< register, r/m, and a register in the top of an 8-bit immediate
  // The next three are VEX's, whose prefix has a further register, "v". An Operation lists it
  // before r/m.
  RegVRm,  ///< register, v, r/m
  RegRmV,  ///< register, r/m, v
  VRm,     ///< v, r/m
  Reg,     ///< A register in the opcode.
  RegImm,  ///< The same, and an immediate of the operand size.
  Target,  ///< A label or a symbol.
  Pseudo,  ///< Never encoded: see expand.cpp.
};

enum RowFlags : uint32_t {
  kSized = 1 << 0,        ///< `width` sets the operand size, and the mnemonic's suffix.
  kByteForm = 1 << 1,     ///< The opcode before this one works on bytes.
  kScalar = 1 << 2,       ///< `width` chooses between the "ss" and "sd" forms.
  kConditional = 1 << 3,  ///< `modifier` is a Cc, which is added to the opcode.
  kReversible = 1 << 4,   ///< Between registers, GNU as prefers the opcode two before this one.
  kShortImm = 1 << 5,     ///< The opcode two after this one takes an 8-bit immediate.
  kTestsResult = 1 << 6,  ///< Sets the zero and sign flags as `test` of its result would.
  kNoSuffix = 1 << 7,
  kVex = 1 << 8,  ///< One prefix holds the row's own, its escape bytes, and the operand size.
  kXmm = 1 << 9,  ///< It has a vector register, which is a ymm if `width` is 32.
  /// With kVexForm, it is the VEX instruction of the same name. Then a tied operand is free, as
  /// "v".
  kSse = 1 << 10 | kXmm,
  kIntegers = 1 << 11,   ///< On ymm registers it needs AVX2.
  kNarrowRm = 1 << 12,   ///< Its r/m is never a ymm register;
  kNarrowReg = 1 << 13,  ///< nor is the other.
  kQuad = 1 << 14,       ///< It always has the W bit, and a general register is whole.
  kImpliesXmm0 = 1 << 15,
  kAlu = kSized | kByteForm | kTestsResult,
  kInteger = kSized | kByteForm,
};

inline constexpr WordList kFromV2 = "x86-64-v2 x86-64-v3 x86-64-v4";
inline constexpr WordList kFromV3 = "x86-64-v3 x86-64-v4";
inline constexpr auto kFeatures =
    std::to_array<Feature>({{"popcnt", kFromV2},
                            {"sse3", kFromV2, "sse sse2"},
                            {"ssse3", kFromV2, "sse sse2 sse3"},
                            {"sse4.1", kFromV2, "sse sse2 sse3 ssse3"},
                            {"sse4.2", kFromV2, "sse sse2 sse3 ssse3 sse4.1"},
                            {"crc32", kFromV2},
                            {"lzcnt", kFromV3},
                            {"bmi", kFromV3},
                            {"bmi2", kFromV3},
                            {"avx", kFromV3, "sse sse2 sse3 ssse3 sse4.1 sse4.2"},
                            {"avx2", kFromV3, "sse sse2 sse3 ssse3 sse4.1 sse4.2 avx"},
                            {"fma", kFromV3, "sse sse2 sse3 ssse3 sse4.1 sse4.2 avx"},
                            {"f16c", kFromV3, "sse sse2 sse3 ssse3 sse4.1 sse4.2 avx"},
                            {"aes", "", "sse sse2"},
                            {"pclmul", "", "sse sse2"},
                            {"sha", "", "sse sse2"},
                            {"cx16", kFromV2}});
enum : Features {
  kPopcnt = 1 << 0,
  kSse3 = 1 << 1,
  kSsse3 = 1 << 2,
  kSse41 = 1 << 3,
  kSse42 = 1 << 4,
  kCrc32 = 1 << 5,
  kLzcnt = 1 << 6,
  kBmi = 1 << 7,
  kBmi2 = 1 << 8,
  kAvx = 1 << 9,
  kAvx2 = 1 << 10,
  kFma = 1 << 11,
  kF16c = 1 << 12,
  kAes = 1 << 13,
  kPclmul = 1 << 14,
  kSha = 1 << 15,
  kCx16 = 1 << 16,
};

enum : Traits {
  kVexForm = machine_trait::kFirstTargetTrait,
  /// Of a call or an exit: `vzeroupper` comes first.
  kClearsUpperHalves = kVexForm << 1,
};

inline constexpr uint32_t kFsPrefix = 0x64;

struct Row {
  std::string_view mnemonic;
  Format format;
  uint32_t prefixes;  ///< Up to three bytes, first one highest.
  uint32_t opcode;    ///< Likewise.
  uint8_t digit;      ///< What stands in ModRM's register field, if no register does.
  uint32_t flags;
  Shape shape;
  uint8_t rmBytes = 0;  ///< The size of r/m, where that is not `width`.
  uint8_t relocation = R_X86_64_PC32;

  constexpr bool has(uint32_t all) const { return (flags & all) == all; }
  constexpr bool hasImm8() const {
    return format == Format::RmImm8 || format == Format::RegRmImm8 || format == Format::RmRegImm8;
  }
};

// X(name, mnemonic, format, prefixes, opcode, digit, flags, shape, ...)
// clang-format off
#define TENON_X86_64_ALU(X, name, mnemonic, digit, commutes) \
  X(name,            mnemonic, RegRm, 0, (digit) * 8 + 3, 0, kAlu | kReversible, {"dtm", kWritesFlags | (commutes)}) \
  X(name##Imm,       mnemonic, RmImm, 0, 0x81,        digit, kAlu | kShortImm, {"dt", kWritesFlags}) \
  X(name##Memory,    mnemonic, RmReg, 0, (digit) * 8 + 1, 0, kAlu, {"u", kWritesFlags})
#define TENON_X86_64_SHIFT(X, name, mnemonic, digit) \
  X(name,            mnemonic, RmCl,   0, 0xD3, digit, kInteger, {"dt", kWritesFlags}) \
  X(name##Imm,       mnemonic, RmImm8, 0, 0xC1, digit, kInteger, {"dt", kWritesFlags})

#define TENON_X86_64_INSTRUCTIONS(X) \
  TENON_X86_64_ALU(X, Add, "add", 0, kCommutes) \
  TENON_X86_64_ALU(X, Or,  "or",  1, kCommutes) \
  TENON_X86_64_ALU(X, And, "and", 4, kCommutes) \
  TENON_X86_64_ALU(X, Sub, "sub", 5, 0) \
  TENON_X86_64_ALU(X, Xor, "xor", 6, kCommutes) \
  TENON_X86_64_SHIFT(X, Rol, "rol", 0) \
  TENON_X86_64_SHIFT(X, Ror, "ror", 1) \
  TENON_X86_64_SHIFT(X, Shl, "shl", 4) \
  TENON_X86_64_SHIFT(X, Shr, "shr", 5) \
  TENON_X86_64_SHIFT(X, Sar, "sar", 7) \
  X(Adc,         "adc",    RegRm,    0,    0x13,   0, kAlu | kReversible, {"dtm", kReadsFlags | kWritesFlags | kCommutes}) \
  X(Sbb,         "sbb",    RegRm,    0,    0x1B,   0, kAlu | kReversible, {"dtm", kReadsFlags | kWritesFlags}) \
  X(AdcImm,      "adc",    RmImm,    0,    0x81,   2, kAlu | kShortImm, {"dt", kReadsFlags | kWritesFlags}) \
  X(SbbImm,      "sbb",    RmImm,    0,    0x81,   3, kAlu | kShortImm, {"dt", kReadsFlags | kWritesFlags}) \
  X(Inc,         "inc",    Rm,       0,    0xFF,   0, kAlu, {"dt", kWritesFlags}) \
  X(Dec,         "dec",    Rm,       0,    0xFF,   1, kAlu, {"dt", kWritesFlags}) \
  X(Neg,         "neg",    Rm,       0,    0xF7,   3, kAlu, {"dt", kWritesFlags}) \
  X(Not,         "not",    Rm,       0,    0xF7,   2, kInteger, {"dt"}) \
  X(Imul,        "imul",   RegRm,    0,    0x0FAF, 0, kSized, {"dtm", kWritesFlags | kCommutes}) \
  X(ImulImm,     "imul",   RegRmImm, 0,    0x69,   0, kSized | kShortImm, {"dm", kWritesFlags}) \
  X(MulWide,     "mul",    Rm,       0,    0xF7,   4, kInteger, {"m", kWritesFlags}) \
  X(ImulWide,    "imul",   Rm,       0,    0xF7,   5, kInteger, {"m", kWritesFlags}) \
  X(Div,         "div",    Rm,       0,    0xF7,   6, kInteger, {"m", kWritesFlags}) \
  X(Idiv,        "idiv",   Rm,       0,    0xF7,   7, kInteger, {"m", kWritesFlags}) \
  X(Cdq,         "cltd",   Plain,    0,    0x99,   0, 0, {}) \
  X(Cqo,         "cqto",   Plain,    0x48, 0x99,   0, 0, {}) \
  X(Bsf,         "bsf",    RegRm,    0,    0x0FBC, 0, kSized, {"dm", kWritesFlags}) \
  X(Bsr,         "bsr",    RegRm,    0,    0x0FBD, 0, kSized, {"dm", kWritesFlags}) \
  X(RepBsf,      "rep bsf", RegRm,   0xF3, 0x0FBC, 0, kSized, {"dm", kWritesFlags}) \
  X(Tzcnt,       "tzcnt",  RegRm,    0xF3, 0x0FBC, 0, kSized, {"dm", kWritesFlags, kBmi}) \
  X(Lzcnt,       "lzcnt",  RegRm,    0xF3, 0x0FBD, 0, kSized, {"dm", kWritesFlags, kLzcnt}) \
  X(Popcnt,      "popcnt", RegRm,    0xF3, 0x0FB8, 0, kSized, {"dm", kWritesFlags, kPopcnt}) \
  X(Bswap,       "bswap",  Reg,      0,    0x0FC8, 0, kSized, {"dt"}) \
  X(Andn,        "andn",   RegVRm,   0,    0x0F38F2, 0, kVex | kSized | kTestsResult, {"dum", kWritesFlags, kBmi}) \
  X(Blsr,        "blsr",   VRm,      0,    0x0F38F3, 1, kVex | kSized | kTestsResult, {"dm", kWritesFlags, kBmi}) \
  X(Blsmsk,      "blsmsk", VRm,      0,    0x0F38F3, 2, kVex | kSized, {"dm", kWritesFlags, kBmi}) \
  X(Blsi,        "blsi",   VRm,      0,    0x0F38F3, 3, kVex | kSized | kTestsResult, {"dm", kWritesFlags, kBmi}) \
  X(Bzhi,        "bzhi",   RegRmV,   0,    0x0F38F5, 0, kVex | kSized | kTestsResult, {"dum", kWritesFlags, kBmi2}) \
  X(Shlx,        "shlx",   RegRmV,   0x66, 0x0F38F7, 0, kVex | kSized, {"dum", 0, kBmi2}) \
  X(Sarx,        "sarx",   RegRmV,   0xF3, 0x0F38F7, 0, kVex | kSized, {"dum", 0, kBmi2}) \
  X(Shrx,        "shrx",   RegRmV,   0xF2, 0x0F38F7, 0, kVex | kSized, {"dum", 0, kBmi2}) \
  X(Rorx,        "rorx",   RegRmImm8, 0xF2, 0x0F3AF0, 0, kVex | kSized, {"dm", 0, kBmi2}) \
  X(Bextr,       "bextr",  RegRmV,   0,    0x0F38F7, 0, kVex | kSized, {"dum", kWritesFlags, kBmi}) \
  X(Pdep,        "pdep",   RegVRm,   0xF2, 0x0F38F5, 0, kVex | kSized, {"dum", 0, kBmi2}) \
  X(Pext,        "pext",   RegVRm,   0xF3, 0x0F38F5, 0, kVex | kSized, {"dum", 0, kBmi2}) \
  X(Crc32,       "crc32",  RegRm,    0xF2, 0x0F38F1, 0, kInteger, {"dtm", 0, kCrc32}) \
  /* Comparisons. */ \
  X(Cmp,         "cmp",    RegRm,    0,    0x3B,   0, kInteger | kReversible, {"um", kCompares}) \
  X(CmpImm,      "cmp",    RmImm,    0,    0x81,   7, kInteger | kShortImm, {"m", kCompares}) \
  X(Test,        "test",   RmReg,    0,    0x85,   0, kInteger, {"uu", kCompares}) \
  X(TestImm,     "test",   RmImm,    0,    0xF7,   0, kInteger, {"m", kCompares}) \
  X(Bt,          "bt",     RmReg,    0,    0x0FA3, 0, kSized, {"uu", kWritesFlags}) \
  X(BtImm,       "bt",     RmImm8,   0,    0x0FBA, 4, kSized, {"u", kWritesFlags}) \
  X(Set,         "set",    Rm,       0,    0x0F90, 0, kConditional, {"d", kReadsFlags}, 1) \
  X(Cmov,        "cmov",   RegRm,    0,    0x0F40, 0, kSized | kConditional, {"dtm", kReadsFlags}) \
  /* Moves. */ \
  X(Mov,         "mov",    RegRm,    0,    0x8B,   0, kInteger | kReversible, {"dm"}) \
  X(Store,       "mov",    RmReg,    0,    0x89,   0, kInteger, {"u", kStores}) \
  X(StoreImm,    "mov",    RmImm,    0,    0xC7,   0, kInteger, {"", kStores}) \
  X(MovImm,      "mov",    RegImm,   0,    0xB8,   0, kSized, {"d"}) \
  X(Movzx8,      "movzb",  RegRm,    0,    0x0FB6, 0, kSized, {"dm"}, 1) \
  X(Movzx16,     "movzw",  RegRm,    0,    0x0FB7, 0, kSized, {"dm"}, 2) \
  X(Movsx8,      "movsb",  RegRm,    0,    0x0FBE, 0, kSized, {"dm"}, 1) \
  X(Movsx16,     "movsw",  RegRm,    0,    0x0FBF, 0, kSized, {"dm"}, 2) \
  X(Movsx32,     "movsl",  RegRm,    0,    0x63,   0, kSized, {"dm"}, 4) \
  X(Lea,         "lea",    RegRm,    0,    0x8D,   0, kSized, {"d"}) \
  X(LoadGot,     "mov",    RegRm,    0,    0x8B,   0, kSized, {"d"}, 0, R_X86_64_REX_GOTPCRELX) \
  X(Push,        "pushq",  Reg,      0,    0x50,   0, 0, {"", kStores}, 8) \
  X(Swap,        "xchg",   RmReg,    0,    0x87,   0, kSized, {"dd", kBarrier}) \
  X(Pop,         "popq",   Reg,      0,    0x58,   0, 0, {"", kLoads}, 8) \
  /* Threads. */ \
  X(Xchg,        "xchg",   RmReg,    0,    0x87,   0, kInteger, {"dt"}) \
  X(LockXadd,    "lock xadd", RmReg, 0xF0, 0x0FC1, 0, kInteger, {"dt", kWritesFlags}) \
  X(LockCmpxchg, "lock cmpxchg", RmReg, 0xF0, 0x0FB1, 0, kInteger, {"u", kWritesFlags}) \
  X(Mfence,      "mfence", Plain,    0,    0x0FAEF0, 0, 0, {}) \
  X(Cmpxchg16b,  "lock cmpxchg16b", Rm, 0xF0, 0x0FC7, 1, kSized | kNoSuffix, {"", kWritesFlags | kBarrier, kCx16}) \
  X(Prefetch,    "prefetcht0", Rm,   0,    0x0F18, 1, 0, {}) \
  X(LoadThread,  "mov",    RegRm,    0x64, 0x8B,   0, kSized, {"d"}) \
  X(LoadKernel,  "mov",    RegRm,    0x65, 0x8B,   0, kSized, {"d"}) \
  X(CmpThread,   "cmp",    RegRm,    0x64, 0x3B,   0, kSized, {"u", kWritesFlags}, 0, R_X86_64_TPOFF32) \
  X(LoadTpOff,   "mov",    RegRm,    0x64, 0x8B,   0, kSized, {"d"}, 0, R_X86_64_TPOFF32) \
  X(StoreTpOff,  "mov",    RmReg,    0x64, 0x89,   0, kSized, {"u", kStores}, 0, R_X86_64_TPOFF32) \
  X(GsPrefix,    "gs",     Plain,    0,    0x65,   0, 0, {}) \
  X(LeaTpOff,    "lea",    RegRm,    0,    0x8D,   0, kSized, {"d"}, 0, R_X86_64_TPOFF32) \
  X(AddGotTpOff, "add",    RegRm,    0,    0x03,   0, kSized, {"dt", kWritesFlags}, 0, R_X86_64_GOTTPOFF) \
  X(LeaTlsGd,    "data16 lea", RegRm, 0x66, 0x8D,  0, kSized, {}, 0, R_X86_64_TLSGD) \
  X(CallTlsGd,   ".value 0x6666; rex64 call", Target, 0x666648, 0xE8, 0, 0, {"", kBarrier | kWritesFlags}) \
  /* Control. */ \
  X(Jcc,         "j",      Target,   0,    0x0F80, 0, kConditional, {"", kBranches | kReadsFlags}) \
  X(Jmp,         "jmp",    Target,   0,    0xE9,   0, 0, {"", kJumps}) \
  X(JmpIndirect, "jmpq",   Rm,       0,    0xFF,   4, 0, {"m", kJumpsIndirectly}, 8) \
  X(Call,        "call",   Target,   0,    0xE8,   0, 0, {"", kCalls | kWritesFlags}) \
  X(CallIndirect, "callq", Rm,       0,    0xFF,   2, 0, {"m", kCalls | kWritesFlags}, 8) \
  X(JmpGot,      "jmpq",   Rm,       0,    0xFF,   4, 0, {"", kJumpsIndirectly}, 8, R_X86_64_GOTPCRELX) \
  X(CallGot,     "callq",  Rm,       0,    0xFF,   2, 0, {"", kCalls | kWritesFlags}, 8, R_X86_64_GOTPCRELX) \
  X(Endbr,       "endbr64", Plain,   0xF3, 0x0F1EFA, 0, 0, {}) \
  X(Ret,         "ret",    Plain,    0,    0xC3,   0, 0, {"", kReturns}) \
  X(RetRedZone,  "ret $128", Plain,  0,    0xC28000, 0, 0, {"", kReturns}) \
  X(Ud2,         "ud2",    Plain,    0,    0x0F0B, 0, 0, {}) \
  X(Int3,        "int3",   Plain,    0,    0xCC,   0, 0, {}) \
  X(Rdtsc,       "rdtsc",  Plain,    0,    0x0F31, 0, 0, {}) \
  TENON_X86_64_VECTOR_INSTRUCTIONS(X) \
  /* x87. GNU syntax calls "st(1) -= st" fsubrp, and likewise for division. */ \
  X(Fld32,       "flds",   Rm,       0,    0xD9,   0, 0, {}) \
  X(Fld64,       "fldl",   Rm,       0,    0xDD,   0, 0, {}) \
  X(Fld80,       "fldt",   Rm,       0,    0xDB,   5, 0, {}) \
  X(Fild64,      "fildll", Rm,       0,    0xDF,   5, 0, {}) \
  X(Fstp32,      "fstps",  Rm,       0,    0xD9,   3, 0, {}) \
  X(Fstp64,      "fstpl",  Rm,       0,    0xDD,   3, 0, {}) \
  X(Fstp80,      "fstpt",  Rm,       0,    0xDB,   7, 0, {}) \
  X(Fistp64,     "fistpll", Rm,      0,    0xDF,   7, 0, {}) \
  X(Fnstcw,      "fnstcw", Rm,       0,    0xD9,   7, 0, {}) \
  X(Fldcw,       "fldcw",  Rm,       0,    0xD9,   5, 0, {}) \
  X(Faddp,       "faddp %st, %st(1)",   Plain, 0, 0xDEC1, 0, 0, {}) \
  X(Fmulp,       "fmulp %st, %st(1)",   Plain, 0, 0xDEC9, 0, 0, {}) \
  X(Fsubp,       "fsubrp %st, %st(1)",  Plain, 0, 0xDEE9, 0, 0, {}) \
  X(Fdivp,       "fdivrp %st, %st(1)",  Plain, 0, 0xDEF9, 0, 0, {}) \
  X(Fucomip,     "fucomip %st(1), %st", Plain, 0, 0xDFE9, 0, 0, {"", kWritesFlags}) \
  X(Fpop,        "fstp %st(0)", Plain, 0,  0xDDD8, 0, 0, {}) \
  X(FldTop,      "fld %st(0)", Plain, 0,   0xD9C0, 0, 0, {}) \
  X(FldSecond,   "fld %st(1)", Plain, 0,   0xD9C1, 0, 0, {}) \
  X(Fchs,        "fchs",   Plain,    0,    0xD9E0, 0, 0, {}) \
  X(Fabs,        "fabs",   Plain,    0,    0xD9E1, 0, 0, {}) \
  X(Fsqrt,       "fsqrt",  Plain,    0,    0xD9FA, 0, 0, {}) \
  /* Several instructions that nothing may come between. */ \
  X(SetWhole,    "",       Pseudo,   0,    0,      0, 0, {"d"}) \
  X(FloatSelect, "",       Pseudo,   0,    0,      0, 0, {"dtu"}) \
  X(SignedDivide, "",      Pseudo,   0,    0,      0, 0, {"m"}) \
  X(UnsignedDivide, "",    Pseudo,   0,    0,      0, 0, {"m"}) \
  X(GrowStack,   "",       Pseudo,   0,    0,      0, 0, {"dt"}) \
  X(TlsGetAddress, "",     Pseudo,   0,    0,      0, 0, {}) \
  X(Assembly,    "asm",    Pseudo,   0,    0,      0, 0, {"", kBarrier | kWritesFlags})
// clang-format on

namespace op {
enum : MachineOpcode {
  kBeforeFirst = generic::kFirstTargetOpcode - 1,
  TENON_X86_64_INSTRUCTIONS(TENON_OPCODE_OF_ROW)
};
}  // namespace op

inline constexpr auto kRows = [] {
  using enum Format;
  using namespace effect;
#define TENON_ROW(name, ...) Row{__VA_ARGS__},
  return std::to_array({TENON_X86_64_INSTRUCTIONS(TENON_ROW)});
#undef TENON_ROW
}();
inline constexpr auto kShapes = shapesOf(kRows);

constexpr const Row& rowOf(MachineOpcode opcode) {
  return kRows[opcode - generic::kFirstTargetOpcode];
}

inline constexpr auto kVexShapes = [] {
  auto shapes = kShapes;
  for (size_t opcode = generic::kFirstTargetOpcode; opcode < shapes.size(); ++opcode) {
    Shape& shape = shapes[opcode];
    if (!rowOf(opcode).has(kSse)) continue;
    shape.traits = kVexForm;
    if (std::exchange(shape.isTied, false)) shape.roles[1] = Role::Use;
  }
  return shapes;
}();

constexpr bool isVex(const Operation& operation, const Row& row) {
  return row.has(kVex) ||
         (row.has(kSse) && (operation.has(kVexForm) || operation.width == kYmmBytes));
}

/// By Rounding. Two bits give the direction, unless 4 takes the current one; 8 hides "inexact".
inline constexpr std::array kRoundingControls{9, 10, 11, 0, 8, 12, 4};

/// Condition codes. Neighbours are each other's negation. The last two take two jumps.
enum class Cc : uint8_t {
  O,
  No,
  B,
  Ae,
  E,
  Ne,
  Be,
  A,
  S,
  Ns,
  P,
  Np,
  L,
  Ge,
  Le,
  G,
  OrderedEqual,
  UnorderedOrNotEqual
};

constexpr Cc negated(Cc condition) { return static_cast<Cc>(static_cast<uint8_t>(condition) ^ 1); }
constexpr uint8_t modifierOf(Cc condition) { return static_cast<uint8_t>(condition); }
constexpr Cc conditionOf(const Operation& operation) { return static_cast<Cc>(operation.modifier); }

/// The registers in ModRM's two fields, and in VEX's. `rm` means nothing if the operation has a
/// memory operand.
struct ModRmRegisters {
  Register reg;
  Register rm;
  Register v;
};

constexpr ModRmRegisters modRmRegistersOf(const Operation& operation, Format format) {
  const auto [first, second, third, unused] = operation.registers;
  if (format == Format::RegVRm || format == Format::RegRmV || format == Format::RegRmReg)
    return {first, third, second};
  if (format == Format::VRm) return {{}, second, first};
  const std::array choices{first, second, Register()};
  const bool isRegFirst =
      (format == Format::RegRm) | (format == Format::RegRmImm) | (format == Format::RegRmImm8);
  const bool isRegLast = (format == Format::RmReg) | (format == Format::RmRegImm8);
  const bool isSecond = isRegLast & ((operation.traits & machine_trait::kMemory) == 0);
  return {choices[isSecond + 2 * !(isRegFirst | isRegLast)], choices[isRegFirst]};
}

/// The same for a row that may have a VEX form.
constexpr ModRmRegisters modRmRegistersOf(const Operation& operation, const Row& row) {
  if (!row.has(kSse) || !isVex(operation, row) || !row.shape.isTied)
    return modRmRegistersOf(operation, row.format);
  return modRmRegistersOf(operation, row.format == Format::RmImm8 ? Format::VRm : Format::RegVRm);
}

}  // namespace tenon::x86_64
