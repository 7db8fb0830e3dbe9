#include "heuristics/exact/exact.hpp"

#include "heuristics/catalog.hpp"
#include "heuristics/support/dense_state.hpp"
#include "heuristics/support/slot_tree.hpp"

namespace rankfit {

Solution solve_exactly(const Problem& problem, const Search& search, const Placement& start) {
  const DistanceTable* table = problem.machine.table();
  if (table == nullptr) {
    const std::optional<Placement> optimum = optimum_on_tree(problem.traffic, problem.machine, search);
    return {optimum.value_or(start), optimum.has_value()};
  }
  if (const SlotTree tree(*table); tree.is_exact()) {
    const std::optional<Placement> optimum = optimum_on_tree(problem.traffic, tree.machine(), search);
    return {optimum ? tree.to_table(*optimum) : start, optimum.has_value()};
  }
  // The cheaper the first placement, the more branches are cut.
  Placement first = start;
  (table->slots <= max_dense_slots ? refine_by_population : refine_by_annealing)(
      problem, {search.seed, Effort::standard, search.deadline}, first);
  return optimum_on_table(problem.traffic, *table, search, first);
}

}  // namespace rankfit
