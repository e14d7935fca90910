// The function as a whole, its blocks and their terminators.

#include <algorithm>

#include "tenon/frontends/llvm/translate/translator.h"
#include "tenon/ir/assembly_dialect.h"

namespace tenon::ll {
namespace {

constexpr LlType kLabel{.kind = LlType::Kind::Label};
/// In clang's output, for reserving arrays.
constexpr size_t kInstructionsPerBlock = 4;
/// The weights that LLVM gives a branch on `__builtin_expect`.
constexpr uint32_t kLikelyWeight = 2000;
constexpr uint32_t kUnlikelyWeight = 1;

void appendDistinct(Vector<Edge>& distinct, std::span<const Edge> edges) {
  std::vector<bool> isListed;
  for (const Edge edge : edges) {
    isListed.resize(std::max<size_t>(isListed.size(), edge.target.index + 1));
    if (!isListed[edge.target.index]) distinct.push_back(edge);
    isListed[edge.target.index] = true;
  }
}

}  // namespace

void Translator::enter(CallSite& prototype, bool isVariadic, size_t size) {
  function_.instructions.reserve(size);
  function_.blocks.reserve(size / kInstructionsPerBlock);
  labels_.reserve(function_.blocks.capacity());
  labelUses_.reserve(2 * labels_.capacity());
  reserveNames(size * 5 / 6);  // Not every instruction has a name.

  attributes_ = prototype.attributes;
  function_.features = attributes_.featuresOr(function_.features);
  resultPosition_ = addResults(prototype.result, prototype.ofResult);
  for (const Argument& formal : prototype.arguments) {
    addParameters(parameters_, formal.operand.type, formal.attributes, Position::Argument);
    if (!function_.hasPromises || !formal.operand.type.isPointer) continue;
    function_.parameterPromises.resize(parameters_.size());
    function_.parameterPromises.back() = formal.attributes.promise;
  }
  const uint32_t fixedCount = isVariadic ? parameters_.size() : Signature::kNotVariadic;
  const bool savesAll = attributes_.has(attribute::kNoCallerSaved);
  if (savesAll && prototype.convention != ConventionName::Platform)
    in_.fail("attribute 'no_caller_saved_registers' is not supported with this calling convention");
  function_.setSignature({parameters_, results_, fixedCount,
                          savesAll ? ConventionName::NoCallerSaved : prototype.convention});

  // Every Parameter comes before the code that unpacks vectors.
  for (const Parameter& parameter : parameters_) {
    values_.push_back(builder_.parameter(values_.size(), parameter.type));
  }
  std::span<const Value> carriers = values_;
  for (Argument& formal : prototype.arguments) {
    formal.operand = fromCarriers(formal.operand.type, Position::Argument, carriers);
  }
  if (const std::string* hook = attributes_[Request::EntryHook]) callProfiler(*hook);
}

/// Each target's `mcount` finds the caller's caller by its argument, or by the frame pointer.
void Translator::callProfiler(std::string_view name) {
  if (attributes_.has(attribute::kNaked)) return;
  if (name.starts_with('\1')) name.remove_prefix(1);
  builder_.callRuntime(name.starts_with("llvm.") ? "__gnu_mcount_nc" : name, kVoid,
                       {builder_.emit({Opcode::ReturnAddress, 0, function_.pointerType()})});
}

void Translator::startBlock(LocalName name, const char* at) {
  if (isBlockOpen_) in_.failAt(at, "the block before this label has no terminator");
  here_ = labels_.empty() ? kEntryBlock : builder_.addBlock();
  builder_.appendTo(here_);
  define(name, {kLabel, static_cast<uint32_t>(labels_.size())}, at);
  labels_.push_back({here_});
  isBlockOpen_ = true;
}

void Translator::closeBlock() {
  labels_.back().last = builder_.block();
  isBlockOpen_ = false;
}

Operand Translator::phi(LlType type, const char* at) {
  const Value previous = function_.blocks[builder_.block()].last;
  if (previous && !function_[previous].is(Opcode::Phi)) in_.failAt(at, "a phi must open its block");
  return fill(type, [&](Type part) { return builder_.phi(part); });
}

Edge Translator::edgeTo(LocalName name, const char* at) {
  labelUses_.emplace_back(name, at);
  return {BlockId(name.key())};
}

void Translator::jump(Edge edge) {
  builder_.jump(edge.target);
  closeBlock();
}

void Translator::branch(Value condition, std::span<Edge, 2> edges, bool isWeighed) {
  if (!isWeighed && expectation_.condition) weighByExpectation(condition, edges);
  builder_.branch(condition, edges[0], edges[1]);
  closeBlock();
}

void Translator::weighByExpectation(Value condition, std::span<Edge, 2> edges) const {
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

void Translator::startSwitch(Value operand) {
  switched_ = operand;
  selector_ = function_.typeOf(operand).bits() > 64 ? function_.constant(kI32, 0) : operand;
  cases_.clear();
}

void Translator::addCase(Value value, const char* at) {
  const bool isWide = function_.typeOf(value).bits() > 64;
  if (!function_[value].is(isWide ? Opcode::WideConstant : Opcode::Constant)) {
    in_.failAt(at, "a case must be an integer literal");
  }
  cases_.push_back(isWide ? cases_.size() + 1 : function_[value].bits());
  if (!isWide) return;
  selector_ = builder_.select(builder_.compare(Condition::Eq, switched_, value),
                              function_.constant(kI32, cases_.back()), selector_);
}

void Translator::finishSwitch(std::span<const Edge> edges, const char* at) {
  if (cases_.empty()) return jump(edges[0]);
  builder_.multiway(Opcode::Switch, selector_, edges, cases_);
  closeBlock();
  std::sort(cases_.begin(), cases_.end());
  if (std::adjacent_find(cases_.begin(), cases_.end()) != cases_.end()) {
    in_.failAt(at, "this switch has two cases with one value");
  }
}

void Translator::branchIndirectly(Value address, std::span<const Edge> edges) {
  if (edges.empty()) return unreachable();
  Vector<Edge> distinct;
  appendDistinct(distinct, edges);
  builder_.multiway(Opcode::IndirectJump, address, distinct);
  closeBlock();
}

void Translator::leaveAssembly(Value exit, std::span<const Edge> edges) {
  // Blank assembly always falls through. The other edges stay, since phis list them.
  startSwitch(exit ? exit : function_.constant(kI32, 0));
  for (size_t index = 1; index < edges.size(); ++index) cases_.push_back(index);
  finishSwitch(edges, in_.position());
}

/// Nothing may come between a guaranteed tail call and its return. So if `returned` is the result
/// of one, this drops the unpacking, and puts the call's own carriers in values_.
bool Translator::forwardTailCall(Operand returned) {
  const auto [call, last, result] = tailCall_;
  if (!call || builder_.latest() != last || returned.index != result.index ||
      !types_.areEqual(returned.type, result.type))
    return false;
  while (const Value unpacking = function_.pastResults(call)) function_.remove(unpacking);
  for (Value carrier = call; carrier; carrier = function_[carrier].next) values_.push_back(carrier);
  return true;
}

void Translator::returnValue(Operand operand) {
  values_.clear();
  if (!operand.type.is(LlType::Kind::Void) && !forwardTailCall(operand))
    addCarriers(operand, resultPosition_);
  builder_.returnValues(values_);
  closeBlock();
}

void Translator::unreachable() {
  builder_.unreachable();
  closeBlock();
}

/// Only once every block is known.
const Translator::LabelledBlock& Translator::blockNamed(LocalName name, const char* at) {
  const Slot& slot = slotOf(name);
  if (slot.state == Slot::State::Unseen) failUndefined(at);
  if (!slot.operand.type.is(LlType::Kind::Label)) failType(at, slot.operand.type, "a label");
  return labels_[slot.operand.index];
}

void Translator::endBlocks(const char* at) {
  if (isBlockOpen_ || labels_.empty()) in_.failAt(at, "this block has no terminator");
  requireAwaitedNames();
  for (const auto& [name, use] : labelUses_) {
    if (blockNamed(name, use).first == kEntryBlock) {
      in_.failAt(use, "nothing may branch to the entry block");
    }
  }
  for (const LabelledBlock& from : labels_) {
    for (Edge& edge : function_.edges(from.last)) {
      edge.target = slotOf(LocalName::withKey(edge.target.index)).home;
    }
    if (!from.invoking || from.invoking == from.last) continue;
    BlockId& pad = function_.edges(from.invoking)[kUnwindEdge].target;
    pad = slotOf(LocalName::withKey(pad.index)).home;
  }
  if (hasInvokes_ || !function_.handlers.empty()) checkUnwinding(at);
}

void Translator::bindLabel(SymbolId symbol, LocalName name, const char* at) {
  const BlockId block = blockNamed(name, at).first;
  if (block == kEntryBlock) in_.failAt(at, "the entry block has no address");
  function_.labels.push_back({symbol, block});
}

void Translator::finish(bool mayWalkStack) {
  requireAwaitedNames();
  requireDominance();
  function_.resolveAliases();
  // Text and bitcode list them differently.
  std::ranges::sort(function_.labels, {}, &Label::block);
  function_.isCold = attributes_.has(call::kCold);
  function_.forbidsTailCalls |= attributes_.has(attribute::kNoTailCalls);
  // Clang asks for the second everywhere on AArch64. Only a walk up the stack can tell if it is
  // ignored.
  function_.needsFramePointer =
      attributes_.has(attribute::kFramePointer) ||
      (attributes_.has(attribute::kFramePointerUnlessLeaf) && mayWalkStack);
  function_.forbidsRedZone = attributes_.has(attribute::kNoRedZone);
  function_.forbidsInlining = attributes_.has(attribute::promising(call::kNeverInline));
  function_.forbidsOptimizing = attributes_.has(attribute::kNoOptimizing);
  if (function_.hasPromises) takeHints();
  function_.forbidsJumpTables = attributes_.has(attribute::kNoJumpTables);
  function_.forbidsBuiltins |= attributes_.has(attribute::kNoBuiltins);
  function_.isStrictFloat |= attributes_.has(attribute::kStrictFloat);
  function_.isNaked = attributes_.has(attribute::kNaked);
  function_.needsStackProtector = !function_.isNaked && needsStackProtector();
  function_.realignsStack = !function_.isNaked && attributes_.has(attribute::kRealignsStack);
  function_.forbidsFloatRegisters = attributes_.has(attribute::kGeneralRegistersOnly);
  function_.marksBranchTargets = attributes_.has(attribute::kBranchTargets);
  function_.ownSigning = attributes_.signing();
  if (const std::string* limit = attributes_[Request::FrameLimit])
    function_.frameLimit = numberAfter("", *limit, UINT32_MAX);
}

void Translator::takeHints() {
  using namespace attribute;
  if (attributes_.has(kInlineHint)) function_.inlining = Function::Inlining::Hinted;
  if (attributes_.has(promising(call::kAlwaysInline)))
    function_.inlining = Function::Inlining::Always;
  function_.prefersSmallCode = attributes_.has(kSmallCode) || attributes_.has(call::kCold);
  function_.mayHaveStackProtector =
      attributes_.has(kProtectBuffers | kProtectStrongly | kProtectAlways);
  function_.protectsOnlyLocals = !attributes_.has(kProtectAlways);
}

bool Translator::needsStackProtector() const {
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
