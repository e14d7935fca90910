#include "tenon/pipeline/schedule.h"

#include <algorithm>
#include <exception>
#include <thread>
#include <utility>

namespace tenon {

Schedule::Schedule(size_t functionCount, const CallGraph* graph, unsigned threads)
    : graph_(graph), count_(functionCount) {
  if (graph == nullptr || threads <= 1) return;
  findCallers();
  urgency_.resize(count_);
  unfinishedCallees_.resize(count_);
  for (size_t rank = count_; rank-- > 0;) {
    const FunctionId function = graph->order()[rank];
    const auto callees = graph->calleesOf(function);
    urgency_[function] += (*graph)[function].size;
    for (const FunctionId callee : callees)
      urgency_[callee] = std::max(urgency_[callee], urgency_[function]);
    unfinishedCallees_[function] = callees.size();
    if (callees.empty()) ready_.emplace(urgency_[function], function);
  }
}

void Schedule::findCallers() {
  callersOf_.resize(count_);
  for (const FunctionId caller : callersOf_.ids()) {
    for (const FunctionId callee : graph_->calleesOf(caller)) ++callersOf_[callee].count;
  }
  uint32_t total = 0;
  for (Slice& callers : callersOf_) total += std::exchange(callers, {total, 0}).count;
  callers_.resize(total);
  for (const FunctionId caller : callersOf_.ids()) {
    for (const FunctionId callee : graph_->calleesOf(caller)) {
      callers_[callersOf_[callee].first + callersOf_[callee].count++] = caller;
    }
  }
}

FunctionId Schedule::next(FunctionId finished) {
  std::unique_lock lock(mutex_);
  if (taken_ == count_) return {};
  if (urgency_.empty()) return graph_ != nullptr ? graph_->order()[taken_++] : FunctionId(taken_++);

  for (const FunctionId caller : (finished ? callersOf_[finished] : Slice()).in(callers_)) {
    if (--unfinishedCallees_[caller] == 0) ready_.emplace(urgency_[caller], caller);
  }
  changed_.wait(lock, [&] { return !ready_.empty() || taken_ == count_; });
  if (taken_ == count_) return {};
  const FunctionId function = ready_.top().second;
  ready_.pop();
  if (++taken_ == count_ || !ready_.empty()) changed_.notify_all();
  return function;
}

void runScheduled(Module& module, Schedule& schedule, unsigned threads,
                  const std::function<void(FunctionId)>& work) {
  std::mutex mutex;
  std::exception_ptr failure;
  FunctionId failed;
  const auto takeAll = [&] {
    for (FunctionId id; (id = schedule.next(id));) {
      try {
        work(id);
      } catch (...) {
        const std::lock_guard lock(mutex);
        if (failed < id) continue;
        failure = std::current_exception();
        failed = id;
      }
    }
  };
  if (const size_t count = std::min<size_t>(threads, module.functions.size()); count <= 1) {
    takeAll();
  } else {
    module.freezeSymbols();
    {
      std::vector<std::jthread> helpers;
      for (size_t i = 1; i < count; ++i) helpers.emplace_back(takeAll);
      takeAll();
    }
    module.thawSymbols();
  }
  if (failure) std::rethrow_exception(failure);
}

}  // namespace tenon
