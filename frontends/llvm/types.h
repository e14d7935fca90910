// LLVM's types: their syntax, their layout in memory, and the scalars that they split into.
//
// Scalars and vectors describe themselves in eight bytes. Arrays, structs and function types are
// entries of a TypeTable. They are not interned, since they are rarely compared.
#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <span>
#include <string>
#include <utility>

#include "tenon/frontends/llvm/name_table.h"
#include "tenon/frontends/llvm/scanner.h"
#include "tenon/ir/support/id.h"
#include "tenon/ir/type.h"

namespace tenon::ll {

struct alignas(uint64_t) LlType {
  enum class Kind : uint8_t { Void, Label, Metadata, Scalar, Vector, Array, Struct, Function };

  Type scalar;  ///< Of a scalar, or of each lane of a vector.
  Kind kind = Kind::Void;
  bool isPointer = false;
  uint32_t index = 0;  ///< The number of lanes, or the entry in the TypeTable.

  static constexpr LlType of(Type type) { return {type, Kind::Scalar, false, 1}; }
  static constexpr LlType pointer(Type type) { return {type, Kind::Scalar, true, 1}; }

  bool is(Kind other) const { return kind == other; }
  bool isScalar() const { return kind == Kind::Scalar; }
  bool isVector() const { return kind == Kind::Vector; }
  bool isAggregate() const { return kind == Kind::Array || kind == Kind::Struct; }
  /// Whether memory and SSA values can have this type.
  bool isData() const { return kind >= Kind::Scalar && kind <= Kind::Struct; }
  bool holdsIntegers() const { return scalar.isInteger() && !isPointer; }

  /// These three take a scalar for a vector of one lane.
  uint32_t lanes() const { return index; }
  LlType lane() const { return {scalar, Kind::Scalar, isPointer, 1}; }
  LlType withLane(LlType other) const { return {other.scalar, kind, other.isPointer, index}; }

  bool isIdenticalTo(LlType other) const {
    return std::bit_cast<uint64_t>(*this) == std::bit_cast<uint64_t>(other);
  }
};

/// The alignments that `target datalayout` gives.
class DataLayout {
 public:
  /// What Tenon's targets with such pointers use.
  explicit DataLayout(Type pointerType);
  /// Reads the quoted string.
  void read(Scanner& in);
  /// Of a scalar or a vector.
  uint32_t alignmentOf(LlType type) const;

  Type pointerType;

 private:
  struct Rule {
    char kind;
    uint32_t bits;
    uint32_t alignment;
  };
  void setRule(Rule rule);

  Vector<Rule> rules_;  ///< By kind, then by rising width.
};

class TypeTable {
 public:
  /// The most scalars that one SSA value may split into.
  static constexpr uint32_t kMaxScalars = 65535;

  struct Member {
    LlType type;
    uint64_t offset = 0;
    uint32_t firstScalar = 0;
  };
  struct Composite {
    Slice members;       ///< One for an array. For a function: the result, then the parameters.
    uint64_t count = 0;  ///< Of elements, fields or parameters.
    uint64_t size = 0;
    uint32_t alignment = 0;  ///< 0 until it is laid out.
    uint32_t scalars = 0;    ///< Stops counting just past kMaxScalars.
    bool isPacked = false;
    bool isVariadic = false;
    bool isOpaque = false;
    std::string_view name;
  };

  /// The table of a file.
  explicit TypeTable(const DataLayout& layout)
      : layout_(layout),
        pointer_(LlType::pointer(layout.pointerType)),
        shortcuts_(shortcutsFor(layout.pointerType)) {}
  /// A table for one function, which sees the finished table of its `file` and leaves it as it is.
  explicit TypeTable(const TypeTable* file)
      : layout_(file->layout_),
        pointer_(file->pointer_),
        shortcuts_(file->shortcuts_),
        file_(file),
        firstOwn_(file->composites_.size()) {}

  /// Reads every `%name = type ...` of a file, given where each starts.
  void readDefinitions(Scanner& in, std::span<const char* const> definitions);

  LlType read(Scanner& in) {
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
  LlType readSized(Scanner& in) {
    const char* start = in.position();
    const LlType type = read(in);
    if (!type.isScalar()) requireSize(in, start, type);
    return type;
  }

  /// The literal struct of two fields.
  LlType pairOf(Scanner& in, LlType first, LlType second);

  LlType pointer() const { return pointer_; }
  const Composite& composite(LlType type) const {
    return type.index < firstOwn_ ? file_->composites_[type.index]
                                  : composites_[type.index - firstOwn_];
  }
  /// An element of an array or a vector, a field, or a part of a function type.
  Member member(LlType type, uint64_t index) const;
  uint64_t memberCount(LlType type) const {
    return type.isVector() ? type.lanes() : composite(type).count;
  }
  /// With the padding that an array puts between elements.
  uint64_t sizeOf(LlType type) const;
  uint32_t alignmentOf(LlType type) const;
  uint32_t scalarCount(LlType type) const {
    return type.isAggregate() ? composite(type).scalars : type.lanes();
  }
  bool areEqual(LlType left, LlType right) const {
    return left.isIdenticalTo(right) || areEqualComposites(left, right);
  }
  std::string describe(LlType type) const;

  /// Calls `visit(leaf, offset)` for each scalar and vector in `type`, in order.
  template <class Visit>
  void forEachLeaf(LlType type, Visit&& visit, uint64_t offset = 0) const {
    if (type.isScalar() || type.isVector()) return visit(type, offset);
    if (scalarCount(type) == 0) return;
    for (uint64_t index = 0; index < memberCount(type); ++index) {
      const Member inner = member(type, index);
      forEachLeaf(inner.type, visit, offset + inner.offset);
    }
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
  LlType add(Scanner& in, LlType::Kind kind, Composite composite, size_t firstPending);
  void layOut(Scanner& in, LlType type);
  void requireSize(const Scanner& in, const char* at, LlType type) const;
  bool areEqualComposites(LlType left, LlType right) const;

  const DataLayout& layout_;
  LlType pointer_;
  const Shortcuts& shortcuts_;
  const TypeTable* file_ = nullptr;
  uint32_t firstOwn_ = 0;
  Vector<Composite> composites_;  ///< In a file's table the named structs come first.
  Vector<Member> members_;
  Vector<Member> pending_;  ///< The members of the types being read, as a stack.
  NameTable names_;
  /// While definitions are read, a member may be a struct whose own members come later.
  bool defersLayout_ = false;
};

}  // namespace tenon::ll
