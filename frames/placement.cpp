// Each parameter, or group of parameters, is first cut into pieces of types that have registers.
// Then the pieces get registers together, or go to the stack together. The documents differ
// in what counts as one argument, and in what an argument that does not fit leaves for later ones:
//
//   System V AMD64, 3.2.3   its registers stay free
//   AAPCS64, 6.8.2          its class of registers is closed
//   AAPCS32, 6.5            likewise; but the first such argument may straddle registers and stack
//   RISC-V psABI, 2.1, 2.2  it straddles too; and a float that finds no register is an integer
//
// Microsoft's x64 convention is simpler: argument n takes register n of its class, or stack word n.
#include "tenon/frames/placement.h"

#include <algorithm>

#include "tenon/frames/aggregates.h"

namespace tenon {
namespace {

using Place = Piece::Place;

/// x87 returns at most the two parts of a complex number.
constexpr unsigned kFloatStackResults = 2;

/// Places the arguments, or the results, of one signature.
class Placer {
 public:
  enum class Side : uint8_t { Arguments, Results };

  Placer(const Signature& signature, const Convention& convention, const Module& module, Side side,
         Vector<Piece>& pieces)
      : convention_(convention),
        module_(module),
        registers_(side == Side::Results ? convention.results : convention.arguments),
        pieces_(pieces),
        word_(Type::integer(8 * convention.wordBytes)),
        fixedCount_(signature.fixedCount),
        isResult_(side == Side::Results),
        isSoftFloat_(
            signature.convention == ConventionName::SoftFloat ||
            (signature.isVariadic() && convention.softFloats == SoftFloats::OfVariadicFunctions)) {
    pieces.clear();
  }

  void placeAll(std::span<const Parameter> parameters) {
    if (follows(CompositeRule::Win64)) return placeAllByPosition(parameters);
    if (follows(CompositeRule::Lp64d)) return placeAllByWords(parameters);
    for (uint32_t index = 0; index < parameters.size(); ++index) {
      const Parameter& parameter = parameters[index];
      switch (parameter.passing) {
        case Passing::Value:
          if (!placeInNextRegister(parameter, index)) index += placeGroup(parameters, index) - 1;
          break;
        case Passing::Copy: placeMemory(index, parameter.bytes, parameter.alignment); break;
        case Passing::Struct: placeStruct(index, parameter); break;
        case Passing::ResultAddress: placeResultAddress(index); break;
      }
    }
  }

  void placeResultAddress(uint32_t index) {
    if (isResult_ || !convention_.resultAddress) return placeAddress(index);
    add(word_, index, 0, word_.bytes()).reg = convention_.resultAddress;
  }

  void placeCallee(uint32_t index) {
    add(word_, index, 0, word_.bytes()).reg = convention_.tailCallTarget;
  }

  uint32_t stackBytes() const { return std::max(stackBytes_, convention_.shadowBytes); }
  /// Whether anything found no register.
  bool overflows() const { return overflows_; }
  PerClass<uint8_t> registersTaken() const {
    if (follows(CompositeRule::Win64)) {  // A variadic callee reads the general ones alone.
      return {static_cast<uint8_t>(std::min<size_t>(nextGeneral_, registers_.general.size())),
              static_cast<uint8_t>(registers_.floating.size())};
    }
    const unsigned units = std::bit_width(takenFloatUnits_);
    return {static_cast<uint8_t>(nextGeneral_),
            static_cast<uint8_t>((units + unitsPerFloat() - 1) / unitsPerFloat())};
  }

 private:
  bool follows(CompositeRule rule) const { return convention_.composites == rule; }

  // Cutting.

  Piece& add(Type type, uint32_t index, uint32_t offset, uint32_t bytes) {
    pieces_.push_back({Place::Register, {}, Extension::None, type, index, offset, bytes});
    return pieces_.back();
  }

  bool fillsIntegerRegister(Type type) const {
    return type == word_ || type == kI32 || type == kI16 || type == kI8 || type.isReference();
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
      add(type == kF16 ? kF32 : type, index, offset, type.bytes());
    }
  }

  void cutScalar(const Parameter& parameter, uint32_t index) {
    const Type type = parameter.type;
    if (type.isFloat() && !isSoftFloat_) return cutFloat(type, index, 0);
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
    if (fillsIntegerRegister(type)) {
      add(type, index, 0, type.bytes());
    } else {
      cutIntoWords(index, type.bytes());
    }
    pieces_.back().extension = parameter.extension;
  }

