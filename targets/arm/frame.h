// An ARM frame's save area, from high addresses to low:
//
//     unnamed argument registers   of a variadic function, next to its stack arguments
//     lr, fp, r10 ... r0           one push; a frame pointer points at the saved fp
//     d15 ... d0                   one vpush for each run of consecutive registers
#pragma once

#include "tenon/frames/frame.h"

namespace tenon::arm {

class ArmFrame final : public Frame {
 public:
  using Frame::Frame;

  void writePrologue(CodeList& out) const override;
  void writeEpilogue(CodeList& out) const override;

 private:
  SaveArea arrangeSaveArea() override;
  /// One more register to save, if that aligns the stack with no instruction of its own.
  RegisterSet padding() const;

  RegisterSet general_;
  /// Lowest first.
  std::vector<RegisterSet> floatRuns_;
};

}  // namespace tenon::arm
