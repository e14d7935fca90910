#include "tenon/targets/riscv64/assembly.h"

#include <fmt/core.h>

#include <algorithm>

#include "tenon/targets/riscv64/registers.h"

namespace tenon::riscv64 {
namespace {

using Kind = AssemblyOperand::Kind;

constexpr auto kConstraints = std::to_array<AssemblyDialect::Constraint>({
    {"r", Kind::Register,
     RegisterSet::all(RegisterClass::General) -
         RegisterSet::of({kZero, kStackPointer, kGlobalPointer, kThreadPointer})},
    {"f", Kind::Register, RegisterSet::all(RegisterClass::Float)},
    {"cr", Kind::Register, RegisterSet::range(x(8), x(15))},
    {"cf", Kind::Register, RegisterSet::range(f(8), f(15))},
    {"A", Kind::Memory},
    {"I", Kind::Immediate, {}, isWithin<-2048, 2047>},
    {"J", Kind::Immediate, {}, isWithin<0, 0>},
    {"K", Kind::Immediate, {}, isWithin<0, 31>},
    {"S", Kind::Immediate},
});

constexpr auto kDirectives = std::to_array<AssemblyDialect::Directive>({
    {"h", ".option arch, +h"},           {"v", ".option arch, +v"},
    {"zawrs", ".option arch, +zawrs"},   {"zba", ".option arch, +zba"},
    {"zbb", ".option arch, +zbb"},       {"zbc", ".option arch, +zbc"},
    {"zbkb", ".option arch, +zbkb"},     {"zbkc", ".option arch, +zbkc"},
    {"zbkx", ".option arch, +zbkx"},     {"zbs", ".option arch, +zbs"},
    {"zfh", ".option arch, +zfh"},       {"zfhmin", ".option arch, +zfhmin"},
    {"zicbom", ".option arch, +zicbom"}, {"zicbop", ".option arch, +zicbop"},
    {"zicboz", ".option arch, +zicboz"}, {"zihintpause", ".option arch, +zihintpause"},
    {"zknd", ".option arch, +zknd"},     {"zkne", ".option arch, +zkne"},
    {"zknh", ".option arch, +zknh"},     {"zksed", ".option arch, +zksed"},
    {"zksh", ".option arch, +zksh"},
});

std::optional<RegisterSet> registersNamed(std::string_view name) {
  if (const auto* found = std::ranges::find(kRegisterNames, name); found != kRegisterNames.end())
    return RegisterSet::of({Register::general(found - kRegisterNames.begin())});
  if (name == "fp") return RegisterSet::of({kFramePointer});
  if (const auto number = numberAfter("x", name, 32)) return RegisterSet::of({x(*number)});
  if (const auto number = numberAfter("f", name, 32)) return RegisterSet::of({f(*number)});
  return WordList("v* fflags frm").contains(name) ? std::optional(RegisterSet()) : std::nullopt;
}

std::optional<std::string> spell(const AssemblyPlace& place, char modifier) {
  const Register reg = place.registers[0];
  if (modifier == 'i') return place.is(Kind::Register) ? "" : "i";
  if (place.is(Kind::Memory)) {
    if (modifier != 0 && modifier != 'a') return {};
    return fmt::format("0({})", kRegisterNames[reg.index]);
  }
  if (place.is(Kind::Register)) {
    if (modifier == 'N') return std::to_string(hardwareNumberOf(reg));
    if (modifier == 'a') return fmt::format("0({})", kRegisterNames[reg.index]);
    if (modifier != 0 && modifier != 'z') return {};
    return std::string(kRegisterNames[reg.index]);
  }
  if (modifier == 'z' && place.isNumber() && place.number == 0) return "zero";
  return place.spellConstant(modifier == 'z' ? 'c' : modifier);
}

}  // namespace

constinit const AssemblyDialect kAssemblyDialect{.constraints = kConstraints,
                                                 .registersNamed = registersNamed,
                                                 .spell = spell,
                                                 .directives = kDirectives,
                                                 .comment = "#",
                                                 .floatRegisterBytes = 8};

}  // namespace tenon::riscv64
