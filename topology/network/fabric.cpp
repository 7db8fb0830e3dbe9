#include "topology/network/fabric.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "core/text.hpp"
#include "topology/network/host_paths.hpp"

namespace rankfit {
namespace {

using Links = HostPaths::Links;

/// The sites that paths of at most some length hold together. A group has the number of its first site.
struct Grouping {
  Links length;
  std::vector<std::uint32_t> group_of_site;
};

/// Single linkage, by the shortest tree that spans the sites: one grouping for each length that joins hosts.
std::vector<Grouping> nested_groups(const SiteLinks& links, std::size_t hosts) {
  std::vector<SiteLinks::Branch> branches = links.branches();
  std::ranges::sort(branches, {}, &SiteLinks::Branch::length);

  std::vector<std::uint32_t> lower(links.sites());  // another site of the group, or itself for the first
  std::iota(lower.begin(), lower.end(), 0);
  const auto first_of = [&](std::uint32_t site) {
    while (lower[site] != site) site = lower[site] = lower[lower[site]];
    return site;
  };
  std::vector<Grouping> nested;
  const auto close_last = [&] {
    for (std::uint32_t site = 0; site < links.sites() && !nested.empty(); ++site)
      nested.back().group_of_site.push_back(first_of(site));
  };
  if (links.sites() < hosts || branches.empty()) nested.push_back({0, {}});
  for (const SiteLinks::Branch& branch : branches) {
    const auto [kept, joined] = std::minmax({first_of(branch.from), first_of(branch.to)});
    if (kept == joined) continue;
    // In a deep chain of groups the upper ones become one, at the shortest of their lengths.
    if (nested.empty() || (nested.back().length != branch.length && nested.size() < max_levels)) {
      close_last();
      nested.push_back({branch.length, {}});
    }
    lower[joined] = kept;
  }
  close_last();
  return nested;
}

bool is_tree(const SiteLinks& links, const std::vector<Grouping>& nested) {
  for (std::uint32_t a = 0; a < links.sites(); ++a) {
    for (std::uint32_t b = 0; b < a; ++b) {
      const auto common = std::ranges::find_if(
          nested, [&](const Grouping& level) { return level.group_of_site[a] == level.group_of_site[b]; });
      if (common->length != links.between(a, b)) return false;
    }
  }
  return true;
}

Tier tier_of(const HostPaths& paths, const Grouping& level, const std::vector<std::uint32_t>& sites) {
  Tier tier;
  for (std::size_t first = 0, end = 0; first < sites.size(); first = end) {
    while (end < sites.size() && level.group_of_site[sites[end]] == level.group_of_site[sites[first]]) ++end;
    tier.group_of_host.resize(end, static_cast<std::uint32_t>(tier.labels.size()));
    tier.labels.push_back(paths.meeting_point(sites[first], sites[end - 1], level.length));
  }
  return tier;
}

/// A torus counts only if it has all the hosts.
void take_routing(const Network& network, MachineParts& parts) {
  parts.static_uplinks = network.static_uplinks;
  parts.routers_per_group = network.routers_per_group;
  const auto [lowest, highest] = std::ranges::minmax(parts.hosts, {}, &Host::router);
  std::uint32_t first = 0;
  for (const Torus& torus : network.tori) {
    const auto end = static_cast<std::uint32_t>(first + torus.hosts.size());
    if (lowest.router >= first && highest.router < end) {
      parts.torus = {torus.dimensions, torus.periodic, torus.hosts_per_router, {}};
      for (Host& host : parts.hosts) host.router -= first;
    }
    first = end;
  }
}

}  // namespace

void join_network(const Network& network, std::span<const std::uint32_t> distances, MachineParts& parts) {
  if (!network.note.empty()) parts.origins.notes.push_back(network.note);
  if (network.is_flat()) {
    parts.tiers = {{std::vector<std::uint32_t>(parts.hosts.size(), 0)}};
    parts.distances.push_back(distances.front());
    return;
  }
  const std::vector<Host> hosts = parts.hosts;
  const HostPaths paths(network, hosts);
  const SiteLinks& links = *paths.links();
  const std::vector<Grouping> nested = nested_groups(links, hosts.size());
  // Sites are numbered as the hosts first reach them, so a list that is grouped already keeps its order.
  std::vector<std::uint32_t> order(hosts.size());
  std::iota(order.begin(), order.end(), 0);
  for (const Grouping& level : nested)
    std::ranges::stable_sort(order, {},
                             [&](std::uint32_t host) { return level.group_of_site[paths.site_of(host)]; });
  std::vector<std::uint32_t> sites;
  for (std::size_t i = 0; i < hosts.size(); ++i) {
    parts.hosts[i] = hosts[order[i]];
    sites.push_back(paths.site_of(order[i]));
    const bool has_routers = network.routers_per_group > 0 || !network.tori.empty();
    parts.hosts[i].router = has_routers ? paths.entry_of(sites.back()) : paths.number_of(order[i]);
  }

  const Links longest = links.longest();
  const DistanceScale scale(distances, longest);
  for (const Grouping& level : nested) {
    const std::uint32_t least = parts.tiers.empty() ? 0 : parts.tiers.back().height + 1;
    const std::uint32_t height = level.length == HostPaths::unreachable
                                     ? std::max(least, 1U)
                                     : std::max(least, (level.length + 1U) / 2);
    parts.tiers.emplace_back(tier_of(paths, level, sites)).height =
        std::min<std::uint32_t>(height, max_levels);
    parts.distances.push_back(scale(level.length));
  }
  take_routing(network, parts);
  const auto cut_off = std::ranges::find_if(sites, [&](std::uint32_t site) {
    return links.between(sites.front(), site) == HostPaths::unreachable;
  });
  if (!is_tree(links, nested)) {
    const std::span used = std::span(scale.by_length()).first(longest + (cut_off != sites.end() ? 2 : 1));
    parts.host_distances =
        std::make_shared<const HostDistances>(paths.links(), sites, scale, std::ranges::max(used));
  }
  if (cut_off != sites.end()) {
    parts.origins.notes.push_back(fmt::format(
        "the network has no path from {} to {}; such hosts count as twice as far apart as any others",
        parts.hosts.front().name, parts.hosts[cut_off - sites.begin()].name));
  }
}

}  // namespace rankfit
