// The commands of the command line, and the exit status of each kind of failure.
//
// This is the only unit that includes CLI11, which is slow to compile.
#include <fmt/core.h>

#include <CLI/CLI.hpp>
#include <algorithm>
#include <csignal>
#include <map>
#include <thread>

#include "tenon/driver/cli/cc_arguments.h"
#include "tenon/driver/cli/commands.h"
#include "tenon/driver/cli/experiment_commands.h"
#include "tenon/driver/cli/help.h"
#include "tenon/driver/cli/option_groups.h"
#include "tenon/toolchain/compiler_flags.h"
#include "tenon/toolchain/response_file.h"
#include "tenon/toolchain/tools.h"

namespace tenon {
namespace {

using namespace cli;

constexpr int kFailure = 1;
constexpr int kWrongUsage = 2;
/// `run` passes on the program's status, so its own failures need one that programs rarely use.
constexpr int kRunFailure = 125;
constexpr unsigned kMostWindows = 1 << 20;

/// Removes "--" and what follows it, which it returns.
Words splitAtSeparator(Words& words) {
  const auto separator = std::find(words.begin(), words.end(), "--");
  Words rest(separator == words.end() ? separator : separator + 1, words.end());
  words.erase(separator, words.end());
  return rest;
}

/// CLI11 has no long options with one dash.
void respellCompilerFlags(Words& words) {
  for (size_t i = 0; i < words.size(); ++i) {
    std::string& word = words[i];
    if (word == "--cflag" || takesSeparateValue(word)) {
      ++i;
    } else if (word.starts_with("-m")) {
      word.insert(0, "--cflag=");
    } else if (word == "-fPIC" || word == "-fpic") {
      word = "--fPIC";
    } else if (word == "-std" || word.starts_with("-std=") || word == "-target") {
      word.insert(0, 1, '-');
    }
  }
}

/// Removes what `command` does not declare from `words`, and returns it.
Words takeCompilerArguments(const CLI::App& command, Words& words) {
  Words own{words.front()};
  Words rest;
  for (size_t i = 1; i < words.size(); ++i) {
    const std::string word = words[i] == "-target" ? "--target" : words[i];
    const std::string name = word.substr(0, word.starts_with("--") ? word.find('=') : 2);
    const CLI::Option* option = name.starts_with('-') ? command.get_option_no_throw(name) : nullptr;
    const bool takesNext = option == nullptr ? takesSeparateValue(word)
                                             : name == word && option->get_items_expected_min() > 0;
    Words& destination = option == nullptr ? rest : own;
    destination.push_back(word);
    if (takesNext && i + 1 < words.size()) destination.push_back(words[++i]);
  }
  words = std::move(own);
  return rest;
}

class CommandLine {
 public:
  CommandLine(const Extensions& extensions, Words words) : words_(std::move(words)) {
    request_.extensions = &extensions;
    request_.options.extraPasses = extensions.passes();
    app_.set_version_flag("--version", std::string(versionText()));
    request_.options.warn = warningPrinter();
    app_.require_subcommand(0, 1);
    app_.footer("`tenon COMMAND --help` lists a command's options.");
    declare("compile", "Compile to one object file, or to text", &CommandLine::compile);
    declare("run", "Compile, link and run, natively or under QEMU", &CommandLine::run);
    declare("stats", "Run, then report exact counts of instructions and frame traffic",
            &CommandLine::stats);
    declare("compare", "Count a program's costs under several configurations",
            &CommandLine::experiment);
    declare("sweep", "The same over a range; by default, of callee-saved registers",
            &CommandLine::experiment);
    declare("tune", "Search for the convention under which a program costs least",
            &CommandLine::tune);
    declare("explain", "Show a function's frame, and why each value was saved or spilled",
            &CommandLine::explain);
    declare("merge", "Join the shards of a comparison or a sweep, or add up profiles",
            &CommandLine::merge);
    declare("cc", "Stand in for a C compiler", &CommandLine::cc);
    declare("c++", "Stand in for a C++ compiler", &CommandLine::cc);
    declare("toolchain", "Write a CMake toolchain file", &CommandLine::toolchain);
    declare("targets", "List the targets, with their registers and conventions",
            &CommandLine::targets);
    declare("doctor", "Check for the outside tools, and say how to get them", &CommandLine::doctor);
  }

  int execute() {
    try {
      const auto found = words_.empty() ? commands_.end() : commands_.find(words_.front());
      if (found != commands_.end())
        return (this->*found->second)(*app_.get_subcommand(found->first));
      if (words_.empty()) throw UsageError("no command given\n\n" + app_.help());
      if (!words_.front().starts_with('-')) {
        throw UsageError(
            fmt::format("unknown command '{}'; `tenon --help` lists them", words_.front()));
      }
      parse();
      throw UsageError("the command must come first");
    } catch (const CLI::Success& request) {
      return app_.exit(request);
    } catch (const CLI::ParseError& error) {
      throw UsageError(error.what());
    }
  }

 private:
  /// Declares its own options, calls parse(), and acts. So only one command pays for its options.
  using Command = int (CommandLine::*)(CLI::App&);

