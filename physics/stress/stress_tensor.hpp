/// The stress tensor (1/V) sum_i (s_i - m_i v_i v_i^T) of a caller's atoms, in one kernel. The sums are in double and
/// have the same bits for any order of the atoms, any number of threads and ranks, and every back end.
#pragma once

#include <array>
#include <keel/core/gather.hpp>
#include <keel/core/merging_reduce.hpp>
#include <keel/core/reproducible_sum.hpp>
#include <keel/physics/stress/tensor_components.hpp>

namespace keel {

/// Negative under compression: the pressure tensor is `-total`.
template <int D>
struct StressTensor {
  using Matrix = std::array<std::array<double, D>, D>;

  /// -(1/V) sum_i m_i v_i v_i^T
  Matrix kinetic{};
  /// (1/V) sum_i s_i
  Matrix virial{};
  Matrix total{};
};

/// The sums behind a stress tensor, as plain data that can wait on the device and be merged over ranks.
template <int D>
struct StressSums {
  /// Of s and of m v v^T, row by row.
  ReproducibleSum virial[D * D], kinetic[D * D];

  KOKKOS_INLINE_FUNCTION void merge(const StressSums& other) {
    for (int c = 0; c < D * D; ++c) virial[c].merge(other.virial[c]), kinetic[c].merge(other.kinetic[c]);
  }

  StressTensor<D> tensor(double volume) const {
    if (!(volume > 0)) throw InputError("keel::stress_tensor: the volume must be positive, not ", volume);
    StressTensor<D> result;
    for (int a = 0; a < D; ++a) {
      for (int b = 0; b < D; ++b) {
        result.virial[a][b] = virial[a * D + b].value() / volume;
        result.kinetic[a][b] = 0 - kinetic[a * D + b].value() / volume;
        result.total[a][b] = result.virial[a][b] + result.kinetic[a][b];
      }
    }
    return result;
  }

  double kinetic_energy() const {
    ReproducibleSum trace;
    for (int a = 0; a < D; ++a) trace += kinetic[a * D + a];
    return trace.value() / 2;
  }
};

namespace detail {

/// A thread has registers for a few running sums only, so the work is cut into parts of D sums. The first parts take
/// the virial's columns D at a time; kinetic part k takes the components (a, a + k), counted round the axes.
template <int D>
struct StressParts {
  using Sums = MergeableArray<ReproducibleSum, D>;
  static constexpr int kinetic_parts = D / 2 + 1, most = D + kinetic_parts;

  bool is_symmetric;
  StressSums<D>* target;

  KOKKOS_INLINE_FUNCTION int virial_parts() const { return is_symmetric ? ceil_div(symmetric_count<D>, D) : D; }

  /// Puts a finished part in its places.
  KOKKOS_INLINE_FUNCTION void operator()(std::int64_t part, const Sums& sums) const {
    KEEL_UNROLL
    for (int k = 0; k < D; ++k) {
      if (const int shift = int(part) - virial_parts(); shift >= 0) {
        // Half way round an even number of axes, each component comes up twice.
        const int partner = (k + shift) % D;
        if (2 * shift != D || k < partner)
          target->kinetic[k * D + partner] = target->kinetic[partner * D + k] = sums[k];
        continue;
      }
      KEEL_NO_UNROLL
      for (int c = 0; c < D * D; ++c) {
        if ((is_symmetric ? symmetric_index<D>(c / D, c % D) : c) == part * D + k) target->virial[c] = sums[k];
      }
    }
  }
};

/// The atoms that a thread loads before it adds any, to keep memory busy: packs of them, `step` apart, below `end`.
template <int pack_count>
struct AtomBatch {
  static constexpr int packs = pack_count, width = native_width<double>;
  std::int64_t first, step, end;

  KOKKOS_FORCEINLINE_FUNCTION explicit AtomBatch(ItemRange range)
      : first(range.begin), step(range.step * width), end(range.end) {}

  KOKKOS_FORCEINLINE_FUNCTION bool is_empty() const { return first >= end; }
  KOKKOS_FORCEINLINE_FUNCTION bool is_full() const { return first + (packs - 1) * step + width <= end; }
  KOKKOS_FORCEINLINE_FUNCTION void advance() { first += packs * step; }

