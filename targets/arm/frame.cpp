#include "tenon/targets/arm/frame.h"

#include <algorithm>

#include "tenon/targets/arm/emitter.h"

namespace tenon::arm {
namespace {

constexpr int32_t bytesOf(Register saved) { return saved.isFloat() ? 8 : kWordBytes; }
constexpr int32_t bytesOf(RegisterSet saved) { return saved.size() * bytesOf(saved.lowest()); }

/// Moves the stack pointer, and says after each instruction where the CFA and the registers are.
class StackWriter {
 public:
  /// `depth` is the distance from the CFA down to the stack pointer.
  StackWriter(CodeList& out, int64_t depth, Register cfaBase)
      : out_(out), depth_(depth), cfaBase_(cfaBase) {}

  /// From now on the CFA is found from `base`, which lies `depth` below it.
  void anchor(Register base, int64_t depth) {
    cfaBase_ = base;
    out_.unwind({UnwindRule::Kind::Cfa, base, static_cast<int32_t>(depth)});
  }

  void grow(int64_t bytes) {
    out_.cause = Cause::StackAdjust;
    addOffset(out_, kSp, kSp, -bytes, [&](int64_t step) { moved(-step); });
  }

  /// Touches each page on the way. The pushes before have touched the top.
  void growWithProbes(int64_t bytes) {
    constexpr int64_t kPage = Frame::kProbeInterval;
    const int64_t wholePages = bytes - bytes % kPage;
    if (bytes <= kPage) return grow(bytes);
    out_.cause = Cause::StackAdjust;
    const bool followsStackPointer = cfaBase_ == kSp;
    addOffset(out_, kIp, kSp, -wholePages);
    if (followsStackPointer) anchor(kIp, depth_ + wholePages);
    probeDownToIp(out_);
    depth_ += wholePages;
    if (followsStackPointer) anchor(kSp, depth_);
    grow(bytes - wholePages);
  }

  void push(RegisterSet saved, Cause cause) {
    transfer(saved, cause, saved.lowest().isFloat() ? kVpush : kPush, pushOf(saved.lowest()));
    moved(bytesOf(saved));
    int32_t offset = -depth_;
    for (const Register reg : saved) {
      out_.unwind({UnwindRule::Kind::Saved, reg, offset});
      offset += bytesOf(reg);
    }
  }

  void pop(RegisterSet saved, Cause cause) {
    transfer(saved, cause, saved.lowest().isFloat() ? kVpop : kPop, popOf(saved.lowest()));
    if (saved.contains(kFp)) cfaBase_ = kSp;
    moved(-bytesOf(saved));
    for (const Register reg : saved) out_.unwind({UnwindRule::Kind::Restored, reg});
  }

  int64_t depth() const { return depth_; }

 private:
  void transfer(RegisterSet saved, Cause cause, MachineOpcode opcode, const Operation& ofOne) {
    out_.cause = cause;
    if (bytesOf(saved) == kWordBytes) {
      out_.add(ofOne);
    } else {
      out_.add({.opcode = opcode, .immediate = static_cast<int64_t>(saved.mask)});
    }
  }

  void moved(int64_t bytes) {
    depth_ += bytes;
    if (cfaBase_ == kSp) anchor(kSp, depth_);
  }

  CodeList& out_;
  int64_t depth_;
  Register cfaBase_;
};

}  // namespace

bool ArmFrame::needsOnlyAlignment() const {
  return function().makesCalls &&
         std::ranges::all_of(function().slots, [](const Slot& slot) { return slot.bytes == 0; });
}

Frame::SaveArea ArmFrame::arrangeSaveArea() {
  general_ = savedRegisters() & RegisterSet::all(RegisterClass::General);
  RegisterSet floats = savedRegisters() - general_;
  const uint32_t floatBytes = bytesOf(floats);
  while (!floats.empty()) floatRuns_.push_back(takeLowestRun(floats));

  // To save one more register aligns the stack with no instruction of its own.
  const uint32_t arguments = function().argumentSaveBytes;
  const RegisterSet spare = (mustRestore() & RegisterSet::range(r(0), kFp)) - general_;
  if ((arguments + bytesOf(general_)) % convention().stackAlignment != 0 && !spare.empty() &&
      needsOnlyAlignment()) {
    general_.add(spare.lowest());
  }
  return {.bytes = arguments + bytesOf(general_) + floatBytes,
          .framePointerOffset = -static_cast<int32_t>(arguments) - 2 * kWordBytes};
}

void ArmFrame::writePrologue(CodeList& out) const {
  const Cause outer = out.cause;
  StackWriter stack(out, 0, kSp);
  stack.grow(function().argumentSaveBytes);
  if (!general_.empty()) stack.push(general_, causeOf(general_.lowest(), false));
  if (function().usesFramePointer) {
    out.cause = Cause::FramePointer;
    addOffset(out, kFp, kSp, stack.depth() + saveArea().framePointerOffset);
    stack.anchor(kFp, -saveArea().framePointerOffset);
  }
  for (size_t n = floatRuns_.size(); n > 0; --n) stack.push(floatRuns_[n - 1], Cause::CalleeSave);
  stack.growWithProbes(bodyBytes());
  out.cause = outer;
}

// ip may hold the target of a tail call, so no scratch register is free.
void ArmFrame::writeEpilogue(CodeList& out) const {
  const Cause outer = out.cause;
  const bool hasMoved = function().movesStackPointer;
  StackWriter stack(out, hasMoved ? saveArea().bytes : size(),
                    function().usesFramePointer ? kFp : kSp);
  if (hasMoved) {
    out.cause = Cause::StackAdjust;
    addOffset(out, kSp, kFp, -(stack.depth() + saveArea().framePointerOffset));
  } else {
    stack.grow(-static_cast<int64_t>(bodyBytes()));
  }
  for (const RegisterSet run : floatRuns_) stack.pop(run, Cause::CalleeRestore);
  if (!general_.empty()) stack.pop(general_, causeOf(general_.lowest(), true));
  stack.grow(-static_cast<int64_t>(function().argumentSaveBytes));
  out.cause = outer;
}

}  // namespace tenon::arm
