// The instructions of RV64GC, Zba and Zbb that Tenon uses, in one table.
//
// An instruction's registers fill the fields rd, rs1, rs2 and rs3 in that order; one with no result
// starts at rs1. Compressed instructions have no rows: the encoder chooses them, as GNU as does.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>

#include "tenon/targets/riscv64/registers.h"
#include "tenon/targets/shape.h"

namespace tenon::riscv64 {

/// How an instruction is encoded and printed, and so what its fields mean.
enum class Format : uint8_t {
  Registers,  ///< Nothing but registers, if any.
  Sign,       ///< Its one source is both rs1 and rs2.
  Rounded,    ///< By a RoundingMode (modifier).
  Immediate,  ///< `immediate`; or the low part of a thread-local `symbolic`'s offset.
  Upper,      ///< The 20 bits in `immediate`; or the high part of such an offset.
  Load,       ///< From base + offset. With a symbolic part, an auipc into `base` comes first.
  Store,      ///< Likewise.
  Atomic,     ///< At `base`, with kAcquire and kRelease (modifier).
  Relative,   ///< An auipc, then this instruction: together they reach the `symbolic`.
  Branch,     ///< On a Cond (modifier), with a Reach.
  Jump,       ///< With a Reach.
  Pseudo,     ///< Only expand() knows it.
};

/// What an instruction's `width` chooses, and the letter that then replaces the ? in its mnemonic.
enum class Sizing : uint8_t {
  None,
  Word,   ///< 4 gives the w form, which reads 32 bits and extends its result's sign.
  Float,  ///< s or d.
  Bytes,  ///< b, h, w or d.
};

inline constexpr std::array kFeatures{Feature{"zba"}, Feature{"zbb"}};
enum : Features { kZba = 1 << 0, kZbb = 1 << 1 };

// X(opcode, mnemonic, format, sizing, bits, the Shape's arguments)
// clang-format off
#define TENON_RISCV64_INSTRUCTIONS(X) \
  X(kAdd,     "add?",      Registers, Word,  0x00000033, "duu") \
  X(kSub,     "sub?",      Registers, Word,  0x40000033, "duu") \
  X(kSll,     "sll?",      Registers, Word,  0x00001033, "duu") \
  X(kSrl,     "srl?",      Registers, Word,  0x00005033, "duu") \
  X(kSra,     "sra?",      Registers, Word,  0x40005033, "duu") \
  X(kAnd,     "and",       Registers, None,  0x00007033, "duu") \
  X(kOr,      "or",        Registers, None,  0x00006033, "duu") \
  X(kXor,     "xor",       Registers, None,  0x00004033, "duu") \
  X(kSlt,     "slt",       Registers, None,  0x00002033, "duu") \
  X(kSltu,    "sltu",      Registers, None,  0x00003033, "duu") \
  X(kAddi,    "addi?",     Immediate, Word,  0x00000013, "du") \
  X(kSlli,    "slli?",     Immediate, Word,  0x00001013, "du") \
  X(kSrli,    "srli?",     Immediate, Word,  0x00005013, "du") \
  X(kSrai,    "srai?",     Immediate, Word,  0x40005013, "du") \
  X(kAndi,    "andi",      Immediate, None,  0x00007013, "du") \
  X(kOri,     "ori",       Immediate, None,  0x00006013, "du") \
  X(kXori,    "xori",      Immediate, None,  0x00004013, "du") \
  X(kSlti,    "slti",      Immediate, None,  0x00002013, "du") \
  X(kSltiu,   "sltiu",     Immediate, None,  0x00003013, "du") \
  X(kLi,      "li",        Immediate, None,  0x00000013, "d") \
  X(kLui,     "lui",       Upper,     None,  0x00000037, "d") \
  X(kMv,      "mv",        Registers, None,  0x00000013, "du") \
  X(kSextW,   "sext.w",    Registers, None,  0x0000001B, "du") \
  /* Addresses and bits. A .uw form reads its first operand as 32 unsigned bits. */ \
  X(kSh1add,   "sh1add",    Registers, None, 0x20002033, "duu", 0, kZba) \
  X(kSh2add,   "sh2add",    Registers, None, 0x20004033, "duu", 0, kZba) \
  X(kSh3add,   "sh3add",    Registers, None, 0x20006033, "duu", 0, kZba) \
  X(kAddUw,    "add.uw",    Registers, None, 0x0800003B, "duu", 0, kZba) \
  X(kSh1addUw, "sh1add.uw", Registers, None, 0x2000203B, "duu", 0, kZba) \
  X(kSh2addUw, "sh2add.uw", Registers, None, 0x2000403B, "duu", 0, kZba) \
  X(kSh3addUw, "sh3add.uw", Registers, None, 0x2000603B, "duu", 0, kZba) \
  X(kSlliUw,   "slli.uw",   Immediate, None, 0x0800101B, "du", 0, kZba) \
  X(kAndn,     "andn",      Registers, None, 0x40007033, "duu", 0, kZbb) \
  X(kOrn,      "orn",       Registers, None, 0x40006033, "duu", 0, kZbb) \
  X(kXnor,     "xnor",      Registers, None, 0x40004033, "duu", 0, kZbb) \
  X(kClz,      "clz?",      Registers, Word, 0x60001013, "du", 0, kZbb) \
  X(kCtz,      "ctz?",      Registers, Word, 0x60101013, "du", 0, kZbb) \
  X(kCpop,     "cpop?",     Registers, Word, 0x60201013, "du", 0, kZbb) \
  X(kMin,      "min",       Registers, None, 0x0A004033, "duu", 0, kZbb) \
  X(kMinu,     "minu",      Registers, None, 0x0A005033, "duu", 0, kZbb) \
  X(kMax,      "max",       Registers, None, 0x0A006033, "duu", 0, kZbb) \
  X(kMaxu,     "maxu",      Registers, None, 0x0A007033, "duu", 0, kZbb) \
  X(kSextB,    "sext.b",    Registers, None, 0x60401013, "du", 0, kZbb) \
  X(kSextH,    "sext.h",    Registers, None, 0x60501013, "du", 0, kZbb) \
  X(kZextH,    "zext.h",    Registers, None, 0x0800403B, "du", 0, kZbb) \
  X(kRol,      "rol?",      Registers, Word, 0x60001033, "duu", 0, kZbb) \
  X(kRor,      "ror?",      Registers, Word, 0x60005033, "duu", 0, kZbb) \
  X(kRori,     "rori?",     Immediate, Word, 0x60005013, "du", 0, kZbb) \
  X(kRev8,     "rev8",      Registers, None, 0x6B805013, "du", 0, kZbb) \
  /* Multiplication and division. */ \
  X(kMul,     "mul?",      Registers, Word,  0x02000033, "duu") \
  X(kMulh,    "mulh",      Registers, None,  0x02001033, "duu") \
  X(kMulhu,   "mulhu",     Registers, None,  0x02003033, "duu") \
  X(kDiv,     "div?",      Registers, Word,  0x02004033, "duu") \
  X(kDivu,    "divu?",     Registers, Word,  0x02005033, "duu") \
  X(kRem,     "rem?",      Registers, Word,  0x02006033, "duu") \
  X(kRemu,    "remu?",     Registers, Word,  0x02007033, "duu") \
  /* Floating point. What can be inexact rounds by the current mode, unless it is Rounded. */ \
  X(kFadd,    "fadd.?",    Registers, Float, 0x00007053, "duu") \
  X(kFsub,    "fsub.?",    Registers, Float, 0x08007053, "duu") \
  X(kFmul,    "fmul.?",    Registers, Float, 0x10007053, "duu") \
  X(kFdiv,    "fdiv.?",    Registers, Float, 0x18007053, "duu") \
  X(kFsqrt,   "fsqrt.?",   Registers, Float, 0x58007053, "du") \
  X(kFmadd,   "fmadd.?",   Registers, Float, 0x00007043, "duuu") \
  X(kFmsub,   "fmsub.?",   Registers, Float, 0x00007047, "duuu") \
  X(kFnmsub,  "fnmsub.?",  Registers, Float, 0x0000704B, "duuu") \
  X(kFnmadd,  "fnmadd.?",  Registers, Float, 0x0000704F, "duuu") \
  X(kFsgnj,   "fsgnj.?",   Registers, Float, 0x20000053, "duu") \
  X(kFmv,     "fmv.?",     Sign,      Float, 0x20000053, "du") \
  X(kFneg,    "fneg.?",    Sign,      Float, 0x20001053, "du") \
  X(kFabs,    "fabs.?",    Sign,      Float, 0x20002053, "du") \
  X(kFeq,     "feq.?",     Registers, Float, 0xA0002053, "duu") \
  X(kFlt,     "flt.?",     Registers, Float, 0xA0001053, "duu") \
  X(kFle,     "fle.?",     Registers, Float, 0xA0000053, "duu") \
  X(kToW,     "fcvt.w.?",  Rounded,   Float, 0xC0000053, "du") \
  X(kToWu,    "fcvt.wu.?", Rounded,   Float, 0xC0100053, "du") \
  X(kToL,     "fcvt.l.?",  Rounded,   Float, 0xC0200053, "du") \
  X(kToLu,    "fcvt.lu.?", Rounded,   Float, 0xC0300053, "du") \
  X(kFromL,   "fcvt.?.l",  Registers, Float, 0xD0207053, "du") \
  X(kFromLu,  "fcvt.?.lu", Registers, Float, 0xD0307053, "du") \
  X(kSFromWu, "fcvt.s.wu", Registers, None,  0xD0107053, "du") \
  X(kDFromWu, "fcvt.d.wu", Registers, None,  0xD2100053, "du") \
  X(kSFromD,  "fcvt.s.d",  Registers, None,  0x40107053, "du") \
  X(kDFromS,  "fcvt.d.s",  Registers, None,  0x42000053, "du") \
  X(kFmvXW,   "fmv.x.w",   Registers, None,  0xE0000053, "du") \
  X(kFmvXD,   "fmv.x.d",   Registers, None,  0xE2000053, "du") \
  X(kFmvWX,   "fmv.w.x",   Registers, None,  0xF0000053, "du") \
  X(kFmvDX,   "fmv.d.x",   Registers, None,  0xF2000053, "du") \
  /* Memory. */ \
  X(kLoad,    "l?",        Load,      Bytes, 0x00000003, "d", kLoads) \
  X(kLoadU,   "l?u",       Load,      Bytes, 0x00004003, "d", kLoads) \
  X(kFload,   "fl?",       Load,      Bytes, 0x00000007, "d", kLoads) \
  X(kStore,   "s?",        Store,     Bytes, 0x00000023, "u", kStores) \
  X(kFstore,  "fs?",       Store,     Bytes, 0x00000027, "u", kStores) \
  X(kLr,      "lr.?",      Atomic,    Bytes, 0x1000002F, "d", kLoadsExclusive) \
  X(kSc,      "sc.?",      Atomic,    Bytes, 0x1800002F, "du", kStoresExclusive) \
  X(kAmoSwap, "amoswap.?", Atomic,    Bytes, 0x0800002F, "du", kBarrier) \
  X(kAmoAdd,  "amoadd.?",  Atomic,    Bytes, 0x0000002F, "du", kBarrier) \
  X(kAmoAnd,  "amoand.?",  Atomic,    Bytes, 0x6000002F, "du", kBarrier) \
  X(kAmoOr,   "amoor.?",   Atomic,    Bytes, 0x4000002F, "du", kBarrier) \
  X(kAmoXor,  "amoxor.?",  Atomic,    Bytes, 0x2000002F, "du", kBarrier) \
  X(kFence,        "fence rw, rw", Registers, None, 0x0330000F, "", kBarrier) \
  X(kFenceAcquire, "fence r, rw",  Registers, None, 0x0230000F, "", kBarrier) \
  X(kFenceRelease, "fence rw, w",  Registers, None, 0x0310000F, "", kBarrier) \
  X(kFenceI,       "fence.i",      Registers, None, 0x0000100F, "", kBarrier) \
  /* Addresses: of a symbol; from the GOT; an offset from tp; __tls_get_addr's argument. */ \
  X(kLla,     "lla",       Relative,  None,  0x00000013, "d") \
  X(kLa,      "la",        Relative,  None,  0x00003003, "d") \
  X(kLaTlsIe, "la.tls.ie", Relative,  None,  0x00003003, "d") \
  X(kLaTlsGd, "la.tls.gd", Relative,  None,  0x00000013, "d") \
  /* Control. */ \
  X(kCall,    "call",      Relative,  None,  0x000000E7, "", kCalls) \
  X(kTail,    "tail",      Relative,  None,  0x00000067, "", kJumps) \
  X(kJalr,    "jalr",      Registers, None,  0x000000E7, "u", kCalls) \
  X(kJr,      "jr",        Registers, None,  0x00000067, "u", kJumpsIndirectly) \
  X(kRet,     "ret",       Registers, None,  0x00008067, "", kReturns) \
  X(kBranch,  "b",         Branch,    None,  0x00000063, "uu", kBranches) \
  X(kJ,       "j",         Jump,      None,  0x0000006F, "", kJumps) \
  X(kUnimp,   "unimp",     Registers, None,  0xC0001073, "", kBarrier) \
  X(kEbreak,  "ebreak",    Registers, None,  0x00100073, "", kBarrier) \
  X(kRdcycle, "rdcycle",   Registers, None,  0xC0002073, "d") \
  /* Pseudo-instructions; expand.cpp says what their fields mean. */ \
  X(kInlineAssembly,  "asm",     Pseudo, None, 0, "", kBarrier) \
  X(kChoose,          "choose",  Pseudo, None, 0, "dtuuu") \
  X(kCompareExchange, "cmpxchg", Pseudo, None, 0, "euuu") \
  X(kGrowStack,       "alloca",  Pseudo, None, 0, "u")

enum : MachineOpcode {
  kLastGenericOpcode = generic::kFirstTargetOpcode - 1,
  TENON_RISCV64_INSTRUCTIONS(TENON_OPCODE_OF_ROW)
};
// clang-format on

struct Row {
  std::string_view mnemonic;
  Format format;
  Sizing sizing;
  uint32_t bits;
  Shape shape;
};

inline constexpr auto kRows = [] {
  using namespace effect;
#define TENON_ROW(opcode, mnemonic, format, sizing, bits, ...) \
  Row{mnemonic, Format::format, Sizing::sizing, bits, Shape(__VA_ARGS__)},
  return std::array{TENON_RISCV64_INSTRUCTIONS(TENON_ROW)};
#undef TENON_ROW
}();
inline constexpr auto kShapes = shapesOf(kRows);

constexpr const Row& rowOf(MachineOpcode opcode) {
  return kRows[opcode - generic::kFirstTargetOpcode];
}

// What a modifier may be. These are the values of the hardware's fields.

/// Neighbours are each other's negation.
enum Cond : uint8_t { kEq, kNe, kLt = 4, kGe, kLtu, kGeu };
constexpr Cond negated(Cond cond) { return static_cast<Cond>(cond ^ 1); }

enum RoundingMode : uint8_t { kNearestEven, kTowardZero, kDown, kUp, kNearestAway };
enum AtomicOrder : uint8_t { kRelease = 1, kAcquire = 2 };

/// The forms of a branch or a jump, from the shortest. A jump has no use for the second.
enum Reach : uint8_t {
  kCompressed,  ///< If its registers allow; else the next.
  kByBranch,
  kByJal,    ///< The opposite branch skips a jal.
  kByAuipc,  ///< Or an auipc and a jalr, through the scratch register.
};

/// Two of the target's own traits count the times that an instruction has been lengthened.
constexpr Reach reachOf(const Operation& operation) {
  return static_cast<Reach>(operation.traits / machine_trait::kFirstTargetTrait);
}

constexpr bool isImmediate(int64_t value) { return fitsSigned(value, 12); }
/// What is left of `value` for a 12-bit immediate, once a lui or an auipc has made the rest.
constexpr int32_t lowPartOf(int64_t value) { return static_cast<int32_t>(signExtend(value, 12)); }

/// The instruction that moves `bytes` bytes between classes of registers.
constexpr MachineOpcode bitcastOf(bool isToFloat, unsigned bytes) {
  return isToFloat ? (bytes == 8 ? kFmvDX : kFmvWX) : (bytes == 8 ? kFmvXD : kFmvXW);
}

}  // namespace tenon::riscv64
