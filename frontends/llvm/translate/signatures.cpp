// Turns the values that cross a call into the scalars that conventions place, and back.
//
// No ABI document covers struct and array values, or most vectors. They travel as llc passes them,
// so that the two compilers' objects can call each other.

#include <algorithm>
#include <utility>

#include "tenon/frontends/llvm/translate/translator.h"

namespace tenon::ll {
namespace {

constexpr uint32_t kLargestStackAlignment = 1U << 15;
constexpr size_t kMostHomogeneousMembers = 4;
/// Of each class, where vectors are widened.
constexpr size_t kResultRegisters = 8;

/// Whether the `scalars` of an aggregate argument form a group.
bool formGroup(std::span<const Parameter> scalars, LlType type, const TypeTable& types,
               const CDialect& dialect) {
  const Type first = scalars[0].type;
  const auto isLikeFirst = [&](const Parameter& each) { return each.type == first; };
  if (!std::ranges::all_of(scalars, isLikeFirst)) return false;
  const bool isArray = type.is(LlType::Kind::Array);
  switch (dialect.groups) {
    case CDialect::Groups::None: return false;
    case CDialect::Groups::Arrays: return isArray && (first.isFloat() || first.bits() > 32);
    case CDialect::Groups::IntegerArraysAndFewFloats:
      if (first.isFloat()) return first != kF16 && scalars.size() <= kMostHomogeneousMembers;
      return isArray && types.member(type, 0).type.holdsIntegers();
  }
  return false;
}

}  // namespace

bool Translator::travelsAsItself(LlType type) const {
  return type.isScalar() && !(type.scalar == kF128 && dialect().passesQuadsAsIntegers);
}

Carrier Translator::carrierFor(LlType leaf, Position position) const {
  const System* system = dialect().system;
  return carrierOf(leaf, position, dialect(),
                   system && system->passesWideVectors(function_.features));
}

void Translator::addParameters(Vector<Parameter>& list, LlType type,
                               const ValueAttributes& attributes, Position position) {
  if (attributes.passing != Passing::Value && !type.isIdenticalTo(types_.pointer())) {
    in_.fail("only a pointer can be 'byval' or 'sret'");
  }
  const bool isCopy = attributes.passing == Passing::Copy;
  const uint32_t alignment =
      isCopy && attributes.stackAlignment == 0 ? attributes.alignment : attributes.stackAlignment;
  if (alignment > kLargestStackAlignment || attributes.copiedBytes > INT32_MAX) {
    in_.fail("an argument of over 2 GiB, or aligned to over 32 KiB, is not supported");
  }
  if (travelsAsItself(type)) {
    list.push_back({.type = type.scalar,
                    .extension = type.holdsIntegers() ? attributes.extension : Extension::None,
                    .passing = attributes.passing,
                    .alignment = static_cast<uint16_t>(alignment),
                    .bytes = static_cast<uint32_t>(attributes.copiedBytes)});
    return;
  }

  requireSplittable(type);
  const size_t first = list.size();
  types_.forEachLeaf(type, [&](LlType leaf, uint64_t /*offset*/) {
    const Carrier carrier = carrierFor(leaf, position);
    list.resize(list.size() + carrier.count,
                {.type = carrier.type, .alignment = carrier.alignment});
  });
  const std::span scalars = std::span(list).subspan(first);
  if (scalars.empty() || !type.isAggregate() || position != Position::Argument) return;
  if (alignment != 0) scalars[0].alignment = alignment;
  if (!formGroup(scalars, type, types_, dialect())) return;
  for (Parameter& each : scalars) each.members = 0;
  scalars[0].members = scalars.size();
  // That tells an array of one from a scalar.
  if (alignment == 0 && scalars.size() == 1)
    scalars[0].alignment = naturalAlignment(scalars[0].type, function_.pointerType());
}

Position Translator::addResults(LlType type, const ValueAttributes& attributes) {
  results_.clear();
  if (type.is(LlType::Kind::Void)) return Position::Result;
  Position position = Position::Result;
  addParameters(results_, type, attributes, position);
  if (results_.size() <= 1) return position;

  size_t floats = 0;
  size_t words = 0;
  for (const Parameter& each : results_) {
    each.type.isInteger() ? words += alignUp(each.type.bits(), 64) / 64 : ++floats;
  }
  if (std::max(floats, words) > kResultRegisters) {
    results_.clear();
    addParameters(results_, type, attributes, position = Position::ResultInMemory);
  }
  spaceResults(type, position);
  return position;
}

/// Where LLVM's layout of `type` is not that of a struct of its carriers.
void Translator::spaceResults(LlType type, Position position) {
  std::vector<uint64_t> offsets;
  bool isNatural = true;
  uint64_t end = 0;
  types_.forEachLeaf(type, [&](LlType leaf, uint64_t offset) {
    const Carrier carrier = carrierFor(leaf, position);
    const uint32_t alignment = naturalAlignment(carrier.type, function_.pointerType());
    for (uint32_t i = 0; i < carrier.count; ++i, offset += carrier.type.bytes()) {
      offsets.push_back(offset);
      isNatural &= offset == alignUp(end, alignment);
      end = offset + alignUp(carrier.type.bytes(), alignment);
    }
  });
  offsets.push_back(types_.sizeOf(type));
  if ((isNatural && end <= offsets.back()) ||
      std::ranges::adjacent_find(offsets, std::greater_equal()) != offsets.end())
    return;
  for (size_t i = 0; i < results_.size(); ++i) results_[i].bytes = offsets[i + 1] - offsets[i];
}

void Translator::addCarriers(Operand operand, Position position) {
  if (travelsAsItself(operand.type)) return values_.push_back(operand.value());
  forEachLeaf(operand, [&](Operand leaf, uint64_t /*offset*/) {
    if (travelsAsItself(leaf.type)) return values_.push_back(leaf.value());
    const Carrier carrier = carrierFor(leaf.type, position);
    appendTo(values_, carriesAsItIs(carrier, leaf.type) ? packWhole(builder_, leaf.value(), carrier)
                                                        : pack(builder_, lanesOf(leaf), carrier));
  });
}

Operand Translator::fromCarriers(LlType type, Position position, std::span<const Value>& carriers) {
  const auto take = [&](size_t count) {
    return std::exchange(carriers, carriers.subspan(count)).first(count);
  };
  if (travelsAsItself(type)) return whole(type, take(1)[0]);
  return mapLeaves(type, [&](LlType leaf, uint64_t /*offset*/) {
    if (travelsAsItself(leaf)) return whole(leaf, take(1)[0]);
    const Carrier carrier = carrierFor(leaf, position);
    return carriesAsItIs(carrier, leaf)
               ? whole(leaf, unpackWhole(builder_, take(carrier.count), carrier, leaf))
               : fromLanes(leaf, unpack(builder_, take(carrier.count), carrier, leaf));
  });
}

}  // namespace tenon::ll
