// The step before reading: clang turns C into LLVM IR, and says what the user's flags ask of a code
// generator.
#pragma once

#include "tenon/toolchain/build.h"
#include "tenon/toolchain/code_generator_options.h"
#include "tenon/toolchain/tools.h"

namespace tenon {

/// How an Input came to be.
struct Translation {
  Input original;
  BuildOptions options;
  CodeRequests requests;
  Optimizer optimizer;
  bool hasUnoptimizedCopy = false;
};

/// Who optimises C, C++ or LLVM IR, as far as the options say. It is never Auto.
Optimizer optimizerFor(const Input& input, const BuildOptions& options);
/// Under -v, it also says why.
BuildOptions withClangsOptimizer(BuildOptions options, std::string_view reason);

/// Clang's, which a second translation would only repeat.
enum class Warnings : uint8_t { Show, Drop };

/// What one of Tenon's readers takes, with its Translation. Throws an Error that names any flag
/// which Tenon can neither obey nor ignore.
///
/// C becomes `form`. Bitcode is quicker to write and to read, but only text has the lines by which
/// a message finds its place in the C.
Input translateForReader(const Input& input, const BuildOptions& options,
                         Language form = Language::Llvm, Warnings warnings = Warnings::Show);
bool isClangsBitcode(const Input& translated);

/// What makes clang write the IR of `input`.
std::vector<std::string> actionForIr(const Input& input, const BuildOptions& options,
                                     Language form = Language::Llvm);

/// The IR of `input` under `more` flags too, with no check of them and no messages.
SourceText translateQuietly(const Input& input, const BuildOptions& options,
                            const std::vector<std::string>& more);

/// Adds one of the flags for clang at a time, and gives the one at which `holds` first does; empty
/// if there is none. For messages only, since `holds` starts clang.
std::string firstFlagThat(const BuildOptions& options,
                          const std::function<bool(const std::vector<std::string>&)>& holds);

/// Gives `input` to a tool by name if it can, and else on standard input. Gives the tool's output.
std::string runToolOn(const Tool& tool, std::vector<std::string> arguments, const Input& input,
                      bool isVerbose, ProcessOptions process = {});

}  // namespace tenon
