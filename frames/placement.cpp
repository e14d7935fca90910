// Each parameter, or group of parameters, is first cut into pieces of types that have registers.
// Then the pieces get registers together, or go to the stack together. The convention's
// PassingRules say what counts as one argument, and what an argument that does not fit leaves for
// later ones.
#include "tenon/frames/placement.h"

#include <algorithm>

namespace tenon {
namespace {

using Place = Piece::Place;
using Overflow = PassingRules::Overflow;
using EvenPairs = PassingRules::EvenPairs;

/// x87 returns at most the two parts of a complex number.
constexpr unsigned kFloatStackResults = 2;

bool fillsIntegerRegister(Type type, Type word) {
  return type == word || type == kI32 || type == kI16 || type == kI8 || type.isReference();
}

/// Places the arguments, or the results, of one signature.
class Placer {
 public:
  enum class Side : uint8_t { Arguments, Results, ResultsWithSpares };

  Placer(const Signature& signature, const Convention& convention, const Module& module, Side side,
         Vector<Piece>& pieces)
      : convention_(convention),
        rules_(convention.rules),
        module_(module),
        registers_(side != Side::Arguments ? convention.results : convention.arguments),
        pieces_(pieces),
        word_(Type::integer(8 * convention.wordBytes)),
        fixedCount_(signature.fixedCount),
        isResult_(side != Side::Arguments),
        usesSpares_(side == Side::ResultsWithSpares),
        isSoftFloat_(
            signature.convention == ConventionName::SoftFloat ||
            (signature.isVariadic() && convention.softFloats == SoftFloats::OfVariadicFunctions)) {
    pieces.clear();
  }

  void placeAll(std::span<const Parameter> parameters) {
    if (rules_.isPositional) return placeAllByPosition(parameters);
    for (uint32_t index = 0; index < parameters.size(); ++index) {
      const Parameter& parameter = parameters[index];
      isUnnamed_ = !isResult_ && index >= fixedCount_;
      isSoftFloat_ |= isUnnamed_ && convention_.softFloats == SoftFloats::Unnamed;
      switch (parameter.passing) {
        case Passing::Value: index += placeGroup(parameters, index) - 1; break;
        case Passing::Copy:
          placeMemory(index, rules_.copies, parameter.bytes, parameter.alignment);
          break;
        case Passing::Struct: placeStruct(index, parameter); break;
        case Passing::ResultAddress: placeResultAddress(index); break;
      }
    }
    overflows_ |= isResult_ && rules_.countsResultsTogether &&
                  pieces_.size() > std::max<size_t>(registers_.general.size(), 2);
  }

  void placeResultAddress(uint32_t index) {
    if (isResult_ || !convention_.resultAddress) return placeAddress(index);
    add(word_, index, 0, word_.bytes()).reg = convention_.resultAddress;
  }

  void placeCallee(uint32_t index) {
    add(word_, index, 0, word_.bytes()).reg = convention_.tailCallTarget;
  }

  uint32_t stackBytes() const { return std::max(stackBytes_, convention_.shadowBytes); }
  uint32_t extraAlignment() const { return extraAlignment_; }
  /// Whether anything found no register.
  bool overflows() const { return overflows_; }
  PerClass<uint8_t> registersTaken() const {
    if (rules_.isPositional) {  // A variadic callee reads the general ones alone.
      return {static_cast<uint8_t>(std::min<size_t>(nextGeneral_, registers_.general.size())),
              static_cast<uint8_t>(registers_.floating.size())};
    }
    const unsigned units = std::bit_width(takenFloatUnits_);
    return {static_cast<uint8_t>(nextGeneral_),
            static_cast<uint8_t>((units + unitsPerFloat() - 1) / unitsPerFloat())};
  }

 private:
  // Cutting.

  Piece& add(Type type, uint32_t index, uint32_t offset, uint32_t bytes) {
    pieces_.push_back({Place::Register, {}, Extension::None, type, index, offset, bytes});
    return pieces_.back();
  }

  Piece& addPart(uint32_t index, const StructRoute::Part& part) {
    Piece& piece = add(part.carrier, index, part.offset, part.bytes);
    piece.isNanBoxed = rules_.boxesHalves && part.carrier.isFloat() && part.bytes == kF16.bytes();
    return piece;
  }

