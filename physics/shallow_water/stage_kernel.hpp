/// One Runge-Kutta stage of any method, in one pass over memory.
///
/// A team takes a band of columns, or several narrow ones, and walks north. Each column carries the rows around it and
/// its last flux along y, so every cell is loaded, reconstructed and fluxed once. Neighbours along x meet in team
/// scratch. A GPU thread has one column, in registers; a host thread has a whole row of SIMD packs.
#pragma once

#include <keel/core/prefetch.hpp>
#include <keel/physics/shallow_water/band_cut.hpp>
#include <keel/physics/shallow_water/methods.hpp>
#include <span>

namespace keel::shallow_water {

/// output = input + dt L(input), or the mean of that and the old output.
template <class Real>
struct Stage {
  Planes<Real> input, output;
  const Real* bed;
  /// The distance between rows, the same in all arrays. A pack may reach from any cell into the next row.
  std::int64_t pitch;
  Constants<Real> constants;
  Real dt;
  bool averages;
  /// If not null, raised to the largest `signal_rate` of the output.
  Real* largest_rate;
  /// Then set to zero, ready for the next step.
  Real* spare_rate;
};

template <class Method, class Real, class Exec>
class StageKernel {
  using P = StrictPack<Real>;
  static constexpr int threads = is_gpu<Exec> ? 128 : 1;
  static constexpr int packs_per_thread = is_gpu<Exec> ? 1 : 64;
  /// Teams for each GPU multiprocessor: as many as leave a column's values in registers.
  static constexpr int resident_teams = sizeof(Real) == 4 ? 8 : 4;
  using Policy = Kokkos::TeamPolicy<Exec, Kokkos::LaunchBounds<threads, resident_teams>>;
  using Team = typename Policy::member_type;
  using Cut = BandCut<P::width, threads * packs_per_thread>;

 public:
  /// Does the stage on some boxes of the tile, up to one for each of its sides. Does not wait.
  static void launch(const Exec& exec, const Stage<Real>& stage, std::span<const Box> boxes) {
    // A team pays about two rows to start, so it takes as many as still leave every processor with work.
    const int processors = exec.concurrency();
    const int wanted_teams = is_gpu<Exec> ? ceil_div(processors, 2048) * resident_teams : 4 * processors - 3;
    StageKernel kernel(stage);
    int teams = 0, count = 0;
    for (const Box& cells : boxes) {
      kernel.cuts_[count] = Cut(cells, teams, wanted_teams / int(boxes.size()), is_gpu<Exec> ? 32 : 128);
      teams = kernel.cuts_[count++].end_team;
    }
    const auto policy = Policy(exec, teams, threads).set_scratch_size(0, Kokkos::PerTeam(sizeof(Scratch) + 64));
    Kokkos::parallel_for("keel::shallow_water::stage", lightweight(policy), kernel);
  }

  KOKKOS_FUNCTION void operator()(const Team& team) const {
    const Cut* cut = cuts_;
    while (team.league_rank() >= cut->end_team) ++cut;
    const int packs = cut->packs_of(team.league_rank()), rows = cut->rows;

    Scratch& scratch = *static_cast<Scratch*>(team.team_scratch(0).get_shmem(sizeof(Scratch)));
    if (team.team_rank() == 0) scratch.clear_ends(packs * P::width);

    // This thread's column k is `x(k)` from the start of the scratch rows.
    Column columns[packs_per_thread];
    const int first_pack = team.team_rank() * packs_per_thread;
    const auto has = [&](int k) { return k < packs_per_thread && first_pack + k < packs; };
    const auto x = [&](int k) { return (first_pack + k) * P::width; };

    for (int k = 0; has(k); ++k) {
      columns[k].place = cut->place_of(team.league_rank(), first_pack + k, stage_.pitch);
      start_column(columns[k], scratch, x(k));
    }
    team.team_barrier();

    P largest_rate = 0;
    for (int y = 0; y < rows; ++y) {
      for (int k = 0; has(k); ++k) reconstruct_along_x(columns[k], scratch, x(k));
      team.team_barrier();
      for (int k = 0; has(k); ++k) find_west_flux(columns[k], scratch, x(k));
      team.team_barrier();
      for (int k = 0; has(k); ++k) largest_rate = max(largest_rate, update(columns[k], scratch, x(k), y));
    }
    report_rate(team, largest_lane(largest_rate));
  }

