#include <algorithm>

#include "tenon/frontends/llvm/translate/debug_nodes.h"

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
  return std::to_array<ExpressionRow>({{PlusUnsigned, true},
                                       {Unsigned, true},
                                       {Signed, true},
                                       {Deref},
                                       {DerefSize, true},
                                       {Plus},
                                       {Minus},
                                       {Mul},
                                       {Eq, false, ZeroExtend},
                                       {Ne, false, ZeroExtend},
                                       {Div, false, SignExtend}});
}();

}  // namespace

DebugExpression translateExpression(std::span<const uint64_t> words, unsigned bits,
                                    unsigned pointerBits) {
  using dwarf::Op;
  DebugExpression result;
  Vector<ExpressionStep> steps;
  bool isKnown = true;
  size_t depth = 1, next = 0;
  const auto take = [&] { return next < words.size() ? words[next++] : 0; };
  while (next < words.size()) {
    const uint64_t word = take();
    const auto* row = std::ranges::find_if(
        kExpressionRows, [&](const ExpressionRow& each) { return uint64_t(each.op) == word; });
    if (word == uint64_t(Op::StackValue)) {
      result.isValue = true;
    } else if (word == kFragmentOp) {
      const uint64_t offset = take(), size = take();
      result.fragment = {uint32_t(offset / 8), uint32_t((offset % 8 + size + 7) / 8)};
      isKnown &= offset % 8 == 0 && (size % 8 == 0 || size == 1);
    } else if (word == kConvertOp) {
      bits = take();
      const bool isSigned = take() == uint64_t(dwarf::Encoding::Signed);
      isKnown &= bits != 0 && bits <= pointerBits && depth == 1;
      steps.push_back({isSigned ? Op::SignExtend : Op::ZeroExtend, bits});
    } else if (row != kExpressionRows.end()) {
      const auto [op, hasOperand, extension] = *row;
      const bool pushes = op == Op::Unsigned || op == Op::Signed;
      const bool pops = !hasOperand && op != Op::Deref;
      isKnown &= depth == (pops ? 2 : 1) && bits <= pointerBits;
      depth += pushes - pops;
      if (isKnown && extension != Op::None) {
        const bool isNegative = steps.back().operand < 0;
        steps.insert(steps.end() - 1, {isNegative ? Op::SignExtend : extension, bits});
      }
      steps.push_back({op, hasOperand ? static_cast<int64_t>(take()) : 0});
    } else {
      isKnown = false;  // Its operands are small numbers, which pass for unknown operations.
      next += word == kArgumentOp;
    }
  }
  if (isKnown && depth == 1) result.steps = std::move(steps);
  return result;
}

}  // namespace tenon::ll
