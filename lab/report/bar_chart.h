// A chart of stacked bars, drawn as an SVG file that needs no other: it has its title, its legend
// and the labels of its axes.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "tenon/lab/report/statistics.h"

namespace tenon {

struct BarChart {
  struct Layer {
    std::string_view title;
    std::string_view colour;
  };
  struct Bar {
    std::string label;
    std::string key;  ///< By which a page knows what was clicked.
    std::string tip;
    std::vector<double> layers;  ///< Empty if it has no figure.
    std::optional<Estimate::Interval> whisker;
  };

  std::string title;
  std::string nameAxis;
  std::string valueAxis;
  bool isSideways = false;  ///< For long labels.
  double width = 0;
  std::vector<Layer> layers;
  std::vector<Bar> bars;
  double baseline = 0;  ///< Where a dashed line runs.
  std::string baselineTitle;
  std::string whiskerTitle;
};

std::string formatAsSvg(const BarChart& chart);

}  // namespace tenon
