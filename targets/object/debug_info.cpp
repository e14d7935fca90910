// Writes as much of DWARF 4 as breakpoints and backtraces need: a line table (section 6.2), and a
// compile unit that lists the functions. It describes no types and no variables.
//
// The linker may move or drop each section, so every function is its own sequence and range.
#include <elf.h>

#include <algorithm>
#include <array>

#include "tenon/targets/object/dwarf.h"

namespace tenon {
namespace {

constexpr uint16_t kVersion = 4;

namespace line {
enum : uint8_t { kExtended, kCopy, kAdvancePc, kAdvanceLine, kSetFile, kSetColumn };
enum : uint8_t { kEndSequence = 1, kSetAddress };
constexpr auto kOperandCounts = std::to_array<uint8_t>({0, 1, 1, 1, 1, 0, 0, 0, 1, 0, 0, 1});
// A special opcode adds a row, after a small step in both the line and the address.
constexpr int kFirstSpecial = kOperandCounts.size() + 1;
constexpr int kLeastStep = -5;
constexpr int kStepRange = 14;
constexpr uint32_t kMostAddressStep = (256 - kFirstSpecial) / kStepRange - 1;
}  // namespace line

enum : uint8_t { kUnitAbbreviation = 1, kFunctionAbbreviation };
constexpr uint16_t kLanguageC99 = 0x0C;
// Each abbreviation: its number, its tag, whether it has children, then attributes and forms.
// clang-format off
constexpr auto kAbbreviations = std::to_array<uint8_t>({
    kUnitAbbreviation, 0x11, 1,      // DW_TAG_compile_unit
    0x25, 0x08,                      // DW_AT_producer, DW_FORM_string
    0x13, 0x05,                      // DW_AT_language, DW_FORM_data2
    0x03, 0x08,                      // DW_AT_name, DW_FORM_string
    0x10, 0x17,                      // DW_AT_stmt_list, DW_FORM_sec_offset
    0x11, 0x01,                      // DW_AT_low_pc, DW_FORM_addr
    0x55, 0x17,                      // DW_AT_ranges, DW_FORM_sec_offset
    0, 0,
    kFunctionAbbreviation, 0x2E, 0,  // DW_TAG_subprogram
    0x03, 0x08,                      // DW_AT_name, DW_FORM_string
    0x3F, 0x0C,                      // DW_AT_external, DW_FORM_flag
    0x3A, 0x0F,                      // DW_AT_decl_file, DW_FORM_udata
    0x3B, 0x0F,                      // DW_AT_decl_line, DW_FORM_udata
    0x11, 0x01,                      // DW_AT_low_pc, DW_FORM_addr
    0x12, 0x06,                      // DW_AT_high_pc, DW_FORM_data4
    0, 0, 0,
});
// clang-format on

class DebugInfoWriter {
 public:
  DebugInfoWriter(ElfFile& file, const Module& module, std::vector<PlacedFunction> functions)
      : file_(file),
        module_(module),
        functions_(std::move(functions)),
        fileNumbers_(module.files.size()) {}

  void run() {
    numberFiles();
    const Place lines = writeLineTable();
    writeUnit(lines, writeRanges());
  }

 private:
  SectionId debugSection(const char* name) { return file_.section({name, SHT_PROGBITS}); }

  /// Lists only the files that have code, from 1, in the order in which they are met.
  void numberFiles() {
    for (const PlacedFunction& function : functions_) {
      for (const auto& [offset, location] : function.code->lines) {
        if (fileNumbers_[location.file] != 0) continue;
        files_.push_back(location.file);
        fileNumbers_[location.file] = files_.size();
      }
    }
  }

  Place writeLineTable() {
    const SectionId section = debugSection(".debug_line");
    const Place table = file_.endOf(section);
    ByteBuffer& out = file_[section].bytes;
    const uint64_t start = out.beginLength();
    out.put(kVersion);
    writeLineHeader(out);
    for (const PlacedFunction& function : functions_) writeSequence(section, function);
    out.endLength(start);
    return table;
  }

  void writeLineHeader(ByteBuffer& out) {
    const uint64_t start = out.beginLength();
    out.putByte(file_.target().format.instructionBytes);
    out.putByte(1);  // Operations in an instruction.
    out.putByte(1);  // Every row is a place for a breakpoint.
    out.putByte(line::kLeastStep);
    out.putByte(line::kStepRange);
    out.putByte(line::kFirstSpecial);
    out.append(line::kOperandCounts);
    out.putByte(0);  // No directories: each name is a whole path.
    for (const FileId file : files_) {
      out.putString(module_.files[file]);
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
    Location previous{files_.front(), 1, 0};
    for (const auto& [offset, location] : function.code->lines) {
      if (location.file != previous.file)
        putStandard(out, line::kSetFile, fileNumbers_[location.file]);
      if (location.column != previous.column) putStandard(out, line::kSetColumn, location.column);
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

  Place writeRanges() {
    const SectionId section = debugSection(".debug_ranges");
    const Place list = file_.endOf(section);
    for (const PlacedFunction& function : functions_) {
      file_.putAddress(section, function.place, file_.wordBytes());
      file_.putAddress(section, function.place + function.code->bytes.size(), file_.wordBytes());
    }
    file_.allocate(section, 2 * file_.wordBytes(), 1);
    return list;
  }

  void writeUnit(Place lines, Place ranges) {
    const Place abbreviations =
        file_.allocate(debugSection(".debug_abbrev"), kAbbreviations.size(), 1, kAbbreviations);
    const SectionId section = debugSection(".debug_info");
    ByteBuffer& out = file_[section].bytes;
    const uint64_t start = out.beginLength();
    out.put(kVersion);
    file_.putAddress(section, abbreviations, 4);
    out.putByte(file_.wordBytes());

    out.putByte(kUnitAbbreviation);
    out.putString("Tenon");
    out.put(kLanguageC99);
    out.putString(module_.files[files_.front()]);
    file_.putAddress(section, lines, 4);
    out.putSized(0, file_.wordBytes());
    file_.putAddress(section, ranges, 4);
    for (const PlacedFunction& function : functions_) writeFunction(section, function);
    out.putByte(0);
    out.endLength(start);
  }

  void writeFunction(SectionId section, const PlacedFunction& function) {
    ByteBuffer& out = file_[section].bytes;
    const Symbol& symbol = module_.symbols[function.code->symbol];
    const Location first = function.code->lines.front().what;
    out.putByte(kFunctionAbbreviation);
    out.putString(symbol.name);
    out.putByte(symbol.isModuleLocal() ? 0 : 1);
    out.putUleb128(fileNumbers_[first.file]);
    out.putUleb128(first.line);
    file_.putAddress(section, function.place, file_.wordBytes());
    out.put<uint32_t>(function.code->bytes.size());
  }

  ElfFile& file_;
  const Module& module_;
  std::vector<PlacedFunction> functions_;
  std::vector<FileId> files_;
  IdVector<FileId, uint32_t> fileNumbers_;
};

}  // namespace

void writeDebugInfo(ElfFile& file, const Module& module,
                    std::span<const PlacedFunction> functions) {
  std::vector<PlacedFunction> described;
  std::copy_if(functions.begin(), functions.end(), std::back_inserter(described),
               [](const PlacedFunction& function) {
                 return !function.code->lines.empty() && !function.code->bytes.empty();
               });
  if (!described.empty()) DebugInfoWriter(file, module, std::move(described)).run();
}

}  // namespace tenon
