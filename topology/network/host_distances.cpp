#include "topology/network/host_distances.hpp"

#include <algorithm>

#include "topology/machine.hpp"

namespace rankfit {

DistanceScale::DistanceScale(std::span<const std::uint32_t> distances, SiteLinks::Links longest) {
  const auto add = [&](std::uint64_t distance) {
    by_length_.push_back(static_cast<std::uint32_t>(std::min<std::uint64_t>(distance, max_distance)));
  };
  const std::size_t last = 2 * (distances.size() - 1);
  for (std::size_t length = 0; length <= longest; ++length)
    add(length > last ? distances.back() + (length - last) * distances.front() / 2
                      : (std::uint64_t{distances[length / 2]} + distances[(length + 1) / 2]) / 2);
  add(2 * std::uint64_t{by_length_.back()});
}

HostDistances HostDistances::among(std::span<const std::uint32_t> hosts) const {
  std::vector<std::uint32_t> sites;
  sites.reserve(hosts.size());
  for (const std::uint32_t host : hosts) sites.push_back(site_of_host_[host]);
  return {links_, std::move(sites), scale_, greatest_};
}

DistanceMatrix HostDistances::as_matrix() const {
  DistanceMatrix matrix{static_cast<std::uint32_t>(site_of_host_.size()), {}};
  matrix.distances.reserve(site_of_host_.size() * site_of_host_.size());
  for (std::uint32_t from = 0; from < matrix.slots; ++from) {
    for (std::uint32_t to = 0; to < matrix.slots; ++to) matrix.distances.push_back(at(from, to));
  }
  return matrix;
}

WideCount HostDistances::total_between(const std::map<std::uint32_t, WideCount>& members_of_hosts) const {
  std::map<std::uint32_t, WideCount> by_site;
  WideCount all = 0;
  WideCount pairs_on_hosts = 0;
  for (const auto& [host, members] : members_of_hosts) {
    by_site[site_of_host_[host]] += members;
    all += members;
    pairs_on_hosts += members * members;
  }
  const std::vector<std::pair<std::uint32_t, WideCount>> sites(by_site.begin(), by_site.end());
  const std::span distances = std::span(scale_.by_length()).first(scale_.by_length().size() - 1);
  const std::uint32_t step = scale_(1) - scale_(0);
  const auto is_uneven = [&](std::uint32_t a, std::uint32_t b) { return b < a || b - a != step; };
  if (links_->is_one_torus() && std::ranges::adjacent_find(distances, is_uneven) == distances.end())
    return (all * all - pairs_on_hosts) * scale_(0) + links_->total_between(sites) * step;
  WideCount total = 0;
  for (const auto& [from, senders] : sites) {
    for (const auto& [to, receivers] : sites)
      total += senders * receivers * scale_(links_->between(from, to));
  }
  return total - pairs_on_hosts * scale_(0);
}

void HostDistances::add_to(Fingerprint& print) const {
  links_->add_to(print);
  for (const std::vector<std::uint32_t>* numbers : {&site_of_host_, &scale_.by_length()}) {
    for (const std::uint32_t number : *numbers) print.add({number});
  }
}

}  // namespace rankfit
