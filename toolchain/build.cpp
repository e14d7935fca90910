#include "tenon/toolchain/build.h"

#include <fmt/core.h>

#include <algorithm>

#include "tenon/frontends/llvm/reader.h"
#include "tenon/frontends/tiger/reader.h"
#include "tenon/ir/support/word_list.h"
#include "tenon/ir/text/text.h"
#include "tenon/targets/object/sections.h"
#include "tenon/toolchain/assembler.h"
#include "tenon/toolchain/compiler_flags.h"
#include "tenon/toolchain/errors_in_c.h"
#include "tenon/toolchain/reports.h"
#include "tenon/toolchain/system/files.h"
#include "tenon/toolchain/translation.h"

namespace tenon {
namespace {

using Clock = std::chrono::steady_clock;
using Words = std::vector<std::string>;

/// There is something to report, for which clang must give text in place of bitcode.
struct NeedsLines {};

auto readerOf(Language language) {
  if (language == Language::Tiger) return readTiger;
  return language == Language::Tenon ? readTenon : readLlvm;
}

void obey(const CodeRequests& requests, BuildOptions& options) {
  options.sections.functionSections |= requests.functionSections;
  options.sections.dataSections |= requests.dataSections;
  options.sections.zeroInitializedInBss &= !requests.storesZeros;
  options.isPositionIndependent |= requests.hasPicLevel && !requests.isPie;
  options.hasDebugInfo |= requests.hasDebugInfo;
  options.reportsStackUse |= requests.reportsStackUse;
}

bool mayBeInCxxLibrary(const Symbol& symbol) {
  constexpr WordList kNames = "_Z* __cxa_* __gxx_* __dynamic_cast";
  constexpr WordList kInLibc = "__cxa_atexit __cxa_finalize __cxa_thread_atexit_impl";
  return !symbol.isDefined && symbol.name.starts_with('_') && kNames.contains(symbol.name) &&
         !kInLibc.contains(symbol.name);
}

void requireCompilable(const Input& input) {
  if (input.isCompiledByTenon()) return;
  throw Error(fmt::format("cannot compile '{}'; Tenon compiles {} files", input.source.name(),
                          kCompiledExtensions));
}

/// Leaves in `texts` the inputs that it has translated.
CompileResult translateAndCompile(std::span<const Input> inputs, BuildOptions options,
                                  std::vector<Input>& texts) {
  const Clock::time_point start = Clock::now();
  for (const Input& input : inputs) {
    requireCompilable(input);
    texts.push_back(
        translateForReader(input, options, input.isCOrCxx() ? Language::Bitcode : Language::Llvm));
  }
  const Clock::time_point translated = Clock::now();
  Module module(options.target->pointerBits(), options.target->dialect);
  module.usesReferences = options.hasStackMaps;
  for (const Input& text : texts) readInput(text, options, module);
  const PassTime clang{"clang", translated - start};
  const PassTime reading{"read module", Clock::now() - translated};
  module.reserveRuntimeSymbols();
  options.linksLibraries |=
      std::ranges::any_of(options.linkFlags, [](const std::string& flag) { return flag != "-lm"; });

  CompileResult result = compileModule(module, texts, options);
  result.needsCxxLibrary = std::ranges::any_of(module.symbols, mayBeInCxxLibrary);
  if (options.timesPasses) {
    std::vector<PassTime>& times = result.passTimes;
    times.insert(times.begin(), reading);
    if (std::ranges::any_of(inputs, &Input::isCOrCxx)) times.insert(times.begin(), clang);
  }
  return result;
}

}  // namespace

void applyDebugOptions(const BuildOptions& options, Module& module) {
  module.keepsLocations |= options.hasDebugInfo;
  module.keepsVariablesInMemory = options.hasDebugInfo && options.optimizationLevel == 0;
}

Input readInput(const Input& input, BuildOptions& options, Module& module) {
  requireCompilable(input);
  Input text = translateForReader(input, options);
  obey(text.translation->requests, options);
  applyDebugOptions(options, module);
  module.keepsPromises = text.translation->optimizer == Optimizer::Tenon;
  module.expectsUnoptimizedCopy = text.translation->hasUnoptimizedCopy;
  module.features |= text.translation->requests.features;
  withErrorsInC({&text, 1}, [&] { readerOf(text.language)(text.source, module); });
  return text;
}

CompileResult compileModule(Module& module, std::span<const Input> texts,
                            const BuildOptions& options) {
  const bool needsAssembler = module.hasAssembly && options.emit == Emit::Object;
  CompileResult result = withErrorsInC(texts, [&] {
    CompileResult compiled = compile(module, options);
    const Clock::time_point start = Clock::now();
    if (needsAssembler) assembleModule(compiled, module, options);
    if (needsAssembler && options.timesPasses)
      compiled.passTimes.push_back({"assembler", Clock::now() - start});
    return compiled;
  });
  if ((!result.warnings.empty() || options.reportsStackUse) &&
      std::ranges::any_of(texts, isClangsBitcode))
    throw NeedsLines();
  reportWarnings(result.warnings, module, texts, options);
  if (options.reportsStackUse && !texts.empty())
    writeStackUsage(result.stackUses, module, texts, options);
  return result;
}

CompileResult compileInputs(std::span<const Input> inputs, BuildOptions options) {
  options.target = &chooseTarget(inputs, options.target);
  std::vector<Input> texts;
  const auto isOurs = [](const Input& text) {
    return text.translation->optimizer == Optimizer::Tenon && text.translation->original.isCOrCxx();
  };
  BuildOptions again = options;
  try {
    return translateAndCompile(inputs, options, texts);
  } catch (const NeedsLines&) {  // NOLINT(bugprone-empty-catch): the second attempt follows.
  } catch (const InternalError&) {
    throw;
  } catch (const UsageError&) {
    throw;
  } catch (const Error& error) {
    if (texts.size() != inputs.size()) throw;
    // Some C means nothing until LLVM's passes have run: a coroutine, or assembly that wants a
    // constant from a parameter. If the fault lies elsewhere, the second attempt reports it.
    const std::string_view message = error.what();
    if (std::ranges::any_of(texts, isOurs)) {
      again = withClangsOptimizer(options, message.substr(message.find("error: ") + 7));
    } else if (std::ranges::none_of(texts, isClangsBitcode)) {
      throw;
    }
  }
  if (options.optimizer == Optimizer::Tenon) options.optimizer = again.optimizer;
  std::vector<Input> seconds = std::exchange(texts, {});
  for (Input& text : seconds) {
    if (isClangsBitcode(text) || isOurs(text))
      text = translateForReader(text.translation->original, again, Language::Llvm, Warnings::Drop);
  }
  return translateAndCompile(seconds, options, texts);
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
  append(arguments, flagsFor(Recipient::Assembler, options.clangFlags));
  runToolOn(findGcc(chooseTarget({}, options.target)), std::move(arguments), input,
            options.isVerbose);
  return readFile(object);
}

Input translateInput(const Input& input, const BuildOptions& options) {
  if (input.isAssembly()) {
    return {SourceText::fromString(input.source.name(), assembleInput(input, options)),
            Language::Linkable, false};
  }
  return input.isCompiledByTenon() ? translateForReader(input, options) : input;
}

Program compileProgram(std::span<const Input> inputs, BuildOptions options) {
  options.target = &chooseTarget(inputs, options.target);
  options.emit = Emit::Object;
  append(options.linkFlags, flagsFor(Recipient::Linker, options.clangFlags));
  Program program{options.target};
  std::vector<Input> sources;
  std::copy_if(inputs.begin(), inputs.end(), std::back_inserter(sources),
               [](const Input& input) { return input.isCompiledByTenon(); });
  bool needsCxxLibrary = false;
  if (!sources.empty()) {
    CompileResult result = compileInputs(sources, options);
    program.items.push_back({sources.front().source.name(), std::move(result.output)});
    program.passTimes = std::move(result.passTimes);
    needsCxxLibrary = result.needsCxxLibrary;
  }
  for (const Input& input : inputs) {
    const std::string& name = input.source.name();
    if (input.isAssembly()) {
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
  if (needsCxxLibrary)
    program.items.insert(program.items.end() - 2, {std::string(kLibstdcxx.flag)});
  return program;
}

ProcessResult runExecutable(const Target& target, const std::string& path,
                            std::span<const std::string> arguments, const ProcessOptions& process) {
  Words command = emulatorFor(target);
  command.push_back(path.contains('/') ? asOperand(path) : "./" + path);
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
