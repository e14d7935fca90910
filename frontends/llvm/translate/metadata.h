// LLVM's metadata, whatever form it was read from: branch weights, the types of accesses, and the
// nodes that debug_nodes.h describes.
//
// A reader decodes a node only when it is asked for it. What is attached to an instruction never
// changes what a program does, so such a node is ignored if it is missing or odd.
#pragma once

#include <array>
#include <span>
#include <string>
#include <vector>

#include "tenon/frontends/llvm/translate/keyword_table.h"
#include "tenon/ir/function.h"

namespace tenon::ll {

/// The number of a metadata node.
using NodeId = Id<struct NodeTag>;

/// An element of a tuple, or the value of a field.
struct Datum {
  /// An Inline one is a node that text spells out where it is used.
  enum class Kind : uint8_t { Absent, Node, Unsigned, Negative, String, Inline };

  static Datum of(NodeId node) { return {node ? Kind::Node : Kind::Absent, 0, node.index}; }
  static Datum of(Kind kind, std::string_view text) {
    return {kind, static_cast<uint32_t>(text.size()), std::bit_cast<uintptr_t>(text.data())};
  }
  explicit operator bool() const { return kind != Kind::Absent; }
  bool isNumber() const { return kind == Kind::Unsigned || kind == Kind::Negative; }
  NodeId node() const { return kind == Kind::Node ? NodeId(bits) : NodeId(); }
  uint64_t number() const { return isNumber() ? bits : 0; }
  /// As the file spells it.
  std::string_view text() const {
    return kind >= Kind::String
               ? std::string_view(std::bit_cast<const char*>(uintptr_t(bits)), length)
               : "";
  }

  Kind kind = Kind::Absent;
  uint32_t length = 0;
  uint64_t bits = 0;
};

// clang-format off
/// Those from Tag on hold plain numbers.
enum class Field : uint8_t {
  Name, LinkageName, Scope, File, Type, BaseType, Entity, Declaration, ContainingType, VtableHolder,
  Elements, TemplateParameters, Types, Value, ExtraData, Count, Unit, Globals, Producer, Variable,
  Expression, FileName, Directory, Enums, RetainedTypes, Imports, RetainedNodes,
  Tag, Line, Size, Offset, Encoding, Flags, FunctionFlags, Argument, VirtualIndex, IsLocal,
  ExportsSymbols, Language, Unused};

namespace debug_flag {
enum : uint32_t {
  kPrivate = 1, kProtected = 2, kPublic = 3, kDeclaration = 1 << 2, kVirtual = 1 << 5,
  kArtificial = 1 << 6, kPrototyped = 1 << 8, kVector = 1 << 11, kStaticMember = 1 << 12,
  kBitField = 1 << 19, kByValue = 1 << 22, kByReference = 1 << 23, kEnumClass = 1 << 24,
  // Of Field::FunctionFlags.
  kVirtualFunction = 1, kPureVirtual = 2, kLocalToUnit = 4, kDefinition = 8,
};
}  // namespace debug_flag

/// The operations of a DIExpression that are LLVM's own.
enum : uint32_t { kFragmentOp = 0x1000, kConvertOp = 0x1001, kArgumentOp = 0x1005 };
// clang-format on

struct Fields {
  Datum& operator[](Field field) { return values[static_cast<size_t>(field)]; }
  const Datum& operator[](Field field) const { return values[static_cast<size_t>(field)]; }
  bool has(Field field) const { return static_cast<bool>((*this)[field]); }
  bool has(Field field, uint32_t flag) const { return (number(field) & flag) != 0; }
  NodeId node(Field field) const { return (*this)[field].node(); }
  uint64_t number(Field field) const { return (*this)[field].number(); }

