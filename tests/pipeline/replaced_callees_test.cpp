// A caller stays right when a linker gives its callee's name to another function.
#include <functional>

#include "tenon/tests/support/workspace.h"
#include "tenon/toolchain/tools.h"

namespace tenon::test {
namespace {

/// `hook` writes few registers, and `tiny` could be inlined.
constexpr const char* kOriginal = R"(
function @hook(%x: i32 signext) -> i32 signext noinline {
  %y = add %x, 1
  return %y
}
function @tiny() -> i32 signext { return 1 }
function @digits(%from: ptr) -> i32 signext {
  %a: i32 = load volatile %from
  %b: i32 = load volatile %from + 4
  %c: i32 = load volatile %from + 8
  %d: i32 = load volatile %from + 12
  %sum = call @hook(%d)
  %sum = mul %sum, 10000
  %sum = add %sum, %a
  %sum = add %sum, %b
  %sum = add %sum, %c
  %sum = add %sum, %d
  %last = call @tiny()
  %sum = mul %sum, 10
  %sum = add %sum, %last
  return %sum
})";

constexpr const char* kReplacements = R"(
  #include <stdio.h>
  int digits(const int* from);
  int HOOK(int x) {
    char text[99];
    snprintf(text, sizeof text, "%f %d %d %d %d %d %d", 1.25 * x, x, x * 3, x * 5, x * 7, x * 9, -x);
    return x + 2;
  }
  int TINY(void) { return 9; }
  int main(void) { printf("%d", digits((const int[]){1000, 200, 30, 4})); })";

class ReplacedCallees : public WorkspaceForTarget {
 protected:
  ReplacedCallees() {
    write("original.tn", kOriginal);
    write("main.c", kReplacements);
  }
  ProcessResult gcc(const Words& arguments) const {
    return run(Words{findGcc(target()).require()} + arguments);
  }
  /// `link` makes "program" of main.o and original.o. The replacements' names start with `prefix`.
  void expectReplacedBy(const std::string& prefix, const std::function<void()>& link) const {
    outputOf(
        gcc({"-O2", "-c", "main.c", "-DHOOK=" + prefix + "hook", "-DTINY=" + prefix + "tiny"}));
    for (const Words& choice : {Words{"auto"}, Words{"per-function"}, Words{"callee-save"},
                                Words{"caller-save", "--interprocedural", "on"}}) {
      outputOf(cc(Words{"-O2", "-c", "original.tn", "--convention"} + choice));
      link();
      EXPECT_EQ(outputOf(tenon({"run", "./program"})), "612349") << choice.front();
    }
  }
  void objcopy(const Words& arguments) const {
    std::string tool = outputOf(gcc({"-print-prog-name=objcopy"}));
    tool.pop_back();
    outputOf(run(Words{tool} + arguments));
  }
};
TENON_FOR_EACH_TARGET(ReplacedCallees);

TEST_P(ReplacedCallees, ByWeakeningTheirSymbols) {
  expectReplacedBy("", [&] {
    objcopy({"--weaken-symbol=hook", "--weaken-symbol=tiny", "original.o"});
    outputOf(gcc({"main.o", "original.o", "-o", "program"}));
  });
}

TEST_P(ReplacedCallees, ByTheExecutableOfASharedLibrary) {
  expectReplacedBy("", [&] {
    outputOf(gcc({"-shared", "original.o", "-o", "liboriginal.so"}));
    outputOf(gcc({"main.o", "./liboriginal.so", "-o", "program"}));
  });
}

// GNU ld wraps only undefined symbols, but lld also wraps a file's calls to its own functions.
TEST_P(ReplacedCallees, ByWrapping) {
  writeScript("lld/ld", "exec ld.lld-19 \"$@\"");
  expectReplacedBy("__wrap_", [&] {
    outputOf(
        gcc({"-Blld", "-Wl,--wrap=hook,--wrap=tiny", "main.o", "original.o", "-o", "program"}));
  });
}

}  // namespace
}  // namespace tenon::test
