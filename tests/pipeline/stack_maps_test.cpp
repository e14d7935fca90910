// References and their maps, in programs that bring their own collector.
#include "tenon/tests/support/paths.h"
#include "tenon/tests/support/workspace.h"

namespace tenon::test {
namespace {

using ::testing::HasSubstr;

class StackMaps : public WorkspaceForTarget {
 protected:
  static Words collector() {
    return {sourcePath("examples/collector/runtime.c"), "-I", sourcePath("frames")};
  }
  std::string errorIn(const std::string& body) const {
    write("f.tn", "declare @g() -> i32\nfunction @f(%r: ref, %n: ptr) -> ref {\n" + body + "\n}");
    return tenon({"compile", "--target", GetParam(), "f.tn", "-o", "f.o"}).errors;
  }
};

TEST_P(StackMaps, TheExampleRunsWithItsOwnCollector) {
  const Words command{"run",
                      "--verify",
                      "--target",
                      GetParam(),
                      "--convention",
                      "callee-save",
                      sourcePath("examples/collector/lists.tn")};
  EXPECT_EQ(outputOf(tenon(command + collector())), "1055 5050\n");
}

TEST_P(StackMaps, NoGlueStandsBetweenTheCollectorAndItsCaller) {
  outputOf(tenon({"compile", "--target", GetParam(), "--convention", "split:2", "--boundary",
                  "ideal", sourcePath("tests/conformance/references.tn"), "-o", "p.o"}));
  outputOf(cc(Words{"p.o", "-o", "p"} + collector()));
  EXPECT_EQ(outputOf(tenon({"run", "p"})), "all is well\n");
}

TEST_P(StackMaps, AssemblyHasThemToo) {
  outputOf(cc({"-O2", "-S", sourcePath("tests/conformance/references.tn"), "-o", "p.s"}));
  outputOf(cc(Words{"p.s", "-o", "p"} + collector()));
  EXPECT_EQ(outputOf(tenon({"run", "p"})), "all is well\n");
}

TEST_P(StackMaps, OnlyAModuleThatNeedsThemHasThem) {
  const Words command{"compile", "--target", GetParam(),
                      "--emit",  "asm",      sourcePath("examples/fibonacci.tn")};
  EXPECT_THAT(outputOf(tenon(command)), ::testing::Not(HasSubstr("tenon_stack_maps")));
  EXPECT_THAT(outputOf(tenon(command + Words{"--stack-maps"})), HasSubstr("tenon_stack_maps"));
}

TEST_P(StackMaps, WhatACollectorCouldNotFollowIsRefused) {
  EXPECT_THAT(errorIn("%s = add %r, %r\nreturn %s"), HasSubstr("f.tn:3:6: error: 'add' needs an"));
  EXPECT_THAT(errorIn("%s: ref = bitcast %n\nreturn %s"), HasSubstr("cannot convert"));
  EXPECT_THAT(errorIn("%s = derive %r, %n\nreturn %s"), HasSubstr("a derived reference cannot"));
  EXPECT_THAT(errorIn("%p = local ptr\nstore %p, %r\nreturn %r"), HasSubstr("is not declared to"));
  EXPECT_THAT(errorIn("%s: ref = load %n align 1\nreturn %s"), HasSubstr("must be aligned"));
  EXPECT_THAT(errorIn("%p = alloca %n\ncall collects @g()\nreturn %r"),
              HasSubstr("moves its stack pointer"));
  EXPECT_THAT(errorIn("call returnstwice @g()\nreturn %r"), HasSubstr("only a local can keep"));
  write("s.tn", "struct S { a: ref, b: ptr }\nfunction @f() {\n%p = local S\nreturn\n}");
  EXPECT_THAT(tenon({"compile", "s.tn"}).errors, HasSubstr("references must all come last"));
  write("s.tn", "struct S { a: ref }\ndeclare @f(S)");
  EXPECT_THAT(tenon({"compile", "s.tn"}).errors, HasSubstr("cannot be passed by value"));
}

TENON_FOR_EACH_TARGET(StackMaps);

}  // namespace
}  // namespace tenon::test
