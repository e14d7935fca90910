// Strength reduction (Allen, Cocke and Kennedy 1981) of innermost loops.
//
// The uses of values that are linear in an induction variable fall into groups, within which they
// differ by constants. Each group gets whichever of these runs the fewest instructions a trip:
//
// - it is indexed: its accesses add an invariant base and a scaled variable for free;
// - it gets a variable of its own, which one addition steps;
// - it stays as it is.
//
// A variable that then only indexes and counts is shifted to end at zero, which saves the
// comparison.
#include <algorithm>
#include <utility>

#include "tenon/ir/analysis/induction.h"
#include "tenon/ir/builder.h"
#include "tenon/ir/cost_model.h"
#include "tenon/ir/fold.h"
#include "tenon/ir/passes/cost.h"
#include "tenon/ir/passes/counted_editor.h"
#include "tenon/ir/passes/passes.h"

namespace tenon {
namespace {

using enum Opcode;

constexpr size_t kMaxGroups = 24;
/// Each base that is moved by a bound known only at run time costs an instruction before the loop.
constexpr size_t kMaxBasesToShift = 3;
constexpr unsigned kOffsetBits = 12;

/// A linear value of the loop.
struct Node {
  Value value;
  Linear linear;
  float cost = 0;  ///< Of computing it from the variable.
  uint32_t usesInLoop = 0;
  bool isCharged = false;  ///< Its cost is in that of a group.
};

struct Use {
  Value user;
  uint32_t operand;
  uint32_t group;
  uint64_t offset;  ///< Of the linear value, plus that of an access.
  bool isAddress;
};

enum class Plan : uint8_t { Keep, Index, IndexByStride, OwnVariable };

struct Group {
  Linear linear;           ///< With the offset of its first use.
  uint64_t indexedOffset;  ///< That offset, once an index has accounted for its own steps.
  float cost = 0;
  bool foldsScaled = true;  ///< Every use can add the scaled variable for free.
  bool foldsPlain = true;   ///< Every use can add an index that needs no scaling.
  Plan plan = Plan::Keep;
  Value base;
  Induction index;  ///< What is added to the base; without a base, the whole value.
};

struct SteppedVariable : Induction {
  Value exitTest;         ///< Compares the increment with an invariant, for equality.
  bool isNeeded = false;  ///< Something besides the groups and the exit test uses it.
};

class Reducer {
 public:
  Reducer(Function& function, const ControlFlow& flow, const Capabilities& target,
          const UseCounts& uses)
      : function_(function), flow_(flow), target_(target), useCounts_(uses), builder_(function) {}

  void reduce(LoopId loop) {
    loop_ = loop;
    preheader_ = preheaderOf(flow_, loop);
    if (!preheader_) return;
    variables_.clear();
    for (const Induction& found : findInductions(function_, flow_, loop)) {
      variables_.push_back({found});
      allVariables_.push_back(found);
    }
    if (variables_.empty()) return;
    collect();
    choosePlans();
    for (uint32_t variable = 0; variable < variables_.size(); ++variable) prepare(variable);
    for (const Use& use : uses_) rewrite(use);
  }

  /// Brings the counts up to date, and removes what the changes have left dead.
  void finish(UseCounts& uses) {
    if (lost_.empty()) return;
    CountedEditor editor(function_, uses);
    editor.recount(gained_, lost_);
    for (const Induction& variable : allVariables_)
      editor.eraseIfIdle(variable.phi, variable.increment);
  }

 private:
  // Finding the linear values and their uses.

  bool isOutside(Value value) const { return isInvariant(function_, flow_, loop_, value); }
  Node* nodeOf(Value value) {
    if (value.index >= nodeNumbers_.size()) return nullptr;
    const uint32_t number = nodeNumbers_[value];
    return number < nodes_.size() && nodes_[number].value == value ? &nodes_[number] : nullptr;
  }
  void addNode(const Node& node) {
    nodeNumbers_[node.value] = static_cast<uint32_t>(nodes_.size());
    nodes_.push_back(node);
  }

