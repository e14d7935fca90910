// Prints the rows of the instruction table for GNU as: one case for each format.
#include <bit>
#include <utility>

#include "tenon/targets/aarch64/immediates.h"
#include "tenon/targets/aarch64/instructions.h"
#include "tenon/targets/aarch64/target.h"
#include "tenon/targets/emit/assembly_text.h"

namespace tenon::aarch64 {
namespace {

using Names = std::array<std::string_view, 14>;
constexpr Names kShifts{"lsl", "lsr", "asr", "ror"};
constexpr Names kExtends{"uxtb", "uxth", "uxtw", "uxtx", "sxtb", "sxth", "sxtw"};

std::string_view pageOperator(uint8_t addressing) {
  switch (addressing) {
    case kGot: return ":got:";
    case kInitialExec: return ":gottprel:";
    case kDescriptor: return ":tlsdesc:";
    default: return "";
  }
}

std::string_view lowOperator(uint8_t addressing) {
  switch (addressing) {
    case kGot: return ":got_lo12:";
    case kInitialExec: return ":gottprel_lo12:";
    case kDescriptor: return ":tlsdesc_lo12:";
    case kLocalExecHigh: return ":tprel_hi12:";
    case kLocalExecLow: return ":tprel_lo12_nc:";
    default: return ":lo12:";
  }
}

class Printer {
 public:
  Printer(const Operation& operation, AssemblyText& out)
      : op_(operation), row_(rowOf(operation.opcode)), out_(out) {}

  /// All but a branch's target.
  void print() {
    const auto& r = op_.registers;
    switch (row_.format) {
      case Format::Fixed:
        return out_.format(fmt::runtime(row_.mnemonic), r[0].number(), r[1].number(), r[2].number(),
                           r[3].number());
      case Format::Registers:
      case Format::Pseudo: return registers();
      case Format::Shifted:
      case Format::ShiftedUnary:
        registers();
        if (op_.immediate != 0 || op_.modifier != kShiftLeft) shift(kShifts[op_.modifier]);
        return;
      case Format::Extended: return extended();
      case Format::AddImmediate: return addImmediate();
      case Format::LogicalImmediate:
        return registersAnd("#{:#x}", op_.immediate & lowMask(op_.width * 8));
      case Format::MoveImmediate:
        return registersAnd("#{}", signExtend(op_.immediate, op_.width * 8));
      case Format::MoveKeep: return registersAnd("#{:#x}, lsl #{}", op_.immediate, op_.modifier);
      case Format::ShiftLeft:
      case Format::ShiftRight:
      case Format::Extract: return registersAnd("#{}", op_.immediate);
      case Format::FieldExtract:
      case Format::FieldInsert: return registersAnd("#{}, #{}", op_.modifier, op_.immediate);
      case Format::SignExtend: return conversion(4);
      case Format::Choose:
      case Format::Set: return registersAnd("{}", kCondNames[op_.modifier]);
      case Format::CompareIf:
        return registersAnd("#{}, {}", flagsOf(op_), kCondNames[conditionOf(op_)]);
      case Format::CompareIfImmediate:
        return registersAnd("#{}, #{}, {}", op_.immediate, flagsOf(op_),
                            kCondNames[conditionOf(op_)]);
      case Format::Convert: return conversion(op_.modifier);
      case Format::FloatImmediate: return registersAnd("#{:#}", floatImmediate(op_.width));
      case Format::FloatCompareZero: return registersAnd("#0.0");
      case Format::Page:
        registersAnd("{}", pageOperator(op_.modifier));
        return out_.name(op_.symbolic, op_.offset);
      case Format::Access:
      case Format::AccessPair:
      case Format::Ordered: return access();
      case Format::Atomic: return atomic();
      case Format::Jump: return out_.format("{} ", row_.mnemonic);
      case Format::BranchIf: return out_.format("b.{} ", kCondNames[op_.modifier]);
      case Format::BranchOnZero: return registersAnd("");
      case Format::BranchOnBit: return registersAnd("#{}, ", op_.modifier);
      case Format::DescriptorCall:
        out_.write(".tlsdesccall ");
        out_.name(op_.symbolic);
        return out_.format("; blr x{}", r[0].number());
      case Format::VectorImmediate: return vectorImmediate();
      default: return vectorOperands();
    }
  }

