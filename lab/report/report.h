// What an experiment found: a result for each program, target and configuration.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace tenon {

/// An option, without its dashes, and its value.
struct Setting {
  std::string option;
  std::string value;
  bool operator==(const Setting&) const = default;
};

struct Configuration {
  size_t number = 0;  ///< Its place in the whole plan, for any shard.
  std::string label;  ///< Names the settings that the baseline does not share.
  std::vector<Setting> settings;
  bool isBaseline = false;
  unsigned calleeSaved = 0;  ///< How many general registers its convention preserves.
  bool isTrainedOnItsInput = false;
};

/// What a run did that others can see.
struct Conduct {
  struct Output {
    std::string name;
    std::string digest;
  };
  int exitStatus = 0;
  std::vector<Output> outputs;
};
/// Such as "standard output differs". Empty if nothing does.
std::string differenceOf(const Conduct& behaviour, const Conduct& expected);

struct Count {
  std::string key;  ///< As in `tenon stats --json`.
  uint64_t value = 0;
};
bool hasCount(const std::vector<Count>& counts, std::string_view key);
/// 0 if there is no such key.
uint64_t countOf(const std::vector<Count>& counts, std::string_view key);

/// What reports divide frame traffic into: stores together with their loads.
struct TrafficCause {
  std::string_view key;
  std::string_view title;
  std::string_view colour;
  std::array<std::string_view, 2> keys;  ///< The totals that it adds up.
};
inline constexpr auto kCauses = std::to_array<TrafficCause>({
    {"callee", "Callee saves", "#2f6fd0", {"callee_saves", "callee_restores"}},
    {"caller", "Caller saves", "#ee8a2b", {"caller_saves", "caller_restores"}},
    {"spills", "Spills", "#2ba384", {"spills", "reloads"}},
    {"return_address", "Return addresses", "#a3adbb", {"return_address"}},
    {"frame_pointer", "Frame pointers", "#66717f", {"frame_pointer"}},
    {"stack_arguments", "Stack arguments", "#e6c33b", {"stack_arguments"}},
    {"nonlocal_access", "Non-local access", "#8d62c9", {"nonlocal_access"}},
    {"bridges", "Bridges", "#d6486b", {"bridges"}},
});

/// Of a function, or of a source line.
struct Cost {
  std::string name;
  uint64_t frameTraffic = 0;
  uint64_t instructions = 0;
  uint64_t activations = 0;  ///< Reports and journals leave it out.
  std::array<uint64_t, kCauses.size()> byCause{};

  void add(const Cost& other);
};

/// All that ran, by name.
struct Breakdown {
  std::vector<Cost> functions;
  std::vector<Cost> lines;  ///< Only under -g.
};

struct CostChange {
  Cost cost;
  Cost before;
};
/// Those whose traffic differs in any cause, the greatest change first.
std::vector<CostChange> changesBetween(const std::vector<Cost>& from, const std::vector<Cost>& to);

/// What one run of one build came to.
struct Outcome {
  std::string failure;  ///< Why there is nothing else; or empty.
  Conduct behaviour;
  std::vector<Count> totals;
  double conventionShare = 0;  ///< The part of its calls that used the chosen convention.
  /// What register allocation took, if allocators are being compared; else 0.
  double allocationSeconds = 0;

  bool isValid() const { return failure.empty(); }
};

struct Measurement : Outcome {
  Breakdown breakdown;
};

/// A total that two runs of the baseline disagree on.
struct UnrepeatableCount {
  std::string key;
  uint64_t first = 0;
  uint64_t second = 0;
};

struct Timing {
  std::vector<double> seconds;  ///< Empty if it was not timed.
  /// The baseline's median, from the same rounds on the same machine.
  double baselineMedian = 0;
  std::vector<double> baselineSeconds;  ///< Round by round.

  double median() const;
};

/// A failed one has no figures at all.
struct Result : Outcome {
  std::string program;
  std::string target;
  Configuration configuration;
  std::string inputDigest;  ///< Of the baseline's code, and of all that a run is given.
  std::vector<CostChange> changedFunctions;     ///< Those whose traffic changed most.
  std::vector<UnrepeatableCount> unrepeatable;  ///< Only a baseline has any.
  Timing timing;
  Breakdown breakdown;
  std::vector<std::vector<Count>> seeded;  ///< A baseline's totals under other allocator seeds.

  void fail(std::string reason);
  /// Takes `measurement` if it behaved as `baseline` did, and else fails.
  void accept(const Measurement& measurement, const Measurement& baseline);
  /// For a baseline: compares another run of it with this one.
  void checkRepeat(const Outcome& again);
  /// For a baseline: takes a run of a build with this allocator seed.
  void addSeed(size_t seed, const Outcome& run);
};

/// The failure of a result that has nothing to be checked against.
inline constexpr const char* kNoBaseline = "the platform build failed";

/// Part `index` of `count`, from 1.
struct Shard {
  unsigned index = 1;
  unsigned count = 1;
};

struct SeriesName {
  std::string program;
  std::string target;
};

/// How a search for the best convention went.
struct Tuning {
  std::string key;    ///< The total that it made small.
  std::string label;  ///< Of the configuration that it chose.
  size_t candidates = 0;
  double seconds = 0;
  bool isComplete = false;  ///< If not, its time ran out first.
};

struct Report {
  std::string version;
  std::vector<std::string> command;  ///< The arguments of `tenon`.
  std::vector<Setting> tools;        ///< Outside programs, and their versions.
  std::string fingerprint;           ///< Of the plan.
  Shard shard;
  /// In the plan's order, so each baseline comes before the results that it is the baseline of.
  std::vector<Result> results;
  std::optional<Tuning> tuning;
  /// What was asked for, but is left to other shards.
  std::vector<SeriesName> inOtherShards;
};

/// Joins all the shards of one experiment. `names` are their files, for errors.
Report mergeShards(std::vector<Report> shards, const std::vector<std::string>& names);

}  // namespace tenon
