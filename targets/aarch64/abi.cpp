#include "tenon/targets/aarch64/abi.h"

#include <algorithm>

#include "tenon/ir/system.h"
#include "tenon/ir/variadics.h"
#include "tenon/targets/aarch64/assembly.h"
#include "tenon/targets/aarch64/intrinsics.h"

namespace tenon::aarch64 {
namespace {

/// AAPCS64, 6.8.2, stage B.
StructRoute routeOf(const Aggregate& aggregate, StructUse use) {
  return {.floats = homogeneousFloatOf(aggregate),
          .otherwise = aggregate.bytes <= 16 ? MemoryRoute::Words : MemoryRoute::Address,
          .alignment = use.memberAlignment};
}

/// AAPCS64, "The va_list type": two negative offsets count up to the tops of two areas.
Value takeVariadic(Builder& builder, Value list, Type type) {
  const RegisterClass kind = type.isFloat() ? RegisterClass::Float : RegisterClass::General;
  const int32_t field = kOffsetField[kind];
  const int64_t step = type.isFloat() || type.bits() > 64 ? 16 : 8;
  const Value offset = builder.roundUp(builder.load(kI32, list, field, kVaListField), step);
  const Value fits = builder.compare(Condition::Slt, offset, 0);
  const Value end = builder.binary(Opcode::Add, offset, step);
  builder.store(list, field, builder.select(fits, end, offset), kVaListField);
  const Value top = builder.load(kI64, list, kEndField[kind], kVaListField);
  const Value saved =
      builder.binary(Opcode::Add, top, builder.resize(offset, kI64, Extension::Sign));
  return takeFromStack(builder, list, kStackField, type, fits, saved);
}

constexpr System kSystem{
    .architectures = "aarch64 arm64",
    .environments = "gnu musl",
    .abi = "aapcs",
    .farCodeModels = "4",
    .ownRequests = "branch-target-enforcement sign-return-address* guarded-control-stack",
    .threadGuardBase = "tpidr_el0",
    .kernelGuardBase = "sp_el0",
    .neededFeatures = "fp-armv8 neon",
    .floatFeatures = "fp-armv8 neon",
    .harmlessFeatures =
        "outline-atomics v8* v9* aes altnzcv am amvs b16b16 bf16 brbe bti* ccdp ccidx ccpp chk "
        "clrbhb cmh cmpbr complxnum cpa crc crypto cssc d128 dit dotprod ecv ete f16* f32mm f64mm "
        "f8* faminmax fgt flagm fmv fp16fml fp8* fpac fprcvt fptoint fullfp16 fuse-* gcie gcs hbc "
        "hcx i8mm ite jsconv lor ls64 lscp lse* lsfe lsui lut mec mops* mpam* mte* nmi nv occmo "
        "pan* pauth* pcdphint perfmon poe2 pops predres prfm-slc-target rand ras* rcpc* rdm rme sb "
        "sel2 sha2 sha3 slow-* sm4 sme* spe* ssbs ssve-* sve* tev the tlb* tme tracev8.4 trbe "
        "uaops "
        "vh wfxt xs zcm zcz*",
    .features = kFeatures,
    .intrinsicPrefix = "aarch64.",
    .intrinsics = kIntrinsics,
    .idioms = kIdioms,
    .stackPointer = "sp",
    .framePointer = "x29 fp",
    .assembly = &kAssemblyDialect};

}  // namespace

/// AAPCS64, sections 6.1 and 6.8.
Convention aapcs64() {
  Convention convention{
      .name = "aapcs64",
      .preserved = RegisterSet::range(x(19), x(29)) | RegisterSet::range(v(8), v(15)),
      .preservedFloatBytes = 8,
      .rules = {.routeOf = routeOf,
                .overflow = PassingRules::Overflow::ClosesClass,
                .evenPairs = PassingRules::EvenPairs::All,
                .keepsGroupsTogether = true,
                .pairsOnlyScalars = true},
      .resultAddress = x(8),
      .tailCallTarget = kTailCallTarget};
  for (unsigned number = 0; number < 8; ++number) {
    convention.arguments.general.push_back(x(number));
    convention.arguments.floating.push_back(v(number));
  }
  convention.results = convention.arguments;
  return convention;
}

Convention preserveMost() {
  Convention convention = aapcs64();
  convention.name = "preserve-most";
  convention.preserved |= RegisterSet::range(x(9), x(15));
  return convention;
}

Convention preserveAll() {
  Convention convention = preserveMost();
  convention.name = "preserve-all";
  convention.preserved |= RegisterSet::range(v(8), v(31));
  convention.preservedFloatBytes = 16;
  return convention;
}

Convention preserveNone() {
  Convention convention = aapcs64();
  convention.name = "preserve-none";
  convention.arguments.general.clear();
  for (const unsigned number :
       {20, 21, 22, 23, 24, 25, 26, 27, 28, 0, 1, 2, 3, 4, 5, 6, 7, 10, 11, 12, 13, 14, 9, 15}) {
    convention.arguments.general.push_back(x(number));
  }
  convention.preserved = RegisterSet::of({kFramePointer});
  return convention;
}

CDialect cDialect() {
  return {.system = &kSystem,
          .longDouble = kF128,
          .vectors = CDialect::Vectors::Widened,
          .groups = CDialect::Groups::Arrays,
          .rounding = {.shift = 22},
          .stackPointerInContext = 432,
          .vaListBytes = 32,
          .takeArgument = takeVariadic};
}

}  // namespace tenon::aarch64
