// A report as one page: page.html, which holds its style, its script and Chart.js, and the JSON.
#include <string_view>

#include "tenon/lab/report/formats.h"

namespace tenon {

/// Made by cmake/report_page.cmake.
extern const char kReportPage[];

std::string fillPage(std::string page, std::string_view json) {
  constexpr std::string_view kPlaceholder = "REPORT_JSON";
  // With no '<' in it, no name can end the script element that holds the data.
  std::string data;
  for (const char character : json) {
    data += character == '<' ? std::string_view("\\u003c") : std::string_view(&character, 1);
  }
  return page.replace(page.find(kPlaceholder), kPlaceholder.size(), data);
}

std::string formatHtml(const Report& report) { return fillPage(kReportPage, formatJson(report)); }

}  // namespace tenon
