// The grammar of the command line, and the exit status of each kind of failure.
//
// This is the only file that includes CLI11, which is slow to compile.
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
#include "tenon/driver/toolchain/response_file.h"

namespace tenon {
namespace {

using Words = std::vector<std::string>;

constexpr int kFailure = 1;
constexpr int kWrongUsage = 2;
/// `run` passes on the program's status, so its own failures need one that programs rarely use.
constexpr int kRunFailure = 125;
constexpr unsigned kMostThreads = 1024;
constexpr unsigned kMostWindows = 1 << 20;
constexpr const char* kListsGroup = "Settings, each a comma-separated list";

template <class Action>
CLI::Option* addValue(CLI::App& command, const char* names, const char* placeholder,
                      const std::string& help, const Action& action) {
  return command.add_option_function<std::string>(names, action, help)
      ->type_name(placeholder)
      ->multi_option_policy(CLI::MultiOptionPolicy::TakeLast);
}

/// Each use adds `prefix` and its value to `words`, in the order of the command line.
void addPassedOn(CLI::App& command, const char* names, const char* placeholder, const char* help,
                 const char* prefix, Words& words) {
  addValue(command, names, placeholder, help, [prefix, &words](const std::string& value) {
    words.push_back(prefix + value);
  })->trigger_on_parse();
}

CLI::Option* addPath(CLI::App& command, const char* option, const char* help, std::string& path) {
  return addValue(command, option, "FILE", help, [option, &path](const std::string& value) {
    if (value.empty()) throw UsageError(fmt::format("{} needs a name", option));
    path = value;
  });
}

CLI::Validator oneOf(const Words& choices) { return CLI::IsMember(choices).description(""); }

/// `choose` is given a place in `choices`.
void addChoiceOf(CLI::App& command, const char* names, const char* help, const Words& choices,
                 const std::function<void(size_t)>& choose) {
  std::string placeholder;
  for (const std::string& choice : choices)
    placeholder += (placeholder.empty() ? "" : "|") + choice;
  addValue(command, names, placeholder.c_str(), help, [choices, choose](const std::string& value) {
    choose(std::find(choices.begin(), choices.end(), value) - choices.begin());
  })->check(oneOf(choices));
}

/// `choices` are in the order of the values that they stand for, from 0.
template <class T>
void addChoice(CLI::App& command, const char* names, const char* help, const Words& choices,
               T& chosen) {
  addChoiceOf(command, names, help, choices, [&chosen](size_t i) { chosen = static_cast<T>(i); });
}

/// `choose` is given a name and its value.
template <class T, class Choose>
void addNamedChoice(CLI::App& command, const char* names, const char* help,
                    const Choices<T>& choices, Choose choose) {
  Words words;
  for (const auto& choice : choices) words.push_back(choice.first);
  addChoiceOf(command, names, help, words,
              [&choices, choose](size_t i) { std::apply(choose, choices[i]); });
}

void addExtensionOptions(CLI::App& command, Request& request) {
  const Extensions& extensions = *request.extensions;
  CompileOptions& options = request.options;
  addNamedChoice(command, "--regalloc", "The register allocator", extensions.allocators(),
                 [&](const std::string& name, const Allocator& allocator) {
                   request.allocatorName = name;
                   options.allocator = allocator;
                 });
  addNamedChoice(
      command, "--saves", "Save registers where needed, or in prologues and around calls",
      extensions.savePolicies(), [&](const std::string& name, const SavePolicy& policy) {
        request.savesName = name;
        options.saves = name == "simple" ? SavePlacement::Simple : SavePlacement::Dataflow;
        options.savePolicy = policy;
      });
  for (const ExtraPass& pass : extensions.passes()) {
    addChoiceOf(command, ("--" + pass.name).c_str(), "Whether this pass runs", {"on", "off"},
                [&](bool isOff) {
                  std::erase_if(options.extraPasses, [&](const ExtraPass& each) {
                    return isOff && each.name == pass.name;
                  });
                });
  }
}

void addNumber(CLI::App& command, const char* names, const char* help, unsigned least,
               unsigned most, unsigned& number) {
  command.add_option(names, number, help)
      ->type_name("N")
      ->check(CLI::Range(least, most).description(""))
      ->multi_option_policy(CLI::MultiOptionPolicy::TakeLast);
}

void addSeconds(CLI::App& command, const char* name, const char* help, double& seconds) {
  constexpr double kMost = 1e6;
  command.add_option(name, seconds, help)
      ->type_name("SECONDS")
      ->check(CLI::Range(0.0, kMost).description(""));
}

void addTargetOption(CLI::App& command, Request& request, bool takesAll) {
  const std::string names = listTargetNames() + (takesAll ? ", all" : "");
  addValue(
      command, "--target", "TARGET", names + "; or an alias or a triple",
      [names, takesAll, &request](const std::string& name) {
        request.wantsAllTargets = takesAll && name == "all";
        request.options.target = findTarget(name);
        if (request.options.target == nullptr && !request.wantsAllTargets) {
          throw UsageError(fmt::format("unknown target '{}'; the targets are {}", name, names));
        }
      });
}

/// What every compiling command takes.
void addBackEndOptions(CLI::App& command, Request& request, bool takesAllTargets = false) {
  BuildOptions& options = request.options;
  addTargetOption(command, request, takesAllTargets);
  addNumber(command, "--registers", "Use only N general registers", 1, kRegistersPerClass,
            options.registerLimit);
  addValue(command, "--convention", "NAME",
           "auto, platform, caller-save, callee-save, split:N, win64, per-function or FILE.toml",
           [&options](const std::string& name) { options.convention = name; });
  addChoice(command, "--interprocedural",
            "Use exact clobbers, inlining and vector registers as slots", {"off", "on"},
            options.isInterprocedural);
  addChoice(command, "--leaf", "With off, a leaf builds a full frame", {"on", "off"},
            options.framesLeaves);
  addChoice(command, "--return-address", "With stack, every function stores it", {"auto", "stack"},
            options.storesReturnAddress);
  addChoice(command, "--frame-pointer", "Keep one only where it is needed, or in every function",
            {"auto", "always"}, options.keepsFramePointer);
  addExtensionOptions(command, request);
  addChoice(command, "--nesting", "How nested functions reach the variables around them",
            {kNestingStrategyNames.begin(), kNestingStrategyNames.end()}, options.nesting);
  addChoice(command, "--locals", "With static, functions never re-entered use fixed addresses",
            {"stack", "static"}, options.hasStaticLocals);
  command.add_flag("--whole-program", options.isWholeProgram,
                   "The inputs are the whole executable");
  addValue(command, "--profile", "FILE",
           "Use the counts from `stats --profile-out`; several add up",
           [&request](const std::string& path) { request.addProfile(path); })
      ->trigger_on_parse();
  command.add_flag("--stack-maps", options.hasStackMaps,
                   "Write stack maps, even for code without references");
  command.add_flag("--verify", options.verifies,
                   "Check the IR after each pass, and the allocation");
  addNumber(command, "-j", "Compile on N threads; 0 for one on each core", 0, kMostThreads,
            options.threads);
  command.add_flag("--time-passes", options.timesPasses, "Report where the time goes");
  addPassedOn(command, "--print-after", "PASS", "Print each function after PASS, or after all", "",
              request.printedPasses);
  addPassedOn(command, "--cflag", "FLAG", "Pass FLAG to clang", "", options.clangFlags);
}

void addOptimizationOption(CLI::App& command, BuildOptions& options) {
  addValue(command, "-O", "LEVEL", "0, 1 or 2 (the default); 3, s and z matter to clang alone",
           [&options](const std::string& level) { setOptimization(level, options); });
}

/// What `cc` reads in a C compiler's own way instead.
void addSourceOptions(CLI::App& command, Request& request) {
  BuildOptions& options = request.options;
  command.add_option("files", request.files, "The inputs; - is standard input")->type_name("FILE");
  addOptimizationOption(command, options);
  command.add_flag("-g", options.hasDebugInfo, "Write line tables");
  command.add_flag("--fPIC", options.isPositionIndependent,
                   "(-fPIC) Make code for a shared library");
  addValue(command, "-x", "c|ll|tn|tiger", "The language of the inputs, whatever their names",
           [&request](const std::string& name) { request.language = languageNamed(name); })
      ->check(oneOf({"c", "ll", "tn", "tiger"}));
  addPassedOn(command, "-I", "DIR", "Search DIR for headers", "-I", options.clangFlags);
  addPassedOn(command, "-D", "NAME[=VALUE]", "Define a macro", "-D", options.clangFlags);
  addPassedOn(command, "-U", "NAME", "Undefine a macro", "-U", options.clangFlags);
  addPassedOn(command, "--std", "STANDARD", "(-std=) The dialect of C",
              "-std=", options.clangFlags);
  addPassedOn(command, "-L", "DIR", "When linking, search DIR for libraries", "-L",
              options.linkFlags);
  addPassedOn(command, "-l", "NAME", "When linking, use this library", "-l", options.linkFlags);
}

/// Declares the options of which an experiment takes lists.
void addSettings(CLI::App& command, Request& request) {
  command.set_help_flag();
  addBackEndOptions(command, request);
  addOptimizationOption(command, request.options);
  for (const char* name : {"-j", "--cflag", "--time-passes", "--print-after"})
    command.remove_option(command.get_option(name));
}

void applySetting(const Setting& setting, BuildOptions& options, const Extensions& extensions) {
  Request request{.options = options, .extensions = &extensions};
  CLI::App parser;
  addSettings(parser, request);
  const auto& [option, value] = setting;
  parser.parse(Words{option.size() == 1 ? '-' + option + value : "--" + option + '=' + value});
  options = std::move(request.options);
}

CLI::Option* addAxis(CLI::App& command, const std::string& name, const std::string& help,
                     Request& request, std::vector<Axis>& axes) {
  const auto setAxis = [name, &request, &axes](const CLI::results_t& words) {
    const std::string option = name.substr(name.find_first_not_of('-'));
    // As in other commands, a later profile adds to earlier ones.
    for (const Axis& earlier : axes) {
      if (option != "profile" || earlier.option != option) continue;
      if (earlier.values.size() > 1) throw UsageError("only the last --profile may be a list");
      request.addProfile(earlier.values.front());
    }
    std::erase_if(axes, [&](const Axis& axis) { return axis.option == option; });
    axes.push_back({option, splitList(words.back(), name)});
    return true;
  };
  return command.add_option(name, setAxis, help)->trigger_on_parse();
}

/// Lets each setting that `command` has take a list.
void addAxes(CLI::App& command, Request& request, std::vector<Axis>& axes) {
  Request unused{.extensions = request.extensions};
  CLI::App settings;
  addSettings(settings, unused);
  for (const CLI::Option* setting : settings.get_options()) {
    const std::string name = setting->get_name();
    command.remove_option(command.get_option(name));
    addAxis(command, name, setting->get_description(), request, axes)
        ->type_name(setting->get_type_name())
        ->expected(setting->get_items_expected_min())
        ->group(kListsGroup);
  }
}

void addNumberAxes(CLI::App& command, Request& request, std::vector<Axis>& axes) {
  for (const auto& [name, help] :
       {std::pair{kCalleeSavedAxis, "How many general registers are preserved: split:N"},
        std::pair{kCalleeSavedFloatsAxis, "How many floating-point registers are preserved"},
        std::pair{kArgumentRegistersAxis, "How many general registers carry arguments"},
        std::pair{kWindowsAxis, "Also model a machine with this many register windows"}}) {
    addAxis(command, std::string("--") + name, help, request, axes)
        ->type_name("N")
        ->group("Numbers, each a list of values or of ranges such as 0..max");
  }
}

void addReportOptions(CLI::App& command, ReportPaths& paths) {
  for (const auto& [name, path] : {std::pair{"--json", &paths.json}, std::pair{"--csv", &paths.csv},
                                   std::pair{"--html", &paths.html}}) {
    command.add_option(name, *path, "Write the report in this form; - is standard output")
        ->type_name("FILE")
        ->group("Reports");
  }
}

void removeOptions(CLI::App& command, std::initializer_list<const char*> names) {
  for (const char* name : names) command.remove_option(command.get_option(name));
}

void addExperimentOptions(CLI::App& command, ExperimentRequest& experiment) {
  constexpr unsigned kMost = 1'000'000;
  command.option_defaults()->group("Running");
  command.add_option("--suite", experiment.suite, "Measure the programs that it lists")
      ->type_name("FILE.toml");
  addValue(command, "--program", "LIST", "Only these programs of the suite",
           [&experiment](const std::string& list) {
             experiment.programs = splitList(list, "--program");
           });
  addPassedOn(command, "--ignore-lines", "PATTERN", "Do not compare the lines of output that match",
              "", experiment.ignoredLines);
  command.add_flag("--time", experiment.isTimed, "Also time native runs, without counters");
  addNumber(command, "--time-runs", "How often to time each; 5 by default", 2, kMost,
            experiment.timedRuns);
  addSeconds(command, "--timeout", "For each run; 600 by default, 0 for none",
             experiment.timeLimitSeconds);
  addNumber(command, "--output-limit", "MiB that a run may write to each output; 256 by default", 1,
            kMost, experiment.outputLimitMebibytes);
  command.add_option("--shard", experiment.shard, "Do only part I of N, for `tenon merge`")
      ->type_name("I/N");
  command.add_option("--journal", experiment.journal, "Keep finished runs in FILE, and reuse them")
      ->type_name("FILE");
}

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
    if (threads == 0) threads = std::max(1U, std::thread::hardware_concurrency());
    for (const std::string& pass : request_.printedPasses) {
      threads = 1;  // So that functions are printed in order.
      printAfter(request_.options, pass,
                 [](const std::string& text) { fmt::print(stderr, "{}", text); });
    }
  }

