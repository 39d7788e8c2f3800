#include <fstream>
#include <keel/io/grid_output.hpp>
#include <keel/io/text_file.hpp>
#include <numeric>

#include "support/expect.hpp"
#include "support/ranks.hpp"

namespace keel {
namespace {

using testing::ScratchFolder;
using testing::throws_with;

TEST(TextFile, ReadsWordsNumbersAndLinesWhateverTheLineEnds) {
  for (const std::string end : {"\n", "\r\n", "\r"}) {
    const std::string text = concat("\xEF\xBB\xBFtitle # kept", end, end, "\t+12 1e-3# gone", end, "1,5");
    TextFile file("data", text, '#');
    EXPECT_EQ(file.rest_of_line(), "title # kept");
    EXPECT_EQ(file.integer("the count"), 12);
    EXPECT_FALSE(file.at_line_end());
    EXPECT_EQ(file.number("the size"), 1e-3);
    EXPECT_TRUE(file.at_line_end());
    EXPECT_TRUE(throws_with("data:4: expected a number for the mass, found \"1,5\"", [&] { file.number("the mass"); }));
    EXPECT_TRUE(file.at_end());
    EXPECT_TRUE(throws_with("data:4: the file ends before a name", [&] { file.word("a name"); }));
  }
}

TEST(TextFile, NamesWhyAFileCannotBeRead) {
  const ScratchFolder folder(MPI_COMM_SELF);
  std::ofstream(folder / "empty").flush();
  std::ofstream(folder / "wide") << "\xFF\xFEn";
  EXPECT_TRUE(throws_with("No such file", [&] { TextFile(folder / "absent"); }));
  EXPECT_TRUE(throws_with("is empty", [&] { TextFile(folder / "empty"); }));
  EXPECT_TRUE(throws_with("UTF-16", [&] { TextFile(folder / "wide"); }));
  EXPECT_TRUE(throws_with("not an HDF5 file", [&] { Hdf5File::open(folder / "wide"); }));
}

TEST(Hdf5, RoundTripsBlocksAttributesAndProvenance) {
  const Communicator comm(MPI_COMM_WORLD);
  const ScratchFolder folder;
  {
    Hdf5File file = Hdf5File::create(comm, folder / "a.h5", {"trial", 2, "<size> = \"é\""});
    const float mine[2]{float(comm.rank()), 0.5};
    Hdf5Dataset rows = file.create_dataset<float>("group/rows", {comm.size(), 2});
    rows.write(mine, {comm.rank(), 0}, {1, 2});
    rows.set_attribute("bounds", std::vector{1.5, 2.5});
    EXPECT_TRUE(throws_with("has no block", [&] { rows.write(mine, {comm.rank() + 1, 0}, {1, 2}); }));
  }
  comm.barrier();
  const Hdf5File file = Hdf5File::open(folder / "a.h5");
  EXPECT_EQ(file.require_format("trial", 3), 2);
  EXPECT_EQ(file.text_attribute("options"), "<size> = \"é\"");
  EXPECT_EQ(file.number_attribute("ranks"), comm.size());
  EXPECT_EQ(file.dataset("group/rows").read_all<double>().at(2 * comm.rank()), comm.rank());
  EXPECT_EQ(file.dataset("group/rows").numbers_attribute("bounds"), (std::vector{1.5, 2.5}));
  EXPECT_TRUE(throws_with("reads up to 1", [&] { file.require_format("trial", 1); }));
  EXPECT_TRUE(throws_with("has no dataset no/such", [&] { file.dataset("no/such"); }));
  EXPECT_TRUE(throws_with("exists already", [&] { Hdf5File::create(comm, folder / "a.h5", {"trial"}); }));
}

TEST(GridOutput, WritesFramesOfAnyLayoutWithoutTheirGhosts) {
  const Kokkos::DefaultExecutionSpace exec;
  const ScratchFolder folder;
  const Decomposition grid(MPI_COMM_WORLD, {5, 7, 11});
  const Box& tile = grid.tile();
  const Kokkos::View<float***, Kokkos::LayoutLeft> field("field", tile.extent(0) + 2, tile.extent(1) + 2,
                                                         tile.extent(2) + 2);
  std::vector<float> frames(2 * grid.global_size());
  std::iota(frames.begin(), frames.end(), 1);
  {
    GridOutput<float> output(grid, {{0, 10, 20}, {1, 2, 4}}, folder / "a.h5", {"u"});
    for (const int frame : {0, 1}) {
      scatter(exec, grid, std::span(frames).subspan(frame * grid.global_size(), grid.global_size()), field, 1);
      output.append(exec, 0.5 * frame, 10 * frame, 1, field);
    }
    EXPECT_TRUE(throws_with("not after", [&] { output.append(exec, 0.5, 10, 1, field); }));
    EXPECT_TRUE(throws_with("with its ghost layers", [&] { output.append(exec, 1, 20, 2, field); }));
  }
  grid.comm().barrier();
  const Hdf5File file = Hdf5File::open(folder / "a.h5");
  EXPECT_EQ(file.dataset("u").shape(), (Shape{2, 5, 7, 11}));
  EXPECT_EQ(file.dataset("u").read_all<float>(), frames);
  EXPECT_EQ(file.dataset("time").read_all<double>(), (std::vector{0.0, 0.5}));
  EXPECT_EQ(file.dataset("step").read_all<int>(), (std::vector{0, 10}));
  EXPECT_EQ(file.dataset("x").read_all<double>().at(1), 26);
  EXPECT_EQ(file.dataset("z").shape(), Shape{5});
  EXPECT_TRUE(std::filesystem::exists(folder / "a.xmf"));
}

}  // namespace
}  // namespace keel
