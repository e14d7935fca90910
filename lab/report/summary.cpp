#include "tenon/lab/report/summary.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <map>

namespace tenon {
namespace {

constexpr double kNearBest = 1.01;

using Scores = std::vector<std::pair<double, std::string>>;

std::vector<std::string> labelsNearBest(Scores scores) {
  std::stable_sort(scores.begin(), scores.end(),
                   [](const auto& one, const auto& other) { return one.first < other.first; });
  std::vector<std::string> labels;
  for (const auto& [score, label] : scores) {
    if (score <= kNearBest * scores.front().first) labels.push_back(label);
  }
  return labels;
}

/// A mean that left out a program would not be comparable with the others.
Ratio geometricMeanOf(const std::vector<PerMeasure<Ratio>>& ratios, size_t measure) {
  double logarithms = 0;
  for (const PerMeasure<Ratio>& each : ratios) {
    const Ratio ratio = each[measure];
    if (!ratio) return {};
    logarithms += std::log(*ratio);
  }
  return std::exp(logarithms / static_cast<double>(ratios.size()));
}

TargetSummary summarizeTarget(const std::vector<ResultSeries>& programs) {
  TargetSummary summary{programs.front().front().target};
  std::map<std::string_view, size_t> rowOfLabel;
  for (const ResultSeries series : programs) {
    for (const Result& result : series) {
      const std::string& label = result.configuration.label;
      const auto [row, isNew] = rowOfLabel.emplace(label, summary.rows.size());
      if (isNew)
        summary.rows.push_back({label, {}, std::vector<PerMeasure<Ratio>>(programs.size())});
      PerMeasure<Ratio>& ratios = summary.rows[row->second].ratios[summary.programs.size()];
      for (size_t i = 0; i < kMeasures.size(); ++i)
        ratios[i] = ratioOf(kMeasures[i], result, series.front());
    }
    summary.programs.push_back(series.front().program);
  }
  for (size_t i = 0; i < kMeasures.size(); ++i) {
    Scores scores;
    for (TargetSummary::Row& row : summary.rows) {
      const Ratio mean = geometricMeanOf(row.ratios, i);
      row.means[i] = mean;
      if (mean) scores.emplace_back(*mean, row.label);
    }
    summary.best[i] = labelsNearBest(std::move(scores));
  }
  return summary;
}

const Measure& measureOf(const Tuning& tuning) {
  return *std::ranges::find(kMeasures, tuning.key, &Measure::key);
}

}  // namespace

std::vector<ResultSeries> seriesOf(const Report& report) {
  std::vector<ResultSeries> series;
  for (const Result& result : report.results) {
    if (result.configuration.isBaseline) series.emplace_back(&result, 0);
    series.back() = {series.back().data(), series.back().size() + 1};
  }
  return series;
}

Ratio ratioOf(const Measure& measure, const Result& result, const Result& baseline) {
  if (!result.isValid() || !baseline.isValid()) return {};
  if (measure.of(result) == measure.of(baseline)) return 1;
  if (measure.of(baseline) == 0) return {};
  return static_cast<double>(measure.of(result)) / static_cast<double>(measure.of(baseline));
}

Ratio timeRatioOf(const Result& result) {
  if (result.timing.seconds.empty() || result.timing.baselineMedian == 0) return {};
  return result.timing.median() / result.timing.baselineMedian;
}

std::vector<std::string> bestOf(const Measure& measure, ResultSeries series) {
  Scores scores;
  for (const Result& result : series) {
    if (result.isValid()) scores.emplace_back(measure.of(result), result.configuration.label);
  }
  return labelsNearBest(std::move(scores));
}

std::vector<TargetSummary> summarize(const Report& report) {
  std::vector<std::vector<ResultSeries>> byTarget;
  std::vector<SeriesName> leftOut = report.inOtherShards;
  for (const ResultSeries series : seriesOf(report)) {
    if (!series.front().isValid()) {
      leftOut.push_back({series.front().program, series.front().target});
      continue;
    }
    const auto found = std::find_if(byTarget.begin(), byTarget.end(), [&](const auto& programs) {
      return programs.front().front().target == series.front().target;
    });
    (found == byTarget.end() ? byTarget.emplace_back() : *found).push_back(series);
  }
  std::vector<TargetSummary> summaries;
  summaries.reserve(byTarget.size());
  for (const auto& programs : byTarget) {
    TargetSummary& summary = summaries.emplace_back(summarizeTarget(programs));
    for (const auto& [program, target] : leftOut) {
      if (target == summary.target) summary.leftOut.push_back(program);
    }
  }
  return summaries;
}

Ratio tunedRatioOf(const Report& report) {
  const Tuning& tuning = report.tuning.value();
  const TargetSummary summary = summarize(report).front();
  const auto row = std::ranges::find(summary.rows, tuning.label, &TargetSummary::Row::label);
  return row->means[&measureOf(tuning) - kMeasures.data()];
}

std::string describeTuning(const Report& report) {
  const Tuning& tuning = report.tuning.value();
  const Ratio ratio = tunedRatioOf(report);
  const std::string_view title = measureOf(tuning).title;
  const std::string gain =
      ratio && *ratio < 1
          ? fmt::format("cuts {} by {:.1f}%, to {:.3f} of the platform's", title,
                        100 * (1 - *ratio), *ratio)
          : fmt::format("gains nothing in {} over the platform's convention", title);
  return fmt::format("{} {}. {} candidates were tried in {:.1f} s, {}.", tuning.label, gain,
                     tuning.candidates, tuning.seconds,
                     tuning.isComplete ? "and the search finished" : "until the budget ran out");
}

}  // namespace tenon
