// What the optimiser makes of C and C++, and who optimises under which options.
#include <fmt/core.h>

#include "tenon/tests/support/workspace.h"

namespace tenon::test {
namespace {

using ::testing::ContainsRegex;
using ::testing::HasSubstr;
using ::testing::Not;

class OwnOptimizer : public Workspace {
 protected:
  std::string irOf(const std::string& source, const Words& options = {},
                   const std::string& name = "a.c") const {
    write(name, source);
    return outputOf(
        tenon(Words{"compile", name, "-O1", "--verify", "--emit", "ir", "-o", "-"} + options));
  }
  /// Gives the program's exit status.
  int statusOf(const std::string& source, const Words& options = {},
               const std::string& name = "a.c") const {
    write(name, source);
    outputOf(tenon(Words{name == "a.c" ? "cc" : "c++", "-O1", "--verify", name} + options));
    return run({"./a.out"}).status;
  }
};

struct Example {
  const char* name;
  const char* source;
  const char* present;  ///< Patterns.
  const char* absent;
};

constexpr Example kExamples[] = {
    {"InlinesAndDropsAStaticFunction",
     "static int twice(int x) { return 2 * x; } int f(void) { return twice(21); }", "return .*42",
     "twice"},
    {"KeepsAWeakCallee",
     "__attribute__((weak)) int hook(void) { return 1; } int f(void) { return hook() + 1; }",
     "call.*@hook", "return 2"},
    {"SplitsACopiedStruct",
     "struct P { int a, b, c; }; int f(struct P* p) { struct P q = *p, r = q; return r.b; }",
     "load .* \\+ 4", "memcpy|local"},
    {"ForwardsAStorePastAnotherType", "int f(int* p, float* q) { *p = 7; *q = 0; return *p; }",
     "return .*7", "load"},
    {"LoadsAgainAfterAStoreOfBytes", "int f(int* p, char* q) { *p = 7; *q = 0; return *p; }",
     "load", "return .*7"},
    {"ForwardsPastARestrictedPointer",
     "int f(int* restrict p, int* q) { *p = 7; *q = 0; return *p; }", "return .*7", "load"},
    {"KeepsVolatileAccesses", "int f(volatile int* p) { *p = 5; *p = 7; return *p; }",
     "store volatile .*5.*store volatile .*7.*load volatile", "return .*7"},
    {"RemovesAnOverwrittenStore", "void f(int* p) { *p = 55; *p = 7; }", "store .*7", "55"},
    {"KeepsAStoreThatACalleeMayRead", "void g(void); void f(int* p) { *p = 55; g(); *p = 7; }",
     "store .*55", "load"},
    {"DecidesARepeatedTest",
     "int g(void), h(void); int f(int x) { if (x > 5) return x > 3 ? g() : h(); return 0; }",
     "call.*@g", "call.*@h"},
    {"ThreadsAFlag",
     "void g(void), h(void); void f(int x) { int set = 0; if (x) g(), set = 1; if (set) h(); }",
     "call.*@g.*call.*@h", "phi|branch.*branch"},
    {"ConvertsAnIf", "int f(int x, int y) { if (x > 9) y += 4; return y; }", "select", "branch"},
    {"MergesTestsOfARange", "void g(void); void f(int c) { if (c >= '0' && c <= '9') g(); }",
     "cmp u", "cmp.*cmp"},
    {"HoistsALoad", "void f(float* a, int* n) { for (int i = 0; i < *n; i++) a[i] = i; }",
     "load.*phi", "phi.*load"},
    {"WidensACounter",
     "int f(int* a, int n) { int s = 0; for (int i = 0; i < n; i++) s += a[i]; return s; }",
     "i64 = phi", "phi.*sext"},
    {"UnrollsATinyLoop",
     "int f(void) { int a[4], s = 0; for (int i = 0; i < 4; i++) a[i] = i * i;"
     " for (int i = 0; i < 4; i++) s += a[i]; return s; }",
     "return .*14", "branch"},
    {"FillsWithoutALoop", "void f(long* a, int n) { for (int i = 0; i < n; i++) a[i] = 0; }",
     "memset", "store"},
    {"CopiesWithoutALoop",
     "void f(int* restrict a, int* restrict b, int n) { for (int i = 0; i < n; i++) a[i] = b[i]; }",
     "memcpy", "store"},
    {"KeepsTheLoopOfACopyThatMayOverlap",
     "void f(int* a, int* b, int n) { for (int i = 0; i < n; i++) a[i] = b[i]; }", "store",
     "memcpy"},
    {"KeepsTheLoopOfMemsetItself",
     "void* memset(void* p, int c, unsigned long n) { for (char* q = p; n--;) *q++ = c; return p; "
     "}",
     "store", "  memset"},
    {"KeepsTheLoopOfAHelperOfMemset",
     "static void fill(char* q, char c, unsigned long n) { while (n--) *q++ = c; } "
     "void* memset(void* p, int c, unsigned long n) { fill(p, c, n); return p; }",
     "store", "  memset"},
    {"LoopsInPlaceOfTailRecursion", "int gcd(int a, int b) { return b ? gcd(b, a % b) : a; }",
     "phi", "call"},
    {"AnswersWhatIsConstantAfterInlining",
     "static inline int known(int x) { return __builtin_constant_p(x); }"
     "int f(int y) { return 10 * known(3) + known(y); }",
     "return .*10", "call"},
    {"TakesNoChoiceOfConstantsForAConstant",
     "volatile int s; int literal(int); int f(int c) { int n; if (c) s = n = 3; else s = n = 5;"
     " if (__builtin_constant_p(n)) return literal(n); return 7; }",
     "return .*7", "call"},
    {"KnowsTheSizeOfAnObjectAfterInlining",
     "static inline long room(char* p) { return __builtin_object_size(p, 0); }"
     "char text[40]; long f(void) { return room(text + 7); }",
     "return .*33", "call"},
};

class OptimizedC : public OwnOptimizer, public ::testing::WithParamInterface<Example> {};

TEST_P(OptimizedC, Holds) {
  const std::string ir = irOf(GetParam().source, {"--target", "x86_64"});
  const std::string body = ir.substr(ir.find(" {\n"));
  EXPECT_THAT(body, ContainsRegex(GetParam().present));
  EXPECT_THAT(body, Not(ContainsRegex(GetParam().absent)));
}

INSTANTIATE_TEST_SUITE_P(Examples, OptimizedC, ::testing::ValuesIn(kExamples),
                         [](const auto& test) { return test.param.name; });

TEST_F(OwnOptimizer, KeepsCallsOnRequestExceptThoseThatMustGo) {
  const std::string ir = irOf(R"(
    static int small(int x) { return x + 1; }
    static inline __attribute__((always_inline)) int forced(int x) { return x * 3; }
    int f(int x) { return small(forced(x)); })",
                              {"--interprocedural", "off"});
  EXPECT_THAT(ir, ContainsRegex("call[^\n]*@small"));
  EXPECT_THAT(ir, Not(HasSubstr("@forced(")));
}

TEST_F(OwnOptimizer, ObeysTheFlagsThatTakeItsLicencesAway) {
  EXPECT_THAT(irOf("int f(int* p, float* q) { *p = 7; *q = 0; return *p; }",
                   {"--cflag=-fno-strict-aliasing"}),
              HasSubstr("load"));
  EXPECT_THAT(irOf("void f(char* p, long n) { while (n--) *p++ = 0; }", {"--cflag=-ffreestanding"}),
              Not(HasSubstr("memset")));
  EXPECT_EQ(statusOf("int main(int n, char** v) { int x = 0x7ffffffe + n; return x + 1 < 5; }",
                     {"-fwrapv"}),
            1);
}

TEST_F(OwnOptimizer, TakesTenonTextByDefaultAndLlvmIrOnlyOnRequest) {
  write("a.tn", R"(
    function @f(%p: ptr, %c: i1) -> i32 {
      store %p, i32 7
      branch %c, more, end
    more:
      store %p + 4, i32 0
    end:
      %x: i32 = load %p
      return %x
    })");
  write("a.ll", R"(
    define i32 @f(ptr %p) {
      store i32 55, ptr %p
      store i32 7, ptr %p
      ret i32 0
    })");
  const auto code = [&](const Words& options) {
    return outputOf(
        tenon(Words{"compile", "--target", "x86_64", "--emit", "asm", "-o", "-"} + options));
  };
  EXPECT_THAT(code({"a.tn"}), HasSubstr("$7, %eax"));
  EXPECT_THAT(code({"a.tn", "--optimizer", "none"}), Not(HasSubstr("$7, %eax")));
  EXPECT_THAT(code({"a.ll"}), HasSubstr("$55"));
  EXPECT_THAT(code({"a.ll", "--optimizer", "tenon"}), Not(HasSubstr("$55")));
  EXPECT_THAT(code({"a.ll", "--optimizer", "clang"}), Not(HasSubstr("$55")));
}

TEST_F(OwnOptimizer, KnowsThatReturningAStructReadsIt) {
  write("a.tn", R"(
    struct Pair { x: i32, y: i32 }
    internal data @shared = i32 1, 2
    internal function @fetch() -> Pair { return @shared }
    internal function @make(%y: i32) -> Pair {
      %pair = local Pair
      store %pair + offsetof(Pair, y), %y
      return %pair
    }
    function @main() -> i32 {
      %before = call @fetch()
      store @shared, i32 10
      %after = call @fetch()
      %made = call @make(100)
      %a: i32 = load %before
      %b: i32 = load %after
      %c: i32 = load %made + offsetof(Pair, y)
      %both = add %a, %b
      %all = add %both, %c
      return %all
    })");
  EXPECT_EQ(tenon({"run", "a.tn", "--verify"}).status, 111);
}

TEST_F(OwnOptimizer, GivesWayToClangsWhereLlvmsPassesAreNeededAndSaysSo) {
  const auto remarks = [&](const Words& arguments) {
    const ProcessResult result = tenon(arguments + Words{"-O1", "-v"});
    outputOf(result);
    return result.errors;
  };
  write("a.c", "int main(int n, char** v) { char a[4] = {0}; return a[n + 3]; }");
  EXPECT_THAT(remarks({"cc", "a.c"}), Not(HasSubstr("clang's optimiser")));
  EXPECT_THAT(remarks({"cc", "a.c", "-fsanitize=address"}),
              HasSubstr("using clang's optimiser: '-fsanitize=address'"));
  EXPECT_THAT(run({"./a.out"}).errors, HasSubstr("stack-buffer-overflow"));

  write("a.cpp", R"(
    #include <coroutine>
    struct Task {
      struct promise_type {
        Task get_return_object() { return {}; }
        std::suspend_never initial_suspend() { return {}; }
        std::suspend_never final_suspend() noexcept { return {}; }
        void return_void() {}
        void unhandled_exception() {}
      };
    };
    Task set(int& x) { x = 9; co_return; }
    int main() { int x = 0; set(x); return x; })");
  EXPECT_THAT(remarks({"c++", "-std=c++20", "a.cpp"}), HasSubstr("using clang's optimiser"));
  EXPECT_EQ(run({"./a.out"}).status, 9);
}

TEST_F(OwnOptimizer, ReportsOnlyTheForbiddenCallsThatRemain) {
  constexpr const char* kSource = R"(
    void bad(void) __attribute__((error("too large")));
    static inline void check(int n) {{ if (n > 8) bad(); }}
    void f(void) {{ check({}); }})";
  write("good.c", fmt::format(kSource, 8));
  write("bad.c", fmt::format(kSource, 9));
  outputOf(tenon({"cc", "-O1", "-c", "good.c"}));
  const ProcessResult refused = tenon({"cc", "-O1", "-c", "bad.c"});
  EXPECT_EQ(refused.status, 1);
  EXPECT_THAT(refused.errors, HasSubstr("too large"));
}

