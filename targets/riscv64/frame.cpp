// The RISC-V frame. Its save area holds, from high addresses to low: a variadic function's unnamed
// register arguments, ra, s0, the other general registers, and the float registers. A frame pointer
// points just above ra, as the psABI has it.
//
// One addi makes the whole of a small frame. A larger one first makes room for the save area alone,
// so that a 12-bit offset reaches every save.
#include <algorithm>

#include "tenon/frames/stack_writer.h"
#include "tenon/targets/riscv64/expand.h"
#include "tenon/targets/riscv64/target.h"

namespace tenon::riscv64 {
namespace {

constexpr int32_t kSaveBytes = 8;

class StackWriter final : public tenon::StackWriter {
 public:
  StackWriter(CodeList& out, int64_t depth)
      : tenon::StackWriter(out, kScratch, depth, kStackPointer) {}

  void addOffset(Register to, Register from, int64_t amount) override {
    expandAddition(to, from, amount, out_);
  }

 private:
  /// Two addi are no longer than a constant and an add.
  int64_t firstStepOf(int64_t amount) const override {
    const int64_t step = std::clamp(amount, -kLongestStackStep, kLongestStackStep);
    return isImmediate(amount - step) ? step : amount;
  }

  void probe() override { out_.add(kStackProbe); }

  void probeDownToScratch() override {
    const LabelId step = out_.newLabel();
    out_.bind(step);
    for (int half = 0; half < 2; ++half) addOffset(kStackPointer, kStackPointer, -kPage / 2);
    probe();
    out_.add(branchTo(step, kNe, kStackPointer, kScratch));
  }
};

class Frame final : public tenon::Frame {
 public:
  using tenon::Frame::Frame;

  void writePrologue(CodeList& out) const override {
    StackWriter stack(out, 0);
    stack.grow(depthOfSaves());
    transferSaves(false, out);
    if (function().usesFramePointer) {
      out.cause = Cause::FramePointer;
      stack.addOffset(kFramePointer, kStackPointer, stack.depth() - unnamedBytes());
      stack.anchor(kFramePointer, unnamedBytes());
    }
    stack.growWithProbes(static_cast<int64_t>(size()) - stack.depth());
  }

  void writeEpilogue(CodeList& out) const override {
    const bool hasPointer = function().usesFramePointer;
    const auto depth = hasPointer ? depthOfSaves() : static_cast<int64_t>(size());
    StackWriter stack(out, depth);
    if (hasPointer) {
      if (function().movesStackPointer || depth != static_cast<int64_t>(size())) {
        stack.addOffset(kStackPointer, kFramePointer, unnamedBytes() - depth);
      }
      stack.anchor(kStackPointer, depth);
    }
    stack.grow(depthOfSaves() - depth);
    transferSaves(true, out);
    stack.grow(-stack.depth());
  }

 private:
  int32_t unnamedBytes() const { return static_cast<int32_t>(function().argumentSaveBytes); }

  SaveArea arrangeSaveArea() override {
    return {.bytes = unnamedBytes() + savedRegisters().size() * kSaveBytes,
            .framePointerOffset = -unnamedBytes(),
            .leafAlignment = convention().stackAlignment};
  }

  /// From the CFA down to the stack pointer, while registers are saved and restored.
  int64_t depthOfSaves() const {
    const auto whole = static_cast<int64_t>(size());
    return whole <= kLongestStackStep ? whole
                                      : alignUp(saveArea().bytes, convention().stackAlignment);
  }

  void transferSaves(bool isRestore, CodeList& out) const {
    const auto kind = isRestore ? UnwindRule::Kind::Restored : UnwindRule::Kind::Saved;
    // s0 has the lowest number of all, and so follows ra.
    const RegisterSet link = savedRegisters() & RegisterSet::of({kLink});
    const auto depth = static_cast<int32_t>(depthOfSaves());
    int32_t offset = -unnamedBytes();
    for (const RegisterSet part : {link, savedRegisters() - link}) {
      for (const Register reg : part) {
        offset -= kSaveBytes;
        out.cause = causeOf(reg, isRestore);
        out.add((isRestore ? loadOf : storeOf)(reg, kStackPointer, depth + offset));
        out.unwind({kind, reg, offset});
      }
    }
  }
};

}  // namespace

std::unique_ptr<tenon::Frame> Riscv64::makeFrame(const MachineFunction& function,
                                                 const Convention& convention) const {
  return std::make_unique<Frame>(function, convention);
}

}  // namespace tenon::riscv64
