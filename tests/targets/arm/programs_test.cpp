// Runs C programs that exercise what only ARM has. Each checks itself, and exits with 0.
#include <gtest/gtest.h>

#include "tenon/targets/arm/target.h"
#include "tenon/tests/support/paths.h"
#include "tenon/tests/targets/own_target.h"
#include "tenon/toolchain/build.h"

namespace tenon::arm {
namespace {

void expectSuccess(const std::string& name, bool isPositionIndependent = false) {
  const Input source = Input::fromFile(test::sourcePath("tests/targets/arm/programs/" + name));
  BuildOptions options;
  options.target = &target();
  options.verifies = true;
  options.isPositionIndependent = isPositionIndependent;
  const ProcessResult direct = buildAndRun(std::vector{source}, options);
  EXPECT_TRUE(direct.succeeded()) << direct.errors << direct.describeEnd();

  BuildOptions asText = options;
  asText.emit = Emit::Assembly;
  const Input assembly =
      Input::fromText("program.s", compileInputs(std::vector{source}, asText).output);
  const ProcessResult assembled = buildAndRun(std::vector{assembly}, options);
  EXPECT_TRUE(assembled.succeeded()) << assembled.errors << assembled.describeEnd();
}

TEST(ArmPrograms, UnwindTablesDescribeEveryShapeOfFrame) { expectSuccess("unwinding.c"); }
TEST(ArmPrograms, UnwindTablesDescribeALeafsFrame) { expectSuccess("leaf_unwinding.c"); }
TEST(ArmPrograms, ScratchRegisterKeepsATailCallsTarget) { expectSuccess("scratch_register.c"); }
TEST(ArmPrograms, MergedComparisonsAgreeWithPlainOnes) { expectSuccess("conditions.c"); }
TEST(ArmPrograms, LinkedWordsFindSymbolsFromAnExecutable) { expectSuccess("linked_words.c"); }
TEST(ArmPrograms, LinkedWordsFindSymbolsFromLibraryCode) { expectSuccess("linked_words.c", true); }

}  // namespace
}  // namespace tenon::arm
