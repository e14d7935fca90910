// The label buffer that every target shares.
//
// Most operations have the same bytes wherever they land, so one pass encodes those back to back,
// and leaves a gap for each operation with a label and for each run of padding. Relaxation then
// works on the gaps alone: every branch starts short, and grows if it cannot reach. A last pass
// copies the fixed bytes apart and fills the gaps.
#include "tenon/targets/emit/assembler.h"

#include <algorithm>
#include <array>

#include <fmt/core.h>
#include "tenon/targets/emit/exception_table.h"
#include "tenon/targets/emit/inline_assembly.h"
#include "tenon/targets/emit/line_tracker.h"

namespace tenon {
namespace {

/// Each round can make just one more branch grow, so a function that needs more rounds than this
/// settles for a safe estimate. Real code needs two to five.
constexpr unsigned kExactRounds = 24;
constexpr size_t kUsualBytesPerOperation = 6;
constexpr size_t kSpareBytes = 16 * Encoding::kMaxBytes;

/// A point in the code, in terms that relaxation does not change.
struct Position {
  static constexpr uint32_t kUnbound = UINT32_MAX;
  uint32_t fixedBytes = kUnbound;
  uint32_t gapsBefore = 0;
};

/// An operation that names a label, inline assembly, or the padding before an aligned label.
struct Gap {
  Operation* operation;
  uint32_t fixedBytes;
  uint32_t size;
  uint32_t alignment = 0;  ///< Of padding.
  Position label;          ///< Where the operation leads, once all labels are bound.

  bool isPadding() const { return alignment != 0; }
};

class Assembler {
 public:
  Assembler(CodeList& code, const Target& target)
      : code_(code), source_(*code.function->source), target_(target), labels_(code.labelCount) {}

  FunctionCode run() {
    result_.symbol = source_.symbol;
    result_.sourceLocation = source_.sourceLocation;
    result_.isCold = source_.isCold;
    result_.signsWithSecondKey = source_.signing().usesSecondKey;
    result_.alignment = std::max(target_.format.functionAlignment,
                                 source_.module->symbols[source_.symbol].alignment);
    for (const SeparateSave& save : code_.function->separateSaves)
      result_.savedSeparately.add(save.reg);
    result_.literals = code_.function->literals;
    encodeFixedBytes();
    relax();
    if (hasAssembly_) {
      resolvePositions();
      return std::move(result_);
    }
    if (offsetOf(here()) > target_.format.longestFunction) {
      throw source_.error(
          fmt::format("its code is longer than the {} bytes that a branch can cross",
                      target_.format.longestFunction));
    }
    shiftRelocations();
    fillGaps();
    resolvePositions();
    return std::move(result_);
  }

 private:
  Position here() const { return {fixedSize_, static_cast<uint32_t>(gaps_.size())}; }
  uint32_t offsetOf(Position position) const {
    return position.fixedBytes + gapBytesBefore_[position.gapsBefore];
  }
  uint32_t offsetOfGap(size_t gap) const { return gaps_[gap].fixedBytes + gapBytesBefore_[gap]; }
  bool isBound(LabelId label) const {
    return label.index < labels_.size() && labels_[label].fixedBytes != Position::kUnbound;
  }
  Position positionOf(LabelId label) const {
    if (!isBound(label)) throw source_.internalError("code refers to an unbound label");
    return labels_[label];
  }
  uint32_t offsetOf(LabelId label) const { return offsetOf(positionOf(label)); }
  int64_t distanceOf(size_t gap) const {
    return int64_t{offsetOf(gaps_[gap].label)} - offsetOfGap(gap);
  }

  void encodeFixedBytes() {
    fixed_.resizeUnset(code_.operations.size() * kUsualBytesPerOperation + kSpareBytes);
    gaps_.reserve(code_.operations.size() / 4);
    result_.relocations.reserve(code_.function->calls.size());
    LineTracker lines(source_);
    if (lines.start()) note(result_.lines, linePositions_, lines.current());
    const bool isDescribed = !code_.isDescribed.empty();
    if (!isDescribed && !source_.module->keepsLocations) return add(code_.operations);
    for (Operation& operation : code_.operations) {
      if (isDescribed) operationPositions_.push_back(here());
      if (!operation.is(generic::kLabel, generic::kUnwind) && lines.advance(operation))
        note(result_.lines, linePositions_, lines.current());
      add({&operation, 1});
    }
    if (isDescribed) operationPositions_.push_back(here());
  }

