#include <keel/core/device.hpp>
#include <keel/parallel/scatter_gather.hpp>
#include <keel/physics/shallow_water/scheme.hpp>
#include <keel/physics/shallow_water/stage_kernel.hpp>

namespace keel::shallow_water {
namespace {

/// A row, from its first ghost cell on, fills whole packs of any width.
constexpr int widest_pack = 16;
/// A box that starts within a pack reads on into the next row, so one more row follows the last.
constexpr int extra_rows = 2 * reach + 1;
constexpr int fields_in_all = 7;
constexpr std::int64_t most_cells_along_axis = std::int64_t{1} << 30;
constexpr double highest_bed = 1e9;

std::int64_t pitch_for(std::int64_t columns) { return ceil_div(columns + 2 * reach, widest_pack) * widest_pack; }

HaloOptions make_halo_options(const Decomposition& grid, const Settings& settings) {
  if (grid.dimensions() != 2) throw InputError("shallow water needs a 2D grid, not ", grid.dimensions(), "D");
  // Along an axis of one cell all slopes vanish, whatever the second ghost layer holds.
  const auto width = [&](int axis) { return int(std::min<std::int64_t>(reach, grid.global_extents()[axis])); };
  HaloOptions options{{width(0), width(1)}, false, std::vector<Boundaries>(3), settings.staging};
  for (int side = 0; side < 4; ++side) {
    const int axis = side / 2, normal_discharge = axis == x_axis ? 1 : 2;
    for (int field = 0; field < 3; ++field) {
      const Boundary wall = Boundary::reflecting(field == normal_discharge ? -1 : 1);
      options.boundaries[field].set(axis, Side(side % 2),
                                    settings.edges[side].kind == Edge::Kind::wall ? wall : Boundary::zero_gradient());
    }
  }
  return options;
}

template <class Real>
Constants<Real> make_constants(const Settings& settings) {
  settings.check();
  return {Real(settings.gravity),   Real(settings.dry_depth),
          Real(settings.theta / 2), Real(1 / settings.dx),
          Real(1 / settings.dy),    Real(settings.gravity * settings.manning * settings.manning)};
}

double critical_depth(double discharge, double gravity) { return std::cbrt(discharge * discharge / gravity); }

/// Turns the zero-gradient ghost cells of one side into an inflow, or into water at a given level.
template <class Real>
struct DriveEdge {
  Real *h, *normal, *tangential;
  const Real* bed;
  std::int64_t first, along, outwards;
  int layers;
  bool is_inflow;
  /// The critical depth and the discharge of an inflow, or the level.
  Real height, discharge;

  KOKKOS_FUNCTION void operator()(std::int64_t index) const {
    const std::int64_t at = first + index / layers * along + index % layers * outwards;
    if (bed[at] >= Real(solid_bed)) return;
    if (is_inflow) {
      // The flux weighs both sides' discharges, so the ghost cell makes up for what the cell inside lacks.
      const Real depth = keel::max(h[at], height), lack = discharge - normal[at - (index % layers + 1) * outwards];
      const Real criticality = height > 0 ? height / depth : 0,
                 froude = rounded_product(criticality, keel::sqrt(criticality));
      h[at] = depth;
      normal[at] = discharge + rounded_product(lack, (1 - froude) / (1 + froude));
      tangential[at] = 0;
    } else {
      // The discharge carries over, unless shallower water would have to run faster for it.
      const Real depth = keel::max(height - bed[at], Real(0));
      const Real share = depth < h[at] ? depth / h[at] : 1;
      h[at] = depth;
      normal[at] *= share;
      tangential[at] *= share;
    }
  }
};

/// A tile's state, cell by cell, for the kernels that run only now and then.
template <class Real>
struct TileState {
  using One = StrictPack<Real, 1>;

  Planes<Real> water;
  const Real* bed;
  std::int64_t pitch, columns;
  Constants<Real> constants;

  KOKKOS_FUNCTION std::int64_t offset_of(std::int64_t cell) const { return cell / columns * pitch + cell % columns; }
};

template <class Real>
struct FindDepthAndSpeed {
  TileState<Real> tile;
  Real *depth, *speed;

  KOKKOS_FUNCTION void operator()(std::int64_t index) const {
    using One = typename TileState<Real>::One;
    const std::int64_t at = tile.offset_of(index);
    const Cell<One> cell = to_cell(tile.water.template load<One>(at), One(tile.bed[at]), tile.constants);
    const bool is_solid = tile.bed[at] >= Real(solid_bed);
    depth[at] = is_solid ? quiet_nan<Real> : cell.h[0];
    speed[at] = is_solid ? quiet_nan<Real> : sqrt(cell.u * cell.u + cell.v * cell.v)[0];
  }
};

/// The largest signal rate of a state that no stage has measured.
template <class Real>
struct LargestRate {
  TileState<Real> tile;

