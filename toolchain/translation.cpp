#include "tenon/toolchain/translation.h"

#include <fmt/core.h>
#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>

#include "tenon/ir/support/word_list.h"
#include "tenon/ir/system.h"
#include "tenon/toolchain/compiler_flags.h"
#include "tenon/toolchain/system/files.h"

namespace tenon {
namespace {

using Words = std::vector<std::string>;

/// Clang need not be asked about these: they concern only its front end.
constexpr WordList kPlainFlags =
    "-O* -D* -U* -I* -W* -w -M* -std=* -pthread -fPIE -fpie -fno-discard-value-names";
/// Each makes clang write a file that it names after its output.
constexpr WordList kSideFileFlags =
    "--coverage -coverage -ftest-coverage -fprofile-arcs -ftime-trace* -fsave-optimization-record* "
    "-foptimization-record-passes=* -save-stats=obj -save-temps=obj";

bool isPlain(const std::string& flag, const BuildOptions& options) {
  if (flag == "-fPIC" || flag == "-fpic") return options.isPositionIndependent;
  return kPlainFlags.contains(flag) || !isFor(Recipient::Clang, flag);
}

bool hasOnlyPlainFlags(const BuildOptions& options) {
  return std::ranges::all_of(splitFlags(options.clangFlags),
                             [&](auto flag) { return isPlain(flag.front(), options); });
}

/// All but the input. Clang complains of the user's flags that it has no use for, but not of ours.
Words clangArguments(const Input& input, const BuildOptions& options,
                     std::span<const std::string> flags, const Words& action) {
  const Target& target = chooseTarget({&input, 1}, options.target);
  const Platform& platform = target.platform;
  Words arguments{fmt::format("--target={}", platform.clangTriple), "--start-no-unused-arguments"};
  arguments.insert(arguments.end(), platform.clangFlags.begin(), platform.clangFlags.end());
  append(arguments,
         Words{fmt::format("-O{}", options.optimizationLevel),
               options.isPositionIndependent ? "-fPIC" : "-fPIE", "--end-no-unused-arguments"});
  // Such an input often shares its flags with C.
  if (!input.isCOrCxx() || input.isPreprocessed())
    arguments.emplace_back("-Wno-unused-command-line-argument");
  append(arguments, flagsFor(Recipient::Clang, flags));
  arguments.emplace_back("--start-no-unused-arguments");
  // Tenon would only take vectors apart again. Any later -O would turn these back on.
  if (target.vectorBits({}) == 0) append(arguments, Words{"-fno-vectorize", "-fno-slp-vectorize"});
  append(arguments, action);
  arguments.emplace_back("--end-no-unused-arguments");
  return arguments;
}

JudgedOptions askAbout(std::span<const std::string> flags, const Input& input,
                       const BuildOptions& options) {
  Words arguments = clangArguments(input, options, flags, actionForIr(input, options));
  append(arguments, Words{"-o", "-", "-x",
                          input.isCxx()      ? "c++"
                          : input.isCOrCxx() ? "c"
                                             : "ir",
                          "-"});
  return judgeOptions(askClangForJobs(std::move(arguments)), input.isCOrCxx());
}

/// Names the user's flag that brings one of the `refused` options.
/// Options that clang passes with no flag at all describe the platform, and are let be.
void refuseFlags(Words refused, const Input& input, const BuildOptions& options) {
  if (refused.empty()) return;
  const Words defaults = askAbout({}, input, options).refused;
  std::erase_if(refused,
                [&](const std::string& each) { return std::ranges::count(defaults, each); });
  if (refused.empty()) return;
  const std::string flag = firstFlagThat(options, [&](const Words& flags) {
    const Words brought = askAbout(flags, input, options).refused;
    return std::ranges::find_first_of(brought, refused) != brought.end();
  });
  throw Error(fmt::format("the option '{}' is not supported{}",
                          flag.empty() ? refused.front() : flag,
                          input.isCOrCxx() ? "" : " for an input that is not C or C++"));
}

/// Whether `option` of `clang -cc1` only gives or takes away the licence for some instructions.
bool onlyPermitsInstructions(std::string_view option, const System& system) {
  if (takeUntil(option, ':') != "-target-feature" || option.empty()) return false;
  const std::string_view feature = option.substr(1);
  return system.neededFeatures.contains(feature) ? option[0] == '+' : system.onlyPermits(feature);
}

/// Those that these flags would give to a function in C. Only clang knows each processor's.
Features featuresByFlags(const Target& target, BuildOptions options) {
  std::erase_if(options.clangFlags, [](const std::string& flag) {
    return !flag.starts_with("-m") || takesSeparateValue(flag);
  });
  if (options.clangFlags.empty()) return 0;
  options.target = &target;
  const std::string ir = runClang(Input::fromText("features.c", "void f(void) {}"), options,
                                  {"-S", "-emit-llvm", "-o", "-"});
  constexpr std::string_view kKey = R"("target-features"=")";
  const size_t key = ir.find(kKey);
  if (key == ir.npos) return 0;
  std::string_view list = std::string_view(ir).substr(key + kKey.size());
  return applyList(target.dialect.system->features, takeUntil(list, '"'));
}

/// Where clang writes its IR: standard output, unless it names other files after that one.
class IrDestination {
 public:
  IrDestination(const Input& input, const BuildOptions& options) {
    const auto writesSideFile = [](const std::string& flag) {
      return kSideFileFlags.contains(flag);
    };
    if (std::ranges::none_of(options.clangFlags, writesSideFile)) return;
    std::string object = options.objectName;
    if (object.empty() || object == "-") object = input.stem() + ".o";
    if (object == "/dev/null") object = directory_.emplace().pathOf("null.o");
    path_ = asOperand(withExtension(object, fmt::format(".tenon-{}", gettid())));
  }
  ~IrDestination() {
    if (isFile()) unlink(path_.c_str());
  }
  IrDestination(const IrDestination&) = delete;
  IrDestination& operator=(const IrDestination&) = delete;

