// The relocations of RISC-V (ELF psABI), for loading.
#include "tenon/targets/relocator.h"

#include <elf.h>

#include "tenon/targets/riscv64/target.h"

namespace tenon::riscv64 {

const Relocator* Riscv64::relocator() const {
  using enum RelocationRule::Formula;
  using enum RelocationRule::Via;
  using enum RelocatedField::Flags;
  using Field = RelocatedField;
  constexpr uint8_t kEven = kSigned | kAligned;
  // By the format of the instruction.
  constexpr Field kU{{{{20, 12}}}, kSigned | kRounded, 12};
  constexpr Field kI{{{{12, 20}}}};
  constexpr Field kNextI{{{{12, 32 + 20}}}};
  constexpr Field kS{{{{5, 7}, {7, 25}}}};
  constexpr Field kB{{{{4, 8}, {6, 25}, {1, 7}, {1, 31}}}, kEven, 1};
  constexpr Field kJal{{{{10, 21}, {1, 20}, {8, 12}, {1, 31}}}, kEven, 1};
  constexpr Field kCB{{{{2, 3}, {2, 10}, {1, 2}, {2, 5}, {1, 12}}}, kEven, 1};
  constexpr Field kCJ{
      {{{3, 3}, {1, 11}, {1, 2}, {1, 7}, {1, 6}, {2, 9}, {1, 8}, {1, 12}}}, kEven, 1};
  // clang-format off
  static constexpr auto kRules = std::to_array<RelocationRule>({
    {R_RISCV_CALL_PLT,     Relative, kU, Stub, kNextI},
    {R_RISCV_PCREL_HI20,   Relative, kU},
    {R_RISCV_GOT_HI20,     Relative, kU, Cell},
    {R_RISCV_PCREL_LO12_I, Paired,   kI},
    {R_RISCV_PCREL_LO12_S, Paired,   kS},
    {R_RISCV_64,           Absolute, Field::word(64)},
    {R_RISCV_32_PCREL,     Relative, Field::word(32, kSigned)},
    {R_RISCV_ADD64,        Add,      Field::word(64)},
    {R_RISCV_SUB64,        Subtract, Field::word(64)},
    // GNU as leaves these to the linker, even within one function.
    {R_RISCV_BRANCH,       Relative, kB},
    {R_RISCV_JAL,          Relative, kJal, Stub},
    {R_RISCV_RVC_BRANCH,   Relative, kCB},
    {R_RISCV_RVC_JUMP,     Relative, kCJ},
    {R_RISCV_ADD32,        Add,      Field::word(32)},
    {R_RISCV_SUB32,        Subtract, Field::word(32)},
    {R_RISCV_SET6,         Absolute, Field::word(6)},
    {R_RISCV_SUB6,         Subtract, Field::word(6)},
    {R_RISCV_SET8,         Absolute, Field::word(8)},
    {R_RISCV_SUB8,         Subtract, Field::word(8)},
    {R_RISCV_SET16,        Absolute, Field::word(16)},
    {R_RISCV_SUB16,        Subtract, Field::word(16)},
    {R_RISCV_SET32,        Absolute, Field::word(32)},
  });
  static constexpr Relocator::StubRelocation kToCell[]{{0, R_RISCV_CALL_PLT}};
  // auipc t3, cell; ld t3, cell(t3); jr t3
  static constexpr Relocator kRelocator{kRules, {0x00000E17, 0x000E3E03, 0x000E0067}, kToCell};
  // clang-format on
  return &kRelocator;
}

}  // namespace tenon::riscv64