  void declare(const char* name, const char* summary, Command command) {
    // Only the help lists them all, and each costs about as much as compiling a small function.
    if (!words_.empty() && !words_.front().starts_with('-') && words_.front() != name) return;
    app_.add_subcommand(name, summary)->footer("");
    commands_[name] = command;
  }

  void parse() {
    CLI::App& command =
        words_.front().starts_with('-') ? app_ : *app_.get_subcommand(words_.front());
    const std::string note = command.get_footer();
    command.footer(note + (note.empty() ? "" : "\n\n") + examplesOf(command.get_name()));
    app_.parse(Words(words_.rbegin(), words_.rend()));
    unsigned& threads = request_.options.threads;
    if (threads == 0 && runsJobs_) threads = std::max(1U, std::thread::hardware_concurrency());
    for (const std::string& pass : request_.printedPasses) {
      threads = 1;  // So that functions are printed in order.
      printAfter(request_.options, pass,
                 [](const std::string& text) { fmt::print(stderr, "{}", text); });
    }
  }

  int compile(CLI::App& command) {
    addOutput(command, "Where to write; - is standard output");
    addChoice(command, "--emit", "What to write; obj is the default",
              {kEmitNames.begin(), kEmitNames.end()}, request_.options.emit);
    std::string function;
    command.add_option("--function", function, "With --emit, write only this function")
        ->type_name("NAME");
    addSourceOptions(command, request_);
    addBackEndOptions(command, request_);
    const Words moreFiles = splitAtSeparator(words_);
    respellCompilerFlags(words_);
    parse();
    request_.files.insert(request_.files.end(), moreFiles.begin(), moreFiles.end());
    return compileCommand(request_, output_, function);
  }

  int run(CLI::App& command) {
    command.footer("Whatever follows -- goes to the program.");
    addSourceOptions(command, request_);
    addBackEndOptions(command, request_, /*takesAllTargets=*/true);
    const Words arguments = splitAtSeparator(words_);
    respellCompilerFlags(words_);
    parse();
    return runCommand(request_, arguments);
  }

  int stats(CLI::App& command) {
    command.footer("Whatever follows -- goes to the program.");
    StatsRequest stats;
    addPath(command, "--json", "Also write the counts as JSON; - is standard output", stats.json);
    addPath(command, "--profile-out", "Count branches and calls, for --profile", stats.profile);
    addNumber(command, "--windows", "Also model a machine with N register windows", 2, kMostWindows,
              stats.windows);
    addSourceOptions(command, request_);
    addBackEndOptions(command, request_);
    addProgramChoice(command, stats);
    stats.arguments = splitAtSeparator(words_);
    respellCompilerFlags(words_);
    parse();
    return statsCommand(request_, stats);
  }

  /// Declares the compiling commands' options, with a list for each setting.
  void addLists(CLI::App& command, ExperimentRequest& experiment) {
    experiment.command = words_;
    experiment.apply = [this](const Setting& setting, BuildOptions& options) {
      applySetting(setting, options, *request_.extensions);
    };
    addSourceOptions(command, request_);
    addBackEndOptions(command, request_);
    removeOptions(command, {"--time-passes", "--print-after"});
    addAxes(command, request_, experiment.axes);
  }

  void addExperiment(CLI::App& command, ExperimentRequest& experiment) {
    command.footer("Whatever follows -- goes to the program.");
    addLists(command, experiment);
    command.get_option("-j")->description("Run N jobs at once; by default, one on each core");
    runsJobs_ = true;
    addReportOptions(command, experiment.reports);
    addExperimentOptions(command, experiment);
    experiment.arguments = splitAtSeparator(words_);
    respellCompilerFlags(words_);
  }

  int experiment(CLI::App& command) {
    ExperimentRequest experiment{.isSweep = command.get_name() == "sweep"};
    request_.options.boundary = Boundary::Ideal;
    addNumberAxes(command, request_, experiment.axes);
    addAxis(command, std::string("--") + kTrainAxis, "Train a profile for each program, and use it",
            request_, experiment.axes)
        ->expected(0)
        ->group(kListsGroup);
    addExperiment(command, experiment);
    parse();
    return experimentCommand(request_, std::move(experiment));
  }

  int tune(CLI::App& command) {
    TuneRequest tuning;
    addPath(command, "-o", "The convention file to write; tuned.toml by default", tuning.output);
    addChoice(command, "--objective", "What to make small", {"traffic", "instructions", "size"},
              tuning.objective);
    addSeconds(command, "--budget", "How long to search; 60 by default", tuning.budgetSeconds);
    ExperimentRequest experiment;
    addExperiment(command, experiment);
    removeOptions(command, {"--convention", "--time", "--time-runs", "--shard", "--journal",
                            "--noise-seeds", "--diff"});
    for (CLI::Option* option : command.get_options()) {
      if (option->get_group() == kListsGroup) option->group("Settings");
    }
    parse();
    return tuneCommand(request_, std::move(experiment), tuning);
  }

