#include "topology/network/fabric.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "core/parameter.hpp"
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
std::vector<Grouping> nested_groups(const HostPaths& paths, std::size_t hosts) {
  struct Branch {
    Links length;
    std::uint32_t from;
    std::uint32_t to;
  };
  std::vector<Branch> branches;
  branches.reserve(paths.sites());
  for (std::uint32_t site = 0; site < paths.sites(); ++site)
    branches.push_back({paths.links(0, site), 0, site});
  for (auto next = branches.begin() + 1; next != branches.end(); ++next) {
    std::iter_swap(next, std::ranges::min_element(next, branches.end(), {}, &Branch::length));
    for (auto other = next + 1; other != branches.end(); ++other) {
      if (const Links length = paths.links(next->to, other->to); length < other->length)
        *other = {length, next->to, other->to};
    }
  }
  branches.erase(branches.begin());
  std::ranges::stable_sort(branches, {}, &Branch::length);

  std::vector<std::uint32_t> groups(paths.sites());
  std::iota(groups.begin(), groups.end(), 0);
  std::vector<Grouping> nested;
  if (paths.sites() < hosts || branches.empty()) nested.push_back({0, groups});
  for (const Branch& branch : branches) {
    const std::uint32_t kept = std::min(groups[branch.from], groups[branch.to]);
    std::ranges::replace(groups, std::uint32_t{std::max(groups[branch.from], groups[branch.to])}, kept);
    // In a deep chain of groups the upper ones become one, at the shortest of their lengths.
    const bool is_new =
        nested.empty() || (nested.back().length != branch.length && nested.size() < max_levels);
    if (is_new) nested.push_back({branch.length, {}});
    nested.back().group_of_site = groups;
  }
  return nested;
}

bool is_tree(const HostPaths& paths, const std::vector<Grouping>& nested) {
  for (std::uint32_t a = 0; a < paths.sites(); ++a) {
    for (std::uint32_t b = 0; b < a; ++b) {
      const auto common = std::ranges::find_if(
          nested, [&](const Grouping& level) { return level.group_of_site[a] == level.group_of_site[b]; });
      if (common->length != paths.links(a, b)) return false;
    }
  }
  return true;
}

/// Turns lengths into distances. Hosts with no path between them are twice as far apart as any others.
class Scale {
 public:
  Scale(const HostPaths& paths, std::span<const std::uint32_t> distances) : distances_(distances) {
    for (std::uint32_t a = 0; a < paths.sites(); ++a) {
      for (std::uint32_t b = 0; b < a; ++b) {
        if (paths.links(a, b) != HostPaths::unreachable) longest_ = std::max(longest_, paths.links(a, b));
      }
    }
  }

  std::uint32_t operator()(Links length) const {
    const std::uint64_t distance = length == HostPaths::unreachable ? 2 * of_path(longest_) : of_path(length);
    return static_cast<std::uint32_t>(std::min<std::uint64_t>(distance, max_distance));
  }

 private:
  std::uint64_t of_path(std::size_t length) const {
    const std::size_t last = 2 * (distances_.size() - 1);
    if (length > last) return distances_.back() + (length - last) * distances_.front() / 2;
    return (std::uint64_t{distances_[length / 2]} + distances_[(length + 1) / 2]) / 2;
  }

  std::span<const std::uint32_t> distances_;
  Links longest_ = 0;
};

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

DistanceMatrix table_of(const HostPaths& paths, const std::vector<std::uint32_t>& sites, const Scale& scale,
                        const Network& network) {
  if (sites.size() > max_matrix_slots) {
    throw InputError(
        {network.source},
        fmt::format("this network is no tree, and then takes at most {} hosts of a job", max_matrix_slots),
        fmt::format("list only the job's hosts, or give '{} none'", Parameter::network));
  }
  DistanceMatrix matrix{static_cast<std::uint32_t>(sites.size()), {}};
  matrix.distances.reserve(sites.size() * sites.size());
  for (std::size_t a = 0; a < sites.size(); ++a) {
    for (std::size_t b = 0; b < sites.size(); ++b)
      matrix.distances.push_back(a == b ? 0 : scale(paths.links(sites[a], sites[b])));
  }
  return matrix;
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
  const std::vector<Grouping> nested = nested_groups(paths, hosts.size());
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

  const Scale scale(paths, distances);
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
  if (!is_tree(paths, nested))
    parts.host_distances = std::make_shared<const DistanceMatrix>(table_of(paths, sites, scale, network));
  const auto cut_off = std::ranges::find_if(
      sites, [&](std::uint32_t site) { return paths.links(sites.front(), site) == HostPaths::unreachable; });
  if (cut_off != sites.end()) {
    parts.origins.notes.push_back(fmt::format(
        "the network has no path from {} to {}; such hosts count as twice as far apart as any others",
        parts.hosts.front().name, parts.hosts[cut_off - sites.begin()].name));
  }
}

}  // namespace rankfit
