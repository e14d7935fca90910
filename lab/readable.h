// Numbers and names, as reports in the terminal show them.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

namespace tenon {

/// Such as "1,234,567".
std::string grouped(uint64_t number);
/// Such as "12.5%"; empty if `whole` is 0.
std::string percentage(uint64_t part, uint64_t whole);
/// From `before` to `after`, such as "+1,200", "-3" or "0".
std::string signedChange(uint64_t before, uint64_t after);
/// 0 if `whole` is.
double perThousand(uint64_t part, uint64_t whole);
/// The words as a shell would need them.
std::string shellCommand(std::span<const std::string> words);
/// With an escape for each byte that a terminal would obey.
std::string printable(std::string_view name);
/// What C++ or Rust calls the symbol. Any other name stays as it is.
std::string demangled(std::string_view symbol);

}  // namespace tenon
