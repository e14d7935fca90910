#include "tenon/frontends/llvm/text/values.h"

#include <fmt/core.h>

#include "tenon/frontends/llvm/text/literals.h"

namespace tenon::ll {
namespace {

/// LLVM allows gaps in the numbering; this much of them costs nothing to allow.
constexpr uint64_t kNumberingSlack = 1 << 20;

enum class Word : uint8_t { Null, Zero, Undefined, True, False, Splat, BlockAddress, SameGlobal };

constexpr auto kWords = keywords<Word>({
    {"null", Word::Null},
    {"zeroinitializer", Word::Zero},
    {"undef", Word::Undefined},
    {"poison", Word::Undefined},
    {"true", Word::True},
    {"false", Word::False},
    {"splat", Word::Splat},
    {"blockaddress", Word::BlockAddress},
    {"dso_local_equivalent", Word::SameGlobal},
    {"no_cfi", Word::SameGlobal},
});

}  // namespace

ValueReader::ValueReader(const File& file, Function& function, const Body* body)
    : file_(file),
      function_(function),
      in_(file.source, body ? body->prototype : file.source.text().begin()),
      types_(&file.types),
      out_(in_, types_, function),
      hasLocals_(body != nullptr),
      largestNumber_(std::min<uint64_t>(
          (body ? body->close - body->prototype : 0) + kNumberingSlack, INT32_MAX)) {}

LocalName ValueReader::readSpelledName() { return {names_.intern(in_.readName()), false}; }

Operand ValueReader::readNamedValue(LlType type) {
  const char* start = in_.position();
  if (!hasLocals_) in_.fail("an initialiser must be a constant");
  return out_.use(readLocal(), type, start);
}

Value ValueReader::readTypedInteger() {
  const char* start = in_.position();
  const Operand operand = readTyped();
  if (!operand.type.isScalar() || !operand.type.holdsIntegers()) {
    out_.failType(start, operand.type, "an integer");
  }
  return operand.value();
}

Operand ValueReader::readConstant(LlType type) {
  if (type.isScalar() && !type.isPointer && atInteger()) {
    const Type own = type.scalar;
    if (own.isFloat()) return whole(type, function_.constant(own, readFloatBits(in_, own)));
    if (own.bits() > 64)
      return whole(type, function_.constant(own, readWideInteger(in_, own).words()));
    return whole(type, function_.constant(own, readInteger()));
  }
  return readSpelledConstant(type);
}

Operand ValueReader::readSpelledConstant(LlType type) {
  const char* start = in_.position();
  const auto checked = [&](Operand operand) {
    if (!types_.areEqual(operand.type, type))
      out_.failType(start, operand.type, types_.describe(type));
    return operand;
  };
  const LlType pointer = types_.pointer();
  if (*start == '@') return checked(whole(pointer, readGlobalAddress()));

  const Cursor::Nesting nesting(in_);
  if (const Word* word = in_.accept(kWords)) {
    switch (*word) {
      case Word::Null: return checked(whole(pointer, function_.constant(pointer.scalar, 0)));
      case Word::Zero:
        return out_.fill(type, [&](Type part) { return function_.constant(part, 0); });
      case Word::Undefined:
        return out_.fill(type, [&](Type part) { return function_.undefined(part); });
      case Word::True: return checked(whole(LlType::of(kI1), function_.constant(kI1, 1)));
      case Word::False: return checked(whole(LlType::of(kI1), function_.constant(kI1, 0)));
      case Word::BlockAddress: return checked(whole(pointer, readBlockAddress()));
      case Word::SameGlobal: return checked(whole(pointer, readGlobalAddress()));
      case Word::Splat: {
        if (!type.isVector()) in_.failAt(start, "'splat' needs a vector type");
        in_.expect('(');
        const Value lane = readTyped(type.lane()).value();
        in_.expect(')');
        return out_.mapLanes(type, [&](uint32_t) { return lane; });
      }
    }
  }
  if (const Operation* operation = in_.accept(kOperations)) {
    if (!operation->isPure()) in_.refuse(start, "constant expression");
    return checked(readPure(*operation, true));
  }
  if (type.isVector() || type.isAggregate()) return readCompoundConstant(type);
  in_.failExpecting(fmt::format("a value of type {}", types_.describe(type)).c_str());
}

Operand ValueReader::readCompoundConstant(LlType type) {
  out_.requireSplittable(type);
  std::vector<Value> parts;
  if (atByteString()) {
    for (const uint8_t byte : readByteString(type)) parts.push_back(function_.constant(kI8, byte));
  } else {
    readMembers(type, [&](const TypeTable::Member& member) {
      out_.appendParts(parts, readValue(member.type));
    });
  }
  return type.isVector() ? out_.fromLanes(type, parts) : out_.gather(type, parts);
}

std::string ValueReader::readByteString(LlType type) {
  const char* start = in_.position();
  in_.advance(1);
  std::string bytes = unescaped(in_.readString());
  if (!type.is(LlType::Kind::Array) || types_.memberCount(type) != bytes.size() ||
      !types_.member(type, 0).type.isIdenticalTo(LlType::of(kI8))) {
    in_.failAt(start, fmt::format("a string of {} bytes cannot have type {}", bytes.size(),
                                  types_.describe(type)));
  }
  return bytes;
}

void ValueReader::failMemberCount(const char* at, LlType type) const {
  in_.failAt(at, fmt::format("a constant of type {} needs {} elements", types_.describe(type),
                             types_.memberCount(type)));
}

Value ValueReader::readGlobalAddress() {
  const char* start = in_.position();
  return out_.addressOf(file_.globals[file_.readGlobal(in_)], start);
}

Value ValueReader::readBlockAddress() {
  if (in_.position()[-1] != 's') in_.fail("a space after 'blockaddress' is not supported");
  in_.expect('(');
  const char* start = in_.position();
  const uint32_t owner = file_.readGlobal(in_);
  in_.expect(',');
  const auto label = file_.labels.find({owner, in_.readName('%')});
  in_.expect(')');
  return out_.addressOfLabel(label != file_.labels.end() ? label->second : SymbolId(),
                             file_.globals[owner], start);
}

}  // namespace tenon::ll
