#include "tenon/ir/passes/inline_leaves.h"

#include <algorithm>
#include <optional>

#include "tenon/ir/analysis/calls.h"
#include "tenon/ir/analysis/control_flow.h"
#include "tenon/ir/builder.h"
#include "tenon/ir/cost_model.h"
#include "tenon/ir/edit.h"

namespace tenon {
namespace {

/// For a block whose invoked call turns out never to throw.
void dropUnwinding(Function& function, BlockId block) {
  std::array lost{PhiRetarget{function.edges(block)[kUnwindEdge].target, block, {}}};
  retargetPhis(function, lost);
  function[function.blocks[block].last].opcode = Opcode::Jump;
  function.blocks[block].edges.count = 1;
}

bool dependsOnItsFrame(const Instruction& instruction) {
  using enum Opcode;
  constexpr std::array kOpcodesOfFrames{
      Call,          StackAllocate,    StackSave,     StackRestore, VaStart,  FrameAddress,
      ReturnAddress, CallFrameAddress, SaveRegisters, IndirectJump, Assembly, LandingPad,
      Resume};
  return std::ranges::count(kOpcodesOfFrames, instruction.opcode) != 0;
}

size_t sizeOf(const Function& function) {
  return std::ranges::count_if(function.instructions, [](const Instruction& each) {
    return each.block && !each.is(Opcode::Parameter) && !each.is(Opcode::Phi) &&
           !each.is(Opcode::Jump) && !each.is(Opcode::Return);
  });
}

bool agree(const Signature& call, const Signature& own) {
  return !call.isVariadic() && std::ranges::equal(call.parameters, own.parameters) &&
         std::ranges::equal(call.results, own.results);
}

class LeafCopier {
 public:
  LeafCopier(Function& function, const Function& leaf, Value call)
      : function_(function),
        leaf_(leaf),
        call_(call),
        builder_(function),
        copies_(leaf.instructions.size()),
        blocks_(leaf.blocks.size()) {}

  void run() {
    blocks_[kEntryBlock] = function_[call_].block;
    after_ = splitBlockBefore(function_, call_);
    for (const BlockId block : leaf_.blocks.ids()) {
      if (block != kEntryBlock && leaf_.blocks[block].first) blocks_[block] = builder_.addBlock();
    }
    for (const BlockId block : leaf_.blocks.ids()) copyInstructions(block);
    for (const Value value : leaf_.instructions.ids()) {
      if (leaf_[value].block) copyOperands(value);
    }
    receiveResults();
  }

 private:
  void copyInstructions(BlockId block) {
    builder_.appendTo(blocks_[block]);
    for (const Value value : leaf_.instructionsOf(block)) {
      const Instruction& original = leaf_[value];
      // With no record of the inlined frame, a debugger is best told of the call's own line.
      builder_.setLocation(function_.locationOf(call_));
      if (original.is(Opcode::Parameter)) {
        copies_[value] = function_.placeholder(original.type);
        function_.replace(copies_[value], function_.operands(call_)[1 + original.immediate]);
      } else if (original.is(Opcode::Return)) {
        returns_.push_back(value);
        builder_.jump(after_);
      } else {
        copies_[value] = builder_.emitUnfolded(original);
      }
    }
    if (leaf_.edges(block).empty()) return;
    std::vector<Edge> edges;
    for (const Edge& edge : leaf_.edges(block))
      edges.push_back({blocks_[edge.target], edge.weight});
    function_.setEdges(blocks_[block], edges);
  }

  Value copyOf(Value value) {
    value = leaf_.resolve(value);
    const Instruction& original = leaf_[value];
    switch (original.opcode) {
      case Opcode::Constant: return function_.constant(original.type, original.bits());
      case Opcode::WideConstant: return function_.constant(original.type, leaf_.words(value));
      case Opcode::Undefined: return function_.undefined(original.type);
      case Opcode::Address: return function_.address(original.symbol(), original.immediate);
      default: return copies_[value];
    }
  }

  void copyOperands(Value value) {
    const Instruction& original = leaf_[value];
    if (original.is(Opcode::Parameter) || original.is(Opcode::Return)) return;
    std::vector<Value> operands;
    for (const Value operand : leaf_.operands(value)) operands.push_back(copyOf(operand));
    if (original.is(Opcode::Phi)) {
      std::vector<BlockId> from;
      for (const BlockId block : leaf_.phiBlocks(value)) from.push_back(blocks_[block]);
      return function_.setPhiInputs(copies_[value], operands, from);
    }
    std::ranges::copy(operands, function_.operands(copies_[value]).begin());
    if (original.is(Opcode::Shuffle))
      function_[copies_[value]].immediate = function_.addPicks(leaf_.picksOf(original));
    if (original.is(Opcode::Switch) || original.is(Opcode::JumpTable)) {
      function_.setWords(copies_[value], leaf_.words(value));
    }
  }

