// Reports and measurements as JSON. Ratios and summaries are written for other programs to use, and
// are worked out afresh when a report is read.
#include <fmt/core.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "tenon/ir/support/source_text.h"
#include "tenon/lab/readable.h"
#include "tenon/lab/report/findings.h"
#include "tenon/lab/report/formats.h"

namespace tenon {
namespace {

using Json = nlohmann::ordered_json;

constexpr int kFormat = 1;
/// No report nests half as deep, and copying a value recurses.
constexpr int kDeepestNesting = 32;

/// On one line. A symbol's name need not be UTF-8.
std::string textOf(const Json& json) {
  return json.dump(-1, ' ', false, Json::error_handler_t::replace);
}

/// As dump() indents, except that a list of plain values takes one line: reports hold thousands.
void writeIndented(const Json& json, size_t depth, std::string& text) {
  const auto isPlain = [](const Json& each) { return each.is_primitive(); };
  if (json.empty() || (!json.is_object() && std::all_of(json.begin(), json.end(), isPlain))) {
    text += textOf(json);
    return;
  }
  text += json.is_object() ? '{' : '[';
  for (auto each = json.begin(); each != json.end(); ++each) {
    text.append(each == json.begin() ? "\n" : ",\n").append(depth + 1, ' ');
    if (json.is_object()) text += textOf(each.key()) + ": ";
    writeIndented(*each, depth + 1, text);
  }
  text.append("\n").append(depth, ' ') += json.is_object() ? '}' : ']';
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
Json byMeasure(std::span<const Measure> measures, Describe describe) {
  Json object;
  for (size_t i = 0; i < measures.size(); ++i)
    object[std::string(measures[i].key)] = describe(static_cast<MeasureNumber>(i));
  return object;
}

Json jsonOf(const std::optional<Estimate>& estimate) {
  if (!estimate) return {};
  return {{"mean", estimate->mean},
          {"low", jsonOf(lowOf(estimate))},
          {"high", jsonOf(highOf(estimate))}};
}

Json jsonOfTimeRatio(const std::optional<Estimate>& ratio) {
  Json json = jsonOf(ratio);
  if (ratio) json["significant"] = ratio->excludes(1);
  return json;
}

Json costColumns() {
  Json columns{"name", "instructions", "frame_traffic"};
  for (const TrafficCause& cause : kCauses) columns.push_back(cause.key);
  return columns;
}

Json jsonOf(const std::vector<Cost>& costs) {
  Json rows = Json::array();
  for (const Cost& cost : costs) {
    Json& row = rows.emplace_back(Json{cost.name, cost.instructions, cost.frameTraffic});
    for (const uint64_t amount : cost.byCause) row.push_back(amount);
  }
  return rows;
}

std::vector<Cost> costsFrom(const Json& json, const char* key) {
  std::vector<Cost> costs;
  if (!json.contains(key)) return costs;
  for (const Json& row : json.at(key)) {
    Cost& cost = costs.emplace_back(Cost{row.at(0), row.at(2), row.at(1)});
    for (size_t i = 0; i < kCauses.size(); ++i) cost.byCause[i] = row.at(3 + i);
  }
  return costs;
}

void writeBreakdown(const Breakdown& breakdown, Json& json) {
  if (!breakdown.functions.empty()) json["functions"] = jsonOf(breakdown.functions);
  if (!breakdown.lines.empty()) json["lines"] = jsonOf(breakdown.lines);
}

Breakdown breakdownFrom(const Json& json) {
  return {costsFrom(json, "functions"), costsFrom(json, "lines")};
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
          {"standard_deviation", standardDeviationOf(timing.seconds)},
          {"baseline_median", timing.baselineMedian},
          {"ratio", jsonOf(timeRatioOf(result))},
          {"baseline_seconds", timing.baselineSeconds},
          {"mean_seconds", jsonOf(estimateMean(timing.seconds))},
          {"paired_ratio", jsonOfTimeRatio(pairedTimeRatioOf(result))}};
}

void writeFigures(const Result& result, const Result& baseline, std::span<const Measure> measures,
                  Json& json) {
  writeOutcome(result, json);
  json["outside_share"] = jsonOf(outsideShareOf(result));
  for (const Measure& measure : measures) {
    const std::string key(measure.key);
    if (measure.isTraffic) json["per_1000"][key] = rateOf(measure.of(result), baseline);
    json["ratios"][key] = jsonOf(ratioOf(measure, result, baseline));
  }
  if (result.configuration.isTrainedOnItsInput) json["trained_on_its_input"] = true;
  for (const std::vector<Count>& totals : result.seeded)
    json["seeded_totals"].push_back(objectOf(totals));
  json["repeatable"] = baseline.unrepeatable.empty();
  Json& counts = json["unrepeatable_counts"] = Json::object();
  for (const auto& [key, first, second] : result.unrepeatable) counts[key] = {first, second};
  Json& changes = json["changed_functions"] = Json::array();
  for (const auto& [cost, before] : result.changedFunctions) {
    changes.push_back({{"name", cost.name},
                       {"frame_traffic", cost.frameTraffic},
                       {"instructions", cost.instructions},
                       {"baseline_frame_traffic", before.frameTraffic},
                       {"baseline_instructions", before.instructions}});
    if (const std::string name = demangled(cost.name); name != cost.name)
      changes.back()["demangled"] = name;
  }
  if (!result.timing.seconds.empty()) json["time"] = timeOf(result);
  writeBreakdown(result.breakdown, json);
}

void readFigures(const Json& json, Result& result) {
  readOutcome(json, result);
  for (const auto& item : json.at("unrepeatable_counts").items()) {
    result.unrepeatable.push_back({item.key(), item.value().at(0), item.value().at(1)});
  }
  for (const Json& change : json.at("changed_functions")) {
    result.changedFunctions.push_back(
        {{change.at("name"), change.at("frame_traffic"), change.at("instructions")},
         {change.at("name"), change.at("baseline_frame_traffic"),
          change.at("baseline_instructions")}});
  }
  if (json.contains("time")) {
    json.at("time").at("seconds").get_to(result.timing.seconds);
    result.timing.baselineMedian = json.at("time").at("baseline_median");
    result.timing.baselineSeconds =
        json.at("time").value("baseline_seconds", std::vector<double>());
  }
  result.configuration.isTrainedOnItsInput = json.contains("trained_on_its_input");
  for (const Json& totals : json.value("seeded_totals", Json::array()))
    readPairs(totals, result.seeded.emplace_back());
  result.breakdown = breakdownFrom(json);
}

Json jsonOf(const Result& result, const Result& baseline, std::span<const Measure> measures) {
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
    writeFigures(result, baseline, measures, json);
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

Json jsonOf(const Standing& standing, const Measure& measure) {
  const auto nameOrNull = [](const std::string& name) {
    return name.empty() ? Json() : Json(name);
  };
  Json json;
  const auto add = [&](const char* key, const std::optional<Estimate>& estimate,
                       const std::string& decider) {
    json[key] = jsonOf(estimate);
    if (estimate) json[key]["decided_by"] = nameOrNull(decider);
  };
  if (measure.isTraffic) {
    json["per_1000"] = jsonOf(standing.level);
    add("change", standing.change, standing.decidesChange);
  }
  add("ratio", standing.ratio, standing.decidesRatio);
  return json;
}

Json jsonOf(const TargetSummary& summary, size_t row, std::span<const Measure> measures) {
  const auto standingOf = [&](MeasureNumber i) -> const Standing& {
    return summary.rankings[i].standings[row];
  };
  Json json{
      {"configuration", summary.rows[row].label},
      {"geometric_mean", byMeasure(measures,
                                   [&](MeasureNumber i) {
                                     const std::optional<Estimate>& ratio = standingOf(i).ratio;
                                     return ratio ? Json(ratio->mean) : Json();
                                   })},
      {"programs_in_mean", summary.programs.size()},
      {"programs_asked_for", summary.askedCount()},
      {"means",
       byMeasure(measures, [&](MeasureNumber i) { return jsonOf(standingOf(i), kMeasures[i]); })}};
  if (const auto time = meanTimeRatioOf(summary.rows[row]))
    json["time_ratio"] = jsonOfTimeRatio(time);
  return json;
}

Json jsonOf(const TargetSummary& summary, std::span<const Measure> measures) {
  Json json{{"target", summary.target},
            {"programs", summary.programs},
            {"programs_left_out", summary.leftOut}};
  for (size_t row = 0; row < summary.rows.size(); ++row)
    json["configurations"].push_back(jsonOf(summary, row, measures));
  const auto addForEach = [&](const std::string& key, auto describe) {
    json[key] = byMeasure(measures, [&](MeasureNumber i) { return describe(summary, i); });
    for (const TargetSummary& program : summary.byProgram) {
      json[key + "_by_program"][program.programs[0]] =
          byMeasure(measures, [&](MeasureNumber i) { return describe(program, i); });
    }
  };
  addForEach("within_1_percent", [](const TargetSummary& each, MeasureNumber i) {
    return each.labelsOf(each.rankings[i].withinOnePercent);
  });
  addForEach("within_noise", [](const TargetSummary& each, MeasureNumber i) {
    return each.labelsOf(each.rankings[i].equalToBest);
  });
  addForEach("noise", [](const TargetSummary& each, MeasureNumber i) {
    const std::optional<double>& noise = each.rankings[i].noise;
    return noise ? Json(each.shareOf(i, *noise)) : Json();
  });
  json["best_without"] = byMeasure(measures, [&](MeasureNumber i) {
    Json winners = Json::object();
    for (const auto& [program, row] : summary.upsetsOf(i))
      winners[program] = summary.rows[row].label;
    return winners;
  });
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
  const std::span<const Measure> measures = measuresOf(report);
  Json results = Json::array();
  for (const ResultSeries series : seriesOf(report)) {
    for (const Result& result : series) results.push_back(jsonOf(result, series.front(), measures));
  }
  Json summaries = Json::array();
  for (const TargetSummary& summary : summarize(report))
    summaries.push_back(jsonOf(summary, measures));
  Json json{{"format", kFormat},
            {"version", report.version},
            {"tools", objectOf(report.tools)},
            {"options", report.command},
            {"fingerprint", report.fingerprint},
            {"shard", {{"index", report.shard.index}, {"count", report.shard.count}}},
            {"cost_columns", costColumns()},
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
  std::string text;
  writeIndented(json, 0, text);
  return text + '\n';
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
  Json json;
  writeOutcome(measurement, json);
  writeBreakdown(measurement.breakdown, json);
  return textOf(json);
}

std::optional<Measurement> readMeasurement(std::string_view text) {
  try {
    const Json json = parse(text);
    Measurement measurement;
    readOutcome(json, measurement);
    measurement.breakdown = breakdownFrom(json);
    return measurement;
  } catch (const Json::exception&) {
    return {};
  }
}

}  // namespace tenon
