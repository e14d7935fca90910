#include <fmt/core.h>

#include <thread>

#include "tenon/tests/driver/library/loading.h"
#include "tenon/tests/support/random_program.h"

namespace tenon::test {
namespace {

std::string answering(int answer) {
  return "function @f() -> i32 {\nreturn " + std::to_string(answer) + "\n}\n";
}

TEST(Replacing, ReachesCallersAndPointersFromEveryModule) {
  LoadedCode code;
  addText(code, answering(1) + R"(
    constant @table = ptr @f
    function @early() -> i32 {
      %x = call @f()
      %x = add %x, 10
      return %x
    })",
          {"f"});
  addText(code, "declare @f() -> i32\nfunction @late() -> i32 {\ntailcall @f()\n}");
  auto* f = code.get<int()>("f");
  EXPECT_EQ(f(), 1);
  for (const int answer : {2, 3}) {
    addText(code, answering(answer));
    EXPECT_EQ(f(), answer);
    EXPECT_EQ(code.get<int()>("early")(), answer + 10);
    EXPECT_EQ(code.get<int()>("late")(), answer);
    EXPECT_EQ(*code.get<int (*)()>("table"), f);
    EXPECT_EQ(code.get<int()>("f"), f);
  }
}

// The first body changes almost no register, and the second all that it may.
TEST(Replacing, LetsNoCallerRelyOnTheFirstBodyUnderAnyConvention) {
  std::string caller = "function @sum(%x: i64) -> i64 {\n%v0 = add %x, 0\n";
  std::string sums = "%s = call @f()\n";
  uint64_t expected = 0;
  for (uint64_t n = 1, value = 7; n <= 12; ++n, expected += value = value * value) {
    caller += fmt::format("%v{0} = mul %v{1}, %v{1}\n", n, n - 1);
    sums += fmt::format("%s = add %s, %v{}\n", n);
  }
  caller += sums + "return %s\n}";
  const RandomProgram busy = randomProgram(3);
  for (const char* convention : {"auto", "per-function", "caller-save", "callee-save"}) {
    LoadedCode code;
    const auto add = [&](const std::string& text) {
      Compilation compilation;
      compilation.options.verifies = true;
      compilation.options.convention = convention;
      compilation.options.isInterprocedural = true;
      compilation.read(Input::fromText("a.tn", text));
      compilation.allowReplacing("f");
      compilation.loadInto(code);
    };
    add("function @f() -> i64 {\nreturn 1\n}\n" + caller);
    EXPECT_EQ(code.get<uint64_t(uint64_t)>("sum")(7), expected + 1) << convention;
    add(busy.text + "function @f() -> i64 {\n%x = call @" + busy.name + "()\nreturn %x\n}");
    EXPECT_EQ(code.get<uint64_t(uint64_t)>("sum")(7), expected + checksumOf(busy)) << convention;
  }
}

TEST(Replacing, TakesEffectInTheRecursionOfABodyThatIsRunning) {
  static LoadedCode* running;
  LoadedCode code;
  running = &code;
  addText(code, R"(
    function @f(%n: i32, %hook: ptr) -> i32 {
      call %hook()
      %n = add %n, 1
      %x = call @f(%n, %hook)
      return %x
    })",
          {"f"});
  const auto replace = [] {
    addText(*running, "function @f(%n: i32, %h: ptr) -> i32 {\nreturn %n\n}");
  };
  EXPECT_EQ(code.get<int(int, void (*)())>("f")(41, replace), 42);
}

TEST(Replacing, WorksWhileAnotherThreadCalls) {
  LoadedCode code;
  addText(code, answering(0), {"f"});
  std::jthread caller([f = code.get<int()>("f")] {
    for (int last = 0, now = 0; last != 10; last = now) {
      ASSERT_GE(now = f(), last);
      std::this_thread::yield();
    }
  });
  for (int answer = 1; answer <= 10; ++answer) addText(code, answering(answer));
}

TEST(Replacing, WorksForAFunctionThatHoldsNestedOnes) {
  const auto scaling = [](const std::string& factor) {
    return R"(
      function @f(%x: i32) -> i32 {
        function @middle() {
          function @scale() {
            outer %x
            %x = mul %x, )" +
           factor + R"(
            return
          }
          call @scale()
          return
        }
        call @middle()
        return %x
      })";
  };
  LoadedCode code;
  addText(code, scaling("2"), {"f"});
  EXPECT_EQ(code.get<int(int)>("f")(7), 14);
  addText(code, scaling("3"));
  EXPECT_EQ(code.get<int(int)>("f")(7), 21);
}

