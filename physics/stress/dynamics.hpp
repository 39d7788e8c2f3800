/// Molecular dynamics with pair forces. To use a potential of your own, see `make_dynamics` in dynamics_engine.hpp.
#pragma once

#include <Kokkos_Core.hpp>
#include <array>
#include <keel/parallel/staging.hpp>
#include <keel/physics/stress/pair_potential.hpp>
#include <keel/physics/stress/particle_system.hpp>
#include <memory>
#include <optional>
#include <span>

namespace keel {

enum class PairPrecision {
  /// Double throughout.
  full,
  /// An atom's pair terms in float. Positions, velocities and all sums over atoms stay double.
  mixed
};

/// Nose-Hoover: dv/dt = f/m - friction v, and d friction/dt = (measured temperature / temperature - 1) / damping^2.
struct Thermostat {
  double temperature = 1;
  /// A time.
  double damping = 0.5;
  /// The state to start from.
  double friction = 0, friction_integral = 0;
};

struct DynamicsOptions {
  double dt = 0.005;
  /// None for constant energy.
  std::optional<Thermostat> thermostat{};
  PairPrecision precision = PairPrecision::full;
  /// How far neighbour lists reach beyond the longest cutoff. It sets the speed alone; by default Keel chooses.
  std::optional<double> skin{};
  /// The number of the step that the atoms are at.
  std::int64_t first_step = 0;
  Staging staging = Staging::automatic;
};

/// xx, yy, zz, xy, xz, yz
using SixComponents = std::array<double, 6>;

/// Totals over all ranks at one step, with positions and velocities at the same time.
struct Measurement {
  std::int64_t step = 0;
  double potential_energy = 0;
  double kinetic_energy = 0;
  /// (1/V) sum_i m_i v_i v_i^T
  SixComponents kinetic_pressure{};
  /// (1/V) sum_{i<j} r_ij f_ij^T
  SixComponents virial_pressure{};

  /// Positive under compression. The stress is its negative.
  SixComponents pressure() const {
    SixComponents sum = kinetic_pressure;
    for (int c = 0; c < 6; ++c) sum[c] += virial_pressure[c];
    return sum;
  }
};

/// What the pair forces do to one atom. It has half of each pair's energy and virial.
struct AtomForces {
  std::int64_t id = 0;
  double potential_energy = 0;
  Vector3<double> force{};
  /// -(1/2) sum_j r_ij f_ij^T, a stress times a volume, as xx, yy, zz, xy, xz, yz.
  double virial_stress[6] = {};
};

/// Velocity Verlet in a periodic box that the ranks split. It works on the instance that it was made with. All calls
/// but the accessors are collective, and throw on all ranks. A run repeats bit for bit on the same back end and ranks,
/// with any number of threads; on other ranks, sums round differently and trajectories part in time.
class Dynamics {
 public:
  virtual ~Dynamics() = default;

  /// Takes `steps` steps, and measures at `sample_steps`, which rise from `step()` up to but excluding the step that
  /// it ends on. Samples stay on the device until then. Allocates only when a list or buffer has to grow.
  virtual std::vector<Measurement> advance(std::int64_t steps, std::span<const std::int64_t> sample_steps) = 0;
  void advance(std::int64_t steps) { advance(steps, {}); }

  /// These look at the current step, and cost about one step each. The last two give this rank's atoms.
  virtual Measurement measure() = 0;
  virtual ParticleSystem system() = 0;
  virtual std::vector<AtomForces> atom_forces() = 0;

  /// The thermostat with its state at the current step.
  virtual std::optional<Thermostat> thermostat() = 0;

  virtual std::int64_t step() const = 0;
  /// On all ranks together.
  virtual std::int64_t atom_count() const = 0;
  virtual std::int64_t list_builds() const = 0;
  /// This rank's Views.
  virtual std::size_t device_bytes() const = 0;
};

/// Throws the InputError that dynamics of this size would end in, before any atom has been made. Collective.
void check_dynamics_size(MPI_Comm comm, const SimulationBox& box, std::int64_t atoms, double longest_cutoff,
                         std::optional<double> skin = {});

/// Collective.
std::unique_ptr<Dynamics> make_lennard_jones_dynamics(const Kokkos::DefaultExecutionSpace& exec, MPI_Comm comm,
                                                      const ParticleSystem& system,
                                                      const ForceField<LennardJones>& force_field,
                                                      const DynamicsOptions& options = {});

}  // namespace keel
