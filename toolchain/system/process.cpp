// One poll loop waits for the child's end, its pipes, its time limit and Ctrl-C.
#include "tenon/toolchain/system/process.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstdlib>
#include <cstring>
#include <thread>

#include "tenon/ir/support/descriptor.h"
#include "tenon/ir/support/error.h"
#include "tenon/toolchain/system/interruption.h"

namespace tenon {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

constexpr int kSignalStatusBase = 128;
constexpr size_t kReadBytes = 1 << 16;
/// How long an interrupted child has to remove its own temporary files.
constexpr auto kGracePeriod = 1s;
/// How often to look at a child whose end the kernel cannot announce.
constexpr auto kPollInterval = 2ms;

[[noreturn]] void failToRun(const std::string& program, int cause) {
  throw Error(fmt::format("cannot run '{}': {}", program, std::strerror(cause)));
}

struct Pipe {
  Descriptor reader;
  Descriptor writer;

  static Pipe open() {
    std::array<int, 2> ends{};
    if (pipe2(ends.data(), O_CLOEXEC) != 0) {
      throw Error(fmt::format("cannot make a pipe: {}", std::strerror(errno)));
    }
    return {Descriptor(ends[0]), Descriptor(ends[1])};
  }
};

/// Appends what one read gives. False at the end of the file.
bool readSome(int descriptor, std::string& bytes) {
  std::array<char, kReadBytes> buffer;
  const ssize_t count = read(descriptor, buffer.data(), buffer.size());
  if (count > 0) bytes.append(buffer.data(), count);
  return count > 0 || (count < 0 && (errno == EINTR || errno == EAGAIN));
}

std::vector<char*> pointersTo(const std::vector<std::string>& words) {
  std::vector<char*> pointers;
  pointers.reserve(words.size() + 1);
  for (const std::string& word : words) pointers.push_back(const_cast<char*>(word.c_str()));
  return pointers;
}

class Child {
 public:
  Child(const std::vector<std::string>& command, const ProcessOptions& options)
      : options_(options), name_(command.front()) {
    if (!options.sharesInput) input_ = Pipe::open();
    if (options.capturesOutput) output_ = Pipe::open();
    if (options.capturesErrors) errors_ = Pipe::open();
    start(command);
    output_.writer.close();
    errors_.writer.close();
    // The input's reader stays open, so that a child that stops reading causes no SIGPIPE.
    if (input_.writer) fcntl(input_.writer.number(), F_SETFL, O_NONBLOCK);
  }
  ~Child() { kill(); }
  Child(const Child&) = delete;
  Child& operator=(const Child&) = delete;

  ProcessResult wait() {
    const Descriptor ending(static_cast<int>(syscall(SYS_pidfd_open, id_, 0)));
    const Descriptor interruption(signalfd(-1, &deferred_.signals(), SFD_CLOEXEC));
    const Clock::time_point deadline = Clock::now() + options_.timeLimit;
    for (;;) {
      // Whatever the child wrote before it ended is in the pipes by now.
      const bool hadEnded = hasEnded();
      std::array<pollfd, 5> events{{{output_.reader.number(), POLLIN},
                                    {errors_.reader.number(), POLLIN},
                                    nextInputEvent(),
                                    {ending.number(), POLLIN},
                                    {interruption.number(), POLLIN}}};
      poll(events.data(), events.size(), hadEnded ? 0 : timeout(deadline, ending && interruption));
      if (const int signal = deferred_.pending()) interrupt(signal);
      const auto& [output, errors, input, ended, interrupted] = events;
      if (output.revents != 0) capture(output_, result_.output);
      if (errors.revents != 0) capture(errors_, result_.errors);
      if (input.revents != 0) feed();
      if (std::max(result_.output.size(), result_.errors.size()) > options_.captureLimit) {
        return cutShort(ProcessResult::End::Flooded);
      }
      if (hadEnded && output.revents == 0 && errors.revents == 0) break;
      if (!hadEnded && options_.timeLimit != 0ms && Clock::now() >= deadline) {
        return cutShort(ProcessResult::End::TimedOut);
      }
    }
    reap();
    return std::move(result_);
  }

 private:
  /// One that may read the terminal has to stay in the foreground group. Any other leads its own,
  /// so that a signal reaches its children too.
  bool leadsGroup() const { return !options_.sharesInput; }
  void send(int signal) const { ::kill(leadsGroup() ? -id_ : id_, signal); }

  void start(const std::vector<std::string>& command) {
    const std::string path = name_.contains('/') ? name_ : findProgram(name_);
    if (path.empty()) failToRun(name_, ENOENT);
    std::vector<char*> arguments = pointersTo(command);
    arguments.push_back(nullptr);
    // Of two settings of one name, programs read the first.
    std::vector<char*> environment = pointersTo(options_.environment);
    for (char** setting = environ; *setting != nullptr; ++setting) environment.push_back(*setting);
    environment.push_back(nullptr);

    Pipe failure = Pipe::open();
    id_ = fork();
    if (id_ < 0) failToRun(name_, errno);
    if (id_ == 0) {
      becomeProgram(path.c_str(), arguments.data(), environment.data());
      const int cause = errno;
      _exit(write(failure.writer.number(), &cause, sizeof cause) < 0 ? 2 : 1);
    }
    failure.writer.close();
    int cause = 0;
    if (read(failure.reader.number(), &cause, sizeof cause) > 0) {
      reap();
      failToRun(name_, cause);
    }
  }

