// The code for Tiger's data and its standard library, with their checks.
//
// heap.tn and library.tn describe how objects are laid out. What is short is built in line here,
// and the rest calls the functions of those two files.
#pragma once

#include <optional>
#include <span>
#include <string_view>

#include "tenon/frontends/tiger/tree.h"
#include "tenon/ir/builder.h"

namespace tenon::tiger {

/// Where a field or an element is.
struct HeapPlace {
  Value base;
  int32_t offset;
  Type type;
};

/// The values that reach a block, for a phi there.
struct Arrivals {
  BlockId block;
  std::vector<Value> values;
  std::vector<BlockId> sources;
};

/// Each method adds to the builder's current block, and may go on in a new one. `at` is the place
/// that a failed check reports.
class Operations {
 public:
  explicit Operations(Builder& builder);

  /// Void for no value.
  Type typeOf(const TigerType& type) const;
  Value integer(int64_t number) { return b_.constant(word_, number); }
  /// Ends the current block with a jump. `value` may be none.
  void arrive(Arrivals& arrivals, Value value);
  /// Goes on where they arrive, and gives the value that did.
  Value merge(const Arrivals& arrivals);

  void startRuntime(std::string_view file);
  Value divide(Value dividend, Value divisor, Location at);
  Value string(std::string_view bytes);
  Value compareStrings(Condition condition, Value left, Value right);
  /// `values` are in the order of the type's declaration.
  Value newRecord(const TigerType& type, std::span<const Value> values);
  Value newArray(Value length, Value element, Location at);
  HeapPlace field(Value record, const TigerType::Slot& slot, Location at);
  /// `length` may be none.
  HeapPlace element(Value array, Value length, Value index, const TigerType& type, Location at);
  Value load(const HeapPlace& place) {
    return b_.load(place.type, place.base, place.offset, aligned(place.type.bytes()));
  }
  void store(const HeapPlace& place, Value value) {
    b_.store(place.base, place.offset, value, aligned(word_.bytes()));
  }
  Value callLibrary(const Declaration& function, std::span<const Value> arguments, Location at);

 private:
  Value callRuntime(std::string_view name, Type result, std::vector<Value> arguments,
                    std::optional<Location> at = {}, uint8_t flags = 0);
  /// Calls `failure`, which does not return, unless `holds`.
  void require(Value holds, std::string_view failure, std::vector<Value> arguments, Location at);
  Value addressOf(std::string_view name);
  Value constantData(std::vector<uint8_t> bytes);
  Value toReference(Value address) {
    return b_.emit({Opcode::ToReference, 0, reference_, {address}});
  }
  Value lengthOf(Value object) { return load({object, 0, word_}); }
  Value firstByteOf(Value string);
  Value character(Value code);
  Value characterAt(Value string, Value index, Location at);
  Value codeOf(Value string) const {
    return string.index < codes_.size() ? codes_[string] : Value();
  }

  Builder& b_;
  Module& module_;
  const Type word_;
  const Type reference_;
  const int32_t wordBytes_;
  IdVector<Value, Value> codes_;  ///< Of the strings that are known to be one character.
};

}  // namespace tenon::tiger
