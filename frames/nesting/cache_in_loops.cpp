#include "tenon/frames/nesting/cache_in_loops.h"

#include <unordered_map>

#include "tenon/ir/analysis/loops.h"
#include "tenon/ir/builder.h"
#include "tenon/ir/edit.h"

namespace tenon::nesting {
namespace {

/// Whether other code may run, or another thread's stores may become visible.
bool letsOthersIn(const Instruction& instruction) {
  switch (instruction.opcode) {
    using enum Opcode;
    case Load:
    case Store: return !instruction.access().isPlain();
    case Call:
    case Assembly:
    case AtomicUpdate:
    case CompareExchange:
    case Fence:
    case Opaque: return true;
    default: return false;
  }
}

class LoopCaching {
 public:
  LoopCaching(Nest& nest, ScopeId id, const Plan& plan)
      : nest_(nest),
        id_(id),
        plan_(plan),
        body_(nest.scopes[id].body),
        builder_(body_),
        graph_(body_),
        loops_(graph_, Dominators(graph_)) {}

  void run() {
    IdVector<LoopId, Flag> isOpen(loops_.size());
    for (const BlockId block : graph_.order()) {
      if (!loops_.loopOf(block)) continue;
      for (const Value value : body_.instructionsOf(block)) {
        isOpen[loops_.loopOf(block)] |= letsOthersIn(body_[value]) ? 1 : 0;
      }
    }
    for (const LoopId loop : loops_.ids()) {
      if (loops_[loop].parent) isOpen[loops_[loop].parent] |= isOpen[loop];
    }
    for (const LoopId loop : loops_.ids()) {
      const LoopId parent = loops_[loop].parent;
      if (!isOpen[loop] && (!parent || isOpen[parent])) cache(loop);
    }
    body_.resolveAliases();
  }

 private:
  VariableId cacheable(const Instruction& access) const {
    if (!isAccess(access)) return {};
    const VariableId variable = nest_.variableAt(id_, body_[body_.resolve(access.operands[0])]);
    if (!variable || !nest_.variables[variable].isScalar) return {};
    const Home home = plan_.homes[variable];
    return home == Home::Frame || home == Home::Heap || home == Home::Static ? variable
                                                                             : VariableId();
  }

  void cache(LoopId loop) {
    const BlockId header = loops_[loop].header;
    if (landingPadOf(body_, header)) return;
    std::vector<BlockId> entrances;
    for (const BlockId from : graph_.predecessors(header)) {
      if (loops_.contains(loop, from)) continue;
      if (body_[body_.blocks[from].last].is(Opcode::IndirectJump)) return;
      entrances.push_back(from);
    }
    std::vector<Value> accesses;
    std::vector<Instruction> firstLoads;
    std::unordered_map<uint32_t, Value> copies;
    for (const BlockId block : loops_.blocksOf(loop)) {
      for (const Value value : body_.instructionsOf(block)) {
        const VariableId variable = cacheable(body_[value]);
        if (!variable) continue;
        accesses.push_back(value);
        if (body_[value].is(Opcode::Store) || copies.contains(variable.index)) continue;
        firstLoads.push_back(body_[value]);
        copies[variable.index] =
            body_.address(body_.locals.add(localFor(nest_.variables[variable].type, nest_.module)));
      }
    }
    if (firstLoads.empty()) return;
    for (const BlockId from : entrances) {
      const BlockId way = body_.edges(from).size() == 1 ? from : splitEdge(body_, from, header);
      builder_.insertBefore(body_.blocks[way].last);
      for (const Instruction& load : firstLoads) {
        builder_.store(copies[cacheable(load).index], 0, builder_.emitUnfolded(load),
                       load.access());
      }
    }
    for (const Value value : accesses) {
      const auto copy = copies.find(cacheable(body_[value]).index);
      if (copy == copies.end()) continue;
      if (body_[value].is(Opcode::Load)) {
        body_[value].operands[0] = copy->second;
      } else {
        builder_.insertBefore(value);
        builder_.store(copy->second, 0, body_[value].operands[1], body_[value].access());
      }
    }
  }

  Nest& nest_;
  ScopeId id_;
  const Plan& plan_;
  Function& body_;
  Builder builder_;
  FlowGraph graph_;
  Loops loops_;
};

}  // namespace

void cacheInLoops(Nest& nest, ScopeId function, const Plan& plan) {
  if (nest.scopes[function].body.blocks.size() > 1) LoopCaching(nest, function, plan).run();
}

}  // namespace tenon::nesting
