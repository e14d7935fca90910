// Makes a function's entry, calls and returns deal in the pieces that the placer chose.
//
// Sending and receiving are mirror images, and each serves both arguments and results. A value is
// cut with shifts and truncations, and joined with extensions, shifts and ors, all of which vanish
// when wide integers are split into limbs. A struct is loaded piece by piece, and is stored again
// into a local on the other side.
#include <algorithm>
#include <vector>

#include "tenon/frames/placement.h"
#include "tenon/ir/analysis/scan.h"
#include "tenon/ir/builder.h"
#include "tenon/ir/edit.h"
#include "tenon/ir/limits.h"

namespace tenon {
namespace {

using Place = Piece::Place;
using Values = std::vector<Value>;

struct Extent {
  uint32_t bytes;
  uint32_t alignment;
};

/// Of the memory that `parameter` points to, or else of its value.
Extent extentOf(const Parameter& parameter, const Module& module) {
  if (parameter.passing == Passing::Struct) {
    const Aggregate& aggregate = module.aggregates[parameter.aggregate];
    return {aggregate.bytes, aggregate.alignment};
  }
  if (parameter.passing == Passing::Copy) {
    return {parameter.bytes, std::max<uint32_t>(parameter.alignment, 1)};
  }
  const uint32_t alignment = naturalAlignment(parameter.type, module.pointerType);
  return {alignUp(parameter.type.bytes(), alignment), alignment};
}

/// A signature and its placement.
struct Boundary {
  std::span<const Parameter> parameters;
  std::span<const Parameter> results;
  Placement placement;

  void set(const Signature& signature, const Convention& convention, const Function& owner) {
    parameters = signature.parameters;
    results = signature.results;
    place(signature, convention, *owner.module, placement);
    if (!placement.isDirect && passedBytes(*owner.module) > kMostPassedBytes) {
      throw owner.error("one call may pass and return at most 1 GiB");
    }
  }

  /// At worst, with padding.
  uint64_t passedBytes(const Module& module) const {
    uint64_t bytes = 0;
    for (const auto list : {parameters, results}) {
      for (const Parameter& each : list) {
        const Extent extent = extentOf(each, module);
        bytes += uint64_t{extent.bytes} + extent.alignment;
      }
    }
    return bytes;
  }
};

/// The type in which a piece of a struct is loaded and stored.
Type storedType(const Piece& piece) {
  return piece.bytes == piece.type.bytes() ? piece.type : Type::integer(8 * piece.bytes);
}

class Splitter {
 public:
  Splitter(Function& function, const ConventionSource& conventions)
      : function_(function), conventions_(conventions), b_(function) {}

  void run() {
    own_.set(function_.signature(), conventions_.ofFunction(function_), function_);
    static constexpr OpcodeSet kBoundaries{Opcode::Call, Opcode::Return};
    const Vector<Value> originals = instructionsWith(function_, kBoundaries);
    const bool isDirect = own_.placement.isDirect;
    if (!isDirect) splitEntry();
    Values returns;
    for (const Value value : originals) {
      const Instruction& instruction = function_[value];
      if (!instruction.block) continue;
      if (instruction.is(Opcode::Call)) {
        splitCall(value);
      } else if (instruction.is(Opcode::Return) && !isDirect) {
        returns.push_back(value);
      }
    }
    for (const Value exit : returns) {
      if (function_[exit].block) splitReturn(exit);
    }
    function_.resolveAliases();
    function_.isSplitIntoPieces = true;
  }

 private:
  // Pieces of values.

  /// Changes the type, keeping the low bits.
  Value recast(Value value, Type to, Extension extension = Extension::Zero) {
    if (b_.typeOf(value).bits() == to.bits()) return b_.convert(Opcode::Bitcast, value, to);
    const Value bits = b_.convert(Opcode::Bitcast, value, Type::integer(b_.typeOf(value).bits()));
    return b_.convert(Opcode::Bitcast, b_.resize(bits, Type::integer(to.bits()), extension), to);
  }

  /// `value` holds the piece in its low bits.
  Value asPiece(Value value, const Piece& piece) {
    if (!piece.isNanBoxed) return recast(value, piece.type, piece.extension);
    return recast(b_.binary(Opcode::Or, recast(value, kI32), ~int64_t{UINT16_MAX}), piece.type);
  }

  Value cut(Value value, const Piece& piece) {
    if (piece.offset != 0) {
      const Value bits = recast(value, Type::integer(b_.typeOf(value).bits()));
      const Opcode shift = piece.extension == Extension::Sign ? Opcode::AShr : Opcode::LShr;
      value = b_.binary(shift, bits, 8 * piece.offset);
    }
    return asPiece(value, piece);
  }

