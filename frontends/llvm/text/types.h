// The syntax of LLVM's types.
#pragma once

#include <span>

#include "tenon/frontends/llvm/text/scanner.h"
#include "tenon/frontends/llvm/translate/name_table.h"
#include "tenon/frontends/llvm/translate/types.h"

namespace tenon::ll {

class TypeReader : public TypeTable {
 public:
  explicit TypeReader(const DataLayout& layout) : TypeTable(layout) {}
  explicit TypeReader(const TypeReader* file) : TypeTable(file), fileNames_(file->names_) {}

  /// Reads every `%name = type ...` of a file, given where each starts.
  void readDefinitions(Scanner& in, std::span<const char* const> definitions);

  [[gnu::always_inline]] LlType read(Scanner& in) {
    // Nearly every type is one of a few, which their first three characters tell apart.
    uint64_t text = 0;
    std::memcpy(&text, in.position(), sizeof text);
    const Shortcut& shortcut = shortcuts_[shortcutOf(text)];
    // With a length that is known beforehand, reading goes on while this is still being checked.
    if (static_cast<uint32_t>(text) == shortcut.withSpace && in.peek(4) == '%') {
      in.moveTo(in.position() + 4);
      return shortcut.type;
    }
    if ((text & shortcut.mask) != shortcut.text || isOfClass(in.peek(shortcut.length), kInName)) {
      return readAny(in);
    }
    in.advance(shortcut.length);
    return mayHaveSuffix(in) ? readSuffixes(in, shortcut.type) : shortcut.type;
  }
  /// Reads a type that has a size.
  [[gnu::always_inline]] LlType readSized(Scanner& in) {
    const char* start = in.position();
    const LlType type = read(in);
    if (!type.isScalar()) requireSize(in, start, type);
    return type;
  }

 private:
  /// A type's name, in one word.
  struct Shortcut {
    uint64_t text = 1;
    uint64_t mask = 0;
    uint32_t length = 0;
    uint32_t withSpace = 1;  ///< Only of a name of three letters.
    LlType type;
  };
  static constexpr unsigned kShortcutBits = 4;
  using Shortcuts = std::array<Shortcut, 1 << kShortcutBits>;
  /// The multiplier gives each of the shortcuts a place of its own.
  static constexpr uint32_t shortcutOf(uint32_t text) {
    return (text << 8) * 324 >> (32 - kShortcutBits);
  }
  static const Shortcuts& shortcutsFor(Type pointerType);
  static bool mayHaveSuffix(const Scanner& in) { return isOfClass(in.peek(), kStartsSuffix); }

  LlType readAny(Scanner& in);
  LlType readWithoutSuffix(Scanner& in);
  LlType readNamed(Scanner& in) const;
  LlType readSequence(Scanner& in, LlType::Kind kind);
  LlType readStruct(Scanner& in);
  LlType readFunction(Scanner& in, LlType result);
  LlType readSuffixes(Scanner& in, LlType type);
  LlType readMember(Scanner& in);

  const Shortcuts& shortcuts_ = shortcutsFor(pointer_.scalar);
  NameTable names_;
  const NameTable& fileNames_ = names_;
};

}  // namespace tenon::ll
