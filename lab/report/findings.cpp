#include "tenon/lab/report/findings.h"

#include <fmt/core.h>

#include <algorithm>

#include "tenon/lab/readable.h"

namespace tenon {
namespace {

std::string joined(std::span<const std::string> words, std::string_view separator = ", ") {
  std::string text;
  for (const std::string& word : words) text.append(text.empty() ? "" : separator).append(word);
  return text;
}

/// The part that accounts for most of the gain, and any that works against it.
std::string describeCause(const TargetSummary& summary, MeasureNumber measure, size_t best,
                          size_t rival) {
  const std::vector<Part> parts = partsOf(measure, *summary.rows[best].results.front());
  if (parts.empty()) return {};
  std::vector<double> changes = summary.meanParts(measure, best);
  const std::vector<double> before = summary.meanParts(measure, rival);
  for (size_t i = 0; i < changes.size(); ++i) changes[i] -= before[i];
  const auto describe = [&](auto change) {
    std::string title(parts[change - changes.begin()].title);
    title[0] = static_cast<char>(std::tolower(title[0]));
    return fmt::format("{} ({:+.2f})", title, *change);
  };
  const auto [gain, loss] = std::ranges::minmax_element(changes);
  constexpr double kNotableShare = 0.1;
  return fmt::format(" The main cause is {}{}.", describe(gain),
                     *loss > -*gain * kNotableShare ? ", partly offset by " + describe(loss) : "");
}

}  // namespace

std::string scopeOf(const TargetSummary& summary) {
  if (summary.leftOut.empty()) return {};
  return fmt::format(" ({} of {} programs)", summary.programs.size(), summary.askedCount());
}

std::string describeBest(const TargetSummary& summary, MeasureNumber measure) {
  const Ranking& ranking = summary.rankings[measure];
  std::string text = fmt::format("Least {}{}: {}", kMeasures[measure].title, scopeOf(summary),
                                 summary.rows[ranking.order.front()].label);
  const std::vector<std::string> equal =
      summary.labelsOf(std::span(ranking.equalToBest).subspan(1));
  if (!equal.empty()) {
    const std::string noise = ranking.noise.value_or(0) == 0
                                  ? ""
                                  : fmt::format(" within the noise of {:.1f}%",
                                                100 * summary.shareOf(measure, *ranking.noise));
    text += fmt::format("; equal{}: {}", noise, joined(equal));
  }
  std::vector<std::string> near;
  for (const size_t row : std::span(ranking.order).subspan(ranking.equalToBest.size())) {
    const double gap = summary.differenceOf(measure, row, ranking.order.front()).mean;
    if (summary.shareOf(measure, gap, ranking.order.front()) <= 0.01)
      near.push_back(summary.rows[row].label);
  }
  return near.empty() ? text : fmt::format("{}; within 1%: {}", text, joined(near));
}

std::string describeMargin(const TargetSummary& summary, MeasureNumber measure) {
  const Ranking& ranking = summary.rankings[measure];
  const size_t best = ranking.order.front();
  const auto next = std::ranges::find_if(ranking.order, [&](size_t row) {
    return summary.differenceOf(measure, best, row).mean != 0;
  });
  if (next == ranking.order.end()) return {};
  const size_t rival = best == 0 ? *next : 0;
  const Estimate difference = summary.differenceOf(measure, best, rival);
  const Estimate share =
      difference.mapped([&](double each) { return 100 * summary.shareOf(measure, each, rival); });
  std::string text =
      fmt::format("That is {:.1f}% less than {}", -share.mean,
                  rival == 0 ? "the platform's" : "the next, " + summary.rows[rival].label);
  if (kMeasures[measure].isTraffic) {
    const auto rateAt = [&](size_t row) {
      return ranking.standings[row].level.value_or(Estimate()).mean;
    };
    text += fmt::format(": {:.2f} against {:.2f} values for each 1,000 instructions", rateAt(best),
                        rateAt(rival));
  }
  text += '.' + describeCause(summary, measure, best, rival);
  if (ranking.isWithinNoise(difference.mean))
    return text + " The margin is within the allocator's noise.";
  if (!share.interval) return text;
  return text + fmt::format(" Over programs its 95% interval is {:+.1f}% to {:+.1f}%{}.",
                            share.interval->low, share.interval->high,
                            share.excludes(0) ? "" : ", so it is not significant");
}

std::string describeUpsets(const TargetSummary& summary, MeasureNumber measure) {
  std::vector<std::string> sentences;
  for (const auto& [program, winner] : summary.upsetsOf(measure)) {
    sentences.push_back(
        fmt::format("Without {} the least is {}.", program, summary.rows[winner].label));
  }
  return joined(sentences, " ");
}

std::vector<std::string> warningsOf(ResultSeries series) {
  std::vector<std::string> warnings;
  std::vector<std::string> gaps;
  for (const auto& [key, first, second] : series.front().unrepeatable) {
    const auto [less, more] = std::minmax(first, second);
    gaps.push_back(fmt::format("{} by {}", key, grouped(more - less)));
  }
  if (!gaps.empty()) {
    warnings.push_back(
        fmt::format("counts do not repeat. Two runs of the baseline differ in {}.", joined(gaps)));
  }
  const auto isFlattered = [](const Result& each) {
    return each.configuration.isTrainedOnItsInput;
  };
  if (std::ranges::any_of(series, isFlattered))
    warnings.emplace_back(
        "its profile comes from the measured input. A suite's `training` gives another.");
  return warnings;
}

std::string describeTuning(const Report& report) {
  if (!report.tuning) return {};
  const Tuning& tuning = *report.tuning;
  const Ratio ratio = tunedRatioOf(report);
  const std::string_view title = kMeasures[measuresToShow(report).front()].title;
  const std::string gain =
      ratio && *ratio < 1
          ? fmt::format("cuts {} by {:.1f}%, to {:.3f} of the platform's", title,
                        100 * (1 - *ratio), *ratio)
          : fmt::format("gains nothing in {} over the platform's convention", title);
  return fmt::format("{} {}. {} candidates were tried in {:.1f} s, {}.", tuning.label, gain,
                     tuning.candidates, tuning.seconds,
                     tuning.isComplete ? "and the search finished" : "until the budget ran out");
}

}  // namespace tenon
