// Ties final code back to allocated code, through layout and peepholes.
//
// Each machine instruction is a *point*, and gets a `source` of its own: an alias of the IR
// instruction that it comes from, with the location at which a debugger should show it. Whatever is
// made of the instruction later keeps that source, and nothing decides by it.
#pragma once

#include "tenon/ir/machine/function.h"

namespace tenon {

using PointId = Id<struct Point>;

class Points {
 public:
  /// `machine` has its frame, and is not laid out yet.
  Points(MachineFunction& machine, Function& function);

  size_t size() const { return blocks_.size(); }
  /// Those of a block follow one another.
  PointId firstOf(BlockId block) const { return firsts_[block]; }
  BlockId blockOf(PointId point) const { return blocks_[point]; }
  const MachineInstruction& operator[](PointId point) const {
    return machine_.code(blocks_[point])[point.index - firsts_[blocks_[point]].index];
  }
  /// None if the operation stands for no one point.
  PointId of(const Operation& operation) const {
    const uint32_t index = operation.source.index - firstSource_;
    return index < size() ? PointId(index) : PointId();
  }
  /// The IR instruction whose turn it is. Moves, and code that is out of its place, belong to the
  /// one that follows them; or to the one before, if a store or the block's end comes first. None
  /// if there is no such one.
  Value turnOf(PointId point) const { return turns_[point]; }
  /// Whether the variables at `point` are those of its line: it has a turn, or only one branch
  /// that has leads to its block, which binds nothing.
  bool isOnItsLine(PointId point) const {
    return turns_[point] || continued_[blocks_[point]] == Continued::Exactly;
  }

 private:
  enum class Continued : uint8_t { No, Exactly, Roughly };

  bool startsStatement(const MachineInstruction& instruction, BlockId block,
                       const Function& function) const;
  void addSources(std::span<MachineInstruction> code, BlockId block, Function& function);
  void continueLine(BlockId block, Function& function);

  const MachineFunction& machine_;
  uint32_t firstSource_;
  IdVector<BlockId, PointId> firsts_;
  IdVector<PointId, BlockId> blocks_;
  IdVector<PointId, Value> turns_;
  IdVector<BlockId, Continued> continued_;
};

}  // namespace tenon
