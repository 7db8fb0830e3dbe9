#include "measure/tune/layout_space.hpp"

#include <algorithm>
#include <functional>

namespace rankfit {
namespace {

/// Those that divide a node's share, and cut no memory domain in two places.
std::vector<std::uint32_t> thread_counts(const LayoutSpace& space, std::uint32_t threads_per_node) {
  std::vector<std::uint32_t> counts{1};
  for (std::uint32_t threads = 2; space.has_threads && threads <= threads_per_node; ++threads) {
    const std::uint32_t ranks = threads_per_node / threads;
    const bool suits_domains = threads_per_node % space.memory_domains != 0 ||
                               ranks % space.memory_domains == 0 || space.memory_domains % ranks == 0;
    if (threads_per_node % threads == 0 && suits_domains) counts.push_back(threads);
  }
  return counts;
}

/// Without those that cannot be, and with one spelling for each.
std::vector<RankLayout> possible(const LayoutSpace& space, std::vector<RankLayout> layouts) {
  std::erase_if(layouts, [&](const RankLayout& layout) {
    return layout.threads_per_node() == 0 ||
           layout.threads_per_node() > space.cores * space.threads_per_core ||
           (layout.threads > 1 && !space.has_threads);
  });
  for (RankLayout& layout : layouts) layout.is_spread = layout.is_spread && space.has_spare_cores(layout);
  return layouts;
}

}  // namespace

bool LayoutSpace::has_spare_cores(const RankLayout& layout) const {
  return width({layout.nodes, layout.ranks_per_node, layout.threads, true}) > layout.threads;
}

std::uint32_t LayoutSpace::width(const RankLayout& layout) const {
  const std::uint32_t room = cores * (uses_hardware_threads(layout) ? threads_per_core : 1);
  return layout.is_spread ? room / layout.ranks_per_node : layout.threads;
}

std::vector<RankLayout> LayoutSpace::first_layouts(const RankLayout& typed) const {
  const std::vector<std::uint32_t> counts = thread_counts(*this, cores);
  const std::uint32_t threads = *std::prev(std::ranges::upper_bound(counts, typed.threads));
  // Some programs take only the number of ranks that their input was made for.
  const std::uint32_t ranks = typed.ranks() % nodes == 0 ? typed.ranks() / nodes : typed.ranks_per_node;
  const std::uint32_t used = typed.ranks() % nodes == 0 ? nodes : typed.nodes;
  return possible(*this, {{nodes, cores / threads, threads},
                          {used, ranks, has_threads ? cores / ranks : 1, true},
                          {used, ranks, has_threads ? typed.threads : 1, true}});
}

std::vector<RankLayout> LayoutSpace::thread_steps(const RankLayout& layout) const {
  const std::uint32_t all = layout.threads_per_node();
  const std::vector<std::uint32_t> counts = thread_counts(*this, all);
  std::vector<RankLayout> steps;
  const auto add = [&](std::uint32_t threads) {
    steps.push_back({layout.nodes, all / threads, threads, layout.is_spread});
  };
  if (const auto more = std::ranges::upper_bound(counts, layout.threads); more != counts.end()) add(*more);
  if (const auto same = std::ranges::lower_bound(counts, layout.threads); same != counts.begin())
    add(*std::prev(same));
  return possible(*this, std::move(steps));
}

std::vector<RankLayout> LayoutSpace::variants(const RankLayout& layout) const {
  const auto [used, ranks, threads, is_spread] = layout;
  std::vector<RankLayout> found;
  if (ranks % 2 == 0) found.push_back({used, ranks / 2, threads, true});
  if (threads % 2 == 0) found.push_back({used, ranks, threads / 2, true});
  // More threads are the cheaper way to use more CPUs, as they add no messages.
  found.push_back({used, ranks, 2 * threads, true});
  found.push_back({used, 2 * ranks, threads, true});
  found.push_back({used, ranks, threads, !is_spread});
  return possible(*this, std::move(found));
}

std::vector<RankLayout> LayoutSpace::on_fewer_nodes(const RankLayout& layout) const {
  std::vector<RankLayout> found;
  for (std::uint32_t count = nodes; count > fewest_nodes;) {
    count = std::max(fewest_nodes, count / 2);
    found.push_back({count, layout.ranks_per_node, layout.threads, layout.is_spread});
  }
  return possible(*this, std::move(found));
}

}  // namespace rankfit
