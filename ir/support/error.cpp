#include "tenon/ir/support/error.h"

#include <fmt/core.h>

namespace tenon {

Error::Error(const std::string& cause) : std::runtime_error("error: " + cause) {}

Error::Error(std::string_view file, uint32_t line, uint32_t column, const std::string& cause)
    : std::runtime_error(line == 0
                             ? fmt::format("{}: error: {}", file, cause)
                             : fmt::format("{}:{}:{}: error: {}", file, line, column, cause)) {}

}  // namespace tenon
