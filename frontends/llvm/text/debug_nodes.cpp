#include "tenon/frontends/llvm/text/debug_nodes.h"

#include <algorithm>

#include "tenon/ir/support/byte_buffer.h"

namespace tenon::ll {
namespace {

using dwarf::Tag;
using Name = dwarf::Attribute;

enum class NodeKind : uint8_t {
  Other,
  Unit,
  BlockInFile,
  Shared,  ///< It is one entry, whoever names it.
  Owned,   ///< Each list that has it gets an entry of its own.
  OnDemand,
};
struct NodeRow {
  NodeKind kind = NodeKind::Other;
  Tag tag = Tag::None;  ///< Unless a field says.
};

constexpr auto kNodeRows = keywords<NodeRow>({
    {"DILocation"},
    {"DILocalVariable", {NodeKind::Shared, Tag::Variable}},
    {"DILexicalBlock", {NodeKind::Shared, Tag::LexicalBlock}},
    {"DIDerivedType", {NodeKind::Shared}},
    {"DISubprogram", {NodeKind::Shared, Tag::Subprogram}},
    {"DICompositeType", {NodeKind::Shared}},
    {"DIBasicType", {NodeKind::Shared, Tag::Base}},
    {"DIGlobalVariable", {NodeKind::Shared, Tag::Variable}},
    {"DINamespace", {NodeKind::Shared, Tag::Namespace}},
    {"DIImportedEntity", {NodeKind::Shared}},
    {"DISubroutineType", {NodeKind::OnDemand, Tag::SubroutineType}},
    {"DIEnumerator", {NodeKind::Owned, Tag::Enumerator}},
    {"DISubrange", {NodeKind::Owned, Tag::Subrange}},
    {"DITemplateTypeParameter", {NodeKind::Owned, Tag::TypeParameter}},
    {"DITemplateValueParameter", {NodeKind::Owned, Tag::ValueParameter}},
    {"DILexicalBlockFile", {NodeKind::BlockInFile}},
    {"DICompileUnit", {NodeKind::Unit}},
});

// clang-format off
constexpr auto kTags = keywords<Tag>({
    {"member", Tag::Member}, {"pointer_type", Tag::Pointer}, {"typedef", Tag::Typedef},
    {"const_type", Tag::Const}, {"structure_type", Tag::Structure}, {"class_type", Tag::Class},
    {"union_type", Tag::Union}, {"array_type", Tag::Array}, {"enumeration_type", Tag::Enumeration},
    {"reference_type", Tag::Reference}, {"rvalue_reference_type", Tag::RvalueReference},
    {"volatile_type", Tag::Volatile}, {"restrict_type", Tag::Restrict}, {"atomic_type", Tag::Atomic},
    {"inheritance", Tag::Inheritance}, {"ptr_to_member_type", Tag::PointerToMember},
    {"variable", Tag::Member}, {"unspecified_type", Tag::UnspecifiedType}, {"base_type", Tag::Base},
    {"imported_declaration", Tag::ImportedDeclaration}, {"imported_module", Tag::ImportedModule},
});

constexpr auto kEncodings = [] {
  using enum dwarf::Encoding;
  return keywords<dwarf::Encoding>({
      {"DW_ATE_signed", Signed}, {"DW_ATE_unsigned", Unsigned}, {"DW_ATE_float", Float},
      {"DW_ATE_signed_char", SignedChar}, {"DW_ATE_unsigned_char", UnsignedChar},
      {"DW_ATE_boolean", Boolean}, {"DW_ATE_complex_float", Complex}, {"DW_ATE_UTF", Unicode}});
}();

/// Each sets an attribute to a number; or, if that is 0, as a flag.
struct FlagRow {
  Name name;
  uint8_t number = 0;
};
constexpr auto kFlagRows = keywords<FlagRow>({
    {"DIFlagPrototyped", {Name::Prototyped}}, {"DIFlagArtificial", {Name::Artificial}},
    {"DIFlagFwdDecl", {Name::Declaration}}, {"DIFlagStaticMember", {Name::Declaration}},
    {"DIFlagVector", {Name::Vector}}, {"DIFlagEnumClass", {Name::EnumClass}},
    {"DIFlagPublic", {Name::Accessibility, 1}}, {"DIFlagProtected", {Name::Accessibility, 2}},
    {"DIFlagPrivate", {Name::Accessibility, 3}}, {"DIFlagVirtual", {Name::Virtuality, 1}},
    {"DIFlagTypePassByReference", {Name::CallingConvention, 4}},
    {"DIFlagTypePassByValue", {Name::CallingConvention, 5}},
    {"DISPFlagVirtual", {Name::Virtuality, 1}}, {"DISPFlagPureVirtual", {Name::Virtuality, 2}},
});

constexpr std::string_view kFieldNames[] = {
    "tag", "name", "linkageName", "scope", "file", "line", "type", "baseType", "entity",
    "declaration", "containingType", "vtableHolder", "size", "offset", "encoding", "flags",
    "spFlags", "elements", "templateParams", "types", "arg", "value", "extraData", "count",
    "virtualIndex", "isLocal", "exportSymbols", "unit", "globals", "producer", "language", "var",
    "expr"};
enum class Field : uint8_t {
  Tag, Name, LinkageName, Scope, File, Line, Type, BaseType, Entity,
  Declaration, ContainingType, VtableHolder, Size, Offset, Encoding, Flags,
  FunctionFlags, Elements, TemplateParameters, Types, Argument, Value, ExtraData, Count,
  VirtualIndex, IsLocal, ExportsSymbols, Unit, Globals, Producer, Language, Variable,
  Expression};
// clang-format on

constexpr auto kFields = keywordsInOrder<Field>(kFieldNames);

class Fields {
 public:
  explicit Fields(std::string_view node) {
    forEachField(node, [&](std::string_view name, std::string_view value) {
      if (const auto* field = kFields.match(name.begin())) values_[size_t(field->meaning)] = value;
    });
  }
  std::string_view operator[](Field field) const { return values_[size_t(field)]; }
  bool has(Field field) const { return !(*this)[field].empty(); }
  bool mentions(Field field, std::string_view word) const {
    return (*this)[field].find(word) != std::string_view::npos;
  }
  NodeId node(Field field) const { return nodeNamed((*this)[field]); }
  uint64_t number(Field field) const { return integerIn((*this)[field]); }
  std::string text(Field field) const {
    const std::string_view quoted = (*this)[field];
    return quoted.size() < 2 ? "" : unescaped(quoted.substr(1, quoted.size() - 2));
  }

