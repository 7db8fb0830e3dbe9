#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <deque>
#include <filesystem>
#include <utility>

#include "cli/input.hpp"
#include "cli/options/result_output.hpp"
#include "cli/progress.hpp"
#include "core/io/output_file.hpp"
#include "core/text.hpp"
#include "emitters/line/shown_line.hpp"
#include "planner/history/lookup.hpp"
#include "planner/launch_plan.hpp"
#include "planner/trial_file.hpp"
#include "profiler/parts/parts.hpp"
#include "report/html/page.hpp"
#include "report/text/trial_text.hpp"

namespace rankfit {
namespace {

constexpr int no_result_status = 1;
constexpr std::uint32_t usual_rounds = 5;
constexpr std::uint32_t most_rounds = 10'000;
constexpr std::uint32_t most_placements = 8;

struct Proposal {
  std::string name;
  Objective objective;
  Mapping mapping;
  std::optional<Prediction> prediction;
};

/// Placements that differ only in which of like hosts and cores they use would take the same time.
bool are_alike(const Metrics& a, const PredictedTime* time_a, const Metrics& b, const PredictedTime* time_b) {
  const auto is_close = [](auto x, auto y) {
    return static_cast<double>(std::max(x, y)) <= 1.03 * static_cast<double>(std::min(x, y));
  };
  return is_close(a.cost, b.cost) && is_close(a.off_node_bytes, b.off_node_bytes) &&
         (time_a == nullptr || (is_close(time_a->communication(), time_b->communication()) &&
                                is_close(time_a->node_seconds, time_b->node_seconds)));
}

bool is_like_default(const Proposal& one) {
  return are_alike(one.mapping.metrics, one.prediction ? &one.prediction->after : nullptr,
                   one.mapping.baseline_metrics, one.prediction ? &one.prediction->before : nullptr);
}

bool are_alike(const Proposal& a, const Proposal& b) {
  return are_alike(a.mapping.metrics, a.prediction ? &a.prediction->after : nullptr, b.mapping.metrics,
                   b.prediction ? &b.prediction->after : nullptr);
}

/// What `run` would use comes first. Then the other objective's, in case the model is wrong, and other
/// seeds'.
std::vector<Proposal> propose(const MapTask& task, const RunOptions& options, std::uint32_t count) {
  const Objective own = options.search.objective_on(task.machine);
  const Objective other = own == Objective::time ? Objective::distance : Objective::time;
  std::vector<Proposal> chosen;
  for (std::uint32_t turn = 0; turn <= count && chosen.size() < count; ++turn) {
    MapRequest request = request_for(task, options);
    request.objective = turn == 1 && task.machine.distance_matrix() == nullptr ? other : own;
    const bool has_own_seed = turn > 0 && request.objective == own;
    if (has_own_seed) request.search.seed += turn;
    Proposal next{fmt::format("{}{}", request.objective == Objective::time ? "by-time" : "by-distance",
                              has_own_seed ? fmt::format("-seed{}", request.search.seed) : ""),
                  request.objective,
                  find_mapping(request),
                  {}};
    next.prediction = task.predict(task.machine, next.mapping.placement);
    if (chosen.empty() ||
        (!is_like_default(next) &&
         std::ranges::none_of(chosen, [&](const Proposal& earlier) { return are_alike(next, earlier); })))
      chosen.push_back(std::move(next));
  }
  if (chosen.size() > 1 && is_like_default(chosen.front())) chosen.erase(chosen.begin());
  return chosen;
}

class TrialCommand final : public Subcommand {
  std::vector<Argument> arguments() override {
    return options_.around(
        {{"--runs", "N", "Of each placement; by default 5, or as many as --minutes allows", &runs_},
         {"--minutes", "M", "For the whole trial; a run that is still going then is ended", &minutes_},
         {"--placements", "N", "The most placements to try beside the default", &placements_},
         {"--timer", "REGEX",
          "Its first group is the program's own time in seconds; by default the wall time counts", &timer_},
         {"--json", "", "Print the results as JSON", &json_},
         {"-o,--output", "FILE",
          "Where to save them for 'run'; by default INPUT.trial; or 'none'. A name that ends in .html is "
          "taken as by --page",
          &output_},
         {"--page", "FILE", "Write a page with the run times and their intervals too", &page_},
         {"--logs", "FOLDER", "Keep the output of each run there", &logs_}});
  }

