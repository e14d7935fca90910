#include "tenon/frontends/llvm/bitcode/data.h"

#include "tenon/ir/limits.h"

namespace tenon::ll::bc {
namespace {

constexpr Body kNoBody{};

}  // namespace

DataReader::DataReader(const File& file, Module& module)
    : ScratchFunction{Function(module, {})}, ValueReader(file, scratch, kNoBody) {}

void DataReader::read(std::string_view name, uint64_t value, LlType type, Data& data,
                      bool onlyMentions) {
  in_.holder = name;
  DataWriter writer(in_, out_, data, onlyMentions);
  readInto(writer, value, type, 0);
}

void DataReader::readInto(DataWriter& writer, uint64_t value, LlType type, uint64_t offset) {
  using enum ConstantCode;
  const Constant& constant = constantNumbered(value);
  checked({typeOf(constant)}, type);
  if (constant.code == Null || constant.code == Undefined || constant.code == Poison) return;
  if (constant.code == Integer && type.isScalar() && type.scalar.bits() <= 64)
    return writer.writeWord(constant.payload & lowMask(type.scalar.bits()), type.scalar.bytes(),
                            offset);
  if (constant.isText()) {
    const std::string_view text = textOf(constant, type);
    writer.writeBytes(text, offset);
    return writer.writeBytes({"", constant.code == CString ? 1U : 0U}, offset + text.size());
  }
  if (!type.isAggregate()) return writer.writeLeaf(make(constant), offset, in_.position());
  if (constant.code != Aggregate && constant.code != Data)
    in_.failDamaged("a constant has the wrong type");
  // Constants may share their members, so only these bound the work.
  if (types_.sizeOf(type) == 0) return;
  if (offset > kLargestInitializer) in_.fail("data past the first GiB must be zero");
  uint64_t index = 0;
  for (const uint64_t member : membersOf(constant, type)) {
    const TypeTable::Member place = types_.member(type, index++);
    if (constant.code == Aggregate) {
      readInto(writer, member, place.type, offset + place.offset);
    } else {
      writer.writeWord(member, place.type.scalar.bytes(), offset + place.offset);
    }
  }
}

}  // namespace tenon::ll::bc
