#include "tenon/ir/text/captures.h"

#include <algorithm>
#include <utility>

namespace tenon::text {

TextId Captures::add(FunctionText text) {
  if (text.parent) texts_[text.parent].hasChildren = true;
  return texts_.add(std::move(text));
}

const Token& Captures::endOf(const Token& keyword) const {
  const auto found = std::ranges::lower_bound(texts_, &keyword, {}, &FunctionText::keyword);
  if (found == texts_.end() || found->keyword != &keyword) {
    parser_.fail(keyword, "'function' must start its line");
  }
  return Cursor::after(*found->close);
}

Captures::Mentions Captures::mentionsIn(const FunctionText& text) const {
  Mentions mentions;
  std::ranges::copy_if(text.prototype->names, std::back_inserter(mentions.assigned),
                       [](const Token* name) { return name != nullptr; });
  // The list that variables join from here to the end of the statement, or to its '='.
  std::vector<const Token*>* list = nullptr;
  bool startsStatement = true;
  for (const Token* token = text.open + 1; token != text.close; ++token) {
    if (startsStatement && startsFunction(*token)) {
      token = &endOf(*token) - 1;
      continue;
    }
    if (startsStatement && token->is(TokenKind::Word) && Cursor::after(*token).is(':')) {
      ++token;
      continue;
    }
    if (startsStatement && token->is(TokenKind::Variable)) list = &mentions.assigned;
    if (startsStatement && parser_.isWord(*token, "outer")) list = &mentions.declaredOuter;
    startsStatement = token->is(TokenKind::LineBreak);
    if (startsStatement || token->is('=')) list = nullptr;
    if (token->is(TokenKind::Variable)) (list != nullptr ? *list : mentions.all).push_back(token);
  }
  return mentions;
}

SharedVariable* Captures::borrow(TextId user, const Token& name) {
  for (TextId above = texts_[user].parent; above; above = texts_[above].parent) {
    const auto found = variables_.find({above, name.name});
    if (found == variables_.end()) continue;
    SharedVariable& variable = found->second;
    if (variable.name == nullptr) texts_[above].lends.push_back(&variable);
    variable.name = &name;
    texts_[user].borrows.push_back(&variable);
    return &variable;
  }
  return nullptr;
}

void Captures::resolve() {
  IdVector<Name, TextId> settledIn;
  for (const TextId id : texts_.ids()) {
    const FunctionText& text = texts_[id];
    if (!text.parent && !text.hasChildren) continue;
    settledIn.resize(parser_.nameCount());
    const auto isNew = [&](const Token* name) {
      return std::exchange(settledIn[name->name], id) != id;
    };
    const Mentions mentions = mentionsIn(text);
    for (const Token* name : mentions.declaredOuter) {
      if (!isNew(name)) continue;
      SharedVariable* variable = borrow(id, *name);
      if (variable == nullptr) {
        parser_.fail(*name, "no function around this one has a variable {}",
                     parser_.describe(*name));
      }
      variable->isAssignedInside = true;
    }
    for (const Token* name : mentions.assigned) {
      if (isNew(name)) {
        if (text.hasChildren) variables_[{id, name->name}].owner = text.symbol;
      } else if (name < text.open &&
                 std::ranges::count(mentions.declaredOuter, name->name, &Token::name) != 0) {
        parser_.fail(*name, "{} is both a parameter and 'outer'", parser_.describe(*name));
      }
    }
    for (const Token* name : mentions.all) {
      if (isNew(name)) borrow(id, *name);
    }
  }
}

}  // namespace tenon::text
