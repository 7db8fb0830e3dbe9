#include <fmt/format.h>
#include <gmock/gmock.h>

#include <map>
#include <set>

#include "core/grid_traffic.hpp"
#include "core/process/environment.hpp"
#include "emitters/launchers/slurm/slurm.hpp"
#include "planner/placement_files.hpp"
#include "planner/recommendation.hpp"
#include "planner/run/doubts.hpp"
#include "tests/support/generators.hpp"
#include "tests/support/sandbox.hpp"
#include "topology/node/hwloc_node.hpp"

namespace rankfit::test {
namespace {

/// A 4×4×4 grid of ranks, on nodes with two packages of four cores.
class OwnSlots : public Sandbox {
 protected:
  OwnSlots() {
    options_.machine.node = {load_node("package:2 numa:1 core:4 pu:1", {}), {"the test"}};
    options_.search.effort = Effort::fast;
    options_.search.objective = Objective::distance;
    profile_.traffic = grid_traffic(std::vector<GridAxis>{{4}, {4}, {4}});
    profile_.launch = {"srun", "true"};
    profile_.program = {"true"};
  }

  /// In blocks, with these CPUs for the ranks of each host.
  static std::vector<Process> in_blocks(const std::vector<std::string>& cpus, std::uint64_t gpus = 0) {
    std::vector<Process> processes;
    for (std::size_t rank = 0; rank < 64; ++rank)
      processes.push_back(
          {.host = fmt::format("n{}", rank / cpus.size()), .cpus = cpus[rank % cpus.size()], .gpus = gpus});
    return processes;
  }

  JobLayout layout_of(std::vector<Process> processes, Delivery delivery = Delivery::by_renumbering) const {
    return lay_out_processes(recorded_job(profile_), {}, profile_, {std::move(processes), "the test"},
                             options_, delivery);
  }

  void record(const std::vector<Process>& processes) {
    for (const Process& process : processes)
      profile_.loads.push_back(
          {Rank(static_cast<std::uint32_t>(profile_.loads.size())), process.host, process.cpus, 10, 5, 10});
  }

  static std::size_t fewest_gpus_in_use(const JobLayout& layout, const Placement& placement) {
    std::map<std::uint32_t, std::set<std::uint32_t>> in_use;
    for (std::uint32_t rank = 0; rank < placement.size(); ++rank)
      in_use[layout.machine.host_of(placement[rank])].insert(rank % 4);
    std::size_t fewest = 4;
    for (const auto& entry : in_use) fewest = std::min(fewest, entry.second.size());
    return fewest;
  }

