#include "mapper/methods.hpp"

#include <algorithm>

#include "heuristics/catalog.hpp"
#include "heuristics/qap/folding.hpp"
#include "heuristics/qap/slot_tree.hpp"
#include "heuristics/qap/sparse_search.hpp"
#include "heuristics/support/dense_state.hpp"
#include "mapper/bounds/lower_bound.hpp"
#include "mapper/portfolio.hpp"

namespace rankfit {
namespace {

Solution solve_on_tree(const Problem& problem, const Search& search, const Placement& start) {
  const std::optional<Placement> optimum = optimum_on_tree(problem.traffic, problem.machine, search);
  return {optimum.value_or(start), optimum.has_value()};
}

constexpr Methods tree_methods{run_tree_portfolio, bound_on_tree, solve_on_tree,
                               [](const Problem& problem, const Search& search) {
                                 return problem.ranks() <= search.by_effort(10U, 14U, 16U);
                               }};

std::vector<Candidate> run_on_matrix(const Problem& problem, const Search& search,
                                     const Candidate& baseline) {
  const SlotTree tree(*problem.machine.distance_matrix());
  Pool pool(problem);
  pool.add(baseline.made_by, baseline.placement);
  const Search on_tree = tree.is_exact() ? search : Search{search.seed, Effort::fast, search.deadline};
  for (Candidate& candidate : run_on_tree({problem.traffic, problem.graph, tree.machine()}, on_tree,
                                          {baseline.made_by, tree.from_matrix(baseline.placement)}))
    pool.add(std::move(candidate.made_by), tree.to_matrix(candidate.placement));
  if (!tree.is_exact() && !search.expired()) {
    if (auto folded = fold_onto_lattice(problem, search, recognise_stencil(problem.graph)))
      pool.add("grid", std::move(*folded));
  }
  pool.keep_best(1);
  if (tree.is_exact() || search.expired()) return pool.candidates();
  if (problem.machine.slots() <= max_dense_slots) {
    pool.refine(0, "population",
                [&](Placement& placement) { refine_by_population(problem, search, placement); });
  } else {
    if (search.effort == Effort::strong)
      pool.refine(0, "anneal", [&](Placement& placement) {
        anneal_on_matrix(problem, {search.seed, Effort::standard, search.deadline}, placement);
      });
    pool.refine(0, "anneal", [&](Placement& placement) { anneal_on_matrix(problem, search, placement); });
  }
  if (!search.expired())
    pool.refine(0, "swap", [&](Placement& placement) { descend_on_matrix(problem, search, placement); });
  return pool.candidates();
}

/// Each rank has those to whom it sends most on the nearest slots that any slot has.
WideCount bound_by_nearest_slots(const Traffic& traffic, const DistanceMatrix& matrix) {
  std::vector<std::vector<std::uint64_t>> sent(traffic.ranks);
  for_each_pair(traffic, [&](const Flow& flow) {
    if (flow.from != flow.to) sent[flow.from.value].push_back(flow.volume.bytes);
  });
  const std::size_t partners = std::ranges::max(sent, {}, [](const auto& row) { return row.size(); }).size();
  // The first is the slot's distance to itself.
  std::vector<std::uint32_t> nearest(partners + 1, max_distance);
  std::vector<std::uint32_t> row(partners + 1);
  for (std::uint32_t slot = 0; slot < matrix.slots; ++slot) {
    std::ranges::partial_sort_copy(matrix.row(slot), row);
    for (std::size_t i = 0; i < row.size(); ++i) nearest[i] = std::min(nearest[i], row[i]);
  }
  WideCount cost = 0;
  for (std::vector<std::uint64_t>& bytes : sent) {
    std::ranges::sort(bytes, std::greater());
    for (std::size_t i = 0; i < bytes.size(); ++i) cost += WideCount{bytes[i]} * nearest[i + 1];
  }
  return cost;
}

WideCount bound_on_matrix(const Problem& problem, std::uint32_t /*ranks_per_host*/,
                          const Search& /*search*/) {
  const DistanceMatrix& matrix = *problem.machine.distance_matrix();
  return matrix.slots <= max_dense_slots ? assignment_bound(problem.traffic, matrix)
                                         : bound_by_nearest_slots(problem.traffic, matrix);
}

Solution solve_on_matrix(const Problem& problem, const Search& search, const Placement& start) {
  const DistanceMatrix& matrix = *problem.machine.distance_matrix();
  if (const SlotTree tree(matrix); tree.is_exact()) {
    const std::optional<Placement> optimum = optimum_on_tree(problem.traffic, tree.machine(), search);
    return {optimum ? tree.to_matrix(*optimum) : start, optimum.has_value()};
  }
  // The cheaper the first placement, the more branches are cut.
  Placement first = start;
  (matrix.slots <= max_dense_slots ? refine_by_population : anneal_on_matrix)(
      problem, {search.seed, Effort::standard, search.deadline}, first);
  return optimum_on_matrix(problem.traffic, matrix, search, first);
}

constexpr Methods matrix_methods{run_on_matrix, bound_on_matrix, solve_on_matrix,
                                 [](const Problem& problem, const Search& search) {
                                   return problem.machine.slots() <= search.by_effort(6U, 10U, 12U);
                                 }};

}  // namespace

const Methods& methods_for(const Machine& machine) {
  return machine.distance_matrix() == nullptr ? tree_methods : matrix_methods;
}

}  // namespace rankfit
