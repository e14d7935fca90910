#include "tenon/ir/debug/descriptions.h"

#include "tenon/ir/text/text.h"

namespace tenon {

using dwarf::Attribute;
using dwarf::Tag;

DebugId Descriptions::add(Tag tag, std::string_view name, DebugId parent) {
  const DebugId entry = entries_.add({tag});
  if (!name.empty()) set(entry, Attribute::Name, name);
  if (parent) adopt(parent, entry);
  return entry;
}

void Descriptions::adopt(DebugId parent, DebugId child) {
  entries_[child].parent = parent;
  const DebugId last = std::exchange(entries_[parent].lastChild, child);
  (last ? entries_[last].next : entries_[parent].firstChild) = child;
}

void Descriptions::link(DebugId entry, DebugAttribute attribute) {
  entries_[entry].firstAttribute = attributes_.add({attribute, entries_[entry].firstAttribute});
}

void Descriptions::set(DebugId entry, Attribute name, uint64_t number, dwarf::Form form) {
  link(entry, {name, form, 0, number});
}

void Descriptions::set(DebugId entry, Attribute name, std::string_view bytes, dwarf::Form form) {
  if (form == dwarf::Form::String) bytes = bytes.substr(0, bytes.find('\0'));
  link(entry, {name, form, static_cast<uint32_t>(bytes.size()), bytes_.size()});
  bytes_ += bytes;
}

void Descriptions::set(DebugId entry, Attribute name, DebugId other) {
  if (other) set(entry, name, other.index, dwarf::Form::Reference);
}

const DebugAttribute* Descriptions::find(DebugId entry, Attribute name) const {
  auto id = entries_[entry].firstAttribute;
  while (id && attributes_[id].attribute.name != name) id = attributes_[id].next;
  return id ? &attributes_[id].attribute : nullptr;
}

std::string_view Descriptions::nameOf(DebugId entry) const {
  const DebugAttribute* name = entry ? find(entry, Attribute::Name) : nullptr;
  return name != nullptr ? bytesOf(*name) : std::string_view();
}

uint64_t Descriptions::byteSizeOf(DebugId entry, unsigned pointerBytes) const {
  // Bad input may have a type that is made of itself.
  constexpr int kDeepestType = 100;
  uint64_t count = 1;
  for (int depth = 0; depth < kDeepestType; ++depth) {
    if (const DebugAttribute* size = find(entry, Attribute::ByteSize)) return count * size->value;
    const Tag tag = entries_[entry].tag;
    if (tag == Tag::Pointer || tag == Tag::Reference || tag == Tag::RvalueReference)
      return count * pointerBytes;
    if (tag == Tag::PointerToMember) break;
    forEachChild(entry, [&](DebugId range) {
      const DebugAttribute* length = find(range, Attribute::Count);
      count *= length != nullptr && length->form != dwarf::Form::Reference ? length->value : 0;
    });
    const DebugAttribute* type = find(entry, Attribute::Type);
    if (type == nullptr) break;
    entry = DebugId(type->value);
  }
  return 0;
}

bool Descriptions::isLocalVariable(DebugId entry) const {
  const DebugEntry& own = entries_[entry];
  return own.tag == Tag::Parameter || (own.tag == Tag::Variable && own.unit == 0);
}

DebugId Descriptions::base(std::string_view name, uint64_t bytes, dwarf::Encoding encoding) {
  const DebugId type = add(Tag::Base, name);
  set(type, Attribute::ByteSize, bytes);
  set(type, Attribute::Encoding, static_cast<uint64_t>(encoding));
  return type;
}

DebugId Descriptions::scalar(Type type) {
  using enum dwarf::Encoding;
  if (type.isVoid()) return {};
  if (const auto known = scalars_.find(type.code()); known != scalars_.end()) return known->second;
  DebugId entry;
  if (type.isVector()) {
    setFlag(entry = arrayOf(scalar(type.lane()), type.lanes()), Attribute::Vector);
  } else if (type.isReference()) {
    entry = pointerTo({});
  } else if (type.isFloat()) {
    // A debugger tells the two formats of 16 bytes apart by C's names.
    const bool isWide = type.bits() > 64;
    entry = base(type == kF128 ? "_Float128"
                 : isWide      ? "long double"
                               : printType(type),
                 isWide ? 16 : type.bytes(), Float);
  } else {
    entry = base(printType(type), type.bytes(), type == kI1 ? Boolean : Signed);
  }
  return scalars_[type.code()] = entry;
}

DebugId Descriptions::pointerTo(DebugId target) {
  const DebugId type = add(Tag::Pointer);
  set(type, Attribute::Type, target);
  return type;
}

DebugId Descriptions::arrayOf(DebugId element, uint64_t count) {
  const DebugId type = add(Tag::Array);
  set(type, Attribute::Type, element);
  set(add(Tag::Subrange, {}, type), Attribute::Count, count);
  return type;
}

DebugId Descriptions::structure(std::string_view name, uint64_t bytes) {
  const DebugId type = add(Tag::Structure, name);
  set(type, Attribute::ByteSize, bytes);
  return type;
}

void Descriptions::addMember(DebugId structure, std::string_view name, DebugId type,
                             uint64_t offset) {
  const DebugId member = add(Tag::Member, name, structure);
  set(member, Attribute::Type, type);
  set(member, Attribute::MemberLocation, offset);
}

DebugId Descriptions::enumeration(std::string_view name, uint64_t bytes) {
  const DebugId type = add(Tag::Enumeration, name);
  set(type, Attribute::ByteSize, bytes);
  return type;
}

void Descriptions::addEnumerator(DebugId enumeration, std::string_view name, int64_t value) {
  set(add(Tag::Enumerator, name, enumeration), Attribute::Constant, value, dwarf::Form::Signed);
}

}  // namespace tenon
