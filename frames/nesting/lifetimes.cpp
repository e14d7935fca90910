// A function value is safe in its maker's frame for as long as it only goes down the stack: into
// arguments, and into the variables of the function that holds it.
//
// Values and scalar variables are the nodes of a flow graph, and three facts spread over it. That a
// value escapes goes against the flow. So does that it is an argument of a guaranteed tail call,
// within one function. That a value may be a function that this module did not make goes with the
// flow; the arguments of a call of such a value escape. Each fact is set once, so the cost is
// linear.
#include "tenon/frames/nesting/lifetimes.h"

#include <fmt/core.h>

namespace tenon::nesting {
namespace {

using How = Escape::How;

/// Spreads from a function to all that it mentions: "these ancestors are in some state".
class AncestorSpread {
 public:
  explicit AncestorSpread(const Nest& nest) : nest_(nest), marked_(nest.scopes.size()) {}

  /// Calls `visit` with each variable of those ancestors that `start` may use.
  template <class Visit>
  void mark(ScopeId start, const Ancestors& ancestors, Visit visit) {
    std::vector<std::pair<ScopeId, Ancestors>> pending{{start, ancestors}};
    while (!pending.empty()) {
      auto [id, fresh] = pending.back();
      pending.pop_back();
      const Scope& scope = nest_.scopes[id];
      fresh &= allAbove(scope.depth) & ~marked_[id];
      if (fresh.none()) continue;
      marked_[id] |= fresh;
      for (const VariableId variable : scope.uses) {
        if (fresh[nest_.depthOf(variable)]) visit(variable);
      }
      for (const ScopeId next : scope.mentions) pending.emplace_back(next, fresh);
    }
  }

 private:
  const Nest& nest_;
  IdVector<ScopeId, Ancestors> marked_;
};

class EscapeAnalysis {
 public:
  EscapeAnalysis(const Nest& nest, const Surroundings& surroundings, Lifetimes& out)
      : nest_(nest), surroundings_(surroundings), out_(out), outlived_(nest) {}

  void run() {
    const bool hasValues = std::ranges::any_of(nest_.scopes, &Scope::isValue);
    nodeCount_ = nest_.variables.size();
    for (const Scope& scope : nest_.scopes) {
      firstValue_.add(nodeCount_);
      nodeCount_ += scope.body.instructions.size();
      firstParameter_.add(nodeCount_);
      nodeCount_ += scope.body.signature().parameters.size();
    }
    for (const ScopeId id : nest_.scopes.ids()) visitFunction(id, hasValues);
    if (hasValues) spread();
  }

 private:
  using Node = uint32_t;
  enum FactKind : uint8_t { kEscapes, kLeaves, kIsForeign, kFactKinds };
  using Fact = uint64_t;
  /// A fact to be set, with what to blame for it.
  struct Finding {
    Fact fact;
    How how = How::Passed;
    ScopeId place;
  };
  struct Rule {
    Fact premise;
    Finding conclusion;  ///< With no place, it takes the blame of its premise.
  };
  struct Maker {
    Node node;
    ScopeId scope;
    Value closure;
  };

  static Fact fact(Node node, FactKind kind) { return Fact{node} * kFactKinds + kind; }
  Node nodeOf(Value value) const { return firstValue_[id_] + value.index; }
  /// Stands for argument `index` of every call of a function value.
  Node argumentNode(size_t index) {
    while (arguments_.size() <= index) arguments_.push_back(nodeCount_++);
    return arguments_[index];
  }

  void flow(Node from, Node to, bool staysInFunction) {
    rules_.push_back({fact(to, kEscapes), {fact(from, kEscapes)}});
    rules_.push_back({fact(from, kIsForeign), {fact(to, kIsForeign)}});
    if (staysInFunction) rules_.push_back({fact(to, kLeaves), {fact(from, kLeaves)}});
  }
  void escape(Value value, How how) {
    pending_.push_back({fact(nodeOf(value), kEscapes), how, id_});
  }
  void markForeign(Node node) { pending_.push_back({fact(node, kIsForeign)}); }

