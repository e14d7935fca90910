// Moves the stack pointer in a prologue or an epilogue, and says after each instruction where the
// CFA is. For targets with a scratch register; each supplies four short sequences.
#pragma once

#include "tenon/frames/frame.h"

namespace tenon {

class StackWriter {
 public:
  static constexpr int64_t kPage = Frame::kProbeInterval;

  /// `depth` is the distance from the CFA down to the stack pointer. Meanwhile `out` gives its
  /// instructions whatever cause was set last.
  StackWriter(CodeList& out, Register scratch, int64_t depth, Register cfaBase);
  virtual ~StackWriter() { out_.cause = outerCause_; }
  StackWriter(const StackWriter&) = delete;
  StackWriter& operator=(const StackWriter&) = delete;

  int64_t depth() const { return depth_; }
  /// From now on the CFA is found from `base`, which lies `depth` below it.
  void anchor(Register base, int64_t depth);
  /// Says that the last instruction has lowered the stack pointer by `bytes`.
  void moved(int64_t bytes);
  /// Lowers the stack pointer, or for negative `bytes` raises it.
  void grow(int64_t bytes);
  /// Likewise, and touches each page on the way if the frame is larger than one.
  void growWithProbes(int64_t bytes);
  /// Likewise by whole pages, in a loop.
  void growInLoop(int64_t bytes);

  /// `to` = `from` + `amount`.
  virtual void addOffset(Register to, Register from, int64_t amount) = 0;

 protected:
  /// As much of `amount` as addOffset() adds with one change to the stack pointer.
  virtual int64_t firstStepOf(int64_t amount) const = 0;
  /// Touches the word at the stack pointer.
  virtual void probe() = 0;
  /// Lowers the stack pointer a probed page at a time, until it equals the scratch register.
  virtual void probeDownToScratch() = 0;

  CodeList& out_;
  Register cfaBase_;

 private:
  const Register stackPointer_;
  const Register scratch_;
  const Cause outerCause_;
  int64_t depth_;
};

}  // namespace tenon
