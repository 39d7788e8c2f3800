#pragma once

#include <keel/physics/helmholtz/chebyshev.hpp>
#include <keel/physics/helmholtz/detail/transfer.hpp>

namespace keel::helmholtz::detail {

/// A V-cycle in float, down in degree and then in the mesh. Below the finest level, each cell has the mean of its
/// coefficient; on every level a negative coefficient counts as zero, which keeps the cycle positive definite.
class Multigrid {
 public:
  /// Collective.
  template <class Real>
  Multigrid(const Exec& exec, const Operator<Real>& helmholtz, const std::vector<MeshLevel>& meshes);

  /// z = M r, given the norm of r. Returns r . z. Collective; waits.
  template <class Real>
  double apply(const Exec& exec, const Vector<Real>& r, double norm, const Vector<Real>& z) const;

  std::size_t bytes() const { return bytes_; }

 private:
  struct Level {
    Chebyshev<float> smoother;
    Vector<float> b, x;
  };

  void build(const Exec& exec, std::vector<Operator<float>> operators, const std::vector<MeshLevel>& meshes,
             std::optional<float> constant, CellTable<float> coefficient);
  void cycle(const Exec& exec) const;

  Communicator comm_;
  int owned_;
  /// Scales a residual of norm 1 so that it and its correction are both well inside the range of a float.
  double balance_ = 1;
  std::vector<Level> levels_;
  std::vector<Transfer> transfers_;
  std::size_t bytes_ = 0;
};

}  // namespace keel::helmholtz::detail
