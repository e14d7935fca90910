// Exceptions, by the Itanium C++ ABI's two phases of unwinding.
//
//   b0:   %r = call @f()              An Invoke ends the block of the call that may unwind.
//         invoke b1, pad              %r exists only on the first edge.
//   pad:  %e, %which = landingpad     Its Handler says which exceptions stop here.
//         ...
//         resume %e
//
// Nothing stands between a call and its Invoke, since it would run on only one of the edges. Only
// Invokes lead to a landing pad.
#pragma once

#include <string_view>
#include <vector>

#include "tenon/ir/module.h"

namespace tenon {

/// The personality of a function that names none, and the type of what Builder::throwValue()
/// throws. To C++ that is a `void*`.
inline constexpr std::string_view kCxxPersonality = "__gxx_personality_v0";
inline constexpr std::string_view kThrownType = "_ZTIPv";

/// The place of a type in Function::caughtTypes, from 1. A landing pad gives it for a match.
using TypeSelector = int32_t;

struct Clause {
  /// A catch has one type, and takes what matches it. A filter takes what matches none of its own,
  /// and gives a negative selector.
  bool isFilter = false;
  std::vector<TypeSelector> types;
};

struct Handler {
  std::vector<Clause> clauses;  ///< Tried in order.
  bool cleansUp = false;        ///< It also takes any other exception, with the selector 0.
};

/// The calls that go on unwinding. On ARM the unwinder takes its caller's registers as they are.
inline bool resumesUnwinding(std::string_view callee) {
  return callee == "_Unwind_Resume" || callee == "__cxa_end_cleanup";
}

}  // namespace tenon
