#include "tenon/frontends/llvm/translate/phis.h"

#include <fmt/core.h>

namespace tenon::ll {

PhiInputs::PhiInputs(Translator& translator)
    : out_(translator),
      marks_(out_.function_.blocks.size()),
      placedUses_(out_.distantUses_.size()) {
  out_.here_ = {};  // An input is used in its predecessor, which add() is told.
  links_.reserve(2 * marks_.size());
  for (const BlockId from : out_.function_.blocks.ids()) {
    for (const Edge edge : out_.function_.edges(from)) {
      links_.push_back({from, marks_[edge.target].firstLink});
      marks_[edge.target].firstLink = links_.size() - 1;
    }
  }
}

void PhiInputs::start(Operand phi) {
  phi_ = phi;
  first_ = out_.partOf(phi, 0);
  values_.clear();
  blocks_.clear();
  if (block_ == out_.function_[first_].block) return;
  block_ = out_.function_[first_].block;
  predecessorCount_ = 0;
  for (uint32_t link = marks_[block_].firstLink; link != kEnd; link = links_[link].next) {
    predecessorCount_ += std::exchange(marks_[links_[link].from].precedes, block_) != block_;
  }
}

BlockId PhiInputs::predecessorNamed(LocalName name, const char* at) {
  const auto [first, last, invoking] = out_.blockNamed(name, at);
  if (marks_[last].precedes == block_) return last;
  if (invoking && marks_[invoking].precedes == block_) return invoking;
  out_.in_.failAt(at, fmt::format("'{}' does not branch to this phi's block", out_.in_.nameAt(at)));
}

void PhiInputs::add(Operand input, BlockId from, bool isPlain, const char* at) {
  while (placedUses_ < out_.distantUses_.size()) out_.distantUses_[placedUses_++].block = from;
  Marks& marks = marks_[from];
  if (std::exchange(marks.feeds, first_) == first_) {
    const bool isComparable = isPlain && input.type.isScalar() && input.type.scalar.bits() <= 64;
    if (!isComparable || values_[marks.input] == input.value()) return;
    out_.in_.failAt(at, "this phi has two different inputs for one predecessor");
  }
  marks.input = blocks_.size();
  blocks_.push_back(from);
  if (input.type.isScalar()) return values_.push_back(input.value());
  out_.builder_.insertBefore(out_.function_.blocks[from].last);
  out_.appendParts(values_, input);
}

void PhiInputs::finish(const char* at) {
  if (blocks_.size() != predecessorCount_) {
    out_.in_.failAt(at, "this phi lacks an input for one of its block's predecessors");
  }
  if (phi_.type.isScalar()) return out_.function_.setPhiInputs(first_, values_, blocks_);
  const uint32_t width = out_.types_.partCount(phi_.type);
  Vector<Value> column(blocks_.size());
  for (uint32_t index = 0; index < width; ++index) {
    for (size_t row = 0; row < column.size(); ++row) column[row] = values_[row * width + index];
    out_.function_.setPhiInputs(out_.partOf(phi_, index), column, blocks_);
  }
}

}  // namespace tenon::ll
