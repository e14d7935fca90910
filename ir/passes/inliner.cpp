#include "tenon/ir/passes/inliner.h"

#include <algorithm>
#include <map>

#include "tenon/ir/analysis/control_flow.h"
#include "tenon/ir/analysis/scan.h"
#include "tenon/ir/copier.h"
#include "tenon/ir/cost_model.h"
#include "tenon/ir/edit.h"

namespace tenon {
namespace {

using enum Opcode;

bool agree(const Signature& call, const Signature& own) {
  const auto travelsAlike = [](const auto& one, const auto& other) {
    return one.type == other.type && one.passing == other.passing && one.bytes == other.bytes &&
           one.passing != Passing::Struct;
  };
  return !call.isVariadic() && std::ranges::equal(call.parameters, own.parameters, travelsAlike) &&
         std::ranges::equal(call.results, own.results, travelsAlike);
}

/// Whether the exception of every Resume comes straight from landing pads, by way of phis.
bool resumesWhatLands(const Function& function) {
  static constexpr OpcodeSet kResume{Resume};
  Vector<Value> pending = instructionsWith(function, kResume);
  IdVector<Value, Flag> isSeen(pending.empty() ? 0 : function.instructions.size());
  for (size_t next = 0; next < pending.size(); ++next) {
    const Instruction& user = function[pending[next]];
    if (user.is(LandingPad) || user.has(trait::kUnplaced)) continue;
    if (!user.is(Resume) && !user.is(Phi)) return false;
    for (const Value operand : function.operands(pending[next]))
      pending.pushIf(!std::exchange(isSeen[operand], true), operand);
  }
  return true;
}

bool catchesAll(const Function& function, const Handler& handler) {
  return std::ranges::any_of(handler.clauses, [&](const Clause& clause) {
    return clause.isFilter ? clause.types.empty() : !function.caughtTypes[clause.types[0] - 1];
  });
}

/// Whether each landing pad still gets only what it expects, once `callee` is copied to a call that
/// unwinds to `pad`. The copy's pads then also take what that one does, and that one whatever they
/// resume. Only in LLVM IR does every pad pass on an exception that it did not ask for.
bool canJoinPads(const Function& caller, BlockId pad, const Function& callee) {
  const auto isSelective = [](const Function& function, const Handler& handler) {
    return !handler.cleansUp && !catchesAll(function, handler);
  };
  const Handler& outer = caller.handlers[caller[landingPadOf(caller, pad)].immediate];
  return std::ranges::none_of(callee.handlers, [&](const Handler& inner) {
    return isSelective(callee, inner) || (!caller.hasPromises && isSelective(caller, outer));
  });
}

/// A landing pad of the caller, cut in two so that the copies' Resumes can join it:
///
///   pad:   phis; e' = landingpad; jump body
///   body:  e = phi pad: e', resuming: its exception; ...
struct OpenedPad {
  BlockId body;
  Value landing;
  struct Join {
    Value phi;
    Value inPad;
    Vector<Value> inputs;
  };
  std::vector<Join> joins;
  Vector<BlockId> sources;
};

/// A call whose copy lies in blocks of its own.
struct Detour {
  Value call;
  BlockId entry;
  BlockId exit;
};

class Inliner {
 public:
  explicit Inliner(Function& function) : function_(function), builder_(function) {}

  void inlineAt(Value call, const InlineBody& body) {
    const Function& callee = body.function;
    call_ = call;
    body_ = &body;
    const BlockId home = function_[call].block;
    pad_ = function_.isInvoked(call) ? function_.edges(home)[kUnwindEdge].target : BlockId();
    const bool isStraight = body.order.size() == 1 &&
                            callee[callee.blocks[kEntryBlock].last].is(Return) &&
                            !(pad_ && body.makesCalls);
    takeProperties(callee);

    builder_.insertBefore(call);
    const BlockId entry = isStraight ? home : builder_.addBlock();
    if (!isStraight) builder_.appendTo(entry);
    copier_.emplace(callee, builder_).inlineScopesAt(function_.locationOf(call));
    scoped_.clear();
    const Value stackTop =
        body.allocates ? builder_.emit({StackSave, 0, function_.pointerType()}) : Value();
    openScopes();
    returns_.clear();
    BlockId exit;
    if (isStraight) {
      copyInstructions(kEntryBlock);
    } else {
      exit = copyBlocks(entry);
    }
    copier_->finishBindings();
    builder_.setLocation(function_.locationOf(call));
    for (Value result = call; result == call || function_[result].is(Result);
         result = function_[result].next) {
      if (!function_.typeOf(result).isVoid())
        results_.emplace_back(result, resultNumber(result == call ? 0 : function_[result].immediate,
                                                   function_.typeOf(result)));
    }
    if (stackTop) builder_.emit({StackRestore, 0, kVoid, {stackTop}});
    for (const Value local : scoped_)
      builder_.emit({LifetimeMarker, kEndsLifetime, kVoid, {local}});
    finishCall(isStraight ? Detour() : Detour{call, entry, exit});
  }

