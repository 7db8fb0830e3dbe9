#include "mapper/mapper.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <chrono>
#include <iterator>

#include "core/parallel.hpp"
#include "core/parameter.hpp"
#include "heuristics/construct/external.hpp"
#include "heuristics/exact/exact.hpp"
#include "mapper/best_swap.hpp"
#include "mapper/bounds/lower_bound.hpp"
#include "mapper/constraints/memory_budget.hpp"
#include "mapper/constraints/pins.hpp"
#include "mapper/constraints/rank_classes.hpp"
#include "mapper/constraints/whole_hosts.hpp"
#include "mapper/finalists.hpp"
#include "mapper/gpu_arrangement.hpp"
#include "mapper/host_arrangement.hpp"
#include "mapper/methods.hpp"
#include "mapper/search_traffic.hpp"
#include "mapper/time_portfolio.hpp"
#include "model/prediction.hpp"

namespace rankfit {
namespace {

using Clock = std::chrono::steady_clock;

constexpr std::string_view baseline_name = "default";
constexpr std::chrono::nanoseconds time_to_write_a_rank(800);

Search with_reserve(Search search, Clock::duration reserve) {
  if (search.deadline) *search.deadline -= reserve;
  return search;
}

/// A constructor that is named alone is wanted as it is.
bool refines_for_time(const MapRequest& request) {
  const Role last = request.chain.steps.back()->role;
  return request.objective == Objective::time && (last == Role::portfolio || last == Role::refiner);
}

/// With less time than this for each rank and pair, a search for time would not get past its set-up.
bool has_time_to_refine(const Search& search, const Traffic& traffic) {
  constexpr std::chrono::nanoseconds least_time(1500);
  return !search.deadline ||
         Clock::now() + (traffic.ranks + traffic.flows.size()) * least_time < *search.deadline;
}

Search with_half_the_time(const Search& search) {
  return search.deadline ? with_reserve(search, (*search.deadline - Clock::now()) / 2) : search;
}

/// Arranging the hosts and mending pins come after the search, and need some of the time.
Search with_time_to_finish(const Search& search, const MapRequest& request) {
  if (!search.deadline) return search;
  const int parts_in_ten = request.machine.parts().host_distances ? 5
                           : request.constraints.pinned.empty()   ? 0
                                                                  : 1;
  return with_reserve(search, (*search.deadline - Clock::now()) / 10 * parts_in_ten);
}

class Mapper {
 public:
  explicit Mapper(const MapRequest& request)
      : request_(request),
        constraints_(request.constraints),
        baseline_{std::string(baseline_name), request.baseline,
                  evaluate(request.traffic, request.machine, request.baseline)},
        // Stopping and checking a result take about three times as long as that evaluation; predicting takes
        // longer.
        last_(with_reserve(request.search, (refines_for_time(request) ? 12 : 3) * (Clock::now() - start_) +
                                               request.traffic.ranks * time_to_write_a_rank)),
        is_too_late_(last_.expired() && request.chain.steps.front()->role == Role::portfolio),
        stand_in_(is_too_late_ ? std::nullopt : traffic_for_search(request)),
        can_refine_(refines_for_time(request) && has_time_to_refine(last_, searched())),
        // The search for a low cost only provides the start of that for time.
        finish_(can_refine_ ? with_half_the_time(last_) : last_),
        search_(with_time_to_finish(finish_, request)),
        space_(constraints_.search_space(request.machine, request.baseline)),
        graph_(is_too_late_ ? graph_for({request.traffic.ranks, {}, {}}, space_)
                            : graph_for(searched(), space_)),
        problem_{searched(), graph_, space_},
        memory_(space_, constraints_.peak_memory),
        is_pinned_(constraints_.fixed_ranks(request.machine, request.baseline)) {}

