// The groups of types that instruction sets tend to support together.
#pragma once

#include "tenon/ir/type.h"

namespace tenon {

constexpr bool isWord(Type type) { return type == kI32 || type == kI64; }
constexpr bool isSingleOrDouble(Type type) { return type == kF32 || type == kF64; }

}  // namespace tenon
