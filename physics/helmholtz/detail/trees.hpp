/// The refinement trees behind a `Forest`, the same in 2D and 3D. Every call but the accessors is collective.
#pragma once

#include <keel/physics/helmholtz/forest.hpp>

namespace keel::helmholtz::detail {

/// The parts of a `CellMesh` that the trees know.
struct NodeNumbers {
  int owned_dofs = 0, ghost_dofs = 0;
  CellTable<const int> cell_dofs;
  /// One for each cell, or empty.
  std::vector<HangingCode> hanging;
  std::vector<SharedEntries> neighbours;
};

class Trees {
 public:
  virtual ~Trees() = default;

  virtual int deepest_level() const = 0;
  virtual std::int64_t cells() const = 0;
  virtual std::vector<Leaf> leaves() const = 0;

  /// A copy in which the marked leaves are split, and those that the balance asks for, shared out again.
  virtual std::unique_ptr<Trees> refined(const std::vector<char>& marks, bool marks_all) const = 0;

  /// A copy in which families that lie on one rank are merged, as far as the balance allows. No cell changes rank.
  virtual std::unique_ptr<Trees> coarsened() const = 0;

  virtual NodeNumbers number_nodes(const Exec& exec, int degree) const = 0;
};

/// Unrefined trees on a normalised mesh, and the boundary faces of each, as bits. They need no p4est for as long as all
/// leaves are split together.
std::pair<std::unique_ptr<Trees>, std::vector<int>> plant_uniform_trees(const Communicator& comm,
                                                                        std::shared_ptr<const CoarseMesh> mesh);

/// p4est's trees, with all leaves at `level` and `own_cells` of them on this rank.
std::unique_ptr<Trees> plant_adaptive_trees(const Communicator& comm, const CoarseMesh& mesh, int level, int own_cells);

}  // namespace keel::helmholtz::detail
