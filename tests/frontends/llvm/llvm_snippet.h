// Reads a few lines of LLVM IR for a test.
#pragma once

#include <initializer_list>
#include <string>
#include <string_view>

#include "tenon/frontends/llvm/reader.h"
#include "tenon/ir/function.h"
#include "tenon/ir/verifier.h"
#include "tenon/targets/target.h"

namespace tenon::test {

inline const std::string kX86 = "target triple = \"x86_64-unknown-linux-gnu\"\n";
inline const std::string kAArch64 = "target triple = \"aarch64-unknown-linux-gnu\"\n";
inline const std::string kArm = "target triple = \"armv7-unknown-linux-gnueabihf\"\n";

/// By its triple; x86-64 without one.
inline const Target& targetOf(const std::string& text) {
  const Target* named = findTarget(llvmTripleOf(SourceText::fromString("a.ll", text)));
  return named != nullptr ? *named : *findTarget("x86_64");
}

/// The files, named a.ll, b.ll and so on, as one module whose functions all verify.
struct LlvmSnippet {
  LlvmSnippet(std::initializer_list<std::string> files, bool keepsLocations = false)
      : module(targetOf(*files.begin()).pointerBits(), targetOf(*files.begin()).dialect) {
    module.keepsLocations = keepsLocations;
    std::string name = "a.ll";
    for (const std::string& text : files) {
      readLlvm(SourceText::fromString(name, text), module);
      ++name[0];
    }
    module.reserveRuntimeSymbols();
    for (const Definition& definition : module.functions) verify(module.bodyOf(definition));
  }

  Function function(std::string_view name = "f") {
    for (const Definition& definition : module.functions) {
      if (module.symbols[definition.symbol].name == name) return module.bodyOf(definition);
    }
    throw Error("the snippet has no such function");
  }
  const Symbol& symbol(std::string_view name) const {
    const SymbolId symbol = module.find(name);
    if (!symbol) throw std::out_of_range("no such symbol");
    return module.symbols[symbol];
  }

  Module module;
};

/// Empty if the files are accepted.
inline std::string errorOf(std::initializer_list<std::string> files) {
  try {
    LlvmSnippet snippet(files);
  } catch (const Error& error) {
    return error.what();
  }
  return "";
}

}  // namespace tenon::test
