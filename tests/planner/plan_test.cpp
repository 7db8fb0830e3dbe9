#include <gmock/gmock.h>

#include "core/text.hpp"
#include "planner/discovery/machine_choice.hpp"
#include "planner/layout/threads.hpp"
#include "planner/placement_files.hpp"
#include "planner/recommendation.hpp"
#include "tests/support/sandbox.hpp"
#include "topology/node/hwloc_node.hpp"

namespace rankfit::test {
namespace {

/// Eight ranks on two hosts, whose partners are all on the other host by default.
class Planner : public Sandbox {
 protected:
  Planner() {
    options_.machine.node = {load_node("package:2 numa:1 core:4", {}), {"the test"}};
    options_.machine.hosts = {parse_hosts("a:4,b:4", {}), {"the test"}};
    options_.machine.may_reach_hosts = false;
    options_.search.effort = Effort::fast;
    options_.search.objective = Objective::distance;
  }

  void add_gpus() {
    options_.machine.node->value.gpus = {{"gpu0", {0, 1, 2, 3}, {{"CUDA_VISIBLE_DEVICES", "0"}}}};
  }

  static Profile profile_of(std::string_view line) {
    Profile profile;
    for (const std::string_view word : words(line)) profile.launch.emplace_back(word);
    profile.program = {"true"};
    profile.mpi_library = "Open MPI v4.1.4";
    TrafficBuilder traffic(8, "the test");
    for (std::uint32_t rank = 0; rank < 4; ++rank)
      traffic.add(Rank(rank), Rank(7 - rank), WideCount{1'000'000} * (rank + 1), 10);
    profile.traffic = std::move(traffic).finish();
    return profile;
  }

  JobLayout starting(std::string_view line) const {
    const Profile profile = profile_of(line);
    StartingJob job(profile.launch);
    job.ranks = 8;
    return lay_out_starting(job, profile, parts_of(choose_machine(options_, profile, job)), options_);
  }

  /// The slots of each host's ranks, in the order of those.
  static std::vector<std::vector<Slot>> by_host(const Machine& machine, const Placement& placement) {
    std::vector<std::vector<Slot>> slots(machine.hosts().size());
    for (const Slot slot : placement) slots[machine.host_of(slot)].push_back(slot);
    return slots;
  }

