// The relocations of ARM (ELF for the Arm Architecture), for loading.
#include "tenon/targets/relocator.h"

#include <elf.h>

#include "tenon/targets/arm/target.h"

namespace tenon::arm {

const Relocator* ArmTarget::relocator() const {
  using enum RelocationRule::Formula;
  using enum RelocationRule::Via;
  using enum RelocatedField::Flags;
  using Field = RelocatedField;
  // The address of Thumb code is odd, so a branch gets there by the stub, which changes state.
  constexpr Field kBranch{{{{24, 0}}}, kSigned | kAligned, 2};
  constexpr Field kLowHalf{{{{12, 0}, {4, 16}}}};
  constexpr Field kHighHalf{kLowHalf.runs, 0, 16};
  // clang-format off
  static constexpr auto kRules = std::to_array<RelocationRule>({
    {R_ARM_CALL,         Relative, kBranch, Stub},
    {R_ARM_JUMP24,       Relative, kBranch, Stub},
    {R_ARM_MOVW_PREL_NC, Relative, kLowHalf},
    {R_ARM_MOVT_PREL,    Relative, kHighHalf},
    {R_ARM_ABS32,        Absolute, Field::word(32)},
    {R_ARM_REL32,        Relative, Field::word(32)},
    {R_ARM_PREL31,       Relative, Field::word(31, kSigned), Stub},
    // Only inline assembly has these.
    {R_ARM_MOVW_ABS_NC,  Absolute, kLowHalf},
    {R_ARM_MOVT_ABS,     Absolute, kHighHalf},
  });
  static constexpr Relocator::StubRelocation kToCell[]{{8, R_ARM_REL32, -4}};
  // ldr ip, [pc]; ldr pc, [pc, ip]; .word cell - . - 4
  static constexpr Relocator kRelocator{kRules, {0xE59FC000, 0xE79FF00C}, kToCell};
  // clang-format on
  return &kRelocator;
}

}  // namespace tenon::arm
