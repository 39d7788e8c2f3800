#include <keel/io/text_file.hpp>
#include <keel/physics/maps/sweep.hpp>

#include "command.hpp"
#include "maps_runs.hpp"

namespace keel::cli {
namespace {

/// CLI11 reads a double by way of a long double. That rounds twice, and chaos would show it.
CLI::Option* add_exact_numbers(CLI::App& app, const std::string& name, int count, const std::string& value_names,
                               std::vector<double>& values, const std::string& help) {
  const auto read = [&values](const CLI::results_t& words) {
    values.clear();
    for (const std::string& word : words) values.push_back(parse_number<double>(word).value());
    return true;
  };
  CLI::Option* option = app.add_option(name, read, help)->type_size(count)->type_name(value_names)->check(finite());
  return option->default_str(join(values, " "));
}

CLI::Validator whole_number(std::int64_t least, std::int64_t most = std::int64_t{1} << 60) {
  const auto tidy = [least, most](std::string& text) {
    const std::optional<double> value = parse_number<double>(text);
    if (!value || !(*value >= double(least) && *value <= double(most)) || *value != std::floor(*value)) {
      return concat(text, " is not a whole number from ", least, " to ", most);
    }
    text = std::to_string(std::int64_t(*value));
    return std::string();
  };
  return {tidy, ""};
}

void require_rising(const std::string& option, const std::vector<double>& range) {
  if (range[0] > range[1]) throw InputError(option, ": MIN is ", range[0], ", above MAX, which is ", range[1]);
  if (!std::isfinite(range[1] - range[0])) throw InputError(option, ": the range is too wide for a double");
}

MapOutputs map_outputs(const Context& context, ProgressBar& bar) {
  return {{context.output, context.if_exists, context.options}, context.picture, [&bar](double share_done) {
            bar.update(share_done);
          }};
}

class LogisticCommand : public Command {
 public:
  void add_options(CLI::App& app) override {
    const auto add_count = [&](const char* name, std::int64_t& value, const CLI::Validator& check, const char* help) {
      app.add_option(name, value, help)->type_name("N")->transform(check)->capture_default_str();
    };
    add_exact_numbers(app, "--r", 2, "MIN MAX", options_.r, "The first and the last r");
    add_count("--points", options_.points, whole_number(1), "How many values of r");
    add_exact_numbers(app, "--start", 1, "X", options_.start, "Where every orbit starts (0.5; with --lyapunov, 0.3)");
    add_count("--transient", options_.transient, whole_number(0, maps::longest_transient), "Iterates to drop");
    add_count("--keep", options_.keep, whole_number(1), "Iterates to keep");
    add_count("--lyapunov", options_.lyapunov_steps, whole_number(0), "Steps over which to find Lyapunov exponents");
    add_exact_numbers(app, "--picture-range", 2, "MIN MAX", options_.picture_range, "The x that the picture shows");
  }

  Json run(const Context& context) override {
    // At r = 4, the orbit of 0.5 lands on the fixed point 0, whose exponent is not that of the chaos around it.
    if (options_.start.empty()) options_.start = {options_.lyapunov_steps > 0 ? 0.3 : 0.5};
    require_rising("--r", options_.r);
    if (const auto& range = options_.picture_range; !range.empty()) {
      require_rising("--picture-range", range);
      if (range[0] == range[1]) throw InputError("--picture-range: MIN and MAX are the same");
    }
    ProgressBar bar("logistic", context.comm.is_root());
    const LogisticTotals totals = run_logistic(context.comm, options_, map_outputs(context, bar));
    Json result{{"points", options_.points}, {"transient", options_.transient}, {"keep", options_.keep}};
    result["start"] = options_.start[0];
    result["diverged"] = totals.diverged;
    result["chaotic"] = options_.lyapunov_steps > 0 ? Json(totals.chaotic) : Json();
    return result;
  }

 private:
  LogisticOptions options_;
};

class MandelbrotCommand : public Command {
 public:
  void add_options(CLI::App& app) override {
    add_exact_numbers(app, "--x", 2, "MIN MAX", options_.x, "Real parts (-2.25 0.75; with --julia, -1.5 1.5)");
    add_exact_numbers(app, "--y", 2, "MIN MAX", options_.y, "Imaginary parts");
    app.add_option("--size", options_.size, "Points along x and y")
        ->type_size(2)
        ->expected(1)
        ->allow_extra_args(false)
        ->type_name("NX NY")
        ->transform(whole_number(1))
        ->default_str(join(options_.size, " "));
    add_exact_numbers(app, "--radius", 1, "R", options_.radius, "Where an orbit has escaped")->check(positive());
    app.add_option("--limit", options_.limit, "Counts run from 0 to one less than this")
        ->type_name("N")
        ->transform(whole_number(1, std::numeric_limits<int>::max()))
        ->capture_default_str();
    CLI::Option* start = add_exact_numbers(app, "--start", 2, "X Y", options_.start, "Where every orbit starts");
    add_exact_numbers(app, "--julia", 2, "X Y", options_.julia, "The Julia set of this c")->excludes(start);
  }

  Json run(const Context& context) override {
    if (options_.x.empty()) options_.x = options_.julia.empty() ? std::vector{-2.25, 0.75} : std::vector{-1.5, 1.5};
    require_rising("--x", options_.x);
    require_rising("--y", options_.y);
    ProgressBar bar("mandelbrot", context.comm.is_root());
    const MandelbrotTotals totals = run_mandelbrot(context.comm, options_, map_outputs(context, bar));
    return {{"nx", options_.size[0]},
            {"ny", options_.size[1]},
            {"radius", options_.radius[0]},
            {"limit", options_.limit},
            {"sum_of_counts", totals.sum_of_counts},
            {"points_at_limit", totals.points_at_limit}};
  }

 private:
  MandelbrotOptions options_;
};

const Registration<LogisticCommand> logistic_registration(
    {.name = "logistic",
     .summary = "Sweep the logistic map, and draw its bifurcation diagram",
     .demo = {"--r", "2.8", "4", "--points", "2400", "--lyapunov", "2000"}});

const Registration<MandelbrotCommand> mandelbrot_registration(
    {.name = "mandelbrot",
     .summary = "Count escape times of the Mandelbrot set or a Julia set",
     .demo = {"--limit", "1000"}});

}  // namespace
}  // namespace keel::cli
