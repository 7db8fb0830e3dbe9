#include "mapper/gpu_arrangement.hpp"

#include <algorithm>
#include <map>
#include <numeric>
#include <utility>

#include "model/gpu_paths.hpp"

namespace rankfit {
namespace {

using PairTable = std::vector<std::vector<double>>;

/// Which of a host's ranks takes which of their seats: a small quadratic assignment problem.
class Seating {
 public:
  /// `kinds` says which ranks may trade. Both tables are symmetric.
  Seating(const PairTable& bytes, const PairTable& seconds_per_byte, std::vector<std::int64_t> kinds)
      : bytes_(bytes), seconds_per_byte_(seconds_per_byte), kinds_(std::move(kinds)) {}

  /// The seat of each rank, which starts with its own. It descends from there, and from shaken copies of the
  /// best.
  std::vector<std::size_t> best(const Search& search) const {
    constexpr std::size_t work = 20'000;
    const std::size_t size = kinds_.size();
    Random random(search.seed);
    std::vector<std::size_t> best(size);
    std::iota(best.begin(), best.end(), 0);
    for (std::size_t start = 0; start <= work / (size * size * size) && !search.expired(); ++start) {
      std::vector<std::size_t> seats = best;
      for (std::size_t i = 0; start > 0 && i < size; ++i) {
        const std::size_t other = random.below(static_cast<std::uint32_t>(size));
        if (kinds_[i] == kinds_[other]) std::swap(seats[i], seats[other]);
      }
      descend(seats);
      if (seconds_of(seats) < (1 - tolerance) * seconds_of(best)) best = seats;
    }
    return best;
  }

 private:
  static constexpr double tolerance = 1e-6;

  double seconds_of(const std::vector<std::size_t>& seats) const {
    double seconds = 0;
    for (std::size_t a = 0; a < seats.size(); ++a) {
      for (std::size_t b = 0; b < a; ++b) seconds += bytes_[a][b] * seconds_per_byte_[seats[a]][seats[b]];
    }
    return seconds;
  }

  double gain_of_swap(const std::vector<std::size_t>& seats, std::size_t a, std::size_t b) const {
    double gain = 0;
    for (std::size_t c = 0; c < seats.size(); ++c) {
      if (c != a && c != b)
        gain += (bytes_[a][c] - bytes_[b][c]) *
                (seconds_per_byte_[seats[a]][seats[c]] - seconds_per_byte_[seats[b]][seats[c]]);
    }
    return gain;
  }

  void descend(std::vector<std::size_t>& seats) const {
    const double least_gain = tolerance * seconds_of(seats);
    for (bool has_gained = least_gain > 0; std::exchange(has_gained, false);) {
      for (std::size_t a = 0; a < seats.size(); ++a) {
        for (std::size_t b = 0; b < a; ++b) {
          if (kinds_[a] != kinds_[b] || gain_of_swap(seats, a, b) <= least_gain) continue;
          std::swap(seats[a], seats[b]);
          has_gained = true;
        }
      }
    }
  }

  const PairTable& bytes_;
  const PairTable& seconds_per_byte_;
  std::vector<std::int64_t> kinds_;
};

/// For each host that has links, what its ranks send each other from GPU to GPU, by their places in `hosts`.
std::vector<PairTable> bytes_within(const std::vector<std::vector<Rank>>& hosts, const MapRequest& request,
                                    const Placement& placement) {
  const Machine& machine = request.machine;
  std::vector<PairTable> tables(hosts.size());
  std::vector<std::size_t> place_of(placement.size());
  for (std::uint32_t host = 0; host < hosts.size(); ++host) {
    const std::size_t size = hosts[host].size();
    if (!machine.node_of(host).gpu_links.empty()) tables[host].assign(size, std::vector<double>(size, 0));
    for (std::size_t i = 0; i < size; ++i) place_of[hosts[host][i].value] = i;
  }
  const auto add = [&](Rank from, Rank to, double bytes) {
    const std::uint32_t host = machine.host_of(placement[from.value]);
    if (tables[host].empty() || host != machine.host_of(placement[to.value])) return;
    tables[host][place_of[from.value]][place_of[to.value]] += bytes;
    tables[host][place_of[to.value]][place_of[from.value]] += bytes;
  };
  for (const Flow& flow : request.traffic.gpu->sends)
    add(flow.from, flow.to, static_cast<double>(flow.volume.bytes));
  // NCCL chooses the order of a host's members itself, so an edge may come to lie between any two.
  for (const GpuGroup& group : request.traffic.gpu->groups) {
    const GroupLayout layout(group, members_at(machine, placement));
    std::map<std::size_t, double> bytes_on;
    layout.for_each_edge([&](const Flow& flow, std::size_t from_host, std::size_t to_host) {
      if (from_host == to_host) bytes_on[from_host] += static_cast<double>(flow.volume.bytes);
    });
    for (const auto& [host, bytes] : bytes_on) {
      const std::span<const std::uint32_t> members = layout.members_on(host);
      for (std::size_t a = 0; a < members.size(); ++a) {
        for (std::size_t b = 0; b < a; ++b)
          add(group.members[members[a]], group.members[members[b]],
              2 * bytes / static_cast<double>(members.size() * (members.size() - 1)));
      }
    }
  }
  return tables;
}

}  // namespace

Placement with_gpus_arranged(const MapRequest& request, const Search& search, Placement placement) {
  const Constraints& constraints = request.constraints;
  if (!request.traffic.gpu || constraints.rank_order != Constraints::RankOrder::free ||
      constraints.keeps_hosts_whole)
    return placement;
  const Placement before = placement;
  const std::vector<std::vector<Rank>> hosts = request.machine.ranks_by_slot(before);
  const std::vector<PairTable> bytes = bytes_within(hosts, request, before);
  const std::vector<bool> is_fixed = constraints.fixed_ranks(request.machine, request.baseline);
  const GpuPaths paths(request.machine, before);
  for (std::size_t host = 0; host < hosts.size(); ++host) {
    const std::vector<Rank>& ranks = hosts[host];
    if (bytes[host].size() < 3 || search.expired()) continue;
    PairTable seconds_per_byte;
    std::vector<std::int64_t> kinds;
    for (const Rank rank : ranks) {
      std::vector<double>& row = seconds_per_byte.emplace_back();
      for (const Rank other : ranks) row.push_back(paths.seconds_per_byte(rank, other));
      const std::int64_t own_class = constraints.classes.empty() ? 0 : constraints.classes[rank.value];
      kinds.push_back(!is_fixed.empty() && is_fixed[rank.value] ? -1 - std::int64_t{rank.value} : own_class);
    }
    const std::vector<std::size_t> seats =
        Seating(bytes[host], seconds_per_byte, std::move(kinds)).best(search);
    for (std::size_t i = 0; i < ranks.size(); ++i) placement[ranks[i].value] = before[ranks[seats[i]].value];
  }
  return placement;
}

}  // namespace rankfit
