#include "mapper/portfolio.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "core/parallel.hpp"
#include "heuristics/catalog.hpp"
#include "heuristics/construct/grid/grid.hpp"
#include "heuristics/construct/multisection.hpp"
#include "heuristics/refine/anneal.hpp"
#include "heuristics/support/background.hpp"
#include "heuristics/support/dense_state.hpp"

namespace rankfit {

namespace {

/// Shares of the work.
constexpr double for_construction = 0.15;
constexpr double for_first_round = 0.3;
constexpr double for_moving_groups = 0.03;
/// What is left of it once a grid has been tiled exactly, which is seldom beaten.
constexpr double after_exact_tiling = 0.1;
/// Less work than this is too little to try.
constexpr double least_work_per_rank = 1200;

/// One pass over a tree, at one effort.
class Pass {
 public:
  /// `problem` may lack the background of the pool's own.
  Pass(const Problem& problem, const Search& search, Pool pool)
      : problem_(problem), search_(search), pool_(std::move(pool)) {}

  std::vector<Candidate> run(bool has_tiling) {
    const double constructions = search_.work(problem_) * for_construction / multisection_work(problem_);
    const auto starts = static_cast<std::size_t>(std::clamp(std::sqrt(constructions / 4), 1.0, 8.0));
    if (constructions >= 0.5 || !has_tiling) construct(starts);
    pool_.keep_best(starts > 1 ? starts + 1 : 1);
    improve(1, for_first_round, true);
    double left = 1 - for_construction - for_first_round;
    if (pool_.size() > 2) {
      pool_.keep_best(2);
      improve(2, left /= 2, true);
    }
    pool_.keep_best(1);
    improve(3, left, false);
    pool_.keep_best(1);
    return pool_.candidates();
  }

 private:
  void construct(std::size_t starts) {
    std::vector<Placement> placements(starts);
    parallel_for(starts, [&](std::size_t i) {
      if (!search_.expired())
        placements[i] =
            map_multilevel(problem_, search_.piece(i, for_construction / static_cast<double>(starts)));
    });
    for (Placement& placement : placements) {
      if (!placement.empty()) pool_.add("multilevel", std::move(placement));
    }
  }

  void improve(std::uint64_t round, double share, bool from_top) {
    parallel_for(pool_.size(), [&](std::size_t i) {
      const Search search = search_.piece(100 * round + i, share / static_cast<double>(pool_.size()));
      if (search.expired()) return;
      pool_.refine(i, "anneal", [&](Placement& placement) {
        anneal_from(from_top ? problem_.machine.levels().size() : costliest_level(problem_, placement),
                    problem_, search.piece(0, 1 - for_moving_groups), placement);
      });
      pool_.refine(i, "groups", [&](Placement& placement) {
        refine_by_moving_groups(problem_, search.piece(1, for_moving_groups), placement);
      });
    });
  }

  const Problem& problem_;
  Search search_;
  Pool pool_;
};

/// These seldom win, and cannot all be interrupted, so they run only where they take next to no time.
void add_classic_starts(const Problem& problem, const Search& search, Pool& pool) {
  if (problem.ranks() + problem.graph.arcs() / 8 > search.by_effort(0U, 400U, 2000U)) return;
  const std::array<std::pair<const char*, Constructor*>, 4> classics{
      {{"greedy", map_greedy}, {"metis", map_metis}, {"scotch", map_scotch}, {"spectral", map_spectral}}};
  std::array<Placement, classics.size()> placements;
  parallel_for(classics.size(), [&](std::size_t i) {
    if (!search.expired()) placements[i] = classics[i].second(problem, search);
  });
  for (std::size_t i = 0; i < classics.size(); ++i) {
    if (!placements[i].empty()) pool.add(classics[i].first, std::move(placements[i]));
  }
}

bool do_all_ranks_talk(const Problem& problem) {
  const double ranks = problem.ranks();
  return static_cast<double>(problem.graph.arcs()) > 0.95 * ranks * (ranks - 1) ||
         std::ranges::any_of(problem.traffic.all_to_alls, [&](const AllToAll& all_to_all) {
           return all_to_all.members.size() == problem.ranks();
         });
}

}  // namespace

std::vector<Candidate> run_on_tree(const Problem& full, Search search, const Candidate& baseline) {
  const std::optional<Graph> sparse = without_background(full.graph);
  const Problem problem{full.traffic, sparse ? *sparse : full.graph, full.machine};
  Pool pool(full);
  pool.add(baseline.made_by, baseline.placement);
  const std::vector<Axis> axes = recognise_stencil(problem.graph, search.by_effort(1, 4, 4));
  bool is_done = false;
  // Boxes are quick and often best, so they are tried even when the time is up.
  if (!axes.empty()) {
    Tiling tiling = tile_with_boxes(problem, search, axes);
    pool.add("grid", std::move(tiling.placement));
    if (tiling.is_exact) {
      search.share *= after_exact_tiling;
      is_done = search.work(problem) < least_work_per_rank * problem.ranks();
    }
  }
  if (is_done || search.expired()) {
    pool.keep_best(1);
    return pool.candidates();
  }
  const auto best_at = [&](Effort effort) {
    return Pass(problem, {search.seed, effort, search.deadline, search.share}, pool)
        .run(!axes.empty())
        .front();
  };
  // Annealing that is cut short is worth little, so quicker passes come first. The quickest counts only if
  // the time does run out: a limit that is not reached must not change the result.
  std::optional<Candidate> stand_in;
  // A strong search is long enough to be interrupted.
  if (search.effort == Effort::strong || (search.deadline && search.effort != Effort::fast))
    stand_in = best_at(Effort::fast);
  add_classic_starts(full, search, pool);
  if (search.effort == Effort::strong) {
    Candidate usual = best_at(Effort::standard);
    pool.add(std::move(usual.made_by), std::move(usual.placement));
  }
  Candidate best = best_at(search.effort);
  Pool last(full);
  last.add(std::move(best.made_by), std::move(best.placement));
  if (search.effort == Effort::strong && full.machine.slots() <= max_dense_slots)
    last.refine(0, "population",
                [&](Placement& placement) { refine_by_population(full, search.piece(0, 0.25), placement); });
  if (!search.expired())
    last.refine(0, "swap", [&](Placement& placement) { refine_by_swaps(full, search, placement); });
  if (stand_in && search.expired()) last.add(std::move(stand_in->made_by), std::move(stand_in->placement));
  return last.candidates();
}

std::vector<Candidate> run_tree_portfolio(const Problem& problem, const Search& search,
                                          const Candidate& baseline) {
  const Machine& machine = problem.machine;

  const std::uint32_t hosts_needed = machine.host_of(Slot(problem.ranks() - 1)) + 1;
  if (hosts_needed == machine.hosts().size() || !do_all_ranks_talk(problem))
    return run_on_tree(problem, search, baseline);

  // The search is blind to traffic that all pairs share, yet that is cheaper on fewer hosts.
  MachineParts parts = machine.parts();
  parts.hosts.resize(hosts_needed);
  const Machine fewest_hosts(std::move(parts));
  const Problem packed{problem.traffic, problem.graph, fewest_hosts};
  std::vector<Candidate> candidates =
      run_on_tree(packed, search.piece(0, 0.5), {"block", map_block(packed, search)});
  std::ranges::move(run_on_tree(problem, search.piece(1, 0.5), baseline), std::back_inserter(candidates));
  return candidates;
}

}  // namespace rankfit
