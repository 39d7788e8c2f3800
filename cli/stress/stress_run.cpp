#include <iomanip>
#include <iostream>
#include <keel/core/math.hpp>
#include <keel/io/hdf5.hpp>
#include <keel/io/plot.hpp>
#include <keel/io/stress/lammps_dump.hpp>
#include <keel/physics/stress/tensor_components.hpp>

#include "blame.hpp"
#include "stress_settings.hpp"

namespace keel::cli {
namespace {

StressSeries read_any_stress(const StressSettings& settings) {
  const SampleSelection selection{settings.first_block, settings.last_block, settings.subsample};
  const QuietHdf5 quiet;
  StressSeries series =
      H5Fis_hdf5(settings.file.c_str()) > 0
          ? read_stress_file(settings.file, selection)
          : read_lammps_dump(settings.file, {settings.dimensions, settings.stress_columns, settings.masses}, selection);
  if (settings.dt) series.dt = settings.dt;
  if (settings.temperature) series.temperature = settings.temperature;
  return series;
}

Viscosity viscosity_of(const StressSeries& series, const StressSettings& settings) {
  if (!series.dt)
    throw InputError("--dt is needed for --viscosity, as ", settings.file, " does not tell the time step");
  if (!series.temperature) {
    throw InputError("--temperature is needed for --viscosity, as ", settings.file,
                     " does not tell it; a dump with velocities does, given --masses");
  }
  return blaming("--viscosity", [&] {
    Viscosity result = green_kubo_viscosity(series, {settings.integration_time, settings.error_blocks});
    if (!result.has_decayed) {
      std::cerr << "Warning: the stress is still correlated at time " << result.integration_time
                << ", so the viscosity is too low\n";
    }
    return result;
  });
}

/// Six numbers up to 3D, with zeros beyond the series' dimensions; ten in 4D.
std::vector<double> listed_pressure(const StressSeries& series) {
  const int dimensions = series.dimensions;
  const std::vector<double> mean = series.mean_pressure();
  std::vector<double> list(dimensions == 4 ? symmetric_count<4> : symmetric_count<3>, 0.0);
  for (int a = 0; a < dimensions; ++a) {
    for (int b = a; b < dimensions; ++b) {
      list[dimensions == 4 ? symmetric_index<4>(a, b) : symmetric_index<3>(a, b)] =
          (mean[a * dimensions + b] + mean[b * dimensions + a]) / 2;
    }
  }
  return list;
}

Image viscosity_picture(const Viscosity& viscosity) {
  const PlotAxis time = PlotAxis::covering("time", viscosity.times);
  Plot correlation("Shear stress autocorrelation", time,
                   PlotAxis::covering("(V/T) <p(0) p(t)>", viscosity.autocorrelation, 0.05), 880, 200);
  correlation.line(viscosity.times, viscosity.autocorrelation);

  std::vector<double> lower = viscosity.integral, upper = viscosity.integral;
  for (std::size_t k = 0; k < lower.size(); ++k)
    lower[k] -= viscosity.integral_error[k], upper[k] += viscosity.integral_error[k];
  std::vector<double> both = lower;
  both.insert(both.end(), upper.begin(), upper.end());
  const PlotAxis height = PlotAxis::covering("running integral", both, 0.05);
  Plot integral(concat("Green-Kubo viscosity: ", std::setprecision(4), viscosity.value, " +- ", std::setprecision(2),
                       viscosity.error),
                time, height, 880, 320);
  integral.band(viscosity.times, lower, upper);
  integral.line(viscosity.times, viscosity.integral);
  integral.line(std::vector(2, viscosity.integration_time), std::vector{height.min, height.max}, Plot::colours[1]);
  return stack_images(std::vector{integral.image(), correlation.image()});
}

Image pressure_picture(const StressSeries& series) {
  const std::vector<double> x =
      series.dt ? series.times() : std::vector<double>(series.steps.begin(), series.steps.end());
  std::vector<double> pressure(series.size(), 0.0);
  for (std::size_t k = 0; k < series.size(); ++k) {
    for (int a = 0; a < series.dimensions; ++a) pressure[k] -= series.at(k, a, a) / series.dimensions;
  }
  Plot plot("Pressure", PlotAxis::covering(series.dt ? "time" : "step", x), PlotAxis::covering("p", pressure, 0.05));
  plot.line(x, pressure);
  return plot.image();
}

void write_analysis(const StressSeries& series, const std::optional<Viscosity>& viscosity,
                    const StressOutputs& outputs) {
  Hdf5File file = Hdf5File::create(Communicator(MPI_COMM_SELF), outputs.hdf5,
                                   {"stress-analysis", 1, outputs.provenance}, outputs.if_exists);
  file.write_vector("/step", series.steps);
  if (series.dt) file.write_vector("/time", series.times());
  const Shape shape{std::int64_t(series.size()), series.dimensions, series.dimensions};
  file.create_dataset<double>("/stress_tensor", shape).write(series.stress.data(), {0, 0, 0}, shape);
  if (viscosity) {
    file.write_vector("/viscosity/lag_time", viscosity->times);
    file.write_vector("/viscosity/autocorrelation", viscosity->autocorrelation);
    file.write_vector("/viscosity/integral", viscosity->integral);
    file.write_vector("/viscosity/integral_error", viscosity->integral_error);
  }
  file.flush();
}

}  // namespace

Json run_stress(const Communicator& comm, const StressSettings& settings, const StressOutputs& outputs) {
  Json result;
  comm.on_root([&] {
    const StressSeries series = read_any_stress(settings);
    const auto viscosity = settings.viscosity ? std::optional(viscosity_of(series, settings)) : std::nullopt;
    if (!outputs.hdf5.empty()) write_analysis(series, viscosity, outputs);
    if (!outputs.picture.empty()) {
      (viscosity ? viscosity_picture(*viscosity) : pressure_picture(series))
          .write_png(outputs.picture, outputs.if_exists);
    }
    constexpr double none = quiet_nan<double>;
    result = {{"samples", series.size()},
              {"first_step", series.steps.front()},
              {"last_step", series.steps.back()},
              {"temperature", series.temperature.value_or(none)},
              {"mean_pressure", listed_pressure(series)},
              {"viscosity", viscosity ? viscosity->value : none},
              {"viscosity_error", viscosity ? viscosity->error : none},
              {"integration_time", viscosity ? viscosity->integration_time : none}};
  });
  return result;
}

}  // namespace keel::cli
