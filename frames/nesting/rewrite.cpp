#include "tenon/frames/nesting/rewrite.h"

#include <map>

#include "tenon/frames/nesting/cache_in_loops.h"
#include "tenon/frames/nesting/describe_captures.h"
#include "tenon/frames/nesting/support.h"
#include "tenon/ir/edit.h"

namespace tenon::nesting {
namespace {

class FunctionRewriter {
 public:
  FunctionRewriter(Nest& nest, const Lifetimes& lifetimes, const Plan& plan, Support& support,
                   const VariableHomes& homes, ScopeId id)
      : nest_(nest),
        module_(nest.module),
        lifetimes_(lifetimes),
        plan_(plan),
        support_(support),
        homes_(homes),
        id_(id),
        scope_(nest.scopes[id]),
        own_(plan.scopes[id]),
        body_(scope_.body),
        builder_(body_) {}

  void run() {
    const size_t originals = body_.instructions.size();
    receiveInputs();
    openRecords();
    if (!body_.view.scopes.empty())
      describeCaptures({nest_, plan_, support_, id_, inputs_, frameRecord_, heapRecord_}, homes_,
                       builder_);
    if (!body_.handlers.empty()) keepDisplayForLandingPads();
    for (const BlockId block : body_.blocks.ids()) {
      for (const Value value : body_.instructionsOf(block)) {
        if (value.index < originals) rewrite(value);
      }
    }
    body_.resolveAliases();
    settleLocals();
    if (!lendsFrame_) return;
    for (Instruction& instruction : body_.instructions) {
      if (instruction.is(Opcode::Call)) instruction.detail &= ~call::kMayBeTail;
    }
  }

 private:
  /// By home and depth. A link never changes, so one load serves for as long as it is worth
  /// keeping.
  using FoundRecords = std::map<std::pair<Home, unsigned>, Value>;

  void moveTo(Value instruction) {
    if (body_[instruction].block != builder_.block()) nearby_.clear();
    builder_.insertBefore(position_ = instruction);
  }

  // On entry.

  void receiveInputs() {
    builder_.insertBefore(firstOrdinary(body_, kEntryBlock));
    if (!body_.view.scopes.empty()) builder_.setLocation(body_.sourceLocation);
    const size_t declared = body_.signature().parameters.size();
    const std::vector<Type> hidden = support_.hiddenParameters(id_);
    for (const Type type : hidden) {
      inputs_.push_back(builder_.parameter(declared + inputs_.size(), type));
    }
    body_.setSignature(extended(body_.signature(), hidden, parameters_));
    if (!support_.takesClosure(id_)) {
      body_.liftedParameters = std::ranges::count_if(
          own_.inputs, [](const Input& input) { return static_cast<bool>(input.variable); });
      return;
    }
    const Value closure = inputs_.front();
    inputs_.clear();
    for (const Input& input : own_.inputs) {
      inputs_.push_back(loadHidden(builder_, input.type, {closure, input.offset}));
    }
  }

  Value addLocal(const Extent& extent, std::string_view name) {
    const LocalId local =
        body_.locals.add({.bytes = extent.bytes,
                          .alignment = extent.alignment,
                          .isCaptured = true,
                          .references = static_cast<uint16_t>(extent.references)});
    body_.setName(local, name);
    lendsFrame_ = true;
    return body_.address(local);
  }

  std::string contentsOf(const Record& record) const {
    std::string names = record.link ? "static link" : "";
    for (const VariableId variable : record.variables) {
      const std::string_view name = body_.nameOf(nest_.variables[variable].local);
      if (!name.empty()) names.append(names.empty() ? "" : ", ").append(name);
    }
    return names;
  }

