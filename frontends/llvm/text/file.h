// What indexing learns about one file. Every function body is read against it, on any thread.
#pragma once

#include <map>
#include <vector>

#include "tenon/frontends/llvm/text/attributes.h"
#include "tenon/frontends/llvm/text/debug_nodes.h"
#include "tenon/frontends/llvm/translate/translator.h"
#include "tenon/ir/module.h"

namespace tenon::ll {

struct Body {
  uint32_t global;
  const char* prototype;    ///< Where the calling convention, or what follows it, starts.
  const char* open;         ///< The `{`.
  const char* close;        ///< The `}`.
  Location location;        ///< Of the prototype.
  const char* personality;  ///< Its type and value; null if it has none.
};

class File final : public BodySource {
 public:
  File(SourceText text, const Module& module)
      : source(std::move(text)),
        system(module.dialect.system),
        layout(module.pointerType),
        attributes(system),
        keepsPromises(module.keepsPromises) {}
  void read(uint32_t index, Function& function) const override;
  bool listMentions(uint32_t index, std::vector<Mention>& mentions) const override;

  /// Reads `@name`, and gives its place in `globals`.
  uint32_t readGlobal(Scanner& in) const;
  /// Reads `@name`, which may also be an intrinsic that the file does not declare.
  /// That is then kept in `undeclared`.
  const Global& readCallee(Scanner& in, Global& undeclared) const;

  SourceText source;
  const System* system;
  DataLayout layout;
  TypeReader types{layout};
  AttributeReader attributes;
  bool keepsPromises;
  bool allowsInterposition = false;  ///< Of what is not `dso_local`.
  Metadata metadata;
  DebugNodes debugNodes;
  NameTable globalNames;
  std::vector<Global> globals;
  std::vector<Body> bodies;
  bool mayWalkStack = false;  ///< It declares an intrinsic that does.
  /// The symbol of each `blockaddress`, by its function's place in `globals` and its block's name.
  std::map<std::pair<uint32_t, std::string_view>, SymbolId> labels;
};

}  // namespace tenon::ll
