// What reading the module learns about one file of bitcode.
#pragma once

#include <map>
#include <mutex>

#include "tenon/frontends/llvm/bitcode/metadata.h"
#include "tenon/frontends/llvm/bitcode/records.h"
#include "tenon/frontends/llvm/translate/file.h"

namespace tenon::ll::bc {

/// What a function's record says that only its calls and its body need.
struct Prototype {
  std::string_view name;
  uint64_t type = UINT64_MAX;
  uint64_t convention = 0;
  const AttributeList* attributes = nullptr;
  uint64_t personality = 0;  ///< Its number as a value, plus 1.
};

struct Body {
  uint32_t global;
  Extent extent;
  uint32_t parameterCount = 0;
  Slice constants;
  uint32_t nodeShift = 0;
  bool hasWeights = false;
};

class File final : public LlvmFile {
 public:
  File(SourceText text, const Module& module)
      : LlvmFile(std::move(text), module),
        metadata(constants, types, module.keepsLocations),
        keepsLocations_(module.keepsLocations) {}
  const Metadata& nodes() const override { return metadata; }
  void read(uint32_t index, Function& function) const override;
  bool listMentions(uint32_t index, std::vector<Mention>& mentions) const override;

  /// Those of a body, which also tell `in` where it is. Finding its mentions keeps them, so that
  /// they are decoded only once.
  Records takeRecords(uint32_t index, Place& in) const;
  void keepRecords(uint32_t index, Records records) const;

  /// Null if that value is a parameter or an instruction of `body`.
  [[gnu::always_inline]] const Constant* constantOf(uint64_t value, const Body& body) const {
    if (value < constants.moduleCount) return &constants.all[value];
    const uint64_t own = value - constants.moduleCount - body.parameterCount;
    return own < body.constants.count ? &constants.all[body.constants.first + own] : nullptr;
  }
  uint32_t firstInstructionOf(const Body& body) const {
    return constants.moduleCount + body.parameterCount + body.constants.count;
  }

  BlockInfo blockInfo;
  TypeList types{layout};
  AttributeLists attributes{system};
  ConstantPool constants;
  MetadataRecords metadata;
  std::vector<Prototype> prototypes;  ///< For each of `globals`, though a variable has only a name.
  std::vector<Body> bodies;
  std::deque<std::string> madeNames;  ///< For the globals that have none.
  /// The symbol of each `blockaddress`, by its function's place in `globals` and its block's
  /// number.
  std::map<std::pair<uint32_t, uint64_t>, SymbolId> labels;
  /// The kinds of attachment that instructions heed.
  uint32_t weightsKind = 0, aliasKind = 0, assignmentKind = 0;
  bool hasFunctionPrefixes = false;  ///< Those of -fsanitize=function have been looked for.

 private:
  const bool keepsLocations_;
  mutable std::mutex mutex_;
  mutable std::vector<Records> decoded_;
};

}  // namespace tenon::ll::bc
