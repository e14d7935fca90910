// The instructions that allocate and access memory.

#include <algorithm>

#include "tenon/frontends/llvm/body.h"
#include "tenon/frontends/llvm/lanes.h"
#include "tenon/ir/variadics.h"

namespace tenon::ll {
namespace {

constexpr uint32_t kDefaultProtectedBufferBytes = 8;

constexpr auto kOrderings = keywords<Ordering>({
    {"unordered", Ordering::Relaxed},
    {"monotonic", Ordering::Relaxed},
    {"acquire", Ordering::Acquire},
    {"release", Ordering::Release},
    {"acq_rel", Ordering::AcquireRelease},
    {"seq_cst", Ordering::Sequential},
});

/// What an `atomicrmw` does: one of Tenon's own updates, or else an intrinsic in a loop.
struct Update {
  AtomicOperation operation;
  const char* intrinsic = nullptr;
};

constexpr auto kUpdates = keywords<Update>({
    {"xchg", {AtomicOperation::Exchange}},
    {"add", {AtomicOperation::Add}},
    {"sub", {AtomicOperation::Sub}},
    {"and", {AtomicOperation::And}},
    {"or", {AtomicOperation::Or}},
    {"xor", {AtomicOperation::Xor}},
    {"nand", {.intrinsic = "nand"}},
    {"max", {.intrinsic = "smax"}},
    {"min", {.intrinsic = "smin"}},
    {"umax", {.intrinsic = "umax"}},
    {"umin", {.intrinsic = "umin"}},
    {"fadd", {.intrinsic = "fadd"}},
    {"fsub", {.intrinsic = "fsub"}},
    {"fmax", {.intrinsic = "maxnum"}},
    {"fmin", {.intrinsic = "minnum"}},
    {"fmaximum", {.intrinsic = "maximum"}},
    {"fminimum", {.intrinsic = "minimum"}},
    {"usub_sat", {.intrinsic = "usub.sat"}},
});

/// The access to the part that lies `offset` bytes into `whole`.
Access partOf(Access whole, uint64_t offset) {
  whole.alignmentLog2 = std::countr_zero(offset | 1ULL << whole.alignmentLog2);
  return whole;
}

/// A vector whose lanes are not whole bytes lies in memory as one integer.
bool isBitPacked(LlType leaf) { return leaf.isVector() && leaf.scalar.bits() % 8 != 0; }
uint32_t packedBytes(LlType vector) { return (vector.scalar.bits() * vector.lanes() + 7) / 8; }

/// Whether `type` has an array in it that `isWanted`.
template <class IsWanted>
bool holdsArray(const TypeTable& types, LlType type, IsWanted isWanted) {
  if (type.is(LlType::Kind::Array)) return isWanted(type);
  for (uint64_t index = 0; type.isAggregate() && index < types.memberCount(type); ++index) {
    if (holdsArray(types, types.member(type, index).type, isWanted)) return true;
  }
  return false;
}

/// What clang calls the variable whose `alloca` has its type at `position`; or nothing. Only its
/// own spelling of the line is recognised, since a name serves only `tenon explain`.
std::string_view nameBefore(const char* position) {
  const char* start = position;
  while (start[-1] != '%' && start[-1] != '\n' && start[-1] != '{') --start;
  const std::string_view text(start, position - start);
  const std::string_view name = text.substr(0, text.find(" = alloca"));
  const bool isNamed =
      name.size() != text.size() && name.find_first_not_of("0123456789") != name.npos;
  return isNamed ? name : std::string_view();
}

}  // namespace

Operand BodyReader::readAlloca() {
  const char* start = in_.position();
  const LlType type = types_.readSized(in_);
  const uint64_t size = types_.sizeOf(type);
  uint32_t alignment = types_.alignmentOf(type);
  Value count;
  while (in_.acceptOperandComma()) {
    if (in_.accept("align")) {
      alignment = in_.readAlignment();
    } else {
      count = builder_.resize(readTypedInteger(), function_.pointerType(), Extension::Zero);
    }
  }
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
      in_.failAt(start, "this variable is too large");
    }
    const Value address = builder_.local(bytes, alignment);
    function_.locals.back().isArray = count || type.is(LlType::Kind::Array);
    if (function_.module->keepsLocations)
      function_.setName(function_[address].local(), nameBefore(start));
    return scalar(types_.pointer(), address);
  }
  Value bytes = function_.constant(function_.pointerType(), size);
  if (count) bytes = builder_.binary(Opcode::Mul, count, bytes);
  return scalar(types_.pointer(), builder_.emit({Opcode::StackAllocate,
                                                 0,
                                                 function_.pointerType(),
                                                 {bytes},
                                                 static_cast<int32_t>(alignment)}));
}

