/// All that Keel asks of p4est, the same in 2D and 3D. Every call but the accessors is collective.
#pragma once

#include <keel/physics/helmholtz/forest.hpp>

namespace keel::helmholtz::detail {

/// The parts of a `CellMesh` that p4est knows.
struct NodeNumbers {
  int owned_dofs = 0, ghost_dofs = 0;
  std::shared_ptr<const int> cell_dofs;
  std::vector<HangingCode> hanging;
  std::vector<SharedEntries> neighbours;
};

class Trees {
 public:
  /// `mesh` is normalised.
  static std::unique_ptr<Trees> plant(const Communicator& comm, const CoarseMesh& mesh);
  virtual ~Trees() = default;

  virtual int deepest_level() const = 0;
  virtual bool is_boundary(int tree, int face) const = 0;
  virtual std::int64_t cells() const = 0;
  virtual std::vector<Leaf> leaves() const = 0;

  /// Splits the marked leaves, balances if asked to, and shares the leaves out again.
  virtual void refine(const std::vector<char>& marks, bool balances) = 0;

  /// A copy in which each family on one rank is merged, as far as the balance allows. No cell changes rank.
  virtual std::unique_ptr<Trees> coarsened() const = 0;

  virtual NodeNumbers number_nodes(int degree) const = 0;
};

}  // namespace keel::helmholtz::detail
