// What Tenon does about each attribute of a function or a call.
#include "tenon/frontends/llvm/translate/attributes.h"

#include <fmt/core.h>

#include <charconv>
#include <optional>
#include <vector>

#include "tenon/ir/opcode.h"

namespace tenon::ll {
namespace {

using namespace attribute;
using Scope = Refusal::Scope;

/// The first rule whose names and values both match applies.
struct Rule {
  WordList names;
  uint32_t flags = 0;
  WordList values = "*";
  std::optional<Scope> refuses;
};

// clang-format off
constexpr Rule kRules[] = {
    // Harmless, and the most common: promises, and hints to an optimiser.
    {"nounwind mustprogress nofree nosync willreturn norecurse nocallback uwtable speculatable "
     "no-trapping-math min-legal-vector-width tune-cpu"},

    // Obeyed.
    {"noreturn", call::kNoReturn},
    {"cold", call::kCold},
    {"returns_twice", call::kReturnsTwice},
    {"readonly readnone", call::kReadsOnly},
    {"noinline", kNoInlining},
    {"noredzone", kNoRedZone},
    {"ssp", kProtectBuffers},
    {"sspstrong", kProtectStrongly},
    {"sspreq", kProtectAlways},
    {"nobuiltin no-builtins no-builtin-*", kNoBuiltins},
    {"builtin", kBuiltin},
    {"strictfp", kStrictFloat},
    {"frame-pointer", kFramePointer, "all reserved"},
    {"frame-pointer", kFramePointerUnlessLeaf, "non-leaf*"},
    {"disable-tail-calls", kNoTailCalls, "true"},
    {"no-jump-tables", kNoJumpTables, "true"},
    // Every page of a frame is touched in turn anyway.
    {"probe-stack"},
    {"stack-probe-size", 0, "4096 8192 16384 32768 65536"},

    // Harmless when they ask for nothing.
    {"frame-pointer sign-return-address", 0, "none"},
    {"disable-tail-calls no-jump-tables use-soft-float branch-target-enforcement "
     "branch-protection-pauth-lr guarded-control-stack", 0, "false"},
    {"patchable-function-entry patchable-function-prefix", 0, "0"},
    {"zero-call-used-regs", 0, "skip"},
    {"function-instrument", 0, "xray-never"},

    // Refused.
    {"naked interrupt alignstack stackrealign no_caller_saved_registers noimplicitfloat "
     "use-soft-float safestack shadowcallstack split-stack speculative_load_hardening "
     "sanitize_memtag fn_ret_thunk_extern zero-call-used-regs sign-return-address "
     "branch-target-enforcement branch-protection-pauth-lr guarded-control-stack hw-shadow-stack "
     "ptrauth-* aarch64-jump-table-hardening patchable-function* hybrid_patchable fentry-call "
     "mnop-mcount mrecord-mcount instrument-function-* function-instrument xray-* "
     "indirect-tls-seg-refs implicit-section-name stack-probe-size frame-pointer "
     "presplitcoroutine cmse_nonsecure_entry", 0, "*", Scope::Definitions},
    {"no_callee_saved_registers trap-func-name preallocated cmse_nonsecure_call aarch64_*", 0, "*",
     Scope::DefinitionsAndCalls},

    // Harmless: more promises and hints.
    {"allocsize allockind alloc-family alloc-variant-zeroed alwaysinline argmemonly convergent "
     "coro_* hot inaccessiblemem* inlinehint jumptable minsize modular-format nocf_check "
     "nocreateundeforpoison nodivergencesource noduplicate nomerge nonlazybind "
     "null_pointer_is_valid optdebug optforfuzzing optnone optsize vscale_range writeonly "
     "prefer-vector-width no-inline-line-tables function-inline-* profile-sample-accurate "
     "use-sample-profile sample-profile-* uniform-work-group-size vector-function-abi-variant "
     "_ZGV* fmv-features tls-load-hoist thunk no-stack-arg-probe sign-return-address-key"},
    // Licences to compute less exactly.
    {"no-infs-fp-math no-nans-fp-math no-signed-zeros-fp-math unsafe-fp-math approx-func-fp-math "
     "less-precise-fpmad denormal-fp-math* denormal_fpenv reciprocal-estimates "
     "correctly-rounded-divide-sqrt-fp-math"},
    // For instrumentation that is in the IR by now.
    {"sanitize_* nosanitize_* disable_sanitizer_instrumentation noprofile skipprofile"},
    // Requests for a warning.
    {"dontcall-warn warn-stack-size"},
};
// clang-format on

const Rule* ruleFor(std::string_view name, std::string_view value) {
  const auto* found = std::ranges::find_if(kRules, [&](const Rule& rule) {
    return rule.names.contains(name) && rule.values.contains(value);
  });
  return found == std::end(kRules) ? nullptr : found;
}

}  // namespace

FunctionAttributes AttributeRules::meaningOf(std::string_view name, std::string_view value) {
  if (name == "target-cpu") return ofProcessor(value);
  if (name == "target-features") {
    if (value != latestFeatures_.first) latestFeatures_ = {std::string(value), ofFeatures(value)};
    return latestFeatures_.second;
  }
  if (name == "stack-protector-buffer-size") {
    uint32_t bytes = 0;
    std::from_chars(value.begin(), value.end(), bytes);
    return {.protectedBufferBytes = std::max(bytes, 1U)};
  }
  if (name == "dontcall-error") {
    return refuse(Scope::Calls,
                  fmt::format("this call is to a function with the attribute 'error': {}", value));
  }
  const Rule* rule = ruleFor(name, value);
  if (rule == nullptr)
    return refuse(Scope::Everything, fmt::format("attribute '{}' is not known", name));
  if (!rule->refuses) return {rule->flags};
  return refuse(*rule->refuses, fmt::format("attribute '{}' is not supported", name));
}

FunctionAttributes AttributeRules::ofFeatures(std::string_view features) {
  FunctionAttributes attributes;
  // A later word overrides an earlier one.
  std::vector<std::string_view> unmet;
  while (system_ != nullptr && !features.empty()) {
    const std::string_view word = takeUntil(features, ',');
    if (word.empty()) continue;
    const bool isOn = word[0] != '-';
    const std::string_view name = word.substr(isOn && word[0] != '+' ? 0 : 1);
    std::erase_if(unmet, [&](std::string_view earlier) { return earlier.substr(1) == name; });
    if (system_->neededFeatures.contains(name)) {
      attributes.flags |= kListsFeatures;
      if (!isOn) unmet.push_back(word);
    } else if (isOn) {
      if (system_->refusedFeatures.contains(name) || !system_->harmlessFeatures.contains(name)) {
        unmet.push_back(word);
      } else if (!system_->wideVectorFeature.empty() &&
                 name.starts_with(system_->wideVectorFeature)) {
        attributes.flags |= kWideVectors;
      }
    }
  }
  if (unmet.empty()) return attributes;
  return refuse(Scope::Definitions,
                fmt::format("target feature '{}' is not supported", unmet.front()));
}

FunctionAttributes AttributeRules::ofProcessor(std::string_view name) {
  if (system_ == nullptr) return {};
  if (system_->refusedProcessors.contains(name)) {
    return refuse(Scope::Definitions, fmt::format("processor '{}' is not supported", name));
  }
  return {system_->narrowProcessors.contains(name) ? 0U : kWideProcessor};
}

FunctionAttributes AttributeRules::refuse(Scope scope, std::string cause) {
  refusals_.push_front({scope, std::move(cause)});
  return {.refusal = &refusals_.front()};
}

}  // namespace tenon::ll
