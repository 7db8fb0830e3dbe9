#include "heuristics/refine/time/flow_graph.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

#include "core/statistics/random.hpp"

namespace rankfit {
namespace {

constexpr std::size_t most_exchange_partners = 64;
constexpr std::size_t sampled_exchange_partners = 16;
constexpr double negligible_traffic = 0.01;

}  // namespace

template <class Arcs>
FlowGraph::FlowGraph(std::uint32_t vertices, Arcs for_each_arc) {
  std::vector<std::size_t> ends(vertices + 1, 0);
  for_each_arc([&](Vertex from, const FlowEdge& /*edge*/) { ++ends[from + 1]; });
  std::partial_sum(ends.begin(), ends.end(), ends.begin());
  edges_.resize(ends.back());
  for_each_arc([&](Vertex from, const FlowEdge& edge) { edges_[ends[from]++] = edge; });

  // Few pairs of turns occur, and each needs an entry for every vertex.
  std::array<std::vector<std::size_t>, turn_pairs> end_of_entry;
  std::size_t kept = 0;
  for (std::size_t v = 0, next = 0; v < vertices; ++v) {
    for (; next < ends[v]; ++next) {
      const FlowEdge more = edges_[next];
      end_of_entry[more.turns()].resize(vertices);
      std::size_t& end = end_of_entry[more.turns()][more.with];
      if (end <= first_.back()) {
        edges_[kept] = more;
        end = ++kept;
        continue;
      }
      FlowEdge& sum = edges_[end - 1];
      sum = {sum.with,
             sum.bytes_out + more.bytes_out,
             sum.bytes_in + more.bytes_in,
             sum.messages_out + more.messages_out,
             sum.messages_in + more.messages_in,
             sum.turn_out,
             sum.turn_in};
    }
    first_.push_back(kept);
  }
  edges_.resize(kept);
}

FlowGraph FlowGraph::from_traffic(const Traffic& traffic, const TimeModel& model, double bytes_per_message) {
  const std::size_t most_partners = most_sampled_partners(traffic);
  const auto is_sampled = [&](const AllToAll& all_to_all) {
    return all_to_all.members.size() - 1 > std::min(most_exchange_partners, most_partners);
  };
  const auto is_set_aside = [&](const AllToAll& all_to_all) {
    return is_sampled(all_to_all) && all_to_all.members.size() == traffic.ranks;
  };
  FlowGraph graph(traffic.ranks, [&](auto visit) {
    const auto add = [&](Rank from, Rank to, const Volume& volume, float factor, Turn turn, Turn turn_back) {
      const float bytes = factor * static_cast<float>(volume.bytes);
      const float messages = factor * static_cast<float>(volume.messages);
      visit(from.value, FlowEdge{to.value, bytes, 0, messages, 0, turn, turn_back});
      visit(to.value, FlowEdge{from.value, 0, bytes, 0, messages, turn_back, turn});
    };
    for (const Flow& flow : traffic.flows) {
      const Turns::Timing timing = model.timing_of(flow.from, flow.to);
      if (flow.from != flow.to)
        add(flow.from, flow.to, flow.volume, timing.weight, timing.turn,
            model.timing_of(flow.to, flow.from).turn);
    }
    Random random(1);
    for (const AllToAll& all_to_all : traffic.all_to_alls) {
      if (is_set_aside(all_to_all)) continue;
      const std::vector<Rank>& members = all_to_all.members;
      const std::size_t others = members.size() - 1;
      const std::size_t partners =
          is_sampled(all_to_all) ? std::min(sampled_exchange_partners, most_partners) : others;
      for (std::size_t k = 0; k < partners; ++k) {
        const std::size_t step =
            1 + k * others / partners + random.below(static_cast<std::uint32_t>(others / partners));
        for (std::size_t i = 0; i <= others; ++i)
          add(members[i], members[(i + step) % members.size()], all_to_all.per_pair,
              static_cast<float>(others) / static_cast<float>(partners), 0, 0);
      }
    }
  });
  graph.drop_lightest(bytes_per_message);
  for (const AllToAll& all_to_all : traffic.all_to_alls) {
    if (is_set_aside(all_to_all)) graph.set_aside_.push_back(&all_to_all);
  }
  return graph;
}

/// By powers of two, and with a weight that both ends of a pair agree on.
void FlowGraph::drop_lightest(double bytes_per_message) {
  constexpr int classes = 256;
  const auto weight = [&](const FlowEdge& one) {
    return 1 + one.bytes() + bytes_per_message * (double{one.messages_out} + one.messages_in);
  };
  const auto class_of = [&](const FlowEdge& one) { return std::min(classes - 1, std::ilogb(weight(one))); };
  std::array<double, classes> weights{};
  for (const FlowEdge& one : edges_) weights[class_of(one)] += weight(one);
  std::partial_sum(weights.begin(), weights.end(), weights.begin());
  const auto lightest_kept =
      std::ranges::upper_bound(weights, negligible_traffic * weights.back()) - weights.begin();

  std::size_t kept = 0;
  for (std::size_t v = 0, next = 0; v < size(); first_[++v] = kept) {
    for (; next < first_[v + 1]; ++next) {
      if (class_of(edges_[next]) >= lightest_kept) edges_[kept++] = edges_[next];
    }
  }
  edges_.resize(kept);
  edges_.shrink_to_fit();
}

FlowGraph FlowGraph::contracted(std::span<const Vertex> cluster_of, std::uint32_t clusters) const {
  return {clusters, [&](auto visit) {
            for (Vertex v = 0; v < size(); ++v) {
              for (FlowEdge one : of(v)) {
                one.with = cluster_of[one.with];
                if (one.with != cluster_of[v]) visit(cluster_of[v], one);
              }
            }
          }};
}

}  // namespace rankfit
