/// Any number of named sums, averages, products and extremes over a grid, in one kernel.
/// All but products have the same bits for any number of threads, given expressions that do.
#pragma once

#include <array>
#include <bit>
#include <keel/core/grid_walk.hpp>
#include <keel/core/host_results.hpp>
#include <keel/core/reduction_terms.hpp>

namespace keel {

/// The indices from `begin` up to but excluding `end`.
template <int Rank>
struct GridPoints {
  static_assert(Rank >= 1 && Rank <= detail::max_view_rank);

  std::array<std::int64_t, Rank> begin{}, end{};
  /// How the expressions' Views are laid out, which decides only the speed.
  bool first_axis_is_fastest = std::is_same_v<Kokkos::DefaultExecutionSpace::array_layout, Kokkos::LayoutLeft>;
};

/// The indices of `view` without its ghost layers: none, one width for all axes, or one for each.
template <class View>
GridPoints<int(View::rank)> interior(const View& view, const std::vector<int>& ghosts = {}) {
  constexpr int rank = View::rank;
  const auto layout = detail::FieldLayout::of(detail::axes_of(view), {.ghosts = ghosts}, "keel::interior");
  GridPoints<rank> points{.first_axis_is_fastest = view.stride(0) < view.stride(rank - 1)};
  for (int k = 0; k < rank; ++k) {
    points.begin[k] = (std::int64_t(view.extent(k)) - layout.grid[k].extent) / 2;
    points.end[k] = points.begin[k] + layout.grid[k].extent;
  }
  return points;
}

namespace detail {

/// Walks a grid whose strides are powers of two, so that an offset holds each index in a field of bits.
template <int Rank>
struct PointWalk {
  GridWalk walk;
  std::int64_t begin[Rank], mask[Rank], step[Rank];
  int shift[Rank];

  PointWalk(const GridPoints<Rank>& points, int run_length, bool for_gpu) {
    AxisList grid;
    int bits = 0;
    for (int place = 0; place < Rank; ++place) {
      const int k = points.first_axis_is_fastest ? place : Rank - 1 - place;
      const std::int64_t extent = points.end[k] - points.begin[k];
      if (extent < 0)
        throw InputError("keel::Reduction: axis ", k, " runs from ", points.begin[k], " to ", points.end[k]);
      begin[k] = points.begin[k];
      shift[k] = bits;
      bits += int(std::bit_width(std::uint64_t(extent)));
      if (bits > 52) throw InputError("keel::Reduction: a grid up to (", join(points.end, ", "), ") is too large");
      mask[k] = (std::int64_t{1} << (bits - shift[k])) - 1;
      grid.push({extent, std::int64_t{1} << shift[k]});
    }
    walk = plan_walk(grid, run_length, for_gpu);
    for (int k = 0; k < Rank; ++k) step[k] = walk.step >> shift[k] & mask[k];
  }
};

template <std::size_t Place, class Item>
struct Slot {
  Item item;
};

template <class Exec, int Rank, class Places, class... Terms>
struct TermsOfRuns;

/// Inheriting from one `Slot` for each term makes tuples that work in kernels.
template <class Exec, int Rank, std::size_t... Place, class... Terms>
struct TermsOfRuns<Exec, Rank, std::index_sequence<Place...>, Terms...> : Slot<Place, Terms>... {
  static constexpr int width = native_width<double>;
  static constexpr int packs = is_gpu<Exec> && sizeof...(Terms) > 2 ? 4 : 8;
  static constexpr int batch = packs * width;
  static constexpr int run_length = is_gpu<Exec> ? batch : 512;
  using Batch = double[sizeof...(Terms)][batch];

  template <std::size_t At, class Term>
  using PartialSlot = Slot<At, typename Term::Operation::Partial>;
  template <std::size_t At, class Term>
  using RunningSlot = Slot<At, typename Term::Operation::Running>;

  struct Partial : PartialSlot<Place, Terms>... {
    std::int64_t points = 0;

    KOKKOS_FORCEINLINE_FUNCTION void merge(const Partial& other) {
      (item<Place>(*this).merge(item<Place>(other)), ...);
      points += other.points;
    }

    template <class Values>
    KOKKOS_FORCEINLINE_FUNCTION void write_results(Values& values) const {
      ((values[Place] = Terms::Operation::result(item<Place>(*this), points)), ...);
    }
  };
  struct Running : RunningSlot<Place, Terms>... {};

