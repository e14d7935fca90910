// A report for a terminal: a table for each program and target, then the means on each target.
#include <fmt/core.h>

#include <algorithm>

#include "tenon/lab/readable.h"
#include "tenon/lab/report/findings.h"
#include "tenon/lab/report/formats.h"
#include "tenon/lab/report/tables.h"

namespace tenon {
namespace {

constexpr size_t kMostChangesShown = 20;

std::string indented(const std::string& sentence) {
  return sentence.empty() ? "" : fmt::format("  {}\n", printable(sentence));
}

std::string formatSeries(ResultSeries series, const std::vector<TargetSummary>& summaries,
                         MeasureNumber lead) {
  std::string text = formatAsText(countsTable(series, lead == kCode));
  for (const TargetSummary& summary : summaries) {
    for (const TargetSummary& program : summary.byProgram) {
      if (program.rows[0].results[0] != &series.front()) continue;
      text += indented(describeBest(program, lead));
      if (summary.askedCount() == 1) text += indented(describeMargin(program, lead));
    }
  }
  for (const std::string& warning : warningsOf(series)) text += indented("Warning: " + warning);
  if (const std::optional<Table> times = timesTable(series)) text += formatAsText(*times);
  return text + '\n';
}

std::string formatSummary(const TargetSummary& summary, std::span<const MeasureNumber> measures) {
  const MeasureNumber lead = measures.front();
  std::string text = formatAsText(programsTable(summary, lead)) + '\n';
  if (kMeasures[lead].isTraffic) text += formatAsText(causesTable(summary, lead)) + '\n';
  if (const std::optional<Table> times = meanTimesTable(summary))
    text += formatAsText(*times) + '\n';
  const Table means = meansTable(summary, lead);
  text += formatAsText(means);
  for (const std::string& note : means.notes) text += indented(note);
  text += indented(describeBest(summary, lead)) + indented(describeMargin(summary, lead)) +
          indented(describeUpsets(summary, lead));
  for (const MeasureNumber measure : measures.subspan(1)) {
    if (measure != kCode) text += indented(describeBest(summary, measure));
  }
  return text + '\n';
}

std::string formatDifference(Table table) {
  const size_t hidden = table.rows.size() - std::min(table.rows.size(), 1 + kMostChangesShown);
  table.rows.resize(table.rows.size() - hidden);
  return formatAsText(table) +
         indented(hidden == 0 ? ""
                              : fmt::format("{} more changed; --export writes them all.", hidden)) +
         '\n';
}

}  // namespace

std::string formatTables(const Report& report, std::span<const std::string> difference) {
  const std::vector<MeasureNumber> measures = measuresToShow(report);
  const std::vector<TargetSummary> summaries = summarize(report);
  std::string text;
  for (const ResultSeries series : seriesOf(report))
    text += formatSeries(series, summaries, measures.front());
  for (const TargetSummary& summary : summaries) {
    if (summary.askedCount() > 1) text += formatSummary(summary, measures);
  }
  for (const ResultSeries series : seriesOf(report)) {
    for (Table& table : differenceTables(series, difference))
      text += formatDifference(std::move(table));
  }
  if (report.shard.count > 1) {
    text += fmt::format("This is only shard {}/{}; `tenon merge` joins the shards' JSON files.\n",
                        report.shard.index, report.shard.count);
  }
  text +=
      "Traffic is values moved to and from frames; per 1,000 is by the platform build's "
      "instructions.\nCovered is the share of calls under the convention, and outside the share "
      "that leave counted code.\n";
  return report.tuning ? fmt::format("{}\n{}\n", text, describeTuning(report)) : text;
}

}  // namespace tenon
