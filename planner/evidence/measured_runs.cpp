#include "planner/evidence/measured_runs.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <vector>

#include "core/statistics/median.hpp"
#include "core/statistics/student.hpp"
#include "core/text.hpp"

namespace rankfit {
namespace {

constexpr std::size_t recent_runs = 8;
constexpr std::size_t runs_between_looks = 10;
constexpr double same_length = 1.1;
constexpr double like_length = 3;
/// Of a run's time, the most that is taken not to grow with its work.
constexpr double fixed_share = 0.2;
/// The start of a launch varies by this much, which in a very short job is no slowdown.
constexpr double negligible_seconds = 0.25;
constexpr double least_noise = 0.02;

bool is_within_factor(double ratio, double factor) { return ratio <= factor && ratio * factor >= 1; }

/// What the runs as typed would have taken for the work of a mapped one: at least, and at most.
struct TypedTimes {
  TypedTimes(const MeasuredRun& mapped, std::span<const MeasuredRun> runs) {
    // Those of the same length say the most.
    for (const double factor : {same_length, like_length, HUGE_VAL}) {
      for (auto run = runs.rbegin(); run != runs.rend() && least.size() < recent_runs; ++run) {
        if (run->was_mapped || run->has_failed || run->hardware != mapped.hardware ||
            !run->is_bound_like(mapped))
          continue;
        const double ratio = run->volume > 0 ? mapped.volume / run->volume : 1;
        if (is_within_factor(ratio, factor)) add(*run, ratio, mapped);
      }
      have_like_length = !least.empty() && factor <= like_length;
      if (!least.empty()) return;
    }
  }

  void add(const MeasuredRun& typed, double ratio, const MeasuredRun& mapped) {
    const double scaled = typed.launch_seconds + (ratio - 1) * typed.mpi_seconds;
    const double with_fixed_part = scaled - (ratio - 1) * fixed_share * typed.mpi_seconds;
    // A variant may compute more or less for the same traffic, which is not the placement's doing. Under a
    // mended binding, that cannot be told from its effect.
    const double own_doing = (mapped.is_variant || typed.is_variant) && mapped.was_mended == typed.was_mended
                                 ? mapped.computing_seconds - ratio * typed.computing_seconds
                                 : 0;
    const auto [low, high] = std::minmax({scaled, with_fixed_part, scaled + own_doing});
    least.push_back(low);
    most.push_back(high);
  }

  std::vector<double> least;
  std::vector<double> most;
  bool have_like_length = false;
};

struct SampleStatistics {
  explicit SampleStatistics(const std::vector<double>& values)
      : count(static_cast<double>(values.size())), mean(std::reduce(values.begin(), values.end()) / count) {
    for (const double value : values) squares += (value - mean) * (value - mean);
  }

