#include <algorithm>
#include <cmath>

#include "core/parallel.hpp"
#include "core/random.hpp"
#include "heuristics/catalog.hpp"
#include "heuristics/gain_table.hpp"

namespace rankfit {
namespace {

constexpr int temperature_steps = 32;
constexpr double cooling_ratio = 20;    // first temperature over last
constexpr double starting_heat = 0.35;  // first temperature over the loss of a cheap uphill move
constexpr std::size_t calibration_moves = 512;

/// One run of annealing. The distances of two levels differ too much for one temperature to suit both,
/// so each level has a stage of its own.
class Annealer {
 public:
  Annealer(const Problem& problem, const Search& search, const Placement& start, std::uint64_t seed)
      : graph_(problem.graph),
        machine_(problem.machine),
        search_(search),
        table_(problem, start),
        random_(seed),
        best_(start) {}

  const Placement& best() const { return best_; }
  Weight best_gain() const { return best_gain_; }

  /// Moves ranks among the groups of `level` that lie in one group of the next.
  void anneal_level(std::size_t level, std::size_t work) {
    const std::vector<Move> candidates = border_moves(level);
    if (candidates.empty()) return;
    double temperature = starting_heat * cheap_loss(candidates, level);
    for (int step = 0; step < temperature_steps && !search_.expired(); ++step) {
      run_at(temperature, level, work / temperature_steps);
      temperature /= std::pow(cooling_ratio, 1.0 / temperature_steps);
      if (gain_ > best_gain_) {
        best_gain_ = gain_;
        best_ = table_.placement();
      }
    }
  }

 private:
  /// A rank, and a partner whose side it might join.
  struct Move {
    Vertex rank;
    Vertex partner;
  };

  bool crosses(const Move& move, std::size_t level) const {
    return machine_.common_level(table_.placement()[move.rank], table_.placement()[move.partner]) ==
           level + 1;
  }

  /// One for each end of an edge that runs between two groups of this level.
  std::vector<Move> border_moves(std::size_t level) const {
    std::vector<Move> moves;
    for (Vertex rank = 0; rank < graph_.size(); ++rank) {
      for (const Edge& edge : graph_.edges(rank)) {
        if (crosses({rank, edge.to}, level)) moves.push_back({rank, edge.to});
      }
    }
    return moves;
  }

  Slot target_of(const Move& move, std::size_t level) {
    const SlotRange near =
        machine_.group_around(table_.placement()[move.partner], random_.below(2) == 0 ? 0 : level);
    return Slot(near.begin + random_.below(near.size()));
  }

  /// The loss that one in ten uphill moves stays under.
  double cheap_loss(const std::vector<Move>& candidates, std::size_t level) {
    std::vector<Weight> losses;
    for (std::size_t i = 0; i < calibration_moves; ++i) {
      const Move& move = candidates[random_.below(static_cast<std::uint32_t>(candidates.size()))];
      if (const Weight gain = table_.gain(move.rank, target_of(move, level)); gain < 0)
        losses.push_back(-gain);
    }
    std::ranges::sort(losses);
    return losses.empty() ? 0 : static_cast<double>(losses[losses.size() / 10]);
  }

  void run_at(double temperature, std::size_t level, std::size_t work) {
    for (std::size_t spent = 0; spent < work; ++spent) {
      const Vertex rank = random_.below(graph_.size());
      const std::span<const Edge> edges = graph_.edges(rank);
      if (edges.empty()) continue;
      const Move move{rank, edges[random_.below(static_cast<std::uint32_t>(edges.size()))].to};
      if (!crosses(move, level)) continue;
      const Slot to = target_of(move, level);
      const Weight gain = table_.gain(rank, to);
      spent += 4;
      if (gain < 0 && static_cast<double>(gain) <= temperature * std::log(1 - random_.fraction())) continue;
      table_.apply(rank, to);
      gain_ += gain;
      spent += edges.size() * (level + 1);
    }
  }

  const Graph& graph_;
  const Machine& machine_;
  const Search& search_;
  GainTable table_;
  Random random_;
  Weight gain_ = 0;
  Placement best_;
  Weight best_gain_ = 0;
};

}  // namespace

/// A stage scrambles the levels below it, which later stages may not make good. So there is a run that
/// starts at each level, and the best one wins.
void refine_by_annealing(const Problem& problem, const Search& search, Placement& placement) {
  const std::size_t stages = problem.machine.levels().size() - 1;
  const std::size_t work = search.by_effort(100'000, 1'000'000, 20'000'000);
  const std::size_t runs = 2 * stages;
  std::vector<Placement> results(runs);
  std::vector<Weight> gains(runs, 0);
  parallel_for(runs, [&](std::size_t run) {
    Annealer annealer(problem, search, placement, Random::derive(search.seed, run));
    for (std::size_t level = stages - run / 2; level-- > 0;) annealer.anneal_level(level, work);
    results[run] = annealer.best();
    gains[run] = annealer.best_gain();
  });
  if (runs > 0) placement = std::move(results[std::ranges::max_element(gains) - gains.begin()]);
}

}  // namespace rankfit
