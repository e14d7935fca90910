// The part of an instruction table's row that shared selection reads.
#pragma once

#include <array>
#include <span>
#include <string_view>

#include "tenon/ir/machine/function.h"

// A target lists its instructions once, as X(opcode, ...). These make its enum and its names.
#define TENON_OPCODE_OF_ROW(opcode, ...) opcode,
#define TENON_NAME_OF_ROW(opcode, ...) #opcode,

namespace tenon {

struct Shape {
  std::array<Role, 5> roles{};
  uint8_t count = 0;
  uint8_t traits = 0;

  constexpr Shape() = default;
  /// One letter for each register operand, in order: `d` Def, `e` EarlyDef, `u` Use, `t` Tied,
  /// `m` Foldable. Address operands and fixed registers are not listed.
  constexpr Shape(std::string_view letters, uint8_t machineTraits = 0) : traits(machineTraits) {
    constexpr std::string_view kLetters = "deutm";
    constexpr std::array kRoles{Role::Def, Role::EarlyDef, Role::Use, Role::Tied, Role::Foldable};
    for (const char letter : letters) roles.at(count++) = kRoles.at(kLetters.find(letter));
  }
};

/// Indexed by opcode, generic ones included.
using ShapeTable = std::array<Shape, 256>;

/// `rows` each have a `shape`, and the first is for generic::kFirstTargetOpcode.
template <class Rows>
constexpr ShapeTable shapesOf(const Rows& rows) {
  ShapeTable shapes{};
  shapes[generic::kMove] = Shape("du");
  shapes[generic::kMaterialize] = shapes[generic::kLoadSlot] = Shape("d");
  shapes[generic::kStoreSlot] = Shape("u");
  shapes[generic::kTie] = Shape("dt");
  size_t opcode = generic::kFirstTargetOpcode;
  for (const auto& row : rows) shapes.at(opcode++) = row.shape;
  return shapes;
}

}  // namespace tenon
