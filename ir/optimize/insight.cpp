#include "tenon/ir/optimize/insight.h"

#include <algorithm>

#include "tenon/ir/edit.h"
#include "tenon/ir/passes/passes.h"

namespace tenon {
namespace {

using enum Opcode;

}  // namespace

Insight::Insight(Function& function, const Dominance& flow, const ModuleFacts& facts)
    : function_(function),
      flow_(flow),
      facts_(facts),
      uses_(removeDeadCode(function)),
      aliases_(function, facts),
      conditions_(function, flow),
      loads_(function, flow, aliases_, facts),
      builder_(function),
      states_(function.blocks.size()),
      onlyWayOut_(function.blocks.size()) {}

bool Insight::isLive(BlockId from) const {
  return states_[from] != State::Dead && (!onlyWayOut_[from] || onlyWayOut_[from] == block_);
}

bool Insight::enter(BlockId block) {
  block_ = block;
  const auto arrives = [&](BlockId from) {
    return isLive(from) && !flow_.dominators.dominates(block, from);
  };
  const bool isReached =
      block == kEntryBlock || (states_[flow_.dominators.parent(block)] == State::Live &&
                               std::ranges::any_of(flow_.graph.predecessors(block), arrives));
  states_[block] = isReached ? State::Live : State::Dead;
  if (isReached) conditions_.enter(block);
  return isReached;
}

void Insight::leave(BlockId block) {
  const Instruction& terminator = function_[function_.blocks[block].last];
  if (!choosesByNumber(terminator) || !function_[terminator.operands[0]].is(Constant)) return;
  const size_t edge = edgeTakenFor(function_, block, function_[terminator.operands[0]].bits());
  onlyWayOut_[block] = function_.edges(block)[edge].target;
  hasSettledBranches_ = true;
}

void Insight::noteReplaced(Value value, Value replacement) {
  uses_.resize(function_.instructions.size());
  uses_[replacement] += uses_[value];
}

Value Insight::simplifyCall(Value call) {
  constexpr size_t kMostCallsRemembered = 8;
  if (function_.isInvoked(call) || function_.signatureOf(call).results.size() != 1 ||
      (function_[call].detail & call::kMustBeTail) != 0)
    return {};
  builder_.insertBefore(call);
  const Value previous = function_[call].previous;
  if (const Value result = foldLibraryCall(builder_, call, facts_)) {
    if (const Value made = function_[call].previous;
        made != previous && function_[made].hasEffect())
      loads_.noteEffect(made, call);
    return result;
  }
  if ((function_[call].promises() & call::kReadsNothing) == 0) return {};
  for (const Value earlier : constantCalls_) {
    if (std::ranges::equal(function_.operands(earlier), function_.operands(call)) &&
        function_.typeOf(earlier) == function_.typeOf(call) &&
        flow_.dominators.dominates(function_[earlier].block, block_))
      return earlier;
  }
  if (constantCalls_.size() == kMostCallsRemembered) constantCalls_.erase(constantCalls_.begin());
  constantCalls_.push_back(call);
  return {};
}

Value Insight::simplify(Value value) {
  const Instruction& instruction = function_[value];
  const Value first = instruction.operands[0];
  switch (instruction.opcode) {
    case Load: return instruction.access().isPlain() ? loads_.valueOf(value) : Value();
    case Store:
      if (instruction.access().isPlain() && loads_.isRedundant(value)) function_.remove(value);
      return {};
    case Call: return simplifyCall(value);
    case Query: return foldObjectSize(function_, value, facts_);
    case Branch:
    case Switch:
      if (const Value known = conditions_.constantOf(first)) function_[value].operands[0] = known;
      return {};
    case Select:
      if (const Value known = conditions_.constantOf(first))
        return instruction.operands[function_[known].bits() != 0 ? 1 : 2];
      break;
    case Compare:
      if (const auto answer =
              conditions_.decide(instruction.condition(), first, instruction.operands[1]))
        return function_.constant(kI1, *answer);
      break;
    default: break;
  }
  if (!instruction.has(trait::kPure) || instruction.type.isVector() ||
      function_.typeOf(first).isVector())
    return {};
  builder_.insertBefore(value);
  uses_.resize(function_.instructions.size());
  return applyAlgebra(builder_, value, uses_, conditions_);
}

}  // namespace tenon
