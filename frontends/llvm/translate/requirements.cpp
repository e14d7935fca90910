#include "tenon/frontends/llvm/translate/requirements.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <charconv>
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
    "PIC_Level PIE_Level "
    // Licences to make shorter code.
    "SmallDataLimit SkipRaxSetup "
    // For LLVM's own optimiser and instrumentation.
    "ThinLTO EnableSplitLTOUnit UnifiedLTO LTOPostLink Virtual_Function_Elim StrictVTablePointers* "
    "ProfileSummary CSProfileSummary CG_Profile EnableValueProfiling nosanitize_*";

constexpr WordList kHarmlessWhenZero =
    "branch-target-enforcement branch-protection-pauth-lr guarded-control-stack "
    "sign-return-address* cf-protection-* ptrauth-*";

bool isHarmless(std::string name, std::string_view value, const System& system) {
  if (name == "target-abi") return value == system.abi;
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

/// Reads one file's flags, some of which qualify others.
class FlagReader {
 public:
  FlagReader(const Cursor& in, std::span<const ModuleFlag> flags, const System& system)
      : in_(in), flags_(flags.begin(), flags.end()), system_(system) {}

  void run(Demands& demands, bool isFirstFile) {
    demands.avoidsPlt |= take("RtLibUseGOT").value == "1";
    readCodeModel(demands);
    demands.marksBranchTargets |=
        isOwnSet("cf-protection-branch") || isOwnSet("branch-target-enforcement");
    demands.suitsShadowStack |=
        isOwnSet("cf-protection-return") || isOwnSet("guarded-control-stack");
    const bool signsAll = isOwnSet("sign-return-address-all");
    const bool usesSecondKey = isOwnSet("sign-return-address-with-bkey");
    if (isOwnSet("sign-return-address")) {
      demands.signing = {signsAll ? ReturnSigning::Scope::All : ReturnSigning::Scope::NonLeaf,
                         usesSecondKey};
      demands.signsAnywhere = true;
    }
    const GuardPlace guard = readGuard();
    if (!isFirstFile && guard != demands.guard)
      in_.fail("this file and an earlier one keep the stack guard in different places");
    demands.guard = guard;
    for (const ModuleFlag& flag : flags_) {
      if (!isHarmless(std::string(flag.name), flag.value, system_)) refuse(flag);
    }
  }

 private:
  [[noreturn]] void refuse(const ModuleFlag& flag) const {
    in_.failAt(flag.name.begin(), fmt::format("module flag '{}' ({}) is not supported", flag.name,
                                              describeValue(flag.name, flag.value)));
  }

  /// An empty one if there is none.
  ModuleFlag take(std::string_view name) {
    const auto found = std::ranges::find(flags_, name, &ModuleFlag::name);
    if (found == flags_.end()) return {};
    ModuleFlag flag = std::move(*found);
    flags_.erase(found);
    return flag;
  }

  bool isOwnSet(std::string_view name) {
    return system_.ownRequests.contains(name) && numberIn<int>(take(name)).value_or(0) != 0;
  }

  template <class Number>
  std::optional<Number> numberIn(const ModuleFlag& flag) const {
    Number number = 0;
    if (flag.name.empty()) return {};
    if (std::from_chars(flag.value.data(), flag.value.data() + flag.value.size(), number).ec !=
        std::errc())
      refuse(flag);
    return number;
  }

  void readCodeModel(Demands& demands) {
    constexpr uint64_t kUsualThreshold = 65536;
    const ModuleFlag model = take("Code Model");
    const auto threshold = numberIn<uint64_t>(take("Large Data Threshold"));
    if (model.name.empty() || system_.codeModels.contains(model.value)) return;
    if (!system_.farCodeModels.contains(model.value)) refuse(model);
    const bool isLarge = describeValue(model.name, model.value) == "large";
    demands.largestNearData = std::min(demands.largestNearData.value_or(UINT64_MAX),
                                       threshold.value_or(isLarge ? 0 : kUsualThreshold));
    demands.avoidsPlt |= isLarge;
  }

  GuardPlace readGuard() {
    using enum GuardPlace::Base;
    const ModuleFlag kind = take("stack-protector-guard"), base = take("stack-protector-guard-reg"),
                     symbol = take("stack-protector-guard-symbol");
    const auto offset = numberIn<int32_t>(take("stack-protector-guard-offset"));
    if (kind.value == "global" ||
        (kind.name.empty() && !symbol.name.empty() && !system_.guardsByThread))
      return {GuardPlace::Base::Symbol, {}, symbol.value};
    if (!symbol.name.empty()) refuse(symbol);
    if (kind.name.empty() && !system_.guardsByThread) return {};
    if (!kind.name.empty() && kind.value != "tls" && kind.value != "sysreg") refuse(kind);
    if (base.name.empty() || base.value == system_.threadGuardBase)
      return {system_.guardsByThread ? Usual : Thread, offset};
    if (base.value != system_.kernelGuardBase) refuse(base);
    return {Kernel, offset};
  }

  const Cursor& in_;
  std::vector<ModuleFlag> flags_;  ///< Those that are still to be read.
  const System& system_;
};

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

void obeyModuleFlags(const Cursor& in, std::span<const ModuleFlag> flags, Module& module) {
  FlagReader(in, flags, *module.dialect.system).run(module.demands, module.linkedFiles == 1);
}

}  // namespace tenon::ll
