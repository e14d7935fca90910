// Plants one fault at a time in a correct allocation, and expects the checker to name it.
#include "tenon/regalloc/checker.h"

#include <gmock/gmock.h>

#include "tenon/frames/check_frame.h"
#include "tenon/frames/place_frame.h"
#include "tenon/targets/select/selector.h"
#include "tenon/targets/x86_64/registers.h"
#include "tenon/tests/support/snippet.h"

namespace tenon {
namespace {

using namespace x86_64;
using testing::HasSubstr;

/// More values cross the call than there are preserved registers, and the loop swaps two of them.
constexpr std::string_view kProgram = R"(
declare @g(i64, i64) -> i64
function @f(%a: i64, %b: i64, %c: i64, %d: i64, %n: i64) -> i64 {
  jump loop
loop:
  %r = call @g(%a, 7)
  %s = sub %r, %c
  %t = udiv %s, %d
  %old = add %a, %t
  %a = %b
  %b = %old
  %n = sub %n, 1
  %more = cmp ne %n, 0
  branch %more, loop, done
done:
  return %b
})";

class Checker : public testing::Test, private ConventionSource {
 protected:
  void SetUp() override {
    promoteLocals(ir_);
    splitIntoPieces(ir_, *this);
    tidyControlFlow(ir_);
    const ControlFlow flow(ir_);
    const UseCounts uses = removeDeadCode(ir_);
    function = target_.select({target_, ir_, flow, uses, *this});
    allocateRegisters(function, budget_);
    ASSERT_EQ(verdict(), "");
  }

  template <class Check>
  static std::string failureOf(Check check) {
    try {
      check();
    } catch (const Error& error) {
      return error.what();
    }
    return "";
  }
  std::string verdict() const {
    return failureOf([&] { checkAllocation(function, budget_); });
  }

  /// Applies `plant` to each instruction that it accepts, in a fresh copy each time.
  template <class Plant, class Verdict>
  void expectEachCaught(Plant plant, Verdict judge, const std::string& message) {
    const MachineFunction correct = function;
    unsigned planted = 0;
    for (const BlockId block : correct.blocks.ids()) {
      for (size_t i = 0; i < correct.code(block).size(); ++i) {
        if (!plant(function.code(block)[i])) continue;
        ++planted;
        EXPECT_THAT(judge(), HasSubstr(message))
            << "block " << block.index << ", instruction " << i;
        function = correct;
      }
    }
    EXPECT_GT(planted, 0U);
  }
  template <class Plant>
  void expectEachCaught(Plant plant, const std::string& message = "may not hold") {
    expectEachCaught(plant, [&] { return verdict(); }, message);
  }
  /// A planter that deletes instructions of one generic opcode.
  static auto deleting(MachineOpcode opcode) {
    return [=](MachineInstruction& instruction) {
      if (instruction.opcode != opcode) return false;
      instruction = {{.opcode = generic::kLabel}};
      return true;
    };
  }
  template <class Plant>
  void expectFrameFaultCaught(Plant plant, const std::string& message) {
    const auto frame = target_.makeFrame(function, ofFunction(ir_));
    placeFrame(function, *frame, {});
    const auto judge = [&] { return failureOf([&] { checkFrame(function, *frame); }); };
    ASSERT_EQ(judge(), "");
    expectEachCaught(plant, judge, message);
  }

  MachineFunction function;

 private:
  const Convention& ofFunction(const Function& /*function*/) const override {
    return *target_.convention(ConventionName::Platform);
  }
  Callee ofCall(const Function& caller, Value /*call*/) const override {
    return {ofFunction(caller)};
  }

  const Target& target_ = *findTarget("x86_64");
  test::Snippet snippet_{kProgram};
  Function ir_ = snippet_.function();
  RegisterBudget budget_{.order = {{rax, rcx, r10, rbx, rbp}, {}},
                         .costly = RegisterSet::of({rbx, rbp})};
};

TEST_F(Checker, CatchesAMissingSpill) { expectEachCaught(deleting(generic::kStoreSlot)); }
TEST_F(Checker, CatchesAMissingReload) { expectEachCaught(deleting(generic::kLoadSlot)); }

TEST_F(Checker, CatchesAMissingMove) {
  expectEachCaught([](MachineInstruction& instruction) {
    return instruction.registers[0] == rdi && deleting(generic::kMove)(instruction);
  });
}

TEST_F(Checker, CatchesAMissingConstant) { expectEachCaught(deleting(generic::kMaterialize)); }

TEST_F(Checker, CatchesAWrongConstant) {
  expectEachCaught([](MachineInstruction& instruction) {
    return instruction.opcode == generic::kMaterialize && ++instruction.immediate != 0;
  });
}

TEST_F(Checker, CatchesASpillOfTooFewBytes) {
  expectEachCaught([](MachineInstruction& instruction) {
    if (instruction.opcode != generic::kStoreSlot) return false;
    instruction.width = 4;
    return true;
  });
}

TEST_F(Checker, CatchesAValueKeptInAClobberedRegister) {
  expectEachCaught([&](MachineInstruction& instruction) {
    if (!instruction.has(machine_trait::kCall)) return false;
    CallFacts wider = function.calls[instruction.call];
    wider.clobbers |= RegisterSet::of({rbx, rbp});
    instruction.call = function.calls.add(wider);
    return true;
  });
}

TEST_F(Checker, CatchesAnOperandInAnotherRegister) {
  expectEachCaught(
      [&](MachineInstruction& instruction) {
        for (Operand& operand : function.operands(instruction)) {
          if (isDefinition(operand.role)) continue;
          operand.reg = r15;
          return true;
        }
        return false;
      },
      "allocation check failed");
}

TEST_F(Checker, CatchesTwoLiveValuesInOneSlot) {
  for (MachineInstruction& instruction : function.instructions) {
    if (instruction.symbolic.isSlot()) instruction.symbolic = SlotId(function.slots.size() - 1);
  }
  EXPECT_THAT(verdict(), HasSubstr("may not hold"));
}

TEST_F(Checker, CatchesAMissingEpilogue) {
  expectFrameFaultCaught(deleting(generic::kLeaveFrame), "frame check failed");
}

TEST_F(Checker, CatchesAMissingPrologue) {
  expectFrameFaultCaught(deleting(generic::kEnterFrame), "frame check failed");
}

TEST_F(Checker, CatchesAWriteToAPreservedRegisterThatIsNotSaved) {
  expectFrameFaultCaught(
      [](MachineInstruction& instruction) {
        if (instruction.opcode != generic::kMove) return false;
        instruction.registers[0] = r15;
        return true;
      },
      "written but not saved");
}

}  // namespace
}  // namespace tenon
