// Decodes the instructions of one function, and hands each to the translator.

#include "tenon/frontends/llvm/text/debug_records.h"
#include "tenon/frontends/llvm/text/values.h"
#include "tenon/frontends/llvm/translate/phis.h"

namespace tenon::ll {
namespace {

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

class BodyReader : ValueReader {
 public:
  BodyReader(const File& file, const Body& body, Function& function)
      : ValueReader(file, function, &body), body_(body) {}

  void run() {
    function_.hasPromises = file_.keepsPromises;
    if (function_.module->keepsLocations) {
      debug_.emplace(file_, out_.builder(), std::string_view(body_.prototype, body_.open),
                     [this](const char* at) {
                       in_.moveTo(at);
                       return out_.peek(readLocal());
                     });
    }
    readPrototype();
    if (body_.personality != nullptr) readPersonality();
    in_.moveTo(body_.open);
    in_.expect('{');
    for (in_.skipLineBreaks(); in_.position() < body_.close; in_.skipLineBreaks()) {
      readStatement();
      in_.acceptVerbatim("\n  ");
    }
    out_.endBlocks(body_.close);

    if (!phis_.empty()) {
      PhiInputs inputs(out_);
      for (const auto& [phi, start] : phis_) {
        in_.moveTo(start);
        inputs.start(phi);
        readPhiInputs(phi, inputs);
        inputs.finish(start);
      }
    }
    if (debug_) debug_->finish();
    for (auto entry = file_.labels.lower_bound({body_.global, {}});
         entry != file_.labels.end() && entry->first.first == body_.global; ++entry) {
      // The name is a view of its first `blockaddress`, which may have quotes to step back over.
      const char* name = entry->first.second.data();
      in_.moveTo(name - (name[-1] == '"' ? 2 : 1));
      const char* start = in_.position();
      out_.bindLabel(entry->second, readLabelName(), start);
    }
    out_.finish(file_.mayWalkStack);
  }

 private:
  /// Whether a call ends its block, and how.
  enum class Ending : uint8_t { None, Branch, Invoke };

  /// The name of a value or block that is given none.
  LocalName nextUnnamed() const { return {nextNumber_, true}; }
  LocalName claim(LocalName name) {
    if (name.isNumber) nextNumber_ = name.index + 1;
    return name;
  }

  void readPrototype() {
    site_.convention = readConvention(in_);
    site_.ofResult = readValueAttributes(in_, types_);
    site_.result = resultType_ = types_.read(in_);
    site_.attributes = file_.globals[body_.global].attributes;
    in_.readName('@');
    Vector<const char*> names;
    bool isVariadic = false;
    in_.readList('(', ')', [&] {
      if (isVariadic) in_.expect(')');
      isVariadic = in_.accept("...");
      if (isVariadic) return;
      site_.arguments.push_back({{types_.readSized(in_)}, readValueAttributes(in_, types_)});
      names.push_back(in_.position());
      if (in_.accept('%')) in_.readName();
    });
    out_.enter(site_, isVariadic, (body_.close - body_.prototype) / kBytesPerInstruction);
    phis_.reserve(function_.blocks.capacity());
    for (size_t i = 0; i < names.size(); ++i) {
      in_.moveTo(names[i]);
      out_.define(claim(in_.accept('%') ? readLocalName() : nextUnnamed()),
                  site_.arguments[i].operand, names[i]);
    }
  }

  [[gnu::always_inline]] void readStatement() {
    const char* start = in_.position();
    const bool isNamed = *start == '%';
    const Keyword<Operation>* keyword = nullptr;
    LocalName name{};
    if (isNamed) {
      name = readLocal();
      in_.expect('=');
      keyword = kOperations.match(in_.position());
      if (!keyword) in_.refuse(in_.position(), "instruction");
    } else if (keyword = kOperations.match(start); !keyword || start[keyword->text.size()] == ':') {
      if (*start == '#' && debug_) return readDebugRecord(start, start + 1);
      if (*start == '#' || in_.accept("uselistorder")) return in_.skipRestOfLine();
      if (*start != '"' && !isOfClass(*start, kInName)) in_.failExpecting("an instruction");
      name = readLocalName();
      if (!in_.acceptLabelEnd()) in_.refuse(start, "instruction");
      return out_.startBlock(claim(name), start);
    }

    if (!out_.isBlockOpen()) out_.startBlock(claim(nextUnnamed()), start);
    if (debug_ && !locate(keyword->meaning)) return;
    const char* word = in_.position();
    in_.advance(keyword->text.size());
    const Operand result = readInstruction(keyword->meaning, word);
    if (!result.type.is(LlType::Kind::Void)) {
      out_.define(claim(isNamed ? name : nextUnnamed()), result, start);
    } else if (isNamed) {
      in_.failAt(start, "this instruction has no value to name");
    }
    if (in_.peek() != ',') return;
    if (!in_.acceptVerbatim(", !") && in_.acceptOperandComma()) in_.failExpecting("metadata");
    in_.skipRestOfLine();
  }

