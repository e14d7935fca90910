// Rewrites each vector that fits no register as parts that do, lowest lanes first.
//
// With 128-bit registers an i32x8 is two i32x4; an i32x6 is too, and its last two lanes hold
// anything. With no vector registers each part is one lane, so this is also the scalariser.
//
// Blocks are visited in reverse postorder, so only a phi meets an operand that has no parts yet.
#include <algorithm>
#include <numeric>
#include <unordered_map>

#include "tenon/ir/edit.h"
#include "tenon/ir/lower/expansions.h"
#include "tenon/ir/vectors.h"

namespace tenon {
namespace {

using enum Opcode;

struct Parts {
  Type type;  ///< Of the whole.
  std::vector<Value> values;
};

class VectorSplitter {
 public:
  explicit VectorSplitter(Lowering& b) : b_(b), function_(b.function()) {}

  void run() {
    function_.resolveAliases();
    const FlowGraph graph(function_);
    removeUnreachableBlocks(function_, graph);
    std::vector<Value> phis;
    for (const BlockId block : graph.order()) {
      for (const Value value : function_.instructionsOf(block)) {
        const auto fits = [&](Value each) { return b_.fitsRegister(b_.typeOf(each)); };
        if (fits(value) && std::ranges::all_of(function_.operands(value), fits)) continue;
        if (function_[value].is(Phi)) phis.push_back(value);
        rewrite(value);
      }
    }
    for (const Value phi : phis) connectPhi(phi);
  }

  /// No piece of the work has more lanes than `step`.
  Parts compute(const Instruction& instruction, unsigned step) {
    const Type type = instruction.type;
    const auto [x, y, z] = instruction.operands;
    switch (instruction.opcode) {
      case Phi: return generate(type, [&](unsigned) { return b_.phi(partOf(type)); });
      case Splat:
        return generate(type, [&](unsigned) { return b_.splat(x, partOf(type).lanes()); });
      case ExtractLane: return {type, {slice(partsOf(x), instruction.immediate, 1)}};
      case InsertLane: return insertLane(partsOf(x), instruction.immediate, y);
      case Shuffle: return shuffle(instruction);
      case Bitcast: return bitcast(partsOf(x), type);
      case Truncate: return truncate(partsOf(x), type, step);
      case Reduce: return {type, {reduce(instruction)}};
      case SignBits: return {type, {signBits(partsOf(x), type, step)}};
      case Load: return load(instruction);
      case Store: store(instruction); return {};
      case MaskedLoad:
      case MaskedStore: return accessMasked(instruction, step);
      case Intrinsic:
      case Parameter:
      case Call:
      case Result:
      case Assembly:
      case Return:
        throw function_.error(
            "its processor has no register for a vector that it passes, or gives to an intrinsic");
      default: return laneByLane(instruction, step);
    }
  }

 private:
  // Parts.

  Type partOf(Type type) const {
    const unsigned most = std::max(b_.vectorBits / type.laneBits(), 1U);
    return type.withLanes(std::min(std::bit_ceil(type.lanes()), most));
  }

  /// The parts that `make` gives for the first lane of each.
  Parts generate(Type type, auto make) {
    Parts parts{type};
    for (unsigned first = 0; first < type.lanes(); first += partOf(type).lanes())
      parts.values.push_back(make(first));
    return parts;
  }

  Parts partsOf(Value value) {
    value = function_.resolve(value);
    const Type type = b_.typeOf(value);
    if (b_.fitsRegister(type)) return {type, {value}};
    if (const auto found = splits_.find(value.index); found != splits_.end()) return found->second;
    // It is a constant, whose slices fold.
    return generate(type,
                    [&](unsigned first) { return b_.slice(value, first, partOf(type).lanes()); });
  }

  /// From equal `pieces` that are no larger than its parts.
  Parts join(Type type, std::vector<Value> pieces) {
    const Type piece = b_.typeOf(pieces[0]);
    const unsigned count = partOf(type).lanes() / piece.lanes();
    pieces.resize(alignUp(pieces.size(), count), function_.undefined(piece));
    return generate(type, [&](unsigned first) {
      const auto group = std::span(pieces).subspan(first / piece.lanes(), count);
      if (!piece.isVector()) return b_.vectorOf(group);
      for (size_t left = count / 2; left > 0; left /= 2) {
        for (size_t i = 0; i < left; ++i) group[i] = b_.concatenate(group[2 * i], group[2 * i + 1]);
      }
      return group[0];
    });
  }

  // Moving lanes.

