#include "tenon/targets/debug/follow_variables.h"

#include <algorithm>

#include "tenon/ir/analysis/calls.h"

namespace tenon {
namespace {

/// No peephole moves an instruction's work further.
constexpr uint32_t kFarthestMerge = 20;

class Follower {
 public:
  Follower(const CodeList& code, const Points& points, VariableFlow& flow, RegisterSet unwound,
           ExpressionWriter& writer, FunctionDescription& out)
      : code_(code),
        machine_(*code.function),
        points_(points),
        flow_(flow),
        unwound_(unwound),
        writer_(writer),
        out_(out),
        doubts_(code.operations.size()),
        open_(flow.size()) {}

  Vector<Sojourn> run() {
    doubtErasedWork();
    for (uint32_t i = 0; i < code_.operations.size(); ++i) {
      const Operation& operation = code_.operations[i];
      if (operation.is(generic::kLabel, generic::kUnwind)) continue;
      const PointId point = points_.of(operation);
      const bool isBegun = point == current_;
      const bool isKnown = point && moveTo(point);
      Doubts doubts = doubts_[i];
      if (isKnown && isBegun) doubts.registers |= flow_.writtenAt(point);
      doubts.everything = !isKnown || !points_.isOnItsLine(point);
      settle(2 * i, doubts);
      const bool isTailCall = operation.call && operation.has(machine_trait::kExit);
      if (operation.has(machine_trait::kCall) || isTailCall) noteCall(i, isTailCall, doubts);
    }
    settle(out_.end, {.everything = true});
    return std::move(sojourns_);
  }

 private:
  struct Doubts {
    RegisterSet registers;
    bool slots = false;
    bool everything = false;
  };
  struct Open {
    ThingId cell;
    CodePoint begin = 0;
    CodePoint settled = UINT32_MAX;
    bool isListed = false;
  };

  // Peepholes.

  void doubtErasedWork() {
    IdVector<PointId, Flag> survives(points_.size());
    for (const Operation& operation : code_.operations) {
      if (const PointId point = points_.of(operation); point && !isGeneric(operation.opcode))
        survives[point] = true;
    }
    const auto isErased = [&](PointId point, BlockId block) {
      return point.index < points_.size() && points_.blockOf(point) == block &&
             !std::exchange(survives[point], true);
    };
    const auto sweep = [&](uint32_t i, int direction) {
      PointId point = points_.of(code_.operations[i]);
      if (!point || isGeneric(code_.operations[i].opcode)) return;
      for (const BlockId block = points_.blockOf(point);
           point.index += direction, isErased(point, block);)
        doubt(point, i + (direction > 0));
    };
    // A point may have several operations. What is erased lies before the first, or after the last.
    for (uint32_t i = 0; i < code_.operations.size(); ++i) sweep(i, -1);
    for (uint32_t i = code_.operations.size(); i-- > 0;) sweep(i, 1);
  }

  /// `erased` stood before operation `place`. An earlier or a later one may do its work.
  void doubt(PointId erased, uint32_t place) {
    if (points_[erased].is(generic::kTie, generic::kEntry, generic::kClobber, generic::kLandingPad,
                           generic::kEnterFrame, generic::kLeaveFrame))
      return;
    const uint32_t first = place - std::min(place, kFarthestMerge);
    const uint32_t end = std::min<uint32_t>(place + kFarthestMerge, doubts_.size());
    for (uint32_t i = first; flow_.slotWrittenAt(erased) && i < end; ++i) doubts_[i].slots = true;
    for (const Register reg : flow_.writtenAt(erased)) {
      const auto names = [&](uint32_t i) {
        const Operation& each = code_.operations[i];
        return !isGeneric(each.opcode) &&
               (each.base == reg || std::ranges::count(each.registers, reg) != 0);
      };
      uint32_t later = place, earlier = place;
      while (later < end && !names(later)) ++later;
      while (earlier > first && !names(earlier - 1)) --earlier;
      const bool isDelayed = later < end && tookOver(code_.operations[later], erased, reg);
      const bool isAdvanced =
          earlier > first && tookOver(code_.operations[earlier - 1], erased, reg);
      for (uint32_t i = isAdvanced ? earlier : place; i < (isDelayed ? later + 1 : place); ++i)
        doubts_[i].registers.add(reg);
    }
  }

