// A report as RFC 4180 text: a line for each result, which names its version and options too.
#include <fmt/core.h>

#include <algorithm>

#include "tenon/lab/readable.h"
#include "tenon/lab/report/formats.h"
#include "tenon/lab/report/summary.h"
#include "tenon/lab/report/table.h"

namespace tenon {
namespace {

std::string numberCell(Ratio number) { return number ? fmt::format("{:.6f}", *number) : ""; }

void addOnce(std::vector<std::string>& names, const std::string& name) {
  if (std::find(names.begin(), names.end(), name) == names.end()) names.push_back(name);
}

class CsvWriter {
 public:
  explicit CsvWriter(const Report& report)
      : report_(report), measures_(measuresOf(report)), command_(shellCommand(report.command)) {
    for (const Result& result : report.results) {
      for (const Setting& setting : result.configuration.settings)
        addOnce(options_, setting.option);
      for (const Count& count : result.totals) addOnce(keys_, count.key);
      isTimed_ |= !result.timing.seconds.empty();
      timesAllocation_ |= result.allocationSeconds != 0;
    }
  }

  std::string write() {
    describe({}, {});
    std::string text = headings_ + "\r\n";
    for (const ResultSeries series : seriesOf(report_)) {
      for (const Result& result : series) {
        describe(result, series.front());
        text += cells_ + "\r\n";
      }
    }
    return text;
  }

 private:
  void add(std::string_view heading, const std::string& cell) {
    const char* separator = headings_.empty() ? "" : ",";
    headings_ += separator + csvText(heading);
    cells_ += separator + cell;
  }

  void describe(const Result& result, const Result& baseline) {
    headings_.clear();
    cells_.clear();
    const Configuration& configuration = result.configuration;
    add("program", csvText(result.program));
    add("target", csvText(result.target));
    add("configuration", csvText(configuration.label));
    for (const std::string& option : options_) {
      const auto found = std::find_if(configuration.settings.begin(), configuration.settings.end(),
                                      [&](const Setting& each) { return each.option == option; });
      add("option_" + option, found == configuration.settings.end() ? "" : csvText(found->value));
    }
    add("baseline", configuration.isBaseline ? "true" : "false");
    add("callee_saved", std::to_string(configuration.calleeSaved));
    add("status", result.isValid() ? "ok" : "failed");
    add("failure", csvText(result.failure));
    describeFigures(result, baseline);
    add("version", csvText(report_.version));
    for (const auto& [tool, version] : report_.tools) add(tool, csvText(version));
    add("options", csvText(command_));
    describeRates(result, baseline);
  }

  /// These follow all other columns, which so keep their places.
  void describeRates(const Result& result, const Result& baseline) {
    for (const Measure& measure : measures_) {
      if (!measure.isTraffic) continue;
      add(fmt::format("{}_per_1000", measure.key),
          result.isValid() ? numberCell(rateOf(measure.of(result), baseline)) : "");
    }
    add("outside_share", numberCell(outsideShareOf(result)));
    if (!isTimed_) return;
    const std::optional<Estimate> ratio = pairedTimeRatioOf(result);
    add("time_paired_ratio", ratio ? numberCell(ratio->mean) : "");
    add("time_paired_ratio_low", numberCell(lowOf(ratio)));
    add("time_paired_ratio_high", numberCell(highOf(ratio)));
    add("time_significant", ratio ? fmt::format("{}", ratio->excludes(1)) : "");
  }

  void describeFigures(const Result& result, const Result& baseline) {
    const auto ifValid = [&](auto value) {
      return result.isValid() ? fmt::format("{}", value) : "";
    };
    add("exit_status", ifValid(result.behaviour.exitStatus));
    add("repeatable", ifValid(baseline.unrepeatable.empty()));
    for (const std::string& key : keys_)
      add(key, hasCount(result.totals, key) ? ifValid(countOf(result.totals, key)) : "");
    for (const Measure& measure : measures_) {
      add(fmt::format("{}_ratio", measure.key), numberCell(ratioOf(measure, result, baseline)));
    }
    add("convention_share", result.isValid() ? numberCell(result.conventionShare) : "");
    const std::vector<CostChange>& changes = result.changedFunctions;
    add("most_changed_function",
        changes.empty() ? "" : csvText(demangled(changes.front().cost.name)));
    if (timesAllocation_)
      add("allocation_seconds", result.isValid() ? numberCell(result.allocationSeconds) : "");
    if (!isTimed_) return;
    const Timing& timing = result.timing;
    add("time_median", timing.seconds.empty() ? "" : numberCell(timing.median()));
    add("time_standard_deviation",
        timing.seconds.empty() ? "" : numberCell(standardDeviationOf(timing.seconds)));
    add("time_ratio", numberCell(timeRatioOf(result)));
  }

  const Report& report_;
  std::span<const Measure> measures_;
  std::string command_;
  std::vector<std::string> options_;
  std::vector<std::string> keys_;
  bool isTimed_ = false;
  bool timesAllocation_ = false;
  std::string headings_;
  std::string cells_;
};

}  // namespace

std::string formatCsv(const Report& report) { return CsvWriter(report).write(); }

}  // namespace tenon
