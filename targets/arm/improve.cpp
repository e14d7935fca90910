// Peephole improvements to the finished code, in two sweeps.
//
// The first merges an instruction into one shortly before it: a comparison into the arithmetic that
// it tests, a pointer's step into a load or store, two words' transfers into one, a return into a
// pop. The second replaces branches around short runs with conditions on the runs themselves.
//
// Nothing here knows which registers are live, so every register keeps the value that it had.
#include <algorithm>
#include <utility>

#include "tenon/targets/arm/emitter.h"
#include "tenon/targets/arm/target.h"

namespace tenon::arm {
namespace {

using generic::kErased;

/// How many instructions apart two that merge may be.
constexpr int kWindow = 6;
/// A longer run would cost more, when its condition fails, than the branch saves.
constexpr size_t kLongestRun = 2;

bool isInstruction(const Operation& operation) {
  return operation.opcode >= generic::kFirstTargetOpcode;
}
Format formatOf(const Operation& operation) { return rowOf(operation.opcode).format; }
bool isConditional(const Operation& operation) { return conditionOf(operation) != When::Always; }
bool isComparison(const Operation& operation) {
  return operation.opcode >= kTst && operation.opcode <= kCmn;
}
bool setsFlags(const Operation& operation) {
  return isComparison(operation) || operation.opcode == kVmrs ||
         (operation.modifier & kSetsFlags) != 0;
}
bool readsCarry(const Operation& operation) {
  return operation.opcode >= kAdc && operation.opcode <= kRsc;
}
bool isCall(const Operation& operation) {
  return operation.opcode == kBl || operation.opcode == kBlx;
}
bool isSingleTransfer(const Operation& operation) {
  return operation.opcode >= kLdr && operation.opcode <= kStrh && operation.opcode != kLdrd;
}

/// Of an instruction that is not a call, and apart from the stack pointer.
RegisterSet writtenBy(const Operation& operation) {
  const Shape& shape = rowOf(operation.opcode).shape;
  RegisterSet written;
  for (unsigned n = 0; n < shape.count && isDefinition(shape.roles[n]); ++n) {
    written.add(operation.registers[n]);
  }
  if (operation.base && updateOf(operation) != Update::None) written.add(operation.base);
  if (movesPair(operation.opcode) && operation.opcode != kStrd) {
    written.add(r(operation.registers[0].number() + 1));
  }
  if (operation.opcode == kLdm || operation.opcode == kPop) written |= listOf(operation);
  return written;
}

RegisterSet mentionedBy(const Operation& operation) {
  const auto [first, second, third, fourth] = operation.registers;
  RegisterSet all =
      RegisterSet::of({first, second, third, fourth, operation.base, operation.index});
  if (movesPair(operation.opcode)) all.add(r(first.number() + 1));
  return formatOf(operation) == Format::List ? all | listOf(operation) : all;
}

/// Whether control may go elsewhere and not come back.
bool jumps(const Operation& operation) {
  return (operation.opcode >= kB && operation.opcode <= kReturn && !isCall(operation)) ||
         writtenBy(operation).contains(kPc);
}

bool canTakeCondition(const Operation& operation) {
  return !isConditional(operation) && rowOf(operation.opcode).bits >> 28 == 0 &&
         !setsFlags(operation) && !isCall(operation);
}

/// What `add x, x, #n` or `sub x, x, #n` adds to x; 0 for any other instruction.
int32_t stepOf(const Operation& operation) {
  const auto [to, from, other, amount] = operation.registers;
  const bool isStep = (operation.opcode == kAdd || operation.opcode == kSub) && to == from &&
                      to != kSp && !other && operation.modifier == 0 &&
                      operation.immediate <= reachOf(kLdr);
  return !isStep ? 0 : operation.opcode == kAdd ? operation.immediate : -operation.immediate;
}

class Improver {
 public:
  explicit Improver(CodeList& code)
      : operations_(code.operations),
        begin_(operations_.data()),
        end_(begin_ + operations_.size()),
        labels_(code.labelCount) {
    const IdVector<LabelId, Flag> isIndirectTarget = code.indirectTargets();
    for (const LabelId label : labels_.ids()) labels_[label].uses = isIndirectTarget[label];
    for (Operation& operation : operations_) {
      if (!operation.reference.is(Reference::Kind::Label)) continue;
      LabelState& label = labels_[operation.reference.label()];
      if (isInstruction(operation)) {
        ++label.uses;
      } else {
        label.place = &operation;
      }
    }
  }

