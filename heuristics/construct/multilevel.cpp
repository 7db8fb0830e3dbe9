#include "heuristics/construct/multilevel.hpp"

#include <algorithm>
#include <bit>
#include <limits>
#include <numeric>

#include "core/statistics/random.hpp"
#include "heuristics/catalog.hpp"

namespace rankfit {
namespace {

constexpr std::uint32_t coarsest_size = 24;

/// How many ranks each vertex stands for.
using Sizes = std::vector<std::uint32_t>;

class Multilevel {
 public:
  Multilevel(const Split& split, std::uint64_t seed)
      : search_(split.search),
        ranks_(split.graph.size()),
        size_(split.size),
        largest_vertex_(std::max(2U, 2 * ranks_ / coarsest_size)),
        random_(seed),
        looseness_(0.5 + 2 * random_.fraction()) {}

  /// The finest level is left to the caller, who refines it to the exact size.
  Sides bisect(const Graph& graph, const Sizes& sizes) {
    if (search_.expired()) return Sides(graph.size());
    if (graph.size() <= coarsest_size) return grow(graph, sizes);
    std::vector<Vertex> cluster_of(graph.size());
    const Sizes coarse_sizes = match(graph, sizes, cluster_of);
    const auto clusters = static_cast<std::uint32_t>(coarse_sizes.size());
    if (clusters > graph.size() - graph.size() / 16) return grow(graph, sizes);
    const Sides coarse = bisect(graph.contracted(cluster_of, clusters), coarse_sizes);
    Sides sides(graph.size());
    for (Vertex v = 0; v < graph.size(); ++v) sides[v] = coarse[cluster_of[v]];
    if (graph.size() < ranks_ && !search_.expired()) refine_bisection(graph, loosened(graph), sides, sizes);
    return sides;
  }

 private:
  /// Large vertices cannot meet an exact size without a bad cut.
  SizeRange loosened(const Graph& graph) const {
    const auto slack = static_cast<std::uint32_t>(looseness_ * (ranks_ - graph.size()) / graph.size());
    return {size_.least - std::min(slack, size_.least / 4),
            size_.most + std::min(slack, (ranks_ - size_.most) / 4)};
  }

  /// Pairs each vertex with the free neighbour that has most weight for its size.
  Sizes match(const Graph& graph, const Sizes& sizes, std::vector<Vertex>& cluster_of) {
    const Vertex none = graph.size();
    std::vector<Vertex> order(graph.size());
    std::iota(order.begin(), order.end(), 0);
    random_.shuffle(order);
    std::vector<Vertex> mate(graph.size(), none);
    for (const Vertex v : order) {
      if (mate[v] != none) continue;
      Vertex best = v;
      float best_rating = 0;
      std::uint64_t noise = random_.next();
      for (const Edge& edge : graph.edges(v)) {
        noise = std::rotr(noise, 5);
        const bool is_free = mate[edge.to] == none && sizes[v] + sizes[edge.to] <= largest_vertex_;
        const float rating = static_cast<float>(edge.weight) *
                             static_cast<float>(is_free * (96 + noise % 32)) /
                             static_cast<float>(sizes[edge.to]);
        best = rating > best_rating ? edge.to : best;
        best_rating = std::max(rating, best_rating);
      }
      mate[v] = best;
      mate[best] = v;
    }
    Sizes coarse_sizes;
    for (Vertex v = 0; v < graph.size(); ++v) {
      if (mate[v] < v) continue;
      cluster_of[v] = cluster_of[mate[v]] = static_cast<Vertex>(coarse_sizes.size());
      coarse_sizes.push_back(sizes[v] + (mate[v] == v ? 0 : sizes[mate[v]]));
    }
    return coarse_sizes;
  }

  /// Refinement grows side 0 from a single vertex.
  Sides grow(const Graph& graph, const Sizes& sizes) {
    Sides best;
    Weight best_cut = std::numeric_limits<Weight>::max();
    for (int tries = ranks_ < 200 ? 1 : ranks_ < 1000 ? 2 : 4; tries > 0; --tries) {
      Sides sides(graph.size(), 1);
      sides[random_.below(graph.size())] = 0;
      if (graph.size() == ranks_) return sides;
      if (const Weight cut = refine_bisection(graph, loosened(graph), sides, sizes); cut < best_cut) {
        best_cut = cut;
        best = std::move(sides);
      }
    }
    return best;
  }

  const Search& search_;
  std::uint32_t ranks_;
  SizeRange size_;
  std::uint32_t largest_vertex_;
  Random random_;
  double looseness_;
};

}  // namespace

Sides bisect_by_contraction(const Split& split, std::uint32_t /*attempt*/, std::uint64_t seed) {
  return Multilevel(split, seed).bisect(split.graph, Sizes(split.graph.size(), 1));
}

Placement map_multilevel(const Problem& problem, const Search& search) {
  return multisect(problem, search, attempts_within(problem, search.work(problem)), bisect_by_contraction);
}

}  // namespace rankfit
