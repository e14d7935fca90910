#include "tenon/frames/landing_pads.h"

#include <algorithm>

#include "tenon/frames/register_flow.h"

namespace tenon {
namespace {

using Code = Vector<MachineInstruction>;

class PadSeparator {
 public:
  explicit PadSeparator(MachineFunction& function)
      : function_(function),
        landing_(function.landing.value()),
        carriers_(RegisterSet::of({landing_.carriers[0], landing_.carriers[1]})),
        slots_(function) {}

  void run() {
    Vector<BlockId> invoking;
    for (const BlockId block : function_.blocks.ids())
      invoking.pushIf(function_.invokes(block), block);
    if (std::ranges::any_of(invoking, [&](BlockId block) { return mayLoseValues(block); }))
      liveIn_ = findLiveRegisters(function_, SweptGraph(function_));
    for (const BlockId block : invoking) separate(block);

    IdVector<BlockId, Flag> isDisturbed(function_.blocks.size());
    for (const BlockId block : invoking) isDisturbed[padOf(block)] |= disturbsCarriers(block);
    for (const BlockId block : invoking) {
      if (isDisturbed[padOf(block)]) prependToUnwinding(block, keepCarriers(generic::kStoreSlot));
    }
    for (const BlockId pad : isDisturbed.ids()) {
      if (isDisturbed[pad])
        insertAt(function_, pad, arrivalIn(pad), keepCarriers(generic::kLoadSlot));
    }
  }

 private:
  BlockId unwindingOf(BlockId block) const { return function_.edges(block)[kUnwindEdge].target; }
  BlockId padOf(BlockId block) const {
    const BlockId next = unwindingOf(block);
    return function_.blocks[next].edgeSource ? function_.edges(next)[0].target : next;
  }
  uint32_t arrivalIn(BlockId pad) const {
    const auto code = function_.code(pad);
    return std::ranges::find(code, generic::kLandingPad, &Operation::opcode) - code.begin();
  }

  void prependToUnwinding(BlockId block, std::span<const MachineInstruction> code) {
    if (code.empty()) return;
    if (const BlockId next = unwindingOf(block); function_.blocks[next].edgeSource)
      return insertAt(function_, next, 0, code);
    function_.splitEdge(block, kUnwindEdge, code);
  }

  bool onlyMovesValues(const MachineInstruction& instruction) const {
    if (instruction.operandCount == 0) return instruction.isAddedCopy();
    const VirtualId defined = function_.operands(instruction)[0].value;
    return instruction.is(generic::kMaterialize, generic::kLoadSlot) && defined &&
           function_.virtuals[defined].isConstant;
  }

  /// The allocator's moves after the block's call, less any that come of its results.
  Code skippedMoves(BlockId block) const {
    const auto code = function_.code(block).subspan(function_.lastCallIn(block));
    Code moves;
    RegisterSet garbage = function_.registersWritten(code.front());
    for (const MachineInstruction& each : code.subspan(1, code.size() - 2)) {
      const RegisterSet read = function_.registersRead(each);
      const RegisterSet written = function_.registersWritten(each);
      const bool isUseless = !onlyMovesValues(each) || (!read.empty() && (read - garbage).empty());
      garbage = isUseless ? garbage | written : garbage - written;
      if (!isUseless) moves.push_back(each);
    }
    return moves;
  }

  /// Those that outlast `call` only if it returns.
  RegisterSet lostAt(const MachineInstruction& call) const {
    return function_.registerFile->allocatable - landing_.restored -
           function_.registersWritten(call);
  }

  bool mayLoseValues(BlockId block) const {
    return !lostAt(function_.code(block)[function_.lastCallIn(block)]).empty() ||
           !skippedMoves(block).empty();
  }

  /// Drops what the landing pad can do without. `live` goes from what the pad reads to what the
  /// rest do.
  Code neededOf(Code needed, RegisterSet& live) const {
    for (size_t index = needed.size(); index-- > 0;) {
      MachineInstruction& each = needed[index];
      if (!each.is(generic::kStoreSlot) && (function_.registersWritten(each) & live).empty()) {
        each.opcode = generic::kErased;
      } else {
        live = liveBefore(function_, each, live);
      }
    }
    eraseIf(needed, [](const Operation& each) { return each.is(generic::kErased); });
    return needed;
  }

  void separate(BlockId block) {
    Code skipped = skippedMoves(block);
    const uint32_t place = function_.lastCallIn(block);
    const auto code = function_.code(block);
    const MachineInstruction call = code[place];
    const Code tail(code.begin() + place + 1, code.end() - 1);
    code[place + 1] = code.back();
    std::ranges::fill(code.subspan(place + 2), MachineInstruction{{.opcode = generic::kErased}});
    function_.blocks[block].code.count = place + 2;
    insertAt(function_, function_.edges(block)[kReturnEdge].target, 0, tail);
    if (liveIn_.empty()) return;

    RegisterSet live = liveIn_[unwindingOf(block)];
    const Code needed = neededOf(std::move(skipped), live);
    const RegisterSet lost = live & lostAt(call);
    insertAt(function_, block, place, accesses(generic::kStoreSlot, lost));
    Code unwound = accesses(generic::kLoadSlot, lost);
    appendTo(unwound, needed);
    prependToUnwinding(block, unwound);
  }

  Code accesses(MachineOpcode opcode, RegisterSet registers) {
    const Cause cause = opcode == generic::kStoreSlot ? Cause::CallerSave : Cause::CallerRestore;
    Code code;
    for (const Register reg : registers) code.push_back(slots_.access(opcode, reg, cause));
    return code;
  }

  /// Whether the allocator's moves use the exception's registers before the pad has taken it.
  bool disturbsCarriers(BlockId block) const {
    const auto disturbs = [&](const MachineInstruction& each) {
      return !(function_.registersWritten(each) & carriers_).empty();
    };
    const BlockId pad = padOf(block);
    return std::ranges::any_of(function_.code(pad).first(arrivalIn(pad)), disturbs) ||
           (pad != unwindingOf(block) &&
            std::ranges::any_of(function_.code(unwindingOf(block)), disturbs));
  }

  Code keepCarriers(MachineOpcode opcode) {
    if (!carrierSlots_) carrierSlots_.emplace(function_);
    const Cause cause = opcode == generic::kStoreSlot ? Cause::Spill : Cause::Reload;
    Code code;
    for (const Register reg : carriers_) code.push_back(carrierSlots_->access(opcode, reg, cause));
    return code;
  }

  MachineFunction& function_;
  const Landing& landing_;
  const RegisterSet carriers_;
  SetsByBlock liveIn_;  ///< Empty if no pad can miss anything.
  RegisterSlots slots_;
  std::optional<RegisterSlots> carrierSlots_;
};

}  // namespace

void clobberAtCatchingCalls(MachineFunction& function) {
  if (!function.landing) return;
  const RegisterSet lost = function.registerFile->allocatable - function.landing->restored;
  const RegisterSet framePointer = RegisterSet::of(
      {function.usesFramePointer ? function.registerFile->framePointer : Register()});
  for (const BlockId block : function.blocks.ids()) {
    if (!function.invokes(block) ||
        function.blocks[function.edges(block)[kUnwindEdge].target].neverReturns)
      continue;
    function.calls[function.code(block)[function.lastCallIn(block)].call].clobbers |=
        lost - framePointer;
  }
}

void separateLandingPads(MachineFunction& function) {
  if (function.landing) PadSeparator(function).run();
}

}  // namespace tenon
