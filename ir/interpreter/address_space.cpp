#include "tenon/ir/interpreter/address_space.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>

#include "tenon/ir/support/bits.h"
#include "tenon/ir/support/error.h"

namespace tenon {
namespace {

constexpr uint64_t kGap = 64;

}  // namespace

// Addresses start high, so that code which drops a pointer's upper bits goes wrong.
AddressSpace::AddressSpace(unsigned pointerBits)
    : next_(uint64_t{1} << (pointerBits * 3 / 4)), end_(lowMask(pointerBits - 1) * 2) {}

uint64_t AddressSpace::allocate(uint64_t bytes, uint64_t alignment, uint8_t fill) {
  const uint64_t address = alignUp(next_, alignment) | alignment;
  if (bytes > kCapacity - liveBytes_ || address + bytes > end_) throw Error("out of memory");
  objects_[address].bytes.assign(bytes, fill);
  liveBytes_ += bytes;
  next_ = address + bytes + kGap;
  return address;
}

void AddressSpace::release(uint64_t object) {
  liveBytes_ -= objects_.at(object).bytes.size();
  objects_.erase(object);
}

uint64_t AddressSpace::objectHolding(uint64_t address, uint64_t count) const {
  if (auto found = objects_.upper_bound(address); found != objects_.begin()) {
    const auto& [start, object] = *--found;
    if (count <= object.bytes.size() && address - start <= object.bytes.size() - count)
      return start;
  }
  throw Error(fmt::format("an access to {} bytes at {:#x} is out of bounds", count, address));
}

std::span<const uint8_t> AddressSpace::read(uint64_t address, uint64_t count) const {
  if (count == 0) return {};
  const uint64_t start = objectHolding(address, count);
  return std::span(objects_.at(start).bytes).subspan(address - start, count);
}

std::span<uint8_t> AddressSpace::write(uint64_t address, uint64_t count) {
  if (count == 0) return {};
  const uint64_t start = objectHolding(address, count);
  Object& object = objects_.at(start);
  if (object.isReadOnly) throw Error(fmt::format("a write to the constant at {:#x}", address));
  return std::span(object.bytes).subspan(address - start, count);
}

WideInt AddressSpace::load(uint64_t address, unsigned bits) const {
  const auto bytes = read(address, (bits + 7) / 8);
  std::vector<uint64_t> words((bits + 63) / 64);
  for (size_t i = 0; i < bytes.size(); ++i) words[i / 8] |= uint64_t{bytes[i]} << i % 8 * 8;
  return {bits, words};
}

void AddressSpace::store(uint64_t address, const WideInt& value) {
  const auto bytes = write(address, (value.width() + 7) / 8);
  for (size_t i = 0; i < bytes.size(); ++i) bytes[i] = value.words()[i / 8] >> i % 8 * 8;
}

void AddressSpace::copy(uint64_t to, uint64_t from, uint64_t count) {
  if (count != 0) std::memmove(write(to, count).data(), read(from, count).data(), count);
}

std::string AddressSpace::stringAt(uint64_t address) const {
  std::string text;
  while (const uint8_t byte = read(address + text.size(), 1)[0]) text += static_cast<char>(byte);
  return text;
}

}  // namespace tenon
