#include "tenon/frames/nesting/support.h"

#include "tenon/frames/nesting/static_locals.h"

namespace tenon::nesting {
namespace {

uint8_t hiddenAccessTo(Type type, const Builder& builder) {
  Access access = alignedFor(type, *builder.function().module);
  access.isNonLocal = true;
  return std::bit_cast<uint8_t>(access);
}

}  // namespace

Value loadHidden(Builder& builder, Type type, Spot from) {
  return builder.emitUnfolded(
      {Opcode::Load, hiddenAccessTo(type, builder), type, {from.base}, from.offset});
}

void storeHidden(Builder& builder, Spot to, Value value) {
  const uint8_t access = hiddenAccessTo(builder.typeOf(value), builder);
  builder.emitUnfolded({Opcode::Store, access, kVoid, {to.base, value}, to.offset});
}

Signature extended(Signature signature, std::span<const Type> more,
                   std::vector<Parameter>& storage) {
  storage.assign(signature.parameters.begin(), signature.parameters.end());
  for (const Type type : more) storage.push_back({type});
  storage.insert(storage.end(), signature.results.begin(), signature.results.end());
  const size_t results = signature.results.size();
  signature.parameters = std::span(storage).first(storage.size() - results);
  signature.results = std::span(storage).last(results);
  return signature;
}

Support::Support(Nest& nest, const Plan& plan)
    : nest_(nest),
      module_(nest.module),
      plan_(plan),
      statics_(nest.variables.size()),
      entries_(nest.scopes.size()),
      closures_(nest.scopes.size()) {
  for (const ScopeId id : nest.scopes.ids()) {
    if (!plan.usesDisplay() || plan.scopes[id].frameRecord.variables.empty()) continue;
    displayBytes_ =
        std::max(displayBytes_, (nest.scopes[id].depth + 1) * module_.pointerType.bytes());
  }
  // These read bodies, so they cannot wait until some have been rewritten.
  for (const VariableId id : nest.variables.ids()) {
    if (plan.homes[id] != Home::Static) continue;
    const Variable& variable = nest.variables[id];
    statics_[id] = addStaticLocal(nest.scopes[variable.owner].body, variable.local);
  }
  for (const ScopeId id : nest.scopes.ids()) {
    const Scope& scope = nest.scopes[id];
    if (!scope.isValue || takesClosure(id)) continue;
    entries_[id] = module_.addInternal(nest.nameOf(id) + ".entry", SymbolKind::Function);
    defineEntry(id, entries_[id]);
  }
}

Spot Support::displayEntry(Builder& builder, unsigned depth) {
  const Type pointer = module_.pointerType;
  if (!display_) {
    display_ = module_.addInternal("tenon.display", SymbolKind::Data);
    module_.symbols[display_].alignment = pointer.bytes();
    module_.symbols[display_].isThreadLocal = true;
    module_.data.push_back({display_, displayBytes_});
  }
  return {builder.unary(Opcode::ThreadAddress, builder.function().address(display_)),
          static_cast<int32_t>(depth * pointer.bytes())};
}

Value Support::allocate(Builder& builder, const Extent& extent) {
  if (!allocator_) {
    allocator_ = module_.runtimeSymbol(kClosureAllocator);
    if (const ScopeId own = nest_.scopeOf(allocator_)) {
      nest_.scopes[own].body.forbidsInlining = true;  // Its calls are what `stats` counts.
    } else if (!module_.symbols[allocator_].isDefined && !module_.collectsClosures) {
      defineDefaultAllocator();
    }
  }
  const Type word = module_.pointerType;
  return builder.callRuntime(
      kClosureAllocator, module_.closureType(),
      {builder.constant(word, extent.bytes), builder.constant(word, extent.alignment),
       builder.constant(word, extent.references)});
}

/// Weak, so that a runtime's own definition wins. Nothing ever frees what it gives.
void Support::defineDefaultAllocator() {
  Symbol& symbol = module_.symbols[allocator_];
  symbol.linkage = Linkage::Weak;
  symbol.visibility = Visibility::Hidden;
  const Type word = module_.pointerType;
  const std::array<Parameter, 3> words{{{word}, {word}, {word}}};
  Function function(module_, allocator_);
  function.setSignature({words, std::span(words).first(1)});
  Builder builder(function);
  const Value bytes = builder.parameter(0, word);
  const Value alignment = builder.parameter(1, word);
  const Value memory = builder.callRuntime("memalign", word, {alignment, bytes});
  const BlockId success = builder.addBlock();
  const BlockId failure = builder.addBlock();
  builder.branch(builder.compare(Condition::Ne, memory, 0), {success}, {failure});
  builder.appendTo(success);
  builder.returnValues({&memory, 1});
  builder.appendTo(failure);
  builder.callRuntime("abort", kVoid, {}, call::kNoReturn | call::kCold);
  builder.unreachable();
  module_.define(std::move(function));
}

bool Support::takesClosure(ScopeId function) const {
  const Scope& scope = nest_.scopes[function];
  return scope.parent && scope.isValue && !scope.isCalled && !plan_.usesDisplay();
}

std::vector<Type> Support::hiddenParameters(ScopeId function) const {
  if (takesClosure(function)) return {module_.closureType()};
  if (plan_.usesDisplay()) return {};
  std::vector<Type> types;
  for (const Input& input : plan_.scopes[function].inputs) types.push_back(input.type);
  return types;
}

SymbolId Support::entryOf(ScopeId function) const {
  return takesClosure(function) ? nest_.scopes[function].symbol : entries_[function];
}

/// Unpacks the closure, into arguments or into the display, and calls the body.
void Support::defineEntry(ScopeId id, SymbolId entry) {
  const Scope& scope = nest_.scopes[id];
  const Signature declared = scope.body.signature();
  std::vector<Parameter> storage;
  Function function(module_, entry);
  function.sourceLocation = scope.body.sourceLocation;
  function.sourceLocation.scope = {};
  function.setSignature(extended(declared, std::array{module_.closureType()}, storage));
  Builder builder(function);
  builder.setLocation(function.sourceLocation);
  std::vector<Value> values;
  for (const Parameter& each : declared.parameters) {
    values.push_back(builder.parameter(values.size(), each.type));
  }
  const Value closure = builder.parameter(values.size(), module_.closureType());

  std::vector<std::pair<Spot, Value>> displaced;
  for (const Input& input : plan_.scopes[id].inputs) {
    const Value value = loadHidden(builder, input.type, {closure, input.offset});
    if (plan_.usesDisplay()) {
      const Spot spot = displayEntry(builder, input.depth);
      displaced.emplace_back(spot, loadHidden(builder, input.type, spot));
      storeHidden(builder, spot, value);
    } else {
      values.push_back(value);
    }
  }
  const uint8_t tail = scope.tailCallerOfValue ? call::kMustBeTail : call::kMayBeTail;
  const Value call = builder.call(function.address(scope.symbol),
                                  extended(declared, hiddenParameters(id), storage), values,
                                  displaced.empty() ? tail : 0);
  values.clear();
  for (const Parameter& result : declared.results) {
    values.push_back(values.empty() ? call : builder.result(call, values.size(), result.type));
  }
  for (const auto& [spot, value] : displaced) storeHidden(builder, spot, value);
  builder.returnValues(values);
  module_.define(std::move(function), scope.body.origin);
}

SymbolId Support::constantClosure(ScopeId function) {
  if (SymbolId& closure = closures_[function]; !closure) {
    const auto word = static_cast<uint8_t>(module_.pointerType.bytes());
    closure = module_.addInternal(nest_.nameOf(function) + ".closure", SymbolKind::Data);
    module_.symbols[closure].alignment = word;
    module_.data.push_back({.symbol = closure,
                            .size = word,
                            .addresses = {{0, word, entryOf(function)}},
                            .isConstant = true});
  }
  return closures_[function];
}

}  // namespace tenon::nesting
