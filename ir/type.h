// The type of an SSA value: an integer of any width, a floating-point number, a reference, or a
// vector of numbers.
//
// A pointer is an integer of the target's pointer width. Structs are not values: a front end splits
// them into scalars, or keeps them in memory.
#pragma once

#include <bit>
#include <cstdint>

namespace tenon {

class Type {
 public:
  /// But for Void, these are the top two bits of code().
  enum class Kind : uint8_t { Integer, Reference, Vector, Float, Void };
  static constexpr unsigned kMaxIntegerBits = 255 * 64;
  static constexpr unsigned kMaxVectorBits = 8192;

  constexpr Type() = default;
  static constexpr Type integer(unsigned bits) { return {Kind::Integer, bits}; }
  /// 16, 32, 64 or 128 for the IEEE formats, or 80 for x87's.
  static constexpr Type floating(unsigned bits) { return {Kind::Float, bits}; }
  /// A pointer to an object that a collector may move. Module::referenceType() gives it.
  static constexpr Type reference(unsigned bits) { return {Kind::Reference, bits}; }
  /// Lane 0 is the lowest in memory, and in a Bitcast. A vector of one lane is that lane.
  static constexpr Type vector(Type lane, unsigned lanes) {
    const unsigned laneCode = std::countr_zero(lane.bytes()) | (lane.isFloat() ? kFloatLanes : 0);
    return lanes == 1 ? lane : Type(Kind::Vector, lane.bits() * lanes | laneCode);
  }
  /// Lanes are integers of 8, 16, 32 or 64 bits, or floats of 32 or 64.
  static constexpr bool isValidVector(Type lane, uint64_t lanes) {
    const unsigned narrowest = lane.isFloat() ? 32 : 8;
    return (lane.isInteger() || lane.isFloat()) && std::has_single_bit(lane.bits()) &&
           lane.bits() >= narrowest && lane.bits() <= 64 && lanes >= 2 &&
           lanes <= kMaxVectorBits / lane.bits();
  }

  /// Test for the kind that is meant: what is not a float need not be an integer.
  constexpr Kind kind() const { return isVoid() ? Kind::Void : Kind(code_ >> kKindShift); }
  constexpr bool isVoid() const { return code_ == 0; }
  constexpr bool isInteger() const { return !isVoid() && code_ < firstCodeOf(Kind::Reference); }
  constexpr bool isReference() const { return Kind(code_ >> kKindShift) == Kind::Reference; }
  constexpr bool isFloat() const { return code_ >= firstCodeOf(Kind::Float); }
  constexpr bool isVector() const { return Kind(code_ >> kKindShift) == Kind::Vector; }
  constexpr bool isFloatOrVector() const { return code_ >= firstCodeOf(Kind::Vector); }
  constexpr unsigned bits() const { return code_ & (isVector() ? kSizeField & ~7U : kSizeField); }
  /// How many bytes a load or store touches.
  constexpr unsigned bytes() const { return (bits() + 7) / 8; }

  // These take a scalar for a vector of one lane.
  constexpr Type lane() const {
    if (!isVector()) return *this;
    return {(code_ & kFloatLanes) != 0 ? Kind::Float : Kind::Integer, laneBits()};
  }
  constexpr unsigned laneBits() const { return isVector() ? 8U << (code_ & 3) : bits(); }
  constexpr unsigned lanes() const { return isVector() ? bits() >> (3 + (code_ & 3)) : 1; }
  constexpr Type withLane(Type other) const { return vector(other, lanes()); }
  constexpr Type withLanes(unsigned count) const { return vector(lane(), count); }
  constexpr Type withIntegerLanes() const { return withLane(integer(laneBits())); }
  /// What comparing two of these gives: an i1, or a mask, whose lanes are all ones or zero.
  constexpr Type truth() const { return isVector() ? withIntegerLanes() : integer(1); }

  /// A number that no other type has.
  constexpr uint16_t code() const { return code_; }
  constexpr bool operator==(const Type&) const = default;

 private:
  static constexpr unsigned kKindShift = 14;
  /// A vector is whole bytes, which leaves the low three bits of its size to describe a lane.
  static constexpr unsigned kSizeField = (1U << kKindShift) - 1;
  static constexpr unsigned kFloatLanes = 4;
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
