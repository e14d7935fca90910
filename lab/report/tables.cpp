#include "tenon/lab/report/tables.h"

#include <fmt/core.h>

#include <algorithm>
#include <functional>
#include <map>

#include "tenon/lab/readable.h"
#include "tenon/lab/report/findings.h"

namespace tenon {
namespace {

using Row = Table::Row;

std::string ratioCell(Ratio ratio) { return ratio ? fmt::format("{:.3f}", *ratio) : "-"; }
std::string rateCell(Ratio rate) { return rate ? fmt::format("{:.2f}", *rate) : "-"; }
std::string shareCell(Ratio share) { return share ? fmt::format("{:.1f}%", 100 * *share) : "-"; }
std::string changeCell(Ratio change) { return change ? fmt::format("{:+.2f}", *change) : "-"; }

/// Three cells: the mean, and the ends of its interval.
void addEstimate(Row& row, const std::optional<Estimate>& estimate, std::string (*cell)(Ratio),
                 const std::string& scope = "") {
  row.push_back(estimate ? cell(estimate->mean) + scope : "-");
  row.push_back(cell(lowOf(estimate)));
  row.push_back(cell(highOf(estimate)));
}

std::string titleOf(const TargetSummary& summary, MeasureNumber measure, std::string_view how) {
  std::string title = fmt::format("{} on {}, {}", kMeasures[measure].title, summary.target, how);
  title[0] = static_cast<char>(std::toupper(title[0]));
  return title;
}

std::string verdictOnTime(const std::optional<Estimate>& ratio) {
  if (!ratio || !ratio->interval) return {};
  if (!ratio->excludes(1)) return "not significant";
  return ratio->mean < 1 ? "faster" : "slower";
}

std::string verdictOnMean(const Ranking& ranking, size_t row) {
  const Standing& standing = ranking.standings[row];
  if (!standing.change) return {};
  std::string text;
  const auto add = [&](const std::string& remark) { text += (text.empty() ? "" : "; ") + remark; };
  if (std::ranges::count(ranking.equalToBest, row) != 0)
    add(row == ranking.order.front() ? "least" : "equals the least");
  if (row != 0 && ranking.isWithinNoise(standing.change->mean)) {
    add("equals the platform");
  } else if (row != 0 && standing.change->interval && !standing.change->excludes(0)) {
    add("not significant");
  }
  if (!standing.decidesChange.empty()) add(standing.decidesChange + " decides it");
  if (!standing.decidesRatio.empty() && standing.decidesRatio != standing.decidesChange)
    add(standing.decidesRatio + " decides the ratio");
  return text;
}

struct Column {
  std::string heading;
  std::function<std::string(const Result&)> cellOf;
};

std::vector<Column> countColumnsOf(ResultSeries series, bool showsCode) {
  const Result& baseline = series.front();
  std::vector<Column> columns;
  const auto addCount = [&](const char* heading, std::string_view key, std::string_view more = {}) {
    columns.push_back({heading, [=](const Result& each) {
                         if (!hasCount(each.totals, key)) return std::string("-");
                         return grouped(countOf(each.totals, key) + countOf(each.totals, more));
                       }});
  };
  const auto addMeasure = [&](const char* heading, const Measure& measure) {
    columns.push_back({heading, [&](const Result& each) { return grouped(measure.of(each)); }});
    columns.push_back(
        {"ratio", [&](const Result& each) { return ratioCell(ratioOf(measure, each, baseline)); }});
  };
  const auto addRate = [&](const char* heading, const Measure& measure) {
    columns.push_back({heading, [&](const Result& each) {
                         return rateCell(rateOf(measure.of(each), baseline));
                       }});
  };
  const auto counts = [&](std::string_view key) {
    return std::ranges::any_of(series,
                               [&](const Result& each) { return countOf(each.totals, key) != 0; });
  };
  addRate("per 1,000", kMeasures[kTraffic]);
  addMeasure("traffic", kMeasures[kTraffic]);
  addCount("no bridges", kMeasures[kWithoutBridges].key);
  addMeasure("instructions", kMeasures[kInstructions]);
  if (showsCode) addMeasure("code", kMeasures[kCode]);
  addCount("callee", "callee_saves", "callee_restores");
  addCount("caller", "caller_saves", "caller_restores");
  addCount("spills", "spills", "reloads");
  columns.push_back(
      {"covered", [](const Result& each) { return shareCell(each.conventionShare); }});
  if (outsideShareOf(baseline))
    columns.push_back(
        {"outside", [](const Result& each) { return shareCell(outsideShareOf(each)); }});
  if (counts("nonlocal_access") || counts("lifted_arguments") || counts("closure_allocations")) {
    addCount("non-local", "nonlocal_access");
    addCount("lifted", "lifted_arguments");
    addCount("closures", "closure_allocations");
  }
  const auto has = [&](std::string_view key) {
    return std::ranges::any_of(series,
                               [&](const Result& each) { return hasCount(each.totals, key); });
  };
  if (has("window_traffic")) addCount("windows (model)", "window_traffic");
  if (has(kMeasures[kNetTraffic].key)) {
    addCount("avoided", "window_saves_avoided");
    addRate("net per 1,000", kMeasures[kNetTraffic]);
    addMeasure("net", kMeasures[kNetTraffic]);
  }
  if (baseline.allocationSeconds != 0) {
    columns.push_back({"allocation (ms)",
                       [](const Result& each) { return rateCell(1e3 * each.allocationSeconds); }});
  }
  return columns;
}

/// page.js makes the same table, for whichever two configurations its reader picks.
Table differenceTable(std::string title, const std::string& kind, const std::vector<Cost>& from,
                      const std::vector<Cost>& to) {
  std::vector<CostChange> changes = changesBetween(from, to);
  CostChange all{{"all"}};
  for (const Cost& cost : to) all.cost.add(cost);
  for (const Cost& cost : from) all.before.add(cost);
  changes.insert(changes.begin(), all);
  Table table{std::move(title), {kind, "before", "after", "change"}};
  std::vector<size_t> causes;
  for (size_t i = 0; i < kCauses.size(); ++i) {
    const auto differs = [i](const CostChange& each) {
      return each.cost.byCause[i] != each.before.byCause[i];
    };
    if (std::ranges::none_of(changes, differs)) continue;
    causes.push_back(i);
    table.headings.emplace_back(kCauses[i].title);
  }
  table.headings.emplace_back("instructions");
  for (const auto& [after, before] : changes) {
    Row& row = table.rows.emplace_back(Row{demangled(after.name), grouped(before.frameTraffic),
                                           grouped(after.frameTraffic),
                                           signedChange(before.frameTraffic, after.frameTraffic)});
    for (const size_t i : causes) row.push_back(signedChange(before.byCause[i], after.byCause[i]));
    row.push_back(signedChange(before.instructions, after.instructions));
  }
  return table;
}

}  // namespace

Table countsTable(ResultSeries series, bool showsCode) {
  Table table{fmt::format("{} on {}", series.front().program, series.front().target),
              {"configuration"}};
  const std::vector<Column> columns = countColumnsOf(series, showsCode);
  for (const Column& column : columns) table.headings.push_back(column.heading);
  for (const Result& result : series) {
    Row& row = table.rows.emplace_back(Row{result.configuration.label});
    if (!result.isValid()) {
      row.push_back("FAILED: " + result.failure);
      continue;
    }
    for (const Column& column : columns) row.push_back(column.cellOf(result));
  }
  return table;
}

std::optional<Table> timesTable(ResultSeries series) {
  if (series.front().timing.seconds.empty()) return {};
  Table table{fmt::format("Times of {}, with 95% intervals over rounds", series.front().program),
              {"configuration", "median (ms)", "mean (ms)", "low", "high", "ratio", "low", "high",
               "verdict"},
              {},
              /*endsInText=*/true};
  for (const Result& result : series) {
    if (result.timing.seconds.empty()) continue;
    Row& row = table.rows.emplace_back(
        Row{result.configuration.label, rateCell(1e3 * result.timing.median())});
    addEstimate(row, estimateMean(result.timing.seconds).mapped([](double each) {
      return std::max(1e3 * each, 0.0);
    }),
                rateCell);
    const auto ratio = result.configuration.isBaseline ? std::nullopt : pairedTimeRatioOf(result);
    addEstimate(row, ratio, ratioCell);
    row.push_back(verdictOnTime(ratio));
  }
  return table;
}

Table meansTable(const TargetSummary& summary, MeasureNumber measure) {
  const Ranking& ranking = summary.rankings[measure];
  const bool isTraffic = kMeasures[measure].isTraffic;
  Table table{titleOf(summary, measure, "with 95% intervals over programs"),
              {"configuration"},
              {},
              /*endsInText=*/true};
  if (isTraffic)
    table.headings.insert(table.headings.end(),
                          {"per 1,000", "low", "high", "change", "low", "high"});
  table.headings.insert(table.headings.end(), {"geometric mean", "low", "high", "verdict"});
  for (size_t i = 0; i < summary.rows.size(); ++i) {
    Row& row = table.rows.emplace_back(Row{summary.rows[i].label});
    if (isTraffic) {
      addEstimate(row, ranking.standings[i].level, rateCell, scopeOf(summary));
      addEstimate(row, ranking.standings[i].change, changeCell);
    }
    addEstimate(row, ranking.standings[i].ratio, ratioCell, scopeOf(summary));
    row.push_back(verdictOnMean(ranking, i));
  }
  for (const size_t row : ranking.equalToBest) table.best.emplace_back(row, 1);
  for (const std::string& program : summary.leftOut)
    table.notes.push_back(fmt::format("The means leave out {}.", program));
  table.notes.push_back(
      ranking.noise ? fmt::format("The allocator's noise is {:.2f}% of the platform's mean.",
                                  100 * summary.shareOf(measure, *ranking.noise))
                    : "The allocator's noise was not measured.");
  return table;
}

Table programsTable(const TargetSummary& summary, MeasureNumber measure) {
  const bool isTraffic = kMeasures[measure].isTraffic;
  Table table{titleOf(summary, measure,
                      isTraffic ? "for each 1,000 instructions of each program"
                                : "as ratios to the platform's"),
              {"configuration"}};
  table.headings.insert(table.headings.end(), summary.programs.begin(), summary.programs.end());
  std::map<std::string_view, size_t> rowOfLabel;
  for (size_t i = 0; i < summary.rows.size(); ++i) {
    rowOfLabel[summary.rows[i].label] = i;
    Row& row = table.rows.emplace_back(Row{summary.rows[i].label});
    for (const Ratio figure : summary.rankings[measure].standings[i].figures)
      row.push_back(isTraffic || !figure ? rateCell(figure) : ratioCell(std::exp(*figure)));
  }
  Row noise{"noise"};
  for (const TargetSummary& program : summary.byProgram) {
    const Ranking& ranking = program.rankings[measure];
    for (const size_t row : ranking.equalToBest)
      table.best.emplace_back(rowOfLabel[program.rows[row].label], noise.size());
    noise.push_back(isTraffic ? rateCell(ranking.noise) : ratioCell(ranking.noise));
  }
  if (summary.rankings[measure].noise) table.rows.push_back(std::move(noise));
  return table;
}

Table causesTable(const TargetSummary& summary, MeasureNumber measure) {
  Table table{titleOf(summary, measure, "by cause, for each 1,000 instructions" + scopeOf(summary)),
              {"configuration"}};
  const std::vector<Part> parts = partsOf(measure, *summary.rows[0].results[0]);
  const Ranking& ranking = summary.rankings[measure];
  std::vector<std::vector<double>> means(summary.rows.size());
  for (const size_t row : ranking.order) means[row] = summary.meanParts(measure, row);
  for (const TargetSummary::Row& row : summary.rows) table.rows.push_back({row.label});
  for (size_t i = 0; i < parts.size(); ++i) {
    if (std::ranges::all_of(ranking.order, [&](size_t row) { return means[row][i] == 0; }))
      continue;
    table.headings.emplace_back(parts[i].title);
    for (size_t row = 0; row < means.size(); ++row)
      table.rows[row].push_back(means[row].empty() ? "-" : rateCell(means[row][i]));
  }
  table.headings.emplace_back("all");
  for (size_t row = 0; row < means.size(); ++row) {
    const std::optional<Estimate>& level = ranking.standings[row].level;
    table.rows[row].push_back(level ? rateCell(level->mean) : "-");
  }
  return table;
}

std::optional<Table> meanTimesTable(const TargetSummary& summary) {
  Table table{fmt::format("Time on {}, with 95% intervals over programs", summary.target),
              {"configuration", "geometric mean", "low", "high", "verdict"},
              {},
              /*endsInText=*/true};
  for (const TargetSummary::Row& each : std::span(summary.rows).subspan(1)) {
    const std::optional<Estimate> ratio = meanTimeRatioOf(each);
    if (!ratio) continue;
    Row& row = table.rows.emplace_back(Row{each.label});
    addEstimate(row, ratio, ratioCell, scopeOf(summary));
    row.push_back(verdictOnTime(ratio));
  }
  if (table.rows.empty()) return {};
  return table;
}

std::vector<Table> differenceTables(ResultSeries series, std::span<const std::string> labels) {
  std::vector<const Breakdown*> sides;
  for (const std::string& label : labels) {
    for (const Result& result : series) {
      if (result.configuration.label == label && !result.breakdown.functions.empty())
        sides.push_back(&result.breakdown);
    }
  }
  std::vector<Table> tables;
  if (sides.size() != 2) return tables;
  for (const auto& [kind, costs] :
       {std::pair{"function", &Breakdown::functions}, {"line", &Breakdown::lines}}) {
    if ((sides[0]->*costs).empty()) continue;
    tables.push_back(differenceTable(
        fmt::format("Frame traffic of {} on {} by {}, from {} to {}", series.front().program,
                    series.front().target, kind, labels[0], labels[1]),
        kind, sides[0]->*costs, sides[1]->*costs));
  }
  return tables;
}

}  // namespace tenon
