#include "tenon/frontends/llvm/translate/debug_nodes.h"

#include <algorithm>

#include "tenon/ir/support/byte_buffer.h"

namespace tenon::ll {
namespace {

using dwarf::Tag;
using Name = dwarf::Attribute;

using NodeKind = NodeRow::Kind;

/// If the bits of `mask` are `value`, it sets an attribute to `number`; or, for 0, as a flag.
struct FlagRow {
  uint32_t mask;
  Name name;
  uint8_t number = 0;
  uint32_t value = mask;
};
constexpr FlagRow kFlagRows[] = {
    {debug_flag::kPublic, Name::Accessibility, 1},
    {debug_flag::kPublic, Name::Accessibility, 2, debug_flag::kProtected},
    {debug_flag::kPublic, Name::Accessibility, 3, debug_flag::kPrivate},
    {debug_flag::kDeclaration, Name::Declaration},
    {debug_flag::kVirtual, Name::Virtuality, 1},
    {debug_flag::kArtificial, Name::Artificial},
    {debug_flag::kPrototyped, Name::Prototyped},
    {debug_flag::kVector, Name::Vector},
    {debug_flag::kStaticMember, Name::Declaration},
    {debug_flag::kByValue, Name::CallingConvention, 5},
    {debug_flag::kByReference, Name::CallingConvention, 4},
    {debug_flag::kEnumClass, Name::EnumClass},
};
constexpr uint32_t kVirtuality = debug_flag::kVirtualFunction | debug_flag::kPureVirtual;

/// DWARF has a number for each edition of C++.
constexpr std::array<uint64_t, 6> kCxxLanguages{0x04, 0x19, 0x1A, 0x21, 0x2A, 0x2B};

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