  const std::vector<std::string> a_core_each{"0", "1", "2", "3", "4", "5", "6", "7"};
  PlanOptions options_;
  Profile profile_;
};

TEST_F(OwnSlots, ProcessesAreAsNearAsAllOfTheirCpusAre) {
  const JobLayout layout = layout_of(in_blocks({"4", "0", "0-3", "0-7", "4", "5-6", "2,6", "1"}));
  const auto distance = [&](std::size_t a, std::size_t b) {
    return layout.machine.distance(layout.baseline.placement[a], layout.baseline.placement[b]);
  };
  EXPECT_EQ(layout.machine.slots(), 64);
  const std::uint32_t near = distance(0, 4);
  EXPECT_EQ(distance(0, 5), near);
  EXPECT_EQ(distance(1, 2), near);
  for (const std::size_t other : {1, 3, 6}) EXPECT_GT(distance(0, other), near) << other;
  EXPECT_GT(distance(0, 8), distance(0, 3));
}

TEST_F(OwnSlots, BoundSharingAndUnboundRanksAllGetCubes) {
  for (const std::vector<std::string>& cpus :
       {a_core_each, std::vector<std::string>(8, "0"), std::vector<std::string>(8, "0-7")}) {
    const Plan plan = make_plan(layout_of(in_blocks(cpus)), options_);
    EXPECT_TRUE(plan.mapping.baseline_metrics.off_node_bytes == 128 &&
                plan.mapping.metrics.off_node_bytes == 96)
        << cpus.back();
  }
}

TEST_F(OwnSlots, RanksThatTakeTheirGpuByRankKeepOneEach) {
  for (const Delivery delivery : {Delivery::by_renumbering, Delivery::by_reordering}) {
    const JobLayout layout = layout_of(in_blocks(a_core_each, 4), delivery);
    EXPECT_EQ(fewest_gpus_in_use(layout, make_plan(layout, options_).mapping.placement), 4);
  }
  const JobLayout own_gpus = layout_of(in_blocks(a_core_each, 1));
  EXPECT_EQ(fewest_gpus_in_use(own_gpus, make_plan(own_gpus, options_).mapping.placement), 2)
      << "they need no constraint";
}

TEST_F(OwnSlots, SoTheyDoInAFileFromMapWhichStillGains) {
  profile_.traffic = grid_traffic(std::vector<GridAxis>{{4, false, 1}, {4, false, 1}, {4, false, 100}});
  options_.machine.node->value.gpus.resize(4);
  options_.machine.hosts = {parse_hosts("n[1-4]:8,m[1-4]:8", {}), {"the test"}};
  const JobLayout layout = lay_out_recorded(profile_, "p", options_, nullptr);
  const Plan plan = make_plan(layout, options_);
  EXPECT_EQ(fewest_gpus_in_use(layout, plan.mapping.placement), 4);
  EXPECT_TRUE(plan.mapping.metrics.off_node_bytes < plan.mapping.baseline_metrics.off_node_bytes / 2);
}

TEST_F(OwnSlots, ARankNeverGoesToAnotherProgramOrToFewerCpus) {
  std::vector<Process> processes = in_blocks({"0-1", "2", "3", "4", "5", "6", "7", "7"});
  for (std::size_t rank = 40; rank < processes.size(); ++rank) processes[rank].program = 1;
  const JobLayout layout = layout_of(processes);
  const Placement placement = make_plan(layout, options_).mapping.placement;
  EXPECT_NE(placement, layout.baseline.placement);
  for (std::size_t rank = 0; rank < processes.size(); ++rank) {
    const Process& taken = processes[std::ranges::find(layout.baseline.placement, placement[rank]) -
                                     layout.baseline.placement.begin()];
    EXPECT_TRUE(taken.program == processes[rank].program && taken.cpus.size() == processes[rank].cpus.size())
        << rank;
  }
}

TEST_F(OwnSlots, RankZeroKeepsItsStandardInput) {
  options_.search.pinned = std::vector<std::uint32_t>{9};
  EXPECT_THAT(request_for(layout_of(in_blocks(a_core_each)), options_).constraints.pinned,
              ElementsAre(Rank(0), Rank(9)));
}

TEST_F(OwnSlots, AReportOfUnboundRanksOffersThePlanThatRunMakes) {
  profile_.launch = {"mpirun", "--bind-to", "none", "true"};
  profile_.mpi_library = "Open MPI v4.1.4";
  const std::vector<Process> processes = in_blocks(std::vector<std::string>(8, "0-7"));
  record(processes);
  const Recommendation offered = recommend(profile_, "p", options_);
  EXPECT_TRUE(offered.is_for_run());
  EXPECT_EQ(offered.plan.mapping.placement, make_plan(layout_of(processes), options_).mapping.placement);
}

TEST_F(OwnSlots, MapTakesTheRecordedLayoutAndNoMoreNodes) {
  record(in_blocks({"0", "1", "4", "5"}));
  const auto ranks_per_host = [&] {
    const JobLayout layout = lay_out_recorded(profile_, "p", options_, nullptr);
    const Plan plan = make_plan(layout, options_);
    EXPECT_EQ(plan.mapping.metrics.hosts_used, 16);
    return plan.mapping.baseline_metrics.most_ranks_on_a_host;
  };
  EXPECT_EQ(ranks_per_host(), 4);
  options_.machine.machine_file = write("site.json", R"({"node": "core:8", "hosts": "x[1-40]"})");
  EXPECT_EQ(ranks_per_host(), 4);
}

TEST_F(OwnSlots, OpenMpi4StartsOnTheHostOfItsMpirun) {
  profile_.launch.clear();
  options_.machine.hosts = {parse_hosts(fmt::format("n[1-7]:8,{}:8", this_host_name()), {}), {"the test"}};
  const JobLayout layout = lay_out_recorded(profile_, "p", options_, nullptr);
  EXPECT_EQ(layout.machine.host_name(layout.baseline.placement.front()), this_host_name());
}

TEST(RankClasses, HoldOnAnyMachineWithPins) {
  Random random(15);
  for (int round = 0; round < 40; ++round) {
    const Machine machine = round % 4 == 0 ? random_table(random, 12) : random_fabric(random);
    const Traffic traffic = random_traffic(random, machine.slots());
    MapRequest request{traffic,
                       machine,
                       random_placement(random, traffic.ranks, machine),
                       parse_chain(round % 3 == 0 ? "random" : "auto", {}),
                       {1, Effort::fast, {}}};
    request.objective = round % 2 == 0 ? Objective::distance : Objective::time;
    request.constraints = {.may_pack = false,
                           .pinned = {Rank(random.below(traffic.ranks))},
                           .class_period = 2 + random.below(3)};
    std::vector<std::uint32_t> class_of_slot(machine.slots());
    for (std::uint32_t rank = 0; rank < traffic.ranks; ++rank)
      class_of_slot[request.baseline[rank].value] =
          request.constraints.classes.emplace_back(rank % request.constraints.class_period);
    const Placement placement = find_mapping(request).placement;
    for (std::uint32_t rank = 0; rank < traffic.ranks; ++rank)
      EXPECT_EQ(class_of_slot[placement[rank].value], request.constraints.classes[rank]) << round;
    EXPECT_EQ(placement[request.constraints.pinned[0].value],
              request.baseline[request.constraints.pinned[0].value])
        << round;
  }
}

TEST(SlurmsNodeMap, JoinsEqualRunsOnNeighbouringNodes) {
  const Machine machine = cluster("core:4", "a,b,c");
  const auto length = [&](const std::vector<std::uint32_t>& slots) {
    return node_map_length(machine, Placement(slots.begin(), slots.end()));
  };
  EXPECT_EQ(length({0, 1, 4, 5, 8, 9}), std::string_view("(vector,(0,3,2))").size());
  EXPECT_EQ(length({0, 4, 8, 1, 5, 9}), std::string_view("(vector,(0,3,1),(0,3,1))").size());
  EXPECT_EQ(length({0, 8, 9, 4, 1}), std::string_view("(vector,(0,1,1),(2,1,2),(1,1,1),(0,1,1))").size());
}

TEST(Processes, ALineGivesBackWhatWasWrittenAndADamagedOneIsRefused) {
  const Process process{.host = "a", .cpus = "0-3,8", .gpus = 4, .program = UINT64_MAX, .doubt = "a\tb\nc"};
  const std::string line = process.line();
  const Process back = parse_processes(line + "\n\n").at(0);
  EXPECT_TRUE(back.host == "a" && back.cpus == process.cpus && back.gpus == 4 && back.program == UINT64_MAX &&
              back.doubt == "a b c");
  for (std::size_t length = 1; length < line.size(); ++length)
    EXPECT_THAT(refusal([&] { parse_processes(line.substr(0, length)); }), HasSubstr("damaged")) << length;
}

}  // namespace
}  // namespace rankfit::test
