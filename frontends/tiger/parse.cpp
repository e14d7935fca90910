#include "tenon/frontends/tiger/parse.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

namespace tenon::tiger {
namespace {

/// From the loosest to the tightest.
enum Precedence : uint8_t { kNoOperator, kEither, kBoth, kComparison, kSum, kProduct };

Precedence precedenceOf(const Lexeme& mark) {
  if (mark.kind != Lexeme::Kind::Reserved) return kNoOperator;
  switch (mark.spelling[0]) {
    case '|': return kEither;
    case '&': return kBoth;
    case '=':
    case '<':
    case '>': return kComparison;
    case '+':
    case '-': return kSum;
    case '*':
    case '/': return kProduct;
    default: return kNoOperator;
  }
}

class TreeParser {
 public:
  TreeParser(Tree& tree, const Module& module)
      : tree_(tree), module_(module), next_(tree.lexemes.data()) {}

  Expression* parseProgram() {
    Expression* program = parseExpression();
    if (next_->kind != Lexeme::Kind::End) failExpecting("the end of the program");
    return program;
  }

 private:
  using enum Expression::Kind;

  // Lexemes.

  [[noreturn]] void failExpecting(std::string_view wanted) const {
    const std::string found = next_->kind == Lexeme::Kind::End      ? "the end of the file"
                              : next_->kind == Lexeme::Kind::String ? "a string"
                                                                    : quoted(next_->spelling);
    throw module_.errorAt(next_->location, fmt::format("expected {}, found {}", wanted, found));
  }
  static std::string quoted(std::string_view text) { return fmt::format("'{}'", text); }

  bool accept(std::string_view text) {
    if (!next_->is(text)) return false;
    ++next_;
    return true;
  }
  void expect(std::string_view text) {
    if (!accept(text)) failExpecting(quoted(text));
  }
  const Lexeme* expectName(std::string_view what) {
    if (next_->kind != Lexeme::Kind::Name) failExpecting(what);
    return next_++;
  }

  /// Any number of items, up to and including `closer`.
  void parseList(std::string_view separator, std::string_view closer, auto parseItem) {
    if (accept(closer)) return;
    do {
      parseItem();
    } while (accept(separator));
    if (!accept(closer)) failExpecting(fmt::format("'{}' or '{}'", separator, closer));
  }

  // Expressions.

  Expression* make(Expression::Kind kind, const Lexeme* start,
                   std::vector<Expression*> operands = {}) {
    return &tree_.expressions.emplace_back(Expression{kind, start, std::move(operands)});
  }
  void addOperand(Expression* to) { to->operands.push_back(parseExpression()); }
  void addOperandAfter(std::string_view keyword, Expression* to) {
    expect(keyword);
    addOperand(to);
  }

  /// Takes only the operators that bind tighter than `floor`.
  Expression* parseExpression(Precedence floor = kNoOperator) {
    Expression* left = parseOperand();
    while (precedenceOf(*next_) > floor) {
      const Precedence precedence = precedenceOf(*next_);
      left = make(Chain, left->start, {left});
      while (precedenceOf(*next_) == precedence) {
        if (precedence == kComparison && !left->marks.empty()) {
          throw module_.errorAt(next_->location, "comparisons do not chain; use parentheses");
        }
        left->marks.push_back(next_++);
        left->operands.push_back(parseExpression(precedence));
      }
    }
    return left;
  }

  Expression* parseOperand() {
    if (++depth_ > kMaxExpressionDepth) {
      throw module_.errorAt(next_->location,
                            fmt::format("expressions may nest only {} deep", kMaxExpressionDepth));
    }
    Expression* operand = parseByFirstLexeme();
    --depth_;
    return operand;
  }

  Expression* parseByFirstLexeme() {
    const Lexeme* start = next_;
    if (start->kind == Lexeme::Kind::Number) return make(Number, next_++);
    if (start->kind == Lexeme::Kind::String) return make(String, next_++);
    if (start->kind == Lexeme::Kind::Name) return parseNamed(next_++);
    if (accept("nil")) return make(Nil, start);
    if (accept("break")) return make(Break, start);
    if (accept("-")) return make(Negate, start, {parseOperand()});
    if (accept("(")) return parseSequence(start, ")");
    if (accept("if")) return parseIf(start);
    if (accept("for")) return parseFor(start);
    if (accept("let")) return parseLet(start);
    if (!accept("while")) failExpecting("an expression");
    Expression* loop = make(While, start, {parseExpression()});
    addOperandAfter("do", loop);
    return loop;
  }

