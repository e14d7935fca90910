// Runs clang and the assembler once for all the trials that give them the same flags.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "tenon/lab/experiment/plan.h"

namespace tenon {

class FrontEnd {
 public:
  /// Translates all that `plan` needs.
  FrontEnd(const Plan& plan, unsigned threads);

  /// Inputs that need no outside program but the linker.
  std::vector<Input> inputsOf(const Workload& workload, const Trial& trial) const;
  /// Of those inputs, and so of every header too; and of the libraries that the flags lead to.
  std::string digestOf(const Workload& workload, const Trial& trial) const;

 private:
  struct Translation {
    Input input;
    const BuildOptions* options;
    std::string digest;
  };

  std::map<std::string, Translation> translations_;
};

}  // namespace tenon
