// Answers and questions are sorted by their comparison, and then down the dominator tree. In that
// order an answer that does not dominate one block dominates no later one, so one is kept at a
// time.
#include "tenon/ir/passes/drop_repeated_checks.h"

#include <algorithm>
#include <tuple>

namespace tenon {
namespace {

/// At the start of `block` the comparison has a known answer, or at its end it is asked for.
struct TestNote {
  std::tuple<Value, Value, Condition> comparison;
  uint32_t place;
  bool isQuestion;
  /// The answer; for a question, the one that makes it take its first edge.
  bool holds;
  BlockId block;
};

std::vector<TestNote> findTestNotes(const Function& function, const ControlFlow& flow) {
  IdVector<BlockId, uint32_t> places(function.blocks.size());
  uint32_t count = 0;
  for (const BlockId block : flow.dominators.preorder(flow.graph)) places[block] = count++;

  std::vector<TestNote> notes;
  for (const BlockId block : flow.graph.order()) {
    const Instruction& branch = function[function.blocks[block].last];
    if (!branch.is(Opcode::Branch) || !function[branch.operands[0]].is(Opcode::Compare)) continue;
    const Instruction& test = function[branch.operands[0]];
    const Condition condition = std::min(test.condition(), negated(test.condition()));
    const std::tuple comparison(test.operands[0], test.operands[1], condition);
    bool holds = condition == test.condition();
    notes.push_back({comparison, places[block], true, holds, block});
    for (const BlockId next : flow.graph.successors(block)) {
      const bool isOnlyWay = flow.graph.predecessors(next).size() == 1;
      if (isOnlyWay) notes.push_back({comparison, places[next], false, holds, next});
      holds = !holds;
    }
  }
  std::ranges::sort(notes, {}, [](const TestNote& each) {
    return std::tie(each.comparison, each.place, each.isQuestion);
  });
  return notes;
}

}  // namespace

bool dropRepeatedChecks(Function& function, const ControlFlow& flow) {
  bool hasDropped = false;
  const TestNote* answer = nullptr;
  for (const TestNote& note : findTestNotes(function, flow)) {
    const bool isKnown = answer != nullptr && answer->comparison == note.comparison &&
                         flow.dominators.dominates(answer->block, note.block);
    if (!isKnown && !note.isQuestion) answer = &note;
    if (!isKnown || !note.isQuestion) continue;
    const Value settled = function.constant(kI1, answer->holds == note.holds ? 1 : 0);
    function[function.blocks[note.block].last].operands[0] = settled;
    hasDropped = true;
  }
  return hasDropped;
}

}  // namespace tenon