 private:
  /// One row of each member of `Values`, with a spare value at each end.
  template <template <class> class Values>
  struct Rows {
    static_assert(sizeof(Values<P>) == 4 * sizeof(P));
    Real rows[4][(threads * packs_per_thread + 2) * P::width];

    KOKKOS_FORCEINLINE_FUNCTION Values<P> get(int x) const {
      x += P::width;
      return {P::load(&rows[0][x]), P::load(&rows[1][x]), P::load(&rows[2][x]), P::load(&rows[3][x])};
    }

    KOKKOS_FORCEINLINE_FUNCTION void put(int x, const Values<P>& values) {
      const auto& [a, b, c, d] = values;
      x += P::width;
      a.store(&rows[0][x]), b.store(&rows[1][x]), c.store(&rows[2][x]), d.store(&rows[3][x]);
    }
  };

  struct Scratch {
    Rows<Cell> cells, east_faces;
    Rows<Flux> west_fluxes;

    /// The outermost lanes read these. Their results are dropped, but leftover denormals would slow them.
    KOKKOS_FORCEINLINE_FUNCTION void clear_ends(int end) {
      cells.put(-P::width, {0, 0, 0, 0});
      cells.put(end, {0, 0, 0, 0});
      east_faces.put(-P::width, {0, 0, 0, 0});
    }
  };

  struct Column {
    PackPlace place;
    /// The row at hand and the next one. All that is carried along y is `turned`.
    Cell<P> centre, north;
    Cell<P> north_face;
    Flux<P> south_flux;
    P level_rise_y, south_bed;
    /// These pass from one phase of a row to the next.
    Water<P> far_water;
    P far_bed;
    Cell<P> west_face;
    Flux<P> west_flux;
    Adjacent<P> west_cells;
    P level_rise_x, lowest_bed;
  };

  explicit StageKernel(const Stage<Real>& stage)
      : stage_(stage),
        dt_over_dx_(stage.dt * stage.constants.inverse_dx),
        dt_over_dy_(stage.dt * stage.constants.inverse_dy),
        outflow_limit_x_(Real(0.25) / dt_over_dx_),
        outflow_limit_y_(Real(0.25) / dt_over_dy_) {}

  KOKKOS_FORCEINLINE_FUNCTION Cell<P> load_turned(std::int64_t at) const {
    return turned(to_cell(stage_.input.template load<P>(at), P::load(stage_.bed + at), stage_.constants));
  }

  /// Moves the column one row north, given the row two ahead of it. Returns what the row at hand loses along y.
  KOKKOS_FORCEINLINE_FUNCTION Loss<P> move_north(Column& column, const Cell<P>& far_north) const {
    const Constants<Real>& constants = stage_.constants;
    const Profile<P> next = Method::reconstruct(column.centre, column.north, far_north, constants);
    const Flux<P> flux = face_flux<Method>(column.north_face, next.low, adjacent(column.centre, column.north),
                                           outflow_limit_y_, constants);
    const Loss<P> loss = loss_between(column.south_flux, flux, column.centre.h, column.level_rise_y, constants);
    column.south_bed = column.centre.bed;
    column.centre = column.north;
    column.north = far_north;
    column.north_face = next.high;
    column.south_flux = flux;
    column.level_rise_y = next.level_rise;
    return loss;
  }

  KOKKOS_FORCEINLINE_FUNCTION void start_column(Column& column, Scratch& scratch, int x) const {
    const std::int64_t at = column.place.at;
    column.centre = load_turned(at - stage_.pitch);
    column.north = load_turned(at);
    const Cell<P> far_south = load_turned(at - 2 * stage_.pitch);
    column.north_face = Method::reconstruct(far_south, column.centre, column.north, stage_.constants).high;
    column.south_flux = {0, 0, 0, 0};
    column.level_rise_y = 0;
    move_north(column, load_turned(at + stage_.pitch));
    scratch.cells.put(x, column.centre);
  }

