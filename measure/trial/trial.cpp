#include "measure/trial/trial.hpp"

#include <algorithm>

namespace rankfit {
namespace {

/// A speed-up below this is not worth a placement.
constexpr double least_telling_speedup = 1.01;

bool always_fails(const TrialEntry& entry) {
  return entry.failures.size() >= 2 && entry.failures.size() == entry.times.size();
}

/// The very first run, which is the default's, may have filled caches for all the others.
Times without_cold_start(Times usual) {
  constexpr double telling_excess = 1.2;
  constexpr std::size_t fewest_runs = 3;
  if (usual.size() < fewest_runs) return usual;
  const std::optional<double> slowest_later = *std::max_element(usual.begin() + 1, usual.end());
  if (slowest_later && usual.front() > telling_excess * *slowest_later) usual.front().reset();
  return usual;
}

}  // namespace

TimedRun Trial::attempt(const Runner& run, std::size_t entry, std::uint32_t round,
                        const TrialBudget& budget) {
  constexpr int hopeless_factor = 5;
  constexpr std::chrono::seconds patience(30);
  const bool has_limit = entry > 0 && longest_default_;
  const Clock::time_point limit =
      has_limit ? Clock::now() + hopeless_factor * *longest_default_ + patience : Clock::time_point::max();
  TimedRun result =
      run(entry, round, has_limit ? std::min(limit, budget.deadline.value_or(limit)) : budget.deadline);
  if (entry == 0 && result.seconds)
    longest_default_ = std::max(longest_default_.value_or(result.wall), result.wall);
  if (result.ran_out_of_time && has_limit && result.wall > hopeless_factor * *longest_default_) {
    result.seconds.reset();
    result.failure = "it was ended after more than five times the default's time";
    result.ran_out_of_time = false;
  }
  return result;
}

void Trial::play(const TrialBudget& budget, const Runner& run, const Observer& after_run,
                 const std::function<void()>& after_round) {
  const Clock::time_point start = Clock::now();
  for (std::uint32_t round = 0; round < budget.rounds && stopped_by == 0; ++round) {
    ran_out_of_time = ran_out_of_time || (round > 0 && budget.deadline &&
                                          Clock::now() + (Clock::now() - start) / round > *budget.deadline);
    if (ran_out_of_time || always_fails(entries.front()) ||
        std::all_of(entries.begin() + 1, entries.end(), always_fails))
      return;
    for (std::size_t turn = 0; turn < entries.size(); ++turn) {
      const std::size_t next = round % 2 == 0 ? turn : entries.size() - 1 - turn;
      if (always_fails(entries[next])) continue;
      const TimedRun result = attempt(run, next, round, budget);
      after_run(entries[next], round, result);
      stopped_by = result.stopped_by;
      ran_out_of_time = result.ran_out_of_time;
      // A job that is told to stop may well exit with 0, and early.
      if (stopped_by != 0 || ran_out_of_time) break;
      entries[next].times.push_back(result.seconds);
      if (!result.seconds) entries[next].failures.push_back(result.failure);
    }
    decide();
    after_round();
  }
}

Times Trial::counted_times(std::size_t entry) const {
  const Times usual = without_cold_start(entries.front().times);
  const Times& other = entries[entry == 0 ? leader : entry].times;
  Times counted(entries[entry].times.size());
  for (std::size_t round = 0; round < std::min(usual.size(), other.size()); ++round) {
    if (usual[round] && other[round]) counted[round] = entries[entry].times[round];
  }
  return counted == Times(counted.size()) ? entries[entry].times : counted;
}

void Trial::decide() {
  const auto standing = [](const TrialEntry& entry) {
    const bool wins = entry.speedup && entry.speedup->is_faster() && entry.failures.empty();
    return wins ? entry.speedup->estimate : 1;
  };
  const std::span<TrialEntry> placements = std::span(entries).subspan(1);
  for (TrialEntry& entry : placements)
    entry.speedup = speedup_of(without_cold_start(entries.front().times), entry.times, placements.size());
  leader = 1 + (std::ranges::max_element(placements, {}, standing) - placements.begin());
  const auto fails_alone = [&](const TrialEntry& entry) {
    return !entry.failures.empty() && entries.front().failures.empty();
  };
  const auto is_out = [&](const TrialEntry& entry) {
    return fails_alone(entry) || (entry.speedup && entry.speedup->interval &&
                                  entry.speedup->interval->second < least_telling_speedup);
  };
  // Left undecided, 'run' would map the job as usual, and so arrive at the first placement.
  const TrialEntry& first = placements.front();
  const bool is_first_worse = (first.speedup && first.speedup->is_slower()) || fails_alone(first);
  outcome = standing(entries[leader]) > 1                               ? Outcome::winner
            : is_first_worse || std::ranges::all_of(placements, is_out) ? Outcome::keep_default
                                                                        : Outcome::undecided;
}

}  // namespace rankfit
