// Loads and stores that the target refuses, and copies, fills and comparisons of runs of bytes.
//
// Every target is little-endian.
#include <algorithm>
#include <optional>
#include <vector>

#include "tenon/ir/lower/expansions.h"

namespace tenon {
namespace {

using enum Opcode;

/// The most pairs of loads that stand in for a call to memcmp.
constexpr unsigned kMaxComparedChunks = 4;
/// Of the loop that stands in for a call that is forbidden.
constexpr unsigned kBytesPerTurn = 16;

struct Chunk {
  uint32_t offset;
  Type type;
};
using Chunks = std::optional<std::vector<Chunk>>;

/// Covers `count` bytes with the widest accesses that fit; or gives none if over `limit` are
/// needed.
Chunks cover(uint64_t count, Type widest, unsigned limit, bool mayOverlap) {
  std::vector<Chunk> chunks;
  for (uint64_t offset = 0; offset < count;) {
    if (chunks.size() == limit) return {};
    const uint64_t left = count - offset;
    uint64_t bytes = std::min<uint64_t>(widest.bytes(), std::bit_floor(left));
    if (mayOverlap && offset != 0 && left < widest.bytes()) {
      bytes = std::bit_ceil(left);
      offset = count - bytes;
    }
    const Type type = bytes == widest.bytes() ? widest : Type::integer(8 * bytes);
    chunks.push_back({static_cast<uint32_t>(offset), type});
    offset += bytes;
  }
  return chunks;
}

Type widestCopy(const Lowering& b) {
  return b.target.widestCopy.isVoid() ? b.word : b.target.widestCopy;
}

Type widestInteger(const Lowering& b) {
  return Type::integer(std::min(widestCopy(b).bits(), b.word.bits()));
}

/// Covers bytes that are as aligned as `access` says, with nothing that the target would refuse.
Chunks coverFor(const Lowering& b, Access access, uint64_t count, Type widest, unsigned limit) {
  const auto loads = [&](Type type, Access how) {
    return b.target.supportsAccess({Load, std::bit_cast<uint8_t>(how), type}, type);
  };
  const unsigned alignment = 1U << access.alignmentLog2;
  if (alignment < widest.bytes() && !loads(widest, access)) widest = Type::integer(8 * alignment);
  return cover(count, widest, limit, !access.isVolatile && loads(widest, {}));
}

/// Loads `batch` chunks at a time before it stores them.
void copyChunks(Lowering& b, const Instruction& copy, std::span<const Chunk> chunks, size_t batch) {
  std::vector<Value> loaded(chunks.size());
  for (size_t first = 0; first < chunks.size(); first += batch) {
    const size_t end = std::min(first + batch, chunks.size());
    for (size_t i = first; i < end; ++i) {
      loaded[i] = b.loadPart(chunks[i].type, copy.operands[1], 0, chunks[i].offset, copy.access());
    }
    for (size_t i = first; i < end; ++i) {
      b.storePart(loaded[i], copy.operands[0], 0, chunks[i].offset, copy.access());
    }
  }
}

void setChunks(Lowering& b, const Instruction& set, std::span<const Chunk> chunks, bool isZero) {
  Value pattern;
  for (const Chunk& chunk : chunks) {
    if (isZero) {
      pattern = b.function().constant(chunk.type, 0);
    } else if (chunk.type.isFloat()) {
      pattern = pattern ? pattern : b.splat(set.operands[1], chunk.type.bytes());
    } else {
      // Chunks only get narrower, so the first one's pattern serves all.
      pattern = pattern && b.typeOf(pattern).isInteger()
                    ? b.fit(pattern, chunk.type)
                    : b.mul(b.fit(set.operands[1], chunk.type), ~0ULL / 0xFF);
    }
    b.storePart(pattern, set.operands[0], 0, chunk.offset, set.access());
  }
}

bool fillInline(Lowering& b, const Instruction& fill, unsigned limit) {
  const Instruction source = b.function()[fill.operands[1]];
  const Instruction count = b.function()[fill.operands[2]];
  if (!count.is(Constant)) return false;
  const bool isZero = fill.is(MemSet) && source.is(Constant) && source.bits() == 0;
  const bool fillsVectors = b.vectorBits != 0 && count.bits() >= 2 * kF128.bytes();
  const Type widest =
      fill.is(MemSet) && !isZero && !fillsVectors ? widestInteger(b) : widestCopy(b);
  const Chunks chunks = coverFor(b, fill.access(), count.bits(), widest, limit);
  if (!chunks) return false;
  if (fill.is(MemSet)) {
    setChunks(b, fill, *chunks, isZero);
  } else {
    // A copy goes two chunks at a time, for targets that load and store pairs.
    copyChunks(b, fill, *chunks, fill.is(MemMove) ? chunks->size() : 2);
  }
  return true;
}

/// Does `fill` in whole steps of `step` bytes from offset `start` on. Gives where it stopped.
Value fillInLoop(Lowering& b, const Instruction& fill, Value at, Value start, unsigned step) {
  const Value end = b.bitAnd(fill.operands[2], -int64_t{step});
  const BlockId done = b.splitBefore(at);
  const BlockId head = b.block();
  const BlockId loop = b.addBlock();
  b.branch(b.compare(Condition::Eq, start, end), {done}, {loop});
  b.appendTo(loop);
  const Value offset = b.phi(b.word);
  Access access = fill.access();
  access.alignmentLog2 = std::min<int>(access.alignmentLog2, std::countr_zero(step));
  const Value source = fill.is(MemSet) ? fill.operands[1] : b.add(fill.operands[1], offset);
  fillInline(b,
             {fill.opcode,
              std::bit_cast<uint8_t>(access),
              kVoid,
              {b.add(fill.operands[0], offset), source, b.constant(b.word, step)}},
             step);
  const Value next = b.add(offset, step);
  b.branch(b.compare(Condition::Eq, next, end), {done}, {loop});
  b.function().setPhiInputs(offset, std::array{start, next}, std::array{head, loop});
  b.insertBefore(at);
  return end;
}

/// The type in which a refused access of `type` is tried next: the whole of it as an integer, or
/// parts that are aligned.
Type simplerAccess(Type type, Access access) {
  if (type == kI1) return kI8;
  return Type::integer(type.isFloatOrVector() ? type.bits() : 8U << access.alignmentLog2);
}

Value expandLoad(Lowering& b, const Instruction& load) {
  const Type part = simplerAccess(load.type, load.access());
  const auto loadAt = [&](uint32_t offset) {
    return b.loadPart(part, load.operands[0], load.immediate, offset, load.access());
  };
  if (load.type.isFloatOrVector()) return b.as(load.type, loadAt(0));
  Value whole = b.fit(loadAt(0), load.type);
  for (uint32_t offset = part.bytes(); offset < load.type.bytes(); offset += part.bytes()) {
    whole = b.withBitField(whole, 8 * offset, loadAt(offset));
  }
  return whole;
}

void expandStore(Lowering& b, const Instruction& store) {
  const Value bits = b.asInteger(store.operands[1]);
  const Type part = simplerAccess(b.typeOf(store.operands[1]), store.access());
  for (uint32_t offset = 0; offset < b.typeOf(bits).bytes(); offset += part.bytes()) {
    const Value piece = offset == 0 ? b.fit(bits, part) : b.bitField(bits, 8 * offset, part);
    b.storePart(piece, store.operands[0], store.immediate, offset, store.access());
  }
}

}  // namespace

Value expandAccess(Lowering& b, const Instruction& instruction) {
  if (instruction.is(Load)) return expandLoad(b, instruction);
  expandStore(b, instruction);
  return {};
}

void expandFill(Lowering& b, const Instruction& instruction, Value at) {
  if (fillInline(b, instruction, b.target.inlineStoreLimit)) return;
  if (instruction.immediate == kInline) {
    const Value rest = fillInLoop(b, instruction, at, b.constant(b.word, 0), kBytesPerTurn);
    fillInLoop(b, instruction, at, rest, 1);
    return;
  }
  const auto [to, source, count] = instruction.operands;
  b.callLibrary(infoOf(instruction.opcode).text, kVoid, {to, source, count});
}

Value compareBytes(Lowering& b, Value left, Value right, uint64_t count) {
  const Chunks chunks = coverFor(b, {}, count, widestInteger(b), kMaxComparedChunks);
  if (!chunks) return {};
  if (chunks->empty()) return b.constant(kI1, 0);
  const Type type = chunks->front().type;
  Value differences = b.constant(type, 0);
  for (const Chunk& chunk : *chunks) {
    const Value x = b.loadPart(chunk.type, left, 0, chunk.offset, {});
    const Value y = b.loadPart(chunk.type, right, 0, chunk.offset, {});
    if (chunks->size() == 1) return b.compare(Condition::Ne, x, y);
    differences = b.bitOr(differences, b.fit(b.bitXor(x, y), type));
  }
  return b.compare(Condition::Ne, differences, 0);
}

}  // namespace tenon
