#include "tenon/frontends/llvm/text/data.h"

#include <algorithm>
#include <utility>

#include "tenon/ir/limits.h"
#include "tenon/ir/vectors.h"

namespace tenon::ll {
namespace {

constexpr const char* kNotRelocatable = "this constant expression cannot be computed by a linker";

}  // namespace

DataReader::DataReader(const File& file, Module& module)
    : ScratchFunction{Function(module, {})}, ValueReader(file, scratch, nullptr) {}

Data DataReader::readData(const char* at, LlType type, Data data) {
  in_.moveTo(at);
  data_ = std::move(data);
  data_.size = types_.sizeOf(type);
  readInto(type, 0);
  expectEndOfValue();
  return std::move(data_);
}

void DataReader::expectEndOfValue() {
  if (in_.peek() != ',' && !in_.atLineEnd()) in_.expect(',');
}

DataAddress DataReader::readMention(LlType type) {
  const char* start = in_.position();
  if (!type.isScalar()) in_.failExpecting("a pointer");
  Value value = readValue(type).value();
  if (scratch[value].is(Opcode::ThreadAddress)) value = scratch[value].operands[0];
  return evaluate(value, start);
}

std::vector<SymbolId> DataReader::readSymbols(const char* at, LlType type) {
  std::vector<SymbolId> symbols;
  in_.moveTo(at);
  if (in_.accept("zeroinitializer")) return symbols;
  if (!type.is(LlType::Kind::Array)) in_.failExpecting("an array of pointers");
  readMembers(type, [&](const TypeTable::Member& member) {
    if (const SymbolId symbol = readMention(member.type).symbol) symbols.push_back(symbol);
  });
  return symbols;
}

SymbolAlias DataReader::readAlias(const char* at, SymbolId symbol) {
  in_.moveTo(at);
  // LLVM writes no type before a constant expression here.
  if (!kOperations.match(at)) types_.read(in_);
  const DataAddress target = readMention(types_.pointer());
  expectEndOfValue();
  if (!target.symbol || target.minus || target.symbol == symbol ||
      !scratch.module->symbols[target.symbol].isDefined) {
    in_.failAt(at, "an alias must name a definition");
  }
  return {symbol, target.symbol, target.addend};
}

std::vector<Initializer> DataReader::readInitializers(const char* at, LlType type) {
  constexpr uint32_t kFields = 3;
  std::vector<Initializer> initializers;
  in_.moveTo(at);
  const Operand list = readValue(type);
  const uint32_t count = types_.partCount(type);
  if (!type.is(LlType::Kind::Array) || count != kFields * types_.memberCount(type)) {
    in_.failAt(at, "expected an array of '{ i32, ptr, ptr }'");
  }
  for (uint32_t index = 0; index < count; index += kFields) {
    const SymbolId function = evaluate(out_.partOf(list, index + 1), at).symbol;
    const auto priority = static_cast<uint32_t>(evaluate(out_.partOf(list, index), at).addend);
    const SymbolId key = evaluate(out_.partOf(list, index + 2), at).symbol;
    if (function) initializers.push_back({function, priority, key});
  }
  return initializers;
}

void DataReader::readInto(LlType type, uint64_t offset) {
  const char* start = in_.position();
  if (type.holdsIntegers() && type.isScalar() && type.scalar.bits() <= 64 && atInteger()) {
    return writeWord(readInteger() & lowMask(type.scalar.bits()), type.scalar.bytes(), offset);
  }
  if (in_.accept("null") || in_.accept("zeroinitializer") || in_.accept("undef") ||
      in_.accept("poison")) {
    return;
  }
  if (atByteString()) return writeBytes(readByteString(type), offset);
  if (type.isAggregate()) {
    return readMembers(type, [&](const TypeTable::Member& member) {
      readInto(member.type, offset + member.offset);
    });
  }
  const Operand operand = readValue(type);
  std::vector<Value> pieces = out_.lanesOf(operand);
  if (type.isBitPacked()) pieces = regroup(out_.builder(), pieces, kI8, type.storedBytes());
  for (const Value piece : pieces) {
    write(piece, offset, start);
    offset += scratch.typeOf(piece).bytes();
  }
}

void DataReader::write(Value value, uint64_t offset, const char* at) {
  const Instruction& instruction = scratch[value];
  const unsigned bytes = instruction.type.bytes();
  if (instruction.is(Opcode::WideConstant)) {
    for (unsigned done = 0; done < bytes; done += 8) {
      writeWord(scratch.words(value)[done / 8], std::min(bytes - done, 8U), offset + done);
    }
    return;
  }
  if (instruction.is(Opcode::Undefined)) return;
  DataAddress address = evaluate(value, at);
  if (!address.symbol) {
    return writeWord(address.addend & lowMask(instruction.type.bits()), std::min(bytes, 8U),
                     offset);
  }
  if (bytes > scratch.pointerType().bytes() || !std::has_single_bit(bytes)) {
    in_.failAt(at, kNotRelocatable);
  }
  address.offset = offset;
  address.bytes = bytes;
  data_.addresses.push_back(address);
}

void DataReader::writeWord(uint64_t word, unsigned bytes, uint64_t offset) {
  if (word == 0) return;
  std::array<char, sizeof word> littleEndian;
  for (unsigned index = 0; index < sizeof word; ++index) littleEndian[index] = word >> 8 * index;
  writeBytes({littleEndian.data(), bytes}, offset);
}

void DataReader::writeBytes(std::string_view bytes, uint64_t offset) {
  if (offset > kLargestInitializer) in_.fail("data past the first GiB must be zero");
  data_.bytes.resize(offset);
  data_.bytes.insert(data_.bytes.end(), bytes.begin(), bytes.end());
}

DataAddress DataReader::evaluate(Value value, const char* at) const {
  const Instruction& instruction = scratch[value];
  switch (instruction.opcode) {
    case Opcode::Undefined: return {};
    case Opcode::Constant: return {.addend = instruction.signedValue()};
    case Opcode::Address: return {.symbol = instruction.symbol(), .addend = instruction.immediate};
    case Opcode::Truncate: return evaluate(instruction.operands[0], at);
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