  /// Unless the batch is known to be full, atoms past the end are 0.
  template <bool known_full, class T>
  KOKKOS_FORCEINLINE_FUNCTION void load(const T* column, std::int64_t stride, Pack<T, width> (&values)[packs]) const {
    const T* source = column + first * stride;
    KEEL_UNROLL_ON_GPU
    for (int k = 0; k < packs; ++k) {
      values[k] = Pack<T, width>::generate([&](int lane) {
        return known_full || first + k * step + lane < end ? source[k * (step * stride) + lane * stride] : T(0);
      });
    }
  }
};

/// `Count` values for each atom, in any layout.
template <class T, int Count>
struct AtomColumns {
  using Values = Pack<T, native_width<double>>;

  const T* columns[Count];
  std::int64_t stride;
};

template <int D, class Virial, class Mass, class Velocity>
struct SumStress {
  static constexpr int packs = native_width<double> == 1 && sizeof(Virial) + sizeof(Velocity) == 8 ? 8 : 4;
  using Batch = AtomBatch<packs>;

  AtomColumns<Virial, D * D> virial;
  AtomColumns<Mass, 1> mass;
  AtomColumns<Velocity, D> velocity;
  int virial_parts;

  KOKKOS_FORCEINLINE_FUNCTION typename StressParts<D>::Sums operator()(std::int64_t part, ItemRange atoms) const {
    RunningSum<> sums[D];
    if (part < virial_parts) {
      sum_virial(virial.columns + part * D, Batch(atoms), sums);
    } else {
      sum_kinetic(int(part) - virial_parts, Batch(atoms), sums);
    }
    typename StressParts<D>::Sums totals;
    KEEL_UNROLL_ON_GPU
    for (int k = 0; k < D; ++k) totals[k] = sums[k].total();
    return totals;
  }

  template <bool known_full, class T>
  KOKKOS_FORCEINLINE_FUNCTION static void load_columns(const Batch& batch, const T* const* columns, std::int64_t stride,
                                                       Pack<T, Batch::width> (&values)[D][packs]) {
    KEEL_UNROLL_ON_GPU
    for (int c = 0; c < D; ++c) batch.template load<known_full>(columns[c], stride, values[c]);
  }

  KOKKOS_FORCEINLINE_FUNCTION void sum_virial(const Virial* const* columns, Batch batch, RunningSum<>* sums) const {
    for (; !batch.is_empty(); batch.advance()) {
      typename decltype(virial)::Values s[D][packs];
      if (batch.is_full()) {
        load_columns<true>(batch, columns, virial.stride, s);
      } else {
        load_columns<false>(batch, columns, virial.stride, s);
      }
      KEEL_UNROLL_ON_GPU
      for (int c = 0; c < D; ++c) {
        Pack<double> terms[packs];
        KEEL_UNROLL
        for (int k = 0; k < packs; ++k) terms[k] = convert<double>(s[c][k]);
        sums[c].add(terms);
      }
    }
  }

  KOKKOS_FORCEINLINE_FUNCTION void sum_kinetic(int shift, Batch batch, RunningSum<>* sums) const {
    for (; !batch.is_empty(); batch.advance()) {
      typename decltype(mass)::Values m[packs];
      typename decltype(velocity)::Values v[D][packs];
      if (batch.is_full()) {
        batch.template load<true>(mass.columns[0], mass.stride, m);
        load_columns<true>(batch, velocity.columns, velocity.stride, v);
      } else {
        batch.template load<false>(mass.columns[0], mass.stride, m);
        load_columns<false>(batch, velocity.columns, velocity.stride, v);
      }
      KEEL_UNROLL_ON_GPU
      for (int a = 0; a < D; ++a) {
        Pack<double> terms[packs];
        KEEL_UNROLL
        for (int k = 0; k < packs; ++k) {
          const auto partner = shift == 0 ? v[a][k] : shift == 1 || D < 4 ? v[(a + 1) % D][k] : v[(a + 2) % D][k];
          terms[k] = convert<double>(m[k]) * convert<double>(v[a][k]) * convert<double>(partner);
        }
        sums[a].add(terms);
      }
    }
  }
};

}  // namespace detail

/// Sums stress again and again without allocating. `virial` holds s_i, a stress times a volume, in either form of
/// tensor_components.hpp; `mass` is (atoms) and `velocity` (atoms, D). Each may be float or double, in any layout.
template <int D, class Exec = Kokkos::DefaultExecutionSpace>
class StressReduction {
 public:
  explicit StressReduction(const Exec& exec)
      : reduce_(exec, "keel::StressReduction", Parts::most, is_gpu<Exec> ? 1 : Parts::most),
        result_(allocate<decltype(result_)>(exec, "keel::StressReduction::result")) {}

