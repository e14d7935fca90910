// Arithmetic on vectors. One of under 8 bytes is computed as one of 8.
#include <algorithm>

#include "tenon/ir/vectors.h"
#include "tenon/targets/aarch64/intrinsics.h"
#include "tenon/targets/aarch64/selector.h"
#include "tenon/targets/aarch64/target.h"

namespace tenon::aarch64 {
namespace {

/// An operation that is one row, for the sizes of lanes that the row has.
struct VectorRow {
  Opcode opcode;
  MachineOpcode row;
  uint8_t detail = 0;
};

// clang-format off
constexpr auto kVectorRows = [] {
  using enum Opcode;
  const auto with = [](Opcode opcode, auto detail, MachineOpcode row) { return VectorRow{opcode, row, static_cast<uint8_t>(detail)}; };
  return std::to_array<VectorRow>({
      {Add, kVAdd}, {Sub, kVSub}, {And, kVAnd}, {Or, kVOrr}, {Xor, kVEor}, {Select, kVBsl},
      {SMin, kVSmin}, {SMax, kVSmax}, {UMin, kVUmin}, {UMax, kVUmax}, {Abs, kVAbs},
      {SAddSat, kVSqadd}, {UAddSat, kVUqadd}, {SSubSat, kVSqsub}, {USubSat, kVUqsub},
      {SMulHigh, kVSmull}, {UMulHigh, kVUmull}, {Popcount, kVCnt}, {BitReverse, kVRbit},
      {LeadingZeros, kVClz}, {LeadingZeros, kVClz, kNonZero},
      {FAdd, kVFadd}, {FSub, kVFsub}, {FMul, kVFmul}, {FDiv, kVFdiv}, {FMin, kVFminnm}, {FMax, kVFmaxnm},
      {FNeg, kVFneg}, {FAbs, kVFabs}, {FSqrt, kVFsqrt}, {FMulAdd, kVFmla}, {FMulAdd, kVFmla, kFused},
      {SignedToFloat, kVScvtf}, {UnsignedToFloat, kVUcvtf}, {FloatToSigned, kVFcvtzs}, {FloatToUnsigned, kVFcvtzu},
      with(FRound, Rounding::Down, kVFrintm), with(FRound, Rounding::Up, kVFrintp),
      with(FRound, Rounding::TowardZero, kVFrintz), with(FRound, Rounding::NearestAway, kVFrinta),
      with(FRound, Rounding::NearestEven, kVFrintn), with(FRound, Rounding::Current, kVFrinti),
      with(FRound, Rounding::Exact, kVFrintx),
      with(Compare, Condition::Eq, kVCmeq), with(Compare, Condition::Sgt, kVCmgt), with(Compare, Condition::Sge, kVCmge),
      with(Compare, Condition::Ugt, kVCmhi), with(Compare, Condition::Uge, kVCmhs),
      with(FCompare, FloatCondition::Oeq, kVFcmeq), with(FCompare, FloatCondition::Ogt, kVFcmgt),
      with(FCompare, FloatCondition::Oge, kVFcmge),
      with(Reduce, Reduction::Add, kVAddv), with(Reduce, Reduction::SMin, kVSminv), with(Reduce, Reduction::SMax, kVSmaxv),
      with(Reduce, Reduction::UMin, kVUminv), with(Reduce, Reduction::UMax, kVUmaxv)});
}();
// clang-format on

MachineOpcode vectorRowOf(const Instruction& instruction) {
  const auto* found = std::ranges::find_if(kVectorRows, [&](const VectorRow& each) {
    return each.opcode == instruction.opcode && each.detail == instruction.detail;
  });
  return found == kVectorRows.end() ? 0 : found->row;
}

bool hasLanes(MachineOpcode row, Type type) {
  return row != 0 && (rowOf(row).laneSizes & type.lane().bytes()) != 0;
}

/// The half of a register, or the whole, in which a long row finds the lanes that it widens to
/// `wide`.
Type narrowOf(Type wide, bool isHigh = false) {
  const unsigned bits = wide.laneBits() / 2;
  return Type::vector(Type::integer(bits), (isHigh ? 128 : 64) / bits);
}

}  // namespace

bool Aarch64::supportsVector(const Instruction& instruction, Type operand,
                             Features /*features*/) const {
  using enum Opcode;
  const Type type = instruction.type;
  switch (instruction.opcode) {
    case Splat:
    case ExtractLane:
    case InsertLane:
    case Shuffle:
    case ZeroExtend:
    case SignExtend:
    case Truncate:
    case Mul:
    case Shl:
    case LShr:
    case AShr:
    case Intrinsic:
    case FConvert: return true;
    case Bitcast: return type.bits() <= 64 || (type.isFloatOrVector() && operand.isFloatOrVector());
    case Reduce: {
      const MachineOpcode row = vectorRowOf(instruction);
      return row != 0 && operand.bytes() >= 8 && hasLanes(row + 1, operand);
    }
    default:
      return type.laneBits() == operand.laneBits() && hasLanes(vectorRowOf(instruction), type);
  }
}

VirtualId Selector::emitVector(MachineOpcode opcode, Type type,
                               std::initializer_list<VirtualId> inputs, int64_t immediate,
                               VirtualId result) {
  std::array<Operand, 4> operands{result ? result : temporary(kF128)};
  std::ranges::copy(inputs, operands.begin() + 1);
  MachineInstruction& added =
      emit(opcode, std::max(type.bytes(), 8U), std::span(operands).first(inputs.size() + 1));
  added.modifier = std::countr_zero(type.lane().bytes());
  added.immediate = immediate;
  return operands[0].value;
}

VirtualId Selector::selectVector(Value value) {
  using enum Opcode;
  const Instruction& instruction = at(value);
  const auto [x, y, z] = instruction.operands;
  const Type type = instruction.type;
  const MachineOpcode row = vectorRowOf(instruction);
  switch (instruction.opcode) {
    case Splat: return selectSplat(value);
    case ExtractLane: return moveFromLane(use(x), type, instruction.immediate);
    case InsertLane: return selectInsertLane(value);
    case Shuffle: return selectShuffle(value);
    case Bitcast: return type.isInteger() ? moveFromLane(use(x), type, 0) : moveToVector(x);
    case Add:
    case Sub: return selectVectorAddOrSub(value);
    case Mul: return selectVectorMul(value);
    case SMulHigh:
    case UMulHigh: {
      const Type low = type.withLanes(64 / type.laneBits()),
                 whole = type.withLanes(128 / type.laneBits());
      const VirtualId first = emitVector(row, low, {use(x), use(y)});
      return emitVector(kVUzp2, whole,
                        {first, type == whole ? emitVector(row, whole, {use(x), use(y)}) : first});
    }
    case And:
    case Or:
    case Xor: return selectVectorBitwise(value);
    case Select: return selectVectorBlend(value);
    case Shl:
    case LShr:
    case AShr: return selectVectorShift(value);
    case Compare: return selectVectorCompare(value);
    case ZeroExtend:
    case SignExtend: return selectVectorExtend(value);
    case Truncate: return selectVectorTruncate(value);
    case FMul:
    case FMulAdd: return selectVectorProduct(value);
    case FConvert:
      return emitVector(type.lane() == kF64 ? kVFcvtl : kVFcvtn, Type::vector(kF32, 2), {use(x)});
    case Reduce: return moveFromLane(emitAcross(row, x), type, 0);
    case Intrinsic: return selectIntrinsic(value);
    default: break;
  }
  if (row == 0) throw noInstructionFor(value);
  return infoOf(instruction.opcode).operandCount == 1 ? emitVector(row, type, {use(x)})
                                                      : emitVector(row, type, {use(x), use(y)});
}

// Long and wide rows.

std::optional<Selector::Widened> Selector::matchWidened(Value value) const {
  const Instruction& wide = at(value);
  const unsigned half = wide.type.laneBits() / 2;
  if (half < 8) return {};
  if (wide.is(Opcode::WideConstant))
    return {{value, knownSignBits(function_, value) > half,
             knownLeadingZeros(function_, value) >= half}};
  const bool isSigned = wide.is(Opcode::SignExtend);
  if ((!isSigned && !wide.is(Opcode::ZeroExtend)) || at(wide.operands[0]).type.laneBits() != half)
    return {};
  const Value narrow = wide.operands[0];
  const bool isHigh = isUpperHalf(narrow) && isInThisBlock(narrow);
  return {{value, isSigned || knownLeadingZeros(function_, narrow) != 0, !isSigned, isHigh}};
}

VirtualId Selector::useNarrow(const Widened& widened, bool isHigh) {
  const Instruction& source = at(widened.wide);
  if (const Value narrow = source.operands[0]; !source.is(Opcode::WideConstant))
    return use(isHigh ? at(narrow).operands[0] : narrow);
  const unsigned bits = source.type.laneBits() / 2;
  uint64_t word = 0;
  for (unsigned lane = 0; lane < 64 / bits; ++lane)
    word |= (laneOfConstant(function_, widened.wide, lane % source.type.lanes()) & lowMask(bits))
            << lane * bits;
  return constant(Literal{{word, word}, 16});
}

VirtualId Selector::emitLong(MachineOpcode signedRow, Value left, Value right,
                             VirtualId accumulator) {
  const auto x = matchWidened(left), y = matchWidened(right);
  if (!x || !y || at(left).has(trait::kUnplaced)) return {};
  const bool isUnsigned = x->maybeUnsigned && y->maybeUnsigned;
  if (!isUnsigned && !(x->maybeSigned && y->maybeSigned)) return {};
  const bool isHigh = x->isHigh && (y->isHigh || at(right).has(trait::kUnplaced));
  const Type narrow = narrowOf(at(left).type, isHigh);
  const MachineOpcode row = signedRow + isUnsigned;
  return accumulator
             ? emitVector(row, narrow, {accumulator, useNarrow(*x, isHigh), useNarrow(*y, isHigh)})
             : emitVector(row, narrow, {useNarrow(*x, isHigh), useNarrow(*y, isHigh)});
}

VirtualId Selector::selectVectorAddOrSub(Value value) {
  using enum Opcode;
  const Type type = at(value).type;
  const bool adds = at(value).is(Add);
  const auto [first, second, unused] = at(value).operands;
  if (!adds && isAllZeros(function_, first)) return emitVector(kVNeg, type, {use(second)});
  if (const VirtualId sum = at(second).has(trait::kUnplaced)
                                ? VirtualId()
                                : emitLong(adds ? kVSaddl : kVSsubl, first, second))
    return sum;
  for (const auto& [x, y] : {std::pair(first, second), std::pair(second, first)}) {
    const auto [left, right, third] = at(y).operands;
    if (isFoldable(y, Mul)) {
      if (const VirtualId sum = emitLong(adds ? kVSmlal : kVSmlsl, left, right, use(x))) return sum;
      if (hasLanes(kVMla, type))
        return emitVector(adds ? kVMla : kVMls, type, {use(x), use(left), use(right)});
    }
    const MachineOpcode row = isFoldable(y, Intrinsic) ? kIntrinsics[at(y).immediate].row : 0;
    if (adds && (row == kVSaddlp || row == kVUaddlp) && at(left).type.bits() == type.bits())
      return emitVector(kVSadalp + (row == kVUaddlp), at(left).type, {use(x), use(left)});
    if (const auto amount = adds && (isFoldable(y, LShr) || isFoldable(y, AShr))
                                ? uniformConstant(function_, right)
                                : std::nullopt;
        amount && *amount - 1 < type.laneBits())
      return emitVector(at(y).is(LShr) ? kVUsra : kVSsra, type, {use(x), use(left)},
                        static_cast<int64_t>(*amount));
    if (const auto narrow = isAbsorbable(y) ? matchWidened(y) : std::nullopt) {
      return emitVector((adds ? kVSaddw : kVSsubw) + narrow->maybeUnsigned,
                        narrowOf(type, narrow->isHigh),
                        {use(x), useNarrow(*narrow, narrow->isHigh)});
    }
    if (!adds) break;
  }
  return emitVector(adds ? kVAdd : kVSub, type, {use(first), use(second)});
}

VirtualId Selector::selectVectorMul(Value value) {
  const Type type = at(value).type;
  const auto [x, y, unused] = at(value).operands;
  if (const VirtualId product = emitLong(kVSmull, x, y)) return product;
  if (hasLanes(kVMul, type)) return emitVector(kVMul, type, {use(x), use(y)});
  const bool areUnsigned =
      knownLeadingZeros(function_, x) >= 32 && knownLeadingZeros(function_, y) >= 32;
  if (areUnsigned || (knownSignBits(function_, x) > 32 && knownSignBits(function_, y) > 32)) {
    const Type narrow = narrowOf(type);
    return emitVector(kVSmull + areUnsigned, narrow,
                      {emitVector(kVXtn, narrow, {use(x)}), emitVector(kVXtn, narrow, {use(y)})});
  }
  const std::array products{temporary(), temporary()};
  for (const unsigned lane : {0, 1})
    emit(kMul, 8,
         {products[lane], moveFromLane(use(x), kI64, lane), moveFromLane(use(y), kI64, lane)});
  return emitVector(kVIns, type, {emitVector(kVDup, type, {products[0]}), products[1]}, 1);
}

VirtualId Selector::selectVectorExtend(Value value) {
  const Type to = at(value).type;
  Value x = at(value).operands[0];
  const bool isHigh = isUpperHalf(x) && isAbsorbable(x);
  VirtualId lanes = use(isHigh ? at(x).operands[0] : x);
  for (unsigned bits = at(x).type.laneBits(); bits < to.laneBits(); bits *= 2) {
    lanes = emitVector(at(value).is(Opcode::SignExtend) ? kVSshll : kVUshll,
                       narrowOf(Type::integer(2 * bits), isHigh && bits == at(x).type.laneBits()),
                       {lanes});
  }
  return lanes;
}

VirtualId Selector::selectVectorTruncate(Value value) {
  const Value x = at(value).operands[0];
  unsigned bits = at(x).type.laneBits();
  const bool isShift = isFoldable(x, Opcode::LShr) || isFoldable(x, Opcode::AShr);
  const uint64_t amount = isShift ? uniformConstant(function_, at(x).operands[1]).value_or(0) : 0;
  VirtualId lanes = amount - 1 < bits / 2
                        ? emitVector(kVShrn, narrowOf(at(x).type), {use(at(x).operands[0])},
                                     static_cast<int64_t>(amount))
                        : emitVector(kVXtn, narrowOf(at(x).type), {use(x)});
  while ((bits /= 2) > at(value).type.laneBits())
    lanes = emitVector(kVXtn, narrowOf(Type::integer(bits)), {lanes});
  return lanes;
}

// Bits.

VirtualId Selector::selectVectorBitwise(Value value) {
  auto [x, y, unused] = at(value).operands;
  const Type type = at(value).type;
  if (at(value).is(Opcode::Xor)) {
    if (!isAllOnes(function_, y)) return emitVector(kVEor, type, {use(x), use(y)});
    if (!isFoldable(x, Opcode::Compare) || at(x).condition() != Condition::Eq ||
        !isAllZeros(function_, at(x).operands[1]))
      return emitVector(kVMvn, type, {use(x)});
    const Value tested = at(x).operands[0];
    const bool isMasked = isFoldable(tested, Opcode::And);
    return emitVector(kVCmtst, type,
                      {use(isMasked ? at(tested).operands[0] : tested),
                       use(isMasked ? at(tested).operands[1] : tested)});
  }
  if (isAbsorbableNot(x)) std::swap(x, y);
  return emitVector(vectorRowOf(at(value)) + isAbsorbableNot(y), type,
                    {use(x), use(isAbsorbableNot(y) ? at(y).operands[0] : y)});
}

/// Its three rows differ in which operand they overwrite.
VirtualId Selector::selectVectorBlend(Value value) {
  const auto [mask, ifTrue, ifFalse] = at(value).operands;
  const Type type = at(value).type;
  const auto diesHere = [&](Value each) {
    return !at(each).has(trait::kUnplaced) && !isDemanded(each);
  };
  if (isAllZeros(function_, ifTrue)) return emitVector(kVBic, type, {use(ifFalse), use(mask)});
  if (at(ifFalse).is(Opcode::Phi) || (diesHere(ifFalse) && !diesHere(mask)))
    return emitVector(kVBit, type, {use(ifFalse), use(ifTrue), use(mask)});
  if (at(ifTrue).is(Opcode::Phi) || (diesHere(ifTrue) && !diesHere(mask)))
    return emitVector(kVBif, type, {use(ifTrue), use(ifFalse), use(mask)});
  return emitVector(kVBsl, type, {use(mask), use(ifTrue), use(ifFalse)});
}

VirtualId Selector::selectVectorShift(Value value) {
  const auto [x, by, unused] = at(value).operands;
  const Type type = at(value).type;
  const bool isLeft = at(value).is(Opcode::Shl), isSigned = at(value).is(Opcode::AShr);
  const uint64_t amount = uniformConstant(function_, by).value_or(0);
  if (amount != 0 && amount < type.laneBits()) {
    const auto narrow =
        isLeft && amount < type.laneBits() / 2 && isAbsorbable(x) ? matchWidened(x) : std::nullopt;
    if (narrow) {
      return emitVector(kVSshll + narrow->maybeUnsigned, narrowOf(type, narrow->isHigh),
                        {useNarrow(*narrow, narrow->isHigh)}, static_cast<int64_t>(amount));
    }
    return emitVector(isLeft     ? kVShl
                      : isSigned ? kVSshr
                                 : kVUshr,
                      type, {use(x)}, static_cast<int64_t>(amount));
  }
  // A negative amount shifts to the right.
  return emitVector(isSigned ? kVSshl : kVUshl, type,
                    {use(x), isLeft ? use(by) : emitVector(kVNeg, type, {use(by)})});
}

VirtualId Selector::selectVectorCompare(Value value) {
  const auto [x, y, unused] = at(value).operands;
  const Type type = at(value).type;
  const MachineOpcode row = vectorRowOf(at(value));
  if (row <= kVCmge && isAllZeros(function_, y))
    return emitVector(kVCmeqZero + row - kVCmeq, type, {use(x)});
  if (isSigned(at(value).condition()) && isAllZeros(function_, x))
    return emitVector(row == kVCmgt ? kVCmltZero : kVCmleZero, type, {use(y)});
  return emitVector(row, type, {use(x), use(y)});
}

// Floats.

VirtualId Selector::selectVectorProduct(Value value) {
  const Type type = at(value).type;
  const bool isFused = at(value).is(Opcode::FMulAdd);
  auto [left, right, addend, form] =
      isFused ? matchFusedMultiply(value)
              : FusedMultiply{at(value).operands[0], at(value).operands[1], {}, 0};
  // One lane of a register can stand for a vector of its copies.
  const auto laneOf = [&](Value each) -> std::optional<int> {
    if (!isAbsorbable(each)) return {};
    if (at(each).is(Opcode::Splat)) return 0;
    if (!at(each).is(Opcode::Shuffle)) return {};
    const auto picks = function_.picksOf(at(each));
    const bool isOne = std::ranges::count(picks, picks[0]) == std::ssize(picks) &&
                       picks[0] != kAnyLane &&
                       picks[0] < static_cast<Pick>(at(at(each).operands[0]).type.lanes());
    return isOne ? std::optional<int>(picks[0]) : std::nullopt;
  };
  if (laneOf(left)) std::swap(left, right);
  const auto lane = laneOf(right);
  const VirtualId factor = use(lane ? at(right).operands[0] : right);
  if (!isFused)
    return emitVector(lane ? kVFmulLane : kVFmul, type, {use(left), factor}, lane.value_or(0));
  const VirtualId start = form >= 2 ? emitVector(kVFneg, type, {use(addend)}) : use(addend);
  return emitVector((lane ? kVFmlaLane : kVFmla) + form % 2, type, {start, use(left), factor},
                    lane.value_or(0));
}

// Intrinsics.

/// Leaves the result in the first lane. The row after an integer's `row` is its like for pairs.
VirtualId Selector::emitAcross(MachineOpcode row, Value vector) {
  const Type type = at(vector).type;
  VirtualId lanes = use(vector);
  if (type.lane().isInteger() && type.lanes() > 2) return emitVector(row, type, {lanes});
  if (type.lane().isInteger()) ++row;
  for (unsigned left = type.lanes(); left > 1; left /= 2)
    lanes = rowOf(row).shape.count == 2 ? emitVector(row, type, {lanes})
                                        : emitVector(row, type, {lanes, lanes});
  return lanes;
}

VirtualId Selector::selectIntrinsic(Value value) {
  const Instruction& instruction = at(value);
  const auto& [names, types, opcode, detail, assembly, constraints] =
      kIntrinsics[instruction.immediate];
  const Row& row = rowOf(opcode);
  const auto [x, y, z] = instruction.operands;
  const Type result = instruction.type;
  if (!has(opcode)) throw refuseIntrinsic("needs a feature that the function's processor lacks");
  if (detail == kNextRowForDoubles) {
    if (result != kF32 && result != kF64) throw refuseIntrinsic("is not supported for these types");
    return emitVector(opcode + (result == kF64), result, {use(x)}, 0, temporary(result));
  }
  if (types[0] == 'n') return emitVector(opcode, kI64, {use(x), use(y)}, 0, temporary());

  // The row's arrangement is that of the operand that it writes as `v`, or else as bytes.
  const size_t letter = std::min(row.operands.find('v'), row.operands.find('b'));
  const size_t number = letter == 0 || row.operands.empty() ? 0 : letter + row.shape.isTied;
  Type type = number == 0 ? result : at(instruction.operands[number - 1]).type;
  if (!type.isVector()) type = Type::vector(type, std::max(64 / type.bits(), 2U));
  const bool isWide = row.operands.find('w') != row.operands.npos;
  const bool hasOneLaneSize = row.operands.find_first_of("whWSs") != row.operands.npos ||
                              row.operands.empty() || result.laneBits() == at(x).type.laneBits();
  std::optional<uint64_t> immediate = 0;
  if (types.ends_with('c') || detail == kByConstantLanes) {
    const Value last = instruction.operands[types.size() - 3];
    immediate = isVectorConstant(function_, last) ? laneOfConstant(function_, last, 0)
                : at(last).is(Opcode::Constant)   ? std::optional(at(last).bits())
                                                  : std::nullopt;
  }
  const uint64_t least = row.format == Format::VectorShiftRight;
  if (!hasOneLaneSize || !immediate || *immediate - least >= type.laneBits() ||
      (isWide && type.bytes() > 8) ||
      (!row.operands.empty() &&
       !hasLanes(opcode + ((detail & kAcross) != 0 && row.operands[0] == 's'), type)))
    throw refuseIntrinsic("is not supported for these types or constants");

  const auto shift = static_cast<int64_t>(*immediate);
  VirtualId made;
  if ((detail & kAcross) != 0) {
    made = emitAcross(opcode, x);
  } else if (detail == kByLane) {
    made = emitVector(opcode, type, {use(x), emitVector(kVDupLane, type, {use(y)}, shift)});
  } else if (row.shape.count == 2) {
    made = emitVector(opcode, type, {moveToVector(x)}, shift);
  } else if (row.shape.count == 3) {
    made = emitVector(opcode, type, {moveToVector(x), moveToVector(y)}, shift);
  } else {
    made = emitVector(opcode, type, {moveToVector(x), moveToVector(y), moveToVector(z)});
  }
  if (!result.isInteger()) return made;
  const Type lane =
      (detail & kAcross) != 0 ? Type::integer(type.laneBits() << (row.operands[0] == 'S')) : result;
  if ((detail & kIsSigned) == 0 || lane.bits() >= 32) return moveFromLane(made, lane, 0);
  return emitVector(kVSmov, Type::vector(lane, 128 / lane.bits()), {made}, 0, temporary());
}

}  // namespace tenon::aarch64