  Value join(Type type, std::span<const Piece> pieces, std::span<const Value> values) {
    if (pieces[0].isAddressOfCopy) return b_.load(type, values[0], 0, aligned(1));
    if (pieces.size() == 1) return recast(values[0], type);
    const Type integer = Type::integer(type.bits());
    Value whole = recast(values[0], integer);
    for (size_t i = 1; i < pieces.size(); ++i) {
      const Value part = b_.binary(Opcode::Shl, recast(values[i], integer), 8 * pieces[i].offset);
      whole = b_.binary(Opcode::Or, whole, part);
    }
    return recast(whole, type);
  }

  // Pieces of memory.

  Extent extentOf(const Parameter& parameter) const {
    return tenon::extentOf(parameter, *function_.module);
  }

  uint32_t wordBytes() const { return function_.pointerType().bytes(); }
  Value at(Value base, uint32_t offset) { return b_.binary(Opcode::Add, base, offset); }
  Value localFor(Extent extent) { return b_.local(std::max(extent.bytes, 1U), extent.alignment); }

  void copy(Value to, Value from, uint32_t bytes, uint32_t alignment) {
    b_.fill(Opcode::MemCopy, to, from, b_.constant(function_.pointerType(), bytes),
            aligned(alignment));
  }

  /// Lays out `results`, calling `visit` with the index, the offset and the extent of each.
  Extent layOut(std::span<const Parameter> results, auto visit) {
    Extent whole{0, 1};
    for (size_t i = 0; i < results.size(); ++i) {
      const bool isSpaced = results[i].passing == Passing::Value && results[i].bytes != 0;
      const Extent extent = isSpaced ? Extent{results[i].bytes, 1} : extentOf(results[i]);
      const uint32_t offset = alignUp(whole.bytes, extent.alignment);
      visit(i, offset, extent);
      // The other side may know the memory to hold vectors.
      whole = {offset + extent.bytes,
               std::max({whole.alignment, extent.alignment, isSpaced ? 2 * wordBytes() : 1})};
    }
    return whole;
  }

  /// A small vector takes less room in memory than the float that carries it.
  static Type storedTypeOf(const Parameter& result, Extent extent) {
    return extent.bytes < result.type.bytes() ? Type::integer(8 * extent.bytes) : result.type;
  }

  // Either direction. The lowest set bit of `alignment | offset` is the alignment at that offset.

  Value sendPiece(const Piece& piece, const Parameter& parameter, Value value) {
    if (!parameter.isInMemory() && !piece.isAddressOfCopy) return cut(value, piece);
    const Extent extent = extentOf(parameter);
    const uint32_t alignment = extent.alignment | piece.offset;
    if (piece.isAddressOfCopy) {
      const Value address = localFor(extent);
      if (parameter.isInMemory()) {
        copy(address, value, extent.bytes, alignment);
      } else {
        const Type words = Type::integer(alignUp(parameter.type.bits(), 8 * wordBytes()));
        if (parameter.extension != Extension::None)
          value = recast(value, words, parameter.extension);
        b_.store(address, 0, value, aligned(alignment));
      }
      return address;
    }
    if (piece.place == Place::StackBlock) {
      const Value area = b_.emit(
          {Opcode::OutgoingAddress, 0, piece.type, {}, static_cast<int32_t>(piece.stackOffset)});
      copy(area, at(value, piece.offset), piece.bytes, alignment | wordBytes());
      return function_.undefined(piece.type);
    }
    const auto offset = static_cast<int32_t>(piece.offset);
    return asPiece(b_.load(storedType(piece), value, offset, aligned(alignment)), piece);
  }

  Values send(std::span<const Piece> pieces, std::span<const Parameter> parameters,
              const Values& values, Value resultAddress) {
    Values sent;
    sent.reserve(pieces.size());
    for (const Piece& piece : pieces) {
      const uint32_t i = piece.parameter;
      sent.push_back(i == Piece::kHidden ? resultAddress
                                         : sendPiece(piece, parameters[i], values[i]));
    }
    return sent;
  }

  /// Whether the caller's copy will do. The ARM standards can leave one less aligned than its type.
  bool isUsableInPlace(const Piece& piece, Extent extent) const {
    return piece.isAddressOfCopy ||
           (piece.place == Place::StackBlock && extent.alignment <= 2 * wordBytes() &&
            piece.stackOffset % extent.alignment == 0);
  }