  [[gnu::noinline]] void readDebugRecord(const char* start, const char* name) {
    if (!out_.isBlockOpen()) out_.startBlock(claim(nextUnnamed()), start);
    const char* end = std::max(name, std::min(in_.restOfLine().end(), body_.close));
    debug_->readRecord({name, end});
    in_.moveTo(end);
  }

  /// False if the statement was only for debuggers, and has been read.
  [[gnu::noinline]] bool locate(Operation operation) {
    using enum Operation::Form;
    const char* start = in_.position();
    const char* call = start + (operation.form == TailCall ? sizeof "tail" : 0);
    if (startsWith(call, "call void @llvm.dbg.")) {
      readDebugRecord(start, call + sizeof "call void @llvm");
      return false;
    }
    // An instruction of several lines has its location on the last.
    Scanner last = in_;
    const bool isLong = operation.form == Invoke || operation.form == Switch ||
                        operation.form == LandingPad || operation.form == CallBranch;
    for (const char* end;
         isLong && (end = last.restOfLine().end()) < body_.close &&
         (startsWith(end, "\n  ]") || (startsWith(end, "\n    ") && end[5] != '#'));)
      last.moveTo(end + 1);
    debug_->readLocation(last.restOfLine());
    return true;
  }

  [[gnu::always_inline]] Operand readInstruction(Operation operation, const char* start) {
    using enum Operation::Form;
    switch (operation.form) {
      case Phi: return readPhi();
      case Alloca: return readAlloca();
      case Load: return readLoadOrStore(false);
      case Store: return readLoadOrStore(true);
      case AtomicUpdate: return readAtomicUpdate();
      case CompareExchange: return readCompareExchange();
      case VaArg: {
        const Value list = readPointer();
        in_.expect(',');
        start = in_.position();
        return out_.takeVariadic(list, types_.readSized(in_), start);
      }
      case Fence: {
        const bool isForSignals = in_.restOfLine().starts_with("syncscope(\"singlethread\")");
        out_.fence(readOrdering(), isForSignals);
        return {};
      }
      case Call: return readCall(0);
      case TailCall: in_.expect("call"); return readCall(call::kMayBeTail);
      case MustTailCall: in_.expect("call"); return readCall(call::kMayBeTail | call::kMustBeTail);
      case NoTailCall:
        in_.expect("call");
        function_.forbidsTailCalls = true;
        return readCall(0);
      case Branch: readBranch(); return {};
      case Switch: readSwitch(); return {};
      case IndirectBranch: {
        const Value address = readPointer();
        in_.expect(',');
        out_.branchIndirectly(address, readEdges());
        return {};
      }
      case CallBranch: return readCall(0, Ending::Branch);
      case Return:
        expectType(resultType_);
        out_.returnValue(resultType_.is(LlType::Kind::Void) ? Operand() : readValue(resultType_));
        return {};
      case Invoke: return readInvoke();
      case LandingPad: return readLandingPad(start);
      case Resume: out_.resume(readTyped(), start); return {};
      case Unreachable: out_.unreachable(); return {};
      case Funclet: in_.refuse(start, "exception handling with");
      default: return readPure(operation, false);
    }
  }

  // Terminators and phis.

  [[gnu::always_inline]] LocalName readLabelName() {
    if (in_.peek() != '%') in_.failExpecting("a label");
    return readLocal();
  }

  Edge readEdge() {
    if (!in_.acceptVerbatim("label ")) in_.expect("label");
    const char* start = in_.position();
    return out_.edgeTo(readLabelName(), start);
  }

