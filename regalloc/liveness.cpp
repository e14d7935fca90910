// Liveness by path exploration (Boissinot and others 2011): at which positions must each value be
// kept? From each use, walk up the flow graph to the definition. That needs no fixed point, and
// irreducible loops are nothing special.
//
//   b0:  v = ...            |      v is live from its definition to the end of b0,
//        branch b1, b2      |
//   b1:  return 0                  not in b1, which leaves a hole,
//   b2:  loop { ... v ... } |      and throughout the loop, since the next trip needs it too.
//
// It relies on the order of blocks: each follows its dominators, and a loop's lie together. So a
// loop that is entered with the value live is marked whole, in one step (Wimmer and Franz 2010).
//
// Invariants: a value's ranges are in order and disjoint, the first starts at its definition, and
// they cover each of its uses. A phi is defined at the start of its block, and its inputs are used
// at the ends of the predecessors.
//
// Thousands of values that each live over thousands of blocks would make the walks quadratic. So
// they have a budget, after which a long-lived value gets one range that covers all its true ones.
#include <algorithm>
#include <bit>
#include <utility>

#include "tenon/regalloc/webs.h"

namespace tenon {
namespace {

constexpr unsigned kPlainReads =
    bitOf(Role::Use) | bitOf(Role::Foldable) | bitOf(Role::Base) | bitOf(Role::Index);
constexpr unsigned kRegisterRoles =
    (kPlainReads & ~bitOf(Role::Foldable)) | bitOf(Role::Def) | bitOf(Role::EarlyDef);

/// All walks together may visit this many blocks, and then each may visit a few.
constexpr size_t kFreeVisits = size_t{1} << 20;
constexpr size_t kVisitsForEachBlock = 64;
constexpr size_t kShortWalk = 128;

class Liveness {
 public:
  Liveness(const MachineFunction& function, const FlowGraph& graph, const Positions& positions)
      : function_(function),
        graph_(graph),
        positions_(positions),
        values_(function.virtuals.size()),
        marks_(function.blocks.size()),
        liveBlocks_(function.blocks.size() / 64 + 1),
        visited_(function.blocks.size() + 1),
        visitsLeft_(kFreeVisits + kVisitsForEachBlock * function.blocks.size()) {}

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
    for (const VirtualId value : findLocalRanges()) findRanges(value);
    assert(std::ranges::all_of(webs_.byStart, [&](VirtualId value) {
      return webs_.rangesOf(value).front().start == values_[value].definition &&
             areCovered(webs_.usesOf(value), webs_.rangesOf(value));
    }));
    return std::move(webs_);
  }

 private:
  static constexpr uint32_t kNoInput = UINT32_MAX;
  struct ValueFacts {
    Position definition = UINT32_MAX;
    Position end = 0;  ///< One past the last position that an operand needs.
    uint32_t firstPhiInput = kNoInput;
  };
  static constexpr Position kToTheEnd = UINT32_MAX;
  struct BlockMarks {
    VirtualId value;     ///< The latest found to be live there,
    Position until = 0;  ///< and how far.
    /// For a loop's header, where the loop ends: as a position, and as a block.
    Position loopEnd = 0;
    uint32_t end = 0;
  };
  struct Walk {
    std::span<const BlockId> visited;
    BlockId last;  ///< In which the value is live; none if the walk gave up.
  };

  void reserveUses() {
    for (const Operand& operand : function_.operandPool) {
      if (operand.value) ++webs_.all[operand.value].uses.count;
    }
    uint32_t total = 0;
    for (Web& web : webs_.all) total += std::exchange(web.uses, {total, 0}).count;
    webs_.uses.reserve(total * 3 / 2);
    webs_.uses.resizeUnset(total);
  }

  void collectUses() {
    uint32_t index = 0;
    for (const BlockId block : function_.blocks.ids()) {
      const BlockId loopEnd = function_.blocks[block].loopEnd;
      marks_[block].end = choose(static_cast<bool>(loopEnd), loopEnd, block).index;
      if (loopEnd) marks_[block].loopEnd = positions_.rangeOf(BlockId(loopEnd.index - 1)).end;
      VirtualId latestPhi;
      for (const PhiInput& input : function_.phiInputs(block)) {
        if (std::exchange(latestPhi, input.to) != input.to) {
          values_[input.to].definition = readPosition(index);
          webs_.byStart[definitions_++] = input.to;
        }
      }
      const float frequency = function_.blocks[block].frequency;
      for (const MachineInstruction& instruction : function_.code(block)) {
        collectOperands(instruction, index++, frequency);
      }
    }
  }

