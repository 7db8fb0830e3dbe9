#include "measure/calibrate/network_calibration.hpp"

#include <Eigen/QR>
#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "core/statistics/median.hpp"
#include "measure/calibrate/host_groups.hpp"
#include "measure/calibrate/host_meter.hpp"
#include "model/link_map.hpp"

namespace rankfit {
namespace {

/// A host is an outlier with less than this share of the usual bandwidth, or more than this times the
/// latency.
constexpr double outlying_rate = 0.7;
constexpr double outlying_latency = 3;

struct Sample {
  Pair hosts;
  double value;
};

/// Least squares in the relative error, with no negative part.
Eigen::VectorXd fit_parts(Eigen::MatrixXd counts, const Eigen::VectorXd& totals) {
  counts = totals.cwiseInverse().asDiagonal() * counts;
  for (;;) {
    Eigen::VectorXd parts = counts.colPivHouseholderQr().solve(Eigen::VectorXd::Ones(totals.size()));
    Eigen::Index least = 0;
    if (parts.minCoeff(&least) >= 0) return parts;
    counts.col(least).setZero();
  }
}

class NetworkCalibration {
 public:
  NetworkCalibration(MessageBenchmark& benchmark, const Machine& machine, Speeds& speeds, Calibration& result)
      : machine_(machine),
        map_(machine),
        meter_(benchmark, machine.hosts()),
        hosts_(static_cast<std::uint32_t>(machine.hosts().size())),
        speeds_(speeds),
        result_(result) {}

  void measure_nics() {
    std::vector<Sample> samples;
    std::vector<double> sending(hosts_, 0);
    std::vector<double> receiving(hosts_, 0);
    for (const std::vector<Pair>& pairs : rounds_of_neighbours()) {
      const std::vector<double> rates = meter_.rates(pairs);
      for (std::size_t i = 0; i < pairs.size(); ++i) {
        sending[pairs[i].from] = std::max(sending[pairs[i].from], rates[i]);
        receiving[pairs[i].to] = std::max(receiving[pairs[i].to], rates[i]);
        samples.push_back({pairs[i], rates[i]});
      }
    }
    for (std::uint32_t host = 0; host < hosts_; ++host)
      host_rates_.push_back(std::min(sending[host], receiving[host]));
    // Pairs that run at once may share something, so a few of the best run alone too.
    constexpr std::size_t lone_pairs = 3;
    std::ranges::stable_sort(samples, std::greater(), &Sample::value);
    std::vector<double> alone;
    for (std::size_t i = 0; i < lone_pairs; ++i)
      alone.push_back(meter_.rates({&samples[i * samples.size() / 16].hosts, 1}).front());
    note_bandwidth("nic", median_of(alone));
    check_slow_hosts();
  }

  void measure_shared_links() {
    const std::vector<Pair> pairs = candidate_pairs();
    for (std::uint32_t kind = LinkMap::bus_kind + 1; kind < map_.kinds().size(); ++kind)
      measure_kind(kind, pairs);
  }

  void measure_latencies() {
    constexpr int random_rounds = 6;
    std::vector<std::vector<Pair>> rounds = rounds_of_neighbours();
    std::vector<std::uint32_t> all(hosts_);
    std::iota(all.begin(), all.end(), 0);
    for (int round = 0; round < random_rounds; ++round) rounds.push_back(random_pairs(all, random_));
    std::vector<Sample> samples;
    std::vector<double> least(hosts_, std::numeric_limits<double>::max());
    for (const std::vector<Pair>& pairs : rounds) {
      const std::vector<double> values = meter_.latencies(pairs);
      for (std::size_t i = 0; i < pairs.size(); ++i) {
        samples.push_back({pairs[i], std::max(1e-9, values[i])});
        for (const std::uint32_t host : {pairs[i].from, pairs[i].to})
          least[host] = std::min(least[host], values[i]);
      }
    }
    const double usual = median_of(least);
    const auto is_late = [&](std::uint32_t host) { return least[host] > outlying_latency * usual; };
    for (std::uint32_t host = 0; host < hosts_; ++host) {
      if (is_late(host))
        result_.outliers.push_back(fmt::format("{} has a latency of {}, against the usual {}",
                                               machine_.hosts()[host].name, duration_text(least[host]),
                                               duration_text(usual)));
    }
    std::erase_if(samples,
                  [&](const Sample& one) { return is_late(one.hosts.from) || is_late(one.hosts.to); });
    fit_latencies(samples);
  }

