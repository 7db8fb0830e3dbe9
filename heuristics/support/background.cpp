#include "heuristics/support/background.hpp"

#include <algorithm>
#include <numeric>

namespace rankfit {
namespace {

constexpr std::size_t sparse_degree = 12;
/// The haze is at most one part in this many of the weight.
constexpr Weight haze_parts = 500;

}  // namespace

std::optional<Graph> without_background(const Graph& graph) {
  const std::size_t size = graph.size();
  if (graph.arcs() <= sparse_degree * size) return std::nullopt;
  std::vector<Weight> weights;
  for (Vertex v = 0; v < size; ++v) {
    for (const Edge& edge : graph.edges(v)) {
      if (edge.to > v) weights.push_back(edge.weight);
    }
  }
  std::ranges::sort(weights);
  // One pair in fifty may lie under the background.
  const std::size_t pairs = size * (size - 1) / 2;
  const std::size_t silent_pairs = pairs - weights.size();
  const Weight background = pairs / 50 >= silent_pairs ? weights[pairs / 50 - silent_pairs] : 0;

  Weight total = 0;
  for (const Weight weight : weights) total += std::max<Weight>(0, weight - background);
  Weight allowance = total / haze_parts;
  auto kept = weights.begin();
  for (; kept != weights.end() && *kept - background <= allowance; ++kept)
    allowance -= std::max<Weight>(0, *kept - background);
  const Weight threshold = kept == weights.end() ? weights.back() : *kept - 1;
  const auto dropped =
      static_cast<std::size_t>(std::ranges::upper_bound(weights, threshold) - weights.begin());
  if (background == 0 && dropped < weights.size() / 3) return std::nullopt;
  return graph.above(threshold, background);
}

}  // namespace rankfit
