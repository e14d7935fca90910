// Each sample is assembled into a section of its own, so that one of the wrong size does not
// disturb the others. Both sides are then described in the same words, and the words compared.
#include "tenon/tests/targets/gnu_as.h"

#include <elf.h>
#include <fmt/core.h>

#include <array>
#include <cstring>
#include <fstream>
#include <iterator>
#include <vector>

#include "tenon/ir/assembly_dialect.h"
#include "tenon/ir/system.h"
#include "tenon/targets/emit/assembly_text.h"
#include "tenon/targets/emit/encoding.h"
#include "tenon/toolchain/system/files.h"
#include "tenon/toolchain/system/process.h"
#include "tenon/toolchain/tools.h"

namespace tenon::test {
namespace {

constexpr std::string_view kSectionPrefix = ".text.sample";

struct Elf32 {
  using Header = Elf32_Ehdr;
  using Section = Elf32_Shdr;
  using Symbol = Elf32_Sym;
  using Relocation = Elf32_Rela;
  static constexpr unsigned kTypeBits = 8;
};
struct Elf64 {
  using Header = Elf64_Ehdr;
  using Section = Elf64_Shdr;
  using Symbol = Elf64_Sym;
  using Relocation = Elf64_Rela;
  static constexpr unsigned kTypeBits = 32;
};

struct SampleModule : Module {
  explicit SampleModule(const Target& target) : Module(target.registers.wordBytes * 8) {
    intern("sample_symbol");
    symbols[intern("sample_thread_symbol")].isThreadLocal = true;
  }
};

int64_t labelDistanceOf(const Operation& sample) {
  if (!sample.symbolic.isLabel()) return 0;
  return int64_t{sample.symbolic.index()} - kLabelBias;
}

std::string describeBytes(std::string_view bytes) {
  std::string words;
  for (const char byte : bytes) words += fmt::format("{:02x} ", static_cast<uint8_t>(byte));
  return words;
}

std::string describeRelocation(uint64_t offset, uint64_t type, std::string_view name,
                               int64_t addend) {
  return fmt::format("[at {}: type {}, {}{:+}] ", offset, type, name, addend);
}

std::string describeEncoding(const Target& target, const Module& module, const Operation& sample,
                             uint32_t number) {
  std::array<uint8_t, Encoding::kMaxBytes> bytes{};
  std::vector<CodeRelocation> relocations;
  Encoding encoding(bytes.data(), bytes.data(), relocations);
  encoding.labelDistance = labelDistanceOf(sample);
  target.encode(sample, encoding);

  std::string words = describeBytes(std::string(bytes.begin(), bytes.begin() + encoding.size()));
  for (const CodeRelocation& relocation : relocations) {
    if (!relocation.target) {
      words += describeRelocation(relocation.offset, relocation.type, ".",
                                  int64_t{relocation.offset} + relocation.addend);
      continue;
    }
    std::string name;
    AssemblyText(module, number, name).name(relocation.target);
    words += describeRelocation(relocation.offset, relocation.type, name,
                                target.format.hasExplicitAddends ? relocation.addend : 0);
  }
  return words;
}

/// Describes the section of each of the `count` samples in `object`.
template <class Elf>
std::vector<std::string> describeObject(const std::string& object, size_t count) {
  const auto read = [&]<class T>(T value, size_t offset, size_t bytes = sizeof(T)) {
    std::memcpy(&value, &object.at(offset), bytes);
    return value;
  };
  const auto header = read(typename Elf::Header{}, 0);
  const auto sectionAt = [&](size_t index) {
    return read(typename Elf::Section{}, header.e_shoff + index * header.e_shentsize);
  };
  const auto stringAt = [&](size_t table, size_t offset) {
    return std::string(&object.at(sectionAt(table).sh_offset + offset));
  };

  std::vector<std::string> descriptions(count);
  for (size_t index = 0; index < header.e_shnum; ++index) {
    const auto section = sectionAt(index);
    const bool holdsRelocations = section.sh_type == SHT_REL || section.sh_type == SHT_RELA;
    const auto code = holdsRelocations ? sectionAt(section.sh_info) : section;
    const std::string name = stringAt(header.e_shstrndx, code.sh_name);
    if (!name.starts_with(kSectionPrefix)) continue;
    std::string& words = descriptions.at(std::stoul(name.substr(kSectionPrefix.size())));
    if (!holdsRelocations) {
      words.insert(0, describeBytes(object.substr(section.sh_offset, section.sh_size)));
      continue;
    }
    const auto symbols = sectionAt(section.sh_link);
    for (size_t at = 0; at < section.sh_size; at += section.sh_entsize) {
      // A REL entry is a RELA entry cut short, so its addend stays 0.
      const auto entry =
          read(typename Elf::Relocation{}, section.sh_offset + at, section.sh_entsize);
      const size_t symbolOffset = (entry.r_info >> Elf::kTypeBits) * symbols.sh_entsize;
      const auto symbol = read(typename Elf::Symbol{}, symbols.sh_offset + symbolOffset);
      const std::string target = stringAt(symbols.sh_link, symbol.st_name);
      const bool isHere = symbol.st_shndx == section.sh_info;
      // On RISC-V a branch to a label keeps a relocation, for a linker that shortens code.
      if (isHere && target.contains('_')) continue;
      words += describeRelocation(entry.r_offset, entry.r_info & lowMask(Elf::kTypeBits),
                                  isHere ? "." : target, isHere ? symbol.st_value : entry.r_addend);
    }
  }
  return descriptions;
}

std::string sourceOf(const Target& target, const Module& module,
                     std::span<const Operation> samples) {
  std::string source = fmt::format("{}\n", target.format.assemblyPreamble);
  if (const System* system = target.dialect.system)
    source += system->assembly->directivesFor(asList(system->features, ~Features{0}));
  for (uint32_t number = 0; number < samples.size(); ++number) {
    const Operation& sample = samples[number];
    AssemblyText text(module, number, source);
    text.format(".section {}{},\"ax\"\n", kSectionPrefix, number);
    if (sample.symbolic.isLabel()) {
      text.write(".set ");
      text.name(sample.symbolic);
      text.format(", . + ({})\n", labelDistanceOf(sample));
    }
    target.print(sample, text);
    text.write("\n");
  }
  return source;
}

std::string contentsOf(const std::string& path) {
  std::ifstream file(path, std::ios::binary);
  return {std::istreambuf_iterator<char>(file), {}};
}

struct Assembled {
  std::string object;
  std::string complaints;  ///< Warnings count: they tell of unpredictable instructions.
};

Assembled runAssembler(const Target& target, const std::string& source) {
  const TemporaryDirectory folder;
  const ProcessResult assembler =
      runProcess({findBinaryUtility(target, "as").require(), folder.add("samples.s", source), "-o",
                  folder.pathOf("samples.o")},
                 {.capturesErrors = true});
  Assembled result{contentsOf(folder.pathOf("samples.o")), assembler.errors};
  if (!assembler.succeeded()) result.complaints += "the assembler " + assembler.describeEnd();
  return result;
}

}  // namespace

std::string textOf(const Target& target, const Operation& sample) {
  const SampleModule module(target);
  std::string line;
  AssemblyText text(module, 0, line);
  target.print(sample, text);
  return line;
}

std::string differencesFromGnuAs(const Target& target, std::span<const Operation> samples) {
  const SampleModule module(target);
  const auto [object, complaints] = runAssembler(target, sourceOf(target, module, samples));
  if (!complaints.empty()) return complaints;
  const std::vector<std::string> expected = object.at(EI_CLASS) == ELFCLASS64
                                                ? describeObject<Elf64>(object, samples.size())
                                                : describeObject<Elf32>(object, samples.size());
  std::string differences;
  for (uint32_t number = 0; number < samples.size(); ++number) {
    const std::string actual = describeEncoding(target, module, samples[number], number);
    if (actual == expected[number]) continue;
    differences += fmt::format("{}\n  GNU as:  {}\n  encoder: {}\n",
                               textOf(target, samples[number]), expected[number], actual);
  }
  return differences;
}

}  // namespace tenon::test
