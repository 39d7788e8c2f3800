/// Trees with hanging nodes: all that Keel asks of p4est.
#include <p4est_algorithms.h>
#include <p4est_extended.h>
#include <p4est_lnodes.h>
#include <p8est_algorithms.h>
#include <p8est_extended.h>
#include <p8est_lnodes.h>

#include <keel/parallel/global_reduce.hpp>
#include <keel/physics/helmholtz/detail/trees.hpp>

namespace keel::helmholtz::detail {
namespace {

// p4est has one set of names for each dimension.
#define KEEL_P4EST_NAMES(p)                                       \
  using Connectivity = p##_connectivity_t;                        \
  using Forest = p##_t;                                           \
  using Tree = p##_tree_t;                                        \
  using Quadrant = p##_quadrant_t;                                \
  using GhostLayer = p##_ghost_t;                                 \
  using Nodes = p##_lnodes_t;                                     \
  using Sharer = p##_lnodes_rank_t;                               \
  static constexpr auto complete = p##_connectivity_complete;     \
  static constexpr auto destroy_links = p##_connectivity_destroy; \
  static constexpr auto make = p##_new_ext;                       \
  static constexpr auto copy = p##_copy;                          \
  static constexpr auto destroy = p##_destroy;                    \
  static constexpr auto refine = p##_refine;                      \
  static constexpr auto coarsen = p##_coarsen;                    \
  static constexpr auto balance = p##_balance;                    \
  static constexpr auto partition = p##_partition;                \
  static constexpr auto partition_given = p##_partition_given;    \
  static constexpr auto make_ghosts = p##_ghost_new;              \
  static constexpr auto destroy_ghosts = p##_ghost_destroy;       \
  static constexpr auto make_nodes = p##_lnodes_new;              \
  static constexpr auto destroy_nodes = p##_lnodes_destroy;

struct Quadtrees {
  KEEL_P4EST_NAMES(p4est)
  static constexpr int dim = 2, root_level = P4EST_MAXLEVEL, deepest = P4EST_QMAXLEVEL;
  static constexpr auto balanced_across = P4EST_CONNECT_FACE, all_contacts = P4EST_CONNECT_FULL;
  static Connectivity* make_links(int vertices, int trees) { return p4est_connectivity_new(vertices, trees, 0, 0); }
  static std::array<int, 3> corner(const Quadrant& q) { return {q.x, q.y, 0}; }
};

struct Octrees {
  KEEL_P4EST_NAMES(p8est)
  static constexpr int dim = 3, root_level = P8EST_MAXLEVEL, deepest = P8EST_QMAXLEVEL;
  static constexpr auto balanced_across = P8EST_CONNECT_EDGE, all_contacts = P8EST_CONNECT_FULL;
  static Connectivity* make_links(int vertices, int trees) {
    return p8est_connectivity_new(vertices, trees, 0, 0, 0, 0);
  }
  static std::array<int, 3> corner(const Quadrant& q) { return {q.x, q.y, q.z}; }
};

#undef KEEL_P4EST_NAMES

template <class T>
std::span<T> items_of(const sc_array_t& array) {
  return {reinterpret_cast<T*>(array.array), array.elem_count};
}

template <class Api>
class P4estTrees : public Trees {
  using Forest = typename Api::Forest;
  using Quadrant = typename Api::Quadrant;
  static constexpr int faces = 2 * Api::dim;

 public:
  P4estTrees(const Communicator& comm, const CoarseMesh& mesh, int level, int own_cells)
      : comm_(comm.mpi()), links_(Api::make_links(int(mesh.vertices.size()), mesh.cell_count()), Api::destroy_links) {
    for (std::size_t k = 0; k < 3 * mesh.vertices.size(); ++k) links_->vertices[k] = mesh.vertices[k / 3][k % 3];
    std::copy(mesh.cells.begin(), mesh.cells.end(), links_->tree_to_vertex);
    for (int side = 0; side < faces * mesh.cell_count(); ++side) {
      links_->tree_to_tree[side] = side / faces;
      links_->tree_to_face[side] = std::int8_t(side % faces);
    }
    Api::complete(links_.get());
    forest_.reset(Api::make(comm_.mpi(), links_.get(), 0, level, /*fill_uniform=*/1, 0, nullptr, nullptr),
                  Api::destroy);
    Api::partition_given(forest_.get(), comm_.all_gather(own_cells).data());
  }

  int deepest_level() const override { return Api::deepest; }
  std::int64_t cells() const override { return forest_->global_num_quadrants; }

  std::vector<Leaf> leaves() const override {
    std::vector<Leaf> leaves;
    leaves.reserve(forest_->local_num_quadrants);
    for_each_leaf([&](int tree, const Quadrant& quadrant) {
      leaves.push_back({tree, quadrant.level, Api::corner(quadrant)});
      for (int& coordinate : leaves.back().at) coordinate >>= Api::root_level - quadrant.level;
    });
    return leaves;
  }

