// A Tiger program as it is parsed. Type checking fills in the fields that say what names mean.
//
// Whatever can be long without being nested is a list: a chain of operators, of `else if`s, or of
// fields and subscripts. So the tree is only as deep as the parser allows.
#pragma once

#include <deque>
#include <string_view>
#include <vector>

#include "tenon/frontends/tiger/lexemes.h"

namespace tenon::tiger {

struct Declaration;

/// Two types are the same only if they are the same object.
struct TigerType {
  enum class Kind : uint8_t { Unit, Nil, Int, String, Record, Array };
  struct Slot {
    std::string_view name;
    const TigerType* type;
    uint32_t word = 0;  ///< Its place in the record. References come last.
  };

  bool is(Kind other) const { return kind == other; }
  bool isReference() const { return !is(Kind::Unit) && !is(Kind::Int); }

  Kind kind;
  std::string_view name;
  const TigerType* element = nullptr;
  std::vector<Slot> fields;
};

struct Expression {
  enum class Kind : uint8_t {
    Nil,
    Number,
    String,
    Variable,
    Path,      ///< A Variable, then a mark each: a field's name, or a '[' with the next operand.
    Call,      ///< The arguments.
    Negate,    ///< One operand.
    Chain,     ///< Operands, with a mark between each two: operators of one precedence.
    Record,    ///< The fields' values, with their names as marks.
    Array,     ///< The length and the first value of each element.
    Sequence,  ///< Any number of operands; it has the value of the last.
    Assign,    ///< A Variable or a Path, and the value.
    If,        ///< Pairs of a condition and its result; then that of the last `else`, if any.
    While,     ///< The condition and the body.
    For,       ///< The two bounds and the body. It declares its variable.
    Break,
    Let,  ///< A Sequence, after the declarations.
  };

  bool is(Kind other) const { return kind == other; }

  Kind kind;
  const Lexeme* start;  ///< Also the constant, or the name of the variable, function or type.
  std::vector<Expression*> operands;
  std::vector<const Lexeme*> marks;
  std::vector<Declaration*> declarations;

  const TigerType* type = nullptr;
  Declaration* meaning = nullptr;  ///< Of a Variable or a Call.
  /// Of a Path or a Record: the field that each mark names, or null for a subscript.
  std::vector<const TigerType::Slot*> fields;
};

struct Declaration {
  enum class Kind : uint8_t {
    Alias,
    RecordType,
    ArrayType,
    Function,
    LibraryFunction,
    Variable,  ///< Also a parameter, or a field of a record type.
    LoopVariable,
  };

  bool is(Kind other) const { return kind == other; }
  bool isType() const { return kind <= Kind::ArrayType; }

  Kind kind;
  uint32_t number;  ///< Its index in Tree::declarations.
  std::string_view name;
  Location location;
  /// Of a variable, a function's result, an array's elements, or what an alias stands for.
  const Lexeme* typeName = nullptr;
  std::vector<Declaration*> members;  ///< Parameters or fields.
  Expression* body = nullptr;         ///< Or a variable's first value.

  /// The type that is declared, that of a variable, or that of a function's result.
  const TigerType* type = nullptr;
  bool isAssigned = false;
};

/// Owns the nodes, which never move.
struct Tree {
  Declaration& declare(Declaration::Kind kind, std::string_view name, Location location = {}) {
    const auto number = static_cast<uint32_t>(declarations.size());
    return declarations.emplace_back(Declaration{kind, number, name, location});
  }

  std::vector<Lexeme> lexemes;
  std::deque<Expression> expressions;
  std::deque<Declaration> declarations;
  std::deque<TigerType> types;
  Expression* program = nullptr;
};

}  // namespace tenon::tiger
