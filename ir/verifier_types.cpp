#include "tenon/ir/verifier_types.h"
#include "tenon/ir/edit.h"
#include "tenon/ir/system.h"

#include <algorithm>

namespace tenon::verification {

Type TypeVerifier::operandType(const Instruction& instruction, size_t index) const {
  return function_.typeOf(instruction.operands[index]);
}
void TypeVerifier::expectOperand(const Instruction& instruction, size_t index, Type type) const {
  const Type found = operandType(instruction, index);
  require(found == type, "operand {} of '{}' must be {}, not {}", index + 1, instruction.opcode,
          type, found);
}
void TypeVerifier::expectResult(const Instruction& instruction, Type type) const {
  require(instruction.type == type, "'{}' gives {}, not {}", instruction.opcode, type,
          instruction.type);
}
void TypeVerifier::expectInteger(const Instruction& instruction, Type type) const {
  require(type.lane().isInteger(), "'{}' needs an integer, not {}", instruction.opcode, type);
}
void TypeVerifier::expectFloat(const Instruction& instruction, Type type) const {
  require(type.lane().isFloat(), "'{}' needs a float, not {}", instruction.opcode, type);
}
/// The reference type; but `found`, if that is a pointer in a function so far along that
/// references may have become pointers.
Type TypeVerifier::referenceLike(Type found) const {
  require(function_.module->usesReferences, "references need a module that uses them");
  const bool isLowered = function_.isSplitIntoPieces && found == pointer_;
  return isLowered ? found : Type::reference(pointer_.bits());
}
/// From `first` on, the operands have the type of the result.
void TypeVerifier::expectUniform(const Instruction& instruction, size_t first) const {
  for (size_t i = first; i < infoOf(instruction.opcode).operandCount; ++i) {
    expectOperand(instruction, i, instruction.type);
  }
}

void TypeVerifier::checkTypes(const Instruction& instruction) {
  const Type type = instruction.type;
  switch (instruction.opcode) {
    using enum Opcode;
    case Constant:
    case WideConstant:
    case Undefined:
    case Address:
    case LocalAddress:
    case OuterAddress:
    case Alias: fail(value_, "an unplaced value is linked into a block");
    case Parameter: return checkParameter(instruction);
    case Phi: return checkPhiTypes(type);
    case ByteSwap:
      require(type.laneBits() % 8 == 0, "'bswap' needs whole bytes, not {}", type);
      [[fallthrough]];
    case Add:
    case Sub:
    case Mul:
    case SMulHigh:
    case UMulHigh:
    case SDiv:
    case UDiv:
    case SRem:
    case URem:
    case And:
    case Or:
    case Xor:
    case Shl:
    case LShr:
    case AShr:
    case RotateRight:
    case Popcount:
    case LeadingZeros:
    case TrailingZeros:
    case SMin:
    case SMax:
    case UMin:
    case UMax:
    case Abs:
    case SAddSat:
    case UAddSat:
    case SSubSat:
    case USubSat:
    case BitReverse: expectInteger(instruction, type); return expectUniform(instruction);
    case FRound:
      require(instruction.detail <= static_cast<uint8_t>(Rounding::Exact), "unknown rounding");
      [[fallthrough]];
    case FAdd:
    case FSub:
    case FMul:
    case FDiv:
    case FMulAdd:
    case FMin:
    case FMax:
    case FNeg:
    case FAbs:
    case FSqrt: expectFloat(instruction, type); return expectUniform(instruction);
    case Compare:
    case FCompare: return checkComparison(instruction);
    case Splat:
    case ExtractLane:
    case InsertLane:
    case Shuffle:
    case Reduce:
    case SignBits:
    case MaskedLoad:
    case MaskedStore: return checkVectorOperation(instruction);
    case Intrinsic: {
      const System* system = function_.module->dialect.system;
      return require(
          system && static_cast<size_t>(instruction.immediate) < system->intrinsics.size(),
          "the target has no such intrinsic");
    }
    case Select:
      expectOperand(instruction, 0, operandType(instruction, 0).isVector() ? type.truth() : kI1);
      return expectUniform(instruction, 1);
    case Opaque: return expectUniform(instruction);
    case Query: return expectInteger(instruction, type);
    case Derive:
      expectOperand(instruction, 1, pointer_);
      expectOperand(instruction, 0, type);
      return expectResult(instruction, referenceLike(type));
    case ToReference:
      expectOperand(instruction, 0, pointer_);
      return expectResult(instruction, referenceLike(type));
    case FromReference:
      expectOperand(instruction, 0, referenceLike(operandType(instruction, 0)));
      return expectResult(instruction, pointer_);
    case JoinHalves: expectOperand(instruction, 1, operandType(instruction, 0)); [[fallthrough]];
    case FloatHalf:
    case ZeroExtend:
    case SignExtend:
    case Truncate:
    case Bitcast:
    case FConvert:
    case SignedToFloat:
    case UnsignedToFloat:
    case FloatToSigned:
    case FloatToUnsigned:
      return require(isValidConversion(instruction.opcode, operandType(instruction, 0), type),
                     "'{}' cannot convert {} to {}", instruction.opcode,
                     operandType(instruction, 0), type);
    case Load:
      require(!type.isVoid(), "'load' needs a type");
      return checkAccess(instruction, Ordering::Release);
    case Store:
      expectResult(instruction, kVoid);
      return checkAccess(instruction, Ordering::Acquire);
    case AtomicUpdate:
    case CompareExchange: return checkAtomic(instruction);
    case MemCopy:
    case MemMove:
    case MemSet:
      expectOperand(instruction, 1, instruction.is(MemSet) ? kI8 : pointer_);
      expectOperand(instruction, 2, pointer_);
      [[fallthrough]];
    case Prefetch:
    case LifetimeMarker:
    case StackRestore:
    case VaStart: expectOperand(instruction, 0, pointer_); [[fallthrough]];
    case Fence:
    case InstructionFence:
    case SaveRegisters:
    case Trap: return expectResult(instruction, kVoid);
    case CycleCount: return expectResult(instruction, kI64);
    case ThreadAddress:
      return require(function_[instruction.operands[0]].is(Address) && type == pointer_,
                     "'threadaddress' turns a symbol into a pointer");
    case StackAllocate:
      require(std::has_single_bit(static_cast<uint32_t>(instruction.immediate)),
              "the alignment of 'alloca' is not a power of two");
      expectOperand(instruction, 0, pointer_);
      [[fallthrough]];
    case StackSave:
    case StackGuard:
    case ThreadPointer:
    case CallFrameAddress:
    case OutgoingAddress:
    case FrameAddress:
    case ReturnAddress: return expectResult(instruction, pointer_);
    case Closure: return checkClosure(instruction);
    case Call: return checkCall(instruction);
    case Assembly:
      return require(static_cast<size_t>(instruction.immediate) < function_.assemblies.size(),
                     "'asm' has no text");
    case LandingPad: return checkLandingPad(instruction);
    case Result: return checkResult(instruction);
    case Jump:
    case Branch:
    case Switch:
    case JumpTable:
    case IndirectJump:
    case Invoke:
    case Resume:
    case Return:
    case Unreachable: expectResult(instruction, kVoid); return checkTerminator(instruction);
  }
}

void TypeVerifier::checkPhiTypes(Type type) const {
  const auto inputs = function_.operands(value_);
  for (size_t i = 0; i < inputs.size(); ++i) {
    const Type found = function_.typeOf(inputs[i]);
    require(found == type, "input {} of phi must be {}, not {}", i + 1, type, found);
  }
}

void TypeVerifier::checkComparison(const Instruction& instruction) const {
  const Type compared = operandType(instruction, 0);
  if (instruction.is(Opcode::Compare)) {
    if (!compared.isReference()) expectInteger(instruction, compared);
    require(instruction.condition() <= Condition::Ule, "unknown condition");
  } else {
    expectFloat(instruction, compared);
    require(instruction.floatCondition() <= FloatCondition::True, "unknown condition");
  }
  expectOperand(instruction, 1, compared);
  expectResult(instruction, compared.truth());
}

void TypeVerifier::checkVectorOperation(const Instruction& instruction) const {
  using enum Opcode;
  const Type type = instruction.type;
  const Type vector = instruction.is(Splat) || instruction.is(MaskedLoad)
                          ? type
                          : operandType(instruction, instruction.is(MaskedStore));
  require(vector.isVector(), "'{}' needs a vector, not {}", instruction.opcode, vector);
  const auto expectLane = [&](uint32_t lane, unsigned lanes) {
    require(lane < lanes, "'{}' names lane {}, but there are only {}", instruction.opcode, lane,
            lanes);
  };
  switch (instruction.opcode) {
    case Splat: return expectOperand(instruction, 0, vector.lane());
    case InsertLane: expectOperand(instruction, 1, vector.lane()); [[fallthrough]];
    case ExtractLane:
      expectLane(instruction.immediate, vector.lanes());
      return expectResult(instruction, instruction.is(InsertLane) ? vector : vector.lane());
    case Shuffle:
      require(type.isVector() && type.lane() == vector.lane(), "'shuffle' of {} cannot give {}",
              vector, type);
      for (const Pick pick : function_.picksOf(instruction)) {
        if (pick != kAnyLane) expectLane(pick, 2 * vector.lanes());
      }
      return expectOperand(instruction, 1, vector);
    case Reduce:
      require(instruction.detail < kReductionSteps.size(), "unknown reduction");
      expectInteger(instruction, vector);
      return expectResult(instruction, vector.lane());
    case SignBits:
      expectInteger(instruction, vector);
      return require(type.isInteger() && type.bits() >= vector.lanes(),
                     "'signbits' gives an integer of at least {} bits", vector.lanes());
    default:
      expectOperand(instruction, 0, pointer_);
      expectOperand(instruction, infoOf(instruction.opcode).operandCount - 1, vector.truth());
      return expectResult(instruction, instruction.is(MaskedLoad) ? vector : kVoid);
  }
}

void TypeVerifier::checkAccess(const Instruction& instruction, Ordering meaningless) const {
  const Ordering ordering = instruction.access().ordering;
  if (!operandType(instruction, 0).isReference() || ordering != Ordering::None) {
    expectOperand(instruction, 0, pointer_);
  }
  const Type type = instruction.is(Opcode::Load) ? instruction.type : operandType(instruction, 1);
  if (type.isReference()) checkAccessToReference(instruction);
  require(!type.isVector() || ordering == Ordering::None, "an access to a vector cannot be atomic");
  require(ordering != meaningless && ordering != Ordering::AcquireRelease,
          "'{}' cannot have this memory ordering", instruction.opcode);
}

void TypeVerifier::checkAccessToReference(const Instruction& access) const {
  require(access.access().ordering == Ordering::None &&
              1U << access.access().alignmentLog2 >= pointer_.bytes(),
          "an access to a reference must be aligned, and cannot be atomic");
  const Instruction& address = function_[access.operands[0]];
  if (!address.is(Opcode::LocalAddress) || function_.isSplitIntoPieces) return;
  const Local& local = function_.locals[address.local()];
  const uint64_t fromEnd = local.bytes - address.immediate - access.immediate;
  require(fromEnd != 0 && fromEnd <= uint64_t{local.references} * pointer_.bytes(),
          "this word of the local is not declared to hold a reference");
}

void TypeVerifier::checkAtomic(const Instruction& instruction) const {
  expectOperand(instruction, 0, pointer_);
  expectUniform(instruction, 1);
  if (instruction.is(Opcode::AtomicUpdate)) {
    const auto operation = static_cast<uint32_t>(instruction.immediate);
    require(operation <= static_cast<uint32_t>(AtomicOperation::Xor), "unknown atomic operation");
  }
  if (instruction.is(Opcode::CompareExchange) && instruction.type == kF128) return;
  expectInteger(instruction, instruction.type);
  require(!instruction.type.isVector() && instruction.type.bits() >= 8 &&
              std::has_single_bit(instruction.type.bits()),
          "'{}' cannot update an {}", instruction.opcode, instruction.type);
}

// Parameters, calls and returns.

void TypeVerifier::checkSignature(const Signature& signature) const {
  require(!signature.isVariadic() || signature.fixedCount <= signature.parameters.size(),
          "a signature has fewer parameters than come before its '...'");
  for (const auto list : {signature.parameters, signature.results}) {
    for (const tenon::Parameter& parameter : list) {
      require(parameter.members <= list.data() + list.size() - &parameter,
              "a group has more members than follow it");
      require(!parameter.type.isVoid(), "a parameter or result has no type");
      if (parameter.passing == Passing::Value) continue;
      require(parameter.type == pointer_, "what is passed in memory must be named by a pointer");
      if (parameter.passing != Passing::Struct) continue;
      require(parameter.aggregate.index < function_.module->aggregates.size(),
              "a struct parameter has no layout");
      const Aggregate& layout = function_.module->aggregates[parameter.aggregate];
      require(std::has_single_bit(layout.alignment), "a struct's alignment must be a power of two");
      for (const auto& [offset, type] : layout.fields) {
        require(!type.isVoid() && uint64_t{offset} + type.bytes() <= layout.bytes,
                "a field lies outside its struct, or has no type");
        require(!type.isVector(),
                "a struct that holds a vector is not supported as an argument or a result");
      }
    }
  }
}

void TypeVerifier::checkParameter(const Instruction& instruction) const {
  const Value previous = instruction.previous;
  require(
      instruction.block == kEntryBlock && (!previous || function_[previous].is(Opcode::Parameter)),
      "parameters must open the entry block");
  if (function_.isSplitIntoPieces) return;
  const auto parameters = function_.signature().parameters;
  const auto index = static_cast<uint32_t>(instruction.immediate);
  require(index < parameters.size(), "the function has no parameter {}", index);
  expectResult(instruction, parameters[index].type);
}

void TypeVerifier::expectList(std::span<const Value> values,
                              std::span<const tenon::Parameter> declared, const char* noun) const {
  require(values.size() == declared.size(), "wrong number of {}s: expected {}, found {}", noun,
          declared.size(), values.size());
  for (size_t i = 0; i < values.size(); ++i) {
    const Type found = function_.typeOf(values[i]);
    require(found == declared[i].type, "{} {} must be {}, not {}", noun, i + 1, declared[i].type,
            found);
  }
}

void TypeVerifier::checkCall(const Instruction& call) const {
  const auto operands = function_.operands(value_);
  if (function_.signatureOf(value_).convention == ConventionName::Closure) {
    const Type wanted = function_.module->closureType();
    require(function_.module->usesNesting, "'closure' needs a module that uses nesting");
    require(!operands.empty() && function_.typeOf(operands[0]) == wanted,
            "a function value must be {}", wanted);
  } else {
    require(!operands.empty() && function_.typeOf(operands[0]) == pointer_,
            "the callee must be a pointer");
  }
  if ((call.detail & call::kCollects) != 0) {
    require(function_[operands[0]].is(Opcode::Address) && (call.detail & call::kMustBeTail) == 0,
            "a call that collects must name its callee, and cannot be a tail call");
  }
  if (function_.isSplitIntoPieces) return;
  const Signature signature = function_.signatureOf(value_);
  checkSignature(signature);
  expectList(operands.subspan(1), signature.parameters, "argument");
  expectResult(call, signature.results.empty() ? kVoid : signature.results[0].type);
}

void TypeVerifier::checkClosure(const Instruction& closure) const {
  const Instruction& named = function_[closure.operands[0]];
  require(function_.module->usesNesting, "'closure' needs a module that uses nesting");
  require(named.is(Opcode::Address) && named.immediate == 0 &&
              function_.module->symbols[named.symbol()].kind == SymbolKind::Function,
          "'closure' needs the name of a function");
  expectResult(closure, function_.module->closureType());
}

void TypeVerifier::checkResult(const Instruction& result) const {
  const Value call = result.operands[0];
  const Value previous = result.previous;
  const bool followsSibling =
      previous && function_[previous].is(Opcode::Result) && function_[previous].operands[0] == call;
  const bool isOfAssembly = function_[call].is(Opcode::Assembly);
  const bool isSelector = function_[call].is(Opcode::LandingPad);
  require((function_[call].is(Opcode::Call) || isOfAssembly || isSelector) &&
              (previous == call || followsSibling),
          "'result' must directly follow its call");
  require(result.immediate >= 1, "'result' counts from 1; the call itself gives result 0");
  if (isSelector) {
    require(result.immediate == 1, "a landing pad gives only an exception and a selector");
    return expectResult(result, kI32);
  }
  if (function_.isSplitIntoPieces || isOfAssembly) return;
  const auto results = function_.signatureOf(call).results;
  const auto index = static_cast<uint32_t>(result.immediate);
  require(index < results.size(), "the call has no result {}", index);
  expectResult(result, results[index].type);
}

// Exceptions.

void TypeVerifier::checkLandingPad(const Instruction& pad) const {
  require(pad.block != kEntryBlock && landingPadOf(function_, pad.block) == value_,
          "'landingpad' must open a block that calls unwind to, after any phis");
  require(static_cast<size_t>(pad.immediate) < function_.handlers.size() && function_.personality,
          "'landingpad' has no handler");
  const Handler& handler = function_.handlers[pad.immediate];
  require(handler.cleansUp || !handler.clauses.empty(), "'landingpad' takes no exception");
  const auto isListed = [&](TypeSelector type) {
    return type >= 1 && type <= std::ssize(function_.caughtTypes);
  };
  for (const Clause& clause : handler.clauses) {
    require((clause.isFilter || clause.types.size() == 1) &&
                std::ranges::all_of(clause.types, isListed),
            "a clause of 'landingpad' is malformed");
  }
  expectResult(pad, pointer_);
}

void TypeVerifier::checkInvoke(const Instruction& invoke) const {
  Value call = invoke.previous;
  while (call && function_[call].is(Opcode::Result)) call = function_[call].previous;
  require(call && function_[call].is(Opcode::Call), "'invoke' must directly follow a call");
  require((function_[call].detail & call::kMustBeTail) == 0,
          "a guaranteed tail call cannot have a landing pad");
  require(
      static_cast<bool>(landingPadOf(function_, function_.edges(invoke.block)[kUnwindEdge].target)),
      "a call must unwind to a block that opens with 'landingpad'");
}

// Terminators.

void TypeVerifier::checkTerminator(const Instruction& instruction) {
  const auto edges = function_.edges(instruction.block);
  const auto expectEdges = [&](size_t count) {
    require(edges.size() == count, "'{}' needs {} edges, not {}", instruction.opcode, count,
            edges.size());
  };
  switch (instruction.opcode) {
    case Opcode::Jump: return expectEdges(1);
    case Opcode::Branch:
      expectOperand(instruction, 0, kI1);
      expectEdges(2);
      return require(edges[0].target != edges[1].target, "both edges lead to one block");
    case Opcode::Switch:
      expectEdges(function_.words(value_).size() + 1);
      return checkCases(operandType(instruction, 0));
    case Opcode::JumpTable:
      require(!function_.words(value_).empty(), "the jump table is empty");
      for (const uint64_t entry : function_.words(value_)) {
        require(entry < edges.size(), "the jump table names an edge that does not exist");
      }
      [[fallthrough]];
    case Opcode::IndirectJump: return expectOperand(instruction, 0, pointer_);
    case Opcode::Invoke: expectEdges(2); return checkInvoke(instruction);
    case Opcode::Resume: expectOperand(instruction, 0, pointer_); return expectEdges(0);
    case Opcode::Return:
      if (!function_.isSplitIntoPieces) {
        expectList(function_.operands(value_), function_.signature().results, "result");
      }
      [[fallthrough]];
    default: return expectEdges(0);
  }
}

void TypeVerifier::checkCases(Type type) {
  require(type.isInteger() && type.bits() <= 64,
          "'switch' needs an integer of up to 64 bits, not {}", type);
  const auto words = function_.words(value_);
  if (words.empty()) return;
  cases_.assign(words.begin(), words.end());
  std::sort(cases_.begin(), cases_.end());
  require(fitsUnsigned(cases_.back(), type.bits()), "a case is not zero-extended from {}", type);
  const auto repeated = std::adjacent_find(cases_.begin(), cases_.end());
  if (repeated != cases_.end()) {
    fail(value_, "case {} appears twice", signExtend(*repeated, type.bits()));
  }
}

}  // namespace tenon::verification
