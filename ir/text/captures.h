// Which `%variables` nested functions share with the functions around them.
//
// A name that a function assigns is its own, unless it declares it `outer`. Any other name is the
// variable of the innermost enclosing function that has one. This is settled before any body is
// read, since an owner must keep what it shares in a Local.
#pragma once

#include <map>

#include "tenon/ir/function.h"
#include "tenon/ir/text/parser.h"

namespace tenon::text {

using TextId = Id<struct FunctionText>;

struct SharedVariable {
  const Token* name = nullptr;
  SymbolId owner;
  bool isAssignedInside = false;

  // Known once the owner has been read.
  Type type;
  LocalId local;
  /// If there is one, the variable is not kept in the local: it is this address within it.
  std::optional<int32_t> offset;
};

/// Where a function's definition lies among the tokens.
struct FunctionText {
  SymbolId symbol;
  TextId parent;
  const Prototype* prototype = nullptr;
  const Token* keyword = nullptr;
  const Token* open = nullptr;
  const Token* close = nullptr;
  bool hasChildren = false;
  /// Its own variables that others use, and those of others that it uses.
  std::vector<SharedVariable*> lends;
  std::vector<SharedVariable*> borrows;
};

class Captures {
 public:
  explicit Captures(const Parser& parser) : parser_(parser) {}

  /// In the order of the file.
  TextId add(FunctionText text);
  FunctionText& operator[](TextId id) { return texts_[id]; }
  /// Call once every function is added.
  void resolve();

  bool startsFunction(const Token& token) const {
    return token.is(TokenKind::Word) && Cursor::after(token).is(TokenKind::Global) &&
           parser_.isWord(token, "function");
  }
  /// The token after the definition that `keyword` starts.
  const Token& endOf(const Token& keyword) const;

 private:
  struct Mentions {
    std::vector<const Token*> assigned;
    std::vector<const Token*> declaredOuter;
    std::vector<const Token*> all;
  };
  Mentions mentionsIn(const FunctionText& text) const;
  SharedVariable* borrow(TextId user, const Token& name);

  const Parser& parser_;
  IdVector<TextId, FunctionText> texts_;
  /// Those of the functions that have a parent or children.
  std::map<std::pair<TextId, Name>, SharedVariable> variables_;
};

}  // namespace tenon::text
