#include "tenon/frontends/tiger/translate.h"

#include <memory>
#include <utility>

#include "tenon/frontends/tiger/check_types.h"
#include "tenon/frontends/tiger/describe_types.h"
#include "tenon/frontends/tiger/operations.h"
#include "tenon/ir/debug/describer.h"
#include "tenon/ir/nesting/level.h"

namespace tenon::tiger {
namespace {

/// What a declaration has become.
struct Meaning {
  std::unique_ptr<Level> level;  ///< Of a function.
  VariableAccess access;
  // Of a variable that is never assigned:
  Value value;  ///< Good only in the level that owns it.
  std::optional<int64_t> number;
  std::optional<int64_t> length;  ///< Of an array.
};

Condition conditionOf(const Lexeme& mark) {
  if (mark.is("=")) return Condition::Eq;
  if (mark.is("<>")) return Condition::Ne;
  if (mark.is("<")) return Condition::Slt;
  if (mark.is("<=")) return Condition::Sle;
  return mark.is(">") ? Condition::Sgt : Condition::Sge;
}

bool isLogic(const Expression& e) {
  return e.is(Expression::Kind::Chain) && (e.marks[0]->is("&") || e.marks[0]->is("|"));
}
bool isComparison(const Expression& e) {
  return e.is(Expression::Kind::Chain) && e.marks[0]->spelling.find_first_of("=<>") == 0;
}
bool isLibraryCall(const Expression& e, std::string_view name) {
  return e.is(Expression::Kind::Call) && e.meaning->is(Declaration::Kind::LibraryFunction) &&
         e.meaning->name == name;
}

/// Translates the body of one function.
class Translator {
 public:
  /// Whether the function returns what an expression gives, with nothing left to do.
  enum class Position : uint8_t { Inner, Tail };

  Translator(std::vector<Meaning>& meanings, TypeDescriber& types, Level& level,
             std::string_view name, const TigerType* result, Location location)
      : meanings_(meanings),
        types_(types),
        level_(level),
        module_(*level.function().module),
        b_(level.builder()),
        operations_(b_),
        describer_(b_, name, result != nullptr ? types.describe(*result) : DebugId(), location),
        location_(location) {}

  void translateProgram(const Expression& program) {
    operations_.startRuntime(module_.files[location_.file]);
    translate(program);
    finish(b_.constant(kI32, 0));
  }

  void translateFunction(const Declaration& function) {
    for (size_t i = 0; i < function.members.size(); ++i) {
      const Declaration& formal = *function.members[i];
      Meaning& meaning = meaningOf(formal);
      meaning.access = level_.formals()[i];
      level_.function().setName(meaning.access.local, formal.name);
      describer_.declare(describer_.addParameter(formal.name, types_.describe(*formal.type)),
                         level_.addressOf(meaning.access));
      if (isSteady(formal)) meaning.value = level_.read(meaning.access);
    }
    finish(translate(*function.body, Position::Tail));
  }

 private:
  using Kind = Expression::Kind;

  Meaning& meaningOf(const Declaration& declaration) { return meanings_[declaration.number]; }

  bool isSteady(const Declaration& variable) const {
    return !variable.isAssigned && !module_.keepsVariablesInMemory;
  }

  void finish(Value result) {
    b_.returnValues({&result, result ? size_t{1} : 0});
    level_.finish(location_);
  }

  /// Gives the location too, for a check.
  Location locate(Location location) {
    describer_.locate(location);
    return location;
  }

  std::optional<int64_t> numberIn(Value value) const {
    const Instruction& instruction = level_.function()[value];
    if (!instruction.is(Opcode::Constant) || !instruction.type.isInteger()) return {};
    return instruction.signedValue();
  }

  // Expressions.

