#include <keel/core/device.hpp>
#include <keel/physics/helmholtz/basis.hpp>
#include <keel/physics/helmholtz/cell_loop.hpp>
#include <keel/physics/helmholtz/detail/cell_geometry.hpp>
#include <keel/physics/helmholtz/detail/dof_layout.hpp>
#include <keel/physics/helmholtz/detail/vector_kernels.hpp>

namespace keel::helmholtz {
namespace {

template <class Real>
KOKKOS_FUNCTION void copy_from_const(const Real& source, Real& target) {
  target = source;
}

template <class Real>
KOKKOS_FUNCTION void copy_from_const(Real& target, const Real& source) {
  target = source;
}

/// Copies between values(cell, point) and the kernel's order, whichever of the two is not const.
template <class Real, class Table, class Field>
void copy_points(const Exec& exec, int dim, int degree, const Vector<const int>& cells, const Table& table,
                 const Field& field) {
  const int n = degree + 1, points = tensor_size(n, dim), width = detail::batch_cells<Real>(dim, degree);
  Kokkos::parallel_for(
      "keel::CellLoop::copy_points", index_range(exec, cells.size()), KOKKOS_LAMBDA(std::int64_t place) {
        const int cell = cells(place) < 0 ? ~cells(place) : cells(place), lane = int(place % width);
        auto* slots = &field((place - lane) * points + lane);
        for (int k = 0, z = 0; k < points; ++z) {
          for (int y = 0; y < n; ++y) {
            for (int x = 0; x < n; ++x, ++k) {
              copy_from_const(table(cell, k), slots[detail::point_slot(dim, n, x, y, z) * width]);
            }
          }
        }
      });
}

/// Ends at the start, which the first cells then find in a GPU's cache.
template <class Real>
void clear_backwards(const Exec& exec, Real* first, int count) {
  constexpr int warp = 32, rounds = 4;
  const auto threads = int(ceil_div<std::int64_t>(count, warp * rounds) * warp);
  detail::for_each_dof(
      "keel::CellLoop::clear", exec, threads, KOKKOS_LAMBDA(int thread) {
        const unsigned from_start = threads - 1 - thread;
        for (int k = 0; k < rounds; ++k) {
          const unsigned index = (from_start / warp * rounds + k) * warp + from_start % warp;
          if (index < unsigned(count)) first[index] = 0;
        }
      });
}

/// Applied to the function 1, the new matrices integrate the square of each basis function, and of its slope. A slope
/// must be odd about the middle, so both sides get the factor x - 1/2, whose square has the integral 1/12.
void square_test_functions(detail::LineMatrices& matrices, const QuadratureRule& rule) {
  const int n = int(rule.points.size());
  for (int j = 0; j < n; ++j) {
    double stiffness = 0;
    for (int q = 0; q < n; ++q) stiffness += matrices.test_slopes[j * n + q] * matrices.slopes[q * n + j];
    for (int q = 0; q < n; ++q) {
      matrices.test_values[j * n + q] *= matrices.values[q * n + j];
      matrices.test_slopes[j * n + q] = 12 * stiffness * rule.weights[q] * (rule.points[q] - 0.5);
      matrices.slopes[q * n + j] = (rule.points[q] - 0.5) / n;
    }
  }
}

}  // namespace

template <class Real>
CellLoop<Real>::CellLoop(const Exec& exec, const Communicator& comm, const CellMesh& mesh, const LoopOptions& options)
    : comm_(comm),
      options_(options),
      dim_(mesh.dim),
      degree_(mesh.degree),
      cells_(mesh.cells()),
      owned_dofs_(mesh.owned_dofs),
      local_dofs_(0) {
  const ProfileRegion region("keel::CellLoop::set_up");
  comm.collectively([&] {
    validate(exec, mesh);
    const detail::CellShapes shapes = detail::classify_cells(exec, mesh);
    const int width = detail::batch_cells<Real>(dim_, degree_);
    unit_length_ = shapes.unit_length;
    // One thread adds in a fixed order as it is.
    const bool needs_colours = options.scatter == Scatter::coloured && exec.concurrency() > 1;
    schedule_ = detail::schedule_cells(exec, mesh, shapes.kinds, width, needs_colours);

    double needed = 4.0 * double(mesh.cell_dofs.size()) + (4.0 + sizeof(Real)) * mesh.local_dofs();
    for (const detail::Segment& segment : schedule_.segments) {
      needed += double(segment.batches) * width * sizeof(Real) * detail::geometry_rows(segment.kind, dim_, degree_);
    }
    require_memory<MemorySpace>(needed, concat("a loop over ", cells_, " cells of degree ", degree_));
    for (const detail::Segment& segment : schedule_.segments) {
      const Vector<const int> cells(schedule_.cells.data() + segment.first_batch * width, segment.batches * width);
      geometry_.push_back(detail::pack_geometry<Real>(exec, mesh, cells, segment.kind, unit_length_));
    }
  });
  local_dofs_ = mesh.local_dofs();
  ghosts_ = std::make_shared<GhostExchange<Real>>(exec, comm, local_dofs_, mesh.neighbours, options.staging);

  const Vector<const Real> is_fixed = detail::mark_fixed(exec, mesh, *ghosts_);
  const detail::DofLayout layout = detail::lay_out_dofs(exec, mesh, schedule_, is_fixed);
  dofs_ = layout.batch_dofs;
  reach_ = layout.batch_reach;
  hanging_ = layout.batch_hanging;
  fixed_dofs_ = layout.owned_fixed;
  first_shared_ = layout.first_shared;

  std::vector<Real> tables;
  const std::vector<double> halves = half_interval_values(degree_ + 1);
  for (const auto& part : {gauss_rule(degree_ + 1).points, halves})
    tables.insert(tables.end(), part.begin(), part.end());
  for (const double weight : halves) tables.push_back(Real(weight * weight));
  tables_ = copy_to_device(exec, "keel::CellLoop::tables", tables);
}

template <class Real>
std::size_t CellLoop<Real>::bytes() const {
  std::size_t sum = sizeof(int) * (dofs_.size() + fixed_dofs_.size() + schedule_.cells.size());
  for (const auto& geometry : geometry_) sum += sizeof(Real) * geometry.size();
  return sum + sizeof(detail::BatchReach) * reach_.size() + sizeof(HangingCode) * hanging_.size() +
         sizeof(Real) * tables_.size();
}

template <class Real>
void CellLoop<Real>::require_element(int dim, int degree) const {
  if (dim == dim_ && degree == degree_) return;
  throw InputError("keel::CellLoop::bind: the form is compiled for degree ", degree, " in ", dim,
                   "D, but the mesh has degree ", degree_, " in ", dim_, 'D');
}

template <class Real>
void CellLoop<Real>::require_size(const Vector<const Real>& vector) const {
  if (vector.size() == std::size_t(local_dofs_)) return;
  throw InputError("keel::CellLoop: \"", vector.label(), "\" has ", vector.size(), " entries, but the mesh needs ",
                   local_dofs_, ": ", owned_dofs_, " owned ones and ", local_dofs_ - owned_dofs_, " ghosts");
}

template <class Real>
detail::LineMatrices CellLoop<Real>::line_matrices(Terms terms) const {
  const int n = degree_ + 1;
  const QuadratureRule rule = gauss_rule(n);
  LagrangeTable basis(lobatto_points(n), rule.points);
  const LagrangeTable collocated(rule.points, rule.points);
  if (terms == Terms::values) basis.slopes.assign(n * n, 0);

  // The kernel leaves out unit^(dim - 1), which each of the dim test stages makes up in part. The share is exact.
  const double share = std::exp2(std::log2(unit_length_) * (dim_ - 1) / dim_);
  const std::vector<double> zeros(n * n);
  detail::LineMatrices matrices{rule.points, basis.values, basis.slopes, zeros, zeros, zeros};
  for (int q = 0; q < n; ++q) {
    for (int j = 0; j < n; ++j) {
      matrices.test_values[j * n + q] = share * rule.weights[q] * basis.values[q * n + j];
      matrices.test_slopes[j * n + q] = share * rule.weights[q] * basis.slopes[q * n + j];
      long double sum = 0;
      for (int r = 0; r < n; ++r) sum += rule.weights[r] * collocated.slopes[r * n + q] * basis.slopes[r * n + j];
      matrices.curvatures[q * n + j] = double(sum / rule.weights[q]);
    }
  }
  if (terms == Terms::squares) square_test_functions(matrices, rule);
  return matrices;
}

template <class Real>
detail::Launch<Real> CellLoop<Real>::launch_between(const Vector<Real>& u, const Vector<Real>& v) const {
  detail::Launch<Real> launch{};
  launch.tables = tables_.data();
  launch.hanging_weights = launch.tables + degree_ + 1;
  launch.unit_length = Real(unit_length_);
  launch.u = u.data();
  launch.v = v.data();
  launch.first_shared = first_shared_;
  launch.batches_per_team = 1;
  launch.probed_node = -1;
  return launch;
}

template <class Real>
detail::Launch<Real> CellLoop<Real>::launch_with_identity(const Vector<Real>& u, const Vector<Real>& v) const {
  detail::Launch<Real> launch = launch_between(u, v);
  launch.identity_rows = fixed_dofs_.data();
  launch.identity_count = fixed_dofs_.extent_int(0);
  return launch;
}

template <class Real>
void CellLoop<Real>::run_phase(const Exec& exec, const BoundForm<Real>& form, detail::Launch<Real>& launch,
                               detail::Phase phase) const {
  const int width = detail::batch_cells<Real>(dim_, degree_);
  for (std::size_t k = 0; k < geometry_.size(); ++k) {
    const detail::Segment& segment = schedule_.segments[k];
    if (segment.phase != phase) continue;
    launch.kind = segment.kind;
    launch.batches = segment.batches;
    launch.batches_per_team = segment.batches_per_team;
    launch.reach = reach_.size() > 0 ? reach_.data() + segment.first_batch : nullptr;
    launch.first_hanging_batch = segment.first_hanging_batch;
    launch.first_point = segment.first_batch * width * tensor_size(degree_ + 1, dim_);
    launch.dofs = dofs_.data() + launch.first_point;
    launch.hanging = hanging_.size() > 0 ? hanging_.data() + segment.first_batch * width : nullptr;
    launch.geometry = geometry_[k].data();
    form(exec, launch);
    launch.identity_count = 0;
  }
}

template <class Real>
void CellLoop<Real>::clear_from(const Exec& exec, const Vector<Real>& v, int first) const {
  require_size(v);
  if (first == local_dofs_) return;
  if (is_gpu<Exec> && local_dofs_ - first > 1 << 20)
    return clear_backwards(exec, v.data() + first, local_dofs_ - first);
  Kokkos::deep_copy(exec, Vector<Real>(v.data() + first, local_dofs_ - first), Real(0));
}

template <class Real>
void CellLoop<Real>::run(const Exec& exec, const BoundForm<Real>& form, detail::Launch<Real> launch,
                         const Vector<Real>& u, const Vector<Real>& v, int first_unclear) const {
  require_size(u);
  require_size(v);
  if (u.data() == v.data() && local_dofs_ > 0) throw InputError("keel::CellLoop::apply: u and v are the same vector");
  ghosts_->start_update(exec, u);
  clear_from(exec, v, first_unclear);
  run_phase(exec, form, launch, detail::Phase::before_ghosts);
  ghosts_->finish_update(exec, u);
  run_phase(exec, form, launch, detail::Phase::with_ghosts);
  ghosts_->start_add(exec, v);
  run_phase(exec, form, launch, detail::Phase::after_ghosts);
  ghosts_->finish_add(exec, v);
  if (launch.identity_count > 0) {
    // A rank that owns unknowns but no cell.
    launch.batches = 0;
    form(exec, launch);
  }
}

template <class Real>
void CellLoop<Real>::apply(const Exec& exec, const BoundForm<Real>& form, const Vector<Real>& u,
                           const Vector<Real>& v) const {
  run(exec, form, launch_with_identity(u, v), u, v, first_shared_);
}

template <class Real>
void CellLoop<Real>::apply_to_cleared(const Exec& exec, const BoundForm<Real>& form, const Vector<Real>& u,
                                      const Vector<Real>& v) const {
  run(exec, form, launch_with_identity(u, v), u, v, owned_dofs_);
}

template <class Real>
void CellLoop<Real>::apply_with_boundary_values(const Exec& exec, const BoundForm<Real>& form, const Vector<Real>& u,
                                                const Vector<Real>& v) const {
  detail::Launch<Real> launch = launch_between(u, v);
  launch.reads_fixed = true;
  run(exec, form, launch, u, v, first_shared_);
}

template <class Real>
void CellLoop<Real>::run_all(const Exec& exec, const BoundForm<Real>& form, detail::Launch<Real> launch) const {
  for (const auto phase : {detail::Phase::before_ghosts, detail::Phase::with_ghosts, detail::Phase::after_ghosts}) {
    run_phase(exec, form, launch, phase);
  }
}

template <class Real>
void CellLoop<Real>::gather_only(const Exec& exec, const BoundForm<Real>& kernel, const Vector<Real>& u) const {
  ghosts_->update(exec, u);
  run_all(exec, kernel, launch_between(u, {}));
}

template <class Real>
void CellLoop<Real>::scatter_only(const Exec& exec, const BoundForm<Real>& kernel, const Vector<Real>& v) const {
  clear_from(exec, v, first_shared_);
  run_all(exec, kernel, launch_between({}, v));
  ghosts_->add(exec, v);
}

template <class Real>
void CellLoop<Real>::diagonal(const Exec& exec, const BoundForm<Real>& form, const Vector<Real>& result) const {
  detail::Launch<Real> launch = launch_between({}, result);
  clear_from(exec, result, first_shared_);
  for (launch.probed_node = 0; launch.probed_node < tensor_size(degree_ + 1, dim_); ++launch.probed_node) {
    run_all(exec, form, launch);
  }
  ghosts_->add(exec, result);
  detail::fill_entries<Real>(exec, result, fixed_dofs_, 1);
}

template <class Real>
void CellLoop<Real>::estimate_diagonal(const Exec& exec, const BoundForm<Real>& squares,
                                       const Vector<Real>& result) const {
  const auto ones = allocate<Vector<Real>>(exec, "keel::CellLoop::ones", local_dofs_);
  Kokkos::deep_copy(exec, ones, Real(1));
  detail::Launch<Real> launch = launch_between(ones, result);
  launch.reads_fixed = true;
  launch.hanging_weights += 2 * tensor_size(degree_ + 1, 2);
  run(exec, squares, launch, ones, result, first_shared_);
  detail::fill_entries<Real>(exec, result, fixed_dofs_, 1);
  fence(exec, "keel::CellLoop::estimate_diagonal");
}

template <class Real>
PointField<Real> CellLoop<Real>::point_field(const Exec& exec, const AnyView<const Real**>& values) const {
  const int points = tensor_size(degree_ + 1, dim_);
  if (values.extent_int(0) != cells_ || (cells_ > 0 && values.extent_int(1) != points)) {
    throw InputError("keel::CellLoop: \"", values.label(), "\" is ", values.extent(0), 'x', values.extent(1),
                     ", but the mesh has ", cells_, " cells of ", points, " quadrature points");
  }
  const auto field = allocate<Vector<Real>>(exec, "keel::CellLoop::point_field", dofs_.size());
  copy_points<Real>(exec, dim_, degree_, schedule_.cells, values, field);
  return {field};
}

template <class Real>
CellTable<Real> CellLoop<Real>::point_values(const Exec& exec, const PointField<Real>& field) const {
  const auto values =
      allocate<CellTable<Real>>(exec, "keel::CellLoop::point_values", cells_, tensor_size(degree_ + 1, dim_));
  copy_points<Real>(exec, dim_, degree_, schedule_.cells, values, field.values);
  return values;
}

template class CellLoop<float>;
template class CellLoop<double>;

}  // namespace keel::helmholtz