  Value receiveMemory(Extent extent, std::span<const Piece> pieces, std::span<const Value> values) {
    if (pieces.size() == 1 && isUsableInPlace(pieces[0], extent)) return values[0];
    const Value address = localFor(extent);
    for (size_t i = 0; i < pieces.size(); ++i) {
      const Piece& piece = pieces[i];
      const uint32_t alignment = extent.alignment | piece.offset;
      if (piece.place == Place::StackBlock) {
        copy(at(address, piece.offset), values[i], piece.bytes, alignment | wordBytes());
      } else {
        b_.store(address, static_cast<int32_t>(piece.offset), recast(values[i], storedType(piece)),
                 aligned(alignment));
      }
    }
    return address;
  }

  /// One value for each of `parameters`, from one for each of `pieces`.
  Values receive(std::span<const Piece> pieces, std::span<const Parameter> parameters,
                 std::span<const Value> values) {
    Values received;
    received.reserve(parameters.size());
    size_t end = !pieces.empty() && pieces[0].parameter == Piece::kHidden ? 1 : 0;
    for (const Parameter& parameter : parameters) {
      const size_t first = end;
      while (end < pieces.size() && pieces[end].parameter == received.size()) ++end;
      const auto itsPieces = pieces.subspan(first, end - first);
      const auto itsValues = values.subspan(first, end - first);
      received.push_back(parameter.isInMemory()
                             ? receiveMemory(extentOf(parameter), itsPieces, itsValues)
                             : join(parameter.type, itsPieces, itsValues));
    }
    return received;
  }

  Values operandsOf(Value value, size_t skipped = 0) const {
    Values operands;
    for (const Value operand : function_.operands(value).subspan(skipped)) {
      operands.push_back(function_.resolve(operand));
    }
    return operands;
  }

  static Value resultAddressAmong(std::span<const Parameter> parameters, const Values& values) {
    const auto found = std::ranges::find(parameters, Passing::ResultAddress, &Parameter::passing);
    return found == parameters.end() ? Value() : values[found - parameters.begin()];
  }

  // The entry and the returns.

  void splitEntry() {
    const Value body = firstOrdinary(function_, kEntryBlock);
    Values old;
    for (Value value = function_.blocks[kEntryBlock].first; value != body;
         value = function_[value].next) {
      old.push_back(value);
    }
    b_.insertBefore(body);
    Values pieces;
    for (const Piece& piece : own_.placement.arguments) {
      pieces.push_back(b_.parameter(pieces.size(), piece.type));
    }
    const Values parameters = receive(own_.placement.arguments, own_.parameters, pieces);
    resultAddress_ = own_.placement.hasResultsInMemory
                         ? pieces[0]
                         : resultAddressAmong(own_.parameters, parameters);
    for (const Value value : old) function_.replace(value, parameters[function_[value].immediate]);
  }

  void splitReturn(Value exit) {
    const Values results = operandsOf(exit);
    b_.insertBefore(exit);
    if (own_.placement.hasResultsInMemory) {
      layOut(own_.results, [&](size_t i, uint32_t offset, Extent extent) {
        if (own_.results[i].isInMemory()) {
          copy(at(resultAddress_, offset), results[i], extent.bytes, extent.alignment);
        } else {
          b_.store(resultAddress_, static_cast<int32_t>(offset),
                   recast(results[i], storedTypeOf(own_.results[i], extent)),
                   aligned(extent.alignment));
        }
      });
    }
    function_.setOperandList(exit,
                             send(own_.placement.results, own_.results, results, resultAddress_));
  }

  // Calls.

  /// The call, if it has a value, and the Results that follow it.
  Values resultsOf(Value call) const {
    Values results;
    if (!function_.typeOf(call).isVoid()) results.push_back(call);
    for (Value next = function_[call].next; function_[next].is(Opcode::Result);
         next = function_[next].next) {
      results.push_back(next);
    }
    return results;
  }

  uint32_t resultIndex(Value result) const {
    return function_[result].is(Opcode::Call) ? 0 : function_[result].immediate;
  }

  /// The Return that passes on just what a tail call gives, in the same pieces; or none.
  Value forwardingReturn(Value call, const Values& results, const Values& arguments) const {
    const Value exit = function_[results.empty() ? call : results.back()].next;
    const auto isAlike = [](const Piece& x, const Piece& y) {
      return x.type == y.type && x.parameter == y.parameter && x.offset == y.offset;
    };
    const auto indexOf = [&](Value result) { return resultIndex(result); };
    const bool forwards =
        (function_[call].detail & (call::kMayBeTail | call::kMustBeTail)) != 0 &&
        function_[exit].is(Opcode::Return) && !own_.placement.isDirect &&
        std::ranges::equal(own_.results, callee_.results) && operandsOf(exit) == results &&
        std::ranges::is_sorted(results, {}, indexOf) &&
        own_.placement.hasResultsInMemory == callee_.placement.hasResultsInMemory &&
        std::ranges::equal(own_.placement.results, callee_.placement.results, isAlike) &&
        (!results.empty() || !resultAddress_ ||
         resultAddressAmong(callee_.parameters, arguments) == resultAddress_);
    return forwards ? exit : Value();
  }