TEST_F(OwnOptimizer, RunsTheCleanupsOfInlinedCode) {
  EXPECT_EQ(statusOf(R"(
    int trail;
    struct Mark { int digit; ~Mark() { trail = trail * 10 + digit; } };
    [[gnu::noinline]] void fail(int n) { if (n) throw 'c'; }
    inline void inner(int n) { Mark mark{1}; try { fail(n); } catch (int) { trail = 9; } }
    inline void outer(int n) { Mark mark{2}; inner(n); }
    int main(int n, char**) { try { outer(n); } catch (char) { Mark mark{3}; } return trail; })",
                     {}, "a.cpp"),
            123);
}

TEST_F(OwnOptimizer, LetsAStoreChangeTheTypeOfMemory) {
  EXPECT_EQ(statusOf(R"(
    #include <stdlib.h>
    #define APART __attribute__((noinline))
    APART int reuse(void* p, int* q) { *(int*)p = 3; int r = *q; *(float*)p = 2; return r; }
    APART void restore(int* p, float* q) { int x = *p; *q = 2; *p = x; }
    int main(void) {
      void *volatile p = calloc(1, 4), *volatile q = calloc(1, 4);
      *(int*)q = 40;
      restore(q, q);
      return reuse(p, p) + *(int*)q;
    })"),
            43);
}

