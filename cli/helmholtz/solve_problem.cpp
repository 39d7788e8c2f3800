#include "solve_problem.hpp"

#include <bit>
#include <keel/core/device.hpp>
#include <keel/io/helmholtz/gmsh.hpp>
#include <keel/io/helmholtz/picture.hpp>
#include <keel/io/helmholtz/solution_file.hpp>
#include <keel/parallel/global_reduce.hpp>
#include <keel/physics/helmholtz/forest.hpp>
#include <keel/physics/helmholtz/solver.hpp>
#include <map>

#include "blame.hpp"
#include "expression.hpp"
#include "report.hpp"

namespace keel::cli {
namespace {

namespace hh = helmholtz;

/// The box of --cells is made from one that is halved this often, which gives multigrid its levels.
int halvings_of(const std::vector<int>& cells) {
  return cells.empty() ? 0 : std::countr_zero(std::accumulate(cells.begin(), cells.end(), 0U, std::bit_or<unsigned>()));
}

hh::CoarseMesh coarse_mesh_of(const HelmholtzProblem& problem) {
  if (problem.mesh != "cube") {
    if (!problem.cells.empty() || !problem.extent.empty()) throw InputError("--cells and --extent need --mesh cube");
    hh::CoarseMesh mesh = hh::read_gmsh(problem.mesh);
    if (problem.dim == 0 || problem.dim == mesh.dim) return mesh;
    throw InputError("--dim is ", problem.dim, ", but ", problem.mesh, " has dimension ", mesh.dim);
  }
  const std::size_t listed = std::max(problem.cells.size(), problem.extent.size());
  hh::Box box{.dim = problem.dim != 0 ? problem.dim : listed > 0 ? int(listed) : 3};
  for (const std::size_t size : {problem.cells.size(), problem.extent.size()}) {
    if (size != 0 && int(size) != box.dim)
      throw InputError("--cells and --extent take ", box.dim, " numbers in ", box.dim, 'D');
  }
  for (std::size_t a = 0; a < problem.cells.size(); ++a) box.cells[a] = problem.cells[a] >> halvings_of(problem.cells);
  std::copy(problem.extent.begin(), problem.extent.end(), box.extent.begin());
  return blaming("--cells", [&] { return hh::coarse_box(box); });
}

hh::Forest forest_of(const Communicator& comm, const HelmholtzProblem& problem) {
  std::vector<Expression> passes;
  passes.reserve(problem.refine_where.size());
  for (const std::string& text : problem.refine_where) passes.emplace_back("--refine-where", text);
  const hh::CoarseMesh coarse = comm.collectively([&] { return coarse_mesh_of(problem); });

  const int sharers = is_gpu<hh::Exec> ? 1 : comm.node().size();
  const int halvings = halvings_of(problem.cells);
  const double cells = coarse.cell_count() * std::pow(1 << coarse.dim, double(problem.refine) + halvings);
  const double cell_bytes =
      60.0 * hh::tensor_size(problem.degree, coarse.dim) + 40.0 * hh::tensor_size(problem.degree + 1, coarse.dim);
  comm.collectively([&] {
    require_memory<hh::MemorySpace>(cells * cell_bytes * sharers / comm.size(),
                                    concat(problem.cells.empty() ? "" : "--cells and ", "--refine ", problem.refine,
                                           ", with ", cells, " cells of degree ", problem.degree, ','));
  });

  hh::Forest forest = blaming(problem.mesh, [&] { return hh::Forest(comm, coarse); });
  if (!problem.dirichlet.empty()) {
    const bool is_none = problem.dirichlet == std::vector<std::string>{"none"};
    blaming("--dirichlet", [&] { forest.fix_only(is_none ? std::vector<std::string>() : problem.dirichlet); });
  }
  blaming("--refine", [&] { forest.refine(problem.refine + halvings); });
  for (const Expression& selects : passes) {
    blaming("refining",
            [&] { forest.refine_where([&](const hh::Point& m) { return selects(m[0], m[1], m[2]) != 0; }); });
  }
  return forest;
}

/// As (cell, point). muparser runs on the host.
hh::CellTable<double> at_gauss_points(const hh::Exec& exec, const Communicator& comm, const hh::CellMesh& mesh,
                                      const Expression& expression) {
  return comm.collectively([&] {
    const int points = mesh.nodes_per_cell(), step = hh::cells_in_run(points);
    const auto table = allocate<hh::CellTable<double>>(exec, "keel::helmholtz::expression", mesh.cells(), points);
    const std::vector<double> samples = hh::gauss_rule(mesh.degree + 1).points;
    using Pinned = Kokkos::View<double*, PinnedSpace>;
    const auto buffer = allocate<Pinned>(exec, "keel::helmholtz::samples", 4 * std::min(step, mesh.cells()) * points);
    for (std::int64_t first = 0; first < mesh.cells(); first += step) {
      const hh::Positions on_device = hh::sample_positions(exec, hh::cell_run(mesh, first, step), samples);
      const Pinned values(buffer.data(), on_device.extent(0)), at(values.data() + values.size(), on_device.size());
      Kokkos::deep_copy(at, hh::Vector<double>(on_device.data(), on_device.size()));
      expression.sample({values.data(), values.size()},
                        [&](std::size_t k) { return std::array{at(3 * k), at(3 * k + 1), at(3 * k + 2)}; });
      Kokkos::deep_copy(hh::Vector<double>(table.data() + first * points, values.size()), values);
    }
    return table;
  });
}

hh::Vector<double> boundary_values(const hh::Exec& exec, const hh::CellMesh& mesh, const hh::CellLoop<double>& loop,
                                   const Expression& expression) {
  if (expression.is_constant() && expression(0, 0) == 0) return {};
  const std::vector<double> positions = copy_to_host(exec, hh::node_positions(exec, mesh));
  std::vector<double> values(mesh.local_dofs());
  for (const std::size_t dof : copy_to_host(exec, loop.fixed_dofs())) {
    values[dof] = expression(positions[3 * dof], positions[3 * dof + 1], positions[3 * dof + 2]);
  }
  return copy_to_device(exec, "keel::helmholtz::boundary_values", values);
}

hh::SolverOptions solver_options(const HelmholtzProblem& problem, ProgressBar& progress) {
  const std::map<std::string, hh::Preconditioner> kinds{{"multigrid", hh::Preconditioner::multigrid},
                                                        {"chebyshev", hh::Preconditioner::chebyshev},
                                                        {"jacobi", hh::Preconditioner::jacobi},
                                                        {"none", hh::Preconditioner::none}};
  return {kinds.at(problem.preconditioner), problem.tolerance, problem.max_iterations,
          [&](int /*iteration*/, double residual) {
            progress.update(std::clamp(std::log(residual) / std::log(problem.tolerance), 0.0, 1.0));
          }};
}

}  // namespace

std::string helmholtz_side_file(const std::string& output) {
  return blaming("--output", [&] { return hh::xdmf_path(output).string(); });
}

HelmholtzResult solve_problem(const Communicator& comm, const HelmholtzProblem& problem) {
  const Expression coefficient("--coefficient", problem.coefficient), source("--source", problem.source);
  const Expression boundary_value("--boundary-value", problem.boundary_value);
  blaming("--degree", [&] { hh::require_compiled(problem.degree); });
  const hh::Exec exec;
  HelmholtzResult result;
  Kokkos::Timer timer;
  const auto lap = [&] {
    const double seconds = global_max(comm, timer.seconds());
    timer.reset();
    return seconds;
  };

  const hh::Forest forest = forest_of(comm, problem);
  const std::vector<hh::MeshLevel> levels = problem.preconditioner == "multigrid"
                                                ? forest.levels(exec, problem.degree)
                                                : std::vector<hh::MeshLevel>{{forest.cell_mesh(exec, problem.degree)}};
  const hh::CellMesh& mesh = levels.front().mesh;
  result.cells = forest.cells();
  result.dofs = global_sum(comm, std::int64_t(mesh.owned_dofs));
  result.mesh_seconds = lap();

  hh::Operator<double> op(exec, comm, mesh, {problem.reproducible ? hh::Scatter::coloured : hh::Scatter::atomic});
  if (coefficient.is_constant()) {
    op.set_coefficient(coefficient(0, 0));
  } else {
    op.set_coefficient(exec, at_gauss_points(exec, comm, mesh, coefficient));
  }
  const auto fixed = comm.collectively([&] { return boundary_values(exec, mesh, op.loop(), boundary_value); });
  const hh::Vector<double> b = source.is_constant()
                                   ? op.right_hand_side(exec, source(0, 0), fixed)
                                   : op.right_hand_side(exec, at_gauss_points(exec, comm, mesh, source), fixed);

  const hh::Vector<double> u = op.loop().make_vector(exec, "keel::helmholtz::solution");
  const hh::SolveReport report = blaming(concat("solving with --coefficient ", problem.coefficient), [&] {
    ProgressBar progress("Solving", comm.is_root());
    const hh::Solver<double> solver(exec, op, levels, solver_options(problem, progress));
    result.set_up_seconds = lap();
    return solver.solve(exec, b, u);
  });
  result.solve_seconds = lap();
  result.iterations = report.iterations;
  result.residual = report.residual;

  const hh::Integrals integrals = hh::integrate(exec, comm, mesh, u, problem.degree + 2);
  result.solution_l2 = integrals.l2_norm;
  result.solution_integral = integrals.integral;
  if (!problem.output.empty())
    hh::write_solution(exec, comm, mesh, u, problem.output, problem.options, problem.if_exists);
  if (!problem.picture.empty()) {
    const Image image = hh::draw_solution(exec, comm, mesh, u);
    comm.on_root([&] { image.write_png(problem.picture, problem.if_exists); });
  }
  return result;
}

}  // namespace keel::cli
