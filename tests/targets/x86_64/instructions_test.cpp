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
  return (row.flags & (kSized | kScalar)) != 0 ? std::vector<uint8_t>{4, 8}
                                               : std::vector<uint8_t>{16};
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

void addSamples(MachineOpcode opcode, Samples& samples) {
  const Row& row = rowOf(opcode);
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
  const bool isSse = (row.flags & kScalar) != 0 || (row.mnemonic.ends_with("ps") && !isX87) ||
                     row.mnemonic.starts_with("cvt") || row.mnemonic.starts_with("round") ||
                     isAny(opcode, {op::MovToXmm, op::MovFromXmm, op::Ucomiss, op::Ucomisd});
  const bool regIsFloat = isSse && !isAny(opcode, {op::Cvttss2si, op::Cvttsd2si});
  const bool rmIsFloat =
      isSse && !isAny(opcode, {op::MovToXmm, op::MovFromXmm, op::Cvtsi2ss, op::Cvtsi2sd});
  const bool needsMemory =
      isX87 || row.relocation != R_X86_64_PC32 ||
      isAny(opcode, {op::Lea, op::StoreWhole, op::StoreFloat, op::Xchg, op::LockXadd,
                     op::LockCmpxchg, op::Prefetch, op::LoadThread, op::LoadKernel});
  const bool takesMemory = row.format != Format::Reg && row.format != Format::RegImm &&
                           !isAny(opcode, {op::MovToXmm, op::MovFromXmm});
  const auto pick = [](bool isFloat, unsigned number) {
    return isFloat ? xmm(number) : Register::general(number);
  };
  const bool regIsFirst = row.format == Format::RegRm || row.format == Format::RegRmImm ||
                          row.format == Format::RegRmImm8 || (row.flags & kVex) != 0;
  const bool hasThree = row.format == Format::RegVRm || row.format == Format::RegRmV;
  uint8_t condition = 0;
  for (const uint8_t width : widthsOf(opcode)) {
    for (const int64_t immediate : immediatesFor(row.format, width)) {
      for (const auto& [first, second] : {std::pair{0U, 7U}, {6U, 0U}, {13U, 2U}, {1U, 12U}}) {
        const Register reg = pick(regIsFloat, first);
        const Register rm = pick(rmIsFloat, second);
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
          if (hasThree) form.registers = {reg, pick(regIsFloat, 15 - second), form.registers[1]};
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