  /// Links the copies in.
  void finish() {
    for (const auto& [block, pad] : pads_) {
      for (const OpenedPad::Join& join : pad.joins)
        function_.setPhiInputs(join.phi, join.inputs, pad.sources);
    }
    retargetPhis(function_, newUnwindings_);
    // Backwards, so that splitting a block many times moves each instruction once.
    for (auto detour = detours_.rbegin(); detour != detours_.rend(); ++detour) {
      const BlockId home = function_[detour->call].block;
      const BlockId rest = splitBlockBefore(function_, detour->call);
      function_.remove(detour->call);
      Location location = function_.locationOf(detour->call);
      location.isDisplaced = true;  // One of these jumps comes after the call.
      builder_.setLocation(location);
      for (const auto& [from, to] :
           {std::pair(home, detour->entry), std::pair(detour->exit, rest)}) {
        builder_.appendTo(from);
        builder_.jump(to);
      }
    }
    function_.resolveAliases();
  }

 private:
  void takeProperties(const Function& callee) {
    if (!function_.personality) function_.personality = callee.personality;
    if (callee.needsStackProtector && function_.mayHaveStackProtector) {
      function_.protectsOnlyLocals |= !function_.needsStackProtector;
      function_.needsStackProtector = true;
    }
    function_.forbidsJumpTables |= callee.forbidsJumpTables;
    function_.forbidsBuiltins |= callee.forbidsBuiltins;
    function_.forbidsTailCalls |= callee.forbidsTailCalls;
    function_.isStrictFloat |= callee.isStrictFloat;
    if (function_.assemblerDirectives.empty())
      function_.assemblerDirectives = callee.assemblerDirectives;
    for (const Warning& warning : callee.warnings) {
      if (warning.callee) function_.warnings.push_back(warning);
    }
  }

  /// Binds the parameters, and gives markers to the locals that have none, so that they can share
  /// their room.
  void openScopes() {
    const Function& callee = body_->function;
    const auto open = [&](Value address) {
      scoped_.push_back(address);
      builder_.emit({LifetimeMarker, 0, kVoid, {address}});
    };
    for (const Value value : callee.instructionsOf(kEntryBlock)) {
      if (!callee[value].is(Opcode::Parameter)) break;
      const tenon::Parameter parameter = callee.signature().parameters[callee[value].immediate];
      Value argument = function_.resolve(function_.operands(call_)[1 + callee[value].immediate]);
      if (parameter.passing == Passing::Copy) {
        const uint32_t alignment =
            std::max<uint32_t>(parameter.alignment, function_.pointerType().bytes());
        const Value copy = builder_.local(parameter.bytes, alignment);
        open(copy);
        builder_.fill(MemCopy, copy, std::exchange(argument, copy),
                      function_.constant(function_.pointerType(), parameter.bytes), {});
      } else if (function_[argument].is(Undefined)) {
        argument = function_.constant(parameter.type, 0);  // All uses of a parameter see one value.
      }
      copier_->set(value, argument);
    }
    for (const Value address : body_->unscopedLocals) open((*copier_)[address]);
  }

  /// Leaves the builder in the block that the returns lead to, which it gives.
  BlockId copyBlocks(BlockId entry) {
    const Function& callee = body_->function;
    starts_.assign(callee.blocks.size(), {});
    ends_.assign(callee.blocks.size(), {});
    takenEdges_.assign(callee.blocks.size(), {});
    ranks_.assign(callee.blocks.size(), 0);
    for (uint32_t rank = 0; const BlockId block : body_->order) ranks_[block] = ++rank;
    phis_.clear();
    resumes_.clear();
    starts_[kEntryBlock] = entry;
    const BlockId exit = builder_.addBlock();
    for (const BlockId block : body_->order) {
      if (!starts_[block]) continue;
      if (block != kEntryBlock) builder_.appendTo(starts_[block]);
      copyInstructions(block);
      ends_[block] = builder_.block();
      copyTerminator(block, exit);
    }
    for (const auto& [original, copy] : phis_) feedPhi(original, copy);
    for (const auto& [block, exception] : resumes_) joinPad(block, exception);
    builder_.appendTo(exit);
    return exit;
  }

