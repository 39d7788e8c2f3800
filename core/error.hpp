#pragma once

#include <sstream>
#include <stdexcept>
#include <string>

namespace keel {

/// The arguments as text, one after another.
template <class... Parts>
std::string concat(const Parts&... parts) {
  std::ostringstream text;
  (text << ... << parts);
  return text.str();
}

/// The items of a range as text: `join(extents, "x")` gives "64x64x32".
template <class Range>
std::string join(const Range& items, const char* separator) {
  std::ostringstream text;
  const char* lead = "";
  for (const auto& item : items) {
    text << lead << item;
    lead = separator;
  }
  return text.str();
}

/// What Keel throws. The arguments are joined into the message, which should give the values at fault.
class Error : public std::runtime_error {
 public:
  template <class... Parts>
  explicit Error(const std::string& first, const Parts&... rest) : std::runtime_error(concat(first, rest...)) {}
};

/// A mistake that the user can correct: an argument, an option, a file, or a size that cannot fit.
class InputError : public Error {
 public:
  using Error::Error;
};

}  // namespace keel
