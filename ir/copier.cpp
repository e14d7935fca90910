#include "tenon/ir/copier.h"

namespace tenon {

Value Copier::operator[](Value original) {
  original = source_.resolve(original);
  if (original.index >= copies_.size()) return original;
  if (copies_[original]) return target_.resolve(copies_[original]);
  return isForeign() ? copies_[original] = importUnplaced(original) : original;
}

Value Copier::importUnplaced(Value original) {
  const Instruction& value = source_[original];
  switch (value.opcode) {
    case Opcode::Constant: return target_.constant(value.type, value.bits());
    case Opcode::WideConstant: return target_.constant(value.type, source_.words(original));
    case Opcode::Address: return target_.address(value.symbol(), value.immediate);
    case Opcode::LocalAddress: {
      locals_.resize(source_.locals.size());
      LocalId& local = locals_[value.local()];
      if (!local) {
        local = target_.locals.add(source_.locals[value.local()]);
        if (const std::string_view name = source_.nameOf(value.local()); !name.empty())
          target_.setName(local, name);
      }
      return target_.address(local, value.immediate);
    }
    default: assert(value.is(Opcode::Undefined)); return target_.undefined(value.type);
  }
}

/// Moves what the immediate names to the other function's tables.
void Copier::importTables(Instruction& copy) {
  const auto append = [&](auto& table, auto entry) {
    copy.immediate = static_cast<int32_t>(table.size());
    table.push_back(std::move(entry));
  };
  if (copy.is(Opcode::Shuffle)) copy.immediate = target_.addPicks(source_.picksOf(copy));
  if (copy.is(Opcode::Assembly)) append(target_.assemblies, source_.assemblies[copy.immediate]);
  if (!copy.is(Opcode::LandingPad)) return;
  Handler handler = source_.handlers[copy.immediate];
  for (Clause& clause : handler.clauses) {
    for (TypeSelector& type : clause.types)
      type = target_.selectorOf(source_.caughtTypes[type - 1]);
  }
  append(target_.handlers, std::move(handler));
}

Instruction Copier::withCopiedOperands(Value original) {
  Instruction copy = source_[original];
  copy.block = {};
  for (unsigned i = 0; i < infoOf(copy.opcode).operandCount; ++i)
    copy.operands[i] = (*this)[copy.operands[i]];
  if (isForeign()) importTables(copy);
  return copy;
}

void Copier::inlineScopesAt(Location call) {
  SourceView& view = target_.view;
  keepsCallsLocation_ = source_.view.scopes.empty() || !call.scope;
  if (keepsCallsLocation_) return;
  firstScope_ = view.scopes.size();
  firstVariable_ = view.variables.size();
  for (SourceScope scope : source_.view.scopes) {
    if (scope.parent) scope.parent.index += firstScope_;
    view.scopes.add(scope.parent ? scope : SourceScope{scope.entry, call.scope, call});
  }
  for (SourceVariable variable : source_.view.variables) {
    variable.scope.index += firstScope_;
    view.variables.add(variable);
  }
}

void Copier::locate(Value original) {
  if (keepsCallsLocation_) return;
  Location location = source_.locationOf(original);
  if (location.scope) location.scope.index += firstScope_;
  builder_.setLocation(location);
}

/// Those among the phis and parameters wait until all of these have their copies.
void Copier::copyBindingsBefore(Value original) {
  const auto isAtStart = [&](Value value) {
    return source_[value].is(Opcode::Phi) || source_[value].is(Opcode::Parameter);
  };
  if (isAtStart(original)) return;
  const auto copyAll = [&](BindingList list) {
    forEachIn(source_.view, list, [&](BindingId id) { copyBinding(source_.view.bindings[id]); });
  };
  const Value previous = source_[original].previous;
  if (previous && !isAtStart(previous)) return copyAll(source_.view.after(previous));
  const BlockId block = source_[original].block;
  copyAll(source_.view.atStartOf(block));
  for (Value value = source_.blocks[block].first; value != original; value = source_[value].next)
    copyAll(source_.view.after(value));
}

void Copier::copyBinding(Binding binding) {
  using Kind = BoundValue::Kind;
  if (!binding.variable || keepsCallsLocation_) return;
  binding.variable.index += firstVariable_;
  if (isForeign()) binding.steps = appendTo(target_.view.steps, source_.view.stepsOf(binding));
  salvage(source_, target_.view, binding,
          [&](Value value) { return source_[value].block && (!isForeign() || copies_[value]); });
  const bool awaitsLocal = isForeign() && binding.source.is(Kind::Local);
  if (binding.source.is(Kind::Computed))
    binding.source = boundValueOf(target_, (*this)[binding.source.value()]);
  if (awaitsLocal && binding.isDeclaration) return homes_.push_back(binding);
  awaitingLocals_.pushIf(awaitsLocal, BindingId(target_.view.bindings.size()));
  bind(target_, binding, builder_.block(), builder_.latest());
}

void Copier::finishBindings() {
  const auto withCopiedLocal = [&](BoundValue address) {
    const LocalId copy = address.index < locals_.size() ? locals_[address.local()] : LocalId();
    address.index = copy.index;
    return copy ? address : BoundValue();
  };
  for (const Binding& home : source_.view.homes) copyBinding(home);
  for (Binding& home : homes_) {
    home.source = withCopiedLocal(home.source);
    target_.view.homes.pushIf(home.source.isAddress(), home);
  }
  for (const BindingId id : awaitingLocals_)
    target_.view.bindings[id].source = withCopiedLocal(target_.view.bindings[id].source);
}

Value Copier::copy(Value original) {
  const Instruction instruction = withCopiedOperands(original);
  const Value copy =
      instruction.has(trait::kPure) || instruction.is(Opcode::Load) || instruction.is(Opcode::Store)
          ? builder_.emitUnfolded(instruction)
          : builder_.insert(target_.create(instruction));
  if (instruction.has(trait::kList)) {
    list_.assign(source_.operands(original).begin(), source_.operands(original).end());
    for (Value& operand : list_) operand = (*this)[operand];
    target_.setOperandList(copy, list_);
  }
  if (isForeign() && instruction.is(Opcode::Call))
    target_[copy].immediate =
        static_cast<int32_t>(target_.addSignature(source_.signatureOf(original)).index);
  if (isForeign() && (instruction.is(Opcode::Switch) || instruction.is(Opcode::JumpTable)))
    target_.setWords(copy, source_.words(original));
  return copies_[original] = copy;
}

Value Copier::copyFolded(Value original) {
  const Instruction& instruction = source_[original];
  if (!instruction.has(trait::kPure) && !instruction.is(Opcode::Load) &&
      !instruction.is(Opcode::Store))
    return copy(original);
  return copies_[original] = builder_.emit(withCopiedOperands(original));
}

}  // namespace tenon