  template <class T>
  void note(std::vector<FunctionCode::At<T>>& notes, Vector<Position>& positions, T what) {
    notes.push_back({0, what});
    positions.push_back(here());
  }

  void bind(Operation& label) {
    if (const auto alignment = static_cast<uint32_t>(label.immediate); alignment > 1) {
      gaps_.push_back({&label, fixedSize_, 0, alignment});
      result_.alignment = std::max(result_.alignment, alignment);
    }
    labels_[label.symbolic.label()] = here();
  }

  void add(std::span<Operation> operations) {
    const Target& target = target_;
    while (!operations.empty()) {
      // As many as are sure to fit, so that the loop need not look.
      if (fixed_.size() - fixedSize_ < Encoding::kMaxBytes) fixed_.resizeUnset(fixed_.size() * 2);
      const size_t count =
          std::min(operations.size(), (fixed_.size() - fixedSize_) / Encoding::kMaxBytes);
      Encoding out(fixed_.data(), fixed_.data() + fixedSize_, result_.relocations);
      for (Operation& operation : operations.first(count)) {
        if (operation.symbolic.isLabel() || operation.symbolic.isAssembly() ||
            operation.is(generic::kUnwind)) {
          fixedSize_ = out.size();
          addUnfixed(operation);
        } else {
          target.encode(operation, out);
        }
      }
      fixedSize_ = out.size();
      operations = operations.subspan(count);
    }
  }

  void addUnfixed(Operation& operation) {
    if (operation.is(generic::kLabel)) return bind(operation);
    if (operation.is(generic::kUnwind))
      return note(result_.unwindRules, unwindPositions_, UnwindRule::of(operation));
    hasAssembly_ |= operation.symbolic.isAssembly();
    gaps_.push_back({&operation, fixedSize_, sizeOf(operation)});
  }

  uint32_t sizeOf(const Operation& operation) {
    if (operation.symbolic.isAssembly())
      return sizeBoundOf(code_.function->assemblies[operation.symbolic.assembly()]);
    std::array<uint8_t, Encoding::kMaxBytes> scratch;
    Encoding out(scratch.data(), scratch.data(), result_.relocations);
    target_.encode(operation, out);
    return out.size();
  }

  uint32_t farSizeOf(Operation operation) {
    while (!operation.has(machine_trait::kFar)) target_.lengthen(operation);
    return sizeOf(operation);
  }

  void relax() {
    gapBytesBefore_.resize(gaps_.size() + 1);
    growing_.reserve(gaps_.size());
    for (uint32_t i = 0; Gap& gap : gaps_) {
      const Operation& operation = *gap.operation;
      if (!gap.isPadding() && operation.symbolic.isLabel()) {
        gap.label = positionOf(operation.symbolic.label());
        if (!operation.has(machine_trait::kFar)) growing_.push_back(i);
      }
      ++i;
    }
    for (unsigned round = 1;; ++round) {
      if (round == kExactRounds) {
        layOutWorstCase();
        growUnreaching();
      }
      layOut();
      if (!growUnreaching()) return;
    }
  }

  void layOut() {
    uint32_t total = 0;
    uint32_t* before = gapBytesBefore_.data();
    for (Gap& gap : gaps_) {
      const uint32_t offset = gap.fixedBytes + total;
      if (gap.isPadding()) gap.size = alignUp(offset, gap.alignment) - offset;
      *++before = total += gap.size;
    }
  }

  /// A branch that reaches in this layout reaches in every other.
  void layOutWorstCase() {
    for (size_t i = 0; i < gaps_.size(); ++i) {
      const Gap& gap = gaps_[i];
      const uint32_t most = gap.isPadding() ? gap.alignment : farSizeOf(*gap.operation);
      gapBytesBefore_[i + 1] = gapBytesBefore_[i] + most;
    }
  }

