// The attributes of parameters, results, functions and calls.
//
// Each is obeyed, listed as harmless because it cannot change what a program means, or refused by
// name. One that is in no list is refused too.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <forward_list>
#include <string>

#include "tenon/frontends/llvm/translate/keyword_table.h"
#include "tenon/frontends/llvm/translate/types.h"
#include "tenon/ir/demands.h"
#include "tenon/ir/promises.h"
#include "tenon/ir/signature.h"
#include "tenon/ir/system.h"

namespace tenon::ll {

/// What an attribute of a parameter, an argument or a result does.
enum class Effect : uint8_t {
  None,
  Zero,
  Sign,
  Copy,
  Element,
  Result,
  Align,
  AlignStack,
  Unaliased,
  Readable,
  Refused
};

// A word that is not listed ends the attributes, so even those without effect are here.
inline constexpr auto kValueAttributes = keywords<Effect>({
    {"noundef"},
    {"nonnull"},
    {"nocapture"},
    {"noalias", Effect::Unaliased},
    {"nofree"},
    {"noext"},
    {"nofpclass"},
    {"captures"},
    {"readonly"},
    {"readnone"},
    {"returned"},
    {"writeonly"},
    {"writable"},
    {"dereferenceable", Effect::Readable},
    {"dereferenceable_or_null"},
    {"dead_on_unwind"},
    {"dead_on_return"},
    {"range"},
    {"initializes"},
    {"inreg"},
    {"immarg"},
    {"elementtype", Effect::Element},
    {"align", Effect::Align},
    {"alignstack", Effect::AlignStack},
    {"allocalign"},
    {"allocptr"},
    {"zeroext", Effect::Zero},
    {"signext", Effect::Sign},
    {"byval", Effect::Copy},
    {"sret", Effect::Result},
    {"byref"},
    {"nest", Effect::Refused},
    {"inalloca", Effect::Refused},
    {"preallocated", Effect::Refused},
    {"swiftself", Effect::Refused},
    {"swiftasync", Effect::Refused},
    {"swifterror", Effect::Refused},
});

struct ValueAttributes {
  /// The attribute's argument is `number` or `type`, if it has one. False if it is refused.
  bool add(Effect effect, uint64_t number, LlType type, const TypeTable& types);
  Extension extension = Extension::None;
  Passing passing = Passing::Value;
  Type element = kVoid;         ///< What an operand of assembly points to, if that is a scalar.
  uint32_t alignment = 0;       ///< Of what a pointer points to; 0 if unknown.
  uint32_t stackAlignment = 0;  ///< Of the value itself, where it travels on the stack.
  uint64_t copiedBytes = 0;
  ParameterPromise promise;

  bool changePassing() const { return extension != Extension::None || passing != Passing::Value; }
};

namespace attribute {
/// A set of call::Flags fills the low byte.
enum : uint64_t {
  kFramePointer = 1 << 8,
  kFramePointerUnlessLeaf = 1 << 9,
  kNoRedZone = 1 << 10,
  kNoTailCalls = 1 << 11,
  kNoJumpTables = 1 << 13,
  kProtectBuffers = 1 << 14,
  kProtectStrongly = 1 << 15,
  kProtectAlways = 1 << 16,
  kNoBuiltins = 1 << 17,
  kBuiltin = 1 << 18,  ///< Of a call: overrides the callee's kNoBuiltins.
  kStrictFloat = 1 << 19,
  // See System::widerVectorFeature.
  kWiderVectors = 1 << 20,
  kWideProcessor = 1 << 21,
  kListsFeatures = 1 << 22,
  kNaked = 1 << 23,
  kRealignsStack = 1 << 24,
  kNoCallerSaved = 1 << 25,
  kGeneralRegistersOnly = 1 << 26,
  kStrictAlignment = 1 << 27,
  kReservesRegisters = 1 << 28,
  kThumb = 1 << 29,
  kBranchTargets = 1 << 30,
  kUntracked = 1ULL << 31,  ///< Of a call: its target may not be marked.
  kSignsNothing = 1ULL << 32,
  kSignsUnlessLeaf = 1ULL << 33,
  kSignsAlways = 1ULL << 34,
  kSecondKey = 1ULL << 35,
  kStatesProcessor = 1ULL << 36,  ///< By its name or by its features.
  kInlineHint = 1ULL << 37,
  kNoOptimizing = 1ULL << 38,
  kSmallCode = 1ULL << 39,
};
/// A set of call::Promises lies above those.
inline constexpr unsigned kPromiseShift = 40;
constexpr uint64_t promising(uint8_t promises) { return uint64_t{promises} << kPromiseShift; }
}  // namespace attribute

/// The attributes whose values are kept.
enum class Request : uint8_t {
  Features,
  EntryHook,
  Section,
  CallWarning,
  FrameLimit,
  ZerosSection,
  DataSection,
  ConstantSection,
  RelocatedSection,
  Count
};
using Requests = std::array<const std::string*, static_cast<size_t>(Request::Count)>;

/// Why an attribute cannot be obeyed.
struct Refusal {
  /// What cannot be compiled. A function that is only declared, or only called, often can.
  enum class Scope : uint8_t { Definitions, Calls, DefinitionsAndCalls, Everything };
  Scope scope;
  std::string cause;

