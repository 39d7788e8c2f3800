#include "report.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>

namespace keel::cli {
namespace {

std::string cell_text(const Json& value) {
  if (value.is_string()) return value.get<std::string>();
  if (value.is_number_float()) return fmt::format("{:.10g}", value.get<double>());
  if (value.is_null()) return "-";
  if (value.is_primitive()) return value.dump();
  std::string text;
  for (const auto& item : value.items()) {
    if (!text.empty()) text += value.is_object() ? ", " : item.value().is_object() ? "; " : " ";
    text += (value.is_object() ? item.key() + " " : "") + cell_text(item.value());
  }
  return text;
}

}  // namespace

std::string to_json_text(const Json& result) {
  return result.dump(2, ' ', false, Json::error_handler_t::replace) + "\n";
}

std::string to_table(const Json& result) {
  std::string text;
  if (result.is_array()) {
    for (const Json& block : result) text += (text.empty() ? "" : "\n") + to_table(block);
    return text;
  }
  std::size_t width = 0;
  for (const auto& item : result.items()) width = std::max(width, item.key().size());
  for (const auto& item : result.items())
    text += fmt::format("{:{}}  {}\n", item.key(), width, cell_text(item.value()));
  return text;
}

ProgressBar::ProgressBar(std::string label, bool is_shown)
    : label_(std::move(label)), is_shown_(is_shown), is_terminal_(isatty(STDERR_FILENO) != 0) {}

ProgressBar::~ProgressBar() { erase(); }

void ProgressBar::update(double share_done) {
  if (!is_shown_ || !(share_done > 0)) return;
  const Clock::time_point now = Clock::now();
  if (now - last_drawn_ < std::chrono::milliseconds(is_terminal_ ? 100 : 10'000)) return;
  last_drawn_ = now;
  constexpr int length = 30;
  const double share = std::min(share_done, 1.0);
  const double seconds_left = std::chrono::duration<double>(now - start_).count() * (1 - share) / share;
  erase();
  fmt::print(stderr, "{} [{:{}}] {:3.0f}%, {:.0f} s left{}", label_, std::string(std::size_t(share * length), '#'),
             length, 100 * share, seconds_left, is_terminal_ ? "" : "\n");
  is_drawn_ = is_terminal_;
}

void ProgressBar::log(const std::string& line) {
  erase();
  if (is_shown_) fmt::print(stderr, "{}\n", line);
}

void ProgressBar::erase() {
  if (is_drawn_) std::fputs("\r\033[K", stderr);
  is_drawn_ = false;
}

}  // namespace keel::cli