  std::span<const Edge> readEdges() {
    edges_.clear();
    in_.readList('[', ']', [&] { edges_.push_back(readEdge()); });
    return edges_;
  }

  void readBranch() {
    if (in_.peek() == 'l') return out_.jump(readEdge());
    const Value condition = readTyped(LlType::of(kI1)).value();
    std::array<Edge, 2> edges;
    for (Edge& edge : edges) {
      in_.expect(',');
      edge = readEdge();
    }
    out_.branch(condition, edges, readWeights(edges));
  }

  bool readWeights(std::span<Edge> edges) const {
    return in_.peek() == ',' &&
           file_.metadata.readWeights(nodeAfter(in_.restOfLine(), "!prof !"), edges);
  }

  void readSwitch() {
    const char* start = in_.position();
    const Value operand = readTypedInteger();
    const LlType type = LlType::of(function_.typeOf(operand));
    out_.startSwitch(operand);
    in_.expect(',');
    edges_.assign(1, readEdge());
    in_.skipLineBreaks();
    in_.expect('[');
    for (in_.skipLineBreaks(); !in_.accept(']'); in_.skipLineBreaks()) {
      const char* at = in_.position();
      out_.addCase(readTyped(type).value(), at);
      in_.expect(',');
      edges_.push_back(readEdge());
    }
    readWeights(edges_);
    out_.finishSwitch(edges_, start);
  }

  /// Leaves the inputs until the body ends.
  Operand readPhi() {
    const char* start = in_.position();
    readFlags();
    const Operand phi = out_.phi(types_.read(in_), start);
    if (types_.partCount(phi.type) != 0) phis_.emplace_back(phi, in_.position());
    const std::string_view line = in_.restOfLine();
    if (line.ends_with(']')) {
      in_.moveTo(line.end());
    } else {
      in_.skipItems();
    }
    return phi;
  }

  void readPhiInputs(Operand phi, PhiInputs& inputs) {
    const auto readPredecessor = [&] {
      in_.expect(',');
      const char* start = in_.position();
      return inputs.predecessorNamed(readLabelName(), start);
    };
    do {
      in_.skipLineBreaks();
      in_.expect('[');
      const char* start = in_.position();
      const bool isPlain = *start == '%' || atInteger();
      if (!isPlain) {
        // The code for a constant expression belongs in the predecessor, which is named after it.
        in_.skipItem();
        out_.builder().insertBefore(function_.blocks[readPredecessor()].last);
        in_.moveTo(start);
      }
      const Operand input = readValue(phi.type);
      inputs.add(input, readPredecessor(), isPlain, start);
      in_.expect(']');
    } while (in_.acceptOperandComma());
  }

  // Exceptions.

  /// Reads a pointer constant that is a symbol, or null.
  SymbolId readSymbol() {
    const char* start = in_.position();
    return out_.symbolOf(readPointer(), start);
  }

  void readPersonality() {
    in_.moveTo(body_.personality);
    function_.personality = readSymbol();
  }

  Operand readInvoke() {
    const Value before = function_.blocks[out_.builder().block()].last;
    const Operand result = readCall(0, Ending::Invoke);
    in_.skipLineBreaks();
    in_.expect("to");
    const Edge returned = readEdge();
    in_.expect("unwind");
    out_.invoke(before, returned, readEdge());
    return result;
  }

  Operand readLandingPad(const char* start) {
    const LlType type = types_.read(in_);
    Handler handler;
    for (;;) {
      Scanner ahead = in_;
      ahead.skipLineBreaks();
      const std::string_view line = ahead.restOfLine();
      const bool isFilter = line.starts_with("filter ");
      const bool isClause = isFilter || line.starts_with("catch ");
      if (!isClause && (!ahead.accept("cleanup") || ahead.peek() == ':')) break;
      in_.skipLineBreaks();
      in_.readName();
      if (!isClause) {
        handler.cleansUp = true;
        continue;
      }
      const char* at = in_.position();
      out_.addClause(handler, isFilter, readTyped(), at);
    }
    return out_.landingPad(type, std::move(handler), start);
  }

  // Memory.

