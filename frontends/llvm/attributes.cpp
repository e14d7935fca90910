#include "tenon/frontends/llvm/attributes.h"

#include "tenon/ir/opcode.h"

namespace tenon::ll {
namespace {

enum class Effect : uint8_t { None, Zero, Sign, Copy, Result, Align, AlignStack, Refused };

// A word that is not listed ends the attributes, so even those without effect are here.
constexpr auto kValueAttributes = keywords<Effect>({
    {"noundef"},
    {"nonnull"},
    {"nocapture"},
    {"noalias"},
    {"nofree"},
    {"noext"},
    {"nofpclass"},
    {"captures"},
    {"readonly"},
    {"readnone"},
    {"returned"},
    {"writeonly"},
    {"writable"},
    {"dereferenceable"},
    {"dereferenceable_or_null"},
    {"dead_on_unwind"},
    {"dead_on_return"},
    {"range"},
    {"initializes"},
    {"inreg"},
    {"immarg"},
    {"elementtype"},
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

constexpr auto kRefusedConventions = keywords<bool>({
    {"cc"},
    {"tailcc"},
    {"ghccc"},
    {"anyregcc"},
    {"swiftcc"},
    {"swifttailcc"},
    {"intel_ocl_bicc"},
    {"x86_regcallcc"},
    {"x86_vectorcallcc"},
    {"x86_intrcc"},
    {"arm_apcscc"},
    {"aarch64_vector_pcs"},
    {"aarch64_sve_vector_pcs"},
});

constexpr auto kFunctionAttributes = keywords<FunctionAttributes>({
    {"noreturn", call::kNoReturn},
    {"cold", call::kCold},
    {"returns_twice", call::kReturnsTwice},
    {"readonly", call::kReadsOnly},
    {"readnone", call::kReadsOnly},
    {"noinline", attribute::kNoInlining},
    {"noredzone", attribute::kNoRedZone},
    {"naked", attribute::kNaked},
    {"ssp", attribute::kProtectBuffers},
    {"sspstrong", attribute::kProtectStrongly},
    {"sspreq", attribute::kProtectAlways},
});

FunctionAttributes readStringAttribute(Scanner& in) {
  const std::string_view key = in.readString();
  const std::string_view value = in.accept('=') ? in.readString() : "";
  if (key == "frame-pointer" && value == "all") return attribute::kFramePointer;
  if (key == "frame-pointer" && value.starts_with("non-leaf"))
    return attribute::kFramePointerUnlessLeaf;
  if (key == "disable-tail-calls" && value == "true") return attribute::kNoTailCalls;
  return 0;
}

FunctionAttributes readWordAttribute(Scanner& in) {
  if (const FunctionAttributes* known = in.accept(kFunctionAttributes)) return *known;
  const std::string_view word = in.readName();
  if (in.accept('=')) in.readUnsigned();
  const char* start = in.position();
  in.skipParentheses();
  const std::string_view arguments(start, in.position());
  return word == "memory" && arguments.find("write") == arguments.npos ? call::kReadsOnly : 0;
}

}  // namespace

ValueAttributes readValueAttributes(Scanner& in, TypeTable& types) {
  ValueAttributes attributes;
  uint32_t copiedAlignment = 0;
  const char* start = in.position();
  for (; const Effect* effect = in.accept(kValueAttributes); start = in.position()) {
    switch (*effect) {
      case Effect::None: break;
      case Effect::Zero: attributes.extension = Extension::Zero; break;
      case Effect::Sign: attributes.extension = Extension::Sign; break;
      case Effect::Result: attributes.passing = Passing::ResultAddress; break;
      case Effect::Refused: in.refuse(start, "attribute");
      case Effect::Align: attributes.alignment = in.readAlignment(); break;
      case Effect::AlignStack:
        in.expect('(');
        attributes.stackAlignment = in.readAlignment();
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
  if (kRefusedConventions.match(in.position())) in.refuse(in.position(), "calling convention");
  return ConventionName::Platform;
}

void AttributeGroups::readDefinition(Scanner& in) {
  in.expect('#');
  const uint64_t number = in.readUnsigned();
  in.expect('=');
  in.expect('{');
  FunctionAttributes attributes = 0;
  do {
    in.skipLineBreaks();
  } while (readAttribute(in, attributes));
  in.expect('}');
  groups_[number] = attributes;
}

bool AttributeGroups::readAttribute(Scanner& in, FunctionAttributes& attributes) const {
  if (in.accept('#')) {
    // LLVM takes a group that is never defined as empty.
    const auto group = groups_.find(in.readUnsigned());
    if (group != groups_.end()) attributes |= group->second;
  } else if (in.peek() == '"') {
    attributes |= readStringAttribute(in);
  } else if (isLowerCase(in.peek())) {
    attributes |= readWordAttribute(in);
  } else {
    return false;
  }
  return true;
}

}  // namespace tenon::ll