  Mapping run() {
    const std::vector<const Heuristic*>& steps = request_.chain.steps;
    for (const Heuristic* step : steps) require_fit(*step);
    const WideCount bound = request_.wants_lower_bound ? lower_bound() : 0;
    const bool can_fit_memory = settle_memory_budget();
    Mapping mapping = started_by(*steps.front());
    for (const Heuristic* step : std::span(steps).subspan(1)) mapping = refined(mapping, *step);
    if (search_.effort == Effort::strong && !refines_for_time(request_) &&
        steps.back()->role != Role::baseline && steps.back()->role != Role::external)
      mapping = locally_optimal(std::move(mapping));
    const bool lacked_time = search_.expired() || can_refine_ != refines_for_time(request_);
    if (refines_for_time(request_)) mapping = fastest_from(std::move(mapping));
    mapping.lower_bound = std::max(bound, optimum_);
    mapping.baseline_metrics = baseline_.metrics;
    mapping.baseline_fits_memory = baseline_.fits_memory && can_fit_memory;
    mapping.fits_memory = mapping.fits_memory && can_fit_memory;
    mapping.cost_in_free_order = std::min(cost_in_free_order_, mapping.metrics.cost);
    mapping.was_cut_short =
        mapping.lower_bound < mapping.metrics.cost && (lacked_time || last_.expired() || lacks_proof_);
    return mapping;
  }

 private:
  const Traffic& searched() const { return stand_in_ ? stand_in_->traffic : request_.traffic; }

  void require_fit(const Heuristic& heuristic) const {
    if (heuristic.can_take(problem_.ranks(), space_.slots())) return;
    throw InputError(request_.chain.where,
                     problem_.ranks() > heuristic.most_ranks
                         ? fmt::format("'{}' takes at most {} ranks, and there are {}", heuristic.name,
                                       heuristic.most_ranks, problem_.ranks())
                         : fmt::format("'{}' takes at most {} slots, and there are {}", heuristic.name,
                                       heuristic.most_slots, space_.slots()),
                     fmt::format("use 'auto' with {} strong", Parameter::effort));
  }

  WideCount lower_bound() const {
    if (stand_in_ && !stand_in_->is_part_of_real) return 0;
    Search search = search_.piece(0, share_for_bound);
    if (search.deadline) search.deadline = Clock::now() + (*search.deadline - Clock::now()) / 10;

    return methods_.lower_bound({searched(), graph_, request_.machine},
                                constraints_.may_pack ? max_slots : baseline_.metrics.most_ranks_on_a_host,
                                search);
  }

  /// Peak sizes count shared pages many times, so a job that no placement fits may well run, as it has.
  bool settle_memory_budget() {
    if (constraints_.peak_memory.empty()) return true;
    const Placement baseline = in_space(baseline_);
    baseline_.fits_memory = memory_.fits(baseline);
    Placement relieved = baseline;
    memory_.relieve(is_pinned_, graph_, relieved);
    if (memory_.fits(relieved)) return true;
    memory_.widen_to(baseline);
    baseline_.fits_memory = true;
    return false;
  }

  Placement in_space(const Mapping& mapping) const {
    return space_.carried_from(request_.machine, mapping.placement);
  }

  Mapping conformed(std::string made_by, Placement placement) {
    if (constraints_.keeps_hosts_whole)
      placement = with_whole_hosts(request_.machine, constraints_, request_.baseline, placement);
    if (constraints_.rank_order != Constraints::RankOrder::free)
      cost_in_free_order_ =
          std::min(cost_in_free_order_, evaluate(request_.traffic, request_.machine, placement).cost);
    placement = constraints_.conform(request_.machine, std::move(placement));
    Metrics metrics = placement == baseline_.placement
                          ? baseline_.metrics
                          : evaluate(request_.traffic, request_.machine, placement);
    return {std::move(made_by), std::move(placement), std::move(metrics)};
  }

  /// The heuristics for cost see only the search space. This meets the other constraints, before candidates
  /// are compared.
  Mapping completed(std::string made_by, Placement placement, bool may_arrange = true) {
    if (space_.parts().host_distances && may_arrange) arrange_hosts(problem_, finish_, placement);
    if (!is_pinned_.empty()) restore_pinned(is_pinned_, in_space(baseline_), problem_, finish_, placement);
    memory_.relieve(is_pinned_, graph_, placement);
    return out_of_space(std::move(made_by), std::move(placement));
  }

