// The platform ABIs as the documents state them, with registers numbered in argument order.
#pragma once

#include "tenon/targets/target.h"

namespace tenon::test {

inline std::vector<Register> firstRegisters(Register (*numbered)(unsigned), unsigned count) {
  std::vector<Register> registers(count);
  for (unsigned i = 0; i < count; ++i) registers[i] = numbered(i);
  return registers;
}

inline PerClass<std::vector<Register>> firstRegisters(unsigned general, unsigned floating) {
  return {firstRegisters(Register::general, general), firstRegisters(Register::floating, floating)};
}

inline PassingRules rulesOf(std::string_view target) {
  return findTarget(target)->convention(ConventionName::Platform)->rules;
}

inline Convention systemVModel() {
  return {.name = "SystemV",
          .arguments = firstRegisters(6, 8),
          .results = firstRegisters(2, 2),
          .rules = rulesOf("x86_64"),
          .returnsResultAddress = true};
}

inline Convention aapcs64Model() {
  return {.name = "Aapcs64",
          .arguments = firstRegisters(8, 8),
          .results = firstRegisters(8, 8),
          .rules = rulesOf("aarch64"),
          .resultAddress = Register::general(8)};
}

inline Convention aapcs32Model() {
  return {.name = "Aapcs32",
          .arguments = firstRegisters(4, 8),
          .results = firstRegisters(4, 8),
          .rules = rulesOf("arm"),
          .wordBytes = 4,
          .stackAlignment = 8,
          .packsFloatHalves = true,
          .softFloats = SoftFloats::OfVariadicFunctions};
}

inline Convention lp64dModel() {
  return {.name = "Lp64d",
          .arguments = firstRegisters(8, 8),
          .results = firstRegisters(2, 2),
          .rules = rulesOf("riscv64"),
          .softFloats = SoftFloats::Unnamed};
}

}  // namespace tenon::test
