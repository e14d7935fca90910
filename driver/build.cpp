#include "tenon/driver/build.h"

#include <fmt/core.h>

#include <algorithm>

#include "tenon/driver/system/files.h"
#include "tenon/driver/toolchain/tools.h"
#include "tenon/frontends/llvm/reader.h"
#include "tenon/frontends/tiger/reader.h"
#include "tenon/ir/text/text.h"

namespace tenon {
namespace {

using Clock = std::chrono::steady_clock;
using Words = std::vector<std::string>;

void append(Words& words, std::span<const std::string> more) {
  words.insert(words.end(), more.begin(), more.end());
}

/// Gives `input` to a tool by name if it can, and else on standard input.
std::string runToolOn(const Tool& tool, Words arguments, const Input& input, bool isVerbose) {
  const std::string& name = input.source.name();
  if (isVerbose) arguments.emplace_back("-v");
  append(arguments,
         Words{"-x", std::string(nameOf(input.language)), input.isFile ? asOperand(name) : "-"});
  InputFeed feed{input.isFile ? "" : std::string(input.source.text())};
  return runTool(tool, std::move(arguments), fmt::format("compile '{}'", name),
                 {.input = &feed, .capturesOutput = true});
}

bool needsClang(const Input& input) {
  return input.language != Language::Llvm && input.language != Language::Tenon &&
         input.language != Language::Tiger;
}

auto readerOf(Language language) {
  if (language == Language::Tiger) return readTiger;
  return language == Language::Tenon ? readTenon : readLlvm;
}

SourceText translateWithClang(const Input& input, const BuildOptions& options) {
  Words action{"-S", "-emit-llvm", "-o", "-"};
  if (input.language == Language::Bitcode) {
    append(action, Words{"-Xclang", "-disable-llvm-passes", "-Wno-override-module"});
  } else if (options.hasDebugInfo) {
    action.emplace_back("-gline-tables-only");
  }
  return SourceText::fromString(input.source.name() + "[llvm-ir]",
                                runClang(input, options, action));
}

}  // namespace

std::string runClang(const Input& input, const BuildOptions& options, const Words& action) {
  const Target& target = chooseTarget({&input, 1}, options.target);
  Words arguments{fmt::format("--target={}", target.platform.clangTriple)};
  arguments.insert(arguments.end(), target.platform.clangFlags.begin(),
                   target.platform.clangFlags.end());
  append(arguments, Words{fmt::format("-O{}", options.optimizationLevel),
                          options.isPositionIndependent ? "-fPIC" : "-fPIE", "-Qunused-arguments"});
  append(arguments, options.clangFlags);
  // Tenon would only take vectors apart again. Any later -O would turn these back on.
  append(arguments, Words{"-fno-vectorize", "-fno-slp-vectorize"});
  append(arguments, action);
  try {
    return runToolOn(findClang(), std::move(arguments), input, options.isVerbose);
  } catch (const Error&) {
    // Without the target's headers clang reads the host's, and complains of something else.
    if (input.language == Language::C && &target != hostTarget()) findLibc(target).require();
    throw;
  }
}

std::chrono::nanoseconds readInput(const Input& input, const BuildOptions& options,
                                   Module& module) {
  if (!input.isCompiledByTenon()) {
    throw Error(fmt::format("cannot compile '{}'; Tenon compiles .c, .ll, .bc, .tn and .tig files",
                            input.source.name()));
  }
  const Clock::time_point start = Clock::now();
  const SourceText source = needsClang(input) ? translateWithClang(input, options) : input.source;
  const Clock::time_point translated = Clock::now();
  readerOf(input.language)(source, module);
  return translated - start;
}

CompileResult compileInputs(std::span<const Input> inputs, BuildOptions options) {
  options.target = &chooseTarget(inputs, options.target);
  Module module(options.target->pointerBits(), options.target->dialect);
  module.keepsLocations = options.hasDebugInfo;
  module.usesReferences = options.hasStackMaps;
  PassTime clang{"clang"};
  PassTime reading{"read module"};
  for (const Input& input : inputs) {
    const Clock::time_point start = Clock::now();
    const std::chrono::nanoseconds inClang = readInput(input, options, module);
    clang.time += inClang;
    reading.time += Clock::now() - start - inClang;
  }
  module.reserveRuntimeSymbols();
  options.linksLibraries |=
      std::ranges::any_of(options.linkFlags, [](const std::string& flag) { return flag != "-lm"; });

  CompileResult result = compile(module, options);
  if (options.timesPasses) {
    std::vector<PassTime>& times = result.passTimes;
    times.insert(times.begin(), reading);
    if (std::any_of(inputs.begin(), inputs.end(), needsClang)) times.insert(times.begin(), clang);
  }
  return result;
}

std::string assembleInput(const Input& input, const BuildOptions& options) {
  if (input.language == Language::AssemblyWithMacros) {
    const std::string text = runClang(input, options, {"-E"});
    return assembleInput(
        {SourceText::fromString(input.source.name(), text), Language::Assembly, false}, options);
  }
  const TemporaryDirectory directory;
  const std::string object = directory.pathOf("assembled.o");
  Words arguments{"-c", "-o", object};
  if (options.hasDebugInfo) arguments.emplace_back("-g");
  append(arguments, options.assemblerFlags);
  runToolOn(findGcc(chooseTarget({}, options.target)), std::move(arguments), input,
            options.isVerbose);
  return readFile(object);
}

Input translateInput(const Input& input, const BuildOptions& options) {
  if (input.language == Language::Assembly || input.language == Language::AssemblyWithMacros) {
    return {SourceText::fromString(input.source.name(), assembleInput(input, options)),
            Language::Linkable, false};
  }
  if (!input.isCompiledByTenon() || !needsClang(input)) return input;
  return {translateWithClang(input, options), Language::Llvm, false};
}

Program compileProgram(std::span<const Input> inputs, BuildOptions options) {
  options.target = &chooseTarget(inputs, options.target);
  options.emit = Emit::Object;
  Program program{options.target};
  std::vector<Input> sources;
  std::copy_if(inputs.begin(), inputs.end(), std::back_inserter(sources),
               [](const Input& input) { return input.isCompiledByTenon(); });
  if (!sources.empty()) {
    CompileResult result = compileInputs(sources, options);
    program.items.push_back({sources.front().source.name(), std::move(result.output)});
    program.passTimes = std::move(result.passTimes);
  }
  for (const Input& input : inputs) {
    const std::string& name = input.source.name();
    if (input.language == Language::Assembly || input.language == Language::AssemblyWithMacros) {
      program.items.push_back({name, assembleInput(input, options)});
    } else if (input.language == Language::Linkable && input.isFile) {
      program.items.push_back({asOperand(name)});
    } else if (input.language == Language::Linkable) {
      program.items.push_back({name, std::string(input.source.text())});
    } else if (!input.isCompiledByTenon()) {
      throw Error(fmt::format("'{}' cannot be part of a program", name));
    }
  }
  for (const std::string& flag : options.linkFlags) program.items.push_back({flag});
  for (const char* flag : {"-Wl,--as-needed", "-lm", "-latomic"}) program.items.push_back({flag});
  return program;
}

ProcessResult runExecutable(const Target& target, const std::string& path,
                            std::span<const std::string> arguments, const ProcessOptions& process) {
  Words command = emulatorFor(target);
  command.push_back(path.find('/') == std::string::npos ? "./" + path : asOperand(path));
  append(command, arguments);
  return runProcess(command, process);
}

ProcessResult runProgram(const Program& program, std::span<const std::string> arguments,
                         const ProcessOptions& process) {
  const TemporaryDirectory directory;
  const std::string executable = realPathOf(directory.path()) + "/program";
  link(*program.target, program.items, executable);
  return runExecutable(*program.target, executable, arguments, process);
}

ProcessResult buildAndRun(std::span<const Input> inputs, const BuildOptions& options,
                          std::span<const std::string> arguments) {
  return runProgram(compileProgram(inputs, options), arguments,
                    {.capturesOutput = true, .capturesErrors = true});
}

}  // namespace tenon