  void cutIntoWords(uint32_t index, uint32_t bytes) {
    for (uint32_t offset = 0; offset < bytes; offset += word_.bytes()) {
      const uint32_t left = std::min(bytes - offset, word_.bytes());
      add(left <= kI32.bytes() ? kI32 : word_, index, offset, left);
    }
  }

  void cutFloat(Type type, uint32_t index, uint32_t offset) {
    if (type == kF128 && convention_.packsFloatHalves) {  // A quad register is two doubles.
      cutFloat(kF64, index, offset);
      cutFloat(kF64, index, offset + kF64.bytes());
    } else {
      addPart(index, {type == kF16 ? kF32 : type, offset, type.bytes()});
    }
  }

  /// Only a front end that knows of wider registers aligns a vector to its size.
  static bool outgrowsRegister(const Parameter& parameter) {
    const Type type = parameter.type;
    return type.isVector() && type.bits() > kF128.bits() && parameter.alignment != type.bytes();
  }

  void cutScalar(const Parameter& parameter, uint32_t index) {
    Type type = parameter.type;
    const bool fallsBack = rules_.floatsFallBackToIntegers &&
                           (type.bits() > word_.bits() || type.isVector() || freeFloat() == 0);
    if (type.isVector() && type.bits() <= kF128.bits())
      type = type.bits() <= kF64.bits() ? kF64 : kF128;
    if (type.isFloatOrVector() && !isSoftFloat_ && !fallsBack) return cutFloat(type, index, 0);
    cutInteger(parameter, index);
  }

  /// Also for a float that travels as an integer.
  void cutInteger(const Parameter& parameter, uint32_t index) {
    const Type type = parameter.type;
    if (type == kI1) {
      // C's bool is a byte, and a caller of another compiler may leave anything above it.
      const bool isSigned = parameter.extension == Extension::Sign;
      add(kI8, index, 0, 1).extension = isSigned ? Extension::Sign : Extension::Zero;
      return;
    }
    if (fillsIntegerRegister(type, word_)) {
      add(type, index, 0, type.bytes());
    } else {
      cutIntoWords(index, type.bytes());
      if (type.bits() > word_.bits() && parameter.extension != Extension::None)
        pieces_.back().type = word_;
    }
    pieces_.back().extension = parameter.extension;
  }

  std::span<Piece> piecesFrom(size_t first) { return std::span(pieces_).subspan(first); }

  // Registers.

  unsigned freeGeneral() const { return registers_.general.size() - nextGeneral_; }
  unsigned unitsPerFloat() const { return convention_.packsFloatHalves ? 2 : 1; }
  unsigned floatUnits() const { return registers_.floating.size() * unitsPerFloat(); }
  unsigned freeFloat() const { return floatUnits() - std::popcount(takenFloatUnits_); }

  void alignGeneral(uint32_t alignment) {
    const bool wantsEven = rules_.evenPairs == EvenPairs::All ||
                           (rules_.evenPairs == EvenPairs::Unnamed && isUnnamed_);
    if (isResult_ || !wantsEven || alignment <= word_.bytes()) return;
    nextGeneral_ = std::min<size_t>(alignUp(nextGeneral_, 2), registers_.general.size());
  }

  void takeGeneral(std::span<Piece> pieces) {
    for (Piece& piece : pieces) piece.reg = registers_.general[nextGeneral_++];
  }

  /// Takes the lowest free run, which may be a gap that an earlier argument left.
  bool takeFloat(std::span<Piece> pieces, bool isQuad = false) {
    const unsigned each = pieces[0].type == kF32 ? 1 : unitsPerFloat();
    const unsigned step = isQuad && convention_.packsFloatHalves ? 2 * each : each;
    const size_t needed = each * pieces.size();
    for (unsigned unit = 0; unit + needed <= floatUnits(); unit += step) {
      if ((takenFloatUnits_ >> unit & lowMask(needed)) != 0) continue;
      takenFloatUnits_ |= lowMask(needed) << unit;
      for (Piece& piece : pieces) {
        piece.reg = registers_.floating[unit / unitsPerFloat()];
        if (unit % unitsPerFloat() != 0) piece.place = Place::UpperHalf;
        unit += each;
      }
      return true;
    }
    if (rules_.overflow != Overflow::LeavesRegisters) takenFloatUnits_ = lowMask(floatUnits());
    return false;
  }

