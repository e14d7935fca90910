// A report for a terminal: a table for each program and target, then one of ratios for each target.
#include <fmt/core.h>

#include <algorithm>

#include "tenon/lab/readable.h"
#include "tenon/lab/report/formats.h"
#include "tenon/lab/report/summary.h"

namespace tenon {
namespace {

using Row = std::vector<std::string>;

// Places in kMeasures. The last is shown only where it was the aim, to keep tables narrow.
constexpr size_t kTraffic = 0;
constexpr size_t kCode = 3;

/// The first column is set to the left and the others right. A short row is a label and a
/// remark, which runs on.
std::string layOut(const std::vector<Row>& rows) {
  const auto isRemark = [&](const Row& row) { return row.size() < rows.front().size(); };
  std::vector<size_t> widths(rows.front().size());
  for (const Row& row : rows) {
    for (size_t i = 0; i < (isRemark(row) ? 1 : row.size()); ++i)
      widths[i] = std::max(widths[i], row[i].size());
  }
  std::string text;
  for (const Row& row : rows) {
    text += fmt::format("  {:<{}}", row.front(), widths.front());
    for (size_t i = 1; i < row.size(); ++i)
      text += fmt::format("  {:>{}}", row[i], isRemark(row) ? 0 : widths[i]);
    text += '\n';
  }
  return text;
}

std::string ratioCell(Ratio ratio) { return ratio ? fmt::format("{:.3f}", *ratio) : "-"; }

std::string timeCell(const Timing& timing) {
  if (timing.seconds.empty()) return "-";
  return fmt::format("{:.1f} +- {:.1f}", 1e3 * timing.median(), 1e3 * timing.standardDeviation());
}

std::string describeBest(const Measure& measure, const std::vector<std::string>& labels,
                         std::string_view scope = {}) {
  if (labels.empty()) return {};
  std::string text = fmt::format("  Least {}{}: {}", measure.title, scope, labels.front());
  for (size_t i = 1; i < labels.size(); ++i) text += (i == 1 ? "; within 1%: " : ", ") + labels[i];
  return text + '\n';
}

std::string describeUnrepeatable(const Result& baseline) {
  std::string text;
  for (const auto& [key, first, second] : baseline.unrepeatable) {
    const auto [less, more] = std::minmax(first, second);
    text += fmt::format("{}{} by {}", text.empty() ? "" : ", ", key, grouped(more - less));
  }
  return text.empty()
             ? text
             : "  Warning: counts do not repeat. Two runs of the baseline differ in " + text + '\n';
}

class SeriesTable {
 public:
  SeriesTable(ResultSeries series, size_t measureCount)
      : series_(series), measureCount_(measureCount) {}

  std::string format() const {
    const Result& baseline = series_.front();
    std::vector<Row> rows{headings()};
    for (const Result& result : series_) rows.push_back(rowOf(result));
    return fmt::format("{} on {}\n{}{}{}\n", baseline.program, baseline.target, layOut(rows),
                       describeBest(kMeasures[kTraffic], bestOf(kMeasures[kTraffic], series_)),
                       describeUnrepeatable(baseline));
  }

 private:
  bool isTimed() const { return !series_.front().timing.seconds.empty(); }
  bool timesAllocation() const { return series_.front().allocationSeconds != 0; }
  bool hasNesting() const {
    return std::ranges::any_of(series_, [](const Result& result) {
      const auto isCounted = [&](const char* key) { return countOf(result.totals, key) != 0; };
      return result.isValid() && std::ranges::any_of(kNestingKeys, isCounted);
    });
  }
  bool hasWindows() const { return std::any_of(series_.begin(), series_.end(), modelsWindows); }
  static bool modelsWindows(const Result& result) {
    return hasCount(result.totals, kWindowTraffic);
  }

  Row headings() const {
    Row row{"configuration", "traffic", "ratio", "no bridges", "ratio", "instructions", "ratio"};
    if (measureCount_ > kCode) row.insert(row.end(), {"code", "ratio"});
    row.insert(row.end(), {"callee", "caller", "spills", "covered"});
    if (hasNesting()) row.insert(row.end(), {"non-local", "lifted", "closures"});
    if (hasWindows()) row.emplace_back("windows (model)");
    if (timesAllocation()) row.emplace_back("allocation (ms)");
    if (isTimed()) row.insert(row.end(), {"time (ms)", "ratio"});
    return row;
  }

