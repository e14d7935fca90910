// Lists a function three times: as the IR that was selected, as machine code, and as assembly.
#include <fmt/core.h>

#include <algorithm>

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

Listing listIr(const Unit& unit, const IdVector<BlockId, double>& frequencies) {
  Listing listing;
  std::string lastLocation;
  for (auto& [block, value, text] : listFunction(*unit.ir)) {
    std::string location = locationOf(*unit.ir, value);
    listing.push_back({std::move(text), !value, frequencies[block], value});
    if (location.empty() || location == lastLocation) continue;
    listing.back().remark = lastLocation = std::move(location);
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
    listing.push_back({fmt::format("phi {} of {}", nameOf(phi), listOf(sources)), false,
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
      listing.push_back({dumpMachineInstruction(function, instruction, unit.target), false,
                         frequency, instruction.source, instruction.cause});
    }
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
    listing.push_back({std::move(text), false, frequency, operation.source, operation.cause});
  }
  return listing;
}

}  // namespace

void writeListings(const Unit& unit, Evidence& evidence, Explanation& out) {
  out.ir = listIr(unit, frequenciesOfIr(unit, evidence, out.isMeasured));
  listMachineCode(unit, evidence, out);
  out.assembly = listAssembly(unit, evidence);
}

}  // namespace tenon
