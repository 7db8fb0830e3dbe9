#include "core/graph.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

#include "core/statistics/random.hpp"

namespace rankfit {
namespace {

constexpr std::size_t largest_exact_exchange = 256;
constexpr std::size_t sampled_partners = 32;

/// Calls visit(from, to, bytes) for the pairs that stand for the traffic in the graph.
template <class Visit>
void for_each_arc(const Traffic& traffic, Visit visit) {
  for (const Flow& flow : traffic.flows) {
    if (flow.from != flow.to && flow.volume.bytes > 0)
      visit(flow.from.value, flow.to.value, flow.volume.bytes);
  }
  const std::size_t most_partners = most_sampled_partners(traffic);
  for (const AllToAll& all_to_all : traffic.all_to_alls) {
    const std::size_t size = all_to_all.members.size();
    const bool exact = size <= std::min(largest_exact_exchange, most_partners + 1);
    // Among all ranks it favours no order of them, so a sample would only add noise.
    if (all_to_all.per_pair.bytes == 0 || (!exact && size == traffic.ranks)) continue;
    const std::size_t partners = exact ? size - 1 : std::min(sampled_partners, most_partners);
    const WideCount bytes = WideCount{all_to_all.per_pair.bytes} * (size - 1) / partners;
    Random random(size);
    for (std::size_t partner = 0; partner < partners; ++partner) {
      const std::size_t offset = 1 + (exact ? partner : random.below(static_cast<std::uint32_t>(size - 1)));
      for (std::size_t i = 0; i < size; ++i) {
        visit(all_to_all.members[i].value, all_to_all.members[(i + offset) % size].value, bytes);
      }
    }
  }
}

}  // namespace

Graph Graph::from_traffic(const Traffic& traffic, Weight weight_budget) {
  std::vector<std::size_t> end(traffic.ranks + 1, 0);
  WideCount total = 0;
  for_each_arc(traffic, [&](Vertex from, Vertex to, WideCount bytes) {
    ++end[from + 1];
    ++end[to + 1];
    total += 2 * bytes;
  });
  std::partial_sum(end.begin(), end.end(), end.begin());
  int shift = 0;
  while ((total >> shift) > static_cast<WideCount>(weight_budget)) ++shift;

  Graph graph;
  graph.shift_ = shift;
  std::vector<Edge>& edges = graph.edges_;
  edges.resize(end.back());
  for_each_arc(traffic, [&](Vertex from, Vertex to, WideCount bytes) {
    const Weight weight = std::max<Weight>(1, static_cast<Weight>(bytes >> shift));
    edges[end[from]++] = {to, weight};
    edges[end[to]++] = {from, weight};
  });

  // Sort each row and add up its repeats, in place.
  std::size_t kept = 0;
  for (Vertex v = 0; v < traffic.ranks; ++v) {
    const std::span<Edge> row(edges.data() + (v == 0 ? 0 : end[v - 1]), edges.data() + end[v]);
    std::ranges::sort(row, {}, &Edge::to);
    for (const Edge edge : row) {
      if (kept > graph.first_edge_.back() && edges[kept - 1].to == edge.to) {
        edges[kept - 1].weight += edge.weight;
      } else {
        edges[kept++] = edge;
      }
    }
    graph.first_edge_.push_back(kept);
  }
  edges.resize(kept);
  edges.shrink_to_fit();
  return graph;
}

Weight Graph::weight_between(Vertex a, Vertex b) const {
  const std::span<const Edge> row = edges(a);
  const auto found = std::ranges::lower_bound(row, b, {}, &Edge::to);
  return found != row.end() && found->to == b ? found->weight : 0;
}

Graph Graph::subgraph(std::span<const std::uint8_t> parts, std::uint8_t part) const {
  std::vector<Vertex> renumbered(size());
  std::vector<Vertex> vertices;
  for (Vertex v = 0; v < size(); ++v) {
    renumbered[v] = parts[v] == part ? static_cast<Vertex>(vertices.size()) : size();
    if (parts[v] == part) vertices.push_back(v);
  }
  return among(vertices, [&](Vertex v) { return renumbered[v]; });
}

Graph Graph::contracted(std::span<const Vertex> cluster_of, std::uint32_t clusters) const {
  const Vertex none = size();
  std::vector<Vertex> first_member(clusters, none);
  std::vector<Vertex> next_member(size());
  for (Vertex v = size(); v-- > 0;) next_member[v] = std::exchange(first_member[cluster_of[v]], v);

  Graph coarse;
  coarse.first_edge_.reserve(clusters + 1);
  coarse.edges_.reserve(std::min<std::size_t>(arcs(), std::size_t{clusters} * clusters));
  std::vector<std::size_t> end_of_latest(clusters, 0);  // one past the last edge that leads to the cluster
  for (Vertex cluster = 0; cluster < clusters; ++cluster) {
    const std::size_t row = coarse.edges_.size();
    for (Vertex v = first_member[cluster]; v != none; v = next_member[v]) {
      for (const Edge& edge : edges(v)) {
        const Vertex to = cluster_of[edge.to];
        if (end_of_latest[to] > row) {
          coarse.edges_[end_of_latest[to] - 1].weight += edge.weight;
        } else if (to != cluster) {
          coarse.edges_.push_back({to, edge.weight});
          end_of_latest[to] = coarse.edges_.size();
        }
      }
    }
    coarse.first_edge_.push_back(coarse.edges_.size());
  }
  return coarse;
}

Graph Graph::above(Weight threshold, Weight background) const {
  Graph heavy;
  for (Vertex v = 0; v < size(); ++v) {
    for (const Edge& edge : edges(v)) {
      if (edge.weight > threshold) heavy.edges_.push_back({edge.to, edge.weight - background});
    }
    heavy.first_edge_.push_back(heavy.edges_.size());
  }
  return heavy;
}

}  // namespace rankfit
