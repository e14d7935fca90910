// Peepholes that are each right alone, and must stay right together.
#include <gtest/gtest.h>

#include "tenon/targets/x86_64/instructions.h"
#include "tenon/targets/x86_64/target.h"
#include "tenon/tests/targets/own_target.h"

namespace tenon::x86_64 {
namespace {

TEST(X86Peepholes, AReloadFindsAConstantThatWentStraightToItsSlot) {
  const Operation access{
      .width = 8, .registers = {rax}, .traits = machine_trait::kMemory, .base = rsp};
  CodeList code;
  code.bind(code.newLabel());
  code.add({.opcode = op::MovImm, .width = 4, .registers = {rax}, .immediate = 7});
  code.add(access).opcode = op::Store;
  code.operations.back().traits |= machine_trait::kLastUse;
  code.cause = Cause::Reload;
  code.add(access).opcode = op::Mov;
  target().improve(code);

  ASSERT_EQ(code.operations.size(), 3U);
  EXPECT_EQ(code.operations[1].opcode, op::StoreImm);
  EXPECT_TRUE(code.operations[2].hasMemory());
}

}  // namespace
}  // namespace tenon::x86_64
