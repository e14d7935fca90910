// The part of an instruction table's row that shared code reads: what the operands are for, what
// the instruction does besides, and which processors have it. Selection, peepholes and counting all
// take it from here.
#pragma once

#include <array>
#include <string_view>

#include "tenon/ir/machine/function.h"

// A target lists its instructions once, as X(opcode, ...). These make its enum, and its names,
// which leave out the `k` of a constant.
#define TENON_OPCODE_OF_ROW(opcode, ...) opcode,
#define TENON_NAME_OF_ROW(opcode, ...) std::string_view(#opcode).substr(#opcode[0] == 'k'),

namespace tenon {

using Effects = uint16_t;
namespace effect {
enum : Effects {
  kBranches = 1 << 0,  ///< To its label, on a condition.
  kJumps = 1 << 1,     ///< To its label or symbol.
  kJumpsIndirectly = 1 << 2,
  kCalls = 1 << 3,
  kReturns = 1 << 4,
  kLeaves = kBranches | kJumps | kJumpsIndirectly | kReturns,

  kReadsFlags = 1 << 5,
  kWritesFlags = 1 << 6,
  kCompares = 1 << 7,  ///< It writes the flags, and nothing else.

  /// Plain accesses. One of x86's that has a memory operand, and is not said to store, loads.
  kLoads = 1 << 8,
  kStores = 1 << 9,
  kLoadsExclusive = 1 << 10,
  kStoresExclusive = 1 << 11,
  kBarrier = 1 << 12,  ///< Nothing may move across it: a fence, a trap, a linker's pattern.

  kCommutes = 1 << 13,  ///< Its tied operand and the next may be swapped.
};
}

struct Shape {
  std::array<Role, 5> roles{};
  uint8_t count = 0;
  Effects effects = 0;
  Features needs = 0;

  /// What follows from those: the traits that selection starts from, how many of
  /// Operation::registers it has, how many of them it writes, and whether it reads the first too.
  Traits traits = 0;
  uint8_t registerCount = 0;
  uint8_t resultCount = 0;
  bool isTied = false;

  constexpr Shape() = default;
  /// One letter for each register operand, in order: `d` Def, `e` EarlyDef, `u` Use, `t` Tied,
  /// `m` Foldable. Address operands and fixed registers are not listed.
  constexpr Shape(std::string_view letters, Effects does = 0, Features features = 0)
      : effects(does), needs(features) {
    constexpr std::string_view kLetters = "deutm";
    constexpr std::array kRoles{Role::Def, Role::EarlyDef, Role::Use, Role::Tied, Role::Foldable};
    for (const char letter : letters) {
      const Role role = roles.at(count++) = kRoles.at(kLetters.find(letter));
      role == Role::Tied ? void(isTied = true) : void(++registerCount);
      resultCount += isDefinition(role);
    }
    if (has(effect::kCompares)) effects |= effect::kWritesFlags;
    if (has(effect::kCommutes)) traits |= machine_trait::kCommutative;
    if (has(effect::kBranches)) traits |= machine_trait::kBranch;
  }

  constexpr bool runsWith(Features features) const { return (needs & ~features) == 0; }
  constexpr bool has(Effects any) const { return (effects & any) != 0; }
};

/// By opcode, generic ones included. `rows` each have a `shape`.
template <class Row, size_t Count>
constexpr auto shapesOf(const std::array<Row, Count>& rows) {
  std::array<Shape, generic::kFirstTargetOpcode + Count> shapes{};
  shapes[generic::kMove] = Shape("du");
  shapes[generic::kMaterialize] = Shape("d");
  shapes[generic::kLoadSlot] = Shape("d", effect::kLoads);
  shapes[generic::kStoreSlot] = Shape("u", effect::kStores);
  shapes[generic::kTie] = Shape("dt");
  for (size_t opcode = generic::kFirstTargetOpcode; const Row& row : rows)
    shapes[opcode++] = row.shape;
  return shapes;
}

}  // namespace tenon
