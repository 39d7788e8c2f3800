/// deal.II's MatrixFree on the problems of helmholtz_benchmark's `functor`, on one core.
#include <benchmark/benchmark.h>
#include <deal.II/base/function.h>
#include <deal.II/base/timer.h>
#include <deal.II/fe/fe_q.h>
#include <deal.II/fe/mapping_q.h>
#include <deal.II/grid/grid_generator.h>
#include <deal.II/grid/grid_tools.h>
#include <deal.II/matrix_free/fe_evaluation.h>
#include <deal.II/numerics/vector_tools_interpolate.h>

namespace {

using Position = dealii::Point<3>;
using Vector = dealii::LinearAlgebra::distributed::Vector<double>;
using MatrixFree = dealii::MatrixFree<3>;

template <int Degree>
class Helmholtz {
 public:
  explicit Helmholtz(const MatrixFree& data) {
    dealii::FEEvaluation<3, Degree> cells(data);
    coefficient_.reinit(data.n_cell_batches(), cells.n_q_points);
    for (unsigned batch = 0; batch < data.n_cell_batches(); ++batch) {
      cells.reinit(batch);
      for (unsigned q = 0; q < cells.n_q_points; ++q) {
        coefficient_(batch, q) = 10.0 / (0.05 + 2.0 * cells.quadrature_point(q).square());
      }
    }
  }

  void on_batches(const MatrixFree& data, Vector& v, const Vector& u,
                  const std::pair<unsigned, unsigned>& range) const {
    const auto terms = dealii::EvaluationFlags::values | dealii::EvaluationFlags::gradients;
    dealii::FEEvaluation<3, Degree> cells(data);
    for (unsigned batch = range.first; batch < range.second; ++batch) {
      cells.reinit(batch);
      cells.gather_evaluate(u, terms);
      for (unsigned q = 0; q < cells.n_q_points; ++q) {
        cells.submit_gradient(cells.get_gradient(q), q);
        cells.submit_value(coefficient_(batch, q) * cells.get_value(q), q);
      }
      cells.integrate_scatter(terms, v);
    }
  }

 private:
  dealii::Table<2, dealii::VectorizedArray<double>> coefficient_;
};

Position with_bump(const Position& x) {
  const double bump = 0.1 * std::sin(M_PI * x[0]) * std::sin(M_PI * x[1]) * std::sin(M_PI * x[2]);
  return x + Position(bump, bump, bump);
}

void functor(benchmark::State& state) {
  constexpr int degree = 4;
  dealii::Triangulation<3> mesh;
  dealii::GridGenerator::subdivided_hyper_cube(mesh, std::lround((std::cbrt(state.range(2)) - 1) / degree));
  if (state.range(1) != 0) dealii::GridTools::transform(with_bump, mesh);
  dealii::DoFHandler<3> dofs(mesh);
  dofs.distribute_dofs(dealii::FE_Q<3>(degree));
  dealii::AffineConstraints<double> unconstrained;
  unconstrained.close();
  MatrixFree::AdditionalData settings(MatrixFree::AdditionalData::none);
  settings.mapping_update_flags |= dealii::update_quadrature_points;
  MatrixFree data;
  data.reinit(dealii::MappingQ<3>(1), dofs, unconstrained, dealii::QGauss<1>(degree + 1), settings);
  const Helmholtz<degree> helmholtz(data);

  Vector u(dofs.n_dofs()), v(dofs.n_dofs());
  const auto sine = [](const Position& x) { return std::sin(x[0] + 2 * x[1] + 3 * x[2]); };
  dealii::VectorTools::interpolate(dofs, dealii::ScalarFunctionFromFunctionObject<3>(sine), u);
  std::array<double, 9> seconds{};
  for (double& sample : seconds) {
    const dealii::Timer timer;
    data.cell_loop(&Helmholtz<degree>::on_batches, &helmholtz, v, u, /*zero_dst_vector=*/true);
    sample = timer.wall_time();
  }
  std::sort(seconds.begin(), seconds.end());
  const double median = seconds[seconds.size() / 2];
  while (state.KeepRunning()) state.SetIterationTime(median);
  state.counters["energy"] = u * v;
  state.counters["GDoF/s"] = 1e-9 * dofs.n_dofs() / median;
  state.SetLabel("deal.II");
}
BENCHMARK(functor)
    ->ArgNames({"p", "deformed", "dofs"})
    ->ArgsProduct({{4}, {0, 1}, {4'000'000}})
    ->UseManualTime()
    ->Iterations(1);

}  // namespace

int main(int argc, char** argv) {  // NOLINT(bugprone-exception-escape)
  const dealii::Utilities::MPI::MPI_InitFinalize mpi(argc, argv, /*max_num_threads=*/1);
  benchmark::Initialize(&argc, argv);
  benchmark::RunSpecifiedBenchmarks();
}
