// Builds pruned SSA form (Choi, Cytron and Ferrante 1991) for the locals whose address goes nowhere
// but into plain loads and stores.
//
// Each distinct range of bytes that is accessed in such a local is a variable. A variable gets a
// phi in the iterated dominance frontier of its stores, wherever it is live (Cytron and others).
// One walk down the dominator tree then replaces the loads, and folds what uses them.
//
// SSA form can be quadratic: k variables that meet at a label with n gotos need k * n phi inputs.
// So the phis are planned first, within a budget. If that runs out, only the variables whose own
// accesses pay for their share are promoted.
#include <algorithm>
#include <tuple>

#include "tenon/ir/analysis/frontiers.h"
#include "tenon/ir/analysis/scan.h"
#include "tenon/ir/debug/bindings.h"
#include "tenon/ir/edit.h"
#include "tenon/ir/fold.h"
#include "tenon/ir/passes/passes.h"

namespace tenon {
namespace {

using enum Opcode;

// The budget is in steps: one for each edge over which a variable is live, and more for a phi
// input.
constexpr size_t kStepsOfPhiInput = 4;
constexpr size_t kFreeSteps = size_t{1} << 19;
constexpr size_t kStepsForEachEdge = 16;
constexpr size_t kStepsForEachAccess = 64;

struct LocalAccess {
  LocalId local;
  int64_t offset;
  Type type;
  Value instruction;
};

struct Variable {
  Slice accesses;
  Type type;  ///< Last, since clang 19 to 22 miscompile the padding that would follow it.
};
using VariableId = Id<Variable>;

/// The accesses to locals that do not escape, by local and offset.
Vector<LocalAccess> findAccesses(const Function& function, LocalId firstLocal, Value firstUser) {
  Vector<LocalAccess> accesses;
  IdVector<LocalId, Flag> escapes(function.locals.size());
  size_t escaped = 0;
  for (const LocalId local : function.locals.ids()) {
    const Local& room = function.locals[local];
    escapes[local] = room.isLiveTooWidely || room.isPinned || room.bytes == 0 || local < firstLocal;
    escaped += escapes[local];
  }
  // Most escape into calls, which the notes list.
  for (const Value value : function.notes.notable) {
    if (!function[value].is(Call) || !function[value].block) continue;
    for (const Value operand : function.operands(value)) {
      if (function[operand].is(LocalAddress))
        escaped += !std::exchange(escapes[function[operand].local()], true);
    }
  }
  if (escaped == escapes.size()) return {};
  for (Value value = firstUser; value.index < function.instructions.size(); ++value.index) {
    const Instruction& user = function[value];
    const auto isLocal = [&](Value operand) { return function[operand].is(LocalAddress); };
    const bool mayMatter = anyOperand(user, isLocal) | user.has(trait::kList);
    if (!(mayMatter & static_cast<bool>(user.block))) continue;
    if (user.is(LifetimeMarker)) continue;
    // After a second return, memory holds later values than the control flow shows.
    if (user.is(Call) && (user.detail & call::kReturnsTwice)) return {};
    bool isAddressOperand = (user.is(Load) || user.is(Store)) && user.access().isPlain();
    for (const Value operand : function.operands(value)) {
      if (const Instruction& address = function[operand]; address.is(LocalAddress)) {
        if (!isAddressOperand) {
          escaped += !std::exchange(escapes[address.local()], true);
          if (escaped == escapes.size()) return {};
        } else if (!escapes[address.local()]) {
          const Type type = user.is(Load) ? user.type : function.typeOf(user.operands[1]);
          accesses.push_back(
              {address.local(), int64_t{address.immediate} + user.immediate, type, value});
        }
      }
      isAddressOperand = false;
    }
  }
  eraseIf(accesses, [&](const LocalAccess& access) { return escapes[access.local]; });
  std::sort(accesses.begin(), accesses.end(), [](const auto& first, const auto& second) {
    return std::tie(first.local, first.offset, first.instruction) <
           std::tie(second.local, second.offset, second.instruction);
  });
  return accesses;
}

bool isInterchangeable(Type first, Type second) {
  if (first.isReference() || second.isReference()) return first == second;
  return first == second || (first.bits() == second.bits() &&
                             (first.bits() <= 64 || (first.isVector() && second.isVector())));
}

/// Leaves out each local whose accesses overlap in part.
IdVector<VariableId, Variable> findVariables(std::span<const LocalAccess> accesses) {
  IdVector<VariableId, Variable> variables;
  for (uint32_t i = 0; i < accesses.size();) {
    const LocalId local = accesses[i].local;
    const size_t before = variables.size();
    bool isRegular = true;
    for (const LocalAccess* last = nullptr; i < accesses.size() && accesses[i].local == local;
         ++i) {
      if (last && last->offset == accesses[i].offset) {
        isRegular &= isInterchangeable(last->type, accesses[i].type);
        ++variables.back().accesses.count;
      } else {
        isRegular &= !last || last->offset + last->type.bytes() <= accesses[i].offset;
        variables.add({{i, 1}, accesses[i].type});
      }
      last = &accesses[i];
    }
    if (!isRegular) variables.resize(before);
  }
  return variables;
}

class Promotion {
 public:
  Promotion(Function& function, std::span<const LocalAccess> accesses,
            IdVector<VariableId, Variable> variables)
      : function_(function),
        builder_(function),
        graph_(function),
        dominators_(graph_),
        accesses_(accesses),
        variables_(std::move(variables)),
        variableOf_(function.instructions.size()),
        frontiers_(findFrontiers(graph_, dominators_)),
        writers_(variables_.size()),
        readers_(variables_.size()),
        marks_(function.blocks.size()),
        current_(variables_.size()) {
    for (const VariableId variable : variables_.ids()) {
      for (const LocalAccess& access : variables_[variable].accesses.in(accesses)) {
        variableOf_[access.instruction] = variable;
      }
    }
  }

