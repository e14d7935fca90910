// The type of an SSA value: an integer of any width, a floating-point number, or a reference.
//
// A pointer is an integer of the target's pointer width. Structs and vectors are not values: a
// front end splits them into scalars, or keeps them in memory.
#pragma once

#include <cstdint>

namespace tenon {

class Type {
 public:
  /// But for Void, these are the top two bits of code(). The number that is left is for vectors.
  enum class Kind : uint8_t { Integer = 0, Reference = 1, Float = 3, Void };
  static constexpr unsigned kMaxIntegerBits = 255 * 64;

  constexpr Type() = default;
  static constexpr Type integer(unsigned bits) { return {Kind::Integer, bits}; }
  /// 16, 32, 64 or 128 for the IEEE formats, or 80 for x87's.
  static constexpr Type floating(unsigned bits) { return {Kind::Float, bits}; }
  /// A pointer to an object that a collector may move. Module::referenceType() gives it.
  static constexpr Type reference(unsigned bits) { return {Kind::Reference, bits}; }

  /// Test for the kind that is meant: what is not a float need not be an integer.
  constexpr Kind kind() const { return isVoid() ? Kind::Void : Kind(code_ >> kKindShift); }
  constexpr bool isVoid() const { return code_ == 0; }
  constexpr bool isInteger() const { return !isVoid() && code_ < firstCodeOf(Kind::Reference); }
  constexpr bool isReference() const { return Kind(code_ >> kKindShift) == Kind::Reference; }
  constexpr bool isFloat() const { return code_ >= firstCodeOf(Kind::Float); }
  constexpr unsigned bits() const { return code_ & ((1U << kKindShift) - 1); }
  /// How many bytes a load or store touches.
  constexpr unsigned bytes() const { return (bits() + 7) / 8; }
  /// A number that no other type has.
  constexpr uint16_t code() const { return code_; }
  constexpr bool operator==(const Type&) const = default;

 private:
  static constexpr unsigned kKindShift = 14;
  static constexpr unsigned firstCodeOf(Kind kind) { return unsigned(kind) << kKindShift; }
  constexpr Type(Kind kind, unsigned bits) : code_(firstCodeOf(kind) | bits) {}
  uint16_t code_ = 0;
};

inline constexpr Type kVoid;
inline constexpr Type kI1 = Type::integer(1);
inline constexpr Type kI8 = Type::integer(8);
inline constexpr Type kI16 = Type::integer(16);
inline constexpr Type kI32 = Type::integer(32);
inline constexpr Type kI64 = Type::integer(64);
inline constexpr Type kI128 = Type::integer(128);
inline constexpr Type kF16 = Type::floating(16);
inline constexpr Type kF32 = Type::floating(32);
inline constexpr Type kF64 = Type::floating(64);
inline constexpr Type kF80 = Type::floating(80);
inline constexpr Type kF128 = Type::floating(128);

}  // namespace tenon
