#include <keel/core/device.hpp>
#include <keel/io/helmholtz/solution_file.hpp>
#include <keel/physics/helmholtz/fields.hpp>
#include <pugixml.hpp>

namespace keel::helmholtz {
namespace {

/// The small linear cells between the nodes of this rank's cells, which start at `first`, in VTK's order of vertices.
template <class Index>
void write_connectivity(Hdf5File& file, const CellMesh& mesh, std::int64_t first, std::int64_t all) {
  const int n = mesh.degree + 1, pieces = tensor_size(mesh.degree, mesh.dim), vertices = 1 << mesh.dim;
  const std::array offsets{0, 1, n + 1, n, n * n, n * n + 1, n * n + n + 1, n * n + n};
  std::vector<int> pattern;
  for (int piece = 0; piece < pieces; ++piece) {
    const auto at = detail::NodeIndex::of(piece, mesh.degree);
    for (int v = 0; v < vertices; ++v)
      pattern.push_back(at.along[0] + n * (at.along[1] + n * at.along[2]) + offsets[v]);
  }
  std::vector<Index> nodes;
  nodes.reserve(pattern.size() * mesh.cells());
  for (std::int64_t cell = first; cell < first + mesh.cells(); ++cell) {
    for (const int node : pattern) nodes.push_back(Index(cell * mesh.nodes_per_cell() + node));
  }
  file.create_dataset<Index>("/connectivity", {all * pieces, vertices})
      .write(nodes.data(), {first * pieces, 0}, {std::int64_t(mesh.cells()) * pieces, vertices});
}

void write_xdmf(const std::filesystem::path& path, const CellMesh& mesh, std::int64_t cells, int index_bytes) {
  const std::int64_t nodes = cells * mesh.nodes_per_cell(), pieces = cells * tensor_size(mesh.degree, mesh.dim);
  using Attributes = std::initializer_list<std::pair<const char*, std::string>>;
  const auto add = [](pugi::xml_node parent, const char* name, Attributes attributes) {
    pugi::xml_node child = parent.append_child(name);
    for (const auto& attribute : attributes) child.append_attribute(attribute.first) = attribute.second.c_str();
    return child;
  };
  const auto refer = [&](pugi::xml_node parent, const char* dataset, const Shape& shape, const char* type, int bytes) {
    add(parent, "DataItem",
        {{"Format", "HDF"}, {"Dimensions", join(shape, " ")}, {"NumberType", type}, {"Precision", concat(bytes)}})
        .text() = concat("./", path.filename().string(), ':', dataset).c_str();
  };
  pugi::xml_document document;
  const auto grid =
      add(add(add(document, "Xdmf", {{"Version", "3.0"}}), "Domain", {}), "Grid", {{"Name", "helmholtz"}});
  const char* shape = mesh.dim == 2 ? "Quadrilateral" : "Hexahedron";
  refer(add(grid, "Topology", {{"TopologyType", shape}, {"NumberOfElements", concat(pieces)}}), "/connectivity",
        {pieces, 1 << mesh.dim}, "Int", index_bytes);
  refer(add(grid, "Geometry", {{"GeometryType", "XYZ"}}), "/points", {nodes, 3}, "Float", 8);
  refer(add(grid, "Attribute", {{"Name", "solution"}, {"Center", "Node"}}), "/solution", {nodes}, "Float", 8);
  if (!document.save_file(xdmf_path(path).c_str(), "  ")) throw Error("cannot write ", xdmf_path(path).string());
}

}  // namespace

std::filesystem::path xdmf_path(const std::filesystem::path& path) {
  if (path.filename().string().find(':') != std::string::npos || path.extension() == ".xdmf") {
    throw InputError("XDMF cannot refer to ", path.string(), "; choose a name without a colon that ends in .h5");
  }
  return std::filesystem::path(path).replace_extension(".xdmf");
}

void write_solution(const Exec& exec, const Communicator& comm, const CellMesh& mesh, const Vector<const double>& u,
                    const std::filesystem::path& path, const std::string& options, IfExists if_exists) {
  comm.on_root([&] { check_output_path(xdmf_path(path), if_exists); });
  const std::vector<std::int64_t> counts = comm.all_gather(std::int64_t(mesh.cells()));
  const std::int64_t first = std::accumulate(counts.begin(), counts.begin() + comm.rank(), std::int64_t(0));
  const std::int64_t all = std::accumulate(counts.begin(), counts.end(), std::int64_t(0)),
                     nodes = mesh.nodes_per_cell();

  std::vector<double> points, values;
  comm.collectively([&] {
    require_memory<Kokkos::HostSpace>(96.0 * double(mesh.cell_dofs.size()), "writing the solution");
    const std::vector<double> samples = lobatto_points(mesh.degree + 1);
    points = copy_to_host(exec, sample_positions(exec, mesh, samples));
    values = copy_to_host(exec, sample_values(exec, mesh, u, samples));
  });

  const bool is_small = all * nodes <= std::numeric_limits<std::int32_t>::max();
  Hdf5File file = Hdf5File::create(comm, path, {"keel-helmholtz", 1, options}, if_exists);
  file.set_attribute("dim", mesh.dim);
  file.set_attribute("degree", mesh.degree);
  file.create_dataset<double>("/points", {all * nodes, 3})
      .write(points.data(), {first * nodes, 0}, {mesh.cells() * nodes, 3});
  file.create_dataset<double>("/solution", {all * nodes}).write(values.data(), {first * nodes}, {mesh.cells() * nodes});
  is_small ? write_connectivity<std::int32_t>(file, mesh, first, all)
           : write_connectivity<std::int64_t>(file, mesh, first, all);
  file.flush();
  // Written last, so that a file that was cut short is never taken for a solution.
  file.set_attribute("cells", all);
  file.flush();
  comm.on_root([&] { write_xdmf(path, mesh, all, is_small ? 4 : 8); });
}

}  // namespace keel::helmholtz
