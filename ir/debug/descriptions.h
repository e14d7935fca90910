// What a front end says of its source: types, functions, blocks and variables, as a tree of DWARF's
// entries. It lacks only where things lie in the code, which the back end adds.
//
//   DebugId point = descriptions.structure("Point", 8);
//   descriptions.addMember(point, "x", descriptions.scalar(kF32), 0);
//
// Entries are added before functions are compiled, which then only read them.
#pragma once

#include <string>
#include <string_view>
#include <unordered_map>

#include "tenon/ir/debug/dwarf.h"
#include "tenon/ir/support/id.h"
#include "tenon/ir/type.h"

namespace tenon {

using DebugId = Id<struct DebugEntry>;

struct DebugAttribute {
  dwarf::Attribute name;
  dwarf::Form form;
  uint32_t length = 0;  ///< Of a string or an expression.
  uint64_t value = 0;   ///< A number, an entry, or the place of its bytes.
};

struct DebugEntry {
  dwarf::Tag tag;
  DebugId parent;  ///< None at the top.
  DebugId firstChild;
  DebugId lastChild;
  DebugId next;
  Id<DebugAttribute> firstAttribute;
  /// Of a variable that is no local: what holds it, if anything does.
  Id<struct Symbol> symbol;
  /// Of such a variable, or a function: which source file it was compiled with, from 1.
  uint32_t unit = 0;
};

class Descriptions {
 public:
  DebugEntry& operator[](DebugId id) { return entries_[id]; }
  const DebugEntry& operator[](DebugId id) const { return entries_[id]; }
  IdRange<DebugId> ids() const { return entries_.ids(); }
  size_t size() const { return entries_.size(); }

  // Entries of any kind.

  DebugId add(dwarf::Tag tag, std::string_view name = {}, DebugId parent = {});
  void adopt(DebugId parent, DebugId child);
  void set(DebugId entry, dwarf::Attribute name, uint64_t number,
           dwarf::Form form = dwarf::Form::Unsigned);
  void set(DebugId entry, dwarf::Attribute name, std::string_view bytes,
           dwarf::Form form = dwarf::Form::String);
  /// Does nothing if `other` is none, which as a type is `void`.
  void set(DebugId entry, dwarf::Attribute name, DebugId other);
  void setFlag(DebugId entry, dwarf::Attribute name) { set(entry, name, 1, dwarf::Form::Flag); }

  /// The latest comes first.
  void forEachAttribute(DebugId entry, auto visit) const {
    for (auto id = entries_[entry].firstAttribute; id; id = attributes_[id].next)
      visit(attributes_[id].attribute);
  }
  void forEachChild(DebugId entry, auto visit) const {
    for (DebugId id = entries_[entry].firstChild; id; id = entries_[id].next) visit(id);
  }
  const DebugAttribute* find(DebugId entry, dwarf::Attribute name) const;
  std::string_view bytesOf(const DebugAttribute& attribute) const {
    return std::string_view(bytes_).substr(attribute.value, attribute.length);
  }
  /// Empty if it has none.
  std::string_view nameOf(DebugId entry) const;
  /// Of a variable or a type; 0 if that is not known.
  uint64_t byteSizeOf(DebugId entry, unsigned pointerBytes) const;
  /// Whether it is a parameter or a variable of one call of a function.
  bool isLocalVariable(DebugId entry) const;

  // Types. Sizes and offsets are in bytes.

  DebugId base(std::string_view name, uint64_t bytes, dwarf::Encoding encoding);
  /// The IR's own type, under its own name. Integers are signed.
  DebugId scalar(Type type);
  DebugId pointerTo(DebugId target);
  DebugId arrayOf(DebugId element, uint64_t count);
  DebugId structure(std::string_view name, uint64_t bytes);
  void addMember(DebugId structure, std::string_view name, DebugId type, uint64_t offset);
  DebugId enumeration(std::string_view name, uint64_t bytes);
  void addEnumerator(DebugId enumeration, std::string_view name, int64_t value);

  /// Of the first source file that was described, except that C++ outranks C.
  struct Unit {
    std::string name;
    std::string producer;
    dwarf::Language language = dwarf::Language::C;
  } unit;
  uint32_t unitCount = 0;

 private:
  struct Link {
    DebugAttribute attribute;
    Id<DebugAttribute> next;
  };
  void link(DebugId entry, DebugAttribute attribute);

  IdVector<DebugId, DebugEntry> entries_;
  IdVector<Id<DebugAttribute>, Link> attributes_;
  std::string bytes_;
  std::unordered_map<uint32_t, DebugId> scalars_;
};

}  // namespace tenon
