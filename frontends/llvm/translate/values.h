// LLVM's values in Tenon's terms, and the local names that stand for them.
//
// An aggregate never reaches Tenon's IR, nor does a vector of odd lanes such as i24 or half. Each
// is a run of parts in a pool here, and an operation on it becomes one instruction for each part. A
// name that is used before it is defined stands for placeholders until then.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "tenon/frontends/llvm/translate/types.h"
#include "tenon/ir/builder.h"

namespace tenon::ll {

/// An LLVM value.
struct Operand {
  LlType type;
  uint32_t index = 0;  ///< A whole one's Value, a label's number, or the start of a run of parts.
  /// Still to be added to an address. Most are only loaded from or stored to, which takes no Add.
  /// Only an Operand on its way to define(), or from useAddress(), has one.
  int32_t offset = 0;

  Value value() const { return Value(index); }
};

inline Operand whole(LlType type, Value value) { return {type, value.index}; }

/// Of a value or a block. Readers number the names that are not numbers themselves.
struct LocalName {
  uint32_t index;
  bool isNumber;

  uint32_t key() const { return index * 2 + isNumber; }
  static LocalName withKey(uint32_t key) { return {key / 2, key % 2 != 0}; }
};

class Values {
 public:
  Values(Cursor& in, TypeTable& types, Function& function)
      : in_(in), types_(types), function_(function), builder_(function) {}

  // Local names. Each `at` is the position of one.

  [[gnu::always_inline]] void define(LocalName name, Operand operand, const char* at) {
    Slot& slot = slotOf(name);
    if (slot.state != Slot::State::Unseen) return fulfil(slot, operand, at);
    const BlockId block = builder_.block();
    slot = {operand, Slot::State::Defined, here_, block, function_.blocks[block].last};
  }
  [[gnu::always_inline]] Operand use(LocalName name, LlType type, const char* at) {
    Slot& slot = usedSlot(name, type, at);
    if (slot.operand.offset != 0) addOffset(slot);
    return slot.operand;
  }
  /// Its value if it is defined by now. That counts as no use.
  std::optional<Operand> peek(LocalName name) {
    const Slot& slot = slotOf(name);
    return slot.state == Slot::State::Defined ? std::optional(slot.operand) : std::nullopt;
  }
  /// Of one that is defined.
  [[gnu::always_inline]] LlType typeOf(LocalName name) { return slotOf(name).operand.type; }
  /// For a load or a store, which can add an offset itself.
  [[gnu::always_inline]] Operand useAddress(LocalName name, const char* at) {
    return usedSlot(name, types_.pointer(), at).operand;
  }

  // The parts of a value: Tenon's own values, which are scalars or whole vectors.

  /// A scalar stands for every part.
  Value partOf(Operand operand, uint32_t index) {
    if (operand.type.isScalar()) return operand.value();
    return operand.type.isWhole() ? wholeOf(operand) : parts_[operand.index + index];
  }
  /// The value whose parts are `makePart(index)`.
  template <class MakePart>
  Operand mapParts(LlType type, MakePart makePart) {
    if (type.isWhole()) return whole(type, makePart(0));
    const Operand result = allocate(type);
    for (uint32_t index = 0; index < types_.partCount(type); ++index) {
      const Value part = makePart(index);
      parts_[result.index + index] = part;
    }
    return result;
  }
  /// The value whose parts are these, which must lie outside the pool.
  Operand gather(LlType type, std::span<const Value> parts) {
    return mapParts(type, [&](uint32_t index) { return parts[index]; });
  }
  void appendParts(auto& list, Operand operand) {
    for (uint32_t index = 0; index < types_.partCount(operand.type); ++index)
      list.push_back(partOf(operand, index));
  }
  /// The value of any type whose parts are `makePart(their type)`.
  template <class MakePart>
  Operand fill(LlType type, MakePart makePart) {
    if (type.isScalar()) return whole(type, makePart(type.scalar));
    return mapLeaves(type, [&](LlType leaf, uint64_t /*offset*/) {
      return mapParts(
          leaf, [&](uint32_t) { return makePart(leaf.isWhole() ? leaf.whole() : leaf.scalar); });
    });
  }

  // The leaves of a value: its scalars and its vectors, each with its offset in memory.

