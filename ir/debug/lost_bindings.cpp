#include "tenon/ir/debug/lost_bindings.h"

#include <map>
#include <set>

#include "tenon/ir/debug/bindings.h"

namespace tenon {
namespace {

class LossFinder {
 public:
  LossFinder(Function& function, const FlowGraph& graph, UnoptimizedCopy& copy)
      : function_(function),
        view_(function.view),
        graph_(graph),
        scopes_(view_.scopes.size()),
        searchOf_(function.blocks.size()) {
    for (const SourceScopeId id : view_.scopes.ids()) scopes_[id].frame = view_.frameOf(id);
    keys_.resize(view_.variables.size());
    for (const Binding& binding : view_.bindings) {
      if (!binding.variable || binding.isDeclaration || keys_[binding.variable] != 0) continue;
      const SourceVariable& variable = view_.variables[binding.variable];
      const SourceScopeId frame = scopes_[variable.scope].frame;
      if (scopes_[frame].tree == nullptr) scopes_[frame].tree = copy.treeOf(function, frame);
      keys_[binding.variable] = keyOfVariable(function.module->descriptions, variable.entry);
      variables_.emplace(std::pair(frame, keys_[binding.variable]), binding.variable);
    }
    findNews();
  }

  void run() {
    size_t bindingsSeen = 0;
    for (const BlockId block : graph_.order()) {
      for (const Value value : function_.instructionsOf(block)) {
        forEachPlaceOf(value, [&](SourceScopeId frame, const Place& place) {
          const std::tuple now(block, place.latest, bindingsSeen);
          if (std::exchange(scopes_[frame].checked, now) != now) searchBack(value, frame, place);
        });
        bindingsSeen += static_cast<bool>(view_.after(value).first);
      }
    }
    for (Binding& binding : function_.view.bindings) {
      if (binding.source.is(BoundValue::Kind::Computed) &&
          folded_.contains(function_.resolve(binding.source.value())))
        binding.source = {};
    }
  }

 private:
  using Place = AssignmentTree::Place;
  /// Some of a variable.
  struct Bytes {
    SourceVariableId variable;
    Fragment fragment;
    auto operator<=>(const Bytes&) const = default;
  };
  using Node = AssignmentTree::Node;
  using NodeId = AssignmentTree::NodeId;
  struct Scope {
    SourceScopeId frame;
    const AssignmentTree* tree = nullptr;  ///< Of a frame that has variables.
    std::tuple<BlockId, NodeId, size_t> checked;
  };
  /// Whether a binding stands for an assignment. One that has sunk with its value may be a copy.
  enum class News : uint8_t { Unsure, Repeats, Assigns };
  /// A path back from the instruction, which has passed the first `passed` of `passed_`.
  struct Path {
    BlockId block;
    Value next;
    size_t passed = 0;
  };

  void findNews() {
    news_.resize(view_.bindings.size());
    std::map<Bytes, const Binding*> latest;
    for (const BindingId id : view_.bindings.ids()) {
      const Binding& now = view_.bindings[id];
      const Binding* before = std::exchange(latest[{now.variable, now.fragment}], &now);
      const bool repeats = before != nullptr && before->source == now.source &&
                           std::ranges::equal(view_.stepsOf(*before), view_.stepsOf(now));
      const bool hasSunk = now.source.is(BoundValue::Kind::Computed) && now.steps.count == 0 &&
                           function_.locationOf(now.source.value()).isDisplaced;
      news_[id] = repeats ? News::Repeats : now.isAddress || hasSunk ? News::Unsure : News::Assigns;
    }
  }
  News newsOf(BindingId id) const { return id.index < news_.size() ? news_[id] : News::Unsure; }

  void forEachPlaceOf(Value value, auto visit) const {
    Location location = function_.locationOf(value);
    if (location.isDisplaced || function_[value].is(Opcode::Phi)) return;
    while (location.scope) {
      const SourceScopeId frame = scopes_[location.scope].frame;
      const AssignmentTree* tree = scopes_[frame].tree;
      if (const Place* place = tree != nullptr ? tree->find(location) : nullptr)
        visit(frame, *place);
      location = view_.scopes[frame].call;
    }
  }

