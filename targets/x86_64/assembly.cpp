#include "tenon/targets/x86_64/assembly.h"

#include <fmt/core.h>

#include <algorithm>

#include "tenon/targets/x86_64/registers.h"

namespace tenon::x86_64 {
namespace {

using Kind = AssemblyOperand::Kind;

constexpr RegisterSet kWithHighBytes = RegisterSet::range(rax, rbx);
constexpr std::array<std::string_view, 4> kHighBytes{"ah", "ch", "dh", "bh"};
constexpr RegisterSet kSixteen = RegisterSet::range(rax, r15) - RegisterSet::of({rsp});

bool isZeroExtensionMask(int64_t value) {
  return value == UINT8_MAX || value == UINT16_MAX || value == UINT32_MAX;
}

// Clang has turned `a`, `t` and the other letters for one register into names.
constexpr auto kConstraints = std::to_array<AssemblyDialect::Constraint>({
    {"r q l", Kind::Register, kSixteen},
    {"x v Yi Yt Y2", Kind::Register, RegisterSet::range(xmm(0), xmm(15))},
    {"Q", Kind::Register, kWithHighBytes},
    {"R", Kind::Register, kSixteen & RegisterSet::range(rax, rdi)},
    {"A", Kind::Register, RegisterSet::of({rax, rdx})},
    {"Yz", Kind::Register, RegisterSet::of({xmm(0)})},
    {"f", Kind::FloatStack},
    {"I", Kind::Immediate, {}, isWithin<0, 31>},
    {"J", Kind::Immediate, {}, isWithin<0, 63>},
    {"K", Kind::Immediate, {}, isWithin<INT8_MIN, INT8_MAX>},
    {"L", Kind::Immediate, {}, isZeroExtensionMask},
    {"M", Kind::Immediate, {}, isWithin<0, 3>},
    {"N", Kind::Immediate, {}, isWithin<0, UINT8_MAX>},
    {"O", Kind::Immediate, {}, isWithin<0, INT8_MAX>},
    {"e", Kind::Immediate, {}, isWithin<INT32_MIN, INT32_MAX>},
    {"Z", Kind::Immediate, {}, isWithin<0, UINT32_MAX>},
    {"Ws", Kind::Immediate},
});

std::optional<RegisterSet> registersNamed(std::string_view name) {
  for (uint8_t number = 0; number < 16; ++number) {
    for (const unsigned bytes : {1, 2, 4, 8}) {
      if (name == nameOf({number}, bytes) || (number < 4 && name == kHighBytes[number]))
        return RegisterSet::of({Register::general(number)});
    }
  }
  for (const char* prefix : {"xmm", "ymm", "zmm"}) {
    if (const auto number = numberAfter(prefix, name, 32))
      return *number < 16 ? RegisterSet::of({xmm(*number)}) : RegisterSet();
  }
  constexpr WordList kOthers =
      "dirflag fpsr fpcr flags eflags mxcsr argp frame mm* k* tmm* bnd* "
      "cr* dr* cs ds es fs gs ss r1* r2* r3*";
  return kOthers.contains(name) ? std::optional(RegisterSet()) : std::nullopt;
}

std::optional<uint8_t> conditionNamed(std::string_view name) {
  constexpr std::array<WordList, 16> kNames{
      "o", "no", "b c nae", "ae nb nc", "e z",   "ne nz", "be na", "a nbe",
      "s", "ns", "p pe",    "np po",    "l nge", "ge nl", "le ng", "g nle"};
  const auto* found =
      std::ranges::find_if(kNames, [&](WordList each) { return each.contains(name); });
  return found == kNames.end() ? std::nullopt : std::optional<uint8_t>(found - kNames.begin());
}

std::optional<std::string> spellRegister(Register reg, unsigned bytes, char modifier) {
  constexpr std::string_view kSizes = "bwkq", kVectors = "xtg";
  const std::string_view own = nameOf(reg, std::min(bytes, 8U));
  switch (modifier) {
    case 0:
    case 'P': return fmt::format("%{}", own);
    case 'V': return std::string(own);
    case 'A': return fmt::format("*%{}", nameOf(reg, 8));
    case 'a': return fmt::format("(%{})", nameOf(reg, 8));
    case 'h':
      if (!kWithHighBytes.contains(reg)) return {};
      return fmt::format("%{}", kHighBytes[reg.number()]);
    default: break;
  }
  if (const size_t size = kSizes.find(modifier); size != kSizes.npos)
    return fmt::format("%{}", nameOf(reg, 1 << size));
  if (const size_t size = kVectors.find(modifier); size != kVectors.npos && reg.isFloat())
    return fmt::format("%{}mm{}", "xyz"[size], reg.number());
  return {};
}

std::optional<std::string> spellMemory(AssemblyPlace place, char modifier) {
  if (modifier != 0 && !WordList("b h w k q H P a").contains({&modifier, 1})) return {};
  if (modifier == 'H') place.number += kWord;
  if (!place.registers[0]) return place.sum() + (modifier == 'P' ? "" : "(%rip)");
  return fmt::format("{}(%{})", place.number == 0 ? "" : place.sum(),
                     nameOf(place.registers[0], 8));
}

std::optional<std::string> spell(const AssemblyPlace& place, char modifier) {
  switch (place.kind) {
    case Kind::Register: return spellRegister(place.registers[0], place.bytes, modifier);
    case Kind::Memory: return spellMemory(place, modifier);
    case Kind::FloatStack:
      if (modifier != 0) return {};
      return place.number == 0 ? "%st" : fmt::format("%st({})", place.number);
    case Kind::Immediate:
      if (modifier == 0 || WordList("b h w k q").contains({&modifier, 1})) return '$' + place.sum();
      if (modifier == 'a' && !place.isNumber()) return place.sum() + "(%rip)";
      [[fallthrough]];
    default: return place.spellConstant(modifier == 'P' || modifier == 'p' ? 'c' : modifier);
  }
}

}  // namespace

constinit const AssemblyDialect kAssemblyDialect{.constraints = kConstraints,
                                                 .registersNamed = registersNamed,
                                                 .spell = spell,
                                                 .conditionNamed = conditionNamed,
                                                 .partialRegisters = "ah bh ch dh",
                                                 .comment = "#",
                                                 .floatRegisterBytes = kXmmBytes,
                                                 .foldsAddresses = true};

}  // namespace tenon::x86_64