  /// The vector of `picks`, which count through the lanes of `sources`.
  Value gather(std::span<const Value> sources, std::vector<Pick> picks) {
    const Type part = b_.typeOf(sources[0]);
    const auto lanes = static_cast<Pick>(part.lanes());
    std::vector<Pick> used;
    for (const Pick pick : picks) {
      if (pick != kAnyLane && std::ranges::count(used, pick / lanes) == 0)
        used.push_back(pick / lanes);
    }
    if (used.empty()) return function_.undefined(part.withLanes(picks.size()));
    std::ranges::sort(used);
    if (used.size() > 2) return gatherInRounds(sources, picks, used);
    for (Pick& pick : picks) {
      if (pick != kAnyLane) pick = pick % lanes + (pick / lanes == used[0] ? 0 : lanes);
    }
    return b_.shuffle(sources[used.front()], sources[used.back()], picks);
  }

  /// From more than two sources, as a tree of shuffles.
  Value gatherInRounds(std::span<const Value> sources, std::vector<Pick> picks,
                       std::span<const Pick> used) {
    const int count = static_cast<int>(picks.size());
    const int lanes = static_cast<int>(b_.typeOf(sources[0]).lanes());
    std::array halves{std::vector(count, kAnyLane), std::vector(count, kAnyLane)};
    const int stride = picks[1] - picks[0];
    const auto breaksStride = [&](Pick a, Pick b) { return a == kAnyLane || b - a != stride; };
    if (stride > 2 && stride % 2 == 0 &&
        std::ranges::adjacent_find(picks, breaksStride) == picks.end() &&
        picks.back() + stride / 2 - picks[0] % stride / (stride / 2) * stride / 2 <
            std::ssize(sources) * lanes) {
      // Every fourth lane is every other one of every other one, which its neighbours share.
      const int phase = picks[0] % stride / (stride / 2);
      const int start = picks[0] - phase * stride / 2;
      for (int i = 0; i < 2 * count; ++i) halves[i / count][i % count] = start + i * stride / 2;
      for (int i = 0; i < count; ++i) picks[i] = phase + 2 * i;
    } else {
      const auto halfOf = [&](Pick pick) { return pick / lanes >= used[(used.size() + 1) / 2]; };
      // An even share goes where interleaving its sources would put it.
      const bool isEven = 2 * std::ranges::count_if(picks, halfOf) == count &&
                          std::ranges::count(picks, kAnyLane) == 0;
      const int start = isEven ? picks[0] % lanes * 2 % count / (count / 2) * (count / 2) : 0;
      std::array next{start, start};
      for (int i = 0; i < count; ++i) {
        if (picks[i] == kAnyLane) continue;
        const int half = halfOf(picks[i]);
        const int place = isEven ? next[half]++ : i;
        halves[half][place] = std::exchange(picks[i], half * count + place);
      }
    }
    const Value low = gather(sources, halves[0]);
    return b_.shuffle(low, gather(sources, halves[1]), picks);
  }

  Value slice(const Parts& whole, unsigned first, unsigned count) {
    const unsigned lanes = partOf(whole.type).lanes();
    return b_.slice(whole.values[first / lanes], first % lanes, count);
  }

  std::vector<Value> lanesOf(const Parts& whole) {
    std::vector<Value> lanes;
    while (lanes.size() < whole.type.lanes()) lanes.push_back(slice(whole, lanes.size(), 1));
    return lanes;
  }

  Parts insertLane(Parts whole, unsigned lane, Value value) {
    const unsigned lanes = partOf(whole.type).lanes();
    Value& part = whole.values[lane / lanes];
    part = b_.insertLane(part, lane % lanes, value);
    return whole;
  }

  Parts shuffle(const Instruction& instruction) {
    const Type from = b_.typeOf(instruction.operands[0]);
    std::vector<Value> sources = partsOf(instruction.operands[0]).values;
    const unsigned padding = sources.size() * partOf(from).lanes() - from.lanes();
    appendTo(sources, partsOf(instruction.operands[1]).values);
    std::vector<Pick> picks;
    for (const Pick pick : function_.picksOf(instruction))
      picks.push_back(pick < static_cast<Pick>(from.lanes()) ? pick : pick + padding);
    const unsigned lanes = partOf(instruction.type).lanes();
    picks.resize(alignUp(picks.size(), lanes), kAnyLane);
    return generate(instruction.type, [&](unsigned first) {
      return gather(sources, {picks.begin() + first, picks.begin() + first + lanes});
    });
  }

