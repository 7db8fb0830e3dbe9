#include <fmt/format.h>

#include <algorithm>
#include <random>

#include "analysis/advice/advice.hpp"
#include "analysis/advice/program_hints.hpp"
#include "analysis/diagnosis.hpp"
#include "analysis/io_groups.hpp"
#include "analysis/merged_stacks.hpp"
#include "analysis/timeline/timeline.hpp"
#include "analysis/views.hpp"
#include "core/text.hpp"
#include "tests/support/sandbox.hpp"

namespace rankfit::test {
namespace {

std::vector<Advice> advise(auto&& run, std::vector<Advice> others, const AdviceWeights& weights) {
  derive_times(run);
  std::ranges::copy(findings_in(run), std::back_inserter(others));
  return by_priority(run, others, weights);
}

class Analysis : public Sandbox {
 protected:
  /// Ranks that each compute for the whole of a run of 10 s, on hosts with eight CPUs in two NUMA nodes.
  RunData run_on(const std::vector<std::string>& cpus, double cpu_seconds) const {
    RunData data;
    data.profile.traffic.ranks = static_cast<std::uint32_t>(cpus.size());
    data.profile.node_xml[0] = run("lstopo-no-graphics -i 'package:2 [numa] core:4 pu:1' --of xml").out;
    for (std::uint32_t rank = 0; rank < cpus.size(); ++rank)
      data.profile.loads.push_back({Rank(rank), "host", cpus[rank], 10, 0, cpu_seconds, 0, 0});
    return data;
  }
};

TEST_F(Analysis, BadBindingsAreNamedWithWhatTheyCost) {
  SKIP_UNLESS(has_program("lstopo-no-graphics"), "needs hwloc's tools");
  EXPECT_THAT(advise(run_on({"0", "1"}, 10), {}, {}), IsEmpty());
  EXPECT_THAT(advise(run_on(std::vector<std::string>(16, "0-7"), 5), {}, {}), IsEmpty())
      << "no CPU is left idle";
  const Advice shared = advise(run_on({"0", "0"}, 5), {}, {}).at(0);
  EXPECT_EQ(shared.finding, "ranks 0-1 share CPU 0 of host");
  EXPECT_DOUBLE_EQ(shared.seconds, 5);

  RunData threaded = run_on({"3"}, 10);
  threaded.profile.loads[0].threads.assign(4, {"3", 2.5});
  const Advice squeezed = advise(threaded, {}, {}).at(0);
  EXPECT_EQ(squeezed.finding, "4 threads of rank 0 are squeezed onto CPU 3 of host");
  EXPECT_DOUBLE_EQ(squeezed.seconds, 7.5);

  RunData far = run_on({"0", "4"}, 10);
  far.numa_memory[0] = far.numa_memory[1] = {{0, 1e9}};
  EXPECT_EQ(advise(far, {}, {}).at(0).finding, "the memory of rank 1 is remote");
}

TEST_F(Analysis, TheWaitForARankThatDiedIsNoFaultOfTheProgram) {
  RunData data = run_on({"0", "1"}, 10);
  data.profile.loads[1].wall_seconds = data.profile.loads[1].cpu_seconds = 4;
  data.profile.loads[0].mpi_seconds = 6;
  data.profile.complete = false;
  EXPECT_THAT(advise(data, {}, {}), IsEmpty());
  EXPECT_THAT(diagnose(data, {}).sentence, HasSubstr("did not finish: rank 1 was last seen after 4 s"));
  data.profile.complete = true;
  EXPECT_EQ(advise(data, {}, {}).at(0).kind, "waiting");
}

TEST_F(Analysis, TimeInMpiThatQueuesForCpusExplainGetsNoAdviceOfItsOwn) {
  RunData data = run_on({"0", "1"}, 10);
  for (RankLoad& load : data.profile.loads) load.mpi_seconds = 4;
  EXPECT_EQ(advise(data, {}, {}).at(0).kind, "waiting");
  for (RankLoad& load : data.profile.loads) load.cpu_wait_seconds = load.cpu_seconds = 5;
  EXPECT_THAT(advise(data, {}, {}), testing::ElementsAre(testing::Field(&Advice::kind, "cpus")));
}

TEST_F(Analysis, MessagesOfAFewKilobytesAreBoundByBandwidthIfEachTakesMilliseconds) {
  const auto diagnosis = [&](std::uint64_t size, std::uint64_t messages, double queued = 0) {
    RunData data = run_on({"0", "1"}, 10 - queued);
    for (RankLoad& load : data.profile.loads) load.mpi_seconds = 9.6, load.cpu_wait_seconds = queued;
    data.profile.traffic.flows = {{Rank(0), Rank(1), {size * messages, messages}},
                                  {Rank(1), Rank(0), {size * messages, messages}}};
    const std::vector<Advice> advice = advise(data, {}, {});
    return diagnose(data, advice).kind;
  };
  EXPECT_EQ(diagnosis(8000, 1500), "bandwidth");
  EXPECT_EQ(diagnosis(8000, 1'500'000), "latency");
  EXPECT_EQ(diagnosis(8, 1500), "latency");
  EXPECT_EQ(diagnosis(8000, 1500, 9.2), "cpus");
}

TEST_F(Analysis, TimeSpentFormattingADumpLeadsToTheSettingForIt) {
  RunData data;
  data.profile.program = {"lmp"};
  std::vector<Advice> advice{
      {"hot-line", "", "LAMMPS_NS::Dump::write > LAMMPS_NS::DumpCustom::convert_string", "", 1},
      {"hot-line", "", "LAMMPS_NS::PairLJCut::compute", "", 1}};
  add_program_hints(data, advice);
  EXPECT_THAT(advice[0].remedy, HasSubstr("'dump' less often"));
  EXPECT_THAT(advice[1].remedy, IsEmpty());
}

/// In a run of 10 s, remapping could save 2 s and a lock costs 3 s.
class WeightedAdvice : public Analysis {
 protected:
  std::vector<Advice> advice_with(const std::string& weights) const {
    return advise(run_on({"0"}, 10), {{"remap", "", "", "", 2}, {"lock", "", "", "", 3}},
                  parse_weights(weights, {"w"}));
  }

