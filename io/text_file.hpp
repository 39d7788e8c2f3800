#pragma once

#include <cstdint>
#include <filesystem>
#include <keel/core/error.hpp>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

namespace keel {

/// The whole of `word` as a double or std::int64_t, if it is one. Takes a leading plus sign; ignores the locale.
template <class Number>
std::optional<Number> parse_number(std::string_view word);

std::string to_lower(std::string_view text);

/// Reads a user's file word by word or line by line, and words errors as "file:line: cause".
/// It passes over a byte-order mark, and takes tabs, CRLF or CR line ends and a missing last newline.
class TextFile {
 public:
  /// Maps the file into memory. Text from `comment` to the end of a line counts as blank.
  explicit TextFile(const std::filesystem::path& path, std::optional<char> comment = std::nullopt);

  /// Reads `text`, which must outlive this object, as if it were the file `name`.
  TextFile(std::string name, std::string_view text, std::optional<char> comment = std::nullopt);

  /// Whether only blanks are left in the file, or in the current line.
  bool at_end();
  bool at_line_end();

  /// The next word, on whichever line; empty at the end of the file.
  std::string_view peek_word();

  /// The next word or number. `what` names it in the error, as in "the number of rows".
  std::string_view word(std::string_view what);
  std::int64_t integer(std::string_view what);
  double number(std::string_view what);
  double finite_number(std::string_view what);

  /// The rest of the current line, comment included, without its line end. Moves to the next line.
  std::string_view rest_of_line();

  /// The next `count` bytes as they are, for formats with binary sections.
  std::string_view bytes(std::size_t count, std::string_view what);

  /// Bounds what a header can truthfully promise, before anything is allocated.
  std::size_t bytes_left() const { return text_.size() - position_; }

  const std::string& name() const { return name_; }

  /// The line of the last thing read, from 1.
  std::int64_t line() const;

  template <class... Parts>
  [[noreturn]] void fail(const Parts&... cause) const {
    throw InputError(name_, ':', line(), ": ", cause...);
  }

  /// `word` in quotes for a message, shortened and with only printable characters.
  static std::string quote(std::string_view word);

 private:
  void skip_byte_order_mark();
  void skip_blanks(bool across_lines);

  std::string name_;
  std::shared_ptr<void> mapping_;
  std::string_view text_;
  std::optional<char> comment_;
  std::size_t position_ = 0;
  std::size_t last_read_ = 0;
};

}  // namespace keel
