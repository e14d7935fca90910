// Replaces groups of instructions with fewer. Unlike folding, this must know that nothing else uses
// the parts.
//
// - Bytes that are loaded one by one and put together in either order become one load.
// - Neighbouring stores of constants, or of the bytes of one value, become one store.
// - A selection on `a and b` or `a or b` becomes two selections, each fused with its comparison.
#include <algorithm>
#include <bit>
#include <optional>

#include "tenon/ir/analysis/scan.h"
#include "tenon/ir/edit.h"
#include "tenon/ir/passes/cost.h"
#include "tenon/ir/passes/counted_editor.h"
#include "tenon/ir/passes/passes.h"

namespace tenon {
namespace {

using enum Opcode;

constexpr size_t kMaxTerms = 12;
constexpr size_t kMaxStoresInARun = 16;
constexpr int kMaxDistanceOfLoads = 96;

/// The byte at `offset` in memory is bits `shift` and up of a value.
struct Byte {
  int64_t offset;
  uint64_t shift;
  Value access;
};

enum class ByteOrder : uint8_t { Little, Big };

/// The order in which `bytes`, sorted by offset, make up one number, if they do.
std::optional<ByteOrder> orderOf(std::span<const Byte> bytes) {
  const bool isLittle = bytes[1].shift > bytes[0].shift;
  for (size_t i = 1; i < bytes.size(); ++i) {
    if (bytes[i].offset != bytes[i - 1].offset + 1 ||
        bytes[i].shift != (isLittle ? bytes[i - 1].shift + 8 : bytes[i - 1].shift - 8)) {
      return {};
    }
  }
  return isLittle ? ByteOrder::Little : ByteOrder::Big;
}

bool isSum(const Instruction& instruction) { return instruction.is(Add) || instruction.is(Or); }

class Combiner {
 public:
  Combiner(Function& function, const Capabilities& target, UseCounts& uses)
      : function_(function), target_(target), editor_(function, uses) {}

  void run() {
    static constexpr OpcodeSet kStarts{Store, Select, Shl};
    Vector<BlockId> shiftsBytes;
    for (const Value value : instructionsWith(function_, kStarts)) {
      const Instruction& instruction = function_[value];
      if (!instruction.block) continue;
      if (instruction.is(Store)) {
        if (startsRun(instruction)) mergeRunOfStores(value);
      } else if (instruction.is(Select)) {
        if (!target_.chainsComparisons) splitSelect(value);
      } else if (instruction.is(Shl) && byteLoadedBy(value)) {
        if (shiftsBytes.empty() || shiftsBytes.back() != instruction.block) {
          shiftsBytes.push_back(instruction.block);
        }
      }
    }
    Vector<Value> sums;
    for (const BlockId block : shiftsBytes) {
      // From the end, so as to meet each sum before its parts.
      sums.clear();
      for (Value value = function_.blocks[block].last; value; value = function_[value].previous) {
        if (isSum(function_[value])) sums.push_back(value);
      }
      for (const Value sum : sums) {
        if (function_[sum].block) mergeLoads(sum);
      }
    }
  }

 private:
  /// Whether the target has `access` at this size and in this order.
  bool canWiden(Instruction access, Type type, ByteOrder order) const {
    if (!std::has_single_bit(type.bits()) || type.bits() > function_.pointerType().bits())
      return false;
    access.opcode = Load;
    access.type = type;
    return target_.supportsAccess(access, type) &&
           (order == ByteOrder::Little ||
            target_.supports({ByteSwap, 0, type}, type, function_.features));
  }
  Value inOrder(Value value, ByteOrder order) {
    return order == ByteOrder::Big
               ? editor_.emitUnfolded({ByteSwap, 0, function_.typeOf(value), {value}})
               : value;
  }
  Value resized(Value value, Type type, Opcode extension) {
    const Type old = function_.typeOf(value);
    if (old == type) return value;
    return editor_.emitUnfolded(
        {old.bits() > type.bits() ? Truncate : extension, 0, type, {value}});
  }
  Value shifted(Opcode shift, Value value, uint64_t amount) {
    if (amount == 0) return value;
    const Type type = function_.typeOf(value);
    return editor_.emitUnfolded({shift, 0, type, {value, function_.constant(type, amount)}});
  }

  // Loads.

  /// If `term` is a loaded byte, extended and perhaps shifted, that nothing else uses.
  std::optional<Byte> byteLoadedBy(Value term) const {
    uint64_t shift = 0;
    if (const Instruction& shl = function_[term]; shl.is(Shl)) {
      if (!function_[shl.operands[1]].is(Constant) || !editor_.hasOneUse(term)) return {};
      shift = function_[shl.operands[1]].bits();
      term = shl.operands[0];
    }
    if (!function_[term].is(ZeroExtend) || !editor_.hasOneUse(term)) return {};
    const Value value = function_[term].operands[0];
    const Instruction& load = function_[value];
    if (!load.is(Load) || load.type != kI8 || load.hasEffect() || !editor_.hasOneUse(value))
      return {};
    return Byte{load.immediate, shift, value};
  }