  /// None for an expression with no value.
  Value translate(const Expression& e, Position position = Position::Inner) {
    locate(e.start->location);
    switch (e.kind) {
      case Kind::Nil: return b_.constant(module_.referenceType(), 0);
      case Kind::Number: return operations_.integer(static_cast<int64_t>(e.start->number));
      case Kind::String: return operations_.string(e.start->bytes);
      case Kind::Variable: return read(*e.meaning);
      case Kind::Path: return operations_.load(placeOf(e));
      case Kind::Call: return translateCall(e, position);
      case Kind::Negate:
        return b_.binary(Opcode::Sub, operations_.integer(0), translate(*e.operands[0]));
      case Kind::Chain:
        if (isLogic(e)) return translateLogic(e, position);
        if (!isComparison(e)) return translateArithmetic(e);
        return b_.resize(translateComparison(e), module_.pointerType, Extension::Zero);
      case Kind::Record: return operations_.newRecord(*e.type, translateOperands(e));
      case Kind::Array: return translateArray(e).first;
      case Kind::Let: return translateLet(e, position);
      case Kind::Sequence: return translateSequence(e, position);
      case Kind::If: return translateIf(e, position);
      case Kind::Assign: assign(*e.operands[0], *e.operands[1]); break;
      case Kind::While: translateWhile(e); break;
      case Kind::For: translateFor(e); break;
      case Kind::Break:
        b_.jump(loopExit_);
        b_.appendTo(b_.addBlock());
        break;
    }
    return {};
  }

  Value translateLet(const Expression& e, Position position) {
    const unsigned outer = std::exchange(openBlocks_, 0);
    declare(e.declarations);
    const Value value = translateSequence(e, position);
    closeBlocks(outer);
    return value;
  }

  void closeBlocks(unsigned outer) {
    for (unsigned count = std::exchange(openBlocks_, outer); count > 0; --count)
      describer_.closeBlock();
  }

  std::vector<Value> translateOperands(const Expression& e) {
    std::vector<Value> values;
    values.reserve(e.operands.size());
    for (const Expression* operand : e.operands) values.push_back(translate(*operand));
    locate(e.start->location);
    return values;
  }

  Value translateSequence(const Expression& e, Position position) {
    Value last;
    for (const Expression* each : e.operands) {
      last = translate(*each, each == e.operands.back() ? position : Position::Inner);
    }
    return last;
  }

  Value translateCall(const Expression& e, Position position) {
    const std::vector<Value> arguments = translateOperands(e);
    if (e.meaning->is(Declaration::Kind::LibraryFunction)) {
      return operations_.callLibrary(*e.meaning, arguments, e.start->location);
    }
    const Value call = level_.call(*meaningOf(*e.meaning).level, arguments,
                                   position == Position::Tail ? call::kMayBeTail : 0);
    return e.type->is(TigerType::Kind::Unit) ? Value() : call;
  }

  Value translateArithmetic(const Expression& e) {
    Value result = translate(*e.operands[0]);
    for (size_t i = 0; i < e.marks.size(); ++i) {
      const Lexeme& mark = *e.marks[i];
      const Value right = translate(*e.operands[i + 1]);
      const Opcode opcode = mark.is("+") ? Opcode::Add : mark.is("-") ? Opcode::Sub : Opcode::Mul;
      result = mark.is("/") ? operations_.divide(result, right, locate(mark.location))
                            : b_.binary(opcode, result, right);
    }
    return result;
  }

  /// Gives the length too.
  std::pair<Value, Value> translateArray(const Expression& e) {
    const std::vector<Value> values = translateOperands(e);
    return {operations_.newArray(values[0], values[1], e.start->location), values[0]};
  }

  // Conditions.

  /// Gives an i1.
  Value translateComparison(const Expression& e) {
    const std::vector<Value> values = translateOperands(e);
    const Condition condition = conditionOf(*e.marks[0]);
    return e.operands[0]->type->is(TigerType::Kind::String)
               ? operations_.compareStrings(condition, values[0], values[1])
               : b_.compare(condition, values[0], values[1]);
  }

  void branchOn(const Expression& e, BlockId ifTrue, BlockId ifFalse) {
    if (isLogic(e)) {
      skipToLastOperand(e, e.marks[0]->is("&") ? ifFalse : ifTrue);
      return branchOn(*e.operands.back(), ifTrue, ifFalse);
    }
    if (isLibraryCall(e, "not")) return branchOn(*e.operands[0], ifFalse, ifTrue);
    const Value holds =
        isComparison(e) ? translateComparison(e) : b_.compare(Condition::Ne, translate(e), 0);
    b_.branch(holds, {ifTrue}, {ifFalse});
  }

