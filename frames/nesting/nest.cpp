#include "tenon/frames/nesting/nest.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "tenon/ir/edit.h"

namespace tenon::nesting {
namespace {

template <class T>
void dropRepeats(std::vector<T>& ids) {
  std::sort(ids.begin(), ids.end());
  ids.erase(std::unique(ids.begin(), ids.end()), ids.end());
}

/// Equal for the signatures of a function and of any call that may reach it.
using SignatureKey = std::vector<uint16_t>;
using TailCallers = std::map<SignatureKey, ScopeId>;

SignatureKey keyOf(const Signature& signature) {
  SignatureKey key;
  for (const auto list : {signature.parameters, signature.results}) {
    for (const Parameter& each : list) {
      key.insert(key.end(), {each.type.code(), static_cast<uint16_t>(each.passing)});
    }
    key.push_back(kVoid.code());
  }
  return key;
}

/// Notes what one function does with variables and with other functions.
class BodySurvey {
 public:
  BodySurvey(Nest& nest, ScopeId id, TailCallers& tailCallers)
      : nest_(nest),
        tailCallers_(tailCallers),
        id_(id),
        scope_(nest.scopes[id]),
        body_(scope_.body) {}

  /// Time stands still from the target of a backward edge to its source, which covers every cycle.
  void run() {
    body_.resolveAliases();
    const FlowGraph graph(body_);
    removeUnreachableBlocks(body_, graph);
    scope_.mayRepeat.resize(body_.blocks.size());
    uint32_t cycleEnd = 0;
    for (const BlockId block : graph.order()) {
      if (graph.rank(block) >= cycleEnd) ++now_;
      for (const BlockId from : graph.predecessors(block)) {
        cycleEnd = std::max(cycleEnd, graph.rank(from) + 1);
      }
      scope_.mayRepeat[block] = graph.rank(block) < cycleEnd;
      for (const Value value : body_.instructionsOf(block)) {
        if (!scope_.mayRepeat[block]) ++now_;
        visit(value);
      }
    }
    if (!returnsTwice_) return;
    // After a second return, memory holds later values than the control flow shows.
    for (const LocalId local : body_.locals.ids()) {
      nest_.variables[nest_.variableOf(id_, local)].isScalar = false;
    }
  }

 private:
  void visit(Value value) {
    const Instruction& user = body_[value];
    auto operands = body_.operands(value);
    if (user.is(Opcode::Call)) visitCall(value);
    if (user.is(Opcode::Closure)) visitClosure(body_[operands[0]]);
    if (isAccess(user)) visitAccess(user);
    const bool hasUsedFirst = isAccess(user) || user.is(Opcode::Closure) ||
                              (user.is(Opcode::Call) && nest_.scopeAt(body_[operands[0]]));
    for (const Value operand : operands.subspan(hasUsedFirst ? 1 : 0)) expose(body_[operand]);
  }

  Variable* use(const Instruction& address) {
    if (address.is(Opcode::OuterAddress)) checkOuterAddress(address);
    const VariableId id = nest_.variableAt(id_, address);
    if (!id) return nullptr;
    if (address.is(Opcode::OuterAddress)) {
      nest_.variables[id].isCaptured = true;
      scope_.uses.push_back(id);
    }
    return &nest_.variables[id];
  }

  void checkOuterAddress(const Instruction& address) const {
    const SymbolId owner = address.owner();
    if (owner == scope_.symbol || !isWithin(nest_.module, scope_.symbol, owner) ||
        address.local().index >= nest_.scopes[nest_.scopesBySymbol[owner]].body.locals.size()) {
      throw body_.error("it uses a variable that no function around it has");
    }
  }