  /// Then what follows in `frame` belongs to a new call, as in an unrolled loop.
  bool isEffectOutside(Value value, SourceScopeId frame) const {
    if (frame == kRootScope || !function_[value].hasEffect() ||
        value == function_.blocks[function_[value].block].last)
      return false;
    const Location location = function_.locationOf(value);
    if (location.isDisplaced || !location.scope) return false;
    SourceScopeId scope = location.scope;
    while (scope > frame) scope = view_.scopes[scope].parent;
    return scope != frame;
  }

  /// Follows each path back to the previous instruction whose place in `frame` is exact.
  void searchBack(Value value, SourceScopeId frame, const Place& place) {
    // The first instruction of an inlined call has none before it.
    constexpr size_t kSteps = 256, kStepsForEachEdge = 8;
    const BlockId home = function_[value].block;
    size_t steps = kSteps + kStepsForEachEdge * graph_.predecessors(home).size();
    ++search_;
    bool isFirst = false;
    const auto pass = [&](BindingId id) { passed_.push_back(id); };
    for (paths_ = {{home, function_[value].previous}}; !paths_.empty() && steps != 0;) {
      auto [block, next, passed] = paths_.back();
      paths_.pop_back();
      passed_.resize(passed);
      const bool isStraight = next == function_[value].previous && block == home && !place.isVague;
      const Place* earlier = nullptr;
      bool hasReturned = false;
      for (; next && earlier == nullptr && !hasReturned && --steps != 0;
           next = function_[next].previous) {
        forEachIn(view_, view_.after(next), pass);
        forEachPlaceOf(next, [&](SourceScopeId own, const Place& each) {
          if (own == frame && !each.isVague) earlier = &each;
        });
        hasReturned = isEffectOutside(next, frame);
      }
      if (hasReturned) {
        findUnbound(AssignmentTree::kRoot, place.latest, frame);
        if (isStraight) findMisplaced(AssignmentTree::kRoot, place.latest, frame, value);
        continue;
      }
      if (earlier != nullptr) {
        findUnbound(earlier->latest, place.latest, frame);
        if (isStraight) findMisplaced(earlier->latest, place.latest, frame, value);
        if (!place.isVague && graph_.rank(block) < graph_.rank(home) &&
            scopes_[frame].tree->dominates(place.latest, earlier->latest))
          findFoldedPhis(home, frame);
        continue;
      }
      if ((steps == 0 || block == kEntryBlock) && !std::exchange(isFirst, true)) {
        findUnbound({}, place.latest, frame);
        if (isStraight && frame == kRootScope)
          findMisplaced(AssignmentTree::kRoot, place.latest, frame, value);
      }
      forEachIn(view_, view_.atStartOf(block), pass);
      for (const BlockId from : graph_.predecessors(block)) {
        if (std::exchange(searchOf_[from], search_) != search_)
          paths_.push_back({from, function_.blocks[from].last, passed_.size()});
      }
    }
    for (const Bytes bytes : std::exchange(lost_, {})) forgetBefore(value, bytes);
  }

  /// Visits each node from `from` to `to` with each variable that it stands for.
  void forEachChange(NodeId from, NodeId to, SourceScopeId frame, auto visit) const {
    scopes_[frame].tree->forEachBetween(from, to, [&](const Node& node) {
      for (auto [each, end] = variables_.equal_range({frame, node.variable}); each != end; ++each)
        visit(each->second, node);
    });
  }

  /// Finds the changes for which the path has no binding. With no `from`, the path is only the end
  /// of one, and what it lacks proves nothing.
  void findUnbound(NodeId from, NodeId to, SourceScopeId frame) {
    std::set<Bytes> seen;
    forEachChange(
        from ? from : AssignmentTree::kRoot, to, frame,
        [&](SourceVariableId variable, const Node& node) {
          const Bytes bytes{variable, node.fragment};
          if (seen.insert(bytes).second && (node.kind == AssignmentTree::Kind::Unrecorded ||
                                            (from && !hasPassedBinding(variable, node))))
            lost_.insert(bytes);
        });
  }

