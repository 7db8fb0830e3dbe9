#include "heuristics/qap/sparse_search.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "core/parallel.hpp"
#include "heuristics/support/thresholds.hpp"

namespace rankfit {
namespace {

constexpr Vertex nobody = ~0U;
constexpr std::uint32_t least_nearby = 12;
constexpr std::uint32_t most_nearby = 256;
constexpr int walk_steps = 200;

/// What does not change during a search.
struct Neighbourhoods {
  explicit Neighbourhoods(const Problem& whole)
      : problem(whole), matrix(*whole.machine.distance_matrix()), nearby(matrix.slots), skews(whole.ranks()) {
    std::vector<std::uint64_t> ranked(matrix.slots);
    for (std::uint32_t slot = 0; slot < matrix.slots; ++slot) {
      for (std::uint32_t other = 0; other < matrix.slots; ++other)
        ranked[other] =
            std::uint64_t{matrix.at(slot, other)} << 32 | (other + matrix.slots - slot) % matrix.slots;
      const std::uint32_t count = std::min(most_nearby, matrix.slots);
      std::ranges::partial_sort(ranked, ranked.begin() + count);
      // Slots at one distance are taken or left together.
      for (std::uint32_t i = 0; i < count && (i < least_nearby || ranked[i] >> 32 == ranked[i - 1] >> 32);
           ++i)
        nearby[slot].emplace_back((static_cast<std::uint32_t>(ranked[i]) + slot) % matrix.slots);
    }
    for (Vertex v = 0; v < problem.ranks() && !matrix.is_symmetric; ++v) {
      for (const Edge& edge : problem.graph.edges(v)) skews[v].push_back(problem.skew(v, edge.to));
    }
  }

  const Problem& problem;
  const DistanceMatrix& matrix;
  std::vector<std::vector<Slot>> nearby;
  std::vector<std::vector<double>> skews;  // of each edge, if the table is not symmetric
};

class Walk {
 public:
  Walk(const Neighbourhoods& neighbourhoods, Placement placement, std::uint64_t seed)
      : neighbourhoods_(neighbourhoods),
        graph_(neighbourhoods.problem.graph),
        placement_(std::move(placement)),
        occupants_(neighbourhoods.matrix.slots, nobody),
        random_(seed) {
    for (Vertex v = 0; v < graph_.size(); ++v) occupants_[placement_[v].value] = v;
  }

  const Placement& placement() const { return placement_; }

  /// The temperature at which this share of the moves that lose would be taken.
  float temperature_for(double share) {
    std::vector<float> losses;
    for (std::uint32_t turn = 0; turn < 20'000; ++turn) {
      const Vertex v = turn % graph_.size();
      if (const double rise = loss(v, target_for(v)); rise > 0) losses.push_back(static_cast<float>(rise));
    }
    return temperature_that_accepts(losses, share * static_cast<double>(losses.size()));
  }

  void anneal(double hot, double cold, double work, const Search& search) {
    for (int step = 0; step < walk_steps; ++step) {
      const double temperature = hot * std::pow(cold / hot, static_cast<double>(step) / (walk_steps - 1));
      for (const double end = work * (step + 1) / walk_steps; work_done() < end;) {
        if (search.expired()) return;
        const float* const luck = thresholds(random_);
        for (std::uint32_t turn = 0; turn < thresholds_per_draw; ++turn) {
          next_ = next_ + 1 < graph_.size() ? next_ + 1 : 0;
          if (const Slot to = target_for(next_); loss(next_, to) < temperature * luck[turn]) move(next_, to);
        }
      }
    }
  }

  /// Returns whether a rank has moved.
  bool improve_each_rank(double work, const Search& search) {
    bool has_moved = false;
    std::vector<Vertex> tried_by(occupants_.size(), nobody);
    for (Vertex v = 0; v < graph_.size() && work_done() < work && !search.expired(); ++v) {
      for (const Edge& edge : graph_.edges(v)) {
        for (const Slot to : neighbourhoods_.nearby[placement_[edge.to].value]) {
          if (std::exchange(tried_by[to.value], v) == v || loss(v, to) > -0.25) continue;
          move(v, to);
          has_moved = true;
        }
      }
    }
    return has_moved;
  }

