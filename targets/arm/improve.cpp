// Peephole improvements to the finished code, in two sweeps.
//
// The first merges an instruction into one shortly before it: a comparison into the arithmetic that
// it tests, a pointer's step into a load or store, two words' transfers into one, a return into a
// pop. It also drops redundant moves. The second replaces branches around short runs with
// conditions on the runs themselves.
#include <algorithm>
#include <utility>

#include "tenon/ir/cost_model.h"
#include "tenon/targets/arm/emitter.h"
#include "tenon/targets/arm/target.h"
#include "tenon/targets/emit/peephole.h"

namespace tenon::arm {
namespace {

using machine_trait::kPairable;

constexpr Effects kWalls = effect::kLeaves | effect::kCalls | effect::kBarrier;

bool isConditional(const Operation& operation) { return conditionOf(operation) != kAlways; }
bool isSingleTransfer(const Operation& operation) {
  return operation.is(kLdr, kLdrb, kLdrh, kLdrsb, kLdrsh, kStr, kStrb, kStrh);
}

/// Without the stack pointer's part in a push or a pop.
[[gnu::always_inline]] inline Footprint footprintOf(const Operation& operation) {
  Footprint footprint(operation, kShapes[operation.opcode]);
  RegisterSet& transferred = footprint.has(effect::kStores) ? footprint.read : footprint.written;
  if (movesPair(operation.opcode)) transferred.add(r(operation.registers[0].number() + 1));
  const Format format = rowOf(operation.opcode).format;
  if (format == Format::List || format == Format::Range) transferred |= listOf(operation);
  if (operation.is(kReadTp, kReadFlags)) footprint.written.add(kIp);
  if (operation.base && updateOf(operation) != Update::None) footprint.written.add(operation.base);
  if (footprint.written.contains(kPc)) footprint.effects |= effect::kJumpsIndirectly;
  if (isConditional(operation)) footprint.effects |= effect::kReadsFlags;
  if ((operation.modifier & kSetsFlags) != 0) footprint.effects |= effect::kWritesFlags;
  return footprint;
}

/// Whether control may go elsewhere and not come back.
bool jumps(const Operation& operation) { return footprintOf(operation).has(effect::kLeaves); }
bool setsFlags(const Operation& operation) {
  return footprintOf(operation).has(effect::kWritesFlags);
}
bool readsCarry(const Operation& operation) {
  return kShapes[operation.opcode].has(effect::kReadsFlags);
}

bool canTakeCondition(const Operation& operation) {
  return !isConditional(operation) && rowOf(operation.opcode).bits >> 28 == 0 &&
         !footprintOf(operation).has(effect::kWritesFlags | effect::kCalls);
}

/// What `add x, x, #n` or `sub x, x, #n` adds to x; 0 for any other instruction.
int32_t stepOf(const Operation& operation) {
  const auto [to, from, other, amount] = operation.registers;
  const bool isStep = (operation.opcode == kAdd || operation.opcode == kSub) && to == from &&
                      to != kSp && !other && operation.modifier == 0 &&
                      operation.immediate <= reachOf(kLdr);
  return !isStep ? 0 : operation.opcode == kAdd ? operation.immediate : -operation.immediate;
}

class Improver : PeepholeWindow<footprintOf> {
 public:
  using PeepholeWindow::PeepholeWindow;

  void run() {
    countJumps();
    for (Operation& operation : code_.operations) merge(operation);
    for (Operation& operation : code_.operations) {
      if (operation.is(kB)) improveBranch(operation);
    }
    code_.dropErased();
  }

 private:
  /// Instructions that can take a condition. Only the last may jump.
  struct Run {
    std::array<Operation*, cost::kLongestPredicatedRun + 1> instructions{};
    size_t size = 0;

    Operation& last() const { return *instructions[size - 1]; }
    void setConditions(Cond condition) const {
      for (Operation* each : std::span(instructions).first(size)) {
        setCondition(*each, condition);
        each->source = {};  // A debugger must not take it that this line runs.
      }
    }
  };

  Operation* targetOf(const Operation& branch) { return next(labelOf(branch).place); }

  // Merging.

