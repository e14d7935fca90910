// Changes text by words and lines. Changed bytes seldom get past a reader; these mutants often do,
// and so reach the passes and the targets.
#pragma once

#include <string>

#include "tenon/tests/fuzz/trial.h"

namespace tenon::fuzz {

/// The bytes of another sample, which may have a word or a line of `donor`.
std::string mutate(const Sample& sample, std::string_view donor, unsigned seed);

}  // namespace tenon::fuzz