TEST_F(OwnOptimizer, LeavesTheLabelOfALoopWhereAComputedJumpFindsIt) {
  EXPECT_EQ(statusOf(R"(
    void* volatile where;
    volatile int sum;
    __attribute__((noinline)) void rotated(int n) {
      int i = 0;
      where = &&top;
      goto *where;
      top: if (i >= n) return;
      if (++sum > 99) __builtin_trap();
      i++;
      goto top;
    }
    __attribute__((noinline)) void unrolled(void) {
      int i = 0;
      where = &&top;
      goto *where;
      top: sum += 10;
      if (++i < 3) goto top;
    }
    int main(void) { rotated(0); rotated(4); unrolled(); return sum; })"),
            34);
}

TEST_F(OwnOptimizer, KeepsAFunctionWhoseLabelsAreInDataThatStays) {
  EXPECT_EQ(statusOf(R"(
    static int f(int i) {
      __attribute__((used)) static void* table[] = {&&a, &&b};
      goto *table[i];
      a: return 1;
      b: return 2;
    }
    static int never(void) { return 0; }
    int main(int n, char** v) { return never() ? f(n) : 7; })"),
            7);
}

TEST_F(OwnOptimizer, UsesNoResultOfACallThatHasUnwound) {
  EXPECT_EQ(statusOf(R"(
    volatile int turns;
    [[gnu::noinline]] int g(int n) { if (n) throw 1; return 5; }
    [[gnu::noinline]] int f(int n) {
      int r;
      bool ok = true;
      try { r = g(n); } catch (...) { ok = false; }
      for (int i = 0; i < n + 2; i++) turns = i;
      return ok ? r : 10;
    }
    int main() { return f(0) + f(1); })",
                     {}, "a.cpp"),
            15);
}

