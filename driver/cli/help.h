// The examples that end each `--help`. scripts/conformance runs them.
#pragma once

#include <string>
#include <string_view>

namespace tenon {

/// With a heading. `command` is "tenon" for the program as a whole.
std::string examplesOf(std::string_view command);

}  // namespace tenon