  Mapping out_of_space(std::string made_by, Placement placement) {
    if (!constraints_.classes.empty())
      restore_classes(constraints_.classes, in_space(baseline_), is_pinned_, problem_, last_, placement);
    Placement carried = request_.machine.carried_from(space_, placement);
    // A pinned rank's own slot may be one that the search space leaves out, or that its launcher does not
    // grant it.
    for (std::size_t rank = 0; rank < is_pinned_.size(); ++rank) {
      const Slot home = request_.baseline[rank];
      if (!is_pinned_[rank] || carried[rank] == home) continue;
      std::ranges::replace(carried, home, Slot(carried[rank]));
      carried[rank] = home;
    }
    Mapping mapping = conformed(std::move(made_by), std::move(carried));
    mapping.fits_memory = memory_.fits(placement);
    return mapping;
  }

  /// Heuristics work on a graph that may be rounded or sampled, so the exact cost has the last word.
  static Mapping better_of(Mapping old, Mapping fresh) {
    const auto rank_key = [](const Mapping& mapping) {
      return std::pair(!mapping.fits_memory, mapping.metrics.cost);
    };
    return rank_key(fresh) < rank_key(old) ? std::move(fresh) : std::move(old);
  }

  Mapping refined(const Mapping& start, const Heuristic& refiner) {
    return better_of(start, completed(start.made_by + "+" + std::string(refiner.name),
                                      refiner.apply(problem_, search_, in_space(start))));
  }

  Mapping locally_optimal(Mapping mapping) {
    Placement placement = mapping.placement;
    make_locally_optimal(searched(), request_.machine, search_, placement);
    if (placement == mapping.placement) return mapping;
    std::string made_by = mapping.made_by + (mapping.made_by.ends_with("swap") ? "" : "+swap");
    if (!is_pinned_.empty() || !constraints_.classes.empty() ||
        !memory_.fits(space_.carried_from(request_.machine, placement)))
      return mapping;
    Mapping swapped = conformed(std::move(made_by), std::move(placement));
    return better_of(std::move(mapping), std::move(swapped));
  }

  Mapping started_by(const Heuristic& heuristic) {
    switch (heuristic.role) {
      case Role::portfolio:
        return best_of_portfolio();
      case Role::refiner:
        return refined(baseline_, heuristic);
      case Role::exact:
        return solved_from(baseline_, search_);
      case Role::external:
        return completed(request_.chain.first_name(),
                         map_externally(request_.chain.program, problem_, search_, in_space(baseline_)),
                         false);
      default:
        return completed(std::string(heuristic.name), heuristic.apply(problem_, search_, {}),
                         heuristic.role != Role::baseline);
    }
  }

  Mapping solved_from(const Mapping& start, const Search& search) {
    const Solution solution = methods_.solve_exactly(problem_, search, in_space(start));
    lacks_proof_ = !solution.is_proven && request_.chain.steps.front()->role == Role::exact;
    // A smaller search space lacks some of the cores that a placement may use.
    if (solution.is_proven && !stand_in_ && space_.slots() == request_.machine.slots() &&
        !space_.parts().host_distances)
      optimum_ = evaluate(request_.traffic, space_, solution.placement).cost;
    return better_of(start, completed("exact", solution.placement));
  }

  Mapping best_of_portfolio() {
    Mapping best = baseline_;
    if (!best.fits_memory) best = completed(best.made_by, in_space(best), false);
    if (is_too_late_ || interrupt_signal() != 0 || baseline_.metrics.cost == 0) return best;
    const bool is_tiny = methods_.is_quick_to_solve(problem_, search_);
    if (is_tiny) best = solved_from(best, search_);
    if (is_tiny && best.metrics.cost == optimum_) return best;
    Search first_part = search_.piece(1);
    if (first_part.deadline) first_part.deadline = Clock::now() + (*first_part.deadline - Clock::now()) / 3;
    std::vector<Candidate> candidates =
        trade_whole_periods(constraints_.class_period, in_space(baseline_), problem_, first_part);
    std::ranges::move(methods_.portfolio(problem_, search_, {baseline_.made_by, in_space(baseline_)}),
                      std::back_inserter(candidates));
    for (Candidate& candidate : candidates)
      best = better_of(std::move(best), completed(std::move(candidate.made_by), candidate.placement));
    return best;
  }

