#include "tenon/ir/debug/bindings.h"

#include <algorithm>

namespace tenon {
namespace {

using Kind = BoundValue::Kind;

BindingList& listAt(Function& function, BlockId block, Value after) {
  SourceView& view = function.view;
  if (!after) {
    if (block.index >= view.atStarts.size()) view.atStarts.resize(function.blocks.size());
    return view.atStarts[block];
  }
  if (after.index >= view.afterValues.size())
    view.afterValues.resize(function.instructions.size() + function.instructions.size() / 4);
  return view.afterValues[after];
}

BindingList joined(SourceView& view, BindingList first, BindingList second) {
  if (!first.first || !second.first) return first.first ? first : second;
  view.bindings[first.last].next = second.first;
  return {first.first, second.last};
}

void appendAt(Function& function, BlockId block, Value after, BindingList added) {
  if (!added.first) return;
  BindingList& list = listAt(function, block, after);
  list = joined(function.view, list, added);
}

void prependTo(Function& function, BlockId block, BindingList added) {
  if (!added.first) return;
  BindingList& list = listAt(function, block, {});
  list = joined(function.view, added, list);
}

BindingList takeAll(Function& function, BlockId block) {
  BindingList all = std::exchange(listAt(function, block, {}), {});
  for (const Value value : function.instructionsOf(block)) {
    if (function.view.after(value).first)
      all = joined(function.view, all, std::exchange(function.view.afterValues[value], {}));
  }
  return all;
}

/// The steps that compute `each` from its first operand; false if there are none.
bool addStepsFor(const Function& function, const Instruction& each, Vector<ExpressionStep>& steps) {
  using enum Opcode;
  using dwarf::Op;
  if (!each.has(trait::kPure) || !each.type.isInteger()) return false;
  const Type from = function.typeOf(each.operands[0]);
  if (!from.isInteger() || std::max(from.bits(), each.type.bits()) > function.pointerType().bits())
    return false;
  const bool isSigned = each.is(SignExtend) || each.is(AShr);
  if (isSigned || each.is(ZeroExtend) || each.is(LShr) || each.is(Compare))
    steps.push_back({isSigned ? Op::SignExtend : Op::ZeroExtend, from.bits()});
  if (each.is(Truncate) && each.type.bits() % 8 != 0)
    steps.push_back({Op::ZeroExtend, each.type.bits()});
  if (each.is(SignExtend) || each.is(ZeroExtend) || each.is(Truncate)) return true;

  constexpr auto kOps = std::to_array<std::pair<Opcode, Op>>({{Add, Op::Plus},
                                                              {Sub, Op::Minus},
                                                              {Mul, Op::Mul},
                                                              {And, Op::And},
                                                              {Or, Op::Or},
                                                              {Xor, Op::Xor},
                                                              {Shl, Op::Shl},
                                                              {LShr, Op::Shr},
                                                              {AShr, Op::Shra},
                                                              {Compare, Op::Eq}});
  const auto* row = std::ranges::find(kOps, each.opcode, &std::pair<Opcode, Op>::first);
  if (row == kOps.end() || from.bits() % 8 != 0) return false;
  const Instruction& right = function[function.resolve(each.operands[1])];
  if (!right.is(Constant) || (each.is(Compare) && !isEquality(each.condition()))) return false;
  steps.push_back({Op::Signed, each.is(Compare) ? int64_t(right.bits()) : right.signedValue()});
  steps.push_back({each.is(Compare) && each.condition() == Condition::Ne ? Op::Ne : row->second});
  return true;
}

}  // namespace

BoundValue boundValueOf(const Function& function, Value value) {
  if (!value) return {};
  const Instruction& source = function[value = function.resolve(value)];
  switch (source.opcode) {
    case Opcode::Constant: return {Kind::Constant, source.type, 0, int64_t(source.bits())};
    case Opcode::Address:
      return {Kind::Symbol, source.type, source.symbol().index, source.immediate};
    case Opcode::LocalAddress:
      return {Kind::Local, source.type, source.local().index, source.immediate};
    default:
      if (source.has(trait::kUnplaced) || source.type == kF80) return {};
      return {Kind::Computed, source.type, value.index};
  }
}

void bind(Function& function, Binding binding, BlockId block, Value after) {
  if (binding.isDeclaration && binding.source.isAddress())
    return function.view.homes.push_back(binding);
  if (binding.isDeclaration && binding.source.is(Kind::Unknown)) return;
  const BindingId id = function.view.bindings.add(binding);
  appendAt(function, block, after, {id, id});
}

void prependSteps(SourceView& view, Binding& binding, std::span<const ExpressionStep> steps) {
  if (steps.empty()) return;
  const Slice old = std::exchange(binding.steps, appendTo(view.steps, steps));
  for (uint32_t i = 0; i < old.count; ++i) view.steps.push_back(view.steps[old.first + i]);
  binding.steps.count += old.count;
}

void leaveBindingsBehind(Function& function, Value value) {
  appendAt(function, function[value].block, function[value].previous,
           std::exchange(function.view.afterValues[value], {}));
}

void moveBindings(Function& function, BlockId from, BlockId to) {
  if (hasBindings(function)) prependTo(function, to, takeAll(function, from));
}

void appendBindingsAtStart(Function& function, BlockId tail, BlockId head) {
  if (function.view.atStartOf(tail).first) {
    appendAt(function, head, function.blocks[head].last,
             std::exchange(function.view.atStarts[tail], {}));
  }
}

void forgetBindings(Function& function, BlockId bypassed, BlockId join) {
  if (!hasBindings(function)) return;
  const BindingList all = takeAll(function, bypassed);
  forEachIn(function.view, all, [&](BindingId id) {
    if (Binding& binding = function.view.bindings[id]; !binding.isDeclaration) binding.source = {};
  });
  prependTo(function, join, all);
}

void salvage(const Function& function, SourceView& pool, Binding& binding,
             const std::function<bool(Value)>& isAvailable) {
  constexpr uint32_t kMostSteps = 24;
  Vector<ExpressionStep> steps;
  for (uint32_t depth = 0; binding.source.is(Kind::Computed); ++depth, steps.clear()) {
    binding.source = boundValueOf(function, binding.source.value());
    if (!binding.source.is(Kind::Computed) || isAvailable(binding.source.value())) return;
    const Instruction& each = function[binding.source.value()];
    const bool keepsBits = each.is(Opcode::Bitcast) && binding.steps.count == 0;
    if (binding.steps.count + depth > kMostSteps ||
        !(keepsBits || addStepsFor(function, each, steps))) {
      binding.source = {};
      return;
    }
    prependSteps(pool, binding, steps);
    binding.source.index = each.operands[0].index;
  }
}

void salvage(const Function& function, SourceView& pool, Binding& binding) {
  salvage(function, pool, binding,
          [&](Value value) { return static_cast<bool>(function[value].block); });
}

void relocateLocals(Function& function, const std::function<void(Binding&)>& relocate) {
  for (Vector<Binding>* list :
       {&function.view.homes, static_cast<Vector<Binding>*>(&function.view.bindings)}) {
    for (Binding& binding : *list) {
      salvage(function, function.view, binding);
      if (binding.source.is(Kind::Local)) relocate(binding);
    }
  }
}

void forgetLocal(Function& function, LocalId local, BlockId block, Value after) {
  for (const Binding& home : function.view.homes) {
    if (home.source.is(Kind::Local) && home.source.local() == local)
      bind(function, {.variable = home.variable, .fragment = home.fragment}, block, after);
  }
}

}  // namespace tenon
