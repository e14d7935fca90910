// Every chart and table of a report: what its page shows, and what `--export` writes.
#pragma once

#include <string>
#include <variant>
#include <vector>

#include "tenon/lab/report/bar_chart.h"
#include "tenon/lab/report/summary.h"
#include "tenon/lab/report/table.h"

namespace tenon {

struct Exhibit {
  std::variant<BarChart, Table> content;
  std::string target;
  // Each of these is empty if it applies to all.
  std::string program;
  std::string measure;
  std::string view;  ///< Of a chart: the option along its axis, and the values of the others.

  std::string name;  ///< For its files: unique, and safe in any directory.
};

/// `difference` holds the labels of two configurations to compare, or none.
std::vector<Exhibit> exhibitsOf(const Report& report, std::span<const std::string> difference);

}  // namespace tenon
