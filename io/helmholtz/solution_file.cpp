#include <keel/io/helmholtz/solution_file.hpp>
#include <keel/io/staged_file.hpp>
#include <keel/physics/helmholtz/fields.hpp>
#include <pugixml.hpp>

namespace keel::helmholtz {
namespace {

/// The small linear cells between the nodes of `count` cells from `first` on, in VTK's order of vertices.
template <class Integer>
std::vector<Integer> linear_pieces(int dim, int degree, std::int64_t first, int count) {
  const int n = degree + 1;
  const std::array offsets{0, 1, n + 1, n, n * n, n * n + 1, n * n + n + 1, n * n + n};
  std::vector<int> pattern;
  for (int piece = 0; piece < tensor_size(degree, dim); ++piece) {
    const auto at = detail::NodeIndex::of(piece, degree);
    for (int v = 0; v < 1 << dim; ++v)
      pattern.push_back(at.along[0] + n * (at.along[1] + n * at.along[2]) + offsets[v]);
  }
  std::vector<Integer> nodes(pattern.size() * count);
  auto next = nodes.begin();
  for (std::int64_t cell = first; cell < first + count; ++cell) {
    const auto start = Integer(cell * tensor_size(n, dim));
    next = std::transform(pattern.begin(), pattern.end(), next, [start](int node) { return start + node; });
  }
  return nodes;
}

/// `counts` has each rank's cells.
void write_cells(const Exec& exec, const Communicator& comm, const CellMesh& mesh, const Vector<const double>& u,
                 const std::vector<std::int64_t>& counts, int index_bytes, Hdf5File& file) {
  const std::int64_t first = std::accumulate(counts.begin(), counts.begin() + comm.rank(), std::int64_t(0));
  const std::int64_t all = std::accumulate(counts.begin(), counts.end(), std::int64_t(0));
  const std::int64_t nodes = mesh.nodes_per_cell(), pieces = tensor_size(mesh.degree, mesh.dim),
                     vertices = 1 << mesh.dim;
  Hdf5Dataset points = file.create_dataset<double>("/points", {all * nodes, 3});
  Hdf5Dataset solution = file.create_dataset<double>("/solution", {all * nodes});
  Hdf5Dataset connectivity = index_bytes == 4
                                 ? file.create_dataset<std::int32_t>("/connectivity", {all * pieces, vertices})
                                 : file.create_dataset<std::int64_t>("/connectivity", {all * pieces, vertices});

  const std::vector<double> samples = lobatto_points(mesh.degree + 1);
  const std::int64_t most = *std::max_element(counts.begin(), counts.end());
  // The host's allocator reuses the memory of runs this small.
  const int step = ceil_div(1 << 18, mesh.nodes_per_cell());
  for (std::int64_t done = 0; done < most; done += step) {
    const CellMesh run = cell_run(mesh, done, step);
    const std::int64_t start = run.cells() > 0 ? first + done : 0;
    const auto [positions, values] = comm.collectively([&] {
      return std::pair(copy_to_host(exec, sample_positions(exec, run, samples)),
                       copy_to_host(exec, sample_values(exec, run, u, samples)));
    });
    points.write(positions.data(), {start * nodes, 0}, {run.cells() * nodes, 3});
    solution.write(values.data(), {start * nodes}, {run.cells() * nodes});
    const auto write = [&](auto integer) {
      const auto list = linear_pieces<decltype(integer)>(mesh.dim, mesh.degree, start, run.cells());
      connectivity.write(list.data(), {start * pieces, 0}, {run.cells() * pieces, vertices});
    };
    index_bytes == 4 ? write(std::int32_t()) : write(std::int64_t());
  }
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
  const std::int64_t all = std::accumulate(counts.begin(), counts.end(), std::int64_t(0));
  const int index_bytes = all * mesh.nodes_per_cell() <= std::numeric_limits<std::int32_t>::max() ? 4 : 8;
  const int cell_bytes = 32 * mesh.nodes_per_cell() + index_bytes * tensor_size(2 * mesh.degree, mesh.dim);
  StagedFile staged(comm, path, {"keel-helmholtz", 1, options}, if_exists, double(all) * cell_bytes);
  staged.file().set_attribute("dim", mesh.dim);
  staged.file().set_attribute("degree", mesh.degree);
  staged.file().set_attribute("cells", all);
  write_cells(exec, comm, mesh, u, counts, index_bytes, staged.file());
  staged.finish();
  comm.on_root([&] { write_xdmf(path, mesh, all, index_bytes); });
}

}  // namespace keel::helmholtz