  void collect() {
    nodeNumbers_.resize(useCounts_.size());
    nodes_.clear();
    uses_.clear();
    groups_.clear();
    hasCalls_ = false;
    exitCount_ = 0;
    for (uint32_t i = 0; i < variables_.size(); ++i) addNode({variables_[i].phi, {.variable = i}});
    for (const BlockId block : flow_.loops.blocksOf(loop_)) {
      for (const Value value : function_.instructionsOf(block)) {
        hasCalls_ |= isFrequentCall(function_[value], flow_, loop_);
        if (!function_[value].is(Phi) && !deriveNode(value)) noteUses(value);
      }
      for (const BlockId to : flow_.graph.successors(block)) {
        exitCount_ += flow_.loops.contains(loop_, to) ? 0 : 1;
      }
    }
    for (const SteppedVariable& variable : variables_) {
      const auto inputs = function_.operands(variable.phi);
      if (Node* node = nodeOf(variable.increment)) {
        node->usesInLoop += std::count(inputs.begin(), inputs.end(), variable.increment);
      }
    }
    // What is left are other phis, and uses after the loop.
    for (const Node& node : nodes_) {
      if (node.usesInLoop != useCounts_[node.value])
        variables_[node.linear.variable].isNeeded = true;
    }
  }

  bool deriveNode(Value value) {
    const Instruction& instruction = function_[value];
    if (!instruction.has(trait::kPure) || infoOf(instruction.opcode).operandCount != 2)
      return false;
    const size_t side = nodeOf(instruction.operands[0]) ? 0 : 1;
    Node* source = nodeOf(instruction.operands[side]);
    const Value other = instruction.operands[1 - side];
    if (!source || !isOutside(other)) return false;
    const SteppedVariable& variable = variables_[source->linear.variable];
    const auto linear = combine(function_, instruction, variable, source->linear, other);
    if (!linear) return false;
    ++source->usesInLoop;
    const float own = value == variable.increment ? 0 : costOf(instruction, source->value);
    addNode({value, *linear, source->cost + own});
    return true;
  }

  float costOf(const Instruction& instruction, Value source) const {
    if (instruction.is(Mul)) return cost::kMultiplyCost;
    const bool absorbsShift = instruction.is(Add) && function_[source].is(Shl) &&
                              foldsIndex(target_, scaleOf(source), scaleOf(source), false);
    return absorbsShift ? 0 : 1;
  }
  /// What `value` multiplies its operand by, if it is a Shl, and 1 otherwise.
  uint64_t scaleOf(Value value) const {
    return function_[value].is(Shl) ? 1ULL << function_[function_[value].operands[1]].bits() : 1;
  }

  void noteUses(Value user) {
    const auto operands = function_.operands(user);
    for (uint32_t i = 0; i < operands.size(); ++i) {
      Node* node = nodeOf(operands[i]);
      if (!node) continue;
      ++node->usesInLoop;
      SteppedVariable& variable = variables_[node->linear.variable];
      const bool isAddress = i == 0 && hasFlexibleAddress(function_[user]);
      if (!variable.exitTest && isExitTest(user, variable)) {
        variable.exitTest = user;
      } else if (!(node->linear.isScaled() || (isAddress && node->linear.hasTerms())) ||
                 !joinGroup(user, i, *node, isAddress)) {
        variable.isNeeded = true;
      }
    }
  }

  bool isExitTest(Value value, const SteppedVariable& variable) const {
    const Instruction& test = function_[value];
    if (!test.is(Compare) || !isEquality(test.condition())) return false;
    const Instruction& ending = function_[function_.blocks[test.block].last];
    return ending.is(Branch) && ending.operands[0] == value &&
           (test.operands[0] == variable.increment || test.operands[1] == variable.increment) &&
           isOutside(boundOf(value, variable)) && function_[variable.step].is(Constant);
  }
  Value boundOf(Value test, const SteppedVariable& variable) const {
    return function_[test].operands[function_[test].operands[0] == variable.increment ? 1 : 0];
  }

