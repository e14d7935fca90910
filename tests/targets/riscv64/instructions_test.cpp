// Checks every row of the instruction table against GNU as, compressed and not.
#include "tenon/targets/riscv64/instructions.h"

#include <gtest/gtest.h>

#include <vector>

#include "tenon/targets/riscv64/target.h"
#include "tenon/tests/targets/gnu_as.h"
#include "tenon/tests/targets/own_target.h"

namespace tenon::riscv64 {
namespace {

using Samples = std::vector<Operation>;

/// `f` for each float register of the row, and `x` for each general one.
std::string_view classesOf(MachineOpcode opcode) {
  const Operation op{opcode};
  if (op.is(kFload, kFstore)) return "f";
  if (rowOf(opcode).mnemonic[0] != 'f') return "xxx";
  if (op.is(kFeq, kFlt, kFle, kToW, kToWu, kToL, kToLu, kFmvXW, kFmvXD)) return "xff";
  return op.is(kFromL, kFromLu, kSFromWu, kDFromWu, kFmvWX, kFmvDX) ? "fx" : "ffff";
}

std::vector<uint8_t> widthsOf(MachineOpcode opcode) {
  if (rowOf(opcode).sizing == Sizing::None) return {8};
  if (opcode == kLoadU) return {1, 2, 4};
  if (opcode == kLoad || opcode == kStore) return {1, 2, 4, 8};
  return {4, 8};
}

/// Registers that are alike or not, compressible or not, and zero.
Samples withRegisters(MachineOpcode opcode, uint8_t width) {
  constexpr std::array<std::array<unsigned, 4>, 9> kNumbers{{{10, 10, 15, 3},
                                                             {8, 13, 8, 31},
                                                             {9, 11, 12, 14},
                                                             {21, 21, 10, 7},
                                                             {12, 12, 16, 1},
                                                             {5, 30, 5, 8},
                                                             {14, 0, 11, 2},
                                                             {13, 13, 0, 9},
                                                             {1, 27, 31, 20}}};
  Samples samples;
  for (const auto& numbers : kNumbers) {
    Operation& sample = samples.emplace_back(Operation{.opcode = opcode, .width = width});
    for (unsigned n = 0; n < rowOf(opcode).shape.count; ++n) {
      sample.registers[n] = classesOf(opcode).at(n) == 'f' ? f(numbers[n]) : x(numbers[n]);
    }
  }
  return samples;
}

void addImmediateForms(Operation form, Samples& samples) {
  const bool isShift = form.is(kSlli, kSrli, kSrai, kSlliUw, kRori);
  for (const int64_t immediate : {0, 1, 21, 31, 32, 63, -1, -32, -33, 2047, -2048}) {
    if (isShift && (immediate < 0 || immediate >= form.width * 8)) continue;
    samples.emplace_back(form).immediate = immediate;
  }
}

void addAccessForms(Operation form, Samples& samples) {
  for (const Register base : {kStackPointer, x(15), x(16)}) {
    form.base = base;
    for (const int32_t offset :
         {0, 4, 40, 84, 124, 128, 168, 248, 252, 256, 336, 504, 512, -8, 2047}) {
      samples.emplace_back(form).offset = offset;
    }
  }
  form.base = form.opcode == kLoad || form.opcode == kLoadU ? form.registers[0] : kScratch;
  form.symbolic = test::kSampleSymbol;
  samples.emplace_back(form).offset = 5000;
}

/// Either side of the limit of each form that GNU as resolves by itself.
void addBranchForms(Operation form, Samples& samples) {
  for (const int32_t distance : {0, 170, 254, 256, -256, -258, 1364, 2046, 2048, -2048, -2050, 4094,
                                 4096, -4096, -4098, 0xAAAAA, 0xFFFFE, -0xFFFF0}) {
    Operation& sample = samples.emplace_back(form);
    sample.symbolic = test::labelAt(distance);
    while (!target().reaches(sample, distance)) target().lengthen(sample);
  }
}

void addForms(Operation form, Samples& samples) {
  switch (rowOf(form.opcode).format) {
    case Format::Registers:
    case Format::Sign: return samples.push_back(form);
    case Format::Rounded:
      for (uint8_t mode = 0; mode <= kNearestAway; ++mode)
        samples.emplace_back(form).modifier = mode;
      return;
    case Format::Immediate: return addImmediateForms(form, samples);
    case Format::Upper:
      for (const int upper : {1, 31, 32, 0xABCDE, 0xFFFDF, 0xFFFE0, 0xFFFFF}) {
        samples.emplace_back(form).immediate = upper;
      }
      return;
    case Format::Load:
    case Format::Store: return addAccessForms(form, samples);
    case Format::Atomic:
      form.base = x(19);
      for (uint8_t order = 0; order < 4; ++order) samples.emplace_back(form).modifier = order;
      return;
    case Format::Relative: {
      const bool isThreadLocal = form.opcode == kLaTlsIe || form.opcode == kLaTlsGd;
      form.symbolic = isThreadLocal ? test::kSampleThreadSymbol : test::kSampleSymbol;
      samples.emplace_back(form).offset = form.opcode == kLla ? -12 : 0;
      return;
    }
    case Format::Branch:
      for (const Cond cond : {kEq, kNe, kLt, kGe, kLtu, kGeu}) {
        form.modifier = cond;
        addBranchForms(form, samples);
      }
      return;
    case Format::Jump: return addBranchForms(form, samples);
    case Format::Pseudo: return;
  }
}

TEST(Riscv64Instructions, EveryRowMatchesGnuAs) {
  Samples samples;
  for (size_t index = 0; index < kRows.size(); ++index) {
    if (kRows[index].format == Format::Pseudo) continue;
    const auto opcode = static_cast<MachineOpcode>(generic::kFirstTargetOpcode + index);
    const size_t before = samples.size();
    for (const uint8_t width : widthsOf(opcode)) {
      for (const Operation& form : withRegisters(opcode, width)) addForms(form, samples);
    }
    ASSERT_GT(samples.size(), before) << kRows[index].mnemonic << " has no sample";
  }
  EXPECT_EQ(test::differencesFromGnuAs(target(), samples), "");
}

TEST(Riscv64Instructions, StackAndThreadAddressesMatchGnuAs) {
  Samples samples{{.opcode = kLui, .registers = {a(1)}, .symbolic = test::kSampleThreadSymbol},
                  {.opcode = kAddi,
                   .width = 8,
                   .registers = {a(1), a(1)},
                   .symbolic = test::kSampleThreadSymbol},
                  {.opcode = kLoad, .width = 8, .registers = {kZero}, .base = kStackPointer}};
  for (const Register to : {kStackPointer, a(2), a(6)}) {
    for (const int amount : {4, 16, -16, 40, 336, 496, -512, 512, -528, 680, 1020, 1024}) {
      samples.push_back(
          {.opcode = kAddi, .width = 8, .registers = {to, kStackPointer}, .immediate = amount});
    }
  }
  EXPECT_EQ(test::differencesFromGnuAs(target(), samples), "");
}

}  // namespace
}  // namespace tenon::riscv64
