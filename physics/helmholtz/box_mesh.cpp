#include <keel/core/device.hpp>
#include <keel/physics/helmholtz/box_mesh.hpp>
#include <keel/physics/helmholtz/numbering.hpp>

namespace keel::helmholtz {
namespace {

/// One rank's layers of cells. A 2D box is taken as one with a single row of nodes in the middle axis.
struct Slab {
  int dim, degree;
  int cells[3], first_layer, all_layers;
  double size[3];

  KOKKOS_FUNCTION int nodes(int axis) const { return dim == 2 && axis == 1 ? 1 : cells[axis] * degree + 1; }
};

void fill_cells(const Exec& exec, const Slab& slab, CellMesh& mesh) {
  const int dim = slab.dim, p = slab.degree, count = slab.cells[0] * slab.cells[1] * slab.cells[2];
  const auto dofs = allocate<CellTable<int>>(exec, "keel::box_mesh::cell_dofs", count, mesh.nodes_per_cell());
  const auto points =
      allocate<Kokkos::View<double***, MemorySpace>>(exec, "keel::box_mesh::points", count, 1 << dim, dim);
  Kokkos::parallel_for(
      "keel::box_mesh::cells", index_range(exec, count), KOKKOS_LAMBDA(std::int64_t index) {
        const int cell = int(index), row = cell / slab.cells[0];
        const int at[3] = {cell % slab.cells[0], row % slab.cells[1], row / slab.cells[1]};
        for (int node = 0, k = 0; k <= p; ++k) {
          for (int j = 0; j <= (dim == 3 ? p : 0); ++j) {
            const int first = ((at[2] * p + k) * slab.nodes(1) + at[1] * p + j) * slab.nodes(0) + at[0] * p;
            for (int i = 0; i <= p; ++i) dofs(cell, node++) = first + i;
          }
        }
        for (int v = 0; v < 1 << dim; ++v) {
          for (int a = 0; a < dim; ++a) {
            const int axis = a == dim - 1 ? 2 : a;
            points(cell, v, a) = (at[axis] + (axis == 2 ? slab.first_layer : 0) + (v >> a & 1)) * slab.size[axis];
          }
        }
      });
  mesh.cell_dofs = dofs;
  mesh.points = points;
}

std::vector<int> boundary_nodes(const Slab& slab) {
  std::vector<int> nodes;
  for (int k = 0; k < slab.nodes(2); ++k) {
    const int level = slab.first_layer * slab.degree + k;
    for (int j = 0; j < slab.nodes(1); ++j) {
      const bool is_whole_row =
          level == 0 || level == slab.all_layers * slab.degree || (slab.dim == 3 && (j == 0 || j == slab.nodes(1) - 1));
      for (int i = 0; i < slab.nodes(0); i += is_whole_row ? 1 : slab.nodes(0) - 1) {
        nodes.push_back((k * slab.nodes(1) + j) * slab.nodes(0) + i);
      }
    }
  }
  return nodes;
}

CellMesh slab_mesh(const Exec& exec, const Box& box, int degree, int rank, int ranks) {
  const int last = box.dim - 1, layers = box.cells[last], slabs = std::min(ranks, layers);
  CellMesh mesh{.dim = box.dim, .degree = degree};
  if (rank >= slabs) return mesh;
  const auto first_layer = [&](std::int64_t slab) { return int(slab * layers / slabs); };
  const Slab slab{box.dim,
                  degree,
                  {box.cells[0], box.dim == 3 ? box.cells[1] : 1, first_layer(rank + 1) - first_layer(rank)},
                  first_layer(rank),
                  layers,
                  {box.extent[0] / box.cells[0], box.extent[1] / box.cells[1], box.extent[last] / layers}};
  double cells = 1, dofs = 1;
  for (int axis = 0; axis < 3; ++axis) {
    cells *= slab.cells[axis];
    dofs *= box.dim == 2 && axis == 1 ? 1 : double(slab.cells[axis]) * degree + 1;
  }
  if (dofs > 2e9) throw InputError("a box with ", dofs, " unknowns on one rank is too large: the limit is 2e9");
  require_memory<MemorySpace>(8 * (dofs + cells * (mesh.nodes_per_cell() + (box.dim << box.dim))),
                              concat("a box of ", cells, " cells"));

  // The upper rank owns the plane between two slabs.
  std::vector<int> plane(slab.nodes(0) * slab.nodes(1));
  std::iota(plane.begin(), plane.end(), 0);
  if (rank > 0) mesh.neighbours.push_back({.rank = rank - 1, .owned = plane});
  mesh.ghost_dofs = rank + 1 < slabs ? int(plane.size()) : 0;
  mesh.owned_dofs = int(dofs) - mesh.ghost_dofs;
  std::iota(plane.begin(), plane.end(), mesh.owned_dofs);
  if (rank + 1 < slabs) mesh.neighbours.push_back({.rank = rank + 1, .ghosts = plane});

  fill_cells(exec, slab, mesh);
  mesh.fixed_dofs = copy_to_device(exec, "keel::box_mesh::fixed_dofs", boundary_nodes(slab));
  renumber(exec, mesh);
  return mesh;
}

}  // namespace

CellMesh box_mesh(const Exec& exec, const Communicator& comm, const Box& box, int degree) {
  return comm.collectively([&] {
    validate(box);
    validate_element(box.dim, degree);
    return slab_mesh(exec, box, degree, comm.rank(), comm.size());
  });
}

}  // namespace keel::helmholtz
