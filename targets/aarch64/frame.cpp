#include "tenon/targets/aarch64/frame.h"

#include <algorithm>

#include "tenon/targets/aarch64/expand.h"
#include "tenon/targets/aarch64/immediates.h"
#include "tenon/targets/aarch64/instructions.h"

namespace tenon::aarch64 {
namespace {

class StackWriter final : public tenon::StackWriter {
 public:
  StackWriter(CodeList& out, int64_t depth)
      : tenon::StackWriter(out, kScratch, depth, kStackPointer) {}

  void addOffset(Register to, Register from, int64_t amount) override {
    expandAddition(to, from, amount, out_);
  }

 private:
  int64_t firstStepOf(int64_t amount) const override {
    return amount / 4096 == 0 ? amount : amount - amount % 4096;
  }

  void probe() override { expandProbe(out_); }

  void probeDownToScratch() override {
    const LabelId step = out_.newLabel();
    out_.bind(step);
    addOffset(kStackPointer, kStackPointer, -kPage);
    probe();
    out_.add(
        {.opcode = kCmpExt, .width = 8, .registers = {kStackPointer, kScratch}, .modifier = kUxtX});
    out_.add({.opcode = kBCond, .modifier = kNe, .symbolic = step});
  }
};

}  // namespace

Frame::SaveArea Frame::arrangeSaveArea() {
  int32_t bytes = 0;
  const auto add = [&](Register reg) {
    const uint8_t width = reg.isFloat() ? convention().preservedFloatBytes : 8;
    if (!saves_.empty() && !saves_.back().second &&
        saves_.back().first.isFloat() == reg.isFloat()) {
      saves_.back().second = reg;
    } else {
      bytes = alignUp(bytes, width);
      saves_.push_back({reg, {}, width, bytes});
    }
    bytes += width;
  };
  // x29 and x30 pair with each other even when they are no frame record.
  const RegisterSet record = RegisterSet::of({kFramePointer, kLink});
  const bool savesBoth = (savedRegisters() & record) == record;
  const RegisterSet lowest = savesBoth ? record : RegisterSet();
  for (const Register reg : lowest) add(reg);
  for (const Register reg : savedRegisters() - lowest) add(reg);
  bytes = alignUp(bytes, 16);
  return {.bytes = static_cast<uint32_t>(bytes), .framePointerOffset = -bytes};
}

bool Frame::lowestSaveSteps() const {
  if (saves_.empty()) return false;
  const Save& lowest = saves_.front();
  const int64_t bytes = saveArea().bytes;
  return lowest.second ? isPairOffset(bytes, lowest.width) : isUnscaledOffset(bytes);
}

void Frame::transfer(const Save& save, bool isRestore, bool steps, tenon::StackWriter& stack,
                     CodeList& out) const {
  const auto area = static_cast<int32_t>(saveArea().bytes);
  Operation access{.opcode = save.second ? (isRestore ? kLdp : kStp) : (isRestore ? kLdr : kStr),
                   .width = save.width,
                   .registers = {save.first, save.second},
                   .traits = machine_trait::kMemory | machine_trait::kPinned,
                   .base = kStackPointer,
                   .cause = causeOf(save.first, isRestore),
                   .offset = save.offset};
  if (steps) {
    access.modifier = isRestore ? kPostIndex : kPreIndex;
    access.offset = isRestore ? area : -area;
  }
  out.add(access);
  if (steps) stack.moved(isRestore ? -area : area);

  const auto kind = isRestore ? UnwindRule::Kind::Restored : UnwindRule::Kind::Saved;
  out.unwind({kind, save.first, save.offset - area});
  if (save.second) out.unwind({kind, save.second, save.offset + save.width - area});
}

/// The stack pointer is part of the signature, so both steps happen where it is as on entry.
void Frame::toggleSignature(bool isRestore, CodeList& out) const {
  const ReturnSigning signing = function().source->signing();
  const auto isLink = [](const SeparateSave& save) { return save.reg == kLink; };
  if (!signing ||
      !(savedRegisters().contains(kLink) || std::ranges::any_of(function().separateSaves, isLink)))
    return;
  const auto rows = isRestore ? std::array{kAutiasp, kAutibsp} : std::array{kPaciasp, kPacibsp};
  out.add({.opcode = rows[signing.usesSecondKey], .cause = Cause::ReturnAddress});
  out.unwind({UnwindRule::Kind::Signing});
}

void Frame::writePrologue(CodeList& out) const {
  toggleSignature(false, out);
  StackWriter stack(out, 0);
  const bool steps = lowestSaveSteps();
  if (!steps) stack.grow(saveArea().bytes);
  for (const Save& save : saves_) transfer(save, false, steps && save.offset == 0, stack, out);
  if (function().usesFramePointer) {
    out.cause = Cause::FramePointer;
    stack.addOffset(kFramePointer, kStackPointer, 0);
    stack.anchor(kFramePointer, saveArea().bytes);
  }
  stack.growWithProbes(static_cast<int64_t>(bodyBytes()));
}

void Frame::writeEpilogue(CodeList& out) const {
  const bool hasPointer = function().usesFramePointer;
  StackWriter stack(out, hasPointer ? saveArea().bytes : static_cast<int64_t>(size()));
  if (hasPointer) {
    if (bodyBytes() != 0 || function().movesStackPointer) {
      stack.addOffset(kStackPointer, kFramePointer, 0);
    }
    stack.anchor(kStackPointer, stack.depth());
  }
  stack.grow(saveArea().bytes - stack.depth());
  const bool steps = lowestSaveSteps();
  for (auto save = saves_.rbegin(); save != saves_.rend(); ++save) {
    transfer(*save, true, steps && save->offset == 0, stack, out);
  }
  stack.grow(-stack.depth());
  toggleSignature(true, out);
}

}  // namespace tenon::aarch64
