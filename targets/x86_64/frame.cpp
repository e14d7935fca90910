#include "tenon/targets/x86_64/frame.h"

#include "tenon/targets/x86_64/instructions.h"

namespace tenon::x86_64 {
namespace {

using Rule = UnwindRule::Kind;

constexpr int64_t kPage = Frame::kProbeInterval;
constexpr int64_t kMostUnrolledProbes = 4;

void adjustStack(MachineOpcode opcode, int64_t bytes, CodeList& out) {
  out.add({.opcode = opcode,
           .width = kWord,
           .registers = {rsp},
           .cause = Cause::StackAdjust,
           .immediate = bytes});
}

void probe(CodeList& out) {
  out.add(memoryAccess(op::Test, kWord, rsp, rsp, 0, Cause::StackAdjust));
}

}  // namespace

Frame::SaveArea Frame::arrangeSaveArea() {
  RegisterSet general = savedRegisters().general();
  const unsigned floats = savedRegisters().size() - general.size();
  if (function().usesFramePointer) {
    pushed_.push_back(rbp);
    general.remove(rbp);
  }
  for (const Register reg : general) pushed_.push_back(reg);
  return {pushedBytes() + floats * kXmmBytes, -2 * kWord};
}

int32_t Frame::pushedBytes() const { return static_cast<int32_t>(pushed_.size() + 1) * kWord; }

void Frame::noteDepth(Register base, int64_t depth, CodeList& out) const {
  if (!function().usesFramePointer) out.unwind({Rule::Cfa, base, static_cast<int32_t>(depth)});
}

void Frame::writePrologue(CodeList& out) const {
  int32_t depth = kWord;
  for (const Register reg : pushed_) {
    const bool isFramePointer = reg == rbp && function().usesFramePointer;
    out.add({.opcode = op::Push, .registers = {reg}, .cause = causeOf(reg, false)});
    depth += kWord;
    isFramePointer ? out.unwind({Rule::Cfa, rsp, depth}) : noteDepth(rsp, depth, out);
    out.unwind({Rule::Saved, reg, -depth});
    if (!isFramePointer) continue;
    out.add(
        {.opcode = op::Mov, .width = kWord, .registers = {rbp, rsp}, .cause = Cause::FramePointer});
    out.unwind({Rule::Cfa, rbp, depth});
  }
  allocateBody(out);
  transferFloats(false, out);
}

void Frame::allocateBody(CodeList& out) const {
  const auto total = static_cast<int64_t>(size());
  int64_t depth = pushedBytes();
  const bool loops = total - depth > kPage * kMostUnrolledProbes;
  if (loops) {
    // Any register may be carrying a value here, so the loop's is put back afterwards.
    out.add({.opcode = op::Push, .registers = {r11}, .cause = Cause::StackAdjust});
    noteDepth(rsp, depth += kWord, out);
    const int64_t pages = (total - depth) / kPage * kPage;
    out.add(memoryAccess(op::Lea, kWord, r11, rsp, -pages, Cause::StackAdjust));
    noteDepth(r11, depth += pages, out);
    const LabelId again = out.newLabel();
    out.bind(again);
    adjustStack(op::SubImm, kPage, out);
    probe(out);
    out.add(
        {.opcode = op::Cmp, .width = kWord, .registers = {rsp, r11}, .cause = Cause::StackAdjust});
    out.add({.opcode = op::Jcc,
             .modifier = modifierOf(Cc::Ne),
             .cause = Cause::StackAdjust,
             .symbolic = again});
    noteDepth(rsp, depth, out);
    out.add(memoryAccess(op::Mov, kWord, r11, rsp, pages, Cause::StackAdjust));
  }
  while (depth < total) {
    const int64_t step = std::min(total - depth, kPage);
    adjustStack(op::SubImm, step, out);
    noteDepth(rsp, depth += step, out);
    if (step == kPage) probe(out);
  }
}

void Frame::transferFloats(bool isRestore, CodeList& out) const {
  int32_t offset = -pushedBytes();
  const FrameAddress cfa = addressOf(kIncomingSlot, true);
  for (const Register reg : savedRegisters() & RegisterSet::all(RegisterClass::Float)) {
    offset -= kXmmBytes;
    out.add(memoryAccess(isRestore ? op::LoadWhole : op::StoreWhole, kWord, reg, cfa.base,
                         cfa.offset + offset, causeOf(reg, isRestore)));
    out.unwind({isRestore ? Rule::Restored : Rule::Saved, reg, offset});
  }
}

/// A popped register's slot stays intact in the red zone, so its unwind rule stays true.
void Frame::writeEpilogue(CodeList& out) const {
  transferFloats(true, out);
  int32_t depth = pushedBytes();
  if (function().movesStackPointer) {
    out.add(memoryAccess(op::Lea, kWord, rsp, rbp, 2 * kWord - depth, Cause::StackAdjust));
  } else if (const int64_t body = static_cast<int64_t>(size()) - depth; body != 0) {
    adjustStack(op::AddImm, body, out);
    noteDepth(rsp, depth, out);
  }
  for (auto reg = pushed_.rbegin(); reg != pushed_.rend(); ++reg) {
    out.add({.opcode = op::Pop, .registers = {*reg}, .cause = causeOf(*reg, true)});
    depth -= kWord;
    depth == kWord ? out.unwind({Rule::Cfa, rsp, depth}) : noteDepth(rsp, depth, out);
  }
}

}  // namespace tenon::x86_64
