// Reports and measurements as JSON. Ratios and summaries are written for other programs to use, and
// are worked out afresh when a report is read.
#include <fmt/core.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "tenon/ir/support/source_text.h"
#include "tenon/lab/report/formats.h"
#include "tenon/lab/report/summary.h"

namespace tenon {
namespace {

using Json = nlohmann::ordered_json;

constexpr int kFormat = 1;
/// No report nests half as deep, and copying a value recurses.
constexpr int kDeepestNesting = 32;

/// A symbol's name need not be UTF-8.
std::string textOf(const Json& json, int indent) {
  return json.dump(indent, ' ', false, Json::error_handler_t::replace);
}

Json parse(std::string_view text) {
  return Json::parse(text,
                     [](int depth, Json::parse_event_t, Json&) { return depth < kDeepestNesting; });
}

Json jsonOf(Ratio ratio) { return ratio ? Json(*ratio) : Json(); }

/// For a list of structs that each hold a name and a value.
template <class Pair>
Json objectOf(const std::vector<Pair>& pairs) {
  Json object = Json::object();
  for (const auto& [name, value] : pairs) object[name] = value;
  return object;
}

template <class Pair>
void readPairs(const Json& object, std::vector<Pair>& pairs) {
  for (const auto& item : object.items()) {
    auto& [name, value] = pairs.emplace_back();
    name = item.key();
    item.value().get_to(value);
  }
}

/// `describe` is given the number of each measure.
template <class Describe>
Json byMeasure(Describe describe) {
  Json object;
  for (size_t i = 0; i < kMeasures.size(); ++i) object[std::string(kMeasures[i].key)] = describe(i);
  return object;
}

Json jsonOf(const PerMeasure<Ratio>& ratios) {
  return byMeasure([&](size_t i) { return jsonOf(ratios[i]); });
}

Json jsonOf(const FunctionCost& cost) {
  return {{"name", cost.name},
          {"frame_traffic", cost.frameTraffic},
          {"instructions", cost.instructions}};
}

FunctionCost costFrom(const Json& json) {
  return {json.at("name"), json.at("frame_traffic"), json.at("instructions")};
}

void writeOutcome(const Outcome& outcome, Json& json) {
  json["exit_status"] = outcome.behaviour.exitStatus;
  json["output_digests"] = objectOf(outcome.behaviour.outputs);
  json["totals"] = objectOf(outcome.totals);
  json["convention_share"] = outcome.conventionShare;
  if (outcome.allocationSeconds != 0) json["allocation_seconds"] = outcome.allocationSeconds;
}

void readOutcome(const Json& json, Outcome& outcome) {
  outcome.behaviour.exitStatus = json.at("exit_status");
  readPairs(json.at("output_digests"), outcome.behaviour.outputs);
  readPairs(json.at("totals"), outcome.totals);
  outcome.conventionShare = json.at("convention_share");
  outcome.allocationSeconds = json.value("allocation_seconds", 0.0);
}

Json timeOf(const Result& result) {
  const Timing& timing = result.timing;
  const auto [least, most] = std::minmax_element(timing.seconds.begin(), timing.seconds.end());
  return {{"seconds", timing.seconds},
          {"median", timing.median()},
          {"min", *least},
          {"max", *most},
          {"standard_deviation", timing.standardDeviation()},
          {"baseline_median", timing.baselineMedian},
          {"ratio", jsonOf(timeRatioOf(result))}};
}

void writeFigures(const Result& result, const Result& baseline, Json& json) {
  writeOutcome(result, json);
  json["ratios"] =
      byMeasure([&](size_t i) { return jsonOf(ratioOf(kMeasures[i], result, baseline)); });
  json["repeatable"] = baseline.unrepeatable.empty();
  Json& counts = json["unrepeatable_counts"] = Json::object();
  for (const auto& [key, first, second] : result.unrepeatable) counts[key] = {first, second};
  Json& changes = json["changed_functions"] = Json::array();
  for (const FunctionChange& change : result.changedFunctions) {
    changes.push_back(jsonOf(change.cost));
    changes.back()["baseline_frame_traffic"] = change.baseline.frameTraffic;
    changes.back()["baseline_instructions"] = change.baseline.instructions;
  }
  if (!result.timing.seconds.empty()) json["time"] = timeOf(result);
}

void readFigures(const Json& json, Result& result) {
  readOutcome(json, result);
  for (const auto& item : json.at("unrepeatable_counts").items()) {
    result.unrepeatable.push_back({item.key(), item.value().at(0), item.value().at(1)});
  }
  for (const Json& change : json.at("changed_functions")) {
    result.changedFunctions.push_back({costFrom(change),
                                       {change.at("name"), change.at("baseline_frame_traffic"),
                                        change.at("baseline_instructions")}});
  }
  if (json.contains("time")) {
    json.at("time").at("seconds").get_to(result.timing.seconds);
    result.timing.baselineMedian = json.at("time").at("baseline_median");
  }
}

Json jsonOf(const Result& result, const Result& baseline) {
  const Configuration& configuration = result.configuration;
  Json json{{"number", configuration.number},
            {"program", result.program},
            {"target", result.target},
            {"configuration", configuration.label},
            {"options", objectOf(configuration.settings)},
            {"baseline", configuration.isBaseline},
            {"callee_saved", configuration.calleeSaved},
            {"input_digest", result.inputDigest},
            {"status", result.isValid() ? "ok" : "failed"}};
  if (result.isValid()) {
    writeFigures(result, baseline, json);
  } else {
    json["failure"] = result.failure;
  }
  return json;
}

Result resultFrom(const Json& json) {
  Result result{{json.value("failure", "")},
                json.at("program"),
                json.at("target"),
                {json.at("number"),
                 json.at("configuration"),
                 {},
                 json.at("baseline"),
                 json.at("callee_saved")},
                json.at("input_digest")};
  readPairs(json.at("options"), result.configuration.settings);
  if (result.isValid()) readFigures(json, result);
  return result;
}

Json jsonOf(const TargetSummary& summary, const std::vector<ResultSeries>& allSeries) {
  Json json{{"target", summary.target},
            {"programs", summary.programs},
            {"programs_left_out", summary.leftOut}};
  for (const TargetSummary::Row& row : summary.rows) {
    json["configurations"].push_back({{"configuration", row.label},
                                      {"geometric_mean", jsonOf(row.means)},
                                      {"programs_in_mean", summary.programs.size()},
                                      {"programs_asked_for", summary.askedCount()}});
  }
  json["within_1_percent"] = byMeasure([&](size_t i) { return summary.best[i]; });
  for (const ResultSeries series : allSeries) {
    if (series.front().target != summary.target) continue;
    json["within_1_percent_by_program"][series.front().program] =
        byMeasure([&](size_t i) { return bestOf(kMeasures[i], series); });
  }
  return json;
}

Report reportFrom(const Json& json) {
  Report report{json.at("version"),
                json.at("options"),
                {},
                json.at("fingerprint"),
                {json.at("shard").at("index"), json.at("shard").at("count")}};
  readPairs(json.at("tools"), report.tools);
  for (const Json& result : json.at("results")) report.results.push_back(resultFrom(result));
  return report;
}

bool isWellFormed(const Report& report) {
  const std::vector<Result>& results = report.results;
  const auto isOutOfOrder = [](const Result& one, const Result& next) {
    return one.configuration.number >= next.configuration.number;
  };
  return report.shard.index >= 1 && report.shard.index <= report.shard.count &&
         (results.empty() || results.front().configuration.isBaseline) &&
         std::adjacent_find(results.begin(), results.end(), isOutOfOrder) == results.end();
}

}  // namespace

std::string formatJson(const Report& report) {
  const std::vector<ResultSeries> allSeries = seriesOf(report);
  Json results = Json::array();
  for (const ResultSeries series : allSeries) {
    for (const Result& result : series) results.push_back(jsonOf(result, series.front()));
  }
  Json summaries = Json::array();
  for (const TargetSummary& summary : summarize(report))
    summaries.push_back(jsonOf(summary, allSeries));
  Json json{{"format", kFormat},
            {"version", report.version},
            {"tools", objectOf(report.tools)},
            {"options", report.command},
            {"fingerprint", report.fingerprint},
            {"shard", {{"index", report.shard.index}, {"count", report.shard.count}}},
            {"results", std::move(results)},
            {"summary", std::move(summaries)}};
  if (const std::optional<Tuning>& tuning = report.tuning) {
    json["tuning"] = {{"objective", tuning->key},
                      {"convention", tuning->label},
                      {"ratio", jsonOf(tunedRatioOf(report))},
                      {"candidates", tuning->candidates},
                      {"seconds", tuning->seconds},
                      {"finished", tuning->isComplete},
                      {"verdict", describeTuning(report)}};
  }
  return textOf(json, 1) + '\n';
}

Report readReport(const std::string& path) {
  const SourceText source = SourceText::fromFile(path);
  const std::string_view text = source.text();
  try {
    const Json json = parse(text);
    if (json.at("format") > kFormat)
      throw Error(source.name(), 1, 1, "a newer Tenon wrote this report");
    if (Report report = reportFrom(json); isWellFormed(report)) return report;
  } catch (const Json::parse_error& error) {
    throw source.errorAt(text.data() + std::min(error.byte - 1, text.size()),
                         "this is not valid JSON");
  } catch (const Json::exception& error) {
    throw Error(source.name(), 1, 1,
                fmt::format("this is not a report of compare or sweep: {}", error.what()));
  }
  throw Error(source.name(), 1, 1, "this report is damaged");
}

std::string formatMeasurement(const Measurement& measurement) {
  Json json{{"functions", Json::array()}};
  writeOutcome(measurement, json);
  for (const FunctionCost& cost : measurement.functions) json["functions"].push_back(jsonOf(cost));
  return textOf(json, -1);
}

std::optional<Measurement> readMeasurement(std::string_view text) {
  try {
    const Json json = parse(text);
    Measurement measurement;
    readOutcome(json, measurement);
    for (const Json& cost : json.at("functions")) measurement.functions.push_back(costFrom(cost));
    return measurement;
  } catch (const Json::exception&) {
    return {};
  }
}

}  // namespace tenon