  /// Goes on in a new block if `e` is as wanted, and else goes to `otherwise`.
  void continueIf(bool wanted, const Expression& e, BlockId otherwise) {
    const BlockId next = b_.addBlock();
    branchOn(e, wanted ? next : otherwise, wanted ? otherwise : next);
    b_.appendTo(next);
  }

  /// Goes to `settled` if an earlier operand of this '&' or '|' settles its value.
  void skipToLastOperand(const Expression& e, BlockId settled) {
    for (size_t i = 0; i < e.marks.size(); ++i) {
      continueIf(e.marks[i]->is("&"), *e.operands[i], settled);
    }
  }

  Value translateLogic(const Expression& e, Position position) {
    const BlockId settled = b_.addBlock();
    Arrivals results{b_.addBlock()};
    skipToLastOperand(e, settled);
    operations_.arrive(results, translate(*e.operands.back(), position));
    b_.appendTo(settled);
    operations_.arrive(results, operations_.integer(e.marks[0]->is("&") ? 0 : 1));
    return operations_.merge(results);
  }

  Value translateIf(const Expression& e, Position position) {
    Arrivals results{b_.addBlock()};
    size_t i = 0;
    for (; i + 1 < e.operands.size(); i += 2) {
      const BlockId otherwise = b_.addBlock();
      continueIf(true, *e.operands[i], otherwise);
      operations_.arrive(results, translate(*e.operands[i + 1], position));
      b_.appendTo(otherwise);
    }
    operations_.arrive(results,
                       i < e.operands.size() ? translate(*e.operands[i], position) : Value());
    return operations_.merge(results);
  }

  // Loops.

  void translateLoopBody(const Expression& body, BlockId exit) {
    const BlockId outer = std::exchange(loopExit_, exit);
    translate(body);
    loopExit_ = outer;
  }

  void translateWhile(const Expression& e) {
    const BlockId test = b_.addBlock();
    const BlockId exit = b_.addBlock();
    b_.jump(test);
    b_.appendTo(test);
    continueIf(true, *e.operands[0], exit);
    translateLoopBody(*e.operands[1], exit);
    b_.jump(test);
    b_.appendTo(exit);
  }

  /// The test is for inequality, so that it is right when the bound is the greatest number.
  void translateFor(const Expression& e) {
    const Value low = translate(*e.operands[0]);
    const Value high = translate(*e.operands[1]);
    const Value end = b_.binary(Opcode::Add, high, 1);
    const BlockId before = b_.block();
    const BlockId body = b_.addBlock();
    const BlockId exit = b_.addBlock();
    b_.branch(b_.compare(Condition::Sle, low, high), {body}, {exit});
    b_.appendTo(body);
    const Value counter = b_.phi(module_.pointerType);
    const unsigned outer = std::exchange(openBlocks_, 0);
    define(*e.declarations[0], counter);
    translateLoopBody(*e.operands[2], exit);
    closeBlocks(outer);
    locate(e.start->location);
    const Value next = b_.binary(Opcode::Add, read(*e.declarations[0]), 1);
    level_.function().setPhiInputs(counter, std::array{low, next}, std::array{before, b_.block()});
    b_.branch(b_.compare(Condition::Ne, next, end), {body}, {exit});
    b_.appendTo(exit);
  }

  // Variables, fields and elements.

  Value read(const Declaration& variable) {
    const Meaning& meaning = meaningOf(variable);
    if (meaning.number) return operations_.integer(*meaning.number);
    if (!meaning.access.local) return {};
    const bool isAtHand = meaning.value && meaning.access.owner == level_.symbol();
    return isAtHand ? meaning.value : level_.read(meaning.access);
  }

