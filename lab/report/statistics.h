// Means of small samples, and how far to trust them.
#pragma once

#include <optional>
#include <span>

namespace tenon {

/// A mean, and its 95% confidence interval by Student's t. One value gives no interval.
struct Estimate {
  struct Interval {
    double low;
    double high;
  };
  double mean = 0;
  std::optional<Interval> interval;

  bool excludes(double value) const {
    return interval && (value < interval->low || value > interval->high);
  }
  /// `map` must be increasing.
  template <class Map>
  Estimate mapped(Map map) const {
    if (!interval) return {map(mean)};
    return {map(mean), Interval{map(interval->low), map(interval->high)}};
  }
};

inline std::optional<double> lowOf(const std::optional<Estimate>& estimate) {
  return estimate && estimate->interval ? std::optional(estimate->interval->low) : std::nullopt;
}
inline std::optional<double> highOf(const std::optional<Estimate>& estimate) {
  return estimate && estimate->interval ? std::optional(estimate->interval->high) : std::nullopt;
}

double meanOf(std::span<const double> values);
/// Of a sample; 0 for one value.
double standardDeviationOf(std::span<const double> values);
Estimate estimateMean(std::span<const double> values);
Estimate estimateGeometricMean(std::span<const double> logarithms);

/// The gap that two repeats of a measurement stay within, 19 times in 20.
double repeatabilityLimitOf(std::span<const double> repeats);

/// The place of the value without which the mean loses over half its size, or its sign.
std::optional<size_t> findDecidingValue(std::span<const double> values);

}  // namespace tenon
