#include "tenon/ir/assembly_dialect.h"

#include <fmt/core.h>

#include <charconv>

namespace tenon {

std::string AssemblyPlace::sum() const {
  if (symbol.empty()) return std::to_string(number);
  return number == 0 ? symbol : fmt::format("{}{:+}", symbol, number);
}

std::optional<std::string> AssemblyPlace::spellConstant(char modifier) const {
  if (!is(AssemblyOperand::Kind::Immediate) && !is(AssemblyOperand::Kind::Label)) return {};
  if (modifier == 'n' && isNumber())
    return std::to_string(static_cast<int64_t>(-static_cast<uint64_t>(number)));
  if (modifier == 0 || modifier == 'c' || modifier == 'a' || modifier == 'l') return sum();
  return {};
}

std::string AssemblyDialect::directivesFor(std::string_view features) const {
  const std::string listed = fmt::format(",{},", features);
  std::string lines;
  for (const Directive& directive : directives) {
    bool applies = true;
    for (std::string_view rest = directive.features; !rest.empty();)
      applies &= listed.contains(fmt::format(",+{},", takeUntil(rest, ' ')));
    if (applies) lines += fmt::format("\t{}\n", directive.text);
  }
  return lines;
}

std::optional<unsigned> numberAfter(std::string_view prefix, std::string_view name,
                                    unsigned count) {
  if (!name.starts_with(prefix)) return {};
  unsigned number = 0;
  const auto [end, fault] = std::from_chars(name.begin() + prefix.size(), name.end(), number);
  if (fault != std::errc() || end != name.end() || number >= count) return {};
  return number;
}

}  // namespace tenon
