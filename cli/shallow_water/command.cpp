#include "command.hpp"

#include "flood.hpp"

namespace keel::cli {
namespace {

class ShallowWaterCommand : public Command {
 public:
  void add_options(CLI::App& app) override {
    add_grid_options(app);
    const auto expression = [&](const char* name, std::optional<std::string>& value, const char* help) {
      return app.add_option(name, value, help)->type_name("EXPR");
    };
    app.option_defaults()->group("Water at the start");
    CLI::Option* depth = expression("--depth", options_.depth, "The depth in m");
    expression("--level", options_.level, "The height of the surface in m; land above it is dry")->excludes(depth);
    expression("--velocity-x", options_.velocity_x, "Eastwards, in m/s (default 0)");
    expression("--velocity-y", options_.velocity_y, "Northwards, in m/s (default 0)");
    app.add_option("--restart", options_.restart, "Go on from the last frame of an earlier --output")
        ->type_name("FILE.h5");

    app.option_defaults()->group("Edges");
    app.add_option("--boundary", options_.boundary, "All four edges (default wall)")
        ->check(CLI::IsMember({"wall", "periodic", "open"}));
    for (int side = 0; side < 4; ++side) {
      app.add_option(edge_options[side], options_.edges[side], "wall, periodic, open, inflow=M2_PER_S or level=M")
          ->type_name("EDGE");
    }

    const auto number = [&](const char* name, std::optional<double>& value, const char* help,
                            const CLI::Validator& check) { app.add_option(name, value, help)->check(check); };
    app.option_defaults()->group("Run");
    number("--end-time", options_.end_time, "In s", non_negative());
    number("--save-every", options_.save_every, "The time between frames (default: the first and the last)",
           positive());
    app.add_option("--scheme", options_.scheme, "kp07 (default), hll or lax-friedrichs");
    app.add_option("--precision", options_.precision, "Default double")->check(CLI::IsMember({"double", "single"}));
    number("--manning", options_.manning, "Manning's n in s/m^(1/3) (default 0, no friction)", finite());
    number("--gravity", options_.gravity, "Default 9.81", finite());
    number("--cfl", options_.cfl, "Default and at most 0.25", finite());
    number("--theta", options_.theta, "The limiter of kp07, 1 to 2 (default 1.3)", finite());
    number("--dry-depth", options_.dry_depth, "Water that is no deeper does not flow (default 1e-6 m)", finite());
  }

  Json run(const Context& context) override {
    options_.output = context.output;
    options_.picture = context.picture;
    options_.provenance = context.options;
    options_.if_exists = context.if_exists;
    if (!units_.empty()) {
      options_.terrain_units =
          units_ == "degrees" ? shallow_water::TerrainUnits::degrees : shallow_water::TerrainUnits::metres;
    }
    if (!context.output.empty()) {
      context.side_files.push_back(xdmf_path_for(context.output));
      context.check_output("--output", context.side_files.back());
    }
    const FloodResult result = run_flood(context.comm, options_);
    return {{"steps", result.steps},
            {"time", result.time},
            {"initial_volume", result.initial_volume},
            {"volume", result.end.volume},
            {"min_depth", result.end.min_depth},
            {"max_depth", result.end.max_depth},
            {"max_speed", result.end.max_speed},
            {"stopped_early", result.was_stopped},
            {"cell_steps_per_second", result.cell_steps_per_second}};
  }

 private:
  void add_grid_options(CLI::App& app) {
    app.option_defaults()->group("Grid");
    CLI::Option* terrain = app.add_option("--terrain", options_.terrain, "An ESRI ASCII grid")->type_name("FILE.asc");
    app.add_option("--terrain-units", units_, "Of its cell size, where the file leaves that open")
        ->check(CLI::IsMember({"degrees", "metres", "meters"}))
        ->needs(terrain);
    CLI::Option* cells = app.add_option("--cells", options_.cells, "A grid with its south-west corner at 0, 0");
    cells->expected(2)->option_text("NX NY")->check(positive())->excludes(terrain);
    app.add_option("--extent", options_.extent, "Its size in m (default: cells of 1 m)")
        ->expected(2)
        ->option_text("LX LY")
        ->check(positive())
        ->needs(cells);
    app.add_option("--bed", options_.bed, "Its height in m (default 0)")->type_name("EXPR")->needs(cells);
    app.add_option("--rank-grid", options_.rank_grid, "Ranks along x and y (default: the least surface)")
        ->expected(2)
        ->option_text("PX PY")
        ->check(positive());
  }

  FloodOptions options_;
  std::string units_;
};

// A reservoir breaks into a winding valley.
const Registration<ShallowWaterCommand> shallow_water_registration(
    {.name = "shallow-water",
     .summary = "Flood a terrain",
     .demo = {"--cells", "250", "150", "--extent", "5000", "3000", "--bed",
              "900-0.02*x+160*(1-exp(-((y-1500-500*sin(x/520))/750)^2))+14*sin(x/130)*cos(y/170)+6*sin((x+y)/75)",
              "--level", "x<1100?965:0", "--manning", "0.03", "--east", "open", "--end-time", "150", "--save-every",
              "30"}});

}  // namespace
}  // namespace keel::cli
