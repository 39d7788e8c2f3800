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
  using Part = MergeableArray<ReproducibleSum, D * D>;

  /// The virial of the first and the second half of the atoms, and m v v^T. A thread has registers for one part only,
  /// and these three are about equally much work.
  MergeableArray<Part, 3> parts;

  KOKKOS_INLINE_FUNCTION void merge(const StressSums& other) { parts.merge(other.parts); }

  StressTensor<D> tensor(double volume) const {
    if (!(volume > 0)) throw InputError("keel::stress_tensor: the volume must be positive, not ", volume);
    Part virial = parts[0];
    virial.merge(parts[1]);
    StressTensor<D> result;
    for (int a = 0; a < D; ++a) {
      for (int b = 0; b < D; ++b) {
        result.virial[a][b] = virial[a * D + b].value() / volume;
        result.kinetic[a][b] = 0 - parts[2][a * D + b].value() / volume;
        result.total[a][b] = result.virial[a][b] + result.kinetic[a][b];
      }
    }
    return result;
  }

  double kinetic_energy() const {
    ReproducibleSum trace;
    for (int a = 0; a < D; ++a) trace += parts[2][a * D + a];
    return trace.value() / 2;
  }
};

namespace detail {

/// `Count` values for each atom, in any layout.
template <class T, int Count>
struct AtomColumns {
  const T* columns[Count];
  std::int64_t stride;

  /// Lanes from `end` on are 0.
  template <bool may_pass_end>
  KOKKOS_FORCEINLINE_FUNCTION Pack<T, native_width<double>> load(int column, std::int64_t atom,
                                                                 std::int64_t end) const {
    return Pack<T, native_width<double>>::generate(
        [&](int lane) { return !may_pass_end || atom + lane < end ? columns[column][(atom + lane) * stride] : T(0); });
  }
};

template <class Exec, int D, class Layout, class Virial, class Mass, class Velocity>
struct SumStress {
  using Part = typename StressSums<D>::Part;
  using Doubles = Pack<double>;

  AtomColumns<Virial, Layout::count> virial;
  AtomColumns<Mass, 1> mass;
  AtomColumns<Velocity, D> velocity;
  std::int64_t atoms;

  /// Packs of atoms that a thread loads before it adds any, to keep memory busy.
  static constexpr int in_flight = !is_gpu<Exec> ? 2 : sizeof(Virial) * Layout::count <= 36 ? 4 : 2;

  KOKKOS_FORCEINLINE_FUNCTION Part operator()(std::int64_t part, ItemRange first_half) const {
    const std::int64_t half = (atoms + 1) / 2;
    const ItemRange second_half{first_half.begin + half, min(first_half.end + half, atoms), first_half.step};
    Part result;
    if (part < 2) {
      RunningSum<> sums[Layout::count];
      for_each_batch(part == 0 ? first_half : second_half, [&](auto batch) { add_virial(batch, sums); });
      KEEL_UNROLL
      for (int c = 0; c < D * D; ++c) result[c] = sums[Layout::index(c / D, c % D)].total();
    } else {
      RunningSum<> sums[symmetric_count<D>];
      for (int turn = 0; turn < 2; ++turn) {
        for_each_batch(turn == 0 ? first_half : second_half, [&](auto batch) { add_kinetic(batch, sums); });
      }
      KEEL_UNROLL
      for (int c = 0; c < D * D; ++c) result[c] = sums[symmetric_index<D>(c / D, c % D)].total();
    }
    return result;
  }

  /// `packs` packs of atoms, `step` apart.
  template <int pack_count>
  struct Batch {
    static constexpr int packs = pack_count;
    std::int64_t first, step, end;

    template <class T, int Count>
    KOKKOS_FORCEINLINE_FUNCTION void load(const AtomColumns<T, Count>& source,
                                          Pack<T, Doubles::width> (&values)[Count][packs]) const {
      KEEL_UNROLL
      for (int c = 0; c < Count * packs; ++c) {
        values[c / packs][c % packs] = source.template load < packs == 1 > (c / packs, first + c % packs * step, end);
      }
    }
  };

  template <class Work>
  KOKKOS_FORCEINLINE_FUNCTION static void for_each_batch(ItemRange range, const Work& work) {
    const std::int64_t step = range.step * Doubles::width;
    std::int64_t first = range.begin;
    for (; first + (in_flight - 1) * step + Doubles::width <= range.end; first += in_flight * step) {
      work(Batch<in_flight>{first, step, range.end});
    }
    for (; first < range.end; first += step) work(Batch<1>{first, step, range.end});
  }

