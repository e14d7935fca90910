#include "tenon/targets/emit/linearize.h"

#include <algorithm>
#include <optional>
#include <utility>

#include "tenon/ir/support/sort.h"
#include "tenon/targets/emit/inline_assembly.h"
#include "tenon/targets/emit/merge_tails.h"

#include "tenon/ir/cost_model.h"
#include "tenon/ir/machine/unwind_state.h"

namespace tenon {
namespace {

class Linearizer {
 public:
  Linearizer(MachineFunction& function, const Frame& frame, const Target& target, CodeList& out)
      : function_(function), frame_(frame), target_(target), out_(out) {
    onEntry_.cfa = {UnwindRule::Kind::Cfa, target.registers.stackPointer,
                    static_cast<int32_t>(frame.entrySize())};
    unwind_ = inBody_ = onEntry_;
    for (const auto [reg, slot] : function.separateSaves) {
      inBody_.offsets[reg.index] = static_cast<int32_t>(frame.offsetOf(slot));
    }
    if (frame.isEmpty()) return;
    // Blocks inside the frame may be laid out before the prologue.
    frame.writePrologue(out);
    inBody_.follow(out.operations);
    savedByPrologue_ = inBody_.saved;
    out.operations.clear();
  }

  void run(Vector<BlockId> order) {
    if (function_.policy.mergesTails) planMerging(order);
    const auto alignments = alignLoops(order);
    for (size_t i = 0; i < order.size(); ++i) {
      const MachineBlock& block = function_.blocks[order[i]];
      out_.bind(labelOf(order[i]), alignments[order[i]]);
      const RegisterSet saved = savedByPrologue_ | block.savedSeparately;
      if (std::exchange(hasChangedFrame_, false) || areRulesBehind_ ||
          isInsideFrame_ != block.isInsideFrame || inBody_.saved != saved) {
        isInsideFrame_ = block.isInsideFrame;
        inBody_.saved = saved;
        describeFrame();
      }
      const auto first = sharing_.empty() ? 0 : writeSharedPart(order[i]);
      if (first) writeBlock(order[i], *first, i + 1 < order.size() ? order[i + 1] : BlockId());
    }
    for (const JumpTable& table : function_.tables) {
      const auto edges = function_.edges(table.block);
      auto& labels = out_.tables[out_.tables.add()];
      labels.reserve(table.entries.size());
      for (const uint32_t entry : table.entries) labels.push_back(labelOf(edges[entry].target));
    }
  }

 private:
  static LabelId labelOf(BlockId block) { return LabelId(block.index); }

  bool computesVectors(BlockId block) const {
    return std::ranges::any_of(function_.code(block), [&](const MachineInstruction& each) {
      return each.source && function_.source->typeOf(each.source).isVector();
    });
  }

  /// Only the tops of loops that are worth their padding: hot, and seldom fallen into.
  IdVector<BlockId, uint8_t> alignLoops(std::span<const BlockId> order) const {
    // Falling in executes the padding. A guess needs more room for error than a count.
    const float mostFallenInto = function_.source->prominence == 0 ? 0.2F : 0.08F;
    IdVector<BlockId, uint8_t> alignments(function_.blocks.size());
    if (target_.format.loopAlignment == 0 || function_.source->isCold) return alignments;
    IdVector<BlockId, uint32_t> places(function_.blocks.size(), UINT32_MAX);
    const auto fallenInto = [&](BlockId block) {
      float falling = 0;
      if (places[block] == 0) return falling;
      const BlockId before = order[places[block] - 1];
      for (const MachineEdge& edge : function_.edges(before)) {
        if (edge.target == block) falling += function_.blocks[before].frequency * edge.probability;
      }
      return falling;
    };
    // The guards of a vectorised loop make it look colder than it is, and fetching limits it.
    constexpr float kLeastForVectors = cost::kAlignedFrequency / 16;
    for (uint32_t place = 0; const BlockId block : order) {
      places[block] = place++;
      if (function_.blocks[block].frequency <= kLeastForVectors) continue;
      for (const MachineEdge& edge : function_.edges(block)) {
        const float taken = function_.blocks[block].frequency * edge.probability;
        if (places[edge.target] >= place || fallenInto(edge.target) >= taken * mostFallenInto)
          continue;
        if (edge.target == block && taken > kLeastForVectors && computesVectors(block)) {
          alignments[edge.target] = 2 * target_.format.loopAlignment;
        } else if (taken > cost::kAlignedFrequency) {
          alignments[edge.target] =
              std::max<uint8_t>(alignments[edge.target], target_.format.loopAlignment);
        }
      }
    }
    return alignments;
  }

