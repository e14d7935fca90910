#include "tenon/frontends/tiger/describe_types.h"

namespace tenon::tiger {

// Types may refer to each other in chains of any length, so this does not recurse.
DebugId TypeDescriber::describe(const TigerType& type) {
  if (!module_.keepsLocations) return {};
  const DebugId named = nameOf(type);
  while (!unfinished_.empty()) {
    const auto [each, object] = unfinished_.back();
    unfinished_.pop_back();
    addMembers(*each, object);
  }
  return named;
}

DebugId TypeDescriber::nameOf(const TigerType& type) {
  using enum TigerType::Kind;
  if (type.is(Unit)) return {};
  DebugId& known = known_[&type];
  if (known) return known;
  const unsigned word = module_.pointerType.bytes();
  if (type.is(Int)) return known = all_.base("int", word, dwarf::Encoding::Signed);
  const DebugId object =
      all_.structure(type.name, word * (type.is(Record) ? type.fields.size() : 1));
  unfinished_.emplace_back(&type, object);
  return known = all_.pointerTo(object);
}

void TypeDescriber::addMembers(const TigerType& type, DebugId object) {
  const uint64_t word = module_.pointerType.bytes();
  for (const TigerType::Slot& field : type.fields)
    all_.addMember(object, field.name, nameOf(*field.type), word * field.word);
  if (!type.is(TigerType::Kind::Array) && !type.is(TigerType::Kind::String)) return;
  const DebugId element = type.element != nullptr
                              ? nameOf(*type.element)
                              : all_.base("char", 1, dwarf::Encoding::UnsignedChar);
  all_.addMember(object, "length", all_.scalar(module_.pointerType), 0);
  all_.addMember(object, "items", all_.arrayOf(element, 0), word);
}

}  // namespace tenon::tiger
