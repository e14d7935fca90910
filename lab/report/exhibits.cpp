#include "tenon/lab/report/exhibits.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>

#include "tenon/lab/report/findings.h"
#include "tenon/lab/report/formats.h"
#include "tenon/lab/report/tables.h"

namespace tenon {
namespace {

constexpr double kMeanChartWidth = 900;
constexpr double kProgramChartWidth = 560;
constexpr size_t kLongestName = 120;

/// Some configurations that differ in one option alone; or all of them.
struct View {
  struct Bar {
    std::string tick;
    std::string label;
  };
  std::string axis;
  std::string held;  ///< The other options that vary, with their values.
  std::vector<Bar> bars;

  std::string title() const { return held.empty() ? axis : fmt::format("{}, with{}", axis, held); }
  bool isNumeric() const {
    return std::ranges::all_of(bars, [](const Bar& bar) {
      return bar.tick.find_first_not_of("0123456789") == std::string::npos;
    });
  }
};

std::string axisTitleOf(const std::string& option) {
  if (option == "callee-saved") return "callee-saved registers";
  if (option == "callee-saved-fp") return "callee-saved floating-point registers";
  return option == "arg-registers" ? "argument registers" : option;
}

/// They come from the rows that this target has, so none is empty. Ranges come first.
std::vector<View> viewsOf(const TargetSummary& summary) {
  const auto others = std::span(summary.rows).subspan(1);
  std::map<std::string, std::set<std::string>> values;
  for (const TargetSummary::Row& row : others) {
    for (const auto& [option, value] : row.configuration->settings) values[option].insert(value);
  }
  std::vector<View> views;
  std::map<std::string, size_t> placeOfTitle;
  for (const TargetSummary::Row& row : others) {
    for (const Setting& along : row.configuration->settings) {
      View view{axisTitleOf(along.option)};
      for (const auto& [option, value] : row.configuration->settings) {
        if (option != along.option && values[option].size() > 1)
          view.held += fmt::format(" {}={}", option, value);
      }
      const auto [place, isNew] = placeOfTitle.emplace(view.title(), views.size());
      if (isNew) views.push_back(std::move(view));
      views[place->second].bars.push_back({along.value, row.label});
    }
  }
  // A plain list is shown better by the view of all, which has the platform's bar too.
  std::erase_if(views, [](const View& view) {
    return view.bars.size() < 2 || (view.held.empty() && !view.isNumeric());
  });
  std::ranges::stable_sort(views, std::greater(), [](const View& view) {
    return std::tuple(view.isNumeric(), view.bars.size(), view.axis);
  });
  View all{"configuration"};
  for (const TargetSummary::Row& row : summary.rows) all.bars.push_back({row.label, row.label});
  const bool isOneRange = views.size() == 1 && views[0].held.empty();
  const auto firstList = std::ranges::find_if_not(views, &View::isNumeric);
  if (!isOneRange) views.insert(firstList, std::move(all));
  return views;
}

BarChart::Bar barOf(const TargetSummary& summary, MeasureNumber measure, const View::Bar& place) {
  BarChart::Bar bar{place.tick, place.label, place.label + ": no figure"};
  const size_t row = std::ranges::find(summary.rows, place.label, &TargetSummary::Row::label) -
                     summary.rows.begin();
  if (row == summary.rows.size()) return bar;
  const Standing& standing = summary.rankings[measure].standings[row];
  if (!standing.level || !standing.change) return bar;
  const double level = standing.level->mean;
  const double change = standing.change->mean;
  const bool isTraffic = kMeasures[measure].isTraffic;
  const auto heightOf = [&](double each) {
    return isTraffic ? level - change + each : std::exp(each);
  };
  bar.layers = isTraffic ? summary.meanParts(measure, row) : std::vector{heightOf(change)};
  if (row != 0) bar.whisker = standing.change->mapped(heightOf).interval;
  bar.tip = fmt::format("{}: {:.4g}, {:+.1f}% on the platform's", place.label, heightOf(change),
                        100 * summary.shareOf(measure, change));
  return bar;
}

BarChart chartOf(const TargetSummary& summary, MeasureNumber measure, const View& view) {
  const bool isMean = summary.askedCount() > 1;
  const bool isTraffic = kMeasures[measure].isTraffic;
  const std::string subject = isMean ? "Mean" + scopeOf(summary) : summary.programs[0];
  BarChart chart{
      .title = fmt::format("{} on {}: {}", subject, summary.target, kMeasures[measure].title),
      .nameAxis = view.isNumeric() ? view.title() : view.axis,
      .valueAxis = isTraffic ? "values for each 1,000 instructions" : "ratio to the platform's",
      .isSideways = !view.isNumeric(),
      .width = isMean ? kMeanChartWidth : kProgramChartWidth,
      .baseline =
          isTraffic ? summary.rankings[measure].standings[0].level.value_or(Estimate()).mean : 1,
      .baselineTitle = "Platform",
      .whiskerTitle = "95% interval of the difference from it"};
  if (chart.isSideways && !view.held.empty()) chart.title += ", with" + view.held;
  for (const Part& part : partsOf(measure, *summary.rows[0].results[0]))
    chart.layers.push_back({part.title, part.colour});
  if (!isTraffic) chart.layers.push_back({kMeasures[measure].title, kCauses[0].colour});
  for (const View::Bar& place : view.bars) chart.bars.push_back(barOf(summary, measure, place));
  return chart;
}

class Exhibitor {
 public:
  void addTarget(const TargetSummary& summary, MeasureNumber measure) {
    const std::string key(kMeasures[measure].key);
    const std::vector<View> views = viewsOf(summary);
    const auto addCharts = [&](const TargetSummary& subject, const std::string& program) {
      for (const View& view : views)
        add({chartOf(subject, measure, view), summary.target, program, key, view.title()},
            view.title());
    };
    if (summary.askedCount() > 1) {
      addCharts(summary, "");
      add({meansTable(summary, measure), summary.target, "", key}, "means");
    }
    if (kMeasures[measure].isTraffic)
      add({causesTable(summary, measure), summary.target, "", key}, "causes");
    add({programsTable(summary, measure), summary.target, "", key}, "programs");
    for (const TargetSummary& program : summary.byProgram) addCharts(program, program.programs[0]);
  }

