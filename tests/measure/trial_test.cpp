#include "measure/trial/trial.hpp"

#include <cmath>
#include <numbers>
#include <sstream>

#include "core/statistics/random.hpp"
#include "core/statistics/student.hpp"
#include "tests/support/sandbox.hpp"

namespace rankfit::test {
namespace {

/// `seconds` is given the entry and the number of the run, and returns 0 for a failure.
Trial played(std::size_t placements, std::uint32_t rounds,
             const std::function<double(std::size_t, int)>& seconds) {
  Trial trial;
  trial.entries.resize(placements + 1);
  int runs = 0;
  const auto run = [&](std::size_t entry, std::uint32_t, std::optional<Trial::Clock::time_point>) {
    TimedRun result;
    if (const double time = seconds(entry, runs++); time > 0) result.seconds = time;
    return result;
  };
  trial.play(
      {rounds, std::nullopt}, run, [](auto&&...) {}, [] {});
  return trial;
}

double normal(Random& random) {
  const double radius = std::sqrt(-2 * std::log(1 - random.fraction()));
  return radius * std::cos(2 * std::numbers::pi * random.fraction());
}

TEST(Trials, CriticalValuesAreThoseOfTheTables) {
  EXPECT_NEAR(critical_t(0.05, 1), 12.706, 1e-3);
  EXPECT_NEAR(critical_t(0.05, 4), 2.776, 1e-3);
  EXPECT_NEAR(critical_t(0.01, 30), 2.750, 1e-3);
}

TEST(Trials, APlacementAgainstItselfSeldomDiffers) {
  constexpr int trials = 1000;
  Random random(17);
  const std::map<std::string, std::function<double(int)>> noises{
      {"normal", [&](int) { return 0.05 * normal(random); }},
      {"spikes",
       [&](int) { return 0.02 * normal(random) + (random.below(10) == 0 ? random.fraction() : 0); }},
      {"drift", [&](int run) { return 0.02 * normal(random) + 0.02 * run; }},
      {"cold start", [&](int run) { return 0.02 * normal(random) + (run == 0 ? 2 : 0); }}};
  for (const auto& noise : noises) {
    for (const auto& shape : {std::pair(1, 3), std::pair(1, 10), std::pair(3, 5)}) {
      int claims = 0;
      for (int i = 0; i < trials; ++i) {
        const Trial trial =
            played(shape.first, shape.second, [&](std::size_t, int run) { return 1 + noise.second(run); });
        claims += std::ranges::any_of(trial.entries, [](const TrialEntry& one) {
          return one.speedup && (one.speedup->is_faster() || one.speedup->is_slower());
        });
      }
      RecordProperty(noise.first + std::to_string(shape.first) + "x" + std::to_string(shape.second), claims);
      EXPECT_LE(claims, 0.065 * trials) << noise.first << ", " << shape.second << " runs";
    }
  }
}

TEST(Trials, ARealGainIsFoundAndLiesInItsInterval) {
  Random random(19);
  int found = 0;
  int covered = 0;
  for (int i = 0; i < 200; ++i) {
    const Trial trial = played(
        2, 5, [&](std::size_t entry, int) { return (entry == 2 ? 0.8 : 1) * (1 + 0.03 * normal(random)); });
    found += trial.outcome == Trial::Outcome::winner && trial.leader == 2;
    const auto [least, most] = trial.entries[2].speedup.value().interval.value();
    covered += least < 1.25 && 1.25 < most;
  }
  EXPECT_GE(found, 195);
  EXPECT_GE(covered, 188);
}

TEST(Trials, WhatFailsOrIsSlowerNeverWins) {
  const Trial flaky = played(1, 5, [](std::size_t entry, int run) {
    return entry == 0 ? 2 : run == 2 ? 0 : 1;
  });
  EXPECT_EQ(flaky.outcome, Trial::Outcome::keep_default);
  EXPECT_EQ(played(1, 9, [](std::size_t entry, int) { return entry == 0 ? 2 : 0; }).entries[0].times.size(),
            2);
  const Trial slower =
      played(2, 5, [](std::size_t entry, int run) { return entry == 1 ? 2 : 1 + 0.1 * (run % 4); });
  EXPECT_EQ(slower.outcome, Trial::Outcome::keep_default) << "or 'run' would go on with the first";
}

TEST(Trials, ARunThatHangsCountsAsFailed) {
  Trial trial;
  trial.entries.resize(2);
  const auto run = [](std::size_t entry, std::uint32_t, std::optional<Trial::Clock::time_point> deadline) {
    TimedRun result;
    result.seconds = 1;
    result.ran_out_of_time = entry == 1;
    result.wall = entry == 1 ? deadline.value() - Trial::Clock::now() : std::chrono::seconds(1);
    return result;
  };
  trial.play(
      {3, std::nullopt}, run, [](auto&&...) {}, [] {});
  EXPECT_THAT(trial.entries[1].failures, ElementsAre(HasSubstr("five times"), HasSubstr("five times")));
  EXPECT_EQ(trial.outcome, Trial::Outcome::keep_default);
}

TEST(Trials, TheTimerIsTheLastMatchAndAWholeNumber) {
  const auto seconds = [](const std::string& text) {
    std::istringstream output(text);
    return Timer("took (\\S+)$").read(output).seconds;
  };
  EXPECT_EQ(seconds("took 1\r\ntook 2.5\r\nend"), 2.5);
  EXPECT_EQ(seconds(std::string(1'000'000, 'x') + "\ntook 0.15D+02"), 15);
  for (const char* text : {"took 1,5", "took 1:30", "took 0", "took nan", "took 3ms", "nothing"})
    EXPECT_EQ(seconds(text), std::nullopt) << text;
  for (const char* text : {"took 1.5e-3", "took 1:30", "took 1,5"}) {
    std::istringstream output(text);
    EXPECT_THAT(Timer("took ([0-9.]+)").read(output).fault, HasSubstr("takes only")) << text;
  }
}

}  // namespace
}  // namespace rankfit::test
