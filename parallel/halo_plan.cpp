#include <algorithm>
#include <keel/parallel/global_reduce.hpp>
#include <keel/parallel/halo_plan.hpp>
#include <set>

namespace keel::detail {
namespace {

constexpr const char* halo_name = "keel::HaloExchange: ";

using AxisOrder = std::array<int, max_dimensions>;

/// One component of one View.
struct HaloField {
  int array;
  std::int64_t origin;
  Index strides;
  /// From the fastest axis to the slowest.
  AxisOrder order;
  /// Whether it is interleaved with the field before it, so that both are best copied cell by cell.
  bool joins_previous;
  Boundaries boundaries{};
};

/// The ghost cells on one face, edge or corner of a tile, and where their values come from. Along each axis, ghost
/// cell `first_ghost + k` takes cell `first_source + k * source_step` of the tile of `source_rank`.
struct GhostRegion {
  Index extents{}, first_ghost{}, first_source{}, source_step{1, 1, 1};
  int source_rank = 0;
  BlockCopy::Action action = BlockCopy::Action::copy;
  double fill_value = 0;

  bool operator==(const GhostRegion&) const = default;
};

/// The copy of `count` fields that lie `stride` apart, with the fields along the fastest axis. To make room for that
/// axis, the thinnest of the others is cut into layers.
std::vector<BlockCopy> interleave(const BlockCopy& block, std::int64_t count, std::int64_t stride) {
  if (count == 1) return {block};
  const auto thinnest = std::min_element(block.extents, block.extents + 3) - block.extents;
  std::vector<BlockCopy> layers(block.extents[thinnest], block);
  for (std::int64_t k = 0; k < std::ssize(layers); ++k) {
    const auto replace_axis = [&](std::int64_t* axes, std::int64_t fastest) {
      std::rotate(axes, axes + thinnest, axes + thinnest + 1);
      axes[0] = fastest;
    };
    replace_axis(layers[k].extents, count);
    for (BlockPlace* place : {&layers[k].source, &layers[k].target}) {
      place->offset += k * place->strides[thinnest];
      replace_axis(place->strides, stride);
    }
  }
  return layers;
}

class HaloPlanner {
 public:
  HaloPlanner(const Decomposition& grid, const HaloOptions& options, std::vector<HaloField> fields)
      : grid_(grid), widths_(options.widths.along(grid)), fields_(std::move(fields)) {
    for (int code = 0; code < 27; ++code) {
      const RankCoordinates direction{code / 9 - 1, code / 3 % 3 - 1, code % 3 - 1};
      const auto faces = max_dimensions - std::count(direction.begin(), direction.end(), 0);
      bool has_ghosts = faces == 1 || (faces > 1 && options.corners);
      for (int axis = 0; axis < max_dimensions; ++axis) has_ghosts &= direction[axis] == 0 || widths_[axis] > 0;
      if (has_ghosts) directions_.push_back(direction);
    }
  }

  /// Both ends of a message walk the receiver's ghost regions in the same order, so they agree on its layout.
  HaloPlan plan() const {
    const int me = grid_.comm().rank();
    HaloPlan plan;
    plan.pack = blocks_between(me, me);
    std::int64_t sent = 0, received = 0;
    for (const int other : other_ranks()) {
      const std::int64_t sent_before = sent, received_before = received;
      for (BlockCopy block : blocks_between(other, me)) {
        block.target = next_in_buffer(send_array, block, sent);
        plan.pack.push_back(block);
      }
      for (BlockCopy block : blocks_between(me, other)) {
        block.source = next_in_buffer(receive_array, block, received);
        block.action = BlockCopy::Action::copy;
        plan.unpack.push_back(block);
      }
      plan.links.push_back({other, std::size_t(sent - sent_before), std::size_t(received - received_before)});
    }
    return plan;
  }

 private:
  std::set<int> other_ranks() const {
    std::set<int> ranks;
    for (const RankCoordinates& direction : directions_) {
      if (const auto rank = grid_.neighbour(direction)) ranks.insert(*rank);
    }
    ranks.erase(grid_.comm().rank());
    return ranks;
  }