  /// Whether the use should take the variable's next value, because the old one is gone by then.
  bool comesAfterStep(const Use& use, const Induction& variable) const {
    const BlockId stepping = function_[variable.increment].block;
    const BlockId block = function_[use.user].block;
    return function_[variable.step].is(Constant) && stepping != block &&
           flow_.dominators.dominates(stepping, block);
  }
  uint64_t offsetFromIndex(const Use& use, const Linear& linear) const {
    const SteppedVariable& variable = variables_[linear.variable];
    if (linear.factor || !comesAfterStep(use, variable)) return use.offset;
    return use.offset - function_[variable.step].bits() * linear.scale;
  }

  bool joinGroup(Value user, uint32_t operand, Node& node, bool isAddress) {
    const Instruction& instruction = function_[user];
    const unsigned bits = function_.typeOf(node.value).bits();
    Use use{user, operand, 0, node.linear.offset + (isAddress ? instruction.immediate : 0),
            isAddress};
    const auto accepts = [&](const Group& group) {
      return group.linear.isParallelTo(node.linear) &&
             fitsSigned(signExtend(use.offset - group.linear.offset, bits), kOffsetBits);
    };
    use.group = std::find_if(groups_.begin(), groups_.end(), accepts) - groups_.begin();
    if (use.group == kMaxGroups) return false;
    if (use.group == groups_.size()) {
      groups_.push_back({node.linear, offsetFromIndex(use, node.linear)});
      groups_.back().linear.offset = use.offset;
    }
    Group& group = groups_[use.group];
    const unsigned bytes = isAddress ? bytesAccessed(function_, instruction) : 0;
    const bool hasOffset = offsetFromIndex(use, node.linear) != group.indexedOffset;
    const bool isIndexable = isAddress && node.linear.hasTerms();
    group.foldsPlain &= isIndexable && foldsIndex(target_, 1, bytes, hasOffset);
    group.foldsScaled &= isIndexable && !node.linear.factor &&
                         foldsIndex(target_, node.linear.scale, bytes, hasOffset);
    if (!std::exchange(node.isCharged, true)) {
      const float saved = isAddress && foldsLastSum(node.value, instruction) ? 1 : 0;
      group.cost += std::max(node.cost - saved, 0.0F) *
                    shareOfTrips(flow_, loop_, function_[node.value].block);
    }
    uses_.push_back(use);
    return true;
  }

  /// Whether `access` already does the addition that gives its `address`.
  bool foldsLastSum(Value address, const Instruction& access) {
    const Instruction& sum = function_[address];
    if (!sum.is(Add)) return false;
    const uint64_t scale = scaleOf(sum.operands[nodeOf(sum.operands[0]) ? 0 : 1]);
    const auto folds = [&](uint64_t by) {
      return foldsIndex(target_, by, bytesAccessed(function_, access), access.immediate != 0);
    };
    return folds(scale) || (!foldsIndex(target_, scale, scale, false) && folds(1));
  }

  // Choosing.

  void choosePlans() {
    size_t added = 0;
    for (Group& group : groups_) {
      if (!group.foldsScaled) continue;
      if (group.cost > cost::kLeastLoopGain || !needsSetUp(group)) group.plan = Plan::Index;
    }
    for (Group& group : groups_) {
      if (group.plan != Plan::Keep || group.foldsScaled || added == cost::kMaxNewVariables)
        continue;
      const auto sharesStride = [&](const Group& other) {
        return other.plan == Plan::Keep && other.foldsPlain && !other.foldsScaled &&
               other.linear.hasStrideOf(group.linear);
      };
      const bool isShared =
          group.foldsPlain && std::count_if(groups_.begin(), groups_.end(), sharesStride) > 1;
      if (group.cost - cost::kStepCost <
          leastGain(group) - (isShared ? cost::kLeastGainAmongCalls : 0))
        continue;
      ++added;
      for (Group& other : groups_) {
        if (isShared && sharesStride(other)) other.plan = Plan::IndexByStride;
      }
      if (!isShared) group.plan = Plan::OwnVariable;
    }
  }

