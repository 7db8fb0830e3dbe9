#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <numeric>
#include <set>

#include "core/grid_traffic.hpp"
#include "core/text.hpp"
#include "model/gpu_paths.hpp"
#include "planner/evidence/traffic_signature.hpp"
#include "planner/plan.hpp"
#include "profiler/format/input.hpp"
#include "tests/support/sandbox.hpp"
#include "topology/network/network_file.hpp"
#include "topology/node/hwloc_node.hpp"

namespace rankfit::test {
namespace {

using BytesOfPairs = std::map<std::pair<std::uint32_t, std::uint32_t>, std::uint64_t>;

BytesOfPairs bytes_of(const Traffic& traffic) {
  BytesOfPairs pairs;
  for (const Flow& flow : traffic.flows) pairs[{flow.from.value, flow.to.value}] = flow.volume.bytes;
  return pairs;
}

std::vector<Rank> every(std::uint32_t step, std::uint32_t first, std::uint32_t end) {
  std::vector<Rank> ranks;
  for (std::uint32_t rank = first; rank < end; rank += step) ranks.emplace_back(rank);
  return ranks;
}

Traffic on_hosts(const GpuGroup& group, const std::vector<std::uint32_t>& hosts) {
  return with_nccl_traffic({static_cast<std::uint32_t>(hosts.size()), {}, {}}, {}, {group},
                           [&](const GpuGroup& one, std::uint32_t position) {
                             return MemberPlace{hosts[one.members[position].value]};
                           });
}

TEST(NcclRings, FollowTheHostsInTheOrderOfTheirFirstRanks) {
  const GpuGroup group{
      .members = every(1, 0, 4), .on_ring = {100, 1}, .from_root = {{1, {10, 1}}}, .to_root = {{0, {1, 1}}}};
  EXPECT_EQ(bytes_of(on_hosts(group, {7, 3, 7, 3})),
            (BytesOfPairs{{{0, 2}, 110}, {{2, 1}, 101}, {{1, 3}, 111}, {{3, 0}, 111}}));
  EXPECT_TRUE(is_same_traffic(signature_of(on_hosts(group, {7, 3, 7, 3})),
                              signature_of(on_hosts(group, {0, 0, 1, 1}))));
}

TEST(NcclRings, EachOfTwoTreesSpansTheHostsAndNoneSendsMuch) {
  for (std::uint32_t count = 2; count < 40; ++count) {
    std::vector<std::uint32_t> hosts(count);
    std::iota(hosts.begin(), hosts.end(), 0);
    std::vector<std::uint64_t> sent(count, 0);
    for (const Flow& flow : on_hosts({.members = every(1, 0, count), .on_trees = {1000, 1}}, hosts).flows)
      sent[flow.from.value] += flow.volume.bytes;
    EXPECT_EQ(std::reduce(sent.begin(), sent.end()), 2000 * (count - 1)) << count;
    EXPECT_LE(std::ranges::max(sent), 2000) << count;
    EXPECT_GE(std::ranges::min(sent), 1000) << count;
  }
}

/// Eight hosts with four linked GPUs and two NICs each. They alternate between two leaves.
class GpuJobs : public Sandbox {
 protected:
  GpuJobs() {
    LineReader lines(source_file("tests/data/gpus/nccl.xml"));
    options_.machine.node = {read_gpu_topology(lines).added_to(load_node("package:2 core:2", {})),
                             {"the test"}};
    options_.machine.network = load_network(
        write("topology.conf",
              "SwitchName=a Nodes=n[0,2,4,6]\nSwitchName=b Nodes=n[1,3,5,7]\nSwitchName=t Switches=a,b\n"));
    options_.search.effort = Effort::fast;
    profile_.launch = {"srun", "true"};
    profile_.program = {"true"};
    profile_.traffic.ranks = 32;
  }

  /// `gpu_of` gives the number of a rank's GPU among the four, or 4 for none.
  void record(std::uint32_t visible, const std::function<std::uint32_t(std::uint32_t)>& gpu_of) {
    visible_ = visible;
    profile_.loads.clear();
    for (std::uint32_t rank = 0; rank < 32; ++rank) {
      RankLoad& load = profile_.loads.emplace_back(
          RankLoad{Rank(rank), fmt::format("n{}", rank / 4), fmt::to_string(rank % 4), 10, 1, 10});
      if (const std::uint32_t gpu = gpu_of(rank); gpu < 4)
        load.gpus = {visible, {{visible == 1 ? 0 : gpu, options_.machine.node->value.gpus[gpu].address, ""}}};
    }
  }

  void add_nccl(std::vector<Flow> sends, std::vector<GpuGroup> groups) {
    profile_.traffic = with_nccl_traffic(profile_.traffic, std::move(sends), std::move(groups),
                                         [](const GpuGroup& group, std::uint32_t position) {
                                           return MemberPlace{group.members[position].value / 4};
                                         });
  }