  Value result(size_t index) {
    std::vector<Value> values;
    std::vector<BlockId> from;
    for (const Value exit : returns_) {
      values.push_back(copyOf(leaf_.operands(exit)[index]));
      from.push_back(blocks_[leaf_[exit].block]);
    }
    if (values.size() == 1) return values[0];
    const Value phi = function_.placeholder(function_.typeOf(values[0]));
    function_.insert(phi, after_, call_);
    function_.setPhiInputs(phi, values, from);
    return phi;
  }

  void receiveResults() {
    for (Value next; next = function_[call_].next, function_[next].is(Opcode::Result);) {
      function_.replace(next, result(function_[next].immediate));
    }
    leaf_.signature().results.empty() ? function_.remove(call_)
                                      : function_.replace(call_, result(0));
  }

  Function& function_;
  const Function& leaf_;
  const Value call_;
  Builder builder_;
  IdVector<Value, Value> copies_;
  IdVector<BlockId, BlockId> blocks_;
  BlockId after_;
  std::vector<Value> returns_;
};

}  // namespace

bool isInlinableLeaf(const Function& function) {
  const size_t limit =
      function.entryCount.value_or(0) != 0 ? cost::kLargestHotLeaf : cost::kTinyLeaf;
  // Constants and what folding has replaced take up the rest.
  constexpr size_t kRecordsForAnInstruction = 6;
  if (function.instructions.size() > kRecordsForAnInstruction * limit || function.forbidsInlining ||
      function.needsStackProtector || function.isStrictFloat || !function.labels.empty()) {
    return false;
  }
  const Signature signature = function.signature();
  const auto isScalar = [](const auto& each) { return each.passing == Passing::Value; };
  const auto isLocal = [&](Value value) {
    return function[function.resolve(value)].is(Opcode::LocalAddress);
  };
  bool returns = false;
  for (const Value value : function.instructions.ids()) {
    if (!function[value].block) continue;
    if (dependsOnItsFrame(function[value]) ||
        std::ranges::any_of(function.operands(value), isLocal)) {
      return false;
    }
    returns |= function[value].is(Opcode::Return);
  }
  return returns && sizeOf(function) <= limit && !signature.isVariadic() &&
         std::ranges::all_of(signature.parameters, isScalar) &&
         std::ranges::all_of(signature.results, isScalar);
}

void inlineLeaves(Function& function, const std::function<const Function*(SymbolId)>& leafOf) {
  if (function.forbidsFloatRegisters) return;
  constexpr uint8_t kNeedsItsCall = call::kMustBeTail | call::kReturnsTwice | call::kCollects;
  std::optional<ControlFlow> flow;
  const auto isWorthIt = [&](Value call, const Function& leaf) {
    const size_t size = sizeOf(leaf);
    if (size <= cost::kTinyLeaf) return true;
    if (function.entryCount.value_or(0) == 0) return false;
    if (!flow) flow.emplace(function);
    const double runs =
        flow->frequencies[function[call].block] * static_cast<double>(*function.entryCount);
    return runs >= cost::kRunsWorthACopy * static_cast<double>(size);
  };
  std::vector<std::pair<Value, const Function*>> chosen;
  for (const Value call : function.instructions.ids()) {
    const Instruction& instruction = function[call];
    if (!instruction.is(Opcode::Call) || !instruction.block) continue;
    const Function* leaf = leafOf(directCalleeOf(function, call));
    if (leaf != nullptr && (instruction.detail & kNeedsItsCall) == 0 &&
        (leaf->features & ~function.features) == 0 &&
        agree(function.signatureOf(call), leaf->signature()) && isWorthIt(call, *leaf)) {
      chosen.emplace_back(call, leaf);
    }
  }
  // Backwards, so that splitting a block many times moves each instruction once.
  for (auto each = chosen.rbegin(); each != chosen.rend(); ++each) {
    if (function.isInvoked(each->first)) dropUnwinding(function, function[each->first].block);
    LeafCopier(function, *each->second, each->first).run();
  }
  function.resolveAliases();
}

}  // namespace tenon