  /// Sorts the terms of the sum at `root` into bytes and others. Fails if there are too many, or if
  /// other terms make the difference between Add and Or matter.
  bool collectTerms(Value root) {
    bytes_.clear();
    others_.clear();
    pending_.assign(function_[root].operands.begin(), function_[root].operands.begin() + 2);
    bool isMixed = false;
    while (!pending_.empty()) {
      if (pending_.size() + bytes_.size() + others_.size() > kMaxTerms) return false;
      const Value term = pending_.back();
      pending_.pop_back();
      const Instruction& part = function_[term];
      if (isSum(part) && editor_.hasOneUse(term) && part.block == function_[root].block) {
        isMixed |= part.opcode != function_[root].opcode;
        pending_.insert(pending_.end(), part.operands.begin(), part.operands.begin() + 2);
      } else if (const auto byte = byteLoadedBy(term)) {
        bytes_.push_back(*byte);
      } else {
        others_.push_back(term);
      }
    }
    return bytes_.size() > 1 && (!isMixed || others_.empty());
  }

  /// The last of the loads of `bytes_`, if they share a base and nothing writes between them.
  Value lastLoadBefore(Value root) const {
    const Value base = function_[bytes_[0].access].operands[0];
    Value last;
    size_t found = 0;
    Value value = root;
    for (int i = 0; value && i < kMaxDistanceOfLoads; ++i, value = function_[value].previous) {
      if (last && function_[value].hasEffect()) break;
      if (std::none_of(bytes_.begin(), bytes_.end(),
                       [&](const Byte& byte) { return byte.access == value; }))
        continue;
      if (function_[value].operands[0] != base) break;
      if (!last) last = value;
      if (++found == bytes_.size()) return last;
    }
    return {};
  }

  void mergeLoads(Value root) {
    if (!collectTerms(root)) return;
    std::sort(bytes_.begin(), bytes_.end(),
              [](const Byte& first, const Byte& second) { return first.offset < second.offset; });
    const auto order = orderOf(bytes_);
    const Instruction sum = function_[root];
    const uint64_t lowest = std::min(bytes_.front().shift, bytes_.back().shift);
    Instruction load = function_[bytes_[0].access];
    load.type = Type::integer(8 * bytes_.size());
    if (!order || lowest >= sum.type.bits() || load.type.bits() > sum.type.bits() ||
        !canWiden(load, load.type, *order))
      return;
    const Value place = lastLoadBefore(root);
    if (!place) return;

    editor_.insertBefore(place);
    Value value = editor_.emitUnfolded(load);
    value = shifted(Shl, resized(inOrder(value, *order), sum.type, ZeroExtend), lowest);
    editor_.insertBefore(root);
    for (const Value other : others_)
      value = editor_.emitUnfolded({sum.opcode, 0, sum.type, {value, other}});
    // The root takes the place of the last step.
    moveBefore(function_, root, value);
    const Instruction last = function_[value];
    function_.remove(value);
    editor_.rewrite(root, last);
  }

  // Stores.

  /// A cheap test, which most stores fail.
  bool startsRun(const Instruction& store) const {
    const Instruction& value = function_[store.operands[1]];
    return (value.type.bits() < function_.pointerType().bits()) &
           (value.is(Constant) | value.is(Truncate));
  }

  /// Looks at the stores to one base from `first` on that have no other access between them.
  void mergeRunOfStores(Value first) {
    run_.clear();
    const Value base = function_[first].operands[0];
    for (Value value = first; run_.size() < kMaxStoresInARun; value = function_[value].next) {
      const Instruction& store = function_[value];
      if (store.has(trait::kPure)) continue;
      if (!store.is(Store) || store.operands[0] != base || !store.access().isPlain()) break;
      run_.push_back(value);
    }
    if (run_.size() < 2) return;
    runInOrder_ = run_;
    std::sort(run_.begin(), run_.end(),
              [&](Value one, Value other) { return startOf(one) < startOf(other); });
    for (size_t i = 1; i < run_.size(); ++i) {
      if (endOf(run_[i - 1]) > startOf(run_[i])) return;
    }
    for (size_t i = 0; i + 1 < run_.size();) i += mergeLeading(std::span(run_).subspan(i));
  }

