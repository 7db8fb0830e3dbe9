#include <algorithm>
#include <cmath>

#include "core/parallel.hpp"
#include "heuristics/catalog.hpp"
#include "heuristics/refine/dense_search.hpp"

namespace rankfit {

namespace {

constexpr std::size_t population_size = 12;
constexpr std::size_t brood_size = 6;
/// Generations without a change to the population's better half, after which it starts afresh.
constexpr int patience = 6;
/// Swaps taken in one pass over all pairs, for each rank, at the start and the end of annealing.
constexpr double hot_swaps = 1;
constexpr double cold_swaps = 0.02;
/// Of a life, for the tabu search that follows annealing.
constexpr double tabu_share = 0.1;

struct Individual {
  Placement placement;  // with the silent ranks
  Weight cost = 0;
};

/// The mother, in which a third of the ranks have traded places to get the slots that they have in the
/// father.
Placement crossed(const Placement& mother, const Placement& father, Random& random) {
  Placement child = mother;
  std::vector<Vertex> occupant(child.size());
  for (Vertex v = 0; v < child.size(); ++v) occupant[child[v].value] = v;
  for (Vertex v = 0; v < child.size(); ++v) {
    if (random.below(3) != 0) continue;
    const Vertex other = occupant[father[v].value];
    std::swap(occupant[child[v].value], occupant[child[other].value]);
    std::swap(child[v], child[other]);
  }
  return child;
}

class Population {
 public:
  Population(const Problem& problem, const Search& search, const Placement& start)
      : problem_(problem),
        dense_(problem),
        search_(search),
        random_(search.seed),
        best_(judged(DenseState(dense_, start).placement())) {
    const double turn = static_cast<double>(dense_.size) * dense_.size / 8;
    const DenseState settled(dense_, search_with_tabus({dense_, start}, turn * dense_.size, search));
    hot_ = temperature_for(settled, hot_swaps * dense_.ranks);
    cold_ = std::min(hot_, temperature_for(settled, cold_swaps * dense_.ranks));
    budget_ = dense_work(dense_, search);
    life_ = std::min(300 * turn, budget_ / (2 * population_size));
  }

  /// Each new start gives its individuals a longer life, so the search is useful whenever it is stopped.
  Placement run() {
    for (members_.push_back(best_); is_running(); life_ *= 2, members_.clear()) {
      breed(population_size, [&](const Search& search) { return first_individual(search); });
      for (int idle = 0; idle < patience && is_running();) {
        const Weight before = median_cost();
        breed(brood_size, [&](const Search& search) { return child(search); });
        idle = median_cost() < before ? 0 : idle + 1;
      }
    }
    best_.placement.resize(problem_.ranks());
    return best_.placement;
  }

 private:
  bool is_running() const { return budget_ > 0 && !search_.expired(); }
  Weight median_cost() const { return members_[members_.size() / 2].cost; }

  Individual judged(Placement placement) const {
    const Weight cost = problem_.cost(placement);
    return {std::move(placement), cost};
  }

  Placement lived(const Placement& start, float hot, const Search& search) const {
    const Placement annealed =
        anneal_densely({dense_, start}, hot, cold_, (1 - tabu_share) * life_, search.piece(1));
    return search_with_tabus({dense_, annealed}, tabu_share * life_, search.piece(2));
  }

  Placement first_individual(const Search& search) const {
    Placement start = best_.placement;
    Random(search.seed).shuffle(start);
    return lived(start, hot_, search);
  }

  Placement child(const Search& search) const {
    Random random(search.seed);
    const auto parent = [&]() -> const Placement& {
      return members_[random.below(static_cast<std::uint32_t>(members_.size()))].placement;
    };
    const Placement& mother = parent();
    const Placement& father = parent();
    const Placement start = crossed(mother, father, random);
    return lived(start,
                 cold_ * std::pow(hot_ / cold_, static_cast<float>(std::lerp(0.4, 0.9, random.fraction()))),
                 search);
  }

  /// Of individuals with one cost only one is kept, since they are mostly mirror images.
  template <class Make>
  void breed(std::size_t count, Make make) {
    const Search generation = search_.piece(random_.next());
    std::vector<Individual> brood(count, best_);
    parallel_for(count, [&](std::size_t i) {
      if (!search_.expired()) brood[i] = judged(make(generation.piece(i)));
    });
    budget_ -= static_cast<double>(count) * life_;
    members_.insert(members_.end(), brood.begin(), brood.end());
    std::ranges::stable_sort(members_, {}, &Individual::cost);
    const auto same_cost = [](const Individual& a, const Individual& b) { return a.cost == b.cost; };
    members_.erase(std::unique(members_.begin(), members_.end(), same_cost), members_.end());
    members_.resize(std::min(members_.size(), population_size));
    if (members_.front().cost < best_.cost) best_ = members_.front();
  }

  const Problem& problem_;
  DenseProblem dense_;
  const Search& search_;
  Random random_;
  Individual best_;
  std::vector<Individual> members_;
  float hot_ = 0;
  float cold_ = 0;
  double budget_ = 0;
  double life_ = 0;  // the work for one individual
};

}  // namespace

void refine_by_population(const Problem& problem, const Search& search, Placement& placement) {
  if (problem.graph.arcs() > 0) placement = Population(problem, search, placement).run();
}

}  // namespace rankfit
