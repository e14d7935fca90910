// Statements, blocks and terminators.

#include "tenon/frontends/llvm/body.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

namespace tenon::ll {
namespace {

using Form = Operation::Form;

constexpr LlType kLabel{.kind = LlType::Kind::Label};
/// Of clang's text: a little less than it spends on average, for reserving arrays.
constexpr size_t kBytesPerInstruction = 40;
constexpr size_t kBytesPerBlock = 160;
/// The weights that LLVM gives a branch on `__builtin_expect`.
constexpr uint32_t kLikelyWeight = 2000;
constexpr uint32_t kUnlikelyWeight = 1;

}  // namespace

BodyReader::BodyReader(const File& file, const Body& body, Function& function)
    : ValueReader(file, function, &body),
      body_(body),
      attributes_(file.globals[body.global].attributes) {
  const size_t bytes = body.close - body.prototype;
  function.instructions.reserve(bytes / kBytesPerInstruction);
  function.blocks.reserve(bytes / kBytesPerBlock);
  labels_.reserve(function.blocks.capacity());
  phis_.reserve(function.blocks.capacity());
  labelUses_.reserve(2 * labels_.capacity());
}

void BodyReader::run() {
  if (function_.module->keepsLocations) {
    const auto location = file_.metadata.locationIn({body_.prototype, body_.open});
    function_.sourceLocation = location.value_or(Location());
    builder_.setLocation(function_.sourceLocation);
  }
  readPrototype();
  in_.moveTo(body_.open);
  in_.expect('{');
  for (in_.skipLineBreaks(); in_.position() < body_.close; in_.skipLineBreaks()) {
    readStatement();
    in_.acceptVerbatim("\n  ");
  }
  if (isBlockOpen_ || labels_.empty()) in_.failAt(body_.close, "this block has no terminator");

  requireAwaitedNames();
  resolveEdges();
  readPhiInputs();
  bindLabels();
  requireAwaitedNames();
  requireDominance();
  function_.resolveAliases();
  function_.isCold = attributes_.has(call::kCold);
  function_.needsFramePointer = needsFramePointer();
  function_.forbidsRedZone = attributes_.has(attribute::kNoRedZone);
  function_.forbidsInlining = attributes_.has(attribute::kNoInlining);
  function_.forbidsJumpTables = attributes_.has(attribute::kNoJumpTables);
  function_.forbidsBuiltins |= attributes_.has(attribute::kNoBuiltins);
  function_.isStrictFloat |= attributes_.has(attribute::kStrictFloat);
  function_.needsStackProtector = needsStackProtector();
}

void BodyReader::readPrototype() {
  const ConventionName convention = readConvention(in_);
  const ValueAttributes ofResult = readValueAttributes(in_, types_);
  resultType_ = types_.read(in_);
  resultPosition_ = addResults(resultType_, ofResult);
  in_.readName('@');

  struct Formal {
    LlType type;
    const char* name;
  };
  Vector<Formal> formals;
  uint32_t fixedCount = Signature::kNotVariadic;
  in_.readList('(', ')', [&] {
    if (fixedCount != Signature::kNotVariadic) in_.expect(')');
    if (in_.accept("...")) {
      fixedCount = parameters_.size();
      return;
    }
    const LlType type = types_.readSized(in_);
    addParameters(parameters_, type, readValueAttributes(in_, types_), Position::Argument);
    formals.push_back({type, in_.position()});
    if (in_.accept('%')) in_.readName();
  });
  function_.setSignature({parameters_, results_, fixedCount, convention});

  // Every Parameter comes before the code that unpacks vectors.
  for (const Parameter& parameter : parameters_) {
    values_.push_back(builder_.parameter(values_.size(), parameter.type));
  }
  std::span<const Value> carriers = values_;
  for (const auto [type, name] : formals) {
    in_.moveTo(name);
    define(in_.accept('%') ? readLocalName() : nextUnnamed(),
           fromCarriers(type, Position::Argument, carriers), name);
  }
}

inline void BodyReader::readStatement() {
  const char* start = in_.position();
  const bool isNamed = *start == '%';
  const Keyword<Operation>* keyword = nullptr;
  LocalName name{};
  if (isNamed) {
    in_.moveTo(start + 1);
    name = readLocalName();
    in_.expect('=');
    keyword = kOperations.match(in_.position());
    if (!keyword) in_.refuse(in_.position(), "instruction");
  } else if (keyword = kOperations.match(start); !keyword || start[keyword->text.size()] == ':') {
    if (*start == '#' || in_.accept("uselistorder")) return in_.skipRestOfLine();
    if (*start != '"' && !isOfClass(*start, kInName)) in_.failExpecting("an instruction");
    name = readLocalName();
    if (!in_.acceptLabelEnd()) in_.refuse(start, "instruction");
    return startBlock(name, start);
  }

  if (!isBlockOpen_) startBlock(nextUnnamed(), start);
  if (function_.module->keepsLocations) {
    const auto location = file_.metadata.locationIn(in_.restOfLine());
    if (location && location->line != 0) builder_.setLocation(*location);
  }
  const char* word = in_.position();
  in_.advance(keyword->text.size());
  const Operand result = readInstruction(keyword->meaning, word);
  if (!result.type.is(LlType::Kind::Void)) {
    define(isNamed ? name : nextUnnamed(), result, start);
  } else if (isNamed) {
    in_.failAt(start, "this instruction has no value to name");
  }
  readEndOfInstruction();
}

inline void BodyReader::readEndOfInstruction() {
  if (in_.peek() != ',') return;
  if (!in_.acceptVerbatim(", !") && in_.acceptOperandComma()) in_.failExpecting("metadata");
  in_.skipRestOfLine();
}

inline Operand BodyReader::readInstruction(Operation operation, const char* start) {
  switch (operation.form) {
    case Form::Phi: return readPhi();
    case Form::Alloca: return readAlloca();
    case Form::Load: return readLoad();
    case Form::AtomicUpdate: return readAtomicUpdate();
    case Form::CompareExchange: return readCompareExchange();
    case Form::VaArg: return readVaArg();
    case Form::Call: return readCall(0);
    case Form::TailCall: in_.expect("call"); return readCall(call::kMayBeTail);
    case Form::MustTailCall:
      in_.expect("call");
      return readCall(call::kMayBeTail | call::kMustBeTail);
    case Form::NoTailCall: in_.expect("call"); return readCall(0);
    case Form::Store: readStore(); return {};
    case Form::Fence: readFence(); return {};
    case Form::Branch: readBranch(); break;
    case Form::Switch: readSwitch(); break;
    case Form::IndirectBranch: readIndirectBranch(); break;
    case Form::CallBranch: {
      const Operand result = readCall(0);
      readCallBranch();
      closeBlock();
      return result;
    }
    case Form::Return: readReturn(); break;
    case Form::Resume:
      // Only a landing pad has an exception to resume, so this is dead code, which rustc leaves.
      readTyped();
      [[fallthrough]];
    case Form::Unreachable: builder_.unreachable(); break;
    case Form::ExceptionHandling: in_.refuse(start, "exception handling with");
    default: return readPure(operation, false);
  }
  closeBlock();
  return {};
}

void BodyReader::startBlock(LocalName name, const char* at) {
  if (isBlockOpen_) in_.failAt(at, "the block before this label has no terminator");
  here_ = labels_.empty() ? kEntryBlock : builder_.addBlock();
  builder_.appendTo(here_);
  define(name, {kLabel, static_cast<uint32_t>(labels_.size())}, at);
  labels_.push_back({here_});
  isBlockOpen_ = true;
}

void BodyReader::closeBlock() {
  labels_.back().last = builder_.block();
  isBlockOpen_ = false;
}

inline BodyReader::LocalName BodyReader::readLabelName() {
  if (in_.peek() != '%') in_.failExpecting("a label");
  in_.moveTo(in_.position() + 1);
  return readLocalName();
}

/// Only once the whole body is read.
inline const BodyReader::LabelledBlock& BodyReader::blockNamed(LocalName name, const char* at) {
  const Slot& slot = slotOf(name);
  if (slot.state == Slot::State::Unseen) failUndefined(at);
  if (!slot.operand.type.is(LlType::Kind::Label)) failType(at, slot.operand.type, "a label");
  return labels_[slot.operand.index];
}

const BodyReader::LabelledBlock& BodyReader::readDefinedLabel() {
  const char* start = in_.position();
  return blockNamed(readLabelName(), start);
}

Edge BodyReader::readEdge() {
  if (!in_.acceptVerbatim("label ")) in_.expect("label");
  const char* start = in_.position();
  const uint32_t key = readLabelName().key();
  labelUses_.push_back({key, start});
  return {BlockId(key)};
}

void BodyReader::readBranch() {
  if (in_.peek() == 'l') return builder_.jump(readEdge().target);
  const Value condition = readTyped(LlType::of(kI1)).value();
  std::array<Edge, 2> edges;
  for (Edge& edge : edges) {
    in_.expect(',');
    edge = readEdge();
  }
  const bool isWeighed = in_.peek() == ',' && file_.metadata.readWeights(in_.restOfLine(), edges);
  if (!isWeighed && expectation_.condition) weighByExpectation(condition, edges);
  builder_.branch(condition, edges[0], edges[1]);
}

void BodyReader::weighByExpectation(Value condition, std::span<Edge, 2> edges) const {
  const Instruction& tested = function_[condition];
  const Instruction& promised = function_[expectation_.condition];
  bool holds = expectation_.holds;
  if (condition != expectation_.condition) {
    if (!tested.is(Opcode::Compare) || !promised.is(Opcode::Compare) ||
        tested.operands != promised.operands) {
      return;
    }
    if (tested.condition() == negated(promised.condition())) {
      holds = !holds;
    } else if (tested.condition() != promised.condition()) {
      return;
    }
  }
  edges[0].weight = holds ? kLikelyWeight : kUnlikelyWeight;
  edges[1].weight = holds ? kUnlikelyWeight : kLikelyWeight;
}

void BodyReader::readSwitch() {
  const char* start = in_.position();
  const Value operand = readTypedInteger();
  const LlType type = LlType::of(function_.typeOf(operand));
  const bool isWide = type.scalar.bits() > 64;
  // A wide operand is first turned into the number of its case.
  Value selector = isWide ? function_.constant(kI32, 0) : operand;
  in_.expect(',');
  edges_.assign(1, readEdge());
  cases_.clear();
  in_.skipLineBreaks();
  in_.expect('[');
  for (in_.skipLineBreaks(); !in_.accept(']'); in_.skipLineBreaks()) {
    const char* at = in_.position();
    const Value value = readTyped(type).value();
    if (!function_[value].is(isWide ? Opcode::WideConstant : Opcode::Constant)) {
      in_.failAt(at, "a case must be an integer literal");
    }
    cases_.push_back(isWide ? edges_.size() : function_[value].bits());
    if (isWide) {
      selector = builder_.select(builder_.compare(Condition::Eq, operand, value),
                                 function_.constant(kI32, cases_.back()), selector);
    }
    in_.expect(',');
    edges_.push_back(readEdge());
  }
  if (in_.peek() == ',') file_.metadata.readWeights(in_.restOfLine(), edges_);
  if (cases_.empty()) return builder_.jump(edges_[0].target);
  builder_.multiway(Opcode::Switch, selector, edges_, cases_);
  std::sort(cases_.begin(), cases_.end());
  if (std::adjacent_find(cases_.begin(), cases_.end()) != cases_.end()) {
    in_.failAt(start, "this switch has two cases with one value");
  }
}

void BodyReader::readDistinctEdges() {
  std::vector<bool> isListed;
  in_.readList('[', ']', [&] {
    const Edge edge = readEdge();
    isListed.resize(std::max<size_t>(isListed.size(), edge.target.index + 1));
    if (!isListed[edge.target.index]) edges_.push_back(edge);
    isListed[edge.target.index] = true;
  });
}

void BodyReader::readIndirectBranch() {
  const Value address = readPointer();
  in_.expect(',');
  edges_.clear();
  readDistinctEdges();
  if (edges_.empty()) return builder_.unreachable();
  builder_.multiway(Opcode::IndirectJump, address, edges_);
}

void BodyReader::readCallBranch() {
  in_.skipLineBreaks();
  in_.expect("to");
  edges_.assign(1, readEdge());
  readDistinctEdges();
  // Empty assembly always falls through. The other edges stay, since phis list them.
  cases_.clear();
  for (size_t index = 1; index < edges_.size(); ++index) cases_.push_back(index);
  if (cases_.empty()) return builder_.jump(edges_[0].target);
  builder_.multiway(Opcode::Switch, function_.constant(kI32, 0), edges_, cases_);
}

void BodyReader::readReturn() {
  expectType(resultType_);
  values_.clear();
  if (!resultType_.is(LlType::Kind::Void)) addCarriers(readValue(resultType_), resultPosition_);
  builder_.returnValues(values_);
}

void BodyReader::resolveEdges() {
  for (const auto [key, at] : labelUses_) {
    if (blockNamed(LocalName::withKey(key), at).first == kEntryBlock) {
      in_.failAt(at, "nothing may branch to the entry block");
    }
  }
  for (const LabelledBlock& from : labels_) {
    for (Edge& edge : function_.edges(from.last)) {
      edge.target = slotOf(LocalName::withKey(edge.target.index)).home;
    }
  }
}

void BodyReader::bindLabels() {
  for (auto entry = file_.labels.lower_bound({body_.global, {}});
       entry != file_.labels.end() && entry->first.first == body_.global; ++entry) {
    // The name is a view of its first `blockaddress`, which may have quotes to step back over.
    const char* name = entry->first.second.data();
    in_.moveTo(name - (name[-1] == '"' ? 2 : 1));
    const char* start = in_.position();
    const BlockId block = readDefinedLabel().first;
    if (block == kEntryBlock) in_.failAt(start, "the entry block has no address");
    function_.labels.push_back({entry->second, block});
  }
}

bool BodyReader::needsFramePointer() const {
  if (attributes_.has(attribute::kFramePointer)) return true;
  // Clang asks for this everywhere on AArch64. Only a walk up the stack can tell if it is ignored.
  return attributes_.has(attribute::kFramePointerUnlessLeaf) &&
         (file_.globalNames.find("llvm.returnaddress") ||
          file_.globalNames.find("llvm.returnaddress.p0") ||
          file_.globalNames.find("llvm.frameaddress.p0") ||
          file_.globalNames.find("llvm.frameaddress.p0i8"));
}

bool BodyReader::needsStackProtector() const {
  if (attributes_.has(attribute::kProtectAlways)) return true;
  if (!attributes_.has(attribute::kProtectStrongly)) {
    return attributes_.has(attribute::kProtectBuffers) && hasBuffers_;
  }
  if (hasArrays_) return true;
  // So does a local whose address is used for anything but a load or a store.
  for (const Value value : function_.instructions.ids()) {
    const Instruction& user = function_[value];
    if (!user.block || user.is(Opcode::LifetimeMarker)) continue;
    const bool isAccess = user.is(Opcode::Load) || user.is(Opcode::Store);
    for (const Value operand : function_.operands(value).subspan(isAccess ? 1 : 0)) {
      if (function_[operand].is(Opcode::LocalAddress)) return true;
    }
  }
  return false;
}

}  // namespace tenon::ll
