#include "analysis/traffic_picture.hpp"

#include <numeric>

#include "tests/support/generators.hpp"
#include "tests/support/sandbox.hpp"

namespace rankfit::test {
namespace {

std::vector<double> bytes_in(const std::vector<Amount>& cells) {
  std::vector<double> bytes(cells.size());
  std::ranges::transform(cells, bytes.begin(), &Amount::bytes);
  return bytes;
}

MATCHER(IsNearly, "") { return std::abs(std::get<0>(arg) - std::get<1>(arg)) <= 1e-9 * std::get<1>(arg); }

TEST(TrafficPicture, CellsHoldTheSumsOfTheirPairs) {
  Random random(1);
  for (std::uint32_t ranks = 2; ranks < 60; ++ranks) {
    const Traffic traffic = random_traffic(random, ranks);
    const std::uint32_t side = 1 + ranks / 3;
    std::vector<std::uint32_t> positions(ranks);
    std::iota(positions.rbegin(), positions.rend(), 0);
    std::vector<double> plain(std::size_t{side} * side, 0);
    const auto cell = [&](Rank rank) { return positions[rank.value] * side / ranks; };
    for_each_pair(traffic, [&](const Flow& flow) {
      if (flow.from != flow.to)
        plain[cell(flow.from) * side + cell(flow.to)] += static_cast<double>(flow.volume.bytes);
    });
    EXPECT_THAT(bytes_in(binned(traffic, side, positions)), testing::Pointwise(IsNearly(), plain)) << ranks;
  }
}

TEST(TrafficPicture, ThinningKeepsToItsLimitAndLosesNothing) {
  Random random(2);
  for (std::uint32_t ranks = 2; ranks < 60; ++ranks) {
    const Traffic traffic = random_traffic(random, ranks);
    const std::size_t most = std::size_t{ranks} * (ranks % 7);
    const ThinnedTraffic parts = thinned(traffic, most);
    EXPECT_LE(parts.pairs.size(), most);
    std::vector<double> both = bytes_in(binned(parts.rest, ranks));
    for (const Flow& pair : parts.pairs)
      both[pair.from.value * ranks + pair.to.value] += static_cast<double>(pair.volume.bytes);
    EXPECT_THAT(both, testing::Pointwise(IsNearly(), bytes_in(binned(traffic, ranks)))) << ranks;
  }
}

TEST(TrafficPicture, PatternsAreNamedWhateverTheRanksNumbers) {
  Random random(3);
  EXPECT_EQ(pattern_of(shuffled_stencil(random, {{8, 4, 8}, {100, 200, 300}, true})),
            "3-D periodic grid, 8×8×4");
  EXPECT_EQ(pattern_of(shuffled_stencil(random, {{5, 9}, {100, 100}})), "2-D grid, 9×5");
  TrafficBuilder dense(12, "dense");
  for (std::uint32_t pair = 0; pair < 12 * 12; ++pair) dense.add(Rank(pair / 12), Rank(pair % 12), 100, 1);
  EXPECT_EQ(pattern_of(std::move(dense).finish()), "nearly all ranks talk to all");
  EXPECT_THAT(pattern_of(shuffled_stencil(random, {{8, 8}, {1, 1}, false, 0, 1000})),
              HasSubstr("irregular; a rank sends mostly to about 9 others"));
}

}  // namespace
}  // namespace rankfit::test
