#include <keel/physics/helmholtz/detail/schedule.hpp>

namespace keel::helmholtz::detail {
namespace {

// A cell's traits: whether it has hanging nodes, its kind in the next two bits, and whether it has ghosts.
constexpr int has_hanging_nodes = 1, has_ghosts = 8, orders_in_colour = 8;

std::vector<char> cell_traits(const Exec& exec, const CellMesh& mesh, const Vector<const CellKind>& kinds) {
  const auto traits = allocate<Vector<char>>(exec, "keel::CellLoop::traits", mesh.cells());
  const auto dofs = mesh.cell_dofs;
  const auto hanging = mesh.hanging;
  const int owned = mesh.owned_dofs, nodes = mesh.ghost_dofs > 0 ? mesh.nodes_per_cell() : 0;
  Kokkos::parallel_for(
      "keel::CellLoop::traits", index_range(exec, mesh.cells()), KOKKOS_LAMBDA(std::int64_t cell) {
        int bits = kinds.size() > 0 ? int(kinds(cell)) << 1 : 0;
        if (is_gpu<Exec> && hanging.size() > 0 && hanging(cell) != 0) bits |= has_hanging_nodes;
        for (int k = 0; k < nodes; ++k) bits |= dofs(cell, k) >= owned ? has_ghosts : 0;
        traits(cell) = char(bits);
      });
  return copy_to_host(exec, traits);
}

/// A few simple cells among many multilinear ones cost less on that path than in a launch of their own.
void absorb_rare_kinds(std::vector<char>& traits) {
  constexpr int kind_bits = 6, multilinear = int(CellKind::multilinear) << 1, rarity = 8;
  std::array<std::int64_t, kind_bits + 1> counts{};
  for (const char bits : traits) ++counts[bits & kind_bits];
  for (char& bits : traits) {
    const int kind = bits & kind_bits;
    if (kind < multilinear && rarity * counts[kind] < counts[multilinear]) bits = char(bits - kind + multilinear);
  }
}

/// The cell across the upper face in x of each, if its axes agree; otherwise -1.
std::vector<int> next_along_x(const Exec& exec, const CellMesh& mesh) {
  const auto dofs = mesh.cell_dofs;
  const int count = mesh.cells(), degree = mesh.degree, last = mesh.nodes_per_cell() - 1;
  const auto starting_at = allocate<Vector<int>>(exec, "keel::CellLoop::starting_at", mesh.local_dofs());
  const auto next = allocate<Vector<int>>(exec, "keel::CellLoop::next", count);
  Kokkos::deep_copy(exec, starting_at, count);
  Kokkos::parallel_for(
      "keel::CellLoop::starting_at", index_range(exec, count),
      KOKKOS_LAMBDA(std::int64_t cell) { Kokkos::atomic_fetch_min(&starting_at(dofs(cell, 0)), int(cell)); });
  Kokkos::parallel_for(
      "keel::CellLoop::next", index_range(exec, count), KOKKOS_LAMBDA(std::int64_t cell) {
        const int other = starting_at(dofs(cell, degree));
        next(cell) = other < count && dofs(other, last - degree) == dofs(cell, last) ? other : -1;
      });
  return copy_to_host(exec, next);
}

/// The cells in rows along x. The cells of a batch then have neighbours that are also side by side, so that threads or
/// lanes reach their unknowns together.
std::vector<int> in_rows(const Exec& exec, const CellMesh& mesh) {
  const std::vector<int> next = next_along_x(exec, mesh);
  std::vector<bool> follows(next.size()), is_taken(next.size());
  for (const int cell : next) {
    if (cell >= 0) follows[cell] = true;
  }
  std::vector<int> cells;
  cells.reserve(next.size());
  for (const bool opens_rings : {false, true}) {
    for (int first = 0; first < mesh.cells(); ++first) {
      if (follows[first] && !opens_rings) continue;
      for (int cell = first; cell >= 0 && !is_taken[cell]; cell = next[cell]) {
        is_taken[cell] = true;
        cells.push_back(cell);
      }
    }
  }
  return cells;
}

}  // namespace

Schedule schedule_cells(const Exec& exec, const CellMesh& mesh, const Vector<const CellKind>& kinds, int batch_size,
                        bool coloured) {
  std::vector<char> traits = cell_traits(exec, mesh, kinds);
  absorb_rare_kinds(traits);
  const std::vector<int> colours = coloured ? colour_cells(exec, mesh) : std::vector<int>();
  const int count = mesh.cells();
  const int orders_in_phase =
      orders_in_colour * (colours.empty() ? 1 : 1 + *std::max_element(colours.begin(), colours.end()));
  const std::vector<int> sequence = in_rows(exec, mesh);
  const auto order_of = [&](int step) {
    const int cell = sequence[step];
    const bool is_early = mesh.neighbours.empty() || step < count / 2;
    const Phase inner_phase = is_early ? Phase::before_ghosts : Phase::after_ghosts;
    const Phase phase = (traits[cell] & has_ghosts) != 0 ? Phase::with_ghosts : inner_phase;
    return int(phase) * orders_in_phase + (coloured ? colours[cell] * orders_in_colour : 0) + traits[cell] % has_ghosts;
  };

  std::vector<int> counts(3 * orders_in_phase);
  for (int step = 0; step < count; ++step) ++counts[order_of(step)];

  Schedule schedule;
  std::vector<std::int64_t> next_place(counts.size());
  std::int64_t batches = 0;
  for (int order = 0; order < int(counts.size()); order += 2) {
    const int plain = counts[order], all = plain + counts[order + has_hanging_nodes];
    if (all == 0) continue;
    const int kind = order % orders_in_colour / 2, size = ceil_div(all, batch_size);
    const int batches_per_team = is_gpu<Exec> ? 1 : ceil_div(size, exec.concurrency());
    const int first_hanging = !is_gpu<Exec> && mesh.hanging.size() > 0 ? 0 : plain == all ? size : plain / batch_size;
    schedule.segments.push_back(
        {Phase(order / orders_in_phase), CellKind(kind), batches, size, batches_per_team, first_hanging});
    schedule.cell_counts[kind] += all;
    next_place[order] = batches * batch_size;
    next_place[order + has_hanging_nodes] = next_place[order] + plain;
    batches += size;
  }

  std::vector<int> cells(batches * batch_size, no_dof);
  for (int step = 0; step < count; ++step) cells[next_place[order_of(step)]++] = sequence[step];
  for (std::size_t place = 0; place < cells.size(); ++place) {
    if (cells[place] == no_dof) cells[place] = ~cells[place - place % batch_size];
  }
  schedule.cells = copy_to_device(exec, "keel::CellLoop::cells", cells);
  return schedule;
}

}  // namespace keel::helmholtz::detail
