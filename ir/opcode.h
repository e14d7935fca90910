// The operations of the IR, in one table.
#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <string_view>

namespace tenon {

namespace trait {
enum : uint8_t {
  kUnplaced = 1,     ///< A constant: it sits in no block, and any block may use it.
  kPure = 2,         ///< Depends on its operands alone, so it may be shared, moved or dropped.
  kMayTrap = 4,      ///< Pure, but must not move to where it would not have run.
  kCommutative = 8,  ///< Its two operands may be swapped.
  kEffect = 16,      ///< May write memory; is kept even when its value is unused.
  kTerminator = 32,  ///< Ends a block.
  kList = 64,        ///< Has any number of operands, which live in the function's pool.
};
}

// X(name, text, operand count, traits). Unless a comment says otherwise, the operands and the
// result have one type. Integer arithmetic wraps. On vectors, arithmetic, comparisons and
// conversions work lane by lane.
// clang-format off
#define TENON_OPCODES(X) \
  X(Constant, "const", 0, kUnplaced)         /* bits(), for scalars of up to 64 bits */ \
  X(WideConstant, "wideconst", 0, kUnplaced) /* Function::words() */ \
  X(Undefined, "undef", 0, kUnplaced) \
  X(Address, "address", 0, kUnplaced)        /* symbol() + immediate */ \
  X(LocalAddress, "local", 0, kUnplaced)     /* local() + immediate */ \
  X(OuterAddress, "outer", 0, kUnplaced)     /* the same, of the enclosing function owner() */ \
  X(Alias, "alias", 1, kUnplaced)            /* what Function::replace() leaves behind */ \
  X(Parameter, "parameter", 0, 0)            /* number `immediate`; these open the entry block */ \
  X(Phi, "phi", 0, kList)                    /* one operand for each distinct predecessor */ \
  X(Add, "add", 2, kPure | kCommutative) \
  X(Sub, "sub", 2, kPure) \
  X(Mul, "mul", 2, kPure | kCommutative) \
  X(SMulHigh, "smulhigh", 2, kPure | kCommutative) \
  X(UMulHigh, "umulhigh", 2, kPure | kCommutative) \
  X(SDiv, "sdiv", 2, kPure | kMayTrap)       /* detail: kExact */ \
  X(UDiv, "udiv", 2, kPure | kMayTrap)       /* detail: kExact */ \
  X(SRem, "srem", 2, kPure | kMayTrap) \
  X(URem, "urem", 2, kPure | kMayTrap) \
  X(And, "and", 2, kPure | kCommutative) \
  X(Or, "or", 2, kPure | kCommutative) \
  X(Xor, "xor", 2, kPure | kCommutative) \
  X(Shl, "shl", 2, kPure)                    /* shifts by the width or more give any value; */ \
                                             /* detail: kUniform */ \
  X(LShr, "lshr", 2, kPure) \
  X(AShr, "ashr", 2, kPure) \
  X(RotateRight, "rotr", 2, kPure)           /* by the amount modulo the width */ \
  X(Popcount, "popcount", 1, kPure) \
  X(LeadingZeros, "clz", 1, kPure)           /* detail: kNonZero */ \
  X(TrailingZeros, "ctz", 1, kPure)          /* detail: kNonZero */ \
  X(ByteSwap, "bswap", 1, kPure) \
  X(BitReverse, "bitreverse", 1, kPure) \
  X(SMin, "smin", 2, kPure | kCommutative) \
  X(SMax, "smax", 2, kPure | kCommutative) \
  X(UMin, "umin", 2, kPure | kCommutative) \
  X(UMax, "umax", 2, kPure | kCommutative) \
  X(Abs, "abs", 1, kPure) \
  X(SAddSat, "saddsat", 2, kPure | kCommutative) /* these four saturate, and do not wrap */ \
  X(UAddSat, "uaddsat", 2, kPure | kCommutative) \
  X(SSubSat, "ssubsat", 2, kPure) \
  X(USubSat, "usubsat", 2, kPure) \
  X(Compare, "cmp", 2, kPure)                /* condition(); gives Type::truth() */ \
  X(Select, "select", 3, kPure)              /* i1 or mask, value if true, value if false */ \
  X(ZeroExtend, "zext", 1, kPure) \
  X(SignExtend, "sext", 1, kPure) \
  X(Truncate, "trunc", 1, kPure) \
  X(Bitcast, "bitcast", 1, kPure)            /* to another type of the same width */ \
  X(FloatHalf, "floathalf", 1, kPure)        /* the low (detail: 0) or high (1) half of the bits */ \
  X(JoinHalves, "joinhalves", 2, kPure)      /* the float whose bits are these: low, high */ \
  X(Derive, "derive", 2, kPure)              /* a reference + a pointer-sized offset */ \
  X(ToReference, "toref", 1, kEffect)        /* from a pointer. These two count as effects, */ \
  X(FromReference, "fromref", 1, kEffect)    /* so that they never cross a call. */ \
  X(FAdd, "fadd", 2, kPure | kCommutative) \
  X(FSub, "fsub", 2, kPure) \
  X(FMul, "fmul", 2, kPure | kCommutative) \
  X(FDiv, "fdiv", 2, kPure) \
  X(FMulAdd, "fmuladd", 3, kPure)            /* a * b + c; detail: kFused */ \
  X(FMin, "fmin", 2, kPure)                  /* as in C: a NaN loses, and either zero may win */ \
  X(FMax, "fmax", 2, kPure) \
  X(FNeg, "fneg", 1, kPure) \
  X(FAbs, "fabs", 1, kPure) \
  X(FSqrt, "fsqrt", 1, kPure) \
  X(FRound, "fround", 1, kPure)              /* to a whole number; detail: Rounding */ \
  X(FCompare, "fcmp", 2, kPure)              /* floatCondition(); gives Type::truth() */ \
  X(FConvert, "fconvert", 1, kPure)          /* to a wider or narrower float */ \
  X(SignedToFloat, "sitofp", 1, kPure) \
  X(UnsignedToFloat, "uitofp", 1, kPure) \
  X(FloatToSigned, "fptosi", 1, kPure)       /* toward zero; any value when out of range */ \
  X(FloatToUnsigned, "fptoui", 1, kPure) \
  X(Splat, "splat", 1, kPure)                /* the vector with this in every lane */ \
  X(ExtractLane, "extract", 1, kPure)        /* lane `immediate` */ \
  X(InsertLane, "insert", 2, kPure)          /* vector, its new lane `immediate` */ \
  X(Shuffle, "shuffle", 2, kPure)            /* the lanes that Function::picksOf() lists */ \
  X(Reduce, "reduce", 1, kPure)              /* combines all lanes; detail: Reduction */ \
  X(SignBits, "signbits", 1, kPure)          /* an integer whose bit n is the top one of lane n */ \
  X(Intrinsic, "intrinsic", 3, kPure)        /* System::intrinsics[immediate]; it may ignore */ \
                                             /* its later operands */ \
  X(MaskedLoad, "maskedload", 2, kEffect)    /* address, mask; the other lanes are not read, */ \
                                             /* and give zero */ \
  X(MaskedStore, "maskedstore", 3, kEffect)  /* address, vector, mask */ \
  X(Load, "load", 1, 0)                      /* from operand + immediate; access() */ \
  X(Store, "store", 2, kEffect)              /* address + immediate, value; access() */ \
  X(AtomicUpdate, "atomic", 2, kEffect)      /* address, value; immediate: AtomicOperation; */ \
                                             /* access(); gives the old value */ \
  X(CompareExchange, "cmpxchg", 3, kEffect)  /* address, expected, new; access(); strong; */ \
                                             /* gives the old value */ \
  X(Fence, "fence", 0, kEffect)              /* access().ordering */ \
  X(InstructionFence, "ifence", 0, kEffect)  /* later instructions are fetched afresh */ \
  X(MemCopy, "memcpy", 3, kEffect)           /* to, from, pointer-sized count; access(); */ \
                                             /* immediate: kInline */ \
  X(MemMove, "memmove", 3, kEffect) \
  X(MemSet, "memset", 3, kEffect)            /* to, i8, pointer-sized count; likewise */ \
  X(Prefetch, "prefetch", 1, kEffect) \
  X(LifetimeMarker, "lifetime", 1, kEffect)  /* of the local at the operand; detail: */ \
                                             /* kEndsLifetime. shareLocals() removes these. */ \
  X(ThreadAddress, "threadaddress", 1, kPure)/* this thread's copy of an Address operand */ \
  X(ThreadPointer, "threadpointer", 0, 0)    /* detail: kOfKernel */ \
  X(CycleCount, "cyclecount", 0, kEffect)    /* an i64; zero where programs may not read one */ \
  X(StackAllocate, "alloca", 1, kEffect)     /* bytes; immediate: alignment */ \
  X(StackSave, "stacksave", 0, kEffect) \
  X(StackRestore, "stackrestore", 1, kEffect) \
  X(OutgoingAddress, "outgoing", 0, 0)       /* byte `immediate` of the outgoing arguments */ \
  X(VaStart, "vastart", 1, kEffect)          /* fills the platform's va_list at the operand */ \
  X(FrameAddress, "frameaddress", 0, 0)      /* of this function */ \
  X(ReturnAddress, "returnaddress", 0, 0)    /* of this function */ \
  X(CallFrameAddress, "cfa", 0, 0)           /* the stack pointer before the call to it */ \
  X(SaveRegisters, "saveregisters", 0, kEffect) /* overwrites them all, so that the frame holds */ \
                                             /* whatever they held */ \
  X(StackGuard, "stackguard", 0, kEffect)    /* the stack protector's pointer-sized secret */ \
  X(Opaque, "opaque", 1, kEffect)            /* its operand, hidden from every pass; also a */ \
                                             /* barrier that no memory access crosses */ \
  X(Query, "query", 1, kPure)                /* detail: Question. Only the optimiser meets it. */ \
  X(Trap, "trap", 0, kEffect)                /* detail: kBreakpoint */ \
  X(Closure, "closure", 1, 0)                /* the function at an Address, as a value; */ \
                                             /* detail: kDownward */ \
  X(Call, "call", 0, kEffect | kList)        /* callee, arguments; signatureOf(); detail: */ \
                                             /* call::Flags. Gives the first result, if any. */ \
  X(Assembly, "asm", 0, kEffect | kList)     /* inputs of Function::assemblies[immediate]; */ \
                                             /* gives its results as a call does */ \
  X(LandingPad, "landingpad", 0, kEffect)    /* follows the phis where calls unwind to, for */ \
                                             /* Function::handlers[immediate]; gives the */ \
                                             /* exception, and as result 1 an i32 selector */ \
  X(Result, "result", 1, 0)                  /* result `immediate` (from 1) of a call; these */ \
                                             /* follow their call directly */ \
  X(Jump, "jump", 0, kEffect | kTerminator) \
  X(Branch, "branch", 1, kEffect | kTerminator)   /* i1; edges: true, false, which differ */ \
  X(Switch, "switch", 1, kEffect | kTerminator)   /* up to 64 bits; edge 0 is the default, */ \
                                                  /* edge n + 1 is for words()[n] */ \
  X(JumpTable, "jumptable", 1, kEffect | kTerminator) /* pointer-sized index, in range; takes */ \
                                                  /* edge words()[index]; edges are distinct */ \
  X(IndirectJump, "goto", 1, kEffect | kTerminator)   /* address of a Label; edges are distinct */ \
  X(Invoke, "invoke", 0, kEffect | kTerminator)   /* directly follows a call and its results; */ \
                                                  /* edges: it returned, it unwound */ \
  X(Resume, "resume", 1, kEffect | kTerminator)   /* goes on unwinding with an exception */ \
  X(Return, "return", 0, kEffect | kTerminator | kList) \
  X(Unreachable, "unreachable", 0, kEffect | kTerminator)
// clang-format on

enum class Opcode : uint8_t {
#define TENON_NAME(name, text, operands, traits) name,
  TENON_OPCODES(TENON_NAME)
#undef TENON_NAME
};

struct OpcodeInfo {
  std::string_view text;
  uint8_t operandCount;
  uint8_t traits;
};

inline constexpr auto kOpcodes = [] {
  using namespace trait;
#define TENON_ROW(name, text, operands, traits) OpcodeInfo{text, operands, traits},
  return std::array{TENON_OPCODES(TENON_ROW)};
#undef TENON_ROW
}();

constexpr const OpcodeInfo& infoOf(Opcode opcode) { return kOpcodes[static_cast<size_t>(opcode)]; }

/// The column that passes ask for most, packed so that one load reads it.
inline constexpr auto kOpcodeTraits = [] {
  std::array<uint8_t, kOpcodes.size()> traits{};
  for (size_t i = 0; i < traits.size(); ++i) traits[i] = kOpcodes[i].traits;
  return traits;
}();

/// Details of divisions and of bit counts: promises that allow shorter code.
inline constexpr uint8_t kExact = 1;    ///< The remainder is zero.
inline constexpr uint8_t kNonZero = 1;  ///< The result for zero does not matter.
/// Of a shift of a vector: all lanes move equally far. Only lowering says so.
inline constexpr uint8_t kUniform = 1;
/// Of an FMulAdd: it must round only once. Otherwise it does so where the processor can.
inline constexpr uint8_t kFused = 1;
/// Of a Closure: a promise that it is not called once the function that made it has returned.
inline constexpr uint8_t kDownward = 1;
/// Of a Trap: it is for a debugger, which may let the program go on.
inline constexpr uint8_t kBreakpoint = 1;
/// Of a ThreadPointer: GuardPlace::Base::Kernel. Only lowering makes it.
inline constexpr uint8_t kOfKernel = 1;
/// The immediate of a MemCopy or a MemSet that must not become a call.
inline constexpr int32_t kInline = 1;
/// Of a LifetimeMarker: the local's contents are dead from here on. Otherwise its lifetime starts.
inline constexpr uint8_t kEndsLifetime = 1;

/// Neighbours are each other's negation.
enum class Condition : uint8_t { Eq, Ne, Slt, Sge, Sgt, Sle, Ult, Uge, Ugt, Ule };

constexpr Condition negated(Condition condition) {
  return static_cast<Condition>(static_cast<uint8_t>(condition) ^ 1);
}
/// The condition that gives the same answer once the operands are exchanged.
constexpr Condition swapped(Condition condition) {
  using enum Condition;
  return std::array{Eq, Ne, Sgt, Sle, Slt, Sge, Ugt, Ule, Ult, Uge}[static_cast<size_t>(condition)];
}
constexpr bool isEquality(Condition condition) { return condition <= Condition::Ne; }
constexpr bool isSigned(Condition condition) {
  return condition >= Condition::Slt && condition <= Condition::Sle;
}
constexpr Condition withoutSign(Condition condition) {
  constexpr int kDistance = int(Condition::Ult) - int(Condition::Slt);
  return isSigned(condition) ? Condition(int(condition) + kDistance) : condition;
}

/// One bit for each outcome that makes it true: equal 1, greater 2, less 4, unordered 8.
enum class FloatCondition : uint8_t {
  False,
  Oeq,
  Ogt,
  Oge,
  Olt,
  Ole,
  One,
  Ord,
  Uno,
  Ueq,
  Ugt,
  Uge,
  Ult,
  Ule,
  Une,
  True
};

constexpr FloatCondition negated(FloatCondition condition) {
  return static_cast<FloatCondition>(static_cast<uint8_t>(condition) ^ 15);
}
constexpr FloatCondition swapped(FloatCondition condition) {
  const auto bits = static_cast<uint8_t>(condition);
  return static_cast<FloatCondition>((bits & 9) | (bits & 2) << 1 | (bits & 4) >> 1);
}

/// `Exact` is `Current`, but raises the inexact exception: IEEE 754's roundToIntegralExact.
enum class Rounding : uint8_t { Down, Up, TowardZero, NearestAway, NearestEven, Current, Exact };
enum class Reduction : uint8_t { Add, Mul, And, Or, Xor, SMin, SMax, UMin, UMax };
/// By Reduction: what combines two lanes.
inline constexpr auto kReductionSteps = [] {
  using enum Opcode;
  return std::array{Add, Mul, And, Or, Xor, SMin, SMax, UMin, UMax};
}();

enum class Ordering : uint8_t { None, Relaxed, Acquire, Release, AcquireRelease, Sequential };
constexpr bool releases(Ordering ordering) { return ordering >= Ordering::Release; }
constexpr bool acquires(Ordering ordering) {
  return ordering >= Ordering::Acquire && ordering != Ordering::Release;
}
/// Any other update is a loop around CompareExchange.
enum class AtomicOperation : uint8_t { Exchange, Add, Sub, And, Or, Xor };

/// How an instruction touches memory. `Access{}` is a plain access to any address.
struct Access {
  static constexpr unsigned kMaxAlignmentLog2 = 7;
  uint8_t alignmentLog2 : 3;  ///< Of the address accessed; for a copy, of both addresses.
  uint8_t isVolatile : 1;
  Ordering ordering : 3;
  uint8_t isNonLocal : 1;  ///< It is a cost of nesting. Only counts and comments care.

  constexpr bool isPlain() const { return (isVolatile == 0) & (ordering == Ordering::None); }
  /// The access to the part that lies `offset` bytes in.
  constexpr Access at(uint64_t offset) const {
    Access part = *this;
    part.alignmentLog2 = std::countr_zero(offset | 1ULL << alignmentLog2);
    return part;
  }
};

namespace call {
enum Flags : uint8_t {
  kMayBeTail = 1,   ///< The callee touches nothing in the caller's frame.
  kMustBeTail = 2,  ///< The caller's frame must be gone before the callee starts.
  kNoReturn = 4,
  kCold = 8,
  kReturnsTwice = 16,
  kReadsOnly = 32,  ///< Writes no memory that the caller can see.
  kChosen = 64,     ///< Uses the convention that the options chose, in place of the platform's.
  kCollects = 128,  ///< The callee may walk the stack from this frame, and move references.
};
}

}  // namespace tenon