  bool takeFloatStack(Piece& piece) {
    if (!isResult_ || floatStackDepth_ == kFloatStackResults) return false;
    ++floatStackDepth_;
    piece.place = Place::FloatStack;
    return true;
  }

  /// How many of an argument's `wanted` words travel in general registers. The caller takes them.
  unsigned generalShare(size_t wanted, uint32_t alignment) {
    alignGeneral(alignment);
    if (wanted <= freeGeneral()) return wanted;
    if (rules_.overflow == Overflow::Straddles ||
        (rules_.overflow == Overflow::StraddlesOnce && stackBytes_ == 0)) {
      return freeGeneral();
    }
    if (rules_.overflow != Overflow::LeavesRegisters) nextGeneral_ = registers_.general.size();
    return 0;
  }

  // The stack.

  /// Where the next argument starts.
  uint32_t alignStack(uint32_t alignment) {
    overflows_ = true;
    if (!rules_.alignsStackFully)
      alignment = std::min(alignment, 2 * word_.bytes());
    else if (alignment > convention_.stackAlignment)
      extraAlignment_ = std::max(extraAlignment_, alignment);
    return alignUp(stackBytes_, std::max(alignment, word_.bytes()));
  }

  void pushValues(std::span<Piece> pieces, uint32_t alignment) {
    uint32_t offset = alignStack(alignment);
    for (Piece& piece : pieces) {
      piece.place = Place::Stack;
      piece.stackOffset = offset;
      // The floats of a group lie as they would in memory.
      offset += piece.type.isFloatOrVector() ? std::bit_ceil(piece.bytes) : word_.bytes();
      if (piece.bytes == kF16.bytes() && piece.type.isFloat()) piece.type = kI16;
    }
    // Even a small vector fills what its register would.
    const bool fillsSlot = rules_.alignsStackFully && pieces[0].type.isFloat();
    stackBytes_ = alignUp(offset, std::max(fillsSlot ? alignment : 0, word_.bytes()));
  }

  void pushBlock(uint32_t index, uint32_t from, uint32_t to, uint32_t alignment) {
    Piece& piece = add(word_, index, from, to - from);
    piece.place = Place::StackBlock;
    piece.stackOffset = alignStack(alignment);
    stackBytes_ = alignUp(piece.stackOffset + piece.bytes, word_.bytes());
  }

  // Whole arguments.

  /// Places pieces that are all integers, or all floats of one type.
  void placeValues(std::span<Piece> pieces, uint32_t alignment, bool isQuad = false) {
    if (pieces[0].type.isInteger() || pieces[0].type.isReference()) {
      const unsigned share = generalShare(pieces.size(), alignment);
      takeGeneral(pieces.first(share));
      if (share < pieces.size()) pushValues(pieces.subspan(share), alignment);
    } else if (isUnnamed_ && pieces[0].type.bits() > kF128.bits()) {
      pushValues(pieces, alignment);  // The save area of `va_start` has no room for it.
    } else if (!(pieces[0].type == kF80 ? takeFloatStack(pieces[0]) : takeFloat(pieces, isQuad))) {
      pushValues(pieces, alignment);
    }
  }

  /// A lone integer of over two words takes what is left, unless that is less than a pair.
  void placeWideInteger(std::span<Piece> pieces, uint32_t alignment) {
    alignGeneral(alignment);
    const size_t share = freeGeneral() < 2 ? 0 : std::min<size_t>(freeGeneral(), pieces.size());
    takeGeneral(pieces.first(share));
    if (share == pieces.size()) return;
    nextGeneral_ = registers_.general.size();
    pushValues(pieces.subspan(share), share == 0 ? alignment : word_.bytes());
  }