 private:
  std::array<std::string_view, std::size(kFieldNames)> values_;
};

NodeRow rowOf(std::string_view node) {
  if (node.starts_with("= !DILocation(")) return {};  // As most are.
  const size_t mark = node.find('!');
  const auto* row = mark == node.npos ? nullptr : kNodeRows.match(node.data() + mark + 1);
  if (row == nullptr) return {};
  constexpr std::string_view kTagField = "(tag: DW_TAG_";
  const std::string_view rest = node.substr(mark + 1 + row->text.size());
  if (!rest.starts_with(kTagField)) return row->meaning;
  const auto* tag = kTags.match(rest.data() + kTagField.size());
  return tag != nullptr ? NodeRow{row->meaning.kind, tag->meaning} : NodeRow();
}

/// An expression of the given operations, with `number` after each DW_OP_constu.
std::string expressionOf(std::initializer_list<dwarf::Op> ops, uint64_t number) {
  ByteBuffer out;
  for (const dwarf::Op op : ops) {
    out.put(op);
    if (op == dwarf::Op::Unsigned) out.putUleb128(number);
  }
  return out.release();
}

}  // namespace

class NodeTranslator {
 public:
  NodeTranslator(const Metadata& metadata, Module& module, DebugNodes& out)
      : metadata_(metadata), module_(module), all_(module.descriptions), nodes_(out.nodes_) {}

