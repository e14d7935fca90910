// Peephole improvements to finished code, each of which makes one instruction out of two:
//
// - neighbouring loads or stores become ldp or stp;
// - a step of a base register joins an access, as a pre- or post-index;
// - a compare joins the arithmetic before it, or is dropped if the flags already hold its answer;
// - an adrp or a move is dropped if its register already holds the value.
//
// Flags are dead at each label and branch.
#include <algorithm>
#include <cstdlib>

#include "tenon/targets/aarch64/immediates.h"
#include "tenon/targets/aarch64/instructions.h"
#include "tenon/targets/aarch64/target.h"
#include "tenon/targets/emit/peephole.h"

namespace tenon::aarch64 {
namespace {

using generic::kErased;
using machine_trait::kPinned;
using machine_trait::kSpill;

/// Nothing moves across these.
constexpr Effects kWalls = effect::kLeaves | effect::kCalls | effect::kBarrier;
constexpr Effects kFlags = effect::kReadsFlags | effect::kWritesFlags;

bool isStore(const Operation& op) { return kShapes[op.opcode].has(effect::kStores); }
bool storesZero(const Operation& op) { return op.opcode == kStr && op.registers[0] == kZero; }
bool isPair(const Operation& op) { return op.opcode == kLdp || op.opcode == kStp; }
bool transfers(const Operation& access, Register reg) {
  return access.registers[0] == reg || (isPair(access) && access.registers[1] == reg);
}

/// A plain load or store, or a pair of them, at a base and an offset.
bool isMovableAccess(const Operation& op) {
  return kShapes[op.opcode].has(effect::kLoads | effect::kStores) && !op.has(kPinned) &&
         op.modifier == kDirect && !op.index && !op.symbolic;
}

/// The stack pointer stands for the zero register too.
[[gnu::always_inline]] inline Footprint footprintOf(const Operation& op) {
  Footprint footprint(op, kShapes[op.opcode]);
  const bool isStepped = op.hasMemory() && (op.modifier == kPreIndex || op.modifier == kPostIndex);
  if (isStepped) footprint.written.add(op.base);
  return footprint;
}

/// Whether two instructions, of which the first is a movable access, may change places.
bool commute(const Operation& access, const Operation& other) {
  if (other.is(kErased) || !other.hasMemory()) return true;
  if (other.has(kPinned)) return false;
  if ((!isStore(access) && !isStore(other)) || access.has(kSpill) != other.has(kSpill)) return true;
  if (!isMovableAccess(other) || other.base != access.base) return false;
  const auto end = [](const Operation& op) {
    return op.offset + op.width * kShapes[op.opcode].registerCount;
  };
  return end(access) <= other.offset || end(other) <= access.offset;
}

/// How much `op` adds to `base`, if that is all that it does.
std::optional<int32_t> stepOf(const Operation& op, Register base) {
  if ((op.opcode != kAddImm && op.opcode != kSubImm) || op.width != 8 || op.symbolic ||
      op.registers[0] != base || op.registers[1] != base) {
    return std::nullopt;
  }
  return static_cast<int32_t>(op.opcode == kAddImm ? op.immediate : -op.immediate);
}

/// Makes `access` add `step` to its base. `offset` is the address accessed, from the old base.
bool takeStep(Operation& access, int32_t offset, int32_t step) {
  if ((offset != 0 && offset != step) || transfers(access, access.base)) return false;
  if (!(isPair(access) ? isPairOffset(step, access.width) : isUnscaledOffset(step))) return false;
  access.modifier = offset == 0 ? kPostIndex : kPreIndex;
  access.offset = step;
  return true;
}

/// The form of `op` that also sets the flags, or its own opcode.
MachineOpcode flagSettingForm(const Operation& op) {
  if (op.registers[0] == kStackPointer || op.symbolic) return op.opcode;
  switch (op.opcode) {
    case kAdd: return kAdds;
    case kSub: return kSubs;
    case kAnd: return kAnds;
    case kAddImm: return kAddsImm;
    case kSubImm: return kSubsImm;
    case kAndImm: return kAndsImm;
    default: return op.opcode;
  }
}

class Improver : PeepholeWindow<footprintOf> {
 public:
  Improver(CodeList& code, bool mayMisalign) : PeepholeWindow(code), mayMisalign_(mayMisalign) {}

