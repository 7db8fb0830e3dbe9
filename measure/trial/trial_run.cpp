#include "measure/trial/trial_run.hpp"

#include <fmt/format.h>

#include <deque>

#include "core/parameter.hpp"
#include "measure/trial/trial_launch.hpp"
#include "planner/run/launch_plan.hpp"

namespace rankfit {

Trial run_trial(const JobLayout& layout, const RunOptions& options, std::span<const Proposal> proposals,
                const TrialSetup& setup) {
  Trial trial;
  trial.entries = {{"default"}};
  std::vector<LaunchPlan> launches{{{options.launch, {}}}};
  std::deque<PlanFiles> files;
  for (const Proposal& proposal : proposals) {
    LaunchPlan launch = plan_launch(layout, proposal.plan.mapping.placement, options, files.emplace_back());
    files.back().write(launch.files);
    launches.push_back(std::move(launch));
    TrialEntry& entry = trial.entries.emplace_back(TrialEntry{proposal.name});
    if (proposal.plan.prediction) entry.predicted_speedup = proposal.plan.prediction->change.speedup();
  }

  const auto time_one = [&](std::size_t i, std::uint32_t round,
                            std::optional<Trial::Clock::time_point> deadline) {
    setup.before_run(trial.entries[i], round);
    return time_launch(
        launches[i], layout, options, setup.stopwatch,
        setup.logs ? fmt::format("{}/{}.{}.log", *setup.logs, trial.entries[i].name, round + 1) : "",
        deadline);
  };
  const auto check_one = [&](const TrialEntry& entry, std::uint32_t round, const TimedRun& run) {
    setup.after_run(entry, round, run);
    if (run.lacks_timer && trial.entries.front().times.empty() && run.stopped_by == 0 && !run.ran_out_of_time)
      throw InputError({name_of(Parameter::timer)}, "the first run has no usable time",
                       "put all of the seconds in the first group, or leave it out");
  };
  trial.play(setup.budget, time_one, check_one, [&] { setup.after_round(trial); });
  return trial;
}

}  // namespace rankfit