  static bool needsSetUp(const Group& group) {
    return group.linear.terms[1].invariant || group.linear.terms[0].coefficient != 1;
  }

  /// Breaking even is enough if the variable is then free to end at zero.
  float leastGain(const Group& group) const {
    const SteppedVariable& variable = variables_[group.linear.variable];
    if (!variable.isNeeded) return -cost::kLeastLoopGain;
    return hasCalls_ ? cost::kLeastGainAmongCalls : cost::kLeastLoopGain;
  }

  // Rewriting.

  Builder& inPreheader() {
    builder_.insertBefore(function_.blocks[preheader_].last);
    return builder_;
  }
  Value times(Value value, uint64_t by) {
    return builder_.binary(Mul, value, static_cast<int64_t>(by));
  }
  /// `value * scale * factor`, computed before the loop.
  Value scaled(Value value, const Linear& linear) {
    if (linear.factor) value = inPreheader().binary(Mul, linear.factor, value);
    return inPreheader().binary(Mul, value, static_cast<int64_t>(linear.scale));
  }
  /// What `linear` is when its variable is `value` or else zero, with `offset` in place of its own.
  Value evaluate(const Linear& linear, Value value, uint64_t offset) {
    Value sum = scaled(value ? value : function_.constant(function_.pointerType(), 0), linear);
    for (const Linear::Term& term : linear.terms) {
      if (!term.invariant) continue;
      const Value product =
          term.hasFactor ? builder_.binary(Mul, term.invariant, linear.factor) : term.invariant;
      sum = builder_.binary(Add, times(product, term.coefficient), sum);
    }
    return builder_.binary(Add, sum, static_cast<int64_t>(offset));
  }

  /// A new variable that is stepped where `model` is.
  Induction addVariable(const Induction& model, Value start, Value step) {
    builder_.insertBefore(model.phi);
    const Value phi = builder_.phi(function_.typeOf(start));
    builder_.insertBefore(model.increment);
    const Value increment = builder_.emitUnfolded({Add, 0, function_.typeOf(start), {phi, step}});
    const auto sources = flow_.graph.predecessors(flow_.loops[loop_].header);
    Vector<Value> inputs;
    inputs.reserve(sources.size());
    for (const BlockId source : sources) inputs.push_back(source == preheader_ ? start : increment);
    function_.setPhiInputs(phi, inputs, sources);
    return allVariables_.emplace_back(Induction{phi, start, step, increment});
  }

  /// Makes the bases and new variables that the groups of one variable need.
  void prepare(uint32_t number) {
    const SteppedVariable& variable = variables_[number];
    Induction index = variable;
    Value origin;  // What the variable is when the index is zero, if not zero.
    if (const std::optional<size_t> indexed = basesToEndAtZero(number)) {
      origin = boundOf(variable.exitTest, variable);
      index = endAtZero(variable, origin, *indexed == 0);
    }
    for (Group& group : groups_) {
      const Linear& linear = group.linear;
      if (linear.variable != number || group.plan == Plan::Keep) continue;
      const uint64_t offsetInBase = target_.hasIndexWithOffset ? 0 : group.indexedOffset;
      if (group.plan == Plan::OwnVariable) {
        const Value start = evaluate(linear, variable.start, linear.offset);
        group.index = addVariable(variable, start, scaled(variable.step, linear));
      } else if (group.plan == Plan::Index) {
        group.base = evaluate(linear, origin, offsetInBase);
        group.index = index;
      } else {
        group.base = evaluate(linear, {}, offsetInBase);
        group.index = strideVariable(group);
      }
    }
  }

  Induction strideVariable(const Group& group) {
    for (const Group& other : groups_) {
      if (other.plan == Plan::IndexByStride && other.index.phi &&
          other.linear.hasStrideOf(group.linear)) {
        return other.index;
      }
    }
    const SteppedVariable& variable = variables_[group.linear.variable];
    const Value start = scaled(variable.start, group.linear);
    return addVariable(variable, start, scaled(variable.step, group.linear));
  }