  /// Whether `operation` may now write `reg` in place of `erased`.
  bool tookOver(const Operation& operation, PointId erased, Register reg) const {
    const PointId own = points_.of(operation);
    if (!own) return true;
    if (operation.base == reg && machine_.registersRead(points_[erased]).contains(reg)) return true;
    const bool reads = machine_.registersRead(points_[own]).contains(reg);
    return own > erased ? !reads || flow_.writtenAt(own).contains(reg)
                        : !reads && !flow_.writtenAt(own).contains(reg);
  }

  // The walk.

  /// False if the operation is out of order.
  bool moveTo(PointId point) {
    const BlockId block = points_.blockOf(point);
    if (!current_ || points_.blockOf(current_) != block) {
      flow_.enter(block);
      nextTail_ = std::ranges::lower_bound(code_.mergedTails, block, {}, &MergedTail::keeper);
      isShared_ = false;
    } else if (point < current_) {
      return false;
    }
    for (; nextTail_ != code_.mergedTails.end() && nextTail_->keeper == block &&
           points_.firstOf(block).index + nextTail_->entry <= point.index;
         ++nextTail_, isShared_ = true)
      flow_.share(*nextTail_);
    flow_.advanceTo(current_ = point);
    return true;
  }

  /// A scratch register that is not allocated changes without a word.
  bool isTrusted(ThingId id) const {
    const Thing& cell = flow_[id];
    if (cell.is(Thing::Kind::Register))
      return (machine_.registerFile->allocatable - doubted_.registers)
          .contains(Register::general(id.index));
    return cell.isCell() && !(cell.is(Thing::Kind::Slot) && doubted_.slots);
  }

  /// A constant may be the value of things of several widths.
  bool isNarrowerThan(const Thing& cell, unsigned bytes) const {
    if (cell.is(Thing::Kind::Slot))
      return cell.index != kIncomingSlot.index && machine_.slots[SlotId(cell.index)].bytes < bytes;
    return cell.is(Thing::Kind::Register) && cell.index < kRegistersPerClass &&
           machine_.registerFile->wordBytes < bytes;
  }

  /// Keeps to `current` if that will do.
  ThingId bestCellFor(ThingId thing, bool isComputed, ThingId current) const {
    ThingId best;
    int bestRank = INT32_MAX;
    // gdb would take the function around an inlined call for its caller.
    const auto isInlined = [&] {
      const Function& function = *machine_.source;
      return function.view.isInlined(
          flow_[thing].is(Thing::Kind::Piece)
              ? function.view.variables[flow_.formOf(thing).variable].scope
              : function.locationOf(points_[current_].source).scope);
    };
    flow_.forEachEqual(thing, [&](ThingId id) {
      const Thing& cell = flow_[id];
      if (!cell.isCell() || isNarrowerThan(cell, flow_[thing].bytes)) return;
      const bool isInRegister = cell.is(Thing::Kind::Register),
                 isOnEntry = cell.is(Thing::Kind::EntryValue);
      const bool isFloat = (isInRegister || isOnEntry) && cell.index >= kRegistersPerClass;
      if (!isTrusted(id) || (isOnEntry && isInlined()) || (isFloat && (isComputed || isOnEntry)))
        return;
      const int rank = id == current && !isOnEntry
                           ? -1
                           : 2 * static_cast<int>(cell.kind) +
                                 (isInRegister && !unwound_.contains(Register::general(id.index)));
      if (rank < bestRank) std::tie(best, bestRank) = std::pair(id, rank);
    });
    return best;
  }

