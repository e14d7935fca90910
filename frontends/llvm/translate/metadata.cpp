#include "tenon/frontends/llvm/translate/metadata.h"

#include <algorithm>
#include <unordered_map>

namespace tenon::ll {

// A tag is `!{!struct, !scalar, i64 offset}`. A type is a name, and then pairs of a member and its
// offset; a scalar's one member is the type that may alias it.
void Metadata::findAliasTags(Module& module) {
  constexpr size_t kLongestPath = 64;
  std::unordered_map<uint32_t, std::vector<AliasPath::Step>> types;
  const auto membersOf = [&](uint32_t type) -> std::span<const AliasPath::Step> {
    const auto [known, isNew] = types.try_emplace(type);
    if (!isNew) return known->second;
    const Vector<Datum> fields = elementsOf(Datum::of(NodeId(type)));
    for (size_t i = 1; i + 1 < fields.size(); i += 2)
      known->second.push_back({fields[i].node().index, fields[i + 1].number()});
    return known->second;
  };
  tags_.resize(size());
  for (const NodeId id : tags_.ids()) {
    if (rowOf(id).kind != NodeRow::Kind::Tuple) continue;
    const Vector<Datum> fields = elementsOf(Datum::of(id));
    if (fields.size() < 3 || fields.size() > 4 || !fields[0].node() || !fields[1].node() ||
        !fields[2].isNumber())
      continue;
    AliasPath path{.scalar = module.aliasTypes + fields[1].node().index};
    AliasPath::Step step{fields[0].node().index, fields[2].number()};
    while (path.steps.size() < kLongestPath) {
      path.steps.push_back({module.aliasTypes + step.type, step.offset});
      const auto members = membersOf(step.type);
      const auto past =
          std::ranges::upper_bound(members, step.offset, {}, &AliasPath::Step::offset);
      if (past == members.begin()) break;
      step = {past[-1].type, step.offset - past[-1].offset};
    }
    if (std::ranges::count(path.steps, path.scalar, &AliasPath::Step::type) == 1)
      tags_[id] = module.aliasPaths.add(std::move(path));
  }
  module.aliasTypes += size();
}

bool Metadata::readWeights(NodeId node, std::span<Edge> edges) const {
  if (!node) return false;
  Vector<Datum> weights = elementsOf(Datum::of(node));
  if (weights.empty() || weights[0].text() != "branch_weights") return false;
  eraseIf(weights, [](Datum each) { return !each.isNumber(); });
  if (weights.size() < edges.size()) return false;
  for (size_t i = 0; i < edges.size(); ++i) edges[i].weight = weights[i].number();
  return true;
}

std::string_view Metadata::stringIn(Datum datum) const {
  if (datum.kind == Datum::Kind::String) return datum.text();
  const Vector<Datum> elements = elementsOf(datum);
  return elements.size() == 1 && elements[0].kind == Datum::Kind::String ? elements[0].text() : "";
}

}  // namespace tenon::ll
