#include <png.h>

#include <algorithm>
#include <keel/core/error.hpp>
#include <keel/io/image.hpp>

namespace keel {

Rgb blend(Rgb from, Rgb to, double share) {
  const auto mix = [share](double a, double b) {
    return std::uint8_t(std::clamp(a + share * (b - a) + 0.5, 0., 255.));
  };
  return {mix(from.red, to.red), mix(from.green, to.green), mix(from.blue, to.blue)};
}

Rgb gradient(std::span<const Rgb> stops, double position) {
  if (!(position > 0)) return stops.front();
  const double scaled = position * double(stops.size() - 1);
  if (!(scaled < double(stops.size() - 1))) return stops.back();
  const auto stop = std::size_t(scaled);
  return blend(stops[stop], stops[stop + 1], scaled - double(stop));
}

Image::Image(int width, int height, Rgb background) : width_(width), height_(height) {
  constexpr std::int64_t most_pixels = std::int64_t{1} << 30;
  if (width < 1 || height < 1 || std::int64_t{width} * height > most_pixels) {
    throw InputError("a picture needs 1 to ", most_pixels, " pixels, not ", width, " x ", height);
  }
  pixels_.assign(std::size_t(width) * height, background);
}

void Image::write_png(const std::filesystem::path& path, IfExists if_exists) const {
  static_assert(sizeof(Rgb) == 3);
  check_output_path(path, if_exists);
  png_image png{};
  png.version = PNG_IMAGE_VERSION;
  png.width = width_;
  png.height = height_;
  png.format = PNG_FORMAT_RGB;
  png.flags = PNG_IMAGE_FLAG_FAST;
  if (!png_image_write_to_file(&png, path.c_str(), 0, pixels_.data(), 0, nullptr)) {
    throw Error("cannot write ", path.string(), ": ", png.message);
  }
}

}  // namespace keel
