// The tables of a report, which the terminal, the page and the exported files share.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "tenon/lab/report/summary.h"
#include "tenon/lab/report/table.h"

namespace tenon {

/// One program's exact counts, with a row for each configuration.
Table countsTable(ResultSeries series, bool showsCode);
/// Its times, if it was timed.
std::optional<Table> timesTable(ResultSeries series);

/// Each configuration's means, with their intervals over programs.
Table meansTable(const TargetSummary& summary, MeasureNumber measure);
Table programsTable(const TargetSummary& summary, MeasureNumber measure);
/// For a measure of traffic.
Table causesTable(const TargetSummary& summary, MeasureNumber measure);
std::optional<Table> meanTimesTable(const TargetSummary& summary);

/// What differs between the two configurations that have these labels: by function, and then by
/// line if they have lines. None unless the program has counts under both.
std::vector<Table> differenceTables(ResultSeries series, std::span<const std::string> labels);

}  // namespace tenon
