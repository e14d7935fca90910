#include "tenon/frontends/llvm/translate/vector_intrinsics.h"

#include <algorithm>

namespace tenon::ll {

using Outcome = std::optional<Operand>;

/// One call. Each expansion checks its own types.
class VectorIntrinsics {
 public:
  VectorIntrinsics(Translator& translator, const CallSite& site)
      : out_(translator), builder_(translator.builder()), result_(site.result) {
    for (const Argument& argument : site.arguments) arguments_.push_back(argument.operand);
  }

  // LLVM's own. Before LLVM 22 an alignment comes before the mask.

  Outcome loadMasked() {
    if (count() < 3 || !isPointer(0) || !isMaskOf(last(1), last(0).type) || !isResult(last(0)))
      return {};
    if (!isPlain(result_))
      return gatherLanes([&](uint32_t i) { return laneAddress(result_, i); }, last(1), last(0));
    const Value mask = out_.maskFor(last(1), result_.whole());
    const Value loaded =
        builder_.emit({Opcode::MaskedLoad, 0, result_.whole(), {at(0).value(), mask}});
    if (isAllZeros(builder_.function(), last(0).value())) return whole(result_, loaded);
    return whole(result_, builder_.select(mask, loaded, last(0).value()));
  }

  Outcome storeMasked() {
    if (count() < 3 || !isPointer(1) || !isMaskOf(last(0), at(0).type)) return {};
    const Operand stored = at(0);
    std::swap(arguments_[0], arguments_[1]);
    if (!isPlain(stored.type))
      return scatterLanes([&](uint32_t i) { return laneAddress(stored.type, i); }, last(0), stored);
    builder_.emit({Opcode::MaskedStore,
                   0,
                   kVoid,
                   {at(0).value(), stored.value(), out_.maskFor(last(0), stored.type.whole())}});
    return nothing();
  }

  Outcome gather() {
    if (count() < 3 || !at(0).type.isPointer || !isMaskOf(last(1), at(0).type) ||
        !isMaskOf(last(1), last(0).type) || !isResult(last(0)))
      return {};
    return gatherLanes([&](uint32_t i) { return out_.laneOf(at(0), i); }, last(1), last(0));
  }

  Outcome scatter() {
    if (count() < 3 || !at(1).type.isPointer || !isMaskOf(last(0), at(0).type) ||
        !isMaskOf(last(0), at(1).type))
      return {};
    return scatterLanes([&](uint32_t i) { return out_.laneOf(at(1), i); }, last(0), at(0));
  }

  // x86's, whose masks are the signs of a vector.

  Outcome loadUnaligned() {
    if (count() != 1 || !isPointer(0) || !result_.isVector()) return {};
    return out_.load(result_, at(0), {});
  }

  Outcome loadBySigns() {
    if (count() != 2 || !isPlain(result_) || !takeSigns(1)) return {};
    arguments_.push_back(whole(result_, builder_.constant(result_.whole(), 0)));
    return loadMasked();
  }

  Outcome storeBySigns() {
    if (count() != 3 || !takeSigns(1)) return {};
    std::ranges::rotate(arguments_, arguments_.begin() + 2);
    return storeMasked();
  }

  /// The bytes, their mask, and the address.
  Outcome storeBytesBySigns() {
    if (count() != 3 || !takeSigns(1)) return {};
    std::swap(arguments_[1], arguments_[2]);
    return storeMasked();
  }

  /// What the other lanes keep, the base, the indices, the mask and the scale. Lanes that have no
  /// index become zero.
  Outcome gatherByIndices() {
    if (count() != 5 || !isResult(at(0)) || !isPointer(1) || !isPlain(at(2).type) ||
        !at(2).type.holdsIntegers() || !takeSigns(3) || !isMaskOf(at(3), result_) || !isInteger(4))
      return {};
    const Type word = builder_.function().pointerType();
    const uint32_t lanes = std::min(result_.lanes(), at(2).type.lanes());
    return out_.mapLanes(result_, [&](uint32_t i) {
      if (i >= lanes) return builder_.constant(result_.scalar, 0);
      const Value index = builder_.resize(out_.laneOf(at(2), i), word, Extension::Sign);
      const Value distance = builder_.binary(Opcode::Mul, index,
                                             builder_.resize(at(4).value(), word, Extension::Zero));
      return loadIf(at(3), i, builder_.binary(Opcode::Add, at(1).value(), distance), at(0));
    });
  }