TEST_F(OwnOptimizer, SeesWhatAFortifiedCallWrites) {
  EXPECT_EQ(statusOf(R"(
    #include <string.h>
    #define APART __attribute__((noinline))
    APART int copied(int* p, int* q) { *p = 1; memcpy(p, q, sizeof *p); return *p; }
    APART int moved(int* p, int* q) { *p = 10; memmove(p, q, sizeof *p); return *p; }
    APART int cleared(int n) { int a[4]; a[0] = n; memset(a, 0, sizeof a); return a[0]; }
    int main(void) { int a, b = 7; return copied(&a, &b) + moved(&a, &b) + cleared(100); })",
                     {"-D_FORTIFY_SOURCE=2"}),
            14);
}

TEST_F(OwnOptimizer, KeepsTheHandlerAboveACleanupThatNeverResumes) {
  EXPECT_EQ(statusOf(R"(
    #include <cstdlib>
    [[gnu::noinline]] void fail(int n) { if (n) throw 1; }
    struct Last { [[gnu::always_inline]] ~Last() { std::exit(7); } };
    static void f(int n) { Last last; fail(n); }
    int main(int n, char**) { try { f(n); } catch (...) { return 2; } })",
                     {}, "a.cpp"),
            7);
}

TEST_F(OwnOptimizer, RunsNoMisalignedLoadThatTheSourceSkips) {
  EXPECT_EQ(statusOf(R"(
    typedef float Four __attribute__((vector_size(16)));
    _Alignas(16) float table[8];
    volatile int isAligned;
    __attribute__((noinline)) void add(Four* restrict sums, int* restrict wanted, int n, Four k) {
      for (int i = 0; i < n; i++) if (wanted[i]) sums[i] += k * *(Four*)(table + 1);
    }
    int main(void) {
      Four sums[2] = {0};
      int wanted[2] = {isAligned, isAligned};
      add(sums, wanted, 2, sums[0]);
      return 7;
    })"),
            7);
}

