// `tenon cc` and `tenon c++`: take each input as far as its flags say, as such compilers do.
#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstring>

#include "tenon/driver/cli/cc_arguments.h"
#include "tenon/driver/cli/commands.h"
#include "tenon/ir/support/word_list.h"
#include "tenon/toolchain/compiler_flags.h"
#include "tenon/toolchain/runtimes.h"
#include "tenon/toolchain/system/files.h"
#include "tenon/toolchain/system/job_server.h"
#include "tenon/toolchain/translation.h"

namespace tenon {
namespace {

using Stage = CcArguments::Stage;

/// Gcc knows where the libraries are. Clang knows the language, its headers and the processors.
constexpr WordList kQueriesForGcc =
    "-print-file-name* -print-prog-name* -print-libgcc-file-name -print-search-dirs -print-multi* "
    "-print-sysroot* -dumpspecs";

/// Builds repeat these when they link, and nobody probes for them.
constexpr WordList kEverydayFlags =
    "-O* -W* -w -D* -U* -I* -isystem -M* -std=* -pedantic -fPIC -fpic -fPIE -fpie";

bool hasMacros(const Input& input) {
  return (input.isCOrCxx() && !input.isPreprocessed()) || input.isHeader() ||
         input.language == Language::AssemblyWithMacros;
}

class Cc {
 public:
  Cc(CcArguments arguments, JobServer& jobs) : arguments_(std::move(arguments)), jobs_(jobs) {
    // A build system has other work for the cores, unless it says not.
    options().grantThreads = [&jobs](unsigned wanted) { return jobs.borrow(wanted); };
  }

  void run() {
    if (arguments_.queries.empty()) loadSources();
    options().target = &chooseTarget(sources_, options().target);
    if (options().isVerbose) fmt::print(stderr, "{}", banner());
    if (!arguments_.queries.empty()) return answer(arguments_.queries.front());
    if (!hasInputs()) {
      if (!options().isVerbose && !arguments_.isDryRun) throw UsageError("no input files");
      return fmt::print(stderr, "C front end: {}\n", clangVersion());
    }
    const auto headers = std::ranges::count_if(sources_, &Input::isHeader);
    const auto files =
        std::ranges::count(arguments_.operands, false, &CcArguments::Operand::isFlag);
    if (arguments_.stage != Stage::Link || (headers != 0 && headers == files))
      return translateEach();
    if (headers != 0 && !arguments_.output.empty()) {
      throw UsageError("-o names one file, but a header among the inputs makes its own");
    }
    linkAll();
  }

 private:
  BuildOptions& options() { return arguments_.options; }
  const Target& target() const { return *arguments_.options.target; }

  bool isCxx() const { return arguments_.language == Language::Cxx; }

  std::string banner() const {
    return fmt::format("{}\nTarget: {}\n", versionText(), target().platform.gnuTriple);
  }

  void answer(std::string query) {
    const Platform& platform = target().platform;
    if (query == "-dumpmachine") return writeFile("-", fmt::format("{}\n", platform.gnuTriple));
    if (query == "--version") {
      // Meson takes the first number here for clang's version.
      const std::string clang = clangVersion();
      return writeFile(
          "-", fmt::format("tenon {} for {}{}{}\n{}", isCxx() ? "c++" : "cc", platform.gnuTriple,
                           clang.empty() ? "" : ", with ", clang, banner()));
    }
    if (query == "-dumpfullversion") query = "-dumpversion";
    if (query.starts_with("--print-")) query.erase(0, 1);
    if (kQueriesForGcc.contains(query) && !query.ends_with("=include")) {
      runTool(findGcc(target()), {query}, "answer " + query);
    } else {
      runTool(findClang(), {fmt::format("--target={}", platform.clangTriple), query},
              "answer " + query);
    }
  }

  /// Build systems look for "clang" in this, to learn which warnings and extensions there are.
  static std::string clangVersion() {
    const Tool clang = findClang();
    if (clang.path.empty()) return "";
    const std::string text =
        runTool(clang, {"--version"}, "get a version", {.capturesOutput = true});
    return text.substr(0, text.find('\n'));
  }

