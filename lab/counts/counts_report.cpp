#include "tenon/lab/counts/counts_report.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <numeric>
#include <utility>

#include "tenon/lab/readable.h"

namespace tenon {
namespace {

constexpr size_t kMostRows = 10;

std::string line(std::string_view label, uint64_t number, std::string_view remark = "") {
  return fmt::format("{:<26}{:>16}{}{}\n", label, grouped(number), remark.empty() ? "" : "  ",
                     remark);
}

std::string shareLine(std::string_view label, uint64_t part, uint64_t whole) {
  return line(label, part, whole == 0 ? "" : fmt::format("{:>6}", percentage(part, whole)));
}

std::string describeTraffic(const Counts& counts) {
  const Totals& totals = counts.totals;
  std::string text =
      line("frame traffic", totals.frameTraffic,
           fmt::format("values, in {} instructions", grouped(totals.frameInstructions)));
  text += fmt::format("{:<26}{:>16.1f}\n", "  per 1,000 instructions",
                      perThousand(totals.frameTraffic, totals.instructions));
  for (const TotalsKey& key : kTotalsKeys) {
    if (!key.isTraffic) continue;
    std::string label = fmt::format("  {}", key.name);
    std::replace(label.begin(), label.end(), '_', ' ');
    text += shareLine(label, totals.*key.member, totals.frameTraffic);
  }
  text += line("argument saves", totals.argumentSaves, "among the caller saves and spills");
  text += line("local accesses", totals.localAccesses);
  if (totals.liftedArguments != 0) text += line("lifted arguments", totals.liftedArguments);
  if (totals.closureAllocations != 0)
    text += line("closure allocations", totals.closureAllocations);
  return text;
}

std::string describeTotals(const Counts& counts) {
  const Totals& totals = counts.totals;
  std::string text = line("instructions", totals.instructions) + line("moves", totals.moves);
  text += line("calls", totals.calls,
               fmt::format("{:.1f}% under the convention", 100 * counts.shareUnderConvention()));
  text += line("tail calls", totals.tailCalls);
  text += shareLine("calls to outside code", totals.outsideCalls, totals.calls + totals.tailCalls);
  text += describeTraffic(counts);
  text += line("activations", totals.activations);
  text += shareLine("  of leaves", totals.leafActivations, totals.activations);
  text += shareLine("  that made no call", totals.callFreeActivations, totals.activations);
  text += line("deepest stack", totals.maxStackBytes, "bytes");
  text += line("code", totals.codeBytes, "bytes");
  if (counts.withoutBridges.instructions != totals.instructions) {
    text += "\nwithout bridges\n" + line("  instructions", counts.withoutBridges.instructions);
    text += line("  frame traffic", counts.withoutBridges.frameTraffic);
  }
  return text;
}

std::string describeWindows(const Counts& counts) {
  const WindowCounts& model = counts.windows;
  if (model.windows == 0) return "";
  return fmt::format("\na model of {} register windows (not a measurement)\n", model.windows) +
         line("  overflows", model.overflows) + line("  underflows", model.underflows) +
         line("  traffic", model.traffic(), "values") +
         line("  saves avoided", counts.savesAvoidedByWindows(), "values") +
         line("  net traffic", counts.netTraffic(),
              fmt::format("values, {} on frame traffic",
                          signedChange(counts.totals.frameTraffic, counts.netTraffic())));
}

/// Keeps the greatest few of `rows`, greatest first. Equal ones keep the order of their addresses.
template <class Row, class Key>
void keepGreatest(std::vector<Row>& rows, Key key) {
  std::sort(rows.begin(), rows.end(),
            [&](Row a, Row b) { return key(a) != key(b) ? key(a) > key(b) : a < b; });
  rows.resize(std::min(rows.size(), kMostRows));
}

constexpr std::string_view kRow = "{:>15} {:>15} {:>15} {:>15}  {}\n";

std::string describeFunctions(const Counts& counts) {
  std::vector<const FunctionCounts*> rows;
  rows.reserve(counts.functions.size());
  for (const FunctionCounts& function : counts.functions) rows.push_back(&function);
  if (rows.empty()) return "";
  keepGreatest(rows, [](const FunctionCounts* row) {
    return std::pair(row->totals.frameTraffic, row->totals.instructions);
  });
  std::string text =
      '\n' + fmt::format(kRow, "frame traffic", "instructions", "activations", "calls", "function");
  for (const FunctionCounts* row : rows) {
    const Totals& totals = row->totals;
    text += fmt::format(kRow, grouped(totals.frameTraffic), grouped(totals.instructions),
                        grouped(totals.activations), grouped(totals.calls),
                        printable(demangled(row->name)) + (row->isBridge ? " (bridge)" : ""));
  }
  return text;
}

std::string describeLines(const Counts& counts) {
  using Lines = std::map<std::string_view, Totals>;
  Lines lines;
  for (const FunctionCounts& function : counts.functions) {
    for (const auto& [location, totals] : function.lines) {
      if (!location.empty()) lines[location].add(totals);
    }
  }
  std::vector<const Lines::value_type*> rows;
  rows.reserve(lines.size());
  for (const auto& line : lines) rows.push_back(&line);
  if (rows.empty()) return "";
  keepGreatest(rows, [](const auto* row) {
    return std::tuple(row->second.frameTraffic, row->second.instructions, row->first);
  });
  std::string text =
      '\n' + fmt::format(kRow, "frame traffic", "instructions", "spills, reloads", "calls", "line");
  for (const auto* row : rows) {
    const Totals& totals = row->second;
    text += fmt::format(kRow, grouped(totals.frameTraffic), grouped(totals.instructions),
                        grouped(totals.spills + totals.reloads), grouped(totals.calls),
                        printable(row->first));
  }
  return text;
}

std::string describeCallSites(const Counts& counts) {
  using Row = std::pair<const FunctionCounts*, const CallSiteCounts*>;
  std::vector<Row> rows;
  for (const FunctionCounts& function : counts.functions) {
    for (const CallSiteCounts& site : function.callSites) rows.emplace_back(&function, &site);
  }
  if (rows.empty()) return "";
  keepGreatest(rows, [](Row row) { return std::pair(row.second->traffic(), row.second->calls); });
  std::string text =
      '\n' + fmt::format(kRow, "caller saves", "restores", "stack arguments", "calls", "call site");
  for (const auto& [caller, site] : rows) {
    std::string place = fmt::format("{}+{:#x} {} {}", demangled(caller->name), site->offset,
                                    site->isTail ? "jumps to" : "calls",
                                    site->callee.empty() ? "a pointer" : demangled(site->callee));
    if (!site->location.empty()) place += fmt::format(" ({})", site->location);
    text += fmt::format(kRow, grouped(site->callerSaves), grouped(site->callerRestores),
                        grouped(site->stackArguments), grouped(site->calls), printable(place));
  }
  return text;
}

}  // namespace

std::string describeCounts(const Counts& counts) {
  return describeTotals(counts) + describeWindows(counts) + describeFunctions(counts) +
         describeLines(counts) + describeCallSites(counts);
}

std::string describeProfile(const Profile& profile) {
  struct Row {
    uint64_t branches;
    uint64_t entries;
    std::string_view name;
    auto operator<=>(const Row&) const = default;
  };
  std::vector<Row> rows;
  Row total{};
  uint64_t functions = 0;
  for (const auto& [name, shapes] : profile.functions()) {
    for (const FunctionProfile& function : shapes) {
      ++functions;
      if (function.entries == 0) continue;
      const auto& counts = function.counts;
      rows.push_back({std::reduce(counts.begin(), counts.end()), function.entries, name});
      total.branches += rows.back().branches;
      total.entries += function.entries;
    }
  }
  std::string text = line("activations", total.entries) + line("branches", total.branches) +
                     line("functions that ran", rows.size(), "of " + grouped(functions));
  keepGreatest(rows, [](Row row) { return std::pair(row.branches, row.entries); });
  constexpr std::string_view kShortRow = "{:>15} {:>15}  {}\n";
  if (!rows.empty()) text += '\n' + fmt::format(kShortRow, "branches", "activations", "function");
  for (const auto& [branches, entries, name] : rows) {
    text += fmt::format(kShortRow, grouped(branches), grouped(entries), printable(demangled(name)));
  }
  return text;
}

}  // namespace tenon