  // Making the rules.

  void visitFunction(ScopeId id, bool hasValues) {
    id_ = id;
    const Scope& scope = nest_.scopes[id];
    const Function& body = scope.body;
    for (const Value value : body.instructions.ids()) {
      const Instruction& instruction = body[value];
      if (instruction.block && instruction.is(Opcode::Call)) noteTailCall(body, value);
      if (!hasValues) continue;
      if (instruction.block) {
        visit(body, value);
      } else if (!instruction.is(Opcode::Constant) && !instruction.is(Opcode::Undefined)) {
        markForeign(nodeOf(value));
      }
    }
    const bool isOpen =
        scope.isAddressTaken || surroundings_.mayName(nest_.module.symbols[scope.symbol]);
    for (uint32_t i = 0; hasValues && i < body.signature().parameters.size(); ++i) {
      if (isOpen) markForeign(firstParameter_[id] + i);
      if (scope.isValue) flow(argumentNode(i), firstParameter_[id] + i, false);
    }
  }

  void noteTailCall(const Function& body, Value call) {
    const ScopeId callee = nest_.scopeAt(body[body.operands(call)[0]]);
    if ((body[call].detail & call::kMustBeTail) == 0 || !callee) return;
    if (nest_.scopes[callee].parent != id_) return;
    outlive({How::TailCalled, callee, id_}, Ancestors().set(nest_.scopes[id_].depth));
  }

  VariableId scalarAt(const Function& body, Value address) const {
    const VariableId variable = nest_.variableAt(id_, body[address]);
    return variable && nest_.variables[variable].isScalar ? variable : VariableId();
  }

  void visit(const Function& body, Value value) {
    const Instruction& instruction = body[value];
    const auto operands = body.operands(value);
    const Node node = nodeOf(value);
    switch (instruction.opcode) {
      case Opcode::Closure: return makers_.push_back({node, id_, value});
      case Opcode::Parameter:
        return flow(firstParameter_[id_] + instruction.immediate, node, false);
      case Opcode::Compare: return;
      case Opcode::Phi:
      case Opcode::Select:
        for (const Value input : operands) flow(nodeOf(input), node, true);
        return;
      case Opcode::Load:
        if (const VariableId from = scalarAt(body, operands[0])) {
          return flow(from.index, node, nest_.variables[from].owner == id_);
        }
        return markForeign(node);
      case Opcode::Store: return visitStore(scalarAt(body, operands[0]), operands[1]);
      case Opcode::Call: visitCall(body, value); return markForeign(node);
      case Opcode::Result: return markForeign(node);
      default:
        for (const Value operand : operands) {
          escape(operand, instruction.is(Opcode::Return) ? How::Returned : How::Computed);
        }
        markForeign(node);
    }
  }

  void visitStore(VariableId to, Value stored) {
    const bool isOwn = to && nest_.variables[to].owner == id_;
    if (to) flow(nodeOf(stored), to.index, isOwn);
    if (!isOwn) escape(stored, How::Stored);
  }

  void visitCall(const Function& body, Value call) {
    const auto operands = body.operands(call);
    const bool isOfValue = callsValue(body, call);
    const ScopeId callee = nest_.scopeAt(body[operands[0]]);
    const bool isKnown =
        callee && surroundings_.isFinal(nest_.module.symbols[nest_.scopes[callee].symbol]);
    const size_t known = isKnown ? nest_.scopes[callee].body.signature().parameters.size() : 0;
    for (uint32_t i = 0; i + 1 < operands.size(); ++i) {
      const Node argument = nodeOf(operands[i + 1]);
      if (isOfValue) {
        flow(argument, argumentNode(i), false);
        rules_.push_back(
            {fact(nodeOf(operands[0]), kIsForeign), {fact(argument, kEscapes), How::Passed, id_}});
      } else if (i < known) {
        flow(argument, firstParameter_[callee] + i, false);
      } else {
        escape(operands[i + 1], How::Passed);
      }
    }
    if ((body[call].detail & call::kMustBeTail) == 0) return;
    for (const Value operand : operands) {
      pending_.push_back({fact(nodeOf(operand), kLeaves), How::InTailCall, id_});
    }
  }

