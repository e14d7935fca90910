// Reads types and signatures, and lays structs out as C does.
#include <charconv>

#include "tenon/ir/text/parser.h"
#include "tenon/ir/text/syntax.h"

namespace tenon::text {
namespace {

/// No convention passes a larger aggregate in registers, so scalars past this offset are not
/// listed.
constexpr uint64_t kFlattenedBytes = 128;
constexpr uint32_t kUntypedAlignment = 8;

/// Keeps the order of declaration, on which System V's class for a union can depend.
void addFields(Shape& outer, const Shape& inner, uint64_t offset) {
  outer.isPlainlyNumeric &= inner.isPlainlyNumeric && offset + inner.bytes <= kFlattenedBytes;
  for (const Aggregate::Field& field : inner.fields) {
    if (offset + field.offset >= kFlattenedBytes) return;
    const Aggregate::Field moved{static_cast<uint32_t>(offset + field.offset), field.type};
    const bool isListed = std::ranges::any_of(outer.fields, [&](const Aggregate::Field& listed) {
      return listed.offset == moved.offset && listed.type == moved.type;
    });
    if (!isListed) outer.fields.push_back(moved);
  }
}

/// Before `outer` grows to take in `inner` at `offset`.
void addReferences(Shape& outer, const Shape& inner, uint64_t offset) {
  const bool continues = offset == outer.bytes && inner.lastReferenceBytes == inner.bytes;
  outer.hasOtherReferences |= inner.hasOtherReferences ||
                              (!continues && outer.lastReferenceBytes != 0) ||
                              (offset < outer.bytes && inner.lastReferenceBytes != 0);
  outer.lastReferenceBytes = (continues ? outer.lastReferenceBytes : 0) + inner.lastReferenceBytes;
}

constexpr auto kLiteralWords =
    names("true", "false", "null", "undef", "inf", "nan", "bits", "sizeof", "alignof", "offsetof");

uint64_t largestObject(Type pointer) { return lowMask(pointer == kI32 ? 31 : 47); }

Type scalarSpelled(std::string_view word, Type pointer) {
  if (const size_t cross = word.find('x'); cross != word.npos) {
    const Type lane = scalarSpelled(word.substr(0, cross), pointer);
    unsigned lanes = 0;
    const bool isCount =
        std::from_chars(word.data() + cross + 1, word.data() + word.size(), lanes).ptr ==
        word.data() + word.size();
    return isCount && Type::isValidVector(lane, lanes) ? Type::vector(lane, lanes) : kVoid;
  }
  if (word == "ptr") return pointer;
  if (word == "ref") return Type::reference(pointer.bits());
  if (word.size() < 2 || (word[0] != 'i' && word[0] != 'f')) return kVoid;
  unsigned bits = 0;
  const char* end = word.data() + word.size();
  if (std::from_chars(word.data() + 1, end, bits).ptr != end) return kVoid;
  if (word[0] == 'i') return bits <= Type::kMaxIntegerBits ? Type::integer(bits) : kVoid;
  const bool exists = bits == 16 || bits == 32 || bits == 64 || bits == 80 || bits == 128;
  return exists ? Type::floating(bits) : kVoid;
}

}  // namespace

Parser::Parser(const SourceText& source, Module& module)
    : Cursor(source, module), module_(module), globals_(nameCount()), words_(nameCount()) {
  for (const Name name : words_.ids()) {
    words_[name].scalar = scalarSpelled(spelling(name), module.pointerType);
    words_[name].startsLiteral = std::ranges::count(kLiteralWords, spelling(name)) != 0;
  }
}

Parser::Nesting::Nesting(Parser& parser) : parser_(parser) {
  if (++parser.depth_ > kNestingLimit) {
    parser.fail(parser.peek(), "types and constants may nest only {} deep", kNestingLimit);
  }
}

const Global& Parser::parseGlobal() {
  const Token& name = expect(TokenKind::Global, "an '@name'");
  const Global& global = globalNamed(name);
  if (!global.symbol) fail(name, "{} is neither defined nor declared in this file", describe(name));
  return global;
}

Type Parser::parseScalar() {
  const Type type = scalarNamed(peek());
  if (type.isVoid()) {
    if (startsShape(peek()))
      fail(peek(), "a value cannot be a struct or an array; use a 'ptr' to it");
    failExpecting("a type");
  }
  take();
  return type;
}

void Parser::checkSize(const Token& token, uint64_t count, uint64_t bytes) const {
  if (bytes != 0 && count > largestObject(module_.pointerType) / bytes) {
    fail(token, "the type is too large for this target");
  }
}

const Shape& Parser::parseShape() {
  const Nesting nesting(*this);
  const Token& start = peek();
  if (start.is(TokenKind::Word) && words_[start.name].shape) return *words_[take().name].shape;
  if (!accept('[')) {
    const Type type = parseScalar();
    const uint32_t alignment = naturalAlignment(type, module_.pointerType);
    Shape scalar{alignUp(type.bytes(), alignment), alignment, {{0, type}}};
    scalar.isPlainlyNumeric = spelling(start) != "ptr" && !type.isReference();
    scalar.lastReferenceBytes = type.isReference() ? scalar.bytes : 0;
    if (Descriptions& types = module_.descriptions; module_.keepsLocations)
      scalar.description =
          types.scalar(spelling(start) == "ptr" ? Type::reference(type.bits()) : type);
    return shapes_.emplace_back(std::move(scalar));
  }
  const uint64_t count = parseCount(INT64_MAX);
  expect("x");
  const Shape& element = parseShape();
  expect(']');
  checkSize(start, count, element.bytes);
  Shape array{count * element.bytes, element.alignment, {}, &element, count};
  for (uint64_t at = 0; at < std::min(array.bytes, kFlattenedBytes); at += element.bytes) {
    addFields(array, element, at);
  }
  const bool isAllReferences = element.lastReferenceBytes == element.bytes;
  array.lastReferenceBytes = isAllReferences ? array.bytes : 0;
  array.hasOtherReferences = !isAllReferences && element.hasReferences();
  if (element.description)
    array.description = module_.descriptions.arrayOf(element.description, count);
  return shapes_.emplace_back(std::move(array));
}

std::pair<uint64_t, uint32_t> Parser::parseExtent() {
  const Token& start = peek();
  if (startsShape(start)) {
    const Shape& shape = parseShape();
    return {shape.bytes, shape.alignment};
  }
  if (!startsLiteral(start)) failExpecting("a type or a number of bytes");
  const auto bytes = static_cast<uint64_t>(parseInteger());
  if (bytes > largestObject(module_.pointerType)) fail(start, "the size is out of range");
  return {bytes, kUntypedAlignment};
}

const Token& Parser::parseTypeName() {
  const Token& name = expect(TokenKind::Word, "a name for the type");
  // A file may keep the name of a vector for a type of its own.
  if (words_[name.name].scalar.isVector()) words_[name.name].scalar = kVoid;
  if (startsShape(name) || startsLiteral(name)) fail(name, "the name {} is taken", describe(name));
  return name;
}

void Parser::defineType(const Token& name, Shape shape) {
  if (shape.bytes <= UINT32_MAX) {
    const auto bytes = static_cast<uint32_t>(shape.bytes);
    shape.aggregate =
        module_.aggregates.add({bytes, shape.alignment, shape.fields, shape.isPlainlyNumeric});
    descriptions_[shape.aggregate.index] = shape.description;
  }
  words_[name.name].shape = &shapes_.emplace_back(std::move(shape));
}

DebugId Parser::descriptionOf(AggregateId aggregate) const {
  const auto found = descriptions_.find(aggregate.index);
  return found != descriptions_.end() ? found->second : DebugId();
}

void Parser::parseRecord(bool isUnion) {
  const Token& name = parseTypeName();
  Shape record{.isPlainlyNumeric = !isUnion};
  Descriptions& types = module_.descriptions;
  if (module_.keepsLocations)
    record.description =
        types.add(isUnion ? dwarf::Tag::Union : dwarf::Tag::Structure, spelling(name));
  const bool isPacked = accept("packed");
  const uint32_t leastAlignment = accept("align") ? parseAlignment() : 1;
  expect('{');
  for (accept(TokenKind::LineBreak); !accept('}');) {
    const Token* label = nullptr;
    if (peek().is(TokenKind::Word) && after(peek()).is(':')) {
      label = &take();
      take();
    }
    const Shape& shape = parseShape();
    uint32_t alignment = isPacked ? 1 : shape.alignment;
    if (accept("align")) alignment = std::max(alignment, parseAlignment());
    const uint64_t offset = isUnion ? 0 : alignUp(record.bytes, alignment);
    if (label && !record.members.emplace(label->name.index, Shape::Member{offset, &shape}).second) {
      fail(*label, "there is already a member {}", describe(*label));
    }
    if (record.description && shape.description)
      types.addMember(record.description, label ? spelling(*label) : "", shape.description, offset);
    addFields(record, shape, offset);
    addReferences(record, shape, offset);
    record.alignment = std::max(record.alignment, alignment);
    record.bytes = std::max(record.bytes, offset + shape.bytes);
    checkSize(name, 1, record.bytes);
    if (!accept(',')) endStatement();
  }
  if (leastAlignment > record.alignment) {
    record.naturalAlignment = std::min(record.alignment, 2 * module_.pointerType.bytes());
    record.alignment = leastAlignment;
  }
  addReferences(record, {}, alignUp(record.bytes, record.alignment));
  record.bytes = alignUp(record.bytes, record.alignment);
  if (record.description) types.set(record.description, dwarf::Attribute::ByteSize, record.bytes);
  defineType(name, std::move(record));
}

void Parser::parseLayout() {
  const Token& name = parseTypeName();
  Shape layout;
  expect("size");
  layout.bytes = parseCount(UINT32_MAX);
  expect("align");
  layout.alignment = parseAlignment();
  layout.isPlainlyNumeric = !accept("mixed");
  expect('{');
  for (accept(TokenKind::LineBreak); !accept('}');) {
    const Token& start = peek();
    const Type type = parseScalar();
    expect("at");
    const uint64_t offset = parseCount(UINT32_MAX);
    if (offset + type.bytes() > layout.bytes) fail(start, "the field ends past the layout's size");
    layout.fields.push_back({static_cast<uint32_t>(offset), type});
    if (!accept(',')) endStatement();
  }
  defineType(name, std::move(layout));
}

Parameter Parser::parseParameter() {
  const Token& start = peek();
  Parameter parameter;
  if (start.is(TokenKind::Word) && words_[start.name].shape) {
    const Shape& shape = parseShape();
    parameter = {.type = module_.pointerType,
                 .passing = Passing::Struct,
                 .alignment = shape.naturalAlignment,
                 .aggregate = shape.aggregate};
    if (shape.hasReferences()) fail(start, "a struct with references cannot be passed by value");
    if (!parameter.aggregate) fail(start, "{} is too large to pass by value", describe(start));
  } else {
    parameter.type = parseScalar();
    acceptName(kExtensions, parameter.extension);
    if (accept("copy")) {
      parameter.passing = Passing::Copy;
    } else if (accept("sret")) {
      parameter.passing = Passing::ResultAddress;
    }
    if (parameter.passing != Passing::Value && parameter.type != module_.pointerType) {
      fail(start, "what is passed in memory must be named by a 'ptr'");
    }
  }
  if (accept("size")) parameter.bytes = parseCount(INT32_MAX);
  if (accept("align")) {
    const uint32_t alignment = parseAlignment();
    if (alignment > UINT16_MAX) fail(start, "the parameter's alignment is too large");
    parameter.alignment = alignment;
  }
  if (accept("members")) parameter.members = parseCount(UINT16_MAX);
  return parameter;
}

bool Parser::acceptEllipsis(Prototype& prototype, size_t count) {
  if (!peek().is(TokenKind::Ellipsis)) return false;
  if (prototype.view().isVariadic()) fail(peek(), "there is already a '...'");
  prototype.fixedCount = count;
  return accept(TokenKind::Ellipsis);
}

Prototype Parser::parsePrototype() {
  Prototype prototype;
  expect('(');
  if (!accept(')')) {
    do {
      if (acceptEllipsis(prototype, prototype.parameters.size())) continue;
      prototype.names.push_back(peek().is(TokenKind::Variable) ? &take() : nullptr);
      if (prototype.names.back()) expect(':');
      prototype.parameters.push_back(parseParameter());
      if (peek().is(TokenKind::Variable)) fail(peek(), "a parameter is written '%name: type'");
    } while (accept(','));
    expect(')');
  }
  if (accept(TokenKind::Arrow)) prototype.results = parseResults();
  acceptName(kConventions, prototype.convention);
  return prototype;
}

std::vector<Parameter> Parser::parseResults() {
  if (!accept('(')) return {parseParameter()};
  std::vector<Parameter> results;
  if (accept(')')) return results;
  do {
    results.push_back(parseParameter());
  } while (accept(','));
  expect(')');
  return results;
}

}  // namespace tenon::text
