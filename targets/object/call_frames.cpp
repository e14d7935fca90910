// Encodes unwind rules as call frame information: DWARF 4, section 6.4, in the .eh_frame dialect of
// the Linux Standard Base if the target has that. A common entry gives the state at a call, and
// any personality; each function has its own entry for the changes from there.
#include <elf.h>

#include <map>

#include "tenon/targets/emit/exception_table.h"
#include "tenon/targets/object/dwarf.h"

namespace tenon {
namespace {

enum : uint8_t {
  kAdvance1 = 0x02,
  kAdvance2 = 0x03,
  kAdvance4 = 0x04,
  kRestoreExtended = 0x06,
  kDefineCfa = 0x0C,
  kDefineCfaRegister = 0x0D,
  kDefineCfaOffset = 0x0E,
  kOffsetExtendedSigned = 0x11,
  kDefineCfaSigned = 0x12,
  kNegateReturnAddressState = 0x2D,  ///< AArch64's own.
  // These three hold an operand in their low six bits.
  kAdvance = 0x40,
  kOffset = 0x80,
  kRestore = 0xC0,
};
constexpr unsigned kInlineOperandBits = 6;
/// Saved registers' offsets are stored as multiples of this.
constexpr int kDataAlignment = -4;

class CallFrameWriter {
 public:
  explicit CallFrameWriter(ElfFile& file)
      : file_(file),
        registers_(file.target().registers),
        format_(file.target().format),
        section_(file.section(format_.hasEhFrame ? Section{".eh_frame", SHT_PROGBITS, SHF_ALLOC}
                                                 : Section{".debug_frame", SHT_PROGBITS})),
        out_(file[section_].bytes),
        entryCfa_{registers_.stackPointer,
                  registers_.linkRegister ? 0 : static_cast<int32_t>(registers_.wordBytes)} {}

  void chooseCommonEntry(const PlacedFunction& function) {
    const SymbolId personality =
        format_.hasEhFrame ? function.code->exceptions.personality : SymbolId();
    const bool hasSecondKey = function.code->signsWithSecondKey;
    const auto [entry, isNew] = commonEntries_.try_emplace({personality, hasSecondKey});
    if (isNew) entry->second = file_.allocate(section_, 0, registers_.wordBytes).offset;
    commonEntry_ = entry->second;
    if (!isNew) return;

    const uint64_t start = out_.beginLength();
    out_.put<uint32_t>(format_.hasEhFrame ? 0 : UINT32_MAX);  // Marks a common entry.
    out_.putByte(1);                                          // The version.
    // Each letter after the first stands for data below, or for a fact.
    if (format_.hasEhFrame) out_.append(personality ? "zPLR" : "zR");
    out_.putString(hasSecondKey ? "B" : "");
    out_.putUleb128(format_.instructionBytes);
    out_.putSleb128(kDataAlignment);
    out_.putByte(format_.returnAddressColumn);
    if (format_.hasEhFrame) {
      out_.putUleb128(personality ? 3 + sizeof(int32_t) : 1);
      if (personality) {
        out_.putByte(kDistanceToCellEncoding);
        file_.putDistance(section_, function.personality);
        out_.putByte(kDistanceEncoding);  // Of exception tables,
      }
      out_.putByte(kDistanceEncoding);  // and of functions.
    }
    cfa_ = {{}, -1};
    defineCfa(entryCfa_);
    if (!registers_.linkRegister) save(format_.returnAddressColumn, -entryCfa_.offset);
    endEntry(start);
  }

