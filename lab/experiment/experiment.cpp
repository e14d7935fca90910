// The stages are: the front end; training; each baseline, twice; the baselines under other
// allocator seeds; the other trials; the timings. Each but the last runs its jobs in parallel. A
// trial is not even built if its baseline has failed.
#include "tenon/lab/experiment/experiment.h"

#include <fmt/core.h>

#include <algorithm>
#include <atomic>
#include <map>

#include "tenon/lab/experiment/jobs.h"
#include "tenon/lab/experiment/subject.h"
#include "tenon/toolchain/tools.h"

namespace tenon {
namespace {

/// The baseline runs this often, to show whether its counts repeat.
constexpr size_t kBaselineRuns = 2;

class Experiment {
 public:
  Experiment(Plan plan, const ExperimentOptions& options, Journal& journal)
      : plan_(std::move(plan)),
        options_(options),
        journal_(journal),
        frontEnd_(plan_, options.threads),
        // Two builds of one version may count differently.
        tenonDigest_(Digest().add(TENON_VERSION).addFile("/proc/self/exe").text()) {}

  std::vector<Result> run() {
    recordStandardInput(plan_, frontEnd_, options_);
    for (Series& series : plan_.series) addEntries(series);
    train();
    measureBaselines();
    measureNoise();
    measureOthers();
    if (options_.timedRuns != 0) time();
    if (resumed_ != 0)
      fmt::print(stderr, "tenon: resumed {} runs from the journal\n", resumed_.load());
    std::vector<Result> results;
    results.reserve(entries_.size());
    for (Entry& entry : entries_) results.push_back(std::move(entry.result));
    return results;
  }

 private:
  struct Entry {
    const Workload& workload;
    Trial& trial;
    size_t baseline;  ///< Its place in entries_.
    Result result;
    Measurement reference;  ///< A baseline's first run.
  };

  Subject subjectOf(const Workload& workload, const Trial& trial) const {
    return {workload, frontEnd_.inputsOf(workload, trial), trial, options_.limits};
  }
  Subject subjectOf(const Entry& entry) const { return subjectOf(entry.workload, entry.trial); }

  template <class Predicate>
  std::vector<Entry*> entriesWhere(Predicate isWanted) {
    std::vector<Entry*> wanted;
    for (Entry& entry : entries_) {
      if (isWanted(entry)) wanted.push_back(&entry);
    }
    return wanted;
  }

  void addEntries(Series& series) {
    Result result = blankResult(series.workload, series.trials.front(), frontEnd_);
    const size_t baseline = entries_.size();
    for (Trial& trial : series.trials) {
      result.configuration = trial.configuration;
      result.configuration.isTrainedOnItsInput = trial.isTrained && !series.workload.training;
      entries_.push_back({series.workload, trial, baseline, result});
    }
  }

  Digest digestOfCode(const Entry& entry) const {
    Digest digest;
    digest.add(tenonDigest_).add(entry.result.target);
    return digest.add(frontEnd_.digestOf(entry.workload, entry.trial));
  }

  /// A profile depends on no back-end option, so all trials of one module share it.
  void train() {
    std::map<std::string, std::vector<Entry*>> pupils;
    for (Entry* entry : entriesWhere([](const Entry& each) { return each.trial.isTrained; })) {
      Digest digest = digestOfCode(*entry);
      addRunInputs(digest.add("profile"), entry->workload.forTraining());
      pupils[digest.text()].push_back(entry);
    }
    runJobs("training", pupils.size(), options_.threads, [&](size_t number) {
      const auto& [key, entries] = *std::next(pupils.begin(), static_cast<ptrdiff_t>(number));
      try {
        const auto profile = std::make_shared<const Profile>(profileOf(*entries.front(), key));
        for (Entry* entry : entries) addProfile(entry->trial.options, profile);
      } catch (const std::exception& error) {
        for (Entry* entry : entries) entry->result.fail(error.what());
      }
    });
  }

  Profile profileOf(const Entry& entry, const std::string& key) {
    if (std::optional<Profile> earlier = journal_.findProfile(key)) return std::move(*earlier);
    Profile profile = subjectOf(entry).train();
    journal_.add(key, profile);
    return profile;
  }

  /// Throws if the trial cannot be built. A failed run stays out of the journal: its cause may be
  /// a limit that is raised, or the very signal that interrupts Tenon.
  Measurement measure(const Entry& entry, size_t repetition, unsigned laterSeed = 0) {
    Digest digest = digestOfCode(entry);
    digest.add(entry.result.inputDigest).add(digestOf(entry.trial));
    const std::string key = digest.add(fmt::format("{} {}", repetition, laterSeed)).text();
    if (std::optional<Measurement> earlier = journal_.find(key)) {
      ++resumed_;
      return *earlier;
    }
    Trial trial = entry.trial;
    trial.options.allocatorSeed += laterSeed;
    Measurement measurement = subjectOf(entry.workload, trial).count();
    if (measurement.isValid()) journal_.add(key, measurement);
    return measurement;
  }

  std::vector<Entry*> validBaselines() {
    return entriesWhere([](const Entry& entry) {
      return entry.trial.configuration.isBaseline && entry.result.isValid();
    });
  }

