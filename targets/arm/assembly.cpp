#include "tenon/targets/arm/assembly.h"

#include <fmt/core.h>

#include <algorithm>

#include "tenon/targets/arm/immediates.h"
#include "tenon/targets/arm/registers.h"

namespace tenon::arm {
namespace {

using Kind = AssemblyOperand::Kind;

bool isShiftOrPowerOfTwo(int64_t value) {
  return isWithin<0, 32>(value) || std::has_single_bit(static_cast<uint32_t>(value));
}

constexpr auto kConstraints = std::to_array<AssemblyDialect::Constraint>({
    {"r l", Kind::Register, RegisterSet::range(r(0), kIp) | RegisterSet::of({kLr})},
    {"w t", Kind::Register, RegisterSet::range(d(0), d(15))},
    {"x", Kind::Register, RegisterSet::range(d(0), d(7))},
    {"Te", Kind::Register, RegisterSet::of({r(0), r(2), r(4), r(6), r(8), r(10), kLr})},
    {"To", Kind::Register, RegisterSet::of({r(1), r(3), r(5), r(7), r(9), kFp})},
    {"Q Um Un Uq Us Ut Uv Uy", Kind::Memory},
    {"I", Kind::Immediate, {}, [](int64_t n) { return isImmediate(n); }},
    {"J", Kind::Immediate, {}, isWithin<-4095, 4095>},
    {"K", Kind::Immediate, {}, [](int64_t n) { return isImmediate(~n); }},
    {"L", Kind::Immediate, {}, [](int64_t n) { return isImmediate(-static_cast<uint32_t>(n)); }},
    {"M", Kind::Immediate, {}, isShiftOrPowerOfTwo},
    {"j", Kind::Immediate, {}, isWithin<0, UINT16_MAX>},
});

/// Each `.fpu` replaces the one before.
constexpr auto kDirectives = std::to_array<AssemblyDialect::Directive>({
    {"armv8-a", ".arch armv8-a"},
    {"armv8.1-a", ".arch armv8.1-a"},
    {"armv8.2-a", ".arch armv8.2-a"},
    {"vfp3", ".fpu vfpv3"},
    {"vfp4d16", ".fpu vfpv4-d16"},
    {"vfp4", ".fpu vfpv4"},
    {"neon", ".fpu neon"},
    {"neon fp16", ".fpu neon-fp16"},
    {"neon vfp4", ".fpu neon-vfpv4"},
    {"fp-armv8", ".fpu fp-armv8"},
    {"neon fp-armv8", ".fpu neon-fp-armv8"},
    {"neon fp-armv8 aes", ".fpu crypto-neon-fp-armv8"},
    {"hwdiv-arm", ".arch_extension idiv"},
    {"armv8-a crc", ".arch_extension crc"},
});

std::optional<RegisterSet> registersNamed(std::string_view name) {
  constexpr RegisterSet kOwn = RegisterSet::range(r(0), kLr) | RegisterSet::range(d(0), d(15));
  if (const auto* found = std::ranges::find(kGeneralNames, name); found != kGeneralNames.end())
    return RegisterSet::of({r(found - kGeneralNames.begin())}) & kOwn;
  if (const auto number = numberAfter("r", name, 16)) return RegisterSet::of({r(*number)}) & kOwn;
  if (const auto number = numberAfter("s", name, 32)) return RegisterSet::of({d(*number / 2)});
  if (const auto number = numberAfter("d", name, 32)) return RegisterSet::of({d(*number)}) & kOwn;
  if (const auto number = numberAfter("q", name, 16))
    return RegisterSet::of({d(2 * *number), d(2 * *number + 1)}) & kOwn;
  return WordList("cpsr apsr fpscr").contains(name) ? std::optional(RegisterSet()) : std::nullopt;
}

std::optional<std::string> spellFloat(const AssemblyPlace& place, char modifier) {
  const auto [low, high] = place.registers;
  if (high && (modifier == 'e' || modifier == 'f'))
    return std::string(nameOf(modifier == 'e' ? low : high));
  if (modifier == 'y' && place.bytes <= 4) return fmt::format("{}[0]", nameOf(low));
  if (modifier != 0 && modifier != 'P' && modifier != 'q') return {};
  if (high) return fmt::format("q{}", low.number() / 2);
  return place.bytes <= 4 ? fmt::format("s{}", 2 * low.number()) : std::string(nameOf(low));
}

std::optional<std::string> spellGeneral(const AssemblyPlace& place, char modifier) {
  const auto [low, high] = place.registers;
  switch (modifier) {
    case 0:
    case 'Q': return std::string(nameOf(low));
    case 'R':
    case 'H': return high ? std::optional(std::string(nameOf(high))) : std::nullopt;
    case 'a': return fmt::format("[{}]", nameOf(low));
    case 'M': return fmt::format("{{{}-{}}}", nameOf(low), nameOf(high ? high : low));
    default: return {};
  }
}

std::optional<std::string> spell(const AssemblyPlace& place, char modifier) {
  if (place.is(Kind::Register))
    return place.registers[0].isFloat() ? spellFloat(place, modifier)
                                        : spellGeneral(place, modifier);
  if (place.is(Kind::Memory)) {
    if (modifier != 0 && modifier != 'm' && modifier != 'a') return {};
    return spellGeneral(place, modifier == 'm' ? '\0' : 'a');
  }
  if (place.isNumber()) {
    if (modifier == 0) return '#' + place.sum();
    if (modifier == 'B') return std::to_string(~place.number);
    if (modifier == 'L') return std::to_string(place.number & UINT16_MAX);
  }
  return place.spellConstant(modifier);
}

}  // namespace

constinit const AssemblyDialect kAssemblyDialect{
    .constraints = kConstraints,
    .registersNamed = registersNamed,
    .spell = spell,
    .directives = kDirectives,
    .partialRegisters = "s1 s3 s5 s7 s9 s11 s13 s15 s17 s19 s21 s23 s25 s27 s29 s31",
    .comment = "@",
    .floatRegisterBytes = 8,
    .pairsRegisters = true};

}  // namespace tenon::arm