  void openRecords() {
    if (!own_.frameRecord.variables.empty()) {
      frameRecord_ = addLocal(own_.frameRecord.extent, contentsOf(own_.frameRecord));
    }
    if (!own_.heapRecord.variables.empty()) {
      heapRecord_ = support_.allocate(builder_, own_.heapRecord.extent);
    }
    for (const Home home : {Home::Frame, Home::Heap}) {
      const Record& record = own_.record(home);
      if (!record.link) continue;
      const Value outer = recordAt(home, innermostOf(record.needed));
      storeHidden(builder_, {recordAt(home, scope_.depth), *record.link}, outer);
    }
    if (!plan_.usesDisplay() || !frameRecord_) return;
    const Spot entry = support_.displayEntry(builder_, scope_.depth);
    displaced_ = loadHidden(builder_, module_.pointerType, entry);
    storeHidden(builder_, entry, frameRecord_);
  }

  // Finding things, at the builder's position.

  Value recordAt(Home home, unsigned depth) {
    if (depth == scope_.depth) return home == Home::Heap ? heapRecord_ : frameRecord_;
    if (plan_.usesDisplay()) {
      return loadOnce(nearby_, {home, depth},
                      [&] { return support_.displayEntry(builder_, depth); });
    }
    const BlockId block = builder_.block();
    if (plan_.strategy != NestingStrategy::Auto || block.index >= scope_.mayRepeat.size() ||
        !scope_.mayRepeat[block]) {
      return followLinks(home, depth, nearby_);
    }
    builder_.insertBefore(body_.blocks[kEntryBlock].last);
    const Value record = followLinks(home, depth, fromEntry_);
    builder_.insertBefore(position_);
    return record;
  }

  template <class FindSpot>
  Value loadOnce(FoundRecords& found, FoundRecords::key_type key, FindSpot findSpot) {
    Value& record = found[key];
    if (!record) record = loadHidden(builder_, addressTypeOf(module_, key.first), findSpot());
    return record;
  }

  Value followLinks(Home home, unsigned depth, FoundRecords& found) {
    Vector<std::pair<unsigned, int32_t>> links;
    Value record = inputs_[plan_.followLinks(
        nest_, id_, home, depth, [&](unsigned at, int32_t link) { links.emplace_back(at, link); })];
    for (const auto& step : links)
      record = loadOnce(found, {home, step.first}, [&] { return Spot{record, step.second}; });
    return record;
  }

  /// Lifted variables come first among the inputs, in order.
  Value liftedInput(VariableId variable) const {
    return inputs_[std::ranges::lower_bound(own_.inputs, variable, {}, &Input::variable) -
                   own_.inputs.begin()];
  }

  bool owns(VariableId variable) const { return nest_.variables[variable].owner == id_; }
  bool isInOwnFrame(VariableId variable) const {
    const Home home = plan_.homes[variable];
    return owns(variable) && home != Home::Heap && home != Home::Static;
  }

  Spot spotOf(VariableId variable) {
    const Home home = plan_.homes[variable];
    if (home == Home::Frame || home == Home::Heap) {
      return {recordAt(home, nest_.depthOf(variable)), plan_.offsets[variable]};
    }
    if (home == Home::Static) return {body_.address(support_.staticVariable(variable))};
    return {owns(variable) ? body_.address(nest_.variables[variable].local)
                           : liftedInput(variable)};
  }

  /// What to pass for an input of a function that this one mentions.
  Value valueOf(const Input& input) {
    if (!input.variable) return recordAt(input.home, input.depth);
    if (!owns(input.variable)) return liftedInput(input.variable);
    const Value address = spotOf(input.variable).base;
    return input.home == Home::ByAddress
               ? address
               : builder_.load(input.type, address, 0, alignedFor(input.type, module_));
  }

  // Instructions.

  void rewrite(Value value) {
    moveTo(value);
    if (body_[value].is(Opcode::Closure)) return body_.replace(value, makeClosure(value));
    if (isAccess(body_[value]) && !rewriteAccess(value)) return;
    rewriteAddresses(value);
    moveTo(value);
    if (body_[value].is(Opcode::Call)) {
      rewriteCall(value);
      nearby_.clear();
    }
    if (displaced_ && leavesFrame(value)) {
      storeHidden(builder_, support_.displayEntry(builder_, scope_.depth), displaced_);
    }
  }

