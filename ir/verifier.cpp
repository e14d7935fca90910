// One walk over the blocks in reverse postorder. In that order a definition is met before every use
// that it dominates, so noting the values met settles the order within a block.
#include "tenon/ir/verifier.h"

#include <utility>

#include "tenon/ir/edit.h"
#include "tenon/ir/nesting/scopes.h"
#include "tenon/ir/text/text.h"
#include "tenon/ir/verifier_types.h"

namespace tenon {
namespace {

using namespace verification;

constexpr char kUnwoundResult[] = "a call's result is used where the call may have unwound";

class Verifier : TypeVerifier {
 public:
  Verifier(const Function& function, const FlowGraph& graph, const Dominators& dominators)
      : TypeVerifier(function),
        graph_(graph),
        dominators_(dominators),
        valueCount_(function.instructions.size()),
        homes_(valueCount_),
        latestMention_(function.blocks.size()),
        latestSuccessor_(function.blocks.size()) {}

  void checkReachableCode() {
    if (!graph_.predecessors(kEntryBlock).empty()) {
      fail(function_.blocks[graph_.predecessors(kEntryBlock)[0]].last,
           "an edge leads to the entry block");
    }
    checkSignature(function_.signature());
    checkLocalsAndLabels();
    for (const BlockId block : graph_.order()) checkBlock(block);
  }

  void checkUnreachableCode() {
    for (const BlockId block : function_.blocks.ids()) {
      if (graph_.isReachable(block)) continue;
      for (const Value value : function_.instructionsOf(block)) {
        value_ = value;
        checkTypes(function_[value]);
      }
    }
  }

 private:
  void checkLocalsAndLabels() const {
    for (const Local& local : function_.locals) {
      require(std::has_single_bit(local.alignment), "a local's alignment is not a power of two");
      if (local.references == 0) continue;
      const unsigned word = pointer_.bytes();
      require(local.bytes % word == 0 && local.bytes / word >= local.references,
              "a local is not a whole number of words with room for its references");
      require(local.alignment == word || local.alignment == 2 * word,
              "a local with references must be aligned to one word or two");
    }
    for (const Label& label : function_.labels) {
      require(label.symbol.index < function_.module->symbols.size(), "a label has no symbol");
      require(!label.block || label.block.index < function_.blocks.size(),
              "a label names a block that does not exist");
    }
  }

  [[gnu::flatten]] void checkBlock(BlockId block) {
    const Block& bounds = function_.blocks[block];
    if (!bounds.first) {
      if (block == kEntryBlock) fail({}, "the entry block is empty");
      fail(function_.blocks[graph_.predecessors(block)[0]].last, "an edge leads to an empty block");
    }
    if (function_[bounds.first].is(Opcode::Phi)) {
      for (const BlockId from : graph_.predecessors(block)) latestSuccessor_[from] = block;
    }
    Value previous;
    for (Value value = bounds.first; value; previous = value, value = function_[value].next) {
      value_ = value;
      const Instruction& instruction = function_[value];
      require(instruction.block == block && instruction.previous == previous,
              "the instruction is not linked into its block");
      require(instruction.has(trait::kTerminator) == !instruction.next,
              instruction.next ? "a terminator stands before the end of its block"
                               : "the block does not end in a terminator");
      if (instruction.is(Opcode::Phi)) {
        checkPhiInputs(block);
      } else {
        for (const Value operand : function_.operands(value)) checkUse(operand, block);
      }
      checkTypes(instruction);
      if (instruction.is(Opcode::JumpTable) || instruction.is(Opcode::IndirectJump)) {
        for (const Edge& edge : function_.edges(block))
          require(mention(edge.target), "two edges lead to one block");
      }
      if (!instruction.type.isVoid()) homes_[value] = block;
    }
    if (!function_.handlers.empty()) checkUnwinding(block);
    require(bounds.last == previous, "the block's last instruction is recorded wrongly");
  }

  void checkUnwinding(BlockId block) {
    const bool invokes = function_[value_].is(Opcode::Invoke);
    for (size_t edge = 0; const BlockId to : graph_.successors(block)) {
      const bool unwinds = invokes && edge++ == kUnwindEdge;
      require(unwinds || !landingPadOf(function_, to), "only unwinding may lead to a landing pad");
    }
  }

  /// Whether `value` exists by the time that control is in `block`, or leaves it for `to`. The
  /// result of an invoked call comes only with the edge by which that returns.
  bool hasArrived(Value value, BlockId block, BlockId to = {}) const {
    const Instruction& definition = function_[value];
    const Value call = definition.is(Opcode::Result) ? definition.operands[0] : value;
    if (!function_[call].is(Opcode::Call) || !function_.isInvoked(call)) return true;
    const auto edges = function_.edges(definition.block);
    if (edges.size() != 2) return true;  // That is reported in its turn.
    const BlockId onward = edges[kReturnEdge].target;
    if (block == definition.block) return !to || to == onward;
    const auto comesLater = [&](BlockId from) {
      return from == definition.block || dominators_.dominates(onward, from);
    };
    return dominators_.dominates(onward, block) &&
           std::ranges::all_of(graph_.predecessors(onward), comesLater);
  }