  PointWalk<Rank> grid;

  TermsOfRuns(const GridPoints<Rank>& points, const std::tuple<Terms...>& terms)
      : Slot<Place, Terms>{std::get<Place>(terms)}..., grid(points, run_length, is_gpu<Exec>) {}

  KOKKOS_FORCEINLINE_FUNCTION Partial operator()(std::int64_t /*result*/, const ItemRange& runs) const {
    Running running;
    std::int64_t points = 0;
    Batch values;
    // On the host a batch may hold the ends of several runs.
    int filled = 0;
    for (RunCursor<run_length> run(grid.walk, runs); !run.is_done(); run.advance()) {
      std::int64_t point[Rank];
      for (int k = 0; k < Rank; ++k) point[k] = grid.begin[k] + (run.offset() >> grid.shift[k] & grid.mask[k]);
      const int count = run.count();
      if constexpr (is_gpu<Exec>) {
        // Without a test between the points, all their loads are in flight together.
        count == batch ? evaluate_run<true>(values, point, count) : evaluate_run<false>(values, point, count);
        add_all(running, values);
      } else {
        for (int left = count; left > 0;) {
          const int end = min(filled + left, +batch);
          evaluate_on_host(values, point, filled, end);
          left -= end - filled;
          filled = end % batch;
          if (filled == 0) add_all(running, values);
        }
      }
      points += count;
    }
    if (filled > 0) {
      for (int k = filled; k < batch; ++k) ((values[Place][k] = Terms::Operation::neutral), ...);
      add_all(running, values);
    }
    return {{item<Place>(running).total()}..., points};
  }

  /// Fills the batch from `begin` up to `end`, and moves `point` on.
  KOKKOS_FORCEINLINE_FUNCTION void evaluate_on_host(Batch& values, std::int64_t (&point)[Rank], int begin,
                                                    int end) const {
    const auto runs_along = [&](int axis) { return grid.step[axis] == 1 && abs(point[axis]) < 1 << 30; };
    if (runs_along(Rank - 1)) return evaluate_along<Rank - 1>(values, point, begin, end);
    if (Rank > 1 && runs_along(0)) return evaluate_along<0>(values, point, begin, end);
    for (int k = begin; k < end; ++k) {
      evaluate(values, point, k);
      step(point);
    }
  }

  /// A known axis and an int index let the compiler vectorise the expressions.
  template <int Axis>
  KOKKOS_FORCEINLINE_FUNCTION void evaluate_along(Batch& values, std::int64_t (&point)[Rank], int begin,
                                                  int end) const {
    const int first = int(point[Axis]) - begin;
    for (int k = begin; k < end; ++k) {
      point[Axis] = first + k;
      evaluate(values, point, k);
    }
    point[Axis] = first + end;
  }

  /// Fills the batch with `count` points, and then with neutral values.
  template <bool is_full>
  KOKKOS_FORCEINLINE_FUNCTION void evaluate_run(Batch& values, std::int64_t (&point)[Rank], int count) const {
    for (int k = 0; k < batch; ++k, step(point)) {
      if (is_full || k < count) {
        evaluate(values, point, k);
      } else {
        ((values[Place][k] = Terms::Operation::neutral), ...);
      }
    }
  }

  KOKKOS_FORCEINLINE_FUNCTION void evaluate(Batch& values, const std::int64_t (&point)[Rank], int k) const {
    ((values[Place][k] = call(item<Place>(*this).expression, point, std::make_index_sequence<Rank>())), ...);
  }

  KOKKOS_FORCEINLINE_FUNCTION void step(std::int64_t (&point)[Rank]) const {
    for (int axis = 0; axis < Rank; ++axis) point[axis] += grid.step[axis];
  }

  KOKKOS_FORCEINLINE_FUNCTION static void add_all(Running& running, const Batch& values) {
    (add(item<Place>(running), values[Place]), ...);
  }

  template <class Expression, std::size_t... Axis>
  KOKKOS_FORCEINLINE_FUNCTION static double call(const Expression& expression, const std::int64_t (&point)[Rank],
                                                 std::index_sequence<Axis...> /*axes*/) {
    return double(expression(point[Axis]...));
  }

