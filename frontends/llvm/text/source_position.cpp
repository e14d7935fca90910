// Line tables add no instruction, so a line of a body has the same place in the IR that has them.
#include "tenon/frontends/llvm/source_position.h"

#include <algorithm>
#include <array>
#include <utility>
#include <vector>

#include "tenon/frontends/llvm/reader.h"
#include "tenon/frontends/llvm/text/metadata.h"
#include "tenon/ir/support/word_list.h"

namespace tenon {
namespace ll {
namespace {

using Lines = std::vector<std::string_view>;

struct Construct {
  std::string_view inIr;
  std::string_view inC;
};
constexpr std::string_view kTargetBuiltin = "a processor's own builtin or SIMD intrinsic";
constexpr auto kConstructs = std::to_array<Construct>({
    {"@llvm.x86.", kTargetBuiltin},
    {"@llvm.aarch64.", kTargetBuiltin},
    {"@llvm.arm.", kTargetBuiltin},
    {"@llvm.riscv.", kTargetBuiltin},
    {"<vscale x ", "a scalable vector"},
    {" bfloat", "__bf16"},
    {" addrspace(", "a named address space, such as __seg_gs"},
    {" x86_intrcc ", "the attribute interrupt"},
    {" x86_regcallcc ", "the attribute regcall"},
    {" x86_vectorcallcc ", "the attribute vectorcall"},
});

bool holds(std::string_view line, std::string_view part) { return line.find(part) != line.npos; }

Lines linesOf(const SourceText& source) {
  Lines lines;
  for (std::string_view rest = source.text(); !rest.empty();)
    lines.push_back(takeUntil(rest, '\n'));
  return lines;
}

/// The first name with one of these `sigils`, as it is spelled.
std::string_view firstNameIn(std::string_view line, const char* sigils = "@") {
  line.remove_prefix(std::min(line.find_first_of(sigils), line.size()));
  const bool isQuoted = line.size() > 1 && line[1] == '"';
  return line.substr(0, isQuoted ? line.find('"', 2) + 1 : line.find_first_of(" (,)"));
}

bool mentions(std::string_view line, std::string_view name) {
  for (size_t at = line.find(name); at != line.npos; at = line.find(name, at + 1)) {
    const size_t end = at + name.size();
    if (end == line.size() || holds(" (,)*", line.substr(end, 1))) return true;
  }
  return false;
}

bool isCode(std::string_view line) { return line.starts_with("define ") || line.starts_with("  "); }

/// A declaration, a type and a group of attributes have no line in C, but their first use has.
size_t useOf(const Lines& lines, size_t site) {
  const std::string_view line = lines[site];
  const bool isDeclaration = line.starts_with("declare ") || holds(line, " = external ");
  if (!isDeclaration && !line.starts_with('%') && !line.starts_with("attributes ")) return site;
  const std::string_view name = firstNameIn(line, isDeclaration ? "@" : "%#");
  const auto use = std::ranges::find_if(
      lines, [&](std::string_view each) { return isCode(each) && mentions(each, name); });
  return use == lines.end() ? site : use - lines.begin();
}

/// The line that defines the function or the variable at `site`.
size_t holderOf(const Lines& lines, size_t site) {
  if (!lines[site].starts_with("  ")) return site;
  while (site > 0 && !lines[site].starts_with("define ")) --site;
  return site;
}

MetadataText metadataOf(const SourceText& ir, const Lines& lines) {
  MetadataText metadata;
  Scanner in(ir, ir.text().begin());
  for (const std::string_view line : lines) {
    if (!line.starts_with('!')) continue;
    in.moveTo(line.begin());
    metadata.indexDefinition(in, ir.text().size());
  }
  return metadata;
}

SourcePosition positionOf(const SourceText& ir, std::string_view holder, size_t distance) {
  const Lines lines = linesOf(ir);
  const MetadataText metadata = metadataOf(ir, lines);
  const auto start = std::ranges::find_if(lines, [&](std::string_view line) {
    return (line.starts_with("define ") || line.starts_with('@')) && firstNameIn(line) == holder;
  });
  if (std::cmp_less_equal(lines.end() - start, distance)) return {};
  // An instruction of several lines has its location on the last.
  auto last = start + distance;
  while (distance != 0 && last + 1 != lines.end() &&
         (last[1].starts_with("    ") || last[1].starts_with("  ]")))
    ++last;
  const SourcePosition exact = metadata.positionIn(*last);
  return exact.line != 0 ? exact : metadata.positionIn(*start);
}

std::string clueIn(std::string_view line) {
  if (line.starts_with("module asm ")) {
    takeUntil(line, '"');
    const std::string text = unescaped(takeUntil(line, '"'));
    // C spells these otherwise.
    const size_t start = std::min(text.find_first_not_of(" \t"), text.size());
    return text.substr(start, text.find_first_of("\t\"\\", start) - start);
  }
  if (!holds(line, " ifunc ") && !holds(line, " alias ")) return "";
  return '"' + std::string(firstNameIn(line.substr(line.rfind('@'))).substr(1)) + '"';
}

}  // namespace
}  // namespace ll

std::vector<SourcePosition> positionsOfLines(const SourceText& ir,
                                             std::span<const uint32_t> numbers) {
  const ll::Lines lines = isBitcode(ir.text()) ? ll::Lines() : ll::linesOf(ir);
  const ll::MetadataText metadata = ll::metadataOf(ir, lines);
  std::vector<SourcePosition> positions;
  for (const uint32_t number : numbers)
    positions.push_back(metadata.positionIn(number - 1 < lines.size() ? lines[number - 1] : ""));
  return positions;
}

SourceTrace traceToSource(const SourceText& ir, uint32_t line, const Retranslate& retranslate) {
  const ll::Lines lines = ll::linesOf(ir);
  if (line - 1 >= lines.size()) return {};
  const size_t site = ll::useOf(lines, line - 1);
  const size_t holder = ll::holderOf(lines, site);
  SourceTrace trace{.isInFunction = lines[holder].starts_with("define "),
                    .clue = ll::clueIn(lines[site])};
  const auto* construct = std::ranges::find_if(ll::kConstructs, [&](const ll::Construct& each) {
    return ll::holds(lines[site], each.inIr);
  });
  if (construct != ll::kConstructs.end()) trace.construct = construct->inC;
  if (!trace.isInFunction && !lines[holder].starts_with('@')) return trace;

  const std::string_view name = ll::firstNameIn(lines[holder]);
  trace.holder = name.substr(1);
  const bool isDescribed = ll::holds(lines[holder], "!dbg !");
  trace.position =
      ll::positionOf(isDescribed ? ir : retranslate(!trace.isInFunction), name, site - holder);
  return trace;
}

}  // namespace tenon
