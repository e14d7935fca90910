// Moves each value toward its uses, in one backward walk that meets every user before its operands.
//
// Instruction selection folds an operand only into a user in its own block. So a comparison is
// copied to each branch and select that tests it, and address arithmetic to the users that fold it.
// Any other value moves down the dominator tree to a block that runs less often, but never into a
// loop. A move lengthens the lives of the operands, so the walk notes how far each value lives.
#include <algorithm>

#include "tenon/ir/analysis/calls.h"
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

/// What the uses met so far ask of a value. Each part is a maximum, so that a use is added with one
/// vector operation and no branch.
class Demand {
 public:
  Demand() = default;
  /// Of one use, in the block that has this rank and this number in the dominator tree's preorder.
  Demand(uint32_t rank, uint32_t number)
      : parts_{int32_t(rank), int32_t(number), INT32_MAX - int32_t(number), -1} {}

  void join(Demand other) { parts_ = parts_ > other.parts_ ? parts_ : other.parts_; }
  int32_t lastRank() const { return parts_[0]; }
  int32_t lastNumber() const { return parts_[1]; }
  int32_t firstNumber() const { return INT32_MAX - parts_[2]; }
  bool isUsed() const { return parts_[2] != 0; }
  /// Whether there are uses, and they all follow `other`'s first in preorder.
  bool startsAfter(Demand other) const {
    return uint32_t(parts_[2]) - 1 < uint32_t(other.parts_[2]) - 1;
  }
  bool hasFoldingUses() const { return parts_[3] >= 0; }
  uint32_t latestFoldingUse() const { return parts_[3]; }
  void setLatestFoldingUse(uint32_t index) { parts_[3] = int32_t(index); }

 private:
  using Parts [[gnu::vector_size(16)]] = int32_t;
  Parts parts_{0, 0, 0, -1};
};

/// A quick test of whether a user may fold an operand, by their opcodes alone.
using Kinds = uint8_t;
constexpr Kinds kComparison = 1, kSum = 2, kShift = 4;
constexpr Kinds kMoreOperands = 8;  ///< It may have over two.
struct Folding {
  Kinds is;
  Kinds takes;
};
constexpr auto kFoldings = [] {
  std::array<Folding, kOpcodes.size()> rows{};
  const auto rowOf = [&](Opcode opcode) -> Folding& { return rows[static_cast<size_t>(opcode)]; };
  for (size_t i = 0; i < rows.size(); ++i) {
    if (kOpcodes[i].operandCount > 2 || (kOpcodes[i].traits & trait::kList))
      rows[i].takes = kMoreOperands;
  }
  rowOf(Compare).is = rowOf(FCompare).is = rowOf(Branch).takes = kComparison;
  rowOf(Add).is = rowOf(Load).takes = rowOf(Store).takes = kSum;
  rowOf(Shl).is = rowOf(Add).takes = kShift;
  return rows;
}();
const Folding& foldingOf(const Instruction& instruction) {
  return kFoldings[static_cast<size_t>(instruction.opcode)];
}

class Sinker {
 public:
  Sinker(Function& function, const ControlFlow& flow, const Capabilities& target, UseCounts& uses)
      : function_(function),
        flow_(flow),
        target_(target),
        uses_(uses),
        preorder_(flow.dominators.preorder(flow.graph)),
        demands_(function.instructions.size()),
        writes_(function.blocks.size()) {}

  void run() {
    const auto order = flow_.graph.order();
    for (const BlockId block : order) {
      forEachPhi(function_, block, [&](Value phi) { notePhiInputs(phi); });
    }
    for (size_t rank = order.size(); rank-- > 0;) walk(order[rank]);
    orderByPressure(function_, longBlocks_, uses_);
  }

 private:
  /// An operand that its user would fold, were they in one block.
  struct FoldingUse {
    Value user;
    uint32_t operand;
    Id<FoldingUse> next;
  };

