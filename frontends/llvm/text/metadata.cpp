#include "tenon/frontends/llvm/text/metadata.h"

#include <algorithm>

namespace tenon::ll {
namespace {

// clang-format off
/// In the order of Field.
constexpr auto kFields = keywordsInOrder<Field>({
    "name", "linkageName", "scope", "file", "type", "baseType", "entity", "declaration",
    "containingType", "vtableHolder", "elements", "templateParams", "types", "value", "extraData",
    "count", "unit", "globals", "producer", "var", "expr", "filename", "directory", "enums",
    "retainedTypes", "imports", "retainedNodes",
    "tag", "line", "size", "offset", "encoding", "flags", "spFlags", "arg", "virtualIndex", "isLocal",
    "exportSymbols", "language"});

/// The words that stand for numbers, as far as Tenon heeds them.
constexpr auto kNumberWords = [] {
  using namespace debug_flag;
  using enum dwarf::Encoding;
  using O = dwarf::Op;
  constexpr auto kOf = [](auto value) { return static_cast<uint32_t>(value); };
  return keywords<uint32_t>({
      {"true", 1}, {"false", 0},
      {"DIFlagPrototyped", kPrototyped}, {"DIFlagArtificial", kArtificial},
      {"DIFlagFwdDecl", kDeclaration}, {"DIFlagStaticMember", kStaticMember},
      {"DIFlagVector", kVector}, {"DIFlagEnumClass", kEnumClass}, {"DIFlagBitField", kBitField},
      {"DIFlagPublic", kPublic}, {"DIFlagProtected", kProtected}, {"DIFlagPrivate", kPrivate},
      {"DIFlagVirtual", kVirtual}, {"DIFlagTypePassByReference", kByReference},
      {"DIFlagTypePassByValue", kByValue}, {"DISPFlagDefinition", kDefinition},
      {"DISPFlagLocalToUnit", kLocalToUnit}, {"DISPFlagVirtual", kVirtualFunction},
      {"DISPFlagPureVirtual", kPureVirtual},
      {"DW_OP_stack_value", kOf(O::StackValue)}, {"DW_OP_plus_uconst", kOf(O::PlusUnsigned)},
      {"DW_OP_constu", kOf(O::Unsigned)}, {"DW_OP_consts", kOf(O::Signed)},
      {"DW_OP_LLVM_fragment", kFragmentOp}, {"DW_OP_LLVM_convert", kConvertOp},
      {"DW_OP_LLVM_arg", kArgumentOp}, {"DW_OP_deref", kOf(O::Deref)},
      {"DW_OP_deref_size", kOf(O::DerefSize)}, {"DW_OP_plus", kOf(O::Plus)},
      {"DW_OP_minus", kOf(O::Minus)}, {"DW_OP_mul", kOf(O::Mul)}, {"DW_OP_div", kOf(O::Div)},
      {"DW_OP_eq", kOf(O::Eq)}, {"DW_OP_ne", kOf(O::Ne)},
      {"DW_ATE_signed", kOf(Signed)}, {"DW_ATE_unsigned", kOf(Unsigned)}, {"DW_ATE_float", kOf(Float)},
      {"DW_ATE_signed_char", kOf(SignedChar)}, {"DW_ATE_unsigned_char", kOf(UnsignedChar)},
      {"DW_ATE_boolean", kOf(Boolean)}, {"DW_ATE_complex_float", kOf(Complex)},
      {"DW_ATE_UTF", kOf(Unicode)}, {"DW_LANG_Rust", kOf(dwarf::Language::Rust)}});
}();
// clang-format on

/// Takes the digits at the front of `text`, modulo 2^64.
uint64_t takeDigits(std::string_view& text) {
  uint64_t number = 0;
  const char* at = text.begin();
  for (; at != text.end() && isDigit(*at); ++at) number = 10 * number + (*at - '0');
  text = {at, text.end()};
  return number;
}

/// What follows the first `bracket`.
std::string_view inside(std::string_view text, char bracket) {
  return text.substr(std::min(text.find(bracket), text.size() - 1) + 1);
}

/// Of one word, or of several with `|` between them.
Datum numberNamed(std::string_view words) {
  if (words.starts_with("DW_LANG_C_plus_plus"))
    return {Datum::Kind::Unsigned, 0, static_cast<uint64_t>(dwarf::Language::Cxx)};
  Datum datum;
  for (; !words.empty(); words = inside(words, '|')) {
    takePrefix(words, " ");
    const auto* word = kNumberWords.match(words.begin());
    if (word == nullptr) continue;
    datum = {Datum::Kind::Unsigned, 0, datum.bits | word->meaning};
    if (word->text.size() == words.size()) break;
  }
  return datum;
}

}  // namespace

std::string_view takeItem(std::string_view& rest) {
  size_t end = 0;
  for (int depth = 0; end < rest.size(); ++end) {
    end = std::find_if(rest.begin() + end, rest.end(),
                       [](char each) { return isOfClass(each, kStructural); }) -
          rest.begin();
    if (end == rest.size() || (depth == 0 && rest[end] == ',')) break;
    const char each = rest[end];
    if (each == '"') end = std::min(rest.find('"', end + 1), rest.size() - 1);
    depth += (each == '(' || each == '{' || each == '[' || each == '<') -
             (each == ')' || each == '}' || each == ']' || each == '>');
    if (depth < 0) break;
  }
  std::string_view item = rest.substr(0, end);
  while (!item.empty() && item.back() <= ' ' && item.back() > 0) item.remove_suffix(1);
  rest.remove_prefix(std::min(end + 1, rest.size()));
  while (!rest.empty() && rest[0] <= ' ' && rest[0] > 0) rest.remove_prefix(1);
  return item;
}

Datum datumOf(std::string_view item) {
  using enum Datum::Kind;
  if (item.size() > 1 && item[0] == 'i' && isDigit(item[1]))
    item.remove_prefix(item.find_last_of(" \t") + 1);
  const bool isMarked = takePrefix(item, "!");
  if (item.empty()) return {};
  if (isDigit(item[0])) return {isMarked ? Node : Unsigned, 0, takeDigits(item)};
  if (item[0] == '"') return Datum::of(String, item.substr(1, item.size() - 2));
  if (isMarked) return Datum::of(Inline, {item.begin() - 1, item.end()});
  return takePrefix(item, "-") ? Datum{Negative, 0, -takeDigits(item)} : numberNamed(item);
}

Datum takeDatum(std::string_view& rest) {
  // Most are a node, a number or one word, which need no search for the end.
  std::string_view text = rest;
  Datum datum;
  const bool isMarked = takePrefix(text, "!");
  if (!text.empty() && isDigit(text[0])) {
    datum = {isMarked ? Datum::Kind::Node : Datum::Kind::Unsigned, 0, takeDigits(text)};
  } else if (const auto* word = text.starts_with('D') ? kNumberWords.match(rest.begin()) : nullptr;
             word != nullptr && takePrefix(text, word->text)) {
    datum = {Datum::Kind::Unsigned, 0, word->meaning};
  }
  const bool isWhole =
      text.empty() || takePrefix(text, ")") || (takePrefix(text, ", ") && !text.starts_with(' '));
  if (!datum || !isWhole) return datumOf(takeItem(rest));
  rest = text;
  return datum;
}

NodeId nodeAfter(std::string_view text, std::string_view label) {
  const size_t at = text.find(label);
  if (at == text.npos) return {};
  text.remove_prefix(at + label.size());
  return !text.empty() && isDigit(text[0]) ? NodeId(takeDigits(text)) : NodeId();
}

void MetadataText::indexDefinition(Scanner& in, size_t fileBytes) {
  in.expect('!');
  if (!isDigit(in.peek())) {
    const std::string_view name = in.readName();
    const char* start = in.position();
    in.skipItems();
    named_.emplace_back(name, Datum::of(Datum::Kind::Inline, {start, in.position()}));
    return;
  }
  const uint64_t number = in.readUnsigned();
  if (!in.acceptVerbatim("= ")) in.accept('=');
  in.acceptVerbatim("distinct ");
  const std::string_view line = in.restOfLine();
  in.moveTo(line.end());
  // The size of the file bounds the table, whatever numbers the file uses.
  if (number >= fileBytes) return;
  if (number >= nodes_.size()) nodes_.resize(number + 1);
  nodes_[number] = line;
}

NodeRow MetadataText::rowOf(NodeId node) const {
  std::string_view text = textOf(node);
  if (text.empty() || text.starts_with("!DILocation(")) return {};  // As most are.
  if (text.starts_with("!{")) return {NodeRow::Kind::Tuple};
  const auto* row = kNodeRows.match(text.begin() + 1);
  if (row == nullptr) return {};
  text.remove_prefix(1 + row->text.size());
  if (!takePrefix(text, "(tag: DW_TAG_")) return row->meaning;
  const auto* tag = kTags.match(text.begin());
  return tag != nullptr ? NodeRow{row->meaning.kind, tag->meaning} : NodeRow();
}

Fields MetadataText::fieldsOf(NodeId node) const {
  Fields fields;
  for (std::string_view rest = inside(textOf(node), '('); !rest.empty();) {
    const auto* field = kFields.match(rest.begin());
    const size_t colon = field != nullptr ? field->text.size() : rest.find(':');
    if (colon == rest.npos || colon + 2 > rest.size()) break;
    rest.remove_prefix(colon + 2);
    if (field != nullptr && field->meaning != Field::Tag) {
      fields[field->meaning] = takeDatum(rest);
    } else {
      takeItem(rest);
    }
  }
  return fields;
}

DebugPosition MetadataText::positionOf(NodeId location) const {
  // There is one for each instruction, so this relies on the order in which LLVM writes the fields.
  std::string_view text = textOf(location);
  DebugPosition position;
  if (takePrefix(text, "!DILocation(line: ")) position.line = takeDigits(text);
  if (takePrefix(text, ", column: ")) position.column = takeDigits(text);
  if (takePrefix(text, ", scope: !")) position.scope = NodeId(takeDigits(text));
  if (takePrefix(text, ", inlinedAt: !")) position.inlinedAt = NodeId(takeDigits(text));
  return position;
}

Vector<Datum> MetadataText::elementsOf(Datum tuple) const {
  Vector<Datum> elements;
  std::string_view rest = textOf(tuple);
  rest = rest.substr(0, rest.rfind('}'));
  if (rest.find('{') == rest.npos) return elements;
  rest = inside(rest, '{');
  rest.remove_prefix(std::min(rest.find_first_not_of(" \t\r\n"), rest.size()));
  while (!rest.empty()) elements.push_back(takeDatum(rest));
  return elements;
}

Vector<uint64_t> MetadataText::expressionOf(Datum expression) const {
  Vector<uint64_t> words;
  std::string_view rest = textOf(expression);
  if (!takePrefix(rest, "!DIExpression(")) return {static_cast<uint64_t>(dwarf::Op::None)};
  while (!rest.empty() && rest[0] > ')') words.push_back(takeDatum(rest).number());
  return words;
}

SourcePosition MetadataText::positionIn(std::string_view line) const {
  NodeId node = nodeAfter(line, "!dbg !");
  if (const NodeId variable = fieldsOf(node).node(Field::Variable)) node = variable;
  SourcePosition position{.line = static_cast<uint32_t>(fieldsOf(node).number(Field::Line)),
                          .column = positionOf(node).column};
  while (node && position.function.empty()) {
    const Fields fields = fieldsOf(node);
    if (const Fields file = fieldsOf(fields.node(Field::File)); position.file.empty()) {
      position.file = bytesOf(file[Field::FileName]);
      position.path = pathOf(bytesOf(file[Field::Directory]), position.file);
    }
    if (rowOf(node).tag == dwarf::Tag::Subprogram) position.function = bytesOf(fields[Field::Name]);
    node = fields.node(Field::Scope);
  }
  return position;
}

}  // namespace tenon::ll
