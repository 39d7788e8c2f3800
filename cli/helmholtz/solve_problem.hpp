/// `keel helmholtz` without its command line.
#pragma once

#include <keel/io/output_path.hpp>
#include <keel/parallel/communicator.hpp>

namespace keel::cli {

/// The options, by their names.
struct HelmholtzProblem {
  std::string mesh = "cube";
  /// 0 if not given.
  int dim = 0;
  std::vector<int> cells;
  std::vector<double> extent;
  int degree = 3, refine = 0;
  std::vector<std::string> refine_where, dirichlet;
  std::string coefficient = "10", source = "1", boundary_value = "0";
  std::string preconditioner = "multigrid";
  double tolerance = 1e-12;
  int max_iterations = 20000;
  bool reproducible = false;

  std::string output, picture, options;
  IfExists if_exists = IfExists::refuse;
};

struct HelmholtzResult {
  std::int64_t cells = 0, dofs = 0;
  int iterations = 0;
  double residual = 0, solution_l2 = 0, solution_integral = 0;
  double mesh_seconds = 0, set_up_seconds = 0, solve_seconds = 0;
};

/// The XDMF file beside --output.
std::string helmholtz_side_file(const std::string& output);

HelmholtzResult solve_problem(const Communicator& comm, const HelmholtzProblem& problem);

}  // namespace keel::cli