  /// Whether the copy has that edge, as far as it is made.
  bool isCopied(BlockId from, BlockId to) const {
    return ends_[from] && (!takenEdges_[from] || takenEdges_[from] == to);
  }

  Value copyPhi(Value phi) {
    const Function& callee = body_->function;
    const BlockId block = callee[phi].block;
    Value only;
    bool isSettled = true;
    for (size_t i = 0; isSettled && i < callee.operands(phi).size(); ++i) {
      const BlockId from = callee.phiBlocks(phi)[i];
      isSettled = ranks_[from] < ranks_[block] &&
                  !(isCopied(from, block) && std::exchange(only, callee.operands(phi)[i]));
    }
    if (isSettled && !callee[only].is(Undefined)) return (*copier_)[only];
    return phis_.emplace_back(phi, builder_.phi(callee.typeOf(phi))).second;
  }

  void feedPhi(Value original, Value copy) {
    const Function& callee = body_->function;
    Vector<Value> inputs;
    Vector<BlockId> sources;
    for (size_t i = 0; i < callee.operands(original).size(); ++i) {
      const BlockId from = callee.phiBlocks(original)[i];
      if (!isCopied(from, callee[original].block)) continue;
      inputs.push_back((*copier_)[callee.operands(original)[i]]);
      sources.push_back(ends_[from]);
    }
    function_.setPhiInputs(copy, inputs, sources);
  }

  /// All but the terminator.
  void copyInstructions(BlockId block) {
    const Function& callee = body_->function;
    bool mustUnwind = false;
    for (const Value value : callee.instructionsOf(block)) {
      const Instruction& original = callee[value];
      if (!original.is(Result) && std::exchange(mustUnwind, false)) {
        newUnwindings_.push_back({pad_, function_[call_].block, builder_.block()});
        builder_.unwindTo(pad_);
      }
      copier_->approach(value);
      if (original.is(Return)) returns_.emplace_back(value, builder_.block());
      if (original.is(Opcode::Parameter) || original.has(trait::kTerminator)) continue;
      if (original.is(Phi)) {
        copier_->set(value, copyPhi(value));
        continue;
      }
      const Value copy = copier_->copyFolded(value);
      if (original.is(LandingPad) && pad_) inheritClauses(copy);
      if (!original.is(Call)) continue;
      // What left the callee's frame alone may yet touch the caller's.
      if ((function_[call_].detail & call::kMayBeTail) == 0 || !scoped_.empty() || pad_)
        function_[copy].detail &= ~call::kMayBeTail;
      mustUnwind =
          pad_ && (original.promises() & call::kNeverUnwinds) == 0 && !callee.isInvoked(value);
    }
  }

  void copyTerminator(BlockId block, BlockId exit) {
    const Function& callee = body_->function;
    const Value last = callee.blocks[block].last;
    const auto reach = [&](BlockId target) {
      if (!starts_[target]) starts_[target] = builder_.addBlock();
      return starts_[target];
    };
    if (callee[last].is(Return)) return builder_.jump(exit);
    if (callee[last].is(Resume) && pad_) {
      resumes_.emplace_back(builder_.block(), (*copier_)[callee[last].operands[0]]);
      return builder_.jump(openPad().body);
    }
    if (choosesByNumber(callee[last]) && body_->isReducible) {
      if (const Value chosen = (*copier_)[callee[last].operands[0]];
          function_[chosen].is(Constant)) {
        takenEdges_[block] =
            callee.edges(block)[edgeTakenFor(callee, block, function_[chosen].bits())].target;
        return builder_.jump(reach(takenEdges_[block]));
      }
    }
    copier_->copy(last);
    edges_.clear();
    for (const Edge& edge : callee.edges(block))
      edges_.push_back({reach(edge.target), edge.weight});
    function_.setEdges(builder_.block(), edges_);
  }

  Value resultNumber(size_t index, Type type) {
    Vector<Value> values;
    Vector<BlockId> sources;
    for (const auto& [exit, block] : returns_) {
      values.push_back((*copier_)[body_->function.operands(exit)[index]]);
      sources.push_back(block);
    }
    if (values.size() <= 1) return values.empty() ? function_.undefined(type) : values[0];
    const Value phi = builder_.phi(type);
    function_.setPhiInputs(phi, values, sources);
    return phi;
  }

