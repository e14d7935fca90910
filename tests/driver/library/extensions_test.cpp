// Passes and allocators from outside the table, on the command line and in the examples.
#include "tenon/driver/library/extensions.h"

#include "tenon/tenon.h"
#include "tenon/tests/support/paths.h"
#include "tenon/tests/support/workspace.h"

namespace tenon::test {
namespace {

using testing::AllOf;
using testing::ContainsRegex;
using testing::HasSubstr;
using testing::Not;

class Extending : public Workspace {
 protected:
  void SetUp() override {
    write("sum.tn", "function @sum(%a: i32, %b: i32) -> i32 {\n%s = add %a, %b\nreturn %s\n}");
  }
  static ExtraPass addingLess(const std::string& after) {
    const auto subtract = [](Function& function) {
      for (Instruction& each : function.instructions) {
        if (each.is(Opcode::Add)) each.opcode = Opcode::Sub;
      }
    };
    return irPass("subtract", subtract, after);
  }
  int sumAfter(const ExtraPass& pass) const {
    Compilation compilation;
    compilation.options.verifies = true;
    compilation.options.extraPasses = {pass};
    compilation.read(Input::fromFile(pathOf("sum.tn")));
    return compilation.load().get<int(int, int)>("sum")(5, 3);
  }
  /// What `tenon compile sum.tn` writes with `extensions`.
  std::string compiledWith(const Extensions& extensions, const Words& flags) const {
    const Words words = Words{"tenon", "compile", pathOf("sum.tn"), "-o", pathOf("out")} + flags;
    std::vector<const char*> arguments;
    for (const std::string& word : words) arguments.push_back(word.c_str());
    EXPECT_EQ(runCommandLine(arguments.size(), arguments.data(), extensions), 0);
    return read("out");
  }
  static std::string example(const std::string& name) { return TENON_EXAMPLES "/example_" + name; }
};

TEST_F(Extending, APassRunsWhereItAsksTo) {
  EXPECT_EQ(sumAfter(addingLess("promote locals")), 2);
  EXPECT_EQ(sumAfter(addingLess("sink values")), 2);
  EXPECT_THROW(sumAfter(addingLess("allocate")), Error);
  EXPECT_THROW(sumAfter(addingLess("no such pass")), Error);
}

TEST_F(Extending, WhatAPassChangesInPlaceIsLowered) {
  const auto takeLeast = [](Function& function) {
    for (Instruction& each : function.instructions) {
      if (each.is(Opcode::Add)) each.opcode = Opcode::SMin;
    }
  };
  EXPECT_EQ(sumAfter(irPass("least", takeLeast, "promote locals")), 3);
}

TEST_F(Extending, TheCheckerCatchesAPassThatBreaksTheAllocation) {
  const auto swapRegisters = [](MachineFunction& function) {
    const auto arrivals = function.operands(function.instructions.front());
    std::swap(arrivals[0].reg, arrivals[1].reg);
  };
  EXPECT_THAT([&] { sumAfter(machinePass("swap", swapRegisters, "allocate")); },
              testing::ThrowsMessage<Error>(HasSubstr("allocation check failed")));
}

TEST_F(Extending, APassGetsAnOptionOfItsOwn) {
  Extensions extensions;
  extensions.addPass(addingLess("promote locals"));
  EXPECT_THAT(compiledWith(extensions, {"--emit", "ir"}), HasSubstr("= sub"));
  EXPECT_THAT(compiledWith(extensions, {"--emit", "ir", "--subtract", "off"}), HasSubstr("= add"));
}

TEST_F(Extending, NamesMustBeNewAndPlain) {
  Extensions extensions;
  EXPECT_THROW(extensions.addAllocator("stack", allocateOnStack), Error);
  EXPECT_THROW(extensions.addAllocator("a,b", allocateOnStack), Error);
}

TEST_F(Extending, PrintAfterShowsEachFormAndLeavesTheOutputAlone) {
  const Words compile{"compile", "sum.tn", "--target", "aarch64", "-o", "-"};
  const ProcessResult all = tenon(compile + Words{"--print-after", "all"});
  EXPECT_EQ(outputOf(all), outputOf(tenon(compile)));
  EXPECT_THAT(all.errors, AllOf(ContainsRegex("; after legalize\n+function @sum"),
                                ContainsRegex("; after select\nsum:[^;]*; frequency"),
                                HasSubstr("w0, w0, w1")));
  EXPECT_THAT(tenon(compile + Words{"--print-after", "number-values"}).errors,
              AllOf(HasSubstr("; after number-values"), Not(HasSubstr("; after select"))));

  const ProcessResult unknown = tenon(compile + Words{"-O0", "--print-after", "combine"});
  EXPECT_EQ(unknown.status, 2);
  EXPECT_THAT(unknown.errors, AllOf(HasSubstr("no pass 'combine' runs"), HasSubstr("legalize")));
}

TEST_F(Extending, TheExampleAllocatorGetsTheLaboratory) {
  const std::string table = outputOf(run(
      {example("priority"), "compare", sourcePath("examples/collatz.tn"), "--verify", "--registers",
       "4", "--regalloc", "priority,stack", "--json", "r.json", "--csv", "r.csv"}));
  EXPECT_THAT(table, AllOf(HasSubstr("regalloc=priority"), HasSubstr("allocation (ms)")));
  EXPECT_THAT(read("r.json"), HasSubstr("\"allocation_seconds\""));
  EXPECT_THAT(read("r.csv"), HasSubstr(",allocation_seconds,"));
}

TEST_F(Extending, TheExamplePoliciesSaveOnlyOnThePathThatNeedsIt) {
  write("rare.tn", R"(
    declare @putchar(i32) -> i32
    function @twice(%c: i32) -> i32 {
      %skips = cmp eq %c, 0
      branch %skips, skip, print
    skip:
      return 0
    print:
      %first = call @putchar(%c)
      %second = call @putchar(%c)
      %sum = add %first, %second
      return %sum
    }
    function @main() -> i32 {
      %r = call @twice(0)
      return %r
    })");
  const auto countsUnder = [&](const std::string& saves) {
    return outputOf(run({example("policies"), "stats", "rare.tn", "--verify", "--convention",
                         "platform", "--saves", saves, "--json", "-"}));
  };
  EXPECT_THAT(countsUnder("lazy"),
              AllOf(HasSubstr(R"("saves": "lazy")"), Not(ContainsRegex("callee_saves\": [1-9]"))));
  EXPECT_THAT(countsUnder("simple"), ContainsRegex("callee_saves\": [1-9]"));
}

TEST_F(Extending, TheExampleCalculatorCarriesOnAfterAMistake) {
  const ProcessResult result = run({example("calculator")},
                                   "fib(n) = if n < 2 then n else fib(n - 1) + fib(n - 2)\r\n"
                                   "fib(1, 2)\n\n"
                                   "pow(fib(10), 2) / -(1 + 3)");
  EXPECT_EQ(result.output, "-756.25\n");
  EXPECT_EQ(result.errors, "line 2: error: there is no function 'fib' of 2 arguments\n");
}

}  // namespace
}  // namespace tenon::test
