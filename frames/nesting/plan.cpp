// A need goes from the function that has it to each function that mentions that one, and so on, up
// to the variable's owner. Lifted variables travel one by one, and records as sets of ancestors.
#include "tenon/frames/nesting/plan.h"

#include <fmt/core.h>

#include <unordered_set>

namespace tenon::nesting {
namespace {

using enum NestingStrategy;

/// A function that makes calls must save each input, so `auto` gives it only a few.
constexpr size_t kMostInputsOfCaller = 2;
constexpr uint64_t kLargestRecord = uint64_t{1} << 30;

/// Something to lay out, and where to write its offset.
struct Field {
  uint64_t bytes;
  uint32_t alignment;
  uint32_t references;
  int32_t* offset;
};

class Planner {
 public:
  Planner(const Nest& nest, const Lifetimes& lifetimes, const NestingOptions& options)
      : nest_(nest), lifetimes_(lifetimes), options_(options), plan_{options.strategy} {
    plan_.homes.resize(nest.variables.size());
    plan_.offsets.resize(nest.variables.size());
    plan_.scopes.resize(nest.scopes.size());
    isFull_.resize(nest.scopes.size());
  }

  Plan run() {
    for (const VariableId id : nest_.variables.ids()) {
      if (nest_.variables[id].isCaptured) plan_.homes[id] = firstChoice(id);
    }
    liftVariables();
    for (const VariableId id : nest_.variables.ids()) settle(id);
    for (const Home home : {Home::Frame, Home::Heap}) {
      spreadRecordNeeds(home);
      for (const ScopeId id : nest_.scopes.ids()) passRecords(id, home);
    }
    for (const ScopeId id : nest_.scopes.ids()) {
      layOutRecord(id, Home::Frame);
      layOutRecord(id, Home::Heap);
      if (nest_.scopes[id].isValue) layOutClosure(id);
    }
    return std::move(plan_);
  }

 private:
  bool is(NestingStrategy strategy) const { return options_.strategy == strategy; }

  [[noreturn]] void refuse(ScopeId culprit, const std::string& reason) const {
    throw nest_.scopes[culprit].body.error(
        fmt::format("--nesting {} cannot express this function: {}",
                    kNestingStrategyNames[static_cast<size_t>(options_.strategy)], reason));
  }

  // Homes.

  Home firstChoice(VariableId id) const {
    const Variable& variable = nest_.variables[id];
    // While a nested function runs, the owner waits for it, and so cannot assign the variable.
    const bool isSteady = variable.isScalar && !variable.isAssignedInside;
    if (is(Auto)) {
      const Function& owner = nest_.scopes[variable.owner].body;
      if (isSteady && variable.storeCount == 1 && !nest_.module.keepsVariablesInMemory &&
          (owner[variable.stored].is(Opcode::Constant) ||
           owner[variable.stored].is(Opcode::Address))) {
        return Home::Constant;
      }
      if (owner.runsOnce) return Home::Static;
    }
    // A debugger may change it at any time.
    return isSteady && (is(Auto) || is(Lift)) && !nest_.module.keepsVariablesInMemory
               ? Home::ByValue
               : homeInMemory(id);
  }

  Home homeInMemory(VariableId id) const {
    if (is(Lift)) return Home::ByAddress;
    return is(Closure) || (is(Auto) && lifetimes_.outlives[id]) ? Home::Heap : Home::Frame;
  }

  bool isLifted(VariableId id) const {
    return plan_.homes[id] == Home::ByValue || plan_.homes[id] == Home::ByAddress;
  }

  /// A guaranteed tail call cannot pass more arguments on the stack than its caller got.
  bool needsFewInputs(const Scope& scope) const {
    return scope.isTailCalled || (scope.isCalled && scope.tailCallerOfValue);
  }

  /// Under `auto`: how many variables a function takes by value, and how many records of one kind
  /// it takes in place of a link.
  size_t mostInputsOf(const Scope& scope) const {
    const size_t taken = scope.body.signature().parameters.size();
    const size_t free = std::max<size_t>(options_.argumentRegisters, taken + 1) - taken;
    if (needsFewInputs(scope)) return free > kMostInputsOfCaller ? 1 : 0;
    return scope.makesCalls ? std::min(free, kMostInputsOfCaller) : free;
  }

