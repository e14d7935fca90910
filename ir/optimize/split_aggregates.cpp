// A local is cut at both ends of each access to it, and copies carry the cuts from one local to
// another. Each copy, and each access that spans a cut, then becomes one access for each piece:
//
//   memcpy %pair, %p, 8                 %a = load i32 %p;      store %pair, %a
//   %y = load i32 %pair + 4             %b = load i32 %p + 4;  store %pair + 4, %b
//
// Bytes that are only ever copied go in pieces of a word.
#include <algorithm>

#include "tenon/ir/analysis/scan.h"
#include "tenon/ir/builder.h"
#include "tenon/ir/cost_model.h"
#include "tenon/ir/optimize/aliases.h"
#include "tenon/ir/optimize/optimize.h"
#include "tenon/ir/passes/cost.h"

namespace tenon {
namespace {

using enum Opcode;

constexpr int kRoundsOfCuts = 4;
constexpr uint64_t kLargestSplitLocal = 512;

struct Span {
  Value user;
  LocalId local;
  uint32_t start;
  uint32_t end;
  bool isSource;  ///< Of a copy.
};

class Splitter {
 public:
  explicit Splitter(Function& function)
      : function_(function), builder_(function), locals_(function.locals.size()) {}

  void run() {
    findSpans();
    const auto needsNothing = [&](const Span& span) { return locals_[span.local].stays; };
    eraseIf(spans_, needsNothing);
    if (spans_.empty()) return;
    for (const Span& span : spans_) {
      cut(span.local, span.start);
      cut(span.local, span.end);
      if (!isFill(function_[span.user])) noteScalar(span);
    }
    carryCuts();
    cutCopiedBytes();
    carryCuts();
    for (const Span& span : spans_) locals_[span.local].stays |= !canSplit(span);
    eraseIf(spans_, needsNothing);
    // A split copy leaves accesses to its other local, which may span that one's cuts.
    for (size_t next = 0; next < spans_.size(); ++next) {
      const Span span = spans_[next];
      if (!function_[span.user].block) continue;
      builder_.insertBefore(span.user);
      isFill(function_[span.user]) ? splitFill(span) : splitAccess(span);
    }
    function_.resolveAliases();
  }

 private:
  struct Pieces {
    bool stays = false;
    /// By offset: whether a piece starts or ends there, and the type of an access that starts
    /// there.
    Vector<Flag> isCut;
    Vector<Type> types;
  };

  void findSpans() {
    for (const LocalId local : function_.locals.ids()) {
      const Local& room = function_.locals[local];
      locals_[local].stays =
          room.bytes > kLargestSplitLocal || room.references != 0 || room.isLiveTooWidely;
    }
    for (const Value value : function_.instructions.ids()) {
      const Instruction& user = function_[value];
      const bool mayMatter =
          anyOperand(user, [&](Value operand) { return function_[operand].is(LocalAddress); }) |
          user.has(trait::kList);
      if (!mayMatter || !user.block || user.is(LifetimeMarker)) continue;
      for (size_t index = 0; index < function_.operands(value).size(); ++index) {
        const Instruction& address = function_[function_.operands(value)[index]];
        if (address.is(LocalAddress) && !locals_[address.local()].stays && !addSpan(value, index))
          locals_[address.local()].stays = true;
      }
    }
  }

  bool addSpan(Value value, size_t operand) {
    const Instruction& user = function_[value];
    const bool fills = isFill(user) && function_[user.operands[2]].is(Constant);
    if ((!fills && !user.is(Load) && !user.is(Store)) || !user.access().isPlain() ||
        operand > (user.is(MemCopy) || user.is(MemMove) ? 1 : 0))
      return false;
    const Instruction& address = function_[user.operands[operand]];
    const int64_t start = int64_t{address.immediate} + (fills ? 0 : user.immediate);
    const uint64_t bytes =
        fills ? function_[user.operands[2]].bits() : bytesAccessed(function_, user);
    if (start < 0 || bytes > kLargestSplitLocal ||
        start + bytes > function_.locals[address.local()].bytes)
      return false;
    spans_.push_back(
        {value, address.local(), uint32_t(start), uint32_t(start + bytes), operand == 1});
    return true;
  }