  /// Text and bitcode number their nodes differently. So entries come in the order in which they
  /// are first named: by the units' lists, then by each function, and then by any other variable.
  void run(Datum units) {
    nodes_.resize(metadata_.size());
    isReached_.resize(metadata_.size());
    const Census census = takeCensus();
    readFiles(census.files);
    forEachElement(units, [&](NodeId unit) { reachFromUnit(unit); });
    for (const NodeId unit : census.units) reachFromUnit(unit);
    reachInOrder(census.functions, [&](const Fields& fields) {
      return std::tuple(!fields.has(Field::FunctionFlags, debug_flag::kDefinition), unitOf(fields),
                        textOf(fields, Field::LinkageName), textOf(fields, Field::Name),
                        fields.number(Field::Line));
    });
    for (const NodeId block : census.blocks) {
      if (!isReached_[block]) locate(block, metadata_.fieldsOf(block));
    }
    // Those of one function have the same order in both forms.
    reachInOrder(census.variables,
                 [&](const Fields& fields) { return functionAround(fields.node(Field::Scope)); });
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

  struct Census {
    Vector<NodeId> files, units, functions, blocks, variables;
  };
  /// Of blocks inside one another. Only damaged input has more.
  static constexpr int kDeepestBlock = 256;

  Census takeCensus() const {
    Census census;
    for (const NodeId id : nodes_.ids()) {
      const auto [kind, tag] = metadata_.rowOf(id);
      if (kind == NodeKind::File) census.files.push_back(id);
      if (kind == NodeKind::Unit) census.units.push_back(id);
      if (tag == Tag::Subprogram) census.functions.push_back(id);
      if (tag == Tag::LexicalBlock || kind == NodeKind::BlockInFile) census.blocks.push_back(id);
      if (tag == Tag::Variable) census.variables.push_back(id);
    }
    return census;
  }

  /// Those of `nodes` that nothing has named yet, sorted by a key that is made of their fields.
  auto sortedBy(std::span<const NodeId> nodes, auto keyOf) const {
    std::vector<std::pair<decltype(keyOf(Fields())), NodeId>> keyed;
    for (const NodeId id : nodes) {
      if (!isReached_[id]) keyed.emplace_back(keyOf(metadata_.fieldsOf(id)), id);
    }
    std::ranges::sort(keyed);
    return keyed;
  }

  void readFiles(std::span<const NodeId> files) {
    const auto pathIn = [&](const Fields& fields) {
      return pathOf(textOf(fields, Field::Directory), textOf(fields, Field::FileName));
    };
    for (const auto& [path, id] : sortedBy(files, pathIn))
      nodes_[id].file = module_.internFile(path);
  }

  void reachFromUnit(NodeId unit) {
    if (metadata_.rowOf(unit).kind != NodeKind::Unit || std::exchange(isReached_[unit], true))
      return;
    nodes_[unit].line = units_.size();
    units_.push_back(unit);
    const Fields fields = metadata_.fieldsOf(unit);
    forEachElement(fields[Field::Globals], [&](NodeId global) {
      entryOf(metadata_.fieldsOf(global).node(Field::Variable));
    });
    for (const Field list : {Field::Enums, Field::RetainedTypes, Field::Imports})
      forEachElement(fields[list], [&](NodeId element) { entryOf(element); });
  }

  void reachInOrder(std::span<const NodeId> nodes, auto keyOf) {
    fillReached();
    for (const auto& each : sortedBy(nodes, keyOf)) {
      entryOf(each.second);
      fillReached();
    }
  }

  void fillReached() {
    for (size_t next = 0; next < unfilled_.size(); ++next) {
      const NodeId id = unfilled_[next];
      const Fields fields = metadata_.fieldsOf(id);
      locate(id, fields);
      entryOf(nodes_[id].scope);
      if (nodes_[id].entry) fill(nodes_[id].entry, fields, id);
    }
    unfilled_.clear();
  }

  void locate(NodeId id, const Fields& fields) {
    nodes_[id].file = fileOf(fields);
    nodes_[id].scope = fields.node(Field::Scope);
    nodes_[id].line = fields.number(Field::Line);
  }

  DebugId functionAround(NodeId scope) const {
    for (int depth = 0; depth < kDeepestBlock && scope.index < nodes_.size(); ++depth) {
      const DebugId entry = nodes_[scope].entry;
      if (entry && all_[entry].tag == Tag::Subprogram) return entry;
      scope = nodes_[scope].scope;
    }
    return {};
  }

  /// Among this file's.
  uint32_t unitOf(const Fields& fields) const {
    const NodeId unit = fields.node(Field::Unit);
    return metadata_.rowOf(unit).kind == NodeKind::Unit ? nodes_[unit].line : units_.size();
  }

  std::string textOf(const Fields& fields, Field field) const {
    return metadata_.bytesOf(fields[field]);
  }
  FileId fileOf(const Fields& fields) const {
    const NodeId id = fields.node(Field::File);
    return id.index < nodes_.size() ? nodes_[id].file : FileId();
  }
  /// A new entry is filled later, since entries refer to one another in circles.
  DebugId entryOf(NodeId id) {
    if (id.index >= nodes_.size()) return {};
    if (isReached_[id]) return nodes_[id].entry;
    const auto [kind, tag] = metadata_.rowOf(id);
    if (kind == NodeKind::Shared && tag != Tag::None) nodes_[id].entry = all_.add(tag);
    isReached_[id] = nodes_[id].entry || kind == NodeKind::BlockInFile;
    unfilled_.pushIf(isReached_[id], id);
    return nodes_[id].entry;
  }

  void forEachElement(Datum list, auto visit) const {
    if (!list) return;
    for (const Datum element : metadata_.elementsOf(list)) visit(element.node());
  }

  DebugId typeOf(NodeId id) {
    if (entryOf(id) || metadata_.rowOf(id).kind != NodeKind::OnDemand) return entryOf(id);
    isReached_[id] = true;
    const DebugId type = nodes_[id].entry = all_.add(Tag::SubroutineType);
    all_.setFlag(type, Name::Prototyped);
    addSignature(type, id, true);
    return type;
  }

  void addSignature(DebugId entry, NodeId signature, bool listsParameters) {
    bool isResult = true;
    forEachElement(metadata_.fieldsOf(signature)[Field::Types], [&](NodeId type) {
      if (std::exchange(isResult, false)) return all_.set(entry, Name::Type, entryOf(type));
      if (!type && !listsParameters) {
        orphans_.push_back({all_.add(Tag::UnspecifiedParameters), current_, UINT32_MAX - 1});
      } else if (listsParameters) {
        const DebugId parameter =
            all_.add(type ? Tag::Parameter : Tag::UnspecifiedParameters, {}, entry);
        all_.set(parameter, Name::Type, entryOf(type));
        if (isArtificial(type)) all_.setFlag(parameter, Name::Artificial);
      }
    });
  }

  /// Only the type of `this` is.
  bool isArtificial(NodeId type) {
    const DebugId entry = entryOf(type);
    return entry && all_[entry].tag == Tag::Pointer &&
           metadata_.fieldsOf(type).has(Field::Flags, debug_flag::kArtificial);
  }

  void fill(DebugId entry, const Fields& fields, NodeId id) {
    current_ = id;
    // DWARF 5's static member.
    if (all_[entry].tag == Tag::Variable && fields.has(Field::Flags, debug_flag::kStaticMember))
      all_[entry].tag = Tag::Member;
    const Tag tag = all_[entry].tag;
    const bool isDefinition = fields.has(Field::FunctionFlags, debug_flag::kDefinition);
    // A definition stands apart from the class or the function that declares it.
    if (!fields.has(Field::Declaration) &&
        (!isDefinition || metadata_.rowOf(fields.node(Field::Scope)).tag == Tag::Namespace)) {
      orphans_.push_back({entry, fields.node(Field::Scope),
                          fields.number(Field::Argument) != 0
                              ? uint32_t(fields.number(Field::Argument))
                              : UINT32_MAX});
    }
    if (tag == Tag::LexicalBlock) return;
    if (fields.number(Field::Argument) != 0) all_[entry].tag = Tag::Parameter;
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
      if (fields.has(field)) all_.set(entry, name, textOf(fields, field));
    }
    if (const FileId file = fileOf(fields); file && fields.number(Line) != 0) {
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
        !fields.has(Flags, debug_flag::kDeclaration))
      all_.set(entry, A::ByteSize, (fields.number(Size) + 7) / 8);
    if (fields.number(Encoding) != 0) all_.set(entry, A::Encoding, fields.number(Encoding));
    if (fields.has(IsLocal) && fields.number(IsLocal) == 0) all_.setFlag(entry, A::External);
    if (fields.number(ExportsSymbols) != 0) all_.setFlag(entry, A::ExportsSymbols);
    setFlags(entry, fields.number(Flags));
    if (const uint64_t virtuality = fields.number(FunctionFlags) & kVirtuality)
      all_.set(entry, A::Virtuality, virtuality);
  }

