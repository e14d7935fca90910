// The forms that a report is written in, and read back from.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "tenon/lab/report/report.h"

namespace tenon {

/// For a terminal. `difference` holds the labels of two configurations to compare, or none.
std::string formatTables(const Report& report, std::span<const std::string> difference = {});
std::string formatCsv(const Report& report);
/// One page that needs no other file.
std::string formatHtml(const Report& report);

struct ExportedFile {
  std::string name;
  std::string text;
};
/// Each chart of that page as SVG, and each table as CSV and as LaTeX.
std::vector<ExportedFile> exportsOf(const Report& report, std::span<const std::string> difference);

/// `page` with `json` in place of `placeholder`, which stands inside a script element.
std::string fillPage(std::string page, std::string_view json,
                     std::string_view placeholder = "REPORT_JSON");

std::string formatJson(const Report& report);
/// Reads what formatJson() wrote to the file `path`.
Report readReport(const std::string& path);

/// On one line, for a journal.
std::string formatMeasurement(const Measurement& measurement);
/// None if `text` is damaged.
std::optional<Measurement> readMeasurement(std::string_view text);

}  // namespace tenon
