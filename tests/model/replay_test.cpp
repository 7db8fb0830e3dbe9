#include "analysis/efficiency.hpp"
#include "core/statistics/random.hpp"
#include "emitters/launcher_queries.hpp"
#include "model/prediction.hpp"
#include "model/replay/clock_offsets.hpp"
#include "planner/learning.hpp"
#include "planner/plan.hpp"
#include "profiler/format/events/run_sample.hpp"
#include "profiler/format/events/traced_rank.hpp"
#include "profiler/format/input.hpp"
#include "profiler/runtime/counting/stretch_schedule.hpp"
#include "tests/support/event_profile.hpp"
#include "tests/support/sandbox.hpp"
#include "topology/machine_file.hpp"

namespace rankfit::test {
namespace {

class Replays : public Sandbox {
 protected:
  static Profile read_back(const std::string& text) {
    return read_input(write("p", text), {}, {.wants_events = true});
  }

  static Machine two_hosts_with(const std::string& speeds = "") {
    return Machine(parts_of(
        read_machine_file(write("m.json", R"({"node": "core:4", "hosts": "n[0-1]")" + speeds + "}"))));
  }

  static Placement slots(std::initializer_list<std::uint32_t> numbers) {
    Placement placement;
    for (const std::uint32_t number : numbers) placement.emplace_back(number);
    return placement;
  }

  /// Of the mean rank, where a NIC carries 100 kB/s after 1 s and all else is free.
  static double replayed_seconds(const EventProfile& run, const Placement& placement) {
    const Profile profile = read_back(run.text());
    const Machine machine =
        two_hosts_with(R"(, "bandwidth": {"nic": "100 kB/s"}, "latency": {"nic": "1 s"})");
    const Stretch& stretch = profile.sample->at(0);
    return replay(stretch, Routes(stretch, TimeModel(machine, {}), placement),
                  {.copying = 0, .local_latency = 0})
        .replayed;
  }

  /// Rank 0 sends at once, and rank 1 posts its receive after 10 s. With its header, the message has `bytes`.
  static EventProfile late_receiver(std::uint64_t bytes) {
    EventProfile run(2, 1);
    run.send(0, 1, bytes - 100), run.wait_until(0, 0);
    run.compute(1, 10), run.receive(1, 0), run.wait_until(1, 0);
    return run;
  }

