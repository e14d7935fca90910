// A file's metadata, as records.
//
// A node that only one function uses lies in that function's block, and is numbered after the
// module's. Here all have one numbering, from which a function's own differs by its `shift`.
#pragma once

#include <deque>

#include "tenon/frontends/llvm/bitcode/constants.h"
#include "tenon/frontends/llvm/bitcode/types.h"
#include "tenon/frontends/llvm/translate/metadata.h"

namespace tenon::ll::bc {

class MetadataRecords final : public Metadata {
 public:
  struct GlobalAttachment {
    uint64_t global;  ///< As a value.
    uint64_t kind;
    NodeId node;
  };

  /// Without `keepsDebugNodes`, those have numbers but no operands.
  MetadataRecords(const ConstantPool& constants, const TypeList& types, bool keepsDebugNodes)
      : constants_(constants), types_(types), keepsDebugNodes_(keepsDebugNodes) {}

  void readKinds(Block block);
  void readOfModule(Block block, Place& in);
  /// Gives whether it has the word that branch weights start with.
  bool readOfFunction(Block block, Place& in);
  /// That of the function whose block is read next.
  uint32_t nextShift() const { return nodes_.size() - moduleCount_; }

  NodeId nodeNumbered(uint64_t number, uint32_t shift) const {
    return number >= UINT32_MAX ? NodeId() : NodeId(number + (number < moduleCount_ ? 0 : shift));
  }
  Datum datumOf(NodeId node) const;
  /// The number of the value that the node wraps, if it does.
  std::optional<uint32_t> valueIn(NodeId node) const;
  /// Of a DIArgList.
  Vector<uint32_t> valuesListedIn(NodeId node) const;
  std::string_view nameOfKind(uint64_t kind) const {
    return kind < kinds_.size() ? kinds_[kind] : std::string_view();
  }
  uint32_t kindNamed(std::string_view name) const;

  size_t size() const override { return nodes_.size(); }
  NodeRow rowOf(NodeId node) const override;
  Fields fieldsOf(NodeId node) const override;
  DebugPosition positionOf(NodeId location) const override;
  Vector<Datum> elementsOf(Datum tuple) const override;
  Vector<uint64_t> expressionOf(Datum expression) const override;
  std::string bytesOf(Datum string) const override { return std::string(string.text()); }

  std::vector<std::pair<std::string_view, Datum>> named;
  Vector<GlobalAttachment> globalAttachments;
  bool moduleHasWeights = false;

 private:
  struct Node {
    NodeCode code;
    uint32_t shift;
    Slice operands;  ///< For a string, of the file's bytes.
  };

  bool read(Block& block, Place& in);
  bool readStrings(Operands<uint64_t> record, std::string_view blob, const Place& in);
  /// Empty unless it has that code.
  std::span<const uint64_t> operandsOf(NodeId node, NodeCode code) const;
  /// Of an operand that is 0 for none.
  Datum referenceIn(NodeId holder, uint64_t operand) const {
    return datumOf(nodeNumbered(operand - 1, nodes_[holder].shift));
  }

  const ConstantPool& constants_;
  const TypeList& types_;
  const bool keepsDebugNodes_;
  const char* bytes_ = nullptr;
  IdVector<NodeId, Node> nodes_;
  uint32_t moduleCount_ = 0;
  uint32_t shift_ = 0;
  Vector<uint64_t> operands_;
  std::vector<std::string> kinds_;
  std::deque<std::string> names_;
  Vector<Slice> namedTuples_;
};

}  // namespace tenon::ll::bc
