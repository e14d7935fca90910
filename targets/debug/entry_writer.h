// Writes the entries of .debug_info one attribute at a time, and the abbreviations that they need.
#pragma once

#include <deque>
#include <unordered_map>

#include "tenon/targets/debug/debug_sections.h"

namespace tenon {

class EntryWriter {
 public:
  EntryWriter(DebugSection& info, ByteBuffer& abbreviations)
      : info_(info), out_(info.bytes), abbreviations_(abbreviations) {}

  /// Names an entry, which may be written later. The first are the module's DebugIds.
  using Label = uint32_t;
  Label newLabels(size_t count) {
    offsets_.resize(offsets_.size() + count);
    return offsets_.size() - count;
  }
  bool isWritten(Label label) const { return offsets_[label] != 0; }

  /// Its attributes follow, then its children, then close().
  void open(dwarf::Tag tag);
  /// Of the entry that is open, unless an earlier one has it.
  void bind(Label label);
  void close();

  /// The caller writes the value.
  DebugSection& start(dwarf::Attribute name, dwarf::Form form);
  void put(dwarf::Attribute name, uint64_t number);
  void put(dwarf::Attribute name, std::string_view text);
  void putFlag(dwarf::Attribute name) { start(name, dwarf::Form::Flag); }
  void putReference(dwarf::Attribute name, Label label);
  void put(const Descriptions& descriptions, const DebugAttribute& attribute);

  /// Fills in the references. Those to entries that were never written go to `standIn`.
  void finish(Label standIn);

 private:
  struct Open {
    uint32_t offset;
    uint32_t firstOfLayout;
    bool hasChildren = false;
  };

  DebugSection& info_;
  ByteBuffer& out_;
  ByteBuffer& abbreviations_;
  Vector<Open> open_;
  Vector<char16_t> layouts_;  ///< Of each that is open: its tag, then attributes and forms.
  std::unordered_map<std::u16string_view, uint32_t> codes_;
  std::deque<std::u16string> keys_;
  Vector<uint32_t> offsets_;
  Vector<std::pair<uint32_t, Label>> references_;
};

}  // namespace tenon
