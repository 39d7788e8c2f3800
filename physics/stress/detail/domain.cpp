#include <algorithm>
#include <keel/parallel/global_reduce.hpp>
#include <keel/physics/stress/detail/domain.hpp>
#include <numeric>

namespace keel::md {
namespace {

/// How many times the lists may reach across the box, or across a rank's tile.
constexpr double widest_rim = 8;

std::vector<int> starts_of_runs(const std::vector<int>& lengths) {
  std::vector<int> starts(lengths.size() + 1, 0);
  for (std::size_t run = 0; run < lengths.size(); ++run) starts[run + 1] = mpi_count(starts[run] + 0L + lengths[run]);
  return starts;
}

}  // namespace

int Domain::most_images() const {
  int images = 1;
  for (int axis = 0; axis < box.dimensions; ++axis) {
    if (rank_grid[axis] == 1) images *= int(2 * rim[axis] + 1e-9) + 2;
  }
  return images;
}

double Domain::share_with_rim() const {
  double share = 1;
  for (int axis = 0; axis < box.dimensions; ++axis) share *= 1.0 / rank_grid[axis] + 2 * rim[axis];
  return share;
}

Decomposition split_box(const Communicator& comm, const SimulationBox& box) {
  // The cells serve only to give the rank grid the proportions of the box.
  const Vector3<double> widths = box.widths();
  const double longest = std::max({widths.x, widths.y, box.dimensions == 3 ? widths.z : 0});
  std::vector<std::int64_t> cells(box.dimensions);
  for (int axis = 0; axis < box.dimensions; ++axis) cells[axis] = 1 + std::llround(1e6 * widths[axis] / longest);
  return {comm.mpi(), cells, {.periodic = std::vector<bool>(box.dimensions, true)}};
}

Domain make_domain(const Decomposition& tiles, const SimulationBox& box, double list_radius) {
  const double extent = box.lengths.x + box.lengths.y + (box.dimensions == 3 ? box.lengths.z : 0) + std::abs(box.xy) +
                        std::abs(box.xz) + std::abs(box.yz) + 2 * list_radius;
  Domain domain{box, list_radius + 8 * double(epsilon<float>) * extent, {}, {}, {}};
  for (int axis = 0; axis < 3; ++axis) {
    domain.rank_grid[axis] = tiles.rank_grid()[axis];
    domain.tile[axis] = tiles.coordinates()[axis];
    if (axis >= box.dimensions) continue;
    domain.rim[axis] = domain.reach / box.widths()[axis];
    if (!(domain.rim[axis] * domain.rank_grid[axis] < widest_rim)) {
      throw InputError("the neighbour lists reach ", domain.reach, ", more than ", widest_rim, " times across the ",
                       box.widths()[axis] / domain.rank_grid[axis], " that a rank has of the box along ", "xyz"[axis]);
    }
  }
  return domain;
}

double find_crowding(const Communicator& comm, const ParticleSystem& system, double cutoff) {
  const SimulationBox& box = system.box;
  Vector3<int> bins{1, 1, 1};
  for (int axis = 0; axis < box.dimensions; ++axis)
    bins[axis] = int(std::clamp(box.widths()[axis] / cutoff, 1.0, 32.0));
  std::vector<double> counts(bins.x * bins.y * bins.z);
  for (const Atom& atom : system.atoms) {
    const Vector3<double> f = box.fractional(atom.position);
    int bin = 0;
    for (int axis = 0; axis < 3; ++axis) {
      const double place = (f[axis] - std::floor(f[axis])) * bins[axis];
      bin = bin * bins[axis] + (place < bins[axis] ? int(place) : 0);
    }
    ++counts[bin];
  }
  all_reduce(comm, std::span(counts), MPI_SUM);
  double atoms = 0, pairs = 0;
  for (const double count : counts) atoms += count, pairs += count * (count - 1);
  const double crowding = pairs * double(counts.size()) / (atoms * atoms);
  // Bins that do not fit a lattice make it look a little uneven.
  return crowding > 1.3 ? crowding : 1;
}

std::vector<Atom> send_to_owners(const Decomposition& tiles, const ParticleSystem& system) {
  const Communicator& comm = tiles.comm();
  std::vector<Atom> atoms = system.atoms;
  for (Atom& atom : atoms) atom.position = system.box.wrapped(atom.position);
  if (comm.size() == 1) return atoms;

  const auto owner = [&](const Atom& atom) {
    const Vector3<double> f = system.box.fractional(atom.position);
    int rank = 0;
    for (int axis = 0; axis < 3; ++axis) {
      const int count = tiles.rank_grid()[axis];
      rank = rank * count + std::clamp(int(f[axis] * count), 0, count - 1);
    }
    return rank;
  };
  std::vector<int> sent(comm.size(), 0), received(comm.size(), 0);
  for (const Atom& atom : atoms) ++sent[owner(atom)];
  check_mpi(MPI_Alltoall(sent.data(), 1, MPI_INT, received.data(), 1, MPI_INT, comm.mpi()), "MPI_Alltoall");
  const std::vector<int> send_starts = starts_of_runs(sent);
  const std::vector<int> receive_starts = comm.collectively([&] { return starts_of_runs(received); });

  std::vector<Atom> by_owner(atoms.size());
  std::vector<int> next = send_starts;
  for (const Atom& atom : atoms) by_owner[next[owner(atom)]++] = atom;
  atoms.resize(receive_starts.back());
  MPI_Datatype record = MPI_DATATYPE_NULL;
  MPI_Type_contiguous(sizeof(Atom), MPI_BYTE, &record);
  MPI_Type_commit(&record);
  const int status = MPI_Alltoallv(by_owner.data(), sent.data(), send_starts.data(), record, atoms.data(),
                                   received.data(), receive_starts.data(), record, comm.mpi());
  MPI_Type_free(&record);
  check_mpi(status, "MPI_Alltoallv");
  return atoms;
}

void check_dynamics_options(const DynamicsOptions& options) {
  const auto require_positive = [](double value, const char* what) {
    if (!(value > 0 && std::isfinite(value)))
      throw InputError("keel::Dynamics: ", what, " must be positive, not ", value);
  };
  require_positive(options.dt, "the time step");
  if (options.skin) require_positive(*options.skin, "the skin");
  if (options.first_step < 0) throw InputError("keel::Dynamics: the first step is negative: ", options.first_step);
  if (!options.thermostat) return;
  require_positive(options.thermostat->temperature, "the thermostat's temperature");
  if (!(options.thermostat->damping >= 2 * options.dt)) {
    throw InputError("keel::Dynamics: the thermostat's damping time of ", options.thermostat->damping,
                     " must be at least two time steps of ", options.dt);
  }
}

}  // namespace keel::md
