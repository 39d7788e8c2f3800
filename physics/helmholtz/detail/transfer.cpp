#include <keel/physics/helmholtz/basis.hpp>
#include <keel/physics/helmholtz/detail/dof_layout.hpp>
#include <keel/physics/helmholtz/detail/transfer.hpp>
#include <keel/physics/helmholtz/detail/transfer_kernel.hpp>
#include <keel/physics/helmholtz/detail/vector_kernels.hpp>

namespace keel::helmholtz::detail {
namespace {

/// By the fine degree, from 2.
template <int Dim, int... Below>
auto transfer_kernels(std::integer_sequence<int, Below...> /*degrees less 2*/) {
  return std::array{&TransferKernel<Dim, coarser_degree(Below + 2) + 1, Below + 3>::run...};
}

/// Adds up to the least of its terms.
struct LowestRank {
  int rank;

  KOKKOS_FUNCTION void operator+=(LowestRank other) { rank = min(rank, other.rank); }
};

/// For each local unknown, the lowest rank on which it is a cell's own node.
Vector<const LowestRank> claiming_ranks(const Exec& exec, const CellMesh& mesh, const CellLoop<float>& loop,
                                        const Vector<const std::uint64_t>& nodes) {
  const int rank = loop.comm().rank(), nobody = loop.comm().size();
  const auto claims = allocate<Vector<LowestRank>>(exec, "keel::Multigrid::claims", nodes.size());
  for_each_dof(
      "keel::Multigrid::claim", exec, mesh.local_dofs(),
      KOKKOS_LAMBDA(int dof) { claims(dof) = {nodes(dof) < hanging_node ? rank : nobody}; });
  GhostExchange<LowestRank> ghosts(exec, loop.comm(), mesh.local_dofs(), mesh.neighbours, loop.options().staging);
  ghosts.add(exec, claims);
  ghosts.update(exec, claims);
  fence(exec, "keel::Multigrid::claims");
  return claims;
}

/// The `fine_dofs` of `TransferKernel`, with m fine nodes along an axis of a coarse cell.
Vector<const int> list_fine_dofs(const Exec& exec, const MeshLevel& level, const CellLoop<float>& fine,
                                 const CellLoop<float>& coarse, int m) {
  const int dim = fine.dim(), n = fine.degree() + 1, lines = tensor_size(m, dim - 1), rank = fine.comm().rank();
  const int width = batch_cells<float>(dim, coarse.degree());
  const Vector<const int>&order = coarse.cell_order(), &parents = level.parents, &corners = level.corners;
  const auto places = allocate<Vector<int>>(exec, "keel::Multigrid::places", order.size());
  for_each_dof(
      "keel::Multigrid::places", exec, order.extent_int(0), KOKKOS_LAMBDA(int place) {
        if (order(place) >= 0) places(order(place)) = place;
      });

  const auto nodes = first_nodes(exec, level.mesh);
  const auto claims = claiming_ranks(exec, level.mesh, fine, nodes);
  const auto table = allocate<Vector<int>>(exec, "keel::Multigrid::fine_dofs", order.size() * m * lines);
  Kokkos::deep_copy(exec, table, -1);
  for_each_dof(
      "keel::Multigrid::list_fine_dofs", exec, fine.local_dofs(), KOKKOS_LAMBDA(int dof) {
        if (claims(dof).rank != rank) return;
        int cell = int(nodes(dof) / tensor_size(n, dim));
        NodeIndex node = NodeIndex::of(int(nodes(dof) % tensor_size(n, dim)), n);
        if (n < m) {
          for (int a = 0; a < 3; ++a) node.along[a] += corners(cell) < 0 ? node.along[a] : corners(cell) >> a & 1;
          cell = parents(cell);
        }
        const int k = node.along[0] + m * (node.along[1] + m * node.along[2]), lane = places(cell) % width;
        table(std::int64_t(places(cell) - lane) * m * lines + k * width + lane) = dof;
      });
  fence(exec, "keel::Multigrid::fine_dofs");
  return table;
}

}  // namespace

Transfer::Transfer(const Exec& exec, const MeshLevel& fine_level, const CellLoop<float>& fine,
                   const CellLoop<float>& coarse)
    : fine_(fine), coarse_(coarse) {
  // The vertices of a cell's children are the nodes of degree 2.
  const int m = std::max(fine.degree(), 2) + 1;
  constexpr auto degrees = std::make_integer_sequence<int, max_degree - 1>();
  kernel_ = fine.dim() == 2 ? transfer_kernels<2>(degrees)[m - 3] : transfer_kernels<3>(degrees)[m - 3];
  const std::vector<double> matrix = LagrangeTable(lobatto_points(coarse.degree() + 1), lobatto_points(m)).values;
  matrix_ = copy_to_device(exec, "keel::Multigrid::interpolation", std::vector<float>(matrix.begin(), matrix.end()));
  fine_dofs_ = list_fine_dofs(exec, fine_level, fine, coarse, m);
}

BoundForm<float> Transfer::bind(const Vector<float>& fine) const {
  return [this, values = fine.data()](const Exec& exec, const Launch<float>& launch) {
    kernel_(exec, launch, matrix_.data(), fine_dofs_.data(), values);
  };
}

void Transfer::add_interpolant(const Exec& exec, const Vector<float>& coarse, const Vector<float>& fine) const {
  const int ghosts = fine_.local_dofs() - fine_.owned_dofs();
  if (ghosts > 0) Kokkos::deep_copy(exec, Vector<float>(fine.data() + fine_.owned_dofs(), ghosts), 0.0F);
  coarse_.gather_only(exec, bind(fine), coarse);
  fine_.ghosts().add(exec, fine);
}

void Transfer::restrict_to(const Exec& exec, const Vector<float>& fine, const Vector<float>& coarse) const {
  fine_.ghosts().update(exec, fine);
  coarse_.scatter_only(exec, bind(fine), coarse);
}

}  // namespace keel::helmholtz::detail
