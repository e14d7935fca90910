// What becomes of each option of `clang -cc1`, now that Tenon stands in for its code generator.
//
// Most options act before there is IR, or leave their mark in it for the reader to judge. Those
// that bypass the IR are obeyed, or listed as harmless. Whatever is in no list is refused.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "tenon/ir/features.h"
#include "tenon/toolchain/clang_jobs.h"

namespace tenon {

/// The options that Tenon obeys.
struct CodeRequests {
  bool functionSections = false;
  bool dataSections = false;
  bool storesZeros = false;
  bool hasPicLevel = false;
  bool isPie = false;
  bool hasDebugInfo = false;
  bool reportsStackUse = false;
  Features features = 0;  ///< For an input that is not C, and so records none.
};

struct JudgedOptions {
  CodeRequests requests;
  std::vector<std::string>
      refused;  ///< Each with its value, after a colon if that is a word apart.
};

/// Only if the input `isC` does clang record options in the IR.
JudgedOptions judgeOptions(std::span<const ClangJob> jobs, bool isC);

/// Whether one of LLVM's passes carries out this option, of the driver or of `clang -cc1`.
bool needsLlvmPasses(const std::string& option);

/// Throws an Error that names the first `-Wa,` or `-Xassembler` among `flags` that would change an
/// object. Tenon writes its own with no assembler.
void checkAssemblerFlags(std::span<const std::string> flags);

}  // namespace tenon
