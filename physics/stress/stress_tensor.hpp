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

/// A thread has registers for a few running sums only, so the work is cut into parts of about equal cost. The first D
/// take the kinetic components (a, a) to (a, a + D / 2), counted round the axes; the others take D virial columns each.
template <int D>
struct StressParts {
  using Sums = MergeableArray<ReproducibleSum, D>;
  static constexpr int kinetic_sums = D / 2 + 1, most = 2 * D;

  bool is_symmetric;
  StressSums<D>* target;

  int count() const { return D + (is_symmetric ? ceil_div(symmetric_count<D>, D) : D); }

  /// Puts a finished part in its places.
  KOKKOS_INLINE_FUNCTION void operator()(std::int64_t part, const Sums& sums) const {
    part < D ? place_kinetic(int(part), sums) : place_virial(int(part) - D, sums);
  }

  KOKKOS_FORCEINLINE_FUNCTION void place_kinetic(int a, const Sums& sums) const {
    KEEL_UNROLL_ON_GPU
    for (int k = 0; k < kinetic_sums; ++k) {
      // Half way round an even number of axes, each component comes up twice.
      const int b = (a + k) % D;
      if (2 * k != D || a < b) target->kinetic[a * D + b] = target->kinetic[b * D + a] = sums[k];
    }
  }

  KOKKOS_FORCEINLINE_FUNCTION void place_virial(int row, const Sums& sums) const {
    KEEL_UNROLL_ON_GPU
    for (int k = 0; k < D; ++k) {
      if (!is_symmetric) {
        target->virial[row * D + k] = sums[k];
        continue;
      }
      KEEL_NO_UNROLL
      for (int c = 0; c < D * D; ++c) {
        if (symmetric_index<D>(c / D, c % D) == row * D + k) target->virial[c] = sums[k];
      }
    }
  }
};

/// `Count` values for each atom, in any layout.
template <class T, int Count>
struct AtomColumns {
  const T* columns[Count];
  std::int64_t stride;
};

/// The atoms that a thread loads before it adds any, to keep memory busy. The batches of `lanes` neighbouring threads
/// are interleaved, and fill one run of atoms.
template <int packs, int lanes>
struct AtomBatch {
  static constexpr int width = native_width<double>, step = lanes * width, run = packs * step;
  std::int64_t first, atoms;
  /// This thread's share of the run that it reads next, as one stretch.
  std::int64_t ahead;

  static std::int64_t count_for(std::int64_t atom_count) { return ceil_div(atom_count, run) * lanes; }

  KOKKOS_FORCEINLINE_FUNCTION AtomBatch(std::uint64_t index, std::uint64_t next_index, std::int64_t atom_count)
      : first(std::int64_t(index / lanes * run + index % lanes * width)),
        atoms(atom_count),
        ahead(std::int64_t(next_index * packs * width)) {}

  /// Only for a dense column: in a strided one, each thread would ask for a line of its own.
  template <class T, int Count>
  KOKKOS_FORCEINLINE_FUNCTION void prefetch(const AtomColumns<T, Count>& table, int column) const {
    if (table.stride == 1 && ahead < atoms) prefetch_on_gpu(table.columns[column] + ahead);
  }

  /// Fills `values` from `first_column` on. Atoms past the end are 0.
  template <class T, int Count, int Loaded>
  KOKKOS_FORCEINLINE_FUNCTION void load(const AtomColumns<T, Count>& table, int first_column,
                                        Pack<T, width> (&values)[Loaded][packs]) const {
    const auto fill = [&](const auto& pack_at) {
      KEEL_UNROLL_ON_GPU
      for (int c = 0; c < Loaded; ++c) {
        const T* source = table.columns[first_column + c] + first * table.stride;
        KEEL_UNROLL_ON_GPU
        for (int k = 0; k < packs; ++k) values[c][k] = pack_at(source, k * step);
      }
    };
    using Values = Pack<T, width>;
    if (first + (packs - 1) * step + width > atoms) {
      fill([&](const T* source, int at) {
        return Values::generate(
            [&](int lane) { return first + at + lane < atoms ? source[(at + lane) * table.stride] : T(0); });
      });
    } else if (table.stride == 1) {
      fill([](const T* source, int at) { return Values::load(source + at); });
    } else {
      fill([&](const T* source, int at) {
        return Values::generate([&](int lane) { return source[(at + lane) * table.stride]; });
      });
    }
  }
};

