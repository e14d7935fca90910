// The commands that clang's driver makes of its flags: those of `clang -cc1`, and the linker's.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace tenon {

using ClangJob = std::vector<std::string>;

/// The environment in which clang lists each job on standard output before it runs it. That costs
/// nothing, where asking costs a second start of clang.
std::vector<std::string> jobLoggingEnvironment();
/// Removes such a list from the start of `output`, as far as the first line of LLVM IR.
std::vector<ClangJob> takeJobs(std::string_view& output);

/// What clang would run for these arguments, by `-###`. Throws an Error if it rejects them.
std::vector<ClangJob> askClangForJobs(std::vector<std::string> arguments);

}  // namespace tenon
