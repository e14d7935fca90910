// Checks every row of the instruction table against GNU as.
#include "tenon/targets/arm/instructions.h"

#include <gtest/gtest.h>

#include <bit>
#include <vector>

#include "tenon/targets/arm/immediates.h"
#include "tenon/targets/arm/target.h"
#include "tenon/tests/targets/gnu_as.h"
#include "tenon/tests/targets/own_target.h"

namespace tenon::arm {
namespace {

using Samples = Vector<Operation>;

void addFlexibleForms(const Operation& plain, unsigned last, Samples& samples) {
  for (const uint32_t immediate : {0U, 0xFFU, 0x104U, 0x3FC00U, 0xF000000FU, 0x80000000U}) {
    samples.emplace_back(plain).immediate = immediate;
  }
  Operation form = plain;
  form.registers[last] = r(7);
  samples.push_back(form);
  for (const Shift shift : {Shift::Lsl, Shift::Lsr, Shift::Asr, Shift::Ror}) {
    form.modifier = option(shift);
    samples.emplace_back(form).scale = 31;
    samples.emplace_back(form).registers[last + 1] = r(11);
  }
  if (!kShapes[plain.opcode].has(effect::kCompares)) {
    form.scale = 1;
    samples.emplace_back(form).modifier |= kSetsFlags;
  }
}

void addMemoryForms(Operation form, Samples& samples) {
  const Format format = rowOf(form.opcode).format;
  const int32_t reach = reachOf(form.opcode);
  form.base = r(8);
  for (const int32_t offset : {0, reach, -reach, reach & 0x24}) {
    samples.emplace_back(form).offset = offset;
  }
  if (format == Format::Words8 || format == Format::BaseOnly) return;
  Operation indexed = form;
  indexed.index = r(6);
  samples.push_back(indexed);
  if (format == Format::Offset12) samples.emplace_back(indexed).scale = 7;
  if (form.opcode == kPld) return;
  for (const Update update : {Update::Before, Update::After}) {
    form.modifier = option(update);
    for (const int32_t offset : {4, -reach}) samples.emplace_back(form).offset = offset;
  }
}

/// Every form that the row's format has, at the ends of its ranges.
Samples samplesOf(MachineOpcode opcode, uint8_t width) {
  const Row& row = rowOf(opcode);
  Operation plain{.opcode = opcode, .width = width};
  constexpr std::array kNumbers{10U, 5U, 14U, 3U};
  for (unsigned n = 0; n < row.fields.count; ++n) {
    const bool isGeneral = row.fields.fields[n].kind == Field::Kind::General;
    plain.registers[n] = isGeneral ? r(kNumbers[n]) : d(kNumbers[n]);
  }
  Samples samples;
  const auto add = [&](int64_t immediate, uint8_t scale = 0) {
    samples.emplace_back(plain).immediate = immediate;
    samples.back().scale = scale;
  };
  switch (row.format) {
    case Format::Plain: add(0); break;
    case Format::Flexible: addFlexibleForms(plain, row.fields.count, samples); break;
    case Format::Rotation:
      for (const uint8_t scale : {0, 8, 24}) add(0, scale);
      break;
    case Format::Extract:
    case Format::Insert:
      for (const uint8_t scale : {0, 7, 31}) add(32 - scale, scale);
      add(3, 9);
      break;
    case Format::Saturate:
      plain.registers[1] = r(9);
      for (const int bits : {1, 8, 31}) add(bits);
      break;
    case Format::Wide:
      add(0xFEDC);
      plain.symbolic = test::kSampleSymbol;
      for (const int32_t offset : {0, 32767, -32752}) samples.emplace_back(plain).offset = offset;
      break;
    case Format::Offset12:
    case Format::Offset8:
    case Format::Words8:
    case Format::BaseOnly: addMemoryForms(plain, samples); break;
    case Format::List:
      add(RegisterSet::of({r(0), r(1)}).mask);
      add(RegisterSet::of({r(4), r(9), kFp, opcode == kPop ? kPc : kLr}).mask);
      break;
    case Format::Range:
      add(RegisterSet::of({d(9)}).mask);
      add(RegisterSet::range(d(0), d(15)).mask);
      break;
    case Format::Target:
      samples.emplace_back(plain).symbolic = test::kSampleSymbol;
      if (opcode == kBl) break;
      for (const int32_t distance : {0, 64, -4096}) {
        samples.emplace_back(plain).symbolic = test::labelAt(distance);
      }
      break;
    case Format::Float:
      for (const double value : {1.0, -0.125, 31.0, 0.2421875}) {
        add(opcode == kVcmpz ? 0
            : width == 8     ? std::bit_cast<int64_t>(value)
                             : std::bit_cast<uint32_t>(static_cast<float>(value)));
      }
      break;
    case Format::Pseudo: break;
  }
  return samples;
}

TEST(ArmInstructions, EveryRowMatchesGnuAs) {
  Samples all;
  for (size_t index = 0; index < kRows.size(); ++index) {
    const Row& row = kRows[index];
    const auto opcode = static_cast<MachineOpcode>(generic::kFirstTargetOpcode + index);
    if (row.format == Format::Pseudo) continue;
    for (const uint8_t width : {4, 8}) {
      const Samples samples = samplesOf(opcode, width);
      ASSERT_FALSE(samples.empty()) << row.mnemonic << " has no sample";
      all.insert(all.end(), samples.begin(), samples.end());
      if (row.bits >> 28 == 0 && opcode != kBl) {
        setCondition(all.emplace_back(samples.back()), static_cast<Cond>(index % 14));
      }
      if (!row.fields.isSized) break;
    }
  }
  EXPECT_EQ(test::differencesFromGnuAs(target(), all), "");
}

TEST(ArmImmediates, AreExactlyTheRotatedBytes) {
  for (int rotation = 0; rotation < 32; ++rotation) {
    for (uint32_t bits = 0; bits < 0x400; ++bits) {
      const uint32_t value = std::rotr(bits, rotation);
      bool isRotatedByte = false;
      for (int back = 0; back < 32; back += 2) isRotatedByte |= std::rotl(value, back) <= 0xFF;
      ASSERT_EQ(isImmediate(value), isRotatedByte) << value;
    }
  }
}

TEST(ArmImmediates, LeaveOutFloatsBeyondTheirRangeOrPrecision) {
  for (const float value : {0.0F, 32.0F, 0.0625F, 0.1F, 1.03125F}) {
    EXPECT_FALSE(floatImmediateField(std::bit_cast<uint32_t>(value), 4)) << value;
    EXPECT_FALSE(floatImmediateField(std::bit_cast<uint64_t>(double{value}), 8)) << value;
  }
}

}  // namespace
}  // namespace tenon::arm
