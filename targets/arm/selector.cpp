// Hands each IR instruction to the code that selects it; and selects calls, jumps, and what deals
// with the stack and with threads.
#include "tenon/targets/arm/selector.h"

#include <elf.h>

#include "tenon/targets/arm/target.h"
#include "tenon/targets/select/far_offsets.h"

namespace tenon::arm {

namespace {

/// The highest bits of `offset` that are an immediate, and leave at least a byte.
int32_t anchorFor(int32_t offset) {
  if (offset < 0) return 0;
  const int above = std::max<int>(std::bit_width(static_cast<uint32_t>(offset)), 16);
  return offset & -(1 << (alignUp(above, 2) - 8));
}

constexpr OffsetRules kOffsetRules{
    .addition = kAdd,
    .fits = [](const Operation& op, int64_t offset) { return fitsOffset(op.opcode, offset); },
    .anchorFor = anchorFor};

}  // namespace

MachineFunction ArmTarget::select(const SelectionInput& input) const {
  ArmSelector selector(input);
  MachineFunction function = selector.run();
  if (selector.hasFarOffsets()) shareFarOffsets(function, kOffsetRules);
  return function;
}

void ArmSelector::select(Value value) {
  using enum Opcode;
  switch (at(value).opcode) {
    case Add:
    case Sub: return selectAddOrSubtract(value);
    case Mul: return selectMultiply(value);
    case SMulHigh:
    case UMulHigh: return selectMultiplyHigh(value);
    case And: return selectAnd(value);
    case Or:
    case Xor:
      if (selectOnCondition(value, operand(value, 0), operand(value, 1))) return;
      if (selectOnCondition(value, operand(value, 1), operand(value, 0))) return;
      emitComputation(matchArithmetic(value), def(value));
      return;
    case Shl:
    case LShr:
    case AShr:
    case RotateRight: return selectShift(value);
    case LeadingZeros:
    case TrailingZeros:
    case ByteSwap:
    case BitReverse: return selectBitOperation(value);
    case ZeroExtend:
    case SignExtend: return selectIntegerExtension(value);
    case Compare:
    case FCompare: return selectCompare(value);
    case Select: return selectSelect(value);
    case FAdd:
    case FSub:
    case FMul:
    case FDiv:
    case FMulAdd:
    case FNeg:
    case FAbs:
    case FSqrt: return selectFloatArithmetic(value);
    case Bitcast:
    case JoinHalves:
    case FConvert:
    case SignedToFloat:
    case UnsignedToFloat:
    case FloatToSigned:
    case FloatToUnsigned: return selectFloatConversion(value);
    case FloatHalf: return selectFloatHalf(value);
    case Load: return selectLoad(value);
    case Store: return selectStore(value);
    case AtomicUpdate:
    case CompareExchange: return selectAtomic(value);
    case Fence: emit(kDmb, 0); return;
    case InstructionFence: emit(kIsb, 0); return;
    case Prefetch: emit(kPld, 0, {}, memoryFor(kPld, operand(value, 0), 0)); return;
    case ThreadAddress: return selectThreadAddress(value);
    case ThreadPointer: emit(kThreadAddress, kWordBytes, {def(value), constant(kI32, 0)}); return;
    case StackAllocate: return selectStackAllocate(value, kGrowStack);
    case VaStart: {
      const VirtualId first = firstUnnamedArgument();
      emit(kStr, kWordBytes, {first}, memoryFor(kStr, operand(value, 0), 0));
      return;
    }
    case Trap: emit(at(value).detail == kBreakpoint ? kBkpt : kUdf, 0); return;
    case Branch: {
      const Cond condition = emitCondition(operand(value, 0));
      emit(kB, 0).modifier = option(condition);
      return;
    }
    case JumpTable: {
      const TableId table = addJumpTable();
      MachineInstruction& jump = emit(kJumpTable, kWordBytes, {use(operand(value, 0))});
      jump.symbolic = table;
      jump.traits |= machine_trait::kUnique;  // It takes the table's entries with it.
      return;
    }
    case IndirectJump: return selectIndirectJump(value);
    default: throw noInstructionFor(value);
  }
}

void ArmSelector::emitCall(const CallSite& site) {
  const Symbol* callee = site.callee ? &function_.module->symbols[site.callee] : nullptr;
  if (callee != nullptr && callee->name == "__gnu_mcount_nc" && callee->isRuntime) {
    emit(kCallProfiler, 0).symbolic = site.callee;
  } else if (site.callee) {
    emit(site.isTail ? kTail : kBl, 0).symbolic = site.callee;
  } else {
    emit(site.isTail ? kBx : kBlx, 0, {site.target});
  }
}

void ArmSelector::emitReturn() { emit(kReturn, 0); }

void ArmSelector::selectIndirectJump(Value value) {
  const Value target = operand(value, 0);
  if (isFoldableLoad(target) && at(target).access().alignmentLog2 >= 2) {
    emit(kJumpThrough, kWordBytes, {}, memoryFor(kLdr, operand(target, 0), at(target).immediate));
  } else {
    emit(kBx, 0, {use(target)});
  }
}

// The relocations for thread-local storage apply only to whole words, which are literals here. Two
// of the three give a GOT entry's distance from the word itself.
void ArmSelector::selectThreadAddress(Value value) {
  const Instruction& variable = at(operand(value, 0));
  constexpr std::array<uint32_t, 3> kByModel{R_ARM_TLS_GD32, R_ARM_TLS_IE32, R_ARM_TLS_LE32};
  const ThreadModel model = threadModelOf(variable.symbol());
  const uint32_t relocation = kByModel[static_cast<size_t>(model)];
  const VirtualId word = addressOf(machine_.literal(
      {.bytes = kWordBytes, .symbol = variable.symbol(), .relocation = relocation}));
  const VirtualId contents = temporary();
  const VirtualId address = variable.immediate == 0 ? def(value) : temporary();
  emit(kLdr, kWordBytes, {contents}, {.base = word});
  if (model == ThreadModel::LocalExec) {
    emit(kThreadAddress, kWordBytes, {address, contents});
  } else if (model == ThreadModel::InitialExec) {
    const VirtualId offset = temporary();
    emit(kLdr, kWordBytes, {offset}, {.base = word, .index = contents});
    emit(kThreadAddress, kWordBytes, {address, offset});
  } else {
    const VirtualId entry = temporary();
    emit(kAdd, kWordBytes, {entry, word, contents});
    callTlsGetAddress(address, entry);
  }
  if (variable.immediate != 0) {
    emit(kAdd, kWordBytes, {def(value), address, constant(kI32, variable.immediate)});
  }
}

}  // namespace tenon::arm
