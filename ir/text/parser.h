// The phrases that declarations and function bodies share: types, constants and signatures.
#pragma once

#include <deque>
#include <unordered_map>

#include "tenon/ir/support/wide_int.h"
#include "tenon/ir/text/cursor.h"

namespace tenon::text {

/// How a scalar, an array, a struct or a union lies in memory.
struct Shape {
  struct Member {
    uint64_t offset;
    const Shape* shape;
  };
  uint64_t bytes = 0;
  uint32_t alignment = 1;
  /// The scalars near the start, which is all that a calling convention looks at.
  std::vector<Aggregate::Field> fields;
  const Shape* element = nullptr;                ///< Of an array.
  uint64_t count = 0;                            ///< Of an array.
  std::unordered_map<uint32_t, Member> members;  ///< By the index of their Name.
  AggregateId aggregate;                         ///< Of a named type.
  bool isPlainlyNumeric = true;                  ///< As in an Aggregate.
  /// Of an over-aligned record, the alignment that its members alone would give it; else 0.
  uint16_t naturalAlignment = 0;
  /// How many bytes at its end are references, and whether it has any elsewhere.
  uint64_t lastReferenceBytes = 0;
  bool hasOtherReferences = false;
  DebugId description;  ///< If the module keeps locations.

  bool hasReferences() const { return lastReferenceBytes != 0 || hasOtherReferences; }
};

/// A constant as it is written, before anything has given it a type.
struct Literal {
  enum class Form : uint8_t { Number, Computed, Boolean, Bits, Infinity, NaN, Undefined, Lanes };
  Form form = Form::Number;
  bool isNegative = false;
  const Token* token = nullptr;  ///< The digits of a Number or of Bits; else its first token.
  int64_t value = 0;             ///< If Computed or Boolean; of Lanes, the number of their list.
};

/// A Signature that owns its lists.
struct Prototype {
  std::vector<Parameter> parameters;
  std::vector<Parameter> results;
  uint32_t fixedCount = Signature::kNotVariadic;
  ConventionName convention = ConventionName::Platform;
  std::vector<const Token*> names;  ///< For each parameter; null where it has none.

  Signature view() const { return {parameters, results, fixedCount, convention}; }
};

/// What the file says about one of its `@names`.
struct Global {
  SymbolId symbol;
  const Token* declaration = nullptr;
  const Prototype* prototype = nullptr;
};

class Parser : public Cursor {
 public:
  /// How deeply `sizeof`, `offsetof` and array types may nest.
  static constexpr unsigned kNestingLimit = 64;

  Parser(const SourceText& source, Module& module);

  Module& module() const { return module_; }
  Global& globalNamed(const Token& name) { return globals_[name.name]; }
  /// Takes an `@name` that the file declares.
  const Global& parseGlobal();

  // Types: parse_types.cpp.

  /// Void unless `token` names a scalar type.
  Type scalarNamed(const Token& token) const {
    if (!token.is(TokenKind::Word)) return kVoid;
    const Type type = words_[token.name].scalar;
    return type.isReference() ? module_.referenceType() : type;
  }
  bool startsShape(const Token& token) const {
    if (!token.is(TokenKind::Word)) return token.is('[');
    return words_[token.name].shape != nullptr || !words_[token.name].scalar.isVoid();
  }
  Type parseScalar();
  const Shape& parseShape();
  /// None unless the module keeps locations.
  DebugId descriptionOf(AggregateId aggregate) const;
  /// Each of these follows its keyword.
  void parseRecord(bool isUnion);
  void parseLayout();
  /// The room that `local` and `zero` ask for: a type, or a number of bytes.
  std::pair<uint64_t, uint32_t> parseExtent();
  /// A scalar or a struct, and how it is passed.
  Parameter parseParameter();
  /// From the opening parenthesis to the convention.
  Prototype parsePrototype();
  /// What follows `->`.
  std::vector<Parameter> parseResults();
  /// Takes a `...`, if that comes next, as the one after `count` parameters.
  bool acceptEllipsis(Prototype& prototype, size_t count);

  // Constants: parse_constants.cpp.

  bool startsLiteral(const Token& token) const {
    if (token.is(TokenKind::Word)) return words_[token.name].startsLiteral;
    return token.is(TokenKind::Number) || token.is(TokenKind::Character) || token.is('-') ||
           token.is('(');
  }
  /// If `standsAlone`, a number does not take an operator after it as part of itself.
  [[gnu::noinline]] Literal parseLiteral(bool standsAlone = false);
  /// The bits of the commonest literals, which need no arithmetic on wide integers; else nothing.
  [[gnu::noinline]] std::optional<uint64_t> plainBitsOf(const Literal& literal, Type type) const;
  /// Zero for `undef`.
  [[gnu::noinline]] WideInt bitsOf(const Literal& literal, Type type) const;
  /// A sum of products.
  int64_t parseInteger();
  /// One number, `sizeof`, `alignof` or `offsetof`, from 0 to `limit`.
  uint64_t parseCount(uint64_t limit);
  uint32_t parseAlignment();
  /// Any number of `+ n` and `- n`; at most one if `takesOne`.
  int64_t parseOffset(bool takesOne = false);

 private:
  /// Counts one level of nesting for as long as it lives.
  class Nesting {
   public:
    explicit Nesting(Parser& parser);
    ~Nesting() { --parser_.depth_; }

   private:
    Parser& parser_;
  };

  /// What a name means when it stands as a word.
  struct Word {
    const Shape* shape = nullptr;
    Type scalar;
    bool startsLiteral = false;
  };

  const Token& parseTypeName();
  void defineType(const Token& name, Shape shape);
  void checkSize(const Token& token, uint64_t count, uint64_t bytes) const;
  [[gnu::noinline]] int64_t parseTerm();
  int64_t parseProduct();
  int64_t parseOffsetOf();
  WideInt naturalOf(const Token& token) const;
  Literal parseLanes();
  WideInt vectorBitsOf(const Literal& literal, Type type) const;
  WideInt floatBitsOf(const Literal& literal, Type type) const;

  Module& module_;
  IdVector<Name, Global> globals_;
  IdVector<Name, Word> words_;
  std::deque<Shape> shapes_;
  std::unordered_map<uint32_t, DebugId> descriptions_;  ///< By aggregate.
  std::vector<std::vector<Literal>> laneLists_;
  unsigned depth_ = 0;
};

}  // namespace tenon::text
