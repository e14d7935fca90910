#include "tenon/frontends/llvm/translate/debug_records.h"

#include "tenon/ir/debug/altered_values.h"
#include "tenon/ir/debug/bindings.h"
#include "tenon/ir/debug/lost_bindings.h"
#include "tenon/ir/debug/moved_code.h"

namespace tenon::ll {
namespace {

constexpr int kDeepestScope = 1000;

uint64_t keyOf(auto first, auto second) { return uint64_t{first.index} << 32 | second.index; }

/// LLVM changes the bits of an integer constant that no instruction needs. That may be the source,
/// or the operand of a sum that has since become a step.
bool isTrustworthy(const DebugRecord::Term& term, std::span<const ExpressionStep> steps) {
  if (steps.empty()) return true;
  if (!term.value.type.isInteger() || term.value.is(BoundValue::Kind::Constant)) return false;
  return !term.isInteger || std::ranges::none_of(steps, [](ExpressionStep step) {
    using enum dwarf::Op;
    return step.op == PlusUnsigned || step.op == Plus || step.op == Minus || step.op == Mul;
  });
}

}  // namespace

DebugRecords::DebugRecords(const LlvmFile& file, Builder& builder, NodeId subprogram)
    : file_(file), builder_(builder), function_(builder.function()), view_(function_.view) {
  const DebugNodes::Node node = file.debugNodes[subprogram];
  if (!node.entry || !node.file) return;
  scopes_[keyOf(subprogram, NodeId())] = view_.scopes.add({node.entry});
  function_.sourceLocation = {.file = node.file, .line = node.line, .scope = kRootScope};
  builder.setLocation(function_.sourceLocation);
}

Location DebugRecords::locationOf(DebugPosition position, int depth) {
  const uint64_t key = keyOf(position.scope, position.inlinedAt);
  if (key != latestScope_.first)
    latestScope_ = {key, scopeOf(position.scope, position.inlinedAt, depth)};
  return {file_.debugNodes[position.scope].file, position.line, position.column, false,
          latestScope_.second};
}

SourceScopeId DebugRecords::scopeOf(NodeId scope, NodeId inlinedAt, int depth) {
  const uint64_t key = keyOf(scope, inlinedAt);
  if (const auto known = scopes_.find(key); known != scopes_.end()) return known->second;
  if (!scope || depth > kDeepestScope) return kRootScope;
  const DebugNodes::Node node = file_.debugNodes[scope];
  const dwarf::Tag tag =
      node.entry ? function_.module->descriptions[node.entry].tag : dwarf::Tag::None;
  SourceScopeId found = kRootScope;
  if (tag == dwarf::Tag::Subprogram && inlinedAt) {
    const Location call = locationOf(file_.nodes().positionOf(inlinedAt), depth + 1);
    found = view_.scopes.add({node.entry, call.scope, call});
  } else if (tag != dwarf::Tag::Subprogram) {
    found = scopeOf(node.scope, inlinedAt, depth + 1);
    if (tag == dwarf::Tag::LexicalBlock) found = view_.scopes.add({node.entry, found});
  }
  return scopes_[key] = found;
}

void DebugRecords::locate(std::optional<DebugPosition> position, NodeId store) {
  if (store) stores_[store.index] = {builder_.block()};
  isInPrologue_ &= !position;
  if (isInPrologue_) return;
  const Location own = position ? locationOf(*position) : Location();
  Location latest = builder_.location();
  latest.isDisplaced = true;
  if (own.scope) latest.scope = own.scope;
  // A store whose record has gone before it has sunk, as out of a loop.
  const bool hasSunk = store && awaitedStores_.contains(store.index);
  builder_.setLocation(own.file && own.line != 0 && !hasSunk ? own : latest);
}

SourceVariableId DebugRecords::variableOf(NodeId variable, NodeId inlinedAt) {
  const DebugNodes::Node node = file_.debugNodes[variable];
  if (!node.entry) return {};
  SourceVariableId& id = variables_[keyOf(variable, inlinedAt)];
  if (!id) id = view_.variables.add({node.entry, scopeOf(node.scope, inlinedAt, 0)});
  return id;
}

DebugRecord::Term DebugRecords::termOf(std::optional<Operand> local) const {
  if (!local || !local->type.isWhole() || local->type.isMask()) return {};
  BoundValue value = boundValueOf(function_, local->value());
  if (value.is(BoundValue::Kind::Computed)) return {value, local->offset, !local->type.isPointer};
  value.bits += local->offset;
  return {value};
}

DebugRecord::Term DebugRecords::termOf(const Global& global) const {
  if (!global.symbol || global.isThreadLocal) return {};
  return {{BoundValue::Kind::Symbol, function_.pointerType(), global.symbol.index}};
}

DebugRecord::Term DebugRecords::termOf(Type type, uint64_t bits) {
  if (type.bits() > 64 || type == kF16) return {};
  return {{BoundValue::Kind::Constant, type, 0, int64_t(bits & lowMask(type.bits()))}};
}

Binding DebugRecords::bindingOf(SourceVariableId variable, const DebugRecord::Term& term,
                                bool isAddress) {
  Vector<ExpressionStep> steps;
  if (term.offset != 0) steps = {{dwarf::Op::Signed, term.offset}, {dwarf::Op::Plus}};
  const BoundValue source = term.value;
  Binding binding{.variable = variable, .source = source, .isAddress = isAddress};
  if (!term.expression.empty()) {
    const auto [more, fragment, isValue] =
        translateExpression(term.expression, source.type.bits(), function_.pointerType().bits());
    if (!more || !isTrustworthy(term, *more)) return {.variable = variable, .fragment = fragment};
    binding.fragment = fragment;
    appendTo(steps, *more);
    binding.isAddress |= !isValue && !more->empty();
    if (!isAddress && binding.isAddress && steps.back().op == dwarf::Op::Deref) steps.pop_back();
  }
  binding.steps = appendTo(view_.steps, steps);
  return binding;
}

void DebugRecords::add(const DebugRecord& record) {
  const SourceVariableId variable = variableOf(record.variable, record.inlinedAt);
  if (!variable) return;
  const bool declares = record.kind == DebugRecord::Kind::Declaration;
  Binding binding = bindingOf(variable, record.source, declares);
  binding.isDeclaration = declares;
  if (declares && binding.source.is(BoundValue::Kind::Local))
    view_.variables[variable].bytes = function_.locals[binding.source.local()].bytes;
  if (!declares) noteSinking(variable, record);
  if (!declares && isOutdatedCopy(binding))
    binding = {.variable = variable, .fragment = binding.fragment};
  bind(function_, binding, builder_.block(), builder_.latest());
  if (record.kind == DebugRecord::Kind::Assignment) addAssignment(binding, record);
}

// Where LLVM sinks an instruction, it leaves a record behind that computes the variable from the
// operands, and adds another after the instruction. By then the assignment is long past.
void DebugRecords::noteSinking(SourceVariableId variable, const DebugRecord& record) {
  isOptimized_ = true;
  if (const Value latest = builder_.latest(); latest && !salvaged_.empty()) {
    for (const Value used : function_.operands(latest)) {
      sunk_.pushIf(salvaged_.contains(keyOf(variable, used)), latest);
    }
  }
  for (const Value used : record.listed) salvaged_.insert(keyOf(variable, used));
  if (!record.source.expression.empty() && record.source.value.is(BoundValue::Kind::Computed))
    salvaged_.insert(keyOf(variable, record.source.value.value()));
}

// LLVM copies a record along with an instruction that sinks, even past a later assignment. If that
// instruction is then folded away, the two records are the same expression.
bool DebugRecords::isOutdatedCopy(const Binding& binding) {
  uint64_t hash = keyOf(binding.variable, binding.source) * kGoldenRatio + binding.fragment.offset;
  for (const auto [op, operand] : view_.stepsOf(binding))
    hash = (hash * kGoldenRatio + static_cast<uint8_t>(op)) * kGoldenRatio + operand;
  latestRecords_.resize(view_.variables.size());
  const bool isRepeated = std::exchange(latestRecords_[binding.variable], hash) == hash;
  return binding.steps.count != 0 && !isRepeated && !expressions_.insert(hash).second;
}

// The copies that unrolling makes of a record all name one store, even if only some have it.
bool DebugRecords::claimStore(NodeId id, const Binding& home) {
  const auto found = stores_.find(id.index);
  if (found == stores_.end() || found->second.block != builder_.block()) {
    awaitedStores_.insert(id.index);
    return false;
  }
  return found->second.claims.emplace(home.variable, home.fragment).second;
}

// Memory holds what is assigned only if the store is still there, and has run.
void DebugRecords::addAssignment(const Binding& value, const DebugRecord& record) {
  Binding home = bindingOf(value.variable, record.address, true);
  home.fragment = value.fragment;
  lacksStores_.resize(view_.variables.size());
  if (!claimStore(record.store, home) || !home.source.is(BoundValue::Kind::Local)) {
    lacksStores_[value.variable] = true;
    return;
  }
  assignments_.push_back({BindingId(view_.bindings.size() - 1), home});
}

void DebugRecords::finish() {
  IdVector<LocalId, SourceVariableId> holders(assignments_.empty() ? 0 : function_.locals.size());
  for (auto [id, home] : assignments_) {
    home.next = view_.bindings[id].next;
    if (lacksStores_[home.variable]) {
      view_.bindings[id] = home;
      continue;
    }
    // The first for each local is that of its `alloca`, which speaks of all of it.
    view_.bindings[id] = {.next = home.next};
    if (std::exchange(holders[home.source.local()], home.variable) == home.variable) continue;
    view_.variables[home.variable].bytes = function_.locals[home.source.local()].bytes;
    home.isDeclaration = true;
    view_.homes.push_back(home);
  }
  if (!isOptimized_) return;
  const FlowGraph graph(function_);
  displaceMovedCode(function_, graph, std::move(sunk_));
  if (file_.unoptimized) forgetLostAssignments(function_, graph, *file_.unoptimized);
  forgetAlteredValues(function_, graph, file_.unoptimized.get());
}

}  // namespace tenon::ll
