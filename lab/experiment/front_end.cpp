#include "tenon/lab/experiment/front_end.h"

#include <algorithm>

#include "tenon/lab/experiment/digest.h"
#include "tenon/lab/experiment/jobs.h"

namespace tenon {
namespace {

/// Covers each option that runClang() reads and a trial can change.
std::string keyOf(const Input& input, const BuildOptions& options) {
  return Digest()
      .add(input.source.name())
      .add(options.target->platform.name)
      .add(std::to_string(options.optimizationLevel))
      .add(std::to_string(static_cast<int>(options.optimizer)))
      .add(options.clangFlags)
      .text();
}

void addLibraries(Digest& digest, const std::vector<std::string>& flags) {
  for (size_t i = 0; i < flags.size(); ++i) {
    digest.addFile(flags[i]);
    if (!flags[i].starts_with("-L")) continue;
    const bool isApart = flags[i] == "-L" && i + 1 < flags.size();
    const std::string directory = isApart ? flags[i + 1] : flags[i].substr(2);
    for (const std::string& flag : flags) {
      if (!flag.starts_with("-l")) continue;
      const std::string stem = directory + "/lib" + flag.substr(2);
      digest.addFile(stem + ".a").addFile(stem + ".so");
    }
  }
}

}  // namespace

FrontEnd::FrontEnd(const Plan& plan, unsigned threads) {
  std::vector<Translation*> jobs;
  for (const auto& [workload, trials] : plan.series) {
    for (const Trial& trial : trials) {
      for (const Input& input : workload.inputs) {
        const auto [entry, isNew] = translations_.try_emplace(keyOf(input, trial.options),
                                                              Translation{input, &trial.options});
        if (isNew) jobs.push_back(&entry->second);
      }
    }
  }
  // The longest first, so that no thread is left with one at the end.
  std::stable_sort(jobs.begin(), jobs.end(), [](const Translation* one, const Translation* other) {
    return one->input.source.text().size() > other->input.source.text().size();
  });
  runJobs("front end", jobs.size(), threads, [&](size_t number) {
    Translation& job = *jobs[number];
    job.input = translateInput(job.input, *job.options);
    job.digest = Digest().add(job.input.source.text()).text();
  });
}

std::vector<Input> FrontEnd::inputsOf(const Workload& workload, const Trial& trial) const {
  std::vector<Input> inputs;
  inputs.reserve(workload.inputs.size());
  for (const Input& input : workload.inputs) {
    inputs.push_back(translations_.at(keyOf(input, trial.options)).input);
  }
  return inputs;
}

std::string FrontEnd::digestOf(const Workload& workload, const Trial& trial) const {
  Digest digest;
  for (const Input& input : workload.inputs) {
    digest.add(translations_.at(keyOf(input, trial.options)).digest);
  }
  addLibraries(digest, trial.options.linkFlags);
  return digest.text();
}

}  // namespace tenon
