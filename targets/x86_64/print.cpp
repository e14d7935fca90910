// Prints a row in AT&T syntax, in which no symbol can be mistaken for a register or a keyword.
#include "tenon/targets/emit/assembly_text.h"
#include "tenon/targets/x86_64/instructions.h"
#include "tenon/targets/x86_64/target.h"

namespace tenon::x86_64 {
namespace {

constexpr std::array<std::string_view, 18> kConditionNames{
    "o", "no", "b", "ae", "e",  "ne", "be",       "a",      "s", "ns",
    "p", "np", "l", "ge", "le", "g",  "e and np", "ne or p"};  // These become two instructions.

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
  if (row.has(kSse) && isVex(operation, row)) out.write("v");
  const bool movesQuad = operation.is(op::MovToXmm, op::MovFromXmm) && operation.width == 8;
  out.write(movesQuad ? "movq" : row.mnemonic);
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

std::string_view X86Target::conditionNameOf(const Operation& operation) const {
  return rowOf(operation.opcode).has(kConditional) ? kConditionNames[operation.modifier] : "";
}

void X86Target::print(const Operation& operation, AssemblyText& out) const {
  const Row& row = rowOf(operation.opcode);
  printMnemonic(operation, row, out);
  if (row.format == Format::Plain || row.format == Format::Pseudo) return;
  out.write(" ");
  if (row.format == Format::Target) return out.name(operation.symbolic);

  const Format format = row.format;
  const auto [reg, rm, v] = modRmRegistersOf(operation, row);
  // Beside a vector, a general register has its row's own size.
  const bool isFixedSize = row.has(kXmm) && !row.has(kSized);
  const auto bytesOf = [&](Register which, uint32_t narrowness) -> unsigned {
    if (which.isFloat()) return row.has(narrowness) ? kXmmBytes : operation.width;
    return isFixedSize ? (row.has(kQuad) ? 8 : 4) : operation.width;
  };
  const auto nameOf = [&](Register which) {
    const unsigned bytes = bytesOf(which, kNarrowReg);
    return x86_64::nameOf(which, operation.is(op::Crc32) ? std::max(bytes, 4U) : bytes);
  };
  if (row.hasImm8() || format == Format::RmImm || format == Format::RegRmImm ||
      format == Format::RegImm)
    out.format("${}, ", operation.immediate);
  if (format == Format::RmCl) out.write("%cl, ");
  if (row.has(kImpliesXmm0)) out.write("%xmm0, ");
  if (format == Format::RegRmReg) out.format("%{}, ", nameOf(operation.registers[3]));
  const bool isMaskedStore = format == Format::RegVRm && row.shape.has(effect::kStores);
  const bool isRegFirst = format == Format::RmReg || format == Format::RmRegImm8 || isMaskedStore;
  const bool isVFirst = format == Format::RegRmV || isMaskedStore;
  if (isRegFirst) out.format("%{}, ", nameOf(reg));
  if (isVFirst) out.format("%{}, ", nameOf(v));
  if (operation.is(op::JmpIndirect, op::CallIndirect, op::JmpGot, op::CallGot)) out.write("*");
  if (operation.hasMemory()) {
    printMemory(operation, row, out);
  } else {
    printRegister(rm, row.rmBytes != 0 ? row.rmBytes : bytesOf(rm, kNarrowRm), out);
  }
  if (v && !isVFirst) out.format(", %{}", nameOf(v));
  if (reg && !isRegFirst) out.format(", %{}", nameOf(reg));
}

}  // namespace tenon::x86_64
