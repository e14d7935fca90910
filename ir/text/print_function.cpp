// Prints a function.
//
// Values and blocks are numbered in the order in which they are printed, so the text does not show
// the history of the function, and reading it back gives the same numbers. The printer also serves
// error messages, so it accepts what the verifier does not: a dangling id prints with a '?'.
#include <cmath>
#include <utility>

#include "tenon/ir/nesting/scopes.h"
#include "tenon/ir/system.h"
#include "tenon/ir/text/syntax.h"
#include "tenon/ir/text/text.h"
#include "tenon/ir/text/writer.h"
#include "tenon/ir/vectors.h"

namespace tenon {
namespace text {
namespace {

class FunctionPrinter : Writer {
 public:
  explicit FunctionPrinter(const Function& function)
      : function_(function),
        module_(*function.module),
        valueNumbers_(function.instructions.size(), kUnnumbered),
        blockNumbers_(function.blocks.size(), kUnnumbered) {
    number();
  }

  std::string printOpen() {
    putHeader();
    putPersonality();
    putLocalsAndLabels();
    for (const BlockId block : function_.blocks.ids()) {
      if (blockNumbers_[block] != kUnnumbered) putBody(block);
    }
    return take();
  }

  std::vector<ListedInstruction> list() {
    std::vector<ListedInstruction> listing;
    for (const BlockId block : function_.blocks.ids()) {
      if (!isPrinted(block)) continue;
      putBlock(block);
      listing.push_back({block, {}, take() + ':'});
      for (Value value = function_.blocks[block].first; value; value = function_[value].next) {
        const Value first = std::exchange(value, putInstruction(value));
        listing.push_back({block, first, take()});
      }
    }
    return listing;
  }

  std::string describe(Value value) {
    put("'");
    putInstruction(value);
    put("' in ");
    putBlock(function_[value].block);
    return take();
  }

 private:
  static constexpr uint32_t kUnnumbered = UINT32_MAX;

  bool isNamedInHeader(const Instruction& instruction) const {
    return instruction.is(Opcode::Parameter) && !function_.isSplitIntoPieces;
  }

  void number() {
    uint32_t values = function_.isSplitIntoPieces ? 0 : function_.signature().parameters.size();
    uint32_t blocks = 0;
    for (const BlockId block : function_.blocks.ids()) {
      if (function_.blocks[block].first) blockNumbers_[block] = blocks++;
      // Stopping at a value met before ends the walk even if the links form a cycle.
      for (Value value = function_.blocks[block].first;
           value && valueNumbers_[value] == kUnnumbered; value = function_[value].next) {
        const Instruction& instruction = function_[value];
        valueNumbers_[value] = isNamedInHeader(instruction) ? instruction.immediate : values;
        values += !isNamedInHeader(instruction) && !instruction.type.isVoid();
      }
    }
  }

  template <class PutElement>
  void putList(size_t count, PutElement putElement) {
    for (size_t i = 0; i < count; ++i) {
      if (i > 0) put(", ");
      putElement(i);
    }
  }

  // Signatures.

  void putParameter(const Parameter& parameter) {
    if (parameter.passing == Passing::Struct) {
      format("S{}", parameter.aggregate.index);
    } else {
      put(printType(parameter.type));
    }
    putName(kExtensions, parameter.extension);
    if (parameter.passing == Passing::Copy) put(" copy");
    if (parameter.passing == Passing::ResultAddress) put(" sret");
    if (parameter.bytes != 0) format(" size {}", parameter.bytes);
    if (parameter.alignment != 0) format(" align {}", parameter.alignment);
    if (parameter.members != 1) format(" members {}", parameter.members);
  }

  /// In parentheses, with "..." in its place.
  template <class PutElement>
  void putParameters(const Signature& signature, PutElement putElement) {
    put("(");
    putList(signature.parameters.size() + signature.isVariadic(), [&](size_t i) {
      if (i == signature.fixedCount) return put("...");
      putElement(i - (i > signature.fixedCount));
    });
    put(")");
  }