  template <class RunningTerm>
  KOKKOS_FORCEINLINE_FUNCTION static void add(RunningTerm& running, const double (&values)[batch]) {
    Pack<double> loaded[packs];
    KEEL_UNROLL
    for (int k = 0; k < packs; ++k) loaded[k] = Pack<double>::load(&values[k * width]);
    running.add(loaded);
  }

  template <std::size_t At, class Item>
  KOKKOS_FORCEINLINE_FUNCTION static Item& item(Slot<At, Item>& slot) {
    return slot.item;
  }
  template <std::size_t At, class Item>
  KOKKOS_FORCEINLINE_FUNCTION static const Item& item(const Slot<At, Item>& slot) {
    return slot.item;
  }
};

/// Leaves a reduction's value as it is, or as one number for each term.
template <class Partial>
struct StoreReduction {
  Partial* partial = nullptr;
  double* numbers = nullptr;

  KOKKOS_FORCEINLINE_FUNCTION void operator()(std::int64_t /*result*/, const Partial& total) const {
    if (partial) {
      *partial = total;
    } else {
      total.write_results(numbers);
    }
  }
};

}  // namespace detail

///     Reduction diagnostics(exec, interior(u, {2}), reduce::max("speed", speed),
///                           reduce::group("energy", reduce::avg("kinetic", kinetic), reduce::avg("heat", heat)));
///     const double kinetic = diagnostics(exec)["energy"]["kinetic"].value();
///
/// The expressions hold the Views that they captured. Only the set-up allocates. Calls on one object must follow each
/// other on one instance.
template <class Exec, int Rank, class... Members>
class Reduction {
  template <class... Terms>
  static auto body_for(const GridPoints<Rank>& points, const std::tuple<Terms...>& terms) {
    return detail::TermsOfRuns<Exec, Rank, std::index_sequence_for<Terms...>, Terms...>(points, terms);
  }
  using Terms = decltype(std::tuple_cat(std::declval<Members>().terms...));
  using Body = decltype(body_for({}, std::declval<Terms>()));

 public:
  static constexpr std::size_t size = std::tuple_size_v<Terms>;
  static_assert(size > 0, "keel::Reduction: at least one term is needed");

  /// The unrounded results, which merge over chunks, time steps and ranks.
  using Partial = typename Body::Partial;

  Reduction(const Exec& exec, const GridPoints<Rank>& points, const Members&... members)
      : body_(body_for(points, std::tuple_cat(members.terms...))),
        results_("", {members.names...}),
        reduce_(exec, "keel::Reduction"),
        on_host_(exec, "keel::Reduction::results", 1) {}

  /// Waits for the results, which last until the next call.
  const ReductionResults& operator()(const Exec& exec) { return results_of(partial(exec)); }

  /// Waits for the results, and passes them to `callback`, whose value it returns.
  template <class Callback>
  decltype(auto) operator()(const Exec& exec, Callback&& callback) {
    return callback((*this)(exec));
  }

  /// Writes the results, depth first, to a contiguous View of `size` doubles that `exec` can write. Does not wait.
  template <class Results>
  void into(const Exec& exec, const Results& results) const {
    static_assert(Kokkos::SpaceAccessibility<Exec, typename Results::memory_space>::accessible,
                  "keel::Reduction: the execution space cannot write the results");
    if (results.size() != size || results.span() != size) {
      throw InputError("keel::Reduction: ", size, " contiguous results are needed, not ", results.size());
    }
    launch(exec, {.numbers = results.data()});
  }

  /// Waits for it.
  Partial partial(const Exec& exec) const {
    return on_host_.receive(exec, [&](Partial* target) { launch(exec, {.partial = target}); }).front();
  }

  const ReductionResults& results_of(const Partial& total) {
    std::array<double, size> values{};
    double* first = values.data();
    total.write_results(first);
    results_.assign(values);
    return results_;
  }

 private:
  void launch(const Exec& exec, const detail::StoreReduction<Partial>& store) const {
    reduce_.run(exec, detail::work_of<Exec>(body_.grid.walk, running_sum_capacity / Body::run_length), body_, store);
  }

  Body body_;
  ReductionResults results_;
  MergingReduce<Partial, Exec> reduce_;
  HostResults<Partial> on_host_;
};

}  // namespace keel
