// The AArch64 frame. Its save area holds, from low addresses to high: the frame record (x29, then
// x30) if there is a frame pointer, the other general registers, and the float registers.
//
// Registers are saved in pairs. The lowest store also makes room for the whole area, and the last
// load gives it back, so a frame that only saves registers has no instruction just to move sp.
#pragma once

#include <vector>

#include "tenon/frames/stack_writer.h"

namespace tenon::aarch64 {

class Frame final : public tenon::Frame {
 public:
  using tenon::Frame::Frame;

  void writePrologue(CodeList& out) const override;
  void writeEpilogue(CodeList& out) const override;

 private:
  /// What one instruction saves.
  struct Save {
    Register first;
    Register second;  ///< May be none.
    uint8_t width;
    int32_t offset;  ///< From the bottom of the save area.
  };

  SaveArea arrangeSaveArea() override;
  /// Whether the lowest save can move the stack pointer over the area, both ways.
  bool lowestSaveSteps() const;
  void transfer(const Save& save, bool isRestore, bool steps, tenon::StackWriter& stack,
                CodeList& out) const;
  void toggleSignature(bool isRestore, CodeList& out) const;

  std::vector<Save> saves_;
};

}  // namespace tenon::aarch64
