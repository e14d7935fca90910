// x86-64 with SSE2, for Linux.
#pragma once

#include "tenon/targets/target.h"

namespace tenon::x86_64 {

/// Padding is made of as few instructions as it can be, none longer than this.
inline constexpr unsigned kLongestNopBytes = 11;

/// Each job is in the file of its name.
class X86Target final : public Target {
 public:
  X86Target();

  bool supports(const Instruction& instruction, Type operand, Features features) const override;
  unsigned vectorBits(Features features) const override;
  Widening widening(Features features) const override;
  bool supportsVector(const Instruction& instruction, Type operand,
                      Features features) const override;
  bool shufflesBytes(Features features) const override;
  std::span<const Shape> shapesFor(Features features) const override;
  Features featuresNeededBy(const Operation& operation) const override;
  MachineFunction select(const SelectionInput& input) const override;
  std::unique_ptr<tenon::Frame> makeFrame(const MachineFunction& function,
                                          const Convention& convention) const override;
  void expand(const Operation& operation, CodeList& out) const override;
  void improve(CodeList& code) const override;
  bool reaches(const Operation& /*operation*/, int64_t distance) const override {
    return fitsSigned(distance - 2, 8);
  }
  void encode(const Operation& operation, Encoding& out) const override;
  void encodePadding(unsigned bytes, Encoding& out) const override;
  void print(const Operation& operation, AssemblyText& out) const override;
  std::string_view conditionNameOf(const Operation& operation) const override;
  const Relocator* relocator() const override;

 private:
  std::shared_ptr<const Counters> makeCounters() const;
};

}  // namespace tenon::x86_64
