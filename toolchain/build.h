// From source files to an object, an executable, or a finished run.
//
// Nothing touches the disk until the linker needs it: clang's output and Tenon's stay in memory.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "tenon/pipeline/pipeline.h"
#include "tenon/toolchain/input.h"
#include "tenon/toolchain/linker.h"
#include "tenon/toolchain/system/process.h"

namespace tenon {

struct BuildOptions : CompileOptions {
  bool hasDebugInfo = false;
  bool describesVariables = true;  ///< If not, clang gives only lines and functions.
  /// Even if the inputs have no references: for code that lies between frames that do.
  bool hasStackMaps = false;
  /// Prints each outside command on standard error, and makes it verbose too.
  bool isVerbose = false;
  /// As clang's driver takes them, so some go on to the assembler or the linker. They follow
  /// Tenon's own flags, and so override them.
  std::vector<std::string> clangFlags;
  std::vector<std::string> linkFlags;  ///< They follow the inputs.
  /// Files such as coverage notes are named after it. If it is empty, they are after the input.
  std::string objectName;
};

// In all of these, a null `options.target` means what chooseTarget() says.

/// Tells `module` what readers and builders are to keep for debuggers.
void applyDebugOptions(const BuildOptions& options, Module& module);

/// Adds `input` to `module`, and to `options` what their flags for clang ask of a code generator.
/// Gives what was read.
Input readInput(const Input& input, BuildOptions& options, Module& module);

/// As compile(), but it also runs the assembler where an object needs that, and reports in terms of
/// the C behind `texts`, which are what was read.
CompileResult compileModule(Module& module, std::span<const Input> texts,
                            const BuildOptions& options);

/// The inputs become one module. Its times include those of clang and of reading.
CompileResult compileInputs(std::span<const Input> inputs, BuildOptions options);

/// An object file, from the target's own assembler.
std::string assembleInput(const Input& input, const BuildOptions& options);

/// What clang or the assembler makes of `input`, which can be compiled any number of times with no
/// outside program. An input that needs neither stays as it is.
Input translateInput(const Input& input, const BuildOptions& options);

/// Runs clang on `input` with the flags for the target, then `action`. Gives its standard output.
std::string runClang(const Input& input, const BuildOptions& options,
                     const std::vector<std::string>& action, const ProcessOptions& process = {});

/// A program that is compiled, but not linked yet.
struct Program {
  const Target* target;
  /// For link(). They end with libm, and with libstdc++ and libatomic if those are needed.
  std::vector<LinkItem> items;
  std::vector<PassTime> passTimes;
};

/// Compiles the inputs that Tenon reads as one module, and assembles any assembly.
Program compileProgram(std::span<const Input> inputs, BuildOptions options);

/// Runs an executable, natively or under QEMU.
ProcessResult runExecutable(const Target& target, const std::string& path,
                            std::span<const std::string> arguments, const ProcessOptions& process);

/// Links it in a temporary directory, and runs it.
ProcessResult runProgram(const Program& program, std::span<const std::string> arguments,
                         const ProcessOptions& process);

/// Compiles, links and runs, with no input, and with both outputs captured.
ProcessResult buildAndRun(std::span<const Input> inputs, const BuildOptions& options,
                          std::span<const std::string> arguments = {});

}  // namespace tenon
