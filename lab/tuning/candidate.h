// The conventions among which `tenon tune` searches, and the steps from one to its neighbours.
#pragma once

#include <compare>
#include <map>
#include <string>
#include <vector>

#include "tenon/targets/target.h"

namespace tenon {

/// How many registers have each job. They are taken in the order of `split:N`.
struct RegisterSplit {
  unsigned preservedGeneral = 0;
  unsigned preservedFloats = 0;
  unsigned arguments = 0;
  auto operator<=>(const RegisterSplit&) const = default;
};

struct Candidate {
  RegisterSplit common;
  std::map<std::string, RegisterSplit> functions;  ///< Those that have a split of their own.

  const RegisterSplit& of(const std::string& function) const {
    const auto found = functions.find(function);
    return found == functions.end() ? common : found->second;
  }
};

/// Such as "callee-saved=8 callee-saved-fp=0 arg-registers=6".
std::string labelOf(const Candidate& candidate);

class SearchSpace {
 public:
  explicit SearchSpace(const Target& target);

  const RegisterSplit& platform() const { return platform_; }
  /// Splits that differ from `from` in one number: by one, or, if `isCoarse`, by more.
  std::vector<RegisterSplit> neighbours(const RegisterSplit& from, bool isCoarse) const;
  /// The few steps that are most likely to pay for one function alone.
  std::vector<RegisterSplit> extremes(const RegisterSplit& from) const;
  /// The text of a convention file.
  std::string fileOf(const Candidate& candidate) const;

 private:
  Convention conventionOf(const RegisterSplit& split) const;

  const Target& target_;
  std::vector<Register> argumentOrder_;
  RegisterSplit platform_;
  RegisterSplit most_;
};

}  // namespace tenon
