#include <keel/core/error.hpp>
#include <keel/physics/helmholtz/cell_mesh.hpp>

namespace keel::helmholtz {
namespace {

/// The first row of `table` with an entry outside [0, limit), or the number of rows.
template <class T>
std::int64_t first_row_out_of_range(const Exec& exec, const AnyView<const T**>& table, int limit) {
  const auto rows = std::int64_t(table.extent(0));
  std::int64_t first = rows;
  Kokkos::parallel_reduce(
      "keel::CellMesh::check_range", index_range(exec, rows),
      KOKKOS_LAMBDA(std::int64_t row, std::int64_t& lowest) {
        for (int k = 0; k < table.extent_int(1); ++k) {
          if (unsigned(table(row, k)) >= unsigned(limit) && row < lowest) lowest = row;
        }
      },
      Kokkos::Min<std::int64_t>(first));
  return std::min(first, rows);
}

template <class T>
void check_range(const Exec& exec, const char* name, const AnyView<const T**>& table, int limit) {
  const std::int64_t row = first_row_out_of_range(exec, table, limit);
  if (row == std::int64_t(table.extent(0))) return;
  throw InputError("keel::CellMesh: ", name, " has a value outside 0 to ", limit - 1, " at index ", row);
}

template <class T>
AnyView<const T**> as_column(const Vector<const T>& list) {
  return Kokkos::View<const T**, MemorySpace>(list.data(), list.size(), 1);
}

}  // namespace

void validate_element(int dim, int degree) {
  if (dim != 2 && dim != 3) throw InputError("the dimension is ", dim, "; it must be 2 or 3");
  if (degree < 1 || degree > max_degree) throw InputError("the degree is ", degree, "; it must be 1 to ", max_degree);
}

void validate(const Exec& exec, const CellMesh& mesh) {
  validate_element(mesh.dim, mesh.degree);
  constexpr std::int64_t most = std::numeric_limits<int>::max() - 64;
  if (mesh.owned_dofs < 0 || mesh.ghost_dofs < 0 || std::int64_t(mesh.owned_dofs) + mesh.ghost_dofs > most ||
      std::int64_t(mesh.cell_dofs.extent(0)) > most) {
    throw InputError("keel::CellMesh: a rank cannot hold ", mesh.cell_dofs.extent(0), " cells with ", mesh.owned_dofs,
                     " owned and ", mesh.ghost_dofs, " ghost unknowns");
  }
  check_range(exec, "fixed_dofs", as_column(mesh.fixed_dofs), mesh.local_dofs());
  if (mesh.cells() == 0) return;

  const int nodes = mesh.nodes_per_cell(), vertices = 1 << mesh.dim, points = mesh.points.extent_int(1);
  if (mesh.cell_dofs.extent_int(1) != nodes) {
    throw InputError("keel::CellMesh: cell_dofs has ", mesh.cell_dofs.extent(1), " columns, but a cell has ", nodes,
                     " nodes");
  }
  if (mesh.points.extent_int(0) != mesh.cells() || (points != vertices && points != nodes) ||
      mesh.points.extent_int(2) != mesh.dim) {
    throw InputError("keel::CellMesh: points is ", mesh.points.extent(0), 'x', points, 'x', mesh.points.extent(2),
                     "; it must be ", mesh.cells(), "x(", vertices, " or ", nodes, ")x", mesh.dim);
  }
  if (mesh.hanging.size() != 0 && mesh.hanging.extent_int(0) != mesh.cells()) {
    throw InputError("keel::CellMesh: there are ", mesh.hanging.size(), " hanging codes for ", mesh.cells(), " cells");
  }
  check_range(exec, "cell_dofs", mesh.cell_dofs, mesh.local_dofs());
  check_range(exec, "hanging", as_column(mesh.hanging), mesh.dim == 2 ? 1 << 4 : 1 << 9);
}

}  // namespace keel::helmholtz
