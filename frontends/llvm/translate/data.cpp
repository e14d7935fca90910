#include "tenon/frontends/llvm/translate/data.h"

#include <algorithm>
#include <utility>

#include "tenon/ir/limits.h"
#include "tenon/ir/vectors.h"

namespace tenon::ll {
namespace {

constexpr const char* kNotRelocatable = "this constant expression cannot be computed by a linker";

}  // namespace

void DataWriter::writeLeaf(Operand leaf, uint64_t offset, const char* at) {
  if (leaf.type.isScalar()) return write(leaf.value(), offset, at);
  std::vector<Value> pieces = out_.lanesOf(leaf);
  if (leaf.type.isBitPacked())
    pieces = regroup(out_.builder(), pieces, kI8, leaf.type.storedBytes());
  for (const Value piece : pieces) {
    write(piece, offset, at);
    offset += scratch_.typeOf(piece).bytes();
  }
}

void DataWriter::write(Value value, uint64_t offset, const char* at) {
  const Instruction& instruction = scratch_[value];
  const unsigned bytes = instruction.type.bytes();
  if (instruction.is(Opcode::WideConstant)) {
    for (unsigned done = 0; done < bytes; done += 8) {
      writeWord(scratch_.words(value)[done / 8], std::min(bytes - done, 8U), offset + done);
    }
    return;
  }
  if (instruction.is(Opcode::Undefined)) return;
  DataAddress address = evaluate(value, at);
  if (!address.symbol) {
    return writeWord(address.addend & lowMask(instruction.type.bits()), std::min(bytes, 8U),
                     offset);
  }
  if (bytes > scratch_.pointerType().bytes() || !std::has_single_bit(bytes)) {
    in_.failAt(at, kNotRelocatable);
  }
  address.offset = offset;
  address.bytes = bytes;
  data_.addresses.push_back(address);
}

void DataWriter::writeWord(uint64_t word, unsigned bytes, uint64_t offset) {
  if (word == 0) return;
  std::array<char, sizeof word> littleEndian;
  for (unsigned index = 0; index < sizeof word; ++index) littleEndian[index] = word >> 8 * index;
  writeBytes({littleEndian.data(), bytes}, offset);
}

void DataWriter::writeBytes(std::string_view bytes, uint64_t offset) {
  if (offset > kLargestInitializer) in_.fail("data past the first GiB must be zero");
  data_.bytes.resize(offset);
  data_.bytes.insert(data_.bytes.end(), bytes.begin(), bytes.end());
}

DataAddress DataWriter::evaluate(Value value, const char* at) const {
  const Instruction& instruction = scratch_[value];
  switch (instruction.opcode) {
    case Opcode::Undefined: return {};
    case Opcode::Constant: return {.addend = instruction.signedValue()};
    case Opcode::Address: return {.symbol = instruction.symbol(), .addend = instruction.immediate};
    case Opcode::Truncate: return evaluate(instruction.operands[0], at);
    case Opcode::ThreadAddress:
      if (onlyMentions_) return evaluate(instruction.operands[0], at);
      break;
    case Opcode::Add:
    case Opcode::Sub: {
      DataAddress sum = evaluate(instruction.operands[0], at);
      DataAddress other = evaluate(instruction.operands[1], at);
      if (instruction.is(Opcode::Sub)) {
        std::swap(other.symbol, other.minus);
        other.addend = static_cast<int64_t>(-static_cast<uint64_t>(other.addend));
      }
      if ((sum.symbol && other.symbol) || (sum.minus && other.minus)) break;
      if (other.symbol) sum.symbol = other.symbol;
      if (other.minus) sum.minus = other.minus;
      sum.addend = static_cast<int64_t>(static_cast<uint64_t>(sum.addend) + other.addend);
      if (sum.symbol == sum.minus) sum.symbol = sum.minus = {};
      if (sum.minus && !sum.symbol) break;
      return sum;
    }
    default: break;
  }
  in_.failAt(at, kNotRelocatable);
}

}  // namespace tenon::ll
