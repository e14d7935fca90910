#include "tenon/ir/edit.h"

#include <algorithm>

#include "tenon/ir/builder.h"

namespace tenon {
namespace {

/// Keeps the inputs of `phi` whose block `keeps` accepts.
template <class Predicate>
void filterInputs(Function& function, Value phi, Predicate keeps) {
  const auto values = function.operands(phi);
  const auto sources = function.phiBlocks(phi);
  uint32_t kept = 0;
  for (size_t i = 0; i < values.size(); ++i) {
    if (!keeps(sources[i])) continue;
    values[kept] = values[i];
    sources[kept++] = sources[i];
  }
  function[phi].setSlice({function[phi].slice().first, kept});
}

}  // namespace

Value firstOrdinary(const Function& function, BlockId block) {
  Value value = function.blocks[block].first;
  while (value && (function[value].is(Opcode::Phi) || function[value].is(Opcode::Parameter))) {
    value = function[value].next;
  }
  return value;
}

Value phiInput(const Function& function, Value phi, BlockId from) {
  const auto blocks = function.phiBlocks(phi);
  const auto found = std::find(blocks.begin(), blocks.end(), from);
  return found == blocks.end() ? Value() : function.operands(phi)[found - blocks.begin()];
}

void retargetPhis(Function& function, BlockId block, BlockId from, BlockId to) {
  forEachPhi(function, block, [&](Value phi) {
    const auto blocks = function.phiBlocks(phi);
    const auto found = std::find(blocks.begin(), blocks.end(), from);
    if (found != blocks.end()) *found = to;
  });
}

void retargetPhis(Function& function, BlockId block, BlockId from, std::span<const BlockId> to) {
  if (to.size() == 1) return retargetPhis(function, block, from, to[0]);
  Vector<Value> values;
  Vector<BlockId> sources;
  forEachPhi(function, block, [&](Value phi) {
    values.clear();
    sources.clear();
    const auto oldValues = function.operands(phi);
    const auto oldSources = function.phiBlocks(phi);
    for (size_t i = 0; i < oldValues.size(); ++i) {
      appendTo(sources, oldSources[i] == from ? to : oldSources.subspan(i, 1));
      values.resize(sources.size(), oldValues[i]);
    }
    function.setPhiInputs(phi, values, sources);
  });
}

BlockId splitBlockBefore(Function& function, Value instruction) {
  const BlockId head = function[instruction].block;
  const Value previous = function[instruction].previous;
  const BlockId tail =
      function.blocks.add({instruction, function.blocks[head].last, function.blocks[head].edges});
  function.blocks[head].last = previous;
  function.blocks[head].edges = {};
  (previous ? function[previous].next : function.blocks[head].first) = {};
  function[instruction].previous = {};
  for (const Value value : function.instructionsOf(tail)) function[value].block = tail;
  for (const Edge& edge : function.edges(tail)) retargetPhis(function, edge.target, head, tail);
  return tail;
}

BlockId splitEdge(Function& function, BlockId from, BlockId to) {
  Builder builder(function);
  const BlockId middle = builder.addBlock();
  builder.appendTo(middle);
  builder.jump(to);
  for (Edge& edge : function.edges(from)) {
    if (edge.target == to) edge.target = middle;
  }
  retargetPhis(function, to, from, middle);
  return middle;
}

void removeUnreachableBlocks(Function& function, const FlowGraph& graph) {
  IdVector<BlockId, BlockId> leadsTo;
  for (const BlockId block : function.blocks.ids()) {
    if (!graph.isReachable(block)) {
      for (const Value value : function.instructionsOf(block)) function[value].block = {};
      function.blocks[block] = {};
      continue;
    }
    const auto predecessors = graph.predecessors(block);
    forEachPhi(function, block, [&](Value phi) {
      if (function.operands(phi).size() == predecessors.size()) return;
      leadsTo.resize(function.blocks.size());
      for (const BlockId from : predecessors) leadsTo[from] = block;
      filterInputs(function, phi, [&](BlockId from) { return leadsTo[from] == block; });
    });
  }
  for (Label& label : function.labels) {
    if (label.block && !graph.isReachable(label.block)) label.block = {};
  }
}

}  // namespace tenon