  bool isFile() const { return path_ != "-"; }
  const std::string& path() const { return path_; }

 private:
  DeferredInterruption deferred_;
  std::optional<TemporaryDirectory> directory_;
  std::string path_ = "-";
};

struct ClangOutput {
  SourceText ir;
  std::vector<ClangJob> jobs;
};

ClangOutput runClangForIr(const Input& input, const BuildOptions& options, Words action,
                          ProcessOptions process = {}) {
  const IrDestination destination(input, options);
  append(action, Words{"-o", destination.path()});
  process.environment = jobLoggingEnvironment();
  std::string output = runClang(input, options, action, process);
  if (destination.isFile() && isRegularFile(destination.path())) {
    output += readFile(destination.path());
  }
  std::string_view ir = output;
  std::vector<ClangJob> jobs = takeJobs(ir);
  return {SourceText::fromString(input.source.name() + "[llvm-ir]", ir), std::move(jobs)};
}

/// Before clang runs, which would blame Tenon's own `-mllvm`; and so that only Tenon's use is left.
void refuseEmbeddedBitcode(std::span<const std::string> flags) {
  const auto last = std::find_if(flags.rbegin(), flags.rend(), [](const std::string& flag) {
    return flag.starts_with("-fembed-bitcode");
  });
  if (last != flags.rend() && !last->ends_with("=off"))
    throw Error(fmt::format("the option '{}' is not supported", *last));
}

/// To write bitcode, LLVM parses the file's top-level assembly, which is meant for the GNU
/// assembler. Gives nothing, and shows no message, if it objects to that.
std::optional<ClangOutput> runClangWithBitcode(const Input& input, BuildOptions options,
                                               Language form, bool addsCopy, Warnings warnings) {
  const std::string embed = "-fembed-bitcode=bitcode";
  Words action = actionForIr(input, options, form);
  if (addsCopy) append(action, Words{"-Xclang", embed});
  const char* terminal = std::getenv("TERM");
  if (isatty(STDERR_FILENO) != 0 && terminal != nullptr && terminal != std::string_view("dumb") &&
      std::getenv("NO_COLOR") == nullptr)
    options.clangFlags.insert(options.clangFlags.begin(), "-fcolor-diagnostics");
  std::string messages;
  const auto objects = [&] { return messages.find("<inline asm>:") != messages.npos; };
  try {
    ClangOutput output =
        runClangForIr(input, options, action, {.capturesErrors = true, .messages = &messages});
    if (objects()) return {};
    for (ClangJob& job : output.jobs) {
      if (addsCopy) std::erase(job, embed);
    }
    if (warnings == Warnings::Show) fmt::print(stderr, "{}", messages);
    return output;
  } catch (const Error&) {
    if (objects()) return {};
    fmt::print(stderr, "{}", messages);
    throw;
  }
}

}  // namespace

