// What Tenon does about each attribute of a function or a call.
#include "tenon/frontends/llvm/translate/attributes.h"

#include <fmt/core.h>

#include <charconv>
#include <optional>
#include <vector>

#include "tenon/ir/assembly_dialect.h"
#include "tenon/ir/opcode.h"

namespace tenon::ll {
namespace {

using namespace attribute;
using Scope = Refusal::Scope;

/// The first rule whose names and values both match applies.
struct Rule {
  WordList names;
  uint64_t flags = 0;
  WordList values = "*";
  std::optional<Scope> refuses;
};

/// Each is obeyed only where System::ownRequests lists it, and otherwise falls to kRules.
constexpr Rule kOwnRules[] = {
    {"no_caller_saved_registers", kNoCallerSaved},
    {"branch-target-enforcement guarded-control-stack", 0, "false"},
    {"branch-target-enforcement", kBranchTargets},
    {"guarded-control-stack"},
    {"sign-return-address", kSignsNothing, "none"},
    {"sign-return-address", kSignsUnlessLeaf, "non-leaf"},
    {"sign-return-address", kSignsAlways, "all"},
    {"sign-return-address-key", kSecondKey, "b_key"},
};

struct ValueRule {
  std::string_view name;
  Request request;
  WordList values = "*";
};
constexpr ValueRule kValueRules[] = {
    {"instrument-function-entry-inlined", Request::EntryHook,
     "mcount _mcount \1mcount \1_mcount \1__gnu_mcount_nc llvm.arm.gnu.eabi.mcount"},
    {"dontcall-warn", Request::CallWarning},
    {"warn-stack-size", Request::FrameLimit},
    // These come from `#pragma clang section`.
    {"implicit-section-name", Request::Section},
    {"bss-section", Request::ZerosSection},
    {"data-section", Request::DataSection},
    {"rodata-section", Request::ConstantSection},
    {"relro-section", Request::RelocatedSection},
};

// clang-format off
constexpr Rule kRules[] = {
    // Harmless, and the most common: promises, and hints to an optimiser.
    {"mustprogress nofree nosync norecurse nocallback uwtable speculatable "
     "no-trapping-math min-legal-vector-width tune-cpu"},

    // For the optimiser.
    {"nounwind", promising(call::kNeverUnwinds)},
    {"willreturn", promising(call::kFinishes)},
    {"alwaysinline", promising(call::kAlwaysInline)},
    {"inlinehint", kInlineHint},
    {"optnone", kNoOptimizing},
    {"optsize minsize", kSmallCode},

    // Obeyed.
    {"noreturn", call::kNoReturn},
    {"cold", call::kCold},
    {"returns_twice", call::kReturnsTwice},
    {"readonly", call::kReadsOnly},
    {"readnone", call::kReadsOnly | promising(call::kReadsNothing)},
    {"noinline", promising(call::kNeverInline)},
    {"noredzone", kNoRedZone},
    {"ssp", kProtectBuffers},
    {"sspstrong", kProtectStrongly},
    {"sspreq", kProtectAlways},
    {"nobuiltin no-builtins no-builtin-*", kNoBuiltins},
    {"builtin", kBuiltin},
    {"strictfp", kStrictFloat},
    {"naked", kNaked},
    {"nocf_check", kUntracked},
    {"stackrealign", kRealignsStack},
    {"alignstack", kRealignsStack, "1 2 4 8 16 (1) (2) (4) (8) (16)"},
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
    {"interrupt alignstack no_caller_saved_registers noimplicitfloat "
     "use-soft-float safestack shadowcallstack split-stack speculative_load_hardening "
     "sanitize_memtag fn_ret_thunk_extern zero-call-used-regs sign-return-address "
     "branch-target-enforcement branch-protection-pauth-lr guarded-control-stack hw-shadow-stack "
     "ptrauth-* aarch64-jump-table-hardening patchable-function* hybrid_patchable fentry-call "
     "mnop-mcount mrecord-mcount instrument-function-* function-instrument xray-* "
     "indirect-tls-seg-refs stack-probe-size frame-pointer "
     "presplitcoroutine cmse_nonsecure_entry", 0, "*", Scope::Definitions},
    {"no_callee_saved_registers trap-func-name preallocated cmse_nonsecure_call aarch64_*", 0, "*",
     Scope::DefinitionsAndCalls},

    // Harmless: more promises and hints.
    {"allocsize allockind alloc-family alloc-variant-zeroed argmemonly convergent "
     "coro_* hot inaccessiblemem* jumptable modular-format "
     "nocreateundeforpoison nodivergencesource noduplicate nomerge nonlazybind "
     "null_pointer_is_valid optdebug optforfuzzing vscale_range writeonly "
     "prefer-vector-width no-inline-line-tables function-inline-* profile-sample-accurate "
     "use-sample-profile sample-profile-* uniform-work-group-size vector-function-abi-variant "
     "_ZGV* fmv-features tls-load-hoist thunk no-stack-arg-probe sign-return-address-key"},
    // Licences to compute less exactly.
    {"no-infs-fp-math no-nans-fp-math no-signed-zeros-fp-math unsafe-fp-math approx-func-fp-math "
     "less-precise-fpmad denormal-fp-math* denormal_fpenv reciprocal-estimates "
     "correctly-rounded-divide-sqrt-fp-math"},
    // For instrumentation that is in the IR by now.
    {"sanitize_* nosanitize_* disable_sanitizer_instrumentation noprofile skipprofile"},
};
// clang-format on

const Rule* ruleFor(std::span<const Rule> rules, std::string_view name, std::string_view value) {
  const auto found = std::ranges::find_if(rules, [&](const Rule& rule) {
    return rule.names.contains(name) && rule.values.contains(value);
  });
  return found == rules.end() ? nullptr : &*found;
}

/// Empty unless `feature` takes a register away from the compiler.
RegisterSet reservedBy(std::string_view feature, const System& system) {
  constexpr std::string_view kPrefix = "+reserve-";
  if (!feature.starts_with(kPrefix)) return {};
  return system.assembly->registersNamed(feature.substr(kPrefix.size())).value_or(RegisterSet());
}

}  // namespace

bool ValueAttributes::add(Effect effect, uint64_t number, LlType type, const TypeTable& types) {
  switch (effect) {
    case Effect::None:
    case Effect::Refused: break;
    case Effect::Zero: extension = Extension::Zero; break;
    case Effect::Sign: extension = Extension::Sign; break;
    case Effect::Result: passing = Passing::ResultAddress; break;
    case Effect::Unaliased: promise.isUnaliased = true; break;
    case Effect::Readable: promise.readableBytes = std::min<uint64_t>(number, UINT32_MAX); break;
    case Effect::Align: promise.alignment = alignment = number; break;
    case Effect::AlignStack: stackAlignment = number; break;
    case Effect::Element: element = type.isScalar() ? type.scalar : kVoid; break;
    case Effect::Copy:
      passing = Passing::Copy;
      copiedBytes = types.sizeOf(type);
      if (alignment == 0) alignment = types.alignmentOf(type);
  }
  return effect != Effect::Refused;
}

FunctionAttributes AttributeRules::ofMemory(bool accessesAny, bool writesAny) {
  return {(writesAny ? 0 : uint64_t{call::kReadsOnly}) |
          (accessesAny ? 0 : promising(call::kReadsNothing))};
}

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
  for (const ValueRule& rule : kValueRules) {
    if (rule.name == name && rule.values.contains(value))
      return {.requests = keep(rule.request, value)};
  }
  if (system_ != nullptr && system_->ownRequests.contains(name)) {
    if (const Rule* own = ruleFor(kOwnRules, name, value)) return {own->flags};
  }
  const Rule* rule = ruleFor(kRules, name, value);
  if (rule == nullptr)
    return refuse(Scope::Everything, fmt::format("attribute '{}' is not known", name));
  if (!rule->refuses) return {rule->flags};
  return refuse(*rule->refuses, fmt::format("attribute '{}' is not supported", name));
}

