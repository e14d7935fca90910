// A report as one page. Its script only chooses what to show: the charts, the tables and the
// sentences are made here, and lie beside the report's own JSON.
#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "tenon/lab/readable.h"
#include "tenon/lab/report/exhibits.h"
#include "tenon/lab/report/findings.h"
#include "tenon/lab/report/formats.h"

namespace tenon {

/// Made by cmake/report_page.cmake.
extern const char kReportPage[];

namespace {

using Json = nlohmann::json;

Json jsonOf(const Exhibit& exhibit) {
  Json json{{"name", exhibit.name},
            {"target", exhibit.target},
            {"program", exhibit.program},
            {"measure", exhibit.measure},
            {"view", exhibit.view}};
  if (const auto* table = std::get_if<Table>(&exhibit.content)) {
    json.update({{"title", table->title},
                 {"headings", table->headings},
                 {"rows", table->rows},
                 {"endsInText", table->endsInText},
                 {"notes", table->notes},
                 {"best", table->best}});
  } else {
    const auto& chart = std::get<BarChart>(exhibit.content);
    json.update({{"title", chart.title}, {"svg", formatAsSvg(chart)}});
  }
  return json;
}

Json alertsOf(const Report& report) {
  Json alerts = Json::array();
  const auto add = [&](const char* tone, const std::string& text) {
    alerts.push_back({{"tone", tone}, {"text", text}});
  };
  if (report.tuning) add("good", describeTuning(report));
  if (report.shard.count > 1)
    add("mild", fmt::format("This is only shard {}/{}.", report.shard.index, report.shard.count));
  for (const Result& each : report.results) {
    if (each.isValid()) continue;
    add("bad", fmt::format("Failed: {} on {}, {}: {}", each.program, each.target,
                           each.configuration.label, each.failure));
  }
  for (const ResultSeries series : seriesOf(report)) {
    for (const std::string& warning : warningsOf(series))
      add("warning", fmt::format("{} on {}: {}", series[0].program, series[0].target, warning));
  }
  return alerts;
}

Json pageOf(const Report& report) {
  Json page{{"command", "tenon " + shellCommand(report.command)},
            {"alerts", alertsOf(report)},
            {"headlines", Json::array()},
            {"exhibits", Json::array()}};
  const std::vector<TargetSummary> summaries = summarize(report);
  for (const MeasureNumber measure : measuresToShow(report)) {
    page["measures"].push_back(Json::array({kMeasures[measure].key, kMeasures[measure].title}));
    for (const TargetSummary& summary : summaries) {
      page["headlines"].push_back({{"target", summary.target},
                                   {"measure", kMeasures[measure].key},
                                   {"best", describeBest(summary, measure)},
                                   {"margin", describeMargin(summary, measure)},
                                   {"upsets", describeUpsets(summary, measure)}});
    }
  }
  for (const TrafficCause& cause : kCauses) page["causes"].push_back(cause.title);
  for (const Exhibit& exhibit : exhibitsOf(report, {})) page["exhibits"].push_back(jsonOf(exhibit));
  return page;
}

}  // namespace

std::string fillPage(std::string page, std::string_view json, std::string_view placeholder) {
  // With no '<' in it, no name can end the script element that holds the data.
  std::string data;
  for (const char character : json) {
    data += character == '<' ? std::string_view("\\u003c") : std::string_view(&character, 1);
  }
  return page.replace(page.find(placeholder), placeholder.size(), data);
}

std::string formatHtml(const Report& report) {
  // The later place is filled first, so that no text of the user's is taken for a placeholder.
  const std::string page = pageOf(report).dump(-1, ' ', false, Json::error_handler_t::replace);
  return fillPage(fillPage(kReportPage, page, "PAGE_JSON"), formatJson(report));
}

}  // namespace tenon
