#include <algorithm>

#include "tenon/frontends/llvm/text/debug_nodes.h"

namespace tenon::ll {
namespace {

struct ExpressionRow {
  dwarf::Op op;
  bool hasOperand = false;
  /// How it needs a narrow value to be extended, since a register's other bits hold anything.
  dwarf::Op extension = dwarf::Op::None;
};

/// Operations on bits are left out. LLVM changes the bits that no instruction needs, and does not
/// correct an expression that does need them.
constexpr auto kExpressionRows = [] {
  using enum dwarf::Op;
  return keywords<ExpressionRow>({{"DW_OP_plus_uconst", {PlusUnsigned, true}},
                                  {"DW_OP_constu", {Unsigned, true}},
                                  {"DW_OP_consts", {Signed, true}},
                                  {"DW_OP_deref", {Deref}},
                                  {"DW_OP_deref_size", {DerefSize, true}},
                                  {"DW_OP_plus", {Plus}},
                                  {"DW_OP_minus", {Minus}},
                                  {"DW_OP_mul", {Mul}},
                                  {"DW_OP_eq", {Eq, false, ZeroExtend}},
                                  {"DW_OP_ne", {Ne, false, ZeroExtend}},
                                  {"DW_OP_div", {Div, false, SignExtend}}});
}();

}  // namespace

std::string_view takeItem(std::string_view& rest) {
  size_t end = 0;
  for (int depth = 0; end < rest.size(); ++end) {
    end = std::find_if(rest.begin() + end, rest.end(),
                       [](char each) { return isOfClass(each, kStructural); }) -
          rest.begin();
    if (end == rest.size() || (depth == 0 && rest[end] == ',')) break;
    const char each = rest[end];
    if (each == '"') end = std::min(rest.find('"', end + 1), rest.size() - 1);
    depth += (each == '(' || each == '{' || each == '[' || each == '<') -
             (each == ')' || each == '}' || each == ']' || each == '>');
    if (depth < 0) break;
  }
  const std::string_view item = rest.substr(0, end);
  rest.remove_prefix(std::min(end + 1, rest.size()));
  while (rest.starts_with(' ')) rest.remove_prefix(1);
  return item;
}

DebugExpression readExpression(std::string_view text, unsigned bits, unsigned pointerBits) {
  using dwarf::Op;
  constexpr std::string_view kStart = "!DIExpression(";
  DebugExpression result;
  if (!text.starts_with(kStart)) return result;
  text.remove_prefix(kStart.size());
  Vector<ExpressionStep> steps;
  bool isKnown = true;
  size_t depth = 1;
  for (std::string_view word; !(word = takeItem(text)).empty();) {
    if (word == "DW_OP_stack_value") {
      result.isValue = true;
    } else if (word == "DW_OP_LLVM_fragment") {
      const uint64_t offset = integerIn(takeItem(text)), size = integerIn(takeItem(text));
      result.fragment = {uint32_t(offset / 8), uint32_t((offset % 8 + size + 7) / 8)};
      isKnown &= offset % 8 == 0 && (size % 8 == 0 || size == 1);
    } else if (word == "DW_OP_LLVM_convert") {
      bits = integerIn(takeItem(text));
      const bool isSigned = takeItem(text) == "DW_ATE_signed";
      isKnown &= bits != 0 && bits <= pointerBits && depth == 1;
      steps.push_back({isSigned ? Op::SignExtend : Op::ZeroExtend, bits});
    } else if (const auto* row = kExpressionRows.match(word.begin()); row && row->text == word) {
      const auto [op, hasOperand, extension] = row->meaning;
      const bool pushes = op == Op::Unsigned || op == Op::Signed;
      const bool pops = !hasOperand && op != Op::Deref;
      isKnown &= depth == (pops ? 2 : 1) && bits <= pointerBits;
      depth += pushes - pops;
      if (isKnown && extension != Op::None) {
        const bool isNegative = steps.back().operand < 0;
        steps.insert(steps.end() - 1, {isNegative ? Op::SignExtend : extension, bits});
      }
      steps.push_back({op, hasOperand ? integerIn(takeItem(text)) : 0});
    } else {
      isKnown = false;
    }
  }
  if (isKnown && depth == 1) result.steps = std::move(steps);
  return result;
}

}  // namespace tenon::ll
