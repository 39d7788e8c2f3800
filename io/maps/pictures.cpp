#include <algorithm>
#include <cmath>
#include <keel/io/maps/pictures.hpp>
#include <keel/parallel/global_reduce.hpp>
#include <limits>
#include <numeric>

namespace keel::maps {
namespace {

constexpr int diagram_columns = 1200, diagram_rows = 640, exponent_rows = 200;

/// An axis from the first to the last of `count` values becomes one on which each has a whole cell.
PlotAxis with_half_cells(const PlotAxis& axis, std::int64_t count) {
  const double half_cell = count > 1 ? (axis.max - axis.min) / double(count - 1) / 2 : 0;
  return {axis.label, axis.min - half_cell, axis.max + half_cell};
}

int pixels_for(std::int64_t points, std::int64_t longer_side) {
  const double scale = longer_side > 4096 ? 4096 / double(longer_side) : double(std::max(1, 1000 / int(longer_side)));
  return std::max(int(std::lround(scale * double(points))), 100);
}

}  // namespace

BifurcationDiagram::BifurcationDiagram(std::string title, const PlotAxis& parameter, PlotAxis state,
                                       std::int64_t points, bool has_exponents)
    : title_(std::move(title)),
      parameter_(with_half_cells(parameter, points)),
      state_(std::move(state)),
      points_(points),
      bins_(std::clamp<std::int64_t>(points, 1, diagram_columns)),
      hits_(bins_ * (diagram_rows + 1)),
      exponents_(has_exponents ? bins_ : 0, -std::numeric_limits<double>::infinity()) {}

void BifurcationDiagram::add(const SweepPiece<double>& piece) {
  const std::int64_t count = piece.parameters.count;
  std::vector<std::int64_t> bin_of(count);
  for (std::int64_t k = 0; k < count; ++k) bin_of[k] = piece.parameters[k] * bins_ / points_;
  const double low = state_.min, scale = diagram_rows / (state_.max - low);
  // A few parameters at a time, whose bins stay in the cache.
  constexpr std::int64_t batch = 64;
  for (std::int64_t first = 0; first < count; first += batch) {
    for (std::size_t start = 0; start < piece.orbit.size(); start += count) {
      for (std::int64_t k = first; k < std::min(first + batch, count); ++k) {
        const double height = (piece.orbit[start + k] - low) * scale;
        const int row = height >= 0 && height <= diagram_rows ? std::min(int(height), diagram_rows - 1) : diagram_rows;
        ++hits_[bin_of[k] * (diagram_rows + 1) + row];
      }
    }
  }
  for (std::size_t k = 0; !exponents_.empty() && k < piece.exponents.size(); ++k) {
    exponents_[bin_of[k]] = std::fmax(exponents_[bin_of[k]], piece.exponents[k]);
  }
}

Image BifurcationDiagram::draw(const Communicator& comm) const {
  std::vector<std::int64_t> hits = hits_;
  all_reduce(comm, std::span(hits), MPI_SUM);
  std::vector<double> even_hits(bins_);
  for (std::int64_t bin = 0; bin < bins_; ++bin) {
    const auto first = hits.begin() + bin * (diagram_rows + 1);
    even_hits[bin] = double(std::reduce(first, first + diagram_rows)) / diagram_rows;
  }
  Plot plot(title_, parameter_, state_, diagram_columns, diagram_rows);
  plot.raster([&](int column, int row) {
    const std::int64_t bin = column * bins_ / diagram_columns, found = hits[bin * (diagram_rows + 1) + row];
    const double darkness = found == 0 ? 0 : 1 - 0.92 * std::exp(-0.4 * double(found) / even_hits[bin]);
    return blend({255, 255, 255}, {8, 32, 80}, darkness);
  });
  if (exponents_.empty()) return plot.image();
  return stack_images(std::array{plot.image(), draw_exponents(comm)});
}

Image BifurcationDiagram::draw_exponents(const Communicator& comm) const {
  std::vector<double> exponents = exponents_, parameters(bins_);
  all_reduce(comm, std::span(exponents), MPI_MAX);
  for (std::int64_t bin = 0; bin < bins_; ++bin) {
    parameters[bin] = std::lerp(parameter_.min, parameter_.max, (double(bin) + 0.5) / double(bins_));
  }
  // The dips to minus infinity at superstable cycles would flatten the rest.
  PlotAxis axis = PlotAxis::covering("exponent", exponents, 0.05);
  const double top = PlotAxis::covering("", exponents).max;
  if (top > 0) axis = {axis.label, std::max(axis.min, -2 * top), 1.15 * top};
  Plot plot("Lyapunov exponent", parameter_, axis, diagram_columns, exponent_rows);
  plot.line(std::array{parameter_.min, parameter_.max}, std::array{0.0, 0.0}, {190, 190, 190});
  plot.line(parameters, exponents);
  return plot.image();
}

EscapePicture::EscapePicture(std::string title, const PlotAxis& x, const PlotAxis& y, std::int64_t nx, std::int64_t ny,
                             int limit)
    : title_(std::move(title)),
      x_(with_half_cells(x, nx)),
      y_(with_half_cells(y, ny)),
      nx_(nx),
      ny_(ny),
      limit_(limit),
      columns_(pixels_for(nx, std::max({nx, ny, std::int64_t{1}}))),
      rows_(pixels_for(ny, std::max({nx, ny, std::int64_t{1}}))),
      counts_(std::size_t(columns_) * rows_) {}

void EscapePicture::add(const EscapePiece& piece) {
  if (piece.counts.empty()) return;
  std::vector<std::int64_t> shown_column(columns_);
  for (int column = 0; column < columns_; ++column) shown_column[column] = column * nx_ / columns_;
  for (std::int64_t k = 0; k < piece.rows.count; ++k) {
    const std::int64_t j = piece.rows[k];
    for (std::int64_t row = (j * rows_ + ny_ - 1) / ny_; row * ny_ / rows_ == j; ++row) {
      for (int column = 0; column < columns_; ++column) {
        counts_[row * columns_ + column] = piece.counts[k * nx_ + shown_column[column]];
      }
    }
  }
}

Image EscapePicture::draw(const Communicator& comm) {
  all_reduce(comm, std::span(counts_), MPI_MAX);
  const int last = limit_ - 1;
  int least = last, most = 0;
  for (const int count : counts_) {
    least = std::min(least, count);
    most = std::max(most, count < last ? count : 0);
  }
  const auto colour_of = [&](int count) {
    constexpr std::array<Rgb, 7> stops{
        {{10, 16, 56}, {20, 56, 130}, {50, 140, 200}, {226, 242, 246}, {252, 190, 60}, {214, 84, 24}, {110, 16, 40}}};
    // The offset keeps the many small counts dark.
    const auto level = [&](int value) { return std::log1p((value - least) / 4.0); };
    return count == last ? Rgb{} : gradient(stops, level(count) / level(most));
  };
  std::vector<Rgb> common(std::min(limit_ - least, 1 << 16));
  for (std::size_t k = 0; k < common.size(); ++k) common[k] = colour_of(least + int(k));

  Plot plot(title_, x_, y_, columns_, rows_);
  plot.raster([&](int column, int row) {
    const int count = counts_[std::size_t(row) * columns_ + column];
    return count - least < std::ssize(common) ? common[count - least] : colour_of(count);
  });
  return plot.image();
}

}  // namespace keel::maps