  void walk(BlockId block) {
    const Demand here = demandFrom(block);
    const Value terminator = function_.blocks[block].last;
    noteOperands(terminator, here);
    bool writes = false;
    unsigned length = 0;
    for (Value value = function_[terminator].previous; value && !function_[value].is(Phi);
         ++length) {
      const Instruction& instruction = function_[value];
      const Value previous = instruction.previous;
      writes |= instruction.hasEffect();
      const Demand& demand = demands_[value];
      const bool isWanted = demand.hasFoldingUses() | demand.startsAfter(here);
      if (isWanted && isMovable(instruction)) {
        writes_[block] = writes;
        place(value);
      } else {
        noteOperands(value, here);
      }
      value = previous;
    }
    writes_[block] = writes;
    if (length >= cost::kLeastPressureToReorder) longBlocks_.push_back(block);
  }

  static bool isMovable(const Instruction& instruction) {
    return instruction.has(trait::kPure) | (instruction.is(Load) & !instruction.hasEffect());
  }

  [[gnu::noinline]] void place(Value value) {
    if (demands_[value].hasFoldingUses() && isWorthCopying(value)) return copyToUsers(value);
    if (const BlockId wanted = dominatorOfUses(value); wanted != function_[value].block)
      sink(value, wanted);
    noteOperandsAgain(value);
  }

  // Uses.

  Demand demandFrom(BlockId block) const {
    return {flow_.graph.rank(block), flow_.dominators.preorderNumber(block)};
  }
  /// What dominates the first and the last in preorder dominates all between.
  BlockId dominatorOfUses(Value value) const {
    const Demand& demand = demands_[value];
    if (!demand.isUsed()) return function_[value].block;
    return flow_.dominators.commonDominator(preorder_[demand.firstNumber()],
                                            preorder_[demand.lastNumber()]);
  }
  Id<FoldingUse> latestFoldingUse(Value value) const {
    return Id<FoldingUse>(demands_[value].latestFoldingUse());
  }

  void notePhiInputs(Value phi) {
    const auto inputs = function_.operands(phi);
    const auto sources = function_.phiBlocks(phi);
    for (size_t i = 0; i < inputs.size(); ++i) demands_[inputs[i]].join(demandFrom(sources[i]));
  }

  /// Most instructions have up to two operands, and fold neither. That takes one branch.
  [[gnu::always_inline]] void noteOperands(Value user, Demand here) {
    const Instruction& instruction = function_[user];
    const Value first = operandOrNone(instruction, 0);
    const Value second = operandOrNone(instruction, 1);
    demands_[first].join(here);
    demands_[second].join(here);
    const Folding& own = foldingOf(instruction);
    const Kinds offered =
        foldingOf(function_[first]).is | (foldingOf(function_[second]).is & kShift);
    if (((offered | kMoreOperands) & own.takes) == 0) return;
    if (own.takes != kMoreOperands) {
      noteIfFolded(user, 0, false);
      if (instruction.is(Add)) noteIfFolded(user, 1, false);
      return;
    }
    for (const Value operand : function_.operands(user)) demands_[operand].join(here);
    if (instruction.is(Select)) noteIfFolded(user, 0, false);
  }

  /// For a `user` that may have moved. `isAddress` says that accesses fold it.
  void noteOperandsAgain(Value user, bool isAddress = false) {
    const Demand here = demandFrom(function_[user].block);
    if (!isAddress) return noteOperands(user, here);
    for (const uint32_t index : {0, 1}) {
      demands_[function_[user].operands[index]].join(here);
      noteIfFolded(user, index, true);
    }
  }

