// 32-bit ARM: ARMv7-A in ARM state with VFPv3-D16 and the hard-float ABI, as in Debian's armhf.
#pragma once

#include "tenon/targets/target.h"

namespace tenon::arm {

/// Each job has a file of its own.
class ArmTarget final : public Target {
 public:
  ArmTarget();

  bool supports(const Instruction& instruction, Type operand, Features features) const override;
  std::optional<Helper> ownHelper(const Instruction& instruction, Type operand) const override;
  MachineFunction select(const SelectionInput& input) const override;
  std::unique_ptr<Frame> makeFrame(const MachineFunction& function,
                                   const Convention& convention) const override;
  void expand(const Operation& operation, CodeList& out) const override;
  void improve(CodeList& code) const override;
  void encode(const Operation& operation, Encoding& out) const override;
  void encodePadding(unsigned bytes, Encoding& out) const override;
  void print(const Operation& operation, AssemblyText& out) const override;
  std::string_view conditionNameOf(const Operation& operation) const override;
  void finishObject(ElfFile& file) const override;
  Id<ElfSection> startUnwindEntry(ElfFile& file, const PlacedFunction& function,
                                  Id<ElfSymbol> personality) const override;
  void printFunctionStart(const FunctionCode& code, AssemblyText& out) const override;
  void printFunctionEnd(AssemblyText& out) const override;
  std::string_view operatorOf(uint32_t relocation) const override;
  const Relocator* relocator() const override;

 private:
  std::shared_ptr<const Counters> makeCounters() const;
  static std::string assemblyPreamble();

  std::string preamble_ = assemblyPreamble();
};

}  // namespace tenon::arm
