#pragma once

#include <vector>

#include "topology/allocation/hosts.hpp"
#include "topology/network/network.hpp"

namespace rankfit {

/// The most places in a network, such as leaf switches or routers, that one job's hosts may have.
inline constexpr std::size_t max_sites = 8192;

/// How far some hosts are from each other in a network. Those on the same switches share a *site*.
class HostPaths {
 public:
  using Links = std::uint16_t;
  static constexpr Links unreachable = 0xffff;

  /// Refuses a host that the network lacks.
  HostPaths(const Network& network, const std::vector<Host>& hosts);

  std::uint32_t sites() const { return static_cast<std::uint32_t>(entries_.size()); }
  std::uint32_t site_of(std::size_t host) const { return site_of_host_[host]; }

  /// The site's first switch or router, as the network numbers them.
  std::uint32_t entry_of(std::uint32_t site) const { return entries_[site].front(); }

  /// How many hosts the switches list before this one.
  std::uint32_t number_of(std::size_t host) const { return number_of_host_[host]; }

  /// The links between switches on the way: 0 under one switch, 2 through one above it, and so on.
  Links links(std::uint32_t from_site, std::uint32_t to_site) const {
    return links_[std::size_t{from_site} * sites() + to_site];
  }

  /// The names of the switches halfway on a path of that many links between two sites.
  std::string meeting_point(std::uint32_t from_site, std::uint32_t to_site, Links length) const;

 private:
  void find_sites(const std::vector<Host>& hosts);
  /// For each switch, the links to it from the site: by any way in a cabled network, else straight up.
  std::vector<Links> climb(std::uint32_t site) const;
  std::vector<Links> links_to_switches(std::uint32_t site) const;
  Links links_on_tori(std::uint32_t from_router, std::uint32_t to_router) const;

  const Network& network_;
  std::vector<std::uint32_t> first_router_{0};       // of each torus
  std::vector<std::uint32_t> from_below_;            // the switches by height
  std::vector<std::vector<std::uint32_t>> entries_;  // the switches or routers of each site
  std::vector<std::uint32_t> site_of_host_;
  std::vector<std::uint32_t> number_of_host_;
  std::vector<Links> links_;
};

}  // namespace rankfit