  Operand readAlloca() {
    const char* start = in_.position();
    const LlType type = types_.readSized(in_);
    uint32_t alignment = 0;
    Value count;
    while (in_.acceptOperandComma()) {
      if (in_.accept("align")) {
        alignment = in_.readAlignment();
      } else {
        count = readTypedInteger();
      }
    }
    const std::string_view name = function_.module->keepsLocations ? nameBefore(start) : "";
    return out_.allocateLocal(type, count, alignment, name, start);
  }

  Ordering readOrdering() {
    if (in_.accept("syncscope")) in_.skipParentheses();
    return in_.expect(kOrderings, "a memory ordering");
  }

  [[gnu::always_inline]] Access readAccess(uint8_t flags, LlType type, Ordering ordering) {
    uint32_t alignment = 0;
    if (in_.acceptVerbatim(", align ")) {
      alignment = in_.readKnownAlignment();
    } else if (in_.acceptOperandComma()) {
      in_.expect("align");
      alignment = in_.readKnownAlignment();
    }
    return out_.accessTo(type, flags, alignment, ordering);
  }

  [[gnu::always_inline]] Operand readLoadOrStore(bool stores) {
    const uint8_t flags = readFlags();
    const Operand operand = stores ? readTyped() : Operand{types_.readSized(in_)};
    in_.expect(',');
    expectType(types_.pointer());
    const char* start = in_.position();
    const Operand address =
        *start == '%' ? out_.useAddress(readLocal(), start) : readValue(types_.pointer());
    start = in_.position();
    const Ordering ordering =
        flags & kIsAtomic ? out_.checkOrdering(readOrdering(), stores, start) : Ordering::None;
    const Access access = readAccess(flags, operand.type, ordering);
    Operand loaded;
    stores ? out_.store(operand, address, access)
           : static_cast<void>(loaded = out_.load(operand.type, address, access));
    if (function_.hasPromises && operand.type.isScalar()) readAliasTag();
    return loaded;
  }

  /// Of the access that was just made.
  void readAliasTag() {
    Scanner ahead = in_;
    if (ahead.acceptVerbatim(", !dbg !") && isDigit(ahead.peek())) ahead.readUnsigned();
    if (!ahead.acceptVerbatim(", !tbaa !") || !isDigit(ahead.peek())) return;
    out_.tagAccess(file_.metadata.aliasTagOf(NodeId(ahead.readUnsigned())));
  }

  Operand readAtomicUpdate() {
    const uint8_t flags = readFlags();
    const char* start = in_.position();
    const Update* update = in_.accept(kUpdates);
    if (!update) in_.refuse(start, "atomic operation");
    const Value address = readPointer();
    in_.expect(',');
    start = in_.position();
    const Operand operand = readTyped();
    const Access access = readAccess(flags, operand.type, readOrdering());
    return out_.updateAtomically(*update, address, operand, access, start);
  }

  Operand readCompareExchange() {
    const uint8_t flags = readFlags();
    const Value address = readPointer();
    in_.expect(',');
    const char* start = in_.position();
    const Operand expected = readTyped();
    in_.expect(',');
    const Value wanted = readTyped(expected.type).value();
    const Ordering onSuccess = readOrdering();
    const Ordering onFailure = readOrdering();
    const Access access = readAccess(flags, expected.type, onSuccess);
    return out_.compareExchange(address, expected, wanted, access, onFailure, start);
  }

  // Calls.

  /// And the attributes after them.
  void readArguments(FunctionAttributes ofCallee) {
    site_.arguments.clear();
    in_.readList('(', ')', [&] {
      // A thunk passes on its own, as every guaranteed tail call from a variadic function does.
      if (in_.peek() == '.' && in_.accept("...")) return;
      const LlType type = types_.read(in_);
      if (type.is(LlType::Kind::Metadata)) {
        const char* start = in_.position();
        in_.skipItem();
        return site_.arguments.push_back(
            {{type}, {}, file_.metadata.stringIn(datumOf({start, in_.position()}))});
      }
      const ValueAttributes attributes = readValueAttributes(in_, types_);
      site_.arguments.push_back({readValue(type), attributes});
    });
    // An instruction may follow on the same line, and `to` belongs to a callbr.
    while (!kOperations.match(in_.position()) && !startsWith(in_.position(), "to ") &&
           attributeReader_.read(in_, ofCallee)) {
    }
    if (in_.peek() == '[') in_.fail("operand bundles are not supported");
    site_.attributes = ofCallee;
  }

