#pragma once

#include <keel/parallel/halo_plan.hpp>

namespace keel {

/// Fills the ghost layers of the caller's Views from the neighbouring tiles and the grid's boundaries: one kernel, one
/// message for each neighbouring rank, and one more kernel if there was a message.
///
/// A View holds this rank's tile with its ghost layers, in any layout; axes before the grid's are components. Each call
/// takes Views with the extents and strides of those given at set-up, so a time loop may swap its buffers. Views must
/// not overlap. Calls allocate nothing. They wait for `exec` only before sending, and the ghost cells are ready for the
/// next kernel on `exec`.
template <class T, class Exec = Kokkos::DefaultExecutionSpace>
class HaloExchange {
  static_assert(std::is_arithmetic_v<T>, "keel::HaloExchange: the Views hold numbers, and are not const");

 public:
  /// Collective. Throws on every rank if a View does not fit its tile, or a tile is narrower than its halo.
  template <class... Views>
  HaloExchange(const Exec& exec, const Decomposition& grid, const HaloOptions& options, const Views&... views)
      : layouts_{detail::TileLayout(views)...}, messages_(grid.comm(), options.staging) {
    static_assert(detail::first_view_array + sizeof...(Views) <= detail::max_block_arrays,
                  "keel::HaloExchange: at most 64 Views; a View with a component axis holds any number of fields");
    const detail::HaloPlan plan = detail::plan_halo(grid, options, layouts_);
    grid.comm().collectively([&] {
      messages_.set_links(exec, plan.links);
      pack_ = {exec, "keel::HaloExchange::pack", plan.pack};
      unpack_ = {exec, "keel::HaloExchange::unpack", plan.unpack};
    });
    arrays_.data[detail::send_array] = messages_.send_buffer();
    arrays_.data[detail::receive_array] = messages_.receive_buffer();
  }

  template <class... Views>
  void exchange(const Exec& exec, const Views&... views) {
    start(exec, views...);
    finish(exec);
  }

  /// Fills the ghost cells that need no message, and sends. Until `finish`, kernels may read the Views and change
  /// their own cells, but not the ghost cells. The Views must live until then.
  template <class... Views>
  void start(const Exec& exec, const Views&... views) {
    bind(views...);
    pack_.template run<detail::BlockPass::forward>(exec, arrays_);
    send(exec, Flow::forward);
  }

  /// The reverse of `exchange`: adds each ghost cell, with its sign, into the cell that it would be filled from. Ghost
  /// cells keep their values. The additions are atomic, so sums of three or more terms do not repeat bit for bit.
  template <class... Views>
  void add_to_owners(const Exec& exec, const Views&... views) {
    start_adding_to_owners(exec, views...);
    finish(exec);
  }

  template <class... Views>
  void start_adding_to_owners(const Exec& exec, const Views&... views) {
    bind(views...);
    unpack_.template run<detail::BlockPass::backward>(exec, arrays_);
    send(exec, Flow::reverse);
  }

  /// Completes whichever was started.
  void finish(const Exec& exec) {
    if (!in_flight_) throw InputError("keel::HaloExchange::finish: nothing was started");
    const Flow flow = *std::exchange(in_flight_, std::nullopt);
    messages_.finish();
    if (flow == Flow::forward) {
      unpack_.template run<detail::BlockPass::forward>(exec, arrays_);
    } else {
      pack_.template run<detail::BlockPass::backward_adding>(exec, arrays_);
    }
  }

  /// The messages of one exchange, counted in values.
  const std::vector<MessageLink>& links() const { return messages_.links(); }

 private:
  template <class... Views>
  void bind(const Views&... views) {
    if (in_flight_) throw InputError("keel::HaloExchange: finish the exchange in flight first");
    if (sizeof...(Views) != layouts_.size()) {
      throw InputError("keel::HaloExchange: ", sizeof...(Views), " Views were passed, ", layouts_.size(), " at set-up");
    }
    int position = 0;
    (bind_one(position++, views), ...);
  }

  template <class View>
  void bind_one(int position, const View& view) {
    detail::require_accessible<Exec, View>();
    static_assert(std::is_same_v<typename View::value_type, T>, "keel::HaloExchange: all Views hold one type");
    if (const detail::TileLayout layout(view); layout != layouts_[position]) {
      throw InputError("keel::HaloExchange: View ", position, " is ", layout.describe(), "; at set-up it was ",
                       layouts_[position].describe());
    }
    arrays_.data[detail::first_view_array + position] = view.data();
  }

  void send(const Exec& exec, Flow flow) {
    messages_.start(exec, flow);
    in_flight_ = flow;
  }

  std::vector<detail::TileLayout> layouts_;
  NeighbourMessages<T, Exec> messages_;
  detail::BlockCopies<Exec> pack_, unpack_;
  detail::BlockArrays<T> arrays_;
  std::optional<Flow> in_flight_;
};

template <class Exec, class View, class... Views>
HaloExchange(const Exec&, const Decomposition&, const HaloOptions&, const View&, const Views&...)
    -> HaloExchange<typename View::value_type, Exec>;

}  // namespace keel
