// The window through which a target's peepholes see finished code: a few instructions that always
// run in a row, and what each reads and writes.
//
// Nothing here knows which registers are live, so a peephole keeps the value of every register.
#pragma once

#include <algorithm>

#include "tenon/ir/machine/code_list.h"
#include "tenon/targets/shape.h"

namespace tenon {

/// What some instructions do to the registers and the flags.
struct Footprint {
  RegisterSet read;
  RegisterSet written;
  Effects effects = 0;

  Footprint() = default;
  /// All that the row and the memory operand show.
  Footprint(const Operation& operation, const Shape& shape) : effects(shape.effects) {
    for (unsigned n = 0; n < shape.registerCount; ++n)
      (n < shape.resultCount ? written : read) |= RegisterSet::of({operation.registers[n]});
    read |= RegisterSet::of({operation.base, operation.index});
    if (shape.isTied) read |= RegisterSet::of({operation.registers[0]});
  }

  void operator|=(const Footprint& other) {
    read |= other.read;
    written |= other.written;
    effects |= other.effects;
  }
  bool has(Effects any) const { return (effects & any) != 0; }
  bool touches(Register reg) const { return (read | written).contains(reg); }
};

/// `FootprintOf` adds what a target's rows do not show, and says kBarrier where it cannot tell.
template <Footprint (*FootprintOf)(const Operation&)>
class PeepholeWindow {
 public:
  /// How many instructions apart two that merge may be.
  static constexpr unsigned kSize = 16;

  explicit PeepholeWindow(CodeList& code)
      : code_(code), begin_(code.operations.data()), end_(begin_ + code.operations.size()) {}

  /// Lets the window see past unwind rules, and labels that are only fallen into.
  void countJumps() {
    const IdVector<LabelId, Flag> isIndirectTarget = code_.indirectTargets();
    labels_.resize(code_.labelCount);
    for (const LabelId label : labels_.ids()) labels_[label].jumps = isIndirectTarget[label];
    for (Operation& operation : code_.operations) {
      if (!operation.symbolic.isLabel()) continue;
      LabelUse& label = labelOf(operation);
      operation.is(generic::kLabel) ? void(label.place = &operation) : void(++label.jumps);
    }
  }

  /// The instruction before, or null if control may come from elsewhere.
  Operation* previous(Operation* operation) const {
    while (operation != begin_) {
      if (!isGeneric((--operation)->opcode)) return operation;
      if (labels_.empty() || isJumpedTo(*operation)) break;
    }
    return nullptr;
  }
  /// The instruction after, whatever lies in between; or null.
  Operation* next(Operation* operation) const {
    while (++operation != end_) {
      if (!isGeneric(operation->opcode)) return operation;
    }
    return nullptr;
  }

  /// The nearest instruction before `from` that `stops` accepts, given it and its footprint. Null
  /// if the search first meets one that has any of the effects `walls`, or the window's edge.
  Operation* findBefore(Operation& from, Effects walls, auto stops) const {
    Operation* earlier = &from;
    for (unsigned seen = 0; seen < kSize && (earlier = previous(earlier)); ++seen) {
      const Footprint footprint = FootprintOf(*earlier);
      if (stops(*earlier, footprint)) return earlier;
      if (footprint.has(walls)) break;
    }
    return nullptr;
  }
  /// The same forwards, and only within a block.
  Operation* findAfter(Operation& from, Effects walls, auto stops) const {
    unsigned seen = 0;
    for (Operation* later = &from + 1; later != end_ && seen < kSize; ++later) {
      if (later->is(generic::kErased)) continue;
      if (isGeneric(later->opcode)) break;
      const Footprint footprint = FootprintOf(*later);
      if (stops(*later, footprint)) return later;
      if (footprint.has(walls)) break;
      ++seen;
    }
    return nullptr;
  }

  /// Whether the same instruction ran on the only way to `repeat`, and what it reads and writes is
  /// unchanged since. So a comparison is made once for all that use it.
  bool isRepeat(Operation& repeat) const {
    // Footprints are dear, and there is seldom even a candidate.
    Operation* twin = previous(&repeat);
    for (unsigned seen = 1; twin != nullptr && !areSame(*twin, repeat); ++seen)
      twin = seen < kSize ? previous(twin) : nullptr;
    if (twin == nullptr) return false;
    const Footprint own = FootprintOf(repeat);
    const Operation* found = findBefore(
        repeat, effect::kCalls | effect::kBarrier, [&](const Operation&, const Footprint& other) {
          return !(other.written & (own.read | own.written)).empty() ||
                 other.has(own.effects & effect::kWritesFlags);
        });
    return found != nullptr && areSame(*found, repeat);
  }

  /// Whether a move puts in its register what that holds: the same constant again, or as in
  /// `mov a, b; mov b, a`. The allocator leaves those between the pieces of a split value.
  bool isRedundant(Operation& move) const {
    // Moves are many, and such a pair mostly lies close together.
    constexpr ptrdiff_t kFarthest = 6;
    const Register to = move.registers[0], from = move.registers[1];
    const Register first = from ? from : to, second = from ? to : from;
    const Operation* const farthest = &move - std::min(kFarthest, &move - begin_);
    for (const Operation* twin = &move; twin != farthest;) {
      --twin;
      if (twin->registers[0] != first || twin->registers[1] != second || !twin->is(move.opcode))
        continue;
      Operation wanted = move;
      wanted.registers = {first, second};
      const RegisterSet both = RegisterSet::of({to, from});
      return areSame(*twin, wanted) &&
             twin == findBefore(move, effect::kCalls | effect::kBarrier,
                                [&](const Operation&, const Footprint& other) {
                                  return !(other.written & both).empty();
                                });
    }
    return false;
  }

  static bool areSame(const Operation& a, const Operation& b) {
    return a.opcode == b.opcode && a.width == b.width && a.registers == b.registers &&
           a.modifier == b.modifier && a.scale == b.scale && a.immediate == b.immediate &&
           a.symbolic == b.symbolic && a.offset == b.offset && !a.hasMemory() && !b.hasMemory();
  }

 protected:
  struct LabelUse {
    Operation* place = nullptr;
    uint32_t jumps = 0;
  };

  LabelUse& labelOf(const Operation& operation) { return labels_[operation.symbolic.label()]; }
  bool isJumpedTo(const Operation& operation) const {
    return operation.is(generic::kLabel) && labels_[operation.symbolic.label()].jumps != 0;
  }
  void erase(Operation& operation) {
    if (operation.symbolic.isLabel()) --labelOf(operation).jumps;
    operation.opcode = generic::kErased;
  }

  CodeList& code_;
  Operation* const begin_;
  Operation* const end_;

 private:
  IdVector<LabelId, LabelUse> labels_;
};

}  // namespace tenon
