// Expands LLVM's intrinsics into plain IR and calls to the C library.
#pragma once

#include <array>
#include <span>
#include <string_view>

#include "tenon/ir/builder.h"
#include "tenon/ir/system.h"

namespace tenon::ll {

struct Intrinsic;
struct VectorIntrinsic;

/// The intrinsic with this plain name, such as `smax`; or null.
const Intrinsic* intrinsicNamed(std::string_view name);

/// What a declaration's full name asks for.
struct IntrinsicUse {
  // It is in one of three tables, or is unknown.
  const Intrinsic* intrinsic = nullptr;
  const VectorIntrinsic* ofVectors = nullptr;
  const TargetIntrinsic* ofTarget = nullptr;
  bool isReduction = false;  ///< It combines the lanes of a vector.
  bool isStrict = false;     ///< It depends on the rounding mode, and raises exceptions in order.

  bool isKnown() const { return intrinsic || ofVectors || ofTarget; }
};
/// Takes a name such as `llvm.vector.reduce.smax.v4i32`.
IntrinsicUse findIntrinsic(std::string_view name, const System* system);

/// Whether a call does nothing, so that its arguments need not be read.
bool isHint(const Intrinsic& intrinsic);
/// Whether it promises that its first argument probably equals its second.
bool isExpectation(const Intrinsic& intrinsic);
/// Whether it reads or writes the register that its first argument names. It has no expansion.
bool accessesRegister(const Intrinsic& intrinsic);
/// Whether it may follow the chain of frame pointers.
bool walksStack(const Intrinsic& intrinsic);
bool readsReturnAddress(const Intrinsic& intrinsic);
/// Whether one expansion takes every lane of its vector, each as an argument.
bool takesAllLanes(const Intrinsic& intrinsic);
/// Whether one expansion takes them as vectors.
bool takesWholeVectors(const Intrinsic& intrinsic);
/// Of the step of a reduction, if Tenon has that reduction.
std::optional<Reduction> reductionOf(const Intrinsic& intrinsic);

struct IntrinsicCall {
  Builder& builder;
  const Intrinsic& intrinsic;
  std::span<const Value> arguments;
  std::array<Type, 2> results;  ///< Void where there is none.
  uint32_t alignment = 1;       ///< Of every pointer among the arguments.
  std::string_view metadata;    ///< The string of the first metadata argument.
  bool isStrict = false;
  bool showsExceptions = false;  ///< The program may test for those that it raises.
};

bool isWellTyped(const IntrinsicCall& call);
/// Gives the results of a well-typed call.
std::array<Value, 2> expand(const IntrinsicCall& call);

/// Calls the variant of libm's `name` that suits the first argument.
Value callLibm(Builder& builder, std::string_view name, Type result,
               std::span<const Value> arguments,
               uint8_t flags = call::kReadsOnly | call::kMayBeTail);

}  // namespace tenon::ll
