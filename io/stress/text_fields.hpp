/// What the two LAMMPS readers share: their files are read a line at a time.
#pragma once

#include <cmath>
#include <keel/io/text_file.hpp>
#include <vector>

namespace keel::detail {

/// The words of the next line that has any.
class LineFields {
 public:
  explicit LineFields(TextFile& file) : file_(file) {}

  /// `what` names the line if the file ends before it.
  void read(std::string_view what) {
    words_.assign(1, file_.word(what));
    while (!file_.at_line_end()) words_.push_back(file_.word(what));
  }

  std::size_t size() const { return words_.size(); }
  std::string_view operator[](std::size_t k) const { return words_[k]; }

  /// The words from `first` on, in lower case and with single spaces.
  std::string phrase(std::size_t first = 0) const {
    return to_lower(join(std::vector(words_.begin() + std::min(first, size()), words_.end()), " "));
  }

  double number(std::size_t k, std::string_view what) const {
    const auto value = parse_number<double>(words_[k]);
    if (!value || !std::isfinite(*value)) refuse(k, "a finite number", what);
    return *value;
  }

  std::int64_t integer(std::size_t k, std::string_view what) const {
    const auto value = parse_number<std::int64_t>(words_[k]);
    if (!value) refuse(k, "an integer", what);
    return *value;
  }

 private:
  [[noreturn]] void refuse(std::size_t k, const char* kind, std::string_view what) const {
    const bool has_comma = words_[k].find(',') != std::string_view::npos;
    file_.fail("expected ", kind, " for ", what, ", found ", TextFile::quote(words_[k]),
               has_comma ? "; use spaces between numbers and a point for decimals" : "");
  }

  TextFile& file_;
  std::vector<std::string_view> words_;
};

}  // namespace keel::detail
