// Lowers one instruction at a time for each mock target, and runs the result on edge values.
#include <fmt/core.h>
#include <gtest/gtest.h>

#include <random>

#include "tenon/ir/builder.h"
#include "tenon/ir/lower/lower.h"
#include "tenon/ir/support/float_format.h"
#include "tenon/ir/text/text.h"
#include "tenon/ir/verifier.h"
#include "tenon/tests/ir/lower/mock_target.h"

namespace tenon::test {
namespace {

using enum Opcode;
using Values = Interpreter::Values;

constexpr std::array kWidths{1U, 3U, 8U, 9U, 16U, 24U, 32U, 40U, 63U, 64U, 65U, 120U, 128U, 200U};
constexpr std::array kFloats{kF16, kF32, kF64, kF80, kF128};

std::string show(const WideInt& value) {
  std::string text;
  for (const uint64_t word : value.words()) text.insert(0, fmt::format("{:016x}", word));
  return "0x" + text;
}

/// Numbers at which carries, signs and roundings change.
class Samples {
 public:
  WideInt next(Type type) { return type.isFloat() ? nextFloat(type) : nextInteger(type.bits()); }
  unsigned below(unsigned limit) { return random_() % limit; }

 private:
  WideInt nextInteger(unsigned bits) {
    const WideInt one(bits, 1);
    std::vector<uint64_t> words((bits + 63) / 64);
    for (uint64_t& word : words) word = random_();
    const auto nearEdge = [&] {
      const unsigned edge =
          below(2) != 0 ? below(bits) : std::min(bits, 32U << below(3)) - below(2);
      return (one << edge) + WideInt(bits, below(3)) - one;
    };
    switch (below(7)) {
      case 0: return {bits, words};
      case 1: return WideInt(bits, words) >> below(bits);
      case 2: return WideInt(bits, below(5)) - WideInt(bits, 2);
      case 3: return -nearEdge();
      case 4: {  // About halfway between two floats.
        const WideInt top = one << (bits - 1 - below(std::min(bits, 2U)));
        return top + (top >> precisionOf(kFloats[below(kFloats.size())])) + WideInt(bits, below(2));
      }
      default: return nearEdge();
    }
  }

  WideInt nextFloat(Type type) {
    ExactFloat number{.isNegative = below(3) == 0, .significand = nextInteger(8U << below(5))};
    if (below(10) == 0) number.kind = ExactFloat::Kind(1 + below(2));
    if (below(2) == 0) number.exponent = static_cast<int>(below(140)) - 70;
    return encodeFloat(number, type);
  }

  std::mt19937_64 random_{1};
};

/// A function that loads the operands of one instruction from a buffer, and stores its result.
class Probe {
 public:
  /// The last operand is `constant`, if there is one.
  Probe(const MockTarget& target, Instruction instruction, Type operand,
        const std::optional<WideInt>& constant = {})
      : instruction_(instruction),
        operand_(operand),
        constant_(constant),
        module_(target.pointerBits),
        function_(module_, module_.intern("probe")) {
    const std::array parameters{tenon::Parameter{module_.pointerType}};
    function_.setSignature({parameters});
    Builder b(function_);
    const Value buffer = b.parameter(0, module_.pointerType);
    for (unsigned i = 0; i < count(); ++i) {
      instruction.operands[i] = isConstant(i) ? function_.constant(operand, constant->words())
                                              : b.load(typeOf(i), buffer, kSlot * i, aligned(1));
    }
    b.store(buffer, kSlot * count(), b.emitUnfolded(instruction), aligned(1));
    b.returnValues({});
    legalize(function_, target);
    verify(function_);
    EXPECT_EQ(target.findIllegal(function_), "") << describe(target);
  }

  void check(const MockTarget& target, Samples& samples, unsigned rounds) {
    Interpreter interpreter(module_, target.runtime());
    AddressSpace& memory = interpreter.memory();
    const uint64_t buffer = memory.allocate(kSlot * count() + instruction_.type.bytes(), 1);
    for (unsigned round = 0; round < rounds; ++round) {
      const Values operands = draw(samples);
      const auto expected = evaluate(instruction_, operand_, operands);
      if (!expected) continue;
      std::string shown;
      for (unsigned i = 0; i < count(); ++i) {
        memory.store(buffer + kSlot * i, operands[i]);
        shown += " " + show(operands[i]);
      }
      interpreter.runScalar(function_, {buffer});
      const WideInt actual = memory.load(buffer + kSlot * count(), instruction_.type.bits());
      if (isNaN(actual) && isNaN(*expected)) continue;
      ASSERT_EQ(show(actual), show(*expected)) << "of" << shown << " in " << describe(target);
    }
  }

