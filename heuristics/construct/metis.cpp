#include <metis.h>

#include <algorithm>
#include <array>
#include <mutex>
#include <stdexcept>

#include "heuristics/catalog.hpp"
#include "heuristics/construct/multisection.hpp"

namespace rankfit {
namespace {

Sides bisect_with_metis(const Split& split, std::uint32_t attempt, std::uint64_t seed) {
  // METIS adds weights up in idx_t, and doubles them in its gains.
  NarrowGraph<idx_t> graph(split.graph, Weight{1} << 29);
  auto vertices = static_cast<idx_t>(split.graph.size());

  const std::array targets{split.size.most, (split.size.least + split.size.most) / 2, split.size.least};
  const real_t share = static_cast<real_t>(targets[attempt % targets.size()]) / static_cast<real_t>(vertices);
  std::array<real_t, 2> shares{share, 1 - share};
  std::array<idx_t, METIS_NOPTIONS> options{};
  METIS_SetDefaultOptions(options.data());
  options[METIS_OPTION_SEED] = static_cast<idx_t>(seed >> 33);
  // Some slack finds the natural cuts, and none finds those that need no repair.
  options[METIS_OPTION_UFACTOR] = attempt % 2 == 0 ? 1 : 30;

  idx_t constraints = 1;
  idx_t parts = 2;
  idx_t cut = 0;
  std::vector<idx_t> part_of(split.graph.size());
  static std::mutex metis_mutex;  // METIS draws from the process-wide rand()
  const std::scoped_lock lock(metis_mutex);
  if (METIS_PartGraphRecursive(&vertices, &constraints, graph.first_edge.data(), graph.neighbours.data(),
                               nullptr, nullptr, graph.weights.data(), &parts, shares.data(), nullptr,
                               options.data(), &cut, part_of.data()) != METIS_OK) {
    throw std::runtime_error("METIS failed to bisect the ranks");
  }
  return {part_of.begin(), part_of.end()};
}

}  // namespace

Placement map_metis(const Problem& problem, const Search& search) {
  // Fewer attempts on large graphs keep the time about level.
  const std::size_t work = search.by_effort(50'000, 1'500'000, 15'000'000);
  const std::size_t attempts =
      std::clamp<std::size_t>(work / (problem.graph.arcs() + problem.ranks()), search.by_effort(1, 3, 12),
                              search.by_effort(4, 24, 96));
  return multisect(problem, search, static_cast<std::uint32_t>(attempts), bisect_with_metis);
}

}  // namespace rankfit
