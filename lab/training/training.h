// Makes a profile: builds a program that counts its own edges, and runs it.
//
// The counters go into the IR as it was read, so nothing that a later pass does can blur them. They
// lie in a file that the program maps, which keeps them however it ends.
#pragma once

#include "tenon/pipeline/profile/profile.h"
#include "tenon/toolchain/build.h"

namespace tenon {

struct Training {
  const Target* target;
  ProcessResult process;
  Profile profile;  ///< Up to the program's end, however that came.
  std::vector<PassTime> passTimes;
};

/// Compiles, links and runs, natively or under QEMU.
Training train(std::span<const Input> inputs, BuildOptions options,
               std::span<const std::string> arguments, const ProcessOptions& process);

}  // namespace tenon