  void finishCall(Detour detour) {
    const BlockId home = function_[call_].block;
    if (detour.call) {
      // It holds the call's place until the block is split.
      builder_.insertBefore(call_);
      detour.call = builder_.insert(function_.create({Trap}));
      detours_.push_back(detour);
    }
    if (pad_) {
      turnIntoJump(function_, home, kReturnEdge);
      newUnwindings_.push_back({pad_, home, {}});
    }
    if (function_.typeOf(call_).isVoid()) function_.remove(call_);
    for (const auto& [result, value] : std::exchange(results_, {}))
      function_.replace(result, value);
  }

  // Exceptions.

  void inheritClauses(Value landing) {
    const Handler outer = function_.handlers[function_[landingPadOf(function_, pad_)].immediate];
    Handler& inner = function_.handlers[function_[landing].immediate];
    if (catchesAll(function_, inner)) return;
    inner.clauses.insert(inner.clauses.end(), outer.clauses.begin(), outer.clauses.end());
    inner.cleansUp |= outer.cleansUp;
  }

  /// The old instructions become the phis, so that their users need not change.
  OpenedPad& openPad() {
    const auto [entry, isNew] = pads_.try_emplace(pad_);
    OpenedPad& pad = entry->second;
    if (!isNew) return pad;
    const BlockId body = pad.body = splitBlockBefore(function_, firstOrdinary(function_, pad_));
    pad.sources.push_back(pad_);
    const Value rest = function_.blocks[body].first;
    for (const Value value : function_.instructionsOf(pad_)) {
      const Value inPad = function_.create(Instruction(function_[value]));
      function_.insert(inPad, pad_, value);
      if (function_[inPad].is(LandingPad)) pad.landing = inPad;
      if (function_[inPad].is(Result)) function_[inPad].operands[0] = pad.landing;
      function_.remove(value);
      function_[value] = {Phi, 0, function_.typeOf(value)};
      function_[value].setSlice({});
      function_.insert(value, body, rest);
      pad.joins.push_back({value, inPad, {inPad}});
    }
    Builder builder(function_);
    builder.appendTo(pad_);
    builder.jump(body);
    return pad;
  }

  /// The selector that came with `exception`.
  Value selectorOf(Value exception, std::map<Value, Value>& known) {
    if (!function_[exception].block) return function_.constant(kI32, 0);
    if (const auto found = known.find(exception); found != known.end()) return found->second;
    const BlockId block = function_[exception].block;
    if (function_[exception].is(LandingPad)) {
      const Value next = function_[exception].next;
      if (function_[next].is(Result)) return next;
      const Value selector = function_.create({Result, 0, kI32, {exception}, 1});
      function_.insert(selector, block, next);
      return selector;
    }
    const Value phi = known[exception] = function_.placeholder(kI32);
    function_.insert(phi, block, exception);
    Vector<Value> inputs(function_.operands(exception).begin(),
                         function_.operands(exception).end());
    const Vector<BlockId> sources(function_.phiBlocks(exception).begin(),
                                  function_.phiBlocks(exception).end());
    for (Value& input : inputs) input = selectorOf(input, known);
    function_.setPhiInputs(phi, inputs, sources);
    return phi;
  }

  void joinPad(BlockId from, Value exception) {
    OpenedPad& pad = openPad();
    pad.sources.push_back(from);
    for (OpenedPad::Join& join : pad.joins) {
      std::map<Value, Value> known;
      const Opcode kind = function_[join.inPad].opcode;
      join.inputs.push_back(kind == LandingPad ? exception
                            : kind == Result
                                ? selectorOf(exception, known)
                                : phiInput(function_, join.inPad, function_[call_].block));
    }
  }

  Function& function_;
  Builder builder_;
  std::map<BlockId, OpenedPad> pads_;
  Vector<PhiRetarget> newUnwindings_;
  Vector<Detour> detours_;

