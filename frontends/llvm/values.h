// Reads LLVM values: local names, constants, and the operations that only compute.
//
// A vector or an aggregate never reaches Tenon's IR. It is a run of scalars in a pool here, and an
// operation on it becomes one instruction for each scalar. A constant expression has the syntax of
// the instruction with the same keyword, in parentheses, so one parser serves both.
#pragma once

#include <array>
#include <span>
#include <string>

#include "tenon/frontends/llvm/file.h"
#include "tenon/frontends/llvm/operations.h"
#include "tenon/ir/builder.h"

namespace tenon::ll {

/// An LLVM value.
struct Operand {
  LlType type;
  uint32_t index = 0;  ///< A scalar's Value, a label's number, or the start of a run of scalars.
  /// Still to be added to an address. Most are only loaded from or stored to, which takes no Add.
  /// Only an Operand on its way to define(), or from readAddress(), has one.
  int32_t offset = 0;

  Value value() const { return Value(index); }
};

class ValueReader {
 protected:
  /// Without a `body` there are no local names.
  ValueReader(const File& file, Function& function, const Body* body);

  // Local names, which values and blocks share.

  struct LocalName {
    uint32_t index;
    bool isNumber;

    uint32_t key() const { return index * 2 + isNumber; }
    static LocalName withKey(uint32_t key) { return {key / 2, key % 2 != 0}; }
  };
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
  /// Reads a name that has no sigil, or whose sigil has been read.
  [[gnu::always_inline]] LocalName readLocalName() {
    if (isDigit(in_.peek())) return {static_cast<uint32_t>(readLocalNumber()), true};
    return readSpelledName();
  }
  /// The name of a value or block that is given none.
  LocalName nextUnnamed() const { return {nextNumber_, true}; }
  Slot& slotOf(LocalName name) {
    Vector<Slot>& slots = name.isNumber ? numbered_ : named_;
    if (name.index >= slots.size()) slots.resize(2 * name.index + 2);
    return slots[name.index];
  }
  [[gnu::always_inline]] void define(LocalName name, Operand operand, const char* at) {
    if (name.isNumber) nextNumber_ = name.index + 1;
    Slot& slot = slotOf(name);
    if (slot.state != Slot::State::Unseen) return fulfil(slot, operand, at);
    const BlockId block = builder_.block();
    slot = {operand, Slot::State::Defined, here_, block, function_.blocks[block].last};
  }
  void requireAwaitedNames();
  void requireDominance();

  // Operands.

  Operand readValue(LlType type) {
    if (in_.peek() != '%') return readConstant(type);
    Slot& slot = readLocal(type);
    if (slot.operand.offset != 0) addOffset(slot);
    return slot.operand;
  }
  /// Reads a pointer with its type, and may leave an offset for the caller to add.
  Operand readAddress() {
    const LlType type = types_.pointer();
    expectType(type);
    return in_.peek() == '%' ? readLocal(type).operand : readConstant(type);
  }
  Operand readTyped() { return readValue(types_.read(in_)); }
  /// Reads a type that must be `type`, then a value.
  Operand readTyped(LlType type) {
    expectType(type);
    return readValue(type);
  }
  Value readPointer() { return readTyped(types_.pointer()).value(); }
  /// Reads an integer of any width, with its type.
  Value readTypedInteger();
  void expectType(LlType type) {
    const char* start = in_.position();
    const LlType found = types_.read(in_);
    if (!types_.areEqual(found, type)) failType(start, found, types_.describe(type));
  }

  // Constants.

  bool atInteger() const { return isDigit(in_.peek()) || in_.peek() == '-'; }
  /// Modulo 2^64.
  uint64_t readInteger() {
    const char* at = in_.position();
    const bool isNegative = *at == '-';
    at += isNegative;
    if (!isDigit(*at)) in_.failExpecting("an integer");
    uint64_t value = 0;
    for (; isDigit(*at); ++at) value = value * 10 + (*at - '0');
    if (isOfClass(*at, kInName)) in_.failExpecting("an integer");
    in_.advance(at - in_.position());
    return isNegative ? -value : value;
  }
  bool atByteString() const { return in_.peek() == 'c' && in_.peek(1) == '"'; }
  std::string readByteString(LlType type);
  /// Reads the brackets and types of a vector or aggregate constant; `readMember` reads each value.
  template <class ReadMember>
  void readMembers(LlType type, ReadMember readMember) {
    const Scanner::Nesting nesting(in_);
    const char* start = in_.position();
    const bool isStruct = type.is(LlType::Kind::Struct);
    const bool isPacked = isStruct && types_.composite(type).isPacked;
    const char* brackets = isStruct ? "{}" : type.isVector() ? "<>" : "[]";
    const uint64_t count = types_.memberCount(type);
    uint64_t index = 0;
    if (isPacked) in_.expect('<');
    in_.readList(brackets[0], brackets[1], [&] {
      if (index == count) failMemberCount(start, type);
      const TypeTable::Member member = types_.member(type, index++);
      expectType(member.type);
      readMember(member);
    });
    if (index != count) failMemberCount(start, type);
    if (isPacked) in_.expect('>');
  }

