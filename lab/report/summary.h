// The figures that every form of a report shows: rates, ratios, their means, and the best settings.
//
// Traffic is ranked by the arithmetic mean of each program's *rate*: its values for each 1,000
// instructions of its baseline. A mean of ratios would let a program with almost no traffic decide,
// and a rate by a build's own instructions would reward it for executing more.
#pragma once

#include <array>
#include <cmath>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "tenon/lab/report/report.h"
#include "tenon/lab/report/statistics.h"

namespace tenon {

/// A total that is to be made small.
struct Measure {
  std::string_view key;
  std::string_view title;
  bool isTraffic = false;  ///< If not, it is ranked by the geometric mean of its ratios.

  uint64_t of(const std::vector<Count>& totals) const;
  uint64_t of(const Result& result) const { return of(result.totals); }
};
inline constexpr auto kMeasures = std::to_array<Measure>({
    {"frame_traffic", "frame traffic", true},
    {"frame_traffic_without_bridges", "frame traffic without bridges", true},
    {"instructions", "instructions"},
    {"code_bytes", "code"},
    {"net_traffic", "net traffic", true},
});
enum MeasureNumber : uint8_t { kTraffic, kWithoutBridges, kInstructions, kCode, kNetTraffic };

/// The last is there only if register windows were modelled.
std::span<const Measure> measuresOf(const Report& report);
/// Without one that only repeats frame traffic, and with the one that the experiment is about
/// first.
std::vector<MeasureNumber> measuresToShow(const Report& report);

/// One of the amounts that a measure of traffic adds up.
struct Part {
  std::string_view title;
  std::string_view colour;
  uint64_t amount;
};
std::vector<Part> partsOf(MeasureNumber measure, const Result& result);

/// None where a result failed, or where only its baseline is 0.
using Ratio = std::optional<double>;

/// The results of one program on one target. The first is the baseline.
using ResultSeries = std::span<const Result>;
std::vector<ResultSeries> seriesOf(const Report& report);

Ratio ratioOf(const Measure& measure, const Result& result, const Result& baseline);
double rateOf(uint64_t amount, const Result& baseline);
/// Of all calls and tail calls, those that leave counted code. None in a report that lacks it.
Ratio outsideShareOf(const Result& result);
/// Of the medians.
Ratio timeRatioOf(const Result& result);
/// The geometric mean, over rounds, of its time by the baseline's in the same round.
std::optional<Estimate> pairedTimeRatioOf(const Result& result);

/// How one configuration does on one measure. It has a mean only if every program gave a figure,
/// since any other would not be comparable with the rest.
struct Standing {
  std::vector<Ratio> figures;      ///< By program: rates for traffic, else logarithms of ratios.
  std::optional<Estimate> level;   ///< Their mean.
  std::optional<Estimate> change;  ///< The mean of their differences from the baseline's.
  std::optional<Estimate> ratio;   ///< The geometric mean of the ratios.
  /// A program that by itself decides `change`, or `ratio`; or empty.
  std::string decidesChange;
  std::string decidesRatio;
};

struct Ranking {
  std::vector<Standing> standings;  ///< By row.
  std::vector<size_t> order;        ///< The rows that have a level, least first.
  /// The repeatability limit of the baseline's level over allocator seeds, if any were tried.
  std::optional<double> noise;
  std::vector<size_t> equalToBest;       ///< The start of `order` that lies within the noise.
  std::vector<size_t> withinOnePercent;  ///< Of the least ratio, least first.

  bool isWithinNoise(double difference) const { return std::abs(difference) <= noise.value_or(0); }
};

/// Some programs on one target. It points into their report.
struct TargetSummary {
  struct Row {
    std::string label;
    std::vector<const Result*> results;  ///< By program; null if it failed, or is not here.
    const Configuration* configuration;
  };
  std::string target;
  /// Those whose baseline is valid.
  std::vector<std::string> programs;
  /// The others that were asked for: their baseline failed, or another shard has them.
  std::vector<std::string> leftOut;
  std::vector<Row> rows;  ///< The first is the baseline's.
  std::array<Ranking, kMeasures.size()> rankings;
  std::vector<TargetSummary> byProgram;  ///< Each program by itself. They have none of their own.

  size_t askedCount() const { return programs.size() + leftOut.size(); }
  std::vector<std::string> labelsOf(std::span<const size_t> numbers) const;
  /// The mean rate of each of partsOf(), for a row that has a level.
  std::vector<double> meanParts(MeasureNumber measure, size_t row) const;
  /// A difference between two levels, as a share of the second.
  double shareOf(MeasureNumber measure, double difference, size_t row = 0) const;
  /// The mean of the differences between two rows that have levels.
  Estimate differenceOf(MeasureNumber measure, size_t row, size_t other) const;

  struct Upset {
    std::string program;
    size_t winner;
  };
  /// Each program without which another row beats the best by more than the noise.
  std::vector<Upset> upsetsOf(MeasureNumber measure) const;
};
std::vector<TargetSummary> summarize(const Report& report);

/// The geometric mean of pairedTimeRatioOf() over programs, if each has one.
std::optional<Estimate> meanTimeRatioOf(const TargetSummary::Row& row);

/// For a report with a Tuning: the geometric mean of what it made small, under what it chose.
Ratio tunedRatioOf(const Report& report);

}  // namespace tenon
