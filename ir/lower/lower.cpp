// The legaliser's driver: finds what the target cannot select, and picks the expansion for it.
//
// New instructions go to the end of the function's array, so "everything not yet looked at" is a
// range of ids. Each round goes through the notable ones there and expands what it finds, until a
// round adds nothing. Vectors come first in each round, since what is left of them may be scalars.
// Expansions ignore which types the target has. Only when they are done are the missing types split
// into limbs, which by then meet just the basic operations; and what that emits is scanned in turn.
#include "tenon/ir/lower/lower.h"

#include "tenon/ir/analysis/notes.h"
#include "tenon/ir/derived_operations.h"
#include "tenon/ir/lower/expansions.h"

namespace tenon {
namespace {

using enum Opcode;

class Legalizer {
 public:
  Legalizer(Function& function, const Capabilities& target)
      : function_(function), b_(function, target) {}

  void run() {
    assert(areNotesRight(function_));
    if (function_.needsStackProtector) protectStack(b_);
    scan();
    inlineLibraryCalls(b_, libraryCalls_);
    if (hasVectors_ && b_.vectorBits != 0) findVectorIdioms(b_);
    do {
      if (hasNewVectorWork()) vectorsScanned_ = lowerVectors(b_, vectorsScanned_);
      // Backwards, so that splitting a block many times moves each instruction once.
      for (; !refused_.empty(); refused_.pop_back()) {
        if (function_[refused_.back()].block) rewrite(refused_.back());
      }
      if (isScanned() && hasMissingTypes_) {
        splitIntoLimbs(b_);
        hasMissingTypes_ = false;
      }
      scan();
    } while (!refused_.empty() || hasMissingTypes_ || hasNewVectorWork());
    function_.resolveAliases();
  }

 private:
  bool isScanned() const { return scanned_ == function_.instructions.size(); }
  bool hasNewVectorWork() const {
    return hasVectors_ && vectorsScanned_ != function_.instructions.size();
  }

  void scan() {
    const size_t first = std::exchange(scanned_, function_.instructions.size());
    for (const Value value : notableInstructions(function_, first)) {
      const Instruction& instruction = function_[value];
      if (!b_.hasType(instruction.type)) hasMissingTypes_ = true;
      hasVectors_ |= instruction.type.isVector();
      if (instruction.block && needsExpansion(value)) refused_.push_back(value);
    }
  }

  bool needsExpansion(Value value) {
    const Instruction& instruction = function_[value];
    const auto typeOfOperand = [&](int i) { return function_.typeOf(instruction.operands[i]); };
    // clang-format off
    switch (instruction.opcode) {
      case Add: case Sub: case Mul: case Shl: case LShr: case AShr:
        return instruction.type == kI1;
      case Compare:
        return typeOfOperand(0) == kI1;
      case Select:
        return instruction.type.isFloatOrVector() && isRefusedSelect(b_, instruction);
      case Load:
        return isRefusedAccess(instruction, instruction.type);
      case Store:
        return isRefusedAccess(instruction, typeOfOperand(1));
      case AtomicUpdate:
        if (instruction.immediate != static_cast<int32_t>(AtomicOperation::Exchange) &&
            !b_.selects(instruction, b_.word)) return true;
        [[fallthrough]];
      case CompareExchange:
        return !(isRegisterInteger(instruction.type) || (instruction.type == kF128 && b_.exchangesDoubleWords())) || isUnderAligned(instruction.access(), instruction.type) ||
               instruction.type.bits() < b_.target.narrowestAtomic.bits();
      case MemCopy: case MemMove: case MemSet: case LifetimeMarker: case Resume:
        return true;
      case SMin: case SMax: case UMin: case UMax: case Abs: case SAddSat: case UAddSat:
      case SSubSat: case USubSat: case FMin: case FMax:
        return !instruction.type.isVector();
      case StackGuard:
        return function_.module->demands.guard.base == GuardPlace::Base::Symbol ||
               !b_.selects(instruction, kVoid);
      case CycleCount:
        return !b_.hasType(kI64);
      case FRound:
        return (function_.isStrictFloat && b_.target.roundsByConverting) ||
               !b_.selects(instruction, instruction.type);
      case Call:
        if (mayBeInlinedLibraryCall(function_, value)) libraryCalls_.push_back(value);
        return false;
      case SDiv: case UDiv: case SRem: case URem:
        return isReciprocalKnown(function_, function_.resolve(instruction.operands[1])) ||
               !b_.selects(instruction, instruction.type);
      case Bitcast:
        // A float that the target lacks is held as an integer already.
        if (!b_.hasType(Type::floating(instruction.type.bits()))) return false;
        [[fallthrough]];
      case SMulHigh: case UMulHigh: case RotateRight: case Popcount: case LeadingZeros:
      case TrailingZeros: case ByteSwap: case BitReverse: case FloatHalf: case JoinHalves:
      case FAdd: case FSub: case FMul: case FDiv: case FMulAdd: case FNeg: case FAbs: case FSqrt:
      case FCompare: case FConvert: case SignedToFloat: case UnsignedToFloat:
      case FloatToSigned: case FloatToUnsigned:
        return !b_.selects(instruction, typeOfOperand(0));
      default:
        return false;
    }
    // clang-format on
  }

