// The relocations of AArch64 (ELF for the Arm 64-bit Architecture), for loading.
#include "tenon/targets/relocator.h"

#include <elf.h>

#include "tenon/targets/aarch64/target.h"

namespace tenon::aarch64 {

const Relocator* Aarch64::relocator() const {
  using enum RelocationRule::Formula;
  using enum RelocationRule::Via;
  using enum RelocatedField::Flags;
  using Field = RelocatedField;
  constexpr auto kWords = [](uint8_t count, uint8_t position) {
    return Field{{{{count, position}}}, kSigned | kAligned, 2};
  };
  // An access scales its offset in the page by its size.
  constexpr auto kInPage = [](uint8_t shift) {
    return Field{{{{uint8_t(12 - shift), 10}}}, kAligned, shift};
  };
  constexpr Field kAdr{{{{2, 29}, {19, 5}}}, kSigned};
  constexpr Field kAdrp{kAdr.runs, kSigned, 12};
  // clang-format off
  static constexpr auto kRules = std::to_array<RelocationRule>({
    {R_AARCH64_CALL26,              Relative, kWords(26, 0), Stub},
    {R_AARCH64_JUMP26,              Relative, kWords(26, 0), Stub},
    {R_AARCH64_ADR_PREL_PG_HI21,    Page,     kAdrp},
    {R_AARCH64_ADD_ABS_LO12_NC,     Absolute, kInPage(0)},
    {R_AARCH64_LDST8_ABS_LO12_NC,   Absolute, kInPage(0)},
    {R_AARCH64_LDST16_ABS_LO12_NC,  Absolute, kInPage(1)},
    {R_AARCH64_LDST32_ABS_LO12_NC,  Absolute, kInPage(2)},
    {R_AARCH64_LDST64_ABS_LO12_NC,  Absolute, kInPage(3)},
    {R_AARCH64_LDST128_ABS_LO12_NC, Absolute, kInPage(4)},
    {R_AARCH64_ADR_GOT_PAGE,        Page,     kAdrp, Cell},
    {R_AARCH64_LD64_GOT_LO12_NC,    Absolute, kInPage(3), Cell},
    {R_AARCH64_ABS64,               Absolute, Field::word(64)},
    {R_AARCH64_PREL32,              Relative, Field::word(32, kSigned)},
    {R_AARCH64_PREL64,              Relative, Field::word(64)},
    // Only inline assembly has these.
    {R_AARCH64_ADR_PREL_LO21,       Relative, kAdr},
    {R_AARCH64_LD_PREL_LO19,        Relative, kWords(19, 5)},
    {R_AARCH64_CONDBR19,            Relative, kWords(19, 5), Stub},
    {R_AARCH64_TSTBR14,             Relative, kWords(14, 5), Stub},
  });
  static constexpr Relocator::StubRelocation kToCell[]{{0, R_AARCH64_ADR_PREL_PG_HI21},
                                                       {4, R_AARCH64_LDST64_ABS_LO12_NC}};
  // adrp x16, cell; ldr x16, [x16, :lo12:cell]; br x16
  static constexpr Relocator kRelocator{kRules, {0x90000010, 0xF9400210, 0xD61F0200}, kToCell};
  // clang-format on
  return &kRelocator;
}

}  // namespace tenon::aarch64