 private:
  static constexpr int kSlot = 32;

  unsigned count() const { return infoOf(instruction_.opcode).operandCount; }
  bool isConstant(unsigned i) const { return constant_ && i + 1 == count(); }
  Type typeOf(unsigned i) const { return instruction_.is(Select) && i == 0 ? kI1 : operand_; }
  bool isNaN(const WideInt& bits) const {
    return instruction_.type.isFloat() &&
           decodeFloat(bits, instruction_.type).kind == ExactFloat::Kind::NaN;
  }

  Values draw(Samples& samples) const {
    Values operands;
    for (unsigned i = 0; i < count(); ++i) operands.push_back(samples.next(typeOf(i)));
    if (instruction_.is(Shl) || instruction_.is(LShr) || instruction_.is(AShr)) {
      operands[1] = WideInt(operand_.bits(), samples.below(operand_.bits()));
    } else if (count() == 2 && samples.below(8) == 0) {
      operands[1] = operands[0];
    }
    if (constant_) operands.back() = *constant_;
    // Make a dividend a multiple of its divisor, or just miss that.
    if (infoOf(instruction_.opcode).traits & trait::kMayTrap && !operands[1].isZero()) {
      const Instruction remainder{instruction_.is(SDiv) || instruction_.is(SRem) ? SRem : URem, 0,
                                  operand_};
      const auto rest = evaluate(remainder, operand_, operands);
      const unsigned miss = instruction_.detail == kExact ? 0 : samples.below(3);
      if (rest && miss < 2) operands[0] = operands[0] - *rest - WideInt(operand_.bits(), miss);
    }
    return operands;
  }

  std::string describe(const MockTarget& target) const {
    return fmt::format("{} {} from {} to {} bits for {}\n{}", infoOf(instruction_.opcode).text,
                       instruction_.detail, operand_.bits(), instruction_.type.bits(),
                       target.name(), printFunction(function_));
  }

  Instruction instruction_;
  Type operand_;
  std::optional<WideInt> constant_;
  Module module_;
  Function function_;
};

class Legalize : public testing::TestWithParam<MockTarget> {
 protected:
  void check(Instruction instruction, Type operand, unsigned rounds = 40,
             const std::optional<WideInt>& constant = {}) {
    if (HasFailure()) return;
    Probe(GetParam(), instruction, operand, constant).check(GetParam(), samples_, rounds);
  }

  /// With variables, then with several constants as the last operand.
  void checkWithConstants(Instruction instruction, Type operand, unsigned rounds = 40) {
    check(instruction, operand, rounds);
    for (int i = 0; i < 6; ++i) check(instruction, operand, rounds / 4, samples_.next(operand));
  }

  std::vector<Type> floats() const {
    std::vector<Type> types;
    for (const Type type : kFloats) {
      if (type == kF16 || GetParam().has(type)) types.push_back(type);
    }
    return types;
  }