  /// Whether any branch grew.
  bool growUnreaching() {
    bool grew = false;
    size_t kept = 0;
    for (const uint32_t number : growing_) {
      Operation& operation = *gaps_[number].operation;
      while (!operation.has(machine_trait::kFar) &&
             !target_.reaches(operation, distanceOf(number))) {
        target_.lengthen(operation);
        gaps_[number].size = sizeOf(operation);
        grew = true;
      }
      growing_[kept] = number;
      kept += !operation.has(machine_trait::kFar);
    }
    growing_.resize(kept);
    return grew;
  }

  void shiftRelocations() {
    size_t gapsBefore = 0;
    for (CodeRelocation& relocation : result_.relocations) {
      while (gapsBefore < gaps_.size() && gaps_[gapsBefore].fixedBytes <= relocation.offset) {
        ++gapsBefore;
      }
      relocation.offset += gapBytesBefore_[gapsBefore];
    }
  }

  void fillGaps() {
    Vector<uint8_t> bytes;
    const uint32_t size = offsetOf(here());
    bytes.resizeUnset(size + Encoding::kMaxBytes);
    uint8_t* cursor = bytes.data();
    const uint8_t* uncopied = fixed_.data();
    for (size_t i = 0; i < gaps_.size(); ++i) {
      const Gap& gap = gaps_[i];
      const uint8_t* runEnd = fixed_.data() + gap.fixedBytes;
      cursor = std::copy(uncopied, runEnd, cursor);
      uncopied = runEnd;
      Encoding out(bytes.data(), cursor, result_.relocations);
      if (!gap.isPadding()) {
        out.labelDistance = distanceOf(i);
        target_.encode(*gap.operation, out);
      } else if (gap.size != 0) {
        target_.encodePadding(gap.size, out);
      }
      cursor += gap.size;
      if (bytes.data() + out.size() != cursor) {
        throw source_.internalError("an instruction changed its size after relaxation");
      }
    }
    std::copy_n(uncopied, fixed_.data() + fixedSize_ - uncopied, cursor);
    result_.bytes.assign(bytes.data(), bytes.data() + size);
  }

  void resolvePositions() {
    result_.offsets.reserve(operationPositions_.size());
    for (const Position position : operationPositions_)
      result_.offsets.push_back(offsetOf(position));
    for (size_t i = 0; i < linePositions_.size(); ++i) {
      result_.lines[i].offset = offsetOf(linePositions_[i]);
    }
    for (size_t i = 0; i < unwindPositions_.size(); ++i) {
      result_.unwindRules[i].offset = offsetOf(unwindPositions_[i]);
    }
    // Data may still hold the address of a block that is gone. Nothing jumps there.
    for (const Label& named : code_.function->labels) {
      const LabelId label(named.block.index);
      result_.labels.push_back({isBound(label) ? offsetOf(label) : 0, named.symbol});
    }
    for (const StackMap& map : code_.stackMaps) {
      result_.stackMaps.push_back({offsetOf(map.returnAddress), map.words});
    }
    if (code_.exceptions.personality) {
      result_.exceptions = code_.exceptions;
      result_.exceptionTableStart =
          encodeExceptionTable(code_.exceptions, [&](LabelId label) { return offsetOf(label); });
    }
    for (const Vector<LabelId>& table : code_.tables) {
      std::vector<uint32_t>& offsets = result_.tables.emplace_back();
      offsets.reserve(table.size());
      for (const LabelId label : table) offsets.push_back(offsetOf(label));
    }
  }

  CodeList& code_;
  const Function& source_;
  const Target& target_;
  FunctionCode result_;

  Vector<uint8_t> fixed_;
  uint32_t fixedSize_ = 0;
  bool hasAssembly_ = false;
  Vector<Gap> gaps_;
  Vector<uint32_t> gapBytesBefore_;  ///< For each gap, and for the end.
  Vector<uint32_t> growing_;         ///< The gaps whose operations have a longer form.
  IdVector<LabelId, Position> labels_;
  Vector<Position> linePositions_;
  Vector<Position> operationPositions_;
  Vector<Position> unwindPositions_;
};

}  // namespace

FunctionCode assemble(CodeList& code, const Target& target) {
  return Assembler(code, target).run();
}

}  // namespace tenon
