/// A site is a place where pair forces see an atom: the atom itself, a ghost of another rank's atom, or a periodic
/// image of either. With images as sites of their own, the pair loop knows nothing of the box.
#pragma once

#include <keel/physics/stress/detail/cell_grid.hpp>
#include <keel/physics/stress/detail/storage.hpp>

namespace keel::md {

/// The type of an atom that has migrated to another rank.
inline constexpr int departed = -1;

/// Which periodic images of an atom lie within the rim. Image 0 is the atom itself.
struct alignas(8) Images {
  std::uint8_t above[3] = {}, along[3] = {1, 1, 1};

  Images() = default;

  KOKKOS_INLINE_FUNCTION Images(const Domain& domain, Vector3<double> position) {
    const Vector3<double> f = domain.box.fractional(position);
    KEEL_UNROLL
    for (int axis = 0; axis < 3; ++axis) {
      if (domain.rank_grid[axis] > 1 || axis >= domain.box.dimensions) continue;
      above[axis] = std::uint8_t(int(1 + domain.rim[axis] - f[axis]));
      along[axis] = std::uint8_t(1 + above[axis] + int(f[axis] + domain.rim[axis]));
    }
  }

  KOKKOS_INLINE_FUNCTION int count() const { return along[0] * along[1] * along[2]; }

  /// How many periods from the atom the image with this digit lies along an axis.
  KOKKOS_INLINE_FUNCTION double periods(int axis, int digit) const {
    return digit <= above[axis] ? digit : above[axis] - digit;
  }

  KOKKOS_INLINE_FUNCTION Vector3<double> position_of(int image, const SimulationBox& box, Vector3<double> atom) const {
    if (image == 0) return atom;
    const int row = image / along[0];
    return atom +
           box.along_edges({periods(0, image % along[0]), periods(1, row % along[1]), periods(2, row / along[1])});
  }

  /// Calls `visit(image, position_of(image))` for all images, without the divisions.
  template <class Visit>
  KOKKOS_FORCEINLINE_FUNCTION void for_each(const SimulationBox& box, Vector3<double> atom, const Visit& visit) const {
    visit(0, atom);
    Vector3<int> digit;
    KEEL_NO_UNROLL
    for (int image = 1; image < count(); ++image) {
      if (++digit.x == along[0]) digit.x = 0, ++digit.y;
      if (digit.y == along[1]) digit.y = 0, ++digit.z;
      visit(image, atom + box.along_edges({periods(0, digit.x), periods(1, digit.y), periods(2, digit.z)}));
    }
  }
};

/// A number for each image of each atom.
struct ImageTable {
  Images* images = nullptr;
  int* numbers = nullptr;
  int stride = 0;

  KOKKOS_INLINE_FUNCTION int& operator()(int atom, int image) const {
    return numbers[std::int64_t(atom) * stride + image];
  }
};

/// What kernels need of the last sort.
struct SortedSites {
  CellGrid grid;
  /// The site of each image of each atom or ghost.
  ImageTable site_of;
  /// Where each site was, in the grid's coordinates.
  float *x = nullptr, *y = nullptr, *z = nullptr;
  /// Of the cells before this one: the sites in the low half, and the rank's own atoms in the high half.
  std::uint64_t* counts_before = nullptr;

  KOKKOS_INLINE_FUNCTION int first_site(int cell) const { return int(std::uint32_t(counts_before[cell])); }
  KOKKOS_INLINE_FUNCTION int first_atom(int cell) const { return int(counts_before[cell] >> 32); }
  KOKKOS_INLINE_FUNCTION Vector3<float> point(int site) const { return {x[site], y[site], z[site]}; }
};

/// The kernels of a counting sort. A source is an atom or a ghost, in the old order.
struct SortStages {
  struct Count {};
  struct EnterKeys {};
  struct Place {};

  Domain domain;
  SortedSites sorted;
  ImageTable cell_of;
  Atom* atoms;
  /// The sources from here on are ghosts.
  int candidates;
  std::uint64_t* counts;

  // For the stages after counting, in which 2^log2_lanes threads share a source's images.
  int log2_lanes = 0;
  std::uint64_t* keys = nullptr;
  Atom* moved = nullptr;
  int* new_index = nullptr;
  int first_ghost = 0;

