// Reads literals, and the integer expressions that give sizes and offsets.
#include <charconv>

#include "tenon/ir/limits.h"
#include "tenon/ir/text/numbers.h"
#include "tenon/ir/text/parser.h"
#include "tenon/ir/text/syntax.h"
#include "tenon/ir/text/text.h"

namespace tenon::text {
namespace {

bool isOperator(const Token& token) { return token.is('+') || token.is('-') || token.is('*'); }

}  // namespace

WideInt Parser::naturalOf(const Token& token) const {
  auto natural = parseNatural(spelling(token));
  if (!natural) fail(token, "{} is not an integer", describe(token));
  return std::move(*natural);
}

int64_t Parser::parseTerm() {
  const Nesting nesting(*this);
  const Token& token = peek();
  if (accept('-')) return -parseTerm();
  if (accept(TokenKind::Number)) {
    const WideInt natural = naturalOf(token);
    if (natural.significantBits() > 63) fail(token, "{} is too large here", describe(token));
    return static_cast<int64_t>(natural.low());
  }
  if (accept(TokenKind::Character)) {
    if (spelling(token).size() != 1) fail(token, "single quotes must hold exactly one byte");
    return static_cast<uint8_t>(spelling(token)[0]);
  }
  if (accept("offsetof")) return parseOffsetOf();
  const bool isSize = accept("sizeof");
  if (!isSize && !accept("alignof")) failExpecting("an integer");
  expect('(');
  const Shape& shape = parseShape();
  expect(')');
  return static_cast<int64_t>(isSize ? shape.bytes : shape.alignment);
}

int64_t Parser::parseOffsetOf() {
  expect('(');
  const Shape* shape = &parseShape();
  uint64_t offset = 0;
  expect(',');
  do {
    if (shape->element) {
      offset += parseCount(shape->count) * shape->element->bytes;
      shape = shape->element;
      continue;
    }
    const Token& name = expect(TokenKind::Word, "the name of a member");
    const auto found = shape->members.find(name.name.index);
    if (found == shape->members.end()) fail(name, "the type has no member {}", describe(name));
    offset += found->second.offset;
    shape = found->second.shape;
  } while (accept(','));
  expect(')');
  return static_cast<int64_t>(offset);
}

int64_t Parser::parseProduct() {
  const Token& start = peek();
  int64_t product = parseTerm();
  while (accept('*')) {
    if (__builtin_mul_overflow(product, parseTerm(), &product))
      fail(start, "the product overflows");
  }
  return product;
}

int64_t Parser::parseOffset(bool takesOne) {
  int64_t sum = 0;
  while (peek().is('+') || peek().is('-')) {
    const Token& sign = take();
    const int64_t product = parseProduct();
    if (sign.is('+') ? __builtin_add_overflow(sum, product, &sum)
                     : __builtin_sub_overflow(sum, product, &sum)) {
      fail(sign, "the sum overflows");
    }
    if (takesOne) break;
  }
  return sum;
}

int64_t Parser::parseInteger() {
  const Token& start = peek();
  int64_t sum = parseProduct();
  if (__builtin_add_overflow(sum, parseOffset(), &sum)) fail(start, "the sum overflows");
  return sum;
}

uint64_t Parser::parseCount(uint64_t limit) {
  const Token& start = peek();
  const int64_t count = parseTerm();
  if (count < 0 || static_cast<uint64_t>(count) > limit) {
    fail(start, "expected a number from 0 to {}, found {}", limit, count);
  }
  return count;
}

uint32_t Parser::parseAlignment() {
  const Token& start = peek();
  const uint64_t alignment = parseCount(kLargestAlignment);
  if (!std::has_single_bit(alignment)) fail(start, "alignment {} is not a power of two", alignment);
  return alignment;
}

Literal Parser::parseLiteral(bool standsAlone) {
  using enum Literal::Form;
  const Token& start = peek();
  const bool isNegative = accept('-');
  const Token& token = peek();
  if (token.is(TokenKind::Number) && (standsAlone || !isOperator(after(token))))
    return {Number, isNegative, &take()};
  if (accept("inf")) return {Infinity, isNegative, &token};
  if (accept("nan")) return {NaN, isNegative, &token};
  seek(start);
  if (start.is('(')) return parseLanes();
  if (accept("true") || accept("false")) return {Boolean, false, &start, isWord(start, "true")};
  if (accept("null")) return {Computed, false, &start, 0};
  if (accept("undef")) return {Undefined, false, &start};
  if (!accept("bits")) return {Computed, false, &start, parseInteger()};
  expect('(');
  const Token& digits = expect(TokenKind::Number, "a bit pattern");
  expect(')');
  return {Bits, false, &digits};
}

Literal Parser::parseLanes() {
  const Nesting nesting(*this);
  const Token& start = take();
  std::vector<Literal> lanes;
  do {
    lanes.push_back(parseLiteral());
  } while (accept(','));
  expect(')');
  laneLists_.push_back(std::move(lanes));
  return {Literal::Form::Lanes, false, &start, std::ssize(laneLists_) - 1};
}

/// One number stands for every lane.
WideInt Parser::vectorBitsOf(const Literal& literal, Type type) const {
  const bool isListed = literal.form == Literal::Form::Lanes;
  if (isListed && (!type.isVector() || laneLists_[literal.value].size() != type.lanes())) {
    fail(*literal.token, "a list of {} lanes is not an {}", laneLists_[literal.value].size(),
         printType(type));
  }
  WideInt bits(type.bits());
  for (unsigned lane = type.lanes(); lane-- > 0;) {
    const WideInt own = bitsOf(isListed ? laneLists_[literal.value][lane] : literal, type.lane());
    bits = bits << type.laneBits() | own.zeroExtended(type.bits());
  }
  return bits;
}

std::optional<uint64_t> Parser::plainBitsOf(const Literal& literal, Type type) const {
  if (literal.form != Literal::Form::Number || type.bits() > 64) return std::nullopt;
  const std::string_view digits = spelling(*literal.token);
  const auto reads = [&](auto& number) {
    const char* end = digits.data() + digits.size();
    const auto [stop, error] = std::from_chars(end - digits.size(), end, number);
    return stop == end && error == std::errc();
  };
  if (double number = 0; type == kF64 && reads(number)) {
    return std::bit_cast<uint64_t>(literal.isNegative ? -number : number);
  }
  if (uint64_t number = 0;
      type.isInteger() && reads(number) && fitsUnsigned(number, type.bits() - 1)) {
    return literal.isNegative ? -number : number;
  }
  return std::nullopt;
}

WideInt Parser::bitsOf(const Literal& literal, Type type) const {
  using enum Literal::Form;
  const Token& token = *literal.token;
  if (literal.form == Undefined) return WideInt(type.bits());
  if (literal.form == Lanes || type.isVector()) return vectorBitsOf(literal, type);
  if (literal.form == Boolean && type != kI1) {
    fail(token, "{} is an i1, not {}", describe(token), printType(type));
  }
  if (type.isFloat() && literal.form != Bits) return floatBitsOf(literal, type);

  const bool isWritten = literal.form != Computed && literal.form != Boolean;
  const bool isNegative = literal.isNegative || literal.value < 0;
  const WideInt magnitude = isWritten ? naturalOf(token) : WideInt(64, literal.value).magnitude();
  // Either reading will do, so an i8 runs from -128 to 255.
  const unsigned needed = magnitude.significantBits() + (isNegative && magnitude.popcount() > 1);
  if (needed > type.bits()) fail(token, "the constant does not fit in {}", printType(type));
  const WideInt bits = magnitude.zeroExtended(type.bits());
  return isNegative ? -bits : bits;
}

WideInt Parser::floatBitsOf(const Literal& literal, Type type) const {
  using enum ExactFloat::Kind;
  const Token& token = *literal.token;
  if (literal.form == Literal::Form::Infinity)
    return encodeFloat({Infinite, literal.isNegative}, type);
  if (literal.form == Literal::Form::NaN) return encodeFloat({NaN, literal.isNegative}, type);
  if (literal.form == Literal::Form::Computed) fail(token, "an integer expression is not a float");
  auto number = parseDecimal(spelling(token));
  if (!number) {
    fail(token, "{} is not a decimal number; a float's encoding is written 'bits(0x...)'",
         describe(token));
  }
  number->isNegative = literal.isNegative;
  WideInt bits = encodeFloat(*number, type);
  if (decodeFloat(bits, type).kind == Infinite) {
    fail(token, "the constant does not fit in {}", printType(type));
  }
  return bits;
}

}  // namespace tenon::text
