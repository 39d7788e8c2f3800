#pragma once

#include <chrono>
#include <nlohmann/json.hpp>
#include <string>

namespace keel::cli {

/// A command's result. NaN and infinities print as null.
using Json = nlohmann::ordered_json;

std::string to_json_text(const Json& result);

/// For people: an object as one line for each key; a list of objects as one such block each.
std::string to_table(const Json& result);

/// A bar on standard error, redrawn in place on a terminal. Elsewhere it prints a line every ten seconds.
class ProgressBar {
 public:
  /// Only one rank should pass `is_shown`.
  ProgressBar(std::string label, bool is_shown);
  ~ProgressBar();
  ProgressBar(const ProgressBar&) = delete;
  ProgressBar& operator=(const ProgressBar&) = delete;

  /// Cheap enough to call at every step.
  void update(double share_done);

  /// Prints a line above the bar.
  void log(const std::string& line);

 private:
  using Clock = std::chrono::steady_clock;
  void erase();

  std::string label_;
  bool is_shown_, is_terminal_, is_drawn_ = false;
  Clock::time_point start_ = Clock::now(), last_drawn_ = start_;
};

}  // namespace keel::cli
