#include <future>
#include <latch>
#include <thread>

#include "tenon/tests/driver/library/loading.h"

extern "C" {
thread_local int hostsOwnPerThread = 50;
int hostsOwnShared = 0;
}

namespace tenon::test {
namespace {

/// Of `next`, which adds one to the thread-local `counter`.
constexpr std::string_view kNext = R"(
  function @next() -> i32 {
    %p = threadaddress @counter
    %n: i32 = load %p
    %n = add %n, 1
    store %p, %n
    return %n
  })";

std::string counting(std::string_view counter) { return std::string(counter).append(kNext); }

auto onNewThread(const auto& task) { return std::async(std::launch::async, task).get(); }

TEST(ThreadLocals, StartAfreshOnThreadsFromBeforeAndAfterLoading) {
  std::promise<int (*)()> loaded;
  auto earlier = std::async(std::launch::async,
                            [next = loaded.get_future()]() mutable { return next.get()(); });
  const LoadedCode code = loadText(counting("threadlocal data @counter = i32 10"));
  auto* next = code.get<int()>("next");
  EXPECT_EQ(next(), 11);
  EXPECT_EQ(next(), 12);
  loaded.set_value(next);
  EXPECT_EQ(earlier.get(), 11);
  EXPECT_EQ(onNewThread(next), 11);
  EXPECT_EQ(onNewThread([&] { return next(), next(), *code.get<int>("counter"); }), 12);
  EXPECT_EQ(next(), 13);
}

TEST(ThreadLocals, OfCKeepTheirAlignmentsZerosAndPointersInEveryModelAndLevel) {
  for (const char* flag : {"-O0", "-O1", "-O2", "-fPIC", "-ftls-model=local-exec", "-DASSEMBLED"}) {
    Compilation compilation;
    compilation.options.verifies = true;
    if (flag[1] == 'O') {
      compilation.options.optimizationLevel = flag[2] - '0';
    } else {
      compilation.options.clangFlags = {flag};
    }
    compilation.read(Input::fromText("a.c", R"(
      #ifdef ASSEMBLED
      asm("nop");
      #endif
      int shared = 3;
      extern __thread int hostsOwnPerThread;
      extern __thread int absent __attribute__((weak));
      static __thread char first = 1;
      __thread int* pointer = &shared;
      _Alignas(256) __thread int zeros[1000];
      extern __thread int alias[1000] __attribute__((alias("zeros")));
      int* volatile seen;
      int sum(void) {
        seen = &absent;
        if (seen) return -1;
        seen = zeros;
        if ((unsigned long)seen % 256) return -2;
        zeros[999] += first++ + *pointer;
        return ((volatile int*)alias)[999] + hostsOwnPerThread;
      })"));
    const LoadedCode code = compilation.load();
    auto* sum = code.get<int()>("sum");
    EXPECT_EQ(sum(), 54) << flag;
    EXPECT_EQ(sum(), 59) << flag;
    EXPECT_EQ(onNewThread(sum), 54) << flag;
  }
}

TEST(ThreadLocals, AreNotMixedUpWhileOtherThreadsLoadAndUnload) {
  const LoadedCode lasting = loadText(counting("threadlocal data @counter = i32 0"));
  std::array<std::jthread, 3> threads;
  for (int thread = 0; thread < 3; ++thread) {
    threads[thread] = std::jthread([&, thread] {
      for (int round = 1; round <= 10; ++round) {
        const int start = 100 * thread + round;
        const LoadedCode brief =
            loadText(counting("private threadlocal data @counter = i32 " + std::to_string(start)));
        EXPECT_EQ(brief.get<int()>("next")(), start + 1);
        EXPECT_EQ(lasting.get<int()>("next")(), round);
      }
    });
  }
}

TEST(ThreadLocals, AreSharedWithLaterModules) {
  LoadedCode code = loadText("threadlocal data @counter = i32 10");
  addText(code, counting("threadlocal declare data @counter"));
  *code.get<int>("counter") = 20;
  EXPECT_EQ(code.get<int()>("next")(), 21);
  EXPECT_EQ(onNewThread(code.get<int()>("next")), 11);
  EXPECT_THAT([&] { addText(code, "declare data @counter\nconstant @p = ptr @counter"); },
              failsWith("'counter' is thread-local in only one"));
}

TEST(ThreadLocals, OfTheProcessAreEachThreadsOwn) {
  const auto addressOf = [](const std::string& name) {
    return "threadlocal declare data @" + name + "\nfunction @f() -> ptr {\n%p = threadaddress @" +
           name + "\nreturn %p\n}";
  };
  const LoadedCode code = loadText(addressOf("hostsOwnPerThread"));
  const auto isOwn = [&] { return code.get<int*()>("f")() == &hostsOwnPerThread; };
  EXPECT_TRUE(isOwn());
  EXPECT_TRUE(onNewThread(isOwn));
  EXPECT_THAT([&] { loadText(addressOf("hostsOwnShared")); },
              failsWith("'hostsOwnShared' is not thread-local"));
  EXPECT_THAT([&] { loadText(addressOf("x"), {[](auto) { return &hostsOwnPerThread; }}); },
              failsWith("'x' is thread-local, so one address"));
}

TEST(ThreadLocals, ServeTheDisplayOfNestedFunctions) {
  Compilation compilation;
  compilation.options.nesting = NestingStrategy::Display;
  compilation.options.optimizationLevel = 0;
  compilation.read(Input::fromText("a.tn", R"(
    function @f(%x: i32) -> i32 {
      function @double() {
        outer %x
        %x = add %x, %x
        return
      }
      call @double()
      return %x
    })"));
  EXPECT_EQ(compilation.load().get<int(int)>("f")(21), 42);
}

TEST(ThreadLocals, WithADestructorKeepTheCodeLoadedUntilThatHasRun) {
  std::optional code = loadText(R"(
      struct Counts { int* count = nullptr; ~Counts() { ++*count; } };
      thread_local Counts counts;
      extern "C" void watch(int* count) { counts.count = count; })",
                                {}, "test.cpp");
  int destroyed = 0;
  std::latch used(1), unloaded(1);
  std::thread thread([&] {
    code->get<void(int*)>("watch")(&destroyed);
    used.count_down();
    unloaded.wait();
  });
  used.wait();
  code.reset();
  EXPECT_EQ(destroyed, 0);
  unloaded.count_down();
  thread.join();
  EXPECT_EQ(destroyed, 1);
}

}  // namespace
}  // namespace tenon::test
