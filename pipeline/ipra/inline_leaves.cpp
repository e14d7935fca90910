#include "tenon/pipeline/ipra/inline_leaves.h"

#include <algorithm>
#include <optional>

#include "tenon/ir/analysis/calls.h"
#include "tenon/ir/analysis/control_flow.h"
#include "tenon/ir/cost_model.h"

namespace tenon {

std::unique_ptr<InlineBody> asInlinableLeaf(const Function& function) {
  const size_t limit =
      function.entryCount.value_or(0) != 0 ? cost::kLargestHotLeaf : cost::kTinyLeaf;
  // Constants and what folding has replaced take up the rest.
  constexpr size_t kRecordsForAnInstruction = 6;
  const auto calls = [](const Instruction& each) { return each.is(Opcode::Call) && each.block; };
  if (function.instructions.size() > kRecordsForAnInstruction * limit ||
      function.needsStackProtector || std::ranges::any_of(function.instructions, calls) ||
      !canBeInlined(function))
    return nullptr;
  auto body = std::make_unique<InlineBody>(function);
  const auto isCopied = [](const Parameter& each) { return each.passing == Passing::Copy; };
  if (body->size > limit || body->makesCalls || body->frameBytes != 0 ||
      std::ranges::any_of(function.signature().parameters, isCopied))
    return nullptr;
  return body;
}

void inlineLeaves(Function& function, const std::function<const InlineBody*(SymbolId)>& leafOf) {
  std::optional<ControlFlow> flow;
  if (function.entryCount.value_or(0) != 0) flow.emplace(function);
  inlineCalls(function, [&](Value call) -> const InlineBody* {
    const InlineBody* leaf = leafOf(directCalleeOf(function, call));
    if (leaf == nullptr || !canInlineAt(function, call, *leaf)) return nullptr;
    const double runs =
        flow ? flow->frequencies[function[call].block] * static_cast<double>(*function.entryCount)
             : 0;
    return leaf->size <= cost::kTinyLeaf || runs >= cost::kRunsWorthACopy * leaf->size ? leaf
                                                                                       : nullptr;
  });
}

}  // namespace tenon