  void run() {
    for (Operation& operation : operations_) merge(operation);
    for (Operation& operation : operations_) {
      if (operation.opcode == kB) improveBranch(operation);
    }
  }

 private:
  struct LabelState {
    Operation* place = nullptr;
    uint32_t uses = 0;
  };
  /// Instructions that can take a condition. Only the last may jump.
  struct Run {
    std::array<Operation*, kLongestRun + 1> instructions{};
    size_t size = 0;

    Operation& last() const { return *instructions[size - 1]; }
    void setConditions(When condition) const {
      for (size_t n = 0; n < size; ++n) setCondition(*instructions[n], condition);
    }
  };

  // Finding neighbours.

  bool isJumpedTo(const Operation& operation) const {
    return operation.opcode == generic::kLabel && labels_[operation.reference.label()].uses != 0;
  }
  /// The instruction before, or null if control may come from elsewhere.
  Operation* previous(Operation* operation) const {
    while (operation != begin_) {
      if (isJumpedTo(*--operation)) break;
      if (isInstruction(*operation)) return operation;
    }
    return nullptr;
  }
  /// The instruction after, whatever lies in between; or null.
  Operation* next(Operation* operation) const {
    Operation* const found = std::find_if(operation + 1, end_, isInstruction);
    return found == end_ ? nullptr : found;
  }
  Operation* targetOf(const Operation& branch) const {
    return next(labels_[branch.reference.label()].place);
  }
  /// The nearest instruction before `from` that `stops` accepts, with no call or jump after it.
  template <class Predicate>
  Operation* findBefore(Operation& from, Predicate stops) const {
    Operation* earlier = &from;
    for (int seen = 0; seen < kWindow && (earlier = previous(earlier)); ++seen) {
      if (stops(*earlier)) return earlier;
      if (isCall(*earlier) || jumps(*earlier)) break;
    }
    return nullptr;
  }
  void erase(Operation& operation) {
    if (operation.opcode == kB) --labels_[operation.reference.label()].uses;
    operation.opcode = kErased;
  }

  // Merging.

  void merge(Operation& operation) {
    if (operation.opcode == kReturn) return mergeReturn(operation);
    if (operation.opcode == kAdd || operation.opcode == kSub) return mergeStep(operation);
    if (isComparison(operation)) return mergeComparison(operation);
    Operation* const before = isSingleTransfer(operation) ? previous(&operation) : nullptr;
    if (!before || operation.modifier != 0 || before->modifier != 0 || operation.index) return;
    if (before->opcode == kAdd || before->opcode == kSub) {
      mergeAddress(*before, operation);
    } else if (operation.immediate == kPairable && before->cause == operation.cause) {
      mergeWords(*before, operation);
    }
  }

  void mergeReturn(Operation& exit) {
    Operation* const pop = previous(&exit);
    if (!pop || !writtenBy(*pop).contains(kLr)) return;
    if (pop->opcode == kPop) {
      pop->immediate ^= static_cast<int64_t>(RegisterSet::of({kLr, kPc}).mask);
    } else if (pop->opcode == kLdr) {
      pop->registers[0] = kPc;
    } else {
      return;
    }
    pop->traits |= machine_trait::kExit;
    erase(exit);
  }

  void mergeComparison(Operation& compare) {
    if (isConditional(compare)) return;
    if (repeatsComparison(compare) || mergeTestOfResult(compare)) erase(compare);
  }

  bool repeatsComparison(Operation& compare) const {
    const RegisterSet compared = mentionedBy(compare);
    Operation* earlier = &compare;
    for (int seen = 0; seen < kWindow && (earlier = previous(earlier)); ++seen) {
      if (isCall(*earlier) || !(writtenBy(*earlier) & compared).empty()) return false;
      if (!setsFlags(*earlier)) continue;
      return earlier->opcode == compare.opcode && earlier->registers == compare.registers &&
             earlier->modifier == compare.modifier && earlier->scale == compare.scale &&
             earlier->immediate == compare.immediate;
    }
    return false;
  }