  bool cut(LocalId local, uint32_t offset) {
    Pieces& pieces = locals_[local];
    if (pieces.isCut.empty()) {
      pieces.isCut.resize(function_.locals[local].bytes + 1);
      pieces.types.resize(pieces.isCut.size());
    }
    return !std::exchange(pieces.isCut[offset], true);
  }
  uint32_t nextCut(LocalId local, uint32_t offset) const {
    const Vector<Flag>& isCut = locals_[local].isCut;
    return std::find(isCut.begin() + offset + 1, isCut.end(), true) - isCut.begin();
  }

  Type typeAccessedBy(const Span& span) const {
    const Instruction& access = function_[span.user];
    return access.is(Load) ? access.type : function_.typeOf(access.operands[1]);
  }
  void noteScalar(const Span& span) {
    Type& type = locals_[span.local].types[span.start];
    if (type.isVoid() || typeAccessedBy(span).bytes() < type.bytes()) type = typeAccessedBy(span);
  }

  /// The two spans of a copy between locals are neighbours in the list.
  void carryCuts() {
    bool hasChanged = true;
    for (int round = 0; round < kRoundsOfCuts && std::exchange(hasChanged, false); ++round) {
      for (size_t i = 1; i < spans_.size(); ++i) {
        if (spans_[i].user != spans_[i - 1].user) continue;
        for (const auto& [from, to] :
             {std::pair(spans_[i], spans_[i - 1]), std::pair(spans_[i - 1], spans_[i])}) {
          for (uint32_t at = from.start; at < from.end; at = nextCut(from.local, at)) {
            hasChanged |= cut(to.local, to.start + at - from.start);
            Type& type = locals_[to.local].types[to.start + at - from.start];
            if (type.isVoid()) type = locals_[from.local].types[at];
          }
        }
      }
    }
  }

  /// That of the piece from `offset` to the next cut; void if its size is no type's.
  Type typeOfPiece(LocalId local, uint32_t offset) const {
    const uint32_t bytes = nextCut(local, offset) - offset;
    const Type accessed = locals_[local].types[offset];
    if (accessed.bytes() == bytes) return accessed;
    return std::has_single_bit(bytes) && bytes <= 8 ? Type::integer(8 * bytes) : kVoid;
  }

  void cutCopiedBytes() {
    const uint32_t word = function_.pointerType().bytes();
    for (const Span& span : spans_) {
      if (!isFill(function_[span.user])) continue;
      for (uint32_t at = span.start; at < span.end; at = nextCut(span.local, at)) {
        if (!typeOfPiece(span.local, at).isVoid()) continue;
        cut(span.local, at + std::min(std::bit_floor(nextCut(span.local, at) - at),
                                      1U << std::countr_zero(at | word)));
      }
    }
  }

  static bool hasOnlyBits(Type type) {
    return !type.isVoid() && !type.isReference() && type.bits() % 8 == 0;
  }

  bool canSplit(const Span& span) const {
    const bool fills = isFill(function_[span.user]);
    if (!fills && nextCut(span.local, span.start) == span.end) return true;
    unsigned count = 0;
    for (uint32_t at = span.start; at < span.end; at = nextCut(span.local, at), ++count) {
      // If the cuts have not settled, an access that a split copy made may end between two.
      if (nextCut(span.local, at) > span.end) return false;
      const Type piece = typeOfPiece(span.local, at);
      if (!hasOnlyBits(piece) || (piece.bits() > 64 && !fills) ||
          (piece.bits() > 64 && function_[span.user].is(MemSet) && !isZeroFill(span)))
        return false;
    }
    if (fills) return count <= cost::kMostPiecesOfACopy;
    const Type whole = typeAccessedBy(span);
    return hasOnlyBits(whole) && count <= cost::kMostPiecesOfAScalar &&
           (whole.bits() <= 64 || (whole.isInteger() && count == 2));
  }

