#include "topology/network/site_links.hpp"

#include <map>

namespace rankfit {

SiteLinks::SiteLinks(std::span<const Torus> tori, const std::vector<std::vector<Entry>>& entries_of_sites)
    : sites_(static_cast<std::uint32_t>(entries_of_sites.size())) {
  for (const Torus& torus : tori) {
    std::vector<Axis>& axes = tori_.emplace_back();
    for (std::size_t i = 0; i < torus.dimensions.size(); ++i)
      axes.push_back({torus.dimensions[i], torus.dimensions[i] * (torus.periodic[i] ? 1 : 2)});
    most_axes_ = std::max(most_axes_, axes.size());
  }
  for (const std::vector<Entry>& entries : entries_of_sites) {
    for (const Entry& entry : entries) {
      std::uint32_t rest = entries_.emplace_back(entry).router;
      for (const Axis& axis : tori_[entry.torus]) {
        coordinates_.push_back(rest % axis.extent);
        rest /= axis.extent;
      }
      coordinates_.resize(entries_.size() * most_axes_);
    }
    first_entry_.push_back(static_cast<std::uint32_t>(entries_.size()));
  }
}

std::uint32_t SiteLinks::longest_possible() const {
  std::vector<std::uint32_t> lowest(tori_.size() * most_axes_, UINT32_MAX);
  std::vector<std::uint32_t> spans(lowest.size(), 0);
  for (std::vector<std::uint32_t>* pass : {&lowest, &spans}) {
    for (std::size_t i = 0; i < coordinates_.size(); ++i) {
      const std::size_t axis = entries_[i / most_axes_].torus * most_axes_ + i % most_axes_;
      (*pass)[axis] = pass == &lowest ? std::min(lowest[axis], coordinates_[i])
                                      : std::max(spans[axis], coordinates_[i] - lowest[axis]);
    }
  }
  std::uint32_t longest = tori_.empty() ? unreachable : 0;
  for (std::size_t torus = 0; torus < tori_.size(); ++torus) {
    std::uint32_t total = 0;
    for (std::size_t i = 0; i < tori_[torus].size(); ++i)
      total += std::min(spans[torus * most_axes_ + i], tori_[torus][i].ring / 2);
    longest = std::max(longest, total);
  }
  return longest;
}

SiteLinks::Links SiteLinks::longest() const {
  constexpr std::uint32_t most_sites_compared = 4096;
  const std::uint32_t possible = longest_possible();
  if (!tori_.empty() && sites_ > most_sites_compared)
    return static_cast<Links>(std::min(possible, unreachable - 1U));
  Links longest = 0;
  for (std::uint32_t from = 0; from < sites_ && longest < possible; ++from) {
    for (std::uint32_t to = from + 1; to < sites_; ++to) {
      if (const Links length = between(from, to); length != unreachable) longest = std::max(longest, length);
    }
  }
  return longest;
}

/// Mehlhorn's way: each router goes to the nearest site, and only sites whose regions touch are paired.
void SiteLinks::add_neighbours(std::uint32_t torus, std::span<const std::uint32_t> entries,
                               std::vector<Branch>& found) const {
  constexpr std::uint32_t none = UINT32_MAX;
  std::size_t routers = 1;
  for (const Axis& axis : tori_[torus]) routers *= axis.extent;
  std::vector<std::uint32_t> nearest(routers, none);
  std::vector<std::uint32_t> queue;
  const auto reach = [&](std::uint32_t router, std::uint32_t site) {
    if (nearest[router] == none) nearest[queue.emplace_back(router)] = site;
    if (nearest[router] != site) found.push_back({between(site, nearest[router]), site, nearest[router]});
  };
  for (const std::uint32_t entry : entries)
    reach(entries_[entry].router, static_cast<std::uint32_t>(std::ranges::upper_bound(first_entry_, entry) -
                                                             first_entry_.begin() - 1));
  // NOLINTNEXTLINE(modernize-loop-convert): the queue grows
  for (std::size_t next = 0; next < queue.size(); ++next) {
    const std::uint32_t router = queue[next];
    std::uint32_t stride = 1;
    for (const Axis& axis : tori_[torus]) {
      const std::uint32_t at = router / stride % axis.extent;
      for (const std::uint32_t to : {(at + 1) % axis.ring, (at + axis.ring - 1) % axis.ring}) {
        if (to < axis.extent) reach(router + (to - at) * stride, nearest[router]);
      }
      stride *= axis.extent;
    }
  }
}

std::vector<SiteLinks::Branch> SiteLinks::branches() const {
  std::vector<Branch> found;
  found.reserve(sites_);
  for (std::uint32_t site = 1; site < sites_; ++site) found.push_back({between(0, site), 0, site});
  // Prim's way, for a table.
  for (auto next = found.begin(); next != found.end() && tori_.empty(); ++next) {
    std::iter_swap(next, std::ranges::min_element(next, found.end(), {}, &Branch::length));
    for (auto other = next + 1; other != found.end(); ++other) {
      if (const Links length = between(next->to, other->to); length < other->length)
        *other = {length, next->to, other->to};
    }
  }
  std::map<std::uint32_t, std::vector<std::uint32_t>> entries_on;
  for (std::uint32_t entry = 0; entry < entries_.size(); ++entry)
    entries_on[entries_[entry].torus].push_back(entry);
  for (const auto& [torus, entries] : entries_on) add_neighbours(torus, entries, found);
  return found;
}

WideCount SiteLinks::total_between(
    std::span<const std::pair<std::uint32_t, WideCount>> members_of_sites) const {
  WideCount total = 0;
  for (std::size_t i = 0; i < most_axes_; ++i) {
    std::map<std::uint32_t, WideCount> layers;
    for (const auto& [site, members] : members_of_sites) layers[place_of(site)[i]] += members;
    for (const auto& [from, senders] : layers) {
      for (const auto& [to, receivers] : layers)
        total += senders * receivers * tori_.front()[i].apart(from, to);
    }
  }
  return total;
}

void SiteLinks::add_to(Fingerprint& print) const {
  print.add_text({reinterpret_cast<const char*>(table_.data()), table_.size() * sizeof(Links)});
  for (const std::vector<Axis>& axes : tori_) {
    for (const Axis& axis : axes) print.add({axis.extent, axis.ring});
  }
  for (const Entry& entry : entries_) print.add({entry.torus, entry.router});
  for (const std::uint32_t first : first_entry_) print.add({first});
}

}  // namespace rankfit