  /// Withdraws the promises that the call's pieces would break.
  uint8_t flagsFor(Value call, bool hasLocalResults) const {
    const auto& pieces = callee_.placement.arguments;
    uint8_t flags = function_[call].detail;
    const bool lendsFrame = hasLocalResults || std::ranges::any_of(pieces, &Piece::isAddressOfCopy);
    if (lendsFrame && (flags & call::kMustBeTail) != 0) {
      throw function_.error("a guaranteed tail call needs memory in its caller's frame");
    }
    if (lendsFrame) flags &= ~call::kMayBeTail;
    if (callee_.placement.hasResultsInMemory) flags &= ~call::kReadsOnly;
    return flags;
  }

  /// Makes a call like `call` with these argument pieces, and gives its result pieces.
  Values callWithPieces(Value call, uint8_t flags, const Values& arguments) {
    const auto& pieces = callee_.placement.results;
    const Value made = b_.emitUnfolded({Opcode::Call,
                                        flags,
                                        pieces.empty() ? kVoid : pieces[0].type,
                                        {},
                                        function_[call].immediate});
    function_.setCallOperands(made, function_.operands(call)[0], arguments);
    Values results;
    for (const Piece& piece : pieces) {
      results.push_back(results.empty() ? made : b_.result(made, results.size(), piece.type));
    }
    return results;
  }

  Values loadResults(Value address) {
    Values results;
    layOut(callee_.results, [&](size_t i, uint32_t offset, Extent extent) {
      const Parameter& result = callee_.results[i];
      results.push_back(result.isInMemory()
                            ? at(address, offset)
                            : recast(b_.load(storedTypeOf(result, extent), address, int32_t(offset),
                                             aligned(extent.alignment)),
                                     result.type));
    });
    return results;
  }

  /// Gives the stack pointer to restore, or none if the usual alignment is enough.
  Value alignArgumentArea(Value call, const Convention& convention) {
    const uint32_t alignment = callee_.placement.extraAlignment;
    // A guaranteed tail call reuses an area that is already so aligned.
    if (alignment == 0 || (function_[call].detail & call::kMustBeTail)) return {};
    function_[call].detail &= ~call::kMayBeTail;
    const Type pointer = function_.pointerType();
    const Value top = b_.emit({Opcode::StackSave, 0, pointer});
    const Value excess = b_.binary(Opcode::And, top, alignment - 1);
    b_.emit({Opcode::StackAllocate, 0, pointer, {excess}, int32_t(convention.stackAlignment)});
    return top;
  }

  void splitCall(Value call) {
    const Placement& placement = callee_.placement;
    const Convention& convention = conventions_.ofCall(function_, call).convention;
    const Signature signature = function_.signatureOf(call);
    if (isPlain(signature, convention)) return;
    callee_.set(signature, convention, function_);
    if (placement.isDirect) return;
    b_.insertBefore(call);
    const Value stackTop = alignArgumentArea(call, convention);
    const Values arguments = operandsOf(call, 1);
    const Values oldResults = resultsOf(call);
    const Value exit = forwardingReturn(call, oldResults, arguments);

    const bool hasLocalResults = placement.hasResultsInMemory && !exit;
    const Value address = hasLocalResults
                              ? localFor(layOut(callee_.results, [](size_t, uint32_t, Extent) {}))
                              : resultAddress_;
    const Values pieces =
        callWithPieces(call, flagsFor(call, hasLocalResults),
                       send(placement.arguments, callee_.parameters, arguments, address));
    if (function_.isInvoked(call)) b_.insertBefore(placeAfter(function_, call));
    if (stackTop) b_.emit({Opcode::StackRestore, 0, kVoid, {stackTop}});
    if (exit) {
      b_.returnValues(pieces);
      function_.remove(exit);
      for (const Value old : oldResults) function_.remove(old);
    } else {
      const Values results = hasLocalResults ? loadResults(address)
                                             : receive(placement.results, callee_.results, pieces);
      for (const Value old : oldResults) function_.replace(old, results[resultIndex(old)]);
    }
    if (function_[call].block) function_.remove(call);
  }

  Function& function_;
  const ConventionSource& conventions_;
  Builder b_;
  Boundary own_;
  Boundary callee_;
  /// This function's hidden address for its results, or its ResultAddress parameter.
  Value resultAddress_;
};

}  // namespace

void splitIntoPieces(Function& function, const ConventionSource& conventions) {
  Splitter(function, conventions).run();
}

}  // namespace tenon
