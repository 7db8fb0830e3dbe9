#include "analysis/traffic_picture.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <map>

#include "core/graph.hpp"
#include "core/text.hpp"
#include "heuristics/construct/grid/stencil.hpp"

namespace rankfit {
namespace {

double pairs_in(const AllToAll& all_to_all) {
  const auto members = static_cast<double>(all_to_all.members.size());
  return members * (members - 1);
}

std::string grid_text(std::vector<Axis> axes) {
  std::ranges::stable_sort(axes, std::greater(), &Axis::extent);
  if (axes.front().extent == 2 && axes.size() > 6)
    return fmt::format("hypercube of {} dimensions", axes.size());
  // A ring of four is the same graph as a square of two by two, and is the likelier beyond three dimensions.
  while (axes.size() > 3 && axes[axes.size() - 2].extent == 2) {
    axes.pop_back();
    axes.back().extent = 4;
    axes.back().periodic = true;
    std::ranges::stable_sort(axes, std::greater(), &Axis::extent);
  }
  std::vector<std::uint32_t> extents;
  std::size_t rings = 0;
  std::size_t lines = 0;
  for (const Axis& axis : axes) {
    extents.push_back(axis.extent);
    // Two ranks are neighbours either way.
    if (axis.extent > 2) ++(axis.periodic ? rings : lines);
  }
  return fmt::format("{}-D {}grid, {}", axes.size(),
                     rings == 0   ? ""
                     : lines == 0 ? "periodic "
                                  : "partly periodic ",
                     fmt::join(extents, "×"));
}

/// Of the bytes, between neighbours. Across axes of two ranks all are, so no diagonal counts there.
double share_on_grid(const Graph& graph, const std::vector<Axis>& axes) {
  double near = 0;
  double all = 0;
  for (Vertex v = 0; v < graph.size(); ++v) {
    for (const Edge& edge : graph.edges(v)) {
      int short_axes = 0;
      bool is_near = true;
      for (const Axis& axis : axes) {
        const auto [low, high] = std::minmax(axis.coordinates[v], axis.coordinates[edge.to]);
        is_near = is_near && (high - low <= 1 || (axis.periodic && high - low == axis.extent - 1));
        short_axes += axis.extent == 2 && low != high ? 1 : 0;
      }
      all += static_cast<double>(edge.weight);
      near += is_near && short_axes <= 1 ? static_cast<double>(edge.weight) : 0;
    }
  }
  return near / all;
}

/// The fewest partners that take this share of a rank's bytes, in the mean.
double main_partners(const Graph& graph, double share) {
  double partners = 0;
  double talkers = 0;
  std::vector<Weight> weights;
  for (Vertex v = 0; v < graph.size(); ++v) {
    weights.clear();
    double left = 0;
    for (const Edge& edge : graph.edges(v))
      left += share * static_cast<double>(weights.emplace_back(edge.weight));
    std::ranges::sort(weights, std::greater());
    for (auto weight = weights.begin(); weight != weights.end() && left > 0; ++weight, ++partners)
      left -= static_cast<double>(*weight);
    talkers += weights.empty() ? 0 : 1;
  }
  return partners / talkers;
}

/// The rank that nearly all bytes come from or go to.
std::optional<std::uint32_t> hub_of(const Traffic& traffic, double total) {
  std::vector<double> bytes(traffic.ranks, 0);
  for (const Flow& flow : traffic.flows) {
    if (flow.from == flow.to) continue;
    for (const Rank end : {flow.from, flow.to}) bytes[end.value] += static_cast<double>(flow.volume.bytes);
  }
  const auto most = std::ranges::max_element(bytes);
  if (traffic.ranks < 4 || *most < 0.9 * total) return std::nullopt;
  return most - bytes.begin();
}

/// The most pairs that each sender can keep.
std::size_t pairs_per_sender(const Traffic& traffic, std::size_t most_pairs) {
  std::vector<std::size_t> counts(traffic.ranks, 0);
  for (const Flow& flow : traffic.flows) counts[flow.from.value] += flow.from != flow.to ? 1 : 0;
  std::ranges::sort(counts);
  for (std::size_t i = 0; i < counts.size(); most_pairs -= counts[i++]) {
    if (const std::size_t even = most_pairs / (counts.size() - i); counts[i] > even) return even;
  }
  return counts.back();
}

}  // namespace

Amount total_of(const Traffic& traffic) {
  Amount total;
  for (const Flow& flow : traffic.flows) total.add(flow.volume, flow.from != flow.to ? 1 : 0);
  for (const AllToAll& all_to_all : traffic.all_to_alls) total.add(all_to_all.per_pair, pairs_in(all_to_all));
  return total;
}

std::string pattern_of(const Traffic& traffic) {
  const double total = total_of(traffic).bytes;
  if (total == 0) return "no bytes between ranks";
  Amount exchanged;
  std::size_t widest = 0;
  for (const AllToAll& all_to_all : traffic.all_to_alls) {
    exchanged.add(all_to_all.per_pair, pairs_in(all_to_all));
    if (all_to_all.per_pair.bytes > 0) widest = std::max(widest, all_to_all.members.size());
  }
  if (exchanged.bytes > total / 2) {
    return fmt::format("all-to-all{}, with {:.0f}% of the bytes",
                       widest == traffic.ranks ? "" : fmt::format(" in groups of up to {} ranks", widest),
                       100 * exchanged.bytes / total);
  }
  if (traffic.ranks == 2) return "one pair";
  if (const auto hub = hub_of(traffic, total)) return fmt::format("a star around rank {}", *hub);
  constexpr Weight weight_budget = Weight{1} << 50;
  const Graph graph = Graph::from_traffic(traffic, weight_budget);
  const double partners = main_partners(graph, 0.9);
  if (traffic.ranks > 8 && partners > 0.8 * (traffic.ranks - 1)) return "nearly all ranks talk to all";
  const std::vector<Axis> axes = recognise_stencil(graph, 2);
  if (!axes.empty() && share_on_grid(graph, axes) >= 0.9) return grid_text(axes);
  return fmt::format("irregular; a rank sends mostly to about {}",
                     counted(std::max(1L, std::lround(partners)), "other"));
}

std::vector<Amount> binned(const Traffic& traffic, std::uint32_t side,
                           std::span<const std::uint32_t> positions) {
  const auto cell_of = [&](Rank rank) {
    return std::size_t{positions.empty() ? rank.value : positions[rank.value]} * side / traffic.ranks;
  };
  std::vector<Amount> cells(std::size_t{side} * side);
  for (const Flow& flow : traffic.flows) {
    if (flow.from != flow.to) cells[cell_of(flow.from) * side + cell_of(flow.to)].add(flow.volume);
  }
  for (const AllToAll& all_to_all : traffic.all_to_alls) {
    std::map<std::size_t, double> counted_members;
    for (const Rank member : all_to_all.members) ++counted_members[cell_of(member)];
    const std::vector<std::pair<std::size_t, double>> members(counted_members.begin(), counted_members.end());
    for (const auto& [row, senders] : members) {
      for (const auto& [column, receivers] : members)
        cells[row * side + column].add(all_to_all.per_pair, senders * (receivers - (row == column ? 1 : 0)));
    }
  }
  return cells;
}

ThinnedTraffic thinned(const Traffic& traffic, std::size_t most_pairs) {
  auto pairs = static_cast<double>(traffic.flows.size());
  for (const AllToAll& all_to_all : traffic.all_to_alls) pairs += pairs_in(all_to_all);
  ThinnedTraffic parts{{}, {traffic.ranks, {}, {}}};
  if (pairs <= static_cast<double>(most_pairs)) {
    for_each_pair(traffic, [&](const Flow& flow) {
      if (flow.from != flow.to) parts.pairs.push_back(flow);
    });
    return parts;
  }
  parts.rest.all_to_alls = traffic.all_to_alls;
  const Amount total = total_of(traffic);
  const auto weight_of = [&](const Flow& flow) {
    return static_cast<double>(flow.volume.bytes) / std::max(1.0, total.bytes) +
           static_cast<double>(flow.volume.messages) / std::max(1.0, total.messages);
  };
  const std::size_t each = pairs_per_sender(traffic, most_pairs);
  std::vector<Flow> row;
  for (auto flow = traffic.flows.begin(); flow != traffic.flows.end(); row.clear()) {
    for (const Rank from = flow->from; flow != traffic.flows.end() && flow->from == from; ++flow) {
      if (flow->to != from) row.push_back(*flow);
    }
    const auto light = row.begin() + static_cast<std::ptrdiff_t>(std::min(each, row.size()));
    std::ranges::nth_element(row, light, std::greater(), weight_of);
    std::ranges::sort(row.begin(), light, {}, &Flow::to);
    std::ranges::sort(light, row.end(), {}, &Flow::to);
    parts.pairs.insert(parts.pairs.end(), row.begin(), light);
    parts.rest.flows.insert(parts.rest.flows.end(), light, row.end());
  }
  return parts;
}

}  // namespace rankfit
