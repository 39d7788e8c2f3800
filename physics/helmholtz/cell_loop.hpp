/// Applies a form to a vector, cell by cell and without a matrix.
#pragma once

#include <functional>
#include <keel/physics/helmholtz/detail/cell_kernel.hpp>
#include <keel/physics/helmholtz/detail/schedule.hpp>
#include <memory>

namespace keel::helmholtz {

/// How cells add to the unknowns that they share.
enum class Scatter {
  /// The last bits differ from run to run, unless one thread does all the work.
  atomic,
  /// Threads take one colour of cells at a time. Results repeat bit for bit for the same build, mesh and number of
  /// ranks.
  coloured
};

struct LoopOptions {
  Scatter scatter = Scatter::atomic;
  Staging staging = Staging::automatic;
};

/// Which terms of a form count: `values` drops all that involves a gradient, and `squares` is for `estimate_diagonal`.
enum class Terms { all, values, squares };

/// A form, compiled for one dimension and degree: see `CellLoop::bind`.
template <class Real>
using BoundForm = std::function<void(const Exec&, const detail::Launch<Real>&)>;

/// Holds a mesh in the kernel's own layout, and keeps no View of the caller's. Real is float or double.
///
/// Vectors have `local_dofs()` entries. Only the owned ones carry values in or out: the ghosts are work space, in an
/// input too. A call that takes a vector is collective and allocates nothing; on one rank it does not wait.
/// Copies share their data, and may not run at the same time.
template <class Real>
class CellLoop {
 public:
  /// Collective. Throws an InputError on every rank if the mesh is inconsistent, tangled or too large.
  CellLoop(const Exec& exec, const Communicator& comm, const CellMesh& mesh, const LoopOptions& options = {});

  int dim() const { return dim_; }
  int degree() const { return degree_; }
  int owned_dofs() const { return owned_dofs_; }
  int local_dofs() const { return local_dofs_; }
  const Communicator& comm() const { return comm_; }
  const LoopOptions& options() const { return options_; }
  GhostExchange<Real>& ghosts() const { return *ghosts_; }

  /// The owned unknowns with a Dirichlet condition, in rising order.
  const Vector<const int>& fixed_dofs() const { return fixed_dofs_; }

  /// How many of this rank's cells take the path of `kind`.
  int cells(CellKind kind) const { return schedule_.cell_counts[int(kind)]; }

  /// The device memory that the loop holds.
  std::size_t bytes() const;

  Vector<Real> make_vector(const Exec& exec, const std::string& label) const {
    return allocate_zeroed<Vector<Real>>(exec, label, local_dofs_);
  }

  /// Compiles `form` into the cell kernel. Dim and Degree must be the mesh's.
  template <int Dim, int Degree, class Form>
  BoundForm<Real> bind(const Form& form, Terms terms = Terms::all) const {
    require_element(Dim, Degree);
    const detail::LineMatrices matrices = line_matrices(terms);
    using detail::Path;
    constexpr bool has_short = detail::team_layout<Real>(Dim, Degree, Path::short_general) !=
                               detail::team_layout<Real>(Dim, Degree, Path::general);
    const detail::CellKernel<Real, Dim, Degree + 1, Form, Path::general> general(matrices, form);
    const detail::CellKernel<Real, Dim, Degree + 1, Form, has_short ? Path::short_general : Path::general> few(matrices,
                                                                                                               form);
    const detail::CellKernel<Real, Dim, Degree + 1, Form, is_helmholtz_form<Form> ? Path::separable : Path::general>
        separable(matrices, form);
    const bool is_separable = is_helmholtz_form<Form> && terms != Terms::squares;
    return [general, few, separable, is_separable](const Exec& exec, const detail::Launch<Real>& launch) {
      if (is_separable && launch.kind == CellKind::cartesian) return separable.run(exec, launch);
      detail::is_short(launch, Dim, Degree) ? few.run(exec, launch) : general.run(exec, launch);
    };
  }

  /// v = A u, where the rows and columns of the fixed unknowns are those of the identity. u and v must differ.
  void apply(const Exec& exec, const BoundForm<Real>& form, const Vector<Real>& u, const Vector<Real>& v) const;

  /// The same with one pass less, if the caller's own last pass over v has left zeros from `first_shared()` on.
  void apply_to_cleared(const Exec& exec, const BoundForm<Real>& form, const Vector<Real>& u,
                        const Vector<Real>& v) const;
  int first_shared() const { return first_shared_; }

  /// Like `apply`, but the fixed unknowns of u act on the other rows, and the fixed rows of v are zero.
  void apply_with_boundary_values(const Exec& exec, const BoundForm<Real>& form, const Vector<Real>& u,
                                  const Vector<Real>& v) const;

  /// The exact diagonal of A, for a linear form. It costs about as much as (degree + 1)^dim applications.
  void diagonal(const Exec& exec, const BoundForm<Real>& form, const Vector<Real>& result) const;

  /// The diagonal of a symmetric form, bound with `Terms::squares`, from one application. It is exact on Cartesian
  /// cells without hanging nodes, and elsewhere leaves out couplings between axes or hanging nodes. Allocates.
  void estimate_diagonal(const Exec& exec, const BoundForm<Real>& squares, const Vector<Real>& result) const;

  /// Copies values(cell, point) at the Gauss points into the kernel's order. Allocates; does not wait.
  PointField<Real> point_field(const Exec& exec, const AnyView<const Real**>& values) const;

  /// The reverse of `point_field`.
  CellTable<Real> point_values(const Exec& exec, const PointField<Real>& field) const;

  /// Throws an InputError unless `vector` has `local_dofs()` entries.
  void require_size(const Vector<const Real>& vector) const;

  /// For kernels that do one half of an application, as multigrid's transfers do: they get no v, or no u.
  void gather_only(const Exec& exec, const BoundForm<Real>& kernel, const Vector<Real>& u) const;
  void scatter_only(const Exec& exec, const BoundForm<Real>& kernel, const Vector<Real>& v) const;

  /// The cell in each place of each batch, or a negative number.
  const Vector<const int>& cell_order() const { return schedule_.cells; }
  double unit_length() const { return unit_length_; }

 private:
  void require_element(int dim, int degree) const;
  detail::LineMatrices line_matrices(Terms terms) const;
  detail::Launch<Real> launch_between(const Vector<Real>& u, const Vector<Real>& v) const;
  detail::Launch<Real> launch_with_identity(const Vector<Real>& u, const Vector<Real>& v) const;
  void run_phase(const Exec& exec, const BoundForm<Real>& form, detail::Launch<Real>& launch,
                 detail::Phase phase) const;
  void run_all(const Exec& exec, const BoundForm<Real>& form, detail::Launch<Real> launch) const;
  void run(const Exec& exec, const BoundForm<Real>& form, detail::Launch<Real> launch, const Vector<Real>& u,
           const Vector<Real>& v, int first_unclear) const;
  void clear_from(const Exec& exec, const Vector<Real>& v, int first) const;

  Communicator comm_;
  LoopOptions options_;
  int dim_, degree_, cells_, owned_dofs_, local_dofs_;
  int first_shared_ = 0;
  double unit_length_ = 1;
  std::shared_ptr<GhostExchange<Real>> ghosts_;
  detail::Schedule schedule_;
  /// One for each segment.
  std::vector<Vector<const Real>> geometry_;
  Vector<const int> dofs_, fixed_dofs_;
  Vector<const detail::BatchReach> reach_;
  Vector<const HangingCode> hanging_;
  Vector<const Real> tables_;
};

extern template class CellLoop<float>;
extern template class CellLoop<double>;

}  // namespace keel::helmholtz
