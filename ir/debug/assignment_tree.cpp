#include "tenon/ir/debug/assignment_tree.h"

#include <map>

#include "tenon/ir/analysis/frontiers.h"

namespace tenon {
namespace {

/// A run of bytes that some store writes, in a local that is a variable's home; or all of them, if
/// the store has an index.
struct Part {
  LocalId local;
  Fragment fragment;
  Vector<BlockId> writers;
  Vector<BlockId> readers;  ///< Those that load some of it before they store it.
};
using PartId = Id<Part>;

class PartSurvey {
 public:
  PartSurvey(const Function& function, const FlowGraph& graph)
      : variables(function.locals.size()),
        writtenBy(function.instructions.size()),
        escapes(function.locals.size()),
        function_(function),
        indexed_(function.instructions.size()),
        partsOf_(function.locals.size()) {
    for (const Binding& home : function.view.homes) {
      if (!home.source.is(BoundValue::Kind::Local) || home.steps.count != 0) continue;
      variables[home.source.local()] = keyOfVariable(function.module->descriptions,
                                                     function.view.variables[home.variable].entry);
    }
    for (const BlockId block : graph.order()) {
      for (const Value value : function.instructionsOf(block)) findPart(value);
    }
    for (const BlockId block : graph.order()) {
      for (const Value value : function.instructionsOf(block)) noteAccess(value, block);
    }
  }

  bool overlapsAnother(const Part& part) const {
    const auto& all = partsOf_[part.local];
    const auto own = all.find({part.fragment.offset, part.fragment.bytes});
    const auto overlaps = [&](auto other) {
      return parts[other->second].fragment.overlaps(part.fragment);
    };
    return (own != all.begin() && overlaps(std::prev(own))) ||
           (std::next(own) != all.end() && overlaps(std::next(own)));
  }

  IdVector<PartId, Part> parts;
  IdVector<LocalId, VariableKey> variables;  ///< 0 for none.
  IdVector<Value, PartId> writtenBy;
  IdVector<LocalId, Flag> escapes;

 private:
  /// The local that `address` points into, if any.
  LocalId localAt(Value address) const {
    return function_[address].is(Opcode::LocalAddress) ? function_[address].local()
                                                       : indexed_[address];
  }

  /// The local that a Load or a Store names, if it is a variable's, and the bytes.
  std::pair<LocalId, Fragment> accessOf(const Instruction& access) const {
    const Instruction& address = function_[access.operands[0]];
    const LocalId local = localAt(access.operands[0]);
    if (!local || variables[local] == 0) return {};
    if (!address.is(Opcode::LocalAddress)) return {local, {}};
    const Type type = access.is(Opcode::Load) ? access.type : function_.typeOf(access.operands[1]);
    return {local, {uint32_t(address.immediate) + access.immediate, type.bytes()}};
  }

  void findPart(Value value) {
    const Instruction& each = function_[value];
    if (each.is(Opcode::LifetimeMarker)) return;
    const bool isAccess = each.is(Opcode::Load) || each.is(Opcode::Store);
    for (const Value operand : function_.operands(value).subspan(isAccess)) {
      const LocalId local = localAt(operand);
      if (local && each.is(Opcode::Add)) indexed_[value] = local;
      if (local && !each.is(Opcode::Add)) escapes[local] = true;
    }
    if (!each.is(Opcode::Store)) return;
    if (const auto [local, fragment] = accessOf(each); local) {
      PartId& part = partsOf_[local][{fragment.offset, fragment.bytes}];
      writtenBy[value] = part = part ? part : parts.add({local, fragment});
    }
  }

  void noteAccess(Value value, BlockId block) {
    const auto endsWithBlock = [&](const Vector<BlockId>& list) {
      return !list.empty() && list.back() == block;
    };
    if (const PartId part = writtenBy[value])
      return parts[part].writers.pushIf(!endsWithBlock(parts[part].writers), block);
    if (!function_[value].is(Opcode::Load)) return;
    const auto [local, fragment] = accessOf(function_[value]);
    if (!local || escapes[local]) return;
    // No store is wider than the widest vector.
    constexpr uint32_t kWidest = 64;
    const auto& all = partsOf_[local];
    for (auto each = all.lower_bound({fragment.offset - std::min(fragment.offset, kWidest), 0});
         each != all.end() &&
         (fragment.bytes == 0 || each->first.first < fragment.offset + fragment.bytes);
         ++each) {
      Part& part = parts[each->second];
      part.readers.pushIf(part.fragment.overlaps(fragment) && !endsWithBlock(part.writers), block);
    }
  }

