// Makes a module's bodies carry a profile's counts, as edge weights and as entry counts.
//
// Weights only ever choose among right ways to compile a function, so no profile can change what a
// program does.
#pragma once

#include <functional>
#include <memory>
#include <string>

#include "tenon/pipeline/profile/profile.h"

namespace tenon {

class AppliedProfile {
 public:
  using Warn = std::function<void(const std::string&)>;

  /// From now on, Module::bodyOf() gives the counts to each function that `profile` matches. With
  /// no profile, this does nothing.
  AppliedProfile(Module& module, std::shared_ptr<const Profile> profile);

  /// Warns of each body read so far that the profile names but does not match, in source order.
  void reportMismatches(const Warn& warn) const;

 private:
  class Bodies;
  std::shared_ptr<const Bodies> bodies_;
};

}  // namespace tenon
