// The `%variables` of the function being read.
//
// One that is assigned once is an SSA value. One that is assigned more often is a Local, which each
// use loads and each assignment stores, and which promoteLocals() later turns into SSA values.
// One that a nested function reads has a Local too, whatever else it is. So has each one that
// a debugger must be able to change.
#pragma once

#include "tenon/ir/analysis/dominators.h"
#include "tenon/ir/debug/describer.h"
#include "tenon/ir/text/captures.h"

namespace tenon::text {

/// Numbers the names that one function uses. Clearing it costs only as much as filling it did.
template <class T>
class Scope {
 public:
  explicit Scope(size_t nameCount) : entries_(nameCount) {}
  const T& operator[](const Token& token) const { return entries_[token.name]; }
  T& edit(const Token& token) {
    edited_.push_back(token.name);
    return entries_[token.name];
  }
  void clear() {
    for (const Name name : edited_) entries_[name] = {};
    edited_.clear();
  }

 private:
  IdVector<Name, T> entries_;
  std::vector<Name> edited_;
};

class Variables {
 public:
  explicit Variables(const Parser& parser) : parser_(parser), variables_(parser.nameCount()) {}

  void startFunction(Builder& builder, Describer& describer);
  /// Call for every assignment in the function before anything else. `type` may be void.
  void announce(const Token& name, Type type);
  /// Call these after announce(), for what the function shares with those inside and around it.
  void lend(SharedVariable& shared);
  void borrow(const SharedVariable& shared);

  /// Void while nothing has shown it.
  Type typeOf(const Token& name) const { return variables_[name].type; }
  /// The variable's value at the builder's position.
  Value use(const Token& name);
  /// Any store that this needs waits for emitStores(), since phis and results must stay together.
  /// If `value` is the address of the variable itself, `contents` describes what lies there.
  void assign(const Token& name, Value value, DebugId contents = {});
  void describeParameter(const Token& name, DebugId contents);
  void emitStores();
  bool hasStores() const { return !stores_.empty(); }

  /// Fails at a use that its variable's only assignment does not dominate.
  void checkDominance(const FlowGraph& graph, const Dominators& dominators) const;

 private:
  struct Variable {
    uint32_t assignments = 0;
    Type type;
    /// The value, or a placeholder for it; the address of the Local if there is one.
    Value value;
    const Token* definition = nullptr;  ///< Null until the first assignment is read.
    BlockId block;                      ///< Of the only assignment.
    SharedVariable* lent = nullptr;
    SourceVariableId described;
    Value home;  ///< Of one that is assigned once, if it has a Local for a debugger's sake.
  };
  struct Use {
    const Token* name;
    BlockId block;
    bool precedesDefinition;
  };
  struct Store {
    Value address;
    Value value;
  };

  void giveType(const Token& name, Variable& variable, Type type) const;
  Value addLocal(const Token& name, Variable& variable);
  Value addressOf(const Token& name, Variable& variable);
  void share(const Token& name, Variable& variable);
  uint8_t accessTo(Type type) const;
  SourceVariableId describe(const Token& name, Variable& variable, DebugId contents = {});
  bool canHaveHome(Value value) const;

  const Parser& parser_;
  Builder* builder_ = nullptr;
  Describer* describer_ = nullptr;
  Scope<Variable> variables_;
  std::vector<Use> doubtfulUses_;
  std::vector<Store> stores_;
};

}  // namespace tenon::text