  bool hasUses(const Operand& operand) const {
    return operand.value && function_.virtuals[operand.value].isDefined;
  }

  void collectOperands(const MachineInstruction& instruction, uint32_t index, float frequency) {
    unsigned roles = 0;
    for (const Operand& operand : function_.operands(instruction)) {
      const unsigned role = bitOf(operand.role);
      roles |= role;
      if (!hasUses(operand)) continue;
      const bool isWrite = isDefinition(operand.role);
      const bool isConstant = function_.virtuals[operand.value].isConstant;
      const Position position = readPosition(index) + isWrite;
      Slice& uses = webs_.all[operand.value].uses;
      Use& use = webs_.uses[uses.first + uses.count++];
      use.position = position;
      use.frequency = frequency;
      use.role = operand.role;
      use.fixed = operand.reg;
      use.isLate = use.isTied = false;
      use.needsRegister = (role & (isConstant ? kPlainReads : kRegisterRoles)) != 0;
      ValueFacts& facts = values_[operand.value];
      facts.definition = std::min(facts.definition, position);
      facts.end = std::max(facts.end, position + 1);
      webs_.byStart[definitions_] = operand.value;
      definitions_ += isWrite;
    }
    if (roles & (bitOf(Role::Tied) | bitOf(Role::EarlyDef))) amendUses(instruction, roles);
  }

  /// A tied or early result takes its register before the other operands have been read.
  void amendUses(const MachineInstruction& instruction, unsigned roles) {
    const auto operands = function_.operands(instruction);
    VirtualId tied;
    for (const Operand& operand : operands)
      tied = choose(operand.role == Role::Tied, operand.value, tied);
    const bool hasTied = (roles & bitOf(Role::Tied)) != 0;
    const bool writesEarly = (roles & bitOf(Role::EarlyDef)) != 0;
    const bool commutes = !writesEarly && mayCommute(function_, instruction);
    // Backwards, so that each operand's use is the latest of its value.
    for (size_t i = operands.size(); i-- > 0;) {
      const Operand& operand = operands[i];
      if (!hasUses(operand)) continue;
      Slice& uses = webs_.all[operand.value].uses;
      Use& use = webs_.uses[uses.first + --uses.count];
      use.isTied = (operand.role == Role::Tied) | (hasTied & (i == 0)) |
                   (commutes & (operand.role == Role::Foldable));
      const bool outlastsWrite = writesEarly | (!use.isTied & (tied != operand.value));
      use.isLate = ((bitOf(operand.role) & kPlainReads) != 0) & outlastsWrite;
      values_[operand.value].end = std::max(values_[operand.value].end, use.extent().end);
    }
    for (const Operand& operand : operands) {
      if (hasUses(operand)) ++webs_.all[operand.value].uses.count;
    }
  }

  void linkPhiInputs() {
    nextPhiInput_.resize(function_.phiInputPool.size());
    for (uint32_t i = 0; i < nextPhiInput_.size(); ++i) {
      nextPhiInput_[i] = std::exchange(values_[function_.phiInputPool[i].from].firstPhiInput, i);
    }
  }

  /// Most values live in one block, and have one range. Gives the others.
  Vector<VirtualId> findLocalRanges() {
    Vector<VirtualId> others;
    for (const VirtualId value : webs_.byStart) {
      const auto [definition, lastEnd, firstPhiInput] = values_[value];
      const Position end = std::max(lastEnd, definition + 1);
      const bool isLocal = (firstPhiInput == kNoInput) &
                           (positions_.blockAt(end - 1) == positions_.blockAt(definition));
      webs_.all[value].ranges = {static_cast<uint32_t>(webs_.ranges.size()), 1};
      webs_.ranges.pushIf(isLocal, {definition, end});
      others.pushIf(!isLocal, value);
    }
    return others;
  }

