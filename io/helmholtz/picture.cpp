#include <keel/core/math.hpp>
#include <keel/io/helmholtz/picture.hpp>
#include <keel/io/plot.hpp>
#include <keel/parallel/global_reduce.hpp>
#include <keel/physics/helmholtz/fields.hpp>

namespace keel::helmholtz {
namespace {

constexpr int longest_side = 640;
constexpr std::array<Rgb, 5> viridis{{{68, 1, 84}, {59, 82, 139}, {33, 145, 140}, {94, 201, 98}, {253, 231, 37}}};

/// x, y, z and the solution.
using Sample = std::array<double, 4>;

/// A pixel is one number, so that a maximum merges the claims of simplices and of ranks. From the top: how deep inside
/// its simplex it lies, its cell, and its place on the colour scale. Zero is outside the mesh.
class Canvas {
 public:
  Canvas(const Sample& low, const Sample& high) : low_(low), high_(high) {
    const double scale = longest_side / std::max(high[0] - low[0], high[1] - low[1]);
    for (int a = 0; a < 2; ++a) size_[a] = std::max(int(scale * (high[a] - low[a])), 64);
    pixels_.resize(std::size_t(size_[0]) * size_[1]);
  }

  int columns() const { return size_[0]; }
  int rows() const { return size_[1]; }
  std::span<std::uint64_t> pixels() { return pixels_; }

  /// x and y in pixels, z from the cut, and the solution from 0 to 1. The cut avoids the faces of regular meshes.
  Sample scaled(Sample sample) const {
    for (int a = 0; a < 4; ++a) sample[a] = high_[a] > low_[a] ? (sample[a] - low_[a]) / (high_[a] - low_[a]) : 0.5;
    return {sample[0] * size_[0] - 0.5, sample[1] * size_[1] - 0.5, sample[2] - 0.500001, sample[3]};
  }

  /// The first dim + 1 `corners` are those of a triangle or tetrahedron.
  void draw(std::array<Sample, 4> corners, int dim, std::uint32_t cell) {
    if (dim == 2) corners[3] = {corners[0][0], corners[0][1], 1, corners[0][3]};
    std::array<std::pair<double, double>, 3> bounds;
    for (int a = 0; a < 3; ++a) bounds[a] = std::minmax({corners[0][a], corners[1][a], corners[2][a], corners[3][a]});
    if (bounds[2].first > 0 || bounds[2].second < 0) return;
    detail::MappedPoint edges{};
    for (int k = 0; k < 9; ++k) edges.tangent[k / 3][k % 3] = corners[k / 3 + 1][k % 3] - corners[0][k % 3];
    const double volume = edges.determinant();
    for (int row = std::max(int(bounds[1].first), 0); row < std::min(int(bounds[1].second) + 2, rows()); ++row) {
      for (int column = std::max(int(bounds[0].first), 0); column < std::min(int(bounds[0].second) + 2, columns());
           ++column) {
        const std::array offset{column - corners[0][0], row - corners[0][1], -corners[0][2]};
        double depth = 1, rest = 1, value = corners[0][3];
        for (int a = 0; a < dim; ++a) {
          detail::MappedPoint replaced = edges;
          std::copy(offset.begin(), offset.end(), replaced.tangent[a]);
          const double weight = replaced.determinant() / volume;
          depth = std::min(depth, weight);
          rest -= weight;
          value += weight * (corners[a + 1][3] - corners[0][3]);
        }
        // Neighbours may split a warped face along different diagonals, so simplices reach a little past their ends.
        depth = std::min(depth, rest) + 0.1;
        if (!(depth > 0.01)) continue;
        std::uint64_t& pixel = pixels_[std::size_t(row) * columns() + column];
        pixel = std::max(pixel, std::uint64_t(depth * 0x7fff) << 48 | std::uint64_t(cell) << 16 |
                                    std::uint64_t(std::clamp(value, 0.0, 1.0) * 0xffff));
      }
    }
  }

