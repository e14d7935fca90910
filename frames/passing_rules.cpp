#include "tenon/frames/passing_rules.h"

namespace tenon {
namespace {

constexpr unsigned kMaxHomogeneousMembers = 4;

}  // namespace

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
