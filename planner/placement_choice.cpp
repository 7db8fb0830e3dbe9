#include "planner/placement_choice.hpp"

#include <fmt/format.h>

#include <filesystem>

#include "core/text.hpp"
#include "planner/store/placement_cache.hpp"
#include "planner/trial_file.hpp"
#include "report/text/map_summary.hpp"
#include "report/text/metrics_text.hpp"
#include "report/text/prediction_text.hpp"

namespace rankfit {
namespace {

class PlacementChooser {
 public:
  PlacementChooser(const MapTask& task, const RunOptions& options, const SearchContext& context)
      : task_(task), options_(options), context_(context), request_(request_for(task, options)) {
    request_.wants_lower_bound = options.is_verbose;
    if (context.budget.is_short && request_.search.effort == Effort::standard)
      request_.search.effort = Effort::fast;
  }

  PlacementChoice run() && {
    const Finding finding = finding_of_trial();
    if (finding.winner) {
      return {finding.winner,
              fmt::format("placed {} as the winner of {}, which was {:.2f} times as fast as the default",
                          counted(task_.job.ranks, "rank"), printable(trial_file()), finding.speedup),
              std::nullopt, notes_};
    }
    if (finding.keeps_default && !options_.forces)
      return {std::nullopt, fmt::format("the trial in {} found no faster placement", printable(trial_file())),
              1};
    if (finding.objective && task_.machine.distance_matrix() == nullptr)
      request_.objective = *finding.objective;

    const Mapping mapping = load_or_search();
    const std::string origin = is_cached_ ? " (as an earlier search found)" : "";
    const auto [prediction, verdict] = task_.judge(request_, mapping);
    if (options_.is_verbose)
      fmt::print(
          stderr, "{}",
          summarise(task_, mapping, {prediction, verdict}, device_notes(task_.machine, options_.devices)));
    if (!verdict.use_it && !options_.forces) {
      const bool lacked_time = mapping.was_cut_short && mapping.placement == request_.baseline;
      return {std::nullopt,
              lacked_time ? fmt::format("the search found nothing in the {} that it had",
                                        duration_text(context_.budget.seconds, 2))
                          : verdict.reason + origin,
              lacked_time ? std::nullopt : std::optional(1.0), notes_, options_.is_verbose};
    }
    const bool knows_run_time = prediction && prediction->run.is_measured;
    return {mapping.placement, gain_text(mapping, prediction) + origin,
            knows_run_time ? std::optional(prediction->change.speedup()) : std::nullopt, notes_,
            options_.is_verbose};
  }

 private:
  std::string trial_file() const {
    return options_.trial_file.value_or(context_.input ? *context_.input + std::string(trial_suffix) : "");
  }

  /// Whoever says how to map has not asked for an earlier trial's word.
  Finding finding_of_trial() {
    std::error_code ignored;
    const bool is_wanted = options_.trial_file ? lowercase(*options_.trial_file) != "none"
                                               : !options_.search.objective && options_.heuristic == "auto" &&
                                                     std::filesystem::exists(trial_file(), ignored);
    try {
      return is_wanted ? read_trial_file(trial_file(), {request_, task_.job}) : Finding();
    } catch (const InputError& error) {
      notes_.push_back(fmt::format("mapping without the trial: {}", error.what()));
      return {};
    }
  }

  Mapping load_or_search() {
    // A mapper of the user's own may have changed, and a summary tells of the search itself.
    std::optional<PlacementCache> cache;
    if (context_.store && request_.chain.program.empty())
      cache.emplace(*context_.store, request_, context_.budget.seconds);
    if (auto cached = cache && !options_.is_verbose ? cache->load() : std::nullopt)
      return is_cached_ = true, std::move(*cached);
    request_.search.deadline =
        std::chrono::steady_clock::now() +
        std::chrono::ceil<std::chrono::microseconds>(std::chrono::duration<double>(context_.budget.seconds));
    Mapping mapping = find_mapping(request_);
    if (cache && context_.may_write) cache->save(mapping);
    return mapping;
  }

  std::string gain_text(const Mapping& mapping, const std::optional<Prediction>& prediction) const {
    const Metrics& before = mapping.baseline_metrics;
    const Metrics& after = mapping.metrics;
    const std::string bytes =
        context_.input ? fmt::format(", off-node bytes {} instead of {}", byte_size(after.off_node_bytes),
                                     byte_size(before.off_node_bytes))
                       : "";
    return fmt::format("mapped {} from {}: cost {}{}{}", counted(task_.job.ranks, "rank"),
                       printable(context_.input.value_or("--grid")),
                       before.cost == 0 ? "same" : change(before.cost, after.cost), bytes,
                       prediction ? "; predicted " + change_text(*prediction) : "");
  }

  const MapTask& task_;
  const RunOptions& options_;
  const SearchContext& context_;
  MapRequest request_;
  bool is_cached_ = false;
  std::vector<std::string> notes_;
};

}  // namespace

PlacementChoice choose_placement(const MapTask& task, const RunOptions& options,
                                 const SearchContext& context) {
  return PlacementChooser(task, options, context).run();
}

}  // namespace rankfit
