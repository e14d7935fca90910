// The commands of the laboratory, once their arguments are parsed.
#pragma once

#include <string>
#include <vector>

#include "tenon/driver/cli/commands.h"
#include "tenon/lab/experiment/plan.h"

namespace tenon {

/// Where to write each form of the report. Empty for nowhere.
struct ReportPaths {
  std::string json;
  std::string csv;
  std::string html;
  std::string exportDirectory;          ///< For each chart and table.
  std::vector<std::string> difference;  ///< The labels of two configurations to compare, or none.

  std::vector<std::string> all() const { return {json, csv, html}; }
};

struct ExperimentRequest {
  std::vector<std::string> command;  ///< As it was typed, for the report.
  bool isSweep = false;
  std::vector<Axis> axes;
  ApplySetting apply;

  std::string suite;
  std::vector<std::string> programs;
  std::vector<std::string> arguments;
  std::vector<std::string> ignoredLines;
  unsigned expectedStatus = 0;  ///< For programs that state none of their own.

  bool isTimed = false;
  unsigned timedRuns = 5;
  unsigned noiseSeeds = 4;
  double timeLimitSeconds = 600;
  unsigned outputLimitMebibytes = 256;
  std::string shard = "1/1";
  std::string journal;
  ReportPaths reports;
};

/// The one program that `stats` and `explain` work on, if it is a suite's; and how to run it.
struct ProgramChoice {
  std::string suite;
  std::string program;
  bool isTrained = false;
  std::vector<std::string> arguments;
};

struct StatsRequest : ProgramChoice {
  unsigned windows = 0;  ///< How many register windows to model.
  std::string json;      ///< Paths, empty for no file.
  std::string profile;
};

struct ExplainRequest : ProgramChoice {
  std::string function = "main";
  bool showsCounts = false;
};

struct TuneRequest {
  enum class Objective : uint8_t { Traffic, Instructions, Size };
  Objective objective = Objective::Traffic;
  double budgetSeconds = 60;
  std::string output = "tuned.toml";
};

/// Splits a comma-separated list.
std::vector<std::string> splitList(const std::string& list, const std::string& option);

/// Removes their axis. A null target leaves the choice to the inputs.
std::vector<const Target*> takeTargets(ExperimentRequest& experiment);

/// The suite's program, or else the request's files. A null target leaves the choice to them.
Workload workloadOf(const Request& request, const ProgramChoice& choice, const Target* target);
/// Adds the profile of a training run to `options`.
void trainFor(const Workload& workload, BuildOptions& options);

int statsCommand(Request request, const StatsRequest& stats);
int experimentCommand(const Request& request, ExperimentRequest experiment);
int tuneCommand(const Request& request, ExperimentRequest experiment, const TuneRequest& tuning);
/// Of `lists` it takes only the axes, and the path of the page.
int explainCommand(const Request& request, ExperimentRequest lists, const ExplainRequest& asked);
int mergeCommand(const std::vector<std::string>& files, const ReportPaths& reports);

}  // namespace tenon
