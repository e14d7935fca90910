// The RISC-V target: RV64GC, Linux, LP64D.
#pragma once

#include "tenon/targets/target.h"

namespace tenon::riscv64 {

/// Each job is in the file of its name.
class Riscv64 final : public Target {
 public:
  Riscv64();

  bool supports(const Instruction& instruction, Type operand, Features features) const override;
  MachineFunction select(const SelectionInput& input) const override;
  std::unique_ptr<tenon::Frame> makeFrame(const MachineFunction& function,
                                          const Convention& convention) const override;
  void expand(const Operation& operation, CodeList& out) const override;
  bool reaches(const Operation& operation, int64_t distance) const override;
  void lengthen(Operation& operation) const override;
  void encode(const Operation& operation, Encoding& out) const override;
  void encodePadding(unsigned bytes, Encoding& out) const override;
  void print(const Operation& operation, AssemblyText& out) const override;
  std::string_view conditionNameOf(const Operation& operation) const override;
  const Relocator* relocator() const override;

 private:
  std::shared_ptr<const Counters> makeCounters() const;
};

}  // namespace tenon::riscv64