  bool isRegisterInteger(Type type) const {
    return type.isInteger() && type != kI1 && b_.hasType(type);
  }

  bool isRefusedAccess(const Instruction& instruction, Type type) {
    const Access access = instruction.access();
    if (access.ordering != Ordering::None) {
      const bool readsTwoWords = instruction.is(Load) && type == kF64 && b_.word == kI32;
      return (!isRegisterInteger(type) && !readsTwoWords) || isUnderAligned(access, type);
    }
    if (type == kI1) return true;
    if (!b_.hasType(type)) {
      hasMissingTypes_ = true;
      return false;
    }
    return isUnderAligned(access, type) &&
           !b_.target.supportsAccess({instruction.opcode, instruction.detail, type}, type);
  }

  void rewrite(Value value) {
    for (Value& operand : function_.operands(value)) operand = function_.resolve(operand);
    b_.insertBefore(value);
    if (const Value replacement = expand(value)) {
      function_.replace(value, replacement);
    } else {
      function_.remove(value);
    }
  }

  void expandResume(Value exception) {
    const Module& module = *function_.module;
    // Under ARM's ABI, C++'s personality has noted the cleanup, and must be told of its end.
    if (b_.target.dialect.hasArmUnwinder && function_.personality &&
        module.symbols[function_.personality].name == kCxxPersonality) {
      b_.callLibrary("__cxa_end_cleanup", kVoid, {}, call::kNoReturn);
    } else {
      b_.callLibrary("_Unwind_Resume", kVoid, {exception}, call::kNoReturn);
    }
    b_.unreachable();
  }

  Value expand(Value at) {
    const Instruction instruction = function_[at];
    // clang-format off
    switch (instruction.opcode) {
      case Add: case Sub: case Mul: case Shl: case LShr: case AShr: case Compare:
        return expandBooleanOperation(b_, instruction);
      case LifetimeMarker:
        return {};
      case SMulHigh: case UMulHigh:
        return expandMulHigh(b_, instruction);
      case SDiv: case UDiv: case SRem: case URem:
        return expandDivision(b_, instruction, at);
      case SMin: case SMax: case UMin: case UMax: case Abs: case SAddSat: case UAddSat:
      case SSubSat: case USubSat:
        return derive(b_, instruction.opcode, instruction.operands[0], instruction.operands[1]);
      case RotateRight:
        return expandRotate(b_, instruction);
      case Popcount: case LeadingZeros: case TrailingZeros: case ByteSwap: case BitReverse:
        return expandBitOperation(b_, instruction);
      case Select:
        return expandSelect(b_, at);
      case Bitcast: case FloatHalf: case JoinHalves:
        return expandReinterpretation(b_, instruction);
      case FConvert:
        return expandFloatResize(b_, instruction);
      case SignedToFloat: case UnsignedToFloat:
        return expandIntegerToFloat(b_, instruction);
      case FloatToSigned: case FloatToUnsigned:
        return expandFloatToInteger(b_, instruction);
      case Load: case Store:
        if (instruction.access().ordering == Ordering::None) return expandAccess(b_, instruction);
        [[fallthrough]];
      case AtomicUpdate: case CompareExchange:
        return expandAtomic(b_, instruction, at);
      case MemCopy: case MemMove: case MemSet:
        expandFill(b_, instruction, at);
        return {};
      case Resume:
        expandResume(instruction.operands[0]);
        return {};
      case CycleCount:
        return b_.constant(kI64, 0);
      case StackGuard:
        return expandStackGuard(b_);
      default:
        return expandFloatOperation(b_, instruction);
    }
    // clang-format on
  }

  Function& function_;
  Lowering b_;
  size_t scanned_ = 0;
  Vector<Value> refused_;
  Vector<Value> libraryCalls_;
  bool hasMissingTypes_ = false;
  bool hasVectors_ = false;
  size_t vectorsScanned_ = 0;
};

}  // namespace

void legalize(Function& function, const Capabilities& target) { Legalizer(function, target).run(); }

}  // namespace tenon
