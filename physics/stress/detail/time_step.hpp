/// A whole step in one kernel. Step n takes x(n) and v(n - 1/2), finds the forces, completes v(n), measures, and moves
/// on to v(n + 1/2) and x(n + 1). New positions go to a second array of sites, so no thread waits for another.
#pragma once

#include <keel/core/team_primitives.hpp>
#include <keel/physics/stress/detail/pair_forces.hpp>

namespace keel::md {

inline constexpr std::int64_t never = std::numeric_limits<std::int64_t>::max();

/// A thread is a team of its own on the host, and a group of lanes on a GPU.
template <class Exec>
inline constexpr int atoms_per_thread = is_gpu<Exec> ? 1 : 128;

/// Where the sums of a sample lie: m v v^T, r f^T over pairs, and the potential energy.
struct SampleSum {
  static constexpr int kinetic = 0, virial = 6, energy = 12, count = 13;
};

/// The thermostat's state at a step. Steps use three of these in turn.
struct BathState {
  double friction = 0, friction_integral = 0;
  /// The temperature of v(n + 1/2) over the thermostat's, in fixed point, so that teams can add to it in any order.
  std::int64_t heat = 0;

  static constexpr double heat_unit = 0x1p-36;
};

/// The friction advances with the positions, from the half-step velocities. That keeps the scheme reversible and of
/// second order, and needs no sum over atoms in the middle of a step.
struct Bath {
  /// Null at constant energy.
  BathState *last = nullptr, *now = nullptr, *next = nullptr;
  /// dt / damping^2
  double response = 0;
  /// Turns a sum of m v^2 into heat units.
  double heat_scale = 0;
};

/// What steps tell the host, in pinned memory.
struct StepAlarms {
  /// The first step for which the lists could miss a pair.
  std::int64_t stale_from = never;
  std::int64_t lost_atom = never;
};

/// Fills the sites of freshly sorted atoms and ghosts. One more index lets steps run again.
template <class Real>
struct RenewSites {
  SiteWriter<Real> write;
  const Atom* atoms;
  int count;
  std::int64_t* stale_from;

  KOKKOS_INLINE_FUNCTION void operator()(int i) const {
    if (i < count) {
      write(i, atoms[i].position, atoms[i].type);
    } else {
      *stale_from = never;
    }
  }
};

template <class Exec, class Potential, class Real>
struct StepData {
  PairForces<Exec, Potential, Real> forces;
  SiteWriter<Real> write_next_sites;
  SortedSites sorted{};
  Atom* atoms = nullptr;
  const double* masses = nullptr;
  int atom_count = 0, lanes = 1;
  double dt = 0;
  Bath bath{};

  /// An atom that has moved by half the skin makes the lists stale; one that has moved past their reach is lost.
  float squared_half_skin = 0, squared_reach = 0;
  /// The device's copy of `alarms->stale_from`. Steps launched beyond it do nothing, so the host can run ahead.
  std::int64_t* stale_from = nullptr;
  StepAlarms* alarms = nullptr;

  std::int64_t step = 0;
  /// Whether velocities are still those of the half step before, and whether to go on to the next step.
  bool completes = false, moves = true;
  /// For steps that measure: the sums as (SampleSum::count, teams), and if wanted each atom's part.
  double* team_sums = nullptr;
  AtomForces* atom_forces = nullptr;
};

template <class Exec, class Potential, class Real, bool measures>
struct TimeStep {
  using Team = typename Kokkos::TeamPolicy<Exec>::member_type;
  using PairSums = typename PairForces<Exec, Potential, Real>::template Result<measures>;

  StepData<Exec, Potential, Real> data;

  /// A thread's totals over its atoms, kept by its first lane.
  struct Totals {
    Sums<double, measures ? SampleSum::count : 1> sample;
    double half_step_mv2 = 0;
  };

  KOKKOS_INLINE_FUNCTION void operator()(const Team& team) const {
    if (data.step < *data.stale_from) step_team(team);
    retire(team);
  }

  KOKKOS_FORCEINLINE_FUNCTION void step_team(const Team& team) const {
    const int first = (team.league_rank() * team.team_size() + team.team_rank()) * atoms_per_thread<Exec>;
    Totals totals;
    for (int k = 0; k < atoms_per_thread<Exec> && first + k < data.atom_count; ++k) step_atom(team, first + k, totals);
    if constexpr (measures) hand_in_sample(team, totals.sample.values);
    if (!data.bath.now) return;
    team.team_reduce(Kokkos::Sum<double>(totals.half_step_mv2));
    Kokkos::single(Kokkos::PerTeam(team), [&] { heat_bath(team, totals.half_step_mv2); });
  }