  Parts bitcast(Parts from, Type to) {
    if (from.type == to) return from;
    if (b_.vectorBits != 0 && from.type.isVector() && to.isVector()) {
      for (Value& part : from.values) part = b_.as(partOf(to), part);
      return {to, from.values};
    }
    const Type vector = to.isVector() ? to : from.type;
    if (b_.vectorBits != 0 && vector.bits() % 64 == 0 && vector.bits() > 64 &&
        vector.lane() != kI64)
      return bitcast(bitcast(from, Type::vector(kI64, vector.bits() / 64)), to);
    std::vector<Value> lanes = regroup(b_, lanesOf(from), to.lane(), to.lanes());
    return to.isVector() ? join(to, lanes) : Parts{to, lanes};
  }

  /// Two parts make one at each step, so that all stay full.
  Parts truncate(Parts from, Type to, unsigned step) {
    while (b_.vectorBits != 0 && from.values.size() > 1 && from.type != to) {
      const Type half = Type::integer(from.type.laneBits() / 2);
      const Parts halves = bitcast(from, Type::vector(half, 2 * to.lanes()));
      const Type narrower = to.withLane(half);
      from = generate(narrower, [&](unsigned first) {
        std::vector<Pick> evens(partOf(narrower).lanes(), kAnyLane);
        for (unsigned i = 0; i < evens.size() && first + i < to.lanes(); ++i)
          evens[i] = 2 * (first + i);
        return gather(halves.values, evens);
      });
    }
    return from.type == to ? from : laneByLane({Truncate, 0, to}, std::array{from}, step);
  }

  // Arithmetic.

  Parts laneByLane(const Instruction& instruction, unsigned step) {
    std::vector<Parts> operands(infoOf(instruction.opcode).operandCount);
    for (size_t i = 0; i < operands.size(); ++i) operands[i] = partsOf(instruction.operands[i]);
    return laneByLane(instruction, operands, step);
  }

  Parts laneByLane(const Instruction& instruction, std::span<const Parts> operands, unsigned step) {
    const Type type = instruction.type;
    step = std::min({step, partOf(type).lanes(), partOf(operands.back().type).lanes()});
    // Padding may be a zero divisor.
    if (instruction.has(trait::kMayTrap) && type.lanes() % step != 0) step = 1;
    std::vector<Value> pieces;
    for (unsigned first = 0; first < type.lanes(); first += step) {
      Instruction piece{instruction.opcode, instruction.detail, type.withLanes(step)};
      for (size_t i = 0; const Parts& whole : operands)
        piece.operands[i++] = whole.type.isVector() ? slice(whole, first, step) : whole.values[0];
      pieces.push_back(step == 1 ? computeLane(piece) : b_.emit(piece));
    }
    return join(type, pieces);
  }

  Value isSet(Value mask) {
    return b_.typeOf(mask) == kI1 ? mask : b_.compare(Condition::Ne, mask, 0);
  }

  Value computeLane(Instruction lane) {
    if (lane.is(Select)) lane.operands[0] = isSet(lane.operands[0]);
    if (lane.is(Shl) || lane.is(LShr) || lane.is(AShr)) lane.detail = 0;
    if (!lane.is(Compare) && !lane.is(FCompare)) return b_.emit(lane);
    const Type mask = std::exchange(lane.type, kI1);
    return b_.convert(SignExtend, b_.emit(lane), mask);
  }

  Value reduce(const Instruction& instruction) {
    const Parts whole = partsOf(instruction.operands[0]);
    const bool isPadded = whole.type.lanes() % partOf(whole.type).lanes() != 0;
    const std::vector<Value> terms = isPadded ? lanesOf(whole) : whole.values;
    const Value sum = std::accumulate(
        terms.begin() + 1, terms.end(), terms[0],
        [&](Value a, Value b) { return b_.binary(kReductionSteps[instruction.detail], a, b); });
    if (!b_.typeOf(sum).isVector()) return sum;
    return b_.emit({Reduce, instruction.detail, instruction.type, {sum}});
  }

  Value signBits(const Parts& whole, Type type, unsigned step) {
    step = std::min(step, partOf(whole.type).lanes());
    Value all = b_.constant(type, 0);
    for (unsigned first = 0; first < whole.type.lanes(); first += step) {
      const Value piece = slice(whole, first, step);
      Value bits = step == 1 ? b_.lshr(piece, whole.type.laneBits() - 1)
                             : b_.emit({SignBits, 0, kI32, {piece}});
      if (const unsigned left = whole.type.lanes() - first; left < step)
        bits = b_.bitAnd(bits, lowMask(left));
      all = b_.withBitField(all, first, bits);
    }
    return all;
  }

  // Memory.

  /// Calls `visit` with the first lane and the type of each access for the part from lane `first`.
  void forEachAccess(Type type, unsigned first, auto visit) {
    const unsigned end = std::min(first + partOf(type).lanes(), type.lanes());
    for (; first < end; first += std::bit_floor(end - first))
      visit(first, type.withLanes(std::bit_floor(end - first)));
  }

