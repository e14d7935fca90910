#include "tenon/ir/passes/lower_references.h"

#include <algorithm>
#include <utility>

#include "tenon/ir/builder.h"
#include "tenon/ir/edit.h"
#include "tenon/ir/passes/passes.h"

namespace tenon {
namespace {

using enum Opcode;

/// Takes derived references apart. The values that it adds are integers.
class DerivedSplitter {
 public:
  DerivedSplitter(Function& function, const FlowGraph& graph, const Capabilities& target)
      : function_(function),
        graph_(graph),
        target_(target),
        b_(function),
        word_(function.pointerType()),
        parts_(function.instructions.size()) {}

  void run() {
    if (!findDerived()) return;
    for (const BlockId block : graph_.order()) {
      for (const Value value : function_.instructionsOf(block)) {
        isDerived(value) ? split(value) : joinOperands(value);
      }
    }
    // Backwards, so that an inner loop's phi is gone before that of the loop around it is judged.
    for (size_t i = phis_.size(); i-- > 0;) feed(phis_[i]);
  }

 private:
  /// The value is `base + offset`.
  struct Parts {
    bool isDerived = false;
    Value base;
    Value offset;
  };

  bool isDerived(Value value) const {
    return value.index < parts_.size() && parts_[value].isDerived;
  }
  Parts partsOf(Value value) {
    return isDerived(value) ? parts_[value] : Parts{false, value, b_.constant(word_, 0)};
  }

  /// Marks each Derive, and the phis and selections that one can reach.
  bool findDerived() {
    std::vector<Value> pending;
    std::vector<std::pair<Value, Value>> flows;
    for (const Value value : function_.instructions.ids()) {
      const Instruction& instruction = function_[value];
      if (!instruction.block || !instruction.type.isReference()) continue;
      if (instruction.is(Derive)) pending.push_back(value);
      if (!instruction.is(Phi) && !instruction.is(Select)) continue;
      for (const Value input : function_.operands(value)) flows.emplace_back(input, value);
    }
    if (pending.empty()) return false;
    std::ranges::sort(flows);
    while (!pending.empty()) {
      const Value value = pending.back();
      pending.pop_back();
      if (std::exchange(parts_[value].isDerived, true)) continue;
      const auto users =
          std::ranges::equal_range(flows, value, {}, &std::pair<Value, Value>::first);
      for (const auto& flow : users) pending.push_back(flow.second);
    }
    return true;
  }

  /// A phi or a selection lives on as that of the bases.
  void split(Value value) {
    const auto [first, second, third] = function_[value].operands;
    b_.insertBefore(value);
    if (function_[value].is(Phi)) {
      parts_[value] = {true, value, b_.phi(word_)};
      phis_.push_back(value);
    } else if (function_[value].is(Select)) {
      const Parts ifTrue = partsOf(second);
      const Parts ifFalse = partsOf(third);
      parts_[value] = {true, ifTrue.base == ifFalse.base ? ifTrue.base : value,
                       b_.select(first, ifTrue.offset, ifFalse.offset)};
      function_[value].operands = {first, ifTrue.base, ifFalse.base};
    } else {
      const Parts from = partsOf(first);
      parts_[value] = {true, from.base, b_.binary(Add, from.offset, second)};
      function_.remove(value);
    }
  }

  void feed(Value phi) {
    const auto blocks = function_.phiBlocks(phi);
    const std::vector<BlockId> sources(blocks.begin(), blocks.end());
    std::vector<Value> offsets;
    Value onlyBase;
    bool hasOneBase = true;
    for (size_t i = 0; i < sources.size(); ++i) {
      const Parts input = partsOf(function_.operands(phi)[i]);
      const Value base = function_.operands(phi)[i] = function_.resolve(input.base);
      offsets.push_back(input.offset);
      if (base != phi) hasOneBase &= !onlyBase || onlyBase == base;
      if (base != phi) onlyBase = base;
    }
    function_.setPhiInputs(parts_[phi].offset, offsets, sources);
    if (onlyBase && hasOneBase) function_.replace(phi, onlyBase);
  }

  /// Selection folds a shift into an address only from the same block.
  Value nearby(Value offset) {
    constexpr uint64_t kMaxFoldedShift = 3;
    const Instruction shift = function_[offset];
    const bool folds = target_.hasScaledIndex && shift.is(Shl) &&
                       function_[shift.operands[1]].is(Constant) &&
                       function_[shift.operands[1]].bits() <= kMaxFoldedShift;
    return folds && shift.block != b_.block() ? b_.emitUnfolded(shift) : offset;
  }

  Value sumOf(Value value) {
    if (!isDerived(value)) return value;
    return b_.emitUnfolded({Add, 0, word_, {parts_[value].base, nearby(parts_[value].offset)}});
  }

