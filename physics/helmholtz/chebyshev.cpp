#include <keel/physics/helmholtz/chebyshev.hpp>
#include <keel/physics/helmholtz/detail/dof_layout.hpp>
#include <keel/physics/helmholtz/detail/vector_kernels.hpp>

namespace keel::helmholtz {
namespace {

/// Lanczos finds the largest eigenvalue from below, and one above the interval would grow.
constexpr double eigenvalue_margin = 1.1;

struct Tridiagonal {
  std::vector<double> diagonal, squared_coupling;

  /// The `index`-th eigenvalue from below, by bisection on Sturm's count. All are positive.
  double eigenvalue(int index) const {
    double low = 0, high = std::accumulate(diagonal.begin(), diagonal.end(), 0.0);
    for (int step = 0; step < 60; ++step) {
      const double middle = (low + high) / 2;
      int below = 0;
      double pivot = 1;
      for (std::size_t k = 0; k < diagonal.size(); ++k) {
        pivot = diagonal[k] - middle - squared_coupling[k] / pivot;
        below += int(pivot < 0);
      }
      (below > index ? high : low) = middle;
    }
    return high;
  }
};

/// The Lanczos matrix of conjugate gradients on a rough right-hand side.
template <class Real>
Tridiagonal lanczos(const Exec& exec, const CellLoop<Real>& loop, const typename Chebyshev<Real>::Apply& apply,
                    const Vector<Real>& inverse, const Vector<Real>& p, const Vector<Real>& q, int steps) {
  const int owned = loop.owned_dofs();
  const Vector<Real> r = loop.make_vector(exec, "keel::Chebyshev::lanczos");
  detail::for_each_dof(
      "keel::Chebyshev::roughen", exec, owned, KOKKOS_LAMBDA(int i) {
        std::uint32_t bits = std::uint32_t(i + 1) * 0x9E3779B9U;
        bits = (bits ^ bits >> 15) * 0x85EBCA6BU;
        r(i) = Real(std::int32_t(bits ^ bits >> 13)) * Real(0x1p-31) / sqrt(inverse(i));
      });
  detail::fill_entries<Real>(exec, r, loop.fixed_dofs(), 0);

  Tridiagonal matrix;
  double first = 0, previous = 0, alpha = 0;
  for (int step = 0; step < steps; ++step) {
    const Real length = Real(alpha);
    const double current = detail::sum_over_dofs(
        "keel::Chebyshev::lanczos_residual", exec, loop.comm(), owned, KOKKOS_LAMBDA(int i) {
          r(i) -= length * q(i);
          return double(r(i)) * r(i) * inverse(i);
        });
    if (step == 0) first = current;
    if (current <= 1e-8 * first) break;
    const double beta = step == 0 ? 0 : current / previous;
    detail::for_each_dof(
        "keel::Chebyshev::lanczos_direction", exec, owned,
        KOKKOS_LAMBDA(int i) { p(i) = inverse(i) * r(i) + Real(beta) * p(i); });
    apply(exec, p, q);
    const double curvature = detail::dot(exec, loop.comm(), owned, p, q);
    if (!(curvature > 0)) throw_indefinite();
    matrix.diagonal.push_back(curvature / current + (step == 0 ? 0 : beta / alpha));
    matrix.squared_coupling.push_back(step == 0 ? 0 : beta / (alpha * alpha));
    alpha = current / curvature;
    previous = current;
  }
  return matrix;
}

/// next = x + momentum (x - before) + gain D^-1 (b - A x), where a null vector is zero. `next` may be `before`.
template <class Real>
struct ChebyshevStep {
  const Real *b, *inverse_diagonal, *x, *product, *before;
  Real* next;
  Real momentum, gain;

