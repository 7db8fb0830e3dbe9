#include <sstream>

#include "core/graph.hpp"
#include "core/matrix/matrix_market.hpp"
#include "core/matrix/matrix_writers.hpp"
#include "core/text.hpp"
#include "tests/support/generators.hpp"
#include "tests/support/sandbox.hpp"

namespace rankfit::test {
namespace {

const std::string banner = "%%MatrixMarket matrix coordinate integer general\n";

class Matrix : public Sandbox {
 protected:
  static Traffic parse(const std::string& text) {
    LineReader lines(write("m.mtx", text));
    return read_matrix_market(lines).traffic;
  }
  static std::string written(const Traffic& traffic, std::string_view format) {
    std::ostringstream out;
    find_by_name(matrix_formats(), format, "format", {}).write(out, traffic, quantities().front());
    return out.str();
  }
};

Flow flow(std::uint32_t from, std::uint32_t to, std::uint64_t bytes) {
  return {Rank(from), Rank(to), {bytes, 0}};
}

TEST_F(Matrix, EveryWayToSaveItGivesTheSameTraffic) {
  for (const std::string& text : {
           banner + "3 3 2\n1 2 500\n3 1 7\n",
           banner + "% a title\n\n3 3 3\n\n3\t1\t7\n 1 2 200 \n1 2 300",
           std::string("\xEF\xBB\xBF%%matrixmarket MATRIX Coordinate Real General\r\n3 3 2\r\n1 2 5e2\r\n3 1 "
                       "7.0\r\n"),
           std::string("%%MatrixMarket matrix array integer general\r3 3\r0\r0\r7\r500\r0\r0\r0\r0\r0\r"),
       }) {
    EXPECT_THAT(parse(text).flows, ElementsAre(flow(0, 1, 500), flow(2, 0, 7))) << text;
  }
}

TEST_F(Matrix, SymmetricEntriesCountBothWays) {
  EXPECT_THAT(parse("%%MatrixMarket matrix coordinate integer symmetric\n2 2 2\n2 1 9\n2 2 4\n").flows,
              ElementsAre(flow(0, 1, 9), flow(1, 0, 9), flow(1, 1, 4)));
}

TEST_F(Matrix, FaultsAreNamedWithTheirLine) {
  const std::vector<std::pair<std::string, std::string>> cases{
      {"2 2 1\n1 2 -5\n", "m.mtx:3: value '-5' is negative"},
      {"2 2 1\n1 2 many\n", "m.mtx:3: value 'many' is not a number"},
      {"2 2 1\n1 2 nan\n", "m.mtx:3: value 'nan' is not a number"},
      {"2 2 1\n1 2 1,5\n", "m.mtx:3: value '1,5' is not a number"},
      {"2 2 1\n1 2 2.000\n", "m.mtx:3: value '2.000' may have a thousands separator"},
      {"2 2 1\n1 2 99999999999999999999\n", "m.mtx:3: value '99999999999999999999' is out of range"},
      {"2 2 2\n1 2 9223372036854775807\n1 2 1\n", "adds up to more than"},
      {"2 2 1\n0 1 5\n", "m.mtx:3: row 0 does not exist"},
      {"2 2 1\n1 3 5\n", "m.mtx:3: column '3' is out of range"},
      {"2 2 2\n1 2 5\n", "m.mtx:3: the file is truncated"},
      {"2 2 1\n1 2 5\n2 1 5\n", "m.mtx:4: there are more than the 1 entries"},
      {"2 3 0\n", "m.mtx:2: the matrix is 2 by 3"},
      {"99999999999 99999999999 0\n", "m.mtx:2: row count '99999999999' is out of range"}};
  for (const auto& fault : cases)
    EXPECT_THAT(refusal([&] { parse(banner + fault.first); }), HasSubstr(fault.second));
}

TEST_F(Matrix, WhatIsWrittenReadsBack) {
  Random random(1);
  for (int round = 0; round < 30; ++round) {
    const Traffic traffic = random_traffic(random, 1 + random.below(20));
    std::vector<Flow> expected;
    for_each_pair(traffic, [&](const Flow& pair) {
      expected.push_back({pair.from, pair.to, {pair.volume.bytes, 0}});
    });
    EXPECT_EQ(parse(written(traffic, "mtx")).flows, expected);
  }
}

TEST_F(Matrix, GraphFormatsJoinBothDirectionsAndDropLoops) {
  const Traffic traffic = parse(banner + "3 3 4\n1 2 5\n2 1 2\n2 2 9\n2 3 1\n");
  EXPECT_EQ(written(traffic, "csv"), "sender,receiver,bytes\n0,1,5\n1,0,2\n1,1,9\n1,2,1\n");
  EXPECT_THAT(written(traffic, "metis"), testing::EndsWith("3 2 001\n2 7\n1 7 3 1\n2 1\n"));
  EXPECT_THAT(words(written(traffic, "scotch"), " \t\n"),
              ElementsAre("0", "3", "4", "0", "010", "1", "7", "1", "2", "7", "0", "1", "2", "1", "1", "1"));
}

TEST(Graph, KeepsEveryEdgeWithinItsWeightBudget) {
  TrafficBuilder traffic(3, "test");
  traffic.add(Rank(0), Rank(1), max_volume, 1);
  traffic.add(Rank(1), Rank(0), max_volume, 1);
  traffic.add(Rank(1), Rank(2), 1, 1);
  const Graph graph = Graph::from_traffic(std::move(traffic).finish(), 1000);
  EXPECT_THAT(2 * graph.weight_between(0, 1), AllOf(testing::Ge(500), testing::Le(1004)));
  EXPECT_EQ(graph.weight_between(2, 1), 1);
  EXPECT_EQ(graph.weight_between(0, 2), 0);
}

}  // namespace
}  // namespace rankfit::test
