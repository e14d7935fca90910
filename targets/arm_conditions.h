// The conditions on the flags N, Z, C and V, which AArch64 and 32-bit ARM share.
#pragma once

#include <array>
#include <optional>
#include <string_view>

#include "tenon/ir/instruction.h"

namespace tenon::nzcv {

/// In encoding order, in which neighbours are each other's negation.
enum Cond : uint8_t {
  kEq,
  kNe,
  kHs,
  kLo,
  kMi,
  kPl,
  kVs,
  kVc,
  kHi,
  kLs,
  kGe,
  kLt,
  kGt,
  kLe,
  kAlways
};

constexpr Cond negated(Cond cond) { return static_cast<Cond>(cond ^ 1); }

inline constexpr std::array<std::string_view, kAlways + 1> kCondNames{
    "eq", "ne", "hs", "lo", "mi", "pl", "vs", "vc", "hi", "ls", "ge", "lt", "gt", "le", ""};

/// After a comparison of integers.
constexpr Cond condOf(Condition condition) {
  constexpr std::array kConds{kEq, kNe, kLt, kGe, kGt, kLe, kLo, kHs, kHi, kLs};
  return kConds[static_cast<size_t>(condition)];
}

/// Whether a comparison of floats is enough for condOf(). If not, the flags must then be set to
/// "equal": for One and Ueq if they say "unordered", and for False and True in any case.
constexpr bool hasCond(FloatCondition condition) {
  using enum FloatCondition;
  return condition != False && condition != True && condition != One && condition != Ueq;
}

constexpr Cond condOf(FloatCondition condition) {
  constexpr std::array kConds{kNe, kEq, kGt, kGe, kMi, kLs, kNe, kVc,
                              kVs, kEq, kHi, kPl, kLt, kLe, kNe, kEq};
  return kConds[static_cast<size_t>(condition)];
}

/// Arithmetic sets N and Z as a comparison of its result with zero does, but not C and V. This is
/// what to test in place of `cond`, if anything will do.
constexpr std::optional<Cond> byZeroAndSign(Cond cond) {
  if (cond == kLt || cond == kGe) return cond == kLt ? kMi : kPl;
  return cond == kEq || cond == kNe || cond == kAlways ? std::optional(cond) : std::nullopt;
}

}  // namespace tenon::nzcv
