// Prints a row in AT&T syntax, in which no symbol can be mistaken for a register or a keyword.
#include "tenon/targets/emit/assembly_text.h"
#include "tenon/targets/x86_64/instructions.h"
#include "tenon/targets/x86_64/target.h"

namespace tenon::x86_64 {
namespace {

constexpr std::array<std::string_view, 16> kConditionNames{
    "o", "no", "b", "ae", "e", "ne", "be", "a", "s", "ns", "p", "np", "l", "ge", "le", "g"};

std::string_view suffixOfRelocation(uint8_t relocation) {
  switch (relocation) {
    case R_X86_64_GOTPCRELX:
    case R_X86_64_REX_GOTPCRELX: return "@GOTPCREL";
    case R_X86_64_TPOFF32: return "@TPOFF";
    case R_X86_64_GOTTPOFF: return "@GOTTPOFF";
    case R_X86_64_TLSGD: return "@TLSGD";
    default: return "";
  }
}

void printMnemonic(const Operation& operation, const Row& row, AssemblyText& out) {
  out.write(row.mnemonic);
  if (row.format == Format::RegImm && operation.width == 8) out.write("abs");
  if ((row.flags & kConditional) != 0) out.write(kConditionNames[operation.modifier]);
  if ((row.flags & kScalar) != 0) out.write(operation.width == 4 ? "ss" : "sd");
  if ((row.flags & (kSized | kNoSuffix)) == kSized) {
    out.write(std::string_view("bwlq").substr(std::countr_zero(operation.width), 1));
  }
}

void printRegister(Register reg, unsigned bytes, AssemblyText& out) {
  out.write("%");
  out.write(x86_64::nameOf(reg, bytes));
}

void printMemory(const Operation& operation, const Row& row, AssemblyText& out) {
  const bool isOfThread = row.prefixes == kFsPrefix;
  if (isOfThread) out.write("%fs:");
  if (operation.is(op::LoadKernel)) out.write("%gs:");
  if (operation.symbolic) {
    out.name(operation.symbolic);
    out.write(suffixOfRelocation(row.relocation));
    if (operation.offset != 0) out.format("{:+}", operation.offset);
    if (!operation.base && !isOfThread) return out.write("(%rip)");
  } else if (operation.offset != 0 || !operation.base) {
    out.format("{}", operation.offset);
  }
  if (!operation.base && !operation.index) return;
  out.write("(");
  if (operation.base) printRegister(operation.base, 8, out);
  if (operation.index)
    out.format(",%{},{}", x86_64::nameOf(operation.index, 8), 1 << operation.scale);
  out.write(")");
}

}  // namespace

void X86Target::print(const Operation& operation, AssemblyText& out) const {
  const Row& row = rowOf(operation.opcode);
  printMnemonic(operation, row, out);
  if (row.format == Format::Plain || row.format == Format::Pseudo) return;
  out.write(" ");
  if (row.format == Format::Target) return out.name(operation.symbolic);

  const Format format = row.format;
  const ModRmRegisters registers = modRmRegistersOf(operation, format);
  if (format == Format::RmImm || format == Format::RmImm8 || format == Format::RegRmImm ||
      format == Format::RegRmImm8 || format == Format::RegImm) {
    out.format("${}, ", operation.immediate);
  }
  if (format == Format::RmCl) out.write("%cl, ");
  const auto nameOf = [&](Register reg) { return x86_64::nameOf(reg, operation.width); };
  if (format == Format::RmReg) out.format("%{}, ", nameOf(registers.reg));
  if (format == Format::RegRmV) out.format("%{}, ", nameOf(registers.v));
  if (operation.is(op::JmpIndirect, op::CallIndirect, op::JmpGot, op::CallGot)) out.write("*");
  if (operation.hasMemory()) {
    printMemory(operation, row, out);
  } else {
    printRegister(registers.rm, row.rmBytes != 0 ? row.rmBytes : operation.width, out);
  }
  if (format == Format::RegVRm || format == Format::VRm) out.format(", %{}", nameOf(registers.v));
  if (registers.reg && format != Format::RmReg) out.format(", %{}", nameOf(registers.reg));
}

}  // namespace tenon::x86_64