bool isClangsBitcode(const Input& translated) {
  return translated.language == Language::Bitcode && translated.translation->original.isCOrCxx();
}

std::string runToolOn(const Tool& tool, Words arguments, const Input& input, bool isVerbose,
                      ProcessOptions process) {
  const std::string& name = input.source.name();
  if (isVerbose) arguments.emplace_back("-v");
  append(arguments,
         Words{"-x", std::string(nameOf(input.language)), input.isFile ? asOperand(name) : "-"});
  InputFeed feed{input.isFile ? "" : std::string(input.source.text())};
  process.input = &feed;
  process.capturesOutput = true;
  return runTool(tool, std::move(arguments), fmt::format("compile '{}'", name), process);
}

std::string runClang(const Input& input, const BuildOptions& options, const Words& action,
                     const ProcessOptions& process) {
  const Target& target = chooseTarget({&input, 1}, options.target);
  try {
    return runToolOn(findClang(), clangArguments(input, options, options.clangFlags, action), input,
                     options.isVerbose, process);
  } catch (const Error&) {
    // Without the target's headers clang reads the host's, and complains of something else.
    if (input.isCOrCxx() && !input.isPreprocessed() && !isHost(target)) findLibc(target).require();
    if (input.language == Language::Cxx) findGxx(target).require();
    throw;
  }
}

Optimizer optimizerFor(const Input& input, const BuildOptions& options) {
  if (options.optimizationLevel == 0) return Optimizer::None;
  if (!input.isCOrCxx())
    return options.optimizer == Optimizer::Auto ? Optimizer::None : options.optimizer;
  if (options.optimizer != Optimizer::Auto) return options.optimizer;
  return options.optimizationLevel == 1 ? Optimizer::Tenon : Optimizer::Clang;
}

BuildOptions withClangsOptimizer(BuildOptions options, std::string_view reason) {
  if (options.isVerbose) fmt::print(stderr, "tenon: using clang's optimiser: {}\n", reason);
  options.optimizer = Optimizer::Clang;
  return options;
}

Words actionForIr(const Input& input, const BuildOptions& options, Language form) {
  Words action{"-S", "-emit-llvm"};
  if (form == Language::Bitcode) action = {"-c", "-emit-llvm", "-Xclang", "-no-emit-llvm-uselists"};
  const Optimizer optimizer = optimizerFor(input, options);
  if (optimizer == Optimizer::Tenon || (optimizer == Optimizer::None && !input.isCOrCxx()))
    append(action, Words{"-Xclang", "-disable-llvm-passes"});
  // That still runs the passes that sanitizers and coroutines need.
  if (optimizer == Optimizer::None && input.isCOrCxx() && options.optimizationLevel > 0)
    append(action, Words{"-O0", "-Xclang", "-disable-O0-optnone"});
  if (!input.isCOrCxx()) {
    action.emplace_back("-Wno-override-module");
  } else if (options.hasDebugInfo) {
    action.emplace_back(options.describesVariables ? "-g" : "-gline-tables-only");
  }
  return action;
}

