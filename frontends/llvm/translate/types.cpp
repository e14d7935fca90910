#include "tenon/frontends/llvm/translate/types.h"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <tuple>

#include "tenon/ir/support/bits.h"

namespace tenon::ll {
namespace {

using Kind = LlType::Kind;

constexpr uint64_t kMaxSize = INT64_MAX;

/// Takes a number, and the colon after it, off the front of `text`. An absent number is 0.
uint32_t takeNumber(std::string_view& text) {
  uint32_t number = 0;
  text = {std::from_chars(text.begin(), text.end(), number).ptr, text.end()};
  if (text.starts_with(':')) text.remove_prefix(1);
  return number;
}

}  // namespace

DataLayout::DataLayout(Type pointer) : pointerType(pointer) {
  for (const uint32_t bits : {8, 16, 32, 64}) setRule({'i', bits, bits / 8});
  const uint32_t widest = 2 * pointer.bytes();
  for (const char kind : {'f', 'i', 'v'}) setRule({kind, 128, kind == 'f' ? 16 : widest});
}

void DataLayout::setRule(Rule rule) {
  const auto keyOf = [](const Rule& one) { return std::tie(one.kind, one.bits); };
  eraseIf(rules_, [&](const Rule& other) { return keyOf(other) == keyOf(rule); });
  const auto isLater = [&](const Rule& other) { return keyOf(other) > keyOf(rule); };
  rules_.insert(std::find_if(rules_.begin(), rules_.end(), isLater), rule);
}

void DataLayout::parse(const Cursor& in, std::string_view rest) {
  if (rest.empty()) return;
  // LLVM's defaults, which the string amends.
  rules_ = {{'i', 8, 1}, {'i', 16, 2}, {'i', 32, 4}, {'i', 64, 4}};
  unsigned pointerBits = 64;
  const char* start = rest.data();
  while (!rest.empty()) {
    const char* at = rest.data();
    std::string_view fields = rest.substr(0, rest.find('-'));
    rest.remove_prefix(std::min(rest.size(), fields.size() + 1));
    if (fields.empty()) continue;
    const char kind = fields[0];
    fields.remove_prefix(1);
    const uint32_t first = takeNumber(fields);
    const uint32_t second = takeNumber(fields);
    if (kind == 'E') in.failAt(at, "big-endian layouts are not supported");
    if (kind == 'p' && first == 0) pointerBits = second;
    if (kind == 'i' || kind == 'f' || kind == 'v') {
      if (!std::has_single_bit(second / 8)) in.failAt(at, "an alignment must be a power of two");
      setRule({kind, first, second / 8});
    }
  }
  if (pointerBits != pointerType.bits()) {
    in.failAt(start, fmt::format("this layout has {}-bit pointers, but the target's have {} bits",
                                 pointerBits, pointerType.bits()));
  }
}

uint32_t DataLayout::alignmentOf(LlType type) const {
  if (type.isScalar() && type.isPointer) return pointerType.bytes();
  const char kind = type.isVector() ? 'v' : type.scalar.isFloat() ? 'f' : 'i';
  const uint64_t bits = uint64_t{type.scalar.bits()} * type.lanes();
  uint32_t alignment = std::bit_ceil(type.storedBytes());
  for (const Rule& rule : rules_) {
    if (rule.kind != kind) continue;
    // An integer follows the next wider rule, or else the widest.
    if (kind == 'i' || rule.bits == bits) alignment = rule.alignment;
    if (rule.bits >= bits) break;
  }
  return alignment;
}

LlType TypeTable::pairOf(Cursor& in, LlType first, LlType second) {
  for (const LlType field : {first, second}) pending_.push_back({field});
  return add(in, Kind::Struct, {.count = 2}, pending_.size() - 2);
}

LlType TypeTable::add(Cursor& in, Kind kind, Composite composite, size_t firstPending) {
  composite.members = appendTo(members_, std::span(pending_).subspan(firstPending));
  pending_.resize(firstPending);
  const LlType type{.kind = kind, .index = static_cast<uint32_t>(firstOwn_ + composites_.size())};
  composites_.push_back(composite);
  if (!defersLayout_) layOut(in, type);
  return type;
}

void TypeTable::layOut(Cursor& in, LlType type) {
  if (!type.isAggregate() || composite(type).alignment != 0) return;
  const Cursor::Nesting nesting(in);
  Composite& whole = composites_[type.index - firstOwn_];
  const uint64_t repeats = type.is(Kind::Array) ? whole.count : 1;
  uint32_t alignment = 1;
  for (Member& part : whole.members.in(members_)) {
    layOut(in, part.type);
    if (part.type.isAggregate()) whole.isOpaque |= composite(part.type).isOpaque;
    const uint32_t own = whole.isPacked ? 1 : alignmentOf(part.type);
    alignment = std::max(alignment, own);
    part.offset = alignUp(whole.size, own);
    part.firstPart = whole.parts;
    uint64_t bytes = 0;
    if (__builtin_mul_overflow(sizeOf(part.type), repeats, &bytes) ||
        __builtin_add_overflow(part.offset, bytes, &whole.size) || whole.size > kMaxSize) {
      in.fail("this type is too large");
    }
    constexpr uint64_t kTooMany = kMaxParts + 1;
    const uint64_t added = partCount(part.type) * std::min(repeats, kTooMany);
    whole.parts = std::min(whole.parts + added, kTooMany);
  }
  whole.size = alignUp(whole.size, alignment);
  whole.alignment = alignment;
}

void TypeTable::requireSize(const Cursor& in, const char* at, LlType type) const {
  if (type.isData() && !(type.isAggregate() && composite(type).isOpaque)) return;
  in.failAt(at, fmt::format("type '{}' has no size", describe(type)));
}

TypeTable::Member TypeTable::member(LlType type, uint64_t index) const {
  if (type.isVector()) {
    return {type.lane(), index * type.scalar.bytes(), static_cast<uint32_t>(index)};
  }
  const auto parts = composite(type).members.in((type.index < firstOwn_ ? file_ : this)->members_);
  if (!type.is(Kind::Array)) return parts[index];
  const LlType element = parts[0].type;
  return {element, index * sizeOf(element), static_cast<uint32_t>(index * partCount(element))};
}

uint64_t TypeTable::sizeOf(LlType type) const {
  if (type.isAggregate()) return composite(type).size;
  const uint64_t bytes = type.storedBytes();
  return bytes == 1 ? 1 : alignUp(bytes, layout_.alignmentOf(type));
}

uint32_t TypeTable::alignmentOf(LlType type) const {
  return type.isAggregate() ? composite(type).alignment : layout_.alignmentOf(type);
}

bool TypeTable::areEqualComposites(LlType left, LlType right) const {
  if (left.kind != right.kind || !left.isAggregate()) return false;
  const Composite& one = composite(left);
  const Composite& other = composite(right);
  if (!one.name.empty() || !other.name.empty()) return false;
  if (one.count != other.count || one.isPacked != other.isPacked) return false;
  for (uint32_t index = 0; index < one.members.count; ++index) {
    if (!areEqual(member(left, index).type, member(right, index).type)) return false;
  }
  return true;
}

std::string TypeTable::describe(LlType type) const {
  switch (type.kind) {
    case Kind::Void: return "void";
    case Kind::Label: return "label";
    case Kind::Metadata: return "metadata";
    case Kind::Function: return "function";
    case Kind::Vector: return fmt::format("<{} x {}>", type.lanes(), describe(type.lane()));
    case Kind::Array:
      return fmt::format("[{} x {}]", memberCount(type), describe(member(type, 0).type));
    case Kind::Struct: {
      if (!composite(type).name.empty()) return fmt::format("%{}", composite(type).name);
      std::string text = "{";
      for (uint64_t index = 0; index < memberCount(type); ++index) {
        text += (index == 0 ? " " : ", ") + describe(member(type, index).type);
      }
      return text + " }";
    }
    case Kind::Scalar: break;
  }
  if (type.isPointer) return "ptr";
  if (type.scalar.isInteger()) return fmt::format("i{}", type.scalar.bits());
  switch (type.scalar.bits()) {
    case 16: return "half";
    case 32: return "float";
    case 64: return "double";
    case 80: return "x86_fp80";
    default: return "fp128";
  }
}

}  // namespace tenon::ll