  KOKKOS_INLINE_FUNCTION void operator()(Count /*stage*/, int source) const {
    if (atoms[source].type == departed) return;
    Vector3<double> position = atoms[source].position;
    // With several ranks, atoms are wrapped before their ghosts are sent.
    if (domain.rank_grid.x * domain.rank_grid.y * domain.rank_grid.z == 1) {
      atoms[source].position = position = domain.box.wrapped(position);
    }
    const Images images(domain, position);
    cell_of.images[source] = images;
    images.for_each(domain.box, position, [&](int image, Vector3<double> seen_at) {
      const int cell = sorted.grid.cell_of(sorted.grid.local(seen_at));
      cell_of(source, image) = cell;
      Kokkos::atomic_add(&counts[cell], tally(source, image));
    });
  }

  /// Lists each cell's keys in any order, and counts the cells back down to 0.
  KOKKOS_INLINE_FUNCTION void operator()(EnterKeys /*stage*/, std::int64_t thread) const {
    for_each_image(thread, [&](int source, int image) {
      const int cell = cell_of(source, image);
      const auto left = std::uint32_t(Kokkos::atomic_fetch_add(&counts[cell], 0 - tally(source, image)));
      keys[sorted.first_site(cell) + left - 1] = key(source, image);
    });
  }

  KOKKOS_INLINE_FUNCTION void operator()(Place /*stage*/, std::int64_t thread) const {
    for_each_image(thread, [&](int source, int image) {
      const Atom atom = atoms[source];
      const Images images = cell_of.images[source];
      const int home_place = place_in_cell(source, 0);
      const int index =
          source < candidates ? sorted.first_atom(cell_of(source, 0)) + home_place : first_ghost + source - candidates;
      const int site =
          sorted.first_site(cell_of(source, image)) + (image == 0 ? home_place : place_in_cell(source, image));
      const Vector3<float> point = sorted.grid.local(images.position_of(image, domain.box, atom.position));
      sorted.site_of(index, image) = site;
      sorted.x[site] = point.x, sorted.y[site] = point.y, sorted.z[site] = point.z;
      if (image > 0) return;
      sorted.site_of.images[index] = images;
      moved[index] = atom;
      if (source < candidates) new_index[source] = index;
    });
  }

  template <class Work>
  KOKKOS_FORCEINLINE_FUNCTION void for_each_image(std::int64_t thread, const Work& work) const {
    const int source = int(thread >> log2_lanes), lanes = 1 << log2_lanes;
    if (atoms[source].type == departed) return;
    const int count = cell_of.images[source].count();
    for (int image = int(thread) & (lanes - 1); image < count; image += lanes) work(source, image);
  }

  KOKKOS_INLINE_FUNCTION int place_in_cell(int source, int image) const {
    const std::uint64_t own_key = key(source, image);
    const int cell = cell_of(source, image), end = sorted.first_site(cell + 1);
    int place = 0;
    for (int k = sorted.first_site(cell); k < end; ++k) place += int(keys[k] < own_key);
    return place;
  }

  KOKKOS_INLINE_FUNCTION bool is_own_atom(int source, int image) const { return source < candidates && image == 0; }

  /// What a site adds to its cell's pair of counts.
  KOKKOS_INLINE_FUNCTION std::uint64_t tally(int source, int image) const {
    return std::uint64_t(is_own_atom(source, image)) << 32 | 1;
  }

  /// A cell's own atoms come first, so that their place among its sites is also their place among its atoms. Then
  /// the id decides, and where that is the same, the old order.
  KOKKOS_INLINE_FUNCTION std::uint64_t key(int source, int image) const {
    return std::uint64_t(!is_own_atom(source, image)) << 63 | (std::uint64_t(atoms[source].id) & 0x7fffffff) << 32 |
           std::uint32_t(source * cell_of.stride + image);
  }
};

struct SumCounts {
  using value_type = std::uint64_t;

  const std::uint64_t* counts;
  int cells;
  std::uint64_t *before, *totals;

  KOKKOS_INLINE_FUNCTION void operator()(std::int64_t cell, std::uint64_t& sum, bool is_final) const {
    if (is_final) before[cell] = sum;
    if (is_final && cell == cells) *totals = sum;
    sum += counts[cell];
  }
};

/// Puts atoms and sites in the order of their cells, and within a cell in the order of their ids.
template <class Exec>
class SiteSort {
 public:
  /// `lanes` threads, a power of two, share the images of an atom.
  SiteSort(const Exec& exec, const Domain& domain, std::int64_t total_atoms, int lanes)
      : domain_(domain), lanes_(lanes) {
    sorted_.grid = CellGrid(domain, total_atoms);
    const int cells = sorted_.grid.size();
    counts_ = allocate_zeroed<Array<std::uint64_t>>(exec, "keel::Dynamics::cell_counts", cells + 1);
    counts_before_ = allocate<Array<std::uint64_t>>(exec, "keel::Dynamics::cell_starts", cells + 1);
    totals_ = allocate<decltype(totals_)>(exec, "keel::Dynamics::site_totals");
    sorted_.counts_before = counts_before_.data();
  }

