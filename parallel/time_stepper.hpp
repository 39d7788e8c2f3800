#pragma once

#include <concepts>
#include <keel/parallel/find_non_finite.hpp>
#include <keel/parallel/halo_exchange.hpp>
#include <tuple>

namespace keel {

/// An explicit scheme on a decomposed grid. It owns its Views; the stepper decides when what happens.
template <class S, class Exec>
concept GridScheme = requires(S scheme, const Exec& exec, int substep, double dt, const Box& cells) {
  { scheme.grid() } -> std::convertible_to<const Decomposition&>;
  { scheme.halo_options() } -> std::convertible_to<HaloOptions>;
  { scheme.substeps() } -> std::convertible_to<int>;
  // A std::tuple of the Views that a substep reads around each cell. Those of substep 0 are the state.
  std::get<0>(scheme.inputs(substep));
  // Does a substep on some cells of the tile, in local indices. It must not write to that substep's inputs.
  // If an overload takes a std::span<const Box>, the stepper hands it the whole rim at once.
  scheme.apply(exec, substep, dt, cells);
  // Follows the last substep; the place to swap buffers.
  scheme.end_step();
  // The longest stable step for this rank's current state: infinite if nothing limits it, 0 or NaN if it is broken.
  { scheme.stable_step(exec) } -> std::convertible_to<double>;
};

/// The solution has a NaN or an infinity.
class NonFiniteError : public Error {
 public:
  NonFiniteError(const std::string& message, const Index& where) : Error(message), cell(where) {}

  /// The global index of the first such cell.
  Index cell;
};

/// Advances a scheme in time. Before each substep it exchanges the halo, while the cells that need no message are
/// worked on. Each step is the shortest `stable_step` of all ranks, so the steps do not depend on the rank count.
/// All calls but the accessors are collective, and throw on every rank.
template <class Scheme, class Exec = Kokkos::DefaultExecutionSpace>
  requires GridScheme<Scheme, Exec>
class TimeStepper {
 public:
  /// `scheme` must outlive the stepper.
  TimeStepper(const Exec& exec, Scheme& scheme)
      : scheme_(scheme),
        ghosts_(HaloOptions(scheme.halo_options()).widths),
        halo_(
            std::apply([&](const auto&... views) { return Halo(exec, scheme.grid(), scheme.halo_options(), views...); },
                       scheme.inputs(0))),
        split_(split_for_overlap(scheme.grid(), ghosts_.along(scheme.grid()))) {}

  double time() const { return time_; }
  std::int64_t steps() const { return steps_; }

  void set_clock(double time, std::int64_t steps = 0) {
    time_ = time;
    steps_ = steps;
  }

  /// One step, shortened if it would pass `limit`; it then ends exactly there. Allocates nothing.
  void step(const Exec& exec, double limit = infinity<double>) {
    if (!(limit > time_)) throw InputError("keel::TimeStepper: the time ", limit, " is not after ", time_);
    const double local = scheme_.stable_step(exec);
    const double stable = global_min(scheme_.grid().comm(), local > 0 ? local : 0.0);
    const double end = std::min(time_ + stable, limit);
    if (!(end > time_ && end < infinity<double>)) {
      check_finite(exec);
      throw Error("the stable time step is ", stable, " at time ", time_, ", so the run cannot advance");
    }
    const double dt = end < limit ? stable : limit - time_;
    for (int substep = 0; substep < scheme_.substeps(); ++substep) {
      std::apply([&](const auto&... views) { halo_.start(exec, views...); }, scheme_.inputs(substep));
      if (split_.interior.size() > 0) scheme_.apply(exec, substep, dt, split_.interior);
      halo_.finish(exec);
      apply_to_rim(exec, substep, dt);
    }
    scheme_.end_step();
    set_clock(end, steps_ + 1);
  }

  /// Steps to exactly `target`, and checks that the state there is finite. `go_on()` is called after each step; if it
  /// returns false, as it then must on every rank, the stepper stops early. Returns whether it reached the target.
  template <class GoOn>
  bool advance_to(const Exec& exec, double target, GoOn&& go_on) {
    if (!(target >= time_ && target < infinity<double>)) {
      throw InputError("keel::TimeStepper: cannot advance from the time ", time_, " to ", target);
    }
    for (bool is_running = true; is_running && time_ < target; is_running = go_on()) step(exec, target);
    check_finite(exec);
    return time_ == target;
  }

  void advance_to(const Exec& exec, double target) {
    advance_to(exec, target, [] { return true; });
  }

  /// Throws a NonFiniteError that names the first cell of the state with a NaN or an infinity.
  void check_finite(const Exec& exec) {
    const Decomposition& grid = scheme_.grid();
    std::optional<Index> first;
    const auto search = [&](const auto& view) {
      if (const auto cell = find_non_finite(exec, grid, view, ghosts_); cell && (!first || *cell < *first))
        first = cell;
    };
    std::apply([&](const auto&... views) { (search(views), ...); }, scheme_.inputs(0));
    if (!first) return;
    throw NonFiniteError(
        concat("the solution is not finite in cell (", join(std::span(first->data(), grid.dimensions()), ", "),
               ") at time ", time_, ", after ", steps_, " steps"),
        *first);
  }

 private:
  using FirstView = std::remove_cvref_t<decltype(std::get<0>(std::declval<Scheme&>().inputs(0)))>;
  using Halo = HaloExchange<typename FirstView::value_type, Exec>;

  void apply_to_rim(const Exec& exec, int substep, double dt) {
    const std::span<const Box> rim = split_.rim;
    if constexpr (requires { scheme_.apply(exec, substep, dt, rim); }) {
      if (!rim.empty()) scheme_.apply(exec, substep, dt, rim);
    } else {
      for (const Box& cells : rim) scheme_.apply(exec, substep, dt, cells);
    }
  }

  Scheme& scheme_;
  GhostWidths ghosts_;
  Halo halo_;
  TileSplit split_;
  double time_ = 0;
  std::int64_t steps_ = 0;
};

}  // namespace keel
