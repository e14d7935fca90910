// LLVM's types: their layout in memory, and the parts that they split into.
//
// Scalars and vectors describe themselves in eight bytes. Arrays, structs and function types are
// entries of a TypeTable. They are not interned, since they are rarely compared.
#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <string>

#include "tenon/frontends/llvm/translate/cursor.h"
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
  /// Without padding.
  uint64_t storedBytes() const { return (uint64_t{scalar.bits()} * lanes() + 7) / 8; }
  /// A vector whose lanes are not whole bytes lies in memory as one integer.
  bool isBitPacked() const { return isVector() && scalar.bits() % 8 != 0; }

  /// Whether it is a vector of i1, which Tenon holds as a mask with lanes of any width.
  bool isMask() const { return isVector() && scalar == kI1 && isWhole(); }
  /// Whether one value of Tenon's holds it. Any other vector is a run of scalars.
  bool isWhole() const {
    return isScalar() ||
           (isVector() && Type::isValidVector(scalar == kI1 ? kI64 : scalar, lanes()));
  }
  /// Of that value. Where a mask meets others, in a phi or a struct, it fills about one register.
  Type whole() const {
    const unsigned maskBits = std::clamp(kF128.bits() / std::bit_ceil(lanes()), 8U, 64U);
    return Type::vector(isMask() ? Type::integer(maskBits) : scalar, lanes());
  }

  bool isIdenticalTo(LlType other) const {
    return std::bit_cast<uint64_t>(*this) == std::bit_cast<uint64_t>(other);
  }
};

/// The alignments that `target datalayout` gives.
class DataLayout {
 public:
  /// What Tenon's targets with such pointers use.
  explicit DataLayout(Type pointerType);
  void parse(const Cursor& in, std::string_view rest);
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

/// A reader derives from it, to add the types that it decodes.
class TypeTable {
 public:
  /// The most parts that one SSA value may split into.
  static constexpr uint32_t kMaxParts = 65535;

  struct Member {
    LlType type;
    uint64_t offset = 0;
    uint32_t firstPart = 0;
  };
  struct Composite {
    Slice members;       ///< One for an array. For a function: the result, then the parameters.
    uint64_t count = 0;  ///< Of elements, fields or parameters.
    uint64_t size = 0;
    uint32_t alignment = 0;  ///< 0 until it is laid out.
    uint32_t parts = 0;      ///< Stops counting just past kMaxParts.
    bool isPacked = false;
    bool isVariadic = false;
    bool isOpaque = false;
    std::string_view name;
  };

  /// The table of a file.
  explicit TypeTable(const DataLayout& layout)
      : layout_(layout), pointer_(LlType::pointer(layout.pointerType)) {}
  /// A table for one function, which sees the finished table of its `file` and leaves it as it is.
  explicit TypeTable(const TypeTable* file)
      : layout_(file->layout_),
        pointer_(file->pointer_),
        file_(file),
        firstOwn_(file->composites_.size()) {}

  void requireSize(const Cursor& in, const char* at, LlType type) const;
  /// The literal struct of two fields.
  LlType pairOf(Cursor& in, LlType first, LlType second);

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
  uint32_t partCount(LlType type) const {
    return type.isAggregate() ? composite(type).parts : type.isWhole() ? 1 : type.lanes();
  }
  bool areEqual(LlType left, LlType right) const {
    return left.isIdenticalTo(right) || areEqualComposites(left, right);
  }
  std::string describe(LlType type) const;

  /// Calls `visit(leaf, offset)` for each scalar and vector in `type`, in order.
  template <class Visit>
  void forEachLeaf(LlType type, Visit&& visit, uint64_t offset = 0) const {
    if (type.isScalar() || type.isVector()) return visit(type, offset);
    if (partCount(type) == 0) return;
    for (uint64_t index = 0; index < memberCount(type); ++index) {
      const Member inner = member(type, index);
      forEachLeaf(inner.type, visit, offset + inner.offset);
    }
  }

 protected:
  /// Takes its members off `pending_`, from `firstPending` on.
  LlType add(Cursor& in, LlType::Kind kind, Composite composite, size_t firstPending);
  void layOut(Cursor& in, LlType type);
  bool areEqualComposites(LlType left, LlType right) const;

  const DataLayout& layout_;
  LlType pointer_;
  const TypeTable* file_ = nullptr;
  uint32_t firstOwn_ = 0;
  Vector<Composite> composites_;  ///< In a file's table the named structs come first.
  Vector<Member> members_;
  Vector<Member> pending_;  ///< The members of the types being read, as a stack.
  /// While definitions are read, a member may be a struct whose own members come later.
  bool defersLayout_ = false;
};

}  // namespace tenon::ll
