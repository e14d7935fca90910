#include "tenon/ir/builder.h"

#include <array>
#include <vector>

#include "tenon/ir/fold.h"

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

Value Builder::resize(Value operand, Type to, Extension extension) {
  if (to.bits() < typeOf(operand).bits()) return convert(Opcode::Truncate, operand, to);
  return convert(extension == Extension::Sign ? Opcode::SignExtend : Opcode::ZeroExtend, operand,
                 to);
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