  void joinOperands(Value user) {
    const auto isOne = [&](Value operand) { return isDerived(operand); };
    if (std::ranges::none_of(function_.operands(user), isOne)) return;
    const Instruction old = function_[user];
    if (old.has(trait::kList) || (old.is(Store) && isDerived(old.operands[1]))) {
      throw function_.error("a derived reference cannot be stored, passed or returned");
    }
    b_.insertBefore(user);
    for (unsigned i = 0; i < (old.is(Compare) ? 2U : 1U); ++i) {
      Value sum = sumOf(old.operands[i]);
      // Selection may put a comparison off until its branch, and a call may come before that.
      if (old.is(Compare)) sum = b_.emit({FromReference, 0, word_, {sum}});
      function_[user].operands[i] = sum;
    }
  }

  Function& function_;
  const FlowGraph& graph_;
  const Capabilities& target_;
  Builder b_;
  const Type word_;
  IdVector<Value, Parts> parts_;
  std::vector<Value> phis_;
};

/// The references in locals that the entry block fills before any call, sorted.
std::vector<std::pair<LocalId, int64_t>> findEarlyStores(const Function& function) {
  std::vector<std::pair<LocalId, int64_t>> stored;
  for (const Value value : function.instructionsOf(kEntryBlock)) {
    const Instruction& store = function[value];
    if (store.is(Call) || store.is(Load)) break;
    if (!store.is(Store) || !function.typeOf(store.operands[1]).isReference()) continue;
    if (const Instruction& address = function[store.operands[0]]; address.is(LocalAddress)) {
      stored.emplace_back(address.local(), int64_t{address.immediate} + store.immediate);
    }
  }
  std::ranges::sort(stored);
  return stored;
}

void nullLocals(Function& function) {
  constexpr unsigned kMostNullStores = 16;
  const auto stored = findEarlyStores(function);
  const Type word = function.pointerType();
  Builder b(function);
  b.insertBefore(firstOrdinary(function, kEntryBlock));
  for (const LocalId id : function.locals.ids()) {
    const Local local = function.locals[id];
    const int32_t bytes = local.references * word.bytes();
    if (bytes == 0) continue;
    const auto start = static_cast<int32_t>(local.bytes - bytes);
    if (local.references > kMostNullStores) {
      b.callRuntime("memset", kVoid,
                    {function.address(id, start), b.constant(kI32, 0), b.constant(word, bytes)});
      continue;
    }
    for (int32_t offset = start; offset < start + bytes; offset += word.bytes()) {
      if (std::ranges::binary_search(stored, std::pair<LocalId, int64_t>(id, offset))) continue;
      b.store(function.address(id), offset, b.constant(word, 0), aligned(word.bytes()));
    }
  }
}

/// The walk of the stack starts in this frame, from the stack pointer as it is at this very call.
void prepareCollectingCall(Function& function, Value call) {
  function[call].detail &= ~call::kMayBeTail;
  Builder b(function);
  b.insertBefore(call);
  for (size_t i = 1; i < function.operands(call).size(); ++i) {
    if (!function[function.operands(call)[i]].is(StackSave)) continue;
    const Value stackPointer = b.emit({StackSave, 0, function.pointerType()});
    function.operands(call)[i] = stackPointer;
  }
}

/// Gives those that a collector can move: the constants among them are outside its heap.
std::vector<Value> eraseReferenceTypes(Function& function) {
  const Type word = function.pointerType();
  std::vector<Value> references;
  for (const Value value : function.instructions.ids()) {
    Instruction& instruction = function[value];
    const bool isReference = instruction.type.isReference();
    if (isReference) instruction.type = word;
    if (isReference && instruction.is(Undefined)) {
      const Value null = function.constant(word, 0);
      function[value] = function[null];
    } else if (!instruction.block) {
      continue;
    } else if (instruction.is(ToReference) &&
               function[function.resolve(instruction.operands[0])].has(trait::kUnplaced)) {
      function.replace(value, instruction.operands[0]);
    } else {
      if (isReference) references.push_back(value);
      if (instruction.is(Call) && (instruction.detail & call::kCollects) != 0) {
        prepareCollectingCall(function, value);
      }
    }
  }
  return references;
}

}  // namespace

std::vector<Value> lowerReferences(Function& function, const ControlFlow& flow,
                                   const Capabilities& target, UseCounts& uses) {
  nullLocals(function);
  DerivedSplitter(function, flow.graph, target).run();
  std::vector<Value> references = eraseReferenceTypes(function);
  uses = removeDeadCode(function);
  return references;
}

}  // namespace tenon
