#include <keel/parallel/global_reduce.hpp>
#include <keel/physics/helmholtz/detail/dof_layout.hpp>
#include <keel/physics/helmholtz/fields.hpp>

namespace keel::helmholtz {
namespace {

using detail::NodeIndex;

/// The values at each cell's own nodes.
CellTable<double> nodal_values(const Exec& exec, const CellMesh& mesh, const Vector<const double>& u) {
  if (u.size() != std::size_t(mesh.local_dofs())) {
    throw InputError("keel::helmholtz: \"", u.label(), "\" has ", u.size(), " entries, not ", mesh.local_dofs());
  }
  const int dim = mesh.dim, n = mesh.degree + 1, nodes = mesh.nodes_per_cell();
  const auto values = allocate<CellTable<double>>(exec, "keel::helmholtz::nodal_values", mesh.cells(), nodes);
  const auto matrix = copy_to_device(exec, "keel::helmholtz::half_interval", half_interval_values(n));
  const auto dofs = mesh.cell_dofs;
  const auto hanging = mesh.hanging;
  Kokkos::parallel_for(
      "keel::helmholtz::nodal_values", index_range(exec, mesh.cells()), KOKKOS_LAMBDA(std::int64_t cell) {
        for (int k = 0; k < nodes; ++k) values(cell, k) = u(dofs(cell, k));
        if (hanging.size() > 0) detail::resolve_cell(&values(cell, 0), hanging(cell), dim, n, false, matrix.data());
      });
  fence(exec, "keel::helmholtz::nodal_values");
  return values;
}

/// Multiplies the lines of `n` values that lie `stride` apart by an m x n matrix.
CellTable<double> multiply_lines(const Exec& exec, const CellTable<double>& before, const Vector<const double>& matrix,
                                 int n, int stride) {
  const int m = matrix.extent_int(0) / n;
  const auto after =
      allocate<CellTable<double>>(exec, "keel::helmholtz::samples", before.extent(0), before.extent(1) / n * m);
  Kokkos::parallel_for(
      "keel::helmholtz::multiply_lines", index_range(exec, before.size() / n), KOKKOS_LAMBDA(std::int64_t line) {
        const std::int64_t block = line / stride * stride, within = line - block;
        for (int i = 0; i < m; ++i) {
          double sum = 0;
          for (int j = 0; j < n; ++j) sum += matrix(i * n + j) * before.data()[block * n + j * stride + within];
          after.data()[block * m + i * stride + within] = sum;
        }
      });
  fence(exec, "keel::helmholtz::multiply_lines");
  return after;
}

/// Sums the volume, the function and its square.
struct CellIntegrator {
  using value_type = double[];
  unsigned value_count;
  detail::CellMap map;
  CellTable<double> values;
  Vector<const double> weights;
  int dim;

