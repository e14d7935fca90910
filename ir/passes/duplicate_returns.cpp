// A call can become a jump only if the return follows it directly. Front ends share one return
// among all paths, so this gives each path that ends in a possible tail call a return of its own.
#include "tenon/ir/analysis/scan.h"
#include "tenon/ir/builder.h"
#include "tenon/ir/edit.h"
#include "tenon/ir/passes/passes.h"

namespace tenon {

void duplicateReturns(Function& function) {
  Builder builder(function);
  Vector<PhiRetarget> lostEdges;
  IdVector<BlockId, Value> inputs;  // Of the phi that each block jumps to.
  const auto inputFrom = [&](BlockId block, Value phi) {
    inputs.resize(function.blocks.size());
    if (inputs[block]) return inputs[block];
    for (size_t i = 0; i < function.operands(phi).size(); ++i)
      inputs[function.phiBlocks(phi)[i]] = function.operands(phi)[i];
    return inputs[block];
  };
  static constexpr OpcodeSet kCalls{Opcode::Call};
  for (const Value call : instructionsWith(function, kCalls)) {
    const Value jump = function[call].next;
    if ((function[call].detail & call::kMayBeTail) == 0 || !function[jump].is(Opcode::Jump))
      continue;

    const BlockId block = function[call].block;
    const BlockId target = function.edges(block)[0].target;
    const Value first = function.blocks[target].first;
    const Value exit = function.blocks[target].last;
    if (!function[exit].is(Opcode::Return)) continue;
    const auto returned = function.operands(exit);
    const bool returnsNothing = returned.empty() && first == exit;
    const bool returnsCall = returned.size() == 1 && returned[0] == first &&
                             function[first].next == exit && function[first].is(Opcode::Phi) &&
                             inputFrom(block, first) == call;
    if (!returnsNothing && !returnsCall) continue;

    lostEdges.pushIf(returnsCall, {target, block, {}});
    builder.insertBefore(jump);
    builder.returnValues(std::span(&call, returnsCall ? 1 : 0));
    function.remove(jump);
  }
  retargetPhis(function, lostEdges);
}

}  // namespace tenon