  /// `atoms` holds `candidates` atoms, some of which may have departed, and then `ghosts` ghosts. Afterwards it holds
  /// the remaining atoms in their new order, and ghost k has the index `atom_count() + k`. Waits for `exec` midway.
  void sort(const Exec& exec, DeviceArray<Atom, Exec>& atoms, int candidates, int ghosts) {
    const int sources = candidates + ghosts;
    make_room(exec, spare_atoms_, sources, "keel::Dynamics::atoms");
    make_room(exec, new_index_, candidates, "keel::Dynamics::new_index");
    const ImageTable cell_of = cell_table_.reserve(exec, sources, domain_.most_images());
    sorted_.site_of = site_table_.reserve(exec, sources, domain_.most_images());

    SortStages stages{domain_, sorted_, cell_of, atoms.data(), candidates, counts_.data()};
    run<SortStages::Count>(exec, "keel::Dynamics::count_sites", sources, stages);
    Kokkos::parallel_scan("keel::Dynamics::sum_counts", index_range(exec, sorted_.grid.size() + 1),
                          SumCounts{counts_.data(), sorted_.grid.size(), counts_before_.data(), totals_.data()});
    fence(exec, "keel::Dynamics::sites_counted");
    atom_count_ = int(totals_() >> 32);
    site_count_ = int(std::uint32_t(totals_()));
    make_room(exec, keys_, site_count_, "keel::Dynamics::sort_keys");
    if (coordinates_.size() < 3 * (keys_.size() + overrun)) {
      coordinates_ = allocate_zeroed<Array<float>>(exec, "keel::Dynamics::search_points", 3 * (keys_.size() + overrun));
      sorted_.x = coordinates_.data();
      sorted_.y = sorted_.x + coordinates_.size() / 3;
      sorted_.z = sorted_.y + coordinates_.size() / 3;
    }
    stages.sorted = sorted_;
    stages.log2_lanes = __builtin_ctz(lanes_);
    stages.keys = keys_.data();
    stages.moved = spare_atoms_.data();
    stages.new_index = new_index_.data();
    stages.first_ghost = atom_count_;
    run<SortStages::EnterKeys>(exec, "keel::Dynamics::enter_keys", std::int64_t(sources) * lanes_, stages);
    run<SortStages::Place>(exec, "keel::Dynamics::place_sites", std::int64_t(sources) * lanes_, stages);
    std::swap(atoms, spare_atoms_);
  }

  const SortedSites& sorted() const { return sorted_; }
  int atom_count() const { return atom_count_; }
  int site_count() const { return site_count_; }

  /// Where the last sort moved each atom.
  const int* new_index() const { return new_index_.data(); }

  std::size_t device_bytes() const {
    return bytes_of(counts_, counts_before_, keys_, coordinates_, spare_atoms_, new_index_, cell_table_.images,
                    cell_table_.numbers, site_table_.images, site_table_.numbers);
  }

 private:
  template <class T>
  using Array = DeviceArray<T, Exec>;

  /// How far past the last site the search may read.
  static constexpr int overrun = 64;

  template <class Stage>
  void run(const Exec& exec, const char* label, std::int64_t threads, const SortStages& stages) const {
    Kokkos::parallel_for(
        label, lightweight(Kokkos::RangePolicy<Exec, Stage, Kokkos::IndexType<std::int64_t>>(exec, 0, threads)),
        stages);
  }

  struct TableStorage {
    Array<Images> images;
    Array<int> numbers;

    ImageTable reserve(const Exec& exec, int atoms, int stride) {
      if (double(atoms) * stride >= 0x1p31) {
        throw InputError("keel::Dynamics: ", atoms, " atoms with up to ", stride,
                         " periodic images each are too many for one rank");
      }
      make_room(exec, images, atoms, "keel::Dynamics::images");
      make_room(exec, numbers, images.size() * stride, "keel::Dynamics::image_table");
      return {images.data(), numbers.data(), stride};
    }
  };

  Domain domain_;
  int lanes_;
  SortedSites sorted_;
  int atom_count_ = 0, site_count_ = 0;
  Array<std::uint64_t> counts_, counts_before_, keys_;
  Kokkos::View<std::uint64_t, PinnedSpace> totals_;
  Array<float> coordinates_;
  Array<Atom> spare_atoms_;
  Array<int> new_index_;
  TableStorage cell_table_, site_table_;
};

}  // namespace keel::md
