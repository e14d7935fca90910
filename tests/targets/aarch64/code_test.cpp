// Checks the code of whole functions: which instructions are selected, and how frames are built.
#include <gtest/gtest.h>

#include <map>
#include <sstream>

#include "tenon/frames/frame_needs.h"
#include "tenon/pipeline/pipeline.h"
#include "tenon/targets/aarch64/instructions.h"
#include "tenon/targets/aarch64/target.h"
#include "tenon/tests/support/snippet.h"
#include "tenon/tests/targets/own_target.h"

namespace tenon::aarch64 {
namespace {

/// The mnemonics of a function that runs `body` and returns %r, up to its first return.
std::string mnemonicsOf(std::string_view type, std::string body) {
  std::replace(body.begin(), body.end(), ';', '\n');
  test::Snippet snippet(
      "data @near align 8 = i64 0\n declare data @far\n threadlocal data @own = i64 0\n"
      "function @f(%a: i64, %b: i64, %c: i64, %i: i32, %j: i32, %x: f64, %y: f64) -> " +
      std::string(type) + " {\n" + body + "\n return %r\n}");
  std::istringstream text(
      compile(snippet.module, {.target = &target(), .emit = Emit::Assembly, .verifies = true})
          .output);
  std::string mnemonics;
  for (std::string line, word; std::getline(text, line) && word != "ret";) {
    std::istringstream(line) >> word;
    if (!line.starts_with('\t') || word.starts_with('.') || word == "ret") continue;
    mnemonics += (mnemonics.empty() ? "" : " ") + word;
  }
  return mnemonics;
}

TEST(Aarch64Selection, FoldsWhatOneInstructionCanDo) {
  const std::vector<std::array<const char*, 3>> cases{
      {"i64", "%t = shl %b, 7; %r = sub %a, %t", "sub"},
      {"i64", "%s: i64 = sext %i; %t = shl %s, 2; %r = add %a, %t", "add"},
      {"i64", "%r = add %a, 0x123456", "add add"},
      {"i64", "%t = mul %b, %c; %r = sub %a, %t", "msub"},
      {"i64", "%s: i64 = sext %i; %t = mul %s, 1000; %r = add %a, %t", "mov smaddl"},
      {"i64", "%r = mul %a, 9", "add"},
      {"i64", "%t = lshr %a, 5; %r = and %t, 127", "ubfx"},
      {"i64", "%t = shl %a, 20; %r = ashr %t, 40", "sbfx"},
      {"i64", "%k = and %a, -241; %m = and %b, 15; %t = shl %m, 4; %r = or %k, %t", "bfi"},
      {"i64", "%t = xor %b, -1; %r = and %a, %t", "bic"},
      {"i64", "%r = and %a, 0xffffffff", "mov"},
      {"i64", "%t = and %b, 63; %r = shl %a, %t", "lsl"},
      {"i64", "%t: i16 = load %a + 6; %r: i64 = sext %t", "ldrsh"},
      {"i64", "%s: i64 = sext %i; %t = shl %s, 3; %p = add %a, %t; %r: i64 = load %p", "ldr"},
      {"i64", "%s: i64 = load %a; %t: i64 = load %a + 8; %r = add %s, %t", "ldp add"},
      {"i64", "%s: i64 = load volatile %a; %t: i64 = load %a + 8; %r = add %s, %t", "ldr ldr add"},
      {"i64", "%r: i64 = load @near", "adrp ldr"},
      {"i64", "%r: i64 = load @far", "adrp ldr ldr"},
      {"i64", "%r: i64 = load acquire %a", "ldar"},
      {"i64", "%r = threadaddress @own", "mrs add add"},
      {"i64", "%t = cmp slt %i, -5; %n = sub 0, %b; %r = select %t, %a, %n", "cmn csneg"},
      {"i64", "%t = cmp sgt %a, 0; %r = select %t, %a, 0", "bic"},
      {"i64", "%s = cmp eq %i, 3; %t = cmp ult %a, %b; %u = or %s, %t; %r: i64 = zext %u",
       "cmp ccmp cset"},
      {"i64", "%t = fcmp one %x, %y; %r: i64 = zext %t", "fcmp fccmp cset"},
      {"f64", "%t = fneg %y; %r = fmuladd %x, %t, %y", "fmsub"},
      {"f64", "%r = fadd %x, 2.5", "fmov fadd"},
  };
  for (const auto& [type, body, mnemonics] : cases) {
    EXPECT_EQ(mnemonicsOf(type, body), mnemonics) << body;
  }
}

/// Runs a prologue and an epilogue. Addresses count from the CFA. After each instruction, the
/// unwind rules must find the CFA and every saved register.
class FrameRunner {
 public:
  void run(const CodeList& code) {
    const auto& operations = code.operations;
    for (size_t next = 0, top = 0; next < operations.size(); ++next) {
      const Operation& op = operations[next];
      if (op.opcode == generic::kUnwind) {
        follow(UnwindRule::of(op));
      } else if (op.opcode == generic::kLabel) {
        top = next;
      } else {
        checkRules();
        if (op.opcode != kBCond) execute(op);
        if (op.opcode == kBCond && stackPointer() != values_[kScratch.index]) next = top;
      }
    }
    checkRules();
  }

