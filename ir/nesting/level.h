// Builds nested functions in the terms of Appel's "Modern Compiler Implementation": a Level is a
// function with its place in the nest, and a VariableAccess says how to reach one of its variables.
//
// Unlike in the book, a front end does not say which variables escape and passes no static link.
// Compiling the module finds the first and decides on the second.
#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "tenon/ir/builder.h"

namespace tenon {

/// A formal or a local. It serves in the level that made it, and in every level inside that one.
struct VariableAccess {
  SymbolId owner;
  LocalId local;
  Type type;  ///< Void for a block of memory.
};

class Level {
 public:
  /// Starts the function `name`. One with a `parent` is nested in it, and is internal to the
  /// module. Levels may be built in any order, or side by side.
  Level(Module& module, SymbolId name, const Signature& signature, const Level* parent = nullptr);
  Level(const Level&) = delete;
  Level& operator=(const Level&) = delete;

  SymbolId symbol() const { return symbol_; }
  Signature signature() const { return {parameters_, results_}; }
  Function& function() { return function_; }
  Builder& builder() { return builder_; }

  /// One for each parameter, which it holds at first.
  std::span<const VariableAccess> formals() const { return formals_; }
  /// A variable that lasts for one call of this level. Messages and `explain` show `name`.
  VariableAccess allocateLocal(Type type, std::string_view name = {});
  /// Likewise a block of memory, such as an array, to be used through addressOf().
  VariableAccess allocateMemory(uint64_t bytes, uint32_t alignment, std::string_view name = {});

  // These add instructions at the builder's position.

  Value read(VariableAccess variable);
  void write(VariableAccess variable, Value value);
  /// Any use of it but a load or a store keeps the variable out of registers.
  Value addressOf(VariableAccess variable);
  /// `callee` is not nested, or its parent is this level or encloses it. Gives the first result.
  Value call(const Level& callee, std::span<const Value> arguments, uint8_t flags = 0);
  /// `callee` as a value, together with the variables that it can see now. `promises` may be
  /// kDownward.
  Value functionValue(const Level& callee, uint8_t promises = 0);
  /// Calls a function value.
  Value apply(Value callee, Signature signature, std::span<const Value> arguments,
              uint8_t flags = 0);

  /// Hands the function to the module. Other levels may still call it and use its variables.
  void finish(Location location = {});

 private:
  void requireInScope(const Level& callee) const;

  Module& module_;
  SymbolId symbol_;
  std::vector<Parameter> parameters_;
  std::vector<Parameter> results_;
  Function function_;
  Builder builder_;
  std::vector<VariableAccess> formals_;
};

}  // namespace tenon