  void liftVariables() {
    std::vector<std::pair<ScopeId, VariableId>> needs;
    for (const ScopeId id : nest_.scopes.ids()) {
      for (const VariableId variable : nest_.scopes[id].uses) needs.emplace_back(id, variable);
    }
    std::unordered_set<uint64_t> met;
    while (!needs.empty()) {
      const auto [id, variable] = needs.back();
      needs.pop_back();
      if (!isLifted(variable) || !met.insert(uint64_t{id.index} << 32 | variable.index).second) {
        continue;
      }
      lift(id, variable);
      for (const ScopeId user : nest_.scopes[id].mentionedBy) {
        if (user != nest_.variables[variable].owner) needs.emplace_back(user, variable);
      }
    }
    for (ScopePlan& scope : plan_.scopes) {
      std::erase_if(scope.inputs, [&](const Input& input) { return !isLifted(input.variable); });
      std::ranges::sort(scope.inputs, {}, &Input::variable);
      for (Input& input : scope.inputs) {
        input.home = plan_.homes[input.variable];
        input.type = input.home == Home::ByValue ? nest_.variables[input.variable].type
                                                 : nest_.module.pointerType;
      }
    }
  }

  void lift(ScopeId id, VariableId lifted) {
    const Scope& scope = nest_.scopes[id];
    const Variable& variable = nest_.variables[lifted];
    // The copy in a closure would miss a later assignment.
    if (scope.parent == variable.owner && lifetimes_.isDeferred[lifted] &&
        variable.lastStore >= scope.firstMention) {
      plan_.homes[lifted] = homeInMemory(lifted);
    }
    std::vector<Input>& inputs = plan_.scopes[id].inputs;
    if (!isLifted(lifted)) return;
    inputs.push_back({.variable = lifted});
    if (is(Lift)) return;
    // Those that have since moved to a record still count, which bounds the work for a function.
    isFull_[id] |= inputs.size() > mostInputsOf(scope) ? 1 : 0;
    if (!isFull_[id]) return;
    for (const Input& input : inputs) plan_.homes[input.variable] = homeInMemory(input.variable);
    inputs.clear();
  }

  /// Checks the variable's home, which is now final, and enters it in its record.
  void settle(VariableId id) {
    const Home home = plan_.homes[id];
    const Variable& variable = nest_.variables[id];
    if (const Escape& escape = lifetimes_.outlives[id];
        escape && (home == Home::Frame || home == Home::ByAddress)) {
      refuse(escape.function,
             fmt::format("it {}, so it may need {} when that frame is gone; use auto or closure",
                         explain(nest_, escape), nest_.describe(id)));
    }
    if (home == Home::Heap && variable.isExposed && nest_.module.collectsClosures) {
      refuse(variable.owner, fmt::format("it takes the address of {}, which a collector may move",
                                         nest_.describe(id)));
    }
    if (home == Home::Frame || home == Home::Heap) {
      plan_.scopes[variable.owner].record(home).variables.push_back(id);
    }
  }

  // Records.

  Ancestors& neededBy(ScopeId id, Home home) { return plan_.scopes[id].record(home).needed; }

  void spreadRecordNeeds(Home home) {
    std::vector<ScopeId> pending;
    for (const ScopeId id : nest_.scopes.ids()) {
      for (const VariableId variable : nest_.scopes[id].uses) {
        if (plan_.homes[variable] == home) neededBy(id, home).set(nest_.depthOf(variable));
      }
      if (neededBy(id, home).any()) pending.push_back(id);
    }
    while (!pending.empty()) {
      const ScopeId id = pending.back();
      pending.pop_back();
      for (const ScopeId user : nest_.scopes[id].mentionedBy) {
        const Ancestors fresh =
            neededBy(id, home) & allAbove(nest_.scopes[user].depth) & ~neededBy(user, home);
        if (fresh.none()) continue;
        neededBy(user, home) |= fresh;
        pending.push_back(user);
      }
    }
  }

  /// A function needs all that the functions inside it need from further out. So the links that
  /// start at its innermost record, each to the innermost that its owner needs, pass all the
  /// others.
  void passRecords(ScopeId id, Home home) {
    Ancestors rest = neededBy(id, home);
    const bool takesEach =
        is(Display) || (is(Auto) && rest.count() <= mostInputsOf(nest_.scopes[id]));
    const Type type = addressTypeOf(nest_.module, home);
    std::vector<Input>& inputs = plan_.scopes[id].inputs;
    if (rest.none()) return;
    unsigned depth = innermostOf(rest);
    inputs.push_back({home, {}, depth, type});
    for (ScopeId owner = id; rest.reset(depth).any();) {
      if (takesEach) {
        depth = innermostOf(rest);
        inputs.push_back({home, {}, depth, type});
      } else {
        owner = nest_.ancestorOf(owner, depth);
        plan_.scopes[owner].record(home).link = 0;
        depth = innermostOf(neededBy(owner, home));
      }
    }
  }