  /// The spare floating-point registers are for vectors, though an f16 may take the first.
  void placeLongResult(Piece& piece, bool isVector) {
    const bool isHalf = piece.bytes == kF16.bytes();
    const size_t forbidden = isVector ? 0 : rules_.spareVectorResults.size() - (isHalf ? 1 : 0);
    if (freeFloat() > forbidden) return placeValues(std::span(&piece, 1), word_.bytes());
    overflows_ |= isVector || isHalf || piece.type == kF128 || !takeFloatStack(piece);
  }

  void placeAddress(uint32_t index) {
    if (rules_.isPositional) return takePosition(add(word_, index, 0, word_.bytes()));
    placeValues(std::span(&add(word_, index, 0, word_.bytes()), 1), word_.bytes());
  }

  /// Places a scalar, or a group that stays together. Says how many it placed.
  uint32_t placeGroup(std::span<const Parameter> parameters, uint32_t index) {
    const Parameter& head = parameters[index];
    if (head.type.bytes() > rules_.widestScalarBytes || outgrowsRegister(head)) {
      placeAddressOfCopy(index);
      return 1;
    }
    const auto group = parameters.subspan(index).first(std::max<size_t>(head.members, 1));
    const auto isLikeHead = [&](const Parameter& member) { return member.type == head.type; };
    const bool staysTogether =
        rules_.keepsGroupsTogether && head.type != kF80 && std::ranges::all_of(group, isLikeHead);
    const uint32_t count = staysTogether ? group.size() : 1;
    const size_t first = pieces_.size();
    for (uint32_t i = 0; i < count; ++i) cutScalar(group[i], index + i);
    const uint32_t natural = naturalAlignment(head.type, word_);
    const uint32_t alignment = head.alignment != 0 ? head.alignment : natural;
    const std::span<Piece> pieces = piecesFrom(first);
    const bool isArray = count > 1 || head.alignment != 0;
    if (head.type.isFloatOrVector() && usesSpares_) {
      placeLongResult(pieces[0], head.type.isVector() || head.alignment == kF128.bytes());
    } else if (pieces[0].type.isInteger() && pieces.size() > 2 && !isArray) {
      placeWideInteger(pieces, alignment);
    } else if (isArray && rules_.pairsOnlyScalars && head.type.isInteger() &&
               pieces.size() <= freeGeneral() && pieces.size() > count) {
      takeGeneral(pieces);
    } else {
      // A vector of 16 bytes comes as an f128, or as two doubles with that alignment.
      placeValues(pieces, alignment,
                  (head.type.isFloatOrVector() && head.type.bits() > kF64.bits()) ||
                      alignment == kF128.bytes());
    }
    return count;
  }

  void placeMemory(uint32_t index, MemoryRoute route, uint32_t bytes, uint32_t alignment) {
    switch (route) {
      case MemoryRoute::Block: return pushBlock(index, 0, bytes, alignment);
      case MemoryRoute::Words: return placeAsWords(index, bytes, alignment);
      case MemoryRoute::Address: return placeAddressOfCopy(index);
    }
  }

  void placeAsWords(uint32_t index, uint32_t bytes, uint32_t alignment) {
    const unsigned share = generalShare(alignUp(bytes, word_.bytes()) / word_.bytes(), alignment);
    const uint32_t inRegisters = std::min(bytes, share * word_.bytes());
    const size_t first = pieces_.size();
    cutIntoWords(index, inRegisters);
    takeGeneral(piecesFrom(first));
    if (inRegisters < bytes) pushBlock(index, inRegisters, bytes, alignment);
  }

  void placeAddressOfCopy(uint32_t index) {
    overflows_ |= isResult_;
    placeAddress(index);
    pieces_.back().isAddressOfCopy = true;
  }

  bool placeParts(uint32_t index, std::span<const StructRoute::Part> parts) {
    const size_t floats = std::ranges::count_if(parts, &Type::isFloat, &StructRoute::Part::carrier);
    if (floats > freeFloat() || parts.size() - floats > freeGeneral()) return false;
    for (const auto& part : parts) placeValues(std::span(&addPart(index, part), 1), word_.bytes());
    return true;
  }

