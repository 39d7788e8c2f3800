#include <KokkosGraph_Distance2Color.hpp>
#include <KokkosKernels_Handle.hpp>
#include <keel/physics/helmholtz/detail/schedule.hpp>

namespace keel::helmholtz::detail {

std::vector<int> colour_cells(const Exec& exec, const CellMesh& mesh) {
  if (mesh.cells() == 0) return {};
  using Host = Kokkos::DefaultHostExecutionSpace;
  using Handle = KokkosKernels::Experimental::KokkosKernelsHandle<std::size_t, int, double, Host, Kokkos::HostSpace,
                                                                  Kokkos::HostSpace>;
  const int cells = mesh.cells(), degree = mesh.degree, n = degree + 1;
  // Cells that share an unknown share one at a corner too.
  const int corners = 1 << mesh.dim;
  const auto dofs = mesh.cell_dofs;
  const auto flat = allocate<Vector<int>>(exec, "keel::CellLoop::graph", std::size_t(cells) * corners);
  Kokkos::parallel_for(
      "keel::CellLoop::graph", index_range(exec, flat.size()), KOKKOS_LAMBDA(std::int64_t k) {
        const int corner = int(k % corners);
        flat(k) = dofs(k / corners, degree * ((corner & 1) + n * ((corner >> 1 & 1) + n * (corner >> 2))));
      });
  std::vector<int> entries = copy_to_host(exec, flat);
  std::vector<std::size_t> starts(cells + 1);
  for (int cell = 0; cell <= cells; ++cell) starts[cell] = std::size_t(cell) * corners;

  // The parallel algorithms give other colours in each run, and with them other sums.
  Handle handle;
  handle.create_distance2_graph_coloring_handle(KokkosGraph::COLORING_D2_SERIAL);
  KokkosGraph::Experimental::bipartite_color_rows(&handle, cells, mesh.local_dofs(),
                                                  Kokkos::View<const std::size_t*, Host>(starts.data(), starts.size()),
                                                  Kokkos::View<const int*, Host>(entries.data(), entries.size()));
  const auto from_one = handle.get_distance2_graph_coloring_handle()->get_vertex_colors();
  std::vector<int> colours(cells);
  for (int cell = 0; cell < cells; ++cell) colours[cell] = int(from_one(cell)) - 1;
  return colours;
}

}  // namespace keel::helmholtz::detail
