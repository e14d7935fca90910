// The words and defaults of the text form, which the reader and the printer must agree on.
//
// A table of names is indexed by the enumerator, or for flags by the bit's position. An empty name
// is the default, which is never written.
#pragma once

#include <algorithm>
#include <array>
#include <string_view>

#include "tenon/ir/function.h"

#include "tenon/ir/support/word_list.h"

namespace tenon::text {

inline constexpr unsigned kFormatVersion = 1;

template <class... Words>
constexpr auto names(Words... words) {
  return std::array<std::string_view, sizeof...(Words)>{words...};
}

inline constexpr auto kLinkages = names("", "weak", "common", "internal", "private");
inline constexpr auto kVisibilities = names("", "hidden", "protected");
inline constexpr auto kThreadModels = names("", "initialexec", "localexec");
inline constexpr auto kSymbolKinds = names("", "function", "data", "label");
inline constexpr auto kExtensions = names("", "zeroext", "signext");
inline constexpr auto kConventions =
    names("", "softfloat", "win64", "preservemost", "preserveall", "preservenone", "nocallersaved");
inline constexpr auto kCallFlags =
    names("maytail", "musttail", "noreturn", "cold", "returnstwice", "readonly", "", "collects");
inline constexpr auto kConditions =
    names("eq", "ne", "slt", "sge", "sgt", "sle", "ult", "uge", "ugt", "ule");
inline constexpr auto kFloatConditions =
    names("never", "oeq", "ogt", "oge", "olt", "ole", "one", "ord", "uno", "ueq", "ugt", "uge",
          "ult", "ule", "une", "always");
inline constexpr auto kCheckedOperations = names("sadd", "uadd", "ssub", "usub", "smul", "umul");
inline constexpr auto kRoundings =
    names("down", "up", "tozero", "away", "even", "current", "exact");
inline constexpr auto kOrderings =
    names("plain", "relaxed", "acquire", "release", "acqrel", "seqcst");
inline constexpr auto kAtomicOperations = names("xchg", "add", "sub", "and", "or", "xor");
inline constexpr auto kReductions =
    names("add", "mul", "and", "or", "xor", "smin", "smax", "umin", "umax");
inline constexpr auto kHalves = names("low", "high");
inline constexpr auto kLifetimeBounds = names("start", "end");
inline constexpr auto kDivisionPromises = names("", "exact");
inline constexpr auto kClosurePromises = names("", "downward");
inline constexpr auto kFusings = names("", "fused");
inline constexpr auto kTraps = names("", "breakpoint");
inline constexpr auto kCountPromises = names("", "nonzero");

/// A word that sets a boolean field.
template <class Owner>
struct FlagWord {
  std::string_view name;
  bool Owner::* field;
};
inline constexpr std::array kSymbolFlags{FlagWord<Symbol>{"threadlocal", &Symbol::isThreadLocal},
                                         FlagWord<Symbol>{"imagelocal", &Symbol::isImageLocal},
                                         FlagWord<Symbol>{"odr", &Symbol::hasOneMeaning},
                                         FlagWord<Symbol>{"kept", &Symbol::isKept},
                                         FlagWord<Symbol>{"retained", &Symbol::isRetained},
                                         FlagWord<Symbol>{"ifunc", &Symbol::isIndirect}};
inline constexpr std::array kFunctionFlags{
    FlagWord<Function>{"cold", &Function::isCold},
    FlagWord<Function>{"framepointer", &Function::needsFramePointer},
    FlagWord<Function>{"stackprotector", &Function::needsStackProtector},
    FlagWord<Function>{"noredzone", &Function::forbidsRedZone},
    FlagWord<Function>{"once", &Function::runsOnce},
    FlagWord<Function>{"noinline", &Function::forbidsInlining},
    FlagWord<Function>{"nojumptables", &Function::forbidsJumpTables},
    FlagWord<Function>{"nobuiltins", &Function::forbidsBuiltins},
    FlagWord<Function>{"strictfloat", &Function::isStrictFloat},
    FlagWord<Function>{"realignstack", &Function::realignsStack},
    FlagWord<Function>{"branchtargets", &Function::marksBranchTargets},
    FlagWord<Function>{"checks", &Function::hasChecks},
    FlagWord<Function>{"pieces", &Function::isSplitIntoPieces}};

/// The names of the values of Instruction::detail; none if it is unused, an Access or call flags.
constexpr std::span<const std::string_view> detailNames(Opcode opcode) {
  switch (opcode) {
    case Opcode::Compare: return kConditions;
    case Opcode::FCompare: return kFloatConditions;
    case Opcode::FloatHalf: return kHalves;
    case Opcode::FMulAdd: return kFusings;
    case Opcode::FRound: return kRoundings;
    case Opcode::Reduce: return kReductions;
    case Opcode::LifetimeMarker: return kLifetimeBounds;
    case Opcode::SDiv:
    case Opcode::UDiv: return kDivisionPromises;
    case Opcode::LeadingZeros:
    case Opcode::TrailingZeros: return kCountPromises;
    case Opcode::Closure: return kClosurePromises;
    case Opcode::Trap: return kTraps;
    default: return {};
  }
}

constexpr bool isAtomic(Opcode opcode) {
  return opcode == Opcode::AtomicUpdate || opcode == Opcode::CompareExchange ||
         opcode == Opcode::Fence;
}
constexpr bool isLoadOrStore(Opcode opcode) {
  return opcode == Opcode::Load || opcode == Opcode::Store;
}
constexpr bool mayBeInline(Opcode opcode) {
  return opcode == Opcode::MemCopy || opcode == Opcode::MemSet;
}
constexpr bool hasAccess(Opcode opcode) {
  return isLoadOrStore(opcode) || isAtomic(opcode) || mayBeInline(opcode) ||
         opcode == Opcode::MemMove;
}
constexpr Ordering defaultOrdering(Opcode opcode) {
  return isAtomic(opcode) ? Ordering::Sequential : Ordering::None;
}
inline constexpr int32_t kDefaultAllocaAlignment = 16;

/// The alignment that a memory access has unless its text gives one.
inline uint32_t defaultAlignment(const Function& function, const Instruction& access) {
  const Type type = access.is(Opcode::Store) ? function.typeOf(access.operands[1]) : access.type;
  return naturalAlignment(type, function.pointerType());
}

/// The types in an instruction, one letter for the result and then one for each operand:
///   v  none          p  a pointer       b  an i1       c  an i8       l  an i64
///   T  one type that all the T's share                 ?  any type, which must be evident
///   e  a lane of T   m  T's truth()     s  T's, or else an i1
///   n  T with any number of lanes
/// Not for calls, phis and returns, whose operands are lists.
constexpr std::string_view typePattern(Opcode opcode) {
  switch (opcode) {
    using enum Opcode;
    case Compare:
    case FCompare: return "mTT";
    case Select: return "TsTT";
    case Splat: return "Te";
    case ExtractLane:
    case Reduce: return "eT";
    case InsertLane: return "TTe";
    case Shuffle: return "nTT";
    case MaskedLoad: return "Tpm";
    case MaskedStore: return "vpTm";
    case Intrinsic: return "T???";
    case SignBits:
    case ZeroExtend:
    case SignExtend:
    case Truncate:
    case Bitcast:
    case FloatHalf:
    case JoinHalves:
    case FConvert:
    case SignedToFloat:
    case UnsignedToFloat:
    case FloatToSigned:
    case FloatToUnsigned:
    case ToReference:
    case Result: return "T??";
    case FromReference: return "p?";
    case Derive: return "TTp";
    case Load:
    case AtomicUpdate:
    case CompareExchange: return "TpTT";
    case Closure: return "Tp";
    case Store: return "vp?";
    case MemCopy:
    case MemMove: return "vppp";
    case MemSet: return "vpcp";
    case Fence:
    case InstructionFence:
    case Trap:
    case SaveRegisters:
    case Prefetch:
    case LifetimeMarker:
    case StackRestore:
    case VaStart:
    case Jump:
    case JumpTable:
    case IndirectJump:
    case Invoke:
    case Resume:
    case Unreachable: return "vp";
    case CycleCount: return "l";
    case LandingPad:
    case ThreadAddress:
    case ThreadPointer:
    case CallFrameAddress:
    case StackAllocate:
    case StackSave:
    case StackGuard:
    case OutgoingAddress:
    case FrameAddress:
    case ReturnAddress: return "pp";
    case Branch: return "vb";
    case Switch: return "v?";
    default: return "TTTT";
  }
}

constexpr bool isNameCharacter(char c) {
  return isDigit(c) || (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || c == '_' || c == '.' ||
         c == '$';
}

}  // namespace tenon::text
