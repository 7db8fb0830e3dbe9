#include "measure/calibrate/host_groups.hpp"

#include <algorithm>
#include <bit>
#include <map>
#include <numeric>
#include <set>
#include <utility>

#include "core/statistics/median.hpp"

namespace rankfit {
namespace {

using Groups = std::vector<std::uint32_t>;

/// For two hosts being under one switch, or against it if the weight is negative.
struct Vote {
  Pair hosts;
  double weight;
};

/// Joins groups, by the strongest votes first, wherever all the votes between them add up to a yes.
Groups join_by_votes(std::uint32_t hosts, std::vector<Vote> votes) {
  Groups group_of(hosts);
  std::iota(group_of.begin(), group_of.end(), 0);
  std::vector<std::vector<std::uint32_t>> members(hosts);
  std::vector<std::vector<Vote>> own(hosts);
  for (std::uint32_t host = 0; host < hosts; ++host) members[host] = {host};
  for (const Vote& vote : votes) {
    own[vote.hosts.from].push_back(vote);
    own[vote.hosts.to].push_back({{vote.hosts.to, vote.hosts.from}, vote.weight});
  }
  std::ranges::stable_sort(votes, std::greater(), &Vote::weight);
  for (const Vote& vote : votes) {
    std::uint32_t small = group_of[vote.hosts.from];
    std::uint32_t large = group_of[vote.hosts.to];
    if (vote.weight <= 0 || small == large) continue;
    if (members[small].size() > members[large].size()) std::swap(small, large);
    double sum = 0;
    for (const std::uint32_t host : members[small]) {
      for (const Vote& other : own[host]) sum += group_of[other.hosts.to] == large ? other.weight : 0;
    }
    if (sum <= 0) continue;
    for (const std::uint32_t host : std::exchange(members[small], {})) {
      group_of[host] = large;
      members[large].push_back(host);
    }
  }
  // A host that an early, wrong vote has carried off goes where most of its own votes point.
  for (std::uint32_t host = 0; host < hosts; ++host) {
    std::map<std::uint32_t, double> sums{{group_of[host], 0}};
    for (const Vote& vote : own[host]) sums[group_of[vote.hosts.to]] += vote.weight;
    const auto best = std::ranges::max_element(sums, {}, [](const auto& entry) { return entry.second; });
    if (best->second > sums[group_of[host]]) group_of[host] = best->first;
  }
  return group_of;
}

class GroupFinder {
 public:
  GroupFinder(std::uint32_t hosts, double far_share)
      : hosts_(hosts), far_share_(far_share), best_(hosts, 0) {}

  std::optional<Groups> run(const PairSpeeds& speeds_of) {
    const auto count = std::min<std::size_t>(32, 12 + 3 * std::bit_width(hosts_));
    Groups groups = join_by_votes(hosts_, {});
    while (rounds_.size() < count) {
      Round& round = rounds_.emplace_back(Round{next_pairs(groups), {}});
      round.values = speeds_of(round.pairs);
      for (std::size_t i = 0; i < round.pairs.size(); ++i) {
        for (const std::uint32_t host : {round.pairs[i].from, round.pairs[i].to})
          best_[host] = std::max(best_[host], round.values[i]);
      }
      count_votes();
      groups = join_by_votes(hosts_, votes_);
    }
    return explains_the_votes(groups) && !leaves_many_alone(groups) ? std::optional(numbered(groups))
                                                                    : std::nullopt;
  }

  bool saw_slow_pairs() const {
    return std::ranges::any_of(votes_, [](const Vote& vote) { return vote.weight < 0; });
  }

 private:
  struct Round {
    std::vector<Pair> pairs;
    std::vector<double> values;
  };

  /// Half of the hosts try the nearest group in the list that theirs has not met. The rest, at random, keep
  /// the uplinks busy meanwhile.
  std::vector<Pair> next_pairs(const Groups& groups) {
    constexpr std::size_t farthest = 256;
    std::set<std::pair<std::uint32_t, std::uint32_t>> have_met;
    for (const Vote& vote : votes_)
      have_met.insert(std::minmax(groups[vote.hosts.from], groups[vote.hosts.to]));
    std::vector<std::uint32_t> explorers;
    std::vector<std::uint32_t> rest;
    for (std::uint32_t host = 0; host < hosts_; ++host)
      (random_.below(2) == 0 ? explorers : rest).push_back(host);
    std::vector<bool> is_taken(hosts_, false);
    std::vector<Pair> pairs;
    for (std::size_t i = 0; i < explorers.size(); ++i) {
      const std::uint32_t a = explorers[i];
      for (std::size_t j = i + 1; j < std::min(explorers.size(), i + farthest) && !is_taken[a]; ++j) {
        const std::uint32_t b = explorers[j];
        if (is_taken[b] || groups[a] == groups[b] ||
            !have_met.insert(std::minmax(groups[a], groups[b])).second)
          continue;
        is_taken[a] = is_taken[b] = true;
        pairs.push_back({a, b});
      }
      if (!is_taken[a]) rest.push_back(a);
    }
    std::ranges::copy(random_pairs(std::move(rest), random_), std::back_inserter(pairs));
    // In one direction, the pairs between two groups meet on the same links.
    for (Pair& pair : pairs) {
      if (std::pair(groups[pair.from], pair.from) > std::pair(groups[pair.to], pair.to))
        std::swap(pair.from, pair.to);
    }
    return pairs;
  }

