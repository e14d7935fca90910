#include "tenon/ir/function.h"

#include <fmt/core.h>

#include <algorithm>

#include "tenon/ir/analysis/scan.h"
#include "tenon/ir/debug/bindings.h"

namespace tenon {
namespace {

constexpr size_t kInitialUnplacedSlots = 64;

size_t hashUnplaced(Opcode opcode, Type type, uint64_t payload, int32_t immediate) {
  const uint64_t kind = static_cast<uint64_t>(opcode) << 16 | type.code();
  const uint64_t rest = kind << 32 | static_cast<uint32_t>(immediate);
  const uint64_t mixed = payload * kGoldenRatio + rest;
  return (mixed ^ mixed >> 32) * kGoldenRatio >> 32;
}

size_t wordCount(Type type) { return (type.bits() + 63) / 64; }
bool needsWords(Type type) { return type.isVector() || type.bits() > 64; }

/// Apart, so that the common constant needs no frame.
[[gnu::noinline]] Value wideConstant(Function& function, Type type, uint64_t bits) {
  if (!type.isVector()) return function.constant(type, std::span(&bits, 1));
  return function.constant(type,
                           Vector<uint64_t>(wordCount(type), repeated(bits, type.laneBits())));
}

}  // namespace

Function::Function(Module& owner, SymbolId name)
    : FunctionProperties{&owner, name}, unplacedTable_(kInitialUnplacedSlots) {
  blocks.add();
  setSignature({});
}

Error Function::error(const std::string& cause) const {
  return module->errorAt(origin,
                         fmt::format("in function '{}': {}", module->symbols[symbol].name, cause));
}

Value Function::internUnplaced(Opcode opcode, Type type, uint64_t payload, int32_t immediate) {
  const size_t mask = unplacedTable_.size() - 1;
  size_t slot = hashUnplaced(opcode, type, payload, immediate) & mask;
  for (; unplacedTable_[slot]; slot = (slot + 1) & mask) {
    const Instruction& other = instructions[unplacedTable_[slot]];
    if (other.bits() == payload && other.opcode == opcode && other.type == type &&
        other.immediate == immediate) {
      return unplacedTable_[slot];
    }
  }
  const Value value = create({.opcode = opcode,
                              .type = type,
                              .operands = {Value(payload), Value(payload >> 32)},
                              .immediate = immediate});
  unplacedTable_[slot] = value;
  if (++unplacedCount_ * 2 > mask) growUnplacedTable();
  return value;
}

void Function::growUnplacedTable() {
  Vector<Value> larger(unplacedTable_.size() * 4);
  const size_t mask = larger.size() - 1;
  for (const Value value : unplacedTable_) {
    if (!value) continue;
    const Instruction& entry = instructions[value];
    size_t slot = hashUnplaced(entry.opcode, entry.type, entry.bits(), entry.immediate) & mask;
    while (larger[slot]) slot = (slot + 1) & mask;
    larger[slot] = value;
  }
  unplacedTable_ = std::move(larger);
}

Value Function::constant(Type type, uint64_t bits) {
  if (!needsWords(type))
    return internUnplaced(Opcode::Constant, type, bits & lowMask(type.bits()), 0);
  return wideConstant(*this, type, bits);
}

Value Function::constant(Type type, std::span<const uint64_t> words) {
  if (!needsWords(type)) return constant(type, words.empty() ? 0 : words[0]);
  Vector<uint64_t> exact(words.begin(), words.end());
  exact.resize(wordCount(type));
  exact.back() &= lowMask((type.bits() - 1) % 64 + 1);
  const Value value = create({.opcode = Opcode::WideConstant, .type = type});
  setWords(value, exact);
  return value;
}

Value Function::signedConstant(Type type, int64_t value) {
  if (type.isVector() || type.bits() <= 64) return constant(type, value);
  Vector<uint64_t> words(wordCount(type), value >> 63);
  words[0] = value;
  return constant(type, words);
}

Value Function::undefined(Type type) { return internUnplaced(Opcode::Undefined, type, 0, 0); }

Value Function::address(SymbolId target, int32_t offset) {
  return internUnplaced(Opcode::Address, pointerType(), target.index, offset);
}

Value Function::address(LocalId local, int32_t offset) {
  return internUnplaced(Opcode::LocalAddress, pointerType(), local.index, offset);
}

Value Function::address(SymbolId owner, LocalId local, int32_t offset) {
  const uint64_t payload = uint64_t{owner.index} << 32 | local.index;
  return internUnplaced(Opcode::OuterAddress, pointerType(), payload, offset);
}

Value Function::placeholder(Type type) {
  // A Phi with no operands and no block: nothing folds through it.
  const Value value = create({.opcode = Opcode::Phi, .type = type});
  instructions[value].setSlice({});
  return value;
}

void Function::remove(Value value) {
  if (view.after(value).first) [[unlikely]]
    leaveBindingsBehind(*this, value);
  Instruction& instruction = instructions[value];
  forwardLink(instruction.previous, instruction.block) = instruction.next;
  backwardLink(instruction.next, instruction.block) = instruction.previous;
  instruction.block = {};
}

void Function::replace(Value value, Value replacement) {
  if (instructions[value].block) remove(value);
  if (instructions[resolve(replacement)].is(Opcode::Undefined)) {
    const Type type = typeOf(value);
    const bool isWide = needsWords(type);
    instructions[value] = {
        isWide ? Opcode::WideConstant : Opcode::Constant, 0, type, {Value(0), Value(0)}};
    if (isWide) setWords(value, Vector<uint64_t>(wordCount(type), 0));
    return;
  }
  instructions[value].opcode = Opcode::Alias;
  instructions[value].operands[0] = replacement;
  hasAliases_ = true;
}

void Function::resolveAliases() {
  if (!hasAliases_) return;
  for (const Value value : instructions.ids()) {
    const Instruction& user = instructions[value];
    const bool usesAlias =
        anyOperand(user, [&](Value used) { return (*this)[used].is(Opcode::Alias); });
    if (!(static_cast<bool>(user.block) & (usesAlias | user.has(trait::kList)))) continue;
    for (Value& operand : operands(value)) operand = resolve(operand);
    unfolded.pushIf(usesAlias, value);
  }
  hasAliases_ = false;
}

void Function::setOperandList(Value value, std::span<const Value> list) {
  instructions[value].setSlice(appendTo(operandLists_, list));
}

void Function::setCallOperands(Value call, Value callee, std::span<const Value> arguments) {
  operandLists_.push_back(callee);
  const Slice rest = appendTo(operandLists_, arguments);
  instructions[call].setSlice({rest.first - 1, rest.count + 1});
}

void Function::setPhiInputs(Value phi, std::span<const Value> values,
                            std::span<const BlockId> from) {
  setOperandList(phi, values);
  instructions[phi].immediate = static_cast<int32_t>(appendTo(phiBlocks_, from).first);
}

void Function::setWords(Value value, std::span<const uint64_t> words) {
  instructions[value].setSlice(appendTo(words_, words));
}

void Function::setEdges(BlockId block, std::span<const Edge> edges) {
  blocks[block].edges = appendTo(edges_, edges);
}

int32_t Function::addPicks(std::span<const Pick> picks) {
  constexpr size_t kWindow = 512;
  const auto start = picks_.end() - std::min(picks_.size(), kWindow);
  const auto found = std::search(start, picks_.end(), picks.begin(), picks.end());
  return static_cast<int32_t>(found != picks_.end() ? found - picks_.begin()
                                                    : appendTo(picks_, picks).first);
}

SignatureId Function::addSignature(const Signature& signature) {
  const Slice parameters = appendTo(parameters_, signature.parameters);
  const Slice results = appendTo(parameters_, signature.results);
  return signatures_.add({parameters, results, signature.fixedCount, signature.convention});
}

void Function::setLocation(Value value, Location location) {
  if (value.index >= locations_.size())
    locations_.resize(instructions.size() + instructions.size() / 4);
  locations_[value] = location;
}

TypeSelector Function::selectorOf(SymbolId type) {
  const auto place = std::ranges::find(caughtTypes, type) - caughtTypes.begin();
  if (place == std::ssize(caughtTypes)) caughtTypes.push_back(type);
  return static_cast<TypeSelector>(place + 1);
}

void Function::setName(LocalId local, std::string_view name) {
  if (local.index >= localNames_.size()) localNames_.resize(locals.size());
  localNames_[local] = name;
}

}  // namespace tenon