  void run() {
    countJumps();
    for (Operation& op : code_.operations) {
      const Shape& shape = kShapes[op.opcode];
      if (shape.has(effect::kLoads | effect::kStores)) {
        while (op.is(kLdr, kStr) && isMovableAccess(op) && pair(op)) continue;
        if (isMovableAccess(op) && op.base != kStackPointer) takeEarlierStep(op);
      } else if (op.is(kAddImm, kSubImm)) {
        giveStepToEarlierAccess(op);
      } else if (shape.has(effect::kCompares)) {
        if (isRepeat(op) || joinEarlierArithmetic(op)) erase(op);
      } else if (op.is(kAdrp)) {
        if (isRepeat(op)) erase(op);
      } else if (op.is(kMovImm) || (op.is(kMov) && op.width == 8 && op.registers[1] != kZero)) {
        if (isRedundant(op)) erase(op);
      }
    }
    code_.dropErased();
  }

 private:
  // Pairs.

  /// True if `first` has become a wider access, which may pair again.
  bool pair(Operation& first) {
    if (first.width < 4 && !storesZero(first)) return false;
    if (!isStore(first) && first.registers[0] == first.base) return false;
    Footprint between;
    Operation* second = findAfter(first, kWalls, [&](const Operation& op, const Footprint& own) {
      if (between.written.contains(first.base) || areNeighbours(first, op)) return true;
      between |= own;
      return false;
    });
    if (second == nullptr || between.written.contains(first.base)) return false;
    const auto canCross = [&](const Operation& access) {
      const Register value = access.registers[0];
      return !(isStore(access) ? between.written.contains(value) : between.touches(value)) &&
             std::all_of(&first + 1, second, [&](const auto& op) { return commute(access, op); });
    };
    if (canCross(*second)) {
      join(first, *second);
    } else if (canCross(first)) {
      join(*second, first);
    }
    return second->is(kErased) && first.is(kStr);
  }

  /// Two narrow stores of zero become one store, and not a pair.
  bool canWiden(const Operation& a, const Operation& b) const {
    return mayMisalign_ && a.width < 8 && storesZero(a) && storesZero(b) &&
           isAccessOffset(std::min(a.offset, b.offset), a.width * 2);
  }

  bool areNeighbours(const Operation& a, const Operation& b) const {
    if (a.opcode != b.opcode || a.width != b.width || a.base != b.base || !reportAlike(a, b) ||
        !isMovableAccess(b) || std::abs(int64_t{a.offset} - b.offset) != a.width) {
      return false;
    }
    return canWiden(a, b) || (a.width >= 4 && isPairOffset(std::min(a.offset, b.offset), a.width) &&
                              a.registers[0].isFloat() == b.registers[0].isFloat() &&
                              (isStore(a) || a.registers[0] != b.registers[0]));
  }

  void join(Operation& kept, Operation& moved) {
    const bool isLower = kept.offset < moved.offset;
    if (canWiden(kept, moved)) {
      kept.width *= 2;
    } else {
      kept.opcode = isStore(kept) ? kStp : kLdp;
      kept.registers = {(isLower ? kept : moved).registers[0],
                        (isLower ? moved : kept).registers[0]};
    }
    kept.offset = std::min(kept.offset, moved.offset);
    erase(moved);
  }

