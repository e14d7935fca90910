#include "tenon/ir/text/variables.h"

#include <algorithm>

#include "tenon/ir/text/syntax.h"
#include "tenon/ir/text/text.h"

namespace tenon::text {

void Variables::startFunction(Builder& builder, Describer& describer) {
  describer_ = &describer;
  builder_ = &builder;
  variables_.clear();
  doubtfulUses_.clear();
}

void Variables::giveType(const Token& name, Variable& variable, Type type) const {
  if (!variable.type.isVoid() && variable.type != type) {
    parser_.fail(name, "{} has type {}, but is given {} here", parser_.describe(name),
                 printType(variable.type), printType(type));
  }
  variable.type = type;
}

void Variables::announce(const Token& name, Type type) {
  Variable& variable = variables_.edit(name);
  ++variable.assignments;
  if (!type.isVoid()) giveType(name, variable, type);
}

void Variables::lend(SharedVariable& shared) {
  Variable& variable = variables_.edit(*shared.name);
  variable.lent = &shared;
  if (shared.isAssignedInside) ++variable.assignments;
}

void Variables::borrow(const SharedVariable& shared) {
  Variable& variable = variables_.edit(*shared.name);
  giveType(*shared.name, variable, shared.type);
  variable.assignments = shared.offset ? 1 : 2;
  variable.block = kEntryBlock;
  variable.value =
      builder_->function().address(shared.owner, shared.local, shared.offset.value_or(0));
}

uint8_t Variables::accessTo(Type type) const {
  return std::bit_cast<uint8_t>(alignedFor(type, parser_.module()));
}

void Variables::describeParameter(const Token& name, DebugId contents) {
  Variable& variable = variables_.edit(name);
  variable.described = describer_->addParameter(
      parser_.spelling(name), contents && variable.assignments == 1
                                  ? contents
                                  : parser_.module().descriptions.scalar(variable.type));
}

/// None for a name that is only a number.
SourceVariableId Variables::describe(const Token& name, Variable& variable, DebugId contents) {
  const std::string_view spelling = parser_.spelling(name);
  if (variable.described || !parser_.module().keepsLocations ||
      spelling.find_first_not_of("0123456789") == spelling.npos)
    return variable.described;
  return variable.described = describer_->addVariable(
             spelling, contents ? contents : parser_.module().descriptions.scalar(variable.type));
}

/// Some values must be named as they are, and a derived reference cannot be stored.
bool Variables::canHaveHome(Value value) const {
  using enum Opcode;
  const Function& function = builder_->function();
  const Instruction& source =
      function[function[value].is(Result) ? function[value].operands[0] : value];
  if (source.is(Call)) return (source.detail & call::kMustBeTail) == 0;
  if (source.type.isReference())
    return source.is(Load) || source.is(Opcode::Parameter) || source.is(Constant);
  return !source.is(Address) && !source.is(LocalAddress) && !source.is(OuterAddress) &&
         !source.is(Closure) && !source.is(LandingPad);
}

Value Variables::addLocal(const Token& name, Variable& variable) {
  Function& function = builder_->function();
  const LocalId local = function.locals.add(localFor(variable.type, parser_.module()));
  describer_->declare(describe(name, variable), function.address(local));
  if (variable.lent != nullptr) {
    variable.lent->type = variable.type;
    variable.lent->local = local;
    function.setName(local, parser_.spelling(name));
  }
  return function.address(local);
}

Value Variables::addressOf(const Token& name, Variable& variable) {
  if (!variable.value) variable.value = addLocal(name, variable);
  return variable.value;
}

/// For a variable that is assigned once.
void Variables::share(const Token& name, Variable& variable) {
  Function& function = builder_->function();
  const Instruction source = function[variable.value];
  if (!source.is(Opcode::LocalAddress)) {
    variable.home = addLocal(name, variable);
    return stores_.push_back({variable.home, variable.value});
  }
  variable.lent->type = variable.type;
  variable.lent->local = source.local();
  variable.lent->offset = source.immediate;
  if (source.immediate == 0) function.setName(source.local(), parser_.spelling(name));
}

Value Variables::use(const Token& name) {
  const Variable& variable = variables_[name];
  if (variable.assignments == 0) parser_.fail(name, "{} is never assigned", parser_.describe(name));
  if (variable.type.isVoid()) {
    parser_.fail(name,
                 "{} is used before its assignment; if that does run first, give it a type there",
                 parser_.describe(name));
  }
  if (variable.assignments > 1) {
    const Value address = addressOf(name, variables_.edit(name));
    return builder_->emitUnfolded(
        {Opcode::Load, accessTo(variable.type), variable.type, {address}});
  }
  if (!variable.value)
    variables_.edit(name).value = builder_->function().placeholder(variable.type);
  if (variable.block != builder_->block() && variable.block != kEntryBlock) {
    doubtfulUses_.push_back({&name, builder_->block(), variable.definition == nullptr});
  }
  if (variable.home && parser_.module().keepsVariablesInMemory &&
      std::ranges::count(stores_, variable.home, &Store::address) == 0) {
    return builder_->emitUnfolded(
        {Opcode::Load, accessTo(variable.type), variable.type, {variable.home}});
  }
  return variable.value;
}

void Variables::assign(const Token& name, Value value, DebugId contents) {
  Function& function = builder_->function();
  Variable& variable = variables_.edit(name);
  giveType(name, variable, function.typeOf(value));
  variable.definition = &name;
  if (variable.assignments > 1) contents = {};
  if (contents) describer_->declare(describe(name, variable, contents), value);
  if (variable.assignments > 1) return stores_.push_back({addressOf(name, variable), value});
  if (variable.value) {
    value = function.resolve(value);
    if (value == variable.value)
      parser_.fail(name, "{} is a copy of itself", parser_.describe(name));
    function.replace(variable.value, value);
  }
  variable.value = value;
  variable.block = builder_->block();
  if (variable.lent != nullptr) share(name, variable);
  if (contents || variable.home || !describe(name, variable)) return;
  if (!parser_.module().keepsVariablesInMemory || !canHaveHome(value))
    return describer_->bind(variable.described, value);
  variable.home = addLocal(name, variable);
  stores_.push_back({variable.home, value});
}

void Variables::emitStores() {
  for (const Store& store : stores_) {
    const uint8_t access = accessTo(builder_->typeOf(store.value));
    builder_->emitUnfolded({Opcode::Store, access, kVoid, {store.address, store.value}});
  }
  stores_.clear();
}

void Variables::checkDominance(const FlowGraph& graph, const Dominators& dominators) const {
  for (const Use& use : doubtfulUses_) {
    if (!graph.isReachable(use.block)) continue;
    const Variable& variable = variables_[*use.name];
    const BlockId home = variable.block;
    if (home == use.block ? use.precedesDefinition
                          : !graph.isReachable(home) || !dominators.dominates(home, use.block)) {
      parser_.fail(*use.name, "the assignment of {} on line {} does not dominate this use",
                   parser_.describe(*use.name), variable.definition->line);
    }
  }
}

}  // namespace tenon::text