FunctionAttributes AttributeRules::ofFeatures(std::string_view features) {
  FunctionAttributes attributes{.requests = keep(Request::Features, features)};
  if (system_ == nullptr) return attributes;
  attributes.flags = kStatesProcessor;
  attributes.features = applyList(system_->features, features);
  attributes.lackedFeatures = ~applyList(system_->features, features, ~Features{0});
  // A later word overrides an earlier one.
  std::vector<std::string_view> unmet;
  while (!features.empty()) {
    const std::string_view word = takeUntil(features, ',');
    if (word.empty()) continue;
    const bool isOn = word[0] != '-';
    const std::string_view name = word.substr(isOn && word[0] != '+' ? 0 : 1);
    std::erase_if(unmet, [&](std::string_view earlier) { return earlier.substr(1) == name; });
    if (system_->neededFeatures.contains(name)) {
      attributes.flags |= kListsFeatures;
      if (!isOn) unmet.push_back(word);
    } else if (name == "thumb-mode" || name == "strict-align") {
      const uint64_t flag = name == "thumb-mode" ? kThumb : kStrictAlignment;
      attributes.flags = isOn ? attributes.flags | flag : attributes.flags & ~flag;
    } else if (!reservedBy(word, *system_).empty()) {
      attributes.flags |= kReservesRegisters;
    } else if (isOn) {
      if (!system_->onlyPermits(name)) {
        unmet.push_back(word);
      } else if (!system_->widerVectorFeature.empty() &&
                 name.starts_with(system_->widerVectorFeature)) {
        attributes.flags |= kWiderVectors;
      }
    }
  }
  const auto takesFloats = [&](std::string_view word) {
    return system_->floatFeatures.contains(word.substr(1));
  };
  if (std::erase_if(unmet, takesFloats) != 0) attributes.flags |= kGeneralRegistersOnly;
  if (unmet.empty()) return attributes;
  return refuse(Scope::Definitions,
                fmt::format("target feature '{}' is not supported", unmet.front()));
}

