#include "tenon/frontends/tiger/operations.h"

#include <algorithm>
#include <string>

namespace tenon::tiger {
namespace {

/// The weight of the usual way out of a check, where the other has 1.
constexpr uint32_t kUsually = 2000;

int64_t headerOf(const TigerType& record) {
  const auto isInteger = [](const TigerType::Slot& field) { return !field.type->isReference(); };
  return std::ssize(record.fields) << 17 | std::ranges::count_if(record.fields, isInteger) << 2 | 1;
}

}  // namespace

Operations::Operations(Builder& builder)
    : b_(builder),
      module_(*builder.function().module),
      word_(module_.pointerType),
      reference_(module_.referenceType()),
      wordBytes_(static_cast<int32_t>(word_.bytes())) {}

Type Operations::typeOf(const TigerType& type) const {
  if (type.is(TigerType::Kind::Unit)) return kVoid;
  return type.isReference() ? reference_ : word_;
}

void Operations::arrive(Arrivals& arrivals, Value value) {
  if (value) arrivals.values.push_back(value);
  arrivals.sources.push_back(b_.block());
  b_.jump(arrivals.block);
}

Value Operations::merge(const Arrivals& arrivals) {
  b_.appendTo(arrivals.block);
  if (arrivals.values.empty()) return {};
  const Value phi = b_.phi(b_.typeOf(arrivals.values[0]));
  b_.function().setPhiInputs(phi, arrivals.values, arrivals.sources);
  return phi;
}

Value Operations::addressOf(std::string_view name) {
  return b_.function().address(module_.find(std::string("tiger.").append(name)));
}

Value Operations::callRuntime(std::string_view name, Type result, std::vector<Value> arguments,
                              std::optional<Location> at, uint8_t flags) {
  if (at) arguments.insert(arguments.end(), {integer(at->line), integer(at->column)});
  const Value call = b_.callRuntime(std::string("tiger.").append(name),
                                    std::span(&result, result.isVoid() ? 0 : 1), arguments, flags);
  return result.isVoid() ? Value() : call;
}

void Operations::require(Value holds, std::string_view failure, std::vector<Value> arguments,
                         Location at) {
  if (holds == b_.constant(kI1, 1)) return;
  const BlockId passed = b_.addBlock();
  const BlockId failed = b_.addBlock();
  b_.branch(holds, {passed}, {failed});
  b_.appendTo(failed);
  callRuntime(failure, kVoid, std::move(arguments), at, call::kNoReturn | call::kCold);
  b_.unreachable();
  b_.appendTo(passed);
}

Value Operations::constantData(std::vector<uint8_t> bytes) {
  const SymbolId id = module_.addUnique("tiger.text");
  Symbol& symbol = module_.symbols[id];
  symbol.kind = SymbolKind::Data;
  symbol.linkage = Linkage::Private;
  symbol.isDefined = true;
  symbol.alignment = word_.bytes();
  const uint64_t size = bytes.size();
  module_.data.push_back(
      {.symbol = id, .size = size, .bytes = std::move(bytes), .isConstant = true});
  return b_.function().address(id);
}

void Operations::startRuntime(std::string_view file) {
  std::vector<uint8_t> name(file.begin(), file.end());
  name.push_back(0);
  callRuntime("start", kVoid, {constantData(std::move(name))});
}

/// The least number divided by -1 wraps, where the instruction may trap.
Value Operations::divide(Value dividend, Value divisor, Location at) {
  const Value isPlain = b_.compare(Condition::Ugt, b_.binary(Opcode::Add, divisor, 1), 1);
  if (isPlain == b_.constant(kI1, 1)) return b_.binary(Opcode::SDiv, dividend, divisor);
  const BlockId plain = b_.addBlock();
  const BlockId special = b_.addBlock();
  Arrivals quotients{b_.addBlock()};
  b_.branch(isPlain, {plain, kUsually}, {special, 1});
  b_.appendTo(plain);
  arrive(quotients, b_.binary(Opcode::SDiv, dividend, divisor));
  b_.appendTo(special);
  require(b_.compare(Condition::Ne, divisor, 0), "failAtDivision", {}, at);
  arrive(quotients, b_.binary(Opcode::Sub, integer(0), dividend));
  return merge(quotients);
}

Value Operations::string(std::string_view bytes) {
  if (bytes.empty()) return toReference(addressOf("empty"));
  if (bytes.size() == 1) return character(integer(static_cast<uint8_t>(bytes[0])));
  std::vector<uint8_t> object(wordBytes_ + alignUp(bytes.size(), word_.bytes()));
  for (int32_t i = 0; i < wordBytes_; ++i) object[i] = uint64_t{bytes.size()} >> 8 * i;
  std::ranges::copy(bytes, object.begin() + wordBytes_);
  return toReference(constantData(std::move(object)));
}

Value Operations::character(Value code) {
  const Value offset = b_.binary(Opcode::Mul, code, 2 * wordBytes_);
  const Value string = toReference(b_.binary(Opcode::Add, addressOf("characters"), offset));
  codes_.resize(string.index + 1);
  codes_[string] = code;
  return string;
}

Value Operations::characterAt(Value string, Value index, Location at) {
  require(b_.compare(Condition::Ult, index, lengthOf(string)), "failAtSubstring",
          {string, index, integer(1)}, at);
  const Value byte =
      load({b_.emit({Opcode::Derive, 0, reference_, {string, index}}), wordBytes_, kI8});
  return character(b_.resize(byte, word_, Extension::Zero));
}

Value Operations::compareStrings(Condition condition, Value left, Value right) {
  if (codeOf(left) && codeOf(right)) return b_.compare(condition, codeOf(left), codeOf(right));
  const bool hasCharacter = codeOf(left) || codeOf(right);
  if (isEquality(condition) && hasCharacter) return b_.compare(condition, left, right);
  const char* function = isEquality(condition) ? "differ" : "compare";
  return b_.compare(condition, callRuntime(function, word_, {left, right}), 0);
}

Value Operations::newRecord(const TigerType& type, std::span<const Value> values) {
  const Value bytes = integer((std::ssize(values) + 1) * wordBytes_);
  const HeapPlace top{addressOf("top"), 0, word_};
  const Value first = load(top);
  const Value next = b_.binary(Opcode::Add, first, bytes);
  const BlockId fits = b_.addBlock();
  const BlockId full = b_.addBlock();
  Arrivals addresses{b_.addBlock()};
  b_.branch(b_.compare(Condition::Ule, next, load({addressOf("limit"), 0, word_})),
            {fits, kUsually}, {full, 1});
  b_.appendTo(fits);
  store(top, next);
  arrive(addresses, first);
  b_.appendTo(full);
  arrive(addresses, callRuntime("collect", word_, {bytes}, {}, call::kCold));

  const Value record = toReference(merge(addresses));
  store({record, -wordBytes_}, integer(headerOf(type)));
  for (size_t i = 0; i < values.size(); ++i) {
    store({record, static_cast<int32_t>(type.fields[i].word) * wordBytes_}, values[i]);
  }
  return record;
}

Value Operations::newArray(Value length, Value element, Location at) {
  const char* maker = b_.typeOf(element).isReference() ? "newReferences" : "newIntegers";
  return callRuntime(maker, reference_, {length, element}, at);
}

HeapPlace Operations::field(Value record, const TigerType::Slot& slot, Location at) {
  require(b_.compare(Condition::Ne, record, 0), "failAtNil", {}, at);
  return {record, static_cast<int32_t>(slot.word) * wordBytes_, typeOf(*slot.type)};
}

HeapPlace Operations::element(Value array, Value length, Value index, const TigerType& type,
                              Location at) {
  require(b_.compare(Condition::Ult, index, length ? length : lengthOf(array)), "failAtIndex",
          {array, index}, at);
  const Value offset = b_.binary(Opcode::Mul, index, wordBytes_);
  return {b_.emit({Opcode::Derive, 0, reference_, {array, offset}}), wordBytes_, typeOf(type)};
}

/// -1 if there is none.
Value Operations::firstByteOf(Value string) {
  if (codeOf(string)) return codeOf(string);
  const BlockId some = b_.addBlock();
  const BlockId none = b_.addBlock();
  Arrivals codes{b_.addBlock()};
  b_.branch(b_.compare(Condition::Ne, lengthOf(string), 0), {some, kUsually}, {none, 1});
  b_.appendTo(some);
  arrive(codes, b_.resize(load({string, wordBytes_, kI8}), word_, Extension::Zero));
  b_.appendTo(none);
  arrive(codes, integer(-1));
  return merge(codes);
}

Value Operations::callLibrary(const Declaration& function, std::span<const Value> arguments,
                              Location at) {
  const std::string_view name = function.name;
  if (name == "size") return lengthOf(arguments[0]);
  if (name == "ord") return firstByteOf(arguments[0]);
  if (name == "not") {
    return b_.resize(b_.compare(Condition::Eq, arguments[0], 0), word_, Extension::Zero);
  }
  if (name == "chr") {
    require(b_.compare(Condition::Ule, arguments[0], UINT8_MAX), "failAtChr", {arguments[0]}, at);
    return character(arguments[0]);
  }
  if (name == "substring" && arguments[2] == integer(1)) {
    return characterAt(arguments[0], arguments[1], at);
  }
  return callRuntime(name, typeOf(*function.type), {arguments.begin(), arguments.end()},
                     name == "substring" ? std::optional(at) : std::nullopt,
                     name == "exit" ? call::kCold : 0);
}

}  // namespace tenon::tiger
