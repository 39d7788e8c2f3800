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

  KOKKOS_INLINE_FUNCTION Vector3<double> position_of(int image, const SimulationBox& box, Vector3<double> atom) const {
    if (image == 0) return atom;
    Vector3<int> periods;
    KEEL_UNROLL
    for (int axis = 0; axis < 3; ++axis) {
      const int digit = image % along[axis];
      periods[axis] = digit <= above[axis] ? digit : above[axis] - digit;
      image /= along[axis];
    }
    return atom + box.along_edges(periods.as<double>());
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
  /// Where each site was, in the grid's coordinates. A pack can be loaded from any site on.
  float *x = nullptr, *y = nullptr, *z = nullptr;
  /// Of the cells before this one: the sites in the low half, and the rank's own atoms in the high half.
  std::uint64_t* counts_before = nullptr;

  KOKKOS_INLINE_FUNCTION int first_site(int cell) const { return int(std::uint32_t(counts_before[cell])); }
  KOKKOS_INLINE_FUNCTION int first_atom(int cell) const { return int(counts_before[cell] >> 32); }
  KOKKOS_INLINE_FUNCTION Vector3<float> point(int site) const { return {x[site], y[site], z[site]}; }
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

    count_sites(exec, atoms.data(), candidates, sources, cell_of);
    sum_counts(exec);
    fence(exec, "keel::Dynamics::sites_counted");
    atom_count_ = int(totals_() >> 32);
    site_count_ = int(std::uint32_t(totals_()));
    make_room(exec, keys_, site_count_, "keel::Dynamics::sort_keys");
    if (coordinates_.size() < 3 * (keys_.size() + widest_pack)) {
      coordinates_ =
          allocate_zeroed<Array<float>>(exec, "keel::Dynamics::search_points", 3 * (keys_.size() + widest_pack));
      sorted_.x = coordinates_.data();
      sorted_.y = sorted_.x + coordinates_.size() / 3;
      sorted_.z = sorted_.y + coordinates_.size() / 3;
    }
    enter_keys(exec, atoms.data(), candidates, sources, cell_of);
    place_sites(exec, atoms.data(), candidates, sources, cell_of);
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

  // The stages of `sort`, public because nvcc requires it of a function that holds a kernel.

  void count_sites(const Exec& exec, Atom* atoms, int candidates, int sources, ImageTable cell_of) const {
    const Domain domain = domain_;
    const CellGrid grid = sorted_.grid;
    std::uint64_t* counts = counts_.data();
    // With several ranks, atoms are wrapped before their ghosts are sent.
    const bool wraps = domain.rank_grid == Vector3<int>{1, 1, 1};
    Kokkos::parallel_for(
        "keel::Dynamics::count_sites", index_range(exec, sources), KOKKOS_LAMBDA(int source) {
          Atom& atom = atoms[source];
          if (atom.type == departed) return;
          const Vector3<double> position = wraps ? domain.box.wrapped(atom.position) : atom.position;
          atom.position = position;
          const Images images(domain, position);
          cell_of.images[source] = images;
          for (int image = 0; image < images.count(); ++image) {
            const int cell = grid.cell_of(grid.local(images.position_of(image, domain.box, position)));
            cell_of(source, image) = cell;
            Kokkos::atomic_add(&counts[cell], tally(source < candidates && image == 0));
          }
        });
  }

  void sum_counts(const Exec& exec) const {
    const std::uint64_t* counts = counts_.data();
    std::uint64_t *before = counts_before_.data(), *totals = totals_.data();
    const int cells = sorted_.grid.size();
    Kokkos::parallel_scan(
        "keel::Dynamics::sum_counts", index_range(exec, cells + 1),
        KOKKOS_LAMBDA(std::int64_t cell, std::uint64_t& sum, bool is_final) {
          if (is_final) before[cell] = sum;
          if (is_final && cell == cells) *totals = sum;
          sum += counts[cell];
        });
  }

  /// Lists each cell's keys in any order, and counts the cells back down to 0.
  void enter_keys(const Exec& exec, const Atom* atoms, int candidates, int sources, ImageTable cell_of) const {
    const SortedSites sorted = sorted_;
    std::uint64_t *counts = counts_.data(), *keys = keys_.data();
    for_each_image(
        exec, "keel::Dynamics::enter_keys", atoms, sources, cell_of, KOKKOS_LAMBDA(int source, int image) {
          const int cell = cell_of(source, image);
          const bool is_own = source < candidates && image == 0;
          const auto left = std::uint32_t(Kokkos::atomic_fetch_add(&counts[cell], 0 - tally(is_own)));
          keys[sorted.first_site(cell) + left - 1] =
              key(is_own, atoms[source].id, source * 1U * cell_of.stride + image);
        });
  }

  void place_sites(const Exec& exec, const Atom* atoms, int candidates, int sources, ImageTable cell_of) const {
    const SortedSites sorted = sorted_;
    const SimulationBox box = domain_.box;
    const std::uint64_t* keys = keys_.data();
    Atom* moved = spare_atoms_.data();
    int* new_index = new_index_.data();
    const int ghost_offset = atom_count_ - candidates;
    for_each_image(
        exec, "keel::Dynamics::place_sites", atoms, sources, cell_of, KOKKOS_LAMBDA(int source, int image) {
          const Atom atom = atoms[source];
          const bool is_own = source < candidates;
          const auto place_in_cell = [&](int which) {
            const std::uint64_t own_key = key(is_own && which == 0, atom.id, source * 1U * cell_of.stride + which);
            const int cell = cell_of(source, which), end = sorted.first_site(cell + 1);
            int place = 0;
            for (int k = sorted.first_site(cell); k < end; ++k) place += int(keys[k] < own_key);
            return place;
          };
          const int home_place = place_in_cell(0);
          const int index = is_own ? sorted.first_atom(cell_of(source, 0)) + home_place : source + ghost_offset;
          const int site = sorted.first_site(cell_of(source, image)) + (image == 0 ? home_place : place_in_cell(image));
          const Images images = cell_of.images[source];
          const Vector3<float> point = sorted.grid.local(images.position_of(image, box, atom.position));
          sorted.site_of(index, image) = site;
          sorted.x[site] = point.x, sorted.y[site] = point.y, sorted.z[site] = point.z;
          if (image > 0) return;
          sorted.site_of.images[index] = images;
          moved[index] = atom;
          if (is_own) new_index[source] = index;
        });
  }

  template <class Work>
  void for_each_image(const Exec& exec, const char* label, const Atom* atoms, int sources, ImageTable table,
                      const Work& work) const {
    const int lanes = lanes_, lane_bits = __builtin_ctz(lanes);
    Kokkos::parallel_for(
        label, index_range(exec, std::int64_t(sources) * lanes), KOKKOS_LAMBDA(std::int64_t thread) {
          const int source = int(thread >> lane_bits);
          if (atoms[source].type == departed) return;
          const int count = table.images[source].count();
          for (int image = int(thread) & (lanes - 1); image < count; image += lanes) work(source, image);
        });
  }

 private:
  template <class T>
  using Array = DeviceArray<T, Exec>;

  static constexpr int widest_pack = 16;

  /// What a site adds to its cell's pair of counts.
  KOKKOS_INLINE_FUNCTION static std::uint64_t tally(bool is_own_atom) { return std::uint64_t(is_own_atom) << 32 | 1; }

  /// A cell's own atoms come first, so that their place among its sites is also their place among its atoms.
  KOKKOS_INLINE_FUNCTION static std::uint64_t key(bool is_own_atom, std::int64_t id, std::uint32_t tie_break) {
    return std::uint64_t(!is_own_atom) << 63 | (std::uint64_t(id) & 0x7fffffff) << 32 | tie_break;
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
