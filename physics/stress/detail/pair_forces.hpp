#pragma once

#include <keel/core/normal_math.hpp>
#include <keel/physics/stress/detail/neighbour_list.hpp>
#include <keel/physics/stress/detail/sites.hpp>

namespace keel::md {

/// N running sums, for Kokkos' reductions.
template <class T, int N>
struct Sums {
  T values[N] = {};

  KOKKOS_FORCEINLINE_FUNCTION T& operator[](int k) { return values[k]; }
  KOKKOS_FORCEINLINE_FUNCTION T operator[](int k) const { return values[k]; }
  KOKKOS_FORCEINLINE_FUNCTION void operator+=(const Sums& other) {
    KEEL_UNROLL
    for (int k = 0; k < N; ++k) values[k] += other.values[k];
  }
};

/// Adds xx, yy, zz, xy, xz and yz of a b^T, for parallel a and b.
template <class T>
KOKKOS_FORCEINLINE_FUNCTION void add_outer_product(T* sums, Vector3<T> a, Vector3<T> b) {
  sums[0] += a.x * b.x, sums[1] += a.y * b.y, sums[2] += a.z * b.z;
  sums[3] += a.x * b.y, sums[4] += a.x * b.z, sums[5] += a.y * b.z;
}

/// The numbers that the pair loop needs of a pair of types, in records of four.
template <class Potential, class Real>
struct PairCoefficients {
  static constexpr int squared_cutoff = 0, parameters = 1, energy_shift = parameters + Potential::parameter_count,
                       force_shift = energy_shift + 1, records = force_shift / 4 + 1;

  struct alignas(16) Record {
    Real values[4];
  };
  Record record[records] = {};

  PairCoefficients() = default;

  PairCoefficients(const ForceField<Potential>& field, const PairInteraction<Potential>& pair) {
    const auto set = [&](int index, double value) { record[index / 4].values[index % 4] = Real(value); };
    const PairTerms<double> at_cutoff = field.potential(pair.cutoff * pair.cutoff, pair.parameters.data());
    const double force =
        field.truncation == Truncation::force_shifted ? at_cutoff.force_over_distance * pair.cutoff : 0;
    set(squared_cutoff, pair.cutoff * pair.cutoff);
    for (int k = 0; k < Potential::parameter_count; ++k) set(parameters + k, pair.parameters[k]);
    set(energy_shift, field.truncation == Truncation::plain ? 0 : at_cutoff.energy + force * pair.cutoff);
    set(force_shift, force);
  }
};

/// A GPU thread has four neighbours in flight, and a host core one pack.
template <class Exec, class Real>
inline constexpr int chunk_size_for = is_gpu<Exec> ? 4 : Pack<Real>::width;

/// Where the sums over an atom's pairs lie. All but the force are for steps that measure.
struct PairSum {
  static constexpr int force = 0, virial = 3, energy = 9;
};

template <class Exec, class Potential, class Real>
struct PairForces {
  using Reals = Pack<Real>;
  using Coefficients = PairCoefficients<Potential, Real>;
  using Site = typename SiteFormat<Real>::Site;
  static constexpr int chunk_size = chunk_size_for<Exec, Real>;

  template <bool measures>
  using Result = Sums<Real, measures ? 10 : 3>;

  Potential potential;
  SiteFormat<Real> format;
  /// Of the first type with itself, and of all pairs of types.
  Coefficients first_pair;
  const Coefficients* table;
  int type_count;
  bool is_force_shifted;
  NeighbourRows<Exec, chunk_size> neighbours{};
  const Site* sites = nullptr;

  /// The sums over one row of neighbours of the atom at `own_site`, each pair in full. The choices are made out here
  /// because a branch would keep a GPU from overlapping pairs, and GCC 12 turns it into a wrong AVX-512 mask.
  template <bool measures>
  KOKKOS_FORCEINLINE_FUNCTION Result<measures> sum_row(int row, int own_site) const {
    if (type_count > 1) {
      return is_force_shifted ? sum_row<measures, true, true>(row, own_site)
                              : sum_row<measures, true, false>(row, own_site);
    }
    return is_force_shifted ? sum_row<measures, false, true>(row, own_site)
                            : sum_row<measures, false, false>(row, own_site);
  }

