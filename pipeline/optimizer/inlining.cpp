#include "tenon/pipeline/optimizer/inlining.h"

#include <algorithm>
#include <optional>

#include "tenon/ir/analysis/calls.h"
#include "tenon/ir/analysis/control_flow.h"
#include "tenon/ir/cost_model.h"
#include "tenon/ir/edit.h"
#include "tenon/ir/fold.h"

namespace tenon {
namespace {

/// Works out how large a copy would be, by running the callee on the arguments that are constant.
class CopySizer {
 public:
  CopySizer(Function& caller, Value call, const InlineBody& body)
      : caller_(caller),
        callee_(body.function),
        body_(body),
        values_(callee_.instructions.size()),
        arrivals_(callee_.blocks.size()) {
    for (const Value value : callee_.instructionsOf(kEntryBlock)) {
      if (!callee_[value].is(Opcode::Parameter)) break;
      const Value argument = caller.resolve(caller.operands(call)[1 + callee_[value].immediate]);
      if (caller[argument].has(trait::kUnplaced)) values_[value] = argument;
    }
  }

  bool isAtMost(uint32_t limit) {
    uint32_t size = 0;
    for (const BlockId block : body_.order) {
      if (block != kEntryBlock && arrivals_[block].count == 0) continue;
      for (const Value value : callee_.instructionsOf(block))
        size += disappears(value) ? 0 : inlineSizeOf(callee_, value);
      if (size > limit) return false;
      auto edges = callee_.edges(block);
      if (const Value chosen = choiceOf(block))
        edges = edges.subspan(edgeTakenFor(callee_, block, caller_[chosen].bits()), 1);
      for (const Edge& edge : edges)
        arrivals_[edge.target] = {arrivals_[edge.target].count + 1, block};
    }
    return true;
  }

 private:
  struct Arrivals {
    uint32_t count = 0;
    BlockId latest;
  };

  Value valueOf(Value value) {
    const Instruction& original = callee_[value];
    if (original.is(Opcode::Address)) return caller_.address(original.symbol(), original.immediate);
    return original.is(Opcode::Constant) ? caller_.constant(original.type, original.bits())
                                         : values_[value];
  }

  /// The constant that the terminator of `block` chooses by, or none.
  Value choiceOf(BlockId block) const {
    const Instruction& last = callee_[callee_.blocks[block].last];
    const Value chosen =
        choosesByNumber(last) && body_.isReducible ? values_[last.operands[0]] : Value();
    return chosen && caller_[chosen].is(Opcode::Constant) ? chosen : Value();
  }

  bool disappears(Value value) {
    Instruction copy = callee_[value];
    if (copy.has(trait::kTerminator)) return static_cast<bool>(choiceOf(copy.block));
    if (copy.is(Opcode::Phi)) {
      const auto isEarlier = [&](BlockId source) { return source < copy.block; };
      if (arrivals_[copy.block].count == 1 &&
          std::ranges::all_of(callee_.phiBlocks(value), isEarlier))
        values_[value] = valueOf(phiInput(callee_, value, arrivals_[copy.block].latest));
      return true;
    }
    // The caller's local may then live in registers.
    if (copy.is(Opcode::Load) || copy.is(Opcode::Store))
      return caller_[values_[copy.operands[0]]].is(Opcode::LocalAddress);
    if (!copy.has(trait::kPure) || copy.type.isVector() ||
        (!copy.is(Opcode::Query) && !values_[copy.operands[0]] &&
         (infoOf(copy.opcode).operandCount < 2 || !values_[copy.operands[1]])))
      return false;
    if (copy.is(Opcode::Query) && !values_[copy.operands[0]]) {
      if (Question(copy.detail) == Question::IsConstant) values_[value] = caller_.constant(kI1, 0);
      return true;
    }
    for (unsigned i = 0; i < infoOf(copy.opcode).operandCount; ++i) {
      copy.operands[i] = valueOf(copy.operands[i]);
      if (!copy.operands[i]) return false;
    }
    return static_cast<bool>(values_[value] = foldAmongAddresses(caller_, copy));
  }

