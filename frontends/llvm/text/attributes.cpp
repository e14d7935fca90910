#include "tenon/frontends/llvm/text/attributes.h"

#include "tenon/ir/opcode.h"

namespace tenon::ll {
namespace {

enum class Effect : uint8_t {
  None,
  Zero,
  Sign,
  Copy,
  Element,
  Result,
  Align,
  AlignStack,
  Unaliased,
  Readable,
  Refused
};

// A word that is not listed ends the attributes, so even those without effect are here.
constexpr auto kValueAttributes = keywords<Effect>({
    {"noundef"},
    {"nonnull"},
    {"nocapture"},
    {"noalias", Effect::Unaliased},
    {"nofree"},
    {"noext"},
    {"nofpclass"},
    {"captures"},
    {"readonly"},
    {"readnone"},
    {"returned"},
    {"writeonly"},
    {"writable"},
    {"dereferenceable", Effect::Readable},
    {"dereferenceable_or_null"},
    {"dead_on_unwind"},
    {"dead_on_return"},
    {"range"},
    {"initializes"},
    {"inreg"},
    {"immarg"},
    {"elementtype", Effect::Element},
    {"align", Effect::Align},
    {"alignstack", Effect::AlignStack},
    {"allocalign"},
    {"allocptr"},
    {"zeroext", Effect::Zero},
    {"signext", Effect::Sign},
    {"byval", Effect::Copy},
    {"sret", Effect::Result},
    {"byref"},
    {"nest", Effect::Refused},
    {"inalloca", Effect::Refused},
    {"preallocated", Effect::Refused},
    {"swiftself", Effect::Refused},
    {"swiftasync", Effect::Refused},
    {"swifterror", Effect::Refused},
});

constexpr auto kConventions = keywords<ConventionName>({
    {"fastcc"},
    {"ccc"},
    {"coldcc"},
    {"x86_64_sysvcc"},
    {"arm_aapcs_vfpcc"},
    {"arm_aapcscc", ConventionName::SoftFloat},
    {"win64cc", ConventionName::Win64},
    {"preserve_mostcc", ConventionName::PreserveMost},
    {"preserve_allcc", ConventionName::PreserveAll},
    {"preserve_nonecc", ConventionName::PreserveNone},
});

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
  uint32_t copiedAlignment = 0;
  const char* start = in.position();
  for (; const Effect* effect = in.accept(kValueAttributes); start = in.position()) {
    switch (*effect) {
      case Effect::None: break;
      case Effect::Zero: attributes.extension = Extension::Zero; break;
      case Effect::Sign: attributes.extension = Extension::Sign; break;
      case Effect::Result: attributes.passing = Passing::ResultAddress; break;
      case Effect::Unaliased: attributes.promise.isUnaliased = true; break;
      case Effect::Readable:
        in.expect('(');
        attributes.promise.readableBytes = std::min<uint64_t>(in.readUnsigned(), UINT32_MAX);
        in.expect(')');
        break;
      case Effect::Refused: in.refuse(start, "attribute");
      case Effect::Align: attributes.alignment = in.readKnownAlignment(); break;
      case Effect::AlignStack:
        in.expect('(');
        attributes.stackAlignment = in.readAlignment();
        in.expect(')');
        break;
      case Effect::Element:
        in.expect('(');
        if (const LlType type = types.read(in); type.isScalar()) attributes.element = type.scalar;
        in.expect(')');
        break;
      case Effect::Copy: {
        in.expect('(');
        const LlType type = types.readSized(in);
        in.expect(')');
        attributes.passing = Passing::Copy;
        attributes.copiedBytes = types.sizeOf(type);
        copiedAlignment = types.alignmentOf(type);
      }
    }
    in.skipParentheses();
  }
  if (attributes.alignment == 0) attributes.alignment = copiedAlignment;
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
    if (value.find("write") == value.npos) attributes.flags |= call::kReadsOnly;
    if (value.starts_with("(none)")) attributes.flags |= attribute::promising(call::kReadsNothing);
  } else {
    const bool isEscaped = value.find('\\') != value.npos;
    add(attributes, isEscaped ? meaningOf(name, unescaped(value)) : meaningOf(name, value));
  }
  return true;
}

}  // namespace tenon::ll