  std::unique_ptr<Trees> refined(const std::vector<char>& marks, bool marks_all) const override {
    auto fine = copy();
    Forest* forest = fine->forest_.get();
    std::size_t next = 0;
    fine->for_each_leaf([&](int /*tree*/, Quadrant& quadrant) { quadrant.p.user_int = marks[next++] != 0; });
    Api::refine(forest, 0, [](Forest*, p4est_topidx_t, Quadrant* leaf) { return leaf->p.user_int; }, nullptr);
    if (!marks_all) fine->balance();
    Api::partition(forest, /*allow_for_coarsening=*/1, nullptr);
    return fine;
  }

  std::unique_ptr<Trees> coarsened() const override {
    auto coarse = copy();
    Api::coarsen(coarse->forest_.get(), 0, [](Forest*, p4est_topidx_t, Quadrant**) { return 1; }, nullptr);
    coarse->balance();
    return coarse;
  }

  NodeNumbers number_nodes(const Exec& exec, int degree) const override {
    const std::shared_ptr<typename Api::GhostLayer> ghosts(Api::make_ghosts(forest_.get(), Api::all_contacts),
                                                           Api::destroy_ghosts);
    const std::shared_ptr<typename Api::Nodes> nodes(Api::make_nodes(forest_.get(), ghosts.get(), degree),
                                                     Api::destroy_nodes);
    const auto dofs =
        allocate<CellTable<int>>(exec, "keel::Forest::cell_dofs", nodes->num_local_elements, nodes->vnodes);
    Kokkos::deep_copy(exec, Vector<int>(dofs.data(), dofs.size()),
                      Kokkos::View<const int*, Kokkos::HostSpace>(nodes->element_nodes, dofs.size()));
    fence(exec, "keel::Forest::cell_dofs");
    NodeNumbers numbers{nodes->owned_count,
                        nodes->num_local_nodes - nodes->owned_count,
                        dofs,
                        {nodes->face_code, nodes->face_code + nodes->num_local_elements},
                        {}};
    for (const auto& sharer : items_of<typename Api::Sharer>(*nodes->sharers)) {
      if (sharer.rank == comm_.rank() || sharer.shared_mine_count + sharer.owned_count == 0) continue;
      SharedEntries shared{.rank = sharer.rank, .ghosts = std::vector<int>(sharer.owned_count)};
      std::iota(shared.ghosts.begin(), shared.ghosts.end(), sharer.owned_offset);
      for (const int dof : items_of<int>(sharer.shared_nodes)) {
        if (dof < nodes->owned_count) shared.owned.push_back(dof);
      }
      numbers.neighbours.push_back(std::move(shared));
    }
    return numbers;
  }

 private:
  /// Leaves of two levels are balanced as they are, and p4est would take long over many trees to find that out.
  void balance() {
    int lowest = Api::deepest, highest = 0;
    for_each_leaf([&](int /*tree*/, const Quadrant& leaf) {
      lowest = std::min<int>(lowest, leaf.level);
      highest = std::max<int>(highest, leaf.level);
    });
    if (global_max(comm_, highest) - global_min(comm_, lowest) > 1) {
      Api::balance(forest_.get(), Api::balanced_across, nullptr);
    }
  }

  std::unique_ptr<P4estTrees> copy() const {
    auto other = std::make_unique<P4estTrees>(*this);
    other->forest_.reset(Api::copy(forest_.get(), 0), Api::destroy);
    return other;
  }

  template <class Work>
  void for_each_leaf(const Work& work) const {
    for (int tree = forest_->first_local_tree; tree <= forest_->last_local_tree; ++tree) {
      for (Quadrant& quadrant : items_of<Quadrant>(items_of<typename Api::Tree>(*forest_->trees)[tree].quadrants)) {
        work(tree, quadrant);
      }
    }
  }

  Communicator comm_;
  std::shared_ptr<typename Api::Connectivity> links_;
  std::shared_ptr<Forest> forest_;
};

}  // namespace

std::unique_ptr<Trees> plant_adaptive_trees(const Communicator& comm, const CoarseMesh& mesh, int level,
                                            int own_cells) {
  // Left alone, p4est logs to standard output. A host code that has set it up keeps its own settings.
  if (p4est_package_id < 0) p4est_init(nullptr, SC_LP_ERROR);
  if (mesh.dim == 2) return std::make_unique<P4estTrees<Quadtrees>>(comm, mesh, level, own_cells);
  return std::make_unique<P4estTrees<Octrees>>(comm, mesh, level, own_cells);
}

}  // namespace keel::helmholtz::detail
