// The AArch64 target: ARMv8.0, Linux, AAPCS64.
#pragma once

#include "tenon/targets/target.h"

namespace tenon::aarch64 {

/// Each job is in the file of its name.
class Aarch64 final : public Target {
 public:
  Aarch64();

  bool supports(const Instruction& instruction, Type operand, Features features) const override;
  unsigned vectorBits(Features /*features*/) const override { return 128; }
  Widening widening(Features /*features*/) const override { return Widening::InArithmetic; }
  bool supportsVector(const Instruction& instruction, Type operand,
                      Features features) const override;
  bool shufflesBytes(Features /*features*/) const override { return true; }
  MachineFunction select(const SelectionInput& input) const override;
  std::unique_ptr<tenon::Frame> makeFrame(const MachineFunction& function,
                                          const Convention& convention) const override;
  void invertBranch(Operation& branch) const override;
  void expand(const Operation& operation, CodeList& out) const override;
  void improve(CodeList& code) const override;
  bool reaches(const Operation& operation, int64_t distance) const override;
  void encode(const Operation& operation, Encoding& out) const override;
  void encodePadding(unsigned bytes, Encoding& out) const override;
  void print(const Operation& operation, AssemblyText& out) const override;
  std::string_view conditionNameOf(const Operation& operation) const override;
  const Relocator* relocator() const override;

 private:
  std::shared_ptr<const Counters> makeCounters() const;
};

}  // namespace tenon::aarch64