  Row rowOf(const Result& result) const {
    Row row{result.configuration.label};
    if (!result.isValid()) return {row.front(), "FAILED: " + result.failure};
    for (const Measure& measure : std::span(kMeasures).first(measureCount_)) {
      row.push_back(grouped(measure.of(result)));
      row.push_back(ratioCell(ratioOf(measure, result, series_.front())));
    }
    const auto sumOf = [&](const char* stores, const char* loads) {
      return grouped(countOf(result.totals, stores) + countOf(result.totals, loads));
    };
    row.insert(row.end(),
               {sumOf("callee_saves", "callee_restores"), sumOf("caller_saves", "caller_restores"),
                sumOf("spills", "reloads"), fmt::format("{:.1f}%", 100 * result.conventionShare)});
    if (hasNesting()) {
      for (const char* key : kNestingKeys) row.push_back(grouped(countOf(result.totals, key)));
    }
    if (hasWindows())
      row.push_back(modelsWindows(result) ? grouped(countOf(result.totals, kWindowTraffic)) : "-");
    if (timesAllocation()) row.push_back(fmt::format("{:.2f}", 1e3 * result.allocationSeconds));
    if (isTimed()) row.insert(row.end(), {timeCell(result.timing), ratioCell(timeRatioOf(result))});
    return row;
  }

  static constexpr std::string_view kWindowTraffic = "window_traffic";
  static constexpr std::array kNestingKeys{"nonlocal_access", "lifted_arguments",
                                           "closure_allocations"};
  ResultSeries series_;
  size_t measureCount_;
};

std::string formatSummary(const TargetSummary& summary, size_t measureCount) {
  const std::string scope =
      summary.leftOut.empty()
          ? ""
          : fmt::format(" ({} of {} programs)", summary.programs.size(), summary.askedCount());
  std::vector<Row> rows{{"configuration"}};
  rows[0].insert(rows[0].end(), summary.programs.begin(), summary.programs.end());
  rows[0].insert(rows[0].end(), {"geometric mean", "no bridges", "instructions"});
  if (measureCount > kCode) rows[0].emplace_back("code");
  for (const TargetSummary::Row& each : summary.rows) {
    Row& row = rows.emplace_back(Row{each.label});
    for (const PerMeasure<Ratio>& ratios : each.ratios) row.push_back(ratioCell(ratios[kTraffic]));
    for (size_t i = 0; i < measureCount; ++i)
      row.push_back(ratioCell(each.means[i]) + (each.means[i] ? scope : ""));
  }
  std::string text = fmt::format("Frame traffic on {}, as ratios to the platform's\n{}",
                                 summary.target, layOut(rows));
  for (const std::string& program : summary.leftOut)
    text += fmt::format("  The means leave out {}.\n", program);
  for (size_t i = 0; i < measureCount; ++i)
    text += describeBest(kMeasures[i], summary.best[i], scope);
  return text + '\n';
}

}  // namespace

std::string formatTables(const Report& report) {
  const bool showsCode = report.tuning && report.tuning->key == kMeasures[kCode].key;
  const size_t measureCount = showsCode ? kMeasures.size() : kCode;
  std::string text;
  for (const ResultSeries series : seriesOf(report))
    text += SeriesTable(series, measureCount).format();
  for (const TargetSummary& summary : summarize(report)) {
    if (summary.askedCount() > 1) text += formatSummary(summary, measureCount);
  }
  if (report.shard.count > 1) {
    text += fmt::format("This is only shard {}/{}; `tenon merge` joins the shards' JSON files.\n",
                        report.shard.index, report.shard.count);
  }
  text +=
      "Traffic is values moved to and from frames. Covered is the share of calls under the "
      "convention.\n";
  return report.tuning ? fmt::format("{}\n{}\n", text, describeTuning(report)) : text;
}

}  // namespace tenon