  void placeStruct(uint32_t index, const Parameter& parameter) {
    const Aggregate& aggregate = module_.aggregates[parameter.aggregate];
    const uint32_t ofMembers = parameter.alignment != 0 ? parameter.alignment : aggregate.alignment;
    const StructRoute route = rules_.routeOf(aggregate, {isResult_, isSoftFloat_, ofMembers});
    if (route.parts && placeParts(index, *route.parts)) return;
    if (route.floats.isVoid()) {
      return placeMemory(index, route.otherwise, aggregate.bytes, route.alignment);
    }
    const size_t first = pieces_.size();
    for (uint32_t offset = 0; offset < aggregate.bytes; offset += route.floats.bytes()) {
      cutFloat(route.floats, index, offset);
    }
    placeValues(piecesFrom(first), route.alignment, route.floats == kF128);
  }

  // By position.

  void takePosition(Piece& piece) {
    const unsigned position = nextGeneral_++;
    const auto& registers = piece.type.isFloatOrVector() ? registers_.floating : registers_.general;
    if (position < registers.size()) {
      piece.reg = registers[position];
    } else {
      stackBytes_ = position * word_.bytes();
      pushValues(std::span(&piece, 1), word_.bytes());
    }
  }

  /// Whatever is not of 1, 2, 4 or 8 bytes travels by address, but for a vector as a result.
  void placeByPosition(const Parameter& parameter, uint32_t index) {
    const bool isInMemory = parameter.isInMemory();
    const uint32_t bytes = parameter.passing == Passing::Struct
                               ? module_.aggregates[parameter.aggregate].bytes
                               : parameter.bytes;
    if (isResult_ && parameter.type == kF80) {
      overflows_ |= !takeFloatStack(add(kF80, index, 0, kF80.bytes()));
      return;
    }
    if (isInMemory && std::has_single_bit(bytes) && bytes <= word_.bytes()) {
      cutIntoWords(index, bytes);
    } else if (!isInMemory &&
               (parameter.type.bytes() <= word_.bytes() ||
                (isResult_ && parameter.type.isFloatOrVector() && !outgrowsRegister(parameter)))) {
      cutScalar(parameter, index);
    } else {
      add(word_, index, 0, word_.bytes()).isAddressOfCopy = true;
      overflows_ |= isResult_;
    }
    const unsigned position = nextGeneral_;
    takePosition(pieces_.back());
    if (index >= fixedCount_ && !isResult_ && pieces_.back().type.isFloat() &&
        position < registers_.general.size()) {
      const uint32_t floatBytes = pieces_.back().type.bytes();
      add(Type::integer(8 * floatBytes), index, 0, floatBytes).reg = registers_.general[position];
    }
  }

  void placeAllByPosition(std::span<const Parameter> parameters) {
    for (uint32_t index = 0; index < parameters.size(); ++index) {
      placeByPosition(parameters[index], index);
    }
  }

