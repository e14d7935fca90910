// Local names and constants.

#include "tenon/frontends/llvm/values.h"

#include <fmt/core.h>

#include "tenon/frontends/llvm/lanes.h"
#include "tenon/frontends/llvm/literals.h"
#include "tenon/ir/analysis/dominators.h"

namespace tenon::ll {
namespace {

/// LLVM allows gaps in the numbering; this much of them costs nothing to allow.
constexpr uint64_t kNumberingSlack = 1 << 20;
/// Of clang's text: nearly always less than it spends on one numbered name.
constexpr size_t kBytesPerName = 48;

enum class Word : uint8_t { Null, Zero, Undefined, True, False, Splat, BlockAddress, SameGlobal };

constexpr auto kWords = keywords<Word>({
    {"null", Word::Null},
    {"zeroinitializer", Word::Zero},
    {"undef", Word::Undefined},
    {"poison", Word::Undefined},
    {"true", Word::True},
    {"false", Word::False},
    {"splat", Word::Splat},
    {"blockaddress", Word::BlockAddress},
    {"dso_local_equivalent", Word::SameGlobal},
    {"no_cfi", Word::SameGlobal},
});

}  // namespace

ValueReader::ValueReader(const File& file, Function& function, const Body* body)
    : file_(file),
      function_(function),
      builder_(function),
      in_(file.source, body ? body->prototype : file.source.text().begin()),
      types_(&file.types),
      hasLocals_(body != nullptr) {
  const size_t bytes = body ? body->close - body->prototype : 0;
  largestNumber_ = std::min<uint64_t>(bytes + kNumberingSlack, INT32_MAX);
  numbered_.resize(bytes / kBytesPerName);
  distantUses_.reserve(bytes / kBytesPerName / 2);
}

void ValueReader::failType(const char* at, LlType found, std::string_view wanted) const {
  in_.failAt(at,
             fmt::format("expected {}, found a value of type {}", wanted, types_.describe(found)));
}

void ValueReader::failUndefined(const char* at) const {
  in_.failAt(at, fmt::format("'{}' is not defined", wordAt(at)));
}

ValueReader::LocalName ValueReader::readSpelledName() {
  return {names_.intern(in_.readName()), false};
}

ValueReader::Slot& ValueReader::readLocal(LlType type) {
  // Nearly always a numbered scalar that has been seen before.
  const char* start = in_.position();
  if (isDigit(start[1]) && type.isScalar()) {
    in_.moveTo(start + 1);
    const uint64_t number = in_.readUnsigned();
    if (number < numbered_.size() && numbered_[number].operand.type.isIdenticalTo(type)) {
      noteUse(numbered_[number], {static_cast<uint32_t>(number), true}, start);
      return numbered_[number];
    }
  }
  return readAnyLocal(type, start);
}

ValueReader::Slot& ValueReader::readAnyLocal(LlType type, const char* at) {
  if (!hasLocals_) in_.failAt(at, "an initialiser must be a constant");
  in_.moveTo(at + 1);
  const LocalName name = readLocalName();
  if (!type.isScalar()) requireSplittable(type);
  if (slotOf(name).state == Slot::State::Unseen) {
    const Operand standIn = fill(type, [&](Type part) { return function_.placeholder(part); });
    slotOf(name) = {standIn, Slot::State::Awaited};
    awaited_.push_back({name, at});
  }
  const Operand known = slotOf(name).operand;
  if (!types_.areEqual(known.type, type)) {
    in_.failAt(at, fmt::format("'{}' has type {}, but is used as {}", wordAt(at),
                               types_.describe(known.type), types_.describe(type)));
  }
  noteUse(slotOf(name), name, at);
  return slotOf(name);
}

void ValueReader::addOffset(Slot& slot) {
  Value before = slot.after ? function_[slot.after].next : function_.blocks[slot.block].first;
  while (before && function_[before].is(Opcode::Phi)) before = function_[before].next;
  Builder builder = builder_;
  before ? builder.insertBefore(before) : builder.appendTo(slot.block);
  const Value base = function_.resolve(slot.operand.value());
  slot.operand = scalar(slot.operand.type, builder.binary(Opcode::Add, base, slot.operand.offset));
}

void ValueReader::fulfil(Slot& slot, Operand operand, const char* at) {
  const Operand standIn = slot.operand;
  if (slot.state == Slot::State::Defined) {
    in_.failAt(at, fmt::format("'{}' is defined more than once", wordAt(at)));
  }
  if (!types_.areEqual(standIn.type, operand.type)) {
    in_.failAt(at, fmt::format("'{}' has type {}, but was used as {}", wordAt(at),
                               types_.describe(operand.type), types_.describe(standIn.type)));
  }
  if (operand.offset != 0)
    operand = scalar(operand.type, offsetBy(operand.value(), operand.offset));
  for (uint32_t index = 0; index < types_.scalarCount(operand.type); ++index) {
    const Value placeholder = scalarOf(standIn, index);
    Value value = function_.resolve(scalarOf(operand, index));
    // Unreachable code may define a value as itself.
    if (value == placeholder) value = function_.undefined(function_.typeOf(value));
    function_.replace(placeholder, value);
  }
  slot = {operand, Slot::State::Defined, here_};
}

void ValueReader::requireAwaitedNames() {
  for (const auto [name, firstUse] : awaited_) {
    if (slotOf(name).state != Slot::State::Defined) failUndefined(firstUse);
  }
}

void ValueReader::requireDominance() {
  if (distantUses_.empty()) return;
  const FlowGraph graph(function_);
  const Dominators dominators(graph);
  for (const auto& [key, block, isBeforeDefinition, at] : distantUses_) {
    const BlockId home = slotOf(LocalName::withKey(key)).home;
    const bool isDominated = graph.isReachable(home) & dominators.dominates(home, block) &
                             !(isBeforeDefinition & (home == block));
    if (isDominated || !graph.isReachable(block)) continue;
    in_.failAt(at, fmt::format("the definition of '{}' does not dominate this use", wordAt(at)));
  }
}

Value ValueReader::readTypedInteger() {
  const char* start = in_.position();
  const Operand operand = readTyped();
  if (!operand.type.isScalar() || !operand.type.holdsIntegers()) {
    failType(start, operand.type, "an integer");
  }
  return operand.value();
}

void ValueReader::requireSplittable(LlType type) const {
  if (!type.isData()) in_.fail(fmt::format("a value cannot have type {}", types_.describe(type)));
  if (types_.scalarCount(type) > TypeTable::kMaxScalars) {
    in_.fail(fmt::format("a value of over {} scalars is not supported", TypeTable::kMaxScalars));
  }
}

Operand ValueReader::allocate(LlType type) {
  requireSplittable(type);
  const Operand operand{type, static_cast<uint32_t>(scalars_.size())};
  scalars_.resize(scalars_.size() + types_.scalarCount(type));
  return operand;
}

std::span<const Value> ValueReader::scalarsOf(Operand operand) {
  if (!operand.type.isScalar()) {
    return Slice{operand.index, types_.scalarCount(operand.type)}.in(scalars_);
  }
  loneScalar_ = operand.value();
  return {&loneScalar_, 1};
}

Operand ValueReader::gather(LlType type, std::span<const Value> scalars) {
  return mapLanes(type, [&](uint32_t index) { return scalars[index]; });
}

Operand ValueReader::readConstant(LlType type) {
  if (type.isScalar() && !type.isPointer && atInteger()) {
    const Type own = type.scalar;
    if (own.isFloat()) return scalar(type, function_.constant(own, readFloatBits(in_, own)));
    if (own.bits() > 64) return scalar(type, function_.constant(own, readWideInteger(in_, own)));
    return scalar(type, function_.constant(own, readInteger()));
  }
  return readSpelledConstant(type);
}

Operand ValueReader::readSpelledConstant(LlType type) {
  const char* start = in_.position();
  const auto checked = [&](Operand operand) {
    if (!types_.areEqual(operand.type, type)) failType(start, operand.type, types_.describe(type));
    return operand;
  };
  const LlType pointer = types_.pointer();
  if (*start == '@') return checked(scalar(pointer, readGlobalAddress()));

  const Scanner::Nesting nesting(in_);
  if (const Word* word = in_.accept(kWords)) {
    switch (*word) {
      case Word::Null: return checked(scalar(pointer, function_.constant(pointer.scalar, 0)));
      case Word::Zero: return fill(type, [&](Type part) { return function_.constant(part, 0); });
      case Word::Undefined: return fill(type, [&](Type part) { return function_.undefined(part); });
      case Word::True: return checked(scalar(LlType::of(kI1), function_.constant(kI1, 1)));
      case Word::False: return checked(scalar(LlType::of(kI1), function_.constant(kI1, 0)));
      case Word::BlockAddress: return checked(scalar(pointer, readBlockAddress()));
      case Word::SameGlobal: return checked(scalar(pointer, readGlobalAddress()));
      case Word::Splat: {
        if (!type.isVector()) in_.failAt(start, "'splat' needs a vector type");
        in_.expect('(');
        const Value lane = readTyped(type.lane()).value();
        in_.expect(')');
        return mapLanes(type, [&](uint32_t) { return lane; });
      }
    }
  }
  if (const Operation* operation = in_.accept(kOperations)) {
    if (!operation->isPure()) in_.refuse(start, "constant expression");
    return checked(readPure(*operation, true));
  }
  if (type.isVector() || type.isAggregate()) return readCompoundConstant(type);
  in_.failExpecting(fmt::format("a value of type {}", types_.describe(type)).c_str());
}

Operand ValueReader::readCompoundConstant(LlType type) {
  const Operand result = allocate(type);
  if (atByteString()) {
    uint32_t next = result.index;
    for (const uint8_t byte : readByteString(type))
      scalars_[next++] = function_.constant(kI8, byte);
    return result;
  }
  readMembers(type, [&](const TypeTable::Member& member) {
    const std::span<const Value> parts = scalarsOf(readValue(member.type));
    std::copy(parts.begin(), parts.end(), scalars_.begin() + result.index + member.firstScalar);
  });
  return result;
}

std::string ValueReader::readByteString(LlType type) {
  const char* start = in_.position();
  in_.advance(1);
  std::string bytes = unescaped(in_.readString());
  if (!type.is(LlType::Kind::Array) || types_.memberCount(type) != bytes.size() ||
      !types_.member(type, 0).type.isIdenticalTo(LlType::of(kI8))) {
    in_.failAt(start, fmt::format("a string of {} bytes cannot have type {}", bytes.size(),
                                  types_.describe(type)));
  }
  return bytes;
}

void ValueReader::failMemberCount(const char* at, LlType type) const {
  in_.failAt(at, fmt::format("a constant of type {} needs {} elements", types_.describe(type),
                             types_.memberCount(type)));
}

Value ValueReader::readGlobalAddress() {
  const char* start = in_.position();
  const Global& global = file_.globals[file_.readGlobal(in_)];
  if (!global.symbol) in_.failAt(start, fmt::format("'{}' has no address", wordAt(start)));
  if (global.hasPrivateAbi) in_.failAt(start, kWideVectorRefusal);
  const Value address = function_.address(global.symbol);
  return global.isThreadLocal ? builder_.unary(Opcode::ThreadAddress, address) : address;
}

Value ValueReader::readBlockAddress() {
  if (in_.position()[-1] != 's') in_.fail("a space after 'blockaddress' is not supported");
  in_.expect('(');
  const char* start = in_.position();
  const uint32_t owner = file_.readGlobal(in_);
  in_.expect(',');
  const auto label = file_.labels.find({owner, in_.readName('%')});
  in_.expect(')');
  if (label != file_.labels.end()) return function_.address(label->second);
  const SymbolId symbol = file_.globals[owner].symbol;
  if (!symbol || function_.module->symbols[symbol].kind != SymbolKind::Function) {
    in_.failAt(start, fmt::format("'{}' is not a function", wordAt(start)));
  }
  // Another file's definition has won, so nothing can jump here.
  return function_.constant(function_.pointerType(), 1);
}

}  // namespace tenon::ll
