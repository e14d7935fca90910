// Statements, terminators and phis.

#include "tenon/frontends/llvm/text/body.h"

namespace tenon::ll {
namespace {

/// Of clang's text: a little less than it spends on average.
constexpr size_t kBytesPerInstruction = 40;

}  // namespace

void File::read(uint32_t index, Function& function) const {
  BodyReader(*this, bodies[index], function).run();
}

void BodyReader::run() {
  if (function_.module->keepsLocations) {
    const auto location = file_.metadata.locationIn({body_.prototype, body_.open});
    function_.sourceLocation = location.value_or(Location());
    out_.builder().setLocation(function_.sourceLocation);
  }
  readPrototype();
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

void BodyReader::readPrototype() {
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

inline void BodyReader::readStatement() {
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
    if (*start == '#' || in_.accept("uselistorder")) return in_.skipRestOfLine();
    if (*start != '"' && !isOfClass(*start, kInName)) in_.failExpecting("an instruction");
    name = readLocalName();
    if (!in_.acceptLabelEnd()) in_.refuse(start, "instruction");
    return out_.startBlock(claim(name), start);
  }

  if (!out_.isBlockOpen()) out_.startBlock(claim(nextUnnamed()), start);
  if (function_.module->keepsLocations) {
    const auto location = file_.metadata.locationIn(in_.restOfLine());
    if (location && location->line != 0) out_.builder().setLocation(*location);
  }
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

inline Operand BodyReader::readInstruction(Operation operation, const char* start) {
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
    case NoTailCall: in_.expect("call"); return readCall(0);
    case Branch: readBranch(); return {};
    case Switch: readSwitch(); return {};
    case IndirectBranch: {
      const Value address = readPointer();
      in_.expect(',');
      out_.branchIndirectly(address, readEdges());
      return {};
    }
    case CallBranch: {
      const Operand result = readCall(0);
      in_.skipLineBreaks();
      in_.expect("to");
      const Edge next = readEdge();
      out_.fallThrough(next, readEdges());
      return result;
    }
    case Return:
      expectType(resultType_);
      out_.returnValue(resultType_.is(LlType::Kind::Void) ? Operand() : readValue(resultType_));
      return {};
    case Resume:
      // Only a landing pad has an exception to resume, so this is dead code, which rustc leaves.
      readTyped();
      [[fallthrough]];
    case Unreachable: out_.unreachable(); return {};
    case ExceptionHandling: in_.refuse(start, "exception handling with");
    default: return readPure(operation, false);
  }
}

inline LocalName BodyReader::readLabelName() {
  if (in_.peek() != '%') in_.failExpecting("a label");
  return readLocal();
}

Edge BodyReader::readEdge() {
  if (!in_.acceptVerbatim("label ")) in_.expect("label");
  const char* start = in_.position();
  return out_.edgeTo(readLabelName(), start);
}

std::span<const Edge> BodyReader::readEdges() {
  edges_.clear();
  in_.readList('[', ']', [&] { edges_.push_back(readEdge()); });
  return edges_;
}

void BodyReader::readBranch() {
  if (in_.peek() == 'l') return out_.jump(readEdge());
  const Value condition = readTyped(LlType::of(kI1)).value();
  std::array<Edge, 2> edges;
  for (Edge& edge : edges) {
    in_.expect(',');
    edge = readEdge();
  }
  const bool isWeighed = in_.peek() == ',' && file_.metadata.readWeights(in_.restOfLine(), edges);
  out_.branch(condition, edges, isWeighed);
}

void BodyReader::readSwitch() {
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
  if (in_.peek() == ',') file_.metadata.readWeights(in_.restOfLine(), edges_);
  out_.finishSwitch(edges_, start);
}

/// Leaves the inputs until the body ends.
Operand BodyReader::readPhi() {
  const char* start = in_.position();
  readFlags();
  const Operand phi = out_.phi(types_.read(in_), start);
  if (types_.scalarCount(phi.type) != 0) phis_.emplace_back(phi, in_.position());
  const std::string_view line = in_.restOfLine();
  if (line.ends_with(']')) {
    in_.moveTo(line.end());
  } else {
    in_.skipItems();
  }
  return phi;
}

void BodyReader::readPhiInputs(Operand phi, PhiInputs& inputs) {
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

}  // namespace tenon::ll