  void setFlags(DebugId entry, uint64_t flags) {
    if (flags == 0) return;
    for (const auto [mask, name, number, value] : kFlagRows) {
      if ((flags & mask) != value) continue;
      number != 0 ? all_.set(entry, name, number) : all_.setFlag(entry, name);
    }
  }

  void setConstant(DebugId entry, Datum value) {
    if (!value.isNumber()) return;
    all_.set(entry, Name::Constant, value.number(),
             value.kind == Datum::Kind::Negative ? dwarf::Form::Signed : dwarf::Form::Unsigned);
  }

  void fillFunction(DebugId entry, const Fields& fields, bool isDefinition) {
    addSignature(entry, fields.node(Field::Type), !isDefinition);
    if (!isDefinition && !fields.has(Field::Flags, debug_flag::kStaticMember))
      all_.setFlag(entry, Name::Declaration);
    if (!fields.has(Field::FunctionFlags, debug_flag::kLocalToUnit))
      all_.setFlag(entry, Name::External);
    if (fields.has(Field::FunctionFlags, kVirtuality) && !isDefinition) {
      all_.set(entry, Name::VtableLocation,
               expressionOf({dwarf::Op::Unsigned}, fields.number(Field::VirtualIndex)),
               dwarf::Form::Expression);
    }
    all_[entry].unit = all_.unitCount + unitOf(fields) + 1;
    forEachElement(fields[Field::RetainedNodes], [&](NodeId local) { entryOf(local); });
  }

