#include "analysis/efficiency.hpp"

#include <algorithm>

#include "model/replay/learned_run.hpp"

namespace rankfit {

std::optional<Efficiency> efficiency_of(const Profile& profile) {
  const double run = longest_seconds(profile.times());
  if (run <= 0 || profile.times().size() < 2) return std::nullopt;
  double mean = 0;
  double slowest = 0;
  for (const RankLoad& load : profile.times()) {
    mean += load.working_seconds() / static_cast<double>(profile.times().size());
    slowest = std::max(slowest, load.working_seconds());
  }
  Efficiency efficiency{std::min(1.0, mean / run), slowest > 0 ? std::min(1.0, mean / slowest) : 1};
  if (!profile.sample || !stands_for_run(*profile.sample, profile.times()) || efficiency.parallel <= 0)
    return efficiency;

  // The totals are exact, and the sample only shares out what they leave.
  efficiency.steps = step_balance(*profile.sample);
  if (efficiency.steps) {
    efficiency.load_balance = std::clamp(efficiency.steps->mean / efficiency.steps->slowest,
                                         efficiency.parallel, efficiency.load_balance);
  }
  const double communication = std::min(1.0, efficiency.parallel / efficiency.load_balance);
  efficiency.transfer = std::max(communication, ideal_share(*profile.sample));
  efficiency.serialisation = communication / *efficiency.transfer;
  return efficiency;
}

}  // namespace rankfit
