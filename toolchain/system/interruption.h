// Lets destructors clean up before Ctrl-C ends the process, with no signal handler.
#pragma once

#include <csignal>

namespace tenon {

/// While one lives, a signal that asks the process to end stays pending on this thread. It takes
/// effect when the outermost one is destroyed.
class DeferredInterruption {
 public:
  DeferredInterruption();
  ~DeferredInterruption();
  DeferredInterruption(const DeferredInterruption&) = delete;
  DeferredInterruption& operator=(const DeferredInterruption&) = delete;

  const sigset_t& signals() const { return signals_; }
  /// The signal that is waiting, or 0.
  int pending() const;

 private:
  sigset_t signals_;
  sigset_t previous_;
};

}  // namespace tenon