  int64_t stackPointer() { return values_[kStackPointer.index]; }
  size_t savedCount() const { return described_.size(); }
  int64_t lowestTouched = 0;

 private:
  void follow(const UnwindRule& rule) {
    if (rule.kind == UnwindRule::Kind::Cfa) cfa_ = rule;
    if (rule.kind == UnwindRule::Kind::Saved) described_[rule.offset] = rule.reg;
    if (rule.kind != UnwindRule::Kind::Restored) return;
    std::erase_if(described_, [&](const auto& entry) { return entry.second == rule.reg; });
  }

  void checkRules() {
    ASSERT_EQ(values_[cfa_.reg.index] + cfa_.offset, 0);
    ASSERT_EQ(stackPointer() % 16, 0);
    ASSERT_TRUE(described_ == stored_);
    ASSERT_TRUE(stored_.empty() || stored_.begin()->first >= stackPointer());
  }

  void execute(const Operation& op) {
    if (op.hasMemory()) return access(op);
    if (op.opcode == kCmpExt) return;
    int64_t& result = values_[op.registers[0].index];
    const int64_t amount = op.registers[2] ? values_[op.registers[2].index] : op.immediate;
    if (op.opcode == kMovImm || op.opcode == kMovk) {
      result = (op.opcode == kMovk ? result : 0) | amount << op.modifier;
    } else {
      const bool adds = op.opcode == kAddImm || op.opcode == kAddExt;
      result = values_[op.registers[1].index] + (adds ? amount : -amount);
    }
  }

  void access(const Operation& op) {
    const int64_t address = stackPointer() + (op.modifier == kPostIndex ? 0 : op.offset);
    if (op.modifier != kDirect) values_[kStackPointer.index] += op.offset;
    ASSERT_GE(address, lowestTouched - int64_t{Frame::kProbeInterval});
    lowestTouched = std::min(lowestTouched, address);
    for (unsigned n = 0; n < rowOf(op.opcode).shape.registerCount && op.registers[0] != kZero;
         ++n) {
      const int64_t slot = address + n * op.width;
      if (op.opcode == kStr || op.opcode == kStp) {
        stored_[slot] = op.registers[n];
      } else {
        ASSERT_EQ(stored_[slot], op.registers[n]);
        stored_.erase(slot);
        values_[op.registers[n].index] = 1;
      }
    }
  }

  std::array<int64_t, kRegisterCount> values_{};
  UnwindRule cfa_{UnwindRule::Kind::Cfa, kStackPointer};
  std::map<int64_t, Register> stored_, described_;
};

void checkFrame(const Convention& convention, RegisterSet written, uint64_t localBytes,
                bool usesFramePointer) {
  SCOPED_TRACE(testing::Message() << written.mask << " " << localBytes << " " << usesFramePointer);
  Module module(64);
  const Function source(module, module.intern("f"));
  MachineFunction function{.source = &source, .registerFile = &target().registers};
  function.usesFramePointer = usesFramePointer;
  const SlotId local = function.slots.add({Slot::Kind::Local, 8, localBytes});
  for (const Register reg : written) {
    function.instructions.push_back(
        {{.opcode = generic::kLoadSlot, .registers = {reg}, .symbolic = local}});
  }
  function.blocks.add({.code = {0, written.size()}});
  const auto frame = target().makeFrame(function, convention);
  frame->layOut(FrameNeeds(function, *frame).use());

  CodeList prologue{&function}, epilogue{&function};
  frame->writePrologue(prologue);
  frame->writeEpilogue(epilogue);
  FrameRunner runner;
  runner.run(prologue);
  EXPECT_EQ(-runner.stackPointer(), static_cast<int64_t>(frame->size()));
  EXPECT_EQ(runner.savedCount(), frame->savedRegisters().size());
  EXPECT_LE(runner.lowestTouched - runner.stackPointer(), int64_t{Frame::kProbeInterval});
  runner.run(epilogue);
  EXPECT_EQ(runner.stackPointer(), 0);
  EXPECT_EQ(runner.savedCount(), 0U);

  // The encoder must be able to hold each offset.
  for (const Operation& op : prologue.operations) {
    if (op.opcode != kStp) continue;
    EXPECT_TRUE(fitsSigned(op.offset / op.width, 7)) << op.offset;
  }
}

TEST(Aarch64Frame, UnwindsAtEveryInstructionAndProbesEveryPage) {
  const RegisterSet all = target().registers.allocatable;
  Convention keepsAll = *target().convention(ConventionName::PreserveAll);
  keepsAll.preserved = all - RegisterSet::of({kLink, kTailCallTarget});
  for (const RegisterSet written : {RegisterSet::of({x(19)}), RegisterSet::of({x(20), v(8), v(9)}),
                                    RegisterSet::of({x(19), x(21), kLink}), all}) {
    for (const uint64_t bytes : {0, 8, 4080, 4096, 12300, 100000, 40000008}) {
      for (const bool usesFramePointer : {false, true}) {
        checkFrame(*target().convention(ConventionName::Platform), written, bytes,
                   usesFramePointer);
        checkFrame(keepsAll, written, bytes, usesFramePointer);
      }
    }
  }
}

}  // namespace
}  // namespace tenon::aarch64
