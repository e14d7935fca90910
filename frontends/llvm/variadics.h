// The platforms' `va_list`, for the two things that LLVM IR leaves to a back end to do with one.
#pragma once

#include "tenon/frontends/llvm/architecture.h"
#include "tenon/ir/builder.h"

namespace tenon::ll {

inline constexpr const char* kNeedsTriple = "this needs the file to have a 'target triple'";

unsigned vaListBytes(Architecture architecture);

/// Steps the `va_list` at `list` past one argument of `type`, and gives that argument's address.
Value takeVariadicArgument(Builder& builder, Architecture architecture, Value list, Type type);

}  // namespace tenon::ll