  void loadSources() {
    for (CcArguments::Operand& operand : arguments_.operands) {
      if (operand.isFlag) continue;
      checkOutputDiffers(arguments_.output, operand.word);
      // Any text at all may be preprocessed.
      if (arguments_.stage == Stage::Preprocess && languageOf(operand.word) == Language::Unknown &&
          operand.language == Language::Linkable) {
        operand.language = arguments_.language;
      }
      if (operand.language != Language::Linkable) {
        sources_.push_back(Input::fromFile(operand.word, operand.language));
      } else if (access(operand.word.c_str(), F_OK) != 0) {
        throw Error(fmt::format("cannot read '{}': {}", operand.word, std::strerror(errno)));
      } else if (arguments_.stage != Stage::Link) {
        warnUnused(operand.word);
      }
    }
  }

  bool hasInputs() const {
    return std::any_of(arguments_.operands.begin(), arguments_.operands.end(),
                       [](const CcArguments::Operand& operand) {
                         return !operand.isFlag || operand.word.starts_with("-l") ||
                                operand.word.starts_with("-Wl,") || operand.word == "-Xlinker";
                       });
  }

  static void warnUnused(const std::string& name) {
    fmt::print(stderr,
               "tenon: warning: '{}' is unused, since the build stops before it is needed\n", name);
  }

  /// The -o option, or else the input's own name in the current directory.
  std::string outputOf(const Input& input, std::string_view extension) const {
    if (!arguments_.output.empty()) return arguments_.output;
    return input.stem().append(extension);
  }

  /// Clang writes to a pipe, so it cannot work out the names in and of a dependency file.
  BuildOptions optionsFor(const Input& input) const {
    BuildOptions result = arguments_.options;
    if (arguments_.stage == Stage::Assembly) result.emit = Emit::Assembly;
    const std::string product = outputOf(input, ".o");
    result.objectName = product;
    if (arguments_.stage == Stage::Link && arguments_.output != "/dev/null") {
      // Where clang would put coverage notes, when no object is kept.
      const std::string& program = arguments_.output;
      result.objectName = fmt::format("{}-{}.o", program.empty() ? "a" : program, input.stem());
    }
    if (!arguments_.writesDependencies) return result;
    std::vector<std::string>& flags = result.clangFlags;
    if (!arguments_.namesDependencyFile)
      flags.insert(flags.end(), {"-MF", withExtension(product, ".d")});
    if (!arguments_.namesDependencyTarget && arguments_.stage != Stage::Preprocess) {
      flags.insert(flags.end(), {"-MQ", product});
    }
    return result;
  }

  /// For -###. Tenon's own part is no command, and is left out.
  void printCommandsFor(const Input& input) const {
    const BuildOptions options = optionsFor(input);
    std::vector<std::string> action{"-###"};
    if (input.language == Language::Assembly) {
      action.emplace_back("-c");
      append(action, flagsFor(Recipient::Assembler, options.clangFlags));
      runToolOn(findGcc(target()), action, input, false);
    } else if (hasMacros(input) || input.isCOrCxx()) {
      const bool makesIr = input.isCOrCxx() && arguments_.stage >= Stage::Assembly;
      append(action, makesIr ? actionForIr(input, options, Language::Bitcode)
                             : std::vector<std::string>{"-E"});
      append(action, std::vector<std::string>{"-o", "-"});
      runClang(input, options, action);
    }
  }

  std::string compile(std::span<const Input> inputs) const {
    if (arguments_.isDryRun) {
      for (const Input& input : inputs) printCommandsFor(input);
      return "";
    }
    const BuildOptions options = optionsFor(inputs.front());
    if (inputs.front().isAssembly()) return assembleInput(inputs.front(), options);
    CompileResult result = compileInputs(inputs, options);
    jobs_.giveBack();
    reportTimes(result.passTimes);
    return std::move(result.output);
  }

  void translateEach() {
    if (sources_.size() > 1 && !arguments_.output.empty()) {
      throw UsageError("-o names one file, but each of the inputs makes its own");
    }
    for (const Input& input : sources_) translate(input);
  }

