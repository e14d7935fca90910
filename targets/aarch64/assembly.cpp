#include "tenon/targets/aarch64/assembly.h"

#include <fmt/core.h>

#include <algorithm>

#include "tenon/targets/aarch64/immediates.h"
#include "tenon/targets/aarch64/registers.h"
#include "tenon/targets/arm_conditions.h"

namespace tenon::aarch64 {
namespace {

using Kind = AssemblyOperand::Kind;

constexpr bool isOfWord(int64_t value) { return fitsSigned(value, 32) || fitsUnsigned(value, 32); }

constexpr auto kConstraints = std::to_array<AssemblyDialect::Constraint>({
    // Whatever takes the zero register also takes one that holds zero.
    {"r z Z", Kind::Register, RegisterSet::range(x(0), kLink)},
    {"w", Kind::Register, RegisterSet::range(v(0), v(31))},
    {"x", Kind::Register, RegisterSet::range(v(0), v(15))},
    {"y", Kind::Register, RegisterSet::range(v(0), v(7))},
    {"Q Ump Utf", Kind::Memory},
    {"I", Kind::Immediate, {}, [](int64_t n) { return isAddImmediate(n); }},
    {"J", Kind::Immediate, {}, [](int64_t n) { return n <= 0 && isAddImmediate(magnitudeOf(n)); }},
    {"K", Kind::Immediate, {}, [](int64_t n) { return isOfWord(n) && encodeLogical(n, 4); }},
    {"L", Kind::Immediate, {}, [](int64_t n) { return encodeLogical(n, 8).has_value(); }},
    {"M", Kind::Immediate, {}, [](int64_t n) { return isOfWord(n) && encodeMove(n, 4); }},
    {"N", Kind::Immediate, {}, [](int64_t n) { return encodeMove(n, 8).has_value(); }},
    {"S", Kind::Immediate},
});

/// An `.arch` forgets the extensions before it.
constexpr auto kDirectives = std::to_array<AssemblyDialect::Directive>({
    {"v8.1a", ".arch armv8.1-a"},         {"dotprod", ".arch armv8.2-a"},
    {"v8.2a", ".arch armv8.2-a"},         {"v8.3a", ".arch armv8.3-a"},
    {"v8.4a", ".arch armv8.4-a"},         {"v8.5a", ".arch armv8.5-a"},
    {"v8.6a", ".arch armv8.6-a"},         {"v8.7a", ".arch armv8.7-a"},
    {"v8.8a", ".arch armv8.8-a"},         {"aes", ".arch_extension aes"},
    {"bf16", ".arch_extension bf16"},     {"crc", ".arch_extension crc"},
    {"crypto", ".arch_extension crypto"}, {"dotprod", ".arch_extension dotprod"},
    {"flagm", ".arch_extension flagm"},   {"fp16fml", ".arch_extension fp16fml"},
    {"fullfp16", ".arch_extension fp16"}, {"i8mm", ".arch_extension i8mm"},
    {"ls64", ".arch_extension ls64"},     {"lse", ".arch_extension lse"},
    {"mops", ".arch_extension mops"},     {"mte", ".arch_extension memtag"},
    {"pauth", ".arch_extension pauth"},   {"rand", ".arch_extension rng"},
    {"rcpc", ".arch_extension rcpc"},     {"rdm", ".arch_extension rdma"},
    {"sb", ".arch_extension sb"},         {"sha2", ".arch_extension sha2"},
    {"sha3", ".arch_extension sha3"},     {"sm4", ".arch_extension sm4"},
    {"sme", ".arch_extension sme"},       {"ssbs", ".arch_extension ssbs"},
    {"sve", ".arch_extension sve"},       {"sve2", ".arch_extension sve2"},
    {"tme", ".arch_extension tme"},
});

std::optional<RegisterSet> registersNamed(std::string_view name) {
  if (name == "fp") return RegisterSet::of({kFramePointer});
  if (name == "lr") return RegisterSet::of({kLink});
  if (name == "sp" || name == "wsp") return RegisterSet::of({kStackPointer});
  for (const char* prefix : {"x", "w", "r"}) {
    if (const auto number = numberAfter(prefix, name, 31)) return RegisterSet::of({x(*number)});
  }
  for (const char* prefix : {"v", "q", "d", "s", "h", "b", "z"}) {
    if (const auto number = numberAfter(prefix, name, 32)) return RegisterSet::of({v(*number)});
  }
  constexpr WordList kOthers = "nzcv xzr wzr fpcr fpsr ffr p* za zt0";
  return kOthers.contains(name) ? std::optional(RegisterSet()) : std::nullopt;
}

std::optional<uint8_t> conditionNamed(std::string_view name) {
  if (name == "cs" || name == "cc") return name == "cs" ? nzcv::kHs : nzcv::kLo;
  const size_t code = std::ranges::find(nzcv::kCondNames, name) - nzcv::kCondNames.begin();
  return code < nzcv::kAlways ? std::optional<uint8_t>(code) : std::nullopt;
}

std::optional<std::string> spell(const AssemblyPlace& place, char modifier) {
  const Register reg = place.registers[0];
  const bool isSized = modifier == 'w' || modifier == 'x';
  if (place.is(Kind::Memory) || (place.is(Kind::Register) && modifier == 'a')) {
    if ((modifier != 0 && modifier != 'a') || reg.isFloat()) return {};
    return fmt::format("[x{}]", reg.number());
  }
  if (!place.is(Kind::Register)) {
    if (isSized && place.isNumber() && place.number == 0) return fmt::format("{}zr", modifier);
    return place.spellConstant(isSized ? 'c' : modifier);
  }
  if (reg.isFloat()) {
    if (modifier != 0 && !WordList("b h s d q z").contains({&modifier, 1})) return {};
    return fmt::format("{}{}", modifier == 0 ? 'v' : modifier, reg.number());
  }
  if (modifier != 0 && !isSized) return {};
  if (reg == kStackPointer) return modifier == 'w' ? "wsp" : "sp";
  return fmt::format("{}{}", modifier == 'w' ? 'w' : 'x', reg.number());
}

}  // namespace

constinit const AssemblyDialect kAssemblyDialect{.constraints = kConstraints,
                                                 .registersNamed = registersNamed,
                                                 .spell = spell,
                                                 .conditionNamed = conditionNamed,
                                                 .directives = kDirectives,
                                                 .comment = "//",
                                                 .floatRegisterBytes = 16};

}  // namespace tenon::aarch64
