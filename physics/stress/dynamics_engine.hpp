/// The dynamics for any pair potential and execution space. Including this compiles their kernels.
#pragma once

#include <keel/physics/stress/detail/atom_traffic.hpp>
#include <keel/physics/stress/detail/dynamics_plan.hpp>
#include <keel/physics/stress/detail/sample_buffer.hpp>

namespace keel {
namespace md {

/// The coefficients of all pairs of types, row by row. Throws unless each pair is given once.
template <class Real, class Potential>
auto pair_table(const ForceField<Potential>& field, int types) {
  std::vector<PairCoefficients<Potential, Real>> table(std::size_t(types) * types);
  std::vector<bool> is_given(table.size(), false);
  for (const PairInteraction<Potential>& pair : field.pairs) {
    const int a = pair.first_type, b = pair.second_type;
    const auto fail = [&](const auto&... cause) { throw InputError("keel::Dynamics: the pair ", a, "-", b, cause...); };
    if (std::min(a, b) < 0 || std::max(a, b) >= types) fail(" is not among the types 0 to ", types - 1);
    if (is_given[a * types + b]) fail(" is given twice");
    if (!(pair.cutoff > 0 && std::isfinite(pair.cutoff))) fail(" needs a positive cutoff, not ", pair.cutoff);
    table[a * types + b] = table[b * types + a] = {field, pair};
    is_given[a * types + b] = is_given[b * types + a] = true;
    for (const auto& record : table[a * types + b].record) {
      for (const Real value : record.values) {
        if (!std::isfinite(value) || std::fpclassify(value) == FP_SUBNORMAL) {
          fail(" has a coefficient of ", value, ", beyond the range of its precision");
        }
      }
    }
  }
  if (const auto missing = std::find(is_given.begin(), is_given.end(), false) - is_given.begin();
      missing < std::ssize(is_given)) {
    throw InputError("keel::Dynamics: the pair ", missing / types, "-", missing % types, " has no interaction");
  }
  return table;
}

template <class Exec, class Potential, class Real>
class DynamicsEngine final : public Dynamics {
 public:
  using Data = StepData<Exec, Potential, Real>;
  using Site = typename SiteFormat<Real>::Site;

  DynamicsEngine(const Exec& exec, const ParticleSystem& system, std::int64_t total_atoms,
                 const ForceField<Potential>& field, const DynamicsOptions& options, const DynamicsPlan& plan)
      : exec_(exec),
        comm_(plan.tiles.comm()),
        box_(system.box),
        masses_(system.masses),
        thermostat_(options.thermostat),
        total_atoms_(total_atoms),
        step_(options.first_step),
        sort_(exec, plan.domain, total_atoms, std::min(plan.lanes, 8)),
        list_(exec, plan.domain.reach, plan.expected_neighbours, plan.lanes),
        data_(first_data(field, options, plan)) {
    if (comm_.size() > 1) traffic_.emplace(exec, plan.tiles, plan.domain, options.staging);
    const std::vector<Atom> atoms = send_to_owners(plan.tiles, system);
    comm_.collectively([&] { atoms_ = copy_to_device(exec, "keel::Dynamics::atoms", atoms); });
    data_.atom_count = int(atoms.size());
  }

  std::vector<Measurement> advance(std::int64_t steps, std::span<const std::int64_t> sample_steps) override {
    check_request(steps, sample_steps);
    comm_.collectively([&] { samples_.reset(exec_, sample_steps.size()); });
    const std::int64_t end = step_ + steps;
    taken_ = 0;
    while (step_ < end) {
      if (is_stale_) rebuild();
      take_steps(std::min(end, step_ + steps_to_risk()), sample_steps);
    }
    return collect(sample_steps);
  }

  Measurement measure() override {
    samples_.reset(exec_, 1);
    taken_ = 0;
    if (is_stale_) rebuild();
    launch(step_, samples_.slot_for(exec_, 0), /*moves=*/false);
    return collect(std::span(&step_, 1)).front();
  }

  ParticleSystem system() override {
    if (data_.completes) measure();
    ParticleSystem result{box_, masses_, to_host(atoms_, data_.atom_count)};
    for (Atom& atom : result.atoms) atom.position = box_.wrapped(atom.position);
    return result;
  }

