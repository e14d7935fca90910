#include "tenon/frontends/llvm/text/attributes.h"

#include "tenon/frontends/llvm/translate/keywords.h"

namespace tenon::ll {
namespace {

/// Reads `word`, `word=1`, `word(...)`, `"name"` or `"name"="value"`.
std::pair<std::string_view, std::string_view> readNameAndValue(Scanner& in) {
  const bool isQuoted = in.peek() == '"';
  const std::string_view name = isQuoted ? in.readString() : in.readName();
  if (in.accept('=')) return {name, isQuoted ? in.readString() : in.readName()};
  const char* start = in.position();
  in.skipParentheses();
  return {name, {start, in.position()}};
}

}  // namespace

ValueAttributes readListedAttributes(Scanner& in, TypeReader& types) {
  ValueAttributes attributes;
  const char* start = in.position();
  for (; const Effect* effect = in.accept(kValueAttributes); start = in.position()) {
    uint64_t number = *effect == Effect::Align ? in.readKnownAlignment() : 0;
    LlType type;
    if (*effect == Effect::Readable || *effect == Effect::AlignStack ||
        *effect == Effect::Element || *effect == Effect::Copy) {
      in.expect('(');
      if (*effect == Effect::Readable) number = in.readUnsigned();
      if (*effect == Effect::AlignStack) number = in.readAlignment();
      if (*effect == Effect::Element) type = types.read(in);
      if (*effect == Effect::Copy) type = types.readSized(in);
      in.expect(')');
    }
    if (!attributes.add(*effect, number, type, types)) in.refuse(start, "attribute");
    in.skipParentheses();
  }
  return attributes;
}

ConventionName readConvention(Scanner& in) {
  if (const ConventionName* name = in.accept(kConventions)) return *name;
  // No type and no attribute ends as the names of conventions do.
  const char* end = in.position();
  while (isOfClass(*end, kInName)) ++end;
  if (startsWith(end - 2, "cc") || startsWith(end - 4, "_pcs"))
    in.refuse(in.position(), "calling convention");
  return ConventionName::Platform;
}

void AttributeReader::readGroup(Scanner& in) {
  in.expect('#');
  const uint64_t number = in.readUnsigned();
  in.expect('=');
  in.expect('{');
  FunctionAttributes attributes;
  do {
    in.skipLineBreaks();
  } while (read(in, attributes));
  in.expect('}');
  groups_[number] = attributes;
}

bool AttributeReader::read(Scanner& in, FunctionAttributes& attributes) {
  if (in.accept('#')) {
    // LLVM takes a group that is never defined as empty.
    const auto group = file_->groups_.find(in.readUnsigned());
    if (group != file_->groups_.end()) add(attributes, group->second);
    return true;
  }
  if (in.peek() != '"' && !isLowerCase(in.peek())) return false;
  const auto [name, value] = readNameAndValue(in);
  if (name == "memory") {
    add(attributes, ofMemory(!value.starts_with("(none)"), value.find("write") != value.npos));
  } else {
    const bool isEscaped = value.find('\\') != value.npos;
    add(attributes, isEscaped ? meaningOf(name, unescaped(value)) : meaningOf(name, value));
  }
  return true;
}

}  // namespace tenon::ll