Input translateForReader(const Input& input, const BuildOptions& options, Language form,
                         Warnings warnings) {
  if (input.translation) return input;
  if (options.emit == Emit::Object) checkAssemblerFlags(options.clangFlags);
  Input result = input;
  std::vector<ClangJob> jobs;
  const Optimizer optimizer = optimizerFor(input, options);
  const bool mayNeedPasses = optimizer == Optimizer::Tenon && input.isCOrCxx();
  const auto usePassesFor = [&](const std::string& option, Warnings further) {
    return translateForReader(
        input, withClangsOptimizer(options, fmt::format("'{}' needs LLVM's passes", option)), form,
        further);
  };
  if (const auto flag = std::ranges::find_if(options.clangFlags, needsLlvmPasses);
      mayNeedPasses && flag != options.clangFlags.end())
    return usePassesFor(*flag, warnings);
  bool hasCopy = input.isCOrCxx() && optimizer == Optimizer::Clang && options.hasDebugInfo &&
                 options.describesVariables;
  if (input.isCOrCxx() || (input.isLlvm() && optimizer == Optimizer::Clang)) {
    refuseEmbeddedBitcode(options.clangFlags);
    std::optional<ClangOutput> output;
    if (form == Language::Bitcode || hasCopy)
      output = runClangWithBitcode(input, options, form, hasCopy, warnings);
    if (!output) {
      form = Language::Llvm;
      hasCopy = false;
      output = runClangForIr(input, options, actionForIr(input, options),
                             {.capturesErrors = warnings == Warnings::Drop});
    }
    result = {std::move(output->ir), form, false};
    jobs = std::move(output->jobs);
  }
  // Such an option may also come from a file of clang's own. Its warnings are printed by now.
  for (const ClangJob& job : mayNeedPasses ? jobs : std::vector<ClangJob>()) {
    if (const auto option = std::ranges::find_if(job, needsLlvmPasses); option != job.end())
      return usePassesFor(*option, Warnings::Drop);
  }
  JudgedOptions judged;
  if (input.isCOrCxx() || !hasOnlyPlainFlags(options)) {
    // There is no log if clang did not run, or if a wrapper hid it.
    judged = jobs.empty() ? askAbout(options.clangFlags, input, options)
                          : judgeOptions(jobs, input.isCOrCxx());
    const Target& target = chooseTarget({&input, 1}, options.target);
    std::erase_if(judged.refused, [&](const std::string& option) {
      return onlyPermitsInstructions(option, *target.dialect.system);
    });
    refuseFlags(std::move(judged.refused), input, options);
    if (!input.isCOrCxx()) judged.requests.features = featuresByFlags(target, options);
  }
  if (input.isCOrCxx() && result.source.text().empty()) {
    throw Error(fmt::format("with these flags, clang makes no IR of '{}'", input.source.name()));
  }
  result.translation = std::make_shared<Translation>(
      Translation{input, options, judged.requests, optimizer, hasCopy});
  return result;
}

SourceText translateQuietly(const Input& input, const BuildOptions& options, const Words& more) {
  Words action = actionForIr(input, options);
  append(action, more);
  return runClangForIr(input, options, action, {.capturesErrors = true}).ir;
}

std::string firstFlagThat(const BuildOptions& options,
                          const std::function<bool(const Words&)>& holds) {
  Words flags;
  for (const auto flag : splitFlags(options.clangFlags)) {
    // These would write files, and no failure is their doing.
    if (WordList("-M* -Wp,-M*").contains(flag.front())) continue;
    append(flags, flag);
    if (isPlain(flag.front(), options) && !flag.front().starts_with("-Wp,")) continue;
    try {
      if (holds(flags)) return fmt::format("{}", fmt::join(flag, " "));
    } catch (const Error&) {
      continue;  // Clang takes it only with a later flag.
    }
  }
  return "";
}

}  // namespace tenon
