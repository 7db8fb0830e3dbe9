#pragma once

#include <algorithm>
#include <cstdint>
#include <span>
#include <vector>

#include "core/digest.hpp"
#include "core/ids.hpp"
#include "topology/network/network.hpp"

namespace rankfit {

/// The links between switches on the way from one *site* to another: 0 under one switch, 2 through one above
/// it, and so on. Hosts on the same switches or routers share a site.
class SiteLinks {
 public:
  using Links = std::uint16_t;
  static constexpr Links unreachable = 0xffff;

  struct Branch {
    Links length;
    std::uint32_t from;
    std::uint32_t to;
  };

  /// A router of one of the tori.
  struct Entry {
    std::uint32_t torus;
    std::uint32_t router;
  };

  /// For switches, with a row for each site.
  SiteLinks(std::uint32_t sites, std::vector<Links> table) : sites_(sites), table_(std::move(table)) {}

  /// For tori, whose lengths are computed.
  SiteLinks(std::span<const Torus> tori, const std::vector<std::vector<Entry>>& entries_of_sites);

  std::uint32_t sites() const { return sites_; }

  Links between(std::uint32_t from, std::uint32_t to) const {
    if (tori_.empty()) return table_[std::size_t{from} * sites_ + to];
    std::uint32_t least = unreachable;
    for (std::uint32_t a = first_entry_[from]; a < first_entry_[from + 1]; ++a) {
      for (std::uint32_t b = first_entry_[to]; b < first_entry_[to + 1]; ++b)
        least = std::min(least, hops(a, b));
    }
    return static_cast<Links>(least);
  }

  /// Of the sites that have a path between them. For thousands of routers, it is that of the box around them.
  Links longest() const;

  /// Pairs of sites among which there is a shortest tree that spans them all.
  std::vector<Branch> branches() const;

  /// Whether `total_between` can be asked.
  bool is_one_torus() const { return tori_.size() == 1 && entries_.size() == sites_; }

  /// The links between all ordered pairs of members, given how many each site has. It visits no pair.
  WideCount total_between(std::span<const std::pair<std::uint32_t, WideCount>> members_of_sites) const;

  void add_to(Fingerprint& print) const;

 private:
  /// `ring` is the extent of a periodic axis, and else too long to be worth going round.
  struct Axis {
    std::uint32_t extent;
    std::uint32_t ring;

    std::uint32_t apart(std::uint32_t a, std::uint32_t b) const {
      const std::uint32_t straight = a > b ? a - b : b - a;
      return std::min(straight, ring - straight);
    }
  };

  const std::uint32_t* place_of(std::uint32_t entry) const { return &coordinates_[entry * most_axes_]; }

  std::uint32_t hops(std::uint32_t a, std::uint32_t b) const {
    if (entries_[a].torus != entries_[b].torus) return unreachable;
    const std::uint32_t* from = place_of(a);
    const std::uint32_t* to = place_of(b);
    std::uint32_t total = 0;
    for (const Axis& axis : tori_[entries_[a].torus]) total += axis.apart(*from++, *to++);
    return std::min(total, unreachable - 1U);
  }

  std::uint32_t longest_possible() const;
  void add_neighbours(std::uint32_t torus, std::span<const std::uint32_t> entries,
                      std::vector<Branch>& found) const;

  std::uint32_t sites_;
  std::vector<Links> table_;
  std::vector<std::vector<Axis>> tori_;
  std::vector<Entry> entries_;
  std::vector<std::uint32_t> first_entry_{0};  // of each site, and then the end
  std::size_t most_axes_ = 0;
  std::vector<std::uint32_t> coordinates_;  // by entry and axis
};

}  // namespace rankfit