FunctionAttributes AttributeRules::ofProcessor(std::string_view name) {
  if (system_ == nullptr) return {};
  if (system_->refusedProcessors.contains(name)) {
    return refuse(Scope::Definitions, fmt::format("processor '{}' is not supported", name));
  }
  return {.flags = kStatesProcessor |
                   (system_->narrowProcessors.contains(name) ? 0 : uint64_t{kWideProcessor}),
          .features = featuresOfLevel(system_->features, name)};
}

FunctionAttributes AttributeRules::refuse(Scope scope, std::string cause) {
  refusals_.push_front({scope, std::move(cause)});
  return {.refusal = &refusals_.front()};
}

const Requests* AttributeRules::keep(Request which, std::string_view value) {
  Requests& requests = requests_.emplace_front();
  requests[static_cast<size_t>(which)] = &values_.emplace_front(value);
  return &requests;
}

const Requests* AttributeRules::join(Requests first, const Requests& second) {
  for (size_t i = 0; i < first.size(); ++i) first[i] = second[i] != nullptr ? second[i] : first[i];
  return &requests_.emplace_front(first);
}

std::optional<ReturnSigning> FunctionAttributes::signing() const {
  using enum ReturnSigning::Scope;
  if (has(kNaked | kSignsNothing)) return ReturnSigning();
  if (!has(kSignsUnlessLeaf | kSignsAlways)) return {};
  return ReturnSigning{has(kSignsAlways) ? All : NonLeaf, has(kSecondKey)};
}

void addDemands(const FunctionAttributes& attributes, const System& system, Demands& demands) {
  demands.isStrictlyAligned |= attributes.has(kStrictAlignment);
  demands.avoidsFloatRegisters |= attributes.has(kGeneralRegistersOnly);
  demands.signsAnywhere |= attributes.has(kSignsUnlessLeaf | kSignsAlways);
  if (!attributes.has(kReservesRegisters)) return;
  for (std::string_view rest = *attributes[Request::Features]; !rest.empty();)
    demands.fixedRegisters |= reservedBy(takeUntil(rest, ','), system);
}

}  // namespace tenon::ll