  std::vector<AtomForces> atom_forces() override {
    if (is_stale_ || data_.completes) measure();
    DeviceArray<AtomForces, Exec> forces;
    comm_.collectively([&] { make_room(exec_, forces, data_.atom_count, "keel::Dynamics::atom_forces"); });
    data_.atom_forces = forces.data();
    measure();
    data_.atom_forces = nullptr;
    return to_host(forces, data_.atom_count);
  }

  std::optional<Thermostat> thermostat() override {
    if (!thermostat_) return {};
    if (data_.completes) measure();
    const BathState state = to_host(bath_, 3)[step_ % 3];
    return Thermostat{thermostat_->temperature, thermostat_->damping, state.friction, state.friction_integral};
  }

  std::int64_t step() const override { return step_; }
  std::int64_t atom_count() const override { return total_atoms_; }
  std::int64_t list_builds() const override { return list_builds_; }
  std::size_t device_bytes() const override {
    return bytes_of(atoms_, sites_[0], sites_[1]) + sort_.device_bytes() + list_.device_bytes() +
           samples_.device_bytes();
  }

 private:
  template <class T>
  using Array = DeviceArray<T, Exec>;

  Data first_data(const ForceField<Potential>& field, const DynamicsOptions& options, const DynamicsPlan& plan) {
    const int types = int(masses_.size());
    const auto table = pair_table<Real>(field, types);
    table_ = copy_to_device(exec_, "keel::Dynamics::pair_table", table);
    device_masses_ = copy_to_device(exec_, "keel::Dynamics::masses", masses_);
    stale_from_ = allocate<Array<std::int64_t>>(exec_, "keel::Dynamics::stale_from", 1);
    alarms_ = allocate<decltype(alarms_)>(exec_, "keel::Dynamics::alarms");
    alarms_() = {};

    const SiteFormat<Real> format(1.01 * (plan.domain.reach + plan.skin));
    const bool shifts_force = field.truncation == Truncation::force_shifted;
    Data data{{field.potential, format, table.front(), table_.data(), types, shifts_force},
              {format, box_, {}, nullptr}};
    data.masses = device_masses_.data();
    data.lanes = plan.lanes;
    data.dt = options.dt;
    data.squared_half_skin = float(plan.skin * plan.skin / 4);
    data.squared_reach = float(std::pow(plan.domain.reach - plan.skin / 2, 2));
    data.stale_from = stale_from_.data();
    data.alarms = alarms_.data();
    if (const auto& wanted = options.thermostat) {
      const std::vector<BathState> states(3, {wanted->friction, wanted->friction_integral});
      bath_ = copy_to_device(exec_, "keel::Dynamics::thermostat", states);
      heat_ = allocate<decltype(heat_)>(exec_, "keel::Dynamics::heat");
      const double target = wanted->temperature * degrees_of_freedom(box_.dimensions, total_atoms_);
      data.bath.response = options.dt / (wanted->damping * wanted->damping);
      data.bath.heat_scale = 1 / (target * BathState::heat_unit);
    }
    return data;
  }

  void check_request(std::int64_t steps, std::span<const std::int64_t> sample_steps) const {
    if (steps < 0 || steps >= never / 2 - step_) throw InputError("keel::Dynamics: cannot take ", steps, " steps");
    std::int64_t earliest = step_;
    for (const std::int64_t step : sample_steps) {
      if (step < earliest || step >= step_ + steps) {
        throw InputError("keel::Dynamics: the sample at step ", step, " is out of order, or not among the steps ",
                         step_, " to ", step_ + steps - 1);
      }
      earliest = step + 1;
    }
  }

  SiteWriter<Real> writer_for(std::int64_t step) const {
    return {data_.forces.format, box_, sort_.sorted().site_of, sites_[step % 2].data()};
  }

  static constexpr int team_threads = is_gpu<Exec> ? 128 : 1;
  int team_size() const { return team_threads / data_.lanes; }
  int teams() const { return std::max(ceil_div(data_.atom_count, team_size() * atoms_per_thread<Exec>), 1); }