  void putResults(std::span<const Parameter> results) {
    put(results.size() == 1 ? " -> " : " -> (");
    putList(results.size(), [&](size_t i) { putParameter(results[i]); });
    if (results.size() != 1) put(")");
  }

  void putHeader() {
    const Symbol& symbol = module_.symbols[function_.symbol];
    const Signature signature = function_.signature();
    if (!symbol.parent) putQualifiers(symbol);
    put("function ");
    putSymbol(symbol);
    putParameters(signature, [&](size_t i) {
      if (!function_.isSplitIntoPieces) format("%{}: ", i);
      putParameter(signature.parameters[i]);
    });
    if (!signature.results.empty()) putResults(signature.results);
    putName(kConventions, signature.convention);
    for (const auto& flag : kFunctionFlags) {
      if (function_.*flag.field) putWord(flag.name);
    }
    putPlacement(symbol);
    if (module_.keepsLocations) {
      put(" ");
      putLocation(function_.sourceLocation);
    }
    put(" {\n");
  }

  void putLocation(Location location) {
    put("at ");
    if (location.line != 0 && location.file && location.file != file_) {
      file_ = location.file;
      putString(module_.files[file_]);
      put(":");
    }
    format("{}", location.line);
    if (location.line != 0 && location.column != 0) format(":{}", uint32_t{location.column});
    location_ = location;
  }

  /// The depth keeps a nested function's names apart from those around it.
  void putLocal(SymbolId owner, LocalId local) {
    format("%local{}", local.index);
    if (owner.index >= module_.symbols.size()) return put("?");
    if (const unsigned depth = nestingDepthOf(module_, owner); depth != 0) format(".{}", depth);
  }

  void putLocalsAndLabels() {
    for (const LocalId id : function_.locals.ids()) {
      const Local& local = function_.locals[id];
      put("  ");
      putLocal(function_.symbol, id);
      format(" = local {} align {}", local.bytes, local.alignment);
      if (local.references != 0) format(" references {}", local.references);
      put(local.isGuard ? " guard\n" : "\n");
    }
    for (const Label& label : function_.labels) {
      put("  label ");
      putSymbol(module_.symbols[label.symbol]);
      if (label.block && blockNumbers_[label.block] != kUnnumbered) {
        put(" = ");
        putBlock(label.block);
      }
      put("\n");
    }
  }

  // Operands.

  bool isPrinted(BlockId block) const {
    return block.index < blockNumbers_.size() && blockNumbers_[block] != kUnnumbered;
  }
  bool exists(Value value) const { return value.index < valueNumbers_.size(); }

  void putBlock(BlockId block) {
    if (!isPrinted(block)) return format("b?{}", block.index);
    format("b{}", blockNumbers_[block]);
  }

  void putEdge(const Edge& edge) {
    putBlock(edge.target);
    if (edge.weight != 0) format(" weight {}", edge.weight);
  }

  /// Whether the value is written in a way that does not show its type.
  bool isLiteral(Value value) const {
    if (!exists(value)) return false;
    const Instruction& literal = function_[function_.resolve(value)];
    return literal.is(Opcode::Constant) || literal.is(Opcode::WideConstant) ||
           literal.is(Opcode::Undefined);
  }

  void putTypedValue(Value value) {
    if (isLiteral(value)) format("{} ", printType(function_.typeOf(value)));
    putValue(value);
  }

  void putValue(Value value) {
    if (!exists(value)) return put("%?");
    value = function_.resolve(value);
    const Instruction& instruction = function_[value];
    switch (instruction.opcode) {
      case Opcode::Constant: return putConstant(instruction.type, instruction.bits());
      case Opcode::WideConstant:
        if (instruction.type.isVector()) return putLanes(value);
        return putWideConstant(instruction.type, function_.words(value));
      case Opcode::Undefined: return put("undef");
      case Opcode::Address:
        if (instruction.symbol().index >= module_.symbols.size()) return put("@?");
        putSymbol(module_.symbols[instruction.symbol()]);
        break;
      case Opcode::LocalAddress: putLocal(function_.symbol, instruction.local()); break;
      case Opcode::OuterAddress: putLocal(instruction.owner(), instruction.local()); break;
      default:
        if (valueNumbers_[value] == kUnnumbered) return format("%?{}", value.index);
        return format("%{}", valueNumbers_[value]);
    }
    if (instruction.immediate != 0) putOffset(instruction.immediate);
  }