  [[gnu::always_inline]] void noteIfFolded(Value user, uint32_t index, bool isAddress) {
    const Value value = function_[user].operands[index];
    const Instruction& operand = function_[value];
    const bool isInPlace = (operand.next == user) & (uses_[value] == 1) & !operand.is(Add);
    if (isInPlace || !folds(function_[user], index, operand, isAddress)) return;
    const Id<FoldingUse> use = foldingUses_.add({user, index, latestFoldingUse(value)});
    demands_[value].setLatestFoldingUse(use.index);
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
  unsigned lengthenedBy(Value value, BlockId wanted) const {
    const LoopId loop = flow_.loops.loopOf(function_[value].block);
    const bool staysInLoop = loop && flow_.loops.contains(loop, wanted);
    unsigned count = 0;
    for (const Value operand : function_.operands(value)) {
      const BlockId home = function_[operand].block;
      if (!home || (staysInLoop && !flow_.loops.contains(loop, home))) continue;
      count += demands_[operand].lastRank() < demands_[value].lastRank() ? 1 : 0;
    }
    return count;
  }

  // Copying.

  bool isWorthCopying(Value value) const {
    const Instruction& instruction = function_[value];
    if (instruction.is(Compare) || instruction.is(FCompare)) return true;
    uint32_t foldingCount = 0;
    for (auto use = latestFoldingUse(value); use; use = foldingUses_[use].next) ++foldingCount;
    if (foldingCount != uses_[value]) return false;
    if (instruction.is(Shl) || function_[instruction.operands[1]].is(Constant)) return true;
    for (auto use = latestFoldingUse(value); use; use = foldingUses_[use].next) {
      const LoopId loop = flow_.loops.loopOf(function_[foldingUses_[use].user].block);
      if (loop && !flow_.loops.contains(loop, instruction.block)) return false;
    }
    return lengthenedBy(value, dominatorOfUses(value)) <= 1;
  }

  void copyToUsers(Value value) {
    const bool isSum = function_[value].is(Add);
    const bool isAddress = isSum && !function_[function_[value].operands[1]].is(Constant);
    Value latest;
    for (auto id = latestFoldingUse(value); id; id = foldingUses_[id].next) {
      const FoldingUse use = foldingUses_[id];
      // Accesses come first to last in each block, and share their address.
      if (isAddress && latest && function_[latest].block == function_[use.user].block) {
        ++uses_[latest];
        --uses_[value];
      } else {
        latest = uses_[value] == 1 ? moveTo(value, use.user) : copyTo(value, use.user);
        noteOperandsAgain(latest, isAddress);
      }
      function_[use.user].operands[use.operand] = latest;
    }
    if (uses_[value] == 0) {
      for (const Value operand : function_.operands(value)) --uses_[operand];
      function_.remove(value);
    } else if (latest != value) {
      noteOperandsAgain(value);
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

  void sink(Value value, BlockId wanted) {
    const Instruction& instruction = function_[value];
    const BlockId home = instruction.block;

    // An extension is free where its load is.
    if (instruction.is(SignExtend) && function_[instruction.operands[0]].is(Load) &&
        uses_[instruction.operands[0]] == 1 && writes_[home]) {
      return;
    }
    BlockId block = outsideOtherLoops(wanted, home);
    if (instruction.is(Load)) block = beforeAnyWrite(block, home);
    if (block == home) return;
    const float share = flow_.frequencies[block] / flow_.frequencies[home];
    const unsigned allowed = share <= cost::kMuchColder ? 2 : share <= cost::kColder ? 1 : 0;
    const bool isAdjacent = flow_.graph.predecessors(block).size() == 1 &&
                            flow_.dominators.parent(block) == home && !writes_[home];
    if (share * cost::kColder <= 1 && (isAdjacent || lengthenedBy(value, wanted) <= allowed)) {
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
  const Vector<BlockId> preorder_;
  SparedVector<Value, Demand> demands_;
  IdVector<Id<FoldingUse>, FoldingUse> foldingUses_;
  IdVector<BlockId, Flag> writes_;  ///< Whether the part of the block walked so far has an effect.
  Vector<BlockId> longBlocks_;
};

}  // namespace

void sinkValues(Function& function, const ControlFlow& flow, const Capabilities& target,
                UseCounts& uses) {
  // By the second return of a setjmp, a loop may have overwritten the operands of a sunk value.
  if (callsReturnsTwice(function)) return;
  Sinker(function, flow, target, uses).run();
  delayIncrements(function, flow, uses);
}

}  // namespace tenon
