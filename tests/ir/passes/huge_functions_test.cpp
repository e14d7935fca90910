// The size of SSA form stays in proportion to that of the function.
#include <fmt/core.h>
#include <gtest/gtest.h>

#include "tenon/ir/analysis/scan.h"
#include "tenon/ir/passes/passes.h"
#include "tenon/ir/verifier.h"
#include "tenon/tests/support/snippet.h"

namespace tenon {
namespace {

/// Every step counts itself, sets one of `variables`, and may fail to a label that reads them all.
size_t phisAfterPromoting(unsigned steps, unsigned variables) {
  std::string text = "declare @act(i64) -> i1\nfunction @f() -> i64 {\n%count: i64 = 0\n";
  for (unsigned k = 0; k < variables; ++k) text += fmt::format("%v{}: i64 = 0\n", k);
  for (unsigned i = 0; i < steps; ++i) {
    text += fmt::format(R"(%count = add %count, 1
        %v{1} = %count
        %fails{0} = call @act(%count)
        branch %fails{0}, release, step{0}
      step{0}:
      )",
                        i, i * variables / steps);
  }
  text += "return 0\nrelease:\n";
  for (unsigned k = 0; k < variables; ++k) text += fmt::format("call @act(%v{})\n", k);
  test::Snippet snippet(text + "return %count\n}");
  Function function = snippet.function();
  promoteLocals(function);
  verify(function);
  return instructionsWith(function, {Opcode::Phi}).size();
}

TEST(Promotion, TakesEveryVariableOfAnOrdinaryFunction) {
  EXPECT_EQ(phisAfterPromoting(300, 30), 31U);
}

TEST(Promotion, TakesOnlyTheBusyVariablesOfAHugeFunction) {
  EXPECT_EQ(phisAfterPromoting(1500, 150), 1U);
}

}  // namespace
}  // namespace tenon
