#include "tenon/ir/debug/altered_values.h"

#include <map>
#include <set>

namespace tenon {
namespace {

/// The bits of its first operand that `user` needs, to give the `demanded` ones of its result.
/// Nothing if it is no computation that LLVM rewrites so.
std::optional<uint64_t> bitsDemandedBy(const Function& function, const Instruction& user,
                                       uint64_t demanded) {
  using enum Opcode;
  if (!user.type.isInteger() || user.type.bits() > 64) return {};
  const auto constant = [&](uint64_t otherwise) {
    const Instruction& second = function[user.operands[1]];
    return second.is(Constant) ? second.bits() : otherwise;
  };
  const uint64_t carried = lowMask(std::bit_width(demanded));
  switch (user.opcode) {
    case Add:
    case Sub: return carried;
    case Mul: return carried >> (std::countr_zero(constant(1)) % 64);
    case And: return demanded & constant(UINT64_MAX);
    case Or: return demanded & ~constant(0);
    case Shl: return constant(64) < 64 ? demanded >> constant(0) : carried;
    case LShr: return constant(64) < 64 ? demanded << constant(0) : UINT64_MAX;
    case SignExtend:
      return demanded > lowMask(function.typeOf(user.operands[0]).bits()) ? UINT64_MAX : demanded;
    case Phi:
    case Xor:
    case Select:
    case ZeroExtend:
    case Truncate: return demanded;
    default: return {};
  }
}

/// LLVM may hand a binding on to a value of another width. A narrower one does not say what the
/// other bits are. Into a wider selection it then folds arithmetic, which may end as a constant.
bool hasSuspectWidth(const Function& function, const Binding& binding) {
  const BoundValue source = binding.source;
  if (!source.type.isInteger() || binding.isAddress || binding.fragment.bytes != 0) return false;
  const uint64_t bytes = function.module->descriptions.byteSizeOf(
      function.view.variables[binding.variable].entry, function.pointerType().bytes());
  if (bytes == 0 || bytes == source.type.bytes()) return false;
  const bool isComputed = source.is(BoundValue::Kind::Computed);
  if (bytes > source.type.bytes()) return isComputed && binding.steps.count == 0;
  if (isComputed) return function[function.resolve(source.value())].is(Opcode::Select);
  return source.is(BoundValue::Kind::Constant);
}

using Marks = IdVector<Value, Flag>;

void markUndemanded(const Function& function, const FlowGraph& graph, Marks& isAltered) {
  IdVector<Value, uint64_t> demanded(function.instructions.size());
  Marks isUsed(function.instructions.size()), isVisited(function.instructions.size());
  Vector<Value> pending;
  for (const BlockId block : graph.order()) {
    for (const Value value : function.instructionsOf(block)) {
      pending.push_back(value);
      for (const Value operand : function.operands(value)) isUsed[function.resolve(operand)] = true;
    }
  }
  while (!pending.empty()) {
    const Value value = pending.back();
    pending.pop_back();
    isVisited[value] = true;
    const Instruction& user = function[value];
    const uint64_t all = lowMask(std::min(user.type.bits(), 64U));
    // One without uses has been folded into them, and so tells nothing.
    const uint64_t own = isUsed[value] ? demanded[value] & all : all;
    const std::optional<uint64_t> passed = bitsDemandedBy(function, user, own);
    isAltered[value] = passed && own != all;
    const bool isShift = user.is(Opcode::Shl) || user.is(Opcode::LShr);
    const auto operands = function.operands(value);
    for (size_t i = 0; i < operands.size(); ++i) {
      const bool isWhole = isShift ? i == 1 : user.is(Opcode::Select) && i == 0;
      const Value operand = function.resolve(operands[i]);
      const uint64_t more =
          demanded[operand] | (isWhole ? UINT64_MAX : passed.value_or(UINT64_MAX));
      // Only a loop leads back to one that has been visited.
      if (std::exchange(demanded[operand], more) != more && isVisited[operand]) {
        isVisited[operand] = false;
        pending.push_back(operand);
      }
    }
  }
}

/// Marks what stands in the place of a shift by another amount, and what merely combines such.
void markMergedShifts(const Function& function, const FlowGraph& graph, UnoptimizedCopy& copy,
                      Marks& isAltered) {
  using enum Opcode;
  Marks isMerged(function.instructions.size());
  const auto combinesMerged = [&](Value value) {
    const Instruction& each = function[value];
    if (!each.is(And) && !each.is(Or) && !each.is(Xor) && !each.is(Select) && !each.is(Phi))
      return false;
    bool isAny = false;
    for (const Value operand : function.operands(value).subspan(each.is(Select))) {
      const Value input = function.resolve(operand);
      if (!isMerged[input] && !function[input].is(Constant)) return false;
      isAny |= isMerged[input];
    }
    return isAny;
  };
  // Two shifts that cancel become a mask.
  const auto replacesShift = [&](Value value) {
    const int shift = constantShiftOf(function, value);
    const Location location = function.locationOf(value);
    if ((shift == 0 && !function[value].is(And)) || !location.scope) return false;
    const AssignmentTree* tree = copy.treeOf(function, function.view.frameOf(location.scope));
    const AssignmentTree::Place* place = tree != nullptr ? tree->find(location) : nullptr;
    return place != nullptr && place->shift != 0 && place->shift != shift;
  };
  for (const BlockId block : graph.order()) {
    for (const Value value : function.instructionsOf(block)) {
      if (combinesMerged(value) || replacesShift(value)) isMerged[value] = isAltered[value] = true;
    }
  }
}

/// Marks each choice of a constant that none of the variables bound to it ever has.
void markFoldedChoices(const Function& function, Marks& isAltered) {
  std::set<std::pair<SourceVariableId, uint64_t>> constants;
  std::map<Value, Vector<SourceVariableId>> choices;
  for (const Binding& binding : function.view.bindings) {
    if (binding.source.is(BoundValue::Kind::Constant))
      constants.emplace(binding.variable, binding.source.bits);
    if (!binding.variable || !binding.source.is(BoundValue::Kind::Computed)) continue;
    const Value value = function.resolve(binding.source.value());
    if (function[value].is(Opcode::Phi) || function[value].is(Opcode::Select))
      choices[value].push_back(binding.variable);
  }
  const auto isLoaded = [&](Value value) {
    return function[function.resolve(value)].is(Opcode::Load);
  };
  for (const auto& [choice, variables] : choices) {
    // Folded arithmetic would stand between the two.
    if (function[choice].is(Opcode::Phi) &&
        std::ranges::any_of(function.operands(choice), isLoaded))
      continue;
    for (const Value operand : function.operands(choice)) {
      const Instruction& input = function[function.resolve(operand)];
      const auto hasIt = [&](SourceVariableId variable) {
        return constants.contains({variable, input.bits()});
      };
      if (input.is(Opcode::Constant) && input.type.isInteger() &&
          std::ranges::none_of(variables, hasIt))
        isAltered[choice] = true;
    }
  }
}

}  // namespace

void forgetAlteredValues(Function& function, const FlowGraph& graph, UnoptimizedCopy* copy) {
  Marks isAltered(function.instructions.size());
  markUndemanded(function, graph, isAltered);
  if (copy != nullptr) markMergedShifts(function, graph, *copy, isAltered);
  markFoldedChoices(function, isAltered);
  for (Binding& binding : function.view.bindings) {
    const bool isComputed = binding.source.is(BoundValue::Kind::Computed);
    if (binding.variable && (hasSuspectWidth(function, binding) ||
                             (isComputed && isAltered[function.resolve(binding.source.value())])))
      binding.source = {};
  }
}

}  // namespace tenon
