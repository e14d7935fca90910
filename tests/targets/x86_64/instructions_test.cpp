#include "tenon/targets/x86_64/instructions.h"

#include <gtest/gtest.h>

#include <vector>

#include "tenon/targets/x86_64/target.h"
#include "tenon/tests/targets/gnu_as.h"
#include "tenon/tests/targets/own_target.h"

namespace tenon::x86_64 {
namespace {

using Samples = Vector<Operation>;

bool isAny(MachineOpcode opcode, std::initializer_list<MachineOpcode> list) {
  return std::find(list.begin(), list.end(), opcode) != list.end();
}

std::vector<uint8_t> widthsOf(MachineOpcode opcode) {
  const Row& row = rowOf(opcode);
  if (row.relocation != R_X86_64_PC32 ||
      isAny(opcode, {op::Movsx32, op::LoadThread, op::LoadKernel}))
    return {8};
  if ((row.flags & kByteForm) != 0) return {1, 2, 4, 8};
  return row.has(kSized) ? std::vector<uint8_t>{4, 8} : std::vector<uint8_t>{16};
}

/// Every base and offset that has an encoding of its own.
Samples addressesFor(MachineOpcode opcode) {
  if (isAny(opcode, {op::LoadThread, op::LoadKernel})) return {{.offset = 0}, {.offset = 40}};
  if (opcode == op::LeaTpOff) return {{.base = r12, .symbolic = test::kSampleThreadSymbol}};
  if (isAny(opcode, {op::AddGotTpOff, op::LeaTlsGd}))
    return {{.symbolic = test::kSampleThreadSymbol}};
  if (isAny(opcode, {op::LoadGot, op::CallGot, op::JmpGot}))
    return {{.symbolic = test::kSampleSymbol}};
  return {{.base = rax},
          {.base = rsp},
          {.base = rbp},
          {.base = r12, .offset = -128},
          {.base = r13, .offset = 128},
          {.base = r13, .index = r12, .scale = 3},
          {.base = rsp, .index = rbp, .scale = 1, .offset = 127},
          {.index = r9, .scale = 2, .offset = 4},
          {.symbolic = test::kSampleSymbol, .offset = 12}};
}

std::vector<int64_t> immediatesFor(Format format, unsigned width) {
  if (format == Format::RmImm8 || format == Format::RegRmImm8) return {1, 7};
  if (format == Format::RegImm) return {width == 8 ? 0x123456789A : 0xFEDCBA98};
  if (format != Format::RmImm && format != Format::RegRmImm) return {0};
  if (width == 1) return {-128, 127};
  return {-128, 127, 128, width == 2 ? -32768 : INT32_MIN};
}

/// The widths of a vector row's SSE form, or of its VEX form.
std::vector<uint8_t> vectorWidthsOf(MachineOpcode opcode, bool isVexForm) {
  using namespace op;
  const Row& row = rowOf(opcode);
  const bool isOnlyVex = (row.shape.needs & (kAvx | kAvx2 | kFma | kF16c)) != 0;
  if (isVexForm ? !isOnlyVex && !row.has(kSse) : isOnlyVex) return {};
  if ((row.flags & (kSized | kScalar)) != 0) return {4, 8};
  if (isAny(opcode, {Extractf128, Insertf128, Perm2f128, Permq, Permd})) return {kYmmBytes};
  const bool lacksYmm =
      (row.shape.needs & (kAes | kPclmul)) != 0 || row.mnemonic.starts_with("pinsr") ||
      row.mnemonic.starts_with("pextr") || row.mnemonic.ends_with("ss") ||
      isAny(opcode, {Roundsd, Ucomisd, Comisd, Cvtss2sd, Dppd, Phminposuw, Insertps, Movhps});
  if (!isVexForm || lacksYmm) return {kXmmBytes};
  return {kXmmBytes, kYmmBytes};
}

void addVectorSamples(MachineOpcode opcode, bool isVexForm, Samples& samples) {
  const std::string_view name = rowOf(opcode).mnemonic;
  const Shape& shape = (isVexForm ? kVexShapes : kShapes)[opcode];
  const unsigned count = shape.count - shape.isTied;
  const bool givesGeneral = opcode == op::MovFromXmm || name.ends_with("2si") ||
                            name.starts_with("pextr") || name.find("movmsk") != name.npos;
  const bool takesGeneral =
      opcode == op::MovToXmm || name.starts_with("cvtsi") || name.starts_with("pinsr");
  const bool needsMemory =
      shape.has(effect::kStores) ||
      isAny(opcode, {op::LoadWhole, op::LoadFloat, op::Movhps, op::MaskLoadps, op::MaskLoadpd});
  for (const uint8_t width : vectorWidthsOf(opcode, isVexForm)) {
    for (const auto& numbers :
         {std::array{0U, 7U, 3U, 1U}, {13U, 2U, 6U, 9U}, {1U, 12U, 15U, 0U}}) {
      Operation sample{.opcode = opcode, .width = width, .immediate = rowOf(opcode).hasImm8()};
      sample.traits = shape.traits & kVexForm;
      for (unsigned i = 0; i < count; ++i) {
        const bool isGeneral = i == 0 ? givesGeneral : takesGeneral && i + 1 == count;
        sample.registers[i] = isGeneral ? Register::general(numbers[i]) : xmm(numbers[i]);
      }
      if (!needsMemory) samples.push_back(sample);
      if (!needsMemory && shape.roles[shape.count - 1] != Role::Foldable) continue;
      if (!needsMemory) sample.registers[count - 1] = {};
      for (Operation form : addressesFor(opcode)) {
        form.opcode = opcode;
        form.width = width;
        form.registers = sample.registers;
        form.immediate = sample.immediate;
        form.traits = sample.traits | machine_trait::kMemory;
        samples.push_back(form);
      }
    }
  }
}

void addSamples(MachineOpcode opcode, Samples& samples) {
  const Row& row = rowOf(opcode);
  if (row.has(kXmm)) {
    for (const bool isVexForm : {false, true}) addVectorSamples(opcode, isVexForm, samples);
    return;
  }
  if (row.format == Format::Plain) return samples.push_back({opcode});
  if (row.format == Format::Target) {
    if (opcode != op::Jcc) samples.push_back({.opcode = opcode, .symbolic = test::kSampleSymbol});
    if (opcode != op::Jcc && opcode != op::Jmp) return;
    const uint8_t conditions = opcode == op::Jcc ? 16 : 1;
    for (uint8_t condition = 0; condition < conditions; ++condition) {
      for (const int32_t distance : {-126, 129, -127, 200, 70000}) {
        Operation jump{
            .opcode = opcode, .modifier = condition, .symbolic = test::labelAt(distance)};
        if (!target().reaches(jump, distance)) jump.traits = machine_trait::kFar;
        samples.push_back(jump);
      }
    }
    return;
  }

  const bool isX87 = row.mnemonic.starts_with('f');
  const bool needsMemory =
      isX87 || row.relocation != R_X86_64_PC32 ||
      isAny(opcode, {op::Lea, op::Xchg, op::LockXadd, op::LockCmpxchg, op::Cmpxchg16b, op::Prefetch,
                     op::LoadThread, op::LoadKernel});
  const bool takesMemory = row.format != Format::Reg && row.format != Format::RegImm;
  const bool regIsFirst = row.format == Format::RegRm || row.format == Format::RegRmImm ||
                          row.format == Format::RegRmImm8 || (row.flags & kVex) != 0;
  const bool hasThree = row.format == Format::RegVRm || row.format == Format::RegRmV;
  uint8_t condition = 0;
  for (const uint8_t width : widthsOf(opcode)) {
    if (opcode == op::Cmpxchg16b && width != 8) continue;
    for (const int64_t immediate : immediatesFor(row.format, width)) {
      for (const auto& [first, second] : {std::pair{0U, 7U}, {6U, 0U}, {13U, 2U}, {1U, 12U}}) {
        const Register reg = Register::general(first);
        const Register rm = Register::general(second);
        Samples forms = takesMemory ? addressesFor(opcode) : Samples();
        for (Operation& form : forms) {
          form.traits = machine_trait::kMemory;
          form.registers = {reg};
        }
        // Below 64 bits, GNU as moves an immediate into a register with MovImm.
        if (!needsMemory && (opcode != op::StoreImm || width == 8)) {
          forms.push_back({.registers = {regIsFirst ? reg : rm, regIsFirst ? rm : reg}});
        }
        for (Operation form : forms) {
          if (hasThree) form.registers = {reg, Register::general(15 - second), form.registers[1]};
          form.opcode = opcode;
          form.width = width;
          form.immediate = immediate;
          if ((row.flags & kConditional) != 0) form.modifier = condition++ % 16;
          samples.push_back(form);
        }
      }
    }
  }
}

TEST(X86Instructions, EveryRowEncodesAsGnuAsDoes) {
  Samples samples;
  for (size_t row = 0; row < kRows.size(); ++row) {
    if (kRows[row].format == Format::Pseudo) continue;
    const size_t before = samples.size();
    addSamples(static_cast<MachineOpcode>(generic::kFirstTargetOpcode + row), samples);
    EXPECT_GT(samples.size(), before) << kRows[row].mnemonic;
  }
  EXPECT_EQ(test::differencesFromGnuAs(target(), samples), "");
}

std::string improved(const Samples& operations) {
  CodeList code{.operations = operations};
  code.operations.insert(code.operations.begin(), Operation{generic::kLabel});
  target().improve(code);
  code.operations.erase(code.operations.begin());
  std::string text;
  for (const Operation& operation : code.operations)
    text += test::textOf(target(), operation) + "; ";
  return text;
}

constexpr Operation setIf(Cc condition) {
  return {.opcode = op::Set, .registers = {rdx}, .modifier = modifierOf(condition)};
}

TEST(X86Improve, ZeroesWithXorOnlyWhereTheFlagsAreDead) {
  const Operation zero{op::MovImm, 4, {rax}};
  const Operation compare{op::Cmp, 8, {rsi, rdi}};
  EXPECT_EQ(improved({zero, compare, zero, setIf(Cc::E)}),
            "xorl %eax, %eax; cmpq %rdi, %rsi; movl $0, %eax; sete %dl; ");
}

TEST(X86Improve, DropsATestOnlyIfTheCarryAndOverflowAreNotRead) {
  const Operation subtract{op::Sub, 4, {rax, rsi}};
  const Operation test{op::Test, 4, {rax, rax}};
  EXPECT_EQ(improved({subtract, test, setIf(Cc::S)}), "subl %esi, %eax; sets %dl; ");
  EXPECT_EQ(improved({subtract, test, setIf(Cc::G)}),
            "subl %esi, %eax; testl %eax, %eax; setg %dl; ");
}

TEST(X86Improve, MergesACopyAndAnAdditionIntoLea) {
  EXPECT_EQ(improved({{op::Mov, 8, {rax, rsi}}, {op::Add, 4, {rax, rax}}}),
            "leal (%rsi,%rsi,1), %eax; ");
}

}  // namespace
}  // namespace tenon::x86_64