  std::vector<BlockCopy> blocks_between(int receiver, int source_rank) const {
    std::vector<BlockCopy> blocks;
    for (auto first = fields_.begin(), end = first; first != fields_.end(); first = end) {
      end = std::find_if(first + 1, fields_.end(), [](const HaloField& field) { return !field.joins_previous; });
      for (const RankCoordinates& direction : directions_) {
        const auto region_of = [&](const HaloField& field) {
          return ghost_region(receiver, direction, field.boundaries);
        };
        for (auto field = first, next = first; field != end; field = next) {
          const std::optional<GhostRegion> region = region_of(*field);
          next = std::find_if(field + 1, end, [&](const HaloField& other) { return region_of(other) != region; });
          if (!region || region->source_rank != source_rank) continue;
          const std::int64_t stride = next - field > 1 ? field[1].origin - field->origin : 0;
          std::ranges::copy(interleave(block_copy(*field, *region), next - field, stride), std::back_inserter(blocks));
        }
      }
    }
    return blocks;
  }

  /// A corner gets what filling the axes one after another would give. None if the region is left alone.
  std::optional<GhostRegion> ghost_region(int rank, const RankCoordinates& direction, const Boundaries& sides) const {
    using Action = BlockCopy::Action;
    const Box tile = grid_.tile_of(rank);
    GhostRegion region;
    RankCoordinates towards_source{};
    bool is_written = false;
    for (int axis = 0; axis < max_dimensions; ++axis) {
      const std::int64_t cells = tile.extent(axis), width = widths_[axis];
      const bool is_low = direction[axis] < 0;
      region.extents[axis] = direction[axis] == 0 ? cells : width;
      if (direction[axis] == 0) continue;
      std::int64_t& first_source = region.first_source[axis];
      region.first_ghost[axis] = first_source = is_low ? -width : cells;

      RankCoordinates along_axis{};
      along_axis[axis] = direction[axis];
      const std::optional<int> neighbour = grid_.neighbour_of(rank, along_axis);
      const Boundary boundary = sides.at(axis, is_low ? Side::low : Side::high);
      is_written |= neighbour || boundary.kind != Boundary::Kind::untouched;
      if (neighbour) {
        towards_source[axis] = direction[axis];
        first_source = is_low ? grid_.tile_of(*neighbour).extent(axis) - width : 0;
      } else if (boundary.kind == Boundary::Kind::reflecting) {
        first_source = is_low ? width - 1 : cells - 1;
        region.source_step[axis] = -1;
        region.fill_value *= boundary.value;
        if (boundary.value < 0 && region.action != Action::fill) {
          region.action = region.action == Action::copy ? Action::negate : Action::copy;
        }
      } else if (boundary.kind == Boundary::Kind::zero_gradient) {
        first_source = is_low ? 0 : cells - 1;
        region.source_step[axis] = 0;
      } else if (boundary.kind == Boundary::Kind::fixed) {
        region.action = Action::fill;
        region.fill_value = boundary.value;
      }
    }
    if (!is_written) return std::nullopt;
    region.source_rank = region.action == Action::fill ? rank : *grid_.neighbour_of(rank, towards_source);
    return region;
  }

  static BlockCopy block_copy(const HaloField& field, const GhostRegion& region) {
    BlockCopy block;
    block.source = block.target = {.offset = field.origin, .array = field.array};
    for (int k = 0; k < max_dimensions; ++k) {
      const int axis = field.order[k];
      const std::int64_t stride = field.strides[axis];
      block.extents[k] = region.extents[axis];
      block.source.offset += region.first_source[axis] * stride;
      block.source.strides[k] = region.source_step[axis] * stride;
      block.target.offset += region.first_ghost[axis] * stride;
      block.target.strides[k] = stride;
    }
    block.action = region.action;
    block.fill_value = region.fill_value;
    if (block.action == BlockCopy::Action::fill) block.source = block.target;
    return block;
  }

