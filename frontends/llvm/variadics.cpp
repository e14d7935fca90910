#include "tenon/frontends/llvm/variadics.h"

#include <algorithm>

namespace tenon::ll {
namespace {

constexpr Access kField = aligned(4);

Value roundUp(Builder& builder, Value value, int64_t alignment) {
  return builder.binary(Opcode::And, builder.binary(Opcode::Add, value, alignment - 1), -alignment);
}

/// Takes the argument from the stack, whose next address is at `list + field`, unless `isSaved`
/// says that it is at `saved`.
Value takeFromStack(Builder& builder, Value list, int32_t field, Type type, Value isSaved,
                    Value saved) {
  const Type pointer = builder.function().pointerType();
  const unsigned slot = std::max(std::bit_ceil(type.bytes()), pointer.bytes());
  const Value next = builder.load(pointer, list, field, kField);
  const Value address = roundUp(builder, next, std::min(slot, 2 * pointer.bytes()));
  const Value after = builder.binary(Opcode::Add, address, slot);
  builder.store(list, field, isSaved ? builder.select(isSaved, next, after) : after, kField);
  return isSaved ? builder.select(isSaved, saved, address) : address;
}

/// System V AMD64 ABI, 3.5.7: two offsets count up through one area of saved registers.
Value takeOnX86(Builder& builder, Value list, Type type) {
  constexpr int32_t kGeneralOffset = 0, kVectorOffset = 4, kStack = 8, kSaveArea = 16;
  constexpr int64_t kGeneralEnd = 48, kVectorEnd = 176;
  if (type == kF80) return takeFromStack(builder, list, kStack, type, {}, {});
  const int32_t field = type.isFloat() ? kVectorOffset : kGeneralOffset;
  const Value offset = builder.load(kI32, list, field, kField);
  const Value end =
      builder.binary(Opcode::Add, offset, type.isFloat() || type.bits() > 64 ? 16 : 8);
  const Value fits =
      builder.compare(Condition::Ule, end, type.isFloat() ? kVectorEnd : kGeneralEnd);
  builder.store(list, field, builder.select(fits, end, offset), kField);
  const Value saved = builder.binary(Opcode::Add, builder.load(kI64, list, kSaveArea, kField),
                                     builder.resize(offset, kI64, Extension::Zero));
  return takeFromStack(builder, list, kStack, type, fits, saved);
}

/// AAPCS64, "The va_list type": two negative offsets count up to the tops of two areas.
Value takeOnAArch64(Builder& builder, Value list, Type type) {
  constexpr int32_t kStack = 0, kGeneralTop = 8, kVectorTop = 16;
  constexpr int32_t kGeneralOffset = 24, kVectorOffset = 28;
  const int32_t field = type.isFloat() ? kVectorOffset : kGeneralOffset;
  const int64_t step = type.isFloat() || type.bits() > 64 ? 16 : 8;
  const Value offset = roundUp(builder, builder.load(kI32, list, field, kField), step);
  const Value fits = builder.compare(Condition::Slt, offset, 0);
  const Value end = builder.binary(Opcode::Add, offset, step);
  builder.store(list, field, builder.select(fits, end, offset), kField);
  const Value top = builder.load(kI64, list, type.isFloat() ? kVectorTop : kGeneralTop, kField);
  const Value saved =
      builder.binary(Opcode::Add, top, builder.resize(offset, kI64, Extension::Sign));
  return takeFromStack(builder, list, kStack, type, fits, saved);
}

}  // namespace

unsigned vaListBytes(Architecture architecture) {
  switch (architecture) {
    case Architecture::X86_64: return 24;
    case Architecture::AArch64: return 32;
    case Architecture::Arm: return 4;
    default: return 8;
  }
}

Value takeVariadicArgument(Builder& builder, Architecture architecture, Value list, Type type) {
  if (architecture == Architecture::X86_64) return takeOnX86(builder, list, type);
  if (architecture == Architecture::AArch64) return takeOnAArch64(builder, list, type);
  return takeFromStack(builder, list, 0, type, {}, {});
}

}  // namespace tenon::ll