  void putConstant(Type type, uint64_t bits) {
    if (type == kI1) return put(bits ? "true" : "false");
    if (type.isInteger() || type.isReference()) return format("{}", signExtend(bits, type.bits()));
    if (type == kF64 && putDecimal(std::bit_cast<double>(bits))) return;
    if (type == kF32 && putDecimal(std::bit_cast<float>(static_cast<uint32_t>(bits)))) return;
    format("bits({:#x})", bits);
  }

  void putLanes(Value constant) {
    const Type type = function_.typeOf(constant);
    if (const auto bits = uniformConstant(function_, constant))
      return putConstant(type.lane(), *bits);
    put("(");
    putList(type.lanes(), [&](size_t lane) {
      putConstant(type.lane(), laneOfConstant(function_, constant, lane));
    });
    put(")");
  }

  /// Writes the shortest digits that read back exactly. A NaN has none.
  template <class Float>
  bool putDecimal(Float number) {
    if (std::isnan(number)) return false;
    const std::string digits = fmt::format("{}", number);
    put(digits);
    if (digits.find_first_of(".en") == std::string::npos) put(".0");
    return true;
  }

  void putWideConstant(Type type, std::span<const uint64_t> words) {
    size_t count = words.size();
    while (count > 1 && words[count - 1] == 0) --count;
    if (type.isInteger() && count == 1) return format("{}", words[0]);
    put(type.isFloat() ? "bits(0x" : "0x");
    for (size_t i = count; i-- > 0;) format("{:0{}x}", words[i], i + 1 == count ? 1 : 16);
    if (type.isFloat()) put(")");
  }

  /// A symbol or a local takes the first offset after it as its own, so that one is never left out.
  void putDisplacement(Value base, int32_t displacement) {
    if (displacement == 0) return;
    if (exists(base)) {
      const Instruction& address = function_[function_.resolve(base)];
      const bool takesOffset = address.is(Opcode::Address) || address.is(Opcode::LocalAddress) ||
                               address.is(Opcode::OuterAddress);
      if (takesOffset && address.immediate == 0) putOffset(0);
    }
    putOffset(displacement);
  }

  // Instructions.

  void putBody(BlockId block) {
    putBlock(block);
    put(":\n");
    for (Value value = function_.blocks[block].first; value; value = function_[value].next) {
      if (isNamedInHeader(function_[value])) continue;
      Location location = function_.locationOf(value);
      if (location.line == 0) location = {};
      if (module_.keepsLocations && location != location_) {
        put("  ");
        putLocation(location);
        put("\n");
      }
      put("  ");
      value = putInstruction(value);
      put("\n");
    }
  }

  /// Gives the last instruction that it printed: a call takes its results along.
  Value putInstruction(Value value) {
    const Instruction& instruction = function_[value];
    const Value last = putDestinations(value);
    put(infoOf(instruction.opcode).text);
    switch (instruction.opcode) {
      case Opcode::Phi: putPhi(value); break;
      case Opcode::Call: putCall(value); break;
      case Opcode::Assembly: putAssembly(value); break;
      case Opcode::LandingPad: putHandler(instruction.immediate); break;
      case Opcode::Return: putReturn(value); break;
      default:
        putModifiers(instruction);
        putOperands(instruction);
        putImmediate(instruction);
        if (instruction.has(trait::kTerminator) && instruction.block) putEdges(value);
    }
    const Value next = function_[last].next;
    if (!next || !function_[next].is(Opcode::Invoke) || !instruction.is(Opcode::Call)) return last;
    for (size_t i = 0; const Edge& edge : function_.edges(instruction.block)) {
      put(i++ == kReturnEdge ? " to " : " unwind ");
      putEdge(edge);
    }
    return next;
  }

  void putType(TypeSelector selector) {
    if (selector < 1 || selector > std::ssize(function_.caughtTypes)) return put("@?");
    const SymbolId type = function_.caughtTypes[selector - 1];
    type ? putSymbol(module_.symbols[type]) : put("null");
  }