  void run() {
    nodes_.resize(metadata_.size());
    Vector<NodeId> described;
    for (const NodeId id : nodes_.ids()) {
      const auto [kind, tag] = rowOf(textOf(id));
      if (kind == NodeKind::Shared && tag != Tag::None) nodes_[id].entry = all_.add(tag);
      described.pushIf(nodes_[id].entry || kind == NodeKind::BlockInFile, id);
      if (kind == NodeKind::Unit) units_.push_back(id);
    }
    for (const NodeId id : described) {
      const Fields fields(textOf(id));
      nodes_[id].file = metadata_.fileOf(fields.node(Field::File).index);
      nodes_[id].scope = fields.node(Field::Scope);
      if (nodes_[id].entry) fill(nodes_[id].entry, fields, id);
    }
    for (size_t i = 0; i < units_.size(); ++i) readUnit(units_[i], all_.unitCount + i + 1);
    all_.unitCount += units_.size();
    std::ranges::stable_sort(orphans_, {}, &Orphan::place);
    for (const Orphan& orphan : orphans_) adopt(orphan);
  }

 private:
  /// It joins its scope once the lists have taken their own.
  struct Orphan {
    DebugId entry;
    NodeId scope;
    uint32_t place = UINT32_MAX;  ///< Among the parameters.
  };

  std::string_view textOf(NodeId id) const { return metadata_.textOf(id.index); }
  DebugId entryOf(NodeId id) const {
    return id.index < nodes_.size() ? nodes_[id].entry : DebugId();
  }

  void forEachElement(std::string_view list, auto visit) const {
    if (const NodeId named = nodeNamed(list)) list = textOf(named);
    list.remove_prefix(std::min(list.find('{'), list.size() - 1) + 1);
    for (std::string_view item; !(item = takeItem(list)).empty();) visit(nodeNamed(item));
  }

  DebugId typeOf(NodeId id) {
    if (entryOf(id) || rowOf(textOf(id)).kind != NodeKind::OnDemand) return entryOf(id);
    const DebugId type = nodes_[id].entry = all_.add(Tag::SubroutineType);
    all_.setFlag(type, Name::Prototyped);
    addSignature(type, id, true);
    return type;
  }

  void addSignature(DebugId entry, NodeId signature, bool listsParameters) {
    bool isResult = true;
    forEachElement(Fields(textOf(signature))[Field::Types], [&](NodeId type) {
      if (std::exchange(isResult, false)) return all_.set(entry, Name::Type, entryOf(type));
      if (!type && !listsParameters) {
        orphans_.push_back({all_.add(Tag::UnspecifiedParameters), current_, UINT32_MAX - 1});
      } else if (listsParameters) {
        const DebugId parameter =
            all_.add(type ? Tag::Parameter : Tag::UnspecifiedParameters, {}, entry);
        all_.set(parameter, Name::Type, entryOf(type));
        if (textOf(type).find("DIFlagArtificial") != std::string_view::npos)
          all_.setFlag(parameter, Name::Artificial);
      }
    });
  }

  void fill(DebugId entry, const Fields& fields, NodeId id) {
    current_ = id;
    const Tag tag = all_[entry].tag;
    const bool isDefinition = fields.mentions(Field::FunctionFlags, "Definition");
    // A definition stands apart from the class or the function that declares it.
    if (!fields.has(Field::Declaration) &&
        (!isDefinition || rowOf(textOf(fields.node(Field::Scope))).tag == Tag::Namespace)) {
      orphans_.push_back(
          {entry, fields.node(Field::Scope),
           fields.has(Field::Argument) ? uint32_t(fields.number(Field::Argument)) : UINT32_MAX});
    }
    if (tag == Tag::LexicalBlock) return;
    if (fields.has(Field::Argument)) all_[entry].tag = Tag::Parameter;
    setAttributes(entry, fields);
    if (tag == Tag::Subprogram) fillFunction(entry, fields, isDefinition);
    if (fields.has(Field::IsLocal)) all_[entry].unit = all_.unitCount + 1;
    if (tag == Tag::Member || tag == Tag::Inheritance) placeMember(entry, fields);
    if (tag == Tag::PointerToMember)
      all_.set(entry, Name::ContainingType, entryOf(fields.node(Field::ExtraData)));
    for (const Field list : {Field::Elements, Field::TemplateParameters})
      forEachElement(fields[list], [&](NodeId element) { addElement(entry, element); });
  }

