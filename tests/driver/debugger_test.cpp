// What gdb shows of programs built with -g. The suite `debugger` steps through optimised ones.
#include <future>

#include "tenon/tenon.h"
#include "tenon/tests/support/paths.h"
#include "tenon/tests/support/workspace.h"
#include "tenon/toolchain/tools.h"

namespace tenon::test {
namespace {

using ::testing::AnyOf;
using ::testing::ContainsRegex;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::Not;

class Debugger : public WorkspaceForTarget {
 protected:
  /// Runs `commands` in gdb, with a.out stopped at `main`. A foreign program waits under QEMU, on a
  /// socket in the workspace.
  std::string debug(const Words& commands) const {
    Words script{"break main", "run"};
    std::future<ProcessResult> emulator;
    std::filesystem::remove(pathOf("stub"));
    if (&target() != hostTarget()) {
      emulator = std::async(std::launch::async, [this] {
        return run(emulatorFor(target()) + Words{"-g", "./stub", "a.out"});
      });
      while (!std::filesystem::exists(pathOf("stub")) &&
             emulator.wait_for(std::chrono::milliseconds(50)) != std::future_status::ready) {
      }
      script = {"set sysroot " + crossRootOf(target()), "target remote ./stub", "break main",
                "continue"};
    }
    Words command{"gdb-multiarch", "-nx", "-batch", "-iex", "set debuginfod enabled off", "a.out"};
    for (const std::string& line : script + commands + Words{"kill"})
      command = command + Words{"-ex", line};
    const ProcessResult result = run(command);
    return result.output + result.errors;
  }

