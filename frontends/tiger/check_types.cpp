#include "tenon/frontends/tiger/check_types.h"

#include <fmt/core.h>

#include <algorithm>
#include <unordered_map>
#include <unordered_set>
#include <utility>

#include "tenon/ir/nesting/scopes.h"

namespace tenon::tiger {
namespace {

using Batch = std::span<Declaration* const>;

constexpr bool isArithmeticOrLogic(std::string_view mark) {
  return mark.find_first_of("=<>") == std::string_view::npos;
}

/// One of Tiger's two name spaces. A later declaration hides an earlier one.
class NameSpace {
 public:
  Declaration* find(std::string_view name) const {
    const auto found = visible_.find(name);
    return found == visible_.end() ? nullptr : found->second;
  }
  void add(Declaration& declaration) {
    hidden_.emplace_back(declaration.name, std::exchange(visible_[declaration.name], &declaration));
  }
  size_t size() const { return hidden_.size(); }
  /// Forgets all that was added since it had this size.
  void shrinkTo(size_t size) {
    for (; hidden_.size() > size; hidden_.pop_back()) {
      visible_[hidden_.back().first] = hidden_.back().second;
    }
  }

 private:
  std::unordered_map<std::string_view, Declaration*> visible_;
  std::vector<std::pair<std::string_view, Declaration*>> hidden_;
};

class TypeChecker {
 public:
  TypeChecker(Tree& tree, const Module& module) : tree_(tree), module_(module) {
    for (const TigerType* type : {int_, string_}) {
      Declaration& declaration = tree.declare(Declaration::Kind::Alias, type->name);
      declaration.type = type;
      types_.add(declaration);
    }
    declareLibrary("print", {string_}, unit_);
    declareLibrary("printi", {int_}, unit_);
    declareLibrary("flush", {}, unit_);
    declareLibrary("getchar", {}, string_);
    declareLibrary("ord", {string_}, int_);
    declareLibrary("chr", {int_}, string_);
    declareLibrary("size", {string_}, int_);
    declareLibrary("substring", {string_, int_, int_}, string_);
    declareLibrary("concat", {string_, string_}, string_);
    declareLibrary("not", {int_}, int_);
    declareLibrary("exit", {int_}, unit_);
  }

  const TigerType* check(Expression& expression) { return expression.type = typeOf(expression); }

 private:
  using Kind = TigerType::Kind;

  template <class... Arguments>
  [[noreturn, gnu::noinline]] void fail(Location at, const char* format,
                                        const Arguments&... arguments) const {
    throw module_.errorAt(at, fmt::format(fmt::runtime(format), arguments...));
  }

  TigerType* newType(Kind kind, std::string_view name) {
    return &tree_.types.emplace_back(TigerType{kind, name});
  }

  void declareLibrary(std::string_view name, std::initializer_list<const TigerType*> parameters,
                      const TigerType* result) {
    Declaration& function = tree_.declare(Declaration::Kind::LibraryFunction, name);
    function.type = result;
    for (const TigerType* type : parameters) {
      function.members.emplace_back(&tree_.declare(Declaration::Kind::Variable, {}))->type = type;
    }
    values_.add(function);
  }

  // Types.

  static bool fits(const TigerType* found, const TigerType* wanted) {
    return found == wanted || (found->is(Kind::Nil) && wanted->is(Kind::Record));
  }

  /// For a message that sets `type` against `other`.
  static std::string describe(const TigerType* type, const TigerType* other = nullptr) {
    if (type->is(Kind::Unit)) return "no value";
    const bool isNamesake = other != nullptr && other->name == type->name;
    return fmt::format("{}'{}'", isNamesake ? "another type named " : "", type->name);
  }

  void expect(Expression& expression, const TigerType* wanted, std::string_view role) {
    const TigerType* found = check(expression);
    if (fits(found, wanted)) return;
    fail(expression.start->location, "{} must give {}, but gives {}", role, describe(wanted),
         describe(found, wanted));
  }

  Declaration& typeDeclarationOf(const Lexeme& name) const {
    Declaration* declaration = types_.find(name.spelling);
    if (declaration == nullptr) fail(name.location, "there is no type '{}'", name.spelling);
    return *declaration;
  }
  const TigerType* typeNamed(const Lexeme& name) const { return typeDeclarationOf(name).type; }

