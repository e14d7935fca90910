// Hands a module's functions to threads: each once the callees that it waits for are finished.
#pragma once

#include <condition_variable>
#include <mutex>
#include <queue>

#include "tenon/pipeline/ipra/call_graph.h"

namespace tenon {

class Schedule {
 public:
  /// With no graph, no function waits for another.
  Schedule(size_t functionCount, const CallGraph* graph, unsigned threads);

  /// Notes that `finished` is, unless that is none. Then waits until some function is ready, and
  /// gives it; or none, once all are taken.
  FunctionId next(FunctionId finished);

 private:
  void findCallers();

  const CallGraph* graph_;
  const size_t count_;
  std::mutex mutex_;
  std::condition_variable changed_;
  size_t taken_ = 0;

  // Needed only if several threads follow a graph.
  IdVector<FunctionId, uint32_t> unfinishedCallees_;
  IdVector<FunctionId, Slice> callersOf_;
  std::vector<FunctionId> callers_;
  /// The critical path from each: its size, and that of the largest chain of callers that waits for
  /// it. The longest goes first, so that no thread is left with a chain to itself at the end.
  IdVector<FunctionId, uint32_t> urgency_;
  std::priority_queue<std::pair<uint32_t, FunctionId>> ready_;
};

/// Calls `work` with each function, on up to `threads` threads. If some throw, the rest still run,
/// so that the error that it then throws is the first in the source.
void runScheduled(Module& module, Schedule& schedule, unsigned threads,
                  const std::function<void(FunctionId)>& work);

}  // namespace tenon