  const Turns* turns() const { return request_.replay ? request_.replay->turns : nullptr; }

  /// The cheapest placement itself, and those that the search for time makes of it.
  std::vector<Mapping> refined_for_time(Mapping cheapest, std::span<const RankWork> work,
                                        double node_weight) {
    std::vector<Mapping> found{std::move(cheapest)};
    if (!can_refine_ || last_.expired()) return found;
    std::vector<Candidate> starts{{found.front().made_by, in_space(found.front())}};
    if (request_.chain.steps.front()->role == Role::portfolio) {
      const Candidate baseline{baseline_.made_by, in_space(baseline_)};
      if (const auto start = start_for_latency(problem_, with_half_the_time(last_).piece(0, 0.3), baseline)) {
        found.push_back(completed(start->made_by, start->placement));
        starts.insert(starts.begin(), {start->made_by, in_space(found.back())});
      }
      if (baseline_.fits_memory) starts.push_back(baseline);
    }
    const TimeModel model(space_, work, turns());
    const FlowGraph flows = FlowGraph::from_traffic(searched(), model, bytes_per_message(space_));
    const TimeProblem task{problem_,   model,           flows,           node_weight,
                           is_pinned_, memory_.needs(), memory_.limits()};
    for (Candidate& result : run_time_portfolio(task, last_, starts))
      found.push_back(out_of_space(std::move(result.made_by), result.placement));
    return found;
  }

  Mapping fastest_from(Mapping cheapest) {
    const std::vector<RankWork> work = work_of(request_.loads, problem_.ranks(), space_.parts().speeds);
    const TimeModel model(request_.machine, work, turns());
    const FinalistRanking ranking(request_, model, baseline_, cheapest);
    std::vector<Mapping> found = refined_for_time(std::move(cheapest), work, ranking.node_weight());
    if (const Role first = request_.chain.steps.front()->role;
        first == Role::portfolio || first == Role::refiner)
      found.insert(found.begin(), baseline_);
    for (std::size_t i = 0, count = found.size(); i < count; ++i) {
      Placement arranged = with_gpus_arranged(request_, last_, found[i].placement);
      if (arranged == found[i].placement) continue;
      found.push_back(conformed(found[i].made_by + "+gpus", std::move(arranged)));
      found.back().fits_memory = found[i].fits_memory;
    }
    return std::move(found[ranking.best_of(found)]);
  }

  const Clock::time_point start_ = Clock::now();
  const MapRequest& request_;
  const Constraints& constraints_;
  const Methods& methods_ = methods_for(request_.machine);
  Mapping baseline_;
  Search last_;       // until the end
  bool is_too_late_;  // for any search
  std::optional<SearchTraffic> stand_in_;
  bool can_refine_;  // for time
  Search finish_;    // until the placement of low cost is due
  Search search_;    // until its heuristics must stop
  Machine space_;    // the slots that the heuristics may use
  Graph graph_;      // without edges if no time is left to use it
  Problem problem_;
  MemoryBudget memory_;
  std::vector<bool> is_pinned_;  // empty if none is
  WideCount optimum_ = 0;        // the least cost of all, once it is proven
  bool lacks_proof_ = false;
  WideCount cost_in_free_order_ = ~WideCount{0};
};

}  // namespace

Mapping find_mapping(const MapRequest& request) {
  Mapper mapper(request);
  Mapping mapping;
  with_threads(request.threads, [&] { mapping = mapper.run(); });
  return mapping;
}

}  // namespace rankfit
