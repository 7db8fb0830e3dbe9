#include <fmt/format.h>
#include <nlohmann/json.hpp>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <deque>
#include <filesystem>
#include <utility>

#include "cli/options/plan_flags.hpp"
#include "cli/options/result_output.hpp"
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
#include "profiler/parts/parts.hpp"
#include "report/html/page.hpp"
#include "report/html/result_pages.hpp"
#include "report/json/trial_json.hpp"
#include "report/text/trial_text.hpp"

namespace rankfit {
namespace {

constexpr int no_result_status = 1;
constexpr std::uint32_t default_rounds = 5;
constexpr std::uint32_t most_rounds = 10'000;
constexpr std::uint32_t most_placements = 8;

class TrialCommand final : public Subcommand {
  std::vector<Argument> arguments() override {
    return flags_.arguments(
        "10",
        {{"--runs", "N", "Of each placement; by default 5, or as many as --minutes allows", &runs_},
         {"--minutes", "M", "For the whole trial; a run that is still going then is ended", &minutes_},
         {"--placements", "N", "The most placements to try beside the default", &placements_},
         {"--timer", "REGEX",
          "Its first group is the program's own time in seconds; by default the wall time counts", &timer_},
         {"--json", "", "Print the results as JSON", &json_},
         output_argument("Where to save them for 'run'; by default INPUT.trial; or 'none'. A name that ends "
                         "in .html is taken as by --page",
                         &output_),
         {"--page", "FILE", "Write a page with the run times and their intervals too", &page_,
          Argument::Role::output_name},
         {"--logs", "FOLDER", "Keep the output of each run there", &logs_, Argument::Role::output_name}});
  }

  TrialBudget budget() const {
    TrialBudget budget{runs_      ? parse_number(*runs_, 1, most_rounds, "number of runs", {"--runs"})
                       : minutes_ ? most_rounds
                                  : default_rounds,
                       std::nullopt};
    if (!minutes_) return budget;
    const std::optional<double> minutes = parts::parse_seconds(*minutes_);
    if (minutes.value_or(0) <= 0)
      throw InputError({"--minutes"}, quote(*minutes_) + " is not a usable time",
                       "give minutes, such as 30 or 0.5");
    budget.deadline = std::chrono::steady_clock::now() + std::chrono::ceil<std::chrono::milliseconds>(
                                                             std::chrono::duration<double>(60 * *minutes));
    return budget;
  }

  /// Empty if the results are not to be saved.
  std::string file_for(const std::optional<std::string>& input) const {
    if (output_) return lowercase(*output_) == "none" ? "" : *output_;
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

  void check_paths(const RunOptions& options) {
    std::vector<std::optional<std::string>> inputs = flags_.machine.files();
    inputs.push_back(options.input.file);
    if (output_ && !page_ && names_a_page(*output_)) page_ = std::exchange(output_, std::nullopt);
    if (page_) require_pages({*page_}), check_output(*page_, inputs);
    if ((output_ && is_standard_output(*output_)) || (page_ && is_standard_output(*page_)))
      throw InputError({"-o"}, "the results are printed anyway", "name a file, or give --json");
    if (output_ && lowercase(*output_) != "none") check_output(*output_, inputs);
    std::error_code ignored;
    if (logs_) std::filesystem::create_directories(*logs_, ignored);
  }

  int run() override {
    const TrialBudget limits = budget();
    const std::uint32_t count =
        parse_number(placements_, 1, most_placements, "number of placements", {"--placements"});
    const Stopwatch stopwatch(timer_ ? std::optional(Timer(*timer_)) : std::nullopt);
    RunOptions options = flags_.parse_job();
    flags_.parse_plan(options);
    options.plan.search.time_limit = options.plan.search.time_limit.value_or(longest_search_seconds);
    options.forces = true;
    check_paths(options);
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
      return fmt::format("run {}{}, {}", round + 1,
                         limits.rounds == most_rounds ? "" : fmt::format(" of {}", limits.rounds),
                         entry.name);
    };
    const MapRequest request = request_for(layout, options.plan);
    TrialFile record(file, {request, layout.job});
    const Trial trial = run_trial(
        layout, options, proposals,
        {limits, stopwatch, logs_,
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

    const std::string text = trial_text(trial, timer_.has_value());
    if (json_) fmt::print(stderr, "{}", text);
    write_output("", [&](std::ostream& out) {
      out << (json_ ? trial_json(trial).dump(-1, ' ', false, nlohmann::json::error_handler_t::replace) + "\n"
                    : text);
    });
    if (!file.empty()) say(record.remark());
    if (page_)
      write_output(*page_, [&](std::ostream& out) {
        write_trial_page(out, trial, timer_.has_value(), options.launch);
      });
    if (trial.stopped_by != 0) exit_as({128 + trial.stopped_by, trial.stopped_by});
    const bool has_result =
        std::ranges::any_of(trial.entries, [](const TrialEntry& one) { return one.speedup.has_value(); });
    return has_result ? 0 : no_result_status;
  }

  RunFlags flags_;
  std::optional<std::string> runs_;
  std::optional<std::string> minutes_;
  std::string placements_ = "3";
  std::optional<std::string> timer_;
  bool json_ = false;
  std::optional<std::string> output_;
  std::optional<std::string> page_;
  std::optional<std::string> logs_;
};

}  // namespace

Subcommand& trial_command() {
  static TrialCommand command;
  return command;
}

}  // namespace rankfit
