// The relocations of x86-64 (System V psABI), for loading.
#include "tenon/targets/relocator.h"

#include <elf.h>

#include "tenon/targets/x86_64/target.h"

namespace tenon::x86_64 {

const Relocator* X86Target::relocator() const {
  using enum RelocationRule::Formula;
  using enum RelocationRule::Via;
  using enum RelocatedField::Flags;
  using Field = RelocatedField;
  constexpr Field kDistance = Field::word(32, kSigned);
  // clang-format off
  static constexpr auto kRules = std::to_array<RelocationRule>({
    {R_X86_64_PC32,          Relative, kDistance},
    {R_X86_64_PLT32,         Relative, kDistance, Stub},
    {R_X86_64_64,            Absolute, Field::word(64)},
    {R_X86_64_PC64,          Relative, Field::word(64)},
    {R_X86_64_GOTPCREL,      Relative, kDistance, Cell},
    {R_X86_64_GOTPCRELX,     Relative, kDistance, Cell},
    {R_X86_64_REX_GOTPCRELX, Relative, kDistance, Cell},
  });
  static constexpr Relocator::StubRelocation kToCell[]{{2, R_X86_64_PC32, -4}};
  // jmp *cell(%rip); then int3
  static constexpr Relocator kRelocator{kRules, {0x000025FF, 0xCCCC0000, 0xCCCCCCCC, 0xCCCCCCCC}, kToCell};
  // clang-format on
  return &kRelocator;
}

}  // namespace tenon::x86_64