  std::span<Piece> piecesFrom(size_t first) { return std::span(pieces_).subspan(first); }

  // Registers.

  unsigned freeGeneral() const { return registers_.general.size() - nextGeneral_; }
  unsigned unitsPerFloat() const { return convention_.packsFloatHalves ? 2 : 1; }
  unsigned floatUnits() const { return registers_.floating.size() * unitsPerFloat(); }
  unsigned freeFloat() const { return floatUnits() - std::popcount(takenFloatUnits_); }

  /// The ARM standards start an argument that is aligned to two words in an even register; RISC-V
  /// only an unnamed one.
  void alignGeneral(uint32_t alignment) {
    if (isResult_ || follows(CompositeRule::SystemV) || alignment <= word_.bytes()) return;
    if (follows(CompositeRule::Lp64d) && !isUnnamed_) return;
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
    if (!follows(CompositeRule::SystemV)) takenFloatUnits_ = lowMask(floatUnits());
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
    if (follows(CompositeRule::Lp64d) || (follows(CompositeRule::Aapcs32) && stackBytes_ == 0)) {
      return freeGeneral();
    }
    if (!follows(CompositeRule::SystemV)) nextGeneral_ = registers_.general.size();
    return 0;
  }

  // The stack.

  /// Where the next argument starts. Only System V honours more than the stack's own alignment.
  uint32_t alignStack(uint32_t alignment) {
    overflows_ = true;
    if (!follows(CompositeRule::SystemV)) alignment = std::min(alignment, 2 * word_.bytes());
    return alignUp(stackBytes_, std::max(alignment, word_.bytes()));
  }

  void pushValues(std::span<Piece> pieces, uint32_t alignment) {
    uint32_t offset = alignStack(alignment);
    for (Piece& piece : pieces) {
      piece.place = Place::Stack;
      piece.stackOffset = offset;
      // The floats of a group lie as they would in memory.
      offset += piece.type.isFloat() ? std::bit_ceil(piece.bytes) : word_.bytes();
      if (piece.bytes == kF16.bytes() && piece.type.isFloat()) piece.type = kI16;
    }
    stackBytes_ = alignUp(offset, word_.bytes());
  }

  void pushBlock(uint32_t index, uint32_t from, uint32_t to, uint32_t alignment) {
    Piece& piece = add(word_, index, from, to - from);
    piece.place = Place::StackBlock;
    piece.stackOffset = alignStack(alignment);
    stackBytes_ = alignUp(piece.stackOffset + piece.bytes, word_.bytes());
  }

  // Whole arguments.

  /// The common case, without the general machinery.
  bool placeInNextRegister(const Parameter& parameter, uint32_t index) {
    if (parameter.members != 1 || parameter.alignment > word_.bytes() ||
        !fillsIntegerRegister(parameter.type) || freeGeneral() == 0) {
      return false;
    }
    pieces_.push_back({Place::Register, registers_.general[nextGeneral_++], parameter.extension,
                       parameter.type, index, 0, parameter.type.bytes()});
    return true;
  }

  /// Places pieces that are all integers, or all floats of one type.
  void placeValues(std::span<Piece> pieces, uint32_t alignment, bool isQuad = false) {
    if (!pieces[0].type.isFloat()) {
      const unsigned share = generalShare(pieces.size(), alignment);
      takeGeneral(pieces.first(share));
      if (share < pieces.size()) pushValues(pieces.subspan(share), alignment);
    } else if (!(pieces[0].type == kF80 ? takeFloatStack(pieces[0]) : takeFloat(pieces, isQuad))) {
      pushValues(pieces, alignment);
    }
  }

  void placeAddress(uint32_t index) {
    if (follows(CompositeRule::Win64)) return takePosition(add(word_, index, 0, word_.bytes()));
    placeValues(std::span(&add(word_, index, 0, word_.bytes()), 1), word_.bytes());
  }

  /// Places a scalar, or with the ARM standards a group of like scalars. Says how many it placed.
  uint32_t placeGroup(std::span<const Parameter> parameters, uint32_t index) {
    const Parameter& head = parameters[index];
    const auto group = parameters.subspan(index).first(std::max<size_t>(head.members, 1));
    const auto isLikeHead = [&](const Parameter& member) { return member.type == head.type; };
    const bool staysTogether = !follows(CompositeRule::SystemV) && head.type != kF80 &&
                               std::ranges::all_of(group, isLikeHead);
    const uint32_t count = staysTogether ? group.size() : 1;
    const size_t first = pieces_.size();
    for (uint32_t i = 0; i < count; ++i) cutScalar(group[i], index + i);
    const uint32_t natural = std::min(std::bit_ceil(head.type.bytes()), 2 * word_.bytes());
    const uint32_t alignment = head.alignment != 0 ? head.alignment : natural;
    // On ARM a vector of 16 bytes comes as an f128, or as two doubles with that alignment.
    placeValues(piecesFrom(first), alignment, head.type == kF128 || alignment == kF128.bytes());
    return count;
  }

