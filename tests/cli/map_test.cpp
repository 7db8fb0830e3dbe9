#include <nlohmann/json.hpp>

#include <fstream>
#include <set>

#include "core/text.hpp"
#include "tests/support/sandbox.hpp"

namespace rankfit::test {
namespace {

class Map : public Sandbox {
 protected:
  /// Ranks 0 and 2 talk, and so do 1 and 3.
  Map() {
    write("m.mtx", "%%MatrixMarket matrix coordinate integer general\n4 4 3\n1 3 1000\n4 2 1000\n1 2 1\n");
  }

  /// Four ranks that took turns on two hosts; ranks 0 and 1 talk, and so do 2 and 3.
  static void write_profile(std::string_view launch) {
    using nlohmann::json;
    std::ofstream out("p");
    out << json{{"format", "rankfit-profile"}, {"version", 1},     {"ranks", 4},
                {"recorded_ranks", 4},         {"complete", true}, {"launch", words(launch)}}
        << '\n';
    out << R"({"kind":"job","mpi_library":"Open MPI v4","program":["app"]})" << '\n';
    for (int rank = 0; rank < 4; ++rank) {
      out << json{{"kind", "rank"}, {"rank", rank},   {"host", rank % 2 == 0 ? "old0" : "old1"},
                  {"cpus", "0-3"},  {"wall_ns", 100}, {"mpi_ns", 10},
                  {"user_ns", 100}, {"system_ns", 0}, {"peak_memory_bytes", 1}}
          << '\n';
      out << json{{"kind", "traffic"},
                  {"rank", rank},
                  {"channel", "send"},
                  {"peers", {{rank ^ 1, 1000, 1}, {rank ^ 3, 100, 1}}}}
          << '\n';
    }
    out << R"({"kind":"end"})" << '\n';
  }

