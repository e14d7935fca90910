// The kind of Error that ends a command with status 2.
#pragma once

#include "tenon/ir/support/error.h"

namespace tenon {

/// The options are wrong, whatever the files hold.
class UsageError : public Error {
 public:
  using Error::Error;
};

}  // namespace tenon
