#include "tenon/lab/report/statistics.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>
#include <numeric>

namespace tenon {
namespace {

constexpr double kNormalQuantile = 1.96;

/// At 97.5%.
double studentQuantile(size_t degreesOfFreedom) {
  constexpr std::array kFirst{12.706, 4.303, 3.182, 2.776, 2.571, 2.447, 2.365, 2.306, 2.262};
  if (degreesOfFreedom <= kFirst.size()) return kFirst[degreesOfFreedom - 1];
  // From here on, the Cornish-Fisher expansion is right to 0.001.
  const double inverse = 1 / static_cast<double>(degreesOfFreedom);
  return kNormalQuantile + inverse * (2.3723 + inverse * (2.8225 + inverse * 2.5558));
}

}  // namespace

double meanOf(std::span<const double> values) {
  return std::accumulate(values.begin(), values.end(), 0.0) / static_cast<double>(values.size());
}

double standardDeviationOf(std::span<const double> values) {
  // The mean of equal values may be rounded to another.
  if (std::ranges::adjacent_find(values, std::not_equal_to()) == values.end()) return 0;
  const double mean = meanOf(values);
  double squares = 0;
  for (const double value : values) squares += (value - mean) * (value - mean);
  return std::sqrt(squares / static_cast<double>(values.size() - 1));
}

Estimate estimateMean(std::span<const double> values) {
  const double mean = meanOf(values);
  if (values.size() < 2 || !std::isfinite(mean)) return {mean};
  const double margin = studentQuantile(values.size() - 1) * standardDeviationOf(values) /
                        std::sqrt(static_cast<double>(values.size()));
  return {mean, Estimate::Interval{mean - margin, mean + margin}};
}

Estimate estimateGeometricMean(std::span<const double> logarithms) {
  return estimateMean(logarithms).mapped([](double logarithm) { return std::exp(logarithm); });
}

double repeatabilityLimitOf(std::span<const double> repeats) {
  return kNormalQuantile * std::numbers::sqrt2 * standardDeviationOf(repeats);
}

std::optional<size_t> findDecidingValue(std::span<const double> values) {
  const double mean = meanOf(values);
  if (values.size() < 2 || mean == 0) return {};
  const auto extreme =
      mean > 0 ? std::ranges::max_element(values) : std::ranges::min_element(values);
  const auto count = static_cast<double>(values.size());
  const double rest = (mean * count - *extreme) / (count - 1);
  if (rest / mean >= 0.5) return {};
  return extreme - values.begin();
}

}  // namespace tenon