  /// Lets the instruction that computed x set the flags for `cmp x, #0`. It gets the zero and sign
  /// flags right, but not the other two.
  bool mergeTestOfResult(Operation& compare) {
    if (compare.opcode != kCmp || compare.registers[1] || compare.immediate != 0) return false;
    Operation* const producer = findBefore(compare, [&](const Operation& each) {
      return writtenBy(each).contains(compare.registers[0]) || setsFlags(each) ||
             isConditional(each) || readsCarry(each);
    });
    if (!producer || formatOf(*producer) != Format::Flexible || isComparison(*producer) ||
        isConditional(*producer) || producer->registers[0] != compare.registers[0] ||
        producer->registers[1] == kPc || setsFlags(*producer)) {
      return false;
    }
    const auto readers = flagReaders(compare);
    const bool needsOtherFlags = std::ranges::any_of(readers, [](const Operation& each) {
      if (!isInstruction(each)) return false;
      const When when = conditionOf(each);
      return readsCarry(each) || (isConditional(each) && setsFlags(each)) ||
             (when > When::Ne && when != When::Lt && when != When::Ge && when != When::Always);
    });
    if (needsOtherFlags) return false;
    for (Operation& reader : readers) {
      if (!isInstruction(reader)) continue;
      if (conditionOf(reader) == When::Lt) setCondition(reader, When::Mi);
      if (conditionOf(reader) == When::Ge) setCondition(reader, When::Pl);
    }
    producer->modifier |= kSetsFlags;
    return true;
  }

  /// What may read the flags of `compare`. Ahead of this sweep, they die at the end of the block.
  std::span<Operation> flagReaders(Operation& compare) const {
    Operation* last = &compare + 1;
    for (; last != end_ && last->opcode != generic::kLabel; ++last) {
      if (!isInstruction(*last)) continue;
      if (setsFlags(*last) && !isConditional(*last) && !readsCarry(*last)) break;
    }
    return {&compare + 1, last};
  }

  static bool canUpdateBase(const Operation& access, int32_t step) {
    return step != 0 && isSingleTransfer(access) && access.modifier == 0 && !access.index &&
           access.registers[0] != access.base && access.registers[0] != kPc &&
           fitsOffset(access.opcode, step);
  }

  void mergeStep(Operation& addition) {
    const int32_t step = stepOf(addition);
    if (step == 0) return;
    const Register pointer = addition.registers[0];
    Operation* const access = findBefore(
        addition, [&](const Operation& each) { return mentionedBy(each).contains(pointer); });
    if (!access || access->base != pointer || !canUpdateBase(*access, step)) return;
    if (access->offset != 0 && access->offset != step) return;
    access->modifier = option(access->offset == 0 ? Update::After : Update::Before);
    access->offset = step;
    erase(addition);
  }

  /// `addition` comes just before `access`.
  void mergeAddress(Operation& addition, Operation& access) {
    const Register pointer = addition.registers[0];
    if (access.base != pointer) return;
    if (addition.registers[1] == kPc && access.registers[0] == pointer && access.opcode < kStr) {
      Operation& high = *previous(&addition);
      Operation& low = *previous(&high);
      if (!fitsAddend(int64_t{low.offset} + access.offset)) return;
      high.offset = low.offset += std::exchange(access.offset, 0);
      access.base = kPc;
      access.index = pointer;
      return erase(addition);
    }
    const int32_t step = stepOf(addition);
    if (!canUpdateBase(access, step) || (access.offset != 0 && access.offset != -step)) return;
    access.modifier = option(access.offset == 0 ? Update::Before : Update::After);
    access.offset = step;
    erase(addition);
  }

  /// `first` comes just before `second`, which is a kLdr or a kStr.
  void mergeWords(Operation& first, Operation& second) {
    const bool loads = second.opcode == kLdr;
    const MachineOpcode multiple = loads ? kLdm : kStm;
    const Register base = second.base;
    if (second.opcode != (loads ? kLdr : kStr) || writtenBy(first).contains(base)) return;
    if (first.opcode == multiple && first.registers[0] == base) {
      const RegisterSet list = listOf(first);
      const uint64_t added = RegisterSet::of({second.registers[0]}).mask;
      if (second.offset != int32_t(list.size()) * kWordBytes || added <= list.mask) return;
      first.immediate |= static_cast<int64_t>(added);
      return erase(second);
    }
    if (first.opcode != second.opcode || first.immediate != kPairable || first.base != base ||
        first.index || std::abs(first.offset - second.offset) != kWordBytes) {
      return;
    }
    const bool ascends = first.offset < second.offset;
    const Register low = (ascends ? first : second).registers[0];
    const Register high = (ascends ? second : first).registers[0];
    const int32_t offset = std::min(first.offset, second.offset);
    if (offset == 0 && low.number() < high.number()) {
      first.opcode = multiple;
      first.registers = {base};
      first.base = {};
      first.immediate = static_cast<int64_t>(RegisterSet::of({low, high}).mask);
    } else if (low.number() % 2 == 0 && high == r(low.number() + 1) && fitsOffset(kLdrd, offset)) {
      first.opcode = loads ? kLdrd : kStrd;
      first.registers = {low};
    } else {
      return;
    }
    first.offset = offset;
    erase(second);
  }