  JobLayout layout() const {
    std::vector<Process> processes;
    for (std::uint32_t rank = 0; rank < 32; ++rank)
      processes.push_back(
          {.host = fmt::format("n{}", rank / 4), .cpus = fmt::to_string(rank % 4), .gpus = visible_});
    return lay_out_processes(recorded_job(profile_), {}, profile_, {std::move(processes), "the test"},
                             options_, Delivery::by_renumbering);
  }

  static double on_uplinks(const JobLayout& job, const PredictedTime& time) {
    const LinkMap map(job.machine);
    double bytes = 0;
    for (std::uint32_t link = 0; link < map.links().size(); ++link)
      bytes += map.name_of(link).starts_with("uplink") ? time.link_bytes[link] / 2 : 0;
    return bytes;
  }

  PlanOptions options_;
  Profile profile_;
  std::uint32_t visible_ = 1;
};

TEST_F(GpuJobs, ARingCrossesTheLeavesTwiceAndLoadsEachNic) {
  record(4, [](std::uint32_t rank) { return rank % 4; });
  add_nccl({}, {{.members = every(1, 0, 32), .on_ring = {1'000'000'000, 100}}});
  const JobLayout job = layout();
  const Plan plan = make_plan(job, options_);
  EXPECT_TRUE(plan.verdict.use_it) << plan.verdict.reason;
  EXPECT_NEAR(on_uplinks(job, plan.prediction->before), 8e9, 1);
  EXPECT_NEAR(on_uplinks(job, plan.prediction->after), 2e9, 1);
  EXPECT_FALSE(plan.prediction->change.speedup() || plan.prediction->run.has_ceiling())
      << "NCCL's time is unknown";
  const LinkMap map(job.machine);
  for (const std::uint32_t link : map.nic_links_of(3))
    EXPECT_NEAR(plan.prediction->after.link_bytes[link], 0.5e9, 1) << map.name_of(link);
  EXPECT_EQ(map.name_of(map.link_of({3, 1})), "NIC mlx5_3 of " + job.machine.hosts()[3].name);
}

TEST_F(GpuJobs, HeavyGroupsComeToShareAHostUnlessTrafficWithinHostsIsMissing) {
  record(1, [](std::uint32_t rank) { return rank % 4; });
  std::vector<GpuGroup> groups;
  for (std::uint32_t first = 0; first < 8; ++first)
    groups.push_back({.members = every(8, first, 32), .on_ring = {1'000'000'000, 100}});
  add_nccl({}, groups);
  EXPECT_TRUE(make_plan(layout(), options_).mapping.metrics.off_node_bytes == 0);

  profile_.unrecorded.insert(Unrecorded::of(parts::Gap::nccl_within_hosts));
  profile_.traffic = {32, {}, {}};
  add_nccl({}, {{.members = every(1, 0, 32), .on_ring = {1'000'000'000, 100}}, groups[5]});
  const JobLayout job = layout();
  const Plan plan = make_plan(job, options_);
  EXPECT_TRUE(plan.verdict.use_it) << plan.verdict.reason;
  const Placement& placement = plan.mapping.placement;
  for (std::uint32_t rank = 0; rank < 32; ++rank)
    EXPECT_EQ(placement[rank].value, placement[rank - rank % 4].value + rank % 4) << rank;
}

/// The widest links join GPUs 0 and 3, and 1 and 2, which are in different packages.
TEST_F(GpuJobs, HeavyPairsGetTheWidestLinksOfTheGpusThatTheSlotsReallyHave) {
  const std::array<std::uint32_t, 4> gpu_of_slot{1, 3, 0, 2};
  record(1, [&](std::uint32_t rank) { return gpu_of_slot[rank % 4]; });
  std::vector<Flow> sends;
  for (std::uint32_t rank = 0; rank < 32; ++rank)
    sends.push_back({Rank(rank), Rank(rank ^ 1), {100'000'000'000, 100}});
  add_nccl(sends, {});
  const JobLayout job = layout();
  const Plan plan = make_plan(job, options_);
  EXPECT_TRUE(plan.verdict.use_it) << plan.verdict.reason;
  for (std::uint32_t rank = 0; rank < 32; rank += 2) {
    const auto gpu = [&](std::uint32_t one) {
      return gpu_of_slot[job.machine.first_core(plan.mapping.placement[one])];
    };
    EXPECT_EQ(gpu(rank) + gpu(rank + 1), 3) << rank;
    EXPECT_EQ(job.machine.host_of(plan.mapping.placement[rank]),
              job.machine.host_of(plan.mapping.placement[rank + 1]));
  }
}

TEST_F(GpuJobs, EachSlotKeepsARankThatChoseTheSameGpu) {
  profile_.traffic = grid_traffic(std::vector<GridAxis>{{4, false, 1}, {8, false, 1000}});
  options_.search.objective = Objective::distance;
  const std::map<std::uint32_t, std::function<std::uint32_t(std::uint32_t)>> ways{
      {2, [](std::uint32_t rank) { return rank % 4 / 2; }},
      {1, [](std::uint32_t rank) { return rank % 4 == 3 ? 4 : 0; }}};
  for (const auto& [visible, gpu_of] : ways) {
    record(visible, gpu_of);
    const JobLayout job = layout();
    const Plan plan = make_plan(job, options_);
    for (std::uint32_t rank = 0; rank < 32; ++rank) {
      const auto earlier = std::ranges::find(job.baseline.placement, plan.mapping.placement[rank]) -
                           job.baseline.placement.begin();
      EXPECT_EQ(gpu_of(rank), gpu_of(static_cast<std::uint32_t>(earlier))) << rank;
    }
    EXPECT_TRUE(plan.mapping.metrics.off_node_bytes < plan.mapping.baseline_metrics.off_node_bytes)
        << "which 'rank % 4' would not allow";
  }
}

TEST_F(GpuJobs, RanksThatSeemToLeaveGpusFreeAreTakenToChooseByTheirNumbers) {
  profile_.traffic = grid_traffic(std::vector<GridAxis>{{4, false, 1}, {8, false, 1000}});
  options_.search.objective = Objective::distance;
  for (const std::uint32_t last_seen : {0U, 3U}) {
    record(4, [&](std::uint32_t) { return last_seen; });
    const JobLayout job = layout();
    const Plan plan = make_plan(job, options_);
    for (std::uint32_t rank = 0; rank < 32; ++rank)
      EXPECT_EQ(job.machine.first_core(plan.mapping.placement[rank]), rank % 4) << rank;
  }
}

TEST_F(GpuJobs, OnTiogaHeavyPairsShareAModule) {
  const std::string sample = source_file("../shared/samples/hwloc/tioga-epyc-mi250x.xml");
  if (!std::filesystem::exists(sample)) GTEST_SKIP() << "needs the shared samples";
  options_.machine = {.node = {{load_node(sample, {}), {"the test"}}},
                      .hosts = {{parse_hosts("a", {}), {"the test"}}}};
  options_.devices.gpu = true;
  const std::vector<std::pair<std::uint32_t, std::uint32_t>> heavy{{0, 5}, {1, 7}, {2, 4}, {3, 6}};
  TrafficBuilder traffic(8, "");
  for (const auto& [a, b] : heavy)
    traffic.add(Rank(a), Rank(b), 1'000'000'000, 1), traffic.add(Rank(a), Rank(a + 1), 10'000'000, 1);
  Profile matrix;
  matrix.traffic = std::move(traffic).finish();
  const JobLayout job = lay_out_recorded(matrix, "", options_, nullptr);
  const Plan plan = make_plan(job, options_);
  EXPECT_TRUE(plan.verdict.use_it) << plan.verdict.reason;
  const GpuPaths paths(job.machine, plan.mapping.placement);
  for (const auto& [a, b] : heavy) EXPECT_EQ(paths.gpu_of(Rank(a)).value() ^ 1, paths.gpu_of(Rank(b))) << a;
}

using InspectorDumps = Sandbox;

TEST_F(InspectorDumps, GiveTheGroupsHoweverTheyAreNamed) {
  const std::string folder = source_file("tests/data/inspector");
  const BytesOfPairs expected{
      {{0, 2}, 120'000}, {{2, 1}, 120'000}, {{1, 3}, 120'000}, {{3, 0}, 120'000}, {{2, 3}, 9000}};
  std::string all;
  for (const char* name : {"/n1-pid30.log", "/n1-pid31.log", "/n2-pid12.log", "/n2-pid40.log"})
    all += read(folder + name);
  std::string indented;
  for (const std::string_view line : words(all, "\n")) indented += nlohmann::json::parse(line).dump(2) + "\n";
  for (const std::string& path :
       {folder, folder + "/n2-pid12.log", write("all.txt", all), write("indented.json", indented)}) {
    const Profile profile = read_input(path);
    EXPECT_EQ(bytes_of(profile.traffic), expected) << path;
    EXPECT_THAT(profile.notes, ElementsAre(HasSubstr("it has 2 of at least 5 collectives")));
  }
  EXPECT_EQ(bytes_of(read_input(write("twice", all + all)).traffic), expected);
  EXPECT_THAT(read_input(write("killed", all + all.substr(0, 90))).notes,
              testing::Contains(HasSubstr("cut off")));
  EXPECT_THAT(refusal([&] { read_input(write("cut", all.substr(0, all.size() - 9) + "\n" + all)); }),
              HasSubstr("cut:9: this is not a whole record"));
  EXPECT_THAT(refusal([&] { read_input(write("one", read(folder + "/n2-pid40.log"))); }),
              HasSubstr("their ranks are unknown"));
}

TEST_F(InspectorDumps, AStoredProfileWithNcclOpens) {
  const Profile profile =
      read_input(source_file("tests/formats/v1.nccl.profile"), {}, {.kind = traffic_kinds().back()});
  EXPECT_EQ(bytes_of(profile.traffic).at({1, 0}), 4800 + 140 + 88 + 40017 + 4004);
}

}  // namespace
}  // namespace rankfit::test
