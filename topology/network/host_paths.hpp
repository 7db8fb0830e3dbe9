#pragma once

#include <memory>
#include <vector>

#include "topology/allocation/hosts.hpp"
#include "topology/network/network.hpp"
#include "topology/network/site_links.hpp"

namespace rankfit {

/// The most leaf switches that one job's hosts may have, as each pair of them has an entry in a table.
inline constexpr std::size_t max_switch_sites = 16384;

/// Where some hosts are in a network, and how far that is from each other.
class HostPaths {
 public:
  using Links = SiteLinks::Links;
  static constexpr Links unreachable = SiteLinks::unreachable;

  /// Refuses a host that the network lacks.
  HostPaths(const Network& network, const std::vector<Host>& hosts);

  std::uint32_t sites() const { return static_cast<std::uint32_t>(entries_.size()); }
  std::uint32_t site_of(std::size_t host) const { return site_of_host_[host]; }

  /// The site's first switch or router, as the network numbers them.
  std::uint32_t entry_of(std::uint32_t site) const { return entries_[site].front(); }

  /// How many hosts the switches list before this one.
  std::uint32_t number_of(std::size_t host) const { return number_of_host_[host]; }

  const std::shared_ptr<const SiteLinks>& links() const { return links_; }

  /// The names of the switches halfway on a path of that many links between two sites.
  std::string meeting_point(std::uint32_t from_site, std::uint32_t to_site, Links length) const;

 private:
  void find_sites(const std::vector<Host>& hosts);
  /// For each switch, the links to it from the site: by any way in a cabled network, else straight up.
  std::vector<Links> climb(std::uint32_t site) const;
  std::vector<Links> links_to_switches(std::uint32_t site) const;
  SiteLinks links_by_switches() const;
  SiteLinks links_on_tori() const;

  const Network& network_;
  std::vector<std::uint32_t> first_router_{0};       // of each torus
  std::vector<std::uint32_t> from_below_;            // the switches by height
  std::vector<std::vector<std::uint32_t>> entries_;  // the switches or routers of each site
  std::vector<std::uint32_t> site_of_host_;
  std::vector<std::uint32_t> number_of_host_;
  std::shared_ptr<const SiteLinks> links_;
};

}  // namespace rankfit
