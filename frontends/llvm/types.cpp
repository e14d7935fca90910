#include "tenon/frontends/llvm/types.h"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <tuple>

#include "tenon/ir/support/bits.h"

namespace tenon::ll {
namespace {

using Kind = LlType::Kind;

constexpr uint64_t kMaxSize = INT64_MAX;

constexpr auto kSimpleTypes = keywords<LlType>({
    {"half", LlType::of(kF16)},
    {"x86_fp80", LlType::of(kF80)},
    {"fp128", LlType::of(kF128)},
    {"label", {.kind = Kind::Label}},
    {"metadata", {.kind = Kind::Metadata}},
});

constexpr auto kRefusedTypes = keywords<bool>(
    {{"bfloat"}, {"ppc_fp128"}, {"x86_mmx"}, {"x86_amx"}, {"token"}, {"target"}, {"vscale"}});

uint64_t storedBytes(LlType type) { return (uint64_t{type.scalar.bits()} * type.lanes() + 7) / 8; }

/// Takes a number, and the colon after it, off the front of `text`. An absent number is 0.
uint32_t takeNumber(std::string_view& text) {
  uint32_t number = 0;
  text = {std::from_chars(text.begin(), text.end(), number).ptr, text.end()};
  if (text.starts_with(':')) text.remove_prefix(1);
  return number;
}

}  // namespace

DataLayout::DataLayout(Type pointer) : pointerType(pointer) {
  for (const uint32_t bits : {8, 16, 32, 64}) setRule({'i', bits, bits / 8});
  const uint32_t widest = 2 * pointer.bytes();
  for (const char kind : {'f', 'i', 'v'}) setRule({kind, 128, kind == 'f' ? 16 : widest});
}

void DataLayout::setRule(Rule rule) {
  const auto keyOf = [](const Rule& one) { return std::tie(one.kind, one.bits); };
  eraseIf(rules_, [&](const Rule& other) { return keyOf(other) == keyOf(rule); });
  const auto isLater = [&](const Rule& other) { return keyOf(other) > keyOf(rule); };
  rules_.insert(std::find_if(rules_.begin(), rules_.end(), isLater), rule);
}

void DataLayout::read(Scanner& in) {
  std::string_view rest = in.readString();
  if (rest.empty()) return;
  // LLVM's defaults, which the string amends.
  rules_ = {{'i', 8, 1}, {'i', 16, 2}, {'i', 32, 4}, {'i', 64, 4}};
  unsigned pointerBits = 64;
  const char* start = rest.data();
  while (!rest.empty()) {
    const char* at = rest.data();
    std::string_view fields = rest.substr(0, rest.find('-'));
    rest.remove_prefix(std::min(rest.size(), fields.size() + 1));
    if (fields.empty()) continue;
    const char kind = fields[0];
    fields.remove_prefix(1);
    const uint32_t first = takeNumber(fields);
    const uint32_t second = takeNumber(fields);
    if (kind == 'E') in.failAt(at, "big-endian layouts are not supported");
    if (kind == 'p' && first == 0) pointerBits = second;
    if (kind == 'i' || kind == 'f' || kind == 'v') {
      if (!std::has_single_bit(second / 8)) in.failAt(at, "an alignment must be a power of two");
      setRule({kind, first, second / 8});
    }
  }
  if (pointerBits != pointerType.bits()) {
    in.failAt(start, fmt::format("this layout has {}-bit pointers, but the target's have {} bits",
                                 pointerBits, pointerType.bits()));
  }
}

uint32_t DataLayout::alignmentOf(LlType type) const {
  if (type.isScalar() && type.isPointer) return pointerType.bytes();
  const char kind = type.isVector() ? 'v' : type.scalar.isFloat() ? 'f' : 'i';
  const uint64_t bits = uint64_t{type.scalar.bits()} * type.lanes();
  uint32_t alignment = std::bit_ceil(storedBytes(type));
  for (const Rule& rule : rules_) {
    if (rule.kind != kind) continue;
    // An integer follows the next wider rule, or else the widest.
    if (kind == 'i' || rule.bits == bits) alignment = rule.alignment;
    if (rule.bits >= bits) break;
  }
  return alignment;
}

void TypeTable::readDefinitions(Scanner& in, std::span<const char* const> definitions) {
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

const TypeTable::Shortcuts& TypeTable::shortcutsFor(Type pointerType) {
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

LlType TypeTable::readAny(Scanner& in) {
  const LlType type = readWithoutSuffix(in);
  return mayHaveSuffix(in) ? readSuffixes(in, type) : type;
}

inline LlType TypeTable::readWithoutSuffix(Scanner& in) {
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

LlType TypeTable::readNamed(Scanner& in) const {
  const char* start = in.position();
  const auto index = (file_ ? file_ : this)->names_.find(in.readName('%'));
  if (!index) in.failAt(start, fmt::format("type '{}' is not defined", wordAt(start)));
  return {.kind = Kind::Struct, .index = *index};
}

LlType TypeTable::readMember(Scanner& in) {
  const Scanner::Nesting nesting(in);
  const char* start = in.position();
  const LlType type = read(in);
  if (!type.isData()) requireSize(in, start, type);
  return type;
}

LlType TypeTable::readSequence(Scanner& in, Kind kind) {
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
  if (!element.isScalar() || count == 0 || count > kMaxScalars) {
    in.failAt(start, fmt::format("a vector must hold 1 to {} scalars", kMaxScalars));
  }
  return {element.scalar, kind, element.isPointer, static_cast<uint32_t>(count)};
}

LlType TypeTable::readStruct(Scanner& in) {
  const bool isPacked = in.accept('<');
  const size_t first = pending_.size();
  in.readList('{', '}', [&] { pending_.push_back({readMember(in)}); });
  if (isPacked) in.expect('>');
  return add(in, Kind::Struct, {.count = pending_.size() - first, .isPacked = isPacked}, first);
}

LlType TypeTable::pairOf(Scanner& in, LlType first, LlType second) {
  for (const LlType field : {first, second}) pending_.push_back({field});
  return add(in, Kind::Struct, {.count = 2}, pending_.size() - 2);
}

LlType TypeTable::readFunction(Scanner& in, LlType result) {
  const Scanner::Nesting nesting(in);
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

LlType TypeTable::readSuffixes(Scanner& in, LlType type) {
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

LlType TypeTable::add(Scanner& in, Kind kind, Composite composite, size_t firstPending) {
  composite.members = appendTo(members_, std::span(pending_).subspan(firstPending));
  pending_.resize(firstPending);
  const LlType type{.kind = kind, .index = static_cast<uint32_t>(firstOwn_ + composites_.size())};
  composites_.push_back(composite);
  if (!defersLayout_) layOut(in, type);
  return type;
}

void TypeTable::layOut(Scanner& in, LlType type) {
  if (!type.isAggregate() || composite(type).alignment != 0) return;
  const Scanner::Nesting nesting(in);
  Composite& whole = composites_[type.index - firstOwn_];
  const uint64_t repeats = type.is(Kind::Array) ? whole.count : 1;
  uint32_t alignment = 1;
  for (Member& part : whole.members.in(members_)) {
    layOut(in, part.type);
    if (part.type.isAggregate()) whole.isOpaque |= composite(part.type).isOpaque;
    const uint32_t own = whole.isPacked ? 1 : alignmentOf(part.type);
    alignment = std::max(alignment, own);
    part.offset = alignUp(whole.size, own);
    part.firstScalar = whole.scalars;
    uint64_t bytes = 0;
    if (__builtin_mul_overflow(sizeOf(part.type), repeats, &bytes) ||
        __builtin_add_overflow(part.offset, bytes, &whole.size) || whole.size > kMaxSize) {
      in.fail("this type is too large");
    }
    constexpr uint64_t kTooMany = kMaxScalars + 1;
    const uint64_t added = scalarCount(part.type) * std::min(repeats, kTooMany);
    whole.scalars = std::min(whole.scalars + added, kTooMany);
  }
  whole.size = alignUp(whole.size, alignment);
  whole.alignment = alignment;
}

void TypeTable::requireSize(const Scanner& in, const char* at, LlType type) const {
  if (type.isData() && !(type.isAggregate() && composite(type).isOpaque)) return;
  in.failAt(at, fmt::format("type '{}' has no size", describe(type)));
}

TypeTable::Member TypeTable::member(LlType type, uint64_t index) const {
  if (type.isVector()) {
    return {type.lane(), index * type.scalar.bytes(), static_cast<uint32_t>(index)};
  }
  const auto parts = composite(type).members.in((type.index < firstOwn_ ? file_ : this)->members_);
  if (!type.is(Kind::Array)) return parts[index];
  const LlType element = parts[0].type;
  return {element, index * sizeOf(element), static_cast<uint32_t>(index * scalarCount(element))};
}

uint64_t TypeTable::sizeOf(LlType type) const {
  if (type.isAggregate()) return composite(type).size;
  const uint64_t bytes = storedBytes(type);
  return bytes == 1 ? 1 : alignUp(bytes, layout_.alignmentOf(type));
}

uint32_t TypeTable::alignmentOf(LlType type) const {
  return type.isAggregate() ? composite(type).alignment : layout_.alignmentOf(type);
}

bool TypeTable::areEqualComposites(LlType left, LlType right) const {
  if (left.kind != right.kind || !left.isAggregate()) return false;
  const Composite& one = composite(left);
  const Composite& other = composite(right);
  if (!one.name.empty() || !other.name.empty()) return false;
  if (one.count != other.count || one.isPacked != other.isPacked) return false;
  for (uint32_t index = 0; index < one.members.count; ++index) {
    if (!areEqual(member(left, index).type, member(right, index).type)) return false;
  }
  return true;
}

std::string TypeTable::describe(LlType type) const {
  switch (type.kind) {
    case Kind::Void: return "void";
    case Kind::Label: return "label";
    case Kind::Metadata: return "metadata";
    case Kind::Function: return "function";
    case Kind::Vector: return fmt::format("<{} x {}>", type.lanes(), describe(type.lane()));
    case Kind::Array:
      return fmt::format("[{} x {}]", memberCount(type), describe(member(type, 0).type));
    case Kind::Struct: {
      if (!composite(type).name.empty()) return fmt::format("%{}", composite(type).name);
      std::string text = "{";
      for (uint64_t index = 0; index < memberCount(type); ++index) {
        text += (index == 0 ? " " : ", ") + describe(member(type, index).type);
      }
      return text + " }";
    }
    case Kind::Scalar: break;
  }
  if (type.isPointer) return "ptr";
  if (type.scalar.isInteger()) return fmt::format("i{}", type.scalar.bits());
  switch (type.scalar.bits()) {
    case 16: return "half";
    case 32: return "float";
    case 64: return "double";
    case 80: return "x86_fp80";
    default: return "fp128";
  }
}

}  // namespace tenon::ll
