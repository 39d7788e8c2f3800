/// Sweeps and grids of any size, from and to the host: a rank computes its `Share` one piece at a time, and hands each
/// to a callback. These calls allocate one piece and wait for each. They send no messages.
#pragma once

#include <keel/physics/maps/escape_time.hpp>
#include <keel/physics/maps/share.hpp>
#include <keel/physics/maps/sweep.hpp>
#include <span>

namespace keel::maps {

struct SweepLength {
  std::int64_t transient = 0, keep = 0;
  /// 0 for no Lyapunov exponents.
  std::int64_t lyapunov_steps = 0;
};

namespace detail {

/// Room for one piece's values on the device, and for the host to see them.
template <class Exec, class T>
class PieceBuffer {
  template <class Data, class Space = typename Exec::memory_space>
  using Window = Kokkos::View<Data, Kokkos::LayoutRight, Space, Kokkos::MemoryTraits<Kokkos::Unmanaged>>;

 public:
  PieceBuffer(const Exec& exec, const std::string& label, double size) : exec_(exec) {
    require_memory<typename Exec::memory_space>(size * sizeof(T), "a piece");
    device_ = allocate<decltype(device_)>(exec, label, std::size_t(size));
    if constexpr (is_gpu<Exec>) {
      require_memory<PinnedSpace>(size * sizeof(T), "a piece");
      pinned_ = allocate<decltype(pinned_)>(exec, label + "_on_host", std::size_t(size));
    }
  }

  template <class Data = T*, class... Extents>
  Window<Data> on_device(Extents... extents) const {
    return Window<Data>(device_.data(), extents...);
  }

  std::span<T> on_host(std::size_t count) const { return {is_gpu<Exec> ? pinned_.data() : device_.data(), count}; }

  /// Sends values[piece[k]] to the device.
  Window<T*> upload(const std::vector<T>& values, const Piece& piece) const {
    const std::span<T> staged = on_host(piece.count);
    for (std::int64_t k = 0; k < piece.count; k += piece.block) {
      std::copy_n(&values[piece[k]], std::min(piece.block, piece.count - k), &staged[k]);
    }
    if constexpr (is_gpu<Exec>) Kokkos::deep_copy(exec_, on_device(piece.count), pinned(piece.count));
    return on_device(piece.count);
  }

  std::span<const T> download(std::size_t count) const {
    if constexpr (is_gpu<Exec>) Kokkos::deep_copy(exec_, pinned(count), on_device(count));
    fence(exec_, "keel::maps::piece_is_on_host");
    return on_host(count);
  }

 private:
  Window<T*, PinnedSpace> pinned(std::size_t count) const { return Window<T*, PinnedSpace>(pinned_.data(), count); }

  Exec exec_;
  Kokkos::View<T*, typename Exec::memory_space> device_;
  Kokkos::View<T*, PinnedSpace> pinned_;
};

inline void require_share_of(const Share& share, std::size_t total, const char* items) {
  if (share.total() == std::int64_t(total)) return;
  throw InputError("keel::maps: a share of ", share.total(), " does not suit ", total, ' ', items);
}

}  // namespace detail

/// Calls `consume(SweepPiece<T>)` for each piece of a share of the parameters.
template <class Exec, class Map, class T, class Start, class Consume>
void sweep_in_pieces(const Exec& exec, const Map& map, const std::vector<T>& parameters, const Start& start,
                     SweepLength length, const Share& share, Consume&& consume) {
  detail::require_share_of(share, parameters.size(), "parameters");
  constexpr bool has_tangent = requires(detail::StateWith<Start, T> state) { map.tangent(state, T(), state); };
  const bool wants_exponents = length.lyapunov_steps != 0;
  if (wants_exponents && !has_tangent) throw InputError("keel::maps: Lyapunov exponents need the map's `tangent`");
  if (length.keep < 0) throw InputError("keel::maps: cannot keep ", length.keep, " iterates");

  constexpr int dimension = detail::dimension_of<Start>;
  const auto most = double(share.largest_piece());
  using Buffer = detail::PieceBuffer<Exec, T>;
  const Buffer orbits(exec, "keel::maps::sweep_in_pieces::orbit", most * double(length.keep) * dimension);
  const Buffer inputs(exec, "keel::maps::sweep_in_pieces::parameters", most);
  const Buffer exponents(exec, "keel::maps::sweep_in_pieces::exponents", wants_exponents ? most : 0);
  for (std::int64_t number = 0; number < share.pieces(); ++number) {
    const Piece piece = share.piece(number);
    const auto values = inputs.upload(parameters, piece);
    const auto orbit = orbits.template on_device<T***>(length.keep, piece.count, dimension);
    if (!wants_exponents) {
      sweep(exec, map, values, start, length.transient, orbit);
    } else if constexpr (has_tangent) {
      sweep(exec, map, values, start, length.transient, orbit, length.lyapunov_steps, exponents.on_device(piece.count));
    }
    consume(SweepPiece<T>{piece, orbits.download(orbit.size()), exponents.download(wants_exponents ? piece.count : 0)});
  }
}

/// Calls `consume(EscapePiece)` for each piece of a share of the rows.
template <class Exec, class System, class T, class Consume>
void escape_time_in_pieces(const Exec& exec, const System& system, const std::vector<T>& xs, const std::vector<T>& ys,
                           EscapeRule rule, const Share& share, Consume&& consume) {
  detail::require_share_of(share, ys.size(), "rows");
  const auto most = double(share.largest_piece()), nx = double(xs.size());
  const detail::PieceBuffer<Exec, int> counts(exec, "keel::maps::escape_time_in_pieces::counts", most * nx);
  const detail::PieceBuffer<Exec, T> columns(exec, "keel::maps::escape_time_in_pieces::xs", nx);
  const detail::PieceBuffer<Exec, T> rows(exec, "keel::maps::escape_time_in_pieces::ys", most);
  const auto all_xs = columns.upload(xs, {.count = std::ssize(xs), .block = std::ssize(xs)});
  for (std::int64_t number = 0; number < share.pieces(); ++number) {
    const Piece piece = share.piece(number);
    const auto found = counts.template on_device<int**>(piece.count, xs.size());
    escape_time(exec, system, all_xs, rows.upload(ys, piece), rule, found);
    consume(EscapePiece{piece, counts.download(found.size())});
  }
  fence(exec, "keel::maps::escape_time_in_pieces");
}

}  // namespace keel::maps