  void addTimes(const TargetSummary& summary) {
    std::optional<Table> times = meanTimesTable(summary);
    if (times && summary.askedCount() > 1) add({std::move(*times), summary.target}, "times");
  }

  void addProgram(ResultSeries series, std::span<const std::string> difference) {
    const Result& baseline = series.front();
    const auto addTable = [&](Table table, const std::string& kind) {
      add({std::move(table), baseline.target, baseline.program}, kind);
    };
    addTable(countsTable(series, /*showsCode=*/true), "counts");
    if (std::optional<Table> times = timesTable(series)) addTable(std::move(*times), "times");
    for (const Table& table : differenceTables(series, difference))
      addTable(table, "by " + table.headings.front());
  }

  std::vector<Exhibit> exhibits;

 private:
  void add(Exhibit exhibit, const std::string& kind) {
    std::string stem;
    for (const unsigned char byte :
         fmt::format("{} {} {} {}", exhibit.target, exhibit.program, exhibit.measure, kind)) {
      const char kept = std::isalnum(byte) != 0 || byte == '_' ? static_cast<char>(byte) : '-';
      if (stem.size() < kLongestName && (kept != '-' || !stem.ends_with('-'))) stem += kept;
    }
    const unsigned uses = ++usesOfStem_[stem];
    exhibit.name = uses == 1 ? stem : fmt::format("{}.{}", stem, uses);
    exhibits.push_back(std::move(exhibit));
  }

  std::map<std::string, unsigned> usesOfStem_;
};

}  // namespace

std::vector<Exhibit> exhibitsOf(const Report& report, std::span<const std::string> difference) {
  Exhibitor exhibitor;
  for (const TargetSummary& summary : summarize(report)) {
    for (const MeasureNumber measure : measuresToShow(report))
      exhibitor.addTarget(summary, measure);
    exhibitor.addTimes(summary);
  }
  for (const ResultSeries series : seriesOf(report)) exhibitor.addProgram(series, difference);
  return std::move(exhibitor.exhibits);
}

std::vector<ExportedFile> exportsOf(const Report& report, std::span<const std::string> difference) {
  std::vector<ExportedFile> files;
  for (const Exhibit& exhibit : exhibitsOf(report, difference)) {
    if (const auto* table = std::get_if<Table>(&exhibit.content)) {
      files.push_back({exhibit.name + ".csv", formatAsCsv(*table)});
      files.push_back({exhibit.name + ".tex", formatAsLatex(*table)});
    } else {
      files.push_back({exhibit.name + ".svg", formatAsSvg(std::get<BarChart>(exhibit.content))});
    }
  }
  return files;
}

}  // namespace tenon
