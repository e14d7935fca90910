// Lets a variable and its next value share a register.
//
// They can only if the old value is dead once the new one exists. So an addition that feeds a phi
// moves down to its first use. If it steps a loop's variable by a constant, the accesses and tests
// that still come after it change over to the new value.
#include <algorithm>

#include "tenon/ir/analysis/induction.h"
#include "tenon/ir/analysis/scan.h"
#include "tenon/ir/edit.h"
#include "tenon/ir/passes/passes.h"

namespace tenon {
namespace {

using enum Opcode;

constexpr int kMaxDistance = 128;
/// Every target adds such an offset to a base for free.
constexpr unsigned kFreeOffsetBits = 9;

bool usesValue(const Function& function, Value user, Value value) {
  const auto operands = function.operands(user);
  return std::find(operands.begin(), operands.end(), value) != operands.end();
}

/// Where the instructions begin that become the final branch of `block`: a comparison, and before
/// it an addition whose flags may stand in for it.
Value startOfEnding(const Function& function, BlockId block) {
  Value start = function.blocks[block].last;
  if (!function[start].is(Branch)) return start;
  for (const Opcode opcode : {Compare, Add}) {
    const Value previous = function[start].previous;
    if (previous != function[start].operands[0] || !function[previous].is(opcode)) break;
    start = previous;
  }
  return start;
}

void delay(Function& function, Value sum) {
  const Value ending = startOfEnding(function, function[sum].block);
  if (sum == ending) return;
  Value place = function[sum].next;
  for (int i = 0; place != ending && !usesValue(function, place, sum); ++i) {
    if (i == kMaxDistance) return;
    place = function[place].next;
  }
  moveBefore(function, sum, place);
}

/// Whether moving `value` down keeps no more registers busy.
bool isIncrement(const Function& function, Value value, Value phi, const UseCounts& uses) {
  const Instruction& sum = function[value];
  if (!sum.is(Add)) return false;
  if (function[sum.operands[1]].is(Constant)) {
    return sum.operands[0] == phi || uses[sum.operands[0]] > 1;
  }
  return sum.operands[0] == phi && uses[phi] > 1 && function[sum.operands[1]].block != sum.block;
}

/// Makes `user`, whose first operand is the old value, take `increment` instead if that is free.
bool changeOver(Function& function, Value user, Value increment) {
  const Instruction instruction = function[user];
  const int64_t step = function[function[increment].operands[1]].signedValue();
  if (!fitsSigned(step, kFreeOffsetBits)) return false;
  if (instruction.is(Load) || instruction.is(Store)) {
    const int64_t offset = instruction.immediate - step;
    if (instruction.access().ordering != Ordering::None || !fitsSigned(offset, kFreeOffsetBits)) {
      return false;
    }
    function[user].immediate = static_cast<int32_t>(offset);
  } else if ((instruction.is(Add) ||
              (instruction.is(Compare) && isEquality(instruction.condition()))) &&
             function[instruction.operands[1]].is(Constant)) {
    const uint64_t old = function[instruction.operands[1]].bits();
    const Value adjusted = function.constant(function.typeOf(increment),
                                             instruction.is(Add) ? old - step : old + step);
    function[user].operands[1] = adjusted;
  } else {
    return false;
  }
  function[user].operands[0] = increment;
  return true;
}

void changeOverLateUses(Function& function, const ControlFlow& flow, LoopId loop,
                        SparedVector<Value, Value>& passedIncrements, UseCounts& uses) {
  for (const BlockId block : flow.loops.blocksOf(loop)) {
    for (const Value user : function.instructionsOf(block)) {
      const Instruction& instruction = function[user];
      const Value old = operandOrNone(instruction, 0);
      const bool mayStep = function[old].is(Phi) & instruction.is(Add);
      if (!(mayStep | static_cast<bool>(passedIncrements[old]))) continue;
      const Value increment = passedIncrements[old];
      const Value second = instruction.operands[1];
      if (!increment) {
        if (instruction.is(Add) && function[second].is(Constant) &&
            incrementOf(function, flow, old) == user) {
          passedIncrements[old] = user;
        }
      } else if (flow.dominators.dominates(function[increment].block, block) &&
                 flow.loops.contains(flow.loops.loopOf(function[old].block), block) &&
                 changeOver(function, user, increment)) {
        uses.resize(function.instructions.size());
        passedIncrements.resize(uses.size());
        --uses[old];
        ++uses[increment];
        if (function[user].operands[1] != second) {
          --uses[second];
          ++uses[function[user].operands[1]];
        }
      }
    }
  }
}

bool hasConstantStep(const Function& function, const ControlFlow& flow, LoopId loop) {
  bool isFound = false;
  forEachPhi(function, flow.loops[loop].header, [&](Value phi) {
    if (const Value increment = isFound ? Value() : incrementOf(function, flow, phi))
      isFound = function[function[increment].operands[1]].is(Constant);
  });
  return isFound;
}

}  // namespace

void delayIncrements(Function& function, const ControlFlow& flow, UseCounts& uses) {
  for (const BlockId block : flow.graph.order()) {
    forEachPhi(function, block, [&](Value phi) {
      for (const Value input : function.operands(phi)) {
        if (isIncrement(function, input, phi, uses)) delay(function, input);
      }
    });
  }
  if (flow.loops.size() == 0) return;
  SparedVector<Value, Value> passedIncrements;
  IdVector<LoopId, Flag> isWalked(flow.loops.size());
  for (size_t index = flow.loops.size(); index-- > 0;) {
    const LoopId loop(index), parent = flow.loops[loop].parent;
    isWalked[loop] = parent && isWalked[parent];
    if (isWalked[loop] || !hasConstantStep(function, flow, loop)) continue;
    passedIncrements.resize(function.instructions.size());
    changeOverLateUses(function, flow, loop, passedIncrements, uses);
    isWalked[loop] = true;
  }
}

}  // namespace tenon