template <int D, class Exec, class Virial, class Mass, class Velocity>
struct SumStress {
  static constexpr int packs = is_gpu<Exec> && sizeof(Virial) + sizeof(Velocity) == 8 ? 8 : 4;
  static constexpr int kinetic_sums = StressParts<D>::kinetic_sums;
  using Batch = AtomBatch<packs, is_gpu<Exec> ? 256 : 1>;

  AtomColumns<Virial, D * D> virial;
  AtomColumns<Mass, 1> mass;
  /// Twice round the axes, so that each part finds its columns side by side.
  AtomColumns<Velocity, 2 * D> velocity;
  std::int64_t atoms;

  KOKKOS_FORCEINLINE_FUNCTION typename StressParts<D>::Sums operator()(std::int64_t part, ItemRange batches) const {
    RunningSum<> sums[D];
    if (part < D) {
      sum_kinetic(int(part), batches, sums);
    } else {
      sum_virial(int(part) - D, batches, sums);
    }
    typename StressParts<D>::Sums totals;
    KEEL_UNROLL_ON_GPU
    for (int k = 0; k < D; ++k) totals[k] = sums[k].total();
    return totals;
  }

  KOKKOS_FORCEINLINE_FUNCTION void sum_virial(int row, ItemRange batches, RunningSum<>* sums) const {
    for (std::int64_t index = batches.begin; index < batches.end; index += batches.step) {
      const Batch batch(index, index + batches.step, atoms);
      Pack<Virial, Batch::width> s[D][packs];
      batch.load(virial, row * D, s);
      for (int k = 0; k < D; ++k) batch.prefetch(virial, row * D + k);
      KEEL_UNROLL_ON_GPU
      for (int k = 0; k < D; ++k) add(sums[k], [&](int pack) { return convert<double>(s[k][pack]); });
    }
  }

  KOKKOS_FORCEINLINE_FUNCTION void sum_kinetic(int axis, ItemRange batches, RunningSum<>* sums) const {
    for (std::int64_t index = batches.begin; index < batches.end; index += batches.step) {
      const Batch batch(index, index + batches.step, atoms);
      Pack<Mass, Batch::width> m[1][packs];
      Pack<Velocity, Batch::width> v[kinetic_sums][packs];
      batch.load(mass, 0, m);
      batch.load(velocity, axis, v);
      // The kinetic parts read the same columns at the same time, so each asks for a share.
      batch.prefetch(velocity, axis);
      if (axis == 0) batch.prefetch(mass, 0);
      Pack<double> momentum[packs];
      KEEL_UNROLL
      for (int pack = 0; pack < packs; ++pack)
        momentum[pack] = convert<double>(m[0][pack]) * convert<double>(v[0][pack]);
      KEEL_UNROLL_ON_GPU
      for (int k = 0; k < kinetic_sums; ++k) {
        add(sums[k], [&](int pack) { return momentum[pack] * convert<double>(v[k][pack]); });
      }
    }
  }

  template <class TermOf>
  KOKKOS_FORCEINLINE_FUNCTION static void add(RunningSum<>& sum, const TermOf& term_of) {
    Pack<double> terms[packs];
    KEEL_UNROLL
    for (int pack = 0; pack < packs; ++pack) terms[pack] = term_of(pack);
    sum.add(terms);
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
    detail::SumStress<D, Exec, typename Virial::non_const_value_type, typename Mass::non_const_value_type,
                      typename Velocity::non_const_value_type>
        body{{{}, std::int64_t(virial.stride(0))},
             {{mass.data()}, std::int64_t(mass.stride(0))},
             {{}, std::int64_t(velocity.stride(0))},
             atoms};
    for (int c = 0; c < D * D && atoms > 0; ++c) {
      if constexpr (is_symmetric) {
        body.virial.columns[c] = virial.data() + min(c, symmetric_count<D> - 1) * virial.stride(1);
      } else {
        body.virial.columns[c] = virial.data() + c / D * virial.stride(1) + c % D * virial.stride(2);
      }
      body.velocity.columns[c % D] = body.velocity.columns[c % D + D] = velocity.data() + c % D * velocity.stride(1);
    }
    // A host thread does every part of a stretch of atoms while they are in its cache.
    const int results = parts.count();
    const ReductionWork work{.items = decltype(body)::Batch::count_for(atoms),
                             .items_per_call = is_gpu<Exec> ? running_sum_capacity / body.packs : 128,
                             .items_per_thread = is_gpu<Exec> ? 16 / body.packs : 64,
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
