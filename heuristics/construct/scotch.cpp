// scotch.h needs these two first.
// clang-format off
#include <cstdint>
#include <cstdio>
#include <scotch.h>
// clang-format on

#include <algorithm>
#include <numeric>
#include <stdexcept>

#include "heuristics/catalog.hpp"
#include "heuristics/construct/multisection.hpp"

namespace rankfit {
namespace {

void check(int status) {
  if (status != 0) throw std::runtime_error("Scotch failed to map the ranks");
}

template <class Object, int (*init)(Object*), void (*exit)(Object*)>
class Owned {
 public:
  Owned() { check(init(&object_)); }
  Owned(const Owned&) = delete;
  Owned& operator=(const Owned&) = delete;
  ~Owned() { exit(&object_); }

  Object* get() { return &object_; }

 private:
  Object object_{};
};

/// The regular tree over the part of the machine that the ranks fill, outermost level first. Its leaves are
/// the innermost groups: inside one, all slots are alike, and Scotch is several times quicker without them.
struct TreeLeaf {
  static constexpr SCOTCH_Num costliest_path = 256;

  TreeLeaf(const Machine& machine, std::uint32_t ranks) {
    const std::vector<Level>& levels = machine.levels();
    const Slot last(ranks - 1);
    const std::uint32_t farthest = std::ranges::max(levels, {}, &Level::distance).distance;
    for (std::size_t level = levels.size() - 1; level > 0; --level) {
      const SlotRange first = levels[level].slots(0);
      const auto children = machine.group_of(Slot(std::min(first.end - 1, last.value)), level - 1) + 1;
      if (children == 1) continue;
      // Scotch adds the link costs up from the leaves.
      const Weight step = Weight{levels[level].distance} - levels[level - 1].distance;
      sizes.push_back(static_cast<SCOTCH_Num>(children));
      link_costs.push_back(
          static_cast<SCOTCH_Num>(std::max<Weight>(1, step * costliest_path / (farthest + 1))));
    }
  }

  std::vector<SCOTCH_Num> sizes;
  std::vector<SCOTCH_Num> link_costs;
};

/// The leaf that Scotch gives each rank. It keeps only a loose balance, since a strict one costs quality.
std::vector<SCOTCH_Num> scotch_leaves(const Problem& problem, std::uint64_t seed) {
  std::vector<SCOTCH_Num> leaves(problem.ranks(), 0);
  const TreeLeaf tree(problem.machine, problem.ranks());
  // Scotch sums weights times path costs, in 32 bits in most builds.
  const SCOTCH_Num path_cost = std::accumulate(tree.link_costs.begin(), tree.link_costs.end(), SCOTCH_Num{1});
  const NarrowGraph<SCOTCH_Num> arrays(problem.graph, (Weight{1} << 29) / path_cost);
  if (tree.sizes.empty() || arrays.neighbours.empty()) return leaves;
  if (SCOTCH_numSizeof() != sizeof(SCOTCH_Num)) {
    throw std::runtime_error("the Scotch library has another integer width than rankfit was built for");
  }

  Owned<SCOTCH_Context, SCOTCH_contextInit, SCOTCH_contextExit> context;
  Owned<SCOTCH_Graph, SCOTCH_graphInit, SCOTCH_graphExit> graph;
  Owned<SCOTCH_Graph, SCOTCH_graphInit, SCOTCH_graphExit> graph_in_context;
  Owned<SCOTCH_Arch, SCOTCH_archInit, SCOTCH_archExit> architecture;
  Owned<SCOTCH_Strat, SCOTCH_stratInit, SCOTCH_stratExit> strategy;
  // One thread and a generator of its own make the result repeatable.
  check(SCOTCH_contextThreadSpawn(context.get(), 1, nullptr));
  check(SCOTCH_contextRandomClone(context.get()));
  SCOTCH_contextRandomSeed(context.get(), static_cast<SCOTCH_Num>(seed % 0x7fffffff));
  check(SCOTCH_graphBuild(graph.get(), 0, static_cast<SCOTCH_Num>(problem.ranks()), arrays.first_edge.data(),
                          nullptr, nullptr, nullptr, static_cast<SCOTCH_Num>(arrays.neighbours.size()),
                          arrays.neighbours.data(), arrays.weights.data()));
  check(SCOTCH_contextBindGraph(context.get(), graph.get(), graph_in_context.get()));
  check(SCOTCH_archTleaf(architecture.get(), static_cast<SCOTCH_Num>(tree.sizes.size()), tree.sizes.data(),
                         tree.link_costs.data()));
  check(SCOTCH_graphMap(graph_in_context.get(), architecture.get(), strategy.get(), leaves.data()));
  return leaves;
}

}  // namespace

/// Scotch's leaves give an order of the ranks; cutting that along the real tree repairs the balance.
Placement map_scotch(const Problem& problem, const Search& search) {
  const std::vector<SCOTCH_Num> leaves = scotch_leaves(problem, search.seed);
  return multisect(problem, search, 1, [&](const Split& split, std::uint32_t, std::uint64_t) {
    std::vector<Vertex> order(split.graph.size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::stable_sort(order, {}, [&](Vertex v) { return leaves[split.ranks[v]]; });
    return cut_order(split.graph, split.size, order);
  });
}

}  // namespace rankfit