  void measureBaselines() {
    const std::vector<Entry*> baselines = validBaselines();
    std::vector<Measurement> runs(kBaselineRuns * baselines.size());
    std::atomic<size_t> unbuilt = 0;
    runJobs("baselines", runs.size(), options_.threads, [&](size_t number) {
      try {
        runs[number] = measure(*baselines[number / kBaselineRuns], number % kBaselineRuns);
      } catch (const std::exception& error) {
        if (++unbuilt == runs.size()) throw;
        runs[number].failure = error.what();
      }
    });
    for (size_t number = 0; number < runs.size(); ++number) {
      Entry& entry = *baselines[number / kBaselineRuns];
      const Measurement& run = runs[number];
      if (number % kBaselineRuns == 0) {
        entry.reference = run;
        entry.result.accept(run, run);
      } else {
        entry.result.checkRepeat(run);
      }
    }
  }

  void measureNoise() {
    const std::vector<Entry*> baselines = validBaselines();
    const unsigned seeds = options_.noiseSeeds;
    std::vector<Measurement> runs(seeds * baselines.size());
    runJobs("noise", runs.size(), options_.threads, [&](size_t number) {
      try {
        runs[number] = measure(*baselines[number / seeds], 0, 1 + number % seeds);
      } catch (const std::exception& error) {
        runs[number].failure = error.what();
      }
    });
    for (size_t number = 0; number < runs.size(); ++number) {
      Entry& entry = *baselines[number / seeds];
      entry.result.addSeed(entry.trial.options.allocatorSeed + 1 + number % seeds, runs[number]);
    }
  }

  void failWithBaselines() {
    for (Entry& entry : entries_) {
      if (entry.result.isValid() && !entries_[entry.baseline].result.isValid())
        entry.result.fail(kNoBaseline);
    }
  }

  /// What `job` throws is a failure of its entry alone.
  template <class Job>
  void forEach(std::string_view title, const std::vector<Entry*>& entries, unsigned threads,
               Job job) {
    runJobs(title, entries.size(), threads, [&](size_t number) {
      Entry& entry = *entries[number];
      try {
        if (entry.result.isValid()) job(entry);
      } catch (const std::exception& error) {
        entry.result.fail(error.what());
      }
    });
  }

  void measureOthers() {
    failWithBaselines();
    const auto isOther = [](const Entry& entry) { return !entry.trial.configuration.isBaseline; };
    forEach("counting", entriesWhere(isOther), options_.threads, [&](Entry& entry) {
      entry.result.accept(measure(entry, 0), entries_[entry.baseline].reference);
    });
  }

  /// One run at a time, in rounds, so that a slow spell of the machine falls on all trials alike.
  void time() {
    const std::vector<Entry*> native =
        entriesWhere([](const Entry& entry) { return entry.workload.target == hostTarget(); });
    std::map<const Entry*, TemporaryDirectory> directories;
    for (const Entry* entry : native) directories.try_emplace(entry);
    const auto executableOf = [&](const Entry& entry) {
      return realPathOf(directories.at(&entry).path()) + "/program";
    };
    forEach("building", native, options_.threads,
            [&](Entry& entry) { subjectOf(entry).buildUncounted(executableOf(entry)); });
    std::vector<Entry*> rounds;
    for (unsigned i = 0; i < options_.timedRuns; ++i)
      rounds.insert(rounds.end(), native.begin(), native.end());
    forEach("timing", rounds, 1, [&](Entry& entry) {
      Result& result = entry.result;
      const auto [run, seconds] = subjectOf(entry).time(executableOf(entry));
      const std::string fault =
          run.isValid() ? differenceOf(run.behaviour, result.behaviour) : run.failure;
      result.timing.seconds.push_back(seconds);
      if (!fault.empty()) result.fail("without counters: " + fault);
    });
    failWithBaselines();
    for (Entry* entry : native) {
      if (!entry->result.isValid()) continue;
      const Timing& baseline = entries_[entry->baseline].result.timing;
      entry->result.timing.baselineMedian = baseline.median();
      entry->result.timing.baselineSeconds = baseline.seconds;
    }
  }

  Plan plan_;
  const ExperimentOptions& options_;
  Journal& journal_;
  const FrontEnd frontEnd_;
  const std::string tenonDigest_;
  std::vector<Entry> entries_;
  std::atomic<size_t> resumed_ = 0;
};

}  // namespace

void recordStandardInput(Plan& plan, const FrontEnd& frontEnd, const ExperimentOptions& options) {
  if (options.inputPipe < 0 || plan.series.empty()) return;
  const auto& [workload, trials] = plan.series.front();
  const Subject subject{workload, frontEnd.inputsOf(workload, trials.front()), trials.front(),
                        options.limits};
  const std::string bytes = subject.recordInput(options.inputPipe);
  for (Series& series : plan.series) series.workload.standardInput = bytes;
}

Result blankResult(const Workload& workload, const Trial& baseline, const FrontEnd& frontEnd) {
  Digest inputs;
  addRunInputs(inputs.add(frontEnd.digestOf(workload, baseline)), workload);
  return {{},
          workload.name,
          std::string(workload.target->platform.name),
          baseline.configuration,
          inputs.text()};
}

std::vector<Result> runExperiment(Plan plan, const ExperimentOptions& options, Journal& journal) {
  return Experiment(std::move(plan), options, journal).run();
}

}  // namespace tenon
