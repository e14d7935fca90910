#include "tenon/lab/experiment/jobs.h"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <exception>
#include <mutex>
#include <string>
#include <thread>
#include <vector>

#include "tenon/ir/support/error.h"
#include "tenon/toolchain/system/interruption.h"

namespace tenon {
namespace {

class ProgressBar {
 public:
  ProgressBar(std::string_view title, size_t total) : title_(title), total_(total) { draw(); }
  ~ProgressBar() {
    if (isShown_) std::fputs(kClearLine, stderr);
  }
  ProgressBar(const ProgressBar&) = delete;
  ProgressBar& operator=(const ProgressBar&) = delete;

  void advance() {
    ++done_;
    draw();
  }

 private:
  using Clock = std::chrono::steady_clock;
  static constexpr size_t kWidth = 30;
  static constexpr const char* kClearLine = "\r\x1b[K";

  void draw() const {
    if (!isShown_) return;
    std::string left;
    if (done_ > 0) {
      const auto seconds = std::chrono::ceil<std::chrono::seconds>((Clock::now() - start_) / done_ *
                                                                   (total_ - done_))
                               .count();
      left = fmt::format(", {}:{:02} left", seconds / 60, seconds % 60);
    }
    fmt::print(stderr, "{}{:<10} [{:-<{}}] {}/{}{}", kClearLine, title_,
               std::string(kWidth * done_ / total_, '#'), kWidth, done_, total_, left);
  }

  std::string_view title_;
  size_t total_;
  size_t done_ = 0;
  bool isShown_ = total_ > 0 && isatty(STDERR_FILENO) != 0;
  Clock::time_point start_ = Clock::now();
};

}  // namespace

void runJobs(std::string_view title, size_t count, unsigned threads,
             const std::function<void(size_t)>& job) {
  // The threads inherit this, so each can stop its own child and remove its own files.
  const DeferredInterruption interruption;
  ProgressBar progress(title, count);
  std::mutex mutex;
  size_t next = 0;
  std::exception_ptr failure;

  const auto work = [&] {
    std::unique_lock lock(mutex);
    while (next < count && !failure && interruption.pending() == 0) {
      const size_t number = next++;
      std::exception_ptr thrown;
      lock.unlock();
      try {
        job(number);
      } catch (...) {
        thrown = std::current_exception();
      }
      lock.lock();
      if (!failure) failure = thrown;
      progress.advance();
    }
  };
  {
    std::vector<std::jthread> helpers;
    for (size_t i = 1; i < std::min<size_t>(threads, count); ++i) helpers.emplace_back(work);
    work();
  }
  if (interruption.pending() != 0) throw Error("interrupted");
  if (failure) std::rethrow_exception(failure);
}

}  // namespace tenon