  void merge(Operation& operation) {
    if (operation.opcode == kReturn) return mergeReturn(operation);
    if (operation.is(kMov, kMvn, kVmov, kVconst)) return dropIfRedundant(operation);
    if (operation.opcode == kAdd || operation.opcode == kSub) return mergeStep(operation);
    if (kShapes[operation.opcode].has(effect::kCompares)) return mergeComparison(operation);
    Operation* const before = isSingleTransfer(operation) ? previous(&operation) : nullptr;
    if (!before || operation.modifier != 0 || before->modifier != 0 || operation.index) return;
    if (before->opcode == kAdd || before->opcode == kSub) {
      mergeAddress(*before, operation);
    } else if (operation.has(kPairable) && reportAlike(*before, operation)) {
      mergeWords(*before, operation);
    }
  }

  void dropIfRedundant(Operation& move) {
    if (move.modifier != 0 || move.scale != 0 || move.registers[2]) return;
    const Register from = move.registers[1];
    if (from == kSp || move.registers[0] == kSp) return;  // A push changes it without a word.
    if (!(from && move.is(kMvn)) && isRedundant(move)) erase(move);
  }

  void mergeReturn(Operation& exit) {
    Operation* const pop = previous(&exit);
    if (!pop || !footprintOf(*pop).written.contains(kLr)) return;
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
    if (!isConditional(compare) && (isRepeat(compare) || mergeTestOfResult(compare)))
      erase(compare);
  }

  /// Lets the instruction that computed x set the flags for `cmp x, #0`. It gets the zero and sign
  /// flags right, but not the other two.
  bool mergeTestOfResult(Operation& compare) {
    if (compare.opcode != kCmp || compare.registers[1] || compare.immediate != 0) return false;
    Operation* const producer =
        findBefore(compare, kWalls | effect::kReadsFlags | effect::kWritesFlags,
                   [&](const Operation&, const Footprint& own) {
                     return own.written.contains(compare.registers[0]);
                   });
    if (!producer || rowOf(producer->opcode).format != Format::Flexible ||
        isConditional(*producer) || producer->registers[1] == kPc || setsFlags(*producer)) {
      return false;
    }
    const auto readers = flagReaders(compare);
    const bool needsOtherFlags = std::ranges::any_of(readers, [](const Operation& each) {
      return !isGeneric(each.opcode) &&
             (readsCarry(each) || (isConditional(each) && setsFlags(each)) ||
              !byZeroAndSign(conditionOf(each)));
    });
    if (needsOtherFlags) return false;
    for (Operation& reader : readers) {
      if (!isGeneric(reader.opcode))
        setCondition(reader, byZeroAndSign(conditionOf(reader)).value());
    }
    producer->modifier |= kSetsFlags;
    return true;
  }