  bool isTailCall(Value value) const {
    return body_[value].is(Opcode::Call) && (body_[value].detail & call::kMustBeTail) != 0;
  }
  bool leavesFrame(Value value) const {
    if (!body_[value].is(Opcode::Return)) return isTailCall(value);
    Value before = body_[value].previous;
    while (before && body_[before].is(Opcode::Result)) before = body_[before].previous;
    return !before || !isTailCall(before);
  }

  VariableId capturedAt(const Instruction& address) const {
    const VariableId variable = nest_.variableAt(id_, address);
    return variable && plan_.homes[variable] != Home::Uncaptured ? variable : VariableId();
  }

  /// Gives whether the instruction is still there.
  bool rewriteAccess(Value access) {
    const Instruction address = body_[body_[access].operands[0]];
    const VariableId variable = capturedAt(address);
    if (!variable) return true;
    const Home home = plan_.homes[variable];
    if (!owns(variable) && (home == Home::Constant || home == Home::ByValue)) {
      body_.replace(access, home == Home::ByValue ? liftedInput(variable) : constantOf(variable));
      return false;
    }
    const Spot spot = spotOf(variable);
    body_[access].operands[0] = spot.base;
    body_[access].immediate += address.immediate + spot.offset;
    Access details = body_[access].access();
    details.isNonLocal = !isInOwnFrame(variable);
    body_[access].detail = std::bit_cast<uint8_t>(details);
    return true;
  }

  Value constantOf(VariableId variable) {
    const Variable& source = nest_.variables[variable];
    const Instruction& constant = nest_.scopes[source.owner].body[source.stored];
    return constant.is(Opcode::Address) ? body_.address(constant.symbol(), constant.immediate)
                                        : body_.constant(constant.type, constant.bits());
  }

  /// For the addresses of captured variables that are used as values.
  void rewriteAddresses(Value user) {
    for (size_t i = isAccess(body_[user]) ? 1 : 0; i < body_.operands(user).size(); ++i) {
      const Instruction address = body_[body_.operands(user)[i]];
      const VariableId variable = capturedAt(address);
      if (!variable) continue;
      if (body_[user].is(Opcode::Phi)) {
        moveTo(body_.blocks[body_.phiBlocks(user)[i]].last);
      }
      const Spot spot = spotOf(variable);
      if (body_[user].is(Opcode::Phi)) nearby_.clear();
      const Value sum =
          builder_.binary(Opcode::Add, spot.base, int64_t{spot.offset} + address.immediate);
      body_.operands(user)[i] = sum;
    }
  }

  void rewriteCall(Value call) {
    // Under a collector, any call may come to allocate, and so to move what references point to.
    if (module_.collectsClosures) body_[call].detail &= ~call::kReadsOnly;
    if ((body_[call].detail & call::kReturnsTwice) != 0) keepDisplayAcross(call);
    Value callee = body_.resolve(body_.operands(call)[0]);
    const ScopeId target = nest_.scopeAt(body_[body_.operands(call)[0]]);
    std::vector<Value> hidden;
    if (callsValue(body_, call)) {
      hidden.push_back(callee);
      callee = loadHidden(builder_, module_.pointerType, {callee});
    } else if (target && !plan_.usesDisplay()) {
      for (const Input& input : plan_.scopes[target].inputs) hidden.push_back(valueOf(input));
    }
    if (hidden.empty()) return;

    const auto operands = body_.operands(call);
    std::vector<Value> arguments(operands.begin() + 1, operands.end());
    std::vector<Type> types;
    for (const Value value : hidden) {
      arguments.push_back(value);
      types.push_back(body_.typeOf(value));
    }
    Signature signature = extended(body_.signatureOf(call), types, parameters_);
    if (signature.convention == ConventionName::Closure) {
      signature.convention = ConventionName::Platform;
    }
    body_[call].immediate = static_cast<int32_t>(body_.addSignature(signature).index);
    body_.setCallOperands(call, callee, arguments);
  }

