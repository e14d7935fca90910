#include "tenon/frontends/llvm/text/types.h"

#include <fmt/core.h>

namespace tenon::ll {
namespace {

using Kind = LlType::Kind;

constexpr auto kSimpleTypes = keywords<LlType>({
    {"half", LlType::of(kF16)},
    {"x86_fp80", LlType::of(kF80)},
    {"fp128", LlType::of(kF128)},
    {"label", {.kind = Kind::Label}},
    {"metadata", {.kind = Kind::Metadata}},
});

constexpr auto kRefusedTypes = keywords<bool>(
    {{"bfloat"}, {"ppc_fp128"}, {"x86_mmx"}, {"x86_amx"}, {"token"}, {"target"}, {"vscale"}});

}  // namespace

void TypeReader::readDefinitions(Scanner& in, std::span<const char* const> definitions) {
  for (const char* definition : definitions) {
    in.moveTo(definition);
    const std::string_view name = in.readName('%');
    if (names_.intern(name) < composites_.size()) {
      in.failAt(definition, fmt::format("type '%{}' is defined more than once", name));
    }
    composites_.push_back({.isOpaque = true, .name = name});
  }
  defersLayout_ = true;
  for (size_t index = 0; index < definitions.size(); ++index) {
    in.moveTo(definitions[index]);
    const std::string_view name = in.readName('%');
    in.expect('=');
    in.expect("type");
    if (in.accept("opaque")) continue;
    const Composite fields = composite(readStruct(in));
    composites_[index] = fields;
    composites_[index].name = name;
  }
  defersLayout_ = false;
  for (uint32_t index = 0; index < definitions.size(); ++index) {
    in.moveTo(definitions[index]);
    layOut(in, {.kind = Kind::Struct, .index = index});
  }
}

const TypeReader::Shortcuts& TypeReader::shortcutsFor(Type pointerType) {
  constexpr auto kMake = [](Type pointer) {
    Shortcuts shortcuts;
    const auto add = [&](std::string_view name, LlType type) {
      uint64_t text = 0;
      for (size_t i = name.size(); i-- > 0;) text = text << 8 | static_cast<unsigned char>(name[i]);
      const Shortcut shortcut{text, lowMask(8 * name.size()), static_cast<uint32_t>(name.size()),
                              name.size() == 3 ? uint32_t(text | ' ' << 24) : 1, type};
      // The character after a short name chooses the place too.
      for (const uint64_t next : {uint8_t{' '}, uint8_t{','}}) {
        shortcuts[shortcutOf(text | next << 8 * name.size())] = shortcut;
      }
    };
    add("ptr", LlType::pointer(pointer));
    add("i64", LlType::of(kI64));
    add("i32", LlType::of(kI32));
    add("i16", LlType::of(kI16));
    add("i8", LlType::of(kI8));
    add("i1", LlType::of(kI1));
    add("double", LlType::of(kF64));
    add("float", LlType::of(kF32));
    add("void", {});
    return shortcuts;
  };
  static constexpr std::array kByWidth{kMake(kI32), kMake(kI64)};
  return kByWidth[pointerType == kI64];
}

LlType TypeReader::readAny(Scanner& in) {
  const LlType type = readWithoutSuffix(in);
  return mayHaveSuffix(in) ? readSuffixes(in, type) : type;
}

inline LlType TypeReader::readWithoutSuffix(Scanner& in) {
  if (const char* start = in.position(); *start == 'i' && isDigit(start[1])) {
    in.moveTo(start + 1);
    const uint64_t bits = in.readUnsigned();
    if (bits - 1 >= Type::kMaxIntegerBits) in.refuse(start, "type");
    return LlType::of(Type::integer(bits));
  }
  if (in.peek() == '%') return readNamed(in);
  if (in.peek() == '[') return readSequence(in, Kind::Array);
  if (in.peek() == '{' || (in.peek() == '<' && in.peek(1) == '{')) return readStruct(in);
  if (in.peek() == '<') return readSequence(in, Kind::Vector);
  if (kRefusedTypes.match(in.position())) in.refuse(in.position(), "type");
  return in.expect(kSimpleTypes, "a type");
}

LlType TypeReader::readNamed(Scanner& in) const {
  const char* start = in.position();
  const auto index = fileNames_.find(in.readName('%'));
  if (!index) in.failAt(start, fmt::format("type '{}' is not defined", in.nameAt(start)));
  return {.kind = Kind::Struct, .index = *index};
}

LlType TypeReader::readMember(Scanner& in) {
  const Cursor::Nesting nesting(in);
  const char* start = in.position();
  const LlType type = read(in);
  if (!type.isData()) requireSize(in, start, type);
  return type;
}

LlType TypeReader::readSequence(Scanner& in, Kind kind) {
  const char* start = in.position();
  in.advance(1);
  if (kRefusedTypes.match(in.position())) in.refuse(in.position(), "type");
  const uint64_t count = in.readUnsigned();
  in.expect("x");
  const LlType element = readMember(in);
  if (kind == Kind::Array) {
    in.expect(']');
    pending_.push_back({element});
    return add(in, kind, {.count = count}, pending_.size() - 1);
  }
  in.expect('>');
  if (!element.isScalar() || count == 0 || count > kMaxParts) {
    in.failAt(start, fmt::format("a vector must hold 1 to {} scalars", kMaxParts));
  }
  return {element.scalar, kind, element.isPointer, static_cast<uint32_t>(count)};
}

LlType TypeReader::readStruct(Scanner& in) {
  const bool isPacked = in.accept('<');
  const size_t first = pending_.size();
  in.readList('{', '}', [&] { pending_.push_back({readMember(in)}); });
  if (isPacked) in.expect('>');
  return add(in, Kind::Struct, {.count = pending_.size() - first, .isPacked = isPacked}, first);
}

LlType TypeReader::readFunction(Scanner& in, LlType result) {
  const Cursor::Nesting nesting(in);
  const size_t first = pending_.size();
  pending_.push_back({result});
  bool isVariadic = false;
  in.readList('(', ')', [&] {
    isVariadic = in.accept("...");
    if (!isVariadic) pending_.push_back({read(in)});
  });
  const size_t count = pending_.size() - first - 1;
  return add(in, Kind::Function, {.count = count, .isVariadic = isVariadic}, first);
}

LlType TypeReader::readSuffixes(Scanner& in, LlType type) {
  for (;;) {
    const char* start = in.position();
    if (in.accept('*')) {
      type = pointer_;
    } else if (in.peek() == '(') {
      type = readFunction(in, type);
    } else if (in.accept("addrspace")) {
      in.expect('(');
      if (in.readUnsigned() != 0) in.refuse(start, "pointer qualifier");
      in.expect(')');
    } else {
      return type;
    }
  }
}

}  // namespace tenon::ll