  void name_slow_hosts() {
    const double usual = speeds_.bandwidth("nic");
    for (const Host& host : machine_.hosts()) speeds_.bandwidths.erase(nic_name(host.name));
    for (const Pair& pair : second_tries_) {
      // A host whose way leads over slow links has not shown what its NIC can do.
      double way = usual;
      map_.follow({pair.from}, {pair.to}, [&](std::uint32_t link) {
        const LinkKind& kind = map_.kinds()[map_.links()[link].kind];
        way = std::min(way, speeds_.bandwidth(kind.name) / kind.lanes);
      });
      const double rate = host_rates_[pair.from];
      if (rate >= outlying_rate * way) continue;
      const std::string& name = machine_.hosts()[pair.from].name;
      speeds_.bandwidths[nic_name(name)] = rate;
      result_.outliers.push_back(fmt::format("{} reaches {}, against the usual {}", name,
                                             bandwidth_text(rate), bandwidth_text(usual)));
    }
    result_.pairs += meter_.pairs_measured();
  }

 private:
  void note_bandwidth(const std::string& name, double rate) {
    speeds_.bandwidths[name] = rate;
    result_.measured.push_back(name);
  }

  /// A host may have met only slow neighbours, so it tries the nearest quick host, with nothing else running.
  void check_slow_hosts() {
    const double least_rate = outlying_rate * speeds_.bandwidth("nic");
    const std::vector<double> first_rates = host_rates_;
    for (std::uint32_t host = 0; host < hosts_; ++host) {
      if (first_rates[host] >= least_rate) continue;
      std::pair<double, std::uint32_t> nearest{std::numeric_limits<double>::max(), host};
      for (std::uint32_t other = 0; other < hosts_; ++other) {
        if (first_rates[other] >= least_rate)
          nearest = std::min(nearest, {links_between(host, other), other});
      }
      if (nearest.second == host) return;
      const Pair out{host, nearest.second};
      const Pair in{nearest.second, host};
      const double rate = std::min(meter_.rates({&out, 1}).front(), meter_.rates({&in, 1}).front());
      host_rates_[host] = std::max(host_rates_[host], rate);
      second_tries_.push_back(out);
    }
  }

  double links_between(std::uint32_t from, std::uint32_t to) const {
    double count = 0;
    map_.follow({from}, {to}, [&](std::uint32_t) { ++count; });
    return count;
  }

  /// Many pairs at once over one link fill it, unless their NICs are full first.
  void measure_kind(std::uint32_t kind, const std::vector<Pair>& pairs) {
    const std::string& name = map_.kinds()[kind].name;
    const double nic = speeds_.bandwidth("nic");
    std::vector<double> capacities;
    double at_least = 0;
    for (const std::uint32_t link : busiest_links(kind, pairs)) {
      const std::vector<Pair> crossing = pairs_over(link, pairs);
      const std::vector<double> rates = meter_.rates(crossing);
      const double sum = std::accumulate(rates.begin(), rates.end(), 0.0);
      double offered = 0;
      for (const Pair& pair : crossing) offered += std::min(rate_of_nic(pair.from), rate_of_nic(pair.to));
      if (sum < 0.85 * offered) capacities.push_back(sum);
      at_least = std::max(at_least, sum);
    }
    const double lanes = map_.kinds()[kind].lanes;
    if (!capacities.empty()) return note_bandwidth(name, lanes * median_of(capacities));
    if (at_least == 0) return;
    // A bound says nothing new unless it is above what was supposed.
    double supposed = 0;
    for (const Link& link : map_.links())
      supposed = std::max(supposed, link.kind == kind ? 1 / link.seconds_per_byte : 0);
    if (map_.kinds()[kind].is_a_guess) supposed *= nic / machine_.parts().speeds.bandwidth("nic");
    const bool is_news = at_least > 1.1 * supposed;
    if (is_news) note_bandwidth(name, lanes * at_least);
    result_.notes.push_back(fmt::format("these hosts cannot fill one '{}', which takes at least {}{}", name,
                                        bandwidth_text(lanes * at_least),
                                        is_news ? "" : "; it is left as it was"));
  }

  /// A slow host with no other under its switch may only have shown the speed of its uplink.
  double rate_of_nic(std::uint32_t host) const {
    const bool is_in_doubt = std::ranges::any_of(second_tries_, [&](const Pair& pair) {
      return pair.from == host && links_between(pair.from, pair.to) > 2;
    });
    return is_in_doubt ? speeds_.bandwidth("nic") : std::min(speeds_.bandwidth("nic"), host_rates_[host]);
  }