  bool concernsDefinitions() const { return scope != Scope::Calls; }
  bool concernsCalls() const { return scope != Scope::Definitions; }
};

struct FunctionAttributes {
  uint64_t flags = 0;
  /// The smallest array of characters that plain `ssp` protects; 0 for the default.
  uint32_t protectedBufferBytes = 0;
  Features features = 0;
  Features lackedFeatures = 0;         ///< Whatever the processor's name implies.
  const Refusal* refusal = nullptr;    ///< The one with the widest scope.
  const Requests* requests = nullptr;  ///< AttributeRules::add() merges these.

  bool has(uint64_t flag) const { return (flags & flag) != 0; }
  /// Null if there is none.
  const std::string* operator[](Request which) const {
    return requests != nullptr ? (*requests)[static_cast<size_t>(which)] : nullptr;
  }
  /// Nothing if it does not say.
  std::optional<ReturnSigning> signing() const;
  Features featuresOr(Features unstated) const {
    return has(attribute::kStatesProcessor) ? features & ~lackedFeatures : unstated;
  }
  /// Of a vector that it surely passes as Tenon does; nothing if it does so with all of them.
  std::optional<unsigned> mostPassedBits(const System* system) const {
    if (!has(attribute::kWiderVectors) &&
        (!has(attribute::kWideProcessor) || has(attribute::kListsFeatures)))
      return {};
    return system->passesWideVectors(featuresOr(0)) ? 256 : 128;
  }
};

/// Says what each attribute of a function or a call means, and keeps what the answers point to.
class AttributeRules {
 public:
  explicit AttributeRules(const System* system) : system_(system) {}
  FunctionAttributes meaningOf(std::string_view name, std::string_view value);
  /// Of `memory(...)`.
  static FunctionAttributes ofMemory(bool accessesAny, bool writesAny);
  void add(FunctionAttributes& to, const FunctionAttributes& more) {
    to.flags |= more.flags;
    to.features |= more.features;
    to.lackedFeatures |= more.lackedFeatures;
    to.protectedBufferBytes = std::max(to.protectedBufferBytes, more.protectedBufferBytes);
    if (more.refusal && (!to.refusal || more.refusal->scope > to.refusal->scope))
      to.refusal = more.refusal;
    if (more.requests)
      to.requests = to.requests ? join(*to.requests, *more.requests) : more.requests;
  }

 protected:
  const System* system_;

 private:
  FunctionAttributes ofFeatures(std::string_view features);
  FunctionAttributes ofProcessor(std::string_view name);
  FunctionAttributes refuse(Refusal::Scope scope, std::string cause);
  const Requests* keep(Request which, std::string_view value);
  const Requests* join(Requests first, const Requests& second);

  std::forward_list<Refusal> refusals_;
  std::forward_list<Requests> requests_;
  std::forward_list<std::string> values_;
  /// Nearly every group of a file has the same, and RISC-V's lists hundreds.
  std::pair<std::string, FunctionAttributes> latestFeatures_;
};

/// Adds what the attributes of a definition ask of its whole module.
void addDemands(const FunctionAttributes& attributes, const System& system, Demands& demands);

}  // namespace tenon::ll
