// An x86-64 frame. The call has pushed the return address; below it come the frame pointer, if
// there is one, the other pushed registers, and then any saved xmm registers.
#pragma once

#include "tenon/frames/frame.h"

namespace tenon::x86_64 {

class Frame final : public tenon::Frame {
 public:
  using tenon::Frame::Frame;

  void writePrologue(CodeList& out) const override;
  void writeEpilogue(CodeList& out) const override;

 private:
  SaveArea arrangeSaveArea() override;

  /// From the CFA down to the last pushed register.
  int32_t pushedBytes() const;
  /// Says that `base` is `depth` bytes below the CFA, unless the frame pointer has taken over.
  void noteDepth(Register base, int64_t depth, CodeList& out) const;
  void allocateBody(CodeList& out) const;
  void transferFloats(bool isRestore, CodeList& out) const;

  std::vector<Register> pushed_;
};

}  // namespace tenon::x86_64
