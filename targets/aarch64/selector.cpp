// Sends each IR instruction to the code that selects it; also selects calls and indirect jumps.
#include "tenon/targets/aarch64/selector.h"

#include <algorithm>

namespace tenon::aarch64 {

Selector::Selector(const SelectionInput& input)
    : tenon::Selector(input),
      pinsAccesses_(std::any_of(function_.instructions.begin(), function_.instructions.end(),
                                [](const Instruction& any) { return any.is(Opcode::Opaque); })) {}

void Selector::select(Value value) {
  using enum Opcode;
  const Instruction& instruction = at(value);
  const Value operand = instruction.operands[0];
  switch (instruction.opcode) {
    case Add: return selectAdd(value);
    case Sub: return selectSub(value);
    case Mul: return selectMul(value);
    case SMulHigh:
    case UMulHigh: return selectMulHigh(value);
    case SDiv: return selectPlain(value, kSdiv);
    case UDiv: return selectPlain(value, kUdiv);
    case SRem: return selectRemainder(value, kSdiv);
    case URem: return selectRemainder(value, kUdiv);

    case And: return selectLogical(value, kAnd, kAndImm, kBic);
    case Or: return selectLogical(value, kOrr, kOrrImm, kOrn);
    case Xor: return selectLogical(value, kEor, kEorImm, kEon);
    case Shl: return selectShift(value, kLsl, Extension::None);
    case LShr: return selectShift(value, kLsr, Extension::Zero);
    case AShr: return selectShift(value, kAsr, Extension::Sign);
    case RotateRight: return selectRotate(value);
    case Popcount:
    case TrailingZeros: return selectBitCount(value);
    case LeadingZeros: return selectPlain(value, kClz);
    case BitReverse: return selectPlain(value, kRbit);
    case ByteSwap:
      if (instruction.type == kI16) return selectPlain(value, kRev16);
      return selectPlain(value, instruction.type == kI32 ? kRevW : kRevX);
    case SignExtend:
      if (isFoldableLoad(operand) && !isDemanded(operand)) {
        return emitLoad(widthOf(value) == 8 ? kLdrsX : kLdrsW, def(value), operand);
      }
      if (isFoldable(operand, Compare)) return selectSet(value, operand, kCsetm);
      [[fallthrough]];
    case ZeroExtend: selectField(value); return;

    case Compare:
    case FCompare: return selectSet(value, value, kCset);
    case Select: return selectSelect(value);
    case Branch: return selectBranch(operand);
    case JumpTable: return selectJumpTable(operand);
    case IndirectJump: emit(kBr, 8, {use(operand)}); return;
    case Trap: emit(instruction.detail == kBreakpoint ? kBrkDebug : kBrk, 0); return;

    case FAdd: return selectPlain(value, kFadd);
    case FSub: return selectPlain(value, kFsub);
    case FMul: return selectPlain(value, kFmul);
    case FDiv: return selectPlain(value, kFdiv);
    case FAbs: return selectPlain(value, kFabs);
    case FSqrt: return selectPlain(value, kFsqrt);
    case FNeg: return selectFloatNegate(value);
    case FMulAdd: return selectFusedMultiply(value, {kFmadd, kFmsub, kFnmsub, kFnmadd});
    case FRound: return selectRound(value);
    case FConvert: return selectConversion(value, kFcvt);
    case SignedToFloat: return selectConversion(value, kScvtf);
    case UnsignedToFloat: return selectConversion(value, kUcvtf);
    case FloatToSigned: return selectConversion(value, kFcvtzs);
    case FloatToUnsigned: return selectConversion(value, kFcvtzu);
    case Bitcast: return selectBitcast(value);
    case FloatHalf: return selectFloatHalf(value);
    case JoinHalves: return selectJoinHalves(value);

    case Load: return selectLoad(value);
    case Store: return selectStore(value);
    case AtomicUpdate: return selectAtomicUpdate(value);
    case CompareExchange: return selectCompareExchange(value);
    case Fence:
      emit(instruction.access().ordering == Ordering::Acquire ? kDmbLoads : kDmb, 0);
      return;
    case InstructionFence: emit(kIsb, 0); return;
    case Prefetch: emit(kPrfm, 8, {use(operand)}); return;

    case ThreadAddress: return selectThreadAddress(value);
    case ThreadPointer:
      emit(instruction.detail == kOfKernel ? kMrsTask : kMrsTls, 8, {def(value)});
      return;
    case CycleCount: emit(kMrsCount, 8, {def(value)}); return;
    case StackAllocate: return selectStackAllocate(value, kGrowStack);
    case VaStart: return selectVaStart(operand);
    default: throw noInstructionFor(value);
  }
}

void Selector::emitImmediate(MachineOpcode opcode, unsigned width,
                             std::initializer_list<Operand> operands, int64_t immediate,
                             uint8_t modifier) {
  MachineInstruction& instruction = emit(opcode, width, operands);
  instruction.immediate = immediate;
  instruction.modifier = modifier;
}

Operand Selector::useOrZero(Value value) {
  return isConstant(value, 0) ? Operand(kZero) : Operand(use(value));
}

void Selector::selectJumpTable(Value index) {
  const VirtualId table = addressOf(addJumpTable());
  const VirtualId distance = temporary(), target = temporary();
  const Address entry = selectIndexed({.index = index, .scale = 2}, 4);
  emit(kLdrsX, 4, {distance}, {table, entry.memory.index, 2}).modifier = entry.addressing;
  emit(kAdd, 8, {target, table, distance});
  emit(kBr, 8, {target});
}

void Selector::emitCall(const CallSite& site) {
  if (site.callee) {
    emit(site.isTail ? kTailCall : kBl, 0).symbolic = site.callee;
  } else if (site.isTail) {
    emit(kTailCall, 0).modifier = site.target.reg.number();
  } else {
    emit(kBlr, 8, {site.target});
  }
}

void Selector::stripSignature(VirtualId to, VirtualId from) {
  if (!function_.signing()) return tenon::Selector::stripSignature(to, from);
  emit(kXpaclri, 0);
  addFixedUse(from, kLink);
  addFixedDef(to, kLink);
}

void Selector::emitReturn() { emit(kRet, 0); }

}  // namespace tenon::aarch64
