#include <hdf5.h>
#include <unistd.h>

#include <iomanip>
#include <keel/core/device.hpp>
#include <keel/core/pack.hpp>
#include <keel/core/version.hpp>
#include <keel/parallel/staging.hpp>

#include "command.hpp"

namespace keel::cli {
namespace {

Json describe_device(const Device& device) {
  const bool is_host = device.id < 0;
  Json entry;
  entry["name"] = device.name;
  entry["id"] = is_host ? Json() : Json(device.id);
  entry["compute_capability"] = is_host ? Json() : Json(device.compute_capability);
  entry["processors"] = device.processors;
  entry["total_bytes"] = device.memory.total_bytes;
  entry["free_bytes"] = device.memory.free_bytes;
  entry["doubles_that_fit"] = device.memory.capacity<double>();
  entry["floats_that_fit"] = device.memory.capacity<float>();
  return entry;
}

/// Every rank's `device`, in rank order.
Json gather_devices(const Communicator& comm, const Device& device) {
  std::array<char, 256> node{};
  gethostname(node.data(), node.size() - 1);
  Json own{{"rank", comm.rank()}, {"node", node.data()}};
  own.update(describe_device(device));
  const std::string own_text = to_json_text(own);
  std::array<char, 4096> record{};
  own_text.copy(record.data(), record.size() - 1);
  Json all = Json::array();
  for (const auto& text : comm.all_gather(record)) all.push_back(Json::parse(text.data()));
  return all;
}

std::string device_line(const Json& device) {
  const auto size = [&](const char* key) { return bytes_text(device[key].get<double>()); };
  const std::string name = device["name"].get<std::string>();
  const std::string kind = device["id"].is_null() ? concat(name, ", ", device["processors"], " threads")
                                                  : concat("GPU ", device["id"], ", ", name, ", compute capability ",
                                                           device["compute_capability"].get<std::string>());
  return concat("rank ", device["rank"], " on ", device["node"].get<std::string>(), ": ", kind, "; ",
                size("free_bytes"), " of ", size("total_bytes"), " free, room for ", std::setprecision(3),
                device["doubles_that_fit"].get<double>(), " doubles\n");
}

std::string mpi_library() {
  std::array<char, MPI_MAX_LIBRARY_VERSION_STRING> text{};
  int length = 0;
  check_mpi(MPI_Get_library_version(text.data(), &length), "MPI_Get_library_version");
  const std::string full = text.data();
  return full.substr(0, full.find_first_of(",\n"));
}

class InfoCommand : public Command {
 public:
  void add_options(CLI::App& /*app*/) override {}

  Json run(const Context& context) override {
    const Communicator& comm = context.comm;
    Json result;
    result["version"] = version();
    result["backend"] = backend_name();
    result["kokkos_version"] = kokkos_version();
    result["hdf5_version"] = concat(H5_VERS_MAJOR, '.', H5_VERS_MINOR, '.', H5_VERS_RELEASE);
    result["mpi_version"] = mpi_library();
    result["cuda_aware_mpi"] = mpi_is_cuda_aware();
    result["ranks"] = comm.size();
    result["host_threads"] = Kokkos::DefaultHostExecutionSpace().concurrency();
    result["doubles_in_a_pack"] = int{native_width<double>};
    result["devices"] = gather_devices(comm, comm.collectively(default_device));
    result["hosts"] = gather_devices(comm, comm.collectively(host_device));
    return result;
  }

  std::string table(const Json& result) const override {
    Json settings = result;
    settings.erase("devices");
    settings.erase("hosts");
    std::string text = to_table(settings) + "\n";
    for (std::size_t rank = 0; rank < result["devices"].size(); ++rank) {
      const Json& device = result["devices"][rank];
      text += device_line(device) + (device["id"].is_null() ? "" : device_line(result["hosts"][rank]));
    }
    return text;
  }
};

const Registration<InfoCommand> info_registration(
    {.name = "info", .summary = "Show the versions, and each rank's device", .writes_hdf5 = false, .draws = false});

}  // namespace
}  // namespace keel::cli
