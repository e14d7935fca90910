// A flag that is in no table here goes to clang, which knows the rest and rejects the unknown.
#include "tenon/driver/cli/cc_arguments.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "tenon/driver/cli/commands.h"
#include "tenon/driver/system/files.h"

namespace tenon {
namespace {

using Stage = CcArguments::Stage;

template <class... Patterns>
constexpr auto patterns(Patterns... each) {
  return std::array{std::string_view(each)...};
}

// A final '*' matches any ending.
constexpr auto kWithValue = patterns(
    "-o", "-x", "-I", "-D", "-U", "-L", "-l", "-B", "-T", "-u", "-e", "-z", "-MF", "-MT", "-MQ",
    "-MJ", "-include", "-include-pch", "-imacros", "-isystem", "-iquote", "-idirafter", "-isysroot",
    "-iprefix", "-iwithprefix", "-iwithprefixbefore", "-Xlinker", "-Xassembler", "-Xpreprocessor",
    "-Xclang", "-mllvm", "--param", "--sysroot", "--serialize-diagnostics");
constexpr auto kForLinker =
    patterns("-l*", "-L*", "-Wl,*", "-Xlinker", "-shared*", "-static*", "--static", "-pie",
             "-no-pie", "-rdynamic", "-nostdlib", "-nostartfiles", "-nodefaultlibs", "-nolibc",
             "-s", "-r", "-T*", "-u", "-e", "-z", "-B*", "-fuse-ld=*");
constexpr auto kForLinkerToo =
    patterns("-pthread", "--sysroot*", "-fsanitize=*", "-fno-sanitize=*", "-ffast-math", "-pg");
constexpr auto kForAssembler = patterns("-Wa,*", "-Xassembler");
constexpr auto kForAssemblerToo = patterns("-I*", "-march=*", "-mcpu=*", "-mfpu=*");
/// Objects always hold machine code, and nothing passes between tools in a file.
constexpr auto kIgnored = patterns("-pipe", "-flto*", "-fno-lto", "-ffat-lto-objects",
                                   "-fno-fat-lto-objects", "-fuse-linker-plugin");
constexpr auto kQueries = patterns("--version", "-dumpmachine", "-dumpversion", "-dumpfullversion",
                                   "-print-*", "--print-*");
constexpr auto kDebugOn = patterns("-g", "-g1", "-g2", "-g3", "-ggdb", "-ggdb1", "-ggdb2", "-ggdb3",
                                   "-gdwarf", "-gdwarf-*", "-gline-tables-only");
constexpr auto kLibraryCode = patterns("-fPIC", "-fpic");
constexpr auto kExecutableCode =
    patterns("-fPIE", "-fpie", "-fno-PIC", "-fno-pic", "-fno-PIE", "-fno-pie");
constexpr auto kOtherLanguages = patterns(".cc", ".cpp", ".cxx", ".c++", ".C", ".ii", ".m", ".mm");

bool matches(std::string_view word, std::span<const std::string_view> list) {
  return std::any_of(list.begin(), list.end(), [&](std::string_view pattern) {
    return pattern.ends_with('*') ? word.starts_with(pattern.substr(0, pattern.size() - 1))
                                  : word == pattern;
  });
}

class Parser {
 public:
  explicit Parser(const BuildOptions& options) : result_{options} {
    result_.options.optimizationLevel = 0;
  }

  CcArguments run(std::span<const std::string> arguments) {
    while (!arguments.empty()) {
      const std::string& word = arguments.front();
      const size_t count = takesSeparateValue(word) ? 2 : 1;
      if (count > arguments.size()) throw UsageError(fmt::format("{} needs a value", word));
      if (word == "-" || !word.starts_with('-')) {
        addFile(word);
      } else if (!takeOwnFlag(word, count == 2 ? arguments[1] : word.substr(2))) {
        notePassedFlag(word);
        passOn(arguments.first(count));
      }
      arguments = arguments.subspan(count);
    }
    return std::move(result_);
  }

