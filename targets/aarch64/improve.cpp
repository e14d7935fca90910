// Peephole improvements to finished code, each of which makes one instruction out of two:
//
// - neighbouring loads or stores become ldp or stp;
// - a step of a base register joins an access, as a pre- or post-index;
// - a compare joins the arithmetic before it, or is dropped if the flags already hold its answer;
// - an adrp is dropped if its register already holds that page.
//
// Each looks at a few instructions of straight-line code. Nothing here knows which registers are
// live, so every register keeps the value that it had. Flags are dead at each label and branch.
#include <algorithm>
#include <cstdlib>

#include "tenon/targets/aarch64/immediates.h"
#include "tenon/targets/aarch64/instructions.h"
#include "tenon/targets/aarch64/target.h"

namespace tenon::aarch64 {
namespace {

constexpr ptrdiff_t kWindow = 8;
using generic::kErased;

bool isStepped(const Operation& op) {
  return op.hasMemory() && (op.modifier == kPreIndex || op.modifier == kPostIndex);
}
bool isStore(const Operation& op) { return op.opcode == kStr || op.opcode == kStp; }
bool storesZero(const Operation& op) { return op.opcode == kStr && op.registers[0] == kZero; }
bool isPair(const Operation& op) { return op.opcode == kLdp || op.opcode == kStp; }
bool transfers(const Operation& access, Register reg) {
  return access.registers[0] == reg || (isPair(access) && access.registers[1] == reg);
}

/// A plain load or store, or a pair of them, at a base and an offset.
bool isMovableAccess(const Operation& op) {
  return op.opcode >= kLdr && op.opcode <= kStp && op.immediate != kPinned &&
         op.modifier == kDirect && !op.index && !op.reference;
}

/// Nothing moves across these.
bool isBarrier(const Operation& op) {
  if (op.opcode < generic::kFirstTargetOpcode) return op.opcode != kErased;
  return op.opcode >= kB || (op.opcode >= kLdar && op.opcode <= kDmbLoads);
}

/// What a run of instructions reads and writes. The stack pointer stands for the zero register too.
struct Effects {
  RegisterSet read;
  RegisterSet written;
  bool touchesFlags = false;

  Effects() = default;
  explicit Effects(const Operation& op) { add(op); }

