#include "tenon/ir/optimize/duplicator.h"

#include <algorithm>

#include "tenon/ir/analysis/scan.h"
#include "tenon/ir/passes/passes.h"

namespace tenon {
namespace {

using enum Opcode;

}  // namespace

bool canBeDuplicated(const Instruction& instruction) {
  static constexpr OpcodeSet kUnique{Opcode::Parameter, LandingPad, Invoke,
                                     IndirectJump,      Assembly,   StackAllocate};
  // What is constant in each copy is not, once their paths meet again.
  if (instruction.is(Query)) return Question(instruction.detail) != Question::IsConstant;
  return !kUnique.contains(instruction.opcode);
}

void Duplicator::define(Value original, Value copy) {
  copier_.set(original, copy);
  if (!function_.typeOf(original).isVoid())
    definitions_.push_back({original, copy, builder_.block()});
}

void Duplicator::forgetSince(size_t definition) {
  for (const Definition& each : std::span(definitions_).subspan(definition))
    copier_.set(each.original, {});
}

/// Gives the phis what they take from `from`, all at once.
void Duplicator::enter(BlockId block, BlockId from) {
  const size_t first = definitions_.size();
  forEachPhi(function_, block, [&](Value phi) {
    Value input = copier_[phiInput(function_, phi, from)];
    if (function_[input].is(Undefined)) input = function_.constant(function_.typeOf(phi), 0);
    definitions_.push_back({phi, input, builder_.block()});
  });
  for (const Definition& each : std::span(definitions_).subspan(first))
    copier_.set(each.original, each.copy);
}

void Duplicator::copyBody(BlockId block) {
  if (block.index < function_.countedFrequencies.size()) function_.countedFrequencies[block] = 0;
  for (const Value value : function_.instructionsOf(block)) {
    copier_.approach(value);
    if (!function_[value].is(Phi) && !function_[value].has(trait::kTerminator))
      define(value, copier_.copy(value));
  }
}

void Duplicator::noteExit(BlockId block, BlockId target) {
  if (!hasPhis(function_, target)) return;
  exits_.push_back({target, block, block});
  exits_.push_back({target, block, builder_.block()});
}

/// `copyOf` gives none for a target that has no copy.
void Duplicator::copyTerminator(BlockId block, const std::function<BlockId(BlockId)>& copyOf) {
  copier_.copy(function_.blocks[block].last);
  Vector<Edge> edges(function_.edges(block).begin(), function_.edges(block).end());
  for (Edge& edge : edges) {
    const BlockId copy = copyOf(edge.target);
    copy ? static_cast<void>(edge.target = copy) : noteExit(block, edge.target);
  }
  function_.setEdges(builder_.block(), edges);
}

void Duplicator::copyPath(BlockId from, std::span<const BlockId> path, BlockId target) {
  const size_t first = definitions_.size();
  builder_.appendTo(builder_.addBlock());
  redirections_.push_back({from, path.front(), builder_.block()});
  for (const BlockId block : path) {
    enter(block, std::exchange(from, block));
    copyBody(block);
  }
  if (target) {
    builder_.jump(target);
    noteExit(path.back(), target);
  } else {
    copyTerminator(path.back(), [](BlockId) { return BlockId(); });
  }
  forgetSince(first);
}

void Duplicator::peel(BlockId from, std::span<const BlockId> blocks, unsigned count) {
  const size_t first = definitions_.size();
  const size_t firstBlock = function_.blocks.size();
  function_.blocks.resize(firstBlock + count * blocks.size());
  redirections_.push_back({from, blocks.front(), BlockId(firstBlock)});
  for (unsigned trip = 0; trip < count; ++trip) {
    const auto copyInTrip = [&](BlockId block) {
      const size_t place = std::ranges::find(blocks, block) - blocks.begin();
      return place == blocks.size() ? BlockId()
                                    : BlockId(firstBlock + trip * blocks.size() + place);
    };
    const auto copyOfTarget = [&](BlockId target) {
      if (target != blocks.front()) return copyInTrip(target);
      return trip + 1 == count ? BlockId() : BlockId(copyInTrip(target).index + blocks.size());
    };
    for (const BlockId block : blocks) {
      builder_.appendTo(copyInTrip(block));
      if (block == blocks.front()) {
        enter(block, trip == 0 ? from : blocks.back());
      } else {
        forEachPhi(function_, block, [&](Value phi) {
          Vector<Value> inputs(function_.operands(phi).begin(), function_.operands(phi).end());
          Vector<BlockId> sources(function_.phiBlocks(phi).begin(), function_.phiBlocks(phi).end());
          for (Value& input : inputs) input = copier_[input];
          for (BlockId& source : sources) source = copyInTrip(source);
          define(phi, builder_.phi(function_.typeOf(phi)));
          function_.setPhiInputs(definitions_.back().copy, inputs, sources);
        });
      }
      copyBody(block);
      copyTerminator(block, copyOfTarget);
    }
  }
  forgetSince(first);
}

bool Duplicator::finish() {
  if (redirections_.empty()) return false;
  std::ranges::sort(exits_);
  exits_.erase(std::unique(exits_.begin(), exits_.end()), exits_.end());
  retargetPhis(function_, exits_);
  for (const auto [from, old, target] : redirections_) {
    for (Edge& edge : function_.edges(from))
      edge.target = edge.target == old ? target : edge.target;
  }
  removeUnreachableBlocks(function_, FlowGraph(function_));
  restoreSsa();
  return true;
}

void Duplicator::restoreSsa() {
  struct Variable {
    bool isCopied = false;
    Value address;
    Value latestLoad;  ///< At the top of its block.
    Id<Definition> latestDefinition;
  };
  SparedVector<Value, Variable> variables(function_.instructions.size());
  IdVector<Id<Definition>, Id<Definition>> earlierDefinitions;
  for (const Definition& each : definitions_) {
    Variable& variable = variables[each.original];
    variable.isCopied = true;
    variable.latestDefinition = earlierDefinitions.add(variable.latestDefinition);
  }
  // Bindings get no phis, so outside its block they cannot tell which definition they mean.
  for (const BlockId block : hasBindings(function_) ? function_.blocks.ids() : IdRange<BlockId>{}) {
    forEachBindingIn(function_, block, [&](BindingId id) {
      salvage(function_, function_.view, function_.view.bindings[id], [&](Value value) {
        const BlockId home = function_[value].block;
        return home && (home == block || !variables[value].isCopied);
      });
    });
  }
  const LocalId firstLocal(function_.locals.size());
  const Value firstAccess(function_.instructions.size());
  Vector<Value> needed;
  const auto loadBefore = [&](Value original, Value place) {
    if (!variables[original].address) {
      variables[original].address = function_.address(
          function_.locals.add(localFor(function_.typeOf(original), *function_.module)));
      needed.push_back(original);
    }
    builder_.insertBefore(place);
    return builder_.load(function_.typeOf(original), variables[original].address, 0, {});
  };
  const auto isForeign = [&](Value operand, BlockId block) {
    return operand.index < variables.size() && variables[operand].isCopied &&
           function_[operand].block != block;
  };
  const auto onEntry = [&](Value operand, BlockId block) {
    if (!isForeign(operand, block)) return operand;
    if (function_[variables[operand].latestLoad].block != block)
      variables[operand].latestLoad = loadBefore(operand, firstOrdinary(function_, block));
    return variables[operand].latestLoad;
  };

  // A load for a phi must follow the stores, which are not there yet.
  Vector<std::pair<Value, BlockId>> loadsOnExit;
  for (const BlockId block : function_.blocks.ids()) {
    for (const Value user : function_.instructionsOf(block)) {
      for (size_t i = 0, count = function_.operands(user).size(); i < count; ++i) {
        Value operand = function_.operands(user)[i];
        if (operand.index >= variables.size() || !variables[operand].isCopied) continue;
        if (!function_[user].is(Phi)) {
          operand = onEntry(operand, block);
        } else if (const BlockId source = function_.phiBlocks(user)[i];
                   isForeign(operand, source)) {
          operand =
              loadsOnExit.emplace_back(loadBefore(operand, function_.blocks[source].last), source)
                  .first;
        }
        function_.operands(user)[i] = operand;
      }
    }
  }
  const auto store = [&](Value original, Value value, BlockId block) {
    if (!block || !function_.blocks[block].last) return;
    value = onEntry(value, block);
    builder_.insertBefore(function_.blocks[block].last);
    builder_.store(variables[original].address, 0, value, {});
  };
  for (size_t next = 0; next < needed.size(); ++next) {
    const Value original = needed[next];
    store(original, original, function_[original].block);
    for (auto id = variables[original].latestDefinition; id; id = earlierDefinitions[id])
      store(original, definitions_[id.index].copy, definitions_[id.index].block);
  }
  for (const auto& [load, block] : loadsOnExit)
    moveBefore(function_, load, function_.blocks[block].last);
  if (!needed.empty()) promoteLocalsFrom(function_, firstLocal, firstAccess);
}

}  // namespace tenon
