// Restates an error in the IR that clang made, in terms of the C that the user wrote.
//
// All the work is done after the failure, by running clang again. So it needs no -g, and a compile
// that succeeds pays nothing.
#pragma once

#include <span>

#include "tenon/toolchain/input.h"

namespace tenon {

/// If `error` points into one of `texts` that was C, throws the Error that takes its place.
void restateInC(const Error& error, std::span<const Input> texts);

template <class Step>
auto withErrorsInC(std::span<const Input> texts, const Step& step) {
  try {
    return step();
  } catch (const InternalError&) {
    throw;  // Whoever mends it needs the place in the IR.
  } catch (const Error& error) {
    restateInC(error, texts);
    throw;
  }
}

}  // namespace tenon
