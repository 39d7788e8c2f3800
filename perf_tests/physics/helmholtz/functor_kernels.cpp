#include "problems.hpp"

namespace keel::helmholtz::bench {
namespace {

template <int... Degrees>
void set_functor(Operator<double>& op) {
  ((op.loop().degree() == Degrees ? op.set_coefficient<3, Degrees>(PeakedCoefficient{}) : void()), ...);
}

}  // namespace

void time_functor(benchmark::State& state, const CellMesh& mesh, Scatter scatter) {
  time_operator<double>(state, mesh, set_functor<1, 2, 3, 4, 5, 6, 7, 8>, scatter);
}

}  // namespace keel::helmholtz::bench
