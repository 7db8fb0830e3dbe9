#include "heuristics/refine/dense_search.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "heuristics/catalog.hpp"
#include "heuristics/support/thresholds.hpp"

namespace rankfit {
namespace {

constexpr int annealing_steps = 100;

/// Keeps the cheapest placement that a state has had.
class Record {
 public:
  explicit Record(const DenseState& state) : cost_(state.cost()), placement_(state.placement()) {}

  void note(const DenseState& state) {
    if (state.cost() >= cost_) return;
    cost_ = state.cost();
    placement_ = state.placement();
  }
  double cost() const { return cost_; }
  const Placement& placement() const { return placement_; }

 private:
  double cost_;
  Placement placement_;
};

/// Two silent ranks are no pair.
std::size_t pair_count(const DenseProblem& problem) {
  return std::size_t{problem.ranks} * (2 * problem.size - problem.ranks - 1) / 2;
}

}  // namespace

double dense_work(const DenseProblem& problem, const Search& search) {
  const double cube = static_cast<double>(problem.size) * problem.ranks * problem.ranks;
  return search.share *
         search.by_effort(std::min(10 * cube, 4e6), std::min(500 * cube, 8e7), std::min(2e4 * cube, 6e8));
}

float temperature_for(const DenseState& state, double swaps) {
  std::vector<float> losses;
  for (Vertex a = 0; a < state.problem().ranks; ++a) {
    for (Vertex b = a + 1; b < state.problem().size; ++b) {
      if (const float loss = state.loss(a, b); loss >= 0.5F) losses.push_back(loss);
    }
  }
  return temperature_that_accepts(losses, swaps);
}

Placement anneal_densely(DenseState state, float hot, float cold, double work, const Search& search) {
  const DenseProblem& problem = state.problem();
  Random random(search.seed);
  Record record(state);
  const double start = state.work();
  for (int step = 0; step < annealing_steps && !search.expired(); ++step) {
    const float temperature = hot * std::pow(cold / hot, static_cast<float>(step) / (annealing_steps - 1));
    while (state.work() - start < work * (step + 1) / annealing_steps) {
      for (Vertex a = 0; a < problem.ranks; ++a) {
        const float* const luck = thresholds(random);
        for (Vertex b = a + 1; b < problem.size; ++b) {
          const float loss = state.loss(a, b);
          // Sparse traffic has many swaps that change nothing, and making them all would take most of the
          // time.
          if (loss >= temperature * luck[b] || (loss == 0 && luck[b] < 3)) continue;
          state.swap(a, b);
          record.note(state);
        }
      }
      state.count_prices(pair_count(problem) + 1);
    }
    if (step % 25 == 24) state.recompute();
  }
  return record.placement();
}

Placement search_with_tabus(DenseState state, double work, const Search& search) {
  const std::uint32_t size = state.problem().size;
  Random random(search.seed);
  Record record(state);
  // For a rank and a slot that it has left: the turn from which it may return.
  std::vector<std::int64_t> barred_until(std::size_t{size} * size, 0);
  const auto bar = [&](Vertex rank, Vertex holder) -> std::int64_t& {
    return barred_until[std::size_t{rank} * size + state.placement()[holder].value];
  };
  const std::int64_t long_ago = std::int64_t{5} * size * size;
  const double end = state.work() + work;
  for (std::int64_t turn = 1; state.work() < end && (turn % 64 != 0 || !search.expired()); ++turn) {
    const auto to_record = static_cast<float>(record.cost() - state.cost());
    float least = std::numeric_limits<float>::infinity();
    std::pair<Vertex, Vertex> chosen{0, 0};
    for (Vertex a = 0; a < state.problem().ranks; ++a) {
      for (Vertex b = a + 1; b < size; ++b) {
        const float loss = state.loss(a, b);
        if (loss >= least || (loss >= to_record && bar(a, b) > turn && bar(b, a) > turn)) continue;
        least = loss;
        chosen = {a, b};
      }
    }
    // A rank is sent to a slot that it has shunned for long, whatever that costs.
    const std::pair probe{random.below(state.problem().ranks), random.below(size)};
    if (least >= to_record && bar(probe.first, probe.second) < turn - long_ago && turn % 8 == 0)
      chosen = probe;
    for (const Vertex rank : {chosen.first, chosen.second})
      bar(rank, rank) = turn + static_cast<std::int64_t>(std::pow(random.fraction(), 3) * 8 * size);
    state.swap(chosen.first, chosen.second);
    state.count_prices(pair_count(state.problem()));
    record.note(state);
    if (turn % 4096 == 0) state.recompute();
  }
  return record.placement();
}

void refine_by_tabu_search(const Problem& problem, const Search& search, Placement& placement) {
  const DenseProblem dense(problem);
  Placement result = search_with_tabus({dense, placement}, dense_work(dense, search), search);
  result.resize(problem.ranks());
  if (problem.cost(result) < problem.cost(placement)) placement = std::move(result);
}

}  // namespace rankfit