TEST_F(OwnOptimizer, KeepsARecursiveCallThatIsGivenAStructResult) {
  write("a.tn", R"(
    struct Pair { x: i32, y: i32 }
    data @start = i32 0
    internal function @make(%x: i32) -> Pair {
      %pair = local Pair
      store %pair, %x
      return %pair
    }
    internal function @walk(%previous: ptr, %n: i32, %sum: i32) -> i32 noinline {
      %mine = call @make(%n)
      %x: i32 = load %previous
      %more = add %sum, %x
      %isDone = cmp eq %n, 0
      branch %isDone, end, on
    on:
      %less = sub %n, 1
      %rest = call @walk(%mine, %less, %more)
      return %rest
    end:
      return %more
    }
    function @main() -> i32 {
      %sum = call @walk(@start, 10, 0)
      return %sum
    })");
  EXPECT_EQ(tenon({"run", "a.tn", "--verify"}).status, 55);
}

TEST_F(OwnOptimizer, GivesALandingPadOnlyTheExceptionsThatItAsksFor) {
  write("a.tn", R"(
    declare data @_ZTIi
    data @cleanups = i32 0
    internal function @fail() noinline { throw null }
    internal function @catchesInts() -> i32 {
      call @fail() unwind pad
      return 0
    pad:
      %e = landingpad catch(@_ZTIi)
      return 10
    }
    internal function @cleansUp() {
      call @fail() unwind pad
      return
    pad:
      %e = landingpad cleanup
      store @cleanups, i32 1
      resume %e
    }
    internal function @catchesIntsAboveACleanup() -> i32 noinline {
      call @cleansUp() unwind pad
      return 0
    pad:
      %e = landingpad catch(@_ZTIi)
      return 20
    }
    function @main() -> i32 {
      %first = call @catchesInts() unwind again
      return %first
    again:
      %e = landingpad catch
      %p = catch %e
      %second = call @catchesIntsAboveACleanup() unwind end
      return %second
    end:
      %f = landingpad catch
      %q = catch %f
      %count: i32 = load @cleanups
      return %count
    })");
  EXPECT_EQ(tenon({"run", "a.tn", "--verify"}).status, 1);
}

TEST_F(OwnOptimizer, SplitsALongChainOfCopiesWhoseEndsAreCutDifferently) {
  EXPECT_THAT(irOf(R"(
    typedef union { struct __attribute__((packed)) { char c; int w; }; short h; long q[2]; } U;
    long f(U* p, int n) {
      U a0 = *p, a1 = *p, a2 = *p, a3 = *p, a4 = *p, a5 = *p, a6 = *p, a7 = *p, a8 = *p;
      U b0 = *p, b1 = *p, b2 = *p, b3 = *p, b4 = *p, b5 = *p, b6 = *p, b7 = *p, b8 = *p;
      long sum = 0;
      for (int i = 0; i < n; i++) {
        b0 = a0;
        a0 = a1; a1 = a2; a2 = a3; a3 = a4; a4 = a5; a5 = a6; a6 = a7; a7 = a8; a8.w = i;
        b1 = b0; b2 = b1; b3 = b2; b4 = b3; b5 = b4; b6 = b5; b7 = b6; b8 = b7; sum += b8.h;
      }
      return sum;
    })"),
              HasSubstr("return"));
}