  Function& caller_;
  const Function& callee_;
  const InlineBody& body_;
  IdVector<Value, Value> values_;
  IdVector<BlockId, Arrivals> arrivals_;
};

/// The back end guesses again, once the code has its last shape.
BlockFrequencies frequenciesOf(Function& function) {
  Vector<BlockId> unweighed;
  for (const BlockId block : function.blocks.ids())
    unweighed.pushIf(std::ranges::none_of(function.edges(block), &Edge::weight), block);
  BlockFrequencies frequencies = std::move(ControlFlow(function).frequencies);
  for (const BlockId block : unweighed) {
    for (Edge& edge : function.edges(block)) edge.weight = 0;
  }
  return frequencies;
}

class InlineChooser {
 public:
  InlineChooser(Function& function, const CalleeLookup& lookUp, bool keepsCalls)
      : function_(function),
        lookUp_(lookUp),
        keepsCalls_(keepsCalls || function.forbidsOptimizing) {
    for (const Value call : function.instructions.ids()) {
      if (!function[call].is(Opcode::Call) || !function[call].block) continue;
      isRecursive_ |= directCalleeOf(function, call) == function.symbol;
      const Summary* callee = lookUp(directCalleeOf(function, call));
      if (callee == nullptr || callee->body == nullptr) continue;
      hasCandidates_ = true;
      if (frequencies_.empty() && !keepsCalls_ && callee->body->size > sizeOf(call))
        frequencies_ = frequenciesOf(function);
    }
  }

  bool hasCandidates() const { return hasCandidates_; }

  const InlineBody* operator()(Value call) {
    const Summary* callee = lookUp_(directCalleeOf(function_, call));
    if (callee == nullptr || callee->body == nullptr ||
        !canInlineAt(function_, call, *callee->body))
      return nullptr;
    const bool isDemanded = (function_[call].promises() & call::kAlwaysInline) != 0 ||
                            callee->body->function.inlining == Function::Inlining::Always;
    if (!isDemanded && (keepsCalls_ || !pays(call, *callee))) return nullptr;
    if (callee->body->size > cost::kLargestHotCopy)
      function_.timesMoved = std::max(function_.timesMoved, callee->body->function.timesMoved + 1);
    return callee->body;
  }

 private:
  uint32_t sizeOf(Value call) const { return inlineSizeOf(function_, call); }

  bool pays(Value call, const Summary& callee) {
    const InlineBody& body = *callee.body;
    if (body.frameBytes >
        (isRecursive_ ? cost::kLargestFrameCopiedIntoRecursion : cost::kLargestCopiedFrame))
      return false;
    if (body.size <= sizeOf(call)) return true;
    const BlockId block = function_[call].block;
    const float frequency = block.index < frequencies_.size() ? frequencies_[block] : 0;
    const bool isCold = frequency < cost::kColdCall || body.function.isCold ||
                        (callee.effects.flags & call::kNoReturn) != 0;
    if (isCold) return false;
    if (callee.hasOneCaller && body.function.timesMoved < cost::kMostMoves &&
        body.size <= (frequency > 1 ? cost::kLargestMovedIntoLoop : cost::kLargestMoved))
      return true;
    if (function_.prefersSmallCode) return false;
    uint32_t limit = sizeOf(call) + (body.makesCalls ? cost::kSizeOfAFrame : 0) +
                     (frequency > 1 ? cost::kGrowthInALoop : cost::kGrowthOfACall);
    if (body.function.inlining == Function::Inlining::Hinted) limit += cost::kGrowthIfHinted;
    if (body.size <= limit) return true;
    const auto isFixed = [&](Value argument) {
      return function_[function_.resolve(argument)].has(trait::kUnplaced);
    };
    return body.size <= cost::kLargestSpecialized &&
           std::ranges::any_of(function_.operands(call).subspan(1), isFixed) &&
           CopySizer(function_, call, body).isAtMost(limit);
  }

  Function& function_;
  const CalleeLookup& lookUp_;
  const bool keepsCalls_;
  bool isRecursive_ = false;
  bool hasCandidates_ = false;
  BlockFrequencies frequencies_;
};

}  // namespace

bool inlineWhatPays(Function& function, const CalleeLookup& lookUp, bool keepsCalls) {
  InlineChooser chooser(function, lookUp, keepsCalls);
  return chooser.hasCandidates() && inlineCalls(function, std::ref(chooser));
}

}  // namespace tenon