  /// Bytes of memory that go to the stack; with AAPCS32, after filling the general registers.
  void placeMemory(uint32_t index, uint32_t bytes, uint32_t alignment) {
    if (follows(CompositeRule::Aapcs32)) return placeAsWords(index, bytes, alignment);
    pushBlock(index, 0, bytes, alignment);
  }

  void placeAsWords(uint32_t index, uint32_t bytes, uint32_t alignment) {
    const unsigned share = generalShare(alignUp(bytes, word_.bytes()) / word_.bytes(), alignment);
    const uint32_t inRegisters = std::min(bytes, share * word_.bytes());
    const size_t first = pieces_.size();
    cutIntoWords(index, inRegisters);
    takeGeneral(piecesFrom(first));
    if (inRegisters < bytes) pushBlock(index, inRegisters, bytes, alignment);
  }

  bool placeEightbytes(uint32_t index, const Aggregate& aggregate) {
    const auto types = classifyEightbytes(aggregate);
    if (!types || ((*types)[0] == kF80 && !isResult_)) return false;
    const auto count = [&](auto isOfClass) { return std::ranges::count_if(*types, isOfClass); };
    if (count(&Type::isInteger) > freeGeneral() || count(&Type::isFloat) > freeFloat())
      return false;
    uint32_t offset = 0;
    for (const Type type : *types) {
      if (!type.isVoid()) {
        Piece& piece = add(type, index, offset, std::min(type.bytes(), aggregate.bytes - offset));
        placeValues(std::span(&piece, 1), word_.bytes());
      }
      offset += word_.bytes();
    }
    return true;
  }

  void placeStruct(uint32_t index, const Parameter& parameter) {
    const Aggregate& aggregate = module_.aggregates[parameter.aggregate];
    const uint32_t bytes = aggregate.bytes;
    // The ARM standards ignore an alignment that is given to the whole and not to a member. For
    // such a struct, the parameter holds the alignment of the members alone.
    const uint32_t natural = parameter.alignment != 0 ? parameter.alignment : aggregate.alignment;
    if (follows(CompositeRule::SystemV)) {
      if (!placeEightbytes(index, aggregate)) pushBlock(index, 0, bytes, aggregate.alignment);
    } else if (const Type member = homogeneousFloatOf(aggregate); isFloatCandidate(member)) {
      const size_t first = pieces_.size();
      for (uint32_t offset = 0; offset < bytes; offset += member.bytes()) {
        cutFloat(member, index, offset);
      }
      placeValues(piecesFrom(first), natural, member == kF128);
    } else if (bytes <= largestStructInWords()) {
      placeAsWords(index, bytes, natural);
    } else {
      placeAddressOfCopy(index);
    }
  }

  /// A result that would travel so is returned in memory.
  void placeAddressOfCopy(uint32_t index) {
    overflows_ |= isResult_;
    placeAddress(index);
    pieces_.back().isAddressOfCopy = true;
  }

  /// Whether a struct made only of `member`s travels in float registers.
  bool isFloatCandidate(Type member) const {
    return member.isFloat() && !isSoftFloat_ &&
           !(member == kF16 && follows(CompositeRule::Aapcs32));
  }

  uint32_t largestStructInWords() const {
    if (follows(CompositeRule::Aapcs64)) return 2 * word_.bytes();
    return isResult_ ? word_.bytes() : UINT32_MAX;
  }

  // By words: each scalar stands alone, and whatever is larger than two words travels by address.