  int compile(CLI::App& command) {
    addOutput(command, "Where to write; - is standard output");
    addChoice(command, "--emit", "What to write; obj is the default",
              {"obj", "asm", "ir", "mir", "frames"}, request_.options.emit);
    addSourceOptions(command, request_);
    addBackEndOptions(command, request_);
    const Words moreFiles = splitAtSeparator(words_);
    respellCompilerFlags(words_);
    parse();
    request_.files.insert(request_.files.end(), moreFiles.begin(), moreFiles.end());
    return compileCommand(request_, output_);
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
    const Words arguments = splitAtSeparator(words_);
    respellCompilerFlags(words_);
    parse();
    return statsCommand(request_, arguments, stats);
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
    request_.options.threads = 0;
    addReportOptions(command, experiment.reports);
    addExperimentOptions(command, experiment);
    experiment.arguments = splitAtSeparator(words_);
    respellCompilerFlags(words_);
  }

  int experiment(CLI::App& command) {
    ExperimentRequest experiment{.isSweep = command.get_name() == "sweep"};
    addNumberAxes(command, request_, experiment.axes);
    addExperiment(command, experiment);
    parse();
    return experimentCommand(request_, std::move(experiment));
  }

  int tune(CLI::App& command) {
    TuneRequest wish;
    addPath(command, "-o", "The convention file to write; tuned.toml by default", wish.output);
    addChoice(command, "--objective", "What to make small", {"traffic", "instructions", "size"},
              wish.objective);
    addSeconds(command, "--budget", "How long to search; 60 by default", wish.budgetSeconds);
    ExperimentRequest experiment;
    addExperiment(command, experiment);
    removeOptions(command, {"--convention", "--time", "--time-runs", "--shard", "--journal"});
    for (CLI::Option* option : command.get_options()) {
      if (option->get_group() == kListsGroup) option->group("Settings");
    }
    parse();
    return tuneCommand(request_, std::move(experiment), wish);
  }

