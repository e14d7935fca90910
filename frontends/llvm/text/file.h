// What indexing learns about one file of text.
#pragma once

#include <map>
#include <vector>

#include "tenon/frontends/llvm/text/attributes.h"
#include "tenon/frontends/llvm/text/metadata.h"
#include "tenon/frontends/llvm/translate/file.h"

namespace tenon::ll {

/// Of clang's text: a little less than it spends on average.
inline constexpr size_t kBytesPerInstruction = 40;

struct Body {
  uint32_t global;
  const char* prototype;    ///< Where the calling convention, or what follows it, starts.
  const char* open;         ///< The `{`.
  const char* close;        ///< The `}`.
  Location location;        ///< Of the prototype.
  const char* personality;  ///< Its type and value; null if it has none.
};

class File final : public LlvmFile {
 public:
  using LlvmFile::LlvmFile;
  const Metadata& nodes() const override { return metadata; }
  void read(uint32_t index, Function& function) const override;
  bool listMentions(uint32_t index, std::vector<Mention>& mentions) const override;

  /// Reads `@name`, and gives its place in `globals`.
  uint32_t readGlobal(Scanner& in) const;
  /// Reads `@name`, which may also be an intrinsic that the file does not declare.
  /// That is then kept in `undeclared`.
  const Global& readCallee(Scanner& in, Global& undeclared) const;

  TypeReader types{layout};
  AttributeReader attributes{system};
  MetadataText metadata;
  std::vector<Body> bodies;
  /// The symbol of each `blockaddress`, by its function's place in `globals` and its block's name.
  std::map<std::pair<uint32_t, std::string_view>, SymbolId> labels;
};

}  // namespace tenon::ll