 private:
  enum Register31 : bool { kMeansZero, kMeansStack };

  /// Writes the next operand.
  void reg(Register which, unsigned width, Register31 meaning = kMeansZero) {
    out_.write(std::exchange(separator_, ", "));
    if (which.isFloat())
      return out_.format("{}{}", "bhsdq"[std::countr_zero(width)], which.number());
    if (which != kZero) return out_.format("{}{}", width == 8 ? 'x' : 'w', which.number());
    if (meaning == kMeansStack) return out_.write(width == 8 ? "sp" : "wsp");
    out_.write(width == 8 ? "xzr" : "wzr");
  }

  /// The mnemonic, and all registers but the last `except`.
  void registers(Register31 meaning = kMeansZero, unsigned except = 0) {
    out_.write(row_.mnemonic);
    for (unsigned n = 0; n + except < row_.shape.registerCount; ++n) {
      reg(op_.registers[n], op_.width, meaning);
    }
  }

  template <class... Arguments>
  void registersAnd(fmt::format_string<Arguments...> pattern, Arguments&&... arguments) {
    registers();
    out_.write(", ");
    out_.format(pattern, std::forward<Arguments>(arguments)...);
  }

  void shift(std::string_view name) { out_.format(", {} #{}", name, op_.immediate); }

  void extended() {
    registers(kMeansStack, 1);
    reg(op_.registers[row_.shape.registerCount - 1], op_.modifier == kUxtX ? 8 : 4);
    if (op_.immediate != 0) return shift(kExtends[op_.modifier]);
    out_.format(", {}", kExtends[op_.modifier]);
  }

  void addImmediate() {
    registers(kMeansStack);
    if (op_.symbolic) return lowPart();
    out_.format(", #{}", op_.immediate);
  }

  void lowPart() {
    out_.format(", {}", lowOperator(op_.modifier));
    out_.name(op_.symbolic, op_.offset);
  }

  void conversion(unsigned sourceWidth) {
    registers(kMeansZero, 1);
    reg(op_.registers[1], sourceWidth);
  }

  double floatImmediate(unsigned bytes) const {
    if (bytes == 8) return std::bit_cast<double>(op_.immediate);
    return std::bit_cast<float>(static_cast<uint32_t>(op_.immediate));
  }

  void access() {
    const unsigned valueWidth = op_.opcode == kLdrsX ? 8 : op_.width;
    out_.write(row_.mnemonic);
    if (!op_.registers[0].isFloat() && (op_.width < 4 || op_.opcode == kLdrsX)) {
      out_.format("{}", "bhw"[std::countr_zero(op_.width)]);
    }
    const bool hasStatus = row_.format == Format::Ordered && row_.shape.registerCount == 2;
    for (unsigned n = 0; n < row_.shape.registerCount; ++n) {
      reg(op_.registers[n], hasStatus && n == 0 ? 4 : valueWidth);
    }
    separator_ = ", [";
    reg(op_.base, 8, kMeansStack);
    if (op_.modifier == kPreIndex) return out_.format(", #{}]!", op_.offset);
    if (op_.modifier == kPostIndex) return out_.format("], #{}", op_.offset);
    if (op_.symbolic) {
      lowPart();
    } else if (op_.index) {
      index();
    } else if (op_.offset != 0) {
      out_.format(", #{}", op_.offset);
    }
    out_.write("]");
  }

