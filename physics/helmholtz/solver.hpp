/// Preconditioned conjugate gradients for the Helmholtz operator.
#pragma once

#include <keel/physics/helmholtz/mesh_level.hpp>
#include <keel/physics/helmholtz/operator.hpp>

namespace keel::helmholtz {

enum class Preconditioner {
  /// Multigrid if the solver is given the levels of a mesh, otherwise Jacobi.
  automatic,
  none,
  jacobi,
  chebyshev,
  multigrid
};

struct SolverOptions {
  Preconditioner preconditioner = Preconditioner::automatic;
  /// Of the residual, relative to that of the boundary values alone.
  double tolerance = 1e-10;
  int max_iterations = 20000;
  /// Called on every rank after each iteration, with the relative residual.
  std::function<void(int iteration, double residual)> monitor{};
};

struct SolveReport {
  int iterations = 0;
  double residual = 0;
};

/// The iteration ended above its tolerance. The solution holds the last iterate.
class NotConverged : public Error {
 public:
  using Error::Error;
};

/// Solves with the coefficient that the operator has when the solver is made.
template <class Real>
class Solver {
 public:
  /// Collective. `levels` starts with the operator's mesh, and is not kept. Throws an InputError if the operator
  /// shows itself not to be positive definite.
  Solver(const Exec& exec, const Operator<Real>& helmholtz, const std::vector<MeshLevel>& levels = {},
         SolverOptions options = {});

  /// Solves A x = b from the guess in x, and leaves the ghosts of x up to date. Collective; waits; allocates nothing.
  /// With `Scatter::coloured` the result repeats bit for bit. Throws `NotConverged`, or an InputError as above.
  SolveReport solve(const Exec& exec, const Vector<const Real>& b, const Vector<Real>& x) const;

  /// The device memory that the solver holds beyond the operator's.
  std::size_t bytes() const { return bytes_; }

 private:
  Operator<Real> helmholtz_;
  SolverOptions options_;
  Vector<Real> residual_, direction_, work_;
  /// z = M r, given the norm of r. Returns r . z.
  std::function<double(const Exec&, const Vector<Real>& r, double norm, const Vector<Real>& z)> precondition_;
  std::size_t bytes_ = 0;
  /// Whether any rank has a fixed unknown.
  bool is_anchored_ = true;
};

extern template class Solver<float>;
extern template class Solver<double>;

}  // namespace keel::helmholtz
