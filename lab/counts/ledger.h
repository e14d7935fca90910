// What each of a function's tallies is worth: which figures it adds to, and how much.
#pragma once

#include "tenon/lab/counts/counts.h"
#include "tenon/targets/emit/probes.h"

namespace tenon {

class Ledger {
 public:
  /// `code` has no probes in it yet.
  Ledger(const CodeList& code, const Frame& frame, const Runs& runs, const Probes& probes);

  bool isBridge() const { return blank_.isBridge; }
  /// `counters` start with the function's own.
  FunctionCounts settle(std::span<const uint64_t> counters) const;
  /// Under -g, how often control passed each label; else empty.
  std::vector<uint64_t> settleLabels(std::span<const uint64_t> counters) const;

 private:
  class Writer;

  struct Charge {
    TallyId tally;
    uint32_t amount;
    uint32_t line;  ///< Its place in the function's lines, if there are any.
    uint64_t Totals::* figure;
  };
  struct SiteCharge {
    TallyId tally;
    uint32_t amount;
    uint32_t site;
    uint64_t CallSiteCounts::* figure;
  };

  FunctionCounts blank_;  ///< With all that is known before it runs.
  TallyReader reader_;
  std::vector<Charge> charges_;
  std::vector<SiteCharge> siteCharges_;
  std::vector<TallyId> labels_;
};

struct CountedFunction {
  uint32_t firstCounter;  ///< In each thread's block.
  Ledger ledger;
  Function::Glue glue;
};

}  // namespace tenon
