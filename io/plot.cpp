#include <stb/stb_easy_font.h>

#include <algorithm>
#include <cmath>
#include <iomanip>
#include <keel/core/error.hpp>
#include <keel/io/plot.hpp>
#include <limits>

namespace keel {
namespace {

constexpr int font_scale = 2, line_height = 12 * font_scale, tick_length = 6;
constexpr int top_margin = 3 * line_height, bottom_margin = 3 * line_height, right_margin = 56;
constexpr Rgb ink{40, 40, 40};

void fill_rectangle(Image& image, int left, int top, int width, int height, Rgb colour) {
  for (int row = std::max(top, 0); row < std::min(top + height, image.height()); ++row) {
    for (int column = std::max(left, 0); column < std::min(left + width, image.width()); ++column) {
      image(column, row) = colour;
    }
  }
}

/// The font indexes its tables with whatever it is given.
std::string printable_ascii(std::string text) {
  std::replace_if(text.begin(), text.end(), [](char c) { return c < ' ' || c > '~'; }, '?');
  return text;
}

int text_width(const std::string& text) { return font_scale * stb_easy_font_width(printable_ascii(text).data()); }

/// Draws `text` centred on a pixel; `upwards` turns it for a vertical axis.
void draw_text(Image& image, const std::string& text, int column, int row, bool upwards = false) {
  struct Vertex {
    float x, y, z, colour;
  };
  constexpr std::size_t most_strokes_in_a_letter = 16;
  std::vector<std::array<Vertex, 4>> strokes(most_strokes_in_a_letter * text.size());
  strokes.resize(stb_easy_font_print(0, 0, printable_ascii(text).data(), nullptr, strokes.data(),
                                     int(strokes.size() * sizeof(strokes[0]))));
  const int half_width = text_width(text) / 2;
  for (const auto& corners : strokes) {
    const int along = font_scale * int(corners[0].x) - half_width, down = font_scale * (int(corners[0].y) - 4);
    const int length = font_scale * int(corners[2].x - corners[0].x);
    const int depth = font_scale * int(corners[2].y - corners[0].y);
    if (upwards) {
      fill_rectangle(image, column + down, row - along - length, depth, length, ink);
    } else {
      fill_rectangle(image, column + along, row + down, length, depth, ink);
    }
  }
}

PlotAxis with_some_length(PlotAxis axis) {
  if (!std::isfinite(axis.min) || !std::isfinite(axis.max) || (axis.logarithmic && std::min(axis.min, axis.max) <= 0)) {
    throw InputError("the axis \"", axis.label, "\" cannot run from ", axis.min, " to ", axis.max);
  }
  if (std::abs(axis.max - axis.min) < std::numeric_limits<double>::min()) {
    const double half = std::abs(axis.min) < 1e-300 ? 1 : std::abs(axis.min) / 8;
    axis.min -= half;
    axis.max = std::min(axis.max + half, std::numeric_limits<double>::max());
  }
  return axis;
}

/// 0 at `min` and 1 at `max`. Halving first keeps the widest axes from overflowing.
double share_along(const PlotAxis& axis, double value) {
  const auto scaled = [&](double v) { return axis.logarithmic ? std::log(v) : v / 2; };
  return (scaled(value) - scaled(axis.min)) / (scaled(axis.max) - scaled(axis.min));
}

struct Tick {
  double value;
  std::string text;
};

/// At most about `most` ticks, at multiples of 1, 2 or 5 times a power of ten, or at powers of ten.
std::vector<Tick> round_ticks(const PlotAxis& axis, int most) {
  const bool in_decades = axis.logarithmic && std::abs(std::log10(axis.max) - std::log10(axis.min)) >= 2;
  const auto scaled = [&](double v) { return in_decades ? std::log10(v) : v; };
  const double low = scaled(std::min(axis.min, axis.max)), high = scaled(std::max(axis.min, axis.max));
  most = std::max(most, 3);
  const double least_step = std::max(high / most - low / most, in_decades ? 1.0 : 0.0);
  const double decade = std::pow(10.0, std::floor(std::log10(least_step)));
  const double multiple = least_step / decade;
  const double step = decade * (multiple <= 1 ? 1 : multiple <= 2 ? 2 : multiple <= 5 ? 5 : 10);
  const double digits = 2 + std::log10(std::max(-low, high) / step);

  std::vector<Tick> ticks;
  constexpr double slack = 1e-9;
  for (int k = 0; k <= most; ++k) {
    const double steps = std::ceil(low / step - slack) + k;
    if (!(steps <= high / step + slack)) break;
    const double value = in_decades ? std::pow(10.0, steps * step) : steps * step;
    ticks.push_back({value, concat(std::setprecision(int(std::clamp(digits, 5.0, 16.0))), value)});
  }
  return ticks;
}

int widest_text(const std::vector<Tick>& ticks) {
  int widest = 0;
  for (const Tick& tick : ticks) widest = std::max(widest, text_width(tick.text));
  return widest;
}

std::vector<Tick> vertical_ticks(const PlotAxis& axis, int rows) {
  // A colour bar is too low for any.
  if (rows < line_height) return {};
  return round_ticks(axis, rows / (2 * line_height));
}

std::vector<Tick> horizontal_ticks(const PlotAxis& axis, int columns) {
  const int widest = widest_text(round_ticks(axis, 10));
  return round_ticks(axis, columns / std::max(widest + line_height, 3 * line_height));
}

void require_count(Plot::Values values, std::size_t count) {
  if (values.size() != count) throw InputError("a plot was given ", values.size(), " values for ", count, " places");
}

/// The first pixel whose centre is at or beyond `position`, within [0, count].
int pixel_from(double position, int count) { return int(std::clamp(std::ceil(position - 0.5), 0.0, double(count))); }

}  // namespace

PlotAxis PlotAxis::covering(std::string label, std::span<const double> values, double margin) {
  constexpr double largest = std::numeric_limits<double>::max();
  double low = largest, high = -largest;
  for (const double value : values) {
    if (!std::isfinite(value)) continue;
    low = std::min(low, value);
    high = std::max(high, value);
  }
  if (low > high) return {std::move(label)};
  const double spare = margin * high - margin * low;
  return {std::move(label), std::max(low - spare, -largest), std::min(high + spare, largest)};
}

Plot::Plot(const std::string& title, PlotAxis x, PlotAxis y, int columns, int rows)
    : x_(with_some_length(std::move(x))),
      y_(with_some_length(std::move(y))),
      columns_(std::max(columns, 1)),
      rows_(std::max(rows, 1)),
      left_(2 * line_height + 2 * tick_length + widest_text(vertical_ticks(y_, rows_))),
      legend_end_(left_),
      image_(left_ + columns_ + right_margin, top_margin + rows_ + bottom_margin) {
  draw_text(image_, title, std::max(left_ + columns_ / 2, text_width(title) / 2), line_height);
  draw_axes();
}

double Plot::column_of(double x) const { return columns_ * share_along(x_, x); }
double Plot::row_of(double y) const { return rows_ * share_along(y_, y); }
Rgb& Plot::inside(int column, int row) { return image_(left_ + column, top_margin + rows_ - 1 - row); }

void Plot::draw_axes() {
  const int bottom = top_margin + rows_;
  for (const int row : {top_margin - 1, bottom}) fill_rectangle(image_, left_ - 1, row, columns_ + 2, 1, ink);
  for (const int column : {left_ - 1, left_ + columns_}) fill_rectangle(image_, column, top_margin, 1, rows_, ink);
  for (const Tick& tick : horizontal_ticks(x_, columns_)) {
    const int column = left_ - 1 + int(std::lround((columns_ + 1) * share_along(x_, tick.value)));
    fill_rectangle(image_, column, bottom, 1, tick_length, ink);
    draw_text(image_, tick.text, column, bottom + tick_length + line_height / 2);
  }
  for (const Tick& tick : vertical_ticks(y_, rows_)) {
    const int row = bottom - int(std::lround((rows_ + 1) * share_along(y_, tick.value)));
    fill_rectangle(image_, left_ - tick_length, row, tick_length, 1, ink);
    draw_text(image_, tick.text, left_ - 2 * tick_length - text_width(tick.text) / 2, row);
  }
  draw_text(image_, x_.label, left_ + columns_ / 2, bottom + 2 * line_height);
  draw_text(image_, y_.label, line_height, top_margin + rows_ / 2, true);
}

void Plot::fill(double column_0, double column_1, double row_0, double row_1, Rgb colour, double opacity) {
  if (std::isnan(column_0) || std::isnan(column_1) || std::isnan(row_0) || std::isnan(row_1)) return;
  const int end_row = pixel_from(std::max(row_0, row_1), rows_);
  const int end_column = pixel_from(std::max(column_0, column_1), columns_);
  for (int row = pixel_from(std::min(row_0, row_1), rows_); row < end_row; ++row) {
    for (int column = pixel_from(std::min(column_0, column_1), columns_); column < end_column; ++column) {
      inside(column, row) = blend(inside(column, row), colour, opacity);
    }
  }
}

/// Walks the longer direction, and shades each pixel across it by its distance from the segment.
void Plot::segment(double column_0, double row_0, double column_1, double row_1, Rgb colour) {
  const double squared_length = std::pow(column_1 - column_0, 2) + std::pow(row_1 - row_0, 2);
  if (!std::isfinite(squared_length)) return;
  const bool is_steep = std::abs(row_1 - row_0) > std::abs(column_1 - column_0);
  if (is_steep) {
    std::swap(column_0, row_0);
    std::swap(column_1, row_1);
  }
  const double run = column_1 - column_0, rise = row_1 - row_0, reach = 1.4;
  const int length = is_steep ? rows_ : columns_, breadth = is_steep ? columns_ : rows_;
  const int end = pixel_from(std::max(column_0, column_1) + reach, length);
  for (int along = pixel_from(std::min(column_0, column_1) - reach, length); along < end; ++along) {
    const double u = along + 0.5 - column_0;
    const double centre = row_0 + (run == 0 ? 0 : rise * std::clamp(u / run, 0.0, 1.0));
    for (int across = pixel_from(centre - 2, breadth); across < pixel_from(centre + 2, breadth); ++across) {
      const double v = across + 0.5 - row_0;
      const double nearest = squared_length == 0 ? 0 : std::clamp((u * run + v * rise) / squared_length, 0.0, 1.0);
      Rgb& pixel = is_steep ? inside(across, along) : inside(along, across);
      pixel = blend(pixel, colour, std::clamp(reach - std::hypot(u - nearest * run, v - nearest * rise), 0.0, 1.0));
    }
  }
}

void Plot::line(Values x, Values y, Rgb colour, const std::string& name) {
  require_count(y, x.size());
  for (std::size_t i = 0; i < x.size(); ++i) {
    const bool is_joined = i > 0 && std::isfinite(column_of(x[i - 1]) + row_of(y[i - 1]));
    const std::size_t from = is_joined ? i - 1 : i;
    segment(column_of(x[from]), row_of(y[from]), column_of(x[i]), row_of(y[i]), colour);
  }
  if (name.empty()) return;
  const int row = top_margin - 2 * line_height / 3;
  fill_rectangle(image_, legend_end_, row - 2, line_height, 4, colour);
  draw_text(image_, name, legend_end_ + line_height + tick_length + text_width(name) / 2, row);
  legend_end_ += 2 * line_height + tick_length + text_width(name);
}

void Plot::band(Values x, Values lower, Values upper, Rgb colour) {
  require_count(lower, x.size());
  require_count(upper, x.size());
  for (std::size_t i = 1; i < x.size(); ++i) {
    const double from = column_of(x[i - 1]), to = column_of(x[i]);
    if (!std::isfinite(from + to)) continue;
    const int end = pixel_from(std::max(from, to), columns_);
    for (int column = pixel_from(std::min(from, to), columns_); column < end; ++column) {
      const auto row = [&](Values y) {
        return std::lerp(row_of(y[i - 1]), row_of(y[i]), (column + 0.5 - from) / (to - from));
      };
      fill(column, column + 1, row(lower), row(upper), colour, 0.25);
    }
  }
}

void Plot::bars(Values edges, Values heights, Rgb colour) {
  require_count(edges, heights.size() + 1);
  for (std::size_t i = 0; i < heights.size(); ++i) {
    const double from = column_of(edges[i]), to = column_of(edges[i + 1]);
    // Wide bars stand apart, and a bar thinner than a pixel still shows.
    const double width = std::abs(to - from), left = std::min(from, to);
    fill(left, left + (width > 4 ? width - 1 : std::max(width, 1.0)), row_of(0), row_of(heights[i]), colour, 1);
  }
}

void Plot::raster(const std::function<Rgb(int column, int row)>& colour_at) {
  for (int row = 0; row < rows_; ++row) {
    for (int column = 0; column < columns_; ++column) inside(column, row) = colour_at(column, row);
  }
}

Image stack_images(std::span<const Image> images) {
  int width = 0, height = 0;
  for (const Image& image : images) {
    width = std::max(width, image.width());
    height += image.height();
  }
  Image stack(width, height);
  int top = 0;
  for (const Image& image : images) {
    for (int row = 0; row < image.height(); ++row) {
      for (int column = 0; column < image.width(); ++column) {
        stack(width - image.width() + column, top + row) = image(column, row);
      }
    }
    top += image.height();
  }
  return stack;
}

}  // namespace keel
