#include "tenon/ir/nesting/level.h"

#include <fmt/core.h>

#include "tenon/ir/nesting/scopes.h"

namespace tenon {

Level::Level(Module& module, SymbolId name, const Signature& signature, const Level* parent)
    : module_(module),
      symbol_(name),
      parameters_(signature.parameters.begin(), signature.parameters.end()),
      results_(signature.results.begin(), signature.results.end()),
      function_(module, name),
      builder_(function_) {
  if (signature.isVariadic() || signature.convention != ConventionName::Platform) {
    throw function_.error("a level cannot be variadic or name a calling convention");
  }
  Symbol& symbol = module.symbols[name];
  symbol.kind = SymbolKind::Function;
  if (parent != nullptr) {
    if (nestingDepthOf(module, parent->symbol_) >= kMaxNestingDepth) {
      throw function_.error(fmt::format("functions may nest only {} deep", kMaxNestingDepth));
    }
    symbol.parent = parent->symbol_;
    if (!symbol.isModuleLocal()) symbol.linkage = Linkage::Internal;
    module.usesNesting = true;
  }
  function_.setSignature(signature);
  std::vector<Value> arguments;
  arguments.reserve(parameters_.size());
  for (const Parameter& parameter : parameters_) {
    arguments.push_back(builder_.parameter(arguments.size(), parameter.type));
  }
  for (const Value argument : arguments) {
    write(formals_.emplace_back(allocateLocal(function_.typeOf(argument))), argument);
  }
}

VariableAccess Level::allocateLocal(Type type, std::string_view name) {
  const LocalId local = function_.locals.add(localFor(type, module_));
  if (!name.empty()) function_.setName(local, name);
  return {symbol_, local, type};
}

VariableAccess Level::allocateMemory(uint64_t bytes, uint32_t alignment, std::string_view name) {
  const LocalId local = function_.locals.add({bytes, alignment});
  if (!name.empty()) function_.setName(local, name);
  return {symbol_, local};
}

Value Level::addressOf(VariableAccess variable) {
  if (variable.owner == symbol_) return function_.address(variable.local);
  if (!isWithin(module_, symbol_, variable.owner)) {
    throw function_.error(fmt::format("it uses a variable of '{}', which does not enclose it",
                                      module_.symbols[variable.owner].name));
  }
  return function_.address(variable.owner, variable.local);
}

Value Level::read(VariableAccess variable) {
  if (variable.type.isVoid()) throw function_.error("a block of memory cannot be read as a value");
  return builder_.load(variable.type, addressOf(variable), 0, alignedFor(variable.type, module_));
}

void Level::write(VariableAccess variable, Value value) {
  if (variable.type != function_.typeOf(value)) {
    throw function_.error("a variable is given a value of another type than its own");
  }
  builder_.store(addressOf(variable), 0, value, alignedFor(variable.type, module_));
}

void Level::requireInScope(const Level& callee) const {
  const Symbol& symbol = module_.symbols[callee.symbol_];
  if (symbol.parent && !isWithin(module_, symbol_, symbol.parent)) {
    throw function_.error(fmt::format("it uses '{}', which is declared inside '{}'", symbol.name,
                                      module_.symbols[symbol.parent].name));
  }
}

Value Level::call(const Level& callee, std::span<const Value> arguments, uint8_t flags) {
  requireInScope(callee);
  return builder_.call(function_.address(callee.symbol_), callee.signature(), arguments, flags);
}

Value Level::functionValue(const Level& callee, uint8_t promises) {
  requireInScope(callee);
  module_.usesNesting = true;
  return builder_.emitUnfolded(
      {Opcode::Closure, promises, module_.closureType(), {function_.address(callee.symbol_)}});
}

Value Level::apply(Value callee, Signature signature, std::span<const Value> arguments,
                   uint8_t flags) {
  module_.usesNesting = true;
  signature.convention = ConventionName::Closure;
  return builder_.call(callee, signature, arguments, flags);
}

void Level::finish(Location location) {
  // Without a place of its own a function has no lines, so it takes that of its first instruction.
  for (const Value value : function_.instructions.ids()) {
    if (!module_.keepsLocations || function_.sourceLocation.line != 0) break;
    function_.sourceLocation = function_.locationOf(value);
  }
  module_.define(std::move(function_), location);
}

}  // namespace tenon
