// Gives the control flow the shape that the later passes, which may not change it, work best on.
//
// Constant branches become jumps, and edges skip empty blocks. Unreachable blocks go. Each loop
// gets a preheader. A block joins its only predecessor if that leads nowhere else. Last, a branch
// on `a and b` or `a or b` becomes two branches, so that each fuses with its comparison.
#include <algorithm>

#include "tenon/ir/builder.h"
#include "tenon/ir/debug/bindings.h"
#include "tenon/ir/edit.h"
#include "tenon/ir/passes/passes.h"

namespace tenon {
namespace {

using enum Opcode;

/// Bounds the walk through empty blocks, which may form a cycle.
constexpr int kMaxEmptyBlocksSkipped = 8;
/// Joining blocks can make a condition constant, which takes another round.
constexpr int kMaxRounds = 4;
/// Of one branch. A condition that shares its parts would otherwise grow exponentially.
constexpr int kMaxSplits = 16;

/// A flow graph, and the edits that it has yet to learn of. None of them reorders the blocks.
class EditedGraph {
 public:
  explicit EditedGraph(const Function& function) : graph_(function) {}

  const FlowGraph& beforeEdits() const { return graph_; }
  void noteJoin() { hasJoins_ = true; }
  void noteBlockAfter(BlockId previous, BlockId added) { insertions_.push_back({added, previous}); }
  void noteBlockBefore(BlockId next, BlockId added) {
    noteBlockAfter(graph_.order()[graph_.rank(next) - 1], added);
  }
  FlowGraph afterEdits(const Function& function) && {
    if (hasJoins_ || !insertions_.empty()) graph_.update(function, insertions_);
    return std::move(graph_);
  }

