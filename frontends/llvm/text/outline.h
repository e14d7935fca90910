// Finds where each top-level entity of a file starts, parsing as little as it can.
//
// A file may use a type, a global or an attribute group long before it defines it, so nothing else
// can be read until this pass is done. It crosses function bodies with memchr.
#pragma once

#include <vector>

#include "tenon/frontends/llvm/text/file.h"
#include "tenon/frontends/llvm/translate/globals.h"

namespace tenon::ll {

struct Outline {
  /// A line that starts with `@`, `declare` or `define`.
  struct Entity {
    const char* start;
    Location location;
    const char* open = nullptr;  ///< The braces of a function's body.
    const char* close = nullptr;
  };
  std::vector<const char*> types;
  std::vector<const char*> comdats;
  std::vector<Entity> entities;
  std::vector<const char*> blockAddresses;  ///< The `(` after each `blockaddress`.
};

/// Also gives `file` its layout, attribute groups and metadata, and `out` its assembly.
Outline outline(File& file, Module& module, ModuleTranslator& out);

}  // namespace tenon::ll
