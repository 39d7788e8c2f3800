#pragma once

#include <csignal>

namespace keel::cli {

/// While it lives, SIGTERM and SIGINT only raise a flag, so that a run can save its state and end cleanly.
/// A second SIGINT ends the program at once.
class StopSignal {
 public:
  StopSignal() {
    raised = 0;
    struct sigaction action{};
    action.sa_handler = [](int) { raised = 1; };
    action.sa_flags = SA_RESTART;
    sigaction(SIGTERM, &action, &previous_terminate_);
    action.sa_flags |= int(SA_RESETHAND);
    sigaction(SIGINT, &action, &previous_interrupt_);
  }
  ~StopSignal() {
    sigaction(SIGTERM, &previous_terminate_, nullptr);
    sigaction(SIGINT, &previous_interrupt_, nullptr);
  }
  StopSignal(const StopSignal&) = delete;
  StopSignal& operator=(const StopSignal&) = delete;

  /// Whether a signal has reached this rank. Ranks get it at different times, so they must agree before they stop.
  bool is_raised() const { return raised != 0; }

 private:
  static inline volatile std::sig_atomic_t raised = 0;
  struct sigaction previous_terminate_{}, previous_interrupt_{};
};

}  // namespace keel::cli