  /// Says whether the address of a local was held in a variable, or made from one. That local may
  /// no longer escape.
  bool run() {
    removeUnreachableBlocks(function_, graph_);
    findReadersAndWriters();
    planAllPhis();
    if (!function_.view.homes.empty()) findTenants();
    dropCostlyVariables();
    for (const auto [variable, block] : plannedPhis_) addPhi(variable, block);
    rename();
    resolvePhis(function_, graph_);
    return foundAnAddress_;
  }

 private:
  /// The latest variable for which each thing is true of a block.
  struct Marks {
    VariableId writes;
    VariableId isLiveIn;
    VariableId hasPhi;
  };
  struct PlannedPhi {
    VariableId variable;
    BlockId block;
  };
  /// What a variable held before `block` changed it.
  struct Shadowed {
    BlockId block;
    VariableId variable;
    Value value;
  };

  VariableId variableOf(Value value) const {
    return value.index < variableOf_.size() ? variableOf_[value] : VariableId();
  }

  /// A reader is a block that loads the variable before it stores it.
  void findReadersAndWriters() {
    for (const BlockId block : graph_.order()) {
      for (const Value value : function_.instructionsOf(block)) {
        const VariableId variable = variableOf_[value];
        if (!variable || writers_.latest(variable) == block) continue;
        auto& lists = function_[value].is(Store) ? writers_ : readers_;
        if (lists.latest(variable) != block) lists.add(variable, block);
      }
    }
  }

  Local& localOf(VariableId variable) {
    return function_.locals[accesses_[variables_[variable].accesses.first].local];
  }

  /// A derived reference cannot live in memory, so references have no limit.
  size_t allowanceOf(VariableId id) const {
    const Variable& variable = variables_[id];
    return variable.type.isReference() ? SIZE_MAX : kStepsForEachAccess * variable.accesses.count;
  }

  void planAllPhis() {
    size_t budget = kFreeSteps;
    for (const BlockId block : graph_.order()) {
      budget += kStepsForEachEdge * graph_.predecessors(block).size();
    }
    Vector<VariableId> debtors;
    bool hasRunOut = false;
    for (const VariableId variable : variables_.ids()) {
      const size_t allowance = allowanceOf(variable);
      const size_t limit = std::max(allowance, budget);
      const size_t steps = planPhis(variable, limit);
      hasRunOut |= steps > limit;
      if (steps <= allowance) continue;
      debtors.push_back(variable);
      budget -= std::min(budget, steps);
    }
    if (!hasRunOut) return;
    for (const VariableId variable : debtors) localOf(variable).isLiveTooWidely = true;
  }