  // Layout.

  Field fieldOf(Type type, int32_t& offset) const {
    const Local local = localFor(type, nest_.module);
    return {local.bytes, local.alignment, local.references, &offset};
  }

  /// References go last, and the rest by rising size, which keeps most offsets short.
  Extent layOut(ScopeId id, std::vector<Field> fields, uint32_t start) const {
    const uint32_t word = nest_.module.pointerType.bytes();
    std::ranges::stable_sort(fields, {}, [](const Field& field) {
      return std::pair(field.references != 0, field.bytes);
    });
    Extent extent{start, word};
    for (const Field& field : fields) {
      if (extent.references != 0 && (field.bytes != uint64_t{field.references} * word ||
                                     extent.bytes % field.alignment != 0)) {
        refuse(id, "a captured block of memory must hold only references, or none");
      }
      extent.bytes = alignUp(extent.bytes, field.alignment);
      if (extent.bytes + field.bytes > kLargestRecord) {
        refuse(id, "its captured variables take more than 1 GiB");
      }
      *field.offset = static_cast<int32_t>(extent.bytes);
      extent.bytes += field.bytes;
      extent.alignment = std::max(extent.alignment, field.alignment);
      extent.references += field.references;
    }
    if (extent.references > UINT16_MAX) refuse(id, "it captures more than 65535 references");
    extent.bytes = alignUp(extent.bytes, word);
    return extent;
  }

  void layOutRecord(ScopeId id, Home home) {
    Record& record = plan_.scopes[id].record(home);
    if (record.variables.empty()) return;
    std::vector<Field> fields;
    if (record.link) fields.push_back(fieldOf(addressTypeOf(nest_.module, home), *record.link));
    for (const VariableId variable : record.variables) {
      const Local& local = nest_.localOf(variable);
      fields.push_back({local.bytes, local.alignment, local.references, &plan_.offsets[variable]});
    }
    record.extent = layOut(id, std::move(fields), 0);
    if (home == Home::Heap) checkFitForHeap(id, record.extent);
  }

  void layOutClosure(ScopeId id) {
    ScopePlan& scope = plan_.scopes[id];
    const ScopeId tailCaller = nest_.scopes[id].tailCallerOfValue;
    if (is(Display) && !scope.inputs.empty() && tailCaller) {
      refuse(id, fmt::format("as a value it must restore the display when it returns, but '{}' "
                             "makes a guaranteed tail call of a value of its type",
                             nest_.nameOf(tailCaller)));
    }
    std::vector<Field> fields;
    fields.reserve(scope.inputs.size());
    for (Input& input : scope.inputs) fields.push_back(fieldOf(input.type, input.offset));
    scope.closure = layOut(id, std::move(fields), nest_.module.pointerType.bytes());
    if (is(Closure) || lifetimes_.mayOutliveMaker[id]) checkFitForHeap(id, scope.closure);
  }

  void checkFitForHeap(ScopeId id, const Extent& extent) const {
    if (extent.references == 0 || nest_.module.collectsClosures) return;
    refuse(id, "it needs references on the heap, but the module has no 'collected closures'");
  }

  const Nest& nest_;
  const Lifetimes& lifetimes_;
  const NestingOptions& options_;
  Plan plan_;
  /// It wanted too many values, so whatever it needs goes in records.
  IdVector<ScopeId, Flag> isFull_;
};

}  // namespace

Plan makePlan(const Nest& nest, const Lifetimes& lifetimes, const NestingOptions& options) {
  return Planner(nest, lifetimes, options).run();
}

size_t Plan::followLinks(const Nest& nest, ScopeId function, Home home, unsigned depth,
                         const std::function<void(unsigned, int32_t)>& visit) const {
  // Records come last among the inputs, innermost first.
  const std::vector<Input>& inputs = scopes[function].inputs;
  size_t index = inputs.size() - 1;
  while (inputs[index].home != home || inputs[index].depth < depth) --index;
  for (unsigned at = inputs[index].depth; at != depth;) {
    const Record& passed = scopes[function = nest.ancestorOf(function, at)].record(home);
    visit(at = innermostOf(passed.needed), passed.link.value());
  }
  return index;
}

unsigned innermostOf(const Ancestors& ancestors) {
  unsigned depth = 0;
  for (unsigned step = ancestors.size() / 2; step != 0; step /= 2) {
    if ((ancestors >> (depth + step)).any()) depth += step;
  }
  return depth;
}

Type addressTypeOf(Module& module, Home home) {
  return home == Home::Heap ? module.closureType() : module.pointerType;
}

}  // namespace tenon::nesting
