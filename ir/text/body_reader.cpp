#include "tenon/ir/text/body_reader.h"

#include "tenon/ir/text/syntax.h"
#include "tenon/ir/verifier.h"

namespace tenon::text {
namespace {

std::optional<Opcode> opcodeNamed(const Token& token) {
  if (!token.is(TokenKind::Word) || token.name.index >= kOpcodes.size()) return std::nullopt;
  const auto opcode = static_cast<Opcode>(token.name.index);
  if (infoOf(opcode).traits & trait::kUnplaced) return std::nullopt;
  return opcode;
}

bool isTerminator(std::optional<Opcode> opcode) {
  return opcode && (infoOf(*opcode).traits & trait::kTerminator);
}

}  // namespace

BodyReader::BodyReader(Parser& parser, const Captures& captures)
    : parser_(parser), captures_(captures), variables_(parser), blocks_(parser.nameCount()) {}

void BodyReader::read(Function& function, const FunctionText& text) {
  const Prototype& prototype = *text.prototype;
  function_ = &function;
  tracesOwnText_ = parser_.module().keepsLocations && function.sourceLocation == function.origin;
  Descriptions& types = parser_.module().descriptions;
  const bool hasResult = parser_.module().keepsLocations && prototype.results.size() == 1 &&
                         prototype.results[0].passing == Passing::Value;
  describer_.emplace(builder_.emplace(function), parser_.module().symbols[function.symbol].name,
                     hasResult ? types.scalar(prototype.results[0].type) : DebugId(),
                     function.sourceLocation);
  variables_.startFunction(*builder_, *describer_);
  blocks_.clear();
  origins_.clear();
  phis_.clear();
  tailCalls_.clear();
  continuations_.clear();

  const Token& brace = parser_.peek();
  parser_.expect('{');
  parser_.accept(TokenKind::LineBreak);
  for (size_t i = 0; i < prototype.names.size(); ++i) {
    if (!prototype.names[i]) continue;
    const Token& name = *prototype.names[i];
    if (function.isSplitIntoPieces) parser_.fail(name, "with 'pieces', parameters have no names");
    if (!variables_.typeOf(name).isVoid())
      parser_.fail(name, "two parameters are named {}", parser_.describe(name));
    variables_.announce(name, prototype.parameters[i].type);
  }
  for (const SharedVariable* shared : text.borrows) variables_.borrow(*shared);
  survey();
  function.instructions.reserve(statementCount_ * 3 / 2);
  for (SharedVariable* shared : text.lends) variables_.lend(*shared);

  if (!function.isSplitIntoPieces) readParameters(prototype);
  noteOrigin(brace);
  while (!parser_.peek().is('}')) readStatement();
  if (!isTerminated()) {
    parser_.fail(parser_.peek(), "the last block must end in a terminator, such as 'return'");
  }
  for (const Deferred& phi : phis_) readPhiInputs(phi);
  function.resolveAliases();
  check();
}

bool BodyReader::startsBlock(const Token& token) {
  return token.is(TokenKind::Word) && Cursor::after(token).is(':');
}

void BodyReader::survey() {
  const Token& start = parser_.peek();
  const Token* firstName = nullptr;  // Of a block that starts before any instruction.
  bool hasInstructions = false;
  statementCount_ = 0;
  bool isFirstATarget = false;
  std::vector<const Token*> names;
  while (!parser_.peek().is('}')) {
    const Token& first = parser_.peek();
    if (startsBlock(first)) {
      if (!hasInstructions && names.empty()) firstName = &first;
      names.push_back(&parser_.take());
      parser_.take();
      parser_.accept(TokenKind::LineBreak);
      continue;
    }
    if (captures_.startsFunction(first)) {
      parser_.seek(captures_.endOf(first));
      parser_.endStatement();
      continue;
    }
    ++statementCount_;
    surveyAssignments();
    const Token& keyword = parser_.peek();
    hasInstructions = hasInstructions || startsInstruction(keyword) ||
                      (&keyword != &first && !parser_.isWord(keyword, "local"));
    parser_.skipStatement();
    const bool isCall = opcodeNamed(keyword) == Opcode::Call;
    if (firstName && (isCall || isTerminator(opcodeNamed(keyword)))) {
      isFirstATarget |= std::any_of(&keyword + 1, &parser_.peek(), [&](const Token& token) {
        return token.is(TokenKind::Word) && token.name == firstName->name &&
               (!isCall || parser_.isWord((&token)[-1], "to"));
      });
    }
    parser_.endStatement();
  }
  parser_.seek(start);
  // No edge may lead to the entry block, so a first block that starts a loop gets one before it.
  hasEntryName_ = firstName != nullptr && !isFirstATarget;
  addBlocks(names);
}

void BodyReader::surveyAssignments() {
  if (!parser_.peek().is(TokenKind::Variable)) return;
  do {
    const Token& name = parser_.expect(TokenKind::Variable, "a '%variable'");
    variables_.announce(name, parser_.accept(':') ? parser_.parseScalar() : kVoid);
  } while (parser_.accept(','));
  parser_.expect('=');
}

void BodyReader::addBlocks(std::span<const Token* const> names) {
  for (const Token* name : names) {
    if (blocks_[*name].block)
      parser_.fail(*name, "there is already a block {}", parser_.describe(*name));
    const bool isEntry = hasEntryName_ && name == names.front();
    blocks_.edit(*name).block = isEntry ? kEntryBlock : builder_->addBlock();
  }
  edgeIndices_.assign(function_->blocks.size(), 0);
}

void BodyReader::readParameters(const Prototype& prototype) {
  for (uint32_t i = 0; i < prototype.parameters.size(); ++i) {
    const Value value = builder_->parameter(i, prototype.parameters[i].type);
    if (!prototype.names[i]) continue;
    const DebugId contents = parser_.descriptionOf(prototype.parameters[i].aggregate);
    if (parser_.module().keepsLocations)
      variables_.describeParameter(*prototype.names[i], contents);
    variables_.assign(*prototype.names[i], value, contents);
  }
  // A debugger expects them to be in their homes once the first statement is reached.
  if (parser_.module().keepsVariablesInMemory) variables_.emitStores();
}

bool BodyReader::startsInstruction(const Token& word) const {
  return opcodeNamed(word) || parser_.isWord(word, "tailcall") || parser_.isWord(word, "throw") ||
         parser_.isWord(word, "catch") || parser_.isWord(word, "checked");
}

bool BodyReader::isTerminated() const {
  const Value last = function_->blocks[builder_->block()].last;
  return last && (*function_)[last].has(trait::kTerminator);
}

void BodyReader::noteOrigin(const Token& token) {
  while (origins_.size() < function_->instructions.size()) origins_.push_back(&token);
}

void BodyReader::readStatement() {
  const Token& first = parser_.peek();
  if (tracesOwnText_) describer_->locate(parser_.locationOf(first));
  if (startsBlock(first)) {
    startBlock();
    return noteOrigin(first);
  }
  if (parser_.accept("at")) {
    describer_->locate(parseLocation());
    tracesOwnText_ = false;
  } else if (captures_.startsFunction(first)) {
    parser_.seek(captures_.endOf(first));
  } else if (parser_.accept("outer")) {
    readOuter();
  } else if (parser_.peek().is(TokenKind::Word) && !startsInstruction(first)) {
    parser_.accept("personality") ? readPersonality() : readLabel();
  } else {
    if (isTerminated()) parser_.fail(first, "the block has ended; a new one needs a 'name:'");
    readDestinations();
    const Token& keyword = parser_.peek();
    const Value value = readRightHandSide();
    if (!destinations_.empty()) {
      if (!value || function_->typeOf(value).isVoid()) {
        parser_.fail(keyword, "{} gives no value", parser_.describe(keyword));
      }
      variables_.assign(*destinations_[0], value, std::exchange(contents_, {}));
    }
    if (opcodeNamed(keyword) == Opcode::Call && !parser_.atStatementEnd()) readUnwinding();
    if (storesAtOnce(keyword)) variables_.emitStores();
    noteOrigin(keyword);
  }
  parser_.endStatement();
}

/// For a debugger, a variable must have its value by the next line, unless that needs to follow
/// this one directly.
bool BodyReader::storesAtOnce(const Token& keyword) const {
  if (!parser_.module().keepsLocations || isTerminated() || opcodeNamed(keyword) == Opcode::Phi ||
      opcodeNamed(keyword) == Opcode::Parameter)
    return false;
  const Token* next = &parser_.peek();
  do {
    next = &Cursor::after(*next);
  } while (!next->is(TokenKind::LineBreak) && !next->is(TokenKind::End) && !next->is('='));
  return !next->is('=') || opcodeNamed(Cursor::after(*next)) != Opcode::Result;
}

void BodyReader::startBlock() {
  const BlockId block = blocks_[parser_.take()].block;
  parser_.take();
  parser_.accept(TokenKind::LineBreak);
  if (block == kEntryBlock) return;
  variables_.emitStores();
  if (!isTerminated()) builder_->jump(block);
  builder_->appendTo(block);
}

void BodyReader::readLabel() {
  const Token& first = parser_.peek();
  if (parser_.isWord(first, "local"))
    parser_.fail(first, "a local needs a name: '%name = local ...'");
  if (!parser_.accept("label"))
    parser_.fail(first, "unknown instruction {}", parser_.describe(first));
  const Token& name = parser_.peek();
  const Global& global = parser_.parseGlobal();
  if (global.declaration != &name) parser_.fail(first, "'label' must start its line");
  function_->labels.push_back({global.symbol, parser_.accept('=') ? parseBlock() : BlockId()});
}

/// Captures has already acted on the names.
void BodyReader::readOuter() {
  do {
    const Token& name = parser_.expect(TokenKind::Variable, "a '%variable'");
    if (!parser_.module().symbols[function_->symbol].parent) {
      parser_.fail(name, "'outer' belongs in a nested function");
    }
  } while (parser_.accept(','));
}

Location BodyReader::parseLocation() {
  Module& module = parser_.module();
  if (parser_.peek().is(TokenKind::String)) {
    sourceFile_ = module.internFile(parser_.spelling(parser_.take()));
    parser_.expect(':');
  }
  const Token& line = parser_.peek();
  Location location{sourceFile_, static_cast<uint32_t>(parser_.parseCount(UINT32_MAX))};
  if (parser_.accept(':')) location.column = parser_.parseCount(UINT32_MAX);
  if (location.line != 0 && !location.file) {
    parser_.fail(line, R"(a function's first location must name its file: at "file":line)");
  }
  return module.keepsLocations && location.line != 0 ? location : Location();
}

void BodyReader::readDestinations() {
  destinations_.clear();
  if (!parser_.peek().is(TokenKind::Variable)) return;
  // The survey has checked the syntax and noted the types.
  while (!parser_.accept('=')) {
    const Token& token = parser_.take();
    if (token.is(TokenKind::Variable)) destinations_.push_back(&token);
  }
}

Value BodyReader::readRightHandSide() {
  const Token& keyword = parser_.peek();
  const std::optional<Opcode> opcode = opcodeNamed(keyword);
  if (opcode != Opcode::Phi && opcode != Opcode::Parameter && opcode != Opcode::Result &&
      opcode != Opcode::LandingPad) {
    variables_.emitStores();
  }
  if (!opcode && parser_.accept("checked")) return readChecked(keyword);
  if (destinations_.size() > 1 && opcode != Opcode::Call && opcode != Opcode::Assembly &&
      opcode != Opcode::LandingPad) {
    parser_.fail(*destinations_[1], "only a call gives several values");
  }
  if (opcode) return readInstruction(*opcode, parser_.take());
  if (parser_.accept("tailcall")) return readCall(keyword, true);
  if (parser_.accept("catch")) return builder_->catchValue(parseValue(function_->pointerType()));
  if (parser_.accept("throw")) {
    readThrow();
    return {};
  }
  if (destinations_.empty()) parser_.failExpecting("an instruction");
  if (parser_.accept("local")) return readLocal();
  if (keyword.is(TokenKind::Word) && !parser_.startsLiteral(keyword) &&
      !parser_.startsShape(keyword)) {
    parser_.fail(keyword, "unknown instruction {}", parser_.describe(keyword));
  }
  return parseValue(destinationType());
}

Value BodyReader::readLocal() {
  const Token& start = parser_.peek();
  auto [bytes, alignment] = parser_.parseExtent();
  uint64_t references = 0;
  bool isArray = false;
  if (parser_.startsShape(start)) {
    parser_.seek(start);
    const Shape& shape = parser_.parseShape();
    isArray = shape.element != nullptr;
    contents_ = shape.description;
    if (shape.hasOtherReferences) parser_.fail(start, "a local's references must all come last");
    references = shape.lastReferenceBytes / function_->pointerType().bytes();
  }
  if (parser_.accept("align")) alignment = parser_.parseAlignment();
  if (parser_.accept("references")) {
    references = parser_.parseCount(UINT32_MAX);
    parser_.module().usesReferences = true;
  }
  if (references > UINT16_MAX) parser_.fail(start, "a local holds at most 65535 references");
  const LocalId local = function_->locals.add({.bytes = bytes,
                                               .alignment = alignment,
                                               .isGuard = parser_.accept("guard"),
                                               .references = uint16_t(references),
                                               .isArray = isArray});
  if (Descriptions& types = parser_.module().descriptions; parser_.module().keepsLocations) {
    function_->setName(local, parser_.spelling(*destinations_.front()));
    if (!contents_) contents_ = types.arrayOf(types.scalar(kI8), bytes);
  }
  return function_->address(local);
}

void BodyReader::check() const {
  const FlowGraph graph(*function_);
  const Dominators dominators(graph);
  variables_.checkDominance(graph, dominators);
  if (const auto fault = findFault(*function_, graph, dominators)) {
    if (!fault->instruction) throw function_->error(fault->cause);
    parser_.fail(*origins_[fault->instruction], "{}", fault->cause);
  }
  for (const Deferred& call : tailCalls_) checkTailCall(call);
}

}  // namespace tenon::text