  /// What may read the flags of `compare`. Ahead of this sweep, they die at the end of the block.
  std::span<Operation> flagReaders(Operation& compare) const {
    Operation* last = &compare + 1;
    for (; last != end_ && last->opcode != generic::kLabel; ++last) {
      if (isGeneric(last->opcode)) continue;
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
    Operation* const access =
        findBefore(addition, kWalls,
                   [&](const Operation&, const Footprint& own) { return own.touches(pointer); });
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
    if (addition.registers[1] == kPc && access.registers[0] == pointer &&
        kShapes[access.opcode].has(effect::kLoads)) {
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
    if (second.opcode != (loads ? kLdr : kStr) || footprintOf(first).written.contains(base)) return;
    if (first.opcode == multiple && first.registers[0] == base) {
      const RegisterSet list = listOf(first);
      const uint64_t added = RegisterSet::of({second.registers[0]}).mask;
      if (second.offset != int32_t(list.size()) * kWordBytes || added <= list.mask) return;
      first.immediate |= static_cast<int64_t>(added);
      return erase(second);
    }
    if (first.opcode != second.opcode || !first.has(kPairable) || first.base != base ||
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

  /// The instruction that follows `after`, unless control may join in between. Nor may an unwind
  /// rule stand there, which would be wrong where a condition fails.
  Operation* nextInRun(Operation* after) const {
    for (Operation* each = after + 1; each != end_ && !isJumpedTo(*each); ++each) {
      if (each->opcode == generic::kUnwind) break;
      if (!isGeneric(each->opcode)) return each;
    }
    return nullptr;
  }

  /// Adds the instruction that follows `after` to `run`, if it may belong there.
  bool extend(Run& run, Operation* after) const {
    if (run.size == run.instructions.size() || (run.size != 0 && jumps(*after))) return false;
    Operation* const added = nextInRun(after);
    if (!added || !canTakeCondition(*added)) return false;
    run.instructions[run.size++] = added;
    return true;
  }

  /// The short run from just after `start` up to `destination`; empty if there is none.
  Run runUntil(Operation* start, const Operation* destination) const {
    // Labels and what is erased lie in between too.
    if (destination < start || destination - start > ptrdiff_t{kSize}) return {};
    Run run;
    for (Operation* last = start; extend(run, last); last = &run.last()) {
      if (next(&run.last()) == destination) return run;
    }
    return {};
  }

  void improveBranch(Operation& branch) {
    Operation* const target = targetOf(branch);
    Operation* const following = next(&branch);
    const Cond taken = conditionOf(branch);
    if (!target) return;
    // A branch backwards is likely to be taken.
    if (taken != kAlways && target > &branch && chainBranches(branch)) return;
    if (target->has(machine_trait::kExit) && !isConditional(*target)) {
      replaceBranch(branch, *target);
      return;
    }
    if (taken == kAlways || !following) return;
    if (following->opcode == kAdd && following->registers[0] == kPc) {
      return mergeBoundsCheck(branch, *following);
    }
    const Run skipped = runUntil(&branch, target);
    if (skipped.size != 0 && mergeAlternatives(branch, skipped)) return;
    if (skipped.size != 0 && skipped.size <= cost::kLongestPredicatedRun) {
      skipped.setConditions(negated(taken));
      return erase(branch);
    }
    // A detour of one instruction, which comes straight back.
    Operation* const back = next(target);
    if (canTakeCondition(*target) && !jumps(*target) && back && back->opcode == kB &&
        !isConditional(*back) && targetOf(*back) == following && previous(back) == target &&
        !footprintOf(*target).touches(kSp)) {
      if (replaceBranch(branch, *target)) erase(*back);
    }
  }

  /// Of two branches to one place on one condition, the second will do, if the comparison between
  /// them runs only where the first would not be taken. Likewise if the first only skips a second
  /// that has the opposite condition.
  bool chainBranches(Operation& branch) {
    const auto compares = [](const Operation* each) {
      return each && kShapes[each->opcode].has(effect::kCompares) && !isConditional(*each);
    };
    // One instruction may prepare the comparison.
    Operation* const first = nextInRun(&branch);
    Operation* const compare = !first || compares(first) ? first : nextInRun(first);
    Operation* const second = compares(compare) ? nextInRun(compare) : nullptr;
    if (!second || !second->is(kB)) return false;
    const bool isSkipped =
        conditionOf(*second) == negated(conditionOf(branch)) && next(second) == targetOf(branch);
    if (!isSkipped && !areSame(*second, branch)) return false;
    if (first != compare && (!canTakeCondition(*first) || jumps(*first))) return false;
    const Run run{{first, compare}, 2};
    run.setConditions(negated(conditionOf(branch)));
    erase(branch);
    return true;
  }

  /// Puts a copy of its target in the place of `branch`. Says whether that erased the original,
  /// because nothing else leads there.
  bool replaceBranch(Operation& branch, Operation& target) {
    const Cond taken = conditionOf(branch);
    erase(branch);
    branch = target;
    branch.source = {};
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
    setCondition(*next(&jump) = branch, kAlways);
    branch.opcode = generic::kErased;
  }

  /// An if-else: `skipped` ends by jumping over the run that `branch` goes to.
  bool mergeAlternatives(Operation& branch, const Run& skipped) {
    Operation& jump = skipped.last();
    const LabelUse& otherwise = labelOf(branch);
    if (jump.opcode != kB || otherwise.jumps != 1 ||
        std::any_of(&jump, otherwise.place,
                    [&](const Operation& each) { return isJumpedTo(each); })) {
      return false;
    }
    const Run other = runUntil(otherwise.place, targetOf(jump));
    if (other.size == 0 || skipped.size - 1 + other.size > cost::kLongestPredicatedRun + 1)
      return false;
    skipped.setConditions(negated(conditionOf(branch)));
    other.setConditions(conditionOf(branch));
    erase(jump);
    erase(branch);
    return true;
  }
};

}  // namespace

void ArmTarget::improve(CodeList& code) const { Improver(code).run(); }

}  // namespace tenon::arm
