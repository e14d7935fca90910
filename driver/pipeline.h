// Compiles a module, one function at a time, through the table of passes.
#pragma once

#include <chrono>
#include <string>
#include <string_view>
#include <vector>

#include "tenon/ir/module.h"
#include "tenon/targets/target.h"

namespace tenon {

enum class Emit : uint8_t { Object, Assembly, Ir, MachineIr, Frames };

struct CompileOptions {
  const Target* target = nullptr;
  Emit emit = Emit::Object;
  unsigned optimizationLevel = 2;
  /// Use only this many general registers; 0 for all.
  unsigned registerLimit = 0;
  unsigned threads = 1;
  bool isPositionIndependent = false;
  bool keepsFramePointer = false;
  bool isWholeProgram = false;
  /// Verify the IR after each pass, and check the allocation.
  bool verifies = false;
  bool timesPasses = false;
};

struct PassTime {
  std::string_view name;
  std::chrono::nanoseconds time{};
};

struct CompileResult {
  std::string output;  ///< The object file's bytes, or text.
  std::vector<PassTime> passTimes;
};

/// The output is the same for any number of threads.
CompileResult compile(Module& module, const CompileOptions& options);

}  // namespace tenon
