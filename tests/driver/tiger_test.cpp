// Tiger programs, run as a user runs them.
#include <fmt/core.h>

#include <csignal>

#include "tenon/tenon.h"
#include "tenon/tests/support/paths.h"
#include "tenon/tests/support/workspace.h"

namespace tenon::test {
namespace {

using ::testing::HasSubstr;

/// Each expression, and what it prints.
constexpr std::pair<std::string_view, std::string_view> kTigerMeanings[] = {
    {"printi(2 + 3 * 4 - -6 / 4 - 1)", "14"},
    {"printi(3 & 4); printi(0 & say(1)); printi(5 | say(1)); printi(0 | 7)", "4017"},
    {"printi(1 | 0 & 0); printi(not(2)); printi(not(0))", "101"},
    {"printi(say(1) - say(2) * add(say(3), say(4)))", "1234-13"},
    {"let var x := 1 in printi(x + (x := 5; x) * 10) end", "51"},
    {"let var a := ints [say(2)] of say(7) in a[say(1)] := say(8); printi(a[0] + a[1]) end",
     "271815"},
    {"let var r := list {name = (say(1); \"a\"), n = say(2), rest = nil} var old := r in "
     "r.n := (r := list {name = \"\", n = 0, rest = r}; 9); printi(old.n); printi(r.n) end",
     "1290"},
    {"printi(greatest + 1 = least); printi(least / (say(0) - 1) = least); printi(-7 / say(2))",
     "1012-3"},
    {"for i := greatest - 1 to greatest do printi(greatest - i); for i := 1 to 0 do printi(i)",
     "10"},
    {"let var n := 2 in for i := 1 to n do (n := 5; printi(i)) end", "12"},
    {"for i := 1 to 3 do let function twice(): int = i + i in printi(twice()) end", "246"},
    {"for i := 1 to 3 do while 1 do (if i = 2 then break; printi(i); break; printi(0))", "13"},
    {R"(print("\065\t\"\\\^A\   \|"); printi(size("a\000b")))", "A\t\"\\\x01|3"},
    {R"(printi(ord("")); printi(ord("\255")); print(chr(say(66))))", "-125566B"},
    {R"(print(concat(substring("abcdef", 1, 3), substring("xy", 2, 0))))", "bcd"},
    {R"(printi(concat("a", "") = "a"); printi(substring("ab", say(1), say(1)) = "b"))", "1111"},
    {R"(printi(concat("abcde", "fghij") = "abcdefghij"); printi("abcdefghij" <> "abcdefghiX"))",
     "11"},
    {R"(printi("ab" < "abc"); printi("b" <= "ab"); printi("\200" > "a"); printi("" >= ""))",
     "1011"},
    {R"(print(getchar()); print(getchar()); printi(getchar() = ""))", "hi1"},
    {"let type e = {} in printi(e {} = e {}); printi((ints [0] of 0) = ints [0] of 0) end", "00"},
    {"let function even(n: int): int = n = 0 | odd(n - 1) "
     "function odd(n: int): int = n <> 0 & even(n - 1) in printi(even(10)) end",
     "1"},
    {"let function print(n: int) = printi(-n) function memcpy() = print(1) in memcpy() end", "-1"},
    {"let function outer(s: string, n: int) = let function inner() = (s := concat(s, \"ab\"); "
     "if n > 0 then outer(s, n - 1)) in inner(); print(s) end in outer(\"\", 1) end",
     "ababab"},
};

class Tiger : public WorkspaceForTarget {
 protected:
  ProcessResult runTiger(const std::string& text, const Words& options = {},
                         const Words& environment = {}) const {
    write("p.tig", text);
    const Words command{TENON_PROGRAM, "run", "--verify", "--target", GetParam(), "p.tig"};
    return run(environment + command + options, "hi");
  }
};

TEST_P(Tiger, MeansTheSameWithAndWithoutACollectionAtEveryAllocation) {
  std::string text = R"(let
    type ints = array of int
    type list = {name: string, n: int, rest: list}
    function say(n: int): int = (printi(n); n)
    function add(a: int, b: int): int = a + b
    var least := let var n := 1 in while n > 0 do n := n * 2; n end
    var greatest := least - 1
  in )";
  std::string expected;
  for (const auto& [expression, output] : kTigerMeanings) {
    text += fmt::format("{}; print(\"\\n\");\n", expression);
    expected += fmt::format("{}\n", output);
  }
  text += "42 end";
  EXPECT_EQ(outputOf(runTiger(text, {"-O0", "-g"})), expected);
  for (const char* convention : {"caller-save", "callee-save", "per-function"}) {
    EXPECT_EQ(outputOf(runTiger(text, {"--convention", convention}, {"TIGER_GC_STRESS=1"})),
              expected);
  }
}