  void writeFunction(const PlacedFunction& function) {
    const uint64_t start = out_.beginLength();
    if (format_.hasEhFrame) {
      out_.put<uint32_t>(start - commonEntry_);
      file_.putDistance(section_, function.place);
      out_.put<uint32_t>(function.code->bytes.size());
      out_.putUleb128(function.exceptionTable.section ? sizeof(int32_t) : 0);
      if (function.exceptionTable.section) file_.putDistance(section_, function.exceptionTable);
    } else {
      file_.putAddress(section_, {section_, commonEntry_}, sizeof(uint32_t));
      file_.putAddress(section_, function.place, registers_.wordBytes);
      out_.putSized(function.code->bytes.size(), registers_.wordBytes);
    }
    cfa_ = entryCfa_;
    uint32_t reached = 0;
    for (const auto& [offset, rule] : function.code->unwindRules) {
      if (offset == function.code->bytes.size()) break;
      advance((offset - reached) / format_.instructionBytes);
      reached = offset;
      apply(rule);
    }
    endEntry(start);
  }

 private:
  struct Cfa {
    Register base;
    int32_t offset;
  };

  void endEntry(uint64_t start) {
    out_.padTo(alignUp(out_.size(), registers_.wordBytes));
    out_.endLength(start);
  }

  void advance(uint32_t units) {
    if (units == 0) return;
    if (fitsUnsigned(units, kInlineOperandBits)) return out_.putByte(kAdvance | units);
    const unsigned bytes = fitsUnsigned(units, 8) ? 1 : fitsUnsigned(units, 16) ? 2 : 4;
    out_.putByte(bytes == 1 ? kAdvance1 : bytes == 2 ? kAdvance2 : kAdvance4);
    out_.putSized(units, bytes);
  }

  void apply(const UnwindRule& rule) {
    switch (rule.kind) {
      case UnwindRule::Kind::Cfa: return defineCfa({rule.reg, rule.offset});
      case UnwindRule::Kind::Saved: return save(columnOf(rule.reg), rule.offset);
      case UnwindRule::Kind::Restored: return restore(columnOf(rule.reg));
      case UnwindRule::Kind::Signing: return out_.putByte(kNegateReturnAddressState);
    }
  }

  unsigned columnOf(Register reg) const { return registers_.dwarfNumbers[reg.index]; }

  void putWithOperand(uint8_t instruction, uint64_t operand) {
    out_.putByte(instruction);
    out_.putUleb128(operand);
  }

  /// By value, the sign would be tested together with the padding, which valgrind reports.
  void defineCfa(const Cfa& next) {
    if (next.offset < 0) {
      putWithOperand(kDefineCfaSigned, columnOf(next.base));
      out_.putSleb128(next.offset / kDataAlignment);
    } else if (next.base == cfa_.base) {
      putWithOperand(kDefineCfaOffset, next.offset);
    } else if (next.offset == cfa_.offset) {
      putWithOperand(kDefineCfaRegister, columnOf(next.base));
    } else {
      putWithOperand(kDefineCfa, columnOf(next.base));
      out_.putUleb128(next.offset);
    }
    cfa_ = next;
  }

  void save(unsigned column, int32_t offset) {
    if (fitsUnsigned(column, kInlineOperandBits) && offset <= 0) {
      return putWithOperand(kOffset | column, offset / kDataAlignment);
    }
    putWithOperand(kOffsetExtendedSigned, column);
    out_.putSleb128(offset / kDataAlignment);
  }

  void restore(unsigned column) {
    if (fitsUnsigned(column, kInlineOperandBits)) return out_.putByte(kRestore | column);
    putWithOperand(kRestoreExtended, column);
  }

  ElfFile& file_;
  const RegisterFile& registers_;
  const ObjectFormat& format_;
  SectionId section_;
  ByteBuffer& out_;
  std::map<std::pair<SymbolId, bool>, uint64_t> commonEntries_;
  uint64_t commonEntry_ = 0;
  Cfa entryCfa_;
  Cfa cfa_{};
};

}  // namespace

void writeCallFrames(ElfFile& file, std::span<const PlacedFunction> functions) {
  if (functions.empty()) return;
  CallFrameWriter writer(file);
  for (const PlacedFunction& function : functions) {
    writer.chooseCommonEntry(function);
    if (!function.code->bytes.empty()) writer.writeFunction(function);
  }
}

}  // namespace tenon
