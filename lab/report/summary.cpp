#include "tenon/lab/report/summary.h"

#include <algorithm>
#include <map>

#include "tenon/lab/readable.h"

namespace tenon {
namespace {

constexpr double kNearBest = 1.01;

using Figures = std::vector<Ratio>;

/// Empty unless all are there.
std::vector<double> allOf(const Figures& figures) {
  std::vector<double> values;
  for (const Ratio figure : figures) {
    if (!figure) return {};
    values.push_back(*figure);
  }
  return values;
}

std::vector<double> differencesOf(const Standing& standing, const Standing& other) {
  std::vector<double> differences = allOf(standing.figures);
  for (size_t i = 0; i < differences.size(); ++i) differences[i] -= other.figures[i].value_or(0);
  return differences;
}

Ratio ratioOf(uint64_t amount, uint64_t baseline) {
  if (amount == baseline) return 1;
  if (baseline == 0) return {};
  return static_cast<double>(amount) / static_cast<double>(baseline);
}

Ratio logarithmOf(Ratio ratio) { return ratio ? Ratio(std::log(*ratio)) : Ratio(); }

Ratio figureOf(const Measure& measure, const std::vector<Count>& totals, const Result& baseline) {
  if (measure.isTraffic) return rateOf(measure.of(totals), baseline);
  return logarithmOf(ratioOf(measure.of(totals), measure.of(baseline)));
}

class Ranker {
 public:
  Ranker(const TargetSummary& summary, const Measure& measure)
      : summary_(summary), baselines_(summary.rows.front().results), measure_(measure) {}

  Ranking rank() {
    ranking_.noise = noise();
    for (const TargetSummary::Row& row : summary_.rows) addStanding(row);
    ranking_.order = rowsBy(&Standing::level);
    for (const size_t row : ranking_.order) {
      const double gap =
          meanAt(row, &Standing::level) - meanAt(ranking_.order[0], &Standing::level);
      if (ranking_.isWithinNoise(gap)) ranking_.equalToBest.push_back(row);
    }
    const std::vector<size_t> byRatio = rowsBy(&Standing::ratio);
    for (const size_t row : byRatio) {
      if (meanAt(row, &Standing::ratio) <= kNearBest * meanAt(byRatio[0], &Standing::ratio))
        ranking_.withinOnePercent.push_back(row);
    }
    return std::move(ranking_);
  }

 private:
  using Mean = std::optional<Estimate> Standing::*;

  double meanAt(size_t row, Mean mean) const {
    return (ranking_.standings[row].*mean).value_or(Estimate()).mean;
  }

  std::vector<size_t> rowsBy(Mean mean) const {
    std::vector<size_t> rows;
    for (size_t row = 0; row < ranking_.standings.size(); ++row) {
      if (ranking_.standings[row].*mean) rows.push_back(row);
    }
    std::ranges::stable_sort(rows, {}, [&](size_t row) { return meanAt(row, mean); });
    return rows;
  }

  std::optional<double> noise() const {
    size_t seeds = SIZE_MAX;
    for (const Result* baseline : baselines_) seeds = std::min(seeds, baseline->seeded.size());
    if (seeds == 0) return {};
    std::vector<double> levels;
    for (size_t seed = 0; seed <= seeds; ++seed) {
      std::vector<double> figures;
      for (const Result* baseline : baselines_) {
        const auto& totals = seed == 0 ? baseline->totals : baseline->seeded[seed - 1];
        figures.push_back(figureOf(measure_, totals, *baseline).value_or(0));
      }
      levels.push_back(meanOf(figures));
    }
    return repeatabilityLimitOf(levels);
  }

  std::string decidingProgramOf(std::span<const double> values) const {
    const std::optional<size_t> program = findDecidingValue(values);
    return program ? summary_.programs[*program] : "";
  }