  static BlockPlace next_in_buffer(int array, const BlockCopy& block, std::int64_t& used) {
    const std::int64_t offset = std::exchange(used, used + block.size());
    return {offset, {1, block.extents[0], block.extents[0] * block.extents[1]}, array};
  }

  const Decomposition& grid_;
  Index widths_;
  std::vector<HaloField> fields_;
  std::vector<RankCoordinates> directions_;
};

void check_tile_covers_halo(const Decomposition& grid, const Index& widths) {
  for (int axis = 0; axis < grid.dimensions(); ++axis) {
    if (grid.tile().extent(axis) >= widths[axis]) continue;
    throw InputError("the tile of rank ", grid.comm().rank(), " is narrower than its halo: it has ",
                     grid.tile().extent(axis), " cells along axis ", axis, " for ", widths[axis],
                     " ghost layers; use fewer ranks or more cells");
  }
}

void check_signs(const Boundaries& boundaries) {
  for (int side = 0; side < 2 * max_dimensions; ++side) {
    const Boundary boundary = boundaries.at(side / 2, Side(side % 2));
    if (boundary.kind == Boundary::Kind::reflecting && std::abs(boundary.value) != 1) {
      throw InputError(halo_name, "the sign of a reflection is 1 or -1, not ", boundary.value);
    }
  }
}

std::vector<HaloField> list_fields(const Decomposition& grid, const HaloOptions& options,
                                   const std::vector<TileLayout>& views) {
  const Index widths = options.widths.along(grid);
  std::vector<HaloField> fields;
  for (std::size_t view = 0; view < views.size(); ++view) {
    views[view].require_tile(grid, widths, concat(halo_name, "View ", view));
    const Index strides = views[view].grid_strides(grid);
    AxisOrder order{0, 1, 2};
    std::stable_sort(order.begin(), order.begin() + grid.dimensions(),
                     [&](int a, int b) { return strides[a] < strides[b]; });
    const std::vector<std::int64_t> origins = views[view].component_origins(grid, widths);
    for (std::int64_t k = 0; k < std::ssize(origins); ++k) {
      const bool joins_previous = k % views[view].interleaved_components(grid) != 0;
      fields.push_back({first_view_array + int(view), origins[k], strides, order, joins_previous});
    }
  }
  check_tile_covers_halo(grid, widths);
  const std::size_t given = options.boundaries.size();
  if (given != 1 && given != fields.size()) {
    throw InputError(halo_name, "there are boundaries for ", given, " fields, but ", fields.size(), " fields");
  }
  for (std::size_t k = 0; k < fields.size(); ++k) {
    fields[k].boundaries = options.boundaries[given == 1 ? 0 : k];
    check_signs(fields[k].boundaries);
  }
  return fields;
}

}  // namespace

HaloPlan plan_halo(const Decomposition& grid, const HaloOptions& options, const std::vector<TileLayout>& views) {
  const Communicator& comm = grid.comm();
  std::vector<HaloField> fields = comm.collectively([&] { return list_fields(grid, options, views); });
  comm.require_agreement(halo_name, concat(fields.size(), " fields, widths ", join(options.widths.along(grid), " "),
                                           options.corners ? ", corners" : ", no corners"));
  // Messages run in the root's order of axes, whatever this rank's strides are, and join the fields that all ranks
  // join.
  std::vector<HaloField> roots = fields;
  comm.broadcast(roots);
  std::vector<int> joins;
  for (std::size_t k = 0; k < fields.size(); ++k) {
    fields[k].order = roots[k].order;
    joins.push_back(fields[k].joins_previous);
  }
  all_reduce(comm, std::span(joins), MPI_MIN);
  for (std::size_t k = 0; k < fields.size(); ++k) fields[k].joins_previous = joins[k] != 0;
  return HaloPlanner(grid, options, std::move(fields)).plan();
}

}  // namespace keel::detail