TEST(Replacing, TakesOnlyWeakFunctionsFromClangWhichMayHaveInlinedOthers) {
  const std::string strong = "int f(void) { return 1; } int g(void) { return f() + 10; }";
  LoadedCode code;
  EXPECT_THAT([&] { addText(code, strong, {"f"}, "a.c"); }, failsWith("declare it weak"));
  addText(code, "__attribute__((weak)) " + strong, {"f"}, "a.c");
  addText(code, "__attribute__((weak)) int f(void) { return 2; }", {}, "b.c");
  EXPECT_EQ(code.get<int()>("g")(), 12);
}

TEST(Replacing, LetsAnEarlyModulesDestructorCallALateBody) {
  int seen = 0;
  {
    LoadedCode code;
    addText(code, answering(1) + R"(
      data @out = ptr 0
      function @finish() {
        %p: ptr = load @out
        %x = call @f()
        store %p, %x
        return
      }
      destructor @finish)",
            {"f"});
    *code.get<int*>("out") = &seen;
    addText(code, answering(2));
  }
  EXPECT_EQ(seen, 2);
}

TEST(Replacing, RefusesWhatWouldBeUnsafeAndLeavesTheCodeAsItWas) {
  LoadedCode code;
  addText(code, answering(1) + "function @fixed() {\nreturn\n}\ncommon data @room = zero 4", {"f"});
  const auto expectRefusal = [&](const std::string& message, const std::string& text,
                                 const std::vector<std::string>& replaceable = {}) {
    EXPECT_THAT([&] { addText(code, text, replaceable); }, failsWith(message));
    EXPECT_EQ(code.get<int()>("f")(), 1);
    EXPECT_EQ(code.find("g"), nullptr);
  };
  const std::string g = "function @g() {\nreturn\n}\n";
  expectRefusal("expect () -> (i32), and not (i64) -> (i32)",
                "function @f(%x: i64) -> i32 {\nreturn 2\n}");
  expectRefusal("'f' cannot be replaceable: the module does not define it as a function",
                "data @f = i32 2");
  expectRefusal("'fixed' is loaded already", "function @fixed() {\nreturn\n}");
  expectRefusal("'fixed' is loaded already", "weak function @fixed() {\nreturn\n}", {"fixed"});
  expectRefusal("with 4 bytes and not 8", "common data @room = zero 8");
  expectRefusal("'nowhere' is not defined",
                g + answering(2) + "declare data @nowhere\nconstant @p = ptr @nowhere");
  expectRefusal("no such function", g, {"h"});
  expectRefusal("it is not external", "internal " + g, {"g"});
  expectRefusal("it has an alias", g + "alias @h = @g", {"g"});
  expectRefusal("'closure' needs", g + "function @h() -> ptr {\n%c = closure @g\nreturn %c\n}",
                {"g"});
  expectRefusal("stack maps of only one module",
                "weak declare data @__start_tenon_stack_maps\n"
                "constant @p = ptr @__start_tenon_stack_maps");
  expectRefusal("code that Tenon adds calls it", R"(
    function @memcpy(%to: ptr, %from: ptr, %count: ptr) -> ptr {
      return %to
    }
    function @copy(%to: ptr, %from: ptr, %count: ptr) {
      memcpy %to, %from, %count
      return
    })",
                {"memcpy"});

  Compilation whole;
  whole.options.isWholeProgram = true;
  whole.read(Input::fromText("a.tn", g));
  whole.allowReplacing("g");
  EXPECT_THAT([&] { whole.load(); }, failsWith("whole program"));
}

TEST(LaterModules, ShareTheInlineFunctionsAndVariablesOfEarlierOnes) {
  const auto counter = [](const std::string& name) {
    return R"(
      extern "C" int made;
      inline int serial = ++made;
      inline int& count() { static int value; return value; }
      extern "C" int )" +
           name + "() { return ++count() + 10 * serial; }";
  };
  LoadedCode code = loadText("data @made align 4 = i32 0");
  addText(code, counter("first"), {}, "a.cpp");
  addText(code, counter("second"), {}, "b.cpp");
  EXPECT_EQ(code.get<int()>("first")(), 11);
  EXPECT_EQ(code.get<int()>("second")(), 12);
  EXPECT_EQ(*code.get<int>("made"), 1);
}

}  // namespace
}  // namespace tenon::test
