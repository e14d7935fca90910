// Exceptions on every target, crossed with whatever else shapes a frame or a call.
#include <gmock/gmock.h>

#include <functional>

#include "tenon/pipeline/conventions/machine.h"
#include "tenon/regalloc/allocators/allocators.h"
#include "tenon/tests/targets/self_checking.h"

namespace tenon::test {
namespace {

class Exceptions : public SelfChecking {
 protected:
  static Input example() { return Input::fromFile(sourcePath("examples/exceptions.tn")); }
  static Input outside() { return compiledByGcc("exceptions.cc", "-DOUTSIDE"); }
};
TENON_ON_EVERY_TARGET(Exceptions);

TEST_P(Exceptions, OfCxxReachEveryShapeOfFrameAtEachLevel) {
  expectOkAtEachLevel({program("exceptions.cc"), outside()}, "-fstack-protector-strong");
}

TEST_P(Exceptions, OfCxxCrossBridgesAndGlueUnderEachPolicy) {
  const std::vector inputs{translateInput(program("exceptions.cc"), verifying()), outside()};
  const std::vector<std::function<void(BuildOptions&)>> changes{
      [](BuildOptions& options) { options.convention = "per-function"; },
      [](BuildOptions& options) { options.convention = "caller-save"; },
      [](BuildOptions& options) { options.convention = "callee-save"; },
      [](BuildOptions& options) {
        options.convention = "callee-save";
        options.boundary = Boundary::Ideal;
      },
      [](BuildOptions& options) {
        options.allocator = allocateByColoring;
        options.saves = SavePlacement::Simple;
        options.hasDebugInfo = true;
      }};
  for (size_t number = 0; const auto& change : changes) {
    BuildOptions options = verifying();
    options.isWholeProgram = true;
    change(options);
    EXPECT_EQ(outputOf(inputs, options), "ok\n") << "change " << number++;
  }
}

TEST_P(Exceptions, SurviveTheAssemblerAndBranchProtection) {
  BuildOptions options = verifying();
  options.clangFlags = {"-DASSEMBLY", "-ffunction-sections"};
  if (target().platform.name == "x86_64") options.clangFlags.emplace_back("-fcf-protection");
  if (target().platform.name == "aarch64")
    options.clangFlags.emplace_back("-mbranch-protection=standard");
  EXPECT_EQ(outputOf({program("exceptions.cc"), outside()}, options), "ok\n");
}

TEST_P(Exceptions, RunTheCleanupsOfC) {
  expectOkAtEachLevel({program("cleanups.c")}, "-fexceptions");
}

TEST_P(Exceptions, LeaveNestedFunctionsTheirOwnVariables) {
  using enum NestingStrategy;
  for (const NestingStrategy nesting : {StaticLink, Display, Lift, Closure}) {
    BuildOptions options = verifying();
    options.nesting = nesting;
    EXPECT_EQ(outputOf({program("unwinding.tn")}, options), "ok\n");
  }
}

TEST_P(Exceptions, TheCheckerCatchesAPadThatReadsWhatTheUnwinderLoses) {
  BuildOptions options = verifying();
  options.convention = "platform";
  const auto loseEverything = [](MachineFunction& function) {
    if (function.landing) function.landing->restored = {};
  };
  options.extraPasses = {machinePass("lose", loseEverything, "separate pads")};
  EXPECT_THAT([&] { compileInputs(std::vector{example()}, options); },
              testing::ThrowsMessage<Error>(testing::HasSubstr("may not hold")));
}

TEST_P(Exceptions, TheExampleCleansUpAndCatches) {
  EXPECT_EQ(outputOf({example()}, verifying()),
            "100 / 2 = 50\nleaving\n100 / 1 = 100\nleaving\nleaving\ncaught: division by zero\n");
}

}  // namespace
}  // namespace tenon::test
