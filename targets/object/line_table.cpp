// Writes DWARF 4's line table (section 6.2). The linker may move or drop each section, so every
// function is its own sequence.
#include <array>

#include "tenon/targets/object/dwarf.h"

namespace tenon {
namespace {

constexpr uint16_t kVersion = 4;

namespace line {
enum : uint8_t {
  kExtended,
  kCopy,
  kAdvancePc,
  kAdvanceLine,
  kSetFile,
  kSetColumn,
  kNegateStatement
};
enum : uint8_t { kEndSequence = 1, kSetAddress };
constexpr auto kOperandCounts = std::to_array<uint8_t>({0, 1, 1, 1, 1, 0, 0, 0, 1, 0, 0, 1});
// A special opcode adds a row, after a small step in both the line and the address.
constexpr int kFirstSpecial = kOperandCounts.size() + 1;
constexpr int kLeastStep = -5;
constexpr int kStepRange = 14;
constexpr uint32_t kMostAddressStep = (256 - kFirstSpecial) / kStepRange - 1;
}  // namespace line

class LineTableWriter {
 public:
  LineTableWriter(ElfFile& file, const Module& module) : file_(file), module_(module) {}

  void run(SectionId section, std::span<const PlacedFunction> functions) {
    ByteBuffer& out = file_[section].bytes;
    const uint64_t start = out.beginLength();
    out.put(kVersion);
    writeLineHeader(out);
    for (const PlacedFunction& function : functions) {
      if (!function.code->lines.empty() && !function.code->bytes.empty())
        writeSequence(section, function);
    }
    out.endLength(start);
  }

 private:
  void writeLineHeader(ByteBuffer& out) {
    const uint64_t start = out.beginLength();
    out.putByte(file_.target().format.instructionBytes);
    out.putByte(1);  // Operations in an instruction.
    out.putByte(1);  // At first a row is a place for a breakpoint.
    out.putByte(line::kLeastStep);
    out.putByte(line::kStepRange);
    out.putByte(line::kFirstSpecial);
    out.append(line::kOperandCounts);
    out.putByte(0);  // No directories: each name is a whole path.
    for (const FileId file : module_.files.ids()) {
      out.putString(module_.listedPathOf(file));
      out.putSized(0, 3);  // Its directory, time and size.
    }
    out.putByte(0);
    out.endLength(start);
  }

  void writeSequence(SectionId section, const PlacedFunction& function) {
    ByteBuffer& out = file_[section].bytes;
    const unsigned unit = file_.target().format.instructionBytes;
    putExtended(out, line::kSetAddress, file_.wordBytes());
    file_.putAddress(section, function.place, file_.wordBytes());
    uint32_t reached = 0;
    Location previous{FileId(0), 1, 0};
    for (const auto& [offset, location] : function.code->lines) {
      if (location.file != previous.file) putStandard(out, line::kSetFile, location.file.index + 1);
      if (location.column != previous.column) putStandard(out, line::kSetColumn, location.column);
      if (location.isDisplaced != previous.isDisplaced) out.putByte(line::kNegateStatement);
      putRow(out, (offset - reached) / unit, int64_t{location.line} - previous.line);
      reached = offset;
      previous = location;
    }
    putStandard(out, line::kAdvancePc, (function.code->bytes.size() - reached) / unit);
    putExtended(out, line::kEndSequence, 0);
  }

  static void putStandard(ByteBuffer& out, uint8_t opcode, uint64_t operand) {
    out.putByte(opcode);
    out.putUleb128(operand);
  }

  static void putExtended(ByteBuffer& out, uint8_t opcode, unsigned operandBytes) {
    putStandard(out, line::kExtended, 1 + operandBytes);
    out.putByte(opcode);
  }

  static void putRow(ByteBuffer& out, uint32_t addressStep, int64_t lineStep) {
    if (lineStep < line::kLeastStep || lineStep >= line::kLeastStep + line::kStepRange) {
      out.putByte(line::kAdvanceLine);
      out.putSleb128(lineStep);
      lineStep = 0;
    }
    if (addressStep > line::kMostAddressStep) {
      putStandard(out, line::kAdvancePc, addressStep);
      addressStep = 0;
    }
    out.putByte(line::kFirstSpecial + lineStep - line::kLeastStep + addressStep * line::kStepRange);
  }

  ElfFile& file_;
  const Module& module_;
};

}  // namespace

void writeLineTable(ElfFile& file, SectionId section, const Module& module,
                    std::span<const PlacedFunction> functions) {
  LineTableWriter(file, module).run(section, functions);
}

}  // namespace tenon