  const Placement in_order_ = slots({0, 1, 2, 3, 4, 5, 6, 7});
  const Placement partners_together_ = slots({0, 1, 4, 5, 2, 3, 6, 7});
};

TEST_F(Replays, ASmallMessageTravelsWhileItsReceiverComputes) {
  EXPECT_NEAR(replayed_seconds(late_receiver(50'000), slots({0, 4})), (0 + 10) / 2.0, 1e-4);
}

TEST_F(Replays, ALargeMessageWaitsForItsReceiveAndHoldsUpItsSender) {
  EXPECT_NEAR(replayed_seconds(late_receiver(200'000), slots({0, 4})), 10 + 2 + 1, 1e-4);
  EXPECT_NEAR(replayed_seconds(late_receiver(200'000), slots({0, 1})), 10, 1e-4);
}

TEST_F(Replays, MessagesThatShareALinkTakeTurns) {
  EventProfile run(4, 2);
  for (const int rank : {0, 1}) {
    run.send(rank, rank + 2, 49'900), run.wait_until(rank, 0);
    run.receive(rank + 2, rank), run.wait_until(rank + 2, 0);
  }
  EXPECT_NEAR(replayed_seconds(run, slots({0, 1, 4, 5})), (1.5 + 2) / 4, 1e-4);
  EXPECT_NEAR(replayed_seconds(run, slots({0, 4, 5, 1})), (1.5 + 1.5) / 4, 1e-4);
}

TEST_F(Replays, OnlyTheMembersThatNeedDataWaitInARootedCollective) {
  const auto with_late_rank_2 = [&](const std::string& operation, int root, int bytes = 8) {
    EventProfile run(3, 3);
    run.compute(2, 9);
    for (int rank = 0; rank < 3; ++rank) run.enter(rank, operation, root, bytes), run.wait_until(rank, 0);
    return 3 * replayed_seconds(run, slots({0, 1, 2}));
  };
  EXPECT_NEAR(with_late_rank_2("bcast", 0), 9, 1e-4);
  EXPECT_NEAR(with_late_rank_2("bcast", 2), 27, 1e-4);
  EXPECT_NEAR(with_late_rank_2("reduce", 0), 18, 1e-4);
  EXPECT_NEAR(with_late_rank_2("allreduce", 0), 27, 1e-4);
  EXPECT_NEAR(with_late_rank_2("scatter", 0, 1'000'000), 27, 1e-4);
  EXPECT_NEAR(with_late_rank_2("gather", 0, 1'000'000), 27, 1e-4);
}

TEST_F(Replays, LargeSendsThatTheLibraryBufferedDoNotDeadlock) {
  EventProfile run(2, 2);
  for (const int rank : {0, 1}) {
    run.send(rank, 1 - rank, 1'000'000), run.wait_until(rank, 0);
    run.compute(rank, 3), run.receive(rank, 1 - rank), run.wait_until(rank, 0);
  }
  EXPECT_GE(replayed_seconds(run, slots({0, 1})), 3);
}

TEST_F(Replays, AWildcardGetsTheMessageThatWasSentInTime) {
  EventProfile run(3, 3);
  run.compute(1, 5), run.send(1, 0, 8), run.wait_until(1, 0);
  run.compute(2, 1), run.send(2, 0, 8), run.wait_until(2, 0);
  run.receive(0, -1), run.wait_until(0, 1), run.compute(0, 3), run.receive(0, -1), run.wait_until(0, 5);
  EXPECT_NEAR(3 * replayed_seconds(run, slots({0, 1, 2})), 5 + 5 + 1, 1e-4);
}

TEST_F(Replays, TheRateIsLearnedAtAnySpeedAndWithClocksThatDiffer) {
  const Machine machine = two_hosts_with();
  for (const double rate : {1.2e6, 3e8, 2.5e10}) {
    const double exchange = 4 * 50'000 / rate;
    for (const double skew : {0.0, 3 * exchange, -3 * exchange}) {
      const Profile profile = read_back(exchange_between_two_hosts(rate, exchange).text(skew));
      const LearnedRun learned(profile.sample, {machine, in_order_}, CpuSupply::enough);
      EXPECT_NEAR(learned.speeds_of(machine).bandwidth("nic") / rate, 1, 0.15) << rate << " " << skew;
      EXPECT_NEAR(learned.ideal_time(), 0.5, 0.08) << rate << " " << skew;
    }
  }
}

TEST_F(Replays, HalfARunOnTheLinksIsWonBackWithoutCalibration) {
  const Machine machine = two_hosts_with();
  const Profile profile = read_back(exchange_between_two_hosts(1e6, 0.2).text());
  const LearnedRun learned(profile.sample, {machine, in_order_}, CpuSupply::enough);
  const Prediction prediction =
      predict(profile.traffic, profile.loads, {machine, in_order_}, {machine, partners_together_}, &learned);
  EXPECT_NEAR(prediction.change.speedup().value_or(0), 2, 0.05);
  EXPECT_NEAR(prediction.change.ceiling, -0.5, 0.01);
  EXPECT_NEAR(learned.what_ifs({machine, in_order_}, profile.loads).network_twice_as_fast, -0.25, 0.01);

  const Prediction from_totals =
      predict(profile.traffic, profile.loads, {machine, in_order_}, {machine, partners_together_});
  EXPECT_EQ(from_totals.change.speedup(), std::nullopt);
}

TEST_F(Replays, ARequestAndItsReplyHaveTurnsThatAddUp) {
  const auto link_seconds = [&](bool replies_at_once) {
    EventProfile run(8, 4);
    for (int step = 0; step < 10; ++step) {
      for (int rank = 0; rank < 8; ++rank) {
        run.compute(rank, 0.01), run.receive(rank, rank ^ 4);
        if (rank < 4 || replies_at_once) run.send(rank, rank ^ 4, 25'000);
      }
      for (int rank = 4; rank < 8; ++rank) {
        run.wait_until(rank, run.clock(rank) + 0.1);
        if (!replies_at_once) run.send(rank, rank ^ 4, 25'000), run.wait_until(rank, 0);
        run.wait_until(rank ^ 4, run.clock(rank) + (replies_at_once ? 0 : 0.1));
      }
      run.barrier();
    }
    const Profile profile = read_back(run.text());
    const Machine machine = two_hosts_with(R"(, "bandwidth": {"nic": "1 MB/s"})");
    const LearnedRun learned(profile.sample, machine);
    return predicted_time(profile.traffic, TimeModel(machine, {}, &learned.turns()), in_order_).link_seconds;
  };
  EXPECT_NEAR(link_seconds(true), 1, 1e-6);
  EXPECT_NEAR(link_seconds(false), 2, 1e-6);
}

TEST_F(Replays, AMessageThatTravelsWhileItsReceiverComputesWeighsLess) {
  EventProfile run(4, 2);
  for (int step = 0; step < 10; ++step) {
    for (const int rank : {0, 1})
      run.compute(rank, 1), run.send(rank, rank + 2, 10'000), run.wait_until(rank, 0);
    for (const int rank : {2, 3}) {
      run.compute(rank, rank == 2 ? 1 : 2), run.receive(rank, rank - 2),
          run.wait_until(rank, run.clock(0) + 0.01);
    }
    run.barrier();
  }
  const LearnedRun learned(read_back(run.text()).sample,
                           two_hosts_with(R"(, "bandwidth": {"nic": "1 MB/s"})"));
  EXPECT_EQ(learned.turns().of(Rank(0), Rank(2)).weight, 1);
  EXPECT_EQ(learned.turns().of(Rank(1), Rank(3)).weight, 0.25);
}

TEST_F(Replays, StretchesOfALongTraceShowWhatTheWholeOfItDoes) {
  constexpr std::int64_t step_ns = 1'000'000;
  const auto ideal_with = [&](const TracedRank::Sampling& sampling) {
    std::vector<RankEvents> records;
    for (const std::uint32_t rank : {0U, 1U}) {
      TracedRank traced(Rank(rank), sampling);
      traced.see(0);
      // The slower rank computes for 60% of a step.
      for (std::int64_t start = 0; start < 1000 * step_ns; start += step_ns) {
        const std::int64_t computed = start + step_ns * (5 + rank) / 10;
        traced.enter_call(computed), traced.post(7), traced.leave_call(computed);
        traced.enter_call(computed), traced.send({Rank(1 - rank), 0, 3}, 100, 8), traced.leave_call(computed);
        traced.enter_call(computed), traced.complete(8), traced.receive({Rank(1 - rank), 0, 3}, 7);
        traced.leave_call(start + step_ns);
      }
      std::ranges::move(traced.take_stretches(), std::back_inserter(records));
    }
    const RunSample sample = shared_stretches(records, 2, {});
    EXPECT_EQ(sample.size(), std::max<std::size_t>(1, sampling.starts.size()));
    return ideal_share(sample);
  };
  EXPECT_NEAR(ideal_with({{}, 10'000}), 0.6, 0.005);
  EXPECT_NEAR(ideal_with({{100 * step_ns, 500 * step_ns + step_ns * 55 / 100}, 200}), 0.6, 0.005);
}

TEST_F(Replays, LaterRunsCorrectTheSpeedsAndTheGain) {
  const Machine machine = two_hosts_with();
  const Placed usual{machine, in_order_};
  const Placed mapped{machine, partners_together_};
  const LearnedRun learned(read_back(exchange_between_two_hosts(1e6, 0.2).text()).sample, usual,
                           CpuSupply::enough);
  const double rate = learned.speeds_of(machine).bandwidth("nic");

  const LearnedRun usually_slower = learned.corrected({{1.5, 1.5}, {}}, usual, mapped);
  EXPECT_NEAR(usually_slower.speeds_of(machine).bandwidth("nic") / rate, 0.5, 0.02);
  EXPECT_NEAR(usually_slower.change(usual, mapped).expected, -1 / 1.5, 0.02);

  const LearnedRun gains_less = learned.corrected({{}, {0.75, 0.76, 0.74}}, usual, mapped);
  EXPECT_NEAR(gains_less.speeds_of(machine).bandwidth("nic") / rate, 2, 0.15);
  EXPECT_NEAR(gains_less.change(usual, mapped).expected, -0.25, 0.02);

  const double after_noisy_runs =
      learned.corrected({{0.7, 1.3}, {0.75}}, usual, mapped).change(usual, mapped).expected;
  EXPECT_NEAR(after_noisy_runs, -0.47, 0.03);
}

TEST_F(Replays, OnlyLaterRunsOfTheSameWorkOnLikeNodesCount) {
  const MeasuredRun recorded{
      .id = "r", .nodes = 2, .hardware = 1, .volume = 100, .mpi_seconds = 10, .computing_seconds = 4};
  std::vector<MeasuredRun> runs(7, recorded);
  for (const int later : {0, 2, 3, 4, 5, 6}) runs[later].id = "other";
  runs[2].was_mapped = true, runs[2].mpi_seconds = 7;
  runs[3].mpi_seconds = 21, runs[3].computing_seconds = 12;
  runs[4].has_failed = true, runs[5].hardware = 2, runs[6].volume = 200;
  EXPECT_THAT(later_runs_of(runs, "r", 2).mapped, ElementsAre(0.7));
  EXPECT_THAT(later_runs_of(runs, "r", 2).as_typed, ElementsAre(1.3));
  EXPECT_THAT(later_runs_of(runs, "r", 4).mapped, IsEmpty());
}

TEST_F(Replays, TheRangeAllowsForAGainInCollectivesNotToCome) {
  EventProfile run(8, 4);
  for (int step = 0; step < 10; ++step) {
    for (int rank = 0; rank < 8; ++rank) run.compute(rank, 0.1), run.enter(rank, "allreduce", 0, 50'000);
    for (int rank = 0; rank < 8; ++rank) run.wait_until(rank, run.clock(rank) + 0.2);
  }
  const Machine machine = two_hosts_with(R"(, "bandwidth": {"nic": "1 MB/s"})");
  const LearnedRun learned(read_back(run.text()).sample, machine);
  const Placement alternating = slots({0, 4, 1, 5, 2, 6, 3, 7});
  const ReplayedChange one_way = learned.change({machine, in_order_}, {machine, alternating});
  const ReplayedChange gain =
      one_way.expected < 0 ? one_way : learned.change({machine, alternating}, {machine, in_order_});
  EXPECT_LT(gain.expected, -0.1);
  EXPECT_GE(gain.worst, 0);
}

TEST_F(Replays, ALinkThatIsSharedFairlyIsNotTakenForSlowMemory) {
  EventProfile run(8, 4);
  for (int step = 0; step < 20; ++step) {
    for (int rank = 0; rank < 8; ++rank)
      run.compute(rank, 0.002), run.receive(rank, rank ^ 4), run.send(rank, rank ^ 4, 50'000);
    for (int rank = 0; rank < 8; ++rank) run.wait_until(rank, run.clock(rank) + 0.002);
  }
  const Machine machine = two_hosts_with();
  const LearnedRun learned(read_back(run.text()).sample, {machine, in_order_}, CpuSupply::enough);
  EXPECT_NEAR(learned.change({machine, in_order_}, {machine, partners_together_}).expected, -0.5, 0.06);
}

TEST_F(Replays, OneHostsRateLeavesTheOthersToBeLearned) {
  const Machine machine = two_hosts_with(R"(, "bandwidth": {"nic:n0": "1 GB/s"})");
  const LearnedRun learned(read_back(exchange_between_two_hosts(1e6, 0.2).text()).sample,
                           {machine, in_order_}, CpuSupply::enough);
  EXPECT_NEAR(learned.speeds_of(machine).bandwidth("nic") / 1e6, 1, 0.15);
  EXPECT_EQ(learned.speeds_of(machine).bandwidth("nic:n0"), 1e9);
}

TEST_F(Replays, TrafficThatNoStretchHasMetStillCounts) {
  const Machine machine = two_hosts_with();
  const Profile profile = read_back(exchange_between_two_hosts(1e6, 0.2).text());
  LearnedRun learned(profile.sample, {machine, in_order_}, CpuSupply::enough);
  // Within a host as it was recorded, and eight seconds on the NICs once the partners are together.
  TrafficBuilder traffic(8, "");
  traffic.add(Rank(0), Rank(4), 1'000'000, 20), traffic.add(Rank(0), Rank(2), 8'000'000, 1);
  learned.add_unsampled(std::move(traffic).finish(), 8);
  EXPECT_NEAR(learned.change({machine, in_order_}, {machine, partners_together_}).expected, 0.5, 0.1);
}

TEST_F(Replays, ARunOnOtherHostsDoesNotShowThatTheUplinksAreFast) {
  const Machine machine = two_hosts_with(R"(, "network": {"type": "fat-tree", "fan_out": [1]})");
  LearnedRun learned(read_back(exchange_between_two_hosts(1e6, 0.2).text()).sample, {machine, in_order_},
                     CpuSupply::enough);
  learned.doubt_the_switches();
  const Speeds speeds = learned.speeds_of(machine);
  EXPECT_LT(speeds.bandwidth("uplink"), 2.5 * speeds.bandwidth("nic"));
}

TEST_F(Replays, AGivenRateWins) {
  const Machine machine = two_hosts_with(R"(, "bandwidth": {"nic": "2 MB/s"})");
  const Profile profile = read_back(exchange_between_two_hosts(1e6, 0.2).text());
  const LearnedRun learned(profile.sample, {machine, in_order_}, CpuSupply::enough);
  EXPECT_EQ(learned.speeds_of(machine).bandwidth("nic"), 2e6);
  const Placed usual{machine, in_order_};
  EXPECT_EQ(learned.corrected({{3, 3}, {}}, usual, usual).time_of(usual), learned.time_of(usual));
}

TEST_F(Replays, ImbalanceThatMovesIsImbalanceAndNoPlacementWinsItBack) {
  EventProfile run(8, 4);
  for (int step = 0; step < 16; ++step) {
    for (int rank = 0; rank < 8; ++rank)
      run.compute(rank, step % 8 == rank ? 9 : 1), run.receive(rank, rank ^ 4),
          run.send(rank, rank ^ 4, 1000);
    std::vector<double> posted(8);
    for (int rank = 0; rank < 8; ++rank) posted[rank] = run.clock(rank);
    for (int rank = 0; rank < 8; ++rank) run.wait_until(rank, posted[rank ^ 4]);
    run.barrier();
  }
  const Profile profile = read_back(run.text());
  const Efficiency efficiency = efficiency_of(profile).value();
  EXPECT_NEAR(efficiency.load_balance, 2 / 9.0, 1e-4);
  EXPECT_NEAR(efficiency.serialisation.value(), 1, 1e-4);
  EXPECT_NEAR(efficiency.transfer.value(), 1, 1e-4);

  const Machine machine = two_hosts_with();
  const LearnedRun learned(profile.sample, {machine, in_order_}, CpuSupply::enough);
  EXPECT_NEAR(learned.change({machine, in_order_}, {machine, partners_together_}).best, 0, 1e-3);
  EXPECT_NEAR(learned.what_ifs({machine, in_order_}, profile.loads).perfect_balance, -7 / 9.0, 1e-3);
}

TEST_F(Replays, ImbalanceOnOneHostIsNoReasonToRemapForSeveral) {
  EventProfile run(8, 8);
  for (int step = 0; step < 16; ++step) {
    for (int rank = 0; rank < 8; ++rank)
      run.compute(rank, step % 8 == rank ? 9 : 1), run.receive(rank, rank ^ 4),
          run.send(rank, rank ^ 4, 1000);
    std::vector<double> posted(8);
    for (int rank = 0; rank < 8; ++rank) posted[rank] = run.clock(rank);
    for (int rank = 0; rank < 8; ++rank) run.wait_until(rank, posted[rank ^ 4]);
    run.barrier();
  }
  const Profile profile = read_back(run.text());
  const JobLayout layout{profile,
                         recorded_job(profile),
                         {},
                         default_format(recorded_job(profile)),
                         two_hosts_with(),
                         {in_order_, "", {}},
                         Delivery::with_bind_table};
  const Plan plan = make_plan(layout, {});
  EXPECT_FALSE(plan.verdict.use_it);
  EXPECT_NEAR(plan.prediction.value().change.ceiling, 0, 0.01);
}

TEST_F(Replays, APipelineLosesItsTimeToSerialisation) {
  EventProfile run(4, 2);
  for (int sweep = 0; sweep < 5; ++sweep) {
    for (int rank = 0; rank < 4; ++rank) {
      if (rank > 0) run.receive(rank, rank - 1), run.wait_until(rank, run.clock(rank - 1));
      run.compute(rank, 1);
      if (rank < 3) run.send(rank, rank + 1, 1000), run.wait_until(rank, 0);
    }
    run.barrier();
  }
  const Efficiency efficiency = efficiency_of(read_back(run.text())).value();
  EXPECT_NEAR(efficiency.load_balance, 1, 1e-4);
  EXPECT_NEAR(efficiency.serialisation.value(), 0.25, 1e-4);
  EXPECT_NEAR(efficiency.transfer.value(), 1, 1e-4);
}

TEST_F(Replays, OnlyAClockThatBreaksCausalityIsCorrected) {
  const std::vector<std::uint32_t> hosts{0, 0, 0, 0, 1, 1, 1, 1};
  const auto correction = [&](double skew) {
    return clock_offsets(read_back(exchange_between_two_hosts(1e6, 0.2).text(skew)).sample->at(0), hosts)
        .at(1);
  };
  EXPECT_EQ(correction(0), 0);
  // The quickest message takes 0.05 s, which leaves that much room.
  EXPECT_NEAR(correction(0.3), -0.3, 0.05);
}

TEST_F(Replays, ARankWithoutEventsLeavesNoSample) {
  const std::string text = exchange_between_two_hosts(1e6, 0.2).text();
  const std::size_t last = text.rfind(R"({"kind":"events")");
  EXPECT_EQ(read_back(text.substr(0, last) + "{\"kind\":\"end\"}\n").sample, nullptr);
}

TEST_F(Replays, ADamagedEventIsRefusedWithItsLine) {
  const auto refusal_of = [&](const std::string& events) {
    return refusal([&] {
      read_back(
          R"({"format":"rankfit-profile","version":1,"ranks":2,"recorded_ranks":0,"complete":false,"launch":[]})"
          "\n"
          R"({"kind":"events","rank":0,"begin_ns":0,"events":[)" +
          events + "]}\n{\"kind\":\"end\"}\n");
    });
  };
  EXPECT_THAT(refusal_of("[0,0,0,2,0,0,8]"), AllOf(HasSubstr("p:2"), HasSubstr("peer")));
  EXPECT_THAT(refusal_of("[0,0,0,1]"), HasSubstr("lacks some of its fields"));
  EXPECT_THAT(refusal_of("[2,0,0,1,2]"), HasSubstr("event count of a wait"));
  EXPECT_THAT(refusal_of(R"([3,0,0,"bcast",1,2,0,0,2,8])"), HasSubstr("root"));
  EXPECT_EQ(refusal_of(R"([77,5,5,"a later kind"])"), "");
}

TEST_F(Replays, TheStoredSampleHasItsStretches) {
  const Profile profile =
      read_input(source_file("tests/formats/v1.events.profile"), {}, {.wants_events = true});
  ASSERT_NE(profile.sample, nullptr);
  const Stretch& stretch = profile.sample->at(0);
  EXPECT_TRUE(stretch.is_whole_run);
  EXPECT_EQ(std::ranges::count(stretch.messages, true, &Stretch::Message::has_receive), 3 * 4);
  EXPECT_EQ(stretch.collectives.size(), 5);
}

TEST(StretchSchedules, RanksThatStartApartShareTheirBoundariesAndKeepFew) {
  Random random(5);
  for (int round = 0; round < 200; ++round) {
    const std::int64_t start = 1'800'000'000'000'000'000 + std::int64_t{random.below(1'000'000'000)} * 1000;
    const runtime::StretchSchedule early(32, start);
    const runtime::StretchSchedule late(32, start + random.below(50'000'000));
    const std::int64_t now =
        start + 1'000'000'000 + (std::int64_t{random.below(1'000'000)} << random.below(26));
    const std::int64_t period = early.period_at(now);
    EXPECT_THAT(now / period - start / period, AllOf(testing::Ge(4), testing::Le(8)));
    EXPECT_EQ(period % late.period_at(now), 0);
    const std::int64_t next = early.next_boundary(now);
    EXPECT_GT(next, now);
    EXPECT_EQ(late.last_boundary(next), next);
  }
}

}  // namespace
}  // namespace rankfit::test