  /// Copies the display to a local, and gives that; or none, if there is no display.
  Value saveDisplay() {
    if (support_.displayBytes() == 0) return {};
    const Value copy = addLocal({support_.displayBytes(), module_.pointerType.bytes()}, "display");
    copyDisplay(copy, support_.displayEntry(builder_, 0).base);
    return copy;
  }
  void restoreDisplay(Value copy, Value before) {
    builder_.insertBefore(before);
    copyDisplay(support_.displayEntry(builder_, 0).base, copy);
  }
  void copyDisplay(Value to, Value from) {
    const Type word = module_.pointerType;
    builder_.fill(Opcode::MemCopy, to, from, builder_.constant(word, support_.displayBytes()),
                  aligned(word.bytes()));
  }

  /// A longjmp skips the returns that would have restored the display.
  void keepDisplayAcross(Value call) {
    if (const Value copy = saveDisplay()) restoreDisplay(copy, placeAfter(body_, call));
    builder_.insertBefore(call);
  }

  /// So does an exception.
  void keepDisplayForLandingPads() {
    const Value copy = saveDisplay();
    if (!copy) return;
    for (const BlockId block : body_.blocks.ids()) {
      if (landingPadOf(body_, block)) restoreDisplay(copy, firstOrdinary(body_, block));
    }
  }

  Value makeClosure(Value instruction) {
    const ScopeId target = nest_.scopeAt(body_[body_[instruction].operands[0]]);
    const ScopePlan& wanted = plan_.scopes[target];
    if (wanted.inputs.empty()) return asClosure(body_.address(support_.constantClosure(target)));
    const bool isOnHeap =
        plan_.strategy == NestingStrategy::Closure || lifetimes_.escapes(id_, instruction);
    // Its contents are the same each time round a loop, so one place in the frame serves.
    const Value closure = isOnHeap ? support_.allocate(builder_, wanted.closure)
                                   : addLocal(wanted.closure, "closure of " + nest_.nameOf(target));
    storeHidden(builder_, {closure}, body_.address(support_.entryOf(target)));
    for (const Input& input : wanted.inputs) {
      storeHidden(builder_, {closure, input.offset}, valueOf(input));
    }
    return isOnHeap ? closure : asClosure(closure);
  }

  Value asClosure(Value address) {
    return builder_.convert(Opcode::ToReference, address, module_.closureType());
  }

  void settleLocals() {
    for (const LocalId local : body_.locals.ids()) {
      const VariableId variable = nest_.variableOf(id_, local);
      const Home home = variable ? plan_.homes[variable] : Home::Uncaptured;
      if (home == Home::ByAddress) body_.locals[local].isCaptured = lendsFrame_ = true;
      if (home == Home::Frame || home == Home::Heap || home == Home::Static) {
        body_.locals[local] = {0, 1};
      }
    }
  }

  Nest& nest_;
  Module& module_;
  const Lifetimes& lifetimes_;
  const Plan& plan_;
  Support& support_;
  const VariableHomes& homes_;
  ScopeId id_;
  Scope& scope_;
  const ScopePlan& own_;
  Function& body_;
  Builder builder_;
  Value position_;  ///< The builder inserts before it.
  std::vector<Value> inputs_;
  FoundRecords nearby_;     ///< In this block, since the latest call.
  FoundRecords fromEntry_;  ///< For loops, under `auto`.
  Value frameRecord_;
  Value heapRecord_;
  Value displaced_;  ///< What the function's entry in the display held before.
  bool lendsFrame_ = false;
  std::vector<Parameter> parameters_;
};

}  // namespace

void rewriteModule(Nest& nest, const Lifetimes& lifetimes, const Plan& plan) {
  Module& module = nest.module;
  module.functions.clear();
  Support support(nest, plan);
  const VariableHomes homes = findVariableHomes(nest);
  for (const ScopeId id : nest.scopes.ids()) {
    if (plan.strategy == NestingStrategy::Auto && !module.keepsVariablesInMemory)
      cacheInLoops(nest, id, plan);
    FunctionRewriter(nest, lifetimes, plan, support, homes, id).run();
  }
  for (Scope& scope : nest.scopes) {
    const Location origin = scope.body.origin;
    module.define(std::move(scope.body), origin);
  }
}

}  // namespace tenon::nesting
