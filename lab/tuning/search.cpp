#include "tenon/lab/tuning/search.h"

#include <algorithm>

#include "tenon/lab/experiment/jobs.h"
#include "tenon/lab/tuning/judge.h"

namespace tenon {
namespace {

using Clock = std::chrono::steady_clock;
using Seconds = std::chrono::duration<double>;

/// A smaller gain is not worth a longer file, and may be no more than a hash seed's doing.
constexpr double kLeastGain = 1e-4;
/// Steps for this many functions are tried at once, and those that gain are then tried together.
/// It does not depend on the number of threads, so neither does a finished search.
constexpr size_t kFunctionsInRound = 8;

class Climb {
 public:
  Climb(Judge& judge, unsigned threads, Clock::time_point start, Seconds budget)
      : best{judge.space().platform()},
        judge_(judge),
        threads_(threads),
        start_(start),
        budget_(budget) {}

  void tuneCommonSplit() {
    for (const bool isCoarse : {true, false}) {
      while (tryCommonSteps(isCoarse)) {
      }
    }
  }

  void tuneFunctions() {
    const std::vector<std::string> functions = judge_.busiestFunctions();
    for (const bool isCoarse : {true, false}) {
      for (size_t first = 0; first < functions.size(); first += kFunctionsInRound) {
        const size_t count = std::min(kFunctionsInRound, functions.size() - first);
        while (tryFunctionSteps(std::span(functions).subspan(first, count), isCoarse) &&
               !isCoarse) {
        }
      }
    }
  }

  Candidate best;
  size_t triedCount = 0;
  bool isCutShort = false;

 private:
  using Scores = std::vector<std::optional<double>>;

  bool tryCommonSteps(bool isCoarse) {
    std::vector<Candidate> steps;
    for (const RegisterSplit& split : judge_.space().neighbours(best.common, isCoarse)) {
      steps.push_back({split});
    }
    return takeBest(steps, scoresOf(steps));
  }

  bool tryFunctionSteps(std::span<const std::string> functions, bool isCoarse) {
    const SearchSpace& space = judge_.space();
    std::vector<Candidate> steps;
    std::vector<const std::string*> subjects;
    for (const std::string& name : functions) {
      const RegisterSplit& now = best.of(name);
      for (const RegisterSplit& split :
           isCoarse ? space.extremes(now) : space.neighbours(now, false)) {
        steps.emplace_back(best).functions[name] = split;
        subjects.push_back(&name);
      }
    }
    Scores scores = scoresOf(steps);

    Candidate joint = best;
    std::map<std::string, double> least;
    for (size_t i = 0; i < steps.size(); ++i) {
      const std::string& name = *subjects[i];
      if (!gains(scores[i]) || *scores[i] > least.try_emplace(name, *scores[i]).first->second)
        continue;
      least[name] = *scores[i];
      joint.functions[name] = steps[i].of(name);
    }
    if (least.size() > 1) scores.push_back(scoresOf({steps.emplace_back(joint)}).front());
    return takeBest(steps, scores);
  }

  bool gains(std::optional<double> score) const {
    return score && *score < bestScore_ * (1 - kLeastGain);
  }

  bool takeBest(const std::vector<Candidate>& steps, const Scores& scores) {
    bool hasMoved = false;
    for (size_t i = 0; i < steps.size(); ++i) {
      if (!gains(scores[i])) continue;
      best = steps[i];
      bestScore_ = *scores[i];
      hasMoved = true;
    }
    return hasMoved;
  }

  /// A step gets no score if the budget leaves no time for it and for the final check.
  Scores scoresOf(const std::vector<Candidate>& steps) {
    Scores scores(steps.size());
    std::mutex mutex;
    runJobs("searching", isCutShort ? 0 : steps.size(), threads_, [&](size_t number) {
      const Clock::time_point begin = Clock::now();
      std::unique_lock lock(mutex);
      isCutShort = isCutShort || begin - start_ + 2 * longestStep_ >= budget_;
      if (isCutShort) return;
      lock.unlock();
      scores[number] = judge_.score(steps[number]);
      lock.lock();
      longestStep_ = std::max<Seconds>(longestStep_, Clock::now() - begin);
      ++triedCount;
    });
    return scores;
  }

  Judge& judge_;
  unsigned threads_;
  Clock::time_point start_;
  Seconds budget_;
  Seconds longestStep_{};
  double bestScore_ = 1;
};

}  // namespace

TunedConvention tune(Plan plan, const ExperimentOptions& options, std::string_view key,
                     Seconds budget, const std::string& label) {
  const Clock::time_point start = Clock::now();
  Judge judge(std::move(plan), options, key);
  Climb climb(judge, options.threads, start, budget);
  climb.tuneCommonSplit();
  const Candidate common = climb.best;
  climb.tuneFunctions();

  std::vector<Judge::Finalist> finalists{{label, climb.best}};
  if (!climb.best.functions.empty() && common.common != judge.space().platform()) {
    finalists.insert(finalists.begin(), {labelOf(common), common});
  }
  std::vector<Result> results = judge.resultsOf(finalists);
  return {judge.space().fileOf(climb.best),
          {std::string(key), label, climb.triedCount, Seconds(Clock::now() - start).count(),
           !climb.isCutShort},
          std::move(results)};
}

}  // namespace tenon
