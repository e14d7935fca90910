// Writes a row of the instruction table in the unified syntax of GNU as.
#include <algorithm>
#include <bit>

#include "tenon/targets/arm/instructions.h"
#include "tenon/targets/arm/target.h"
#include "tenon/targets/emit/assembly_text.h"

namespace tenon::arm {
namespace {

constexpr std::array<std::string_view, 4> kShiftNames{"lsl", "lsr", "asr", "ror"};

class Printer {
 public:
  Printer(const Operation& operation, AssemblyText& out)
      : operation_(operation), row_(rowOf(operation.opcode)), out_(out) {}

  void run() {
    printMnemonic();
    for (unsigned n = 0; n < row_.fields.count; ++n) {
      printRegister(operation_.registers[n], row_.fields.fields[n].kind);
    }
    if (movesPair(operation_.opcode)) {
      next().write(nameOf(r(operation_.registers[0].number() + 1)));
    }
    printLastOperand();
  }

 private:
  /// Starts an operand.
  AssemblyText& next() {
    out_.write(separator_);
    separator_ = ", ";
    return out_;
  }

  /// A move that shifts is written as the shift.
  bool isShift() const {
    return operation_.opcode == kMov && (operation_.scale != 0 || operation_.registers[2]);
  }
  std::string_view shiftName() const {
    return kShiftNames[static_cast<size_t>(shiftOf(operation_))];
  }

  void printMnemonic() {
    const std::string_view text = isShift() ? shiftName() : row_.mnemonic;
    const size_t stem = std::min(text.find_first_of(". "), text.size());
    const size_t size = std::min(text.find('%'), text.size());
    out_.write(text.substr(0, stem));
    if ((operation_.modifier & kSetsFlags) != 0) out_.write("s");
    out_.write(kCondNames[conditionOf(operation_)]);
    out_.write(text.substr(stem, size - stem));
    if (size < text.size()) out_.format("{}{}", operation_.width * 8, text.substr(size + 1));
  }

  void printRegister(Register reg, Field::Kind kind) {
    using enum Field::Kind;
    if (kind == Sized) kind = operation_.width == 8 ? Double : Single;
    if (kind == General || kind == Double) return next().write(nameOf(reg));
    next().format("s{}", 2 * reg.number() + (kind == UpperSingle ? 1 : 0));
  }

  void printLastOperand() {
    switch (row_.format) {
      case Format::Plain: return;
      case Format::Flexible: return printFlexible();
      case Format::Rotation:
        if (operation_.scale != 0) next().format("ror #{}", operation_.scale);
        return;
      case Format::Extract:
      case Format::Insert: return next().format("#{}, #{}", operation_.scale, operation_.immediate);
      case Format::Saturate:
        return next().format("#{}, {}", operation_.immediate, nameOf(operation_.registers[1]));
      case Format::Wide: return printWide();
      case Format::Offset12:
      case Format::Offset8:
      case Format::Words8:
      case Format::BaseOnly: return printMemory();
      case Format::List:
      case Format::Range: return printList();
      case Format::Target: return next().name(operation_.symbolic);
      case Format::Float: return printFloat();
      case Format::Pseudo:
        for (const Register reg : operation_.registers) {
          if (reg) next().write(nameOf(reg));
        }
        return;
    }
  }

  void printFlexible() {
    const Register value = operation_.registers[row_.fields.count];
    const Register amount = operation_.registers[row_.fields.count + 1];
    if (!value) return next().format("#{}", static_cast<uint32_t>(operation_.immediate));
    next().write(nameOf(value));
    if (!amount && operation_.scale == 0) return;
    next();
    if (!isShift()) out_.format("{} ", shiftName());
    if (amount) return out_.write(nameOf(amount));
    out_.format("#{}", operation_.scale);
  }

  void printWide() {
    if (!operation_.symbolic) return next().format("#{}", operation_.immediate);
    next().write(operation_.opcode == kMovw ? "#:lower16:(" : "#:upper16:(");
    out_.name(operation_.symbolic, operation_.offset);
    out_.format("-(.+{}))", distanceToPc(operation_.opcode));
  }

  void printMemory() {
    const Update update = updateOf(operation_);
    next().format("[{}", nameOf(operation_.base));
    if (update == Update::After) out_.write("]");
    if (operation_.index) {
      next().write(nameOf(operation_.index));
      if (operation_.scale != 0) next().format("lsl #{}", operation_.scale);
    } else if (operation_.offset != 0 || update != Update::None) {
      next().format("#{}", operation_.offset);
    }
    if (update != Update::After) out_.write(update == Update::Before ? "]!" : "]");
  }

  void printList() {
    next();
    separator_ = "{";
    for (const Register reg : listOf(operation_)) next().write(nameOf(reg));
    out_.write("}");
  }

  void printFloat() {
    const auto bits = static_cast<uint64_t>(operation_.immediate);
    if (bits == 0) return next().write("#0");
    next().format("#{:e}", operation_.width == 8
                               ? std::bit_cast<double>(bits)
                               : std::bit_cast<float>(static_cast<uint32_t>(bits)));
  }

  const Operation& operation_;
  const Row& row_;
  AssemblyText& out_;
  std::string_view separator_ = " ";
};

}  // namespace

std::string_view ArmTarget::conditionNameOf(const Operation& operation) const {
  return kCondNames[conditionOf(operation)];
}

void ArmTarget::print(const Operation& operation, AssemblyText& out) const {
  Printer(operation, out).run();
}

}  // namespace tenon::arm
