// Reads what instructions refer to: values, constants, addresses and blocks.
#include "tenon/ir/limits.h"
#include "tenon/ir/nesting/scopes.h"
#include "tenon/ir/text/body_reader.h"
#include "tenon/ir/text/text.h"

namespace tenon::text {

BlockId BodyReader::parseBlock() {
  const Token& name = parser_.expect(TokenKind::Word, "the name of a block");
  if (blocks_[name].block) return blocks_[name].block;
  if (!hasEntryName_ && parser_.isWord(name, "entry")) return kEntryBlock;
  parser_.fail(name, "there is no block {}", parser_.describe(name));
}

Edge BodyReader::parseEdge() {
  Edge edge{parseBlock()};
  if (parser_.accept("weight")) edge.weight = parser_.parseCount(UINT32_MAX);
  return edge;
}

Value BodyReader::parseBlockAddress() {
  const Token& name = parser_.peek();
  const BlockId block = parseBlock();
  SymbolId& label = blocks_.edit(name).label;
  if (!label) {
    Module& module = parser_.module();
    label = module.addInternal(
        fmt::format("{}.{}", module.symbols[function_->symbol].name, parser_.spelling(name)),
        SymbolKind::Label);
    Symbol& symbol = module.symbols[label];
    symbol.linkage = Linkage::Private;
    symbol.origin = function_->origin;
    function_->labels.push_back({label, block});
  }
  return function_->address(label);
}

int32_t BodyReader::parseDisplacement(bool takesOne, int32_t base) {
  const Token& start = parser_.peek();
  const int64_t offset = parser_.parseOffset(takesOne);
  if (!fitsSigned(offset, 33) || std::abs(offset + base) > kLargestOffset) {
    parser_.fail(start, "an offset may be at most {}", kLargestOffset);
  }
  return static_cast<int32_t>(offset + base);
}

void BodyReader::checkNestedName(const Token& name, SymbolId symbol) const {
  const Module& module = parser_.module();
  const SymbolId parent = module.symbols[symbol].parent;
  if (!isWithin(module, function_->symbol, parent)) {
    parser_.fail(name, "{} can be used only inside '@{}'", parser_.describe(name),
                 module.symbols[parent].name);
  }
  const Token& before = (&name)[-1];
  if (!Cursor::after(name).is('(') && !parser_.isWord(before, "closure") &&
      !parser_.isWord(before, "downward")) {
    parser_.fail(name, "{} is nested, so it has no address; 'closure' makes it a value",
                 parser_.describe(name));
  }
}

Value BodyReader::parseNamedValue(bool isAccessed) {
  const Token& token = parser_.peek();
  if (parser_.accept('&')) return parseBlockAddress();
  if (token.is(TokenKind::Global)) {
    const SymbolId symbol = parser_.parseGlobal().symbol;
    if (parser_.module().symbols[symbol].isThreadLocal != wantsThreadLocal_) {
      parser_.fail(
          token, "{} is {}", parser_.describe(token),
          wantsThreadLocal_ ? "not thread-local" : "thread-local, so it needs 'threadaddress'");
    }
    if (parser_.module().symbols[symbol].parent) checkNestedName(token, symbol);
    return function_->address(symbol, parseDisplacement(isAccessed));
  }
  const Value value = variables_.use(parser_.expect(TokenKind::Variable, "a value"));
  if (!parser_.peek().is('+') && !parser_.peek().is('-')) return value;
  const Instruction base = (*function_)[value];
  if (base.is(Opcode::OuterAddress)) {
    const int32_t offset = parseDisplacement(isAccessed, base.immediate);
    return function_->address(base.owner(), base.local(), offset);
  }
  if (base.is(Opcode::LocalAddress)) {
    return function_->address(base.local(), parseDisplacement(isAccessed, base.immediate));
  }
  if (!isAccessed) {
    parser_.fail(
        parser_.peek(),
        "only a symbol, a local or the address of a load or store takes an offset; use 'add'");
  }
  return value;
}

BodyReader::Operand BodyReader::parseOperand(bool isAccessed) {
  Operand operand{&parser_.peek()};
  if (operand.token->is(TokenKind::Variable)) {
    operand.value = parseNamedValue(isAccessed);
    return operand;
  }
  const Type written = parser_.startsShape(*operand.token) ? parser_.parseScalar() : kVoid;
  if (parser_.startsLiteral(parser_.peek())) {
    operand.literal = parser_.parseLiteral(isAccessed);
    const bool isBoolean = operand.literal.form == Literal::Form::Boolean;
    const bool isNull = parser_.isWord(*operand.token, "null");
    if (!written.isVoid() || isBoolean || isNull) {
      const Type evident = isNull ? function_->pointerType() : kI1;
      operand.value = valueOf(operand, written.isVoid() ? evident : written);
    }
    return operand;
  }
  const Token& name = parser_.peek();
  operand.value = parseNamedValue(isAccessed);
  if (!written.isVoid() && written != typeOf(operand)) {
    parser_.fail(name, "{} has type {}, not {}", parser_.describe(name), printType(typeOf(operand)),
                 printType(written));
  }
  return operand;
}

Type BodyReader::typeOf(const Operand& operand) const {
  return operand.value ? function_->typeOf(operand.value) : kVoid;
}

Value BodyReader::valueOf(const Operand& operand, Type wanted) {
  if (wanted.isReference() && parser_.isWord(*operand.token, "null")) {
    return function_->constant(wanted, 0);
  }
  if (operand.value) return operand.value;
  if (wanted.isVoid()) {
    parser_.fail(*operand.token,
                 "nothing shows the type of this constant; write one before it, as in 'i32 1'");
  }
  if (operand.literal.form == Literal::Form::Undefined) return function_->undefined(wanted);
  if (const auto bits = parser_.plainBitsOf(operand.literal, wanted)) {
    return function_->constant(wanted, *bits);
  }
  return function_->constant(wanted, parser_.bitsOf(operand.literal, wanted).words());
}

}  // namespace tenon::text