  /// In the forked process, where nothing may allocate. Returns only if it fails.
  void becomeProgram(const char* path, char* const* arguments, char* const* environment) const {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (leadsGroup()) setpgid(0, 0);
    sigprocmask(SIG_UNBLOCK, &deferred_.signals(), nullptr);
    if (input_.reader) dup2(input_.reader.number(), STDIN_FILENO);
    if (output_.writer) dup2(output_.writer.number(), STDOUT_FILENO);
    if (errors_.writer) dup2(errors_.writer.number(), STDERR_FILENO);
    if (!options_.directory.empty() && chdir(options_.directory.c_str()) != 0) return;
    execve(path, arguments, environment);
  }

  int timeout(Clock::time_point deadline, bool isNotified) const {
    if (!isNotified) return kPollInterval.count();
    if (options_.timeLimit == 0ms) return -1;
    const auto left = std::chrono::ceil<std::chrono::milliseconds>(deadline - Clock::now());
    return static_cast<int>(std::clamp<int64_t>(left.count(), 0, INT32_MAX));
  }

  static void capture(Pipe& pipe, std::string& bytes) {
    if (!readSome(pipe.reader.number(), bytes)) pipe.reader.close();
  }

  /// Waits for room to write, or else for more to write. Ends the child's input when it has all.
  pollfd nextInputEvent() {
    const InputFeed* feed = options_.input;
    if (feed != nullptr && input_.writer) {
      if (fed_ < feed->bytes.size()) return {input_.writer.number(), POLLOUT};
      if (feed->source >= 0) return {feed->source, POLLIN};
    }
    input_.writer.close();
    return {-1};
  }

  void feed() {
    InputFeed& feed = *options_.input;
    if (fed_ == feed.bytes.size()) {
      if (!readSome(feed.source, feed.bytes)) feed.source = -1;
      return;
    }
    const ssize_t count =
        write(input_.writer.number(), feed.bytes.data() + fed_, feed.bytes.size() - fed_);
    if (count > 0) fed_ += count;
  }

  /// Leaves it to be reaped, so that its id still names it and its group.
  bool hasEnded() const {
    siginfo_t info{};
    return waitid(P_PID, id_, &info, WEXITED | WNOHANG | WNOWAIT) != 0 || info.si_pid != 0;
  }

  void reap() {
    int status = 0;
    while (waitpid(id_, &status, 0) < 0 && errno == EINTR) continue;
    id_ = 0;
    if (WIFSIGNALED(status)) result_.end = ProcessResult::End::Signalled;
    result_.status =
        WIFSIGNALED(status) ? kSignalStatusBase + WTERMSIG(status) : WEXITSTATUS(status);
  }

  void kill() {
    if (id_ <= 0) return;
    send(SIGKILL);
    reap();
  }

  ProcessResult cutShort(ProcessResult::End reason) {
    kill();
    result_.end = reason;
    result_.status = kSignalStatusBase + SIGKILL;
    return std::move(result_);
  }

  [[noreturn]] void interrupt(int signal) const {
    send(signal);
    const Clock::time_point deadline = Clock::now() + kGracePeriod;
    while (!hasEnded() && Clock::now() < deadline) std::this_thread::sleep_for(kPollInterval);
    throw Error(fmt::format("interrupted while running '{}'", name_));
  }

  DeferredInterruption deferred_;
  const ProcessOptions& options_;
  std::string name_;
  Pipe input_;
  Pipe output_;
  Pipe errors_;
  size_t fed_ = 0;
  pid_t id_ = 0;
  ProcessResult result_;
};

bool isProgram(const std::string& path) {
  struct stat status{};
  return stat(path.c_str(), &status) == 0 && S_ISREG(status.st_mode) &&
         access(path.c_str(), X_OK) == 0;
}

}  // namespace

void InputFeed::readAhead(std::chrono::milliseconds patience, size_t limit) {
  pollfd event{source, POLLIN};
  while (source >= 0 && bytes.size() < limit &&
         poll(&event, 1, static_cast<int>(patience.count())) > 0) {
    if (!readSome(source, bytes)) source = -1;
  }
}

std::string ProcessResult::describeEnd() const {
  if (end == End::Exited) return fmt::format("exited with status {}", status);
  if (end == End::TimedOut) return "ran out of time";
  if (end == End::Flooded) return "wrote too much output";
  const int signal = status - kSignalStatusBase;
  const char* name = sigabbrev_np(signal);
  if (name == nullptr) return fmt::format("was killed by signal {}", signal);
  return fmt::format("was killed by SIG{} ({})", name, strsignal(signal));
}

void ProcessResult::refuseFailureToStart() const {
  if (succeeded()) return;
  throw Error(fmt::format("the program {} before any of its code ran{}{}", describeEnd(),
                          errors.empty() ? "" : ": ", errors.substr(0, errors.find('\n'))));
}

ProcessResult runProcess(const std::vector<std::string>& command, const ProcessOptions& options) {
  return Child(command, options).wait();
}

std::vector<std::string> searchPath() {
  const char* variable = std::getenv("PATH");
  const std::string_view list = variable != nullptr ? variable : "/usr/bin:/bin";
  std::vector<std::string> directories;
  for (size_t start = 0; start <= list.size();) {
    const size_t end = std::min(list.find(':', start), list.size());
    directories.emplace_back(end == start ? "." : list.substr(start, end - start));
    start = end + 1;
  }
  return directories;
}

std::string findProgram(const std::string& name) {
  if (name.contains('/')) return isProgram(name) ? name : "";
  for (std::string& path : searchPath()) {
    if (isProgram(path.append("/").append(name))) return path;
  }
  return "";
}

}  // namespace tenon