  template <bool measures, bool is_mixture, bool shifts_force>
  KOKKOS_FORCEINLINE_FUNCTION Result<measures> sum_row(int row, int own_site) const {
    const Site centre = load_record(sites[own_site]);
    RowReader<Exec, chunk_size> chunks(neighbours, row);
    Sums<Reals, measures ? 10 : 3> sums;
    for (int left = neighbours.lengths[row]; left > 0; left -= chunk_size) {
      const auto& chunk = chunks.take(/*is_last=*/left <= chunk_size);
      SiteOffsets<Real> packs[chunk_size / Reals::width];
      KEEL_UNROLL
      for (int k = 0; k < chunk_size; k += Reals::width) {
        packs[k / Reals::width] = format.offsets(centre, sites, chunk.sites + k);
      }
      KEEL_UNROLL
      for (int k = 0; k < chunk_size; k += Reals::width) {
        add_pairs<measures, is_mixture, shifts_force>(sums.values, packs[k / Reals::width], int(centre.type),
                                                      first_lanes(left - k));
      }
    }
    Result<measures> result;
    KEEL_UNROLL
    for (int k = 0; k < (measures ? 10 : 3); ++k) result[k] = lane_sum(sums[k]);
    return result;
  }

  KOKKOS_FORCEINLINE_FUNCTION static typename Reals::Mask first_lanes(int count) {
    using Integers = Pack<typename Reals::Mask::Integer, Reals::width>;
    if constexpr (Reals::width == 1) {
      return {count > 0};
    } else {
      return {(Integers::generate([](int lane) { return lane; }) < count).lanes};
    }
  }

  template <bool measures, bool is_mixture, bool shifts_force>
  KOKKOS_FORCEINLINE_FUNCTION void add_pairs(Reals* sums, const SiteOffsets<Real>& pack, int own_type,
                                             typename Reals::Mask is_listed) const {
    Reals values[4 * Coefficients::records];
    KEEL_UNROLL
    for (int r = 0; r < Coefficients::records; ++r) {
      Reals fields[4];
      if (is_mixture && (measures || 4 * r < Coefficients::energy_shift || shifts_force)) {
        const Coefficients* row = table + own_type * type_count;
        gather_records([&](int lane) -> const auto& { return row[pack.types[lane]].record[r]; }, fields);
      } else {
        KEEL_UNROLL
        for (int k = 0; k < 4; ++k) fields[k] = first_pair.record[r].values[k];
      }
      KEEL_UNROLL
      for (int k = 0; k < 4; ++k) values[4 * r + k] = fields[k];
    }

    const Vector3<Reals> offset = pack.to_centre;
    const Reals squared_distance = dot(offset, offset);
    PairTerms<Reals> terms = potential(squared_distance, values + Coefficients::parameters);
    if constexpr (shifts_force) {
      const Reals distance = sqrt_of_normal(squared_distance);
      terms.energy += values[Coefficients::force_shift] * distance;
      terms.force_over_distance -= values[Coefficients::force_shift] * distance * reciprocal(squared_distance);
    }
    const auto interacts = is_listed & (squared_distance < values[Coefficients::squared_cutoff]);
    const Vector3<Reals> force = select(interacts, terms.force_over_distance, 0) * offset;
    KEEL_UNROLL
    for (int axis = 0; axis < 3; ++axis) sums[PairSum::force + axis] += force[axis];
    if constexpr (measures) {
      add_outer_product(sums + PairSum::virial, offset, force);
      sums[PairSum::energy] += select(interacts, terms.energy - values[Coefficients::energy_shift], 0);
    }
  }
};

}  // namespace keel::md

template <class T, int N>
struct Kokkos::reduction_identity<keel::md::Sums<T, N>> {
  KOKKOS_FORCEINLINE_FUNCTION static keel::md::Sums<T, N> sum() { return {}; }
};
