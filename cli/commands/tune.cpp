#include <fmt/format.h>

#include "cli/options/experiment_flags.hpp"
#include "cli/progress.hpp"
#include "cli/subcommand.hpp"
#include "core/io/output_file.hpp"
#include "core/text.hpp"
#include "launch/job_process.hpp"
#include "measure/tune/tune_run.hpp"
#include "report/html/result_pages.hpp"
#include "report/json/json_output.hpp"
#include "report/json/tune_json.hpp"
#include "report/text/tune_text.hpp"

namespace rankfit {
namespace {

class TuneCommand final : public Subcommand {
  std::vector<Argument> arguments() override {
    return joined(
        {experiment_.arguments(fmt::format("The most of one layout; by default {}", SearchLimits().most_runs),
                               "Save the results there as JSON, after each run"),
         {{"--result", "REGEX", "Its first group is a result that every layout must print alike", &result_},
          {"--tolerance", "SHARE", "By which that result may differ, if it is a number", &tolerance_},
          {"--min-nodes", "N", "Try the best layout on fewer nodes too, down to so many", &fewest_nodes_},
          {"launch", "WORD",
           "After '--': the launch line, as in 'srun ./app'. It may have {ranks}, {threads}, {nodes}, "
           "{ranks_per_node} and {cores}",
           &launch_, Argument::Role::command_after_marker}}});
  }

  double tolerance() const {
    const std::optional<double> share = printed_number(tolerance_);
    if (!share || *share < 0)
      throw InputError({"--tolerance"}, quote(tolerance_) + " is not a share", "give one such as 1e-4");
    return *share;
  }

  void save(const Tuning& tuning) const {
    if (experiment_.output && lowercase(*experiment_.output) != "none")
      write_output(*experiment_.output, [&](std::ostream& out) { print_json(out, tune_json(tuning)); });
    if (experiment_.page)
      write_output(*experiment_.page, [&](std::ostream& out) { write_tune_page(out, tuning); });
  }

  int run() override {
    std::optional<OutputPattern> result;
    if (result_)
      result.emplace(*result_, Parameter::result, "put the result in parentheses, as in 'energy = (\\S+)'");
    const Stopwatch stopwatch(experiment_.parse_timer(), std::move(result));
    experiment_.check_paths({launch_.begin(), launch_.end()});
    if (stopwatch.withholds_input())
      say("note: the runs get no standard input; only a file can be read again by each");

    Progress progress;
    std::size_t runs = 0;
    const Tuning tuning = tune(
        with_env_for_settings(launch_),
        {experiment_.parse_runs(), experiment_.deadline(),
         fewest_nodes_
             ? std::optional(parse_number(*fewest_nodes_, 1, max_ranks, "number of nodes", {"--min-nodes"}))
             : std::nullopt,
         stopwatch, tolerance(), experiment_.logs,
         [&](const std::string& name) { progress.show(fmt::format("run {}, {}", runs + 1, name)); },
         [&](const Tuning& so_far, const std::string& name, const std::string& outcome) {
           progress.clear();
           say(fmt::format("run {}, {}: {}", ++runs, name, outcome));
           try {
             save(so_far);
           } catch (const InputError& error) {
             say(fmt::format("warning: {}", error.what()));
           }
         }});
    progress.clear();

    if (experiment_.json) fmt::print(stderr, "{}", tune_text(tuning));
    write_output("", [&](std::ostream& out) {
      experiment_.json ? print_json(out, tune_json(tuning)) : void(out << tune_text(tuning));
    });
    save(tuning);
    if (const int signal = tuning.search.stopped_by; signal != 0) exit_as({128 + signal, signal});
    return Standings(tuning.search.entries).choice() ? 0 : ExperimentFlags::no_result_status;
  }

  ExperimentFlags experiment_;
  std::optional<std::string> result_;
  std::string tolerance_ = "1e-6";
  std::optional<std::string> fewest_nodes_;
  Command launch_;
};

}  // namespace

Subcommand& tune_command() {
  static TuneCommand command;
  return command;
}

}  // namespace rankfit