  void translate(const Input& input) const {
    const Stage stage = arguments_.stage;
    const std::string& output = arguments_.output;
    const auto clang = [&](const std::vector<std::string>& action) {
      return runClang(input, optionsFor(input), action);
    };
    if (arguments_.isDryRun) return printCommandsFor(input);
    if (stage == Stage::Check) {
      if (hasMacros(input) || input.isPreprocessed()) {
        clang({"-fsyntax-only"});
      } else {
        compile({&input, 1});
      }
    } else if (stage == Stage::Preprocess || (stage == Stage::Assembly && input.isAssembly())) {
      if (!hasMacros(input)) return warnUnused(input.source.name());
      writeFile(output.empty() ? "-" : output, clang({"-E"}));
    } else if (input.isHeader()) {
      writeFile(output.empty() ? input.source.name() + ".gch" : output, clang({"-o", "-"}));
    } else if (arguments_.emitsLlvm) {
      const bool isText = stage == Stage::Assembly;
      const char* debugFlag = arguments_.options.hasDebugInfo ? "-g" : "-g0";
      writeFile(outputOf(input, isText ? ".ll" : ".bc"),
                clang({isText ? "-S" : "-c", "-emit-llvm", debugFlag, "-o", "-"}));
    } else {
      writeFile(outputOf(input, stage == Stage::Assembly ? ".s" : ".o"), compile({&input, 1}));
    }
  }

  /// A probe of a linker's flag compiles nothing, so no tool would see one that is for clang.
  void checkUnusedFlags() const {
    const BuildOptions& options = arguments_.options;
    const auto isInDoubt = [](std::span<const std::string> flag) {
      return isFor(Recipient::Clang, flag[0]) && !isFor(Recipient::Linker, flag[0]) &&
             !kEverydayFlags.contains(flag[0]);
    };
    if (std::ranges::none_of(splitFlags(options.clangFlags), isInDoubt) ||
        std::ranges::any_of(sources_, &Input::isCOrCxx) || findClang().path.empty())
      return;
    const Platform& platform = target().platform;
    std::vector<std::string> words{fmt::format("--target={}", platform.clangTriple),
                                   options.hasDebugInfo ? "-g" : "-g0"};
    words.insert(words.end(), platform.clangFlags.begin(), platform.clangFlags.end());
    append(words, flagsFor(Recipient::Clang, options.clangFlags));
    append(words, std::vector<std::string>{"-fdriver-only", "-w", "-E", isCxx() ? "-xc++" : "-xc",
                                           "/dev/null"});
    runTool(findClang(), std::move(words), "check the options");
  }

  void linkAll() {
    if (arguments_.emitsLlvm) throw UsageError("-emit-llvm needs -S or -c");
    checkUnusedFlags();
    std::vector<LinkItem> items;
    if (options().isVerbose) items.push_back({"-v"});
    if (arguments_.isDryRun) items.push_back({"-###"});
    // With --whole-program the sources become one object, which stands where the first one stood.
    std::vector<Input> together;
    size_t togetherAt = 0;
    auto source = sources_.begin();
    for (const CcArguments::Operand& operand : arguments_.operands) {
      if (operand.language == Language::Linkable) {
        items.push_back({operand.isFlag ? operand.word : asOperand(operand.word)});
        continue;
      }
      const Input& input = *source++;
      if (input.isHeader()) {
        translate(input);
        continue;
      }
      if (!options().isWholeProgram || input.isAssembly()) {
        items.push_back({input.source.name(), compile({&input, 1})});
        continue;
      }
      if (together.empty()) togetherAt = items.size();
      together.push_back(input);
    }
    if (!together.empty()) {
      items.insert(items.begin() + togetherAt, {together.front().source.name(), compile(together)});
    }
    for (std::string& flag : supportLibrariesFor(items)) items.push_back({std::move(flag)});
    link(target(), items, arguments_.output.empty() ? "a.out" : arguments_.output,
         arguments_.language);
  }

  CcArguments arguments_;
  JobServer& jobs_;
  std::vector<Input> sources_;
};

}  // namespace

int ccCommand(const BuildOptions& options, Language language,
              std::span<const std::string> arguments) {
  JobServer jobs;
  Cc(parseCcArguments(options, language, arguments), jobs).run();
  return 0;
}

}  // namespace tenon