  std::array<Datum, static_cast<size_t>(Field::Unused) + 1> values;
};

/// What becomes of a kind of node.
struct NodeRow {
  enum class Kind : uint8_t {
    Other,
    Tuple,
    File,
    Unit,
    BlockInFile,
    Shared,  ///< It is one entry, whoever names it.
    Owned,   ///< Each list that has it gets an entry of its own.
    OnDemand,
  };
  Kind kind = Kind::Other;
  dwarf::Tag tag = dwarf::Tag::None;  ///< Unless a field says.
};

inline constexpr auto kNodeRows = [] {
  using enum NodeRow::Kind;
  using dwarf::Tag;
  return keywords<NodeRow>({
      {"DILocalVariable", {Shared, Tag::Variable}},
      {"DILexicalBlock", {Shared, Tag::LexicalBlock}},
      {"DIDerivedType", {Shared}},
      {"DISubprogram", {Shared, Tag::Subprogram}},
      {"DICompositeType", {Shared}},
      {"DIBasicType", {Shared, Tag::Base}},
      {"DIGlobalVariable", {Shared, Tag::Variable}},
      {"DIGlobalVariableExpression"},
      {"DINamespace", {Shared, Tag::Namespace}},
      {"DIImportedEntity", {Shared}},
      {"DISubroutineType", {OnDemand, Tag::SubroutineType}},
      {"DIEnumerator", {Owned, Tag::Enumerator}},
      {"DISubrange", {Owned, Tag::Subrange}},
      {"DITemplateTypeParameter", {Owned, Tag::TypeParameter}},
      {"DITemplateValueParameter", {Owned, Tag::ValueParameter}},
      {"DILexicalBlockFile", {BlockInFile}},
      {"DICompileUnit", {Unit}},
      {"DIFile", {File}},
  });
}();

// clang-format off
/// The tags that a field may give, without their `DW_TAG_`. A node with any other is left out.
inline constexpr auto kTags = [] {
  using enum dwarf::Tag;
  return keywords<dwarf::Tag>({
      {"member", Member}, {"pointer_type", Pointer}, {"typedef", Typedef}, {"const_type", Const},
      {"structure_type", Structure}, {"class_type", Class}, {"union_type", Union},
      {"array_type", Array}, {"enumeration_type", Enumeration}, {"reference_type", Reference},
      {"rvalue_reference_type", RvalueReference}, {"volatile_type", Volatile},
      {"restrict_type", Restrict}, {"atomic_type", Atomic}, {"inheritance", Inheritance},
      {"ptr_to_member_type", PointerToMember}, {"variable", Variable}, {"base_type", Base},
      {"unspecified_type", UnspecifiedType}, {"imported_declaration", ImportedDeclaration},
      {"imported_module", ImportedModule}, {"template_value_parameter", ValueParameter}});
}();
// clang-format on

/// The fields of a DILocation.
struct DebugPosition {
  uint32_t line = 0;
  uint32_t column = 0;
  NodeId scope;
  NodeId inlinedAt;
};

/// Of a DIFile with these fields.
inline std::string pathOf(const std::string& directory, const std::string& name) {
  return name.starts_with('/') || directory.empty() ? name : directory + '/' + name;
}

class Metadata {
 public:
  // A reader supplies these. Each takes a node that does not exist for an empty one.

  virtual size_t size() const = 0;
  virtual NodeRow rowOf(NodeId node) const = 0;
  virtual Fields fieldsOf(NodeId node) const = 0;
  virtual DebugPosition positionOf(NodeId location) const = 0;
  virtual Vector<Datum> elementsOf(Datum tuple) const = 0;
  /// Each operation, and then its operands.
  virtual Vector<uint64_t> expressionOf(Datum expression) const = 0;
  virtual std::string bytesOf(Datum string) const = 0;

  /// Once all are indexed: adds to `module` the path of each node that `!tbaa` may name.
  void findAliasTags(Module& module);
  AliasTag aliasTagOf(NodeId node) const {
    return node.index < tags_.size() ? tags_[node] : AliasTag();
  }
  /// Gives `edges` the weights of a `!prof`. False if it has none that fit.
  bool readWeights(NodeId node, std::span<Edge> edges) const;
  /// What a string holds, or a tuple of one; empty for anything else.
  std::string_view stringIn(Datum datum) const;

 protected:
  ~Metadata() = default;

 private:
  IdVector<NodeId, AliasTag> tags_;
};

}  // namespace tenon::ll
