/// Small plots with axes, drawn straight into an Image.
#pragma once

#include <array>
#include <functional>
#include <keel/io/image.hpp>
#include <string>

namespace keel {

struct PlotAxis {
  std::string label;
  double min = 0, max = 1;
  bool logarithmic = false;

  /// A linear axis over the finite `values`, with `margin` times their spread to spare at each end.
  static PlotAxis covering(std::string label, std::span<const double> values, double margin = 0);
};

/// Each call draws over what is there, clipped to the axes. Values that are not finite leave gaps. Text is ASCII.
///
///     Plot plot("Pressure", PlotAxis::covering("time", t), PlotAxis::covering("p", p, 0.05));
///     plot.line(t, p, Plot::colours[0], "xx");
///     plot.image().write_png("pressure.png");
class Plot {
 public:
  using Values = std::span<const double>;

  /// Okabe and Ito's colours, which colour-blind readers can tell apart.
  static constexpr std::array<Rgb, 6> colours{
      {{0, 114, 178}, {213, 94, 0}, {0, 158, 115}, {204, 121, 167}, {230, 159, 0}, {86, 180, 233}}};

  /// `columns` x `rows` pixels lie inside the frame. An axis of no length is widened; one may run backwards.
  Plot(const std::string& title, PlotAxis x, PlotAxis y, int columns = 880, int rows = 480);

  /// A line with a `name` gets an entry in the legend.
  void line(Values x, Values y, Rgb colour = colours[0], const std::string& name = "");

  /// Tints the area between two curves.
  void band(Values x, Values lower, Values upper, Rgb colour = colours[0]);

  /// Bar i spans edges[i] to edges[i + 1], and rises from 0.
  void bars(Values edges, Values heights, Rgb colour = colours[0]);

  /// Colours every pixel inside the frame. Row 0 is at the bottom, where y is `min`.
  void raster(const std::function<Rgb(int column, int row)>& colour_at);

  const Image& image() const { return image_; }

 private:
  /// In pixels from the frame's lower left corner.
  double column_of(double x) const;
  double row_of(double y) const;

  void draw_axes();
  void fill(double column_0, double column_1, double row_0, double row_1, Rgb colour, double opacity);
  void segment(double column_0, double row_0, double column_1, double row_1, Rgb colour);
  Rgb& inside(int column, int row);

  PlotAxis x_, y_;
  int columns_, rows_, left_, legend_end_;
  Image image_;
};

/// The pictures one below another, flush right, so that frames of one width line up.
Image stack_images(std::span<const Image> images);

}  // namespace keel
