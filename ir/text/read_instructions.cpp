// Reads every instruction but calls, and infers the types that its text leaves out.
#include "tenon/ir/text/body_reader.h"
#include "tenon/ir/text/syntax.h"
#include "tenon/ir/text/text.h"

namespace tenon::text {
namespace {

/// `ptr` is as wide as one fixed type or another, so a portable file may convert a type to itself.
bool isIdentity(const Instruction& instruction, const Function& function) {
  const bool resizes = instruction.is(Opcode::ZeroExtend) || instruction.is(Opcode::SignExtend) ||
                       instruction.is(Opcode::Truncate);
  return resizes && instruction.type.isInteger() &&
         instruction.type == function.typeOf(instruction.operands[0]);
}

}  // namespace

Type BodyReader::destinationType(size_t index) const {
  return index < destinations_.size() ? variables_.typeOf(*destinations_[index]) : kVoid;
}

Value BodyReader::readInstruction(Opcode opcode, const Token& keyword) {
  switch (opcode) {
    case Opcode::Phi: return readPhi(keyword);
    case Opcode::Call: return readCall(keyword, false);
    case Opcode::Assembly: parser_.fail(keyword, "inline assembly is not supported in .tn text");
    case Opcode::Query: parser_.fail(keyword, "queries are not supported in .tn text");
    case Opcode::Intrinsic: parser_.fail(keyword, "intrinsics are not supported in .tn text");
    case Opcode::LandingPad: return readLandingPad();
    case Opcode::Invoke: parser_.fail(keyword, "write 'unwind BLOCK' at the end of a 'call'");
    case Opcode::Return: readReturn(); break;
    case Opcode::Jump:
      function_->setEdges(builder_->block(), std::array{parseEdge()});
      builder_->emitUnfolded({opcode});
      break;
    case Opcode::Branch: {
      const Value condition = parseValue(kI1);
      parser_.expect(',');
      const Edge ifTrue = parseEdge();
      parser_.expect(',');
      builder_->branch(condition, ifTrue, parseEdge());
      break;
    }
    case Opcode::Switch:
    case Opcode::JumpTable:
    case Opcode::IndirectJump: readMultiway(opcode); break;
    default: return readOrdinary(opcode, keyword);
  }
  return {};
}

Value BodyReader::readOrdinary(Opcode opcode, const Token& keyword) {
  if (opcode == Opcode::Parameter && !function_->isSplitIntoPieces) {
    parser_.fail(keyword, "'parameter' needs 'pieces'; other functions name theirs in the header");
  }
  if (opcode == Opcode::VaStart && !function_->signature().isVariadic()) {
    parser_.fail(keyword, "'vastart' needs a function with a '...'");
  }
  if (opcode == Opcode::Closure) parser_.module().usesNesting = true;
  Instruction instruction{opcode};
  readModifiers(instruction);
  wantsThreadLocal_ = opcode == Opcode::ThreadAddress;
  readOperands(instruction, keyword);
  wantsThreadLocal_ = false;
  readImmediate(instruction);
  if (isIdentity(instruction, *function_)) return instruction.operands[0];
  return builder_->emitUnfolded(instruction);
}

Value BodyReader::readChecked(const Token& keyword) {
  Checked operation{};
  parser_.expectName(kCheckedOperations, operation);
  const Operand left = parseOperand();
  parser_.expect(',');
  const Operand right = parseOperand();
  const Type type = !typeOf(left).isVoid()    ? typeOf(left)
                    : !typeOf(right).isVoid() ? typeOf(right)
                                              : destinationType();
  if (destinations_.size() != 2 || !type.isInteger())
    parser_.fail(keyword,
                 "'checked' takes two integers, and gives two values: '%sum, %overflowed = ...'");
  const Value first = valueOf(left, type), second = valueOf(right, type);
  if (function_->typeOf(first) != function_->typeOf(second))
    parser_.fail(keyword, "the operands of 'checked' differ in type");
  const auto [result, overflowed] = builder_->checked(operation, first, second);
  variables_.assign(*destinations_[1], overflowed);
  return result;
}

void BodyReader::readModifiers(Instruction& instruction) {
  if (const auto details = detailNames(instruction.opcode); !details.empty()) {
    if (details[0].empty()) {
      parser_.acceptName(details, instruction.detail);
    } else {
      parser_.expectName(details, instruction.detail);
    }
  }
  if (instruction.is(Opcode::AtomicUpdate))
    parser_.expectName(kAtomicOperations, instruction.immediate);
  if (!hasAccess(instruction.opcode)) return;
  if (mayBeInline(instruction.opcode) && parser_.accept("inline")) instruction.immediate = kInline;
  const bool isVolatile = parser_.accept("volatile");
  const bool isNonLocal = parser_.accept("nonlocal");
  Ordering ordering = defaultOrdering(instruction.opcode);
  parser_.acceptName(kOrderings, ordering);
  instruction.detail = std::bit_cast<uint8_t>(Access{0, isVolatile, ordering, isNonLocal});
}

void BodyReader::readOperands(Instruction& instruction, const Token& keyword) {
  const std::string_view pattern = typePattern(instruction.opcode);
  const size_t count = infoOf(instruction.opcode).operandCount;
  Type shared = kVoid;
  std::array<Operand, 3> operands;
  for (size_t i = 0; i < count; ++i) {
    if (i > 0) parser_.expect(',');
    const bool isAccessed = i == 0 && isLoadOrStore(instruction.opcode);
    operands[i] = parseOperand(isAccessed);
    if (isAccessed) instruction.immediate = parseDisplacement(false);
    if (pattern[i + 1] == 'T' && shared.isVoid()) shared = typeOf(operands[i]);
  }
  if (pattern[0] == 'T' && shared.isVoid()) {
    shared = instruction.is(Opcode::Closure) ? parser_.module().closureType() : destinationType();
    if (shared.isVoid()) {
      parser_.fail(keyword,
                   "nothing shows the type that '{0}' gives; write one, as in '%x: i32 = {0}'",
                   parser_.spelling(keyword));
    }
  }
  const auto typeFor = [&](char letter) {
    switch (letter) {
      case 'T':
      case 'n': return shared;
      case 'e': return shared.lane();
      case 'm': return shared.truth();
      case 's': return kI1;
      case 'p': return function_->pointerType();
      case 'b': return kI1;
      case 'c': return kI8;
      case 'l': return kI64;
      default: return kVoid;
    }
  };
  instruction.type = typeFor(pattern[0]);
  for (size_t i = 0; i < count; ++i) {
    instruction.operands[i] = valueOf(operands[i], typeFor(pattern[i + 1]));
  }
}

void BodyReader::readImmediate(Instruction& instruction) {
  switch (instruction.opcode) {
    case Opcode::Shuffle: return readPicks(instruction);
    case Opcode::ExtractLane:
    case Opcode::InsertLane:
    case Opcode::Result: parser_.expect(','); [[fallthrough]];
    case Opcode::Parameter:
    case Opcode::OutgoingAddress:
      instruction.immediate = static_cast<int32_t>(parser_.parseCount(INT32_MAX));
      return;
    case Opcode::StackAllocate:
      instruction.immediate =
          parser_.accept("align") ? parser_.parseAlignment() : kDefaultAllocaAlignment;
      return;
    default: break;
  }
  if (!hasAccess(instruction.opcode)) return;
  const uint32_t alignment = parser_.accept("align") ? parser_.parseAlignment()
                                                     : defaultAlignment(*function_, instruction);
  Access access = instruction.access();
  access.alignmentLog2 = aligned(alignment).alignmentLog2;
  instruction.detail = std::bit_cast<uint8_t>(access);
}

void BodyReader::readPicks(Instruction& shuffle) {
  const Token& start = parser_.peek();
  std::vector<Pick> picks;
  while (parser_.accept(','))
    picks.push_back(parser_.accept("undef") ? kAnyLane
                                            : static_cast<Pick>(parser_.parseCount(INT16_MAX)));
  if (!Type::isValidVector(shuffle.type.lane(), picks.size())) {
    parser_.fail(start, "there is no vector of {} lanes of {}", picks.size(),
                 printType(shuffle.type.lane()));
  }
  shuffle.type = shuffle.type.withLanes(picks.size());
  shuffle.immediate = function_->addPicks(picks);
}

Value BodyReader::readPhi(const Token& keyword) {
  const Token& inputs = parser_.peek();
  Type type = destinationType();
  while (!parser_.atStatementEnd()) {
    if (!parser_.take().is(':') || !type.isVoid()) continue;
    const Token& input = parser_.peek();
    if (input.is(TokenKind::Variable)) {
      type = variables_.typeOf(input);
    } else if (input.is(TokenKind::Global) || input.is('&')) {
      type = function_->pointerType();
    } else {
      type = parser_.scalarNamed(input);
    }
  }
  if (type.isVoid()) {
    parser_.fail(keyword,
                 "nothing shows the type that 'phi' gives; write one, as in '%x: i32 = phi'");
  }
  phis_.push_back({builder_->phi(type), &inputs});
  return phis_.back().instruction;
}

void BodyReader::readPhiInputs(const Deferred& phi) {
  parser_.seek(*phi.token);
  values_.clear();
  sources_.clear();
  while (!parser_.atStatementEnd()) {
    if (!values_.empty()) parser_.expect(',');
    sources_.push_back(partLeadingTo(parseBlock(), (*function_)[phi.instruction].block));
    parser_.expect(':');
    // An input is used where its predecessor ends.
    builder_->insertBefore(function_->blocks[sources_.back()].last);
    values_.push_back(parseValue(function_->typeOf(phi.instruction)));
  }
  function_->setPhiInputs(phi.instruction, values_, sources_);
  noteOrigin(*phi.token);
}

void BodyReader::readMultiway(Opcode opcode) {
  const bool isSwitch = opcode == Opcode::Switch;
  const Value operand = parseValue(isSwitch ? kVoid : function_->pointerType());
  edges_.clear();
  words_.clear();
  if (isSwitch) {
    parser_.expect(',');
    edges_.push_back(parseEdge());
  }
  while (parser_.accept(',')) {
    if (isSwitch) {
      words_.push_back(parser_.bitsOf(parser_.parseLiteral(), function_->typeOf(operand)).low());
      parser_.expect(':');
      edges_.push_back(parseEdge());
      continue;
    }
    const bool isUnused = parser_.peek().is(TokenKind::Word) && !blocks_[parser_.peek()].block &&
                          parser_.accept("unused");
    const Edge edge = parseEdge();
    // An index that an earlier instruction left behind fails this test, so none needs clearing.
    uint32_t& index = edgeIndices_[edge.target];
    if (index >= edges_.size() || edges_[index].target != edge.target) {
      index = edges_.size();
      edges_.push_back(edge);
    }
    if (opcode == Opcode::JumpTable && !isUnused) words_.push_back(index);
  }
  builder_->multiway(opcode, operand, edges_, words_);
}

void BodyReader::readReturn() {
  const auto results = function_->signature().results;
  values_.clear();
  while (!parser_.atStatementEnd()) {
    if (!values_.empty()) parser_.expect(',');
    const bool isPiece = function_->isSplitIntoPieces;
    if (!isPiece && values_.size() == results.size()) {
      parser_.fail(parser_.peek(), "too many results: the function returns {}", results.size());
    }
    values_.push_back(parseValue(isPiece ? kVoid : results[values_.size()].type));
  }
  builder_->returnValues(values_);
}

}  // namespace tenon::text