  // Expressions.

  const TigerType* typeOf(Expression& e) {
    switch (e.kind) {
      using enum Expression::Kind;
      case Nil: return nil_;
      case Number: return int_;
      case String: return string_;
      case Variable: return checkVariable(e);
      case Path: return checkPath(e);
      case Call: return checkCall(e);
      case Negate: expect(*e.operands[0], int_, "the operand of '-'"); return int_;
      case Chain: checkChain(e); return int_;
      case Record: return checkRecord(e);
      case Array: return checkArray(e);
      case Sequence:
        for (Expression* operand : e.operands) check(*operand);
        return e.operands.empty() ? unit_ : e.operands.back()->type;
      case Assign: checkAssignment(e); break;
      case If: return checkIf(e);
      case While:
        expect(*e.operands[0], int_, "the condition of 'while'");
        checkLoopBody(*e.operands[1]);
        break;
      case For: checkFor(e); break;
      case Break:
        if (!isInLoop_) fail(e.start->location, "'break' is in no loop of its function");
        break;
      case Let: return checkLet(e);
    }
    return unit_;
  }

  Declaration& resolve(Expression& e, bool wantsFunction) const {
    const std::string_view wanted = wantsFunction ? "function" : "variable";
    e.meaning = values_.find(e.start->spelling);
    if (e.meaning == nullptr) {
      fail(e.start->location, "there is no {} '{}'", wanted, e.start->spelling);
    }
    if ((e.meaning->kind < Declaration::Kind::Variable) != wantsFunction) {
      fail(e.start->location, "'{}' is not a {}", e.start->spelling, wanted);
    }
    return *e.meaning;
  }

  const TigerType* checkVariable(Expression& e) const { return resolve(e, false).type; }

  const TigerType* checkPath(Expression& e) {
    const TigerType* type = check(*e.operands[0]);
    size_t nextIndex = 1;
    for (const Lexeme* mark : e.marks) {
      if (mark->is("[")) {
        if (!type->is(Kind::Array)) fail(mark->location, "{} is not an array", describe(type));
        expect(*e.operands[nextIndex++], int_, "an index");
        e.fields.push_back(nullptr);
        type = type->element;
        continue;
      }
      if (!type->is(Kind::Record)) fail(mark->location, "{} is not a record", describe(type));
      const auto field = std::ranges::find(type->fields, mark->spelling, &TigerType::Slot::name);
      if (field == type->fields.end()) {
        fail(mark->location, "{} has no field '{}'", describe(type), mark->spelling);
      }
      e.fields.push_back(&*field);
      type = field->type;
    }
    return type;
  }

  const TigerType* checkCall(Expression& e) {
    const Declaration& callee = resolve(e, true);
    if (e.operands.size() != callee.members.size()) {
      fail(e.start->location, "wrong number of arguments for '{}': expected {}, found {}",
           callee.name, callee.members.size(), e.operands.size());
    }
    for (size_t i = 0; i < e.operands.size(); ++i) {
      expect(*e.operands[i], callee.members[i]->type,
             fmt::format("argument {} of '{}'", i + 1, callee.name));
    }
    return callee.type;
  }

  void checkChain(Expression& e) {
    const Lexeme& mark = *e.marks[0];
    if (isArithmeticOrLogic(mark.spelling)) {
      for (size_t i = 0; i < e.operands.size(); ++i) {
        const std::string_view nearest = e.marks[std::max<size_t>(i, 1) - 1]->spelling;
        expect(*e.operands[i], int_, fmt::format("an operand of '{}'", nearest));
      }
      return;
    }
    const TigerType* left = check(*e.operands[0]);
    const TigerType* right = check(*e.operands[1]);
    const TigerType* both = fits(left, right) ? right : fits(right, left) ? left : nullptr;
    if (both == nullptr || both == nil_ || both == unit_) {
      fail(mark.location, "cannot compare {} with {}", describe(left),
           describe(right, both == nullptr ? left : nullptr));
    }
    if (!mark.is("=") && !mark.is("<>") && both != int_ && both != string_) {
      fail(mark.location, "'{}' orders integers and strings, not {}", mark.spelling,
           describe(both));
    }
  }

