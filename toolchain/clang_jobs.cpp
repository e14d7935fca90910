#include "tenon/toolchain/clang_jobs.h"

#include "tenon/frontends/llvm/reader.h"
#include "tenon/toolchain/response_file.h"
#include "tenon/toolchain/tools.h"

namespace tenon {
namespace {

/// A job's quoted words may hold line breaks.
size_t lengthOfJob(std::string_view text) {
  bool isQuoted = false;
  for (size_t i = 0; i < text.size(); ++i) {
    if (text[i] == '\n' && !isQuoted) return i;
    if (text[i] == '"') isQuoted = !isQuoted;
    if (text[i] == '\\') ++i;
  }
  return text.size();
}

}  // namespace

std::vector<std::string> jobLoggingEnvironment() {
  return {"CC_PRINT_OPTIONS=1", "CC_PRINT_OPTIONS_FILE=-"};
}

std::vector<ClangJob> takeJobs(std::string_view& output) {
  std::vector<ClangJob> jobs;
  while (!output.empty() && !output.starts_with("; ModuleID") && !isBitcode(output)) {
    const bool isJob = output.starts_with(" \"");
    const std::string_view line = output.substr(0, isJob ? lengthOfJob(output) : output.find('\n'));
    if (isJob) jobs.push_back(splitWords(line));
    output.remove_prefix(std::min(line.size() + 1, output.size()));
  }
  return jobs;
}

std::vector<ClangJob> askClangForJobs(std::vector<std::string> arguments) {
  arguments.insert(arguments.begin(), {findClang().require(), "-###"});
  const ProcessResult result =
      runProcess(arguments, {.capturesOutput = true, .capturesErrors = true});
  std::string_view listing = result.errors;
  // Older clangs exit with 0 after an error.
  const std::string_view heading = listing.substr(0, listing.find("\n \""));
  if (const size_t error = heading.find("error: "); error != std::string_view::npos) {
    const std::string_view rest = heading.substr(heading.find(' ', error) + 1);
    throw Error(std::string(rest.substr(0, rest.find('\n'))));
  }
  if (!result.succeeded()) throw Error("cannot check the flags: clang " + result.describeEnd());
  return takeJobs(listing);
}

}  // namespace tenon