  // Branches.

  /// Adds the instruction that follows `after` to `run`, if it may belong there. An unwind rule in
  /// between would be wrong where the condition fails.
  bool extend(Run& run, Operation* after) const {
    if (run.size == run.instructions.size() || (run.size != 0 && jumps(*after))) return false;
    for (Operation* each = after + 1; each != end_ && !isJumpedTo(*each); ++each) {
      if (each->opcode == generic::kUnwind) return false;
      if (!isInstruction(*each)) continue;
      if (!canTakeCondition(*each)) return false;
      run.instructions[run.size++] = each;
      return true;
    }
    return false;
  }

  /// The short run from just after `start` up to `destination`; empty if there is none.
  Run runUntil(Operation* start, const Operation* destination) const {
    Run run;
    for (Operation* last = start; extend(run, last); last = &run.last()) {
      if (next(&run.last()) == destination) return run;
    }
    return {};
  }

  void improveBranch(Operation& branch) {
    Operation* const target = targetOf(branch);
    Operation* const following = next(&branch);
    const When taken = conditionOf(branch);
    if (!target) return;
    if (target->has(machine_trait::kExit) && !isConditional(*target)) {
      replaceBranch(branch, *target);
      return;
    }
    if (taken == When::Always || !following) return;
    if (following->opcode == kAdd && following->registers[0] == kPc) {
      return mergeBoundsCheck(branch, *following);
    }
    const Run skipped = runUntil(&branch, target);
    if (skipped.size != 0 && mergeAlternatives(branch, skipped)) return;
    if (skipped.size != 0 && skipped.size <= kLongestRun) {
      skipped.setConditions(negated(taken));
      return erase(branch);
    }
    // A detour of one instruction, which comes straight back.
    Operation* const back = next(target);
    if (canTakeCondition(*target) && !jumps(*target) && back && back->opcode == kB &&
        !isConditional(*back) && targetOf(*back) == following && previous(back) == target &&
        !mentionedBy(*target).contains(kSp)) {
      if (replaceBranch(branch, *target)) erase(*back);
    }
  }

  /// Puts a copy of its target in the place of `branch`. Says whether that erased the original,
  /// because nothing else leads there.
  bool replaceBranch(Operation& branch, Operation& target) {
    const When taken = conditionOf(branch);
    erase(branch);
    branch = target;
    setCondition(branch, taken);
    const Operation* const before = previous(&target);
    const bool isUnreached = before && jumps(*before) && !isConditional(*before);
    if (isUnreached) erase(target);
    return isUnreached;
  }

  /// The branch takes the place of the padding between a table's jump and its entries.
  void mergeBoundsCheck(Operation& branch, Operation& jump) {
    if (previous(&jump) != &branch) return;
    setCondition(jump, negated(conditionOf(branch)));
    setCondition(*next(&jump) = branch, When::Always);
    branch.opcode = kErased;
  }

  /// An if-else: `skipped` ends by jumping over the run that `branch` goes to.
  bool mergeAlternatives(Operation& branch, const Run& skipped) {
    Operation& jump = skipped.last();
    const LabelState& otherwise = labels_[branch.reference.label()];
    if (jump.opcode != kB || otherwise.uses != 1 ||
        std::any_of(&jump, otherwise.place,
                    [&](const Operation& each) { return isJumpedTo(each); })) {
      return false;
    }
    const Run other = runUntil(otherwise.place, targetOf(jump));
    if (other.size == 0 || skipped.size - 1 + other.size > kLongestRun + 1) return false;
    skipped.setConditions(negated(conditionOf(branch)));
    other.setConditions(conditionOf(branch));
    erase(jump);
    erase(branch);
    return true;
  }

  Vector<Operation>& operations_;
  Operation* const begin_;
  Operation* const end_;
  IdVector<LabelId, LabelState> labels_;
};

}  // namespace

void ArmTarget::improve(CodeList& code) const {
  Improver(code).run();
  code.dropErased();
}

}  // namespace tenon::arm
