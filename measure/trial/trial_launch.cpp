#include "measure/trial/trial_launch.hpp"

#include <unistd.h>

#include <algorithm>

#include "launch/profiling/preload.hpp"
#include "launch/renumbering.hpp"
#include "launch/run.hpp"
#include "planner/evidence/flaws.hpp"
#include "planner/history/lookup.hpp"
#include "planner/run/job_reader.hpp"

namespace rankfit {
namespace {

struct RenumberedRun {
  TimedRun run;
  Renumbering::Result result;
};

/// The answer is ready, so the planner has next to nothing to do.
RenumberedRun time_renumbered(const RunOptions& options, std::uint32_t ranks,
                              const Renumbering::Planner& planner, const Stopwatch& stopwatch,
                              const std::string& log, TrialDeadline deadline) {
  const RenumberingRules rules{
      .ranks = ranks, .planner_seconds = 30, .is_forced = options.via.has_value(), .is_strict = true};
  PlanFiles files;
  files.write({{files.shared_path(""), ""}});
  const std::string folder = files.shared_path("ranks");
  Renumbering renumbering(folder, rules, planner);
  const Launch launch = with_preload(
      {options.launch, {}}, options.launch,
      {.has_profiler = false, .has_renumbering = true, .variables = renumbering_variables(folder, rules)});
  std::optional<Renumbering::Result> result;
  TimedRun run = stopwatch.time(launch, log, deadline, [&] {
    if (!result) result = renumbering.poll();
  });
  return {std::move(run), result ? *result : renumbering.finish()};
}

std::vector<Process> processes_of(const RunOptions& options, std::uint32_t ranks, const Stopwatch& stopwatch,
                                  TrialDeadline deadline) {
  const auto only_look = [](const std::function<std::string()>& await_processes) {
    return Renumbering::Answer{.ends_program = true, .details = await_processes()};
  };
  const auto [run, result] = time_renumbered(options, ranks, only_look, stopwatch, "", deadline);
  if (run.stopped_by != 0) throw TrialInterrupted(run.stopped_by);
  if (!result.details) throw InputError({}, result.failure + run.last_output, "no run was timed");
  return parse_processes(*result.details);
}

}  // namespace

JobLayout trial_layout(RunOptions& options, const Stopwatch& stopwatch, TrialDeadline deadline) try {
  JobReader reader(options);
  std::optional<std::string> stored;
  if (const std::optional<Store> store = reader.store()) {
    JobInputs inputs(reader.job(), state_of_stream(STDIN_FILENO));
    const StoreLookup lookup = look_up_job(*store, inputs);
    if (!lookup.profile || !lookup.flaw.empty())
      throw InputError({store->folder()},
                       "no stored profile fits this job: " + lookup.note.run.reason + lookup.flaw,
                       "record one with 'rankfit run' first, or name a profile");
    options.input.file = stored = *lookup.profile;
  }
  const Profile profile = reader.read(stored);
  if (const std::optional<std::string> tie = tie_to_hosts(profile)) throw Declined(*tie);
  Route route = reader.route(profile, std::nullopt, check_renumbering_preload);
  if (route.layout) return std::move(*route.layout);
  try {
    return reader.layout_of(profile, processes_of(options, reader.job().ranks, stopwatch, deadline),
                            std::nullopt);
  } catch (const Declined&) {
    if (options.via || own_format(reader.job()) == nullptr) throw;
  }
  options.via = Mechanism::launcher;
  return reader.route(profile, std::nullopt, check_renumbering_preload).layout.value();
} catch (const Declined& reason) {
  throw InputError({}, reason.what(), "no run was timed");
}

TimedRun time_launch(const LaunchPlan& plan, const JobLayout& layout, const RunOptions& options,
                     const Stopwatch& stopwatch, const std::string& log, TrialDeadline deadline) {
  if (plan.new_ranks.empty()) return stopwatch.time(plan.launch, log, deadline);
  const auto answer = [&](const std::function<std::string()>& await_processes) {
    const std::vector<Process> processes = parse_processes(await_processes());
    if (!std::ranges::equal(processes, layout.processes, {}, ProcessPlace::of))
      throw Declined("the launcher has given it other slots, or arguments, than before");
    return Renumbering::Answer{plan.new_ranks};
  };
  auto [run, result] = time_renumbered(options, layout.job.ranks, answer, stopwatch, log, deadline);
  if (!result.details) run.seconds.reset(), run.failure = result.failure;
  return std::move(run);
}

}  // namespace rankfit
