#include "tenon/targets/arm/frame.h"

#include "tenon/frames/stack_writer.h"
#include "tenon/targets/arm/emitter.h"

namespace tenon::arm {
namespace {

constexpr int32_t bytesOf(Register saved) { return saved.isFloat() ? 8 : kWordBytes; }
constexpr int32_t bytesOf(RegisterSet saved) { return saved.size() * bytesOf(saved.lowest()); }

class ArmStack final : public StackWriter {
 public:
  ArmStack(CodeList& out, int64_t depth, Register cfaBase)
      : StackWriter(out, kIp, depth, cfaBase) {}

  void addOffset(Register to, Register from, int64_t amount) override {
    arm::addOffset(out_, to, from, static_cast<int32_t>(amount));
  }

  void push(RegisterSet saved, Cause cause) {
    transfer(saved, cause, saved.lowest().isFloat() ? kVpush : kPush, pushOf(saved.lowest()));
    moved(bytesOf(saved));
    int32_t offset = static_cast<int32_t>(-depth());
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

 private:
  int64_t firstStepOf(int64_t amount) const override {
    const int64_t size = lowestChunk(static_cast<uint32_t>(std::abs(amount)));
    return amount < 0 ? -size : size;
  }
  void probe() override { out_.add({.opcode = kStr, .registers = {r(0)}, .base = kSp}); }
  void probeDownToScratch() override { probeDownToIp(out_); }

  void transfer(RegisterSet saved, Cause cause, MachineOpcode opcode, const Operation& ofOne) {
    out_.cause = cause;
    if (bytesOf(saved) == kWordBytes) {
      out_.add(ofOne);
    } else {
      out_.add({.opcode = opcode, .immediate = static_cast<int64_t>(saved.mask)});
    }
  }
};

}  // namespace

Frame::SaveArea ArmFrame::arrangeSaveArea() {
  general_ = savedRegisters().general();
  RegisterSet floats = savedRegisters() - general_;
  const uint32_t floatBytes = bytesOf(floats);
  while (!floats.empty()) floatRuns_.push_back(takeLowestRun(floats));
  const uint32_t arguments = function().argumentSaveBytes;
  return {.bytes = arguments + bytesOf(general_) + floatBytes,
          .framePointerOffset = -static_cast<int32_t>(arguments) - 2 * kWordBytes};
}

RegisterSet ArmFrame::padding() const {
  const RegisterSet spare = (mustRestore() & RegisterSet::range(r(0), kFp)) - general_;
  if (!function().makesCalls || bodyBytes() != kWordBytes || spare.empty() ||
      function().slots[kOutgoingSlot].bytes != 0) {
    return {};
  }
  for (const SlotId slot : function().slots.ids()) {
    if (slot > kDynamicSlot && offsetOf(slot) != 0) return {};
  }
  return RegisterSet::of({spare.lowest()});
}

void ArmFrame::writePrologue(CodeList& out) const {
  const RegisterSet pushed = general_ | padding();
  ArmStack stack(out, 0, kSp);
  stack.grow(function().argumentSaveBytes);
  if (!pushed.empty()) stack.push(pushed, causeOf(pushed.lowest(), false));
  if (function().usesFramePointer) {
    out.cause = Cause::FramePointer;
    addOffset(out, kFp, kSp, stack.depth() + saveArea().framePointerOffset);
    stack.anchor(kFp, -saveArea().framePointerOffset);
  }
  for (size_t n = floatRuns_.size(); n > 0; --n) stack.push(floatRuns_[n - 1], Cause::CalleeSave);
  // The pushes have touched the top of the frame, so a page below them needs no probe.
  const auto body = static_cast<int64_t>(bodyBytes());
  if (body > StackWriter::kPage) stack.growWithProbes(body);
  stack.grow(static_cast<int64_t>(size()) - stack.depth());
}

// ip may hold the target of a tail call, so no scratch register is free.
void ArmFrame::writeEpilogue(CodeList& out) const {
  const bool hasMoved = function().movesStackPointer;
  const RegisterSet pushed = general_ | padding();
  const int64_t saves = saveArea().bytes + (pushed == general_ ? 0 : kWordBytes);
  ArmStack stack(out, hasMoved ? saves : static_cast<int64_t>(size()),
                 function().usesFramePointer ? kFp : kSp);
  if (hasMoved) {
    addOffset(out, kSp, kFp, -(stack.depth() + saveArea().framePointerOffset));
  } else {
    stack.grow(saves - stack.depth());
  }
  for (const RegisterSet run : floatRuns_) stack.pop(run, Cause::CalleeRestore);
  if (!pushed.empty()) stack.pop(pushed, causeOf(pushed.lowest(), true));
  stack.grow(-static_cast<int64_t>(function().argumentSaveBytes));
}

}  // namespace tenon::arm