  // AArch64's structure loads and stores. In memory, lane 0 of every vector comes first.

  Outcome loadInterleaved() {
    const auto [vector, vectors] = resultVectors();
    if (vectors == 0 || count() != 1 || !isPointer(0)) return {};
    const Operand all = out_.load(withLanes(vector, vectors * vector.lanes()), at(0), {});
    return out_.mapLeaves(result_, [&, next = 0](LlType leaf, uint64_t /*offset*/) mutable {
      const auto picks =
          picksBy<int32_t>(leaf.lanes(), [&](int lane) { return lane * vectors + next; });
      ++next;
      return out_.shuffle(all, all, picks);
    });
  }

  Outcome loadConsecutive() {
    if (resultVectors().second == 0 || count() != 1 || !isPointer(0)) return {};
    return out_.load(result_, at(0), {});
  }

  /// Either the address alone, to fill every lane; or the vectors, a lane, and the address.
  Outcome loadIntoLanes() {
    const auto [vector, vectors] = resultVectors();
    const bool fillsAll = count() == 1;
    if (vectors == 0 ||
        (!fillsAll &&
         !(hasVectors(vectors, 2) && at(0).type.isIdenticalTo(vector) && isInteger(vectors))) ||
        !isPointer(count() - 1))
      return {};
    return out_.mapLeaves(result_, [&, next = 0](LlType leaf, uint64_t /*offset*/) mutable {
      const Value lane =
          builder_.load(leaf.scalar, last(0).value(), next * leaf.scalar.bytes(), {});
      const Operand old = at(fillsAll ? 0 : next);
      ++next;
      return fillsAll ? out_.mapLanes(leaf, [&](uint32_t) { return lane; })
                      : out_.insertElement(old, lane, last(1).value());
    });
  }

  Outcome storeInterleaved() {
    const int vectors = count() - 1;
    if (!hasVectors(vectors, 1) || vectors > 4) return {};
    const int lanes = static_cast<int>(at(0).type.lanes());
    const auto both = picksBy<int32_t>(2 * lanes, [](int lane) { return lane; });
    const Operand low = out_.shuffle(at(0), at(1), both);
    const Operand high = vectors == 2 ? low : out_.shuffle(at(2), at(vectors - 1), both);
    const auto picks =
        picksBy<int32_t>(vectors * lanes, [&](int n) { return n % vectors * lanes + n / vectors; });
    out_.store(out_.shuffle(low, high, picks), last(0), {});
    return nothing();
  }

  Outcome storeConsecutive() {
    if (!hasVectors(count() - 1, 1)) return {};
    for (int i = 0; i + 1 < count(); ++i)
      out_.store(at(i), placeOf(i * at(0).type.storedBytes()), {});
    return nothing();
  }

  Outcome storeFromLanes() {
    if (!hasVectors(count() - 2, 2) || !isInteger(count() - 2)) return {};
    for (int i = 0; i + 2 < count(); ++i)
      out_.store(out_.extractElement(at(i), last(1).value()),
                 placeOf(i * at(0).type.scalar.bytes()), {});
    return nothing();
  }

  /// `tbl` of several tables is one `tbl` and then a `tbx` for each other.
  Outcome lookUp() { return lookUpFrom(0); }
  Outcome lookUpOrKeep() { return lookUpFrom(1); }

