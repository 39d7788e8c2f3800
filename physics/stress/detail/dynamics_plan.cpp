#include <keel/physics/stress/detail/dynamics_plan.hpp>
#include <numbers>

namespace keel::md {

DynamicsPlan::DynamicsPlan(const Communicator& comm, const SimulationBox& box, std::int64_t atoms, double cutoff,
                           std::optional<double> chosen_skin, bool on_gpu, double crowding)
    : tiles(split_box(comm, box)) {
  const double own_atoms = double(atoms) / comm.size();
  const auto atoms_within = [&](double radius) {
    const double ball = std::numbers::pi * std::pow(radius, box.dimensions) * (box.dimensions == 3 ? 4.0 / 3 : 1);
    return ball * crowding * double(atoms) / box.volume();
  };
  // Lists that last longer pay where pairs cost little: with few atoms on a GPU, or with few neighbours.
  skin = cutoff * (on_gpu && own_atoms < 12'000 ? 0.34 : 0.18);
  while (skin < 0.5 * cutoff && atoms_within(cutoff + skin) < 24) skin += 0.04 * cutoff;
  skin = chosen_skin.value_or(skin);
  domain = make_domain(tiles, box, cutoff + skin);
  domain.crowding = crowding;
  expected_neighbours = atoms_within(domain.reach);
  while (on_gpu && lanes < 16 && own_atoms * std::pow(lanes, 1.5) < 50'000 && lanes * 8 < expected_neighbours) {
    lanes *= 2;
  }

  const double sites = double(atoms) * domain.share_with_rim();
  const double bytes = own_atoms * (230 + 5 * expected_neighbours) + sites * 90;
  const std::string what =
      concat("the dynamics of ", atoms, " atoms with about ", std::round(expected_neighbours), " neighbours each");
  comm.collectively([&] { detail::require_memory(on_gpu, bytes, what); });
}

}  // namespace keel::md
