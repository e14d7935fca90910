// What is known of one file before any of its bodies is read. Each is read against it, on any
// thread.
#pragma once

#include <vector>

#include "tenon/frontends/llvm/translate/debug_nodes.h"
#include "tenon/frontends/llvm/translate/name_table.h"
#include "tenon/frontends/llvm/translate/translator.h"
#include "tenon/ir/debug/unoptimized_copy.h"
#include "tenon/ir/support/source_text.h"

namespace tenon::ll {

/// Each reader adds what is particular to its form.
class LlvmFile : public BodySource {
 public:
  LlvmFile(SourceText text, const Module& module)
      : source(std::move(text)),
        system(module.dialect.system),
        layout(module.pointerType),
        keepsPromises(module.keepsPromises) {}
  virtual const Metadata& nodes() const = 0;

  SourceText source;
  const System* system;
  DataLayout layout;
  bool keepsPromises;
  DebugNodes debugNodes;
  std::unique_ptr<UnoptimizedCopy> unoptimized;  ///< If it came with one.
  NameTable globalNames;
  std::vector<Global> globals;  ///< In the order of their names.
  bool mayWalkStack = false;    ///< It declares an intrinsic that does.
};

}  // namespace tenon::ll
