#include "tenon/targets/emit/assembler.h"

#include <gmock/gmock.h>

#include <cstring>

#include "tenon/targets/emit/assembly_text.h"

namespace tenon {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

/// A filler is `immediate` bytes. A branch is a tag and its distance: 2 bytes, or 5 when far.
class ToyTarget final : public Target {
 public:
  enum : MachineOpcode { kFiller = generic::kFirstTargetOpcode, kBranch, kCall };
  static constexpr uint8_t kPaddingByte = 0x90;

  ToyTarget() {
    format = {.functionAlignment = 4, .commentPrefix = "#"};
    registers = {};
  }

  bool reaches(const Operation&, int64_t distance) const override {
    ++reachQueries;
    return fitsSigned(distance, 8);
  }
  void encode(const Operation& operation, Encoding& out) const override {
    out.put(static_cast<uint8_t>(operation.opcode));
    if (operation.opcode == kFiller) {
      for (int64_t i = 1; i < operation.immediate; ++i) out.put<uint8_t>(0);
    } else if (operation.opcode == kCall) {
      out.relocate(1, operation.symbolic, 0);
      out.put<uint32_t>(0);
    } else if (operation.has(machine_trait::kFar)) {
      out.put(static_cast<int32_t>(out.labelDistance));
    } else {
      out.put(static_cast<int8_t>(out.labelDistance));
    }
  }
  void encodePadding(unsigned bytes, Encoding& out) const override {
    while (bytes-- != 0) out.put(kPaddingByte);
  }
  void print(const Operation& operation, AssemblyText& out) const override {
    out.write(operation.has(machine_trait::kFar) ? "far " : "op ");
    if (operation.symbolic) out.name(operation.symbolic);
  }

  bool supports(const Instruction&, Type, Features) const override { return false; }
  MachineFunction select(const SelectionInput&) const override { return {}; }
  std::unique_ptr<Frame> makeFrame(const MachineFunction&, const Convention&) const override {
    return nullptr;
  }
  void expand(const Operation&, CodeList&) const override {}

  mutable size_t reachQueries = 0;
};

class Assembler : public ::testing::Test {
 protected:
  Assembler() {
    machine.source = &function;
    code.function = &machine;
  }

  void fill(unsigned bytes) {
    for (unsigned step = 0; bytes != 0; bytes -= step) {
      step = std::min(bytes, 60U);
      code.add({.opcode = ToyTarget::kFiller, .immediate = step});
    }
  }
  void branch(LabelId label) { code.add({.opcode = ToyTarget::kBranch, .symbolic = label}); }
  FunctionCode run() { return assemble(code, target); }

  static int32_t farDistanceAt(const FunctionCode& result, size_t offset) {
    int32_t distance = 0;
    std::memcpy(&distance, &result.bytes[offset + 1], sizeof distance);
    return distance;
  }

  ToyTarget target;
  Module module{64};
  Function function{module, module.intern("f")};
  MachineFunction machine;
  CodeList code;
};

TEST_F(Assembler, KeepsABranchShortAtTheEdgeOfItsReach) {
  const LabelId label = code.newLabel();
  branch(label);
  fill(125);
  code.bind(label);
  fill(128);
  branch(label);
  const FunctionCode result = run();
  ASSERT_EQ(result.bytes.size(), 257U);
  EXPECT_EQ(result.bytes[1], 127);
  EXPECT_EQ(static_cast<int8_t>(result.bytes[256]), -128);
}

TEST_F(Assembler, GrowsABranchThatAnotherPushesOutOfReach) {
  const LabelId near = code.newLabel();
  const LabelId distant = code.newLabel();
  branch(near);
  branch(distant);
  fill(123);
  code.bind(near);
  fill(200);
  code.bind(distant);
  const FunctionCode result = run();
  EXPECT_EQ(farDistanceAt(result, 0), 133);
  EXPECT_EQ(farDistanceAt(result, 5), 328);
}

TEST_F(Assembler, RelaxesALongChainInLinearTime) {
  // Each branch just reaches, until the next one, which it jumps over, grows.
  constexpr unsigned kBranches = 5000;
  code.labelCount = kBranches;
  for (unsigned i = 0; i < kBranches; ++i) {
    branch(LabelId(i));
    fill(23);
    if (i != 0) code.bind(LabelId(i - 1));
    fill(77);
  }
  fill(200);
  code.bind(LabelId(kBranches - 1));
  const FunctionCode result = run();
  EXPECT_LT(target.reachQueries, 50 * kBranches);
  ASSERT_EQ(result.bytes.size(), 105 * kBranches + 200);
  for (unsigned i = 0; i + 1 < kBranches; ++i) ASSERT_EQ(farDistanceAt(result, 105 * i), 133);
}

TEST_F(Assembler, AlignsALabelAfterBranchesHaveGrown) {
  const LabelId loop = code.newLabel();
  branch(loop);
  fill(152);
  code.bind(loop, 16);
  fill(1);
  const FunctionCode result = run();
  EXPECT_EQ(farDistanceAt(result, 0), 160);
  EXPECT_THAT(std::vector(result.bytes.begin() + 156, result.bytes.end()),
              ElementsAre(0, 0x90, 0x90, 0x90, ToyTarget::kFiller));
  EXPECT_EQ(result.alignment, 16U);
}

TEST_F(Assembler, GivesEverythingItsFinalOffset) {
  module.keepsLocations = true;
  const Value source = function.constant(kI32, 1);
  function.setLocation(source, {module.internFile("a.c"), 7, 1});
  const LabelId end = code.newLabel();
  machine.labels = {{module.intern("end"), BlockId(end.index)}, {module.intern("gone"), {}}};
  code.tables.add({end});

  code.unwind({UnwindRule::Kind::Cfa, Register::general(0), 8});
  branch(end);
  code.unwind({UnwindRule::Kind::Cfa, Register::general(0), 16});
  code.source = source;
  code.add({.opcode = ToyTarget::kCall, .symbolic = module.intern("g")});
  fill(200);
  code.bind(end);

  const FunctionCode result = run();
  const auto offsets = [](const auto& notes) {
    std::vector<uint32_t> list;
    list.reserve(notes.size());
    for (const auto& note : notes) list.push_back(note.offset);
    return list;
  };
  EXPECT_THAT(offsets(result.unwindRules), ElementsAre(0, 5));
  EXPECT_THAT(offsets(result.lines), ElementsAre(5));
  EXPECT_THAT(offsets(result.relocations), ElementsAre(6));
  EXPECT_THAT(offsets(result.labels), ElementsAre(210, 0));
  EXPECT_THAT(result.tables.front(), ElementsAre(210));
}

TEST_F(Assembler, RefusesABranchToAnUnboundLabel) {
  branch(code.newLabel());
  EXPECT_THROW(run(), Error);
}

TEST_F(Assembler, PrintsRelaxedBranchesCausesAndQuotedNames) {
  const LabelId end = code.newLabel();
  branch(end);
  fill(200);
  code.add(
      {.opcode = ToyTarget::kCall, .cause = Cause::CallerSave, .symbolic = module.intern("a, b")});
  code.bind(end);
  const std::string text = printAssembly(code, target, 3);
  EXPECT_THAT(text, HasSubstr("\tfar .L3_0\n"));
  EXPECT_THAT(text, HasSubstr(R"(op "a, b" )"));
  EXPECT_THAT(text, HasSubstr("# caller save\n.L3_0:\n"));
}

}  // namespace
}  // namespace tenon
