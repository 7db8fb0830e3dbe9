#include <cmath>

#include "core/statistics/random.hpp"
#include "planner/evidence/flaws.hpp"
#include "planner/evidence/measured_runs.hpp"
#include "profiler/format/input.hpp"
#include "profiler/parts/gaps.hpp"
#include "tests/support/sandbox.hpp"

namespace rankfit::test {
namespace {

/// Each rank sends to those `shift` to `shift + 3` after it, and the pairs' bytes vary by `noise`.
Traffic shifted_traffic(std::uint32_t ranks, std::uint32_t shift, double size, double length, double noise,
                        Random& random) {
  TrafficBuilder builder(ranks, "");
  for (std::uint32_t rank = 0; rank < ranks; ++rank) {
    for (std::uint32_t step = 0; step < 4; ++step) {
      builder.add(Rank(rank), Rank((rank + shift + step) % ranks),
                  static_cast<std::uint64_t>(size * length * (1 + noise * (2 * random.fraction() - 1))),
                  static_cast<std::uint64_t>(length));
    }
  }
  return std::move(builder).finish();
}

TEST(TrafficSignatures, TellPartnersAndSizesApartButNotLengthsOrNoise) {
  for (std::uint64_t seed = 0; seed < 100; ++seed) {
    Random random(seed);
    const std::uint32_t ranks = 16 + random.below(300);
    const auto signature = [&](std::uint32_t shift, double size, double length, double noise) {
      return signature_of(shifted_traffic(ranks, shift, size, length, noise, random));
    };
    const TrafficSignature usual = signature(1, 1e5, 100, 0);
    EXPECT_TRUE(is_same_traffic(usual, signature(1, 1e5, 7000, 0.05))) << seed;
    EXPECT_FALSE(is_same_traffic(usual, signature(1, 1.1e5, 100, 0))) << seed;
    EXPECT_TRUE(is_like_traffic(usual, signature(1, 1.1e5, 100, 0.3))) << seed;
    EXPECT_FALSE(is_like_traffic(usual, signature(2, 1e5, 100, 0))) << seed;
    EXPECT_FALSE(is_like_traffic(usual, signature(1, 2e5, 100, 0))) << seed;
  }
}

Profile profile_of_seconds(double seconds) {
  Profile profile;
  Random random(1);
  profile.traffic = shifted_traffic(8, 1, 1e5, 100, 0, random);
  for (std::uint32_t rank = 0; rank < 8; ++rank)
    profile.loads.push_back({Rank(rank), "a", "0", seconds, seconds / 2});
  return profile;
}

TEST(Flaws, OnlyALongJobMayHaveBeenStopped) {
  Profile profile = profile_of_seconds(58);
  profile.complete = false;
  EXPECT_FALSE(flaw_of_run(profile, Outcome::stopped));
  EXPECT_EQ(flaw_of_run(profile, Outcome::failed), "the job failed");
  profile.snapshot_coverage = {0.2};
  EXPECT_THAT(flaw_of_run(profile, Outcome::stopped),
              testing::Optional(HasSubstr("lost most of their records")));
  EXPECT_THAT(flaw_of_run(profile_of_seconds(20), Outcome::stopped),
              testing::Optional(HasSubstr("may still have been starting")));
  EXPECT_FALSE(flaw_of_run(profile_of_seconds(0.1), Outcome::completed));
}

TEST(Flaws, AProfileMustHaveAllOfItsTraffic) {
  Profile profile = profile_of_seconds(100);
  profile.unrecorded = {Unrecorded::of(parts::Gap::further_phases)};
  EXPECT_FALSE(flaw_of_traffic(profile, signature_of(profile.traffic)));
  profile.unrecorded.insert(Unrecorded::of(parts::Gap::nested_calls));
  EXPECT_THAT(flaw_of_traffic(profile, signature_of(profile.traffic)).value_or(""),
              HasSubstr("lacks messages sent from"));
  profile.missing_ranks = 1;
  EXPECT_EQ(flaw_of_run(profile, Outcome::completed), "1 of its 8 ranks left no record");
}

MeasuredRun typed_run(double seconds, double work = 1) {
  return {.id = "", .nodes = 4, .volume = work, .mpi_seconds = seconds, .launch_seconds = seconds};
}

MeasuredRun mapped_run(double seconds, double work = 1) {
  MeasuredRun run = typed_run(seconds, work);
  run.was_mapped = run.was_planned = true;
  return run;
}

MeasuredRun failed_mapped_run() { return {.id = "", .was_mapped = true, .has_failed = true}; }

std::string restraint_for(const std::vector<MeasuredRun>& runs, std::uint32_t nodes = 4) {
  return skip_reason_by_runs(runs, nodes).value_or(SkipReason()).reason;
}

TEST(Scorecard, SlowerMeansForTheSameWorkOnLikeNodes) {
  EXPECT_THAT(restraint_for({typed_run(100), mapped_run(120), mapped_run(121), mapped_run(119)}),
              HasSubstr("20% longer"));
  EXPECT_THAT(restraint_for({typed_run(100), mapped_run(80, 0.5), mapped_run(81, 0.5), mapped_run(80, 0.5)}),
              HasSubstr("longer"));
  EXPECT_EQ(restraint_for({typed_run(100), mapped_run(180, 2), mapped_run(181, 2), mapped_run(180, 2)}), "");
  EXPECT_EQ(restraint_for({typed_run(100), mapped_run(300), mapped_run(300)}, 8), "");
  EXPECT_EQ(restraint_for({typed_run(100), mapped_run(60), mapped_run(300), mapped_run(60)}), "")
      << "one slow run is noise";
  EXPECT_EQ(restraint_for({typed_run(100), mapped_run(200), mapped_run(200), typed_run(250)}), "")
      << "so was the whole machine";
}

TEST(Scorecard, NoiseAloneSeldomStopsTheMapping) {
  int restrained = 0;
  for (std::uint64_t seed = 0; seed < 200; ++seed) {
    Random random(seed);
    const auto seconds = [&] { return 100 * (0.8 + 0.4 * random.fraction()); };
    std::vector runs{typed_run(seconds())};
    for (int run = 0; run < 10; ++run) {
      const bool is_restrained = !restraint_for(runs).empty();
      runs.push_back(is_restrained ? typed_run(seconds()) : mapped_run(seconds()));
      restrained += is_restrained ? 1 : 0;
    }
  }
  EXPECT_LT(restrained, 100) << "of 2000";
}

TEST(Scorecard, ASavingNeedsARunAsTypedOfLikeLength) {
  const std::vector typed{typed_run(100), typed_run(104), typed_run(300)};
  EXPECT_DOUBLE_EQ(saving_of(mapped_run(50), typed).value().typed_seconds, 104);
  EXPECT_DOUBLE_EQ(saving_of(mapped_run(100, 2), {typed.data(), 1}).value().typed_seconds, 180)
      << "twice the work in a time limit";
  EXPECT_DOUBLE_EQ(saving_of(mapped_run(55, 0.5), {typed.data(), 1}).value().typed_seconds, 55)
      << "shorter is not faster";
  EXPECT_FALSE(saving_of(mapped_run(100, 10), typed));
  MeasuredRun elsewhere = mapped_run(50);
  elsewhere.hardware = 1;
  EXPECT_FALSE(saving_of(elsewhere, typed));
  EXPECT_THAT(restraint_for({mapped_run(50), mapped_run(50), mapped_run(50)}),
              HasSubstr("timed for comparison"));
}

TEST(Scorecard, AVariantThatComputesLessHasSavedNothing) {
  MeasuredRun typed = typed_run(100);
  MeasuredRun cheap = mapped_run(40);
  typed.computing_seconds = 90;
  cheap.computing_seconds = 30;
  cheap.is_variant = true;
  EXPECT_DOUBLE_EQ(saving_of(cheap, {&typed, 1}).value().typed_seconds, 40);
}

TEST(Scorecard, AJobThatFailsOnlyWhenMappedStaysAsTyped) {
  std::vector runs{typed_run(100), failed_mapped_run()};
  EXPECT_EQ(restraint_for(runs), "");
  runs.push_back(failed_mapped_run());
  EXPECT_TRUE(skip_reason_by_runs(runs, 4).value().is_for_comparison);
  runs.push_back(typed_run(100));
  EXPECT_EQ(restraint_for(runs), "");
  runs.push_back(failed_mapped_run());
  runs.push_back(typed_run(100));
  EXPECT_THAT(restraint_for(runs), HasSubstr("failed whenever it was mapped"));
}

TEST(LocalFiles, TieAJobUnlessSeveralHostsHaveCopies) {
  Profile profile = read_input(source_file("tests/formats/v1.local.profile"), {}, {});
  ASSERT_EQ(profile.local_files.size(), 4);
  EXPECT_THAT(tie_to_hosts(profile), testing::Optional(HasSubstr("rank 1 reads /run/tmp/part.1")));
  for (LocalFile& file : profile.local_files) file = {file.rank, "/tmp/input", 7};
  EXPECT_FALSE(tie_to_hosts(profile));
  profile.local_files.back().digest.reset();
  EXPECT_THAT(tie_to_hosts(profile), testing::Optional(HasSubstr("rank 3 leaves /tmp/input")));
}

TEST(Scorecard, OurOwnTimeCounts) {
  EXPECT_DOUBLE_EQ(search_budget(20).seconds, 0.4);
  EXPECT_EQ(search_budget(36'000).seconds, 10);
  MeasuredRun in_vain = typed_run(20);
  in_vain.was_planned = true;
  in_vain.own_seconds = 2;
  std::vector runs{in_vain};
  EXPECT_FALSE(reason_not_to_plan(runs));
  runs.push_back(in_vain);
  EXPECT_THAT(reason_not_to_plan(runs), testing::Optional(HasSubstr("too short to look again")));
  runs.insert(runs.end(), 9, typed_run(20));
  EXPECT_FALSE(reason_not_to_plan(runs));
}

TEST(Scorecard, AShortJobIsPlacedOnlyForMoreThanThatTakes) {
  const auto job_of = [](double mpi_seconds, double launch_seconds) {
    return short_job_of(
        std::array{MeasuredRun{.id = "", .mpi_seconds = mpi_seconds, .launch_seconds = launch_seconds}});
  };
  EXPECT_THAT(job_of(2, 4).value().reason_not_to_place(1.05), testing::Optional(HasSubstr("is less than")));
  EXPECT_FALSE(job_of(2, 4).value().reason_not_to_place(1.2));
  EXPECT_FALSE(job_of(20, 50).value().reason_not_to_place(1.1)) << "a wrapper has taken most of the rest";
  EXPECT_FALSE(job_of(0.1, 2).value().reason_not_to_place(1.05)) << "it only tries rankfit out";
  EXPECT_FALSE(job_of(100, 102));

  MeasuredRun planned = typed_run(4);
  planned.was_planned = planned.was_declined_unasked = true;
  std::vector runs(8, planned);
  EXPECT_TRUE(short_job_of(runs));
  runs.push_back(planned);
  EXPECT_FALSE(short_job_of(runs)) << "the tenth run asks the ranks";
  runs.push_back(mapped_run(4.2));
  EXPECT_TRUE(short_job_of(runs));
  runs.back().launch_seconds = 3;
  EXPECT_FALSE(short_job_of(runs));
}

}  // namespace
}  // namespace rankfit::test
