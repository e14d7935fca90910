// Checks a target's encoder and printer against each other, with GNU as for the judge.
#pragma once

#include <cstdint>
#include <span>
#include <string>

#include "tenon/targets/target.h"

namespace tenon::test {

/// Undefined symbols for samples to refer to. They may also refer to any literal or table.
inline constexpr SymbolId kSampleSymbol{0};
inline constexpr SymbolId kSampleThreadSymbol{1};

inline constexpr int32_t kLabelBias = 1 << 28;
/// A label that lies `distance` bytes from the start of whichever sample refers to it.
constexpr LabelId labelAt(int32_t distance) { return LabelId(kLabelBias + distance); }

/// What Target::print makes of `sample`.
std::string textOf(const Target& target, const Operation& sample);

/// Prints `samples`, assembles them, and compares bytes and relocations with Target::encode.
/// Describes each sample that differs, or what the assembler refused; empty if all agree.
std::string differencesFromGnuAs(const Target& target, std::span<const Operation> samples);

}  // namespace tenon::test