  void atomic() {
    const auto ordering = static_cast<Ordering>(op_.modifier);
    out_.format("{}{}{}{}", row_.mnemonic, acquires(ordering) ? "a" : "",
                releases(ordering) ? "l" : "",
                op_.width == 1   ? "b"
                : op_.width == 2 ? "h"
                                 : "");
    const bool isCas = op_.opcode == kCas;
    reg(op_.registers[!isCas], op_.width);
    reg(op_.registers[isCas], op_.width);
    separator_ = ", [";
    reg(op_.base, 8, kMeansStack);
    out_.write("]");
  }

  void vector(Register which, unsigned bytes, unsigned laneBytes) {
    out_.format("v{}.{}{}", which.number(), bytes / laneBytes, "bhsd"[std::countr_zero(laneBytes)]);
  }

  void vectorOperands() {
    const unsigned lane = 1U << op_.modifier;
    out_.format("{}{}", row_.mnemonic,
                op_.width == 16 && row_.operands.find('w') != row_.operands.npos ? "2" : "");
    for (size_t n = 0; n < row_.operands.size(); ++n) {
      const char letter = row_.operands[n];
      const Register which = op_.registers[n];
      if (letter == 's' || letter == 'S' || letter == 'r') {
        reg(which, letter == 'S' ? 2 * lane : lane);
        continue;
      }
      out_.write(std::exchange(separator_, ", "));
      switch (letter) {
        case 'v': vector(which, op_.width, lane); break;
        case 'b': vector(which, op_.width, 1); break;
        case 'h': vector(which, op_.width, 2 * lane); break;
        case 'W': vector(which, op_.width, 4); break;
        case 'w': vector(which, 16, 2 * lane); break;
        case 'T': out_.format("{{v{}.16b}}", which.number()); break;
        case 'e':
        case 'E':
          out_.format("v{}.{}[{}]", which.number(), "bhsd"[op_.modifier],
                      letter == 'e' ? op_.immediate : op_.scale);
          break;
        default: out_.format("#{}", letter == '#' ? op_.immediate : 0);
      }
    }
  }

  void vectorImmediate() {
    const auto [byte, bytes, shift, isInverted, isFloat] = encodeVector(op_.immediate).value();
    out_.write(isFloat ? "fmov " : isInverted ? "mvni " : "movi ");
    vector(op_.registers[0], op_.width, bytes);
    if (isFloat) return out_.format(", #{:#}", floatImmediate(bytes));
    out_.format(", #{:#x}", bytes == 8 ? static_cast<uint64_t>(op_.immediate) : byte);
    if (shift != 0) out_.format(", lsl #{}", shift);
  }

  void index() {
    reg(op_.index, op_.modifier == kDirect ? 8 : 4);
    if (op_.modifier != kDirect) {
      out_.format(", {}", kExtends[op_.modifier == kSignedIndex ? kSxtW : kUxtW]);
    } else if (op_.scale != 0) {
      out_.write(", lsl");
    }
    if (op_.scale != 0) out_.format(" #{}", op_.scale);
  }

  const Operation& op_;
  const Row& row_;
  AssemblyText& out_;
  std::string_view separator_ = " ";
};

}  // namespace

std::string_view Aarch64::conditionNameOf(const Operation& operation) const {
  const Format format = rowOf(operation.opcode).format;
  const bool hasOne = format == Format::Set || format == Format::Choose ||
                      format == Format::CompareIf || format == Format::BranchIf;
  return hasOne ? kCondNames[conditionOf(operation)] : "";
}

void Aarch64::print(const Operation& operation, AssemblyText& out) const {
  const Row& row = rowOf(operation.opcode);
  const bool isFar = operation.has(machine_trait::kFar);
  Printer(isFar ? inverted(operation) : operation, out).print();
  if (isFar) out.write(".+8; b ");
  if (row.format == Format::Jump || row.shape.has(effect::kBranches)) {
    out.name(operation.symbolic);
  }
}

}  // namespace tenon::aarch64
