// Moves pure values out of the loops that they do not vary in, to preheaders that run less often.
//
// A hoisted value holds a register for the whole loop. That is free if it was the only user of an
// operand, and pays if it is slow to compute. Any other must fit the registers that the loop has to
// spare, of which a loop that makes calls has none.
#include <algorithm>

#include "tenon/ir/analysis/induction.h"
#include "tenon/ir/analysis/scan.h"
#include "tenon/ir/cost_model.h"
#include "tenon/ir/edit.h"
#include "tenon/ir/passes/cost.h"
#include "tenon/ir/passes/passes.h"

namespace tenon {
namespace {

constexpr int kUnknown = INT32_MIN;

class Hoister {
 public:
  Hoister(Function& function, const ControlFlow& flow, const Capabilities& target,
          const UseCounts& uses)
      : function_(function), flow_(flow), target_(target), uses_(uses) {}

  void run() {
    for (const BlockId block : flow_.loops.order()) {
      if (!flow_.loops.loopOf(block)) continue;
      for (const Value value : function_.instructionsOf(block)) {
        // Most vary in their first operand.
        const Instruction& instruction = function_[value];
        const BlockId source = function_[operandOrNone(instruction, 0)].block;
        if ((!instruction.has(trait::kPure) | (source == block)) || !isMovable(instruction))
          continue;
        while (leaveLoop(value)) {
        }
      }
    }
  }

 private:
  /// Of a pure one. A comparison is free beside its branch.
  static bool isMovable(const Instruction& instruction) {
    const bool compares = instruction.is(Opcode::Compare) || instruction.is(Opcode::FCompare);
    return !instruction.has(trait::kMayTrap) && (!compares || instruction.type.isVector());
  }

  bool leaveLoop(Value value) {
    const BlockId block = function_[value].block;
    const LoopId loop = flow_.loops.loopOf(block);
    if (!loop) return false;
    bool isFree = function_[value].is(Opcode::Truncate) | function_.typeOf(value).isVector();
    for (const Value operand : function_.operands(value)) {
      if (!isInvariant(function_, flow_, loop, operand)) return false;
      isFree |= function_[operand].block && uses_[operand] == 1;
    }
    const BlockId preheader = preheaderOf(flow_, loop);
    if (!preheader || flow_.frequencies[preheader] >= flow_.frequencies[block]) return false;
    if (!isFree && isCheap(function_[value]) && !takeRegister(loop)) return false;
    moveBefore(function_, value, function_.blocks[preheader].last);
    return true;
  }

  bool takeRegister(LoopId loop) {
    spare_.resize(flow_.loops.size(), kUnknown);
    if (spare_[loop] == kUnknown) spare_[loop] = countSpareRegisters(loop);
    return spare_[loop]-- > 0;
  }

  int countSpareRegisters(LoopId loop) {
    countedFor_.resize(function_.instructions.size());
    const BlockId header = flow_.loops[loop].header;
    int spare = static_cast<int>(target_.generalRegisters) - cost::kWorkingRegisters;
    forEachPhi(function_, header, [&](Value phi) { spare -= isGeneral(phi) ? 1 : 0; });
    for (const BlockId block : flow_.loops.blocksOf(loop)) {
      for (const Value value : function_.instructionsOf(block)) {
        if (spare <= 0 || isFrequentCall(function_[value], flow_, loop)) return 0;
        if (function_[value].is(Opcode::Phi)) continue;
        for (const Value operand : function_.operands(value)) {
          if (isGeneral(operand) && isInvariant(function_, flow_, loop, operand) &&
              countedFor_[operand] != loop) {
            countedFor_[operand] = loop;
            --spare;
          }
        }
      }
    }
    return spare;
  }

  bool isGeneral(Value value) const {
    return function_[value].block && function_.typeOf(value).isInteger();
  }

  Function& function_;
  const ControlFlow& flow_;
  const Capabilities& target_;
  const UseCounts& uses_;
  IdVector<LoopId, int> spare_;
  IdVector<Value, LoopId> countedFor_;
};

}  // namespace

void hoistInvariants(Function& function, const ControlFlow& flow, const Capabilities& target,
                     const UseCounts& uses) {
  if (flow.loops.size() != 0) Hoister(function, flow, target, uses).run();
}

}  // namespace tenon
