// Phis. Their inputs are read last, once every value and every edge of the body is known.
#include <fmt/core.h>

#include "tenon/frontends/llvm/body.h"

namespace tenon::ll {

Operand BodyReader::readPhi() {
  const Value previous = function_.blocks[builder_.block()].last;
  if (previous && !function_[previous].is(Opcode::Phi)) in_.fail("a phi must open its block");
  readFlags();
  const Operand phi = fill(types_.read(in_), [&](Type type) { return builder_.phi(type); });
  if (types_.scalarCount(phi.type) != 0) phis_.push_back({phi, in_.position()});
  const std::string_view line = in_.restOfLine();
  if (line.ends_with(']')) {
    in_.moveTo(line.end());
  } else {
    in_.skipItems();
  }
  return phi;
}

/// Lets a phi check in constant time that each input names a predecessor, and names it once.
struct BodyReader::Predecessors {
  static constexpr uint32_t kEnd = UINT32_MAX;
  struct Link {
    BlockId from;
    uint32_t next;
  };
  struct Marks {
    uint32_t firstLink = kEnd;
    BlockId precedes;  ///< The block last entered, if this one has an edge to it.
    const PendingPhi* feeds = nullptr;
    uint32_t input = 0;  ///< Its place among the inputs of that phi.
  };

  explicit Predecessors(const Function& function) : marks(function.blocks.size()) {
    links.reserve(2 * marks.size());
    for (const BlockId from : function.blocks.ids()) {
      for (const Edge edge : function.edges(from)) {
        links.push_back({from, marks[edge.target].firstLink});
        marks[edge.target].firstLink = links.size() - 1;
      }
    }
  }

  void enter(BlockId target) {
    if (block == target) return;
    block = target;
    count = 0;
    for (uint32_t link = marks[block].firstLink; link != kEnd; link = links[link].next) {
      count += std::exchange(marks[links[link].from].precedes, block) != block;
    }
  }

  IdVector<BlockId, Marks> marks;
  Vector<Link> links;
  BlockId block;
  uint32_t count = 0;  ///< Of the distinct predecessors of `block`.
};

void BodyReader::readPhiInputs() {
  if (phis_.empty()) return;
  Predecessors predecessors(function_);
  here_ = {};  // An input is used in its predecessor, which is named after it.
  for (const PendingPhi& pending : phis_) readInputsOf(pending, predecessors);
}

void BodyReader::readInputsOf(const PendingPhi& pending, Predecessors& predecessors) {
  const Operand phi = pending.phi;
  predecessors.enter(function_[scalarOf(phi, 0)].block);
  const auto readPredecessor = [&] {
    in_.expect(',');
    const char* start = in_.position();
    const BlockId from = readDefinedLabel().last;
    if (predecessors.marks[from].precedes != predecessors.block) {
      in_.failAt(start, fmt::format("'{}' does not branch to this phi's block", wordAt(start)));
    }
    return from;
  };

  in_.moveTo(pending.inputs);
  values_.clear();
  blocks_.clear();
  do {
    in_.skipLineBreaks();
    in_.expect('[');
    const char* start = in_.position();
    const bool isPlain = *start == '%' || atInteger();
    if (!isPlain) {
      // The code for a constant expression belongs in the predecessor, which is named after it.
      in_.skipItem();
      builder_.insertBefore(function_.blocks[readPredecessor()].last);
      in_.moveTo(start);
    }
    const size_t firstUse = distantUses_.size();
    const Operand input = readValue(phi.type);
    const BlockId from = readPredecessor();
    for (DistantUse& use : std::span(distantUses_).subspan(firstUse)) use.block = from;
    in_.expect(']');
    Predecessors::Marks& marks = predecessors.marks[from];
    if (std::exchange(marks.feeds, &pending) == &pending) {
      // Other constants are made anew each time that they are read.
      const bool isComparable = isPlain && phi.type.isScalar() && phi.type.scalar.bits() <= 64;
      if (isComparable && values_[marks.input] != input.value()) {
        in_.failAt(start, "this phi has two different inputs for one predecessor");
      }
      continue;
    }
    marks.input = blocks_.size();
    blocks_.push_back(from);
    for (const Value value : scalarsOf(input)) values_.push_back(value);
  } while (in_.acceptOperandComma());
  if (blocks_.size() != predecessors.count) {
    in_.failAt(pending.inputs, "this phi lacks an input for one of its block's predecessors");
  }

  if (phi.type.isScalar()) return function_.setPhiInputs(phi.value(), values_, blocks_);
  const uint32_t width = types_.scalarCount(phi.type);
  Vector<Value> column(blocks_.size());
  for (uint32_t index = 0; index < width; ++index) {
    for (size_t row = 0; row < column.size(); ++row) column[row] = values_[row * width + index];
    function_.setPhiInputs(scalarOf(phi, index), column, blocks_);
  }
}

}  // namespace tenon::ll