  KOKKOS_FORCEINLINE_FUNCTION void reconstruct_along_x(Column& column, Scratch& scratch, int x) const {
    const std::int64_t at = column.place.at;
    // Asked for two phases early, these have arrived by the time they are needed.
    column.far_water = stage_.input.template load<P>(at + reach * stage_.pitch);
    column.far_bed = P::load(stage_.bed + at + reach * stage_.pitch);

    const Cell<P> west = turned(scratch.cells.get(x - 1)), east = turned(scratch.cells.get(x + 1));
    const Profile<P> profile = Method::reconstruct(west, turned(column.centre), east, stage_.constants);
    scratch.east_faces.put(x, profile.high);
    column.west_face = profile.low;
    column.level_rise_x = profile.level_rise;
    column.west_cells = adjacent(west, column.centre);
    column.lowest_bed = min(min(west.bed, east.bed), min(column.south_bed, column.north.bed));
  }

  /// Also shares the next row, which saves a barrier.
  KOKKOS_FORCEINLINE_FUNCTION void find_west_flux(Column& column, Scratch& scratch, int x) const {
    column.west_flux = face_flux<Method>(scratch.east_faces.get(x - 1), column.west_face, column.west_cells,
                                         outflow_limit_x_, stage_.constants);
    scratch.west_fluxes.put(x, column.west_flux);
    scratch.cells.put(x, column.north);
  }

  /// Writes the column's own cells in row `y` of its band, if any, and returns their signal rates.
  KOKKOS_FORCEINLINE_FUNCTION P update(Column& column, const Scratch& scratch, int x, int y) const {
    const std::int64_t at = column.place.at;
    column.place.at += stage_.pitch;
    const Constants<Real>& constants = stage_.constants;
    const P bed = column.centre.bed;
    const Cell<P> far_north = turned(to_cell(column.far_water, column.far_bed, constants));
    stage_.input.prefetch_at(at + (reach + 1) * stage_.pitch);
    prefetch(stage_.bed + at + (reach + 1) * stage_.pitch);
    stage_.output.prefetch_at(at + stage_.pitch);
    Water<P> water = stage_.input.template load<P>(at);
    const Loss<P> along_y = move_north(column, far_north);
    if (y < column.place.first_own_row) return 0;
    const Loss<P> along_x =
        loss_between(column.west_flux, scratch.west_fluxes.get(x + 1), water.h, column.level_rise_x, constants);
    water.h -= dt_over_dx_ * along_x.mass + dt_over_dy_ * along_y.mass;
    water.hu =
        select(along_x.is_shut, 0, water.hu) - (dt_over_dx_ * along_x.momentum + dt_over_dy_ * along_y.cross_momentum);
    water.hv =
        select(along_y.is_shut, 0, water.hv) - (dt_over_dy_ * along_y.momentum + dt_over_dx_ * along_x.cross_momentum);
    // Only rounding can take the depth below zero. Unlike `max`, this keeps a NaN.
    water.h = select(water.h < 0, 0, water.h);
    if (constants.friction > 0) water = with_friction(water, stage_.dt, constants);
    if (stage_.averages) {
      const Water<P> old = stage_.output.template load<P>(at);
      water = {Real(0.5) * (old.h + water.h), Real(0.5) * (old.hu + water.hu), Real(0.5) * (old.hv + water.hv)};
    }

    // Back ends differ in the sign of a zero from `min` and `max`. Adding zero makes it positive.
    const LaneRange own = column.place.own_lanes;
    store_lanes(water.h + 0, own, stage_.output.h + at);
    store_lanes(water.hu + 0, own, stage_.output.hu + at);
    store_lanes(water.hv + 0, own, stage_.output.hv + at);
    if (!stage_.largest_rate) return 0;
    return select(lanes_in<Real, P::width>(own), signal_rate(water, bed, column.lowest_bed, constants), 0);
  }

  KOKKOS_FORCEINLINE_FUNCTION void report_rate(const Team& team, Real rate) const {
    if (!stage_.largest_rate) return;
    team.team_reduce(Kokkos::Max<Real>(rate));
    if (team.team_rank() != 0) return;
    if (rate > *stage_.largest_rate) Kokkos::atomic_fetch_max(stage_.largest_rate, rate);
    if (team.league_rank() == 0) *stage_.spare_rate = 0;
  }

  Stage<Real> stage_;
  Real dt_over_dx_, dt_over_dy_, outflow_limit_x_, outflow_limit_y_;
  Cut cuts_[4];
};

}  // namespace keel::shallow_water
