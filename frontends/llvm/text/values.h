// Reads LLVM values: local names, constants, and the operations that only compute.
//
// A constant expression has the syntax of the instruction with the same keyword, in parentheses, so
// one parser serves both.
#pragma once

#include "tenon/frontends/llvm/text/file.h"
#include "tenon/frontends/llvm/translate/keywords.h"

namespace tenon::ll {

class ValueReader {
 protected:
  /// Without a `body` there are no local names.
  ValueReader(const File& file, Function& function, const Body* body);

  // Local names, which values and blocks share.

  /// Reads a name that has no sigil, or whose sigil has been read.
  [[gnu::always_inline]] LocalName readLocalName() {
    const char* start = in_.position();
    if (!isDigit(*start)) return readSpelledName();
    const uint64_t number = in_.readUnsigned();
    if (number > largestNumber_) in_.failAt(start, "this number is too large for a name");
    return {static_cast<uint32_t>(number), true};
  }
  /// Likewise, with the cursor at the `%`.
  [[gnu::always_inline]] LocalName readLocal() {
    in_.moveTo(in_.position() + 1);
    return readLocalName();
  }

  // Operands.

  [[gnu::always_inline]] Operand readValue(LlType type) {
    return in_.peek() == '%' ? readNamedValue(type) : readConstant(type);
  }
  [[gnu::always_inline]] Operand readTyped() { return readValue(types_.read(in_)); }
  /// Reads a type that must be `type`, then a value.
  Operand readTyped(LlType type) {
    expectType(type);
    return readValue(type);
  }
  Value readPointer() { return readTyped(types_.pointer()).value(); }
  /// Reads an integer of any width, with its type.
  Value readTypedInteger();
  [[gnu::always_inline]] void expectType(LlType type) {
    const char* start = in_.position();
    const LlType found = types_.read(in_);
    if (!types_.areEqual(found, type)) out_.failType(start, found, types_.describe(type));
  }

  // Constants.

  bool atInteger() const { return isDigit(in_.peek()) || in_.peek() == '-'; }
  /// Modulo 2^64.
  uint64_t readInteger() {
    const char* at = in_.position();
    const bool isNegative = *at == '-';
    at += isNegative;
    if (!isDigit(*at)) in_.failExpecting("an integer");
    uint64_t value = 0;
    for (; isDigit(*at); ++at) value = value * 10 + (*at - '0');
    if (isOfClass(*at, kInName)) in_.failExpecting("an integer");
    in_.advance(at - in_.position());
    return isNegative ? -value : value;
  }
  bool atByteString() const { return in_.peek() == 'c' && in_.peek(1) == '"'; }
  std::string readByteString(LlType type);
  /// Reads the brackets and types of a vector or aggregate constant; `readMember` reads each value.
  template <class ReadMember>
  void readMembers(LlType type, ReadMember readMember) {
    const Cursor::Nesting nesting(in_);
    const char* start = in_.position();
    const bool isStruct = type.is(LlType::Kind::Struct);
    const bool isPacked = isStruct && types_.composite(type).isPacked;
    const char* brackets = isStruct ? "{}" : type.isVector() ? "<>" : "[]";
    const uint64_t count = types_.memberCount(type);
    uint64_t index = 0;
    if (isPacked) in_.expect('<');
    in_.readList(brackets[0], brackets[1], [&] {
      if (index == count) failMemberCount(start, type);
      const TypeTable::Member member = types_.member(type, index++);
      expectType(member.type);
      readMember(member);
    });
    if (index != count) failMemberCount(start, type);
    if (isPacked) in_.expect('>');
  }

  // Operations.

  /// Reads the words between an operation's keyword and its operands.
  [[gnu::always_inline]] uint8_t readFlags() {
    // No flag has a digit in second place, as most types do, nor begins as `ptr` does.
    return (isDigit(in_.peek(1)) | (in_.peek() == 'p')) ? 0 : readListedFlags();
  }
  uint8_t readListedFlags();
  Operand readPure(Operation operation, bool isConstant);

  const File& file_;
  Function& function_;
  Scanner in_;
  TypeReader types_;
  Translator out_;

 private:
  [[gnu::noinline]] LocalName readSpelledName();
  Operand readNamedValue(LlType type);
  Operand readConstant(LlType type);
  Operand readSpelledConstant(LlType type);
  Operand readCompoundConstant(LlType type);
  Value readGlobalAddress();
  Value readBlockAddress();
  [[noreturn]] void failMemberCount(const char* at, LlType type) const;

  [[gnu::always_inline]] inline Operand readOperation(Operation operation, uint8_t detail,
                                                      bool isConstant);
  std::vector<int32_t> readPicks(uint32_t lanes);
  Operand readElementPointer(bool isConstant);
  TypeTable::Member readIndices(LlType type);

  bool hasLocals_;
  uint64_t largestNumber_;  ///< Keeps the translator's slots in proportion to the text.
  NameTable names_;
};

}  // namespace tenon::ll
