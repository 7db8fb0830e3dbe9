#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <algorithm>
#include <filesystem>

#include "cli/options/experiment_flags.hpp"
#include "cli/options/plan_flags.hpp"
#include "cli/progress.hpp"
#include "cli/subcommand.hpp"
#include "core/io/output_file.hpp"
#include "core/text.hpp"
#include "launch/job_process.hpp"
#include "measure/trial/trial_launch.hpp"
#include "measure/trial/trial_run.hpp"
#include "planner/evidence/measured_runs.hpp"
#include "planner/run/trial_file.hpp"
#include "profiler/format/input.hpp"
#include "report/html/result_pages.hpp"
#include "report/json/trial_json.hpp"
#include "report/text/trial_text.hpp"

namespace rankfit {
namespace {

constexpr std::uint32_t default_rounds = 5;
constexpr std::uint32_t most_placements = 8;

class TrialCommand final : public Subcommand {
  std::vector<Argument> arguments() override {
    return flags_.arguments(
        "10",
        joined(
            {experiment_.arguments("Of each placement; by default 5, or as many as --minutes allows",
                                   "Where to save the results for 'run'; by default INPUT.trial; or 'none'"),
             {{"--placements", "N", "The most placements to try beside the default", &placements_}}}));
  }

  /// Empty if the results are not to be saved.
  std::string file_for(const std::optional<std::string>& input) const {
    if (experiment_.output) return lowercase(*experiment_.output) == "none" ? "" : *experiment_.output;
    try {
      if (!input || !std::filesystem::is_regular_file(*input))
        throw InputError({input.value_or("--grid")}, "this is not a file",
                         "name one for the results with -o");
      require_writable(*input + std::string(trial_suffix));
      return *input + std::string(trial_suffix);
    } catch (const InputError& error) {
      say(fmt::format("note: the results will not be saved: {}", error.what()));
      return "";
    }
  }

  int run() override try { return time_placements(); } catch (const TrialInterrupted& interrupt) {
    exit_as({128 + interrupt.signal, interrupt.signal});
  }

  int time_placements() {
    const TrialBudget limits{
        experiment_.parse_runs().value_or(experiment_.minutes ? ExperimentFlags::most_runs : default_rounds),
        experiment_.deadline()};
    const std::uint32_t count =
        parse_number(placements_, 1, most_placements, "number of placements", {"--placements"});
    const Stopwatch stopwatch(experiment_.parse_timer());
    RunOptions options = flags_.parse_job();
    flags_.parse_plan(options);
    options.plan.search.time_limit = options.plan.search.time_limit.value_or(longest_search_seconds);
    options.forces = true;
    std::vector<std::optional<std::string>> inputs = flags_.machine.files();
    inputs.push_back(options.input.file);
    experiment_.check_paths(inputs);
    const JobLayout layout = trial_layout(options, stopwatch, limits.deadline);
    const std::string file = file_for(options.input.file);

    Progress progress;
    progress.show("mapping");
    const std::vector<Proposal> proposals = propose(layout, options.plan, count);
    progress.clear();
    print_notes(caveats(layout.profile));
    if (proposals.front().is_like_default())
      say("note: no placement was found that differs much from the default");
    if (stopwatch.withholds_input())
      say("note: the runs get no standard input; only a file can be read again by each");

    const auto label = [&](const TrialEntry& entry, std::uint32_t round) {
      return fmt::format(
          "run {}{}, {}", round + 1,
          limits.rounds == ExperimentFlags::most_runs ? "" : fmt::format(" of {}", limits.rounds),
          entry.name);
    };
    const MapRequest request = request_for(layout, options.plan);
    TrialFile record(file, {request, layout.job});
    const Trial trial = run_trial(
        layout, options, proposals,
        {limits, stopwatch, experiment_.logs,
         [&](const TrialEntry& entry, std::uint32_t round) { progress.show(label(entry, round)); },
         [&](const TrialEntry& entry, std::uint32_t round, const TimedRun& run) {
           progress.clear();
           say(label(entry, round) + ": " + timed_run_text(run));
         },
         [&](const Trial& so_far) {
           record.update(
               {trial_json(so_far), so_far.outcome != Trial::Outcome::undecided,
                so_far.outcome == Trial::Outcome::winner ? &proposals[so_far.leader - 1].plan : nullptr});
         }});

    const std::string text = trial_text(trial, stopwatch.has_timer());
    if (experiment_.json) fmt::print(stderr, "{}", text);
    write_output("", [&](std::ostream& out) {
      out << (experiment_.json
                  ? trial_json(trial).dump(-1, ' ', false, nlohmann::json::error_handler_t::replace) + "\n"
                  : text);
    });
    if (!file.empty()) say(record.remark());
    if (experiment_.page)
      write_output(*experiment_.page, [&](std::ostream& out) {
        write_trial_page(out, trial, stopwatch.has_timer(), options.launch);
      });
    if (trial.stopped_by != 0) exit_as({128 + trial.stopped_by, trial.stopped_by});
    const bool has_result =
        std::ranges::any_of(trial.entries, [](const TrialEntry& one) { return one.speedup.has_value(); });
    return has_result ? 0 : ExperimentFlags::no_result_status;
  }

  RunFlags flags_;
  ExperimentFlags experiment_;
  std::string placements_ = "3";
};

}  // namespace

Subcommand& trial_command() {
  static TrialCommand command;
  return command;
}

}  // namespace rankfit