  PlanOptions options_;
};

TEST_F(Planner, MapsAStartingJobAndKeepsRankZero) {
  const JobLayout layout = starting("srun -n 8 true");
  const Plan plan = make_plan(layout, options_);
  EXPECT_TRUE(plan.verdict.use_it) << plan.verdict.reason;
  EXPECT_TRUE(plan.mapping.baseline_metrics.off_node_bytes == 10'000'000);
  EXPECT_TRUE(plan.mapping.metrics.off_node_bytes == 0);
  EXPECT_EQ(plan.mapping.placement.front(), layout.baseline.placement.front());
}

TEST(Threads, AreFoundWhereverALineSetsThem) {
  for (const Command& line :
       std::vector<Command>{{"srun", "--export=ALL,OMP_NUM_THREADS=4,A=1", "a"},
                            {"env", "APPTAINERENV_OMP_NUM_THREADS=4", "srun", "a"},
                            {"srun", "apptainer", "exec", "--env=A=1,OMP_NUM_THREADS=4", "a"},
                            {"srun", "sh", "-c", "OMP_NUM_THREADS=4 a"},
                            {"./launch", "-genv", "OMP_NUM_THREADS", "4", "a"}})
    EXPECT_EQ(openmp_threads(StartingJob(line)), 4) << shell_line(line);
}

struct JobKind {
  const char* name;
  const char* line;
  bool has_gpus;
};

class PlannerAgreement : public Planner, public testing::WithParamInterface<JobKind> {};

TEST_P(PlannerAgreement, AReportOffersThePlanThatRunMakes) {
  if (GetParam().has_gpus) add_gpus();
  const Recommendation offered = recommend(profile_of(GetParam().line), "p", options_);
  const JobLayout layout = starting(GetParam().line);
  EXPECT_TRUE(offered.is_for_run());
  EXPECT_EQ(offered.layout.baseline.placement, layout.baseline.placement);
  EXPECT_EQ(offered.plan.mapping.placement, make_plan(layout, options_).mapping.placement);
}

INSTANTIATE_TEST_SUITE_P(, PlannerAgreement,
                         testing::Values(JobKind{"Plain", "srun -n 8 true", false},
                                         JobKind{"CpusPerTask", "srun -n 8 -c 2 true", false},
                                         JobKind{"GpuNodes", "srun -n 8 true", true},
                                         JobKind{"Both", "srun -n 8 -c 2 true", true}),
                         [](const auto& row) { return row.param.name; });

TEST_F(Planner, AReportOffersNoRunForALineWithItsOwnBinding) {
  const Recommendation offered = recommend(profile_of("mpirun -n 8 --bind-to none true"), "p", options_);
  EXPECT_FALSE(offered.is_for_run());
  EXPECT_THAT(offered.run_obstacle.value(), HasSubstr("'--bind-to none' is your own choice"));
}

TEST_F(Planner, AReportOffersNoRunThatWouldStayOnThisHost) {
  const Profile profile = profile_of("mpirun --oversubscribe -n 8 true");
  EXPECT_TRUE(recommend(profile, "p", options_).is_for_run());
  options_.machine = {.machine_file = write("m.json", R"({"node": "core:4", "hosts": "a,b"})")};
  EXPECT_THAT(recommend(profile, "p", options_).run_obstacle.value(), HasSubstr("stays on this host"));
}

TEST_F(Planner, AReportOffersNoRunForAJobThatSpawns) {
  Profile profile = profile_of("mpirun -n 8 true");
  profile.unrecorded = {Unrecorded::of(parts::Gap::other_worlds)};
  EXPECT_THAT(recommend(profile, "p", options_).run_obstacle.value(), HasSubstr("starts further processes"));
}

TEST_F(Planner, OnGpuNodesTheRanksOfAHostKeepTheirOrder) {
  add_gpus();
  const JobLayout layout = starting("srun -n 8 true");
  const Plan plan = make_plan(layout, options_);
  EXPECT_TRUE(plan.mapping.metrics.off_node_bytes == 0);
  EXPECT_EQ(by_host(layout.machine, plan.mapping.placement),
            by_host(layout.machine, layout.baseline.placement));
}

TEST_F(Planner, APinHoldsOnGpuNodes) {
  add_gpus();
  options_.search.pinned = std::vector<std::uint32_t>{5};
  const JobLayout layout = starting("srun -n 8 true");
  const Plan plan = make_plan(layout, options_);
  EXPECT_EQ(plan.mapping.placement[5], layout.baseline.placement[5]);
  EXPECT_THAT(plan.notes, ElementsAre(HasSubstr("all ranks of 1 host stay in place")));
}

TEST_F(Planner, APinBeyondTheJobIsRefused) {
  options_.search.pinned = std::vector<std::uint32_t>{8};
  EXPECT_THAT(refusal([&] { make_plan(starting("srun -n 8 true"), options_); }),
              HasSubstr("--pin: rank '8' is out of range"));
}

TEST_F(Planner, AFileOfHostsAloneLeavesTheCoresToTheLauncher) {
  JobLayout layout =
      lay_out_recorded(profile_of("srun -n 8 true"), "p", options_, own_format(StartingJob({"srun"})));
  layout.delivery = delivery_by_files(layout, {}, Destination::stream);
  const Placement placement = make_plan(layout, options_).mapping.placement;
  EXPECT_EQ(placement,
            bound_by_launcher(layout.machine, hosts_of(layout.machine, placement), Binding::by_package));
}

TEST_F(Planner, ASecondPlanComesFromTheStoreUnlessTheConstraintsDiffer) {
  const PlanExtras extras{.cache = PlanCache{Store("store")}};
  const Plan first = make_plan(starting("srun -n 8 -c 1 true"), options_, extras);
  const Plan second = make_plan(starting("srun -n 8 -c 1 true"), options_, extras);
  EXPECT_FALSE(first.is_cached);
  EXPECT_TRUE(second.is_cached);
  EXPECT_EQ(second.mapping.placement, first.mapping.placement);
  add_gpus();
  EXPECT_FALSE(make_plan(starting("srun -n 8 -c 1 true"), options_, extras).is_cached);
}

}  // namespace
}  // namespace rankfit::test