  void putHandler(size_t number) {
    if (number >= function_.handlers.size()) return;
    const Handler& handler = function_.handlers[number];
    for (const Clause& clause : handler.clauses) {
      put(clause.isFilter ? " filter(" : " catch(");
      putList(clause.types.size(), [&](size_t i) { putType(clause.types[i]); });
      put(")");
    }
    if (handler.cleansUp) put(" cleanup");
  }

  void putPersonality() {
    if (!function_.personality) return;
    put("  personality ");
    putSymbol(module_.symbols[function_.personality]);
    for (TypeSelector type = 1; type <= std::ssize(function_.caughtTypes); ++type) {
      put(", ");
      putType(type);
    }
    put("\n");
  }

  Value putDestinations(Value first) {
    if (function_.typeOf(first).isVoid()) return first;
    Value value = first;
    for (int32_t index = 1;; ++index) {
      format("%{}: {}", valueNumbers_[value], printType(function_.typeOf(value)));
      const Value next = function_[value].next;
      if (!next || !function_[next].is(Opcode::Result) || function_[next].immediate != index ||
          function_[next].operands[0] != first) {
        break;
      }
      put(", ");
      value = next;
    }
    put(" = ");
    return value;
  }

  void putModifiers(const Instruction& instruction) {
    const auto details = detailNames(instruction.opcode);
    if (!details.empty()) putName(details, instruction.detail);
    if (instruction.is(Opcode::AtomicUpdate)) putName(kAtomicOperations, instruction.immediate);
    if (!hasAccess(instruction.opcode)) return;
    const Access access = instruction.access();
    if (mayBeInline(instruction.opcode) && instruction.immediate == kInline) put(" inline");
    if (access.isVolatile) put(" volatile");
    if (access.isNonLocal) put(" nonlocal");
    if (access.ordering != defaultOrdering(instruction.opcode)) {
      putName(kOrderings, access.ordering);
    }
  }

  void putOperands(const Instruction& instruction) {
    const std::string_view pattern = typePattern(instruction.opcode);
    const auto& operands = instruction.operands;
    const size_t count = infoOf(instruction.opcode).operandCount;
    if (count > 0) put(" ");
    putList(count, [&](size_t i) {
      // Where the result does not show the shared type, its first operand must.
      const bool showsShared =
          pattern.find('T') == i + 1 && (!pattern.ends_with("TT") || isLiteral(operands[i + 1]));
      const bool isMask =
          pattern[i + 1] == 's' && exists(operands[i]) && function_.typeOf(operands[i]).isVector();
      if (pattern[i + 1] == '?' || showsShared || isMask) {
        putTypedValue(operands[i]);
      } else {
        putValue(operands[i]);
      }
      if (i == 0 && isLoadOrStore(instruction.opcode)) {
        putDisplacement(operands[0], instruction.immediate);
      }
    });
  }

  void putImmediate(const Instruction& instruction) {
    switch (instruction.opcode) {
      case Opcode::Parameter:
      case Opcode::OutgoingAddress: return format(" {}", instruction.immediate);
      case Opcode::ExtractLane:
      case Opcode::InsertLane:
      case Opcode::Result: return format(", {}", instruction.immediate);
      case Opcode::Shuffle:
        for (const Pick pick : function_.picksOf(instruction))
          pick == kAnyLane ? put(", undef") : format(", {}", pick);
        return;
      case Opcode::Intrinsic:
        return format(", {}", module_.dialect.system->intrinsics[instruction.immediate].names.text);
      case Opcode::StackAllocate: return format(" align {}", instruction.immediate);
      default: break;
    }
    if (!hasAccess(instruction.opcode)) return;
    if (instruction.is(Opcode::Store) && !exists(instruction.operands[1])) return;
    const uint32_t alignment = 1U << instruction.access().alignmentLog2;
    if (alignment != defaultAlignment(function_, instruction)) format(" align {}", alignment);
  }