  void expose(const Instruction& operand) {
    if (Variable* variable = use(operand)) {
      variable->isExposed = true;
      variable->isScalar = false;
    } else if (operand.is(Opcode::Address) && nest_.scopesBySymbol[operand.symbol()]) {
      const ScopeId named = nest_.scopesBySymbol[operand.symbol()];
      nest_.scopes[named].isAddressTaken = true;
      if (nest_.scopes[named].parent) {
        throw body_.error(fmt::format("'{}' is nested, so it has no address; use 'closure'",
                                      nest_.nameOf(named)));
      }
    }
  }

  void visitAccess(const Instruction& access) {
    const Instruction& address = body_[access.operands[0]];
    Variable* variable = use(address);
    if (variable == nullptr) return expose(address);
    const bool isStore = access.is(Opcode::Store);
    const Type type = isStore ? body_.typeOf(access.operands[1]) : access.type;
    variable->isScalar &= access.access().isPlain() && address.immediate == 0 &&
                          access.immediate == 0 &&
                          (variable->type.isVoid() || variable->type == type);
    variable->type = type;
    if (!isStore) return;
    if (variable->owner != id_) {
      variable->isAssignedInside = true;
      return;
    }
    ++variable->storeCount;
    variable->lastStore = now_;
    variable->stored = access.operands[1];
  }

  void visitCall(Value call) {
    const uint8_t flags = body_[call].detail;
    returnsTwice_ |= (flags & call::kReturnsTwice) != 0;
    scope_.makesCalls |= (flags & (call::kNoReturn | call::kCold)) == 0;
    const ScopeId callee = nest_.scopeAt(body_[body_.operands(call)[0]]);
    if (callsValue(body_, call)) {
      if (callee) throw body_.error("a function's name is not a function value; use 'closure'");
      if (body_.signatureOf(call).isVariadic()) {
        throw body_.error("a call of a function value cannot be variadic");
      }
      if ((flags & call::kMustBeTail) != 0)
        tailCallers_.emplace(keyOf(body_.signatureOf(call)), id_);
    } else if (callee) {
      nest_.scopes[callee].isCalled = true;
      nest_.scopes[callee].isTailCalled |= (flags & call::kMustBeTail) != 0 && callee != id_;
      mention(callee);
      if (nest_.scopes[callee].parent) checkArguments(body_.signatureOf(call), callee);
    }
  }

  void checkArguments(const Signature& call, ScopeId callee) const {
    const Signature declared = nest_.scopes[callee].body.signature();
    if (call.isVariadic() || call.convention != declared.convention ||
        call.parameters.size() != declared.parameters.size()) {
      throw body_.error(fmt::format(
          "a call of the nested function '{}' differs from its definition", nest_.nameOf(callee)));
    }
  }

  void visitClosure(const Instruction& named) {
    const ScopeId target = nest_.scopeAt(named);
    if (!target) throw body_.error("'closure' needs a function that the module defines");
    const Signature signature = nest_.scopes[target].body.signature();
    if (signature.isVariadic() || signature.convention != ConventionName::Platform) {
      throw body_.error(
          fmt::format("'{}' is variadic or names a calling convention, so it cannot be a value",
                      nest_.nameOf(target)));
    }
    nest_.scopes[target].isValue = true;
    mention(target);
  }

  void mention(ScopeId id) {
    Scope& target = nest_.scopes[id];
    if (!target.parent) return;
    const SymbolId home = nest_.scopes[target.parent].symbol;
    if (!isWithin(nest_.module, scope_.symbol, home)) {
      throw body_.error(fmt::format("it uses '{}', which is declared inside '{}'", nest_.nameOf(id),
                                    nest_.nameOf(target.parent)));
    }
    scope_.mentions.push_back(id);
    if (target.parent == id_) target.firstMention = std::min(target.firstMention, now_);
  }

