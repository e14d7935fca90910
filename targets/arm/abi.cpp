#include "tenon/targets/arm/abi.h"

#include <algorithm>

#include "tenon/ir/system.h"
#include "tenon/targets/arm/assembly.h"
#include "tenon/targets/arm/registers.h"

namespace tenon::arm {
namespace {

/// AAPCS32, 6.4 and 6.5. Half precision is not among the types of homogeneous aggregates.
StructRoute routeOf(const Aggregate& aggregate, StructUse use) {
  const Type member = homogeneousFloatOf(aggregate);
  const bool isInMemory = use.isResult && aggregate.bytes > kWordBytes;
  return {.floats = use.isSoftFloat || member == kF16 ? kVoid : member,
          .otherwise = isInMemory ? MemoryRoute::Address : MemoryRoute::Words,
          .alignment = use.memberAlignment};
}

std::string letterOf(Type type) {
  if (type.isFloat()) return type == kF16 ? "h" : type == kF32 ? "f" : "d";
  return type == kI32 ? "i" : "l";
}

/// GNU as spells a hint by its number as an operand of `nop`.
constexpr TargetIntrinsic kIntrinsics[] = {
    {.names = "hint", .assembly = "nop {${0:c}}", .constraints = "n,~{memory}"}};

// ARM code interworks with Thumb code, so a request for that changes only sizes.
constexpr System kSystem{
    .architectures =
        "arm armv7 armv7a armv7l armv7ve armv7neon armv8 armv8a armv8l armv8.* armv9* "
        "thumbv7 thumbv7a thumbv7ve thumbv7neon thumbv8 thumbv8a thumbv8.* thumbv9*",
    .environments = "gnueabihf* musleabihf eabihf",
    .needsEnvironment = true,
    .abi = "aapcs-linux",
    .refusedProcessors =
        "arm1* arm7* arm8* arm9* cortex-m* mpcore* sc000 sc300 star-mc* strongarm* xscale",
    .neededFeatures = "dsp fp64 fpregs vfp2 vfp2sp vfp3d16 vfp3d16sp",
    .harmlessFeatures =
        "armv7-a armv7ve armv8* armv9* aclass aes bf16 crc crypto d32 db dotprod fp-armv8* fp16* "
        "fpregs* fullfp16 hwdiv* i8mm mp neon perfmon ras read-tp-hard read-tp-tpidruro sb sha2 "
        "thumb2 trustzone v4t v5t* v6 v6k v6t2 v7 v7clrex v8* v9* vfp3* vfp4* "
        "virtualization",
    .refusedFeatures = "armv8-m* armv8.1-m* v8m* v8.1m*",
    .intrinsicPrefix = "arm.",
    .intrinsics = kIntrinsics,
    .stackPointer = "sp r13",
    .framePointer = "fp r11",
    .assembly = &kAssemblyDialect};

}  // namespace

/// The base standard, which passes floats in general registers.
Convention softFloat() {
  const std::vector<Register> general{r(0), r(1), r(2), r(3)};
  return {.name = "aapcs",
          .arguments = {general},
          .results = {general},
          .preserved = RegisterSet::range(r(4), kFp) | RegisterSet::range(d(8), d(15)),
          .rules = {.routeOf = routeOf,
                    .copies = MemoryRoute::Words,
                    .overflow = PassingRules::Overflow::StraddlesOnce,
                    .evenPairs = PassingRules::EvenPairs::All,
                    .keepsGroupsTogether = true},
          .wordBytes = kWordBytes,
          .stackAlignment = 8,
          .tailCallTarget = kIp};
}

Convention hardFloat() {
  Convention convention = softFloat();
  convention.name = "aapcs-vfp";
  convention.arguments.floating = {d(0), d(1), d(2), d(3), d(4), d(5), d(6), d(7)};
  convention.results.floating = convention.arguments.floating;
  convention.packsFloatHalves = true;
  convention.softFloats = SoftFloats::OfVariadicFunctions;
  return convention;
}

CDialect cDialect() {
  return {.system = &kSystem,
          .groups = CDialect::Groups::IntegerArraysAndFewFloats,
          .passesQuadsAsIntegers = true,
          .rounding = {.shift = 22},
          .stackPointerInContext = 84,
          .hasArmUnwinder = true};
}

Capabilities::Helper eabiHelper(const Instruction& instruction, Type operand) {
  using enum Opcode;
  const std::string from = letterOf(operand);
  const std::string to = letterOf(instruction.type);
  switch (instruction.opcode) {
    case SDiv: return {operand == kI64 ? "__aeabi_ldivmod" : "__aeabi_idiv"};
    case UDiv: return {operand == kI64 ? "__aeabi_uldivmod" : "__aeabi_uidiv"};
    case SRem: return {"__aeabi_" + to + "divmod", 1};
    case URem: return {"__aeabi_u" + to + "divmod", 1};
    case SignedToFloat: return {"__aeabi_" + from + "2" + to};
    case UnsignedToFloat: return {"__aeabi_u" + from + "2" + to};
    case FloatToSigned: return {"__aeabi_" + from + "2" + to + "z"};
    case FloatToUnsigned: return {"__aeabi_" + from + "2u" + to + "z"};
    default:
      if (operand == kF16 || instruction.type == kF16)
        return {"__gnu_" + from + "2" + to + "_ieee"};
      return {"__aeabi_" + from + "2" + to};
  }
}

}  // namespace tenon::arm
