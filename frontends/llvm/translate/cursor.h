// Where a reader is in its file. The translator needs no more than this to report an error.
//
// A position is the address of a byte of input. The translator only hands positions back.
#pragma once

#include <string>
#include <string_view>

#include "tenon/ir/support/error.h"

namespace tenon::ll {

class Cursor {
 public:
  /// Bounds the recursion of whoever holds one, so that deep input cannot overflow the stack.
  class Nesting {
   public:
    explicit Nesting(Cursor& in) : depth_(in.depth_) {
      if (++depth_ > kMaxDepth) in.fail("types or constants are nested too deeply");
    }
    ~Nesting() { --depth_; }

   private:
    static constexpr unsigned kMaxDepth = 512;
    unsigned& depth_;
  };

  const char* position() const { return at_; }
  /// What the input calls the thing at `at`.
  virtual std::string_view nameAt(const char* at) const = 0;

  [[noreturn, gnu::noinline]] void failAt(const char* at, std::string_view cause) const {
    throw errorAt(at, cause);
  }
  [[noreturn]] void fail(std::string_view cause) const { failAt(at_, cause); }
  /// Refuses what is at `at`, as an unsupported `kind` of thing.
  [[noreturn, gnu::noinline]] void refuse(const char* at, const char* kind) const {
    failAt(at, std::string(kind) + " '" + std::string(nameAt(at)) + "' is not supported");
  }

 protected:
  explicit Cursor(const char* at) : at_(at) {}
  virtual Error errorAt(const char* at, std::string_view cause) const = 0;

  const char* at_;

 private:
  unsigned depth_ = 0;
};

}  // namespace tenon::ll