 private:
  void addFile(const std::string& path) {
    Language language = language_ != Language::Unknown ? language_ : languageOf(path);
    if (language == Language::Unknown && matches(extensionOf(path), kOtherLanguages)) {
      throw Error(fmt::format("cannot compile '{}': tenon cc is a compiler for C", path));
    }
    if (language == Language::Unknown) language = path == "-" ? Language::C : Language::Linkable;
    result_.operands.push_back({path, language});
  }

  void stopAt(Stage stage) { result_.stage = std::min(result_.stage, stage); }

  void setLanguage(const std::string& name) {
    language_ = languageNamed(name);
    if (language_ == Language::Unknown && name != "none") {
      throw UsageError(fmt::format("tenon cc does not compile the language '{}'", name));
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
    } else if (flag == "-v") {
      options.isVerbose = true;
    } else if (flag.starts_with("-o")) {
      result_.output = value;
    } else if (flag.starts_with("-x")) {
      setLanguage(value);
    } else if (flag.starts_with("-O")) {
      setOptimization(value, options);
    } else if (matches(flag, kDebugOn) || flag == "-g0" || flag == "-ggdb0") {
      options.hasDebugInfo = !flag.ends_with('0');
    } else if (matches(flag, kQueries)) {
      result_.queries.push_back(flag);
    } else {
      return matches(flag, kIgnored);
    }
    return true;
  }

  /// For the flags that matter to Tenon as well.
  void notePassedFlag(const std::string& flag) {
    BuildOptions& options = result_.options;
    if (flag == "-M" || flag == "-MM") stopAt(Stage::Preprocess);
    if (matches(flag, kLibraryCode) || flag == "-shared") options.isPositionIndependent = true;
    if (matches(flag, kExecutableCode)) options.isPositionIndependent = false;
    if (flag == "-fno-omit-frame-pointer") options.keepsFramePointer = true;
    if (flag == "-fomit-frame-pointer") options.keepsFramePointer = false;
    const bool isOldForm = matches(flag, patterns("-Wp,-MD,*", "-Wp,-MMD,*"));
    result_.writesDependencies |= flag == "-MD" || flag == "-MMD" || isOldForm;
    result_.namesDependencyFile |= flag.starts_with("-MF") || isOldForm;
    result_.namesDependencyTarget |= matches(flag, patterns("-MT*", "-MQ*"));
  }

  void passOn(std::span<const std::string> words) {
    const std::string& flag = words.front();
    const bool isForLinker = matches(flag, kForLinker);
    const bool isForAssembler = matches(flag, kForAssembler);
    for (const std::string& word : words) {
      if (isForLinker || matches(flag, kForLinkerToo)) {
        result_.operands.push_back({.word = word, .isFlag = true});
      }
      if (isForAssembler || matches(flag, kForAssemblerToo)) {
        result_.options.assemblerFlags.push_back(word);
      }
      if (!isForLinker && !isForAssembler) result_.options.clangFlags.push_back(word);
    }
  }

  CcArguments result_;
  Language language_ = Language::Unknown;  ///< From -x.
};

}  // namespace

bool takesSeparateValue(std::string_view flag) { return matches(flag, kWithValue); }

void setOptimization(std::string_view level, BuildOptions& options) {
  const bool isNumber = level.find_first_not_of("0123456789") == std::string_view::npos;
  if (!isNumber && !matches(level, patterns("s", "z", "g", "fast"))) {
    throw UsageError(fmt::format("unknown optimisation level -O{}", level));
  }
  options.optimizationLevel = level == "0" ? 0 : matches(level, patterns("", "1", "g")) ? 1 : 2;
  options.clangFlags.push_back(fmt::format("-O{}", level));
}

CcArguments parseCcArguments(const BuildOptions& options, std::span<const std::string> arguments) {
  return Parser(options).run(arguments);
}

}  // namespace tenon
