/// Moves a field between a View of the tile, the host, and the root. Host arrays are row-major and have no ghost cells.
/// These calls allocate and wait: they are for set-up and output.
#pragma once

#include <algorithm>
#include <keel/parallel/block_copy.hpp>
#include <keel/parallel/tile_layout.hpp>

namespace keel {
namespace detail {

/// Copies the View's own cells to `host` (the forward pass), or from it (the backward pass).
template <BlockPass pass, class Exec, class View, class T>
void copy_tile(const Exec& exec, const Decomposition& grid, const View& view, GhostWidths ghosts, T* host) {
  require_accessible<Exec, View>();
  constexpr const char* label = "keel::copy_tile";
  const TileLayout layout(view);
  const Index widths = ghosts.along(grid);
  layout.require_tile(grid, widths, "keel: the View");
  if (int(View::rank) != grid.dimensions()) throw InputError("keel: pass one component of the View at a time");

  BlockCopy block;
  block.source.offset = layout.component_origins(grid, widths).front();
  block.target.array = 1;
  std::int64_t size = 1;
  for (int k = 0, axis = grid.dimensions() - 1; axis >= 0; ++k, --axis) {
    block.extents[k] = grid.tile().extent(axis);
    block.source.strides[k] = layout.grid_strides(grid)[axis];
    block.target.strides[k] = std::exchange(size, size * block.extents[k]);
  }

  const Kokkos::View<T*, Kokkos::HostSpace> on_host(host, size);
  Kokkos::View<T*, typename Exec::memory_space> packed;
  if constexpr (is_gpu<Exec>) packed = allocate<decltype(packed)>(exec, label, size);
  if constexpr (is_gpu<Exec> && pass == BlockPass::backward) Kokkos::deep_copy(exec, packed, on_host);
  const BlockCopies<Exec> copies(exec, label, {block});
  copies.template run<pass>(exec, BlockArrays<T>{{const_cast<T*>(view.data()), is_gpu<Exec> ? packed.data() : host}});
  if constexpr (is_gpu<Exec> && pass == BlockPass::forward) Kokkos::deep_copy(exec, on_host, packed);
  fence(exec, label);
}

/// Calls `visit(offset in the whole grid, offset in the tile, length)` for each row of a tile.
template <class Visit>
void for_each_tile_row(const Decomposition& grid, const Box& tile, const Visit& visit) {
  const Index& cells = grid.global_extents();
  const bool is_3d = grid.dimensions() == 3;
  const std::int64_t rows_per_slice = is_3d ? tile.extent(1) : 1;
  const std::int64_t length = is_3d ? tile.extent(2) : tile.extent(1);
  for (std::int64_t row = 0; row < tile.extent(0) * rows_per_slice; ++row) {
    const std::int64_t i = tile.begin[0] + row / rows_per_slice, j = tile.begin[1] + row % rows_per_slice;
    visit((i * cells[1] + j) * cells[2] + tile.begin[2], row * length, length);
  }
}

}  // namespace detail

/// Puts this rank's own cells of `view` in `values`, whose memory can so serve again and again. Not collective.
template <class Exec, class View>
void tile_to_host(const Exec& exec, const Decomposition& grid, const View& view, GhostWidths ghosts,
                  std::vector<typename View::non_const_value_type>& values) {
  values.resize(grid.tile().size());
  detail::copy_tile<detail::BlockPass::forward>(exec, grid, view, ghosts, values.data());
}

/// This rank's own cells of `view`. Not collective.
template <class Exec, class View>
auto tile_to_host(const Exec& exec, const Decomposition& grid, const View& view, GhostWidths ghosts = 0) {
  std::vector<typename View::non_const_value_type> values;
  tile_to_host(exec, grid, view, ghosts, values);
  return values;
}

/// Sets this rank's own cells of `view`, and leaves its ghost cells alone. Not collective.
template <class Exec, class View>
void tile_from_host(const Exec& exec, const Decomposition& grid, std::span<const typename View::value_type> values,
                    const View& view, GhostWidths ghosts = 0) {
  using T = typename View::value_type;
  static_assert(!std::is_const_v<T>, "keel::tile_from_host: the View is const");
  if (std::int64_t(values.size()) != grid.tile().size()) {
    throw InputError("keel: ", values.size(), " values were given for a tile of ", grid.tile().size(), " cells");
  }
  detail::copy_tile<detail::BlockPass::backward>(exec, grid, view, ghosts, const_cast<T*>(values.data()));
}

/// Deals out the whole grid's values, which only the root needs to pass, as one host array for each rank. Collective.
template <class T>
std::vector<T> scatter(const Decomposition& grid, std::span<const T> whole) {
  const Communicator& comm = grid.comm();
  std::vector<T> values = comm.collectively([&] {
    if (comm.is_root() && std::int64_t(whole.size()) != grid.global_size()) {
      throw InputError("keel::scatter: ", whole.size(), " values were given for ", grid.global_size(), " cells");
    }
    return std::vector<T>(mpi_count(grid.tile().size()));
  });
  if (!comm.is_root()) {
    check_mpi(MPI_Recv(values.data(), int(values.size()), mpi_type<T>(), 0, 0, comm.mpi(), MPI_STATUS_IGNORE),
              "MPI_Recv");
    return values;
  }
  // The root's own tile comes last, and so stays in `values`.
  for (int rank = comm.size() - 1; rank >= 0; --rank) {
    values.resize(grid.tile_of(rank).size());
    detail::for_each_tile_row(grid, grid.tile_of(rank), [&](auto in_whole, auto in_tile, auto length) {
      std::copy_n(&whole[in_whole], length, &values[in_tile]);
    });
    if (rank > 0)
      check_mpi(MPI_Send(values.data(), int(values.size()), mpi_type<T>(), rank, 0, comm.mpi()), "MPI_Send");
  }
  return values;
}

/// The same, into the own cells of each rank's View.
template <class Exec, class View>
void scatter(const Exec& exec, const Decomposition& grid, std::span<const typename View::value_type> whole,
             const View& view, GhostWidths ghosts = 0) {
  const auto values = scatter(grid, whole);
  grid.comm().collectively([&] { tile_from_host(exec, grid, values, view, ghosts); });
}

/// The whole grid's values on the root, and nothing on the other ranks. Collective.
template <class Exec, class View>
auto gather(const Exec& exec, const Decomposition& grid, const View& view, GhostWidths ghosts = 0) {
  using T = typename View::non_const_value_type;
  const Communicator& comm = grid.comm();
  std::vector<T> whole, values;
  comm.collectively([&] {
    mpi_count(grid.tile().size());
    values = tile_to_host(exec, grid, view, ghosts);
    if (comm.is_root()) whole.resize(grid.global_size());
  });
  if (!comm.is_root()) {
    check_mpi(MPI_Send(values.data(), int(values.size()), mpi_type<T>(), 0, 0, comm.mpi()), "MPI_Send");
    return whole;
  }
  for (int rank = 0; rank < comm.size(); ++rank) {
    values.resize(grid.tile_of(rank).size());
    if (rank > 0) {
      check_mpi(MPI_Recv(values.data(), int(values.size()), mpi_type<T>(), rank, 0, comm.mpi(), MPI_STATUS_IGNORE),
                "MPI_Recv");
    }
    detail::for_each_tile_row(grid, grid.tile_of(rank), [&](auto in_whole, auto in_tile, auto length) {
      std::copy_n(&values[in_tile], length, &whole[in_whole]);
    });
  }
  return whole;
}

}  // namespace keel