  Nest& nest_;
  TailCallers& tailCallers_;  ///< Of function values.
  ScopeId id_;
  Scope& scope_;
  Function& body_;
  Moment now_ = 0;
  bool returnsTwice_ = false;
};

void readScopes(Nest& nest) {
  Module& module = nest.module;
  nest.scopes.reserve(module.functions.size());
  for (const Definition& definition : module.functions) {
    Function body = module.bodyOf(definition);
    const VariableId first(nest.variables.size());
    for (const LocalId local : body.locals.ids()) {
      nest.variables.add({ScopeId(nest.scopes.size()), local});
    }
    nest.scopes.add({.symbol = definition.symbol, .body = std::move(body), .firstVariable = first});
  }
  nest.scopesBySymbol.resize(module.symbols.size());
  for (const ScopeId id : nest.scopes.ids()) nest.scopesBySymbol[nest.scopes[id].symbol] = id;
}

void findParents(Nest& nest) {
  for (const ScopeId id : nest.scopes.ids()) {
    Scope& scope = nest.scopes[id];
    const Symbol& symbol = nest.module.symbols[scope.symbol];
    for (SymbolId above = symbol.parent; above; above = nest.module.symbols[above].parent) {
      if (!nest.scopesBySymbol[above]) throw scope.body.error("a function around it has no body");
      if (++scope.depth > kMaxNestingDepth) {
        throw scope.body.error(fmt::format("functions may nest only {} deep", kMaxNestingDepth));
      }
    }
    if (!symbol.parent) continue;
    if (!symbol.isModuleLocal() || scope.body.signature().isVariadic()) {
      throw scope.body.error("a nested function must be internal, and cannot be variadic");
    }
    scope.parent = nest.scopesBySymbol[symbol.parent];
    nest.scopes[scope.parent].mentions.push_back(id);
  }
}

}  // namespace

ScopeId Nest::scopeAt(const Instruction& address) const {
  const bool isStart = address.is(Opcode::Address) && address.immediate == 0;
  return isStart ? scopeOf(address.symbol()) : ScopeId();
}

VariableId Nest::variableAt(ScopeId user, const Instruction& address) const {
  if (address.is(Opcode::LocalAddress)) return variableOf(user, address.local());
  if (!address.is(Opcode::OuterAddress)) return {};
  return variableOf(scopesBySymbol[address.owner()], address.local());
}

VariableId Nest::variableOf(ScopeId owner, LocalId local) const {
  const VariableId id(scopes[owner].firstVariable.index + local.index);
  return id.index < variables.size() && variables[id].owner == owner ? id : VariableId();
}

ScopeId Nest::ancestorOf(ScopeId scope, unsigned depth) const {
  while (scopes[scope].depth > depth) scope = scopes[scope].parent;
  return scope;
}

const Local& Nest::localOf(VariableId variable) const {
  return scopes[variables[variable].owner].body.locals[variables[variable].local];
}

std::string Nest::describe(VariableId variable) const {
  const ScopeId owner = variables[variable].owner;
  const std::string_view name = scopes[owner].body.nameOf(variables[variable].local);
  return name.empty() ? fmt::format("a variable of '{}'", nameOf(owner))
                      : fmt::format("variable '{}' of '{}'", name, nameOf(owner));
}

Nest surveyNest(Module& module) {
  Nest nest{module};
  readScopes(nest);
  findParents(nest);
  TailCallers tailCallers;
  for (const ScopeId id : nest.scopes.ids()) {
    BodySurvey(nest, id, tailCallers).run();
    Scope& scope = nest.scopes[id];
    dropRepeats(scope.uses);
    dropRepeats(scope.mentions);
    for (const ScopeId target : scope.mentions) nest.scopes[target].mentionedBy.push_back(id);
  }
  for (Scope& scope : nest.scopes) {
    if (scope.isValue) scope.tailCallerOfValue = tailCallers[keyOf(scope.body.signature())];
  }
  module.forEachAddressInData([&](SymbolId symbol) {
    if (!nest.scopesBySymbol[symbol]) return;
    Scope& scope = nest.scopes[nest.scopesBySymbol[symbol]];
    if (scope.parent) throw scope.body.error("it is nested, so data cannot hold its address");
    scope.isAddressTaken = true;
  });
  return nest;
}

}  // namespace tenon::nesting
