// Numbers and names, as reports in the terminal show them.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace tenon {

/// Such as "1,234,567".
std::string grouped(uint64_t number);
/// Such as "12.5%"; empty if `whole` is 0.
std::string percentage(uint64_t part, uint64_t whole);
/// With an escape for each byte that a terminal would obey.
std::string printable(std::string_view name);

}  // namespace tenon
