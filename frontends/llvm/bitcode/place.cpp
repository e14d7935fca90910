#include "tenon/frontends/llvm/bitcode/place.h"

#include <fmt/core.h>

namespace tenon::ll::bc {

std::string_view Place::nameAt(const char* /*at*/) const {
  return spelling_ = named.empty() ? "a value" : fmt::format("@{}", named);
}

void Place::failDamaged(const char* what) const {
  fail(fmt::format("this bitcode is damaged: {}", what));
}

Error Place::errorAt(const char* at, std::string_view cause) const {
  std::string place = holder.empty() ? "" : fmt::format("in '@{}'", holder);
  const std::less<const char*> isBefore;
  if (isBefore(bytes().begin(), at) && !isBefore(bytes().end(), at))
    place += fmt::format("{}at byte {}", place.empty() ? "" : ", ", at - bytes().begin());
  return {source_.name(), 0, 0, fmt::format("{}{}{}", place, place.empty() ? "" : ": ", cause)};
}

}  // namespace tenon::ll::bc
