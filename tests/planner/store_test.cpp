#include <fmt/format.h>
#include <nlohmann/json.hpp>
#include <sys/wait.h>
#include <unistd.h>

#include <cmath>

#include "planner/history/conclusion.hpp"
#include "planner/history/recognition.hpp"
#include "planner/store/pending_run.hpp"
#include "planner/store/placement_cache.hpp"
#include "tests/support/sandbox.hpp"
#include "topology/machine_description.hpp"
#include "topology/node/hwloc_node.hpp"

namespace rankfit::test {
namespace {

class StoreLibrary : public Sandbox {
 protected:
  /// Four ranks on two hosts, of which those on different hosts talk.
  static std::string profile_text(std::uint64_t message_size, std::uint64_t seconds,
                                  bool is_complete = true) {
    std::string text = fmt::format(
        R"({{"format":"rankfit-profile","version":1,"ranks":4,"recorded_ranks":4,"complete":{},"launch":["srun","-n","4","app"]}})"
        "\n"
        R"({{"kind":"job","mpi_library":"Open MPI v4.1.4","program":["app"]}})"
        "\n",
        is_complete);
    for (int rank = 0; rank < 4; ++rank) {
      text += fmt::format(
          R"({{"kind":"rank","rank":{0},"host":"n{1}","cpus":"{2}","wall_ns":{3}000000000,"mpi_ns":{3}00000000,"user_ns":0,"system_ns":0,"peak_memory_bytes":1}})"
          "\n"
          R"({{"kind":"traffic","rank":{0},"channel":"send","peers":[[{4},{5},1000]]}})"
          "\n",
          rank, rank / 2, rank % 2, seconds, rank ^ 2, 1000 * message_size);
    }
    return text + "{\"kind\":\"end\"}\n";
  }

  static RunNote note_for(const std::string& argument) {
    RunNote note;
    note.run.id = new_run_id();
    note.run.action = Action::recorded;
    note.identity = {4, {"app", argument}, {}, 0, {}};
    return note;
  }

  void record(const std::string& argument, std::uint64_t message_size,
              const RunEnd& end = {Outcome::completed, 0, 100}) const {
    conclude_run(
        store_, note_for(argument), end,
        write("profile-" + argument, profile_text(message_size, 100, end.outcome == Outcome::completed)));
  }

  Recognition look_up(const std::string& argument) const {
    const Identity job = note_for(argument).identity;
    return recognise(store_, job, "", [&](const Identity&) { return Identity(job); });
  }