  int64_t startOf(Value store) const { return function_[store].immediate; }
  int64_t endOf(Value store) const {
    return startOf(store) + bytesAccessed(function_, function_[store]);
  }

  /// Merges as many of the first `stores` as it can, and says how many it is done with.
  size_t mergeLeading(std::span<const Value> stores) {
    size_t count = 1;
    while (count < stores.size() && startOf(stores[count]) == endOf(stores[count - 1]) &&
           endOf(stores[count]) - startOf(stores[0]) <= 8)
      ++count;
    for (; count > 1; --count) {
      const Type type = Type::integer(8 * (endOf(stores[count - 1]) - startOf(stores[0])));
      if (!canWiden(function_[stores[0]], type, ByteOrder::Little)) continue;
      const Value place = latestOf(stores.first(count));
      editor_.insertBefore(place);
      Value value = joinConstants(stores.first(count), type);
      if (!value) value = joinBytes(stores.first(count), type);
      if (!value) continue;
      Instruction merged = function_[stores[0]];
      merged.operands[1] = value;
      editor_.rewrite(place, merged);
      for (const Value store : stores.first(count)) {
        if (store != place) editor_.erase(store);
      }
      break;
    }
    return count;
  }

  Value latestOf(std::span<const Value> stores) const {
    return *std::find_first_of(runInOrder_.rbegin(), runInOrder_.rend(), stores.begin(),
                               stores.end());
  }

  /// None if the result would take an instruction of its own to make.
  Value joinConstants(std::span<const Value> stores, Type type) {
    uint64_t bits = 0;
    for (const Value store : stores) {
      const Instruction& value = function_[function_[store].operands[1]];
      if (!value.is(Constant) || value.type == kI1) return {};
      bits |= value.bits() << 8 * (startOf(store) - startOf(stores[0]));
    }
    return fitsSigned(signExtend(bits, type.bits()), 32) ? function_.constant(type, bits) : Value();
  }

  /// The value that `byte` was cut from, and where.
  std::pair<Value, uint64_t> sourceOf(Value byte) const {
    uint64_t shift = 0;
    for (int depth = 0; depth < 4; ++depth) {
      const Instruction& cut = function_[byte];
      const bool isShift =
          (cut.is(LShr) || cut.is(AShr)) && function_[cut.operands[1]].is(Constant);
      if (!isShift && !cut.is(Truncate) && !cut.is(ZeroExtend) && !cut.is(SignExtend)) break;
      const uint64_t amount = isShift ? function_[cut.operands[1]].bits() : 0;
      if (amount >= 64 || shift + amount + 8 > function_.typeOf(cut.operands[0]).bits()) break;
      shift += amount;
      byte = cut.operands[0];
    }
    return {byte, shift};
  }

  Value joinBytes(std::span<const Value> stores, Type type) {
    bytes_.clear();
    Value whole;
    for (const Value store : stores) {
      const Value byte = function_[store].operands[1];
      const auto [source, shift] = sourceOf(byte);
      if (function_.typeOf(byte) != kI8 || (whole && source != whole)) return {};
      whole = source;
      bytes_.push_back({startOf(store), shift, store});
    }
    const auto order = orderOf(bytes_);
    if (!order || !canWiden(function_[stores[0]], type, *order)) return {};
    const uint64_t lowest = std::min(bytes_.front().shift, bytes_.back().shift);
    return inOrder(resized(shifted(LShr, whole, lowest), type, ZeroExtend), *order);
  }

  // Selections.

  void splitSelect(Value value) {
    const Instruction select = function_[value];
    const auto [condition, ifTrue, ifFalse] = select.operands;
    const Instruction compound = function_[condition];
    if ((!compound.is(And) && !compound.is(Or)) || !editor_.hasOneUse(condition) ||
        !select.type.isInteger())
      return;
    const Value first = compound.operands[0];
    const Value second = compound.operands[1];
    if (!function_[first].is(Compare) || !function_[second].is(Compare)) return;
    editor_.insertBefore(value);
    const Value inner = editor_.emitUnfolded({Select, 0, select.type, {second, ifTrue, ifFalse}});
    const bool isAnd = compound.is(And);
    editor_.rewrite(
        value, {Select, 0, select.type, {first, isAnd ? inner : ifTrue, isAnd ? ifFalse : inner}});
  }

  Function& function_;
  const Capabilities& target_;
  CountedEditor editor_;
  Vector<Byte> bytes_;
  Vector<Value> others_;
  Vector<Value> pending_;
  Vector<Value> run_;  ///< By offset.
  Vector<Value> runInOrder_;
};

}  // namespace

void combineInstructions(Function& function, const Capabilities& target, UseCounts& uses) {
  Combiner(function, target, uses).run();
}

}  // namespace tenon
