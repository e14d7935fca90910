// Finds where each top-level entity of a file starts, parsing as little as it can.
//
// A file may use a type, a global or an attribute group long before it defines it, so nothing else
// can be read until this pass is done. It crosses function bodies with memchr.
#pragma once

#include <set>
#include <vector>

#include "tenon/frontends/llvm/text/file.h"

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
  std::set<std::string> assemblyWords;
};

/// Also gives `file` its layout, attribute groups and metadata.
Outline outline(File& file, Module& module);

}  // namespace tenon::ll
