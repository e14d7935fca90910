#include "tenon/frontends/llvm/bitcode/constants.h"

#include "tenon/frontends/llvm/bitcode/attributes.h"

namespace tenon::ll::bc {

Slice ConstantPool::read(Block block) {
  const auto first = static_cast<uint32_t>(all.size());
  uint32_t type = UINT32_MAX;
  const auto appendOperands = [&](auto& pool) {
    const auto start = static_cast<uint32_t>(pool.size());
    block.readOperands(pool);
    return std::bit_cast<uint64_t>(Slice{start, static_cast<uint32_t>(pool.size() - start)});
  };
  while (block.nextRecord()) {
    Constant constant{block.code<ConstantCode>(), type};
    if (constant.code == ConstantCode::SetType || constant.code == ConstantCode::Integer) {
      constant.payload = block.operands().take();
      if (constant.code == ConstantCode::SetType) {
        type = std::min<uint64_t>(constant.payload, UINT32_MAX);
        continue;
      }
      constant.payload = unrotated(constant.payload);
    } else {
      constant.payload = constant.isText() ? appendOperands(text_) : appendOperands(operands_);
      // No file may use Tenon's own code, so it becomes one that nothing accepts.
      if (constant.code == ConstantCode::Global) constant.code = ConstantCode::SetType;
    }
    all.push_back(constant);
  }
  return {first, static_cast<uint32_t>(all.size() - first)};
}

std::pair<uint64_t, Operands<uint64_t>> elementPointerIn(ConstantCode code,
                                                         Operands<uint64_t> record) {
  const uint64_t type = record.take();
  if (code >= ConstantCode::IndexedElementPointer) record.take();
  if (code == ConstantCode::RangedElementPointer) skipRange(record, record.take());
  return {type, record};
}

}  // namespace tenon::ll::bc