  /// A block that is all tail leaves `order`, and its label moves into the keeper.
  void planMerging(Vector<BlockId>& order) {
    const auto takesJump = [&](BlockId block, BlockId next) {
      const BlockId target = function_.edges(block)[0].target;
      const float frequency = function_.blocks[block].frequency;
      return countedCopiesFrom(target, next, frequency) == 0 &&
             !isWorthCopying(target, next, frequency);
    };
    Vector<MergedTail>& tails = out_.mergedTails = mergeTails(function_, order, takesJump);
    if (tails.empty()) return;
    sharing_.resize(function_.blocks.size());
    sortBy(tails, [](const MergedTail& tail) { return tail.entry; });
    sortBy(tails, [](const MergedTail& tail) { return tail.keeper.index; });
    for (const MergedTail& tail : tails) {
      const LabelId label = tail.ownCount == 0 ? labelOf(tail.block) : out_.newLabel();
      sharing_[tail.block] = {label, tail.ownCount, sharing_[tail.block].entries};
      Slice& entries = sharing_[tail.keeper].entries;
      if (entries.count++ == 0) entries.first = static_cast<uint32_t>(entries_.size());
      entries_.push_back({label, tail.entry});
    }
    eraseIf(order, [&](BlockId block) { return sharing_[block].goesOnAt == labelOf(block); });
  }

  /// Writes `block` up to the last place where another joins it, or to where it joins another.
  /// Gives the number of the first instruction that is left, if any is.
  std::optional<uint32_t> writeSharedPart(BlockId block) {
    const Sharing& sharing = sharing_[block];
    const auto code = function_.code(block);
    uint32_t written = 0;
    for (const auto [label, place] : sharing.entries.in(entries_)) {
      while (written < place) write(code[written++]);
      if (areRulesBehind_) describeFrame();
      out_.bind(label);
    }
    if (!sharing.goesOnAt) return written;
    while (written < sharing.ownCount) write(code[written++]);
    writeJump(sharing.goesOnAt, code.back().source);
    return std::nullopt;
  }

  /// From instruction number `first` on, and then any copies that spare it a jump.
  void writeBlock(BlockId block, uint32_t first, BlockId next) {
    float frequency = function_.blocks[block].frequency;
    unsigned planned = 0;
    for (unsigned copies = 0;; ++copies) {
      const auto code = function_.code(block).subspan(std::exchange(first, 0));
      for (const MachineInstruction& instruction : code.first(code.size() - 1)) write(instruction);
      const MachineInstruction& last = code.back();
      const bool isBranch = last.has(machine_trait::kBranch);
      if (!isBranch && last.opcode != generic::kJump) return write(last);
      const auto edges = function_.edges(block);
      const MachineEdge onward = isBranch ? writeBranch(last, edges, next) : edges[0];
      block = onward.target;
      if (block == next) return;
      frequency *= onward.probability;
      if (planned == 0 && copies < cost::kMostCountedCopies)
        planned = countedCopiesFrom(block, next, frequency);
      if (planned != 0) {
        --planned;
      } else if (isBranch || copies >= cost::kMostCopiesInARow ||
                 !isWorthCopying(block, next, frequency)) {
        return writeJump(labelOf(block), last.source);
      }
    }
  }

  /// How many blocks to copy, by a profile, so that a jump to `block` becomes rarer or goes away.
  unsigned countedCopiesFrom(BlockId block, BlockId next, float frequency) const {
    const float share = frequency * function_.source->prominence;
    const auto limit = static_cast<size_t>(
        std::min(share * cost::kCopiesForAllBranches, cost::kLongestCountedCopy));
    size_t size = 0;
    for (unsigned count = 1; size < limit; ++count) {
      size += sizeOfCopy(block, limit);
      if (size > limit) break;
      if (function_.code(block).back().opcode != generic::kJump) return count;
      block = function_.edges(block)[0].target;
      if (block == next) return count;
    }
    return 0;
  }

  /// More than `limit` if it is, or if the block cannot be copied.
  size_t sizeOfCopy(BlockId block, size_t limit) const {
    const auto code = function_.code(block);
    if (code.size() > limit) return limit + 1;
    size_t size = 0;
    for (const MachineInstruction& instruction : code) {
      if (instruction.opcode == generic::kEnterFrame || instruction.has(machine_trait::kUnique) ||
          instruction.has(machine_trait::kCall)) {
        return limit + 1;
      }
      size += instruction.opcode == generic::kLeaveFrame ? frame_.savedRegisters().size() : 1;
    }
    return size;
  }

  bool isWorthCopying(BlockId block, BlockId next, float frequency) const {
    const auto edges = function_.edges(block);
    const MachineInstruction& last = function_.code(block).back();
    const bool isHot = frequency >= cost::kHotFrequency &&
                       frequency >= function_.blocks[block].frequency * cost::kHotShare;
    size_t limit = isHot ? cost::kHotCopy : cost::kTinyCopy;
    if (function_.blocks[block].endsInIndirectJump) {
      limit = cost::kDispatchCopy;
    } else if (last.has(machine_trait::kExit)) {
      limit = isHot ? cost::kHotExitCopy : cost::kTinyCopy;
    } else if (last.has(machine_trait::kBranch)) {
      // Unless one way falls through, the copy ends in a branch and a jump.
      if (!isHot && edges[0].target != next && edges[1].target != next) return false;
    } else if (last.opcode == generic::kJump && edges[0].target != next && !isHot) {
      limit = function_.blocks[edges[0].target].endsInIndirectJump ? cost::kHotCopy : 0;
    }
    return sizeOfCopy(block, limit) <= limit;
  }

