// What ARM's objects hold beyond plain ELF: unwind tables (Exception Handling ABI, sections 6 and
// 10.3) and build attributes (Addenda to the ABI, section 3).
//
// An unwind table describes a function once, as it is at its calls. DWARF's rules, which follow
// every instruction, are in .debug_frame.
#include <elf.h>

#include <algorithm>
#include <utility>

#include "tenon/targets/arm/registers.h"
#include "tenon/targets/arm/target.h"
#include "tenon/targets/emit/assembly_text.h"
#include "tenon/targets/object/dwarf.h"

namespace tenon::arm {
namespace {

/// A frame once its prologue has run. Depths are in bytes below the CFA.
struct FrameShape {
  explicit FrameShape(const FunctionCode& code) {
    for (const auto& [offset, rule] : code.unwindRules) {
      if (rule.kind == UnwindRule::Kind::Saved && !code.savedSeparately.contains(rule.reg)) {
        saved.add(rule.reg);
        if (!rule.reg.isFloat()) topDepth = std::min(topDepth, -rule.offset - kWordBytes);
      } else if (rule.kind == UnwindRule::Kind::Cfa) {
        int32_t& depth = rule.reg == kFp ? framePointerDepth : stackDepth;
        depth = std::max(depth, rule.offset);
      }
    }
    general = saved.general();
    if (general.empty()) topDepth = 0;
    for (RegisterSet rest = saved - general; !rest.empty();)
      floatRuns.push_back(takeLowestRun(rest));
    saveDepth = topDepth + general.size() * kWordBytes + (saved - general).size() * 8;
  }

  RegisterSet saved;
  RegisterSet general;
  std::vector<RegisterSet> floatRuns;
  int32_t topDepth = INT32_MAX;  ///< Where the saved registers begin.
  int32_t saveDepth = 0;         ///< Where they end.
  int32_t stackDepth = 0;
  int32_t framePointerDepth = 0;  ///< 0 without one.
};

enum : uint8_t {
  kRaise = 0x00,
  kLower = 0x40,
  kPopHigh = 0x80,
  kFromRegister = 0x90,
  kPopRun = 0xA0,
  kPopRunAndLr = 0xA8,
  kFinish = 0xB0,
  kPopLow = 0xB1,
  kRaiseFar = 0xB2,
  kPopFloats = 0xC9,
};

void moveStackPointer(ByteBuffer& program, int32_t bytes) {
  constexpr int32_t kStep = 0x100;
  if (bytes > 2 * kStep) {
    program.putByte(kRaiseFar);
    return program.putUleb128((bytes - 2 * kStep) / kWordBytes - 1);
  }
  for (int32_t rest = std::abs(bytes); rest > 0; rest -= kStep) {
    program.putByte((bytes < 0 ? kLower : kRaise) | (std::min(rest, kStep) / kWordBytes - 1));
  }
}

/// The unwinding instructions that undo the prologue.
std::string unwindProgram(const FrameShape& frame) {
  ByteBuffer program;
  if (frame.framePointerDepth != 0) program.putByte(kFromRegister | kFp.number());
  const int32_t start = frame.framePointerDepth != 0 ? frame.framePointerDepth : frame.stackDepth;
  moveStackPointer(program, start - frame.saveDepth);
  for (const RegisterSet run : frame.floatRuns) {
    program.putByte(kPopFloats);
    program.putByte(run.lowest().number() << 4 | (run.size() - 1));
  }
  if (const uint32_t low = frame.general.mask & 0xF) {
    program.putByte(kPopLow);
    program.putByte(low);
  }
  const uint32_t high = frame.general.mask >> 4;
  const uint32_t belowLr = high & ~(1U << (kLr.number() - 4));
  constexpr uint32_t kLongestRun = 0xFF;  // r4 to r11
  if (belowLr != 0 && belowLr <= kLongestRun && std::has_single_bit(belowLr + 1)) {
    program.putByte((high == belowLr ? kPopRun : kPopRunAndLr) | (std::popcount(belowLr) - 1));
  } else if (high != 0) {
    program.putByte(kPopHigh | high >> 8);
    program.putByte(high);
  }
  moveStackPointer(program, frame.topDepth);
  return program.release();
}

/// Each word holds four bytes, the first of them highest.
void putWords(ByteBuffer& out, std::string bytes) {
  bytes.resize(alignUp(bytes.size(), kWordBytes), static_cast<char>(kFinish));
  for (auto word = bytes.begin(); word != bytes.end(); word += kWordBytes) {
    std::reverse(word, word + kWordBytes);
  }
  out.append(bytes);
}

class UnwindTableWriter {
 public:
  /// For the functions in the section `code`.
  UnwindTableWriter(ElfFile& file, SectionId code)
      : file_(file), code_(code), index_(sectionFor(".ARM.exidx", SHT_ARM_EXIDX, SHF_LINK_ORDER)) {
    file_[index_].link = code;
  }

