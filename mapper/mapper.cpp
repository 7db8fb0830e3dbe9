#include "mapper/mapper.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "core/parallel.hpp"
#include "heuristics/construct/external.hpp"
#include "heuristics/exact/exact.hpp"
#include "heuristics/qap/slot_tree.hpp"
#include "mapper/best_swap.hpp"
#include "mapper/bounds/lower_bound.hpp"
#include "mapper/constraints/memory_budget.hpp"
#include "mapper/constraints/pins.hpp"
#include "mapper/host_arrangement.hpp"
#include "mapper/time_portfolio.hpp"

namespace rankfit {
namespace {

using Clock = std::chrono::steady_clock;

constexpr std::string_view baseline_name = "default";
constexpr std::chrono::nanoseconds time_to_write_a_rank(1500);

Search ending_earlier(Search search, Clock::duration reserve) {
  if (search.deadline) *search.deadline -= reserve;
  return search;
}

Machine arena_for(const MapRequest& request) {
  if (request.may_pack || request.machine.distance_matrix() != nullptr) return request.machine;
  return request.machine.limited_to(request.machine.ranks_per_host(request.baseline));
}

/// A constructor that is named alone is wanted as it is.
bool refines_for_time(const MapRequest& request) {
  const Role last = request.chain.steps.back()->role;
  return request.objective == Objective::time && (last == Role::portfolio || last == Role::refiner);
}

/// The search for a low cost only provides the start of that for time.
Search leaving_half(const Search& search, const MapRequest& request) {
  if (!search.deadline || !refines_for_time(request)) return search;
  return ending_earlier(search, (*search.deadline - Clock::now()) / 2);
}

/// Arranging the hosts and mending pins come after the search, and need some of the time.
Search leaving_time_to_finish(const Search& search, const MapRequest& request) {
  if (!search.deadline) return search;
  const int parts_in_ten = request.machine.parts().host_distances ? 5 : request.pinned.empty() ? 0 : 1;
  return ending_earlier(search, (*search.deadline - Clock::now()) / 10 * parts_in_ten);
}

class Mapper {
 public:
  explicit Mapper(const MapRequest& request)
      : request_(request),
        baseline_{std::string(baseline_name), request.baseline,
                  evaluate(request.traffic, request.machine, request.baseline)},
        // Stopping and checking a result take about three times as long as that evaluation.
        last_(ending_earlier(request.search, (refines_for_time(request) ? 12 : 3) * (Clock::now() - start_) +
                                                 request.traffic.ranks * time_to_write_a_rank)),
        finish_(leaving_half(last_, request)),
        search_(leaving_time_to_finish(finish_, request)),
        arena_(arena_for(request)),
        graph_(search_.expired() && request.chain.steps.front()->role == Role::portfolio
                   ? graph_for({request.traffic.ranks, {}, {}}, arena_)
                   : graph_for(request.traffic, arena_)),
        problem_{request.traffic, graph_, arena_},
        memory_(arena_, request.peak_memory),
        is_pinned_(request.pinned.empty() ? 0 : request.traffic.ranks, false) {
    for (const Rank rank : request.pinned) is_pinned_.at(rank.value) = true;
  }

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
    const bool lacked_time = search_.expired();
    if (refines_for_time(request_)) mapping = quickest_from(std::move(mapping));
    mapping.lower_bound = std::max(bound, optimum_);
    mapping.baseline_metrics = baseline_.metrics;
    mapping.baseline_fits_memory = baseline_.fits_memory && can_fit_memory;
    mapping.fits_memory = mapping.fits_memory && can_fit_memory;
    mapping.cost_if_obeyed = std::min(cost_if_obeyed_, mapping.metrics.cost);
    mapping.was_cut_short =
        mapping.lower_bound < mapping.metrics.cost && (lacked_time || last_.expired() || lacks_proof_);
    return mapping;
  }

 private:
  void require_fit(const Heuristic& heuristic) const {
    if (heuristic.can_take(problem_.ranks(), arena_.slots())) return;
    throw InputError(request_.chain.where,
                     problem_.ranks() > heuristic.most_ranks
                         ? fmt::format("'{}' takes at most {} ranks, and there are {}", heuristic.name,
                                       heuristic.most_ranks, problem_.ranks())
                         : fmt::format("'{}' takes at most {} slots, and there are {}", heuristic.name,
                                       heuristic.most_slots, arena_.slots()),
                     "use 'auto' with --effort strong");
  }

  WideCount lower_bound() const {
    Search search = search_.piece(0, share_for_bound);
    if (search.deadline) search.deadline = Clock::now() + (*search.deadline - Clock::now()) / 10;
    const bool may_pack = request_.may_pack || arena_.distance_matrix() != nullptr;
    return cost_lower_bound({request_.traffic, graph_, request_.machine},
                            may_pack ? max_slots : baseline_.metrics.most_ranks_on_a_host, search);
  }

