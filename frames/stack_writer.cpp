#include "tenon/frames/stack_writer.h"

#include <algorithm>
#include <utility>

namespace tenon {

StackWriter::StackWriter(CodeList& out, Register scratch, int64_t depth, Register cfaBase)
    : out_(out),
      cfaBase_(cfaBase),
      stackPointer_(out.function->registerFile->stackPointer),
      scratch_(scratch),
      outerCause_(std::exchange(out.cause, Cause::StackAdjust)),
      depth_(depth) {}

void StackWriter::anchor(Register base, int64_t depth) {
  cfaBase_ = base;
  out_.unwind({UnwindRule::Kind::Cfa, base, static_cast<int32_t>(depth)});
}

void StackWriter::moved(int64_t bytes) {
  depth_ += bytes;
  if (cfaBase_ == stackPointer_) anchor(stackPointer_, depth_);
}

void StackWriter::grow(int64_t bytes) {
  out_.cause = Cause::StackAdjust;
  while (bytes != 0) {
    const int64_t step = firstStepOf(-bytes);
    addOffset(stackPointer_, stackPointer_, step);
    moved(-step);
    bytes += step;
  }
}

/// While the stack pointer moves, the scratch register says where it will stop, and where the CFA
/// is.
void StackWriter::growInLoop(int64_t bytes) {
  out_.cause = Cause::StackAdjust;
  const bool followsStackPointer = cfaBase_ == stackPointer_;
  depth_ += bytes;
  addOffset(scratch_, stackPointer_, -bytes);
  if (followsStackPointer) anchor(scratch_, depth_);
  probeDownToScratch();
  if (followsStackPointer) anchor(stackPointer_, depth_);
}

void StackWriter::growWithProbes(int64_t bytes) {
  // Beyond this many pages, a loop is shorter than a probe for each.
  constexpr int64_t kUnrolledProbes = 3;
  const int64_t end = depth_ + bytes;
  if (bytes / kPage > kUnrolledProbes) growInLoop(bytes - bytes % kPage);
  while (depth_ < end) {
    grow(std::min(kPage, end - depth_));
    if (end > kPage) probe();
  }
}

}  // namespace tenon