  void forEachLeaf(Operand operand, auto visit) {
    if (!operand.type.isAggregate()) return visit(operand, 0);
    uint32_t next = operand.index;
    types_.forEachLeaf(operand.type, [&](LlType leaf, uint64_t offset) {
      visit(leaf.isWhole() ? whole(leaf, parts_[next]) : Operand{leaf, next}, offset);
      next += types_.partCount(leaf);
    });
  }
  Operand mapLeaves(LlType type, auto makeLeaf) {
    requireSplittable(type);
    if (!type.isAggregate()) return makeLeaf(type, 0);
    std::vector<Value> parts;
    types_.forEachLeaf(
        type, [&](LlType leaf, uint64_t offset) { appendParts(parts, makeLeaf(leaf, offset)); });
    return gather(type, parts);
  }

  // The lanes of a leaf. A scalar stands for every lane.

  Value laneOf(Operand leaf, uint32_t index);
  /// Of an aggregate: those of each leaf in turn.
  std::vector<Value> lanesOf(Operand operand);
  Operand fromLanes(LlType leaf, std::span<const Value> lanes);
  Operand mapLanes(LlType leaf, auto makeLane) {
    if (leaf.isScalar()) return whole(leaf, makeLane(0));
    std::vector<Value> lanes;
    while (lanes.size() < leaf.lanes()) lanes.push_back(makeLane(lanes.size()));
    return fromLanes(leaf, lanes);
  }
  /// A whole value in the type that LlType::whole() gives.
  Value wholeOf(Operand operand) {
    return operand.type.isMask() ? maskFor(operand, operand.type.whole()) : operand.value();
  }
  /// A mask, with lanes as wide as those of `type`.
  Value maskFor(Operand mask, Type type) {
    return builder_.resize(function_.resolve(mask.value()), type.truth(), Extension::Sign);
  }

  /// Fails unless an SSA value can have this type.
  void requireSplittable(LlType type) const;
  [[noreturn]] void failType(const char* at, LlType found, std::string_view wanted) const;

  Builder& builder() { return builder_; }

 protected:
  struct Slot {
    enum class State : uint32_t { Unseen, Awaited, Defined };
    Operand operand;
    State state = State::Unseen;
    BlockId home;  ///< Where it is defined, once it is.
    /// Where the operand's offset would have been added: in this block, after this instruction.
    BlockId block;
    Value after;
  };
  /// A use that only the finished graph can show to be dominated by its definition.
  struct DistantUse {
    uint32_t key;
    BlockId block;
    bool isBeforeDefinition;
    const char* at;
  };

  [[gnu::always_inline]] Slot& slotOf(LocalName name) {
    Vector<Slot>& slots = name.isNumber ? numbered_ : named_;
    if (name.index >= slots.size()) slots.resize(2 * name.index + 2);
    return slots[name.index];
  }
  void reserveNames(size_t count);
  void requireAwaitedNames();
  void requireDominance();
  [[noreturn]] void failUndefined(const char* at) const;
  Value offsetBy(Value address, int64_t offset) {
    return offset == 0 ? address : builder_.binary(Opcode::Add, address, offset);
  }
  const CDialect& dialect() const { return function_.module->dialect; }

  Cursor& in_;
  TypeTable& types_;
  Function& function_;
  Builder builder_;
  /// The first block made for the current label.
  BlockId here_ = kEntryBlock;
  Vector<DistantUse> distantUses_;

 private:
  /// Good until the next name is used.
  [[gnu::always_inline]] Slot& usedSlot(LocalName name, LlType type, const char* at) {
    // Nearly always a numbered scalar that has been seen before.
    const bool isKnown = name.isNumber && name.index < numbered_.size() &&
                         numbered_[name.index].operand.type.isScalar() &&
                         numbered_[name.index].operand.type.isIdenticalTo(type);
    Slot& slot = isKnown ? numbered_[name.index] : checkedSlot(name, type, at);
    const bool isDistant = (slot.home != here_) & (slot.home != kEntryBlock);
    distantUses_.pushIf(isDistant, {name.key(), here_, !slot.home, at});
    return slot;
  }
  [[gnu::noinline]] Slot& checkedSlot(LocalName name, LlType type, const char* at);
  void addOffset(Slot& slot);
  void fulfil(Slot& slot, Operand operand, const char* at);
  Operand allocate(LlType type);

  Vector<Slot> named_;
  Vector<Slot> numbered_;
  Vector<std::pair<LocalName, const char*>> awaited_;  ///< Each with its first use.
  Vector<Value> parts_;
};

}  // namespace tenon::ll
