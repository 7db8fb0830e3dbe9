#include "heuristics/catalog.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "core/parameter.hpp"
#include "core/text.hpp"
#include "heuristics/exact/exact.hpp"
#include "heuristics/qap/folding.hpp"
#include "heuristics/qap/slot_tree.hpp"
#include "heuristics/qap/sparse_search.hpp"
#include "heuristics/support/dense_state.hpp"

namespace rankfit {
namespace {

constexpr std::string_view external_prefix = "exec:";

constexpr Heuristic baseline_row(std::string_view name, std::string_view summary, Constructor* construct) {
  return {name, Role::baseline, summary, {construct}, {construct}};
}

constexpr Heuristic constructor_row(std::string_view name, std::string_view summary, Constructor* on_tree,
                                    Constructor* on_matrix = nullptr) {
  return {name, Role::constructor, summary, {on_tree}, {on_matrix}};
}

constexpr Heuristic refiner_row(std::string_view name, std::string_view summary, Refiner* on_tree,
                                Refiner* on_matrix = nullptr, std::uint32_t most_slots = max_slots) {
  return {name, Role::refiner, summary, {.refine = on_tree}, {.refine = on_matrix}, max_ranks, most_slots};
}

Placement take_step(const Step& step, const Problem& problem, const Search& search, Placement placement) {
  if (step.construct != nullptr) return step.construct(problem, search);
  step.refine(problem, search, placement);
  return placement;
}

bool is_refiner(std::string_view name) {
  return std::ranges::any_of(catalog(), [&](const Heuristic& heuristic) {
    return heuristic.role == Role::refiner && heuristic.name == lowercase(trim(name));
  });
}

}  // namespace

std::span<const Heuristic> catalog() {
  static constexpr std::array table{
      Heuristic{"auto", Role::portfolio, "the others together; never worse than the launcher's default"},
      baseline_row("block", "rank i on slot i", map_block),
      baseline_row("cyclic", "deal the ranks out over the nodes", map_cyclic),
      baseline_row("random", "any slots, drawn by the seed", map_random),
      constructor_row("grid", "find a stencil's grid; tile it with boxes, or fold it onto a torus", map_grid,
                      map_grid_on_matrix),
      constructor_row("multilevel", "multilevel bisections down the hierarchy", map_multilevel),
      constructor_row("metis", "METIS bisections down the hierarchy", map_metis),
      constructor_row("scotch", "Scotch's mapping onto the tree", map_scotch),
      constructor_row("spectral", "Fiedler-vector bisections down the hierarchy", map_spectral),
      constructor_row("greedy", "fill each slot with the rank most drawn to it", map_greedy),
      Heuristic{.name = "exact",
                .role = Role::exact,
                .summary = "the proven optimum, for up to 18 ranks",
                .most_ranks = max_exact_ranks},
      Heuristic{"exec:PROGRAM", Role::external, "a mapper of your own"},
      refiner_row("anneal", "simulated annealing", refine_by_annealing, anneal_on_matrix),
      refiner_row("groups", "move the ranks of whole sockets and nodes", refine_by_moving_groups),
      refiner_row("swap", "swap and move ranks while that helps", refine_by_swaps, descend_on_matrix),
      refiner_row("tabu", "robust tabu search, for up to 256 slots", refine_by_tabu_search,
                  refine_by_tabu_search, max_dense_slots),
      refiner_row("population", "breed annealed placements, for up to 256 slots", refine_by_population,
                  refine_by_population, max_dense_slots),
  };
  return table;
}

Placement Heuristic::apply(const Problem& problem, const Search& search, Placement start) const {
  const DistanceMatrix* matrix = problem.machine.distance_matrix();
  if (matrix == nullptr) return take_step(on_tree, problem, search, std::move(start));
  if (on_matrix.construct != nullptr || on_matrix.refine != nullptr)
    return take_step(on_matrix, problem, search, std::move(start));
  const SlotTree tree(*matrix);
  Placement result = tree.to_matrix(
      take_step(on_tree, {problem.traffic, problem.graph, tree.machine()}, search, tree.from_matrix(start)));
  // What is cheaper on that tree need not be on the matrix.
  return role == Role::refiner && problem.cost(result) > problem.cost(start) ? start : result;
}

std::string Chain::first_name() const {
  return program.empty() ? std::string(steps.front()->name) : std::string(external_prefix) + program;
}

std::string Chain::name() const {
  std::string text = first_name();
  for (const Heuristic* step : std::span(steps).subspan(1)) text.append("+").append(step->name);
  return text;
}

Chain parse_chain(std::string_view names, const Where& where) {
  const std::span<const Heuristic> table = catalog();
  Chain chain{{}, {}, where};
  names = trim(names);
  if (lowercase(names).starts_with(external_prefix)) {
    // A path may have a '+' of its own.
    std::string_view program = names.substr(external_prefix.size());
    while (program.find('+') != std::string_view::npos && is_refiner(program.substr(program.rfind('+') + 1)))
      program = program.substr(0, program.rfind('+'));
    chain.program = trim(program);
    if (chain.program.empty())
      throw InputError(where, "no program follows 'exec:'", "name one, as in exec:./my-mapper");
    chain.steps.push_back(&*std::ranges::find(table, Role::external, &Heuristic::role));
    names.remove_prefix(external_prefix.size() + program.size());
    if (names.empty()) return chain;
    names.remove_prefix(1);
  }
  for (const std::string_view name : split(names, '+')) {
    if (!chain.steps.empty() && lowercase(name).starts_with(external_prefix))
      throw InputError(where, "a program can only start a chain",
                       "put it first, as in 'exec:./my-mapper+anneal'");
    const Heuristic& heuristic = find_by_name(table, name, "heuristic", where);
    if (!chain.steps.empty() && heuristic.role != Role::refiner) {
      throw InputError(where, fmt::format("{} would throw away the placement before it", quote(name)),
                       "put only refiners after a '+', as in 'metis+anneal'");
    }
    chain.steps.push_back(&heuristic);
  }
  return chain;
}

}  // namespace rankfit