  void takeDeclaredAttributes(const char* prototype) {
    if (site_.saysHowToPass()) return;
    Scanner in = in_;
    in.moveTo(prototype);
    readConvention(in);
    site_.ofResult.extension = readValueAttributes(in, types_).extension;
    types_.read(in);
    in.readName('@');
    size_t index = 0;
    in.readList('(', ')', [&] {
      if (index < site_.arguments.size() && !in.accept("...") &&
          types_.areEqual(types_.read(in), site_.arguments[index].operand.type)) {
        site_.arguments[index].attributes = readValueAttributes(in, types_);
      }
      in.skipItem();
      ++index;
    });
  }

  Operand readCall(uint8_t flags, Ending ending = Ending::None) {
    const bool branches = ending == Ending::Branch;
    readFlags();
    site_.convention = readConvention(in_);
    site_.ofResult = readValueAttributes(in_, types_);
    const LlType written = types_.read(in_);
    site_.result = written.is(LlType::Kind::Function) ? types_.member(written, 0).type : written;

    site_.at = in_.position();
    const bool isDirect = in_.peek() == '@';
    if (!isDirect && in_.accept("asm")) return readInlineAssembly(branches);
    if (branches) in_.failExpecting("inline assembly");
    Global unknown;
    const Global& global = isDirect ? file_.readCallee(in_, unknown) : unknown;
    if (isDirect && !global.symbol) {
      const Intrinsic* intrinsic = global.intrinsic.intrinsic;
      if (!global.intrinsic.isKnown()) in_.refuse(site_.at, "intrinsic");
      if (intrinsic && isHint(*intrinsic) && site_.result.is(LlType::Kind::Void) &&
          ending == Ending::None) {
        in_.moveTo(std::min(in_.restOfLine().end(), body_.close));
        return {};
      }
      readArguments({});
      return out_.callIntrinsic(site_, global.intrinsic);
    }
    const Value callee =
        isDirect ? function_.address(global.symbol) : readValue(types_.pointer()).value();
    readArguments(global.attributes);
    if (global.passingPrototype) takeDeclaredAttributes(global.passingPrototype);
    if (site_.attributes[Request::CallWarning])
      out_.warnOfCall(site_, global, locationOf(site_.at));
    return out_.call(site_, callee, global, written, flags);
  }

  /// `at` lies after every place that was asked about before.
  Location locationOf(const char* at) {
    location_.line += std::count(std::exchange(counted_, at), at, '\n');
    return location_;
  }

  Operand readInlineAssembly(bool branches) {
    AssemblySource source{.origin = locationOf(site_.at)};
    in_.accept("sideeffect");
    source.alignsStack = in_.accept("alignstack");
    const bool isIntel = in_.accept("inteldialect");
    const char* start = in_.position();
    const bool mayUnwind = in_.accept("unwind");
    source.text = unescaped(in_.readString());
    out_.checkDialect(source, isIntel, mayUnwind, start);
    in_.expect(',');
    site_.at = in_.position();
    source.constraints = unescaped(in_.readString());
    readArguments({});
    if (!branches) return out_.callAssembly(site_, source).result;

    in_.skipLineBreaks();
    in_.expect("to");
    edges_.assign(1, readEdge());
    in_.readList('[', ']', [&] {
      Scanner ahead = in_;
      edges_.push_back(readEdge());
      ahead.expect("label");
      const auto label = file_.labels.find({body_.global, ahead.readName('%')});
      source.labels.push_back(label != file_.labels.end() ? label->second : SymbolId());
    });
    const auto [result, exit] = out_.callAssembly(site_, source);
    out_.leaveAssembly(exit, edges_);
    return result;
  }

  const Body& body_;
  const char* counted_ = body_.prototype;  ///< The place that `location_` describes.
  Location location_ = body_.location;
  AttributeReader attributeReader_{&file_.attributes};
  LlType resultType_;
  uint32_t nextNumber_ = 0;
  Vector<std::pair<Operand, const char*>> phis_;  ///< Each with the start of its inputs.
  Vector<Edge> edges_;
  CallSite site_{};
  std::optional<DebugRecordReader> debug_;
};

}  // namespace

void File::read(uint32_t index, Function& function) const {
  BodyReader(*this, bodies[index], function).run();
}

}  // namespace tenon::ll