  // Of the current call.
  Value call_;
  BlockId pad_;
  const InlineBody* body_ = nullptr;
  std::optional<Copier> copier_;
  Vector<Value> scoped_;
  Vector<std::pair<Value, BlockId>> returns_;
  Vector<std::pair<BlockId, Value>> resumes_;
  Vector<std::pair<Value, Value>> phis_;
  Vector<std::pair<Value, Value>> results_;
  Vector<Edge> edges_;
  // By the callee's blocks.
  IdVector<BlockId, BlockId> starts_;
  IdVector<BlockId, BlockId> ends_;
  IdVector<BlockId, BlockId> takenEdges_;  ///< None unless folding has left only one.
  IdVector<BlockId, uint32_t> ranks_;
};

}  // namespace

uint32_t inlineSizeOf(const Function& function, Value value) {
  static constexpr OpcodeSet kFree{
      Opcode::Parameter, Phi,      Jump,    Return, Unreachable, Invoke, Result, LandingPad,
      LifetimeMarker,    Truncate, Bitcast, Branch, Query};
  const Instruction& instruction = function[value];
  if (instruction.is(Call)) return cost::kSizeOfACall + instruction.slice().count;
  if (instruction.is(Switch)) return 2 + instruction.slice().count;
  return kFree.contains(instruction.opcode) ? 0 : 1;
}

InlineBody::InlineBody(Function body) : function(std::move(body)) {
  static constexpr OpcodeSet kOfFrames{StackAllocate, StackSave,        StackRestore, FrameAddress,
                                       ReturnAddress, CallFrameAddress, SaveRegisters};
  function.resolveAliases();
  const Dominance flow(function);
  order.assign(flow.graph.order().begin(), flow.graph.order().end());
  IdVector<LocalId, Flag> isUsed(function.locals.size()), isMarked(function.locals.size());
  for (const BlockId block : order) {
    for (const BlockId next : flow.graph.successors(block))
      isReducible &=
          flow.graph.rank(next) > flow.graph.rank(block) || flow.dominators.dominates(next, block);
    for (const Value value : function.instructionsOf(block)) {
      const Instruction& instruction = function[value];
      size += inlineSizeOf(function, value);
      makesCalls |= instruction.is(Call) | instruction.is(Assembly);
      needsOwnFrame |= kOfFrames.contains(instruction.opcode);
      allocates |= instruction.is(StackAllocate);
      if (function.locals.empty()) continue;
      for (const Value operand : function.operands(value)) {
        if (function[operand].is(LocalAddress))
          (instruction.is(LifetimeMarker) ? isMarked : isUsed)[function[operand].local()] = true;
      }
    }
  }
  for (const LocalId local : isUsed.ids()) {
    if (!isUsed[local]) continue;
    frameBytes += function.locals[local].bytes;
    if (!isMarked[local]) unscopedLocals.push_back(function.address(local));
  }
}

bool canBeInlined(const Function& callee) {
  constexpr uint8_t kNeedsItsCaller = call::kMustBeTail | call::kReturnsTwice | call::kCollects;
  const auto staysHome = [&](const Instruction& each) {
    // Its selectors would mean other types in another function.
    const bool isSelector = each.is(Result) && callee[each.operands[0]].is(LandingPad);
    return each.block && (isSelector || (each.is(Call) && (each.detail & kNeedsItsCaller) != 0));
  };
  return !callee.forbidsInlining && !callee.isNaked && !callee.realignsStack &&
         callee.labels.empty() && !callee.signature().isVariadic() &&
         std::ranges::none_of(callee.instructions, staysHome) &&
         std::ranges::none_of(callee.locals, &Local::references) && resumesWhatLands(callee);
}

bool canInlineAt(const Function& caller, Value call, const InlineBody& body) {
  constexpr uint8_t kNeedsItsCall = call::kMustBeTail | call::kReturnsTwice | call::kCollects;
  const Function& callee = body.function;
  if ((caller[call].detail & kNeedsItsCall) != 0 ||
      (caller[call].promises() & call::kNeverInline) != 0 ||
      (callee.features & ~caller.features) != 0 ||
      !agree(caller.signatureOf(call), callee.signature()) ||
      (caller.personality && callee.personality && caller.personality != callee.personality) ||
      caller.isNaked)
    return false;
  if (caller.isInvoked(call)) {
    const BlockId home = caller[call].block, pad = caller.edges(home)[kUnwindEdge].target;
    if (body.allocates || pad == home || !canJoinPads(caller, pad, callee)) return false;
  }
  return (caller[call].promises() & call::kAlwaysInline) != 0 ||
         (!body.needsOwnFrame && caller.forbidsFloatRegisters == callee.forbidsFloatRegisters &&
          caller.isStrictFloat == callee.isStrictFloat &&
          (caller.hasPromises <= callee.hasPromises) &&
          (!callee.needsStackProtector || caller.mayHaveStackProtector));
}

bool inlineCalls(Function& function, const std::function<const InlineBody*(Value call)>& choose) {
  Vector<Value> calls;
  const FlowGraph graph(function);
  for (const BlockId block : graph.order()) {
    for (const Value value : function.instructionsOf(block))
      calls.pushIf(function[value].is(Call), value);
  }
  std::optional<Inliner> inliner;
  for (const Value call : calls) {
    if (const InlineBody* body = choose(call))
      (inliner ? *inliner : inliner.emplace(function)).inlineAt(call, *body);
  }
  if (inliner) inliner->finish();
  return inliner.has_value();
}

}  // namespace tenon