TEST_P(Tiger, AFailedCheckSaysWhereAndWhy) {
  write("p.tig", R"(let type ints = array of int  type r = {n: int}
var a := ints [3] of 0  var none: r := nil  var c := ord(getchar()) - ord("a")
in print("before");
if c = 0 then printi(none.n)
else if c = 1 then a[c + 2] := 0
else if c = 2 then printi(a[-c])
else if c = 3 then printi(1 / (c - 3))
else if c = 4 then a := ints [-c] of 0
else if c = 5 then print(chr(251 + c))
else if c = 6 then print(substring("abc", 2, c))
else if c = 7 then print(substring("abc", c, 1))
else if c = 8 then a := ints [let var n := 1 in while n * 2 > 0 do n := n * 2; n end] of 0
else exit(c) end)");
  outputOf(cc({"-O2", "p.tig", "-o", "p"}));
  const auto outcome = [&](const char* input) {
    const ProcessResult result = tenon({"run", "p"}, input);
    return fmt::format("{} {} {}", result.output, result.status, result.errors);
  };
  const std::string failed = "before 1 p.tig:";
  EXPECT_EQ(outcome("a"), failed + "4:27: error: nil has no fields\n");
  EXPECT_EQ(outcome("b"),
            failed + "5:21: error: index 3 is out of bounds for an array of length 3\n");
  EXPECT_THAT(outcome("c"), HasSubstr(failed + "6:28: error: index -2 is out of bounds"));
  EXPECT_EQ(outcome("d"), failed + "7:29: error: division by zero\n");
  EXPECT_EQ(outcome("e"), failed + "8:25: error: an array cannot have the negative length -4\n");
  EXPECT_EQ(outcome("f"), failed + "9:26: error: chr(256) is out of range\n");
  EXPECT_THAT(outcome("g"),
              HasSubstr(failed + "10:26: error: a substring from 2 of size 6 is out"));
  EXPECT_THAT(outcome("h"),
              HasSubstr(failed + "11:26: error: a substring from 7 of size 1 is out"));
  EXPECT_EQ(outcome("i"), failed + " error: out of memory\n");
  EXPECT_EQ(outcome("j"), "before 9 ");
}

TEST_P(Tiger, AStackOverflowIsReportedAsOne) {
  // The stack runs out in the program's own code, or else in libc or the collector.
  for (const auto& [work, options] : std::initializer_list<std::pair<const char*, Words>>{
           {"()", {"-O0"}},
           {"()", {"--convention", "callee-save"}},
           {"print(\"\"); ints [9] of n", {"-O2"}}}) {
    const ProcessResult result = runTiger(fmt::format(R"(let type ints = array of int
        function down(n: int): int = ({}; n / down(n + 1))
      in print("before"); printi(down(0)) end)",
                                                      work),
                                          options);
    EXPECT_EQ(fmt::format("{} {} {}", result.output, result.status, result.errors),
              "before 1 p.tig: error: stack overflow\n");
  }
}

