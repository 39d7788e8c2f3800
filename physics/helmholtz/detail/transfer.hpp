#pragma once

#include <keel/physics/helmholtz/cell_loop.hpp>
#include <keel/physics/helmholtz/mesh_level.hpp>

namespace keel::helmholtz::detail {

/// Moves vectors between two neighbouring levels of multigrid. All calls are collective.
class Transfer {
 public:
  Transfer(const Exec& exec, const MeshLevel& fine_level, const CellLoop<float>& fine, const CellLoop<float>& coarse);

  /// fine += P coarse.
  void add_interpolant(const Exec& exec, const Vector<float>& coarse, const Vector<float>& fine) const;

  /// coarse = P^T fine, with zeros in the fixed rows.
  void restrict_to(const Exec& exec, const Vector<float>& fine, const Vector<float>& coarse) const;

  std::size_t bytes() const { return sizeof(int) * fine_dofs_.size(); }

 private:
  using Kernel = void (*)(const Exec&, const Launch<float>&, const float*, const int*, float*);

  BoundForm<float> bind(const Vector<float>& fine) const;

  CellLoop<float> fine_, coarse_;
  Kernel kernel_ = nullptr;
  Vector<const float> matrix_;
  Vector<const int> fine_dofs_;
};

}  // namespace keel::helmholtz::detail