  void add(const Operation& op) {
    if (op.opcode < generic::kFirstTargetOpcode) return;
    const Row& row = rowOf(op.opcode);
    for (unsigned n = 0; n < row.registerCount; ++n) {
      (n < row.resultCount ? written : read).add(op.registers[n]);
    }
    if (row.isTied) read.add(op.registers[0]);
    read |= RegisterSet::of({op.base, op.index});
    if (isStepped(op)) written.add(op.base);
    touchesFlags |= row.flags != FlagUse::None;
  }
  bool touches(Register reg) const { return (read | written).contains(reg); }
};

/// Whether two instructions, of which the first is a movable access, may change places.
bool commute(const Operation& access, const Operation& other) {
  if (other.opcode == kErased || !other.hasMemory()) return true;
  if (other.immediate == kPinned) return false;
  if (!isStore(access) && !isStore(other)) return true;
  // No pointer leads to a spill slot.
  const auto [lesser, greater] = std::minmax(access.cause, other.cause);
  if (lesser <= Cause::Local && greater >= Cause::CallerSave && greater <= Cause::Reload) {
    return true;
  }
  if (!isMovableAccess(other) || other.base != access.base) return false;
  const auto end = [](const Operation& op) {
    return op.offset + op.width * rowOf(op.opcode).registerCount;
  };
  return end(access) <= other.offset || end(other) <= access.offset;
}

/// How much `op` adds to `base`, if that is all that it does.
std::optional<int32_t> stepOf(const Operation& op, Register base) {
  if ((op.opcode != kAddImm && op.opcode != kSubImm) || op.width != 8 || op.reference ||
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

bool areSame(const Operation& a, const Operation& b) {
  const unsigned count = rowOf(a.opcode).registerCount;
  return a.opcode == b.opcode && a.width == b.width && a.modifier == b.modifier &&
         a.immediate == b.immediate && a.reference == b.reference && a.offset == b.offset &&
         std::equal(a.registers.begin(), a.registers.begin() + count, b.registers.begin());
}

/// The form of `op` that also sets the flags, or its own opcode.
MachineOpcode flagSettingForm(const Operation& op) {
  if (op.registers[0] == kStackPointer || op.reference) return op.opcode;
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

/// Whether `compare` is `arithmetic` without its result.
bool computesSame(const Operation& compare, const Operation& arithmetic) {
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

class Improver {
 public:
  explicit Improver(CodeList& code)
      : code_(code), begin_(code.operations.data()), end_(begin_ + code.operations.size()) {}

  void run() {
    findJoins();
    for (Operation* op = begin_; op != end_; ++op) {
      switch (op->opcode) {
        case kLdr:
        case kStr:
          while (isMovableAccess(*op) && pair(op)) continue;
          [[fallthrough]];
        case kLdrsW:
        case kLdrsX:
        case kLdp:
        case kStp:
          if (isMovableAccess(*op) && op->base != kStackPointer) takeEarlierStep(op);
          break;
        case kAddImm:
        case kSubImm: giveStepToEarlierAccess(op); break;
        case kCmp:
        case kCmpExt:
        case kCmpImm:
        case kCmnImm:
        case kTst:
        case kTstImm:
        case kFcmp:
        case kFcmpZero:
          if (!dropRepeat(op) && !joinEarlierArithmetic(op)) joinLaterArithmetic(op);
          break;
        case kAdrp: dropRepeat(op); break;
        default: break;
      }
    }
    code_.dropErased();
  }

 private:
  Operation* windowEnd(Operation* op) const { return op + std::min(kWindow + 1, end_ - op); }
  Operation* windowStart(Operation* op) const { return op - std::min(kWindow, op - begin_); }
  /// The instruction before `op`; null at `start`, or if that is a barrier.
  static Operation* before(Operation* op, const Operation* start) {
    return op == start || isBarrier(op[-1]) ? nullptr : op - 1;
  }

  /// Finds the labels that are reached other than by falling into them.
  void findJoins() {
    isJoin_ = code_.indirectTargets();
    for (const Operation& op : code_.operations) {
      if (op.opcode != generic::kLabel && op.reference.is(Reference::Kind::Label)) {
        isJoin_[op.reference.label()] = true;
      }
    }
  }

  // Pairs.

  /// True if `first` has become a wider access, which may pair again.
  bool pair(Operation* first) {
    if (first->width < 4 && !storesZero(*first)) return false;
    if (!isStore(*first) && first->registers[0] == first->base) return false;
    Effects between;
    for (Operation* second = first + 1; second != windowEnd(first); ++second) {
      if (isBarrier(*second) || between.written.contains(first->base)) break;
      if (areNeighbours(*first, *second)) {
        if (canCross(*second, between, first, second)) {
          join(first, second);
          return first->opcode == kStr;
        }
        if (canCross(*first, between, first, second)) join(second, first);
        break;
      }
      between.add(*second);
    }
    return false;
  }

  /// Two narrow stores of zero become one store, and not a pair.
  static bool canWiden(const Operation& a, const Operation& b) {
    return a.width < 8 && storesZero(a) && storesZero(b) &&
           isAccessOffset(std::min(a.offset, b.offset), a.width * 2);
  }

  static bool areNeighbours(const Operation& a, const Operation& b) {
    if (a.opcode != b.opcode || a.width != b.width || a.base != b.base || a.cause != b.cause ||
        !isMovableAccess(b) || std::abs(int64_t{a.offset} - b.offset) != a.width) {
      return false;
    }
    return canWiden(a, b) || (a.width >= 4 && isPairOffset(std::min(a.offset, b.offset), a.width) &&
                              a.registers[0].isFloat() == b.registers[0].isFloat() &&
                              (isStore(a) || a.registers[0] != b.registers[0]));
  }

  /// Whether `access` may move over what lies between `first` and `last`, which has these
  /// `effects`.
  static bool canCross(const Operation& access, const Effects& effects, const Operation* first,
                       const Operation* last) {
    const Register value = access.registers[0];
    if (isStore(access) ? effects.written.contains(value) : effects.touches(value)) return false;
    return std::all_of(first + 1, last, [&](const Operation& op) { return commute(access, op); });
  }

  static void join(Operation* kept, Operation* moved) {
    const bool isLower = kept->offset < moved->offset;
    const Register low = (isLower ? kept : moved)->registers[0];
    const Register high = (isLower ? moved : kept)->registers[0];
    if (canWiden(*kept, *moved)) {
      kept->width *= 2;
    } else {
      kept->opcode = isStore(*kept) ? kStp : kLdp;
      kept->registers = {low, high};
    }
    kept->offset = std::min(kept->offset, moved->offset);
    moved->opcode = kErased;
  }

  // Steps.

  /// The accesses between the one that takes the step and the step itself get new offsets.
  void giveStepToEarlierAccess(Operation* addition) {
    const Register base = addition->registers[0];
    const auto step = stepOf(*addition, base);
    if (!step || base == kStackPointer) return;
    const Operation* start = windowStart(windowStart(addition));
    for (Operation* op = before(addition, start); op; op = before(op, start)) {
      if (!Effects(*op).touches(base)) continue;
      if (!isMovableAccess(*op) || op->base != base || transfers(*op, base)) return;
      if (takeStep(*op, op->offset, *step)) {
        while (++op != addition) op->offset -= op->base == base ? *step : 0;
        addition->opcode = kErased;
        return;
      }
      const int32_t offset = op->offset - *step;
      if (!(isPair(*op) ? isPairOffset : isAccessOffset)(offset, op->width)) return;
    }
  }

  void takeEarlierStep(Operation* access) {
    const Operation* start = windowStart(access);
    for (Operation* op = before(access, start); op; op = before(op, start)) {
      if (!Effects(*op).touches(access->base)) continue;
      const auto step = stepOf(*op, access->base);
      if (step && takeStep(*access, access->offset + *step, *step)) op->opcode = kErased;
      return;
    }
  }

  // Flags and pages.

  /// Erases `repeat` if it ran on the only way here, and what it reads and writes is unchanged.
  bool dropRepeat(Operation* repeat) {
    const Effects own(*repeat);
    for (Operation* op = repeat; op != windowStart(repeat);) {
      --op;
      if (op->opcode == generic::kLabel && isJoin_[op->reference.label()]) return false;
      if (op->opcode < generic::kFirstTargetOpcode) continue;
      if (areSame(*op, *repeat)) {
        repeat->opcode = kErased;
        return true;
      }
      if (isBarrier(*op) && !op->has(machine_trait::kBranch)) return false;
      if (own.touchesFlags && rowOf(op->opcode).writesFlags()) return false;
      if (!(Effects(*op).written & (own.read | own.written)).empty()) return false;
    }
    return false;
  }

  bool joinEarlierArithmetic(Operation* compare) {
    const Effects own(*compare);
    const bool isWithZero = compare->opcode == kCmpImm && compare->immediate == 0;
    const Operation* start = windowStart(compare);
    for (Operation* op = before(compare, start); op; op = before(op, start)) {
      const Effects effects(*op);
      if (effects.touchesFlags) return false;
      const bool feedsIt = !(effects.written & own.read).empty();
      if (feedsIt ? isWithZero && op->width == compare->width &&
                        flagSettingForm(*op) != op->opcode && retargetReader(compare, *op)
                  : computesSame(*compare, *op)) {
        op->opcode = flagSettingForm(*op);
        compare->opcode = kErased;
        return true;
      }
      if (feedsIt) return false;
    }
    return false;
  }

  void joinLaterArithmetic(Operation* compare) {
    const Effects own(*compare);
    for (Operation* op = compare + 1; op != windowEnd(compare) && !isBarrier(*op); ++op) {
      if (computesSame(*compare, *op)) {
        op->opcode = flagSettingForm(*op);
        compare->opcode = kErased;
        return;
      }
      const Effects effects(*op);
      if (effects.touchesFlags || !(effects.written & own.read).empty()) return;
    }
  }

  /// `arithmetic` sets N and Z as the `compare` of its result with zero does, but not C, and V only
  /// if it is an and. Changes the one reader of the flags to suit, if it can be.
  bool retargetReader(Operation* compare, const Operation& arithmetic) {
    const bool clearsOverflow = arithmetic.opcode == kAnd || arithmetic.opcode == kAndImm;
    for (Operation* op = compare + 1; op != windowEnd(compare); ++op) {
      if (op->opcode == kErased) continue;
      if (op->opcode < generic::kFirstTargetOpcode) return false;
      if (!rowOf(op->opcode).readsFlags()) continue;
      switch (op->modifier) {
        case kEq:
        case kNe: return true;
        case kLt: op->modifier = kMi; return true;
        case kGe: op->modifier = kPl; return true;
        case kGt:
        case kLe: return clearsOverflow;
        default: return false;
      }
    }
    return false;
  }

  CodeList& code_;
  Operation* begin_;
  Operation* end_;
  IdVector<LabelId, Flag> isJoin_;
};

}  // namespace

void Aarch64::improve(CodeList& code) const { Improver(code).run(); }

}  // namespace tenon::aarch64
