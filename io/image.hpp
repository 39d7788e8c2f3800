#pragma once

#include <cstdint>
#include <keel/io/output_path.hpp>
#include <span>
#include <vector>

namespace keel {

struct Rgb {
  std::uint8_t red = 0, green = 0, blue = 0;
  bool operator==(const Rgb&) const = default;
};

/// `from` at share 0, `to` at share 1.
Rgb blend(Rgb from, Rgb to, double share);

/// The colour at `position` along evenly spaced `stops`. Positions outside [0, 1] take the nearer end, NaN the first.
Rgb gradient(std::span<const Rgb> stops, double position);

/// A picture whose row 0 is at the top.
class Image {
 public:
  Image(int width, int height, Rgb background = {255, 255, 255});

  int width() const { return width_; }
  int height() const { return height_; }
  Rgb& operator()(int column, int row) { return pixels_[std::size_t(row) * width_ + column]; }
  Rgb operator()(int column, int row) const { return pixels_[std::size_t(row) * width_ + column]; }

  void write_png(const std::filesystem::path& path, IfExists if_exists = IfExists::refuse) const;

 private:
  int width_, height_;
  std::vector<Rgb> pixels_;
};

}  // namespace keel