  void settle(CodePoint now, Doubts doubts) {
    const RegisterSet differing =
        (doubts.registers - doubted_.registers) | (doubted_.registers - doubts.registers);
    const bool isAllNew =
        doubts.slots != doubted_.slots || doubts.everything != doubted_.everything;
    doubted_ = doubts;
    Vector<ThingId>& changed = flow_.changed;
    if (isAllNew) appendTo(changed, seen_);
    for (const Register reg : differing)
      flow_.forEachEqual(VariableFlow::thingOf(reg),
                         [&](ThingId other) { changed.push_back(other); });
    if (isAllNew && !doubts.slots && !doubts.everything) {
      for (const ThingId piece : std::exchange(seen_, {})) open_[piece].isListed = false;
    }
    for (const ThingId piece : changed) {
      Open& open = open_[piece];
      if (!flow_[piece].is(Thing::Kind::Piece) || std::exchange(open.settled, now) == now) continue;
      const Binding& form = flow_.formOf(piece);
      const ThingId best = bestCellFor(piece, form.isAddress || form.steps.count != 0, open.cell);
      seen_.pushIf((best || doubts.slots) && !std::exchange(open.isListed, true), piece);
      const ThingId cell = doubts.everything ? ThingId() : best;
      if (cell == open.cell) continue;
      sojourns_.pushIf(static_cast<bool>(open.cell), {{open.begin, now}, piece, open.cell});
      open.cell = cell;
      open.begin = now;
    }
    changed.clear();
  }

  void noteCall(uint32_t index, bool isTail, Doubts doubts) {
    const Operation& call = code_.operations[index];
    const RegisterSet all = machine_.registerFile->allocatable;
    doubts.registers |= isTail ? all : (all - unwound_) | machine_.clobbersOf(call);
    doubts.slots |= isTail;
    const Doubts before = doubted_;
    isTail ? static_cast<void>(doubted_ = doubts) : settle(2 * index + 1, doubts);

    const Value source = machine_.calls[call.call].instruction;
    const SymbolId callee = source ? directCalleeOf(*machine_.source, source) : SymbolId();
    const auto first = static_cast<uint32_t>(out_.arguments.size());
    if (callee && !doubts.everything && !isShared_) {
      for (const Operand& operand : machine_.operands(points_[current_])) {
        if (operand.role == Role::FixedUse && operand.reg.registerClass() == RegisterClass::General)
          noteArgument(operand.reg);
      }
    }
    const Slice arguments{first, static_cast<uint32_t>(out_.arguments.size() - first)};
    if (isTail) doubted_ = before;
    out_.calls.pushIf(isTail || arguments.count != 0, {2 * index + 2, callee, isTail, arguments});
  }

  void noteArgument(Register reg) {
    const ThingId cell = bestCellFor(VariableFlow::thingOf(reg), true, {});
    if (!cell) return;
    writer_.putRegister(reg);
    const Slice named = writer_.take();
    writer_.push(flow_[cell]);
    out_.arguments.push_back({named, writer_.take()});
  }

  const CodeList& code_;
  const MachineFunction& machine_;
  const Points& points_;
  VariableFlow& flow_;
  const RegisterSet unwound_;
  ExpressionWriter& writer_;
  FunctionDescription& out_;
  Vector<Doubts> doubts_;  ///< By operation.
  Doubts doubted_;
  PointId current_;
  const MergedTail* nextTail_ = nullptr;
  bool isShared_ = false;
  IdVector<ThingId, Open> open_;
  Vector<ThingId> seen_;  ///< The pieces that may have a cell.
  Vector<Sojourn> sojourns_;
};

}  // namespace

Vector<Sojourn> followVariables(const CodeList& code, const Points& points, VariableFlow& flow,
                                RegisterSet unwound, ExpressionWriter& writer,
                                FunctionDescription& out) {
  return Follower(code, points, flow, unwound, writer, out).run();
}

}  // namespace tenon