  /// Counts each variable's bindings against its changes, in the straight code before `value`. One
  /// too many belongs to a change that is still to come, or else to the last that had too few.
  void findMisplaced(NodeId from, NodeId to, SourceScopeId frame, Value value) {
    const AssignmentTree& tree = *scopes_[frame].tree;
    if (passed_.empty() || !tree.dominates(from, to)) return;
    std::map<Bytes, int> surplus;
    for (const BindingId id : passed_) {
      const Binding& binding = view_.bindings[id];
      if (newsOf(id) == News::Assigns && isCounted(binding, frame))
        ++surplus[{binding.variable, binding.fragment}];
    }
    forEachChange(from, to, frame, [&](SourceVariableId variable, const Node& node) {
      for (auto each = surplus.lower_bound({variable});
           each != surplus.end() && each->first.variable == variable; ++each)
        each->second -= node.fragment.overlaps(each->first.fragment);
    });
    for (const auto& [bytes, count] : surplus) {
      const Value lacking = std::exchange(lacking_[bytes], count < 0 ? value : Value());
      if (count <= 0) continue;
      lost_.insert(bytes);
      if (lacking) forgetBefore(lacking, bytes);
    }
  }

  /// The path has come to `join` past no merge, so it was already in a statement that follows the
  /// join. LLVM has then folded that statement into the phis, unless a loop's, and left their
  /// bindings.
  void findFoldedPhis(BlockId join, SourceScopeId frame) {
    const auto closesLoop = [&](BlockId from) { return graph_.rank(from) >= graph_.rank(join); };
    if (std::ranges::any_of(graph_.predecessors(join), closesLoop)) return;
    for (const BindingId id : passed_) {
      const Binding& binding = view_.bindings[id];
      if (!binding.source.is(BoundValue::Kind::Computed) || !isCounted(binding, frame)) continue;
      const Value value = function_.resolve(binding.source.value());
      if (function_[value].is(Opcode::Phi) && function_[value].block == join) folded_.insert(value);
    }
  }

  /// Whether the tree of `frame` has each change of the binding's variable.
  bool isCounted(const Binding& binding, SourceScopeId frame) const {
    return binding.variable && scopes_[view_.variables[binding.variable].scope].frame == frame &&
           scopes_[frame].tree->isComplete(keys_[binding.variable]);
  }

  void forgetBefore(Value value, Bytes bytes) {
    bind(function_, {.variable = bytes.variable, .fragment = bytes.fragment},
         function_[value].block, function_[value].previous);
  }

  bool hasPassedBinding(SourceVariableId variable, const Node& node) const {
    return std::ranges::any_of(passed_, [&](BindingId id) {
      const Binding& binding = view_.bindings[id];
      const bool isEnough = node.kind != AssignmentTree::Kind::Store || newsOf(id) != News::Repeats;
      return binding.variable == variable && binding.fragment.overlaps(node.fragment) && isEnough;
    });
  }

  Function& function_;
  const SourceView& view_;
  const FlowGraph& graph_;
  IdVector<SourceScopeId, Scope> scopes_;
  std::multimap<std::pair<SourceScopeId, VariableKey>, SourceVariableId> variables_;
  IdVector<SourceVariableId, VariableKey> keys_;  ///< Of those that have bindings.
  IdVector<BindingId, News> news_;
  IdVector<BlockId, uint32_t> searchOf_;  ///< The latest that has entered it.
  uint32_t search_ = 0;
  Vector<Path> paths_;
  Vector<BindingId> passed_;
  std::set<Bytes> lost_;
  std::set<Value> folded_;
  std::map<Bytes, Value> lacking_;  ///< Before which the latest bindings were too few.
};

}  // namespace

void forgetLostAssignments(Function& function, const FlowGraph& graph, UnoptimizedCopy& copy) {
  LossFinder(function, graph, copy).run();
}

}  // namespace tenon
