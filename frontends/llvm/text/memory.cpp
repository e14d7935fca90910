// The syntax of the instructions that allocate and access memory.

#include "tenon/frontends/llvm/text/body.h"

namespace tenon::ll {
namespace {

constexpr auto kOrderings = keywords<Ordering>({
    {"unordered", Ordering::Relaxed},
    {"monotonic", Ordering::Relaxed},
    {"acquire", Ordering::Acquire},
    {"release", Ordering::Release},
    {"acq_rel", Ordering::AcquireRelease},
    {"seq_cst", Ordering::Sequential},
});

constexpr auto kUpdates = keywords<Update>({
    {"xchg", {AtomicOperation::Exchange}},
    {"add", {AtomicOperation::Add}},
    {"sub", {AtomicOperation::Sub}},
    {"and", {AtomicOperation::And}},
    {"or", {AtomicOperation::Or}},
    {"xor", {AtomicOperation::Xor}},
    {"nand", {.intrinsic = "nand"}},
    {"max", {.intrinsic = "smax"}},
    {"min", {.intrinsic = "smin"}},
    {"umax", {.intrinsic = "umax"}},
    {"umin", {.intrinsic = "umin"}},
    {"fadd", {.intrinsic = "fadd"}},
    {"fsub", {.intrinsic = "fsub"}},
    {"fmax", {.intrinsic = "maxnum"}},
    {"fmin", {.intrinsic = "minnum"}},
    {"fmaximum", {.intrinsic = "maximum"}},
    {"fminimum", {.intrinsic = "minimum"}},
    {"usub_sat", {.intrinsic = "usub.sat"}},
});

/// What clang calls the variable whose `alloca` has its type at `position`; or nothing. Only its
/// own spelling of the line is recognised, since a name serves only `tenon explain`.
std::string_view nameBefore(const char* position) {
  const char* start = position;
  while (start[-1] != '%' && start[-1] != '\n' && start[-1] != '{') --start;
  const std::string_view text(start, position - start);
  const std::string_view name = text.substr(0, text.find(" = alloca"));
  const bool isNamed =
      name.size() != text.size() && name.find_first_not_of("0123456789") != name.npos;
  return isNamed ? name : std::string_view();
}

}  // namespace

Operand BodyReader::readAlloca() {
  const char* start = in_.position();
  const LlType type = types_.readSized(in_);
  uint32_t alignment = 0;
  Value count;
  while (in_.acceptOperandComma()) {
    if (in_.accept("align")) {
      alignment = in_.readAlignment();
    } else {
      count = readTypedInteger();
    }
  }
  const std::string_view name = function_.module->keepsLocations ? nameBefore(start) : "";
  return out_.allocateLocal(type, count, alignment, name, start);
}

Ordering BodyReader::readOrdering() {
  if (in_.accept("syncscope")) in_.skipParentheses();
  return in_.expect(kOrderings, "a memory ordering");
}

/// For an access that only reads, or only writes.
Ordering BodyReader::readOrderingExcept(Ordering meaningless) {
  const char* start = in_.position();
  const Ordering ordering = readOrdering();
  if (ordering == meaningless || ordering == Ordering::AcquireRelease) {
    in_.failAt(start, "this access cannot have this memory ordering");
  }
  return ordering;
}

Access BodyReader::readAccess(uint8_t flags, LlType type, Ordering ordering) {
  uint32_t alignment = 0;
  if (in_.acceptVerbatim(", align ")) {
    alignment = in_.readKnownAlignment();
  } else if (in_.acceptOperandComma()) {
    in_.expect("align");
    alignment = in_.readKnownAlignment();
  }
  return out_.accessTo(type, flags, alignment, ordering);
}

Operand BodyReader::readLoadOrStore(bool stores) {
  const uint8_t flags = readFlags();
  const Operand operand = stores ? readTyped() : Operand{types_.readSized(in_)};
  in_.expect(',');
  expectType(types_.pointer());
  const char* start = in_.position();
  const Operand address =
      *start == '%' ? out_.useAddress(readLocal(), start) : readValue(types_.pointer());
  const Ordering meaningless = stores ? Ordering::Acquire : Ordering::Release;
  const Access access = readAccess(
      flags, operand.type, flags & kIsAtomic ? readOrderingExcept(meaningless) : Ordering::None);
  if (!stores) return out_.load(operand.type, address, access);
  out_.store(operand, address, access);
  return {};
}

Operand BodyReader::readAtomicUpdate() {
  const uint8_t flags = readFlags();
  const char* start = in_.position();
  const Update* update = in_.accept(kUpdates);
  if (!update) in_.refuse(start, "atomic operation");
  const Value address = readPointer();
  in_.expect(',');
  start = in_.position();
  const Operand operand = readTyped();
  const Access access = readAccess(flags, operand.type, readOrdering());
  return out_.updateAtomically(*update, address, operand, access, start);
}

Operand BodyReader::readCompareExchange() {
  const uint8_t flags = readFlags();
  const Value address = readPointer();
  in_.expect(',');
  const char* start = in_.position();
  const Operand expected = readTyped();
  in_.expect(',');
  const Value wanted = readTyped(expected.type).value();
  const Ordering onSuccess = readOrdering();
  const Ordering onFailure = readOrdering();
  const Access access = readAccess(flags, expected.type, onSuccess);
  return out_.compareExchange(address, expected, wanted, access, onFailure, start);
}

}  // namespace tenon::ll