  void setAttributes(DebugId entry, const Fields& fields) {
    using enum Field;
    using A = dwarf::Attribute;
    const dwarf::Tag tag = all_[entry].tag;
    for (const auto& [field, name] : {std::pair(Name, A::Name), {LinkageName, A::LinkageName}}) {
      if (fields.has(field)) all_.set(entry, name, fields.text(field));
    }
    if (const FileId file = metadata_.fileOf(fields.node(File).index); file && fields.has(Line)) {
      all_.set(entry, A::File, file.index + 1);
      all_.set(entry, A::Line, fields.number(Line));
    }
    for (const auto& [field, name] : {std::pair(Type, A::Type),
                                      {BaseType, A::Type},
                                      {Entity, A::Import},
                                      {Declaration, A::Specification},
                                      {ContainingType, A::ContainingType},
                                      {VtableHolder, A::ContainingType}}) {
      if (fields.has(field) && (field != Type || tag != dwarf::Tag::Subprogram))
        all_.set(entry, name, typeOf(fields.node(field)));
    }
    const bool isRecord =
        tag == dwarf::Tag::Structure || tag == dwarf::Tag::Class || tag == dwarf::Tag::Union;
    if ((isRecord || tag == dwarf::Tag::Base || tag == dwarf::Tag::Enumeration) &&
        !fields.mentions(Flags, "FwdDecl"))
      all_.set(entry, A::ByteSize, (fields.number(Size) + 7) / 8);
    if (const auto* row =
            fields.has(Encoding) ? kEncodings.match(fields[Encoding].begin()) : nullptr)
      all_.set(entry, A::Encoding, static_cast<uint64_t>(row->meaning));
    if (fields[IsLocal] == "false") all_.setFlag(entry, A::External);
    if (fields[ExportsSymbols] == "true") all_.setFlag(entry, A::ExportsSymbols);
    setFlags(entry, fields[Flags]);
    setFlags(entry, fields[FunctionFlags]);
  }

  void setFlags(DebugId entry, std::string_view flags) {
    for (size_t at = flags.find('D'); at != flags.npos; at = flags.find("DI", at + 2)) {
      const auto* row = kFlagRows.match(flags.data() + at);
      if (row == nullptr) continue;
      const auto [name, number] = row->meaning;
      number != 0 ? all_.set(entry, name, number) : all_.setFlag(entry, name);
    }
  }

  /// From a number, which may follow its type.
  void setConstant(DebugId entry, std::string_view text) {
    if (text.starts_with('i')) text.remove_prefix(text.find(' ') + 1);
    if (text == "true" || text == "false") return all_.set(entry, Name::Constant, text == "true");
    if (text.empty() || (!isDigit(text[0]) && text[0] != '-')) return;
    all_.set(entry, Name::Constant, integerIn(text),
             text[0] == '-' ? dwarf::Form::Signed : dwarf::Form::Unsigned);
  }

  void fillFunction(DebugId entry, const Fields& fields, bool isDefinition) {
    addSignature(entry, fields.node(Field::Type), !isDefinition);
    if (!isDefinition && !fields.mentions(Field::Flags, "StaticMember"))
      all_.setFlag(entry, Name::Declaration);
    if (!fields.mentions(Field::FunctionFlags, "LocalToUnit")) all_.setFlag(entry, Name::External);
    if (fields.has(Field::VirtualIndex) && !isDefinition) {
      all_.set(entry, Name::VtableLocation,
               expressionOf({dwarf::Op::Unsigned}, fields.number(Field::VirtualIndex)),
               dwarf::Form::Expression);
    }
    const auto unit = std::ranges::lower_bound(units_, fields.node(Field::Unit));
    all_[entry].unit = all_.unitCount + (unit - units_.begin()) + 1;
  }

  void placeMember(DebugId entry, const Fields& fields) {
    using enum dwarf::Op;
    const uint64_t offset = fields.number(Field::Offset);
    if (fields.mentions(Field::Flags, "StaticMember")) {
      all_.setFlag(entry, Name::External);
      setConstant(entry, fields[Field::ExtraData]);
    } else if (fields.mentions(Field::Flags, "BitField")) {
      all_.set(entry, Name::BitSize, fields.number(Field::Size));
      all_.set(entry, Name::BitOffset, offset);
    } else if (fields.mentions(Field::Flags, "DIFlagVirtual")) {
      // The offset is that of the word, before the virtual table, which says where the base is.
      all_.set(entry, Name::MemberLocation,
               expressionOf({Dup, Deref, Unsigned, Minus, Deref, Plus}, offset),
               dwarf::Form::Expression);
    } else {
      all_.set(entry, Name::MemberLocation, offset / 8);
    }
  }