 private:
  int count() const { return static_cast<int>(arguments_.size()); }
  Operand at(int index) const { return arguments_[index]; }
  Operand last(int back) const { return arguments_[count() - 1 - back]; }
  bool isPointer(int index) const { return at(index).type.isScalar() && at(index).type.isPointer; }
  bool isInteger(int index) const {
    return at(index).type.isScalar() && at(index).type.holdsIntegers();
  }
  bool isResult(Operand operand) const { return operand.type.isIdenticalTo(result_); }
  Outcome nothing() const {
    return result_.is(LlType::Kind::Void) ? Outcome(Operand()) : Outcome();
  }
  static bool isPlain(LlType type) {
    return type.isVector() && type.isWhole() && !type.isMask() &&
           type.withLane(LlType::of(kI1)).isWhole();
  }
  static bool isMaskOf(Operand mask, LlType type) {
    return type.isVector() && !type.isBitPacked() &&
           mask.type.isIdenticalTo(type.withLane(LlType::of(kI1)));
  }
  static LlType withLanes(LlType vector, uint32_t lanes) {
    return {vector.scalar, vector.kind, vector.isPointer, lanes};
  }
  Operand placeOf(uint64_t offset) const {
    return {last(0).type, last(0).index, static_cast<int32_t>(offset)};
  }

  /// Whether the arguments are so many short vectors of one type, and `others` that end in an
  /// address.
  bool hasVectors(int vectors, int others) const {
    const auto isLikeFirst = [&](Operand each) { return each.type.isIdenticalTo(at(0).type); };
    return vectors >= 2 && count() == vectors + others && isPointer(count() - 1) &&
           isShort(at(0).type) &&
           std::all_of(arguments_.begin(), arguments_.begin() + vectors, isLikeFirst);
  }
  static bool isShort(LlType type) {
    return type.isVector() && !type.isBitPacked() && !isVectorOver(128, type);
  }

  /// The type and the number of the result's members; 0 unless they are short vectors of one type.
  std::pair<LlType, int> resultVectors() const {
    const TypeTable& types = out_.types_;
    if (!result_.is(LlType::Kind::Struct) || types.memberCount(result_) == 0) return {};
    const LlType first = types.member(result_, 0).type;
    for (uint64_t i = 0; i < types.memberCount(result_); ++i) {
      if (i == 4 || !isShort(first) || !types.member(result_, i).type.isIdenticalTo(first))
        return {};
    }
    return {first, static_cast<int>(types.memberCount(result_))};
  }

  /// Replaces an argument by the mask of its signs.
  bool takeSigns(int index) {
    const Operand signs = at(index);
    if (!isPlain(signs.type)) return false;
    arguments_[index] =
        whole(signs.type.withLane(LlType::of(kI1)),
              builder_.compare(Condition::Slt, builder_.asIntegers(signs.value()), 0));
    return true;
  }

  Value laneAddress(LlType vector, uint32_t lane) {
    return builder_.binary(Opcode::Add, at(0).value(), int64_t{lane} * vector.scalar.bytes());
  }

  /// A lane that is not enabled goes to a place in the frame, which takes no branch.
  Value safeAddress(Value isEnabled, Value address, Type type) {
    const Instruction& known = builder_.function()[isEnabled];
    if (known.is(Opcode::Constant) && known.bits() != 0) return address;
    if (!spare_) spare_ = builder_.local(type.bytes(), 1);
    return builder_.select(isEnabled, address, spare_);
  }

  Value loadIf(Operand mask, uint32_t lane, Value address, Operand otherwise) {
    const Value isEnabled = out_.laneOf(mask, lane);
    const Type type = otherwise.type.scalar;
    const Value loaded = builder_.load(type, safeAddress(isEnabled, address, type), 0, {});
    return builder_.select(isEnabled, loaded, out_.laneOf(otherwise, lane));
  }

  Outcome gatherLanes(auto addressOf, Operand mask, Operand otherwise) {
    return out_.mapLanes(result_,
                         [&](uint32_t i) { return loadIf(mask, i, addressOf(i), otherwise); });
  }