  Samples samples_;
};

TEST_P(Legalize, KeepsArithmeticAtEveryWidth) {
  for (const unsigned bits : kWidths) {
    const Type type = Type::integer(bits);
    for (const Opcode opcode : {Add, Sub, Mul, SMulHigh, UMulHigh, And, Or, Xor, Select}) {
      checkWithConstants({opcode, 0, type}, type);
    }
  }
}

TEST_P(Legalize, KeepsShiftsAndRotationsAtEveryWidth) {
  for (const unsigned bits : kWidths) {
    const Type type = Type::integer(bits);
    for (const Opcode opcode : {Shl, LShr, AShr, RotateRight}) {
      check({opcode, 0, type}, type, opcode == RotateRight && bits > 128 ? 4 : 40);
      for (const unsigned amount : {0U, 1U, 31U, 32U, 33U, 64U, 96U, bits - 1}) {
        if (amount < bits) check({opcode, 0, type}, type, 3, WideInt(bits, amount));
      }
    }
  }
}

TEST_P(Legalize, KeepsComparisonsAtEveryWidth) {
  for (const unsigned bits : kWidths) {
    for (uint8_t condition = 0; condition <= uint8_t(Condition::Ule); ++condition) {
      checkWithConstants({Compare, condition, kI1}, Type::integer(bits));
    }
  }
}

TEST_P(Legalize, KeepsExtensionsAndTruncations) {
  for (const unsigned narrow : kWidths) {
    for (const unsigned wide : kWidths) {
      if (narrow >= wide) continue;
      check({ZeroExtend, 0, Type::integer(wide)}, Type::integer(narrow), 8);
      check({SignExtend, 0, Type::integer(wide)}, Type::integer(narrow), 8);
      check({Truncate, 0, Type::integer(narrow)}, Type::integer(wide), 8);
    }
  }
}

TEST_P(Legalize, KeepsBitCountsAndReversals) {
  for (const unsigned bits : kWidths) {
    const Type type = Type::integer(bits);
    for (const Opcode opcode : {Popcount, LeadingZeros, TrailingZeros, BitReverse}) {
      check({opcode, 0, type}, type);
    }
    check({LeadingZeros, kNonZero, type}, type);
    check({TrailingZeros, kNonZero, type}, type);
  }
  for (const unsigned bits : {16, 32, 48, 64, 128, 160}) {
    check({ByteSwap, 0, Type::integer(bits)}, Type::integer(bits));
  }
}

TEST_P(Legalize, KeepsDivisionsAtEveryWidth) {
  for (const unsigned bits : kWidths) {
    const Type type = Type::integer(bits);
    const bool loops = bits > 2 * GetParam().pointerBits;
    for (const Opcode opcode : {SDiv, UDiv, SRem, URem}) {
      check({opcode, 0, type}, type, loops ? 8 : 40);
    }
  }
}

TEST_P(Legalize, KeepsDivisionsByConstants) {
  for (const unsigned bits : {1U, 3U, 8U, 16U, 24U, 32U, 63U, 64U, 65U, 128U}) {
    const Type type = Type::integer(bits);
    Values divisors;
    for (const int small : {1, 2, 3, 7, 10, 14, 16, 641, -1, -2, -7}) {
      divisors.push_back(WideInt(64, small).signExtended(bits));
    }
    for (int i = 0; i < 12; ++i) divisors.push_back(samples_.next(type));
    divisors.push_back(WideInt(bits, 1) << (bits - 1));
    for (const WideInt& divisor : divisors) {
      for (const Opcode opcode : {SDiv, UDiv, SRem, URem})
        check({opcode, 0, type}, type, 12, divisor);
      for (const Opcode opcode : {SDiv, UDiv}) check({opcode, kExact, type}, type, 4, divisor);
    }
  }
}

TEST_P(Legalize, KeepsFloatArithmetic) {
  for (const Type type : floats()) {
    for (const Opcode opcode : {FAdd, FSub, FMul, FDiv, FMulAdd, FNeg, FAbs, FSqrt, Select}) {
      check({opcode, 0, type}, type);
    }
    for (uint8_t rounding = 0; rounding <= uint8_t(Rounding::Current); ++rounding) {
      check({FRound, rounding, type}, type);
    }
    for (uint8_t condition = 0; condition <= uint8_t(FloatCondition::True); ++condition) {
      check({FCompare, condition, kI1}, type);
    }
    check({Bitcast, 0, Type::integer(type.bits())}, type);
    check({Bitcast, 0, type}, Type::integer(type.bits()));
  }
}

TEST_P(Legalize, RoundsConversionsOnce) {
  for (const Type type : floats()) {
    for (const Type other : floats()) {
      if (other != type) check({FConvert, 0, other}, type);
    }
    for (const unsigned bits : kWidths) {
      const Type integer = Type::integer(bits);
      for (const Opcode opcode : {SignedToFloat, UnsignedToFloat})
        check({opcode, 0, type}, integer, 80);
      for (const Opcode opcode : {FloatToSigned, FloatToUnsigned})
        check({opcode, 0, integer}, type, 80);
    }
  }
}

INSTANTIATE_TEST_SUITE_P(Mock, Legalize, testing::ValuesIn(allMockTargets()),
                         [](const auto& test) { return test.param.name(); });

}  // namespace
}  // namespace tenon::test
