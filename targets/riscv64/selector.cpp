// Sends each IR instruction to the code that selects it; also selects calls, indirect jumps and the
// addresses of thread-local variables.
#include "tenon/targets/riscv64/selector.h"

#include "tenon/targets/riscv64/target.h"
#include "tenon/targets/riscv64/widen_words.h"
#include "tenon/targets/select/far_offsets.h"

namespace tenon::riscv64 {

namespace {

/// From an aligned anchor just below them, the nearest accesses can be compressed.
constexpr OffsetRules kOffsetRules{
    .addition = kAddi,
    .fits = [](const Operation&, int64_t offset) { return isImmediate(offset); },
    .anchorFor = [](int32_t offset) { return offset & -8; }};

}  // namespace

MachineFunction Riscv64::select(const SelectionInput& input) const {
  Selector selector(input);
  MachineFunction function = selector.run();
  if (selector.hasFarOffsets()) shareFarOffsets(function, kOffsetRules);
  widenWords(function);
  return function;
}

void Selector::select(Value value) {
  using enum Opcode;
  const Instruction& instruction = at(value);
  const Value operand = instruction.operands[0];
  switch (instruction.opcode) {
    case Shl:
      if ((has(kSlliUw) && selectScaledWord(value)) || selectScaledField(value)) return;
      return emitArithmetic(def(value), value, widthOf(value));
    case Add:
      if (has(kAddUw) && selectScaledAddition(value)) return;
      [[fallthrough]];
    case Sub:
    case Mul: return emitArithmetic(def(value), value, widthOf(value));
    case SMulHigh: return selectPlain(value, kMulh);
    case UMulHigh: return selectPlain(value, kMulhu);
    case SDiv: return selectPlain(value, kDiv);
    case UDiv: return selectPlain(value, kDivu);
    case SRem: return selectPlain(value, kRem);
    case URem: return selectPlain(value, kRemu);
    case And: return selectLogical(value, kAnd, kAndi, kAndn);
    case Or:
      if (selectJoinedFields(value)) return;
      return selectLogical(value, kOr, kOri, kOrn);
    case Xor: return selectLogical(value, kXor, kXori, kXnor);
    case Popcount: return selectPlain(value, kCpop);
    case LeadingZeros: return selectPlain(value, kClz);
    case TrailingZeros: return selectPlain(value, kCtz);
    case ByteSwap: return selectPlain(value, kRev8);
    case RotateRight: return selectRotate(value);
    case LShr: return selectRightShift(value, Extension::Zero);
    case AShr: return selectRightShift(value, Extension::Sign);
    case ZeroExtend:
    case SignExtend: return selectIntegerExtension(value);
    case Truncate: return selectTruncate(value);

    case Compare:
    case FCompare: return selectCompare(value, def(value), false);
    case Select:
      if (has(kMin) && selectMinOrMax(value)) return;
      return selectSelect(value);
    case Branch: {
      const Test test = emitTest(operand);
      emit(kBranch, 8, {test.left, test.right}).modifier = test.cond;
      return;
    }
    case JumpTable: return selectJumpTable(operand);
    case IndirectJump: emit(kJr, 8, {use(operand)}); return;
    case Trap: emit(instruction.detail == kBreakpoint ? kEbreak : kUnimp, 0); return;

    case FAdd: return selectPlain(value, kFadd);
    case FSub: return selectPlain(value, kFsub);
    case FMul: return selectPlain(value, kFmul);
    case FDiv: return selectPlain(value, kFdiv);
    case FNeg: return selectPlain(value, kFneg);
    case FAbs: return selectPlain(value, kFabs);
    case FSqrt: return selectPlain(value, kFsqrt);
    case FMulAdd: return selectFusedMultiply(value, {kFmadd, kFnmsub, kFmsub, kFnmadd});
    case FRound: return selectRound(value);
    case FConvert: return selectPlain(value, instruction.type == kF64 ? kDFromS : kSFromD);
    case SignedToFloat:
    case UnsignedToFloat: return selectToFloat(value);
    case FloatToSigned:
    case FloatToUnsigned: return selectToInteger(value);
    case Bitcast: return selectBitcast(value);

    case Load: return selectLoad(value);
    case Store: return selectStore(value);
    case AtomicUpdate:
    case CompareExchange: return selectAtomic(value);
    case Fence: return selectFence(instruction.access().ordering);
    case InstructionFence: emit(kFenceI, 0); return;
    case Prefetch: return;

    case ThreadAddress: return selectThreadAddress(value);
    case ThreadPointer: emit(kMv, 8, {def(value), kThreadPointer}); return;
    case CycleCount: emit(kRdcycle, 8, {def(value)}); return;
    case StackAllocate: return selectStackAllocate(value, kGrowStack);
    case VaStart: emit(kStore, 8, {firstUnnamedArgument()}, {.base = use(operand)}); return;
    default: throw noInstructionFor(value);
  }
}

VirtualId Selector::emitImmediate(MachineOpcode opcode, Operand from, int64_t immediate,
                                  VirtualId to, unsigned width) {
  if (!to) to = temporary();
  emit(opcode, width, {to, from}).immediate = immediate;
  return to;
}

VirtualId Selector::emitBinary(MachineOpcode opcode, Operand left, Operand right, VirtualId to,
                               unsigned width) {
  if (!to) to = temporary();
  emit(opcode, width, {to, left, right});
  return to;
}

Operand Selector::useOrZero(Value value) {
  return isConstant(value, 0) ? Operand(kZero) : Operand(use(value));
}

Operand Selector::useLow(Value value) {
  const Instruction& instruction = at(value);
  const bool skips = instruction.is(Opcode::Truncate) && instruction.type == kI32 &&
                     !isDemanded(value) && isInThisBlock(value);
  return useOrZero(skips ? instruction.operands[0] : value);
}

void Selector::selectJumpTable(Value index) {
  const VirtualId table = addressOf(addJumpTable()), distance = temporary();
  const VirtualId entry = has(kSh2add)
                              ? emitBinary(kSh2add, use(index), table)
                              : emitBinary(kAdd, emitImmediate(kSlli, use(index), 2), table);
  emit(kLoad, 4, {distance}, {.base = entry});
  emit(kJr, 8, {emitBinary(kAdd, distance, table)});
}

void Selector::emitCall(const CallSite& site) {
  if (site.callee) {
    emit(site.isTail ? kTail : kCall, 0).symbolic = site.callee;
  } else {
    emit(site.isTail ? kJr : kJalr, 8, {site.target});
  }
}

void Selector::emitReturn() { emit(kRet, 0); }

void Selector::selectThreadAddress(Value value) {
  const Instruction& variable = at(at(value).operands[0]);
  const SymbolId symbol = variable.symbol();
  const VirtualId part = temporary();
  const VirtualId start = variable.immediate == 0 ? def(value) : temporary();
  switch (threadModelOf(symbol)) {
    case ThreadModel::LocalExec:
      emit(kLui, 8, {part}).symbolic = symbol;
      emit(kAddi, 8, {start, emitBinary(kAdd, part, kThreadPointer)}).symbolic = symbol;
      break;
    case ThreadModel::InitialExec:
      emit(kLaTlsIe, 8, {part}).symbolic = symbol;
      emitBinary(kAdd, part, kThreadPointer, start);
      break;
    case ThreadModel::Dynamic:
      emit(kLaTlsGd, 8, {part}).symbolic = symbol;
      callTlsGetAddress(start, part);
      break;
  }
  if (variable.immediate != 0) emitAddition(def(value), start, variable.immediate);
}

}  // namespace tenon::riscv64
