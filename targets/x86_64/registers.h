// The registers of x86-64, by the numbers that instructions give them.
#pragma once

#include "tenon/ir/machine/registers.h"

namespace tenon::x86_64 {

inline constexpr Register rax{0}, rcx{1}, rdx{2}, rbx{3}, rsp{4}, rbp{5}, rsi{6}, rdi{7};
inline constexpr Register r8{8}, r9{9}, r10{10}, r11{11}, r12{12}, r13{13}, r14{14}, r15{15};
/// Those that Intel's Advanced Performance Extensions add.
inline constexpr RegisterSet kApxRegisters = RegisterSet::range({16}, {31});
constexpr Register xmm(unsigned number) { return Register::floating(number); }

inline constexpr int32_t kWord = 8;
inline constexpr int32_t kXmmBytes = 16;
inline constexpr int32_t kYmmBytes = 32;

/// The name of the low `bytes` bytes of a general register, or of the xmm or ymm register that
/// holds so many.
constexpr std::string_view nameOf(Register reg, unsigned bytes) {
  // clang-format off
  constexpr std::array<std::array<std::string_view, kRegistersPerClass>, 6> kNames{{
      {"al", "cl", "dl", "bl", "spl", "bpl", "sil", "dil",
       "r8b", "r9b", "r10b", "r11b", "r12b", "r13b", "r14b", "r15b",
       "r16b", "r17b", "r18b", "r19b", "r20b", "r21b", "r22b", "r23b",
       "r24b", "r25b", "r26b", "r27b", "r28b", "r29b", "r30b", "r31b"},
      {"ax", "cx", "dx", "bx", "sp", "bp", "si", "di",
       "r8w", "r9w", "r10w", "r11w", "r12w", "r13w", "r14w", "r15w",
       "r16w", "r17w", "r18w", "r19w", "r20w", "r21w", "r22w", "r23w",
       "r24w", "r25w", "r26w", "r27w", "r28w", "r29w", "r30w", "r31w"},
      {"eax", "ecx", "edx", "ebx", "esp", "ebp", "esi", "edi",
       "r8d", "r9d", "r10d", "r11d", "r12d", "r13d", "r14d", "r15d",
       "r16d", "r17d", "r18d", "r19d", "r20d", "r21d", "r22d", "r23d",
       "r24d", "r25d", "r26d", "r27d", "r28d", "r29d", "r30d", "r31d"},
      {"rax", "rcx", "rdx", "rbx", "rsp", "rbp", "rsi", "rdi",
       "r8", "r9", "r10", "r11", "r12", "r13", "r14", "r15",
       "r16", "r17", "r18", "r19", "r20", "r21", "r22", "r23",
       "r24", "r25", "r26", "r27", "r28", "r29", "r30", "r31"},
      {"xmm0", "xmm1", "xmm2", "xmm3", "xmm4", "xmm5", "xmm6", "xmm7",
       "xmm8", "xmm9", "xmm10", "xmm11", "xmm12", "xmm13", "xmm14", "xmm15"},
      {"ymm0", "ymm1", "ymm2", "ymm3", "ymm4", "ymm5", "ymm6", "ymm7",
       "ymm8", "ymm9", "ymm10", "ymm11", "ymm12", "ymm13", "ymm14", "ymm15"}}};
  // clang-format on
  return kNames[reg.isFloat() ? 4 + (bytes == kYmmBytes) : std::countr_zero(bytes)][reg.number()];
}

}  // namespace tenon::x86_64