  void findTenants() {
    Vector<Binding>& homes = function_.view.homes;
    tenants_.resize(variables_.size());
    const auto firstAccessOf = [&](const Variable& each) { return accesses_[each.accesses.first]; };
    eraseIf(homes, [&](const Binding& home) {
      const LocalId local = home.source.local();
      if (!home.source.is(BoundValue::Kind::Local) || function_.locals[local].isLiveTooWidely)
        return false;
      const auto within = std::ranges::equal_range(
          variables_, local, {}, [&](const Variable& each) { return firstAccessOf(each).local; });
      const int64_t bytes = function_.view.variables[home.variable].bytes;
      for (const Variable& each : within) {
        const int64_t offset = firstAccessOf(each).offset - home.source.bits;
        const int64_t room = home.fragment.bytes != 0 ? home.fragment.bytes : bytes;
        Binding tenant{home.variable, {}, {}, home.fragment};
        if (home.steps.count != 0) {
          // The local holds the way to the variable.
          if (offset != 0 || function_.view.stepsOf(home)[0].op != dwarf::Op::Deref) continue;
          tenant.steps = {home.steps.first + 1, home.steps.count - 1};
          tenant.isAddress = true;
        } else if (offset < 0 || offset + each.type.bytes() > room) {
          continue;
        } else if (each.type.bytes() != room) {
          tenant.fragment = {uint32_t(home.fragment.offset + offset), each.type.bytes()};
        }
        tenants_[VariableId(&each - variables_.begin())].push_back(tenant);
      }
      return !within.empty();
    });
  }

  void bindTenants(VariableId variable, Value value, BlockId block, Value after) {
    for (Binding tenant : tenants_[variable]) {
      tenant.source = boundValueOf(function_, value);
      bind(function_, tenant, block, after);
    }
  }

  /// A local is promoted whole or not at all.
  void dropCostlyVariables() {
    eraseIf(plannedPhis_, [&](PlannedPhi phi) { return localOf(phi.variable).isLiveTooWidely; });
    for (const LocalAccess& access : accesses_) {
      Local& local = function_.locals[access.local];
      if (local.isLiveTooWidely) {
        variableOf_[access.instruction] = {};
      } else if (variableOf_[access.instruction]) {
        local = {0, 1};
      }
    }
  }

  /// Gives the steps that it took, and stops soon after `limit`.
  size_t markLiveBlocks(VariableId variable, size_t limit) {
    const auto reach = [&](BlockId block) {
      if (marks_[block].isLiveIn != variable) pending_.push_back(block);
      marks_[block].isLiveIn = variable;
    };
    readers_.forEach(variable, reach);
    size_t steps = 0;
    for (size_t next = 0; next < pending_.size(); ++next) {
      const auto predecessors = graph_.predecessors(pending_[next]);
      steps += predecessors.size();
      if (steps > limit) break;
      for (const BlockId from : predecessors) {
        if (marks_[from].writes != variable) reach(from);
      }
    }
    pending_.clear();
    return steps;
  }

  /// Likewise.
  size_t planPhis(VariableId variable, size_t limit) {
    bool meetsAJoin = false;
    writers_.forEach(variable, [&](BlockId block) {
      marks_[block].writes = variable;
      meetsAJoin |= static_cast<bool>(frontiers_.latest(block));
    });
    if (!meetsAJoin) return 0;
    pending_.clear();
    size_t steps = markLiveBlocks(variable, limit);
    writers_.forEach(variable, [&](BlockId block) { pending_.push_back(block); });
    while (!pending_.empty() && steps <= limit) {
      const BlockId block = pending_.back();
      pending_.pop_back();
      frontiers_.forEach(block, [&](BlockId join) {
        if (marks_[join].hasPhi == variable || marks_[join].isLiveIn != variable) return;
        marks_[join].hasPhi = variable;
        plannedPhis_.push_back({variable, join});
        steps += kStepsOfPhiInput * graph_.predecessors(join).size();
        if (marks_[join].writes != variable) pending_.push_back(join);
      });
    }
    return steps;
  }

  void addPhi(VariableId variable, BlockId block) {
    builder_.insertBefore(function_.blocks[block].first);
    const Value phi = builder_.phi(variables_[variable].type);
    inputs_.assign(graph_.predecessors(block).size(), phi);
    function_.setPhiInputs(phi, inputs_, graph_.predecessors(block));
    variableOf_.resize(function_.instructions.size());
    variableOf_[phi] = variable;
  }

