// What a report comes to, in sentences, for the terminal and the page alike.
#pragma once

#include <string>
#include <vector>

#include "tenon/lab/report/summary.h"

namespace tenon {

/// Such as " (8 of 9 programs)"; empty if the means cover all that were asked for.
std::string scopeOf(const TargetSummary& summary);

/// The best setting, and those that cannot be told from it.
std::string describeBest(const TargetSummary& summary, MeasureNumber measure);
/// Its margin over the platform's convention, or the platform's over the next; and the cause.
/// Empty if no two settings differ.
std::string describeMargin(const TargetSummary& summary, MeasureNumber measure);
/// The programs without which another setting is the best. Empty if there are none.
std::string describeUpsets(const TargetSummary& summary, MeasureNumber measure);

/// What casts doubt on the figures of one program.
std::vector<std::string> warningsOf(ResultSeries series);
/// For a report with a Tuning: what it gained, and how the search ended.
std::string describeTuning(const Report& report);

}  // namespace tenon
