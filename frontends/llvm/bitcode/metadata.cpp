#include "tenon/frontends/llvm/bitcode/metadata.h"

namespace tenon::ll::bc {
namespace {

/// What each operand of a record holds, after the first, which has flags of the format.
struct NodeLayout {
  NodeCode code;
  NodeRow row;
  std::array<Field, 15> fields;
  size_t count;
  uint64_t sizesAreNodes = 0;  ///< The flag that says so.
};

constexpr NodeLayout layout(NodeCode code, std::string_view name,
                            std::initializer_list<Field> fields, uint64_t sizesAreNodes = 0) {
  NodeLayout made{code, *kNodeRows.find(name), {}, fields.size(), sizesAreNodes};
  std::ranges::copy(fields, made.fields.begin());
  return made;
}

// clang-format off
constexpr auto kLayouts = [] {
  using enum Field;
  using C = NodeCode;
  return std::array{
      layout(C::Subrange, "DISubrange", {Count}),
      layout(C::Enumerator, "DIEnumerator", {Unused, Name}),
      layout(C::BasicType, "DIBasicType", {Tag, Name, Size, Unused, Encoding, Flags}, 2),
      layout(C::File, "DIFile", {FileName, Directory}),
      layout(C::DerivedType, "DIDerivedType",
             {Tag, Name, File, Line, Scope, BaseType, Size, Unused, Offset, Flags, ExtraData}, 2),
      layout(C::CompositeType, "DICompositeType",
             {Tag, Name, File, Line, Scope, BaseType, Size, Unused, Offset, Flags, Elements, Unused,
              VtableHolder, TemplateParameters}, 4),
      layout(C::SubroutineType, "DISubroutineType", {Flags, Types}),
      layout(C::Unit, "DICompileUnit",
             {Language, File, Producer, Unused, Unused, Unused, Unused, Unused, Enums, RetainedTypes,
              Unused, Globals, Imports}),
      layout(C::Subprogram, "DISubprogram",
             {Scope, Name, LinkageName, File, Line, Type, Unused, ContainingType, FunctionFlags,
              VirtualIndex, Flags, Unit, TemplateParameters, Declaration, RetainedNodes}),
      layout(C::Block, "DILexicalBlock", {Scope, File, Line}),
      layout(C::BlockInFile, "DILexicalBlockFile", {Scope, File}),
      layout(C::Namespace, "DINamespace", {Scope, Name}),
      layout(C::TypeParameter, "DITemplateTypeParameter", {Name, Type}),
      layout(C::ValueParameter, "DITemplateValueParameter", {Tag, Name, Type, Unused, Value}),
      layout(C::GlobalVariable, "DIGlobalVariable",
             {Scope, Name, LinkageName, File, Line, Type, IsLocal, Unused, Declaration, TemplateParameters}),
      layout(C::LocalVariable, "DILocalVariable", {Scope, Name, File, Line, Type, Argument, Flags}),
      layout(C::Import, "DIImportedEntity", {Tag, Scope, Entity, Line, Name, File}),
      layout(C::GlobalExpression, "DIGlobalVariableExpression", {Variable, Expression}),
  };
}();
// clang-format on

const NodeLayout* layoutOf(NodeCode code) {
  if (code < kLayouts.front().code) return nullptr;
  const auto* found = std::ranges::find(kLayouts, code, &NodeLayout::code);
  return found == kLayouts.end() ? nullptr : found;
}

Datum numberOf(uint64_t bits, bool isSigned = false) {
  return {isSigned && int64_t(bits) < 0 ? Datum::Kind::Negative : Datum::Kind::Unsigned, 0, bits};
}

}  // namespace

void MetadataRecords::readKinds(Block block) {
  while (block.nextRecord()) {
    Operands record = block.operands();
    if (record.take() == kinds_.size()) kinds_.push_back(record.takeRest());
  }
}

uint32_t MetadataRecords::kindNamed(std::string_view name) const {
  return std::ranges::find(kinds_, name) - kinds_.begin();
}

void MetadataRecords::readOfModule(Block block, Place& in) {
  if (!nodes_.empty()) in.failDamaged("the module has metadata twice");
  // With those of the functions. Growing would touch as much memory again.
  constexpr size_t kBytesPerOperand = 4, kBytesPerNode = 16;
  if (keepsDebugNodes_) operands_.reserve(in.bytes().size() / kBytesPerOperand);
  if (keepsDebugNodes_) nodes_.reserve(in.bytes().size() / kBytesPerNode);
  moduleHasWeights = read(block, in);
  moduleCount_ = nodes_.size();
  // Each named tuple becomes a node that no number refers to.
  for (size_t i = 0; i < std::min(names_.size(), namedTuples_.size()); ++i)
    named.emplace_back(names_[i], Datum::of(nodes_.add({NodeCode::Tuple, 0, namedTuples_[i]})));
}

bool MetadataRecords::readOfFunction(Block block, Place& in) {
  shift_ = nextShift();
  return read(block, in);
}

bool MetadataRecords::read(Block& block, Place& in) {
  using enum NodeCode;
  bytes_ = in.bytes().begin();
  bool hasWeights = false;
  while (block.nextRecord()) {
    auto code = block.code<NodeCode>();
    if (code == DistinctTuple) code = Tuple;
    if (code == String) in.failDamaged("a node has no kind");
    const auto first = static_cast<uint32_t>(operands_.size());
    if (code == Strings) {
      const Operands record = block.operands();
      hasWeights |= readStrings(record, block.blob(), in);
    } else if (code == Name) {
      names_.push_back(block.operands().takeRest());
    } else if (code == Named) {
      for (Operands record = block.operands(); !record.empty();)
        operands_.push_back(record.take() + 1);
      namedTuples_.push_back({first, static_cast<uint32_t>(operands_.size() - first)});
    } else if (code == GlobalAttachment) {
      Operands record = block.operands();
      for (const uint64_t global = record.take(); !record.empty();)
        globalAttachments.push_back({global, record.take(), NodeId(record.take())});
    } else if (code == IndexOffset || code == Index) {
      block.operands();
    } else {
      block.readOperands(operands_);
      if (!keepsDebugNodes_ && code != Tuple && code != Value) operands_.resize(first);
      nodes_.add({code, shift_, {first, static_cast<uint32_t>(operands_.size() - first)}});
    }
  }
  return hasWeights;
}

/// The blob has their lengths, and then their characters.
bool MetadataRecords::readStrings(Operands<uint64_t> record, std::string_view blob,
                                  const Place& in) {
  const uint64_t count = record.take(), offset = record.take();
  if (offset > blob.size() || blob.empty()) in.failDamaged("strings lie outside their record");
  const uint64_t start = blob.begin() - bytes_;
  Bits lengths(in, 8 * start, 8 * (start + offset));
  blob.remove_prefix(offset);
  bool hasWeights = false;
  for (uint64_t i = 0; i < count; ++i) {
    const std::string_view text = blob.substr(0, lengths.vbr6());
    blob.remove_prefix(text.size());
    hasWeights |= text == "branch_weights";
    nodes_.add({NodeCode::String, 0, {uint32_t(text.begin() - bytes_), uint32_t(text.size())}});
  }
  return hasWeights;
}

std::span<const uint64_t> MetadataRecords::operandsOf(NodeId node, NodeCode code) const {
  if (node.index >= nodes_.size() || nodes_[node].code != code) return {};
  return nodes_[node].operands.in(operands_);
}

std::optional<uint32_t> MetadataRecords::valueIn(NodeId node) const {
  const auto operands = operandsOf(node, NodeCode::Value);
  return operands.size() == 2 ? std::optional<uint32_t>(operands[1]) : std::nullopt;
}

Vector<uint32_t> MetadataRecords::valuesListedIn(NodeId node) const {
  Vector<uint32_t> values;
  for (const uint64_t element : operandsOf(node, NodeCode::ArgumentList)) {
    if (const auto value = valueIn(nodeNumbered(element, nodes_[node].shift)))
      values.push_back(*value);
  }
  return values;
}

Datum MetadataRecords::datumOf(NodeId node) const {
  if (node.index >= nodes_.size()) return {};
  const auto [code, shift, operands] = nodes_[node];
  if (code == NodeCode::String)
    return Datum::of(Datum::Kind::String, {bytes_ + operands.first, operands.count});
  if (code != NodeCode::Value) return Datum::of(node);
  const uint32_t value = valueIn(node).value_or(UINT32_MAX);
  if (value >= constants_.moduleCount) return {};
  const Constant& constant = constants_.all[value];
  const LlType type = types_.peek(constant.type);
  if (!type.isScalar() || !type.holdsIntegers()) return {};
  if (constant.code == ConstantCode::Null) return numberOf(0);
  if (constant.code != ConstantCode::Integer) return {};
  return type.scalar == kI1 ? numberOf(1) : numberOf(constant.payload, true);
}

NodeRow MetadataRecords::rowOf(NodeId node) const {
  if (node.index >= nodes_.size()) return {};
  const NodeCode code = nodes_[node].code;
  if (code == NodeCode::Tuple) return {NodeRow::Kind::Tuple};
  const NodeLayout* layout = layoutOf(code);
  const auto operands = layout != nullptr ? operandsOf(node, code) : std::span<const uint64_t>();
  if (operands.size() < 2) return {};
  if (layout->fields[0] != Field::Tag) return layout->row;
  const auto tag = static_cast<dwarf::Tag>(operands[1]);
  return kTags.hasMeaning(tag) ? NodeRow{layout->row.kind, tag} : NodeRow();
}

Fields MetadataRecords::fieldsOf(NodeId node) const {
  Fields fields;
  const NodeLayout* layout = node.index < nodes_.size() ? layoutOf(nodes_[node].code) : nullptr;
  if (layout == nullptr) return fields;
  const auto operands = operandsOf(node, layout->code);
  if (operands.empty()) return fields;
  const bool sizesAreNodes = (operands[0] & layout->sizesAreNodes) != 0;
  for (size_t i = 0; i < std::min(layout->count, operands.size() - 1); ++i) {
    const Field field = layout->fields[i];
    const bool isNode =
        field < Field::Tag || (sizesAreNodes && (field == Field::Size || field == Field::Offset));
    fields[field] = isNode ? referenceIn(node, operands[i + 1]) : numberOf(operands[i + 1]);
  }
  const bool hasSecondFlag = (operands[0] & 2) != 0;
  if (layout->code == NodeCode::Namespace) fields[Field::ExportsSymbols] = numberOf(hasSecondFlag);
  if (layout->code == NodeCode::Enumerator && operands.size() > 3) {
    const unsigned bits = std::clamp<uint64_t>(operands[1], 1, 64);
    const uint64_t value = unrotated(operands[3]);
    fields[Field::Value] =
        hasSecondFlag ? numberOf(value) : numberOf(signExtend(value, bits), true);
  }
  return fields;
}

DebugPosition MetadataRecords::positionOf(NodeId location) const {
  const auto operands = operandsOf(location, NodeCode::Location);
  if (operands.size() < 5) return {};
  const uint32_t shift = nodes_[location].shift;
  return {uint32_t(operands[1]), uint32_t(operands[2]), nodeNumbered(operands[3], shift),
          nodeNumbered(operands[4] - 1, shift)};
}

Vector<Datum> MetadataRecords::elementsOf(Datum tuple) const {
  Vector<Datum> elements;
  for (const uint64_t element : operandsOf(tuple.node(), NodeCode::Tuple))
    elements.push_back(referenceIn(tuple.node(), element));
  return elements;
}

Vector<uint64_t> MetadataRecords::expressionOf(Datum expression) const {
  const auto operands = operandsOf(expression.node(), NodeCode::Expression);
  if (operands.empty()) return {static_cast<uint64_t>(dwarf::Op::None)};
  return {operands.begin() + 1, operands.end()};
}

}  // namespace tenon::ll::bc
