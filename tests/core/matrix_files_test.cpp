#include <fmt/format.h>

#include <sstream>

#include "core/matrix/matrix_file.hpp"
#include "core/matrix/matrix_writers.hpp"
#include "core/matrix/monitoring_files.hpp"
#include "core/parameter.hpp"
#include "core/text.hpp"
#include "tests/support/generators.hpp"
#include "tests/support/sandbox.hpp"

namespace rankfit::test {
namespace {

struct Sends {
  struct Pair {
    std::uint32_t sender;
    std::uint32_t receiver;
    std::uint64_t bytes;
    bool operator==(const Pair&) const = default;
  };
  std::uint32_t ranks = 0;
  std::vector<Pair> pairs;
  bool operator==(const Sends&) const = default;
};

std::ostream& operator<<(std::ostream& out, const Sends& sends) {
  out << sends.ranks << " ranks";
  for (const Sends::Pair& pair : sends.pairs)
    out << fmt::format(", {} bytes from {} to {}", pair.bytes, pair.sender, pair.receiver);
  return out;
}

class MatrixFiles : public Sandbox {
 protected:
  static MatrixFile parse(const std::string& text, const MatrixOptions& options = {}) {
    LineReader lines("m", text);
    return read_matrix_file(lines, options);
  }

  static Sends sends_of(const Traffic& traffic) {
    Sends sends{traffic.ranks, {}};
    for (const Flow& pair : traffic.flows)
      sends.pairs.push_back({pair.from.value, pair.to.value, pair.volume.bytes});
    return sends;
  }

  static Sends sends_in(const std::string& text, const MatrixOptions& options = {}) {
    Sends sends;
    EXPECT_EQ(refusal([&] { sends = sends_of(parse(text, options).traffic); }), "") << text;
    return sends;
  }

  static std::string refusal_of(const std::string& text, const MatrixOptions& options = {}) {
    return refusal([&] { parse(text, options); });
  }

