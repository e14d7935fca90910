// LLVM IR is already lowered for its triple, so a few of its constructs differ by architecture.
#pragma once

#include <cstdint>
#include <string_view>

namespace tenon::ll {

enum class Architecture : uint8_t { Unknown, X86_64, AArch64, Arm, RiscV64 };

constexpr Architecture architectureOf(std::string_view triple) {
  using enum Architecture;
  if (triple.starts_with("x86_64") || triple.starts_with("amd64")) return X86_64;
  if (triple.starts_with("aarch64") || triple.starts_with("arm64")) return AArch64;
  if (triple.starts_with("arm") || triple.starts_with("thumb")) return Arm;
  return triple.starts_with("riscv64") ? RiscV64 : Unknown;
}

}  // namespace tenon::ll
