// Every allocator must give programs their meaning; so must one that decides at random, and a save
// policy that does.
#include <fmt/core.h>
#include <gmock/gmock.h>

#include <random>

#include "tenon/driver/library/extensions.h"
#include "tenon/frames/save_policy.h"
#include "tenon/regalloc/allocators/allocators.h"
#include "tenon/regalloc/allocators/interference.h"
#include "tenon/tests/support/random_program.h"
#include "tenon/tests/targets/every_target.h"

namespace tenon::test {
namespace {

/// Makes every kind of request that the interface allows.
void allocateAtRandom(AllocationProblem& problem) {
  std::minstd_rand random(problem.size());
  for (std::vector<LifetimeId> pending = problem.waiting(); !pending.empty();) {
    std::swap(pending[random() % pending.size()], pending.back());
    const LifetimeId id = pending.back();
    pending.pop_back();
    const Lifetime lifetime = problem[id];
    const uint32_t first = instructionAt(lifetime.start) + 1;
    const uint32_t last = instructionAt(lifetime.end - 1);
    const Register reg = Register::general(random() % kRegisterCount);
    if (first <= last && random() % 3 == 0) {
      appendTo(pending, problem.split(id, first + random() % (last - first + 1)));
    } else if (lifetime.allowed.contains(reg)) {
      for (const LifetimeId rival : problem.rivalsFor(id, reg)) problem.unassign(rival);
      problem.assign(id, reg);
    } else if (const RegisterSet free = problem.freeFor(id); !free.empty() && random() % 4 != 0) {
      problem.assign(id, problem.bestOf(id, free));
    }
  }
}

void saveAtRandom(SaveProblem& problem) {
  const size_t blocks = problem.function().blocks.size();
  std::minstd_rand random(blocks);
  for (const Register reg : problem.registers()) {
    if (random() % 4 == 0) problem.keepSavedIn(reg, BlockId(random() % blocks));
    if (random() % 4 == 0) problem.keepSavedBetween(reg);
    if (random() % 4 != 0) problem.saveApart(reg);
  }
  if (random() % 4 == 0) problem.keepFrameIn(BlockId(random() % blocks));
}

class Allocators : public OnTarget {
 protected:
  static Choices<Allocator> others() {
    Extensions extensions;
    extensions.addAllocator("random", allocateAtRandom);
    return {extensions.allocators().begin() + 1, extensions.allocators().end()};
  }
  static std::string failureOf(const Allocator& allocator) {
    BuildOptions options = verifying();
    options.allocator = allocator;
    try {
      compileInputs(std::vector{Input::fromText("many.tn", keepingAlive(3))}, options);
    } catch (const Error& error) {
      return error.what();
    }
    return "";
  }
  static std::string keepingAlive(unsigned count) {
    std::string loads;
    std::string stores;
    for (unsigned i = 0; i < count; ++i) {
      loads += fmt::format("%v{0}: i32 = load volatile %p + {1}\n", i, 8 * i);
      stores += fmt::format("store volatile %p + {1}, %v{0}\n", i, 8 * i + 4);
    }
    return "function @f(%p: ptr) {\n" + loads + stores + "return\n}";
  }
};

TEST_P(Allocators, RunRandomProgramsRight) {
  const ProgramBatch batch = randomBatch(5000, 3, {.size = 40, .oddIntegers = true});
  for (const auto& [name, allocator] : others()) {
    for (const bool isCramped : {false, true}) {
      BuildOptions options = verifying();
      options.allocator = allocator;
      options.registerLimit = isCramped ? target().registers.fewestGeneral : 0;
      options.saves = isCramped ? SavePlacement::Simple : SavePlacement::Dataflow;
      EXPECT_EQ(outputOf({Input::fromText("random.tn", batch.text)}, options), batch.expectedOutput)
          << name << (isCramped ? " with the fewest registers" : "");
    }
  }
}

TEST_P(Allocators, ShareTheirFramesWithAnySavePolicy) {
  const ProgramBatch batch = randomBatch(6000, 6, {.size = 30, .liveValues = 6});
  const std::vector inputs{Input::fromText("random.tn", batch.text)};
  bool changesCode = false;
  for (const char* convention : {"auto", "callee-save"}) {
    BuildOptions options = verifying();
    options.convention = convention;
    const std::string usual = compileInputs(inputs, options).output;
    options.savePolicy = saveAtRandom;
    changesCode |= compileInputs(inputs, options).output != usual;
    EXPECT_EQ(outputOf(inputs, options), batch.expectedOutput) << convention;
  }
  EXPECT_TRUE(changesCode);
}

/// No register is worth saving for the cold block, so the value is cut into pieces there.
TEST_P(Allocators, KeepAValueInOnePlaceForAnInstructionThatReadsItTwice) {
  const std::vector inputs{Input::fromText("twice.tn", R"(
    function @isNan(%bits: i64, %rare: i1) -> i32 {
      %x: f64 = bitcast %bits
      branch %rare, cold weight 1, hot weight 1000
    cold:
      %nan = fcmp uno %x, %x
      %result: i32 = zext %nan
      return %result
    hot:
      return 1
    }
    function @main() -> i32 {
      %status = call @isNan(1, 1)
      return %status
    })")};
  for (const unsigned level : {0, 2}) {
    BuildOptions options = verifying(level);
    options.convention = "callee-save";
    EXPECT_EQ(outputOf(inputs, options), "");
  }
}

TEST_P(Allocators, RefuseImpossibleRequests) {
  using testing::HasSubstr;
  EXPECT_THAT(failureOf([](AllocationProblem& problem) {
                const Register reg = problem.freeFor(problem.waiting()[1]).lowest();
                for (const LifetimeId id : problem.waiting()) problem.assign(id, reg);
              }),
              HasSubstr("which is taken"));
  EXPECT_THAT(failureOf([](AllocationProblem& problem) {
                problem.assign(LifetimeId(0), Register::floating(0));
              }),
              HasSubstr("not allowed"));
  EXPECT_THAT(failureOf([](AllocationProblem& problem) { problem.split(LifetimeId(0), 0); }),
              HasSubstr("outside its extent"));
  EXPECT_THAT(failureOf([](AllocationProblem& problem) {
                problem.spill(problem.spill(LifetimeId(0)).front());
              }),
              HasSubstr("a temporary"));
}

TEST_P(Allocators, ColoringKeepsItsGraphLinearWhenEverythingIsLive) {
  const auto edgesFor = [](unsigned values) {
    size_t ends = 0;
    BuildOptions options = verifying();
    options.verifies = false;
    options.allocator = [&](AllocationProblem& problem) {
      limitPressure(problem);
      const InterferenceGraph graph(problem);
      for (const LifetimeId id : problem.waiting()) ends += graph.neighboursOf(id).size();
    };
    compileInputs(std::vector{Input::fromText("many.tn", keepingAlive(values))}, options);
    return ends / 2;
  };
  EXPECT_EQ(edgesFor(10), 11 * 10 / 2);
  EXPECT_LT(edgesFor(1000), 3 * edgesFor(500));
}

TEST_P(Allocators, ColoringCoalescesArgumentsAndTiedOperands) {
  BuildOptions options = verifying();
  options.allocator = allocateByColoring;
  options.emit = Emit::MachineIr;
  const Input chain = Input::fromText("chain.tn", R"(
declare @g(i32, i32)
function @f(%a: i32, %b: i32, %c: i32) {
  %x = sub %a, %c
  %y = xor %b, %x
  call @g(%x, %y)
  return
})");
  const std::string code = compileInputs({&chain, 1}, options).output;
  EXPECT_THAT(code, testing::Not(testing::ContainsRegex("; (move|spill|reload)")));
  options.allocator = allocateOnStack;
  EXPECT_THAT(compileInputs({&chain, 1}, options).output, testing::HasSubstr("; reload"));
}

TENON_ON_EVERY_TARGET(Allocators);

}  // namespace
}  // namespace tenon::test