  void count_votes() {
    std::vector<double> measured = best_;
    std::erase(measured, 0);
    usual_ = median_of(measured);
    const double near_share = (1 + far_share_) / 2;
    votes_.clear();
    for (const Round& round : rounds_) {
      const auto slowed =
          std::ranges::count_if(round.values, [&](double value) { return value < far_share_ * usual_; });
      // In a round in which nothing was slowed, a quick pair may only have had an uplink to itself.
      const double yes = 0.1 + static_cast<double>(slowed) / static_cast<double>(round.values.size());
      for (std::size_t i = 0; i < round.pairs.size(); ++i) {
        const double share = round.values[i] / usual_;
        if (share >= near_share || share < far_share_)
          votes_.push_back({round.pairs[i], share >= near_share ? yes : -1});
      }
    }
  }

  bool is_slow_with_all(std::uint32_t host) const { return best_[host] < far_share_ * usual_; }

  bool explains_the_votes(const Groups& groups) const {
    double inside = 0;
    double slow_inside = 0;
    double across = 0;
    double slow_across = 0;
    for (const Vote& vote : votes_) {
      if (is_slow_with_all(vote.hosts.from) || is_slow_with_all(vote.hosts.to)) continue;
      const bool is_inside = groups[vote.hosts.from] == groups[vote.hosts.to];
      ++(is_inside ? inside : across);
      if (vote.weight < 0) ++(is_inside ? slow_inside : slow_across);
    }
    return inside > 0 && across > 0 && slow_inside <= 0.1 * inside && slow_across >= 0.7 * across;
  }

  /// Such groups can explain any noise.
  bool leaves_many_alone(const Groups& groups) const {
    std::vector<std::uint32_t> sizes(hosts_, 0);
    for (const std::uint32_t group : groups) ++sizes[group];
    std::uint32_t alone = 0;
    for (std::uint32_t host = 0; host < hosts_; ++host)
      alone += sizes[groups[host]] == 1 && !is_slow_with_all(host) ? 1 : 0;
    return 2 * alone >= hosts_;
  }

  /// A host that is slow with all others tells nothing of its switch, and goes with its neighbour in the
  /// list.
  Groups numbered(Groups groups) const {
    std::uint32_t last = 0;
    while (is_slow_with_all(last)) ++last;
    for (std::uint32_t host = 0; host < hosts_; ++host) {
      if (!is_slow_with_all(host)) last = host;
      groups[host] = groups[last];
    }
    std::map<std::uint32_t, std::uint32_t> numbers;
    for (std::uint32_t& group : groups) group = numbers.try_emplace(group, numbers.size()).first->second;
    return groups;
  }

  std::uint32_t hosts_;
  double far_share_;
  Random random_{1};
  std::vector<Round> rounds_;
  std::vector<double> best_;  // of each host
  double usual_ = 0;          // among those
  std::vector<Vote> votes_;
};

}  // namespace

std::optional<Groups> infer_groups(std::uint32_t hosts, const PairSpeeds& speeds_of, double far_share) {
  constexpr std::uint32_t fewest_for_two_groups = 4;
  if (hosts < fewest_for_two_groups) return std::nullopt;
  GroupFinder finder(hosts, far_share);
  const std::optional<Groups> groups = finder.run(speeds_of);
  // Slow pairs without a pattern may come from a passing disturbance.
  return groups || !finder.saw_slow_pairs() ? groups : GroupFinder(hosts, far_share).run(speeds_of);
}

std::vector<Pair> random_pairs(std::vector<std::uint32_t> hosts, Random& random) {
  random.shuffle(hosts);
  std::vector<Pair> pairs;
  for (std::size_t i = 1; i < hosts.size(); i += 2) pairs.push_back({hosts[i - 1], hosts[i]});
  return pairs;
}

}  // namespace rankfit
