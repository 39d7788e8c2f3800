#include <keel/physics/maps/in_pieces.hpp>
#include <keel/physics/maps/transform.hpp>

#include "watch.hpp"

namespace keel::rules {
namespace {

struct Negate {
  KOKKOS_FUNCTION int operator()(int value) const { return -value; }
};

TEST(Rules, Maps) {
  embedded([](const Exec& exec, const Communicator& comm) {
    const std::vector<double> values = maps::evenly_spaced(0, 4, 50);
    const maps::Share share(50, 10, comm.rank(), comm.size());
    watched(exec, Phase::set_up, [&] {
      maps::sweep_in_pieces(exec, maps::Logistic{}, values, 0.3, {10, 2, 10}, share, [](const auto&) {});
      maps::escape_time_in_pieces(exec, maps::Mandelbrot{}, values, values, {}, share, [](const auto&) {});
    });

    // Of the types that the pieces have, to share their kernels.
    const maps::detail::PieceBuffer<Exec, double> inputs(exec, "inputs", 50), orbit(exec, "orbit", 50);
    const maps::detail::PieceBuffer<Exec, int> buffer(exec, "counts", 50 * 50);
    const auto xs = inputs.upload(values, {.count = 50});
    const auto counts = buffer.on_device<int**>(50, 50);
    watched(exec, Phase::step_without_waiting, [&] {
      maps::sweep(exec, maps::Logistic{}, xs, 0.3, 10, orbit.on_device<double***>(1, 50, 1));
      maps::escape_time(exec, maps::Mandelbrot{}, xs, xs, {}, counts);
      maps::transform(exec, Negate{}, counts, counts);
    });
    EXPECT_EQ(buffer.download(1)[0], -255);
  });
}

}  // namespace
}  // namespace keel::rules
