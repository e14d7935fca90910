#include "tenon/toolchain/system/interruption.h"

#include <array>

namespace tenon {
namespace {

constexpr std::array kEndingSignals{SIGINT, SIGTERM, SIGHUP, SIGQUIT};

/// As under nohup. Blocking such a signal would make it pending after all.
bool isIgnored(int signal) {
  struct sigaction action{};
  sigaction(signal, nullptr, &action);
  return action.sa_handler == SIG_IGN;
}

}  // namespace

DeferredInterruption::DeferredInterruption() {
  sigemptyset(&signals_);
  for (const int signal : kEndingSignals) {
    if (!isIgnored(signal)) sigaddset(&signals_, signal);
  }
  pthread_sigmask(SIG_BLOCK, &signals_, &previous_);
}

DeferredInterruption::~DeferredInterruption() { pthread_sigmask(SIG_SETMASK, &previous_, nullptr); }

int DeferredInterruption::pending() const {
  sigset_t waiting;
  sigpending(&waiting);
  for (const int signal : kEndingSignals) {
    if (sigismember(&signals_, signal) == 1 && sigismember(&waiting, signal) == 1) return signal;
  }
  return 0;
}

}  // namespace tenon
