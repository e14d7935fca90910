// The groups of options that several commands share.
#pragma once

#include "tenon/driver/cli/experiment_commands.h"
#include "tenon/driver/cli/option_kinds.h"

namespace tenon::cli {

inline constexpr unsigned kMostThreads = 1024;
inline constexpr const char* kListsGroup = "Settings, each a comma-separated list";

inline void addExtensionOptions(CLI::App& command, Request& request) {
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

inline void addTargetOption(CLI::App& command, Request& request, bool takesAll) {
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
inline void addBackEndOptions(CLI::App& command, Request& request, bool takesAllTargets = false) {
  BuildOptions& options = request.options;
  addTargetOption(command, request, takesAllTargets);
  addNumber(command, "--registers", "The machine has N general registers", 1, kRegistersPerClass,
            options.registerLimit);
  addValue(command, "--convention", "NAME",
           "auto, platform, caller-save, callee-save, split:N, win64, per-function or FILE.toml",
           [&options](const std::string& name) { options.convention = name; });
  addChoice(command, "--boundary", "With ideal, count as if the whole system had the convention",
            {"real", "ideal"}, options.boundary);
  addChoice(command, "--interprocedural",
            "Use exact clobbers, inlining and vector registers as slots", {"off", "on"},
            options.isInterprocedural);
  addChoice(command, "--optimizer", "Who optimises before the back end",
            {kOptimizerNames.begin(), kOptimizerNames.end()}, options.optimizer);
  addChoice(command, "--leaf", "With off, a leaf builds a full frame", {"on", "off"},
            options.framesLeaves);
  addChoice(command, "--return-address", "With stack, every function stores it", {"auto", "stack"},
            options.storesReturnAddress);
  addChoice(command, "--frame-pointer", "Keep one only where it is needed, or in every function",
            {"auto", "always"}, options.keepsFramePointer);
  addExtensionOptions(command, request);
  addNumber(command, "--allocator-seed", "Break the allocator's ties otherwise; 0 by default", 0,
            UINT32_MAX, options.allocatorSeed);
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
  addNumber(command, "-j", "Compile on N threads; by default, on every core if that gains", 0,
            kMostThreads, options.threads);
  command.add_flag("--time-passes", options.timesPasses, "Report where the time goes");
  addPassedOn(command, "--print-after", "PASS", "Print each function after PASS, or after all", "",
              request.printedPasses);
  addPassedOn(command, "--cflag", "FLAG",
              "Pass FLAG to clang; -march=, -mcpu= and the like need no --cflag", "",
              options.clangFlags);
}

inline void addOptimizationOption(CLI::App& command, BuildOptions& options) {
  addValue(command, "-O", "LEVEL", "0, 1 or 2 (the default); 3, s and z matter to clang alone",
           [&options](const std::string& level) { setOptimization(level, options); });
}

/// What `cc` reads in a C compiler's own way instead.
inline void addSourceOptions(CLI::App& command, Request& request) {
  BuildOptions& options = request.options;
  command.add_option("files", request.files, "The inputs; - is standard input")->type_name("FILE");
  addOptimizationOption(command, options);
  command.add_flag("-g", options.hasDebugInfo, "Describe lines, types and variables to debuggers");
  command.add_flag("--fPIC", options.isPositionIndependent,
                   "(-fPIC) Make code for a shared library");
  addValue(command, "-x", "c|c++|ll|tn|tiger", "The language of the inputs, whatever their names",
           [&request](const std::string& name) { request.language = languageNamed(name); })
      ->check(oneOf({"c", "c++", "ll", "tn", "tiger"}));
  addPassedOn(command, "-I", "DIR", "Search DIR for headers", "-I", options.clangFlags);
  addPassedOn(command, "-D", "NAME[=VALUE]", "Define a macro", "-D", options.clangFlags);
  addPassedOn(command, "-U", "NAME", "Undefine a macro", "-U", options.clangFlags);
  addPassedOn(command, "--std", "STANDARD", "(-std=) The dialect of C or C++",
              "-std=", options.clangFlags);
  addPassedOn(command, "-L", "DIR", "When linking, search DIR for libraries", "-L",
              options.linkFlags);
  addPassedOn(command, "-l", "NAME", "When linking, use this library", "-l", options.linkFlags);
}

/// Declares the options of which an experiment takes lists.
inline void addSettings(CLI::App& command, Request& request) {
  command.set_help_flag();
  addBackEndOptions(command, request);
  addOptimizationOption(command, request.options);
  for (const char* name : {"-j", "--cflag", "--time-passes", "--print-after"})
    command.remove_option(command.get_option(name));
}

inline void applySetting(const Setting& setting, BuildOptions& options,
                         const Extensions& extensions) {
  Request request{.options = options, .extensions = &extensions};
  CLI::App parser;
  addSettings(parser, request);
  const auto& [option, value] = setting;
  parser.parse(Words{option.size() == 1 ? '-' + option + value : "--" + option + '=' + value});
  options = std::move(request.options);
}

inline CLI::Option* addAxis(CLI::App& command, const std::string& name, const std::string& help,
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
inline void addAxes(CLI::App& command, Request& request, std::vector<Axis>& axes) {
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

inline void addNumberAxes(CLI::App& command, Request& request, std::vector<Axis>& axes) {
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

inline void addReportOptions(CLI::App& command, ReportPaths& paths) {
  for (const auto& [name, path] : {std::pair{"--json", &paths.json}, std::pair{"--csv", &paths.csv},
                                   std::pair{"--html", &paths.html}}) {
    command.add_option(name, *path, "Write the report in this form; - is standard output")
        ->type_name("FILE")
        ->group("Reports");
  }
  addPath(command, "--export", "Write each chart as SVG, and each table as CSV and LaTeX",
          paths.exportDirectory)
      ->type_name("DIR")
      ->group("Reports");
  addValue(command, "--diff", "[FROM,]TO",
           "Compare two configurations by function; with -g, by line",
           [&paths](const std::string& list) {
             paths.difference = splitList(list, "--diff");
             if (paths.difference.size() > 2) throw UsageError("--diff takes one label or two");
             if (paths.difference.size() == 1) paths.difference = {"platform", list};
           })
      ->group("Reports");
}

inline void addProgramChoice(CLI::App& command, ProgramChoice& choice) {
  addPath(command, "--suite", "Take the program from this suite", choice.suite)
      ->type_name("FILE.toml");
  command.add_option("--program", choice.program, "Which program of the suite")->type_name("NAME");
  command.add_flag("--train", choice.isTrained, "Use a profile of the suite's training run");
}

inline void addExperimentOptions(CLI::App& command, ExperimentRequest& experiment) {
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
  addNumber(command, "--expect-status", "What a good run exits with; 0 by default", 0,
            Workload::kGreatestExitStatus, experiment.expectedStatus);
  command.add_flag("--time", experiment.isTimed, "Also time native runs, without counters");
  addNumber(command, "--time-runs", "How often to time each; 5 by default", 2, kMost,
            experiment.timedRuns);
  addNumber(command, "--noise-seeds", "How many more allocator seeds measure noise; 4 by default",
            0, kMost, experiment.noiseSeeds);
  addSeconds(command, "--timeout", "For each run; 600 by default, 0 for none",
             experiment.timeLimitSeconds);
  addNumber(command, "--output-limit", "MiB that a run may write to each output; 256 by default", 1,
            kMost, experiment.outputLimitMebibytes);
  command.add_option("--shard", experiment.shard, "Do only part I of N, for `tenon merge`")
      ->type_name("I/N");
  command.add_option("--journal", experiment.journal, "Keep finished runs in FILE, and reuse them")
      ->type_name("FILE");
}

}  // namespace tenon::cli
