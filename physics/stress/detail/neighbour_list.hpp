#pragma once

#include <keel/core/gather.hpp>
#include <keel/physics/stress/detail/site_sort.hpp>

namespace keel::md {

/// The sites within reach of each atom, with both directions of each pair. The `lanes` threads that share an atom have
/// a row each. A row is read in chunks of `chunk_size` sites; it has at least one, and the last is padded with sites
/// that exist.
template <class Exec, int chunk_size>
struct NeighbourRows {
  struct alignas(chunk_size == 4 ? 16 : 4) Chunk {
    int sites[chunk_size];
  };

  Chunk* chunks = nullptr;
  int* lengths = nullptr;
  int rows = 0, chunks_in_row = 0;

  /// Neighbouring threads of a GPU read neighbouring chunks; a host core reads along its row.
  KOKKOS_FORCEINLINE_FUNCTION std::int64_t chunk_stride() const { return is_gpu<Exec> ? rows : 1; }
  KOKKOS_FORCEINLINE_FUNCTION Chunk* first_chunk(int row) const {
    return chunks + (is_gpu<Exec> ? row : std::int64_t(row) * chunks_in_row);
  }
};

/// Hands out the chunks of a row in turn. A GPU thread loads one ahead; the host reads them in place.
template <class Exec, int chunk_size>
class RowReader {
 public:
  using Rows = NeighbourRows<Exec, chunk_size>;
  using Chunk = typename Rows::Chunk;

  KOKKOS_FORCEINLINE_FUNCTION RowReader(const Rows& rows, int row)
      : source_(rows.first_chunk(row)), stride_(rows.chunk_stride()) {
    if constexpr (is_gpu<Exec>) loaded_ = load_once(*source_);
  }

  KOKKOS_FORCEINLINE_FUNCTION std::conditional_t<is_gpu<Exec>, Chunk, const Chunk&> take(
      [[maybe_unused]] bool is_last) {
    source_ += stride_;
    if constexpr (is_gpu<Exec>) {
      const Chunk taken = loaded_;
      if (!is_last) loaded_ = load_once(*source_);
      return taken;
    } else {
      return source_[-stride_];
    }
  }

 private:
  const Chunk* source_;
  std::int64_t stride_;
  Chunk loaded_{};
};

/// Appends to a row, and counts on when it is full. A GPU thread stores whole chunks, as small stores are slow.
template <class Exec, int chunk_size>
class RowWriter {
 public:
  using Rows = NeighbourRows<Exec, chunk_size>;

  KOKKOS_FORCEINLINE_FUNCTION RowWriter(const Rows& rows, int row)
      : target_(reinterpret_cast<Group*>(rows.first_chunk(row))),
        stride_(rows.chunk_stride()),
        capacity_(rows.chunks_in_row * chunk_size) {}

  KOKKOS_FORCEINLINE_FUNCTION void append(int site) {
    KEEL_UNROLL
    for (int k = 1; k < group_size; ++k) pending_.sites[k - 1] = pending_.sites[k];
    pending_.sites[group_size - 1] = site;
    ++length_;
    if (length_ % group_size != 0 || length_ > capacity_) return;
    *target_ = pending_;
    target_ += stride_;
  }

  /// Appends `first + i * spacing` for each set bit i of `marks`. On the host the spacing is 1.
  KOKKOS_FORCEINLINE_FUNCTION void append_marked(std::uint32_t marks, int first, int spacing) {
    if constexpr (!is_gpu<Exec> && Pack<int>::width > 1) {
      if (const unsigned count = __builtin_popcount(marks); length_ + count + 8 <= capacity_) {
        store_set_bits(marks, first, target_->sites);
        target_ += count;
        length_ += count;
        return;
      }
    }
    for (; marks != 0; marks &= marks - 1) append(first + lowest_bit(marks) * spacing);
  }

  /// Returns the length without the padding.
  KOKKOS_FORCEINLINE_FUNCTION int finish(int padding) {
    const int length = int(length_);
    while (length_ % chunk_size != 0 || length_ == 0) append(padding);
    return length;
  }

 private:
  static constexpr int group_size = is_gpu<Exec> ? chunk_size : 1;
  using Group = typename NeighbourRows<Exec, group_size>::Chunk;

  Group pending_{};
  Group* target_;
  std::int64_t stride_;
  unsigned length_ = 0, capacity_;
};

template <class Exec, int chunk_size, bool has_lanes>
struct FindNeighbours {
  using Floats = Pack<float>;
  static constexpr int in_flight = Floats::width == 1 ? 4 : 32 / Floats::width;

  SortedSites sorted;
  NeighbourRows<Exec, chunk_size> rows;
  int log2_lanes;
  float reach;
  /// Takes the length of some row that did not fit.
  int* overflow;

  KOKKOS_INLINE_FUNCTION int lane_shift() const { return has_lanes ? log2_lanes : 0; }
  KOKKOS_INLINE_FUNCTION int lanes() const { return 1 << lane_shift(); }

