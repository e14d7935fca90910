// Finds where each of the source's variables can be read, at each point of allocated code.
//
// It keeps sets of things that are known to be equal: registers, slots, constants, values and
// variables. A copy or a binding moves one thing to the set of another:
//
//   width := v3     {v3 rax width}
//   mov rbx, rax    {v3 rax rbx width}
//   call f          {v3 rbx width}       and so on until rbx is written, however long v3 lives
//
// ValueFlow says where the live values are when a block starts. What else the block's predecessors
// all agree on is found by iteration. So a variable is nowhere, sooner than in a wrong place.
#pragma once

#include <unordered_map>

#include "tenon/frames/frame.h"
#include "tenon/ir/analysis/flow_graph.h"
#include "tenon/targets/debug/points.h"

namespace tenon {

using ThingId = Id<struct Thing>;

struct Thing {
  /// Those up to EntryValue are *cells*, which a debugger can read. They are listed best first.
  enum class Kind : uint8_t {
    Constant,      ///< `bits`
    Symbol,        ///< The address of symbol `index`, plus `bits`
    FrameAddress,  ///< The CFA plus `bits`
    Slot,          ///< What lies there
    Register,
    EntryValue,  ///< What register `index` held on entry, which the caller may know
    Virtual,
    Piece,
  };
  Kind kind;
  uint8_t bytes = 0;  ///< Of a virtual or a piece.
  uint32_t index = 0;
  int64_t bits = 0;

  bool is(Kind other) const { return kind == other; }
  bool isCell() const { return kind <= Kind::EntryValue; }
  bool operator==(const Thing&) const = default;
};

/// Part of a variable, or all, as some bindings compute it from a value.
struct VariablePiece {
  Binding form;
  ThingId next;  ///< Of the same variable.
};

class VariableFlow {
 public:
  VariableFlow(const MachineFunction& machine, Function& function, const Points& points,
               const Frame& frame);

  const Thing& operator[](ThingId id) const { return things_[id]; }
  size_t size() const { return things_.size(); }
  const Binding& formOf(ThingId piece) const { return pieces_[things_[piece].index].form; }
  /// A piece that is in one cell throughout. It takes no part in the sets.
  struct Home {
    ThingId piece;
    ThingId cell;
  };
  std::span<const Home> homes() const { return homes_; }
  static ThingId thingOf(Register reg) { return ThingId(reg.index); }
  /// The registers that the point changes.
  RegisterSet writtenAt(PointId point) const;
  /// The slot that it stores to, or none.
  ThingId slotWrittenAt(PointId point) const;

  // A walk through the code.

  void enter(BlockId block);
  /// Goes on within the block, until the point is next to run.
  void advanceTo(PointId point);
  /// From here on the code also serves the other block of `tail`, and only what holds for both
  /// does.
  void share(const MergedTail& tail);
  /// Visits the others in its set.
  void forEachEqual(ThingId thing, auto visit) const {
    ThingId other = links_[thing].next;
    for (int seen = 0; other != thing && seen < kLargestSetSeen; ++seen)
      visit(std::exchange(other, links_[other].next));
  }
  /// The pieces whose sets have changed since the list was last cleared, some more than once.
  Vector<ThingId> changed;

 private:
  static constexpr int kLargestSetSeen = 128;

  /// The things of a set form a ring.
  struct Link {
    ThingId next;
    ThingId previous;
    bool isTouched = false;
  };
  struct Action {
    enum class Kind : uint8_t { Bind, Copy, Unite, Clobber } kind;
    ThingId to;
    ThingId from;  ///< None for a value that equals no other. To clobber, it is the point.
  };
  struct PointActions {
    uint32_t first;
    uint32_t firstEffect;  ///< The bindings come before.
  };
  /// A piece or a virtual in the upper half, and in the lower what it equals.
  using Facts = Vector<uint64_t>;
  /// The ranks of some blocks, from the first to the last.
  struct Extent {
    uint32_t first = UINT32_MAX;
    uint32_t last = 0;
    void add(Extent other) { *this = {std::min(first, other.first), std::max(last, other.last)}; }
    bool overlaps(Extent other) const { return first <= other.last && other.first <= last; }
  };
  struct ThingHash {
    size_t operator()(const Thing& thing) const {
      return (thing.bits * kGoldenRatio + thing.index) * 8 + static_cast<size_t>(thing.kind);
    }
  };

  // variable_actions.cpp: what each point does.
  ThingId add(Thing thing);
  ThingId intern(Thing thing);
  ThingId frameAddress(SlotId slot, int64_t offset);
  ThingId cellOf(const BoundValue& source);
  ThingId incomingCell(const Instruction& parameter);
  ThingId constantMadeBy(const MachineInstruction& instruction);
  ThingId pieceFor(const Binding& binding);
  void resolveBindings();
  void settleHomes();
  void findExtents();
  void addBinding(const Binding& binding, BlockId block);
  void addActions(BlockId block);
  void addEffects(PointId point);

  // variable_flow.cpp: the sets.
  void solve();
  void touch(ThingId thing);
  void noteChange(ThingId thing);
  void leave(ThingId thing);
  /// False if they were in one set already.
  bool unite(ThingId first, ThingId second);
  void forget(ThingId piece);
  void clobber(PointId point);
  uint32_t endOf(BlockId block) const {
    return actionsOf_[PointId(points_.firstOf(block).index + machine_.code(block).size())].first;
  }
  void runUntil(uint32_t action);
  void load(const Facts& facts);
  /// Leaves out the variables whose scopes have no code in `wanted`.
  void save(BlockId block, Facts& facts, Extent wanted = {0, UINT32_MAX});
  Extent extentAfter(BlockId block) const;

  const MachineFunction& machine_;
  Function& function_;
  const Points& points_;
  const Frame& frame_;
  const FlowGraph graph_;

  /// The registers come first, and then the slots.
  IdVector<ThingId, Thing> things_;
  std::unordered_map<Thing, ThingId, ThingHash> constants_;
  Vector<VariablePiece> pieces_;
  IdVector<SourceVariableId, ThingId> latestPieces_;
  struct BoundVirtual {
    ThingId thing;
    /// Of the block that defines it, and the last that binds a variable to it.
    uint32_t firstRank = 0;
    uint32_t lastRank = 0;
  };
  IdVector<VirtualId, BoundVirtual> virtuals_;
  Vector<Extent> pieceExtents_;  ///< Of their scopes.
  Vector<Home> homes_;
  Vector<Binding> homesOnEntry_;  ///< Of the variables that bindings move as well.
  Vector<Action> actions_;
  IdVector<PointId, PointActions> actionsOf_;
  IdVector<BlockId, Facts> onEntry_;
  IdVector<BlockId, Facts> liveOnEntry_;

  IdVector<ThingId, Link> links_;
  Vector<ThingId> touched_;
  Vector<ThingId> holders_, cells_;  ///< Of the set that is being saved.
  BlockId walked_;
  uint32_t nextAction_ = 0;
  bool isSolved_ = false;
  bool isShared_ = false;
};

}  // namespace tenon
