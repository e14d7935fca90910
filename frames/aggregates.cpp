#include "tenon/frames/aggregates.h"

#include <algorithm>
#include <bit>

namespace tenon {
namespace {

constexpr unsigned kEightbyte = 8;
constexpr unsigned kMaxHomogeneousMembers = 4;

enum class Class : uint8_t { None, Integer, Sse, SseUp, X87, X87Up, Memory };

Class classOf(Type type, bool isFirstEightbyte) {
  if (type.isInteger()) return Class::Integer;
  if (type == kF80) return isFirstEightbyte ? Class::X87 : Class::X87Up;
  return isFirstEightbyte ? Class::Sse : Class::SseUp;
}

Class merge(Class first, Class second) {
  if (first == second || first == Class::None) return second;
  const auto either = [&](Class wanted) { return first == wanted || second == wanted; };
  if (either(Class::Memory)) return Class::Memory;
  if (either(Class::Integer)) return Class::Integer;
  return either(Class::X87) || either(Class::X87Up) ? Class::Memory : Class::Sse;
}

}  // namespace

std::optional<std::array<Type, 2>> classifyEightbytes(const Aggregate& aggregate) {
  if (aggregate.bytes > 2 * kEightbyte) return {};
  std::array<Class, 2> classes{};
  for (const auto& [offset, type] : aggregate.fields) {
    if (offset % std::bit_ceil(type.bytes()) != 0) return {};
    const unsigned first = offset / kEightbyte;
    for (unsigned i = first; i < classes.size() && i * kEightbyte < offset + type.bytes(); ++i) {
      classes[i] = merge(classes[i], classOf(type, i == first));
    }
  }
  if (classes == std::array{Class::X87, Class::X87Up}) return {{kF80, kVoid}};
  if (classes == std::array{Class::Sse, Class::SseUp}) return {{kF128, kVoid}};

  std::array<Type, 2> types;
  for (unsigned i = 0; i < classes.size(); ++i) {
    const bool isShort = aggregate.bytes <= i * kEightbyte + kF32.bytes();
    switch (classes[i]) {
      case Class::None: break;
      case Class::Integer: types[i] = isShort ? kI32 : kI64; break;
      case Class::Sse:
      case Class::SseUp: types[i] = isShort ? kF32 : kF64; break;
      default: return {};
    }
  }
  return types;
}

Type homogeneousFloatOf(const Aggregate& aggregate) {
  if (aggregate.fields.empty() || !aggregate.fields[0].type.isFloat()) return kVoid;
  const Type member = aggregate.fields[0].type;
  const unsigned count = aggregate.bytes / member.bytes();
  if (aggregate.bytes % member.bytes() != 0 || count > kMaxHomogeneousMembers) return kVoid;
  // The fields of a union overlap, so ask which places are filled, not how many fields there are.
  unsigned filled = 0;
  for (const auto& [offset, type] : aggregate.fields) {
    if (type != member || offset % member.bytes() != 0) return kVoid;
    filled |= 1U << offset / member.bytes();
  }
  return filled == (1U << count) - 1 ? member : kVoid;
}

}  // namespace tenon
