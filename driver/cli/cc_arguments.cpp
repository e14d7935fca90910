// Takes the flags that are Tenon's own. compiler_flags.h says which tools get the rest.
#include "tenon/driver/cli/cc_arguments.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "tenon/driver/cli/commands.h"
#include "tenon/ir/support/word_list.h"
#include "tenon/toolchain/compiler_flags.h"
#include "tenon/toolchain/system/files.h"

namespace tenon {
namespace {

using Stage = CcArguments::Stage;

/// Objects always hold machine code, and nothing passes between tools in a file.
constexpr WordList kIgnored =
    "-pipe -flto* -fno-lto -ffat-lto-objects -fno-fat-lto-objects -fuse-linker-plugin";
constexpr WordList kQueries =
    "--version -dumpmachine -dumpversion -dumpfullversion -dumpspecs -print-* --print-* -help "
    "--help-hidden --autocomplete=* -mcpu=help -mtune=help -mcpu=? -mtune=?";
/// They make clang stop short of compiling.
constexpr WordList kOtherActions = "-ccc-print-* -fdriver-only";
constexpr WordList kDebugOn =
    "-g -g1 -g2 -g3 -ggdb -ggdb1 -ggdb2 -ggdb3 -gdwarf -gdwarf-* -gline-tables-only";
constexpr WordList kLibraryCode = "-fPIC -fpic";
constexpr WordList kExecutableCode = "-fPIE -fpie -fno-PIC -fno-pic -fno-PIE -fno-pie";
constexpr WordList kOtherLanguages = ".m .mm .cppm .cu";

/// What a compiler for C++ takes a file of C for.
Language asCxx(Language language) {
  return language == Language::C               ? Language::Cxx
         : language == Language::PreprocessedC ? Language::PreprocessedCxx
         : language == Language::Header        ? Language::CxxHeader
                                               : language;
}

class Parser {
 public:
  Parser(const BuildOptions& options, Language language) : result_{options, language} {
    result_.options.optimizationLevel = 0;
  }

  CcArguments run(std::span<const std::string> arguments) {
    for (const auto words : splitFlags(arguments)) {
      const std::string& word = words.front();
      if (words.size() == 1 && takesSeparateValue(word)) {
        throw UsageError(fmt::format("{} needs a value", word));
      }
      if (word == "-" || !word.starts_with('-')) {
        addFile(word);
      } else if (!takeOwnFlag(word, words.size() == 2 ? words[1] : word.substr(2))) {
        notePassedFlag(word);
        passOn(words);
      }
    }
    // Its program starts with denormals flushed to zero.
    if (isOfast_) result_.operands.push_back({.word = "-ffast-math", .isFlag = true});
    return std::move(result_);
  }

 private:
  void addFile(const std::string& path) {
    Language language =
        result_.language == Language::Cxx ? asCxx(languageOf(path)) : languageOf(path);
    if (language_ != Language::Unknown) language = language_;
    if (language == Language::Unknown && kOtherLanguages.contains(foldedExtensionOf(path))) {
      throw Error(fmt::format("cannot compile '{}': Tenon is a compiler for C and C++", path));
    }
    if (language == Language::Unknown)
      language = path == "-" ? result_.language : Language::Linkable;
    result_.operands.push_back({path, language});
  }

  void stopAt(Stage stage) { result_.stage = std::min(result_.stage, stage); }

  void setLanguage(const std::string& name) {
    language_ = languageNamed(name);
    if (language_ == Language::Unknown && name != "none") {
      throw UsageError(fmt::format("Tenon does not compile the language '{}'", name));
    }
  }

  /// False if `flag` is for another tool.
  bool takeOwnFlag(const std::string& flag, const std::string& value) {
    BuildOptions& options = result_.options;
    if (flag == "-c") {
      stopAt(Stage::Object);
    } else if (flag == "-S") {
      stopAt(Stage::Assembly);
    } else if (flag == "-E") {
      stopAt(Stage::Preprocess);
    } else if (flag == "-fsyntax-only") {
      stopAt(Stage::Check);
    } else if (flag == "-emit-llvm") {
      result_.emitsLlvm = true;
    } else if (flag == "-###") {
      result_.isDryRun = true;
    } else if (flag == "-v") {
      options.isVerbose = true;
    } else if (flag.starts_with("-o")) {
      result_.output = value;
    } else if (flag.starts_with("-x")) {
      setLanguage(value);
    } else if (flag.starts_with("-O")) {
      setOptimization(value, options);
      isOfast_ = value == "fast";
    } else if (kDebugOn.contains(flag) || flag == "-g0" || flag == "-ggdb0") {
      options.hasDebugInfo = !flag.ends_with('0');
      options.describesVariables = !flag.ends_with('1') && flag != "-gline-tables-only";
    } else if (flag == "--emit-static-lib") {
      throw UsageError("--emit-static-lib is not supported; compile with -c, and run ar");
    } else if (kQueries.contains(flag)) {
      result_.queries.push_back(flag);
    } else {
      return kIgnored.contains(flag);
    }
    return true;
  }

  /// For the flags that matter to Tenon as well.
  void notePassedFlag(const std::string& flag) {
    BuildOptions& options = result_.options;
    if (flag == "-M" || flag == "-MM") stopAt(Stage::Preprocess);
    if (kOtherActions.contains(flag)) stopAt(Stage::Check);
    if (kLibraryCode.contains(flag) || flag == "-shared") options.isPositionIndependent = true;
    if (kExecutableCode.contains(flag)) options.isPositionIndependent = false;
    if (flag == "-fno-omit-frame-pointer") options.keepsFramePointer = true;
    if (flag == "-fomit-frame-pointer") options.keepsFramePointer = false;
    const bool isOldForm = WordList("-Wp,-MD,* -Wp,-MMD,*").contains(flag);
    result_.writesDependencies |= flag == "-MD" || flag == "-MMD" || isOldForm;
    result_.namesDependencyFile |= flag.starts_with("-MF") || isOldForm;
    result_.namesDependencyTarget |= WordList("-MT* -MQ*").contains(flag);
  }

  void passOn(std::span<const std::string> words) {
    append(result_.options.clangFlags, words);
    if (!isFor(Recipient::Linker, words.front())) return;
    for (const std::string& word : words)
      result_.operands.push_back({.word = word, .isFlag = true});
  }

  CcArguments result_;
  Language language_ = Language::Unknown;  ///< From -x.
  bool isOfast_ = false;
};

}  // namespace

void setOptimization(std::string_view level, BuildOptions& options) {
  const bool isNumber = level.find_first_not_of("0123456789") == std::string_view::npos;
  if (!isNumber && !WordList("s z g fast").contains(level)) {
    throw UsageError(fmt::format("unknown optimisation level -O{}", level));
  }
  options.optimizationLevel = level == "0"                                      ? 0
                              : (level.empty() || level == "1" || level == "g") ? 1
                                                                                : 2;
  options.clangFlags.push_back(fmt::format("-O{}", level));
}

CcArguments parseCcArguments(const BuildOptions& options, Language language,
                             std::span<const std::string> arguments) {
  // What came through --cflag is sorted like the rest.
  BuildOptions own = options;
  std::vector<std::string> words = std::exchange(own.clangFlags, {});
  append(words, arguments);
  return Parser(own, language).run(inUsualSpelling(words));
}

}  // namespace tenon