  /// The block that defines `operand`; none for an unplaced value.
  BlockId homeOf(Value operand) const {
    require(operand.index < valueCount_, "an operand is missing");
    const Instruction& definition = function_[operand];
    require(!definition.type.isVoid(), "an operand has no value");
    if (!definition.block) checkUnplaced(definition);
    return definition.block;
  }

  void checkUse(Value operand, BlockId block) {
    if (operand.index < valueCount_ && homes_[operand]) {
      if (dominators_.dominates(homes_[operand], block)) {
        return require(function_.handlers.empty() || hasArrived(operand, block), kUnwoundResult);
      }
    } else if (!homeOf(operand)) {
      homes_[operand] = kEntryBlock;
      return;
    }
    fail(value_, "an operand's definition does not dominate its use");
  }

  void checkUnplaced(const Instruction& value) const {
    switch (value.opcode) {
      case Opcode::Constant:
        return require(value.type.bits() <= 64 && fitsUnsigned(value.bits(), value.type.bits()),
                       "a constant does not fit its type");
      case Opcode::WideConstant:
        return require((value.type.bits() > 64 || value.type.isVector()) &&
                           value.slice().count == (value.type.bits() + 63) / 64,
                       "a wide constant has the wrong number of words");
      case Opcode::Undefined: return;
      case Opcode::Address:
        return require(value.symbol() && value.type == pointer_, "an address is malformed");
      case Opcode::LocalAddress:
        return require(value.local().index < function_.locals.size() && value.type == pointer_,
                       "an operand names a local that does not exist");
      case Opcode::OuterAddress:
        return require(value.owner() != function_.symbol &&
                           isWithin(*function_.module, function_.symbol, value.owner()),
                       "an operand names a local of a function that does not enclose this one");
      case Opcode::Alias: fail(value_, "an operand is an unresolved alias");
      default: fail(value_, "an operand is in no block");
    }
  }

  /// Whether the current instruction names `block` for the first time.
  bool mention(BlockId block) { return std::exchange(latestMention_[block], value_) != value_; }

  void checkPhiInputs(BlockId block) {
    const Value previous = function_[value_].previous;
    require(block != kEntryBlock, "the entry block cannot have a phi");
    require(!previous || function_[previous].is(Opcode::Phi),
            "a phi must come before every other instruction of its block");
    const auto inputs = function_.operands(value_);
    const auto sources = function_.phiBlocks(value_);
    size_t covered = 0;
    for (size_t i = 0; i < inputs.size(); ++i) {
      const BlockId from = sources[i];
      require(from.index < function_.blocks.size(), "phi names a block that does not exist");
      require(inputs[i].index < valueCount_, "an operand is missing");
      if (!graph_.isReachable(from)) continue;
      require(latestSuccessor_[from] == block, "input {} of phi is not from a predecessor", i + 1);
      require(mention(from), "input {} of phi repeats a predecessor", i + 1);
      const BlockId home = homeOf(inputs[i]);
      require(!home || (graph_.isReachable(home) && dominators_.dominates(home, from)),
              "input {} of phi does not dominate its predecessor", i + 1);
      require(!home || hasArrived(inputs[i], from, block), kUnwoundResult);
      ++covered;
    }
    require(covered == graph_.predecessors(block).size(),
            "phi has inputs for {} of its block's {} predecessors", covered,
            graph_.predecessors(block).size());
  }

  const FlowGraph& graph_;
  const Dominators& dominators_;
  size_t valueCount_;
  /// The block of each value met so far. An unplaced value that has been checked has the entry.
  IdVector<Value, BlockId> homes_;
  IdVector<BlockId, Value> latestMention_;
  IdVector<BlockId, BlockId> latestSuccessor_;
};

void checkEdges(const Function& function) {
  for (const BlockId block : function.blocks.ids()) {
    for (const Edge& edge : function.edges(block)) {
      if (edge.target.index < function.blocks.size()) continue;
      fail(function.blocks[block].last, "an edge leads to no block");
    }
  }
}

}  // namespace

std::optional<std::string> describeFault(const Function& function) {
  try {
    checkEdges(function);
    const FlowGraph graph(function);
    Verifier(function, graph, Dominators(graph)).checkReachableCode();
  } catch (const Fault& fault) {
    const std::string place =
        fault.instruction ? ", at " + describeInstruction(function, fault.instruction) : "";
    return "invalid IR: " + fault.cause + place;
  }
  return std::nullopt;
}

void verifyAfter(std::string_view pass, const Function& function) {
  if (const std::optional<std::string> fault = describeFault(function))
    throw function.internalError(*fault + " (after pass '" + std::string(pass) + "')");
}

void verify(const Function& function) {
  if (const std::optional<std::string> fault = describeFault(function))
    throw function.error(*fault);
}

std::optional<Fault> findFault(const Function& function, const FlowGraph& graph,
                               const Dominators& dominators) {
  try {
    Verifier verifier(function, graph, dominators);
    verifier.checkReachableCode();
    verifier.checkUnreachableCode();
  } catch (const Fault& fault) {
    return fault;
  }
  return std::nullopt;
}

}  // namespace tenon
