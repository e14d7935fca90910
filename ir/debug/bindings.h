// Makes a function's bindings, and keeps them true while passes change its code.
//
// A pass that only replaces, moves or removes instructions need do nothing. One that takes a block
// off some path, copies code, or moves a local says so here.
#pragma once

#include <functional>

#include "tenon/ir/function.h"

namespace tenon {

inline bool hasBindings(const Function& function) { return !function.view.bindings.empty(); }

/// Unknown for none.
BoundValue boundValueOf(const Function& function, Value value);

/// Puts `binding` after the instruction `after`, or at the start of `block` if that is none. A
/// declaration whose address is constant becomes a home instead.
void bind(Function& function, Binding binding, BlockId block, Value after);
/// Adds steps that come before those that `binding` has.
void prependSteps(SourceView& view, Binding& binding, std::span<const ExpressionStep> steps);

/// Calls `visit` with the id of each binding in `list`, which it may add to others meanwhile.
void forEachIn(const SourceView& view, BindingList list, auto visit) {
  for (BindingId id = list.first; id;) {
    const BindingId next = id == list.last ? BindingId() : view.bindings[id].next;
    visit(std::exchange(id, next));
  }
}
void forEachBindingIn(const Function& function, BlockId block, auto visit) {
  forEachIn(function.view, function.view.atStartOf(block), visit);
  for (const Value value : function.instructionsOf(block))
    forEachIn(function.view, function.view.after(value), visit);
}

/// Hands what follows `value`, which is about to leave its block, to what precedes it.
void leaveBindingsBehind(Function& function, Value value);
/// Moves all those of `from` to the very start of `to`.
void moveBindings(Function& function, BlockId from, BlockId to);
/// For a block whose instructions are about to follow those of `head`.
void appendBindingsAtStart(Function& function, BlockId tail, BlockId head);
/// Control now reaches `join` whether or not it would have passed `bypassed`. So whatever that
/// binds is unknown there.
void forgetBindings(Function& function, BlockId bypassed, BlockId join);

/// Follows aliases, and while `isAvailable` refuses the value, computes it from its operand
/// instead. New steps go to `pool`, which holds those of `binding`.
void salvage(const Function& function, SourceView& pool, Binding& binding,
             const std::function<bool(Value)>& isAvailable);
/// The same for values that are in no block.
void salvage(const Function& function, SourceView& pool, Binding& binding);

/// Lets `relocate` change each home and binding that starts from the address of a local.
void relocateLocals(Function& function, const std::function<void(Binding&)>& relocate);
/// A store to `local` is gone from after `after`, so what lives there is unknown from then on.
void forgetLocal(Function& function, LocalId local, BlockId block, Value after);

/// For a debugger that is to read and change each variable at any time. Keeps the locals that are
/// homes in the frame, and gives a slot to each address of a variable that is computed.
void keepVariablesInMemory(Function& function);

}  // namespace tenon