  Expression* parseSequence(const Lexeme* start, std::string_view closer) {
    Expression* sequence = make(Sequence, start);
    parseList(";", closer, [&] { addOperand(sequence); });
    return sequence->operands.size() == 1 ? sequence->operands[0] : sequence;
  }

  Expression* parseNamed(const Lexeme* name) {
    if (accept("(")) {
      Expression* call = make(Call, name);
      parseList(",", ")", [&] { addOperand(call); });
      return call;
    }
    if (!accept("{")) return parsePath(name);
    Expression* record = make(Record, name);
    parseList(",", "}", [&] {
      record->marks.push_back(expectName("the name of a field"));
      addOperandAfter("=", record);
    });
    return record;
  }

  /// Or the creation of an array, which starts alike.
  Expression* parsePath(const Lexeme* name) {
    Expression* place = make(Variable, name);
    if (next_->is(".") || next_->is("[")) place = make(Path, name, {place});
    while (next_->is(".") || next_->is("[")) {
      if (accept(".")) {
        place->marks.push_back(expectName("the name of a field"));
        continue;
      }
      place->marks.push_back(next_++);
      addOperand(place);
      expect("]");
      if (place->marks.size() == 1 && accept("of")) {
        return make(Array, name, {place->operands[1], parseExpression()});
      }
    }
    return accept(":=") ? make(Assign, name, {place, parseExpression()}) : place;
  }

  Expression* parseIf(const Lexeme* start) {
    Expression* choice = make(If, start);
    do {
      addOperand(choice);
      addOperandAfter("then", choice);
      if (!accept("else")) return choice;
    } while (accept("if"));
    addOperand(choice);
    return choice;
  }

  Expression* parseFor(const Lexeme* start) {
    Expression* loop = make(For, start);
    loop->declarations = {declare(Declaration::Kind::LoopVariable, "the name of a variable")};
    for (const char* keyword : {":=", "to", "do"}) addOperandAfter(keyword, loop);
    return loop;
  }

  Expression* parseLet(const Lexeme* start) {
    Expression* let = make(Let, start);
    while (!accept("in")) let->declarations.push_back(parseDeclaration());
    let->operands = {parseSequence(next_, "end")};
    return let;
  }

  // Declarations.

  Declaration* declare(Declaration::Kind kind, std::string_view what) {
    const Lexeme* name = expectName(what);
    return &tree_.declare(kind, name->spelling, name->location);
  }
  const Lexeme* parseTypeName() { return expectName("the name of a type"); }

  void parseMembers(Declaration* owner, std::string_view closer) {
    parseList(",", closer, [&] {
      owner->members.push_back(declare(Declaration::Kind::Variable, "a name"));
      expect(":");
      owner->members.back()->typeName = parseTypeName();
    });
  }

  Declaration* parseDeclaration() {
    if (accept("type")) return parseTypeDeclaration();
    const bool isFunction = accept("function");
    if (!isFunction && !accept("var")) failExpecting("a declaration or 'in'");
    Declaration* declaration =
        declare(isFunction ? Declaration::Kind::Function : Declaration::Kind::Variable, "a name");
    if (isFunction) {
      expect("(");
      parseMembers(declaration, ")");
    }
    if (accept(":")) declaration->typeName = parseTypeName();
    expect(isFunction ? "=" : ":=");
    declaration->body = parseExpression();
    return declaration;
  }

  Declaration* parseTypeDeclaration() {
    Declaration* declaration = declare(Declaration::Kind::Alias, "a name");
    expect("=");
    if (accept("{")) {
      declaration->kind = Declaration::Kind::RecordType;
      parseMembers(declaration, "}");
      return declaration;
    }
    if (accept("array")) {
      declaration->kind = Declaration::Kind::ArrayType;
      expect("of");
    }
    declaration->typeName = parseTypeName();
    return declaration;
  }

  Tree& tree_;
  const Module& module_;
  const Lexeme* next_;
  unsigned depth_ = 0;
};

}  // namespace

Tree parse(const SourceText& source, Module& module) {
  Tree tree{cutIntoLexemes(source, module)};
  tree.program = TreeParser(tree, module).parseProgram();
  return tree;
}

}  // namespace tenon::tiger