  int explain(CLI::App& command) {
    command.footer("Under --counts, whatever follows -- goes to the program.");
    ExplainRequest asked;
    command.add_flag("--counts", asked.showsCounts, "Run the program, and show its counts");
    addProgramChoice(command, asked);
    command.add_option("--function", asked.function, "The function to explain; main by default")
        ->type_name("NAME");
    ExperimentRequest lists;
    addPath(command, "--html", "Also write a page; - is standard output", lists.reports.html);
    addLists(command, lists);
    Words rest = splitAtSeparator(words_);
    respellCompilerFlags(words_);
    parse();
    // As in `compile`, files may follow the separator if nothing runs.
    Words& taker = asked.showsCounts ? asked.arguments : request_.files;
    taker.insert(taker.end(), rest.begin(), rest.end());
    return explainCommand(request_, std::move(lists), asked);
  }

  int merge(CLI::App& command) {
    ReportPaths reports;
    command.add_option("files", request_.files, "Each shard's JSON report, or profiles")
        ->type_name("FILE");
    addReportOptions(command, reports);
    addPath(command, "--profile-out", "The files are profiles: write their sum", output_)
        ->excludes("--json", "--csv", "--html", "--export", "--diff");
    parse();
    if (!output_.empty()) return mergeProfilesCommand(request_.files, output_);
    return mergeCommand(request_.files, reports);
  }

  int cc(CLI::App& command) {
    command.footer(
        "It also takes such a compiler's files and flags: -c -S -E -o -O -g -I -D -l and so on.");
    command.set_help_flag("--help", "Print this help message and exit");
    addBackEndOptions(command, request_);
    addValue(command, "--clang", "PROGRAM", "The clang to run, in place of TENON_CLANG",
             [](const std::string& program) { chooseClang(program); });
    words_ = expandResponseFiles(words_);
    const Words arguments = takeCompilerArguments(command, words_);
    parse();
    return ccCommand(request_.options, command.get_name() == "cc" ? Language::C : Language::Cxx,
                     arguments);
  }

  int toolchain(CLI::App& command) {
    addTargetOption(command, request_, /*takesAll=*/false);
    addOutput(command, "Where to write; the default is standard output");
    parse();
    return toolchainCommand(chooseTarget({}, request_.options.target),
                            output_.empty() ? "-" : output_);
  }

  int targets(CLI::App& command) {
    BuildOptions& options = request_.options;
    addTargetOption(command, request_, /*takesAll=*/false);
    const CLI::Option* convention =
        addValue(command, "--convention", "NAME", "Print this convention as a file",
                 [&options](const std::string& name) { options.convention = name; });
    parse();
    if (convention->empty()) return targetsCommand(options.target);
    options.target = &chooseTarget({}, options.target);
    return printConventionCommand(options);
  }

  int doctor(CLI::App& /*command*/) {
    parse();
    return doctorCommand();
  }

  void addOutput(CLI::App& command, const char* help) { addPath(command, "-o", help, output_); }

  CLI::App app_{"Tenon compiles C, C++, LLVM IR and its own IR to machine code.", "tenon"};
  std::map<std::string, Command> commands_;
  Words words_;
  Request request_;
  bool runsJobs_ = false;  ///< -j then counts those, and not the threads of one compilation.
  std::string output_;
};

/// A message that names no file names the program. The standard library's have no "error: " yet.
void report(std::string_view message) {
  const size_t heading = message.find("error: ");
  const char* prefix = heading == 0 ? "tenon: " : heading == message.npos ? "tenon: error: " : "";
  const std::string line = fmt::format("{}{}\n", prefix, message);
  std::fwrite(line.data(), 1, line.size(), stderr);
}

void resetSignals() {
  // A file that outgrows its limit becomes a write that fails. Children would inherit SIG_IGN.
  std::signal(SIGXFSZ, [](int) {});
  // If a parent left this ignored, no child's status could be had.
  std::signal(SIGCHLD, SIG_DFL);
}

}  // namespace

void applyOption(const std::string& word, BuildOptions& options) {
  const Extensions extensions;
  Request request{.options = options, .extensions = &extensions};
  CLI::App parser;
  parser.set_help_flag();
  addSourceOptions(parser, request);
  addBackEndOptions(parser, request);
  removeOptions(parser, {"files", "-x", "-L", "-l", "--target", "--time-passes", "--print-after"});
  Words words{word};
  respellCompilerFlags(words);
  try {
    parser.parse(words);
  } catch (const CLI::ParseError& error) {
    throw UsageError(error.what());
  }
  options = std::move(request.options);
}

int runCommandLine(int argc, const char* const* argv, const Extensions& extensions) {
  resetSignals();
  Words arguments(argv + std::min(argc, 1), argv + argc);
  const bool isRun =
      !arguments.empty() && (arguments.front() == "run" || arguments.front() == "stats");
  int status = kFailure;
  try {
    return CommandLine(extensions, std::move(arguments)).execute();
  } catch (const UsageError& error) {
    report(error.what());
    status = kWrongUsage;
  } catch (const std::bad_alloc&) {
    report("error: out of memory");
  } catch (const std::exception& error) {
    report(error.what());
  }
  return isRun ? kRunFailure : status;
}

}  // namespace tenon
