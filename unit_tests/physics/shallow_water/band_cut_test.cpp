#include <gtest/gtest.h>

#include <keel/physics/shallow_water/band_cut.hpp>
#include <random>

namespace keel::shallow_water {
namespace {

/// Walks a random box as the stage kernel does.
template <int Width, int TeamPacks>
void expect_each_cell_written_once(std::mt19937& random) {
  const auto up_to = [&](int most) { return int(1 + random() % (1 + random() % most)); };
  const int columns = up_to(3 * Width * TeamPacks), rows = up_to(200), left = up_to(3) + 1;
  const Box box{{reach, left, 0}, {reach + rows, left + columns, 1}};
  const int pitch = left + columns + reach;
  const BandCut<Width, TeamPacks> cut(box, 5, up_to(40), up_to(32));
  std::vector<int> writes(std::size_t(pitch) * (rows + 2 * reach));
  for (int team = cut.first_team; team < cut.end_team; ++team) {
    ASSERT_LE(cut.packs_of(team), TeamPacks);
    for (int pack = 0; pack < cut.packs_of(team); ++pack) {
      const PackPlace place = cut.place_of(team, pack, pitch);
      ASSERT_GE(place.at - reach * pitch, 0);
      ASSERT_LT(place.at + (cut.rows - 1 + reach) * pitch, std::ssize(writes));
      for (int y = place.first_own_row; y < cut.rows; ++y) {
        for (int lane = place.own_lanes.first; lane < place.own_lanes.end; ++lane)
          ++writes[place.at + y * pitch + lane];
      }
    }
  }
  for (int k = 0; k < std::ssize(writes); ++k) {
    const int y = k / pitch - reach, x = k % pitch - left;
    ASSERT_EQ(writes[k], int(y >= 0 && y < rows && x >= 0 && x < columns)) << columns << " x " << rows;
  }
}

TEST(BandCut, WritesEachCellOnceAndReadsWithinReach) {
  std::mt19937 random(1);
  for (int trial = 0; trial < 200; ++trial) {
    expect_each_cell_written_once<1, 128>(random);
    expect_each_cell_written_once<2, 9>(random);
    expect_each_cell_written_once<16, 4>(random);
  }
}

}  // namespace
}  // namespace keel::shallow_water
