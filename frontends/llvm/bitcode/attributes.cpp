#include "tenon/frontends/llvm/bitcode/attributes.h"

#include <fmt/core.h>

#include "tenon/frontends/llvm/translate/keywords.h"
#include "tenon/ir/limits.h"

namespace tenon::ll::bc {
namespace {

// clang-format off
/// By their numbers.
constexpr std::string_view kAttributeNames[] = {
    "0", "align", "alwaysinline", "byval", "inlinehint", "inreg", "minsize", "naked", "nest",
    "noalias", "nobuiltin", "nocapture", "noduplicate", "noimplicitfloat", "noinline",
    "nonlazybind", "noredzone", "noreturn", "nounwind", "optsize", "readnone", "readonly",
    "returned", "returns_twice", "signext", "alignstack", "ssp", "sspreq", "sspstrong", "sret",
    "sanitize_address", "sanitize_thread", "sanitize_memory", "uwtable", "zeroext", "builtin",
    "cold", "optnone", "inalloca", "nonnull", "jumptable", "dereferenceable",
    "dereferenceable_or_null", "convergent", "safestack", "argmemonly", "swiftself", "swifterror",
    "norecurse", "inaccessiblememonly", "inaccessiblemem_or_argmemonly", "allocsize", "writeonly",
    "speculatable", "strictfp", "sanitize_hwaddress", "nocf_check", "optforfuzzing",
    "shadowcallstack", "speculative_load_hardening", "immarg", "willreturn", "nofree", "nosync",
    "sanitize_memtag", "preallocated", "nomerge", "null_pointer_is_valid", "noundef", "byref",
    "mustprogress", "nocallback", "hot", "noprofile", "vscale_range", "swiftasync",
    "nosanitize_coverage", "elementtype", "disable_sanitizer_instrumentation", "nosanitize_bounds",
    "allocalign", "allocptr", "allockind", "presplitcoroutine", "fn_ret_thunk_extern",
    "skipprofile", "memory", "nofpclass", "optdebug", "writable", "coro_only_destroy_when_complete",
    "dead_on_unwind", "range", "sanitize_numerical_stability", "initializes", "hybrid_patchable",
    "sanitize_realtime", "sanitize_realtime_blocking", "coro_elide_safe", "noext",
    "nodivergencesource", "sanitize_type", "captures", "dead_on_return", "sanitize_alloc_token",
    "nocreateundeforpoison"};

constexpr std::pair<uint64_t, std::string_view> kConventionNames[] = {
    {8, "fastcc"}, {9, "coldcc"}, {10, "ghccc"}, {13, "anyregcc"}, {14, "preserve_mostcc"},
    {15, "preserve_allcc"}, {16, "swiftcc"}, {17, "cxx_fast_tlscc"}, {18, "tailcc"},
    {20, "swifttailcc"}, {21, "preserve_nonecc"}, {66, "arm_apcscc"}, {67, "arm_aapcscc"},
    {68, "arm_aapcs_vfpcc"}, {77, "intel_ocl_bicc"}, {78, "x86_64_sysvcc"}, {79, "win64cc"},
    {80, "x86_vectorcallcc"}, {83, "x86_intrcc"}, {92, "x86_regcallcc"}, {97, "aarch64_vector_pcs"},
    {98, "aarch64_sve_vector_pcs"}, {110, "riscv_vector_cc"}};

enum class AttributeForm : uint8_t { Word, Number, Text = 3, TextWithValue, Untyped, Typed, Range, Ranges };
// clang-format on

constexpr uint64_t kOfFunction = UINT32_MAX, kOfResult = 0;

std::string takeTerminated(Operands<uint64_t>& record) {
  std::string text;
  while (const uint64_t character = record.take()) text += static_cast<char>(character);
  return text;
}

}  // namespace

void skipRange(Operands<uint64_t>& record, uint64_t bits) {
  const uint64_t words = bits > 64 ? record.take() : 2;
  record.take((words & UINT32_MAX) + (words >> 32));
}

void AttributeLists::readGroups(Block block, const Place& in, const TypeList& types) {
  while (block.nextRecord()) {
    Operands record = block.operands();
    Group& group = groups_[record.take()];
    group.place = record.take();
    while (!record.empty()) readAttribute(record, group, in, types);
  }
}

void AttributeLists::readAttribute(Operands<uint64_t>& record, Group& group, const Place& in,
                                   const TypeList& types) {
  using enum AttributeForm;
  const uint64_t kind = record.take();
  if (kind == 2 || kind > uint64_t(Ranges)) in.failDamaged("an attribute has an unknown form");
  const auto form = static_cast<AttributeForm>(kind);
  std::string name, value;
  uint64_t number = 0;
  if (form == Text || form == TextWithValue) {
    name = takeTerminated(record);
    if (form == TextWithValue) value = takeTerminated(record);
  } else {
    const uint64_t key = record.take();
    name = key < std::size(kAttributeNames) ? kAttributeNames[key] : std::to_string(key);
    if (form == Number || form == Typed) number = record.take();
    if (form == Number) value = std::to_string(number);
    uint64_t ranges = form == Ranges ? record.take() : form == Range;
    for (const uint64_t bits = form >= Range ? record.take() : 0; ranges != 0; --ranges)
      skipRange(record, bits);
  }

  if (group.place == kOfFunction) {
    // Two bits for each kind of memory, of which the higher is for writes; and then a version.
    constexpr uint64_t kAccesses = (1ULL << 56) - 1, kWrites = kAccesses / 3 * 2;
    return add(group.ofFunction, form == Number && name == "memory"
                                     ? ofMemory((number & kAccesses) != 0, (number & kWrites) != 0)
                                     : meaningOf(name, value));
  }
  const Effect* effect = kValueAttributes.find(name);
  const LlType type = form == Typed ? types.peek(number) : LlType();
  const bool aligns = effect && (*effect == Effect::Align || *effect == Effect::AlignStack);
  if (aligns && !std::has_single_bit(number)) in.failDamaged("an alignment is no power of two");
  if (aligns) number = std::min<uint64_t>(number, kLargestAlignment);
  if (!effect || (*effect == Effect::Copy && !type.isData()) ||
      !group.ofValue.add(*effect, number, type, types))
    group.refusal = fmt::format("attribute '{}' is not supported", name);
}

void AttributeLists::readLists(Block block, const Place& in) {
  constexpr uint64_t kMostParameters = 1 << 16;
  while (block.nextRecord()) {
    AttributeList& list = lists_.emplace_back();
    for (Operands record = block.operands(); !record.empty();) {
      const auto found = groups_.find(record.take());
      if (found == groups_.end()) in.failDamaged("a group of attributes is not defined");
      const Group& group = found->second;
      list.changesPassing |= group.ofValue.changePassing();
      if (!group.refusal.empty()) list.refusal = group.refusal;
      if (group.place == kOfFunction) {
        add(list.ofFunction, group.ofFunction);
      } else if (group.place == kOfResult) {
        list.ofResult = group.ofValue;
      } else if (group.place <= kMostParameters) {
        list.ofParameters.resize(std::max<size_t>(list.ofParameters.size(), group.place));
        list.ofParameters[group.place - 1] = group.ofValue;
      } else {
        list.refusal =
            fmt::format("a call with over {} arguments is not supported", kMostParameters);
      }
    }
  }
}

ConventionName conventionNumbered(const Place& in, uint64_t number) {
  if (number == 0) return ConventionName::Platform;
  const auto* row = std::ranges::find_if(kConventionNames,
                                         [&](const auto& each) { return each.first == number; });
  const bool isNamed = row != std::end(kConventionNames);
  if (const ConventionName* name = isNamed ? kConventions.find(row->second) : nullptr) return *name;
  in.fail(fmt::format("calling convention '{}' is not supported",
                      isNamed ? std::string(row->second) : fmt::format("cc {}", number)));
}

}  // namespace tenon::ll::bc
