#include <algorithm>

#include "tenon/ir/analysis/scan.h"
#include "tenon/ir/builder.h"
#include "tenon/ir/debug/bindings.h"
#include "tenon/ir/edit.h"

namespace tenon {
namespace {

/// Stores `address` at the builder's position, and makes that slot the way to the variable.
void giveIndirectHome(Builder& builder, Binding home, Value address) {
  Function& function = builder.function();
  const Value slot =
      function.address(function.locals.add(localFor(function.typeOf(address), *function.module)));
  builder.store(slot, 0, address, alignedFor(function.typeOf(address), *function.module));
  home.source = boundValueOf(function, slot);
  prependSteps(function.view, home, std::array{ExpressionStep{dwarf::Op::Deref}});
  function.view.homes.push_back(home);
}

/// A debugger finds those only with the help of the C library, which an emulator does not give it.
void findThreadLocals(Builder& builder) {
  static constexpr OpcodeSet kThreadAddress{Opcode::ThreadAddress};
  Function& function = builder.function();
  Vector<SymbolId> seen;
  for (const Value use : instructionsWith(function, kThreadAddress)) {
    const SymbolId symbol = function[function[use].operands[0]].symbol();
    const DebugId entry = function.module->symbols[symbol].description;
    if (!entry || std::ranges::count(seen, symbol) != 0) continue;
    seen.push_back(symbol);
    builder.insertBefore(firstOrdinary(function, kEntryBlock));
    builder.setLocation(function.sourceLocation);
    giveIndirectHome(builder,
                     {function.view.variables.add({entry, kRootScope}), {}, {}, {}, true, true},
                     builder.unary(Opcode::ThreadAddress, function.address(symbol)));
  }
}

}  // namespace

void keepVariablesInMemory(Function& function) {
  SourceView& view = function.view;
  if (view.scopes.empty() || function.isNaked) return;
  Builder builder(function);
  findThreadLocals(builder);
  for (const BindingId id : view.bindings.ids()) {
    Binding& binding = view.bindings[id];
    salvage(function, view, binding);
    if (!binding.isDeclaration || !binding.source.is(BoundValue::Kind::Computed)) continue;
    const Value address = binding.source.value();
    const bool isAtStart =
        function[address].is(Opcode::Parameter) || function[address].is(Opcode::Phi);
    const Binding declaration = std::exchange(binding, {.next = binding.next});
    builder.insertBefore(isAtStart ? firstOrdinary(function, function[address].block)
                                   : placeAfter(function, address));
    builder.setLocation(function[address].is(Opcode::Parameter) ? function.sourceLocation
                                                                : function.locationOf(address));
    giveIndirectHome(builder, declaration, address);
  }
  for (const Binding& home : view.homes) {
    if (home.source.is(BoundValue::Kind::Local))
      function.locals[home.source.local()].isPinned = true;
  }
}

}  // namespace tenon