TEST_P(Tiger, NoOtherFaultIsCalledAStackOverflow) {
  write("p.tig", "(getchar(); ())");
  write("faults.c", R"(
    #include <pthread.h>
    #include <signal.h>
    #include <stdlib.h>
    #include <sys/mman.h>
    static void* poke(void* address) { *(volatile char*)address = 1; return 0; }
    int getchar(void) {
      void* forbidden = mmap(0, 1, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
      pthread_t thread;
      switch (*getenv("FAULT")) {
        case 'n': poke(0); break;
        case 'm': poke(forbidden); break;
        case 't': pthread_create(&thread, 0, poke, forbidden), pthread_join(thread, 0); break;
        case 's': raise(SIGSEGV); break;
      }
      return 0;
    })");
  outputOf(cc({"-c", "faults.c"}));
  outputOf(cc({"p.tig", "faults.o", "-o", "p"}));
  for (const std::string fault : {"null", "mapping", "thread", "sent"}) {
    const ProcessResult result =
        run({"FAULT=" + fault, "prlimit", "--core=0", TENON_PROGRAM, "run", "p"});
    EXPECT_EQ(result.status, 128 + SIGSEGV) << fault;
    EXPECT_THAT(result.errors, ::testing::Not(HasSubstr("overflow"))) << fault;
  }
}

TEST_P(Tiger, TheHeapGrowsWithWhatIsAlive) {
  const ProcessResult result = runTiger(R"(let
    type list = {n: int, rest: list}
    type lists = array of list
    function build(n: int): list = if n = 0 then nil else list {n = n, rest = build(n - 1)}
    var all := lists [300000] of nil
    var sum := 0
  in for i := 0 to 39 do all[i * 7000] := build(10000);
     for i := 0 to 39 do
       let var l := all[i * 7000] in while l <> nil do (sum := sum + l.n / 100; l := l.rest) end;
     printi(sum) end)",
                                        {}, {"TIGER_GC_TRACE=1"});
  EXPECT_EQ(outputOf(result), "19804000");
  EXPECT_THAT(result.errors, HasSubstr("collection 2 keeps"));
  EXPECT_THAT(result.errors, ::testing::Not(HasSubstr("collection 9 ")));
}

TENON_FOR_EACH_TARGET(Tiger);

using TigerCommands = Workspace;

TEST_F(TigerCommands, TheSwitchForcesACollectionAtEveryAllocation) {
  write("p.tig", R"(let type r = {s: string} type v = array of int
    in for i := 1 to 10 do (r {s = concat("a", "b")}; v [i] of 0; ()) end)");
  const Words command{"TIGER_GC_TRACE=1", TENON_PROGRAM, "run", "p.tig"};
  EXPECT_EQ(std::ranges::count(run(command).errors, '\n'), 1);
  EXPECT_EQ(std::ranges::count(run(Words{"TIGER_GC_STRESS=1"} + command).errors, '\n'), 30);
}

TEST(LoadedTiger, LeavesTheHostsHandlerOfFaultsAsItFoundIt) {
  const auto handler = [] {
    struct sigaction action{};
    sigaction(SIGSEGV, nullptr, &action);
    return action.sa_handler;
  };
  const auto handlerWhileLoaded = [&] {
    Compilation compilation;
    compilation.read(Input::fromText("p.tig", "()"));
    const LoadedCode code = compilation.load();
    return handler();
  };
  struct sigaction before{};
  sigaction(SIGSEGV, nullptr, &before);
  std::signal(SIGSEGV, SIG_DFL);
  EXPECT_NE(handlerWhileLoaded(), SIG_DFL);
  EXPECT_EQ(handler(), SIG_DFL);
  std::signal(SIGSEGV, _exit);
  EXPECT_EQ(handlerWhileLoaded(), _exit);
  EXPECT_EQ(handler(), _exit);
  sigaction(SIGSEGV, &before, nullptr);
}

TEST_F(TigerCommands, AnObjectNeedsNoOtherProgramToMakeAndOnlyLibcToLink) {
  write("p.tig",
        "let type v = array of int var kept := v [9] of 5 in "
        "for i := 1 to 1300 do (v [100000] of i; ()); printi(kept[8]) end");
  outputOf(run({"PATH=/nowhere", TENON_PROGRAM, "compile", "p.tig", "-o", "p.o"}));
  outputOf(run({"gcc", "p.o", "-o", "p"}));
  // It allocates a gigabyte.
  EXPECT_EQ(outputOf(run({"prlimit", "--as=100000000", "./p"})), "5");
}

TEST_F(TigerCommands, CountersAndComparisonsLeaveTheMapsRight) {
  const Words stressed{"TIGER_GC_STRESS=1", TENON_PROGRAM};
  const std::string example = sourcePath("examples/primes.tig");
  const std::string expected =
      "2 3 5 7 11 13 17 19 23 29 31 37 41 43 47 53 59 61 67 71 73 79 83 89 97\n";
  for (const std::string& target : WorkspaceForTarget::targetNames()) {
    EXPECT_EQ(outputOf(run(stressed + Words{"stats", "--target", target, example})), expected);
  }
  const Words compare{"compare", "--nesting", "static-link,display,lift,closure", example};
  EXPECT_THAT(outputOf(run(stressed + compare)), HasSubstr("display"));
}

}  // namespace
}  // namespace tenon::test