  const Function& function_;
  IdVector<Value, LocalId> indexed_;
  IdVector<LocalId, std::map<std::pair<uint32_t, uint32_t>, PartId>> partsOf_;
};

using Change = AssignmentTree::Kind;
using Merges = IdVector<BlockId, Vector<std::pair<PartId, Change>>>;

Merges findMerges(const PartSurvey& survey, const FlowGraph& graph, const Dominators& dominators) {
  /// The latest part for which each thing is true of a block.
  struct Marks {
    PartId writes;
    PartId isLiveIn;
    PartId merges;
  };
  const BlockLists<BlockId> frontiers = findFrontiers(graph, dominators);
  IdVector<BlockId, Marks> marks(graph.blockCount());
  Merges merges(graph.blockCount());
  Vector<BlockId> pending;
  const auto takePending = [&] {
    const BlockId block = pending.back();
    pending.pop_back();
    return block;
  };
  for (const PartId id : survey.parts.ids()) {
    const Part& part = survey.parts[id];
    // With one writer, any other path brings no value at all.
    if ((part.writers.size() < 2 && !survey.overlapsAnother(part)) || survey.escapes[part.local])
      continue;
    const auto markLive = [&](BlockId block) {
      pending.pushIf(std::exchange(marks[block].isLiveIn, id) != id, block);
    };
    for (const BlockId block : part.writers) marks[block].writes = id;
    for (const BlockId block : part.readers) markLive(block);
    while (!pending.empty()) {
      for (const BlockId from : graph.predecessors(takePending())) {
        if (marks[from].writes != id) markLive(from);
      }
    }
    for (pending = part.writers; !pending.empty();) {
      frontiers.forEach(takePending(), [&](BlockId join) {
        if (std::exchange(marks[join].merges, id) == id) return;
        merges[join].push_back(
            {id, marks[join].isLiveIn == id ? Change::Merge : Change::Unrecorded});
        pending.push_back(join);
      });
    }
  }
  return merges;
}

}  // namespace

VariableKey keyOfVariable(const Descriptions& descriptions, DebugId entry) {
  const DebugAttribute* line = descriptions.find(entry, dwarf::Attribute::Line);
  return std::hash<std::string_view>()(descriptions.nameOf(entry)) +
         (line != nullptr ? line->value : 0);
}

int constantShiftOf(const Function& function, Value value) {
  const Instruction& shift = function[value];
  if (!shift.is(Opcode::Shl) && !shift.is(Opcode::LShr) && !shift.is(Opcode::AShr)) return 0;
  const Instruction& amount = function[shift.operands[1]];
  if (!amount.is(Opcode::Constant)) return 0;
  return uint8_t(amount.bits()) * (shift.is(Opcode::Shl) ? 1 : -1);
}

AssignmentTree::AssignmentTree(const Function& unoptimized) {
  const FlowGraph graph(unoptimized);
  const Dominators dominators(graph);
  const PartSurvey survey(unoptimized, graph);
  const Merges merges = findMerges(survey, graph, dominators);
  for (const LocalId local : survey.escapes.ids()) {
    if (survey.escapes[local]) escaping_.insert(survey.variables[local]);
  }
  nodes_.add();
  IdVector<BlockId, NodeId> atEnds(graph.blockCount());
  for (const BlockId block : graph.order()) {
    NodeId latest = block == kEntryBlock ? kRoot : atEnds[dominators.parent(block)];
    const auto pass = [&](PartId id, Kind kind) {
      const Part& part = survey.parts[id];
      latest = add(latest, {survey.variables[part.local], part.fragment,
                            part.fragment.bytes == 0 ? Kind::Unrecorded : kind});
    };
    for (const auto& [part, kind] : merges[block]) pass(part, kind);
    for (const Value value : unoptimized.instructionsOf(block)) {
      if (const Location location = unoptimized.locationOf(value); !location.isDisplaced) {
        Place& place = places_.try_emplace(keyOf(location), Place{latest}).first->second;
        place.isVague |= place.latest != latest;
        place.latest = commonAncestor(place.latest, latest);
        if (const int shift = constantShiftOf(unoptimized, value)) place.shift = shift;
      }
      if (const PartId part = survey.writtenBy[value]) pass(part, Kind::Store);
    }
    atEnds[block] = latest;
  }
}

AssignmentTree::NodeId AssignmentTree::commonAncestor(NodeId first, NodeId second) const {
  while (first != second) {
    NodeId& deeper = nodes_[first].depth > nodes_[second].depth ? first : second;
    deeper = nodes_[deeper].parent;
  }
  return first;
}

AssignmentTree::NodeId AssignmentTree::add(NodeId parent, Node node) {
  node.parent = parent;
  node.depth = nodes_[parent].depth + 1;
  return nodes_.add(node);
}

}  // namespace tenon
