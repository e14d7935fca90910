// Reads calls. A call's signature comes from the first of these that there is: the one after `as`;
// its arguments and what follows `->`; the callee's prototype; its arguments and its destinations.
#include "tenon/ir/text/body_reader.h"
#include "tenon/ir/text/syntax.h"
#include "tenon/ir/text/text.h"

namespace tenon::text {

Value BodyReader::readCall(const Token& keyword, bool isTailCall) {
  uint8_t flags = isTailCall ? call::kMustBeTail : 0;
  for (unsigned bit = 0; parser_.acceptName(kCallFlags, bit);) flags |= 1U << bit;
  if (flags & call::kCollects) parser_.module().usesReferences = true;
  const bool callsValue = parser_.accept("closure");
  const Token& name = parser_.peek();
  if (callsValue && name.is(TokenKind::Global)) {
    parser_.fail(name, "{} is not a function value; leave out 'closure'", parser_.describe(name));
  }
  const bool isDirect = name.is(TokenKind::Global) && Cursor::after(name).is('(');
  const Value callee = parseValue(function_->pointerType());
  const Prototype* declared = isDirect ? parser_.globalNamed(name).prototype : nullptr;

  Prototype& call = call_;
  readArguments(call);
  if (parser_.accept("as")) {
    call = parser_.parsePrototype();
  } else if (parser_.accept(TokenKind::Arrow)) {
    call.results = parser_.parseResults();
    parser_.acceptName(kConventions, call.convention);
  } else if (declared) {
    applyPrototype(name, *declared, call);
  } else {
    inferResults(call, isTailCall);
  }
  if (callsValue) {
    if (call.convention != ConventionName::Platform || call.view().isVariadic()) {
      parser_.fail(name, "a call of a function value cannot be variadic or name a convention");
    }
    call.convention = ConventionName::Closure;
    parser_.module().usesNesting = true;
  }
  const Value value = emitCall(callee, call, flags, keyword);
  if (flags & call::kMustBeTail) tailCalls_.push_back({value, &keyword});
  if (!isTailCall) return value;
  emitTailReturn(value, keyword);
  return {};
}

void BodyReader::readArguments(Prototype& call) {
  call.parameters.clear();
  call.results.clear();
  call.fixedCount = Signature::kNotVariadic;
  call.convention = ConventionName::Platform;
  arguments_.clear();
  parser_.expect('(');
  if (parser_.accept(')')) return;
  do {
    if (parser_.acceptEllipsis(call, arguments_.size())) continue;
    Argument argument;
    if (parser_.startsShape(parser_.peek())) argument.written = parser_.parseParameter();
    argument.operand = parseOperand();
    arguments_.push_back(argument);
    const bool isWritten = !argument.written.type.isVoid();
    call.parameters.push_back(isWritten ? argument.written : Parameter{typeOf(argument.operand)});
  } while (parser_.accept(','));
  parser_.expect(')');
}

void BodyReader::applyPrototype(const Token& callee, const Prototype& declared,
                                Prototype& call) const {
  const size_t fixed = declared.parameters.size();
  const bool isVariadic = declared.view().isVariadic();
  if (isVariadic ? arguments_.size() < fixed : arguments_.size() != fixed) {
    parser_.fail(callee, "wrong number of arguments for {}: expected {}{}, found {}",
                 parser_.describe(callee), isVariadic ? "at least " : "", fixed, arguments_.size());
  }
  if (call.view().isVariadic() && call.fixedCount != declared.fixedCount) {
    parser_.fail(callee, "{} is not declared with a '...' in this place", parser_.describe(callee));
  }
  for (size_t i = 0; i < fixed; ++i) {
    const Parameter& written = arguments_[i].written;
    const Parameter& wanted = declared.parameters[i];
    if (!written.type.isVoid() && written != wanted && written != Parameter{wanted.type}) {
      parser_.fail(*arguments_[i].operand.token, "argument {} differs from the declaration of {}",
                   i + 1, parser_.describe(callee));
    }
    call.parameters[i] = wanted;
  }
  call.results = declared.results;
  call.fixedCount = declared.fixedCount;
  call.convention = declared.convention;
}

void BodyReader::inferResults(Prototype& call, bool isTailCall) const {
  if (isTailCall) {
    const auto own = function_->signature().results;
    call.results.assign(own.begin(), own.end());
    return;
  }
  for (size_t i = 0; i < destinations_.size(); ++i) {
    if (destinationType(i).isVoid()) {
      parser_.fail(*destinations_[i], "the callee has no prototype, so {} needs a type",
                   parser_.describe(*destinations_[i]));
    }
    call.results.push_back({destinationType(i)});
  }
}

Value BodyReader::emitCall(Value callee, const Prototype& call, uint8_t flags,
                           const Token& keyword) {
  values_.clear();
  for (const Argument& argument : arguments_) {
    Type type = argument.written.type;
    if (type.isVoid() && values_.size() < call.parameters.size()) {
      type = call.parameters[values_.size()].type;
    }
    values_.push_back(valueOf(argument.operand, type));
  }
  const bool isPieces = function_->isSplitIntoPieces;
  if (!isPieces && destinations_.size() > call.results.size()) {
    parser_.fail(keyword, "too many destinations: the call gives {}", call.results.size());
  }
  const auto resultType = [&](size_t i) {
    if (!isPieces) return call.results[i].type;
    if (i < destinations_.size() && destinationType(i).isVoid()) {
      parser_.fail(*destinations_[i], "with 'pieces', the destinations of a call need types");
    }
    return destinationType(i);
  };
  const Value value = builder_->call(callee, call.view(), values_, flags);
  if (isPieces) (*function_)[value].type = resultType(0);
  for (uint32_t i = 1; i < destinations_.size(); ++i) {
    variables_.assign(*destinations_[i], builder_->result(value, i, resultType(i)));
  }
  return value;
}

void BodyReader::emitTailReturn(Value call, const Token& keyword) {
  const auto results = function_->signatureOf(call).results;
  const auto own = function_->signature().results;
  if (!std::equal(results.begin(), results.end(), own.begin(), own.end())) {
    parser_.fail(keyword, "a tail call must return exactly what its caller returns");
  }
  values_.clear();
  for (uint32_t i = 0; i < results.size(); ++i) {
    values_.push_back(i == 0 ? call : builder_->result(call, i, results[i].type));
  }
  builder_->returnValues(values_);
}

void BodyReader::checkTailCall(const Deferred& call) const {
  const Function& function = *function_;
  Value last = function[call.instruction].next;
  while (function[last].is(Opcode::Result)) last = function[last].next;
  bool isReturned = function[last].is(Opcode::Return);
  int32_t index = 0;
  for (const Value result : function.operands(last)) {
    const Instruction& source = function[result];
    isReturned &= index == 0 ? result == call.instruction
                             : source.is(Opcode::Result) && source.immediate == index &&
                                   source.operands[0] == call.instruction;
    ++index;
  }
  if (!isReturned) {
    parser_.fail(
        *call.token,
        "a 'musttail' call must be followed by the return of its results; 'tailcall' does both");
  }
}

}  // namespace tenon::text
