// What an instruction or a constant expression does, as a reader decodes it.
#pragma once

#include <string_view>

#include "tenon/ir/opcode.h"

namespace tenon::ll {

struct Operation {
  /// Which operands it takes.
  enum class Form : uint8_t {
    // These only compute a value, so they may also be constant expressions.
    IntegerBinary,
    FloatBinary,
    FloatRemainder,
    FloatNegate,
    IntegerCompare,
    FloatCompare,
    Select,
    Convert,
    PointerToInteger,
    IntegerToPointer,
    Bitcast,
    Freeze,
    ElementPointer,
    ExtractValue,
    InsertValue,
    ExtractElement,
    InsertElement,
    Shuffle,
    // These need a function around them.
    Phi,
    Alloca,
    Load,
    Store,
    AtomicUpdate,
    CompareExchange,
    Fence,
    VaArg,
    Call,
    TailCall,
    MustTailCall,
    NoTailCall,
    LandingPad,
    // These end a block.
    Invoke,
    Branch,
    Switch,
    IndirectBranch,
    CallBranch,
    Return,
    Unreachable,
    Resume,
    Funclet,  ///< Windows' way with exceptions.
  };
  Form form;
  Opcode opcode = Opcode::Undefined;

  bool isPure() const { return form < Form::Phi; }
};

/// The flags of an operation that change its translation.
enum : uint8_t {
  kIsExact = 1,
  kIsDisjoint = 2,
  kIsVolatile = 4,
  kIsAtomic = 8,
  kIsNonNegative = 16,
  kIsNoSignedWrap = 32
};

/// What an `atomicrmw` does: one of Tenon's own updates, or else an intrinsic in a loop.
struct Update {
  AtomicOperation operation;
  const char* intrinsic = nullptr;
};

/// In the order of FloatCondition. Even in bitcode, a strict comparison spells its condition.
inline constexpr std::string_view kFloatConditionNames[] = {
    "false", "oeq", "ogt", "oge", "olt", "ole", "one", "ord",
    "uno",   "ueq", "ugt", "uge", "ult", "ule", "une", "true"};

}  // namespace tenon::ll