  double count;
  double mean;
  double squares = 0;
};

/// How many times as long the recent mapped runs took, if that is beyond the noise.
std::optional<double> slowdown_of(std::span<const MeasuredRun> mapped, std::span<const MeasuredRun> runs) {
  constexpr double plain_slowdown = 1.5;
  std::vector<double> excess;  // logarithms, newest first
  std::vector<double> typed;
  std::size_t plainly_slower = 0;
  for (auto run = mapped.rbegin(); run != mapped.rend() && excess.size() < recent_runs; ++run) {
    const std::vector<double> times = run->has_failed ? std::vector<double>() : TypedTimes(*run, runs).most;
    if (times.empty()) continue;
    const double seconds = run->seconds();
    if (plainly_slower == excess.size() &&
        seconds > plain_slowdown * std::ranges::max(times) + negligible_seconds)
      ++plainly_slower;
    excess.push_back(std::log(seconds / (median_of(times) + negligible_seconds)));
    if (typed.empty())
      std::ranges::transform(times, std::back_inserter(typed), [](double time) { return std::log(time); });
  }
  if (excess.size() < 2) return std::nullopt;
  if (plainly_slower >= 2) return std::exp((excess[0] + excess[1]) / 2);
  const SampleStatistics a(excess);
  const SampleStatistics b(typed);
  const double freedom = a.count + b.count - 2;
  const double noise = std::max(least_noise, std::sqrt((a.squares + b.squares) / freedom));
  constexpr double chance_on_both_sides = 0.05;
  if (a.mean <= critical_t(chance_on_both_sides, freedom) * noise * std::sqrt(1 / a.count + 1 / b.count))
    return std::nullopt;
  return std::exp(a.mean);
}

}  // namespace

/// A job may fail for any reason. The placement is to blame if it fails again after a run as typed has
/// succeeded.
std::optional<SkipReason> skip_reason_by_failures(std::span<const MeasuredRun> runs) {
  int failures = 0;
  bool has_run_as_typed = false;
  bool has_failed_again = false;
  for (const MeasuredRun& run : runs) {
    if (!run.was_mapped) {
      has_run_as_typed = has_run_as_typed || (failures >= 2 && !run.has_failed);
    } else if (run.has_failed) {
      ++failures;
      has_failed_again = has_run_as_typed;
    } else {
      failures = 0;
      has_run_as_typed = has_failed_again = false;
    }
  }
  if (has_failed_again)
    return SkipReason{"this job has failed whenever it was mapped, and succeeded as typed"};
  if (failures >= 2 && !has_run_as_typed)
    return SkipReason{"the last mapped runs of this job have failed", true};
  return std::nullopt;
}

std::optional<Saving> saving_of(const MeasuredRun& mapped, std::span<const MeasuredRun> runs) {
  const TypedTimes typed(mapped, runs);
  if (!typed.have_like_length) return std::nullopt;
  return Saving{std::clamp(mapped.seconds(), median_of(typed.least), median_of(typed.most)),
                static_cast<std::uint32_t>(typed.least.size())};
}

bool is_plainly_longer(const MeasuredRun& mapped, std::span<const MeasuredRun> runs) {
  constexpr double plain_excess = 1.2;
  double longest = 0;
  for (const MeasuredRun& run : runs) {
    if (!run.was_mapped && !run.has_failed && run.hardware == mapped.hardware)
      longest = std::max(longest, run.launch_seconds);
  }
  return longest > 0 && mapped.launch_seconds > plain_excess * longest + 4 * negligible_seconds;
}

std::optional<SkipReason> skip_reason_by_runs(std::span<const MeasuredRun> runs, std::uint32_t nodes) {
  constexpr std::size_t runs_before_comparing = 3;
  if (std::optional<SkipReason> skip_reason = skip_reason_by_failures(runs)) return skip_reason;
  std::vector<MeasuredRun> mapped;
  for (const MeasuredRun& run : runs) {
    if (run.was_mapped && !run.has_failed && run.nodes == nodes) mapped.push_back(run);
  }
  std::size_t typed = 0;
  std::size_t uncompared = 0;
  for (const MeasuredRun& run : runs) {
    if (run.has_failed || mapped.empty() || run.hardware != mapped.back().hardware ||
        !run.is_bound_like(mapped.back()))
      continue;
    typed += run.was_mapped ? 0 : 1;
    uncompared = run.was_mapped && !saving_of(run, runs) ? uncompared + 1 : 0;
  }
  if (const std::optional<double> slowdown = slowdown_of(mapped, runs))
    return SkipReason{fmt::format("mapped runs of this job took {:.0f}% longer than those as typed",
                                  100 * (*slowdown - 1))};
  if (uncompared >= runs_before_comparing && typed < runs_before_comparing)
    return SkipReason{"no run as typed is like the mapped ones, so this one is timed for comparison", true};
  return std::nullopt;
}

std::optional<std::string> reason_not_to_plan(std::span<const MeasuredRun> runs) {
  constexpr double affordable_share = 0.02;
  std::vector<const MeasuredRun*> planned;  // newest first
  for (const MeasuredRun& run : runs) {
    if (run.was_planned) planned.insert(planned.begin(), &run);
  }
  const auto was_in_vain = [](const MeasuredRun* run) {
    return !run->was_mapped &&
           run->own_seconds > std::max(negligible_seconds, affordable_share * run->launch_seconds);
  };
  if (planned.size() < 2 || !was_in_vain(planned[0]) || !was_in_vain(planned[1]) ||
      static_cast<std::size_t>(&runs.back() - planned[0]) + 1 >= runs_between_looks)
    return std::nullopt;
  return "earlier runs found no gain, and this job is too short to look again each time";
}

std::optional<std::string> ShortJob::reason_not_to_place(double speedup) const {
  const double saving = mpi_seconds * (1 - 1 / speedup);
  // Whoever runs a job that only starts and ends is trying things out, and wants to see it mapped.
  if (saving > asking_seconds || mpi_seconds < negligible_seconds) return std::nullopt;
  return fmt::format("the predicted saving of {} is less than the time that placing the ranks takes",
                     duration_text(saving));
}

std::optional<ShortJob> short_job_of(std::span<const MeasuredRun> runs) {
  constexpr double longest_short_job = 60;
  // The ranks' agreement grows with MPI's own start, but a wrapper's work does not add to it.
  constexpr double share_of_start = 0.1;
  constexpr double longest_asking = 1;
  const MeasuredRun* longest = nullptr;
  const MeasuredRun* last_planned = nullptr;
  std::size_t unasked = 0;
  for (const MeasuredRun& run : runs) {
    if (!run.has_failed && (longest == nullptr || run.mpi_seconds > longest->mpi_seconds)) longest = &run;
    if (!run.was_planned) continue;
    last_planned = &run;
    unasked = run.was_declined_unasked ? unasked + 1 : 0;
  }
  if (longest == nullptr || longest->launch_seconds > longest_short_job || unasked + 1 >= runs_between_looks)
    return std::nullopt;
  if (last_planned != nullptr && last_planned->was_mapped && !last_planned->has_failed) {
    const std::optional<Saving> saving = saving_of(*last_planned, runs);
    if (saving && saving->typed_seconds > last_planned->seconds()) return std::nullopt;
  }
  return ShortJob{longest->mpi_seconds, std::min(longest_asking, share_of_start * (longest->launch_seconds -
                                                                                   longest->mpi_seconds))};
}

SearchBudget search_budget(double communication_seconds) {
  // A placement that is worth having saves a tenth of the communication or more.
  const double seconds = 0.02 * communication_seconds;
  return {std::clamp(seconds, negligible_seconds, longest_search_seconds), seconds < negligible_seconds};
}

}  // namespace rankfit
