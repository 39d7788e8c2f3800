/// Refined meshes. This header's target, Keel::helmholtz_forest, links p4est for adaptive ones, which is GPL.
#pragma once

#include <functional>
#include <keel/physics/helmholtz/coarse_mesh.hpp>
#include <keel/physics/helmholtz/mesh_level.hpp>
#include <memory>
#include <optional>

namespace keel::helmholtz {

namespace detail {
class Trees;
}

/// A cube of side 2^-level in the reference coordinates of a coarse cell, with its lowest corner at `at` sides.
struct Leaf {
  int tree, level;
  std::array<int, 3> at;
};

/// The leaves of a refinement tree in each coarse cell, shared out about evenly over the ranks. Leaves that meet in a
/// face or an edge differ by at most one level. Every call but the accessors is collective.
class Forest {
 public:
  /// Every rank passes the same mesh. Throws as `normalise` does.
  Forest(const Communicator& comm, CoarseMesh coarse);
  Forest(Forest&&) noexcept;
  Forest& operator=(Forest&&) noexcept;
  ~Forest();

  int dim() const { return coarse_->dim; }
  const CoarseMesh& coarse() const { return *coarse_; }

  /// On all ranks together.
  std::int64_t cells() const;

  /// This rank's, in the order of `cell_mesh`.
  std::vector<Leaf> leaves() const;

  /// The point at `reference`, in [0, 1]^dim, of a leaf, before any map.
  Point position(const Leaf& leaf, const Point& reference) const;

  /// Splits every leaf, `times` times.
  void refine(int times = 1);

  /// Splits once each leaf that `selects`, and then those that the balance asks for.
  void refine_leaves(const std::function<bool(const Leaf&)>& selects);

  /// The same, by the mean of a leaf's vertices.
  void refine_where(const std::function<bool(const Point&)>& selects);

  /// Moves every node x to map(x), which curves the cells. The map must keep their orientation.
  void set_map(std::function<Point(const Point&)> map) { map_ = std::move(map); }

  /// Fixes the unknowns of these groups alone, given by name or number, and not of the whole boundary.
  void fix_only(const std::vector<std::string>& groups);

  /// Numbers the unknowns of a degree, and puts the mesh on the device.
  CellMesh cell_mesh(const Exec& exec, int degree) const;

  /// That mesh, followed by the coarser ones of multigrid.
  std::vector<MeshLevel> levels(const Exec& exec, int degree) const;

 private:
  CellMesh make_mesh(const Exec& exec, const detail::Trees& trees, int degree) const;
  std::vector<double> mapped_points(const std::vector<Leaf>& leaves, const std::vector<HangingCode>& hanging,
                                    int n) const;

  Communicator comm_;
  std::shared_ptr<const CoarseMesh> coarse_;
  std::unique_ptr<detail::Trees> trees_;
  std::function<Point(const Point&)> map_;
  /// For each coarse cell, a bit for each face with a Dirichlet condition.
  std::vector<int> fixed_faces_;
};

}  // namespace keel::helmholtz