  HeapPlace placeOf(const Expression& path) {
    const Expression& root = *path.operands[0];
    const std::optional<int64_t> length = meaningOf(*root.meaning).length;
    const TigerType* type = root.type;
    HeapPlace place;
    size_t nextIndex = 1;
    for (size_t i = 0; i < path.marks.size(); ++i) {
      const Value object = i == 0 ? read(*root.meaning) : operations_.load(place);
      if (const TigerType::Slot* field = path.fields[i]) {
        place = operations_.field(object, *field, locate(path.marks[i]->location));
        type = field->type;
      } else {
        const Value index = translate(*path.operands[nextIndex++]);
        type = type->element;
        place =
            operations_.element(object, i == 0 && length ? operations_.integer(*length) : Value(),
                                index, *type, locate(path.marks[i]->location));
      }
    }
    return place;
  }

  void assign(const Expression& target, const Expression& source) {
    if (target.is(Kind::Path)) {
      const HeapPlace place = placeOf(target);
      operations_.store(place, translate(source));
    } else if (const Value value = translate(source)) {
      level_.write(meaningOf(*target.meaning).access, value);
    }
  }

  // Declarations.

  void define(const Declaration& variable, Value value) {
    Meaning& meaning = meaningOf(variable);
    if (isSteady(variable)) {
      meaning.value = value;
      meaning.number = numberIn(value);
    }
    if (!meaning.number) {
      meaning.access = level_.allocateLocal(b_.typeOf(value), variable.name);
      level_.write(meaning.access, value);
    }
    // Each declaration starts a scope, since it may hide the one before.
    describer_.openBlock();
    ++openBlocks_;
    const SourceVariableId described =
        describer_.addVariable(variable.name, types_.describe(*variable.type));
    meaning.number ? describer_.bind(described, value)
                   : describer_.declare(described, level_.addressOf(meaning.access));
  }

  void declareVariable(const Declaration& variable) {
    if (variable.body->is(Kind::Array) && isSteady(variable)) {
      const auto [array, length] = translateArray(*variable.body);
      define(variable, array);
      meaningOf(variable).length = numberIn(length);
    } else if (const Value value = translate(*variable.body)) {
      define(variable, value);
    }
  }

  void declareFunctions(std::span<Declaration* const> batch) {
    for (const Declaration* function : batch) {
      std::vector<Parameter> parameters;
      parameters.reserve(function->members.size());
      for (const Declaration* formal : function->members) {
        parameters.push_back({operations_.typeOf(*formal->type)});
      }
      const Parameter result{operations_.typeOf(*function->type)};
      const Signature signature{parameters, {&result, result.type.isVoid() ? 0 : size_t{1}}};
      meaningOf(*function).level =
          std::make_unique<Level>(module_, module_.addUnique(function->name), signature, &level_);
    }
    for (const Declaration* function : batch) {
      Translator(meanings_, types_, *meaningOf(*function).level, function->name, function->type,
                 function->location)
          .translateFunction(*function);
    }
  }

  void declare(std::span<Declaration* const> rest) {
    while (!rest.empty()) {
      const auto batch = firstBatchOf(rest);
      rest = rest.subspan(batch.size());
      if (batch[0]->is(Declaration::Kind::Function)) declareFunctions(batch);
      if (batch[0]->is(Declaration::Kind::Variable)) declareVariable(*batch[0]);
    }
  }

  std::vector<Meaning>& meanings_;  ///< By Declaration::number.
  TypeDescriber& types_;
  Level& level_;
  Module& module_;
  Builder& b_;
  Operations operations_;
  Describer describer_;
  const Location location_;
  unsigned openBlocks_ = 0;  ///< By the current `let` or `for`.
  BlockId loopExit_;
};

}  // namespace

void translate(const Tree& tree, Module& module, SymbolId main) {
  std::vector<Meaning> meanings(tree.declarations.size());
  const Parameter status{kI32};
  Level level(module, main, {.results = {&status, 1}});
  level.function().runsOnce = true;
  TypeDescriber types(module);
  Translator(meanings, types, level, "main", nullptr, tree.lexemes.front().location)
      .translateProgram(*tree.program);
}

}  // namespace tenon::tiger