  Parts load(const Instruction& instruction) {
    const Type part = partOf(instruction.type);
    return generate(instruction.type, [&](unsigned first) {
      Value whole = function_.undefined(part);
      forEachAccess(instruction.type, first, [&](unsigned lane, Type piece) {
        const Value loaded = b_.loadPart(piece, instruction.operands[0], instruction.immediate,
                                         lane * part.lane().bytes(), instruction.access());
        whole = overlay(whole, lane - first, loaded);
      });
      return whole;
    });
  }

  /// `piece` follows the `first` lanes of `whole`.
  Value overlay(Value whole, unsigned first, Value piece) {
    const unsigned lanes = b_.typeOf(whole).lanes(), count = b_.typeOf(piece).lanes();
    if (count == lanes) return piece;
    if (count == 1) return b_.insertLane(whole, first, piece);
    std::vector<Pick> picks(lanes, kAnyLane);
    std::iota(picks.begin(), picks.begin() + first, 0);
    std::iota(picks.begin() + first, picks.begin() + first + count, lanes);
    return b_.shuffle(whole, b_.slice(piece, 0, lanes), picks);
  }

  void store(const Instruction& instruction) {
    const Parts whole = partsOf(instruction.operands[1]);
    for (unsigned first = 0; first < whole.type.lanes(); first += partOf(whole.type).lanes()) {
      forEachAccess(whole.type, first, [&](unsigned lane, Type piece) {
        b_.storePart(slice(whole, lane, piece.lanes()), instruction.operands[0],
                     instruction.immediate, lane * piece.lane().bytes(), instruction.access());
      });
    }
  }

  /// A lone lane that is not enabled goes to a place in the frame, which takes no branch.
  Parts accessMasked(const Instruction& instruction, unsigned step) {
    const bool stores = instruction.is(MaskedStore);
    const Parts stored = stores ? partsOf(instruction.operands[1]) : Parts{instruction.type};
    const Parts mask = partsOf(instruction.operands[1 + stores]);
    const Type lane = stored.type.lane();
    step = std::min(step, partOf(stored.type).lanes());
    if (stored.type.lanes() % step != 0) step = 1;
    std::vector<Value> loaded;
    for (unsigned first = 0; first < stored.type.lanes(); first += step) {
      const Value address = b_.add(instruction.operands[0], int64_t{first} * lane.bytes());
      const Value enabled = slice(mask, first, step);
      const Value value = stores ? slice(stored, first, step) : Value();
      if (step > 1) {
        loaded.push_back(stores
                             ? b_.emit({MaskedStore, 0, kVoid, {address, value, enabled}})
                             : b_.emit({MaskedLoad, 0, lane.withLanes(step), {address, enabled}}));
        continue;
      }
      const Value scratch = b_.scratch(lane);
      const Value safe = b_.select(isSet(enabled), address, scratch);
      loaded.push_back(
          stores ? b_.store(safe, 0, value, {})
                 : b_.as(lane, b_.bitAnd(b_.load(b_.typeOf(enabled), safe, 0, {}), enabled)));
    }
    return stores ? Parts() : join(stored.type, loaded);
  }

  // The function.

  void rewrite(Value value) {
    for (Value& operand : function_.operands(value)) operand = function_.resolve(operand);
    const Instruction instruction = function_[value];
    b_.insertBefore(value);
    Parts parts = compute(instruction, UINT32_MAX);
    if (!instruction.type.isVoid() && b_.fitsRegister(instruction.type))
      return function_.replace(value, parts.values[0]);
    splits_[value.index] = std::move(parts);
    function_.remove(value);
  }

  void connectPhi(Value phi) {
    const std::vector sources(function_.phiBlocks(phi).begin(), function_.phiBlocks(phi).end());
    std::vector<Parts> inputs(sources.size());
    for (size_t i = 0; i < sources.size(); ++i) inputs[i] = partsOf(function_.operands(phi)[i]);
    for (size_t index = 0; const Value part : partsOf(phi).values) {
      std::vector<Value> column(inputs.size());
      std::ranges::transform(inputs, column.begin(),
                             [&](const Parts& each) { return each.values[index]; });
      function_.setPhiInputs(part, column, sources);
      ++index;
    }
  }

  Lowering& b_;
  Function& function_;
  std::unordered_map<uint32_t, Parts> splits_;
};

}  // namespace

void splitVectors(Lowering& b) { VectorSplitter(b).run(); }

Value expandInSteps(Lowering& b, const Instruction& instruction, unsigned step) {
  const Parts result = VectorSplitter(b).compute(instruction, step);
  return result.values.empty() ? Value() : result.values[0];
}

}  // namespace tenon