  void writeJump(LabelId target, Value source) {
    write({.opcode = generic::kJump, .symbolic = target, .source = source});
  }

  /// Gives the edge that is left to fall through or to jump.
  MachineEdge writeBranch(Operation branch, std::span<const MachineEdge> edges, BlockId next) {
    MachineEdge taken = edges[0];
    MachineEdge other = edges[1];
    if (taken.target == next || (other.target != next && other.probability > taken.probability)) {
      std::swap(taken, other);
      target_.invertBranch(branch);
    }
    branch.symbolic = labelOf(taken.target);
    if (taken.target != other.target) write(branch);
    return other;
  }

  void describeFrame() {
    unwind_.changeTo(isInsideFrame_ ? inBody_ : onEntry_, out_);
    areRulesBehind_ = false;
  }

  /// A run of separate saves or restores is described after its last, which leaves the target free
  /// to pair them. Until then, register and slot hold the same value.
  void followSeparateSaves(const Operation& operation) {
    if (function_.accesses(operation, Slot::Kind::Save)) {
      const Register reg = operation.registers[0];
      operation.is(generic::kStoreSlot) ? inBody_.saved.add(reg) : inBody_.saved.remove(reg);
      areRulesBehind_ = true;
    } else if (areRulesBehind_) {
      describeFrame();
    }
  }

  [[gnu::cold, gnu::noinline]] void writeAssembly(AssemblyId statement) {
    expandAssembly(statement, frame_, isInsideFrame_, target_, out_);
  }

  [[gnu::always_inline]] void write(const Operation& operation) {
    if (areRulesBehind_ || operation.symbolic.isSlot() || isMarker(operation))
      return writeWithFrame(operation);
    attributeTo(operation);
    target_.expand(operation, out_);
    out_.cause = Cause::Program;
  }

  static bool isMarker(const Operation& operation) {
    using namespace generic;
    return operation.is(kEntry, kTie, kClobber, kAssembly, kLandingPad, kUnreachable, kEnterFrame,
                        kLeaveFrame);
  }

  void attributeTo(const Operation& operation) {
    out_.cause = operation.cause;
    if (operation.source) out_.source = operation.source;
  }

  /// For what may use or change the frame.
  [[gnu::noinline]] void writeWithFrame(const Operation& operation) {
    followSeparateSaves(operation);
    attributeTo(operation);
    if (isMarker(operation)) {
      using namespace generic;
      if (operation.is(kAssembly)) writeAssembly(operation.symbolic.assembly());
      if (operation.is(kEnterFrame, kLeaveFrame)) writeFrameChange(operation.is(kEnterFrame));
    } else if (operation.symbolic.isSlot()) {
      const FrameAddress address = frame_.addressOf(operation.symbolic.slot(), isInsideFrame_);
      Operation resolved = operation;
      resolved.symbolic = {};
      resolved.traits |= machine_trait::kMemory;
      if (function_.accesses(operation, Slot::Kind::Spill))
        resolved.traits |= machine_trait::kSpill;
      resolved.base = address.base;
      resolved.offset = static_cast<int32_t>(address.offset + operation.offset);
      if (resolved.offset != address.offset + operation.offset) {
        throw function_.source->error("an address lies over 2 GiB from the frame of its local");
      }
      target_.expand(resolved, out_);
    } else {
      target_.expand(operation, out_);
    }
    out_.cause = Cause::Program;
  }

  void writeFrameChange(bool isEntering) {
    isInsideFrame_ = isEntering;
    if (frame_.isEmpty()) return;
    const auto first = static_cast<uint32_t>(out_.operations.size());
    isEntering ? frame_.writePrologue(out_) : frame_.writeEpilogue(out_);
    const Slice written{first, static_cast<uint32_t>(out_.operations.size() - first)};
    unwind_.follow(written.in(out_.operations));
    hasChangedFrame_ = true;
  }

  struct Sharing {
    LabelId goesOnAt;  ///< In another block, after `ownCount` instructions.
    uint32_t ownCount = 0;
    Slice entries;  ///< Where other blocks join this one.
  };
  struct Entry {
    LabelId label;
    uint32_t place;
  };

  MachineFunction& function_;
  const Frame& frame_;
  const Target& target_;
  CodeList& out_;
  UnwindState onEntry_;
  UnwindState inBody_;
  UnwindState unwind_;
  RegisterSet savedByPrologue_;
  IdVector<BlockId, Sharing> sharing_;
  Vector<Entry> entries_;
  bool isInsideFrame_ = false;
  bool areRulesBehind_ = false;
  bool hasChangedFrame_ = false;  ///< Since the last block began.
};

}  // namespace

CodeList linearize(MachineFunction& function, std::span<const BlockId> order, const Frame& frame,
                   const Target& target, bool isPositionIndependent) {
  CodeList out{.function = &function,
               .labelCount = static_cast<uint32_t>(function.blocks.size()),
               .isPositionIndependent = isPositionIndependent};
  out.operations.reserve(function.instructions.size() * 5 / 4 + order.size() * 2 + 64);
  Linearizer(function, frame, target, out).run({order.begin(), order.end()});
  return out;
}

}  // namespace tenon
