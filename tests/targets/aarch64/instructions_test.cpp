// Checks the instruction table, and the expansions and peepholes that produce its rows.
#include "tenon/targets/aarch64/instructions.h"

#include <gtest/gtest.h>

#include <random>
#include <vector>

#include "tenon/targets/aarch64/expand.h"
#include "tenon/targets/aarch64/immediates.h"
#include "tenon/targets/aarch64/target.h"
#include "tenon/tests/targets/gnu_as.h"
#include "tenon/tests/targets/own_target.h"

namespace tenon::aarch64 {
namespace {

using Samples = Vector<Operation>;
using test::kSampleSymbol;
using test::kSampleThreadSymbol;
using test::labelAt;

constexpr std::array kGeneral{x(1), x(30), x(12), x(21)};
constexpr std::array kFloat{v(1), v(30), v(12), v(21)};

/// Every sample so far, once for each of `values`.
template <class T, class Field>
void vary(Samples& samples, Field Operation::* field, std::initializer_list<T> values) {
  Samples varied;
  for (Operation sample : samples) {
    for (const T& value : values) {
      sample.*field = static_cast<Field>(value);
      varied.push_back(sample);
    }
  }
  samples = varied;
}

void varyCond(Samples& samples) {
  vary(samples, &Operation::modifier,
       {kEq, kNe, kHs, kLo, kMi, kPl, kVs, kVc, kHi, kLs, kGe, kLt, kGt, kLe});
}

Samples accessSamples(MachineOpcode opcode) {
  const bool isPair = rowOf(opcode).format == Format::AccessPair;
  const bool isSigned = opcode == kLdrsW || opcode == kLdrsX;
  Samples samples;
  for (const auto& registers : {kGeneral, kFloat, std::array{kZero, x(2), x(3), x(4)}}) {
    const unsigned widest = registers[0].isFloat() ? (isSigned ? 0 : 16)
                            : isSigned             ? (opcode == kLdrsX ? 4 : 2)
                                                   : 8;
    for (uint8_t width = isPair ? 4 : 1; width <= static_cast<uint8_t>(widest); width *= 2) {
      const Operation access{
          .opcode = opcode, .width = width, .registers = registers, .base = x(9)};
      const auto add = [&](Addressing addressing, int32_t offset) -> Operation& {
        samples.push_back(access);
        samples.back().modifier = addressing;
        samples.back().offset = offset;
        return samples.back();
      };
      add(kDirect, 0).base = kStackPointer;
      for (const Addressing addressing : {kDirect, kPreIndex, kPostIndex}) {
        add(addressing, isPair ? -64 * width : -256);
        add(addressing, isPair ? 63 * width : 255);
      }
      if (isPair) continue;
      add(kDirect, 4095 * width);
      add(kDirect, 32).symbolic = kSampleSymbol;
      for (const Addressing addressing : {kDirect, kUnsignedIndex, kSignedIndex}) {
        add(addressing, 0).index = x(22);
        add(addressing, 0).index = x(22);
        samples.back().scale = std::countr_zero(width);
      }
      if (opcode != kLdr || width != 8 || registers != kGeneral) continue;
      add(kGot, 0).symbolic = kSampleSymbol;
      add(kInitialExec, 0).symbolic = kSampleThreadSymbol;
      add(kDescriptor, 0).symbolic = kSampleThreadSymbol;
    }
  }
  return samples;
}

Samples conversionSamples(MachineOpcode opcode) {
  const bool toFloat = opcode != kFcvtzs && opcode != kFcvtzu && opcode != kFmovOut;
  const bool fromFloat = opcode == kFcvt || !toFloat;
  Samples samples{
      {.opcode = opcode, .registers = {toFloat ? v(3) : x(3), fromFloat ? v(28) : x(28)}}};
  vary(samples, &Operation::width, {2, 4, 8});
  vary(samples, &Operation::modifier, {2, 4, 8});
  eraseIf(samples, [&](const Operation& sample) {
    const bool isResized = sample.width != sample.modifier;
    if (opcode == kFcvt) return !isResized;
    const bool isMove = opcode == kFmovIn || opcode == kFmovOut;
    return sample.width == 2 || sample.modifier == 2 || (isMove && isResized);
  });
  return samples;
}

std::vector<int64_t> vectorImmediatesOf(const Row& row, int64_t width, int64_t lane) {
  switch (row.format) {
    case Format::VectorShiftLeft: return {0, 8 * lane - 1};
    case Format::VectorShiftRight: return {1, 8 * lane};
    case Format::VectorLane:
      if (row.operands.find('e') == row.operands.npos) return {0};
      [[fallthrough]];
    case Format::VectorTwoLanes:
    case Format::VectorByElement: return {0, 1, 16 / lane - 1};
    case Format::VectorExtract: return {1, width - 1};
    case Format::VectorImmediate:
      return {0x5A5A5A5A5A5A5A5A,  0x1200120012001200, ~0x0034003400340034, 0x0056000000560000,
              ~0x0000780000007800, 0x3FC000003FC00000, 0x4008000000000000,  0x00FF0000FFFF00FF};
    default: return {0};
  }
}

/// Each arrangement that the row has.
Samples vectorSamples(MachineOpcode opcode) {
  const Row& row = rowOf(opcode);
  std::array registers = kFloat;
  if (const size_t general = row.operands.find('r'); general != row.operands.npos)
    registers[general] = x(7);
  const bool isAcross = row.operands[0] == 's' || row.operands[0] == 'S';
  const bool isOnlyWhole = row.operands[0] == 'e' || opcode == kVMovi;
  Samples samples;
  for (uint8_t size = 0; size < 4; ++size) {
    for (const uint8_t width : {8, 16}) {
      const int lane = 1 << size;
      if ((row.laneSizes & lane) == 0 || width / lane < (isAcross ? 4 : 2) ||
          (isOnlyWhole && width == 8))
        continue;
      for (const int64_t immediate : vectorImmediatesOf(row, width, lane)) {
        samples.push_back({.opcode = opcode,
                           .width = width,
                           .registers = registers,
                           .modifier = size,
                           .immediate = immediate});
        samples.back().scale = 16 / lane - 1 - immediate % 2;
      }
    }
  }
  return samples;
}

/// Samples that set and clear every field of the row's format.
Samples samplesOf(MachineOpcode opcode) {
  const Row& row = rowOf(opcode);
  const bool isFloat = row.mnemonic.starts_with('f');
  Samples samples{{.opcode = opcode, .width = 8, .registers = isFloat ? kFloat : kGeneral}};
  if (opcode != kSmulh && opcode != kUmulh) vary(samples, &Operation::width, {4, 8});
  const auto addWide = [&](uint8_t modifier, int64_t immediate, Symbolic symbolic = {}) {
    samples.push_back({.opcode = opcode,
                       .width = 8,
                       .registers = kGeneral,
                       .modifier = modifier,
                       .symbolic = symbolic,
                       .immediate = immediate});
  };
  switch (row.format) {
    case Format::Fixed:
      if (opcode == kMovVector) return {{.opcode = opcode, .registers = {v(1), v(30), v(30)}}};
      break;
    case Format::Registers:
    case Format::SignExtend:
    case Format::FloatCompareZero: break;
    case Format::Shifted:
    case Format::ShiftedUnary:
      if (opcode == kMov) break;
      vary(samples, &Operation::modifier, {kShiftLeft, kShiftRight, kShiftArithmetic});
      vary(samples, &Operation::immediate, {0, 31});
      addWide(opcode == kEor ? kRotate : kShiftLeft, 63);
      break;
    case Format::Extended:
      vary(samples, &Operation::modifier, {kUxtB, kUxtH, kUxtW, kSxtB, kSxtH, kSxtW});
      vary(samples, &Operation::immediate, {0, 4});
      addWide(kUxtX, 0);
      samples.back().registers[row.shape.resultCount] = kStackPointer;
      break;
    case Format::AddImmediate:
      vary(samples, &Operation::immediate, {0, 4095, 4096, 0xFFF000});
      if (opcode != kAddImm) break;
      addWide(kDirect, 16);
      samples.back().registers = {kStackPointer, kStackPointer};
      addWide(kDirect, 0, kSampleSymbol);
      for (const Addressing part : {kDescriptor, kLocalExecHigh, kLocalExecLow}) {
        addWide(part, 0, kSampleThreadSymbol);
      }
      break;
    case Format::LogicalImmediate:
      vary(samples, &Operation::immediate, {1, -2, 0xFF00, 0x7FFFFFFF});
      addWide(0, 0x5555555555555555);
      break;
    case Format::MoveImmediate:
      vary(samples, &Operation::immediate, {0, -1, 0xFFFF, -65536, 0x12340000, -77, 0xFFFF0});
      addWide(0, 0x1234LL << 48);
      addWide(0, ~(0x1234LL << 32));
      break;
    case Format::MoveKeep:
      vary(samples, &Operation::modifier, {0, 16});
      addWide(48, 0xFFFF);
      break;
    case Format::ShiftLeft:
    case Format::ShiftRight:
    case Format::Extract:
      vary(samples, &Operation::immediate, {0, 1, 31});
      addWide(0, 63);
      break;
    case Format::FieldExtract:
    case Format::FieldInsert:
      vary(samples, &Operation::modifier, {0, 9});
      vary(samples, &Operation::immediate, {1, 23});
      addWide(40, 24);
      break;
    case Format::CompareIfImmediate: vary(samples, &Operation::immediate, {0, 31}); [[fallthrough]];
    case Format::CompareIf:
      vary(samples, &Operation::modifier, {condElseFlags(kEq, 15), condElseFlags(kLe, 0)});
      break;
    case Format::Choose:
    case Format::Set: varyCond(samples); break;
    case Format::Convert: return conversionSamples(opcode);
    case Format::FloatImmediate:
      vary(samples, &Operation::immediate, {0, 1, 2});
      for (Operation& sample : samples) {
        const float number = std::array{1.0F, -31.0F, 0.1328125F}[sample.immediate];
        sample.immediate = sample.width == 4 ? std::bit_cast<uint32_t>(number)
                                             : std::bit_cast<int64_t>(double{number});
      }
      break;
    case Format::Page:
      samples.clear();
      for (const Addressing way : {kDirect, kGot}) addWide(way, 0, kSampleSymbol);
      samples.front().offset = -40;
      for (const Addressing way : {kInitialExec, kDescriptor}) addWide(way, 0, kSampleThreadSymbol);
      break;
    case Format::Access:
    case Format::AccessPair: return accessSamples(opcode);
    case Format::Atomic:
      vary(samples, &Operation::modifier,
           {Ordering::Relaxed, Ordering::Acquire, Ordering::Release, Ordering::Sequential});
      [[fallthrough]];
    case Format::Ordered:
      vary(samples, &Operation::base, {x(9), kStackPointer});
      vary(samples, &Operation::width, {1, 2, 4, 8});
      break;
    case Format::Jump:
      vary<Symbolic>(samples, &Operation::symbolic,
                     {kSampleSymbol, labelAt(-(1 << 27)), labelAt((1 << 27) - 4)});
      break;
    case Format::BranchIf:
    case Format::BranchOnZero:
    case Format::BranchOnBit: {
      if (row.format == Format::BranchIf) varyCond(samples);
      const int32_t reach = row.format == Format::BranchOnBit ? 1 << 15 : 1 << 20;
      for (Operation& sample : samples) {
        if (row.format == Format::BranchOnBit) sample.modifier = sample.width * 8 - 3;
      }
      vary(samples, &Operation::symbolic,
           {labelAt(-reach - 4), labelAt(-reach), labelAt(reach - 4), labelAt(reach)});
      for (Operation& sample : samples) {
        const int64_t distance = int64_t{sample.symbolic.index()} - test::kLabelBias;
        if (!target().reaches(sample, distance)) sample.traits |= machine_trait::kFar;
      }
      break;
    }
    case Format::DescriptorCall: vary(samples, &Operation::symbolic, {kSampleThreadSymbol}); break;
    case Format::Pseudo: return {};
    default: return vectorSamples(opcode);
  }
  return samples;
}

TEST(Aarch64Instructions, EveryRowEncodesAsGnuAsDoes) {
  Samples all;
  for (size_t n = 0; n < kRows.size(); ++n) {
    const Samples samples = samplesOf(generic::kFirstTargetOpcode + n);
    EXPECT_EQ(samples.empty(), kRows[n].format == Format::Pseudo) << kRows[n].mnemonic;
    all.insert(all.end(), samples.begin(), samples.end());
  }
  EXPECT_EQ(test::differencesFromGnuAs(target(), all), "");
}

TEST(Aarch64Instructions, EveryLogicalImmediateEncodesAsGnuAsDoes) {
  Samples samples;
  for (unsigned period = 2; period <= 64; period *= 2) {
    for (unsigned ones = 1; ones < period; ++ones) {
      const uint64_t pattern = lowMask(ones) * (~0ULL / lowMask(period));
      for (unsigned turn = 0; turn < period; ++turn) {
        const auto value = static_cast<int64_t>(std::rotl(pattern, static_cast<int>(turn)));
        samples.push_back(
            {.opcode = kAndImm, .width = 8, .registers = kGeneral, .immediate = value});
      }
    }
  }
  EXPECT_EQ(test::differencesFromGnuAs(target(), samples), "");
  for (const uint64_t other : {0ULL, ~0ULL, 5ULL, 0x0F0F0F0FULL, 0x0101010101010103ULL}) {
    EXPECT_FALSE(encodeLogical(other, 8)) << other;
  }
}

std::string textOf(const CodeList& code) {
  std::string text;
  for (const Operation& op : code.operations) {
    text += text.empty() ? "" : "; ";
    text += op.opcode == generic::kLabel ? "label" : test::textOf(target(), op);
  }
  return text;
}

/// How many instructions make `value`, once they are seen to make it.
size_t lengthOfConstant(uint64_t value) {
  CodeList code;
  expandConstant(x(0), value, code);
  uint64_t made = 0;
  for (const Operation& op : code.operations) {
    EXPECT_TRUE(op.opcode == kMovk || encodeMove(op.immediate, op.width));
    const uint64_t kept = op.opcode == kMovk ? made & ~(0xFFFFULL << op.modifier) : 0;
    made = (kept | static_cast<uint64_t>(op.immediate) << op.modifier) & lowMask(op.width * 8);
  }
  EXPECT_EQ(made, value) << textOf(code);
  return code.operations.size();
}

TEST(Aarch64Expand, MakesConstantsInFewInstructions) {
  EXPECT_EQ(lengthOfConstant(0xFFFF1234), 1U);
  EXPECT_EQ(lengthOfConstant(0x12345678), 2U);
  EXPECT_EQ(lengthOfConstant(-0x12345678), 2U);
  EXPECT_EQ(lengthOfConstant(0xCCCCCCCCCCCCCCCD), 2U);
  EXPECT_EQ(lengthOfConstant(0x12340000FFFF5678), 2U);
  std::mt19937_64 random(1);
  for (unsigned n = 0; n < 2000; ++n) {
    uint64_t value = 0;
    for (unsigned chunk = 0; chunk < 4; ++chunk) {
      value =
          value << 16 | std::array<uint16_t, 4>{0, 0xFFFF, 0xFF0, uint16_t(random())}[random() % 4];
    }
    EXPECT_LE(lengthOfConstant(value), 4U);
  }
}

Operation access(MachineOpcode opcode, Register reg, Register base, int32_t offset,
                 uint8_t width = 8) {
  return {.opcode = opcode,
          .width = width,
          .registers = {reg},
          .traits = machine_trait::kMemory,
          .base = base,
          .offset = offset};
}

TEST(Aarch64Expand, ReachesOffsetsPastEachImmediateRange) {
  const auto expanded = [](int32_t offset, uint8_t width) {
    CodeList code;
    target().expand(access(generic::kLoadSlot, x(0), kStackPointer, offset, width), code);
    return textOf(code);
  };
  EXPECT_EQ(expanded(255, 8), "ldr x0, [sp, #255]");
  EXPECT_EQ(expanded(257, 8), "add x16, sp, #257; ldr x0, [x16]");
  EXPECT_EQ(expanded(-257, 1), "sub x16, sp, #4096; ldrb w0, [x16, #3839]");
  EXPECT_EQ(expanded(4096, 1), "add x16, sp, #4096; ldrb w0, [x16]");
  EXPECT_EQ(expanded(32760, 8), "ldr x0, [sp, #32760]");
  EXPECT_EQ(expanded(100000, 4), "add x16, sp, #98304; ldr w0, [x16, #1696]");
  EXPECT_EQ(expanded((1 << 30) + 8, 8),
            "mov w16, #1073741824; add x16, sp, x16, uxtx; ldr x0, [x16, #8]");
}

std::string improved(const Samples& operations) {
  MachineFunction function;
  CodeList code{.function = &function, .operations = operations, .labelCount = 1};
  target().improve(code);
  return textOf(code);
}

Operation compute(MachineOpcode opcode, std::array<Register, 4> registers, int64_t immediate = 0,
                  uint8_t modifier = 0) {
  return {.opcode = opcode,
          .width = 8,
          .registers = registers,
          .modifier = modifier,
          .immediate = immediate};
}

TEST(Aarch64Improve, PairsOnlyAccessesThatMayMeet) {
  const Operation low = access(kLdr, x(0), x(9), 0), high = access(kLdr, x(1), x(9), 8);
  Operation pinned = high, reload = high;
  pinned.traits |= machine_trait::kPinned;
  reload.cause = Cause::Reload;
  EXPECT_EQ(improved({high, low}), "ldp x0, x1, [x9]");
  EXPECT_EQ(improved({low, access(kStr, x(0), x(9), 16), high}),
            "ldp x0, x1, [x9]; str x0, [x9, #16]");
  EXPECT_EQ(improved({access(kStr, x(0), x(9), 0), compute(kMovImm, {x(1)}),
                      access(kStr, x(1), x(9), 8)}),
            "mov x1, #0; stp x0, x1, [x9]");
  for (const Samples& apart : {
           Samples{low, pinned},
           Samples{low, reload},
           Samples{low, access(kLdr, x(0), x(9), 8)},
           Samples{low, access(kStr, x(2), x(3), 0), high},
           Samples{low, compute(kAdd, {x(2), x(0), x(1)}), high},
           Samples{low, compute(kMovImm, {x(9)}), high},
           Samples{access(kLdr, x(9), x(9), 0), high},
       }) {
    EXPECT_EQ(improved(apart), textOf({.operations = apart}));
  }
}

TEST(Aarch64Improve, JoinsStepsToAccesses) {
  const Operation step = compute(kAddImm, {x(9), x(9)}, 8);
  EXPECT_EQ(improved({access(kLdr, x(0), x(9), 0), step}), "ldr x0, [x9], #8");
  EXPECT_EQ(improved({access(kLdr, x(0), x(9), 8), step}), "ldr x0, [x9, #8]!");
  EXPECT_EQ(improved({step, access(kStr, x(0), x(9), 0)}), "str x0, [x9, #8]!");
  EXPECT_EQ(improved({step, access(kStr, x(0), x(9), -8)}), "str x0, [x9], #8");
  EXPECT_EQ(improved({access(kStr, x(9), x(9), 0), step}), "str x9, [x9]; add x9, x9, #8");
  EXPECT_EQ(improved({access(kLdr, x(0), x(9), 0), access(kStr, x(0), x(9), 24), step}),
            "ldr x0, [x9], #8; str x0, [x9, #16]");
}

TEST(Aarch64Improve, WidensStoresOfZero) {
  EXPECT_EQ(improved({access(kStr, kZero, x(9), 5, 1), access(kStr, kZero, x(9), 4, 1),
                      access(kStr, kZero, x(9), 6, 2)}),
            "str wzr, [x9, #4]");
}

TEST(Aarch64Improve, DropsComparesOnlyWhereTheFlagsAgree) {
  const Operation subtract = compute(kSub, {x(0), x(1), x(2)});
  const Operation zero = compute(kCmpImm, {x(0)}), compare = compute(kCmp, {x(1), x(2)});
  const auto set = [](Cond cond) { return compute(kCset, {x(5)}, 0, cond); };
  EXPECT_EQ(improved({subtract, zero, set(kLt)}), "subs x0, x1, x2; cset x5, mi");
  EXPECT_EQ(improved({subtract, zero, set(kGt)}), "sub x0, x1, x2; cmp x0, #0; cset x5, gt");
  EXPECT_EQ(improved({compare, set(kHi), compare, set(kEq)}),
            "cmp x1, x2; cset x5, hi; cset x5, eq");
  EXPECT_EQ(improved({zero, set(kEq), compute(kMovImm, {x(0)}), zero, set(kEq)}),
            "cmp x0, #0; cset x5, eq; mov x0, #0; cmp x0, #0; cset x5, eq");
}

}  // namespace
}  // namespace tenon::aarch64
