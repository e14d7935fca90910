// What indexing learns about one file. Every function body is read against it, on any thread.
#pragma once

#include <map>
#include <optional>
#include <string_view>
#include <utility>
#include <vector>

#include "tenon/frontends/llvm/attributes.h"
#include "tenon/frontends/llvm/intrinsics.h"
#include "tenon/frontends/llvm/metadata.h"
#include "tenon/frontends/llvm/name_table.h"
#include "tenon/frontends/llvm/types.h"
#include "tenon/ir/module.h"

namespace tenon::ll {

/// Whatever an `@name` stands for.
struct Global {
  SymbolId symbol;      ///< None for LLVM's own names, which begin with `llvm.`.
  SymbolId definition;  ///< Under which the module takes this file's definition, if it does.
  FunctionAttributes attributes;
  IntrinsicUse intrinsic;
  /// Of a function whose prototype says how to pass something: where that starts.
  const char* passingPrototype = nullptr;
  bool isThreadLocal = false;
  /// Its vectors travel in a way that only this module knows.
  bool hasPrivateAbi = false;
};

struct Body {
  uint32_t global;
  const char* prototype;  ///< Where the calling convention, or what follows it, starts.
  const char* open;       ///< The `{`.
  const char* close;      ///< The `}`.
};

class File final : public BodySource {
 public:
  File(SourceText text, const Module& module)
      : source(std::move(text)), layout(module.pointerType), attributes(module.dialect.system) {}
  void read(uint32_t index, Function& function) const override;
  bool listMentions(uint32_t index, std::vector<Mention>& mentions) const override;

  /// Reads `@name`, and gives its place in `globals`.
  uint32_t readGlobal(Scanner& in) const;
  /// Reads `@name`, which may also be an intrinsic that the file does not declare.
  /// That is then kept in `undeclared`.
  const Global& readCallee(Scanner& in, Global& undeclared) const;

  SourceText source;
  DataLayout layout;
  TypeTable types{layout};
  AttributeReader attributes;
  Metadata metadata;
  NameTable globalNames;
  std::vector<Global> globals;
  std::vector<Body> bodies;
  /// The symbol of each `blockaddress`, by its function's place in `globals` and its block's name.
  std::map<std::pair<uint32_t, std::string_view>, SymbolId> labels;
};

}  // namespace tenon::ll