  /// Peak sizes count shared pages many times, so a job that no placement fits may well run, as it has.
  bool settle_memory_budget() {
    if (request_.peak_memory.empty()) return true;
    const Placement usual = in_arena(baseline_);
    baseline_.fits_memory = memory_.fits(usual);
    Placement relieved = usual;
    memory_.relieve(is_pinned_, graph_, relieved);
    if (memory_.fits(relieved)) return true;
    memory_.widen_to(usual);
    baseline_.fits_memory = true;
    return false;
  }

  Placement in_arena(const Mapping& mapping) const {
    return arena_.carried_from(request_.machine, mapping.placement);
  }

  Mapping launched(std::string made_by, Placement placement) {
    if (request_.as_launched) {
      cost_if_obeyed_ =
          std::min(cost_if_obeyed_, evaluate(request_.traffic, request_.machine, placement).cost);
      placement = request_.as_launched(placement);
    }
    Metrics metrics = evaluate(request_.traffic, request_.machine, placement);
    return {std::move(made_by), std::move(placement), std::move(metrics)};
  }

  /// Heuristics see only a tree. This adds what else the request says.
  Mapping judged(std::string made_by, Placement placement, bool may_arrange = true) {
    if (arena_.parts().host_distances && may_arrange) arrange_hosts(problem_, finish_, placement);
    if (!is_pinned_.empty()) restore_pinned(is_pinned_, in_arena(baseline_), problem_, finish_, placement);
    memory_.relieve(is_pinned_, graph_, placement);
    return out_of_arena(std::move(made_by), placement);
  }

  Mapping out_of_arena(std::string made_by, const Placement& placement) {
    Placement carried = request_.machine.carried_from(arena_, placement);
    // A pinned rank's own slot may be one that the arena leaves out, and is then free.
    for (const Rank rank : request_.pinned) carried[rank.value] = request_.baseline[rank.value];
    Mapping mapping = launched(std::move(made_by), std::move(carried));
    mapping.fits_memory = memory_.fits(placement);
    return mapping;
  }

  /// Heuristics work on a graph that may be rounded or sampled, so the exact cost has the last word.
  static Mapping better_of(Mapping old, Mapping fresh) {
    const auto demerit = [](const Mapping& mapping) {
      return std::pair(!mapping.fits_memory, mapping.metrics.cost);
    };
    return demerit(fresh) < demerit(old) ? std::move(fresh) : std::move(old);
  }

  Placement applied(const Heuristic& heuristic, Placement placement) const {
    const auto apply_to = [&](const Problem& problem) {
      if (heuristic.construct != nullptr) placement = heuristic.construct(problem, search_);
      if (heuristic.refine != nullptr) heuristic.refine(problem, search_, placement);
      return placement;
    };
    if (!heuristic.needs_tree || arena_.distance_matrix() == nullptr) return apply_to(problem_);
    const SlotTree tree(*arena_.distance_matrix());
    placement = tree.from_matrix(placement);
    return tree.to_matrix(apply_to({request_.traffic, graph_, tree.machine()}));
  }

  Mapping refined(const Mapping& start, const Heuristic& refiner) {
    return better_of(
        start, judged(start.made_by + "+" + std::string(refiner.name), applied(refiner, in_arena(start))));
  }

  Mapping locally_optimal(Mapping mapping) {
    Placement placement = mapping.placement;
    make_locally_optimal(request_.traffic, request_.machine, search_, placement);
    if (placement == mapping.placement) return mapping;
    std::string made_by = mapping.made_by + (mapping.made_by.ends_with("swap") ? "" : "+swap");
    if (!is_pinned_.empty() || !memory_.fits(arena_.carried_from(request_.machine, placement)))
      return mapping;
    Mapping swapped = launched(std::move(made_by), std::move(placement));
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
        return judged(request_.chain.first_name(),
                      map_externally(request_.chain.program, problem_, search_, in_arena(baseline_)), false);
      default:
        return judged(std::string(heuristic.name), applied(heuristic, {}), heuristic.role != Role::baseline);
    }
  }

  Mapping solved_from(const Mapping& start, const Search& search) {
    const Solution solution = solve_exactly(problem_, search, in_arena(start));
    lacks_proof_ = !solution.is_proven && request_.chain.steps.front()->role == Role::exact;
    // A smaller arena lacks some of the cores that a placement may use.
    if (solution.is_proven && arena_.slots() == request_.machine.slots() && !arena_.parts().host_distances)
      optimum_ = evaluate(request_.traffic, arena_, solution.placement).cost;
    return better_of(start, judged("exact", solution.placement));
  }