  /// Nothing moves across a label, or an unwind rule that may speak of its register.
  Operation* findInBlock(Operation& from, Effects walls, auto stops) const {
    Operation* found = findBefore(from, walls, stops);
    const auto isMark = [](const Operation& op) {
      return op.is(generic::kLabel, generic::kUnwind);
    };
    return found != nullptr && std::none_of(found, &from, isMark) ? found : nullptr;
  }

  // Steps.

  Operation* lastToTouch(Register reg, Operation& from) const {
    return findInBlock(from, kWalls,
                       [&](const Operation&, const Footprint& own) { return own.touches(reg); });
  }

  /// The accesses between the one that takes the step and the step itself get new offsets.
  void giveStepToEarlierAccess(Operation& addition) {
    const Register base = addition.registers[0];
    const auto step = stepOf(addition, base);
    if (!step || base == kStackPointer) return;
    Operation* op = &addition;
    for (unsigned passed = 0; passed < kSize && (op = lastToTouch(base, *op)); ++passed) {
      if (!isMovableAccess(*op) || op->base != base || transfers(*op, base)) return;
      if (takeStep(*op, op->offset, *step)) {
        while (++op != &addition) op->offset -= op->base == base ? *step : 0;
        return erase(addition);
      }
      if (!(isPair(*op) ? isPairOffset : isAccessOffset)(op->offset - *step, op->width)) return;
    }
  }

  void takeEarlierStep(Operation& access) {
    Operation* op = lastToTouch(access.base, access);
    const auto step = op != nullptr ? stepOf(*op, access.base) : std::nullopt;
    if (step && takeStep(access, access.offset + *step, *step)) erase(*op);
  }

  // Flags.

  /// Whether `compare` is `arithmetic` without its result.
  static bool computesSame(const Operation& compare, const Operation& arithmetic) {
    Operation twin = arithmetic;
    twin.registers = {arithmetic.registers[1], arithmetic.registers[2]};
    switch (arithmetic.opcode) {
      case kSub: twin.opcode = kCmp; break;
      case kSubImm: twin.opcode = kCmpImm; break;
      case kAddImm: twin.opcode = kCmnImm; break;
      case kAndImm: twin.opcode = kTstImm; break;
      default: return false;
    }
    return flagSettingForm(arithmetic) != arithmetic.opcode && areSame(compare, twin);
  }

  bool joinEarlierArithmetic(Operation& compare) {
    const RegisterSet compared = footprintOf(compare).read;
    Operation* op =
        findInBlock(compare, kWalls | kFlags, [&](const Operation& each, const Footprint& own) {
          return !(own.written & compared).empty() || computesSame(compare, each);
        });
    if (op == nullptr || flagSettingForm(*op) == op->opcode) return false;
    const bool feedsIt = compared.contains(op->registers[0]);
    const bool isWithZero = compare.is(kCmpImm) && compare.immediate == 0;
    if (feedsIt && !(isWithZero && op->width == compare.width && retargetReader(compare, *op)))
      return false;
    op->opcode = flagSettingForm(*op);
    return true;
  }

  /// Changes the one reader of the flags of `compare`, which is with zero, to suit those of
  /// `arithmetic`, if it can be. An and clears V, as the comparison does.
  bool retargetReader(Operation& compare, const Operation& arithmetic) {
    // There is none if layout has dropped a branch whose two ways meet.
    Operation* reader = findAfter(
        compare, effect::kWritesFlags,
        [](const Operation&, const Footprint& own) { return own.has(effect::kReadsFlags); });
    if (reader == nullptr) return false;
    const Cond cond = conditionOf(*reader);
    const auto instead = byZeroAndSign(cond);
    if (instead) reader->modifier = condElseFlags(*instead, flagsOf(*reader));
    return instead || ((cond == kGt || cond == kLe) && arithmetic.is(kAnd, kAndImm));
  }

  const bool mayMisalign_;
};

}  // namespace

void Aarch64::improve(CodeList& code) const { Improver(code, !isStrictlyAligned).run(); }

}  // namespace tenon::aarch64
