// Prints the rows of the instruction table for GNU as: one case for each format.
#include <bit>

#include "tenon/targets/emit/assembly_text.h"
#include "tenon/targets/riscv64/compress.h"
#include "tenon/targets/riscv64/target.h"

namespace tenon::riscv64 {
namespace {

using Names = std::array<std::string_view, 8>;
constexpr Names kCondNames{"eq", "ne", "", "", "lt", "ge", "ltu", "geu"};
constexpr Names kRoundingNames{"rne", "rtz", "rdn", "rup", "rmm"};
constexpr Names kOrderSuffixes{"", ".rl", ".aq", ".aqrl"};

std::string_view spellingOf(Register reg) { return kRegisterNames[reg.index]; }

std::string_view sizeLetterOf(Sizing sizing, unsigned width) {
  if (sizing == Sizing::Word) return width == 4 ? "w" : "";
  if (sizing == Sizing::Float) return width == 4 ? "s" : "d";
  return std::string_view("bhwd").substr(std::countr_zero(width), 1);
}

void printMnemonicAndRegisters(const Operation& op, const Row& row, AssemblyText& out) {
  const size_t mark = row.mnemonic.find('?');
  out.write(row.mnemonic.substr(0, mark));
  if (row.sizing != Sizing::None) {
    out.format("{}{}", sizeLetterOf(row.sizing, op.width), row.mnemonic.substr(mark + 1));
  }
  if (row.format == Format::Atomic) out.write(kOrderSuffixes[op.modifier]);
  for (unsigned n = 0; n < row.shape.count; ++n) {
    out.format("{}{}", n == 0 ? " " : ", ", spellingOf(op.registers[n]));
  }
}

/// GNU as chooses among the forms that a jal can finish, just as the encoder does.
void printBranch(const Operation& op, AssemblyText& out) {
  const bool isLongest = reachOf(op) == kByAuipc;
  if (op.opcode == kBranch) {
    const auto cond = static_cast<Cond>(op.modifier);
    const bool isWithZero = op.registers[1] == kZero && cond <= kGe;
    out.format("b{}{} {}, ", kCondNames[isLongest ? negated(cond) : cond], isWithZero ? "z" : "",
               spellingOf(op.registers[0]));
    if (!isWithZero) out.format("{}, ", spellingOf(op.registers[1]));
    if (isLongest) out.format(".+{}; ", bytesOfFarBranch(op));
  }
  out.write(isLongest ? "jump " : op.opcode == kJ ? "j " : "");
  out.name(op.symbolic);
  if (isLongest) out.format(", {}", spellingOf(kScratch));
}

void printImmediate(const Operation& op, std::string_view threadOperator, AssemblyText& out) {
  if (!op.symbolic) return out.format(", {}", op.immediate);
  out.format(", {}(", threadOperator);
  out.name(op.symbolic, op.offset);
  out.write(")");
}

}  // namespace

std::string_view Riscv64::conditionNameOf(const Operation& operation) const {
  return operation.opcode == kBranch ? kCondNames[operation.modifier] : "";
}

void Riscv64::print(const Operation& op, AssemblyText& out) const {
  const Row& row = rowOf(op.opcode);
  if (row.format == Format::Branch || row.format == Format::Jump) return printBranch(op, out);
  printMnemonicAndRegisters(op, row, out);
  switch (row.format) {
    case Format::Rounded: return out.format(", {}", kRoundingNames[op.modifier]);
    case Format::Immediate: return printImmediate(op, "%tprel_lo", out);
    case Format::Upper: return printImmediate(op, "%tprel_hi", out);
    case Format::Atomic: return out.format(", ({})", spellingOf(op.base));
    case Format::Load:
    case Format::Store:
      if (!op.symbolic) return out.format(", {}({})", op.offset, spellingOf(op.base));
      [[fallthrough]];
    case Format::Relative:
      out.write(row.shape.count == 0 ? " " : ", ");
      out.name(op.symbolic, op.offset);
      if (op.base == kScratch) out.format(", {}", spellingOf(kScratch));
      return;
    default: return;
  }
}

}  // namespace tenon::riscv64
