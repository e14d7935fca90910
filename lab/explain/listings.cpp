// Lists a function four times: as its source, as the IR that was selected, as machine code, and as
// assembly.
#include <fmt/core.h>

#include <algorithm>
#include <ranges>

#include "tenon/ir/text/text.h"
#include "tenon/lab/explain/evidence.h"
#include "tenon/targets/emit/assembly_text.h"
#include "tenon/targets/emit/dump.h"

namespace tenon {
namespace {

/// Negative for a block that is left with no code of its own, which no run can count.
IdVector<BlockId, double> frequenciesOfIr(const Unit& unit, const Evidence& evidence,
                                          bool isMeasured) {
  IdVector<BlockId, double> frequencies(unit.ir->blocks.size(), -1);
  for (const BlockId block : unit.order) {
    if (const BlockId origin = unit.machine.blocks[block].origin)
      frequencies[origin] = std::max(frequencies[origin], evidence.frequencies[block]);
  }
  for (const BlockId block : frequencies.ids()) {
    if (!isMeasured && block.index < unit.flow->frequencies.size())
      frequencies[block] = unit.flow->frequencies[block];
  }
  return frequencies;
}

Listing listIr(const Unit& unit, const SourceNames& names,
               const IdVector<BlockId, double>& frequencies) {
  Listing listing;
  std::string lastLocation;
  for (auto& [block, value, text] : listFunction(*unit.ir)) {
    std::string location = locationOf(*unit.ir, value);
    listing.push_back({std::move(text), !value, frequencies[block], value});
    ListingLine& line = listing.back();
    line.sourceLine = sourceLineOf(*unit.ir, value);
    if (names.values.contains(value)) line.remark = asProse(names.values.at(value));
    if (location.empty() || location == lastLocation) continue;
    line.remark += (line.remark.empty() ? "" : ", at ") + (lastLocation = std::move(location));
  }
  return listing;
}

void listPhis(const MachineFunction& function, BlockId block, const Evidence& evidence,
              Listing& listing) {
  const auto inputs = function.phiInputs(block);
  for (auto input = inputs.begin(); input != inputs.end();) {
    const VirtualId phi = input->to;
    std::vector<VirtualId> sources;
    for (; input != inputs.end() && input->to == phi; ++input) sources.push_back(input->from);
    std::ranges::sort(sources);
    sources.erase(std::unique(sources.begin(), sources.end()), sources.end());
    listing.push_back({fmt::format("phi {} of {}", nameOf(phi), evidence.labelsOf(sources)), false,
                       evidence.frequencies[block], evidence.sources[phi]});
  }
}

std::string describeEdges(std::span<const MachineEdge> all, bool showsOdds) {
  std::vector<MachineEdge> edges(all.begin(), all.end());
  if (edges.size() > 2) std::ranges::stable_sort(edges, std::greater(), &MachineEdge::probability);
  std::vector<std::string> targets;
  for (const MachineEdge& edge : edges) {
    targets.push_back(fmt::format("m{}", edge.target.index));
    if (showsOdds && edges.size() > 1)
      targets.back() += fmt::format(" ({:.0f}%)", 100 * edge.probability);
  }
  return targets.empty() ? "" : "to " + listOf(targets);
}

/// The variables that `instruction` gives a value.
std::string namesDefinedBy(const MachineFunction& function, const MachineInstruction& instruction,
                           const Evidence& evidence) {
  std::vector<VirtualId> webs;
  for (const Operand& operand : function.operands(instruction)) {
    if (operand.value && isDefinition(operand.role) &&
        evidence.names.webs.contains(evidence.webOf(operand.value)))
      webs.push_back(evidence.webOf(operand.value));
  }
  return evidence.labelsOf(webs);
}

void listMachineCode(const Unit& unit, Evidence& evidence, Explanation& out) {
  const MachineFunction& function = unit.machine;
  Listing& listing = out.machine;
  evidence.lines.resize(function.blocks.size());
  for (const BlockId block : unit.order) {
    const double frequency = evidence.frequencies[block];
    BlockLines& lines = evidence.lines[block];
    lines.heading = listing.size();
    listing.push_back({fmt::format("m{}:", block.index), true, frequency});
    listPhis(function, block, evidence, listing);
    lines.firstInstruction = listing.size();
    for (const MachineInstruction& instruction : function.code(block)) {
      if (instruction.has(machine_trait::kCall)) out.calls.push_back(listing.size());
      listing.push_back({dumpMachineInstruction(function, instruction, unit.target),
                         false,
                         frequency,
                         unit.ir->resolve(instruction.source),
                         instruction.cause,
                         {},
                         namesDefinedBy(function, instruction, evidence),
                         sourceLineOf(*unit.ir, instruction.source),
                         static_cast<uint32_t>(listing.size())});
    }
    if (!function.edges(block).empty())
      listing.back().remark = describeEdges(function.edges(block), !out.isMeasured);
    lines.end = listing.size();
  }
}

Listing listAssembly(const Unit& unit, const Evidence& evidence) {
  CodeList code = unit.code;
  assemble(code, unit.target);  // Settles which branches are far.
  Listing listing;
  double frequency = 1;
  for (const Operation& operation : code.operations) {
    if (operation.opcode == generic::kUnwind) continue;
    std::string text;
    AssemblyText out(unit.module, unit.number, text);
    if (operation.opcode == generic::kLabel) {
      const BlockId block(operation.symbolic.index());
      const bool isBlock = block.index < unit.machine.blocks.size();
      if (isBlock) frequency = evidence.frequencies[block];
      out.name(operation.symbolic);
      listing.push_back({text + ':', true, frequency});
      if (isBlock) listing.back().remark = fmt::format("m{}", block.index);
      continue;
    }
    unit.target.print(operation, out);
    std::ranges::replace(text, '\t', ' ');
    std::ranges::replace(text, '\n', ';');
    listing.push_back(
        {std::move(text), false, frequency, unit.ir->resolve(operation.source), operation.cause});
    listing.back().sourceLine = sourceLineOf(*unit.ir, operation.source);
    const Points& points = unit.points.value();
    if (const PointId point = points.of(operation)) {
      const BlockId block = points.blockOf(point);
      listing.back().step =
          evidence.lines[block].firstInstruction + (point.index - points.firstOf(block).index);
    }
  }
  return listing;
}

Listing listSource(const Function& function, std::span<const std::string> lines,
                   const Listing& assembly) {
  std::map<uint32_t, double> frequencies{{function.sourceLocation.line, 0}};
  for (const ListingLine& line : assembly)
    frequencies[line.sourceLine] = std::max(frequencies[line.sourceLine], line.frequency);
  uint32_t last = std::min<size_t>(frequencies.rbegin()->first, lines.size());
  // What follows its last statement is indented, up to a closing brace.
  while (last < lines.size() && last != 0 && lines[last - 1].starts_with(' ')) ++last;
  Listing listing;
  for (uint32_t number = std::max(function.sourceLocation.line, 1U); number <= last; ++number)
    listing.push_back(
        {.text = lines[number - 1], .frequency = frequencies[number], .sourceLine = number});
  return listing;
}

}  // namespace

void writeListings(const Unit& unit, Evidence& evidence, Explanation& out) {
  out.ir = listIr(unit, evidence.names, frequenciesOfIr(unit, evidence, out.isMeasured));
  listMachineCode(unit, evidence, out);
  out.assembly = listAssembly(unit, evidence);
  out.source = listSource(*unit.ir, evidence.sourceLines, out.assembly);
}

void linkAssembly(const Unit& unit, const Evidence& evidence, Explanation& out) {
  std::vector<bool> survives(out.machine.size());
  for (ListingLine& line : out.assembly) {
    survives[line.step] = line.step != 0;
    if (line.step == 0 || line.cause != out.machine[line.step].cause) continue;
    line.value = out.machine[line.step].value;
    if (line.value) line.remark = out.machine[line.step].remark;
  }
  for (const MergedTail& tail : unit.code.mergedTails) {
    uint32_t kept = evidence.lines[tail.keeper].firstInstruction + tail.entry;
    const BlockLines& own = evidence.lines[tail.block];
    for (uint32_t i = own.firstInstruction + tail.ownCount; i < own.end; ++i)
      out.machine[i].step = kept++;
  }
  // Where a peephole has made one instruction of two, that stands for both.
  for (ListingLine& line : out.machine) {
    if (line.cause == Cause::Program || line.step >= survives.size() || survives[line.step])
      continue;
    constexpr uint32_t kFarthest = 8;
    const auto near = std::views::iota(std::max(kFarthest, line.step) - kFarthest,
                                       std::min<uint32_t>(survives.size(), line.step + kFarthest));
    line.step = std::ranges::min(near, {}, [&](uint32_t other) {
      const uint32_t distance = std::max(line.step, other) - std::min(line.step, other);
      return std::tuple(!survives[other], distance > 1 || out.machine[other].cause != line.cause,
                        distance);
    });
  }
}

}  // namespace tenon
