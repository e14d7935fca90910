// The AArch64 instructions that Tenon uses, in one table.
//
// An instruction's `width` chooses between w and x registers, or between h, s, d and q. Its
// registers fill the fields Rd, Rn, Rm and Ra in that order; one with no result starts at Rn.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>

#include "tenon/targets/aarch64/registers.h"
#include "tenon/targets/aarch64/vector_instructions.h"
#include "tenon/targets/arm_conditions.h"
#include "tenon/targets/shape.h"

namespace tenon::aarch64 {

/// How an instruction is encoded and printed, and so what its fields mean.
enum class Format : uint8_t {
  Fixed,             ///< The mnemonic is the whole text, with {} for each register's number.
  Registers,         ///< Nothing but registers, all of one width.
  Shifted,           ///< The last register has a Shift (modifier) by `immediate`.
  ShiftedUnary,      ///< The same, where Rn is the zero register.
  Extended,          ///< The last register has an Extend (modifier), then a shift by `immediate`.
  AddImmediate,      ///< `immediate`, or the low part of `symbolic` by an Addressing (modifier).
  LogicalImmediate,  ///< `immediate`.
  MoveImmediate,     ///< Any `immediate` that one instruction can make.
  MoveKeep,          ///< 16 bits (immediate), at bit `modifier`.
  ShiftLeft,         ///< By `immediate`.
  ShiftRight,
  Extract,       ///< From bit `immediate` of two registers joined.
  FieldExtract,  ///< `immediate` bits, from bit `modifier`.
  FieldInsert,   ///< `immediate` bits, to bit `modifier`.
  SignExtend,    ///< From a w register.
  Choose,        ///< By a Cond (modifier).
  Set,           ///< Likewise.
  CompareIf,     ///< If a Cond holds; else it sets the flags as given (both in the modifier).
  CompareIfImmediate,
  Convert,         ///< The source is `modifier` bytes wide.
  FloatImmediate,  ///< `immediate` holds the float's bits.
  FloatCompareZero,
  Page,        ///< Of `symbolic`, by an Addressing (modifier).
  Access,      ///< `width` bytes at the memory operand, by an Addressing (modifier).
  AccessPair,  ///< Likewise, twice.
  Ordered,     ///< `width` bytes at `base`.
  Atomic,      ///< Likewise, with an Ordering (modifier).
  Jump,        ///< To a label or a symbol.
  BranchIf,    ///< On a Cond (modifier).
  BranchOnZero,
  BranchOnBit,     ///< Bit `modifier`.
  DescriptorCall,  ///< Marked for the linker with the thread-local `symbolic`.
  Pseudo,          ///< Only expand() knows it.