  void addElement(DebugId parent, NodeId id) {
    if (const DebugId shared = entryOf(id)) {
      const Tag tag = all_[shared].tag;
      const bool isMember = tag == Tag::Member || tag == Tag::Inheritance || tag == Tag::Subprogram;
      if (isMember && !all_[shared].parent && shared != parent) all_.adopt(parent, shared);
      return;
    }
    const auto [kind, tag] = rowOf(textOf(id));
    if (kind != NodeKind::Owned) return;
    const Fields fields(textOf(id));
    const DebugId entry = all_.add(tag, {}, parent);
    setAttributes(entry, fields);
    setConstant(entry, fields[Field::Value]);
    all_.set(entry, Name::Count, entryOf(fields.node(Field::Count)));
    if (fields.has(Field::Count) && isDigit(fields[Field::Count][0]))
      all_.set(entry, Name::Count, fields.number(Field::Count));
  }

  void readUnit(NodeId id, uint32_t number) {
    const Fields fields(textOf(id));
    Descriptions::Unit& unit = all_.unit;
    if (const FileId file = metadata_.fileOf(fields.node(Field::File).index);
        file && unit.name.empty())
      unit = {module_.files[file], fields.text(Field::Producer)};
    if (fields.mentions(Field::Language, "C_plus_plus")) unit.language = dwarf::Language::Cxx;
    if (fields.mentions(Field::Language, "Rust")) unit.language = dwarf::Language::Rust;
    forEachElement(fields[Field::Globals], [&](NodeId global) {
      const Fields parts(textOf(global));
      const DebugId variable = entryOf(parts.node(Field::Variable));
      if (!variable) return;
      all_[variable].unit = number;
      std::string_view expression = parts[Field::Expression];
      constexpr std::string_view kConstant = "!DIExpression(DW_OP_constu, ";
      if (!expression.starts_with(kConstant) || all_.find(variable, Name::Constant)) return;
      expression.remove_prefix(kConstant.size());
      const std::string_view value = takeItem(expression);
      if (expression == "DW_OP_stack_value)") setConstant(variable, value);
    });
  }

  /// A block may have no code, and then no entry. So only its variables and blocks stay in it.
  void adopt(const Orphan& orphan) {
    constexpr int kMostBlocksLeft = 256;
    if (all_[orphan.entry].parent) return;
    const bool staysInBlock =
        all_.isLocalVariable(orphan.entry) || all_[orphan.entry].tag == Tag::LexicalBlock;
    NodeId scope = orphan.scope;
    for (int left = 0; left < kMostBlocksLeft && scope.index < nodes_.size(); ++left) {
      const DebugId parent = nodes_[scope].entry;
      if (parent && (staysInBlock || all_[parent].tag != Tag::LexicalBlock))
        return all_.adopt(parent, orphan.entry);
      scope = nodes_[scope].scope;
    }
  }

  const Metadata& metadata_;
  Module& module_;
  Descriptions& all_;
  IdVector<NodeId, DebugNodes::Node>& nodes_;
  NodeId current_;
  Vector<NodeId> units_;
  Vector<Orphan> orphans_;
};

void DebugNodes::describe(const Metadata& metadata, Module& module) {
  NodeTranslator(metadata, module, *this).run();
}

void DebugNodes::place(const Metadata& metadata, NodeId attachment, SymbolId symbol,
                       Module& module) const {
  const Fields fields(metadata.textOf(attachment.index));
  const DebugId variable = (*this)[fields.node(Field::Variable)].entry;
  if (!variable || fields[Field::Expression] != "!DIExpression()") return;
  module.descriptions[variable].symbol = symbol;
  module.symbols[symbol].description = variable;
}

}  // namespace tenon::ll
