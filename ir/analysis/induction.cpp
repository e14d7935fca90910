#include "tenon/ir/analysis/induction.h"

#include <algorithm>
#include <bit>
#include <utility>

#include "tenon/ir/analysis/known_bits.h"
#include "tenon/ir/edit.h"

namespace tenon {
namespace {

using enum Opcode;

void multiply(Linear& linear, uint64_t by) {
  linear.scale *= by;
  linear.offset *= by;
  for (Linear::Term& term : linear.terms) term.coefficient *= by;
}

/// Fails when there is no room for another term.
bool add(const Function& function, Linear& linear, Value invariant, uint64_t coefficient) {
  if (function[invariant].is(Constant)) {
    linear.offset += function[invariant].bits() * coefficient;
    return true;
  }
  // Bases a constant apart can then share a register.
  if (const Instruction& sum = function[invariant];
      sum.is(Add) && function[sum.operands[1]].is(Constant)) {
    linear.offset += function[sum.operands[1]].bits() * coefficient;
    invariant = sum.operands[0];
  }
  if (linear.terms.back().invariant) return false;
  linear.terms.back() = {invariant, coefficient};
  std::sort(linear.terms.begin(), linear.terms.end(), [](const auto& first, const auto& second) {
    return first.invariant < second.invariant;
  });
  return true;
}

/// Whether `linear` never has a bit in common with the constant `other`.
bool isDisjoint(const Function& function, const Induction& variable, const Linear& linear,
                Value other) {
  if (!function[other].is(Constant) || linear.hasTerms()) return false;
  const uint64_t varying =
      possibleBits(function, variable.start) | possibleBits(function, variable.step);
  const uint64_t fixedBits = lowMask(std::countr_zero(varying * linear.scale));
  return (function[other].bits() & (~fixedBits | linear.offset)) == 0;
}

}  // namespace

BlockId preheaderOf(const LoopNest& flow, LoopId loop) {
  const BlockId header = flow.loops[loop].header;
  const BlockId parent = flow.dominators.parent(header);
  const auto successors = flow.graph.successors(parent);
  return successors.size() == 1 ? parent : BlockId();
}

Value incrementOf(const Function& function, const LoopNest& flow, Value phi) {
  const LoopId loop = flow.loops.loopOf(function[phi].block);
  if (!loop || flow.loops[loop].header != function[phi].block) return {};
  Value increment;
  const auto inputs = function.operands(phi);
  for (size_t i = 0; i < inputs.size(); ++i) {
    if (!flow.loops.contains(loop, function.phiBlocks(phi)[i])) continue;
    if (increment && increment != inputs[i]) return {};
    increment = inputs[i];
  }
  const Instruction& sum = function[increment];
  if (!sum.is(Add) || sum.type.isVector() || (sum.operands[0] != phi && sum.operands[1] != phi))
    return {};
  const Value step = sum.operands[sum.operands[0] == phi ? 1 : 0];
  return isInvariant(function, flow, loop, step) ? increment : Value();
}

Vector<Induction> findInductions(const Function& function, const LoopNest& flow, LoopId loop) {
  Vector<Induction> variables;
  forEachPhi(function, flow.loops[loop].header, [&](Value phi) {
    const Value increment = incrementOf(function, flow, phi);
    if (!increment || function.typeOf(phi).bits() > 64) return;
    const auto& operands = function[increment].operands;
    variables.push_back({phi, phiInput(function, phi, preheaderOf(flow, loop)),
                         operands[operands[0] == phi ? 1 : 0], increment});
  });
  return variables;
}

std::optional<Linear> combine(const Function& function, const Instruction& instruction,
                              const Induction& variable, Linear linear, Value other) {
  const bool isConstant = function[other].is(Constant);
  const bool isOnTheRight = instruction.operands[1] == other;
  bool fits = true;
  switch (instruction.opcode) {
    case Or:
      fits = isDisjoint(function, variable, linear, other) && add(function, linear, other, 1);
      break;
    case Add: fits = add(function, linear, other, 1); break;
    case Sub:
      if (!isOnTheRight) multiply(linear, -1);
      fits = add(function, linear, other, isOnTheRight ? -1 : 1);
      break;
    case Shl:
      fits = isConstant && isOnTheRight && function[other].bits() < instruction.type.bits();
      if (fits) multiply(linear, 1ULL << function[other].bits());
      break;
    case Mul:
      if (isConstant) {
        multiply(linear, function[other].bits());
      } else {
        fits = !linear.factor;
        linear.factor = other;
        for (Linear::Term& term : linear.terms) term.hasFactor = static_cast<bool>(term.invariant);
        if (linear.offset != 0)
          fits &= add(function, linear, other, std::exchange(linear.offset, 0));
      }
      break;
    default: fits = false;
  }
  return fits ? std::optional(linear) : std::nullopt;
}

}  // namespace tenon