  const Convention& convention_;
  const PassingRules& rules_;
  const Module& module_;
  const PerClass<std::vector<Register>>& registers_;
  Vector<Piece>& pieces_;
  const Type word_;
  const uint32_t fixedCount_;
  const bool isResult_;
  const bool usesSpares_;
  bool isSoftFloat_;
  bool isUnnamed_ = false;
  uint32_t extraAlignment_ = 0;
  unsigned nextGeneral_ = 0;
  /// One bit for each float register, or for each half of one where halves are packed.
  uint64_t takenFloatUnits_ = 0;
  unsigned floatStackDepth_ = 0;
  uint32_t stackBytes_ = 0;
  bool overflows_ = false;
};

bool areWhole(std::span<const Piece> pieces, std::span<const Parameter> parameters) {
  if (pieces.size() != parameters.size()) return false;
  for (uint32_t i = 0; i < pieces.size(); ++i) {
    if (pieces[i].parameter != i || pieces[i].type != parameters[i].type ||
        pieces[i].isAddressOfCopy || parameters[i].type.isVector() || parameters[i].isInMemory()) {
      return false;
    }
  }
  return true;
}

bool passesResultAddress(const Signature& signature) {
  return std::ranges::any_of(signature.parameters, [](const Parameter& parameter) {
    return parameter.passing == Passing::ResultAddress;
  });
}

/// False if the results do not fit even so.
bool placeWithSpares(const Signature& signature, const Convention& convention, const Module& module,
                     Vector<Piece>& pieces) {
  const auto [third, fourth] = convention.rules.spareVectorResults;
  const Register general = convention.rules.spareResult;
  const auto isTaken = [&](Register spare) {
    return convention.reserved.contains(spare) ||
           std::ranges::count(convention.results[spare.registerClass()], spare) != 0;
  };
  if (!general || std::ranges::any_of(std::array{general, third, fourth}, isTaken)) return false;
  Convention longer = convention;
  longer.results.general.push_back(general);
  longer.results.floating.insert(longer.results.floating.end(), {third, fourth});
  Placer results(signature, longer, module, Placer::Side::ResultsWithSpares, pieces);
  results.placeAll(signature.results);
  return !results.overflows();
}

void placeInOrder(std::span<const Parameter> parameters, std::span<const Register> registers,
                  Vector<Piece>& pieces) {
  pieces.resizeUnset(parameters.size());
  Piece* piece = pieces.data();
  for (uint32_t i = 0; const Parameter& each : parameters) {
    *piece++ = {Place::Register, registers[i], each.extension, each.type, i, 0, each.type.bytes()};
    ++i;
  }
}

void placePlainly(const Signature& signature, const Convention& convention, Placement& placement) {
  placeInOrder(signature.results, convention.results.general, placement.results);
  placeInOrder(signature.parameters, convention.arguments.general, placement.arguments);
  placement.stackBytes = convention.shadowBytes;
  placement.extraAlignment = 0;
  placement.registersTaken = {static_cast<uint8_t>(signature.parameters.size()), 0};
  placement.hasResultsInMemory = false;
  placement.isDirect = true;
}

}  // namespace

bool isPlain(const Signature& signature, const Convention& convention) {
  if (convention.rules.isPositional || convention.passesCallee || signature.results.size() > 1 ||
      convention.results.general.empty() ||
      signature.parameters.size() > convention.arguments.general.size())
    return false;
  const Type word = Type::integer(8 * convention.wordBytes);
  const auto isLoneInteger = [word](const Parameter& each) {
    return each.passing == Passing::Value && each.members == 1 && each.alignment == 0 &&
           fillsIntegerRegister(each.type, word);
  };
  return std::ranges::all_of(signature.results, isLoneInteger) &&
         std::ranges::all_of(signature.parameters, isLoneInteger);
}

void place(const Signature& signature, const Convention& convention, const Module& module,
           Placement& placement) {
  if (isPlain(signature, convention)) return placePlainly(signature, convention, placement);
  Placer results(signature, convention, module, Placer::Side::Results, placement.results);
  results.placeAll(signature.results);
  placement.hasResultsInMemory =
      results.overflows() && !placeWithSpares(signature, convention, module, placement.results);
  if (placement.hasResultsInMemory ||
      (signature.results.empty() && passesResultAddress(signature))) {
    Placer address(signature, convention, module, Placer::Side::Results, placement.results);
    if (convention.returnsResultAddress) address.placeResultAddress(Piece::kHidden);
  }

  Placer arguments(signature, convention, module, Placer::Side::Arguments, placement.arguments);
  if (placement.hasResultsInMemory) arguments.placeResultAddress(Piece::kHidden);
  if (convention.passesCallee && !signature.parameters.empty()) {
    const uint32_t last = signature.parameters.size() - 1;
    arguments.placeAll(signature.parameters.first(last));
    arguments.placeCallee(last);
  } else {
    arguments.placeAll(signature.parameters);
  }
  placement.stackBytes = arguments.stackBytes();
  placement.extraAlignment = arguments.extraAlignment();
  placement.registersTaken = arguments.registersTaken();
  placement.isDirect = areWhole(placement.arguments, signature.parameters) &&
                       areWhole(placement.results, signature.results);
}

uint32_t extraAlignmentOf(const Signature& signature, const Convention& convention,
                          const Module& module) {
  if (isPlain(signature, convention)) return 0;
  Placement placement;
  place(signature, convention, module, placement);
  return placement.extraAlignment;
}

}  // namespace tenon
