// Compiles one fuzzed input, and judges the outcome.
//
// Any text must give code or a located error, and the same with and without `--verify`. The
// sanitizers and libFuzzer's limits on time and memory catch the rest.
#pragma once

#include <string>
#include <string_view>

#include "tenon/toolchain/input.h"

namespace tenon::fuzz {

/// Text, followed by a few bytes that choose the compiler's options.
struct Sample {
  static constexpr size_t kKnobBytes = 4;

  explicit Sample(std::string_view bytes)
      : text(bytes.substr(0, bytes.size() - std::min(bytes.size(), kKnobBytes))),
        knobs(bytes.substr(text.size())) {}

  std::string_view text;
  std::string_view knobs;
};

// Each gives what was wrong, or nothing.

std::string trySource(const Sample& sample, const std::string& extension);
std::string tryProfile(const Sample& sample, const Input& program);

}  // namespace tenon::fuzz
