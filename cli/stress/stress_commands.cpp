#include "../command.hpp"
#include "stress_settings.hpp"

namespace keel::cli {
namespace {

StressOutputs stress_outputs(const Context& context) {
  return {context.output, context.picture, context.if_exists, context.options};
}

CLI::Validator step_count(std::int64_t least) { return CLI::Range(least, std::int64_t{1} << 50).description(""); }

class MdCommand : public Command {
 public:
  void add_options(CLI::App& app) override {
    add_system_options(app);
    MdSettings& s = settings_;
    app.add_option("--steps", s.steps, "The step to end at (default 1000, or that of the restarted run)")
        ->check(step_count(0));
    app.add_option("--dt", s.dt, "The time step (default 0.005)")->check(positive());
    app.add_option("--temperature", s.temperature, "Hold this with a Nose-Hoover thermostat (default: constant energy)")
        ->check(positive());
    app.add_option("--damping", s.damping, "The thermostat's time (default 100 steps)")->check(positive());
    app.add_option("--precision", s.precision, "Of the pair forces (default double)")
        ->check(CLI::IsMember({"double", "mixed"}));
    app.add_option("--skin", s.skin, "How far neighbour lists reach past the cutoff; affects speed only")
        ->check(positive());

    auto* every = app.add_option("--stress-every", s.stress_every, "Steps between samples")
                      ->check(step_count(1))
                      ->capture_default_str();
    app.add_option("--stress-log", s.stress_log_base, "Sample at the powers of this base within each block")
        ->check(CLI::Range(1.001, 1e9).description(""))
        ->excludes(every);
    app.add_option("--block-steps", s.block_steps, "Steps in a time block (default: up to 1024 samples)")
        ->check(step_count(1));
    auto* checkpoint = app.add_option("--checkpoint", s.checkpoint, "Save the state here at the end, or on SIGTERM")
                           ->type_name("FILE.h5");
    app.add_option("--checkpoint-every", s.checkpoint_every, "Also save it every so many steps")
        ->check(step_count(1))
        ->needs(checkpoint);
  }

  Json run(const Context& context) override {
    if (!settings_.checkpoint.empty()) check_checkpoint(context);
    return run_md(context.comm, settings_, stress_outputs(context));
  }

 private:
  void add_system_options(CLI::App& app) {
    MdSettings& s = settings_;
    auto* restart = app.add_option("--restart", s.restart, "Go on from a checkpoint")->type_name("FILE.h5");
    const auto add = [&](const char* name, auto& value, const char* help) {
      return app.add_option(name, value, help)->excludes(restart);
    };
    auto* file = add("file", s.file, "A LAMMPS data file")->type_name("FILE.data");
    auto* fcc = add("--fcc", s.fcc_cells, "Start from a lattice with this many unit cells a side")
                    ->check(step_count(1))
                    ->excludes(file);
    add("--density", s.density, "Of the lattice")->check(positive())->needs(fcc)->capture_default_str();
    add("--initial-temperature", s.initial_temperature, "Of the lattice (default: --temperature, or 1.44)")
        ->check(non_negative())
        ->needs(fcc);
    add("--seed", s.seed, "For the lattice's velocities")->needs(fcc)->capture_default_str();
    add("--dim", s.dimensions, "2 or 3 (default 3)")->check(CLI::Range(2, 3).description(""));
    add("--pair", s.pairs, "Lennard-Jones coefficients for two types, from 1; repeatable")
        ->type_name("I J EPSILON SIGMA CUTOFF")
        ->allow_extra_args(false);
    add("--cutoff", s.cutoff, "For pairs that have none (default 2.5 sigma)")->check(positive());
    add("--truncation", s.truncation, "How the potential ends")
        ->check(CLI::IsMember({"plain", "shifted", "force-shifted"}))
        ->capture_default_str();
    add("--masses", s.masses, "One for each type, in place of the file's")->check(positive())->excludes(fcc);
  }

  /// A run may replace the checkpoint that it started from, but never its data file.
  void check_checkpoint(const Context& context) const {
    const auto is_also = [&](const std::string& other) {
      std::error_code ignored;
      bool is_same = context.comm.is_root() && std::filesystem::equivalent(settings_.checkpoint, other, ignored);
      context.comm.broadcast(is_same);
      return is_same;
    };
    if (is_also(settings_.file))
      throw InputError("--checkpoint: ", settings_.file, " is the data file; choose another name");
    if (!is_also(settings_.restart)) context.check_output("--checkpoint", settings_.checkpoint);
  }

  MdSettings settings_;
};

class StressCommand : public Command {
 public:
  void add_options(CLI::App& app) override {
    StressSettings& s = settings_;
    app.add_option("file", s.file, "An HDF5 file of Keel's or gamdpy's, or a LAMMPS dump")
        ->type_name("FILE")
        ->required();
    app.add_option("--first-block", s.first_block, "From 0; a negative one counts from the end");
    app.add_option("--last-block", s.last_block, "The first block to leave out");
    app.add_option("--subsample", s.subsample, "Keep every so many samples")->check(step_count(1));
    auto* viscosity = app.add_flag("--viscosity", s.viscosity, "Find the Green-Kubo shear viscosity");
    app.add_option("--integration-time", s.integration_time,
                   "Where its integral ends (default: past the correlation's decay)")
        ->check(positive())
        ->needs(viscosity);
    app.add_option("--error-blocks", s.error_blocks, "Stretches of the series that give its error")
        ->check(CLI::Range(2, 10000).description(""))
        ->needs(viscosity)
        ->capture_default_str();
    app.add_option("--dt", s.dt, "The time step, in place of the file's")->check(positive());
    app.add_option("--temperature", s.temperature, "In place of the measured one")->check(positive());

    app.option_defaults()->group("For a LAMMPS dump");
    app.add_option("--dim", s.dimensions, "2 or 3")->check(CLI::Range(2, 3).description(""))->capture_default_str();
    app.add_option("--stress-columns", s.stress_columns,
                   "NAME of the columns NAME[1] to NAME[6], if there are several");
    app.add_option("--masses", s.masses, "One for each type, to measure the temperature")->check(positive());
  }

  Json run(const Context& context) override { return run_stress(context.comm, settings_, stress_outputs(context)); }

 private:
  StressSettings settings_;
};

const Registration<MdCommand> md_registration({.name = "md",
                                               .summary = "Run Lennard-Jones dynamics and save the stress",
                                               .demo = {"--fcc", "4", "--initial-temperature", "1.44", "--temperature",
                                                        "0.722", "--steps", "20000", "--stress-every", "2",
                                                        "--precision", "mixed"}});

const Registration<StressCommand> stress_registration(
    {.name = "stress",
     .summary = "Find the mean pressure and the viscosity from saved stress",
     .demo = {"md.h5", "--first-block", "1", "--viscosity"},
     .demo_order = 1});

}  // namespace
}  // namespace keel::cli