  Mapping best_of_portfolio() {
    Mapping best = baseline_;
    if (!best.fits_memory) best = judged(best.made_by, in_arena(best), false);
    if (search_.expired() || baseline_.metrics.cost == 0) return best;
    const bool is_tiny = arena_.distance_matrix() == nullptr
                             ? problem_.ranks() <= search_.by_effort(10U, 14U, 16U)
                             : arena_.slots() <= search_.by_effort(6U, 10U, 12U);
    if (is_tiny) best = solved_from(best, search_);
    if (is_tiny && best.metrics.cost == optimum_) return best;
    for (Candidate& candidate : run_portfolio(problem_, search_, {baseline_.made_by, in_arena(baseline_)}))
      best = better_of(std::move(best), judged(std::move(candidate.made_by), candidate.placement));
    return best;
  }

  /// The cheapest placement itself, and those that the search for time makes of it.
  std::vector<Mapping> shortened(Mapping cheapest, std::span<const RankWork> work, double node_weight) {
    std::vector<Mapping> found{std::move(cheapest)};
    if (last_.expired()) return found;
    std::vector<Candidate> starts{{found.front().made_by, in_arena(found.front())}};
    if (request_.chain.steps.front()->role == Role::portfolio) {
      const Candidate usual{baseline_.made_by, in_arena(baseline_)};
      if (const auto start =
              start_for_latency(problem_, leaving_half(last_, request_).piece(0, 0.3), usual)) {
        found.push_back(judged(start->made_by, start->placement));
        starts.insert(starts.begin(), {start->made_by, in_arena(found.back())});
      }
      if (baseline_.fits_memory) starts.push_back(usual);
    }
    const TimeModel model(arena_, work);
    const FlowGraph flows = FlowGraph::from_traffic(request_.traffic, model, bytes_per_message(arena_));
    const TimeProblem task{problem_,   model,           flows,           node_weight,
                           is_pinned_, memory_.needs(), memory_.limits()};
    for (Candidate& result : run_time_portfolio(task, last_, starts))
      found.push_back(out_of_arena(std::move(result.made_by), result.placement));
    return found;
  }

  Mapping quickest_from(Mapping cheapest) {
    const std::vector<RankWork> work = work_of(request_.loads, problem_.ranks(), arena_.parts().speeds);
    const TimeModel model(request_.machine, work);
    const PredictedTime usual = predicted_time(request_.traffic, model, baseline_.placement);
    const BaselineRun run(request_.loads, usual);
    const double node_weight = run.node_weight(usual);
    // Where the assumed speeds explain next to nothing of the run, a latency is no reason to send more bytes.
    const PredictedTime plain =
        run.is_unexplained() ? predicted_time(request_.traffic, model, cheapest.placement) : usual;
    const WideCount least_cost = has_clear_gain(usual, plain) ? cheapest.metrics.cost : ~WideCount{0};
    const auto demerit = [&](const Mapping& mapping) {
      const PredictedTime time = predicted_time(request_.traffic, model, mapping.placement);
      const double merit = objective_value(
          time.communication(), node_weight * (time.node_seconds - usual.node_seconds),
          static_cast<double>(mapping.metrics.cost), static_cast<double>(baseline_.metrics.cost));
      // Other loads on the links, for no clear gain, can only do harm where the model is wrong.
      const bool is_pointless = !has_clear_gain(usual, time) && time.link_bytes != usual.link_bytes &&
                                request_.machine.hosts().size() > 1;
      return std::tuple(!mapping.fits_memory, is_pointless || predicted_change(run, usual, time).is_risky(),
                        mapping.metrics.cost > least_cost && time.link_seconds > plain.link_seconds,
                        static_cast<float>(merit));
    };
    std::vector<Mapping> found = shortened(std::move(cheapest), work, node_weight);
    if (const Role first = request_.chain.steps.front()->role;
        first == Role::portfolio || first == Role::refiner)
      found.insert(found.begin(), baseline_);
    std::vector<decltype(demerit(baseline_))> demerits(found.size());
    parallel_for(found.size(), [&](std::size_t i) { demerits[i] = demerit(found[i]); });
    return std::move(found[std::ranges::min_element(demerits) - demerits.begin()]);
  }

  const Clock::time_point start_ = Clock::now();
  const MapRequest& request_;
  Mapping baseline_;
  Search last_;    // until the end
  Search finish_;  // until the placement of low cost is due
  Search search_;  // until its heuristics must stop
  Machine arena_;  // the slots that the heuristics may use
  Graph graph_;    // without edges if no time is left to use it
  Problem problem_;
  MemoryBudget memory_;
  std::vector<bool> is_pinned_;  // empty if none is
  WideCount optimum_ = 0;        // the least cost of all, once it is proven
  bool lacks_proof_ = false;
  WideCount cost_if_obeyed_ = ~WideCount{0};
};

}  // namespace

Mapping find_mapping(const MapRequest& request) {
  Mapper mapper(request);
  Mapping mapping;
  with_threads(request.threads, [&] { mapping = mapper.run(); });
  return mapping;
}

}  // namespace rankfit