  /// Places one or two fields in registers of their own classes, if all of them find one.
  bool placeFields(uint32_t index, std::span<const Aggregate::Field> fields) {
    const auto isFloat = [](const Aggregate::Field& field) { return field.type.isFloat(); };
    const auto isWide = [&](const Aggregate::Field& field) {
      return field.type.bits() > word_.bits();
    };
    const size_t floats = std::ranges::count_if(fields, isFloat);
    if (floats == 0 || floats > freeFloat() || fields.size() - floats > freeGeneral() ||
        std::ranges::any_of(fields, isWide) ||
        (isUnnamed_ && convention_.softFloats == SoftFloats::Unnamed)) {
      return false;
    }
    for (const auto& [offset, type] : fields) {
      const Type carrier =
          type.bits() > 32 ? (type.isFloat() ? kF64 : word_) : (type.isFloat() ? kF32 : kI32);
      Piece& piece = add(carrier, index, offset, type.bytes());
      piece.isNanBoxed = type == kF16;
      placeValues(std::span(&piece, 1), word_.bytes());
    }
    return true;
  }

  void placeByWords(const Parameter& parameter, uint32_t index) {
    const uint32_t twoWords = 2 * word_.bytes();
    if (parameter.passing == Passing::Struct) {
      const Aggregate& aggregate = module_.aggregates[parameter.aggregate];
      const bool isPair = aggregate.fields.size() <= 2 && aggregate.isPlainlyNumeric;
      if (isPair && placeFields(index, aggregate.fields)) return;
      if (aggregate.bytes > twoWords) return placeAddressOfCopy(index);
      return placeAsWords(index, aggregate.bytes, aggregate.alignment);
    }
    if (parameter.passing == Passing::Copy || parameter.type.bytes() > twoWords) {
      return placeAddressOfCopy(index);
    }
    if (parameter.type.isFloat() && placeFields(index, {{{0, parameter.type}}})) return;
    const size_t first = pieces_.size();
    cutInteger(parameter, index);
    placeValues(piecesFrom(first), std::bit_ceil(parameter.type.bytes()));
  }

  void placeAllByWords(std::span<const Parameter> parameters) {
    for (uint32_t index = 0; index < parameters.size(); ++index) {
      isUnnamed_ = !isResult_ && index >= fixedCount_;
      if (!(parameters[index].passing == Passing::Value &&
            placeInNextRegister(parameters[index], index))) {
        placeByWords(parameters[index], index);
      }
    }
    // As in LLVM, which returns two values at most.
    overflows_ |= isResult_ && pieces_.size() > std::max<size_t>(registers_.general.size(), 2);
  }

  // By position.

  void takePosition(Piece& piece) {
    const unsigned position = nextGeneral_++;
    const auto& registers = piece.type.isFloat() ? registers_.floating : registers_.general;
    if (position < registers.size()) {
      piece.reg = registers[position];
    } else {
      stackBytes_ = position * word_.bytes();
      pushValues(std::span(&piece, 1), word_.bytes());
    }
  }

  /// Whatever is not of 1, 2, 4 or 8 bytes travels by address, but for a vector as a result.
  void placeByPosition(const Parameter& parameter, uint32_t index) {
    const bool isInMemory =
        parameter.passing == Passing::Copy || parameter.passing == Passing::Struct;
    const uint32_t bytes = parameter.passing == Passing::Struct
                               ? module_.aggregates[parameter.aggregate].bytes
                               : parameter.bytes;
    if (isResult_ && parameter.type == kF80) {
      overflows_ |= !takeFloatStack(add(kF80, index, 0, kF80.bytes()));
      return;
    }
    if (isInMemory && std::has_single_bit(bytes) && bytes <= word_.bytes()) {
      cutIntoWords(index, bytes);
    } else if (!isInMemory && (parameter.type.bytes() <= word_.bytes() ||
                               (isResult_ && parameter.type == kF128))) {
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
  const Module& module_;
  const PerClass<std::vector<Register>>& registers_;
  Vector<Piece>& pieces_;
  const Type word_;
  const uint32_t fixedCount_;
  const bool isResult_;
  const bool isSoftFloat_;
  bool isUnnamed_ = false;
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
    const Passing passing = parameters[i].passing;
    if (pieces[i].parameter != i || pieces[i].type != parameters[i].type ||
        pieces[i].isAddressOfCopy || passing == Passing::Copy || passing == Passing::Struct) {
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

}  // namespace

void place(const Signature& signature, const Convention& convention, const Module& module,
           Placement& placement) {
  Placer results(signature, convention, module, Placer::Side::Results, placement.results);
  results.placeAll(signature.results);
  placement.hasResultsInMemory = results.overflows();
  if (results.overflows() || (signature.results.empty() && passesResultAddress(signature))) {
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
  placement.registersTaken = arguments.registersTaken();
  placement.isDirect = areWhole(placement.arguments, signature.parameters) &&
                       areWhole(placement.results, signature.results);
}

}  // namespace tenon
