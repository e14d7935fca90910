#include "tenon/ir/lower/lowering.h"

#include <algorithm>
#include <string>
#include <vector>

#include "tenon/ir/edit.h"

namespace tenon {
namespace {

constexpr uint64_t widthBit(Type type) { return 1ULL << (type.bits() - 1); }

}  // namespace

Lowering::Lowering(Function& function, const Capabilities& capabilities)
    : Builder(function),
      target(capabilities),
      word(function.pointerType()),
      vectorBits(function.forbidsFloatRegisters || target.avoidsFloatRegisters
                     ? 0
                     : target.vectorBits(function.features)),
      integerWidths_(widthBit(kI1) | widthBit(kI8) | widthBit(kI16) | widthBit(kI32) |
                     widthBit(word)) {}

bool Lowering::loads(Type type) const {
  const Access natural = aligned(std::bit_ceil(type.bytes()));
  return target.supports({Opcode::Load, std::bit_cast<uint8_t>(natural), type}, type, 0);
}

bool Lowering::selects(const Instruction& instruction, Type operand) const {
  if (operand.isVector() || instruction.type.isVector()) {
    return fitsRegister(operand) && fitsRegister(instruction.type) &&
           target.supportsVector(instruction, operand, function().features);
  }
  if (operand == kI1 || (instruction.type == kI1 && !instruction.is(Opcode::FCompare)))
    return false;
  return hasType(instruction.type) && hasType(operand) &&
         target.supports(instruction, operand, function().features);
}

int32_t Lowering::displacement(Value& base, int64_t offset) {
  if (fitsSigned(offset, 32)) return static_cast<int32_t>(offset);
  base = add(base, offset);
  return 0;
}

Value Lowering::loadPart(Type type, Value base, int64_t start, uint32_t offset, Access whole) {
  const int32_t distance = displacement(base, start + offset);
  return load(type, base, distance, whole.at(offset));
}

void Lowering::storePart(Value value, Value base, int64_t start, uint32_t offset, Access whole) {
  const int32_t distance = displacement(base, start + offset);
  store(base, distance, value, whole.at(offset));
}

Access Lowering::scratchAccess(Type type) const {
  return aligned(std::min(std::bit_ceil(type.bytes()), doubleWord().bytes()));
}

Value Lowering::scratch(Type type) {
  const unsigned bytes = std::bit_ceil(type.bytes());
  Value& address = scratch_[std::countr_zero(bytes)];
  if (!address) address = local(bytes, 1U << scratchAccess(type).alignmentLog2);
  return address;
}

/// The type in whose low bits an argument or result of `type` travels.
Type Lowering::carrierOf(Type type, bool isSoftFloat) const {
  if (type.isVoid()) return type;
  if (type.isFloat() && type != kF16 && !hasType(type)) {
    if (type == kF128 && type == target.dialect.longDouble) return wholeInteger(type.bits());
    throw function().error("this target cannot compute in f" + std::to_string(type.bits()));
  }
  if (type.isInteger() || isSoftFloat) return wholeInteger(type.bits());
  return type == kF16 && !hasType(kF16) ? kF32 : type;
}

Value Lowering::callInPieces(std::string_view name, Type result,
                             std::initializer_list<Value> arguments, uint8_t flags,
                             bool isSoftFloat, unsigned wanted) {
  const auto recast = [&](Value value, Type to) {
    return typeOf(value) == to ? value : as(to, fit(asInteger(value), Type::integer(to.bits())));
  };
  const auto describe = [&](Type carrier, std::vector<tenon::Parameter>& list) {
    if (carrier != doubleWord()) return list.push_back({carrier});
    list.push_back({.type = word, .members = 2, .alignment = uint16_t(carrier.bytes())});
    list.push_back({.type = word, .members = 0});
  };

  std::vector<Value> pieces;
  std::vector<tenon::Parameter> parameters;
  for (const Value argument : arguments) {
    const Value carried = recast(argument, carrierOf(typeOf(argument), isSoftFloat));
    describe(typeOf(carried), parameters);
    if (typeOf(carried) == doubleWord()) {
      pieces.insert(pieces.end(), {fit(carried, word), bitField(carried, word.bits(), word)});
    } else {
      pieces.push_back(carried);
    }
  }
  const Type carrier = carrierOf(result, isSoftFloat);
  std::vector<tenon::Parameter> results;
  for (unsigned i = 0; i <= wanted && !result.isVoid(); ++i) describe(carrier, results);

  const Value callee = function().address(function().module->runtimeSymbol(name));
  const Value first = call(callee, {parameters, results}, pieces, flags);
  if (result.isVoid()) return {};
  const auto piece = [&](unsigned i) {
    return i == 0 ? first : Builder::result(first, i, results[i].type);
  };
  if (carrier != doubleWord()) return recast(piece(wanted), result);
  const Value low = piece(2 * wanted);
  return recast(concatenate(low, piece(2 * wanted + 1)), result);
}

Value Lowering::callLibrary(std::string_view name, Type result,
                            std::initializer_list<Value> arguments, uint8_t flags) {
  return callInPieces(name, result, arguments, flags, false, 0);
}

Value Lowering::callHelper(std::string_view name, Type result,
                           std::initializer_list<Value> arguments, unsigned wanted) {
  return callInPieces(name, result, arguments, call::kReadsOnly | call::kMayBeTail,
                      target.hasSoftFloatHelpers, wanted);
}

Value Lowering::callHelperFor(const Instruction& job, std::string usualName) {
  const auto [x, y, unused] = job.operands;
  const auto [name, wanted] =
      target.ownHelper(job, typeOf(x)).value_or(Capabilities::Helper{std::move(usualName)});
  const bool isBinary = infoOf(job.opcode).operandCount == 2;
  return isBinary ? callHelper(name, job.type, {x, y}, wanted) : callHelper(name, job.type, {x});
}

BlockId Lowering::splitBefore(Value at) {
  const BlockId head = function()[at].block;
  const BlockId tail = splitBlockBefore(function(), at);
  appendTo(head);
  return tail;
}

Value Lowering::merge(Value first, BlockId fromFirst, Value second, BlockId fromSecond) {
  const Value merged = phi(typeOf(first));
  function().setPhiInputs(merged, std::array{first, second}, std::array{fromFirst, fromSecond});
  return merged;
}

}  // namespace tenon
