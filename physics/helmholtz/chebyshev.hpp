#pragma once

#include <keel/physics/helmholtz/operator.hpp>

namespace keel::helmholtz {

/// A few steps of Chebyshev's iteration on A x = b, with the diagonal of A as preconditioner. From x = 0 they are a
/// symmetric positive definite map of b. They need no sum over the ranks, and on one rank they never wait.
template <class Real>
class Chebyshev {
 public:
  /// v = A u, as by `Operator::apply` or `Operator::apply_to_cleared`.
  using Apply = std::function<void(const Exec&, const Vector<Real>&, const Vector<Real>&)>;

  /// Estimates the spectrum with `lanczos_steps` applications. Throws an InputError if A is not positive definite.
  /// Collective. Takes `diagonal` over.
  Chebyshev(const Exec& exec, const CellLoop<Real>& loop, Apply apply, const Vector<Real>& diagonal,
            int lanczos_steps = 12);

  /// The largest eigenvalue of the preconditioned operator over the smallest, as far as Lanczos has found them.
  double condition() const { return largest_ / smallest_; }

  double largest_eigenvalue() const { return largest_; }

  /// Has `steps` steps damp the eigenvalues from the largest down to that over `range`.
  void set_polynomial(int steps, double range);

  /// Starts from zero, whatever x holds, and so saves one application.
  void solve(const Exec& exec, const Vector<Real>& b, const Vector<Real>& x) const { iterate(exec, b, x, true); }

  /// Starts from x.
  void improve(const Exec& exec, const Vector<Real>& b, const Vector<Real>& x) const { iterate(exec, b, x, false); }

  /// b - A x, in a vector that the next call overwrites.
  const Vector<Real>& residual(const Exec& exec, const Vector<Real>& b, const Vector<Real>& x) const;

  std::size_t bytes() const { return 3 * sizeof(Real) * product_.size(); }

 private:
  void iterate(const Exec& exec, const Vector<Real>& b, const Vector<Real>& x, bool from_zero) const;

  Apply apply_;
  int owned_, first_shared_;
  Vector<Real> inverse_diagonal_, product_, other_;
  double smallest_ = 1, largest_ = 1, range_ = 1;
  int steps_ = 1;
};

/// Whether the reciprocals of a diagonal are positive and finite on all ranks.
template <class Real>
bool is_positive(const Exec& exec, const CellLoop<Real>& loop, const Vector<Real>& diagonal);

/// Turns a diagonal into its reciprocals. Throws an InputError on every rank unless all are positive.
template <class Real>
void invert_diagonal(const Exec& exec, const CellLoop<Real>& loop, const Vector<Real>& diagonal);

/// The InputError for an operator that turns out not to be positive definite.
[[noreturn]] void throw_indefinite();

extern template class Chebyshev<float>;
extern template class Chebyshev<double>;

}  // namespace keel::helmholtz
