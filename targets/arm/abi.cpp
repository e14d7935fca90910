#include "tenon/targets/arm/abi.h"

#include <algorithm>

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

CDialect cDialect() { return {.rounding = {.shift = 22}}; }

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
