#include <fstream>
#include <keel/io/helmholtz/gmsh.hpp>
#include <random>
#include <support/reference.hpp>

#include "vectors.hpp"

namespace keel::helmholtz::test {
namespace {

std::string mesh_bytes(const std::string& name) {
  std::ifstream file(testing::test_file("physics/helmholtz/data/meshes/" + name + ".msh"), std::ios::binary);
  return concat(file.rdbuf());
}

CoarseMesh parse_mesh(const std::string& text) {
  TextFile file("test.msh", text);
  CoarseMesh mesh = read_gmsh(file);
  normalise(mesh);
  return mesh;
}

/// Two squares side by side, and a seventh node above the first.
std::string with_elements(const std::vector<std::string>& elements) {
  return concat(
      "$MeshFormat\n2.2 0 8\n$EndMeshFormat\n$Nodes\n7\n1 0 0 0\n2 1 0 0\n3 1 1 0\n4 0 1 0\n5 2 0 0\n6 2 1 0\n",
      "7 0 0 1\n$EndNodes\n$Elements\n", elements.size(), '\n', join(elements, "\n"), "\n$EndElements\n");
}

TEST(Gmsh, TheFourEncodingsAgree) {
  for (const std::string name : {"ball", "cylinder", "disc", "lprism", "lshape", "ring180"}) {
    const auto summary = [&](const char* encoding) {
      const std::string text = mesh_bytes(name + encoding);
      TextFile file(name, text);
      const CoarseMesh mesh = read_gmsh(file);
      std::vector<double> coordinates;
      for (const int v : mesh.cells)
        coordinates.insert(coordinates.end(), mesh.vertices[v].begin(), mesh.vertices[v].end());
      std::string groups;
      for (const BoundaryGroup& group : mesh.groups) groups += concat(group.number, group.name, group.faces.size());
      return std::pair(coordinates, groups);
    };
    const auto expected = summary("_v41_binary");
    for (const char* encoding : {"_v22_ascii", "_v22_binary", "_v41_ascii"}) {
      EXPECT_LT(relative_error(summary(encoding).first, expected.first), 1e-15) << name << encoding;
      EXPECT_EQ(summary(encoding).second, expected.second) << name << encoding;
    }
  }
  EXPECT_EQ(parse_mesh(mesh_bytes("lshape_v41_binary")).groups.at(1).name, "outer wall");
}

TEST(Gmsh, TakesFilesAsPeopleSaveThem) {
  const std::string clean = mesh_bytes("lshape_v41_ascii");
  std::string saved = "\xEF\xBB\xBF$Comments\r\nby hand\r\n$EndComments\r\n";
  for (const char c : clean) saved += c == '\n' ? " \r\n\r\n" : c == ' ' ? "\t" : to_lower({&c, 1});
  saved.resize(saved.size() - 5);
  EXPECT_EQ(parse_mesh(saved).cells, parse_mesh(clean).cells);
  EXPECT_EQ(parse_mesh(with_elements({"1 3 2 8 1 1 2 3 4", "2 3 2 9 1 1 2 3 4"})).cell_count(), 1) << "in two groups";
}

TEST(Gmsh, NamesWhatIsWrong) {
  const auto refuses = [](const std::string& words, const std::vector<std::string>& elements) {
    return throws_with(words, [&] { parse_mesh(with_elements(elements)); });
  };
  EXPECT_TRUE(refuses("test.msh:17: the mesh has triangles", {"1 3 0 1 2 3 4", "2 2 0 2 5 3"}));
  EXPECT_TRUE(refuses("the mesh has tetrahedra", {"1 3 0 1 2 3 4", "2 4 0 1 2 4 7"}));
  EXPECT_TRUE(refuses("no volume cells", {"1 1 0 1 2"}));
  EXPECT_TRUE(refuses("no volume cells", {"1 3 0 1 2 3 7"}));
  EXPECT_TRUE(refuses("cell 42 at (0.5, 0.5, 0) is tangled", {"42 3 0 1 2 4 3"}));
  EXPECT_TRUE(refuses("overlap", {"1 3 0 1 2 3 4", "2 3 0 1 5 6 4"}));
  EXPECT_TRUE(refuses("test.msh:16: element 1 uses node 9", {"1 3 0 1 2 3 9"}));
  EXPECT_TRUE(refuses("left over", {"1 3 0 1 2 3 4 5"}));
  EXPECT_TRUE(throws_with("version 4 of", [] { parse_mesh("$MeshFormat\n4 0 8\n$EndMeshFormat\n"); }));
  EXPECT_TRUE(
      throws_with("too short", [] { parse_mesh("$MeshFormat\n2.2 0 8\n$EndMeshFormat\n$Nodes\n99999999999\n"); }));
}

TEST(Gmsh, DamagedFilesGiveAMeshOrAMessage) {
  std::mt19937 random(7);
  for (const char* name : {"lprism_v22_ascii", "lprism_v22_binary", "lprism_v41_ascii", "lprism_v41_binary"}) {
    const std::string whole = mesh_bytes(name);
    for (int trial = 0; trial < 300; ++trial) {
      EXPECT_TRUE(throws_with("test.msh", [&] { parse_mesh(whole.substr(0, random() % (whole.size() - 2))); }));
      std::string damaged = whole;
      damaged[random() % whole.size()] = trial % 2 == 0 ? char(random()) : "0123456789 -"[random() % 12];
      try {
        EXPECT_GT(parse_mesh(damaged).cell_count(), 0);
      } catch (const InputError& error) {
        EXPECT_STRNE(error.what(), "");
      }
    }
  }
}

}  // namespace
}  // namespace keel::helmholtz::test
