/// Sites as the pair loop reads them, in each precision.
#pragma once

#include <keel/core/gather.hpp>
#include <keel/physics/stress/detail/site_sort.hpp>

namespace keel::md {

/// The offsets from a pack of sites to one site, and the types of the pack.
template <class Real>
struct SiteOffsets {
  Vector3<Pack<Real>> to_centre;
  int types[Pack<Real>::width];
};

template <class Real>
struct SiteFormat;

template <>
struct SiteFormat<double> {
  struct alignas(32) Site {
    double x, y, z;
    std::int64_t type;
  };

  explicit SiteFormat(double /*longest_offset*/) {}

  KOKKOS_FORCEINLINE_FUNCTION Site encode(Vector3<double> position, int type) const {
    return {position.x, position.y, position.z, type};
  }

  KOKKOS_FORCEINLINE_FUNCTION SiteOffsets<double> offsets(const Site& centre, const Site* sites,
                                                          const int* pack) const {
    Pack<double> fields[4];
    gather_records([&](int lane) -> const Site& { return sites[pack[lane]]; }, fields);
    SiteOffsets<double> result{{centre.x - fields[0], centre.y - fields[1], centre.z - fields[2]}, {}};
    for (int lane = 0; lane < Pack<double>::width; ++lane)
      result.types[lane] = int(bit_cast<std::int64_t>(fields[3][lane]));
    return result;
  }
};

/// Fixed-point coordinates that wrap around every few cutoffs. Offsets between neighbours come out right all the same,
/// and, unlike those between floats, are as accurate in a huge box as in a small one.
template <>
struct SiteFormat<float> {
  struct alignas(16) Site {
    std::uint32_t x, y, z, type;
  };

  double units_in_length;
  float unit;

  explicit SiteFormat(double longest_offset)
      : units_in_length(std::ldexp(1.0, 30 - std::ilogb(longest_offset))), unit(float(1 / units_in_length)) {}

  KOKKOS_FORCEINLINE_FUNCTION Site encode(Vector3<double> position, int type) const {
    const Vector3<std::int64_t> units = (units_in_length * position).as<std::int64_t>();
    return {std::uint32_t(units.x), std::uint32_t(units.y), std::uint32_t(units.z), std::uint32_t(type)};
  }

  KOKKOS_FORCEINLINE_FUNCTION SiteOffsets<float> offsets(const Site& centre, const Site* sites, const int* pack) const {
    Pack<std::uint32_t> fields[4];
    gather_records([&](int lane) -> const Site& { return sites[pack[lane]]; }, fields);
    SiteOffsets<float> result{
        {length_of(centre.x - fields[0]), length_of(centre.y - fields[1]), length_of(centre.z - fields[2])}, {}};
    convert<int>(fields[3]).store(result.types);
    return result;
  }

  KOKKOS_FORCEINLINE_FUNCTION Pack<float> length_of(Pack<std::uint32_t> units) const {
    return unit * convert<float>(convert<std::int32_t>(units));
  }
};

/// Writes an atom's position to its sites.
template <class Real>
struct SiteWriter {
  SiteFormat<Real> format;
  SimulationBox box;
  ImageTable site_of;
  typename SiteFormat<Real>::Site* sites;

  KOKKOS_FORCEINLINE_FUNCTION void operator()(int atom, Vector3<double> position, int type) const {
    (*this)(atom, site_of.images[atom], position, type);
  }

  KOKKOS_FORCEINLINE_FUNCTION void operator()(int atom, Images images, Vector3<double> position, int type) const {
    images.for_each(box, position, [&](int image, Vector3<double> seen_at) {
      sites[site_of(atom, image)] = format.encode(seen_at, type);
    });
  }
};

}  // namespace keel::md
