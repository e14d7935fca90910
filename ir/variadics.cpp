#include "tenon/ir/variadics.h"

#include <algorithm>

namespace tenon {

Value takeVariadicArgument(Builder& builder, Value list, Type type) {
  const auto take = builder.function().module->dialect.takeArgument;
  return take != nullptr ? take(builder, list, type) : takeFromStack(builder, list, 0, type);
}

Value takeFromStack(Builder& builder, Value list, int32_t field, Type type, Value isSaved,
                    Value saved) {
  const Type pointer = builder.function().pointerType();
  const unsigned slot = std::max(std::bit_ceil(type.bytes()), pointer.bytes());
  const Value next = builder.load(pointer, list, field, kVaListField);
  const Value address = builder.roundUp(next, std::min(slot, 2 * pointer.bytes()));
  const Value after = builder.binary(Opcode::Add, address, slot);
  builder.store(list, field, isSaved ? builder.select(isSaved, next, after) : after, kVaListField);
  return isSaved ? builder.select(isSaved, saved, address) : address;
}

}  // namespace tenon