  void rebuild() {
    const int candidates = traffic_ ? traffic_->migrate(exec_, atoms_, data_.atom_count) : data_.atom_count;
    const int ghosts = traffic_ ? traffic_->gather_ghosts(exec_, atoms_, candidates) : 0;
    comm_.collectively([&] {
      sort_.sort(exec_, atoms_, candidates, ghosts);
      data_.atoms = atoms_.data();
      data_.atom_count = sort_.atom_count();
      data_.sorted = sort_.sorted();
      for (Array<Site>& sites : sites_) make_room(exec_, sites, sort_.site_count(), "keel::Dynamics::sites");
      const int sources = data_.atom_count + ghosts;
      Kokkos::parallel_for("keel::Dynamics::write_sites", index_range(exec_, sources + 1),
                           RenewSites<Real>{writer_for(step_), atoms_.data(), sources, data_.stale_from});
      samples_.set_teams(exec_, teams(), taken_);
      list_.build(exec_, data_.sorted, data_.atom_count);
      data_.forces.neighbours = list_.rows();
    });
    if (list_builds_++ > 0) list_lifetime_ = step_ - built_at_;
    built_at_ = step_;
    alarms_().stale_from = never;
    is_stale_ = false;
  }

  /// How many steps to launch before looking at the alarms. A wait costs as much as two or three idle launches.
  std::int64_t steps_to_risk() const {
    if (!is_gpu<Exec> || traffic_) return 1;
    const std::int64_t age = step_ - built_at_;
    return std::clamp<std::int64_t>(std::max(list_lifetime_ + 1 - age, age / 4), 2, 256);
  }

  /// Stops short of `end` when the lists go stale.
  void take_steps(std::int64_t end, std::span<const std::int64_t> sample_steps) {
    std::size_t sample = taken_;
    for (std::int64_t step = step_; step < end; ++step) {
      const bool measures = sample < sample_steps.size() && sample_steps[sample] == step;
      launch(step, measures ? samples_.slot_for(exec_, sample++) : nullptr, /*moves=*/true);
    }
    if (traffic_) {
      share_step();
    } else {
      fence(exec_, "keel::Dynamics::alarms");
    }
    const StepAlarms alarms = alarms_();
    step_ = std::min(end, alarms.stale_from);
    is_stale_ = alarms.stale_from != never;
    while (taken_ < sample_steps.size() && sample_steps[taken_] < step_) ++taken_;
    samples_.take_back(taken_);
    if (alarms.lost_atom != never) {
      throw InputError("atom ", alarms.lost_atom, " flew off in step ", step_, ": atoms overlap, or the time step of ",
                       data_.dt, " is too long");
    }
  }

  /// Brings the ghosts, alarms and thermostat of all ranks into line after one step. The ghosts travel while the
  /// ranks agree whether they are needed.
  void share_step() {
    using Heat = Kokkos::View<std::int64_t, typename Exec::memory_space>;
    const Heat heat(thermostat_ ? &bath_.data()[step_ % 3].heat : nullptr);
    if (thermostat_) Kokkos::deep_copy(exec_, heat_, heat);
    traffic_->send_ghosts(exec_, atoms_.data(), sort_.new_index());
    fence(exec_, "keel::Dynamics::alarms");
    StepAlarms& alarms = alarms_();
    std::int64_t sums[] = {alarms.stale_from != never, alarms.lost_atom != never, thermostat_ ? heat_() : 0};
    all_reduce(comm_, std::span(sums), MPI_SUM);
    if (thermostat_) {
      heat_() = sums[2];
      Kokkos::deep_copy(exec_, heat, heat_);
    }
    if (sums[1] > 0) alarms.lost_atom = global_min(comm_, alarms.lost_atom);
    if (sums[0] > 0) {
      alarms.stale_from = step_ + 1;
      traffic_->discard_ghosts();
    } else {
      traffic_->receive_ghosts(exec_, data_.atom_count, writer_for(step_ + 1));
    }
  }

