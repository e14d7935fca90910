// What the handles of the C interface stand for, and how exceptions become its errors.
#pragma once

#include <memory>

#include "tenon/driver/c/c.h"
#include "tenon/driver/library/compilation.h"

// NOLINTBEGIN(readability-identifier-naming): these are C's names.
struct tenon_error {
  std::string message;
};
struct tenon_module {
  tenon::Compilation compilation;
  tenon::LoadOptions loading;
  std::string listing;
};
// NOLINTEND(readability-identifier-naming)

namespace tenon {

tenon_error* errorOf(const auto& step) noexcept {
  try {
    step();
    return nullptr;
  } catch (const std::exception& error) {
    return new tenon_error{error.what()};  // NOLINT(bugprone-unhandled-exception-at-new)
  }
}

template <class T>
T* given(T* pointer) {
  if (pointer == nullptr) throw Error("an argument is a null pointer");
  return pointer;
}

template <class T>
std::span<const T> given(const T* first, size_t count) {
  return {count == 0 ? first : given(first), count};
}

}  // namespace tenon
