#include <keel/core/device.hpp>
#include <keel/physics/helmholtz/detail/coarse_matrix.hpp>
#include <keel/physics/helmholtz/detail/multigrid.hpp>
#include <keel/physics/helmholtz/detail/vector_kernels.hpp>

namespace keel::helmholtz::detail {
namespace {

constexpr int smoother_lanczos_steps = 12, coarse_lanczos_steps = 100, most_coarse_steps = 400;
/// A matrix saves launches. On more cells than this, it is no faster than the cell loop and slow to assemble.
constexpr int most_assembled_cells = 30'000;
constexpr double suspect_eigenvalue = 5;

/// With no fixed unknown, a float cannot tell a coefficient far below 1 / (size of the mesh)^2 from zero.
template <class Real>
float least_coefficient(const CellLoop<Real>& loop) {
  if (global_sum(loop.comm(), std::int64_t(loop.fixed_dofs().size())) > 0) return 0;
  const double volume =
      global_sum(loop.comm(), double(loop.cell_order().size()) * std::pow(loop.unit_length(), loop.dim()));
  return float(0.01 / std::pow(volume, 2.0 / loop.dim()));
}

template <class Real>
CellTable<float> floats_from(float least, const Exec& exec, const CellTable<Real>& values) {
  const auto floats =
      allocate<CellTable<float>>(exec, "keel::Multigrid::coefficient", values.extent(0), values.extent(1));
  Kokkos::parallel_for(
      "keel::Multigrid::coefficient", index_range(exec, values.size()),
      KOKKOS_LAMBDA(std::int64_t k) { floats.data()[k] = values.data()[k] < least ? least : float(values.data()[k]); });
  fence(exec, "keel::Multigrid::coefficient");
  return floats;
}

Vector<const float> cell_means(const Exec& exec, const CellMesh& mesh, const CellTable<float>& values) {
  const int dim = mesh.dim, n = mesh.degree + 1;
  const auto weights = copy_to_device(exec, "keel::Multigrid::weights", gauss_rule(n).weights);
  const auto means = allocate<Vector<float>>(exec, "keel::Multigrid::means", mesh.cells());
  for_each_dof(
      "keel::Multigrid::cell_means", exec, mesh.cells(), KOKKOS_LAMBDA(int cell) {
        double sum = 0;
        for (int line = 0; line < tensor_size(n, dim - 1); ++line) {
          const double across = weights(line % n) * (dim == 3 ? weights(line / n) : 1);
          for (int i = 0; i < n; ++i) sum += across * weights(i) * values(cell, line * n + i);
        }
        means(cell) = float(sum);
      });
  fence(exec, "keel::Multigrid::cell_means");
  return means;
}

/// On the host, where the order of a sum is fixed.
Vector<const float> parent_means(const Exec& exec, const MeshLevel& level, int count,
                                 const Vector<const float>& means) {
  const std::vector<int> parents = copy_to_host(exec, level.parents), corners = copy_to_host(exec, level.corners);
  const std::vector<float> fine = copy_to_host(exec, means);
  std::vector<float> coarse(count);
  for (std::size_t cell = 0; cell < fine.size(); ++cell) {
    coarse[parents[cell]] += fine[cell] / float(corners[cell] < 0 ? 1 : 1 << level.mesh.dim);
  }
  return copy_to_device(exec, "keel::Multigrid::means", coarse);
}

void check_step(const Exec& exec, const MeshLevel& fine, const CellMesh& coarse, std::size_t index) {
  const int cells = fine.mesh.cells();
  bool fits = coarse.dim == fine.mesh.dim && coarse.degree == coarser_degree(fine.mesh.degree);
  if (fine.mesh.degree > 1) {
    fits &= coarse.cells() == cells;
  } else {
    fits &= fine.parents.extent_int(0) == cells && fine.corners.extent_int(0) == cells;
    for (const int parent : copy_to_host(exec, fine.parents)) fits &= parent >= 0 && parent < coarse.cells();
  }
  if (!fits) throw InputError("keel::Solver: level ", index, " is not the one that MeshLevel asks for below the last");
}

/// The estimate of the diagonal fails only on a cell that is nearly flat at a corner, and then shows in the spectrum.
Chebyshev<float> make_smoother(const Exec& exec, const Operator<float>& level, const Chebyshev<float>::Apply& apply,
                               int lanczos_steps) {
  const CellLoop<float>& loop = level.loop();
  const Vector<float> diagonal = loop.make_vector(exec, "keel::Multigrid::diagonal");
  level.estimate_diagonal(exec, diagonal);
  if (is_positive(exec, loop, diagonal)) {
    Chebyshev<float> smoother(exec, loop, apply, diagonal, lanczos_steps);
    if (smoother.largest_eigenvalue() < suspect_eigenvalue) return smoother;
  }
  level.diagonal(exec, diagonal);
  return {exec, loop, apply, diagonal, lanczos_steps};
}

template <class Real>
void round_to_floats(const Exec& exec, int count, double factor, const Vector<Real>& r, const Vector<float>& b) {
  for_each_dof("keel::Multigrid::enter", exec, count, KOKKOS_LAMBDA(int i) { b(i) = float(factor * r(i)); });
}

template <class Real>
double widen_and_dot(const Exec& exec, const Communicator& comm, int count, double factor, const Vector<float>& x,
                     const Vector<Real>& r, const Vector<Real>& z) {
  return sum_over_dofs(
      "keel::Multigrid::leave", exec, comm, count, KOKKOS_LAMBDA(int i) {
        const double value = factor * x(i), residual = r(i);
        z(i) = Real(value);
        return value * residual;
      });
}

}  // namespace

template <class Real>
Multigrid::Multigrid(const Exec& exec, const Operator<Real>& helmholtz, const std::vector<MeshLevel>& meshes)
    : comm_(helmholtz.loop().comm()), owned_(helmholtz.loop().owned_dofs()) {
  const CellLoop<Real>& loop = helmholtz.loop();
  const float least = least_coefficient(loop);
  const CellTable<float> coefficient = comm_.collectively([&] {
    if (meshes.empty() || meshes[0].mesh.local_dofs() != loop.local_dofs() || meshes[0].mesh.degree != loop.degree()) {
      throw InputError("keel::Solver: multigrid needs a list of levels that starts with the operator's mesh");
    }
    for (std::size_t k = 0; k < meshes.size(); ++k) {
      require_compiled(meshes[k].mesh.degree);
      if (k > 0) check_step(exec, meshes[k - 1], meshes[k].mesh, k);
    }
    require_memory<MemorySpace>(16.0 * double(meshes[0].mesh.cell_dofs.size()) + 32.0 * loop.local_dofs(), "multigrid");
    return floats_from(least, exec, helmholtz.coefficient_values(exec, meshes[0].mesh));
  });

  std::vector<Operator<float>> operators;
  for (const MeshLevel& level : meshes) {
    try {
      operators.emplace_back(exec, comm_, level.mesh, loop.options());
    } catch (const InputError&) {
      // A coarse cell under a strong map can be tangled. The cycle then ends above it.
      if (operators.empty()) throw;
      break;
    }
  }
  const std::optional<Real> constant = helmholtz.constant_coefficient();
  build(exec, operators, meshes, constant ? std::optional(std::max(float(*constant), least)) : std::nullopt,
        coefficient);
}

void Multigrid::build(const Exec& exec, std::vector<Operator<float>> operators, const std::vector<MeshLevel>& meshes,
                      std::optional<float> constant, CellTable<float> coefficient) {
  Vector<const float> means = cell_means(exec, meshes[0].mesh, coefficient);
  for (std::size_t k = 0; k < operators.size(); ++k) {
    Operator<float>& level = operators[k];
    const CellLoop<float>& loop = level.loop();
    const CellMesh& mesh = meshes[k].mesh;
    if (k > 0) {
      if (meshes[k - 1].mesh.degree == 1) means = parent_means(exec, meshes[k - 1], mesh.cells(), means);
      bytes_ += transfers_.emplace_back(exec, meshes[k - 1], operators[k - 1].loop(), loop).bytes();
    }
    const AnyView<const float**> spread(means.data(), Kokkos::LayoutStride(mesh.cells(), 1, mesh.nodes_per_cell(), 0));
    if (constant) {
      level.set_coefficient(*constant);
    } else {
      level.set_coefficient(exec, k == 0 ? AnyView<const float**>(coefficient) : spread);
    }

    const bool is_coarsest = k + 1 == operators.size();
    AssembledOperator action{
        [level](const Exec& on, const auto& u, const auto& v) { level.apply_to_cleared(on, u, v); }};
    if (is_coarsest && mesh.degree == 1 && global_max(comm_, mesh.cells()) <= most_assembled_cells)
      action = assemble(exec, mesh, loop, means);
    Chebyshev<float> smoother =
        make_smoother(exec, level, action.apply, is_coarsest ? coarse_lanczos_steps : smoother_lanczos_steps);
    if (is_coarsest) {
      // Enough steps to cut the error fifty-fold.
      const double range = std::min(1.2 * smoother.condition(), most_coarse_steps * most_coarse_steps / 5.0);
      smoother.set_polynomial(int(std::ceil(2.3 * std::sqrt(range))), range);
    } else {
      const int steps = 2 + mesh.degree / 2;
      smoother.set_polynomial(steps, /*range=*/3 * steps - 2);
    }
    levels_.push_back(
        {smoother, loop.make_vector(exec, "keel::Multigrid::b"), loop.make_vector(exec, "keel::Multigrid::x")});
    bytes_ += level.bytes() + action.bytes + smoother.bytes() + 2 * sizeof(float) * loop.local_dofs();
  }
  const CellLoop<float>& finest = operators[0].loop();
  balance_ =
      std::pow(global_max(comm_, finest.cell_order().size() > 0 ? finest.unit_length() : 0), (finest.dim() - 2) / 2.0);
  fence(exec, "keel::Multigrid::built");
}

void Multigrid::cycle(const Exec& exec) const {
  for (std::size_t k = 0; k < levels_.size(); ++k) {
    const Level& level = levels_[k];
    level.smoother.solve(exec, level.b, level.x);
    if (k == transfers_.size()) break;
    transfers_[k].restrict_to(exec, level.smoother.residual(exec, level.b, level.x), levels_[k + 1].b);
  }
  for (std::size_t k = transfers_.size(); k-- > 0;) {
    const Level& level = levels_[k];
    transfers_[k].add_interpolant(exec, levels_[k + 1].x, level.x);
    level.smoother.improve(exec, level.b, level.x);
  }
}

template <class Real>
double Multigrid::apply(const Exec& exec, const Vector<Real>& r, double norm, const Vector<Real>& z) const {
  round_to_floats(exec, owned_, balance_ / norm, r, levels_[0].b);
  cycle(exec);
  return widen_and_dot(exec, comm_, owned_, norm / balance_, levels_[0].x, r, z);
}

template Multigrid::Multigrid(const Exec&, const Operator<float>&, const std::vector<MeshLevel>&);
template Multigrid::Multigrid(const Exec&, const Operator<double>&, const std::vector<MeshLevel>&);
template double Multigrid::apply(const Exec&, const Vector<float>&, double, const Vector<float>&) const;
template double Multigrid::apply(const Exec&, const Vector<double>&, double, const Vector<double>&) const;

}  // namespace keel::helmholtz::detail
