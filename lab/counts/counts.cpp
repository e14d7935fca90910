#include "tenon/lab/counts/counts.h"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "tenon/lab/readable.h"

namespace tenon {
namespace {

using Json = nlohmann::ordered_json;

constexpr std::array<std::pair<const char*, uint64_t CallSiteCounts::*>, 4> kSiteKeys{{
    {"calls", &CallSiteCounts::calls},
    {"caller_saves", &CallSiteCounts::callerSaves},
    {"caller_restores", &CallSiteCounts::callerRestores},
    {"stack_arguments", &CallSiteCounts::stackArguments},
}};

Json textOrNull(const std::string& text) { return text.empty() ? Json() : Json(text); }
std::string textOf(const Json& json) { return json.is_null() ? "" : json.get<std::string>(); }

Json jsonOf(const CallSiteCounts& site) {
  Json json;
  json["offset"] = site.offset;
  json["callee"] = textOrNull(site.callee);
  json["location"] = textOrNull(site.location);
  json["tail"] = site.isTail;
  json["under_convention"] = site.isUnderConvention;
  for (const auto& [name, member] : kSiteKeys) json[name] = site.*member;
  return json;
}

CallSiteCounts siteOf(const Json& json) {
  CallSiteCounts site{.offset = json.at("offset"),
                      .callee = textOf(json.at("callee")),
                      .location = textOf(json.at("location")),
                      .isTail = json.at("tail"),
                      .isUnderConvention = json.at("under_convention")};
  for (const auto& [name, member] : kSiteKeys) site.*member = json.at(name);
  return site;
}

Json jsonOf(const FunctionCounts& function) {
  Json json;
  json["name"] = function.name;
  if (const std::string name = demangled(function.name); name != function.name)
    json["demangled"] = name;
  json["bridge"] = function.isBridge;
  to_json(json, function.totals);
  Json& sites = json["call_sites"] = Json::array();
  for (const CallSiteCounts& site : function.callSites) sites.push_back(jsonOf(site));
  for (const LineCounts& line : function.lines) {
    Json& entry = json["lines"].emplace_back(Json{{"location", textOrNull(line.location)}});
    for (const TotalsKey& key : kTotalsKeys) {
      if (line.totals.*key.member != 0) entry[std::string(key.name)] = line.totals.*key.member;
    }
  }
  return json;
}

FunctionCounts functionOf(const Json& json) {
  FunctionCounts function{.name = json.at("name"), .isBridge = json.at("bridge")};
  from_json(json, function.totals);
  for (const Json& site : json.at("call_sites")) function.callSites.push_back(siteOf(site));
  for (const Json& line : json.value("lines", Json::array()))
    function.lines.push_back({textOf(line.at("location")), line});
  return function;
}

}  // namespace

void Totals::add(const Totals& other, uint64_t times) {
  const uint64_t deepest = std::max(maxStackBytes, other.maxStackBytes);
  for (const TotalsKey& key : kTotalsKeys) this->*key.member += other.*key.member * times;
  maxStackBytes = deepest;
}

double Counts::shareUnderConvention() const {
  const Totals& own = withoutBridges;
  if (own.calls + own.tailCalls == 0) return 0;
  return static_cast<double>(own.callsUnderConvention + own.tailCallsUnderConvention) /
         static_cast<double>(own.calls + own.tailCalls);
}

uint64_t Counts::savesAvoidedByWindows() const {
  return totals.calleeSaves + totals.calleeRestores + totals.callerSaves + totals.callerRestores -
         totals.floatSaves + totals.returnAddress + totals.framePointer;
}

void to_json(Json& json, const Totals& totals) {
  for (const TotalsKey& key : kTotalsKeys) json[std::string(key.name)] = totals.*key.member;
}

void from_json(const Json& json, Totals& totals) {
  for (const TotalsKey& key : kTotalsKeys)
    totals.*key.member = json.value(std::string(key.name), uint64_t{0});
}

void to_json(Json& json, const Counts& counts) {
  to_json(json["totals"], counts.totals);
  to_json(json["without_bridges"], counts.withoutBridges);
  if (counts.windows.windows != 0) {
    Json& model = json["window_model"];
    model["windows"] = counts.windows.windows;
    model["overflows"] = counts.windows.overflows;
    model["underflows"] = counts.windows.underflows;
    model["traffic"] = counts.windows.traffic();
    model["saves_avoided"] = counts.savesAvoidedByWindows();
    model["net_traffic"] = counts.netTraffic();
  }
  Json& functions = json["functions"] = Json::array();
  for (const FunctionCounts& function : counts.functions) functions.push_back(jsonOf(function));
}

void from_json(const Json& json, Counts& counts) {
  counts = {};
  from_json(json.at("totals"), counts.totals);
  from_json(json.at("without_bridges"), counts.withoutBridges);
  if (const auto model = json.find("window_model"); model != json.end()) {
    counts.windows = {model->at("windows"), model->at("overflows"), model->at("underflows")};
  }
  for (const Json& function : json.at("functions"))
    counts.functions.push_back(functionOf(function));
}

}  // namespace tenon