  /// Gives the section in which an exception table would follow.
  SectionId add(const PlacedFunction& function, ElfSymbolId personality) {
    constexpr char kShortModel = '\x80';
    constexpr char kLongModel = '\x81';
    const std::string program = unwindProgram(FrameShape(*function.code));
    putDistance(function.place);
    if (!personality && program.size() < kWordBytes) {
      putWords(file_[index_].bytes, kShortModel + program);
      return {};
    }

    const SectionId table = sectionFor(".ARM.extab", SHT_PROGBITS, 0);
    putDistance(file_.allocate(table, 0, kWordBytes));
    std::string start = personality ? "" : std::string{kLongModel};
    start += static_cast<char>((program.size() + start.size()) / kWordBytes);  // Further words.
    if (personality) {
      file_.relocateField(file_.allocate(table, kWordBytes, kWordBytes), kWordBytes, R_ARM_PREL31,
                          personality, 0);
    }
    putWords(file_[table].bytes, start + program);
    if (!personality) file_[table].bytes.put<uint32_t>(0);  // No handlers follow.
    return table;
  }

 private:
  SectionId sectionFor(std::string name, uint32_t type, uint32_t flags) {
    if (file_[code_].name != ".text") name += file_[code_].name;
    return file_.section({std::move(name), type, SHF_ALLOC | flags, 0, file_[code_].group});
  }

  void putDistance(Place to) {
    file_.relocateField(file_.allocate(index_, kWordBytes, kWordBytes), kWordBytes, R_ARM_PREL31,
                        file_.sectionSymbol(to.section), to.offset);
  }

  ElfFile& file_;
  SectionId code_;
  SectionId index_;
};

struct Attribute {
  std::string_view name;
  uint8_t tag;
  uint8_t value;
};
constexpr std::array<Attribute, 9> kAttributes{{{"Tag_CPU_arch", 6, 10},  // ARMv7
                                                {"Tag_CPU_arch_profile", 7, 'A'},
                                                {"Tag_ARM_ISA_use", 8, 1},
                                                {"Tag_THUMB_ISA_use", 9, 2},
                                                {"Tag_FP_arch", 10, 4},  // VFPv3-D16
                                                {"Tag_ABI_align_needed", 24, 1},
                                                {"Tag_ABI_align_preserved", 25, 1},
                                                {"Tag_ABI_VFP_args", 28, 1},  // Hard-float
                                                {"Tag_CPU_unaligned_access", 34, 1}}};

void writeAttributes(ElfFile& file) {
  constexpr std::string_view kVendor = "aeabi";
  constexpr uint8_t kWholeFile = 1;
  // Both lengths count themselves.
  constexpr uint32_t kListBytes = 1 + sizeof(uint32_t) + 2 * kAttributes.size();
  ByteBuffer& out = file[file.section({".ARM.attributes", SHT_ARM_ATTRIBUTES})].bytes;
  out.putByte('A');
  out.put<uint32_t>(sizeof(uint32_t) + kVendor.size() + 1 + kListBytes);
  out.putString(kVendor);
  out.putByte(kWholeFile);
  out.put(kListBytes);
  for (const Attribute& attribute : kAttributes) {
    out.putByte(attribute.tag);
    out.putByte(attribute.value);
  }
}

void printSave(std::string_view directive, RegisterSet saved, AssemblyText& out) {
  out.format("\t{}\t", directive);
  std::string_view separator = "{";
  for (const Register reg : saved) out.format("{}{}", std::exchange(separator, ", "), nameOf(reg));
  out.write("}\n");
}

}  // namespace

std::string ArmTarget::assemblyPreamble() {
  std::string text = "\t.syntax unified\n\t.arch armv7-a\n\t.fpu vfpv3-d16\n\t.arm\n";
  for (const Attribute& attribute : kAttributes) {
    text += fmt::format("\t.eabi_attribute {}, {}\n", attribute.name, attribute.value);
  }
  return text + "\t.cfi_sections .debug_frame\n";
}

void ArmTarget::finishObject(ElfFile& file) const { writeAttributes(file); }

SectionId ArmTarget::startUnwindEntry(ElfFile& file, const PlacedFunction& function,
                                      ElfSymbolId personality) const {
  if (function.code->bytes.empty()) return {};
  return UnwindTableWriter(file, function.place.section).add(function, personality);
}

void ArmTarget::printFunctionStart(const FunctionCode& code, AssemblyText& out) const {
  const FrameShape frame(code);
  out.write("\t.fnstart\n");
  if (frame.topDepth != 0) out.format("\t.pad\t#{}\n", frame.topDepth);
  if (!frame.general.empty()) printSave(".save", frame.general, out);
  for (size_t n = frame.floatRuns.size(); n > 0; --n)
    printSave(".vsave", frame.floatRuns[n - 1], out);
  if (frame.framePointerDepth != 0) {
    out.format("\t.setfp\tfp, sp, #{}\n", frame.saveDepth - frame.framePointerDepth);
  } else if (frame.stackDepth != frame.saveDepth) {
    out.format("\t.pad\t#{}\n", frame.stackDepth - frame.saveDepth);
  }
}

void ArmTarget::printFunctionEnd(AssemblyText& out) const { out.write("\t.fnend\n"); }

std::string_view ArmTarget::operatorOf(uint32_t relocation) const {
  switch (relocation) {
    case R_ARM_TLS_LE32: return "(tpoff)";
    case R_ARM_TLS_IE32: return "(gottpoff)";
    case R_ARM_TLS_GD32: return "(tlsgd)";
    default: return "";
  }
}

}  // namespace tenon::arm
