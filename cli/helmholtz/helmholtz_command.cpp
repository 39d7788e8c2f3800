#include "command.hpp"
#include "solve_problem.hpp"

namespace keel::cli {
namespace {

class HelmholtzCommand : public Command {
 public:
  void add_options(CLI::App& app) override {
    HelmholtzProblem& p = problem_;
    const auto add = [&](const char* name, auto& value, const char* type, const char* help) {
      return app.add_option(name, value, help)->type_name(type);
    };
    add("--mesh", p.mesh, "FILE.msh|cube", "A Gmsh file of quadrilaterals or hexahedra, or a box")
        ->capture_default_str();
    add("--dim", p.dim, "2|3", "The dimension of the cube (default 3)")->check(CLI::Range(2, 3).description(""));
    add("--cells", p.cells, "N", "The box's cells along each axis (default 1)")->expected(2, 3)->check(positive());
    add("--extent", p.extent, "L", "The box's lengths (default 1)")->expected(2, 3)->check(positive());
    add("--degree", p.degree, "P", "The elements' degree")->check(CLI::Range(1, 8))->capture_default_str();
    add("--refine", p.refine, "N", "Split every cell N times")->check(non_negative())->capture_default_str();
    add("--refine-where", p.refine_where, "EXPR", "Then split the cells at whose centre EXPR is not 0; repeatable");
    add("--coefficient", p.coefficient, "EXPR", "c in -lap u + c u = f")->capture_default_str();
    add("--source", p.source, "EXPR", "f")->capture_default_str();
    add("--boundary-value", p.boundary_value, "EXPR", "u on the fixed boundary")->capture_default_str();
    add("--dirichlet", p.dirichlet, "GROUP",
        "Fix only these physical groups (of a box: xmin, xmax, ...), or none; the rest of the boundary has no flux");
    add("--preconditioner", p.preconditioner, "NAME", "For conjugate gradients")
        ->check(CLI::IsMember({"multigrid", "chebyshev", "jacobi", "none"}))
        ->capture_default_str();
    add("--tolerance", p.tolerance, "T", "Of the relative residual")->check(positive())->capture_default_str();
    add("--max-iterations", p.max_iterations, "N", "Then give up")->check(positive())->capture_default_str();
    app.add_flag("--reproducible", p.reproducible, "Colour the cells, so that a run repeats bit for bit");
  }

  Json run(const Context& context) override {
    problem_.output = context.output;
    problem_.picture = context.picture;
    problem_.options = context.options;
    problem_.if_exists = context.if_exists;
    if (!context.output.empty()) {
      const std::string side_file = helmholtz_side_file(context.output);
      context.check_output("--output", side_file);
      context.side_files.push_back(side_file);
    }
    const HelmholtzResult result = solve_problem(context.comm, problem_);
    return {{"cells", result.cells},
            {"dofs", result.dofs},
            {"iterations", result.iterations},
            {"residual", result.residual},
            {"solution_l2", result.solution_l2},
            {"solution_integral", result.solution_integral},
            {"mesh_seconds", result.mesh_seconds},
            {"set_up_seconds", result.set_up_seconds},
            {"solve_seconds", result.solve_seconds}};
  }

 private:
  HelmholtzProblem problem_;
};

const Registration<HelmholtzCommand> helmholtz_registration(
    {.name = "helmholtz",
     .summary = "Solve -lap u + c u = f on an adaptive mesh",
     .demo = {"--degree", "3", "--refine", "3", "--refine-where", "(x-0.35)^2 + (y-0.4)^2 + (z-0.5)^2 < 0.09",
              "--refine-where", "(x-0.35)^2 + (y-0.4)^2 + (z-0.5)^2 < 0.02", "--coefficient",
              "10 / (0.05 + 2 * (x^2 + y^2 + z^2))", "--source",
              "1 + 30 * exp(-200 * ((x-0.35)^2 + (y-0.4)^2 + (z-0.5)^2))"}});

}  // namespace
}  // namespace keel::cli