TEST_F(OwnOptimizer, AssumesNothingOfAnExternalDefinitionFromAnInlineOne) {
  write("b.c", "int calls; int mix(int n) { ++calls; return 0; }");
  EXPECT_EQ(statusOf(R"(
    #define STEP s = s * s + i; s ^= s >> 3; s += s / 7;
    #define FIVE(x) x x x x x
    extern int calls;
    inline int mix(int n) {
      unsigned s = n;
      for (int i = 0; i < n; i++) { FIVE(FIVE(STEP)) }
      return s | 1;
    }
    int main(int n, char** v) { calls = 0; return mix(n) == 0 ? calls : 1; })",
                     {"b.c"}),
            1);
}

TEST_F(OwnOptimizer, KeepsAStoreThatChangesOnlyTheTypeOfMemory) {
  EXPECT_EQ(statusOf(R"(
    #include <stdlib.h>
    __attribute__((noinline)) int f(long long* q, long* p, long* other) {
      *q = 1; *p = 2; *other = 3;
      long x = *p;
      *(long long*)p = x;
      return *q;
    }
    int main(void) { void* volatile p = malloc(8); long other; return f(p, p, &other); })"),
            2);
}

TEST_F(OwnOptimizer, EndsNoRecordWithTheLifetimeOfOneCapturedVariable) {
  write("a.tn", R"(
    internal function @end(%p: ptr) {
      lifetime end %p
      return
    }
    function @main() -> i32 {
      %brief = local i32
      %lasting = local i32
      function @swap() -> i32 noinline {
        %old: i32 = load %lasting
        store %brief, %old
        store %lasting, i32 2
        return %old
      }
      store %lasting, i32 42
      call @end(%brief)
      lifetime start %brief
      %first = call @swap()
      store %lasting, %first
      lifetime end %brief
      lifetime start %brief
      %second = call @swap()
      return %second
    })");
  EXPECT_EQ(tenon({"run", "a.tn", "--verify", "--nesting", "static-link"}).status, 42);
}

TEST_F(OwnOptimizer, AssumesNoTypeOfMemoryFromASpeculatedLoad) {
  EXPECT_EQ(statusOf(R"(
    #include <new>
    struct Slot { alignas(8) char room[8]; };
    [[gnu::noinline]] int f(Slot& s, void* same, const int* isLong, int n, char* text, int* out) {
      long sum = 0;
      if (text) { sum = *(long*)s.room; new (same) char*(text); } else *out = 0;
      do if (isLong[--n]) sum = sum * 3 / *(long*)s.room; while (n);
      return sum + (*(char**)s.room == text);
    }
    int main() {
      Slot s;
      new (s.room) long(10);
      int no[3] = {};
      char text[2];
      return f(s, s.room, no, 3, text, no);
    })",
                     {}, "a.cpp"),
            11);
}

TEST_F(OwnOptimizer, RunsNoLoadThatFollowsAnEndlessLoop) {
  write("a.c", R"(
    #include <signal.h>
    #include <sys/time.h>
    #include <unistd.h>
    static void done(int signal) { _exit(7); }
    __attribute__((noinline)) int sum(int *p, unsigned k, int n) {
      int s = 0;
      for (int i = 0; i < n; i++) {
        while (1) if ((k = k * 2 + 2) == 7) break;
        s += *p + k;
      }
      return s;
    }
    int *volatile nowhere;
    int main(void) {
      signal(SIGVTALRM, done);
      setitimer(ITIMER_VIRTUAL, &(struct itimerval){.it_value.tv_usec = 10000}, 0);
      return sum(nowhere, 0, 3);
    })");
  EXPECT_EQ(tenon({"run", "a.c", "-O1"}).status, 7);
}

TEST_F(OwnOptimizer, GivesTheSameBytesOnAnyNumberOfThreads) {
  write("a.cpp", R"(
    #include <map>
    #include <string>
    int count(const std::string& text) {
      std::map<std::string, int> words;
      for (size_t i = 0; i < text.size(); ++i) ++words[text.substr(i, 3)];
      return words.size();
    })");
  for (const char* threads : {"1", "4"})
    outputOf(tenon({"compile", "a.cpp", "-O1", "-j", threads, "-o", threads}));
  EXPECT_TRUE(read("1") == read("4"));
}

}  // namespace
}  // namespace tenon::test