  void placeMember(DebugId entry, const Fields& fields) {
    using enum dwarf::Op;
    const uint64_t offset = fields.number(Field::Offset);
    if (fields.has(Field::Flags, debug_flag::kStaticMember)) {
      all_.setFlag(entry, Name::External);
      setConstant(entry, fields[Field::ExtraData]);
    } else if (fields.has(Field::Flags, debug_flag::kBitField)) {
      all_.set(entry, Name::BitSize, fields.number(Field::Size));
      all_.set(entry, Name::BitOffset, offset);
    } else if (fields.has(Field::Flags, debug_flag::kVirtual)) {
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
    const auto [kind, tag] = metadata_.rowOf(id);
    if (kind != NodeKind::Owned) return;
    const Fields fields = metadata_.fieldsOf(id);
    const DebugId entry = all_.add(tag, {}, parent);
    setAttributes(entry, fields);
    setConstant(entry, fields[Field::Value]);
    all_.set(entry, Name::Count, entryOf(fields.node(Field::Count)));
    if (fields[Field::Count].kind == Datum::Kind::Unsigned)
      all_.set(entry, Name::Count, fields.number(Field::Count));
  }

  void readUnit(NodeId id, uint32_t number) {
    const Fields fields = metadata_.fieldsOf(id);
    Descriptions::Unit& unit = all_.unit;
    if (const FileId file = fileOf(fields); file && unit.name.empty())
      unit = {module_.files[file], textOf(fields, Field::Producer)};
    const uint64_t language = fields.number(Field::Language);
    if (std::ranges::count(kCxxLanguages, language) != 0) unit.language = dwarf::Language::Cxx;
    if (language == uint64_t(dwarf::Language::Rust)) unit.language = dwarf::Language::Rust;
    forEachElement(fields[Field::Globals], [&](NodeId global) {
      const Fields parts = metadata_.fieldsOf(global);
      const DebugId variable = entryOf(parts.node(Field::Variable));
      if (!variable) return;
      all_[variable].unit = number;
      const Vector<uint64_t> words = metadata_.expressionOf(parts[Field::Expression]);
      if (words.size() == 3 && words[0] == uint64_t(dwarf::Op::Unsigned) &&
          words[2] == uint64_t(dwarf::Op::StackValue) && !all_.find(variable, Name::Constant))
        all_.set(variable, Name::Constant, words[1]);
    });
  }

  /// A block may have no code, and then no entry. So only its variables and blocks stay in it.
  void adopt(const Orphan& orphan) {
    if (all_[orphan.entry].parent) return;
    const bool staysInBlock =
        all_.isLocalVariable(orphan.entry) || all_[orphan.entry].tag == Tag::LexicalBlock;
    NodeId scope = orphan.scope;
    for (int left = 0; left < kDeepestBlock && scope.index < nodes_.size(); ++left) {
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
  IdVector<NodeId, Flag> isReached_;
  Vector<NodeId> unfilled_;
  NodeId current_;
  Vector<NodeId> units_;
  Vector<Orphan> orphans_;
};

void DebugNodes::describe(const Metadata& metadata, Datum units, Module& module) {
  NodeTranslator(metadata, module, *this).run(units);
}

void DebugNodes::place(const Metadata& metadata, NodeId attachment, SymbolId symbol,
                       Module& module) const {
  const Fields fields = metadata.fieldsOf(attachment);
  const DebugId variable = (*this)[fields.node(Field::Variable)].entry;
  if (!variable || !metadata.expressionOf(fields[Field::Expression]).empty()) return;
  module.descriptions[variable].symbol = symbol;
  module.symbols[symbol].description = variable;
}

}  // namespace tenon::ll