  void launch(std::int64_t step, double* team_sums, bool moves) {
    data_.step = step;
    data_.moves = moves;
    data_.team_sums = team_sums;
    data_.forces.sites = sites_[step % 2].data();
    data_.write_next_sites = writer_for(step + 1);
    if (thermostat_) {
      data_.bath.last = bath_.data() + (step + 2) % 3;
      data_.bath.now = bath_.data() + step % 3;
      data_.bath.next = bath_.data() + (step + 1) % 3;
    }
    team_sums ? launch<true>() : launch<false>();
    data_.completes = moves;
  }

  template <bool measures>
  void launch() const {
    // The number of teams that must fit on a GPU's multiprocessor limits their registers.
    constexpr int resident_teams = sizeof(Real) == 8 ? 4 : 8;
    Kokkos::TeamPolicy<Exec, Kokkos::LaunchBounds<team_threads, resident_teams>> policy(exec_, teams(), team_size(),
                                                                                        data_.lanes);
    if (measures) policy.set_scratch_size(0, Kokkos::PerTeam(team_array_bytes<double>(team_size() * SampleSum::count)));
    static const std::string label = "keel::Dynamics::step";
    Kokkos::parallel_for(label, lightweight(policy), TimeStep<Exec, Potential, Real, measures>{data_});
  }

  std::vector<Measurement> collect(std::span<const std::int64_t> steps) {
    std::vector<Measurement> samples = samples_.collect(exec_, comm_, steps, box_.volume());
    for (const Measurement& sample : samples) {
      if (!std::isfinite(sample.potential_energy + sample.kinetic_energy + sample.virial_pressure[0])) {
        throw InputError("the energy at step ", sample.step, " is not finite: atoms overlap");
      }
    }
    return samples;
  }

  template <class T>
  std::vector<T> to_host(const Array<T>& view, int count) const {
    return copy_to_host(exec_, Array<T>(view.data(), count));
  }

  Exec exec_;
  Communicator comm_;
  SimulationBox box_;
  std::vector<double> masses_;
  std::optional<Thermostat> thermostat_;
  std::int64_t total_atoms_, step_;
  std::int64_t built_at_ = 0, list_lifetime_ = 0, list_builds_ = 0;
  bool is_stale_ = true;
  /// The samples of the current call whose steps have run.
  std::size_t taken_ = 0;

  Array<Atom> atoms_;
  /// For even and odd steps.
  Array<Site> sites_[2];
  Array<PairCoefficients<Potential, Real>> table_;
  Array<double> device_masses_;
  Array<std::int64_t> stale_from_;
  Array<BathState> bath_;
  Kokkos::View<StepAlarms, PinnedSpace> alarms_;
  Kokkos::View<std::int64_t, PinnedSpace> heat_;
  SiteSort<Exec> sort_;
  NeighbourList<Exec, chunk_size_for<Exec, Real>> list_;
  SampleBuffer<Exec> samples_;
  std::optional<AtomTraffic<Exec>> traffic_;
  Data data_;
};

}  // namespace md

/// Dynamics with a pair potential of your own; see pair_potential.hpp. Collective.
template <class Exec, class Potential>
std::unique_ptr<Dynamics> make_dynamics(const Exec& exec, MPI_Comm mpi_comm, const ParticleSystem& system,
                                        const ForceField<Potential>& field, const DynamicsOptions& options = {}) {
  const Communicator comm(mpi_comm);
  const std::int64_t atoms = global_sum(comm, std::int64_t(system.atoms.size()));
  comm.collectively([&] {
    check_system(system);
    md::check_dynamics_options(options);
    if (atoms < 2) throw InputError("keel::Dynamics: it takes two atoms or more, not ", atoms);
    md::pair_table<double>(field, int(system.masses.size()));
  });
  const md::DynamicsPlan plan(comm, system.box, atoms, field.longest_cutoff(), options.skin, is_gpu<Exec>,
                              md::find_crowding(comm, system, field.longest_cutoff()));
  if (options.precision == PairPrecision::mixed) {
    return std::make_unique<md::DynamicsEngine<Exec, Potential, float>>(exec, system, atoms, field, options, plan);
  }
  return std::make_unique<md::DynamicsEngine<Exec, Potential, double>>(exec, system, atoms, field, options, plan);
}

}  // namespace keel
