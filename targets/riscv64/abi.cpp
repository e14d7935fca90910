#include "tenon/targets/riscv64/abi.h"

#include <algorithm>

#include "tenon/ir/system.h"
#include "tenon/targets/riscv64/assembly.h"
#include "tenon/targets/riscv64/instructions.h"

namespace tenon::riscv64 {
namespace {

constexpr uint32_t kTwoWords = 16;

/// Section 2.2: one or two numbers, of which one is a float, each take a register of their class.
std::optional<std::vector<StructRoute::Part>> partsOf(const Aggregate& aggregate) {
  const auto& fields = aggregate.fields;
  if (fields.size() > 2 || !aggregate.isPlainlyNumeric ||
      std::ranges::none_of(fields, &Type::isFloat, &Aggregate::Field::type)) {
    return std::nullopt;
  }
  std::vector<StructRoute::Part> parts;
  for (const auto& [offset, type] : fields) {
    if (type.bits() > 64) return std::nullopt;
    const unsigned bits = type.bits() > 32 ? 64 : 32;
    parts.push_back(
        {type.isFloat() ? Type::floating(bits) : Type::integer(bits), offset, type.bytes()});
  }
  return parts;
}

StructRoute routeOf(const Aggregate& aggregate, StructUse use) {
  return {.parts = use.isSoftFloat ? std::nullopt : partsOf(aggregate),
          .otherwise = aggregate.bytes <= kTwoWords ? MemoryRoute::Words : MemoryRoute::Address,
          .alignment = aggregate.alignment};
}

constexpr System kSystem{.architectures = "riscv64 riscv64gc",
                         .environments = "gnu musl",
                         .abi = "lp64d",
                         .codeModels = "1 3",
                         .threadGuardBase = "tp",
                         .neededFeatures = "a c d f m",
                         .harmlessFeatures =
                             "64bit relax z* b h i q v experimental* rv* s* unaligned-* x* "
                             "fast-unaligned-access forced-atomics",
                         .refusedFeatures = "zdinx zfinx zhinx*",
                         .features = kFeatures,
                         .stackPointer = "sp x2",
                         .framePointer = "fp s0 x8",
                         .threadPointer = "tp x4",
                         .assembly = &kAssemblyDialect};

}  // namespace

/// The psABI's "Hardware Floating-point Calling Convention", for XLEN and FLEN of 64.
Convention lp64d() {
  Convention convention{
      .name = "lp64d",
      .results = {{a(0), a(1)}, {fa(0), fa(1)}},
      .preserved = RegisterSet::range(x(8), x(9)) | RegisterSet::range(x(18), x(27)) |
                   RegisterSet::range(f(8), f(9)) | RegisterSet::range(f(18), f(27)),
      .rules = {.routeOf = routeOf,
                .copies = MemoryRoute::Address,
                .overflow = PassingRules::Overflow::Straddles,
                .evenPairs = PassingRules::EvenPairs::Unnamed,
                .widestScalarBytes = kTwoWords,
                .floatsFallBackToIntegers = true,
                .boxesHalves = true,
                .countsResultsTogether = true},
      .softFloats = SoftFloats::Unnamed,
      .tailCallTarget = kTailCallTarget};
  for (unsigned number = 0; number < kArgumentRegisterCount; ++number) {
    convention.arguments.general.push_back(a(number));
    convention.arguments.floating.push_back(fa(number));
  }
  return convention;
}

CDialect cDialect() {
  return {.system = &kSystem,
          .longDouble = kF128,
          .vectors = CDialect::Vectors::ByLane,
          .rounding = {.meanings = {1, 0, 3, 2}},
          .frameRecordOffset = -16,
          .stackPointerInContext = 192,
          .keepsWordsSigned = true};
}

}  // namespace tenon::riscv64
