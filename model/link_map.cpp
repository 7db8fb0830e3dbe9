#include "model/link_map.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <map>
#include <numeric>

#include "topology/node/nearest_devices.hpp"

namespace rankfit {
namespace {

/// With no bandwidth given, so many of the job's hosts share an uplink as fast as one host's NICs.
constexpr double assumed_taper = 4;

/// The highest tier whose switches are not above this height; null if each host is alone up to there.
const Tier* tier_up_to(const MachineParts& parts, std::size_t height) {
  const Tier* found = nullptr;
  for (const Tier& tier : parts.tiers) {
    if (tier.height <= height) found = &tier;
  }
  return found;
}

}  // namespace

LinkMap::LinkMap(const Machine& machine, Nics nics)
    : machine_(machine),
      speeds_(machine.parts().speeds),
      hosts_(static_cast<std::uint32_t>(machine.hosts().size())) {
  // A message passes two NICs, and their latency is given for both together.
  kinds_ = {{"nic", speeds_.latency("nic") / 2, false}, {"bus", 0, false}};
  std::vector<double> nic_counts;
  for (const Node& node : machine.parts().nodes)
    most_nics_ =
        std::max(most_nics_, nic_counts.emplace_back(std::max<std::size_t>(1, node.fast_nics().size())));
  for (const Host& host : machine.hosts()) {
    const double width = nics == Nics::as_one ? nic_counts[host.node] : 1;
    links_.insert(links_.end(), 2, {1 / (width * speeds_.bandwidth(nic_name(host.name))), nic_kind});
    router_of_.push_back(host.router);
  }
  links_.insert(links_.end(), hosts_, {1 / speeds_.bandwidth("bus"), bus_kind});
  const MachineParts& parts = machine.parts();
  if (parts.torus) {
    add_torus(*parts.torus);
  } else if (parts.routers_per_group == 0 || !add_dragonfly(parts.routers_per_group)) {
    add_tree();
  }
  if (nics == Nics::apart && most_nics_ > 1) add_further_nics();
}

void LinkMap::add_further_nics() {
  NearestDevices nearest(machine_, &Node::nics, false);
  for (std::uint32_t host = 0; host < hosts_; ++host) {
    const std::vector<const Device*> nics = machine_.node_of(host).fast_nics();
    further_nics_.push_back(static_cast<std::uint32_t>(links_.size()));
    links_.insert(links_.end(), 2 * (std::max<std::size_t>(1, nics.size()) - 1),
                  Link(links_[link_of({host})]));
    const SlotRange range = machine_.slots_of_host(host);
    std::vector<Slot> slots;
    for (Slot slot(range.begin); slot.value < range.end; ++slot.value) slots.push_back(slot);
    for (const Device* nic : nearest.of(slots))
      nic_of_slot_.push_back(static_cast<std::uint8_t>(std::ranges::find(nics, nic) - nics.begin()));
    nic_of_slot_.resize(range.end);
  }
  further_nics_.push_back(static_cast<std::uint32_t>(links_.size()));
}

std::vector<std::uint32_t> LinkMap::nic_links_of(std::uint32_t host) const {
  std::vector<std::uint32_t> links;
  for (Port port{host}; port.nic < nics_on(host); ++port.nic)
    links.insert(links.end(), {link_of(port), link_of(port) + 1});
  return links;
}

bool LinkMap::treats_hosts_alike() const {
  const std::span<const Link> nics(links_.data(), 2 * std::size_t{hosts_});
  return kinds_.size() == bus_kind + 1 &&
         std::ranges::count(nics, nics.front().seconds_per_byte, &Link::seconds_per_byte) == std::ssize(nics);
}

std::uint32_t LinkMap::add_kind(const std::string& name) {
  kinds_.push_back({name, speeds_.latency(name), !speeds_.bandwidths.contains(name)});
  return static_cast<std::uint32_t>(kinds_.size() - 1);
}

void LinkMap::add_links(std::size_t count, const std::string& kind) {
  const std::uint32_t number = add_kind(kind);
  const double width = kinds_[number].is_a_guess ? most_nics_ : 1;
  links_.insert(links_.end(), count, {1 / (width * speeds_.bandwidth(kind)), number});
}

void LinkMap::add_torus(const Torus& torus) {
  std::uint32_t routers = 1;
  for (std::size_t i = 0; i < torus.dimensions.size(); ++i) {
    axes_.push_back({torus.dimensions[i], routers, torus.periodic[i]});
    routers *= torus.dimensions[i];
  }
  for (const std::uint32_t router : router_of_) {
    for (const Axis& axis : axes_) coordinates_.push_back(router / axis.stride % axis.extent);
  }
  add_links(2 * axes_.size() * routers, "link");
}

/// One with too many links to list counts as a tree.
bool LinkMap::add_dragonfly(std::uint32_t routers_per_group) {
  std::map<std::uint32_t, std::uint32_t> position_of_group;
  for (const std::uint32_t router : router_of_)
    position_of_group.try_emplace(router / routers_per_group, position_of_group.size());
  const std::size_t groups = position_of_group.size();
  const std::size_t local_links = groups * routers_per_group * routers_per_group;
  if (local_links + groups * groups > max_links) return false;
  routers_per_group_ = routers_per_group;
  group_numbers_.resize(groups);
  for (const auto& [number, position] : position_of_group) group_numbers_[position] = number;
  for (std::uint32_t& router : router_of_)
    router = position_of_group[router / routers_per_group] * routers_per_group + router % routers_per_group;
  add_links(local_links, "link");
  first_global_ = static_cast<std::uint32_t>(links_.size());
  add_links(groups * groups, "global");
  return true;
}

void LinkMap::add_tree() {
  const MachineParts& parts = machine_.parts();
  std::uint32_t lanes = 1;
  for (std::size_t height = 0; !parts.tiers.empty() && height < parts.tiers.back().height; ++height) {
    const Tier* tier = tier_up_to(parts, height);
    const std::uint32_t kind = add_kind(uplink_name(height));
    const double bandwidth = speeds_.bandwidth(uplink_name(height));
    lanes *= height < parts.static_uplinks.size() ? parts.static_uplinks[height] : 1;
    kinds_[kind].lanes = lanes;
    std::vector<Uplink>& uplink_of = uplinks_.emplace_back();
    for (std::uint32_t first = 0, end = 1; first < hosts_; first = end++) {
      while (tier != nullptr && end < hosts_ && tier->group_of_host[end] == tier->group_of_host[first]) ++end;
      const double width =
          kinds_[kind].is_a_guess ? most_nics_ * std::max(1.0, (end - first) / assumed_taper) : 1;
      for (std::uint32_t host = first; host < end; ++host)
        uplink_of.push_back({static_cast<std::uint32_t>(links_.size()), 2 * (router_of_[host] % lanes)});
      links_.insert(links_.end(), 2 * std::size_t{lanes}, {lanes / (width * bandwidth), kind});
    }
  }
}

std::string LinkMap::switch_label(std::size_t height, std::uint32_t host) const {
  const Tier* tier = tier_up_to(machine_.parts(), height);
  const bool has_labels = tier != nullptr && tier->height == height && !tier->labels.empty();
  return has_labels ? tier->labels[tier->group_of_host[host]] : "";
}

std::string LinkMap::switch_name(std::size_t height, std::uint32_t uplink) const {
  const auto host =
      std::ranges::upper_bound(uplinks_[height], uplink, {}, &Uplink::first) - uplinks_[height].begin() - 1;
  if (std::string label = switch_label(height, static_cast<std::uint32_t>(host)); !label.empty())
    return label;
  return fmt::format("{} switch above {}", height == 0 ? "the" : fmt::format("the tier-{}", height + 1),
                     machine_.hosts()[host].name);
}

std::string LinkMap::router_name(std::uint32_t router) const {
  if (axes_.empty()) {
    return fmt::format("router{}", group_numbers_[router / routers_per_group_] * routers_per_group_ +
                                       router % routers_per_group_ + 1);
  }
  std::vector<std::uint32_t> place;
  place.reserve(axes_.size());
  for (const Axis& axis : axes_) place.push_back(router / axis.stride % axis.extent);
  return fmt::format("router ({})", fmt::join(place, ","));
}

std::vector<std::vector<SwitchSpan>> LinkMap::switch_spans() const {
  std::vector<std::vector<SwitchSpan>> tiers;
  // Neighbouring hosts share a junction if its links start at the same one.
  const auto add_tier = [&](std::uint32_t links_of_each, auto first_link_of, auto name_of_junction) {
    std::vector<SwitchSpan>& tier = tiers.emplace_back();
    for (std::uint32_t host = 0; host < hosts_; ++host) {
      if (host > 0 && first_link_of(host) == first_link_of(host - 1)) continue;
      tier.push_back({host, name_of_junction(host), std::vector<std::uint32_t>(links_of_each)});
      std::iota(tier.back().links.begin(), tier.back().links.end(), first_link_of(host));
    }
  };
  for (std::size_t height = 0; height < uplinks_.size(); ++height) {
    add_tier(
        2 * kinds_[bus_kind + 1 + height].lanes,
        [&](std::uint32_t host) { return uplinks_[height][host].first; },
        [&](std::uint32_t host) { return switch_label(height, host); });
  }
  if (const std::uint32_t count =
          axes_.empty() ? routers_per_group_ : 2 * static_cast<std::uint32_t>(axes_.size());
      count > 0) {
    add_tier(
        count, [&](std::uint32_t host) { return 3 * hosts_ + router_of_[host] * count; },
        [&](std::uint32_t host) { return router_name(router_of_[host]); });
  }
  if (const auto groups = static_cast<std::uint32_t>(group_numbers_.size()); groups > 1) {
    const auto group_of = [&](std::uint32_t host) { return router_of_[host] / routers_per_group_; };
    add_tier(
        groups, [&](std::uint32_t host) { return first_global_ + group_of(host) * groups; },
        [&](std::uint32_t host) { return fmt::format("group{}", group_numbers_[group_of(host)] + 1); });
  }
  return tiers;
}

std::string LinkMap::name_of(std::uint32_t link) const {
  const std::uint32_t kind = links_[link].kind;
  if (kind == nic_kind) {
    Port port{link / 2};
    if (link >= 2 * hosts_) {
      port.host = static_cast<std::uint32_t>(std::ranges::upper_bound(further_nics_, link) -
                                             further_nics_.begin() - 1);
      port.nic = 1 + (link - further_nics_[port.host]) / 2;
    }
    return fmt::format(
        "NIC {}of {}",
        nics_on(port.host) > 1 ? machine_.node_of(port.host).fast_nics()[port.nic]->name + " " : "",
        machine_.hosts()[port.host].name);
  }
  if (kind == bus_kind) return "link between the packages of " + machine_.hosts()[link - 2 * hosts_].name;
  const std::uint32_t number = link - 3 * hosts_;
  if (!axes_.empty()) {
    const auto count = static_cast<std::uint32_t>(axes_.size());
    return fmt::format("link from {} {} axis {}", router_name(number / 2 / count),
                       number % 2 == 0 ? "up" : "down", number / 2 % count + 1);
  }
  if (routers_per_group_ == 0) return "uplink of " + switch_name(kind - bus_kind - 1, link);
  if (link < first_global_) {
    const std::uint32_t from = number / routers_per_group_;
    return fmt::format("link from {} to {}", router_name(from),
                       router_name(from - from % routers_per_group_ + number % routers_per_group_));
  }
  const std::size_t pair = link - first_global_;
  return fmt::format("link from group{} to group{}", group_numbers_[pair / group_numbers_.size()] + 1,
                     group_numbers_[pair % group_numbers_.size()] + 1);
}

}  // namespace rankfit
