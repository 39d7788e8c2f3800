#include <keel/physics/helmholtz/detail/dof_layout.hpp>
#include <keel/physics/helmholtz/operator.hpp>

#include "helmholtz_degrees.hpp"

namespace keel::helmholtz {
namespace {

template <class Real, int... Degrees>
BoundForm<Real> bind_compiled(const CellLoop<Real>& loop, detail::StoredCoefficient<Real> coefficient, Terms terms) {
  require_compiled(loop.degree());
  BoundForm<Real> form;
  ((loop.degree() == Degrees ? void(form = detail::bind_stored<Real, Degrees>(loop, coefficient, terms)) : void()),
   ...);
  return form;
}

template <class Real>
void subtract(const Exec& exec, const Vector<Real>& target, const Vector<Real>& amount) {
  Kokkos::parallel_for(
      "keel::Operator::lift", index_range(exec, target.size()),
      KOKKOS_LAMBDA(std::int64_t k) { target(k) -= amount(k); });
}

}  // namespace

std::vector<int> compiled_degrees() { return {KEEL_HELMHOLTZ_DEGREES}; }

void require_compiled(int degree) {
  const std::vector<int> degrees = compiled_degrees();
  if (std::find(degrees.begin(), degrees.end(), degree) != degrees.end()) return;
  throw InputError("degree ", degree, " is not in this build, whose KEEL_HELMHOLTZ_DEGREES are ", join(degrees, ", "));
}

template <class Real>
void Operator<Real>::set_coefficient(Real constant) {
  constant_ = constant;
  field_ = {};
  form_ = squares_ = nullptr;
  tabulate_ = nullptr;
}

template <class Real>
void Operator<Real>::set_coefficient(const Exec& exec, const AnyView<const Real**>& values) {
  const PointField<Real> field = loop_.point_field(exec, values);
  set_coefficient(0);
  field_ = field;
}

template <class Real>
std::optional<Real> Operator<Real>::constant_coefficient() const {
  if (tabulate_ || field_.values.use_count() > 0) return std::nullopt;
  return constant_;
}

template <class Real>
CellTable<Real> Operator<Real>::coefficient_values(const Exec& exec, const CellMesh& mesh) const {
  if (tabulate_) return tabulate_(exec, mesh);
  if (!constant_coefficient()) return loop_.point_values(exec, field_);
  const auto values = allocate<CellTable<Real>>(exec, "keel::Operator::values", mesh.cells(), mesh.nodes_per_cell());
  Kokkos::deep_copy(exec, values, constant_);
  return values;
}

template <class Real>
const BoundForm<Real>& Operator<Real>::form() const {
  if (!form_) form_ = bind_compiled<Real, KEEL_HELMHOLTZ_DEGREES>(loop_, {constant_, field_.values.data()}, Terms::all);
  return form_;
}

template <class Real>
void Operator<Real>::estimate_diagonal(const Exec& exec, const Vector<Real>& result) const {
  const detail::StoredCoefficient<Real> stored{constant_, field_.values.data()};
  loop_.estimate_diagonal(
      exec, squares_ ? squares_ : bind_compiled<Real, KEEL_HELMHOLTZ_DEGREES>(loop_, stored, Terms::squares), result);
}

template <class Real>
Vector<Real> Operator<Real>::right_hand_side(const Exec& exec, Real source,
                                             const Vector<const Real>& boundary_values) const {
  return load(exec, {source, nullptr}, boundary_values);
}

template <class Real>
Vector<Real> Operator<Real>::right_hand_side(const Exec& exec, const AnyView<const Real**>& source,
                                             const Vector<const Real>& boundary_values) const {
  const PointField<Real> field = loop_.comm().collectively([&] { return loop_.point_field(exec, source); });
  return load(exec, {0, field.values.data()}, boundary_values);
}

template <class Real>
Vector<Real> Operator<Real>::load(const Exec& exec, detail::StoredCoefficient<Real> source,
                                  const Vector<const Real>& boundary_values) const {
  const bool has_values = boundary_values.size() > 0;
  loop_.comm().collectively([&] { has_values ? loop_.require_size(boundary_values) : void(); });
  const Vector<Real> b = loop_.make_vector(exec, "keel::Operator::right_hand_side");
  const Vector<Real> u = loop_.make_vector(exec, "keel::Operator::work");
  const Vector<Real> lifted = loop_.make_vector(exec, "keel::Operator::lifted");

  // (f, v) is the mass term with coefficient f, applied to the function 1.
  Kokkos::deep_copy(exec, u, Real(1));
  loop_.apply_with_boundary_values(exec, bind_compiled<Real, KEEL_HELMHOLTZ_DEGREES>(loop_, source, Terms::values), u,
                                   b);

  Kokkos::deep_copy(exec, u, Real(0));
  if (has_values) detail::copy_entries(exec, u, boundary_values, loop_.fixed_dofs());
  loop_.apply_with_boundary_values(exec, form(), u, lifted);
  subtract(exec, b, lifted);
  detail::copy_entries<Real>(exec, b, u, loop_.fixed_dofs());
  fence(exec, "keel::Operator::right_hand_side");
  return b;
}

template class Operator<float>;
template class Operator<double>;

}  // namespace keel::helmholtz
