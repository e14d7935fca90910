// Moves each value toward its uses, in one backward walk that meets every user before its operands.
//
// Instruction selection folds an operand only into a user in its own block. So a comparison is
// copied to each branch and select that tests it, and address arithmetic to the users that fold it.
// Any other value moves down the dominator tree to a block that runs less often, but never into a
// loop. A move lengthens the lives of the operands, so the walk notes how far each value lives.
#include <algorithm>

#include "tenon/ir/analysis/scan.h"
#include "tenon/ir/cost_model.h"
#include "tenon/ir/edit.h"
#include "tenon/ir/passes/cost.h"
#include "tenon/ir/passes/passes.h"

namespace tenon {
namespace {

using enum Opcode;

constexpr int kMaxBlocksThatALoadPasses = 6;
constexpr uint64_t kMaxScaleLog2 = 3;

class Sinker {
 public:
  Sinker(Function& function, const ControlFlow& flow, const Capabilities& target, UseCounts& uses)
      : function_(function),
        flow_(flow),
        target_(target),
        uses_(uses),
        demands_(function.instructions.size()),
        writes_(function.blocks.size()) {}

  void run() {
    const auto order = flow_.graph.order();
    for (const BlockId block : order) {
      forEachPhi(function_, block, [&](Value phi) { notePhiInputs(phi); });
    }
    for (size_t rank = order.size(); rank-- > 0;) {
      for (Value value = function_.blocks[order[rank]].last; value && !function_[value].is(Phi);) {
        const Value previous = function_[value].previous;
        visit(value);
        value = previous;
      }
    }
  }

 private:
  /// An operand that its user would fold, were they in one block.
  struct FoldingUse {
    Value user;
    uint32_t operand;
    Id<FoldingUse> next;
  };
  /// What the uses met so far ask of a value.
  struct Demand {
    BlockId dominator;  ///< Of them all.
    uint32_t lastRank = 0;
    Id<FoldingUse> folding;
    uint32_t foldingCount = 0;
  };

  void visit(Value value) {
    const Instruction& instruction = function_[value];
    const bool hasEffect = instruction.hasEffect();
    writes_[instruction.block] |= hasEffect & !instruction.has(trait::kTerminator);
    const Demand& demand = demands_[value];
    const bool isWantedElsewhere =
        static_cast<bool>(demand.dominator) & (demand.dominator != instruction.block);
    if (isMovable(instruction) & !hasEffect &
        (static_cast<bool>(demand.folding) | isWantedElsewhere)) {
      if (demand.folding && isWorthCopying(value)) return copyToUsers(value);
      if (isWantedElsewhere) sink(value);
    }
    noteOperands(value);
  }

  // Uses.

  [[gnu::always_inline]] void noteUse(Value value, BlockId block, uint32_t rank) {
    const BlockId home = function_[value].block;
    Demand& demand = demands_[value];
    demand.lastRank = std::max(demand.lastRank, rank);
    const BlockId others = choose((block == home) | !demand.dominator, block, demand.dominator);
    demand.dominator = others;
    // Of a value that cannot move, only the length of its life matters.
    if ((others != home) & (others != block) & isMovable(function_[value])) {
      demand.dominator = flow_.dominators.commonDominator(block, others);
    }
  }

  void notePhiInputs(Value phi) {
    const auto inputs = function_.operands(phi);
    const auto sources = function_.phiBlocks(phi);
    for (size_t i = 0; i < inputs.size(); ++i) {
      noteUse(inputs[i], sources[i], flow_.graph.rank(sources[i]));
    }
  }

  static bool isMovable(const Instruction& instruction) {
    return instruction.has(trait::kPure) | instruction.is(Load);
  }

  /// `isAddress` says that accesses fold `user` itself.
  void noteOperands(Value user, bool isAddress = false) {
    static constexpr OpcodeSet kFolded{Compare, FCompare, Add, Shl};
    const Instruction& instruction = function_[user];
    const BlockId block = instruction.block;
    const uint32_t rank = flow_.graph.rank(block);
    const auto operands = function_.operands(user);
    for (uint32_t index = 0; index < operands.size(); ++index) {
      const Value value = operands[index];
      const Instruction& operand = function_[value];
      noteUse(value, block, rank);
      const bool isInPlace = (operand.next == user) & (uses_[value] == 1) & !operand.is(Add);
      if (!kFolded.contains(operand.opcode) | isInPlace) continue;
      if (!folds(instruction, index, operand, isAddress)) continue;
      Demand& demand = demands_[value];
      demand.folding = foldingUses_.add({user, index, demand.folding});
      ++demand.foldingCount;
    }
  }

  bool folds(const Instruction& user, uint32_t position, const Instruction& operand,
             bool isUserAnAddress) const {
    switch (operand.opcode) {
      case Compare:
      case FCompare: return position == 0 && (user.is(Branch) || user.is(Select));
      case Add: {
        if (function_[operand.operands[1]].is(Constant)) {
          return isUserAnAddress && target_.hasIndexWithOffset;
        }
        if (position != 0 || !hasFlexibleAddress(user)) return false;
        const uint64_t scale = std::max(smallScaleOf(function_[operand.operands[0]]),
                                        smallScaleOf(function_[operand.operands[1]]));
        return foldsIndex(target_, scale, bytesAccessed(function_, user), user.immediate != 0);
      }
      case Shl:
        if (!user.is(Add) || smallScaleOf(operand) == 1) return false;
        return function_[user.operands[1]].is(Constant) ? target_.hasIndexWithOffset
                                                        : target_.hasScaledIndex;
      default: return false;
    }
  }