 private:
  FlowGraph graph_;
  Vector<FlowGraph::Insertion> insertions_;
  bool hasJoins_ = false;
};

/// An empty block before phis stays: it is where their copies go.
bool canBeSkipped(const Function& function, BlockId block) {
  return function[function.blocks[block].first].is(Jump) &&
         !hasPhis(function, function.edges(block)[0].target);
}

BlockId pastEmptyBlocks(const Function& function, BlockId block) {
  for (int i = 0; i < kMaxEmptyBlocksSkipped && canBeSkipped(function, block); ++i)
    block = function.edges(block)[0].target;
  return block;
}

IdVector<BlockId, uint32_t> countArrivals(const Function& function) {
  IdVector<BlockId, uint32_t> arrivals(function.blocks.size());
  for (const BlockId block : function.blocks.ids()) {
    for (const Edge& edge : function.edges(block)) ++arrivals[edge.target];
  }
  return arrivals;
}

/// Takes the bindings out of the blocks that edges are about to skip.
void passOnBindings(Function& function) {
  IdVector<BlockId, uint32_t> arrivals;
  for (const BlockId first : function.blocks.ids()) {
    BlockId block = first;
    for (int i = 0; i < kMaxEmptyBlocksSkipped && block != kEntryBlock &&
                    function.view.atStartOf(block).first && canBeSkipped(function, block);
         ++i) {
      if (arrivals.empty()) arrivals = countArrivals(function);
      const BlockId next = function.edges(block)[0].target;
      (arrivals[next] == 1 ? moveBindings : forgetBindings)(function, std::exchange(block, next),
                                                            next);
    }
  }
}

void stripNegation(Function& function, BlockId block) {
  Value& condition = function[function.blocks[block].last].operands[0];
  const Instruction& test = function[condition];
  if (!test.is(Xor) || !function[test.operands[1]].is(Constant)) return;
  const auto edges = function.edges(block);
  if (function[test.operands[1]].bits() != 0) std::swap(edges[0], edges[1]);
  condition = test.operands[0];
}

void simplifyTerminator(Function& function, BlockId block) {
  const Instruction& terminator = function[function.blocks[block].last];
  const auto edges = function.edges(block);
  if (terminator.is(Jump) || terminator.is(Branch) || terminator.is(Switch)) {
    for (Edge& edge : edges) edge.target = pastEmptyBlocks(function, edge.target);
  }
  if (terminator.is(Branch)) {
    stripNegation(function, block);
    const Instruction& condition = function[terminator.operands[0]];
    if (condition.has(trait::kUnplaced) || edges[0].target == edges[1].target) {
      turnIntoJump(function, block, condition.is(Constant) && condition.bits() != 0 ? 0 : 1);
    }
  } else if (choosesByNumber(terminator) && function[terminator.operands[0]].is(Constant)) {
    turnIntoJump(function, block,
                 edgeTakenFor(function, block, function[terminator.operands[0]].bits()));
  }
}

/// Moves the inputs that `phi` takes from blocks of a lower rank into a new phi in `preheader`.
void gatherInputs(Builder& builder, const FlowGraph& graph, Value phi, BlockId preheader) {
  Function& function = builder.function();
  struct Inputs {
    Vector<Value> values;
    Vector<BlockId> sources;
  } entering, others;
  for (size_t i = 0; i < function.operands(phi).size(); ++i) {
    const BlockId source = function.phiBlocks(phi)[i];
    Inputs& inputs = graph.rank(source) < graph.rank(function[phi].block) ? entering : others;
    inputs.values.push_back(function.operands(phi)[i]);
    inputs.sources.push_back(source);
  }
  others.values.push_back(builder.phi(function.typeOf(phi)));
  others.sources.push_back(preheader);
  function.setPhiInputs(others.values.back(), entering.values, entering.sources);
  function.setPhiInputs(phi, others.values, others.sources);
}

void addPreheader(Function& function, EditedGraph& edited, BlockId header) {
  const FlowGraph& graph = edited.beforeEdits();
  auto entries = graph.predecessors(header);
  while (graph.rank(entries.back()) >= graph.rank(header))
    entries = entries.first(entries.size() - 1);
  if (entries.size() == graph.predecessors(header).size() || landingPadOf(function, header)) return;
  for (const BlockId from : entries) {
    if (function[function.blocks[from].last].is(IndirectJump)) return;
  }
  if (entries.size() == 1) {
    if (function.edges(entries[0]).size() > 1)
      edited.noteBlockBefore(header, splitEdge(function, entries[0], header));
    return;
  }
  Builder builder(function);
  const BlockId preheader = builder.addBlock();
  edited.noteBlockBefore(header, preheader);
  builder.appendTo(preheader);
  forEachPhi(function, header, [&](Value phi) { gatherInputs(builder, graph, phi, preheader); });
  builder.jump(header);
  for (const BlockId from : entries) {
    for (Edge& edge : function.edges(from)) {
      if (edge.target == header) edge.target = preheader;
    }
  }
}

/// Gives each invoked call a block of its own to return to, for the code that takes its results.
void isolateReturnEdges(Function& function, EditedGraph& edited) {
  const IdVector<BlockId, uint32_t> arrivals = countArrivals(function);
  for (const BlockId block : arrivals.ids()) {
    const Value last = function.blocks[block].last;
    if (!last || !function[last].is(Invoke)) continue;
    const BlockId onward = function.edges(block)[kReturnEdge].target;
    if (arrivals[onward] > 1 || hasPhis(function, onward))
      edited.noteBlockAfter(block, splitEdge(function, block, onward));
  }
}

/// Appends `tail`, which has no phis, to `head` in place of the jump between them.
void splice(Function& function, BlockId head, BlockId tail) {
  function.remove(function.blocks[head].last);
  if (hasBindings(function)) appendBindingsAtStart(function, tail, head);
  for (const Value value : function.instructionsOf(tail)) function.insert(value, head);
  function.blocks[head].edges = function.blocks[tail].edges;
  function.blocks[tail] = {};
}

/// Says whether a phi turned into a constant that a terminator might test.
bool joinStraightLines(Function& function, EditedGraph& edited) {
  const FlowGraph& graph = edited.beforeEdits();
  IdVector<BlockId, BlockId> joinedTo;
  IdVector<BlockId, Flag> isLabelled(function.labels.empty() ? 0 : function.blocks.size());
  for (const Label& label : function.labels) {
    if (label.block) isLabelled[label.block] = true;
  }
  bool madeConstant = false;
  for (const BlockId head : graph.order()) {
    while (function.blocks[head].last && function[function.blocks[head].last].is(Jump)) {
      const BlockId tail = function.edges(head)[0].target;
      if (tail.index >= graph.blockCount() || graph.predecessors(tail).size() != 1) break;
      if (!isLabelled.empty() && isLabelled[tail]) break;
      forEachPhi(function, tail, [&](Value phi) {
        const Value input = function.resolve(function.operands(phi)[0]);
        madeConstant |= function[input].has(trait::kUnplaced);
        function.replace(phi, input);
      });
      splice(function, head, tail);
      joinedTo.resize(function.blocks.size());
      joinedTo[tail] = head;
    }
  }
  if (joinedTo.empty()) return false;
  edited.noteJoin();
  for (const BlockId block : function.blocks.ids()) {
    forEachPhi(function, block, [&](Value phi) {
      for (BlockId& source : function.phiBlocks(phi)) {
        if (joinedTo[source]) source = joinedTo[source];
      }
    });
  }
  function.resolveAliases();
  return madeConstant;
}

/// The And or Or that `block` branches on, if it is computed in `home`; or none.
[[gnu::always_inline]] inline Value compoundCondition(const Function& function, BlockId block,
                                                      BlockId home) {
  const Value last = function.blocks[block].last;
  if (!last || !function[last].is(Branch)) return {};
  const Value value = function[last].operands[0];
  const Instruction& condition = function[value];
  if ((!condition.is(And) && !condition.is(Or)) || condition.block != home) return {};
  const auto isUnplaced = [&](size_t i) {
    return function[condition.operands[i]].has(trait::kUnplaced);
  };
  return isUnplaced(0) || isUnplaced(1) ? Value() : value;
}

/// Gives the new block, which tests the second operand. The caller puts the phis right.
BlockId splitCondition(Function& function, BlockId block, Value compound) {
  const Instruction condition = function[compound];
  const Value branch = function.blocks[block].last;
  // The first operand alone can decide for one edge; assume that it does so half of the time.
  const size_t early = condition.is(And) ? 1 : 0;
  const Edge decided = function.edges(block)[early];
  const Edge undecided = function.edges(block)[1 - early];
  const int excess = (decided.weight | undecided.weight) >> 30 != 0 ? 2 : 0;

  Builder builder(function);
  const BlockId second = builder.addBlock();
  builder.appendTo(second);
  builder.setLocation(function.locationOf(branch));
  std::array<Edge, 2> edges;
  edges[early] = {decided.target, decided.weight >> excess};
  edges[1 - early] = {undecided.target, (undecided.weight >> excess) * 2};
  builder.branch(condition.operands[1], edges[0], edges[1]);
  edges[1 - early] = {second, edges[0].weight + edges[1].weight};
  std::copy(edges.begin(), edges.end(), function.edges(block).begin());
  function[branch].operands[0] = condition.operands[0];
  return second;
}

void splitConditions(Function& function, EditedGraph& edited) {
  Vector<BlockId> pending;
  Vector<PhiRetarget> newEdges;
  for (const BlockId home : function.blocks.ids()) {
    if (!compoundCondition(function, home, home)) continue;
    const size_t firstAdded = function.blocks.size();
    BlockId block = home;
    for (int splits = 0; splits < kMaxSplits;) {
      if (const Value compound = compoundCondition(function, block, home)) {
        pending.push_back(splitCondition(function, block, compound));
        edited.noteBlockAfter(block, pending.back());
        ++splits;
      } else if (pending.empty()) {
        break;
      } else {
        block = pending.back();
        pending.pop_back();
      }
    }
    pending.clear();
    const auto noteEdges = [&](BlockId source) {
      for (const Edge& edge : function.edges(source))
        newEdges.pushIf(hasPhis(function, edge.target), {edge.target, home, source});
    };
    noteEdges(home);
    for (size_t added = firstAdded; added < function.blocks.size(); ++added)
      noteEdges(BlockId(added));
  }
  retargetPhis(function, newEdges);
}

EditedGraph simplify(Function& function) {
  for (int round = 1;; ++round) {
    if (hasBindings(function)) passOnBindings(function);
    for (const BlockId block : function.blocks.ids()) {
      if (function.blocks[block].last) simplifyTerminator(function, block);
    }
    EditedGraph edited(function);
    removeUnreachableBlocks(function, edited.beforeEdits());
    for (const BlockId block : edited.beforeEdits().order().subspan(1))
      addPreheader(function, edited, block);
    if (round == kMaxRounds || !joinStraightLines(function, edited)) return edited;
  }
}

}  // namespace

void simplifyControlFlow(Function& function) {
  function.resolveAliases();
  if (function.blocks.size() > 1) simplify(function);
}

FlowGraph tidyControlFlow(Function& function) {
  function.resolveAliases();
  if (function.blocks.size() == 1) return FlowGraph(function);
  EditedGraph edited = simplify(function);
  splitConditions(function, edited);
  if (!function.handlers.empty()) isolateReturnEdges(function, edited);
  return std::move(edited).afterEdits(function);
}

}  // namespace tenon