  Rgb colour(int column, int row) const {
    if (at(column, row) == 0) return {255, 255, 255};
    const Rgb fill = gradient(viridis, double(at(column, row) & 0xffff) / 0xffff);
    // Cells of a few pixels would be all outline.
    const auto starts_cell = [&](int right, int up) {
      const auto cell = [&](int steps) { return std::uint32_t(at(column + steps * right, row + steps * up) >> 16); };
      return cell(0) != cell(-1) && (cell(0) == cell(4) || cell(-1) == cell(-5));
    };
    return starts_cell(1, 0) || starts_cell(0, 1) ? blend(fill, {255, 255, 255}, 0.45) : fill;
  }

 private:
  std::uint64_t at(int column, int row) const {
    return pixels_[std::size_t(std::clamp(row, 0, rows() - 1)) * columns() + std::clamp(column, 0, columns() - 1)];
  }

  Sample low_, high_;
  std::array<int, 2> size_{};
  std::vector<std::uint64_t> pixels_;
};

/// Splits each of the steps^dim boxes between a cell's samples into simplices along its diagonal.
void draw_cell(Canvas& canvas, std::span<const Sample> samples, int dim, int steps, std::uint32_t cell) {
  const std::array strides{1, steps + 1, (steps + 1) * (steps + 1)};
  for (int box = 0; box < tensor_size(steps, dim); ++box) {
    const auto at = detail::NodeIndex::of(box, steps);
    std::array axes{0, 1, 2};
    do {
      int index = std::inner_product(strides.begin(), strides.end(), at.along, 0);
      std::array<Sample, 4> corners{samples[index]};
      for (int a = 0; a < dim; ++a) corners[a + 1] = samples[index += strides[axes[a]]];
      canvas.draw(corners, dim, cell);
    } while (std::next_permutation(axes.begin(), axes.begin() + dim));
  }
}

}  // namespace

Image draw_solution(const Exec& exec, const Communicator& comm, const CellMesh& mesh, const Vector<const double>& u) {
  const auto all_cells = double(global_sum(comm, std::int64_t(mesh.cells())));
  const int steps = int(std::clamp(std::pow(1e6 / all_cells, 1.0 / mesh.dim), 1.0, 48.0));
  std::vector<double> places(steps + 1), positions, values;
  for (int k = 0; k <= steps; ++k) places[k] = double(k) / steps;
  comm.collectively([&] {
    positions = copy_to_host(exec, sample_positions(exec, mesh, places));
    values = copy_to_host(exec, sample_values(exec, mesh, u, places));
  });
  const auto sample = [&](std::size_t k) {
    return Sample{positions[3 * k], positions[3 * k + 1], positions[3 * k + 2], values[k]};
  };

  Sample low{}, high{};
  low.fill(infinity<double>);
  high.fill(-infinity<double>);
  for (std::size_t k = 0; k < values.size(); ++k) {
    for (int a = 0; a < 4; ++a) {
      low[a] = std::min(low[a], sample(k)[a]);
      high[a] = std::max(high[a], sample(k)[a]);
    }
  }
  all_reduce(comm, std::span(low), MPI_MIN);
  all_reduce(comm, std::span(high), MPI_MAX);

  Canvas canvas(low, high);
  std::vector<Sample> samples(tensor_size(steps + 1, mesh.dim));
  for (std::size_t cell = 0; cell < std::size_t(mesh.cells()); ++cell) {
    for (std::size_t k = 0; k < samples.size(); ++k) samples[k] = canvas.scaled(sample(cell * samples.size() + k));
    draw_cell(canvas, samples, mesh.dim, steps, std::uint32_t(cell * comm.size() + comm.rank() + 1));
  }
  all_reduce(comm, canvas.pixels(), MPI_MAX);

  const std::string title = mesh.dim == 2 ? "Solution" : concat("Solution at z = ", float((low[2] + high[2]) / 2));
  Plot plot(title, {"x", low[0], high[0]}, {"y", low[1], high[1]}, canvas.columns(), canvas.rows());
  plot.raster([&](int column, int row) { return canvas.colour(column, row); });
  const int width = std::max(canvas.columns(), 320);
  Plot scale("", {"u", low[3], high[3]}, {}, width, 16);
  scale.raster([&](int column, int /*row*/) { return gradient(viridis, (column + 0.5) / width); });
  return stack_images(std::array{plot.image(), scale.image()});
}

}  // namespace keel::helmholtz