  void findRanges(VirtualId value) {
    const BlockId home = positions_.blockAt(values_[value].definition);
    const auto first = static_cast<uint32_t>(webs_.ranges.size());
    const Walk walk = markLiveBlocks(value, home);
    walk.last ? addRanges(value, home, walk.last) : addCoveringRange(value, walk.visited);
    visitsLeft_ -= std::min(visitsLeft_, walk.visited.size());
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

  Walk markLiveBlocks(VirtualId value, BlockId home) {
    uint32_t last = home.index;
    size_t count = 0;
    const auto markLive = [&](BlockId block, Position until) {
      block = outermostLoopAfter(home, block);
      BlockMarks& marks = marks_[block];
      const bool isNew = std::exchange(marks.value, value) != value;
      marks.until = std::max(marks.until * !isNew, until);
      liveBlocks_[block.index / 64] |= 1ULL << block.index % 64;
      last = std::max(last, block.index);
      visited_[count] = block;
      count += isNew;
    };
    markLive(home, values_[value].definition + 1);
    for (const Use& use : webs_.usesOf(value)) {
      markLive(positions_.blockAt(use.position), use.extent().end);
    }
    for (uint32_t i = values_[value].firstPhiInput; i != kNoInput; i = nextPhiInput_[i]) {
      markLive(function_.phiInputPool[i].predecessor, kToTheEnd);
    }
    const size_t limit = count + kShortWalk + visitsLeft_;
    for (size_t next = 1; next < count; ++next) {
      const BlockId block = visited_[next];
      const auto sources = graph_.predecessors(block);
      // A collector must never meet a reference that is dead.
      if (count + sources.size() > limit && !function_.virtuals[value].isReference) {
        return {std::span(visited_).first(count), {}};
      }
      const uint32_t blocks = marks_[block].end - block.index;
      for (const BlockId source : sources) {
        if (source.index - block.index >= blocks) markLive(source, kToTheEnd);
      }
    }
    return {std::span(visited_).first(count), BlockId(last)};
  }

  /// Turns the marked blocks into ranges, and clears liveBlocks_.
  void addRanges(VirtualId value, BlockId home, BlockId last) {
    const auto endIn = [&](BlockId block) {
      return std::min(marks_[block].until, positions_.rangeOf(block).end);
    };
    Range open{values_[value].definition, endIn(home)};
    liveBlocks_[home.index / 64] ^= 1ULL << home.index % 64;
    for (uint32_t word = home.index / 64; word <= last.index / 64; ++word) {
      for (uint64_t bits = std::exchange(liveBlocks_[word], 0); bits != 0; bits &= bits - 1) {
        const BlockId block(word * 64 + std::countr_zero(bits));
        const Position start = positions_.rangeOf(block).start;
        const bool isApart = open.end != start;
        webs_.ranges.pushIf(isApart, open);
        open.start = std::max(open.start, start * isApart);
        open.end = std::max(endIn(block), marks_[block].loopEnd);
      }
    }
    webs_.ranges.push_back(open);
  }

  /// For each block, the last from which edges that lead backwards can reach it or an earlier one.
  void findLastReaching() {
    lastReaching_.resize(function_.blocks.size());
    BlockId last = kEntryBlock;
    for (const BlockId block : function_.blocks.ids()) {
      last = std::max(last, block);
      for (const BlockId source : graph_.predecessors(block)) last = std::max(last, source);
      lastReaching_[block] = last;
    }
    for (size_t block = lastReaching_.size(); block-- > 0;)
      lastReaching_[BlockId(block)] = lastReaching_[lastReaching_[BlockId(block)]];
  }

  /// Blocks follow their dominators, so the value is live nowhere before its definition. Also
  /// clears liveBlocks_.
  void addCoveringRange(VirtualId value, std::span<const BlockId> visited) {
    if (lastReaching_.empty()) findLastReaching();
    BlockId last = kEntryBlock;
    for (const BlockId block : visited) {
      liveBlocks_[block.index / 64] = 0;
      last = std::max(last, lastReaching_[block]);
    }
    webs_.ranges.push_back({values_[value].definition, positions_.rangeOf(last).end});
  }

  const MachineFunction& function_;
  const FlowGraph& graph_;
  const Positions& positions_;
  Webs webs_;
  size_t definitions_ = 0;
  IdVector<VirtualId, ValueFacts> values_;
  Vector<uint32_t> nextPhiInput_;
  IdVector<BlockId, BlockMarks> marks_;
  Vector<uint64_t> liveBlocks_;
  Vector<BlockId> visited_;
  size_t visitsLeft_;
  IdVector<BlockId, BlockId> lastReaching_;
};

}  // namespace

Webs findLiveRanges(const MachineFunction& function, const FlowGraph& graph,
                    const Positions& positions) {
  return Liveness(function, graph, positions).run();
}

}  // namespace tenon
