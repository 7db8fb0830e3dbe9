#include "heuristics/qap/slot_tree.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <set>

#include "core/statistics/random.hpp"

namespace rankfit {
namespace {

constexpr std::size_t most_levels = 8;

/// Orders the slots so that each split of the tree divides a run of them. `heights[i]` becomes the mean
/// distance across the split that falls just before the i-th.
void split(const DistanceMatrix& matrix, std::span<std::uint32_t> slots, std::span<double> heights,
           double ceiling) {
  const std::size_t count = slots.size();
  if (count < 2) return;
  struct Entry {
    std::uint32_t slot;
    double to_all = 0;
    double to_front = 0;
  };
  std::vector<Entry> entries;
  for (const std::uint32_t slot : slots) {
    Entry& entry = entries.emplace_back(Entry{slot});
    for (const std::uint32_t other : slots) entry.to_all += matrix.at(slot, other);
  }
  // The front grows from an outlying slot by the one nearest to it, and ends where it is farthest from the
  // rest.
  std::swap(entries.front(), *std::ranges::max_element(entries, {}, &Entry::to_all));
  double across = 0;
  std::pair<double, double> best{-1, 0};
  std::size_t cut = count / 2;
  for (std::size_t size = 1; size < count; ++size) {
    const Entry& last = entries[size - 1];
    across += last.to_all - 2 * last.to_front;
    for (std::size_t i = size; i < count; ++i) entries[i].to_front += matrix.at(last.slot, entries[i].slot);
    const std::span rest = std::span(entries).subspan(size);
    std::swap(rest.front(), *std::ranges::min_element(rest, {}, [](const Entry& entry) {
                return std::pair(entry.to_front, entry.slot);
              }));
    const auto pairs = static_cast<double>(size * (count - size));
    if (const std::pair merit{across / pairs, pairs};
        4 * std::min(size, count - size) >= count - count % 4 && merit > best) {
      best = merit;
      cut = size;
    }
  }
  for (std::size_t i = 0; i < count; ++i) slots[i] = entries[i].slot;
  heights[cut] = std::clamp(best.first, 0.0, ceiling);
  split(matrix, slots.first(cut), heights.first(cut), heights[cut]);
  split(matrix, slots.subspan(cut), heights.subspan(cut), heights[cut]);
}

/// The same from few distances: the hosts are halved between two that are far apart.
void split(const HostDistances& network, std::span<std::uint32_t> hosts, std::span<double> heights,
           double ceiling) {
  constexpr std::size_t samples = 32;
  if (hosts.size() < 2) return;
  const auto farthest_from = [&](std::uint32_t from) {
    return std::ranges::max(hosts, {}, [&](std::uint32_t to) { return network.at(from, to); });
  };
  const std::uint32_t first = farthest_from(hosts.front());
  const std::uint32_t second = farthest_from(first);
  std::vector<std::pair<std::int64_t, std::uint32_t>> leanings;
  leanings.reserve(hosts.size());
  for (const std::uint32_t host : hosts)
    leanings.emplace_back(std::int64_t{network.at(first, host)} - network.at(second, host), host);
  const std::size_t cut = hosts.size() / 2;
  std::ranges::nth_element(leanings, leanings.begin() + static_cast<std::ptrdiff_t>(cut));
  for (std::size_t i = 0; i < hosts.size(); ++i) hosts[i] = leanings[i].second;
  for (const std::span half : {hosts.first(cut), hosts.subspan(cut)}) std::ranges::sort(half);

  Random random(hosts.size());
  const auto any_of = [&](std::span<std::uint32_t> half) {
    return half[random.below(static_cast<std::uint32_t>(half.size()))];
  };
  const std::size_t pairs = std::min(samples, cut);
  double total = 0;
  for (std::size_t i = 0; i < pairs; ++i) {
    const std::uint32_t from = any_of(hosts.first(cut));
    total += network.at(from, any_of(hosts.subspan(cut)));
  }
  heights[cut] = std::min(total / static_cast<double>(pairs), ceiling);
  split(network, hosts.first(cut), heights.first(cut), heights[cut]);
  split(network, hosts.subspan(cut), heights.subspan(cut), heights[cut]);
}

/// The greatest height of each level, ascending. Heights that differ little share a level if there are many.
std::vector<double> level_heights(std::span<const double> heights) {
  const std::set<double, std::greater<>> distinct(heights.begin(), heights.end());
  for (double step = 1;; step *= 1.1) {
    std::vector<double> levels;
    for (const double height : distinct) {
      if (levels.empty() || height * step < levels.back()) levels.push_back(height);
    }
    std::ranges::reverse(levels);
    if (levels.size() <= most_levels) return levels;
  }
}

template <class Distances>
Machine tree_over(const Distances& distances, std::vector<std::uint32_t>& order) {
  std::iota(order.begin(), order.end(), 0);
  std::vector<double> heights(order.size(), 0);
  split(distances, order, heights, max_distance);
  MachineParts parts;
  Node& node = parts.nodes.emplace_back();
  node.cores.resize(order.size());
  parts.hosts.emplace_back();
  for (const double top : level_heights(std::span(heights).subspan(order.size() > 1 ? 1 : 0))) {
    std::vector<std::uint32_t> group_of_slot{0};
    for (std::size_t i = 1; i < order.size(); ++i)
      group_of_slot.push_back(group_of_slot.back() + (heights[i] > top ? 1 : 0));
    parts.distances.push_back(static_cast<std::uint32_t>(std::lround(top)));
    node.levels.push_back({"", std::move(group_of_slot), parts.distances.back()});
  }
  return Machine(std::move(parts));
}

}  // namespace

SlotTree::SlotTree(const DistanceMatrix& matrix) : order_(matrix.slots), machine_(tree_over(matrix, order_)) {
  for (std::uint32_t a = 0; a < matrix.slots && is_exact_; ++a) {
    for (std::uint32_t b = 0; b < matrix.slots; ++b)
      is_exact_ = is_exact_ && machine_.distance(Slot(a), Slot(b)) == matrix.at(order_[a], order_[b]);
  }
}

SlotTree::SlotTree(const HostDistances& network, std::uint32_t hosts)
    : order_(hosts), machine_(tree_over(network, order_)), is_exact_(false) {}

Placement SlotTree::to_matrix(const Placement& on_tree) const {
  Placement placement;
  for (const Slot slot : on_tree) placement.emplace_back(order_[slot.value]);
  return placement;
}

Placement SlotTree::from_matrix(const Placement& on_matrix) const {
  std::vector<Slot> position(order_.size());
  for (std::uint32_t i = 0; i < order_.size(); ++i) position[order_[i]] = Slot(i);
  Placement placement;
  for (const Slot slot : on_matrix) placement.push_back(position[slot.value]);
  return placement;
}

}  // namespace rankfit
