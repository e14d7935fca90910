// The instructions that allocate and access memory.

#include <algorithm>

#include "tenon/frontends/llvm/translate/translator.h"
#include "tenon/ir/variadics.h"

namespace tenon::ll {
namespace {

constexpr uint32_t kDefaultProtectedBufferBytes = 8;

/// What each access to a scalar or a vector moves.
Type pieceOf(LlType leaf) {
  return leaf.isBitPacked() ? kI8 : leaf.isWhole() ? leaf.whole() : leaf.scalar;
}

/// Whether `type` has an array in it that `isWanted`.
template <class IsWanted>
bool holdsArray(const TypeTable& types, LlType type, IsWanted isWanted) {
  if (type.is(LlType::Kind::Array)) return isWanted(type);
  for (uint64_t index = 0; type.isAggregate() && index < types.memberCount(type); ++index) {
    if (holdsArray(types, types.member(type, index).type, isWanted)) return true;
  }
  return false;
}

}  // namespace

Operand Translator::allocateLocal(LlType type, Value count, uint32_t alignment,
                                  std::string_view name, const char* at) {
  const uint64_t size = types_.sizeOf(type);
  if (alignment == 0) alignment = types_.alignmentOf(type);
  if (count) count = builder_.resize(count, function_.pointerType(), Extension::Zero);
  if (attributes_.has(attribute::kProtectBuffers | attribute::kProtectStrongly)) {
    const uint32_t least = attributes_.protectedBufferBytes;
    hasArrays_ |= count || holdsArray(types_, type, [](LlType) { return true; });
    hasBuffers_ |=
        count || holdsArray(types_, type, [&](LlType array) {
          return types_.member(array, 0).type.scalar == kI8 &&
                 types_.sizeOf(array) >= (least != 0 ? least : kDefaultProtectedBufferBytes);
        });
  }

  const bool isFixed = !count || function_[count].is(Opcode::Constant);
  if (isFixed && labels_.size() == 1) {
    uint64_t bytes = 0;
    if (__builtin_mul_overflow(size, count ? function_[count].bits() : 1, &bytes)) {
      in_.failAt(at, "this variable is too large");
    }
    const Value address = builder_.local(bytes, alignment);
    function_.locals.back().isArray = count || type.is(LlType::Kind::Array);
    if (function_.module->keepsLocations) function_.setName(function_[address].local(), name);
    return whole(types_.pointer(), address);
  }
  Value bytes = function_.constant(function_.pointerType(), size);
  if (count) bytes = builder_.binary(Opcode::Mul, count, bytes);
  return whole(types_.pointer(), builder_.emit({Opcode::StackAllocate,
                                                0,
                                                function_.pointerType(),
                                                {bytes},
                                                static_cast<int32_t>(alignment)}));
}

Ordering Translator::checkOrdering(Ordering ordering, bool stores, const char* at) const {
  if (ordering == (stores ? Ordering::Acquire : Ordering::Release) ||
      ordering == Ordering::AcquireRelease)
    in_.failAt(at, "this access cannot have this memory ordering");
  return ordering;
}

void Translator::tagAccess(AliasTag tag) {
  Instruction& access = function_[function_.blocks[builder_.block()].last];
  if (access.is(Opcode::Load) || access.is(Opcode::Store)) access.setAliasTag(tag);
}

Access Translator::accessTo(LlType type, uint8_t flags, uint32_t alignment,
                            Ordering ordering) const {
  if (ordering != Ordering::None) {
    if (!type.isScalar() || !std::has_single_bit(type.scalar.bits()) || type.scalar.bits() < 8) {
      in_.fail("an atomic access needs a scalar whose size is a power of two");
    }
    if (alignment == 0) alignment = type.scalar.bytes();
  }
  Access access = aligned(alignment != 0 ? alignment : types_.alignmentOf(type));
  access.isVolatile = (flags & kIsVolatile) != 0;
  access.ordering = ordering;
  return access;
}

Operand Translator::load(LlType type, Operand place, Access access) {
  if (type.isScalar() && access.ordering == Ordering::None) {
    return whole(type, builder_.load(type.scalar, place.value(), place.offset, access));
  }
  const Value address = offsetBy(place.value(), place.offset);
  if (type.isScalar()) {
    const Value bits = builder_.load(Type::integer(type.scalar.bits()), address, 0, access);
    return whole(type, builder_.convert(Opcode::Bitcast, bits, type.scalar));
  }
  return mapLeaves(type, [&](LlType leaf, uint64_t offset) {
    const Type piece = pieceOf(leaf);
    std::vector<Value> pieces(leaf.storedBytes() / piece.bytes());
    for (Value& value : pieces) {
      value = builder_.load(piece, address, static_cast<int32_t>(offset), access.at(offset));
      offset += piece.bytes();
    }
    return leaf.isBitPacked()
               ? fromLanes(leaf, regroup(builder_, pieces, leaf.scalar, leaf.lanes()))
               : gather(leaf, pieces);
  });
}

void Translator::store(Operand operand, Operand place, Access access) {
  if (operand.type.isScalar() && access.ordering == Ordering::None) {
    builder_.store(place.value(), place.offset, operand.value(), access);
    return;
  }
  const Value address = offsetBy(place.value(), place.offset);
  if (operand.type.isScalar()) {
    builder_.store(address, 0, builder_.asIntegers(operand.value()), access);
    return;
  }
  forEachLeaf(operand, [&](Operand leaf, uint64_t offset) {
    std::vector<Value> pieces;
    if (leaf.type.isBitPacked()) {
      pieces = regroup(builder_, lanesOf(leaf), kI8, leaf.type.storedBytes());
    } else {
      appendParts(pieces, leaf);
    }
    for (const Value value : pieces) {
      builder_.store(address, static_cast<int32_t>(offset), value, access.at(offset));
      offset += pieceOf(leaf.type).bytes();
    }
  });
}

template <class MakeValue>
Value Translator::updateInLoop(Value address, Type type, Access access, MakeValue update) {
  const Type bits = Type::integer(type.bits());
  // The first guess may be stale or torn, since the exchange checks it.
  const Value guess = builder_.load(bits, address, 0, {access.alignmentLog2, true});
  const BlockId before = builder_.block();
  const BlockId loop = builder_.addBlock();
  const BlockId after = builder_.addBlock();
  builder_.jump(loop);

  builder_.appendTo(loop);
  const Value expected = builder_.phi(bits);
  const Value old = builder_.convert(Opcode::Bitcast, expected, type);
  const Value wanted = builder_.asIntegers(update(old));
  const Value found = builder_.emit(
      {Opcode::CompareExchange, std::bit_cast<uint8_t>(access), bits, {address, expected, wanted}});
  function_.setPhiInputs(expected, std::array{guess, found}, std::array{before, loop});
  builder_.branch(builder_.compare(Condition::Eq, found, expected), {after}, {loop});
  builder_.appendTo(after);
  return old;
}

Operand Translator::updateAtomically(Update update, Value address, Operand operand, Access access,
                                     const char* at) {
  const Type type = operand.type.scalar;

  if (update.intrinsic) {
    return whole(operand.type, updateInLoop(address, type, access, [&](Value old) {
                   const std::array arguments{old, operand.value()};
                   const IntrinsicCall call{
                       builder_, *intrinsicNamed(update.intrinsic), arguments, {type}};
                   if (!isWellTyped(call)) failType(at, operand.type, "another kind of number");
                   return expand(call)[0];
                 }));
  }
  if (!type.isInteger() && update.operation != AtomicOperation::Exchange) {
    failType(at, operand.type, "an integer");
  }
  const Value old = builder_.emit({Opcode::AtomicUpdate,
                                   std::bit_cast<uint8_t>(access),
                                   Type::integer(type.bits()),
                                   {address, builder_.asIntegers(operand.value())},
                                   static_cast<int32_t>(update.operation)});
  return whole(operand.type, builder_.convert(Opcode::Bitcast, old, type));
}

Operand Translator::compareExchange(Value address, Operand expected, Value wanted, Access access,
                                    Ordering onFailure, const char* at) {
  const LlType type = expected.type;
  if (!type.scalar.isInteger()) failType(at, type, "an integer or a pointer");
  const Ordering onSuccess = access.ordering;
  const bool needsBoth = onSuccess == Ordering::Release && onFailure == Ordering::Acquire;
  access.ordering = needsBoth ? Ordering::AcquireRelease : std::max(onSuccess, onFailure);
  const Value found = builder_.emit({Opcode::CompareExchange,
                                     std::bit_cast<uint8_t>(access),
                                     type.scalar,
                                     {address, expected.value(), wanted}});
  return gather(types_.pairOf(in_, type, LlType::of(kI1)),
                std::array{found, builder_.compare(Condition::Eq, found, expected.value())});
}

void Translator::fence(Ordering ordering, bool isForSignals) {
  // A fence against signal handlers binds only the compiler.
  if (isForSignals) {
    builder_.unary(Opcode::Opaque, function_.constant(kI32, 0));
  } else {
    builder_.emit({Opcode::Fence, std::bit_cast<uint8_t>(Access{.ordering = ordering})});
  }
}

Operand Translator::takeVariadic(Value list, LlType type, const char* at) {
  if (!type.isScalar() || type.scalar.bits() > 128) {
    failType(at, type, "a scalar of up to 128 bits after 'va_arg'");
  }
  const Value address = takeVariadicArgument(builder_, list, type.scalar);
  return load(type, whole(types_.pointer(), address),
              aligned(std::min(types_.alignmentOf(type), function_.pointerType().bytes())));
}

}  // namespace tenon::ll