  nlohmann::json figures(const std::string& arguments) const {
    const Result result = run("rankfit evaluate --json " + arguments);
    EXPECT_THAT(result, Succeeds());
    return nlohmann::json::parse(result.out);
  }
};

TEST_F(Map, PrintsThePlacementAndASummaryApart) {
  const Result result = run("rankfit map m.mtx --hierarchy 2:2 --distances 1:100 --hosts a,b");
  ASSERT_THAT(result, Succeeds());
  EXPECT_THAT(result.out, testing::MatchesRegex("(rank [0-3]=[ab] slot=[01]\n){4}"));
  EXPECT_THAT(result.err, AllOf(testing::ContainsRegex("cost +200,001 +2,100"),
                                testing::ContainsRegex("off-node bytes +2.0 kB +1 B"), HasSubstr("use it"),
                                HasSubstr("mpirun -n 4 --rankfile FILE")));
}

TEST_F(Map, KeepsADefaultThatCannotBeBeaten) {
  const Result result = run("rankfit map m.mtx --hierarchy 4 --format plain");
  EXPECT_EQ(result.out, "0\n1\n2\n3\n");
  EXPECT_THAT(result.err, HasSubstr("keep the default"));
}

TEST_F(Map, EvaluateScoresEveryFormat) {
  const std::string problem = "m.mtx --node core:2 --hosts 'n[1-3]' --distances 1:100";
  EXPECT_EQ(figures(problem).at("cost"), 200001);
  for (const char* format : {"openmpi", "slurm", "plain", "json"}) {
    ASSERT_THAT(run("rankfit map " + problem + " -o placement --format " + format), Succeeds());
    EXPECT_EQ(figures(problem + " --placement placement").at("cost"), 2100) << format;
  }
}

TEST_F(Map, CostsBeyondSixtyFourBitsAreExact) {
  write("big.mtx", "%%MatrixMarket matrix coordinate integer general\n2 2 1\n1 2 1000000000000000001\n");
  EXPECT_THAT(run("rankfit evaluate big.mtx --hierarchy 2 --distances 1000 --json").out,
              HasSubstr(R"("cost":1000000000000000001000,)"));
}

TEST_F(Map, FollowsTheSlurmJobThatItRunsIn) {
  const Result result =
      run("SLURM_JOB_NODELIST='n[1-2]' SLURM_TASKS_PER_NODE='2(x2)' rankfit map m.mtx --node core:2");
  EXPECT_THAT(result.out, testing::AnyOf("n1\nn2\nn1\nn2\n", "n2\nn1\nn2\nn1\n"));
  EXPECT_THAT(result.err, HasSubstr("--distribution=arbitrary"));
}

TEST_F(Map, ReadsFromAPipe) {
  EXPECT_THAT(run("cat m.mtx | rankfit map /dev/stdin --hierarchy 2:2"), Succeeds());
}

TEST_F(Map, BadInputLeavesNoOutput) {
  const std::vector<std::pair<std::string, std::string>> cases{
      {"missing.mtx --hierarchy 4", "missing.mtx: cannot open it"},
      {write("foreign", "hello\n") + " --hierarchy 4", "foreign:1: 'hello' starts neither"},
      {". --hierarchy 4", "Is a directory"},
      {"/bin/sh --hierarchy 4", "/bin/sh:1: this is not UTF-8 text"},
      {"m.mtx --hierarchy 3", "m.mtx: there are more ranks (4) than slots (3"},
      {"m.mtx --hierarchy 4 --heuristic best", "unknown heuristic 'best'"},
      {"m.mtx --hierarchy 4 --format pbs", "unknown format 'pbs'"},
      {"m.mtx --hierarchy 4 --effort 11", "unknown effort"},
      {"m.mtx --hierarchy 4 --seed -1", "--seed: '-1' is not a seed"},
      {"m.mtx --hierarchy 4 --threads 0", "--threads: thread count '0' is out of range"},
      {"m.mtx --hierarchy 4 --time-limit nan", "--time-limit: 'nan' is not a usable time"},
      {"m.mtx --hierarchy 4 --node core:4", "a node and a hierarchy are both given"},
      {"m.mtx --node core:4 --hosts ''", "--hosts: no host is named"},
      {"m.mtx --hosts m.mtx", "give it with --hostfile"},
      {"m.mtx --hierarchy 2x2", "separate the numbers"},
      {"m.mtx --hierachy 4", "not expected: 4 --hierachy"}};
  for (const auto& [arguments, message] : cases)
    EXPECT_THAT(run("rankfit map -o out " + arguments), IsRefusedWith(message));
  EXPECT_THAT(run("rankfit map m.mtx --hierarchy 4 -o ./m.mtx"), IsRefusedWith("would replace an input"));
  EXPECT_THAT(run("rankfit mop"), IsRefusedWith("unknown command 'mop'"));
  EXPECT_THAT(files(), ElementsAre("foreign", "m.mtx"));
}

TEST_F(Map, EveryExampleMachineWorks) {
  const Result result = run("for m in " + source_path("configs") +
                            "/*.json; do rankfit map m.mtx --machine \"$m\" || exit; done");
  EXPECT_THAT(result, Succeeds());
}

TEST_F(Map, FilesOfEveryReleasedVersionStillOpen) {
  const std::string samples = source_path("tests/formats");
  const std::string problem = samples + "/v1.profile --machine " + samples + "/v1.machine.json";
  EXPECT_EQ(run("rankfit export " + samples + "/v1.profile --traffic p2p --format csv").out,
            run("cat " + samples + "/v1.p2p.csv").out);
  const nlohmann::json placed = figures(problem + " --placement " + samples + "/v1.placement.json");
  EXPECT_EQ(placed.at("hosts_used"), 2);
  EXPECT_LT(placed.at("cost").get<double>(), placed.at("default_cost").get<double>());
}

TEST_F(Map, AHostThatIsNotFullUsesAllItsCachesAndStillReadsPlacementsOnOtherCores) {
  const std::string problem = "--grid 4x4x2 --node 'package:2 numa:4 l3:4 core:4 pu:1' --hosts a:32";
  const nlohmann::json spread = nlohmann::json::parse(output_of("rankfit map " + problem + " --format json"));
  nlohmann::json packed = spread;
  std::set<int> caches;
  for (nlohmann::json& entry : packed.at("placement")) {
    caches.insert(entry.at("cores").at(0).get<int>() / 4);
    const int slot = entry.at("slot");
    entry["cpus"] = entry["cores"] = {slot / 4 * 16 + slot % 4};
  }
  EXPECT_EQ(caches.size(), 32U);
  EXPECT_LT(figures(problem + " --placement " + write("packed.json", packed.dump())).at("cost"),
            figures(problem + " --placement " + write("spread.json", spread.dump())).at("cost"));
}

TEST_F(Map, AJsonSlotMustAgreeWithTheHostOrTheCoresBesideIt) {
  for (const std::string beside : {R"("host":"b")", R"("cores":[1])"}) {
    write(
        "p.json",
        R"({"format":"rankfit-placement","version":1,"placement":[{"rank":1,"slot":1},{"rank":0,"slot":0,)" +
            beside + "}]}");
    EXPECT_THAT(run("rankfit evaluate --grid 2 --node core:2 --hosts a,b --placement p.json"),
                IsRefusedWith("slot 0 is core 0 of a"));
  }
}

TEST_F(Map, TheUsersOwnMappingIsTheBaselineAndSetsTheRanksPerHost) {
  write_profile("mpirun -n 4 --map-by node app");
  const std::string problem = "p --node core:4 --hosts a,b";
  EXPECT_EQ(figures(problem).at("off_node_bytes"), 4400);
  EXPECT_THAT(run("rankfit map -o r " + problem).err,
              AllOf(HasSubstr("the profiled run's (--map-by node)"), HasSubstr("use it")));
  EXPECT_EQ(figures(problem + " --placement r").at("off_node_bytes"), 400);
  EXPECT_THAT(run("rankfit map --pack --objective distance -o r " + problem).err,
              HasSubstr("keep the default: packing"));
  EXPECT_EQ(figures(problem + " --placement r").at("hosts_used"), 1);
  EXPECT_THAT(run("rankfit map " + problem + ",c").err, HasSubstr("default: mpirun's with --map-by node"));
}

TEST_F(Map, RanksKeepTheCoresThatTheLaunchLineGaveThem) {
  write_profile("mpirun -n 4 --map-by socket:PE=2 app");
  EXPECT_THAT(run("rankfit map p --node core:4 --hosts a,b").out, HasSubstr("slot=2-3"));
  write_profile("srun -n 4 -c4 app");
  EXPECT_THAT(run("rankfit map p --node 'core:4 pu:2' --hosts a,b --format slurm").err,
              AllOf(HasSubstr("with 4 slots"), HasSubstr("--cpus-per-task=4 app")));
}

TEST_F(Map, WarnsOfDistancesInTheWrongOrder) {
  EXPECT_THAT(run("rankfit map m.mtx --hierarchy 2:2 --distances 100:1").err,
              HasSubstr("the distances fall outwards"));
}

}  // namespace
}  // namespace rankfit::test
