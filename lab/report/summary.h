// The figures that every form of a report shows: ratios, their means, and the best settings.
#pragma once

#include <array>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "tenon/lab/report/report.h"

namespace tenon {

/// A total that is to be made small.
struct Measure {
  std::string_view key;
  std::string_view title;

  uint64_t of(const Result& result) const { return countOf(result.totals, key); }
};
inline constexpr auto kMeasures = std::to_array<Measure>({
    {"frame_traffic", "frame traffic"},
    {"frame_traffic_without_bridges", "frame traffic without bridges"},
    {"instructions", "instructions"},
    {"code_bytes", "code"},
});
template <class T>
using PerMeasure = std::array<T, kMeasures.size()>;

/// None where a result failed, or where only its baseline is 0.
using Ratio = std::optional<double>;

/// The results of one program on one target. The first is the baseline.
using ResultSeries = std::span<const Result>;
std::vector<ResultSeries> seriesOf(const Report& report);

Ratio ratioOf(const Measure& measure, const Result& result, const Result& baseline);
Ratio timeRatioOf(const Result& result);

/// The labels of the valid results within 1% of the least, best first.
std::vector<std::string> bestOf(const Measure& measure, ResultSeries series);

struct TargetSummary {
  struct Row {
    std::string label;
    /// Geometric means over `programs`; none unless each has a ratio.
    PerMeasure<Ratio> means;
    /// By program.
    std::vector<PerMeasure<Ratio>> ratios;
  };
  std::string target;
  /// Those whose baseline is valid.
  std::vector<std::string> programs;
  /// The others that were asked for: their baseline failed, or another shard has them.
  std::vector<std::string> leftOut;
  std::vector<Row> rows;
  /// The labels of the rows within 1% of the least mean, best first.
  PerMeasure<std::vector<std::string>> best;

  size_t askedCount() const { return programs.size() + leftOut.size(); }
};
std::vector<TargetSummary> summarize(const Report& report);

/// For a report with a Tuning: the geometric mean of what it made small, under what it chose.
Ratio tunedRatioOf(const Report& report);
/// The same as a sentence, with how the search ended.
std::string describeTuning(const Report& report);

}  // namespace tenon
