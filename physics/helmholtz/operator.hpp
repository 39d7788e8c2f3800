/// The Helmholtz operator a(u, v) = (grad u, grad v) + (c u, v) on continuous Q_p elements.
#pragma once

#include <keel/physics/helmholtz/cell_loop.hpp>
#include <keel/physics/helmholtz/fields.hpp>

namespace keel::helmholtz {

/// The degrees whose kernels the library holds: KEEL_HELMHOLTZ_DEGREES in CMake.
std::vector<int> compiled_degrees();

/// Throws an InputError unless `degree` is among them.
void require_compiled(int degree);

namespace detail {

/// A constant, or the values of a `PointField`.
template <class Real>
struct StoredCoefficient {
  Real constant = 0;
  const Real* field = nullptr;

  template <int Dim>
  KOKKOS_FORCEINLINE_FUNCTION Number<Real> operator()(const QuadraturePoint<Real, Dim>& point) const {
    return field ? Number<Real>::load(field + point.slot) : Number<Real>(constant);
  }
};

/// Instantiated in one file for each degree.
template <class Real, int Degree>
BoundForm<Real> bind_stored(const CellLoop<Real>& loop, StoredCoefficient<Real> coefficient, Terms terms);

}  // namespace detail

/// Vectors, ghosts and copies are as for `CellLoop`. Changing the coefficient needs no new set-up.
template <class Real>
class Operator {
 public:
  /// Collective. The coefficient starts as zero.
  Operator(const Exec& exec, const Communicator& comm, const CellMesh& mesh, const LoopOptions& options = {})
      : loop_(exec, comm, mesh, options) {}

  void set_coefficient(Real constant);

  /// Takes a copy of values(cell, point) at the Gauss points.
  void set_coefficient(const Exec& exec, const AnyView<const Real**>& values);

  /// Has the kernel call function(x, y, z) at each point, which costs no memory. See `OfPosition`.
  template <int Dim, int Degree, class Function>
  void set_coefficient(const Function& function) {
    const HelmholtzForm<OfPosition<Function>> form{{function}};
    form_ = loop_.template bind<Dim, Degree>(form);
    squares_ = loop_.template bind<Dim, Degree>(form, Terms::squares);
    field_ = {};
    tabulate_ = [function](const Exec& exec, const CellMesh& mesh) {
      return at_quadrature_points<Real>(exec, mesh, function);
    };
  }

  /// The coefficient at the Gauss points of `mesh`, which must be the operator's own. Allocates.
  CellTable<Real> coefficient_values(const Exec& exec, const CellMesh& mesh) const;

  /// The coefficient, if it was set as a constant.
  std::optional<Real> constant_coefficient() const;

  /// v = A u, where the rows and columns of the fixed unknowns are those of the identity. u and v must differ.
  void apply(const Exec& exec, const Vector<Real>& u, const Vector<Real>& v) const { loop_.apply(exec, form(), u, v); }

  /// See `CellLoop::apply_to_cleared`.
  void apply_to_cleared(const Exec& exec, const Vector<Real>& u, const Vector<Real>& v) const {
    loop_.apply_to_cleared(exec, form(), u, v);
  }

  /// The exact diagonal of A.
  void diagonal(const Exec& exec, const Vector<Real>& result) const { loop_.diagonal(exec, form(), result); }

  /// Nearly that, for the cost of one application: see `CellLoop::estimate_diagonal`.
  void estimate_diagonal(const Exec& exec, const Vector<Real>& result) const;

  /// The b for which A u = b solves -lap u + c u = f, where u equals `boundary_values` at the fixed unknowns and has
  /// no flux through the rest of the boundary. f is a constant, or is given as source(cell, point) at the Gauss
  /// points. Empty `boundary_values` are zero; their other entries are ignored. Collective; allocates.
  Vector<Real> right_hand_side(const Exec& exec, Real source, const Vector<const Real>& boundary_values = {}) const;
  Vector<Real> right_hand_side(const Exec& exec, const AnyView<const Real**>& source,
                               const Vector<const Real>& boundary_values = {}) const;

  const CellLoop<Real>& loop() const { return loop_; }
  const BoundForm<Real>& form() const;

  /// The device memory that the operator holds.
  std::size_t bytes() const { return loop_.bytes() + sizeof(Real) * field_.values.size(); }

 private:
  Vector<Real> load(const Exec& exec, detail::StoredCoefficient<Real> source,
                    const Vector<const Real>& boundary_values) const;

  CellLoop<Real> loop_;
  /// Bound at first use, so that a functor works at a degree that the library does not hold.
  mutable BoundForm<Real> form_;
  /// Of a functor alone.
  BoundForm<Real> squares_;
  Real constant_ = 0;
  PointField<Real> field_;
  std::function<CellTable<Real>(const Exec&, const CellMesh&)> tabulate_;
};

extern template class Operator<float>;
extern template class Operator<double>;

}  // namespace keel::helmholtz
