#include "tenon/ir/builder.h"

#include <algorithm>
#include <array>
#include <numeric>
#include <vector>

#include "tenon/ir/derived_operations.h"
#include "tenon/ir/fold.h"
#include "tenon/ir/vectors.h"

namespace tenon {

Value Builder::foldOrInsert(Value latest) {
  if (!mayFold(function_, latest)) return insert(latest);
  Instruction instruction = function_[latest];
  function_.instructions.removeLast();
  const Value simpler = fold(*this, instruction);
  return simpler ? simpler : insert(function_.create(instruction));
}

Value Builder::parameter(uint32_t index, Type type) {
  return insert(function_.create(
      {.opcode = Opcode::Parameter, .type = type, .immediate = static_cast<int32_t>(index)}));
}

Value Builder::phi(Type type) { return insert(function_.placeholder(type)); }

Value Builder::floatOf(Type type, int64_t value) {
  return splat(convert(Opcode::SignedToFloat, constant(kI64, value), type.lane()), type.lanes());
}

std::pair<Value, Value> Builder::checked(Checked operation, Value left, Value right) {
  constexpr unsigned kWidestChecked = 4096;  // A product needs twice the width.
  const Type type = typeOf(left);
  if (!type.isInteger() || type != typeOf(right) || type.bits() > kWidestChecked)
    throw function_.error("checked arithmetic needs two integers of one type, of up to 4,096 bits");
  constexpr std::array kWrapping{Opcode::Add, Opcode::Sub, Opcode::Mul};
  const auto number = static_cast<unsigned>(operation);
  return withOverflow(*this, kWrapping[number / 2], number % 2 == 0, left, right);
}

Value Builder::resize(Value operand, Type to, Extension extension) {
  if (to.bits() < typeOf(operand).bits()) return convert(Opcode::Truncate, operand, to);
  return convert(extension == Extension::Sign ? Opcode::SignExtend : Opcode::ZeroExtend, operand,
                 to);
}

Value Builder::vectorOf(std::span<const Value> lanes) {
  const Type type = Type::vector(typeOf(lanes[0]), lanes.size());
  if (std::ranges::count(lanes, lanes[0]) == std::ssize(lanes))
    return splat(lanes[0], lanes.size());
  const auto isConstant = [&](Value lane) { return function_[lane].is(Opcode::Constant); };
  Value vector = function_.undefined(type);
  if (std::ranges::any_of(lanes, isConstant)) {
    vector = constantOfLanes(function_, type, [&](unsigned lane) {
      return isConstant(lanes[lane]) ? function_[lanes[lane]].bits() : 0;
    });
  }
  for (unsigned lane = 0; lane < lanes.size(); ++lane) {
    if (!isConstant(lanes[lane])) vector = insertLane(vector, lane, lanes[lane]);
  }
  return vector;
}

Value Builder::extractLane(Value vector, unsigned lane) {
  if (!typeOf(vector).isVector()) return vector;
  return emit(
      {Opcode::ExtractLane, 0, typeOf(vector).lane(), {vector}, static_cast<int32_t>(lane)});
}

Value Builder::insertLane(Value vector, unsigned lane, Value value) {
  if (!typeOf(vector).isVector()) return value;
  return emit({Opcode::InsertLane, 0, typeOf(vector), {vector, value}, static_cast<int32_t>(lane)});
}

Value Builder::shuffle(Value first, Value second, std::span<const Pick> picks) {
  const Type from = typeOf(first);
  if (from.isVector() && picks.size() > 1) {
    return emit({Opcode::Shuffle,
                 0,
                 from.withLanes(picks.size()),
                 {first, second},
                 function_.addPicks(picks)});
  }
  std::vector<Value> lanes;
  for (const Pick pick : picks) {
    lanes.push_back(pick == kAnyLane ? function_.undefined(from.lane())
                                     : extractLane(pick / from.lanes() == 0 ? first : second,
                                                   pick % from.lanes()));
  }
  return vectorOf(lanes);
}

Value Builder::slice(Value vector, unsigned first, unsigned count) {
  const unsigned lanes = typeOf(vector).lanes();
  if (first == 0 && count == lanes) return vector;
  std::vector<Pick> picks(count, kAnyLane);
  std::iota(picks.begin(), picks.begin() + std::min(count, lanes - std::min(first, lanes)), first);
  return shuffle(vector, function_.undefined(typeOf(vector)), picks);
}

Value Builder::concatenate(Value low, Value high) {
  const Type half = typeOf(low);
  if (!half.isVector()) {
    const Type whole = Type::integer(2 * half.bits());
    const Value bottom = convert(Opcode::ZeroExtend, low, whole);
    return binary(Opcode::Or, bottom,
                  binary(Opcode::Shl, convert(Opcode::ZeroExtend, high, whole), half.bits()));
  }
  std::vector<Pick> picks(2 * half.lanes());
  std::iota(picks.begin(), picks.end(), 0);
  return shuffle(low, high, picks);
}

Value Builder::call(Value callee, const Signature& signature, std::span<const Value> arguments,
                    uint8_t flags) {
  const Type type = signature.results.empty() ? kVoid : signature.results[0].type;
  const auto id = static_cast<int32_t>(function_.addSignature(signature).index);
  const Value value = insert(function_.create({Opcode::Call, flags, type, {}, id}));
  function_.setCallOperands(value, callee, arguments);
  return value;
}

Value Builder::assembly(InlineAssembly statement, std::span<const Value> inputs, Type type) {
  const auto number = static_cast<int32_t>(function_.assemblies.size());
  function_.assemblies.push_back(std::move(statement));
  const Value value = insert(function_.create({Opcode::Assembly, 0, type, {}, number}));
  function_.setOperandList(value, inputs);
  return value;
}

Value Builder::result(Value call, uint32_t index, Type type) {
  return emitUnfolded({Opcode::Result, 0, type, {call}, static_cast<int32_t>(index)});
}

Value Builder::callRuntime(std::string_view name, std::span<const Type> results,
                           std::span<const Value> arguments, uint8_t flags) {
  std::vector<Parameter> all;
  all.reserve(arguments.size() + results.size());
  for (const Value argument : arguments) all.push_back({typeOf(argument)});
  for (const Type type : results) all.push_back({type});
  const std::span<const Parameter> view = all;
  const Value callee = function_.address(function_.module->runtimeSymbol(name));
  return call(callee, {view.first(arguments.size()), view.last(results.size())}, arguments, flags);
}

Value Builder::callRuntime(std::string_view name, Type result,
                           std::initializer_list<Value> arguments, uint8_t flags) {
  return callRuntime(name, std::span(&result, result.isVoid() ? 0 : 1),
                     std::span(arguments.begin(), arguments.size()), flags);
}

void Builder::invoke(Edge returned, Edge unwound) {
  terminate(Opcode::Invoke, {}, std::array{returned, unwound});
}

void Builder::unwindTo(BlockId pad) {
  const BlockId onward = addBlock();
  invoke({onward}, {pad});
  appendTo(onward);
}

Value Builder::landingPad(Handler handler) {
  if (!function_.personality)
    function_.personality = function_.module->runtimeSymbol(kCxxPersonality);
  const auto number = static_cast<int32_t>(function_.handlers.size());
  function_.handlers.push_back(std::move(handler));
  return insert(function_.create({Opcode::LandingPad, 0, function_.pointerType(), {}, number}));
}

void Builder::resume(Value exception) { terminate(Opcode::Resume, exception, {}); }

Value Builder::throwValue(Value pointer) {
  const Type word = function_.pointerType();
  const Value thrown =
      callRuntime("__cxa_allocate_exception", word, {constant(word, word.bytes())});
  store(thrown, 0, pointer, aligned(word.bytes()));
  const SymbolId type = function_.module->runtimeSymbol(kThrownType, SymbolKind::Data);
  return callRuntime("__cxa_throw", kVoid, {thrown, function_.address(type), constant(word, 0)},
                     call::kNoReturn);
}

Clause Builder::thrownValues() {
  const SymbolId type = function_.module->runtimeSymbol(kThrownType, SymbolKind::Data);
  return {.types = {function_.selectorOf(type)}};
}

Value Builder::catchValue(Value exception) {
  const Value pointer = callRuntime("__cxa_begin_catch", function_.pointerType(), {exception});
  callRuntime("__cxa_end_catch", kVoid, {});
  return pointer;
}

Value Builder::terminate(Opcode opcode, Value operand, std::span<const Edge> edges) {
  function_.setEdges(block_, edges);
  return insert(function_.create({.opcode = opcode, .operands = {operand}}));
}

void Builder::jump(BlockId target) { terminate(Opcode::Jump, {}, std::array{Edge{target}}); }

void Builder::branch(Value condition, Edge ifTrue, Edge ifFalse) {
  if (ifTrue.target == ifFalse.target) return jump(ifTrue.target);
  terminate(Opcode::Branch, condition, std::array{ifTrue, ifFalse});
}

void Builder::multiway(Opcode opcode, Value operand, std::span<const Edge> edges,
                       std::span<const uint64_t> words) {
  function_.setWords(terminate(opcode, operand, edges), words);
}

void Builder::returnValues(std::span<const Value> values) {
  function_.setOperandList(terminate(Opcode::Return, {}, {}), values);
}

void Builder::unreachable() { terminate(Opcode::Unreachable, {}, {}); }

}  // namespace tenon