  /// What each `print` among `commands` shows.
  Words printed(const Words& commands) const {
    const std::string log = debug(commands);
    Words values;
    for (size_t at = 0; (at = log.find("\n$", at)) != log.npos;) {
      at = log.find(" = ", at) + 3;
      values.push_back(log.substr(at, log.find('\n', at) - at));
    }
    EXPECT_EQ(values.size(),
              std::ranges::count_if(
                  commands, [](const std::string& each) { return each.starts_with("print"); }))
        << log;
    return values;
  }
};

TEST_P(Debugger, ShowsAFullBacktraceFromAPrologueALeafAndACallback) {
  write("sort.c", R"(#include <stdlib.h>
    volatile int sink;
    __attribute__((noinline)) int leaf(int x) {
      sink = x;
      return sink;
    }
    static int compare(const void* a, const void* b) {
      volatile int room[100];
      room[sink] = leaf(*(const int*)a);
      return room[0] - leaf(*(const int*)b);
    }
    __attribute__((noinline)) int sort(int* values) {
      qsort(values, 3, sizeof *values, compare);
      return values[0];
    }
    int main(void) {
      int values[] = {0, 0, 0};
      return sort(values) + sink;
    })");
  outputOf(cc({"-g", "-O2", "sort.c"}));
  constexpr int kSteps = 6;
  Words commands{"break *compare", "break sort.c:4", "continue"};
  for (int i = 0; i < kSteps; ++i)
    commands = commands + Words{"echo TRACE\\n", "backtrace", "nexti"};
  const std::string log = debug(commands + Words{"continue", "echo TRACE\\n", "backtrace"});

  Words traces;
  for (size_t at = log.find("TRACE"); at != std::string::npos;) {
    const size_t next = log.find("TRACE", at + 1);
    traces.push_back(log.substr(at, next - at));
    at = next;
  }
  ASSERT_EQ(traces.size(), kSteps + 1U) << log;
  for (const std::string& trace : traces) {
    EXPECT_THAT(
        trace,
        ContainsRegex(
            "compare \\([^\n]*\\) at [^\n]*sort.c.* in sort \\(values=[^\n]*\\) at [^\n]*sort.c:13"
            ".* in main \\(\\) at [^\n]*sort.c:18"));
    EXPECT_THAT(trace, Not(HasSubstr("corrupt")));
  }
  EXPECT_THAT(traces.back(),
              ContainsRegex("#0 +leaf \\(x=[^\n]*0\\) at [^\n]*sort.c:4\n#1 [^\n]* in compare"));
}

constexpr std::string_view kVariables = R"(
  enum Colour { RED, GREEN = 5, BLUE };
  struct Point { int x; double y; unsigned flag : 3; };
  long long total = 7;
  static _Thread_local int mine = 11;
  int inner(int width, struct Point by, char a, short b, long long c, float d, int e, int last) {
    static int calls = 1;
    int table[3] = {width, 2, 3};
    enum Colour colour = GREEN;
    return table[1] + colour + by.x + last + calls + mine;
  }
  int outer(int count) {
    _Alignas(64) struct Point point = {4, 0.5, 6};
    int row[count];
    row[0] = row[1] = 9;
    int got = inner(count, point, 'a', -2, 1LL << 40, 1.5f, 0, 8);
    total += got + point.x + row[1] + count;
    return got;
  }
  int main(void) {
    outer(2);
    return total;
  })";

TEST_P(Debugger, PrintsAndSetsEveryKindOfVariableInUnoptimisedCode) {
  write("v.c", kVariables);
  // Through an object, and through the assembler.
  for (const std::string route : {"-c", "-S"}) {
    SCOPED_TRACE(route);
    outputOf(cc({"-g", "-O0", route, "v.c"}));
    outputOf(cc({route == "-c" ? "v.o" : "v.s"}));
    EXPECT_THAT(printed({"break v.c:10",
                         "break v.c:22",
                         "continue",
                         "print width",
                         "print by",
                         "print b",
                         "print c",
                         "print d",
                         "print last",
                         "print table",
                         "print colour",
                         "print calls",
                         "print mine",
                         "set var table[1] = 100",
                         "set var colour = BLUE",
                         "set var by.x = 1000",
                         "set var last = 10000",
                         "set var mine = 100000",
                         "set var total = 0",
                         "up",
                         "print point",
                         "print row",
                         "set var point.x = 1000000",
                         "set var row[1] = 10000000",
                         "set var count = 100000000",
                         "continue",
                         "print total"}),
                ElementsAre("2", "{x = 4, y = 0.5, flag = 6}", "-2", "1099511627776", "1.5", "8",
                            "{2, 2, 3}", "GREEN", "1", "11", "{x = 4, y = 0.5, flag = 6}", "{9, 9}",
                            "111111107"));
  }
}

TEST_P(Debugger, KeepsTheFramePointerOfUnoptimisedCodeUnderAnyConvention) {
  const std::string source = TENON_SOURCE_DIR "/tests/fuzz/profiled.tn";
  for (const std::string convention : {"caller-save", "per-function"}) {
    outputOf(tenon({"compile", source, "-O0", "-g", "--verify", "--target", GetParam(),
                    "--convention", convention, "-o", "p.o"}));
  }
}

TEST_P(Debugger, ShowsAnInlinedCallAsAFrameWithItsVariables) {
  write("i.c", R"(volatile int sink = 20;
    static int twice(int half) {
      sink = half;
      return sink + half;
    }
    int main(void) {
      int start = sink + 1;
      sink = twice(start * 3);
      return start;
    })");
  for (const char* level : {"-O1", "-O2"}) {
    outputOf(cc({"-g", level, "i.c"}));
    EXPECT_THAT(
        debug({"break i.c:4", "continue", "backtrace", "up", "print start"}),
        ContainsRegex("#0 +twice \\(half=63\\)[^\n]*\n#1 +main \\(\\) at [^\n]*i.c:8\n.* = 21\n"));
  }
}

TEST_P(Debugger, ShowsNoValueThatClangsOptimiserLeftStale) {
  write("stale.c", R"(volatile int source = 1, sink;
    __attribute__((noinline)) void f(int kept, unsigned narrowed) {
      int merged = sink = kept;
      if (source) merged = 7;
      narrowed += 0x1234;
      sink = kept;
      sink = (narrowed & 255) == 3;
    }
    int main(void) { f(4, 5); })");
  outputOf(cc({"-g", "-O2", "stale.c"}));
  EXPECT_THAT(
      printed({"break stale.c:6", "continue", "print merged", "print kept", "print narrowed"}),
      ElementsAre(AnyOf("7", "<optimized out>"), "4", AnyOf("4665", "<optimized out>")));
}

TEST_P(Debugger, PrintsAndSetsTheVariablesOfTenonsOwnTextAndOfEnclosingFunctions) {
  write("n.tn", R"(struct Pair { first: i32, second: f64 }
    data @result = i32 0
    function @outer(%step: i32) -> i32 {
      %total: i32 = 40
      %pair = local Pair
      store %pair, %step
      function @inner() {
        outer %total
        %total = add %total, %step
        return
      }
      call @inner()
      store @result, %total
      return %total
    }
    function @main() -> i32 {
      %got = call @outer(2)
      return %got
    })");
  outputOf(cc({"-g", "-O0", "n.tn"}));
  EXPECT_THAT(printed({"break n.tn:9", "break n.tn:18", "continue", "print total", "print step",
                       "set var step = 60", "up", "print pair.first", "continue", "print got",
                       "print result"}),
              ElementsAre("40", "2", "2", "100", "100"));
}

TEST_P(Debugger, PrintsTigersRecordsAndFollowsItsStaticLinks) {
  write("t.tig", R"(let
      type point = {x: int, y: int}
      var corner := point {x = 3, y = 4}
      function scale(by: int): int =
        let function times(n: int): int =
              n * by
        in times(corner.x) end
    in
      print(chr(scale(11)))
    end)");
  outputOf(cc({"-g", "-O0", "t.tig"}));
  EXPECT_THAT(printed({"break t.tig:6", "continue", "print n", "print by", "up", "print *corner"}),
              ElementsAre("3", "11", "{x = 3, y = 4}"));
}

TEST_P(Debugger, PrintsWhatAFrontEndDescribedToTheBuilder) {
  Compilation compilation(target());
  compilation.options.hasDebugInfo = true;
  compilation.options.optimizationLevel = 0;
  Module& module = compilation.module();
  const DebugId integer = module.descriptions.scalar(kI32);
  Level main = compilation.begin("main", {kI32}, {kI32});
  Builder& builder = main.builder();
  const FileId file = module.internFile("own.lang");
  Describer describer(builder, "main", integer, {file, 1});
  describer.locate({file, 2});
  const Value count = main.read(main.formals()[0]);
  const Value doubled = builder.binary(Opcode::Add, count, count);
  describer.bind(describer.addVariable("doubled", integer), doubled);
  describer.locate({file, 3});
  builder.returnValues(std::array{builder.binary(Opcode::Mul, doubled, doubled)});
  compilation.finish(main);
  write("own.o", compilation.emit());
  outputOf(cc({"own.o"}));
  EXPECT_THAT(printed({"next", "print doubled"}), ElementsAre("2"));
}

TEST_P(Debugger, ChangesNoInstructionOfOptimisedCodeAndKeepsItsProfile) {
  const std::string examples = TENON_SOURCE_DIR "/examples/";
  write("types.c", "void fill(int** to, int n) { while (n--) (*to)[n] = n; }");
  for (const std::string name : {"types.c", "man_or_boy.tn", "structs.tn", "counters.tn",
                                 "exceptions.tn", "primes.tig", "shapes.cpp"}) {
    for (const char* level : {"-O1", "-O2"}) {
      const auto codeWith = [&](const Words& options) {
        outputOf(tenon(Words{"compile", name == "types.c" ? name : examples + name, level,
                             "--target", GetParam(), "-o", "code.o"} +
                       options));
        return outputOf(run({"llvm-objdump-19", "-dr", "code.o"}));
      };
      EXPECT_TRUE(codeWith({}) == codeWith({"-g"})) << name << level;
      outputOf(run({"llvm-dwarfdump-19", "--verify", "code.o"}));
    }
  }
  for (const char* name : {"sieve.c", "man_or_boy.tn"}) {
    const Words program{examples + name, "--target", GetParam()};
    outputOf(tenon(Words{"stats", "--profile-out", "plain"} + program));
    outputOf(tenon(Words{"stats", "-g", "--profile-out", "described"} + program));
    EXPECT_EQ(read("plain"), read("described")) << name;
  }
}

TEST_P(Debugger, GetsTheSameObjectFromTextAndBitcode) {
  const std::string source = TENON_SOURCE_DIR "/examples/shapes.cpp";
  outputOf(cc({"-g", "-O2", "-S", "-emit-llvm", source, "-o", "text.ll"}));
  outputOf(run({"llvm-as-19", "text.ll", "-o", "bits.bc"}));
  for (const char* input : {"text.ll", "bits.bc"}) outputOf(tenon({"compile", "-g", input}));
  EXPECT_TRUE(read("text.o") == read("bits.o"));
}

TEST_P(Debugger, TakesACallSiteThatIsNoLocation) {
  write("odd.ll", R"(
declare void @g()
define void @f(i32 %x) !dbg !1 {
    #dbg_value(i32 %x, !3, !DIExpression(), !2)
  call void @g(), !dbg !2
  ret void
}
!0 = !DIFile(filename: "odd.c", directory: "")
!1 = distinct !DISubprogram(name: "f", file: !0, line: 1, spFlags: DISPFlagDefinition)
!2 = !DILocation(line: 2, scope: !1, inlinedAt: !0)
!3 = !DILocalVariable(name: "x", scope: !1)
)");
  outputOf(tenon({"compile", "-g", "odd.ll", "--target", GetParam()}));
  outputOf(run({"llvm-dwarfdump-19", "--verify", "odd.o"}));
}

TENON_FOR_EACH_TARGET(Debugger);

class NativeDebugger : public Debugger {};

TEST_P(NativeDebugger, PrintsAndSetsAVector) {
  write("v.cpp", R"(// A class with a base, and a reference to that.
    #include <vector>
    namespace shop { struct Item { virtual ~Item() = default; int price = 3; }; struct Book : Item { int pages = 474; }; }
    int main() {
      std::vector<int> sizes{1, 2, 3};
      shop::Book book;
      const shop::Item& item = book;
      int sum = sizes[1] + item.price;
      return sum;
    })");
  outputOf(tenon({"c++", "-g", "-O0", "v.cpp"}));
  // Gdb finds the printers by itself only if the libstdc++ that is loaded is Debian's.
  const char* printers =
      "python sys.path.append('/usr/share/gcc/python'); "
      "import libstdcxx.v6; libstdcxx.v6.register_libstdcxx_printers(gdb.current_progspace())";
  EXPECT_THAT(
      printed({printers, "break v.cpp:8", "continue", "print sizes", "print book.pages",
               "print item.price", "set var sizes._M_impl._M_start[1] = 40", "next", "print sum"}),
      ElementsAre("std::vector of length 3, capacity 3 = {1, 2, 3}", "474", "3", "43"));
}

INSTANTIATE_TEST_SUITE_P(Host, NativeDebugger,
                         ::testing::Values(std::string(hostTarget()->platform.name)));

}  // namespace
}  // namespace tenon::test
