#include <keel/core/device.hpp>
#include <keel/physics/helmholtz/chebyshev.hpp>
#include <keel/physics/helmholtz/detail/dof_layout.hpp>
#include <keel/physics/helmholtz/detail/multigrid.hpp>
#include <keel/physics/helmholtz/detail/vector_kernels.hpp>
#include <keel/physics/helmholtz/solver.hpp>

namespace keel::helmholtz {
namespace {

constexpr int chebyshev_steps = 5;
constexpr double chebyshev_range = 30, smallest_norm = 1e-120;

/// r = b - product. Returns r . r.
template <class Real>
double set_residual(const Exec& exec, const CellLoop<Real>& loop, const Vector<const Real>& b,
                    const Vector<Real>& product, const Vector<Real>& r) {
  return detail::sum_over_dofs(
      "keel::Solver::start", exec, loop.comm(), loop.owned_dofs(), KOKKOS_LAMBDA(int i) {
        r(i) = b(i) - product(i);
        return double(r(i)) * r(i);
      });
}

/// The norm of b without its fixed rows, whose scale has nothing to do with the others'.
template <class Real>
double free_norm(const Exec& exec, const CellLoop<Real>& loop, const Vector<const Real>& b, const Vector<Real>& work) {
  Kokkos::deep_copy(exec, work, b);
  detail::fill_entries<Real>(exec, work, loop.fixed_dofs(), 0);
  const double norm = std::sqrt(detail::dot(exec, loop.comm(), loop.owned_dofs(), work, work));
  if (!std::isfinite(norm)) throw InputError("keel::Solver::solve: the norm of the right-hand side is ", norm);
  if (norm > smallest_norm) return norm;
  const double sum = detail::sum_over_dofs(
      "keel::Solver::magnitude", exec, loop.comm(), loop.owned_dofs(),
      KOKKOS_LAMBDA(int i) { return double(abs(work(i))); });
  if (sum == 0) return 0;
  throw InputError("keel::Solver::solve: the right-hand side is about ", sum,
                   ", too small to square; choose other units");
}

/// r -= alpha q. Returns r . r.
template <class Real>
double update_residual(const Exec& exec, const CellLoop<Real>& loop, Real alpha, const Vector<Real>& q,
                       const Vector<Real>& r) {
  return detail::sum_over_dofs(
      "keel::Solver::residual", exec, loop.comm(), loop.owned_dofs(), KOKKOS_LAMBDA(int i) {
        const Real next = r(i) - alpha * q(i);
        r(i) = next;
        return double(next) * next;
      });
}

/// x += alpha p, and then p = z + beta p. The step in x waits until here, where p is read anyway.
template <class Real>
void advance(const Exec& exec, int count, Real alpha, Real beta, const Vector<Real>& z, const Vector<Real>& p,
             const Vector<Real>& x) {
  detail::for_each_dof(
      "keel::Solver::advance", exec, count, KOKKOS_LAMBDA(int i) {
        const Real old = p(i), next = z(i) + beta * old;
        x(i) += alpha * old;
        p(i) = next;
      });
}

/// z = inverse r. Returns r . z.
template <class Real>
double scale_by(const Exec& exec, const CellLoop<Real>& loop, const Vector<Real>& inverse, const Vector<Real>& r,
                const Vector<Real>& z) {
  return detail::sum_over_dofs(
      "keel::Solver::jacobi", exec, loop.comm(), loop.owned_dofs(), KOKKOS_LAMBDA(int i) {
        const Real residual = r(i), scaled = inverse(i) * residual;
        z(i) = scaled;
        return double(residual) * scaled;
      });
}

}  // namespace

template <class Real>
Solver<Real>::Solver(const Exec& exec, const Operator<Real>& helmholtz, const std::vector<MeshLevel>& levels,
                     SolverOptions options)
    : helmholtz_(helmholtz), options_(std::move(options)) {
  const ProfileRegion region("keel::Solver::set_up");
  const CellLoop<Real>& loop = helmholtz_.loop();
  Preconditioner& kind = options_.preconditioner;
  if (kind == Preconditioner::automatic) kind = levels.empty() ? Preconditioner::jacobi : Preconditioner::multigrid;
  loop.comm().collectively([&] {
    if (!(options_.tolerance > 0)) throw InputError("keel::Solver: the tolerance is ", options_.tolerance);
    require_memory<MemorySpace>(6.0 * sizeof(Real) * loop.local_dofs(), "the solver");
    helmholtz_.form();
  });
  is_anchored_ = global_sum(loop.comm(), std::int64_t(loop.fixed_dofs().size())) > 0;
  if (!is_anchored_ && helmholtz.constant_coefficient().value_or(1) <= 0) throw_indefinite();
  residual_ = loop.make_vector(exec, "keel::Solver::residual");
  direction_ = loop.make_vector(exec, "keel::Solver::direction");
  work_ = loop.make_vector(exec, "keel::Solver::work");
  bytes_ = 3 * sizeof(Real) * loop.local_dofs();

  using Values = const Vector<Real>&;
  if (kind == Preconditioner::multigrid) {
    const auto multigrid = std::make_shared<detail::Multigrid>(exec, helmholtz_, levels);
    precondition_ = [multigrid](const Exec& on, Values r, double norm, Values z) {
      return multigrid->apply(on, r, norm, z);
    };
    bytes_ += multigrid->bytes();
  } else if (kind != Preconditioner::none) {
    const Vector<Real> diagonal = loop.make_vector(exec, "keel::Solver::diagonal");
    helmholtz_.diagonal(exec, diagonal);
    if (kind == Preconditioner::jacobi) {
      invert_diagonal(exec, loop, diagonal);
      precondition_ = [loop, diagonal](const Exec& on, Values r, double, Values z) {
        return scale_by(on, loop, diagonal, r, z);
      };
      bytes_ += sizeof(Real) * diagonal.size();
      return;
    }
    Chebyshev<Real> chebyshev(
        exec, loop, [a = helmholtz_](const Exec& on, Values u, Values v) { a.apply_to_cleared(on, u, v); }, diagonal);
    chebyshev.set_polynomial(chebyshev_steps, chebyshev_range);
    precondition_ = [loop, chebyshev](const Exec& on, Values r, double, Values z) {
      chebyshev.solve(on, r, z);
      return detail::dot(on, loop.comm(), loop.owned_dofs(), r, z);
    };
    bytes_ += chebyshev.bytes();
  }
}

template <class Real>
SolveReport Solver<Real>::solve(const Exec& exec, const Vector<const Real>& b, const Vector<Real>& x) const {
  const ProfileRegion region("keel::Solver::solve");
  const CellLoop<Real>& loop = helmholtz_.loop();
  const int owned = loop.owned_dofs();
  loop.comm().collectively([&] {
    loop.require_size(b);
    loop.require_size(x);
    if (owned > 0 && b.data() == x.data()) throw InputError("keel::Solver::solve: b and x are the same vector");
  });
  const double reference = free_norm(exec, loop, b, work_);
  if (reference == 0) Kokkos::deep_copy(exec, x, Real(0));
  detail::copy_entries(exec, x, b, loop.fixed_dofs());
  helmholtz_.apply(exec, x, work_);
  double norm = std::sqrt(set_residual(exec, loop, b, work_, residual_));
  Kokkos::deep_copy(exec, direction_, Real(0));

  SolveReport report;
  double alpha = 0, previous = 0;
  for (; !(norm <= options_.tolerance * reference) && report.iterations < options_.max_iterations;
       ++report.iterations) {
    if (!std::isfinite(norm)) throw InputError("keel::Solver::solve: the coefficient or the guess is not finite");
    const double current = precondition_ ? precondition_(exec, residual_, norm, work_) : norm * norm;
    advance(exec, owned, Real(alpha), Real(report.iterations == 0 ? 0 : current / previous),
            precondition_ ? work_ : residual_, direction_, x);
    helmholtz_.apply(exec, direction_, work_);
    const double curvature = detail::dot(exec, loop.comm(), owned, direction_, work_);
    if (!(curvature > 0 && current > 0)) throw_indefinite();
    alpha = current / curvature;
    previous = current;
    norm = std::sqrt(update_residual(exec, loop, Real(alpha), work_, residual_));
    if (options_.monitor) options_.monitor(report.iterations + 1, norm / reference);
  }
  advance(exec, owned, Real(alpha), Real(0), residual_, direction_, x);
  if (!is_anchored_ && norm <= options_.tolerance * reference) {
    // On a singular operator, rounding can take the updated residual to zero while the true one stays.
    helmholtz_.apply(exec, x, work_);
    const double true_norm = std::sqrt(set_residual(exec, loop, b, work_, residual_));
    if (!(true_norm <= (2 * options_.tolerance + 0.01) * reference)) throw_indefinite();
  }
  loop.ghosts().update(exec, x);
  fence(exec, "keel::Solver::solved");

  report.residual = reference == 0 ? 0 : norm / reference;
  if (report.residual <= options_.tolerance) return report;
  throw NotConverged("conjugate gradients reached a relative residual of ", report.residual, ", not ",
                     options_.tolerance, ", in ", report.iterations,
                     " iterations; a negative or wildly varying coefficient slows them");
}

template class Solver<float>;
template class Solver<double>;

}  // namespace keel::helmholtz