  Outcome scatterLanes(auto addressOf, Operand mask, Operand stored) {
    for (uint32_t i = 0; i < stored.type.lanes(); ++i) {
      const Value address = addressOf(i);
      const Value place = safeAddress(out_.laneOf(mask, i), address, stored.type.scalar);
      builder_.store(place, 0, out_.laneOf(stored, i), {});
    }
    return nothing();
  }

  Outcome lookUpFrom(int firstTable) {
    constexpr int64_t kTableBytes = 16;
    if (count() < firstTable + 2 || !isResult(last(0)) || !isPlain(result_)) return {};
    Outcome found = firstTable == 0 ? Outcome() : at(0);
    for (int i = firstTable; i + 1 < count(); ++i) {
      CallSite step{.result = result_};
      const Value indices =
          builder_.binary(Opcode::Sub, last(0).value(), (i - firstTable) * kTableBytes);
      if (found) step.arguments.push_back({*found});
      for (const Operand each : {at(i), whole(result_, indices)}) step.arguments.push_back({each});
      const IntrinsicUse use =
          findIntrinsic(found ? "aarch64.neon.tbx1" : "aarch64.neon.tbl1", out_.dialect().system);
      found = use.ofTarget ? out_.callTargetIntrinsic(*use.ofTarget, step) : Outcome();
      if (!found) break;
    }
    return found;
  }

  Translator& out_;
  Builder& builder_;
  LlType result_;
  std::vector<Operand> arguments_;
  Value spare_;
};

struct VectorIntrinsic {
  WordList names;
  Outcome (VectorIntrinsics::*expand)();
};

namespace {

constexpr VectorIntrinsic kVectorIntrinsics[] = {
    {"masked.load", &VectorIntrinsics::loadMasked},
    {"masked.store", &VectorIntrinsics::storeMasked},
    {"masked.gather", &VectorIntrinsics::gather},
    {"masked.scatter", &VectorIntrinsics::scatter},
    {"x86.sse3.ldu.dq x86.avx.ldu.dq.256", &VectorIntrinsics::loadUnaligned},
    {"x86.avx.maskload.* x86.avx2.maskload.*", &VectorIntrinsics::loadBySigns},
    {"x86.avx.maskstore.* x86.avx2.maskstore.*", &VectorIntrinsics::storeBySigns},
    {"x86.sse2.maskmov.dqu", &VectorIntrinsics::storeBytesBySigns},
    {"x86.avx2.gather.*", &VectorIntrinsics::gatherByIndices},
    {"aarch64.neon.ld2 aarch64.neon.ld3 aarch64.neon.ld4", &VectorIntrinsics::loadInterleaved},
    {"aarch64.neon.ld1x*", &VectorIntrinsics::loadConsecutive},
    {"aarch64.neon.ld2* aarch64.neon.ld3* aarch64.neon.ld4*", &VectorIntrinsics::loadIntoLanes},
    {"aarch64.neon.st2 aarch64.neon.st3 aarch64.neon.st4", &VectorIntrinsics::storeInterleaved},
    {"aarch64.neon.st1x*", &VectorIntrinsics::storeConsecutive},
    {"aarch64.neon.st2lane aarch64.neon.st3lane aarch64.neon.st4lane",
     &VectorIntrinsics::storeFromLanes},
    {"aarch64.neon.tbl2 aarch64.neon.tbl3 aarch64.neon.tbl4", &VectorIntrinsics::lookUp},
    {"aarch64.neon.tbx2 aarch64.neon.tbx3 aarch64.neon.tbx4", &VectorIntrinsics::lookUpOrKeep},
};

}  // namespace

const VectorIntrinsic* vectorIntrinsicNamed(std::string_view name) {
  const auto* found = std::ranges::find_if(
      kVectorIntrinsics, [&](const VectorIntrinsic& each) { return each.names.contains(name); });
  return found == std::end(kVectorIntrinsics) ? nullptr : found;
}

Outcome expandVectorIntrinsic(Translator& translator, const VectorIntrinsic& intrinsic,
                              const CallSite& site) {
  return (VectorIntrinsics(translator, site).*intrinsic.expand)();
}

}  // namespace tenon::ll