  /// How many groups the variable indexes, if it should be shifted to end at zero.
  std::optional<size_t> basesToEndAtZero(uint32_t number) const {
    const SteppedVariable& variable = variables_[number];
    if (variable.isNeeded || !variable.exitTest) return {};
    const Instruction& bound = function_[boundOf(variable.exitTest, variable)];
    if (bound.is(Constant) && bound.bits() == 0) return {};
    size_t bases = 0;
    for (const Group& group : groups_) {
      if (group.linear.variable != number) continue;
      if (group.plan == Plan::Keep) return {};
      bases += group.plan == Plan::Index ? 1 : 0;
    }
    // A loop with other exits is often left too early to repay the set-up.
    const bool isFree = bases == 0 || (bound.is(Constant) && target_.hasIndexWithOffset);
    if (!isFree && (bases > kMaxBasesToShift || exitCount_ > 1 || hasCalls_)) return {};
    return bases;
  }

  /// Replaces the exit test with one of `variable - bound`, or of `bound - variable`.
  Induction endAtZero(const SteppedVariable& variable, Value bound, bool isReversed) {
    const Value start = isReversed ? inPreheader().binary(Sub, bound, variable.start)
                                   : inPreheader().binary(Sub, variable.start, bound);
    const Value step = times(variable.step, isReversed ? -1 : 1);
    const Induction counter = addVariable(variable, start, step);
    const Value zero = function_.constant(function_.typeOf(start), 0);
    appendTo(lost_, function_.operands(variable.exitTest));
    function_[variable.exitTest].operands = {counter.increment, zero};
    appendTo(gained_, function_.operands(variable.exitTest));
    return counter;
  }

  void rewrite(const Use& use) {
    const Group& group = groups_[use.group];
    if (group.plan == Plan::Keep) return;
    builder_.insertBefore(use.user);
    Value value = group.index.phi;
    uint64_t offset = use.offset - group.linear.offset;
    if (group.base) {
      const SteppedVariable& variable = variables_[group.linear.variable];
      if (!group.linear.factor && comesAfterStep(use, variable)) value = group.index.increment;
      if (group.plan == Plan::Index) value = times(value, group.linear.scale);
      value = builder_.binary(Add, group.base, value);
      offset = target_.hasIndexWithOffset ? offsetFromIndex(use, group.linear) : 0;
    }
    value = builder_.binary(Add, value, static_cast<int64_t>(offset));
    lost_.push_back(std::exchange(function_.operands(use.user)[use.operand], value));
    if (use.isAddress) {
      function_[use.user].immediate = 0;
      refold(builder_, use.user);
    }
    gained_.push_back(function_.operands(use.user)[use.operand]);
  }

  Function& function_;
  const ControlFlow& flow_;
  const Capabilities& target_;
  const UseCounts& useCounts_;
  Builder builder_;
  /// What the operands that were changed in place name now, and named before.
  Vector<Value> gained_;
  Vector<Value> lost_;
  Vector<Induction> allVariables_;
  IdVector<Value, uint32_t> nodeNumbers_;  ///< Good only if that node names the value.

  // Of the loop being reduced.
  LoopId loop_;
  BlockId preheader_;
  bool hasCalls_ = false;
  unsigned exitCount_ = 0;
  Vector<SteppedVariable> variables_;
  Vector<Node> nodes_;
  Vector<Use> uses_;
  Vector<Group> groups_;
};

}  // namespace

void reduceStrength(Function& function, const ControlFlow& flow, const Capabilities& target,
                    UseCounts& uses) {
  Reducer reducer(function, flow, target, uses);
  for (const LoopId loop : flow.loops.ids())
    if (flow.loops[loop].isInnermost) reducer.reduce(loop);
  reducer.finish(uses);
}

}  // namespace tenon
