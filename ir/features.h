// The optional features of a processor, each of which permits some rows of its instruction table.
#pragma once

#include <cstdint>
#include <span>
#include <string>

#include "tenon/ir/support/word_list.h"

namespace tenon {

/// A set of them, numbered as System::features lists them.
using Features = uint32_t;

struct Feature {
  std::string_view name;  ///< As LLVM has it.
  /// The levels of the architecture that have it. Clang also lists their features, but rustc not.
  WordList levels;
  WordList prerequisites;  ///< It turns these on; to turn one of them off turns it off too.
};

/// Which of the `known` features a processor is sure to have, by its name alone.
Features featuresOfLevel(std::span<const Feature> known, std::string_view processor);
/// `features`, as changed by a `list` such as "+bmi,-fma".
Features applyList(std::span<const Feature> known, std::string_view list, Features features = 0);
std::string asList(std::span<const Feature> known, Features features);

}  // namespace tenon
