#include "topology/network/host_paths.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <numeric>

#include "core/parameter.hpp"
#include "core/process/environment.hpp"
#include "core/text.hpp"
#include "topology/allocation/host_list.hpp"

namespace rankfit {
namespace {

/// Sites name a host's fast interface apart, as in n1-ib or n1-hsn0.
std::string network_key(const std::string& name) {
  std::string key = host_key(name == "localhost" ? this_host_name() : name);
  const std::size_t dash = key.rfind('-');
  if (dash == std::string::npos) return key;
  const std::string kind = key.substr(dash + 1, key.find_last_not_of("0123456789") - dash);
  return kind == "ib" || kind == "hsn" || kind == "opa" || kind == "ipoib" ? key.substr(0, dash) : key;
}

}  // namespace

HostPaths::HostPaths(const Network& network, const std::vector<Host>& hosts)
    : network_(network), from_below_(network.switches.size()) {
  std::iota(from_below_.begin(), from_below_.end(), 0);
  std::ranges::stable_sort(from_below_, {}, [&](std::uint32_t i) { return network.switches[i].height; });
  find_sites(hosts);
  links_ = std::make_shared<const SiteLinks>(network.tori.empty() ? links_by_switches() : links_on_tori());
}

SiteLinks HostPaths::links_by_switches() const {
  if (sites() > max_switch_sites) {
    throw InputError({network_.source},
                     fmt::format("the hosts are on more than {} switches", max_switch_sites),
                     fmt::format("list only the job's hosts, or give '{} none'", Parameter::network));
  }
  std::vector<Links> table(std::size_t{sites()} * sites(), unreachable);
  auto least = table.begin();
  for (std::uint32_t from = 0; from < sites(); ++from) {
    const std::vector<Links> to_switch = links_to_switches(from);
    for (const std::vector<std::uint32_t>& exits : entries_) {
      for (const std::uint32_t exit : exits) *least = std::min(*least, to_switch[exit]);
      ++least;
    }
  }
  return {sites(), std::move(table)};
}

SiteLinks HostPaths::links_on_tori() const {
  std::vector<std::vector<SiteLinks::Entry>> places(sites());
  for (std::uint32_t site = 0; site < sites(); ++site) {
    for (const std::uint32_t router : entries_[site]) {
      const auto first = std::ranges::upper_bound(first_router_, router) - 1;
      places[site].push_back({static_cast<std::uint32_t>(first - first_router_.begin()), router - *first});
    }
  }
  return {network_.tori, places};
}

void HostPaths::find_sites(const std::vector<Host>& hosts) {
  std::unordered_map<std::string, std::vector<std::uint32_t>> entries_of;
  for (const Host& host : hosts) entries_of[network_key(host.name)];
  std::unordered_map<std::string, std::uint32_t> numbers;
  std::uint32_t listed = 0;
  const auto attach = [&](const std::string& name, std::uint32_t entry) {
    const auto found = entries_of.find(network_key(name));
    if (found != entries_of.end() && (found->second.empty() || found->second.back() != entry))
      found->second.push_back(entry);
    if (found != entries_of.end()) numbers.try_emplace(found->first, listed);
    listed += name.empty() ? 0 : 1;
  };
  for (std::uint32_t i = 0; i < network_.switches.size(); ++i) {
    for (const std::string& name : network_.switches[i].hosts) attach(name, i);
  }
  for (const Torus& torus : network_.tori) {
    const auto count = static_cast<std::uint32_t>(torus.hosts.size());
    for (std::uint32_t i = 0; i < count; ++i)
      attach(torus.hosts[i], first_router_.back() + i / torus.hosts_per_router);
    first_router_.push_back(first_router_.back() + count);
  }

  std::map<std::vector<std::uint32_t>, std::uint32_t> site_with;
  std::vector<std::string> missing;
  for (const Host& host : hosts) {
    const std::vector<std::uint32_t>& entries = entries_of[network_key(host.name)];
    if (entries.empty()) missing.push_back(host.name);
    const auto [site, is_new] = site_with.try_emplace(entries, sites());
    if (is_new) entries_.push_back(entries);
    site_of_host_.push_back(site->second);
    number_of_host_.push_back(numbers[network_key(host.name)]);
  }
  if (!missing.empty()) {
    throw InputError({network_.source},
                     missing.size() == 1
                         ? fmt::format("host {} is not in this network", quote(missing.front()))
                         : fmt::format("host {} and {} more are not in this network", quote(missing.front()),
                                       missing.size() - 1),
                     fmt::format("add what is missing, name the job's hosts with {}, or give '{} none'",
                                 Parameter::hosts, Parameter::network));
  }
}

std::vector<HostPaths::Links> HostPaths::climb(std::uint32_t site) const {
  const std::vector<Switch>& switches = network_.switches;
  std::vector<Links> steps(switches.size(), unreachable);
  std::vector<std::uint32_t> queue = entries_[site];
  for (const std::uint32_t entry : queue) steps[entry] = static_cast<Links>(switches[entry].height);
  if (!network_.is_cabled) {
    for (const std::uint32_t at : from_below_) {
      if (std::ranges::any_of(switches[at].links,
                              [&](std::uint32_t lower) { return steps[lower] != unreachable; }))
        steps[at] = static_cast<Links>(switches[at].height);
    }
    return steps;
  }
  for (std::size_t next = 0; next < queue.size(); ++next) {
    const auto further = static_cast<Links>(std::min(steps[queue[next]] + 1, unreachable - 1));
    for (const std::uint32_t neighbour : switches[queue[next]].links) {
      if (steps[neighbour] != unreachable) continue;
      steps[neighbour] = further;
      queue.push_back(neighbour);
    }
  }
  return steps;
}

/// As for Slurm, two hosts of a tree are as far apart as the lowest switch above both is high.
std::vector<HostPaths::Links> HostPaths::links_to_switches(std::uint32_t site) const {
  std::vector<Links> links = climb(site);
  if (network_.is_cabled) return links;
  for (Links& up : links) up = up == unreachable ? up : static_cast<Links>(2 * up);
  for (std::size_t left = from_below_.size(); left > 0; --left) {
    const std::uint32_t at = from_below_[left - 1];
    for (const std::uint32_t lower : network_.switches[at].links)
      links[lower] = std::min(links[lower], links[at]);
  }
  return links;
}

std::string HostPaths::meeting_point(std::uint32_t from_site, std::uint32_t to_site, Links length) const {
  if (!network_.tori.empty() || length == unreachable) return "";
  std::vector<std::string> names;
  if (length == 0) {
    for (const std::uint32_t entry : entries_[from_site]) {
      if (network_.switches[entry].height == 0 && std::ranges::count(entries_[to_site], entry) > 0)
        names.push_back(network_.switches[entry].name);
    }
  } else {
    const std::vector<Links> from = climb(from_site);
    const std::vector<Links> to = climb(to_site);
    for (std::size_t i = 0; i < from.size(); ++i) {
      if (2 * from[i] == length && from[i] == to[i]) names.push_back(network_.switches[i].name);
    }
  }
  sort_names(names);
  return compress_host_list(names);
}

}  // namespace rankfit
