#include "tenon/ir/features.h"

#include <fmt/core.h>

namespace tenon {
namespace {

Features prerequisitesOf(std::span<const Feature> known, size_t dependent) {
  Features features = 0;
  for (size_t bit = 0; bit < known.size(); ++bit)
    features |= Features{known[dependent].prerequisites.contains(known[bit].name)} << bit;
  return features;
}

}  // namespace

Features featuresOfLevel(std::span<const Feature> known, std::string_view processor) {
  Features features = 0;
  for (size_t bit = 0; bit < known.size(); ++bit)
    features |= Features{known[bit].levels.contains(processor)} << bit;
  return features;
}

Features applyList(std::span<const Feature> known, std::string_view list, Features features) {
  while (!list.empty()) {
    std::string_view name = takeUntil(list, ',');
    const bool isOff = name.starts_with('-');
    name.remove_prefix(isOff || name.starts_with('+'));
    for (size_t bit = 0; bit < known.size(); ++bit) {
      if (!isOff && name == known[bit].name) features |= 1U << bit | prerequisitesOf(known, bit);
      if (isOff && (name == known[bit].name || known[bit].prerequisites.contains(name)))
        features &= ~(1U << bit);
    }
  }
  return features;
}

std::string asList(std::span<const Feature> known, Features features) {
  std::string list;
  for (size_t bit = 0; bit < known.size(); ++bit) {
    if ((features >> bit & 1) != 0) list += fmt::format("+{},", known[bit].name);
  }
  return list;
}

}  // namespace tenon