  static testing::Matcher<Advice> has_priority(const std::string& kind, double priority) {
    return AllOf(testing::Field("kind", &Advice::kind, kind),
                 testing::Field("priority", &Advice::priority, testing::DoubleNear(priority, 1e-9)));
  }
};

TEST_F(WeightedAdvice, TheLargerSavingComesFirst) {
  EXPECT_THAT(advice_with(""), ElementsAre(has_priority("lock", 0.3), has_priority("remap", 0.2)));
}

TEST_F(WeightedAdvice, AWeightMultipliesThePriority) {
  EXPECT_THAT(advice_with("Remap = 2,"), ElementsAre(has_priority("remap", 0.4), has_priority("lock", 0.3)));
}

TEST_F(WeightedAdvice, AWeightOfZeroDropsItsKind) {
  EXPECT_THAT(advice_with("lock=0"), ElementsAre(has_priority("remap", 0.2)));
}

TEST_F(Analysis, BadWeightsAreRefused) {
  const auto refusal_of = [](const char* weights) { return refusal([&] { parse_weights(weights, {"w"}); }); };
  for (const char* bad : {"remap", "remap=", "remap=-1", "remap=nan"})
    EXPECT_THAT(refusal_of(bad), HasSubstr(fmt::format("w: '{}' is not a weight", bad)));
  EXPECT_THAT(refusal_of("remap=1,5"), HasSubstr("w: '5' is not a weight"));
  EXPECT_THAT(refusal_of("speed=1"), HasSubstr("w: unknown kind of advice 'speed'"));
}

TEST_F(Analysis, MergedStacksEqualPlainSetsOfRanks) {
  std::mt19937 random(7);
  for (int round = 0; round < 20; ++round) {
    CallTree tree;
    std::vector<ThreadStack> stacks;
    std::map<std::string, std::vector<std::uint32_t>> by_prefix;
    std::map<std::string, std::vector<std::uint32_t>> by_path;
    for (std::uint32_t rank = 0; rank < 200; ++rank) {
      CallTree::Node node = CallTree::root;
      std::string path;
      for (auto depth = 1 + random() % 4; depth > 0; --depth) {
        const std::string name(1, "abc"[random() % 3]);
        node = tree.child(node, tree.number_of({name, "app", "app.c", 1}));
        by_prefix[path += name].push_back(rank);
      }
      by_path[path].push_back(rank);
      stacks.push_back({rank, 0, node, true});
    }
    const MergedStacks merged = merge_stacks(tree, stacks);
    const auto path_of = [&](CallTree::Node node) {
      std::string path;
      for (const CallTree::Node step : tree.shape().path_to(node)) path += tree.frame(step).function;
      return path;
    };
    const std::vector<CallTree::Node> nodes = nodes_in_order(tree, merged);
    ASSERT_EQ(nodes.size(), by_prefix.size());
    for (const CallTree::Node node : nodes)
      EXPECT_EQ(merged.ranks_of(node).text(), format_ranges(by_prefix[path_of(node)]));
    ASSERT_EQ(merged.classes.size(), by_path.size());
    for (const RankClass& group : merged.classes)
      EXPECT_EQ(group.ranks.text(), format_ranges(by_path[path_of(group.activities.at(0).node)]));
    EXPECT_TRUE(std::ranges::is_sorted(merged.classes, {},
                                       [](const RankClass& group) { return group.ranks.size(); }));
  }
}

TEST_F(Analysis, OneIncompleteSnapshotSetsNoRankApart) {
  CallTree tree;
  const auto finalize_under = [&](const CodeFrame& caller) {
    return tree.child(tree.child(CallTree::root, tree.number_of(caller)),
                      tree.number_of({.function = "MPI_Finalize", .origin = CodeFrame::Origin::mpi_call}));
  };
  const CallTree::Node whole = finalize_under({"main", "app", "app.c", 1});
  const CallTree::Node cut = finalize_under({.function = "(incomplete)", .origin = CodeFrame::Origin::name});
  const std::vector<ThreadStack> stacks{{0, 0, whole, true}, {0, 0, cut, true}, {1, 0, whole, true}};
  EXPECT_EQ(merge_stacks(tree, stacks).classes.at(0).ranks.text(), "0-1");
}

TEST_F(Analysis, AClockThatIsOffAndDriftsIsAligned) {
  constexpr std::int64_t second = 1'000'000'000;
  const auto other_clock = [](std::int64_t time) { return 3 * second + time + time / 20'000; };
  RunData data = run_on({"0", "0"}, 10);
  data.profile.loads[1].host = "other";
  data.traces[0].origin_ns = 1000 * second;
  data.traces[1].origin_ns = 1020 * second;
  EXPECT_FALSE(Clocks(data).uncertainty());
  std::mt19937 random(3);
  const auto delay = [&] { return static_cast<std::int64_t>(random() % 50'000); };
  for (std::int64_t sync_point = 0; sync_point < 64; ++sync_point) {
    const std::int64_t moment = (sync_point < 32 ? second : 600 * second) + sync_point * 1'000'000;
    data.traces[0].sync_points[sync_point] = {moment - delay(), moment + delay()};
    data.traces[1].sync_points[sync_point] = {other_clock(moment - delay()), other_clock(moment + delay())};
  }
  const Clocks clocks(data);
  for (const std::int64_t time : {second, 300 * second, 600 * second})
    EXPECT_LT(std::abs(clocks.aligned(0, time) - clocks.aligned(1, other_clock(time))), 20'000);
}

TEST_F(Analysis, TheStoredSampleOpensWhole) {
  LineReader lines(source_file("tests/formats/v1.collected.profile"));
  RunData data = read_run(lines, {.traces = true});
  EXPECT_THAT(data.collectors, ElementsAre("locks", "openacc", "openmp", "samples", "trace"));
  EXPECT_TRUE(data.hang);
  EXPECT_EQ(data.traces.size(), 2);
  EXPECT_THAT(data.samples, Not(IsEmpty()));
  EXPECT_THAT(data.locks, Not(IsEmpty()));
  EXPECT_THAT(data.regions, Not(IsEmpty()));
  EXPECT_EQ(advise(data, {}, {}).at(0).place.value().location(), "sample.c:13");
}

/// Whatever is put in the place of a number, there is a result or a refusal.
TEST_F(Analysis, ADamagedProfileNeverCrashesAReader) {
  const std::string whole = read(source_file("tests/formats/v1.collected.profile"));
  const std::vector<std::string> values{"0",   "1",    "-1", "99999", "4294967296", "18446744073709551615",
                                        "1.5", "null", "[]", "\"\""};
  std::mt19937 random(11);
  int refused = 0;
  for (int round = 0; round < 200; ++round) {
    std::string text = whole;
    const std::size_t start = text.find_first_of("0123456789", random() % (text.size() - 100));
    if (start == std::string::npos) continue;
    text.replace(start, text.find_first_not_of("0123456789", start) - start,
                 values[random() % values.size()]);
    const std::string error = refusal([&] {
      LineReader lines("damaged", text);
      RunData data = read_run(lines, {.traces = true});
      advise(data, {}, {});
      std::ostringstream out;
      write_chrome_trace(out, data, Clocks(data));
    });
    refused += error.empty() ? 0 : 1;
  }
  EXPECT_GT(refused, 50);
  EXPECT_LT(refused, 190) << "some must get past the reader";
}

TEST_F(Analysis, TheStoredSampleWithIoOpensWhole) {
  LineReader lines(source_file("tests/formats/v1.io.profile"));
  const RunData data = read_run(lines);
  const IoSummary io = summarise_io(data);
  EXPECT_EQ(io.total.calls, 6);
  EXPECT_EQ(io.files.at(0).name, "out.dat");
  EXPECT_EQ(io.files.at(1).written_bytes, 4);
  EXPECT_EQ(line_name(data.tree, io.lines.at(0).node), "s.c:6");
  EXPECT_NEAR(data.split.io, 0.003989343 + 0.000476825, 1e-9);
}

}  // namespace
}  // namespace rankfit::test