  const TigerType* checkRecord(Expression& e) {
    const TigerType* type = typeNamed(*e.start);
    if (!type->is(Kind::Record)) fail(e.start->location, "{} is not a record", describe(type));
    for (const TigerType::Slot& field : type->fields) {
      const size_t i = e.fields.size();
      if (i == e.marks.size()) fail(e.start->location, "the field '{}' is missing", field.name);
      if (e.marks[i]->spelling != field.name) {
        fail(e.marks[i]->location, "expected the field '{}', found '{}'", field.name,
             e.marks[i]->spelling);
      }
      expect(*e.operands[i], field.type, fmt::format("the field '{}'", field.name));
      e.fields.push_back(&field);
    }
    if (e.marks.size() > e.fields.size()) {
      fail(e.marks[e.fields.size()]->location, "{} has no more fields", describe(type));
    }
    return type;
  }

  const TigerType* checkArray(Expression& e) {
    const TigerType* type = typeNamed(*e.start);
    if (!type->is(Kind::Array)) fail(e.start->location, "{} is not an array", describe(type));
    expect(*e.operands[0], int_, "the length of an array");
    expect(*e.operands[1], type->element, "the first value of the elements");
    return type;
  }

  void checkAssignment(Expression& e) {
    Expression& place = *e.operands[0];
    check(place);
    if (place.is(Expression::Kind::Variable)) {
      if (place.meaning->is(Declaration::Kind::LoopVariable)) {
        fail(e.start->location, "the loop's variable '{}' cannot be assigned", e.start->spelling);
      }
      place.meaning->isAssigned = true;
    }
    expect(*e.operands[1], place.type, "the right side of ':='");
  }

  const TigerType* checkIf(Expression& e) {
    const bool hasElse = e.operands.size() % 2 != 0;
    const TigerType* type = nullptr;
    for (size_t i = 0; i < e.operands.size(); ++i) {
      Expression& operand = *e.operands[i];
      if (i % 2 == 0 && i + 1 < e.operands.size()) {
        expect(operand, int_, "the condition of 'if'");
      } else if (!hasElse) {
        expect(operand, type = unit_, "an 'if' without 'else'");
      } else if (const TigerType* found = check(operand); type == nullptr || fits(type, found)) {
        type = found;
      } else if (!fits(found, type)) {
        fail(operand.start->location, "this branch gives {}, but an earlier one gives {}",
             describe(found), describe(type, found));
      }
    }
    return type;
  }

  void checkLoopBody(Expression& body) {
    const bool wasInLoop = std::exchange(isInLoop_, true);
    expect(body, unit_, "the body of a loop");
    isInLoop_ = wasInLoop;
  }

  void checkFor(Expression& e) {
    expect(*e.operands[0], int_, "a bound of 'for'");
    expect(*e.operands[1], int_, "a bound of 'for'");
    e.declarations[0]->type = int_;
    values_.add(*e.declarations[0]);
    checkLoopBody(*e.operands[2]);
    values_.shrinkTo(values_.size() - 1);
  }

  const TigerType* checkLet(Expression& e) {
    const size_t typeCount = types_.size();
    const size_t valueCount = values_.size();
    for (Batch rest = e.declarations; !rest.empty();) {
      const Batch batch = firstBatchOf(rest);
      rest = rest.subspan(batch.size());
      if (batch[0]->isType()) {
        declareTypes(batch);
      } else if (batch[0]->is(Declaration::Kind::Function)) {
        declareFunctions(batch);
      } else {
        declareVariable(*batch[0]);
      }
    }
    const TigerType* type = check(*e.operands[0]);
    types_.shrinkTo(typeCount);
    values_.shrinkTo(valueCount);
    return type;
  }

  // Declarations.

  void requireDistinct(Batch declarations, std::string_view where) const {
    std::unordered_set<std::string_view> names;
    for (const Declaration* each : declarations) {
      if (!names.insert(each->name).second) {
        fail(each->location, "'{}' is declared twice in {}", each->name, where);
      }
    }
  }

