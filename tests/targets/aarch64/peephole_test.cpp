// Peepholes on sequences that only a profile brings about.
#include <gtest/gtest.h>

#include "tenon/targets/aarch64/instructions.h"
#include "tenon/targets/aarch64/target.h"
#include "tenon/tests/targets/own_target.h"

namespace tenon::aarch64 {
namespace {

TEST(Aarch64Peepholes, AComparisonThatNothingReadsLeavesTheNextOnesConditionAlone) {
  MachineFunction function;
  CodeList code{.function = &function};
  code.bind(code.newLabel());
  code.add({kSub, 8, {x(0), x(0), x(1)}});
  code.add({kCmpImm, 8, {x(0)}});
  code.add({kCmp, 8, {x(2), x(3)}});
  code.add({.opcode = kCset, .width = 4, .registers = {x(0)}, .modifier = kLt});
  target().improve(code);

  EXPECT_EQ(conditionOf(code.operations.back()), kLt);
}

}  // namespace
}  // namespace tenon::aarch64
