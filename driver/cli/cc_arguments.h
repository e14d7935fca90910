// Sorts the arguments of a C compiler by which tool they are for.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "tenon/toolchain/build.h"

namespace tenon {

struct CcArguments {
  /// Where to stop. The earliest that is asked for wins.
  enum class Stage : uint8_t { Check, Preprocess, Assembly, Object, Link };

  /// A source, or a word for the linker. They are kept together since their order matters.
  struct Operand {
    std::string word;
    Language language = Language::Linkable;
    bool isFlag = false;
  };

  BuildOptions options;
  Language language = Language::C;  ///< Of the compiler that Tenon stands in for.
  Stage stage = Stage::Link;
  std::vector<Operand> operands;
  std::string output;
  /// Questions such as -dumpmachine, which take the place of compiling.
  std::vector<std::string> queries;
  bool isDryRun = false;  ///< -###: each tool only prints what it would do.
  bool emitsLlvm = false;
  bool writesDependencies = false;  ///< While it compiles: -MD or -MMD.
  bool namesDependencyFile = false;
  bool namesDependencyTarget = false;
};

/// `options` holds Tenon's own, which are not among `arguments`.
CcArguments parseCcArguments(const BuildOptions& options, Language language,
                             std::span<const std::string> arguments);

/// Applies "0", "3", "s" or whatever else follows -O, for Tenon and for clang.
void setOptimization(std::string_view level, BuildOptions& options);

}  // namespace tenon
