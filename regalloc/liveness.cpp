// Exact, sparse liveness. From each use of a value, walk up the flow graph to its definition. That
// needs no fixed point, and irreducible loops are nothing special.
#include <algorithm>
#include <bit>
#include <utility>

#include "tenon/regalloc/webs.h"

namespace tenon {
namespace {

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
    webs_.byStart.reserve(function_.virtuals.size());
    webs_.ranges.reserve(function_.virtuals.size() * 3);
    reserveUses();
    collectUses();
    linkPhiInputs();
    for (const VirtualId value : webs_.byStart) findRanges(value);
    return std::move(webs_);
  }

 private:
  static constexpr uint32_t kNoInput = UINT32_MAX;
  struct ValueFacts {
    Position definition = 0;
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

  void define(VirtualId value, Position position) {
    values_[value].definition = position;
    webs_.byStart.push_back(value);
  }

  void collectUses() {
    uint32_t index = 0;
    for (const BlockId block : function_.blocks.ids()) {
      VirtualId latestPhi;
      for (const PhiInput& input : function_.phiInputs(block)) {
        if (std::exchange(latestPhi, input.to) != input.to) define(input.to, readPosition(index));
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
    const Operand* tied = nullptr;
    bool writesEarly = false;
    for (const Operand& operand : operands) {
      if (operand.role == Role::Tied) tied = &operand;
      writesEarly |= operand.role == Role::EarlyDef;
    }
    const bool commutes = tied != nullptr && !writesEarly && mayCommute(function_, instruction);

    for (const Operand& operand : operands) {
      if (!operand.value) continue;
      const Virtual& value = function_.virtuals[operand.value];
      if (!value.isDefined) continue;
      Use use{.position = readPosition(index), .frequency = frequency, .role = operand.role};
      switch (operand.role) {
        case Role::FixedDef: use.position = writePosition(index); [[fallthrough]];
        case Role::FixedUse: use.fixed = operand.reg; break;
        case Role::Def:
        case Role::EarlyDef:
          use.position = writePosition(index);
          use.needsRegister = !value.isConstant;
          use.isTied = tied != nullptr && &operand == operands.data();
          break;
        case Role::Tied: use.isTied = true; break;
        default:
          use.needsRegister = operand.role != Role::Foldable || value.isConstant;
          use.isTied = commutes && &operand == &operands[2];
          use.isLate =
              writesEarly || (tied != nullptr && !use.isTied && tied->value != operand.value);
          break;
      }
      if (isDefinition(operand.role)) define(operand.value, use.position);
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

  void findRanges(VirtualId value) {
    const auto uses = webs_.usesOf(value);
    const Position definition = values_[value].definition;
    const BlockId home = positions_.blockAt(definition);
    const auto first = static_cast<uint32_t>(webs_.ranges.size());
    if (values_[value].firstPhiInput == kNoInput &&
        (uses.empty() || positions_.blockAt(uses.back().position) == home)) {
      Position end = definition + 1;
      for (const Use& use : uses) end = std::max(end, use.extent().end);
      webs_.ranges.push_back({definition, end});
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
        if (block == home) range.start = values_[value].definition;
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
