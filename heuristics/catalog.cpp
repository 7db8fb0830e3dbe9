#include "heuristics/catalog.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "core/text.hpp"
#include "heuristics/exact/exact.hpp"
#include "heuristics/support/dense_state.hpp"

namespace rankfit {
namespace {

constexpr std::string_view external_prefix = "exec:";

constexpr Heuristic for_trees(std::string_view name, std::string_view summary, Constructor* construct) {
  return {name, Role::constructor, summary, construct, nullptr, true};
}

constexpr Heuristic refiner(std::string_view name, std::string_view summary, Refiner* refine,
                            std::uint32_t most_slots = max_slots) {
  return {name, Role::refiner, summary, nullptr, refine, false, max_ranks, most_slots};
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
      Heuristic{"block", Role::baseline, "rank i on slot i", map_block},
      Heuristic{"cyclic", Role::baseline, "deal the ranks out over the nodes", map_cyclic},
      Heuristic{"random", Role::baseline, "any slots, drawn by the seed", map_random},
      Heuristic{"grid", Role::constructor,
                "find a stencil's grid; tile it with boxes, or fold it onto a torus", map_grid},
      for_trees("multilevel", "multilevel bisections down the hierarchy", map_multilevel),
      for_trees("metis", "METIS bisections down the hierarchy", map_metis),
      for_trees("scotch", "Scotch's mapping onto the tree", map_scotch),
      for_trees("spectral", "Fiedler-vector bisections down the hierarchy", map_spectral),
      for_trees("greedy", "fill each slot with the rank most drawn to it", map_greedy),
      Heuristic{"exact", Role::exact, "the proven optimum, for up to 18 ranks", nullptr, nullptr, false,
                max_exact_ranks},
      Heuristic{"exec:PROGRAM", Role::external, "a mapper of your own"},
      refiner("anneal", "simulated annealing", refine_by_annealing),
      Heuristic{"groups", Role::refiner, "move the ranks of whole sockets and nodes", nullptr,
                refine_by_moving_groups, true},
      refiner("swap", "swap and move ranks while that helps", refine_by_swaps),
      refiner("tabu", "robust tabu search, for up to 256 slots", refine_by_tabu_search, max_dense_slots),
      refiner("population", "breed annealed placements, for up to 256 slots", refine_by_population,
              max_dense_slots),
  };
  return table;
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
