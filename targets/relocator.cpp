#include "tenon/targets/relocator.h"

#include <algorithm>
#include <cstring>

#include "tenon/ir/support/bits.h"
#include "tenon/ir/support/error.h"

namespace tenon {
namespace {

unsigned bitsIn(const RelocatedField& field) {
  unsigned bits = 0;
  for (const auto& run : field.runs) bits += run.count;
  return bits;
}

size_t bytesSpannedBy(const RelocatedField& field) {
  int end = 0;
  for (const auto& [count, position] : field.runs) end = std::max(end, position + count);
  return (end + 7) / 8;
}

int64_t scaledFor(const RelocatedField& field, int64_t number) {
  const bool roundsUp =
      (field.flags & RelocatedField::kRounded) != 0 && signExtend(number, field.shift) < 0;
  return (number >> field.shift) + roundsUp;
}

}  // namespace

bool RelocatedField::holds(int64_t number) const {
  if ((flags & kAligned) != 0 && (number & lowMask(shift)) != 0) return false;
  const int64_t scaled = scaledFor(*this, number);
  return (flags & (kSigned | kUnsigned)) == 0 ||
         ((flags & kSigned) != 0 && fitsSigned(scaled, bitsIn(*this))) ||
         ((flags & kUnsigned) != 0 && fitsUnsigned(scaled, bitsIn(*this)));
}

void RelocatedField::write(std::byte* at, int64_t number) const {
  const size_t bytes = bytesSpannedBy(*this);
  const uint64_t scaled = scaledFor(*this, number);
  uint64_t contents = 0;
  std::memcpy(&contents, at, bytes);
  unsigned done = 0;
  for (const auto& [count, position] : runs) {
    if (count == 0) break;
    const uint64_t mask = lowMask(count) << position;
    contents = (contents & ~mask) | (scaled >> done << position & mask);
    done += count;
  }
  std::memcpy(at, &contents, bytes);
}

int64_t RelocatedField::read(const std::byte* at) const {
  uint64_t contents = 0;
  std::memcpy(&contents, at, bytesSpannedBy(*this));
  uint64_t number = 0;
  unsigned done = 0;
  for (const auto& [count, position] : runs) {
    if (count == 0) break;
    number |= (contents >> position & lowMask(count)) << done;
    done += count;
  }
  // A field for the upper half of an address holds the whole of its addend.
  return signExtend(number, done) << ((flags & kAligned) != 0 ? shift : 0);
}

intptr_t RelocationRule::valueAt(const std::byte* place, uintptr_t symbol, intptr_t addend) const {
  constexpr uintptr_t kPage = ~uintptr_t{0xFFF};
  const uintptr_t to = symbol + addend;
  const auto from = reinterpret_cast<uintptr_t>(place);
  switch (formula) {
    case Formula::Absolute: return to;
    case Formula::Relative: return to - from;
    case Formula::Page: return (to & kPage) - (from & kPage);
    case Formula::Add: return field.read(place) + to;
    case Formula::Subtract: return field.read(place) - to;
    case Formula::Paired: break;
  }
  throw InternalError("a paired relocation has no value of its own");
}

bool RelocationRule::write(std::byte* place, intptr_t value) const {
  if (!field.holds(value)) return false;
  field.write(place, value);
  if (second.runs[0].count != 0) second.write(place, value);
  return true;
}

const RelocationRule* Relocator::ruleFor(uint32_t type) const {
  const auto found = std::ranges::find(rules, type, &RelocationRule::type);
  return found != rules.end() ? &*found : nullptr;
}

void Relocator::writeStub(std::byte* at, const std::byte* cell) const {
  std::memcpy(at, stub.data(), kStubBytes);
  for (const auto& [offset, type, addend] : stubRelocations) {
    const RelocationRule& rule = *ruleFor(type);
    std::byte* place = at + offset;
    if (!rule.write(place, rule.valueAt(place, reinterpret_cast<uintptr_t>(cell), addend)))
      throw InternalError("a stub cannot reach its cell");
  }
}

}  // namespace tenon
