// Explanations as one page: page.html, which holds its style and its script, and their JSON.
#include <nlohmann/json.hpp>

#include "tenon/lab/explain/explanation.h"
#include "tenon/lab/report/formats.h"

namespace tenon {

/// Made by cmake/report_page.cmake.
extern const char kExplainPage[];

namespace {

using Json = nlohmann::json;

template <class Tag>
Json jsonOf(Id<Tag> id) {
  return id ? Json(id.index) : Json();
}

template <class Describe>
Json arrayOf(const auto& elements, Describe describe) {
  Json array = Json::array();
  for (const auto& element : elements) array.push_back(describe(element));
  return array;
}

Json jsonOf(const std::vector<VirtualId>& values) {
  return arrayOf(values, [](VirtualId value) { return value.index; });
}

/// Lines and stays are many, so they are arrays without keys.
Json jsonOf(const Listing& listing) {
  return arrayOf(listing, [](const ListingLine& line) {
    return Json::array({line.text, line.isHeading, line.frequency, jsonOf(line.source),
                        nameOf(line.cause), jsonOf(line.value), line.remark, line.sourceLine,
                        line.step});
  });
}

Json jsonOf(const FrameRow& row) {
  constexpr std::array kKinds{"argument", "return", "saved",  "variable",
                              "spilled",  "other",  "padding"};
  return {{"kind", kKinds[static_cast<size_t>(row.kind)]},
          {"offset", row.offset},
          {"bytes", row.bytes},
          {"name", row.name},
          {"reason", row.reason},
          {"detail", row.detail},
          {"values", jsonOf(row.values)}};
}

Json jsonOf(const ValueStory& story) {
  return {{"id", story.value.index},      {"members", jsonOf(story.members)},
          {"variables", story.variables}, {"sourceText", story.sourceText},
          {"places", story.places},       {"definition", story.definition},
          {"location", story.location},   {"fate", story.fate},
          {"reasons", story.reasons},     {"traffic", story.traffic}};
}

Json jsonOf(const Explanation& each) {
  return {{"configuration", each.configuration},
          {"function", each.function},
          {"target", each.target},
          {"stackPointer", each.stackPointer},
          {"entries", each.entryCount.value_or(0)},
          {"remarks", each.remarks},
          {"travels",
           arrayOf(each.travels,
                   [](const Travel& travel) { return Json::array({travel.what, travel.where}); })},
          {"frameBytes", each.frameBytes},
          {"prologueSaves", each.prologueSaves},
          {"frame", arrayOf(each.frame, [](const FrameRow& row) { return jsonOf(row); })},
          {"source", jsonOf(each.source)},
          {"ir", jsonOf(each.ir)},
          {"machine", jsonOf(each.machine)},
          {"assembly", jsonOf(each.assembly)},
          {"calls", each.calls},
          {"registerCount", kRegisterCount},
          {"places", arrayOf(each.placeNames, std::identity())},
          {"stays", arrayOf(each.stays,
                            [](const Stay& stay) {
                              return Json::array(
                                  {stay.place.index, stay.start, stay.end, stay.value.index});
                            })},
          {"values", arrayOf(each.values, [](const ValueStory& story) { return jsonOf(story); })}};
}

}  // namespace

std::string formatPage(std::span<const Explanation> explanations) {
  Json json = Json::array();
  for (const Explanation& explanation : explanations) json.push_back(jsonOf(explanation));
  return fillPage(kExplainPage, json.dump(-1, ' ', false, Json::error_handler_t::replace));
}

}  // namespace tenon