  KOKKOS_FUNCTION void operator()(std::int64_t cell, double* sums) const {
    const int n = weights.extent_int(0);
    for (int line = 0; line < values.extent_int(1) / n; ++line) {
      const NodeIndex first = NodeIndex::of_line(0, line % n, line / n);
      const double across = weights(first.along[1]) * (dim == 3 ? weights(first.along[2]) : 1);
      map.along_x(cell, first, n, [&](int i, const detail::MappedPoint& point) {
        const double weight = across * weights(i) * point.determinant(), value = values(cell, line * n + i);
        sums[0] += weight;
        sums[1] += weight * value;
        sums[2] += weight * value * value;
      });
    }
  }
};

}  // namespace

Positions node_positions(const Exec& exec, const CellMesh& mesh) {
  const int dim = mesh.dim, n = mesh.degree + 1, nodes = mesh.nodes_per_cell();
  const auto hanging = mesh.hanging;
  const auto placers = detail::first_nodes(exec, mesh);

  // A cell's own nodes, then its parent's as seen from the lower and from the upper half.
  std::vector<double> samples = lobatto_points(n);
  for (int k = 0; k < 2 * n; ++k) samples.push_back(2 * samples[k % n] - (k < n ? 0 : 1));
  const detail::CellMap map(exec, mesh, samples);
  const auto positions = allocate_zeroed<Positions>(exec, "keel::helmholtz::node_positions", mesh.local_dofs());
  Kokkos::parallel_for(
      "keel::helmholtz::node_positions", index_range(exec, placers.size()), KOKKOS_LAMBDA(std::int64_t dof) {
        if (placers(dof) == detail::no_node) return;
        const auto slot = std::int64_t(placers(dof) % detail::hanging_node), cell = slot / nodes;
        const NodeIndex node = NodeIndex::of(int(slot % nodes), n);
        NodeIndex sample = node;
        for (int a = 0; placers(dof) >= detail::hanging_node && a < dim; ++a) {
          if (!detail::line_hangs(hanging(cell), dim, n - 1, a, node)) continue;
          sample.along[a] += detail::is_upper_half(hanging(cell), a) ? 2 * n : n;
        }
        const detail::MappedPoint point = map(cell, sample);
        for (int c = 0; c < 3; ++c) positions(dof, c) = point.position[c];
      });
  fence(exec, "keel::helmholtz::node_positions");
  return positions;
}

Positions sample_positions(const Exec& exec, const CellMesh& mesh, const std::vector<double>& samples) {
  const std::int64_t count = std::int64_t(mesh.cells()) * tensor_size(int(samples.size()), mesh.dim);
  const auto positions = allocate<Positions>(exec, "keel::helmholtz::sample_positions", count);
  detail::for_each_sample(
      "keel::helmholtz::sample_positions", exec, mesh, samples,
      KOKKOS_LAMBDA(std::int64_t k, const detail::MappedPoint& point) {
        for (int c = 0; c < 3; ++c) positions(k, c) = point.position[c];
      });
  return positions;
}

CellTable<double> sample_values(const Exec& exec, const CellMesh& mesh, const Vector<const double>& u,
                                const std::vector<double>& samples) {
  const int n = mesh.degree + 1;
  const auto matrix = copy_to_device(exec, "keel::helmholtz::basis", LagrangeTable(lobatto_points(n), samples).values);
  CellTable<double> values = nodal_values(exec, mesh, u);
  for (int axis = 0, stride = 1; axis < mesh.dim; ++axis, stride *= int(samples.size())) {
    values = multiply_lines(exec, values, matrix, n, stride);
  }
  return values;
}

CellMesh cell_run(const CellMesh& mesh, std::int64_t first, int count) {
  CellMesh run{.dim = mesh.dim, .degree = mesh.degree, .owned_dofs = mesh.owned_dofs, .ghost_dofs = mesh.ghost_dofs};
  if (first >= mesh.cells()) return run;
  const std::pair cells(int(first), int(std::min<std::int64_t>(first + count, mesh.cells())));
  run.cell_dofs = Kokkos::subview(mesh.cell_dofs, cells, Kokkos::ALL);
  run.points = Kokkos::subview(mesh.points, cells, Kokkos::ALL, Kokkos::ALL);
  if (mesh.hanging.size() > 0) run.hanging = Kokkos::subview(mesh.hanging, cells);
  return run;
}

int cells_in_run(int samples_per_cell) { return ceil_div(is_gpu<Exec> ? 1 << 22 : 1 << 17, samples_per_cell); }

Integrals integrate(const Exec& exec, const Communicator& comm, const CellMesh& mesh, const Vector<const double>& u,
                    int points) {
  const QuadratureRule rule = gauss_rule(points);
  double sums[3] = {};
  comm.collectively([&] {
    const auto weights = copy_to_device(exec, "keel::helmholtz::weights", rule.weights);
    const int step = cells_in_run(tensor_size(points, mesh.dim));
    for (std::int64_t first = 0; first < mesh.cells(); first += step) {
      const CellMesh run = cell_run(mesh, first, step);
      const CellIntegrator integrator{3, detail::CellMap(exec, run, rule.points),
                                      sample_values(exec, run, u, rule.points), weights, mesh.dim};
      double parts[3] = {};
      Kokkos::parallel_reduce("keel::helmholtz::integrate", index_range(exec, run.cells()), integrator,
                              Kokkos::View<double*, Kokkos::HostSpace>(parts, 3));
      fence(exec, "keel::helmholtz::integrate");
      for (int k = 0; k < 3; ++k) sums[k] += parts[k];
    }
  });
  all_reduce(comm, std::span(sums), MPI_SUM);
  return {sums[0], sums[1], std::sqrt(sums[2])};
}

}  // namespace keel::helmholtz
