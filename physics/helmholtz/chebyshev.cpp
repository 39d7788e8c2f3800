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
          q(i) = 0;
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

/// b - A x, from a product that is then cleared for the next application.
template <class Real>
struct Residual {
  const Real* b;
  Real* product;
  int first_shared;

  template <class Value>
  KOKKOS_FORCEINLINE_FUNCTION Value load(int i) const {
    return Value::load(b + i) - Value::load(product + i);
  }

  /// Call this last: a GPU is slow to store where a load has not yet arrived.
  template <class Value>
  KOKKOS_FORCEINLINE_FUNCTION void clear(int i) const {
    if (i + Value::width > first_shared) Value(0).store(product + i);
  }
};

template <class Real>
struct StoreResidual {
  Residual<Real> residual;
  Real* target;

  template <class Value>
  KOKKOS_FORCEINLINE_FUNCTION void at(int i) const {
    residual.template load<Value>(i).store(target + i);
    residual.template clear<Value>(i);
  }
};

/// next = x + momentum (x - before) + gain D^-1 (b - A x), where a null vector is zero. `next` may be `before` or x.
template <class Real>
struct ChebyshevStep {
  Residual<Real> residual;
  const Real *inverse_diagonal, *x, *before;
  Real* next;
  Real momentum, gain;

  template <class Value>
  KOKKOS_FORCEINLINE_FUNCTION void at(int i) const {
    const Value scale = gain * Value::load(inverse_diagonal + i);
    if (!x) return (scale * Value::load(residual.b + i)).store(next + i);
    const Value now = Value::load(x + i), change = before ? now - Value::load(before + i) : now;
    (now + momentum * change + scale * residual.template load<Value>(i)).store(next + i);
    residual.template clear<Value>(i);
  }
};

}  // namespace

void throw_indefinite() {
  throw InputError(
      "the operator is not positive definite, so conjugate gradients cannot solve with it: the coefficient is too "
      "negative, too large or not a number, or it is zero or nearly so and no boundary is fixed");
}

template <class Real>
bool is_positive(const Exec& exec, const CellLoop<Real>& loop, const Vector<Real>& diagonal) {
  return 0 == detail::sum_over_dofs(
                  "keel::helmholtz::check_diagonal", exec, loop.comm(), loop.owned_dofs(),
                  KOKKOS_LAMBDA(int i) { return 1 / diagonal(i) > 0 && 1 / diagonal(i) < infinity<Real> ? 0.0 : 1.0; });
}

template <class Real>
void invert_diagonal(const Exec& exec, const CellLoop<Real>& loop, const Vector<Real>& diagonal) {
  if (!is_positive(exec, loop, diagonal)) throw_indefinite();
  detail::for_each_dof(
      "keel::helmholtz::invert_diagonal", exec, loop.owned_dofs(),
      KOKKOS_LAMBDA(int i) { diagonal(i) = 1 / diagonal(i); });
}

template <class Real>
Chebyshev<Real>::Chebyshev(const Exec& exec, const CellLoop<Real>& loop, Apply apply, const Vector<Real>& diagonal,
                           int lanczos_steps)
    : apply_(std::move(apply)),
      owned_(loop.owned_dofs()),
      first_shared_(loop.first_shared()),
      inverse_diagonal_(diagonal),
      product_(loop.make_vector(exec, "keel::Chebyshev::product")),
      other_(loop.make_vector(exec, "keel::Chebyshev::other")) {
  invert_diagonal(exec, loop, inverse_diagonal_);
  const Tridiagonal matrix = lanczos(exec, loop, apply_, inverse_diagonal_, other_, product_, lanczos_steps);
  Kokkos::deep_copy(exec, product_, Real(0));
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
    const ChebyshevStep<Real> update{{b.data(), product_.data(), first_shared_},
                                     inverse_diagonal_.data(),
                                     current ? current->data() : nullptr,
                                     before ? before->data() : nullptr,
                                     next->data(),
                                     Real(step == 0 ? 0 : rho * next_rho),
                                     Real(step == 0 ? 1 / middle : 2 * next_rho / half_width)};
    detail::for_each_pack<Real>("keel::Chebyshev::step", exec, owned_, update);
    before = std::exchange(current, next);
    rho = next_rho;
  }
}

template <class Real>
const Vector<Real>& Chebyshev<Real>::residual(const Exec& exec, const Vector<Real>& b, const Vector<Real>& x) const {
  apply_(exec, x, product_);
  detail::for_each_pack<Real>("keel::Chebyshev::residual", exec, owned_,
                              StoreResidual<Real>{{b.data(), product_.data(), first_shared_}, other_.data()});
  return other_;
}

template void invert_diagonal(const Exec&, const CellLoop<float>&, const Vector<float>&);
template void invert_diagonal(const Exec&, const CellLoop<double>&, const Vector<double>&);
template bool is_positive(const Exec&, const CellLoop<float>&, const Vector<float>&);
template bool is_positive(const Exec&, const CellLoop<double>&, const Vector<double>&);
template class Chebyshev<float>;
template class Chebyshev<double>;

}  // namespace keel::helmholtz