  void declareVariable(Declaration& variable) {
    if (variable.typeName != nullptr) {
      variable.type = typeNamed(*variable.typeName);
      expect(*variable.body, variable.type, fmt::format("the value of '{}'", variable.name));
    } else {
      variable.type = check(*variable.body);
      if (variable.type == nil_) {
        fail(variable.location, "'{}' starts as nil, so it needs a record type", variable.name);
      }
    }
    values_.add(variable);
  }

  void declareTypes(Batch batch) {
    requireDistinct(batch, "one batch of types");
    std::vector<std::pair<const Declaration*, TigerType*>> made;
    for (Declaration* each : batch) {
      types_.add(*each);
      if (each->is(Declaration::Kind::Alias)) continue;
      const Kind kind = each->is(Declaration::Kind::RecordType) ? Kind::Record : Kind::Array;
      each->type = made.emplace_back(each, newType(kind, each->name)).second;
    }
    for (Declaration* each : batch) resolveAlias(*each, batch.size());
    for (const auto& [declaration, type] : made) {
      if (type->is(Kind::Array)) {
        type->element = typeNamed(*declaration->typeName);
      } else {
        layOutRecord(*declaration, *type);
      }
    }
  }

  /// A chain of aliases that is longer than its batch has a cycle.
  void resolveAlias(Declaration& first, size_t longest) const {
    std::vector<Declaration*> chain;
    Declaration* last = &first;
    for (; last->type == nullptr; last = &typeDeclarationOf(*last->typeName)) {
      if (chain.size() == longest) {
        fail(last->location, "the type '{}' stands for itself, through no record or array",
             last->name);
      }
      chain.push_back(last);
    }
    for (Declaration* alias : chain) alias->type = last->type;
  }

  void layOutRecord(const Declaration& declaration, TigerType& record) const {
    requireDistinct(declaration.members, "one record");
    if (declaration.members.size() > kMaxFields) {
      fail(declaration.location, "a record may have only {} fields", kMaxFields);
    }
    for (const Declaration* field : declaration.members) {
      record.fields.push_back({field->name, typeNamed(*field->typeName)});
    }
    uint32_t word = 0;
    for (const bool placesReferences : {false, true}) {
      for (TigerType::Slot& field : record.fields) {
        if (field.type->isReference() == placesReferences) field.word = word++;
      }
    }
  }

  void declareFunctions(Batch batch) {
    requireDistinct(batch, "one batch of functions");
    if (++functionDepth_ > kMaxNestingDepth) {
      fail(batch[0]->location, "functions may nest only {} deep", kMaxNestingDepth);
    }
    for (Declaration* function : batch) {
      requireDistinct(function->members, "one list of parameters");
      for (Declaration* formal : function->members) formal->type = typeNamed(*formal->typeName);
      function->type = function->typeName != nullptr ? typeNamed(*function->typeName) : unit_;
      values_.add(*function);
    }
    const bool wasInLoop = std::exchange(isInLoop_, false);
    for (Declaration* function : batch) {
      for (Declaration* formal : function->members) values_.add(*formal);
      expect(*function->body, function->type, fmt::format("the body of '{}'", function->name));
      values_.shrinkTo(values_.size() - function->members.size());
    }
    isInLoop_ = wasInLoop;
    --functionDepth_;
  }

  Tree& tree_;
  const Module& module_;
  const TigerType* const unit_ = newType(Kind::Unit, "unit");
  const TigerType* const nil_ = newType(Kind::Nil, "nil");
  const TigerType* const int_ = newType(Kind::Int, "int");
  const TigerType* const string_ = newType(Kind::String, "string");
  NameSpace types_;
  NameSpace values_;
  bool isInLoop_ = false;
  unsigned functionDepth_ = 0;
};

}  // namespace

void checkTypes(Tree& tree, const Module& module) {
  TypeChecker(tree, module).check(*tree.program);
}

std::span<Declaration* const> firstBatchOf(std::span<Declaration* const> declarations) {
  const Declaration& first = *declarations[0];
  if (first.is(Declaration::Kind::Variable)) return declarations.first(1);
  const auto isAlike = [&](const Declaration* other) {
    return first.isType() ? other->isType() : other->is(first.kind);
  };
  return {declarations.begin(), std::ranges::find_if_not(declarations, isAlike)};
}

}  // namespace tenon::tiger
