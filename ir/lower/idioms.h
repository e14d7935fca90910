// Builds an Idiom on vectors of any size, from the intrinsic that the target has for it.
#pragma once

#include "tenon/ir/lower/lowering.h"
#include "tenon/ir/system.h"

namespace tenon {

/// Each builder gives none if the target lacks the idiom. Lanes are a power of two.
class Idioms {
 public:
  explicit Idioms(Lowering& b) : b_(b) {}

  bool has(Idiom idiom, Type operand) const { return find(idiom, operand).has_value(); }
  /// The result is as large as an operand.
  Value apply(Idiom idiom, Value x, Value y = {});

  /// Whether its packs are its best way to truncate, for each takes two registers.
  bool packsInPairs() const;
  /// Clamps the signed `x` to the range of `to`, and truncates it.
  Value pack(Value x, Type to, Extension range);

  // These give a `type` whose lanes have the right sum, but are in no particular order.

  Value sum(Idiom idiom, Value x, Value y, Type type);
  /// Of the lanes of `x`, so extended.
  Value sumByPairs(Value x, Type type, Extension extension);

  /// Joins the vectors of `step` lanes that `make` gives for the first lane of each.
  Value inPieces(unsigned lanes, unsigned step, auto make, unsigned first = 0) {
    if (lanes <= step) return make(first);
    const Value low = inPieces(lanes / 2, step, make, first);
    return b_.concatenate(low, inPieces(lanes / 2, step, make, first + lanes / 2));
  }
  /// What `load` read, from lane `first` on.
  Value loadAgain(Value load, unsigned first, Type type);

 private:
  struct Found {
    int32_t intrinsic;
    unsigned bits;  ///< The widest operand that it takes.
  };
  std::optional<Found> find(Idiom idiom, Type operand) const;
  Value emit(Found found, Type result, Value x, Value y);
  Value halve(Value x, Idiom idiom);
  Value withZeros(Value x, unsigned lanes);

  Lowering& b_;
};

inline bool isPlainLoad(const Function& function, Value value) {
  return function[value].is(Opcode::Load) && function[value].access().isPlain();
}

/// The additions and phis of vectors whose lanes only ever go into one sum. Empty if there are
/// no such instructions at all.
IdVector<Value, Flag> findSummedVectors(Function& function);

}  // namespace tenon