  void addStanding(const TargetSummary::Row& row) {
    Standing& standing = ranking_.standings.emplace_back();
    Figures logarithms;
    for (size_t i = 0; i < baselines_.size(); ++i) {
      const Result* result = row.results[i];
      standing.figures.push_back(result ? figureOf(measure_, result->totals, *baselines_[i])
                                        : Ratio());
      logarithms.push_back(result ? logarithmOf(ratioOf(measure_, *result, *baselines_[i]))
                                  : Ratio());
    }
    if (const std::vector<double> figures = allOf(standing.figures); !figures.empty()) {
      const std::vector<double> differences = differencesOf(standing, ranking_.standings.front());
      standing.level = estimateMean(figures);
      if (measure_.isTraffic)
        standing.level = standing.level->mapped([](double rate) { return std::max(rate, 0.0); });
      standing.change = estimateMean(differences);
      if (!ranking_.isWithinNoise(standing.change->mean))
        standing.decidesChange = decidingProgramOf(differences);
    }
    if (const std::vector<double> values = allOf(logarithms); !values.empty()) {
      standing.ratio = estimateGeometricMean(values);
      if (std::abs(meanOf(values)) > std::log(kNearBest))
        standing.decidesRatio = decidingProgramOf(values);
    }
  }

  const TargetSummary& summary_;
  const std::vector<const Result*>& baselines_;
  const Measure& measure_;
  Ranking ranking_;
};

TargetSummary summarizeTarget(const std::vector<ResultSeries>& programs) {
  TargetSummary summary{programs.front().front().target};
  std::map<std::string_view, size_t> rowOfLabel;
  for (const ResultSeries series : programs) {
    for (const Result& result : series) {
      const std::string& label = result.configuration.label;
      const auto [row, isNew] = rowOfLabel.emplace(label, summary.rows.size());
      if (isNew) {
        summary.rows.push_back(
            {label, std::vector<const Result*>(programs.size()), &result.configuration});
      }
      if (result.isValid()) summary.rows[row->second].results[summary.programs.size()] = &result;
    }
    summary.programs.push_back(series.front().program);
  }
  for (size_t i = 0; i < kMeasures.size(); ++i)
    summary.rankings[i] = Ranker(summary, kMeasures[i]).rank();
  return summary;
}

}  // namespace

uint64_t Measure::of(const std::vector<Count>& totals) const {
  // A machine without windows avoids nothing, and never overflows.
  const bool isPlain = key == kMeasures[kNetTraffic].key && !hasCount(totals, key);
  return countOf(totals, isPlain ? kMeasures[kTraffic].key : key);
}

std::span<const Measure> measuresOf(const Report& report) {
  const bool hasWindows = std::ranges::any_of(report.results, [](const Result& result) {
    return hasCount(result.totals, kMeasures[kNetTraffic].key);
  });
  return std::span(kMeasures).first(kMeasures.size() - (hasWindows ? 0 : 1));
}

std::vector<MeasureNumber> measuresToShow(const Report& report) {
  std::vector<MeasureNumber> shown;
  if (measuresOf(report).size() > kNetTraffic) shown.push_back(kNetTraffic);
  shown.push_back(kTraffic);
  const auto hasBridges = [](const Result& each) { return countOf(each.totals, "bridges") != 0; };
  if (std::ranges::any_of(report.results, hasBridges)) shown.push_back(kWithoutBridges);
  shown.insert(shown.end(), {kInstructions, kCode});
  std::ranges::stable_partition(shown, [&](MeasureNumber measure) {
    return report.tuning && report.tuning->key == kMeasures[measure].key;
  });
  return shown;
}

std::vector<Part> partsOf(MeasureNumber measure, const Result& result) {
  std::vector<Part> parts;
  if (!kMeasures[measure].isTraffic) return parts;
  if (measure == kNetTraffic) {
    const uint64_t ofWindows = countOf(result.totals, "window_traffic");
    return {
        {"Remaining frame traffic", kCauses[0].colour, kMeasures[measure].of(result) - ofWindows},
        {"Window overflows and underflows", kCauses[1].colour, ofWindows}};
  }
  for (const TrafficCause& cause : kCauses) {
    if (measure == kWithoutBridges && cause.keys[0] == "bridges") continue;
    parts.push_back(
        {cause.title, cause.colour,
         countOf(result.totals, cause.keys[0]) + countOf(result.totals, cause.keys[1])});
  }
  return parts;
}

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
  return ratioOf(measure.of(result), measure.of(baseline));
}

double rateOf(uint64_t amount, const Result& baseline) {
  return perThousand(amount, kMeasures[kInstructions].of(baseline));
}