  // Operations.

  enum Flag : uint8_t {
    kIsExact = 1,
    kIsDisjoint = 2,
    kIsVolatile = 4,
    kIsAtomic = 8,
    kIsNonNegative = 16
  };
  /// Reads the words between an operation's keyword and its operands.
  uint8_t readFlags() {
    // No flag has a digit in second place, as most types do, nor begins as `ptr` does.
    return (isDigit(in_.peek(1)) | (in_.peek() == 'p')) ? 0 : readListedFlags();
  }
  uint8_t readListedFlags();
  Operand readPure(Operation operation, bool isConstant);

  const CDialect& dialect() const { return function_.module->dialect; }

  // The scalars of a value.

  static Operand scalar(LlType type, Value value) { return {type, value.index}; }
  /// A scalar stands for every lane of a vector.
  Value scalarOf(Operand operand, uint32_t index) const {
    return operand.type.isScalar() ? operand.value() : scalars_[operand.index + index];
  }
  /// Valid until the next value is made or the next call.
  std::span<const Value> scalarsOf(Operand operand);
  /// The value whose scalars are these, which must lie outside the pool.
  Operand gather(LlType type, std::span<const Value> scalars);
  /// The scalar or vector whose lanes are `makeLane(index)`.
  template <class MakeLane>
  Operand mapLanes(LlType type, MakeLane makeLane) {
    if (type.isScalar()) return scalar(type, makeLane(0));
    const Operand result = allocate(type);
    for (uint32_t index = 0; index < types_.scalarCount(type); ++index) {
      const Value lane = makeLane(index);
      scalars_[result.index + index] = lane;
    }
    return result;
  }
  /// The value of any type whose scalars are `makeScalar(their type)`.
  template <class MakeScalar>
  Operand fill(LlType type, MakeScalar makeScalar) {
    if (type.isScalar()) return scalar(type, makeScalar(type.scalar));
    const Operand result = allocate(type);
    uint32_t next = result.index;
    types_.forEachLeaf(type, [&](LlType leaf, uint64_t /*offset*/) {
      for (uint32_t lane = 0; lane < leaf.lanes(); ++lane)
        scalars_[next++] = makeScalar(leaf.scalar);
    });
    return result;
  }
  /// Fails unless an SSA value can have this type.
  void requireSplittable(LlType type) const;
  Value offsetBy(Value address, int64_t offset) {
    return offset == 0 ? address : builder_.binary(Opcode::Add, address, offset);
  }

  [[noreturn]] void failUndefined(const char* at) const;
  [[noreturn]] void failType(const char* at, LlType found, std::string_view wanted) const;

  const File& file_;
  Function& function_;
  Builder builder_;
  Scanner in_;
  TypeTable types_;
  /// The first block made for the label being read.
  BlockId here_ = kEntryBlock;
  Vector<DistantUse> distantUses_;

 private:
  LocalName readSpelledName();
  [[gnu::always_inline]] uint64_t readLocalNumber() {
    const char* start = in_.position();
    const uint64_t number = in_.readUnsigned();
    if (number > largestNumber_) in_.failAt(start, "this number is too large for a name");
    return number;
  }
  void noteUse(const Slot& slot, LocalName name, const char* at) {
    const bool isDistant = (slot.home != here_) & (slot.home != kEntryBlock);
    distantUses_.pushIf(isDistant, {name.key(), here_, !slot.home, at});
  }
  /// Good until the next name is read.
  Slot& readLocal(LlType type);
  [[gnu::noinline]] Slot& readAnyLocal(LlType type, const char* at);
  void addOffset(Slot& slot);
  void fulfil(Slot& slot, Operand operand, const char* at);
  Operand allocate(LlType type);

  Operand readConstant(LlType type);
  Operand readSpelledConstant(LlType type);
  Operand readCompoundConstant(LlType type);
  Value readGlobalAddress();
  Value readBlockAddress();
  [[noreturn]] void failMemberCount(const char* at, LlType type) const;

  Operand readSecond(LlType type, bool isConstant);
  Operand readBinary(Operation operation, uint8_t flags, bool isConstant);
  Operand readCompare(bool isFloat, bool isConstant);
  Operand readSelect();
  Operand readConversion(Operation operation, uint8_t flags);
  Operand readElementPointer(bool isConstant);
  Operand addScaled(Operand address, Operand index, uint64_t scale);
  Operand readVector();
  TypeTable::Member readIndices(LlType type);
  Operand readExtractValue();
  Operand readInsertValue();
  Operand readExtractElement();
  Operand readInsertElement();
  Operand readShuffle();
  Value isLane(Value index, uint32_t lane);

  struct Awaited {
    LocalName name;
    const char* firstUse;
  };
  bool hasLocals_;
  uint64_t largestNumber_;  ///< Keeps the slots in proportion to the text.
  uint32_t nextNumber_ = 0;
  NameTable names_;
  Vector<Slot> named_;
  Vector<Slot> numbered_;
  Vector<Awaited> awaited_;
  Vector<Value> scalars_;
  Value loneScalar_;
};

}  // namespace tenon::ll
