#include "mapper/mapper.hpp"

#include <algorithm>

#include "core/parallel.hpp"

namespace rankfit {
namespace {

constexpr std::string_view baseline_name = "default";

class Mapper {
 public:
  explicit Mapper(const MapRequest& request)
      : request_(request),
        baseline_{std::string(baseline_name), request.baseline,
                  evaluate(request.traffic, request.machine, request.baseline)},
        arena_(request.machine.limited_to(request.may_pack ? max_slots
                                                           : baseline_.figures.most_ranks_on_a_host)),
        graph_(graph_for(request.traffic, arena_)),
        problem_{graph_, arena_} {}

  Mapping run_chain() const {
    Mapping mapping = baseline_;
    for (const Heuristic* heuristic : request_.chain) {
      if (heuristic->role == Role::portfolio) {
        mapping = run_portfolio();
      } else if (heuristic == request_.chain.front()) {
        mapping = started_by(*heuristic);
      } else {
        mapping = refined(mapping, *heuristic);
      }
    }
    return mapping;
  }

 private:
  Mapping judged(std::string made_by, Placement placement) const {
    placement = request_.machine.carried_from(arena_, placement);
    if (request_.as_launched) placement = request_.as_launched(placement);
    Figures figures = evaluate(request_.traffic, request_.machine, placement);
    return {std::move(made_by), std::move(placement), std::move(figures)};
  }

  /// Refiners work on a graph that may be rounded or sampled, so the exact cost has the last word.
  Mapping refined(const Mapping& start, const Heuristic& refiner) const {
    Placement placement = arena_.carried_from(request_.machine, start.placement);
    refiner.refine(problem_, request_.search, placement);
    Mapping result = judged(start.made_by + "+" + std::string(refiner.name), std::move(placement));
    return result.figures.cost < start.figures.cost ? result : start;
  }

  Mapping started_by(const Heuristic& heuristic) const {
    if (heuristic.role == Role::refiner) return refined(baseline_, heuristic);
    return judged(std::string(heuristic.name), heuristic.construct(problem_, request_.search));
  }

  /// Runs every heuristic as it would run alone, and then all the refiners on the best few results.
  Mapping run_portfolio() const {
    const std::span<const Heuristic> heuristics = catalog();
    std::vector<Mapping> found(heuristics.size() + 1, baseline_);
    parallel_for(heuristics.size(), [&](std::size_t i) {
      if (heuristics[i].role != Role::portfolio && !request_.search.expired())
        found[i + 1] = started_by(heuristics[i]);
    });
    const auto cost = [](const Mapping& mapping) { return mapping.figures.cost; };
    std::ranges::stable_sort(found, {}, cost);
    found.erase(std::unique(found.begin(), found.end(),
                            [&](const Mapping& a, const Mapping& b) { return cost(a) == cost(b); }),
                found.end());
    found.resize(std::min<std::size_t>(found.size(), request_.search.by_effort(1, 2, 4)));

    parallel_for(found.size(), [&](std::size_t i) {
      for (const Heuristic& heuristic : heuristics) {
        if (heuristic.role == Role::refiner && !request_.search.expired())
          found[i] = refined(found[i], heuristic);
      }
    });
    return *std::ranges::min_element(found, {}, cost);
  }

  const MapRequest& request_;
  Mapping baseline_;
  Machine arena_;  // the slots that the heuristics may use
  Graph graph_;
  Problem problem_;
};

}  // namespace

Mapping find_mapping(const MapRequest& request) {
  const Mapper mapper(request);
  Mapping mapping;
  with_threads(request.threads, [&] { mapping = mapper.run_chain(); });
  return mapping;
}

}  // namespace rankfit
