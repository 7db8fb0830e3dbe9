#pragma once

#include <map>
#include <memory>
#include <span>
#include <vector>

#include "topology/distance_matrix.hpp"
#include "topology/network/site_links.hpp"

namespace rankfit {

/// Turns the lengths of paths into distances. Hosts with no path between them are twice as far apart as any
/// others.
class DistanceScale {
 public:
  /// `distances` are those of one switch, of the tier above it, and so on.
  DistanceScale(std::span<const std::uint32_t> distances, SiteLinks::Links longest);

  std::uint32_t operator()(SiteLinks::Links length) const {
    return by_length_[std::min<std::size_t>(length, by_length_.size() - 1)];
  }

  const std::vector<std::uint32_t>& by_length() const { return by_length_; }

 private:
  std::vector<std::uint32_t> by_length_;  // and then that for no path
};

/// Between the hosts of a network that is no tree.
class HostDistances {
 public:
  HostDistances(std::shared_ptr<const SiteLinks> links, std::vector<std::uint32_t> site_of_host,
                DistanceScale scale, std::uint32_t greatest)
      : links_(std::move(links)),
        site_of_host_(std::move(site_of_host)),
        scale_(std::move(scale)),
        greatest_(greatest) {}

  std::uint32_t at(std::uint32_t from, std::uint32_t to) const {
    return from == to ? 0 : scale_(links_->between(site_of_host_[from], site_of_host_[to]));
  }

  /// Also of the hosts that `among` has left out.
  std::uint32_t greatest() const { return greatest_; }

  HostDistances among(std::span<const std::uint32_t> hosts) const;
  DistanceMatrix as_matrix() const;

  /// Over all ordered pairs of members, given how many each host has.
  WideCount total_between(const std::map<std::uint32_t, WideCount>& members_of_hosts) const;

  void add_to(Fingerprint& print) const;

 private:
  std::shared_ptr<const SiteLinks> links_;
  std::vector<std::uint32_t> site_of_host_;
  DistanceScale scale_;
  std::uint32_t greatest_;
};

}  // namespace rankfit