  template <int packs>
  KOKKOS_FORCEINLINE_FUNCTION void add_virial(Batch<packs> batch, RunningSum<>* sums) const {
    Pack<Virial, Doubles::width> values[Layout::count][packs];
    batch.load(virial, values);
    KEEL_UNROLL
    for (int c = 0; c < Layout::count; ++c) {
      Doubles terms[packs];
      KEEL_UNROLL
      for (int k = 0; k < packs; ++k) terms[k] = convert<double>(values[c][k]);
      sums[c].add(terms);
    }
  }

  template <int packs>
  KOKKOS_FORCEINLINE_FUNCTION void add_kinetic(Batch<packs> batch, RunningSum<>* sums) const {
    Pack<Mass, Doubles::width> m[1][packs];
    Pack<Velocity, Doubles::width> v[D][packs];
    batch.load(mass, m);
    batch.load(velocity, v);
    KEEL_UNROLL
    for (int c = 0; c < D * D; ++c) {
      const int a = c / D, b = c % D;
      if (b < a) continue;
      Doubles terms[packs];
      KEEL_UNROLL
      for (int k = 0; k < packs; ++k) {
        terms[k] = convert<double>(m[0][k]) * convert<double>(v[a][k]) * convert<double>(v[b][k]);
      }
      sums[symmetric_index<D>(a, b)].add(terms);
    }
  }
};

template <int D>
struct StoreStressPart {
  StressSums<D>* target;

  KOKKOS_FORCEINLINE_FUNCTION void operator()(std::int64_t part, const typename StressSums<D>::Part& sums) const {
    target->parts[int(part)] = sums;
  }
};

/// The layout of a View of tensors, free of the View's type, so that all Views share their kernels.
template <int D, int rank>
using PlainTensorLayout = TensorLayout<D, Kokkos::View<std::conditional_t<rank == 2, double**, double***>>>;

}  // namespace detail

/// Sums stress again and again without allocating. `virial` holds s_i, a stress times a volume, in either form of
/// tensor_components.hpp; `mass` is (atoms) and `velocity` (atoms, D). Each may be float or double, in any layout.
template <int D, class Exec = Kokkos::DefaultExecutionSpace>
class StressReduction {
 public:
  explicit StressReduction(const Exec& exec)
      : reduce_(exec, "keel::StressReduction", 3),
        result_(allocate<decltype(result_)>(exec, "keel::StressReduction::result")) {}

  /// Leaves this rank's sums at `target`, which `exec` must be able to write. Does not wait.
  template <class Virial, class Mass, class Velocity>
  void sum_into(const Exec& exec, const Virial& virial, const Mass& mass, const Velocity& velocity,
                StressSums<D>* target) const {
    check(virial, mass, velocity);
    using Layout = detail::PlainTensorLayout<D, int(Virial::rank)>;
    detail::SumStress<Exec, D, Layout, typename Virial::non_const_value_type, typename Mass::non_const_value_type,
                      typename Velocity::non_const_value_type>
        body{{{}, std::int64_t(virial.stride(0))},
             {{mass.data()}, std::int64_t(mass.stride(0))},
             {{}, std::int64_t(velocity.stride(0))},
             std::int64_t(mass.extent(0))};
    for (int c = 0; c < Layout::count && body.atoms > 0; ++c) {
      if constexpr (Layout::is_symmetric) {
        body.virial.columns[c] = virial.data() + c * virial.stride(1);
      } else {
        body.virial.columns[c] = virial.data() + c / D * virial.stride(1) + c % D * virial.stride(2);
      }
    }
    for (int a = 0; a < D && body.atoms > 0; ++a) body.velocity.columns[a] = velocity.data() + a * velocity.stride(1);
    const ReductionWork work{.items = (body.atoms + 1) / 2,
                             .items_per_call = running_sum_capacity / 2,
                             .items_per_thread = is_gpu<Exec> ? 4 : 1024,
                             .results = 3};
    reduce_.run(exec, work, body, detail::StoreStressPart<D>{target});
  }

  /// This rank's sums. Waits for `exec`.
  template <class Virial, class Mass, class Velocity>
  StressSums<D> sums(const Exec& exec, const Virial& virial, const Mass& mass, const Velocity& velocity) const {
    sum_into(exec, virial, mass, velocity, result_.data());
    fence(exec, "keel::StressReduction::result");
    return result_();
  }

 private:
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

  MergingReduce<typename StressSums<D>::Part, Exec> reduce_;
  Kokkos::View<StressSums<D>, PinnedSpace> result_;
};

/// The stress of this rank's atoms, for occasional use: it allocates and waits. See global_stress.hpp for all ranks.
template <int D, class Exec, class Virial, class Mass, class Velocity>
StressTensor<D> stress_tensor(const Exec& exec, const Virial& virial, const Mass& mass, const Velocity& velocity,
                              double volume) {
  return StressReduction<D, Exec>(exec).sums(exec, virial, mass, velocity).tensor(volume);
}

}  // namespace keel