  TrialBudget budget() const {
    TrialBudget budget{runs_      ? parse_number(*runs_, 1, most_rounds, "number of runs", {"--runs"})
                       : minutes_ ? most_rounds
                                  : usual_rounds,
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

  void check_paths() {
    std::vector<std::optional<std::string>> inputs = options_.machine.files();
    inputs.push_back(options_.input.file);
    if (output_ && !page_ && names_a_page(*output_)) page_ = std::exchange(output_, std::nullopt);
    if (page_) require_pages({*page_}), check_output(*page_, inputs);
    if ((output_ && is_standard_output(*output_)) || (page_ && is_standard_output(*page_)))
      throw InputError({"-o"}, "the results are printed anyway", "name a file, or give --json");
    if (output_ && lowercase(*output_) != "none") check_output(*output_, inputs);
    std::error_code ignored;
    if (logs_) std::filesystem::create_directories(*logs_, ignored);
  }

  /// Fills in the input if a store has it.
  MapTask prepared() try {
    LaunchReader reader(options_);
    const std::optional<Store> store = reader.store();
    if (!store) return reader.task(std::nullopt);
    reader.count_ranks();
    JobInputs inputs = reader.inputs(STDIN_FILENO);
    const StoreLookup lookup = look_up_job(*store, inputs);
    if (!lookup.profile)
      throw InputError({store->folder()}, "no stored profile fits this job: " + lookup.note.run.reason,
                       "record one with 'rankfit run' first, or name a profile");
    options_.input.file = *lookup.profile;
    return reader.task(std::nullopt);
  } catch (const Declined& reason) {
    throw InputError({}, reason.what(), "no run was started");
  }

  int run() override {
    const TrialBudget limits = budget();
    const std::uint32_t count =
        parse_number(placements_, 1, most_placements, "number of placements", {"--placements"});
    const Stopwatch stopwatch(timer_);
    options_.settle();
    options_.forces = true;
    check_paths();
    const MapTask task = prepared();
    const std::string file = file_for(options_.input.file);
    Progress progress;
    progress.show("mapping");
    const std::vector<Proposal> proposals = propose(task, options_, count);
    progress.clear();
    print_notes(caveats(task.profile));
    if (is_like_default(proposals.front()))
      say("note: no placement was found that differs much from the default");
    if (stopwatch.withholds_input())
      say("note: the runs get no standard input; only a file can be read again by each");

    Trial trial;
    trial.entries = {{"default"}};
    TrialResults results{trial, {std::nullopt}, timer_.has_value()};
    std::vector<Launch> launches{{options_.launch, {}}};
    std::deque<PlanFiles> files;
    for (const Proposal& proposal : proposals) {
      StartPlan plan = plan_start(task, proposal.mapping.placement, options_, files.emplace_back());
      files.back().write(plan.files);
      launches.push_back(std::move(plan.launch));
      trial.entries.push_back({proposal.name});
      results.predicted.push_back(proposal.prediction ? std::optional(proposal.prediction->change.speedup())
                                                      : std::nullopt);
    }
    const auto label = [&](const TrialEntry& entry, std::uint32_t round) {
      return fmt::format("run {}{}, {}", round + 1,
                         limits.rounds == most_rounds ? "" : fmt::format(" of {}", limits.rounds),
                         entry.name);
    };
    const MapRequest request = request_for(task, options_);
    TrialFile record(file, {request, task.job});
    trial.play(
        limits,
        [&](std::size_t i, std::uint32_t round, std::optional<Trial::Clock::time_point> deadline) {
          progress.show(label(trial.entries[i], round));
          return stopwatch.time(
              launches[i], logs_ ? fmt::format("{}/{}.{}.log", *logs_, trial.entries[i].name, round + 1) : "",
              deadline);
        },
        [&](const TrialEntry& entry, std::uint32_t round, const TimedRun& run) {
          progress.clear();
          say(label(entry, round) + ": " + outcome_text(run));
          if (run.lacks_timer && trial.entries.front().times.empty() && run.stopped_by == 0 &&
              !run.ran_out_of_time)
            throw InputError({"--timer"}, "the first run has no usable time",
                             "put all of the seconds in the first group, or leave it out");
        },
        [&] {
          const Proposal& leader = proposals[trial.leader - 1];
          record.update(results, leader.mapping.placement, leader.objective);
        });
    files.clear();

    if (json_) fmt::print(stderr, "{}", results.text());
    write_output("", [&](std::ostream& out) {
      out << (json_ ? results.json().dump(-1, ' ', false, nlohmann::json::error_handler_t::replace) + "\n"
                    : results.text());
    });
    if (!file.empty()) say(record.remark());
    if (page_)
      write_output(*page_,
                   [&](std::ostream& out) { results.write_as_page(out, shown_line(options_.launch)); });
    if (trial.stopped_by != 0) exit_as({128 + trial.stopped_by, trial.stopped_by});
    const bool has_result =
        std::ranges::any_of(trial.entries, [](const TrialEntry& one) { return one.speedup.has_value(); });
    return has_result ? 0 : no_result_status;
  }

  static std::string outcome_text(const TimedRun& run) {
    if (run.stopped_by != 0 || run.ran_out_of_time) return "cut short, and not counted";
    return run.seconds ? duration_text(*run.seconds, 4) : "failed: " + run.failure + run.last_output;
  }

  RunOptions options_;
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
