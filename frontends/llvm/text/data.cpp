#include "tenon/frontends/llvm/text/data.h"

namespace tenon::ll {

DataReader::DataReader(const File& file, Module& module)
    : ScratchFunction{Function(module, {})}, ValueReader(file, scratch, nullptr) {}

void DataReader::read(const char* at, LlType type, Data& data, bool onlyMentions) {
  in_.moveTo(at);
  DataWriter writer(in_, out_, data, onlyMentions);
  readInto(writer, type, 0);
  if (in_.peek() != ',' && !in_.atLineEnd()) in_.expect(',');
}

void DataReader::readInto(DataWriter& writer, LlType type, uint64_t offset) {
  const char* start = in_.position();
  if (type.holdsIntegers() && type.isScalar() && type.scalar.bits() <= 64 && atInteger()) {
    return writer.writeWord(readInteger() & lowMask(type.scalar.bits()), type.scalar.bytes(),
                            offset);
  }
  if (in_.accept("null") || in_.accept("zeroinitializer") || in_.accept("undef") ||
      in_.accept("poison")) {
    return;
  }
  if (atByteString()) return writer.writeBytes(readByteString(type), offset);
  if (!type.isAggregate()) return writer.writeLeaf(readValue(type), offset, start);
  readMembers(type, [&](const TypeTable::Member& member) {
    readInto(writer, member.type, offset + member.offset);
  });
}

}  // namespace tenon::ll