  /// Leaves this rank's sums at `target`, which `exec` must be able to write. Does not wait.
  template <class Virial, class Mass, class Velocity>
  void sum_into(const Exec& exec, const Virial& virial, const Mass& mass, const Velocity& velocity,
                StressSums<D>* target) const {
    check(virial, mass, velocity);
    constexpr bool is_symmetric = detail::TensorLayout<D, Virial>::is_symmetric;
    const Parts parts{is_symmetric, target};
    const auto atoms = std::int64_t(mass.extent(0));
    detail::SumStress<D, typename Virial::non_const_value_type, typename Mass::non_const_value_type,
                      typename Velocity::non_const_value_type>
        body{{{}, std::int64_t(virial.stride(0))},
             {{mass.data()}, std::int64_t(mass.stride(0))},
             {{}, std::int64_t(velocity.stride(0))},
             parts.virial_parts()};
    for (int c = 0; c < D * D && atoms > 0; ++c) {
      if constexpr (is_symmetric) {
        body.virial.columns[c] = virial.data() + min(c, symmetric_count<D> - 1) * virial.stride(1);
      } else {
        body.virial.columns[c] = virial.data() + c / D * virial.stride(1) + c % D * virial.stride(2);
      }
      body.velocity.columns[c % D] = velocity.data() + c % D * velocity.stride(1);
    }
    // A host thread does every part of a stretch of atoms while they are in its cache.
    const int results = parts.virial_parts() + Parts::kinetic_parts;
    const ReductionWork work{.items = atoms,
                             .items_per_call = is_gpu<Exec> ? running_sum_capacity : 2048,
                             .items_per_thread = is_gpu<Exec> ? 16 : 2048,
                             .results = results,
                             .interleaved = is_gpu<Exec> ? 1 : results};
    reduce_.run(exec, work, body, parts);
  }

  /// This rank's sums. Waits for `exec`.
  template <class Virial, class Mass, class Velocity>
  StressSums<D> sums(const Exec& exec, const Virial& virial, const Mass& mass, const Velocity& velocity) const {
    sum_into(exec, virial, mass, velocity, result_.data());
    fence(exec, "keel::StressReduction::result");
    return result_();
  }

 private:
  using Parts = detail::StressParts<D>;

  template <class Virial, class Mass, class Velocity>
  static void check(const Virial& virial, const Mass& mass, const Velocity& velocity) {
    static_assert(int(Mass::rank) == 1 && int(Velocity::rank) == 2,
                  "keel::stress_tensor: mass is (atoms), velocity (atoms, D)");
    static_assert(Kokkos::SpaceAccessibility<Exec, typename Virial::memory_space>::accessible &&
                      Kokkos::SpaceAccessibility<Exec, typename Mass::memory_space>::accessible &&
                      Kokkos::SpaceAccessibility<Exec, typename Velocity::memory_space>::accessible,
                  "keel::stress_tensor: the execution space cannot read these Views");
    detail::TensorLayout<D, Virial>::check(virial, "keel::stress_tensor");
    if (virial.extent(0) != mass.extent(0) || velocity.extent(0) != mass.extent(0) || velocity.extent(1) != D) {
      throw InputError("keel::stress_tensor: ", mass.extent(0), " masses, ", virial.extent(0), " virials and ",
                       velocity.extent(0), "x", velocity.extent(1), " velocities are not the same atoms in ", D, "D");
    }
  }

  MergingReduce<typename Parts::Sums, Exec> reduce_;
  Kokkos::View<StressSums<D>, PinnedSpace> result_;
};

/// The stress of this rank's atoms, for occasional use: it allocates and waits. See global_stress.hpp for all ranks.
template <int D, class Exec, class Virial, class Mass, class Velocity>
StressTensor<D> stress_tensor(const Exec& exec, const Virial& virial, const Mass& mass, const Velocity& velocity,
                              double volume) {
  return StressReduction<D, Exec>(exec).sums(exec, virial, mass, velocity).tensor(volume);
}

}  // namespace keel