  KOKKOS_INLINE_FUNCTION void operator()(int row) const {
    const CellGrid& grid = sorted.grid;
    const int own_site = sorted.site_of(row >> lane_shift(), 0);
    const Vector3<float> centre = sorted.point(own_site);
    RowWriter<Exec, chunk_size> writer(rows, row);
    // The lanes take candidates in turn across all runs, which keeps their rows about equally long.
    int turn = row & (lanes() - 1);
    for (int z = grid.index_along(2, centre.z - reach); z <= grid.index_along(2, centre.z + reach); ++z) {
      for (int y = grid.index_along(1, centre.y - reach); y <= grid.index_along(1, centre.y + reach); ++y) {
        const float gap_y = grid.gap(1, centre.y, y), gap_z = grid.gap(2, centre.z, z);
        const float squared_half_chord = reach * reach - gap_y * gap_y - gap_z * gap_z;
        if (squared_half_chord < 0) continue;
        const float half_chord = sqrt(squared_half_chord);
        const int first_cell = grid.first_in_row(y, z);
        const int begin = sorted.first_site(first_cell + grid.index_along(0, centre.x - half_chord));
        const int end = sorted.first_site(first_cell + grid.index_along(0, centre.x + half_chord) + 1);
        for (int first = begin + turn; first < end; first += 32 * lanes()) {
          std::uint32_t near = near_among(centre, first, min((end - first + lanes() - 1) >> lane_shift(), 32));
          const auto own_offset = unsigned(own_site - first);
          if (own_offset < 32U * lanes() && (own_offset & (lanes() - 1)) == 0)
            near &= ~(1U << (own_offset >> lane_shift()));
          writer.append_marked(near, first, lanes());
        }
        turn = (turn + begin - end) & (lanes() - 1);
      }
    }
    const int length = rows.lengths[row] = writer.finish(own_site);
    if (length > rows.chunks_in_row * chunk_size) *overflow = length;
  }

  /// One bit for each of this lane's `count` candidates from `first` on.
  KOKKOS_FORCEINLINE_FUNCTION std::uint32_t near_among(Vector3<float> centre, int first, int count) const {
    std::uint32_t near = 0;
    KEEL_NO_UNROLL
    for (int k = 0; k < count; k += in_flight * Floats::width) {
      const float *x = sorted.x + (first + k * lanes()), *y = sorted.y + (first + k * lanes()),
                  *z = sorted.z + (first + k * lanes());
      std::uint32_t group = 0;
      KEEL_UNROLL
      for (int bit = 0; bit < in_flight * Floats::width; bit += Floats::width) {
        const int at = bit * lanes();
        const Vector3<Floats> offset{Floats::load(x + at) - centre.x, Floats::load(y + at) - centre.y,
                                     Floats::load(z + at) - centre.z};
        group |= lane_bits(dot(offset, offset) < reach * reach) << bit;
      }
      near |= group << k;
    }
    return near & ~0U >> (32 - count);
  }
};

template <class Exec, int chunk_size>
class NeighbourList {
 public:
  using Rows = NeighbourRows<Exec, chunk_size>;

  NeighbourList(const Exec& exec, double reach, double expected_neighbours, int lanes)
      : reach_(float(reach)),
        lanes_(lanes),
        overflow_(allocate<decltype(overflow_)>(exec, "keel::Dynamics::list_overflow")) {
    const double mean = std::min(expected_neighbours / lanes, 1e6);
    rows_.chunks_in_row = ceil_div(int(mean + 2 * std::sqrt(mean)) + 2, chunk_size);
  }

  /// Builds the rows, again with more room if one is full. Waits for `exec`.
  void build(const Exec& exec, const SortedSites& sorted, int atoms) {
    const int rows = atoms * lanes_;
    make_room(exec, lengths_, rows, "keel::Dynamics::neighbour_counts");
    rows_.lengths = lengths_.data();
    rows_.rows = ceil_div(rows, 32) * 32;
    while (true) {
      make_room(exec, chunks_, std::size_t(rows_.rows) * rows_.chunks_in_row, "keel::Dynamics::neighbours");
      rows_.chunks = chunks_.data();
      overflow_() = 0;
      lanes_ > 1 ? find<is_gpu<Exec>>(exec, sorted, rows) : find<false>(exec, sorted, rows);
      fence(exec, "keel::Dynamics::neighbours_found");
      if (overflow_() == 0) return;
      rows_.chunks_in_row = ceil_div(overflow_() + overflow_() / 12, chunk_size);
    }
  }

  const Rows& rows() const { return rows_; }
  std::size_t device_bytes() const { return bytes_of(chunks_, lengths_); }

 private:
  template <bool has_lanes>
  void find(const Exec& exec, const SortedSites& sorted, int rows) const {
    const FindNeighbours<Exec, chunk_size, has_lanes> kernel{sorted, rows_, __builtin_ctz(lanes_), reach_,
                                                             overflow_.data()};
    Kokkos::parallel_for("keel::Dynamics::find_neighbours", index_range(exec, rows), kernel);
  }

  float reach_;
  int lanes_;
  Rows rows_;
  DeviceArray<typename Rows::Chunk, Exec> chunks_;
  DeviceArray<int, Exec> lengths_;
  Kokkos::View<int, PinnedSpace> overflow_;
};

}  // namespace keel::md
