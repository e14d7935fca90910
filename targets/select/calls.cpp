// Selects entries, calls and returns from their placements. A piece in a register becomes a fixed
// operand, which the allocator fills from wherever the value is; a piece on the stack is a store or
// a load.
#include <algorithm>

#include "tenon/targets/select/selector.h"

namespace tenon {
namespace {

using Place = Piece::Place;

bool isInRegister(const Piece& piece) {
  return piece.place == Place::Register || piece.place == Place::UpperHalf;
}

/// Whether a callee's result is good as it stands for our own caller.
bool satisfies(const Piece& given, const Piece& promised) {
  return given.place == promised.place && given.reg == promised.reg &&
         given.type == promised.type &&
         (promised.extension == Extension::None || given.extension == promised.extension);
}

RegisterSet registersOf(std::span<const Piece> pieces) {
  RegisterSet set;
  for (const Piece& piece : pieces) {
    if (isInRegister(piece)) set.add(piece.reg);
  }
  return set;
}

/// What `caller` can rely on a function of `callee` to keep, as much of it as `caller` promises.
RegisterSet keptFor(const Convention& caller, const Convention& callee) {
  return callee.preservedFloatBytes >= caller.preservedFloatBytes ? callee.preserved
                                                                  : callee.preserved.general();
}

RegisterSet clobbersOf(const Callee& callee, const Convention& caller, const RegisterFile& file) {
  return file.allocatable - (keptFor(caller, callee.convention) -
                             (callee.isExact ? file.veneerScratch() : file.linkerScratch));
}

/// Whether a call of `callee` needs no register for its target.
bool isDirect(const Instruction& callee) {
  return callee.is(Opcode::Address) && callee.immediate == 0;
}

}  // namespace

VirtualId Selector::joinFloatHalves(VirtualId /*low*/, VirtualId /*high*/) {
  throw function_.internalError("this target's float registers have no halves");
}

void Selector::extractUpperHalf(VirtualId /*to*/, VirtualId from) { joinFloatHalves({}, from); }

void Selector::pushFloatStack(Value /*value*/) {
  throw function_.internalError("this target has no x87 stack");
}

void Selector::popFloatStack(VirtualId /*to*/) { pushFloatStack({}); }

void Selector::emitArgumentAccess(MachineOpcode opcode, VirtualId value, unsigned bytes,
                                  SlotId area, uint32_t offset) {
  const Memory memory{.symbolic = area, .offset = static_cast<int32_t>(offset)};
  emit(opcode, std::bit_ceil(std::max(bytes, 4U)), {value}, memory).cause = Cause::StackArgument;
}

/// Stores the pieces that travel in `area`, and collects the others in pendingOperands_.
void Selector::passPieces(std::span<const Piece> pieces, std::span<const Value> values,
                          SlotId area) {
  pendingOperands_.clear();
  for (size_t i = 0; i < pieces.size(); ++i) {
    const Piece& piece = pieces[i];
    if (piece.place == Place::Register && !at(values[i]).is(Opcode::Undefined)) {
      pendingOperands_.emplace_back(useExtended(values[i], piece.extension, extendedBits()),
                                    piece.reg, Role::FixedUse);
    } else if (piece.place == Place::Stack) {
      const bool fillsWord = keepsWordsSigned_ && piece.type.isInteger();
      emitArgumentAccess(
          generic::kStoreSlot, useExtended(values[i], piece.extension, extendedBits()),
          fillsWord ? convention_.wordBytes : piece.type.bytes(), area, piece.stackOffset);
    } else if (piece.place == Place::StackBlock && area == kIncomingSlot) {
      // A tail call. The block waits in the outgoing area, in case it came from the incoming one.
      for (uint32_t done = 0; done < piece.bytes; done += convention_.wordBytes) {
        const VirtualId word = temporary();
        const uint32_t offset = piece.stackOffset + done;
        emitArgumentAccess(generic::kLoadSlot, word, convention_.wordBytes, kOutgoingSlot, offset);
        emitArgumentAccess(generic::kStoreSlot, word, convention_.wordBytes, area, offset);
      }
    }
  }
  for (size_t i = pieces.size(); i-- > 0;) {
    if (pieces[i].place == Place::FloatStack) pushFloatStack(values[i]);
    if (pieces[i].place != Place::UpperHalf) continue;
    auto low = std::find_if(pendingOperands_.begin(), pendingOperands_.end(),
                            [&](const Operand& operand) { return operand.reg == pieces[i].reg; });
    Operand& whole =
        low != pendingOperands_.end()
            ? *low
            : pendingOperands_.emplace_back(VirtualId(), pieces[i].reg, Role::FixedUse);
    whole.value = joinFloatHalves(whole.value, use(values[i]));
  }
}

void Selector::addPendingOperands() {
  appendTo(machine_.operandPool, pendingOperands_);
  machine_.instructions.back().operandCount += pendingOperands_.size();
}

bool Selector::needsCleaning(const Piece& piece) const {
  // No ABI promises all the upper bits of an i1.
  return piece.type == kI1 ||
         (keepsWordsSigned_ && piece.type == kI32 && piece.extension != Extension::Sign &&
          piece.place == Place::Register);
}

/// Adds a FixedDef to the instruction just emitted for each piece that is wanted. `values` has
/// none for the others.
void Selector::receiveInRegisters(std::span<const Piece> pieces, std::span<const Value> values) {
  RegisterSet halved;
  for (size_t i = 0; i < pieces.size(); ++i) {
    if (values[i] && pieces[i].place == Place::UpperHalf) halved.add(pieces[i].reg);
  }
  std::array<VirtualId, kRegistersPerClass> wholes;
  for (const Register reg : halved) addFixedDef(wholes[reg.number()] = temporary(kF64), reg);

  receivedRegisters_.assign(pieces.size(), VirtualId());
  for (size_t i = 0; i < pieces.size(); ++i) {
    if (!values[i] || !isInRegister(pieces[i])) continue;
    if (halved.contains(pieces[i].reg)) {
      receivedRegisters_[i] = wholes[pieces[i].reg.number()];
    } else {
      receivedRegisters_[i] = needsCleaning(pieces[i]) ? temporary() : def(values[i]);
      addFixedDef(receivedRegisters_[i], pieces[i].reg);
    }
  }
}

/// Emits whatever it takes to get each wanted piece into its value's own register.
void Selector::finishReceiving(std::span<const Piece> pieces, std::span<const Value> values) {
  for (size_t i = 0; i < pieces.size(); ++i) {
    const Piece& piece = pieces[i];
    const VirtualId to = values[i] ? def(values[i]) : VirtualId();
    if (piece.place == Place::FloatStack) popFloatStack(to);
    if (!to || piece.place == Place::FloatStack) continue;

    VirtualId arrived = receivedRegisters_[i];
    if (piece.place == Place::Stack) {
      arrived = needsCleaning(piece) ? temporary() : to;
      emitArgumentAccess(generic::kLoadSlot, arrived, piece.type.bytes(), kIncomingSlot,
                         piece.stackOffset);
    } else if (piece.place == Place::StackBlock) {
      arrived = addressOf(kIncomingSlot, static_cast<int32_t>(piece.stackOffset));
    }

    if (piece.place == Place::UpperHalf) {
      extractUpperHalf(to, arrived);
    } else if (needsCleaning(piece)) {
      emitExtension(to, arrived, piece.type.bits(), extendedBits(),
                    piece.type == kI1 ? Extension::Zero : Extension::Sign);
    } else if (arrived != to) {
      emit(generic::kTie, 0, {to, arrived});
    }
  }
}

/// A stack argument never changes, so it is loaded where it is wanted and never needs a slot of its
/// own. Only a guaranteed tail call would overwrite it.
void Selector::leaveArgumentsOnStack() {
  for (const Instruction& instruction : function_.instructions) {
    if (instruction.is(Opcode::Call) && (instruction.detail & call::kMustBeTail) != 0) return;
  }
  for (const Value value : function_.instructionsOf(kEntryBlock)) {
    if (!at(value).is(Opcode::Parameter)) break;
    const Piece& piece = placement_.arguments[at(value).immediate];
    // Whatever is copied from here to a slot must fill that slot as a register would.
    const bool isSignedWord = keepsWordsSigned_ && piece.type == kI32;
    if (piece.place != Place::Stack || (isSignedWord && piece.extension != Extension::Sign))
      continue;
    Virtual& argument = machine_.virtuals[registers_[value] = constant(piece.type, 0)];
    argument.bytes =
        isSignedWord ? convention_.wordBytes : std::bit_ceil(std::max(piece.type.bytes(), 4U));
    argument.isLoaded = true;
    argument.symbolic = kIncomingSlot;
    argument.bits = piece.stackOffset;
    markCovered(value);
  }
}

void Selector::selectEntry() {
  receivedValues_.assign(placement_.arguments.size(), Value());
  for (const Value value : function_.instructionsOf(kEntryBlock)) {
    if (!at(value).is(Opcode::Parameter)) break;
    if (isDemanded(value) && !isCovered_[value]) receivedValues_[at(value).immediate] = value;
  }
  machine_.resultRegisters = registersOf(placement_.results);
  emit(generic::kEntry, 0);
  receiveInRegisters(placement_.arguments, receivedValues_);
  if (returnAddress_) addFixedDef(returnAddress_, machine_.registerFile->linkRegister);

  if (floatCount_) addFixedDef(floatCount_, convention_.floatCount);
  if (hasVaStart_ || unnamedArguments_) {
    for (const RegisterClass kind : {RegisterClass::General, RegisterClass::Float}) {
      size_t next = placement_.registersTaken[kind];
      for (const VirtualId argument : unnamedArguments()[kind]) {
        addFixedDef(argument, convention_.arguments[kind][next++]);
      }
    }
  }
  if (hasVaStart_) saveVariadicRegisters(unnamedArguments());
  finishReceiving(placement_.arguments, receivedValues_);
}

const PerClass<std::vector<VirtualId>>& Selector::unnamedArguments() {
  if (unnamedArguments_) return *unnamedArguments_;
  auto& unnamed = unnamedArguments_.emplace();
  for (const RegisterClass kind : {RegisterClass::General, RegisterClass::Float}) {
    if (kind == RegisterClass::Float &&
        (convention_.softFloats != SoftFloats::None || function_.forbidsFloatRegisters))
      continue;
    for (size_t i = placement_.registersTaken[kind]; i < convention_.arguments[kind].size(); ++i) {
      unnamed[kind].push_back(kind == RegisterClass::Float ? temporary(kF128) : temporary());
    }
  }
  return unnamed;
}

/// For a thunk. Those on the stack stay where they are.
void Selector::forwardUnnamedArguments() {
  for (const RegisterClass kind : {RegisterClass::General, RegisterClass::Float}) {
    size_t next = placement_.registersTaken[kind];
    for (const VirtualId argument : unnamedArguments()[kind]) {
      pendingOperands_.emplace_back(argument, convention_.arguments[kind][next++], Role::FixedUse);
    }
  }
  if (!convention_.floatCount) return;
  if (!floatCount_) floatCount_ = temporary();
  pendingOperands_.emplace_back(floatCount_, convention_.floatCount, Role::FixedUse);
}

int32_t Selector::unnamedRegisterBytes() const {
  const size_t count = convention_.arguments.general.size() - placement_.registersTaken.general;
  return static_cast<int32_t>(count * convention_.wordBytes);
}

void Selector::saveVariadicRegisters(const PerClass<std::vector<VirtualId>>& unnamed) {
  machine_.argumentSaveBytes = unnamedRegisterBytes();
  Memory place{.symbolic = kIncomingSlot, .offset = -unnamedRegisterBytes()};
  for (const VirtualId argument : unnamed.general) {
    emit(generic::kStoreSlot, convention_.wordBytes, {argument}, place);
    place.offset += static_cast<int32_t>(convention_.wordBytes);
  }
}

VirtualId Selector::firstUnnamedArgument() {
  return addressOf(kIncomingSlot,
                   static_cast<int32_t>(placement_.stackBytes) - unnamedRegisterBytes());
}

void Selector::selectReturnAddress(Value value) {
  const unsigned bytes = convention_.wordBytes;
  if (machine_.registerFile->linkRegister) {
    if (!returnAddress_) returnAddress_ = temporary();
    stripSignature(def(value), returnAddress_);
  } else {
    const Memory memory{.symbolic = kIncomingSlot, .offset = -static_cast<int32_t>(bytes)};
    emit(generic::kLoadSlot, bytes, {def(value)}, memory).cause = Cause::ReturnAddress;
  }
}

void Selector::markAsCall() {
  noteCall({*input_.target.physical->convention(ConventionName::Platform)}, false);
}

void Selector::callTlsGetAddress(VirtualId address, VirtualId entry) {
  const Convention& platform = *input_.target.physical->convention(ConventionName::Platform);
  emitCall({.callee = function_.module->runtimeSymbol("__tls_get_addr")});
  markAsCall();
  addFixedUse(entry, platform.arguments.general[0]);
  addFixedDef(address, platform.results.general[0]);
}

RegisterSet Selector::promisedToCallers() const {
  return convention_.preserved - input_.negotiation.negotiable - registersOf(placement_.results);
}

CallFacts& Selector::noteCall(const Callee& callee, bool isTail) {
  MachineInstruction& instruction = machine_.instructions.back();
  const RegisterSet clobbered = clobbersOf(callee, convention_, *machine_.registerFile);
  instruction.traits |= isTail ? machine_trait::kExit : machine_trait::kCall;
  instruction.call =
      machine_.calls.add({.clobbers = isTail ? RegisterSet() : clobbered, .isTail = isTail});
  // A promise may include the linker's scratch registers, as preserve_most's and a dispatcher's do.
  if (isTail) machine_.leftToCallers |= clobbered - promisedToCallers();
  machine_.makesCalls |= !isTail;
  machine_.callsExactly |= callee.isExact && !isTail;
  return machine_.calls.back();
}

/// Emits the call itself, with pendingOperands_ as its arguments.
CallFacts& Selector::finishCall(Value call, const Callee& terms, bool isTail) {
  const Value callee = function_.operands(call)[0];
  CallSite site{.isTail = isTail};
  if (isDirect(at(callee))) {
    site.callee = at(callee).symbol();
  } else if (isTail) {
    site.target = convention_.tailCallTarget;
    pendingOperands_.emplace_back(use(callee), convention_.tailCallTarget, Role::FixedUse);
  } else if (foldsCallTarget() && isFoldableLoad(callee)) {
    site.targetLoad = callee;
  } else {
    site.target = use(callee);
  }
  emitCall(site);
  addPendingOperands();
  CallFacts& facts = noteCall(terms, isTail);
  facts.instruction = call;
  facts.isUnderConvention = (at(call).detail & call::kChosen) != 0 || terms.isNegotiated;
  machine_.callsReturnsTwice |= (at(call).detail & call::kReturnsTwice) != 0;
  return facts;
}

/// Most calls need no placement: argument n takes register n.
void Selector::selectPlainCall(Value call, const Signature& signature, const Callee& terms) {
  const Convention& callee = terms.convention;
  uint64_t& outgoingBytes = machine_.slots[kOutgoingSlot].bytes;
  outgoingBytes = std::max<uint64_t>(outgoingBytes, callee.shadowBytes);
  const auto arguments = function_.operands(call).subspan(1);
  pendingOperands_.clear();
  for (size_t i = 0; i < signature.parameters.size(); ++i) {
    if (at(arguments[i]).is(Opcode::Undefined)) continue;
    const Extension extension = signature.parameters[i].extension;
    pendingOperands_.emplace_back(useExtended(arguments[i], extension, extendedBits()),
                                  callee.arguments.general[i], Role::FixedUse);
  }
  CallFacts& facts = finishCall(call, terms, false);
  if (signature.results.empty()) return;

  const Parameter& result = signature.results[0];
  const Piece piece{Place::Register, callee.results.general[0], result.extension, result.type};
  facts.clobbers.add(piece.reg);
  if (!isDemanded(call)) return;
  if (!needsCleaning(piece)) return addFixedDef(def(call), piece.reg);
  receiveInRegisters({&piece, 1}, {&call, 1});
  finishReceiving({&piece, 1}, {&call, 1});
}

void Selector::selectCall(Value call, bool isTail) {
  const Callee terms = input_.conventions.ofCall(function_, call);
  const Convention& callee = terms.convention;
  const Signature signature = function_.signatureOf(call);
  const auto operands = function_.operands(call);
  if (!isTail && (at(call).detail & call::kMustBeTail) != 0) {
    throw function_.error("a guaranteed tail call is not directly followed by its return");
  }
  if (!isTail && !signature.isVariadic() && isPlain(signature, callee))
    return selectPlainCall(call, signature, terms);
  place(signature, callee, *function_.module, callPlacement_);
  uint64_t& outgoingBytes = machine_.slots[kOutgoingSlot].bytes;
  outgoingBytes = std::max<uint64_t>(outgoingBytes, callPlacement_.stackBytes);

  passPieces(callPlacement_.arguments, operands.subspan(1), isTail ? kIncomingSlot : kOutgoingSlot);
  const Signature own = function_.signature();
  if (isTail && own.isVariadic() && signature.fixedCount == signature.parameters.size() &&
      callPlacement_.registersTaken == placement_.registersTaken &&
      callee.arguments == convention_.arguments) {
    forwardUnnamedArguments();
  } else if (signature.isVariadic() && callee.floatCount) {
    pendingOperands_.emplace_back(constant(kI32, callPlacement_.registersTaken.floating),
                                  callee.floatCount, Role::FixedUse);
  }
  CallFacts& facts = finishCall(call, terms, isTail);
  if (isTail) return;

  facts.clobbers |= registersOf(callPlacement_.results);
  receivedValues_.assign(callPlacement_.results.size(), Value());
  if (isDemanded(call)) receivedValues_[0] = call;
  for (Value value = at(call).next; at(value).is(Opcode::Result); value = at(value).next) {
    if (isDemanded(value)) receivedValues_[at(value).immediate] = value;
  }
  receiveInRegisters(callPlacement_.results, receivedValues_);
  finishReceiving(callPlacement_.results, receivedValues_);
}

void Selector::selectInvoke(Value value) {
  if (!at(function_.startOf(value)).is(Opcode::Call))
    throw function_.internalError("code has come between a call and its 'invoke'");
  emit(generic::kInvoke, 0);
}

void Selector::selectLandingPad(Value value) {
  if (!machine_.landing) {
    machine_.landing = landingOn(input_.target, *function_.module);
    machine_.landing->carried = {temporary(), temporary()};
  }
  const Value selector = at(at(value).next).is(Opcode::Result) ? at(value).next : Value();
  emit(generic::kLandingPad, 0);
  for (size_t i = 0; const Value each : {value, selector})
    addFixedDef(each && isDemanded(each) ? def(each) : VirtualId(),
                machine_.landing->carriers[i++]);
}

/// The call that can take the place of the Return `exit`, or none.
Value Selector::tailCallBefore(Value exit) {
  Value call = at(exit).previous;
  while (call && at(call).is(Opcode::Result)) call = at(call).previous;
  if (!call || !at(call).is(Opcode::Call)) return {};
  const bool isForced = (at(call).detail & call::kMustBeTail) != 0;
  if (!isForced && ((at(call).detail & call::kMayBeTail) == 0 || !input_.makesTailCalls)) return {};

  const Convention& callee = input_.conventions.ofCall(function_, call).convention;
  place(function_.signatureOf(call), callee, *function_.module, callPlacement_);
  RegisterSet overwritten =
      registersOf(callPlacement_.arguments) | registersOf(callPlacement_.results);
  if (!isDirect(at(function_.operands(call)[0]))) {
    // Another convention may pass an argument where this one puts the target.
    if (registersOf(callPlacement_.arguments).contains(convention_.tailCallTarget)) return {};
    overwritten.add(convention_.tailCallTarget);
  }
  // A variadic thunk passes the count on as it came.
  if (function_.signatureOf(call).isVariadic() && !function_.signature().isVariadic())
    overwritten |= RegisterSet::of({callee.floatCount});
  const bool keepsOurPromise =
      (promisedToCallers() - (keptFor(convention_, callee) - overwritten)).empty();
  if (isForced) {
    if (keepsOurPromise && callPlacement_.stackBytes <= placement_.stackBytes) return call;
    throw function_.error(keepsOurPromise
                              ? "a guaranteed tail call needs more stack arguments than its caller"
                              : "a guaranteed tail call preserves fewer registers than its caller");
  }
  if (!keepsOurPromise || callPlacement_.stackBytes != 0) return {};
  // LLVM lets a `tail` call read a va_list, which points at registers saved in this frame.
  if (function_.signature().isVariadic()) return {};

  const auto returned = function_.operands(exit);
  const auto& results = callPlacement_.results;
  if (returned.size() > results.size()) return {};
  for (size_t i = 0; i < results.size(); ++i) {
    if (i >= returned.size()) {
      if (results[i].place == Place::FloatStack) return {};
      continue;
    }
    const Instruction& value = at(returned[i]);
    const bool isResult = i == 0 ? returned[i] == call
                                 : value.is(Opcode::Result) && value.operands[0] == call &&
                                       static_cast<size_t>(value.immediate) == i;
    if (!isResult || !satisfies(results[i], placement_.results[i])) return {};
  }
  return call;
}

void Selector::selectReturn(Value value) {
  if (const Value call = tailCallBefore(value)) {
    markCovered(call);
    current_ = call;
    return selectCall(call, true);
  }
  passPieces(placement_.results, function_.operands(value), SlotId());
  emitReturn();
  addPendingOperands();
  machine_.instructions.back().traits |= machine_trait::kExit;
}

}  // namespace tenon