  const Store store_{"store"};
};

TEST_F(StoreLibrary, HundredsOfTasksAtOnceLoseNothing) {
  constexpr int tasks = 300;
  const auto size_of = [](int task) { return static_cast<std::uint64_t>(1000 * std::pow(1.04, task)); };
  std::array<int, 2> gate{};
  ASSERT_EQ(::pipe(gate.data()), 0);
  for (int task = 0; task < tasks; ++task) {
    if (::fork() != 0) continue;
    ::close(gate[1]);
    char byte = 0;
    if (::read(gate[0], &byte, 1) == 0) record(std::to_string(task), size_of(task));
    ::_exit(0);
  }
  ::close(gate[1]);
  while (::wait(nullptr) > 0) continue;
  ::close(gate[0]);
  EXPECT_EQ(read_run_log(store_).runs.size(), tasks);
  EXPECT_LT(names_in(store_.runs()).size(), tasks) << "the older ones are packed";
  for (int task = 0; task < tasks; ++task) {
    const Recognition known = look_up(std::to_string(task));
    ASSERT_TRUE(known.recording) << known.reason;
    EXPECT_EQ(read(store_.folder() / known.recording->name.profile), profile_text(size_of(task), 100));
  }
}

TEST_F(StoreLibrary, AnArrayOfSeedsLeavesOnlyAFewProfiles) {
  for (int seed = 0; seed < 20; ++seed) record(std::to_string(seed), 5000);
  EXPECT_EQ(recordings_in(store_).size(), 3);
  EXPECT_EQ(look_up("99").recording.value().name.profile, "app-4.profile");
}

TEST_F(StoreLibrary, ALongJobThatMetItsTimeLimitIsEvidence) {
  record("1", 5000, {Outcome::stopped, 143, 100});
  EXPECT_TRUE(look_up("1").recording);
}

TEST_F(StoreLibrary, AJobThatHangsWhenMappedStaysAsTypedForGood) {
  record("1", 5000);
  const std::vector<RecordingName> kin = look_up("1").kin;
  const auto hang = [&] {
    RunNote note = note_for("1");
    note.run.action = Action::mapped;
    note.source = RunNote::Source::recording;
    note.kin = kin;
    conclude_run(store_, note, {Outcome::stopped, 143, 3600}, std::nullopt);
  };
  hang();
  hang();
  record("1", 5000);
  EXPECT_FALSE(skip_reason_by_runs(runs_of(store_, kin), 2));
  hang();
  for (int run = 0; run < 40; ++run) record("1", 5000);
  EXPECT_THAT(skip_reason_by_runs(runs_of(store_, kin), 2).value().reason,
              HasSubstr("failed whenever it was mapped"));
}

TEST_F(StoreLibrary, OnlyARunThatHasLostItsRankfitIsTakenOver) {
  std::unique_ptr<PendingRun> running = PendingRun::begin(store_, note_for("1"));
  running->mark_stopped();
  EXPECT_THAT(PendingRun::take_over(store_, 10), IsEmpty());
  const std::string id = running->note().run.id;
  running.reset();
  const auto taken = PendingRun::take_over(store_, 10);
  ASSERT_EQ(taken.size(), 1);
  EXPECT_EQ(taken.front()->note().run.id, id);
  EXPECT_THAT(PendingRun::take_over(store_, 10), IsEmpty());
  taken.front()->remove();
  EXPECT_THAT(names_in(store_.running()), IsEmpty());
}

TEST_F(StoreLibrary, ANoteThatContradictsItselfOrLeadsOutOfTheStoreIsNotTakenOver) {
  std::vector<RunNote> notes{note_for("1"), note_for("2"), note_for("3"), note_for("4")};
  notes[0].source = RunNote::Source::recording;
  notes[0].expected = TrafficSignature();
  notes[1].source = RunNote::Source::loose;
  notes[2].outdated = {{"id", "0", "0", "0", 1, "../results"}};
  notes[3].identity.inputs[{InputPlace::Anchor::word, 9}] = {};
  for (const RunNote& note : notes) PendingRun::begin(store_, note)->mark_stopped();
  EXPECT_THAT(PendingRun::take_over(store_, 10), IsEmpty());
}

TEST_F(StoreLibrary, ARecordWithAFractionForACountIsDamaged) {
  record("1", 5000);
  const std::string path = store_.runs() / names_in(store_.runs()).at(0);
  const std::string whole = read(path);
  const std::string key = R"("ranks":)";
  const auto runs_with = [&](const std::string& ranks) {
    write(path, std::string(whole).replace(whole.find(key) + key.size(), 1, ranks));
    return read_run_log(store_).runs.size();
  };
  EXPECT_EQ(runs_with("8"), 1);
  EXPECT_EQ(runs_with("1e308"), 0);
  EXPECT_EQ(runs_with(std::string(100'000, '[') + std::string(100'000, ']')), 0);
}

TEST_F(StoreLibrary, NamesNeedNotBeText) {
  record("\xff%41\n", 5000);
  EXPECT_TRUE(look_up("\xff%41\n").recording);
}

TEST_F(StoreLibrary, ASearchIsRememberedForALikeAllocationUnderOtherNames) {
  const auto machine_of = [](const std::string& hosts, const std::string& node) {
    MachineDescription description;
    description.nodes.set_default(load_node(node, {}));
    description.hosts = parse_hosts(hosts, {});
    return build_machine(parts_of(description));
  };
  const Traffic traffic{4, {{Rank(0), Rank(2), {1000, 1}}}, {}};
  const Placement usual{Slot(0), Slot(1), Slot(2), Slot(3)};
  const auto request_on = [&](const Machine& machine) {
    return MapRequest{traffic, machine, usual, parse_chain("auto", {}), {}, 1, {}};
  };
  const Machine first = machine_of("a,b", "core:2");
  const MapRequest request = request_on(first);
  Mapping mapping = find_mapping(request);
  mapping.was_cut_short = true;
  PlacementCache(store_, request, false, 1).save(mapping);

  const Machine like = machine_of("x,y", "core:2");
  const Machine other = machine_of("a,b", "core:3");
  EXPECT_EQ(PlacementCache(store_, request_on(like), false, 1).load().value().placement, mapping.placement);
  EXPECT_FALSE(PlacementCache(store_, request_on(other), false, 1).load());
  EXPECT_FALSE(PlacementCache(store_, request, false, 5).load()) << "there is time for a better search";
}

TEST_F(StoreLibrary, HistoryRanksTheJobsOfSeveralFoldersByNodeHoursToGain) {
  run("mkdir ann bob eve; echo notes >ann/README");
  write("ann/short", profile_text(1 << 20, 3600));
  write("bob/long", profile_text(1 << 20, 36'000));
  write("eve/placed", profile_text(1 << 20, 360'000));
  run(R"(sed -i 's/"rank":1,"host":"n0"/"rank":1,"host":"n1"/; s/"rank":2,"host":"n1"/"rank":2,"host":"n0"/' eve/placed)");
  const Result result = run("rankfit history ann bob eve ann/ --json");
  const nlohmann::json metrics = nlohmann::json::parse(result.out);
  ASSERT_EQ(metrics.at("jobs").size(), 3) << result;
  EXPECT_EQ(metrics.at("jobs").at(0).at("profile"), "bob/long");
  EXPECT_EQ(metrics.at("jobs").at(0).at("node_hours"), 20);
  EXPECT_THAT(metrics.at("jobs").at(1).at("node_hours_to_gain").get<double>(),
              AllOf(testing::Gt(0), testing::Le(0.2)))
      << "at most the tenth of its two node-hours that it spent in MPI";
  EXPECT_EQ(metrics.at("jobs").at(2).at("node_hours_to_gain"), 0);
  EXPECT_EQ(metrics.at("saved_node_hours"), 0);
}

}  // namespace
}  // namespace rankfit::test
