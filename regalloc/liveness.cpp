// Exact, sparse liveness. From each use of a value, walk up the flow graph to its definition. That
// needs no fixed point, and irreducible loops are nothing special.
#include <algorithm>
#include <bit>
#include <utility>

#include "tenon/regalloc/webs.h"

namespace tenon {
namespace {

constexpr unsigned bitOf(Role role) { return 1U << static_cast<unsigned>(role); }
constexpr unsigned kPlainReads =
    bitOf(Role::Use) | bitOf(Role::Foldable) | bitOf(Role::Base) | bitOf(Role::Index);
constexpr unsigned kRegisterRoles =
    (kPlainReads & ~bitOf(Role::Foldable)) | bitOf(Role::Def) | bitOf(Role::EarlyDef);

class Liveness {
 public:
  Liveness(const MachineFunction& function, const FlowGraph& graph, const Positions& positions)
      : function_(function),
        graph_(graph),
        positions_(positions),
        values_(function.virtuals.size()),
        marks_(function.blocks.size()),
        liveBlocks_(function.blocks.size() / 64 + 1) {}

  Webs run() {
    webs_.all.resize(function_.virtuals.size());
    webs_.webOf.resize(function_.virtuals.size());
    for (const VirtualId value : webs_.webOf.ids()) webs_.webOf[value] = value;
    webs_.byStart.resize(function_.virtuals.size() + 1);
    webs_.ranges.reserve(function_.virtuals.size() * 3);
    reserveUses();
    collectUses();
    webs_.byStart.resize(definitions_);
    linkPhiInputs();
    for (const VirtualId value : webs_.byStart) findRanges(value);
    return std::move(webs_);
  }

 private:
  static constexpr uint32_t kNoInput = UINT32_MAX;
  struct ValueFacts {
    Position phiPosition = UINT32_MAX;  ///< Where it is defined, if by a phi.
    uint32_t firstPhiInput = kNoInput;
  };
  /// Each holds the latest value found to be live there.
  struct BlockMarks {
    VirtualId liveIn;
    VirtualId liveOut;
  };

  void reserveUses() {
    for (const Operand& operand : function_.operandPool) {
      if (operand.value) ++webs_.all[operand.value].uses.count;
    }
    uint32_t total = 0;
    for (Web& web : webs_.all) total += std::exchange(web.uses, {total, 0}).count;
    webs_.uses.reserve(total * 3 / 2);
    webs_.uses.resize(total);
  }

  void collectUses() {
    uint32_t index = 0;
    for (const BlockId block : function_.blocks.ids()) {
      VirtualId latestPhi;
      for (const PhiInput& input : function_.phiInputs(block)) {
        if (std::exchange(latestPhi, input.to) != input.to) {
          values_[input.to].phiPosition = readPosition(index);
          webs_.byStart[definitions_++] = input.to;
        }
      }
      const float frequency = function_.blocks[block].frequency;
      for (const MachineInstruction& instruction : function_.code(block)) {
        collectOperands(instruction, index++, frequency);
      }
    }
  }

  void collectOperands(const MachineInstruction& instruction, uint32_t index, float frequency) {
    const auto operands = function_.operands(instruction);
    // A tied or early result takes its register before the other operands have been read.
    VirtualId tied;
    unsigned roles = 0;
    for (const Operand& operand : operands) {
      tied = operand.role == Role::Tied ? operand.value : tied;
      roles |= bitOf(operand.role);
    }
    const bool hasTied = (roles & bitOf(Role::Tied)) != 0;
    const bool writesEarly = (roles & bitOf(Role::EarlyDef)) != 0;
    const bool commutes = !writesEarly && mayCommute(function_, instruction);

    for (const Operand& operand : operands) {
      if (!operand.value) continue;
      const Virtual& value = function_.virtuals[operand.value];
      if (!value.isDefined) continue;
      // Roles are too mixed for a branch predictor, so this is all arithmetic.
      const unsigned role = bitOf(operand.role);
      const bool isWrite = isDefinition(operand.role);
      const bool isFirst = &operand == operands.data();
      const bool isTied = (role == bitOf(Role::Tied)) | (hasTied & isFirst) |
                          (commutes & (role == bitOf(Role::Foldable)));
      const bool outlastsWrite = writesEarly | (hasTied & !isTied & (tied != operand.value));
      const Use use{
          .position = readPosition(index) + isWrite,
          .frequency = frequency,
          .role = operand.role,
          .fixed = operand.reg,
          .isLate = static_cast<bool>(((role & kPlainReads) != 0) & outlastsWrite),
          .needsRegister = (role & (value.isConstant ? kPlainReads : kRegisterRoles)) != 0,
          .isTied = isTied};
      webs_.byStart[definitions_] = operand.value;
      definitions_ += isWrite;
      Slice& uses = webs_.all[operand.value].uses;
      webs_.uses[uses.first + uses.count++] = use;
    }
  }

