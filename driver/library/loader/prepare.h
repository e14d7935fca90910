// Makes a module fit to be loaded beside earlier ones, before it is compiled.
//
// A replaceable function is split in two. Its body keeps the name, under a new symbol that nothing
// refers to. The old symbol, which every call and every address names, becomes the declaration of
// an outside function: the loader's stub. So no pass can inline the body, or rely on its convention
// or its clobber mask.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "tenon/driver/library/loader/link_map.h"
#include "tenon/pipeline/pipeline.h"

namespace tenon {

struct Replaceable {
  SymbolId body;
  SymbolId entry;
  std::string signature;
};

/// Gives the functions of `wanted`, and those that replace one in `earlier`. Throws an Error for
/// whatever could not be loaded, or not be replaced safely.
std::vector<Replaceable> prepareForLoading(Module& module, const CompileOptions& options,
                                           std::span<const std::string> wanted,
                                           const LinkMap& earlier);

/// For what shows only once the module is compiled.
void checkReplaceables(const Module& module, std::span<const Replaceable> replaceables);

}  // namespace tenon
