// Gives random machine functions to each allocator, and its result to the checker.
#include <gtest/gtest.h>

#include <algorithm>
#include <map>
#include <string>

#include "tenon/ir/analysis/dominators.h"
#include "tenon/regalloc/allocators/allocators.h"
#include "tenon/regalloc/checker.h"
#include "tenon/tests/regalloc/random_function.h"

namespace tenon {
namespace {

constexpr uint32_t kFunctionsForEachAllocator = 400;
constexpr uint32_t kFunctionsInASample = 50;

/// With --gtest_random_seed=N, each N gives other functions.
uint32_t firstFunctionSeed() { return GTEST_FLAG_GET(random_seed) * kFunctionsForEachAllocator; }

size_t countTargetInstructions(const MachineFunction& function) {
  return std::ranges::count(function.instructions, MachineOpcode{generic::kFirstTargetOpcode},
                            &MachineInstruction::opcode);
}

void expectRandomFunctionsAllocated(const Allocator& allocator) {
  for (uint32_t n = 0; n < kFunctionsForEachAllocator; ++n) {
    const uint32_t seed = firstFunctionSeed() + n;
    SCOPED_TRACE("seed " + std::to_string(seed));
    test::RandomFunction random(seed);
    MachineFunction& function = random.machine;
    const size_t instructions = countTargetInstructions(function);
    ASSERT_NO_THROW({
      allocateRegisters(function, random.budget, allocator);
      checkAllocation(function, random.budget);
    });

    // The checker would accept the loss of an instruction whose result is unused, or any register.
    ASSERT_EQ(countTargetInstructions(function), instructions);
    RegisterSet touched;
    for (const MachineInstruction& each : function.instructions)
      touched |= (function.registersRead(each) | function.registersWritten(each));
    ASSERT_EQ((touched - random.registerFile.allocatable).mask, 0U);
  }
}

TEST(RandomFunctions, PassTheCheckerAfterLinearScan) { expectRandomFunctionsAllocated({}); }
TEST(RandomFunctions, PassTheCheckerAfterClassicScan) {
  expectRandomFunctionsAllocated(allocateByClassicScan);
}
TEST(RandomFunctions, PassTheCheckerAfterColoring) {
  expectRandomFunctionsAllocated(allocateByColoring);
}
TEST(RandomFunctions, PassTheCheckerOnTheStack) { expectRandomFunctionsAllocated(allocateOnStack); }

/// Whether an edge leads backwards to a block that does not dominate its source.
bool isIrreducible(const MachineFunction& function) {
  const FlowGraph graph(function);
  const Dominators dominators(graph);
  return std::ranges::any_of(graph.order(), [&](BlockId from) {
    return std::ranges::any_of(graph.successors(from), [&](BlockId to) {
      return graph.rank(to) < graph.rank(from) && !dominators.dominates(to, from);
    });
  });
}

TEST(RandomFunctions, OftenHaveWhatIsHardToAllocate) {
  std::map<std::string, unsigned> functionsWith;
  for (uint32_t seed = 0; seed < kFunctionsInASample; ++seed) {
    test::RandomFunction random(seed);
    MachineFunction& function = random.machine;
    const size_t blocks = function.blocks.size();
    functionsWith["an irreducible cycle"] += isIrreducible(function);
    functionsWith["a nested loop"] += std::ranges::any_of(
        function.blocks, [](const MachineBlock& block) { return bool(block.outerHeader); });
    functionsWith["a phi"] += !function.phiInputPool.empty();
    functionsWith["a call"] += function.makesCalls;

    allocateRegisters(function, random.budget);
    functionsWith["a split edge"] += function.blocks.size() > blocks;
    functionsWith["a reload"] += std::ranges::any_of(
        function.instructions, [](const auto& each) { return each.opcode == generic::kLoadSlot; });
    functionsWith["a folded reload"] += std::ranges::any_of(function.operandPool, [](Operand each) {
      return each.role == Role::Foldable && !each.reg;
    });
  }
  for (const auto& [feature, count] : functionsWith)
    EXPECT_GE(count, kFunctionsInASample / 10) << feature;
}

TEST(RandomFunctions, FailTheCheckerWithoutTheirSpills) {
  unsigned planted = 0;
  for (uint32_t seed = 0; seed < kFunctionsInASample; ++seed) {
    test::RandomFunction random(seed);
    allocateRegisters(random.machine, random.budget);
    bool foldsReload = false;
    for (MachineInstruction& each : random.machine.instructions) {
      if (each.opcode == generic::kStoreSlot) each = {{.opcode = generic::kLabel}};
      foldsReload |= each.opcode == generic::kFirstTargetOpcode && each.symbolic;
    }
    if (!foldsReload) continue;
    ++planted;
    EXPECT_THROW(checkAllocation(random.machine, random.budget), Error) << "seed " << seed;
  }
  EXPECT_GT(planted, 0U);
}

}  // namespace
}  // namespace tenon