  Value read(VariableId variable) {
    return current_[variable] ? current_[variable] : function_.undefined(variables_[variable].type);
  }
  void write(BlockId block, VariableId variable, Value value) {
    shadowed_.push_back({block, variable, current_[variable]});
    current_[variable] = value;
  }

  void rename() {
    for (const BlockId block : dominators_.preorder(graph_)) {
      for (; !shadowed_.empty() && !dominators_.dominates(shadowed_.back().block, block);
           shadowed_.pop_back()) {
        current_[shadowed_.back().variable] = shadowed_.back().value;
      }
      for (const Value value : function_.instructionsOf(block)) renameIn(block, value);
      for (const BlockId to : graph_.successors(block)) feedPhis(block, to);
    }
  }

  bool marksNothing(Value marker) const {
    const Instruction& address = function_[function_[marker].operands[0]];
    return address.is(LocalAddress) && function_.locals[address.local()].bytes == 0;
  }

  void noteAddress(Value value) { foundAnAddress_ |= function_[value].is(LocalAddress); }

  void renameIn(BlockId block, Value value) {
    bool hasChanged = false;
    for (Value& operand : function_.operands(value)) {
      hasChanged |= function_[operand].is(Alias);
      operand = function_.resolve(operand);
    }
    const VariableId variable = variableOf(value);
    if (!variable) {
      if (hasChanged && refold(builder_, value)) noteAddress(function_.resolve(value));
      if (function_[value].is(LifetimeMarker) && marksNothing(value)) function_.remove(value);
      return;
    }
    builder_.insertBefore(value);
    if (function_[value].is(Phi)) {
      write(block, variable, value);
      if (!tenants_.empty()) bindTenants(variable, value, block, value);
    } else if (function_[value].is(Load)) {
      function_.replace(value, builder_.convert(Bitcast, read(variable), function_.typeOf(value)));
    } else {
      const Value stored = function_[value].operands[1];
      noteAddress(stored);
      if (!tenants_.empty()) bindTenants(variable, stored, block, function_[value].previous);
      write(block, variable, builder_.convert(Bitcast, stored, variables_[variable].type));
      function_.remove(value);
    }
  }

  void feedPhis(BlockId from, BlockId to) {
    if (!hasPhis(function_, to)) return;
    const auto sources = graph_.predecessors(to);
    const auto place = std::partition_point(sources.begin(), sources.end(), [&](BlockId source) {
      return graph_.rank(source) < graph_.rank(from);
    });
    forEachPhi(function_, to, [&](Value phi) {
      if (const VariableId variable = variableOf(phi)) {
        function_.operands(phi)[place - sources.begin()] = read(variable);
      }
    });
  }

  Function& function_;
  Builder builder_;
  FlowGraph graph_;
  Dominators dominators_;
  std::span<const LocalAccess> accesses_;
  IdVector<VariableId, Variable> variables_;
  IdVector<Value, VariableId> variableOf_;  ///< Of a load, a store or a new phi.
  BlockLists<BlockId> frontiers_;
  BlockLists<VariableId> writers_;
  BlockLists<VariableId> readers_;
  IdVector<BlockId, Marks> marks_;
  IdVector<VariableId, Value> current_;
  Vector<PlannedPhi> plannedPhis_;
  Vector<Shadowed> shadowed_;
  Vector<BlockId> pending_;
  Vector<Value> inputs_;
  /// The parts of the source's variables whose home each variable is. Empty if there are none.
  IdVector<VariableId, Vector<Binding>> tenants_;
  bool foundAnAddress_ = false;
};

}  // namespace

void promoteLocals(Function& function) { promoteLocalsFrom(function, LocalId(0), Value(0)); }

void promoteLocalsFrom(Function& function, LocalId firstLocal, Value firstUser) {
  if (function.locals.empty()) return;
  function.resolveAliases();
  constexpr int kMaxRounds = 3;
  for (int round = 0; round < kMaxRounds; ++round) {
    const Vector<LocalAccess> accesses = findAccesses(function, firstLocal, firstUser);
    auto variables = findVariables(accesses);
    if (variables.empty() || !Promotion(function, accesses, std::move(variables)).run()) return;
  }
}

}  // namespace tenon
