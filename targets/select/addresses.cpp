// Matches address arithmetic, and decides which loads may move into the instructions that use them.
#include "tenon/targets/select/selector.h"

namespace tenon {
namespace {

/// Small enough that adding the offset of a slot or symbol still fits 32 bits in practice.
constexpr unsigned kOffsetBits = 28;
constexpr unsigned kFarthestFoldedLoad = 64;

bool addOffset(AddressParts& parts, int64_t amount) {
  if (!fitsSigned(amount, kOffsetBits) || !fitsSigned(parts.offset + amount, kOffsetBits)) {
    return false;
  }
  parts.offset += static_cast<int32_t>(amount);
  return true;
}

}  // namespace

bool Selector::canSinkHere(Value load) const {
  if (!isInThisBlock(load) || !at(load).access().isPlain()) return false;
  Value value = load;
  for (unsigned passed = 0; passed < kFarthestFoldedLoad; ++passed) {
    value = at(value).next;
    if (value == current_) return true;
    if (!value || at(value).hasEffect()) break;
  }
  return false;
}

AddressParts Selector::matchFrameAddress(Value value) const {
  const Instruction& source = at(value);
  if (source.is(Opcode::LocalAddress))
    return {.symbolic = slotOf(source.local()), .offset = source.immediate};
  if (source.is(Opcode::OutgoingAddress))
    return {.symbolic = kOutgoingSlot, .offset = source.immediate};
  if (!source.is(Opcode::Parameter)) return {};
  const Piece& piece = placement_.arguments[source.immediate];
  if (piece.place != Piece::Place::StackBlock) return {};
  return {.symbolic = kIncomingSlot, .offset = static_cast<int32_t>(piece.stackOffset)};
}

AddressParts Selector::takeApart(Value address, int32_t offset, unsigned scales) const {
  AddressParts parts{.base = address, .offset = offset};
  // Taking apart a sum that is computed anyway would only keep its operands alive.
  const auto isFreeSum = [&](Value value) {
    return at(value).is(Opcode::Add) && isInThisBlock(value) && !isDemanded(value);
  };
  const auto takeConstant = [&](Value& term, unsigned scale) {
    if (!isFreeSum(term)) return;
    const auto amount = constantOf(at(term).operands[1]);
    if (amount && fitsSigned(*amount, 32) && addOffset(parts, *amount * (1 << scale))) {
      term = at(term).operands[0];
    }
  };
  const auto takeShift = [&](Value term) {
    if (!at(term).is(Opcode::Shl) || !isInThisBlock(term)) return false;
    const auto shift = constantOf(at(term).operands[1]);
    if (!shift || !fitsUnsigned(*shift, 3) || (scales >> *shift & 1) == 0) return false;
    parts.index = at(term).operands[0];
    parts.scale = static_cast<uint8_t>(*shift);
    return true;
  };

  takeConstant(parts.base, 0);
  if (scales != 0 && isFreeSum(parts.base)) {
    Value left = at(parts.base).operands[0];
    Value right = at(parts.base).operands[1];
    const bool isObject = at(right).has(trait::kUnplaced) || matchFrameAddress(right).symbolic;
    if (isObject && !constantOf(right)) std::swap(left, right);
    if (takeShift(right)) {
      parts.base = left;
    } else if (!constantOf(right) && takeShift(left)) {
      parts.base = right;
    } else if ((scales & 1) != 0) {
      parts.base = left;
      parts.index = right;
    }
    if (parts.index && input_.target.hasIndexWithOffset) {
      takeConstant(parts.base, 0);
      takeConstant(parts.index, parts.scale);
    }
  }

  const Instruction& base = at(parts.base);
  AddressParts object = matchFrameAddress(parts.base);
  if (base.is(Opcode::Address) && !parts.index && bindsLocally(base.symbol())) {
    object = {.symbolic = base.symbol(), .offset = base.immediate};
  }
  if (object.symbolic && addOffset(parts, object.offset)) {
    parts.symbolic = object.symbolic;
    parts.base = {};
  }
  return parts;
}

}  // namespace tenon