  /// Each host with the next two in the network's order, in both directions. One slow host then hides no
  /// other.
  std::vector<std::vector<Pair>> rounds_of_neighbours() const {
    std::vector<std::vector<Pair>> rounds;
    for (const std::uint32_t step : {1, 2}) {
      for (const std::uint32_t turn : {0, 1}) {
        std::vector<Pair> pairs;
        for (std::uint32_t host = 0; host + step < hosts_; ++host) {
          if (host / step % 2 == turn) pairs.push_back({host, host + step});
        }
        if (pairs.empty()) continue;
        rounds.push_back(pairs);
        for (Pair& pair : pairs) std::swap(pair.from, pair.to);
        rounds.push_back(pairs);
      }
    }
    return rounds;
  }

  /// Those with the shortest ways come first, since they meet the fewest other links. Those of slow hosts
  /// come last.
  std::vector<Pair> candidate_pairs() {
    constexpr std::uint32_t most_partners = 64;
    const double least_rate = outlying_rate * speeds_.bandwidth("nic");
    std::vector<Sample> found;
    for (std::uint32_t from = 0; from < hosts_; ++from) {
      for (std::uint32_t turn = 0; turn < std::min(hosts_, most_partners); ++turn) {
        const std::uint32_t to = hosts_ <= most_partners ? turn : random_.below(hosts_);
        if (to == from) continue;
        const double length = random_.fraction() + links_between(from, to);
        found.push_back(
            {{from, to},
             std::min(host_rates_[from], host_rates_[to]) < least_rate ? length + hosts_ : length});
      }
    }
    std::ranges::sort(found, {}, &Sample::value);
    std::vector<Pair> pairs(found.size());
    std::ranges::transform(found, pairs.begin(), &Sample::hosts);
    return pairs;
  }

  std::vector<std::uint32_t> busiest_links(std::uint32_t kind, const std::vector<Pair>& pairs) const {
    constexpr std::size_t most_links = 4;
    std::map<std::uint32_t, std::size_t> crossings;
    for (const Pair& pair : pairs) {
      map_.follow({pair.from}, {pair.to}, [&](std::uint32_t link) {
        if (map_.links()[link].kind == kind) ++crossings[link];
      });
    }
    std::vector<std::uint32_t> links;
    links.reserve(crossings.size());
    for (const auto& entry : crossings) links.push_back(entry.first);
    std::ranges::stable_sort(links, std::greater(), [&](std::uint32_t link) { return crossings[link]; });
    links.resize(std::min(links.size(), most_links));
    return links;
  }

  std::vector<Pair> pairs_over(std::uint32_t link, const std::vector<Pair>& pairs) const {
    std::vector<bool> is_taken(hosts_, false);
    std::vector<Pair> chosen;
    for (const Pair& pair : pairs) {
      bool crosses = false;
      if (!is_taken[pair.from] && !is_taken[pair.to])
        map_.follow({pair.from}, {pair.to}, [&](std::uint32_t other) { crosses = crosses || other == link; });
      if (!crosses) continue;
      is_taken[pair.from] = is_taken[pair.to] = true;
      chosen.push_back(pair);
    }
    return chosen;
  }

  void fit_latencies(const std::vector<Sample>& samples) {
    Eigen::MatrixXd counts = Eigen::MatrixXd::Zero(std::ssize(samples), std::ssize(map_.kinds()));
    Eigen::VectorXd totals(std::ssize(samples));
    for (Eigen::Index row = 0; row < totals.size(); ++row) {
      totals[row] = samples[row].value;
      map_.follow({samples[row].hosts.from}, {samples[row].hosts.to},
                  [&](std::uint32_t link) { ++counts(row, map_.links()[link].kind); });
    }
    // Links that every pair crosses alike cannot be told from the NICs.
    for (auto column : counts.colwise()) {
      if (column.minCoeff() == column.maxCoeff()) column.setZero();
    }
    counts.col(LinkMap::nic_kind).setOnes();
    const Eigen::VectorXd parts = fit_parts(counts, totals);
    for (Eigen::Index kind = 0; kind < parts.size(); ++kind) {
      if (!counts.col(kind).isZero()) speeds_.latencies[map_.kinds()[kind].name] = parts[kind];
    }
  }

  const Machine& machine_;
  LinkMap map_;
  HostMeter meter_;
  std::uint32_t hosts_;
  Speeds& speeds_;
  Calibration& result_;
  Random random_{1};
  std::vector<double> host_rates_;
  std::vector<Pair> second_tries_;  // of slow hosts, with a quick one
};

}  // namespace

void calibrate_network(MessageBenchmark& benchmark, const Machine& machine, Speeds& speeds,
                       Calibration& result) {
  NetworkCalibration network(benchmark, machine, speeds, result);
  network.measure_nics();
  network.measure_shared_links();
  network.measure_latencies();
  network.name_slow_hosts();
}

}  // namespace rankfit
