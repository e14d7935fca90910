#include "tenon/ir/interpreter/arithmetic.h"

namespace tenon {
namespace {

std::optional<WideInt> computeScalar(const Instruction& instruction, Type from,
                                     std::span<const WideInt> operands, bool fusesMultiplyAdd) {
  if (instruction.is(Opcode::Select)) {
    const WideInt& condition = operands[0];
    if (!condition.isZero() && !(~condition).isZero()) return {};
    return operands[condition.isZero() ? 2 : 1];
  }
  return from.isFloat() || instruction.type.isFloat()
             ? computeFloat(instruction, from, operands, fusesMultiplyAdd)
             : computeInteger(instruction, operands);
}

}  // namespace

WideInt computePure(const Function& function, const Instruction& instruction,
                    std::span<const WideInt> operands, bool fusesMultiplyAdd,
                    const WideInt& arbitrary) {
  using enum Opcode;
  const Type type = instruction.type;
  const Type from = function.typeOf(instruction.operands[0]);
  if (instruction.is(Intrinsic)) throw Error("this needs a real machine");
  if (!from.isVector() && !instruction.is(Splat) && !instruction.is(Bitcast))
    return computeScalar(instruction, from, operands, fusesMultiplyAdd).value_or(arbitrary);
  const auto source = [&](unsigned lane) {
    return laneOf(operands[lane / from.lanes()], from, lane % from.lanes());
  };
  switch (instruction.opcode) {
    case Bitcast: return operands[0];
    case Splat: return joinLanes(type, [&](unsigned) { return operands[0]; });
    case ExtractLane: return source(instruction.immediate);
    case InsertLane:
      return joinLanes(type, [&](int lane) {
        return lane == instruction.immediate ? operands[1] : source(lane);
      });
    case Shuffle:
      return joinLanes(type, [&](unsigned lane) {
        const Pick pick = function.picksOf(instruction)[lane];
        return pick == kAnyLane ? laneOf(arbitrary, type, lane) : source(pick);
      });
    case Reduce: {
      WideInt sum = source(0);
      for (unsigned lane = 1; lane < from.lanes(); ++lane) {
        sum = computeInteger({kReductionSteps[instruction.detail], 0, type},
                             std::array{sum, source(lane)})
                  .value();
      }
      return sum;
    }
    case SignBits: {
      WideInt bits(type.bits());
      for (unsigned lane = 0; lane < from.lanes(); ++lane) {
        if (source(lane).isNegative()) bits.setBit(lane);
      }
      return bits;
    }
    default: break;
  }
  const bool compares = instruction.is(Compare) || instruction.is(FCompare);
  const Instruction scalar{instruction.opcode, instruction.detail, compares ? kI1 : type.lane()};
  return joinLanes(type, [&](unsigned lane) {
    std::vector<WideInt> lanes;
    lanes.reserve(operands.size());
    for (size_t i = 0; i < operands.size(); ++i) lanes.push_back(source(i * from.lanes() + lane));
    const auto result = computeScalar(scalar, from.lane(), lanes, fusesMultiplyAdd);
    return result ? result->signExtended(type.laneBits()) : laneOf(arbitrary, type, lane);
  });
}

}  // namespace tenon