  KOKKOS_FUNCTION void operator()(std::int64_t index, Real& largest) const {
    using One = typename TileState<Real>::One;
    const std::int64_t at = tile.offset_of(index);
    const Real* bed = tile.bed + at;
    const One lowest = keel::min(keel::min(bed[-1], bed[1]), keel::min(bed[-tile.pitch], bed[tile.pitch]));
    largest = keel::max(largest, signal_rate(tile.water.template load<One>(at), One(*bed), lowest, tile.constants)[0]);
  }
};

}  // namespace

template <class Real>
double Scheme<Real>::bytes_for(double rows, double columns) {
  return fields_in_all * sizeof(Real) * (rows + extra_rows) * (columns + 2 * reach + widest_pack);
}

template <class Real>
Scheme<Real>::Scheme(const Exec& exec, const Decomposition& grid, const Settings& settings, std::span<const double> bed)
    : grid_(grid),
      settings_(settings),
      halo_options_(make_halo_options(grid, settings)),
      constants_(grid.comm().collectively([&] { return make_constants<Real>(settings); })) {
  const std::int64_t rows = grid.tile().extent(y_axis), columns = grid.tile().extent(x_axis);
  grid.comm().collectively([&] {
    const std::string tile = concat("a shallow-water tile of ", columns, " x ", rows, " cells");
    require_memory<Exec::memory_space>(bytes_for(double(rows), double(columns)), tile);
    if (std::max(rows, columns) > most_cells_along_axis)
      throw InputError(tile, " is longer than ", most_cells_along_axis);

    using Storage = Kokkos::View<Real***, Kokkos::LayoutRight, Exec::memory_space>;
    const auto storage = allocate_zeroed<Storage>(exec, "keel::shallow_water::fields", fields_in_all, rows + extra_rows,
                                                  pitch_for(columns));
    const Index ghosts = halo_options_.widths.along(grid);
    const auto field = [&](int plane) -> Field {
      return Kokkos::subview(storage, plane, std::pair(reach - ghosts[y_axis], reach + rows + ghosts[y_axis]),
                             std::pair(reach - ghosts[x_axis], reach + columns + ghosts[x_axis]));
    };
    water_ = {{{field(0), field(1), field(2)}, {field(3), field(4), field(5)}}};
    bed_ = field(6);
    rates_ = allocate_zeroed<decltype(rates_)>(exec, "keel::shallow_water::rates", 2);
    rate_on_host_ = {exec, "keel::shallow_water::rate", 1};
  });
  set_bed(exec, bed);
}

template <class Real>
void Scheme<Real>::set_bed(const Exec& exec, std::span<const double> bed) {
  const Communicator& comm = grid_.comm();
  const double lowest = global_min(comm, comm.collectively([&] {
    double least = highest_bed;
    for (const double height : bed) {
      if (std::abs(height) > highest_bed) throw InputError("a bed height of ", height, " m is beyond ", highest_bed);
      if (height < least) least = height;
    }
    return least;
  }));
  if (std::is_same_v<Real, float>) datum_ = lowest;
  comm.collectively([&] {
    std::vector<Real> heights(bed.size());
    std::transform(bed.begin(), bed.end(), heights.begin(),
                   [&](double height) { return Real(std::isnan(height) ? solid_bed : height - datum_); });
    tile_from_host(exec, grid_, heights, bed_, halo_options_.widths);
  });
  HaloOptions like_depth = halo_options_;
  like_depth.boundaries.resize(1);
  HaloExchange halo(exec, grid_, like_depth, bed_);
  halo.exchange(exec, bed_);
  fence(exec, "keel::shallow_water::bed");

  for (int side = 0; side < 4; ++side) {
    if (grid_.is_periodic(side / 2)) continue;
    const Edge& edge = settings_.edges[side];
    const double gravity = settings_.gravity;
    double speed = 0;
    if (edge.kind == Edge::Kind::inflow) speed = 2 * std::sqrt(gravity * critical_depth(edge.value, gravity));
    if (edge.kind == Edge::Kind::level) speed = std::sqrt(gravity * std::max(edge.value - lowest, 0.0));
    edge_rate_ = std::max(edge_rate_, speed / (side / 2 == x_axis ? settings_.dx : settings_.dy));
  }
}

template <class Real>
Real* Scheme<Real>::origin(const Field& field) const {
  const Index ghosts = halo_options_.widths.along(grid_);
  return field.data() + ghosts[y_axis] * field.stride(y_axis) + ghosts[x_axis];
}

template <class Real>
Planes<Real> Scheme<Real>::planes(int substep) const {
  const auto& [h, hu, hv] = water_[substep];
  return {origin(h), origin(hu), origin(hv)};
}

template <class Real>
auto Scheme<Real>::tile_state() const {
  return TileState<Real>{planes(0), origin(bed_), std::int64_t(bed_.stride(y_axis)), grid_.tile().extent(x_axis),
                         constants_};
}

template <class Real>
auto Scheme<Real>::depth_and_speed(const Exec& exec) const -> std::pair<Field, Field> {
  const Field &depth = std::get<0>(water_[1]), &speed = std::get<1>(water_[1]);
  Kokkos::parallel_for("keel::shallow_water::depth_and_speed", index_range(exec, grid_.tile().size()),
                       FindDepthAndSpeed<Real>{tile_state(), origin(depth), origin(speed)});
  return {depth, speed};
}

template <class Real>
void Scheme<Real>::drive_edges(const Exec& exec, int substep, const Box& cells) const {
  const auto [h, hu, hv] = planes(substep);
  for (int side = 0; side < 4; ++side) {
    const Edge& edge = settings_.edges[side];
    const int axis = side / 2, other = 1 - axis, outwards = side % 2 == 0 ? -1 : 1;
    const bool is_inflow = edge.kind == Edge::Kind::inflow;
    if (grid_.is_periodic(axis) || (!is_inflow && edge.kind != Edge::Kind::level)) continue;
    const std::int64_t first_ghost = (outwards < 0 ? -1 : grid_.global_extents()[axis]) - grid_.tile().begin[axis];
    if (first_ghost < cells.begin[axis] - reach || first_ghost >= cells.end[axis] + reach) continue;

    const auto stride = [&](int along) { return std::int64_t(bed_.stride(along)); };
    const DriveEdge<Real> drive{
        .h = h,
        .normal = axis == x_axis ? hu : hv,
        .tangential = axis == x_axis ? hv : hu,
        .bed = origin(bed_),
        .first = first_ghost * stride(axis) + cells.begin[other] * stride(other),
        .along = stride(other),
        .outwards = outwards * stride(axis),
        .layers = int(halo_options_.widths.along(grid_)[axis]),
        .is_inflow = is_inflow,
        .height = Real(is_inflow ? critical_depth(edge.value, settings_.gravity) : edge.value - datum_),
        .discharge = Real(-outwards * edge.value)};
    Kokkos::parallel_for("keel::shallow_water::drive_edge", index_range(exec, drive.layers * cells.extent(other)),
                         drive);
  }
}

template <class Real>
void Scheme<Real>::apply(const Exec& exec, int substep, double dt, std::span<const Box> boxes) {
  if (boxes.size() > 4) throw InputError("keel::shallow_water::Scheme::apply takes up to 4 boxes, not ", boxes.size());
  for (const Box& cells : boxes) drive_edges(exec, substep, cells);
  const bool is_last = substep == substeps() - 1;
  const Stage<Real> stage{.input = planes(substep),
                          .output = planes(1 - substep),
                          .bed = origin(bed_),
                          .pitch = std::int64_t(bed_.stride(y_axis)),
                          .constants = constants_,
                          .dt = Real(dt),
                          .averages = substep == 1,
                          .largest_rate = is_last ? rates_.data() + (1 - rate_slot_) : nullptr,
                          .spare_rate = rates_.data() + rate_slot_};
  switch (settings_.method) {
    case Method::kp07:
      return StageKernel<KurganovPetrova, Real, Exec>::launch(exec, stage, boxes);
    case Method::hll:
      return StageKernel<Hll, Real, Exec>::launch(exec, stage, boxes);
    case Method::lax_friedrichs:
      return StageKernel<LaxFriedrichs, Real, Exec>::launch(exec, stage, boxes);
  }
}

template <class Real>
void Scheme<Real>::end_step() {
  if (substeps() == 1) std::swap(water_[0], water_[1]);
  rate_slot_ = 1 - rate_slot_;
  knows_rate_ = true;
}

template <class Real>
double Scheme<Real>::stable_step(const Exec& exec) {
  Real rate = 0;
  if (knows_rate_) {
    rate = rate_on_host_.fetch(exec, rates_.data() + rate_slot_)[0];
  } else {
    const LargestRate<Real> search{tile_state()};
    Kokkos::parallel_reduce("keel::shallow_water::largest_rate", index_range(exec, grid_.tile().size()), search,
                            Kokkos::Max<Real>(rate));
  }
  return settings_.cfl / std::max(double(rate), edge_rate_);
}

template class Scheme<float>;
template class Scheme<double>;

}  // namespace keel::shallow_water