  KOKKOS_FORCEINLINE_FUNCTION void step_atom(const Team& team, int index, Totals& totals) const {
    const int site = data.sorted.site_of(index, 0);
    PairSums pairs;
    Kokkos::parallel_reduce(
        Kokkos::ThreadVectorRange(team, is_gpu<Exec> ? data.lanes : 1),
        [&](int lane, PairSums& sums) {
          sums += data.forces.template sum_row<measures>(index * data.lanes + lane, site);
        },
        pairs);
    Kokkos::single(Kokkos::PerThread(team), [&] { integrate(index, site, pairs, totals); });
  }

  KOKKOS_FORCEINLINE_FUNCTION void integrate(int index, int site, const PairSums& pairs, Totals& totals) const {
    // Loaded together, so that a GPU waits for them once.
    Atom atom = data.atoms[index];
    const Vector3<float> listed_at = data.sorted.point(site);
    const Images images = data.sorted.site_of.images[index];

    const double mass = data.masses[atom.type];
    const Vector3<double> force{pairs[PairSum::force], pairs[PairSum::force + 1], pairs[PairSum::force + 2]};
    const Vector3<double> half_kick = (data.dt / 2 * reciprocal(mass)) * force;
    const double damping = half_step_damping();
    if (data.completes) atom.velocity = damping * atom.velocity + half_kick;
    if constexpr (measures) measure(index, atom, mass, force, pairs, totals.sample.values);
    if (data.moves) {
      atom.velocity = damping * (atom.velocity + half_kick);
      atom.position = atom.position + data.dt * atom.velocity;
      totals.half_step_mv2 += mass * dot(atom.velocity, atom.velocity);
      if (is_in_sight(atom, listed_at)) data.write_next_sites(index, images, atom.position, atom.type);
    }
    data.atoms[index] = atom;
  }

  KOKKOS_FORCEINLINE_FUNCTION void measure(int index, const Atom& atom, double mass, Vector3<double> force,
                                           const PairSums& pairs, double* sums) const {
    AtomForces own{atom.id, 0.5 * pairs[PairSum::energy], force};
    add_outer_product(sums + SampleSum::kinetic, mass * atom.velocity, atom.velocity);
    sums[SampleSum::energy] += own.potential_energy;
    KEEL_UNROLL
    for (int c = 0; c < 6; ++c) {
      own.virial_stress[c] = -0.5 * pairs[PairSum::virial + c];
      sums[SampleSum::virial + c] -= own.virial_stress[c];
    }
    if (data.atom_forces) data.atom_forces[index] = own;
  }

  /// Raises the alarms that an atom's new position calls for. A NaN raises both.
  KOKKOS_FORCEINLINE_FUNCTION bool is_in_sight(const Atom& atom, Vector3<float> listed_at) const {
    const Vector3<float> moved = data.sorted.grid.local(atom.position) - listed_at;
    const float squared_distance = dot(moved, moved);
    if (squared_distance <= data.squared_half_skin) return true;
    data.alarms->stale_from = *data.stale_from = data.step + 1;
    if (squared_distance <= data.squared_reach) return true;
    data.alarms->lost_atom = atom.id;
    return false;
  }

  KOKKOS_FORCEINLINE_FUNCTION double friction() const {
    if (!data.completes) return data.bath.now->friction;
    const BathState& last = *data.bath.last;
    return last.friction + data.bath.response * (double(last.heat) * BathState::heat_unit - 1);
  }

  /// exp(-friction dt / 2) to second order, in a form that reversing time inverts.
  KOKKOS_FORCEINLINE_FUNCTION double half_step_damping() const {
    if (!data.bath.now) return 1;
    const double quarter = friction() * data.dt / 4;
    return (1 - quarter) * reciprocal(1 + quarter);
  }

  /// Through scratch memory, one thread for each sum: Kokkos' team_reduce would take every sum through every thread.
  KOKKOS_FORCEINLINE_FUNCTION void hand_in_sample(const Team& team, const double* own) const {
    constexpr int count = SampleSum::count;
    auto* shared = team_array<double>(team, team.team_size() * count);
    Kokkos::single(Kokkos::PerThread(team), [&] {
      KEEL_UNROLL
      for (int c = 0; c < count; ++c) shared[team.team_rank() * count + c] = own[c];
    });
    synchronise(team);
    Kokkos::parallel_for(Kokkos::TeamVectorRange(team, count), [&](int c) {
      double sum = 0;
      for (int thread = 0; thread < team.team_size(); ++thread) sum += shared[thread * count + c];
      data.team_sums[c * team.league_size() + team.league_rank()] = sum;
    });
  }

  KOKKOS_FORCEINLINE_FUNCTION void heat_bath(const Team& team, double half_step_mv2) const {
    Kokkos::atomic_add(&data.bath.now->heat, std::int64_t(min(half_step_mv2 * data.bath.heat_scale + 0.5, 0x1p46)));
    if (team.league_rank() > 0 || !data.completes) return;
    const BathState& last = *data.bath.last;
    data.bath.now->friction = friction();
    data.bath.now->friction_integral = last.friction_integral + data.dt / 2 * (last.friction + friction());
    data.bath.next->heat = 0;
  }
};

}  // namespace keel::md