  void putEdges(Value terminator) {
    const Instruction& instruction = function_[terminator];
    const auto edges = function_.edges(instruction.block);
    if (instruction.is(Opcode::JumpTable)) return putTable(function_.words(terminator), edges);
    for (size_t i = 0; i < edges.size(); ++i) {
      if (instruction.is(Opcode::Switch) && i > 0 && i <= function_.words(terminator).size()) {
        const unsigned bits = std::clamp(function_.typeOf(instruction.operands[0]).bits(), 1U, 64U);
        format(",\n      {}: ", signExtend(function_.words(terminator)[i - 1], bits));
      } else {
        put(i == 0 && infoOf(instruction.opcode).operandCount == 0 ? " " : ", ");
      }
      putEdge(edges[i]);
    }
  }

  /// An edge shows its weight where it first appears.
  void putTable(std::span<const uint64_t> entries, std::span<const Edge> edges) {
    std::vector<Flag> isShown(edges.size());
    for (const uint64_t entry : entries) {
      put(", ");
      if (entry >= edges.size()) {
        put("b?");
      } else {
        putEdge({edges[entry].target, std::exchange(isShown[entry], 1) ? 0 : edges[entry].weight});
      }
    }
    for (size_t i = 0; i < edges.size(); ++i) {
      if (isShown[i]) continue;
      put(", unused ");
      putEdge(edges[i]);
    }
  }

  /// Only to be read by people: the operands' places are left out.
  void putAssembly(Value value) {
    std::string text;
    for (const InlineAssembly::Piece& piece :
         function_.assemblies.at(function_[value].immediate).pieces) {
      text += piece.text;
      if (piece.operand) text += fmt::format("${}", *piece.operand);
    }
    put(" ");
    putString(text);
    for (const Value input : function_.operands(value)) {
      put(", ");
      putTypedValue(input);
    }
  }

  void putPhi(Value phi) {
    const auto inputs = function_.operands(phi);
    const auto sources = function_.phiBlocks(phi);
    const char* separator = " ";
    for (size_t i = 0; i < inputs.size(); ++i) {
      if (!isPrinted(sources[i])) continue;
      put(std::exchange(separator, ", "));
      putBlock(sources[i]);
      put(": ");
      putValue(inputs[i]);
    }
  }

  void putReturn(Value value) {
    const auto results = function_.operands(value);
    if (!results.empty()) put(" ");
    putList(results.size(), [&](size_t i) {
      function_.isSplitIntoPieces ? putTypedValue(results[i]) : putValue(results[i]);
    });
  }

  void putCall(Value call) {
    const Signature signature = function_.signatureOf(call);
    const auto operands = function_.operands(call);
    if (operands.empty()) return;
    const auto arguments = operands.subspan(1);
    for (size_t bit = 0; bit < kCallFlags.size(); ++bit) {
      if (function_[call].detail >> bit & 1) putWord(kCallFlags[bit]);
    }
    const bool callsValue = signature.convention == ConventionName::Closure;
    put(callsValue ? " closure " : " ");
    putValue(operands[0]);
    const bool isApart =
        function_.isSplitIntoPieces || arguments.size() != signature.parameters.size();
    if (isApart) {
      put("(");
      putList(arguments.size(), [&](size_t i) { putTypedValue(arguments[i]); });
      put(") as ");
    }
    putParameters(signature, [&](size_t i) {
      putParameter(signature.parameters[i]);
      if (isApart) return;
      put(" ");
      putValue(arguments[i]);
    });
    putResults(signature.results);
    if (!callsValue) putName(kConventions, signature.convention);
  }

  const Function& function_;
  const Module& module_;
  IdVector<Value, uint32_t> valueNumbers_;
  IdVector<BlockId, uint32_t> blockNumbers_;
  Location location_;
  FileId file_;
};

}  // namespace
}  // namespace text

std::string printOpenFunction(const Function& function) {
  return text::FunctionPrinter(function).printOpen();
}

std::string printFunction(const Function& function) { return printOpenFunction(function) + "}\n"; }

std::vector<ListedInstruction> listFunction(const Function& function) {
  return text::FunctionPrinter(function).list();
}

std::string describeInstruction(const Function& function, Value instruction) {
  return text::FunctionPrinter(function).describe(instruction);
}

}  // namespace tenon
