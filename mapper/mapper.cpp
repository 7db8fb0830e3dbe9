#include "mapper/mapper.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "core/parallel.hpp"
#include "heuristics/exact.hpp"
#include "heuristics/external.hpp"
#include "heuristics/slot_tree.hpp"
#include "mapper/best_swap.hpp"
#include "mapper/lower_bound.hpp"
#include "mapper/portfolio.hpp"

namespace rankfit {
namespace {

using Clock = std::chrono::steady_clock;

constexpr std::string_view baseline_name = "default";
constexpr std::chrono::nanoseconds time_to_write_a_rank(1500);

Search ending_earlier(Search search, Clock::duration reserve) {
  if (search.deadline) *search.deadline -= reserve;
  return search;
}

class Mapper {
 public:
  explicit Mapper(const MapRequest& request)
      : request_(request),
        baseline_{std::string(baseline_name), request.baseline,
                  evaluate(request.traffic, request.machine, request.baseline)},
        // Stopping and checking the result take about three times as long as that evaluation.
        search_(ending_earlier(request.search,
                               3 * (Clock::now() - start_) + request.traffic.ranks * time_to_write_a_rank)),
        ranks_per_host_(request.may_pack || request.machine.table() != nullptr
                            ? max_slots
                            : baseline_.figures.most_ranks_on_a_host),
        arena_(request.machine.limited_to(ranks_per_host_)),
        graph_(search_.expired() && request.chain.steps.front()->role == Role::portfolio
                   ? graph_for({request.traffic.ranks, {}, {}}, arena_)
                   : graph_for(request.traffic, arena_)),
        problem_{request.traffic, graph_, arena_} {}

  Mapping run() {
    const std::vector<const Heuristic*>& steps = request_.chain.steps;
    for (const Heuristic* step : steps) require_fit(*step);
    const WideCount bound = request_.wants_lower_bound ? lower_bound() : 0;
    Mapping mapping = started_by(*steps.front());
    for (const Heuristic* step : std::span(steps).subspan(1)) mapping = refined(mapping, *step);
    if (search_.effort == Effort::strong && steps.back()->role != Role::baseline &&
        steps.back()->role != Role::external)
      mapping = locally_optimal(std::move(mapping));
    mapping.lower_bound = std::max(bound, optimum_);
    mapping.baseline_figures = baseline_.figures;
    mapping.cost_if_obeyed = std::min(cost_if_obeyed_, mapping.figures.cost);
    mapping.was_cut_short = mapping.lower_bound < mapping.figures.cost && (search_.expired() || lacks_proof_);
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
    return cost_lower_bound({request_.traffic, graph_, request_.machine}, ranks_per_host_, search);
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
    Figures figures = evaluate(request_.traffic, request_.machine, placement);
    return {std::move(made_by), std::move(placement), std::move(figures)};
  }

  Mapping judged(std::string made_by, const Placement& in_arena) {
    return launched(std::move(made_by), request_.machine.carried_from(arena_, in_arena));
  }

  /// Heuristics work on a graph that may be rounded or sampled, so the exact cost has the last word.
  static Mapping better_of(Mapping old, Mapping fresh) {
    return fresh.figures.cost < old.figures.cost ? std::move(fresh) : std::move(old);
  }

  Placement applied(const Heuristic& heuristic, Placement placement) const {
    const auto apply_to = [&](const Problem& problem) {
      if (heuristic.construct != nullptr) placement = heuristic.construct(problem, search_);
      if (heuristic.refine != nullptr) heuristic.refine(problem, search_, placement);
      return placement;
    };
    if (!heuristic.needs_tree || arena_.table() == nullptr) return apply_to(problem_);
    const SlotTree tree(*arena_.table());
    placement = tree.from_table(placement);
    return tree.to_table(apply_to({request_.traffic, graph_, tree.machine()}));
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
    return better_of(std::move(mapping), launched(std::move(made_by), std::move(placement)));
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
                      map_externally(request_.chain.program, problem_, search_, in_arena(baseline_)));
      default:
        return judged(std::string(heuristic.name), applied(heuristic, {}));
    }
  }

  Mapping solved_from(const Mapping& start, const Search& search) {
    const Solution solution = solve_exactly(problem_, search, in_arena(start));
    lacks_proof_ = !solution.is_proven && request_.chain.steps.front()->role == Role::exact;
    // A smaller arena lacks some of the cores that a placement may use.
    if (solution.is_proven && arena_.slots() == request_.machine.slots())
      optimum_ = evaluate(request_.traffic, arena_, solution.placement).cost;
    return better_of(start, judged("exact", solution.placement));
  }

  Mapping best_of_portfolio() {
    Mapping best = baseline_;
    if (search_.expired() || baseline_.figures.cost == 0) return best;
    const bool is_tiny = arena_.table() == nullptr ? problem_.ranks() <= search_.by_effort(10U, 14U, 16U)
                                                   : arena_.slots() <= search_.by_effort(6U, 10U, 12U);
    if (is_tiny) best = solved_from(best, search_);
    if (is_tiny && best.figures.cost == optimum_) return best;
    for (Candidate& candidate : run_portfolio(problem_, search_, {baseline_.made_by, in_arena(baseline_)}))
      best = better_of(std::move(best), judged(std::move(candidate.made_by), candidate.placement));
    return best;
  }

  const Clock::time_point start_ = Clock::now();
  const MapRequest& request_;
  Mapping baseline_;
  Search search_;
  std::uint32_t ranks_per_host_;
  Machine arena_;  // the slots that the heuristics may use
  Graph graph_;    // without edges if no time is left to use it
  Problem problem_;
  WideCount optimum_ = 0;  // the least cost of all, once it is proven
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
