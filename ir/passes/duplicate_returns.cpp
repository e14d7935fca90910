// A call can become a jump only if the return follows it directly. Front ends share one return
// among all paths, so this gives each path that ends in a possible tail call a return of its own.
#include "tenon/ir/builder.h"
#include "tenon/ir/edit.h"
#include "tenon/ir/passes/passes.h"

namespace tenon {

void duplicateReturns(Function& function) {
  Builder builder(function);
  for (const BlockId block : function.blocks.ids()) {
    const Value jump = function.blocks[block].last;
    if (!jump || !function[jump].is(Opcode::Jump)) continue;
    const Value call = function[jump].previous;
    if (!call || !function[call].is(Opcode::Call) ||
        (function[call].detail & call::kMayBeTail) == 0)
      continue;

    const BlockId target = function.edges(block)[0].target;
    const Value first = function.blocks[target].first;
    const Value exit = function.blocks[target].last;
    if (!function[exit].is(Opcode::Return)) continue;
    const auto returned = function.operands(exit);
    const bool returnsNothing = returned.empty() && first == exit;
    const bool returnsCall = returned.size() == 1 && returned[0] == first &&
                             function[first].next == exit && function[first].is(Opcode::Phi) &&
                             phiInput(function, first, block) == call;
    if (!returnsNothing && !returnsCall) continue;

    retargetPhis(function, target, block, std::span<const BlockId>());
    builder.insertBefore(jump);
    builder.returnValues(std::span(&call, returnsCall ? 1 : 0));
    function.remove(jump);
  }
}

}  // namespace tenon
