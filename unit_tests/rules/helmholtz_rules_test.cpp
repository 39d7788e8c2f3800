#include <keel/physics/helmholtz/box_mesh.hpp>
#include <keel/physics/helmholtz/solver.hpp>

#include "watch.hpp"

namespace keel::rules {
namespace {

TEST(Rules, Helmholtz) {
  namespace hh = helmholtz;
  embedded([](const Exec& exec, const Communicator& comm) {
    const std::vector<hh::MeshLevel> levels = watched(exec, Phase::set_up, [&] {
      return hh::degree_levels(exec, hh::box_mesh(exec, comm, {.cells = {5, 4, 6}}, 2));
    });
    const hh::CellMesh& mesh = levels.front().mesh;
    auto op = watched(exec, Phase::set_up, [&] { return hh::Operator<double>(exec, comm, mesh); });
    const auto u = op.loop().make_vector(exec, "u");
    const auto b = watched(exec, Phase::set_up, [&] {
      op.set_coefficient(exec, hh::at_quadrature_points(exec, mesh, hh::PeakedCoefficient{}));
      return op.right_hand_side(exec, 1);
    });
    watched(exec, comm.size() == 1 ? Phase::step_without_waiting : Phase::step, [&] { op.apply(exec, b, u); });
    const auto solver = watched(exec, Phase::set_up, [&] { return hh::Solver<double>(exec, op, levels); });
    watched(exec, Phase::step, [&] { solver.solve(exec, b, u); });
    const hh::Integrals integrals = watched(exec, Phase::set_up, [&] { return hh::integrate(exec, comm, mesh, u, 4); });
    EXPECT_NEAR(integrals.l2_norm, 0.0205, 1e-4);
  });
}

}  // namespace
}  // namespace keel::rules