  // On vectors of `width` bytes, whose lanes have 2 to the `modifier` bytes. See Row::operands.
  VectorSized,
  VectorFloat,
  VectorPlain,      ///< The size of a lane is not encoded.
  VectorShiftLeft,  ///< By `immediate`.
  VectorShiftRight,
  VectorLane,       ///< Names lane `immediate`.
  VectorTwoLanes,   ///< To lane `immediate`, from lane `scale`.
  VectorByElement,  ///< Its last operand is lane `immediate`, of a float.
  VectorExtract,    ///< From byte `immediate` of two registers joined.
  VectorImmediate,  ///< Any `immediate` that one instruction can put in each 64 bits.
};

inline constexpr auto kFeatures =
    std::to_array<Feature>({{"lse"}, {"crc"}, {"aes"}, {"sha2"}, {"rdm"}, {"dotprod"}});
enum : Features {
  kLse = 1 << 0,
  kCrc = 1 << 1,
  kAes = 1 << 2,
  kSha2 = 1 << 3,
  kRdm = 1 << 4,
  kDotprod = 1 << 5
};

// X(opcode, mnemonic, format, bits, the Shape's arguments)
// clang-format off
#define TENON_AARCH64_INSTRUCTIONS(X) \
  X(kAdd,      "add",    Shifted,          0x0B000000, "duu") \
  X(kAdds,     "adds",   Shifted,          0x2B000000, "duu", kWritesFlags) \
  X(kSub,      "sub",    Shifted,          0x4B000000, "duu") \
  X(kSubs,     "subs",   Shifted,          0x6B000000, "duu", kWritesFlags) \
  X(kCmn,      "cmn",    Shifted,          0x2B00001F, "uu", kCompares) \
  X(kCmp,      "cmp",    Shifted,          0x6B00001F, "uu", kCompares) \
  X(kAnd,      "and",    Shifted,          0x0A000000, "duu") \
  X(kAnds,     "ands",   Shifted,          0x6A000000, "duu", kWritesFlags) \
  X(kBic,      "bic",    Shifted,          0x0A200000, "duu") \
  X(kOrr,      "orr",    Shifted,          0x2A000000, "duu") \
  X(kOrn,      "orn",    Shifted,          0x2A200000, "duu") \
  X(kEor,      "eor",    Shifted,          0x4A000000, "duu") \
  X(kEon,      "eon",    Shifted,          0x4A200000, "duu") \
  X(kTst,      "tst",    Shifted,          0x6A00001F, "uu", kCompares) \
  X(kMov,      "mov",    ShiftedUnary,     0x2A0003E0, "du") \
  X(kMvn,      "mvn",    ShiftedUnary,     0x2A2003E0, "du") \
  X(kNeg,      "neg",    ShiftedUnary,     0x4B0003E0, "du") \
  X(kAddExt,   "add",    Extended,         0x0B200000, "duu") \
  X(kSubExt,   "sub",    Extended,         0x4B200000, "duu") \
  X(kCmpExt,   "cmp",    Extended,         0x6B20001F, "uu", kCompares) \
  X(kAddImm,   "add",    AddImmediate,     0x11000000, "du") \
  X(kAddsImm,  "adds",   AddImmediate,     0x31000000, "du", kWritesFlags) \
  X(kSubImm,   "sub",    AddImmediate,     0x51000000, "du") \
  X(kSubsImm,  "subs",   AddImmediate,     0x71000000, "du", kWritesFlags) \
  X(kCmnImm,   "cmn",    AddImmediate,     0x3100001F, "u", kCompares) \
  X(kCmpImm,   "cmp",    AddImmediate,     0x7100001F, "u", kCompares) \
  X(kAndImm,   "and",    LogicalImmediate, 0x12000000, "du") \
  X(kAndsImm,  "ands",   LogicalImmediate, 0x72000000, "du", kWritesFlags) \
  X(kOrrImm,   "orr",    LogicalImmediate, 0x32000000, "du") \
  X(kEorImm,   "eor",    LogicalImmediate, 0x52000000, "du") \
  X(kTstImm,   "tst",    LogicalImmediate, 0x7200001F, "u", kCompares) \
  X(kMovImm,   "mov",    MoveImmediate,    0x00000000, "d") \
  X(kMovk,     "movk",   MoveKeep,         0x72800000, "dt") \
  /* Shifts and bit fields. */ \
  X(kLsl,      "lsl",    Registers,        0x1AC02000, "duu") \
  X(kLsr,      "lsr",    Registers,        0x1AC02400, "duu") \
  X(kAsr,      "asr",    Registers,        0x1AC02800, "duu") \
  X(kRor,      "ror",    Registers,        0x1AC02C00, "duu") \
  X(kLslImm,   "lsl",    ShiftLeft,        0x53000000, "du") \
  X(kLsrImm,   "lsr",    ShiftRight,       0x53000000, "du") \
  X(kAsrImm,   "asr",    ShiftRight,       0x13000000, "du") \
  X(kExtr,     "extr",   Extract,          0x13800000, "duu") \
  X(kUbfx,     "ubfx",   FieldExtract,     0x53000000, "du") \
  X(kSbfx,     "sbfx",   FieldExtract,     0x13000000, "du") \
  X(kBfxil,    "bfxil",  FieldExtract,     0x33000000, "dtu") \
  X(kUbfiz,    "ubfiz",  FieldInsert,      0x53000000, "du") \
  X(kSbfiz,    "sbfiz",  FieldInsert,      0x13000000, "du") \
  X(kBfi,      "bfi",    FieldInsert,      0x33000000, "dtu") \
  X(kSxtb,     "sxtb",   SignExtend,       0x13001C00, "du") \
  X(kSxth,     "sxth",   SignExtend,       0x13003C00, "du") \
  X(kSxtw,     "sxtw x{}, w{}", Fixed,     0x93407C00, "du") \
  X(kClz,      "clz",    Registers,        0x5AC01000, "du") \
  X(kRbit,     "rbit",   Registers,        0x5AC00000, "du") \
  X(kRev16,    "rev16",  Registers,        0x5AC00400, "du") \
  X(kRevW,     "rev w{}, w{}", Fixed,      0x5AC00800, "du") \
  X(kRevX,     "rev x{}, x{}", Fixed,      0xDAC00C00, "du") \
  /* Multiplication and division. */ \
  X(kMul,      "mul",    Registers,        0x1B007C00, "duu") \
  X(kMadd,     "madd",   Registers,        0x1B000000, "duuu") \
  X(kMsub,     "msub",   Registers,        0x1B008000, "duuu") \
  X(kSmulh,    "smulh",  Registers,        0x1B407C00, "duu") \
  X(kUmulh,    "umulh",  Registers,        0x1BC07C00, "duu") \
  X(kSdiv,     "sdiv",   Registers,        0x1AC00C00, "duu") \
  X(kUdiv,     "udiv",   Registers,        0x1AC00800, "duu") \
  X(kSmull,    "smull x{}, w{}, w{}",       Fixed, 0x9B207C00, "duu") \
  X(kUmull,    "umull x{}, w{}, w{}",       Fixed, 0x9BA07C00, "duu") \
  X(kSmaddl,   "smaddl x{}, w{}, w{}, x{}", Fixed, 0x9B200000, "duuu") \
  X(kUmaddl,   "umaddl x{}, w{}, w{}, x{}", Fixed, 0x9BA00000, "duuu") \
  X(kSmsubl,   "smsubl x{}, w{}, w{}, x{}", Fixed, 0x9B208000, "duuu") \
  X(kUmsubl,   "umsubl x{}, w{}, w{}, x{}", Fixed, 0x9BA08000, "duuu") \
  /* Conditions. */ \
  X(kCsel,     "csel",   Choose,             0x1A800000, "duu", kReadsFlags) \
  X(kCsinc,    "csinc",  Choose,             0x1A800400, "duu", kReadsFlags) \
  X(kCsinv,    "csinv",  Choose,             0x5A800000, "duu", kReadsFlags) \
  X(kCsneg,    "csneg",  Choose,             0x5A800400, "duu", kReadsFlags) \
  X(kCset,     "cset",   Set,                0x1A9F07E0, "d", kReadsFlags) \
  X(kCsetm,    "csetm",  Set,                0x5A9F03E0, "d", kReadsFlags) \
  X(kCcmp,     "ccmp",   CompareIf,          0x7A400000, "uu", kReadsFlags | kWritesFlags) \
  X(kCcmpImm,  "ccmp",   CompareIfImmediate, 0x7A400800, "u", kReadsFlags | kWritesFlags) \
  X(kCcmnImm,  "ccmn",   CompareIfImmediate, 0x3A400800, "u", kReadsFlags | kWritesFlags) \
  /* Floating point. */ \
  X(kFadd,     "fadd",   Registers,        0x1E202800, "duu") \
  X(kFsub,     "fsub",   Registers,        0x1E203800, "duu") \
  X(kFmul,     "fmul",   Registers,        0x1E200800, "duu") \
  X(kFnmul,    "fnmul",  Registers,        0x1E208800, "duu") \
  X(kFdiv,     "fdiv",   Registers,        0x1E201800, "duu") \
  X(kFmadd,    "fmadd",  Registers,        0x1F000000, "duuu") \
  X(kFmsub,    "fmsub",  Registers,        0x1F008000, "duuu") \
  X(kFnmadd,   "fnmadd", Registers,        0x1F200000, "duuu") \
  X(kFnmsub,   "fnmsub", Registers,        0x1F208000, "duuu") \
  X(kFmov,     "fmov",   Registers,        0x1E204000, "du") \
  X(kFabs,     "fabs",   Registers,        0x1E20C000, "du") \
  X(kFneg,     "fneg",   Registers,        0x1E214000, "du") \
  X(kFsqrt,    "fsqrt",  Registers,        0x1E21C000, "du") \
  X(kFrintm,   "frintm", Registers,        0x1E254000, "du") \
  X(kFrintp,   "frintp", Registers,        0x1E24C000, "du") \
  X(kFrintz,   "frintz", Registers,        0x1E25C000, "du") \
  X(kFrinta,   "frinta", Registers,        0x1E264000, "du") \
  X(kFrintn,   "frintn", Registers,        0x1E244000, "du") \
  X(kFrinti,   "frinti", Registers,        0x1E27C000, "du") \
  X(kFrintx,   "frintx", Registers,        0x1E274000, "du") \
  X(kFcmp,     "fcmp",   Registers,        0x1E202000, "uu", kCompares) \
  X(kFcmpZero, "fcmp",   FloatCompareZero, 0x1E202008, "u", kCompares) \
  X(kFccmp,    "fccmp",  CompareIf,        0x1E200400, "uu", kReadsFlags | kWritesFlags) \
  X(kFcsel,    "fcsel",  Choose,           0x1E200C00, "duu", kReadsFlags) \
  X(kFmovImm,  "fmov",   FloatImmediate,   0x1E201000, "d") \
  X(kFcvt,     "fcvt",   Convert,          0x1E224000, "du") \
  X(kScvtf,    "scvtf",  Convert,          0x1E220000, "du") \
  X(kUcvtf,    "ucvtf",  Convert,          0x1E230000, "du") \
  X(kFcvtzs,   "fcvtzs", Convert,          0x1E380000, "du") \
  X(kFcvtzu,   "fcvtzu", Convert,          0x1E390000, "du") \
  X(kFmovIn,   "fmov",   Convert,          0x1E270000, "du") \
  X(kFmovOut,  "fmov",   Convert,          0x1E260000, "du") \
  /* Whole vector registers. The mov names its source twice. */ \
  X(kFmovHighIn,  "fmov v{}.d[1], x{}",   Fixed, 0x9EAF0000, "dtu") \
  X(kFmovHighOut, "fmov x{}, v{}.d[1]",   Fixed, 0x9EAE0000, "du") \
  X(kMovVector,   "mov v{}.16b, v{}.16b", Fixed, 0x4EA01C00, "duu") \
  X(kZeroVector,  "movi v{}.2d, #0",      Fixed, 0x6F00E400, "d") \
  X(kCrc32b,     "crc32b w{}, w{}, w{}", Fixed, 0x1AC04000, "duu", 0, kCrc) \
  X(kCrc32h,     "crc32h w{}, w{}, w{}", Fixed, 0x1AC04400, "duu", 0, kCrc) \
  X(kCrc32w,     "crc32w w{}, w{}, w{}", Fixed, 0x1AC04800, "duu", 0, kCrc) \
  X(kCrc32x,     "crc32x w{}, w{}, x{}", Fixed, 0x9AC04C00, "duu", 0, kCrc) \
  X(kCrc32cb,    "crc32cb w{}, w{}, w{}", Fixed, 0x1AC05000, "duu", 0, kCrc) \
  X(kCrc32ch,    "crc32ch w{}, w{}, w{}", Fixed, 0x1AC05400, "duu", 0, kCrc) \
  X(kCrc32cw,    "crc32cw w{}, w{}, w{}", Fixed, 0x1AC05800, "duu", 0, kCrc) \
  X(kCrc32cx,    "crc32cx w{}, w{}, x{}", Fixed, 0x9AC05C00, "duu", 0, kCrc) \
  /* Memory. The printer adds the b, h or w that says how much is accessed. */ \
  X(kAdrp,     "adrp",   Page,             0x90000000, "d") \
  X(kLdr,      "ldr",    Access,           0x38400000, "d", kLoads) \
  X(kLdrsW,    "ldrs",   Access,           0x38C00000, "d", kLoads) \
  X(kLdrsX,    "ldrs",   Access,           0x38800000, "d", kLoads) \
  X(kStr,      "str",    Access,           0x38000000, "u", kStores) \
  X(kLdp,      "ldp",    AccessPair,       0x28400000, "dd", kLoads) \
  X(kStp,      "stp",    AccessPair,       0x28000000, "uu", kStores) \
  X(kLdar,     "ldar",   Ordered,          0x08DFFC00, "d", kBarrier) \
  X(kStlr,     "stlr",   Ordered,          0x089FFC00, "u", kBarrier) \
  X(kLdxr,     "ldxr",   Ordered,          0x085F7C00, "d", kLoadsExclusive | kBarrier) \
  X(kLdaxr,    "ldaxr",  Ordered,          0x085FFC00, "d", kLoadsExclusive | kBarrier) \
  X(kStxr,     "stxr",   Ordered,          0x08007C00, "eu", kStoresExclusive | kBarrier) \
  X(kStlxr,    "stlxr",  Ordered,          0x0800FC00, "eu", kStoresExclusive | kBarrier) \
  X(kSwp,      "swp",    Atomic,           0x38208000, "du", kBarrier, kLse) \
  X(kLdadd,    "ldadd",  Atomic,           0x38200000, "du", kBarrier, kLse) \
  X(kLdclr,    "ldclr",  Atomic,           0x38201000, "du", kBarrier, kLse) \
  X(kLdeor,    "ldeor",  Atomic,           0x38202000, "du", kBarrier, kLse) \
  X(kLdset,    "ldset",  Atomic,           0x38203000, "du", kBarrier, kLse) \
  X(kCas,      "cas",    Atomic,           0x08A07C00, "dtu", kBarrier, kLse) \
  X(kDmb,      "dmb ish",               Fixed, 0xD5033BBF, "", kBarrier) \
  X(kDmbLoads, "dmb ishld",             Fixed, 0xD50339BF, "", kBarrier) \
  X(kIsb,      "isb",                   Fixed, 0xD5033FDF, "", kBarrier) \
  X(kPrfm,     "prfm pldl1keep, [x{}]", Fixed, 0xF9800000, "u") \
  X(kMrsTls,   "mrs x{}, tpidr_el0",    Fixed, 0xD53BD040, "d") \
  X(kMrsTask,  "mrs x{}, sp_el0",       Fixed, 0xD5384100, "d") \
  X(kMrsCount, "mrs x{}, cntvct_el0",   Fixed, 0xD53BE040, "d") \
  X(kReadFlags,  "mrs x16, nzcv",       Fixed, 0xD53B4210, "", kReadsFlags) \
  X(kWriteFlags, "msr nzcv, x16",       Fixed, 0xD51B4210, "", kWritesFlags) \
  /* Control. */ \
  X(kB,        "b",       Jump,           0x14000000, "", kJumps) \
  X(kBl,       "bl",      Jump,           0x94000000, "", kCalls | kWritesFlags) \
  X(kBr,       "br x{}",  Fixed,          0xD61F0000, "u", kJumpsIndirectly) \
  X(kBlr,      "blr x{}", Fixed,          0xD63F0000, "u", kCalls | kWritesFlags) \
  X(kBlrTls,   "blr",     DescriptorCall, 0xD63F0000, "u", kBarrier | kWritesFlags) \
  X(kRet,      "ret",     Fixed,          0xD65F03C0, "", kReturns) \
  X(kBCond,    "b",       BranchIf,       0x54000000, "", kBranches | kReadsFlags) \
  X(kCbz,      "cbz",     BranchOnZero,   0x34000000, "u", kBranches) \
  X(kCbnz,     "cbnz",    BranchOnZero,   0x35000000, "u", kBranches) \
  X(kTbz,      "tbz",     BranchOnBit,    0x36000000, "u", kBranches) \
  X(kTbnz,     "tbnz",    BranchOnBit,    0x37000000, "u", kBranches) \
  X(kBtiCall,  "bti c",   Fixed,          0xD503245F, "", kBarrier) \
  X(kBtiJump,  "bti j",   Fixed,          0xD503249F, "", kBarrier) \
  X(kPaciasp,  "paciasp", Fixed,          0xD503233F, "", kBarrier) \
  X(kPacibsp,  "pacibsp", Fixed,          0xD503237F, "", kBarrier) \
  X(kAutiasp,  "autiasp", Fixed,          0xD50323BF, "", kBarrier) \
  X(kAutibsp,  "autibsp", Fixed,          0xD50323FF, "", kBarrier) \
  X(kXpaclri,  "xpaclri", Fixed,          0xD50320FF, "", kBarrier) \
  X(kBrk,      "brk #1",  Fixed,          0xD4200020, "", kBarrier) \
  X(kBrkDebug, "brk #0xf000", Fixed,      0xD43E0000, "", kBarrier) \
  X(kNop,      "nop",     Fixed,          0xD503201F, "", kBarrier) \
  /* Pseudo-instructions; expand.cpp says what their fields mean. */ \
  X(kInlineAssembly,  "asm",      Pseudo, 0, "", kBarrier | kWritesFlags) \
  X(kTailCall,        "tailcall", Pseudo, 0, "") \
  X(kAtomicUpdate,    "atomic",   Pseudo, 0, "eeuu") \
  X(kCompareExchange, "cmpxchg",  Pseudo, 0, "euuu", kWritesFlags) \
  X(kGrowStack,       "alloca",   Pseudo, 0, "u", kWritesFlags) \
  X(kThreadOffset,    "tlsdesc",  Pseudo, 0, "", kWritesFlags)

enum : MachineOpcode {
  kLastGenericOpcode = generic::kFirstTargetOpcode - 1,
  TENON_AARCH64_INSTRUCTIONS(TENON_OPCODE_OF_ROW)
  TENON_AARCH64_VECTOR_INSTRUCTIONS(TENON_OPCODE_OF_ROW)
};
// clang-format on

struct Row {
  std::string_view mnemonic;
  Format format;
  uint32_t bits;
  Shape shape;
  /// Of a vector row, a letter for each operand. `v` is a vector; `b` the same as bytes; `h` and
  /// `W` the same with lanes of twice the size, and of 32 bits; `w` one of twice the size
  /// altogether, and then `width` chooses a half of `v`; `T` a table; `s` and `S` a scalar of one
  /// lane's size, or twice that; `e` a lane; `E` lane `scale`; `r` a general register; `#` the
  /// immediate; `0` zero.
  std::string_view operands;
  uint8_t laneSizes = 0;  ///< The sum of the sizes in bytes that it has.
};

inline constexpr auto kRows = [] {
  using namespace effect;
#define TENON_ROW(opcode, mnemonic, format, bits, ...) \
  Row{mnemonic, Format::format, bits, Shape(__VA_ARGS__)},
#define TENON_VECTOR_ROW(opcode, mnemonic, format, bits, operands, sizes, ...) \
  Row{mnemonic, Format::format, bits, Shape(__VA_ARGS__), operands, sizes},
  return std::to_array(
      {TENON_AARCH64_INSTRUCTIONS(TENON_ROW) TENON_AARCH64_VECTOR_INSTRUCTIONS(TENON_VECTOR_ROW)});
#undef TENON_ROW
#undef TENON_VECTOR_ROW
}();
inline constexpr auto kShapes = shapesOf(kRows);

constexpr const Row& rowOf(MachineOpcode opcode) {
  return kRows[opcode - generic::kFirstTargetOpcode];
}

// What a modifier may be. Where the hardware has a field for one, these are its values.

using namespace nzcv;
using nzcv::negated;

/// A conditional compare has the flags that it would set above its Cond.
constexpr uint8_t condElseFlags(Cond cond, unsigned flags) { return cond | flags << 4; }
constexpr Cond conditionOf(const Operation& op) { return static_cast<Cond>(op.modifier & 15); }
constexpr unsigned flagsOf(const Operation& op) { return op.modifier >> 4; }

enum Shift : uint8_t { kShiftLeft, kShiftRight, kShiftArithmetic, kRotate };
enum Extend : uint8_t { kUxtB, kUxtH, kUxtW, kUxtX, kSxtB, kSxtH, kSxtW };

enum Addressing : uint8_t {
  kDirect,  ///< Base plus an offset, an index, or the low 12 bits of the symbolic part.
  kPreIndex,
  kPostIndex,
  kUnsignedIndex,  ///< The index is a w register.
  kSignedIndex,
  kGot,  ///< From here on: ways to reach the symbolic part.
  kInitialExec,
  kDescriptor,
  kLocalExecHigh,
  kLocalExecLow,
};

/// The branch that is taken exactly when `branch` is not.
inline Operation inverted(Operation branch) {
  switch (branch.opcode) {
    case kCbz: branch.opcode = kCbnz; break;
    case kCbnz: branch.opcode = kCbz; break;
    case kTbz: branch.opcode = kTbnz; break;
    case kTbnz: branch.opcode = kTbz; break;
    default: branch.modifier = negated(static_cast<Cond>(branch.modifier));
  }
  return branch;
}

}  // namespace tenon::aarch64
