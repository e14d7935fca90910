// The functions of a module with their variables: what lies inside what, and who uses what.
#pragma once

#include <bitset>
#include <vector>

#include "tenon/ir/function.h"
#include "tenon/ir/nesting/scopes.h"

namespace tenon::nesting {

using ScopeId = Id<struct Scope>;
using VariableId = Id<struct Variable>;

/// Some of the functions around one function, each named by its depth.
using Ancestors = std::bitset<kMaxNestingDepth + 1>;

/// Numbers the instructions of a function so that control never reaches a lower number.
using Moment = uint32_t;
inline constexpr Moment kNever = UINT32_MAX;

/// A Local of any function.
struct Variable {
  ScopeId owner;
  LocalId local;
  /// The one type with which it is loaded and stored, if `isScalar`.
  Type type;
  /// Every use is a plain load or store of the whole.
  bool isScalar = true;
  /// Its address is used other than to load or store.
  bool isExposed = false;
  bool isCaptured = false;
  bool isAssignedInside = false;
  /// Of its owner's stores.
  uint32_t storeCount = 0;
  Moment lastStore = 0;
  Value stored;
};

struct Scope {
  SymbolId symbol;
  Function body;
  ScopeId parent;
  unsigned depth = 0;
  VariableId firstVariable;
  /// The variables of enclosing functions that its own text names.
  std::vector<VariableId> uses;
  /// The nested functions that it declares, calls or takes as values; and the reverse.
  std::vector<ScopeId> mentions;
  std::vector<ScopeId> mentionedBy;
  /// For each block, whether it may lie on a cycle.
  IdVector<BlockId, Flag> mayRepeat;
  /// When its parent first calls it or takes it as a value.
  Moment firstMention = kNever;
  bool isCalled = false;
  bool isTailCalled = false;  ///< With a guarantee, by another function.
  bool isValue = false;
  /// If it is a value: a function that makes a guaranteed tail call of a value of its type.
  ScopeId tailCallerOfValue;
  bool isAddressTaken = false;
  /// Leaving out calls that never return, and cold ones.
  bool makesCalls = false;
};

struct Nest {
  Module& module;
  IdVector<ScopeId, Scope> scopes;
  IdVector<VariableId, Variable> variables;
  IdVector<SymbolId, ScopeId> scopesBySymbol;

  /// None unless the module defined `symbol` as a function.
  ScopeId scopeOf(SymbolId symbol) const {
    return symbol.index < scopesBySymbol.size() ? scopesBySymbol[symbol] : ScopeId();
  }
  /// The function of the module that `address` is the start of, or none.
  ScopeId scopeAt(const Instruction& address) const;
  /// The variable that an operand in `user` points into, or none.
  VariableId variableAt(ScopeId user, const Instruction& address) const;
  /// None for a local that lowering has added.
  VariableId variableOf(ScopeId owner, LocalId local) const;
  ScopeId ancestorOf(ScopeId scope, unsigned depth) const;
  unsigned depthOf(VariableId variable) const { return scopes[variables[variable].owner].depth; }
  const Local& localOf(VariableId variable) const;
  const std::string& nameOf(ScopeId scope) const {
    return module.symbols[scopes[scope].symbol].name;
  }
  /// For messages: "variable 'x' of 'f'".
  std::string describe(VariableId variable) const;
};

/// Reads every body. Throws if a function uses what it cannot see.
Nest surveyNest(Module& module);

inline bool callsValue(const Function& function, Value call) {
  return function.signatureOf(call).convention == ConventionName::Closure;
}
inline bool isAccess(const Instruction& instruction) {
  return instruction.is(Opcode::Load) || instruction.is(Opcode::Store);
}
/// The ancestors of a function of this depth.
inline Ancestors allAbove(unsigned depth) { return ~(~Ancestors() << depth); }

}  // namespace tenon::nesting
