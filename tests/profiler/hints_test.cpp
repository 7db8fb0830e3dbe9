#include <sched.h>

#include "core/parallel.hpp"
#include "tests/support/mpi.hpp"

namespace rankfit::test {
namespace {

using nlohmann::json;

using Phases = EachMpi;
FOR_EACH_MPI(Phases);

TEST_P(Phases, KeepTheirTrafficApart) {
  ASSERT_THAT(profile(2, "hints phases"), Succeeds());
  const std::vector<std::pair<std::string, int>> cases{
      {"main", 1 + 128 + 256}, {"'solve \"A\"'", 4}, {"output,7", 16 + 64}, {"off", 32}, {"all", 501}};
  for (const auto& [phases, expected] : cases)
    EXPECT_EQ(bytes(0, 1, "p2p --phase " + phases), expected) << phases;
  EXPECT_EQ(bytes(0, 1), 501 - 32);
  EXPECT_THAT(run("rankfit map rankfit.profile --hierarchy 2 --phase output").err,
              AllOf(testing::ContainsRegex("cost +16 "), HasSubstr("phases left out: 7, main")));
  EXPECT_THAT(run("rankfit map rankfit.profile --hierarchy 2 --phase outptu"),
              IsRefusedWith("no phase 'outptu'; use 'all' or some of: 7, main"));
}

TEST_P(Phases, TakeTheirNamesFromPcontrolOnRequest) {
  ASSERT_THAT(profile(2, "hints phases", "--pcontrol-names"), Succeeds());
  EXPECT_EQ(bytes(0, 1, "p2p --phase as_for_ipm"), 128);
}

TEST_P(Phases, BeyondTheLimitLoseOnlyTheirNames) {
  ASSERT_THAT(profile(2, "hints many_phases"), Succeeds());
  EXPECT_EQ(bytes(0, 1), 100);
  EXPECT_EQ(bytes(0, 1, "p2p --phase main"), 37);
  EXPECT_THAT(records("unrecorded").at(0).at("what").get<std::string>(), HasSubstr("phases beyond"));
}

TEST_P(Phases, TheStartUpCanBeSkipped) {
  ASSERT_THAT(profile(2, "hints startup", "--skip 1 --snapshot-interval 0.05"), Succeeds());
  EXPECT_EQ(bytes(0, 1), 3);
  EXPECT_EQ(bytes(0, 1, "p2p --phase startup"), 1000);
}

TEST_P(Phases, MergedProfilesAddUp) {
  ASSERT_THAT(profile(2, "hints phases", "-o a"), Succeeds());
  ASSERT_THAT(profile(2, "hints topologies", "-o b"), Succeeds());
  ASSERT_THAT(run("rankfit merge a b a b -o rankfit.profile"), Succeeds());
  EXPECT_EQ(bytes(0, 1, "p2p --phase output"), 32);
  EXPECT_EQ(records("rank").at(1).at("wall_ns"),
            2 * (records("rank", "a")[1].at("wall_ns").get<std::int64_t>() +
                 records("rank", "b")[1].at("wall_ns").get<std::int64_t>()));
  EXPECT_EQ(records("topology"), records("topology", "b"));
  EXPECT_EQ(records("node").size(), 1);

  ASSERT_THAT(profile(2, "endings none", "-o other"), Succeeds());
  ASSERT_THAT(profile(1, "hints none", "-o smaller"), Succeeds());
  EXPECT_THAT(run("rankfit merge a other"), IsRefusedWith("of the program 'endings', not 'hints'"));
  EXPECT_THAT(run("rankfit merge a smaller"), IsRefusedWith("smaller:1: it has 1 ranks"));
}

using Hints = EachMpi;
FOR_EACH_MPI(Hints);

TEST_P(Hints, DeclaredTopologies) {
  ASSERT_THAT(profile(2, "hints topologies"), Succeeds());
  const auto graph = [](int rank, const json& more) {
    json record{{"kind", "topology"},
                {"type", "graph"},
                {"rank", rank},
                {"reorder", false},
                {"neighbours", {1 - rank}}};
    record.update(more);
    return record;
  };
  const json grid = json::parse(
      R"({"kind":"topology","type":"cartesian","reorder":false,"members":[[0,2,1]],"sizes":[1,2],"periodic":[false,true]})");
  std::vector<std::string> expected;
  std::vector<std::string> found;
  for (const json& record : {grid, graph(0, json::object()), graph(1, json::object()),
                             graph(0, {{"weights", {10}}}), graph(1, {{"weights", {11}}})})
    expected.push_back(record.dump());
  for (const json& record : records("topology")) found.push_back(record.dump());
  EXPECT_THAT(found, testing::UnorderedElementsAreArray(expected));
}

TEST_P(Hints, MessageSizes) {
  ASSERT_THAT(profile(3, "point_to_point edges"), Succeeds());
  EXPECT_EQ(records("sizes").at(0).at("sizes").dump(), "[[0,1],[8,1]]");
  ASSERT_THAT(profile(3, "point_to_point persistent"), Succeeds());
  EXPECT_EQ(records("sizes").at(0).at("sizes").dump(), "[[8,5],[64,1]]");
}

using OnNode = EachMpi;
FOR_EACH_MPI(OnNode);

TEST_P(OnNode, ThreadsMemoryAndTheNodesShape) {
  ASSERT_THAT(profile(2, "hints worker"), Succeeds());
  const json residence = records("residence").at(1);
  json worker;
  for (const json& thread : residence.at("threads")) {
    EXPECT_NE(thread.at("name"), "rankfit");
    if (thread.at("name") == "a) \"worker\"") worker = thread;
  }
  ASSERT_FALSE(worker.is_null()) << residence;
  EXPECT_THAT(worker.at("seen_on").get<std::string>(), testing::EndsWith(worker.at("allowed")));
  if (run("grep nr_migrations /proc/self/sched").status == 0) {
    EXPECT_GE(residence.at("migrations"), available_threads() - 1);
  }
  if (run("cat /proc/self/numa_maps").status == 0) {
    std::uint64_t total = 0;
    for (const json& node : residence.at("numa_memory")) total += node[1].get<std::uint64_t>();
    EXPECT_THAT(total,
                AllOf(testing::Ge(5000 * 4096),
                      testing::Le(2 * records("rank")[1].at("peak_memory_bytes").get<std::uint64_t>())));
  }

  ASSERT_EQ(records("node").size(), 1);
  EXPECT_EQ(records("node")[0].at("node_kind"), records("rank")[1].at("node_kind"));
  write("node.xml", records("node")[0].at("hwloc"));
  EXPECT_THAT(run("rankfit evaluate rankfit.profile --node node.xml --hosts a,b"), Succeeds());
}

TEST_P(OnNode, ACounterHasItsValueOrSaysWhyNot) {
  const Result result = profile(2, "hints worker", "--counters 'perf::PAGE-FAULTS, NO_SUCH_EVENT'");
  const json counters = records("counters").at(0).at("counters");
  EXPECT_THAT(result.err, HasSubstr("unavailable counter NO_SUCH_EVENT: "));
  EXPECT_FALSE(counters[1].contains("value"));
  SKIP_UNLESS(counters[0].contains("value"), "needs PAPI and perf events: " + counters[0].dump());
  EXPECT_THAT(counters[0].at("value").get<int>(),
              AllOf(testing::Ge(5000), testing::Le(records("rank")[0].at("minor_faults").get<int>() + 500)));

  ASSERT_THAT(profile(2, "hints worker"), Succeeds());
  const json usual = records("counters").at(0).at("counters");
  ASSERT_EQ(usual.size(), 3);
  for (const json& counter : usual)
    EXPECT_TRUE(counter.contains("unavailable") != (counter.value("value", 0.0) > 0)) << counter;
  ASSERT_THAT(profile(2, "hints worker", "--counters none"), Succeeds());
  EXPECT_THAT(records("counters"), IsEmpty());
}

}  // namespace
}  // namespace rankfit::test
