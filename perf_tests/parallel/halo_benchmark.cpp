#include "periodic_fields.hpp"

namespace keel::perf {
namespace {

/// The usual hand-written exchange: one axis after the other, so that corners come along; for each side one kernel
/// packs all fields, a pinned copy goes through a blocking MPI_Sendrecv, and one kernel unpacks.
class TwoPhaseExchange {
 public:
  using Problem = PeriodicFields<float, 2>;

  explicit TwoPhaseExchange(const Problem& problem) : problem_(problem) {
    for (int axis = 0; axis < 2; ++axis) {
      const std::size_t size = Problem::fields * Problem::width * problem.padded(1 - axis);
      buffers_[axis] = {Device("strip", size), Pinned("outgoing", size), Pinned("incoming", size)};
    }
  }

  void operator()() const {
    for (int axis = 0; axis < 2; ++axis) {
      const int cells = int(problem_.grid.tile().extent(axis));
      shift(axis, 1, cells, 0);
      shift(axis, -1, Problem::width, cells + Problem::width);
    }
  }

  struct CopyStrip {
    Problem::View view;
    Kokkos::View<float*> strip;
    int first[2], extents[2];
    bool packs;

    KOKKOS_FUNCTION void operator()(int k) const {
      float& cell =
          view(k / (extents[0] * extents[1]), first[0] + k / extents[1] % extents[0], first[1] + k % extents[1]);
      if (packs) {
        strip(k) = cell;
      } else {
        cell = strip(k);
      }
    }
  };

 private:
  using Device = Kokkos::View<float*>;
  using Pinned = Kokkos::View<float*, PinnedSpace>;

  void shift(int axis, int direction, int source_layer, int ghost_layer) const {
    const auto& [strip, outgoing, incoming] = buffers_[axis];
    const Decomposition& grid = problem_.grid;
    const int to = *grid.neighbour({direction * (1 - axis), direction * axis, 0});
    const int from = *grid.neighbour({-direction * (1 - axis), -direction * axis, 0});
    CopyStrip copy{problem_.view, strip, {}, {int(problem_.padded(0)), int(problem_.padded(1))}, true};
    copy.extents[axis] = Problem::width;
    copy.first[axis] = source_layer;
    Kokkos::parallel_for("peer::pack", strip.size(), copy);
    Kokkos::deep_copy(outgoing, strip);
    MPI_Sendrecv(outgoing.data(), int(strip.size()), MPI_FLOAT, to, 0, incoming.data(), int(strip.size()), MPI_FLOAT,
                 from, 0, grid.comm().mpi(), MPI_STATUS_IGNORE);
    Kokkos::deep_copy(strip, incoming);
    copy.first[axis] = ghost_layer;
    copy.packs = false;
    Kokkos::parallel_for("peer::unpack", strip.size(), copy);
  }

  const Problem& problem_;
  std::tuple<Device, Pinned, Pinned> buffers_[2];
};

void halo_2d_float(benchmark::State& state) {
  TwoPhaseExchange::Problem problem(state.range(0));
  const TwoPhaseExchange peer(problem);
  if (!problem.is_filled_by(peer)) return state.SkipWithError("the peer is wrong");
  const double peer_seconds = median_seconds(peer);
  TwoPhaseExchange::Problem::report_peer(state, peer_seconds, problem.measure_keel(state));
}
BENCHMARK(halo_2d_float)->Name("halo/2d/float")->Arg(256)->Arg(1024)->Arg(4096)->Apply(measured);

/// Arguments: the side, and the components.
template <class T, int dimensions, class Layout>
void halo(benchmark::State& state) {
  PeriodicFields<T, dimensions, Layout>(state.range(0), int(state.range(1))).measure_keel(state);
}
void cubes(benchmark::internal::Benchmark* benchmark) {
  measured(benchmark->Args({32, 3})->Args({251, 3})->Args({61, 40}));
}
void squares(benchmark::internal::Benchmark* benchmark) { measured(benchmark->Args({4093, 3})->Args({509, 200})); }
using Left = Kokkos::LayoutLeft;
using Right = Kokkos::LayoutRight;
BENCHMARK_TEMPLATE(halo, double, 3, Right)->Apply(cubes);
BENCHMARK_TEMPLATE(halo, double, 3, Left)->Apply(cubes);
BENCHMARK_TEMPLATE(halo, float, 2, Right)->Apply(squares);
BENCHMARK_TEMPLATE(halo, float, 2, Left)->Apply(squares);

}  // namespace
}  // namespace keel::perf