  // Following them.

  void spread() {
    std::ranges::stable_sort(rules_, {}, &Rule::premise);
    std::vector<bool> holds(Fact{nodeCount_} * kFactKinds);
    while (!pending_.empty()) {
      const Finding found = pending_.back();
      pending_.pop_back();
      if (holds[found.fact]) continue;
      holds[found.fact] = true;
      for (const Rule& rule : std::ranges::equal_range(rules_, found.fact, {}, &Rule::premise)) {
        const Finding& next = rule.conclusion;
        pending_.push_back(next.place ? next : Finding{next.fact, found.how, found.place});
      }
      if (found.fact % kFactKinds == kIsForeign) continue;
      const auto node = static_cast<Node>(found.fact / kFactKinds);
      for (const Maker& maker : std::ranges::equal_range(makers_, node, {}, &Maker::node)) {
        noteEscape(maker, found);
      }
    }
    for (std::vector<Value>& values : out_.escapingValues) std::ranges::sort(values);
  }

  void noteEscape(const Maker& maker, const Finding& found) {
    const Function& body = nest_.scopes[maker.scope].body;
    const ScopeId target = nest_.scopeAt(body[body[maker.closure].operands[0]]);
    const Scope& scope = nest_.scopes[target];
    for (uint32_t i = 0; i < scope.body.signature().parameters.size(); ++i) {
      markForeign(firstParameter_[target] + i);
    }
    if (body[maker.closure].detail == kDownward) return;
    out_.mayOutliveMaker[target] = true;
    out_.escapingValues[maker.scope].push_back(maker.closure);
    outlive({found.how, target, found.place}, allAbove(scope.depth));
  }

  void outlive(const Escape& escape, const Ancestors& ancestors) {
    outlived_.mark(escape.function, ancestors, [&](VariableId variable) {
      if (out_.outlives[variable]) return;
      out_.outlives[variable] = escape;
      pending_.push_back(
          {fact(variable.index, kEscapes), How::Captured, nest_.variables[variable].owner});
    });
  }

  const Nest& nest_;
  const Surroundings& surroundings_;
  Lifetimes& out_;
  AncestorSpread outlived_;
  ScopeId id_;  ///< The function being visited.
  Node nodeCount_ = 0;
  IdVector<ScopeId, Node> firstValue_;
  IdVector<ScopeId, Node> firstParameter_;
  std::vector<Node> arguments_;
  std::vector<Rule> rules_;
  std::vector<Maker> makers_;  ///< By rising node.
  std::vector<Finding> pending_;
};

}  // namespace

Lifetimes findLifetimes(const Nest& nest, const Surroundings& surroundings) {
  Lifetimes lifetimes;
  lifetimes.isDeferred.resize(nest.variables.size());
  lifetimes.outlives.resize(nest.variables.size());
  lifetimes.mayOutliveMaker.resize(nest.scopes.size());
  lifetimes.escapingValues.resize(nest.scopes.size());
  AncestorSpread deferred(nest);
  for (const ScopeId id : nest.scopes.ids()) {
    if (!nest.scopes[id].isValue) continue;
    deferred.mark(id, ~Ancestors(), [&](VariableId used) { lifetimes.isDeferred[used] = true; });
  }
  EscapeAnalysis(nest, surroundings, lifetimes).run();
  return lifetimes;
}

std::string explain(const Nest& nest, const Escape& escape) {
  constexpr std::array kPhrases{
      "is returned as a value by '{}'",
      "is stored as a value by '{}', outside that function's own variables",
      "is a value in a variable of '{}', which another function may use after that has returned",
      "is passed as a value by '{}' to code that may keep it",
      "is a value that '{}' computes with",
      "is a value in a guaranteed tail call by '{}'",
      "is the callee of a guaranteed tail call by '{}'"};
  return fmt::format(fmt::runtime(kPhrases[static_cast<size_t>(escape.how)]),
                     nest.nameOf(escape.place));
}

}  // namespace tenon::nesting