 private:
  double work_done() const { return static_cast<double>(edges_seen_) / 3; }

  Slot target_for(Vertex v) {
    const std::span<const Edge> edges = graph_.edges(v);
    const Vertex partner =
        edges.empty() ? v : edges[random_.below(static_cast<std::uint32_t>(edges.size()))].to;
    const std::vector<Slot>& slots = neighbourhoods_.nearby[placement_[partner].value];
    return slots[random_.below(static_cast<std::uint32_t>(slots.size()))];
  }

  /// Of the rank's own edges, if it and `other` trade slots. An edge between the two counts half.
  double own_loss(Vertex v, Slot to, Vertex other) {
    const DistanceMatrix& matrix = neighbourhoods_.matrix;
    const std::uint32_t from = placement_[v].value;
    const std::span<const Edge> edges = graph_.edges(v);
    edges_seen_ += edges.size() + 4;
    if (matrix.is_symmetric) {
      Weight sum = 0;
      for (const Edge& edge : edges) {
        const std::uint32_t partner = placement_[edge.to].value;
        sum += edge.to == other
                   ? 0
                   : edge.weight * (Weight{matrix.at(to.value, partner)} - matrix.at(from, partner));
      }
      return static_cast<double>(sum);
    }
    edges_seen_ += 2 * edges.size();
    double sum = 0;
    for (std::size_t i = 0; i < edges.size(); ++i) {
      const bool is_mutual = edges[i].to == other;
      const std::uint32_t before = placement_[edges[i].to].value;
      const std::uint32_t after = is_mutual ? from : before;
      const double there = static_cast<double>(matrix.at(to.value, after)) - matrix.at(from, before);
      const double back = static_cast<double>(matrix.at(after, to.value)) - matrix.at(before, from);
      sum += (static_cast<double>(edges[i].weight) * (there + back) +
              neighbourhoods_.skews[v][i] * (there - back)) /
             (is_mutual ? 4 : 2);
    }
    return sum;
  }

  double loss(Vertex v, Slot to) {
    const Vertex other = occupants_[to.value];
    return own_loss(v, to, other) + (other == nobody ? 0 : own_loss(other, placement_[v], v));
  }

  void move(Vertex v, Slot to) {
    const Slot from = std::exchange(placement_[v], to);
    std::swap(occupants_[from.value], occupants_[to.value]);
    if (const Vertex other = occupants_[from.value]; other != nobody) placement_[other] = from;
  }

  const Neighbourhoods& neighbourhoods_;
  const Graph& graph_;
  Placement placement_;
  std::vector<Vertex> occupants_;
  Random random_;
  Vertex next_ = 0;
  std::uint64_t edges_seen_ = 0;
};

void keep_if_better(const Problem& problem, const Placement& result, Placement& placement) {
  if (problem.cost(result) < problem.cost(placement)) placement = result;
}

}  // namespace

/// One run is hot enough to melt the placement, and the other only mends it.
void anneal_on_matrix(const Problem& problem, const Search& search, Placement& placement) {
  if (problem.graph.arcs() == 0) return;
  const Neighbourhoods neighbourhoods(problem);
  constexpr std::array heats{0.3, 0.03};
  std::array<Placement, heats.size()> results;
  parallel_for(heats.size(), [&](std::size_t run) {
    Walk walk(neighbourhoods, placement, Random::derive(search.seed, run));
    const double hot = walk.temperature_for(heats[run]);
    const double cold = std::min(hot / 8, double{walk.temperature_for(0.001)});
    walk.anneal(hot, cold, search.work(problem) / heats.size(), search);
    results[run] = walk.placement();
  });
  for (const Placement& result : results) keep_if_better(problem, result, placement);
}

void descend_on_matrix(const Problem& problem, const Search& search, Placement& placement) {
  const Neighbourhoods neighbourhoods(problem);
  Walk walk(neighbourhoods, placement, search.seed);
  const double work = std::max(1e7, search.work(problem));
  while (walk.improve_each_rank(work, search)) {
  }
  keep_if_better(problem, walk.placement(), placement);
}

}  // namespace rankfit
