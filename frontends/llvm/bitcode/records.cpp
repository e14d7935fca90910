#include "tenon/frontends/llvm/bitcode/records.h"

#include "tenon/frontends/llvm/bitcode/file.h"

namespace tenon::ll::bc {

Records::Records(Block block, Place& in, bool keepsLocations) {
  constexpr uint64_t kBitsPerWord = 12;
  words_.reserve((block.rest().end - block.rest().begin) / kBitsPerWord);
  while (block.next()) {
    if (const Extent& inner = block.inner(); inner.code != BlockCode::None) [[unlikely]] {
      if (inner.code == BlockCode::Attachments) attachments = inner;
      if (inner.code == BlockCode::ValueNames) names = inner;
      continue;
    }
    const size_t start = words_.size();
    words_.push_back(0);
    block.readOperands(words_);
    const uint64_t header = (words_.size() - start - 1) << Record::kCodeBits | block.code();
    if (block.code() - 1 >= Record::kLastCode || header > UINT32_MAX)
      in.failDamaged("an instruction has an impossible kind or length");
    words_[start] = header;
    const Record record(&words_[start]);
    if (record.code() == Code::DeclareBlocks || record.code() == Code::AddressTakers ||
        (!keepsLocations && record.isForDebuggers())) [[unlikely]] {
      words_.resize(start);
    } else {
      ++count;
    }
  }
  words_.push_back(0);
}

Records File::takeRecords(uint32_t index, Place& in) const {
  const Body& body = bodies[index];
  in.holder = prototypes[body.global].name;
  in.moveTo(in.bytes().begin() + body.extent.begin / 8);
  {
    const std::lock_guard lock(mutex_);
    if (index < decoded_.size() && decoded_[index]) return std::exchange(decoded_[index], {});
  }
  return {Block(in, blockInfo, body.extent), in, keepsLocations_};
}

void File::keepRecords(uint32_t index, Records records) const {
  const std::lock_guard lock(mutex_);
  decoded_.resize(bodies.size());
  decoded_[index] = std::move(records);
}

bool hasValue(Record instruction, const File& file, const Place& in) {
  const auto code = static_cast<size_t>(instruction.code());
  if (!instruction.isCall()) return kShapes[code].hasValue;
  Operands operands(in, instruction.operands());
  const LlType type = file.types.functionAt(in, CallHead(instruction.code(), operands, file).type);
  return !file.types.member(type, 0).type.is(LlType::Kind::Void);
}

CallHead::CallHead(Code code, Operands<uint32_t>& record, const File& file)
    : attributes(record.takeFrom(file.attributes.all())) {
  constexpr uint32_t kTail = 1, kMustTail = 1 << 14, kNoTail = 1 << 16, kHasFloatFlags = 1 << 17;
  constexpr uint32_t kConventionBits = 1023;
  const uint32_t word = record.take();
  convention = (code == Code::Invoke ? word : word >> 1) & kConventionBits;
  if (code == Code::Invoke) {
    successors = record.take(2);
  } else if (code == Code::CallBranch) {
    fallThrough = record.take();
    successors = record.take(record.take());
  } else {
    if ((word & (kTail | kMustTail)) != 0) flags = call::kMayBeTail;
    if ((word & kMustTail) != 0) flags |= call::kMustBeTail;
    forbidsTail = (word & kNoTail) != 0;
    if ((word & kHasFloatFlags) != 0) record.take();
  }
  type = record.take();
}

}  // namespace tenon::ll::bc