  KOKKOS_FORCEINLINE_FUNCTION Real operator()(int i) const {
    if (!x) return gain * inverse_diagonal[i] * b[i];
    return x[i] + momentum * (x[i] - (before ? before[i] : 0)) + gain * inverse_diagonal[i] * (b[i] - product[i]);
  }
};

template <class Real>
void take_step(const Exec& exec, int count, const ChebyshevStep<Real>& step) {
  detail::for_each_dof("keel::Chebyshev::step", exec, count, KOKKOS_LAMBDA(int i) { step.next[i] = step(i); });
}

template <class Real>
void subtract_from(const Exec& exec, int count, const Vector<Real>& b, const Vector<Real>& product) {
  detail::for_each_dof(
      "keel::Chebyshev::residual", exec, count, KOKKOS_LAMBDA(int i) { product(i) = b(i) - product(i); });
}

}  // namespace

void throw_indefinite() {
  throw InputError(
      "the operator is not positive definite, so conjugate gradients cannot solve with it: the coefficient is too "
      "negative, too large or not a number, or it is zero and no boundary is fixed");
}

template <class Real>
void invert_diagonal(const Exec& exec, const CellLoop<Real>& loop, const Vector<Real>& diagonal) {
  const double faults = detail::sum_over_dofs(
      "keel::helmholtz::invert_diagonal", exec, loop.comm(), loop.owned_dofs(), KOKKOS_LAMBDA(int i) {
        diagonal(i) = 1 / diagonal(i);
        return diagonal(i) > 0 && diagonal(i) < infinity<Real> ? 0.0 : 1.0;
      });
  if (faults > 0) throw_indefinite();
}

template <class Real>
Chebyshev<Real>::Chebyshev(const Exec& exec, const CellLoop<Real>& loop, Apply apply, const Vector<Real>& diagonal,
                           int lanczos_steps)
    : apply_(std::move(apply)),
      owned_(loop.owned_dofs()),
      inverse_diagonal_(diagonal),
      product_(loop.make_vector(exec, "keel::Chebyshev::product")),
      other_(loop.make_vector(exec, "keel::Chebyshev::other")) {
  invert_diagonal(exec, loop, inverse_diagonal_);
  const Tridiagonal matrix = lanczos(exec, loop, apply_, inverse_diagonal_, other_, product_, lanczos_steps);
  if (!matrix.diagonal.empty()) {
    smallest_ = matrix.eigenvalue(0);
    largest_ = matrix.eigenvalue(int(matrix.diagonal.size()) - 1);
  }
  // Fixed rows have the eigenvalue 1.
  largest_ = eigenvalue_margin * std::max(largest_, 1.0);
}

template <class Real>
void Chebyshev<Real>::set_polynomial(int steps, double range) {
  if (steps < 1 || !(range > 1))
    throw InputError("keel::Chebyshev: cannot take ", steps, " steps over a range of ", range);
  steps_ = steps;
  range_ = range;
}

template <class Real>
void Chebyshev<Real>::iterate(const Exec& exec, const Vector<Real>& b, const Vector<Real>& x, bool from_zero) const {
  const double middle = largest_ * (1 + 1 / range_) / 2, half_width = largest_ - middle;
  double rho = half_width / middle;
  // Each iterate overwrites the one before the last, and the final one goes to x.
  const Vector<Real>*current = from_zero ? nullptr : &x, *before = nullptr;
  for (int step = 0; step < steps_; ++step) {
    const double next_rho = step == 0 ? rho : 1 / (2 * middle / half_width - rho);
    const Vector<Real>* next = step + 1 == steps_ || current == &other_ ? &x : &other_;
    if (current) apply_(exec, *current, product_);
    take_step<Real>(exec, owned_,
                    {b.data(), inverse_diagonal_.data(), current ? current->data() : nullptr, product_.data(),
                     before ? before->data() : nullptr, next->data(), Real(step == 0 ? 0 : rho * next_rho),
                     Real(step == 0 ? 1 / middle : 2 * next_rho / half_width)});
    before = std::exchange(current, next);
    rho = next_rho;
  }
}

template <class Real>
const Vector<Real>& Chebyshev<Real>::residual(const Exec& exec, const Vector<Real>& b, const Vector<Real>& x) const {
  apply_(exec, x, product_);
  subtract_from(exec, owned_, b, product_);
  return product_;
}

template void invert_diagonal(const Exec&, const CellLoop<float>&, const Vector<float>&);
template void invert_diagonal(const Exec&, const CellLoop<double>&, const Vector<double>&);
template class Chebyshev<float>;
template class Chebyshev<double>;

}  // namespace keel::helmholtz
