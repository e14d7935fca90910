#include "tenon/targets/debug/entry_writer.h"

namespace tenon {

using dwarf::Form;

// An entry's layout is known only once it is closed, so its code always takes two bytes.
constexpr uint32_t kFirstCode = 1 << 7;
constexpr uint32_t kCodeLimit = 1 << 14;

void EntryWriter::open(dwarf::Tag tag) {
  if (!open_.empty()) open_.back().hasChildren = true;
  open_.push_back({static_cast<uint32_t>(out_.size()), static_cast<uint32_t>(layouts_.size())});
  layouts_.push_back(static_cast<char16_t>(tag));
  out_.putSized(0, 2);
}

void EntryWriter::bind(Label label) {
  if (!isWritten(label)) offsets_[label] = open_.back().offset;
}

void EntryWriter::close() {
  const Open entry = open_.back();
  open_.pop_back();
  layouts_.push_back(entry.hasChildren);
  const std::u16string_view key(layouts_.begin() + entry.firstOfLayout, layouts_.end());
  const auto known = codes_.find(key);
  const uint32_t code = known != codes_.end() ? known->second : kFirstCode + codes_.size();
  if (known == codes_.end()) {
    codes_[keys_.emplace_back(key)] = code;
    if (code == kCodeLimit) throw Error("the debug information has too many kinds of entry");
    abbreviations_.putUleb128(code);
    abbreviations_.putUleb128(key.front());
    abbreviations_.putByte(entry.hasChildren);
    for (size_t i = 1; i + 1 < key.size(); ++i) abbreviations_.putUleb128(key[i]);
    abbreviations_.putSized(0, 2);
  }
  layouts_.resize(entry.firstOfLayout);
  out_.patch(entry.offset, (code & 0x7F) | 0x80 | code >> 7 << 8, 2);
  if (entry.hasChildren) out_.putByte(0);
}

DebugSection& EntryWriter::start(dwarf::Attribute name, Form form) {
  layouts_.push_back(static_cast<char16_t>(name));
  layouts_.push_back(static_cast<char16_t>(form));
  return info_;
}

void EntryWriter::put(dwarf::Attribute name, uint64_t number) {
  start(name, Form::Unsigned).bytes.putUleb128(number);
}

void EntryWriter::put(dwarf::Attribute name, std::string_view text) {
  start(name, Form::String).bytes.putString(text);
}

void EntryWriter::putReference(dwarf::Attribute name, Label label) {
  references_.emplace_back(out_.size(), label);
  start(name, Form::Reference).bytes.put<uint32_t>(0);
}

void EntryWriter::put(const Descriptions& descriptions, const DebugAttribute& attribute) {
  const auto [name, form, length, value] = attribute;
  switch (form) {
    case Form::Reference: return putReference(name, value);
    case Form::String: return put(name, descriptions.bytesOf(attribute));
    case Form::Flag: return putFlag(name);
    case Form::Signed: return start(name, form).bytes.putSleb128(static_cast<int64_t>(value));
    case Form::Expression:
      start(name, form).bytes.putUleb128(length);
      return out_.append(descriptions.bytesOf(attribute));
    default: return put(name, value);
  }
}

void EntryWriter::finish(Label standIn) {
  for (const auto& [offset, label] : references_)
    out_.patch(offset, offsets_[isWritten(label) ? label : standIn], 4);
  abbreviations_.putByte(0);
}

}  // namespace tenon
