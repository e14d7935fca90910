// The forms that a report is written in, and read back from.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "tenon/lab/report/report.h"

namespace tenon {

/// For a terminal.
std::string formatTables(const Report& report);
std::string formatCsv(const Report& report);
/// One page that needs no other file.
std::string formatHtml(const Report& report);

/// `page` with `json` in place of REPORT_JSON, which stands inside a script element.
std::string fillPage(std::string page, std::string_view json);

std::string formatJson(const Report& report);
/// Reads what formatJson() wrote to the file `path`.
Report readReport(const std::string& path);

/// On one line, for a journal.
std::string formatMeasurement(const Measurement& measurement);
/// None if `text` is damaged.
std::optional<Measurement> readMeasurement(std::string_view text);

}  // namespace tenon
