// What a target can do by itself. The lowering passes rewrite everything else.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "tenon/ir/function.h"

namespace tenon {

/// The size of vector that every vector unit handles in full.
inline constexpr unsigned kBasicBits = 128;

/// The cheapest place for a vector unit to extend lanes.
enum class Widening : uint8_t { ByShuffles, InLoads, InArithmetic };

/// Lowering leaves only i1, i8, i16, i32 and, with 64-bit pointers, i64; and the float types for
/// which supports() accepts a Load. Every target selects these, for each such type:
///
/// - constants, Phi, Load, Store, Call, Result, Return, Opaque, and all terminators but Switch and
///   Resume;
/// - on integers: Add, Sub, Mul, And, Or, Xor, the shifts, Compare, Select, ZeroExtend, SignExtend
///   and Truncate. Of these an i1 meets only And, Or, Xor, Select and the three conversions;
/// - AtomicUpdate with Exchange, CompareExchange, Fence, Prefetch, Trap, CycleCount (if it has an
///   i64), and the operations on the stack, the frame and threads.
///
/// MemCopy, MemMove and MemSet never reach a target. About anything else, it is asked.
class Capabilities {
 public:
  virtual ~Capabilities() = default;

  /// Whether the target selects `instruction`, whose first operand has type `operand`, in a
  /// function with these features. Lowering also asks about Load and Select of floats, and about
  /// loads and stores below their natural alignment. It tries a refused integer operation at 32 and
  /// 64 bits before it expands it.
  ///
  /// Look only at the opcode, the detail, the type and an AtomicUpdate's operation. In a question
  /// about a Load or a Store, both types are the one accessed.
  virtual bool supports(const Instruction& instruction, Type operand, Features features) const = 0;

  /// The size of its vector registers; 0 if it has none. Lowering leaves only vectors that fit one,
  /// and whose lanes are a power of two. A smaller one fills the low part, and the rest is unknown.
  virtual unsigned vectorBits(Features /*features*/) const { return 0; }
  /// Like supports(), if either type is such a vector. It must accept Splat, ExtractLane,
  /// InsertLane, Shuffle and a Bitcast between vectors; and at 128 bits or fewer, Add, Sub, the
  /// bitwise operations, Select, the resizing of integers, and some comparison for equal and
  /// greater.
  virtual bool supportsVector(const Instruction& /*instruction*/, Type /*operand*/,
                              Features /*features*/) const {
    return false;
  }
  virtual Widening widening(Features /*features*/) const { return Widening::ByShuffles; }
  /// Whether any Shuffle of one vector's bytes is one instruction.
  virtual bool shufflesBytes(Features /*features*/) const { return false; }

  /// The same for a Load or a Store of `type`, which may be below its natural alignment.
  bool supportsAccess(const Instruction& access, Type type) const {
    return (!isStrictlyAligned || 1U << access.access().alignmentLog2 >= type.bytes()) &&
           supports(access, type, 0);
  }

  /// A function of libgcc, and which of its results is wanted.
  struct Helper {
    std::string name;
    unsigned result = 0;
  };
  /// For a division or a conversion that the target's libgcc does not know by the usual name.
  virtual std::optional<Helper> ownHelper(const Instruction& /*instruction*/,
                                          Type /*operand*/) const {
    return std::nullopt;
  }

  /// The widest type that one Load and Store copy, if they may at the copy's alignment.
  Type widestCopy;
  /// A narrower AtomicUpdate or CompareExchange is done to the word of this type around it.
  Type narrowestAtomic = kI8;
  /// The most stores that a copy or fill of known length expands to.
  unsigned inlineStoreLimit = 8;
  /// Whether a load or store adds a register, shifted by the size accessed, to its base.
  bool hasScaledIndex = false;
  /// Whether such an address can have a constant offset as well, and any scale up to 8.
  bool hasIndexWithOffset = false;
  /// Whether a comparison can depend on the one before it, so that `a and b` sets the flags.
  bool chainsComparisons = false;
  /// Whether FRound goes through an integer, which raises exceptions that strict code must not see.
  bool roundsByConverting = false;
  /// As in Demands.
  bool isStrictlyAligned = false;
  bool avoidsFloatRegisters = false;
  /// About how many general registers hold values.
  unsigned generalRegisters = 14;
  CDialect dialect;
  /// libgcc's helpers take floats in general registers.
  bool hasSoftFloatHelpers = false;
  /// Whether libgcc converts to and from f16.
  bool hasHalfHelpers = true;
};

}  // namespace tenon