  bool isZeroFill(const Span& span) const {
    const Instruction& byte = function_[function_[span.user].operands[1]];
    return byte.is(Constant) && byte.bits() == 0;
  }

  /// Queues an access that a split copy made, if it is to a local that is being split too.
  void revisit(Value access) {
    const Instruction& address = function_[function_[access].operands[0]];
    if (address.is(LocalAddress) && !locals_[address.local()].stays && addSpan(access, 0) &&
        !canSplit(spans_.back()))
      spans_.pop_back();
  }

  void splitFill(const Span& span) {
    const Instruction fill = function_[span.user];
    // All loads come first, since the two places may overlap.
    Vector<std::pair<uint32_t, Value>> parts;
    for (uint32_t at = span.start; at < span.end; at = nextCut(span.local, at)) {
      const Type type = typeOfPiece(span.local, at);
      const uint32_t offset = at - span.start;
      if (!fill.is(MemSet)) {
        revisit(parts
                    .emplace_back(
                        offset, builder_.load(type, fill.operands[1], static_cast<int32_t>(offset),
                                              fill.access().at(offset)))
                    .second);
      } else if (isZeroFill(span)) {
        parts.emplace_back(offset, function_.constant(type, 0));
      } else {
        const Value byte =
            builder_.convert(ZeroExtend, fill.operands[1], Type::integer(type.bits()));
        parts.emplace_back(
            offset,
            builder_.convert(
                Bitcast, builder_.binary(Mul, byte, static_cast<int64_t>(repeated(1, 8))), type));
      }
    }
    for (const auto& [offset, value] : parts)
      revisit(builder_.store(fill.operands[0], static_cast<int32_t>(offset), value,
                             fill.access().at(offset)));
    function_.remove(span.user);
  }

  void splitAccess(const Span& span) {
    if (nextCut(span.local, span.start) >= span.end) return;
    const bool loads = function_[span.user].is(Load);
    const Type whole = typeAccessedBy(span), bits = Type::integer(whole.bits());
    const Value address = function_.address(span.local);
    Value value =
        loads ? function_.undefined(whole) : function_.resolve(function_[span.user].operands[1]);
    const bool byLanes = whole.isVector() && everyPieceIs(span, whole.lane());
    if (!byLanes)
      value = loads ? function_.constant(bits, 0) : builder_.convert(Bitcast, value, bits);
    for (uint32_t at = span.start; at < span.end; at = nextCut(span.local, at)) {
      const Type piece = byLanes ? whole.lane() : Type::integer(typeOfPiece(span.local, at).bits());
      const int64_t shift = 8 * int64_t{at - span.start};
      const unsigned lane = shift / piece.bits();
      const auto offset = static_cast<int32_t>(at);
      if (!loads) {
        builder_.store(
            address, offset,
            byLanes
                ? builder_.extractLane(value, lane)
                : builder_.convert(Truncate,
                                   shift == 0 ? value : builder_.binary(LShr, value, shift), piece),
            {});
        continue;
      }
      Value part = builder_.load(piece, address, offset, {});
      if (byLanes) {
        value = builder_.insertLane(value, lane, part);
        continue;
      }
      part = builder_.convert(ZeroExtend, part, bits);
      value = shift == 0 ? part : builder_.binary(Or, builder_.binary(Shl, part, shift), value);
    }
    loads ? function_.replace(span.user, byLanes ? value : builder_.convert(Bitcast, value, whole))
          : function_.remove(span.user);
  }

  bool everyPieceIs(const Span& span, Type lane) const {
    for (uint32_t at = span.start; at < span.end; at += lane.bytes()) {
      if (nextCut(span.local, at) != at + lane.bytes()) return false;
    }
    return true;
  }

  Function& function_;
  Builder builder_;
  IdVector<LocalId, Pieces> locals_;
  Vector<Span> spans_;
};

}  // namespace

void splitAggregates(Function& function) {
  if (std::ranges::any_of(function.locals, &Local::bytes)) Splitter(function).run();
}

}  // namespace tenon
