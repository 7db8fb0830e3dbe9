#include "planner/run/placement_choice.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>

#include "core/io/quantities.hpp"
#include "core/parameter.hpp"
#include "core/text.hpp"
#include "planner/run/trial_file.hpp"

namespace rankfit {
namespace {

std::string gain_text(const JobLayout& layout, const Plan& plan, const RunOptions& options,
                      const SearchContext& context) {
  const Metrics& before = plan.mapping.baseline_metrics;
  const Metrics& after = plan.mapping.metrics;
  const std::string bytes = fmt::format("off-node bytes {} instead of {}", byte_size(after.off_node_bytes),
                                        byte_size(before.off_node_bytes));
  const std::string gain =
      plan.prediction ? "predicted " + change_text(*plan.prediction)
                      : "bytes × distance " + (before.cost == 0 ? "same" : change(before.cost, after.cost));
  return fmt::format("mapped {} from {}: {}{}", counted(layout.job.ranks, "rank"),
                     printable(context.input.value_or(options.input.name())), gain,
                     context.input ? "; " + bytes : "");
}

/// `objective` is that by which a trial's winner was made, if any.
PlacementChoice choose_by_search(const JobLayout& layout, const RunOptions& options,
                                 const SearchContext& context, std::optional<Objective> objective) {
  PlanOptions asked = options.plan;
  asked.search.time_limit = context.budget.seconds;
  if (context.budget.is_short && asked.search.effort == Effort::standard) asked.search.effort = Effort::fast;
  if (objective && std::ranges::count(objectives_of(layout.machine), *objective) > 0)
    asked.search.objective = objective;
  const bool is_shown = context.show != nullptr;
  PlanExtras extras{is_shown, context.cache, context.later_runs};
  if (is_shown && extras.cache) extras.cache->is_read = false;  // a summary tells of the search itself

  const Plan plan = make_plan(layout, asked, extras);
  if (is_shown) context.show(layout, plan);
  const std::string origin = plan.is_cached && !context.has_searched ? " (as an earlier search found)" : "";
  PlacementChoice choice{.placement = std::nullopt,
                         .reason = plan.verdict.reason + origin,
                         .notes = is_shown ? std::vector<std::string>() : plan.notes,
                         .was_shown = is_shown,
                         .was_searched = !plan.is_cached};
  if (plan.verdict.use_it || options.forces) {
    choice.placement = plan.mapping.placement;
    choice.reason = gain_text(layout, plan, options, context) + origin;
    if (plan.prediction && plan.prediction->run.is_measured)
      choice.predicted_speedup = plan.prediction->change.speedup();
  } else if (plan.verdict.lacked_time) {
    choice.reason = fmt::format("{}; it had {}, and {} allows more", plan.verdict.reason,
                                duration_text(context.budget.seconds), Parameter::time_limit);
  } else {
    choice.predicted_speedup = 1;
  }
  return choice;
}

}  // namespace

std::optional<std::string> trial_to_follow(const RunOptions& options,
                                           const std::optional<std::string>& input) {
  if (!options.follows_trial) return std::nullopt;
  if (options.trial_file) return options.trial_file;
  const SearchOptions& search = options.plan.search;
  const bool is_automatic = !search.objective && search.chain.steps.size() == 1 &&
                            search.chain.steps.front()->role == Role::portfolio;
  const std::string path = input.value_or("") + std::string(trial_suffix);
  std::error_code ignored;
  return is_automatic && input && std::filesystem::exists(path, ignored) ? std::optional(path) : std::nullopt;
}

PlacementChoice choose_placement(const JobLayout& layout, const RunOptions& options,
                                 const SearchContext& context) {
  const std::optional<std::string> path = trial_to_follow(options, context.input);
  SavedTrial trial;
  std::vector<std::string> notes;
  if (path) {
    const MapRequest request = request_for(layout, options.plan);
    try {
      trial = read_trial_file(*path, {request, layout.job});
    } catch (const InputError& error) {
      notes.push_back(fmt::format("mapping without the trial: {}", error.what()));
    }
  }
  if (trial.winner) {
    return {trial.winner,
            fmt::format("placed {} as the winner of {}, which was {:.2f} times as fast as the default",
                        counted(layout.job.ranks, "rank"), printable(*path), trial.speedup)};
  }
  if (trial.keeps_default && !options.forces)
    return {std::nullopt, fmt::format("the trial in {} found no faster placement", printable(*path)), 1};
  PlacementChoice choice = choose_by_search(layout, options, context, trial.objective);
  choice.notes.insert(choice.notes.begin(), notes.begin(), notes.end());
  return choice;
}

}  // namespace rankfit
