#include "planner/run/job_reader.hpp"

#include <fmt/format.h>

#include <cstdlib>

#include "tests/support/mpi.hpp"

namespace rankfit::test {
namespace {

/// A job of four ranks that was recorded on two hosts, and now starts on two others.
class RecordedSlots : public Sandbox {
 protected:
  RecordedSlots() {
    ::setenv("SLURM_JOB_NODELIST", "a,b", 1);
    std::string text =
        R"({"format":"rankfit-profile","version":1,"ranks":4,"recorded_ranks":4,"complete":true,"launch":["srun","-n","4","app"]})"
        "\n";
    for (int rank = 0; rank < 4; ++rank)
      text += fmt::format(
          R"({{"kind":"rank","rank":{0},"host":"n{1}","cpus":"{2}","wall_ns":900,"mpi_ns":90,"user_ns":0,"system_ns":0,"peak_memory_bytes":1}})"
          "\n"
          R"({{"kind":"traffic","rank":{0},"channel":"send","peers":[[{3},1000,10]]}})"
          "\n",
          rank, rank / 2, rank % 2, rank ^ 2);
    options_.plan.machine.may_reach_hosts = false;
    profile_ = reader_.read(write("app.profile", text + "{\"kind\":\"end\"}\n"));
  }

  bool are_trusted(const Route& route = {}) const {
    return reader_.layout_as_recorded(profile_, route).has_value();
  }

  RunOptions options_{.launch = {"srun", "-n", "4", "app"}};
  JobReader reader_{options_};
  Profile profile_;
};

TEST_F(RecordedSlots, StandInForThoseOfTodaysHosts) {
  const JobLayout layout = reader_.layout_as_recorded(profile_, {}).value();
  EXPECT_EQ(layout.machine.hosts().at(1).name, "b");
  EXPECT_EQ(layout.processes.at(3).cpus, profile_.loads.at(3).cpus);
  EXPECT_FALSE(are_trusted({.way = Route::Way::binding})) << "nobody would be asked";
}

TEST_F(RecordedSlots, AreNotTrustedIfTheRanksAreSpreadOtherwise) {
  ::setenv("SLURM_JOB_NODELIST", "a,b,c,d", 1);
  EXPECT_FALSE(are_trusted());
  ::setenv("SLURM_JOB_NODELIST", "a,b", 1);
  std::swap(profile_.loads[1].host, profile_.loads[2].host);
  EXPECT_FALSE(are_trusted());
}

TEST_F(RecordedSlots, AreNotTrustedFromAMappedRunOrAnotherLine) {
  profile_.was_mapped = true;
  EXPECT_FALSE(are_trusted());
  profile_.was_mapped = false;
  profile_.launch = {"srun", "-n", "4", "--cpu-bind=none", "app"};
  EXPECT_FALSE(are_trusted());
}

TEST_F(RecordedSlots, AreNotTrustedWithGpus) {
  profile_.loads[3].gpus.used.emplace_back();
  EXPECT_FALSE(are_trusted());
}

TEST_F(RecordedSlots, AreNotTrustedIfOnlyTheRanksKnowTheNetwork) {
  ::setenv("SLURM_TOPOLOGY_ADDR_PATTERN", "switch.node", 1);
  EXPECT_FALSE(are_trusted());
}

TEST_F(RecordedSlots, AreNotNeededOnceTheRanksHaveRuledOutRenumbering) {
  SKIP_UNLESS(!mpis().empty(), "needs MPI");
  output_of("ln -s " + mpis().front().program("pattern") + " linked");
  profile_.program = {"./linked"};
  const Store store("store");
  EXPECT_TRUE(are_trusted(reader_.choose_route(profile_, store)));
  remember_doubt(store, reader_.job(), {Doubt::Kind::unprovable, "a reason"});
  const Route route = reader_.choose_route(profile_, store);
  EXPECT_EQ(route.doubt.value().reason, "a reason");
  EXPECT_FALSE(are_trusted(route));
}

}  // namespace
}  // namespace rankfit::test
