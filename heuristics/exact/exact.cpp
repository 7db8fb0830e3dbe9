#include "heuristics/exact/exact.hpp"

#include "heuristics/catalog.hpp"
#include "heuristics/qap/slot_tree.hpp"
#include "heuristics/qap/sparse_search.hpp"
#include "heuristics/support/dense_state.hpp"

namespace rankfit {

bool is_quick_to_solve(const Problem& problem, const Search& search) {
  return problem.machine.distance_matrix() == nullptr
             ? problem.ranks() <= search.by_effort(10U, 14U, 16U)
             : problem.machine.slots() <= search.by_effort(6U, 10U, 12U);
}

Solution solve_exactly(const Problem& problem, const Search& search, const Placement& start) {
  const DistanceMatrix* matrix = problem.machine.distance_matrix();
  if (matrix == nullptr) {
    const std::optional<Placement> optimum = optimum_on_tree(problem.traffic, problem.machine, search);
    return {optimum.value_or(start), optimum.has_value()};
  }
  if (const SlotTree tree(*matrix); tree.is_exact()) {
    const std::optional<Placement> optimum = optimum_on_tree(problem.traffic, tree.machine(), search);
    return {optimum ? tree.to_matrix(*optimum) : start, optimum.has_value()};
  }
  // The cheaper the first placement, the more branches are cut.
  Placement first = start;
  (matrix->slots <= max_dense_slots ? refine_by_population : anneal_on_matrix)(
      problem, {search.seed, Effort::standard, search.deadline}, first);
  return optimum_on_matrix(problem.traffic, *matrix, search, first);
}

}  // namespace rankfit