  /// What a short shift to the left multiplies by; 1 for anything else.
  uint64_t smallScaleOf(const Instruction& shift) const {
    if (!shift.is(Shl)) return 1;
    const Instruction& amount = function_[shift.operands[1]];
    return amount.is(Constant) && amount.bits() <= kMaxScaleLog2 ? 1 << amount.bits() : 1;
  }

  /// How many operands of `value` would live longer if it were computed at its last use.
  unsigned lengthenedBy(Value value) const {
    const LoopId loop = flow_.loops.loopOf(function_[value].block);
    const bool staysInLoop = loop && flow_.loops.contains(loop, demands_[value].dominator);
    unsigned count = 0;
    for (const Value operand : function_.operands(value)) {
      const BlockId home = function_[operand].block;
      if (!home || (staysInLoop && !flow_.loops.contains(loop, home))) continue;
      count += demands_[operand].lastRank < demands_[value].lastRank ? 1 : 0;
    }
    return count;
  }

  // Copying.

  bool isWorthCopying(Value value) const {
    const Instruction& instruction = function_[value];
    const Demand& demand = demands_[value];
    if (instruction.is(Compare) || instruction.is(FCompare)) return true;
    if (demand.foldingCount != uses_[value]) return false;
    if (instruction.is(Shl) || function_[instruction.operands[1]].is(Constant)) return true;
    for (auto use = demand.folding; use; use = foldingUses_[use].next) {
      const LoopId loop = flow_.loops.loopOf(function_[foldingUses_[use].user].block);
      if (loop && !flow_.loops.contains(loop, instruction.block)) return false;
    }
    return lengthenedBy(value) <= 1;
  }

  void copyToUsers(Value value) {
    const bool isSum = function_[value].is(Add);
    const bool isAddress = isSum && !function_[function_[value].operands[1]].is(Constant);
    Value latest;
    for (auto id = demands_[value].folding; id; id = foldingUses_[id].next) {
      const FoldingUse use = foldingUses_[id];
      // Accesses come first to last in each block, and share their address.
      if (isAddress && latest && function_[latest].block == function_[use.user].block) {
        ++uses_[latest];
        --uses_[value];
      } else {
        latest = uses_[value] == 1 ? moveTo(value, use.user) : copyTo(value, use.user);
        noteOperands(latest, isAddress);
      }
      function_[use.user].operands[use.operand] = latest;
    }
    if (uses_[value] == 0) {
      for (const Value operand : function_.operands(value)) --uses_[operand];
      function_.remove(value);
    } else if (latest != value) {
      noteOperands(value);
    }
  }

  Value moveTo(Value value, Value user) {
    moveBefore(function_, value, user);
    return value;
  }

  Value copyTo(Value value, Value user) {
    const Value copy = function_.create(Instruction(function_[value]));
    function_.insert(copy, function_[user].block, user);
    if (const Location place = function_.locationOf(user); place.line != 0) {
      function_.setLocation(copy, place);
    }
    uses_.add(1);
    demands_.add();
    --uses_[value];
    for (const Value operand : function_.operands(copy)) ++uses_[operand];
    return copy;
  }

  // Sinking.

  void sink(Value value) {
    const Instruction& instruction = function_[value];
    const BlockId home = instruction.block;

    // An extension is free where its load is.
    if (instruction.is(SignExtend) && function_[instruction.operands[0]].is(Load) &&
        uses_[instruction.operands[0]] == 1 && writes_[home]) {
      return;
    }
    BlockId block = outsideOtherLoops(demands_[value].dominator, home);
    if (instruction.is(Load)) block = beforeAnyWrite(block, home);
    if (block == home) return;
    const float share = flow_.frequencies[block] / flow_.frequencies[home];
    const unsigned allowed = share <= cost::kMuchColder ? 2 : share <= cost::kColder ? 1 : 0;
    const bool isAdjacent = flow_.graph.predecessors(block).size() == 1 &&
                            flow_.dominators.parent(block) == home && !writes_[home];
    if (share * cost::kColder <= 1 && (isAdjacent || lengthenedBy(value) <= allowed)) {
      moveBefore(function_, value, firstOrdinary(function_, block));
    }
  }

  /// The lowest dominator of `block` that is in no loop that `home` is not in.
  BlockId outsideOtherLoops(BlockId block, BlockId home) const {
    for (LoopId loop = flow_.loops.loopOf(block); loop && !flow_.loops.contains(loop, home);
         loop = flow_.loops.loopOf(block)) {
      block = flow_.dominators.parent(flow_.loops[loop].header);
    }
    return block;
  }

  /// The lowest dominator of `block` that the end of `home` reaches by a straight run that writes
  /// no memory.
  BlockId beforeAnyWrite(BlockId block, BlockId home) const {
    if (writes_[home]) return home;
    BlockId lowest = block;
    for (int passed = 0; block != home; ++passed) {
      if (passed == kMaxBlocksThatALoadPasses) return home;
      const BlockId parent = flow_.dominators.parent(block);
      if (writes_[parent] || flow_.graph.predecessors(block).size() != 1) lowest = parent;
      block = parent;
    }
    return lowest;
  }

  Function& function_;
  const ControlFlow& flow_;
  const Capabilities& target_;
  UseCounts& uses_;
  IdVector<Value, Demand> demands_;
  IdVector<Id<FoldingUse>, FoldingUse> foldingUses_;
  IdVector<BlockId, Flag> writes_;  ///< Whether the part of the block walked so far has an effect.
};

}  // namespace

void sinkValues(Function& function, const ControlFlow& flow, const Capabilities& target,
                UseCounts& uses) {
  Sinker(function, flow, target, uses).run();
  delayIncrements(function, flow, uses);
}

}  // namespace tenon
