#include "planner/run/time_budget.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "core/gpu_traffic.hpp"
#include "core/io/quantities.hpp"
#include "core/parameter.hpp"
#include "core/process/subprocess.hpp"
#include "planner/evidence/flaws.hpp"
#include "planner/run/job_reader.hpp"
#include "planner/store/traffic_cache.hpp"

namespace rankfit {

double TimeBudget::seconds_left() const {
  constexpr double share_for_planning = 0.92;  // the rest is for telling the ranks
  return std::max(0.0, share_for_planning * limit() - clock_.seconds());
}

void TimeBudget::enforce(const std::optional<std::string>& input, const std::optional<Store>& store) {
  constexpr double allowance = 1.04;
  if (!input || !is_large_input(*input) || options_.forces) return;
  // Otherwise a profile that is slow to read would never get its quick copy.
  if (!options_.plan.search.time_limit && store && is_large_profile(*input) &&
      !TrafficCache(*store, *input).has_copy())
    return;
  const std::string reason =
      fmt::format("the search ran out of time; it had {}, reading included, and {} allows more",
                  duration_text(limit()), Parameter::time_limit);
  clock_.set_alarm(std::max(1.0, allowance * limit()), [reason] { abandon_subprocess(reason); });
}

void TimeBudget::require_time_to_plan() const {
  // Laying out a large job, and judging a placement, take over a third as long as reading it.
  if (clock_.seconds() > 1 && seconds_left() < clock_.seconds() / 3 && !options_.forces)
    throw Declined(fmt::format("the search ran out of time, as reading the input took {}; {} allows more",
                               duration_text(clock_.seconds()), Parameter::time_limit));
}

SearchBudget TimeBudget::for_search(const Profile& profile, double longest_run) const {
  // What has been costly to read is worth a search of that order, or the reading would be for nothing.
  constexpr double search_for_reading = 1.5;
  // The usual effort would be cut short for so many ranks, and is then worth less than a fast one that ends.
  constexpr std::uint32_t many_ranks = 50'000;
  const SearchBudget worth = worth_of_search(profile, longest_run);
  return {std::min(seconds_left(), std::max(worth.seconds, search_for_reading * clock_.seconds())),
          worth.is_short || (profile.traffic.ranks >= many_ranks && !options_.plan.search.time_limit)};
}

SearchBudget TimeBudget::worth_of_search(const Profile& profile, double longest_run) const {
  const SearchOptions& search = options_.plan.search;
  // A matrix says nothing of the job's length, and a mapper of the user's own cannot give its best so far.
  if (search.time_limit || profile.loads.empty() || !search.chain.program.empty()) return {limit()};
  const double least_share = has_untimed_part(profile.traffic) ? 0.5 : 0;
  return search_budget(longest_run * std::max(least_share, communication_share(profile)));
}

}  // namespace rankfit
