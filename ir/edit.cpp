#include "tenon/ir/edit.h"

#include <algorithm>

#include "tenon/ir/builder.h"
#include "tenon/ir/support/sort.h"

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

Value pastPhis(const Function& function, BlockId block) {
  Value value = function.blocks[block].first;
  while (value && (function[value].is(Opcode::Phi) || function[value].is(Opcode::Parameter))) {
    value = function[value].next;
  }
  return value;
}

}  // namespace

Value firstOrdinary(const Function& function, BlockId block) {
  const Value value = pastPhis(function, block);
  return value && function[value].is(Opcode::LandingPad) ? function.pastResults(value) : value;
}

Value landingPadOf(const Function& function, BlockId block) {
  const Value value = pastPhis(function, block);
  return value && function[value].is(Opcode::LandingPad) ? value : Value();
}

Value placeAfter(Function& function, Value value) {
  const Value next = function.pastResults(value);
  if (!function[next].is(Opcode::Invoke)) return next;
  const BlockId block = function[next].block;
  const BlockId onward = splitEdge(function, block, function.edges(block)[kReturnEdge].target);
  return function.blocks[onward].last;
}

size_t edgeTakenFor(const Function& function, BlockId block, uint64_t bits) {
  const Value last = function.blocks[block].last;
  if (function[last].is(Opcode::Branch)) return bits != 0 ? 0 : 1;
  const auto words = function.words(last);
  if (function[last].is(Opcode::JumpTable)) return bits < words.size() ? words[bits] : 0;
  const auto found = std::ranges::find(words, bits);
  return found == words.end() ? 0 : found - words.begin() + 1;
}

void turnIntoJump(Function& function, BlockId block, size_t edge) {
  Instruction& terminator = function[function.blocks[block].last];
  terminator.opcode = Opcode::Jump;
  terminator.operands = {};
  Slice& edges = function.blocks[block].edges;
  edges = {static_cast<uint32_t>(edges.first + edge), 1};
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

void retargetPhis(Function& function, std::span<PhiRetarget> changes) {
  std::ranges::sort(changes);
  Vector<Value> values;
  Vector<BlockId> sources;
  const auto rewrite = [&](Value phi, std::span<const PhiRetarget> ofBlock) {
    values.clear();
    sources.clear();
    for (size_t i = 0; i < function.operands(phi).size(); ++i) {
      const BlockId from = function.phiBlocks(phi)[i];
      size_t next =
          countLeading(ofBlock, [&](const PhiRetarget& each) { return each.from < from; });
      if (next == ofBlock.size() || ofBlock[next].from != from) sources.push_back(from);
      for (; next < ofBlock.size() && ofBlock[next].from == from; ++next)
        sources.pushIf(static_cast<bool>(ofBlock[next].to), ofBlock[next].to);
      values.resize(sources.size(), function.operands(phi)[i]);
    }
    function.setPhiInputs(phi, values, sources);
  };
  for (auto first = changes.begin(); first != changes.end();) {
    const auto last = std::find_if(
        first, changes.end(), [&](const PhiRetarget& each) { return each.block != first->block; });
    forEachPhi(function, first->block, [&](Value phi) { rewrite(phi, {first, last}); });
    first = last;
  }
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

void displace(Function& function, Value value, Value before) {
  const bool mayFault = !function[value].has(trait::kPure) || function[value].has(trait::kMayTrap);
  Location location = function.locationOf(mayFault ? value : function.startOf(before));
  location.isDisplaced |= mayFault;
  function.setLocation(value, location);
}

void resolvePhis(Function& function, const FlowGraph& graph) {
  for (const BlockId block : graph.order()) {
    forEachPhi(function, block, [&](Value phi) {
      for (Value& input : function.operands(phi)) input = function.resolve(input);
    });
  }
  function.noteAliasesResolved();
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
