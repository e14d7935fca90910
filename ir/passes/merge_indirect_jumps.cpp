// Sends every IndirectJump through one dispatch block.
//
// The dispatch block leads from each jump to the targets of all the others, so a definition may no
// longer dominate its uses. Such values, the address and the inputs of the targets' phis travel
// through new locals, from which promoteLocals() builds SSA form again.
#include "tenon/ir/builder.h"
#include "tenon/ir/edit.h"
#include "tenon/ir/passes/passes.h"

namespace tenon {
namespace {

class JumpMerger {
 public:
  explicit JumpMerger(Function& function) : function_(function), builder_(function) {}

  void merge(std::span<const BlockId> sources) {
    const BlockId dispatch = builder_.addBlock();
    const Value address = newLocal(function_.pointerType());
    IdVector<BlockId, Flag> isTarget(function_.blocks.size());
    std::vector<Edge> edges;
    for (const BlockId source : sources) {
      for (const Edge& edge : function_.edges(source)) {
        if (!isTarget[edge.target]) edges.push_back(edge);
        isTarget[edge.target] = true;
      }
    }
    for (const Edge& edge : edges) {
      forEachPhi(function_, edge.target, [&](Value phi) { reroute(phi, dispatch); });
    }
    for (const BlockId source : sources) {
      const Value jump = function_.blocks[source].last;
      builder_.insertBefore(jump);
      builder_.store(address, 0, function_[jump].operands[0], {});
      builder_.jump(dispatch);
      function_.remove(jump);
    }
    builder_.appendTo(dispatch);
    builder_.multiway(Opcode::IndirectJump, builder_.load(function_.pointerType(), address, 0, {}),
                      edges);
    restoreDominance();
    promoteLocals(function_);
  }

 private:
  Value newLocal(Type type) { return builder_.local(type.bytes(), 1); }

  void reroute(Value phi, BlockId dispatch) {
    const Value local = newLocal(function_.typeOf(phi));
    builder_.appendTo(dispatch);
    std::vector<Value> values{builder_.load(function_.typeOf(phi), local, 0, {})};
    std::vector<BlockId> sources{dispatch};
    for (size_t i = 0; i < function_.operands(phi).size(); ++i) {
      const BlockId source = function_.phiBlocks(phi)[i];
      const Value input = function_.operands(phi)[i];
      const Value terminator = function_.blocks[source].last;
      if (function_[terminator].is(Opcode::IndirectJump)) {
        builder_.insertBefore(terminator);
        builder_.store(local, 0, input, {});
      } else {
        values.push_back(input);
        sources.push_back(source);
      }
    }
    function_.setPhiInputs(phi, values, sources);
  }

  /// A local that holds `value` from its definition on.
  Value localHolding(Value value) {
    if (holders_[value]) return holders_[value];
    holders_[value] = newLocal(function_.typeOf(value));
    builder_.insertBefore(function_[value].is(Opcode::Phi)
                              ? firstOrdinary(function_, function_[value].block)
                              : placeAfter(function_, value));
    builder_.store(holders_[value], 0, value, {});
    return holders_[value];
  }

  void restoreDominance() {
    const FlowGraph graph(function_);
    const Dominators dominators(graph);
    const auto reaches = [&](Value value, BlockId user) {
      const BlockId home = function_[value].block;
      // What lies in a block that placeAfter() has added is right as it is.
      if (!home || home == user || std::max(home, user).index >= graph.blockCount()) return true;
      // An invoked call's block may dominate a use by way of the pad, where it has no result.
      return dominators.dominates(home, user) && !function_.isInvoked(value);
    };
    holders_.resize(function_.instructions.size());
    for (const Value user : function_.instructions.ids()) {
      if (!function_[user].block) continue;
      const bool isPhi = function_[user].is(Opcode::Phi);
      for (size_t i = 0; i < function_.operands(user).size(); ++i) {
        const Value operand = function_.operands(user)[i];
        const Value use = isPhi ? function_.blocks[function_.phiBlocks(user)[i]].last : user;
        if (reaches(operand, function_[use].block)) continue;
        const Value local = localHolding(operand);
        builder_.insertBefore(use);
        const Value loaded = builder_.load(function_.typeOf(operand), local, 0, {});
        function_.operands(user)[i] = loaded;
      }
    }
  }

  Function& function_;
  Builder builder_;
  IdVector<Value, Value> holders_;
};

std::vector<BlockId> findIndirectJumps(const Function& function) {
  std::vector<BlockId> sources;
  for (const BlockId block : function.blocks.ids()) {
    const Value last = function.blocks[block].last;
    if (last && function[last].is(Opcode::IndirectJump)) sources.push_back(block);
  }
  return sources;
}

}  // namespace

void mergeIndirectJumps(Function& function) {
  if (function.labels.empty() || findIndirectJumps(function).size() < 2) return;
  removeUnreachableBlocks(function, FlowGraph(function));
  const std::vector<BlockId> sources = findIndirectJumps(function);
  if (sources.size() >= 2) JumpMerger(function).merge(sources);
}

}  // namespace tenon