Ratio outsideShareOf(const Result& result) {
  if (!hasCount(result.totals, "outside_calls")) return {};
  const uint64_t calls = countOf(result.totals, "calls") + countOf(result.totals, "tail_calls");
  return calls == 0 ? 0 : ratioOf(countOf(result.totals, "outside_calls"), calls);
}

Ratio timeRatioOf(const Result& result) {
  if (result.timing.seconds.empty() || result.timing.baselineMedian == 0) return {};
  return result.timing.median() / result.timing.baselineMedian;
}

std::optional<Estimate> pairedTimeRatioOf(const Result& result) {
  const auto& [seconds, median, baseline] = result.timing;
  if (seconds.empty() || baseline.size() != seconds.size()) return {};
  std::vector<double> logarithms(seconds.size());
  for (size_t i = 0; i < seconds.size(); ++i) logarithms[i] = std::log(seconds[i] / baseline[i]);
  return estimateGeometricMean(logarithms);
}

std::vector<std::string> TargetSummary::labelsOf(std::span<const size_t> numbers) const {
  std::vector<std::string> labels;
  for (const size_t row : numbers) labels.push_back(rows[row].label);
  return labels;
}

std::vector<double> TargetSummary::meanParts(MeasureNumber measure, size_t row) const {
  std::vector<double> means;
  for (size_t program = 0; program < programs.size(); ++program) {
    const std::vector<Part> parts = partsOf(measure, *rows[row].results[program]);
    means.resize(parts.size());
    for (size_t i = 0; i < parts.size(); ++i) {
      means[i] +=
          rateOf(parts[i].amount, *rows[0].results[program]) / static_cast<double>(programs.size());
    }
  }
  return means;
}

double TargetSummary::shareOf(MeasureNumber measure, double difference, size_t row) const {
  if (!kMeasures[measure].isTraffic) return std::expm1(difference);
  const double level = rankings[measure].standings[row].level.value_or(Estimate()).mean;
  return difference == 0 ? 0 : difference / level;
}

Estimate TargetSummary::differenceOf(MeasureNumber measure, size_t row, size_t other) const {
  const std::vector<Standing>& standings = rankings[measure].standings;
  return estimateMean(differencesOf(standings[row], standings[other]));
}

std::vector<TargetSummary::Upset> TargetSummary::upsetsOf(MeasureNumber measure) const {
  const Ranking& ranking = rankings[measure];
  std::vector<Upset> upsets;
  for (size_t program = 0; program < programs.size() && programs.size() > 1; ++program) {
    const auto gapWithout = [&](size_t row) {
      std::vector<double> gaps =
          differencesOf(ranking.standings[row], ranking.standings[ranking.order.front()]);
      gaps.erase(gaps.begin() + static_cast<ptrdiff_t>(program));
      return meanOf(gaps);
    };
    const size_t winner = std::ranges::min(ranking.order, {}, gapWithout);
    if (!ranking.isWithinNoise(gapWithout(winner))) upsets.push_back({programs[program], winner});
  }
  return upsets;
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
    for (const ResultSeries series : programs)
      summary.byProgram.push_back(summarizeTarget({series}));
    for (const auto& [program, target] : leftOut) {
      if (target == summary.target) summary.leftOut.push_back(program);
    }
  }
  return summaries;
}

std::optional<Estimate> meanTimeRatioOf(const TargetSummary::Row& row) {
  std::vector<double> logarithms;
  for (const Result* result : row.results) {
    const auto ratio = result ? pairedTimeRatioOf(*result) : std::nullopt;
    if (!ratio) return {};
    logarithms.push_back(std::log(ratio->mean));
  }
  return estimateGeometricMean(logarithms);
}

Ratio tunedRatioOf(const Report& report) {
  if (!report.tuning) return {};
  const TargetSummary summary = summarize(report).front();
  const auto row =
      std::ranges::find(summary.rows, report.tuning->label, &TargetSummary::Row::label);
  const Ranking& ranking = summary.rankings[measuresToShow(report).front()];
  const std::optional<Estimate>& ratio = ranking.standings[row - summary.rows.begin()].ratio;
  return ratio ? Ratio(ratio->mean) : Ratio();
}

}  // namespace tenon
