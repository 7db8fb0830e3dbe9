#include "planner/mending/wider_binding.hpp"

#include <algorithm>
#include <numeric>
#include <set>

#include "topology/node/slots.hpp"

namespace rankfit {
namespace {

double threads_within(std::span<const RankDemand> ranks, const std::vector<std::uint32_t>& cpus) {
  double threads = 0;
  for (const RankDemand& rank : ranks) threads += std::ranges::includes(cpus, rank.cpus) ? rank.threads : 0;
  return threads;
}

double running_as_typed(const RankDemand& rank, std::span<const RankDemand> ranks) {
  return rank.threads *
         std::min(1.0, static_cast<double>(rank.cpus.size()) / threads_within(ranks, rank.cpus));
}

double running_on(const Node& node, const RankDemand& rank, CoreRange cores) {
  std::size_t cpus = 0;
  for (const Core& core : std::span(node.cores).subspan(cores.begin, cores.size())) cpus += core.cpus.size();
  return static_cast<double>(std::min<std::size_t>(cpus, rank.threads));
}

/// The most cores that any rank may have; 0 if there are too few for the ranks.
std::uint32_t fair_width(const Node& node, std::span<const RankDemand> ranks) {
  for (std::uint32_t width = std::ranges::max(ranks, {}, &RankDemand::threads).threads; width > 0; --width) {
    std::size_t cores = 0;
    for (const RankDemand& rank : ranks) cores += std::min(rank.threads, width);
    if (cores <= node.core_count()) return width;
  }
  return 0;
}

/// For each rank, the numbers of the cores among which it should start; none if any will do.
std::vector<std::set<std::uint32_t>> preferred_cores(const Node& node, std::span<const RankDemand> ranks) {
  std::vector<std::set<std::uint32_t>> preferred(ranks.size());
  std::set<std::uint32_t> used_domains;
  for (std::size_t i = 0; i < ranks.size(); ++i) {
    const Node own = node.restricted_to(ranks[i].cpus);
    if (own.cores.empty() || own.count_of(&Core::memory_domain) > 1) continue;
    used_domains.insert(own.cores.front().memory_domain);
    for (const Core& core : node.cores) {
      if (core.memory_domain == own.cores.front().memory_domain) preferred[i].insert(core.number);
    }
  }
  // Whoever has spread the ranks may have known their GPUs.
  if (used_domains.size() > 1) return preferred;
  for (std::size_t i = 0; i < ranks.size(); ++i) {
    preferred[i].clear();
    if (node.gpus.empty()) continue;
    const std::vector<std::uint32_t>& near = node.gpus[i % node.gpus.size()].near_cores;
    preferred[i].insert(near.begin(), near.end());
  }
  return preferred;
}

/// Ranks that have no preference, or cannot have it, get the remaining slots in their order.
std::vector<std::uint32_t> first_cores_for(const Node& node, std::span<const RankDemand> ranks,
                                           std::vector<std::uint32_t> slots) {
  std::vector<std::optional<std::uint32_t>> chosen;
  for (const std::set<std::uint32_t>& preferred : preferred_cores(node, ranks)) {
    const auto slot = std::ranges::find_if(
        slots, [&](std::uint32_t core) { return preferred.contains(node.cores[core].number); });
    chosen.push_back(slot == slots.end() ? std::nullopt : std::optional(*slot));
    if (slot != slots.end()) slots.erase(slot);
  }
  slots.resize(static_cast<std::size_t>(std::ranges::count(chosen, std::optional<std::uint32_t>())));
  std::ranges::sort(slots);
  std::vector<std::uint32_t> first_cores;
  first_cores.reserve(chosen.size());
  for (auto next = slots.begin(); const std::optional<std::uint32_t>& core : chosen)
    first_cores.push_back(core ? *core : *next++);
  return first_cores;
}

}  // namespace

bool is_crowded(std::span<const RankDemand> ranks) {
  return std::ranges::any_of(
      ranks, [&](const RankDemand& rank) { return running_as_typed(rank, ranks) < rank.threads; });
}

bool share_cpus(std::span<const RankDemand> ranks) {
  std::set<std::uint32_t> seen;
  return std::ranges::any_of(ranks, [&](const RankDemand& rank) {
    return std::ranges::any_of(rank.cpus, [&](std::uint32_t cpu) { return !seen.insert(cpu).second; });
  });
}

std::optional<std::vector<CoreRange>> cores_for_threads(const Node& node, std::span<const RankDemand> ranks) {
  const std::uint32_t width = fair_width(node, ranks);
  if (width == 0) return std::nullopt;
  const std::vector<std::uint32_t> slots =
      spread_slots(node, width, static_cast<std::uint32_t>(ranks.size()));
  // Unequal ranks may fit only side by side.
  const std::vector<std::uint32_t> first_cores =
      slots.size() >= ranks.size() ? first_cores_for(node, ranks, slots) : std::vector<std::uint32_t>();
  std::vector<CoreRange> cores;
  for (std::size_t i = 0; i < ranks.size(); ++i) {
    const std::uint32_t first = !first_cores.empty() ? first_cores[i] : i > 0 ? cores.back().end : 0;
    cores.push_back({first, first + std::min(width, ranks[i].threads)});
    if (running_on(node, ranks[i], cores.back()) < running_as_typed(ranks[i], ranks)) return std::nullopt;
  }
  return cores;
}

double running_threads(const Node& node, std::span<const RankDemand> ranks,
                       std::span<const CoreRange> cores) {
  double sum = 0;
  for (std::size_t i = 0; i < ranks.size(); ++i) sum += running_on(node, ranks[i], cores[i]);
  return sum;
}

double running_threads(std::span<const RankDemand> ranks) {
  double sum = 0;
  for (const RankDemand& rank : ranks) sum += running_as_typed(rank, ranks);
  return sum;
}

}  // namespace rankfit
