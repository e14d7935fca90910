// How a function's body names a symbol. The call graph is made of these.
#pragma once

#include <cstdint>

#include "tenon/ir/support/id.h"

namespace tenon {

struct Mention {
  enum class Kind : uint8_t {
    Call,
    LastCall,  ///< A call after which the body may return at once.
    Address,   ///< Any other use, or a guaranteed tail call.
  };
  Id<struct Symbol> symbol;
  Kind kind;
};

}  // namespace tenon