  void linkPhiInputs() {
    nextPhiInput_.resize(function_.phiInputPool.size());
    for (uint32_t i = 0; i < nextPhiInput_.size(); ++i) {
      nextPhiInput_[i] = std::exchange(values_[function_.phiInputPool[i].from].firstPhiInput, i);
    }
  }

  Position definitionOf(VirtualId value) const {
    const auto uses = webs_.usesOf(value);
    return std::min(values_[value].phiPosition, uses.empty() ? UINT32_MAX : uses.front().position);
  }

  /// One past the last position that `uses` need. Those of one instruction come in any order.
  static Position endOf(std::span<const Use> uses, Position atLeast) {
    Position end = atLeast;
    for (auto use = uses.rbegin(); use != uses.rend() && use->position + 2 > end; ++use) {
      end = std::max(end, use->extent().end);
    }
    return end;
  }

  void findRanges(VirtualId value) {
    const auto uses = webs_.usesOf(value);
    const Position definition = definitionOf(value);
    const BlockId home = positions_.blockAt(definition);
    const auto first = static_cast<uint32_t>(webs_.ranges.size());
    if (values_[value].firstPhiInput == kNoInput &&
        (uses.empty() || positions_.blockAt(uses.back().position) == home)) {
      webs_.ranges.push_back({definition, endOf(uses, definition + 1)});
    } else {
      addRanges(value, home, markLiveBlocks(value, home));
    }
    webs_.all[value].ranges = {first, static_cast<uint32_t>(webs_.ranges.size() - first)};
  }

  /// A value that is defined before a loop and live in it is live throughout it, so the loop's
  /// header stands for all its blocks.
  BlockId outermostLoopAfter(BlockId home, BlockId block) const {
    for (BlockId header = function_.blocks[block].loopHeader; header && header > home;
         header = function_.blocks[header].outerHeader) {
      block = header;
    }
    return block;
  }

  /// Gives the last block in which `value` is live.
  BlockId markLiveBlocks(VirtualId value, BlockId home) {
    BlockId last = home;
    const auto markLiveIn = [&](BlockId block) {
      block = outermostLoopAfter(home, block);
      if (marks_[block].liveIn == value) return;
      marks_[block].liveIn = value;
      liveBlocks_[block.index / 64] |= 1ULL << block.index % 64;
      last = std::max(last, block);
      if (block != home) pending_.push_back(block);
    };
    const auto markLiveOut = [&](BlockId block) {
      marks_[block].liveOut = value;
      markLiveIn(block);
    };
    markLiveIn(home);
    for (const Use& use : webs_.usesOf(value)) markLiveIn(positions_.blockAt(use.position));
    for (uint32_t i = values_[value].firstPhiInput; i != kNoInput; i = nextPhiInput_[i]) {
      markLiveOut(function_.phiInputPool[i].predecessor);
    }
    while (!pending_.empty()) {
      const BlockId block = pending_.back();
      pending_.pop_back();
      const BlockId loopEnd = function_.blocks[block].loopEnd;
      for (const BlockId predecessor : graph_.predecessors(block)) {
        if (!loopEnd || predecessor < block || predecessor >= loopEnd) markLiveOut(predecessor);
      }
    }
    return last;
  }

  /// Turns the marked blocks into ranges, and clears liveBlocks_.
  void addRanges(VirtualId value, BlockId home, BlockId last) {
    const auto uses = webs_.usesOf(value);
    auto use = uses.begin();
    for (uint32_t word = home.index / 64; word <= last.index / 64; ++word) {
      for (uint64_t bits = std::exchange(liveBlocks_[word], 0); bits != 0; bits &= bits - 1) {
        const BlockId block(word * 64 + std::countr_zero(bits));
        Range range = positions_.rangeOf(block);
        if (block == home) range.start = definitionOf(value);
        if (const BlockId loopEnd = function_.blocks[block].loopEnd; loopEnd && block != home) {
          range.end = positions_.rangeOf(BlockId(loopEnd.index - 1)).end;
        } else if (marks_[block].liveOut != value) {
          Position end = range.start + 1;
          for (; use != uses.end() && use->position < range.end; ++use) {
            end = std::max(end, use->extent().end);
          }
          range.end = end;
        }
        if (block != home && webs_.ranges.back().end == range.start) {
          webs_.ranges.back().end = range.end;
        } else {
          webs_.ranges.push_back(range);
        }
      }
    }
  }

  const MachineFunction& function_;
  const FlowGraph& graph_;
  const Positions& positions_;
  Webs webs_;
  size_t definitions_ = 0;
  IdVector<VirtualId, ValueFacts> values_;
  std::vector<uint32_t> nextPhiInput_;
  IdVector<BlockId, BlockMarks> marks_;
  std::vector<uint64_t> liveBlocks_;
  std::vector<BlockId> pending_;
};

}  // namespace

Webs findLiveRanges(const MachineFunction& function, const FlowGraph& graph,
                    const Positions& positions) {
  return Liveness(function, graph, positions).run();
}

}  // namespace tenon