  static std::string replaced(std::string text, std::string_view old, std::string_view with) {
    for (std::size_t at = 0; (at = text.find(old, at)) != std::string::npos; at += with.size())
      text.replace(at, old.size(), with);
    return text;
  }
};

TEST_F(MatrixFiles, ADashIsNoTraffic) {
  EXPECT_EQ(sends_in(",Rank 0,Rank 1,Rank 2\nRank 0,-,1500,-\nRank 1,-,-,7\nRank 2,9,-,-\n"),
            sends_in("0 1500 0\n0 0 7\n9 0 0\n"));
}

TEST_F(MatrixFiles, EveryProgramsFileGivesTheSameTrafficHoweverItIsSaved) {
  int count = 0;
  for (const auto& file : std::filesystem::directory_iterator(source_file("tests/data/matrices"))) {
    const std::string clean = read(file.path());
    std::vector<std::string> ways{clean,
                                  "\xEF\xBB\xBF" + replaced(clean, "\n", "\r\n"),
                                  replaced(clean, "\n", "\r"),
                                  replaced(clean, "\n", "  \n\n"),
                                  clean.substr(0, clean.size() - 1),
                                  "Traffic of run 12\n\n" + clean,
                                  "# made on Monday\n" + clean + "# the end\n"};
    if (file.path().extension() == ".csv") {
      for (const char* separator : {";", "\t", ", ", "|"}) ways.push_back(replaced(clean, ",", separator));
      ways.push_back("Traffic,,,\n,,,\n" + replaced(clean, "\n", ",\n") + ",,,\n");
    }
    for (const std::string& text : ways)
      EXPECT_EQ(sends_in(text), (Sends{5,
                                       {{0, 1, 1500},
                                        {0, 4, 30},
                                        {1, 0, 1500},
                                        {1, 2, 2000000000},
                                        {2, 1, 2000000000},
                                        {2, 3, 64},
                                        {3, 2, 64},
                                        {4, 0, 30}}}))
          << text;
    ++count;
  }
  EXPECT_GT(count, 10);
}

struct OddTable {
  std::string name;
  std::string text;
  Sends meant;  // the ranks, and the sender, receiver and bytes of each pair
};

const std::vector<OddTable> odd_tables{
    {"EdgesWithoutWeights", "0 1\n1 2\n2 0\n3 0\n", {4, {{0, 1, 1}, {1, 2, 1}, {2, 0, 1}, {3, 0, 1}}}},
    {"ReceiverFirstByAComment", "# dst src bytes\n0 1 5\n", {2, {{1, 0, 5}}}},
    {"SemicolonsAndADecimalComma", "From Rank;To Rank;Bytes Sent\n0;1;1,5E+03\n", {2, {{0, 1, 1500}}}},
    {"EdgesWithRowNames",
     "\"from\" \"to\" \"weight\"\n\"1\" 0 1 5\n\"2\" 1 0 7\n",
     {2, {{0, 1, 5}, {1, 0, 7}}}},
    {"RepeatedHeader", "src,dst,bytes\n0,1,5\nsrc,dst,bytes\n0,1,2\n", {2, {{0, 1, 7}}}},
    {"MissingValuesOnTheDiagonal",
     "NA,1,2,0,0\n1,NA,0,0,0\n2,0,NA,0,0\n3,0,0,NA,0\n4,0,0,0,NA\n",
     {5, {{0, 1, 1}, {0, 2, 2}, {1, 0, 1}, {2, 0, 2}, {3, 0, 3}, {4, 0, 4}}}},
    {"OneEdgeInReals", "0.0e+00 1.0e+00 5.0e+02\n", {2, {{0, 1, 500}}}},
    {"DenseWithoutLabels", "0,500,0,0\n0,0,0,0\n0,0,0,0\n700,0,0,0\n", {4, {{0, 1, 500}, {3, 0, 700}}}},
    {"TwoLabelledRanks", ",0,1\n0,0,5\n1,7,0\n", {2, {{0, 1, 5}, {1, 0, 7}}}},
    {"ThreeLabelledRanks", ",0,1,2\n0,0,5,0\n1,0,0,0\n2,7,0,0\n", {3, {{0, 1, 5}, {2, 0, 7}}}},
    {"NamedCorner", "rank,0,1,2\n0,0,5,0\n1,0,0,0\n2,7,0,0\n", {3, {{0, 1, 5}, {2, 0, 7}}}},
    {"LabelsInAnotherOrder",
     "from\\to,r2,r0,r1\nr1,3,0,0\nr2,0,7,0\nr0,0,0,5\n",
     {3, {{0, 1, 5}, {1, 2, 3}, {2, 0, 7}}}},
    {"ColumnLabelsAndTrailingCommas",
     "0,1,2,3,\n0,500,0,0,\n0,0,0,0,\n0,0,0,0,\n700,0,0,0,\n",
     {4, {{0, 1, 500}, {3, 0, 700}}}},
    {"LettersAsLabels", ",a,b,c\na,0,5,0\nb,0,0,0\nc,7,0,0\n", {3, {{0, 1, 5}, {2, 0, 7}}}},
    {"EmptyCells", ",0,1,2\n0,,5.0,\n1,,,\n2,7.0,,\n", {3, {{0, 1, 5}, {2, 0, 7}}}},
    {"PrintedByR",
     "     [,1] [,2] [,3]\n[1,]    0    5    0\n[2,]    0    0    0\n[3,]    7    0    0\n",
     {3, {{0, 1, 5}, {2, 0, 7}}}},
    {"MetisWithoutWeights", "4 2\n2\n1 4\n\n2\n", {4, {{0, 1, 1}, {1, 0, 1}, {1, 3, 1}, {3, 1, 1}}}},
    {"MetisWithVertexWeights", "3 1 011 2\n9 9 2 7\n9 9 1 7\n9 9\n", {3, {{0, 1, 4}, {1, 0, 3}}}},
    {"ScotchWithLabels", "0\n2 2\n1 111\n2 9 1 8 1\n1 9 1\n8 2\n", {2, {{0, 1, 4}, {1, 0, 4}}}}};

class OddMatrixFile : public MatrixFiles, public testing::WithParamInterface<OddTable> {};
INSTANTIATE_TEST_SUITE_P(, OddMatrixFile, testing::ValuesIn(odd_tables),
                         [](const auto& test) { return test.param.name; });

TEST_P(OddMatrixFile, IsReadAsMeant) { EXPECT_EQ(sends_in(GetParam().text), GetParam().meant); }

TEST_F(MatrixFiles, ThreeRowsOfThreeNeedTheirFormatNamed) {
  const std::string square = "0,1,5\n1,2,7\n2,0,9\n";
  EXPECT_THAT(refusal_of(square), HasSubstr("--input-format dense or --input-format edges"));
  EXPECT_EQ(sends_in(square, {InputFormat{"edges"}, {}, {}}), (Sends{3, {{0, 1, 5}, {1, 2, 7}, {2, 0, 9}}}));
  EXPECT_EQ(sends_in(square, {InputFormat{"dense"}, {}, {}}),
            (Sends{3, {{0, 1, 1}, {0, 2, 5}, {1, 0, 1}, {1, 1, 2}, {1, 2, 7}, {2, 0, 2}, {2, 2, 9}}}));

  EXPECT_EQ(sends_in(",0,1,2\n0,0,1,5\n1,1,2,7\n2,2,0,9\n", {InputFormat{"edges"}, {}, {}}),
            (Sends{3, {{0, 1, 5}, {1, 2, 7}, {2, 0, 9}}}));
}

TEST_F(MatrixFiles, EdgesWithoutRankZeroNeedTheFirstRankNamed) {
  const std::string late = "src,dst,bytes\n1,2,5\n";
  EXPECT_THAT(refusal_of(late), HasSubstr("--first-rank 1 or --first-rank 0"));
  EXPECT_EQ(sends_in(late, {{}, 1, {}}), (Sends{2, {{0, 1, 5}}}));
  EXPECT_EQ(sends_in(late, {{}, 0, 8}), (Sends{8, {{1, 2, 5}}}));
  EXPECT_THAT(refusal_of(late, {{}, 0, 2}), HasSubstr("m:2: there is no rank '2'"));
}

TEST_F(MatrixFiles, AMetisGraphThatLooksLikeEdgesNeedsItsFormatNamed) {
  const std::string ring = "4 4\n2 4\n1 3\n2 4\n1 3\n";
  EXPECT_THAT(refusal_of(ring), HasSubstr("--input-format metis or --input-format edges"));
  EXPECT_EQ(
      sends_in(ring, {InputFormat{"metis"}, {}, {}}),
      (Sends{4, {{0, 1, 1}, {0, 3, 1}, {1, 0, 1}, {1, 2, 1}, {2, 1, 1}, {2, 3, 1}, {3, 0, 1}, {3, 2, 1}}}));
}

TEST_F(MatrixFiles, FourColumnsWithoutAHeaderNeedTheirFormatNamed) {
  EXPECT_THAT(refusal_of("0,1,500,2\n1,0,700,3\n"), HasSubstr("--input-format edges"));
  EXPECT_EQ(parse("0,1,500,2\n1,0,700,3\n", {InputFormat{"edges"}, {}, {}}).traffic.flows[1].volume,
            (Volume{700, 3}));
}

TEST_F(MatrixFiles, FaultsAreNamedAndNeverSkipped) {
  const std::vector<std::pair<std::string, std::string>> cases{
      {"", "the file is empty"},
      {"some words\n", "m:1: 'some words' starts neither a profile nor a matrix"},
      {"0,1,many\n1,0,5\n", "m:1: value 'many' is not a number"},
      {"0,x\n1,0\n2,0\n3,0\n", "m:1: value 'x' is not a number"},
      {"src,dst,bytes\n0,1,5\n1,0\n", "m:3: the row has 2 cells"},
      {"src,dst,bytes\n0,1,\n", "m:2: value '' is not a number"},
      {"src;dst;bytes\n0;1;1.500\n", "m:2: value '1.500' may have a thousands separator"},
      {"src,dst,bytes\n0,1,\"1,500\"\n", "m:2: value '1,500' may have a thousands separator"},
      {"src,dst,bytes\n0,1,1,500\n", "m:2: the table has 4 columns without known names"},
      {"src,dst,bytes\n1,0,1,500\n0,1,2,500\n", "m:3: the rows have a cell more than the header"},
      {"src,dst,bytes\n0,1,5\n#N/A,0,5\n", "m:3: value '#N/A' is not a number"},
      {"src,dst,bytes\n0,1,5%\n", "m:2: value '5%' is not a number"},
      {"src,1,2,3\n0,10,,\n1,,20,\n2,,,30\n", "labelled with different ranks"},
      {"dst,0,1\n0,0,30\n1,10,0\n", "'dst' says that the rows are the receivers"},
      {"bytes,sender,peer\n1000,0,1\n", "the header has 'sender' in column 2"},
      {"0\t1\t1.500\n", "thousands separator"},
      {"0\t1\t1 500\n", "value '1 500' is not a number"},
      {"4 5\n0 1\n1 2\n2 3\n3 0\n0 2\n", "may count the vertices and edges"},
      {"src,dst,a,b\n0,1,2,3\n", "m:1: both 'a' and 'b' may hold the traffic"},
      {"src,dst,bytes\n0,16777216,5\n", "more than 16777216 ranks"},
      {"1 2 3 4 5\n9 2 3 4 5\n", "no square matrix"},
      {",0,1,3\n0,0,5,0\n1,0,0,0\n3,7,0,0\n", "are not the numbers of 3 ranks"},
      {",0,1,Total\n0,0,5,5\n1,7,0,7\nTotal,7,5,12\n", "leave out totals"},
      {",a,b,Gesamt\na,0,5,5\nb,7,0,7\nGesamt,7,5,12\n", "the last row and column hold the sums"},
      {"21 7 5 9 0\n5 0 5 0 0\n7 7 0 0 0\n0 0 0 0 0\n9 0 0 9 0\n", "the first row and column hold the sums"},
      {",a,c,b\na,0,5,0\nb,0,0,0\nc,7,0,0\n", "another order"},
      {"3 2 1\n2 5\n1 6 3 7\n2 7\n", "vertex 1 has an edge to 2, but 2 has none of that weight"},
      {"3 2 1\n2 5\n1 5 3 7\n", "lists 3 neighbours, and its header calls for 4"},
      {"3 1000000000000 1\n2 5\n", "m:1: METIS edge count '1000000000000' is beyond the limit"},
      {"0\n3 4\n0 010\n1 5 1\n", "the Scotch graph is truncated"},
      {"%%MatrixMarket matrix coordinate real general\n9 9 1000000000000\n",
       "m:2: entry count '1000000000000' is beyond the limit"}};
  for (const auto& [text, complaint] : cases) EXPECT_THAT(refusal_of(text), HasSubstr(complaint)) << text;
}

TEST_F(MatrixFiles, FractionsAreRoundedOnlyWhereThatIsHarmless) {
  const MatrixFile large = parse("src,dst,bytes\n0,1,123456.7\n");
  EXPECT_EQ(sends_of(large.traffic), (Sends{2, {{0, 1, 123457}}}));
  EXPECT_THAT(large.notes, ElementsAre(HasSubstr("rounded")));
  const MatrixFile shares = parse("src,dst,weight\n0,1,0.25\n1,0,2\n");
  EXPECT_EQ(sends_of(shares.traffic), (Sends{2, {{0, 1, 25}, {1, 0, 200}}}));
  EXPECT_THAT(shares.notes, ElementsAre(HasSubstr("multiplied by 100")));
}

TEST_F(MatrixFiles, AnExportedGraphReadsBackWithTheSameCost) {
  Random random(5);
  for (int round = 0; round < 50; ++round) {
    const std::uint32_t ranks = 2 + random.below(15);
    TrafficBuilder builder(ranks, "test");
    for (std::uint32_t pair = 0; pair < ranks; ++pair)
      builder.add(Rank(random.below(ranks)), Rank(random.below(ranks)), 1 + random.below(1000), 0);
    const Traffic traffic = std::move(builder).finish();
    const Machine machine = hierarchy("2:2:4");
    const Placement placement = random_placement(random, ranks, machine);
    for (const std::string format : {"metis", "scotch"}) {
      std::ostringstream out;
      find_by_name(matrix_formats(), format, "format", {}).write(out, traffic, quantities().front());
      const Traffic back = parse(out.str(), {InputFormat{format}, {}, {}}).traffic;
      EXPECT_EQ(back.ranks, ranks);
      EXPECT_EQ(plain_cost(back, machine, placement), plain_cost(traffic, machine, placement)) << out.str();
    }
  }
}

TEST_F(MatrixFiles, AMonitoringSetMustBeWholeAndOfOneRun) {
  const auto file = [](const std::string& lines, const std::string& world) {
    return "# POINT TO POINT\n" + lines + "# COLLECTIVES\nD\tMPI_COMM_WORLD\tprocs: " + world + "\n";
  };
  const auto read_set = [](const std::string& path) {
    return sends_of(read_monitoring(monitoring_files(path)).traffic);
  };
  write("a.0.prof", file("# OSC\nS\t0\t1\t5 bytes\t1 msgs sent\nR\t0\t1\t7 bytes\t1 msgs sent\n", "0,1,2"));
  write("a.2.prof", file("", "0,1,2"));
  EXPECT_THAT(refusal([&] { read_set("a"); }), HasSubstr("'a.1.prof' is missing"));
  write("a.1.prof", file("", "0,1,2"));
  for (const char* path : {"a", "a.2.prof", "."})
    EXPECT_EQ(read_set(path), (Sends{3, {{0, 1, 5}, {1, 0, 7}}}));

  write("a.3.prof", file("", "0,1,2,3"));
  EXPECT_THAT(refusal([&] { read_set("a"); }), HasSubstr("this run had 4 ranks"));
  write("a.3.prof", "# POINT TO POINT\n");
  EXPECT_THAT(refusal([&] { read_set("a"); }), HasSubstr("truncated"));
  EXPECT_THAT(refusal_of(read("a.0.prof")),
              HasSubstr("the job had 3 ranks, and this is the monitoring output of 1"));
  write("b.0.prof", file("", "0"));
  EXPECT_THAT(refusal([&] { read_set("."); }), HasSubstr("both 'a' and 'b'"));
}

}  // namespace
}  // namespace rankfit::test
