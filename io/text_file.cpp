#include <sys/mman.h>

#include <algorithm>
#include <cctype>
#include <cerrno>
#include <charconv>
#include <cmath>
#include <cstdio>
#include <cstring>
#include <keel/io/text_file.hpp>

namespace keel {
namespace {

bool is_line_end(char c) { return c == '\n' || c == '\r'; }
bool is_blank(char c) { return c == ' ' || (c >= '\t' && c <= '\r'); }

template <class Number>
Number read_number(TextFile& file, std::string_view what, const char* kind) {
  const std::string_view word = file.word(what);
  if (const auto value = parse_number<Number>(word)) return *value;
  const bool has_comma = word.find(',') != std::string_view::npos;
  file.fail("expected ", kind, " for ", what, ", found ", TextFile::quote(word),
            has_comma ? "; use spaces between numbers and a point for decimals" : "");
}

}  // namespace

template <class Number>
std::optional<Number> parse_number(std::string_view word) {
  if (word.starts_with('+') && !word.starts_with("+-")) word.remove_prefix(1);
  Number value{};
  const char *first = std::to_address(word.begin()), *last = std::to_address(word.end());
  const auto result = std::from_chars(first, last, value);
  if (result.ec != std::errc{} || result.ptr != last) return std::nullopt;
  return value;
}

template std::optional<double> parse_number(std::string_view);
template std::optional<std::int64_t> parse_number(std::string_view);

std::string to_lower(std::string_view text) {
  std::string lower(text);
  for (char& c : lower) c = char(std::tolower(static_cast<unsigned char>(c)));
  return lower;
}

TextFile::TextFile(const std::filesystem::path& path, std::optional<char> comment)
    : name_(path.string()), comment_(comment) {
  std::error_code error;
  const std::size_t size = std::filesystem::file_size(path, error);
  if (error) throw InputError("cannot read ", name_, ": ", error.message());
  if (size == 0) throw InputError(name_, " is empty");
  const std::unique_ptr<std::FILE, int (*)(std::FILE*)> file(std::fopen(path.c_str(), "rb"), std::fclose);
  void* data = file ? mmap(nullptr, size, PROT_READ, MAP_PRIVATE, fileno(file.get()), 0) : MAP_FAILED;
  if (data == MAP_FAILED) throw InputError("cannot read ", name_, ": ", std::strerror(errno));
  mapping_.reset(data, [size](void* mapped) { munmap(mapped, size); });
  text_ = {static_cast<const char*>(data), size};
  skip_byte_order_mark();
}

TextFile::TextFile(std::string name, std::string_view text, std::optional<char> comment)
    : name_(std::move(name)), text_(text), comment_(comment) {
  skip_byte_order_mark();
}

void TextFile::skip_byte_order_mark() {
  if (text_.starts_with("\xEF\xBB\xBF")) position_ = 3;
  if (text_.starts_with("\xFF\xFE") || text_.starts_with("\xFE\xFF")) fail("the file is UTF-16; save it as UTF-8");
  if (text_.starts_with("\x1F\x8B")) fail("the file is compressed with gzip; unpack it first");
}

void TextFile::skip_blanks(bool across_lines) {
  for (bool in_comment = false; position_ < text_.size(); ++position_) {
    const char c = text_[position_];
    if (is_line_end(c)) {
      if (!across_lines) return;
      in_comment = false;
    } else if (c == comment_) {
      in_comment = true;
    } else if (!in_comment && !is_blank(c)) {
      return;
    }
  }
}

bool TextFile::at_end() {
  skip_blanks(true);
  return position_ == text_.size();
}

bool TextFile::at_line_end() {
  skip_blanks(false);
  return position_ == text_.size() || is_line_end(text_[position_]);
}

std::string_view TextFile::peek_word() {
  skip_blanks(true);
  std::size_t end = position_;
  while (end < text_.size() && !is_blank(text_[end]) && text_[end] != comment_) ++end;
  return text_.substr(position_, end - position_);
}

std::string_view TextFile::word(std::string_view what) {
  return bytes(std::max<std::size_t>(peek_word().size(), 1), what);
}

std::int64_t TextFile::integer(std::string_view what) { return read_number<std::int64_t>(*this, what, "an integer"); }

double TextFile::number(std::string_view what) { return read_number<double>(*this, what, "a number"); }

double TextFile::finite_number(std::string_view what) {
  const double value = number(what);
  if (!std::isfinite(value)) fail(what, " is ", value);
  return value;
}

std::string_view TextFile::rest_of_line() {
  const std::string_view rest = text_.substr(position_);
  const std::string_view content(rest.begin(), std::find_if(rest.begin(), rest.end(), is_line_end));
  last_read_ = position_;
  const std::size_t line_end = rest.substr(content.size()).starts_with("\r\n") ? 2 : 1;
  position_ += std::min(content.size() + line_end, rest.size());
  return content;
}

std::string_view TextFile::bytes(std::size_t count, std::string_view what) {
  if (count > bytes_left()) fail("the file ends before ", what);
  last_read_ = position_;
  position_ += count;
  return text_.substr(last_read_, count);
}

std::int64_t TextFile::line() const {
  const std::string_view before = text_.substr(0, last_read_);
  return 1 + std::max(std::count(before.begin(), before.end(), '\n'), std::count(before.begin(), before.end(), '\r'));
}

std::string TextFile::quote(std::string_view word) {
  constexpr std::size_t longest = 40;
  std::string shown(word.substr(0, longest));
  std::replace_if(shown.begin(), shown.end(), [](unsigned char c) { return !std::isprint(c); }, '?');
  return concat('"', shown, word.size() > longest ? "..." : "", '"');
}

}  // namespace keel