  int explain(CLI::App& command) {
    std::string function = "main";
    command.add_option("--function", function, "The function to explain; main by default")
        ->type_name("NAME");
    ExperimentRequest lists;
    addPath(command, "--html", "Also write a page; - is standard output", lists.reports.html);
    addLists(command, lists);
    respellCompilerFlags(words_);
    parse();
    return explainCommand(request_, std::move(lists), function);
  }

  int merge(CLI::App& command) {
    ReportPaths reports;
    command.add_option("files", request_.files, "Each shard's JSON report, or profiles")
        ->type_name("FILE");
    addReportOptions(command, reports);
    addPath(command, "--profile-out", "The files are profiles: write their sum", output_)
        ->excludes("--json", "--csv", "--html");
    parse();
    if (!output_.empty()) return mergeProfilesCommand(request_.files, output_);
    return mergeCommand(request_.files, reports);
  }

  int cc(CLI::App& command) {
    command.footer(
        "It also takes a C compiler's files and flags: -c -S -E -o -O -g -I -D -l and so on.");
    command.set_help_flag("--help", "Print this help message and exit");
    addBackEndOptions(command, request_);
    words_ = expandResponseFiles(words_);
    const Words arguments = takeCompilerArguments(command, words_);
    parse();
    return ccCommand(request_.options, arguments);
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

  CLI::App app_{"Tenon compiles C, LLVM IR and its own IR to machine code.", "tenon"};
  std::map<std::string, Command> commands_;
  Words words_;
  Request request_;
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
