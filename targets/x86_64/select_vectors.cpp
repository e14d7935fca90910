// Arithmetic on vectors, from SSE2 to AVX2. With AVX the rows take their VEX forms by themselves.
#include <algorithm>

#include "tenon/ir/vectors.h"
#include "tenon/targets/x86_64/intrinsics.h"
#include "tenon/targets/x86_64/selector.h"
#include "tenon/targets/x86_64/target.h"

namespace tenon::x86_64 {
namespace {

/// An operation that is one row. The rows are for lanes of 8, 16, 32 and 64 bits; 0 where there is
/// none.
struct LaneRows {
  Opcode opcode;
  std::array<MachineOpcode, 4> rows;
  uint8_t detail = 0;
};

// clang-format off
constexpr auto kLaneRows = [] {
  using namespace op;
  return std::to_array<LaneRows>({
      {Opcode::Add, {Paddb, Paddw, Paddd, Paddq}},
      {Opcode::Sub, {Psubb, Psubw, Psubd, Psubq}},
      {Opcode::Mul, {0, Pmullw, Pmulld}},
      {Opcode::SMulHigh, {0, Pmulhw}},
      {Opcode::UMulHigh, {0, Pmulhuw}},
      {Opcode::SMin, {Pminsb, Pminsw, Pminsd}},
      {Opcode::SMax, {Pmaxsb, Pmaxsw, Pmaxsd}},
      {Opcode::UMin, {Pminub, Pminuw, Pminud}},
      {Opcode::UMax, {Pmaxub, Pmaxuw, Pmaxud}},
      {Opcode::Abs, {Pabsb, Pabsw, Pabsd}},
      {Opcode::SAddSat, {Paddsb, Paddsw}},
      {Opcode::UAddSat, {Paddusb, Paddusw}},
      {Opcode::SSubSat, {Psubsb, Psubsw}},
      {Opcode::USubSat, {Psubusb, Psubusw}},
      {Opcode::Shl, {0, 0, Psllvd, Psllvq}},
      {Opcode::LShr, {0, 0, Psrlvd, Psrlvq}},
      {Opcode::AShr, {0, 0, Psravd}},
      {Opcode::Shl, {0, Psllw, Pslld, Psllq}, kUniform},
      {Opcode::LShr, {0, Psrlw, Psrld, Psrlq}, kUniform},
      {Opcode::AShr, {0, Psraw, Psrad}, kUniform},
      {Opcode::Compare, {Pcmpeqb, Pcmpeqw, Pcmpeqd, Pcmpeqq}, uint8_t(Condition::Eq)},
      {Opcode::Compare, {Pcmpgtb, Pcmpgtw, Pcmpgtd, Pcmpgtq}, uint8_t(Condition::Sgt)},
      {Opcode::FAdd, {0, 0, Addps, Addpd}},
      {Opcode::FSub, {0, 0, Subps, Subpd}},
      {Opcode::FMul, {0, 0, Mulps, Mulpd}},
      {Opcode::FDiv, {0, 0, Divps, Divpd}},
      {Opcode::FSqrt, {0, 0, Sqrtps, Sqrtpd}}});
}();
// clang-format on

/// By FloatCondition. SSE has those below 8.
constexpr std::array kPredicates{11, 0, 14, 13, 1, 2, 12, 7, 3, 8, 6, 5, 9, 10, 4, 15};
constexpr int kSsePredicates = 8;

MachineOpcode laneRowOf(const Instruction& instruction) {
  const auto* found = std::ranges::find_if(kLaneRows, [&](const LaneRows& each) {
    return each.opcode == instruction.opcode && each.detail == instruction.detail;
  });
  return found == kLaneRows.end() ? 0
                                  : found->rows[std::countr_zero(instruction.type.lane().bytes())];
}

unsigned widthFor(const Instruction& instruction, Type operand) {
  const auto bytesOf = [](Type type) {
    return type.isVector() ? floatRegisterBytes(type) : kXmmBytes;
  };
  return std::max(bytesOf(instruction.type), bytesOf(operand));
}

}  // namespace

bool X86Target::supportsVector(const Instruction& instruction, Type operand,
                               Features features) const {
  using enum Opcode;
  const Type type = instruction.type;
  const unsigned width = widthFor(instruction, operand);
  const auto runs = [&](MachineOpcode row) {
    return row != 0 && (featuresNeededBy({row, static_cast<uint8_t>(width)}) & ~features) == 0;
  };
  const bool hasIntegers = runs(op::Paddb);
  switch (instruction.opcode) {
    case Splat:
    case ExtractLane:
    case InsertLane:
    case Shuffle:
    case And:
    case Or:
    case Xor:
    case FConvert: return true;
    case Bitcast: return type.bits() <= 64 || (type.isFloatOrVector() && operand.isFloatOrVector());
    case Select: return hasIntegers || type.laneBits() >= 32;
    case SignBits: return type == kI32 && (hasIntegers || operand.laneBits() >= 32);
    case ZeroExtend:
    case SignExtend:
    case Truncate: return hasIntegers;
    case Mul: return hasIntegers && type.lane() != kI8;
    case UMulHigh: return hasIntegers && (type.lane() == kI16 || type.lane() == kI32);
    case SMulHigh: return type.lane() == kI32 ? runs(op::Pmuldq) : runs(laneRowOf(instruction));
    case FCompare:
      return (features & kAvx) != 0 || kPredicates[instruction.detail] < kSsePredicates;
    case Intrinsic: return runs(kIntrinsics[instruction.immediate].row);
    case FMulAdd: return (features & kFma) != 0;
    case FRound: return runs(op::Roundps) && Rounding(instruction.detail) != Rounding::NearestAway;
    case SignedToFloat: return operand.lane() == kI32;
    case FloatToSigned: return type.lane() == kI32;
    case MaskedLoad:
    case MaskedStore:
      return (features & kAvx) != 0 && operand.laneBits() >= 32 && operand.bytes() >= kXmmBytes;
    default: return runs(laneRowOf(instruction));
  }
}

VirtualId Selector::selectVector(Value value) {
  using enum Opcode;
  const Instruction& instruction = at(value);
  const auto [x, y, z] = instruction.operands;
  const Type type = instruction.type;
  const unsigned width = widthFor(instruction, at(x).type);
  const bool isDouble = type.laneBits() == 64;
  switch (instruction.opcode) {
    case Splat: return selectSplat(value);
    case ExtractLane: return extractLane(x, instruction.immediate);
    case InsertLane: return selectInsertLane(value);
    case Shuffle: return selectShuffle(value);
    case Bitcast: return selectVectorBitcast(value);
    case ZeroExtend:
    case SignExtend: return selectPackedExtend(value);
    case Truncate: return selectPackedTruncate(value);
    case And: return selectPackedAnd(value);
    case Or: return emitBitwise(op::Por, width, x, y);
    case Xor: return emitBitwise(op::Pxor, width, x, y);
    case Select:
      return selectMinOrMax(value) ? VirtualId() : emitBlend(x, y, z, type.lane(), width);
    case Mul: return selectPackedMultiply(value);
    case SMulHigh:
    case UMulHigh:
      if (type.lane() == kI32) return selectPackedMultiplyHigh(value);
      break;
    case Shl:
    case LShr:
    case AShr:
      if (instruction.detail == kUniform) return selectPackedShift(value);
      break;
    case FCompare: return selectPackedCompare(value);
    case FMulAdd: selectFused(value); return {};
    case FRound:
      return emitPacked(op::Roundps + isDouble, width, {x}, kRoundingControls[instruction.detail]);
    case FConvert:
    case SignedToFloat:
    case FloatToSigned: return selectPackedConversion(value);
    case SignBits: return selectSignBits(value);
    case Intrinsic: return selectIntrinsic(value);
    case MaskedLoad:
      emit(isDouble ? op::MaskLoadpd : op::MaskLoadps, width, {def(value), use(y)},
           use(addressPartsOf(x, 0)));
      return {};
    case MaskedStore:
      emit(at(y).type.laneBits() == 64 ? op::MaskStorepd : op::MaskStoreps,
           floatRegisterBytes(at(y).type), {use(y), use(z)}, use(addressPartsOf(x, 0)));
      return {};
    default: break;
  }
  const MachineOpcode row = laneRowOf(instruction);
  if (row == 0) throw noInstructionFor(value);
  return infoOf(instruction.opcode).operandCount == 1 ? emitPacked(row, width, {x})
                                                      : emitPacked(row, width, {x, y});
}

VirtualId Selector::inRegister(Input input) {
  if (!input.value) return input.reg;
  // An instruction on the low half of a ymm register reads it where it is.
  const Instruction& source = at(input.value);
  const bool isLowHalf =
      source.is(Opcode::Shuffle) && isAbsorbable(input.value) &&
      source.type.bytes() < at(source.operands[0]).type.bytes() &&
      Picks::bytesOf(function_, source, kYmmBytes).are([](int place) { return place; });
  return use(isLowHalf ? source.operands[0] : input.value);
}

/// The load or the constant that can be a memory operand of `bytes` bytes; or none.
Value Selector::foldableInput(Input input, unsigned bytes, bool mayBeUnaligned) {
  Value value = input.value;
  if (!value) return {};
  if (at(value).is(Opcode::WideConstant)) {
    const bool isMadeForFree = isAllZeros(function_, value) || isAllOnes(function_, value);
    return bytes <= floatRegisterBytes(at(value).type) && !isMadeForFree && !holdsConstantsHere()
               ? value
               : Value();
  }
  if (isFoldable(value, Opcode::Bitcast)) value = at(value).operands[0];
  const bool fits = at(value).type.bytes() == bytes && isFoldableLoad(value) &&
                    (mayBeUnaligned || 1U << at(value).access().alignmentLog2 >= bytes);
  return fits ? value : Value();
}

VirtualId Selector::emitPacked(MachineOpcode opcode, unsigned width,
                               std::initializer_list<Input> inputs, Details details) {
  Shape shape = shapeOf(opcode);
  const unsigned bytes = details.readBytes != 0 ? details.readBytes : width;
  // Only SSE's own forms ask for alignment, and only of a whole register.
  const bool mayBeUnaligned = (function_.features & kAvx) != 0 || bytes < kXmmBytes;
  std::vector<Input> sources(inputs);
  Role& lastRole = shape.roles[shape.count - 1];
  const auto folded = [&](Input each) {
    return lastRole == Role::Foldable ? foldableInput(each, bytes, mayBeUnaligned) : Value();
  };
  if (shape.has(effect::kCommutes) && folded(sources[0]) && !folded(sources[1]))
    std::swap(sources[0], sources[1]);
  const Value inMemory = folded(sources.back());
  if (inMemory) sources.pop_back();

  const VirtualId result = details.result
                               ? details.result
                               : temporary(Type::vector(kI8, std::max<int>(width, kXmmBytes)));
  std::array<Operand, 4> operands{result};
  std::ranges::transform(sources, operands.begin() + 1,
                         [&](Input each) { return inRegister(each); });
  if (inMemory) {
    const Memory memory = at(inMemory).is(Opcode::Load) ? memoryOf(inMemory)
                                                        : Memory{.symbolic = literalOf(inMemory)};
    emit(opcode, width, std::span(operands).first(sources.size() + 1), memory).immediate =
        details.immediate;
    return result;
  }
  const bool hasAlignedSlots = !function_.realignsStack && convention_.stackAlignment >= kXmmBytes;
  if (lastRole == Role::Foldable &&
      (machine_.virtuals[operands[sources.size()].value].bytes < bytes ||
       !(mayBeUnaligned || hasAlignedSlots)))
    lastRole = Role::Use;
  emit(opcode, shape, width, std::span(operands).first(sources.size() + 1)).immediate =
      details.immediate;
  return result;
}

VirtualId Selector::repeating(uint64_t bits, unsigned width) {
  Literal contents{.bytes = static_cast<uint8_t>(width)};
  std::fill_n(contents.words.begin(), width / 8, bits);
  return constant(contents);
}

/// Without AVX2, only the float forms take ymm registers.
VirtualId Selector::emitBitwise(MachineOpcode opcode, unsigned width, Input left, Input right) {
  static_assert(op::Pxor - op::Pand == op::Xorps - op::Andps &&
                op::Pandn - op::Pand == op::Andnps - op::Andps);
  const bool needsFloatForm = width == kYmmBytes && (function_.features & kAvx2) == 0;
  return emitPacked(needsFloatForm ? opcode - op::Pand + op::Andps : opcode, width, {left, right});
}

VirtualId Selector::emitBlend(Input mask, Input ifTrue, Input ifFalse, Type lane, unsigned width) {
  const auto isZero = [&](Input each) { return each.value && isAllZeros(function_, each.value); };
  if (isZero(ifTrue)) return emitBitwise(op::Pandn, width, mask, ifFalse);
  if (isZero(ifFalse)) return emitBitwise(op::Pand, width, mask, ifTrue);
  if (has(op::Vblendvps))
    return emitPacked(lane.bits() >= 32 ? op::Vblendvps : op::Vpblendvb, width,
                      {ifFalse, ifTrue, mask});
  const VirtualId chosen = emitBitwise(op::Pand, width, ifTrue, inRegister(mask));
  return emitBitwise(op::Por, width, emitBitwise(op::Pandn, width, inRegister(mask), ifFalse),
                     chosen);
}

VirtualId Selector::selectPackedAnd(Value value) {
  auto [left, right, unused] = at(value).operands;
  const unsigned width = floatRegisterBytes(at(value).type);
  if (isAbsorbableNot(right)) std::swap(left, right);
  return isAbsorbableNot(left) ? emitBitwise(op::Pandn, width, use(at(left).operands[0]), right)
                               : emitBitwise(op::Pand, width, left, right);
}

VirtualId Selector::selectPackedCompare(Value value) {
  const Instruction& compare = at(value);
  return emitPacked(op::Cmpps + (compare.type.lane() == kI64), floatRegisterBytes(compare.type),
                    {compare.operands[0], compare.operands[1]}, kPredicates[compare.detail]);
}

/// A choice between a scalar and zero masks it, which takes no branch.
bool Selector::selectFloatOrZero(Value value) {
  const auto [compare, ifTrue, ifFalse] = at(value).operands;
  const Type type = at(value).type;
  const auto isZero = [&](Value each) {
    return at(each).is(Opcode::Constant) && at(each).bits() == 0;
  };
  if (!isSingleOrDouble(type) || isZero(ifTrue) == isZero(ifFalse) ||
      !isFoldable(compare, Opcode::FCompare) || function_.isStrictFloat)
    return false;
  auto [left, right, unused] = at(compare).operands;
  FloatCondition condition = at(compare).floatCondition();
  if (isZero(ifTrue)) condition = negated(condition);
  if (kPredicates[int(condition)] >= kSsePredicates) {
    std::swap(left, right);
    condition = swapped(condition);
  }
  if (at(left).type != type || kPredicates[int(condition)] >= kSsePredicates) return false;
  const VirtualId mask = temporary(type);
  emitWithRm(op::FCmp, type.bytes(), right, type.bytes(), mask, use(left)).immediate =
      kPredicates[int(condition)];
  emitPacked(op::Andps, kXmmBytes, {mask, use(isZero(ifTrue) ? ifFalse : ifTrue)},
             {.result = def(value)});
  return true;
}

VirtualId Selector::selectPackedShift(Value value) {
  const auto [x, by, unused] = at(value).operands;
  const MachineOpcode row = laneRowOf(at(value));
  const unsigned width = floatRegisterBytes(at(value).type);
  if (const auto amount = uniformConstant(function_, by))
    return emitPacked(row + 1, width, {x}, std::min<int64_t>(*amount & INT64_MAX, UINT8_MAX));
  if (const MachineOpcode each = laneRowOf({at(value).opcode, 0, at(value).type});
      each != 0 && has(each))
    return emitPacked(each, width, {x, by});
  const VirtualId lane = at(by).is(Opcode::Splat) ? use(at(by).operands[0]) : extractLane(by, 0);
  const VirtualId amount = temporary(), count = temporary(kF128);
  emitExtension(amount, lane, 8, 32, Extension::Zero);
  emit(op::MovToXmm, 4, {count, amount});
  return emitPacked(row, width, {x, count});
}

/// `row` multiplies the even 32-bit lanes into 64 bits.
VirtualId Selector::multiplyOddLanes(MachineOpcode row, Value x, Value y) {
  constexpr int64_t kOddsDown = 0b11'11'01'01;
  const unsigned width = floatRegisterBytes(at(x).type);
  const auto oddsOf = [&](Value each) {
    return isUniform(function_, each) ? use(each)
                                      : emitPacked(op::Pshufd, width, {use(each)}, kOddsDown);
  };
  return emitPacked(row, width, {oddsOf(x), oddsOf(y)});
}

VirtualId Selector::selectPackedMultiply(Value value) {
  auto [x, y, unused] = at(value).operands;
  const Type type = at(value).type;
  const unsigned width = floatRegisterBytes(type);
  if (type.lane() == kI64) return selectQuadMultiply(value);
  if (type.lane() == kI32 && knownSignBits(function_, x) > 16 && knownSignBits(function_, y) > 16) {
    // `pmaddwd` adds the product of the upper halves, so one of those must be zero.
    if (knownLeadingZeros(function_, y) > 16 || knownLeadingZeros(function_, x) > 16)
      return emitPacked(op::Pmaddwd, width, {x, y});
    if (!has(op::Pmulld))
      return emitPacked(
          op::Pmaddwd, width,
          {emitBitwise(op::Pand, width, repeating(repeated(UINT16_MAX, 32), width), y), x});
  }
  if (const MachineOpcode row = laneRowOf(at(value)); has(row))
    return emitPacked(row, width, {x, y});
  constexpr int64_t kEvensTogether = 0b11'10'10'00;
  const VirtualId evens = emitPacked(op::Pmuludq, width, {use(x), use(y)});
  const VirtualId odds = multiplyOddLanes(op::Pmuludq, x, y);
  return emitPacked(op::Punpckldq, width,
                    {emitPacked(op::Pshufd, width, {evens}, kEvensTogether),
                     emitPacked(op::Pshufd, width, {odds}, kEvensTogether)});
}

VirtualId Selector::selectQuadMultiply(Value value) {
  const auto [x, y, unused] = at(value).operands;
  const unsigned width = floatRegisterBytes(at(value).type);
  // These rows read only the low half of each lane, so what extends that half need not run.
  const auto lowHalves = [&](Value each) {
    const auto isOperation = [&](Value which, Opcode opcode, uint64_t right) {
      return at(which).is(opcode) && isAbsorbable(which) &&
             uniformConstant(function_, at(which).operands[1]) == right;
    };
    return isOperation(each, Opcode::And, UINT32_MAX) ? use(at(each).operands[0]) : use(each);
  };
  if (has(op::Pmuldq) && knownSignBits(function_, x) > 32 && knownSignBits(function_, y) > 32)
    return emitPacked(op::Pmuldq, width, {lowHalves(x), lowHalves(y)});
  VirtualId crossed;
  for (const auto& [high, low] : {std::pair(x, y), std::pair(y, x)}) {
    if (knownLeadingZeros(function_, high) >= 32) continue;
    const auto known = uniformConstant(function_, high);
    const VirtualId upper =
        known ? repeating(*known >> 32, width) : emitPacked(op::PsrlqImm, width, {use(high)}, 32);
    const VirtualId term = emitPacked(op::Pmuludq, width, {upper, lowHalves(low)});
    crossed = crossed ? emitPacked(op::Paddq, width, {crossed, term}) : term;
  }
  if (crossed) crossed = emitPacked(op::PsllqImm, width, {crossed}, 32);
  const VirtualId product = emitPacked(op::Pmuludq, width, {lowHalves(x), lowHalves(y)});
  return crossed ? emitPacked(op::Paddq, width, {product, crossed}) : product;
}

VirtualId Selector::selectPackedMultiplyHigh(Value value) {
  constexpr int64_t kOddsOfEach = 0b11'01'11'01, kInterleaved = 0b11'01'10'00;
  const auto [x, y, unused] = at(value).operands;
  const unsigned width = floatRegisterBytes(at(value).type);
  const MachineOpcode row = at(value).is(Opcode::SMulHigh) ? op::Pmuldq : op::Pmuludq;
  const VirtualId odds = multiplyOddLanes(row, x, y);
  const VirtualId evens = emitPacked(row, width, {use(x), use(y)});
  return emitPacked(op::Pshufd, width, {emitPacked(op::Shufps, width, {evens, odds}, kOddsOfEach)},
                    kInterleaved);
}

VirtualId Selector::selectPackedConversion(Value value) {
  const Instruction& instruction = at(value);
  const Value x = instruction.operands[0];
  const Type to = instruction.type, from = at(x).type;
  const bool isOfDoubles = to.laneBits() != from.laneBits();
  const MachineOpcode row =
      instruction.is(Opcode::FConvert)        ? (to.lane() == kF64 ? op::Cvtps2pd : op::Cvtpd2ps)
      : instruction.is(Opcode::SignedToFloat) ? (isOfDoubles ? op::Cvtdq2pd : op::Cvtdq2ps)
      : isOfDoubles                           ? op::Cvttpd2dq
                                              : op::Cvttps2dq;
  const unsigned width = widthFor(instruction, from);
  return emitPacked(
      row, width, {x},
      {.readBytes = rowOf(row).has(kNarrowRm) ? width / 2 : width, .result = temporary(to)});
}

VirtualId Selector::selectSignBits(Value value) {
  const Value x = at(value).operands[0];
  const Type type = at(x).type;
  unsigned width = floatRegisterBytes(type);
  VirtualId signs = use(x);
  if (type.lane() == kI16) {
    const VirtualId high =
        width == kXmmBytes ? signs
                           : emitPacked(op::Extractf128, width, {signs}, {1, 0, temporary(kF128)});
    signs = emitPacked(op::Packsswb, width = kXmmBytes, {signs, high});
  }
  const MachineOpcode row =
      type.laneBits() < 32 ? op::Pmovmskb : op::Movmskps + (type.lane() == kI64);
  const VirtualId bits = emitPacked(row, width, {signs}, {.result = temporary()});
  if (type.bytes() >= kXmmBytes && (type.lane() != kI16 || type.bytes() == kYmmBytes)) return bits;
  const VirtualId own = temporary();
  emit(op::AndImm, 4, {own, bits}).immediate = static_cast<int64_t>(lowMask(type.lanes()));
  return own;
}

VirtualId Selector::selectIntrinsic(Value value) {
  const Instruction& instruction = at(value);
  const TargetIntrinsic& intrinsic = kIntrinsics[instruction.immediate];
  const Row& row = rowOf(intrinsic.row);
  const std::string_view letters = intrinsic.types.substr(2);
  const auto [x, y, z] = instruction.operands;
  unsigned width = widthFor(instruction, at(x).type);
  if (row.has(kSized))
    width =
        intrinsic.row == op::Crc32 ? at(y).type.bytes() : std::max(instruction.type.bytes(), 4U);
  if (row.has(kScalar)) width = at(x).type.lane().bytes();
  for (size_t i = 0; i <= letters.size(); ++i) {
    const Type type = i == 0 ? instruction.type : at(instruction.operands[i - 1]).type;
    if (type.isVector() != (intrinsic.types[i + (i > 0)] == 'v'))
      throw refuseIntrinsic("does not take or return these types");
  }
  if ((input_.target.featuresNeededBy({intrinsic.row, static_cast<uint8_t>(width)}) &
       ~function_.features) != 0)
    throw refuseIntrinsic("needs a feature that the function's processor lacks");
  if (row.shape.resultCount == 0) return selectTestingIntrinsic(value, width);

  Details details{.result = temporary(instruction.type)};
  if (row.has(kNarrowRm)) details.readBytes = kXmmBytes;
  if (letters.ends_with('c'))
    details.immediate = at(instruction.operands[letters.size() - 1]).bits() & UINT8_MAX;
  if (intrinsic.detail == kShiftsByNumber) {
    if (constantOf(y))
      return emitPacked(intrinsic.row + 1, width, {x},
                        static_cast<int64_t>(std::min<uint64_t>(at(y).bits(), UINT8_MAX)));
    const VirtualId count = temporary(kF128);
    emit(op::MovToXmm, 4, {count, use(y)});
    return emitPacked(intrinsic.row, width, {x, count});
  }
  if (intrinsic.detail == kReversesOperands)
    return emitPacked(intrinsic.row, width, {y, x}, details);
  if (row.has(kImpliesXmm0)) {
    if (row.shape.needs == kSse41 && has(op::Vblendvps))
      return emitPacked(intrinsic.row + 1, width, {x, y, z});
    emitPacked(intrinsic.row, width, {x, y}, details);
    addFixedUse(use(z), xmm(0));
    return details.result;
  }
  const size_t given = letters.size() - letters.ends_with('c');
  if (row.shape.count == 2) return emitPacked(intrinsic.row, width, {x}, details);
  if (given == 1) return emitPacked(intrinsic.row, width, {use(x), use(x)}, details);
  return given == 2 ? emitPacked(intrinsic.row, width, {x, y}, details)
                    : emitPacked(intrinsic.row, width, {x, y, z}, details);
}

VirtualId Selector::selectTestingIntrinsic(Value value, unsigned width) {
  const TargetIntrinsic& intrinsic = kIntrinsics[at(value).immediate];
  const auto [x, y, unused] = at(value).operands;
  const bool isReversed = (intrinsic.detail & kReversesOperands) != 0;
  emit(intrinsic.row, Shape("uu"), width,
       std::array<Operand, 2>{use(isReversed ? y : x), use(isReversed ? x : y)})
      .traits = shapeOf(intrinsic.row).traits;
  const VirtualId holds = temporary();
  emitSetCondition(holds, static_cast<Cc>(intrinsic.detail & ~kReversesOperands));
  return holds;
}

}  // namespace tenon::x86_64
