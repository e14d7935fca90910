#include "tenon/frontends/llvm/translate/requirements.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <vector>

namespace tenon::ll {
namespace {

/// A system that is not named is taken to have the processor's ELF ABI, which is Linux's.
constexpr WordList kPlainParts = "linux unknown none elf pc";

/// Spaces in a flag's name are written as underscores here.
constexpr WordList kHarmlessFlags =
    // Facts about the source, and formats of debug information.
    "wchar_size min_enum_size Dwarf_Version Debug_Info_Version DWARF64 "
    "debug-info-assignment-tracking riscv-isa arm-eabi-fp-* openmp "
    // Defaults for what each function and symbol also says for itself.
    "uwtable frame-pointer probe-stack stack-probe-size SemanticInterposition "
    "direct-access-external-data "
    // As for llc, the options choose the relocation model. The linker rejects a wrong choice.
    "PIC_Level PIE_Level RtLibUseGOT "
    // Licences to make shorter code.
    "SmallDataLimit SkipRaxSetup Large_Data_Threshold "
    // For LLVM's own optimiser and instrumentation.
    "ThinLTO EnableSplitLTOUnit UnifiedLTO LTOPostLink Virtual_Function_Elim StrictVTablePointers* "
    "ProfileSummary CSProfileSummary CG_Profile EnableValueProfiling nosanitize_*";

constexpr WordList kHarmlessWhenZero =
    "branch-target-enforcement branch-protection-pauth-lr guarded-control-stack "
    "sign-return-address* cf-protection-* ptrauth-*";

bool isHarmless(std::string name, std::string_view value, const System& system) {
  if (name == "target-abi") return value == system.abi;
  if (name == "Code Model") return system.codeModels.contains(value);
  std::ranges::replace(name, ' ', '_');
  return kHarmlessFlags.contains(name) || (value == "0" && kHarmlessWhenZero.contains(name));
}

std::string describeValue(std::string_view name, std::string_view value) {
  constexpr std::array kCodeModels{"tiny", "small", "kernel", "medium", "large"};
  if (name == "Code Model" && value.size() == 1 && value[0] >= '0' && value[0] <= '4') {
    return kCodeModels[value[0] - '0'];
  }
  return std::string(value);
}

}  // namespace

void checkTriple(const Cursor& in, std::string_view triple, const System& system) {
  if (triple.empty()) return;
  std::vector<std::string_view> parts;
  for (std::string_view rest = triple; !rest.empty();) parts.push_back(takeUntil(rest, '-'));
  const auto refuse = [&](std::string_view what, std::string_view part) {
    in.failAt(triple.begin(),
              fmt::format("{} '{}' of the triple '{}' is not supported", what, part, triple));
  };
  if (!system.architectures.contains(parts[0])) refuse("the processor", parts[0]);
  const bool hasEnvironment = system.environments.contains(parts.back());
  // Any vendor will do, and the vendor is what comes between the processor and "linux".
  const size_t first = parts.size() > 2 && parts[2] == "linux" ? 2 : 1;
  for (size_t i = parts.size() - hasEnvironment; i-- > first;) {
    if (!parts[i].empty() && !kPlainParts.contains(parts[i])) refuse("the system or ABI", parts[i]);
  }
  if (system.needsEnvironment && !hasEnvironment) refuse("the ABI", "soft float");
}

void checkModuleFlag(const Cursor& in, std::string_view name, std::string_view value,
                     const System& system) {
  if (isHarmless(std::string(name), value, system)) return;
  in.failAt(name.begin(), fmt::format("module flag '{}' ({}) is not supported", name,
                                      describeValue(name, value)));
}

}  // namespace tenon::ll
