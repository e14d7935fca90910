// Reads a `va_list`, in plain IR.
#pragma once

#include "tenon/ir/builder.h"

namespace tenon {

inline constexpr Access kVaListField = aligned(4);

/// Steps the `va_list` at `list` past one argument of `type`, and gives that argument's address.
Value takeVariadicArgument(Builder& builder, Value list, Type type);

/// Likewise from the stack, whose next address is at `list + field`; unless there is an `isSaved`,
/// and it says that the argument is at `saved`.
Value takeFromStack(Builder& builder, Value list, int32_t field, Type type, Value isSaved = {},
                    Value saved = {});

}  // namespace tenon
