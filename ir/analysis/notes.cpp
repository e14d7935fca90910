#include "tenon/ir/analysis/notes.h"

#include <algorithm>
#include <array>
#include <bit>

namespace tenon {
namespace {

using enum Opcode;

/// Of the types that can be everyday ones. An integer's bit is its size in bytes.
using TypeSet = uint8_t;
constexpr TypeSet kNoValue = 0x80;
constexpr TypeSet kAnyType = 0xFF;

/// By Type::code(). The last stands for all that follow.
using TypeSets = std::array<TypeSet, kI64.code() + 2>;
constexpr TypeSets typeSetsFor(Type word) {
  TypeSets sets{kNoValue};
  for (const Type type : {kI8, kI16, kI32, word}) sets[type.code()] = type.bytes();
  return sets;
}

/// By the bits of an Access: the types that it aligns, unless it is atomic. The fields are
/// cut out by hand, as clang has no constant bit_cast to bit-fields.
constexpr auto kTypesOfAccesses = [] {
  std::array<TypeSet, 256> sets{};
  for (unsigned bits = 0; bits < sets.size(); ++bits) {
    const unsigned alignmentLog2 = bits & 7, ordering = bits >> 4 & 7;
    if (Ordering(ordering) == Ordering::None) sets[bits] = (2U << alignmentLog2) - 1;
  }
  return sets;
}();

struct Rule {
  TypeSet types = 0;           ///< For which the opcode is an everyday one,
  TypeSet typesIfAligned = 0;  ///< and for which its Access decides.
  bool goesByOperand = false;  ///< The type that matters is the second operand's.
};
constexpr auto kRules = [] {
  std::array<Rule, kOpcodes.size()> rules{};
  const auto ruleOf = [&](Opcode opcode) -> Rule& { return rules[static_cast<size_t>(opcode)]; };
  for (const Opcode opcode :
       {Constant, Undefined, Address,    LocalAddress, Alias,    Parameter, Phi,   Add,
        Sub,      Mul,       And,        Or,           Xor,      Shl,       LShr,  AShr,
        Compare,  Select,    ZeroExtend, SignExtend,   Truncate, Jump,      Branch})
    ruleOf(opcode).types = kAnyType;
  ruleOf(Load).typesIfAligned = ruleOf(Store).typesIfAligned = kAnyType;
  ruleOf(Compare).goesByOperand = ruleOf(Store).goesByOperand = true;
  return rules;
}();

/// Tells everyday instructions by tables, with no branch.
class Classifier {
 public:
  explicit Classifier(const Function& function)
      : code_(function.instructions.begin()),
        typeSets_(function.pointerType() == kI64 ? kOfWideTargets : kOfNarrowTargets) {}

  bool isNotable(size_t index) const {
    const Instruction& instruction = code_[index];
    const Rule& rule = kRules[static_cast<size_t>(instruction.opcode)];
    const auto subject = static_cast<int32_t>(
        choose(rule.goesByOperand, instruction.operands[1], Value(index)).index);
    const size_t type = code_[subject].type.code();
    const TypeSet types = rule.types | (rule.typesIfAligned & kTypesOfAccesses[instruction.detail]);
    return (types & typeSets_[std::min(type, typeSets_.size() - 1)]) == 0;
  }

 private:
  static constexpr TypeSets kOfWideTargets = typeSetsFor(kI64);
  static constexpr TypeSets kOfNarrowTargets = typeSetsFor(kI32);

  const Instruction* code_;
  const TypeSets& typeSets_;
};

}  // namespace

bool isNotable(const Function& function, Value value) {
  return Classifier(function).isNotable(value.index);
}

bool areNotesRight(const Function& function) {
  for (Value value(0); value.index < function.notes.covered; ++value.index) {
    if (function[value].block && isNotable(function, value) &&
        !std::ranges::binary_search(function.notes.notable, value))
      return false;
  }
  return true;
}

void takeNotes(Function& function) {
  Notes& notes = function.notes;
  const size_t first = notes.covered, end = function.instructions.size();
  size_t count = notes.notable.size();
  notes.notable.resizeUnset(count + end - first);
  const Classifier classifier(function);
  for (size_t index = first; index < end; ++index) {
    notes.notable[count] = Value(index);
    count += classifier.isNotable(index);
  }
  notes.notable.resizeUnset(count);
  notes.covered = static_cast<uint32_t>(end);
}

std::span<const Value> notableInstructions(Function& function, size_t first) {
  takeNotes(function);
  const Vector<Value>& all = function.notes.notable;
  return {std::lower_bound(all.begin(), all.end(), Value(first)), all.end()};
}

}  // namespace tenon