Ordering BodyReader::readOrdering() {
  if (in_.accept("syncscope")) in_.skipParentheses();
  return in_.expect(kOrderings, "a memory ordering");
}

/// For an access that only reads, or only writes.
Ordering BodyReader::readOrderingExcept(Ordering meaningless) {
  const char* start = in_.position();
  const Ordering ordering = readOrdering();
  if (ordering == meaningless || ordering == Ordering::AcquireRelease) {
    in_.failAt(start, "this access cannot have this memory ordering");
  }
  return ordering;
}

Access BodyReader::readAccess(uint8_t flags, LlType type, Ordering ordering) {
  uint32_t alignment = 0;
  if (in_.acceptVerbatim(", align ")) {
    alignment = in_.readKnownAlignment();
  } else if (in_.acceptOperandComma()) {
    in_.expect("align");
    alignment = in_.readKnownAlignment();
  }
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

Operand BodyReader::load(LlType type, Operand place, Access access) {
  if (type.isScalar() && access.ordering == Ordering::None) {
    return scalar(type, builder_.load(type.scalar, place.value(), place.offset, access));
  }
  const Value address = offsetBy(place.value(), place.offset);
  if (type.isScalar()) {
    const Value bits = builder_.load(Type::integer(type.scalar.bits()), address, 0, access);
    return scalar(type, builder_.convert(Opcode::Bitcast, bits, type.scalar));
  }
  requireSplittable(type);
  std::vector<Value> scalars;
  types_.forEachLeaf(type, [&](LlType leaf, uint64_t offset) {
    const bool isPacked = isBitPacked(leaf);
    const Type piece = isPacked ? kI8 : leaf.scalar;
    std::vector<Value> pieces(isPacked ? packedBytes(leaf) : leaf.lanes());
    for (Value& value : pieces) {
      value = builder_.load(piece, address, static_cast<int32_t>(offset), partOf(access, offset));
      offset += piece.bytes();
    }
    appendTo(scalars, regroup(builder_, pieces, leaf.scalar, leaf.lanes()));
  });
  return gather(type, scalars);
}

void BodyReader::store(Operand operand, Operand place, Access access) {
  if (operand.type.isScalar() && access.ordering == Ordering::None) {
    builder_.store(place.value(), place.offset, operand.value(), access);
    return;
  }
  const Value address = offsetBy(place.value(), place.offset);
  if (operand.type.isScalar()) {
    builder_.store(address, 0, asInteger(builder_, operand.value()), access);
    return;
  }
  std::span<const Value> rest = scalarsOf(operand);
  types_.forEachLeaf(operand.type, [&](LlType leaf, uint64_t offset) {
    const bool isPacked = isBitPacked(leaf);
    const Type piece = isPacked ? kI8 : leaf.scalar;
    const size_t count = isPacked ? packedBytes(leaf) : leaf.lanes();
    for (const Value value : regroup(builder_, rest.first(leaf.lanes()), piece, count)) {
      builder_.store(address, static_cast<int32_t>(offset), value, partOf(access, offset));
      offset += piece.bytes();
    }
    rest = rest.subspan(leaf.lanes());
  });
}

Operand BodyReader::readLoad() {
  const uint8_t flags = readFlags();
  const LlType type = types_.readSized(in_);
  in_.expect(',');
  const Operand address = readAddress();
  const Ordering ordering =
      flags & kIsAtomic ? readOrderingExcept(Ordering::Release) : Ordering::None;
  return load(type, address, readAccess(flags, type, ordering));
}

void BodyReader::readStore() {
  const uint8_t flags = readFlags();
  const Operand operand = readTyped();
  in_.expect(',');
  const Operand address = readAddress();
  const Ordering ordering =
      flags & kIsAtomic ? readOrderingExcept(Ordering::Acquire) : Ordering::None;
  store(operand, address, readAccess(flags, operand.type, ordering));
}

template <class MakeValue>
Value BodyReader::updateInLoop(Value address, Type type, Access access, MakeValue update) {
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
  const Value wanted = asInteger(builder_, update(old));
  const Value found = builder_.emit(
      {Opcode::CompareExchange, std::bit_cast<uint8_t>(access), bits, {address, expected, wanted}});
  function_.setPhiInputs(expected, std::array{guess, found}, std::array{before, loop});
  builder_.branch(builder_.compare(Condition::Eq, found, expected), {after}, {loop});
  builder_.appendTo(after);
  return old;
}

Operand BodyReader::readAtomicUpdate() {
  const uint8_t flags = readFlags();
  const char* start = in_.position();
  const Update* update = in_.accept(kUpdates);
  if (!update) in_.refuse(start, "atomic operation");
  const Value address = readPointer();
  in_.expect(',');
  start = in_.position();
  const Operand operand = readTyped();
  const Access access = readAccess(flags, operand.type, readOrdering());
  const Type type = operand.type.scalar;

  if (update->intrinsic) {
    return scalar(operand.type, updateInLoop(address, type, access, [&](Value old) {
                    const std::array arguments{old, operand.value()};
                    const IntrinsicCall call{
                        builder_, *intrinsicNamed(update->intrinsic), arguments, {type}};
                    if (!isWellTyped(call)) failType(start, operand.type, "another kind of number");
                    return expand(call)[0];
                  }));
  }
  if (type.isFloat() && update->operation != AtomicOperation::Exchange) {
    failType(start, operand.type, "an integer");
  }
  const Value old = builder_.emit({Opcode::AtomicUpdate,
                                   std::bit_cast<uint8_t>(access),
                                   Type::integer(type.bits()),
                                   {address, asInteger(builder_, operand.value())},
                                   static_cast<int32_t>(update->operation)});
  return scalar(operand.type, builder_.convert(Opcode::Bitcast, old, type));
}

Operand BodyReader::readCompareExchange() {
  const uint8_t flags = readFlags();
  const Value address = readPointer();
  in_.expect(',');
  const char* start = in_.position();
  const Operand expected = readTyped();
  const LlType type = expected.type;
  if (!type.scalar.isInteger()) failType(start, type, "an integer or a pointer");
  in_.expect(',');
  const Operand wanted = readTyped(type);
  const Ordering onSuccess = readOrdering();
  const Ordering onFailure = readOrdering();
  const bool needsBoth = onSuccess == Ordering::Release && onFailure == Ordering::Acquire;
  const Access access = readAccess(
      flags, type, needsBoth ? Ordering::AcquireRelease : std::max(onSuccess, onFailure));
  const Value found = builder_.emit({Opcode::CompareExchange,
                                     std::bit_cast<uint8_t>(access),
                                     type.scalar,
                                     {address, expected.value(), wanted.value()}});
  return gather(types_.pairOf(in_, type, LlType::of(kI1)),
                std::array{found, builder_.compare(Condition::Eq, found, expected.value())});
}

void BodyReader::readFence() {
  // A fence against signal handlers binds only the compiler.
  const bool isForSignals = in_.restOfLine().starts_with("syncscope(\"singlethread\")");
  const Access access{.ordering = readOrdering()};
  if (isForSignals) {
    builder_.unary(Opcode::Opaque, function_.constant(kI32, 0));
  } else {
    builder_.emit({Opcode::Fence, std::bit_cast<uint8_t>(access)});
  }
}

Operand BodyReader::readVaArg() {
  const Value list = readPointer();
  in_.expect(',');
  const char* start = in_.position();
  const LlType type = types_.readSized(in_);
  if (!type.isScalar() || type.scalar.bits() > 128) {
    failType(start, type, "a scalar of up to 128 bits after 'va_arg'");
  }
  const Value address = takeVariadicArgument(builder_, list, type.scalar);
  return load(type, scalar(types_.pointer(), address),
              aligned(std::min(types_.alignmentOf(type), function_.pointerType().bytes())));
}

}  // namespace tenon::ll
