#include "tenon/targets/aarch64/frame.h"

#include <algorithm>
#include <utility>

#include "tenon/targets/aarch64/expand.h"
#include "tenon/targets/aarch64/immediates.h"
#include "tenon/targets/aarch64/instructions.h"

namespace tenon::aarch64 {
namespace {

constexpr int64_t kPage = Frame::kProbeInterval;
/// Beyond this many pages, a loop is shorter than a probe for each.
constexpr int64_t kUnrolledProbes = 3;

void setCfa(Register base, int64_t offset, CodeList& out) {
  out.unwind({UnwindRule::Kind::Cfa, base, static_cast<int32_t>(offset)});
}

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

void Frame::transfer(const Save& save, bool isRestore, bool steps, CodeList& out) const {
  const auto area = static_cast<int32_t>(saveArea().bytes);
  Operation access{.opcode = save.second ? (isRestore ? kLdp : kStp) : (isRestore ? kLdr : kStr),
                   .width = save.width,
                   .registers = {save.first, save.second},
                   .traits = machine_trait::kMemory,
                   .base = kStackPointer,
                   .cause = causeOf(save.first, isRestore),
                   .offset = save.offset,
                   .immediate = kPinned};
  if (steps) {
    access.modifier = isRestore ? kPostIndex : kPreIndex;
    access.offset = isRestore ? area : -area;
  }
  out.add(access);
  if (steps) setCfa(kStackPointer, isRestore ? 0 : area, out);

  const auto kind = isRestore ? UnwindRule::Kind::Restored : UnwindRule::Kind::Saved;
  out.unwind({kind, save.first, save.offset - area});
  if (save.second) out.unwind({kind, save.second, save.offset + save.width - area});
}

void Frame::moveStackPointer(int64_t fromDepth, int64_t depth, bool describes,
                             CodeList& out) const {
  const int64_t whole = fromDepth - depth;
  for (const int64_t step : {whole - whole % 4096, whole % 4096}) {
    if (step == 0) continue;
    expandAddition(kStackPointer, kStackPointer, step, out);
    fromDepth -= step;
    if (describes) setCfa(kStackPointer, fromDepth, out);
  }
}

/// While the stack pointer moves, the scratch register says where it will stop, and where the CFA
/// is.
void Frame::probeInLoop(int64_t bytes, CodeList& out) const {
  const bool describes = !function().usesFramePointer;
  const LabelId step = out.newLabel();
  expandAddition(kScratch, kStackPointer, -bytes, out);
  if (describes) setCfa(kScratch, saveArea().bytes + bytes, out);
  out.bind(step);
  expandAddition(kStackPointer, kStackPointer, -kPage, out);
  expandProbe(out);
  out.add(
      {.opcode = kCmpExt, .width = 8, .registers = {kStackPointer, kScratch}, .modifier = kUxtX});
  out.add({.opcode = kBCond, .modifier = kNe, .traits = machine_trait::kBranch, .reference = step});
  if (describes) setCfa(kStackPointer, saveArea().bytes + bytes, out);
}

void Frame::allocateBody(CodeList& out) const {
  const bool describes = !function().usesFramePointer;
  const auto body = static_cast<int64_t>(bodyBytes());
  const auto end = static_cast<int64_t>(size());
  int64_t depth = saveArea().bytes;
  if (body / kPage > kUnrolledProbes) {
    probeInLoop(body - body % kPage, out);
    depth = end - body % kPage;
  }
  while (depth < end) {
    const int64_t next = std::min(depth + kPage, end);
    moveStackPointer(depth, next, describes, out);
    if (end > kPage) expandProbe(out);
    depth = next;
  }
}

void Frame::writePrologue(CodeList& out) const {
  const Cause outer = std::exchange(out.cause, Cause::StackAdjust);
  const bool steps = lowestSaveSteps();
  if (!steps) moveStackPointer(0, saveArea().bytes, true, out);
  for (const Save& save : saves_) transfer(save, false, steps && save.offset == 0, out);
  if (function().usesFramePointer) {
    out.add({.opcode = kAddImm,
             .width = 8,
             .registers = {kFramePointer, kStackPointer},
             .cause = Cause::FramePointer});
    setCfa(kFramePointer, saveArea().bytes, out);
  }
  allocateBody(out);
  out.cause = outer;
}

void Frame::writeEpilogue(CodeList& out) const {
  const Cause outer = std::exchange(out.cause, Cause::StackAdjust);
  if (function().usesFramePointer) {
    if (bodyBytes() != 0 || function().movesStackPointer) {
      expandAddition(kStackPointer, kFramePointer, 0, out);
    }
    setCfa(kStackPointer, saveArea().bytes, out);
  } else {
    moveStackPointer(static_cast<int64_t>(size()), saveArea().bytes, true, out);
  }
  const bool steps = lowestSaveSteps();
  for (auto save = saves_.rbegin(); save != saves_.rend(); ++save) {
    transfer(*save, true, steps && save->offset == 0, out);
  }
  if (!steps) moveStackPointer(saveArea().bytes, 0, true, out);
  out.cause = outer;
}

}  // namespace tenon::aarch64
