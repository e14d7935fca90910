// `tenon stats`: runs a program with counters in it, and reports them.
#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "tenon/driver/cli/commands.h"
#include "tenon/driver/lab/counts_report.h"
#include "tenon/driver/system/files.h"

namespace tenon {
namespace {

using Json = nlohmann::ordered_json;

/// Under the names and with the values that the command line gives them.
Json jsonOf(const Request& request, std::span<const std::string> arguments) {
  const BuildOptions& options = request.options;
  Json json;
  json["files"] = request.files;
  json["arguments"] = std::vector(arguments.begin(), arguments.end());
  json["O"] = options.optimizationLevel;
  json["convention"] = options.convention;
  json["saves"] = options.saves == SavePlacement::Simple ? "simple" : "dataflow";
  json["leaf"] = options.framesLeaves ? "off" : "on";
  json["return-address"] = options.storesReturnAddress ? "stack" : "auto";
  json["frame-pointer"] = options.keepsFramePointer ? "always" : "auto";
  json["registers"] = options.registerLimit == 0 ? Json() : Json(options.registerLimit);
  json["whole-program"] = options.isWholeProgram;
  json["fPIC"] = options.isPositionIndependent;
  json["cflags"] = options.clangFlags;
  return json;
}

}  // namespace

int statsCommand(Request request, std::span<const std::string> arguments, unsigned windows,
                 const std::string& jsonPath) {
  const std::vector<Input> inputs = request.loadProgram();
  for (const std::string& file : request.files) checkOutputDiffers(jsonPath, file);
  // A long run is not to be wasted on a file that cannot be written.
  if (!jsonPath.empty() && jsonPath != "-") const PendingFile trial(jsonPath);

  const CountedProgram program(inputs, request.options, windows);
  reportTimes(program.passTimes());
  const CountedRun run = program.run(arguments, {.sharesInput = true});
  const int status = reportEnd(run.process);
  fmt::print(stderr, "\ntenon: counts on {}, convention {}\n\n{}", program.target().platform.name,
             request.options.convention, describeCounts(run.counts));
  if (jsonPath.empty()) return status;

  Json json;
  json["version"] = versionText();
  json["target"] = program.target().platform.name;
  json["options"] = jsonOf(request, arguments);
  json["exit_status"] = status;
  to_json(json, run.counts);
  writeFile(jsonPath, json.dump(2, ' ', false, Json::error_handler_t::replace) + '\n');
  return status;
}

}  // namespace tenon
